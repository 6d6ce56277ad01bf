# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Pictures of the models. Each function draws on `ax`, or on a new figure, and returns the Axes.

No screen is needed: `plot_boundary(model, X, y).figure.savefig("fit.png")`. The colours are Okabe
and Ito's, which colour-blind readers can tell apart, and classes differ in shape as well.
"""

import copy
import itertools
import math
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from numpy.typing import ArrayLike, NDArray

__all__ = ["plot_boundary", "plot_convergence", "plot_errors", "plot_margin", "plot_surface"]

_Array = NDArray[Any]
FIGURE: dict[str, Any] = {"figsize": (7.5, 4.8), "layout": "compressed"}
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
_MARKERS = "o^sDvP<X"
_MOST_POINTS = 3000  # more would hide the picture, so an even sample is drawn
_GRID = 240  # points along each axis, for a curve
_GRID_3D = 32  # and for a surface, whose cost is the cube of this
_MOST_MARKERS = 30  # on one line of a history, which may have thousands of steps
_SERIES = ("gap", "violation", "dual_residual", "complementarity", "primal_residual")
_ZERO = 1e-4  # an old or an edited fit leaves a xi that should be 0 well below this
_NEAR = 2e-3  # at LIBSVM's loose tolerance, a row on the margin has y g within half this of 1


def _style(k: int) -> dict[str, Any]:
    return {"color": _COLOURS[k % len(_COLOURS)], "marker": _MARKERS[k % len(_MARKERS)]}


def _plain(text: Any) -> str:
    """Matplotlib would read text between dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def _axes(ax: Any, **kind: Any) -> Any:
    return ax or plt.figure(**FIGURE).add_subplot(**kind)


def _legend(ax: Any, gap: float = 1.02, title: str | None = None) -> Any:
    text = {"title": title, "fontsize": "small", "title_fontsize": "small"}
    ax.legend(loc="upper left", bbox_to_anchor=(gap, 1), frameon=False, **text)
    return ax


def _span(values: _Array, count: int) -> _Array:
    margin = 0.08 * np.ptp(values) or 1.0
    return np.linspace(values.min() - margin, values.max() + margin, count)


def _level(ax: Any, grid: Any, values: _Array, level: float, label: str, **style: Any) -> None:
    """One contour, and its entry in the legend, if it crosses the picture."""
    style = {"color": "black", "linestyle": "-", "linewidth": 1.0} | style
    if values.min() < level < values.max():
        ax.contour(*grid, values, [level], **{f"{key}s": [value] for key, value in style.items()})
        if label not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], label=label, **style)


def _inputs(model: Any, X: Any, y: ArrayLike, names: Any) -> tuple[Any, _Array, _Array, list[str]]:
    if not hasattr(model, "decision_function"):  # give a surface or a Fit a model's names
        fit, model = model, SimpleNamespace(classes_=np.array([-1, 1]))
        model.decision_function = getattr(fit, "surface", fit).value
        model.alpha_, model.xi_ = getattr(fit, "alpha", []), getattr(fit, "xi", [])
        if not np.isin(y, model.classes_).all():
            raise ValueError("with a surface or a Fit, every label must be +1 or -1")
    model.decision_function(X)  # checks the model and X
    if hasattr(X, "iloc") and X.ndim == 2:  # a pipeline may pick a DataFrame's columns by name
        g, frame, model = model.decision_function, X, copy.copy(model)
        model.decision_function = lambda points: g(type(frame)(points, columns=frame.columns))
    X, y = np.asarray(X, dtype=float), np.ravel(y)
    if X.ndim != 2:
        raise ValueError(f"X must have a row for each point, not the shape {X.shape}")
    if names is None:
        names = getattr(model, "feature_names_in_", [f"x{j + 1}" for j in range(X.shape[1])])
    if y.shape != (len(X),) or len(names) != X.shape[1]:
        raise ValueError(f"X is {X.shape}: need a label for each row and a name for each column")
    return model, X, y, [_plain(name) for name in names]


def _cases(model: Any, X: _Array, y: _Array) -> _Array:
    """Two masks, of the rows on the margin and of the outliers. Only training rows are either."""
    alpha, unmarked = np.atleast_2d(getattr(model, "alpha_", [])), np.zeros((2, len(y)), dtype=bool)
    if alpha.shape[1] != len(y):
        return unmarked
    scores = model.decision_function(X).reshape(len(y), -1).T  # a row for each surface
    margins = np.where(y == model.classes_[-len(scores) :, None], scores, -scores)
    # Where a solver left both alpha and margin - 1 positive, the smaller counts as the zero.
    support = alpha > alpha.max(axis=1, keepdims=True) * np.maximum(margins - 1, 0)
    outlier = support & (getattr(model, "xi_", 1 - margins) > _ZERO)
    if hasattr(model, "outliers_"):  # a Fit or an old pickle has no such list
        lists = model.outliers_ if len(scores) > 1 else [model.outliers_]
        outlier = np.array([np.isin(np.arange(len(y)), rows) for rows in lists])
    # Other rows may be just as many, but they do not lie where the model says that its own do.
    misplaced = np.where(outlier, margins >= 1, margins < 1 - _NEAR)
    if misplaced.any() or (margins[support] > 1 + _NEAR).any():
        return unmarked
    return np.array([support.any(axis=0) & ~outlier.any(axis=0), outlier.any(axis=0)])


def _points(ax: Any, model: Any, X: _Array, y: _Array, places: _Array) -> None:
    """The rows at `places`, with marks for the two kinds of support vector."""
    shown = np.arange(len(y)) % math.ceil(len(y) / _MOST_POINTS) == 0
    size = 24 if len(y) < 500 else 8
    for k, label in enumerate(model.classes_):
        rows = places[shown & (y == label)]
        ax.scatter(*rows.T, s=size, linewidths=0, label=f"class {_plain(label)}", **_style(k))
    if not shown.all():
        ax.plot([], [], " ", label=f"{shown.sum():,} of {len(y):,} rows")
    on_margin, outlier = _cases(model, X, y)
    ring = {"s": 4 * size, "facecolors": "none", "edgecolors": "black", "linewidths": 0.8}
    box = ring | {"s": 2.5 * size, "marker": "s", "edgecolors": "grey", "linewidths": 0.5}
    for rows, label, look in (on_margin, "on the margin", ring), (outlier, "outlier, ξ > 0", box):
        if (rows & shown).any():
            ax.scatter(*places[rows & shown].T, label=label, **look)


def _strongest(model: Any, X: _Array) -> list[int]:
    """The two columns that move the score most, each on its own from the mean."""
    effects, mean = [], X.mean(axis=0)
    for j, ends in enumerate(np.quantile(X, [0.05, 0.5, 0.95], axis=0).T):
        probes = np.tile(mean, (len(ends), 1))
        probes[:, j] = ends
        effects.append(np.ptp(model.decision_function(probes), axis=0).max())
    return sorted(np.argsort(effects)[-2:].tolist())


def plot_boundary(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    columns: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    """A fitted model's boundary and its curves at +1 and -1, over the rows X and y.

    If they are its training rows, those on the margin get rings, and the outliers boxes.
    The model may also be a Fit, or a bare QuadraticSurface; y is then +1 or -1.

    One feature gives the graph of g. Three give `plot_surface`, unless `columns` or flat axes are
    passed. More give a slice through the mean along two `columns`, by default the strongest.
    """
    if np.shape(X)[1:] == (3,) and columns is None and (ax is None or ax.name == "3d"):
        return plot_surface(model, X, y, names=names, ax=ax)
    model, X, y, names = _inputs(model, X, y, names)
    m, classes = X.shape[1], model.classes_
    if m == 1:
        return _plot_graph(model, X, y, names[0], _axes(ax))
    pair = _strongest(model, X) if columns is None else list(columns)
    if len(pair) != 2 or len(set(pair) & set(range(m))) != 2:
        raise ValueError(f"columns must be two different numbers from 0 to {m - 1}, not {columns}")
    ax, grid = _axes(ax), np.meshgrid(*(_span(X[:, j], _GRID) for j in pair))
    plane = np.tile(X.mean(axis=0), (_GRID**2, 1))
    plane[:, pair] = np.reshape(grid, (2, -1)).T
    _points(ax, model, X, y, X[:, pair])
    for k, lead in enumerate(_leads(model, plane).reshape(-1, _GRID, _GRID)):
        if lead.max() > 0:
            shade = {"colors": [_style(k)["color"]], "alpha": 0.1, "zorder": 0}
            ax.contourf(*grid, lead, [0, lead.max()], **shade)
        _level(ax, grid, lead, 0, "boundary", linewidth=1.6)
    if hasattr(model, "eigenvalue_"):  # GEPSVM has a plane for each class, and no margin
        for k, values in enumerate(model.function_values(plane).T.reshape(-1, _GRID, _GRID)):
            label = f"plane of {_plain(classes[k])}"
            _level(ax, grid, values, 0, label, color=_style(k)["color"], linestyle="--")
    elif len(classes) == 2:
        for k, level in enumerate((-1, 1)):  # the loop above ended with g itself
            _level(ax, grid, lead, level, f"g = {level:+}", color=_COLOURS[k], linestyle="--")
    if m > 2:
        note = f"A slice of {m} dimensions, with the other features at their means.\n"
        ax.set_title(note + "Points are projected, so their side here may mislead.", size="small")
    ax.set(xlabel=names[pair[0]], ylabel=names[pair[1]])
    return _legend(ax)


def _leads(model: Any, points: _Array) -> _Array:
    """For each class, a row that is positive where it is predicted. Of two, these are -g and g."""
    scores = model.decision_function(points).T
    if scores.ndim == 1:
        return np.array([-scores, scores])
    return scores - [np.delete(scores, k, axis=0).max(axis=0) for k in range(len(scores))]


def _plot_graph(model: Any, X: _Array, y: _Array, name: str, ax: Any) -> Any:
    line = _span(X, _GRID)
    curves, heights = (model.decision_function(x.reshape(-1, 1)) for x in (line, X))
    if curves.ndim == 2:  # each point sits on its own class's curve
        heights = (heights * (y[:, None] == model.classes_)).sum(axis=1)
    ax.plot(line, curves, color="black", linewidth=1, zorder=0)
    for level in (-1, 0, 1):
        ax.axhline(level, color="grey", linewidth=0.8, linestyle="--" if level else "-", zorder=0)
    _points(ax, model, X, y, np.column_stack([X, heights]))
    ax.set(xlabel=name, ylabel="g(x)")
    return _legend(ax)


def _facets(points: _Array, values: _Array) -> _Array:
    """Flat four-cornered pieces of the surface values = 0, from a 3-D grid of points.

    This is "marching tetrahedra". Each cube of the grid is cut into six tetrahedra, and the surface
    crosses those edges of a tetrahedron whose ends differ in sign.
    """
    # A tetrahedron is a walk across a cube, with one step along each axis in some order.
    index = np.arange(values.size).reshape(values.shape)
    steps = index[1, 0, 0], index[0, 1, 0], index[0, 0, 1]
    walks = np.array([np.cumsum([0, *order]) for order in itertools.permutations(steps)])
    corners = (index[:-1, :-1, :-1].reshape(-1, 1, 1) + walks).reshape(-1, 4)

    points, values = points.reshape(-1, 3), values.ravel()
    corners = np.take_along_axis(corners, values[corners].argsort(axis=1), axis=1)  # lowest first
    negatives = (values[corners] < 0).sum(axis=1)
    facets = []
    for count, starts, ends in (  # the crossed edges, if the first `count` corners are negative
        (1, [0, 0, 0, 0], [1, 2, 3, 3]),
        (2, [0, 0, 1, 1], [2, 3, 3, 2]),
        (3, [0, 1, 2, 2], [3, 3, 3, 3]),
    ):
        crossed = corners[negatives == count]
        low, high = crossed[:, starts], crossed[:, ends]
        share = values[low] / (values[low] - values[high])
        facets.append(points[low] + share[..., None] * (points[high] - points[low]))
    return np.concatenate(facets)


def _shades(facets: _Array) -> _Array:
    """A grey for each facet: the lighter, the more squarely it faces a lamp above the picture."""
    normals = np.cross(facets[:, 2] - facets[:, 0], facets[:, 3] - facets[:, 1])
    tilt = np.arctan2(np.hypot(normals[:, 0], normals[:, 1]), abs(normals[:, 2]))
    return plt.get_cmap("gray")(0.25 + 0.55 * np.cos(tilt))


def plot_surface(
    model: Any, X: ArrayLike, y: ArrayLike, *, names: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """The boundary of a model, Fit or surface of three features, among its rows, on 3-D axes."""
    model, X, y, names = _inputs(model, X, y, names)
    if X.shape[1] != 3 or (ax is not None and ax.name != "3d"):
        raise ValueError("plot_surface needs three features, and axes with projection='3d'")
    ax, spans = _axes(ax, projection="3d"), [_span(column, _GRID_3D) for column in X.T]
    grid = np.stack(np.meshgrid(*spans, indexing="ij"), axis=-1)
    leads = _leads(model, grid.reshape(-1, 3))[1:]  # class 0 has no border that another lacks
    facets = np.concatenate([_facets(grid, lead.reshape(grid.shape[:3])) for lead in leads])
    ax.computed_zorder = False  # or the surface may veil even the rows in front of it
    _points(ax, model, X, y, X)
    if len(facets):
        shades = _shades(facets / np.ptp(spans, axis=1))  # as the axes scale them
        skin = Poly3DCollection(facets, facecolors=shades, alpha=0.35, linewidths=0, zorder=0)
        ax.add_collection3d(skin)
        ax.plot([], [], color="silver", linewidth=6, label="boundary")
    for letter, name, span in zip("xyz", names, spans, strict=True):
        ax.set(**{f"{letter}label": name, f"{letter}lim": span[[0, -1]]})
    return _legend(ax, 1.12)


def plot_margin(surface: Any, x: ArrayLike, y: int, *, ax: Any = None) -> Any:
    """Figures 1 and 2 of Luo et al.: the margins of a point x with label y = +1 or -1.

    `surface` is a QuadraticSurface or a Fit, of two features. From x, the related gradient
    direction meets g = y at x_I and g = 0 at x_B. On axes that already show `plot_boundary`, only
    that is added.
    """
    surface, x = getattr(surface, "surface", surface), np.asarray(x, dtype=float)
    if x.shape != (2,):
        raise ValueError(f"x must be one point with two features, not of shape {x.shape}")
    whole, relative = surface.geometrical_margin(x, y), surface.relative_geometrical_margin(x, y)
    if not np.isfinite(relative):
        raise ValueError("the related gradient direction from x misses the surface")
    direction = -y * surface.gradient(x) / np.linalg.norm(surface.gradient(x))
    x_B, x_I = x + whole * direction, x + (whole - relative) * direction
    ax, side = _axes(ax), np.array([-direction[1], direction[0]])
    if not ax.has_data():
        reach = 1.5 * max(abs(whole), relative)
        grid = np.meshgrid(*(np.linspace(v - reach, v + reach, _GRID) for v in x_B))
        values = surface.value(np.reshape(grid, (2, -1)).T).reshape(_GRID, _GRID)
        _level(ax, grid, values, 0, "boundary", linewidth=1.6)
        for k, level in enumerate((-1, 1)):
            _level(ax, grid, values, level, f"g = {level:+}", color=_COLOURS[k], linestyle="--")
    for start, label, style in (
        (x_I, f"relative margin, {relative:.2f}", {"color": _COLOURS[2], "linewidth": 5}),
        (x, f"geometrical margin, {whole:.2f}", {"color": "black", "linestyle": ":"}),
    ):
        ax.plot(*np.transpose([start, x_B]), label=label, solid_capstyle="butt", **style)
    ax.plot([], [], " ", label=f"functional margin, {surface.functional_margin(x, y):.2f}")
    # The curves run along `side` and the margins along `direction`, so labels go between the two.
    for point, name, offset in (
        (x, "$x^i$", -14 * direction),
        (x_I, r"$x^\mathrm{I}$", 12 * (side - direction)),
        (x_B, r"$x^\mathrm{B}$", 14 * direction),
    ):
        ax.plot(*point, "o", color="black", markersize=4)
        place = {"xytext": offset, "textcoords": "offset points"}
        ax.annotate(name, point, ha="center", va="center", size="large", **place)
    ax.set_aspect("equal")
    return _legend(ax)


def plot_convergence(history: Sequence[Any], *, ax: Any = None, label: str | None = None) -> Any:
    """A solver's errors by step, as in a model's `history_`. Label the runs that share `ax`."""
    if not history or not hasattr(history[0], "gap"):
        raise ValueError("need one solve's history; with several classes, take history_[k]")
    ax, series = _axes(ax), dict(zip(history[0]._fields, np.transpose(history), strict=True))
    steps = series.pop("steps", np.arange(len(history)))
    del series["objective"]
    names = list(dict.fromkeys([*_SERIES, *series]))  # a series has one colour for every solver
    marks = {"markersize": 4, "markevery": math.ceil(len(history) / _MOST_MARKERS)}
    earlier_runs = len({line.get_linestyle() for line in ax.lines})  # each has its own dashes
    dashes = ("-", "--", ":", "-.")[earlier_runs % 4]
    for name, errors in series.items():
        if errors.any():
            positive, style = np.where(errors > 0, errors, np.nan), _style(names.index(name))
            text = name.replace("_", " ") + ("" if label is None else f", {_plain(label)}")
            ax.semilogy(steps, positive, label=text, linestyle=dashes, **marks, **style)
    ax.set(xlabel="step", ylabel="relative error")
    ax.xaxis.get_major_locator().set_params(integer=True, nbins=6)
    return _legend(ax)


def plot_errors(
    values: ArrayLike,
    errors: Mapping[str, ArrayLike],
    *,
    xlabel: str = "η",
    log: bool = True,
    ax: Any = None,
) -> Any:
    """Error in % against eta, the share of outliers, or any other `values`: a line for each name.

    Given a row of errors for each of many repeats, draw their mean with its standard error.
    """
    ax, note = _axes(ax), None
    for k, (name, repeats) in enumerate(errors.items()):
        rows, spread = np.atleast_2d(repeats), None
        if len(rows) > 1:
            spread = rows.std(axis=0, ddof=1) / np.sqrt(len(rows))
            note = "mean ± 1 standard error"
        ax.errorbar(values, rows.mean(axis=0), spread, label=_plain(name), ms=4, **_style(k))
    if log:
        ax.set_xscale("log", base=2)
    ax.set(xlabel=xlabel, ylabel="error, %", ylim=(0, None))
    return _legend(ax, title=note)

"""Pictures of the models. Each function draws on `ax`, or on a new figure, and returns the Axes.

No screen is needed: `plot_boundary(model, X, y).figure.savefig("fit.png")`. The colours are Okabe
and Ito's, which colour-blind readers can tell apart, and classes differ in shape as well.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["plot_boundary", "plot_convergence", "plot_errors", "plot_margin", "plot_surface"]

_Array = NDArray[Any]
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
_MARKERS = "o^sDvP<X"
_MOST_POINTS = 3000  # more would hide the picture, so an even sample is drawn
_GRID = 240


def _style(k: int) -> dict[str, Any]:
    return {"color": _COLOURS[k % len(_COLOURS)], "marker": _MARKERS[k % len(_MARKERS)]}


def _plain(text: Any) -> str:
    """Matplotlib would read text between dollar signs as mathematics."""
    return str(text).replace("$", r"\$")


def _axes(ax: Any, **kind: Any) -> Any:
    return ax or plt.figure(figsize=(7.5, 4.8), layout="compressed").add_subplot(**kind)


def _legend(ax: Any, gap: float = 1.02) -> Any:
    ax.legend(loc="upper left", bbox_to_anchor=(gap, 1), frameon=False, fontsize="small")
    return ax


def _span(values: _Array, count: int = _GRID) -> _Array:
    margin = 0.08 * np.ptp(values) or 1.0
    return np.linspace(values.min() - margin, values.max() + margin, count)


def _level(ax: Any, grid: Any, values: _Array, level: float, label: str, **style: Any) -> None:
    """One contour, and its entry in the legend, if it crosses the picture."""
    style = {"color": "black", "linestyle": "-", "linewidth": 1.0} | style
    if values.min() < level < values.max():
        ax.contour(*grid, values, [level], **{f"{key}s": [value] for key, value in style.items()})
        if label not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], label=label, **style)


def _inputs(model: Any, X: ArrayLike, y: ArrayLike, names: Any) -> tuple[_Array, _Array, list[str]]:
    model.decision_function(X)  # checks the model and X
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    if names is None:
        names = getattr(model, "feature_names_in_", [f"x{j + 1}" for j in range(X.shape[1])])
    if y.shape != (len(X),) or len(names) != X.shape[1]:
        raise ValueError(
            f"X has shape {X.shape}: need a label for each row and a name for each column"
        )
    return X, y, [_plain(name) for name in names]


def _points(ax: Any, model: Any, X: _Array, y: _Array, places: _Array) -> None:
    """The rows at `places`, with the support vectors and outliers if the model has a margin."""
    classes, shown = model.classes_, np.arange(len(y)) % -(-len(y) // _MOST_POINTS) == 0
    size = 24 if len(y) < 500 else 8
    for k, label in enumerate(classes):
        rows = places[shown & (y == label)]
        ax.scatter(*rows.T, s=size, linewidths=0, label=f"class {_plain(label)}", **_style(k))
    if not shown.all():
        ax.plot([], [], " ", label=f"{shown.sum():,} of {len(y):,} rows")
    if np.shape(getattr(model, "alpha_", []))[-1] != len(y):
        return
    two = len(classes) == 2
    signs = np.where(y[:, None] == (classes[1:] if two else classes), 1, -1)
    outlier = (signs * model.decision_function(X).reshape(signs.shape) < 1 - 1e-4).any(axis=1)
    support = np.isin(np.arange(len(y)), model.support_ if two else np.hstack(model.support_))
    ring = {"s": 4 * size, "facecolors": "none", "edgecolors": "black", "linewidths": 0.8}
    box = ring | {"s": 2.5 * size, "marker": "s", "edgecolors": "grey", "linewidths": 0.5}
    for rows, label, style in (
        (support & ~outlier, "support vector", ring),
        (outlier, "outlier, ξ > 0", box),
    ):
        if (rows & shown).any():
            ax.scatter(*places[rows & shown].T, label=label, **style)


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
    """A fitted model's boundary and its curves at +1 and -1, over its training rows X and y.

    One feature gives the graph of g. Three give `plot_surface`, unless `columns` or flat axes are
    passed. More give a slice through the mean along two `columns`, by default the strongest.
    """
    if np.shape(X)[1:] == (3,) and columns is None and (ax is None or ax.name == "3d"):
        return plot_surface(model, X, y, names=names, ax=ax)
    X, y, names = _inputs(model, X, y, names)
    m, classes = X.shape[1], model.classes_
    if m == 1:
        return _plot_graph(model, X, y, names[0], _axes(ax))
    pair = _strongest(model, X) if columns is None else list(columns)
    if len(pair) != 2 or len(set(pair) & set(range(m))) != 2:
        raise ValueError(f"columns must be two different numbers from 0 to {m - 1}, not {columns}")
    ax, grid = _axes(ax), np.meshgrid(*(_span(X[:, j]) for j in pair))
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
    return np.array(
        [row - np.delete(scores, k, axis=0).max(axis=0) for k, row in enumerate(scores)]
    )


def _plot_graph(model: Any, X: _Array, y: _Array, name: str, ax: Any) -> Any:
    line = _span(X)
    curves, heights = (model.decision_function(x.reshape(-1, 1)) for x in (line, X))
    if curves.ndim == 2:  # each point sits on its own class's curve
        heights = (heights * (y[:, None] == model.classes_)).sum(axis=1)
    ax.plot(line, curves, color="black", linewidth=1, zorder=0)
    for level in (-1, 0, 1):
        ax.axhline(level, color="grey", linewidth=0.8, linestyle="--" if level else "-", zorder=0)
    _points(ax, model, X, y, np.column_stack([X, heights]))
    ax.set(xlabel=name, ylabel="g(x)")
    return _legend(ax)


def plot_surface(
    model: Any, X: ArrayLike, y: ArrayLike, *, names: Sequence[str] | None = None, ax: Any = None
) -> Any:
    """The boundary of a model of three features, as a wire frame among its rows, on 3-D axes."""
    X, y, names = _inputs(model, X, y, names)
    if X.shape[1] != 3 or (ax is not None and ax.name != "3d"):
        raise ValueError("plot_surface needs three features, and axes with projection='3d'")
    ax, spans = _axes(ax, projection="3d"), [_span(column, 60) for column in X.T]
    for axis, k in itertools.product(range(3), range(0, 60, 4)):  # a contour in each of many planes
        cut = np.meshgrid(*(span[[k]] if j == axis else span for j, span in enumerate(spans)))
        grid = [np.squeeze(values) for values in cut]
        for lead in _leads(model, np.reshape(grid, (3, -1)).T)[1:]:
            if lead.min() < 0 < lead.max():
                grid[axis], where = lead.reshape(60, 60), {"offset": spans[axis][k]}
                wire = {"colors": "dimgrey", "linewidths": 0.4, "zdir": "xyz"[axis]}
                ax.contour(*grid, levels=[0], **where, **wire)
    _points(ax, model, X, y, X)
    ax.plot([], [], color="dimgrey", linewidth=0.8, label="boundary")
    for letter, name, span in zip("xyz", names, spans, strict=True):
        ax.set(**{f"{letter}label": name, f"{letter}lim": span[[0, -1]]})
    return _legend(ax, 1.12)


def plot_margin(surface: Any, x: ArrayLike, y: int, *, ax: Any = None) -> Any:
    """Figures 1 and 2 of Luo et al.: the margins of a point x with label y = +1 or -1.

    `surface` is a QuadraticSurface of two features. From x, the related gradient direction meets
    g = y at x_I and g = 0 at x_B. On axes that already show `plot_boundary`, only that is added.
    """
    x = np.asarray(x, dtype=float)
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
    for point, name in ((x, "$x^i$"), (x_I, "$x^I$"), (x_B, "$x^B$")):
        ax.plot(*point, "o", color="black", markersize=4)
        place = {"xytext": 16 * side - 7 * direction, "textcoords": "offset points"}
        ax.annotate(name, point, ha="center", va="center", size="large", **place)
    ax.set_aspect("equal")
    return _legend(ax)


def plot_convergence(history: Sequence[Any], *, ax: Any = None) -> Any:
    """The errors in a solver's history, such as a model's `history_`, step by step."""
    if not history or not hasattr(history[0], "gap"):
        raise ValueError("need one solve's history; with several classes, take history_[k]")
    ax, series = _axes(ax), dict(zip(history[0]._fields, np.transpose(history), strict=True))
    steps = series.pop("steps", np.arange(len(history)))
    del series["objective"]
    for k, (name, errors) in enumerate(series.items()):
        if errors.any():
            positive = np.where(errors > 0, errors, np.nan)
            ax.semilogy(steps, positive, label=name.replace("_", " "), markersize=4, **_style(k))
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
    ax = _axes(ax)
    for k, (name, repeats) in enumerate(errors.items()):
        rows = np.atleast_2d(repeats)
        spread = rows.std(axis=0, ddof=1) / np.sqrt(len(rows)) if len(rows) > 1 else None
        ax.errorbar(values, rows.mean(axis=0), spread, label=_plain(name), ms=4, **_style(k))
    if log:
        ax.set_xscale("log", base=2)
    ax.set(xlabel=xlabel, ylabel="error, %", ylim=(0, None))
    return _legend(ax)

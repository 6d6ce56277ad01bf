"""The pictures show what they say."""

import copy
import functools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from known import CROSS, RING, THREE, blobs, near

import datasets
import svm_plots
from sqssvm import QuadraticSurface, fit_dual, fit_primal
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import SQSSVM
from svm_plots import plot_boundary, plot_convergence, plot_errors, plot_margin, plot_surface

NOISY = datasets.make_noisy_quadratic(40, 2, seed=1)
CASES = "on the margin", "outlier, ξ > 0"


@pytest.fixture(autouse=True)
def coarse_grids(monkeypatch):
    monkeypatch.setattr(svm_plots, "_GRID", 40)
    monkeypatch.setattr(svm_plots, "_GRID_3D", 6)
    yield
    plt.close("all")


@functools.cache
def fitted(solve=None):
    return solve(*NOISY, 100) if solve else SQSSVM(eta=100).fit(*NOISY)


def labelled(ax):
    handles, labels = ax.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


class Canvas:
    """Stands in for axes, which are slow to make, and keeps the places of each labelled thing."""

    def __init__(self):
        self.drawn = {}

    def scatter(self, *coordinates, label, **style):
        self.drawn[label] = np.transpose(coordinates).tolist()

    def plot(self, *coordinates, label, **style):
        self.drawn[label] = []

    def __getattr__(self, name):
        return lambda *given, **options: ([], [])


def drawn(model, X, y):
    return plot_boundary(model, X, y, ax=Canvas()).drawn


def marked(model, X, y):
    return {name: places for name, places in drawn(model, X, y).items() if name in CASES}


def old_pickle(model):
    """The first releases had no `outliers_`, and an alpha of 0 only to the solver's tolerance."""
    model = copy.deepcopy(model)
    model.alpha_ = model.alpha_ + 1e-9
    del model.outliers_
    return model


def test_the_curves_lie_at_g_equal_to_0_and_1():
    model, ax = SQSSVM(eta=100).fit(*RING), plt.axes()
    assert plot_boundary(model, *RING, ax=ax) is ax
    assert {"boundary", "g = -1", "g = +1", "on the margin"} <= set(labelled(ax))
    curves = [c.get_paths()[0].vertices for c in ax.collections[-3:]]
    for level, points in zip((0, -1, 1), curves, strict=True):
        near(model.decision_function(points), level, 0.01)  # the grid's step leaves 0.0024


@pytest.mark.parametrize("kind", ["classifier", "old pickle", fit_primal, fit_dual])
def test_the_training_rows_get_the_papers_cases_and_no_other_rows_do(kind):
    (X, y), model = NOISY, fitted()
    on_margin, outlier = (model.alpha_ > 0) & (model.alpha_ < 100), model.xi_ > 0
    model = {"classifier": model, "old pickle": old_pickle(model)}.get(kind) or fitted(kind)
    expected = dict(zip(CASES, (X[on_margin].tolist(), X[outlier].tolist()), strict=True))
    assert marked(model, X, y[:, None]) == expected
    for others in (datasets.make_noisy_quadratic(40, 2, seed=2), (X[::-1], y[::-1]), (X, -y)):
        assert not marked(model, *others)
    assert not marked(model, X[:30], y[:30])


def test_test_rows_that_are_all_outside_the_margin_get_no_rings():
    X, y = RING
    assert not marked(SQSSVM(eta=100).fit(X, y), X * np.where(y > 0, 1.1, 0.9)[:, None], y)


def test_of_several_surfaces_any_may_make_a_row_an_outlier():
    X, y = blobs(3)
    model = SQSSVM(eta=4).fit(X, y)
    outlier = (model.xi_ > 0).any(axis=0)
    on_margin = (model.alpha_ > 0).any(axis=0) & ~outlier
    expected = dict(zip(CASES, (X[on_margin].tolist(), X[outlier].tolist()), strict=True))
    assert marked(model, X, y) == marked(old_pickle(model), X, y) == expected


def test_a_loose_solve_and_rows_of_no_weight_keep_their_marks():
    X, y = NOISY
    model = KernelSVM(eta=4, solver="smo", tol=1e-3).fit(X, y, sample_weight=np.arange(40) % 4)
    assert marked(model, X, y)[CASES[1]] == X[model.outliers_].tolist()


def test_a_pipeline_gets_its_dataframes_column_names():
    class Pipeline:
        classes_ = np.array([-1, 1])

        def decision_function(self, X):
            return fitted().decision_function(X[["u", "v"]].to_numpy())

    frame = pytest.importorskip("pandas").DataFrame(NOISY[0][:, ::-1], columns=["v", "u"])
    model = Pipeline()
    assert "boundary" in drawn(model, frame, NOISY[1]) and not vars(model)


def test_the_margin_construction_of_a_fit():
    fit = fit_primal(RING[0], np.repeat([-1, 1], 4), 100)  # g = 0 at the radius sqrt(2.5)
    lines = labelled(plot_margin(fit, [3, 0], 1))
    near(lines["geometrical margin, 1.42"].get_xydata(), [[3, 0], [2.5**0.5, 0]])
    near(lines["relative margin, 0.42"].get_xydata(), [[2, 0], [2.5**0.5, 0]])


def test_a_long_history_has_every_step_but_few_markers():
    history = [fitted(fit_dual).history[0]._replace(steps=3 * k) for k in range(100)]
    line = labelled(plot_convergence(history))["violation"]
    assert line.get_xdata().tolist() == [row.steps for row in history]
    assert len(history[:: line.get_markevery()]) <= 30


def test_a_bare_surface_is_drawn_without_marks():
    circle, X = QuadraticSurface(2 * np.eye(2), [0, 0], -2), RING[0]
    assert set(drawn(circle, *RING)) == {"class -1", "class 1", "boundary", "g = -1", "g = +1"}
    with pytest.raises(ValueError, match=r"must be \+1 or -1"):
        plot_boundary(circle, X, np.repeat([0, 1], 4))


def test_the_facets_cover_a_sphere_once():
    grid = np.stack(np.meshgrid(*[np.linspace(-1.3, 1.3, 20)] * 3, indexing="ij"), axis=-1)
    facets = svm_plots._facets(grid, (grid**2).sum(axis=-1) - 1)
    near(np.linalg.norm(facets, axis=-1), 1, 0.01)
    diagonals = facets[:, 2] - facets[:, 0], facets[:, 3] - facets[:, 1]
    area = np.linalg.norm(np.cross(*diagonals), axis=1).sum() / 2
    assert area == pytest.approx(4 * np.pi, rel=0.02)


def test_three_features_get_a_surface_if_it_crosses_the_picture():
    X, y = datasets.make_quadratic(3, per_class=10)
    ax = plot_boundary(QuadraticSurface(2 * np.eye(3), np.zeros(3), 9), X, y)
    assert ax.name == "3d" and len(ax.collections) == 2 and "boundary" not in labelled(ax)
    plot_surface(QuadraticSurface(2 * np.eye(3), np.zeros(3), -9), X, y, ax=ax)
    assert len(ax.collections) == 2 + 3 and "boundary" in labelled(ax)


def test_one_feature_gets_the_graph_of_g_and_many_a_slice():
    ax, many = plt.axes(), datasets.make_noisy_quadratic(60, 5)
    assert plot_boundary(SQSSVM(eta=100).fit(*THREE), *THREE, ax=ax).get_ylabel() == "g(x)"
    assert "slice of 5" in plot_boundary(ProximalSVM().fit(*many), *many, ax=ax).get_title()


def test_the_proximal_models_can_be_drawn():
    assert "plane of A" in drawn(GEPSVM().fit(*CROSS), *CROSS)
    assert {"class 0", "class 2", "boundary"} <= set(drawn(ProximalSVM().fit(*blobs()), *blobs()))


def test_users_text_is_not_read_as_mathematics():
    X, y = RING[0], np.repeat([r"$\nope$", "_b"], 4)
    ax = plot_boundary(SQSSVM().fit(X, y), X, y, names=[r"$\bad$", "b"])
    for text in (ax.xaxis.label, *ax.get_legend().get_texts()):
        text.get_window_extent()  # bad mathematics would raise here
    assert "class _b" in labelled(ax)


def test_labelled_runs_share_a_plot_with_a_colour_for_each_series():
    runs, ax = {"$1 to $2": fitted().history_, 0: fitted(fit_dual).history}, plt.axes()
    for label, history in runs.items():
        assert plot_convergence(history, ax=ax, label=label) is ax
    first, second = labelled(ax)[r"gap, \$1 to \$2"], labelled(ax)["gap, 0"]
    np.testing.assert_equal(first.get_ydata()[:3], [row.gap for row in fitted().history_[:3]])
    assert first.get_linestyle() != second.get_linestyle()
    assert len(ax.get_legend().get_texts()) == len(ax.lines)
    colours = {(name.split(",")[0], line.get_color()) for name, line in labelled(ax).items()}
    names, distinct = map(set, zip(*colours, strict=True))
    assert len(names) == len(distinct) == len(colours) > 2


def test_errors_are_drawn_as_means_with_bars_that_the_legend_explains():
    ax = plot_errors([1, 2], {"one run": [4, 2]})
    assert not ax.get_legend().get_title().get_text()
    line, _, bars = labelled(plot_errors([1, 2], {"model": [[4, 2], [6, 4]]}, ax=ax))["model"]
    near(line.get_xydata(), [[1, 5], [2, 3]])
    near(bars[0].get_segments()[0][:, 1], [4, 6])
    assert "standard error" in ax.get_legend().get_title().get_text()

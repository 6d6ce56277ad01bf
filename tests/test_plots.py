"""The pictures show what they say."""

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


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def labelled(ax):
    handles, labels = ax.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def test_the_curves_lie_at_g_equal_to_0_and_1():
    model, ax = SQSSVM(eta=100).fit(*RING), plt.axes()
    assert plot_boundary(model, *RING, ax=ax) is ax
    assert {"boundary", "g = -1", "g = +1"} <= set(labelled(ax))
    curves = [c.get_paths()[0].vertices for c in ax.collections[-3:]]
    for level, points in zip((0, -1, 1), curves, strict=True):
        near(model.decision_function(points), level, 1e-3)


def test_support_vectors_and_outliers_are_marked():
    X, y = datasets.make_noisy_quadratic(80, 2)
    model = SQSSVM(eta=100).fit(X, y)
    marks, outlier = labelled(plot_boundary(model, X, y)), model.xi_ > 1e-4
    near(marks["outlier, ξ > 0"].get_offsets().data, X[outlier])
    near(
        marks["support vector"].get_offsets().data, X[[i for i in model.support_ if not outlier[i]]]
    )


def marked(ax):
    """The places of the rings and of the boxes."""
    marks = labelled(ax)
    names = [name for name in ("support vector", "outlier, ξ > 0") if name in marks]
    return {name: marks[name].get_offsets().tolist() for name in names}


def test_the_outliers_are_the_models_own():
    X, y = datasets.make_noisy_quadratic(80, 2)
    model = SQSSVM(eta=100).fit(X, y)
    model.outliers_ = np.array([3, 5])
    assert marked(plot_boundary(model, X, y))["outlier, ξ > 0"] == X[[3, 5]].tolist()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_pickled_without_outliers_still_shows_them(classes):
    X, y = blobs(classes)
    model = SQSSVM().fit(X, y)
    expected = marked(plot_boundary(model, X, y))
    del model.outliers_
    assert marked(plot_boundary(model, X, y)) == expected and "outlier, ξ > 0" in expected


@pytest.mark.parametrize("solve", [fit_primal, fit_dual])
def test_a_fit_is_marked_as_the_classifier_is(solve):
    X, y = datasets.make_noisy_quadratic(40, 2, seed=1)
    expected = marked(plot_boundary(SQSSVM(eta=100).fit(X, y), X, y))
    assert marked(plot_boundary(solve(X, y, 100), X, y)) == expected and len(expected) == 2


def test_a_fit_has_margins():
    fit = fit_primal(RING[0], np.repeat([-1, 1], 4), 100)  # g = 0 at the radius sqrt(2.5)
    assert "geometrical margin, 1.42" in labelled(plot_margin(fit, [3, 0], 1))


def test_a_long_history_has_every_step_but_few_markers():
    history = fit_dual(*datasets.make_noisy_quadratic(40, 2, seed=1), 100).history
    line = labelled(plot_convergence(history))["violation"]
    assert line.get_xdata().tolist() == [row.steps for row in history]
    assert len(history[:: line.get_markevery()]) <= 30 < len(history)


def test_a_bare_surface_is_drawn_without_marks():
    circle, X = QuadraticSurface(2 * np.eye(2), [0, 0], -2), RING[0]
    ax = plot_boundary(circle, X, np.repeat([-1, 1], 4))
    near(np.linalg.norm(ax.collections[-3].get_paths()[0].vertices, axis=1), 2**0.5, 1e-3)
    assert not marked(ax)
    with pytest.raises(ValueError, match=r"must be \+1 or -1"):
        plot_boundary(circle, X, np.repeat([0, 1], 4))


def test_labels_may_be_a_column():
    X, y = datasets.make_noisy_quadratic(80, 2)
    ax = plot_boundary(SQSSVM().fit(X, y), X, y[:, None])
    near(labelled(ax)["class 1"].get_offsets().data, X[y == 1])


def test_the_facets_cover_a_sphere_once():
    grid = np.stack(np.meshgrid(*[np.linspace(-2, 2, 30)] * 3, indexing="ij"), axis=-1)
    facets = svm_plots._facets(grid, (grid**2).sum(axis=-1) - 1)
    near(np.linalg.norm(facets, axis=-1), 1, 0.01)
    diagonals = facets[:, 2] - facets[:, 0], facets[:, 3] - facets[:, 1]
    area = np.linalg.norm(np.cross(*diagonals), axis=1).sum() / 2
    assert area == pytest.approx(4 * np.pi, rel=0.02)


@pytest.mark.parametrize(("c", "surfaces"), [(-9, 1), (9, 0)])
def test_a_surface_is_drawn_only_if_it_crosses_the_picture(c, surfaces):
    X, y = datasets.make_quadratic(3, per_class=10)
    ax = plot_surface(QuadraticSurface(2 * np.eye(3), np.zeros(3), c), X, y[:, None])
    ax.figure.canvas.draw()
    assert len(ax.collections) == 2 + surfaces  # one for each class
    assert ("boundary" in labelled(ax)) == bool(surfaces)


def test_each_number_of_features_gets_its_picture():
    def draw(X, y):
        return plot_boundary(SQSSVM().fit(X, y), X, y)

    assert draw(*THREE).get_ylabel() == "g(x)"
    assert draw(*datasets.make_quadratic(1, per_class=20)).name == "3d"
    assert "slice of 5 dimensions" in draw(*datasets.make_noisy_quadratic(60, 5)).get_title()
    assert {"class 0", "class 1", "class 2", "boundary"} <= set(labelled(draw(*blobs(3))))


def test_the_other_models_can_be_drawn():
    assert "plane of A" in labelled(plot_boundary(GEPSVM().fit(*CROSS), *CROSS))
    for model in (KernelSVM(), ProximalSVM()):
        assert "boundary" in labelled(plot_boundary(model.fit(*blobs(2)), *blobs(2)))


def test_users_text_is_not_read_as_mathematics():
    X, y = RING[0], np.repeat([r"$\nope$", "_b"], 4)
    ax = plot_boundary(SQSSVM().fit(X, y), X, y, names=[r"$\bad$", "b"])
    ax.figure.canvas.draw()
    assert "class _b" in labelled(ax)


def test_the_margin_construction():
    lines = labelled(plot_margin(QuadraticSurface(2 * np.eye(2), [0, 0], -4), [3, 0], 1))
    near(lines["geometrical margin, 1.00"].get_xydata(), [[3, 0], [2, 0]])
    near(lines["relative margin, 0.24"].get_xydata(), [[5**0.5, 0], [2, 0]])


def test_convergence_and_errors():
    history = SQSSVM(eta=100).fit(*RING).history_
    near(labelled(plot_convergence(history))["gap"].get_ydata(), [row.gap for row in history])
    line = labelled(plot_errors([1, 2], {"model": [[4, 2], [6, 4]]}))["model"][0]
    near(line.get_xydata(), [[1, 5], [2, 3]])


def test_a_series_has_the_same_colour_for_both_solvers():
    colours = set()
    for solver in ("interior-point", "smo"):
        history = SQSSVM(eta=100, solver=solver).fit(*datasets.load("iris")).history_
        lines = labelled(plot_convergence(history))
        colours |= {(name, line.get_color()) for name, line in lines.items()}
    names, distinct = map(set, zip(*colours, strict=True))
    assert len(names) == len(distinct) == len(colours) > 2


def test_labelled_runs_share_a_plot_and_can_be_told_apart():
    runs = {"$1 to $2": fit_primal(*RING, 1).history, 0: fit_primal(*RING, 100).history}
    ax = plt.axes()
    for label, history in runs.items():
        assert plot_convergence(history, ax=ax, label=label) is ax
    first, second = labelled(ax)[r"gap, \$1 to \$2"], labelled(ax)["gap, 0"]
    near(second.get_ydata(), [row.gap for row in runs[0]])
    assert first.get_linestyle() != second.get_linestyle()
    assert len(ax.get_legend().get_texts()) == len(ax.lines)


def test_the_legend_says_what_the_error_bars_are():
    ax = plot_errors([1], {"model": [[4], [6]]})
    assert ax.get_legend().get_title().get_text() == "mean ± 1 standard error"
    near(labelled(ax)["model"][2][0].get_segments()[0][:, 1], [4, 6])
    assert not plot_errors([1], {"model": [4]}).get_legend().get_title().get_text()

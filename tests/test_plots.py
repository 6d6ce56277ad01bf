"""The pictures show what they say."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from known import CROSS, RING, THREE, blobs, near

import datasets
from sqssvm import SQSSVM, QuadraticSurface
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_plots import plot_boundary, plot_convergence, plot_errors, plot_margin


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

"""The programs in examples/ run, and do what they say."""

import difflib
import gc
import inspect
import re
import runpy

import matplotlib.pyplot as plt
import numpy as np
import pytest
from known import CROSS, RING, ROOT, near
from matplotlib.backend_bases import MouseButton, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg

import datasets
import svm_tuning
from examples import central_path, change_the_model, drawing, playground, quadratic_gepsvm
from interior_point import quadprog
from sqssvm import NotConvergedError, fit_primal, vectorize
from svm_baselines import KernelSVM
from svm_classifiers import QSSVM, QSVM2, SQSSVM, NotSeparableError


@pytest.fixture(autouse=True, scope="module")
def no_painting():
    """Painting is slow, and the tests read the figures' parts, not their pixels."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FigureCanvasAgg, "draw_idle", lambda canvas: None)
        patch.setattr(drawing, "GRID", 21)
        yield
    plt.close("all")


@pytest.fixture
def run(monkeypatch, capsys):
    """Run an example as a program, and return its figure and what it printed."""

    def run_example(name):
        shown = {}
        monkeypatch.setattr(drawing, "show", lambda figure, file: shown.update({file: figure}))
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        printed = capsys.readouterr().out
        assert list(shown) == [f"{name}.png"] and printed.isascii()  # which any console can show
        return shown[f"{name}.png"], printed

    return run_example


def lines(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def dots(ax, label):
    (found,) = [found for found in ax.collections if found.get_label() == label]
    return np.asarray(found.get_offsets())


def test_the_first_lessons_picture_marks_its_cases_and_is_both_saved_and_shown(
    tmp_path, monkeypatch, capsys
):
    shown = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gca()))
    monkeypatch.setitem(plt.rcParams, "savefig.dpi", 30)
    runpy.run_path(str(ROOT / "examples" / "five_points.py"), run_name="__main__")
    assert "five_points.png" in capsys.readouterr().out
    assert plt.imread("five_points.png").std() > 0.05
    assert dots(*shown, "on the margin").tolist() == [[0, 0], [2, 0], [0, 2]]
    assert dots(*shown, "outlier, ξ > 0").tolist() == [[2, 2]]


def test_the_drawn_steps_are_the_lessons(run):
    first, second = map(lines, run("smo_steps")[0].axes)
    near(first["the step"], [[0, 0], [2, -2]])
    near(first["the peak on the line"], [[2.845, -2.845]], 1e-3)
    near(second["the step"], [[0, 0], [1.811, -1.811]], 1e-3)
    near(second["the peak on the line"], second["the step"][1:])


# ---- change_the_model.py -------------------------------------------------------------------------

IRIS = datasets.load("iris")
STANDARD_IRIS = (IRIS[0] - IRIS[0].mean(axis=0)) / IRIS[0].std(axis=0), IRIS[1]


def assert_same_fit(fit, expected):
    near(fit.objective, expected.objective, 1e-7)
    near(fit.surface.value(IRIS[0]), expected.surface.value(IRIS[0]))
    near(fit.xi, expected.xi)
    near(fit.alpha, expected.alpha)


def test_the_original_is_fit_primal():
    assert_same_fit(change_the_model.original(*IRIS, 16), fit_primal(*IRIS, 16))


@pytest.mark.parametrize(
    "name, options",
    [("original", ()), ("diagonal", ()), ("l1_penalty", (0,)), ("curvature_price", (0,))],
)
def test_of_an_interval_of_optimal_c_a_copy_takes_the_middle(name, options):
    X, y = np.vstack([RING[0], RING[0] / 2]), np.tile(RING[1], 2)
    fit, expected = getattr(change_the_model, name)(X, y, 1, *options), SQSSVM(eta=1).fit(X, y)
    assert np.ptp(expected.c_interval_) > 1
    near(fit.surface.value(X), expected.decision_function(X))
    near(fit.xi, 1 - fit.surface.functional_margin(X, y))


def body(function):
    return inspect.getsource(function).split('"""\n')[1].splitlines()


@pytest.mark.parametrize(
    "name", ["squared_hinge", "least_squares", "diagonal", "l1_penalty", "curvature_price", "qsvm2"]
)
def test_a_copy_differs_from_the_original_only_where_it_is_marked(name):
    original, copy = body(change_the_model.original), body(getattr(change_the_model, name))
    changes = difflib.SequenceMatcher(None, original, copy).get_opcodes()
    for kind, _, _, start, end in changes:
        marks = {"# EDIT" in line for line in copy[start:end]}
        assert marks == {kind != "equal"}, copy[start:end]


@pytest.mark.parametrize(
    "name, options, objective, entries",
    [  # these objectives were found by other solvers
        ("squared_hinge", {}, 475.7351, 10),
        ("least_squares", {}, 516.6903, 10),
        ("diagonal", {}, 626.7357, 4),
        ("l1_penalty", {"price": 0}, 616.8054, 10),
        ("l1_penalty", {"price": 10}, 628.0579, 3),
        ("l1_penalty", {"price": 100}, 628.5578, 0),
    ],
)
def test_an_edited_copy_reaches_its_own_optimum(name, options, objective, entries):
    X, y = IRIS
    fit = getattr(change_the_model, name)(X, y, 16, **options)
    near(fit.objective, objective, 1e-6)
    assert np.count_nonzero(vectorize(fit.surface.W)) == entries
    # No edit touches b, so its condition is always the paper's.
    near(2 * fit.surface.gradient(X).sum(axis=0), (fit.alpha * y) @ X)


def test_the_pictures_l1_prices_thin_w_until_g_is_a_plane(run):
    assert "L1 penalty, price 4000" in run("change_the_model")[1]
    X, y = change_the_model.tilted_bowl()
    fits = [change_the_model.l1_penalty(X, y, 128, price) for price in (0, 1000, 4000)]
    assert [np.count_nonzero(vectorize(fit.surface.W)) for fit in fits] == [3, 1, 0]


def test_a_high_l1_price_leaves_exactly_the_best_plane():
    fit = change_the_model.l1_penalty(*STANDARD_IRIS, 64, price=1e4)
    assert not fit.surface.W.any()
    near(fit.objective, change_the_model.curvature_price(*STANDARD_IRIS, 64, np.inf).objective)


@pytest.mark.parametrize("shift", [0, 3])
def test_qsvm2_is_the_class_of_that_name_and_is_qssvm_only_on_centred_data(shift):
    X, y = datasets.make_quadratic(1, per_class=15)
    X = X - X.mean(axis=0) + shift
    fit, model = change_the_model.qsvm2(X, y), QSVM2().fit(X, y)
    g = fit.surface
    near(g.value(X), model.decision_function(X))
    near([fit.objective, ((X @ g.W) ** 2).sum() + len(X) * g.b @ g.b], model.objective_)
    assert np.allclose(g.value(X), QSSVM().fit(X, y).decision_function(X), atol=1e-3) == (not shift)


def test_qsvm2_refuses_overlapping_classes_until_eta_is_finite():
    X, y = np.c_[[-3, -1, 1, 3]], [1, -1, 1, -1]  # which is centred
    with pytest.raises(NotConvergedError, match="infeasible"):
        change_the_model.qsvm2(X, y)
    near(change_the_model.qsvm2(X, y, 16).objective, fit_primal(X, y, 16).objective)


def test_no_price_on_curvature_is_the_paper():
    fit = change_the_model.curvature_price(*STANDARD_IRIS, 16, kappa=0)
    assert_same_fit(fit, fit_primal(*STANDARD_IRIS, 16))


@pytest.mark.parametrize("kappa", [1e7, np.inf])
def test_a_high_price_on_curvature_is_the_linear_svm(kappa):
    (X, y), twice_n = STANDARD_IRIS, 2 * len(IRIS[1])
    fit = change_the_model.curvature_price(X, y, 64, kappa)
    linear = KernelSVM(kernel="linear", eta=64 / twice_n, solver="interior-point").fit(X, y)
    near(fit.surface.value(X), linear.decision_function(X))
    near(fit.objective, twice_n * linear.objective_)


def test_the_price_on_curvature_is_the_frobenius_norm():
    X, y = STANDARD_IRIS
    g, xi, _, objective, *_ = change_the_model.curvature_price(X, y, 256, kappa=0.5)
    curvature = 0.5 * len(X) * np.linalg.norm(g.W, "fro") ** 2
    near(objective, (g.gradient(X) ** 2).sum() + 256 * xi.sum() + curvature, 1e-8)
    assert curvature > 0.001 * objective


# ---- central_path.py -----------------------------------------------------------------------------


@pytest.mark.parametrize("step", [central_path.plain_step, central_path.mehrotra_step])
def test_both_kinds_of_step_stay_inside_and_reach_quadprogs_answer(step):
    points = central_path.iterates(central_path.TRIANGLE, central_path.START, step)
    assert all(min(*point.s, *point.z) > 0 for point in points)
    near(points[-1].x, quadprog(*central_path.TRIANGLE).x, 1e-7)


def test_the_drawn_path_minimises_the_logarithmic_barrier(run):
    H, f, A, b = central_path.TRIANGLE
    for x in lines(run("central_path")[0].axes[0])["central path"]:
        slope, push = H @ x + f, A.T @ (1 / (b - A @ x))
        mu = -(slope @ push) / (push @ push)
        assert mu > 0
        near(mu * push, -slope)


# ---- quadratic_gepsvm.py -------------------------------------------------------------------------


@pytest.mark.parametrize("noise, error", [(0, 1e-3), (0.03, 0.05)])
def test_gepsvm_on_s_recovers_both_circles(noise, error):
    quadrics = quadratic_gepsvm.fit_quadrics(*quadratic_gepsvm.crossing_circles(60, noise, seed=2))
    for label, (centre, radius) in quadratic_gepsvm.CIRCLES.items():
        found = np.concatenate(quadratic_gepsvm.centre_and_radii(quadrics[label]))
        assert found == pytest.approx([*centre, radius, radius], abs=error)


def test_on_noisy_circles_two_quadrics_beat_one_surface(run, monkeypatch):
    monkeypatch.setattr(svm_tuning, "ETA_GRID", svm_tuning.ETA_GRID[::6])
    scores = re.search(r"GEPSVM on s (\d+)%, SQSSVM (\d+)%", run("quadratic_gepsvm")[1])
    assert int(scores[1]) > 95 and int(scores[2]) < 90


def test_two_quadrics_classify_the_circles_that_no_one_surface_separates():
    X, y = quadratic_gepsvm.crossing_circles(60, noise=0, seed=2)
    assert (y * quadratic_gepsvm.score(quadratic_gepsvm.fit_quadrics(X, y), X) > 0).all()
    with pytest.raises(NotSeparableError):
        QSSVM().fit(X, y)


# ---- playground.py -------------------------------------------------------------------------------


class User:
    """Works a playground by mouse events alone, and reads what it shows."""

    def __init__(self, toy):
        self.toy, self.canvas = toy, toy.figure.canvas
        self.canvas.draw = lambda: None

    def send(self, event, pixel, button=MouseButton.LEFT):
        self.canvas.callbacks.process(event, MouseEvent(event, self.canvas, *pixel, button))

    def press(self, pixel, button=MouseButton.LEFT):
        self.send("button_press_event", pixel, button)
        self.send("button_release_event", pixel, button)

    def click(self, point, button=MouseButton.LEFT):
        self.press(self.toy.ax.transData.transform(point), button)

    def choose(self, text):
        labels = self.toy.models.labels + self.toy.clicks.labels
        (label,) = [label for label in labels if label.get_text() == text]
        self.press(label.get_window_extent().get_points().mean(axis=0))

    def drag_eta(self, *powers):
        pixels = [self.toy.log_eta.ax.transData.transform((power, 0.5)) for power in powers]
        self.send("button_press_event", pixels[0])
        for pixel in pixels[1:]:
            self.send("motion_notify_event", pixel)
        self.send("button_release_event", pixels[-1])

    def marked(self, label):
        return dots(self.toy.ax, label)

    def legend(self):
        return {text.get_text() for text in self.toy.ax.get_legend().get_texts()}

    def title(self):
        return self.toy.ax.get_title()

    def caption(self):
        return self.toy.caption.get_text()


def evaluate(equation, X):
    formula = equation.partition("g(x) = ")[2].replace("^", "**")
    return eval(formula, {"x1": X[:, 0], "x2": X[:, 1]})


@pytest.fixture(scope="module")
def window():
    """One window serves every test, as it is slow to build."""
    return User(playground.Playground(*RING))


@pytest.fixture
def user_with(window):
    def reset(X, y):
        toy = window.toy
        with pytest.MonkeyPatch.context() as patch:
            for widget in (toy.models, toy.clicks, toy.log_eta):
                patch.setattr(widget, "eventson", False)
            toy.models.set_active(0)
            toy.clicks.set_active(0)
            toy.log_eta.reset()
        toy.X, toy.y = np.reshape(X, (-1, 2)), np.array(y, dtype=int)
        toy.update()
        return window

    return reset


def test_the_playground_lives_as_long_as_its_figure(run):
    gc.freeze()  # so that only new objects are searched
    try:
        figure, _ = run("playground")  # as in a notebook, where show does not wait
        gc.collect()
    finally:
        gc.unfreeze()
    title = figure.axes[0].get_title()
    pixel = figure.axes[0].transData.transform((0, 0))
    event = MouseEvent("button_press_event", figure.canvas, *pixel, MouseButton.LEFT)
    figure.canvas.callbacks.process(event.name, event)
    assert "of 59 points" in title and "of 60 points" in figure.axes[0].get_title()


def test_clicks_add_points_of_either_class_and_a_fit_waits_for_both(user_with):
    user = user_with([], [])
    assert user.title() == "Click to add points of class +1 and of class -1"
    user.click((1, 2))
    assert user.title() == "Click to add points of class -1" and not user.caption()
    user.choose("adds class -1")
    user.click((-1, 0))
    assert user.title() == "SQSSVM: 2 of 2 points right"
    near(user.marked("class +1"), [[1, 2]], 0.01)
    near(user.marked("class -1"), [[-1, 0]], 0.02)
    near(evaluate(user.caption(), user.toy.X), [1, -1])


def test_a_click_removes_the_nearest_point_only_if_it_is_near(user_with):
    user = user_with([[0, 0], [0.15, 0], [2, 2]], [1, 1, -1])
    user.click((0.12, 0), MouseButton.RIGHT)
    user.choose("removes a point")
    user.click((1, 1))
    assert user.toy.X.tolist() == [[0, 0], [2, 2]]
    user.click((2, 2.1))
    assert user.toy.y.tolist() == [1] and "class -1" in user.title()
    assert "boundary" not in user.legend() and not user.caption()


def test_clearing_leaves_a_message_and_controls_that_still_work(user_with):
    user = user_with(*RING)
    user.press(user.toy.clear_button.ax.transAxes.transform((0.5, 0.5)))
    user.click((0, 0), MouseButton.RIGHT)
    user.drag_eta(0)
    user.choose("GEPSVM")
    assert user.toy.X.shape == (0, 2) and user.title().startswith("Click to add")


def test_clicks_outside_the_axes_or_while_zooming_change_nothing(user_with):
    user = user_with(*RING)
    user.press((2, 2))
    user.press((-50, 10_000))
    user.click((3.2, 0))
    user.canvas.widgetlock(user)  # as the toolbar's zoom and pan do
    user.click((0, 0))
    user.canvas.widgetlock.release(user)
    assert np.array_equal(user.toy.X, RING[0])


def test_dragging_eta_down_turns_points_on_the_margin_into_outliers(user_with):
    user = user_with(*RING)
    assert len(user.marked("on the margin")) >= 2 and not len(user.marked("outlier, ξ > 0"))
    user.drag_eta(3, 0)
    assert user.toy.log_eta.valtext.get_text() == "1"
    assert (len(user.marked("on the margin")), len(user.marked("outlier, ξ > 0"))) == (0, 8)
    assert user.caption() == "g(x) = 0.075*x1^2 + 0.075*x2^2 - 0.1875"


@pytest.mark.parametrize("name, moves", [("SQSSVM", True), ("quadratic kernel", False)])
def test_removing_a_point_beyond_the_margin_moves_only_sqssvm(name, moves, user_with):
    user = user_with(np.vstack([RING[0], [2.5, 2]]), [*RING[1], 1])
    user.drag_eta(3)
    user.choose(name)
    before = evaluate(user.caption(), RING[0])
    assert 8 not in user.toy.model.support_
    user.click((2.5, 2), MouseButton.RIGHT)
    assert np.allclose(evaluate(user.caption(), RING[0]), before, atol=1e-4) != moves


def test_a_long_equation_stays_inside_the_window(user_with):
    X, y = playground.first_points()
    user = user_with(2.5 + X / 500, y)  # a tight cluster far from the origin needs many digits
    assert len(user.caption()) > playground.COLUMNS
    assert user.toy.caption.get_window_extent().x1 < user.toy.figure.bbox.x1


def test_each_model_shows_its_own_equation_and_margins(user_with):
    X = np.random.default_rng(0).uniform(-2, 2, (12, 2))
    user, captions = user_with(X, np.sign(X[:, 1] + X[:, 0] ** 2 / 2)), set()
    for name in ("linear SVM", "quadratic kernel", "Gaussian kernel", "SQSSVM"):
        user.choose(name)
        model = user.toy.model
        assert user.title().startswith(name) and {"boundary", "g = +1", "g = -1"} <= user.legend()
        near(abs(model.decision_function(user.marked("on the margin"))), 1)
        if name == "Gaussian kernel":
            assert f"{len(model.support_)} terms" in user.caption()
        else:
            near(evaluate(user.caption(), X), model.decision_function(X), 1e-4)
        captions.add(user.caption())
    assert len(captions) == 4


def test_gepsvm_shows_each_class_its_own_plane(user_with):
    X, y = CROSS[0], np.where(CROSS[1] == "A", 1, -1)
    user = user_with(X, y)
    user.choose("GEPSVM")
    assert user.title() == "GEPSVM: 8 of 8 points right"
    assert user.legend() == {"class +1", "class -1", "boundary", "plane of +1", "plane of -1"}
    for label, line in zip((1, -1), user.caption().splitlines(), strict=False):
        assert line.startswith(f"plane of {label:+}")
        near(evaluate(line, X[y == label]), 0)
        assert abs(evaluate(line, X[y != label])).min() > 1


def test_every_model_survives_both_classes_on_one_spot(user_with):
    user = user_with([[1.0, 1]] * 3, [1, 1, -1])
    for name in reversed(playground.MODELS):
        user.choose(name)
        assert user.title().startswith(name) and "nan" not in user.caption()


def test_a_models_warning_appears_in_the_window(user_with):
    user = user_with([[-2, 0], [0, 0], [2, 0]], [1, -1, 1])
    assert "Note" not in user.caption()
    user.drag_eta(0)
    assert user.title() == "SQSSVM: 2 of 3 points right" and "Note: " in user.caption()


def test_a_refused_fit_leaves_the_points_and_its_reason(user_with, monkeypatch):
    def refuse(eta):
        raise NotConvergedError("no optimum")

    monkeypatch.setitem(playground.MODELS, "SQSSVM", refuse)
    user = user_with(*RING)
    assert user.legend() == {"class +1", "class -1"} and "no optimum" in user.caption()

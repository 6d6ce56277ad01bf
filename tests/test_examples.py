"""The programs in examples/ run, and do what they say."""

import ast
import builtins
import difflib
import gc
import inspect
import os
import runpy
import subprocess
import sys
import weakref

import matplotlib.pyplot as plt
import numpy as np
import pytest
from known import CROSS, RING, ROOT, THREE, near
from matplotlib.backend_bases import FigureManagerBase, MouseButton, MouseEvent
from matplotlib.backends.backend_agg import FigureCanvasAgg

import datasets
from examples import (
    central_path,
    change_the_model,
    drawing,
    one_page,
    one_page_smo,
    playground,
    quadratic_gepsvm,
    smo_steps,
)
from interior_point import quadprog
from sqssvm import QuadraticSurface, fit_primal, vectorize
from svm_baselines import KernelSVM
from svm_classifiers import QSSVM, NotSeparableError


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def few_pixels(monkeypatch):
    """Painting is slow, so it is done only to save a picture, and then a small one."""
    monkeypatch.setattr(FigureCanvasAgg, "draw_idle", lambda canvas: None)
    monkeypatch.setitem(plt.rcParams, "savefig.dpi", 30)


def run(name):
    """What `python -m examples.NAME` prints, where output is in Windows' usual encoding."""
    settings = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", f"examples.{name}"]
    return subprocess.check_output(command, env=settings, encoding="cp1252", timeout=120)


def imports(path):
    """(module, name) for each thing that a file imports. The name of a whole module is None."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize(
    "name, words",
    [
        ("central_path", "no display"),
        ("change_the_model", "L1 penalty, price 4000"),
        ("quadratic_gepsvm", "GEPSVM on s 99%, SQSSVM 84%"),
        ("playground", "no display"),
        ("smo_steps", "no display"),
    ],
)
def test_with_no_display_an_example_saves_one_picture_and_says_so(name, words, tmp_path, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert printed.encode("cp1252")  # Windows' usual encoding
    assert words in printed and f"saved as {name}.png" in printed
    assert [path.name for path in tmp_path.iterdir()] == [f"{name}.png"]
    assert plt.imread(f"{name}.png").std() > 0.05


def test_with_a_display_an_example_opens_a_window_and_saves_nothing(tmp_path, monkeypatch):
    class Window(FigureManagerBase):
        pass

    figure, shown = plt.figure(), []
    monkeypatch.setattr(figure.canvas.manager, "__class__", Window)
    monkeypatch.setattr(plt, "show", lambda: shown.append(True))
    drawing.show(figure, "picture.png")
    assert shown and not list(tmp_path.iterdir())


@pytest.mark.parametrize("in_notebook", [True, False])
def test_an_inline_picture_is_shown_unless_the_backend_was_only_inherited(
    in_notebook, tmp_path, monkeypatch, capsys
):
    figure, shown = plt.figure(figsize=(1, 1)), []
    monkeypatch.setattr(plt, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    monkeypatch.setattr(plt, "show", lambda: shown.append(True))
    if in_notebook:
        monkeypatch.setattr(builtins, "__IPYTHON__", True, raising=False)
    drawing.show(figure, "picture.png")
    assert bool(shown) == in_notebook
    assert (tmp_path / "picture.png").exists() == bool(capsys.readouterr().out) != in_notebook


def test_the_examples_import_only_public_names():
    for path in (ROOT / "examples").glob("*.py"):
        for module, name in imports(path):
            if name and (ROOT / f"{module}.py").exists():
                assert name in __import__(module).__all__, f"{path.name} imports {name}"


# ---- one_page.py and one_page_smo.py -------------------------------------------------------------

both_pages = pytest.mark.parametrize("page", [one_page, one_page_smo], ids=["primal", "smo"])


@pytest.mark.parametrize("name, most_lines", [("one_page", 167), ("one_page_smo", 140)])
def test_a_page_is_short_and_needs_only_numpy(name, most_lines):
    path = ROOT / "examples" / f"{name}.py"
    lines = path.read_text(encoding="utf-8").splitlines()
    assert len(lines) <= most_lines and lines[0].endswith("MIT licence.")
    assert {module for module, _ in imports(path)} - {"collections.abc"} == {"numpy"}


def test_one_page_prints_the_rings_answer_its_kkt_errors_and_the_interval_of_c():
    answer, errors, intervals = run("one_page").split("\n\n")
    assert answer.count("1.3333") == 2 and "b = [0. 0.]\nc = -1.6667" in answer
    assert [float(line.split()[-1]) < 1e-7 for line in errors.splitlines()[1:]] == [True] * 4
    assert "1: from -1.0750 to  0.7000" in intervals and "from -1.6667 to -1.6667" in intervals


def test_one_page_smo_prints_the_lessons_steps_and_counts_those_of_two_rules():
    _, steps, answer, counts = run("one_page_smo").split("\n\n")
    table = np.loadtxt(steps.splitlines()[1:])
    near(table[:2], [[0, 1, 2, 2.594], [4, 2, 1.811, 4.9293]])
    assert (np.diff(table[:, 3]) > 0).all() and "c = 0.9423" in answer
    steepest, by_gain = (int(line.split()[-1]) for line in counts.splitlines()[-2:])
    assert by_gain < steepest


def assert_agrees(fit, X, y, eta):
    """W and b are unique. c may not be, so it is judged by the objective."""
    surface, expected = QuadraticSurface(*fit(X, y, eta)), fit_primal(X, y, eta)
    slack = np.maximum(1 - surface.functional_margin(X, y), 0)
    near((surface.gradient(X) ** 2).sum() + eta * slack.sum(), expected.objective, 1e-7)
    near(np.append(surface.W, surface.b), np.append(expected.surface.W, expected.surface.b), 1e-4)


@pytest.mark.parametrize("name, eta", [("iris", 1e-5), ("iris", 16), ("iris", 1024), ("seeds", 64)])
@both_pages
def test_a_page_agrees_with_fit_primal_on_raw_real_data(page, name, eta):
    X, y = datasets.load(name)
    assert_agrees(page.fit, X[::2], y[::2], eta)


@pytest.mark.parametrize("columns, eta", [(1, 1e-3), (1, 1e5), (2, 1), (5, 1e-3), (5, 1e5)])
def test_one_page_agrees_with_fit_primal_on_random_data(columns, eta):
    assert_agrees(one_page.fit, *datasets.make_noisy_quadratic(30, columns, percent=10), eta)


@pytest.mark.parametrize("rule", [one_page_smo.choose_pair, one_page_smo.choose_by_gain])
@pytest.mark.parametrize("columns, eta", [(1, 1e-3), (1, 100), (2, 1), (5, 100)])
def test_one_page_smo_agrees_with_fit_primal_under_either_rule(rule, columns, eta):
    X, y = datasets.make_noisy_quadratic(30, columns, percent=10)
    X, y = np.vstack([X, X[:2]]), np.append(y, [y[0], -y[1]])  # two repeated points, so a = 0
    assert_agrees(lambda *problem: one_page_smo.fit(*problem, rule), X, y, eta)


@pytest.mark.parametrize("seed", range(5))
def test_c_interval_is_where_the_sum_of_the_slacks_is_least(seed):
    rng, grid = np.random.default_rng(seed), np.arange(-8, 9)
    scores, y = rng.integers(-5, 6, 7), rng.permutation([1, 1, 1, -1, -1, -1, -1])
    sums = np.maximum(1 - y * (scores + grid[:, None]), 0).sum(axis=1)
    best = grid[sums == sums.min()]
    assert one_page.c_interval(scores, y) == (best[0], best[-1])


@pytest.mark.parametrize(
    ("f", "nearest"), [([1, -2], [0, 2]), ([-5, -3], [4, 1]), ([-1, -1], [1, 1])]
)
def test_solve_qp_returns_the_minimiser_alone(f, nearest):
    _, _, A, b = central_path.TRIANGLE
    near(one_page.solve_qp(np.eye(2), np.array(f, dtype=float), -A, -b), nearest)


def test_solve_qp_finds_an_optimum_at_which_a_singular_q_has_no_effect():
    Q = np.array([[1.0, -1], [-1, 1]])
    near(one_page.solve_qp(Q, -np.ones(2), -np.eye(2), np.full(2, -2)), [2, 2])


@both_pages
def test_a_page_keeps_w_accurate_when_the_slacks_dwarf_it(page):
    near(page.fit(*THREE, 1e-6)[0], [[1e-6 / 8]])


def test_one_page_does_not_stop_early_at_a_huge_eta():
    X = np.array([[3], [-2], [2], [-2]])  # no g helps the two points at -2, so the best is g = 1
    near(QuadraticSurface(*one_page.fit(X, [1, -1, 1, 1], 1e10)).value(X), 1, 5e-4)


@both_pages
def test_a_page_finds_an_optimum_at_which_w_and_b_are_zero(page):
    W, b, c = page.fit([[0], [0], [1], [1]], [1, -1, 1, -1], 1)
    near([W[0, 0], b[0]], [0, 0])
    assert -1 <= c <= 1


@pytest.mark.parametrize(
    "X, y, eta, words",
    [
        (RING[0] + 1e5, RING[1], 100, "G is singular"),
        (np.c_[RING[0], np.full(8, 0.1)], RING[1], 100, "G is singular"),
        ([[0, 0, 0], [2, 0, 0]], [-1, 1], 100, "G is singular"),
        (THREE[0], [1, 0, 1], 1, "both"),
        (THREE[0], [1, 1, 1], 1, "both"),
        (THREE[0], [1, -1], 1, "labels"),
        ([[0], [np.nan], [2]], THREE[1], 1, "finite"),
        ([-2, 0, 2], THREE[1], 1, "rows"),
        *[(*THREE, eta, "eta") for eta in (0, -1, np.inf, np.nan)],
    ],
)
@both_pages
def test_a_page_refuses_what_it_would_get_wrong(page, X, y, eta, words):
    with pytest.raises(ValueError, match=words):
        page.fit(X, y, eta)


def test_one_page_smo_refuses_an_eta_that_its_tolerance_would_swallow():
    with pytest.raises(ValueError, match="eta is so small"):
        one_page_smo.fit(*THREE, 1e-14)


@pytest.mark.parametrize("page, eta", [(one_page, 1e-14), (one_page, 1e17), (one_page_smo, 1e17)])
def test_a_page_refuses_a_w_that_rounding_has_spoiled(page, eta):
    with pytest.raises((ValueError, RuntimeError), match="standardise X"):
        page.fit([[3], [-2], [2], [-2]], [1, -1, 1, 1], eta)


def test_one_page_finds_a_flat_optimum_at_which_newtons_system_is_singular():
    X = np.c_[[-1, 0, -3, 0, -3, 0, -3, 0, -2, 3, -2, 2, 2, 1, 2]]
    y = [1 if sign == "+" else -1 for sign in "+----+---++--+-"]
    near(QuadraticSurface(*one_page.fit(X, y, 100)).value(X), -1)


@pytest.mark.parametrize("seed", range(4))
def test_on_whole_numbers_with_ties_one_page_is_right_or_says_so(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (12, 1)), rng.permutation([1] * 5 + [-1] * 7)
    limit = fit_primal(X, y, 1e4).surface.gradient(X)  # which no larger eta changes
    for eta in (1e4, 1e6, 1e12):
        try:
            gradients = QuadraticSurface(*one_page.fit(X, y, eta)).gradient(X)
        except RuntimeError as error:
            assert eta > 1e6 and "less extreme eta" in str(error)
        else:
            assert gradients == pytest.approx(limit, abs=1e-4)


def test_one_page_smo_keeps_an_answer_that_its_steps_were_only_polishing(monkeypatch):
    monkeypatch.setattr(one_page_smo, "TOLERANCE", -1)  # so that the steps must run out
    monkeypatch.setattr(one_page_smo, "MOST_STEPS", 200)
    assert_agrees(one_page_smo.fit, smo_steps.X, smo_steps.Y, 5)


@both_pages
def test_a_page_raises_if_its_loop_stops_short(page, monkeypatch):
    monkeypatch.setattr(one_page, "CENTRING", 0.99)
    monkeypatch.setattr(one_page_smo, "MOST_STEPS", 2)
    with pytest.raises(RuntimeError, match="no optimum was reached; standardise X"):
        page.fit(*THREE, 100)


def test_the_drawn_steps_are_the_lessons():
    first, second = (
        {line.get_label(): line.get_xydata() for line in ax.lines} for ax in smo_steps.draw().axes
    )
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


def body(function):
    return inspect.getsource(function).split('"""\n')[1].splitlines()


@pytest.mark.parametrize(
    "name", ["squared_hinge", "least_squares", "diagonal", "l1_penalty", "curvature_price"]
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
    assert np.sum(abs(vectorize(fit.surface.W)) > 1e-6) == entries
    # No edit touches b, so its condition is always the paper's.
    near(2 * fit.surface.gradient(X).sum(axis=0), (fit.alpha * y) @ X)


def test_the_pictures_l1_prices_thin_w_until_g_is_a_plane():
    X, y = change_the_model.tilted_bowl()
    fits = [change_the_model.l1_penalty(X, y, 128, price) for price in (0, 1000, 4000)]
    assert [np.sum(abs(vectorize(fit.surface.W)) > 1e-6) for fit in fits] == [3, 1, 0]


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


def test_the_drawn_path_minimises_the_logarithmic_barrier():
    H, f, A, b = central_path.TRIANGLE
    lines = {line.get_label(): line for line in central_path.draw().axes[0].lines}
    for x in lines["central path"].get_xydata():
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


def test_two_quadrics_classify_the_circles_that_no_one_surface_separates():
    X, y = quadratic_gepsvm.crossing_circles(60, noise=0, seed=2)
    assert (y * quadratic_gepsvm.score(quadratic_gepsvm.fit_quadrics(X, y), X) > 0).all()
    with pytest.raises(NotSeparableError):
        QSSVM().fit(X, y)


# ---- playground.py -------------------------------------------------------------------------------


class User:
    """Works a playground by mouse events alone, and reads what it shows."""

    def __init__(self, X, y):
        self.toy = playground.Playground(np.reshape(X, (-1, 2)), np.array(y, dtype=int))
        self.canvas = self.toy.figure.canvas
        self.canvas.draw = lambda: None  # painting pixels is slow, and no test here reads them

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
        (dots,) = [dots for dots in self.toy.ax.collections if dots.get_label() == label]
        return np.asarray(dots.get_offsets())

    def legend(self):
        return {text.get_text() for text in self.toy.ax.get_legend().get_texts()}

    def title(self):
        return self.toy.ax.get_title()

    def caption(self):
        return self.toy.caption.get_text()


def evaluate(equation, X):
    formula = equation.partition("g(x) = ")[2].replace("^", "**")
    return eval(formula, {"x1": X[:, 0], "x2": X[:, 1]})


def test_the_playground_lives_as_long_as_its_figure():
    toy = weakref.ref(playground.Playground(*RING))  # as in a notebook, where show does not wait
    gc.collect()
    assert toy() is not None and toy().figure is plt.gcf()


def test_clicks_add_points_of_either_class_and_a_fit_waits_for_both():
    user = User([], [])
    assert user.title() == "Click to add points of class +1 and of class -1"
    user.click((1, 2))
    assert user.title() == "Click to add points of class -1" and not user.caption()
    user.choose("adds class -1")
    user.click((-1, 0))
    assert user.title() == "SQSSVM: 2 of 2 points right"
    near(user.marked("class +1"), [[1, 2]], 0.01)
    near(user.marked("class -1"), [[-1, 0]], 0.02)
    near(evaluate(user.caption(), user.toy.X), [1, -1])


def test_a_click_removes_the_nearest_point_only_if_it_is_near():
    user = User([[0, 0], [0.15, 0], [2, 2]], [1, 1, -1])
    user.click((0.12, 0), MouseButton.RIGHT)
    user.choose("removes a point")
    user.click((1, 1))
    assert user.toy.X.tolist() == [[0, 0], [2, 2]]
    user.click((2, 2.1))
    assert user.toy.y.tolist() == [1] and "class -1" in user.title()
    assert "boundary" not in user.legend() and not user.caption()


def test_clearing_leaves_a_message_and_controls_that_still_work():
    user = User(*RING)
    user.press(user.toy.clear_button.ax.transAxes.transform((0.5, 0.5)))
    user.click((0, 0), MouseButton.RIGHT)
    user.drag_eta(0)
    user.choose("GEPSVM")
    assert user.toy.X.shape == (0, 2) and user.title().startswith("Click to add")


def test_clicks_outside_the_axes_or_while_zooming_change_nothing():
    user = User(*RING)
    user.press((2, 2))
    user.press((-50, 10_000))
    user.click((3.2, 0))
    user.canvas.widgetlock(user)  # as the toolbar's zoom and pan do
    user.click((0, 0))
    assert np.array_equal(user.toy.X, RING[0])


def test_dragging_eta_down_turns_support_vectors_into_outliers():
    user = User(*RING)
    assert (len(user.marked("support vector")), len(user.marked("outlier, ξ > 0"))) == (8, 0)
    user.drag_eta(3, 0)
    assert user.toy.log_eta.valtext.get_text() == "1"
    assert (len(user.marked("support vector")), len(user.marked("outlier, ξ > 0"))) == (0, 8)
    assert user.caption() == "g(x) = 0.075*x1^2 + 0.075*x2^2 - 0.1875"


@pytest.mark.parametrize("name, moves", [("SQSSVM", True), ("quadratic kernel", False)])
def test_removing_a_point_beyond_the_margin_moves_only_sqssvm(name, moves):
    user = User(np.vstack([RING[0], [2.5, 2]]), [*RING[1], 1])
    user.drag_eta(3)
    user.choose(name)
    before = evaluate(user.caption(), RING[0])
    assert 8 not in user.toy.model.support_
    user.click((2.5, 2), MouseButton.RIGHT)
    assert np.allclose(evaluate(user.caption(), RING[0]), before, atol=1e-4) != moves


def test_a_long_equation_stays_inside_the_window():
    X, y = playground.first_points()
    user = User(2.5 + X / 500, y)  # a tight cluster far from the origin needs many digits
    assert len(user.caption()) > playground.COLUMNS
    assert user.toy.caption.get_window_extent().x1 < user.toy.figure.bbox.x1


def test_each_model_shows_its_own_equation_and_margins():
    X = np.random.default_rng(0).uniform(-2, 2, (12, 2))
    user, captions = User(X, np.sign(X[:, 1] + X[:, 0] ** 2 / 2)), set()
    for name in ("linear SVM", "quadratic kernel", "Gaussian kernel", "SQSSVM"):
        user.choose(name)
        model = user.toy.model
        assert user.title().startswith(name) and {"boundary", "g = +1", "g = -1"} <= user.legend()
        near(abs(model.decision_function(user.marked("support vector"))), 1)
        if name == "Gaussian kernel":
            assert f"{len(model.support_)} terms" in user.caption()
        else:
            near(evaluate(user.caption(), X), model.decision_function(X), 1e-4)
        captions.add(user.caption())
    assert len(captions) == 4


def test_gepsvm_shows_each_class_its_own_plane():
    X, y = CROSS[0], np.where(CROSS[1] == "A", 1, -1)
    user = User(X, y)
    user.choose("GEPSVM")
    assert user.title() == "GEPSVM: 8 of 8 points right"
    assert user.legend() == {"class +1", "class -1", "boundary", "plane of +1", "plane of -1"}
    for label, line in zip((1, -1), user.caption().splitlines(), strict=False):
        assert line.startswith(f"plane of {label:+}")
        near(evaluate(line, X[y == label]), 0)
        assert abs(evaluate(line, X[y != label])).min() > 1


def test_every_model_survives_both_classes_on_one_spot():
    user = User([], [])
    user.click((1, 1))
    user.click((1, 1))
    user.choose("adds class -1")
    user.click((1, 1))
    for name in reversed(playground.MODELS):
        user.choose(name)
        assert user.title().startswith(name) and "nan" not in user.caption()


def test_a_models_warning_appears_in_the_window():
    user = User([[-2, 0], [0, 0], [2, 0]], [1, -1, 1])
    assert "Note" not in user.caption()
    user.drag_eta(0)
    assert user.title() == "SQSSVM: 2 of 3 points right" and "Note: " in user.caption()

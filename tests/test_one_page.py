"""Each one-page file is enough to hand in: it is right, or it refuses."""

import re
import tracemalloc

import numpy as np
import pytest
from known import LINE, RING, ROOT, THREE, near

import datasets
from examples import one_page, one_page_smo
from sqssvm import QuadraticSurface, fit_primal
from svm_classifiers import SQSSVM

FIVE = np.array([[0, 0], [2, 0], [0, 2], [2, 2], [3, 3]]), np.array([1, -1, -1, 1, 1])
both_pages = pytest.mark.parametrize("page", [one_page, one_page_smo], ids=["primal", "smo"])


def pasted(name, capsys):
    """What the file prints in a notebook. It must need only NumPy, and set no variable there."""
    source = (ROOT / "examples" / f"{name}.py").read_text(encoding="utf-8")
    assert set(re.findall(r"^(?:from|import) (\w+)", source, re.M)) <= {"collections", "numpy"}
    mine = dict.fromkeys(["X", "y", "eta", "W", "b", "c", "xi", "alpha", "main"], "mine")
    notebook = mine | {"__name__": "__main__"}
    exec(source, notebook)
    assert mine.items() <= notebook.items()
    added = [name for name in notebook.keys() - mine.keys() if not callable(notebook[name])]
    assert all(name.isupper() or name.startswith("__") or name == "np" for name in added)
    printed = capsys.readouterr().out
    assert printed.isascii()  # which any console can show
    return printed


def test_one_page_prints_the_rings_answer_its_kkt_errors_and_the_interval_of_c(capsys):
    answer, errors, intervals = pasted("one_page", capsys).split("\n\n")
    assert answer.count("1.3333") == 2 and "b = [0. 0.]\nc = -1.6667" in answer
    assert [float(line.split()[-1]) < 1e-7 for line in errors.splitlines()[1:]] == [True] * 4
    assert "1: from -1.0750 to  0.7000" in intervals and "from -1.6667 to -1.6667" in intervals


def test_one_page_smo_prints_the_lessons_steps_and_counts_those_of_two_rules(capsys):
    _, steps, answer, counts = pasted("one_page_smo", capsys).split("\n\n")
    table = np.loadtxt(steps.splitlines()[1:])
    near(table[:2], [[0, 1, 2, 2.594], [4, 2, 1.811, 4.9293]], 1e-4)
    assert (np.diff(table[:, 3]) > 0).all() and "c = 0.9423" in answer
    steepest, by_gain = (int(line.split()[-1]) for line in counts.splitlines()[-2:])
    assert by_gain < steepest


def assert_agrees(solve, X, y, eta):
    """W and b are unique. c and alpha may not be, so the objective and the cases judge those."""
    (W, b, c, xi, alpha), expected = solve(X, y, eta), fit_primal(X, y, eta)
    surface = QuadraticSurface(W, b, c)
    near((surface.gradient(X) ** 2).sum() + eta * xi.sum(), expected.objective, 1e-6)
    near(np.append(W, b), np.append(expected.surface.W, expected.surface.b), 1e-4)
    near((alpha * y) @ X / alpha.sum() + 1, 2 * surface.gradient(X).sum(axis=0) / alpha.sum() + 1)
    excess = surface.functional_margin(X, y) - 1
    near(xi + 1, np.maximum(-excess, 0) + 1)
    assert (alpha[excess > 1e-5] == 0).all() and (alpha[xi > 0] == eta).all()
    assert alpha.min() >= 0 and alpha.max() <= eta


@pytest.mark.parametrize("name, eta", [("iris", 1e-5), ("iris", 1024), ("seeds", 64)])
@both_pages
def test_a_page_agrees_with_fit_primal_on_raw_real_data(page, name, eta):
    X, y = datasets.load(name)
    assert_agrees(page.solve, X[::3], y[::3], eta)


@pytest.mark.parametrize("columns, eta", [(1, 1e-3), (1, 1e5), (5, 1e5)])
def test_one_page_agrees_with_fit_primal_on_random_data(columns, eta):
    assert_agrees(one_page.solve, *datasets.make_noisy_quadratic(30, columns, percent=10), eta)


@pytest.mark.parametrize("rule", [one_page_smo.choose_pair, one_page_smo.choose_by_gain])
@pytest.mark.parametrize("columns, eta", [(1, 1e-3), (1, 100), (5, 10)])
def test_one_page_smo_agrees_with_fit_primal_under_either_rule(rule, columns, eta):
    X, y = datasets.make_noisy_quadratic(30, columns, percent=10)
    X, y = np.vstack([X, X[:2]]), np.append(y, [y[0], -y[1]])  # two repeated points, so a = 0
    assert_agrees(lambda *problem: one_page_smo.solve(*problem, rule), X, y, eta)


@both_pages
def test_a_page_sorts_iris_into_the_three_cases_and_the_middle_one_gives_c(page):
    X, y = datasets.load("iris")
    W, b, c, xi, alpha = page.solve(X, y, 16)
    on_margin = (alpha > 0) & (alpha < 16)
    assert [np.sum(case) for case in (alpha == 0, on_margin, alpha == 16)] == [46, 3, 51]
    assert np.array_equal(xi > 0, alpha == 16)
    near((y - QuadraticSurface(W, b, 0).value(X))[on_margin], c, 1e-6)


@pytest.mark.parametrize(
    "data, eta, alpha, outliers",
    [  # in the first three, some point is on the margin although its alpha is on a bound
        (THREE, 8, [4, 8, 4], []),
        (FIVE, 7, [5, 6, 6, 7, 0], []),
        (LINE, 4, [0, 4, 4, 0], []),
        (FIVE, 2, [2, 2, 2, 2, 0], [0, 1, 2, 3]),
        (LINE, 1e9, [0, 4, 4, 0], []),
    ],
)
@both_pages
def test_the_cases_are_exact_at_their_edges(page, data, eta, alpha, outliers):
    *_, found_xi, found = page.solve(*data, eta)
    near(found, alpha, 1e-4)
    assert [(a == 0, a == eta) for a in found] == [(a == 0, a == eta) for a in alpha]
    assert np.flatnonzero(found_xi).tolist() == outliers


@pytest.mark.parametrize("name, step, eta", [("iris", 2, 2**-4), ("haberman", 6, 1e-4), ("", 1, 1)])
@both_pages
def test_of_an_interval_of_optimal_c_a_page_takes_the_middle(page, name, step, eta):
    X, y = datasets.load(name) if name else RING
    size = min(np.sum(y > 0), np.sum(y < 0))  # classes of one size leave c free at a small eta
    rows = np.concatenate([np.flatnonzero(y == label)[:size:step] for label in (-1, 1)])
    X, y = X[rows], y[rows]
    low, high = SQSSVM(eta=eta).fit(X, y).c_interval_
    W, b, c, xi, _ = page.solve(X, y, eta)
    assert high - low > 0.1 and c == pytest.approx((low + high) / 2, abs=1e-5)
    near(xi, np.maximum(1 - QuadraticSurface(W, b, c).functional_margin(X, y), 0))


@both_pages
def test_g_matrix_needs_room_for_a_few_matrices_and_not_one_for_each_row(page):
    X = np.random.default_rng(0).normal(size=(30, 8))
    tracemalloc.start()
    try:
        size, peak = page.g_matrix(X).nbytes, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * size


@both_pages
def test_predict_gives_the_sign_of_g_and_refuses_a_gap(page):
    W, b, c = page.fit(*FIVE, 5)
    new = np.random.default_rng(0).uniform(-1, 4, (50, 2))
    assert np.array_equal(page.predict(W, b, c, new.tolist()), fit_primal(*FIVE, 5).predict(new))
    with pytest.raises(ValueError):
        page.predict(W, b, c, [[0, np.nan]])


@pytest.mark.parametrize("labels", [[1, 0, 1], [True, False, True], ["yes", "no", "yes"]])
@both_pages
def test_other_labels_get_the_line_that_mends_them(page, labels):
    with pytest.raises(ValueError, match="^y must") as caught:
        page.solve(THREE[0], labels, 1)
    line = re.search(r"np\.where.*", str(caught.value))[0]
    assert eval(line, {"np": np, "y": labels}).tolist() == [1, -1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_c_interval_is_where_the_sum_of_the_slacks_is_least(seed):
    rng, grid = np.random.default_rng(seed), np.arange(-8, 9)
    scores, y = rng.integers(-5, 6, 7), rng.permutation([1, 1, 1, -1, -1, -1, -1])
    sums = np.maximum(1 - y * (scores + grid[:, None]), 0).sum(axis=1)
    best = grid[sums == sums.min()]
    assert one_page.c_interval(scores, y) == (best[0], best[-1])


@pytest.mark.parametrize("noise", [1e-7, 1e-6])
def test_the_path_stops_once_rounding_has_ended_it(noise, monkeypatch):
    rng, exact_step, steps = np.random.default_rng(0), one_page.newton_step, []

    def rough_step(*arguments):
        steps.append(exact_step(*arguments))
        dv, dt, du = steps[-1]
        return dv + noise * rng.normal(size=len(dv)), dt, du

    monkeypatch.setattr(one_page, "newton_step", rough_step)
    counts = []
    for _ in range(5):
        steps.clear()
        near(one_page.fit(*RING, 100)[0], np.eye(2) * 4 / 3, 1e-3)
        counts.append(len(steps))
    assert np.median(counts) < 100  # an exact path takes about 20, and the loop allows 200


@both_pages
def test_a_page_keeps_w_accurate_when_the_slacks_dwarf_it(page):
    near(page.fit(*THREE, 1e-6)[0], [[1e-6 / 8]])


def test_one_page_does_not_stop_early_at_a_huge_eta():
    X = np.array([[3], [-2], [2], [-2]])  # no g helps the two points at -2, so the best is g = 1
    near(QuadraticSurface(*one_page.fit(X, [1, -1, 1, 1], 1e9)).value(X), 1, 1e-3)


@both_pages
def test_a_page_finds_an_optimum_at_which_w_and_b_are_zero(page):
    W, b, c = page.fit([[0], [0], [1], [1]], [1, -1, 1, -1], 1)
    near([W[0, 0], b[0]], [0, 0])
    assert abs(c) <= 1 + 1e-6


@pytest.mark.parametrize(
    "X, y, eta, words",
    [
        (RING[0] + 1e5, RING[1], 100, "G is singular"),
        (np.c_[RING[0], np.full(8, 0.1)], RING[1], 100, "G is singular"),
        ([[0, 0, 0], [2, 0, 0]], [-1, 1], 100, "G is singular"),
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
    with pytest.raises(ValueError, match="standardise X, or try a larger eta"):
        one_page_smo.fit(*THREE, 1e-14)


@pytest.mark.parametrize("page, eta", [(one_page, 1e-14), (one_page, 1e17), (one_page_smo, 1e17)])
def test_a_page_refuses_a_w_that_rounding_has_spoiled(page, eta):
    with pytest.raises((ValueError, RuntimeError), match="standardise X"):
        page.fit([[3], [-2], [2], [-2]], [1, -1, 1, 1], eta)


def test_one_page_finds_a_flat_optimum_at_which_newtons_system_is_singular():
    X = np.c_[[-1, 0, -3, 0, -3, 0, -3, 0, -2, 3, -2, 2, 2, 1, 2]]
    y = [1 if sign == "+" else -1 for sign in "+----+---++--+-"]
    near(QuadraticSurface(*one_page.fit(X, y, 100)).value(X), -1, 1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_on_whole_numbers_with_ties_one_page_is_right_or_says_so(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (12, 1)), rng.permutation([1] * 5 + [-1] * 7)
    limit = fit_primal(X, y, 1e4).surface.gradient(X)  # which no larger eta changes
    for eta in (1e4, 1e10):
        try:
            gradients = QuadraticSurface(*one_page.fit(X, y, eta)).gradient(X)
        except (RuntimeError, ValueError) as error:
            assert eta > 1e4 and "less extreme eta" in str(error)
        else:
            assert gradients == pytest.approx(limit, abs=1e-3)


def test_one_page_smo_keeps_an_answer_that_its_steps_were_only_polishing(monkeypatch):
    monkeypatch.setattr(one_page_smo, "TOLERANCE", -1)  # so that the steps must run out
    monkeypatch.setattr(one_page_smo, "MOST_STEPS", 200)
    assert_agrees(one_page_smo.solve, *FIVE, 5)


@both_pages
def test_a_page_raises_if_its_loop_stops_short(page, monkeypatch):
    monkeypatch.setattr(one_page, "CENTRING", 0.99)
    monkeypatch.setattr(one_page_smo, "MOST_STEPS", 2)
    with pytest.raises(RuntimeError, match="no optimum was reached; standardise X"):
        page.fit(*THREE, 100)

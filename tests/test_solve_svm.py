"""One suite for the two `solve_svm` functions, then what is particular to each."""

import tracemalloc

import numpy as np
import pytest
from known import LINE, MIXED, line, near

import datasets
import smo
import svm_interior


@pytest.fixture(
    params=[(m, f) for m in (svm_interior, smo) for f in ("features", "kernel")],
    ids=lambda p: f"{p[0].__name__}-{p[1]}",
)
def solve(request):
    """Either solver, given either the features or their kernel matrix."""
    module, form = request.param

    def run(X, y, penalty, **options):
        return module.solve_svm(
            y, penalty, **{form: X if form == "features" else X @ X.T}, **options
        )

    return run


def gap(result, X, y, penalty):
    w = (result.alpha * y) @ X
    loss = np.maximum(1 - y * (X @ w + result.intercept), 0)
    return 1 - (result.alpha.sum() - w @ w / 2) / (w @ w / 2 + (penalty * loss).sum())


@pytest.mark.parametrize(
    ("data", "penalty", "alpha", "intercept"),
    [
        (LINE, 10, [0, 0.5, 0.5, 0], -2),
        (LINE, np.inf, [0, 0.5, 0.5, 0], -2),
        (MIXED, 1, [0, 0.28, 1, 1, 0.28, 0], -1.4),
        (line([0, 1, 3, 7], "--++"), 0.01, [0.01] * 4, -0.315),  # no free support vector
        (line([-2, 0, 0, 2], "--++"), 1, [1 / 8, 1, 1, 1 / 8], 0),  # a pair with no curvature
        (line([50, 0, 1, 3, 4], "---++"), [0, 10, 10, 10, 10], [0, 0, 0.5, 0.5, 0], -2),
        (line([0, 1, 2], "-+-"), [np.inf, np.inf, 1], [3, 4, 1], -1),
    ],
)
def test_known_answers(solve, data, penalty, alpha, intercept):
    result = solve(*data, penalty)
    assert result.status == "optimal"
    near(result.alpha, alpha)
    near(result.intercept, intercept)


@pytest.mark.parametrize("seed", range(3))
def test_random_penalties_give_a_feasible_alpha_and_no_gap(solve, seed):
    X, y = datasets.make_noisy_quadratic(50, 2 + 30 * seed, seed=seed)
    penalty = np.random.default_rng(seed).choice([0, 0.01, 0.3, 2], 50)
    result = solve(X, y, penalty)
    assert result.status == "optimal" and abs(gap(result, X, y, penalty)) < 1e-5
    assert (result.alpha >= 0).all() and (result.alpha <= penalty).all()
    assert abs(result.alpha @ y) < 1e-10
    if result.weights is not None:
        near(result.weights, (result.alpha * y) @ X)


@pytest.mark.parametrize("seed", [0, 2, 7])
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("form", ["features", "kernel"])
def test_the_finish_puts_each_row_exactly_in_one_of_three_cases(form, copies, seed):
    X, y = datasets.make_noisy_quadratic(40, 2 + 3 * seed, seed=seed)
    X, y = X.repeat(copies, axis=0), y.repeat(copies)
    penalty = np.random.default_rng(seed).choice([0.01, 0.03], len(y))
    result = svm_interior.solve_svm(y, penalty, **{form: X if form == "features" else X @ X.T})
    margins = y * (X @ ((result.alpha * y) @ X) + result.intercept)
    assert (result.alpha[margins > 1 + 1e-9] == 0).all()
    assert (result.alpha == penalty)[margins < 1 - 1e-9].all()
    assert abs(gap(result, X, y, penalty)) < 1e-10


@pytest.mark.parametrize("fault", ["singular", "wrong"])
def test_a_finish_that_fails_leaves_the_interior_point(fault, monkeypatch):
    def broken(svm, free, alpha, rows):
        if fault == "singular":
            raise np.linalg.LinAlgError
        return free * 1.001, alpha

    monkeypatch.setattr(svm_interior, "_hold_on_margin", broken)
    X, y = datasets.make_noisy_quadratic(60, 3)
    result = svm_interior.solve_svm(y, 1, features=X)
    assert result.status == "optimal" and result.alpha.min() > 0
    near(result.weights, (result.alpha * y) @ X, 1e-7)
    assert abs(gap(result, X, y, 1)) < 1e-8


@pytest.mark.parametrize("data", [MIXED, datasets.make_noisy_quadratic(60, 3)])
def test_an_infeasible_hard_margin_comes_with_its_proof(solve, data):
    X, y = data
    with pytest.warns(UserWarning, match="infeasible"):
        result = solve(X, y, np.inf)
    assert result.status == "infeasible" and result.alpha.min() >= 0
    near(np.append(result.alpha * y @ X, result.alpha @ y) / result.alpha.sum(), 0, 1e-6)


@pytest.mark.parametrize("decades", [8, 9, 10, 12])
def test_the_proof_is_found_when_the_features_are_nearly_dependent(decades):
    """Squared, the weakest directions fall below rounding, yet the proof must cancel them too."""
    rng = np.random.default_rng(decades)
    X, y = rng.normal(size=(300, 30)), rng.choice([-1, 1], 300)
    X = X * np.logspace(0, -decades, 30) @ np.linalg.qr(rng.normal(size=(30, 30)))[0]
    result = svm_interior.solve_svm(y, np.inf, features=X, max_iter=60, warn=False)
    assert result.status == "infeasible"
    near(result.alpha * y @ X / result.alpha.sum() / X.std(axis=0), 0, 1e-9)


def test_the_iteration_limit_warns_and_is_not_optimal(solve):
    with pytest.warns(UserWarning, match="iteration limit"):
        result = solve(*datasets.make_noisy_quadratic(60, 3), 10, max_iter=2)
    assert (result.status, result.iterations) == ("iteration limit", 2)


@pytest.mark.parametrize("module", [svm_interior, smo])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": [0, 1]}, "y must be"),
        ({"y": [1, 1]}, "both classes"),
        ({"penalty": -1}, "penalty must"),
        ({"penalty": [1, 1, 1]}, "penalty must"),
        ({"features": [[0], [np.nan]]}, "features contains NaN"),
        ({"features": [[0]]}, "a row for each"),
        ({"kernel": np.eye(2)}, "exactly one"),
        ({"features": None, "kernel": [[1, 1], [0, 1]]}, "symmetric"),
        ({"features": None, "kernel": -np.eye(2)}, "semidefinite"),
        ({"tol": 0}, "tol"),
    ],
)
def test_bad_input_is_named(module, changes, cause):
    with pytest.raises(ValueError, match=cause):
        module.solve_svm(**{"y": [-1, 1], "penalty": 1, "features": [[0], [1]]} | changes)


@pytest.mark.parametrize("seed", [310, 3044, 3855, 13042])
def test_problems_on_which_mehrotras_corrector_alone_cycles(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(3, 30), rng.integers(1, 12)
    X = rng.normal(size=(n, m)) * 10.0 ** rng.uniform(-1, 1, m)
    noisy = X[:, 0] / X[:, 0].std() + rng.choice([0, 1]) * rng.normal(size=n)
    y = np.where(noisy > rng.normal() / 2, 1, -1)
    y[:2] = 1, -1
    penalty = 10.0 ** rng.uniform(-2, 3)
    penalty *= 10.0 ** rng.uniform(-2, 2, n) if rng.random() < 0.5 else 1
    assert svm_interior.solve_svm(y, penalty, features=X, max_iter=50).status == "optimal"


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("decades", [4, 6])
def test_mixed_units_that_stall_the_kernel_are_solved_in_orthogonal_coordinates(decades, seed):
    X, y = datasets.make_noisy_quadratic(30, 20, seed=seed)
    scales = np.logspace(0, decades, 60)[np.r_[:10, 50:60]]
    wide = np.hstack([X * scales, np.zeros((30, 40))])
    result, narrow = (svm_interior.solve_svm(y, 100, features=phi) for phi in (wide, X * scales))
    assert result.status == narrow.status == "optimal"
    near(wide @ result.weights, X * scales @ narrow.weights, 1e-6)


def test_the_blocked_cholesky_solver():
    rng = np.random.default_rng(0)
    root, x = rng.normal(size=(200, 150)), rng.normal(size=150)
    near(svm_interior._cholesky_solver(root.T @ root, 0)(root.T @ root @ x), x, 1e-10)


def test_unscaled_data_are_solved_by_interior_point_and_named_by_smo():
    X, y = MIXED[0] * 1e4, MIXED[1]
    result = svm_interior.solve_svm(y, 1, features=X)
    near([result.weights[0] * 1e5, result.intercept], [4, -1.4])
    with pytest.warns(UserWarning, match="scaling"):
        assert smo.solve_svm(y, 1, features=X, max_iter=400).status == "iteration limit"


@pytest.mark.parametrize("seed", range(2))
def test_each_smo_step_takes_the_pair_with_the_best_second_order_gain(seed):
    """Replay the rule of smo.py's header, plainly, from a start where r has no ties."""
    X, y = datasets.make_noisy_quadratic(30, 3, seed=seed)
    K, low, high = X @ X.T, np.minimum(y, 0), np.maximum(y, 0)
    alpha = np.random.default_rng(seed).uniform(0.2, 0.4, 30)
    alpha /= np.where(y > 0, alpha[y > 0].sum(), alpha[y < 0].sum())
    first_order_differed = False
    for _ in range(8):
        beta = y * alpha
        r = y - K @ beta
        rises, falls = np.flatnonzero(beta < high), np.flatnonzero(beta > low)
        i = rises[r[rises].argmax()]
        assert r[i] > np.sort(r[rises])[-2] + 1e-6  # or rounding would choose i
        falls = falls[r[falls] < r[i]]
        curvature = ((X[falls] - X[i]) ** 2).sum(axis=1)
        best = ((r[i] - r[falls]) ** 2 / curvature).argmax()
        j = falls[best]
        first_order_differed |= j != falls[r[falls].argmin()]
        t = min((r[i] - r[j]) / curvature[best], high[i] - beta[i], beta[j] - low[j])
        beta[[i, j]] += t, -t
        stepped = smo.solve_svm(y, 1, kernel=K, start=alpha, max_iter=1, warn=False)
        near(stepped.alpha, y * beta, 1e-10)
        alpha = stepped.alpha
    assert first_order_differed


def test_smos_history_has_every_step_of_a_small_problem_and_then_thins_out(monkeypatch):
    X, y = datasets.make_noisy_quadratic(100, 3)
    monkeypatch.setattr(smo._Dual, "newton_step", lambda *_, **__: None)  # pairs need far over 800
    short, long = (smo.solve_svm(y, C, features=X, max_iter=800, warn=False) for C in (0.001, 1e6))
    assert [row.steps for row in short.history] == list(range(1, short.iterations + 1))
    assert [row.steps for row in long.history] == [*range(1, 201), 400, 600, 800]


def test_a_warm_start_saves_steps_and_need_not_be_feasible():
    shares = []
    for seed in range(3):
        X, y = datasets.make_noisy_quadratic(150, 4, seed=seed)
        kernel = (1 + X @ X.T / 4) ** 2
        cold = smo.solve_svm(y, 1, kernel=kernel)
        warm = smo.solve_svm(y, 1, kernel=kernel, start=cold.alpha)
        shares.append(warm.iterations / cold.iterations)
    assert np.median(shares) < 0.25
    wild = smo.solve_svm(y, 1, kernel=kernel, start=np.linspace(-3, 9, 150))
    near(kernel @ (wild.alpha * y), kernel @ (cold.alpha * y), 1e-4)


def test_smos_cache_bounds_its_memory_and_does_not_change_the_answer():
    X = np.random.default_rng(0).normal(size=(1000, 2))
    y = np.sign(X[:, 0])
    tracemalloc.start()
    small = smo.solve_svm(y, 0.01, features=X, cache_bytes=100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000  # K itself would take 8 MB
    near(small.weights, smo.solve_svm(y, 0.01, features=X).weights)

"""One suite for the two `solve_svm` functions, then what is particular to each."""

import tracemalloc

import numpy as np
import pytest
from known import LINE, MIXED, line, near

import datasets
import interior_point
import smo


@pytest.fixture(
    params=[(m, f) for m in (interior_point, smo) for f in ("features", "kernel")],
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


@pytest.mark.parametrize("seed", range(6))
def test_random_penalties_give_a_feasible_alpha_and_no_gap(solve, seed):
    X, y = datasets.make_noisy_quadratic(50, 2 + 20 * (seed % 4), seed=seed)
    penalty = np.random.default_rng(seed).choice([0, 0.01, 0.3, 2], 50)
    result = solve(X, y, penalty)
    assert result.status == "optimal" and abs(gap(result, X, y, penalty)) < 2e-6
    assert (result.alpha >= 0).all() and (result.alpha <= penalty).all()
    assert abs(result.alpha @ y) < 1e-10
    if result.weights is not None:
        near(result.weights, (result.alpha * y) @ X)


@pytest.mark.parametrize("data", [MIXED, datasets.make_noisy_quadratic(60, 3)])
def test_an_infeasible_hard_margin_comes_with_its_proof(solve, data):
    X, y = data
    with pytest.warns(UserWarning, match="infeasible"):
        result = solve(X, y, np.inf)
    assert result.status == "infeasible" and result.alpha.min() >= 0
    near(np.append(result.alpha * y @ X, result.alpha @ y) / result.alpha.sum(), 0, 1e-6)


def test_the_iteration_limit_warns_and_is_not_optimal(solve):
    with pytest.warns(UserWarning, match="iteration limit"):
        result = solve(*datasets.make_noisy_quadratic(60, 3), 10, max_iter=2)
    assert (result.status, result.iterations) == ("iteration limit", 2)


@pytest.mark.parametrize("module", [interior_point, smo])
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


def test_both_results_have_the_same_fields():
    assert smo.SVMResult._fields == interior_point.SVMResult._fields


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
    assert interior_point.solve_svm(y, penalty, features=X, max_iter=25).status == "optimal"


def test_the_blocked_cholesky_solver():
    rng = np.random.default_rng(0)
    root, x = rng.normal(size=(200, 150)), rng.normal(size=150)
    near(interior_point._cholesky_solver(root.T @ root, 0)(root.T @ root @ x), x, 1e-10)


def test_unscaled_data_are_solved_by_interior_point_and_named_by_smo():
    X, y = MIXED[0] * 1e4, MIXED[1]
    result = interior_point.solve_svm(y, 1, features=X)
    near([result.weights[0] * 1e5, result.intercept], [4, -1.4])
    with pytest.warns(UserWarning, match="scaling"):
        assert smo.solve_svm(y, 1, features=X, max_iter=5000).status == "iteration limit"


def test_a_warm_start_saves_steps_and_need_not_be_feasible():
    X, y = datasets.make_noisy_quadratic(150, 4)
    kernel = (1 + X @ X.T / 4) ** 2
    cold = smo.solve_svm(y, 1, kernel=kernel)
    assert smo.solve_svm(y, 1, kernel=kernel, start=cold.alpha).iterations < cold.iterations / 10
    wild = smo.solve_svm(y, 1, kernel=kernel, start=np.linspace(-3, 9, 150))
    near(kernel @ (wild.alpha * y), kernel @ (cold.alpha * y), 1e-4)


def test_smos_cache_bounds_its_memory_and_does_not_change_the_answer():
    X = np.random.default_rng(0).normal(size=(1500, 2))
    y = np.sign(X[:, 0])
    tracemalloc.start()
    small = smo.solve_svm(y, 0.01, features=X, cache_bytes=200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000  # K itself would take 18 MB
    assert (small.alpha == smo.solve_svm(y, 0.01, features=X).alpha).all()

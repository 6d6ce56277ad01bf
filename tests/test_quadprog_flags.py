"""quadprog's exit flag means what it says, on families of problems that mislead other solvers."""

import numpy as np
import pytest
from known import near
from numpy.testing import assert_allclose

import datasets
from interior_point import quadprog
from svm_interior import solve_svm

seeds = pytest.mark.parametrize("seed", range(2))


def svm_dual(X, y, penalty):
    signed = X * y[:, None].astype(X.dtype)
    return signed @ signed.T, -np.ones(len(y)), None, None, [y], [0], 0, penalty


# ---- Flag 1 holds for every variable -------------------------------------------------------------


@pytest.mark.parametrize(
    ("f", "lb", "ub", "x", "lower"),
    [
        ([-1e5, -0.3], [-np.inf, 0], [np.inf, 1], [1e5, 0.3], [0, 0]),
        ([-1, 1, -1e6], 0, None, [1, 0, 1e6], [0, 1, 0]),
    ],
)
def test_a_huge_component_does_not_hide_a_small_one(f, lb, ub, x, lower):
    result = quadprog(np.eye(len(f)), f, lb=lb, ub=ub)
    assert result.exitflag == 1
    assert_allclose(result.x, x, rtol=1e-9, atol=1e-7)
    assert_allclose(
        [result.lambda_.lower, result.lambda_.upper], [lower, np.zeros(len(f))], 0, 1e-7
    )


@seeds
@pytest.mark.parametrize("huge", [1e4, 1e7])
@pytest.mark.parametrize("as_rows", [False, True])
def test_a_small_problem_is_solved_beside_a_huge_one(huge, as_rows, seed):
    """Plant x in a box, and add a variable that has nothing to do with it."""
    rng = np.random.default_rng(seed)
    root, side = rng.normal(size=(8, 5)), rng.integers(0, 3, 5)
    x = np.append(np.choose(side, [0, 1, rng.uniform(0.2, 0.8, 5)]), huge)
    H = np.eye(6)
    H[:5, :5] = root.T @ root
    f = np.append(np.choose(side, [1, -1, 0]), 0) - H @ x
    box = {"lb": 0, "ub": [1, 1, 1, 1, 1, np.inf]}
    if as_rows:
        box = {"A": np.vstack([-np.eye(6), np.eye(5, 6)]), "b": np.repeat([0, 1], [6, 5])}
    result = quadprog(H, f, **box)
    assert result.exitflag == 1
    assert_allclose(result.x, x, rtol=1e-9, atol=1e-6)


@pytest.mark.parametrize(("huge", "small"), [(1e6, 0.02), (1e11, 0.02), (1e11, -0.3)])
def test_flag_1_waits_for_the_small_component_at_any_iteration_limit(huge, small):
    """The objective is right to 1e-8 many steps before the second variable is."""
    result = quadprog(np.eye(2), [-huge, small], lb=0)
    assert result.exitflag == 1
    while result.exitflag == 1:
        assert_allclose(result.x[1], max(-small, 0), atol=1e-4)
        result = quadprog(np.eye(2), [-huge, small], lb=0, max_iter=result.output.iterations - 1)
    assert result.exitflag == 0


@pytest.mark.parametrize(
    ("name", "penalty"),
    [("haberman", 1e-3), ("haberman", 1), ("bupa", 1e5), ("seeds", 1e-3), ("seeds", 1e3)],
)
def test_a_positive_flag_agrees_with_the_primal_problem(name, penalty):
    """On raw columns, the quadratic kernel's dual loses most or all of its digits to rounding.

    Even so, a large objective must not be taken for a rounded zero.
    """
    X, y = (part[::4] for part in datasets.load(name))
    extended = np.column_stack([X, np.ones(len(X))])
    phi = (extended[:, :, None] * extended[:, None]).reshape(len(X), -1)  # K = (1 + x'z)^2
    H = (1 + X @ X.T) ** 2 * np.outer(y, y)
    _, fval, exitflag, *_ = quadprog(H, -np.ones(len(y)), None, None, [y], [0], 0, penalty)
    assert exitflag > 0 or penalty > 1e-3
    if exitflag > 0:
        primal = solve_svm(y, penalty, features=phi)
        xi = np.maximum(1 - y * (phi @ primal.weights + primal.intercept), 0)
        near(-fval, primal.weights @ primal.weights / 2 + penalty * xi.sum(), 1e-5)


# ---- A right answer gets a positive flag ---------------------------------------------------------


def test_an_optimal_value_of_zero():
    result = quadprog([[1, -1], [-1, 1]], None, Aeq=[1, 1], beq=100, lb=0)
    assert result.exitflag == 1
    near(result.x, [50, 50], 1e-8)


@seeds
@pytest.mark.parametrize("budget", [1, 1e4, 1e8])
def test_a_portfolio_with_no_variance(budget, seed):
    """There are fewer days than assets, and one mix of them has the same return every day."""
    rng = np.random.default_rng(seed)
    returns, mix = rng.normal(size=(8, 20)) / 100, rng.random(20)
    returns -= np.outer(returns @ mix, mix) / (mix @ mix)
    H = np.cov(returns.T)
    x, fval, exitflag, *_ = quadprog(H, None, Aeq=np.ones(20), beq=budget, lb=0)
    assert exitflag > 0 and abs(fval) < 1e-12 * H.max() * budget**2
    assert x.min() > -1e-9 * budget and abs(x.sum() / budget - 1) < 1e-9


@seeds
@pytest.mark.parametrize("budget", [1, 1e4, 1e8])
def test_a_zero_optimum_that_avoids_every_variable_with_a_cost(budget, seed):
    rng = np.random.default_rng(seed)
    returns, fees = rng.normal(size=(8, 20)) / 100, np.arange(20) < 3
    mix = rng.random(20) * ~fees
    returns -= np.outer(returns @ mix, mix) / (mix @ mix)
    _, fval, exitflag, *_ = quadprog(np.cov(returns.T), fees, Aeq=np.ones(20), beq=budget, lb=0)
    assert exitflag == 1 and abs(fval) < 1e-12 * budget**2


@pytest.mark.parametrize(
    ("name", "penalty"), [("wpbc", 1), ("wpbc", 100), ("bupa", 1000), ("cleveland", 1000)]
)
def test_the_svm_dual_on_raw_data(name, penalty):
    """Rounding in H x leaves gaps of up to 1e-7 here, which is well within flag 2's 1e-6."""
    X, y = (part[:150] for part in datasets.load(name))
    _, fval, exitflag, output, _ = quadprog(*svm_dual(X, y, penalty))
    assert exitflag > 0 and output.constrviolation < 1e-8 * penalty
    near(-fval, solve_svm(y, penalty, features=X).history[-1].objective, 1e-5)


def test_no_positive_flag_where_rounding_in_h_x_swamps_the_objective():
    X, y = datasets.load("wpbc")
    problem = svm_dual(X * 10, y, 2000)
    assert quadprog(*problem).exitflag <= 0


@seeds
@pytest.mark.parametrize("tiny", [1e-17, 1e-12])
@pytest.mark.parametrize("rows", [0, 2])
def test_entries_of_f_that_are_all_but_zero(tiny, rows, seed):
    f = np.random.default_rng(seed).normal(size=6) * np.repeat([1, tiny], 3)
    f[0] = -0.5
    result = quadprog(np.diag([1, 0, 1, 0, 1, 0]), f, np.ones((rows, 6)), [7] * rows, lb=0, ub=1)
    assert result.exitflag > 0
    assert_allclose(result.x[:3], np.clip(-f[:3] * [1, np.inf, 1], 0, 1), atol=1e-7)


def test_flag_2_when_rounding_stops_it_short_of_the_tolerance():
    problem = svm_dual(*datasets.load("iris"), 1)
    result = quadprog(*problem, options={"OptimalityTolerance": 1e-18})
    assert (result.exitflag, result.status) == (2, "nearly optimal")
    near(result.fval, quadprog(*problem).fval, 1e-8)


@seeds
def test_variables_that_are_fixed_by_their_bounds(seed):
    rng = np.random.default_rng(seed)
    root, values, f = rng.normal(size=(9, 6)), 10.0 ** rng.uniform(-2, 5, 3), rng.normal(size=6)
    H, free = root.T @ root, np.full(3, np.inf)
    x, _, exitflag, _, lambda_ = quadprog(H, f, lb=[*values, *-free], ub=[*values, *free])
    assert exitflag == 1
    near(x, [*values, *np.linalg.solve(H[3:, 3:], -f[3:] - H[3:, :3] @ values)], 1e-9)
    assert (lambda_.lower * lambda_.upper == 0).all()


# ---- The negative flags --------------------------------------------------------------------------


@pytest.mark.parametrize("name", ["iris", "seeds"])
def test_a_gram_matrix_formed_in_float32_is_convex(name):
    X, y = datasets.load(name)
    single, double = (quadprog(*svm_dual(X.astype(kind), y, 1)) for kind in ("float32", float))
    assert single.exitflag == double.exitflag == 1
    near(single.fval, double.fval, 2e-3)
    rounded = svm_dual(X.astype("float32"), y, 1)
    assert quadprog(rounded[0].astype(float), *rounded[1:]).exitflag == -6


@pytest.mark.parametrize(
    "H",
    [np.diag(np.float32([1, -1e-3])), np.float32([[1, 1.001], [1.001, 1]]), np.diag([1, -1e-7])],
)
def test_a_nonconvex_problem_has_no_iterate_and_no_value(H):
    result = quadprog(H, [1, 1])
    assert result.exitflag == -6 and np.isnan(result.fval) and not result.output.history


def unbounded(seed):
    """Plant a ray. Some rows run along it, so that the cone of all such rays has no interior."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(3, 20), rng.integers(2, 30)
    ray, x = abs(rng.normal(size=n)) * (rng.random(n) < 0.7) + np.eye(n)[0], rng.normal(size=n)
    across = np.eye(n) - np.outer(ray, ray) / (ray @ ray)
    root, Aeq = (rng.normal(size=(rng.integers(0, n - 1), n)) @ across for _ in range(2))
    A = rng.normal(size=(m, n)) @ across - np.outer(rng.random(m) < 0.5, ray)
    f = rng.normal(size=n) @ across - ray * rng.uniform(0.1, 1)
    lb = np.where(rng.random(n) < 0.5, x - rng.random(n), -np.inf)
    return root.T @ root, f, A, A @ x + rng.random(m), Aeq, Aeq @ x, lb, None


@pytest.mark.parametrize("seed", range(3))
def test_an_unbounded_problem_with_a_thin_cone_of_rays(seed):
    assert quadprog(*unbounded(seed)).exitflag == -3


def test_a_huge_but_finite_optimum_is_not_called_unbounded():
    result = quadprog(np.diag([1, 1e-12]), [1, -1], lb=0)
    assert result.exitflag == 1
    assert_allclose(result.x, [0, 1e12], rtol=1e-8, atol=1e-7)

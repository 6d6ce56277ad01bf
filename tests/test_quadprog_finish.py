"""quadprog's exact finish: zeros that are zero, and a right x under an ill-conditioned H."""

import numpy as np
import pytest
from known import near
from numpy.testing import assert_allclose

import interior_point
from interior_point import quadprog


@pytest.mark.parametrize("bounds", [{}, {"lb": -5, "ub": 5}])
@pytest.mark.parametrize("k", [1e7, 1e9])
def test_two_variables_that_h_can_hardly_tell_apart(k, bounds):
    H = np.array([[k + 1, k], [k, k + 1]])
    result = quadprog(H, -H @ [2, 0], **bounds)
    assert result.exitflag == 1
    assert_allclose(result.x, [2, 0], atol=1e-13 * k)  # rounding alone moves x by about 4e-16 k


def test_the_control_of_an_unstable_system_begins_with_the_golden_ratio():
    """Minimise sum x^2 + sum u^2 for x' = 2x + u from x = 1, over 20 steps, in u alone."""
    steps = np.arange(20)
    response, drift = np.tril(2.0 ** (steps[:, None] - steps)), 2.0 ** (steps + 1)
    result = quadprog(response.T @ response + np.eye(20), drift @ response, lb=-5, ub=5)
    assert result.exitflag == 1
    near(result.x[0], -(1 + 5**0.5) / 2, 3e-3)  # H has a condition number of 1e12


def planted_spectrum(seed, condition):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 16)
    axes, x = np.linalg.qr(rng.normal(size=(n, n)))[0], rng.normal(size=n)
    H = axes * np.geomspace(1, condition, n) @ axes.T
    A = rng.normal(size=(rng.integers(2 * n + 1), n))
    tight, sizes = rng.random(len(A)) < 0.4, rng.uniform(0.5, 1.5, len(A))
    return (H, -H @ x - (tight * sizes) @ A, A, A @ x + ~tight * sizes), x


@pytest.mark.parametrize("condition", [1e8, 1e10])
def test_a_planted_x_is_found_whatever_the_spectrum(condition):
    for seed in range(6):
        problem, x = planted_spectrum(seed, condition)
        result = quadprog(*problem)
        assert result.exitflag == 1
        assert_allclose(result.x, x, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_slack_rows_have_no_multiplier_and_tight_bounds_are_met_in_any_units(seed):
    rng = np.random.default_rng(seed)
    unit, side = 10 ** rng.uniform(-3, 3, 8), rng.permutation([0, 0, 1, 1, 2, 3, 3, 3])
    root, A, x = rng.normal(size=(10, 8)) / unit, rng.normal(size=(5, 8)) / unit, unit / 3
    lb, ub = x - unit * np.isin(side, [1, 3]), x + unit * np.isin(side, [0, 3])
    tight, push = np.arange(5) < 2, np.choose(side, [1, -1, 1, 0]) / unit
    H = root.T @ root
    result = quadprog(H, push - H @ x - tight @ A, A, A @ x + ~tight, lb=lb, ub=ub)
    assert (result.x[side < 3] == x[side < 3]).all()
    assert ((result.lambda_.ineqlin > 0) == tight).all() and not result.lambda_.ineqlin[2:].any()
    assert not result.lambda_.lower[push <= 0].any() and not result.lambda_.upper[push >= 0].any()
    assert_allclose(result.x, x, rtol=1e-9)


def test_a_bound_that_touches_without_pushing_is_met_and_has_no_multiplier():
    x, _, _, _, lambda_ = quadprog([[2, 1], [1, 2]], [-0.7, -1.4], lb=0)
    assert x[0] == 0 and not lambda_.lower.any()
    near(x[1], 0.7, 1e-12)


def test_a_variable_that_is_free_to_wander_is_not_sent_to_a_bound():
    x = quadprog(np.diag([1, 0]), [-1, 0], [[0, 1], [0, -1]], [3.001, -3]).x
    assert 3.0001 < x[1] < 3.0009


@pytest.mark.parametrize("fault", ["singular", "wrong", "never settled"])
def test_a_finish_that_fails_leaves_the_loops_answer(fault, monkeypatch):
    hold_tight = interior_point._hold_tight

    def broken(*arguments):
        point = hold_tight(*arguments)
        if fault == "singular":
            raise np.linalg.LinAlgError
        if fault == "wrong":
            return point._replace(free=1.001 * point.free)
        return point._replace(z=point.z - 1e-30)

    monkeypatch.setattr(interior_point, "_hold_tight", broken)
    result = quadprog(np.eye(2), [-1, 1], lb=0)
    assert result.exitflag == 1 and (result.lambda_.lower > 0).all()
    near(result.x, [1, 0], 1e-7)


def test_the_history_ends_with_the_errors_of_the_answer():
    result = quadprog(np.eye(2), [-1, 1], lb=0)
    last = result.output.history[-1]
    assert last.complementarity == 0 and last.worst_error() < 1e-12
    near(last.objective, -0.5, 1e-12)

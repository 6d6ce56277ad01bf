# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The claims of Luo et al. (2016) as tests, in the paper's order, with cases that it omits.

`python -m pytest test_sqssvm.py -v` names each one. This file needs only sqssvm.py,
interior_point.py, smo.py and datasets.py; without data/, it skips the cases on real data.
A test that takes `literal` runs on each fit of a problem as printed: `fit_primal` and `fit_dual`.
"""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import datasets
import interior_point
import smo
from interior_point import quadprog
from sqssvm import (
    KKT,
    NotConvergedError,
    QuadraticSurface,
    fit_dual,
    fit_primal,
    g_matrix,
    h_matrix,
    kkt_residuals,
    m_matrix,
    s_vector,
    unvectorize,
    vectorize,
)

seeds = pytest.mark.parametrize("seed", range(3))

CROSS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
RING = np.vstack([CROSS, 2 * CROSS]), np.repeat([-1, 1], 4)
BOTH_LABELS = np.array([[0], [0], [1], [1]]), np.array([1, -1, 1, -1])  # no surface separates these


@pytest.fixture(params=[fit_primal, fit_dual])
def literal(request):
    return request.param


@pytest.fixture
def primal():
    """For a singular G, which has no DSQSSVM. As a fixture, it lets other fits be tested here."""
    return fit_primal


def noisy(seed, rows=60, columns=3):
    """Points that no quadratic surface separates, away from the origin."""
    X, y = datasets.make_noisy_quadratic(rows, columns, percent=10, seed=seed)
    return X + np.arange(1, columns + 1) / 2, y


def separable(seed):
    X, y = datasets.make_quadratic(seed % 3 + 1, per_class=15, seed=seed)
    return X / 3 + 1, y


def flat(seed):
    """Points in a plane of 3-D space, for which G is singular."""
    X, y = noisy(seed, 40, 2)
    return np.column_stack([X, X[:, 0] + X[:, 1] / 2 - 2]), y


@functools.cache
def shared_fit(literal, make, seed, eta, epsilon=0):
    """A fit of make(seed), which the tests that need it solve only once."""
    return literal(*make(seed), eta, epsilon=epsilon)


def random_surface(rng, m):
    W = rng.normal(size=(m, m))
    return W + W.T, rng.normal(size=m)


def z_of(fit):
    return np.append(vectorize(fit.surface.W), fit.surface.b)


def objective(X, y, eta, z, c, epsilon=0):
    """That of SQSSVM', or of SQSSVM'-epsilon, with the least feasible xi."""
    xi = np.maximum(1 - y * (s_vector(X) @ z + c), 0)
    return z @ g_matrix(X) @ z + epsilon * z @ z + eta * xi.sum()


def optimal_c(X, y, eta, fit):
    """The ends of the interval of c that are optimal with this fit's z."""
    return smo.intercept_interval(s_vector(X) @ z_of(fit), y, eta)


def hard_margin(Q, X, y):
    """Minimise z'Qz subject to y (s'z + c) >= 1, with no change of coordinates."""
    A = -y[:, None] * np.column_stack([s_vector(X), np.ones(len(X))])
    x, fval, exitflag, *_ = quadprog(2 * np.pad(Q, (0, 1)), None, A, -np.ones(len(X)))
    assert exitflag == 1
    return x[:-1], x[-1], fval


def assert_near(actual, expected, share=1e-4):
    """Equal to within a share of the largest entry."""
    assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


def assert_same_fit(fit, other):
    assert_allclose(fit.objective, other.objective, rtol=1e-6)
    assert_near([*z_of(fit), fit.surface.c], [*z_of(other), other.surface.c])
    assert_near(fit.xi, other.xi)
    assert_near(fit.alpha, other.alpha, 1e-3)


# ---- Section 3: the formulation ------------------------------------------------------------------


def test_equation_5_lists_the_upper_triangle_row_by_row():
    W = [[1, 2, 3], [2, 4, 5], [3, 5, 6]]
    assert vectorize(W).tolist() == [1, 2, 3, 4, 5, 6]
    assert unvectorize([1, 2, 3, 4, 5, 6]).tolist() == W


def test_the_matrices_of_one_point_are_as_the_paper_builds_them():
    M = [[2, 3, 5, 0, 0, 0], [0, 2, 0, 3, 5, 0], [0, 0, 2, 0, 3, 5]]
    assert m_matrix([2, 3, 5]).tolist() == M
    assert h_matrix([2, 3, 5]).tolist() == np.hstack([M, np.eye(3)]).tolist()
    assert s_vector([2, 3, 5]).tolist() == [2, 6, 10, 4.5, 15, 12.5, 2, 3, 5]


@pytest.mark.parametrize("m", [1, 2, 3, 7])
def test_s_times_z_is_the_quadratic_and_h_times_z_its_gradient(m):
    rng = np.random.default_rng(m)
    (W, b), x = random_surface(rng, m), rng.normal(size=m)
    z = np.append(vectorize(W), b)
    assert_allclose(s_vector(x) @ z, x @ W @ x / 2 + b @ x)
    assert_allclose(m_matrix(x) @ vectorize(W), W @ x)
    assert_allclose(h_matrix(x) @ z, W @ x + b)


@pytest.mark.parametrize("m", [1, 2, 3, 7])
def test_zGz_is_the_sum_of_the_squared_gradients(m):
    rng = np.random.default_rng(m)
    (W, b), X = random_surface(rng, m), rng.normal(size=(12, m)) + 1
    z, G = np.append(vectorize(W), b), g_matrix(X)
    assert_allclose(G, sum(h_matrix(x).T @ h_matrix(x) for x in X))
    assert_allclose(z @ G @ z, sum(np.linalg.norm(W @ x + b) ** 2 for x in X))


def test_a_surface_is_rebuilt_from_z_and_c():
    surface = QuadraticSurface.from_vector([1, 2, 3, 4, 5], 6)
    assert (surface.W.tolist(), surface.b.tolist(), surface.c) == ([[1, 2], [2, 3]], [4, 5], 6)


def test_G_is_positive_definite_exactly_when_the_points_lie_in_no_hyperplane():
    """This fact and the next are not in the paper."""
    assert np.linalg.eigvalsh(g_matrix(noisy(0)[0])).min() > 1
    assert np.linalg.matrix_rank(g_matrix(flat(0)[0])) == 8


def test_G_is_diagonal_in_the_principal_axes():
    X = noisy(0)[0]
    X = X - X.mean(axis=0)
    (l1, l2, l3), U = np.linalg.eigh(X.T @ X)
    diagonal = [l1, l1 + l2, l1 + l3, l2, l2 + l3, l3, 60, 60, 60]
    assert_allclose(g_matrix(X @ U), np.diag(diagonal), atol=1e-9)


# ---- Definitions 7-10: the margins ---------------------------------------------------------------


def test_definitions_7_to_10_on_a_circle():
    """g = |x|^2 - 4 is -1, 0 and +1 at radii sqrt(3), 2 and sqrt(5)."""
    circle, x, y = QuadraticSurface(2 * np.eye(2), [0, 0], -4), [[3, 4], [0, 1]], [1, -1]
    assert_allclose(circle.value(x), [21, -3])
    assert_allclose(circle.gradient(x), [[6, 8], [0, 2]])
    assert_allclose(circle.functional_margin(x, y), [21, 3])
    assert_allclose(circle.geometrical_margin(x, y), [3, 1])
    assert_allclose(circle.relative_geometrical_margin(x, y), [5**0.5 - 2, 2 - 3**0.5])
    assert_allclose(circle.approximate_relative_margin(x), [1 / 10, 1 / 2])
    assert_allclose(circle.geometrical_margin([3, 4], -1), -3)  # on the wrong side


@pytest.mark.parametrize(("radius", "to_surface"), [(2.1, 0.1), (1.5, -0.5)])
def test_definition_10_is_the_width_of_the_band_wherever_the_point_lies(radius, to_surface):
    """These points of class +1 lie between g = 0 and g = 1, and on the wrong side of both."""
    circle, x = QuadraticSurface(2 * np.eye(2), [0, 0], -4), [radius, 0]
    assert_allclose(circle.geometrical_margin(x, 1), to_surface)
    assert_allclose(circle.relative_geometrical_margin(x, 1), 5**0.5 - 2)


@seeds
def test_the_geometrical_margins_end_on_their_surfaces(seed):
    rng = np.random.default_rng(seed)
    surface, X = QuadraticSurface(*random_surface(rng, 3), 0), rng.normal(size=(200, 3))
    X = X[abs(surface.value(X)) > 1]
    y, gradient = np.sign(surface.value(X)), surface.gradient(X)
    related = -y[:, None] * gradient / np.linalg.norm(gradient, axis=1, keepdims=True)
    whole, part = surface.geometrical_margin(X, y), surface.relative_geometrical_margin(X, y)
    meets = np.isfinite(part)
    assert meets.sum() > 5
    assert_allclose(surface.value(X + whole[:, None] * related)[meets], 0, atol=1e-9)
    assert_allclose(surface.value(X + (whole - part)[:, None] * related)[meets], y[meets])


def test_a_margin_is_nan_where_the_gradient_line_misses_the_surface():
    assert np.isnan(QuadraticSurface([[2]], [0], 1).geometrical_margin([3], 1))


def test_the_approximate_margin_is_exact_for_a_plane():
    plane, x = QuadraticSurface(np.zeros((2, 2)), [3, 4], 1), [2, 1]
    assert_allclose(plane.relative_geometrical_margin(x, 1), 1 / 5)
    assert_allclose(plane.approximate_relative_margin(x), 1 / 5)


# ---- The two literal fits ------------------------------------------------------------------------


@pytest.mark.parametrize(
    ("eta", "epsilon", "w", "c", "xi", "alpha", "value"),
    [
        (np.inf, 0, 1, -1, [0, 0, 0], [4, 8, 4], 8),
        (100, 0, 1, -1, [0, 0, 0], [4, 8, 4], 8),
        (4, 0, 0.5, 0, [0, 1, 0], [2, 4, 2], 6),
        (100, 2, 1, -1, [0, 0, 0], [5, 10, 5], 10),
        (4, 2, 0.4, 0.2, [0, 1.2, 0], [2, 4, 2], 6.4),
    ],
)
def test_three_points_worked_by_hand(literal, eta, epsilon, w, c, xi, alpha, value):
    """By symmetry b = 0, and the outer points fix c = 1 - 2w. What is left to minimise is
    (8 + epsilon) w^2 + eta max(0, 2 - 2w), so w = min(1, eta / (8 + epsilon)).
    """
    fit = literal([[-2], [0], [2]], [1, -1, 1], eta, epsilon=epsilon)
    assert fit.status == "optimal"
    assert_near([*z_of(fit), fit.surface.c, *fit.xi], [w, 0, c, *xi], 1e-6)
    assert_near([*fit.alpha, fit.objective], [*alpha, value], 1e-6)
    assert_allclose(fit.history[-1].objective, value, rtol=1e-5)


@pytest.mark.parametrize("unit", [1e-2, 1e-4, 1e3])
def test_eta_scales_as_one_over_the_unit_squared(literal, unit):
    """In other units, the three points have that same surface at eta = 4 / unit^2."""
    fit = literal(unit * np.array([[-2], [0], [2]]), [1, -1, 1], 4 / unit**2)
    assert_near(fit.xi, [0, 1, 0])
    assert_near(np.append(fit.alpha, fit.objective) * unit**2, [2, 4, 2, 6])


def spy_on(monkeypatch, module, name):
    """Return a list that gains the arguments of each call of that function."""
    calls, function = [], getattr(module, name)

    def recording(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, recording)
    return calls


def test_fit_primal_hands_quadprog_the_papers_own_G_and_s(monkeypatch):
    (X, y), calls = noisy(0), spy_on(monkeypatch, interior_point, "quadprog")
    fit_primal(X, y, 20)
    ((Q, _, A, _),) = calls
    assert_allclose(Q[:9, :9], 2 * g_matrix(X))
    assert_allclose(A[:, :9], -y[:, None] * s_vector(X))


@pytest.mark.parametrize(("penalty", "t"), [(10, 2 / 9), (0.125, 0.125)])
def test_one_step_of_smo_goes_to_the_best_point_on_its_line_inside_the_box(penalty, t):
    """SMO first picks phi = 4 and phi = 1. There the dual is 2t - 9t^2 / 2, with t <= penalty."""
    y, phi = [1, 1, -1, -1], [[4], [3], [1], [0]]
    result = smo.solve_svm(y, penalty, features=phi, max_iter=1, warn=False)
    assert_allclose(result.alpha, [t, 0, t, 0], atol=1e-12)


def test_a_literal_fit_warns_if_its_solver_stops_short(literal):
    with pytest.warns(UserWarning, match="iteration limit"):
        assert literal(*noisy(0), 20, max_iter=2).status == "iteration limit"


def test_a_literal_hard_margin_is_refused_if_there_is_none(literal):
    with pytest.raises(NotConvergedError) as refusal:
        literal([[0], [1], [2], [3]], [1, -1, 1, -1], np.inf)
    assert refusal.value.fit.status == "infeasible"


@seeds
def test_dsqssvm_needs_epsilon_when_G_is_singular(seed):
    with pytest.raises(ValueError, match="epsilon"):
        fit_dual(*flat(seed), 20)


@seeds
@pytest.mark.parametrize(("eta", "epsilon"), [(20, 0), (300, 0), (20, 5)])
def test_sqssvm_and_dsqssvm_agree_in_every_output(eta, epsilon, seed):
    X, y = noisy(seed)
    assert_same_fit(fit_dual(X, y, eta, epsilon=epsilon), fit_primal(X, y, eta, epsilon=epsilon))


@pytest.mark.parametrize(
    ("name", "eta", "optimum"),
    [("iris", 16, 616.8054), ("iris", 1024, 9242.452), ("seeds", 64, 1129.874)],
)
def test_the_optimum_on_real_data_is_that_of_two_other_solvers(literal, name, eta, optimum):
    """They are Clarabel and PIQP."""
    try:
        X, y = datasets.load(name)
    except FileNotFoundError:
        pytest.skip(f"data/{name}.csv is not here")
    assert_allclose(literal(X, y, eta).objective, optimum, rtol=2e-6)


# ---- Section 4: duality and the KKT conditions ---------------------------------------------------

ETA = 40


@pytest.fixture(params=range(3))
def solved(request, literal):
    (X, y), fit = noisy(request.param), shared_fit(literal, noisy, request.param, ETA)
    return X, y, fit, y * (s_vector(X) @ z_of(fit) + fit.surface.c)


@seeds
def test_kkt_primal_feasibility(seed):
    """Only fit_primal has xi as unknowns. fit_dual defines it so that this must hold."""
    (X, y), fit = noisy(seed), shared_fit(fit_primal, noisy, seed, ETA)
    assert (y * fit.surface.value(X) >= 1 - fit.xi - 1e-9).all() and (fit.xi >= 0).all()


def test_kkt_dual_feasibility(solved):
    _, y, fit, _ = solved
    assert abs(fit.alpha @ y) < 1e-8 * fit.alpha.sum()
    assert (fit.alpha >= 0).all() and (fit.alpha <= ETA).all()


def test_kkt_complementary_slackness(solved):
    _, _, fit, margins = solved
    assert abs(fit.alpha * (margins - 1 + fit.xi)).sum() < 1e-6 * fit.objective
    assert abs(fit.xi * (ETA - fit.alpha)).sum() < 1e-6 * fit.objective


def test_z_is_a_combination_of_the_support_vectors(solved):
    X, y, fit, _ = solved
    rows = fit.alpha > 0
    assert not rows.all()
    z = np.linalg.solve(g_matrix(X), (fit.alpha * y)[rows] @ s_vector(X[rows])) / 2
    assert_near(z, z_of(fit))


def test_there_is_no_duality_gap(solved):
    X, y, fit, _ = solved
    v = (fit.alpha * y) @ s_vector(X)
    dual = fit.alpha.sum() - v @ np.linalg.solve(g_matrix(X), v) / 4
    assert_allclose([dual, objective(X, y, ETA, z_of(fit), fit.surface.c)], fit.objective, 1e-6)


def test_the_three_cases_of_alpha(solved):
    _, _, fit, margins = solved
    zero, full = fit.alpha == 0, fit.alpha == ETA
    between = ~zero & ~full
    assert zero.any() and between.any() and full.any()
    assert (margins[zero] > 1 - 1e-4).all() and (fit.xi[~full] == 0).all()
    assert_allclose(margins[between], 1, atol=1e-4)
    assert (margins[full] < 1 + 1e-4).all() and (fit.xi[full] > 0.1).any()


def test_alpha_is_exactly_zero_outside_the_margin_and_xi_for_all_but_the_outliers(solved):
    _, _, fit, margins = solved
    assert ((fit.alpha == 0) == (margins > 1 + 1e-5)).all()
    assert ((fit.xi == 0) == (margins > 1 - 1e-5)).all()


@seeds
def test_dsqssvm_by_quadprog_gives_the_same_surface(literal, seed):
    (X, y), eta = noisy(seed), ETA
    signed, G_inverse, n = y[:, None] * s_vector(X), np.linalg.inv(g_matrix(X)), len(y)
    H = signed @ G_inverse @ signed.T / 2
    alpha, fval, exitflag, *_ = quadprog(H, -np.ones(n), None, None, [y], [0], 0, eta)
    z = G_inverse @ (alpha @ signed) / 2
    vector = abs(alpha - eta / 2).argmin()  # a point on the margin
    c = 1 / y[vector] - s_vector(X[vector]) @ z
    fit = shared_fit(literal, noisy, seed, eta)
    assert exitflag == 1
    assert_allclose(-fval, fit.objective, rtol=1e-6)
    assert_near(np.append(z, c), np.append(z_of(fit), fit.surface.c))
    assert_near(alpha, fit.alpha, 1e-3)


def test_the_kkt_report_is_near_zero_at_an_optimum(solved):
    X, y, fit, _ = solved
    assert max(kkt_residuals(X, y, ETA, fit)) < 1e-4


@pytest.mark.parametrize(
    ("change", "expected"),
    [  # KKT(primal_residual, dual_residual, stationarity, complementarity, gap)
        ({"surface": QuadraticSurface([[1]], [0], -1.25)}, KKT(0.25, 0, 0, 0.5, 0)),
        ({"surface": QuadraticSurface([[2]], [0], -1)}, KKT(0, 0, 0.5, 0.5, 0.75)),
        ({"xi": np.array([0, 0.02, 0])}, KKT(0, 0, 0, 0.2, 0.2)),
        ({"xi": np.array([0, -0.04, 0])}, KKT(0.04, 0, 0, 1, 1)),
        ({"alpha": np.array([4, 12, 4])}, KKT(0, 0.2, 0, 0, 0.5)),
        ({"alpha": np.array([2, 4, 2])}, KKT(0, 0, 0.5, 0, 0.25)),
        ({"alpha": np.array([100, 200, 100])}, KKT(0, 0.25, 24, 0, 576)),
    ],
)
def test_the_kkt_report_measures_each_fault(change, expected):
    """Spoil the three points' optimum, where w = 1, c = -1, alpha = (4, 8, 4) and z'Gz = 8."""
    X, y = [[-2], [0], [2]], [1, -1, 1]
    spoilt = fit_dual(X, y, 100)._replace(**change)
    assert_allclose(kkt_residuals(X, y, 100, spoilt), expected, atol=1e-9)


def test_the_kkt_report_knows_epsilon():
    X, y = flat(0)
    fit = fit_primal(X, y, ETA, epsilon=5)
    assert max(kkt_residuals(X, y, ETA, fit, epsilon=5)) < 1e-6 < kkt_residuals(X, y, ETA, fit).gap


# ---- Section 4: the theorems ---------------------------------------------------------------------

AWKWARD = {
    "outliers": noisy(0),
    "singular G": flat(0),
    "more columns than rows": noisy(0, 5, 8),
    "one point with both labels": (np.ones((3, 2)), np.array([1, -1, -1])),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_theorem_1_any_data_have_an_optimum_with_a_finite_value(primal, name):
    """SQSSVM' always has an optimum. On awkward data, no step from the fit lowers its value."""
    (X, y), rng = AWKWARD[name], np.random.default_rng(0)
    fit = primal(X, y, 10)
    z, c, best = z_of(fit), fit.surface.c, fit.objective
    assert 0 <= best < np.inf
    assert_allclose(objective(X, y, 10, z, c), best, rtol=1e-8)
    for step in rng.normal(size=(60, len(z) + 1)) * np.logspace(-3, 0, 60)[:, None]:
        assert objective(X, y, 10, z + step[:-1], c + step[-1]) >= best * (1 - 1e-6)


@seeds
def test_theorem_2_the_soft_margin_tends_to_the_hard_one_as_eta_grows(literal, seed):
    """On separable data the slack vanishes as eta grows. Follow it to QSSVM's own surface."""
    X, y = separable(seed)
    z, c, _ = hard_margin(g_matrix(X), X, y)
    path = [shared_fit(literal, separable, seed, eta) for eta in (8, 32, 1e7, np.inf)]
    slack = [fit.xi.sum() for fit in path]
    assert slack[0] > slack[1] > slack[2] and slack[2] < 1e-6 and slack[3] == 0
    for fit in path[2:]:
        assert_near(np.append(z_of(fit), fit.surface.c), np.append(z, c))


@pytest.mark.parametrize("eta", [1, 1e3, 1e6])
def test_theorem_2_needs_separable_data(literal, eta):
    """A point with both labels has slacks that sum to 2 or more, so they never vanish."""
    assert_allclose(literal(*BOTH_LABELS, eta).xi.sum(), 4, rtol=1e-6)


@seeds
def test_theorem_3_z_is_unique_when_G_is_positive_definite(literal, seed):
    """Any change dz costs at least (G's least eigenvalue) |dz|^2, so no other z can tie.

    Try G's own eigenvectors and random directions, near and far, each with the best c for it.
    """
    (X, y), rng = noisy(seed), np.random.default_rng(seed)
    fit, (values, vectors) = literal(X, y, 20), np.linalg.eigh(g_matrix(X))
    assert values[0] > 1
    for direction in np.vstack([vectors.T, -vectors.T, rng.normal(size=(10, 9))]):
        for dz in (0.003 * direction, 0.3 * direction):
            z = z_of(fit) + dz
            corners = y - s_vector(X) @ z  # the objective is linear in c between these
            slack = np.maximum(y * (corners - corners[:, None]), 0).sum(axis=1)
            rise = objective(X, y, 20, z, corners[slack.argmin()]) - fit.objective
            assert rise >= values[0] * dz @ dz - 1e-8 * fit.objective


def test_theorem_3_fails_when_G_is_singular(primal):
    """Another optimum: add the square of the equation of the data's plane to g, at no cost."""
    X, y = flat(0)
    fit = primal(X, y, 20)
    normal = np.array([-1, -1 / 2, 1]) / 2  # normal'x + 1 = 0 at every point
    z = z_of(fit) + np.append(vectorize(2 * np.outer(normal, normal)), 2 * normal)
    other = fit._replace(surface=QuadraticSurface.from_vector(z, fit.surface.c + 1))
    assert_allclose(objective(X, y, 20, z, other.surface.c), fit.objective, rtol=1e-8)
    assert max(*kkt_residuals(X, y, 20, fit), *kkt_residuals(X, y, 20, other)) < 1e-4
    off_the_plane = [0, 0, 0]
    assert_allclose(other.surface.value(off_the_plane) - fit.surface.value(off_the_plane), 1)


@pytest.mark.parametrize(("X", "y", "eta"), [(*RING, 1), (*noisy(0), 20), (*separable(0), 1e6)])
def test_theorem_4_every_optimal_c_lies_between_its_bounds(literal, X, y, eta):
    """The proof bounds c by the total slack: from below by class +1, and from above by class -1."""
    fit = literal(X, y, eta)
    scores, delta = s_vector(X) @ z_of(fit), fit.xi.sum()
    lower, upper = (1 - delta - scores[y > 0]).max(), (delta - 1 - scores[y < 0]).min()
    low, high = optimal_c(X, y, eta, fit)
    assert lower - 1e-6 <= low <= high <= upper + 1e-6
    assert low - 1e-6 <= fit.surface.c <= high + 1e-6


def test_theorem_4_needs_both_classes(literal):
    """The paper omits this. With class +1 alone, z = 0 and any c >= 1 cost nothing."""
    X, y = RING[0], np.ones(8)
    assert [objective(X, y, 1, np.zeros(5), c) for c in (0.5, 1, 1e3, 1e9)] == [4, 0, 0, 0]
    with pytest.raises(ValueError, match="both"):
        literal(X, y, 1)


@seeds
def test_theorem_5_c_is_unique_on_separable_data_at_a_large_eta(literal, seed):
    """Then each class has a point on its margin, which pins c from both sides."""
    X, y = separable(seed)
    eta = 2 * shared_fit(fit_primal, separable, seed, np.inf).alpha.max()
    fit = literal(X, y, eta)
    scores, (_, c, _) = fit.surface.value(X), hard_margin(g_matrix(X), X, y)
    assert_allclose([scores[y > 0].min(), scores[y < 0].max()], [1, -1], atol=1e-6)
    assert_allclose([*optimal_c(X, y, eta, fit), fit.surface.c], c, atol=1e-5 * abs(scores).max())


@pytest.mark.parametrize(
    ("X", "y", "eta", "ends"),
    [(*RING, 1, [-1.075, 0.7]), *((*BOTH_LABELS, eta, [-1, 1]) for eta in (1, 1e3, 1e6))],
)
def test_theorem_5_needs_a_large_eta_and_separable_data(literal, X, y, eta, ends):
    """Without either, every c in a whole interval has the optimal value, and none beyond it."""
    fit = literal(X, y, eta)
    low, high = optimal_c(X, y, eta, fit)
    assert_allclose([low, high], ends, atol=1e-6)
    inside = [objective(X, y, eta, z_of(fit), c) for c in (low, (low + high) / 2, high)]
    outside = [objective(X, y, eta, z_of(fit), c) for c in (low - 0.01, high + 0.01)]
    assert_allclose(inside, fit.objective)
    assert min(outside) > fit.objective + 0.01 * eta


EPSILONS = (10, 1, 0.1, 0.01, 1e-4)


@pytest.fixture(params=(1, 2))
def perturbed(request, literal):
    """Data with a singular G, the unperturbed fit, and fits for falling epsilon."""
    X, y = flat(request.param)
    path = [shared_fit(literal, flat, request.param, 20, epsilon) for epsilon in EPSILONS]
    return X, y, shared_fit(fit_primal, flat, request.param, 20), path


def test_lemma_6_the_perturbed_value_tends_to_the_true_one(perturbed):
    """Recompute each value. The first lies clearly above that of SQSSVM', and the last at it."""
    X, y, plain, path = perturbed
    for fit, epsilon in zip(path, EPSILONS, strict=True):
        recomputed = objective(X, y, 20, z_of(fit), fit.surface.c, epsilon)
        assert_allclose(fit.objective, recomputed, rtol=1e-8)
    assert path[0].objective > 1.001 * plain.objective
    assert_allclose(path[-1].objective, plain.objective, rtol=2e-6)


def test_remark_1_the_perturbed_value_falls_as_epsilon_falls(perturbed):
    """Compare each value on the path with the one before."""
    assert (np.diff([fit.objective for fit in perturbed[3]]) < 0).all()


def test_remark_1_is_not_strict_when_z_is_zero(literal):
    """The paper omits this. With both labels at each point z = 0, so epsilon |z|^2 is zero."""
    assert_allclose([literal(*BOTH_LABELS, 1, epsilon=e).objective for e in (0.1, 10)], 4)


def test_theorem_7_the_perturbed_z_tends_to_the_shortest_optimal_z(perturbed):
    """The limit is an optimum of SQSSVM'. It is the one with no part in G's null space."""
    X, _, plain, path = perturbed
    null = np.linalg.eigh(g_matrix(X))[1][:, 0]  # the optimal z are z_of(plain) + t null
    shortest = z_of(plain) - (z_of(plain) @ null) * null
    assert np.linalg.norm(z_of(path[0]) - shortest) > 0.01 * np.linalg.norm(shortest)
    assert_near(z_of(path[-1]), shortest, 2e-3)

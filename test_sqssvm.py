"""The claims of Luo et al. (2016) as tests, in the paper's order. Run `python -m pytest`.

This file needs only sqssvm.py, interior_point.py, smo.py, datasets.py and data/. The claims are
tested on the literal fits, `fit_primal` and `fit_dual`, and then on the classifier, which reaches
the same answer in other coordinates.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import datasets
import interior_point
import smo
from interior_point import quadprog
from sqssvm import (
    KKT,
    QSSVM,
    QSVM2,
    SQSSVM,
    Fit,
    NotSeparableError,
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

SOLVERS = ("interior-point", "quadprog", "smo")
ROUTES = (fit_primal, fit_dual, *SOLVERS)
ROUTES_FOR_SINGULAR_G = (fit_primal, *SOLVERS)
every_route = pytest.mark.parametrize("route", ROUTES)
every_solver = pytest.mark.parametrize("solver", SOLVERS)
both_literal_fits = pytest.mark.parametrize("literal", [fit_primal, fit_dual])
seeds = pytest.mark.parametrize("seed", range(5))
pytestmark = pytest.mark.filterwarnings("error:.*did not converge")

CROSS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
RING = np.vstack([CROSS, 2 * CROSS]), np.repeat([-1, 1], 4)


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


def random_surface(rng, m):
    W = rng.normal(size=(m, m))
    return W + W.T, rng.normal(size=m)


def z_of(fit):
    """z of a literal fit or of a classifier."""
    surface = fit.surface if isinstance(fit, Fit) else fit.surface_
    return np.append(vectorize(surface.W), surface.b)


def solve(route, X, y, eta, epsilon=0):
    """A Fit from fit_primal or fit_dual, or else from the classifier with the solver so named."""
    if route in SOLVERS:
        model = SQSSVM(eta=eta, solver=route, epsilon=epsilon).fit(X, y)
        return Fit(model.surface_, model.xi_, model.alpha_, model.objective_, "optimal", [])
    return route(X, y, eta, epsilon=epsilon)


def objective(X, y, eta, z, c, epsilon=0):
    """That of SQSSVM', or of SQSSVM'-epsilon, with the least feasible xi."""
    xi = np.maximum(1 - y * (s_vector(X) @ z + c), 0)
    return z @ g_matrix(X) @ z + epsilon * z @ z + eta * xi.sum()


def hard_margin(Q, X, y):
    """Minimise z'Qz subject to y (s'z + c) >= 1, with no change of coordinates."""
    A = -y[:, None] * np.column_stack([s_vector(X), np.ones(len(X))])
    x, fval, exitflag, *_ = quadprog(2 * np.pad(Q, (0, 1)), None, A, -np.ones(len(X)))
    assert exitflag == 1
    return x[:-1], x[-1], fval


def assert_near(actual, expected, share=1e-4):
    """Equal to within a share of the largest entry."""
    assert_allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max())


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
def test_z_g_z_is_the_sum_of_the_squared_gradients(m):
    rng = np.random.default_rng(m)
    (W, b), X = random_surface(rng, m), rng.normal(size=(12, m)) + 1
    z, G = np.append(vectorize(W), b), g_matrix(X)
    assert_allclose(G, sum(h_matrix(x).T @ h_matrix(x) for x in X))
    assert_allclose(z @ G @ z, sum(np.linalg.norm(W @ x + b) ** 2 for x in X))


def test_a_weight_multiplies_its_points_term_of_g():
    X, weights = noisy(0, 6)[0], [3, 0, 0.5, 1, 2, 7]
    terms = [weight * h_matrix(x).T @ h_matrix(x) for x, weight in zip(X, weights, strict=True)]
    assert_allclose(g_matrix(X, sample_weight=weights), sum(terms))


def test_a_surface_is_rebuilt_from_z_and_c():
    surface = QuadraticSurface.from_vector([1, 2, 3, 4, 5], 6)
    assert (surface.W.tolist(), surface.b.tolist(), surface.c) == ([[1, 2], [2, 3]], [4, 5], 6)


def test_g_is_positive_definite_exactly_when_the_points_lie_in_no_hyperplane():
    assert np.linalg.eigvalsh(g_matrix(noisy(0)[0])).min() > 1
    assert np.linalg.matrix_rank(g_matrix(flat(0)[0])) == 8


def test_g_is_diagonal_in_the_principal_axes():
    X = noisy(0)[0]
    X = X - X.mean(axis=0)
    (l1, l2, l3), U = np.linalg.eigh(X.T @ X)
    diagonal = [l1, l1 + l2, l1 + l3, l2, l2 + l3, l3, 60, 60, 60]
    assert_allclose(g_matrix(X @ U), np.diag(diagonal), atol=1e-10)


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


@both_literal_fits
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


def spy_on(monkeypatch, module, name):
    """Return a list that gains the arguments of each call of that function."""
    calls, function = [], getattr(module, name)

    def recording(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, recording)
    return calls


def test_fit_primal_hands_quadprog_the_papers_own_g_and_s(monkeypatch):
    (X, y), calls = noisy(0), spy_on(monkeypatch, interior_point, "quadprog")
    fit_primal(X, y, 20)
    ((Q, _, A, _),) = calls
    assert_allclose(Q[:9, :9], 2 * g_matrix(X))
    assert_allclose(A[:, :9], -y[:, None] * s_vector(X))


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        (fit_primal, "quadprog"),
        (fit_dual, "smo"),
        ("quadprog", "quadprog"),
        ("smo", "smo"),
        ("interior-point", "interior-point"),
    ],
)
def test_each_route_calls_its_own_solver_and_no_other(route, expected, monkeypatch):
    calls = {
        "quadprog": spy_on(monkeypatch, interior_point, "quadprog"),
        "interior-point": spy_on(monkeypatch, interior_point, "solve_svm"),
        "smo": spy_on(monkeypatch, smo, "solve_svm"),
    }
    solve(route, *noisy(0), 20)
    assert [name for name in calls if calls[name]] == [expected]


@both_literal_fits
def test_a_literal_fit_warns_if_its_solver_stops_short(literal):
    with pytest.warns(UserWarning, match="iteration limit"):
        assert literal(*noisy(0), 20, max_iter=2).status == "iteration limit"


@both_literal_fits
def test_a_literal_hard_margin_warns_if_there_is_none(literal):
    with pytest.warns(UserWarning, match="infeasible"):
        assert literal([[0], [1], [2], [3]], [1, -1, 1, -1], np.inf).status == "infeasible"


@seeds
def test_dsqssvm_needs_epsilon_when_g_is_singular(seed):
    with pytest.raises(ValueError, match="epsilon"):
        fit_dual(*flat(seed), 20)


# ---- Every route, one answer ---------------------------------------------------------------------


@pytest.mark.parametrize("shape", [(60, 1), (60, 3), (30, 8), (6, 10)])
@pytest.mark.parametrize("eta", [4, 300])
@pytest.mark.parametrize("route", [fit_primal, "quadprog"])
def test_the_fast_fit_is_the_literal_fit(route, shape, eta):
    X, y = noisy(1, *shape)
    fast, other = SQSSVM(eta=eta).fit(X, y), solve(route, X, y, eta)
    assert_allclose(fast.objective_, objective(X, y, eta, z_of(fast), fast.c_), rtol=1e-9)
    assert_allclose(fast.objective_, other.objective, rtol=1e-7)
    assert_near(fast.surface_.gradient(X), other.surface.gradient(X))
    if route == "quadprog":  # fit_primal may pick another z if G is singular, or another c
        assert_near(z_of(fast), z_of(other))
        assert_near(fast.decision_function(X), other.surface.value(X))


@seeds
@pytest.mark.parametrize("route", ROUTES[1:])
@pytest.mark.parametrize(("eta", "epsilon"), [(20, 0), (300, 0), (20, 5)])
def test_every_output_agrees_with_fit_primal(route, eta, epsilon, seed):
    X, y = noisy(seed)
    primal, other = (solve(way, X, y, eta, epsilon) for way in (fit_primal, route))
    assert_allclose(other.objective, primal.objective, rtol=1e-6)
    assert_near([*z_of(other), other.surface.c], [*z_of(primal), primal.surface.c])
    assert_near(other.xi, primal.xi)
    assert_near(other.alpha, primal.alpha, 1e-3)


@pytest.mark.parametrize("name", ["iris", "car", "wisconsin", "seeds"])
def test_the_three_solvers_agree_on_the_papers_real_data(name):
    X, y = datasets.load(name)
    fast, literal, dual = (SQSSVM(eta=16, solver=solver).fit(X, y) for solver in SOLVERS)
    for other, tolerance in ((literal, 1e-6), (dual, 1e-4)):
        assert_allclose(other.objective_, fast.objective_, rtol=tolerance)
        assert_near(z_of(other), z_of(fast), 1e-3)
        assert_near(other.decision_function(X), fast.decision_function(X), 1e-3)


@seeds
def test_dsqssvm_by_quadprog_gives_the_same_surface(seed):
    (X, y), eta = noisy(seed), 50
    signed, G_inverse, n = y[:, None] * s_vector(X), np.linalg.inv(g_matrix(X)), len(y)
    H = signed @ G_inverse @ signed.T / 2
    alpha, fval, exitflag, *_ = quadprog(H, -np.ones(n), None, None, [y], [0], 0, eta)
    z = G_inverse @ (alpha @ signed) / 2
    vector = abs(alpha - eta / 2).argmin()  # a support vector on the boundary
    c = 1 / y[vector] - s_vector(X[vector]) @ z
    model = SQSSVM(eta=eta).fit(X, y)
    assert exitflag == 1
    assert_allclose(-fval, model.objective_, rtol=1e-7)
    assert_near(np.append(z, c), np.append(z_of(model), model.c_))
    assert_near(alpha, model.alpha_, 1e-3)


# ---- Dagher's models -----------------------------------------------------------------------------


def dagher_matrix(X, cross_terms):
    """sum_i (W x_i)'W x_i + 2 sum_i b'W x_i + n b'b as a form in z, with or without the middle."""
    Ms, (n, m) = [m_matrix(x) for x in X], X.shape
    middle = sum(Ms) * cross_terms
    return np.block([[sum(M.T @ M for M in Ms), middle.T], [middle, n * np.eye(m)]])


@seeds
@pytest.mark.parametrize(("model", "cross_terms"), [(QSSVM, True), (QSVM2, False)])
def test_qsvm1_is_qssvm_and_qsvm2_omits_its_cross_terms(model, cross_terms, seed):
    X, y = separable(seed)
    z, c, value = hard_margin(dagher_matrix(X, cross_terms), X, y)
    fit = model().fit(X, y)
    assert_allclose(fit.objective_, value, rtol=1e-6)
    assert_near(np.append(z_of(fit), fit.c_), np.append(z, c))


@every_solver
def test_qsvm2_is_qssvm_on_centred_data_only(solver):
    X, y = separable(0)
    centred = X - X.mean(axis=0)
    assert_near(*(z_of(model(solver=solver).fit(centred, y)) for model in (QSVM2, QSSVM)), 1e-3)
    assert QSVM2(solver=solver).fit(X, y).objective_ > 1.5 * QSSVM().fit(X, y).objective_


@every_solver
@pytest.mark.parametrize("model", [QSSVM, QSVM2])
def test_a_hard_margin_is_infeasible_with_outliers(model, solver):
    with pytest.raises(NotSeparableError):
        model(solver=solver).fit([[0], [1], [2], [3]], [1, -1, 1, -1])


# ---- Section 4: duality and the KKT conditions ---------------------------------------------------


ETA = 40


@pytest.fixture(scope="module", params=ROUTES)
def solved_by(request):
    return request.param


@pytest.fixture(scope="module", params=range(3))
def solved(request, solved_by):
    X, y = noisy(request.param, 80)
    fit = solve(solved_by, X, y, ETA)
    return X, y, fit, y * (s_vector(X) @ z_of(fit) + fit.surface.c)


@seeds
def test_kkt_primal_feasibility(seed):
    """Only fit_primal has xi as unknowns. The other routes define it so that this must hold."""
    X, y = noisy(seed, 80)
    fit = fit_primal(X, y, ETA)
    assert (y * fit.surface.value(X) >= 1 - fit.xi - 1e-9).all() and (fit.xi >= -1e-9).all()


def test_kkt_dual_feasibility(solved):
    _, y, fit, _ = solved
    assert abs(fit.alpha @ y) < 1e-8 * fit.alpha.sum()
    assert (fit.alpha >= 0).all() and (fit.alpha <= ETA * (1 + 1e-9)).all()


def test_kkt_complementary_slackness(solved):
    _, _, fit, margins = solved
    assert abs(fit.alpha * (margins - 1 + fit.xi)).sum() < 1e-6 * fit.objective
    assert abs(fit.xi * (ETA - fit.alpha)).sum() < 1e-6 * fit.objective


def test_z_is_a_combination_of_the_support_vectors(solved):
    X, y, fit, _ = solved
    rows = fit.alpha > 1e-6 * ETA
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
    zero, full = fit.alpha < 1e-3 * ETA, fit.alpha > 0.999 * ETA
    between = ~zero & ~full
    assert zero.any() and between.any() and full.any()
    assert (margins[zero] > 1 - 1e-4).all() and (fit.xi[~full] < 1e-4).all()
    assert_allclose(margins[between], 1, atol=1e-4)
    assert (margins[full] < 1 + 1e-4).all() and (fit.xi[full] > 0.1).any()


@every_solver
def test_the_classifier_gives_the_three_cases_with_no_cut_off(solver):
    X, y = datasets.load("iris")
    model = SQSSVM(eta=16, solver=solver).fit(X, y)
    alpha, xi = model.alpha_, model.xi_
    assert ((alpha == 0).sum(), (alpha == 16).sum(), len(y)) == (46, 51, 100)
    assert (xi[alpha < 16] == 0).all() and model.kkt_.gap < 1e-11
    assert model.support_.tolist() == np.flatnonzero(alpha > 0).tolist()
    assert model.outliers_.tolist() == np.flatnonzero(xi > 0).tolist()


def test_the_kkt_report_is_near_zero_at_an_optimum(solved):
    X, y, fit, _ = solved
    assert max(kkt_residuals(X, y, ETA, fit)) < 1e-4


@pytest.mark.parametrize(
    ("change", "expected"),
    [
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


@every_solver
def test_the_classifiers_kkt_report_is_the_literal_one_even_far_from_the_optimum(solver):
    X, y = noisy(0)
    assert max(SQSSVM(eta=ETA, solver=solver).fit(X, y).kkt_) < 1e-6
    with pytest.warns(UserWarning, match="did not converge"):
        model = SQSSVM(eta=ETA, solver=solver, max_iter=3).fit(X, y)
    fit = Fit(model.surface_, model.xi_, model.alpha_, model.objective_, "", [])
    assert_allclose(model.kkt_, kkt_residuals(X, y, ETA, fit), atol=1e-7)
    assert model.kkt_.gap > 1e-3


# ---- Section 4: the theorems ---------------------------------------------------------------------

AWKWARD = {
    "outliers": noisy(0),
    "singular G": flat(0),
    "more columns than rows": noisy(0, 5, 8),
    "one point with both labels": (np.ones((3, 2)), np.array([1, -1, -1])),
}


@pytest.mark.parametrize("route", ROUTES_FOR_SINGULAR_G)
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_theorem_1_any_data_have_an_optimum_with_a_finite_value(name, route):
    """SQSSVM' always has an optimum. On awkward data, no step from the fit lowers its value."""
    (X, y), rng = AWKWARD[name], np.random.default_rng(0)
    fit = solve(route, X, y, 10)
    z, c, best = z_of(fit), fit.surface.c, fit.objective
    assert 0 <= best < np.inf
    assert_allclose(objective(X, y, 10, z, c), best, rtol=1e-8)
    for step in rng.normal(size=(60, len(z) + 1)) * np.logspace(-3, 0, 60)[:, None]:
        assert objective(X, y, 10, z + step[:-1], c + step[-1]) >= best * (1 - 1e-6)


@seeds
@every_route
def test_theorem_2_the_soft_margin_tends_to_the_hard_one_as_eta_grows(route, seed):
    """On separable data the slack vanishes as eta grows. Follow it to QSSVM's own surface."""
    X, y = separable(seed)
    hard, path = QSSVM().fit(X, y), [solve(route, X, y, eta) for eta in (8, 32, 1e7, np.inf)]
    slack = [fit.xi.sum() for fit in path]
    assert slack[0] > slack[1] > slack[2] and slack[2] < 1e-6 and slack[3] == 0
    for fit in path[2:]:
        assert_near(np.append(z_of(fit), fit.surface.c), np.append(z_of(hard), hard.c_))


@seeds
@both_literal_fits
def test_theorem_3_z_is_unique_when_g_is_positive_definite(literal, seed):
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


def by_every_way(X, y, eta):
    """Classifiers fitted by each solver, to the rows in two orders."""
    orders = np.arange(len(y)), np.random.default_rng(0).permutation(len(y))
    return [SQSSVM(eta=eta, solver=s).fit(X[rows], y[rows]) for s in SOLVERS for rows in orders]


@seeds
def test_theorem_3_so_every_solver_finds_the_literal_z_in_any_order_of_the_rows(seed):
    """A unique z cannot depend on the way to it. Compare six ways with fit_primal."""
    literal = fit_primal(*noisy(seed), 20)
    for model in by_every_way(*noisy(seed), 20):
        assert_near(z_of(model), z_of(literal), 1e-3)


@pytest.mark.parametrize("route", ROUTES_FOR_SINGULAR_G)
def test_theorem_3_fails_when_g_is_singular(route):
    """There are two optima: add the square of the equation of the data's plane to g, at no cost."""
    X, y = flat(0)
    fit = solve(route, X, y, 20)
    normal = np.array([-1, -1 / 2, 1]) / 2  # normal'x + 1 = 0 at every point
    z = z_of(fit) + np.append(vectorize(2 * np.outer(normal, normal)), 2 * normal)
    other = fit._replace(surface=QuadraticSurface.from_vector(z, fit.surface.c + 1))
    assert_allclose(objective(X, y, 20, z, other.surface.c), fit.objective, rtol=1e-8)
    assert max(*kkt_residuals(X, y, 20, fit), *kkt_residuals(X, y, 20, other)) < 1e-4
    off_the_plane = [0, 0, 0]
    assert_allclose(other.surface.value(off_the_plane) - fit.surface.value(off_the_plane), 1)


@pytest.mark.parametrize(("X", "y", "eta"), [(*RING, 1), (*noisy(0), 20), (*separable(0), 1e6)])
def test_theorem_4_every_optimal_c_lies_between_its_bounds(X, y, eta):
    """The proof bounds c by the total slack. Both literal c lie in the classifier's interval of
    optimal c, and that lies within those bounds.
    """
    literal = [fit(X, y, eta).surface.c for fit in (fit_primal, fit_dual)]
    for model in by_every_way(X, y, eta):
        scores, delta = s_vector(X) @ z_of(model), model.xi_.sum()
        lower, upper = (1 - delta - scores[y > 0]).max(), (delta - 1 - scores[y < 0]).min()
        low, high = model.c_interval_
        assert lower - 1e-6 <= low <= high <= upper + 1e-6
        assert low - 1e-4 <= min(literal) and max(literal) <= high + 1e-4
        assert_allclose(model.c_, (low + high) / 2)


@seeds
def test_theorem_5_c_is_unique_on_separable_data_at_a_large_eta(seed):
    """Then each class has a point on its margin, which pins c from both sides. So the interval of
    optimal c is one point, and every way finds it.
    """
    X, y = separable(seed)
    eta = 2 * QSSVM().fit(X, y).alpha_.max()
    primal, dual, models = fit_primal(X, y, eta), fit_dual(X, y, eta), by_every_way(X, y, eta)
    scores = primal.surface.value(X)
    assert_allclose([scores[y > 0].min(), scores[y < 0].max()], [1, -1], atol=1e-6)
    assert max(np.ptp(model.c_interval_) for model in models) < 1e-5 * abs(scores).max()
    others = [dual.surface.c, *(model.c_ for model in models)]
    assert_allclose(others, primal.surface.c, atol=1e-4 * abs(scores).max())


def test_theorem_5_fails_at_a_small_eta_where_c_is_a_whole_interval():
    """On the ring every c from -1.075 to 0.7 has the optimal value, and none beyond."""
    best = fit_primal(*RING, 1).objective
    for model in by_every_way(*RING, 1):
        low, high = model.c_interval_
        assert_allclose([low, high], [-1.075, 0.7], atol=1e-6)
        inside = [objective(*RING, 1, z_of(model), c) for c in (low, model.c_, high)]
        outside = [objective(*RING, 1, z_of(model), c) for c in (low - 0.01, high + 0.01)]
        assert_allclose([*inside, model.objective_], best)
        assert min(outside) > best + 0.01


EPSILONS = (10, 1, 0.1, 0.01, 1e-4)


@pytest.fixture(scope="module", params=(1, 2))
def perturbed(request, solved_by):
    """Data with a singular G, the unperturbed fit, and fits for falling epsilon."""
    X, y = flat(request.param)
    return X, y, SQSSVM(eta=20).fit(X, y), [solve(solved_by, X, y, 20, e) for e in EPSILONS]


def test_lemma_6_the_perturbed_value_tends_to_the_true_one(perturbed):
    """Recompute each value. The first lies clearly above that of SQSSVM', and the last at it."""
    X, y, plain, path = perturbed
    for fit, epsilon in zip(path, EPSILONS, strict=True):
        literal = objective(X, y, 20, z_of(fit), fit.surface.c, epsilon)
        assert_allclose(fit.objective, literal, rtol=1e-8)
    assert path[0].objective > 1.001 * plain.objective_
    assert_allclose(path[-1].objective, plain.objective_, rtol=2e-6)


def test_remark_1_the_perturbed_value_falls_with_epsilon(perturbed):
    """Compare each value on the path with the one before."""
    assert (np.diff([fit.objective for fit in perturbed[3]]) < 0).all()


@every_route
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_remark_1_is_not_strict_when_z_is_zero(route):
    """Where each point has both labels, z = 0 is optimal, and epsilon |z|^2 adds nothing."""
    X, y = [[0], [0], [1], [1]], [1, -1, 1, -1]
    assert_allclose([solve(route, X, y, 1, e).objective for e in (0.1, 10)], 4)


def test_theorem_7_the_perturbed_z_tends_to_the_shortest_optimal_z(perturbed):
    """The limit is an optimum of SQSSVM'. It is the one with no part in G's null space."""
    X, _, plain, path = perturbed
    null = np.linalg.eigh(g_matrix(X))[1][:, 0]  # the optimal z are z_of(plain) + t null
    shortest = z_of(plain) - (z_of(plain) @ null) * null
    assert np.linalg.norm(shortest - z_of(plain)) > 0.01 * np.linalg.norm(shortest)
    assert_near(z_of(path[-1]), shortest, 2e-3)


# ---- Properties that follow from the model -------------------------------------------------------


def scores(X, y, eta=20, sample_weight=None):
    return SQSSVM(eta=eta).fit(X, y, sample_weight).decision_function(X)


@seeds
def test_translation_changes_nothing(seed):
    (X, y), shift = noisy(seed), np.random.default_rng(seed).normal(size=3) * 1e6
    assert_near(scores(X + shift, y), scores(X, y))


@seeds
def test_rotation_changes_nothing(seed):
    (X, y), rng = noisy(seed), np.random.default_rng(seed)
    assert_near(scores(X @ np.linalg.qr(rng.normal(size=(3, 3)))[0], y), scores(X, y))


@seeds
@pytest.mark.parametrize("unit", [1e-6, 1e5])
def test_a_change_of_units_is_a_change_of_eta(unit, seed):
    X, y = noisy(seed)
    assert_near(scores(unit * X, y, 20 / unit**2), scores(X, y, 20))
    assert_near(scores(unit * X, y, "scale"), scores(X, y, "scale"))


@seeds
@pytest.mark.parametrize("eta", [20, "scale"])
def test_a_weight_counts_a_row_that_many_times(eta, seed):
    (X, y), counts = noisy(seed), np.random.default_rng(seed).integers(0, 4, 60)
    repeated = SQSSVM(eta=eta).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_near(scores(X, y, eta, counts), repeated.decision_function(X))


@seeds
def test_repeating_every_row_changes_nothing(seed):
    X, y = noisy(seed)
    assert_near(scores(np.tile(X, (3, 1)), np.tile(y, 3))[:60], scores(X, y))


@seeds
def test_exchanging_the_classes_negates_g(seed):
    X, y = noisy(seed)
    assert_near(scores(X, -y), -scores(X, y))

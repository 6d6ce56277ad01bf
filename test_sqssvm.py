"""The claims of Luo et al. (2016) as tests, in the paper's order. Run `python -m pytest`.

This file needs only sqssvm.py, interior_point.py, smo.py, datasets.py and data/. Wherever it can,
a test recomputes its quantities from the paper's literal G and s, which the default fit never uses.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import datasets
from interior_point import quadprog
from sqssvm import (
    QSSVM,
    QSVM2,
    SQSSVM,
    NotSeparableError,
    QuadraticSurface,
    g_matrix,
    h_matrix,
    m_matrix,
    s_vector,
    unvectorize,
    vectorize,
)

SOLVERS = ("interior-point", "quadprog", "smo")
every_solver = pytest.mark.parametrize("solver", SOLVERS)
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


def z_of(model):
    return np.append(vectorize(model.W_), model.b_)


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


# ---- Three routes, one answer --------------------------------------------------------------------


@pytest.mark.parametrize("shape", [(60, 1), (60, 3), (30, 8), (6, 10)])
@pytest.mark.parametrize("eta", [4, 300])
def test_the_fast_fit_is_the_literal_fit(shape, eta):
    X, y = noisy(1, *shape)
    fast, literal = (SQSSVM(eta=eta, solver=solver).fit(X, y) for solver in SOLVERS[:2])
    assert_allclose(fast.objective_, objective(X, y, eta, z_of(fast), fast.c_), rtol=1e-9)
    assert_allclose(fast.objective_, literal.objective_, rtol=1e-7)
    assert_near(z_of(fast), z_of(literal))
    assert_near(fast.decision_function(X), literal.decision_function(X))


@pytest.mark.parametrize("name", ["iris", "car", "wisconsin", "seeds"])
def test_the_three_routes_agree_on_the_papers_real_data(name):
    X, y = datasets.load(name)
    fast, literal, dual = (SQSSVM(eta=16, solver=solver).fit(X, y) for solver in SOLVERS)
    for other, tolerance in ((literal, 1e-6), (dual, 1e-4)):
        assert_allclose(other.objective_, fast.objective_, rtol=tolerance)
        assert_near(z_of(other), z_of(fast), 1e-3)
        assert_near(other.decision_function(X), fast.decision_function(X), 1e-3)


@seeds
def test_dsqssvm_as_printed_gives_the_same_surface(seed):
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


@pytest.fixture(scope="module", params=[(s, seed) for s in SOLVERS for seed in range(3)], ids=str)
def solved(request):
    solver, seed = request.param
    X, y = noisy(seed, 80)
    model = SQSSVM(eta=40, solver=solver).fit(X, y)
    return X, y, model, y * (s_vector(X) @ z_of(model) + model.c_)


def test_kkt_primal_feasibility(solved):
    _, _, model, margins = solved
    assert (margins >= 1 - model.xi_ - 1e-9).all() and (model.xi_ >= 0).all()


def test_kkt_dual_feasibility(solved):
    _, y, model, _ = solved
    assert abs(model.alpha_ @ y) < 1e-8 * model.alpha_.sum()
    assert (model.alpha_ >= 0).all() and (model.alpha_ <= model.eta).all()


def test_kkt_complementary_slackness(solved):
    _, _, model, margins = solved
    assert abs(model.alpha_ * (margins - 1 + model.xi_)).sum() < 1e-6 * model.objective_
    assert abs(model.xi_ * (model.eta - model.alpha_)).sum() < 1e-6 * model.objective_


def test_z_is_a_combination_of_the_support_vectors(solved):
    X, y, model, _ = solved
    rows = model.support_
    assert len(rows) < len(y)
    z = np.linalg.solve(g_matrix(X), (model.alpha_ * y)[rows] @ s_vector(X[rows])) / 2
    assert_near(z, z_of(model))


def test_there_is_no_duality_gap(solved):
    X, y, model, _ = solved
    total = (model.alpha_ * y) @ s_vector(X)
    dual = model.alpha_.sum() - total @ np.linalg.solve(g_matrix(X), total) / 4
    assert_allclose(dual, objective(X, y, model.eta, z_of(model), model.c_), rtol=1e-6)
    assert model.kkt_.gap < 1e-6


def test_the_three_cases_of_alpha(solved):
    _, _, model, margins = solved
    zero, full = model.alpha_ < 1e-3 * model.eta, model.alpha_ > 0.999 * model.eta
    between = ~zero & ~full
    assert zero.any() and between.any() and full.any()
    assert (margins[zero] > 1 - 1e-4).all() and (model.xi_[~full] < 1e-4).all()
    assert_allclose(margins[between], 1, atol=1e-4)
    assert (margins[full] < 1 + 1e-4).all() and (model.xi_[full] > 0.1).any()


# ---- Section 4: the theorems ---------------------------------------------------------------------

AWKWARD = {
    "outliers": noisy(0),
    "singular G": flat(0),
    "more columns than rows": noisy(0, 5, 8),
    "one point with both labels": (np.ones((3, 2)), np.array([1, -1, -1])),
}


@every_solver
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_theorem_1_any_data_have_an_optimum_with_a_finite_value(name, solver):
    (X, y), rng = AWKWARD[name], np.random.default_rng(0)
    model = SQSSVM(eta=10, solver=solver).fit(X, y)
    z, best = z_of(model), model.objective_
    assert 0 <= best < np.inf
    assert_allclose(objective(X, y, 10, z, model.c_), best, rtol=1e-8)
    for step in rng.normal(size=(60, len(z) + 1)) * np.logspace(-3, 0, 60)[:, None]:
        assert objective(X, y, 10, z + step[:-1], model.c_ + step[-1]) >= best * (1 - 1e-6)


@seeds
def test_theorem_2_the_soft_margin_tends_to_the_hard_one_as_eta_grows(seed):
    X, y = separable(seed)
    hard, path = QSSVM().fit(X, y), [SQSSVM(eta=eta).fit(X, y) for eta in (8, 32, 1e7)]
    slack = [model.xi_.sum() for model in path]
    assert slack[0] > slack[1] > slack[2] and slack[2] < 1e-6
    assert_near(np.append(z_of(path[-1]), path[-1].c_), np.append(z_of(hard), hard.c_))


def by_every_way(X, y, eta):
    """Fits by each solver, to the rows in two orders."""
    orders = np.arange(len(y)), np.random.default_rng(0).permutation(len(y))
    return [SQSSVM(eta=eta, solver=s).fit(X[rows], y[rows]) for s in SOLVERS for rows in orders]


@seeds
def test_theorem_3_z_is_unique_when_g_is_positive_definite(seed):
    first, *others = by_every_way(*noisy(seed), 20)
    for other in others:
        assert_near(z_of(other), z_of(first), 1e-3)


@every_solver
def test_theorem_3_fails_when_g_is_singular(solver):
    """The square of the equation of the data's plane can be added to g at no cost."""
    X, y = flat(0)
    model = SQSSVM(eta=20, solver=solver).fit(X, y)
    normal = np.array([-1, -1 / 2, 1]) / 2  # normal'x + 1 = 0 at every point
    z, c = z_of(model) + np.append(vectorize(2 * np.outer(normal, normal)), 2 * normal), model.c_
    assert_allclose(objective(X, y, 20, z, c + 1), model.objective_, rtol=1e-9)


@pytest.mark.parametrize(("X", "y", "eta"), [(*RING, 1), (*noisy(0), 20), (*separable(0), 1e6)])
def test_theorem_4_every_optimal_c_lies_between_its_bounds(X, y, eta):
    for model in by_every_way(X, y, eta):
        scores, delta = s_vector(X) @ z_of(model), model.xi_.sum()
        lower, upper = (1 - delta - scores[y > 0]).max(), (delta - 1 - scores[y < 0]).min()
        low, high = model.c_interval_
        assert lower - 1e-6 <= low <= high <= upper + 1e-6
        assert_allclose(model.c_, (low + high) / 2)


@seeds
def test_theorem_5_c_is_unique_on_separable_data_at_a_large_eta(seed):
    X, y = separable(seed)
    first, *others = models = by_every_way(X, y, 2 * QSSVM().fit(X, y).alpha_.max())
    size = abs(first.decision_function(X)).max()
    assert max(np.ptp(model.c_interval_) for model in models) < 1e-5 * size
    assert_allclose([other.c_ for other in others], first.c_, atol=1e-4 * size)


def test_theorem_5_fails_at_a_small_eta_where_c_is_a_whole_interval():
    for model in by_every_way(*RING, 1):
        low, high = model.c_interval_
        assert_allclose([low, high], [-1.075, 0.7], atol=1e-6)
        inside = [objective(*RING, 1, z_of(model), c) for c in (low, model.c_, high)]
        outside = [objective(*RING, 1, z_of(model), c) for c in (low - 0.01, high + 0.01)]
        assert_allclose(inside, model.objective_)
        assert min(outside) > model.objective_ + 0.01


@pytest.fixture(scope="module", params=[(s, seed) for s in SOLVERS for seed in (1, 2)], ids=str)
def perturbed(request):
    """Data with a singular G, the unperturbed fit, and fits for falling epsilon."""
    solver, seed = request.param
    X, y = flat(seed)
    path = [SQSSVM(eta=20, solver=solver, epsilon=e).fit(X, y) for e in (10, 1, 0.1, 0.01, 1e-4)]
    return X, y, SQSSVM(eta=20, solver=solver).fit(X, y), path


def test_lemma_6_the_perturbed_value_tends_to_the_true_one(perturbed):
    X, y, plain, path = perturbed
    for model in path:
        literal = objective(X, y, 20, z_of(model), model.c_, model.epsilon)
        assert_allclose(model.objective_, literal, rtol=1e-9)
    assert path[0].objective_ > 1.001 * plain.objective_
    assert_allclose(path[-1].objective_, plain.objective_, rtol=2e-6)


def test_remark_1_the_perturbed_value_falls_with_epsilon(perturbed):
    assert (np.diff([model.objective_ for model in perturbed[3]]) < 0).all()


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_remark_1_is_not_strict_when_z_is_zero():
    X, y = [[0], [0], [1], [1]], [1, -1, 1, -1]
    assert_allclose([SQSSVM(eta=1, epsilon=e).fit(X, y).objective_ for e in (0.1, 10)], 4)


def test_theorem_7_the_perturbed_z_tends_to_the_shortest_optimal_z(perturbed):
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

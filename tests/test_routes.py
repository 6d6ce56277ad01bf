"""The classifier reaches the paper's answer by each of its solvers.

The claims that are imported from test_sqssvm.py run here again, with the classifier in place of
the literal fits.
"""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import datasets
import interior_point
import smo
import svm_interior
from sqssvm import Fit, fit_dual, fit_primal, g_matrix, kkt_residuals, m_matrix, s_vector, vectorize
from svm_classifiers import QSSVM, QSVM2, SQSSVM, NotSeparableError
from test_sqssvm import (  # noqa: F401
    ETA,
    RING,
    assert_near,
    assert_same_fit,
    flat,
    hard_margin,
    noisy,
    objective,
    perturbed,
    seeds,
    separable,
    solved,
    spy_on,
    test_dsqssvm_by_quadprog_gives_the_same_surface,
    test_eta_scales_as_one_over_the_unit_squared,
    test_kkt_complementary_slackness,
    test_kkt_dual_feasibility,
    test_lemma_6_the_perturbed_value_tends_to_the_true_one,
    test_remark_1_is_not_strict_when_z_is_zero,
    test_remark_1_the_perturbed_value_falls_as_epsilon_falls,
    test_the_kkt_report_is_near_zero_at_an_optimum,
    test_the_three_cases_of_alpha,
    test_theorem_1_any_data_have_an_optimum_with_a_finite_value,
    test_theorem_2_the_soft_margin_tends_to_the_hard_one_as_eta_grows,
    test_theorem_3_fails_when_G_is_singular,
    test_theorem_7_the_perturbed_z_tends_to_the_shortest_optimal_z,
    test_there_is_no_duality_gap,
    test_z_is_a_combination_of_the_support_vectors,
)

SOLVERS = ("interior-point", "quadprog", "smo")
every_solver = pytest.mark.parametrize("solver", SOLVERS)
pytestmark = pytest.mark.filterwarnings("ignore:the fit predicts one class")


def solve(route, X, y, eta, epsilon=0):
    """A Fit from fit_primal or fit_dual, or else from the classifier with the solver so named."""
    if route in SOLVERS:
        model = SQSSVM(eta=eta, solver=route, epsilon=epsilon).fit(X, y)
        return Fit(model.surface_, model.xi_, model.alpha_, model.objective_, "optimal", [])
    return route(X, y, eta, epsilon=epsilon)


@pytest.fixture(scope="module", params=SOLVERS)
def literal(request):
    return functools.partial(solve, request.param)


@pytest.fixture
def primal(literal):
    return literal


def z_of(fit):
    """z of a literal fit or of a classifier."""
    surface = fit.surface if isinstance(fit, Fit) else fit.surface_
    return np.append(vectorize(surface.W), surface.b)


# ---- Every route, one answer ---------------------------------------------------------------------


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
        "interior-point": spy_on(monkeypatch, svm_interior, "solve_svm"),
        "smo": spy_on(monkeypatch, smo, "solve_svm"),
    }
    solve(route, *noisy(0), 20)
    assert [name for name in calls if calls[name]] == [expected]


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
@every_solver
@pytest.mark.parametrize(("eta", "epsilon"), [(20, 0), (300, 0), (20, 5)])
def test_every_output_agrees_with_fit_primal(solver, eta, epsilon, seed):
    assert_same_fit(*(solve(route, *noisy(seed), eta, epsilon) for route in (solver, fit_primal)))


@pytest.mark.parametrize("name", ["iris", "seeds"])
def test_the_three_solvers_agree_on_the_papers_real_data(name):
    X, y = datasets.load(name)
    fast, literal, dual = (SQSSVM(eta=16, solver=solver).fit(X, y) for solver in SOLVERS)
    for other, tolerance in ((literal, 1e-6), (dual, 1e-4)):
        assert_allclose(other.objective_, fast.objective_, rtol=tolerance)
        assert_near(z_of(other), z_of(fast), 1e-3)
        assert_near(other.decision_function(X), fast.decision_function(X), 1e-3)


@every_solver
def test_the_classifier_gives_the_three_cases_with_no_cut_off(solver):
    X, y = datasets.load("iris")
    model = SQSSVM(eta=16, solver=solver).fit(X, y)
    alpha, xi = model.alpha_, model.xi_
    assert ((alpha == 0).sum(), (alpha == 16).sum(), len(y)) == (46, 51, 100)
    assert (xi[alpha < 16] == 0).all() and model.kkt_.gap < 1e-9
    assert model.support_.tolist() == np.flatnonzero(alpha > 0).tolist()
    assert model.outliers_.tolist() == np.flatnonzero(xi > 0).tolist()


@every_solver
def test_the_classifiers_kkt_report_is_the_literal_one_even_far_from_the_optimum(solver):
    X, y = noisy(0)
    assert max(SQSSVM(eta=ETA, solver=solver).fit(X, y).kkt_) < 1e-6
    with pytest.warns(UserWarning, match="did not converge"):
        model = SQSSVM(eta=ETA, solver=solver, max_iter=3).fit(X, y)
    fit = Fit(model.surface_, model.xi_, model.alpha_, model.objective_, "", [])
    assert_allclose(model.kkt_, kkt_residuals(X, y, ETA, fit), atol=1e-7)
    assert model.kkt_.gap > 1e-3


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


# ---- The theorems, on the interval of c that the classifier reports ------------------------------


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


@pytest.mark.parametrize("seed", [1, 2])
def test_theorem_7_the_classifiers_own_z_is_optimal_but_not_the_shortest(seed):
    X, y = flat(seed)
    model, limit = SQSSVM(eta=20).fit(X, y), fit_primal(X, y, 20, epsilon=1e-4)
    null = np.linalg.eigh(g_matrix(X))[1][:, 0]
    shortest = z_of(model) - (z_of(model) @ null) * null
    assert np.linalg.norm(shortest - z_of(model)) > 0.01 * np.linalg.norm(shortest)
    assert_near(z_of(limit), shortest, 2e-3)
    assert_allclose(limit.objective, model.objective_, rtol=2e-6)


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

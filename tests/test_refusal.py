"""A fit is the optimum, or it raises NotConvergedError. A huge eta is the hardest case."""

import pickle

import numpy as np
import pytest
from known import MIXED, RING, every_route, near

import datasets
import smo
import svm_interior
import svm_large
from sqssvm import NotConvergedError, fit_dual, fit_primal, s_vector
from svm_baselines import KernelSVM
from svm_classifiers import QSSVM, SQSSVM

FITS = {
    "literal": lambda X, y, eta: fit_primal(X, y, eta).surface.value(X),
    "classifier": lambda X, y, eta: SQSSVM(eta=eta).fit(X, y).decision_function(X),
    "by quadprog": lambda X, y, eta: (
        SQSSVM(eta=eta, solver="quadprog").fit(X, y).decision_function(X)
    ),
    "kernel": lambda X, y, eta: (
        KernelSVM(kernel="quadratic", eta=eta).fit(X, y).decision_function(X)
    ),
}


def tied(seed):
    """Whole numbers, so that some points have both labels. No eta above 1e4 moves the surface."""
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(35, 3)))
    return X, np.where((X**2).sum(axis=1) + rng.normal(size=35) > 2.5, 1, -1)


# ---- Never a wrong answer ------------------------------------------------------------------------


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("seed", [23, 5, 70])
def test_at_a_huge_eta_the_surface_is_right_or_refused(name, seed):
    X, y = tied(seed)
    right = FITS[name](X, y, 1e5)
    for eta in (1e8, 1e10, 1e13, 1e16):
        try:
            scores = FITS[name](X, y, eta)
        except NotConvergedError:
            assert eta > 1e8  # up to there, rounding leaves digits enough for z
        else:
            near(scores - scores.mean(), right - right.mean(), 1e-3)


@pytest.mark.parametrize("penalty", [1e4, 1e10, 1e17])
@pytest.mark.parametrize("copies", [1, 300])
def test_a_solver_calls_only_the_right_w_optimal(copies, penalty):
    X, y = tied(23)
    right = svm_interior.solve_svm(y, 1e3, features=s_vector(X)).weights
    phi, y = np.tile(s_vector(X), (copies, 1)), np.tile(y, copies)

    def solve(*arguments, **options):
        return svm_interior.solve_svm(*arguments, **options, warn=False)

    result = svm_large.solve_screened(solve, y, np.full(len(y), penalty / copies), phi, 1e-8)
    assert result.status == "optimal" or penalty > 1e4
    if result.status == "optimal":
        near(result.weights, right, 1e-3)


def spoil(monkeypatch, *solvers):
    """Make these solvers call an answer that is a tenth too large optimal."""
    for name in solvers:

        def lying(*arguments, honest=getattr(svm_interior, name), **options):  # noqa: B008
            result = honest(*arguments, **options)
            weights = None if result.weights is None else 1.1 * result.weights
            return result._replace(weights=weights, alpha=1.1 * result.alpha)

        monkeypatch.setattr(svm_interior, name, lying)


@pytest.mark.parametrize("shape", [(40, 2), (600, 21)], ids=["direct", "screened"])
def test_a_second_solver_makes_up_for_one_that_lies(shape, monkeypatch):
    X, y = datasets.make_noisy_quadratic(*shape)
    optimum = SQSSVM(eta=16).fit(X, y).objective_
    spoil(monkeypatch, "solve_svm")
    near(SQSSVM(eta=16).fit(X, y).objective_, optimum)


@pytest.mark.parametrize(
    "model", [SQSSVM(eta=100), SQSSVM(eta=100, max_iter=99), QSSVM()], ids=repr
)
def test_if_both_lie_the_attempt_is_refused_and_the_earlier_fit_is_kept(model, monkeypatch):
    model.fit(*RING)
    spoil(monkeypatch, "solve_svm", "solve_svm_by_quadprog")
    with pytest.raises(NotConvergedError) as refusal:
        model.fit(*RING)
    near(model.W_, np.eye(2) * 4 / 3)
    near(pickle.loads(pickle.dumps(refusal.value)).fit.W_, 1.1 * model.W_)


def test_the_dual_is_refused_at_smos_own_limit(monkeypatch):
    monkeypatch.setitem(smo.solve_svm.__kwdefaults__, "max_iter", 5)
    with pytest.raises(NotConvergedError) as refusal:
        fit_dual(*datasets.load("iris"), 100)
    assert refusal.value.fit.status == "iteration limit"


# ---- Nor a right one refused ---------------------------------------------------------------------


@pytest.mark.parametrize("copies", [1, 100, 400])
def test_ties_in_large_units_come_out_right(copies):
    X, y = tied(23)
    model = SQSSVM(eta=1).fit(np.tile(X * 1e5, (copies, 1)), np.tile(y, copies))
    near(1e10 * (model.surface_.gradient(X * 1e5) ** 2).sum(), 599.304, 1e-4)


@pytest.mark.parametrize("eta", [1e4, 1e10])
def test_the_literal_fit_of_ties_is_right(eta):
    X, y = tied(23)
    near((fit_primal(X, y, eta).surface.gradient(X) ** 2).sum(), 599.304, 1e-5)


def test_a_column_that_is_another_but_for_its_pence_is_no_cause_for_doubt():
    rng = np.random.default_rng(0)
    X = np.round(np.exp(rng.normal(size=(40, 2))) * 1e5, 2)
    y = X[:, 0] + rng.normal(size=40) * 5e4 > X[:, 1]
    assert SQSSVM(eta=1).fit(np.c_[X, np.round(1.19 * X[:, 0], 2)], y).kkt_.gap < 1e-6


@pytest.mark.parametrize("eta", [1e-9, 1, 1e6])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_a_surface_that_is_rightly_flat_is_not_in_doubt(eta):
    X = np.random.default_rng(0).normal(size=(20, 2))
    X, y = np.tile(X, (3, 1)), np.repeat([1, 1, -1], 20)
    for surface in (SQSSVM(eta=eta).fit(X, y).surface_, fit_primal(X, y, eta).surface):
        near(surface.value(X), 1, 1e-6)


def test_the_quadratic_kernel_reaches_its_optimum_on_raw_bupa():
    X, y = datasets.load("bupa")
    assert KernelSVM(kernel="quadratic").fit(X, y).score(X, y) > 0.77


def test_interior_point_takes_over_from_smo_on_unscaled_data(monkeypatch):
    monkeypatch.setitem(smo.solve_svm.__kwdefaults__, "max_iter", 500)
    model = KernelSVM(kernel="linear", solver="smo").fit(MIXED[0] * 1e4, MIXED[1])
    near([model.w_[0] * 1e4, model.c_], [0.4, -1.4])


@pytest.mark.parametrize("fit", [fit_primal, fit_dual])
def test_a_loose_tolerance_is_no_cause_for_doubt(fit):
    near(fit(*datasets.load("iris"), 1024, tol=1e-2).objective, 9242.452, 0.03)


# ---- But for the caller's own limit --------------------------------------------------------------


@every_route
def test_a_fit_that_max_iter_cuts_short_warns_and_shows_its_gap(solver):
    with pytest.warns(UserWarning, match="max_iter"):
        model = SQSSVM(eta=64, solver=solver, max_iter=3).fit(*datasets.load("seeds"))
    assert model.kkt_.gap > 1e-3 and model.n_iter_ == 3


@pytest.mark.parametrize(
    ("fit", "options", "limit"),
    [
        (fit_primal, {"max_iter": 3}, 3),
        (fit_primal, {"options": {"MaxIter": 3}}, 3),
        (fit_dual, {"max_iter": 25}, 25),
    ],
)
def test_so_does_a_literal_fit(fit, options, limit):
    with pytest.warns(UserWarning, match="iteration limit") as caught:
        assert fit(*datasets.load("iris"), 1e5, **options).iterations == limit
    assert caught.pop(UserWarning).filename == __file__

"""At a huge eta the objective is nearly all slack. A fit is then right, or else it warns."""

import warnings

import numpy as np
import pytest
from known import near

import svm_interior
import svm_large
from sqssvm import fit_primal, s_vector
from svm_baselines import KernelSVM
from svm_classifiers import SQSSVM

FITS = {
    "literal": lambda X, y, eta: fit_primal(X, y, eta).surface.value(X),
    "classifier": lambda X, y, eta: SQSSVM(eta=eta).fit(X, y).decision_function(X),
    "in other units": lambda X, y, eta: (
        SQSSVM(eta=1).fit(X * eta**0.5, y).decision_function(X * eta**0.5)
    ),
    "by quadprog": lambda X, y, eta: (
        SQSSVM(eta=eta, solver="quadprog").fit(X, y).decision_function(X)
    ),
    "kernel": lambda X, y, eta: (
        KernelSVM(kernel="quadratic", solver="interior-point", eta=eta)
        .fit(X, y)
        .decision_function(X)
    ),
}


def tied(seed):
    """Whole numbers, so that some points have both labels. No eta above 1e4 moves the surface."""
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(35, 3)))
    return X, np.where((X**2).sum(axis=1) + rng.normal(size=35) > 2.5, 1, -1)


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("seed", [23, 5, 70])
def test_the_surface_is_right_or_the_fit_advises_a_smaller_eta(name, seed):
    X, y = tied(seed)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        right = FITS[name](X, y, 1e5)
        assert not [each for each in caught if each.category is UserWarning]
        for eta in (1e10, 1e13, 1e16):
            caught.clear()
            scores = FITS[name](X, y, eta)
            if not any("a smaller eta" in str(each.message) for each in caught):
                near(scores - scores.mean(), right - right.mean(), 1e-3)


@pytest.mark.parametrize("eta", [1e4, 1e10])
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_literal_fit_is_right_with_no_warning(eta):
    X, y = tied(23)
    near((fit_primal(X, y, eta).surface.gradient(X) ** 2).sum(), 599.304, 1e-5)


@pytest.mark.parametrize("eta", [1e-9, 1, 1e6])
@pytest.mark.filterwarnings("error:.*did not converge", "ignore:the fit predicts one class")
def test_a_surface_that_is_rightly_flat_is_not_in_doubt(eta):
    X = np.random.default_rng(0).normal(size=(20, 2))
    X, y = np.tile(X, (3, 1)), np.repeat([1, 1, -1], 20)
    for surface in (SQSSVM(eta=eta).fit(X, y).surface_, fit_primal(X, y, eta).surface):
        near(surface.value(X), 1, 1e-6)


@pytest.mark.parametrize("penalty", [1e4, 1e10, 1e12, 1e17])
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

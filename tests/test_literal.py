"""The literal fits as a reader uses them: pasted and edited, on raw data, and in a notebook."""

import inspect
import warnings

import numpy as np
import pytest
from known import THREE, near

import datasets
import sqssvm
from sqssvm import TooLargeError, fit_dual, fit_primal, kkt_residuals
from svm_classifiers import SQSSVM

both_fits = pytest.mark.parametrize("literal", [fit_primal, fit_dual])
SQUARED_HINGE = ("f[xi] = eta", "Q[xi, xi] = 2 * eta * np.eye(n)")
FREE_SLACKS = ("lb[xi] = 0", "pass")
EQUALITIES = ("A, limits, Aeq=None, beq=None", "None, None, A, limits")
THEIR_MULTIPLIERS = ("lambda_.ineqlin", "lambda_.eqlin")
DIAGONAL = ("lb[xi] = 0", "lb[xi] = lb[[1, 2, 3, 5, 6, 8]] = ub[[1, 2, 3, 5, 6, 8]] = 0")


def pasted(*edits):
    text = inspect.getsource(fit_primal)
    for old, new in edits:
        assert text.count(old) == 1
        text = text.replace(old, new)
    own_file = {}
    exec("import numpy as np\nfrom sqssvm import *\n" + text, own_file)
    return own_file["fit_primal"]


@pytest.mark.parametrize(
    ("edits", "loss", "optimum"),
    [
        ([], lambda shortfall: np.maximum(shortfall, 0), 616.8054),
        ([SQUARED_HINGE], lambda shortfall: np.maximum(shortfall, 0) ** 2, 475.7351),
        ([SQUARED_HINGE, FREE_SLACKS, EQUALITIES, THEIR_MULTIPLIERS], np.square, 516.6903),
        ([DIAGONAL], lambda shortfall: np.maximum(shortfall, 0), 626.7357),
    ],
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_an_edited_copy_gives_the_edited_model(edits, loss, optimum):
    X, y = datasets.load("iris")
    surface, _, alpha, objective, *_ = pasted(*edits)(X, y, 16)
    recomputed = (surface.gradient(X) ** 2).sum() + 16 * loss(1 - y * surface.value(X)).sum()
    near([objective, recomputed], optimum, 1e-6)
    assert alpha.shape == y.shape
    assert np.allclose(np.triu(surface.W, 1), 0) == (DIAGONAL in edits)


def assert_right(fit, X, y, eta):
    """The classifier centres its data, so no shift troubles it."""
    xi = np.maximum(1 - y * fit.surface.value(X), 0)
    recomputed = (fit.surface.gradient(X) ** 2).sum() + eta * xi.sum()
    near([fit.objective, recomputed], SQSSVM(eta=eta).fit(X, y).objective_, 1e-4)


@both_fits
@pytest.mark.parametrize("seed", range(16))
def test_a_shift_changes_nothing_or_else_the_fit_advises_centring(literal, seed):
    (X, y), rng = datasets.load("iris"), np.random.default_rng(seed)
    X = X + 10 ** (2 + seed / 3) * rng.permutation([1, *rng.integers(-1, 2, 3)])
    eta = rng.choice([1, 16, 256])
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        try:
            fit = literal(X, y, eta)
        except UserWarning as warning:
            assert "centre it" in str(warning).lower() and seed > 3
        else:
            assert_right(fit, X, y, eta)


@both_fits
@pytest.mark.parametrize(("mean", "spread"), [(2005, 10), (2021, 1), (40.73, 0.05), (-73.95, 0.04)])
@pytest.mark.parametrize("eta", [16, 1024])
@pytest.mark.filterwarnings("error::UserWarning")
def test_a_column_of_years_or_of_degrees_is_right_with_no_warning(literal, mean, spread, eta):
    X, y = datasets.load("iris")
    X[:, 2] = mean + spread * (X[:, 2] - X[:, 2].mean()) / X[:, 2].std()
    assert_right(literal(X, y, eta), X, y, eta)


def test_the_dual_keeps_its_intercept_where_it_warns():
    X, y = datasets.load("iris")
    X[:, 2] += 10_000
    with pytest.warns(UserWarning, match=r"X\[:, 2\] lies so far") as caught:
        fit = fit_dual(X, y, 16)
    assert (fit.predict(X) == y).mean() == 0.94 and caught.pop(UserWarning).filename == __file__


@both_fits
def test_each_row_may_have_its_own_eta(literal):
    """Only the middle point has slack, so its eta alone sets w = eta / 8."""
    X, y = THREE
    fit = literal(X, y, [100, 2, 50])
    near([fit.surface.W[0, 0], *fit.xi, *fit.alpha, fit.objective], [0.25, 0, 1.5, 0, 1, 2, 1, 3.5])
    assert max(kkt_residuals(X, y, [100, 2, 50], fit)) < 1e-6 < kkt_residuals(X, y, 4, fit).gap


@both_fits
def test_a_fit_predicts_counts_its_steps_and_prints_briefly(literal):
    X, y = datasets.load("iris")
    fit = literal(X, y, 1024)
    assert fit.predict(X).tolist() == np.sign(fit.surface.value(X)).tolist()
    assert f"optimal after {fit.iterations} steps" in repr(fit) and len(repr(fit)) < 300
    limit = {fit_primal: 3, fit_dual: 250}[literal]  # SMO's history thins out after 200 steps
    with pytest.warns(UserWarning, match="iteration limit"):
        assert literal(X, y, 1e5, max_iter=limit).iterations == limit


@both_fits
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": [1, 0, 1]}, r"both \+1 and -1"),
        ({"y": [1, 1, 1]}, r"both \+1 and -1"),
        ({"y": ["a", "b", "a"]}, "y must be"),
        ({"y": [1, -1]}, "lengths differ"),
        ({"X": [[0], [np.nan], [1]]}, "NaN"),
        ({"X": [0, 1, 2]}, "2-D"),
        ({"eta": 0}, "eta must be"),
        ({"eta": "scale"}, "eta must be"),
        ({"eta": [1, 2]}, "lengths differ"),
        ({"eta": [1, -2, 3]}, r"eta\[1\] must be"),
        ({"epsilon": -1}, "epsilon must be"),
    ],
)
def test_bad_input_is_named(literal, changes, cause):
    with pytest.raises(ValueError, match=cause):
        literal(**{"X": THREE[0], "y": THREE[1], "eta": 1} | changes)


@pytest.mark.parametrize(
    ("literal", "shape"), [(fit_primal, (20_000, 2)), (fit_primal, (4, 300)), (fit_dual, (4, 300))]
)
def test_a_problem_that_is_too_large_is_refused_first(literal, shape, monkeypatch):
    monkeypatch.setattr(sqssvm, "h_matrix", None)
    with pytest.raises(TooLargeError):
        literal(np.ones(shape), np.resize([1, -1], shape[0]), 1)


def test_the_kkt_report_needs_the_fits_own_data():
    with pytest.raises(ValueError, match="shape"):
        kkt_residuals([[0], [1]], [1, -1], 1, fit_primal(*THREE, 1))


def test_the_kkt_report_sends_a_classifier_to_its_own():
    with pytest.raises(TypeError, match="kkt_"):
        kkt_residuals(*THREE, 100, SQSSVM(eta=100).fit(*THREE))


def test_iris_has_54_support_vectors_and_51_outliers():
    fit = fit_primal(*datasets.load("iris"), 16)
    assert ((fit.alpha > 0).sum(), (fit.xi > 0).sum()) == (54, 51)


@pytest.mark.parametrize("name", ["iris", "seeds", "haberman", "bupa", "cleveland"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_the_primal_marks_the_classifiers_support_vectors_and_outliers(name, standardize):
    """At the smaller eta, Iris and Seeds have a whole interval of c."""
    X, y = datasets.load(name)
    X = (X - X.mean(axis=0)) / X.std(axis=0) if standardize else X
    for model in SQSSVM().fit_path(X, y, [1 / 16, 256]):
        fit = fit_primal(X, y, model.eta)
        assert np.flatnonzero(fit.alpha).tolist() == model.support_.tolist()
        assert np.flatnonzero(fit.xi).tolist() == model.outliers_.tolist()


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_they_agree_on_car_where_a_small_eta_crowds_the_margin():
    X, y = datasets.load("car")
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    fit, model = fit_primal(X, y, 1 / 16), SQSSVM(eta=1 / 16).fit(X, y)
    assert np.flatnonzero(fit.alpha).tolist() == model.support_.tolist()


def test_a_point_that_is_just_about_to_become_an_outlier_has_no_slack():
    assert not fit_primal(*THREE, 8).xi.any()


@both_fits
@pytest.mark.parametrize(
    ("shift", "unit", "advice"),
    [
        (0, 1, "Try a smaller eta"),
        (0, [1, 1, 50, 1], "so standardise it"),
        (9, 1, "so centre it"),
        (9, 0.01, "so centre it and standardise it"),
    ],
)
def test_a_fit_that_stops_short_advises_only_what_x_lacks(literal, shift, unit, advice):
    X, y = datasets.load("iris")
    with pytest.warns(UserWarning, match=f"iteration limit.*{advice}$"):
        literal((X - X.mean(axis=0)) / X.std(axis=0) * unit + shift, y, 100, max_iter=2)


@both_fits
@pytest.mark.filterwarnings("error::UserWarning")
def test_an_epsilon_that_dwarfs_g_is_no_cause_for_a_warning(literal):
    X, y = datasets.load("iris")
    assert literal((X - X.mean(axis=0)) / 1e4, y, 1e8, epsilon=1e3).status == "optimal"

"""The literal fits as a reader uses them: pasted and edited, on raw data, and in a notebook."""

import inspect
import re

import numpy as np
import pytest
from known import ROOT, THREE, near

import datasets
import smo
import sqssvm
from sqssvm import NotConvergedError, TooLargeError, fit_dual, fit_primal, kkt_residuals
from svm_classifiers import SQSSVM

both_fits = pytest.mark.parametrize("literal", [fit_primal, fit_dual])
SQUARED_HINGE = ("f[xi] = eta", "Q[xi, xi] = 2 * eta * np.eye(n)")
FREE_SLACKS = ("lb[xi] = 0", "pass")
EQUALITIES = ("A, limits, Aeq=None, beq=None", "None, None, A, limits")
THEIR_MULTIPLIERS = ("lambda_.ineqlin", "lambda_.eqlin")
DIAGONAL = ("lb[xi] = 0", "lb[xi] = lb[[1, 2, 3, 5, 6, 8]] = ub[[1, 2, 3, 5, 6, 8]] = 0")


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def pasted(*edits, text=None):
    text = text or inspect.getsource(fit_primal)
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
def test_an_edited_copy_gives_the_edited_model(edits, loss, optimum):
    X, y = datasets.load("iris")
    surface, _, alpha, objective, *_ = pasted(*edits)(X, y, 16)
    recomputed = (surface.gradient(X) ** 2).sum() + 16 * loss(1 - y * surface.value(X)).sum()
    near([objective, recomputed], optimum, 1e-6)
    shortfall = 1 - y * surface.value(X)
    if SQUARED_HINGE in edits:  # alpha is then the slope of the loss, and passes eta
        near(alpha, 32 * (shortfall if FREE_SLACKS in edits else np.maximum(shortfall, 0)), 1e-6)
    assert np.allclose(np.triu(surface.W, 1), 0) == (DIAGONAL in edits)


@pytest.mark.parametrize(
    ("release", "step"),
    [
        (4, ("warn_if_short(X, largest_cost=f.max())", "checked(X, eta, options)")),
        (5, ('quadprog = import_file("interior_point").', "from interior_point import ")),
    ],
)
def test_a_copy_from_a_release_runs_after_the_changelogs_step(release, step):
    text = (ROOT / f"tests/version_{release}/fit_primal.txt").read_text(encoding="utf-8")
    old = pasted(step, text=text)
    near(old(*datasets.load("iris"), 16).objective, 616.8054, 1e-6)
    with pytest.warns(UserWarning, match="iteration limit"):
        old(*datasets.load("iris"), 16, max_iter=2)
    with pytest.raises(NotConvergedError, match="infeasible"):
        old([[0], [0]], [1, -1], np.inf)


def assert_right(fit, X, y, eta):
    """The classifier centres its data, so no shift troubles it."""
    xi = np.maximum(1 - y * fit.surface.value(X), 0)
    recomputed = (fit.surface.gradient(X) ** 2).sum() + eta * xi.sum()
    near([fit.objective, recomputed], SQSSVM(eta=eta).fit(X, y).objective_, 1e-4)


@both_fits
@pytest.mark.parametrize("seed", range(0, 16, 2))
def test_a_shift_changes_nothing_or_else_is_refused_with_advice_to_centre(literal, seed):
    (X, y), rng = datasets.load("iris"), np.random.default_rng(seed)
    X = X + 10 ** (2 + seed / 3) * rng.permutation([1, *rng.integers(-1, 2, 3)])
    eta = rng.choice([1, 16, 256])
    try:
        fit = literal(X, y, eta)
    except ValueError as refusal:
        assert re.search("[Cc]entr(e it|ing)", str(refusal)) and seed > 3
    else:
        assert_right(fit, X, y, eta)
        assert seed < 6


@both_fits
@pytest.mark.parametrize(("mean", "spread"), [(2005, 10), (2021, 1), (40.73, 0.05), (-73.95, 0.04)])
def test_a_column_of_years_or_of_degrees_is_right(literal, mean, spread):
    X, y = datasets.load("iris")
    X[:, 2] = mean + spread * (X[:, 2] - X[:, 2].mean()) / X[:, 2].std()
    assert_right(literal(X, y, 256), X, y, 256)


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


@both_fits
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": [1, 0, 1]}, r"np.where\(np.asarray\(y\) == 1, 1, -1\)"),
        ({"y": [1, 1, 1]}, r"both \+1 and -1"),
        ({"y": ["a", "b", "a"]}, r"== 'b', 1, -1"),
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


def cases(alpha, xi, eta):
    return np.array([alpha == 0, (alpha > 0) & (alpha < eta), alpha == eta, xi > 0])


@both_fits
def test_iris_falls_into_the_three_cases_and_the_middle_one_gives_c(literal):
    X, y = datasets.load("iris")
    fit = literal(X, y, 16)
    outside, on, full, outlier = cases(fit.alpha, fit.xi, 16)
    assert [outside.sum(), on.sum(), full.sum()] == [46, 3, 51] and (full == outlier).all()
    near(y[on] - (fit.surface.value(X[on]) - fit.surface.c), 2.734, 1e-3)


@both_fits
@pytest.mark.parametrize("name", ["iris", "seeds", "cleveland", "noisy"])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_the_cases_are_the_classifiers(literal, name):
    """At the smaller eta, Iris and Seeds have a whole interval of c."""
    X, y = datasets.make_noisy_quadratic(90, 3) if name == "noisy" else datasets.load(name)
    X, firsts = np.unique(X, axis=0, return_index=True)  # equal rows may share their alpha anyhow
    y = y[firsts]
    X = standardised(X) if name == "cleveland" else X
    for model in SQSSVM(standardize=False).fit_path(X, y, [1 / 16, 64]):
        fit, eta = literal(X, y, model.eta), model.eta
        assert (cases(fit.alpha, fit.xi, eta) == cases(model.alpha_, model.xi_, eta)).all()


@both_fits
def test_a_point_that_is_just_about_to_become_an_outlier_has_no_slack(literal):
    fit = literal(*THREE, 8)
    assert fit.alpha[1] == 8 and not fit.xi.any()


@pytest.mark.parametrize(
    ("shift", "unit", "eta", "advice"),
    [
        (0, 1, 16, "'stalled'"),
        (0, 1, 1e9, "Try a smaller eta"),
        (0, 1, np.inf, "Try a finite eta"),
        (0, [1, 1, 5, 1], 16, "Try standardising X"),
        (9, 1, 16, "Try centring X"),
        (9, 0.01, 16, "Try centring and standardising X"),
        (0, 1e4, 16, "Try standardising X, or a smaller eta"),
        (9, 1, 1e12, "Try a smaller eta, or centring X"),
    ],
)
def test_a_refusal_advises_only_what_can_be_the_cause(shift, unit, eta, advice):
    X, y = datasets.load("iris")
    X = standardised(X) * unit + shift
    with pytest.raises(NotConvergedError, match=f"{advice}$"):
        fit_primal(*THREE, 1)._replace(status="stalled").checked(X, eta)


@pytest.mark.parametrize(
    ("edit", "finding"),
    [
        (("lb[xi] = 0", "lb[xi], ub[xi] = 0, 0.5"), "infeasible"),
        (FREE_SLACKS, "unbounded"),
        (("Q[z, z] = 2 *", "Q[z, z] = -2 *"), "nonconvex"),
    ],
)
def test_a_bad_edit_is_told_what_quadprog_found(edit, finding):
    X, y = datasets.load("haberman")
    with pytest.raises(NotConvergedError, match=f"problem {finding}") as refusal:
        pasted(edit)(standardised(X)[:100], y[:100], 16)
    assert "eta" not in str(refusal.value)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e3])
@pytest.mark.parametrize("kind", ["one-hot", "constant", "sum"])
def test_dependent_columns_are_named_with_an_epsilon_that_works(kind, unit):
    X, y = datasets.make_noisy_quadratic(60, 2)
    extra = {"one-hot": np.eye(3)[np.arange(60) % 3], "constant": np.ones(60), "sum": X.sum(axis=1)}
    X, eta = np.column_stack([X, extra[kind]]) * unit, 4 / unit**2
    with pytest.raises(ValueError, match="columns are dependent") as refusal:
        fit_dual(X, y, eta)
    epsilon = float(re.search(r"epsilon=(\S+)", str(refusal.value))[1])
    near(fit_dual(X, y, eta, epsilon=epsilon).objective, fit_primal(X, y, eta).objective, 1e-2)


@pytest.mark.parametrize("margin", ["functional_margin", "geometrical_margin"])
def test_a_margin_takes_the_labels_that_a_fit_takes(margin):
    X, y = THREE
    measure = getattr(fit_primal(X, y[:, None], 100).surface, margin)
    assert measure(X[::2], y[::2, None]).tolist() == measure(X[::2], y[::2]).tolist()
    with pytest.raises(ValueError, match="for each point"):
        measure(X, y[:2])


def test_a_dual_fit_that_is_cut_short_reports_its_surfaces_slack():
    X, y = datasets.load("iris")
    with pytest.warns(UserWarning, match="raise max_iter"):
        fit = fit_dual(X, y, 1024, max_iter=5)
    near(fit.xi, np.maximum(1 - y * fit.surface.value(X), 0), 1e-4)


@both_fits
@pytest.mark.parametrize("eta", [2.0**-4, 2.0**-6, np.tile([0.02, 0.06], 50)], ids=list("abc"))
def test_every_route_takes_the_middle_of_an_interval_of_c(literal, eta):
    X, y = datasets.load("iris")
    fit = literal(X, y, eta)
    scores = fit.surface.value(X)
    low, high = smo.intercept_interval(scores - fit.surface.c, y, eta)
    assert high - low > 1
    near(fit.surface.c, (low + high) / 2)
    near(fit.xi, np.maximum(1 - y * scores, 0))


@pytest.mark.parametrize(
    ("bounds", "c"),
    [("", (1.0796 - 0.7999) / 2), ("lb[c] = ub[c] = 1", 1), ("lb[c] = 0.5", (0.5 + 1.0796) / 2)],
)
def test_an_edited_copy_takes_the_middle_of_its_own_interval(bounds, c):
    edited = pasted(("lb[xi] = 0", f"lb[xi] = 0\n    {bounds}"))
    near(edited(*datasets.load("iris"), 2.0**-4).surface.c, c, 1e-3)


def test_a_constraint_that_is_given_straight_to_quadprog_still_holds():
    edit = ("A, limits, Aeq=None, beq=None", "A, limits, np.eye(size)[[c]], [1]")
    near(pasted(edit)(*datasets.load("iris"), 2.0**-4).surface.c, 1)


@both_fits
def test_an_epsilon_that_dwarfs_g_is_no_cause_for_doubt(literal):
    X, y = datasets.load("iris")
    assert literal((X - X.mean(axis=0)) / 1e4, y, 1e8, epsilon=1e3).status == "optimal"


@pytest.mark.parametrize("name", ["bupa", "cleveland", "haberman"])
def test_the_dual_finishes_on_a_raw_table_with_the_classifiers_scores(name):
    X, y = datasets.load(name)
    dual, model = fit_dual(X, y, 1024), SQSSVM(eta=1024).fit(X, y)
    near(dual.objective, model.objective_)
    near(dual.surface.value(X), model.decision_function(X), 1e-3)

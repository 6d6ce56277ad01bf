"""What every classifier shares: labels, checks on input, and scikit-learn's conventions."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from known import LINE, blobs, near

from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import QSSVM, QSVM2, SQSSVM

MODELS = [SQSSVM(), QSSVM(), QSVM2()] + [
    kind(kernel=kernel)
    for kind in (KernelSVM, ProximalSVM, GEPSVM)
    for kernel in ("linear", "quadratic", "gaussian")
]
FOUR = [SQSSVM(), KernelSVM(), ProximalSVM(), GEPSVM(kernel="gaussian")]
X, Y = blobs(2, 8)


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return copy.deepcopy(request.param)


@pytest.fixture(params=FOUR, ids=repr)
def main_model(request):
    return copy.deepcopy(request.param)


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), (2, 4), (False, True), ("no", "yes"), (0.5, 7)])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 0, 2, 1]])
@pytest.mark.parametrize("fit", [SQSSVM(eta=100), KernelSVM(kernel="linear", eta=10)], ids=repr)
def test_labels_of_any_type(fit, order, labels):
    y = np.repeat(labels, 2)
    fit.fit(LINE[0][order], y[order].tolist())
    near(fit.decision_function(LINE[0]), [-2, -1, 1, 2])
    assert fit.predict(LINE[0]).tolist() == y.tolist() and fit.predict(LINE[0]).dtype == y.dtype


def test_rows_are_predicted_independently_of_their_batch(model):
    rows = np.random.default_rng(0).normal(size=(12, 2)) * 3
    together = model.fit(X, Y).decision_function(rows)
    near([model.decision_function([row])[0] for row in rows], together, 1e-9)


def test_the_callers_arrays_are_never_changed_or_kept(model):
    arrays = X.copy(), Y.copy(), np.arange(16.0) % 3
    for array in arrays:
        array.flags.writeable = False
    before = model.fit(*arrays).decision_function(arrays[0])
    arrays[0].flags.writeable = True
    arrays[0][:] = 0
    assert (model.decision_function(X) == before).all()


def test_a_pickled_model_gives_identical_scores(model):
    scores = model.fit(X, Y).decision_function(X)
    assert (pickle.loads(pickle.dumps(model)).decision_function(X) == scores).all()


def arrays_in(thing):
    if isinstance(thing, np.ndarray):
        return [thing]
    parts = thing if isinstance(thing, (list, tuple)) else getattr(thing, "__dict__", {}).values()
    return [array for part in parts for array in arrays_in(part)]


@pytest.mark.filterwarnings("ignore:class . has no plane")
def test_a_paths_fits_share_no_array(main_model):
    """At these values the SVMs have no slack, and so reuse their first solve."""
    first, second = main_model.fit_path(X, Y, [1e3, 2e3])
    assert not any(np.shares_memory(a, b) for a in arrays_in(first) for b in arrays_in(second))


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_an_edit_of_one_fit_does_not_reach_the_next():
    for model in SQSSVM(standardize=False).fit_path([[8], [10], [12]], [1, -1, 1], [100, 4]):
        model.alpha_ /= model.eta
    near(model.W_, [[0.5]])


def test_weights_equal_repeated_rows_to_the_solvers_tolerance(model):
    counts = np.arange(16) % 4
    weighted = model.fit(X, Y, counts).decision_function(X)
    repeated = model.fit(X.repeat(counts, axis=0), Y.repeat(counts)).decision_function(X)
    near(weighted, repeated, 1e-4)


def with_value(value):
    changed = X.copy()
    changed[3, 1] = value
    return changed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((with_value(np.nan), Y), r"NaN at X\[3, 1\]"),
        ((with_value(-np.inf), Y), "infinity"),
        ((np.zeros((0, 2)), []), "empty"),
        (([], []), "empty"),
        ((X[:, 0], Y), "2-D"),
        (([[1, 2], [3]], [0, 1]), "rows of one length"),
        (([["a"], ["b"]], [0, 1]), "table of numbers"),
        ((X + 1j, Y), "Complex"),
        ((X, Y[1:]), "lengths differ"),
        ((X, np.ones(16)), "one class"),
        ((X, np.where(Y, np.nan, 1)), "NaN"),
        ((X, ["a", None] * 8), "missing label"),
        ((X, ["a", 1] * 8), "mixes text"),
        ((X, X[:, 0]), "continuous"),
        ((X, Y, -np.ones(16)), "negative weight"),
        ((X, Y, np.ones(3)), "lengths differ"),
        ((X, Y, Y), "class 0 has no weight"),
    ],
)
def test_bad_data_get_an_error_that_names_the_cause(main_model, arguments, cause):
    before = main_model.fit(X, Y).decision_function(X)
    with pytest.raises(ValueError, match=cause):
        main_model.fit(*arguments)
    assert (main_model.decision_function(X) == before).all()


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        *((SQSSVM, "eta", eta) for eta in (0, -1, np.nan, "auto", None)),
        (SQSSVM, "epsilon", -1),
        (SQSSVM, "solver", "cvx"),
        (SQSSVM, "standardize", "no"),
        (SQSSVM, "tol", 0),
        (SQSSVM, "max_iter", -1),
        (SQSSVM, "class_weight", "even"),
        (SQSSVM, "class_weight", {0: -1}),
        (SQSSVM, "class_weight", {"typo": 2}),
        (KernelSVM, "kernel", "rbf"),
        (KernelSVM, "sigma", 0),
        (KernelSVM, "solver", "quadprog"),
        (ProximalSVM, "eta", np.inf),
        (GEPSVM, "delta", 0),
    ],
)
def test_a_bad_option_is_named(kind, option, value):
    with pytest.raises(ValueError, match=option):
        kind(**{option: value}).fit(X, Y)


def test_predicting_needs_a_fit_and_the_same_columns(main_model):
    with pytest.raises(ValueError, match="not fitted"):
        main_model.predict(X)
    with pytest.raises(ValueError, match="3 features.*expecting 2"):
        main_model.fit(X, Y).predict(np.ones((4, 3)))
    with pytest.raises(ValueError, match="NaN"):
        main_model.predict(with_value(np.nan))


def test_options_are_keyword_only_and_show_in_the_repr():
    with pytest.raises(TypeError):
        SQSSVM(4)
    with pytest.raises(ValueError, match="no option.*'C'"):
        SQSSVM().set_params(C=1)
    assert repr(SQSSVM(eta=1).set_params(eta=4)) == "SQSSVM(eta=4)"


# ---- scikit-learn and pandas ---------------------------------------------------------------------


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks(main_model):
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    if "on_fail" not in inspect.signature(checks.check_estimator).parameters:
        checks.check_estimator(main_model)  # before version 1.6, it raises at the first failure
        return
    excused = {"check_sample_weight_equivalence_on_dense_data": "it asks for 1e-7, as of SVC"}
    results = checks.check_estimator(main_model, expected_failed_checks=excused, on_fail=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_scikit_learns_tools(main_model):
    pytest.importorskip("sklearn")
    from sklearn import base, exceptions, model_selection, multiclass, pipeline, preprocessing

    with pytest.raises(exceptions.NotFittedError):
        base.clone(main_model).predict(X)
    rows, labels = blobs(3)
    data = rows[labels.argsort()], np.sort(labels)  # so that folds score 0 unless stratified
    assert base.is_classifier(main_model)
    assert model_selection.cross_val_score(main_model, *data, cv=3).mean() > 0.85
    assert multiclass.OneVsRestClassifier(main_model).fit(*data).score(*data) > 0.9
    steps = pipeline.Pipeline([("scale", preprocessing.StandardScaler()), ("fit", main_model)])
    grid = {"fit__delta" if isinstance(main_model, GEPSVM) else "fit__eta": [0.1, 30]}
    assert model_selection.GridSearchCV(steps, grid).fit(*data).best_score_ > 0.9


def test_scikit_learns_metadata_routing(main_model):
    sklearn = pytest.importorskip("sklearn", minversion="1.4")
    from sklearn import model_selection, pipeline, preprocessing

    weights = np.arange(16.0) % 3
    scaler = preprocessing.StandardScaler()
    expected = copy.deepcopy(main_model).fit(scaler.fit_transform(X), Y, weights)
    with sklearn.config_context(enable_metadata_routing=True):
        steps = pipeline.make_pipeline(scaler.set_fit_request(sample_weight=False), main_model)
        assert steps.fit(X, Y).score(X, Y) == 1
        assert model_selection.cross_val_score(steps, X, Y, cv=2).mean() > 0.9
        with pytest.raises(ValueError, match="set_fit_request"):
            steps.fit(X, Y, sample_weight=weights)
        main_model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        steps = sklearn.clone(steps).fit(X, Y, sample_weight=weights)
        near(steps.decision_function(X), expected.decision_function(scaler.transform(X)))
        assert steps.score(X, Y ^ (weights == 0), sample_weight=weights) == 1


def test_data_frames_keep_their_column_names(main_model):
    pandas = pytest.importorskip("pandas")
    frame, labels = (
        pandas.DataFrame(X, columns=["a", "b"]),
        pandas.Series(Y).map(["no", "yes"].__getitem__),
    )
    assert main_model.fit(frame, labels).score(frame, labels) == 1
    assert main_model.feature_names_in_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="columns"):
        main_model.predict(frame[["b", "a"]])


def test_pandas_missing_values_are_named(main_model):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X).astype("Float64")
    frame.iloc[3, 1] = pandas.NA
    with pytest.raises(ValueError, match="missing|NaN"):
        main_model.fit(frame, Y)
    with pytest.raises(ValueError, match="missing label"):
        main_model.fit(X, pandas.Series(["a", pandas.NA] * 8, dtype="string"))

"""Splits, scores, grid search and the paired t-test."""

import copy
import dataclasses
import pickle
import warnings
import weakref

import numpy as np
import pytest
from known import THREE, blobs, near

import datasets
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import SQSSVM, OneClassWarning
from svm_tuning import (
    ETA_GRID,
    SCORINGS,
    cross_validate,
    evaluate,
    fold_results,
    grid_search,
    paired_t_test,
    stratified_folds,
    stratified_split,
)

Y = np.repeat(["a", "b", "c"], [50, 23, 7])


def test_a_split_takes_its_share_of_each_class_and_follows_its_seed():
    train, test = stratified_split(Y, 0.2, seed=1)
    assert np.unique(Y[train], return_counts=True)[1].tolist() == [10, 5, 1]
    assert sorted([*train, *test]) == list(range(80))
    assert [np.array_equal(train, stratified_split(Y, 0.2, seed=s)[0]) for s in (1, 2)] == [1, 0]


def test_folds_test_every_row_once_and_share_each_class_evenly():
    folds = stratified_folds(Y, 5)
    assert sorted(np.hstack([test for _, test in folds])) == list(range(80))
    assert all(sorted([*train, *test]) == list(range(80)) for train, test in folds)
    counts = [np.unique(Y[test], return_counts=True)[1] for _, test in folds]
    assert np.ptp(counts, axis=0).max() <= 1


def test_a_class_too_small_is_named_before_any_fit():
    with pytest.raises(ValueError, match="class -1 has only 1 row.*2-fold"):
        cross_validate(None, *THREE, folds=2)
    with pytest.raises(ValueError, match="class 'c' has only 7 rows"):
        grid_search(None, np.zeros((80, 1)), Y, {"eta": [1]}, folds=10)


class Flipped(SQSSVM):
    def fit(self, X, y):
        return super().fit(X, -y)


class Coupled(KernelSVM):
    def set_params(self, **options):
        super().set_params(**options)
        return super().set_params(sigma=self.eta)


class OddPath(ProximalSVM):
    def fit_path(self, X, y, values):
        return super().fit_path(X, -y, values)


class Neighbours:
    """A student's model: no `set_params`, a `fit` that returns None, and a list of answers."""

    k = 1

    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        nearest = np.linalg.norm(X[:, None] - self.X, axis=2).argsort()[:, : self.k]
        return np.sign(self.y[nearest].sum(axis=1)).tolist()


class Wrapper:
    """Its `fit` returns the inner model, which has not heard of the shift."""

    def __init__(self):
        self.inner, self.eta = ProximalSVM(), 1

    def __getattr__(self, name):
        if name in ("fit_path", "path_option"):
            return getattr(self.inner, name)
        raise AttributeError(name)

    def fit(self, X, y):
        return self.inner.set_params(eta=self.eta).fit(X + 3, y)

    def predict(self, X):
        return self.inner.predict(X + 3)[:, None]


def by_hand(model, params, X, y, X_test):
    """A model's answers, with no help from svm_tuning."""
    model = copy.deepcopy(model)
    getattr(model, "set_params", vars(model).update)(**params)
    model.fit(X, y)
    return np.ravel(model.predict(X_test))


MODELS = [
    (SQSSVM(), {"eta": [8, 256]}),
    (KernelSVM(), {"eta": [0.5, 8], "sigma": [0.5, 2]}),
    (ProximalSVM(), {"standardize": [False, True], "eta": [0.01, 8]}),
    (GEPSVM(), {"delta": [1e-3, 10]}),
    (Flipped(), {"eta": [8, 256]}),
    (Coupled(), {"eta": [0.25, 8]}),
    (OddPath(), {"eta": [0.01, 8]}),
    (Neighbours(), {"k": [1, 3, 9]}),
    (Wrapper(), {"eta": [0.01, 8]}),
]


@pytest.mark.filterwarnings("ignore::svm_classifiers.OneClassWarning")
@pytest.mark.parametrize(("model", "grid"), MODELS, ids=[type(m).__name__ for m, _ in MODELS])
def test_a_search_scores_the_model_that_it_was_given(model, grid):
    seed = 1
    X, y = datasets.make_noisy_quadratic(41, 2, seed=seed)  # the folds differ in size
    splits, before, steps = stratified_folds(y, 3, seed=seed), pickle.dumps(model), []
    result = grid_search(model, X, y, grid, folds=3, seed=seed, progress=lambda *s: steps.append(s))
    for params, accuracy in result.table:
        right = [by_hand(model, params, X[a], y[a], X[b]) == y[b] for a, b in splits]
        assert accuracy == np.concatenate(right).mean()
    assert result.accuracy == max(accuracy for _, accuracy in result.table)
    scores = cross_validate(result.model, X, y, folds=3, seed=seed)
    near(result.accuracy, np.average(scores, weights=[len(test) for _, test in splits]), 1e-14)
    assert (np.ravel(result.model.predict(X)) == by_hand(model, result.params, X, y, X)).all()
    assert steps[-1] == (3 * len(result.table),) * 2 and pickle.dumps(model) == before


def test_a_subclass_that_keeps_fit_shares_its_work_until_an_instance_replaces_fit():
    calls = []

    class Counted(ProximalSVM):
        def fit_each(self, data, models):
            calls.append("shared work")
            return super().fit_each(data, models)

    model, grid = Counted(), {"eta": [1, 2, 4]}
    grid_search(model, *blobs(2), grid, folds=2)
    assert len(calls) == 2 + 1
    model.fit = lambda X, y: 1 / 0
    with pytest.raises(ZeroDivisionError):
        cross_validate(model, *blobs(2), folds=2)
    with pytest.raises(ZeroDivisionError):
        grid_search(model, *blobs(2), grid, folds=2, progress=pytest.fail)


@pytest.mark.parametrize("model", [Neighbours(), SQSSVM()], ids=["attributes", "set_params"])
def test_an_option_that_the_model_lacks_is_named(model):
    with pytest.raises(ValueError, match=f"{type(model).__name__} has no option.*'depth'"):
        grid_search(model, *blobs(2), {"depth": [1, 2]})


def test_a_model_may_return_new_copies_of_itself():
    @dataclasses.dataclass(frozen=True)
    class Threshold:
        offset: float = 0
        cut: float = np.nan

        def set_params(self, **params):
            return dataclasses.replace(self, **params)

        def fit(self, X, y):
            return self.set_params(cut=X.mean() + self.offset)

        def predict(self, X):
            return X[:, 0] > self.cut

    X = np.array([[0, 1, 2, 3, 10, 11, 12, 13]]).T
    result = grid_search(Threshold(), X, X > 5, {"offset": [20, 0]}, folds=2)
    assert (result.model, result.accuracy) == (Threshold(0, 6.5), 1)


@pytest.mark.parametrize("scoring", ["accuracy", "f1"])
def test_given_a_grid_each_fold_is_tuned_on_its_training_rows_alone(scoring):
    (X, y), grid = datasets.make_noisy_quadratic(60, 2, percent=10), {"k": [1, 3, 5, 9]}
    splits, inner, expected = stratified_folds(y, 4, seed=7), {"folds": 3, "seed": 7}, []
    for train, test in splits:
        best = grid_search(Neighbours(), X[train], y[train], grid, scoring=scoring, **inner)
        expected.append((float(evaluate(best.model, X[test], y[test], scoring)), best.params))
    assert len({params["k"] for _, params in expected}) > 1
    assert list(fold_results(Neighbours(), X, y, grid, splits, scoring, **inner)) == expected
    options = {"folds": 4, "inner_folds": 3, "seed": 7, "scoring": scoring}
    scores = cross_validate(Neighbours(), X, y, grid=grid, **options)
    assert scores.tolist() == [score for score, _ in expected]


def test_a_tie_goes_to_the_first_candidate():
    for etas in ([64, 256], [256, 64]):
        result = grid_search(SQSSVM(), *blobs(2), {"eta": etas})
        assert result.table[0][1] == result.table[1][1] and result.params == {"eta": etas[0]}


class GivenScores:
    """A model whose scores are given as X, so that ties can be planted. It logs its fits."""

    path_option, eta = "eta", 1

    def __init__(self):
        self.log = lambda fit: None

    def set_params(self, **params):
        vars(self).update(params)
        return self

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.log(self)
        return self

    def fit_path(self, X, y, values):
        return (GivenScores().set_params(eta=eta, log=self.log).fit(X, y) for eta in values)

    def decision_function(self, X):
        return X[:, 0] if len(self.classes_) == 2 else X

    def predict(self, X):
        return self.classes_[(X[:, 0] > 0).astype(int) if X.shape[1] == 1 else X.argmax(axis=1)]


@pytest.mark.parametrize(
    ("scoring", "expected"),
    [("accuracy", 5 / 7), ("balanced_accuracy", 17 / 24), ("f1", 2 / 3), ("roc_auc", 10 / 12)],
)
def test_the_scores_by_hand(scoring, expected):
    X, y = np.array([[-2, -1, 0, 1, 0, 1, 2]]).T, np.array(list("aaaabbb"))
    assert float(evaluate(GivenScores().fit(X, y), X, y, scoring)) == expected


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("y", [Y[Y != "b"], Y], ids=["two classes", "three"])
def test_scikit_learn_agrees_with_the_scores_ties_included(scoring, y):
    metrics = pytest.importorskip("sklearn.metrics")
    positives = ["a", "b", "c"] if "b" in y else ["c"]
    members = y[:, None] == positives
    X = np.random.default_rng(0).integers(-2, 2, members.shape) + members
    model, expected = GivenScores().fit(X, y), []
    for _, test in stratified_folds(y, 6):
        pair = y[test], model.predict(X[test])
        oracles = {
            "accuracy": metrics.accuracy_score(*pair),
            "balanced_accuracy": metrics.balanced_accuracy_score(*pair),
            "f1": metrics.f1_score(*pair, labels=positives, average="macro"),
            "roc_auc": metrics.roc_auc_score(members[test], X[test]),
        }
        expected.append(oracles[scoring])
    near(cross_validate(model, X, y, folds=6, scoring=scoring), expected, 1e-14)
    pooled = np.mean(model.predict(X) == y)
    result = grid_search(model, X, y, {}, folds=6, scoring=scoring)
    near(result.accuracy, pooled if scoring == "accuracy" else np.mean(expected), 1e-14)


@pytest.mark.parametrize("labels", [["a", "b"], [0, 1], [False, True], [-0.5, 0.5]], ids=str)
def test_f1_is_that_of_the_positive_class(labels):
    X, y = np.repeat([-2, -1, 0, 1, 0, 1, 2], 2)[:, None], np.repeat(labels, [8, 6])
    model, folds = GivenScores().fit(X, y), stratified_folds(y, 2)
    assert [evaluate(model, X, y, "f1", k) * 12 for k in (*labels, None)] == [9, 8, 8]
    for k in labels:
        options = {"folds": 2, "scoring": "f1", "positive": k}
        expected = [float(evaluate(model, X[test], y[test], "f1", k)) for _, test in folds]
        assert cross_validate(model, X, y, **options).tolist() == expected
        near(grid_search(model, X, y, {}, **options).accuracy, np.mean(expected), 1e-14)
        assert evaluate(model, X, y, "roc_auc", k) * 12 == 10


class Cut:
    cut = 0

    def fit(self, X, y):
        pass

    def predict(self, X):
        return np.where(X[:, 0] > self.cut, "default", "repaid")


def test_the_positive_class_steers_the_search_inside_each_fold():
    X, y = np.repeat([[0], [2]], [16, 40], axis=0), np.repeat(["repaid", "default"], [48, 8])
    for positive, cut in (("default", 1), ("repaid", 3)):
        grid, options = {"cut": [3, 1]}, {"folds": 2, "scoring": "f1", "positive": positive}
        best = grid_search(Cut(), X, y, grid, **options)
        assert best.params == {"cut": cut}
        near(cross_validate(Cut(), X, y, grid=grid, inner_folds=2, **options).mean(), best.accuracy)


@pytest.mark.parametrize("scoring", ["f1", "roc_auc"])
def test_of_three_classes_the_positive_one_is_scored_against_the_rest(scoring):
    X = np.array([[3, 0, 0], [0, 0, 1], [0, 2, 0], [0, 1, 0], [1, 0, 0], [0, 0, 2]])
    y = np.array(list("aabbcc"))
    model, expected = GivenScores().fit(X, y), {"f1": [8, 16, 8], "roc_auc": [11, 16, 11]}[scoring]
    assert [16 * evaluate(model, X, y, scoring, k) for k in "abc"] == expected
    assert 48 * evaluate(model, X, y, scoring) == sum(expected)


@pytest.mark.parametrize("tune", [grid_search, cross_validate])
def test_an_f1_that_falls_to_much_the_larger_class_is_warned_of_once(tune):
    X, options = np.arange(30)[:, None], {"grid": {"eta": [1]}, "folds": 2, "scoring": "f1"}
    with pytest.warns(UserWarning, match="F1 is that of 'b'.*'a'.*positive=") as caught:
        tune(GivenScores(), X, ["a"] * 10 + ["b"] * 20, **options)
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tune(GivenScores(), X, ["a"] * 10 + ["b"] * 20, positive="b", **options)
        for size in (11, 20):
            tune(GivenScores(), X, ["a"] * size + ["b"] * (30 - size), **options)


@pytest.mark.parametrize("tune", [grid_search, cross_validate])
def test_a_positive_class_that_is_unknown_or_unused_is_pointed_out(tune):
    (X, y), options = blobs(2, columns=1), {"grid": {}, "folds": 2}
    with pytest.raises(ValueError, match=r"one of \[0, 1\], not '1'"):
        tune(None, X, y, scoring="f1", positive="1", **options)
    with pytest.warns(UserWarning, match="accuracy ignores the positive class"):
        tune(GivenScores(), X, y, positive=1, **options)


class Holder:
    """Like a pipeline: its inner model is an option, and it picks its columns by name."""

    inner, columns = None, None

    def set_params(self, **params):
        vars(self).update(params)

    def fit(self, X, y):
        self.inner.fit(X[self.columns] if self.columns else X, y)

    def predict(self, X):
        return self.inner.predict(X[self.columns] if self.columns else X)


def test_the_objects_in_a_grid_are_copied():
    (X, y), grid = blobs(2), {"inner": [ProximalSVM()]}
    first = grid_search(Holder(), X, y, grid, folds=2)
    grid_search(Holder(), X, 1 - y, grid, folds=2)
    assert (first.model.predict(X) == y).all() and not hasattr(grid["inner"][0], "classes_")


@pytest.mark.parametrize("index", [lambda n: range(n, 0, -1), lambda n: ["same"] * n])
def test_a_dataframe_keeps_its_columns_whatever_its_index(index):
    pandas, model = pytest.importorskip("pandas"), ProximalSVM()
    X, y = datasets.make_noisy_quadratic(40, 2)
    frame = pandas.DataFrame({"note": "text", "v": X[:, 1], "u": X[:, 0]}, index=index(40))
    labels, grid = pandas.Series(y, frame.index), {"inner": [model], "columns": [["u", "v"]]}
    scores = cross_validate(Holder(), frame, labels, grid=grid, folds=2)
    near(scores, cross_validate(model, X, y, folds=2))
    near(grid_search(Holder(), frame, labels, grid, folds=2).accuracy, scores.mean())


@pytest.mark.parametrize("labels", [[0, 1], ["-1", "1"]], ids=str)
@pytest.mark.parametrize("tune", [grid_search, cross_validate])
def test_predictions_that_are_not_among_the_labels_are_refused(tune, labels):
    class Signs(Neighbours):
        def fit(self, X, y):
            super().fit(X, np.where(y == labels[1], 1, -1))

    X, y = blobs(2)
    with pytest.raises(ValueError, match=r"Signs predicts -?1, but y's labels are \["):
        tune(Signs(), X, np.array(labels)[y], grid={}, folds=2)


def test_an_option_that_changes_no_prediction_of_a_plain_object_is_named():
    X, y = datasets.make_noisy_quadratic(40, 2, percent=10)
    model = Neighbours()
    model.eta = model.fixed = 1
    with pytest.warns(UserWarning, match="every value of 'eta' gave the very same") as caught:
        grid_search(model, X, y, {"k": [1, 9], "eta": iter([1, 64]), "fixed": [2]}, folds=2)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
def test_equal_scores_or_a_model_with_set_params_give_no_such_warning():
    X, y = np.array([[1], [1], [1], [1]]), ["default", "repaid"] * 2
    table = grid_search(Cut(), X, y, {"cut": [0, 2]}, folds=2).table
    assert [score for _, score in table] == [0.5, 0.5]
    assert grid_search(GivenScores(), X, y, {"eta": [1, 2]}, folds=2).accuracy == 0.5


def test_a_search_ignores_the_one_class_warning_by_its_kind_even_inside_a_wrapper():
    class Noisy(GivenScores):
        def fit(self, X, y):
            warnings.warn("in other words", OneClassWarning, stacklevel=1)
            warnings.warn("the fit predicts one class", stacklevel=1)
            return super().fit(X, y)

    with pytest.warns(UserWarning) as caught:
        grid_search(Holder(), *blobs(2, columns=1), {"inner": [Noisy()]}, folds=2)
    refit = [OneClassWarning, UserWarning]
    assert [warning.category for warning in caught] == [UserWarning] * 2 + refit


def test_an_unknown_score_is_refused_before_any_fit():
    with pytest.raises(ValueError, match="scoring must be one of.*'auc'"):
        cross_validate(None, *blobs(2), scoring="auc")


def test_a_path_keeps_the_grids_order_and_no_fit_outlives_its_score():
    alive, seen = weakref.WeakSet(), []
    model = GivenScores().set_params(
        log=lambda fit: seen.append((fit.eta, len(alive))) or alive.add(fit)
    )
    result = grid_search(model, *blobs(2, columns=1), {"eta": [4, "scale", 1, 2]}, folds=2)
    assert seen[:-1] == [(4, 0), ("scale", 0), (1, 0), (2, 0)] * 2
    assert [params["eta"] for params, _ in result.table] == [4, "scale", 1, 2]


def test_labels_may_be_a_column():
    (X, y), model, grid = blobs(2), SQSSVM(), {"eta": [8, 64]}
    column = y[:, None]
    np.testing.assert_equal(stratified_split(column, 0.5), stratified_split(y, 0.5))
    np.testing.assert_equal(stratified_folds(column, 3), stratified_folds(y, 3))
    near(cross_validate(model, X, column, folds=2), cross_validate(model, X, y, folds=2))
    assert grid_search(model, X, column, grid)[1:] == grid_search(model, X, y, grid)[1:]
    with pytest.raises(ValueError, match="vector of labels"):
        stratified_folds(np.column_stack([y, y]), 3)


def test_the_papers_grid():
    assert np.log2(ETA_GRID).tolist() == list(range(-4, 11))


@pytest.mark.parametrize("n", [2, 3, 10, 100])
@pytest.mark.parametrize("shift", [0, 0.5, -30])
def test_scipy_agrees_with_the_t_test(n, shift):
    first, second = np.random.default_rng(n).normal(size=(2, n))
    oracle = pytest.importorskip("scipy.stats").ttest_rel(first + shift, second)
    np.testing.assert_allclose(paired_t_test(first + shift, second), oracle[:2], rtol=1e-9)


def test_the_t_test_without_variance():
    assert paired_t_test([1, 2], [1, 2]) == (0, 1)
    assert paired_t_test([1, 2], [2, 3]) == (-np.inf, 0)


def test_nadeau_and_bengios_correction_by_hand():
    # The differences have mean 2 and variance 1, and 1/3 + (2/5) / (3/5) is 1.
    t, p_value = paired_t_test([2, 4, 6], [1, 2, 3], test_share=0.4)
    near([t, p_value], [2, 1 - 2 / np.sqrt(6)], 1e-14)


@pytest.mark.parametrize("share", [0, 1, -0.2, 20, np.nan])
def test_a_test_share_is_a_share(share):
    with pytest.raises(ValueError, match="test_share must be between 0 and 1"):
        paired_t_test([1, 2], [2, 4], test_share=share)


class FirstColumn:
    """Written for arrays."""

    def fit(self, X, y):
        self.middle = X[:, 0].mean()

    def predict(self, X):
        return X[:, 0] > self.middle


def test_a_model_that_cannot_take_a_dataframe_gets_an_array():
    frame = pytest.importorskip("pandas").DataFrame({"x": [0, 1, 2, 3, 10, 11, 12, 13]})
    assert cross_validate(FirstColumn(), frame, frame.x > 5, folds=2).tolist() == [1, 1]

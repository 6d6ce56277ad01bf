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
from sqssvm import NotConvergedError
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import SQSSVM, OneClassWarning
from svm_tuning import (
    ETA_GRID,
    SCORINGS,
    cross_validate,
    evaluate,
    find_copies,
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


class Flipped(ProximalSVM):
    def fit(self, X, y):
        return super().fit(X, -y)


class Coupled(ProximalSVM):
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
    (KernelSVM(), {"eta": [0.5, 2], "sigma": [0.5]}),
    (ProximalSVM(), {"standardize": [False, True], "eta": [0.01, 8]}),
    (GEPSVM(), {"delta": [1e-3, 10]}),
    (Flipped(), {"eta": [8, 256]}),
    (Coupled(kernel="gaussian"), {"eta": [0.25, 8]}),
    (OddPath(), {"eta": [0.01, 8]}),
    (Neighbours(), {"k": [1, 3, 9]}),
    (Wrapper(), {"eta": [0.01, 8]}),
]


@pytest.mark.filterwarnings("ignore::svm_classifiers.OneClassWarning")
@pytest.mark.parametrize(("model", "grid"), MODELS, ids=[type(m).__name__ for m, _ in MODELS])
def test_a_search_scores_the_model_that_it_was_given(model, grid):
    seed = 1
    X, y = datasets.make_noisy_quadratic(29, 2, seed=seed)  # the folds differ in size
    splits, before, steps = stratified_folds(y, 3, seed=seed), pickle.dumps(model), []
    result = grid_search(model, X, y, grid, folds=3, seed=seed, progress=lambda *s: steps.append(s))
    for params, accuracy in result.table:
        right = [by_hand(model, params, X[a], y[a], X[b]) == y[b] for a, b in splits]
        assert accuracy == np.concatenate(right).mean()
    assert result.accuracy == max(accuracy for _, accuracy in result.table)
    scores = cross_validate(result.model, X, y, folds=3, seed=seed)
    near(result.accuracy, np.average(scores, weights=[len(test) for _, test in splits]), 1e-12)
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
    common, expected, chosen = {"seed": 7, "scoring": scoring}, [], set()
    for train, test in stratified_folds(y, 4, seed=7):
        best = grid_search(Neighbours(), X[train], y[train], grid, folds=3, **common)
        positive = 1 if scoring == "f1" else None
        expected.append(float(evaluate(best.model, X[test], y[test], scoring, positive)))
        chosen.add(best.params["k"])
    scores = cross_validate(Neighbours(), X, y, grid=grid, folds=4, inner_folds=3, **common)
    assert scores.tolist() == expected and len(chosen) > 1


def test_a_tie_goes_to_the_first_candidate():
    for etas in ([64, 256], [256, 64]):
        assert grid_search(GivenScores(), *blobs(2, columns=1), {"eta": etas}).model.eta == etas[0]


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
    positive = "b" if scoring == "f1" else None
    assert float(evaluate(GivenScores().fit(X, y), X, y, scoring, positive)) == expected


@pytest.mark.parametrize("scoring", SCORINGS)
@pytest.mark.parametrize("y", [Y[Y != "b"], Y], ids=["two classes", "three"])
def test_scikit_learn_agrees_with_the_scores_ties_included(scoring, y):
    metrics = pytest.importorskip("sklearn.metrics")
    positives = ["a", "b", "c"] if "b" in y else ["c"]
    members = y[:, None] == positives
    X = np.random.default_rng(0).integers(-2, 2, members.shape) + members
    answers, folds = GivenScores().fit(X, y).predict(X), stratified_folds(y, 2)
    oracle = {
        "accuracy": lambda i: metrics.accuracy_score(y[i], answers[i]),
        "balanced_accuracy": lambda i: metrics.balanced_accuracy_score(y[i], answers[i]),
        "f1": lambda i: metrics.f1_score(y[i], answers[i], labels=positives, average="macro"),
        "roc_auc": lambda i: metrics.roc_auc_score(members[i], X[i]),
    }[scoring]
    expected = [oracle(test) for _, test in folds]
    near(cross_validate(GivenScores(), X, y, folds=folds, scoring=scoring), expected, 1e-12)
    overall = np.mean(answers == y) if scoring == "accuracy" else np.mean(expected)
    near(
        grid_search(GivenScores(), X, y, {}, folds=folds, scoring=scoring).accuracy, overall, 1e-12
    )


@pytest.mark.parametrize("labels", [["a", "b"], [0, 1], [False, True], [-0.5, 0.5]], ids=str)
def test_f1_is_that_of_the_positive_class(labels):
    X, y = np.repeat([-2, -1, 0, 1, 0, 1, 2], 2)[:, None], np.repeat(labels, [8, 6])
    model, folds = GivenScores().fit(X, y), stratified_folds(y, 2)
    assert [evaluate(model, X, y, "f1", k) * 12 for k in labels] == [9, 8]
    for k in labels:
        options = {"folds": folds, "scoring": "f1", "positive": k}
        expected = [float(evaluate(model, X[test], y[test], "f1", k)) for _, test in folds]
        assert cross_validate(model, X, y, **options).tolist() == expected
        near(grid_search(model, X, y, {}, **options).accuracy, np.mean(expected), 1e-12)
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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("labels", "f1"),
    [
        (["died", "survived"], 0),
        ([1, 2], 0),
        ([0, 1], 0.8),
        ([-1.0, 1.0], 0.8),
        ([False, True], 0.8),
    ],
    ids=str,
)
def test_f1_is_the_smaller_classs_unless_the_labels_say_which_is_positive(labels, f1):
    X, y = np.arange(1, 13)[:, None], np.repeat(labels, [4, 8])  # it never answers labels[0]
    near(cross_validate(GivenScores(), X, y, folds=2, scoring="f1"), [f1, f1])
    near(grid_search(GivenScores(), X, y, {}, folds=2, scoring="f1").accuracy, f1)


def test_f1s_class_is_chosen_on_all_the_rows_and_not_in_each_fold():
    y = np.array(list("rrrrddrddddd")).astype(object)
    y[y == "r"], y[y == "d"] = "repaid", "default"  # the smaller overall, but not in rows 0 to 5
    X, folds = np.arange(12)[:, None], [(range(6), range(6, 12))]
    options = {"grid": {"cut": [-1, 99]}, "inner_folds": 2, "scoring": "f1"}
    near(cross_validate(Cut(), X, y, folds=folds, **options), [2 / 7])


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
    (X, y), model, grid = blobs(2), ProximalSVM(), {"eta": [8, 64]}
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
    near([t, p_value], [2, 1 - 2 / np.sqrt(6)], 1e-12)


@pytest.mark.parametrize("share", [0, 1, -0.2, 20, np.nan])
def test_a_test_share_is_a_share(share):
    with pytest.raises(ValueError, match="test_share must be between 0 and 1"):
        paired_t_test([1, 2], [2, 4], test_share=share)


def test_a_fit_that_fails_on_a_dataframe_is_not_tried_again():
    frame = pytest.importorskip("pandas").DataFrame({"x": range(8)})
    with pytest.raises(KeyError, match="typo"):
        grid_search(Holder(), frame, frame.x > 3, {"inner": [Cut()], "columns": ["typo"]}, folds=2)


# ---- Copies --------------------------------------------------------------------------------------


def resampled(distinct, rows, columns=3):
    rng = np.random.default_rng(0)
    picks = np.r_[np.arange(distinct), rng.integers(distinct, size=rows - distinct)]
    return rng.normal(size=(distinct, columns))[picks], picks % 3 == 0


class Stranger:
    """It fails if asked about a row that it was trained on."""

    option = 0

    def set_params(self, **params):
        pass

    def fit(self, X, y):
        self.seen, self.label = set(map(tuple, X)), y[0]

    def predict(self, X):
        assert self.seen.isdisjoint(map(tuple, X))
        return [self.label] * len(X)


@pytest.mark.parametrize(("distinct", "rows"), [(12, 24), (30, 300), (150, 400)])
def test_no_copy_of_a_test_row_is_trained_on_in_outer_or_inner_folds(distinct, rows):
    X, y = resampled(distinct, rows)
    cross_validate(Stranger(), X, y, grid={"option": [1, 2]}, folds=4, inner_folds=3)
    assert find_copies(X, y).max() + 1 == distinct


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_a_table_written_twice_is_split_as_the_table_itself_would_be(columns):
    X, y = resampled(15, 15, columns)
    twice = {"y": np.tile(y, 2), "X": np.tile(X, (2, 1))}
    ours = [*stratified_folds(folds=5, **twice), stratified_split(train_share=0.6, **twice)]
    plain = [*stratified_folds(y, 5), stratified_split(y, 0.6)]
    np.testing.assert_equal(ours, [[np.r_[part, part + 15] for part in split] for split in plain])


@pytest.mark.parametrize("classes", [2, 3])
def test_copies_with_different_labels_stay_together_and_every_fold_has_every_class(classes):
    X, _ = resampled(100, 1000)
    y = np.random.default_rng(1).integers(1, classes, 1000)
    y[:5] = 0  # each of these rows also has copies in the large classes
    for train, test in [*stratified_folds(y, 5, X=X), stratified_split(y, 0.8, X=X)]:
        assert set(X[train, 0]).isdisjoint(X[test, 0]) and len(train) + len(test) == 1000
        assert len(set(y[train])) == len(set(y[test])) == classes and 170 < len(test) < 230


def test_a_class_that_is_only_copies_of_too_few_rows_is_refused():
    X, _ = resampled(40, 200)
    y = np.isin(X[:, 0], X[:2, 0])
    with pytest.raises(ValueError, match="class True has only 2 rows apart from copies.*3-fold"):
        cross_validate(None, X, y, folds=3)
    assert all(0 < y[test].sum() < y.sum() for _, test in stratified_folds(y, 2, X=X))


def test_without_copies_or_with_natural_repeats_the_splits_ignore_the_features():
    rng = np.random.default_rng(0)
    flags, one_hot = rng.integers(2, size=(80, 4)), np.eye(12)[np.arange(80) % 12]
    for X in (rng.normal(size=(80, 2)), flags, one_hot):
        np.testing.assert_equal(stratified_folds(Y, 5, X=X), stratified_folds(Y, 5))
        np.testing.assert_equal(stratified_split(Y, 0.3, X=X), stratified_split(Y, 0.3))


@pytest.mark.parametrize("common", [np.arange(200) % 4 == 0, np.arange(200) < 12])
def test_a_common_row_is_split_though_other_rows_are_copies(common):
    """The row of zeros is a quarter of the table, or else the whole of a small class."""
    X, y = np.random.default_rng(0).normal(size=(200, 3)), np.arange(200) >= 12
    X[common], X[[101, 102]] = 0, X[103]
    for _, test in stratified_folds(y, 4, X=X):
        assert common[test].any() and np.isin([101, 102, 103], test).sum() in (0, 3)


def test_an_oversampled_class_does_not_leak():
    X, _ = resampled(220, 220)
    rows = np.r_[np.arange(200), np.resize(np.arange(200, 220), 200)]
    cross_validate(Stranger(), X[rows], rows >= 200)


def test_folds_are_as_even_as_their_groups_allow():
    groups = np.r_[np.repeat(["p", "q", "r"], [20, 15, 9]), np.arange(156)]
    y = np.arange(200) % 2
    for _, test in stratified_folds(y, 5, groups=groups):
        assert np.bincount(y[test]).tolist() == [20, 20]
        assert set(groups[test]).isdisjoint(np.delete(groups, test))


def test_signed_zeros_gaps_and_text_do_not_hide_a_copy():
    numbers = [0.0, -0.0, np.nan, -np.nan, 1, 1, 2]
    X, y = np.column_stack([numbers, [5, 5, 6, 6, 7, 8, 9]] * 2), np.ones(7)
    assert find_copies(X, y).tolist() == [0, 0, 1, 1, 2, 3, 4]
    words = ["a", "a", None, None, "b", 3, np.nan]
    frame = pytest.importorskip("pandas").DataFrame(X).assign(word=words)
    assert find_copies(frame, y).tolist() == [0, 0, 1, 1, 2, 3, 4]


# ---- The caller's own splits ---------------------------------------------------------------------

SERIES = np.array([[-1, 1, -2, 2, -3, 3, -4, 4, 5, -5]]).T, np.array([0, 1, 0, 1, 0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("scoring", "each", "overall"),
    [
        ("accuracy", [1, 1 / 2, 2 / 3], 4 / 6),
        ("balanced_accuracy", [1, 1 / 2, 2 / 3], 2 / 3),
        ("f1", [np.nan, 0, 4 / 5], 2 / 3),
        ("roc_auc", [np.nan] * 3, 6 / 9),
    ],
)
def test_a_time_series_whose_test_folds_each_lack_a_class(scoring, each, overall):
    folds = [(range(start), range(start, end)) for start, end in ((4, 5), (5, 7), (7, 10))]
    scores = cross_validate(GivenScores(), *SERIES, folds=iter(folds), scoring=scoring)
    np.testing.assert_allclose(scores, each)
    steps = []
    options = {"scoring": scoring, "progress": lambda *step: steps.append(step)}
    near(grid_search(GivenScores(), *SERIES, {}, folds=iter(folds), **options).accuracy, overall)
    assert steps[-1] == (3, 3)


def test_given_splits_may_be_masks_and_are_used_as_they_are_copies_and_all():
    (X, y), early = resampled(20, 40), np.arange(40) < 20
    assert cross_validate(Neighbours(), X, 2 * y - 1, folds=[(early, ~early)]).tolist() == [1]


@pytest.mark.parametrize(
    ("folds", "fault"),
    [
        (2.5, "whole number"),
        (GivenScores(), "whole number"),
        ([], "pairs"),
        (([0, 1], [2, 3]), "pairs"),
        (([0, 1, 2], [3, 4, 5]), "pairs"),
        ([([0, 1], [])], "some rows on each side"),
        ([([0, 1], [2.5])], "row numbers"),
        ([([0, 1], [10])], "10 is out of bounds"),
        ([([0, 1], [2]), ([0, 1, 9], [-1])], r"folds\[1\] has row 9 both"),
        ([([0, 1], [2, 4])], "lack a class that roc_auc needs"),
    ],
)
def test_bad_splits_are_refused(folds, fault):
    with pytest.raises(ValueError, match=fault):
        grid_search(GivenScores(), *SERIES, {}, folds=folds, scoring="roc_auc")


# ---- Refused fits --------------------------------------------------------------------------------


class Fussy(GivenScores):
    """Its accuracy rises with eta. `log` may refuse the fit."""

    set_params = GivenScores.set_params  # a path is shared only if one class has all three

    def fit(self, X, y):
        self.rows = len(y)
        return super().fit(X, y)

    def fit_path(self, X, y, values):
        return (Fussy().set_params(eta=eta, log=self.log).fit(X, y) for eta in values)

    def predict(self, X):
        return X[:, 0] < self.eta


def fussy_search(refuses, error=NotConvergedError, **options):
    def log(fit):
        if refuses(fit):
            raise error("no optimum")

    X, model = np.arange(9)[:, None], Fussy().set_params(log=log)
    return grid_search(model, X, X < 4, {"eta": [1, 2, 3, 4]}, folds=2, **options)


@pytest.mark.parametrize(
    ("refuses", "right"),
    [
        (lambda fit: fit.eta in (1, 3), [np.nan, 7, np.nan, 9]),
        (lambda fit: fit.eta == 4 and fit.rows == 5, [6, 7, 8, np.nan]),
        (lambda fit: fit.eta > 2 and fit.rows == 9, [6, 7, np.nan, np.nan]),
    ],
    ids=["along the path", "in one fold", "at the refit"],
)
def test_a_refused_candidate_loses_and_the_search_goes_on(refuses, right):
    steps = []
    best = fussy_search(refuses, progress=lambda *step: steps.append(step))
    np.testing.assert_allclose([9 * score for _, score in best.table], right)
    assert best.model.eta == best.params["eta"] == 1 + np.nanargmax(right)
    assert best.accuracy == np.nanmax(right) / 9 and steps[-1] == (8, 8)


def test_a_search_fails_if_every_candidate_is_refused_or_on_any_other_error():
    for refuses in (lambda fit: True, lambda fit: fit.rows == 9):
        with pytest.raises(NotConvergedError):
            fussy_search(refuses)
    with pytest.raises(ValueError, match="no optimum"):
        fussy_search(lambda fit: fit.eta == 2, ValueError)

"""Splits, scores, grid search and the paired t-test."""

import weakref

import numpy as np
import pytest
from known import THREE, blobs, near

import datasets
from sqssvm import SQSSVM
from svm_baselines import KernelSVM
from svm_tuning import (
    ETA_GRID,
    SCORINGS,
    cross_validate,
    evaluate,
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


@pytest.mark.parametrize(
    ("model", "grid"),
    [(SQSSVM(), {"eta": [8, 32, 256]}), (KernelSVM(), {"eta": [0.5, 8], "sigma": [0.5, 2]})],
)
def test_shared_work_gives_the_accuracies_of_separate_fits(model, grid):
    (X, y), steps = datasets.make_noisy_quadratic(60, 2), []
    result = grid_search(model, X, y, grid, folds=3, progress=lambda *step: steps.append(step))
    for params, accuracy in result.table:
        near(accuracy, cross_validate(type(model)(**params), X, y, folds=3).mean())
    assert result.accuracy == max(accuracy for _, accuracy in result.table)
    near(result.model.objective_, type(model)(**result.params).fit(X, y).objective_)
    assert steps[-1] == (3 * len(result.table),) * 2 and not hasattr(model, "classes_")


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

"""Splits, grid search and the paired t-test."""

import numpy as np
import pytest
from known import THREE, blobs, near

import datasets
from sqssvm import SQSSVM
from svm_baselines import KernelSVM
from svm_tuning import (
    ETA_GRID,
    cross_validate,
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

# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Choosing and comparing models: stratified splits, scores, grid search and the paired t-test.

A model is any object with `fit` and `predict`; "roc_auc" also needs `decision_function`. Only deep
copies of it are fitted. Their options are set by `set_params` if it has that, and otherwise as
attributes that it already has. Every random choice comes from `seed`.

>>> [test.tolist() for train, test in stratified_folds(list("aabbbb"), 2, seed=0)]
[[0, 3, 4], [1, 2, 5]]
>>> round(paired_t_test([0.9, 0.8, 0.85], [0.7, 0.75, 0.8]).p_value, 4)
0.1835
"""

from __future__ import annotations

import copy
import functools
import itertools
import math
import statistics
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "ETA_GRID",
    "GridResult",
    "TTest",
    "cross_validate",
    "grid_search",
    "paired_t_test",
    "stratified_folds",
    "stratified_split",
]

_Array = NDArray[Any]
_Seed = int | Sequence[int] | np.random.Generator

ETA_GRID = tuple(2.0**power for power in range(-4, 11))  # the 15 values of Luo et al., section 5
SCORINGS = ("accuracy", "balanced_accuracy", "f1", "roc_auc")


class GridResult(NamedTuple):
    model: Any  # refitted on all the rows
    params: dict[str, Any]
    accuracy: float  # or the score that `scoring` named: optimistic, since it chose the parameters
    table: list[tuple[dict[str, Any], float]]  # every candidate and its score


class TTest(NamedTuple):
    t: float
    p_value: float


# ---- Splits --------------------------------------------------------------------------------------


def _labels(y: ArrayLike) -> _Array:
    y = np.asarray(y)
    if y.shape not in ((y.size,), (y.size, 1)) or not y.size:
        raise ValueError(f"y must be a non-empty vector of labels, not of shape {y.shape}")
    return y.ravel()


def _shuffled_classes(y: ArrayLike, least: int, purpose: str, seed: _Seed) -> list[_Array]:
    rng = np.random.default_rng(seed)
    labels, codes, counts = np.unique(_labels(y), return_inverse=True, return_counts=True)
    if (count := counts.min()) < least:
        rare = labels.tolist()[counts.argmin()]
        size = "1 row" if count == 1 else f"{count} rows"
        needs = f"{purpose} needs {least} in every class"
        raise ValueError(f"class {rare!r} has only {size}, but {needs}")
    return [rng.permutation(np.flatnonzero(codes == k)) for k in range(len(labels))]


def stratified_split(y: ArrayLike, train_share: float, *, seed: _Seed = 0) -> tuple[_Array, _Array]:
    """Row numbers (train, test): that share of each class to the nearest row, but some in both."""
    if not 0 < train_share < 1:
        raise ValueError(f"train_share must be between 0 and 1, not {train_share!r}")
    classes = _shuffled_classes(y, 2, "a split", seed)
    train = np.zeros(sum(map(len, classes)), dtype=bool)
    for rows in classes:
        train[rows[: min(max(int(train_share * len(rows) + 0.5), 1), len(rows) - 1)]] = True
    return np.flatnonzero(train), np.flatnonzero(~train)


def stratified_folds(y: ArrayLike, folds: int, *, seed: _Seed = 0) -> list[tuple[_Array, _Array]]:
    """Row numbers (train, test) for each fold. Each class is dealt round the folds like cards."""
    if folds < 2:
        raise ValueError(f"cross-validation needs at least 2 folds, not {folds}")
    order = np.concatenate(_shuffled_classes(y, folds, f"{folds}-fold cross-validation", seed))
    fold = np.argsort(order) % folds  # from each row's place in the pack
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


# ---- Scores, as exact fractions, so that rounding cannot break a tie between two models ----------


def _share(flags: _Array) -> Fraction:
    return Fraction(int(flags.sum()), len(flags))


def _f1(positive: _Array, predicted: _Array) -> Fraction:
    """The harmonic mean of one class's recall and precision."""
    return Fraction(2 * int(np.sum(positive & predicted)), int(positive.sum() + predicted.sum()))


def _auc(positive: _Array, scores: _Array) -> Fraction:
    """The share of the pairs (positive, other) that the scores put in order. A tie counts half."""
    others = np.sort(scores[~positive])
    below = np.searchsorted(others, scores[positive], side="left")
    below_or_tied = np.searchsorted(others, scores[positive], side="right")
    return Fraction(int(below.sum() + below_or_tied.sum()), 2 * len(below) * len(others))


def evaluate(model: Any, X: _Array, y: _Array, scoring: str) -> Fraction:
    """A fitted model's score, on rows that include each of its classes.

    F1 and the AUC are those of the second of two classes, and otherwise the mean over the classes.
    """
    classes = np.unique(y)
    positives = classes[1:] if len(classes) == 2 else classes
    if scoring == "roc_auc":
        columns = np.reshape(model.decision_function(X), (len(y), len(positives))).T
        return statistics.mean(_auc(y == k, g) for k, g in zip(positives, columns, strict=True))
    predicted = np.reshape(model.predict(X), len(y))
    if scoring == "f1":
        return statistics.mean(_f1(y == k, predicted == k) for k in positives)
    if scoring == "balanced_accuracy":
        return statistics.mean(_share(predicted[y == k] == k) for k in classes)
    return _share(predicted == y)


# ---- Cross-validation ----------------------------------------------------------------------------


def _after(model: Any, returned: Any) -> Any:
    """The model after a call, which may return None, a wrapper's inner model, or a new copy."""
    return returned if isinstance(returned, type(model)) or not hasattr(model, "predict") else model


def _fitted(model: Any, params: Mapping[str, Any], X: Any, y: _Array) -> Any:
    model = copy.deepcopy(model)
    if hasattr(model, "set_params"):
        model = _after(model, model.set_params(**params))
    else:
        for name, value in params.items():
            if not hasattr(model, name):
                raise ValueError(f"{type(model).__name__} has no option {name!r}")
            setattr(model, name, value)
    return _after(model, model.fit(X, y))


def _checked(X: ArrayLike, y: ArrayLike, scoring: str) -> tuple[_Array, _Array]:
    X, y = np.asarray(X), np.asarray(y)
    if X.shape[:1] != y.shape[:1]:
        raise ValueError(f"lengths differ: X has shape {X.shape}, but y has shape {y.shape}")
    if scoring not in SCORINGS:
        raise ValueError(f"scoring must be one of {list(SCORINGS)}, not {scoring!r}")
    return X, _labels(y)


def cross_validate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    folds: int = 10,
    inner_folds: int = 5,
    seed: _Seed = 0,
    scoring: str = "accuracy",
) -> _Array:
    """Each fold's score after a fit to the others. Given a grid, they alone also tune the model."""
    X, y = _checked(X, y, scoring)
    splits = stratified_folds(y, folds, seed=seed)
    results = fold_results(model, X, y, grid, splits, scoring, folds=inner_folds, seed=seed)
    return np.array([score for score, _ in results])


def fold_results(
    model: Any, X: _Array, y: _Array, grid: Any, splits: Any, scoring: str, **rest: Any
) -> Iterator[tuple[float, dict[str, Any]]]:
    """Each split's score, and the options chosen in its training rows. `rest` is for the search."""
    for train, test in splits:
        if grid:
            fit, params = grid_search(model, X[train], y[train], grid, scoring=scoring, **rest)[:2]
        else:
            fit, params = _fitted(model, {}, X[train], y[train]), {}
        yield float(evaluate(fit, X[test], y[test], scoring)), params


def _paths(model: Any, candidates: list[dict[str, Any]]) -> list[list[int]]:
    """The candidates' numbers, in groups that can share one call of `fit_path`, or else alone."""
    # An inherited fit_path ignores a subclass's changes, so all three must come from one class.
    methods, option = {"fit", "fit_path", "set_params"}, getattr(model, "path_option", "")
    defined = (methods & set(getattr(x, "__dict__", ())) for x in (model, *type(model).__mro__))
    shared = option in candidates[0] and next(filter(None, defined), None) == methods
    paths: dict[str | int, list[int]] = {}
    for i, params in enumerate(candidates):
        paths.setdefault(repr(params | {option: None}) if shared else i, []).append(i)
    return list(paths.values())


def _fits(model: Any, X: _Array, y: _Array, path: list[dict[str, Any]]) -> Any:
    """A fit for each candidate on a path, made only when it is asked for."""
    if len(path) == 1:
        return (_fitted(model, params, X, y) for params in path)
    values = [params[model.path_option] for params in path]
    return copy.deepcopy(model).set_params(**path[0]).fit_path(X, y, values)


def grid_search(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    grid: Mapping[str, Sequence[Any]],
    *,
    folds: int = 5,
    seed: _Seed = 0,
    progress: Callable[[int, int], None] | None = None,
    scoring: str = "accuracy",
) -> GridResult:
    """Cross-validate every combination in `grid`, and refit the one with the best score.

    Accuracy is the share of all the rows that are right; another score is the mean over the folds.
    A tie goes to the combination listed first, with the grid's first option changing slowest: for
    `ETA_GRID`, the smallest eta. `progress(done, total)` is called after each fit. This project's
    models share a fold's features or kernel matrix between the values of eta or delta.
    """
    rows, labels = _checked(X, y, scoring)
    splits = stratified_folds(labels, folds, seed=seed)
    candidates = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    if not candidates:
        raise ValueError("every option in the grid needs at least one value")
    totals, done = [Fraction(0)] * len(candidates), itertools.count(1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the fit predicts one class")  # usual at a grid's low end
        for (train, test), path in itertools.product(splits, _paths(model, candidates)):
            weight = Fraction(len(test), len(rows)) if scoring == "accuracy" else Fraction(1, folds)
            score = functools.partial(evaluate, X=rows[test], y=labels[test], scoring=scoring)
            fits = _fits(model, rows[train], labels[train], [candidates[i] for i in path])
            # map lets go of each fit before the next is made, where a loop variable would hold it.
            for i, value in zip(path, map(score, fits), strict=True):
                totals[i] += weight * value
                if progress:
                    progress(next(done), folds * len(candidates))
    table = list(zip(candidates, map(float, totals), strict=True))
    params, best = table[totals.index(max(totals))]
    return GridResult(_fitted(model, params, X, labels), params, best, table)


# ---- The paired t-test ---------------------------------------------------------------------------


def paired_t_test(first: ArrayLike, second: ArrayLike, *, test_share: float | None = None) -> TTest:
    """Student's two-sided test that paired scores, such as two models' on each fold, differ.

    Identical scores give p = 1. Splits of one table share rows, which makes p too low. Nadeau and
    Bengio (2003) correct for that, given `test_share`: the share of the rows that a split tests.
    """
    if test_share is not None and not 0 < test_share < 1:
        raise ValueError(f"test_share must be between 0 and 1, not {test_share!r}")
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if first.ndim != 1 or first.shape != second.shape or len(first) < 2:
        raise ValueError("need two lists of the same length, with at least two scores each")
    if not np.isfinite(differences := first - second).all():
        raise ValueError("the scores contain NaN or infinity")
    mean, std = float(differences.mean()), float(differences.std(ddof=1))
    error = std * math.sqrt(1 / len(first) + (test_share / (1 - test_share) if test_share else 0))
    if not mean or not error:
        return TTest(math.copysign(math.inf, mean), 0.0) if mean else TTest(0.0, 1.0)
    t, freedom = mean / error, len(first) - 1
    return TTest(t, _incomplete_beta(freedom / (freedom + t**2), freedom / 2, 0.5))


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """The regularised I_x(a, b), by its power series, which has only positive terms."""
    if x > (a + 1) / (a + b + 2):  # the mirror image converges faster
        return 1 - _incomplete_beta(1 - x, b, a)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    term, total, k = x**a * math.exp(b * math.log1p(-x) - log_beta) / a, 0.0, 0
    while total + term > total:
        total += term
        term *= x * (a + b + k) / (a + 1 + k)
        k += 1
    return total

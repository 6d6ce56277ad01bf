# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Choosing and comparing models: stratified splits, scores, grid search and the paired t-test.

A model is any object with `fit` and `predict`; "roc_auc" also needs `decision_function`. Only deep
copies of it, and of a grid's values, are fitted. Their options are set by `set_params` if it has
that, and otherwise as attributes that it already has. Every random choice comes from `seed`.

>>> [test.tolist() for train, test in stratified_folds(list("aabbbb"), 2, seed=0)]
[[0, 3, 4], [1, 2, 5]]
>>> round(paired_t_test([0.9, 0.8, 0.85], [0.7, 0.75, 0.8]).p_value, 4)
0.1835
"""

from __future__ import annotations

import contextlib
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
_MUCH_LARGER = 2  # with this many times the other's rows, a class has an F1 of 0.8 for nothing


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


def positive_class(y: _Array, scoring: str, positive: Any) -> Any:
    """Check both options. Give the class that was named, or else the one whose F1 is the score."""
    classes, counts = np.unique(y, return_counts=True)
    if scoring not in SCORINGS:
        raise ValueError(f"scoring must be one of {list(SCORINGS)}, not {scoring!r}")
    if positive is not None and positive not in set(classes):
        raise ValueError(f"the positive class must be one of {classes.tolist()}, not {positive!r}")
    if positive is not None and scoring not in ("f1", "roc_auc"):
        warnings.warn(f"{scoring} ignores the positive class; score by f1 to use it", stacklevel=3)
        return None
    if positive is None and scoring == "f1" and len(classes) == 2:
        positive, (small, large) = classes[1], classes.tolist()
        if counts[1] >= _MUCH_LARGER * counts[0]:
            fault = f"F1 is that of {large!r}, much the larger class, and says little of {small!r}"
            warnings.warn(f"{fault}; name the class with positive=, or --positive", stacklevel=3)
    return positive


def _call(method: Callable[..., Any], X: Any, *rest: Any) -> Any:
    """Call a model's method. One that fails on a DataFrame may have been written for arrays."""
    try:
        return method(X, *rest)
    except Exception:
        if hasattr(X, "iloc"):
            with contextlib.suppress(Exception):  # the first error is the one to report
                return method(np.asarray(X), *rest)
        raise


def _answers(model: Any, X: Any, y: _Array, scoring: str) -> _Array:
    """What a score judges: each row's predicted label, or for the AUC its decision values."""
    if scoring == "roc_auc":
        return np.asarray(_call(model.decision_function, X)).reshape(len(y), -1)
    predicted, classes = np.asarray(_call(model.predict, X)).reshape(len(y)), np.unique(y).tolist()
    for label in set(predicted.tolist()).difference(classes):
        raise ValueError(f"{type(model).__name__} predicts {label!r}, but y's labels are {classes}")
    return predicted


def _score(answers: _Array, y: _Array, scoring: str, positive: Any) -> Fraction:
    classes = np.unique(y)
    scored = classes[1:] if len(classes) == 2 else classes
    if scoring == "roc_auc":  # two classes have one column of values, and the same AUC
        aucs = {k: _auc(y == k, g) for k, g in zip(scored, answers.T, strict=True)}
        return aucs.get(positive, statistics.mean(aucs.values()))
    if scoring == "f1":
        positives = scored if positive is None else [positive]
        return statistics.mean(_f1(y == k, answers == k) for k in positives)
    if scoring == "balanced_accuracy":
        return statistics.mean(_share(answers[y == k] == k) for k in classes)
    return _share(answers == y)


def evaluate(model: Any, X: Any, y: _Array, scoring: str, positive: Any = None) -> Fraction:
    """A fitted model's score, on rows that include each of its classes.

    F1 and the AUC are those of `positive`, or of the second of two classes, or else their mean.
    """
    return _score(_answers(model, X, y, scoring), y, scoring, positive)


# ---- Cross-validation ----------------------------------------------------------------------------


def _after(model: Any, returned: Any) -> Any:
    """The model after a call, which may return None, a wrapper's inner model, or a new copy."""
    return returned if isinstance(returned, type(model)) or not hasattr(model, "predict") else model


def _fitted(model: Any, params: Mapping[str, Any], X: Any, y: _Array) -> Any:
    model, params = copy.deepcopy((model, params))
    if hasattr(model, "set_params"):
        model = _after(model, model.set_params(**params))
    else:
        for name, value in params.items():
            if not hasattr(model, name):
                raise ValueError(f"{type(model).__name__} has no option {name!r}")
            setattr(model, name, value)
    return _after(model, _call(model.fit, X, y))


def _checked(X: Any, y: ArrayLike) -> tuple[Any, _Array]:
    """The rows, to be indexed by position, and the labels. A DataFrame's keep their columns."""
    X, y = X if hasattr(X, "iloc") else np.asarray(X), np.asarray(y)
    if X.shape[:1] != y.shape[:1]:
        raise ValueError(f"lengths differ: X has shape {X.shape}, but y has shape {y.shape}")
    return getattr(X, "iloc", X), _labels(y)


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
    positive: Any = None,
) -> _Array:
    """Each fold's score after a fit to the others. Given a grid, they alone also tune the model."""
    rows, y = _checked(X, y)
    search = {"folds": inner_folds, "seed": seed, "positive": positive_class(y, scoring, positive)}
    splits = stratified_folds(y, folds, seed=seed)
    results = fold_results(model, rows, y, grid, splits, scoring, **search)
    return np.array([score for score, _ in results])


def fold_results(
    model: Any, X: Any, y: _Array, grid: Any, splits: Any, scoring: str, **rest: Any
) -> Iterator[tuple[float, dict[str, Any]]]:
    """Each split's score, and the options chosen in its training rows. `rest` is for the search."""
    for train, test in splits:
        if grid:
            fit, params = grid_search(model, X[train], y[train], grid, scoring=scoring, **rest)[:2]
        else:
            fit, params = _fitted(model, {}, X[train], y[train]), {}
        yield float(evaluate(fit, X[test], y[test], scoring, rest.get("positive"))), params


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


def _fits(model: Any, X: Any, y: _Array, path: list[dict[str, Any]]) -> Any:
    """A fit for each candidate on a path, made only when it is asked for."""
    if len(path) == 1:
        return (_fitted(model, params, X, y) for params in path)
    values = [params[model.path_option] for params in path]
    return copy.deepcopy(model).set_params(**copy.deepcopy(path[0])).fit_path(X, y, values)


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
    positive: Any = None,
) -> GridResult:
    """Cross-validate every combination in `grid`, and refit the one with the best score.

    Accuracy is the share of all the rows that are right; another score is the mean over the folds.
    A tie goes to the combination listed first, with the grid's first option changing slowest: for
    `ETA_GRID`, the smallest eta. `progress(done, total)` is called after each fit. This project's
    models share a fold's features or kernel matrix between the values of eta or delta.
    """
    rows, y = _checked(X, y)
    positive = positive_class(y, scoring, positive)
    splits = stratified_folds(y, folds, seed=seed)
    grid = {name: list(values) for name, values in grid.items()}
    candidates = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    if not candidates:
        raise ValueError("every option in the grid needs at least one value")
    totals, done = [Fraction(0)] * len(candidates), itertools.count(1)
    digests = [0] * len(candidates)  # of all that each candidate has answered
    with warnings.catch_warnings():
        # Usual at a grid's low end. It goes by name, as this file runs without svm_classifiers.py.
        for kind in (k for k in UserWarning.__subclasses__() if k.__name__ == "OneClassWarning"):
            warnings.simplefilter("ignore", kind)
        for (train, test), path in itertools.product(splits, _paths(model, candidates)):
            weight = Fraction(len(test), len(y)) if scoring == "accuracy" else Fraction(1, folds)
            ask = functools.partial(_answers, X=rows[test], y=y[test], scoring=scoring)
            fits = _fits(model, rows[train], y[train], [candidates[i] for i in path])
            # map lets go of each fit before the next is made, where a loop variable would hold it.
            for i, answers in zip(path, map(ask, fits), strict=True):
                totals[i] += weight * _score(answers, y[test], scoring, positive)
                if not hasattr(model, "set_params"):
                    digests[i] = hash((digests[i], repr(answers.tolist())))
                if progress:
                    progress(next(done), folds * len(candidates))
    if not hasattr(model, "set_params"):
        _warn_of_unread_options(grid, digests)
    table = list(zip(candidates, map(float, totals), strict=True))
    params, best = table[totals.index(max(totals))]
    return GridResult(_fitted(model, params, X, y), params, best, table)


def _warn_of_unread_options(grid: Mapping[str, Sequence[Any]], digests: list[int]) -> None:
    """Setting an attribute does nothing to an object that read it only in `__init__`."""
    table = np.reshape(digests, [len(values) for values in grid.values()])
    for axis, name in enumerate(grid):
        if len(grid[name]) > 1 and (table == table.take([0], axis)).all():
            fault = f"every value of {name!r} gave the very same predictions"
            warnings.warn(f"{fault}; check that fit or predict reads it", stacklevel=3)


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

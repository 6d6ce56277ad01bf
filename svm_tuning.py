"""Choosing and comparing models: stratified splits, grid search and the paired t-test.

A model is anything with `fit`, `predict`, `get_params` and `set_params`. Every random choice
comes from `seed`.

>>> [test.tolist() for train, test in stratified_folds(list("aabbbb"), 2, seed=0)]
[[0, 3, 4], [1, 2, 5]]
>>> round(paired_t_test([0.9, 0.8, 0.85], [0.7, 0.75, 0.8]).p_value, 4)
0.1835
"""

from __future__ import annotations

import copy
import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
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


class GridResult(NamedTuple):
    model: Any  # refitted on all the rows
    params: dict[str, Any]
    accuracy: float  # cross-validated, but optimistic, since it chose the parameters
    table: list[tuple[dict[str, Any], float]]  # every candidate and its accuracy


class TTest(NamedTuple):
    t: float
    p_value: float


def _shuffled_classes(y: ArrayLike, least: int, purpose: str, seed: _Seed) -> list[_Array]:
    y, rng = np.asarray(y), np.random.default_rng(seed)
    if y.ndim != 1 or not len(y):
        raise ValueError(f"y must be a non-empty vector of labels, not of shape {y.shape}")
    labels, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if (count := counts.min()) < least:
        rare = labels.tolist()[counts.argmin()]
        raise ValueError(
            f"class {rare!r} has only {count} row{'s' * int(count > 1)}, "
            f"but {purpose} needs {least} in every class"
        )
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
    fold = np.empty(len(order), dtype=int)
    fold[order] = np.arange(len(order)) % folds
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(folds)]


def _configured(model: Any, params: Mapping[str, Any]) -> Any:
    return copy.deepcopy(model).set_params(**params)


def _arrays(X: ArrayLike, y: ArrayLike) -> tuple[_Array, _Array]:
    X, y = np.asarray(X), np.asarray(y)
    if X.shape[:1] != y.shape[:1]:
        raise ValueError(f"lengths differ: X has shape {X.shape}, but y has shape {y.shape}")
    return X, y


def cross_validate(
    model: Any, X: ArrayLike, y: ArrayLike, *, folds: int = 10, seed: _Seed = 0
) -> _Array:
    """The accuracy on each fold of a copy of the model that was fitted on the other folds."""
    X, y = _arrays(X, y)
    fits = (
        (_configured(model, {}).fit(X[train], y[train]), test)
        for train, test in stratified_folds(y, folds, seed=seed)
    )
    return np.array([np.mean(fit.predict(X[test]) == y[test]) for fit, test in fits])


def grid_search(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    grid: Mapping[str, Sequence[Any]],
    *,
    folds: int = 5,
    seed: _Seed = 0,
    progress: Callable[[int, int], None] | None = None,
) -> GridResult:
    """Cross-validate every combination in `grid`, and refit the one that gets most rows right.

    A tie goes to the combination listed first, with the grid's first option changing slowest: for
    `ETA_GRID` that is the smallest eta, and so the smoothest surface. `progress(done, total)` is
    called after each fit. This project's models share a fold's features or kernel matrix between
    the values of eta or delta.
    """
    rows, labels = _arrays(X, y)
    splits = stratified_folds(labels, folds, seed=seed)
    candidates = [
        dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())
    ]
    if not candidates:
        raise ValueError("every option in the grid needs at least one value")
    path = getattr(model, "path_option", "")
    groups: dict[str, list[int]] = {}  # the candidates that differ only in that option
    for i, params in enumerate(candidates):
        groups.setdefault(repr(params | {path: None}), []).append(i)
    right, done = np.zeros(len(candidates), dtype=int), itertools.count(1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the fit predicts one class")  # usual at a grid's low end
        for (train, test), group in itertools.product(splits, groups.values()):
            first, data = _configured(model, candidates[group[0]]), (rows[train], labels[train])
            if path in grid:
                fits = first.fit_path(*data, [candidates[i][path] for i in group])
            else:
                fits = [first.fit(*data)] * len(group)
            for i, fit in zip(group, fits, strict=True):
                right[i] += np.sum(fit.predict(rows[test]) == labels[test])
                if progress:
                    progress(next(done), folds * len(candidates))
    table = list(zip(candidates, (right / len(labels)).tolist(), strict=True))
    params, accuracy = table[right.argmax()]
    return GridResult(_configured(model, params).fit(X, y), params, accuracy, table)


def paired_t_test(first: ArrayLike, second: ArrayLike) -> TTest:
    """Student's two-sided test that paired scores, such as two models' on each fold, differ.

    Identical scores give p = 1. Folds share training rows, so such p-values are on the low side.
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if first.ndim != 1 or first.shape != second.shape or len(first) < 2:
        raise ValueError("need two lists of the same length, with at least two scores each")
    if not np.isfinite(differences := first - second).all():
        raise ValueError("the scores contain NaN or infinity")
    mean, error = float(differences.mean()), float(differences.std(ddof=1)) / math.sqrt(len(first))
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

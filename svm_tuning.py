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

import copy
import heapq
import itertools
import math
import statistics
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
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
_Split = tuple[_Array, _Array]
_Folds = int | Iterable[Any]  # a count, or else (train, test) pairs

ETA_GRID = tuple(2.0**power for power in range(-4, 11))  # the 15 values of Luo et al., section 5
SCORINGS = ("accuracy", "balanced_accuracy", "f1", "roc_auc")


class GridResult(NamedTuple):
    model: Any  # refitted on all the rows
    params: dict[str, Any]
    accuracy: float  # or the score that `scoring` named: optimistic, since it chose the parameters
    table: list[tuple[dict[str, Any], float]]  # every candidate and its score, or NaN if refused


class TTest(NamedTuple):
    t: float
    p_value: float


# ---- Splits --------------------------------------------------------------------------------------


def _labels(y: ArrayLike) -> _Array:
    y = np.asarray(y)
    if y.shape not in ((y.size,), (y.size, 1)) or not y.size:
        raise ValueError(f"y must be a non-empty vector of labels, not of shape {y.shape}")
    return y.ravel()


def _codes(column: _Array) -> _Array:
    """A number for each distinct value. All NaNs get the same one, and so do 0.0 and -0.0."""
    if column.dtype == object:  # text and numbers cannot be sorted together
        column = np.array([str(v + 0.0) if isinstance(v, (int, float)) else str(v) for v in column])
    return np.unique(column, return_inverse=True)[1]


_CHANCE = 4  # related columns make equal rows up to this many times as common as chance would
_HANDFUL = 5  # in a small table, even a few copies are a large share of the rows


def find_copies(X: ArrayLike, y: ArrayLike) -> _Array:
    """Each row's group. A set of equal rows is one group, which no split may divide.

    But a common row is no copy, as new data will hold it too, so its rows are each a group. It is
    common if chance explains it, as with four 0/1 columns. It is also common if it makes up a tenth
    of the table or most of a class, as a row of zeros may.
    """
    n = len(X := np.asarray(X))
    sets = np.zeros(n, dtype=np.int64)
    by_chance = np.full(n, float(n))  # how often each row would occur, were every column shuffled
    for codes in map(_codes, X.reshape(n, -1).T):
        sets = _codes(sets * n + codes)
        by_chance *= np.bincount(codes)[codes] / n
        if sets.max() == n - 1:
            return np.arange(n)
    _, firsts, sizes = np.unique(sets, return_index=True, return_counts=True)
    # A shuffle of one column alone leaves every copy, so there only a set's size can tell.
    common = sizes <= _CHANCE * by_chance[firsts] if X.size > n else sizes >= math.sqrt(n) / 2
    for rows, share in [(sets, 1 / 10), *((sets[y == k], 3 / 4) for k in np.unique(y))]:
        common |= np.bincount(rows, minlength=len(sizes)) > max(share * len(rows), _HANDFUL)
    return _codes(np.where(common[sets], np.arange(n), firsts[sets]))


def _packs(y: Any, X: Any, groups: Any, least: int, aim: str, seed: _Seed) -> tuple[_Array, Any]:
    """Each row's group, and each class's groups, shuffled. A mixed one goes to its rarest class."""
    labels, codes = np.unique(_labels(y), return_inverse=True)
    if groups is None:
        groups = np.arange(len(codes)) if X is None else find_copies(_checked(X, y)[0][:], codes)
    groups = _codes(_checked(np.asarray(groups), y)[0])
    members = [np.unique(groups[codes == k]) for k in range(len(labels))]
    counts = np.array([len(each) for each in members])
    if (count := counts[rare := counts.argmin()]) < least:
        size = "1 row" if count == 1 else f"{count} rows"
        size += " apart from copies" if count < np.sum(codes == rare) else ""
        needs = f"{aim} needs {least} in every class"
        raise ValueError(f"class {labels.tolist()[rare]!r} has only {size}, but {needs}")
    owners, rng = np.empty(groups.max() + 1, dtype=int), np.random.default_rng(seed)
    for k in np.argsort(-counts, kind="stable"):
        owners[members[k]] = k
    return groups, [rng.permutation(np.flatnonzero(owners == k)) for k in range(len(labels))]


def stratified_split(
    y: ArrayLike, train_share: float, *, seed: _Seed = 0, X: Any = None, groups: Any = None
) -> _Split:
    """Row numbers (train, test): that share of each class to the nearest row, but some in both.

    Given X, copies of a row stay on one side. Or else `groups` names each row's group.
    """
    if not 0 < train_share < 1:
        raise ValueError(f"train_share must be between 0 and 1, not {train_share!r}")
    groups, packs = _packs(y, X, groups, 2, "a split", seed)
    sizes, train = np.bincount(groups), np.zeros(groups.max() + 1, dtype=bool)
    for pack in packs:
        middles = sizes[pack].cumsum() - sizes[pack] / 2
        count = np.sum(middles <= train_share * sizes[pack].sum())
        train[pack[: max(min(count, len(pack) - 1), 1)]] = True
    return np.flatnonzero(train[groups]), np.flatnonzero(~train[groups])


def stratified_folds(
    y: ArrayLike, folds: int, *, seed: _Seed = 0, X: Any = None, groups: Any = None
) -> list[_Split]:
    """Such a pair for each fold. Each class is dealt round the folds like cards."""
    if folds < 2:
        raise ValueError(f"cross-validation needs at least 2 folds, not {folds}")
    groups, packs = _packs(y, X, groups, folds, f"{folds}-fold cross-validation", seed)
    fold = _deal(groups, packs, _codes(_labels(y)), folds)[groups]
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(folds)]


def _deal(groups: _Array, packs: list[_Array], codes: _Array, folds: int) -> _Array:
    """Each group's fold. The largest go first, each to the fold that has least of its class."""
    sizes, fold = np.bincount(groups), np.full(groups.max() + 1, -1)
    # A pack whose groups hold other classes goes first, so that those classes can even it out.
    is_pure = [(codes[np.isin(groups, pack)] == k).all() for k, pack in enumerate(packs)]
    for k in np.argsort(is_pure, kind="stable"):
        own = np.bincount(groups[codes == k], minlength=len(sizes))
        hands = sorted((own[fold == f].sum(), sizes[fold == f].sum(), f) for f in range(folds))
        for group in packs[k][np.argsort(-sizes[packs[k]], kind="stable")]:
            of_class, rows, f = hands[0]
            heapq.heapreplace(hands, (of_class + own[group], rows + sizes[group], f))
            fold[group] = f
    return fold


def _splits(folds: _Folds, X: Any, y: _Array, seed: _Seed) -> list[_Split]:
    """That many stratified folds, or else the caller's own splits, checked."""
    if isinstance(folds, (int, np.integer)):
        return stratified_folds(y, folds, seed=seed, X=X)
    rows = np.arange(len(y))
    try:
        splits = [(rows[train, ...], rows[test, ...]) for train, test in folds]
    except (TypeError, IndexError, ValueError) as error:
        fault = "folds must be a whole number, or a list of (train, test) pairs of row numbers"
        raise ValueError(f"{fault}: {error}") from error
    if not splits or not all(part.ndim == 1 and part.size for split in splits for part in split):
        raise ValueError("folds needs (train, test) pairs, with a list of some rows on each side")
    for k, split in enumerate(splits):
        if len(shared := np.intersect1d(*split)):
            raise ValueError(f"folds[{k}] has row {shared[0]} both in train and in test")
    return splits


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
    classes, counts = (each.tolist() for each in np.unique(y, return_counts=True))
    if scoring not in SCORINGS:
        raise ValueError(f"scoring must be one of {list(SCORINGS)}, not {scoring!r}")
    if positive is not None and positive not in classes:
        raise ValueError(f"the positive class must be one of {classes}, not {positive!r}")
    if positive is not None and scoring not in ("f1", "roc_auc"):
        warnings.warn(f"{scoring} ignores the positive class; score by f1 to use it", stacklevel=3)
        return None
    if positive is None and scoring == "f1" and len(classes) == 2:
        return classes[1] if classes in ([0, 1], [-1, 1]) or counts[1] <= counts[0] else classes[0]
    return positive


def _answers(model: Any, X: Any, classes: _Array, scoring: str) -> _Array:
    """What a score judges: each row's predicted place in `classes`, or its decision values."""
    if scoring == "roc_auc":
        values = np.asarray(model.decision_function(X)).reshape(len(X), -1)
        if values.shape[1] != (1 if len(classes) == 2 else len(classes)):
            raise ValueError("roc_auc needs decision values for every class; was each trained on?")
        return np.column_stack([-values, values]) if len(classes) == 2 else values
    predicted, known = np.asarray(model.predict(X)).reshape(len(X)), classes.tolist()
    for label in set(predicted.tolist()).difference(known):
        raise ValueError(f"{type(model).__name__} predicts {label!r}, but y's labels are {known}")
    return np.searchsorted(classes, predicted).astype(np.min_scalar_type(len(classes)))


def _score(answers: _Array, y: _Array, classes: _Array, scoring: str, positive: Any) -> Any:
    """The mean over the classes that these rows can judge, or NaN if there is none."""
    if scoring == "accuracy":
        return _share(classes[answers] == y)
    members = {k: y == label for k, label in enumerate(classes) if positive in (None, label)}
    if scoring == "roc_auc":
        scores = [_auc(own, answers[:, k]) for k, own in members.items() if 0 < own.mean() < 1]
    elif scoring == "f1":
        scores = [_f1(own, answers == k) for k, own in members.items() if own.any() or k in answers]
    else:
        scores = [_share(answers[own] == k) for k, own in members.items() if own.any()]
    return statistics.mean(scores) if scores else math.nan


def evaluate(model: Any, X: Any, y: _Array, scoring: str, positive: Any = None) -> Any:
    """A fitted model's score. F1 and the AUC are those of `positive`, or else the classes' mean."""
    classes = np.union1d(y, getattr(model, "classes_", y))
    return _score(_answers(model, X, classes, scoring), y, classes, scoring, positive)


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
    return _after(model, model.fit(X, y))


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
    folds: _Folds = 10,
    inner_folds: int = 5,
    seed: _Seed = 0,
    scoring: str = "accuracy",
    positive: Any = None,
) -> _Array:
    """Each fold's score after a fit to the others. Given a grid, they alone also tune the model.

    `folds` is a number of stratified folds that keep equal rows together, or a list of splits.
    """
    rows, y = _checked(X, y)
    positive, classes, scores = positive_class(y, scoring, positive), np.unique(y), []
    search: Any = {"folds": inner_folds, "seed": seed, "scoring": scoring, "positive": positive}
    for train, test in _splits(folds, X, y, seed):
        if grid:
            fit = grid_search(model, rows[train], y[train], grid, **search).model
        else:
            fit = _fitted(model, {}, rows[train], y[train])
        answers = _answers(fit, rows[test], classes, scoring)
        scores.append(_score(answers, y[test], classes, scoring, positive))
    return np.array(scores, dtype=float)


def _named(name: str, base: Any) -> tuple[Any, ...]:
    """One of this project's errors or warnings. It goes by name, so that this file runs alone."""
    return tuple(kind for kind in base.__subclasses__() if kind.__name__ == name)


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
    folds: _Folds = 5,
    seed: _Seed = 0,
    progress: Callable[[int, int], None] | None = None,
    scoring: str = "accuracy",
    positive: Any = None,
) -> GridResult:
    """Cross-validate every combination in `grid`, and refit the one with the best score.

    Accuracy is that of all the test rows together. So is any score if a fold lacks a class;
    otherwise it is the mean over the folds. A fit that raises NotConvergedError loses.
    A tie goes to the combination listed first, with the grid's first option changing slowest: for
    `ETA_GRID`, the smallest eta. `progress(done, total)` is called after each fit. This project's
    models share a fold's features or kernel matrix between the values of eta or delta.
    """
    rows, y = _checked(X, y)
    positive, classes = positive_class(y, scoring, positive), np.unique(y)
    splits = _splits(folds, X, y, seed)
    grid = {name: list(values) for name, values in grid.items()}
    candidates = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    if not candidates:
        raise ValueError("every option in the grid needs at least one value")
    answers: list[list[_Array]] = [[] for _ in candidates]  # on each fold that gave a fit
    failure = ValueError(f"the test rows lack a class that {scoring} needs")
    done, total = itertools.count(1), len(splits) * len(candidates)
    with warnings.catch_warnings():
        for kind in _named("OneClassWarning", UserWarning):  # usual at a grid's low end
            warnings.simplefilter("ignore", kind)
        for (train, test), path in itertools.product(splits, _paths(model, candidates)):
            fits = None
            for place, i in enumerate(path):
                try:
                    rest = [candidates[j] for j in path[place:]]
                    fits = fits or iter(_fits(model, rows[train], y[train], rest))
                    answers[i].append(_answers(next(fits), rows[test], classes, scoring))
                except _named("NotConvergedError", ValueError) as error:
                    failure, fits = error, None  # it ends fit_path, so the rest begin a new one
                if progress:
                    progress(next(done), total)
    truths = [y[test] for _, test in splits]
    scores = [_overall(given, truths, classes, scoring, positive) for given in answers]
    scored = (i for i, score in enumerate(scores) if not math.isnan(score))
    for best in sorted(scored, key=lambda i: -scores[i]):
        try:
            fit = _fitted(model, candidates[best], X, y)
            break
        except _named("NotConvergedError", ValueError) as error:
            failure, scores[best] = error, math.nan
    else:
        raise failure
    if not hasattr(model, "set_params"):
        _warn_of_unread_options(grid, answers)
    table = list(zip(candidates, map(float, scores), strict=True))
    return GridResult(fit, *table[best], table)


def _overall(answers: Any, truths: Any, classes: _Array, scoring: str, positive: Any) -> Any:
    """A candidate's score from its answers on each fold, or NaN if one of its fits was refused."""
    if len(answers) < len(truths):
        return math.nan
    if scoring == "accuracy" or any(len(np.unique(y)) < len(classes) for y in truths):
        answers, truths = [np.concatenate(answers)], [np.concatenate(truths)]
    pairs = zip(answers, truths, strict=True)
    return statistics.mean(_score(given, y, classes, scoring, positive) for given, y in pairs)


def _warn_of_unread_options(grid: Mapping[str, Sequence[Any]], answers: list[list[_Array]]) -> None:
    """Setting an attribute does nothing to an object that read it only in `__init__`."""
    digests = [hash(tuple(fold.tobytes() for fold in given)) for given in answers]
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

# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Two exact shortcuts for SQSSVM on big data. docs/fast-form.md derives both.

Many rows: `solve_screened`. At the optimum a row outside the margin has alpha = 0 and an outlier
has alpha = penalty; only rows on the margin need their own unknown. So guess which is which,
solve the small problem that remains, and check the guess on every row. Part 1 gives the products
with phi that this needs, without phi itself. Part 2 is the solve and check, and part 3 the guess.

Very many columns: `quadratic_kernel`, in part 4, gives the n x n matrix phi(u)'phi(u') without the
m(m+3)/2 features themselves.

>>> quadratic_kernel(np.array([[-2.0], [0.0], [2.0]]), np.array([8.0]), 3.0).round(4)
array([[ 0.9167,  0.    , -0.4167],
       [ 0.    ,  0.    ,  0.    ],
       [-0.4167,  0.    ,  0.9167]])
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqssvm import check_size
from svm_interior import FULL_ACCURACY, W_FLOOR, SVMResult

__all__: list[str] = []

_Array = NDArray[Any]
_Solve = Callable[..., SVMResult]  # either solver's solve_svm, whose results have the same fields

# ---- 1. Products with phi ------------------------------------------------------------------------
#
# In parts 1 to 3, phi ends in a 1 and w ends in the intercept, so a row's score is phi'w.

_BLOCK_ENTRIES = 1 << 16  # of x at a time, so that a product's temporaries stay in the cache
_SPARSE = 0.25  # if fewer than this share of a sum's terms are not zero, picking them out pays


class QuadraticFeatures(NamedTuple):
    """phi for every row, unbuilt: entry p is x[first[p]] * x[second[p]] * scale[p].

    Each product costs O(n m^2) time, as it would with phi, but x takes only O(n m) memory.
    """

    x: _Array  # a column for each point, ending in a 1
    first: _Array
    second: _Array
    scale: _Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.x.shape[1], len(self.scale) - 1

    def blocks(self) -> list[slice]:
        size = _BLOCK_ENTRIES // len(self.x)
        return [slice(start, start + size) for start in range(0, self.x.shape[1], size)]

    def scores(self, w: _Array) -> _Array:
        """phi_i'w for every row, which is x_i'M x_i."""
        x, scores = self.x, np.empty(self.x.shape[1])
        M = np.zeros((len(x), len(x)), x.dtype)
        M[self.first, self.second] = w * self.scale
        for rows in self.blocks():
            scores[rows] = np.einsum("ji,ji->i", M @ x[:, rows], x[:, rows])
        return scores

    def expansion(self, a: _Array) -> _Array:
        """sum_i a_i phi_i, whose entries are those of sum_i a_i x_i x_i'."""
        if self.x.size > _BLOCK_ENTRIES and np.count_nonzero(used := a != 0) < _SPARSE * len(a):
            return self.take(np.flatnonzero(used), self.x.dtype).expansion(a[used])
        x, moments = self.x, np.zeros((len(self.x), len(self.x)))
        size = max(a.max(initial=0), -a.min(initial=0)) or 1  # a may not fit in single precision
        for rows in self.blocks():
            moments += (x[:, rows] * (a[rows] / size).astype(x.dtype, copy=False)) @ x[:, rows].T
        return moments[self.first, self.second] * self.scale * size

    def take(self, rows: _Array, precision: Any = float) -> QuadraticFeatures:
        return self._replace(x=self.x.take(rows, axis=1).astype(precision, copy=False))

    def squared(self) -> QuadraticFeatures:
        return self._replace(x=self.x**2, scale=self.scale**2)

    def build(self) -> _Array:
        """phi itself, without the final 1."""
        check_size("the features of the rows near the margin", *self.shape, "Use fewer columns.")
        phi = self.x[self.first[:-1]]
        phi *= self.x[self.second[:-1]]
        phi *= self.scale[:-1, None]
        return phi.T


def quadratic_features(u: _Array, root: _Array) -> QuadraticFeatures:
    """phi = s(u) / root for the rows of u, where s is the paper's."""
    n, m = u.shape
    size = np.append(np.maximum(u.max(axis=0), -u.min(axis=0)), 1)  # so that no power overflows
    x = np.ones((m + 1, n))
    np.divide(u.T, size[:-1, None], out=x[:-1])
    j, k = np.triu_indices(m)
    first, second = np.append(j, np.arange(m + 1)), np.append(k, np.full(m + 1, m))
    factors = np.append(np.where(j == k, 0.5, 1), np.ones(m)) / root
    scale = np.append(factors, 1) * size[first] * size[second]
    return QuadraticFeatures(x, first, second, scale)


class _BuiltFeatures(NamedTuple):
    """The same methods, for any features that are already a matrix."""

    phi: _Array  # without the final 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.phi.shape

    def scores(self, w: _Array) -> _Array:
        return self.phi @ w[:-1] + w[-1]

    def expansion(self, a: _Array) -> _Array:
        return np.append(a @ self.phi, a.sum())

    def take(self, rows: _Array, precision: Any = float) -> _BuiltFeatures:
        return _BuiltFeatures(self.phi[rows])

    def squared(self) -> _BuiltFeatures:
        return _BuiltFeatures(self.phi**2)

    def build(self) -> _Array:
        return self.phi


_Features = QuadraticFeatures | _BuiltFeatures


class _Problem(NamedTuple):
    features: _Features
    y: _Array
    penalty: _Array

    def take(self, rows: _Array, precision: Any = float) -> _Problem:
        return _Problem(self.features.take(rows, precision), self.y[rows], self.penalty[rows])

    def excess(self, w: _Array) -> _Array:
        """Each row's margin, less 1."""
        return self.y * self.features.scores(w) - 1

    def clip(self, alpha: _Array) -> _Array:
        return np.minimum(np.maximum(alpha, 0), self.penalty)

    def clearance(self, alpha: _Array, excess: _Array) -> _Array:
        """How far each row lies from the margin, on the side where its alpha says it should be.

        It is negative on the wrong side, which is either side if 0 < alpha < penalty.
        """
        outside, outlier = alpha == 0, alpha == self.penalty
        clearance = excess * np.subtract(outside, outlier, dtype=np.int8)
        between = np.flatnonzero(~(outside | outlier))
        clearance[between] = -abs(excess[between])
        return clearance


def _smallest(keys: _Array, count: int) -> _Array:
    """The places of the smallest keys."""
    return np.arange(len(keys)) if count >= len(keys) else np.argpartition(keys, count)[:count]


def _w(result: SVMResult) -> _Array:
    return np.append(np.asarray(result.weights), result.intercept)


# ---- 2. Screening: guess, solve and check --------------------------------------------------------

_ROW_COST = 3000  # a solver's step costs each row min(n, d)^2 multiplications, and this many more
_WORTH = 30_000_000  # if a step costs less than this, the whole solve is quicker than a guess


def screening_pays(n: int, d: int) -> bool:
    """The one rule for when n rows of d features are screened."""
    return n * (min(n, d) ** 2 + _ROW_COST) >= _WORTH


_ROUGH = 0.1  # a tolerance that is enough to tell whether rows can be separated
_ROUNDING = 1e-13  # a margin this close to 1 is on neither side of it
_SPARE = 0.1  # a guess is never quite right, so keep this share more rows than it asks for


def solve_screened(
    solve: _Solve, y: _Array, penalty: _Array, features: _Array | _Features, tol: float
) -> SVMResult:
    """The result of `solve(y, penalty, features=features, tol=tol)`, from far smaller problems.

    `solve` is either solver's `solve_svm`, and every penalty is positive. The result's
    `iterations` and `history` cover all the rounds.
    """
    phi = features if isinstance(features, _Features) else _BuiltFeatures(features)
    problem = _Problem(phi, y, penalty)
    if np.isinf(penalty).any() and _is_tall(*phi.shape):
        rows, (few, signs, scaled) = _subsample(problem)
        if screening_pays(*few.shape):
            result = solve_screened(solve, signs, scaled, few, _ROUGH)
        else:
            result = solve(signs, scaled, features=few.build(), tol=_ROUGH)
        if result.status == "infeasible":  # what cannot separate some rows cannot separate all
            return result._replace(alpha=np.bincount(rows, result.alpha, len(y)))
    guess, doubtful = _guess(problem)
    kept, results = np.zeros(len(y), dtype=bool), []
    kept[doubtful] = kept[[y.argmin(), y.argmax()]] = True  # a solver needs both classes
    while True:
        result = _solve_reduced(solve, problem, guess, kept, tol)
        results.append(result)
        if result.status in ("infeasible", "iteration limit"):  # more rows would cure neither
            break
        clearance = problem.clearance(guess, problem.excess(_w(result)))
        clearance[kept] = np.inf
        wrong = np.flatnonzero(clearance < -_ROUNDING)
        added_gap, count = float(penalty[wrong] @ -clearance[wrong]), int(kept.sum())
        if _is_negligible(added_gap, result, _sharpened(tol, count / len(y))):
            break
        kept[_smallest(clearance, min(count, len(wrong) + int(_SPARE * count)))] = True
    history = [row for each in results for row in each.history]
    return result._replace(iterations=sum(each.iterations for each in results), history=history)


def _is_negligible(gap: float, result: SVMResult, tol: float) -> bool:
    """Compare a duality gap with the objective, and with |w|^2, which a tiny penalty makes tiny."""
    total, w_squared = result.alpha.sum(), np.sum(_w(result)[:-1] ** 2)
    return bool(gap <= tol * min(total / 2, max(w_squared, W_FLOOR * total)))


def _solve_reduced(
    solve: _Solve, problem: _Problem, guess: _Array, kept: _Array, tol: float
) -> SVMResult:
    """Solve on the kept rows and a few mean rows. The result has an alpha for every row."""
    rows = np.flatnonzero(kept)
    firsts, copy_of = _distinct(problem.take(rows))
    features, y, _ = problem.take(rows[firsts])
    penalty = np.bincount(copy_of, problem.penalty[rows])  # equal rows pool theirs in one unknown
    means = _mean_rows(problem, np.where(kept, 0, guess))
    phi = np.vstack([features.build(), *(mean.phi for mean in means)])
    centre = phi.mean(axis=0)
    phi -= centre  # a shift only moves the intercept, and a large one would cost digits
    signs = np.append(y, [mean.y for mean in means])
    penalty = np.append(penalty, [mean.penalty for mean in means])
    result = solve(signs, penalty, features=phi, tol=_sharpened(tol, len(rows) / len(kept)))
    alpha = np.zeros(len(kept))
    # Split each pooled alpha among its copies, by penalty; or equally, if that is infinite.
    shares = np.nan_to_num(problem.penalty[rows], posinf=1)
    alpha[rows] = result.alpha[copy_of] / np.bincount(copy_of, shares)[copy_of] * shares
    for mean, mean_alpha in zip(means, result.alpha[len(y) :], strict=True):
        alpha[mean.rows] = mean_alpha / guess[mean.rows].sum() * guess[mean.rows]
    intercept = float(_w(result) @ np.append(-centre, 1))
    return result._replace(alpha=np.minimum(alpha, problem.penalty), intercept=intercept)


def _distinct(problem: _Problem) -> tuple[_Array, _Array]:
    """The first of each set of equal rows, and each row's set."""
    features, y, penalty = problem
    points = features.x.T if isinstance(features, QuadraticFeatures) else features.phi
    sets: dict[Any, int] = {}
    keys = zip(map(np.ndarray.tobytes, points), y.tolist(), np.isinf(penalty).tolist(), strict=True)
    copy_of = np.array([sets.setdefault(key, len(sets)) for key in keys])
    return np.unique(copy_of, return_index=True)[1], copy_of


_SHARPEST = 1e-12  # rounding stalls a solver that aims beyond this


def _sharpened(tol: float, share: float) -> float:
    """tol * share^2, at which the exact finish can tell the cases of this share of the rows apart.

    One factor is needed as the gap is relative to an objective that the mean rows swell. The other
    is needed as the kept rows are crowded at the margin. A loose tol asks for no exact finish.
    """
    return max(tol * share**2, _SHARPEST) if _SHARPEST < tol <= FULL_ACCURACY else tol


class _MeanRow(NamedTuple):
    """One row that stands for many, whose alphas can then only be scaled together."""

    rows: _Array
    phi: _Array
    y: float
    penalty: float


def _mean_rows(problem: _Problem, guess: _Array) -> list[_MeanRow]:
    """For each class, one for the outliers, and one for any others with alpha > 0."""
    means, outlier = [], guess == problem.penalty
    for case, sign in itertools.product((outlier, (guess > 0) & ~outlier), (-1, 1)):
        group = case & (problem.y == sign)
        if len(rows := np.flatnonzero(group)):
            alpha = guess[rows]
            phi = problem.features.expansion(guess * group)[:-1] / alpha.sum()
            room = (problem.penalty[rows] / alpha).min()  # until some row meets its penalty
            means.append(_MeanRow(rows, phi, sign, room * alpha.sum()))
    return means


# ---- 3. The guess, by the method of multipliers --------------------------------------------------
#
# A stage holds alpha fixed and minimises |w|^2 / 2 plus a loss for each row. That loss is the hinge
# with its corner rounded off, so that minus its slope in the row's margin is
#
#     a_i = clip(alpha_i - sigma_i excess_i, 0, penalty_i).
#
# The minimum has w = sum_i a_i y_i phi_i, and a becomes the next alpha. If a = alpha, these are the
# KKT conditions, whatever sigma is. A stiffer sigma needs fewer stages, but makes each one harder.
# The numbers in this part were chosen by timing. They change the speed, and never the answer.


class _Estimate(NamedTuple):
    w: _Array
    alpha: _Array
    stiffness: float  # sigma_i / penalty_i for a usual row: 1 / the width of the rounded corner


class _Doubts(NamedTuple):
    nearest: _Array  # rows near the margin, nearest first
    on_margin: int  # how many of them seem to be on it,
    doubtful: int  # and how many might be after another stage


_HARD = 1e6  # penalty times |phi|^2, to stand in for a hard margin


@np.errstate(all="ignore")  # an overflow only spoils the guess
def _guess(problem: _Problem) -> tuple[_Array, _Array]:
    """An alpha for every row, and the rows for which it is in doubt."""
    (n, d), hard = problem.features.shape, np.isinf(problem.penalty)
    if hard.any():
        stand_in = _HARD / _usual_square(problem.features)
        problem = problem._replace(penalty=np.where(hard, stand_in, problem.penalty))
    estimate, kept = _estimate(problem, _spare(n, d))
    return np.nan_to_num(estimate.alpha), kept


_OVERHEAD = 100_000  # Python's part in a stage takes as long as a pass over this many short rows
_SOLVER_COST = 8  # a row costs the exact solver this many times d what it costs such a pass
_FREE_ROWS = 50  # this many more rows hardly slow that solver


def _spare(n: int, d: int) -> int:
    """How many doubtful rows are quicker to keep than to settle by another stage."""
    return _FREE_ROWS + (n + _OVERHEAD) // (_SOLVER_COST * (d + 1))


def _usual_square(features: _Features) -> float:
    """|phi_i|^2, if every feature were the size of the median one."""
    n, d = features.shape
    return float(d * np.median(features.squared().expansion(np.ones(n))) / n) or 1.0


_STAGES = 24  # at most; after that, rounds of the exact solver are the quicker way on
_SETTLED = 0.1  # if a stage changes alpha by more than this share, the cases mean little yet


def _estimate(problem: _Problem, spare: int) -> tuple[_Estimate, _Array]:
    """Take stages until the rows in doubt are those on the margin and `spare` more. Keep those."""
    n, d = problem.features.shape
    estimate = _from_subsample(problem) if _is_tall(n, d) else _from_zero(problem)
    doubtful = most = math.isqrt(n * (d + 1))  # about as many as sampling puts on the wrong side
    for _ in range(_STAGES):
        before = estimate.alpha
        estimate, doubts = _stage(problem, estimate, doubtful)
        clear = doubts.doubtful <= (1 + _SPARE / 2) * doubts.on_margin + spare
        settled = abs(estimate.alpha - before).sum() <= _SETTLED * estimate.alpha.sum()
        # Only ties put over d + 1 rows on the margin, and a mean row can stand for most of those.
        count = min(int((1 + _SPARE) * doubts.on_margin), 2 * d) + spare
        if (clear and settled) or count >= n:  # if every row is kept, the guess does not matter
            break
        doubtful = min(most, doubts.doubtful)
    return estimate, doubts.nearest[:count]


_FIRST_SIGMA = 64  # times 1 / |phi|^2; a softer start only adds stages
_FIRST_STIFFNESS = 2  # at most, or the first stage's corner is too sharp for a start so far away


def _from_zero(problem: _Problem) -> _Estimate:
    (n, d), square = problem.features.shape, _usual_square(problem.features)
    reach = problem.penalty.sum() * square  # about the most that w can add to a score
    if reach < 1:  # then the intercept puts the heavier class at its margin, all within that reach
        w = np.append(np.zeros(d), np.sign(problem.penalty @ problem.y))
        return _Estimate(w, np.zeros(n), _FIRST_SIGMA / reach)
    stiffness = min(_FIRST_SIGMA / (square * problem.penalty.mean()), _FIRST_STIFFNESS)
    return _Estimate(np.zeros(d + 1), np.zeros(n), stiffness)


def _from_subsample(problem: _Problem) -> _Estimate:
    _, sample = _subsample(problem)
    # Sampling puts about sqrt(n d) rows on the wrong side, so a finer estimate would be wasted.
    n, d = sample.features.shape
    (w, _, stiffness), _ = _estimate(sample, _spare(n, d) + math.isqrt(n * d) // 2)
    return _Estimate(w, problem.clip(-stiffness * problem.penalty * problem.excess(w)), stiffness)


_THINNING = 8  # a subsample takes one row in this many,
_RARE = 200  # but never thins a class below this many rows


def _is_tall(n: int, d: int) -> bool:
    """Whether a subsample would still have two rows for each feature, and hundreds besides."""
    return n > _THINNING * (2 * d + 500)


def _subsample(problem: _Problem) -> tuple[_Array, _Problem]:
    """Evenly spaced rows of each class, and their problem, with its penalties scaled up."""
    classes = [np.flatnonzero(problem.y == sign) for sign in (-1, 1)]
    chosen = [rows[:: min(_THINNING, max(1, len(rows) // _RARE))] for rows in classes]
    scales = [np.full(len(a), len(b) / len(a)) for a, b in zip(chosen, classes, strict=True)]
    rows = np.concatenate(chosen)
    features, y, penalty = problem.take(rows)
    return rows, _Problem(features, y, penalty * np.concatenate(scales))


_NEAR = 3  # a stage's band has this many rows for each one that is wrong or in doubt
_UNSOLVED = 0.1  # sigma is set so that a stage leaves about this much of its work undone,
_SOFTEN, _STIFFEN = 0.5, 4  # but it changes by no more than these factors


def _stage(problem: _Problem, last: _Estimate, doubtful: int) -> tuple[_Estimate, _Doubts]:
    """One stage, on a band of rows around the margin. The others keep their alpha."""
    excess, alpha = problem.excess(last.w), last.alpha.copy()
    gradient = np.append(last.w[:-1], 0) - problem.features.expansion(alpha * problem.y)
    clearance = problem.clearance(alpha, excess)
    count = _NEAR * (int(np.count_nonzero(clearance < 0)) + doubtful + 1)
    while True:
        rows = np.sort(_smallest(clearance, count))
        band = problem.take(rows, np.float32)  # twice as fast, and enough for a guess
        leverage = _leverage(band.features)
        sigma = last.stiffness * band.penalty / leverage  # or far-out rows make the stage hard
        step, a, unsolved = _descend(band, sigma, alpha[rows], excess[rows], gradient)
        moved = band.y * band.features.scores(step)
        if count >= len(alpha) or np.median(abs(moved)) <= clearance[rows].max():
            break
        count *= _NEAR  # the margin left the band, where nothing held it back
    alpha[rows] = a
    factor = np.clip(np.sqrt(_UNSOLVED / unsolved), _SOFTEN, _STIFFEN)
    reach = np.sqrt(leverage)  # a change in w moves a far-out row's margin this much further
    doubts = _doubts(rows, band.clearance(a, excess[rows] + moved) / reach, moved / reach)
    return _Estimate(last.w + step, alpha, last.stiffness * factor), doubts


def _leverage(features: _Features) -> _Array:
    """|phi_i|^2 once every feature has the same size, as a multiple of the median row's."""
    squared = features.squared()
    sizes = squared.expansion(np.ones(features.shape[0]))
    lengths = squared.scores(1 / np.where(sizes > 0, sizes, np.inf))
    return lengths / np.median(lengths)


_DOUBT = 5  # a row is in doubt within this many times the distance that the margin last moved


def _doubts(rows: _Array, clearance: _Array, moved: _Array) -> _Doubts:
    """Judge the rows' clearance by how far the last stage moved the rows that are on the margin."""
    on_margin = clearance <= 0
    radius = _DOUBT * math.sqrt(np.mean(moved[on_margin] ** 2)) if on_margin.any() else np.inf
    doubtful = clearance <= radius
    return _Doubts(rows[np.argsort(clearance)], int(on_margin.sum()), int(doubtful.sum()))


_STEPS = 20  # at most, of conjugate gradients and of each line search
_ENOUGH = 0.1  # either ends sooner, once its gradient has fallen by this factor
_RIDGE = 0.1  # times sigma, holds back the intercept, which |w|^2 leaves free


def _descend(
    problem: _Problem, sigma: _Array, alpha: _Array, excess: _Array, gradient: _Array
) -> tuple[_Array, _Array, float]:
    """Polak and Ribiere's conjugate gradients, scaled by the Hessian's diagonal.

    `gradient` is w - sum_i alpha_i y_i phi_i. Each step takes two products with phi. Return the
    step in w; a; and the gradient that is left, squared, relative to the change from alpha to a.
    """
    features, y, _ = problem
    unclipped = alpha - sigma * excess
    a = problem.clip(unclipped)
    gradient = gradient - features.expansion((a - alpha) * y)
    ridge = np.append(np.ones(len(gradient) - 1), _RIDGE * sigma.mean())
    diagonal = ridge + features.squared().expansion(sigma * (a == unclipped))
    step, direction = np.zeros(len(gradient)), -gradient / diagonal
    size = first_size = -gradient @ direction
    for _ in range(_STEPS):
        if size <= _ENOUGH**2 * first_size:
            break
        rate = y * features.scores(direction)  # at which each margin changes
        slope, curvature = gradient @ direction, (ridge * direction) @ direction
        t = _line_search(problem, unclipped, sigma, rate, slope, curvature)
        unclipped -= t * sigma * rate
        last, a = a, problem.clip(unclipped)
        change = t * ridge * direction - features.expansion((a - last) * y)
        step, gradient = step + t * direction, gradient + change
        steepest = -gradient / diagonal
        direction = steepest + max(0, -steepest @ change / size) * direction
        size = -steepest @ gradient
        if gradient @ direction >= 0:  # uphill, so start afresh
            direction = steepest
    return step, a, size / ((a - alpha) @ ((a - alpha) / sigma) or np.inf)


def _line_search(
    problem: _Problem, unclipped: _Array, sigma: _Array, rate: _Array, slope: float, bend: float
) -> float:
    """The best length of step, by Newton's method within a bracket. It needs no product with phi.

    `slope` is the objective's at t = 0, and `bend` is the curvature of its quadratic part.
    """
    first, fall = problem.clip(unclipped), sigma * rate
    t, low, high, slope_now, bending = 0.0, 0.0, np.inf, slope, first == unclipped
    for _ in range(_STEPS):
        t -= slope_now / (bend + (fall * bending) @ rate)
        if not low < t < high:
            t = (low + high) / 2
        trial = unclipped - t * fall
        a = problem.clip(trial)
        slope_now, bending = slope + t * bend - (a - first) @ rate, a == trial
        if abs(slope_now) <= _ENOUGH * abs(slope):
            break
        low, high = (t, high) if slope_now < 0 else (low, t)
    return t


# ---- 4. Very many columns ------------------------------------------------------------------------

_CAUCHY_ERROR = 1e-13  # terms of the kernel this small change it no more than rounding does
_SINGLE = 1e-7  # terms this small need only the 7 digits of float32, which is twice as fast
_STRIP = 32  # rows of the kernel at a time: enough for full-speed products, in little memory


def quadratic_kernel(u: _Array, scatter: _Array, total: float) -> _Array:
    """K(u, u') = u'u' / 2n + sum_jk u_j u_k u'_j u'_k / 4(lambda_j + lambda_k), for all rows of u.

    `scatter` holds the lambda_j, and `total` is n. Once 1 / (lambda_j + lambda_k) is written as
    sum_r v_rj v_rk, the double sum is sum_r (sum_j v_rj u_j u'_j)^2: one product for each r.
    """
    (n, m), root = u.shape, np.sqrt(2 * scatter)
    # Rescale so that the Cauchy matrix, and the n x n double sum, both have a unit diagonal.
    cauchy, squares = np.outer(root, root) / (scatter[:, None] + scatter), u**2 / root
    length = np.sqrt(np.einsum("ij,ij->i", squares @ cauchy, squares))
    x = u / np.sqrt(root) / np.sqrt(np.where(length > 0, length, 1))[:, None]
    factors, sizes = _low_rank(cauchy, abs(x).max(axis=0) ** 4)
    upper = np.zeros((n, n))
    for chosen, kind in ((sizes <= _SINGLE, np.float32), (sizes > _SINGLE, np.float64)):
        v, points = factors[chosen].astype(kind), x.astype(kind)
        for start in range(0, n, _STRIP):  # K is symmetric, so do each strip from the diagonal on
            rows = slice(start, start + _STRIP)
            terms = (v[:, None] * points[rows]).reshape(-1, m) @ points[start:].T
            terms = terms.reshape(len(v), *upper[rows, start:].shape)
            upper[rows, start:] += np.einsum("rik,rik->ik", terms, terms)
    kernel = np.where(np.tri(n, dtype=bool), upper.T, upper)
    return kernel * np.outer(length / 2, length / 2) + u @ u.T / (2 * total)


def _low_rank(matrix: _Array, reach: _Array) -> tuple[_Array, _Array]:
    """A few dozen rows v_r with sum_r v_rj v_rk = matrix_jk, and the size of each one's term in K.

    This is Cholesky's method. Each pivot is the axis whose remaining error, times its `reach` in
    the kernel, is largest. For a Cauchy matrix that product falls geometrically.
    """
    factors, sizes, remainder = np.zeros((0, len(matrix))), np.zeros(0), matrix.diagonal()
    while (errors := remainder * reach).max() > _CAUCHY_ERROR:
        j = errors.argmax()
        factor = (matrix[j] - factors[:, j] @ factors) / np.sqrt(remainder[j])
        factors, remainder = np.vstack([factors, factor]), remainder - factor**2
        sizes = np.append(sizes, errors[j])
    return factors, sizes

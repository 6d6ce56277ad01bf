# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Sequential minimal optimisation (SMO) for the support vector machine.

It solves  min |w|^2/2 + sum_i penalty_i xi_i  with  y_i (w'phi_i + c) >= 1 - xi_i,  xi_i >= 0,
through the dual. Write beta_i = y_i alpha_i and K_ij = phi_i'phi_j, and both classes look alike:

    maximise y'beta - beta'K beta / 2   subject to   sum_i beta_i = 0,   low <= beta <= high,

where [low_i, high_i] is [0, penalty_i] for y_i = +1 and [-penalty_i, 0] for y_i = -1.

The two-variable step. The gradient is r = y - K beta. The smallest move that keeps the sum at zero
raises one beta_i by t and lowers one beta_j by t. It changes the objective by

    t (r_i - r_j) - t^2 a / 2,      a = K_ii + K_jj - 2 K_ij = |phi_i - phi_j|^2,

which peaks at t = (r_i - r_j) / a with the gain (r_i - r_j)^2 / 2a. Cut t short where either
variable meets its bound; if a = 0 there is no peak, and t goes all the way there. Then r falls by
t (K_i - K_j), so a step needs only two columns of K.

Choosing the pair (Fan, Chen and Lin, 2005, JMLR 6). Of the variables that can rise, i has the
largest r. Of those that can fall, j promises the largest gain with that i. When no pair has
r_i > r_j, beta is optimal; the largest such difference is called the violation.

Read `_Dual.improve` first, which is that step. The rest is for stopping, and for speed. Above all,
pairs only creep on badly scaled data, so `_Dual.newton_step` now and then moves many beta at once.

>>> result = solve_svm([-1, -1, 1, 1], 10, features=[[0], [1], [3], [4]])
>>> result.status, result.alpha, result.weights, result.intercept
('optimal', array([0. , 0.5, 0.5, 0. ]), array([1.]), -2.0)
"""

from __future__ import annotations

import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Iteration", "SVMResult", "intercept_interval", "solve_svm"]

_Array = NDArray[Any]
_EPS = float(np.finfo(float).eps)
_FLAT = 1e-12  # two sums of penalties, or of alpha, that agree to this share count as equal
_W_FLOOR = 1e-7  # compare the gap with |w|^2, or with this share of sum_i alpha_i if that is more

_MESSAGES = {
    "iteration limit": "SMO stopped at the iteration limit, short of the optimum. The likely cause "
    "is the data's scaling: standardize the features, lower the penalty, or use interior point.",
    "stalled": "Rounding errors stalled SMO short of the optimum. Check the data's scaling.",
    "infeasible": "The problem is infeasible: no plane separates the classes with a hard margin.",
}


class Iteration(NamedTuple):
    """One row of the history, taken after a step or a round of steps."""

    steps: int
    objective: float  # the primal one, which may jump about on its way down
    violation: float
    gap: float  # between the primal and dual objectives, relative


class SVMResult(NamedTuple):
    """The decision function is weights'phi + intercept = sum_i alpha_i y_i K(x_i, x) + intercept.

    `status` is "optimal", "iteration limit", "stalled" or "infeasible". In the last case `alpha`
    is the proof: weighted by it, the classes have the same mean, so no plane can split them.
    """

    alpha: _Array
    intercept: float  # the midpoint, where a whole interval is optimal
    weights: _Array | None  # None when a kernel was given
    status: str
    iterations: int
    history: list[Iteration]

    def __repr__(self) -> str:
        with np.printoptions(threshold=6, precision=4):
            shown = [f"{name}={getattr(self, name)!r}" for name in self._fields[:-1]]
        return f"SVMResult({', '.join(shown)}, history=...)"


def solve_svm(
    y: ArrayLike,
    penalty: ArrayLike,
    *,
    features: ArrayLike | None = None,
    kernel: ArrayLike | None = None,
    tol: float = 1e-6,
    max_iter: int = 300_000,
    start: ArrayLike | None = None,
    cache_bytes: int = 200_000_000,
    verbose: bool = False,
    warn: bool = True,
) -> SVMResult:
    """Solve the SVM for labels y = +1 or -1, given rows phi_i or the matrix of phi_i'phi_j.

    `penalty` is one number or one per row: inf is a hard margin and 0 leaves the row out.
    `start` is a guess at alpha, such as the answer for a nearby penalty; it need not be feasible.
    "optimal" means a violation and a relative duality gap within `tol`. Any other status warns,
    if `warn`. Columns of K are computed when needed, and at most `cache_bytes` of them are kept.
    """
    if not (0 < tol < 1 and max_iter >= 0):
        raise ValueError(f"need 0 < tol < 1 and max_iter >= 0, not {tol} and {max_iter}")
    y, penalty = _check_labels(y, penalty)
    matrix, start = _check(y, features, kernel, start)
    K = _Kernel(matrix, kernel is None, cache_bytes)
    dual = _Dual(K, y, penalty, start)
    status, history = _optimise(dual, tol, max_iter, verbose)
    weights = dual.beta @ K.matrix if kernel is None else None
    scores = matrix @ (dual.beta if weights is None else weights)
    intercept = sum(_interval(scores, y, penalty)) / 2
    if warn and status != "optimal":
        warnings.warn(f"solve_svm: {_MESSAGES[status]}", stacklevel=2)
    return SVMResult(abs(dual.beta), intercept, weights, status, history[-1].steps, history)


_ROUND = 200  # steps between looks at the duality gap, each of which costs about five steps
_SMALL = 200  # up to this many rows, the history has each of the first _ROUND steps
_IDLE_ROUNDS = 2  # after more rounds than this without a step, rounding has stalled the solver
_NEWTON_COST = 2e-6  # a system of f variables costs roughly this times f^3 steps of pairs
_RIDGE = 1e-12  # this share of K's diagonal outweighs K's rounding, so adding it makes K invertible


def _optimise(dual: _Dual, tol: float, max_iter: int, verbose: bool) -> tuple[str, list[Iteration]]:
    """Take rounds of steps, and assess the answer after each."""
    history: list[Iteration] = []
    steps, idle, target = 0, 0, tol
    if verbose:
        print(" steps  primal objective    dual objective  violation        gap")
    while True:
        length = 1 if len(dual.y) <= _SMALL and steps < _ROUND else _ROUND
        taken = dual.improve(min(length, max_iter - steps), target)
        steps, idle = steps + taken, 0 if taken else idle + 1
        if steps >= _ROUND or dual.violation() <= tol:  # the steps are creeping, or have ended
            dual.newton_step(budget=steps)
        dual.refresh()
        now, optimal = dual.assess(steps, tol)
        history.append(now)
        if verbose:
            dual_objective = dual.beta @ (dual.y + dual.r) / 2  # the one that every step raises
            objectives = f"{now.objective:18.8e}{dual_objective:18.8e}"
            print(f"{steps:6}{objectives}{now.violation:11.1e}{now.gap:11.1e}")
        if (infeasible := dual.proves_infeasible()) or optimal:
            return "infeasible" if infeasible else "optimal", history
        if steps >= max_iter:
            return "iteration limit", history
        if idle > _IDLE_ROUNDS:
            return "stalled", history
        target = min(tol, now.violation / 4)  # the gap may need a violation below tol


class _Kernel:
    """K, from either the matrix itself or the features, with a cache of its recent columns."""

    def __init__(self, matrix: _Array, factored: bool, cache_bytes: int) -> None:
        if factored:
            matrix = matrix - matrix.mean(axis=0)  # a shift of the features only moves c
        self.matrix, self.factored = matrix, factored
        diagonal = np.einsum("ij,ij->i", matrix, matrix) if factored else matrix.diagonal().copy()
        self.reach = np.sqrt(diagonal * diagonal.max())  # no entry of column i exceeds reach[i]
        self.variance = float(diagonal.mean() - (0 if factored else matrix.mean()))
        least_a = _EPS * diagonal + (_EPS**2 * self.variance or 1e-100)  # stands in for a = 0

        @functools.lru_cache(maxsize=max(cache_bytes // (16 * len(matrix)), 0))
        def column(i: int) -> tuple[_Array, _Array]:
            """Column i of K, and the distance |phi_i - phi_j| = sqrt(a) for every j."""
            values = matrix @ matrix[i] if factored else matrix[i]
            return values, np.sqrt(np.maximum(diagonal + (diagonal[i] - 2 * values), least_a))

        self.column = column

    def times(self, beta: _Array) -> _Array:
        if self.factored:
            return self.matrix @ (beta @ self.matrix)
        used = np.flatnonzero(beta)
        return beta[used] @ self.matrix[used] if 4 * len(used) < len(beta) else self.matrix @ beta


class _Dual:
    """The dual variables beta, their bounds, and the gradient r."""

    def __init__(self, K: _Kernel, y: _Array, penalty: _Array, start: _Array) -> None:
        self.K, self.y, self.penalty, self.hard = K, y, penalty, np.isinf(penalty)
        self.low, self.high = np.where(y > 0, 0, -penalty), np.where(y > 0, penalty, 0)
        alpha = np.clip(start, 0, penalty)
        totals = np.where(y > 0, alpha @ (y > 0), alpha @ (y < 0))
        if totals.max() - totals.min() > _FLAT * totals.max():  # shrink the heavier class
            alpha *= np.divide(totals.min(), totals, out=np.zeros(len(y)), where=totals > 0)
        self.beta = y * alpha
        self.refresh()

    def improve(self, limit: int, target: float) -> int:
        """Take up to `limit` steps, until the violation is within `target`. Return how many."""
        beta, r, low, high, column = self.beta, self.r, self.low, self.high, self.K.column
        can_rise, can_fall = beta < high, (beta > low).astype(float)  # floats multiply faster
        for taken in range(limit):
            i = int(np.where(can_rise, r, -np.inf).argmax())
            column_i, distance = column(i)
            slope = (r[i] - r) * can_fall
            j = int((slope / distance).argmax())  # so j has the largest gain = slope**2 / (2 * a)
            if slope[j] <= target and slope.max() <= target:  # the first test only saves time
                return taken
            peak, rise, fall = slope[j] / distance[j] ** 2, high[i] - beta[i], beta[j] - low[j]
            t = min(peak, rise, fall)
            beta[i] = high[i] if t == rise else beta[i] + t  # land exactly on a bound
            beta[j] = low[j] if t == fall else beta[j] - t
            can_rise[i], can_fall[i] = t < rise, 1
            can_rise[j], can_fall[j] = True, float(t < fall)
            r -= t * (column_i - column(j)[0])
        return limit

    def newton_step(self, budget: int) -> None:
        """Move all the free beta_i, those inside their bounds, to the peak where their r are equal.

        So solve  K change + c = r  with  sum(change) = 0. If a beta_i meets its bound on the way,
        leave it there, and aim again with the others. Do nothing if the system would cost more
        than `budget` steps of pairs. This leaves r out of date.
        """
        free = np.flatnonzero((self.low < self.beta) & (self.beta < self.high))
        if len(free) < 2 or _NEWTON_COST * len(free) ** 3 > budget:
            return
        K = np.array([self.K.column(i)[0][free] for i in free.tolist()])
        size = K.diagonal().max() or 1.0
        K[np.diag_indices_from(K)] += _RIDGE * size
        border = np.full((len(K), 1), size)  # the row for sum(change) = 0, scaled to match K
        inverse = np.linalg.inv(np.block([[K, border], [border.T, 0]]))[:-1, :-1]
        beta, low, high = self.beta[free], self.low[free], self.high[free]
        r = self.r[free] - self.r[free].mean()  # a shift of r only moves c
        change, moving = inverse @ r, np.full(len(free), True)
        while moving.sum() >= 2:
            change = moving * (change - change[moving].mean())  # rounding must not move the sum
            if not change @ r > 0:  # downhill, as rounding has left K with negative curvature
                break
            bound = np.where(change > 0, high, low)
            room = np.divide(bound - beta, change, out=np.full(len(K), np.inf), where=change != 0)
            i = room.argmin()
            beta = np.clip(beta + min(room[i], 1) * change, low, high)
            if room[i] >= 1:
                break
            beta[i], moving[i] = bound[i], False
            # One step of Gaussian elimination takes i out, far sooner than a new inverse could.
            ratios = inverse[:, i] / inverse[i, i]
            change = (1 - room[i]) * (change - ratios * change[i])
            inverse -= np.outer(ratios, inverse[i])
        self.beta[free] = beta

    def violation(self) -> float:
        """The largest r_i - r_j where beta_i can rise and beta_j can fall, or else zero."""
        r, beta = self.r, self.beta
        return max(0.0, float(r[beta < self.high].max() - r[beta > self.low].min()))

    def refresh(self) -> None:
        """Recompute r, free of the steps' rounding."""
        self.r = self.y - self.K.times(self.beta)

    def assess(self, steps: int, tol: float) -> tuple[Iteration, bool]:
        """The present errors, and whether they are small enough to stop."""
        y, beta, r, scores = self.y, self.beta, self.r, self.y - self.r
        total, w_squared = float(y @ beta), float(beta @ scores)  # sum_i alpha_i, and |w|^2
        violation = self.violation()
        c = _interval(scores, y, self.penalty)[0]  # any best c will do
        rounding = 8 * _EPS * (1 + abs(beta) @ self.K.reach)  # in each score
        xi = np.maximum(y * (r - c) - min(rounding, tol), 0)  # y (r - c) is 1 - the margin
        primal = w_squared / 2 + float(np.where(self.hard, 0, self.penalty) @ xi)
        gap = abs(primal - (total - w_squared / 2))
        now = Iteration(steps, primal, violation, gap / (max(primal, total) or 1))
        within_tol = max(violation, now.gap) <= tol
        # The error e in w has |e|^2 <= 2 gap, and |w|^2 may be a tiny part of the objective.
        gap_pins_w = gap <= tol * max(w_squared, _W_FLOOR * total)
        only_rounding_is_left = violation <= rounding
        return now, within_tol and (gap_pins_w or only_rounding_is_left)

    def proves_infeasible(self) -> bool:
        """Whether the classes' convex hulls meet, among the rows of infinite penalty.

        They do if those rows' beta_i sum to zero, and so do their beta_i phi_i. On such data the
        dual rises for ever along a ray, and Newton's step soon takes beta far out along it.
        """
        beta, K = self.beta * self.hard, self.K
        near = 1e-7 * abs(beta).sum()  # K holds squared distances, so a distance has only 7 digits
        if not near or abs(beta.sum()) > near:
            return False
        if K.factored:  # feature by feature, so that units cancel
            return bool((abs(beta @ K.matrix) <= near * K.matrix.std(axis=0)).all())
        return bool(beta @ K.times(beta) <= near**2 * K.variance)


def intercept_interval(scores: ArrayLike, y: ArrayLike, penalty: ArrayLike) -> tuple[float, float]:
    """The ends of the set of c that minimise sum_i penalty_i max(0, 1 - y_i (scores_i + c)).

    For Theorems 4 and 5, the penalty is eta, and the scores are surface.value(X) - surface.c.
    """
    (y, penalty), scores = _check_labels(y, penalty), _real("scores", scores)
    if scores.shape != y.shape:
        raise ValueError(f"scores must have one entry for each of {len(y)} labels")
    return _interval(scores, y, penalty)


def _interval(scores: _Array, y: _Array, penalty: _Array) -> tuple[float, float]:
    """That sum is piecewise linear in c. Its slope starts at minus the positive class's total
    penalty, and rises by penalty_i at c = y_i - scores_i. The answer is where the slope is zero.
    svm_interior.py does the same, so that neither solver needs the other.
    """
    hard = np.isinf(penalty)
    if hard.any():  # a finite penalty above all the others together acts as an infinite one
        penalty = np.where(hard, 2 * penalty[~hard].sum() or 1.0, penalty)
    kinks = y - scores
    order = np.argsort(kinks)
    risen, start = np.cumsum(penalty[order]), penalty @ (y > 0)
    flat = _FLAT * min(start, risen[-1] - start)
    low, high = kinks[order[np.searchsorted(risen[:-1], [start - flat, start + flat])]]
    return float(low), float(high)


def _real(name: str, value: Any) -> _Array:
    if np.iscomplexobj(value):
        raise ValueError(f"{name} must be real, not complex")
    array = np.asarray(value, dtype=float)
    if np.isnan(array).any() or (name != "penalty" and np.isinf(array).any()):
        raise ValueError(f"{name} contains NaN or infinity")
    return array


def _check_labels(y: Any, penalty: Any) -> tuple[_Array, _Array]:
    """Return y, and a penalty for each row, as floats."""
    y, penalty = _real("y", y), _real("penalty", penalty)
    if y.ndim != 1 or (abs(y) != 1).any():
        raise ValueError("y must be a vector of +1 and -1")
    if penalty.shape not in ((), y.shape) or (penalty < 0).any():
        raise ValueError("penalty must be one non-negative number, or one for each row")
    penalty = penalty + np.zeros(len(y))
    if not (penalty[y > 0].any() and penalty[y < 0].any()):
        raise ValueError("both classes need a row with a positive penalty")
    return y, penalty


def _check(y: _Array, features: Any, kernel: Any, start: Any) -> tuple[_Array, _Array]:
    """Return the features or kernel, and the start, as floats."""
    if (features is None) == (kernel is None):
        raise ValueError("give exactly one of features and kernel")
    name = "features" if kernel is None else "kernel"
    matrix = _real(name, features if kernel is None else kernel)
    start = np.zeros(y.shape) if start is None else _real("start", start)
    if matrix.ndim != 2 or len(matrix) != len(y):
        raise ValueError(f"{name} must have a row for each of {len(y)} labels, not {matrix.shape}")
    if start.shape != y.shape:
        raise ValueError(f"start must have one alpha for each of {len(y)} rows, not {start.shape}")
    if kernel is not None:
        # Factoring K would cost more than solving, so a few directions stand in for all.
        probes = np.random.default_rng(0).normal(size=(4, matrix.shape[1]))
        pairs = probes @ matrix @ probes.T if matrix.shape[1] == len(y) else None
        slack = 1e-6 * abs(matrix.trace())
        if pairs is None or abs(pairs - pairs.T).max() > slack:
            raise ValueError("kernel must be a square, symmetric matrix")
        if min(matrix.diagonal().min(), pairs.diagonal().min() + slack) < 0:
            raise ValueError("kernel must be positive semidefinite")
    return matrix, start


if __name__ == "__main__":
    print("A linear SVM with penalty 1 on x = 0, 1, 5 (class -1) and x = 4, 6, 9 (class +1).\n")
    points = [[0], [1], [5], [4], [6], [9]]
    answer = solve_svm([-1, -1, -1, 1, 1, 1], 1, features=points, verbose=True)
    print(f"\n{answer.status}: w = {answer.weights}, c = {answer.intercept:.6f}")
    print(f"alpha = {answer.alpha.round(6)}")

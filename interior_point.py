"""Mehrotra's primal-dual interior-point method, for two convex quadratic programs.

    quadprog    minimise x'Hx/2 + f'x
                subject to A x <= b,  Aeq x = beq,  lb <= x <= ub

    solve_svm   minimise |w|^2/2 + sum_i penalty_i xi_i
                subject to y_i (w'phi_i + c) >= 1 - xi_i,  xi_i >= 0

Give each inequality a slack s >= 0 and a multiplier z >= 0. The optimality (KKT) conditions are
then linear equations, together with s_i z_i = 0. The method keeps s and z positive, and takes
Newton steps towards s_i z_i = mu while mu falls to zero. Part 1 is that loop. Parts 2 and 3 give
it what differs between the problems: a start, the residuals, and a way to solve Newton's system.

>>> x, fval, exitflag, output, lambda_ = quadprog([[2, 0], [0, 2]], [-3, -4], [[1, 1]], [1])
>>> x.round(6), exitflag, lambda_.ineqlin.round(6)
(array([0.25, 0.75]), 1, array([2.5]))
>>> result = solve_svm([-1, -1, 1, 1], 10, features=[[0], [1], [3], [4]])
>>> result.status, result.weights.round(6), round(result.intercept, 6)
('optimal', array([1.]), -2.0)
"""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Iteration", "Multipliers", "QPOutput", "QPResult", "SVMResult", "quadprog", "solve_svm"]

_Array = NDArray[Any]
_EPS = float(np.finfo(float).eps)

# ---- 1. The predictor-corrector loop -------------------------------------------------------------

_STEP_FRACTION = 0.995  # of the way to the boundary, so that s and z stay positive
_PLAIN_CENTRING = 0.2  # without a predictor to judge by, aim at this share of the present mu
_DIVERGED = 1e100  # multipliers past this are on their way to overflow
_PATIENCE = 4  # steps without gain, once s'z has vanished, before rounding is blamed


class Iteration(NamedTuple):
    """One row of a solver's history. All but the objective are relative errors."""

    objective: float
    primal_residual: float
    dual_residual: float
    gap: float
    complementarity: float  # s'z, on a stricter scale than the gap: it settles the last digits


class _Point(NamedTuple):
    """An iterate, or a step from one."""

    free: _Array  # the unknowns that may take either sign
    s: _Array
    z: _Array


_Newton = Callable[[_Array], _Point]  # the change wanted in s * z -> the step that makes it


class _Problem(Protocol):
    def start(self) -> _Point: ...
    def residuals(self, point: _Point) -> Any: ...
    def measure(self, point: _Point, residuals: Any) -> Iteration: ...
    def proves_infeasible(self, point: _Point) -> bool: ...
    def factor(self, point: _Point, residuals: Any) -> _Newton: ...


class _Run(NamedTuple):
    status: str  # "optimal", "infeasible", "iteration limit" or "stalled"
    best: _Point
    last: _Point
    history: list[Iteration]


def _advance(point: _Point, step: _Point, fraction: float = _STEP_FRACTION) -> _Point:
    """Take the whole step, or else that fraction of the way to where an s or z would reach zero."""
    steepest = -min((step.s / point.s).min(initial=-_EPS), (step.z / point.z).min(initial=-_EPS))
    t = min(1.0, fraction / steepest)
    return _Point(point.free + t * step.free, point.s + t * step.s, point.z + t * step.z)


def _mehrotra_step(point: _Point, newton: _Newton, feasible: bool) -> _Point:
    """Aim at s * z = 0, see how far that gets, and aim again in the light of it."""
    products, total = point.s * point.z, point.s @ point.z
    predictor = newton(-products)
    trial = _advance(point, predictor, 1.0)
    if not len(products):
        return trial
    mu, centring = total / len(products), (trial.s @ trial.z / total) ** 3
    corrected = _advance(point, newton(centring * mu - products - predictor.s * predictor.z))
    if corrected.s @ corrected.z <= total or not feasible:  # to reach feasibility, s'z may grow
        return corrected
    # A corrector that raises s'z can cycle for ever, so take a plain Newton step instead.
    return _advance(point, newton(_PLAIN_CENTRING * mu - products))


@np.errstate(all="ignore")  # a diverging iterate may overflow; the loop looks for that itself
def _iterate(problem: _Problem, tol: float, max_iter: int, verbose: bool = False) -> _Run:
    """Step until all four errors are within tol. If rounding prevents it, the first three do."""
    history: list[Iteration] = []
    point = best = last = problem.start()
    best_rank, idle = (True, np.inf), 0
    if verbose:
        print("step" + "".join(f"{name:>17}" for name in Iteration._fields))
    while idle < _PATIENCE:
        residuals = problem.residuals(point)
        now = problem.measure(point, residuals)
        if history and not (np.isfinite(sum(now)) and point.z.sum() < _DIVERGED):
            break
        if verbose:
            print(f"{len(history):4}{now.objective:17.8e}" + "".join(f"{e:17.1e}" for e in now[1:]))
        history.append(now)
        last = point
        if all(error <= tol for error in now[1:]):
            return _Run("optimal", point, point, history)
        if problem.proves_infeasible(point):
            return _Run("infeasible", point, point, history)
        rank = (not max(now[1:4]) <= tol, max(now[1:]))
        if rank < best_rank:
            best, best_rank, idle = point, rank, 0
        elif now.complementarity <= tol or not best_rank[0]:
            idle += 1
        if len(history) > max_iter:
            return _Run("iteration limit", best, last, history)
        try:
            feasible = max(now.primal_residual, now.dual_residual) <= tol
            point = _mehrotra_step(point, problem.factor(point, residuals), feasible)
        except np.linalg.LinAlgError:
            break
    return _Run("stalled" if best_rank[0] else "optimal", best, last, history)


def _array(name: str, value: ArrayLike | None, *, infinite: bool = False) -> _Array:
    """Real numbers as floats, with None as an empty array."""
    try:
        if np.iscomplexobj(value):  # type: ignore[arg-type]
            raise TypeError("it is complex")
        array = np.asarray([] if value is None else value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if (np.isnan(array) if infinite else ~np.isfinite(array)).any():
        raise ValueError(f"{name} contains NaN" + ("" if infinite else " or infinity"))
    return array


def _check_limits(tol: float, max_iter: int) -> None:
    if not (0 < tol < 1 and max_iter >= 0):
        raise ValueError(f"need 0 < tol < 1 and max_iter >= 0, not {tol} and {max_iter}")


# ---- 2. The support vector machine ---------------------------------------------------------------

_BLOCK = 32  # rows in a block of the Cholesky factor; up to three blocks, plain LU is quicker
_JITTER = (4 * _EPS, 1e-14, 1e-11)  # relative lifts of a diagonal, against rounding
_CERTIFICATE = 1e-10  # classes closer than this share of each feature's spread are inseparable
_KERNEL_CERTIFICATE = 1e-7  # the same for a kernel, which keeps half the digits
_FLAT = 1e-12  # a slope in c within this share of the penalties is rounding, and counts as zero


class SVMResult(NamedTuple):
    """The decision function is weights'phi + intercept = sum_i alpha_i y_i K(x_i, x) + intercept.

    `status` is "optimal", "iteration limit", "stalled" or "infeasible". In the last case `alpha`
    is the proof: it weights the rows of each class to the same mean, which no plane can split.
    """

    alpha: _Array
    intercept: float  # the midpoint, where a whole interval is optimal
    weights: _Array | None  # None when a kernel was given
    status: str
    iterations: int
    history: list[Iteration]


def solve_svm(
    y: ArrayLike,
    penalty: ArrayLike,
    *,
    features: ArrayLike | None = None,
    kernel: ArrayLike | None = None,
    tol: float = 1e-8,
    max_iter: int = 300,
    verbose: bool = False,
    warn: bool = True,
) -> SVMResult:
    """Solve the SVM for labels y = +1 or -1, given rows phi_i or the matrix of phi_i'phi_j.

    `penalty` is one number or one per row: inf is a hard margin and 0 leaves the row out.
    "optimal" means a relative duality gap within `tol`. Any other status warns, if `warn`.
    """
    _check_limits(tol, max_iter)
    y, penalty, matrix = _check_svm(y, penalty, features, kernel)
    alpha, used = np.zeros(len(y)), penalty > 0
    if not used.all():
        y, penalty = y[used], penalty[used]
        matrix = matrix[used] if kernel is None else matrix[np.ix_(used, used)]

    def solve(form: type[_SVM], data: _Array) -> _Run:
        return _iterate(form(y, penalty, data), tol, max_iter, verbose)

    if kernel is None:
        mean = matrix.mean(axis=0)  # a shift of the features only moves c
        centred = matrix - mean
    tall = kernel is None and matrix.shape[1] <= len(y)
    weights: _Array | None
    if tall:
        run = solve(_FeatureForm, centred)
        weights = run.best.free[:-1]
    else:
        run = solve(_KernelForm, centred @ centred.T if kernel is None else matrix)
        weights = (run.best.z[: len(y)] * y) @ centred if kernel is None else None
    if kernel is None and (run.status == "stalled" or (run.status == "infeasible" and not tall)):
        # Forming a kernel squares the spread of scales. Orthogonal coordinates do not.
        left, sizes, right = np.linalg.svd(centred, full_matrices=False)
        real = sizes > _EPS * len(y) * sizes.max(initial=0)
        run = solve(_FeatureForm, left[:, real] * sizes[real])
        weights = run.best.free[:-1] @ right[real]

    alpha[used] = _balanced(np.minimum(run.best.z[: len(y)], penalty), y)
    scores = matrix @ (alpha[used] * y if weights is None else weights)
    intercept = sum(_intercept_interval(scores, y, penalty)) / 2
    if warn and run.status != "optimal":
        warnings.warn(f"solve_svm: {_MESSAGES[run.status]}", stacklevel=2)
    return SVMResult(alpha, intercept, weights, run.status, len(run.history) - 1, run.history)


def _check_svm(
    y: ArrayLike, penalty: ArrayLike, features: ArrayLike | None, kernel: ArrayLike | None
) -> tuple[_Array, _Array, _Array]:
    if (features is None) == (kernel is None):
        raise ValueError("give exactly one of features and kernel")
    name = "features" if kernel is None else "kernel"
    y, penalty = _array("y", y), _array("penalty", penalty, infinite=True)
    matrix = _array(name, features if kernel is None else kernel)
    if y.ndim != 1 or (abs(y) != 1).any():
        raise ValueError("y must be a vector of +1 and -1")
    if matrix.ndim != 2 or len(matrix) != len(y):
        raise ValueError(f"{name} must have a row for each of {len(y)} labels, not {matrix.shape}")
    if penalty.shape not in ((), y.shape) or (penalty < 0).any():
        raise ValueError("penalty must be one non-negative number, or one for each row")
    penalty = penalty + np.zeros(len(y))
    if not (penalty[y > 0].any() and penalty[y < 0].any()):
        raise ValueError("both classes need a row with a positive penalty")
    if kernel is not None:
        if matrix.shape[1] != len(y) or abs(matrix - matrix.T).max() > 1e-6 * abs(matrix).max():
            raise ValueError("kernel must be a square, symmetric matrix")
        if not _is_semidefinite(matrix):
            raise ValueError("kernel must be positive semidefinite")
    return y, penalty, matrix


def _balanced(alpha: _Array, y: _Array) -> _Array:
    """Shrink the heavier class's alpha, so that sum_i alpha_i y_i = 0 to the last digit."""
    totals = np.where(y > 0, alpha @ (y > 0), alpha @ (y < 0))
    return alpha * (totals.min() / totals)


def _intercept_interval(scores: _Array, y: _Array, penalty: _Array) -> tuple[float, float]:
    """The ends of the set of c that minimise sum_i penalty_i max(0, 1 - y_i (scores_i + c)).

    The sum is piecewise linear in c. Its slope starts at minus the positive class's total
    penalty, and rises by penalty_i at c = y_i - scores_i. The answer is where the slope is zero.
    """
    hard = np.isinf(penalty)
    if hard.any():  # a finite penalty above all the others together acts as an infinite one
        penalty = np.where(hard, 2 * penalty[~hard].sum() or 1.0, penalty)
    kinks = y - scores
    if penalty.min() == penalty.max():  # the usual case needs only a count, and no sort
        count = np.count_nonzero(y > 0)
        ranked = np.partition(kinks, count)
        low, high = ranked[:count].max(), ranked[count]
    else:
        order = np.argsort(kinks)
        risen, start = np.cumsum(penalty[order]), penalty @ (y > 0)
        flat = _FLAT * min(start, risen[-1] - start)
        ends = np.searchsorted(risen[:-1], [start - flat, start + flat])
        low, high = kinks[order[ends]]
    if hard.any():
        floor = kinks[hard & (y > 0)].max(initial=-np.inf)
        ceiling = kinks[hard & (y < 0)].min(initial=np.inf)
        if floor >= ceiling:
            low = high = (floor + ceiling) / 2
        else:
            low, high = np.clip([low, high], floor, ceiling)
    return float(low), float(high)


def _cholesky_solver(matrix: _Array, jitter: float) -> Callable[[_Array], _Array]:
    """Factor matrix = R'R a block row at a time, and solve by substitution in the same blocks.

    NumPy has no triangular solve. In blocks, nearly all the work is matrix products. R is written
    above the diagonal blocks, which saves allocating it; only they and what lies below are read.
    """
    R, blocks = matrix, []
    for start in range(0, len(R), _BLOCK):
        rows = slice(start, start + _BLOCK)
        rest = matrix[start:, rows].T - R[:start, rows].T @ R[:start, start:]
        corner = rest[:, :_BLOCK] + np.diag(jitter * matrix.diagonal()[rows])
        inverse = np.linalg.inv(np.linalg.cholesky(corner).T)
        right = np.matmul(inverse.T, rest[:, _BLOCK:], out=R[rows, rows.stop :])
        blocks.append((rows, inverse, right))

    def solve(rhs: _Array) -> _Array:
        x = rhs.copy()
        for rows, inverse, right in blocks:
            x[rows] = x[rows] @ inverse
            x[rows.stop :] -= x[rows] @ right
        for rows, inverse, right in reversed(blocks):
            x[rows] = inverse @ (x[rows] - right @ x[rows.stop :])
        return x

    return solve


def _positive_definite_solver(matrix: _Array) -> Callable[[_Array], _Array]:
    if len(matrix) <= 3 * _BLOCK:
        matrix.flat[:: len(matrix) + 1] *= 1 + _JITTER[0]
        return lambda rhs: np.linalg.solve(matrix, rhs)
    for jitter in _JITTER[:-1]:
        with contextlib.suppress(np.linalg.LinAlgError):
            return _cholesky_solver(matrix, jitter)
    return _cholesky_solver(matrix, _JITTER[-1])


class _SVMResiduals(NamedTuple):
    margins: _Array  # y_i (w'phi_i + c)
    imbalance: _Array  # what the free unknowns' equations lack; the last entry is sum alpha_i y_i
    w_squared: float
    expansion_squared: float  # |sum_i alpha_i y_i phi_i|^2


class _SVM:
    """The SVM's KKT conditions, with s = (surplus, xi) and z = (alpha, nu):

        w = sum_i alpha_i y_i phi_i      sum_i alpha_i y_i = 0      alpha + nu = penalty
        margin + xi - surplus = 1        surplus * alpha = 0        xi * nu = 0

    A row with a hard margin has no xi or nu. A subclass says how w is held.
    """

    def __init__(self, y: _Array, penalty: _Array, data: _Array) -> None:
        self.y, self.n, self.hard = y, len(y), np.flatnonzero(np.isinf(penalty))
        self.soft = np.isfinite(penalty) if len(self.hard) else slice(None)
        self.penalty = penalty[self.soft]
        self.unknowns, self.mean_square = self.hold(data)

    def hold(self, data: _Array) -> tuple[int, float]:
        """Keep the data. Return the number of free unknowns, and the mean of |phi_i|^2."""
        raise NotImplementedError

    def residuals(self, point: _Point) -> _SVMResiduals:
        raise NotImplementedError

    def reduced_solver(self, D: _Array, imbalance: _Array) -> Callable[[_Array], tuple[Any, Any]]:
        """Return h -> (d_free, d_alpha), which solves d_margin + D d_alpha = h."""
        raise NotImplementedError

    def cancels(self, alpha: _Array) -> bool:
        """Whether sum_i alpha_i y_i (phi_i, 1) = 0."""
        raise NotImplementedError

    def proves_infeasible(self, point: _Point) -> bool:
        """Farkas: if the hard rows' alpha cancels, then no plane separates those rows."""
        if not len(self.hard):
            return False
        alpha = np.zeros(self.n)
        alpha[self.hard] = point.z[self.hard]
        return self.cancels(alpha)

    def start(self) -> _Point:
        alpha = np.full(self.n, self.n / (self.mean_square or 1.0))
        alpha[self.soft] = self.penalty / 4
        alpha = _balanced(alpha, self.y)
        s = np.concatenate([np.ones(self.n), np.full(len(self.penalty), 2.0)])
        z = np.concatenate([alpha, self.penalty - alpha[self.soft]])
        return _Point(np.zeros(self.unknowns), s, z)

    def measure(self, point: _Point, residuals: _SVMResiduals) -> Iteration:
        """Compare the two objectives, with xi recomputed from the margins."""
        margins, imbalance, w_squared, expansion_squared = residuals
        total = float(point.z[: self.n].sum())
        shortfall = np.maximum(1 - margins, 0)
        primal = w_squared / 2 + float(self.penalty @ shortfall[self.soft])
        dual = total - expansion_squared / 2
        violation = float(shortfall[self.hard].max()) if len(self.hard) else 0.0
        gap = abs(primal - dual) / (max(primal, abs(dual)) or total)
        # At a tiny penalty w hardly affects the objective, so s'z must be small beside |w|^2 too.
        complementarity = float(point.s @ point.z) / max(100 * w_squared, 1e-7 * total)
        return Iteration(primal, violation, abs(float(imbalance[-1])) / total, gap, complementarity)

    def factor(self, point: _Point, residuals: _SVMResiduals) -> _Newton:
        """Eliminate surplus, xi and nu, whose equations each involve a single row."""
        n, soft, z = self.n, self.soft, point.z
        ratio = point.s / z
        D, lack = ratio[:n].copy(), 1 + point.s[:n] - residuals.margins
        D[soft] += ratio[n:]
        lack[soft] -= point.s[n:]
        solve = self.reduced_solver(D, residuals.imbalance)

        def newton(change: _Array) -> _Point:
            change = change / z
            h = lack + change[:n]
            h[soft] -= change[n:]
            d_free, d_alpha = solve(h)
            dz = np.concatenate([d_alpha, -d_alpha[soft]])
            return _Point(d_free, change - ratio * dz, dz)

        return newton


class _FeatureForm(_SVM):
    """For n >= d. The free unknowns are (w, c), and a step costs O(n d^2)."""

    def hold(self, data: _Array) -> tuple[int, float]:
        self.B = np.empty((data.shape[1] + 1, self.n))  # column i is y_i (phi_i, 1)
        np.multiply(data.T, self.y, out=self.B[:-1])
        self.B[-1] = self.y
        self.scaled = np.empty_like(self.B)
        self.spread = np.sqrt(np.einsum("ji,ji->j", self.B, self.B) / self.n)
        return len(self.B), float(self.spread[:-1] @ self.spread[:-1])

    def residuals(self, point: _Point) -> _SVMResiduals:
        w, imbalance = point.free[:-1], self.B @ point.z[: self.n]
        expansion_squared = float(imbalance[:-1] @ imbalance[:-1])
        imbalance[:-1] -= w
        return _SVMResiduals(point.free @ self.B, imbalance, float(w @ w), expansion_squared)

    def reduced_solver(self, D: _Array, imbalance: _Array) -> Callable[[_Array], tuple[Any, Any]]:
        # (diag(1, ..., 1, 0) + B D^-1 B') d_free = imbalance + B D^-1 h
        B = self.B
        np.multiply(B, 1 / np.sqrt(D), out=self.scaled)
        matrix = self.scaled @ self.scaled.T
        matrix.flat[: -1 : len(B) + 1] += 1
        solve = _positive_definite_solver(matrix)

        def reduced(h: _Array) -> tuple[_Array, _Array]:
            d_free = solve(imbalance + B @ (h / D))
            return d_free, (h - d_free @ B) / D

        return reduced

    def cancels(self, alpha: _Array) -> bool:
        """Judged feature by feature, so that units do not matter."""
        return bool((abs(self.B @ alpha) <= _CERTIFICATE * alpha.sum() * self.spread).all())


class _KernelForm(_SVM):
    """For d > n. The only free unknown is c, as w = sum alpha_i y_i phi_i. A step costs O(n^3)."""

    def hold(self, data: _Array) -> tuple[int, float]:
        means = data.mean(axis=0)
        self.Q = data - means  # centred, as the features are, then Q_ij = y_i y_j K_ij
        self.Q -= (means - means.mean())[:, None]
        self.Q *= self.y
        self.Q *= self.y[:, None]
        self.largest = float(data.diagonal().max())
        return 1, max(float(self.Q.trace()) / self.n, 0.0)

    def residuals(self, point: _Point) -> _SVMResiduals:
        alpha = point.z[: self.n]
        pull = self.Q @ alpha
        squared = float(alpha @ pull)
        return _SVMResiduals(pull + point.free * self.y, alpha @ self.y[:, None], squared, squared)

    def reduced_solver(self, D: _Array, imbalance: _Array) -> Callable[[_Array], tuple[Any, Any]]:
        # [ Q + D   y ] [ d_alpha ]   [      h     ]
        # [   y'    0 ] [   d_c   ] = [ -imbalance ]
        matrix = self.Q.copy()
        matrix.flat[:: self.n + 1] += D + 4 * _EPS * self.largest
        solve = _positive_definite_solver(matrix)
        response = solve(self.y)

        def reduced(h: _Array) -> tuple[_Array, _Array]:
            d_alpha = solve(h)
            d_c = (self.y @ d_alpha + imbalance) / (self.y @ response)
            return d_c, d_alpha - d_c * response

        return reduced

    def cancels(self, alpha: _Array) -> bool:
        """Judged to fewer digits: a kernel holds only the square of that sum's length."""
        squared = abs(alpha @ self.Q @ alpha) + _EPS * self.largest * alpha @ alpha
        reach = _KERNEL_CERTIFICATE * alpha.sum()
        return bool(abs(alpha @ self.y) <= reach and squared <= reach**2 * self.mean_square)


# ---- 3. The general quadratic program ------------------------------------------------------------

_PROXIMAL = 1e-10  # damps each step, so Newton's matrix is never singular; the optimum is unmoved
_CONVEXITY = 1e-9  # negative curvature below this share of H's diagonal is taken for rounding
_FAR = 3e3  # a limit this many times beyond the others is left out of the starting point
_SAFE_PIVOT = 1e-3  # a row whose s / z exceeds this can be eliminated without losing digits

_EXIT_FLAGS = {
    "optimal": 1,
    "iteration limit": 0,
    "infeasible": -2,
    "unbounded": -3,
    "nonconvex": -6,
    "stalled": -8,
}
_MESSAGES = {
    "optimal": "Found a minimum that meets the constraints, to within the tolerance.",
    "iteration limit": "Stopped at the iteration limit, short of the optimum. Raise max_iter.",
    "infeasible": "The problem is infeasible: no point meets all the constraints.",
    "unbounded": "The problem is unbounded: the objective falls for ever along a feasible ray.",
    "nonconvex": "The problem is nonconvex: H has a negative eigenvalue.",
    "stalled": "Rounding errors stalled the solver short of the optimum. Check the data's scaling.",
}


class Multipliers(NamedTuple):
    """Hx + f + A'ineqlin + Aeq'eqlin - lower + upper = 0, with all but eqlin non-negative."""

    ineqlin: _Array
    eqlin: _Array
    lower: _Array
    upper: _Array


class QPOutput(NamedTuple):
    iterations: int
    constrviolation: float  # the largest violation of a constraint, in the caller's units
    firstorderopt: float  # the largest entry of the sum in `Multipliers`
    message: str
    history: list[Iteration]


class QPResult(NamedTuple):
    x: _Array
    fval: float
    exitflag: int
    output: QPOutput
    lambda_: Multipliers


def quadprog(
    H: ArrayLike | None,
    f: ArrayLike | None,
    A: ArrayLike | None = None,
    b: ArrayLike | None = None,
    Aeq: ArrayLike | None = None,
    beq: ArrayLike | None = None,
    lb: ArrayLike | None = None,
    ub: ArrayLike | None = None,
    *,
    tol: float = 1e-8,
    max_iter: int = 200,
    verbose: bool = False,
) -> QPResult:
    """Solve a dense convex QP, with the arguments and five results of MATLAB's quadprog.

    None or [] leaves a part out, and an infinite limit switches its constraint off. `exitflag` is
    1 optimal, 0 iteration limit, -2 infeasible, -3 unbounded, -6 nonconvex, or -8 no useful step.
    Unless it is 1, x is the last iterate.
    """
    _check_limits(tol, max_iter)
    H, f, A, b, Aeq, beq, lb, ub = _check_qp(H, f, A, b, Aeq, beq, lb, ub)
    x = np.zeros(len(f))
    history: list[Iteration] = []
    multipliers = Multipliers(*(np.zeros(len(limit)) for limit in (b, beq, lb, ub)))
    if (lb > ub).any() or np.isposinf(np.concatenate([lb, -ub, -b, abs(beq)])).any():
        status = "infeasible"
    elif not _is_semidefinite(H):
        status = "nonconvex"
    else:
        problem = _QP(H, f, A, b, Aeq, beq, lb, ub)
        status, best, last, history = _iterate(problem, tol, max_iter, verbose)
        x, multipliers = problem.unscale(best if status == "optimal" else last)
        if status != "optimal":
            status = problem.diagnose(tol, max_iter) or status
    ineqlin, eqlin, lower, upper = multipliers
    violation = np.concatenate([A @ x - b, abs(Aeq @ x - beq), lb - x, x - ub]).max(initial=0)
    slope = abs(H @ x + f + ineqlin @ A + eqlin @ Aeq - lower + upper).max()
    steps = max(len(history) - 1, 0)
    output = QPOutput(steps, float(violation), float(slope), _MESSAGES[status], history)
    return QPResult(x, float(x @ H @ x / 2 + f @ x), _EXIT_FLAGS[status], output, multipliers)


def _check_qp(*parts: ArrayLike | None) -> tuple[_Array, ...]:
    """Return H, f, A, b, Aeq, beq, lb and ub at full size, with H symmetric."""
    H, f, A, b, Aeq, beq, lb, ub = (
        _array(name, part, infinite=name in ("b", "beq", "lb", "ub"))
        for name, part in zip(("H", "f", "A", "b", "Aeq", "beq", "lb", "ub"), parts, strict=True)
    )
    n = len(np.atleast_2d(H)) if H.size else f.size
    if not n:
        raise ValueError("H and f are both empty, so there are no variables")

    def matrix(name: str, value: _Array, rows: int, partner: str) -> _Array:
        if np.atleast_2d(value).shape != (rows, n) and (rows or value.size):
            raise ValueError(f"{name} must be {rows} x {n} to match {partner}, not {value.shape}")
        return value.reshape(rows, n)

    def vector(name: str, value: _Array, default: float) -> _Array:
        if value.ndim and value.size not in (0, n):
            raise ValueError(f"{name} must have {n} entries to match H and f, not {value.size}")
        return np.zeros(n) + (value.ravel() if value.size else default)

    H = matrix("H", H, n, "its own rows") if H.size else np.zeros((n, n))
    if not np.array_equal(H, H.T):
        if abs(H - H.T).max() > _CONVEXITY * abs(H).max():
            warnings.warn("H is not symmetric, so (H + H')/2 is used", stacklevel=3)
        H = (H + H.T) / 2
    A, Aeq = matrix("A", A, b.size, "b and f"), matrix("Aeq", Aeq, beq.size, "beq and f")
    lb, ub = vector("lb", lb, -np.inf), vector("ub", ub, np.inf)
    return H, vector("f", np.atleast_1d(f), 0), A, b.ravel(), Aeq, beq.ravel(), lb, ub


def _is_semidefinite(H: _Array) -> bool:
    """Whether H has a Cholesky factor, once its diagonal is allowed for rounding."""
    used = H.any(axis=0)
    H = H.copy() if used.all() else H[np.ix_(used, used)]
    H.flat[:: len(H) + 1] += 4 * len(H) * _EPS * H.diagonal().max(initial=0)
    try:
        _cholesky_solver(H, _CONVEXITY)
    except np.linalg.LinAlgError:
        return False
    return True


def _largest(values: _Array, axis: int | None = None) -> Any:
    return abs(values).max(axis=axis, initial=0)


def _equilibrate(H: _Array, f: _Array, M: _Array) -> tuple[_Array, _Array, float]:
    """Units for the rows, the variables and the objective that bring the data near 1 (Ruiz)."""
    row, column, cost = np.ones(len(M)), np.ones(len(f)), 1.0
    (i, j), root = np.nonzero(M), np.sqrt(abs(H.diagonal()))
    entries = abs(M[i, j])
    for _ in range(6):
        sizes = np.maximum(abs(f) * column, (root * column) ** 2)
        cost = 1 / float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        across, down = np.zeros(len(M)), cost * (root * column) ** 2
        scaled = entries * row[i] * column[j]
        np.maximum.at(across, i, scaled)
        np.maximum.at(down, j, scaled)
        row /= np.sqrt(np.where(across > 0, across, 1))
        column /= np.sqrt(np.where(down > 0, down, 1))
    return row, column, cost


class _QP:
    """The QP in equilibrated units, as  C x + (0, s) = limits:  equalities, rows of A, bounds.

    The dense rows of C are M. A bound's row holds one entry, so only its place and sign are kept.
    The free unknowns are x and the equalities' multipliers.
    """

    def __init__(self, *parts: _Array) -> None:
        H, f, A, b, Aeq, beq, lb, ub = parts
        self.n, self.finite, self.fixed = len(f), np.isfinite(b), np.flatnonzero(lb == ub)
        pins = np.zeros((len(self.fixed), self.n))  # lb = ub has no interior: use an equality
        pins[np.arange(len(pins)), self.fixed] = 1
        M, self.equalities = np.vstack([Aeq, pins, A[self.finite]]), len(beq) + len(pins)
        lower, upper = (np.flatnonzero(np.isfinite(limit) & (lb < ub)) for limit in (lb, ub))
        self.place = np.concatenate([lower, upper])
        self.sign = np.repeat([-1.0, 1.0], [len(lower), len(upper)])
        row, self.column, self.cost = _equilibrate(H, f, M)
        self.row = np.concatenate([row, 1 / self.column[self.place]])
        limits = np.hstack([beq, lb[self.fixed], b[self.finite], -lb[lower], ub[upper]])
        self.limits, self.f = self.row * limits, self.cost * self.column * f
        self.H = H * np.outer(self.cost * self.column, self.column)
        M *= row[:, None]
        M *= self.column
        self.M, self.abs_M, self.abs_H = M, abs(M), abs(self.H)
        # What counts as small when the answer itself is zero.
        typical = [np.median(abs(v[v != 0])) for v in (self.f, self.limits) if v.any()]
        self.unit = float(min([1.0, *typical]))
        # A bounded variable that meets one row and no other variable, as a slack like xi does.
        separable = np.count_nonzero(H, axis=0) == (H.diagonal() != 0)
        bounded = self.per_variable(np.ones(len(self.place))) > 0
        lone = separable & bounded & (np.count_nonzero(M, axis=0) <= 1)
        self.lone, self.core = np.flatnonzero(lone), np.flatnonzero(~lone)
        self.separable = separable[self.core]
        self.H_core, self.M_core = self.H[np.ix_(self.core, self.core)], M[:, self.core]
        self.M_lone = M[:, self.lone]
        self.M_lone_squared = self.M_lone**2

    def per_variable(self, values: _Array) -> _Array:
        return np.bincount(self.place, values, self.n).astype(float)

    def C(self, x: _Array) -> _Array:
        return np.concatenate([self.M @ x, self.sign * x[self.place]])

    def split(self, point: _Point) -> tuple[_Array, _Array]:
        """Return x, and the multipliers of all the rows of C."""
        return point.free[: self.n], np.concatenate([point.free[self.n :], point.z])

    def start(self) -> _Point:
        """Mehrotra's start: a least-squares point, with s and z then shifted to be positive."""
        e, limits = self.equalities, self.limits
        reach = max(1.0, _largest(limits[:e]), -limits.min(initial=0))
        for limit in np.sort(limits[limits > reach]):
            reach = limit if limit <= _FAR * reach else reach
        far = limits[e:] > reach
        solve = self.kkt_solver(np.where(far, limits[e:] * 1e16, 1.0), 1.0, 1.0)
        x, multipliers = solve(-self.f, limits)
        slack = (limits - self.C(x))[e:]
        s, z = slack[~far], multipliers[e:][~far]
        s, z = (v - 1.5 * v.min(initial=0) + 1e-3 * max(self.unit, _largest(v)) for v in (s, z))
        if len(s):
            s, z = s + s @ z / (2 * z.sum()), z + s @ z / (2 * s.sum())
        slack[far], slack[~far] = np.maximum(slack[far], limits[e:][far]), s
        dual = (s @ z / len(s) if len(s) else 1.0) / slack
        dual[~far] = z
        return _Point(np.concatenate([x, multipliers[:e]]), slack, dual)

    def residuals(self, point: _Point) -> tuple[_Array, _Array]:
        (x, multipliers), m = self.split(point), len(self.M)
        dual = self.H @ x + self.f + multipliers[:m] @ self.M
        dual += self.per_variable(self.sign * multipliers[m:])
        primal = self.C(x) - self.limits
        primal[self.equalities :] += point.s
        return dual, primal

    def measure(self, point: _Point, residuals: tuple[_Array, _Array]) -> Iteration:
        """Judge each residual beside the terms that it sums, so that no huge row can hide it."""
        (x, multipliers), (dual, primal), m = self.split(point), residuals, len(self.M)
        size, force = abs(x), abs(multipliers)
        primal_terms = np.concatenate([self.abs_M @ size, size[self.place]]) + abs(self.limits)
        curvature = self.abs_H @ size
        dual_terms = curvature + abs(self.f) + force[:m] @ self.abs_M
        dual_terms += self.per_variable(force[m:])
        objective, products = float(x @ self.H @ x / 2 + self.f @ x), float(point.s @ point.z)
        gap = products + abs(x @ dual) + abs(multipliers @ primal) + _EPS * size @ curvature
        scale = abs(objective) + 1e-4 * abs(self.f) @ size
        floor = 1e-4 * self.unit
        return Iteration(
            objective / self.cost,
            float(_largest(primal / (primal_terms + 1e-4 * size.max() + floor))),
            float(_largest(dual / (dual_terms + 1e-4 * dual_terms.max() + floor))),
            float(gap / (scale + floor * self.unit)),
            float(100 * products / (scale + floor**2)),
        )

    def proves_infeasible(self, point: _Point) -> bool:
        return False  # large iterates prove nothing; `diagnose` looks for evidence afterwards

    def kkt_solver(
        self, D: _Array, x_size: float, z_size: float
    ) -> Callable[[_Array, _Array], tuple[_Array, _Array]]:
        """Return a solver for the augmented system, where D is s / z and 0 for an equality:

            [ H    C' ] [ dx ]   [ top    ]
            [ C   -D  ] [ dz ] = [ bottom ]

        Whatever has a large diagonal entry is safe to eliminate first: bounds, lone variables, and
        then either loose rows, far from active, or stiff variables. LU takes the rest.
        """
        m, core, lone = len(self.M), self.core, self.lone
        D = np.concatenate([np.zeros(self.equalities), D])
        D[:m] += _PROXIMAL / z_size
        stiffness = self.per_variable(1 / D[m:]) + _PROXIMAL / x_size
        curvature = stiffness + self.H.diagonal()
        pivots, diagonal = curvature[lone], curvature[core]
        give = D[:m] + self.M_lone_squared @ (1 / pivots)
        stiff, loose = self.separable & (diagonal > _SAFE_PIVOT), give > _SAFE_PIVOT
        # Eliminating a row couples its variables, and the reverse, so take the larger set.
        (loose if stiff.sum() > loose.sum() else stiff)[:] = False
        tight, slack = self.M_core[~loose], self.M_core[loose]
        side, held = tight[:, ~stiff], tight[:, stiff]
        corner = self.H_core[~stiff][:, ~stiff] + (slack.T / give[loose])[~stiff] @ slack[:, ~stiff]
        root = held / np.sqrt(diagonal[stiff])
        matrix = np.block([[corner, side.T], [side, -(root @ root.T)]])
        matrix.flat[:: len(matrix) + 1] += np.append(stiffness[core][~stiff], -give[~loose])

        def solve(top: _Array, bottom: _Array) -> tuple[_Array, _Array]:
            top = top + self.per_variable(self.sign * bottom[m:] / D[m:])
            rest = bottom[:m] - self.M_lone @ (top[lone] / pivots)
            force = top[core] + (rest / give)[loose] @ slack
            rhs = np.concatenate([force[~stiff], rest[~loose] - held @ (force / diagonal)[stiff]])
            dx, dz = np.empty(self.n), np.empty(m)
            answer, cut = np.linalg.solve(matrix, rhs), side.shape[1]
            dx[core[~stiff]], dz[~loose] = answer[:cut], answer[cut:]
            dx[core[stiff]] = (force[stiff] - dz[~loose] @ held) / diagonal[stiff]
            dz[loose] = (slack @ dx[core] - rest[loose]) / give[loose]
            dx[lone] = (top[lone] - dz @ self.M_lone) / pivots
            return dx, np.concatenate([dz, (self.sign * dx[self.place] - bottom[m:]) / D[m:]])

        return solve

    def factor(self, point: _Point, residuals: tuple[_Array, _Array]) -> _Newton:
        (dual, primal), e, ratio = residuals, self.equalities, point.s / point.z
        x, multipliers = self.split(point)
        balance = (_largest(x) + self.unit) / (_largest(multipliers) + self.unit)
        solve = self.kkt_solver(ratio, max(balance, 1), max(balance**-0.5, 1))

        def newton(change: _Array) -> _Point:
            change = change / point.z
            dx, dz = solve(-dual, -primal - np.concatenate([np.zeros(e), change]))
            return _Point(np.concatenate([dx, dz[:e]]), change - ratio * dz[e:], dz[e:])

        return newton

    def unscale(self, point: _Point) -> tuple[_Array, Multipliers]:
        """Return x and its multipliers in the caller's units and order."""
        x, multipliers = self.split(point)
        cuts = [self.equalities - len(self.fixed), self.equalities, len(self.M)]
        eqlin, pins, rows, bounds = np.split(multipliers * self.row / self.cost, cuts)
        ineqlin = np.zeros(len(self.finite))
        ineqlin[self.finite] = rows
        lower, upper = (self.per_variable(bounds * (self.sign == side)) for side in (-1, 1))
        lower[self.fixed], upper[self.fixed] = np.maximum(-pins, 0), np.maximum(pins, 0)
        return x * self.column, Multipliers(ineqlin, eqlin, lower, upper)

    def diagnose(self, tol: float, max_iter: int) -> str | None:
        """Look for proof that there is no optimum, with two linear programs that each have one."""
        n, e, m = self.n, self.equalities, len(self.M)
        lb, ub = np.full(n, -np.inf), np.full(n, np.inf)
        for limit, side in ((lb, -1), (ub, 1)):
            limit[self.place[self.sign == side]] = side * self.limits[m:][self.sign == side]

        def linear_program(*parts: ArrayLike | None) -> tuple[_Run, _Array, Multipliers]:
            problem = _QP(*_check_qp(None, *parts))
            run = _iterate(problem, tol, max_iter)
            return run, *problem.unscale(run.best)

        # The least t >= 0 by which every row must be relaxed. If it is positive, no x is feasible.
        A, b = np.vstack([self.M, -self.M[:e]]), np.hstack([self.limits[:m], -self.limits[:e]])
        A, only_t = np.column_stack([A, -np.ones(len(A))]), np.append(np.zeros(n), 1)
        run, x, dual = linear_program(only_t, A, b, None, None, [*lb, 0], [*ub, np.inf])
        small = tol * (dual.ineqlin @ abs(b) + self.unit)
        if not any(row.objective <= small and row.primal_residual <= tol for row in run.history):
            return "infeasible" if run.status == "optimal" else None
        # The steepest direction in a unit box that has no curvature and meets no constraint.
        values, vectors = np.linalg.eigh(self.H)
        level = np.vstack([self.M[:e], vectors.T[values > 4 * n * _EPS * values.max()]])
        box = -1.0 * np.isinf(lb), 1.0 * np.isinf(ub)
        run, x, _ = linear_program(self.f, self.M[e:], [0] * (m - e), level, [0] * len(level), *box)
        falls = _largest(x) > 0.5 and self.f @ x < -100 * tol * abs(self.f) @ abs(x)
        return "unbounded" if run.status == "optimal" and falls else None


if __name__ == "__main__":
    print("Minimise x1^2/2 + x2^2 - x1 x2 - 2 x1 - 6 x2")
    print("subject to x1 + x2 <= 2,  -x1 + 2 x2 <= 2,  2 x1 + x2 <= 3.\n")
    A, b = [[1, 1], [-1, 2], [2, 1]], [2, 2, 3]
    answer = quadprog([[1, -1], [-1, 2]], [-2, -6], A, b, verbose=True)
    print(f"\n{answer.output.message}\nx = {answer.x.round(6)}, objective = {answer.fval:.6f}")
    print(f"multipliers = {answer.lambda_.ineqlin.round(6)}")

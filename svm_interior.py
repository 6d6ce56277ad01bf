# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The interior-point loop on the support vector machine, whose structure makes each step cheap:

    minimise |w|^2/2 + sum_i penalty_i xi_i   subject to   y_i (w'phi_i + c) >= 1 - xi_i,  xi >= 0.

Part 1 is `solve_svm`. Part 2 gives the loop of interior_point.py its Newton step, which
docs/interior-point.md derives. Part 3 makes the loop's answer exact, and part 4 holds the rest.

>>> result = solve_svm([-1, -1, 1, 1], 10, features=[[0], [1], [3], [4]])
>>> result.status, result.alpha, result.weights, round(result.intercept, 9)
('optimal', array([0. , 0.5, 0.5, 0. ]), array([1.]), -2.0)
"""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import interior_point
from interior_point import Iteration, Newton, Point, Settings, largest, real_array

__all__ = ["SVMResult", "solve_svm"]

_Array = NDArray[Any]
_Solver = Callable[[_Array, _Array], tuple[_Array, _Array]]  # (imbalance, h) -> (d_free, d_alpha)
_EPS = float(np.finfo(float).eps)

# ---- 1. solve_svm --------------------------------------------------------------------------------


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

    def __repr__(self) -> str:
        return interior_point.briefly(self)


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
    settings = interior_point.check_settings(Settings(tol, tol, max_iter, verbose))
    y, penalty, matrix = _check_svm(y, penalty, features, kernel)
    alpha, used = np.zeros(len(y)), penalty > 0
    if not used.all():
        y, penalty = y[used], penalty[used]
        matrix = matrix[used] if kernel is None else matrix[np.ix_(used, used)]
    if kernel is None:
        answer = _solve_features(y, penalty, matrix, settings)
        scores = matrix @ np.asarray(answer.weights)
    else:
        answer = _solve(_SVM(_KernelForm(y, matrix), penalty), settings)._replace(weights=None)
        scores = matrix @ (answer.alpha * y)
    alpha[used], intercept = answer.alpha, sum(intercept_interval(scores, y, penalty)) / 2
    if warn and answer.status != "optimal":
        warnings.warn(f"solve_svm: {interior_point.OUTCOMES[answer.status][1]}", stacklevel=2)
    return answer._replace(alpha=alpha, intercept=intercept)


_KERNEL_ROWS = 1.25  # up to this many rows for each feature, the kernel form is the quicker
FULL_ACCURACY = 1e-8  # the default tol; a solver that aims further may stall, in any coordinates


def _solve_features(y: _Array, penalty: _Array, features: _Array, settings: Settings) -> SVMResult:
    """The answer and w, by whichever form is the quicker."""
    hard = bool(np.isinf(penalty).any())
    if len(y) >= _KERNEL_ROWS * features.shape[1]:
        answer = _solve(_SVM(_FeatureForm(y, _centred(features), hard), penalty), settings)
        if answer.status != "stalled":
            return answer
    else:
        answer = _solve(_SVM(_KernelForm(y, _products(_centred(features))), penalty), settings)
        least_error = min(row.worst_error() for row in answer.history)
        if answer.status == "optimal" or least_error <= FULL_ACCURACY:
            return answer._replace(weights=(answer.alpha * y) @ _centred(features))
    # Both forms square the spread of the features' scales. Orthogonal coordinates do not.
    left, sizes, right = np.linalg.svd(_centred(features), full_matrices=False)
    real = sizes > _EPS * len(y) * sizes.max(initial=0)
    answer = _solve(_SVM(_FeatureForm(y, left[:, real] * sizes[real], hard), penalty), settings)
    return answer._replace(weights=answer.weights @ right[real])


def _centred(features: _Array) -> _Array:
    """A shift of the features only moves c. The copy is large, so centred features get none."""
    means, ranges = features.mean(axis=0), np.ptp(features, axis=0)
    return features if (abs(means) <= _EXACT * ranges).all() else features - means


def _products(rows: _Array) -> _Array:
    return rows @ rows.T


def _solve(svm: _SVM, settings: Settings) -> SVMResult:
    run = interior_point.iterate(svm, settings, svm.proves_infeasible)
    point = run.last if run.status == "infeasible" else run.best  # the last point is the proof
    alpha = _balanced(np.minimum(point.z[: svm.n], svm.penalty), svm.y)
    return _finish(svm, point.free, alpha, run.status, run.history, settings.tol)


def solve_svm_by_quadprog(
    y: _Array, penalty: _Array, features: _Array, *, tol: float, **options: Any
) -> SVMResult:
    """The same SVM as a general QP in (w, c, xi). The penalties are all finite or all infinite."""
    (n, d), slacks = features.shape, len(y) if np.isfinite(penalty).all() else 0
    H = np.diag(np.append(np.ones(d), np.zeros(1 + slacks)))
    f = np.append(np.zeros(d + 1), penalty[:slacks])
    A = -np.column_stack([y[:, None] * features, y, np.eye(n, slacks)])
    lb = np.append(np.full(d + 1, -np.inf), np.zeros(slacks))
    result = interior_point.quadprog(H, f, A, -np.ones(n), lb=lb, tol=tol, **options)
    status = result.status if result.status in ("optimal", "iteration limit") else "stalled"
    alpha = np.minimum(result.lambda_.ineqlin, penalty)
    # quadprog's own finish leaves alpha = penalty only to rounding, and fails more often on ties.
    svm = _SVM(_FeatureForm(y, features), penalty)
    return _finish(svm, result.x[: d + 1], alpha, status, result.output.history, tol)


# ---- 2. Newton's system for the SVM --------------------------------------------------------------

_W_SHARE = 100  # s'z must be within tol of this many times |w|^2, or a tiny penalty leaves w wrong
W_FLOOR = 1e-7  # if w is zero, s'z must be within tol of this share of sum_i alpha_i
_W_MULTIPLE = 1e5  # the gap must be within tol of this many times |w|^2
_CERTIFICATE = 1e-10  # classes closer than this share of each feature's spread are inseparable
_KERNEL_CERTIFICATE = 1e-7  # the same for a kernel, which keeps half the digits
_NOISE_LIFT = 4  # times a kernel's rounding error, added to its diagonal to keep it definite
_ALL = slice(None)


class _SVMResiduals(NamedTuple):
    margins: _Array  # y_i (w'phi_i + c)
    imbalance: _Array  # what the free unknowns' equations lack; the last entry is sum alpha_i y_i
    w_squared: float
    expansion_squared: float  # |sum_i alpha_i y_i phi_i|^2


class _SVM:
    """The SVM's KKT conditions, with s = (surplus, xi) and z = (alpha, nu):

        w = sum_i alpha_i y_i phi_i      sum_i alpha_i y_i = 0      alpha + nu = penalty
        margin + xi - surplus = 1        surplus * alpha = 0        xi * nu = 0

    A row with a hard margin has no xi or nu. The `form` says how w is held.
    """

    def __init__(self, form: _FeatureForm | _KernelForm, penalty: _Array) -> None:
        self.form, self.y, self.n, self.penalty = form, form.y, len(penalty), penalty
        self.hard = np.flatnonzero(np.isinf(penalty))
        self.soft = np.isfinite(penalty) if len(self.hard) else _ALL  # a slice makes no copies

    def start(self) -> Point:
        """Any positive point would do. This one already meets the equations in alpha and nu."""
        alpha = np.full(self.n, self.n / (self.form.mean_square or 1.0))
        alpha[self.soft] = self.penalty[self.soft] / 4
        alpha = _balanced(alpha, self.y)
        nu = (self.penalty - alpha)[self.soft]
        s = np.append(np.ones(self.n), np.full(len(nu), 2.0))
        return Point(np.zeros(self.form.unknowns), s, np.append(alpha, nu))

    def residuals(self, point: Point) -> _SVMResiduals:
        return self.form.residuals(point.free, point.z[: self.n])

    def newton(self, point: Point, residuals: _SVMResiduals) -> Newton:
        """Eliminate surplus, xi and nu, whose equations each involve one row. That leaves the
        form's own equations, and d_margin + D d_alpha = h with D = surplus / alpha + xi / nu.
        """
        n, soft, ratio = self.n, self.soft, point.s / point.z
        D, shortfall = ratio[:n].copy(), 1 - residuals.margins
        D[soft] += ratio[n:]
        solve = self.form.solver(D, _ALL)

        def step(target: _Array) -> Point:
            wanted_s = target / point.z
            h = shortfall + wanted_s[:n]
            h[soft] -= wanted_s[n:]
            d_free, d_alpha = solve(residuals.imbalance, h)
            dz = np.concatenate([d_alpha, -d_alpha[soft]])
            return Point(d_free, wanted_s - point.s - ratio * dz, dz)

        return step

    def measure(self, point: Point, residuals: _SVMResiduals) -> Iteration:
        """Compare the two objectives, with xi recomputed from the margins."""
        margins, imbalance, w_squared, expansion_squared = residuals
        total, xi = float(point.z[: self.n].sum()), np.maximum(1 - margins, 0)
        primal = w_squared / 2 + float(self.penalty[self.soft] @ xi[self.soft])
        dual = total - expansion_squared / 2
        # A huge penalty swells the objective, and a gap that is tiny beside it can leave w wrong.
        # So the gap is also judged beside |w|^2, or if w is near zero, that of scores of about 1.
        w_size = _W_MULTIPLE * max(w_squared, 1 / (self.form.mean_square or _EPS))
        gap = abs(primal - dual) + _EPS * primal
        return Iteration(
            objective=primal,
            primal_residual=float(xi[self.hard].max()) if len(self.hard) else 0.0,
            dual_residual=abs(float(imbalance[-1])) / total,
            gap=gap / min(max(primal, abs(dual)) or total, w_size),
            complementarity=float(point.s @ point.z) / max(_W_SHARE * w_squared, W_FLOOR * total),
        )

    def worst_error(self, free: _Array, alpha: _Array) -> float:
        point = Point(free, np.zeros(self.n), alpha)  # the worst error takes no account of s
        return self.measure(point, self.residuals(point)).worst_error()

    def proves_infeasible(self, point: Point) -> bool:
        """Farkas: if sum_i alpha_i y_i (phi_i, 1) = 0 over the hard rows, no plane splits them."""
        if not len(self.hard):
            return False
        return self.form.cancels(np.where(np.isinf(self.penalty), point.z[: self.n], 0))


class _FeatureForm:
    """For n >= d. The free unknowns are (w, c), and a step costs O(n d^2)."""

    def __init__(self, y: _Array, features: _Array, hard: bool = False) -> None:
        self.y, self.unknowns, self.hard = y, features.shape[1] + 1, hard
        self.B = np.empty((self.unknowns, len(y)))  # column i is y_i (phi_i, 1)
        np.multiply(features.T, y, out=self.B[:-1])
        self.B[-1] = y
        self.workspace = np.empty_like(self.B)  # or each step would page in new memory
        self.spread = np.sqrt(np.einsum("ji,ji->j", self.B, self.B) / len(y))
        self.mean_square = float(self.spread[:-1] @ self.spread[:-1])  # of |phi_i|

    def residuals(self, free: _Array, alpha: _Array) -> _SVMResiduals:
        w, imbalance = free[:-1], self.B @ alpha
        expansion_squared = float(imbalance[:-1] @ imbalance[:-1])
        imbalance[:-1] -= w
        return _SVMResiduals(free @ self.B, imbalance, float(w @ w), expansion_squared)

    def solver(self, D: _Array, rows: _Array | slice) -> _Solver:
        """For these rows, (diag(1, ..., 1, 0) + B D^-1 B') d_free = imbalance + B D^-1 h."""
        B = self.B[:, rows]
        scaled = np.multiply(B, 1 / np.sqrt(D), out=self.workspace[:, : len(D)])
        matrix = scaled @ scaled.T
        if self.hard and _EPS * matrix.diagonal()[:-1].max(initial=0) > 1:
            return _solver_by_qr(scaled, np.sqrt(D))  # as the 1s would be lost to rounding
        matrix.flat[: -1 : len(B) + 1] += 1  # the diagonal, but for its last entry
        inner = _positive_definite_solver(matrix)

        def solve(imbalance: _Array, h: _Array) -> tuple[_Array, _Array]:
            d_free = inner(imbalance + B @ (h / D))
            return d_free, (h - d_free @ B) / D

        return solve

    def cancels(self, alpha: _Array) -> bool:
        """Judged feature by feature, so that units do not matter."""
        return bool((abs(self.B @ alpha) <= _CERTIFICATE * alpha.sum() * self.spread).all())


def _solver_by_qr(scaled: _Array, root: _Array) -> _Solver:
    """The same step from QR, with R'R for the matrix. On inseparable data alpha grows without end,
    and forming the matrix would round away the features' weak directions before they cancel.
    """
    Q, R = np.linalg.qr(np.vstack([scaled.T, np.eye(len(scaled))[:-1]]))
    Q = Q[: len(root)]  # so that scaled' = Q R

    def solve(imbalance: _Array, h: _Array) -> tuple[_Array, _Array]:
        R_d_free = np.linalg.solve(R.T, imbalance) + (h / root) @ Q
        return np.linalg.solve(R, R_d_free), (h / root - Q @ R_d_free) / root

    return solve


class _KernelForm:
    """For d > n. The only free unknown is c, as w = sum alpha_i y_i phi_i. A step costs O(n^3)."""

    def __init__(self, y: _Array, kernel: _Array) -> None:
        self.y, self.unknowns, means = y, 1, kernel.mean(axis=0)
        self.Q = kernel - means  # centred, as the features are, then Q_ij = y_i y_j K_ij
        self.Q -= (means - means.mean())[:, None]
        self.Q *= y
        self.Q *= y[:, None]
        self.noise = _EPS * float(kernel.diagonal().max())  # in each entry of Q
        self.mean_square = max(float(self.Q.trace()) / len(y), 0.0)

    def residuals(self, free: _Array, alpha: _Array) -> _SVMResiduals:
        pull = self.Q @ alpha
        squared = float(alpha @ pull)
        return _SVMResiduals(pull + free * self.y, alpha @ self.y[:, None], squared, squared)

    def solver(self, D: _Array, rows: _Array | slice) -> _Solver:
        """For these rows, (Q + D) d_alpha + y d_c = h and y'd_alpha = -imbalance."""
        y = self.y[rows]
        matrix = self.Q.copy() if isinstance(rows, slice) else self.Q[np.ix_(rows, rows)]
        matrix[np.diag_indices(len(y))] += D + self.noise * _NOISE_LIFT
        inner = _positive_definite_solver(matrix)
        response = inner(y)

        def solve(imbalance: _Array, h: _Array) -> tuple[_Array, _Array]:
            d_alpha = inner(h)
            d_c = (y @ d_alpha + imbalance) / (y @ response)
            return d_c, d_alpha - d_c * response

        return solve

    def cancels(self, alpha: _Array) -> bool:
        """Judged to fewer digits: a kernel holds only the square of that sum's length."""
        squared = abs(alpha @ self.Q @ alpha) + self.noise * alpha @ alpha
        reach = _KERNEL_CERTIFICATE * alpha.sum()
        return bool(abs(alpha @ self.y) <= reach and squared <= reach**2 * self.mean_square)


# ---- 3. The exact finish -------------------------------------------------------------------------
#
# An interior point never reaches alpha = 0 or alpha = penalty. But once it is close, it shows which
# of three cases each row is in, and then the KKT conditions are linear equations:
#
#     outside the margin: alpha = 0      on the margin: margin = 1      outlier: alpha = penalty
#
# Solving those, and moving any row that then breaks its case, is the active-set method.

_ROUGH = 1e-6  # a caller whose tol is looser than this wants speed, and the cases are unclear
_TRIES = 24  # at moving the rows that break their case; a small penalty crowds them at the margin
_EXACT = 1e-12  # relative errors within this are rounding
_STIFFNESS = 1e-8  # D = this / max alpha. D = 0 would be exact, but singular with duplicate rows
_REFINEMENTS = 2  # each solve leaves about _STIFFNESS of the error before it


@np.errstate(all="ignore")  # a failed try is simply not accepted
def _finish(
    svm: _SVM, free: _Array, alpha: _Array, status: str, history: list[Iteration], tol: float
) -> SVMResult:
    """The exact answer near this one, or this one if that cannot be found or is any worse.

    `free` is (w, c) in the feature form, and c alone in the kernel form.
    """
    if tol <= _ROUGH and status in ("optimal", "stalled"):
        with contextlib.suppress(np.linalg.LinAlgError):
            exact = _active_set(svm, free, alpha)
            error = svm.worst_error(*exact)
            if error <= _EXACT or error <= svm.worst_error(free, alpha):
                free, alpha = exact
                status = "optimal" if error <= tol else status
    return SVMResult(alpha, float(free[-1]), free[:-1], status, len(history) - 1, history)


def _active_set(svm: _SVM, free: _Array, alpha: _Array) -> tuple[_Array, _Array]:
    """A few steps of the active-set method. The rows `on` the margin are the set."""
    penalty, margins = svm.penalty, svm.form.residuals(free, alpha).margins
    # The KKT conditions make one factor of each product zero. Guess that it is the smaller.
    outside = alpha / alpha.max() < margins - 1  # alpha * surplus = 0
    outlier = 1 - alpha / penalty < 1 - margins  # (penalty - alpha) * xi = 0
    alpha, on = np.where(outlier, penalty, np.where(outside, 0, alpha)), ~(outside | outlier)
    for _ in range(_TRIES):
        if not on.any():  # some row must fix c
            on[abs(margins - 1).argmin()] = True
        free, wanted = _hold_on_margin(svm, free, alpha, np.flatnonzero(on))
        clipped = np.clip(wanted, 0, penalty)
        if (clipped != wanted).any():  # go only until an alpha meets its bound; that row leaves
            reach = np.where(clipped != wanted, (clipped - alpha) / (wanted - alpha), 1)
            first = reach.argmin()
            alpha += reach[first] * (wanted - alpha)
            alpha[first], on[first] = clipped[first], False
        else:  # go all the way; any row that is then on the wrong side of the margin joins
            alpha, margins = wanted, svm.form.residuals(free, wanted).margins
            strayed = ~on & np.where(alpha > 0, margins > 1 + _EXACT, margins < 1 - _EXACT)
            if not strayed.any():
                break
            on |= strayed
    return free, np.clip(alpha, 0, penalty)


def _hold_on_margin(svm: _SVM, free: _Array, alpha: _Array, rows: _Array) -> tuple[_Array, _Array]:
    """Newton steps that change only these rows' alpha, by the least that gives them margin 1."""
    alpha, top = alpha.copy(), alpha.max()
    solve = svm.form.solver(np.full(len(rows), _STIFFNESS / top), rows)
    for _ in range(_REFINEMENTS):
        residuals = svm.form.residuals(free, alpha)
        d_free, d_alpha = solve(residuals.imbalance, 1 - residuals.margins[rows])
        free = free + d_free
        alpha[rows] += d_alpha
    alpha[abs(alpha) <= _EXACT * top] = 0
    return free, np.where(abs(alpha / svm.penalty - 1) <= _EXACT, svm.penalty, alpha)


# ---- 4. The intercept, a Cholesky solver and the checks ------------------------------------------

_FLAT = 1e-12  # a slope in c within this share of the penalties is rounding, and counts as zero
_BLOCK = 48  # rows in a block of the Cholesky factor; up to two blocks, plain LU is quicker
_JITTER = (4 * _EPS, 1e-14, 1e-11)  # relative lifts of a diagonal, against rounding
_ASYMMETRY = 1e-6  # a kernel may differ this much from its transpose, as one from float32 does


def intercept_interval(scores: _Array, y: _Array, penalty: _Array) -> tuple[float, float]:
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
        low, high = kinks[order[np.searchsorted(risen[:-1], [start - flat, start + flat])]]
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
    if len(matrix) <= 2 * _BLOCK:
        matrix.flat[:: len(matrix) + 1] *= 1 + _JITTER[0]  # the diagonal
        return lambda rhs: np.linalg.solve(matrix, rhs)
    for jitter in _JITTER[:-1]:
        with contextlib.suppress(np.linalg.LinAlgError):
            return _cholesky_solver(matrix, jitter)
    return _cholesky_solver(matrix, _JITTER[-1])


def _balanced(alpha: _Array, y: _Array) -> _Array:
    """Shrink the heavier class's alpha, so that sum_i alpha_i y_i = 0 to the last digit."""
    totals = np.where(y > 0, alpha @ (y > 0), alpha @ (y < 0))
    return alpha * (totals.min() / totals)


def _check_svm(
    y: ArrayLike, penalty: ArrayLike, features: ArrayLike | None, kernel: ArrayLike | None
) -> tuple[_Array, _Array, _Array]:
    if (features is None) == (kernel is None):
        raise ValueError("give exactly one of features and kernel")
    name = "features" if kernel is None else "kernel"
    y, penalty = real_array("y", y), real_array("penalty", penalty, infinite=True)
    matrix = real_array(name, features if kernel is None else kernel)
    if y.ndim != 1 or (abs(y) != 1).any():
        raise ValueError("y must be a vector of +1 and -1")
    if matrix.ndim != 2 or len(matrix) != len(y):
        raise ValueError(f"{name} must have a row for each of {len(y)} labels, not {matrix.shape}")
    if penalty.shape not in ((), y.shape) or (penalty < 0).any():
        raise ValueError("penalty must be one non-negative number, or one for each row")
    penalty = penalty + np.zeros(len(y))
    if not (penalty[y > 0].any() and penalty[y < 0].any()):
        raise ValueError("both classes need a row with a positive penalty")
    if kernel is None:
        return y, penalty, matrix
    if matrix.shape[1] != len(y) or largest(matrix - matrix.T) > _ASYMMETRY * largest(matrix):
        raise ValueError("kernel must be a square, symmetric matrix")
    with contextlib.suppress(np.linalg.LinAlgError):  # as_convex would hold three more matrices
        _cholesky_solver(matrix.copy(), _JITTER[-1])
        return y, penalty, matrix
    convex = interior_point.as_convex(matrix, interior_point.precision_of(kernel))
    if convex is None:
        raise ValueError("kernel must be positive semidefinite")
    return y, penalty, convex

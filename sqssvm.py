# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The soft quadratic surface SVM of Luo, Fang, Deng and Guo (2016), doi:10.1142/S0217595916500469.

Given n points x_i in m dimensions, with labels y_i = +1 or -1, find the surface
g(x) = x'Wx/2 + b'x + c = 0 by

    minimise    sum_i |W x_i + b|^2 + eta sum_i xi_i                               (SQSSVM)
    subject to  y_i g(x_i) >= 1 - xi_i,   xi_i >= 0.

Parts 1 to 5 are the paper, in its symbols: 1. the matrices, 2. the surface, 3. the primal problem,
4. the dual problem, 5. the KKT conditions. To see the method, read parts 1 and 3 first.
What follows part 5 is not in the paper. `fit_primal` needs interior_point.py beside this file, and
`fit_dual` needs smo.py. The class SQSSVM, which is faster, is in svm_classifiers.py.

>>> fit = fit_primal([[-2], [0], [2]], [1, -1, 1], eta=100)
>>> fit.surface.W.round(4), round(fit.surface.c, 4)
(array([[1.]]), -1.0)
>>> fit.alpha.round(4), round(fit.objective, 4)
(array([4., 8., 4.]), 8.0)
"""

import math
import numbers
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "KKT",
    "MEMORY_LIMIT",
    "Fit",
    "NotConvergedError",
    "QuadraticSurface",
    "TooLargeError",
    "check_problem",
    "fit_dual",
    "fit_primal",
    "g_matrix",
    "h_matrix",
    "kkt_residuals",
    "m_matrix",
    "middle_optimum",
    "onto_bounds",
    "s_vector",
    "unvectorize",
    "vectorize",
]

_Array = NDArray[Any]
_Names = Sequence[str] | None

# ---- 1. The matrices (section 3 of the paper) ----------------------------------------------------
#
# The unknowns W and b become one vector z = (vectorize(W), b), with d = m(m+3)/2 entries.


def vectorize(W: ArrayLike) -> _Array:
    """Equation (5): the upper triangle of the symmetric W, as (w11, ..., w1m, w22, ..., wmm)."""
    W = np.asarray(W, dtype=float)
    if W.ndim != 2 or W.shape[0] != W.shape[1]:
        raise ValueError(f"W must be a square matrix, not of shape {W.shape}")
    upper = np.triu(np.ones(W.shape, dtype=bool))
    return W[upper]


def unvectorize(entries: ArrayLike) -> _Array:
    """The symmetric matrix whose upper triangle is `entries`."""
    entries = np.asarray(entries, dtype=float)
    m = math.isqrt(2 * entries.size)
    if entries.shape != (m * (m + 1) // 2,):
        raise ValueError(f"need a vector of m(m+1)/2 entries, not one of shape {entries.shape}")
    W, upper = np.empty((m, m)), np.triu(np.ones((m, m), dtype=bool))
    W[upper] = W.T[upper] = entries
    return W


def m_matrix(x: ArrayLike) -> _Array:
    """M of one point, so that M vectorize(W) = W x."""
    x = np.asarray(x, dtype=float)
    if x.ndim != 1:
        raise ValueError(f"x must be one point, not an array of shape {x.shape}")
    pairs = [(j, k) for j in range(len(x)) for k in range(j, len(x))]
    M = np.zeros((len(x), len(pairs)))
    for p, (j, k) in enumerate(pairs):  # entry p of vectorize(W) is w_jk, which is also w_kj
        M[j, p] = x[k]
        M[k, p] = x[j]
    return M


def h_matrix(x: ArrayLike) -> _Array:
    """H = [M, I] of one point, so that H z = W x + b."""
    M = m_matrix(x)
    return np.hstack([M, np.eye(len(M))])


def s_vector(x: ArrayLike) -> _Array:
    """s of one point, so that s'z = x'Wx/2 + b'x. Given rows of points, return a row for each.

    A square x_j x_j is halved. A product x_j x_k is not, because w_jk stands twice in W.
    """
    x = np.asarray(x, dtype=float)
    j, k = np.triu_indices(x.shape[-1])  # in the order of vectorize(W)
    products = x[..., j] * x[..., k] * np.where(j == k, 0.5, 1)
    return np.concatenate([products, x], axis=-1)


def g_matrix(X: ArrayLike) -> _Array:
    """G = sum_i H_i'H_i over the rows x_i of X, so that z'Gz = sum_i |W x_i + b|^2.

    By definition it is sum(h_matrix(x).T @ h_matrix(x) for x in X), which `fit_primal` computes.
    The code below gives the same matrix with no loop over the points. To see why, take m = 2:

        H = [x1  x2  0   1  0]
            [0   x1  x2  0  1].

    H'H is the sum of r r' over the rows r of H. Each row holds the numbers (x1, x2, 1), in places
    that are the same for every point. So over all the points, each row adds the same small matrix,
    the moments sum_i (x_i, 1)(x_i, 1)', to those places of G.
    """
    X = check_X(X)
    n, m = X.shape
    d = m * (m + 3) // 2
    check_size("G", d, d, "The classifier SQSSVM never builds G.")
    extended = np.column_stack([X, np.ones(n)])
    moments = extended.T @ extended
    G = np.zeros((d, d))
    for row in h_matrix(np.ones(m)):  # H of (1, ..., 1) marks each row's places
        places = np.flatnonzero(row)
        G[np.ix_(places, places)] += moments
    return G


# ---- 2. The surface and its margins (Definitions 7-10) -------------------------------------------


class QuadraticSurface:
    """g(x) = x'Wx/2 + b'x + c. Each method takes one point, or rows of points."""

    def __init__(self, W: ArrayLike, b: ArrayLike, c: float) -> None:
        W, b = np.asarray(W, dtype=float), np.array(b, dtype=float)
        if b.ndim != 1 or W.shape != (b.size, b.size):
            raise ValueError(f"need an m x m W and m entries in b, not {W.shape} and {b.shape}")
        self.W = (W + W.T) / 2
        self.centred_b, self.centred_c, self.centre = b, float(c), np.zeros(b.size)  # see `move_to`

    @classmethod
    def from_vector(cls, z: ArrayLike, c: float) -> "QuadraticSurface":
        """The surface with z = (vectorize(W), b)."""
        z = np.asarray(z, dtype=float)
        m = (math.isqrt(9 + 8 * z.size) - 3) // 2  # the root of m(m+3)/2 = d
        if not m or z.shape != (m * (m + 3) // 2,):
            raise ValueError(f"z must be a vector of m(m+3)/2 entries, not of shape {z.shape}")
        return cls(unvectorize(z[:-m]), z[-m:], c)

    def value(self, x: ArrayLike) -> Any:
        """g(x) = x'Wx/2 + b'x + c."""
        x, W, b, c = self._symbols(x)
        return np.sum(x.T * (W @ x.T), axis=0) / 2 + x @ b + c

    def functional_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 7: y g(x), for y = +1 or -1."""
        g = self.value(x)
        return _check_signs(y, np.shape(g)) * g

    def gradient(self, x: ArrayLike) -> _Array:
        """Definition 8: W x + b. The related gradient direction is -y times this."""
        x, W, b, _ = self._symbols(x)
        return x @ W + b

    def geometrical_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 9: the distance from x to x_B on g = 0, along the related gradient direction.

        It is negative for a point on the wrong side, and NaN where the line misses the surface.
        """
        return self._distance(x, y, level=0)

    def relative_geometrical_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 10: the distance on that line from x_I, on g = y, to x_B. NaN if it misses."""
        return abs(self._distance(x, y, level=0) - self._distance(x, y, level=1))

    def approximate_relative_margin(self, x: ArrayLike) -> Any:
        """1 / |W x + b|: the paper's estimate of Definition 10, from which its objective comes."""
        with np.errstate(divide="ignore"):
            return 1 / np.linalg.norm(self.gradient(x), axis=-1)

    def _distance(self, x: ArrayLike, y: ArrayLike, level: float) -> Any:
        """How far x must move in its related gradient direction for y g to equal `level`.

        After a distance t, y g - level = height - slope t + bend t^2 / 2. Take the nearer root,
        by the form of the quadratic formula that allows bend = 0.
        """
        height, gradient = self.functional_margin(x, y) - level, self.gradient(x)
        y, slope = np.squeeze(y), np.linalg.norm(gradient, axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            bend = y * (gradient @ self.W * gradient).sum(axis=-1) / slope**2
            return 2 * height / (slope + np.sqrt(slope**2 - 2 * bend * height))

    # The rest is not in the paper. Far from the origin g's three terms cancel, and lose digits. So
    # the toolkit measures x from a `centre`, and holds the b and c of g in powers of x - centre.
    # In this file the centre is zero, and `centred_b` and `centred_c` are simply b and c.

    spread: Any = None  # how far the data lie from the centre, which guides only the text of g

    def move_to(self, centre: ArrayLike, spread: Any) -> "QuadraticSurface":
        """Measure x from this centre, which moves the surface there."""
        self.centre, self.spread = np.array(centre, dtype=float), spread
        return self

    @property
    def b(self) -> _Array:
        return self.centred_b - self.W @ self.centre

    @property
    def c(self) -> float:
        return float(self.centred_c + self.centre @ (self.W @ self.centre / 2 - self.centred_b))

    def _symbols(self, x: ArrayLike) -> tuple[_Array, _Array, _Array, float]:
        x = np.asarray(x, dtype=float)
        if x.ndim not in (1, 2) or x.shape[-1] != len(self.W):
            raise ValueError(f"need points with {len(self.W)} columns, not of shape {x.shape}")
        return x - self.centre, self.W, self.centred_b, self.centred_c

    def terms(self, names: _Names = None, *, max_terms: int | None = None) -> list[Any]:
        """Pairs (name, coefficient) for g's terms in (x - centre) / spread, largest first."""
        values = _centred_terms(self)
        order = np.argsort(-abs(values), kind="stable")[: np.count_nonzero(values)][:max_terms]
        return list(zip(_term_names(self, order, names), values[order].tolist(), strict=True))

    def equation(self, names: _Names = None, *, max_terms: int | None = None) -> str:
        """g as text, in powers of x itself. With `max_terms`, only the terms that move g most."""
        return _equation(self, names, max_terms)

    __str__ = equation

    def __repr__(self) -> str:
        return f"<QuadraticSurface {self.equation(max_terms=10)}>"


# ---- 3. The primal problem -----------------------------------------------------------------------


class Fit(NamedTuple):
    """An answer to the paper's problems (SQSSVM') and (DSQSSVM).

    Each point is in one of the paper's three cases. Once a solver has finished exactly, test by:

        alpha == 0         outside the margin
        0 < alpha < eta    on the margin, so that c = 1/y_i - s_i'z
        alpha == eta       an outlier if xi > 0, and otherwise just on the margin
    """

    surface: QuadraticSurface
    xi: _Array  # each point's slack
    alpha: _Array  # each point's multiplier, for y_i g(x_i) >= 1 - xi_i
    objective: float
    status: str  # "optimal", or else why the solver stopped
    history: list[Any]  # the solver's errors along the way

    @property
    def iterations(self) -> int:
        """The number of steps that the solver took."""
        if not self.history:
            return 0
        return int(getattr(self.history[-1], "steps", len(self.history) - 1))  # SMO logs only some

    def predict(self, X: ArrayLike) -> _Array:
        """+1 for each row of X where g > 0, and -1 for the others."""
        return np.where(self.surface.value(check_X(X)) > 0, 1, -1)

    def checked(
        self, X: ArrayLike, eta: Any = math.inf, options: Any = None, *, gap: float | None = None
    ) -> "Fit":
        """This fit of X at eta, if it is the optimum. Otherwise raise NotConvergedError.

        Only warn, if the solver stopped at a `max_iter` among its `options`. `gap` is the primal
        objective less the dual. By default it is bounded from quadprog's history.
        """
        return _checked(self, check_X(X), float(np.max(eta)), options or {}, gap)

    def __repr__(self) -> str:
        outcome = f"{self.status} after {self.iterations} steps, objective {self.objective:.8g}"
        equation = self.surface.equation(max_terms=6)
        return f"<Fit of {len(self.alpha)} points: {outcome}\n {equation}>"


# To change the model, paste fit_primal into a file that starts with these lines, and edit it:
#
#     import numpy as np
#     from sqssvm import *
#
# Its types are in quotation marks so that the copy needs no other import. `kkt_residuals` tests the
# paper's model, so it cannot check an edited one.


def fit_primal(
    X: "ArrayLike", y: "ArrayLike", eta: "Any", *, epsilon: float = 0.0, **options: "Any"
) -> Fit:
    """The paper's (SQSSVM') as printed, by quadprog, which takes the `options`.

        minimise    z'(G + epsilon I)z + eta sum_i xi_i
        subject to  y_i (s_i'z + c) >= 1 - xi_i,   xi_i >= 0

    With epsilon > 0 it is (SQSSVM'-epsilon), and with eta = inf it is (QSSVM'). eta may have an
    entry for each point, which makes the last term sum_i eta_i xi_i.
    """
    from interior_point import quadprog  # copy or upload interior_point.py beside this file

    X, y = check_problem(X, y, eta, epsilon, primal=True)
    G = sum(h_matrix(x).T @ h_matrix(x) for x in X)
    S = s_vector(X)  # row i is s_i
    n, d = S.shape

    # quadprog minimises x'Qx/2 + f'x subject to A x <= limits and lb <= x <= ub. Here x is not a
    # data point but (z, c, xi), and below, those three are indices into it. (QSSVM') has no xi.
    slacks = n if np.isfinite(eta).all() else 0
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + slacks)
    size = d + 1 + slacks
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * (G + epsilon * np.eye(d))
    f[xi] = eta
    A, limits = np.zeros((n, size)), -np.ones(n)  # a row for each point, negated to turn >= into <=
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n, slacks)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0

    result = quadprog(Q, f, A, limits, Aeq=None, beq=None, lb=lb, ub=ub, **options)
    alpha = onto_bounds(result.lambda_.ineqlin, eta)  # for constraints in Aeq, use .eqlin

    # z is unique, but Theorem 4 only bounds c. If no point has 0 < alpha_i < eta, nothing pins c:
    # it can slide, while the outliers' slacks rise and fall with it, at no cost. quadprog may
    # return any such c, and each is a different classifier. So take the middle one.
    slide, is_outlier = np.zeros(size), alpha[:slacks] > f[xi] / 2
    slide[c], slide[xi] = 1, -y[:slacks] * is_outlier
    x = middle_optimum(result, slide, Q, f, A, limits, lb, ub)
    return Fit(
        surface=QuadraticSurface.from_vector(x[z], float(x[c])),
        xi=x[xi] if slacks else np.zeros(n),
        alpha=alpha,
        objective=result.fval,
        status=result.status,
        history=result.output.history,
    ).checked(X, eta, options)


# ---- 4. The dual problem (section 4 of the paper) ------------------------------------------------


def fit_dual(
    X: "ArrayLike", y: "ArrayLike", eta: "Any", *, epsilon: float = 0.0, **options: "Any"
) -> Fit:
    """(DSQSSVM) as printed, by smo.py, which takes the `options`. G stands for G + epsilon I.

        maximise    sum_i alpha_i - v'G^-1 v / 4,   where v = sum_i alpha_i y_i s_i
        subject to  sum_i alpha_i y_i = 0,   0 <= alpha_i <= eta

    Factor 2G = LL', and put phi_i = L^-1 s_i and w = sum_i alpha_i y_i phi_i. The objective is then
    sum_i alpha_i - |w|^2 / 2, which is the dual of the ordinary linear SVM on the points phi_i.
    """
    from smo import solve_svm  # copy or upload smo.py beside this file

    X, y = check_problem(X, y, eta, epsilon)
    G, S = g_matrix(X), s_vector(X)
    G += epsilon * np.eye(len(G))
    _check_invertible(G, X)
    L = np.linalg.cholesky(2 * G)
    phi = np.linalg.solve(L, S.T).T

    result = solve_svm(y, eta, features=phi, warn=False, **options)
    w = np.asarray(result.weights)  # sum_i alpha_i y_i phi_i, with less rounding error
    z = np.linalg.solve(L.T, w)  # the paper's z = G^-1 v / 2
    c = result.intercept  # 1/y_i - s_i'z if some 0 < alpha_i < eta; else the middle optimal c
    alpha, shortfall = onto_bounds(result.alpha, eta), 1 - y * (S @ z + c)
    has_slack = np.isfinite(eta) & (shortfall > np.where(alpha < eta, NEAR_MARGIN, ON_MARGIN))
    objective = float(alpha.sum() - w @ w / 2)
    return Fit(
        surface=QuadraticSurface.from_vector(z, c),
        xi=np.where(has_slack, shortfall, 0),
        alpha=alpha,
        objective=objective,
        status=result.status,
        history=result.history,
    ).checked(X, eta, options, gap=result.history[-1].gap * objective if result.history else 0)


# ---- 5. The KKT conditions (section 4 of the paper) ----------------------------------------------


class KKT(NamedTuple):
    """A fit's errors in the KKT conditions and in duality. All are zero at an optimum."""

    primal_residual: float  # y_i g(x_i) >= 1 - xi_i and xi_i >= 0: the largest shortfall
    dual_residual: float  # sum_i alpha_i y_i = 0 and 0 <= alpha <= eta: worst error / sum alpha
    stationarity: float  # e = z - G^-1 v / 2, as sqrt(e'Ge / objective), which has no units
    complementarity: float  # the two products that must vanish: their sum, over the objective
    gap: float  # SQSSVM' and DSQSSVM have one value: the difference, over the objective


def kkt_residuals(X: ArrayLike, y: ArrayLike, eta: Any, fit: Fit, *, epsilon: float = 0.0) -> KKT:
    """Test a fit's surface, xi and alpha against SQSSVM' and DSQSSVM as printed."""
    X, y = check_problem(X, y, eta, epsilon)
    if hasattr(fit, "fit"):
        raise TypeError("need a Fit, not a classifier; a fitted SQSSVM has this report as `kkt_`")
    if (shape := (len(fit.alpha), len(fit.surface.W))) != X.shape:
        raise ValueError(f"the fit's alpha and W belong to an X of shape {shape}, not {X.shape}")
    G, S = g_matrix(X), s_vector(X)
    G += epsilon * np.eye(len(G))
    z, c = np.append(vectorize(fit.surface.W), fit.surface.b), fit.surface.c
    v = (fit.alpha * y) @ S
    # G^-1 v / 2, by least squares because G may be singular.
    scale = _unit_scale(G)
    z_dual = scale * np.linalg.lstsq(G * np.outer(scale, scale), scale * v / 2, rcond=None)[0]
    eta = np.broadcast_to(eta, len(y))
    primal = z @ G @ z + (eta @ fit.xi if np.isfinite(eta).all() else 0)
    dual = fit.alpha.sum() - v @ z_dual / 2
    distance = math.sqrt(abs((z - z_dual) @ G @ (z - z_dual)))
    return measure_kkt(y, eta, fit.xi, fit.alpha, y * (S @ z + c), primal, dual, distance)


def measure_kkt(
    y: _Array,
    eta: _Array,
    xi: _Array,
    alpha: _Array,
    margins: _Array,
    primal: float,
    dual: float,
    distance: float,
) -> KKT:
    """The conditions, given y_i g(x_i), both objectives, and `distance` = sqrt(e'Ge)."""
    surplus = margins - 1 + xi
    outside_bounds = max(0, -alpha.min(), (alpha - eta).max())
    products = abs(alpha) @ abs(surplus)
    if np.isfinite(eta).all():
        products += abs(eta - alpha) @ abs(xi)
    objective = abs(primal) or 1.0
    return KKT(
        primal_residual=float(max(0, -surplus.min(), -xi.min())),
        dual_residual=float(max(abs(alpha @ y), outside_bounds) / (abs(alpha).sum() or 1)),
        stationarity=distance / math.sqrt(objective),
        complementarity=float(products / objective),
        gap=float(abs(primal - dual) / objective),
    )


# ---- Finishing and checking the answer -----------------------------------------------------------

ON_MARGIN = 1e-9  # a shortfall below this counts as xi = 0, or a huge eta would magnify it
NEAR_ENOUGH = 1e-6  # a relative error below this is no fault, whatever `tol` is
Z_ALLOWANCE = 1000  # `z_error_bound` overestimates, so allow it this many times the tolerance
NEAR_MARGIN = 1e-5  # a solver may leave a point with alpha < eta this far inside the margin
_ROUNDING = 1e-13  # what a sum of hundreds of terms may lose, as a share of the largest
_AT_ETA = 1e-9  # alpha = eta comes out of a linear solve, which loses more digits than a sum
_LARGE_ETA = 1000  # eta can trouble a solver once eta times a column's variance exceeds this


class NotConvergedError(ValueError):
    """The solver could not reach the optimum, or could not show that it had."""

    def __init__(self, message: str, fit: Any = None) -> None:
        super().__init__(message)
        self.fit = fit  # the attempt: a Fit, or a classifier


def onto_bounds(alpha: _Array, eta: Any) -> _Array:
    """alpha, with each entry that is 0 or eta but for rounding made exactly so."""
    alpha = np.where(abs(alpha) < _ROUNDING * abs(alpha).max(), 0, alpha)
    return np.where(abs(alpha / eta - 1) < _AT_ETA, eta, alpha)


def middle_optimum(
    result: Any, slide: _Array, Q: _Array, f: _Array, A: _Array, b: _Array, lb: _Array, ub: _Array
) -> _Array:
    """quadprog's x, moved to the middle of the optimal points on the line x + t slide.

    The QP itself says how far x may move, so this is right for an edited model too.
    """
    x, multipliers = result.x, result.lambda_
    is_level = not (Q @ slide).any() and abs(f @ slide) <= _ROUNDING * abs(f) @ abs(slide)
    has_other_rows = multipliers.eqlin.size or len(multipliers.ineqlin) != len(A)
    if result.exitflag <= 0 or has_other_rows or not is_level:
        return x
    room, rate = np.r_[b - A @ x, x - lb, ub - x], np.r_[A @ slide, -slide, slide]
    low = np.max(room[rate < 0] / rate[rate < 0], initial=-np.inf)  # the constraints' limits on t
    high = np.min(room[rate > 0] / rate[rate > 0], initial=np.inf)
    return x + (low + high) / 2 * slide if ON_MARGIN < high - low < np.inf else x


def z_error_bound(gap: float, objective: float, energy: float, scores: _Array) -> float:
    """The duality gap bounds the error e in z: e'Ge <= gap. Return that bound over z'Gz.

    At a huge eta the objective is nearly all slack, and `energy` = z'Gz is a tiny part of it. So a
    gap that is tiny beside the objective, or lost in its rounding, can still leave z wrong.

    If the right z is near zero, any error looks large beside it. So if the `scores` g(x_i) differ
    by less than 1, first imagine z scaled up until they differ by 1, and divide by that z'Gz.
    """
    error = abs(gap) + np.finfo(float).eps * abs(objective)
    return float(error * min(np.ptp(scores), 1) ** 2 / energy) if energy > 0 else 0.0


def _checked(fit: Fit, X: _Array, eta: float, options: Any, gap: float | None) -> Fit:
    """Ask first what the solver found, and then whether its gap is small enough to fix z."""
    options = {**options, **dict(options.get("options") or {})}  # with MATLAB's names
    if fit.status == "infeasible" and eta == math.inf:
        fault = "the hard margin is infeasible on these data; use a finite eta"
    elif fit.status in ("infeasible", "unbounded", "nonconvex"):
        fault = f"the solver found the problem {fit.status}; check its objective and constraints"
    elif fit.status == "iteration limit" and {"max_iter", "MaxIter", "MaxIterations"} & {*options}:
        warnings.warn("the solver stopped at its iteration limit, so raise max_iter", stacklevel=4)
        return fit
    elif fit.status not in ("optimal", "nearly optimal"):
        fault = f"the solver did not converge; its status is {fit.status!r}{_advice(X, eta)}"
    elif _z_error(fit, X, eta, gap) > Z_ALLOWANCE * max(options.get("tol", 0), NEAR_ENOUGH):
        fault = f"the solver did not converge; its gap leaves the surface in doubt{_advice(X, eta)}"
    else:
        return fit
    raise NotConvergedError(fault, fit)


def _z_error(fit: Fit, X: _Array, eta: float, gap: float | None) -> float:
    if gap is None:  # quadprog's gap is a share of the objective, or of about eta if that is larger
        gap = fit.history[-1].gap * (abs(fit.objective) + (eta if eta < math.inf else 0))
    energy = np.sum(fit.surface.gradient(X) ** 2)
    return z_error_bound(gap, fit.objective, energy, fit.surface.value(X))


def _advice(X: _Array, eta: float) -> str:
    """The end of a message: the changes to X or eta that could help, with the likeliest first."""
    mean, spread = (values[np.ptp(X, axis=0) > 0] for values in (X.mean(axis=0), X.std(axis=0)))
    steps = ["centring"] if (abs(mean) > spread).any() else []
    steps += [] if np.allclose(spread, 1, rtol=0.5) else ["standardising"]
    cures = [f"{' and '.join(steps)} X"] if steps else []
    if eta * spread.max(initial=0) ** 2 > _LARGE_ETA:  # a solver feels eta times X's size squared
        is_larger_factor = eta > np.mean(X**2, axis=0).max()
        cure = "a smaller eta" if eta < math.inf else "a finite eta"
        cures = [cure, *cures] if is_larger_factor else [*cures, cure]
    return f". Try {', or '.join(cures)}" if cures else ""


# ---- Checks on the input -------------------------------------------------------------------------

MEMORY_LIMIT = 2_000_000_000  # bytes in any one matrix; a fit holds up to about five at once
_FAR = 10_000  # standard deviations from zero; there, s and G have lost half of their digits


class TooLargeError(MemoryError, ValueError):
    """A fit would need a matrix of more than MEMORY_LIMIT bytes."""


class NotNumericError(ValueError, TypeError):
    """An array holds something other than numbers. scikit-learn expects the TypeError."""


def check_problem(
    X: ArrayLike, y: ArrayLike, eta: Any, epsilon: float = 0.0, *, primal: bool = False
) -> tuple[_Array, _Array]:
    """X and y as floats, or an error that names the fault. `primal` also limits the QP's size."""
    X, y = check_X(X), np.asarray(y)
    n, m = X.shape
    if y.shape not in ((n,), (n, 1)):
        raise ValueError(f"lengths differ: X has {n} rows, but y has shape {y.shape}")
    if (labels := set(y.ravel().tolist())) != {-1, 1}:
        raise ValueError(
            "y must hold both +1 and -1, and only those. To set one class against the rest, write "
            f"y = np.where(np.asarray(y) == {max(labels, key=str)!r}, 1, -1)"
        )
    if not np.ndim(eta):
        check_number("eta", eta, infinite=True)
    elif np.shape(eta) != (n,):
        raise ValueError(f"lengths differ: X has {n} rows, but eta has shape {np.shape(eta)}")
    else:
        for i, entry in enumerate(eta):
            check_number(f"eta[{i}]", entry)
    check_number("epsilon", epsilon, zero=True)
    d, advice = m * (m + 3) // 2, "The class SQSSVM's default solver does without it."
    if primal:
        check_size("the literal QP's matrix", 2 * n + d, 2 * n + d, advice)
    check_size("the matrix of every s", n, d, advice)
    if (far := (abs(X.mean(axis=0)) > _FAR * X.std(axis=0)) & (np.ptp(X, axis=0) > 0)).any():
        raise ValueError(
            f"X[:, {far.argmax()}] lies so far from the origin that rounding would spoil the fit. "
            "Centre it, as in X - X.mean(axis=0), which only moves the surface"
        )
    return X, y.ravel().astype(float)


def _check_signs(y: ArrayLike, shape: tuple[int, ...]) -> _Array:
    """Labels for values of g of this shape. A column of labels would broadcast to a square."""
    y = np.squeeze(y)
    if not np.isin(y, (-1, 1)).all() or y.shape not in ((), shape):
        raise ValueError("a margin needs a label y of +1 or -1 for each point")
    return y


def _unit_scale(G: _Array) -> _Array:
    """The factors for G's rows and columns that make its diagonal 1, whatever X's units are."""
    return 1 / np.sqrt(np.where(G.diagonal() > 0, G.diagonal(), 1))


def _is_singular(G: _Array) -> bool:
    scale = _unit_scale(G)
    return bool(np.linalg.matrix_rank(G * np.outer(scale, scale), hermitian=True) < len(G))


def _check_invertible(G: _Array, X: _Array) -> None:
    """Refuse a singular G, with its cause and an epsilon that cures it and hardly changes it."""
    if not _is_singular(G):
        return
    fault = "DSQSSVM needs the inverse of G, which is singular to within rounding"
    if not _is_singular(g_matrix(X - X.mean(axis=0))):
        raise ValueError(f"{fault}, as X lies far from the origin. Centre it")
    epsilon = 10.0 ** round(math.log10(NEAR_ENOUGH * G.diagonal()[G.diagonal() > 0].min()))
    while _is_singular(G + epsilon / 100 * np.eye(len(G))):  # with room to spare
        epsilon *= 10
    raise ValueError(
        f"{fault}, as X's columns are dependent: one is constant, or follows from others, as "
        f"one-hot columns do. Drop such a column, or pass epsilon={epsilon:g} (Theorem 7)"
    )


def check_size(what: str, rows: int, columns: int, advice: str) -> None:
    if (size := 8 * rows * columns) > MEMORY_LIMIT:
        raise TooLargeError(
            f"{what} would be {rows:,} x {columns:,}, or {size / 1e9:,.1f} GB, past the limit of "
            f"{MEMORY_LIMIT / 1e9:g} GB (sqssvm.MEMORY_LIMIT). {advice}"
        )


def check_number(name: str, value: Any, *, zero: bool = False, infinite: bool = False) -> None:
    """Require a positive number. The keywords also allow zero, or infinity."""
    if isinstance(value, numbers.Real):
        allowed_end = (zero and value == 0) or (infinite and value == math.inf)
        if 0 < float(value) < math.inf or allowed_end:
            return
    kind = "zero or a positive number" if zero else "a positive number"
    raise ValueError(f"{name} must be {kind}, not {value!r}")


def as_floats(name: str, kind: str, values: Any) -> _Array:
    # Here and below, some of the wording is what scikit-learn's estimator checks look for.
    try:
        values = np.asarray(values)
        if values.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        return values.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise NotNumericError(f"{name} must be {kind}, and none missing: {error}") from None


def check_X(X: Any) -> _Array:
    if hasattr(X, "toarray"):
        raise TypeError("sparse X is not supported; pass X.toarray()")
    X = as_floats("X", "a table of numbers with rows of one length", X)
    if X.ndim != 2:
        found = f"{X.ndim}-D" if X.size else f"{X.ndim}-D and empty"
        raise ValueError(
            f"X must be 2-D, with a row for each point, but it is {found}. "
            "Reshape your data: X.reshape(-1, 1) is one column, and X.reshape(1, -1) is one point"
        )
    if not X.size:
        lacking = "feature(s)" if len(X) else "row(s)"
        raise ValueError(
            f"X is empty: 0 {lacking} (shape={X.shape}) while a minimum of 1 is required."
        )
    if not np.isfinite(X).all():
        i, j = np.argwhere(~np.isfinite(X))[0]
        raise ValueError(f"X contains {'NaN' if np.isnan(X[i, j]) else 'infinity'} at X[{i}, {j}]")
    return X


# ---- A surface as text ---------------------------------------------------------------------------

_NEGLIGIBLE = 1e-7  # given the data's `spread`, an equation omits terms that move g by less


def _equation(g: QuadraticSurface, names: _Names, max_terms: int | None) -> str:
    m, z_and_c = len(g.W), np.concatenate([vectorize(g.W), g.b, [g.c]])
    coefficients = z_and_c * np.append(s_vector(np.ones(m)), 1)
    sizes = abs(z_and_c) * np.append(s_vector(abs(g.centre) + _units(g)), 1)  # near the data
    size_of_g = (abs(_centred_terms(g)).sum() + abs(g.centred_c)) or 1.0
    # Large terms that cancel need more digits, for the text to give the same values as g.
    digits = min(17, 6 + round(math.log10(max(1, sizes.max() / size_of_g))))
    negligible = 0 if g.spread is None else _NEGLIGIBLE * size_of_g
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > negligible)]
    shown = np.sort(ranked[:max_terms])
    text = ""
    for value, name in zip(coefficients[shown], _term_names(g, shown, names), strict=True):
        if text:
            text += " - " if value < 0 else " + "
            value = abs(value)
        text += f"{value:.{digits}g}*{name}" if name else f"{value:.{digits}g}"
    omitted = len(ranked) - len(shown)
    return f"g(x) = {text or 0}" + (f" + ... ({omitted} smaller terms)" if omitted else "")


def _units(g: QuadraticSurface) -> _Array:
    return np.ones(len(g.W)) if g.spread is None else np.asarray(g.spread)


def _centred_terms(g: QuadraticSurface) -> _Array:
    return np.append(vectorize(g.W), g.centred_b) * s_vector(_units(g))


def _term_names(g: QuadraticSurface, places: _Array, names: _Names) -> list[str]:
    """What multiplies each of these entries of (z, c), such as "a^2", "a*b", "a" and ""."""
    m, (rows, columns) = len(g.W), np.triu_indices(len(g.W))
    names = [f"x{j + 1}" for j in range(m)] if names is None else list(map(str, names))
    if len(names) != m:
        raise ValueError(f"need {m} names, not {len(names)}")

    def product(j: int, k: int) -> str:
        return f"{names[j]}^2" if j == k else f"{names[j]}*{names[k]}"

    others, count = [*names, ""], len(rows)
    return [product(rows[p], columns[p]) if p < count else others[p - count] for p in places]


if __name__ == "__main__":
    ring = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    points, sides = np.vstack([ring, 2 * ring]), np.repeat([-1, 1], 4)
    print("Class -1 is four points on the unit circle, and class +1 four at twice the radius.")
    print(f"For x = (1, 2):  s = {s_vector([1, 2])}  and  H =\n{h_matrix([1, 2])}")
    print(f"For all eight points, G =\n{g_matrix(points)}")
    for literal_fit in (fit_primal, fit_dual):
        try:
            example = literal_fit(points, sides, eta=100)
        except ModuleNotFoundError as missing:
            print(f"{literal_fit.__name__} needs {missing.name}.py beside this file")
        else:
            rounded = np.round([*vectorize(example.surface.W), *example.surface.b], 6)
            surface = QuadraticSurface.from_vector(rounded, example.surface.c)
            print(f"{literal_fit.__name__}:  {surface},  objective {example.objective:.4f}")

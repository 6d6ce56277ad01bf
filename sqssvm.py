"""The soft quadratic surface SVM of Luo, Fang, Deng and Guo (2016), doi:10.1142/S0217595916500469.

Given n points x_i in m dimensions, with labels y_i = +1 or -1, find the surface
g(x) = x'Wx/2 + b'x + c = 0 by

    minimise    sum_i |W x_i + b|^2 + eta sum_i xi_i                               (SQSSVM)
    subject to  y_i g(x_i) >= 1 - xi_i,   xi_i >= 0.

Parts 1 to 5 are the paper, in its symbols: 1. the matrices, 2. the surface, 3. the primal problem,
4. the dual problem, 5. the KKT conditions. To see the method, read parts 1 and 3 first.
`fit_primal` needs interior_point.py beside this file, and `fit_dual` needs smo.py. A line across
the file sets off the classifiers, such as SQSSVM, which find the same surface faster and take any
labels.

>>> fit = fit_primal([[-2], [0], [2]], [1, -1, 1], eta=100)
>>> fit.surface.W.round(4), round(fit.surface.c, 4)
(array([[1.]]), -1.0)
>>> fit.alpha.round(4), round(fit.objective, 4)
(array([4., 8., 4.]), 8.0)
"""

import contextlib
import copy
import dataclasses
import functools
import inspect
import math
import numbers
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "KKT",
    "MEMORY_LIMIT",
    "Fit",
    "QuadraticSurface",
    "TooLargeError",
    "check_problem",
    "fit_dual",
    "fit_primal",
    "g_matrix",
    "h_matrix",
    "kkt_residuals",
    "m_matrix",
    "s_vector",
    "unvectorize",
    "vectorize",
]

_Array = NDArray[Any]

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
    x = np.asarray(x, dtype=float).T  # x[j] is now coordinate j, of one point or of them all
    m, start = len(x), 0
    s = np.empty((m * (m + 3) // 2, *x.shape[1:]))
    for j in range(m):
        end = start + m - j
        s[start:end] = x[j] * x[j:]  # x_j x_j, ..., x_j x_m
        s[start] /= 2
        start = end
    s[start:] = x
    return s.T


def g_matrix(X: ArrayLike, *, sample_weight: ArrayLike | None = None) -> _Array:
    """G = sum_i H_i'H_i over the rows x_i of X, so that z'Gz = sum_i |W x_i + b|^2.

    `fit_primal` adds up that sum point by point. This gives the same matrix far faster. For m = 2,

        H = [x1  x2  0   1  0]
            [0   x1  x2  0  1].

    Each row holds the numbers (x, 1), in places that are the same for every point. So each row adds
    the same moments, sum_i (x_i, 1)(x_i, 1)', to those places of G.
    """
    X = _check_X(X)
    n, m = X.shape
    d = m * (m + 3) // 2
    check_size("G", d, d, "SQSSVM's default solver never builds G.")
    extended = np.column_stack([X, np.ones(n)])
    moments = (extended.T * _check_weights(sample_weight, n)) @ extended
    G = np.zeros((d, d))
    for row in h_matrix(np.ones(m)):
        places = np.flatnonzero(row)
        G[np.ix_(places, places)] += moments
    return G


# ---- 2. The surface and its margins (Definitions 7-10) -------------------------------------------

_BLOCK_ENTRIES = 65_536  # of X at a time, so that the temporaries stay small and in cache
_NEGLIGIBLE = 1e-7  # given the data's `spread`, an equation omits terms that move g by less


class QuadraticSurface:
    """g(x) = x'Wx/2 + b'x + c. Each method takes one point, or rows of points.

    The paper needs neither `centre` nor `spread`; the classifiers set them. Given `centre`, the
    arguments b and c are those of g in powers of x - centre, a form that stays accurate far from
    the origin, and are kept as `centred_b` and `centred_c`. The attributes `b` and `c` are always
    the paper's. `spread` is the data's typical distance from the centre in each column.
    """

    def __init__(
        self,
        W: ArrayLike,
        b: ArrayLike,
        c: float,
        *,
        centre: ArrayLike | None = None,
        spread: ArrayLike | None = None,
    ) -> None:
        W, b = np.asarray(W, dtype=float), np.array(b, dtype=float)
        self.centre = np.zeros(b.shape) if centre is None else np.array(centre, dtype=float)
        self.spread = None if spread is None else np.array(spread, dtype=float)
        if b.ndim != 1 or W.shape != (b.size, b.size) or self.centre.shape != b.shape:
            raise ValueError(f"need an m x m W and m entries in b, not {W.shape} and {b.shape}")
        self.W, self.centred_b, self.centred_c = (W + W.T) / 2, b, float(c)

    @classmethod
    def from_vector(cls, z: ArrayLike, c: float) -> "QuadraticSurface":
        """The surface with z = (vectorize(W), b)."""
        z = np.asarray(z, dtype=float)
        m = (math.isqrt(9 + 8 * z.size) - 3) // 2  # the root of m(m+3)/2 = d
        if not m or z.shape != (m * (m + 3) // 2,):
            raise ValueError(f"z must be a vector of m(m+3)/2 entries, not of shape {z.shape}")
        return cls(unvectorize(z[:-m]), z[-m:], c)

    @property
    def b(self) -> _Array:
        return self.centred_b - self.W @ self.centre

    @property
    def c(self) -> float:
        return float(self.centred_c + self.centre @ (self.W @ self.centre / 2 - self.centred_b))

    def value(self, x: ArrayLike) -> Any:
        """g(x)."""
        x = self._points(x)
        if x.ndim == 1:
            return self.value([x])[0]
        values, block = np.empty(len(x)), max(256, _BLOCK_ENTRIES // len(self.W))
        for start in range(0, len(x), block):
            rows = slice(start, start + block)
            v = np.subtract(x[rows].T, self.centre[:, None], order="C")  # a column for each point
            gradient = self.W @ v + self.centred_b[:, None]
            twice = np.einsum("ji,ji->i", gradient, v) + self.centred_b @ v  # v'Wv + 2 b'v
            values[rows] = twice / 2 + self.centred_c
        return values

    def functional_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 7: y g(x), for y = +1 or -1."""
        if not np.isin(y, (-1, 1)).all():
            raise ValueError("a margin needs labels y of +1 or -1")
        return np.asarray(y) * self.value(x)

    def gradient(self, x: ArrayLike) -> _Array:
        """Definition 8: W x + b. The related gradient direction is -y times this."""
        return (self._points(x) - self.centre) @ self.W + self.centred_b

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

        After a distance t, y g - level = height - slope t + bend t^2 / 2. Take the nearer root.
        """
        height, gradient = self.functional_margin(x, y) - level, self.gradient(x)
        slope = np.linalg.norm(gradient, axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            bend = np.asarray(y) * (gradient @ self.W * gradient).sum(axis=-1) / slope**2
            return 2 * height / (slope + np.sqrt(slope**2 - 2 * bend * height))

    def _points(self, x: ArrayLike) -> _Array:
        x = np.asarray(x, dtype=float)
        if x.ndim not in (1, 2) or x.shape[-1] != len(self.W):
            raise ValueError(f"need points with {len(self.W)} columns, not of shape {x.shape}")
        return x

    # The rest of the class only puts g into words. The paper goes on at part 3.

    def terms(self, names: Sequence[str] | None = None) -> list[tuple[str, float]]:
        """The terms of g in (x - centre) / spread, largest first. `centred_c` is the constant."""
        values = self._centred_terms()
        order = np.argsort(-abs(values), kind="stable")[: np.count_nonzero(values)]
        return list(zip(self._term_names(order, names), values[order].tolist(), strict=True))

    def equation(self, names: Sequence[str] | None = None, *, max_terms: int | None = None) -> str:
        """g as text, in powers of x itself. With `max_terms`, only the terms that move g most."""
        z_and_c = np.concatenate([vectorize(self.W), self.b, [self.c]])
        coefficients = z_and_c * np.append(s_vector(np.ones(len(self.W))), 1)
        sizes = abs(z_and_c) * np.append(s_vector(abs(self.centre) + self._units()), 1)
        size_of_g = (abs(self._centred_terms()).sum() + abs(self.centred_c)) or 1.0
        # Large terms that cancel need more digits, for the text to give the same values as g.
        digits = min(17, 6 + round(math.log10(max(1, sizes.max() / size_of_g))))
        negligible = 0 if self.spread is None else _NEGLIGIBLE * size_of_g
        ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > negligible)]
        shown = np.sort(ranked[:max_terms])
        text = ""
        for value, name in zip(coefficients[shown], self._term_names(shown, names), strict=True):
            if text:
                text += " - " if value < 0 else " + "
                value = abs(value)
            text += f"{value:.{digits}g}*{name}" if name else f"{value:.{digits}g}"
        omitted = len(ranked) - len(shown)
        return f"g(x) = {text or 0}" + (f" + ... ({omitted} smaller terms)" if omitted else "")

    def _units(self) -> _Array:
        return np.ones(len(self.W)) if self.spread is None else self.spread

    def _centred_terms(self) -> _Array:
        return np.append(vectorize(self.W), self.centred_b) * s_vector(self._units())

    def _term_names(self, places: _Array, names: Sequence[str] | None) -> list[str]:
        """What multiplies each of these entries of (z, c), such as "a^2", "a*b", "a" and ""."""
        m = len(self.W)
        names = [f"x{j + 1}" for j in range(m)] if names is None else list(map(str, names))
        if len(names) != m:
            raise ValueError(f"need {m} names, not {len(names)}")
        rows, columns = np.triu_indices(m)

        def name(p: int) -> str:
            if p >= len(rows):
                return [*names, ""][p - len(rows)]
            j, k = rows[p], columns[p]
            return f"{names[j]}^2" if j == k else f"{names[j]}*{names[k]}"

        return [name(p) for p in places]

    def __str__(self) -> str:
        return self.equation()

    def __repr__(self) -> str:
        return f"<QuadraticSurface {self.equation(max_terms=10)}>"


# ---- 3. The primal problem -----------------------------------------------------------------------


class Fit(NamedTuple):
    """An answer to SQSSVM' and DSQSSVM, as the solver gave it."""

    surface: QuadraticSurface
    xi: _Array  # each point's slack
    alpha: _Array  # each point's multiplier, for y_i g(x_i) >= 1 - xi_i
    objective: float
    status: str  # "optimal", or else why the solver stopped
    history: list[Any]  # the solver's errors, step by step

    def warn_if_short(self) -> "Fit":
        """Warn if the solver did not reach the optimum. Return the fit either way."""
        if self.status not in ("optimal", "nearly optimal"):
            message = f"the solver did not converge to an optimum; its status is {self.status!r}"
            warnings.warn(message, stacklevel=3)
        return self


# To change the model, paste fit_primal into a file that starts with these lines, and edit it:
#
#     import numpy as np
#     from sqssvm import *
#
# Its types are in quotation marks so that the copy needs no other import. `kkt_residuals` tests the
# paper's model, so it cannot check an edited one. An interior point stops just short of zero, so
# round the answer before you print it or count its zeros.


def fit_primal(
    X: "ArrayLike", y: "ArrayLike", eta: float, *, epsilon: float = 0.0, **options: "Any"
) -> Fit:
    """SQSSVM' as printed, by quadprog, which takes the `options`. With eta = inf it is QSSVM'.

    minimise    z'(G + epsilon I)z + eta sum_i xi_i
    subject to  y_i (s_i'z + c) >= 1 - xi_i,   xi_i >= 0
    """
    from interior_point import quadprog

    X, y = check_problem(X, y, eta, epsilon, primal=True)
    G = sum(h_matrix(x).T @ h_matrix(x) for x in X)
    S = s_vector(X)  # row i is s_i
    n, d = S.shape

    # quadprog minimises x'Qx/2 + f'x subject to A x <= limits and lb <= x <= ub. Its x is no point,
    # but all the unknowns (z, c, xi). Below, those three name their places in x. QSSVM' has no xi.
    slacks = n if eta < np.inf else 0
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
    return Fit(
        surface=QuadraticSurface.from_vector(result.x[z], float(result.x[c])),
        xi=result.x[xi] if slacks else np.zeros(n),
        alpha=result.lambda_.ineqlin,  # the multipliers of A; those of Aeq would be eqlin
        objective=result.fval,
        status=result.status,
        history=result.output.history,
    ).warn_if_short()


# ---- 4. The dual problem (section 4 of the paper) ------------------------------------------------


def fit_dual(
    X: "ArrayLike", y: "ArrayLike", eta: float, *, epsilon: float = 0.0, **options: "Any"
) -> Fit:
    """DSQSSVM as printed, by SMO, which takes the `options`. G stands for G + epsilon I.

        maximise    sum_i alpha_i - v'G^-1 v / 4,   where v = sum_i alpha_i y_i s_i
        subject to  sum_i alpha_i y_i = 0,   0 <= alpha_i <= eta

    Factor 2G = LL', and put phi_i = L^-1 s_i and w = sum_i alpha_i y_i phi_i. The objective is then
    sum_i alpha_i - |w|^2 / 2, which is the dual of the ordinary linear SVM on the points phi_i.
    """
    from smo import solve_svm

    X, y = check_problem(X, y, eta, epsilon)
    G, S = g_matrix(X), s_vector(X)
    G += epsilon * np.eye(len(G))
    scale = 1 / np.sqrt(np.where(G.diagonal() > 0, G.diagonal(), 1))  # so that units do not matter
    if np.linalg.matrix_rank(G * np.outer(scale, scale), hermitian=True) < len(G):
        raise ValueError(
            "DSQSSVM needs the inverse of G, which is singular to within rounding. Pass a small "
            "epsilon > 0 (Theorem 7) or a larger one, or centre X if it lies far from the origin"
        )
    L = np.linalg.cholesky(2 * G)
    phi = np.linalg.solve(L, S.T).T

    result = solve_svm(y, eta, features=phi, warn=False, **options)
    w = (result.alpha * y) @ phi
    z = np.linalg.solve(L.T, w)  # the paper's z = G^-1 v / 2
    c = result.intercept  # the paper's y_i - s_i'z for any 0 < alpha_i < eta, if there is one
    return Fit(
        surface=QuadraticSurface.from_vector(z, c),
        xi=np.maximum(1 - y * (S @ z + c), 0) if eta < np.inf else np.zeros(len(y)),
        alpha=result.alpha,
        objective=float(result.alpha.sum() - w @ w / 2),
        status=result.status,
        history=result.history,
    ).warn_if_short()


# ---- 5. The KKT conditions (section 4 of the paper) ----------------------------------------------


class KKT(NamedTuple):
    """How far a fit is from each optimality condition. All five are zero at an optimum."""

    primal_residual: float  # y_i g(x_i) >= 1 - xi_i and xi_i >= 0: the largest shortfall
    dual_residual: float  # sum_i alpha_i y_i = 0 and 0 <= alpha_i <= eta, over sum_i alpha_i
    stationarity: float  # z = G^-1 v / 2: sqrt(e'Ge / objective), where e is the difference
    complementarity: float  # the two products that must vanish: their sum, over the objective
    gap: float  # SQSSVM' and DSQSSVM have one value: the difference, over the objective


def kkt_residuals(X: ArrayLike, y: ArrayLike, eta: float, fit: Fit, *, epsilon: float = 0.0) -> KKT:
    """Test a fit's surface, xi and alpha against SQSSVM' and DSQSSVM as printed."""
    X, y = check_problem(X, y, eta, epsilon)
    if (shape := (len(fit.alpha), len(fit.surface.W))) != X.shape:
        raise ValueError(f"the fit's alpha and W belong to an X of shape {shape}, not {X.shape}")
    G, S = g_matrix(X), s_vector(X)
    G += epsilon * np.eye(len(G))
    z, c = np.append(vectorize(fit.surface.W), fit.surface.b), fit.surface.c
    v = (fit.alpha * y) @ S
    scale = 1 / np.sqrt(np.where(G.diagonal() > 0, G.diagonal(), 1))  # so that units do not matter
    # G^-1 v / 2, by least squares because G may be singular.
    z_dual = scale * np.linalg.lstsq(G * np.outer(scale, scale), scale * v / 2, rcond=None)[0]
    primal = z @ G @ z + (eta * fit.xi.sum() if eta < np.inf else 0)
    dual = fit.alpha.sum() - v @ z_dual / 2
    distance = math.sqrt(abs((z - z_dual) @ G @ (z - z_dual)))
    return _kkt(y, eta, fit.xi, fit.alpha, y * (S @ z + c), primal, dual, distance)


def _kkt(
    y: _Array,
    eta: float | _Array,
    xi: _Array,
    alpha: _Array,
    margins: _Array,
    primal: float,
    dual: float,
    distance: float,
) -> KKT:
    """The conditions, given y_i g(x_i), both objectives, and KKT's sqrt(e'Ge) as `distance`."""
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


# ---- Checks on the input, which hold no mathematics ----------------------------------------------

MEMORY_LIMIT = 2_000_000_000  # bytes in any one matrix; a fit holds up to about five at once


class TooLargeError(MemoryError, ValueError):
    """A fit would need a matrix of more than MEMORY_LIMIT bytes."""


class NotNumericError(ValueError, TypeError):
    """An array holds something other than numbers. scikit-learn expects the TypeError."""


def check_problem(
    X: ArrayLike, y: ArrayLike, eta: float, epsilon: float = 0.0, *, primal: bool = False
) -> tuple[_Array, _Array]:
    """X and y as floats, or an error that names the fault. `primal` also limits the QP's size."""
    X, y = _check_X(X), _floats("y", "a vector of +1 and -1", y)
    n, m = X.shape
    if y.shape not in ((n,), (n, 1)):
        raise ValueError(f"lengths differ: X has {n} rows, but y has shape {y.shape}")
    if set(np.unique(y)) != {-1, 1}:
        raise ValueError("y must hold both +1 and -1, and nothing else; SQSSVM takes any labels")
    check_number("eta", eta, infinite=True)
    check_number("epsilon", epsilon, zero=True)
    d, advice = m * (m + 3) // 2, "SQSSVM's default solver finds the same surface without it."
    if primal:
        check_size("the literal QP's matrix", 2 * n + d, 2 * n + d, advice)
    check_size("the matrix of every s", n, d, advice)
    return X, y.ravel()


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


def _floats(name: str, kind: str, values: Any) -> _Array:
    # Here and below, some of the wording is what scikit-learn's estimator checks look for.
    try:
        values = np.asarray(values)
        if values.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        return values.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise NotNumericError(f"{name} must be {kind}, and none missing: {error}") from None


def _check_X(X: Any) -> _Array:
    if hasattr(X, "toarray"):
        raise TypeError("sparse X is not supported; pass X.toarray()")
    X = _floats("X", "a table of numbers with rows of one length", X)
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


def _check_weights(sample_weight: ArrayLike | None, n: int) -> _Array:
    if sample_weight is None:
        return np.ones(n)
    weights = _floats("sample_weight", "a vector of numbers", sample_weight)
    if weights.shape != (n,):
        raise ValueError(
            f"lengths differ: X has {n} rows, but sample_weight has shape {weights.shape}"
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight contains a negative weight, NaN or infinity")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row, so no class has any weight")
    return weights


# ==================================================================================================
# Everything above works on its own: cut the file here, and what is left still runs.
# Below are 6. principal axes, 7. solving in them, 8. the classifiers' base and 9. the classifiers.
# ==================================================================================================

__all__ += ["QSSVM", "QSVM2", "SQSSVM", "NotSeparableError"]

# ---- 6. Principal axes (docs/fast-form.md) -------------------------------------------------------
#
# Measure x from its mean, along the principal axes of the data: u = U'(x - mean). Then G is
# diagonal. Put w = sqrt(2G) z and phi = s / sqrt(2G), and z'Gz = |w|^2 / 2 while s'z = phi'w.
# So SQSSVM is the ordinary linear SVM on the features phi, with the same eta and the same alpha.

_EPS = float(np.finfo(float).eps)
_CONSTANT = 8 * _EPS  # a column that varies by less than this share of its size is constant
_NOISE = 32 * _EPS  # an axis shorter than this share of its columns' size is their rounding error


class Frame(NamedTuple):
    """The training points as x = (X - centre - remainder) / scale."""

    x: _Array  # a column for each point, which is far faster than a row when n >> m
    weights: _Array
    centre: _Array  # the mean, or else zero
    remainder: _Array  # what rounding left out of the centre; it could pass for an axis
    scale: _Array
    mean: _Array  # of each of the caller's columns,
    spread: _Array  # and its standard deviation


def find_frame(X: _Array, weights: _Array, *, centred: bool, standardize: bool) -> Frame:
    share = weights / weights.sum()
    x = np.array(X.T, order="C")
    mean = x @ share
    x -= mean[:, None]
    remainder = x @ share
    x -= remainder[:, None]
    spread = np.sqrt(np.einsum("ji,ji,i->j", x, x, share))
    size = np.hypot(mean, spread)
    if not np.isfinite(size**2).all():
        raise ValueError("X holds values too large to square; rescale it")
    constant = spread <= _CONSTANT * size
    x[constant], spread[constant] = 0, 0
    scale = np.ones(len(x))
    if standardize:
        scale = np.where(constant, 1, spread)
        x /= scale[:, None]
    if centred:
        return Frame(x, weights, mean, remainder, scale, mean, spread)
    x += ((mean + remainder) / scale)[:, None]
    return Frame(x, weights, np.zeros(len(x)), np.zeros(len(x)), scale, mean, spread)


@dataclasses.dataclass(frozen=True)
class _Axes:
    """Coordinates u = U'x in which G is diagonal. They serve every class and every eta."""

    frame: Frame
    U: _Array
    u: _Array  # a row for each point
    scatter: _Array  # lambda_j = sum_i weight_i u_ij^2
    total: float  # of the weights: the paper's n
    R: _Array  # R'R = sum_i weight_i x_i x_i'

    @functools.cached_property
    def root(self) -> _Array:
        """sqrt(2G), as z'Gz = sum lambda_j w_jj^2 + sum (lambda_j + lambda_k) w_jk^2 + n |b|^2."""
        pairs = self.scatter[:, None] + self.scatter - np.diag(self.scatter)
        return np.sqrt(2 * np.append(vectorize(pairs), np.full(len(pairs), self.total)))

    def phi(self, s: _Array) -> _Array:
        """phi from s, which is overwritten to save memory."""
        return np.divide(s, self.root, out=s)

    def z(self, w: _Array) -> _Array:
        return w / self.root

    def expansion(self, signed_alpha: _Array) -> _Array:
        """w = sum_i alpha_i y_i phi_i, without building phi."""
        products = (self.u.T * signed_alpha) @ self.u
        products -= np.diag(products.diagonal() / 2)
        return self.phi(np.append(vectorize(products), signed_alpha @ self.u))

    def surface(self, w: _Array) -> QuadraticSurface:
        """The surface w'phi, in the caller's coordinates. It has no intercept yet."""
        frame, basis = self.frame, self.U / self.frame.scale[:, None]
        upper, b = np.split(self.z(w), [len(w) - self.u.shape[1]])
        W = basis @ unvectorize(upper) @ basis.T
        spread = frame.spread + abs(frame.mean - frame.centre)
        b = basis @ b - W @ frame.remainder
        return QuadraticSurface(W, b, 0, centre=frame.centre, spread=spread)

    def energy(self, surface: QuadraticSurface) -> float:
        """z'Gz = sum_i |W x_i|^2 + n |b|^2. It uses neither U nor lambda, and so checks them."""
        scale, b = self.frame.scale, surface.centred_b + surface.W @ self.frame.remainder
        Wx = (self.R * scale) @ surface.W * scale
        return float(np.sum(Wx**2) + self.total * np.sum((b * scale) ** 2))


def _principal_axes(frame: Frame) -> _Axes:
    """U and lambda in sum_i weight_i x_i x_i' = U diag(lambda) U', less the axes that are noise.

    Forming that sum would square the condition number. So take a QR and an SVD of the data, with
    the largest column first, which keeps small axes accurate.
    """
    m, total = len(frame.x), float(frame.weights.sum())
    weighted = frame.x * np.sqrt(frame.weights)
    norms = np.sqrt(np.einsum("ji,ji->j", weighted, weighted))
    order = np.argsort(-norms)[: np.count_nonzero(norms)]
    if not len(order):  # all the points are one
        return _Axes(frame, np.zeros((m, 0)), frame.x.T[:, :0], np.zeros(0), total, np.zeros(m))
    triangle = np.linalg.qr(weighted[order].T, mode="r")
    _, lengths, directions = np.linalg.svd(triangle, full_matrices=False)
    raw_norms = math.sqrt(total) * np.hypot(frame.mean, frame.spread) / frame.scale
    real = lengths > _NOISE * abs(directions) @ raw_norms[order]
    if (real & (lengths < len(triangle) * _EPS * lengths[0])).any():
        # So short an axis is in tiny units, or else is the SVD's own rounding. The rank tells.
        real &= np.cumsum(real) <= np.linalg.matrix_rank(triangle / norms[order])
    U, R = np.zeros((m, real.sum())), np.zeros((len(triangle), m))
    U[order], R[:, order] = directions[real].T, triangle
    return _Axes(frame, U, (U.T @ frame.x).T, lengths[real] ** 2, total, R)


def whitened_axes(X: _Array, weights: _Array) -> _Axes:
    """The points stretched to unit variance in every direction, for a test of separability.

    No affine map changes whether points can be separated, and this one makes the numbers best.
    """
    axes = _principal_axes(find_frame(X, weights, centred=True, standardize=True))
    variances = axes.scatter / axes.total
    u = axes.u / np.sqrt(variances)
    return dataclasses.replace(axes, u=u, scatter=axes.scatter / variances)


@dataclasses.dataclass(frozen=True)
class _PerturbedAxes(_Axes):
    """For SQSSVM'-epsilon. |z| depends on the coordinates, so U = I, and G is not diagonal."""

    factor: _Array  # factor'factor = 2(G + epsilon I)
    inverse: _Array

    def phi(self, s: _Array) -> _Array:
        return s @ self.inverse

    def z(self, w: _Array) -> _Array:
        return self.inverse @ w

    def energy(self, surface: QuadraticSurface) -> float:
        scale = self.frame.scale
        z = np.append(vectorize(surface.W * np.outer(scale, scale)), surface.centred_b * scale)
        return float(np.sum((self.factor @ z) ** 2) / 2)


def _perturbed_axes(frame: Frame, epsilon: float) -> _PerturbedAxes:
    """Factor G + epsilon I by QR, in `g_matrix`'s steps. Forming G could round epsilon away."""
    (m, n), H = frame.x.shape, h_matrix(np.ones(len(frame.x)))
    extended = np.vstack([frame.x, np.ones(n)]) * np.sqrt(frame.weights)
    root_of_moments = np.linalg.qr(extended.T, mode="r")
    blocks = np.zeros((m, len(root_of_moments), H.shape[1]))
    for block, row in zip(blocks, H, strict=True):
        block[:, np.flatnonzero(row)] = root_of_moments
    stack = np.vstack([*blocks, math.sqrt(epsilon) * np.eye(H.shape[1])])
    factor = math.sqrt(2) * np.asarray(np.linalg.qr(stack, mode="r"))
    unused = np.zeros(0)
    total, inverse = float(frame.weights.sum()), np.linalg.inv(factor)
    return _PerturbedAxes(frame, np.eye(m), frame.x.T, unused, total, unused, factor, inverse)


# ---- 7. Solving the SVM on phi -------------------------------------------------------------------

_TOLERANCES = {"interior-point": 1e-8, "smo": 1e-6, "quadprog": 1e-8}
_NEAR_ENOUGH = 1e-6  # a recomputed error below this is no cause for a warning, whatever `tol` is
_MANY_ROWS = 10_000  # from here a fit insists on svm_large.py, as it would be far slower
_MANY_FEATURES = 200_000_000  # bytes of phi; past this, with d > n, the kernel is built directly


class NotSeparableError(ValueError):
    """A hard margin was asked for, and it is proved that none exists."""


@contextlib.contextmanager
def _naming_the_file() -> Iterator[None]:
    """The project's other files are imported when they are needed, and may not have been copied."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"this fit needs {error.name}.py beside sqssvm.py"
        raise ModuleNotFoundError(message, name=error.name) from None


def _screens(n: int, d: int) -> bool:
    """Whether svm_large.py is here, and would screen n rows of d features."""
    try:
        with _naming_the_file():
            import svm_large
    except ModuleNotFoundError:
        if n < _MANY_ROWS:
            return False
        raise
    return svm_large.screening_pays(n, d)


class Solver(NamedTuple):
    """A solver of the linear SVM, by name, and its options."""

    name: str
    tol: float
    options: dict[str, Any]

    def module(self) -> Any:
        with _naming_the_file():
            if self.name == "smo":
                import smo

                return smo
            import interior_point

            return interior_point

    def solve(
        self,
        y: _Array,
        penalty: _Array,
        features: Any = None,
        kernel: _Array | None = None,
        start: Any = None,
    ) -> Any:
        """The SVMResult. SMO and screening can `start` from the result of a nearby problem."""
        module, options = self.module(), self.options
        if self.name == "quadprog":
            return module.solve_svm_by_quadprog(y, penalty, features, tol=self.tol, **options)
        solve = functools.partial(module.solve_svm, warn=False, **options)
        if features is not None and _screens(*features.shape):
            import svm_large

            return svm_large.solve_screened(solve, y, penalty, features, self.tol, start=start)
        if self.name == "smo" and start is not None:
            solve = functools.partial(solve, start=start.alpha)
        return solve(y, penalty, features=features, kernel=kernel, tol=self.tol)

    def warn_if_short(self, model: Any, status: str, error: float) -> None:
        """Judge by the recomputed error. If the solver was content, allow it some rounding."""
        allowed = 100 * self.tol if status == "optimal" else self.tol
        if error <= max(allowed, _NEAR_ENOUGH):
            return
        cause = "rounding errors stalled it"
        if status == "iteration limit":
            cause = "it reached its iteration limit, max_iter"
        remedies = ["another solver"]
        if model.eta != math.inf:
            remedies.insert(0, "a smaller eta")
        if not model.standardize:
            cause += ". The likely cause is scaling"
            remedies.insert(0, "standardize=True")
        warn_caller(
            f"the {self.name} solver did not converge to the optimum (relative error {error:.1e}): "
            f"{cause}; try {' or '.join(remedies)}"
        )


def choose_solver(model: Any, names: Iterable[str] = _TOLERANCES) -> Solver:
    """The solver that a model's options `solver`, `tol`, `max_iter` and `verbose` ask for."""
    if model.solver not in tuple(names):
        raise ValueError(f"solver must be one of {list(names)}, not {model.solver!r}")
    tol = _TOLERANCES[model.solver] if model.tol is None else model.tol
    check_number("tol", tol)
    options = {"verbose": model.verbose}
    if model.max_iter is not None:
        check_number("max_iter", model.max_iter, zero=True)
        options["max_iter"] = model.max_iter
    return Solver(model.solver, tol, options)


def needs_kernel(n: int, m: int) -> bool:
    """Whether n points of m columns have too many quadratic features to build."""
    d = m * (m + 3) // 2
    return d > n and 8 * n * d > _MANY_FEATURES


class _Features(NamedTuple):
    """phi, or else the kernel matrix of the products phi_i'phi_j."""

    axes: _Axes
    phi: Any  # a matrix, or svm_large's QuadraticFeatures
    kernel: _Array | None

    def solve(self, solver: Solver, y: _Array, penalty: _Array, start: Any = None) -> Any:
        """The SVMResult, whose `weights` are w."""
        result = solver.solve(y, penalty, self.phi, self.kernel, start)
        if self.phi is None:
            return result._replace(weights=self.axes.expansion(result.alpha * y))
        return result


def _build_features(axes: _Axes, solver: Solver) -> _Features:
    n, m = axes.u.shape
    must_build_phi = solver.name == "quadprog" or isinstance(axes, _PerturbedAxes)
    if must_build_phi or not (needs_kernel(n, m) or _screens(n, m * (m + 3) // 2)):
        return _Features(axes, axes.phi(s_vector(axes.u)), None)
    with _naming_the_file():
        import svm_large
    if needs_kernel(n, m):
        return _Features(axes, None, svm_large.quadratic_kernel(axes.u, axes.scatter, axes.total))
    return _Features(axes, svm_large.quadratic_features(axes.u, axes.root, _check_kept), None)


def _check_kept(rows: int, d: int) -> None:
    check_size("the features of the rows near the margin", rows, d, "Use fewer columns.")


def _check_route(n: int, m: int, solver: str, epsilon: float) -> None:
    """Refuse a fit to n points on m axes if its largest matrix is too large."""
    d = m * (m + 3) // 2
    if epsilon:
        check_size("the factor of G + epsilon I", 3 * d, d, "epsilon=0 never builds G.")
    if solver == "quadprog":
        advice = 'solver="interior-point" finds the same surface without it.'
        check_size("quadprog's matrix", 2 * n + d, 2 * n + d, advice)
    elif needs_kernel(n, m) and not epsilon:
        check_size("the kernel matrix", n, n, "Use fewer rows.")
    elif _screens(n, d) and not epsilon:
        _check_kept(min(n, d), d)  # as many rows as there are features can lie on the margin
    else:
        check_size("the features", n, d, "Use fewer rows or fewer columns.")


def _refuse_early(X: _Array, solver: str, epsilon: float) -> None:
    """Refuse what is surely too large before any work, when the number of axes is not yet known."""
    n, m = X.shape
    check_size("W", m, m, "Use fewer columns, such as the leading principal components.")
    try:
        _check_route(n, m, solver, epsilon)
    except TooLargeError:
        few = X[:: max(1, n // 256)]  # all the rows have at least as many axes as these
        least_axes = m if epsilon else int(np.linalg.matrix_rank(few - few[0]))
        with contextlib.suppress(TooLargeError):
            return _check_route(n, least_axes, solver, epsilon)
        raise


# ---- 8. The base of every classifier, here and in svm_baselines.py -------------------------------

_ON_MARGIN = 1e-9  # a margin this close to 1 is met; a huge eta would magnify the difference
_NEAR_MARGIN = 1e-5  # nor is a row this close an outlier, if a solver left its alpha below eta
_Self = TypeVar("_Self", bound="Classifier")


class Cases(NamedTuple):
    """The paper's three cases, for each of the caller's rows."""

    alpha: _Array
    xi: _Array
    support: _Array  # the rows with alpha > 0
    outliers: _Array  # the rows with xi > 0


class Training(NamedTuple):
    """Checked training data, less the rows that have no weight."""

    X: _Array
    codes: _Array  # each row's place in `classes`
    weights: _Array  # the sample weights
    costs: _Array  # the same, times the class weights
    classes: _Array
    names: _Array | None  # of the columns
    used: _Array  # which of the caller's rows these are
    unused_X: _Array
    unused_codes: _Array

    def surface_classes(self) -> range:
        """The classes that get a surface against the rest. Of two, the second's serves both."""
        return range(1, 2) if len(self.classes) == 2 else range(len(self.classes))

    def signs(self, k: int) -> _Array:
        """y for class k against the rest."""
        return np.where(self.codes == k, 1.0, -1.0)

    def label(self, k: int) -> Any:
        return self.classes.tolist()[k]

    def cases(
        self, k: int, alpha: _Array, penalty: _Array, scores: _Array, unused_scores: _Array
    ) -> Cases:
        """Sort the rows into their cases, given the scores of class k's surface."""
        unused_signs = np.where(self.unused_codes == k, 1, -1)
        margins = self._merged(self.signs(k) * scores, unused_signs * unused_scores)
        xi, below_eta = _slacks(margins, penalty), self._merged(alpha < penalty, False) > 0
        alpha = self._merged(alpha, 0)
        # If the solver left both alpha and margin - 1 positive, the smaller counts as the zero.
        support = np.flatnonzero(alpha > alpha.max() * np.maximum(margins - 1, 0))
        return Cases(alpha, xi, support, np.flatnonzero(xi > np.where(below_eta, _NEAR_MARGIN, 0)))

    def _merged(self, used: _Array, unused: _Array | float) -> _Array:
        if not len(self.unused_X):
            return used
        values = np.empty(len(self.used))
        values[self.used], values[~self.used] = used, unused
        return values

    def not_separable(self, k: int, shape: str) -> NotSeparableError:
        return NotSeparableError(
            f"the data are not separable: no {shape} has class {self.label(k)!r} alone on one "
            "side, so there is no hard margin. A soft margin, with a finite eta, allows outliers"
        )

    def warn_if_one_class(self, scores: list[_Array], eta: float) -> None:
        chosen = winners(scores[0] if len(scores) == 1 else np.column_stack(scores))
        if chosen.min() == chosen.max():
            warn_caller(
                f"the fit predicts one class, {self.label(chosen[0])!r}, for every row; "
                f"try an eta above {eta:g}"
            )


def _slacks(margins: _Array, penalty: _Array) -> _Array:
    """xi = max(0, 1 - margin), less its rounding. A hard margin has none."""
    if np.isinf(penalty).any():
        return np.zeros(len(margins))
    return np.where(margins < 1 - _ON_MARGIN, 1 - margins, 0)


class Classifier:
    """What all the models share: options, labels, checks and predictions.

    A model keeps each argument of its constructor as an attribute, and supplies three methods:
    `check_options`, `fit_each` and `raw_scores`. `path_option` is the one that `fit_path` varies.
    """

    path_option = "eta"
    _estimator_type = "classifier"  # how scikit-learn knew one before its version 1.6
    classes_: _Array
    n_features_in_: int

    def check_options(self) -> None:
        """Raise ValueError for a bad option."""
        raise NotImplementedError

    def fit_each(self: _Self, data: Training, models: Iterable[_Self]) -> Iterator[_Self]:
        """Fit and yield each of `models`, which are copies of this one but for `path_option`."""
        raise NotImplementedError

    def raw_scores(self, X: _Array) -> _Array:
        """`decision_function`, for an X that has been checked."""
        raise NotImplementedError

    def fit(
        self: _Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> _Self:
        """Fit to rows X and labels y of any type. A weight of k counts a row k times."""
        self.check_options()
        data = _check_training(X, y, sample_weight, getattr(self, "class_weight", None))
        # A copy does the work, so a fit that fails leaves the earlier one whole.
        (fitted,) = self.fit_each(data, [self._fresh_copy(data)])
        vars(self).clear()
        vars(self).update(vars(fitted))
        return self

    def fit_path(
        self: _Self,
        X: ArrayLike,
        y: ArrayLike,
        values: Iterable[float],
        sample_weight: ArrayLike | None = None,
    ) -> Iterator[_Self]:
        """Yield a fitted copy for each value of eta (GEPSVM's delta), sharing the common work."""
        plans = [copy.copy(self).set_params(**{self.path_option: value}) for value in values]
        for plan in plans:
            plan.check_options()
        data = _check_training(X, y, sample_weight, getattr(self, "class_weight", None))
        if not plans:
            return iter(())
        # Each fit goes into a new copy that nothing here keeps, so only the caller holds it.
        return plans[0].fit_each(data, (plan._fresh_copy(data) for plan in plans))

    def _fresh_copy(self: _Self, data: Training) -> _Self:
        """A copy that has forgotten any earlier fit, and knows the new classes and columns."""
        model: Any = copy.copy(self)
        for name in vars(self):
            if name.endswith("_"):
                delattr(model, name)
        model.classes_, model.n_features_in_ = data.classes, data.X.shape[1]
        if data.names is not None:
            model.feature_names_in_ = data.names
        return model

    def decision_function(self, X: ArrayLike) -> _Array:
        """A score for each row, where positive means classes_[1]; or one for each row and class."""
        name = type(self).__name__
        if not hasattr(self, "classes_"):
            error = _scikit_learn("NotFittedError", ValueError)
            raise error(f"this {name} is not fitted yet: call fit first")
        given, expected = _column_names(X), getattr(self, "feature_names_in_", None)
        X = _check_X(X)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {name} is expecting {self.n_features_in_} "
                "features as input: one column for each that it was fitted on"
            )
        if given is not None and expected is not None and (given != expected).any():
            raise ValueError(f"X has columns {list(given)}, but the fit had {list(expected)}")
        return self.raw_scores(X)

    def predict(self, X: ArrayLike) -> _Array:
        """The label of each row."""
        scores = self.decision_function(X)
        return self.classes_[winners(scores)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that are classified correctly."""
        predicted = self.predict(X)
        right = predicted == _check_y(y, len(predicted))
        return float(np.average(right, weights=_check_weights(sample_weight, len(right))))

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's options, by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self: _Self, **options: Any) -> _Self:
        """Change options, which take effect at the next fit."""
        known = list(self._defaults())
        if unknown := sorted(set(options) - set(known)):
            raise ValueError(f"{type(self).__name__} has no option {unknown}; it has {known}")
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        pairs = ((name, repr(getattr(self, name))) for name in defaults)
        changed = (f"{name}={text}" for name, text in pairs if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


def by_class(values: Iterable[Any], gather: Any = np.array) -> Any:
    """A fitted attribute, from its value for each surface: the only one, or else all of them."""
    values = list(values)
    return values[0] if len(values) == 1 else gather(values)


def winners(scores: _Array) -> _Array:
    """Each row's place in `classes_`, from its scores."""
    return scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this project's models."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in ("sqssvm", "svm_baselines"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


# ---- 9. The classifiers --------------------------------------------------------------------------

_SCALE_ETA = 64  # eta="scale" is this over the mean variance of the columns
_MIXED_UNITS = 30, 300  # "scale" fails if a column is this many times the median one, or the least


class _Placed(NamedTuple):
    """A surface that has its intercept."""

    surface: QuadraticSurface
    scores: _Array  # g at the training points
    c_interval: _Array


class _Checked(NamedTuple):
    cases: Cases
    objective: float
    kkt: KKT


class _SurfaceModel(Classifier):
    """The fit behind SQSSVM, QSSVM and QSVM2. As it stands, the margin is hard."""

    _centred = True
    eta: float | str = math.inf
    epsilon = 0.0
    eta_: float

    def __init__(
        self,
        *,
        solver: str = "interior-point",
        standardize: bool = False,
        tol: float | None = None,
        max_iter: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.solver, self.standardize = solver, standardize
        self.tol, self.max_iter, self.verbose = tol, max_iter, verbose

    def check_options(self) -> None:
        if not isinstance(self.eta, str):
            check_number("eta", self.eta, infinite=True)
        elif self.eta != "scale":
            raise ValueError(f"eta must be a positive number or 'scale', not {self.eta!r}")
        check_number("epsilon", self.epsilon, zero=True)
        choose_solver(self)

    def fit_each(self, data: Training, models: Iterable[Any]) -> Iterator[Any]:
        """The whole route: axes, features, solve, intercept, check."""
        solver = choose_solver(self)
        axes = self._find_axes(data)
        features = _build_features(axes, solver)
        last: dict[int, Any] = {}  # each class's result at the last eta
        for model in models:
            model.eta_ = _eta_for(model, axes.frame)
            if model.eta_ == math.inf:
                _require_separable(data, solver)
            penalty, fits = model.eta_ * data.costs, []
            for k in data.surface_classes():
                y = data.signs(k)
                last[k] = result = features.solve(solver, y, penalty, last.get(k))
                placed = _add_intercept(axes.surface(result.weights), data.X, y, penalty, solver)
                checked = _check_answer(axes, data, k, penalty, result, placed)
                fits.append((result, placed, checked))
            model._publish(data, solver, *zip(*fits, strict=True))
            yield model

    def _find_axes(self, data: Training) -> _Axes:
        _refuse_early(data.X, self.solver, self.epsilon)
        # Moving the origin would change QSVM2 and |z|, so they are centred only by `standardize`.
        centred = self.standardize or (self._centred and not self.epsilon)
        frame = find_frame(data.X, data.weights, centred=centred, standardize=self.standardize)
        axes = _perturbed_axes(frame, self.epsilon) if self.epsilon else _principal_axes(frame)
        _check_route(len(axes.u), axes.u.shape[1], self.solver, self.epsilon)
        return axes

    def _publish(
        self,
        data: Training,
        solver: Solver,
        results: Sequence[Any],
        placed: Sequence[_Placed],
        checked: Sequence[_Checked],
    ) -> None:
        """Set the fitted attributes, and warn of anything amiss."""
        self.set_surfaces([each.surface for each in placed])
        self.c_interval_ = by_class(each.c_interval for each in placed)
        self.alpha_ = by_class(each.cases.alpha for each in checked)
        self.xi_ = by_class(each.cases.xi for each in checked)
        self.support_ = by_class((each.cases.support for each in checked), list)
        self.outliers_ = by_class((each.cases.outliers for each in checked), list)
        self.objective_ = by_class(each.objective for each in checked)
        self.kkt_ = by_class((each.kkt for each in checked), list)
        self.n_iter_ = by_class(result.iterations for result in results)
        self.history_ = by_class((result.history for result in results), list)
        for result, (_, _, kkt) in zip(results, checked, strict=True):
            error = max(kkt.gap, kkt.primal_residual, kkt.dual_residual)
            solver.warn_if_short(self, result.status, error)
        data.warn_if_one_class([each.scores for each in placed], self.eta_)

    def set_surfaces(self, surfaces: list[QuadraticSurface]) -> None:
        """Set `surface_`, `W_`, `b_` and `c_`, for a new fit or one that was saved."""
        self.surface_ = by_class(surfaces, list)
        self.W_ = surfaces[0].W if len(surfaces) == 1 else _move_into_one_array(surfaces)
        self.b_ = by_class(surface.b for surface in surfaces)
        self.c_ = by_class(surface.c for surface in surfaces)

    def raw_scores(self, X: _Array) -> _Array:
        if len(self.classes_) == 2:
            return self.surface_.value(X)
        return np.column_stack([surface.value(X) for surface in self.surface_])


class SQSSVM(_SurfaceModel):
    """The soft quadratic surface SVM. docs/reference.md lists the fitted attributes.

    eta: the price of a unit of slack, in 1/length^2. "scale" is 64 / the mean column variance.
    solver: "interior-point", "smo" or "quadprog". Each solves the SVM on phi of part 6.
    standardize: fit on columns of unit variance. This changes the model, not the units of W, b, c.
    class_weight: a dict or "balanced". It multiplies eta, class by class.
    epsilon: if positive, solve SQSSVM'-epsilon, which has G + epsilon I in place of G.
    tol, max_iter: None is the solver's default. verbose: print the solver's history.

    >>> model = SQSSVM(eta=100).fit([[-2], [0], [2]], ["out", "in", "out"])
    >>> model.predict([[1], [3]]).tolist(), model.alpha_.round(4).tolist()
    (['in', 'out'], [4.0, 8.0, 4.0])
    """

    def __init__(
        self,
        *,
        eta: float | str = "scale",
        solver: str = "interior-point",
        standardize: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        epsilon: float = 0.0,
        tol: float | None = None,
        max_iter: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.eta, self.class_weight, self.epsilon = eta, class_weight, epsilon
        self.solver, self.standardize = solver, standardize
        self.tol, self.max_iter, self.verbose = tol, max_iter, verbose


class QSSVM(_SurfaceModel):
    """The hard margin: no slack, and NotSeparableError if none exists. It is Dagher's QSVM1."""


class QSVM2(_SurfaceModel):
    """Dagher's modified hard margin, which minimises sum_i |W x_i|^2 + n |b|^2.

    With no cross term to remove, its G is diagonal in the principal axes about the origin.
    """

    _centred = False


def _eta_for(model: _SurfaceModel, frame: Frame) -> float:
    if not isinstance(model.eta, str):
        return float(model.eta)
    if not model.standardize and _has_mixed_units(frame):
        warn_caller("no eta suits columns in such very different units; try standardize=True")
    return _SCALE_ETA / (float(np.mean((frame.spread / frame.scale) ** 2)) or 1)


def _has_mixed_units(frame: Frame) -> bool:
    """Whether some columns dwarf the rest. Ranges, not spreads, so that a rare flag is not tiny."""
    ranges = np.sort(np.ptp(frame.x, axis=1)[frame.spread > 0])
    if len(ranges) < 2:
        return False
    median, least = ranges[(len(ranges) - 1) // 2], ranges[0]
    return bool(ranges[-1] > _MIXED_UNITS[0] * median or ranges[-1] > _MIXED_UNITS[1] * least)


def _require_separable(data: Training, solver: Solver) -> None:
    """Raise NotSeparableError on a proof. Either answer comes long before a tight tolerance."""
    rough = Solver("smo" if solver.name == "smo" else "interior-point", tol=0.1, options={})
    features = _build_features(whitened_axes(data.X, data.weights), rough)
    for k in data.surface_classes():
        result = features.solve(rough, data.signs(k), np.full(len(data.X), np.inf))
        if result.status == "infeasible":
            raise data.not_separable(k, "quadratic surface")


def _add_intercept(
    surface: QuadraticSurface, X: _Array, y: _Array, penalty: _Array, solver: Solver
) -> _Placed:
    """Given W and b, the optimal c fill an interval (Theorem 4). Take its midpoint."""
    scores = surface.value(X)
    interval = np.array(solver.module().intercept_interval(scores, y, penalty))
    placed = copy.copy(surface)
    placed.centred_c = float(interval.mean())
    return _Placed(placed, scores + placed.centred_c, interval + surface.c)


def _check_answer(
    axes: _Axes, data: Training, k: int, penalty: _Array, result: Any, placed: _Placed
) -> _Checked:
    """The objective and the KKT conditions, from the surface itself and not the solver's word."""
    y, alpha, (surface, scores, _) = data.signs(k), result.alpha, placed
    cases = data.cases(k, alpha, penalty, scores, surface.value(data.unused_X))
    xi, w_dual = cases.xi[data.used], axes.expansion(alpha * y)
    primal = axes.energy(surface) + (float(penalty @ xi) if xi.any() else 0)
    dual = alpha.sum() - w_dual @ w_dual / 2
    distance = float(np.linalg.norm(result.weights - w_dual)) / math.sqrt(2)
    return _Checked(cases, primal, _kkt(y, penalty, xi, alpha, y * scores, primal, dual, distance))


def _move_into_one_array(surfaces: list[QuadraticSurface]) -> _Array:
    """Stack every W and leave each surface a view. The stack grows as they are freed."""
    shape = surfaces[0].W.shape
    stack = np.empty((0, *shape))
    for k, surface in enumerate(surfaces):
        stack.resize((k + 1, *shape), refcheck=False)
        stack[k] = surface.W
        del surface.W
    for surface, W in zip(surfaces, stack, strict=True):
        surface.W = W
    return stack


# ---- Checks on the classifiers' input ------------------------------------------------------------


def _scikit_learn(name: str, fallback: Any) -> Any:
    """scikit-learn's tools look for its own exception classes, so use those if it is installed."""
    try:
        from sklearn import exceptions
    except ImportError:
        return fallback
    return getattr(exceptions, name)


def _column_names(X: Any) -> _Array | None:
    names = list(getattr(X, "columns", []))
    named = names and all(isinstance(name, str) for name in names)
    return np.array(names, dtype=object) if named else None


def _check_y(y: Any, n: int) -> _Array:
    if y is None:
        raise ValueError("a classifier requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.shape == (n, 1):
        category = _scikit_learn("DataConversionWarning", UserWarning)
        warn_caller("A column-vector y was passed when a 1d array was expected", category)
        labels = labels.ravel()
    if labels.shape != (n,):
        raise ValueError(f"lengths differ: X has {n} rows, but y has shape {labels.shape}")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("y contains NaN or infinity")
    if labels.dtype.kind == "O" or (labels.dtype.kind == "U" and isinstance(y, (list, tuple))):
        others = [item for item in np.asarray(y, dtype=object).flat if not isinstance(item, str)]
        if any(str(item) in ("None", "nan", "<NA>", "NaT") for item in others):
            raise ValueError("y contains a missing label, such as None or NaN")
        if 0 < len(others) < n:
            raise ValueError("y mixes text labels with other values")
    return labels


def _class_factors(class_weight: Any, labels: list[Any], totals: _Array) -> _Array:
    """What multiplies eta for each class, given the classes' total weights."""
    factors = np.ones(len(labels))
    if isinstance(class_weight, dict):
        if set(class_weight) - set(labels) and set(labels) - set(class_weight):
            named = list(class_weight)
            raise ValueError(f"class_weight names {named}, but the classes are {labels}")
        for k, label in enumerate(labels):
            check_number("class_weight", class_weight.get(label, 1), zero=True)
            factors[k] = class_weight.get(label, 1)
    elif class_weight not in (None, "balanced"):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {class_weight!r}")
    if not (totals * factors).all():
        raise ValueError(f"class {labels[(totals * factors).argmin()]!r} has no weight left")
    return totals.mean() / totals if class_weight == "balanced" else factors


def _check_training(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> Training:
    names, X = _column_names(X), _check_X(X)
    y, weights = _check_y(y, len(X)), _check_weights(sample_weight, len(X))
    classes = np.unique(y)
    labels, codes = classes.tolist(), np.searchsorted(classes, y)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {labels[0]!r}; at least two classes are needed")
    if y.dtype.kind == "f" and len(classes) > max(3, len(y) / 2) and (classes % 1).any():
        raise ValueError("Unknown label type: y is continuous, but it must name classes")
    factors = _class_factors(class_weight, labels, np.bincount(codes, weights))
    used = weights > 0
    rows = slice(None) if used.all() else used  # a slice does not copy X
    costs = weights[rows] * factors[codes[rows]]
    return Training(
        X[rows], codes[rows], weights[rows], costs, classes, names, used, X[~used], codes[~used]
    )


if __name__ == "__main__":
    ring = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    points, sides = np.vstack([ring, 2 * ring]), np.repeat([-1, 1], 4)
    print("Class -1 is four points on the unit circle, and class +1 four at twice the radius.")
    print(f"For x = (1, 2):  s = {s_vector([1, 2])}  and  H =\n{h_matrix([1, 2])}")
    print(f"For all eight points, G =\n{g_matrix(points)}")
    for name in _TOLERANCES:
        try:
            example = SQSSVM(eta=100, solver=name).fit(points, sides)
            print(f"{name:>14}:  {example.surface_},  objective {example.objective_:.4f}")
        except ModuleNotFoundError as missing:
            print(f"{name:>14}:  {missing}")

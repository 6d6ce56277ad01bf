"""The soft quadratic surface SVM of Luo, Fang, Deng and Guo (2016), doi:10.1142/S0217595916500469.

Given points x_i with labels y_i = +1 or -1, find the surface g(x) = x'Wx/2 + b'x + c = 0 by

    minimise    sum_i |W x_i + b|^2 + eta sum_i xi_i                               (SQSSVM)
    subject to  y_i g(x_i) >= 1 - xi_i,   xi_i >= 0.

The parts: 1. the formulation, 2. the surface, 3. the literal fit, 4. the same fit in principal
axes, which is the fast one, and 5. the classifiers. To fit, this file needs interior_point.py or
smo.py beside it, and for big data svm_large.py.

>>> model = SQSSVM(eta=100).fit([[-2], [0], [2]], ["out", "in", "out"])
>>> print(model.surface_)
g(x) = 0.5*x1^2 - 1
>>> model.predict([[1], [3]]).tolist(), model.alpha_.round(4).tolist()
(['in', 'out'], [4.0, 8.0, 4.0])
"""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib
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
    "QSSVM",
    "QSVM2",
    "SQSSVM",
    "NotSeparableError",
    "QuadraticSurface",
    "TooLargeError",
    "g_matrix",
    "h_matrix",
    "m_matrix",
    "s_vector",
    "unvectorize",
    "vectorize",
]

_Array = NDArray[Any]
_EPS = float(np.finfo(float).eps)

MEMORY_LIMIT = 2_000_000_000  # bytes in any one matrix; a fit holds up to about five at once


class NotSeparableError(ValueError):
    """A hard margin was asked for, and it is proved that none exists."""


class TooLargeError(MemoryError, ValueError):
    """A fit would need a matrix of more than MEMORY_LIMIT bytes."""


# ---- 1. The formulation (section 3 of the paper) -------------------------------------------------


def _upper(m: int) -> _Array:
    """A mask that picks out an upper triangle, row by row."""
    return np.arange(m)[:, None] <= np.arange(m)


def vectorize(W: ArrayLike) -> _Array:
    """Equation (5): the upper triangle of the symmetric W, as (w11, ..., w1m, w22, ..., wmm)."""
    W = np.asarray(W, dtype=float)
    if W.ndim != 2 or W.shape[0] != W.shape[1]:
        raise ValueError(f"W must be a square matrix, not of shape {W.shape}")
    return W[_upper(len(W))]


def unvectorize(entries: ArrayLike) -> _Array:
    """The symmetric matrix whose upper triangle is `entries`."""
    entries = np.asarray(entries, dtype=float)
    m = math.isqrt(2 * entries.size)
    if entries.shape != (m * (m + 1) // 2,):
        raise ValueError(f"need a vector of m(m+1)/2 entries, not one of shape {entries.shape}")
    W = np.empty((m, m))
    W[_upper(m)] = W.T[_upper(m)] = entries
    return W


def _places(m: int) -> _Array:
    """Row j lists where w_j1, ..., w_jm and b_j stand in z = (vectorize(W), b)."""
    size = m * (m + 1) // 2
    return np.column_stack([unvectorize(np.arange(size)), size + np.arange(m)]).astype(int)


def h_matrix(x: ArrayLike) -> _Array:
    """H = [M, I] of one point, so that H z = W x + b."""
    x = np.asarray(x, dtype=float)
    if x.ndim != 1:
        raise ValueError(f"x must be one point, not an array of shape {x.shape}")
    H = np.zeros((len(x), len(x) * (len(x) + 3) // 2))
    np.put_along_axis(H, _places(len(x)), np.append(x, 1), axis=1)
    return H


def m_matrix(x: ArrayLike) -> _Array:
    """M of one point, so that M vectorize(W) = W x."""
    H = h_matrix(x)
    return H[:, : -len(H)]


def s_vector(x: ArrayLike) -> _Array:
    """s of one point, so that s'z = x'Wx/2 + b'x. Given rows of points, return a row for each.

    A square x_j x_j is halved. A product x_j x_k is not, because w_jk stands twice in W.
    """
    x = np.asarray(x, dtype=float).T
    m, start = len(x), 0
    s = np.empty((m * (m + 3) // 2, *x.shape[1:]))
    for j in range(m):
        np.multiply(x[j], x[j:], out=s[start : start + m - j])
        s[start] /= 2
        start += m - j
    s[start:] = x
    return s.T


def g_matrix(X: ArrayLike, *, sample_weight: ArrayLike | None = None) -> _Array:
    """G = sum_i H_i'H_i over the rows of X, so that z'Gz = sum_i |W x_i + b|^2.

    Each row of H_i holds (x_i, 1) in its own places, so each adds the same moments to G.
    """
    X = _check_X(X)
    n, m = X.shape
    d = m * (m + 3) // 2
    check_size("G", d, d, "SQSSVM's default solver never builds G.")
    extended = np.column_stack([X, np.ones(n)])
    moments = (extended.T * _check_weights(sample_weight, n)) @ extended
    G = np.zeros((d, d))
    for places in _places(m):
        G[np.ix_(places, places)] += moments
    return G


# ---- 2. The surface (Definitions 7-10) -----------------------------------------------------------

_BLOCK_ENTRIES = 65_536  # of X at a time, so that the temporaries stay small and in cache
_NEGLIGIBLE = 1e-7  # an equation omits terms that move g by less than this share, over the data


class QuadraticSurface:
    """g(x) = x'Wx/2 + b'x + c. Each method takes one point, or rows of points.

    If `centre` is given, then b and c are taken as those of g in powers of x - centre, and are kept
    as `centred_b` and `centred_c`: far from the origin, the plain form loses all its digits. The
    attributes `b` and `c` always belong to the plain form. `spread` is the data's typical distance
    from the centre in each column, which tells `equation` the terms that matter.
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

    @property
    def b(self) -> _Array:
        return self.centred_b - self.W @ self.centre

    @property
    def c(self) -> float:
        return float(self.centred_c + self.centre @ (self.W @ self.centre / 2 - self.centred_b))

    def _points(self, x: ArrayLike) -> _Array:
        x = np.asarray(x, dtype=float)
        if x.ndim not in (1, 2) or x.shape[-1] != len(self.W):
            raise ValueError(f"need points with {len(self.W)} columns, not of shape {x.shape}")
        return x

    def _blocks(self, X: _Array) -> Iterator[tuple[slice, _Array, _Array]]:
        """For each block of rows: its slice, g, and the gradients as columns."""
        size = max(256, _BLOCK_ENTRIES // len(self.W))
        for start in range(0, len(X), size):
            rows = slice(start, start + size)
            offset = np.subtract(X[rows].T, self.centre[:, None], order="C")
            gradient = self.W @ offset + self.centred_b[:, None]
            twice = np.einsum("ji,ji->i", gradient, offset) + self.centred_b @ offset
            yield rows, twice / 2 + self.centred_c, gradient

    def value(self, x: ArrayLike) -> Any:
        """g(x)."""
        x = self._points(x)
        values = np.empty(len(np.atleast_2d(x)))
        for rows, block, _ in self._blocks(np.atleast_2d(x)):
            values[rows] = block
        return values if x.ndim == 2 else values[0]

    def gradient(self, x: ArrayLike) -> _Array:
        """Definition 8: W x + b. The related gradient direction is -y times this."""
        return (self._points(x) - self.centre) @ self.W + self.centred_b

    def functional_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 7: y g(x), for y = +1 or -1."""
        if not np.isin(y, (-1, 1)).all():
            raise ValueError("a margin needs labels y of +1 or -1")
        return np.asarray(y) * self.value(x)

    def geometrical_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 9: the distance from x to x_B on g = 0, along the related gradient direction.

        It is negative for a point on the wrong side, and NaN where the line misses the surface.
        """
        return self._distance(x, y, 0)

    def relative_geometrical_margin(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Definition 10: the distance on that line from x_I, on g = y, to x_B. NaN if it misses."""
        return abs(self._distance(x, y, 0) - self._distance(x, y, 1))

    def approximate_relative_margin(self, x: ArrayLike) -> Any:
        """1 / |W x + b|: the paper's estimate of Definition 10, from which its objective comes."""
        with np.errstate(divide="ignore"):
            return 1 / np.linalg.norm(self.gradient(x), axis=-1)

    def _distance(self, x: ArrayLike, y: ArrayLike, level: float) -> Any:
        """The root nearest 0 of  y g(x + t d) - level = height - slope t + bend t^2 / 2."""
        height, gradient = self.functional_margin(x, y) - level, self.gradient(x)
        slope = np.linalg.norm(gradient, axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            bend = np.asarray(y) * (gradient @ self.W * gradient).sum(axis=-1) / slope**2
            return 2 * height / (slope + np.sqrt(slope**2 - 2 * bend * height))

    def terms(self, names: Sequence[str] | None = None) -> list[tuple[str, float]]:
        """The terms of g - g(centre) in v = (x - centre) / spread, the largest first."""
        m = len(self.W)
        names = [f"x{j + 1}" for j in range(m)] if names is None else list(names)
        pairs = [(j, k) for j in range(m) for k in range(j, m)]
        words = [f"{names[j]}^2" if j == k else f"{names[j]}*{names[k]}" for j, k in pairs] + names
        spread = np.ones(m) if self.spread is None else self.spread
        values = np.append(vectorize(self.W), self.centred_b) * s_vector(spread)
        return sorted(zip(words, values.tolist(), strict=True), key=lambda term: -abs(term[1]))

    def equation(self, names: Sequence[str] | None = None, *, max_terms: int | None = None) -> str:
        """The plain form as text. With `max_terms`, only the terms that move g the most."""
        m = len(self.W)
        names = [f"x{j + 1}" for j in range(m)] if names is None else list(names)
        if len(names) != m:
            raise ValueError(f"need {m} names, not {len(names)}")
        words = [
            f"*{a}^2" if j == k else f"*{a}*{names[k]}"
            for j, a in enumerate(names)
            for k in range(j, m)
        ]
        words += [f"*{name}" for name in names] + [""]
        z = np.concatenate([vectorize(self.W), self.b, [self.c]])
        spread = np.ones(m) if self.spread is None else self.spread
        sizes = abs(z) * np.append(s_vector(abs(self.centre) + spread), 1)
        centred = abs(np.append(vectorize(self.W), self.centred_b)) @ s_vector(spread)
        typical = (centred + abs(self.centred_c)) or 1.0
        # Large terms that cancel need more digits, for the text to give the same values as g.
        digits = min(17, 6 + round(math.log10(max(1, sizes.max() / typical))))
        matter = np.flatnonzero(sizes > (0 if self.spread is None else _NEGLIGIBLE * typical))
        shown = np.sort(matter[np.argsort(-sizes[matter], kind="stable")[:max_terms]])
        z *= np.append(s_vector(np.ones(m)), 1)
        text = " ".join(f"{'-+'[int(z[i] > 0)]} {abs(z[i]):.{digits}g}{words[i]}" for i in shown)
        text = "-" + text[2:] if text.startswith("-") else text[2:] or "0"
        omitted = len(matter) - len(shown)
        return f"g(x) = {text}" + (f" + ... ({omitted} smaller terms)" if omitted else "")

    def __str__(self) -> str:
        return self.equation()

    def __repr__(self) -> str:
        return f"<QuadraticSurface {self.equation(max_terms=10)}>"


# ---- 3. The literal fit --------------------------------------------------------------------------


class _Solution(NamedTuple):
    z: _Array
    alpha: _Array
    status: str
    iterations: int
    history: list[Any]


def _fit_literal(G: _Array, S: _Array, y: _Array, eta: _Array, **options: Any) -> _Solution:
    """Hand SQSSVM' to quadprog, as the paper does. Row i of S is s_i, and eta has one entry a row.

        minimise    z'Gz + sum_i eta_i xi_i
        subject to  y_i (s_i'z + c) >= 1 - xi_i,   xi_i >= 0

    The unknowns are (z, c, xi). With eta = inf there is no xi, and this is QSSVM'.
    """
    n, d = S.shape
    slacks = n if np.isfinite(eta).all() else 0
    H = np.zeros((d + 1 + slacks, d + 1 + slacks))
    H[:d, :d] = 2 * G  # quadprog halves its H
    f = np.concatenate([np.zeros(d + 1), eta[:slacks]])
    A = -np.column_stack([y[:, None] * S, y, np.eye(n, slacks)])
    lb = np.concatenate([np.full(d + 1, -np.inf), np.zeros(slacks)])
    quadprog = _sibling("interior_point").quadprog
    x, _, flag, output, lambda_ = quadprog(H, f, A, -np.ones(n), None, None, lb, **options)
    status = {1: "optimal", 0: "iteration limit"}.get(flag, "stalled")
    alpha = np.minimum(lambda_.ineqlin, eta)
    return _Solution(x[:d], alpha, status, output.iterations, output.history)


# ---- 4. The same fit in principal axes (docs/fast-form.md) ---------------------------------------
#
# Measure x from its mean, along the principal axes of the data: u = U'(x - mean). Then G is
# diagonal. Put w = sqrt(2G) z and phi = s / sqrt(2G), and z'Gz = |w|^2 / 2 while s'z = phi'w.
# So SQSSVM is the ordinary linear SVM on the features phi, with the same eta and the same alpha.

_MANY_ROWS = 10_000  # from here, screening the rows pays
_MANY_FEATURES = 200_000_000  # bytes of phi; past this, with d > n, the kernel is built directly


class _Columns:
    """The training columns' weighted means and spreads, and their offsets from the mean."""

    def __init__(self, X: _Array, weights: _Array) -> None:
        share = weights / weights.sum()
        self.offsets = np.array(X.T, order="C")  # a row for each column: far faster when n >> m
        self.mean = self.offsets @ share
        self.offsets -= self.mean[:, None]
        self.remainder = self.offsets @ share  # what rounding left, which could pass for an axis
        self.offsets -= self.remainder[:, None]
        self.spread = np.sqrt(np.einsum("ji,ji,i->j", self.offsets, self.offsets, share))
        self.size = np.hypot(self.mean, self.spread)
        if not np.isfinite(self.size**2).all():
            raise ValueError("X holds values too large to square; rescale it")
        self.spread[self.spread <= 8 * _EPS * self.size] = 0  # constant, but for rounding
        self.scale = np.where(self.spread > 0, self.spread, 1)


def _principal_axes(columns: _Array, weights: _Array, noise: _Array) -> tuple[_Array, _Array]:
    """U and lambda in sum_i weight_i x_i x_i' = U diag(lambda) U', less the axes that are noise.

    `noise` is each column's rounding error. Forming the sum would square the condition number,
    so take an SVD of the data, largest column first, which keeps small axes accurate.
    """
    scaled = columns * np.sqrt(weights)
    norms = np.sqrt(np.einsum("ji,ji->j", scaled, scaled))
    order = np.argsort(-norms)[: np.count_nonzero(norms)]
    if not len(order):
        return np.zeros((len(columns), 0)), np.zeros(0)
    R = np.linalg.qr(scaled[order].T, mode="r")
    _, sizes, axes = np.linalg.svd(R, full_matrices=False)
    real = sizes > 32 * abs(axes) @ noise[order]
    if (real & (sizes < len(R) * _EPS * sizes[0])).any():  # tiny units, or the SVD's own rounding?
        real &= np.cumsum(real) <= np.linalg.matrix_rank(R / norms[order])
    U = np.zeros((len(columns), real.sum()))
    U[order] = axes[real].T
    return U, sizes[real] ** 2


class _Problem:
    """SQSSVM' for given points, in coordinates u = basis'(x - origin) where G is diagonal.

    It knows nothing of labels or eta, so every class and every eta can share it.
    """

    def __init__(self, columns: _Columns, weights: _Array, scale: _Array, centred: bool) -> None:
        self.columns, self.weights, self.scale, self.total = columns, weights, scale, weights.sum()
        self.centred, self.origin = centred, columns.mean * centred
        self.cross_terms = centred  # uncentred, G is diagonal only without them: that is QSVM2
        x = columns.offsets * ((columns.spread > 0) / scale)[:, None]
        if not centred:
            x += ((columns.mean + columns.remainder) / scale)[:, None]
        self.set_coordinates(x)

    def set_coordinates(self, x: _Array) -> None:
        noise = _EPS * np.sqrt(self.total) * self.columns.size / self.scale
        U, scatter = _principal_axes(x, self.weights, noise)
        self.basis = U / self.scale[:, None]
        self.set_axes((U.T @ x).T, scatter)

    def set_axes(self, u: _Array, scatter: _Array) -> None:
        self.u, self.scatter = u, scatter
        # z'Gz = sum_j lambda_j w_jj^2 + sum_j<k (lambda_j + lambda_k) w_jk^2 + n |b|^2
        pairs = self.scatter[:, None] + self.scatter - np.diag(self.scatter)
        self.root = np.sqrt(2 * np.append(vectorize(pairs), np.full(len(pairs), self.total)))

    def divide(self, vectors: _Array) -> _Array:
        """s -> phi, in place."""
        return np.divide(vectors, self.root, out=vectors)

    def z(self, w: _Array) -> _Array:
        return w / self.root

    def w(self, z: _Array) -> _Array:
        return self.root * z

    def literal_G(self) -> _Array:
        G, m = g_matrix(self.u, sample_weight=self.weights), self.u.shape[1]
        if not self.cross_terms:  # QSVM2 omits the terms that couple W and b
            G[:-m, -m:], G[-m:, :-m] = 0, 0
        return G

    def expansion(self, signed_alpha: _Array) -> _Array:
        """w = sum_i alpha_i y_i phi_i, without building phi."""
        products = (self.u.T * signed_alpha) @ self.u
        products -= np.diag(products.diagonal() / 2)
        return self.divide(np.append(vectorize(products), signed_alpha @ self.u))

    @functools.cached_property
    def features(self) -> _Array:
        return self.divide(s_vector(self.u))

    @functools.cached_property
    def kernel(self) -> _Array:
        return _sibling("svm_large").quadratic_kernel(self.u, self.scatter, self.total)

    def needs_kernel(self) -> bool:
        return _needs_kernel(*self.u.shape)

    def solve(self, solver: str, y: _Array, penalty: _Array, **options: Any) -> _Solution:
        """Solve by the named route, in the form that suits the shape of the data."""
        if solver == "quadprog" and self.u.size:
            return _fit_literal(self.literal_G(), s_vector(self.u), y, penalty, **options)
        if self.needs_kernel():
            result = _solve_svm(solver, y, penalty, kernel=self.kernel, **options)
            result = result._replace(weights=self.expansion(result.alpha * y))
        else:
            result = _solve_svm(solver, y, penalty, features=self.features, **options)
        return _Solution(self.z(result.weights), result.alpha, *result[3:])

    def surface(self, z: _Array) -> QuadraticSurface:
        """The surface with c = 0, in the caller's coordinates."""
        split = len(z) - self.u.shape[1]
        W = self.basis @ unvectorize(z[:split]) @ self.basis.T
        b = self.basis @ z[split:] - W @ self.columns.remainder * self.centred
        spread = self.columns.spread + abs(self.columns.mean - self.origin)
        return QuadraticSurface(W, b, 0, centre=self.origin, spread=spread)

    def evaluate(self, surface: QuadraticSurface, X: _Array) -> tuple[_Array, float]:
        """g at the training points, and z'Gz from its definition as a sum over them."""
        values, energy, b = np.empty(len(X)), 0.0, surface.centred_b
        for rows, block, gradient in surface._blocks(X):
            values[rows] = block
            if not self.cross_terms:  # QSVM2 counts |W x|^2 + |b|^2
                gradient = np.hypot(gradient - b[:, None], b[:, None])
            energy += self.scale**2 @ gradient**2 @ self.weights[rows]
        return values, float(energy)


class _PerturbedProblem(_Problem):
    """SQSSVM'-epsilon. |z| depends on the coordinates, so these are the caller's, and G is full."""

    def __init__(self, epsilon: float, *arguments: Any) -> None:
        self.epsilon = epsilon
        super().__init__(*arguments)
        self.cross_terms = True

    def set_coordinates(self, x: _Array) -> None:
        m, d = len(x), len(x) * (len(x) + 3) // 2
        self.basis, self.u = np.diag(1 / self.scale), x.T
        # Find R with R'R = 2(G + epsilon I) by QR, as rounding G itself could swamp epsilon.
        moments = np.linalg.qr((np.vstack([x, np.ones(x.shape[1])]) * np.sqrt(self.weights)).T, "r")
        stack = np.zeros((m, len(moments), d))
        for rows, places in zip(stack, _places(m), strict=True):
            rows[:, places] = moments
        R = np.linalg.qr(np.vstack([*stack, np.sqrt(self.epsilon) * np.eye(d)]), "r")
        self.root = np.sqrt(2) * R
        self.inverse_root = np.linalg.inv(self.root)

    def divide(self, vectors: _Array) -> _Array:
        return vectors @ self.inverse_root

    def z(self, w: _Array) -> _Array:
        return self.inverse_root @ w

    def w(self, z: _Array) -> _Array:
        return self.root @ z

    def literal_G(self) -> _Array:
        G = super().literal_G()
        return G + self.epsilon * np.eye(len(G))

    def needs_kernel(self) -> bool:
        return False

    def evaluate(self, surface: QuadraticSurface, X: _Array) -> tuple[_Array, float]:
        W, b = surface.W * np.outer(self.scale, self.scale), surface.centred_b * self.scale
        z = np.append(vectorize(W), b)
        values, energy = super().evaluate(surface, X)
        return values, energy + float(self.epsilon * z @ z)


def _whitened(columns: _Columns, weights: _Array) -> _Problem:
    """The problem for the same points, stretched to unit variance in every direction."""
    problem = _Problem(columns, weights, columns.scale, True)
    variances = problem.scatter / problem.total
    problem.set_axes(problem.u / np.sqrt(variances), problem.scatter / variances)
    return problem


def _needs_kernel(n: int, m: int) -> bool:
    d = m * (m + 3) // 2
    return d > n and 8 * n * d > _MANY_FEATURES


def _sibling(name: str) -> Any:
    """Import one of the project's other files, at the moment it is needed."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise ModuleNotFoundError(f"this fit needs {name}.py beside sqssvm.py", name=name) from None


def _solver(name: str) -> Any:
    return _sibling("smo" if name == "smo" else "interior_point")


def _solve_svm(solver: str, y: _Array, penalty: _Array, **options: Any) -> Any:
    """The named solver's `solve_svm`, which is given many rows of features a few at a time."""
    solve = functools.partial(_solver(solver).solve_svm, warn=False)
    if len(y) < _MANY_ROWS or "features" not in options:
        return solve(y, penalty, **options)
    features, tol = options.pop("features"), options.pop("tol")
    solve = functools.partial(solve, **options)
    return _sibling("svm_large").solve_screened(solve, y, penalty, features, tol)


def check_size(what: str, rows: int, columns: int, advice: str) -> None:
    if (size := 8 * rows * columns) > MEMORY_LIMIT:
        raise TooLargeError(
            f"{what} would be {rows:,} x {columns:,}, or {size / 1e9:,.1f} GB, past the limit of "
            f"{MEMORY_LIMIT / 1e9:g} GB (sqssvm.MEMORY_LIMIT). {advice}"
        )


# ---- 5. The classifiers --------------------------------------------------------------------------

_TOLERANCES = {"interior-point": 1e-8, "smo": 1e-6, "quadprog": 1e-8}
_SCALE_ETA = 64  # eta="scale" is this over the mean variance of the columns
_ROUNDING = 1e-12  # a margin this close to 1 is met; a huge eta would magnify the difference
_Self = TypeVar("_Self", bound="_Classifier")


class KKT(NamedTuple):
    """How nearly a fit meets the optimality conditions, recomputed from W, b, c and alpha."""

    primal_residual: float  # the largest shortfall in y g(x) >= 1 - xi
    dual_residual: float  # |sum_i alpha_i y_i| / sum_i alpha_i
    stationarity: float  # the distance from z to sum_i alpha_i y_i G^-1 s_i / 2 in G's norm, and
    complementarity: float  # the sum of the complementary products: both beside the objective
    gap: float  # between the objectives of SQSSVM' and DSQSSVM, relative


class _Training(NamedTuple):
    """Checked training data, less the rows that have no weight."""

    X: _Array
    codes: _Array  # each row's place in `classes`
    weights: _Array  # the sample weights
    costs: _Array  # the same, times the class weights
    classes: _Array
    names: _Array | None
    used: _Array  # which of the caller's rows these are
    unused_X: _Array
    unused_codes: _Array

    def signs(self, k: int) -> _Array:
        """y for class k against the rest."""
        return 2.0 * (self.codes == k) - 1

    def label(self, k: int) -> Any:
        return self.classes.tolist()[k]

    def support(self, alpha: _Array, excess: _Array) -> _Array:
        """Either alpha or the margin's excess over 1 vanishes. No fixed cut-off can tell which."""
        return np.flatnonzero(self.spread_out(alpha > alpha.max() * np.maximum(excess, 0)))

    def spread_out(self, values: _Array) -> _Array:
        """One value for each of the caller's rows."""
        if len(values) == len(self.used):
            return values
        full = np.zeros(len(self.used))
        full[self.used] = values
        return full


class _Classifier:
    """What all the models share: options, labels, one against the rest, and predictions.

    A model supplies `_prepare`, for the work that does not depend on the labels or on its
    `path_option`, then `_fit_binary` and `_scores`.
    """

    path_option = "eta"
    classes_: _Array
    n_features_in_: int

    def _check_options(self) -> None:
        raise NotImplementedError

    def _prepare(self, data: _Training) -> Any:
        raise NotImplementedError

    def _fit_binary(self, data: _Training, shared: Any, k: int) -> dict[str, Any]:
        """The attributes of the surface that sets class k against the rest."""
        raise NotImplementedError

    def _scores(self, X: _Array) -> _Array:
        raise NotImplementedError

    def _finish(self, data: _Training, shared: Any, parts: list[dict[str, Any]]) -> None:
        """Set the attributes that all the surfaces share."""

    def _surfaces(self, classes: int) -> range:
        """The classes that get a surface. Of two, the second's serves both."""
        return range(1, 2) if classes == 2 else range(classes)

    def fit(
        self: _Self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> _Self:
        """Fit to rows X and labels y of any type. A weight of k counts a row k times."""
        self._check_options()
        data = _check_training(X, y, sample_weight, getattr(self, "class_weight", None))
        return self._fit(data, self._prepare(data))

    def fit_path(
        self: _Self,
        X: ArrayLike,
        y: ArrayLike,
        values: Iterable[float],
        sample_weight: ArrayLike | None = None,
    ) -> Iterator[_Self]:
        """Yield a fitted copy for each value of eta (GEPSVM's delta), sharing the common work."""
        models = [copy.copy(self).set_params(**{self.path_option: value}) for value in values]
        for model in models:
            model._check_options()
        data = _check_training(X, y, sample_weight, getattr(self, "class_weight", None))
        shared = models[0]._prepare(data) if models else None
        return (model._fit(data, shared) for model in models)

    def _fit(self: _Self, data: _Training, shared: Any) -> _Self:
        parts = [self._fit_binary(data, shared, k) for k in self._surfaces(len(data.classes))]
        # Nothing is set until here, so a fit that fails leaves the earlier one whole.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        for name in (name for name in parts[0] if name.endswith("_")):
            values = [part[name] for part in parts]
            lists = name in ("support_", "outliers_", "history_", "surface_", "kkt_")
            by_class = values if lists else np.array(values)
            setattr(self, name, values[0] if len(parts) == 1 else by_class)
        self.classes_, self.n_features_in_ = data.classes, data.X.shape[1]
        if data.names is not None:
            self.feature_names_in_ = data.names
        self._finish(data, shared, parts)
        return self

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
        return self._scores(X)

    def predict(self, X: ArrayLike) -> _Array:
        """The label of each row."""
        scores = self.decision_function(X)
        return self.classes_[winners(scores)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that are classified correctly."""
        predicted = self.predict(X)
        right = predicted == _check_y(y, len(predicted))
        return float(np.average(right, weights=_check_weights(sample_weight, len(right))))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's options, by name."""
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self: _Self, **options: Any) -> _Self:
        """Change options, which take effect at the next fit."""
        if unknown := sorted(set(options) - set(known := _defaults(type(self)))):
            raise ValueError(f"{type(self).__name__} has no option {unknown}; it has {list(known)}")
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        pairs = ((name, repr(getattr(self, name))) for name in defaults)
        changed = (f"{name}={text}" for name, text in pairs if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())


class _SurfaceModel(_Classifier):
    """The fit behind SQSSVM, QSSVM and QSVM2. As it stands, the margin is hard."""

    _centred = True
    eta: float | str = math.inf
    epsilon = 0.0
    W_: _Array
    b_: _Array
    c_: Any
    alpha_: _Array
    xi_: _Array
    support_: Any
    objective_: Any
    n_iter_: Any
    history_: Any
    c_interval_: Any
    kkt_: Any
    surface_: Any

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

    def _check_options(self) -> None:
        _check_number("eta", self.eta, word="scale", infinite=True)
        _check_number("epsilon", self.epsilon, zero=True)
        _solver_options(self, _TOLERANCES)

    def _prepare(self, data: _Training) -> _Problem:
        self._check_shape(data.X)
        columns = _Columns(data.X, data.weights)
        scale = columns.scale if self.standardize else np.ones(len(columns.scale))
        problem: _Problem
        if self.epsilon:
            problem = _PerturbedProblem(
                self.epsilon, columns, data.weights, scale, self.standardize
            )
        else:
            problem = _Problem(columns, data.weights, scale, self._centred or self.standardize)
        self._check_route(*problem.u.shape)
        if self.eta == "scale" and not self.standardize and _mixed_units(columns):
            _warn("no eta suits columns in such very different units; try standardize=True")
        return problem

    def _check_shape(self, X: _Array) -> None:
        """Refuse at once what is surely too large: a few rows' rank bounds that of them all."""
        n, m = X.shape
        check_size("W", m, m, "Use fewer columns, such as the leading principal components.")
        try:
            self._check_route(n, m)
        except TooLargeError:
            few = X[:: max(1, n // 256)]
            rank = m if self.epsilon else int(np.linalg.matrix_rank(few - few[0]))
            with contextlib.suppress(TooLargeError):
                return self._check_route(n, rank)
            raise

    def _check_route(self, n: int, m: int) -> None:
        d = m * (m + 3) // 2
        if self.epsilon:
            check_size("the factor of G + epsilon I", 3 * d, d, "epsilon=0 never builds G.")
        if self.solver == "quadprog":
            advice = 'solver="interior-point" finds the same surface without it.'
            check_size("the literal QP's matrix", 2 * n + d, 2 * n + d, advice)
        elif _needs_kernel(n, m) and not self.epsilon:
            check_size("the kernel matrix", n, n, "Use fewer rows.")
        else:
            check_size("the features", n, d, "Use fewer rows or fewer columns.")

    def _eta(self, problem: _Problem) -> float:
        if not isinstance(self.eta, str):
            return float(self.eta)
        return _SCALE_ETA / (float(np.mean((problem.columns.spread / problem.scale) ** 2)) or 1)

    def _fit_binary(self, data: _Training, shared: _Problem, k: int) -> dict[str, Any]:
        problem, y, options = shared, data.signs(k), _solver_options(self, _TOLERANCES)
        penalty = self._eta(problem) * data.costs
        if self.eta == math.inf:
            self._require_separable(problem, y, data.label(k))
        z, alpha, status, iterations, history = problem.solve(self.solver, y, penalty, **options)
        # The solver has given z. Find c from it, and check the whole answer independently.
        surface = problem.surface(z)
        scores, energy = problem.evaluate(surface, data.X)
        interval = np.array(_solver(self.solver)._intercept_interval(scores, y, penalty))
        origin_c, surface.centred_c = surface.c, float(interval.mean())
        scores += surface.centred_c
        excess, soft = y * scores - 1, self.eta != math.inf
        xi = -excess * (excess < -_ROUNDING) if soft else np.zeros(len(y))
        objective = energy + (float(penalty @ xi) if soft else 0)
        w, total = problem.expansion(alpha * y), float(alpha.sum())
        products = alpha @ abs(excess + xi) + (float((penalty - alpha) @ xi) if soft else 0)
        size = max(objective, np.finfo(float).tiny)
        kkt = KKT(
            primal_residual=max(0.0, -float((excess + xi).min())),
            dual_residual=abs(float(alpha @ y)) / (total or 1),
            stationarity=float(np.linalg.norm(problem.w(z) - w)) / math.sqrt(2 * size),
            complementarity=float(products) / size,
            gap=abs(objective - total + float(w @ w) / 2) / size,
        )
        error = max(kkt.gap, kkt.primal_residual, kkt.dual_residual)
        if status == "iteration limit" or not error <= max(100 * options["tol"], 1e-6):
            _warn_short(self.solver, status, error)
        full_xi = data.spread_out(abs(xi))
        if soft and len(data.unused_X):  # a row without weight may still fall short of the margin
            margins = surface.functional_margin(data.unused_X, 2 * (data.unused_codes == k) - 1)
            full_xi[~data.used] = np.maximum(1 - margins, 0)
        return {
            "surface_": surface,
            "W_": surface.W,
            "b_": surface.b,
            "c_": surface.c,
            "c_interval_": interval + origin_c,
            "alpha_": data.spread_out(alpha),
            "xi_": full_xi,
            "support_": data.support(alpha, excess),
            "outliers_": np.flatnonzero(data.spread_out(xi > 1e-6)),
            "objective_": objective,
            "kkt_": kkt,
            "n_iter_": iterations,
            "history_": history,
            "scores": scores,
        }

    def _require_separable(self, problem: _Problem, y: _Array, label: Any) -> None:
        """No affine map changes separability, so decide it where the numbers are best: whitened."""
        problem = _whitened(problem.columns, problem.weights)
        solver = "smo" if self.solver == "smo" else "interior-point"
        if problem.solve(solver, y, np.full(len(y), np.inf), tol=0.1).status == "infeasible":
            raise _not_separable("quadratic surface", label)

    def _finish(self, data: _Training, shared: _Problem, parts: list[dict[str, Any]]) -> None:
        self.eta_ = self._eta(shared)
        _warn_if_one_class(data, parts, self.eta_)

    def _scores(self, X: _Array) -> _Array:
        if len(self.classes_) == 2:
            return self.surface_.value(X)
        return np.column_stack([surface.value(X) for surface in self.surface_])


class SQSSVM(_SurfaceModel):
    """The soft quadratic surface SVM. docs/reference.md lists the fitted attributes.

    eta: the price of a unit of slack, in 1/length^2. "scale" is 64 / the mean column variance.
    solver: "interior-point" (part 4), "smo" (the dual, DSQSSVM) or "quadprog" (part 3).
    standardize: fit on columns of unit variance. This changes the model, not the units of W, b, c.
    class_weight: a dict or "balanced". It multiplies eta, class by class.
    epsilon: if positive, solve SQSSVM'-epsilon, which has G + epsilon I in place of G.
    tol, max_iter: None is the solver's default. verbose: print the solver's history.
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
    """Dagher's modified hard margin, which minimises sum_i |W x_i|^2 + n |b|^2."""

    _centred = False


# ---- Warnings, and checks on the caller's input -------------------------------------------------


def winners(scores: _Array) -> _Array:
    return scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)


def _mixed_units(columns: _Columns) -> bool:
    """Whether some columns dwarf the rest. Ranges, not spreads, so that a rare flag is not tiny."""
    ranges = np.sort(np.ptp(columns.offsets, axis=1)[columns.spread > 0])
    if len(ranges) < 2:
        return False
    least, middle, most = ranges[0], ranges[(len(ranges) - 1) // 2], ranges[-1]
    return bool(most > 30 * middle or most > 300 * least)


def _warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this project's models."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals["__name__"] in ("sqssvm", "svm_baselines"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def _warn_short(solver: str, status: str, error: float) -> None:
    cause = "rounding errors stalled it"
    if status == "iteration limit":
        cause = "it reached its iteration limit, max_iter"
    _warn(
        f"the {solver} solver did not converge to the optimum (relative error {error:.1e}): {cause}"
        ". The likely cause is scaling: try standardize=True, a smaller eta or another solver"
    )


def _warn_if_one_class(data: _Training, parts: list[dict[str, Any]], eta: float) -> None:
    scores = [part["scores"] for part in parts]
    chosen = winners(scores[0] if len(scores) == 1 else np.column_stack(scores))
    if chosen.min() == chosen.max():
        label = data.label(chosen[0])
        _warn(f"the fit predicts one class, {label!r}, for every row; try an eta above {eta:g}")


def _not_separable(shape: str, label: Any) -> NotSeparableError:
    return NotSeparableError(
        f"the data are not separable: no {shape} has class {label!r} alone on one side, so there "
        "is no hard margin. A soft margin, with a finite eta, allows outliers"
    )


def _scikit_learn(name: str, fallback: Any) -> Any:
    """scikit-learn's tools look for its own exception classes, so use those if it is installed."""
    try:
        return getattr(importlib.import_module("sklearn.exceptions"), name)
    except ImportError:
        return fallback


def _defaults(model: Any) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(model).parameters.items()}


def _solver_options(model: Any, solvers: Iterable[str]) -> dict[str, Any]:
    if model.solver not in tuple(solvers):
        raise ValueError(f"solver must be one of {list(solvers)}, not {model.solver!r}")
    options = {"tol": _TOLERANCES[model.solver], "verbose": model.verbose}
    for name in ("tol", "max_iter"):
        if getattr(model, name) is not None:
            options[name] = _check_number(name, getattr(model, name), zero=name == "max_iter")
    return options


def _check_number(
    name: str, value: Any, *, word: str | None = None, zero: bool = False, infinite: bool = False
) -> Any:
    if isinstance(value, numbers.Real):
        allowed_end = (zero and value == 0) or (infinite and value == math.inf)
        if 0 < float(value) < math.inf or allowed_end:
            return value
    elif isinstance(value, str) and value == word:
        return value
    kind = "zero or a positive number" if zero else "a positive number"
    raise ValueError(f"{name} must be {kind}{f' or {word!r}' if word else ''}, not {value!r}")


def _column_names(X: Any) -> _Array | None:
    names = list(getattr(X, "columns", []))
    named = names and all(isinstance(name, str) for name in names)
    return np.array(names, dtype=object) if named else None


def _check_X(X: Any) -> _Array:
    # Here and below, some of the wording is what scikit-learn's estimator checks look for.
    if hasattr(X, "toarray"):
        raise TypeError("sparse X is not supported; pass X.toarray()")
    try:
        X = np.asarray(X)
        if X.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        X = X.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        message = f"X must be a table of numbers with rows of one length: {error}"
        raise type(error)(message) from None
    if X.ndim != 2:
        found = f"{X.ndim}-D" + " and empty" * (not X.size)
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


def _check_y(y: Any, n: int) -> _Array:
    if y is None:
        raise ValueError("a classifier requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.shape == (n, 1):
        category = _scikit_learn("DataConversionWarning", UserWarning)
        _warn("A column-vector y was passed when a 1d array was expected", category)
        labels = labels.ravel()
    if labels.shape != (n,):
        raise ValueError(f"lengths differ: X has {n} rows, but y has shape {labels.shape}")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("y contains NaN or infinity")
    if labels.dtype.kind == "O" or (labels.dtype.kind == "U" and isinstance(y, (list, tuple))):
        items = np.asarray(y, dtype=object).ravel()
        if any(item is None or (isinstance(item, float) and math.isnan(item)) for item in items):
            raise ValueError("y contains a missing label, None or NaN")
        if len({isinstance(item, str) for item in items}) > 1:
            raise ValueError("y mixes text labels with other values")
    return labels


def _check_weights(sample_weight: ArrayLike | None, n: int) -> _Array:
    if sample_weight is None:
        return np.ones(n)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n,):
        raise ValueError(
            f"lengths differ: X has {n} rows, but sample_weight has shape {weights.shape}"
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight contains a negative weight, NaN or infinity")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row, so no class has any weight")
    return weights


def _check_training(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> _Training:
    names, X = _column_names(X), _check_X(X)
    y, weights = _check_y(y, len(X)), _check_weights(sample_weight, len(X))
    classes = np.unique(y)
    labels, codes = classes.tolist(), np.searchsorted(classes, y)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {labels[0]!r}; at least two classes are needed")
    if y.dtype.kind == "f" and len(classes) > max(3, len(y) / 2) and (classes % 1).any():
        raise ValueError("Unknown label type: y is continuous, but it must name classes")
    totals, factors = np.bincount(codes, weights), np.ones(len(classes))
    if isinstance(class_weight, dict):
        if set(class_weight) - set(labels) and set(labels) - set(class_weight):
            raise ValueError(
                f"class_weight names {list(class_weight)}, but the classes are {labels}"
            )
        for k, label in enumerate(labels):
            factors[k] = _check_number("class_weight", class_weight.get(label, 1), zero=True)
    elif class_weight not in (None, "balanced"):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {class_weight!r}")
    if not (totals * factors).all():
        raise ValueError(f"class {labels[(totals * factors).argmin()]!r} has no weight left")
    if class_weight == "balanced":
        factors = totals.mean() / totals
    used = weights > 0
    rows = slice(None) if used.all() else used
    costs = weights[rows] * factors[codes[rows]]
    return _Training(
        X[rows], codes[rows], weights[rows], costs, classes, names, used, X[~used], codes[~used]
    )


if __name__ == "__main__":
    ring = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    points, sides = np.vstack([ring, 2 * ring]), np.repeat([-1, 1], 4)
    print("Class -1 is four points on the unit circle, and class +1 four at twice the radius.")
    print(f"For x = (1, 2):  s = {s_vector([1, 2])}  and  H =\n{h_matrix([1, 2])}")
    print(f"For all eight points, G =\n{g_matrix(points)}")
    for route in _TOLERANCES:
        try:
            fit = SQSSVM(eta=100, solver=route).fit(points, sides)
            print(f"{route:>15}:  {fit.surface_},  objective {fit.objective_:.4f}")
        except ModuleNotFoundError as missing:
            print(f"{route:>15}:  {missing}")

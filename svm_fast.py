# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The fast form of SQSSVM, which never builds G. docs/fast-form.md derives it.

Measure x from its mean, along the principal axes of the data: u = U'(x - mean). Then G is diagonal.
Put w = sqrt(2G) z and phi = s / sqrt(2G), and z'Gz = |w|^2 / 2 while s'z = phi'w. So SQSSVM is the
ordinary linear SVM on the features phi, with the same eta and the same alpha.

Part 1 finds the axes, and part 2 chooses the route by which phi reaches a solver. Part 3 takes it.

>>> X, y = np.array([[-2.0], [0], [2]]), np.array([1.0, -1, 1])
>>> axes = find_axes(find_frame(X, np.ones(3), centred=True, standardize=False), epsilon=0)
>>> solver = Solver("interior-point", tol=1e-8, options={})
>>> result = solver.solve(*build_features(axes, solver), y, np.full(3, 100.0))
>>> axes.surface(result.weights).W.round(4), result.alpha.round(4)
(array([[1.]]), array([4., 8., 4.]))
"""

from __future__ import annotations

import copy
import dataclasses
import functools
import importlib.util
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import sqssvm
import svm_interior
from sqssvm import QuadraticSurface, check_size, m_matrix, s_vector, unvectorize, vectorize
from svm_interior import SVMResult  # smo.py's has the same fields

__all__: list[str] = []

_Array = NDArray[Any]

# ---- 1. Principal axes ---------------------------------------------------------------------------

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
class Axes:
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
        return QuadraticSurface(W, b, 0).move_to(frame.centre, spread)

    def energy(self, surface: QuadraticSurface) -> float:
        """z'Gz = sum_i |W x_i|^2 + n |b|^2. It uses neither U nor lambda, and so checks them."""
        scale, b = self.frame.scale, surface.centred_b + surface.W @ self.frame.remainder
        Wx = (self.R * scale) @ surface.W * scale
        return float(np.sum(Wx**2) + self.total * np.sum((b * scale) ** 2))


_BLOCK_ENTRIES = 65_536  # of X at a time, so that the temporaries stay small and in cache


def values_at(surface: QuadraticSurface, X: _Array) -> _Array:
    """`surface.value(X)`, which for many rows is quicker in blocks that are stored by column."""
    values, size = np.empty(len(X)), max(256, _BLOCK_ENTRIES // X.shape[1])
    for start in range(0, len(X), size):
        values[start : start + size] = surface.value(np.asfortranarray(X[start : start + size]))
    return values


def find_axes(frame: Frame, epsilon: float) -> Axes:
    return _perturbed_axes(frame, epsilon) if epsilon else _principal_axes(frame)


def _principal_axes(frame: Frame) -> Axes:
    """U and lambda in sum_i weight_i x_i x_i' = U diag(lambda) U', less the axes that are noise.

    Forming that sum would square the condition number. So take a QR and an SVD of the data, with
    the largest column first, which keeps small axes accurate.
    """
    m, total = len(frame.x), float(frame.weights.sum())
    weighted = frame.x * np.sqrt(frame.weights)
    norms = np.sqrt(np.einsum("ji,ji->j", weighted, weighted))
    order = np.argsort(-norms)[: np.count_nonzero(norms)]
    if not len(order):  # all the points are one
        return Axes(frame, np.zeros((m, 0)), frame.x.T[:, :0], np.zeros(0), total, np.zeros(m))
    triangle = np.linalg.qr(weighted[order].T, mode="r")
    _, lengths, directions = np.linalg.svd(triangle, full_matrices=False)
    raw_norms = math.sqrt(total) * np.hypot(frame.mean, frame.spread) / frame.scale
    real = lengths > _NOISE * abs(directions) @ raw_norms[order]
    rounding = max(weighted.shape) * _EPS  # QR's, whose sums over repeated values can err this much
    if (real & (lengths < rounding * lengths[0])).any():
        # So short an axis is in tiny units, or else is that rounding. The rank tells.
        real &= np.cumsum(real) <= np.linalg.matrix_rank(triangle / norms[order], rounding)
    U, R = np.zeros((m, real.sum())), np.zeros((len(triangle), m))
    U[order], R[:, order] = directions[real].T, triangle
    return Axes(frame, U, (U.T @ frame.x).T, lengths[real] ** 2, total, R)


def whitened_axes(X: _Array, weights: _Array) -> Axes:
    """The points stretched to unit variance in every direction, for a test of separability.

    No affine map changes whether points can be separated, and this one makes the numbers best.
    """
    axes = _principal_axes(find_frame(X, weights, centred=True, standardize=True))
    variances = axes.scatter / axes.total
    u = axes.u / np.sqrt(variances)
    return dataclasses.replace(axes, u=u, scatter=axes.scatter / variances)


@dataclasses.dataclass(frozen=True)
class _PerturbedAxes(Axes):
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
    """Factor G + epsilon I by QR, since forming G could round epsilon away."""
    m, n = frame.x.shape
    extended = np.vstack([frame.x, np.ones(n)]) * np.sqrt(frame.weights)
    root_of_moments = np.linalg.qr(extended.T, mode="r")
    # H is linear in (x, 1), so the H of that root's rows have the same sum of H'H as the points'.
    blocks = [np.hstack([m_matrix(row[:-1]), row[-1] * np.eye(m)]) for row in root_of_moments]
    stack = np.vstack([*blocks, math.sqrt(epsilon) * np.eye(m * (m + 3) // 2)])
    factor = math.sqrt(2) * np.asarray(np.linalg.qr(stack, mode="r"))
    total, inverse, unused = float(frame.weights.sum()), np.linalg.inv(factor), np.zeros(0)
    return _PerturbedAxes(frame, np.eye(m), frame.x.T, unused, total, unused, factor, inverse)


# ---- 2. The route --------------------------------------------------------------------------------

FEW_ROWS = 1000  # up to here SMO is quicker without screening; past it quadprog is slow without
_MANY_ROWS = 10_000  # from here a fit insists on svm_large.py, as it would be far slower without
_MANY_FEATURES = 200_000_000  # bytes of phi; past this, with d > n, the kernel is built directly


def _choose_route(n: int, m: int, solver: str, perturbed: bool) -> str:
    """How phi reaches the solver, for n points on m axes. Refuse too large a matrix on the way.

    "direct": the solver gets every row of phi. A `perturbed` G is not diagonal, so phi is built.
    "screened": it gets only the rows near the margin, which svm_large.py finds.
    "kernel": it gets the products phi_i'phi_j, which svm_large.py finds without phi.
    """
    d = m * (m + 3) // 2
    if perturbed:
        check_size("the factor of G + epsilon I", 3 * d, d, "epsilon=0 never builds G.")
    if solver == "quadprog":
        advice = 'solver="interior-point" finds the same surface without it.'
        check_size("quadprog's matrix", 2 * n + d, 2 * n + d, advice)
        return "direct"
    if needs_kernel(n, m) and not perturbed:
        check_size("the kernel matrix", n, n, "Use fewer rows.")
        return "kernel"
    route = route_of(n, d, solver)
    if route == "screened" and not perturbed:  # as many rows as features can lie on the margin
        check_size("the features of the rows near the margin", min(n, d), d, "Use fewer columns.")
    else:
        check_size("the features", n, d, "Use fewer rows or fewer columns.")
    return route


def needs_kernel(n: int, m: int) -> bool:
    """Whether n points of m columns have too many quadratic features to build."""
    d = m * (m + 3) // 2
    return d > n and 8 * n * d > _MANY_FEATURES


def route_of(n: int, d: int, solver: str) -> str:
    """The route for n rows of d features, if they are not to become a kernel."""
    can_do_without = n < _MANY_ROWS and not importlib.util.find_spec("svm_large")
    if can_do_without or (solver == "smo" and n <= FEW_ROWS):
        return "direct"
    import svm_large  # copy or upload svm_large.py beside this file

    pays = svm_large.screening_pays(n, d)
    return "screened" if pays or (solver == "quadprog" and n > FEW_ROWS) else "direct"


def refuse_early(X: _Array, solver: str, epsilon: float) -> None:
    """Refuse what is surely too large before any work, when the number of axes is not yet known."""
    n, m = X.shape
    check_size("W", m, m, "Use fewer columns, such as the leading principal components.")
    try:
        _choose_route(n, m, solver, perturbed=epsilon > 0)
    except sqssvm.TooLargeError as error:
        few = X[:: max(1, n // 256)]  # all the rows have at least as many axes as these
        least_axes = m if epsilon else int(np.linalg.matrix_rank(few - few[0]))
        try:
            _choose_route(n, least_axes, solver, perturbed=epsilon > 0)
        except sqssvm.TooLargeError:
            raise error from None


# ---- 3. Solving the SVM on phi -------------------------------------------------------------------

_TOLERANCES = {"interior-point": 1e-8, "smo": 1e-6, "quadprog": 1e-8}


class Solver(NamedTuple):
    """A solver of the linear SVM, by name, and its options."""

    name: str
    tol: float
    options: dict[str, Any]

    def solve(
        self, route: str, matrix: Any, y: _Array, penalty: _Array, last: Solved | None = None
    ) -> SVMResult:
        """Solve, given phi or the kernel. On a path of etas, the `last` solve may save the work."""
        if last and last.is_optimal_for(penalty):
            return copy.deepcopy(last.result)
        solve: Any = functools.partial(svm_interior.solve_svm, warn=False)
        if self.name == "quadprog":
            solve = _solve_by_quadprog
        elif self.name == "smo":
            import smo  # copy or upload smo.py beside this file

            solve = functools.partial(smo.solve_svm, warn=False)
        solve, tol = functools.partial(solve, **self.options), self.tol
        if route == "screened":
            import svm_large

            return svm_large.solve_screened(solve, y, penalty, matrix, tol)
        if self.name == "smo" and last:
            solve = functools.partial(solve, start=last.start_for(penalty))
        return solve(y, penalty, tol=tol, **{"kernel" if route == "kernel" else "features": matrix})

    def fallbacks(self, route: str, matrix: Any) -> Iterator[tuple[Solver, str]]:
        """The solvers to try next, with their routes. quadprog is the steadiest, but needs phi."""
        n, d = matrix.shape
        for name in ("interior-point", "smo" if route == "kernel" else "quadprog"):
            if name != self.name:
                its_route = route_of(n, d, name) if route == "direct" else route
                yield Solver(name, min(self.tol, _TOLERANCES[name]), {}), its_route


def _solve_by_quadprog(y: _Array, penalty: _Array, features: _Array, **options: Any) -> SVMResult:
    size = len(y) + sum(features.shape)
    check_size("quadprog's matrix", size, size, "")
    return svm_interior.solve_svm_by_quadprog(y, penalty, features, **options)


class Solved(NamedTuple):
    """One class's last solve, on a path of etas."""

    result: SVMResult
    penalty: _Array
    has_slack: bool

    def is_optimal_for(self, penalty: _Array) -> bool:
        """Where every xi is zero, the KKT conditions ask only that alpha <= penalty."""
        is_within = bool((self.result.alpha <= penalty).all())
        return self.result.status == "optimal" and not self.has_slack and is_within

    def start_for(self, penalty: _Array) -> _Array:
        """A guess at the next alpha. Rows at their bound tend to stay there."""
        if (self.result.alpha == self.penalty).any() and np.isfinite(penalty).all():
            return self.result.alpha * (penalty[0] / self.penalty[0])
        return self.result.alpha


def choose_solver(model: Any, name: str, names: Iterable[str] = _TOLERANCES) -> Solver:
    """The solver of that name, with a model's options `tol`, `max_iter` and `verbose`."""
    if name not in tuple(names):
        raise ValueError(f"solver must be one of {list(names)}, not {name!r}")
    tol = _TOLERANCES[name] if model.tol is None else model.tol
    sqssvm.check_number("tol", tol)
    options = {"verbose": model.verbose}
    if model.max_iter is not None:
        sqssvm.check_number("max_iter", model.max_iter, zero=True)
        options["max_iter"] = model.max_iter
    return Solver(name, tol, options)


def build_features(axes: Axes, solver: Solver) -> tuple[str, Any]:
    """The route's name and matrix: phi, the kernel or svm_large's QuadraticFeatures."""
    (n, m), perturbed = axes.u.shape, isinstance(axes, _PerturbedAxes)
    route = _choose_route(n, m, solver.name, perturbed)
    if route == "direct" or perturbed:
        return route, axes.phi(s_vector(axes.u))
    import svm_large  # copy or upload svm_large.py beside this file

    if route == "kernel":
        return route, svm_large.quadratic_kernel(axes.u, axes.scatter, axes.total)
    return route, svm_large.quadratic_features(axes.u, axes.root)

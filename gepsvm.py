# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Proximal planes, after Mangasarian and Wild's slides: each class lies near a plane x'w - b = 0.

Fung and Mangasarian's proximal SVM, equation (2), uses the parallel planes x'w - b = +1 and -1:

    minimise  |w|^2/2 + c |rho|^2   subject to   y_i (x_i'w - b) = 1 - rho_i.

GEPSVM, equation (3), gives each class a plane of its own, near its rows and far from the others:

    minimise  (|near w - b|^2 + c (|w|^2 + b^2)) / |far w - b|^2,

and assigns a point to the nearer plane. Both models cost O(n) in the rows. For the kernel forms,
equation (7), pass each point's row K(x, A') in place of x; with n columns, they cost O(n^3).

>>> rising, falling = [[-2, -2], [1, 1], [2, 2]], [[-2, 2], [1, -1], [2, -2]]
>>> planes = gepsvm_planes(rising + falling, ["up"] * 3 + ["down"] * 3, c=1e-4)
>>> planes["up"].w.round(4), nearer_plane(planes, [[3, 2], [-1, 2]]).tolist()
(array([ 0.7071, -0.7071]), ['up', 'down'])
"""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Plane", "gepsvm_plane", "gepsvm_planes", "nearer_plane", "proximal_plane"]

_Array = NDArray[Any]
_NO_NORMAL = 1e-12  # x'w below this share of b, on all the data, means that w is zero


class Plane(NamedTuple):
    """The plane x'w - b = 0, and the least value of the objective that chose it."""

    w: _Array
    b: float
    objective: float

    def value(self, X: ArrayLike) -> _Array:
        """x'w - b for each row."""
        return np.asarray(X, dtype=float) @ self.w - self.b

    def distance(self, X: ArrayLike) -> _Array:
        """|x'w - b| / |w| for each row. With w = 0 the plane is at infinity, and this is huge."""
        return abs(self.value(X)) / (np.linalg.norm(self.w) or np.finfo(float).eps)


def proximal_plane(A: ArrayLike, y: ArrayLike, c: float, *, weights: Any = None) -> Plane:
    """The plane midway between the proximal planes of rows A, whose labels y are +1 or -1.

    As y_i^2 = 1, rho_i = +-(y_i - x_i'w + b): this is ridge regression on the labels. On the
    slides b is not penalised, unlike in Fung and Mangasarian's version. So centre, and find b last.
    """
    A, weights = _check("A", A, weights, c)
    y, m = np.asarray(y, dtype=float), A.shape[1]
    if y.shape != (len(A),) or (abs(y) != 1).any():
        raise ValueError(f"y must hold +1 or -1 for each of the {len(A)} rows")
    table = np.column_stack([A, y])
    means = weights @ table / weights.sum()
    centred = (table - means) * np.sqrt(weights)[:, None]
    R = _ridge_factor(centred, np.eye(m, m + 1) / math.sqrt(2 * c))
    w = np.linalg.solve(R[:m, :m], R[:m, m])
    return Plane(w, float(means[:m] @ w - means[m]), float(c * R[m, m] ** 2))


def gepsvm_plane(
    near: ArrayLike,
    far: ArrayLike,
    c: float,
    *,
    near_weights: ArrayLike | None = None,
    far_weights: ArrayLike | None = None,
    warn: bool = True,
) -> Plane:
    """The plane near one set of rows and far from another, with |w| = 1.

    With z = (w, b), E = [near, -1] and F = [far, -1], the objective is z'Gz / z'Hz for
    G = E'E + cI and H = F'F. Its minimum is the least lambda in G z = lambda H z, equation (5).
    H may be singular but G never is, so find the largest mu = 1 / lambda in H z = mu G z.

    If the minimiser has w = 0 then no plane suits these rows: that is returned, with a warning.
    """
    near, near_weights = _check("near", near, near_weights, c)
    far, far_weights = _check("far", far, far_weights, c)
    if near.shape[1] != far.shape[1]:
        raise ValueError(f"near has {near.shape[1]} columns, but far has {far.shape[1]}")
    E, F = extended(near, near_weights), extended(far, far_weights)
    # With G = R'R, v = R z and T = F R^-1, that is the ordinary problem T'T v = mu v.
    R = _ridge_factor(E, math.sqrt(c) * np.eye(E.shape[1]))
    mu, v = largest_eigenpair(np.linalg.solve(R.T, F.T).T)
    plane = unit_plane(np.linalg.solve(R, v), 1 / mu, near, far)
    if warn and not plane.w.any():
        warnings.warn("the best plane has w = 0, so it is at infinity", stacklevel=2)
    return plane


def gepsvm_planes(A: ArrayLike, y: ArrayLike, c: float) -> dict[Any, Plane]:
    """GEPSVM's fit: for each label in y, the plane near its rows of A and far from the others."""
    A, y = np.asarray(A, dtype=float), np.ravel(y)
    if len(A) != len(y) or len(labels := np.unique(y).tolist()) < 2:
        raise ValueError(f"y needs a label for each of the {len(A)} rows, of two classes or more")
    return {label: gepsvm_plane(A[y == label], A[y != label], c) for label in labels}


def nearer_plane(planes: dict[Any, Plane], X: ArrayLike) -> _Array:
    """GEPSVM's prediction: for each row of X, the label of the plane that is nearest to it."""
    distances = [plane.distance(X) for plane in planes.values()]
    return np.array(list(planes))[np.argmin(distances, axis=0)]


def extended(rows: _Array, weights: _Array) -> _Array:
    """[rows, -1], weighted."""
    return np.column_stack([rows, -np.ones(len(rows))]) * np.sqrt(weights)[:, None]


def largest_eigenpair(T: _Array) -> tuple[float, _Array]:
    """The largest eigenvalue of T'T and a vector for it, of any length. TT' serves if smaller."""
    wide = len(T) < T.shape[1]
    mu, vectors = np.linalg.eigh(T @ T.T if wide else T.T @ T)
    return float(mu[-1]), vectors[:, -1] @ T if wide else vectors[:, -1]


def unit_plane(z: _Array, objective: float, near: _Array, far: _Array) -> Plane:
    """The plane z = (w, b), with |w| = 1 and w's first large entry positive; or else with w = 0."""
    w, b = z[:-1], z[-1]
    if max(abs(near @ w).max(), abs(far @ w).max()) <= _NO_NORMAL * abs(b):
        return Plane(np.zeros(len(w)), 1.0, objective)
    size = np.linalg.norm(w) * np.sign(w[np.argmax(abs(w) > abs(w).max() / 2)])
    return Plane(w / size, float(b / size), objective)


def _ridge_factor(rows: _Array, ridge: _Array) -> _Array:
    """Triangular R with R'R = rows'rows + ridge'ridge. Forming that sum could lose the ridge."""
    return np.asarray(np.linalg.qr(np.vstack([rows, ridge]), mode="r"))


def _check(name: str, rows: ArrayLike, weights: Any, c: float) -> tuple[_Array, _Array]:
    rows = np.asarray(rows, dtype=float)
    if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
        raise ValueError(f"{name} must be a non-empty 2-D array without NaN or infinity")
    weights = np.ones(len(rows)) if weights is None else np.asarray(weights, dtype=float)
    if weights.shape != (len(rows),) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise ValueError(f"{name} needs one non-negative weight for each row, not all zero")
    if not 0 < c < np.inf:
        raise ValueError(f"c must be a positive number, not {c!r}")
    return rows, weights


if __name__ == "__main__":
    t, labels = np.array([-2.0, -1, 1, 2] * 2), np.repeat([1, -1], 4)
    points = np.column_stack([t, labels * t])
    print("Cross planes: class +1 lies on the line x2 = x1, and class -1 on x2 = -x1.")
    planes = gepsvm_planes(points, labels, 1e-4)
    for label, found in planes.items():
        print(f"GEPSVM's plane for {label:+}: w = {found.w.round(4)}, |b| = {abs(found.b):.4f}")
    nearer = nearer_plane(planes, points)
    side = np.where(proximal_plane(points, labels, 1).value(points).round(9) > 0, 1, -1)
    print(f"Correct, of 8: GEPSVM {sum(nearer == labels)}, proximal SVM {sum(side == labels)}")

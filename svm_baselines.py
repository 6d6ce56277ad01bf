# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The models that SQSSVM is compared with, behind its interface, and their kernels.

    KernelSVM     Luo et al.'s SVM, KSVM and SKSVM: f(x) = sum_i alpha_i y_i K(x_i, x) + c
    ProximalSVM   Mangasarian and Wild's equation (2): two parallel planes
    GEPSVM        their equations (3) and (7): a plane for each class

The kernels are "linear", x'x~; "quadratic", (a + x'x~)^2; and "gaussian",
exp(-|x - x~|^2 / 2 sigma^2), where sigma="median" is the median distance between the classes.

>>> model = KernelSVM(kernel="linear", eta=10).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"])
>>> model.w_, model.c_, model.support_
(array([1.]), -2.0, array([1, 2]))
"""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import gepsvm
import sqssvm
import svm_classifiers
import svm_fast
from gepsvm import Plane
from sqssvm import check_number, check_size
from svm_classifiers import Answer, Classifier, Training, by_class, solve_surfaces, warn_caller
from svm_fast import Solved, Solver, route_of

__all__ = ["GEPSVM", "KernelSVM", "ProximalSVM", "gaussian_kernel", "quadratic_kernel"]

_Array = NDArray[Any]
_KERNELS = ("linear", "quadratic", "gaussian")
_BLOCK_ENTRIES = 1 << 18  # of the kernel matrix at a time, when predicting
_EPS = float(np.finfo(float).eps)
_STEADY = 1e-4  # rounding may move a plane's values by this share of the largest

# ---- Kernels -------------------------------------------------------------------------------------


def quadratic_kernel(X: ArrayLike, Z: ArrayLike, a: float) -> _Array:
    """(a + x'z)^2 for every row x of X and z of Z."""
    return (a + np.asarray(X, dtype=float) @ np.asarray(Z, dtype=float).T) ** 2


def gaussian_kernel(X: ArrayLike, Z: ArrayLike, sigma: float) -> _Array:
    """exp(-|x - z|^2 / 2 sigma^2) for every row x of X and z of Z."""
    exponent = _squared_distances(np.asarray(X, dtype=float), np.asarray(Z, dtype=float))
    exponent /= -2 * sigma**2
    return np.exp(exponent, out=exponent)


def _squared_distances(X: _Array, Z: _Array) -> _Array:
    centre = np.median(Z, axis=0)  # far from the origin, |x|^2 + |z|^2 - 2 x'z cancels
    X, Z = X - centre, Z - centre
    squares = -2 * X @ Z.T
    squares += (X**2).sum(axis=1)[:, None]
    squares += (Z**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def _median_distance(X: _Array, codes: _Array, weights: _Array) -> float:
    """The median distance between rows of different classes, counting a row `weight` times."""
    pairs = [(codes == k, codes > k) for k in range(codes.max())]
    distances = np.sqrt(np.concatenate([_squared_distances(X[i], X[j]).ravel() for i, j in pairs]))
    if (weights == weights[0]).all():
        median = np.median(distances)
    else:
        order = np.argsort(distances)
        counts = np.concatenate([np.outer(weights[i], weights[j]).ravel() for i, j in pairs])
        below = np.cumsum(counts[order])
        middle = np.searchsorted(below, below[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
        median = distances[order[middle]].mean()
    return float(median or distances.max() or 1)


class _Space:
    """A model's kernel, with the training rows and their scaling. One fit's surfaces share it."""

    def __init__(self, model: _KernelModel, data: Training, explicit: bool) -> None:
        n, m = data.X.shape
        self.kernel, self.a, self.explicit = model.kernel, model.a, explicit
        if not explicit:
            check_size("the kernel matrix", n, n, "Use fewer rows, the linear kernel or SQSSVM.")
        elif self.kernel == "quadratic":
            check_size("the features", n, m * (m + 3) // 2, "Use fewer rows or columns.")
        self.shift, self.scale = np.zeros(m), np.ones(m)
        if model.standardize:
            frame = svm_fast.find_frame(data.X, data.weights, centred=True, standardize=True)
            self.shift, self.scale = frame.mean, frame.scale
        self.rows = self.scaled(data.X)
        self.sigma = math.nan
        if not isinstance(model.sigma, str):
            self.sigma = model.sigma
        elif self.kernel == "gaussian":
            self.sigma = _median_distance(self.rows, data.codes, data.weights)
        self.matrix = self.features(self.rows) if explicit else self.between(self.rows, self.rows)

    def scaled(self, X: _Array) -> _Array:
        return (X - self.shift) / self.scale

    def between(self, X: _Array, Z: _Array) -> _Array:
        if self.kernel == "gaussian":
            return gaussian_kernel(X, Z, self.sigma)
        return quadratic_kernel(X, Z, self.a)

    def features(self, X: _Array) -> _Array:
        """phi with phi'phi~ = K, up to a constant that the intercept absorbs."""
        if self.kernel == "linear":
            return X
        m = X.shape[1]
        factors = sqssvm.vectorize(np.where(np.eye(m), 2, math.sqrt(2)))
        return sqssvm.s_vector(X) * np.append(factors, np.full(m, math.sqrt(2 * self.a)))

    def apply(self, X: _Array, coefficients: _Array) -> _Array:
        """Each row's features, or its kernel row, times each row of coefficients; in blocks."""
        if not len(X):
            return np.zeros((0, len(coefficients)))
        image: Any = self.features
        if not self.explicit:
            needed = np.count_nonzero(coefficients, axis=0) > 0
            needed[0] = True  # never an empty set
            image = functools.partial(self.between, Z=self.rows[needed])
            coefficients = coefficients[:, needed]
        size = max(64, _BLOCK_ENTRIES // coefficients.shape[1])
        blocks = (self.scaled(X[i : i + size]) for i in range(0, len(X), size))
        return np.vstack([image(block) @ coefficients.T for block in blocks])

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle keeps only what predicting needs."""
        return vars(self) | {"matrix": None, "rows": None if self.explicit else self.rows}


# ---- Models --------------------------------------------------------------------------------------


@dataclass(kw_only=True, eq=False, repr=False)
class _KernelModel(Classifier):
    """A model whose scores come from linear functions of phi(x), or of the row K(x, A')."""

    kernel: str = "linear"
    a: float = 1.0
    sigma: float | str = "median"
    standardize: bool = False

    def check_options(self) -> None:
        if self.kernel not in _KERNELS:
            raise ValueError(f"kernel must be one of {list(_KERNELS)}, not {self.kernel!r}")
        has_hard_margin = isinstance(self, KernelSVM)
        check_number(self.path_option, getattr(self, self.path_option), infinite=has_hard_margin)
        check_number("a", self.a, zero=True)
        if not isinstance(self.sigma, str):
            check_number("sigma", self.sigma)
        elif self.sigma != "median":
            raise ValueError(f"sigma must be a positive number or 'median', not {self.sigma!r}")

    def _set_functions(self, space: _Space, w: list[Any], c: list[float]) -> None:
        """Keep w'phi + c for each surface. A linear one is also published in the caller's units."""
        self._space = copy.deepcopy(space)
        self._coefficients, self.c_ = np.array(w), by_class(c)
        if self.kernel == "gaussian":
            self.sigma_ = space.sigma
        if self.kernel == "linear":
            slopes = self._coefficients / space.scale
            self.w_, self.c_ = by_class(slopes), by_class((c - slopes @ space.shift).tolist())

    def function_values(self, X: _Array) -> _Array:
        """w'phi + c, with a row for each point and a column for each surface."""
        if self._space.kernel == "linear":
            return X @ np.atleast_2d(self.w_).T + self.c_
        return self._space.apply(X, self._coefficients) + self.c_

    def raw_scores(self, X: _Array) -> _Array:
        values = self.function_values(X)
        return values[:, 0] if len(self.classes_) == 2 else values


@dataclass(kw_only=True, eq=False, repr=False)
class KernelSVM(_KernelModel):
    """The soft-margin SVM with a kernel; eta=inf is the hard margin, or NotSeparableError.

    `alpha_`, `support_`, `outliers_` and `c_` mean what they do in SQSSVM. The linear kernel also
    gives `w_`. solver="auto" is "smo" if the kernel is Gaussian, or else "interior-point".
    """

    kernel: str = "gaussian"
    eta: float = 1.0
    solver: str = "auto"
    class_weight: dict[Any, float] | str | None = None
    tol: float | None = None
    max_iter: int | None = None
    verbose: bool = False

    def fit_each(self, data: Training, models: Iterable[KernelSVM]) -> Iterator[KernelSVM]:
        # SMO's steps grow with the kernel's entries, and only the Gaussian's are at most 1.
        suitable = "smo" if self.kernel == "gaussian" else "interior-point"
        name = suitable if self.solver == "auto" else self.solver
        solver = svm_fast.choose_solver(self, name, ("auto", "smo", "interior-point"))
        few_features = self.kernel == "quadratic" and not svm_fast.needs_kernel(*data.X.shape)
        space = _Space(self, data, explicit=self.kernel == "linear" or few_features)
        route = _route(space.matrix, solver) if space.explicit else "kernel"
        judge = functools.partial(_answer_from, space, data)
        shape = f"surface of the {self.kernel} kernel"
        last: dict[int, Solved] = {}
        for model in models:
            for k in data.surface_classes():
                if model.eta == math.inf and not _separable(space, data.signs(k)):
                    raise svm_classifiers.not_separable(data, k, shape)
            answers = solve_surfaces(data, solver, route, space.matrix, model.eta, judge, last)
            w, c = [a.g for a in answers], [a.result.intercept for a in answers]
            model._set_functions(space, w, c)
            model._publish(data, solver, answers, model.eta)
            yield model


def _route(features: _Array, solver: Solver) -> str:
    """These are already built, so screening wide ones would only add copies of them."""
    n, d = features.shape
    return route_of(n, d, solver.name) if n > d / 2 else "direct"


def _answer_from(space: _Space, data: Training, k: int, penalty: _Array, result: Any) -> Answer:
    """Check the result for class k. With a kernel matrix, w stands for the alpha_i y_i."""
    signed_alpha, c = result.alpha * data.signs(k), result.intercept
    w = np.asarray(result.weights) if space.explicit else signed_alpha
    scores = space.matrix @ w
    if space.explicit:
        energies = w @ w / 2, np.sum((signed_alpha @ space.matrix) ** 2) / 2, 0.0
    else:
        energies = w @ scores / 2, w @ scores / 2, 0.0
    scores = data.merged(scores, space.apply(data.unused_X, w[None])[:, 0]) + c
    return svm_classifiers.judged(data, k, penalty, result, scores, energies)._replace(g=w)


def _separable(space: _Space, y: _Array) -> bool:
    """False only on proof."""
    point = np.unique(space.rows, axis=0, return_inverse=True)[1].ravel()
    if np.isin(point[y > 0], point[y < 0]).any():
        return False
    if space.kernel == "gaussian":  # its matrix is positive definite on any distinct points
        return True
    rough, hard = Solver("interior-point", tol=0.1, options={}), np.full(len(y), np.inf)
    if not space.explicit:
        return bool(rough.solve("kernel", space.matrix, y, hard).status != "infeasible")
    whitened = svm_fast.whitened_axes(space.matrix, np.ones(len(y))).u
    return rough.solve(_route(whitened, rough), whitened, y, hard).status != "infeasible"


@dataclass(kw_only=True, eq=False, repr=False)
class ProximalSVM(_KernelModel):
    """The proximal SVM as on the slides: eta is their c, and the intercept is not penalised.

    With the linear kernel the score is w_'x + c_. With another, x is replaced by K(x, A').
    """

    eta: float = 1.0
    class_weight: dict[Any, float] | str | None = None

    def fit_each(self, data: Training, models: Iterable[Any]) -> Iterator[Any]:
        space = _Space(self, data, explicit=self.kernel == "linear")
        A, repeats = _design(space, data)
        find = functools.partial(gepsvm.proximal_plane, weights=data.costs)
        plane_for: Any = functools.partial(_steady, self, find, A)
        if data.on_path and self.kernel == "gaussian":
            plane_for = _proximal_path(A, data.costs)
        for model in models:
            planes = [plane_for(data.signs(k), model.eta) for k in data.surface_classes()]
            model._set_functions(space, [p.w * repeats for p in planes], [-p.b for p in planes])
            model.objective_ = by_class(plane.objective for plane in planes)
            model._warn_if_one_class(data, [plane.value(A) for plane in planes], model.eta)
            yield model


@dataclass(kw_only=True, eq=False, repr=False)
class GEPSVM(_KernelModel):
    """A plane for each class, by generalised eigenvalues; delta is the slides' c.

    The score is the distance to the plane of classes_[0], less that to the plane of classes_[1].
    With the linear kernel, those planes are w_[0]'x + c_[0] = 0 and w_[1]'x + c_[1] = 0.
    """

    path_option = "delta"
    _zero = 0.0  # its scores are distances, in the data's units, and so have no fixed size
    delta: float = 1e-3

    def fit_each(self, data: Training, models: Iterable[Any]) -> Iterator[Any]:
        space = _Space(self, data, explicit=self.kernel == "linear")
        A, repeats = _design(space, data)
        plane_for: Any = functools.partial(_steady, self, functools.partial(_class_plane, data), A)
        has_room = len(data.classes) * A.nbytes <= sqssvm.MEMORY_LIMIT  # for each class's SVD
        if data.on_path and self.kernel == "gaussian" and has_room:
            plane_for = _gepsvm_path(A, data)
        for model in models:
            planes = [plane_for(k, model.delta) for k in range(len(data.classes))]
            for label in data.classes[[not plane.w.any() for plane in planes]].tolist():
                warn_caller(f"class {label!r} has no plane, as its best normal is 0; try a kernel")
            model._set_functions(space, [p.w * repeats for p in planes], [-p.b for p in planes])
            model.eigenvalue_ = np.array([plane.objective for plane in planes])
            yield model

    def raw_scores(self, X: _Array) -> _Array:
        lengths = np.where(self._coefficients.any(axis=1), 1, _EPS)  # of each w
        distances = abs(self.function_values(X)) / lengths  # so that a plane with w = 0 is far off
        return distances[:, 0] - distances[:, 1] if len(self.classes_) == 2 else -distances


def _class_plane(data: Training, A: _Array, k: int, delta: float) -> Plane:
    """The plane that is near class k and far from the rest."""
    own = data.codes == k
    weights = {"near_weights": data.weights[own], "far_weights": data.weights[~own]}
    return gepsvm.gepsvm_plane(A[own], A[~own], delta, **weights, warn=False)


def _steady(model: _KernelModel, find: Any, A: _Array, which: Any, c: float) -> Plane:
    """The plane `find(A, which, c)`, unless the rounding errors in A have decided it.

    They can if A is huge beside the ridge, c or 1 / c. Then fit again, with A rounded another way.
    """
    plane = find(A, which, c)
    if _EPS * np.vdot(A, A) > min(c, 1 / c):
        other = find(A * np.random.default_rng(0).choice([1 - _EPS, 1 + _EPS], A.shape), which, c)
        values, others = abs(plane.value(A)), abs(other.value(A))
        if abs(values - others).max() > _STEADY * values.max():
            cure = f"{model.path_option} nearer 1" if model.standardize else "standardize=True"
            raise sqssvm.NotConvergedError(f"rounding errors would spoil this fit; try {cure}")
    return plane


def _design(space: _Space, data: Training) -> tuple[_Array, Any]:
    """The rows that a plane is fitted to, and the factor that their columns were given.

    Repeating a row k times also repeats its column of K, which is as scaling that by sqrt(k).
    """
    columns = space.matrix.shape[1]
    check_size("the planes' matrix", columns, columns, "Use fewer columns.")
    if space.explicit:
        return space.matrix, 1.0
    return space.matrix * np.sqrt(data.weights), np.sqrt(data.weights)


# ---- The proximal models' paths ------------------------------------------------------------------
#
# gepsvm.py takes a QR for each c. An SVD costs up to two of those, and then serves every c, as it
# makes the ridge diagonal. But it blurs columns in small units, so only the Gaussian kernel has it.


def _proximal_path(A: _Array, weights: _Array) -> Callable[[_Array, float], Plane]:
    """`proximal_plane` of a square A, for any y and c."""
    root, means = np.sqrt(weights), np.average(A, axis=0, weights=weights)
    U, s, Vt = np.linalg.svd((A - means) * root[:, None])

    def plane_for(y: _Array, c: float) -> Plane:
        mean = np.average(y, weights=weights)
        target = (y - mean) * root @ U
        residual = target / (1 + 2 * c * s**2)
        w = 2 * c * s * residual @ Vt
        return Plane(w, float(means @ w - mean), float(c * target @ residual))

    return plane_for


def _gepsvm_path(A: _Array, data: Training) -> Callable[[int, float], Plane]:
    """`_class_plane`, for any k and delta. With E = U diag(s) V', R is diag(sqrt(s^2 + c)) V'."""
    rows, factors = gepsvm.extended(A, data.weights), []
    for own in (data.codes == k for k in range(len(data.classes))):
        _, s, Vt = np.linalg.svd(rows[own])
        factors.append((np.pad(s, (0, len(Vt) - len(s))), Vt, rows[~own] @ Vt.T))

    def plane_for(k: int, delta: float) -> Plane:
        (s, Vt, FV), own = factors[k], data.codes == k
        root = np.sqrt(s**2 + delta)
        mu, v = _largest_eigenpair(FV / root)
        return gepsvm.unit_plane(v / root @ Vt, 1 / mu, A[own], A[~own])

    return plane_for


def _largest_eigenpair(T: _Array) -> tuple[float, _Array]:
    """Of T'T, by Lanczos: take the best vector in a basis, and add its residual to the basis."""
    basis = np.random.default_rng(0).normal(size=(T.shape[1], 1))
    for _ in range(math.isqrt(len(basis))):  # after that, finding every eigenvector is as quick
        basis = np.linalg.qr(basis)[0]
        mu, mix = gepsvm.largest_eigenpair(T @ basis)
        v = basis @ mix / np.linalg.norm(mix)
        residual = T @ v @ T - mu * v
        if np.linalg.norm(residual) <= len(v) * _EPS * mu:
            return mu, v
        basis = np.column_stack([basis, residual])
    return gepsvm.largest_eigenpair(T)

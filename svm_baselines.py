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
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import gepsvm
import sqssvm

__all__ = ["GEPSVM", "KernelSVM", "ProximalSVM", "gaussian_kernel", "quadratic_kernel"]

_Array = NDArray[Any]
_KERNELS = ("linear", "quadratic", "gaussian")
_BLOCK_ENTRIES = 1 << 18  # of the kernel matrix at a time, when predicting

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

    def __init__(self, model: _KernelModel, data: sqssvm._Training, explicit: bool) -> None:
        n, m = data.X.shape
        self.kernel, self.a, self.explicit = model.kernel, model.a, explicit
        if not explicit:
            advice = "Use fewer rows, the linear kernel or SQSSVM."
            sqssvm.check_size("the kernel matrix", n, n, advice)
        elif self.kernel == "quadratic":
            sqssvm.check_size("the features", n, m * (m + 3) // 2, "Use fewer rows or columns.")
        self.shift, self.scale = np.zeros(m), np.ones(m)
        if model.standardize:
            columns = sqssvm._Columns(data.X, data.weights)
            self.shift, self.scale = columns.mean, columns.scale
        self.rows = self.scaled(data.X)
        self.sigma = math.nan
        if not isinstance(model.sigma, str):
            self.sigma = model.sigma
        elif self.kernel == "gaussian":
            self.sigma = _median_distance(self.rows, data.codes, data.weights)
        self.matrix = self.features(self.rows) if explicit else self.between(self.rows, self.rows)
        self.starts: dict[int, tuple[float, _Array]] = {}  # each class's last eta and alpha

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
        rows = None if self.explicit else self.rows
        return vars(self) | {"matrix": None, "starts": {}, "rows": rows}


# ---- Models --------------------------------------------------------------------------------------


class _KernelModel(sqssvm._Classifier):
    """A model whose scores come from linear functions of phi(x), or of the row K(x, A')."""

    kernel: str
    a: float
    sigma: float | str
    standardize: bool

    def _check_options(self) -> None:
        if self.kernel not in _KERNELS:
            raise ValueError(f"kernel must be one of {list(_KERNELS)}, not {self.kernel!r}")
        has_hard_margin = isinstance(self, KernelSVM)
        sqssvm._check_number(
            self.path_option, getattr(self, self.path_option), infinite=has_hard_margin
        )
        sqssvm._check_number("a", self.a, zero=True)
        sqssvm._check_number("sigma", self.sigma, word="median")

    def _prepare(self, data: sqssvm._Training) -> _Space:
        return _Space(self, data, explicit=self.kernel == "linear")

    def _finish(self, data: sqssvm._Training, shared: _Space, parts: list[dict[str, Any]]) -> None:
        self._space = copy.copy(shared)
        self._coefficients = np.vstack([part["coefficients"] for part in parts])
        self._intercepts = np.hstack([part["intercepts"] for part in parts])
        if self.kernel == "gaussian":
            self.sigma_ = shared.sigma
        if self.path_option == "eta":
            sqssvm._warn_if_one_class(data, parts, getattr(self, self.path_option))

    def function_values(self, X: _Array) -> _Array:
        return self._space.apply(X, self._coefficients) + self._intercepts

    def _scores(self, X: _Array) -> _Array:
        values = self.function_values(X)
        return values[:, 0] if len(self.classes_) == 2 else values

    def _function(self, space: _Space, w: _Array, c: float) -> dict[str, Any]:
        """The attributes of w'phi + c. A linear one is published in the caller's units."""
        private = {"coefficients": w, "intercepts": c}
        if self.kernel != "linear":
            return private | {"c_": c}
        return private | {"w_": w / space.scale, "c_": float(c - w @ (space.shift / space.scale))}


class KernelSVM(_KernelModel):
    """The soft-margin SVM with a kernel; eta=inf is the hard margin, or NotSeparableError.

    `alpha_`, `support_` and `c_` mean what they do in SQSSVM. The linear kernel also gives `w_`.
    """

    alpha_: _Array
    support_: Any
    c_: Any
    w_: _Array

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        eta: float = 1.0,
        a: float = 1.0,
        sigma: float | str = "median",
        solver: str = "smo",
        standardize: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel, self.eta, self.a, self.sigma = kernel, eta, a, sigma
        self.solver, self.standardize, self.class_weight = solver, standardize, class_weight
        self.tol, self.max_iter, self.verbose = tol, max_iter, verbose

    def _prepare(self, data: sqssvm._Training) -> _Space:
        n, m = data.X.shape
        few_features = self.kernel == "quadratic" and not sqssvm._needs_kernel(n, m)
        return _Space(self, data, explicit=self.kernel == "linear" or few_features)

    def _fit_binary(self, data: sqssvm._Training, shared: _Space, k: int) -> dict[str, Any]:
        y, penalty = data.signs(k), self.eta * data.costs
        options = sqssvm._solver_options(self, ("smo", "interior-point"))
        if self.eta == math.inf and not _separable(shared, y):
            raise sqssvm._not_separable(f"surface of the {self.kernel} kernel", data.label(k))
        if self.solver == "smo" and k in shared.starts and len(y) < sqssvm._MANY_ROWS:
            eta, alpha = shared.starts[k]  # rows at their bound tend to stay there
            grow = alpha.max() == (eta * data.costs)[alpha.argmax()] and self.eta < math.inf
            options["start"] = alpha * (self.eta / eta if grow else 1)
        options["features" if shared.explicit else "kernel"] = shared.matrix
        result = sqssvm._solve_svm(self.solver, y, penalty, **options)
        if result.status != "optimal":
            sqssvm._warn_short(self.solver, result.status, result.history[-1].gap)
        shared.starts[k] = self.eta, result.alpha
        w = result.weights if shared.explicit else result.alpha * y
        values = shared.matrix @ w
        scores, w_squared = values + result.intercept, w @ (w if shared.explicit else values)
        loss = penalty @ np.maximum(1 - y * scores, 0) if self.eta < math.inf else 0
        return self._function(shared, w, result.intercept) | {
            "alpha_": data.spread_out(result.alpha),
            "support_": data.support(result.alpha, y * scores - 1),
            "outliers_": np.flatnonzero(data.spread_out(y * scores < 1 - 1e-6)),
            "objective_": float(w_squared / 2 + loss),
            "n_iter_": result.iterations,
            "history_": result.history,
            "scores": scores,
        }


def _separable(space: _Space, y: _Array) -> bool:
    """False only on proof."""
    point = np.unique(space.rows, axis=0, return_inverse=True)[1].ravel()
    if np.isin(point[y > 0], point[y < 0]).any():
        return False
    if space.kernel == "gaussian":  # its matrix is positive definite on any distinct points
        return True
    ones = np.ones(len(y))
    if not space.explicit:
        data = {"kernel": space.matrix}
    else:
        data = {"features": sqssvm._whitened(sqssvm._Columns(space.matrix, ones), ones).u}
    result = sqssvm._solve_svm("interior-point", y, np.inf * ones, tol=0.1, **data)
    return bool(result.status != "infeasible")


class ProximalSVM(_KernelModel):
    """The proximal SVM as on the slides: eta is their c, and the intercept is not penalised.

    With the linear kernel the score is w_'x + c_. With another, x is replaced by K(x, A').
    """

    c_: Any
    w_: _Array

    def __init__(
        self,
        *,
        kernel: str = "linear",
        eta: float = 1.0,
        a: float = 1.0,
        sigma: float | str = "median",
        standardize: bool = False,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.kernel, self.eta, self.a, self.sigma = kernel, eta, a, sigma
        self.standardize, self.class_weight = standardize, class_weight

    def _fit_binary(self, data: sqssvm._Training, shared: _Space, k: int) -> dict[str, Any]:
        A, repeats = _design(shared, data)
        plane = gepsvm.proximal_plane(A, data.signs(k), self.eta, weights=data.costs)
        found = {"objective_": plane.objective, "scores": plane.value(A)}
        return self._function(shared, plane.w * repeats, -plane.b) | found


class GEPSVM(_KernelModel):
    """A plane for each class, by generalised eigenvalues; delta is the slides' c.

    The score is the distance to the plane of classes_[0], less that to the plane of classes_[1].
    With the linear kernel, those planes are w_[0]'x + c_[0] = 0 and w_[1]'x + c_[1] = 0.
    """

    path_option = "delta"
    c_: _Array
    w_: _Array

    def __init__(
        self,
        *,
        kernel: str = "linear",
        delta: float = 1e-3,
        a: float = 1.0,
        sigma: float | str = "median",
        standardize: bool = False,
    ) -> None:
        self.kernel, self.delta, self.a, self.sigma = kernel, delta, a, sigma
        self.standardize = standardize

    def _surfaces(self, classes: int) -> range:
        return range(classes)

    def _fit_binary(self, data: sqssvm._Training, shared: _Space, k: int) -> dict[str, Any]:
        (A, repeats), own, weights = _design(shared, data), data.codes == k, data.weights
        plane = gepsvm.gepsvm_plane(
            A[own],
            A[~own],
            self.delta,
            near_weights=weights[own],
            far_weights=weights[~own],
            warn=False,
        )
        found = self._function(shared, plane.w * repeats, -plane.b)
        if not plane.w.any():
            sqssvm._warn(
                f"class {data.label(k)!r} has no plane, as its best normal is zero; try a kernel"
            )
            found["intercepts"] = plane.distance(A[:1])
        return found | {"eigenvalue_": plane.objective}

    def _scores(self, X: _Array) -> _Array:
        distances = abs(self.function_values(X))
        return distances[:, 0] - distances[:, 1] if len(self.classes_) == 2 else -distances


def _design(space: _Space, data: sqssvm._Training) -> tuple[_Array, Any]:
    """The rows that a plane is fitted to, and the factor that their columns were given.

    Repeating a row k times also repeats its column of K, which is as scaling that by sqrt(k).
    """
    columns = space.matrix.shape[1]
    sqssvm.check_size("the planes' matrix", columns, columns, "Use fewer columns.")
    if space.explicit:
        return space.matrix, 1.0
    return space.matrix * np.sqrt(data.weights), np.sqrt(data.weights)

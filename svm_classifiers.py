# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""SQSSVM, QSSVM and QSVM2 as classifiers, which take any labels and any number of classes.

They find the surface of sqssvm.py by the fast form of svm_fast.py, and then check it against the
KKT conditions. Part 1 is what every classifier shares, here and in svm_baselines.py. Part 2 is the
three models. Part 3 judges a solver's answer, and part 4 checks the input.

>>> model = SQSSVM(eta=100).fit([[-2], [0], [2]], ["out", "in", "out"])
>>> model.predict([[1], [3]]).tolist(), model.alpha_.round(4).tolist()
(['in', 'out'], [4.0, 8.0, 4.0])
"""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import math
import numbers
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

import sqssvm
import svm_fast
from sqssvm import KKT, QuadraticSurface, as_floats, check_number, check_X, measure_kkt
from svm_fast import Axes, Frame, Solved, Solver, find_frame, values_at
from svm_interior import FULL_ACCURACY, SVMResult, intercept_interval

__all__ = ["QSSVM", "QSVM2", "SQSSVM", "NotSeparableError"]

_Array = NDArray[Any]

# ---- 1. The base of every classifier -------------------------------------------------------------

_TIE = 1e-9  # scores that differ by less than this share of their size differ by rounding
_UNBALANCED = 1.2  # a class this many times another's weight may swamp it
_KINDS_OF_LABEL = (str, bytes, (numbers.Number, np.bool_))  # labels of two kinds are never equal
_Self = TypeVar("_Self", bound="Classifier")


class NotSeparableError(ValueError):
    """A hard margin was asked for, and it is proved that none exists."""


class OneClassWarning(UserWarning):
    """A fit predicts one class for all its rows. svm_tuning.py ignores this class, by its name."""


class Training(NamedTuple):
    """Checked training data, less the rows that have no weight."""

    X: _Array
    codes: _Array  # each row's place in `classes`
    weights: _Array  # the sample weights
    costs: _Array  # the same, times the class weights
    classes: _Array
    names: _Array | None  # of the columns
    used: Any  # which of the caller's rows these are: a mask, or a slice of them all
    unused_X: _Array
    unused_codes: _Array
    on_path: bool = False  # whether several fits will share these

    def surface_classes(self) -> range:
        """The classes that get a surface against the rest. Of two, the second's serves both."""
        return range(1, 2) if len(self.classes) == 2 else range(len(self.classes))

    def signs(self, k: int) -> _Array:
        """y for class k against the rest."""
        return 2.0 * (self.codes == k) - 1

    def merged(self, used: _Array, unused: _Array | float) -> _Array:
        """A value for each of the caller's rows, from those for the used rows and the others."""
        if not len(self.unused_X):
            return used
        values = np.empty(len(self.used))
        values[self.used], values[~self.used] = used, unused
        return values


def are_unbalanced(totals: ArrayLike) -> bool:
    return bool(np.max(totals) > _UNBALANCED * np.min(totals))


class Classifier:
    """What all the models share: options, labels, checks and predictions.

    A model is a dataclass whose fields are its options. It supplies the three methods below.
    """

    check_options: Any  # (): raise ValueError for a bad option
    fit_each: Any  # (data, models): fit and yield each of these copies, which differ in path_option
    raw_scores: Any  # (X): `decision_function`, for an X that has been checked
    path_option = "eta"  # the option that `fit_path` varies
    _estimator_type = "classifier"  # how scikit-learn knew one before its version 1.6
    classes_: _Array
    n_features_in_: int
    class_sizes_: Any = 1  # each class's weight of rows, which older saved models lack
    _zero = 1e-12  # a score this small, beside a margin of 1, is rounding

    def fit(self: _Self, X: ArrayLike, y: ArrayLike, sample_weight: Any = None) -> _Self:
        """Fit to rows X and labels y of any type. A weight of k counts a row k times."""
        self.check_options()
        data = _check_training(X, y, sample_weight, getattr(self, "class_weight", None))
        # A copy does the work, so a fit that fails leaves the earlier one whole.
        (fitted,) = self.fit_each(data, [self._fresh_copy(data)])
        vars(self).clear()
        vars(self).update(vars(fitted))
        return self

    def fit_path(
        self: _Self, X: ArrayLike, y: ArrayLike, values: Iterable[float], sample_weight: Any = None
    ) -> Iterator[_Self]:
        """Yield a fitted copy for each value of eta (GEPSVM's delta), sharing the common work."""
        plans = [copy.copy(self).set_params(**{self.path_option: value}) for value in values]
        for plan in plans:
            plan.check_options()
        data = _check_training(X, y, sample_weight, getattr(self, "class_weight", None))
        data = data._replace(on_path=len(plans) > 1)
        # Each fit goes into a new copy that nothing here keeps, so only the caller holds it.
        copies = (plan._fresh_copy(data) for plan in plans)
        return plans[0].fit_each(data, copies) if plans else iter(())

    def _fresh_copy(self: _Self, data: Training) -> _Self:
        """A copy that has forgotten any earlier fit, and knows the new classes and columns."""
        model: Any = copy.copy(self)
        model.__dict__ = {name: old for name, old in vars(self).items() if not name.endswith("_")}
        model.classes_, model.n_features_in_ = data.classes.copy(), data.X.shape[1]
        model.class_sizes_ = np.bincount(data.codes, data.weights)
        if data.names is not None:
            model.feature_names_in_ = data.names.copy()
        return model

    def _publish(self, data: Training, solver: Solver, answers: list[Answer], eta: Any) -> None:
        """Set the fitted attributes that every SVM has, and refuse a fit that is in doubt."""
        self.alpha_ = by_class(each.alpha for each in answers)
        self.support_ = by_class((each.support for each in answers), list)
        self.outliers_ = by_class((np.flatnonzero(each.xi) for each in answers), list)
        self.objective_ = by_class(each.objective for each in answers)
        self.n_iter_ = by_class(each.result.iterations for each in answers)
        self.history_ = by_class((list(each.result.history) for each in answers), list)
        for each in answers:
            if not each.is_accurate(solver):
                self._refuse(solver, each)
        self._warn_if_one_class(data, [each.scores for each in answers], eta)

    def _warn_if_one_class(self: Any, data: Training, scores: list[_Array], eta: Any) -> None:
        chosen = self.winners(by_class(scores, np.column_stack))
        if chosen.min() < chosen.max():
            return
        fault = f"the fit predicts one class, {data.classes.item(chosen[0])!r}, for every row"
        totals = np.bincount(data.codes, data.costs)
        weigh = 'class_weight="balanced", or ' if are_unbalanced(totals) else ""
        units = " with standardize=True" if _standardizes(self) else ""
        warn_caller(f"{fault}; try {weigh}an eta above {np.max(eta):g}{units}", OneClassWarning)

    def _refuse(self: Any, solver: Solver, answer: Answer) -> None:
        """Raise NotConvergedError, or only warn if the caller's own `max_iter` was the cause."""
        fault = f"the fit did not converge to the optimum (relative error {answer.error:.1e})"
        if answer.was_cut_short(solver):
            return warn_caller(f"{fault}: the solver reached its iteration limit, max_iter")
        remedies = ["a finite eta" if np.array_equal(self.eta, math.inf) else "a smaller eta"]
        remedies += [] if _standardizes(self) else ["standardize=True"]
        advice = f"a second solver could not confirm it; try {' or '.join(remedies)}"
        raise sqssvm.NotConvergedError(f"{fault}, and {advice}", self)

    def decision_function(self, X: ArrayLike) -> _Array:
        """A score for each row, where positive means classes_[1]; or one for each row and class."""
        name = type(self).__name__
        if not hasattr(self, "classes_"):
            error = _scikit_learn("NotFittedError", ValueError)
            raise error(f"this {name} is not fitted yet: call fit first")
        given, expected = _column_names(X), getattr(self, "feature_names_in_", None)
        X = check_X(X)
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
        return self.classes_[self.winners(scores)]

    def winners(self, scores: _Array) -> _Array:
        """Each row's place in `classes_`. Where scores tie but for rounding, the largest class."""
        if scores.ndim == 1:
            return np.where(abs(scores) <= self._zero, np.argmax(self.class_sizes_), scores > 0)
        tied = np.isclose(scores, scores.max(axis=1, keepdims=True), _TIE, self._zero)
        return np.argmax(tied * self.class_sizes_, axis=1)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the rows that are classified correctly."""
        predicted = self.predict(X)
        y = _check_y(y, len(predicted))
        given, known = (labels[:1].tolist()[0] for labels in (y, self.classes_))
        if any(isinstance(given, kind) != isinstance(known, kind) for kind in _KINDS_OF_LABEL):
            raise ValueError(f"y has labels such as {given!r}, but the model predicts {known!r}")
        return float(np.average(predicted == y, weights=_check_weights(sample_weight, len(y))))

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
        for name in filter(options.__contains__, known):  # so `standardize` is set after eta
            setattr(self, name, options[name])
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        pairs = ((name, repr(getattr(self, name))) for name in defaults)
        changed = (f"{name}={text}" for name, text in pairs if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def get_metadata_routing(self) -> Any:
        """For scikit-learn's routing: `fit` and `score` can take a `sample_weight`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=None)  # until the caller says
        return copy.deepcopy(getattr(self, "_metadata_request", request))

    def _request(self: _Self, method: str, *, sample_weight: bool | str | None) -> _Self:
        self._metadata_request = request = self.get_metadata_routing()  # `clone` keeps this name
        getattr(request, method).add_request(param="sample_weight", alias=sample_weight)
        return self

    set_fit_request = functools.partialmethod(_request, "fit")
    set_score_request = functools.partialmethod(_request, "score")


def by_class(values: Iterable[Any], gather: Any = np.array) -> Any:
    """A fitted attribute, from its value for each surface: the only one, or else all of them."""
    values = list(values)
    return values[0] if len(values) == 1 else gather(values)


def _standardizes(model: Any) -> bool:
    return isinstance(model.eta, str) if model.standardize == "auto" else bool(model.standardize)


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside this project's models."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__") in ("svm_classifiers", "svm_baselines"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


# ---- 2. The classifiers --------------------------------------------------------------------------

_SCALE_ETA = 256  # over the sum of the columns' variances, as a wider table overfits sooner


class _SurfaceModel(Classifier):
    """The fit behind SQSSVM, QSSVM and QSVM2. As it stands, the margin is hard."""

    _centred = True
    eta: Any = math.inf
    epsilon = 0.0
    solver: str
    standardize: bool | str
    eta_: Any
    kkt_: Any
    surface_: Any

    def check_options(self) -> None:
        if isinstance(self.eta, str) and self.eta != "scale":
            raise ValueError(f"eta must be a positive number or 'scale', not {self.eta!r}")
        for eta in [] if isinstance(self.eta, str) else np.ravel(self.eta).tolist():
            check_number("eta", eta, infinite=not np.ndim(self.eta))
        check_number("epsilon", self.epsilon, zero=True)
        if self.standardize not in (True, False, "auto"):
            raise ValueError(f"standardize must be True, False or 'auto', not {self.standardize!r}")
        svm_fast.choose_solver(self, self.solver)

    def fit_each(self, data: Training, models: Iterable[Any]) -> Iterator[Any]:
        """The whole fit: axes, features, solve, intercept, check."""
        svm_fast.refuse_early(data.X, self.solver, self.epsilon)
        # Moving the origin would change QSVM2 and |z|, so they are centred only by `standardize`.
        centred = _standardizes(self) or (self._centred and not self.epsilon)
        frame = find_frame(data.X, data.weights, centred=centred, standardize=_standardizes(self))
        axes = svm_fast.find_axes(frame, self.epsilon)
        solver = svm_fast.choose_solver(self, self.solver)
        route, matrix = svm_fast.build_features(axes, solver)
        judge = functools.partial(_answer_from, axes, data)
        last: dict[int, Solved] = {}
        for model in models:
            model.eta_ = _eta_for(model.eta, data, frame)
            if np.isinf(model.eta_).any():
                _require_separable(data, solver)
            answers = solve_surfaces(data, solver, route, matrix, model.eta_, judge, last)
            surfaces, intervals = zip(*(each.g for each in answers), strict=True)
            model.surface_, model.c_interval_ = by_class(surfaces, list), by_class(intervals)
            model.xi_ = by_class(each.xi for each in answers)
            model.kkt_ = by_class((each.kkt for each in answers), list)
            model._publish(data, solver, answers, model.eta_)
            yield model

    def _surfaces(self) -> list[QuadraticSurface]:
        return self.surface_ if isinstance(self.surface_, list) else [self.surface_]

    def raw_scores(self, X: _Array) -> _Array:
        return by_class((values_at(surface, X) for surface in self._surfaces()), np.column_stack)

    # The scores come from `surface_` alone, so a change to a coefficient must reach it. The three
    # are computed from it, and are read-only, as a change in place would be lost or move another.

    @property
    def W_(self) -> _Array:
        return _read_only(by_class(surface.W for surface in self._surfaces()))

    @property
    def b_(self) -> _Array:
        return _read_only(by_class(surface.b for surface in self._surfaces()))

    @property
    def c_(self) -> Any:
        return by_class((surface.c for surface in self._surfaces()), _read_only)

    def __setattr__(self, name: str, value: Any) -> None:
        is_auto = str(vars(self).get("standardize")) == "auto"
        if name == "eta" and is_auto and isinstance(value, str) != _standardizes(self):
            self.standardize = _standardizes(self)  # or the new eta would change the units
        if name not in ("W_", "b_", "c_"):
            return super().__setattr__(name, value)
        old, surfaces = getattr(self, name), self._surfaces()
        if np.shape(value) not in ((), np.shape(old)) or not np.isfinite(value).all():
            raise ValueError(f"{name} must be finite, and of shape {np.shape(old)}")
        changes = [value - old] if len(surfaces) == 1 else value - old
        pairs = zip(surfaces, changes, strict=True)
        self.surface_ = by_class((_plus(g, **{name: change}) for g, change in pairs), list)


@dataclass(kw_only=True, eq=False, repr=False)
class SQSSVM(_SurfaceModel):
    """The soft quadratic surface SVM. docs/reference.md lists the fitted attributes.

    eta: the price of a unit of slack, in 1/length^2. "scale" chooses one for each surface.
    solver: "interior-point", "smo" or "quadprog". Each solves the SVM on svm_fast.py's phi.
    standardize: fit on columns of unit variance. This changes the model, not the units of W, b, c.
        "auto" does so if eta is "scale"; a number is the paper's eta, for the data as given.
        The constructor's eta decides: a later change of eta, as in a search, keeps the units.
    class_weight: a dict or "balanced". It multiplies eta, class by class.
    epsilon: if positive, solve SQSSVM'-epsilon, which has G + epsilon I in place of G.
    tol, max_iter: None is the solver's default. verbose: print the solver's history.
    """

    eta: float | str | ArrayLike = "scale"
    solver: str = "interior-point"
    standardize: bool | str = "auto"
    class_weight: dict[Any, float] | str | None = None
    epsilon: float = 0.0
    tol: float | None = None
    max_iter: int | None = None
    verbose: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class QSSVM(_SurfaceModel):
    """The hard margin: no slack, and NotSeparableError if none exists. It is Dagher's QSVM1."""

    solver: str = "interior-point"
    standardize: bool = False
    tol: float | None = None
    max_iter: int | None = None
    verbose: bool = False


class QSVM2(QSSVM):
    """Dagher's modified hard margin, which minimises sum_i |W x_i|^2 + n |b|^2.

    With no cross term to remove, its G is diagonal in the principal axes about the origin.
    """

    _centred = False


def _eta_for(eta: Any, data: Training, frame: Frame) -> Any:
    """`eta_`: the caller's number, or else one for each surface."""
    if isinstance(eta, str):
        variance = np.sum((frame.spread / frame.scale) ** 2) or 1
        rarities = (_rarity(data, k) for k in data.surface_classes())
        return by_class(float(_SCALE_ETA * rarity**2 / variance) for rarity in rarities)
    if np.shape(eta) not in ((), (count := len(data.surface_classes()),)):
        raise ValueError(f"eta must be one number, or one for each of the {count} surfaces")
    return by_class(map(float, np.ravel(eta)))


def _rarity(data: Training, k: int) -> float:
    """Half of the rows, over the smaller side of class k's surface.

    Every row adds to z'Gz, but only a rare class's few rows gain from a surface that finds them, so
    their slack must cost more. Class weights may have seen to that already.
    """
    sides = (np.bincount(data.codes == k, weights) for weights in (data.weights, data.costs))
    return float(min(totals.mean() / totals.min() for totals in sides))


def _require_separable(data: Training, solver: Solver) -> None:
    """Raise NotSeparableError on a proof. Either answer comes long before a tight tolerance."""
    rough = Solver("smo" if solver.name == "smo" else "interior-point", tol=0.1, options={})
    features = svm_fast.build_features(svm_fast.whitened_axes(data.X, data.weights), rough)
    for k in data.surface_classes():
        result = rough.solve(*features, data.signs(k), np.full(len(data.X), np.inf))
        if result.status == "infeasible":
            raise not_separable(data, k, "quadratic surface")


def _answer_from(axes: Axes, data: Training, k: int, penalty: _Array, result: SVMResult) -> Answer:
    """Turn a solver's w into a surface, with its interval of c, and check that."""
    w_dual = axes.expansion(result.alpha * data.signs(k))
    w = w_dual if result.weights is None else result.weights  # a kernel gives only alpha
    surface = axes.surface(w)

    # Given W and b, the optimal c fill an interval (Theorem 4). Take its midpoint.
    scores = values_at(surface, data.X)
    interval = np.array(intercept_interval(scores, data.signs(k), penalty))
    c_interval = surface.c + interval
    surface.centred_c = float(interval.mean())
    scores += surface.centred_c

    energies = axes.energy(surface), w_dual @ w_dual / 2, np.sum((w - w_dual) ** 2) / 2
    scores = data.merged(scores, values_at(surface, data.unused_X))
    return judged(data, k, penalty, result, scores, energies)._replace(g=(surface, c_interval))


def _plus(g: QuadraticSurface, W_: Any = 0, b_: Any = 0, c_: Any = 0) -> QuadraticSurface:
    """g, with these added to its W, b and c."""
    added = QuadraticSurface(W_ + 0 * g.W, b_ + 0 * g.centre, c_)
    b, c = g.centred_b + added.gradient(g.centre), g.centred_c + added.value(g.centre)
    return QuadraticSurface(g.W + added.W, b, c).move_to(g.centre, g.spread)


def _read_only(values: ArrayLike) -> _Array:
    return np.broadcast_to(values, np.shape(values))  # such a view refuses writes


# ---- 3. Judging a solver's answer ----------------------------------------------------------------

_AGREEMENT = 1e-4  # two solvers whose scores are this close have not both gone wrong
_FEW_UNKNOWNS = 1500  # quadprog takes about a second on this many, and then grows as the cube


class Answer(NamedTuple):
    """What is published about one class's solve."""

    result: SVMResult
    scores: _Array  # g at the rows that have weight
    alpha: _Array  # these three are for all the caller's rows
    xi: _Array
    support: _Array  # the rows with alpha > 0
    objective: float
    kkt: KKT
    z_error: float  # on the scale of `tol`, as are those of `kkt`
    g: Any = None  # the function, in the model's own form
    confirmed: bool = False  # by a second solver

    @property
    def error(self) -> float:
        kkt = self.kkt
        return float(np.max([kkt.gap, kkt.primal_residual, kkt.dual_residual, self.z_error]))

    def is_finished(self) -> bool:
        """The exact finish leaves alpha = 0 outside the margin, which no interior point does."""
        return np.count_nonzero(self.alpha) == len(self.support)

    def is_accurate(self, solver: Solver) -> bool:
        return self.confirmed or self.error <= max(solver.tol, sqssvm.NEAR_ENOUGH)

    def was_cut_short(self, solver: Solver) -> bool:
        return "max_iter" in solver.options and self.result.status == "iteration limit"


def judged(
    data: Training, k: int, penalty: _Array, result: SVMResult, scores: _Array, energies: Any
) -> Answer:
    """Check the scores of all the caller's rows, not the solver's word. Sort the rows by case.

    `energies` are |w|^2 / 2 for the surface, for sum_i alpha_i y_i phi_i and for their difference.
    """
    (energy, dual_energy, error_energy), y, alpha = energies, data.signs(k), result.alpha
    margins = scores * data.merged(y, np.where(data.unused_codes == k, 1, -1))
    scores, used_margins, is_hard = scores[data.used], margins[data.used], np.isinf(penalty).any()
    xi = np.where((margins < 1 - sqssvm.ON_MARGIN) & ~is_hard, 1 - margins, 0)
    used_xi = xi[data.used]
    primal = float(energy + (penalty @ used_xi if used_xi.any() else 0))
    dual, distance = alpha.sum() - dual_energy, math.sqrt(error_energy)
    kkt = measure_kkt(y, penalty, used_xi, alpha, used_margins, primal, dual, distance)
    z_error = sqssvm.z_error_bound(primal - dual, primal, energy, scores) / sqssvm.Z_ALLOWANCE

    alpha, penalty = data.merged(alpha, 0), data.merged(penalty, 0)
    # If the solver left both alpha and margin - 1 positive, the smaller counts as the zero.
    support = np.flatnonzero(alpha > alpha.max() * np.maximum(margins - 1, 0))
    xi[(alpha < penalty) & (xi <= sqssvm.NEAR_MARGIN)] = 0
    return Answer(result, scores, alpha, xi, support, primal, kkt, z_error)


def solve_surfaces(
    data: Training, solver: Solver, route: str, matrix: Any, eta: Any, judge: Any, last: Any
) -> list[Answer]:
    """An answer for each surface, from `judge(k, penalty, result)`.

    While one is in doubt, the next solver tries. `last` keeps the solves for the next eta.
    """
    answers = []
    for k, its_eta in np.broadcast(data.surface_classes(), eta):
        y, penalty = data.signs(k), its_eta * data.costs
        best = judge(k, penalty, solver.solve(route, matrix, y, penalty, last.get(k)))
        for other, its_route in solver.fallbacks(route, matrix):
            if _is_in_doubt(best, solver, penalty, matrix.shape[1]):
                with contextlib.suppress(sqssvm.TooLargeError):
                    second = judge(k, penalty, other.solve(its_route, matrix, y, penalty))
                    best = _better(best, second, solver)
        if data.on_path:  # a copy, as the caller may edit this fit's alpha
            kept = best.result._replace(alpha=best.result.alpha.copy())
            last[k] = Solved(kept, penalty, bool(best.xi.any()))
        answers.append(best)
    return answers


def _is_in_doubt(answer: Answer, solver: Solver, penalty: _Array, features: int) -> bool:
    """Whether another solver should try. An answer that is near enough can often be bettered."""
    if answer.confirmed or answer.was_cut_short(solver):
        return False
    if answer.z_error > solver.tol or not answer.is_accurate(solver):
        return True
    if answer.is_finished() or solver.tol > FULL_ACCURACY:
        return False
    undecided = (answer.result.alpha > 0) & (answer.result.alpha < penalty)
    return bool(undecided.sum() + features <= _FEW_UNKNOWNS)


def _better(first: Answer, second: Answer, solver: Solver) -> Answer:
    """The exact one, or else the more accurate. Two nearly optimal answers that agree are right."""
    exact = [each for each in (second, first) if each.is_finished() and each.is_accurate(solver)]
    best = min(exact or (second, first), key=lambda answer: answer.error)
    agree = np.allclose(first.scores, second.scores, rtol=_AGREEMENT, atol=_AGREEMENT)
    return best._replace(confirmed=agree and max(best.kkt) <= _AGREEMENT)


def not_separable(data: Training, k: int, shape: str) -> NotSeparableError:
    fault = f"no {shape} has class {data.classes.item(k)!r} alone on one side"
    cure = "there is no hard margin. A soft margin, with a finite eta, allows outliers"
    return NotSeparableError(f"the data are not separable: {fault}, so {cure}")


# ---- 4. Checks on the input ----------------------------------------------------------------------


def _scikit_learn(name: str, fallback: Any) -> Any:
    """scikit-learn's tools look for its own exception classes, so use those if it is in use."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, fallback)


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


def _check_weights(sample_weight: ArrayLike | None, n: int) -> _Array:
    if sample_weight is None:
        return np.ones(n)
    weights = as_floats("sample_weight", "a vector of numbers", sample_weight)
    if weights.shape != (n,):
        raise ValueError(f"lengths differ: X has {n} rows, and sample_weight {weights.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight contains a negative weight, NaN or infinity")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row, so no class has any weight")
    return weights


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
    names, X = _column_names(X), check_X(X)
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
    unused = X[~used], codes[~used]
    return Training(X[rows], codes[rows], weights[rows], costs, classes, names, rows, *unused)

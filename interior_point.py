# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""Mehrotra's primal-dual interior-point method, for convex quadratic programs (QPs).

Take any QP in this form, where a bound on a variable is one more row of A:

    minimise x'Hx/2 + f'x   subject to   Aeq x = beq,   A x <= b.

Give the equalities multipliers v. Give each inequality a slack s and a multiplier z. (These are the
method's usual letters. Its s, z, H, x and b are not those of the SQSSVM paper: for that problem, x
holds all the unknowns, H holds 2G, and the paper's alpha are among the z.) Then x is optimal
exactly when the KKT conditions hold, where * multiplies entry by entry:

    H x + f + Aeq'v + A'z = 0      Aeq x = beq      A x + s = b      s * z = 0      s, z >= 0.

Only s * z = 0 is not linear. The method keeps s and z positive, and asks for s * z = target
instead, with a target that falls to zero. Newton's step for those four equations is

    [ H     Aeq'  A'       0       ] [ dx ]     [ H x + f + Aeq'v + A'z ]    the dual residual
    [ Aeq   0     0        0       ] [ dv ] = - [ Aeq x - beq           ]    the primal residual,
    [ A     0     0        I       ] [ dz ]     [ A x + s - b           ]      in two parts
    [ 0     0     diag(s)  diag(z) ] [ ds ]     [ s * z - target        ]

The parts follow a solve. Part 1 is the loop that takes such steps. Part 2 sets up Newton's system,
and says where to start and when to stop. Part 3 solves that system, and part 4 makes the loop's
answer exact. Part 5 is `quadprog`, which calls all of these, and part 6 has its other steps.

>>> x, fval, exitflag, output, lambda_ = quadprog([[2, 0], [0, 2]], [-3, -4], [[1, 1]], [1])
>>> x.round(6), exitflag, lambda_.ineqlin.round(6)
(array([0.25, 0.75]), 1, array([2.5]))
"""

from __future__ import annotations

import contextlib
import math
import numbers
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Iteration", "Multipliers", "QPOutput", "QPResult", "quadprog"]

_Array = NDArray[Any]
_EPS = float(np.finfo(float).eps)

# ---- 1. The predictor-corrector loop -------------------------------------------------------------

_STEP_FRACTION = 0.995  # of the way to the boundary, so that s and z stay positive
_PLAIN_CENTRING = 0.2  # the fallback step aims at this share of mu, the mean of s * z
_DIVERGED = 1e100  # an iterate past this is on its way to overflow
_PATIENCE = 10  # steps without gain, near the end, before rounding is blamed


class Point(NamedTuple):
    """An iterate, or a step from one."""

    free: _Array  # the unknowns that may take either sign: x and v
    s: _Array
    z: _Array


class Iteration(NamedTuple):
    """One row of a solver's history. All but the objective are relative errors."""

    objective: float
    primal_residual: float
    dual_residual: float
    gap: float  # between the primal and dual objectives
    complementarity: float  # how far s * z is from zero; see `measure`

    def worst_error(self) -> float:
        """The largest error that bears on the objective.

        After an overflow the gap is NaN. It is listed first, as `max` ignores a NaN anywhere else.
        """
        return max(self.gap, self.primal_residual, self.dual_residual)


class Settings(NamedTuple):
    tol: float
    constraint_tol: float
    max_iter: float
    verbose: bool

    def is_feasible(self, now: Iteration) -> bool:
        return now.primal_residual <= self.constraint_tol and now.dual_residual <= self.tol

    def is_accurate(self, now: Iteration) -> bool:
        """Whether the objective is right. Complementarity then settles the last digits of x."""
        return self.is_feasible(now) and now.gap <= self.tol


Newton = Callable[[_Array], Point]  # given a target for s * z, return the step
_Test = Callable[[Point], bool]


class Problem(Protocol):
    """What the loop asks of a problem. Part 2 gives it for a general QP."""

    def start(self) -> Point: ...
    def residuals(self, point: Point) -> Any: ...
    def measure(self, point: Point, residuals: Any) -> Iteration: ...
    def newton(self, point: Point, residuals: Any) -> Newton: ...


@np.errstate(all="ignore")  # a diverging iterate may overflow; the loop looks for that itself
def iterate(problem: Problem, settings: Settings, proves_infeasible: _Test | None = None) -> _Run:
    """Measure the errors, stop if there is a reason to, and otherwise take a step."""
    point, run = problem.start(), _Run(settings)
    while True:
        residuals = problem.residuals(point)
        now = problem.measure(point, residuals)
        run.record(point, now)
        if proves_infeasible and proves_infeasible(point):
            return run.end("infeasible")
        if status := run.reason_to_stop():
            return run.end(status)
        try:
            feasible = settings.is_feasible(now)
            point = _mehrotra_step(point, problem.newton(point, residuals), feasible)
        except (np.linalg.LinAlgError, OverflowError):
            return run.end("stalled")


def _mehrotra_step(point: Point, newton: Newton, feasible: bool) -> Point:
    """Aim at s * z = 0, see how far that gets, and aim again in the light of it."""
    predictor = newton(np.zeros(len(point.s)))
    trial = _advance(point, predictor, fraction=1.0)
    if not len(point.s):  # with no inequalities the conditions are linear, and one step is exact
        return trial
    total = point.s @ point.z
    mu = total / len(point.s)
    centring = (trial.s @ trial.z / total) ** 3  # Mehrotra's rule: aim low if the trial went well
    # Newton's system leaves out the product ds * dz. The predictor estimates it.
    corrected = _advance(point, newton(centring * mu - predictor.s * predictor.z))
    if corrected.s @ corrected.z <= total or not feasible:  # to reach feasibility, s'z may grow
        return corrected
    # A corrector that raises s'z can cycle for ever, so take a plain Newton step instead.
    return _advance(point, newton(np.full(len(point.s), _PLAIN_CENTRING * mu)))


def _advance(point: Point, step: Point, fraction: float = _STEP_FRACTION) -> Point:
    """Take the whole step, or else that fraction of the way to where an s or z would reach zero."""
    # loss = max(-ds / s, -dz / z), so the first s or z reaches zero at t = 1 / loss.
    loss = -min((step.s / point.s).min(initial=0), (step.z / point.z).min(initial=0))
    t = 1.0 if loss <= fraction else fraction / loss
    moved = Point(point.free + t * step.free, point.s + t * step.s, point.z + t * step.z)
    if not math.sqrt(moved.free @ moved.free + moved.z @ moved.z) < _DIVERGED:  # NaN fails too
        raise OverflowError("the iterates diverge")
    return moved


class _Run:
    """The loop's history, and its best point so far, since rounding can undo progress."""

    errors: Iteration  # of the best point

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.history: list[Iteration] = []

    def record(self, point: Point, now: Iteration) -> None:
        step, self.last = len(self.history), point
        self.history.append(now)
        if step == 0 or self.rank(now) < self.rank(self.errors):
            self.best, self.errors, self.best_step = point, now, step
        if self.settings.verbose:
            if step == 0:
                print("step" + "".join(f"{name:>17}" for name in Iteration._fields))
            print(f"{step:4}{now.objective:17.8e}" + "".join(f"{e:17.1e}" for e in now[1:]))

    def rank(self, row: Iteration) -> tuple[int, float]:
        """Accurate points come first, in order of complementarity, and then the others."""
        accurate = self.settings.is_accurate(row)
        return (0, row.complementarity) if accurate else (1, row.worst_error())

    def reason_to_stop(self) -> str | None:
        tol, steps = self.settings.tol, len(self.history) - 1
        accurate = self.settings.is_accurate(self.errors)
        if accurate and self.errors.complementarity <= tol:
            return "optimal"
        if steps >= self.settings.max_iter:
            return "iteration limit"
        if steps - self.best_step < _PATIENCE:  # errors may rise for a while and then recover
            return None
        complementary = all(row.complementarity <= tol for row in self.history[-_PATIENCE:])
        return "stalled" if accurate or complementary else None

    def end(self, status: str) -> _Run:
        accurate = self.settings.is_accurate(self.errors)
        self.status = "optimal" if status == "stalled" and accurate else status
        return self


# ---- 2. A general QP for the loop: its step, its start and its errors ----------------------------

_FAR = 1e5  # the start ignores a limit, such as 1e20, over this many times the least feasible |x|
_OVERSHOOT = 1.5  # the start lifts s or z by this times the most negative entry,
_START_MARGIN = 1e-3  # and by this share of the largest, to keep clear of the boundary
_FLOOR = 1e-4  # a value that tends to zero is judged beside this share of a typical or large one
_NOISE = 1e-13  # an entry of f or of the limits this small, once scaled, is a rounded zero
_ROUNDING = 8 * _EPS  # the error of a computed sum, as a share of the size of its terms


class _QP(NamedTuple):
    """quadprog's arguments, as full arrays of floats."""

    H: _Array
    f: _Array
    A: _Array
    b: _Array
    Aeq: _Array
    beq: _Array
    lb: _Array
    ub: _Array


class _StandardQP:
    """A QP with its constraints stacked as C x + (0, s) = limits: equalities, rows of A, bounds."""

    def __init__(self, qp: _QP, objective_scale: float) -> None:
        fixed, identity = qp.lb == qp.ub, np.eye(len(qp.f))
        lower, upper = np.isfinite(qp.lb) & ~fixed, np.isfinite(qp.ub) & ~fixed
        rows = _Rows(np.full(len(qp.beq), True), fixed, np.isfinite(qp.b), lower, upper)
        bounds = [-identity[lower], identity[upper]]
        self.H, self.f, self.objective_scale = qp.H, qp.f, objective_scale
        self.C = np.vstack([qp.Aeq, identity[fixed], qp.A[rows.A], *bounds])
        self.limits = np.concatenate([qp.beq, qp.lb, qp.b, -qp.lb, qp.ub])[np.concatenate(rows)]
        self.equalities = len(qp.beq) + int(fixed.sum())
        self.abs_H, self.abs_C = abs(self.H), abs(self.C)
        self.rows, self.typical = rows, _typical_size(qp.f, self.limits)
        self.blocks = _find_blocks(self.H, self.C, bounds=sum(map(len, bounds)))

    def split(self, point: Point) -> tuple[_Array, _Array]:
        """Return x, and the multipliers (v, z) of all the rows of C."""
        n = len(self.f)
        return point.free[:n], np.append(point.free[n:], point.z)

    def padded(self, values: _Array) -> _Array:
        """A value for each row of C: zero for the equalities, then these for the inequalities."""
        return np.append(np.zeros(self.equalities), values)

    def residuals(self, point: Point) -> tuple[_Array, _Array]:
        x, multipliers = self.split(point)
        dual = self.H @ x + self.f + multipliers @ self.C
        primal = self.C @ x + self.padded(point.s) - self.limits
        return dual, primal

    def newton(self, point: Point, residuals: tuple[_Array, _Array]) -> Newton:
        """The last row of Newton's system gives ds = shift - D dz, where shift = target / z - s.
        That leaves the system of part 3, with top = -dual and bottom = -(primal + shift).
        """
        (dual, primal), (x, _), D = residuals, self.split(point), point.s / point.z
        solve = _system_solver(self.blocks, self.padded(D), _DAMPING, size=1 + largest(x))

        def step(target: _Array) -> Point:
            shift = target / point.z - point.s
            dx, d_multipliers = solve(-dual, -(primal + self.padded(shift)))
            dv, dz = d_multipliers[: self.equalities], d_multipliers[self.equalities :]
            return Point(np.append(dx, dv), shift - D * dz, dz)

        return step

    def start(self) -> Point:
        """A least-squares point (D = 1), with s and z then made positive."""
        e, limits = self.equalities, self.limits
        least_x = max(1.0, largest(limits[:e]), -limits.min(initial=0))  # a rough estimate
        far = limits[e:] > _FAR * least_x
        D = np.where(far, limits[e:] / _EPS, 1.0)  # so large a D switches its row off
        x, multipliers = _system_solver(self.blocks, self.padded(D), _DAMPING)(-self.f, limits)
        s, z = (limits - self.C @ x)[e:], multipliers[e:]
        mu = 1.0
        if not far.all():
            s[~far] = _made_positive(s[~far], self.typical)
            z[~far] = _made_positive(z[~far], self.typical)
            mu = np.mean(s[~far] * z[~far])
        s[far] = np.maximum(s[far], limits[e:][far])
        z[far] = mu / s[far]
        return Point(np.append(x, multipliers[:e]), s, z)

    def measure(self, point: Point, residuals: tuple[_Array, _Array]) -> Iteration:
        """Four relative errors. The loop stops once all are within tolerance.

        A residual is a sum of terms that should cancel. Divide each row's residual by the sizes of
        its own terms, so that a huge row cannot hide a small one. Those terms may all tend to zero,
        so add a floor: _FLOOR times a typical size. The gap bounds the objective's error, and is
        divided by the objective. Complementarity asks that each row has either s or z near zero.
        """
        (dual, primal), (x, multipliers) = residuals, self.split(point)
        typical, curvature = self.typical, self.abs_H @ abs(x)
        primal_terms = self.abs_C @ abs(x) + abs(self.limits)
        primal_terms += _FLOOR * (largest(x) + typical)
        dual_terms = curvature + abs(self.f) + abs(multipliers) @ self.abs_C
        dual_terms += _FLOOR * (largest(dual_terms) + typical)
        objective, linear_terms = x @ self.H @ x / 2 + self.f @ x, abs(self.f) @ abs(x)
        objective_terms = abs(objective) + _FLOOR * (linear_terms + typical**2)
        # At a feasible point the gap is s'z. Elsewhere each residual can add to it.
        gap = point.s @ point.z + abs(x @ dual) + abs(multipliers @ primal)
        gap += _EPS * self.H.diagonal() @ x**2  # the likely rounding error of x'Hx
        only_quadratic = linear_terms <= _NOISE * typical**2
        if only_quadratic and gap + abs(objective) <= _ROUNDING * abs(x) @ curvature:
            gap = 0.0  # x'Hx cannot be below zero, and it is as near zero as can be computed
        return Iteration(
            objective=float(objective / self.objective_scale),
            primal_residual=largest(primal / primal_terms),
            dual_residual=largest(dual / dual_terms),
            gap=float(gap / objective_terms),
            complementarity=largest(np.minimum(point.s, point.z)) / (_FLOOR * typical),
        )


class _Rows(NamedTuple):
    """Which of a QP's constraints become rows of C, in their order there."""

    Aeq: _Array
    fixed: _Array  # lb = ub leaves no interior, so it counts as an equality
    A: _Array
    lower: _Array
    upper: _Array

    def unstack(self, values: _Array) -> _Rows:
        """From a value for each row of C, one for each constraint: zero where it has no row."""
        padded = np.zeros(sum(map(len, self)), values.dtype)
        padded[np.concatenate(self)] = values
        return _Rows(*np.split(padded, np.cumsum(list(map(len, self)))[:-1]))


def _typical_size(f: _Array, limits: _Array) -> float:
    """The median non-zero size in f, or in the limits if that is less, and at most 1."""
    noise = _NOISE * min(1.0, max(largest(f), largest(limits)))
    return min(1.0, _median_size(f, noise), _median_size(limits, noise))


def _made_positive(values: _Array, typical: float) -> _Array:
    shifted = values - _OVERSHOOT * min(values.min(), 0)
    return shifted + _START_MARGIN * max(largest(values), typical)


# ---- 3. Solving Newton's system ------------------------------------------------------------------
#
# Stack Aeq and A as C. The last row of Newton's system gives ds in terms of dz, which leaves
#
#     [ H    C' ] [ dx ]   [ top    ]      where D is diagonal: s / z for an inequality, and zero
#     [ C   -D  ] [ dz ] = [ bottom ]      for an equality. In this part, dz includes dv.
#
# Apart from a little damping, the solver that `_system_solver` returns does just this:
#
#     matrix = np.block([[H, C.T], [C, -np.diag(D)]])
#     solution = np.linalg.solve(matrix, np.append(top, bottom))
#     dx, dz = np.split(solution, [len(H)])
#
# But with a slack for each of a thousand points, those lines would take thirty times as long. So
# three kinds of unknown are eliminated first, each by one function that hands a smaller system of
# this same shape to the next. For SQSSVM' on Iris, with 100 points:
#
#     the multipliers of the bounds, which are xi >= 0     315 unknowns become 215
#     the lone variables, which are the xi                 215 become 115
#     the multipliers of most other rows                   115 become 15, plus any with a tiny D

_DAMPING = 1e-10  # added to H's diagonal and to D, so that the matrix is never singular
_SAFE_PIVOT = 1e-3  # dividing by a D smaller than this would cost too many digits

_Solver = Callable[[_Array, _Array], tuple[_Array, _Array]]  # (top, bottom) -> (dx, dz)


class _Blocks(NamedTuple):
    """H and C, cut up once.

    A lone variable is like an SVM's xi: it is bounded, it is in at most one other row of C, and H
    couples it to no other variable.
    """

    bounds: _Array  # the last rows of C, each with one entry of +1 or -1
    lone: _Array  # true for each lone variable; the others are the core
    H_lone: _Array  # a diagonal
    H_core: _Array
    C_lone: _Array  # these two are columns of C's other rows
    C_core: _Array


def _find_blocks(H: _Array, C: _Array, bounds: int) -> _Blocks:
    general, B = np.split(C, [len(C) - bounds])
    couplings = np.count_nonzero(H, axis=0) - (H.diagonal() != 0)  # entries off the diagonal
    lone = (couplings == 0) & B.any(axis=0) & (np.count_nonzero(general, axis=0) <= 1)
    H_core = H[np.ix_(~lone, ~lone)]
    return _Blocks(B, lone, H.diagonal()[lone], H_core, general[:, lone], general[:, ~lone])


def _system_solver(blocks: _Blocks, D: _Array, damping: float, size: float = 1.0) -> _Solver:
    """A solver of the whole system. Damping shortens the step, but does not move the optimum.

    The damping on H is divided by `size`, about max |x|, so that a large x can take long steps.
    """
    D_general, D_bounds = np.split(D, [len(blocks.C_core)])
    added = np.where(blocks.lone, 0, damping / size)  # a lone variable's bound is damping enough
    return _eliminate_bounds(blocks, added, D_general + damping, D_bounds)


def _eliminate_bounds(blocks: _Blocks, added: _Array, D: _Array, D_bounds: _Array) -> _Solver:
    """The bounds' rows B give dz = (B dx - bottom) / D. That adds B'D^-1 B, a diagonal, to H."""
    B = blocks.bounds
    added = added + np.einsum("ij,ij,i->j", B, B, 1 / D_bounds)
    inner = _eliminate_lone_variables(blocks, added, D)

    def solve(top: _Array, bottom: _Array) -> tuple[_Array, _Array]:
        bottom, bottom_bounds = bottom[: len(D)], bottom[len(D) :]
        dx, dz = inner(top + (bottom_bounds / D_bounds) @ B, bottom)
        return dx, np.append(dz, (B @ dx - bottom_bounds) / D_bounds)

    return solve


def _eliminate_lone_variables(blocks: _Blocks, added: _Array, D: _Array) -> _Solver:
    """With P for their part of H + diag(added), and L for their columns of C, their rows give
    dx = (top - L'dz) / P. That adds L P^-1 L' to D: a diagonal, as each is in only one row of C.
    """
    lone, L = blocks.lone, blocks.C_lone
    P, H = blocks.H_lone + added[lone], blocks.H_core + np.diag(added[~lone])
    inner = _eliminate_safe_rows(H, blocks.C_core, D + np.einsum("ij,ij,j->i", L, L, 1 / P))

    def solve(top: _Array, bottom: _Array) -> tuple[_Array, _Array]:
        dx = np.empty(len(top))
        dx[~lone], dz = inner(top[~lone], bottom - L @ (top[lone] / P))
        dx[lone] = (top[lone] - dz @ L) / P
        return dx, dz

    return solve


def _eliminate_safe_rows(H: _Array, C: _Array, D: _Array) -> _Solver:
    """Eliminate the rows B with a large D, as for the bounds. Solve for the rest directly."""
    safe = D > _SAFE_PIVOT
    B, kept = C[safe], C[~safe]
    matrix = np.block([[H + (B.T / D[safe]) @ B, kept.T], [kept, -np.diag(D[~safe])]])

    def solve(top: _Array, bottom: _Array) -> tuple[_Array, _Array]:
        rhs = np.append(top + (bottom / D)[safe] @ B, bottom[~safe])
        dz = np.empty(len(D))
        dx, dz[~safe] = np.split(np.linalg.solve(matrix, rhs), [len(H)])
        dz[safe] = (B @ dx - bottom[safe]) / D[safe]
        return dx, dz

    return solve


# ---- 4. The exact finish -------------------------------------------------------------------------
#
# The loop never reaches s = 0 or z = 0. But its answer shows which rows are tight, and with s = 0
# for those and z = 0 for the others, the KKT conditions are linear equations.

_TRIES = 8  # at guessing the tight rows
_DAMPINGS = (1e-9, 1e-11, 1e-13, 1e-15)  # one for each Newton step
_EXACT = 4 * _EPS  # a relative residual within this is rounding
_ZERO = 1e-14  # a value below this share of those around it is a rounded zero


@np.errstate(all="ignore")  # a wrong guess may overflow, and is then not accepted
def _finish(qp: _StandardQP, run: _Run, settings: Settings) -> None:
    """Make the best point exact, if possible. The history then ends with that point's errors."""
    tight = run.best.z > run.best.s
    for _ in range(_TRIES):
        point = _hold_tight(qp, run.best, tight)
        wrong = (point.s < 0) | (point.z < 0)  # a violated row, or a negative multiplier
        if not wrong.any():
            break
        tight ^= wrong  # change the guess for those rows
    now = qp.measure(point, qp.residuals(point))
    good_enough = settings.is_accurate(now) or now.worst_error() <= run.errors.worst_error()
    if good_enough and not wrong.any():
        run.best, run.errors = point, now
    run.history[-1] = run.errors


def _hold_tight(qp: _StandardQP, point: Point, tight: _Array) -> Point:
    """Solve the KKT conditions with s = 0 in the tight rows, and z = 0 in the others.

    An ill-conditioned H needs steps with almost no damping. But where x or z is not unique, those
    turn rounding errors into long moves. So lower the damping only while a residual is left.
    """
    e, x, slack = qp.equalities, qp.split(point)[0], ~tight
    point = Point(point.free, point.s * slack, point.z * tight)
    for damping in _DAMPINGS:
        D = qp.padded(np.where(tight, damping, 1 / damping))  # s / z is 0 if tight, else infinite
        dual, primal = qp.residuals(point)
        dx, d_multipliers = _system_solver(qp.blocks, D, damping, 1 + largest(x))(-dual, -primal)
        x, free = x + dx, point.free + np.append(dx, d_multipliers[:e])
        s, z = (qp.limits - qp.C @ x)[e:], point.z + d_multipliers[e:]
        point = Point(free, s * slack, z * tight)
        now = qp.measure(point, qp.residuals(point))
        if max(now.primal_residual, now.dual_residual) <= _EXACT:
            break
    # Where a row's s and z should both be zero, rounding may leave one just below it, and the guess
    # would look wrong. So clear an s that is tiny beside x. Clear a z if its terms in H x + f + C'z
    # are tiny beside the other terms, in every one of those equations.
    point.s[abs(point.s) <= _ZERO * (largest(x) + qp.typical)] = 0
    terms = abs(qp.split(point)[1])[:, None] * qp.abs_C
    point.z[(terms[e:] <= _ZERO * (abs(qp.f) + terms.sum(axis=0))).all(axis=1)] = 0
    return point


# ---- 5. quadprog ---------------------------------------------------------------------------------

OUTCOMES = {  # MATLAB's exit flag and our message, for each status
    "optimal": (1, "Found a minimum that meets the constraints, to within the tolerance."),
    "nearly optimal": (2, "Met the constraints, and stopped just short of the tolerance."),
    "iteration limit": (0, "Stopped at the iteration limit, short of the optimum. Raise max_iter."),
    "infeasible": (-2, "The problem is infeasible: no point meets all the constraints."),
    "unbounded": (-3, "The problem is unbounded: the objective falls for ever along a ray."),
    "nonconvex": (-6, "The problem is nonconvex: H has a negative eigenvalue."),
    "stalled": (-8, "Rounding errors stalled the solver short of the optimum. Check the scaling."),
}
_NEARLY = 1e-6  # a feasible point whose gap is within this is nearly optimal
_SETTLED = 1e-4  # with complementarity above this, a small variable may still be wrong
_RUNAWAY = 1e8  # past this, in scaled units, rounding in H x could hide the slope f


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

    def __repr__(self) -> str:
        return briefly(self)


class QPResult(NamedTuple):
    x: _Array
    fval: float
    exitflag: int
    output: QPOutput
    lambda_: Multipliers

    @property
    def status(self) -> str:
        """The exit flag in words."""
        return next(status for status, (flag, _) in OUTCOMES.items() if flag == self.exitflag)

    def __repr__(self) -> str:
        return briefly(self, "lambda_", "output")


def quadprog(
    H: ArrayLike | None,
    f: ArrayLike | None,
    A: ArrayLike | None = None,
    b: ArrayLike | None = None,
    Aeq: ArrayLike | None = None,
    beq: ArrayLike | None = None,
    lb: ArrayLike | None = None,
    ub: ArrayLike | None = None,
    x0: ArrayLike | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    tol: float = 1e-8,
    max_iter: int = 200,
    verbose: bool = False,
) -> QPResult:
    """Minimise x'Hx/2 + f'x subject to A x <= b, Aeq x = beq and lb <= x <= ub, as MATLAB does.

    None or [] leaves a part out, and an infinite limit switches its constraint off. `x0` is
    ignored. `options` is a dict with MATLAB's names. A positive `exitflag` means that x is the
    answer; `OUTCOMES` lists the flags. With any other, x is the last iterate, or zero if none.
    When part 4 succeeds, a slack row's multiplier is exactly 0, and an x on its bound equals it.
    """
    settings, announce = _read_options(options, Settings(tol, tol, max_iter, verbose))
    qp = _check_qp(H, f, A, b, Aeq, beq, lb, ub)
    convex_H = as_convex(qp.H, precision_of(H))
    out_of_reach = np.isposinf(np.concatenate([qp.lb, -qp.ub, -qp.b, abs(qp.beq)]))
    is_empty = out_of_reach.any() or (qp.lb > qp.ub).any()
    if is_empty or convex_H is None:  # the loop need not start
        zeros = Multipliers(*(np.zeros(len(limits)) for limits in (qp.b, qp.beq, qp.lb, qp.ub)))
        status = "infeasible" if is_empty else "nonconvex"
        result = _report(qp, np.zeros(len(qp.f)), zeros, status, [])._replace(fval=math.nan)
    else:
        scaled, units = _scale(qp._replace(H=convex_H))
        problem = _StandardQP(scaled, units.objective)
        run = iterate(problem, settings)
        if run.errors.worst_error() <= max(_NEARLY, settings.tol, settings.constraint_tol):
            with contextlib.suppress(np.linalg.LinAlgError):
                _finish(problem, run, settings)
        status = _diagnose(scaled, run, settings)
        point = run.best if status in ("optimal", "nearly optimal") else run.last
        result = _report(qp, *_unscale(qp, problem.rows, point, units), status, run.history)
    if announce:
        print(result.output.message)
    return result


def _report(
    qp: _QP, x: _Array, multipliers: Multipliers, status: str, history: list[Iteration]
) -> QPResult:
    H, f, A, b, Aeq, beq, lb, ub = qp
    ineqlin, eqlin, lower, upper = multipliers
    flag, message = OUTCOMES[status]
    violation = np.concatenate([A @ x - b, abs(Aeq @ x - beq), lb - x, x - ub]).max(initial=0)
    slope = largest(H @ x + f + ineqlin @ A + eqlin @ Aeq - lower + upper)
    output = QPOutput(max(len(history) - 1, 0), float(violation), slope, message, history)
    return QPResult(x, float(x @ H @ x / 2 + f @ x), flag, output, multipliers)


def briefly(result: Any, *hidden: str) -> str:
    """A named tuple in a few lines, with its long arrays, its history and these fields cut."""
    with np.printoptions(threshold=6, precision=4):
        shown = {name: repr(value) for name, value in result._asdict().items()}
    cut = ("history", *hidden)
    fields = (f"{name}={'...' if name in cut else text}" for name, text in shown.items())
    return f"{type(result).__name__}({', '.join(fields)})"


def largest(values: _Array) -> float:
    return float(abs(values).max(initial=0))


# ---- 6. quadprog's other steps: scale, unscale, diagnose and check -------------------------------

_SCALING_ROUNDS = 6  # each takes the square root of what imbalance is left
_CONVEXITY = 1e-9  # negative curvature below this share of H's diagonal is always rounding
_SUM_ERROR = 30  # the rounding errors that an entry of H may have gathered as a long sum
_PROOF = Settings(tol=1e-8, constraint_tol=1e-8, max_iter=200, verbose=False)  # for `_diagnose`


class _Units(NamedTuple):
    """How a QP was scaled."""

    column: _Array  # the caller's x is this times the scaled x
    A: _Array  # each row of A, with its b, was multiplied by this
    Aeq: _Array  # likewise
    objective: float  # H and f were multiplied by this


def _scale(qp: _QP) -> tuple[_QP, _Units]:
    """Choose units that bring the largest entry of each row and column near 1 (Ruiz, 2001)."""
    M = np.vstack([qp.A * np.isfinite(qp.b)[:, None], qp.Aeq])
    i, j = np.nonzero(M)
    entries, diagonal = abs(M[i, j]), abs(qp.H.diagonal())
    unit = _unit_of_x(qp)
    row, column = np.full(len(M), 1 / unit), np.full(len(qp.f), unit)
    for _ in range(_SCALING_ROUNDS):
        sizes = np.maximum(abs(qp.f) * column, diagonal * column**2)
        objective = 1 / float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        in_row, in_column = np.zeros(len(M)), objective * diagonal * column**2
        scaled = entries * row[i] * column[j]
        np.maximum.at(in_row, i, scaled)
        np.maximum.at(in_column, j, scaled)
        row /= np.sqrt(np.where(in_row > 0, in_row, 1))
        column /= np.sqrt(np.where(in_column > 0, in_column, 1))
    units = _Units(column, row[: len(qp.b)], row[len(qp.b) :], objective)
    return _QP(
        H=qp.H * np.outer(objective * column, column),
        f=qp.f * objective * column,
        A=qp.A * np.outer(units.A, column),
        b=qp.b * units.A,
        Aeq=qp.Aeq * np.outer(units.Aeq, column),
        beq=qp.beq * units.Aeq,
        lb=qp.lb / column,
        ub=qp.ub / column,
    ), units


def _unit_of_x(qp: _QP) -> float:
    """The likely size of x. f / H suggests one, as H x = -f, and the limits another. Either can
    mislead: a limit of 1e20 may just mean no limit. So rescale only if both say that x is large,
    or both that it is small, and then by the milder. That is the median of the two and 1.
    """
    limits = np.concatenate([qp.b, qp.beq, qp.lb, qp.ub])
    by_objective = _median_size(qp.f) / _median_size(qp.H.diagonal())
    return sorted([1.0, by_objective, _median_size(limits)])[1]


def _median_size(values: _Array, noise: float = 0.0) -> float:
    """Of the finite entries that are above `noise`, or 1 if there are none."""
    sizes = abs(values[np.isfinite(values) & (abs(values) > noise)])
    return float(np.median(sizes)) if len(sizes) else 1.0


def _unscale(qp: _QP, rows: _Rows, point: Point, units: _Units) -> tuple[_Array, Multipliers]:
    """x and its multipliers, in the caller's units and order. A tight bound is met exactly."""
    x, v = np.split(point.free, [len(qp.f)])
    tight = rows.unstack(np.append(np.full(len(v), True), point.s == 0))
    x = np.select([tight.fixed | tight.lower, tight.upper], [qp.lb, qp.ub], x * units.column)
    eqlin, fixed, ineqlin, lower, upper = rows.unstack(np.append(v, point.z) / units.objective)
    return x, Multipliers(
        ineqlin=ineqlin * units.A,
        eqlin=eqlin * units.Aeq,
        lower=(lower + np.maximum(-fixed, 0)) / units.column,  # where lb = ub, the sign says which
        upper=(upper + np.maximum(fixed, 0)) / units.column,
    )


def _diagnose(qp: _QP, run: _Run, settings: Settings) -> str:
    """The final status. Large iterates prove nothing, so two linear programs name a failure."""
    errors, x = run.errors, run.best.free[: len(qp.f)]
    optimal = settings.is_accurate(errors) and errors.complementarity <= max(_SETTLED, settings.tol)
    if not (optimal and largest(x) < _RUNAWAY):
        if (feasible := _is_feasible(qp)) is False:
            return "infeasible"
        if feasible and _has_falling_ray(qp):
            return "unbounded"
    if optimal:
        return "optimal"
    if run.status == "iteration limit":
        return run.status
    close = max(errors.dual_residual, errors.gap) <= max(_NEARLY, settings.tol)
    if close and errors.primal_residual <= max(settings.constraint_tol, _PROOF.tol):
        return "nearly optimal"
    return "stalled"


def _linear_program(lp: _QP) -> tuple[_Run, _Array, Multipliers]:
    scaled, units = _scale(lp)
    problem = _StandardQP(scaled, units.objective)
    run = iterate(problem, _PROOF)
    return run, *_unscale(lp, problem.rows, run.best, units)


def _is_feasible(qp: _QP) -> bool | None:
    """Find the least t >= 0 by which every row must be relaxed. None means that this failed."""
    finite = np.isfinite(qp.b)
    A, b = np.vstack([qp.A[finite], qp.Aeq, -qp.Aeq]), np.hstack([qp.b[finite], qp.beq, -qp.beq])
    A, only_t = np.column_stack([A, -np.ones(len(A))]), np.append(np.zeros(len(qp.f)), 1)
    lb, ub = np.append(qp.lb, 0), np.append(qp.ub, np.inf)
    run, _, multipliers = _linear_program(_check_qp(None, only_t, A, b, None, None, lb, ub))
    small = _PROOF.tol * (multipliers.ineqlin @ abs(b) + _typical_size(only_t, b))
    if any(row.objective <= small and row.primal_residual <= _PROOF.tol for row in run.history):
        return True
    return False if _PROOF.is_accurate(run.errors) else None


def _has_falling_ray(qp: _QP) -> bool:
    """Find the steepest direction in a unit box that has no curvature and hits no constraint."""
    values, vectors = np.linalg.eigh(qp.H)
    curved = vectors.T[values > _ROUNDING * len(values) * values.max()]
    A, Aeq = qp.A[np.isfinite(qp.b)], np.vstack([qp.Aeq, curved])
    lb, ub = np.where(np.isinf(qp.lb), -1, 0), np.where(np.isinf(qp.ub), 1, 0)
    lp = _check_qp(None, qp.f, A, np.zeros(len(A)), Aeq, np.zeros(len(Aeq)), lb, ub)
    run, ray, _ = _linear_program(lp)
    reaches_box = largest(ray) > 0.5  # a true ray extends to the box's edge
    falls = qp.f @ ray < -_NEARLY * abs(qp.f) @ abs(ray)
    # Any feasible ray is proof, so ignore the gap, which often cannot close.
    return run.errors.primal_residual <= _PROOF.tol and reaches_box and falls


def as_convex(H: _Array, precision: float) -> _Array | None:
    """H, less any negative curvature that rounding at this precision explains; or else None."""
    used = np.flatnonzero(H.any(axis=0))
    block = H.copy() if len(used) == len(H) else H[np.ix_(used, used)]
    diagonal = abs(block.diagonal())
    lift = _CONVEXITY * diagonal + _ROUNDING * len(used) * largest(diagonal)
    block[np.diag_indices(len(used))] += lift
    with contextlib.suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(block)
        return H
    if not lift.all():  # the whole diagonal is zero, but not the matrix
        return None
    root = np.sqrt(diagonal + lift)
    lowest = np.linalg.eigvalsh(block / np.outer(root, root))[0]
    if lowest < -(len(used) + _SUM_ERROR) * precision:
        return None
    return H - lowest * np.diag(H.diagonal())  # which lifts that eigenvalue to zero


def precision_of(matrix: Any) -> float:
    """The relative rounding error in a matrix's entries, such as 1e-7 for float32."""
    kind = matrix.dtype if hasattr(matrix, "dtype") else np.asarray(matrix).dtype
    return max(float(np.finfo(kind).eps), _EPS) if np.issubdtype(kind, np.floating) else _EPS


def _check_qp(H: Any, f: Any, A: Any, b: Any, Aeq: Any, beq: Any, lb: Any, ub: Any) -> _QP:
    precision, H, f = precision_of(H), real_array("H", H), real_array("f", f).ravel()
    A, Aeq = real_array("A", A), real_array("Aeq", Aeq)
    b, beq = real_array("b", b, infinite=True), real_array("beq", beq, infinite=True)
    lb, ub = real_array("lb", lb, infinite=True), real_array("ub", ub, infinite=True)
    widths = [np.atleast_2d(part).shape[1] for part in (H.T, f, A, Aeq) if part.size]
    n = widths[0] if widths else max(lb.size, ub.size)
    if not n:
        raise ValueError("every argument is empty, so there are no variables")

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
        if largest(H - H.T) > max(_CONVEXITY, _SUM_ERROR * precision) * largest(H):
            warnings.warn("H is not symmetric, so (H + H')/2 is used", stacklevel=3)
        H = (H + H.T) / 2
    A, Aeq = matrix("A", A, b.size, "b and f"), matrix("Aeq", Aeq, beq.size, "beq and f")
    lb, ub = vector("lb", lb, -np.inf), vector("ub", ub, np.inf)
    return _QP(H, vector("f", f, 0), A, b.ravel(), Aeq, beq.ravel(), lb, ub)


def real_array(name: str, value: Any, *, infinite: bool = False) -> _Array:
    """Real numbers as dense floats, with None as an empty array."""
    if hasattr(value, "toarray"):
        value = value.toarray()
    try:
        if np.iscomplexobj(value):
            raise TypeError("it is complex")
        array = np.asarray([] if value is None else value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if (np.isnan(array) if infinite else ~np.isfinite(array)).any():
        raise ValueError(f"{name} contains NaN" + ("" if infinite else " or infinity"))
    return array


_OPTIONS = {  # MATLAB's new and old names, and the setting for each
    "OptimalityTolerance": "tol",
    "TolFun": "tol",
    "ConstraintTolerance": "constraint_tol",
    "TolCon": "constraint_tol",
    "MaxIterations": "max_iter",
    "MaxIter": "max_iter",
}
# There is only one algorithm, and it has no test on the length of a step.
_IGNORED_OPTIONS = ("Algorithm", "LargeScale", "LinearSolver", "StepTolerance", "TolX")
_DISPLAYS = ("off", "none", "final", "final-detailed", "iter", "iter-detailed")


def _read_options(options: Any, settings: Settings) -> tuple[Settings, bool]:
    """The settings as MATLAB's options change them, and whether to print the final message."""
    if not isinstance(options, Mapping):
        if options is not None and np.size(options):
            raise ValueError(f"options must be a dict, such as {{'MaxIter': 50}}, not {options!r}")
        options = {}
    known = [*_OPTIONS, "Display", *_IGNORED_OPTIONS]
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"quadprog has no option {unknown}; it has {known}")
    display = options.get("Display", "off")
    if display not in _DISPLAYS:
        raise ValueError(f"Display must be one of {list(_DISPLAYS)}, not {display!r}")
    changes = {_OPTIONS[name]: value for name, value in options.items() if name in _OPTIONS}
    settings = settings._replace(verbose=settings.verbose or "iter" in display, **changes)
    return check_settings(settings), display not in ("off", "none")


def check_settings(settings: Settings) -> Settings:
    for tol in (settings.tol, settings.constraint_tol):
        if not (isinstance(tol, numbers.Real) and 0 < float(tol) < 1):
            raise ValueError(f"a tolerance needs 0 < tol < 1, not {tol!r}")
    if not (isinstance(settings.max_iter, numbers.Real) and settings.max_iter >= 0):
        raise ValueError(f"an iteration limit needs max_iter >= 0, not {settings.max_iter!r}")
    return settings


if __name__ == "__main__":
    print("Minimise x1^2/2 + x2^2 - x1 x2 - 2 x1 - 6 x2")
    print("subject to x1 + x2 <= 2,  -x1 + 2 x2 <= 2,  2 x1 + x2 <= 3.\n")
    A, b = [[1, 1], [-1, 2], [2, 1]], [2, 2, 3]
    answer = quadprog([[1, -1], [-1, 2]], [-2, -6], A, b, verbose=True)
    print(f"\n{answer.output.message}\nx = {answer.x.round(6)}, objective = {answer.fval:.6f}")
    print(f"multipliers = {answer.lambda_.ineqlin.round(6)}")

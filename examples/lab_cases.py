"""Seeded cases for the lab's tasks, with their answers from the one-page files.

This file stays in the clone, as it would give the tasks away. A lab's folder gets only the numbers.
Each function draws one case of a given size. Where many answers are right, it gives them all.
It returns None for a draw so delicate that right code could miss it by rounding.
"""

import json
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from examples import one_page, one_page_smo
from examples.grader.tasks import LAYOUTS, Case, Exam

Array = np.ndarray
ACCURACY = 1e-6  # of an answer, as a share of its largest number
ROUNDING = 1e-12  # the same, where it takes only a few sums and products
GUARD = 1e-12  # right code may add this much to a divisor, to keep it from zero
SCALES = [1, 1, 1, 1e-9, 1e-4, 1e4, 1e12]
SOLUTIONS = ["examples", "sqssvm", "smo", "interior_point", "svm_interior"]  # as modules

# ---- Awkward numbers -----------------------------------------------------------------------------


def numbers(rng: Generator, *shape: int) -> Array:
    """Of size about 1: whole, with ties and zeros, or else with decimals; at times of one sign."""
    kind = rng.integers(9)
    values = rng.integers(-3, 4, shape) * 1.0 if kind < 3 else rng.normal(0, 2, shape).round(5)
    if kind == 3:
        values = rng.choice([0, *values.flat[:2]], shape)
    elif kind == 4:
        values = rng.choice([-1, 1]) * abs(values)
    elif kind == 5:
        values[rng.random(shape[0]) < 0.7] = 0  # of a matrix, whole rows
    return values + 0.0  # adding 0 turns -0. into 0.


def positive(rng: Generator, count: int) -> Array:
    is_whole = rng.random() < 0.3
    return rng.integers(1, 4, count) * 1.0 if is_whole else rng.uniform(0.05, 4, count).round(3)


def any_scale(rng: Generator, *shape: int) -> Array:
    """Those numbers at one scale, or at times each at its own."""
    return numbers(rng, *shape) * rng.choice(SCALES, shape if rng.random() < 0.1 else None)


def with_repeats(rng: Generator, rows: Array) -> Array:
    """At times, some of the points coincide."""
    return rows[rng.integers(len(rows), size=len(rows))] if rng.random() < 0.4 else rows


def masks(rng: Generator, count: int) -> tuple[Array, Array]:
    """can_rise and can_fall. Each point can do one or both, and in half the draws none can both."""
    kinds = rng.integers(rng.integers(2, 4), size=count)
    return kinds != 1, kinds != 0


def kernel(rng: Generator, count: int) -> Array:
    features = with_repeats(rng, numbers(rng, count, int(rng.integers(1, 4))).round(1))
    return np.round(features @ features.T, 2)


def exactly(argument: Array, function: Callable[[Array], Array]) -> Case:
    """A case for a task that has one answer, and no system to solve."""
    answer = function(argument)
    return Case([argument], answer, ROUNDING * abs(answer).max())


# ---- The tasks -----------------------------------------------------------------------------------


def vectorize(rng: Generator, m: int) -> Case:
    upper = np.triu(any_scale(rng, m, m))
    return exactly(upper + np.triu(upper, 1).T, one_page.vectorize)


def of_one_point(function: Callable[[Array], Array]) -> Callable[[Generator, int], Case]:
    return lambda rng, m: exactly(any_scale(rng, m), function)


def g_matrix(rng: Generator, m: int) -> Case:
    X = with_repeats(rng, any_scale(rng, rng.choice([1, 2, m, m + 1, m + 3, 24]), m))
    return exactly(X, one_page.g_matrix)


def newton_step(rng: Generator, size: int) -> Case | None:
    k = int(rng.integers(1, size + 4))
    root = numbers(rng, size, int(rng.integers(1, size + 2))).round(1)  # Q is often singular
    Q, A = np.round(root @ root.T, 2), numbers(rng, k, size)
    t, u = (positive(rng, k) * rng.choice([1, 1, 1, 0.01, 100], k) for _ in "tu")
    f, h, v, mu = numbers(rng, size), numbers(rng, k), numbers(rng, size), rng.choice([0, 0.3, 2])
    curvatures = np.linalg.eigvalsh(Q + A.T @ np.diag(u / t) @ A)
    if curvatures[0] < max(0.01, 1e-5 * curvatures[-1]):
        return None
    scale = rng.choice([1, 1, 1e-4, 1e3])
    arguments = [Q, scale * f, A, scale * h, scale * v, scale * t, scale * u, float(scale**2 * mu)]
    step = one_page.newton_step(*arguments)  # type: ignore[arg-type]
    return Case(arguments, step, ACCURACY * max(scale, *abs(np.concatenate(step))))


def step_length(rng: Generator, size: int) -> Case:
    k = int(rng.integers(1, 2 * size + 1))
    scales = rng.choice(SCALES, (2, k) if rng.random() < 0.3 else (2, 1))
    values = np.array([positive(rng, k), positive(rng, k)]) * scales
    moves = numbers(rng, 2, k) * scales * rng.choice([1, 1, 1, 1, 0.3, 0.01, 100, 1e10])
    if rng.random() < 0.3:  # the boundary is close to a whole step, on either side
        nearest = rng.integers(2), rng.integers(k)
        moves = np.maximum(moves, -values / 2)
        moves[nearest] = -values[nearest] * rng.choice([1, 0.995, 1.005, 0.95, 1.05, 0.85])
    return step_case(values, moves)


def step_case(values: Array, moves: Array) -> Case:
    """The case with t and u as the rows of `values`, and dt and du as those of `moves`."""
    boundary = np.min(-values[moves < 0] / moves[moves < 0], initial=np.inf)
    longest = 1 if boundary > 1 + ACCURACY else 0.999 * boundary
    return Case([*values, *moves], [min(0.9 * boundary, 1), longest], ACCURACY * longest)


def close_boundaries() -> list[Case]:
    """A rule that shrinks the step until it is inside stops too near to one of these.

    Draws would catch it only now and then, so it could pass for a student and fail in marking.
    """
    boundaries, moves = np.arange(0.9, 1, 0.0005).round(4), np.array([[-1.0], [0]])
    return [step_case(np.array([[boundary], [1]]), moves) for boundary in boundaries]


def choose_pair(rng: Generator, size: int) -> Case | None:
    n = int(rng.integers(2, 2 * size + 2))
    r, (can_rise, can_fall) = any_scale(rng, n), masks(rng, n)
    if rng.random() < 0.4:  # near the optimum, where slopes are a little above TOLERANCE, or below
        r = rng.choice([0, 1, -2]) + rng.choice([0, 0, 1e-15, 3e-13, 5e-12, 1e-10], n)
    slopes = np.where(can_rise[:, None] & can_fall, r[:, None] - r, 0) / one_page_smo.TOLERANCE
    if slopes.max() < 1 or (abs(slopes - 1) < 0.5).any():
        return None
    return Case([kernel(rng, n), r, can_rise, can_fall], np.argwhere(slopes > 1), 0)


def pair_step(rng: Generator, size: int) -> Case | None:
    n = int(rng.integers(2, size + 3))
    i, j = map(int, rng.choice(n, 2, replace=False))
    eta = rng.choice([1, 1, 2.5, 20, 1e-8, 1e-3, 1e8])
    r, y = numbers(rng, n) * rng.choice([1, 1, 1, 1e-9, 1e3]), rng.choice([-1, 1], n)
    i, j = (i, j) if r[i] > r[j] else (j, i)
    low, high = np.minimum(eta * y, 0), np.maximum(eta * y, 0)
    beta = eta * y * rng.choice([0, 1, *rng.random(3).round(3)], n) + 0.0
    if r[i] - r[j] <= one_page_smo.TOLERANCE or beta[i] == high[i] or beta[j] == low[j]:
        return None
    balanced = max(1 / eta, 2e-7)  # at this scale of K, the peak and the bounds compete
    K = kernel(rng, n) * rng.choice([1, 1, balanced, balanced, 2e-7, 1e4])
    t, a = one_page_smo.pair_step(K, r, beta, low, high, i, j), K[i, i] + K[j, j] - 2 * K[i, j]
    guarded = min(t, (r[i] - r[j]) / (a + 2 * GUARD))
    allowance = ACCURACY * t + (t - guarded) + ROUNDING * eta  # t may be a difference of two beta
    return Case([K, r, beta, low, high, i, j], [t, t], allowance)


def intercept(rng: Generator, size: int) -> Case | None:
    n = int(rng.integers(2, 2 * size + 2))
    can_rise, can_fall = masks(rng, n)
    if not (can_rise.any() and can_fall.any()):
        return None
    # At the optimum, r is at most c where beta can rise, and at least c where it can fall.
    side, scale = 1.0 * can_fall - can_rise, rng.choice(SCALES)
    distances = abs(numbers(rng, n)) * rng.choice([1, 1, 0.01, 100], n)
    r = scale * np.round(numbers(rng, 1) * rng.choice([1, 20]) + side * distances, 7)
    r += rng.choice([0, 1e-13]) * rng.integers(-1, 2, n)  # SMO leaves errors up to TOLERANCE
    ends = sorted([r[can_rise].max(), r[can_fall].min()])
    return Case([r, can_rise, can_fall], ends, ACCURACY * max(map(abs, ends)) + GUARD)


def c_interval(rng: Generator, size: int) -> Case | None:
    n = int(rng.integers(2, 3 * size + 2))
    y = np.where(rng.random(n) < rng.uniform(0.2, 0.8), 1.0, -1.0)
    if abs(y.sum()) == n:
        return None
    scores = [
        numbers(rng, n),
        numbers(rng, n).round(1),  # sums that should be equal then differ by rounding
        2 * y + numbers(rng, n) / 4,  # the classes are apart
        (2 * y + numbers(rng, n) / 4 + 3 * rng.normal()).round(1),  # so sums of 0 differ too
        y + 1e-4 * numbers(rng, n).round(1),  # the kinks are close together
        numbers(rng, n).round() * rng.choice([64, 2**20]),  # large, but with exact sums
    ][rng.integers(6)]
    low, high = one_page.c_interval(scores, y)
    kinks = y - scores
    sums = np.maximum(1 - y * (scores + kinks[:, None]), 0).sum(axis=1)
    outside = (kinks < low - 1e-9) | (kinks > high + 1e-9)
    if np.isclose(sums[outside], sums.min(), rtol=2e-5, atol=2e-6).any():
        return None
    return Case([scores, y], [low, high], ACCURACY * max(1, abs(low), abs(high)))


# Each task's way to draw a case, and how many it gets of each size.
DRAWS: dict[str, tuple[Callable[[Generator, int], Case | None], int]] = {
    "vectorize": (vectorize, 12),
    "m_matrix": (of_one_point(one_page.m_matrix), 12),
    "h_matrix": (of_one_point(one_page.h_matrix), 12),
    "s_vector": (of_one_point(one_page.s_vector), 12),
    "g_matrix": (g_matrix, 8),
    "newton_step": (newton_step, 12),
    "step_length": (step_length, 40),
    "choose_pair": (choose_pair, 40),
    "pair_step": (pair_step, 60),
    "intercept": (intercept, 40),
    "c_interval": (c_interval, 40),
}

# ---- A set of cases ------------------------------------------------------------------------------


def layout(name: str, m: int) -> tuple[tuple[int, ...], Array]:
    """Where a task puts its argument's entries. They count from 2, as 0 and 1 mean themselves."""
    shape = (m, m) if name == "vectorize" else (m,)
    numbered = 2 + np.arange(np.prod(shape)).reshape(shape)
    return shape, getattr(one_page, name)(numbered).astype(int)


def as_json(rng: Generator, largest: int, barred: list[str]) -> str:
    """Cases of every size up to the largest, with the smallest first, as they read best."""
    cases: dict[str, list[Case]] = {name: [] for name in DRAWS}
    for name, (draw, count) in DRAWS.items():
        while len(cases[name]) < count * largest:
            if drawn := draw(rng, 1 + len(cases[name]) // count):
                cases[name].append(drawn)
    cases["step_length"] += close_boundaries()
    layouts = {name: [layout(name, m) for m in range(1, largest + 2)] for name in LAYOUTS}
    exam = Exam(cases, layouts, barred)
    return json.dumps(exam._asdict(), default=lambda array: array.tolist())


def for_students() -> str:
    return as_json(np.random.default_rng([0, 0]), largest=5, barred=[])


def for_marking(seed: int) -> str:
    """No seed gives the students' cases. The sizes go further too, so a table of theirs fails."""
    return as_json(np.random.default_rng([1, seed]), largest=7, barred=SOLUTIONS)

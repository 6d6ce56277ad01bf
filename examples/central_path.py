"""The steps and the picture of docs/interior-point.md: python -m examples.central_path

This is the loop of interior_point.py, in its symbols, with no equalities and no safeguards.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np

from examples.drawing import COLOURS, draw_legend, show


class QP(NamedTuple):
    """Minimise x'Hx/2 + f'x subject to A x <= b."""

    H: np.ndarray
    f: np.ndarray
    A: np.ndarray
    b: np.ndarray


class Point(NamedTuple):
    """An iterate, or a step from one."""

    x: np.ndarray
    s: np.ndarray  # the slacks
    z: np.ndarray  # the multipliers

    @property
    def mu(self) -> float:
        return float(np.mean(self.s * self.z))


# The point nearest to (5, 3) that has x1 + 2 x2 <= 6 and x >= 0.
TRIANGLE = QP(
    H=np.eye(2), f=np.array([-5, -3]), A=np.array([[1, 2], [-1, 0], [0, -1]]), b=np.array([6, 0, 0])
)
START = Point(x=np.array([1, 2]), s=np.array([1, 1, 2]), z=np.array([6, 2, 11]))


def newton(qp: QP, point: Point, target: float | np.ndarray) -> Point:
    """Newton's step for H x + f + A'z = 0, A x + s = b and s * z = target."""
    (H, f, A, b), (x, s, z) = qp, point
    rows, columns = A.shape
    matrix = np.block(
        [
            [H, A.T, np.zeros((columns, rows))],
            [A, np.zeros((rows, rows)), np.eye(rows)],
            [np.zeros((rows, columns)), np.diag(s), np.diag(z)],
        ]
    )
    residuals = np.concatenate([H @ x + f + A.T @ z, A @ x + s - b, s * z - target])
    dx, dz, ds = np.split(np.linalg.solve(matrix, -residuals), [columns, columns + rows])
    return Point(dx, ds, dz)


def advance(point: Point, step: Point, fraction: float = 0.995) -> Point:
    """Take the whole step, or else that fraction of the way to where an s or z would reach zero."""
    steepest = max(*(-step.s / point.s), *(-step.z / point.z))
    t = 1.0 if steepest <= fraction else fraction / steepest
    return Point(point.x + t * step.x, point.s + t * step.s, point.z + t * step.z)


def plain_step(qp: QP, point: Point) -> Point:
    """Aim at a fixed share of the present mu."""
    return advance(point, newton(qp, point, 0.2 * point.mu))


def mehrotra_step(qp: QP, point: Point) -> Point:
    """Aim at mu = 0, see how far that gets, and aim again in the light of it."""
    predictor = newton(qp, point, 0)
    trial = advance(point, predictor, fraction=1)
    centring = (trial.mu / point.mu) ** 3
    return advance(point, newton(qp, point, centring * point.mu - predictor.s * predictor.z))


def iterates(qp: QP, start: Point, step: Callable[[QP, Point], Point]) -> list[Point]:
    """Step until mu is below 1e-8. A real solver also checks the residuals, as quadprog does."""
    points = [start]
    while points[-1].mu >= 1e-8:
        if len(points) > 100:
            raise RuntimeError("mu is not falling to zero")
        points.append(step(qp, points[-1]))
    return points


def central_point(qp: QP, point: Point, mu: float) -> Point:
    """Solve for s * z = mu, by many Newton steps at that one target."""
    for _ in range(20):
        point = advance(point, newton(qp, point, mu), fraction=0.9)
    return point


def draw() -> Any:
    figure, (plane, progress) = plt.subplots(
        1, 2, figsize=(10, 4.1), width_ratios=(2, 1), layout="constrained"
    )
    plane.set(xlim=(-0.2, 6.2), ylim=(-0.2, 3.4), aspect="equal", xlabel="x1", ylabel="x2")
    plane.fill([0, 6, 0], [0, 0, 3], facecolor="0.95", edgecolor="0.4", label="feasible set")
    for radius in range(1, 6):  # the objective's contours
        plane.add_patch(plt.Circle((5, 3), radius * 5**0.5 / 2, fill=False, color="0.85"))
    plane.plot(5, 3, "+", color="0.4")

    path = [central_point(TRIANGLE, START, mu).x for mu in np.geomspace(1e2, 1e-3, 50)]
    plane.plot(*np.transpose(path), color="black", linewidth=2.5, label="central path")
    for mu in (100, 5, 1):
        x = central_point(TRIANGLE, START, mu).x
        plane.plot(*x, "o", color="black")
        plane.annotate(f"μ = {mu}", x, (0, -16), textcoords="offset points", ha="center")
    for step, label, style in (
        (plain_step, "plain steps", {"color": COLOURS[-1], "marker": "s"}),
        (mehrotra_step, "predictor-corrector steps", {"color": COLOURS[1], "marker": "^"}),
    ):
        points = iterates(TRIANGLE, START, step)
        plane.plot(*np.transpose([point.x for point in points]), label=label, ms=5, lw=1, **style)
        progress.semilogy([point.mu for point in points], ms=5, lw=1, **style)
    for name, place in (("start", START.x), ("optimum", path[-1]), ("(5, 3)", (5, 3))):
        plane.annotate(name, place, (6, 6), textcoords="offset points")
    progress.set(xlabel="step", ylabel="μ, the mean of s ∘ z")
    progress.xaxis.get_major_locator().set_params(integer=True)
    draw_legend(figure, plane)
    return figure


if __name__ == "__main__":
    show(draw(), "central_path.png")

"""The two sources joined: python -m examples.quadratic_gepsvm

A plane in Luo et al.'s s is a quadric in x, since s'z + c = x'Wx/2 + b'x + c. So Mangasarian and
Wild's GEPSVM, given s in place of x, finds each class a quadric of its own. It recovers two
crossing circles, which no single quadratic surface separates.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from examples.drawing import COLOURS, draw_curve, draw_legend, draw_points, shade_sides, show
from gepsvm import gepsvm_plane
from sqssvm import QuadraticSurface, s_vector
from svm_classifiers import SQSSVM
from svm_tuning import ETA_GRID, grid_search

CIRCLES = {1: ((-0.6, 0.0), 1.5), -1: ((0.8, 0.3), 1.2)}  # each class's centre and radius

Quadrics = dict[int, QuadraticSurface]  # one for class +1, and one for class -1


def crossing_circles(per_class: int, noise: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng, classes = np.random.default_rng(seed), []
    for centre, radius in CIRCLES.values():
        angles = rng.uniform(0, 2 * np.pi, per_class)
        classes.append(centre + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
    X = np.vstack(classes)
    return X + noise * rng.normal(size=X.shape), np.repeat(list(CIRCLES), per_class)


def fit_quadrics(X: np.ndarray, y: np.ndarray, delta: float = 1e-4) -> Quadrics:
    """For each class, the quadric near its points and far from the rest. delta is the slides' c."""
    S, quadrics = s_vector(X), {}
    for label in (1, -1):
        plane = gepsvm_plane(S[y == label], S[y != label], delta)  # s'w - b = 0, with |w| = 1
        quadrics[label] = QuadraticSurface.from_vector(plane.w, -plane.b)
    return quadrics


def score(quadrics: Quadrics, X: np.ndarray) -> np.ndarray:
    """Positive where class +1's quadric is the nearer. |g| is the distance in the space of s."""
    return abs(quadrics[-1].value(X)) - abs(quadrics[1].value(X))


def centre_and_radii(ellipse: QuadraticSurface) -> tuple[np.ndarray, np.ndarray]:
    """The gradient is zero at the centre. Along an eigenvector of W, g rises by lambda r^2 / 2."""
    centre = np.linalg.solve(ellipse.W, -ellipse.b)
    return centre, np.sqrt(-2 * ellipse.value(centre) / np.linalg.eigvalsh(ellipse.W))


def draw(X: np.ndarray, y: np.ndarray, single: SQSSVM, quadrics: Quadrics) -> Any:
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
    for ax, g, title in (
        (left, single.decision_function, "SQSSVM: one surface between the classes"),
        (right, lambda points: score(quadrics, points), "GEPSVM on s: a quadric for each class"),
    ):
        ax.set(xlim=(-2.5, 2.5), ylim=(-2, 2), aspect="equal", title=title)
        draw_points(ax, X, y)
        shade_sides(ax, g)
        draw_curve(ax, g, 0, "boundary")
    for label, quadric in quadrics.items():
        draw_curve(right, quadric.value, 0, f"quadric of {label:+}", COLOURS[label], "--")
    draw_legend(figure, right)
    return figure


def main() -> None:
    X, y = crossing_circles(60, noise=0.03, seed=0)
    quadrics = fit_quadrics(X, y)
    single = grid_search(SQSSVM(standardize=False), X, y, {"eta": ETA_GRID}).model
    for label, quadric in quadrics.items():
        (x1, x2), (r1, r2) = centre_and_radii(quadric)
        true_centre, true_radius = CIRCLES[label]
        print(f"Class {label:+} is near a circle: centre {true_centre}, radius {true_radius}.")
        print(f"  Its quadric has centre ({x1:.2f}, {x2:.2f}), radii {r1:.2f} and {r2:.2f}:")
        print(f"  {quadric}")
    X_new, y_new = crossing_circles(1000, noise=0.03, seed=1)
    right = np.mean(np.sign(score(quadrics, X_new)) == y_new)
    print(f"Right on new points: GEPSVM on s {right:.0%}, SQSSVM {single.score(X_new, y_new):.0%}")
    show(draw(X, y, single, quadrics), "quadratic_gepsvm.png")


if __name__ == "__main__":
    main()

"""The picture of docs/walk-through.md: python -m examples.five_points"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from examples.drawing import COLOURS, draw_cases, draw_curve, draw_points, shade_sides, show
from sqssvm import fit_primal

X, Y = np.array([[0, 0], [2, 0], [0, 2], [2, 2], [3, 3]]), np.array([1, -1, -1, 1, 1])
ETA = 5


def draw() -> Any:
    fit = fit_primal(X, Y, ETA)
    figure, ax = plt.subplots(figsize=(6.6, 4.6), layout="compressed")
    ax.set(xlim=(-1, 4), ylim=(-1, 4), aspect="equal", xlabel="x1", ylabel="x2", title=f"η = {ETA}")
    draw_points(ax, X, Y, size=40)
    shade_sides(ax, fit.surface.value)
    draw_curve(ax, fit.surface.value, 0, "g = 0")
    for label in (1, -1):
        draw_curve(ax, fit.surface.value, label, f"g = {label:+}", COLOURS[label], "--")
    draw_cases(ax, X[(fit.alpha > 0) & (fit.xi == 0)], X[fit.xi > 0])
    for x, alpha in zip(X, fit.alpha, strict=True):
        ax.annotate(f"α = {alpha:.3g}", x, (11, -4), textcoords="offset points")
    ax.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, labelspacing=0.8)
    return figure


if __name__ == "__main__":
    show(draw(), "five_points.png")

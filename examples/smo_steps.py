"""The picture of docs/smo.md: python -m examples.smo_steps

A step moves two variables, so it can be drawn in their plane, with the others held still.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from examples.drawing import COLOURS, draw_legend, on_grid, show
from examples.one_page_smo import choose_pair, g_matrix, kernel, s_vector, steps

X, Y = np.array([[0.0, 0], [2, 0], [0, 2], [2, 2], [3, 3]]), np.array([1, -1, -1, 1, 1])
K = kernel(g_matrix(X), np.array([s_vector(x) for x in X]))
ETA = 2


def draw_step(ax: Any, beta: np.ndarray, i: int, j: int, t: float) -> None:
    """The step of length t from beta, in the plane of beta_i and beta_j."""

    def objective(pairs: np.ndarray) -> np.ndarray:
        betas = np.tile(beta, (len(pairs), 1))
        betas[:, [i, j]] = pairs
        return betas @ Y - np.sum(betas @ K * betas, axis=1) / 2

    ax.set(xlim=(-0.5, 3.3), ylim=(-3.3, 0.5), aspect="equal")
    ax.set(xlabel=rf"$\beta_{i}$", ylabel=rf"$\beta_{j}$")
    box = ETA * Y[i] * np.array([0, 1, 1, 0]), ETA * Y[j] * np.array([0, 0, 1, 1])
    ax.fill(*box, facecolor="0.95", edgecolor="0.4", label="the box")

    start, direction, r = beta[[i, j]], np.array([1, -1]), Y - K @ beta
    peak = start + direction * (r[i] - r[j]) / (K[i, i] + K[j, j] - 2 * K[i, j])
    levels = objective(peak[None]) + 0.5 * np.arange(-8, 4)  # one of them touches the line
    faint = {"colors": "0.7", "linewidths": 0.7, "linestyles": "-"}
    contours = ax.contour(*on_grid(ax, objective), levels, **faint)
    ax.clabel(contours, fmt="%.1f", fontsize="x-small", colors="0.4")

    ax.axline(start, slope=-1, color="black", linestyle="--", lw=1, label="the sum stays zero")
    end = start + t * direction
    style = {"color": COLOURS[-1], "lw": 2.5, "marker": "o", "label": "the step"}
    ax.plot(*np.transpose([start, end]), **style)
    ax.plot(*peak, "*", color=COLOURS[1], ms=13, label="the peak on the line")
    for name, place in (("start", start), (f"t = {t:.4g}", end)):
        ax.annotate(name, place, (10, 4), textcoords="offset points")


def draw() -> Any:
    figure, axes = plt.subplots(1, 2, figsize=(9, 4.9), layout="constrained")
    beta = np.zeros(len(Y))
    moves = steps(K, Y, ETA, beta, choose_pair)
    titles = "Step 1 is clipped by the box", "Step 2 reaches its peak"
    for ax, title in zip(axes, titles, strict=True):
        before = beta.copy()
        draw_step(ax, before, *next(moves))
        ax.set_title(title)
    draw_legend(figure, axes[0])
    return figure


if __name__ == "__main__":
    show(draw(), "smo_steps.png")

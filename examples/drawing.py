"""What the examples' pictures share. Colours and shapes are those of svm_plots.py."""

from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

COLOURS = {-1: "#0072B2", 1: "#E69F00"}
MARKERS = {-1: "o", 1: "^"}
FLAT = 1e-6  # a g this near a level everywhere is constant, and its curve would be rounding noise
GRID = 161  # points along each side of the axes
LEGEND_INCHES = 0.35  # the height of a legend of one row

Function = Callable[[np.ndarray], np.ndarray]  # rows of points -> a value for each


def draw_points(ax: Any, X: np.ndarray, y: np.ndarray, size: float = 24) -> None:
    for label in (1, -1):
        style = {"color": COLOURS[label], "marker": MARKERS[label], "linewidths": 0}
        ax.scatter(*X[y == label].T, s=size, label=f"class {label:+}", **style)


def draw_cases(ax: Any, on_margin: np.ndarray, outliers: np.ndarray) -> None:
    """Mark those two sets of points, which are the support vectors. The rest have alpha = 0."""
    hollow = {"s": 140, "facecolors": "none", "linewidths": 0.9}
    ax.scatter(*on_margin.T, edgecolors="black", label="on the margin", **hollow)
    ax.scatter(*outliers.T, edgecolors="grey", marker="s", label="outlier, ξ > 0", **hollow)


def on_grid(ax: Any, g: Function) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """x1, x2 and g, on a grid that fills the axes."""
    left, right, bottom, top = ax.axis()
    x1, x2 = np.meshgrid(np.linspace(left, right, GRID), np.linspace(bottom, top, GRID))
    return x1, x2, g(np.column_stack([x1.ravel(), x2.ravel()])).reshape(GRID, GRID)


def draw_curve(
    ax: Any, g: Function, level: float, label: str, colour: str = "black", dashes: str = "-"
) -> None:
    """The curve g = level, and its entry in the legend, if it crosses the axes."""
    x1, x2, values = on_grid(ax, g)
    if values.min() + FLAT < level < values.max() - FLAT:
        ax.contour(x1, x2, values, [level], colors=colour, linestyles=dashes, linewidths=1.4)
        ax.plot([], [], color=colour, linestyle=dashes, linewidth=1.4, label=label)


def shade_sides(ax: Any, g: Function) -> None:
    """Tint each side of g = 0 in the colour of its class."""
    colours = [COLOURS[-1], COLOURS[1]]
    x1, x2, values = on_grid(ax, g)
    top = abs(values).max() + 1
    ax.contourf(x1, x2, values, [-top, 0, top], colors=colours, alpha=0.1, zorder=0)


def draw_legend(figure: Any, ax: Any) -> None:
    """One row below the whole figure, of what these axes show."""
    handles, labels = ax.get_legend_handles_labels()
    figure.legend(handles, labels, loc="lower center", ncols=len(labels), frameon=False)
    room = LEGEND_INCHES / figure.get_figheight()  # loc="outside ..." needs matplotlib 3.7
    figure.get_layout_engine().set(rect=(0, room, 1, 1 - room))


def show(figure: Any, filename: str) -> None:
    """Save the figure in the working folder, and show it if there is a window or a notebook."""
    figure.savefig(filename)
    print(f"The picture is saved as {filename}")
    plt.show()

"""Draw the figures of both sources, and three of our own, as PNG files."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import datasets
from experiments.common import one_class_allowed, plain_folds, tune
from experiments.luo import Cell, split
from sqssvm import QuadraticSurface
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import QSSVM, SQSSVM
from svm_plots import plot_boundary, plot_convergence, plot_errors, plot_margin, plot_surface
from svm_tuning import ETA_GRID

REPEATS = 30


def panels(count: int) -> Any:
    return plt.subplots(1, count, figsize=(6.5 * count, 4.2), layout="constrained")[1]


def clouds(gap: float, count: int = 30) -> tuple[Any, Any]:
    y = np.repeat([-1, 1], count)
    return np.random.default_rng(0).normal(size=(2 * count, 2)) + gap * y[:, None] * [0.8, 0.6], y


def boundary() -> Any:
    X, y = datasets.make_noisy_quadratic(150, 2, percent=3, seed=2)
    ax = plot_boundary(SQSSVM(eta=1024).fit(X, y), X, y)
    ax.set_title("SQSSVM on 150 points, 3% of them mislabelled")
    return ax


def margins(model: Any, surface: QuadraticSurface, X: Any, y: Any, near: Any, title: str) -> Any:
    """The construction at the row nearest `near`, a place that leaves room for the labels."""
    i = np.linalg.norm(X - near, axis=1).argmin()
    ax = plot_margin(surface, X[i], y[i], ax=plot_boundary(model, X, y))
    ax.set_title(title)
    return ax


def luo_1() -> Any:
    X, y = clouds(2.6, 12)
    model = KernelSVM(kernel="linear", eta=np.inf).fit(X, y)
    plane = QuadraticSurface(np.zeros((2, 2)), model.w_, model.c_)
    return margins(model, plane, X, y, (0.8, 3), "Luo et al., Figure 1: margins of a linear SVM")


def luo_2() -> Any:
    X = np.random.default_rng(0).uniform(-3, 3, (60, 2))
    g = X[:, 1] + 1.2 - 0.3 * X[:, 0] ** 2
    X, y = X[abs(g) > 0.8], np.where(g[abs(g) > 0.8] > 0, 1, -1)
    model = QSSVM().fit(X, y)
    title = "Luo et al., Figure 2: margins of QSSVM"
    return margins(model, model.surface_, X, y, (-0.3, 2.8), title)


def luo_3() -> Any:
    """A hyperboloid of one sheet, from the side and along its axis."""
    X, y = datasets.make_quadratic(2)
    model = QSSVM().fit(X, y)
    x1, x2, x3 = np.linalg.eigh(model.surface_.W)[1][:, 0]  # its axis
    elevation, azimuth = np.degrees([np.arcsin(x3), np.arctan2(x2, x1)])
    kind = {"projection": "3d", "proj_type": "ortho"}
    figure, (side, end) = plt.subplots(1, 2, figsize=(10, 4.6), layout="tight", subplot_kw=kind)
    figure.suptitle("Luo et al., Figure 3: a surface of the second type")

    plot_surface(model, X, y, ax=side).view_init(20, azimuth + 70)
    side.set(title="from the side", xticks=(-4, 0, 4), yticks=(-4, 0, 4), zticks=(-4, 0, 4))
    side.get_legend().remove()
    side.grid(False)

    plot_surface(model, X, y, ax=end).view_init(elevation, azimuth)
    end.set_title("along its axis")
    end.set_box_aspect((1, 1, 1), zoom=1.4)
    end.set_axis_off()
    return end


def slides_1() -> Any:
    ax = plot_boundary(KernelSVM(kernel="linear").fit(*clouds(1.7)), *clouds(1.7))
    ax.set_title("Slides, Figure 1: the SVM's bounding planes")
    return ax


def slides_2() -> Any:
    ax = plot_boundary(ProximalSVM().fit(*clouds(1.7)), *clouds(1.7))
    ax.set_title("Slides, Figure 2: the proximal SVM's planes")
    return ax


def slides_3() -> Any:
    X, y = datasets.make_cross_planes(60, 2, seed=1)
    for model, ax in zip((GEPSVM(), ProximalSVM()), panels(2), strict=True):
        plot_boundary(model.fit(X, y), X, y, ax=ax).set_aspect("equal")
        ax.set_title(f"Slides, Figure 3: {type(model).__name__}, {model.score(X, y):.0%} correct")
    return ax


def convergence() -> Any:
    for solver, ax in zip(("interior-point", "smo"), panels(2), strict=True):
        model = SQSSVM(eta=256, solver=solver).fit(*datasets.load("wisconsin"))
        plot_convergence(model.history_, ax=ax).set_title(f"{solver} on Wisconsin, η = 256")
    return ax


def error_against_eta() -> Any:
    errors: dict[str, Any] = {name: [] for name in ("iris", "car", "wisconsin", "seeds")}
    for name, rows in errors.items():
        for X, y, *test in (split(Cell(name, 40, 0), repeat, 0) for repeat in range(REPEATS)):
            fits = SQSSVM(standardize=False).fit_path(X, y, ETA_GRID)
            rows.append([100 - 100 * fit.score(*test) for fit in fits])
    ax = plot_errors(ETA_GRID, errors)
    ax.set_title(f"SQSSVM's test error, trained on 40%; {REPEATS} splits")
    return ax


def error_against_outliers() -> Any:
    shares = (0, 5, 10, 15, 20)
    models = {
        "SQSSVM": SQSSVM(standardize=False),
        "Gaussian SVM": KernelSVM(solver="interior-point"),
        "Quadratic SVM, a = 1": KernelSVM(kernel="quadratic", solver="interior-point", tol=1e-6),
    }
    errors = {name: np.zeros((REPEATS, len(shares))) for name in models}
    for repeat, k in np.ndindex(REPEATS, len(shares)):
        X, y, *test = split(Cell("artificial", 20, shares[k]), repeat, 0)
        for name, model in models.items():
            best = tune(model, {"eta": ETA_GRID[::2]}, X, y, plain_folds(y)).model.fit(X, y)
            errors[name][repeat, k] = 100 - 100 * best.score(*test)
    ax = plot_errors(shares, errors, xlabel="mislabelled training rows, %", log=False)
    ax.set(title=f"Test error with 80 training rows; {REPEATS} surfaces", xticks=shares)
    return ax


FIGURES = (
    *(boundary, luo_1, luo_2, luo_3, slides_1, slides_2, slides_3),
    *(convergence, error_against_eta, error_against_outliers),
)


@one_class_allowed()
def main(arguments: list[str] | None = None) -> None:
    figures = {draw.__name__: draw for draw in FIGURES}
    parser = argparse.ArgumentParser(prog="python -m experiments.figures", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("docs/figures"))
    parser.add_argument("--only", nargs="+", choices=figures, default=list(figures))
    args = parser.parse_args(arguments)
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        path = args.folder / f"{name}.png"
        figures[name]().figure.savefig(path, dpi=100, bbox_inches="tight")
        plt.close()
        print(path, file=sys.stderr)


if __name__ == "__main__":
    main()

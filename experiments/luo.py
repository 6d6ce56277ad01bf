"""Tables 1-4 of Luo et al. (2016), with each published figure in brackets after ours.

docs/reproduction.md gives the protocol. luo_published.csv holds the paper's figures.
"""

from __future__ import annotations

import argparse
import csv
import functools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import datasets
from experiments.common import available, print_table, run_all, short_solves
from sqssvm import QSSVM, QSVM2, SQSSVM, NotSeparableError
from svm_baselines import KernelSVM
from svm_tuning import ETA_GRID, grid_search, stratified_split

DATA = ("artificial", "iris", "car", "wisconsin", "seeds", "skin")
MODELS = ("gaussian", "quadratic", "QSVM2", "QSSVM", "SQSSVM")
HEADINGS = ("Gaussian SVM", "Quadratic SVM", "QSVM2", "QSSVM", "SQSSVM")
A_GRID = (2.0**-4, 2.0**1, 2.0**6, 2.0**10)
TABLE_1 = {
    "iris": ("Versicolour", 50, "Virginica", 50),
    "car": ("Unacc", 1210, "Acc", 384),
    "wisconsin": ("Benign", 458, "Malignant", 241),
    "seeds": ("Kama", 70, "Rosa", 70),
    "skin": ("Skin", 194198, "Non-skin", 50859),
}
load = functools.cache(datasets.load)


class Cell(NamedTuple):
    data: str
    k: float  # the percentage of the rows used for training
    p: int  # the percentage of those that are mislabelled


class Job(NamedTuple):
    cell: Cell
    repeat: int
    seed: int
    kernels: bool
    drop_missing: bool = False


class Outcome(NamedTuple):
    error: float  # percent; NaN where a hard margin has no solution
    seconds: float
    short: int  # solves that stopped short of their tolerance, tuning included


Results = dict[Cell, list[dict[str, Any]]]  # what `run` returned, for each repeat of each cell


def split(
    cell: Cell, repeat: int, seed: int, drop_missing: bool = False
) -> tuple[Any, Any, Any, Any]:
    """Training rows and labels, then test rows and labels. Only training labels are flipped."""
    key = [seed, DATA.index(cell.data), repeat]
    if cell.data == "artificial":
        X, y = datasets.make_quadratic(repeat % 3 + 1, seed=key)
    else:
        X, y = load(cell.data, drop_missing=drop_missing)
    train, test = stratified_split(y, cell.k / 100, seed=[*key, 1, int(100 * cell.k)])
    return X[train], datasets.mislabel(y[train], cell.p, seed=[*key, 2, cell.p]), X[test], y[test]


def run(job: Job) -> dict[str, Any]:
    """Every model's Outcome on one split, and SQSSVM's test error at each eta."""
    X, y, X_test, y_test = split(job.cell, job.repeat, job.seed, job.drop_missing)
    # SMO's many small steps only beat the interior point's few large ones on the larger sets.
    gaussian = KernelSVM(tol=1e-3) if len(y) > 300 else KernelSVM(solver="interior-point")
    plans: dict[str, tuple[Any, Any]] = {
        "QSVM2": (QSVM2(), None),
        "QSSVM": (QSSVM(), None),
        "SQSSVM": (SQSSVM(), {"eta": ETA_GRID}),
    }
    if job.kernels:
        quadratic = KernelSVM(kernel="quadratic", solver="interior-point", tol=1e-6)
        plans["gaussian"] = gaussian, {"eta": ETA_GRID}
        plans["quadratic"] = quadratic, {"eta": ETA_GRID, "a": A_GRID}
    results: dict[str, Any] = {}
    for name, (model, grid) in plans.items():
        with short_solves() as short:
            if grid:
                model = grid_search(model, X, y, grid, folds=3, seed=[job.seed, job.repeat]).model
            began = time.process_time()
            try:
                model.fit(X, y)
                seconds = time.process_time() - began
                error = 100 - 100 * model.score(X_test, y_test)
            except NotSeparableError:
                seconds = error = np.nan
        results[name] = Outcome(error, seconds, len(short))
    with short_solves():
        results["path"] = [
            100 - 100 * fit.score(X_test, y_test) for fit in SQSSVM().fit_path(X, y, ETA_GRID)
        ]
    return results


def published() -> dict[tuple[Cell, str], dict[str, str]]:
    with (Path(__file__).parent / "luo_published.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {(Cell(row["data"], float(row["k"]), int(row["p"])), row["model"]): row for row in rows}


def error_text(outcomes: list[Outcome], paper: dict[str, str]) -> str:
    errors = np.array([outcome.error for outcome in outcomes])
    solved = errors[~np.isnan(errors)]
    parts = []
    if len(solved):
        spread = f"/{solved.std(ddof=1):.2f}" if len(solved) > 1 else ""
        parts.append(f"{solved.mean():.2f}{spread}")
    if len(solved) < len(errors):
        parts.append(f"none in {1 - len(solved) / len(errors):.0%}")
    return f"{', '.join(parts)} [{paper['mean']}{'/' * bool(paper['std'])}{paper['std']}]"


def time_text(outcomes: list[Outcome], paper: dict[str, str]) -> str:
    seconds = [outcome.seconds for outcome in outcomes if not np.isnan(outcome.seconds)]
    ours = f"{1000 * np.mean(seconds):.1f}" if seconds else "none"
    return f"{ours} [{1000 * float(paper['seconds']):.0f}]"


def print_sizes(names: list[str], drop_missing: bool) -> None:
    rows = []
    for name in (name for name in names if name in TABLE_1):
        (one, ones, two, twos), y = TABLE_1[name], load(name, drop_missing=drop_missing)[1]
        rows.append([name, one, f"{(y > 0).sum()} [{ones}]", two, f"{(y < 0).sum()} [{twos}]"])
    print_table("Table 1: the real data sets", ["Data", "Class 1", "Rows", "Class 2", "Rows"], rows)


def print_models(title: str, results: Results, text: Callable[..., str]) -> None:
    rows, paper = [], published()
    for cell, runs in results.items():
        texts = [text([r[name] for r in runs if name in r], paper[cell, name]) for name in MODELS]
        rows.append([cell.data, f"{cell.k:g}", cell.p, *texts])
    if rows:
        print_table(title, ["Data", "k %", "p %", *HEADINGS], rows)


def print_details(results: Results) -> None:
    rows, paper = [], published()
    header = ["Data", "k %", "p %", "Published", "Ours less theirs, in their std"]
    header.append("Optimistic: best η on the test data")
    if fewer := any("gaussian" not in r for runs in results.values() for r in runs):
        header.append("On the kernel models' splits")
    for cell, runs in results.items():
        mean, std = paper[cell, "SQSSVM"]["mean"], paper[cell, "SQSSVM"]["std"]
        excess = np.mean([r["SQSSVM"].error for r in runs]) - float(mean)
        path = np.mean([r["path"] for r in runs], axis=0)
        row = [cell.data, f"{cell.k:g}", cell.p, mean, std and f"{excess / float(std):+.1f}"]
        row.append(f"{path.min():.2f} at {ETA_GRID[path.argmin()]:g}")
        if fewer:
            row.append(f"{np.mean([r['SQSSVM'].error for r in runs if 'gaussian' in r]):.2f}")
        rows.append(row)
    print_table("SQSSVM's mean error in more detail", header, rows)


def report(results: Results) -> None:
    clean = {cell: runs for cell, runs in results.items() if not cell.p}
    noisy = {cell: runs for cell, runs in results.items() if cell.p}
    print_models("Tables 2 and 3: test error in %, mean/std", clean, error_text)
    print_models("Table 4: test error in % with mislabelled training rows", noisy, error_text)
    print_models("Tables 2-4: CPU time of the final fit in ms", results, time_text)
    print_details(results)
    for name, heading in zip(MODELS, HEADINGS, strict=True):
        if count := sum(r[name].short for runs in results.values() for r in runs if name in r):
            print(f"{heading}: {count} solves, tuning included, stopped short of their tolerance.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.luo", description=__doc__)
    parser.add_argument("--data", nargs="+", choices=DATA, default=DATA)
    parser.add_argument("--splits", type=int, default=25, help="of each real set (paper: 100)")
    parser.add_argument("--surfaces", type=int, default=24, help="artificial sets (paper: 90)")
    parser.add_argument("--kernel-splits", type=int, default=5, help="of those, for kernel SVMs")
    parser.add_argument("--drop-missing", action="store_true", help="Wisconsin's 16 such rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if min(args.splits, args.surfaces, args.kernel_splits, args.workers) < 1 or args.seed < 0:
        parser.error("every count must be at least 1, and the seed at least 0")
    names = available(args.data)
    print_sizes(names, args.drop_missing)
    jobs = [
        Job(cell, repeat, args.seed, repeat < args.kernel_splits, args.drop_missing)
        for cell in dict.fromkeys(cell for cell, _ in published() if cell.data in names)
        for repeat in range(args.surfaces if cell.data == "artificial" else args.splits)
    ]
    results: Results = {}
    for job, result in zip(jobs, run_all(run, jobs, args.workers), strict=True):
        results.setdefault(job.cell, []).append(result)
    counts = f"{args.splits} splits and {args.surfaces} surfaces"
    print(f"Seed {args.seed}; {counts}; kernel SVMs on the first {args.kernel_splits}.\n")
    report(results)


if __name__ == "__main__":
    main()

"""Tables 1-4 of Luo et al. (2016), with each published figure in brackets after ours.

docs/reproduction.md gives the protocol, and luo_claims.py tests the paper's claims on the results.
"""

from __future__ import annotations

import argparse
import functools
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import datasets
from experiments import luo_claims
from experiments.common import available, one_class_allowed, plain_folds, print_table, run_all, tune
from experiments.luo_claims import MARKS, NAMES, Cell, published
from sqssvm import NotConvergedError
from svm_baselines import KernelSVM
from svm_classifiers import QSSVM, QSVM2, SQSSVM, NotSeparableError
from svm_tuning import ETA_GRID, stratified_split

DATA = ("artificial", "iris", "car", "wisconsin", "seeds", "skin")
MODELS, HEADINGS = tuple(NAMES), tuple(NAMES.values())
A_GRID = (2.0**-4, 2.0**1, 2.0**6, 2.0**10)
PAST_THE_GRID = (2.0**12, 2.0**14, 2.0**16)  # values of eta that the paper does not try
TABLE_1 = {
    "iris": ("Versicolour", 50, "Virginica", 50),
    "car": ("Unacc", 1210, "Acc", 384),
    "wisconsin": ("Benign", 458, "Malignant", 241),
    "seeds": ("Kama", 70, "Rosa", 70),
    "skin": ("Skin", 194198, "Non-skin", 50859),
}
load = functools.cache(datasets.load)


class Job(NamedTuple):
    cell: Cell
    repeat: int
    seed: int
    kernels: bool
    drop_missing: bool = False


class Outcome(NamedTuple):
    error: float  # percent; NaN where a hard margin has no solution, or the fit was refused
    seconds: float
    refused: int  # candidates, or the final fit, that did not converge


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


def plan(name: str, rows: int) -> tuple[Any, dict[str, Any]]:
    """The named model for that many training rows, and the grid that tunes it."""
    etas = {"eta": ETA_GRID}
    # SMO's many small steps only beat the interior point's few large ones on the larger sets.
    options: Any = {"solver": "smo", "tol": 1e-3} if rows > 300 else {"solver": "interior-point"}
    quadratic = KernelSVM(kernel="quadratic", solver="interior-point", tol=1e-6)
    plans: dict[str, tuple[Any, dict[str, Any]]] = {
        "linear": (KernelSVM(kernel="linear", solver="interior-point", tol=1e-6), etas),
        "gaussian": (KernelSVM(**options), etas),
        "quadratic": (quadratic, etas | {"a": A_GRID}),
        "QSVM2": (QSVM2(), {}),
        "QSSVM": (QSSVM(), {}),
        "SQSSVM": (SQSSVM(standardize=False), etas),
    }
    return plans[name]


def evaluate(name: str, job: Job) -> Outcome:
    """Tune and fit one model on the job's training rows, and test it on the others."""
    X, y, X_test, y_test = split(job.cell, job.repeat, job.seed, job.drop_missing)
    model, grid = plan(name, len(y))
    refused, seconds, error = 0, np.nan, np.nan
    if grid:
        model, _, _, refused = tune(model, grid, X, y, plain_folds(y, [job.seed, job.repeat]))
    began = time.process_time()
    try:
        model.fit(X, y)
        seconds = time.process_time() - began
        error = 100 - 100 * model.score(X_test, y_test)
    except (NotSeparableError, NotConvergedError) as failure:
        refused += isinstance(failure, NotConvergedError)
    return Outcome(error, seconds, refused)


def error_path(job: Job, etas: tuple[float, ...]) -> list[float]:
    """SQSSVM's test error at each eta."""
    X, y, X_test, y_test = split(job.cell, job.repeat, job.seed, job.drop_missing)
    fits = SQSSVM(standardize=False).fit_path(X, y, etas)
    return [100 - 100 * fit.score(X_test, y_test) for fit in fits]


@one_class_allowed()
def run(job: Job) -> dict[str, Any]:
    """Every model's Outcome on one split, and SQSSVM's test errors along the grid and past it."""
    names = [name for name in MODELS if job.kernels or name not in ("gaussian", "quadratic")]
    paths = {"path": error_path(job, ETA_GRID), "past": error_path(job, PAST_THE_GRID)}
    return {name: evaluate(name, job) for name in names} | paths


def errors_of(runs: list[dict[str, Any]], name: str) -> Any:
    """The model's error on each split: NaN where it has no solution, or was not run."""
    return np.array([r[name].error if name in r else np.nan for r in runs])


def error_text(outcomes: list[Outcome], paper: dict[str, str]) -> str:
    errors = np.array([outcome.error for outcome in outcomes])
    solved = errors[~np.isnan(errors)]
    parts = []
    if len(solved):
        spread = f"/{solved.std(ddof=1):.2f}" if len(solved) > 1 else ""
        parts.append(f"{solved.mean():.2f}{spread}")
    if len(solved) < len(errors):
        parts.append(f"none in {1 - len(solved) / len(errors):.0%}")
    if not paper:  # it has no linear SVM
        return ", ".join(parts)
    theirs = f"{paper['mean']}/{paper['std']}" if paper["std"] else paper["mean"]
    return f"{', '.join(parts)} [{theirs}]"


def time_text(outcomes: list[Outcome], paper: dict[str, str]) -> str:
    seconds = [outcome.seconds for outcome in outcomes if not np.isnan(outcome.seconds)]
    ours = f"{1000 * np.mean(seconds):.1f}" if seconds else "none"
    return f"{ours} [{1000 * float(paper['seconds']):.0f}]" if paper else ours


def mark(cell: Cell, errors: Any, ours: Any) -> str:
    """The plain test's verdict, doubled if it needs the correction and survives it."""
    plain = MARKS.get(luo_claims.compare_means(errors, ours).verdict, "")
    corrected = luo_claims.compare_means(errors, ours, cell.test_share)
    return plain + plain[1:] if cell.test_share and corrected.verdict in MARKS else plain


def print_sizes(names: list[str], drop_missing: bool) -> None:
    rows = []
    for name in (name for name in names if name in TABLE_1):
        (one, ones, two, twos), y = TABLE_1[name], load(name, drop_missing=drop_missing)[1]
        rows.append([name, one, f"{(y > 0).sum()} [{ones}]", two, f"{(y < 0).sum()} [{twos}]"])
    print_table("Table 1: the real data sets", ["Data", "Class 1", "Rows", "Class 2", "Rows"], rows)


def print_models(
    title: str, results: Results, text: Callable[..., str], marked: bool = False
) -> None:
    rows, paper = [], published()
    for cell, runs in results.items():
        row = [cell.data, f"{cell.k:g}", str(cell.p)]
        for name in MODELS:
            row.append(text([r[name] for r in runs if name in r], paper.get((cell, name), {})))
            if marked:
                row[-1] += mark(cell, errors_of(runs, name), errors_of(runs, "SQSSVM"))
        rows.append(row)
    if rows:
        print_table(title, ["Data", "k %", "p %", *HEADINGS], rows)


def print_details(results: Results) -> None:
    """What SQSSVM's error would be if the test rows chose one eta for all the splits."""
    rows, paper = [], published()
    for cell, runs in results.items():
        ours = f"{errors_of(runs, 'SQSSVM').mean():.2f} [{paper[cell, 'SQSSVM']['mean']}]"
        row = [cell.data, f"{cell.k:g}", str(cell.p), ours]
        for key, etas in (("path", ETA_GRID), ("past", PAST_THE_GRID)):
            means = np.mean([r[key] for r in runs], axis=0)
            row.append(f"{means.min():.2f} at {etas[means.argmin()]:g}")
        rows.append(row)
    header = ["Data", "k %", "p %", "Cross-validated", "Best in the grid", "Best past the grid"]
    print_table("Optimistic: SQSSVM's mean error with η chosen on the test data", header, rows)


def print_untuned(results: Results) -> None:
    """On separable data the largest eta is nearly a hard margin, so any loss is due to tuning."""
    rows, hard = [], ("QSVM2", "QSSVM")
    for cell, runs in results.items():
        if cell.data == "artificial":
            ours = np.array([r["path"][-1] for r in runs])
            differences = [luo_claims.compare_means(errors_of(runs, name), ours) for name in hard]
            rows.append([f"{cell.k:g}", f"{ours.mean():.2f}", *differences])
    if rows:
        title = "Clean artificial data: SQSSVM's error at the largest η, and the others' less that"
        print_table(title, ["k %", "SQSSVM", *hard], rows)


def report(results: Results) -> None:
    clean = {cell: runs for cell, runs in results.items() if not cell.p}
    noisy = {cell: runs for cell, runs in results.items() if cell.p}
    print(f"▼ is below SQSSVM's error and ▲ above, by a paired t-test at {luo_claims.LEVEL}.")
    print("On a real set that describes this file only; a double mark survives the correction.\n")
    print_models("Tables 2 and 3: test error in %, mean/std", clean, error_text, marked=True)
    title = "Table 4: test error in % with mislabelled training rows"
    print_models(title, noisy, error_text, marked=True)
    errors = {
        cell: {name: errors_of(runs, name) for name in MODELS} for cell, runs in results.items()
    }
    luo_claims.print_agreement(errors)
    luo_claims.print_pairs(errors)
    luo_claims.print_tallies(errors)
    luo_claims.print_corrected(errors)
    luo_claims.print_leads(errors)
    print_untuned(clean)
    print_details(results)
    print_models("Tables 2-4: CPU time of the final fit in ms", results, time_text)
    for name, heading in NAMES.items():
        if count := sum(r[name].refused for runs in results.values() for r in runs if name in r):
            print(f"{heading}: {count} candidates or final fits were refused.")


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

"""When to choose SQSSVM: its error, time and size beside three SVMs', on the real data sets.

The last table shows what tuning and standardising are worth. docs/choosing.md gives the protocol.
"""

from __future__ import annotations

import argparse
import functools
import os
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import datasets
from experiments.common import (
    RisingSVM,
    available,
    majority_rate,
    print_table,
    run_all,
    short_solves,
    tuned,
)
from experiments.luo_claims import LEVEL, MARKS, NAMES, Difference, compare_means
from svm_classifiers import SQSSVM
from svm_tuning import cross_validate, stratified_folds, stratified_split

FOLDS = 5
MODELS = ("SQSSVM", "linear", "quadratic", "gaussian")
RIVALS, HEADINGS = MODELS[1:], [NAMES[name] for name in MODELS]
UNTUNED = ("SQSSVM()", "SQSSVM(standardize=True)", "Majority class")
WIDTHS = (2, 1, 1 / 2, 1 / 4, 1 / 8)  # sigma, as multiples of the typical distance between rows
TIMED_ROWS = 10_000  # a fold's own test rows are predicted too quickly to time
T_QUANTILE = 2.776  # Student's, for a 95% interval from 5 folds


class Job(NamedTuple):
    data: str
    rows: int
    seed: int
    fold: int


class Outcome(NamedTuple):
    """One model's figures on one fold; or, as arrays, on every fold."""

    error: Any  # percent
    fit: Any  # CPU seconds, with the chosen options
    predict: Any  # CPU seconds for TIMED_ROWS rows
    size: Any
    short: Any  # solves that stopped short of their tolerance, tuning included


Results = dict[str, dict[str, Outcome]]  # for each data set and model


@functools.cache
def sample(name: str, rows: int | None, seed: int) -> tuple[Any, Any]:
    """A data set, or a stratified sample if it has more rows than that."""
    X, y = datasets.load(name)
    if rows is None or len(y) <= rows:
        return X, y
    kept, _ = stratified_split(y, rows / len(y), seed=seed)
    return X[kept], y[kept]


def plan(name: str, columns: int) -> tuple[Any, dict[str, Any]]:
    """The named model and its grid. The etas differ, as the objectives differ in scale."""

    def etas(least: int, most: int) -> dict[str, Any]:
        return {"eta": [4.0**power for power in range(least, most + 1)]}

    svm = functools.partial(RisingSVM, standardize=True, solver="interior-point", tol=1e-6)
    distance = np.sqrt(2 * columns)  # the root mean square, between two standardised rows
    sigmas = {"sigma": [distance * width for width in WIDTHS]}
    plans: dict[str, tuple[Any, dict[str, Any]]] = {
        "SQSSVM": (SQSSVM(standardize=True), etas(-1, 10)),
        "linear": (svm(kernel="linear"), etas(-5, 4)),
        "quadratic": (svm(kernel="quadratic"), etas(-6, 4) | {"a": (1, 16)}),
        "gaussian": (svm(solver="smo", tol=1e-3), etas(-1, 5) | sigmas),
    }
    return plans[name]


def size(name: str, model: Any) -> int:
    """How many numbers a prediction needs. A quadratic kernel multiplies out to a W, b and c."""
    m = model.n_features_in_
    if name == "gaussian":
        return int(len(model.support_) * (m + 1) + 2)  # rows, alphas, sigma and c
    return int(m + 1 if name == "linear" else (m + 1) * (m + 2) // 2)


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def run(job: Job) -> list[Outcome]:
    """Tune, fit and test each of MODELS on one fold."""
    X, y = sample(job.data, job.rows, job.seed)
    train, test = stratified_folds(y, FOLDS, seed=job.seed)[job.fold]
    many, outcomes = np.resize(X[test], (TIMED_ROWS, X.shape[1])), []
    for name in MODELS:
        with short_solves() as short:
            model = tuned(*plan(name, X.shape[1]), X[train], y[train], seed=job.seed)
            fit = cpu_seconds(model.fit, X[train], y[train])
        error, predict = 100 - 100 * model.score(X[test], y[test]), cpu_seconds(model.predict, many)
        outcomes.append(Outcome(error, fit, predict, size(name, model), len(short)))
    return outcomes


def run_sets(names: list[str], rows: int, seed: int, workers: int) -> Results:
    jobs = [Job(name, rows, seed, fold) for name in names for fold in range(FOLDS)]
    figures = np.reshape(run_all(run, jobs, workers), (len(names), FOLDS, len(MODELS), -1))
    return {
        data: {name: Outcome(*folds[:, k].T) for k, name in enumerate(MODELS)}
        for data, folds in zip(names, figures, strict=True)
    }


def untuned(name: str, rows: int | None = None, seed: int = 0) -> list[float]:
    """The accuracies of UNTUNED, in %. Both models see the same folds."""
    X, y = sample(name, rows, seed)
    with warnings.catch_warnings():
        # These two give advice on the very failure that is measured here.
        warnings.filterwarnings("ignore", "no eta suits columns|the fit predicts one class")
        models = SQSSVM(), SQSSVM(standardize=True)
        scores = [cross_validate(model, X, y, folds=FOLDS, seed=seed) for model in models]
    return [*100 * np.mean(scores, axis=1), majority_rate(y)]


# ---- The report ----------------------------------------------------------------------------------


def excess(models: dict[str, Outcome], rival: str) -> Difference:
    """The rival's error less SQSSVM's, by the corrected test."""
    return compare_means(models[rival].error, models["SQSSVM"].error, test_share=1 / FOLDS)


def print_errors(results: Results, shapes: dict[str, tuple[int, int]]) -> None:
    rows = []
    for data, models in results.items():
        row = [data, "{} × {}".format(*shapes[data]), f"{models['SQSSVM'].error.mean():.1f}"]
        for name in RIVALS:
            difference = excess(models, name)
            mark = MARKS.get(difference.verdict, "")
            row.append(f"{models[name].error.mean():.1f} ({difference.p_value:.2g}){mark}")
        rows.append(row)
    means = [np.mean([models[name].error for models in results.values()]) for name in MODELS]
    rows.append([f"mean of {len(results)}", "", *(f"{mean:.1f}" for mean in means)])
    print(f"▼ is below SQSSVM's error and ▲ above, by the corrected paired t-test at {LEVEL}.\n")
    print_table("Test error in %, and p", ["Data", "Size", *HEADINGS], rows)


def print_costs(results: Results) -> None:
    """SQSSVM's median over the folds, and each rival's as a multiple of that."""
    for field, title, unit, digits in (
        ("fit", "CPU ms for one fit", 1000, 1),
        ("predict", f"CPU ms to predict {TIMED_ROWS:,} rows", 1000, 1),
        ("size", "Numbers in the model", 1, 0),
    ):
        table = np.median([[getattr(r[n], field) for n in MODELS] for r in results.values()], 2)
        with np.errstate(divide="ignore", invalid="ignore"):  # Windows' CPU clock is coarse
            table[:, 1:] /= table[:, :1]
        medians = {"median": np.median(table, axis=0)}
        rows = [
            [data, f"{unit * ours:.{digits}f}", *(f"× {ratio:.2f}" for ratio in ratios)]
            for data, (ours, *ratios) in (dict(zip(results, table, strict=True)) | medians).items()
        ]
        print_table(title, ["Data", *HEADINGS], rows)


def print_untuned(names: list[str], accuracies: list[list[float]]) -> None:
    table = dict(zip(names, accuracies, strict=True))
    table[f"mean of {len(names)}"] = np.mean(accuracies, axis=0)
    rows = [[name, *(f"{value:.1f}" for value in values)] for name, values in table.items()]
    print_table(f"{FOLDS}-fold accuracy in %, with the default η", ["Data", *UNTUNED], rows)


def draw(results: Results, path: Path) -> None:
    """Each rival's error less SQSSVM's, with the interval that the corrected test implies."""
    import matplotlib.pyplot as plt

    colours = {"higher": "#0072B2", "level": "grey", "lower": "#D55E00"}
    order = sorted(results, key=lambda data: excess(results[data], "linear").mean)
    figure, axes = plt.subplots(1, 3, figsize=(10, 4.6), sharex=True, sharey=True, layout="tight")
    for name, ax in zip(RIVALS, axes, strict=True):
        ax.axvline(0, color="black", linewidth=0.8)
        for place, data in enumerate(order):
            gaps = results[data][name].error - results[data]["SQSSVM"].error
            reach = T_QUANTILE * gaps.std(ddof=1) * np.sqrt(1 / FOLDS + 1 / (FOLDS - 1))
            colour = colours[excess(results[data], name).verdict]
            ax.errorbar(gaps.mean(), place, xerr=reach, marker="o", color=colour)
        ax.set(title=NAMES[name], yticks=range(len(order)), yticklabels=order)
        ax.grid(axis="y", color="0.92")
    figure.supxlabel("that SVM's error less SQSSVM's, in points: right of 0, SQSSVM is better")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
    plt.close(figure)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.choosing", description=__doc__)
    parser.add_argument("--data", nargs="+", choices=datasets.NAMES, default=datasets.NAMES)
    parser.add_argument("--rows", type=int, default=2000, help="at most, of each set")
    parser.add_argument("--figure", type=Path, help="draw the differences in this PNG file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if args.rows < 50 or args.workers < 1 or args.seed < 0:
        parser.error("need at least 50 rows and 1 worker, and a seed of at least 0")
    names = available(dict.fromkeys(args.data))
    if not names:
        return
    results = run_sets(names, args.rows, args.seed, args.workers)
    print_errors(results, {name: sample(name, args.rows, args.seed)[0].shape for name in names})
    print_costs(results)
    print_untuned(names, [untuned(name, args.rows, args.seed) for name in names])
    short = sum(outcome.short.sum() for models in results.values() for outcome in models.values())
    print(f"Seed {args.seed}. Solves that stopped short of tolerance: {short:.0f}.")
    if args.figure:
        draw(results, args.figure)


if __name__ == "__main__":
    main()

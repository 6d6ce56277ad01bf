"""When to choose SQSSVM: its error, time and size beside three SVMs', on the real data sets.

The last table has SQSSVM with no options. docs/choosing.md gives the protocol.
"""

from __future__ import annotations

import argparse
import functools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import datasets
from experiments import choosing_report as report
from experiments.choosing_report import FOLDS, MODELS, REPEATS, TIMED_ROWS, Outcome, Results
from experiments.codings import codings
from experiments.common import Tuning, available, majority_rate, one_class_allowed, run_all, tune
from svm_baselines import KernelSVM
from svm_classifiers import SQSSVM
from svm_tuning import cross_validate, stratified_folds, stratified_split

WIDTHS = (2, 1, 1 / 2, 1 / 4, 1 / 8)  # sigma, as multiples of the typical distance between rows
SYMBOLS = {"eta": "η", "sigma": "σ"}  # the options whose grids have an inside; a has two values


class Job(NamedTuple):
    data: str
    rows: int
    seed: int
    repeat: int
    fold: int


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

    svm = functools.partial(KernelSVM, standardize=True, solver="interior-point", tol=1e-6)
    distance = np.sqrt(2 * columns)  # the root mean square, between two standardised rows
    sigmas = {"sigma": [distance * width for width in WIDTHS]}
    plans: dict[str, tuple[Any, dict[str, Any]]] = {
        "SQSSVM": (SQSSVM(standardize=True), etas(-1, 10)),
        "linear": (svm(kernel="linear"), etas(-5, 4)),
        "quadratic": (svm(kernel="quadratic"), etas(-6, 4) | {"a": (1, 16)}),
        "gaussian": (svm(solver="smo", tol=1e-3), etas(-1, 5) | sigmas),
    }
    return plans[name]


def winning_ends(grid: dict[str, Any], tied: list[dict[str, Any]]) -> tuple[str, ...]:
    """The ends of the grid that beat every other value, so that a wider grid might do better."""
    ends = []
    for option, symbol in SYMBOLS.items():
        if option in grid:
            winners = {params[option] for params in tied}
            if winners == {min(grid[option])}:
                ends.append(f"least {symbol}")
            elif winners == {max(grid[option])}:
                ends.append(f"largest {symbol}")
    return tuple(ends)


def choose(name: str, tables: dict[str, Any], y: Any, folds: Any) -> tuple[str, Tuning]:
    """Tune the named model on each coding of the training rows. A tie goes to the first coding."""
    tunings = {coding: tune(*plan(name, X.shape[1]), X, y, folds) for coding, X in tables.items()}
    best = max(tunings, key=lambda coding: tunings[coding].accuracy)
    return best, tunings[best]._replace(refused=sum(each.refused for each in tunings.values()))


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


@one_class_allowed()
def run(job: Job) -> dict[str, Outcome]:
    """Tune, fit and test each of MODELS on one fold."""
    numbered, y = sample(job.data, job.rows, job.seed)
    tables, seed = codings(job.data, numbered), [job.seed, job.repeat]
    train, test = stratified_folds(y, FOLDS, seed=seed, X=numbered)[job.fold]
    inner = stratified_folds(y[train], 3, seed=seed, X=numbered[train])
    training = {coding: X[train] for coding, X in tables.items()}
    outcomes = {}
    for name in MODELS:
        coding, tuning = choose(name, training, y[train], inner)
        model, X = tuning.model, tables[coding]
        fit = cpu_seconds(model.fit, X[train], y[train])
        outcomes[name] = Outcome(
            error=100 - 100 * model.score(X[test], y[test]),
            fit=fit,
            predict=cpu_seconds(model.predict, np.resize(X[test], (TIMED_ROWS, X.shape[1]))),
            size=size(name, model),
            refused=tuning.refused,
            coding=coding,
            ends=winning_ends(plan(name, X.shape[1])[1], tuning.tied),
        )
    return outcomes


def run_sets(names: list[str], rows: int, seed: int, workers: int) -> Results:
    jobs = [
        Job(name, rows, seed, repeat, fold)
        for name in names
        for repeat in range(REPEATS)
        for fold in range(FOLDS)
    ]
    results: Results = {name: [] for name in names}
    for job, outcomes in zip(jobs, run_all(run, jobs, workers), strict=True):
        results[job.data].append(outcomes)
    return results


@one_class_allowed()
def untuned(name: str, rows: int, seed: int) -> list[float]:
    """The accuracies of report.UNTUNED, in %, on the numbered columns and the folds of `run`."""
    X, y = sample(name, rows, seed)
    accuracies = []
    for model in SQSSVM(), SQSSVM(standardize=False):
        seeds = ([seed, repeat] for repeat in range(REPEATS))
        scores = [cross_validate(model, X, y, folds=FOLDS, seed=each) for each in seeds]
        accuracies.append(100 * float(np.mean(scores)))
    return [*accuracies, majority_rate(y)]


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
    shapes = {name: sample(name, args.rows, args.seed)[0].shape for name in names}
    report.print_errors(results, shapes)
    report.print_pairs(results)
    report.print_codings(results)
    report.print_ends(results)
    report.print_costs(results)
    report.print_untuned(names, [untuned(name, args.rows, args.seed) for name in names])
    report.print_refusals(results, args.seed)
    if args.figure:
        report.draw(results, args.figure)


if __name__ == "__main__":
    main()

"""Tables 1-3 of the slides on Mangasarian and Wild's GEPSVM, with their figures in brackets.

Our KernelSVM stands in for SVM-Light. docs/reproduction.md gives the protocol.
"""

from __future__ import annotations

import argparse
import functools
import os
import time
from typing import Any, NamedTuple

import numpy as np

import datasets
from experiments.common import (
    available,
    count_refused,
    majority_rate,
    one_class_allowed,
    plain_folds,
    print_table,
    run_all,
)
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_tuning import grid_search, paired_t_test, stratified_folds

FOLDS = 10
GENERATED = ("cross-planes", "ndc")
DELTAS = tuple(10.0**power for power in range(-4, 5))
ETAS = tuple(2.0**power for power in range(-7, 12, 2))
WIDTHS = (2, 1, 1 / 2, 1 / 4)  # sigma, as multiples of the median distance between the classes
MODELS = ("GEPSVM", "Proximal SVM", "SVM, for SVM-Light")
HEADINGS = (MODELS[0], MODELS[1], "p-value", MODELS[2], "p-value")

# From the slides: GEPSVM's accuracy, then accuracy and p-value for PSVM and for SVM-Light.
PUBLISHED = {
    "linear": {
        "cross-planes": (98.0, 55.3, 5.24671e-07, 45.7, 1.4941e-08),
        "ndc": (86.7, 88.3, 0.244333, 89.0, 0.241866),
        "cleveland": (81.8, 85.2, 0.112809, 83.6, 0.485725),
        "bands": (71.3, 71.7, 0.930192, 76.1, 0.229676),
        "pima": (73.6, 75.9, 0.274187, 75.7, 0.380633),
        "spambase": (76.8, 77.1, 0.0654478, 77.1, 0.0654478),
        "galaxy": (98.6, 97.3, 0.031226, 98.3, 0.506412),
        "mushroom": (81.1, 80.9, 0.722754, 81.5, 0.356003),
    },
    "gaussian": {
        "cross-planes": (99.0, 73.7, 0.00025868, 79.3, 8.74044e-06),
        "wpbc": (62.7, 64.5, 0.735302, 63.6, 0.840228),
        "bupa": (63.8, 67.9, 0.190774, 69.9, 0.119676),
        "votes": (94.2, 94.7, 0.443332, 95.6, 0.115748),
        "haberman": (75.4, 75.8, 0.845761, 71.7, 0.0571092),
    },
}
PUBLISHED_SECONDS = (0.96, 0.08, 75.4)

Row = tuple[str, str]  # the kernel and the data set of a row of the tables


class Job(NamedTuple):
    kernel: str
    data: str
    fold: int
    seed: int


class Outcomes(NamedTuple):
    """One row of a table. Each array has an entry for every draw, fold and model."""

    seeds: range  # one for each draw; a real set has a single draw
    accuracy: Any
    seconds: Any
    refused: Any


@functools.cache
def load(name: str, seed: int) -> tuple[Any, Any]:
    if name == "cross-planes":
        return datasets.make_cross_planes(seed=seed)
    return datasets.make_ndc(seed=seed) if name == "ndc" else datasets.load(name)


@one_class_allowed()
def run(job: Job) -> list[tuple[float, float, int]]:
    """For each model on one fold: its accuracy in %, its final fit's time, and its refusals."""
    X, y = load(job.data, job.seed)
    train, test = stratified_folds(y, FOLDS, seed=job.seed)[job.fold]
    options: dict[str, Any] = {"kernel": job.kernel, "standardize": True}
    widths = {}
    if job.kernel == "gaussian":
        median = ProximalSVM(**options).fit(X[train], y[train]).sigma_
        widths["sigma"] = tuple(median * width for width in WIDTHS)
    results, inner = [], plain_folds(y[train], job.seed)
    for model, grid in (
        (GEPSVM(**options), {"delta": DELTAS}),
        (ProximalSVM(**options), {"eta": ETAS}),
        (KernelSVM(**options, solver="interior-point", tol=1e-6), {"eta": ETAS}),
    ):
        best, _, _, table = grid_search(model, X[train], y[train], grid | widths, folds=inner)
        began = time.process_time()
        best.fit(X[train], y[train])
        seconds = time.process_time() - began
        results.append((100 * best.score(X[test], y[test]), seconds, count_refused(table)))
    return results


def run_rows(seeds: dict[Row, range], workers: int) -> dict[Row, Outcomes]:
    jobs = [Job(*row, fold, seed) for row in seeds for seed in seeds[row] for fold in range(FOLDS)]
    done = dict(zip(jobs, run_all(run, jobs, workers), strict=True))
    results = {}
    for row, draws in seeds.items():
        runs = np.array([[done[Job(*row, fold, seed)] for fold in range(FOLDS)] for seed in draws])
        results[row] = Outcomes(draws, *np.moveaxis(runs, -1, 0))
    return results


def table_row(kernel: str, name: str, outcomes: Outcomes) -> list[str]:
    """The t-test pairs the draws if there are several, and otherwise the folds."""
    paper, seeds = PUBLISHED[kernel][name], outcomes.seeds
    scores = outcomes.accuracy.mean(axis=1) if len(seeds) > 1 else outcomes.accuracy[0]
    gepsvm, *others = scores.T
    rows, columns = load(name, seeds[0])[0].shape
    row = [f"{name} {rows} × {columns}", f"{gepsvm.mean():.1f} [{paper[0]}]"]
    for other, accuracy, p_value in zip(others, paper[1::2], paper[2::2], strict=True):
        row.append(f"{other.mean():.1f} [{accuracy}]")
        row.append(f"{paired_t_test(gepsvm, other).p_value:.2g} [{p_value:.2g}]")
    majority = np.mean([majority_rate(load(name, seed)[1]) for seed in seeds])
    return [*row, f"{majority:.1f}"]


def print_draws(results: dict[Row, Outcomes]) -> None:
    """How much a figure from a single draw, such as the slides', owes to chance."""
    rows = []
    for (kernel, name), outcomes in results.items():
        if len(outcomes.seeds) > 1:
            ranges = [
                f"{draws.min():.1f} / {np.median(draws):.1f} / {draws.max():.1f}"
                for draws in outcomes.accuracy.mean(axis=1).T
            ]
            rows.append([name, kernel, str(len(outcomes.seeds)), *ranges])
    if rows:
        title = "Accuracy in % on single draws: least / median / greatest"
        print_table(title, ["Data", "Kernel", "Draws", *MODELS], rows)


def report(results: dict[Row, Outcomes]) -> None:
    for number, kernel in enumerate(PUBLISHED, 1):
        rows = [
            table_row(kernel, name, results[kernel, name])
            for name in PUBLISHED[kernel]
            if (kernel, name) in results
        ]
        title = f"Table {number}: 10-fold accuracy in %, {kernel} kernel"
        print_table(title, ["Data", *HEADINGS, "Majority class"], rows)
    print_draws(results)
    if ("linear", "bands") in results:
        seconds = results["linear", "bands"].seconds.mean(axis=(0, 1))
        pairs = zip(seconds, PUBLISHED_SECONDS, strict=True)
        times = [f"{ours:.4f} [{theirs}]" for ours, theirs in pairs]
        print_table("Table 3: CPU seconds for one linear fit on Cylinder Bands", MODELS, [times])


def main(arguments: list[str] | None = None) -> None:
    everything = list(PUBLISHED["linear"] | PUBLISHED["gaussian"])
    parser = argparse.ArgumentParser(
        prog="python -m experiments.mangasarian_wild", description=__doc__
    )
    parser.add_argument("--data", nargs="+", choices=everything, default=everything)
    parser.add_argument("--draws", type=int, default=20, help="of each generated set")
    parser.add_argument("--kernel-draws", type=int, default=5, help="of those, for Table 2")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if min(args.draws, args.kernel_draws, args.workers) < 1 or args.seed < 0:
        parser.error("--workers must be at least 1, as must the draws, and the seed at least 0")
    names = available(args.data)
    draws = {"linear": args.draws, "gaussian": min(args.draws, args.kernel_draws)}
    seeds = {
        (kernel, name): range(args.seed, args.seed + (draws[kernel] if name in GENERATED else 1))
        for kernel, table in PUBLISHED.items()
        for name in table
        if name in names
    }
    results = run_rows(seeds, args.workers)
    report(results)
    refused = sum(outcomes.refused.sum() for outcomes in results.values())
    print(f"Seed {args.seed}. Candidates that were refused: {refused:.0f}.")


if __name__ == "__main__":
    main()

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
from experiments.common import available, print_table, run_all, short_solves
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_tuning import grid_search, paired_t_test, stratified_folds

FOLDS = 10
DELTAS = tuple(10.0**power for power in range(-4, 5))
ETAS = tuple(2.0**power for power in range(-7, 12, 2))
WIDTHS = (2, 1, 1 / 2, 1 / 4)  # sigma, as multiples of the median distance between the classes
HEADINGS = ("GEPSVM", "Proximal SVM", "p-value", "SVM, for SVM-Light", "p-value")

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


class Job(NamedTuple):
    kernel: str
    data: str
    fold: int
    seed: int


@functools.cache
def load(name: str, seed: int) -> tuple[Any, Any]:
    if name == "cross-planes":
        return datasets.make_cross_planes(seed=seed)
    return datasets.make_ndc(seed=seed) if name == "ndc" else datasets.load(name)


def run(job: Job) -> list[tuple[float, float, int]]:
    """For each model on one fold: its accuracy in %, its final fit's time, and its short solves."""
    X, y = load(job.data, job.seed)
    train, test = stratified_folds(y, FOLDS, seed=job.seed)[job.fold]
    options: dict[str, Any] = {"kernel": job.kernel, "standardize": True}
    widths = {}
    if job.kernel == "gaussian":
        with short_solves():
            median = ProximalSVM(**options).fit(X[train], y[train]).sigma_
        widths["sigma"] = tuple(median * width for width in WIDTHS)
    results = []
    for model, grid in (
        (GEPSVM(**options), {"delta": DELTAS}),
        (ProximalSVM(**options), {"eta": ETAS}),
        (KernelSVM(**options, solver="interior-point", tol=1e-6), {"eta": ETAS}),
    ):
        with short_solves() as short:
            best = grid_search(
                model, X[train], y[train], grid | widths, folds=3, seed=job.seed
            ).model
            began = time.process_time()
            best.fit(X[train], y[train])
            seconds = time.process_time() - began
        results.append((100 * best.score(X[test], y[test]), seconds, len(short)))
    return results


def main(arguments: list[str] | None = None) -> None:
    everything = list(PUBLISHED["linear"] | PUBLISHED["gaussian"])
    parser = argparse.ArgumentParser(
        prog="python -m experiments.mangasarian_wild", description=__doc__
    )
    parser.add_argument("--data", nargs="+", choices=everything, default=everything)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if args.workers < 1 or args.seed < 0:
        parser.error("--workers must be at least 1, and the seed at least 0")
    names = available(args.data)
    cells = [
        (kernel, name) for kernel, table in PUBLISHED.items() for name in table if name in names
    ]
    jobs = [Job(*cell, fold, args.seed) for cell in cells for fold in range(FOLDS)]
    outcomes = np.reshape(run_all(run, jobs, args.workers), (len(cells), FOLDS, 3, 3))
    results = dict(zip(cells, outcomes, strict=True))
    for number, (kernel, table) in enumerate(PUBLISHED.items(), 1):
        rows = []
        for name, paper in table.items():
            if (kernel, name) in results:
                gepsvm, *others = results[kernel, name][:, :, 0].T
                size = "{} × {}".format(*load(name, args.seed)[0].shape)
                rows.append([f"{name} {size}", f"{gepsvm.mean():.1f} [{paper[0]}]"])
                for other, accuracy, p in zip(others, paper[1::2], paper[2::2], strict=True):
                    rows[-1] += [
                        f"{other.mean():.1f} [{accuracy}]",
                        f"{paired_t_test(gepsvm, other).p_value:.2g} [{p:.2g}]",
                    ]
        print_table(
            f"Table {number}: 10-fold accuracy in %, {kernel} kernel", ["Data", *HEADINGS], rows
        )
    if ("linear", "bands") in results:
        seconds = results["linear", "bands"][:, :, 1].mean(axis=0)
        times = [
            f"{ours:.4f} [{theirs}]"
            for ours, theirs in zip(seconds, PUBLISHED_SECONDS, strict=True)
        ]
        print_table(
            "Table 3: CPU seconds for one linear fit on Cylinder Bands",
            HEADINGS[:2] + HEADINGS[3:4],
            [times],
        )
    print(
        f"Seed {args.seed}. Solves that stopped short of tolerance: {outcomes[..., 2].sum():.0f}."
    )


if __name__ == "__main__":
    main()

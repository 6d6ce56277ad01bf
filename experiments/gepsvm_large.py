"""The slides' claim that linear GEPSVM handles very large data sets, if they have few features."""

from __future__ import annotations

import argparse
import time

import numpy as np

import datasets
from experiments.common import majority_rate, print_table, run_all
from svm_baselines import GEPSVM, ProximalSVM

FEATURES = 20
TEST_ROWS = 10_000
HEADINGS = ("GEPSVM, s", "GEPSVM, %", "Proximal SVM, s", "Proximal SVM, %", "Majority class, %")


def run(job: tuple[int, int]) -> list[float]:
    """The figures of HEADINGS on one draw of NDC. Neither model is tuned."""
    rows, seed = job
    X, y = datasets.make_ndc(rows + TEST_ROWS, FEATURES, seed=seed)
    figures = []
    for model in (GEPSVM(standardize=True), ProximalSVM(standardize=True)):
        began = time.process_time()
        model.fit(X[:rows], y[:rows])
        figures += [time.process_time() - began, 100 * model.score(X[rows:], y[rows:])]
    return [*figures, majority_rate(y[rows:])]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.gepsvm_large", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--draws", type=int, default=5, help="of NDC at each size")
    args = parser.parse_args(arguments)
    if min(args.rows) < 100 or args.draws < 1:
        parser.error("need at least 100 rows and 1 draw")
    table = []
    for rows in args.rows:
        results = run_all(run, [(rows, seed) for seed in range(args.draws)], workers=1)
        table.append([f"{rows:,}", *(f"{mean:#.3g}" for mean in np.mean(results, axis=0))])
    title = f"CPU time and test accuracy on NDC with {FEATURES} features; {args.draws} draws"
    print_table(title, ["Training rows", *HEADINGS], table)


if __name__ == "__main__":
    main()

"""What standardize=True does to the accuracy of an untuned SQSSVM on the real data sets."""

from __future__ import annotations

import argparse
import os
import warnings

import numpy as np

import datasets
from experiments.common import available, majority_rate, print_table, run_all
from sqssvm import SQSSVM
from svm_tuning import cross_validate

FOLDS = 5
HEADINGS = ("SQSSVM()", "SQSSVM(standardize=True)", "Majority class")


def run(name: str) -> list[float]:
    """The accuracies of HEADINGS, in %. Both models see the same folds."""
    X, y = datasets.load(name)
    with warnings.catch_warnings():
        # These two give advice on the very failure that is measured here.
        warnings.filterwarnings("ignore", "no eta suits columns|the fit predicts one class")
        models = SQSSVM(), SQSSVM(standardize=True)
        accuracies = [100 * cross_validate(model, X, y, folds=FOLDS).mean() for model in models]
    return [*accuracies, majority_rate(y)]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.standardizing", description=__doc__
    )
    parser.add_argument("--data", nargs="+", choices=datasets.NAMES, default=datasets.NAMES)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args(arguments)
    if args.workers < 1:
        parser.error("--workers must be at least 1")
    names = available(args.data)
    if not names:
        return
    results = dict(zip(names, run_all(run, names, args.workers), strict=True))
    results[f"mean of {len(names)}"] = np.mean(list(results.values()), axis=0)
    rows = [[name, *(f"{value:.1f}" for value in values)] for name, values in results.items()]
    print_table(f"{FOLDS}-fold accuracy in %, with the default η", ["Data", *HEADINGS], rows)


if __name__ == "__main__":
    main()

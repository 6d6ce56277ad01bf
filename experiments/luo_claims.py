"""The figures and claims of Luo et al. (2016), tested against our errors on each split.

The models share their splits, so two of them are compared by a paired t-test. Ours and the paper's
do not, so those means are compared by the standard error of their difference. The splits of a real
set share its rows, so the plain test speaks of that file only, and the corrected one of its source.
"""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiments.common import print_table
from svm_tuning import paired_t_test

NAMES = {
    "linear": "Linear SVM",
    "gaussian": "Gaussian SVM",
    "quadratic": "Quadratic SVM",
    "QSVM2": "QSVM2",
    "QSSVM": "QSSVM",
    "SQSSVM": "SQSSVM",
}
RIVALS = tuple(name for name in NAMES if name != "SQSSVM")
PAIRS = (*(("SQSSVM", name) for name in RIVALS), ("QSSVM", "QSVM2"))
LEVEL = 0.05  # a p-value below this counts as a difference
MARKS = {"lower": " ▼", "higher": " ▲"}  # for a mean error that differs from SQSSVM's
PUBLISHED_SPLITS = 100  # of each real set
CHANGES = {  # from one (k, p) to another
    "k from 10 to 40, at p = 0": ((10, 0), (40, 0)),
    "k from 10 to 40, at p = 15": ((10, 15), (40, 15)),
    "p from 0 to 15, at k = 10": ((10, 0), (10, 15)),
    "p from 0 to 15, at k = 40": ((40, 0), (40, 15)),
}


class Cell(NamedTuple):
    data: str
    k: float  # the percentage of the rows used for training
    p: int  # the percentage of those that are mislabelled

    @property
    def test_share(self) -> float | None:
        """For Nadeau and Bengio's correction. Artificial sets are drawn afresh, and need none."""
        return None if self.data == "artificial" else 1 - self.k / 100


_Array = NDArray[Any]
Errors = dict[Cell, dict[str, _Array]]  # each model's test error on each split; NaN if it has none


class Difference(NamedTuple):
    mean: float
    p_value: float  # NaN if there were fewer than two pairs

    @property
    def verdict(self) -> str:
        if np.isnan(self.p_value):
            return "untested"
        if self.p_value >= LEVEL:
            return "level"
        return "lower" if self.mean < 0 else "higher"

    def __str__(self) -> str:
        if self.verdict == "untested":
            return "untested"
        return f"{self.mean:+.2f} ({self.p_value:.2g})"


def published() -> dict[tuple[Cell, str], dict[str, str]]:
    with (Path(__file__).parent / "luo_published.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {(Cell(row["data"], float(row["k"]), int(row["p"])), row["model"]): row for row in rows}


def compare_means(first: _Array, second: _Array, test_share: float | None = None) -> Difference:
    """The first less the second, on the splits where both have an error."""
    both = ~np.isnan(first - second)
    if both.sum() < 2:
        return Difference(np.nan, np.nan)
    first, second = first[both], second[both]
    test = paired_t_test(first, second, test_share=test_share)
    return Difference(np.mean(first - second), test.p_value)


def compare_variances(first: _Array, second: _Array, test_share: float | None = None) -> Difference:
    """The same test on the squared deviations, whose mean is the variance."""
    both = ~np.isnan(first - second)
    if both.sum() < 2:
        return Difference(np.nan, np.nan)
    first, second = first[both], second[both]
    return compare_means((first - first.mean()) ** 2, (second - second.mean()) ** 2, test_share)


def print_agreement(errors: Errors) -> None:
    """How far SQSSVM's mean error is from the published one, on the real sets."""
    rows, paper, in_stds, in_standard_errors = [], published(), [], []
    for cell, models in errors.items():
        ours, theirs = models["SQSSVM"], paper[cell, "SQSSVM"]
        if cell.data == "artificial" or len(ours) < 2:
            continue
        excess, std = ours.mean() - float(theirs["mean"]), float(theirs["std"])
        standard_error = np.sqrt(ours.var(ddof=1) / len(ours) + std**2 / PUBLISHED_SPLITS)
        in_stds.append(excess / std)
        in_standard_errors.append(excess / standard_error)
        distances = f"{excess:+.2f}", f"{in_stds[-1]:+.1f}", f"{in_standard_errors[-1]:+.1f}"
        rows.append([cell.data, f"{cell.k:g}", *distances])
    if rows:
        header = ["Data", "k %", "In points", "In published std", "In standard errors"]
        print_table("SQSSVM's mean error less the published one", header, rows)
        print(
            f"Of {len(rows)} cells, {np.sum(np.abs(in_stds) <= 1)} are within one published std, "
            f"and {np.sum(np.abs(in_standard_errors) <= 2)} within two standard errors.\n"
        )


def print_pairs(errors: Errors) -> None:
    rows = []
    for cell, models in errors.items():
        differences = [compare_means(models[name], models["SQSSVM"]) for name in RIVALS]
        rows.append([cell.data, f"{cell.k:g}", cell.p, *differences])
    header = ["Data", "k %", "p %", *(NAMES[name] for name in RIVALS)]
    print_table("Mean error less SQSSVM's on the same splits, and its p-value", header, rows)


def tally(
    cells: list[dict[str, _Array]], first: str, second: str, compare: Callable[..., Difference]
) -> str:
    """In how many of the cells the first model is lower than the second, level, and higher."""
    counts = Counter(compare(models[first], models[second]).verdict for models in cells)
    return f"{counts['lower']} / {counts['level']} / {counts['higher']}"


def print_tallies(errors: Errors) -> None:
    real = [models for cell, models in errors.items() if cell.data != "artificial"]
    artificial = [models for cell, models in errors.items() if cell.data == "artificial"]
    rows = []
    for first, second in PAIRS:
        counts = [
            tally(cells, first, second, compare)
            for compare in (compare_means, compare_variances)
            for cells in (real, artificial)
        ]
        rows.append([NAMES[first], NAMES[second], *counts])
    header = ["Model", "Against", "Mean, real", "Mean, artificial", "Std, real", "Std, artificial"]
    print_table("Cells where a model's error is lower / level / higher", header, rows)


def print_corrected(errors: Errors) -> None:
    """The differences on the real sets that survive Nadeau and Bengio's correction."""
    rows = []
    for cell in (cell for cell in errors if cell.test_share):
        for first, second in PAIRS:
            for measure, compare in (("mean", compare_means), ("variance", compare_variances)):
                difference = compare(errors[cell][first], errors[cell][second], cell.test_share)
                if difference.verdict in MARKS:
                    names = NAMES[first], NAMES[second]
                    rows.append([cell.data, f"{cell.k:g}", *names, measure, difference])
    header = ["Data", "k %", "Model", "Less", "In", "Difference, and its p-value"]
    print_table("All that survives the correction on the real sets", header, rows)


def print_leads(errors: Errors) -> None:
    """Section 6 says that SQSSVM's lead grows with the training rows, and with the outliers."""
    rows, paper = [], published()
    rivals = [name for name in RIVALS if name != "linear"]  # the paper's four

    def our_lead(cell: Cell, name: str) -> _Array:
        return errors[cell][name] - errors[cell]["SQSSVM"]

    def their_lead(cell: Cell, name: str) -> float:
        return float(paper[cell, name]["mean"]) - float(paper[cell, "SQSSVM"]["mean"])

    for change, (start, end) in CHANGES.items():
        before, after = Cell("artificial", *start), Cell("artificial", *end)
        if before not in errors:
            return
        row = [change]
        for name in rivals:
            ours = compare_means(our_lead(after, name), our_lead(before, name))
            row.append(f"{ours} [{their_lead(after, name) - their_lead(before, name):+.2f}]")
        rows.append(row)
    title = "Growth of SQSSVM's lead on the artificial data, in points, and its p-value"
    print_table(title, ["Change", *(NAMES[name] for name in rivals)], rows)

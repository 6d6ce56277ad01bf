"""The tables and the figure of docs/choosing.md, from each model's outcome on each fold."""

from __future__ import annotations

import itertools
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from experiments.codings import CATEGORIES
from experiments.common import print_table
from experiments.luo_claims import LEVEL, MARKS, NAMES, Difference, compare_means

FOLDS, REPEATS = 5, 3
T_QUANTILE = 2.1448  # Student's, for a 95% interval from those 15 folds
TIMED_ROWS = 10_000  # a fold's own test rows are predicted too quickly to time
MODELS = ("SQSSVM", "linear", "quadratic", "gaussian")
RIVALS, HEADINGS = MODELS[1:], [NAMES[name] for name in MODELS]
UNTUNED = ("SQSSVM()", "SQSSVM(standardize=False)", "Majority class")
ROUNDING = 1e-9  # two mean errors this close are equal, and differ only in the order of their sums


class Outcome(NamedTuple):
    """One model's figures on one fold."""

    error: float  # percent
    fit: float  # CPU seconds, with the chosen coding and options
    predict: float  # CPU seconds for TIMED_ROWS rows
    size: int
    refused: int  # candidates that lost because a fit did not converge
    coding: str
    ends: tuple[str, ...]  # those of the grid that won, such as "largest η"


Folds = list[dict[str, Outcome]]  # each model's outcome, for every fold of every repeat
Results = dict[str, Folds]  # for each data set


def gather(folds: Folds, name: str, field: str = "error") -> NDArray[Any]:
    """One of the named model's figures, on every fold."""
    return np.array([getattr(fold[name], field) for fold in folds])


# ---- Errors --------------------------------------------------------------------------------------


def excess(folds: Folds, name: str, other: str = "SQSSVM") -> Difference:
    """One model's error less the other's, by the corrected test."""
    return compare_means(gather(folds, name), gather(folds, other), test_share=1 / FOLDS)


def reach(folds: Folds, name: str) -> float:
    """Half the width of that test's 95% interval, for the model's error less SQSSVM's."""
    gaps = gather(folds, name) - gather(folds, "SQSSVM")
    return float(T_QUANTILE * gaps.std(ddof=1) * np.sqrt(1 / len(gaps) + 1 / (FOLDS - 1)))


def mark(difference: Difference) -> str:
    """A triangle that points the way of the difference, and is filled if that is significant."""
    if difference.verdict in MARKS:
        return MARKS[difference.verdict].strip()
    if abs(difference.mean) < ROUNDING:
        return "="
    return "▽" if difference.mean < 0 else "△"


def print_errors(results: Results, shapes: dict[str, tuple[int, int]]) -> None:
    rows = []
    for data, folds in results.items():
        row = [data, "{} × {}".format(*shapes[data]), f"{gather(folds, 'SQSSVM').mean():.2f}"]
        for name in RIVALS:
            error, difference = gather(folds, name).mean(), excess(folds, name)
            row.append(f"{error:.2f} {mark(difference)} ({difference.p_value:.2g})")
        rows.append(row)
    means = [np.mean([gather(folds, name) for folds in results.values()]) for name in MODELS]
    rows.append([f"mean of {len(results)}", "", *(f"{mean:.2f}" for mean in means)])
    print("▽ is below SQSSVM's error and △ above.")
    print(f"▼ and ▲ are significant, by the corrected paired t-test at {LEVEL}.\n")
    print_table("Test error in %, and p", ["Data", "Size", *HEADINGS], rows)


def print_pairs(results: Results) -> None:
    rows, marks = [], "▼▽=△▲"
    for other, name in itertools.combinations(MODELS, 2):
        counts = Counter(mark(excess(folds, name, other)) for folds in results.values())
        rows.append([NAMES[name], NAMES[other], *(counts[each] for each in marks)])
    title = "Sets on which one model's error is below or above another's"
    print_table(title, ["Model", "Against", *marks], rows)


def draw(results: Results, path: Path) -> None:
    """Each rival's error less SQSSVM's, with the interval that the corrected test implies."""
    import matplotlib.pyplot as plt

    colours = {"higher": "#0072B2", "level": "grey", "lower": "#D55E00"}
    order = sorted(results, key=lambda data: excess(results[data], "linear").mean)
    figure, axes = plt.subplots(1, 3, figsize=(10, 4.6), sharex=True, sharey=True, layout="tight")
    for name, ax in zip(RIVALS, axes, strict=True):
        ax.axvline(0, color="black", linewidth=0.8)
        for place, data in enumerate(order):
            difference, half_width = excess(results[data], name), reach(results[data], name)
            colour = colours[difference.verdict]
            ax.errorbar(difference.mean, place, xerr=half_width, marker="o", color=colour)
        ax.set(title=NAMES[name], yticks=range(len(order)), yticklabels=order)
        ax.grid(axis="y", color="0.92")
    figure.supxlabel("that SVM's error less SQSSVM's, in points: right of 0, SQSSVM is better")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
    plt.close(figure)


# ---- What the tuning chose -----------------------------------------------------------------------


def print_codings(results: Results) -> None:
    rows = [
        [data, *(np.sum(gather(folds, name, "coding") == "one-hot") for name in MODELS)]
        for data, folds in results.items()
        if data in CATEGORIES
    ]
    if rows:
        title = f"Folds, of {REPEATS * FOLDS}, that chose one-hot columns"
        print_table(title, ["Data", *HEADINGS], rows)


def print_ends(results: Results) -> None:
    rows = []
    for data, folds in results.items():
        row = [data]
        for name in MODELS:
            counts = Counter(end for fold in folds for end in fold[name].ends)
            row.append(", ".join(f"{end} in {count}" for end, count in counts.most_common()))
        rows.append(row)
    title = f"Folds, of {REPEATS * FOLDS}, in which a grid's end beat every other value"
    print_table(title, ["Data", *HEADINGS], rows)


# ---- Costs, and the untuned model ----------------------------------------------------------------


def print_costs(results: Results) -> None:
    """SQSSVM's median over the folds, and each rival's as a multiple of that."""
    for field, title, unit, digits in (
        ("fit", "CPU ms for one fit", 1000, 1),
        ("predict", f"CPU ms to predict {TIMED_ROWS:,} rows", 1000, 1),
        ("size", "Numbers in the model", 1, 0),
    ):
        figures = [[gather(folds, name, field) for name in MODELS] for folds in results.values()]
        table = np.median(figures, axis=2)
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


def print_refusals(results: Results, seed: int) -> None:
    counts = (
        f"{NAMES[name]} {sum(gather(folds, name, 'refused').sum() for folds in results.values())}"
        for name in MODELS
    )
    print(f"Seed {seed}. Candidates that were refused: {', '.join(counts)}.")

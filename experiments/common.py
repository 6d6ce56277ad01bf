"""What the experiment commands share: worker processes, progress, tuning and Markdown tables."""

from __future__ import annotations

import copy
import io
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import datasets
from svm_tuning import grid_search

# The tables and help texts have Greek letters, which Windows' cp1252 lacks. Every command imports
# this module before it prints anything.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(encoding="utf-8")


def run_all(work: Callable[[Any], Any], jobs: Sequence[Any], workers: int) -> list[Any]:
    """work(job) for every job, in order, with progress on standard error."""
    for name in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ[name] = "1"  # the workers already fill the cores
    results, began, shown = [], time.monotonic(), 0.0
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        for result in pool.imap(work, jobs):
            results.append(result)
            elapsed = time.monotonic() - began
            if elapsed > shown + 5 or len(results) == len(jobs):
                print(f"{len(results)} of {len(jobs)} done in {elapsed:.0f} s", file=sys.stderr)
                shown = elapsed
    return results


def available(names: Iterable[str]) -> list[str]:
    """The data sets that can be had. Each of the others is reported."""
    found = []
    for name in names:
        try:
            if name in (*datasets.NAMES, "galaxy"):
                datasets.load(name)
            found.append(name)
        except datasets.UnavailableError as error:
            print(f"Left out: {error}\n")
    return found


def majority_rate(y: Any) -> float:
    """The accuracy in % of always answering with the commonest label."""
    return float(100 * np.unique(y, return_counts=True)[1].max() / len(y))


def best_options(
    model: Any, grid: dict[str, Any], X: Any, y: Any, seed: Any = 0
) -> tuple[float, list[dict[str, Any]]]:
    """The grid's best accuracy in 3 folds, and every candidate that reaches it."""
    search = grid_search(model, X, y, grid, folds=3, seed=seed)
    tied = [params for params, accuracy in search.table if accuracy == search.accuracy]
    return search.accuracy, tied


def with_middle(model: Any, tied: list[dict[str, Any]]) -> Any:
    """An unfitted copy with the middle of the candidates that tie.

    On few rows many etas tie. The first, which `grid_search` takes, is then close to underfitting.
    """
    return copy.deepcopy(model).set_params(**tied[len(tied) // 2])


def tuned(model: Any, grid: dict[str, Any], X: Any, y: Any, seed: Any = 0) -> Any:
    """An unfitted copy with the best options."""
    _, tied = best_options(model, grid, X, y, seed)
    return with_middle(model, tied)


@contextmanager
def short_solves() -> Iterator[list[str]]:
    """Collect the warnings of solves that stopped short, so that they can be counted."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield messages
    messages += [str(w.message) for w in caught if "did not converge" in str(w.message)]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A Markdown table, aligned so that it also reads well in a terminal."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"### {title}\n")
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print(flush=True)

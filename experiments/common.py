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
from typing import Any, NamedTuple

import numpy as np

import datasets
from svm_classifiers import OneClassWarning
from svm_tuning import grid_search, stratified_folds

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


class Tuning(NamedTuple):
    model: Any  # unfitted, with the middle of the candidates that tie
    accuracy: float
    tied: list[dict[str, Any]]  # every candidate that reaches it
    refused: int  # candidates that lost because a fit did not converge


def count_refused(table: list[tuple[Any, float]]) -> int:
    return int(np.isnan([score for _, score in table]).sum())


def plain_folds(y: Any, seed: Any = 0) -> list[tuple[Any, Any]]:
    """Three folds to tune the reproductions. Like the sources' splits, they disregard copies."""
    return stratified_folds(y, 3, seed=seed)


def tune(model: Any, grid: dict[str, Any], X: Any, y: Any, folds: Any) -> Tuning:
    """On few rows many etas tie. The first, which `grid_search` takes, is close to underfitting."""
    search = grid_search(model, X, y, grid, folds=folds)
    tied = [params for params, accuracy in search.table if accuracy == search.accuracy]
    middle = copy.deepcopy(model).set_params(**tied[len(tied) // 2])
    return Tuning(middle, search.accuracy, tied, count_refused(search.table))


@contextmanager
def one_class_allowed() -> Iterator[None]:
    """A fit that predicts one class is here a result to measure, and needs no advice."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OneClassWarning)
        yield


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A Markdown table, aligned so that it also reads well in a terminal."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"### {title}\n")
    for row in cells:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print(flush=True)

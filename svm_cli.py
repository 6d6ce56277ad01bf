"""Fit the soft quadratic surface SVM to a table, predict with it, or compare it with others."""

from __future__ import annotations

import argparse
import csv
import functools
import importlib
import io
import math
import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

import svm_files
import svm_sheet
from sqssvm import QSSVM, QSVM2, SQSSVM, NotSeparableError, TooLargeError, winners
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_tuning import grid_search, paired_t_test, stratified_folds, stratified_split

__all__ = ["main"]

_ETAS = tuple(4.0**power for power in range(-1, 7))  # for columns of unit variance
_PENALTIES = tuple(4.0**power for power in range(-3, 5))  # the other models' eta
_DELTAS = tuple(10.0**power for power in range(-4, 5))
_TRAIN_SHARE = 0.75
_TERMS = 15  # of an equation

# ---- Output --------------------------------------------------------------------------------------


def _say(text: str) -> None:
    print(f"sqssvm: {' '.join(text.splitlines())}", file=sys.stderr)


class _Progress:
    """Reports on standard error, every two seconds at most. Quick work prints nothing."""

    def __init__(self, task: str) -> None:
        self.task, self.shown = task, time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() > self.shown + 2:
            _say(f"{self.task}: fit {done} of {total}")
            self.shown = time.monotonic()


def _print_table(rows: Sequence[Sequence[Any]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def _inert(label: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(label, str) and label.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{label}" if risky and not svm_sheet.is_number(label) else label


# ---- Commands ------------------------------------------------------------------------------------


def _reading(args: argparse.Namespace, *more: str) -> dict[str, Any]:
    return {n: getattr(args, n) for n in ("drop_missing", "encoding", "header", "decimal", *more)}


def _read(args: argparse.Namespace, least: int) -> tuple[svm_files.Table, int]:
    """Read and describe the table. Also return the size of its smallest class."""
    options = _reading(args, "label", "ignore", "one_hot", "classes")
    X, y, layout, notes = table = svm_files.read_table(args.file, **options)
    classes, counts = np.unique(y, return_counts=True)
    column, rare = f"column {layout.label.number}", classes.tolist()[counts.argmin()]
    if len(classes) < 2:
        raise ValueError(f"{column} holds only one class, {rare!r}; check --label")
    if len(classes) > max(10, len(y) / 2):
        raise ValueError(f"{column} has {len(classes)} values, too many for classes; use --label")
    if counts.min() < least:
        remedy = ", or skip the search with --eta" * ("eta" in args)
        raise ValueError(
            f"class {rare!r} in {column} has only {counts.min()} row{'s' * int(counts.min() > 1)}, "
            f"and cross-validation needs {least}; check --label, choose --classes{remedy}"
        )
    print(f"Read {len(y)} rows and {X.shape[1]} features from {args.file} ({'; '.join(notes)}).")
    sizes = ", ".join(f"{label} ({count})" for label, count in zip(classes, counts, strict=True))
    print(f"Classes in {layout.label.name if layout.header else column}: {sizes}", flush=True)
    return table, int(counts.min())


def _eta_grid(X: Any, standardize: bool) -> dict[str, list[float]]:
    """eta is in 1/length^2, so the grid follows the data's units."""
    variance = 1.0 if standardize else float(X.var(axis=0).mean()) or 1.0
    return {"eta": [eta / variance for eta in _ETAS]}


def _folds(y: Any, most: int) -> int:
    return min(most, int(np.unique(y, return_counts=True)[1].min()))


def _check_outputs(args: argparse.Namespace) -> None:
    """Find a mistake in --save or --plot before the long work, and never write over the data."""
    taken = [Path(args.file)]
    for path in (Path(name) for name in (args.save, args.plot) if name is not None):
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise ValueError(f"cannot write {path}: it is a folder, or its folder does not exist")
        if any(path.resolve() == other.resolve() for other in taken):
            raise ValueError(f"{path} is named twice, and would be overwritten")
        taken.append(path)
    if args.plot:
        try:
            canvas = importlib.import_module("matplotlib.backend_bases").FigureCanvasBase
        except ImportError:
            raise ValueError("--plot needs matplotlib: pip install matplotlib") from None
        if Path(args.plot).suffix[1:].lower() not in canvas.get_supported_filetypes():
            raise ValueError("--plot needs a picture's file name, such as fit.png, .pdf or .svg")


def _fit(args: argparse.Namespace) -> None:
    _check_outputs(args)
    (X, y, layout, _), smallest = _read(args, 3 if args.eta is None else 1)
    model = SQSSVM(eta=args.eta or "scale", standardize=args.standardize)
    if smallest > 1:
        _hold_out(model, X, y, args)
    else:
        print(f"eta = {args.eta:g}\nNo accuracy: a class of one row has none to hold out.")
    model.fit(X, y)
    classes, two = model.classes_.tolist(), len(model.classes_) == 2
    print(f"\nRefitted on all {len(y)} rows{', standardised' * args.standardize}.")
    parts = model.surface_, model.support_, model.xi_, model.kkt_
    fits = [(classes[1], *parts)] if two else list(zip(classes, *parts, strict=True))
    for label, surface, support, xi, kkt in fits:
        own, inside = int((y[support] == label).sum()), int((xi > 1e-6).sum())
        other = classes[0] if two else "the rest"
        print(f"\n{label} (g > 0) against {other}:")
        print(
            f"  Support vectors: {len(support)} ({own} of {label}, {len(support) - own} of {other})"
            f", with {inside} past the margin\n  Relative duality gap: {kkt.gap:.1e}"
        )
        print(f"  {surface.equation(layout.feature_names(), max_terms=_TERMS)}")
    if args.save:
        svm_files.save_model(model, args.save, layout=layout)
        print(f"Saved the model in {args.save}.")
    if args.plot:
        import svm_plots

        ax = svm_plots.plot_boundary(model, X, y, names=layout.feature_names())
        ax.figure.savefig(args.plot, dpi=150, bbox_inches="tight")
        print(f"Drew it in {args.plot}.")


def _hold_out(model: SQSSVM, X: Any, y: Any, args: argparse.Namespace) -> None:
    """Set the model's eta, and report on rows that neither the choice nor the fit has seen."""
    train, test = stratified_split(y, _TRAIN_SHARE, seed=args.seed)
    if args.eta is None:
        grid = _eta_grid(X[train], args.standardize)
        folds, progress = _folds(y[train], 5 if len(y) <= 1000 else 3), _Progress("choosing eta")
        trial = grid_search(
            model, X[train], y[train], grid, folds=folds, seed=args.seed, progress=progress
        ).model
        model.eta = trial.eta
        print(f"eta = {model.eta:.6g}, by {folds}-fold cross-validation on {len(train)} rows")
    else:
        trial = model.fit(X[train], y[train])
        print(f"eta = {model.eta:g}")
    predicted, classes = trial.predict(X[test]), trial.classes_
    print(f"\nAccuracy on {len(test)} held-out rows: {np.mean(predicted == y[test]):.1%}")
    counts = [[t, *(np.sum(predicted[y[test] == t] == p) for p in classes)] for t in classes]
    print("Confusion matrix:")
    _print_table([["true \\ predicted", *classes], *counts])


def _predict(args: argparse.Namespace) -> None:
    model = svm_files.load_model(args.model)
    layout, classes, m = model.layout_, model.classes_.tolist(), model.n_features_in_
    if layout is None:  # it was fitted on arrays
        named = hasattr(model, "feature_names_in_")
        names = model.feature_names_in_ if named else [f"x{j + 1}" for j in range(m)]
        columns = [svm_files.Column(name, j, None) for j, name in enumerate([*names, ""], 1)]
        layout = svm_files.Layout(columns[:-1], columns[-1], m + 1, named)
    X, notes = svm_files.read_rows(args.file, layout, **_reading(args))
    for note in notes:
        _say(note)
    whole = ~np.isnan(X[:, 0])
    headings = ["score"] if len(classes) == 2 else [f"score {label}" for label in classes]
    rows = [[""] * (1 + len(headings))] * len(X)
    if whole.any():
        scores = model.decision_function(X[whole])
        table = scores.reshape(-1, len(headings)).tolist()
        for i, k, row in zip(np.flatnonzero(whole), winners(scores), table, strict=True):
            rows[i] = [_inert(classes[k]), *row]
    # Some spreadsheets also split at semicolons and tabs, which could start a formula mid-label.
    splits = any(mark in str(label) for label in classes for mark in ";\t\r")
    quoting: Any = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=quoting)
    writer.writerows([["label", *headings], *rows])


def _compare(args: argparse.Namespace) -> None:
    (X, y, _, _), _ = _read(args, 4)
    folds, eta = stratified_folds(y, _folds(y, 5), seed=args.seed), {"eta": _PENALTIES}
    exact: dict[str, Any] = {"solver": "interior-point", "tol": 1e-6}
    plans: dict[str, tuple[Any, Any]] = {
        "SQSSVM": (SQSSVM(), _eta_grid(X, args.standardize)),
        "QSSVM": (QSSVM(), None),
        "QSVM2": (QSVM2(), None),
        "SVM, linear": (KernelSVM(kernel="linear", **exact), eta),
        "SVM, quadratic": (KernelSVM(kernel="quadratic", **exact), eta | {"a": (1, 16)}),
        "SVM, Gaussian": (KernelSVM(kernel="gaussian", **exact), eta),
        "Proximal SVM, linear": (ProximalSVM(), eta),
        "Proximal SVM, Gaussian": (ProximalSVM(kernel="gaussian"), eta),
        "GEPSVM, linear": (GEPSVM(), {"delta": _DELTAS}),
        "GEPSVM, Gaussian": (GEPSVM(kernel="gaussian"), {"delta": _DELTAS}),
    }
    rows, progress, ours = [], _Progress(""), None
    for name, (model, grid) in plans.items():
        model.set_params(standardize=args.standardize)
        if name.endswith("Gaussian") and len(y) > args.kernel_rows:
            rows.append([name, "", "", f"left out: over {args.kernel_rows} rows (--kernel-rows)"])
            continue
        scores, choices = [], []
        try:
            for k, (train, test) in enumerate(folds, 1):
                progress.task, data = f"{name}, fold {k} of {len(folds)}", (X[train], y[train])
                if grid:
                    options = {"folds": _folds(y[train], 3), "seed": args.seed}
                    fit, chosen, *_ = grid_search(model, *data, grid, **options, progress=progress)
                else:
                    fit, chosen = model.fit(*data), {}
                    progress(1, 1)
                scores.append(fit.score(X[test], y[test]))
                choices.append(", ".join(f"{key} = {value:g}" for key, value in chosen.items()))
        except NotSeparableError:
            rows.append([name, "", "", "no hard margin: the rows are not separable"])
        except TooLargeError as error:
            rows.append([name, "", "", f"left out: {str(error).split(' (')[0]}"])
        else:
            p = f"{paired_t_test(ours, scores).p_value:.2g}" if ours else ""
            accuracy = f"{100 * np.mean(scores):.1f} +- {100 * np.std(scores, ddof=1):.1f}"
            rows.append([name, accuracy, p, statistics.mode(choices)])
            ours = scores if name == "SQSSVM" else ours
    print(f"\nAccuracy in % on the same {len(folds)} folds, each tuned inside its training rows:")
    _print_table([["Model", "Mean +- std", "p against SQSSVM", "Commonest choice"], *rows])


# ---- Arguments -----------------------------------------------------------------------------------


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def _positive(text: str) -> float:
    plain = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text)
    if not (plain and 0 < float(text) < math.inf):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return float(text)


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="sqssvm", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="{fit,predict,compare}")
    fit = commands.add_parser("fit", help="fit SQSSVM to a table, and report on it")
    predict = commands.add_parser("predict", help="write a saved model's labels and scores as CSV")
    compare = commands.add_parser("compare", help="cross-validate every model on a table")
    predict.add_argument("model", metavar="MODEL", help="a file from fit --save")
    for command, run in ((fit, _fit), (predict, _predict), (compare, _compare)):
        command.set_defaults(run=run)
        add: Any = command.add_argument
        add("file", metavar="FILE", help="a table: CSV, or separated by semicolons, tabs or blanks")
        if command is not predict:
            many = {"nargs": "+", "action": "extend", "default": [], "metavar": "COL"}
            add("--label", metavar="COL", help="the classes, by name or number (default: the last)")
            add("--ignore", **many, help="columns to leave out: names, numbers or ranges like 2-5")
            add("--one-hot", **many, help="columns of categories, each to become a 0/1 feature")
            add("--classes", nargs=2, metavar=("A", "B"), help="use only these two classes")
            add("--no-standardize", dest="standardize", action="store_false", help="use raw units")
            add("--seed", type=_whole, default=0, help="for the splits (default: 0)")
        fate = "leave blank" if command is predict else "leave out"
        add("--drop-missing", action="store_true", help=f"{fate} the rows with a missing value")
        add("--encoding", default="utf-8", help="such as cp1252 or utf-16 (default: utf-8)")
        add("--header", action=argparse.BooleanOptionalAction, help="whether names come first")
        add("--decimal", choices=("point", "comma"), help="the mark; thousands may then be grouped")
    fit.add_argument("--eta", type=_positive, help="the penalty (default: by cross-validation)")
    fit.add_argument("--save", metavar="MODEL.json", help="save the model")
    fit.add_argument("--plot", metavar="FILE", help="draw the boundary, as .png, .pdf or .svg")
    compare.add_argument(
        "--kernel-rows",
        type=_whole,
        default=2000,
        metavar="N",
        help="past N rows, leave out the Gaussian models, whose time grows as N^3 (default: 2000)",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    args = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be in any script
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warn_once = functools.cache(_say)
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda text, *_, **__: warn_once(f"warning: {text}")
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 1
    except (ValueError, MemoryError) as error:
        _say(f"error: {str(error) or 'out of memory'}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())

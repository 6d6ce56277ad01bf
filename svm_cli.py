"""Fit the soft quadratic surface SVM to a table, predict with it, or compare it with others."""

import argparse
import contextlib
import csv
import functools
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
from typing import Any, TextIO

import numpy as np

import svm_classifiers
import svm_files
import svm_tuning
from sqssvm import NotConvergedError, TooLargeError
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import QSSVM, QSVM2, SQSSVM, NotSeparableError, OneClassWarning
from svm_sheet import counted
from svm_sheet.cells import NUMBER, as_category, tidy

__all__ = ["main"]

_ETAS = tuple(4.0**power for power in range(-1, 7))  # for columns of unit variance
_PENALTIES = tuple(4.0**power for power in range(-3, 5))  # the other models' eta
_DELTAS = tuple(10.0**power for power in range(-4, 5))
_STEPS = {"eta": 4, "delta": 10}  # from each value of those grids to the next
_FURTHER = 6  # the most steps that a search takes past its grid
_TRAIN_SHARE = 0.75
_TERMS = 15  # the whole equation in four columns, and as many as anyone reads
_ROUNDING = 1e-9  # if no term reaches this share of the constant, g is that constant
_TITLES = dict(accuracy="Accuracy", balanced_accuracy="Balanced accuracy", f1="F1", roc_auc="AUC")

# ---- Output --------------------------------------------------------------------------------------


def _visible(text: Any) -> str:
    """Spell out control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(text))


def _print(lines: Sequence[str], file: TextIO | None = None) -> None:
    print("\n".join(map(_visible, lines)), file=file, flush=True)


def _print_early(lines: Sequence[str], file: TextIO | None = None) -> None:
    """Print while work is still unsaved. If the output has closed, as after `| head`, carry on."""
    with contextlib.suppress(OSError):
        _print(lines, file)


def _say(text: str) -> None:
    _print_early(f"sqssvm: {text}".split("\n"), sys.stderr)


class _Progress:
    """Reports on standard error, every two seconds at most. Quick work prints nothing."""

    def __init__(self, task: str) -> None:
        self.task, self.shown = task, time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() > self.shown + 2:
            _say(f"{self.task}: fit {done} of {total}")
            self.shown = time.monotonic()


def _aligned(rows: Sequence[Sequence[Any]]) -> list[str]:
    cells = [[_visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _inert(label: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    risky = isinstance(label, str) and label.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{label}" if risky and not NUMBER.fullmatch(label) else label


# ---- What fit and compare share ------------------------------------------------------------------


def _reading(args: argparse.Namespace, *more: str) -> dict[str, Any]:
    return {n: getattr(args, n) for n in ("drop_missing", "encoding", "header", "decimal", *more)}


def _read(args: argparse.Namespace, least: int) -> tuple[Any, Any, Any, svm_files.Layout]:
    """X, y, the rows' groups of copies, and the layout. Each class needs `least` rows."""
    options = _reading(args, "label", "ignore", "one_hot", "keep", "classes", "fill_missing")
    need = least, "--eta 64" if "eta" in args else "--classes A B"  # a given eta skips the search
    X, y, layout, notes = svm_files.read_table(args.file, **options, class_need=need)
    classes, counts = np.unique(y, return_counts=True)
    column = layout.label.name if layout.header else f"column {layout.label.number}"
    _choose_score(args, y)
    sizes = ", ".join(f"{label} ({count})" for label, count in zip(classes, counts, strict=True))
    read = f"Read {len(y)} rows and {counted(X.shape[1], 'feature(s)')} from {args.file}"
    _print_early([f"{read} ({'; '.join(notes)}).", f"Classes in {column}: {sizes}"])
    groups = svm_tuning.find_copies(X, y)
    if copies := len(y) - len(np.unique(groups)):
        fate = "They stay on one side of every split"
        _print_early([f"Rows that are copies of another's features: {copies}. {fate}."])
    return X, y, groups, layout


def _check_output(name: str | None, *others: str | None) -> None:
    """Refuse an output that cannot be written, or is one of the command's other files."""
    if name is None:
        return
    path = Path(name).resolve()
    for other in (Path(other).resolve() for other in others if other):
        if path == other or (path.exists() and other.exists() and path.samefile(other)):
            raise ValueError(f"{name} is named twice, and would be overwritten")
    with svm_files.draft_for(name):  # only a trial can see Windows's or a server's permissions
        pass


def _choose_score(args: argparse.Namespace, y: Any) -> None:
    """Set `scoring`; `positive`, as one of y's labels or None; and `whose`, to follow its name."""
    usual = "balanced_accuracy" if args.run is _fit or args.class_weight else "accuracy"
    args.scoring = args.scoring or (usual if args.positive is None else "f1")
    labels = {str(label): label for label in np.unique(y).tolist()}
    named = args.positive and labels.get(as_category(tidy(args.positive)), args.positive)
    args.positive = svm_tuning.positive_class(y, args.scoring, named)
    mean = " averaged over the classes" if args.scoring == "f1" else ""
    args.whose = mean if args.positive is None else f" of {args.positive}"


def _search(name: str, model: Any, X: Any, y: Any, grid: Any, args: Any, **options: Any) -> Any:
    """A grid search, which goes past the largest eta or delta while that is strictly the best, or
    while the best predicts one class. A tie goes to the smaller.
    """
    options |= {"scoring": args.scoring, "positive": args.positive}
    best, option = svm_tuning.grid_search(model, X, y, grid, **options), model.path_option
    largest = grid[option][-1]
    for _ in range(_FURTHER):
        if best.params[option] < largest and _minority(best.model, X):
            break
        largest *= _STEPS[option]
        with contextlib.suppress(NotConvergedError):
            further = svm_tuning.grid_search(model, X, y, grid | {option: [largest]}, **options)
            best = further if further.accuracy > best.accuracy else best
    if best.params[option] == largest:
        limit = f"the search for {name} reached its limit, {option} = {largest:g}"
        warnings.warn(f"{limit}, and a larger one may be better", stacklevel=1)
    return best


def _minority(model: Any, X: Any) -> int:
    """How many rows do not get the commonest prediction. It is 0 if there is only one."""
    return len(X) - int(np.unique(model.predict(X), return_counts=True)[1].max())


def _eta_grid(X: Any, standardize: bool) -> dict[str, list[float]]:
    """eta is in 1/length^2, so the grid follows the data's units."""
    variance = 1.0 if standardize else float(X.var(axis=0).mean()) or 1.0
    return {"eta": [eta / variance for eta in _ETAS]}


def _most_folds(y: Any, groups: Any) -> int:
    """Each fold needs a row of every class, and copies count as one."""
    return min(len(np.unique(groups[y == label])) for label in np.unique(y))


def _folds(y: Any, groups: Any, wanted: int, args: argparse.Namespace) -> list[Any]:
    count = max(2, min(wanted, _most_folds(y, groups)))
    return svm_tuning.stratified_folds(y, count, seed=args.seed, groups=groups)


# ---- fit -----------------------------------------------------------------------------------------


def _fit(args: argparse.Namespace) -> None:
    _check_outputs(args)
    X, y, groups, layout = _read(args, 3 if args.eta is None else 1)
    model, report = _train(X, y, groups, args)
    if not model and not args.class_weight:
        _print_early(["The best fit predicts one class, so the search turns to balanced weights."])
        args.class_weight = "balanced"
        args.scoring = "balanced_accuracy" if args.scoring == "accuracy" else args.scoring
        model, report = _train(X, y, groups, args)
    if not model:
        raise ValueError("even with balanced weights the best fit predicts one class; none saved")
    if args.eta and not _minority(model, X):
        _say("warning: the fit predicts one class for every row; raise --eta, or leave it out")
    scaling = ", standardised" if args.standardize else ""
    report += ["", f"Refitted on all {len(y)} rows{scaling}. Its eta is {model.eta_:.6g}."]
    report += _surfaces_report(model, y, layout.feature_names())
    try:
        if args.save:
            svm_files.save_model(model, args.save, layout=layout)
            report.append(f"Saved the model in {args.save}.")
        if args.plot:
            _draw(model, X, y, layout.feature_names(), args.plot)
            report.append(f"Drew it in {args.plot}.")
    finally:
        _print(report)


def _check_outputs(args: argparse.Namespace) -> None:
    """Find a mistake in --save or --plot before the long work, and never write over any data."""
    _check_output(args.save, args.file)
    _check_output(args.plot, args.file, args.save)
    if args.save and os.path.exists(args.save) and os.path.getsize(args.save):
        try:
            svm_files.load_model(args.save)
        except ValueError as error:
            raise ValueError(f"--save would overwrite {error}") from None
    if args.plot:
        try:
            from matplotlib.backend_bases import FigureCanvasBase
        except ImportError:
            raise ValueError("--plot needs matplotlib: pip install matplotlib") from None
        if Path(args.plot).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
            raise ValueError("--plot needs a picture's file name, such as fit.png, .pdf or .svg")


def _train(X: Any, y: Any, groups: Any, args: Any) -> tuple[SQSSVM | None, list[str]]:
    """A model of all the rows, and a report on rows that neither eta's choice nor the fit has seen.

    There is no model if the search ends in one that predicts one class.
    """
    model = SQSSVM(eta=args.eta, standardize=args.standardize, class_weight=args.class_weight)
    if args.eta and _most_folds(y, groups) < 2:
        report = [f"eta = {args.eta:g}", "No accuracy: a class of one row has none to hold out."]
        return model.fit(X, y), report
    train, test = svm_tuning.stratified_split(y, _TRAIN_SHARE, seed=args.seed, groups=groups)
    if args.eta:
        model, choice = model.fit(X[train], y[train]), f"eta = {args.eta:g}"
    else:
        grid = _eta_grid(X[train], args.standardize)
        folds = _folds(y[train], groups[train], 5 if len(y) <= 1000 else 3, args)
        search = {"folds": folds, "progress": _Progress("choosing eta")}
        model = _search("SQSSVM", model, X[train], y[train], grid, args, **search).model
        method = f"{len(folds)}-fold cross-validation on {len(train)} rows"
        choice = f"eta = {model.eta:.6g}, by {method}, scored by {args.scoring}{args.whose}"
    report = [choice, "", *_scores_report(model, X[test], y[test], args)]
    if args.eta:
        return model.fit(X, y), report
    # More rows can flatten g, as a smaller eta does. If that halves the minority, raise eta.
    tested, etas = _minority(model, X[train]), [model.eta_ * 4**k for k in range(_FURTHER + 1)]
    fits = model.fit_path(X, y, etas if tested else [])
    return next((fit for fit in fits if 2 * _minority(fit, X[train]) >= tested), None), report


def _scores_report(model: SQSSVM, X: Any, y: Any, args: argparse.Namespace) -> list[str]:
    predicted, classes = model.predict(X), model.classes_
    confusion = np.array([[np.sum(predicted[y == t] == p) for p in classes] for t in classes])
    right, actual, claimed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    lines = [
        f"Accuracy on {len(y)} held-out rows: {right.sum() / len(y):.1%}",
        f"Share of the largest class, {classes[actual.argmax()]}: {actual.max() / len(y):.1%}",
    ]
    if right.sum() <= actual.max():
        advice = "If the classes differ in size, try --class-weight balanced."
        if args.class_weight:
            advice = "--class-weight balanced gives up accuracy for the small classes' recall."
        lines += ["By accuracy, the model is no better than always answering that class.", advice]
    lines.append(f"Balanced accuracy: {np.mean(right / actual):.1%}")
    for scoring in ("f1", "roc_auc"):
        if scoring == args.scoring or (scoring == "roc_auc" and len(classes) == 2):
            value = float(svm_tuning.evaluate(model, X, y, scoring, args.positive))
            whose = args.whose if scoring == args.scoring else ""
            lines.append(f"{_TITLES[scoring]}{whose}: {value:.3f}")
    rates = [
        [label, f"{hits / size:.1%}", f"{hits / claims:.1%}" if claims else "never predicted"]
        for label, hits, size, claims in zip(classes, right, actual, claimed, strict=True)
    ]
    counts = [[label, *row] for label, row in zip(classes, confusion, strict=True)]
    lines += ["Confusion matrix:", *_aligned([["true \\ predicted", *classes], *counts])]
    return [*lines, "By class:", *_aligned([["class", "recall", "precision"], *rates])]


def _surfaces_report(model: Any, y: Any, names: list[str]) -> list[str]:
    classes, two = model.classes_.tolist(), len(model.classes_) == 2
    parts = model.surface_, model.support_, model.outliers_, model.kkt_
    fits = [(classes[1], *parts)] if two else list(zip(classes, *parts, strict=True))
    lines = []
    for label, surface, support, outliers, kkt in fits:
        own, other = int((y[support] == label).sum()), classes[0] if two else "the rest"
        shares = f"{own} of {label}, {len(support) - own} of {other}"
        on_margin, slack = len(support) - len(outliers), counted(len(outliers), "outlier(s)")
        lines += [
            "",
            f"{label} (g > 0) against {other}:",
            f"  Support vectors: {len(support)} ({shares}): {on_margin} on the margin, {slack}",
            f"  Relative duality gap: {kkt.gap:.1e}",
            *_equation_or_terms(surface, names),
        ]
    return lines


def _equation_or_terms(surface: Any, names: list[str]) -> list[str]:
    """Part of the plain equation would mislead, as its terms cancel far from the origin."""
    names = [f"[{name}]" if NUMBER.fullmatch(name) else name for name in names]  # 0*1 is arithmetic
    terms = surface.terms(names, max_terms=_TERMS)
    if all(abs(value) <= _ROUNDING * abs(surface.centred_c) for _, value in terms):
        return [f"  g(x) = {surface.centred_c:.6g}"]
    if len(terms) < _TERMS:
        return [f"  {surface.equation(names)}"]
    heading = f"Its {_TERMS} leading terms, in standard deviations about the mean:"
    leading = [f"  {line}" for line in _aligned([[f"{size:+.3g}", name] for name, size in terms])]
    return [f"  g is {surface.centred_c:.3g} at the mean. {heading}", *leading]


def _draw(model: SQSSVM, X: Any, y: Any, names: list[str], path: str) -> None:
    from matplotlib.figure import Figure  # one of pyplot's would need a window system

    import svm_plots

    figure = Figure(**svm_plots.FIGURE)
    ax = figure.add_subplot(projection="3d" if X.shape[1] == 3 else None)
    svm_plots.plot_boundary(model, X, y, names=names, ax=ax)
    try:
        with svm_files.replacing(path) as draft:
            figure.savefig(draft, dpi=150, bbox_inches="tight")
    except RuntimeError as error:  # as when .pgf finds no TeX
        raise ValueError(f"cannot draw {path}: {error}") from None


# ---- predict -------------------------------------------------------------------------------------


def _predict(args: argparse.Namespace) -> None:
    _check_output(args.output, args.model, args.file)
    model = svm_files.load_model(args.model)
    layout, classes, m = model.layout_, model.classes_.tolist(), model.n_features_in_
    if layout is None:  # it was fitted on arrays
        named = hasattr(model, "feature_names_in_")
        names = model.feature_names_in_ if named else [f"x{j + 1}" for j in range(m)]
        columns = [svm_files.Column(name, j, None) for j, name in enumerate([*names, ""], 1)]
        layout = svm_files.Layout(columns[:-1], columns[-1], m + 1, named)
    X, notes = svm_files.read_rows(args.file, layout, model=model, **_reading(args))
    for note in notes:
        _say(note)
    whole = ~np.isnan(X[:, 0])
    headings = ["score"] if len(classes) == 2 else [f"score {label}" for label in classes]
    rows = [[""] * (1 + len(headings))] * len(X)
    if whole.any():
        scores = model.decision_function(X[whole])
        table = scores.reshape(-1, len(headings)).tolist()
        for i, k, row in zip(np.flatnonzero(whole), model.winners(scores), table, strict=True):
            rows[i] = [_inert(classes[k]), *row]
    # Some spreadsheets also split at semicolons and tabs, which could start a formula mid-label.
    splits = any(mark in str(label) for label in classes for mark in ";\t\r")
    quoting: Any = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    with contextlib.ExitStack() as stack:
        file = sys.stdout
        if args.output:  # Excel takes a file for UTF-8 only by its byte-order mark
            draft = stack.enter_context(svm_files.replacing(args.output))
            file = stack.enter_context(draft.open("w", encoding="utf-8-sig", newline=""))
        writer = csv.writer(file, lineterminator="\n", quoting=quoting)
        writer.writerows([["label", *headings], *rows])


# ---- compare -------------------------------------------------------------------------------------


def _compare(args: argparse.Namespace) -> None:
    X, y, groups, _ = _read(args, 4)
    folds = _folds(y, groups, 5, args)
    sizes, ours = np.unique(y, return_counts=True)[1], None
    row = "  {0:24}{1:14}{2:18}{4}"
    if svm_classifiers.are_unbalanced(sizes) and args.scoring != "balanced_accuracy":
        row = "  {0:24}{1:14}{2:18}{3:19}{4}"
    title = f"{_TITLES[args.scoring]}{args.whose} in % on the same {len(folds)} folds"
    headings = "Model", "Mean +- std", "p against SQSSVM", "Balanced accuracy", "Commonest choice"
    _print(["", f"{title}, each tuned inside its training rows:", row.format(*headings)])
    for name, (model, grid) in _contestants(X, args).items():
        cells = ["", "", "", ""]
        try:
            if isinstance(model, QSVM2) and args.standardize:
                cells[-1] = "equals QSSVM on standardised data"
            elif getattr(model, "kernel", "") == "gaussian" and len(y) > args.kernel_rows:
                cells[-1] = f"left out: over {args.kernel_rows} rows (--kernel-rows)"
            else:
                scores, balanced, choices = _contest(name, model, grid, (X, y, groups), folds, args)
                test = ours and svm_tuning.paired_t_test(ours, scores, test_share=1 / len(folds))
                summary = f"{100 * np.mean(scores):.1f} +- {100 * np.std(scores, ddof=1):.1f}"
                p = f"{test.p_value:.2g}" if test else ""
                cells = [summary, p, f"{100 * np.mean(balanced):.1f}", statistics.mode(choices)]
                ours = scores if isinstance(model, SQSSVM) else ours
        except NotSeparableError:
            cells[-1] = "no hard margin: the rows are not separable"
        except (TooLargeError, NotConvergedError) as error:
            cells[-1] = f"left out: {error}"
        _print([row.format(name, *cells).rstrip()])
    notes = [
        "Each p is from a paired t-test, with Nadeau and Bengio's correction.",
        "The Gaussian's sigma is not tuned: it is the median distance between classes.",
        f"The largest class has {sizes.max() / len(y):.1%} of the rows.",
    ]
    if args.class_weight:
        notes.append("The hard margins and GEPSVM have no class weights.")
    _print(notes)


def _contest(name: str, model: Any, grid: Any, table: Any, folds: Any, args: Any) -> Any:
    """One model's score, balanced accuracy and chosen options: a list of each, fold by fold."""
    X, y, groups = table
    scores, balanced, choices, progress = [], [], [], _Progress("")
    for k, (train, test) in enumerate(folds, 1):
        progress.task = f"{name}, fold {k} of {len(folds)}"
        if grid:
            search = {"folds": _folds(y[train], groups[train], 3, args), "progress": progress}
            fit, params = _search(name, model, X[train], y[train], grid, args, **search)[:2]
        else:
            fit, params = model.fit(X[train], y[train]), {}
        score = functools.partial(svm_tuning.evaluate, fit, X[test], y[test])
        scores.append(float(score(args.scoring, args.positive)))
        balanced.append(float(score("balanced_accuracy")))
        choices.append(", ".join(f"{key} = {params[key]:g}" for key in params))
    return scores, balanced, choices


def _contestants(X: Any, args: argparse.Namespace) -> dict[str, tuple[Any, Any]]:
    """Each model, and the grid that it is tuned on."""
    eta, delta, a = {"eta": _PENALTIES}, {"delta": _DELTAS}, {"a": (1, 16)}
    scaled: dict[str, Any] = {"standardize": args.standardize}
    weighted = scaled | {"class_weight": args.class_weight}
    return {
        "SQSSVM": (SQSSVM(**weighted), _eta_grid(X, args.standardize)),
        "QSSVM": (QSSVM(**scaled), None),
        "QSVM2": (QSVM2(**scaled), None),
        "SVM, linear": (KernelSVM(kernel="linear", tol=1e-6, **weighted), eta),
        "SVM, quadratic": (KernelSVM(kernel="quadratic", tol=1e-6, **weighted), eta | a),
        "SVM, Gaussian": (KernelSVM(kernel="gaussian", tol=1e-3, **weighted), eta),
        "Proximal SVM, linear": (ProximalSVM(**weighted), eta),
        "Proximal SVM, Gaussian": (ProximalSVM(kernel="gaussian", **weighted), eta),
        "GEPSVM, linear": (GEPSVM(**scaled), delta),
        "GEPSVM, Gaussian": (GEPSVM(kernel="gaussian", **scaled), delta),
    }


# ---- Arguments -----------------------------------------------------------------------------------


def _positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sqssvm", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="{fit,predict,compare}")
    fit = commands.add_parser("fit", help="fit SQSSVM to a table, and report on it")
    predict = commands.add_parser("predict", help="write a saved model's labels and scores as CSV")
    compare = commands.add_parser("compare", help="cross-validate every model on a table")
    predict.add_argument("model", metavar="MODEL", help="a file from fit --save")
    for command, run in ((fit, _fit), (predict, _predict), (compare, _compare)):
        command.set_defaults(run=run)
        add: Any = command.add_argument
        add("file", metavar="FILE", help="a table: CSV or other separated text, ARFF or LIBSVM")
        if command is not predict:
            usual = "balanced_accuracy" if command is fit else "accuracy"
            many = {"nargs": "+", "action": "extend", "default": [], "metavar": "COL"}
            add("--label", metavar="COL", help="the classes, by name or number (default: the last)")
            add("--ignore", **many, help="columns to leave out: names, numbers or ranges like 2-5")
            add("--one-hot", **many, help="columns of categories, each to become a 0/1 feature")
            add("--keep", **many, help="columns that are features, whatever they look like")
            add("--classes", nargs=2, metavar=("A", "B"), help="use only these two classes")
            add("--fill-missing", action="store_true", help="fill gaps, with medians for numbers")
            add("--class-weight", choices=("balanced",), help="weigh and score classes equally")
            add("--scoring", choices=svm_tuning.SCORINGS, help=f"to tune by (default: {usual})")
            add("--positive", metavar="CLASS", help="whose F1, which becomes the default --scoring")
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
    predict.add_argument("--output", metavar="FILE", help="write the CSV here, ready for Excel")
    reason = "past N rows, leave out the Gaussian models, whose time grows as N^3 (default: 2000)"
    compare.add_argument("--kernel-rows", type=_whole, default=2000, metavar="N", help=reason)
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
            warnings.simplefilter("ignore", OneClassWarning)  # `fit` has advice of its own
            warnings.showwarning = lambda text, *_, **__: warn_once(f"warning: {text}")
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:  # for a directory, Windows would say "Permission denied"
        cause = "it is a directory" if os.path.isdir(error.filename or "") else error.strerror
        _say(f"error: {error.filename}: {cause}" if error.filename else f"error: {error}")
        return 1
    except (ValueError, MemoryError) as error:
        _say(f"error: {str(error) or 'out of memory'}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())

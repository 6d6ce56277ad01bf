"""Users' files: tables in, and models in and out. docs/reference.md gives both formats.

A `Layout` says which of a table's columns become features, and how. It is saved with the model, so
that new rows are read as the training rows were. Messages name the command's options, which are
also the functions' keywords.
"""

from __future__ import annotations

import collections
import contextlib
import json
import math
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import sqssvm
from svm_sheet import Sheet, is_missing, is_number, listed, tidy

__all__ = ["Column", "Layout", "Table", "load_model", "read_rows", "read_table", "save_model"]

_Array = NDArray[Any]
_Path = str | os.PathLike[str]

# ---- 1. Tables -----------------------------------------------------------------------------------

_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?P<by>[.,' ])[0-9]{3}((?P=by)[0-9]{3})*")


class Column(NamedTuple):
    name: str
    number: int  # in the training file, from 1
    categories: list[str] | None  # None for a number; otherwise each category is a 0/1 feature


class Layout(NamedTuple):
    """How a file's columns become features."""

    columns: list[Column]
    label: Column
    width: int  # of the training file
    header: bool

    def feature_names(self) -> list[str]:
        return [
            f"[{name}={category}]" if categories else name
            for name, _, categories in self.columns
            for category in categories or [""]
        ]


class Table(NamedTuple):
    X: _Array
    y: _Array
    layout: Layout
    notes: list[str]  # how the file was read, and all that was left out


def _number(cell: str, mark: str, grouped: bool) -> float:
    """The cell's value, given its decimal mark and whether thousands may be grouped; or NaN."""
    whole, found, fraction = cell.partition(mark)
    if grouped and (match := _GROUPED.fullmatch(whole)):
        cell = whole.replace(match["by"], "") + found + fraction
    if not is_number(cell) or {".": ",", ",": "."}[mark] in cell:
        return math.nan
    return float(cell.replace(",", ".").replace("−", "-"))


def _decimal_mark(sheet: Sheet, values: dict[int, set[str]]) -> str:
    """The mark that most numbers use, unless it could as well be grouping thousands."""
    marked = {
        mark: [(j, c) for j, cells in values.items() for c in cells if mark in c and is_number(c)]
        for mark in ".,"
    }
    mark = max(marked, key=lambda mark: len(marked[mark]))
    if marked[mark] and all(_GROUPED.fullmatch(cell) for _, cell in marked[mark]):
        j, cell = min(marked[mark])
        # Semicolons go with decimal commas, and the other separators with decimal points.
        odd = (mark == ",") != (sheet.separator == ";")
        if odd and (mark == "," or any(mark not in other for other in values[j])):
            raise ValueError(
                f"{sheet.where(sheet.column(j).index(cell), j)}: {cell!r} could be a fraction or "
                "thousands; name the decimal mark with --decimal point or --decimal comma"
            )
    return mark


def _features(sheet: Sheet, columns: dict[int, Column], decimal: str | None, fit: bool) -> _Array:
    if decimal not in (None, "point", "comma"):
        raise ValueError(f"decimal must be 'point', 'comma' or None, not {decimal!r}")
    width = sum(len(column.categories or [0]) for column in columns.values())
    sqssvm.check_size("the table", len(sheet.rows), width, "Use --one-hot on fewer columns.")
    values = {j: set(sheet.column(j)) for j, column in columns.items() if not column.categories}
    mark = {"point": ".", "comma": ","}[decimal] if decimal else _decimal_mark(sheet, values)
    if mark == ",":
        sheet.notes.append("decimal commas")
    blocks, faults = [], []
    for j, column in columns.items():
        meaning = {cell: _number(cell, mark, bool(decimal)) for cell in values.get(j, ())}
        meaning.update((cell, k) for k, cell in enumerate(column.categories or ()))
        block = np.array([meaning.get(cell, math.nan) for cell in sheet.column(j)])
        faults += [(i, j) for i in np.flatnonzero(~np.isfinite(block))[:1]]
        blocks.append(block if j in values else block[:, None] == np.arange(len(meaning)))
    if faults:
        raise ValueError(_fault_text(sheet, faults, columns, fit))
    return np.column_stack(blocks).astype(float)


def _fault_text(
    sheet: Sheet, faults: list[tuple[int, int]], columns: dict[int, Column], fit: bool
) -> str:
    """Describe the first bad cell, given the first in each column."""
    (i, j), numbers = min(faults), " ".join(str(j + 1) for _, j in faults)
    cell, cause = sheet.rows[i][j], "is not a number"
    if known := columns[j].categories:
        cause = f"is not a category that the model knows: {listed(known)}"
    elif any(math.isfinite(_number(cell, mark, True)) for mark in ".,"):
        cause = "is not written as the other numbers are; mend it, or use --decimal"
    elif not i and not sheet.header and is_number(sheet.rows[-1][j]):
        cause += "; mend it, or use --header if that line holds the names"
    elif fit:
        cause += f"; mend it, or use --one-hot {numbers} for categories, --ignore, or --label"
    return f"{sheet.where(i, j)}: {cell[:40]!r} {cause}"


def _category(cell: str) -> str:
    """The same text for 1, +1 and 1.0, which spreadsheets exchange freely. 007 stays as it is."""
    match = re.fullmatch(r"(?:\+|(-))?(0|[1-9][0-9]{0,14})(?:[.,]0{1,2}|\.0+)?", cell)
    return (match[1] or "") + match[2] if match else cell


def _unify(sheet: Sheet, places: Sequence[int]) -> None:
    for j in places:
        spellings = {cell: _category(cell) for cell in set(sheet.column(j))}
        for row in sheet.rows:
            row[j] = spellings[row[j]]
        seen: dict[str, str] = {}
        for cell in sorted(set(spellings.values())):
            if (twin := seen.setdefault(cell.casefold(), cell)) != cell:
                sheet.notes.append(f"{twin!r} and {cell!r} count as different in column {j + 1}")
                break


@contextlib.contextmanager
def _named(path: _Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None


def read_table(
    path: _Path,
    *,
    label: str | int | None = None,
    ignore: Sequence[str | int] = (),
    one_hot: Sequence[str | int] = (),
    classes: Sequence[Any] | None = None,
    drop_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read training data. Columns go by name or 1-based number. The default label is the last."""
    with _named(path):
        sheet = Sheet(path, encoding, header)
        ignored, worded = ({j for w in given for j in sheet.find(w)} for given in (ignore, one_hot))
        target = sheet.width - 1 if label is None else sheet.find(label)[0]
        if label is None and target in ignored:
            raise ValueError("the last column is ignored, so name the labels' column with --label")
        for j in sorted(set(range(sheet.width)) - ignored - worded - {target}):
            nameless = sheet.header is not None and not sheet.header[j]
            empty = not any(any(row[j : j + 1]) for row in sheet.rows)
            if (nameless and not j) or (empty and (nameless or not sheet.header)):
                ignored.add(j)  # a margin, or the row names that R and pandas write
        places = [j for j in range(sheet.width) if j != target and j not in ignored]
        if not places:
            raise ValueError("need a column of labels, and at least one more")
        if ignored:
            sheet.notes.append(f"ignored {listed([sheet.names[j] for j in sorted(ignored)])}")
        if classes is not None:
            _choose_classes(sheet, target, classes)
        if count := sheet.drop_incomplete([*places, target], drop_missing).count(False):
            sheet.notes.append(f"{count} row{'s' * (count > 1)} dropped for missing values")
        if not sheet.rows:
            raise ValueError("every row has a missing value; --ignore the emptiest columns")
        _unify(sheet, [target, *sorted(worded.intersection(places))])
        columns = {
            j: Column(sheet.names[j], j + 1, sorted(set(sheet.column(j))) if j in worded else None)
            for j in places
        }
        X, labels = _features(sheet, columns, decimal, True), sheet.column(target)
        if header is None and not sheet.header:
            _check_first_row(sheet, labels)
    integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", cell) for cell in set(labels))
    label_column = Column(sheet.names[target], target + 1, None)
    layout = Layout(list(columns.values()), label_column, sheet.width, bool(sheet.header))
    y = np.array(list(map(int, labels)) if integers else labels)
    return Table(X, y, layout, [sheet.form(), *sheet.notes])


def _choose_classes(sheet: Sheet, target: int, classes: Sequence[Any]) -> None:
    wanted = {_category(tidy(str(name))) for name in classes}
    labels = [_category(row[target]) if len(row) == sheet.width else "" for row in sheet.rows]
    if unknown := sorted(wanted - set(labels)):
        known = listed(sorted(set(labels) - {""}))
        raise ValueError(f"--classes names {unknown[0]!r}, but the classes are {known}")
    chosen = [label in wanted or is_missing(label) for label in labels]
    sheet.keep(chosen)
    if count := chosen.count(False):
        sheet.notes.append(f"{count} row{'s' * (count > 1)} of other classes left out")


def _check_first_row(sheet: Sheet, labels: list[str]) -> None:
    """A header of numbers, such as years or 0, 1, 2, looks like a row with a label of its own."""
    counts = collections.Counter(labels)
    alone = counts[labels[0]] == 1 and list(counts.values()).count(1) == 1
    counting = sheet.width > 2 and sheet.rows[0] == [str(j) for j in range(sheet.width)]
    if len(labels) > 10 and (alone or counting):
        raise ValueError(f"line {sheet.lines[0]} may be a header; use --header or --no-header")


def read_rows(
    path: _Path,
    layout: Layout,
    *,
    drop_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
) -> tuple[_Array, list[str]]:
    """Read rows to classify, and notes. With `drop_missing`, an incomplete row is all NaN."""
    with _named(path):
        names = [column.name for column in layout.columns]
        sheet = Sheet(path, encoding, header, names)
        if sheet.header and (layout.header or set(names) <= set(sheet.names)):
            places = _places_by_name(sheet, layout)
        else:
            places = _places_by_position(sheet, layout)
        if gaps := sheet.lines[-1] - sheet.lines[0] + 1 - len(sheet.lines):
            sheet.notes.append(f"{gaps} line{'s' * (gaps > 1)} among the rows began no row")
        whole = sheet.drop_incomplete(places, drop_missing)
        if count := whole.count(False):
            sheet.notes.append(f"{count} row{'s' * (count > 1)} with missing values left blank")
        columns = dict(zip(places, layout.columns, strict=True))
        _unify(sheet, [j for j, column in columns.items() if column.categories])
        X = np.full((len(whole), len(layout.feature_names())), np.nan)
        X[whole] = _features(sheet, columns, decimal, False)
    return X, sheet.notes


def _places_by_name(sheet: Sheet, layout: Layout) -> list[int]:
    """Each feature's column: the one of that name, or else of that name in other capitals."""
    known = [column.name for column in (*layout.columns, layout.label)]
    numbered = any(" (column " in name for name in known)  # the training file repeated a name too
    given = sheet.names if numbered else [name.split(" (column ")[0] for name in sheet.names]
    loose, places = ["" if name in known else name.lower() for name in given], []
    for name in known[:-1]:
        pool, wanted = (given, name) if name in given else (loose, name.lower())
        found = [j for j, other in enumerate(pool) if other == wanted]
        if not found:
            raise ValueError(f"no column is named {name!r}; found {listed(sheet.names)}")
        if len(found) > 1:
            raise ValueError(f"two columns are named {name!r}")
        places += found
    return places


def _places_by_position(sheet: Sheet, layout: Layout) -> list[int]:
    """The training file's columns, or those less the label, or only the features."""
    used = [column.number - 1 for column in layout.columns]
    choices = {
        len(used): list(range(len(used))),
        layout.width - 1: [j - (j >= layout.label.number) for j in used],
        layout.width: used,
    }
    if sheet.width not in choices:
        counts = " or ".join(map(str, sorted(choices)))
        raise ValueError(f"there are {sheet.width} columns; matching by position needs {counts}")
    numbers = listed([j + 1 for j in choices[sheet.width]])
    sheet.notes.append(f"with no names to match, the features are taken from columns {numbers}")
    return choices[sheet.width]


# ---- 2. Models -----------------------------------------------------------------------------------

_FORMAT, _VERSION = "sqssvm model", 1
_MODELS = {kind.__name__: kind for kind in (sqssvm.SQSSVM, sqssvm.QSSVM, sqssvm.QSVM2)}
_SURFACE = ("W", "centred_b", "centred_c", "centre", "spread")


def save_model(model: Any, path: _Path, *, layout: Layout | None = None) -> None:
    """Write a fitted SQSSVM, QSSVM or QSVM2 as JSON. If that fails, `path` is left as it was."""
    if type(model) not in _MODELS.values() or not hasattr(model, "classes_"):
        raise ValueError(f"only a fitted {' or '.join(_MODELS)} can be saved, not {model!r}")
    classes, options = model.classes_.tolist(), model.get_params()
    if model.classes_.dtype.kind in "mM" or not isinstance(classes[0], (str, int, float)):
        raise ValueError(f"only labels that are text or numbers can be saved, not {classes[0]!r}")
    if options.get("eta") == math.inf:
        options["eta"] = None
    if isinstance(options.get("class_weight"), dict):  # JSON's keys could only be text
        options["class_weight"] = list(options["class_weight"].items())
    layout = layout or getattr(model, "layout_", None)
    surfaces = [model.surface_] if len(classes) == 2 else model.surface_
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "model": type(model).__name__,
        "options": options,
        "eta": None if model.eta_ == math.inf else model.eta_,
        "classes": classes,
        "feature_names": getattr(model, "feature_names_in_", None),
        "layout": layout and _layout_entry(layout),
        "surfaces": [{name: getattr(surface, name) for name in _SURFACE} for surface in surfaces],
    }
    text = json.dumps(content, indent=1, allow_nan=False, default=lambda array: array.tolist())
    _rebuild(json.loads(text))  # never replace a file with one that would not load
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (Path(scratch) / "model").write_text(text + "\n", encoding="utf-8")
        (Path(scratch) / "model").replace(target)


def _layout_entry(layout: Layout) -> dict[str, Any]:
    columns = [column._asdict() for column in layout.columns]
    return layout._asdict() | {"columns": columns, "label": layout.label._asdict()}


def load_model(path: _Path) -> Any:
    """A saved model, ready to predict. Its `layout_` is the one that was saved with it, or None."""
    with _named(path):
        try:
            content = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"the file is damaged, or is not a saved model ({error})") from None
        if not isinstance(content, dict) or content.get("format") != _FORMAT:
            raise ValueError("the file is not a saved sqssvm model")
        if isinstance(version := content.get("version"), int) and version > _VERSION:
            raise ValueError(
                f"the model has format version {version}, which is newer than this release's "
                f"{_VERSION}; upgrade sqssvm"
            )
        try:
            return _rebuild(content)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
            cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise ValueError(f"the model is damaged: {cause}") from None


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(f"the entry for its {part} is not valid, or does not match the rest")


def _rebuild(content: dict[str, Any]) -> Any:
    _require(content["version"] == _VERSION, "version")
    options = dict(content["options"])
    if options.get("eta", 0) is None:
        options["eta"] = math.inf
    if isinstance(options.get("class_weight"), list):
        options["class_weight"] = dict(options["class_weight"])
    model: Any = _MODELS[content["model"]](**options)
    model.eta_ = math.inf if content["eta"] is None else float(content["eta"])
    classes, surfaces = content["classes"], []
    model.classes_ = np.array(classes)
    _require(model.classes_.tolist() == classes and len(set(classes)) == len(classes), "classes")
    _require(model.classes_.ndim == 1 and None not in classes, "classes")
    for saved in content["surfaces"]:
        W, b, c, centre, spread = parts = [np.array(saved[name], dtype=float) for name in _SURFACE]
        _require(all(np.isfinite(part).all() for part in parts), "coefficients")
        _require(np.array_equal(W, W.T) and spread.shape == b.shape, "coefficients")
        surfaces.append(sqssvm.QuadraticSurface(W, b, float(c), centre=centre, spread=spread))
    expected = 1 if len(classes) == 2 else len(classes)
    _require(len(classes) > 1 and len(surfaces) == expected, "surfaces")
    model.surface_ = surfaces[0] if len(classes) == 2 else surfaces
    model.n_features_in_ = m = len(surfaces[0].W)
    for name in ("W", "b", "c"):
        values = [getattr(surface, name) for surface in surfaces]
        setattr(model, f"{name}_", values[0] if len(classes) == 2 else np.array(values))
    if content["feature_names"] is not None:
        model.feature_names_in_ = np.array(content["feature_names"], dtype=object)
        _require(model.feature_names_in_.shape == (m,), "feature names")
    model.layout_ = None
    if (saved := content["layout"]) is not None:
        columns = [Column(**column) for column in (*saved["columns"], saved["label"])]
        model.layout_ = Layout(columns[:-1], columns[-1], saved["width"], saved["header"])
        numbers = {column.number for column in columns}
        _require(len(numbers) == len(columns) == len({c.name for c in columns}), "columns")
        _require(all(type(j) is int and 1 <= j <= saved["width"] for j in numbers), "columns")
        texts = [text for name, _, words in columns for text in [name] + (words or [])]
        _require(all(isinstance(text, str) for text in texts), "columns")
        _require(len(model.layout_.feature_names()) == m, "columns")
        _require(isinstance(saved["header"], bool), "header")
    return model

"""From a sheet of text cells to numbers: `read_table` for training, and `read_rows` for new rows.

Messages name the command's options, which are also the functions' keywords. svm_files.py exports
the public names.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import svm_csv
import svm_formats
import svm_hints
from sqssvm import check_size
from svm_sheet import (
    ENOUGH_ROWS,
    GROUPED,
    HEADER,
    MARKS,
    SAMPLE,
    Column,
    Layout,
    Sheet,
    as_category,
    as_number,
    counted,
    distinct_names,
    is_number,
    is_numeric,
    loose_name,
    names_columns,
    read_lines,
    shown,
    tidy,
)

__all__: list[str] = []

_Array = NDArray[Any]
_Path = str | os.PathLike[str]


class Table(NamedTuple):
    X: _Array
    y: _Array
    layout: Layout
    notes: list[str]  # how the file was read, and all that was left out


# ---- 1. What training and prediction share -------------------------------------------------------


@contextlib.contextmanager
def naming(path: _Path) -> Iterator[None]:
    """Begin any error's message with the file's name."""
    try:
        yield
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None


@contextlib.contextmanager
def _reading(
    path: _Path, encoding: str, header: bool | None, decimal: str | None, model: Layout | None
) -> Iterator[Sheet]:
    """Give the file's sheet, and end any error's message with the account of its lines."""
    if decimal not in (None, *MARKS):
        raise ValueError(f"decimal must be 'point', 'comma' or None, not {decimal!r}")
    sheet = Sheet(read_lines(Path(path), encoding))
    if svm_formats.is_arff(sheet):
        svm_formats.read_arff(sheet)
    elif svm_formats.is_libsvm(sheet):
        svm_formats.read_libsvm(sheet, model)
    else:
        svm_csv.read_csv(sheet, header, decimal, model)
    try:
        yield sheet
    except ValueError as error:
        raise type(error)(f"{error} ({sheet.form}; {sheet.account()})") from None


def _square_up(sheet: Sheet, drop_missing: bool, fate: str) -> None:
    """Keep the rows that have something in them, and the right number of fields."""
    width, empty = len(sheet.given), [line for line, cells in sheet.rows.items() if not any(cells)]
    sheet.set_aside(empty, "empty row(s)")
    if not sheet.rows:
        raise ValueError("the file has no rows" + (" but empty ones" if empty else ""))
    misfits = [line for line, cells in sheet.rows.items() if len(cells) != width]
    may_drop = len(misfits) < len(sheet.rows) or fate != "dropped"  # training needs some rows
    if misfits and not (drop_missing and may_drop):
        found = f"line {misfits[0]} has {counted(len(sheet.rows[misfits[0]]), 'field(s)')}"
        advice = "mend it, or use --drop-missing" if may_drop else "no row fits the header"
        raise ValueError(f"{found}, but the table has {width}; {advice}")
    sheet.set_aside(misfits, f"row(s) {fate} for the wrong number of fields")
    sheet.make_columns()


def _gaps(sheet: Sheet, places: Sequence[int]) -> _Array:
    """For each row and each of these columns, whether the value is missing."""
    gaps = np.zeros((len(sheet.rows), len(places)), dtype=bool)
    for k, j in enumerate(places):
        if marks := sheet.gap_marks(j):
            gaps[:, k] = [cell in marks for cell in sheet.columns[j]]
    return gaps


def _first(flags: _Array, places: list[int]) -> tuple[int, int]:
    """The row and the file's column of the first flag that is set."""
    i, k = divmod(int(flags.argmax()), len(places))
    return i, places[k]


def _no_value(sheet: Sheet, i: int, j: int) -> str:
    cell = sheet.columns[j][i]
    cause = f"as {shown(cell)} marks a gap (rename it if it is a class or a category)"
    return f"{sheet.where(i, j)} has no value" + (f", {cause}" if cell.strip("?") else "")


def _decimal_mark(sheet: Sheet, places: list[int], saved: str | None) -> str:
    """The first rule that holds decides. 1.25 proves its mark, while 1.250 might be thousands."""
    proofs = (cell for _, _, cell in _marked(sheet, places) if not GROUPED.fullmatch(cell))
    marks = ["point" if "." in cell else "comma" for cell in islice(proofs, SAMPLE)]
    proved = max(MARKS, key=marks.count) if marks else None
    # 1. The numbers prove a mark, and the model has no other; or commas separate the cells.
    if proved and (saved in (None, proved) or sheet.form.endswith("commas")):
        return proved
    # 2. They prove none, and the model has one; or no number could be read two ways.
    doubts = ((i, j, cell) for i, j, cell in _marked(sheet, places) if GROUPED.fullmatch(cell))
    if (saved and not proved) or not (doubt := next(doubts, None)):
        return proved or saved or "point"
    # 3. Such a number has the mark that usually goes with the separator.
    i, j, cell = doubt
    usual = "comma" if sheet.form.endswith("semicolons") else "point"
    if not proved and MARKS[usual] in cell:
        return usual
    # 4. A long column has a point in every row, as when three decimals are always written.
    fault = f"{sheet.where(i, j)}: {cell!r} could be a fraction or thousands"
    if not proved and len(sheet.rows) >= ENOUGH_ROWS and all("." in c for c in sheet.columns[j]):
        sheet.warn(f"{fault}, and is read as a fraction; if not, use --decimal comma")
        return "point"
    raise ValueError(f"{fault}; name the decimal mark with --decimal point or --decimal comma")


def _marked(sheet: Sheet, places: list[int]) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each number that has a point or a comma."""
    for j in places:
        if re.search("[.,]", "".join(sheet.columns[j])):  # a quick way past whole numbers
            for i, cell in enumerate(sheet.columns[j]):
                if ("." in cell or "," in cell) and is_number(cell):
                    yield i, j, cell


def _numbers(cells: Sequence[str], decimal: str, grouped: bool) -> _Array:
    """A column's values, with NaN for each cell that is not a number."""
    if decimal == "point" and re.fullmatch(r"[-+.0-9eE]*", "".join(cells)):  # usual, and quick
        with contextlib.suppress(ValueError):
            return np.array(list(map(float, cells)))
    meaning = {cell: as_number(cell, MARKS[decimal], grouped) for cell in set(cells)}
    return np.array([meaning[cell] for cell in cells])


def _values(sheet: Sheet, places: list[int], layout: Layout, mark: str, grouped: bool) -> _Array:
    """For each cell of these columns, a finite number or its category's place, or else NaN."""
    width = len(layout.feature_names())
    check_size("the table", len(sheet.rows), width, "Use --one-hot on fewer columns.")
    values = np.empty((len(sheet.rows), len(places)))
    for k, (j, column) in enumerate(zip(places, layout.columns, strict=True)):
        if column.categories:
            codes = {as_category(name): code for code, name in enumerate(column.categories)}
            values[:, k] = [codes.get(name, np.nan) for name in sheet.categories(j)]
        else:
            values[:, k] = _numbers(sheet.columns[j], mark, grouped)
    values[np.isinf(values)] = np.nan
    return values


def _features(values: _Array, layout: Layout) -> _Array:
    """Fill the gaps, and give each category a 0/1 column."""
    blocks = []
    for k, column in enumerate(layout.columns):
        block = values[:, k]
        if column.categories:
            block = block[:, None] == np.arange(len(column.categories))
        elif layout.fills:
            block = np.where(np.isnan(block), np.array(layout.fills[k]), block)
        blocks.append(block)
    return np.column_stack(blocks).astype(float, copy=False)


def _not_a_number(sheet: Sheet, i: int, j: int, numeric: list[int], advice: str = "") -> ValueError:
    cell = sheet.columns[j][i]
    cause = f"is not a number; {advice or 'mend it, or empty the cell if the value is missing'}"
    if any(np.isfinite(as_number(cell, mark, True)) for mark in ".,"):
        # A mark must suit every column, or the next error would advise the other one.
        numbers = list(filter(is_numeric, {text for k in numeric for text in sheet.columns[k]}))
        suits = [name for name in MARKS if not np.isnan(_numbers(numbers, name, True)).any()]
        remedy = f"or use --decimal {suits[0]}" if suits else "as no decimal mark suits them all"
        cause = f"is not written as the other numbers are; mend it, {remedy}"
    elif i == 0 and not advice and not any(is_numeric(column[0]) for column in sheet.columns):
        cause += f", or delete the line if it is a {'second ' * sheet.header}header, or units"
    return ValueError(f"{sheet.where(i, j)}: {shown(cell)} {cause}")


def _number_notes(decimal: str, gaps: _Array) -> list[str]:
    notes = ["decimal commas"] if decimal == "comma" else []
    return [*notes, counted(gaps.sum(), "missing value(s) filled")] if gaps.any() else notes


# ---- 2. Training rows ----------------------------------------------------------------------------


def read_table(
    path: _Path,
    *,
    label: str | int | None = None,
    ignore: Sequence[str | int] = (),
    one_hot: Sequence[str | int] = (),
    classes: Sequence[Any] | None = None,
    drop_missing: bool = False,
    fill_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read training data. Columns go by name or 1-based number. The default label is the last."""
    with naming(path), _reading(path, encoding, header, decimal, None) as sheet:
        _square_up(sheet, drop_missing, "dropped")
        features, target = _roles(sheet, label, ignore, one_hot)
        is_default = label is None and sheet.label is None
        guess = svm_hints.likelier_label(sheet, features, target) if is_default else None
        svm_hints.warn_of_roles(sheet, features, target, guess)
        numeric = [j for j in features if j not in sheet.one_hot]
        mark = decimal or _decimal_mark(sheet, numeric, None)
        if classes is not None:
            _keep_classes(sheet, target, classes)

        gaps = _gaps(sheet, range(len(sheet.given)))
        _refuse_empty_columns(sheet, gaps, numeric if fill_missing else features, target)
        needed = [target] if fill_missing else sorted([*features, target])
        lacking = gaps[:, needed].any(axis=1)
        if drop_missing:
            sheet.drop(lacking, "row(s) dropped for missing values")
            gaps = gaps[~lacking]
        if not sheet.rows:
            raise ValueError(
                "no row is whole; use --fill-missing, or --ignore the emptiest columns"
            )

        layout = _layout(sheet, features, target, decimal)
        values = _values(sheet, features, layout, mark, grouped=bool(decimal))
        # Words come before gaps, which may be in columns that the advice on words leaves out.
        # But a row with no label, such as a footnote, counts as a gap.
        if (words := np.isnan(values) & ~gaps[:, features] & ~gaps[:, [target]]).any():
            i, j = _first(words, features)
            advice = svm_hints.advice_on_words(sheet, j, features, target, guess)
            raise _not_a_number(sheet, i, j, numeric, advice)
        if gaps[:, needed].any():
            advice = f"--drop-missing leaves out {counted(lacking.sum(), 'such row(s)')}"
            if not fill_missing and gaps[:, features].any():
                advice += ", and --fill-missing fills the features' gaps"
            raise ValueError(f"{_no_value(sheet, *_first(gaps[:, needed], needed))}; {advice}")

    if fill_missing:
        medians = zip(layout.columns, np.nanmedian(values, axis=0).tolist(), strict=True)
        layout.fills = [None if column.categories else median for column, median in medians]
    notes = [sheet.form, sheet.account(), *_number_notes(mark, gaps[:, features])]
    if ignored := sorted(sheet.ignored - {target}):
        notes.append(f"ignored {shown(*(sheet.names[j] for j in ignored))}")
    notes += svm_hints.check_categories(sheet, [j for j in features if j in sheet.one_hot], target)
    labels = sheet.categories(target)
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in set(labels))
    y = np.array(list(map(int, labels)) if are_whole else labels)
    return Table(_features(values, layout), y, layout, notes + sheet.warnings)


def _roles(
    sheet: Sheet, label: str | int | None, ignore: Sequence[str | int], one_hot: Sequence[str | int]
) -> tuple[list[int], int]:
    """Add the options to what the file declares. Give the places of the features and the label."""
    width = len(sheet.given)
    by_name = {name: j for j, name in enumerate(sheet.names[:width])}
    sheet.ignored |= {j for wanted in ignore for j in _find(wanted, by_name, sheet.header)}
    sheet.one_hot = {
        j: [] for wanted in one_hot for j in _find(wanted, by_name, sheet.header)
    } | sheet.one_hot
    target = width - 1 if sheet.label is None else sheet.label
    if label is not None:
        target = _find(label, by_name, sheet.header)[0]
    elif target in sheet.ignored:
        raise ValueError("the last column is ignored, so name the labels' column with --label")
    for j, name in enumerate(sheet.given):
        is_row_names = sheet.header and j == 0
        if not name and j not in sheet.one_hot and (is_row_names or not any(sheet.columns[j])):
            sheet.ignored.add(j)
    if not (features := [j for j in range(width) if j != target and j not in sheet.ignored]):
        raise ValueError("need a column of labels, and at least one more")
    return features, target


def _find(wanted: str | int, by_name: dict[str, int], header: bool) -> Sequence[int]:
    """The columns meant by a name, a 1-based number, or a range such as 2-5."""
    text = tidy(str(wanted)).strip()
    for name in (text, text.removeprefix("# ")):
        if name in by_name:
            return [by_name[name]]
    if match := re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", text):
        first, last = int(match[1]), int(match[2] or match[1])
        if 1 <= first <= last <= len(by_name):
            return range(first - 1, last)
    known = f", or {shown(*by_name)}" if header else ", as there is no header"
    raise ValueError(f"there is no column {text!r}; use 1 to {len(by_name)}{known}")


def _keep_classes(sheet: Sheet, j: int, classes: Sequence[Any]) -> None:
    """Keep the rows whose label is one of these classes, or is missing and so might be."""
    wanted, known = {as_category(tidy(str(name))) for name in classes}, sorted(sheet.counts(j))
    for name in sorted(wanted.difference(known)):
        cause = (
            "it marks a gap; rename it"
            if name in sheet.gap_marks(j)
            else f"the classes are {shown(*known)}"
        )
        raise ValueError(f"--classes names {name!r}, but {cause}")
    others = (label not in wanted and label != "?" for label in sheet.categories(j))
    sheet.drop(others, "row(s) of other classes left out")


def _refuse_empty_columns(sheet: Sheet, gaps: _Array, places: list[int], target: int) -> None:
    if gaps[:, target].all():
        raise ValueError(f"{sheet.column(target)} has no value; use --label to name the classes")
    is_empty = gaps[~gaps[:, target]].all(axis=0)
    if empty := [j for j in places if is_empty[j]]:
        advice = f"use --ignore {sheet.arguments(*empty)}"
        raise ValueError(f"{sheet.column(empty[0])} has no value in any row; {advice}")


def _layout(sheet: Sheet, features: list[int], target: int, decimal: str | None) -> Layout:
    columns = []
    for j in features:
        categories = (
            sorted({*sheet.categories(j), *sheet.one_hot[j]}) if j in sheet.one_hot else None
        )
        columns.append(Column(sheet.names[j], j + 1, categories))
    label = Column(sheet.names[target], target + 1, None)
    layout = Layout(columns, label, len(sheet.given), sheet.header)
    layout.decimal = decimal
    return layout


# ---- 3. Rows to classify -------------------------------------------------------------------------


def read_rows(
    path: _Path,
    layout: Layout,
    *,
    drop_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
) -> tuple[_Array, list[str]]:
    """Read rows to classify, in order, and notes.

    With `drop_missing` a row is all NaN if it is empty, has the wrong number of fields, has a gap
    that the layout cannot fill, or has a category that the layout does not know.
    """
    with naming(path), _reading(path, encoding, header, decimal, layout) as sheet:
        lines, advice = list(sheet.rows), "--drop-missing leaves such rows blank"
        if drop_missing and lines and not any(map(any, sheet.rows.values())):
            sheet.set_aside(lines, "empty row(s)")
            return np.full((len(lines), len(layout.feature_names())), np.nan), [sheet.account()]
        _square_up(sheet, drop_missing, "left blank")
        places, notes = _match_columns(sheet, layout)
        known = {
            j: c.categories for j, c in zip(places, layout.columns, strict=True) if c.categories
        }
        sheet.verbatim = {j: set(categories) - {"?"} for j, categories in known.items()}
        numeric = [j for j in places if j not in known]
        mark = decimal or _decimal_mark(sheet, numeric, layout.decimal)

        gaps = _gaps(sheet, places)
        if gaps.any() and not layout.fills:
            if not drop_missing:
                raise ValueError(f"{_no_value(sheet, *_first(gaps, places))}; {advice}")
            sheet.drop(gaps.any(axis=1), "row(s) with missing values left blank")
            gaps = gaps[~gaps.any(axis=1)]
        values = _values(sheet, places, layout, mark, grouped=mark in (decimal, layout.decimal))
        faults = np.isnan(values) & ~gaps
        if (errors := faults & np.isin(places, numeric) if drop_missing else faults).any():
            i, j = _first(errors, places)
            if j not in known:
                raise _not_a_number(sheet, i, j, numeric)
            cause = f"is not a category that the model knows: {shown(*known[j])}"
            raise ValueError(f"{sheet.where(i, j)}: {shown(sheet.columns[j][i])} {cause}; {advice}")
        unseen = faults.any(axis=1)
        sheet.drop(unseen, "row(s) with an unseen category left blank")

    X = _features(values[~unseen], layout)
    if drop_missing:
        used, X = X, np.full((len(lines), X.shape[1]), np.nan)
        X[np.isin(lines, list(sheet.rows))] = used
    notes += _number_notes(mark, gaps[~unseen]) + sheet.warnings
    is_plain = not notes and len(sheet.lines) == len(sheet.rows) + list(
        sheet.skipped.values()
    ).count(HEADER)
    return X, [] if is_plain else [sheet.account(), *notes]


def _match_columns(sheet: Sheet, layout: Layout) -> tuple[list[int], list[str]]:
    """The place of each of the layout's columns, and notes on how it was found."""
    if sheet.form == "LIBSVM":
        return list(range(len(layout.columns))), []
    if sheet.header and (layout.header or names_columns(sheet.given, layout)):
        return _places_by_name(sheet.given, layout), []
    places = _places_by_position(sheet, layout)
    for j in (j for j in places if svm_hints.is_id(sheet, j)):
        sheet.warn(f"{sheet.column(j)} looks like an id")
    # Row names and features are as wide as features and a label.
    skips_first = not sheet.header and places == list(range(1, len(sheet.given)))
    if skips_first and layout.label.number > 1 and not svm_csv.are_row_names(sheet.columns[0]):
        advice = "if it is a feature, delete the labels' column"
        sheet.warn(f"column 1 is ignored, as it was in training; {advice}")
    taken = sheet.arguments(*places)
    return places, [f"with no names to match, the features are taken from columns {taken}"]


def _places_by_position(sheet: Sheet, layout: Layout) -> list[int]:
    """The width shows whether there are only features, all but the label, or all the columns."""
    by_width = {
        len(layout.columns): list(range(len(layout.columns))),
        layout.width - 1: layout.places_without_label(),
        layout.width: [column.number - 1 for column in layout.columns],
    }
    start = 1 if sheet.header and not sheet.given[0] else 0  # past the row names
    width = len(sheet.given) - start
    fits = {tuple(by_width[w]) for w in by_width if width <= w <= width + sheet.padding}
    if not fits:
        found, needed = counted(width, "column(s)"), " or ".join(map(str, sorted(by_width)))
        raise ValueError(f"found {found}; matching by position needs {needed}")
    if len(fits) > 1:
        raise ValueError("the empty last column may be padding or a gap; delete it, or write NA")
    return [start + j for j in fits.pop()]


def _places_by_name(names: list[str], layout: Layout) -> list[int]:
    """Each feature's column: the one of that name, or else of that name in other capitals."""
    known = {column.name for column in (*layout.columns, layout.label)}
    numbered = distinct_names(names)
    if any(" (column " in name for name in known):  # the training file repeated a name too
        names = numbered
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        name = name or numbered[j]
        pool, key = (exact, name) if name in known else (loose, loose_name(name))
        pool.setdefault(key, []).append(j)
    places = []
    for name, _, _ in layout.columns:
        if not (found := exact.get(name) or loose.get(loose_name(name))):
            raise ValueError(f"no column is named {name!r}; found {shown(*names)}")
        if len(found) > 1:
            raise ValueError(f"two columns are named {name!r}")
        places += found
    return places

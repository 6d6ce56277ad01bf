"""From a sheet of text cells to numbers: `read_table` for training, and `read_rows` for new rows.

A tally holds each of the file's lines under one heading, and is shown with the result or the error.
Messages name the command's options, which are also the functions' keywords. svm_files.py exports
the public names.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import svm_hints
from sqssvm import check_size
from svm_sheet import (
    ENOUGH_ROWS,
    GROUPED,
    HEADER,
    MARKS,
    Column,
    Layout,
    Sheet,
    are_row_names,
    as_category,
    as_number,
    distinct_names,
    is_missing,
    is_number,
    is_numeric,
    listed,
    loose_name,
    names_columns,
    non_empty,
    read_sheet,
    shown,
    tidy,
)

__all__: list[str] = []

_Array = NDArray[Any]
_Path = str | os.PathLike[str]

WARNING = "warning: "  # begins a note on a likely mistake
_USED = "row(s) used"


class Table(NamedTuple):
    X: _Array
    y: _Array
    layout: Layout
    notes: list[str]  # how the file was read, and all that was left out


# ---- 1. Accounting for every line ----------------------------------------------------------------


def counted(count: int, phrase: str) -> str:
    """Put a count before a phrase, in which (s) marks the plural's ending."""
    return f"{count} {phrase.replace('(s)', '' if count == 1 else 's')}"


def _account(tally: Counter[str]) -> str:
    parts = [counted(count, heading) for heading, count in tally.items() if count]
    return f"{counted(tally.total(), 'line(s)')}: {', '.join(parts)}"


@contextlib.contextmanager
def naming(path: _Path) -> Iterator[None]:
    """Begin any error's message with the file's name."""
    try:
        yield
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None


@contextlib.contextmanager
def _accounting(sheet: Sheet) -> Iterator[Counter[str]]:
    """Give a tally of the sheet's lines, and end any error's message with it."""
    tally = Counter({_USED: len(sheet.rows)} | sheet.skipped)
    try:
        yield tally
    except ValueError as error:
        raise type(error)(f"{error} ({sheet.form}; {_account(tally)})") from None


def _set_aside(tally: Counter[str], count: int, heading: str) -> None:
    tally.update({_USED: -count, heading: count})


class _Cells(NamedTuple):
    """The rows that are in use, column by column."""

    lines: list[int]
    columns: list[list[str]]
    names: list[str]
    header: bool

    def keep(self, wanted: Any, tally: Counter[str], heading: str) -> _Cells:
        """The wanted rows. The others are counted under `heading`."""
        if wanted.all():
            return self
        flags = wanted.tolist()
        _set_aside(tally, flags.count(False), heading)
        columns = [list(compress(column, flags)) for column in self.columns]
        return self._replace(lines=list(compress(self.lines, flags)), columns=columns)

    def gaps(self, places: list[int]) -> _Array:
        """For each row and each of these columns, whether the value is missing."""
        gaps = np.zeros((len(self.lines), len(places)), dtype=bool)
        for k, j in enumerate(places):
            if marks := set(filter(is_missing, set(self.columns[j]))):
                gaps[:, k] = [cell in marks for cell in self.columns[j]]
        return gaps

    def column(self, j: int) -> str:
        return f"column {j + 1} ({shown(self.names[j])})" if self.header else f"column {j + 1}"

    def where(self, i: int, j: int) -> str:
        return f"line {self.lines[i]}, {self.column(j)}"

    def arguments(self, places: list[int]) -> str:
        """Ascending places as the options take them, such as 1 3-5."""
        members, names = set(places), set(self.names)
        firsts = [str(j + 1) for j in places if j - 1 not in members]
        lasts = [str(j + 1) for j in places if j + 1 not in members]
        # If some column is named 2, then only 2-2 means the second.
        pairs = zip(firsts, lasts, strict=True)
        return " ".join(a if a == b and a not in names else f"{a}-{b}" for a, b in pairs)


def _cells(sheet: Sheet, drop_missing: bool, tally: Counter[str], fate: str) -> _Cells:
    """The rows that have something in them, and the right number of fields."""
    width, rows = len(sheet.names), {i: cells for i, cells in sheet.rows.items() if any(cells)}
    _set_aside(tally, len(sheet.rows) - len(rows), "empty row(s)")
    if not rows:
        raise ValueError("the file has no rows" + (" but empty ones" if sheet.rows else ""))
    # Among whole numbers, a copy of a header such as 0,1 is only another row.
    may_be_row = all(map(str.isdigit, sheet.names + rows[min(rows)]))
    copies = (sheet.names, non_empty(sheet.names)) if sheet.header and not may_be_row else ()
    for line, cells in rows.items():
        if cells in copies:
            advice = "delete it, or use --no-header if both are rows"
            raise ValueError(f"line {line} repeats the header; {advice}")
        if len(cells) != width and not drop_missing:
            found = f"line {line} has {counted(len(cells), 'field(s)')}, but the table has {width}"
            raise ValueError(f"{found}; mend it, or use --drop-missing")
    whole = {line: cells for line, cells in rows.items() if len(cells) == width}
    _set_aside(tally, len(rows) - len(whole), f"row(s) {fate} for the wrong number of fields")
    columns = [[cells[j] for cells in whole.values()] for j in range(width)]
    columns += [[""] * len(whole)] * sheet.padding
    names = distinct_names(sheet.names + [""] * sheet.padding)
    return _Cells(list(whole), columns, names, sheet.header)


def _first(flags: _Array, places: list[int]) -> tuple[int, int]:
    """The row and the file's column of the first flag that is set."""
    i, k = divmod(int(flags.argmax()), len(places))
    return i, places[k]


# ---- 2. From cells to numbers --------------------------------------------------------------------

_ENOUGH_PROOF = 200  # numbers that show their decimal mark


def _decimal_mark(
    cells: _Cells, places: list[int], form: str, saved: str | None, notes: list[str]
) -> str:
    """The first rule that holds decides. 1.25 proves its mark, while 1.250 might be thousands."""
    proofs = (cell for _, _, cell in _marked(cells, places) if not GROUPED.fullmatch(cell))
    marks = ["point" if "." in cell else "comma" for cell in islice(proofs, _ENOUGH_PROOF)]
    proved = max(MARKS, key=marks.count) if marks else None
    # 1. The numbers prove a mark, and the model has no other; or commas separate the cells.
    if proved and (saved in (None, proved) or form.endswith("commas")):
        return proved
    # 2. They prove none, and the model has one.
    if saved and not proved:
        return saved
    # 3. No number could be read two ways.
    doubts = ((i, j, cell) for i, j, cell in _marked(cells, places) if GROUPED.fullmatch(cell))
    if not (doubt := next(doubts, None)):
        return proved or "point"
    # 4. Such a number has the mark that usually goes with the separator.
    i, j, cell = doubt
    usual = "comma" if form.endswith("semicolons") else "point"
    if not proved and MARKS[usual] in cell:
        return usual
    # 5. A long column has a point in every row, as when three decimals are always written.
    fault = f"{cells.where(i, j)}: {cell!r} could be a fraction or thousands"
    column = cells.columns[j]
    if not proved and len(column) >= ENOUGH_ROWS and all("." in text for text in column):
        notes.append(f"{WARNING}{fault}, and is read as a fraction; if not, use --decimal comma")
        return "point"
    raise ValueError(f"{fault}; name the decimal mark with --decimal point or --decimal comma")


def _marked(cells: _Cells, places: list[int]) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each number that has a point or a comma."""
    for j in places:
        text = "".join(cells.columns[j])
        if "." in text or "," in text:  # a quick way past columns of whole numbers
            for i, cell in enumerate(cells.columns[j]):
                if ("." in cell or "," in cell) and is_number(cell):
                    yield i, j, cell


def _numbers(cells: Sequence[str], decimal: str, grouped: bool) -> _Array:
    """A column's values, with NaN for each cell that is not a number."""
    if decimal == "point" and re.fullmatch(r"[-+.0-9eE]*", "".join(cells)):  # usual, and quick
        with contextlib.suppress(ValueError):
            return np.array(list(map(float, cells)))
    meaning = {cell: as_number(cell, MARKS[decimal], grouped) for cell in set(cells)}
    return np.array([meaning[cell] for cell in cells])


def _categories(cells: Sequence[str]) -> list[str]:
    spellings = {cell: as_category(cell) for cell in set(cells)}
    return [spellings[cell] for cell in cells]


def _values(cells: _Cells, places: list[int], layout: Layout, mark: str, grouped: bool) -> _Array:
    """For each cell of these columns, a finite number or its category's place, or else NaN."""
    width = sum(len(column.categories or [0]) for column in layout.columns)
    check_size("the table", len(cells.lines), width, "Use --one-hot on fewer columns.")
    values = np.empty((len(cells.lines), len(places)))
    for k, (j, column) in enumerate(zip(places, layout.columns, strict=True)):
        if column.categories:
            codes = {name: code for code, name in enumerate(_categories(column.categories))}
            values[:, k] = [codes.get(name, np.nan) for name in _categories(cells.columns[j])]
        else:
            values[:, k] = _numbers(cells.columns[j], mark, grouped)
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


def _not_a_number(cells: _Cells, i: int, j: int, advice: str = "") -> ValueError:
    cell = cells.columns[j][i]
    cause = f"is not a number; {advice or 'mend it, or empty the cell if the value is missing'}"
    if any(np.isfinite(as_number(cell, mark, True)) for mark in ".,"):
        numbers = list(filter(is_numeric, cells.columns[j]))
        suits = [name for name in MARKS if np.isfinite(_numbers(numbers, name, True)).all()]
        remedy = f"or use --decimal {suits[0]}" if suits else "as no --decimal suits them all"
        cause = f"is not written as the other numbers are; mend it, {remedy}"
    elif i == 0 and not advice and not any(is_numeric(column[0]) for column in cells.columns):
        other = "or delete the line if it is a second header, or units"
        cause += f", {other}" if cells.header else ", or use --header if the line holds names"
    return ValueError(f"{cells.where(i, j)}: {shown(cell)} {cause}")


def _number_notes(decimal: str, gaps: _Array) -> list[str]:
    notes = ["decimal commas"] if decimal == "comma" else []
    return [*notes, counted(gaps.sum(), "missing value(s) filled")] if gaps.any() else notes


# ---- 3. Training rows ----------------------------------------------------------------------------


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
    with naming(path):
        sheet = read_sheet(path, encoding, header, decimal, None)
    with naming(path), _accounting(sheet) as tally:
        cells = _cells(sheet, drop_missing, tally, "dropped")
        roles = _roles(sheet, cells, label, ignore, one_hot)
        warnings = _warnings(cells, roles)
        mark = decimal or _decimal_mark(cells, roles.numeric(), sheet.form, None, warnings)

        needed = [roles.target] if fill_missing else sorted([*roles.features, roles.target])
        if classes is not None:
            cells = _keep_classes(cells, roles.target, classes, tally)
        if drop_missing:
            cells = _drop_gaps(cells, needed, roles.target, tally)

        layout = _layout(sheet, cells, roles, decimal)
        values = _values(cells, roles.features, layout, mark, grouped=bool(decimal))
        gaps = cells.gaps(list(range(layout.width)))
        # Words come first, as the gaps may be in columns that their advice leaves out.
        _refuse_words(cells, values, gaps, roles)
        _refuse_gaps(cells, gaps[:, needed], needed, roles.target)
        if fill_missing:
            _refuse_empty_columns(cells, roles.numeric(), roles.target)
            layout.fills = _medians(values, layout.columns)

    notes = [sheet.form, _account(tally), *_number_notes(mark, gaps[:, roles.features])]
    notes += _notes(cells, layout) + warnings
    return Table(_features(values, layout), _labels(cells.columns[roles.target]), layout, notes)


class _Roles(NamedTuple):
    """What the file's columns are for, by their places from 0."""

    target: int
    features: list[int]
    worded: set[int]  # those that hold categories
    rival: int | None  # a likelier label than the default one
    is_default: bool  # whether the target is merely the last column

    def numeric(self) -> list[int]:
        return [j for j in self.features if j not in self.worded]


def _roles(
    sheet: Sheet,
    cells: _Cells,
    label: str | int | None,
    ignore: Sequence[str | int],
    one_hot: Sequence[str | int],
) -> _Roles:
    width = len(sheet.names)
    by_name = {name: j for j, name in enumerate(cells.names[:width])}
    ignored = {j for wanted in ignore for j in _find(wanted, by_name, sheet.header)}
    worded = {j for wanted in one_hot for j in _find(wanted, by_name, sheet.header)}
    target = width - 1 if sheet.label is None else sheet.label
    if label is not None:
        target = _find(label, by_name, sheet.header)[0]
    elif target in ignored:
        raise ValueError("the last column is ignored, so name the labels' column with --label")
    for j, name in enumerate(sheet.names):
        is_row_names = sheet.header and j == 0
        if not name and j not in worded and (is_row_names or not any(cells.columns[j])):
            ignored.add(j)
    features = [j for j in range(width) if j != target and j not in ignored]
    if not features:
        raise ValueError("need a column of labels, and at least one more")
    rival, is_default = None, label is None and sheet.label is None
    if is_default:
        columns = {j: cells.columns[j] for j in (*features, target)}
        rival = svm_hints.likelier_label(columns, cells.names, target)
    return _Roles(target, features, worded | set(sheet.categories), rival, is_default)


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
    known = f", or {listed(list(by_name))}" if header else ", as there is no header"
    raise ValueError(f"there is no column {text!r}; use 1 to {len(by_name)}{known}")


def _keep_classes(cells: _Cells, j: int, classes: Sequence[Any], tally: Counter[str]) -> _Cells:
    """The rows whose label is one of these classes, or is missing and so might be."""
    wanted = {as_category(tidy(str(name))) for name in classes}
    labels = _categories(cells.columns[j])
    known = sorted(label for label in set(labels) if not is_missing(label))
    if unknown := sorted(wanted.difference(known)):
        raise ValueError(f"--classes names {unknown[0]!r}, but the classes are {listed(known)}")
    chosen = np.array([label in wanted or is_missing(label) for label in labels])
    return cells.keep(chosen, tally, "row(s) of other classes left out")


def _drop_gaps(cells: _Cells, places: list[int], target: int, tally: Counter[str]) -> _Cells:
    whole = ~cells.gaps(places).any(axis=1)
    kept = cells.keep(whole, tally, "row(s) dropped for missing values")
    if not kept.lines:
        _refuse_empty_columns(cells, places, target)
        raise ValueError("no row is whole; use --fill-missing, or --ignore the emptiest columns")
    return kept


def _refuse_gaps(cells: _Cells, gaps: _Array, places: list[int], target: int) -> None:
    if gaps.any():
        _refuse_empty_columns(cells, places, target)
        advice = (
            f"--drop-missing leaves out {counted(int(np.sum(gaps.any(axis=1))), 'such row(s)')}"
        )
        if np.delete(gaps, places.index(target), axis=1).any():
            advice += ", and --fill-missing fills the features' gaps"
        raise ValueError(f"{cells.where(*_first(gaps, places))} has no value; {advice}")


def _refuse_empty_columns(cells: _Cells, places: list[int], target: int) -> None:
    empty = [j for j in places if cells.lines and all(map(is_missing, cells.columns[j]))]
    if target in empty:
        raise ValueError(f"{cells.column(target)} has no value; use --label to name the classes")
    if empty:
        advice = f"use --ignore {cells.arguments(empty)}"
        raise ValueError(f"{cells.column(empty[0])} has no value in any row; {advice}")


def _refuse_words(cells: _Cells, values: _Array, gaps: _Array, roles: _Roles) -> None:
    """A row with no label, such as a footnote, is left for `_refuse_gaps`."""
    faults = np.isnan(values) & ~gaps[:, roles.features] & ~gaps[:, [roles.target]]
    if faults.any():
        i, j = _first(faults, roles.features)
        raise _not_a_number(cells, i, j, _advice_on_words(cells, j, roles))


def _layout(sheet: Sheet, cells: _Cells, roles: _Roles, decimal: str | None) -> Layout:
    columns = []
    for j in roles.features:
        categories = None
        if j in roles.worded:
            declared = [name for name in sheet.categories.get(j, []) if not is_missing(name)]
            categories = sorted(set(_categories([*cells.columns[j], *declared])))
        columns.append(Column(cells.names[j], j + 1, categories))
    label = Column(cells.names[roles.target], roles.target + 1, None)
    layout = Layout(columns, label, len(sheet.names), sheet.header)
    layout.decimal = decimal
    return layout


def _medians(values: _Array, columns: list[Column]) -> list[float | None]:
    medians = zip(columns, np.nanmedian(values, axis=0).tolist(), strict=True)
    return [None if column.categories else median for column, median in medians]


def _labels(cells: Sequence[str]) -> _Array:
    labels = _categories(cells)
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in set(labels))
    return np.array(list(map(int, labels)) if are_whole else labels)


def _notes(cells: _Cells, layout: Layout) -> list[str]:
    """On the columns that were ignored, and on categories that look alike."""
    used = {column.name for column in (layout.label, *layout.columns)}
    ignored = [name for name in cells.names[: layout.width] if name not in used]
    notes = [f"ignored {listed(ignored)}"] if ignored else []
    for _, number, _ in (layout.label, *(c for c in layout.columns if c.categories)):
        if pair := svm_hints.twins(cells.columns[number - 1]):
            notes.append(f"{pair[0]!r} and {pair[1]!r} count as different in column {number}")
    return notes


def _warnings(cells: _Cells, roles: _Roles) -> list[str]:
    warnings = [
        f"{WARNING}{cells.column(j)} looks like a row number or an id, which can give the class "
        f"away; --ignore {cells.arguments([j])} leaves it out"
        for j in roles.features
        if svm_hints.is_id(cells.names[j], cells.columns[j], j)
    ]
    if roles.rival is not None:
        warnings.append(
            f"{WARNING}the classes are taken from {cells.column(roles.target)}, but "
            f"{cells.column(roles.rival)} looks more like them; if so, use "
            f"--label {cells.arguments([roles.rival])}"
        )
    return warnings


def _advice_on_words(cells: _Cells, j: int, roles: _Roles) -> str:
    """The options that suit all the columns with words, unless column j is numbers with a slip."""
    label = roles.target if roles.rival is None else roles.rival
    places = sorted({*roles.features, roles.target} - roles.worded - {label})
    options = {k: svm_hints.option_for_words(cells.columns[k]) for k in places}
    if j != label and not options[j]:
        return ""
    advice = [] if roles.rival is None else [f"--label {cells.arguments([label])} for the classes"]
    for option, use in (("--ignore", "names, ids or dates"), ("--one-hot", "categories")):
        if suited := [k for k in places if options[k] == option]:
            advice.append(f"{option} {cells.arguments(suited)} for {use}")
    text = f"use {', and '.join(advice)}"
    if roles.is_default and roles.rival is None and "--one-hot" in options.values():
        text += f"; --label names the classes, if they are not in {cells.column(label)}"
    return text


# ---- 4. Rows to classify -------------------------------------------------------------------------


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
    with naming(path):
        sheet = read_sheet(path, encoding, header, decimal, layout)
    with naming(path), _accounting(sheet) as tally:
        if drop_missing and sheet.rows and not any(map(any, sheet.rows.values())):
            _set_aside(tally, len(sheet.rows), "empty row(s)")
            return _blank_rows(sheet, layout), [_account(tally)]
        cells = _cells(sheet, drop_missing, tally, "left blank")
        places, notes = _match_columns(sheet, cells, layout)
        columns = dict(zip(places, layout.columns, strict=True))
        numeric = [j for j in places if not columns[j].categories]
        mark = decimal or _decimal_mark(cells, numeric, sheet.form, layout.decimal, notes)

        gaps = cells.gaps(places)
        if not layout.fills:
            whole = _whole_rows(cells, gaps, places, drop_missing)
            cells = cells.keep(whole, tally, "row(s) with missing values left blank")
            gaps = gaps[whole]
        values = _values(cells, places, layout, mark, grouped=mark in (decimal, layout.decimal))
        known = _known_rows(cells, columns, np.isnan(values) & ~gaps, drop_missing)
        cells = cells.keep(known, tally, "row(s) with an unseen category left blank")

    X = _features(values[known], layout)
    if drop_missing:
        used, X = X, _blank_rows(sheet, layout)
        X[np.isin(list(sheet.rows), cells.lines)] = used
    notes += _number_notes(mark, gaps[known])
    is_plain = not notes and tally.total() == tally[_USED] + tally[HEADER]
    return X, [] if is_plain else [_account(tally), *notes]


def _blank_rows(sheet: Sheet, layout: Layout) -> _Array:
    return np.full((len(sheet.rows), len(layout.feature_names())), np.nan)


def _whole_rows(cells: _Cells, gaps: _Array, places: list[int], may_blank: bool) -> Any:
    if gaps.any() and not may_blank:
        where = cells.where(*_first(gaps, places))
        raise ValueError(f"{where} has no value; --drop-missing leaves such rows blank")
    return ~gaps.any(axis=1)


def _known_rows(cells: _Cells, columns: dict[int, Column], faults: _Array, may_blank: bool) -> Any:
    """Which rows have no fault. Only an unseen category may blank its row, and not be an error."""
    is_number_column = np.array([not column.categories for column in columns.values()])
    if (errors := faults & is_number_column if may_blank else faults).any():
        i, j = _first(errors, list(columns))
        if not (categories := columns[j].categories):
            raise _not_a_number(cells, i, j)
        raise ValueError(
            f"{cells.where(i, j)}: {shown(cells.columns[j][i])} is not a category that the model "
            f"knows: {listed(categories)}; --drop-missing leaves such rows blank"
        )
    return ~faults.any(axis=1)


def _match_columns(sheet: Sheet, cells: _Cells, layout: Layout) -> tuple[list[int], list[str]]:
    """The place of each of the layout's columns, and notes on how it was found."""
    if sheet.header and (layout.header or names_columns(sheet.names, layout)):
        return _places_by_name(sheet.names, layout), []
    if sheet.form == "LIBSVM":  # a feature that training never met was 0 there, and is not in g
        further = len(sheet.names) - layout.width
        note = f"{WARNING}ignored {counted(further, 'feature(s)')} past the model's last"
        return _without_label(layout), [note] if further else []
    places = _places_by_position(sheet, layout)
    note = f"with no names to match, the features are taken from columns {cells.arguments(places)}"
    ids = [j for j in places if svm_hints.is_id(cells.names[j], cells.columns[j], j)]
    notes = [note, *(f"{WARNING}{cells.column(j)} looks like an id" for j in ids)]
    # Row names and features are as wide as features and a label.
    skips_first = not sheet.header and places == list(range(1, len(sheet.names)))
    if skips_first and layout.label.number > 1 and not are_row_names(cells.columns[0]):
        advice = "if it is a feature, delete the labels' column"
        notes.append(f"{WARNING}column 1 is ignored, as it was in training; {advice}")
    return places, notes


def _without_label(layout: Layout) -> list[int]:
    """The features' places in the training file, once its label's column is deleted."""
    return [n - 1 if n < layout.label.number else n - 2 for _, n, _ in layout.columns]


def _places_by_position(sheet: Sheet, layout: Layout) -> list[int]:
    """The width shows whether there are only features, all but the label, or all the columns."""
    by_width = {
        len(layout.columns): list(range(len(layout.columns))),
        layout.width - 1: _without_label(layout),
        layout.width: [column.number - 1 for column in layout.columns],
    }
    start = 1 if sheet.header and not sheet.names[0] else 0  # past the row names
    width = len(sheet.names) - start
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
        found = exact.get(name) or loose.get(loose_name(name))
        if not found:
            raise ValueError(f"no column is named {name!r}; found {listed(names)}")
        if len(found) > 1:
            raise ValueError(f"two columns are named {name!r}")
        places += found
    return places

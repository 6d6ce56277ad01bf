"""From a sheet of text cells to numbers: `read_table` for training, and `read_rows` for new rows.

A tally holds each of the file's lines under one heading, and is shown with the result or the error.
Messages name the command's options, which are also the functions' keywords. svm_files.py exports
the public names.
"""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqssvm import check_size
from svm_sheet import (
    ENOUGH_ROWS,
    GROUPED,
    HEADER,
    MARKS,
    MISSING_CATEGORY,
    SAMPLE,
    USED,
    Column,
    Layout,
    Sheet,
    as_category,
    as_number,
    counted,
    distinct_names,
    is_missing,
    is_number,
    is_numeric,
    is_word,
    listed,
    loose_name,
    names_columns,
    non_empty,
    positions,
    read_sheet,
    recount,
    shown,
    tidy,
)

__all__: list[str] = []

_Array = NDArray[Any]
_Path = str | os.PathLike[str]

WARNING = "warning: "  # begins a note on a likely mistake
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")  # a float holds 15 digits exactly


class Table(NamedTuple):
    X: _Array
    y: _Array
    layout: Layout
    notes: list[str]  # how the file was read, and all that was left out


# ---- Messages ------------------------------------------------------------------------------------


def _ranges(places: Sequence[int]) -> str:
    """Ascending places, as the options take them.

    >>> _ranges([0, 2, 3, 4])
    '1 3-5'
    """
    members = set(places)
    firsts = [j + 1 for j in places if j - 1 not in members]
    lasts = [j + 1 for j in places if j + 1 not in members]
    return " ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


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
    tally = Counter({USED: len(sheet.rows)} | sheet.skipped)
    try:
        yield tally
    except ValueError as error:
        raise type(error)(f"{error} ({sheet.form}; {_account(tally)})") from None


def _categories(cells: Sequence[str]) -> list[str]:
    spellings = {cell: as_category(cell) for cell in set(cells)}
    return [spellings[cell] for cell in cells]


# ---- From cells to numbers -----------------------------------------------------------------------

_FEW_VALUES = 10  # a column with no more could be categories or classes


class _Cells(NamedTuple):
    """The rows that are in use, column by column."""

    lines: list[int]
    columns: list[Sequence[str]]
    names: list[str]
    header: bool

    def where(self, i: int, j: int) -> str:
        return f"line {self.lines[i]}, {self.column(j)}"

    def column(self, j: int) -> str:
        return f"column {j + 1} ({shown(self.names[j])})" if self.header else f"column {j + 1}"

    def keep(self, wanted: Any, tally: Counter[str], heading: str) -> _Cells:
        """The wanted rows. The others are counted under `heading`."""
        if wanted.all():
            return self
        flags = wanted.tolist()
        recount(tally, flags.count(False), USED, heading)
        columns: list[Sequence[str]] = [list(itertools.compress(c, flags)) for c in self.columns]
        return self._replace(lines=list(itertools.compress(self.lines, flags)), columns=columns)

    def gaps(self, places: Sequence[int]) -> _Array:
        """For each row and each of these columns, whether the value is missing."""
        gaps = np.zeros((len(self.lines), len(places)), dtype=bool)
        for k, j in enumerate(places):
            if marks := set(filter(is_missing, set(self.columns[j]))):
                gaps[:, k] = [cell in marks for cell in self.columns[j]]
        return gaps


def _cells(sheet: Sheet, drop_missing: bool, tally: Counter[str], fate: str) -> _Cells:
    """The rows that have something in them, and the right number of fields."""
    width, rows = len(sheet.names), [row for row in sheet.rows if any(row.cells)]
    recount(tally, len(sheet.rows) - len(rows), USED, "empty row(s)")
    if not rows:
        raise ValueError("the file has a header but no rows")
    copies = (sheet.names, non_empty(sheet.names)) if sheet.header else ()
    for line, cells in rows:
        if cells in copies:
            advice = "delete it, or use --no-header if both are rows"
            raise ValueError(f"line {line} repeats the header; {advice}")
        if len(cells) != width and not drop_missing:
            found = f"line {line} has {counted(len(cells), 'field(s)')}, but the table has {width}"
            raise ValueError(f"{found}; mend it, or use --drop-missing")
    whole = [row for row in rows if len(row.cells) == width]
    recount(tally, len(rows) - len(whole), USED, f"row(s) {fate} for the wrong number of fields")
    columns: list[Sequence[str]] = list(zip(*(row.cells for row in whole), strict=True))
    columns += [[""] * len(whole)] * (width + sheet.padding - len(columns))
    names = distinct_names(sheet.names + [""] * sheet.padding)
    return _Cells([row.line for row in whole], columns, names, sheet.header)


def _decimal_mark(cells: _Cells, places: list[int], form: str, saved: str | None) -> str:
    """The mark that the numbers prove. If each could be read two ways, the saved or usual one."""
    proofs: Counter[str] = Counter()
    doubt = None  # the first number such as 1.250
    for j in places:
        for i, cell in enumerate(cells.columns[j]):
            if ("." in cell or "," in cell) and is_number(cell):
                if GROUPED.fullmatch(cell):
                    doubt = doubt or (i, j)
                else:
                    proofs["." if "." in cell else ","] += 1
        if proofs.total() > SAMPLE and not saved:
            break
    mark = proofs.most_common(1)[0][0] if proofs else MARKS[saved or "point"]
    if not doubt:
        return mark
    cell = cells.columns[doubt[1]][doubt[0]]
    if not (proofs or saved):
        mark = "," if form.endswith("semicolons") else "."
    contradicts = saved and mark != MARKS[saved] and not form.endswith("commas")
    if contradicts or not (proofs or saved or mark in cell):
        raise ValueError(
            f"{cells.where(*doubt)}: {cell!r} could be a fraction or thousands; name the decimal "
            "mark with --decimal point or --decimal comma"
        )
    return mark


def _numbers(cells: Sequence[str], mark: str, grouped: bool) -> _Array:
    """A column's values, with NaN for each cell that is not a finite number."""
    values = None
    if mark == "." and re.fullmatch(r"[-+.0-9eE]*", "".join(cells)):  # the usual column, quickly
        with contextlib.suppress(ValueError):
            values = np.array(list(map(float, cells)))
    if values is None:
        meaning = {cell: as_number(cell, mark, grouped) for cell in set(cells)}
        values = np.array([meaning[cell] for cell in cells])
    return np.where(np.isfinite(values), values, np.nan)


def _codes(cells: Sequence[str], categories: list[str]) -> _Array:
    """Each cell's place among the categories, or NaN."""
    places = {as_category(name): k for k, name in enumerate(categories)}
    exact = {name: k for k, name in enumerate(categories)}
    meaning = {cell: exact.get(cell, places.get(as_category(cell), np.nan)) for cell in set(cells)}
    return np.array([meaning[cell] for cell in cells], dtype=float)


def _values(cells: _Cells, columns: dict[int, Column], mark: str, grouped: bool) -> _Array:
    """A number or a category's place for each cell of these columns, or NaN."""
    width = sum(len(column.categories or [0]) for column in columns.values())
    check_size("the table", len(cells.lines), width, "Use --one-hot on fewer columns.")
    values = np.empty((len(cells.lines), len(columns)))
    for k, (j, column) in enumerate(columns.items()):
        if column.categories:
            values[:, k] = _codes(cells.columns[j], column.categories)
        else:
            values[:, k] = _numbers(cells.columns[j], mark, grouped)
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


def _flagged(places: Iterable[int], flags: Any) -> list[int]:
    return list(itertools.compress(places, flags))


def _first(flags: _Array, places: Sequence[int]) -> tuple[int, int]:
    """The row and the file's column of the first flag that is set."""
    i, k = np.unravel_index(flags.argmax(), flags.shape)
    return int(i), places[int(k)]


def _not_a_number(cells: _Cells, i: int, j: int, advice: str = "") -> ValueError:
    cell = cells.columns[j][i]
    cause = f"is not a number; {advice or 'mend it, or empty the cell if the value is missing'}"
    readable = [name for name, mark in MARKS.items() if math.isfinite(as_number(cell, mark, True))]
    if readable:
        numbers = list(filter(is_numeric, cells.columns[j]))
        suits = [
            name for name in readable if not np.isnan(_numbers(numbers, MARKS[name], True)).any()
        ]
        remedy = f"or use --decimal {suits[0]}" if suits else "as no --decimal suits them all"
        cause = f"is not written as the other numbers are; mend it, {remedy}"
    elif i == 0 and not any(is_numeric(column[0]) for column in cells.columns) and not advice:
        other = "or delete the line if it is a second header, or units"
        cause += f", {other}" if cells.header else ", or use --header if the line holds names"
    return ValueError(f"{cells.where(i, j)}: {shown(cell)} {cause}")


# ---- Training rows -------------------------------------------------------------------------------

_ID_WORDS = {"#", "case", "code", "idx", "index", "key", "no", "nr", "number", "obs", "patient"}
_ID_WORDS |= {"record", "row", "rownames", "sample", "serial", "subject", "unnamed"}
_NEARLY_ALL = 0.9  # of ids are distinct, as a few subjects are measured twice
_LABEL_NAMES = ("class", "label", "target", "outcome", "diagnosis", "species", "survived", "y")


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
        target, places, worded = _choose_columns(sheet, cells, label, ignore, one_hot)
        numeric = [j for j in places if j not in worded]
        mark = MARKS[decimal] if decimal else _decimal_mark(cells, numeric, sheet.form, None)
        is_default = label is None and sheet.label is None
        rival = _likelier_label(cells, target, places) if is_default else None
        warnings = _id_warnings(cells, places) + _label_warnings(cells, target, rival)

        if classes is not None:
            chosen = _in_classes(cells.columns[target], classes)
            cells = cells.keep(chosen, tally, "row(s) of other classes left out")
        needed = [target] if fill_missing else sorted([*places, target])
        whole = _whole_rows(cells, needed, drop_missing, target)
        cells = cells.keep(whole, tally, "row(s) dropped for missing values")
        if not cells.lines:
            raise ValueError(
                "no row is whole; use --fill-missing, or --ignore the emptiest columns"
            )

        columns = {j: _column(cells, j, j in worded, sheet.categories.get(j, [])) for j in places}
        values, gaps = _values(cells, columns, mark, bool(decimal)), cells.gaps(places)
        if (faults := np.isnan(values) & ~gaps).any():
            faulty = _flagged(places, faults.any(axis=0))
            i, j = _first(faults, places)
            advice = _advice_on_words(cells, j, faulty, rival, target if is_default else None)
            raise _not_a_number(cells, i, j, advice)
        label_column = Column(cells.names[target], target + 1, None)
        layout = Layout(list(columns.values()), label_column, len(sheet.names), sheet.header)
        layout.decimal = decimal
        layout.fills = _medians(cells, values, columns) if fill_missing else None

    notes = [sheet.form, _account(tally), *_reading_notes(mark, int(gaps.sum()))]
    if ignored := sorted(set(range(layout.width)) - {*places, target}):
        notes.append(f"ignored {listed([cells.names[j] for j in ignored])}")
    notes += _twins(cells, [target, *sorted(worded.intersection(places))]) + warnings
    return Table(_features(values, layout), _labels(cells.columns[target]), layout, notes)


def _choose_columns(
    sheet: Sheet,
    cells: _Cells,
    label: str | int | None,
    ignore: Sequence[str | int],
    one_hot: Sequence[str | int],
) -> tuple[int, list[int], set[int]]:
    """The places of the label, of the features, and of those that are categories."""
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
    places = [j for j in range(width) if j != target and j not in ignored]
    if not places:
        raise ValueError("need a column of labels, and at least one more")
    return target, places, worded | set(sheet.categories)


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


def _arguments(cells: _Cells, places: list[int]) -> str:
    """These columns, for advice. Where names are numbers, an option would take 2 for the name."""
    text, names = _ranges(places), set(cells.names)
    if names.isdisjoint(text.split()):
        return text
    return " ".join(f"{j + 1}-{j + 1}" for j in places)


def _in_classes(cells: Sequence[str], classes: Sequence[Any]) -> _Array:
    """Whether each label is one of these classes, or is missing and so might be."""
    wanted, labels = {as_category(tidy(str(name))) for name in classes}, _categories(cells)
    known = set(labels) - {MISSING_CATEGORY}
    if unknown := sorted(wanted - known):
        raise ValueError(
            f"--classes names {unknown[0]!r}, but the classes are {listed(sorted(known))}"
        )
    return np.array([label in wanted or label == MISSING_CATEGORY for label in labels])


def _whole_rows(cells: _Cells, places: list[int], drop_missing: bool, target: int) -> Any:
    """Which rows have a value in all these columns. A gap is an error unless it may be dropped."""
    gaps = cells.gaps(places)
    whole = ~gaps.any(axis=1)
    if drop_missing or whole.all():
        return whole
    i, j = _first(gaps, places)
    unlabelled = gaps[:, places.index(target)]
    advice = f"--drop-missing leaves out {counted(int(np.sum(~whole)), 'such row(s)')}"
    if unlabelled.all():
        j, advice = target, "nor has any other label, so name their column with --label"
    elif empty := _flagged(places, gaps.all(axis=0)):
        j, advice = empty[0], f"nor has the rest of it, so use --ignore {_arguments(cells, empty)}"
    elif not unlabelled.any():
        advice += ", and --fill-missing fills the gaps"
    raise ValueError(f"{cells.where(0 if gaps.all(axis=0).any() else i, j)} has no value; {advice}")


def _column(cells: _Cells, j: int, is_worded: bool, declared: list[str]) -> Column:
    if not is_worded:
        return Column(cells.names[j], j + 1, None)
    named = [name for name in declared if not is_missing(name)]
    return Column(cells.names[j], j + 1, sorted(set(_categories([*cells.columns[j], *named]))))


def _medians(cells: _Cells, values: _Array, columns: dict[int, Column]) -> list[float | None]:
    if empty := _flagged(columns, np.isnan(values).all(axis=0)):
        advice = f"use --ignore {_arguments(cells, empty)}"
        raise ValueError(f"{cells.column(empty[0])} has no value to fill its gaps with; {advice}")
    medians = zip(columns.values(), np.nanmedian(values, axis=0).tolist(), strict=True)
    return [None if column.categories else median for column, median in medians]


def _labels(cells: Sequence[str]) -> _Array:
    labels = _categories(cells)
    are_whole = all(map(_WHOLE.fullmatch, set(labels)))
    return np.array(list(map(int, labels)) if are_whole else labels)


def _reading_notes(mark: str, filled: int) -> list[str]:
    notes = ["decimal commas"] if mark == "," else []
    return [*notes, counted(filled, "missing value(s) filled")] if filled else notes


def _twins(cells: _Cells, places: list[int]) -> list[str]:
    """Notes on categories that differ only in capitals, width or a final stop, as typing does."""
    notes = []
    for j in places:
        seen: dict[str, str] = {}
        for cell in sorted(set(_categories(cells.columns[j]))):
            plain = unicodedata.normalize("NFKC", cell).casefold().removesuffix(".")
            if (twin := seen.setdefault(plain, cell)) != cell:
                notes.append(f"{twin!r} and {cell!r} count as different in column {j + 1}")
                break
    return notes


def _advice_on_words(
    cells: _Cells, j: int, faulty: list[int], rival: int | None, default_label: int | None
) -> str:
    """The options that suit the columns with words, unless column j is numbers with a slip."""
    ids, categories = [], []
    for k in faulty:
        counts = Counter(cell for cell in cells.columns[k] if not is_missing(cell))
        numbers = [count for cell, count in counts.items() if is_numeric(cell)]
        words = counts.total() - sum(numbers)
        if words < sum(numbers) and (len(numbers) > _FEW_VALUES or words <= 1):
            continue
        all_differ = len(counts) == counts.total() > 3
        if all_differ or len(counts) > max(2 * _FEW_VALUES, counts.total() / 4):
            ids.append(k)
        elif k != rival:
            categories.append(k)
    if j not in (*ids, *categories, rival):
        return ""
    options = [] if rival is None else [f"--label {_arguments(cells, [rival])} for the classes"]
    if ids:
        options.append(f"--ignore {_arguments(cells, ids)} for text such as names, ids or dates")
    if categories:
        options.append(f"--one-hot {_arguments(cells, categories)} for categories")
    advice = f"use {', and '.join(options)}"
    if categories and rival is None and default_label is not None:
        advice += f"; --label names the classes, if they are not in {cells.column(default_label)}"
    return advice


def _is_id(cells: _Cells, j: int) -> bool:
    """Whether a column counts the rows, or has distinct whole numbers and the name of an id."""
    rows, distinct = len(cells.lines), set(cells.columns[j])
    if rows < 4 or len(distinct) < _NEARLY_ALL * rows:
        return False
    if not all(as_category(cell).isdecimal() for cell in distinct if not is_missing(cell)):
        return False
    words = set(
        re.findall(r"[a-z]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", cells.names[j]).lower())
    )
    if "id" in words or (words and words <= _ID_WORDS):
        return True
    numbers = set(map(as_category, distinct))
    counts = any(numbers == set(map(str, range(start, start + rows))) for start in (0, 1))
    leads_unnamed = j == 0 and not cells.header and rows >= 5 * ENOUGH_ROWS
    return (counts and rows >= ENOUGH_ROWS) or leads_unnamed


def _id_warnings(cells: _Cells, places: list[int]) -> list[str]:
    return [
        f"{WARNING}{cells.column(j)} looks like a row number or an id, which can give the class "
        f"away; --ignore {_arguments(cells, [j])} leaves it out"
        for j in places
        if _is_id(cells, j)
    ]


def _likelier_label(cells: _Cells, target: int, places: list[int]) -> int | None:
    """A column of few values, if it is named as labels are, or the last one holds measurements."""

    def could_be_label(j: int) -> bool:
        values = set(_categories(cells.columns[j])) - {MISSING_CATEGORY}
        are_words = all(map(is_word, values))
        most = max(_FEW_VALUES, len(cells.lines) // _FEW_VALUES if are_words else 0)
        return 1 < len(values) <= most and (are_words or all(map(_WHOLE.fullmatch, values)))

    names = [name.lower() for name in cells.names]
    if names[target] == "y" or any(word in names[target] for word in _LABEL_NAMES[:-1]):
        return None
    named = [j for j in places if names[j].removesuffix("_label") in _LABEL_NAMES]
    named = [j for j in named if names[j] != "y" or "x" not in names]  # not a coordinate
    counts = Counter(cell for cell in _categories(cells.columns[target]) if not is_missing(cell))
    are_fractions = any("." in cell or "," in cell for cell in counts)
    are_many = len(counts) > _FEW_VALUES and min(counts.values()) == 1
    is_measurement = all(map(is_numeric, counts)) and (are_fractions or are_many)
    return next(filter(could_be_label, named + (places if is_measurement else [])), None)


def _label_warnings(cells: _Cells, target: int, rival: int | None) -> list[str]:
    if rival is None:
        return []
    return [
        f"{WARNING}the classes are taken from {cells.column(target)}, but {cells.column(rival)} "
        f"looks more like them; if so, use --label {_arguments(cells, [rival])}"
    ]


# ---- Rows to classify ----------------------------------------------------------------------------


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
        cells = _cells(sheet, drop_missing, tally, "left blank")
        places, notes = _match_columns(sheet, cells, layout)
        columns = dict(zip(places, layout.columns, strict=True))
        is_worded = np.array([bool(column.categories) for column in layout.columns])
        numeric = _flagged(places, ~is_worded)
        named = decimal or layout.decimal
        mark = MARKS[decimal] if decimal else _decimal_mark(cells, numeric, sheet.form, named)

        if not layout.fills:
            gaps = cells.gaps(places)
            if gaps.any() and not drop_missing:
                where = cells.where(*_first(gaps, places))
                raise ValueError(f"{where} has no value; --drop-missing leaves such rows blank")
            cells = cells.keep(~gaps.any(axis=1), tally, "row(s) with missing values left blank")
        values = _values(cells, columns, mark, grouped=mark == MARKS.get(named or ""))
        gaps = cells.gaps(places)
        faults = np.isnan(values) & ~gaps
        if (faults & ~is_worded).any():
            raise _not_a_number(cells, *_first(faults & ~is_worded, places))
        if faults.any() and not drop_missing:
            i, j = _first(faults, places)
            raise ValueError(
                f"{cells.where(i, j)}: {shown(cells.columns[j][i])} is not a category that the "
                f"model knows: {listed(columns[j].categories or [])}; --drop-missing leaves such "
                "rows blank"
            )
        known = ~faults.any(axis=1)
        cells = cells.keep(known, tally, "row(s) with an unseen category left blank")
        X = _features(values[known], layout)
        if drop_missing:
            answers, X = X, np.full((len(sheet.rows), X.shape[1]), np.nan)
            X[np.isin([row.line for row in sheet.rows], cells.lines)] = answers

    notes += _reading_notes(mark, int(gaps[known].sum()))
    is_plain = not notes and tally.total() == tally[USED] + tally[HEADER]
    return X, [] if is_plain else [_account(tally), *notes]


def _match_columns(sheet: Sheet, cells: _Cells, layout: Layout) -> tuple[list[int], list[str]]:
    """The place of each of the layout's columns, and notes on how it was found."""
    if sheet.header and (layout.header or names_columns(sheet.names, layout)):
        return _places_by_name(sheet.names, layout), []
    is_libsvm = "label" in (column.name for column in (*layout.columns, layout.label))
    if sheet.form == "LIBSVM" and is_libsvm and not layout.header:
        # Both files are LIBSVM. Any further feature was 0 in training, so it has no effect on g.
        further = counted(len(sheet.names) - layout.width, "further feature(s) ignored")
        notes = [f"{further}, as the training rows had none"]
        return _places_by_name(sheet.names, layout), notes if len(
            sheet.names
        ) > layout.width else []
    start = 1 if sheet.header and not sheet.names[0] else 0  # past the row names
    width = len(sheet.names) - start - (1 if sheet.form == "LIBSVM" else 0)
    choices = positions(layout)
    fits = {tuple(choices[w]) for w in range(width, width + sheet.padding + 1) if w in choices}
    if not fits:
        needed = " or ".join(map(str, sorted(choices)))
        raise ValueError(
            f"found {counted(width, 'column(s)')}; matching by position needs {needed}"
        )
    if len(fits) > 1:
        raise ValueError("the empty last column may be padding or a gap; delete it, or write NA")
    places = [start + j for j in fits.pop()]
    notes = [f"with no names to match, the features are taken from columns {_ranges(places)}"]
    counters = [j for j in places if _is_id(cells, j)]
    return places, notes + [f"{WARNING}{cells.column(j)} looks like an id" for j in counters]


def _places_by_name(names: list[str], layout: Layout) -> list[int]:
    """Each feature's column: the one of that name, or else of that name in other capitals."""
    known = {column.name for column in (*layout.columns, layout.label)}
    if any(" (column " in name for name in known):  # the training file repeated a name too
        names = distinct_names(names)
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        name = name or f"x{j + 1}"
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

"""From text cells to numbers: `read_table` for training, and `read_rows` for new rows."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import svm_sheet.formats
import svm_sheet.hints
from sqssvm import check_size
from svm_sheet import ENOUGH_ROWS, HEADER, SAMPLE, Column, Layout, Sheet, counted, loose_name
from svm_sheet.cells import MARKS, NUMBER, as_category, as_number, shown, tidy

_Path = str | os.PathLike[str]
_Names = Sequence[str | int]
_TWO_WAYS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # a fraction, or thousands


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    layout: Layout
    notes: list[str]  # how the file was read, and all that was left out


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
    sheet = Sheet(Path(path), encoding)
    svm_sheet.formats.fill(sheet, header, decimal, model)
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
    if misfits and not drop_missing:
        found = f"line {misfits[0]} has {counted(len(sheet.rows[misfits[0]]), 'field(s)')}"
        raise ValueError(f"{found}, but the table has {width}; mend it, or use --drop-missing")
    sheet.set_aside(misfits, f"row(s) {fate} for the wrong number of fields")
    for cells in sheet.rows.values():
        cells += [""] * sheet.padding


def _decimal_mark(sheet: Sheet, saved: str | None) -> str:
    """The first rule that holds decides. 1.25 proves its mark, while 1.250 might be thousands."""
    marked = {j: [c for c in sheet.columns[j] if "." in c or "," in c] for j in sheet.numeric()}
    numbers = (cell for cells in marked.values() for cell in cells if NUMBER.fullmatch(cell))
    proofs = islice((cell for cell in numbers if not _TWO_WAYS.fullmatch(cell)), SAMPLE)
    marks = ["point" if "." in cell else "comma" for cell in proofs]
    proved = max(MARKS, key=marks.count) if marks else None
    if proved and (saved in (None, proved) or sheet.separator == ","):
        return proved
    doubts = sheet.find({j: set(filter(_TWO_WAYS.fullmatch, marked[j])) for j in marked})
    if (saved and not proved) or not doubts:
        return proved or saved or "point"
    line, j = min(doubts, key=lambda place: place[1])
    usual = "comma" if sheet.separator == ";" else "point"
    if not proved and MARKS[usual] in sheet.rows[line][j]:
        return usual
    fault = f"{sheet.cell(line, j)} could be a fraction or thousands"
    if not proved and len(sheet.rows) >= ENOUGH_ROWS and all("." in c for c in sheet.columns[j]):
        sheet.warn(f"{fault}, and is read as a fraction; if not, use --decimal comma")
        return "point"
    raise ValueError(f"{fault}; name the decimal mark with --decimal point or --decimal comma")


def _as_numbers(cells: list[str], mark: str, grouped: bool) -> np.ndarray:
    """A column's values, with NaN for each cell that is not a number."""
    if mark == "point" and re.fullmatch(r"[-+.0-9eE]*", "".join(cells)):  # usual, and quick
        with contextlib.suppress(ValueError):
            return np.array(list(map(float, cells)))
    return np.array([as_number(cell, mark, grouped) for cell in cells])


def _numbers(sheet: Sheet, mark: str, is_named: bool) -> dict[int, np.ndarray]:
    """The numeric columns, with NaN for a gap. Only a named mark allows grouped thousands."""
    values, words = {}, {}
    for j in sheet.numeric():
        values[j] = _as_numbers(sheet.columns[j], mark, is_named)
        if odd := {sheet.columns[j][i] for i in np.flatnonzero(~np.isfinite(values[j]))}:
            words[j] = odd - sheet.gap_marks(j)
    footnotes = dict(sheet.gaps([] if sheet.label is None else [sheet.label]))  # refused as gaps
    for line, j in (place for place in sheet.find(words) if place[0] not in footnotes):
        cause = f"is not a number; {svm_sheet.hints.advice_on_words(sheet, line, j)}"
        if suits := [m for m in MARKS if np.isfinite(as_number(sheet.rows[line][j], m, True))]:
            remedy = f"as --decimal is {mark}" if is_named else f"or use --decimal {suits[0]}"
            cause = f"is not written as the other numbers are; mend it, {remedy}"
        raise ValueError(f"{sheet.cell(line, j)} {cause}")
    sheet.notes += ["decimal commas"] if mark == "comma" else []
    return values


def _features(sheet: Sheet, layout: Layout, values: dict[int, np.ndarray]) -> np.ndarray:
    """Fill the gaps, and give each category a 0/1 column."""
    width = len(layout.feature_names())
    check_size("the table", len(sheet.rows), width, "Use --one-hot on fewer columns.")
    if layout.fills and (gaps := sheet.gaps(sheet.features)):
        sheet.notes.append(counted(len(gaps), "missing value(s) filled"))
    for k, (j, column) in enumerate(zip(sheet.features, layout.columns, strict=True)):
        if column.categories:
            codes = {as_category(name): code for code, name in enumerate(column.categories)}
            found = [codes.get(name, -1) for name in sheet.categories(j)]
            values[j] = np.equal.outer(found, np.arange(len(column.categories)))
        elif layout.fills:
            values[j][np.isnan(values[j])] = layout.fills[k]
    return np.column_stack([values[j] for j in sheet.features]).astype(float, copy=False)


def _no_value(sheet: Sheet, line: int, j: int) -> str:
    cell = sheet.rows[line][j]
    cause = f", as {shown(cell)} marks a gap (rename it if it is a class or a category)"
    return f"line {line}, {sheet.column(j)} has no value{cause if cell.strip('?') else ''}"


def read_table(
    path: _Path,
    *,
    label: str | int | None = None,
    ignore: _Names = (),
    one_hot: _Names = (),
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
        target = _set_roles(sheet, label, ignore, one_hot)
        svm_sheet.hints.warn_of_roles(sheet)
        mark = decimal or _decimal_mark(sheet, None)
        if classes is not None:
            _keep_classes(sheet, target, classes)
        needed = [target] if fill_missing else [*sheet.features, target]
        if drop_missing:
            _refuse_empty_columns(sheet, set(needed))
            sheet.set_aside(dict(sheet.gaps(needed)), "row(s) dropped for missing values")
            if not sheet.rows:
                raise ValueError("no row is whole; mend some, or try --fill-missing or --ignore")
        _refuse_empty_columns(sheet, {*needed, *sheet.numeric()})
        # Words come first, as the gaps may be in columns that their advice leaves out.
        values = _numbers(sheet, mark, bool(decimal))
        if gaps := sheet.gaps(needed):
            advice = f"--drop-missing leaves out {counted(len(dict(gaps)), 'such row(s)')}"
            if any(j != target for _, j in gaps):
                advice += ", and --fill-missing fills the features' gaps"
            raise ValueError(f"{_no_value(sheet, *gaps[0])}; {advice}")
        worded = sheet.one_hot.intersection(sheet.features)
        found = {j: sorted({*sheet.categories(j), *sheet.declared.get(j, ())}) for j in worded}
        columns = [Column(sheet.names[j], j + 1, found.get(j)) for j in (*sheet.features, target)]
        layout = Layout(columns[:-1], columns[-1], len(sheet.given), sheet.header)
        layout.decimal = decimal
        if fill_missing:
            medians = {j: float(np.nanmedian(values[j])) for j in values}
            layout.fills = list(map(medians.get, sheet.features))
        X = _features(sheet, layout, values)
    svm_sheet.hints.note_typos(sheet, target)
    labels = sheet.categories(target)
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in set(labels))
    y = np.array(list(map(int, labels)) if are_whole else labels)
    return Table(X, y, layout, [sheet.form, sheet.account(), *sheet.notes])


def _set_roles(sheet: Sheet, label: str | int | None, ignore: _Names, one_hot: _Names) -> int:
    """Add the options to what the file declares, and give the label's place."""
    sheet.ignored.update(_places(sheet, ignore))
    sheet.one_hot.update(_places(sheet, one_hot))
    if label is not None:
        sheet.label = next(_places(sheet, [label]))
    if sheet.label is None:
        sheet.label, sheet.is_label_assumed = len(sheet.given) - 1, True
    if label is None and sheet.label in sheet.ignored:
        raise ValueError("the last column is ignored, so name the labels' column with --label")
    for j in (j for j, name in enumerate(sheet.given) if not name and j not in sheet.one_hot):
        if (sheet.header and j == 0) or not any(sheet.columns[j]):  # row names, or a margin
            sheet.ignored.add(j)
    sheet.features = sorted(set(range(len(sheet.given))) - sheet.ignored - {sheet.label})
    if not sheet.features:
        raise ValueError("need a column of labels, and at least one more")
    if ignored := sorted(sheet.ignored - {sheet.label}):
        sheet.notes.append(f"ignored {shown(*(sheet.names[j] for j in ignored))}")
    return sheet.label


def _places(sheet: Sheet, wanted: _Names) -> Iterator[int]:
    """The columns meant by names, 1-based numbers, or ranges such as 2-5."""
    by_name = {name: j for j, name in enumerate(sheet.names[: len(sheet.given)])}
    for text in (tidy(str(item)).strip() for item in wanted):
        span = re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", text)
        if (name := text if text in by_name else text.removeprefix("# ")) in by_name:
            yield by_name[name]
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(by_name):
            yield from range(int(span[1]) - 1, int(span[2] or span[1]))
        else:
            known = f", or {shown(*by_name)}" if sheet.header else ", as there is no header"
            raise ValueError(f"there is no column {text!r}; use 1 to {len(by_name)}{known}")


def _keep_classes(sheet: Sheet, j: int, classes: Sequence[Any]) -> None:
    """Keep the rows whose label is one of these classes, or is missing and so might be."""
    wanted, known = {as_category(tidy(str(name))) for name in classes}, sorted(sheet.counts(j))
    for name in sorted(wanted.difference(known)):
        cause = "it marks a gap, and " if name in sheet.gap_marks(j) else ""
        raise ValueError(f"--classes names {name!r}, but {cause}the classes are {shown(*known)}")
    labels = zip(sheet.rows, sheet.categories(j), strict=True)
    others = [line for line, label in labels if label not in wanted and label != "?"]
    sheet.set_aside(others, "row(s) of other classes left out")


def _refuse_empty_columns(sheet: Sheet, places: set[int]) -> None:
    if not sheet.rows:
        raise ValueError("no row is whole; mend some")
    if empty := sorted(j for j in places if sheet.gap_marks(j).issuperset(sheet.columns[j])):
        j, advice = empty[0], f"--ignore {sheet.arguments(*empty)}"
        if sheet.label in empty:
            j, advice = sheet.label, "--label to name the classes"
        raise ValueError(f"{sheet.column(j)} has no value in any row; use {advice}")


def read_rows(
    path: _Path,
    layout: Layout,
    *,
    drop_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
) -> tuple[np.ndarray, list[str]]:
    """Read rows to classify, in order, and notes. With `drop_missing` an unusable row is NaN."""
    with naming(path), _reading(path, encoding, header, decimal, layout) as sheet:
        lines, advice = list(sheet.rows), "--drop-missing leaves such rows blank"
        if drop_missing and lines and not any(map(any, sheet.rows.values())):
            sheet.set_aside(lines, "empty row(s)")
            return np.full((len(lines), len(layout.feature_names())), np.nan), [sheet.account()]
        _square_up(sheet, drop_missing, "left blank")
        _match_columns(sheet, layout)
        mark = decimal or _decimal_mark(sheet, layout.decimal)
        if (gaps := [] if layout.fills else sheet.gaps(sheet.features)) and not drop_missing:
            raise ValueError(f"{_no_value(sheet, *gaps[0])}; {advice}")
        sheet.set_aside(dict(gaps), "row(s) with missing values left blank")
        values = _numbers(sheet, mark, mark in (decimal, layout.decimal))
        if (unseen := sheet.find(sheet.undeclared())) and not drop_missing:
            cause = f"that the model knows: {shown(*sorted(sheet.declared[unseen[0][1]]))}"
            raise ValueError(f"{sheet.cell(*unseen[0])} is not a category {cause}; {advice}")
        X = _features(sheet, layout, values)[~np.isin(list(sheet.rows), list(dict(unseen)))]
        sheet.set_aside(dict(unseen), "row(s) with an unseen category left blank")
    if drop_missing:
        used, X = X, np.full((len(lines), X.shape[1]), np.nan)
        X[np.isin(lines, list(sheet.rows))] = used
    others = len(sheet.lines) - len(sheet.rows) - list(sheet.skipped.values()).count(HEADER)
    return X, [sheet.account(), *sheet.notes] if others > 0 or sheet.notes else []


def _match_columns(sheet: Sheet, layout: Layout) -> None:
    """Find the model's columns. Their roles are the model's, whatever the file declares."""
    if sheet.header and (layout.header or svm_sheet.names_columns(sheet.given, layout)):
        sheet.features = _places_by_name(sheet, layout)
    elif not sheet.features:  # LIBSVM's indices have already found them
        sheet.features = _places_by_position(sheet, layout)
        svm_sheet.hints.warn_of_positions(sheet, layout)
    pairs = zip(sheet.features, (column.categories for column in layout.columns), strict=True)
    sheet.declared = {j: set(map(as_category, names)) - {"?"} for j, names in pairs if names}
    sheet.label, sheet.one_hot = None, set(sheet.declared)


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


def _places_by_name(sheet: Sheet, layout: Layout) -> list[int]:
    """Each feature's column: the one of that name, or else of that name in other capitals."""
    known = {column.name: column.number for column in (*layout.columns, layout.label)}
    # Names that are taken gain a number here only if they did so in the training file.
    had_copies = any(name.endswith(svm_sheet.NUMBERED.format(j)) for name, j in known.items())
    found: dict[tuple[bool, str], list[int]] = {}
    for j, (given, numbered) in enumerate(zip(sheet.given, sheet.names, strict=False)):
        name = numbered if had_copies else given or numbered
        found.setdefault((True, name) if name in known else (False, loose_name(name)), []).append(j)
    places = []
    for name, _, _ in layout.columns:
        if not (matches := found.get((True, name)) or found.get((False, loose_name(name)))):
            raise ValueError(f"no column is named {name!r}; found {shown(*sheet.given)}")
        if len(matches) > 1:
            raise ValueError(f"two columns are named {name!r}")
        places += matches
    return places

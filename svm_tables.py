"""From text cells to numbers: `read_table` for training, and `read_rows` for new rows."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from pathlib import Path
from statistics import multimode
from typing import Any, NamedTuple

import numpy as np

import svm_sheet.formats
from sqssvm import check_size
from svm_sheet import DROP, ENOUGH_ROWS, HEADER, SAMPLE, Column, Layout, Sheet, counted, hints
from svm_sheet.cells import MARKS, as_category, as_number, is_missing, loose, shown, tidy

_Names = Sequence[str | int]
_TWO_WAYS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # a fraction, or thousands
_ASK_MARK, _FILL, _DROPPED = "--decimal MARK", "--fill-missing", "row(s) dropped for missing values"
# Under a ninth of any rows lie 3 standard deviations out, and under a hundredth 10 (Chebyshev).
_NEAR, _FAR, _FAR_FOR_FEW = 3, 10, 100  # the median of a few rows may be any outlier's value


class Table(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    layout: Layout
    notes: list[str]  # how the file was read, and all that was left out


@contextlib.contextmanager
def _reading(
    path: str | Path, encoding: str, header: bool | None, decimal: str | None, model: Layout | None
) -> Iterator[Sheet]:
    """Give the file's sheet. An error's first line gains the file's name, and how it was read."""
    if decimal not in (None, *MARKS):
        raise ValueError(f"decimal must be 'point', 'comma' or None, not {decimal!r}")
    is_split = False
    try:
        svm_sheet.formats.fill(sheet := Sheet(Path(path), encoding), header, decimal, model)
        is_split = True
        yield sheet
    except ValueError as error:
        first, end, rest = str(error).partition("\n")
        if is_split:
            role = "" if model or sheet.label is None else f"; label in {sheet.column(sheet.label)}"
            first += f" ({sheet.form}; {sheet.account()}{role})"
        raise type(error)(f"{path}: {first}{end}{rest}") from None


def _square_up(sheet: Sheet, drop_missing: bool, fate: str) -> None:
    """Keep the rows that have something in them, and the right number of fields."""
    sheet.set_aside((line for line, cells in sheet.rows.items() if not any(cells)), "empty row(s)")
    width = len(sheet.given)
    misfits = [line for line, cells in sheet.rows.items() if len(cells) != width]
    if len(misfits) == len(sheet.rows):
        raise ValueError("the file has no rows" + (f" of {width} fields" if misfits else ""))
    if misfits and not drop_missing:
        found = f"line {misfits[0]} has {counted(len(sheet.rows[misfits[0]]), 'field(s)')}"
        sheet.ask(f"{found}, but the table has {width}; mend it, or drop it", DROP)
    sheet.set_aside(misfits, f"row(s) {fate} for the wrong number of fields")
    for cells in sheet.rows.values():
        cells += [""] * sheet.padding


def _decimal_mark(sheet: Sheet, saved: str | None) -> str:
    """The first rule that holds decides. 1.25 proves its mark, while 1.250 might be thousands."""
    marked = {j: [c for c in sheet.columns[j] if "." in c or "," in c] for j in sheet.numeric()}
    sure = (cell for cells in marked.values() for cell in cells if not _TWO_WAYS.fullmatch(cell))
    marks = (mark for cell in sure for mark in MARKS if np.isfinite(as_number(cell, mark, True)))
    proved = max(multimode(islice(marks, SAMPLE)), default=None)  # a tie goes to the point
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
    sheet.ask(f"{fault}; say which by --decimal point or --decimal comma", _ASK_MARK)
    return proved or "point"


def _as_numbers(cells: list[str], mark: str, grouped: bool) -> np.ndarray:
    """A column's values, with NaN for each cell that is not a number."""
    if mark == "point" and re.fullmatch(r"[-+.0-9eE]*", "".join(cells)):  # usual, and quick
        with contextlib.suppress(ValueError):
            return np.array(list(map(float, cells)))
    return np.array([as_number(cell, mark, grouped) for cell in cells])


def _numbers(sheet: Sheet, mark: str, is_named: bool) -> dict[int, np.ndarray]:
    """The numeric columns, with NaN for a gap. Only a named mark allows grouped thousands."""
    grouped = is_named or any(option == _ASK_MARK for _, option in sheet.questions)
    values = {j: _as_numbers(sheet.columns[j], mark, grouped) for j in sheet.numeric()}
    odd = {j: set(compress(sheet.columns[j], (~np.isfinite(values[j])).tolist())) for j in values}
    words = {j: sheet.words(j) for j in odd if odd[j]}
    slips = {j: odd[j] - words[j] - sheet.gap_marks(j) for j in words}
    cure = "mend or empty it, or delete the line if it is a total, a second header, or units"
    sheet.ask_once(words, f"is not a number; {cure}")
    # Beside 0.5, a bare 1,250 may as well be a slip for 1.250 as thousands.
    bare = (j for j in slips if any(map(_TWO_WAYS.fullmatch, slips[j])))
    are_thousands = all(np.isfinite(as_number(c, mark, True)) for j in slips for c in slips[j])
    is_sure = are_thousands and not any(MARKS[mark] in "".join(sheet.columns[j]) for j in bare)
    fault = f"is not a number like the others; use a decimal {mark}, and no mark for thousands"
    sheet.ask_once(slips, fault, f"--decimal {mark}" if is_sure else "")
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


def _gaps(sheet: Sheet, places: list[int], option: str, is_given: bool) -> list[int]:
    """The lines with a gap in these columns. They need the option, or else it is asked for."""
    if (gaps := sheet.gaps(places)) and not is_given:
        line, j = gaps[0]
        cell = sheet.rows[line][j]
        cause = f", as {shown(cell)} marks a gap (rename it if it is a class or a category)"
        fault = f"line {line}, {sheet.column(j)} has no value{cause if cell.strip('?') else ''}"
        sheet.ask(f"{fault}; {DROP} sets aside {counted(len(dict(gaps)), 'such row(s)')}", option)
    return list(dict(gaps))


def read_table(
    path: str | Path,
    *,
    label: str | int | None = None,
    ignore: _Names = (),
    one_hot: _Names = (),
    keep: _Names = (),
    classes: Sequence[Any] | None = None,
    drop_missing: bool = False,
    fill_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
    class_need: tuple[int, str] | None = None,  # the command's fewest rows, and an option if fewer
) -> Table:
    """Read training data, or raise with every question. Columns go by name or number, from 1."""
    with _reading(path, encoding, header, decimal, None) as sheet:
        _square_up(sheet, drop_missing, "dropped")
        kept, labels = _set_roles(sheet, label, ignore, one_hot, keep)
        unlabelled = _gaps(sheet, labels, DROP, drop_missing)
        sheet.set_aside(unlabelled if len(labels) == 1 else (), _DROPPED)
        hints.ask_about_features(sheet, kept, labels)
        mark = decimal or _decimal_mark(sheet, None)
        if classes is not None and sheet.label is not None:
            _keep_classes(sheet, sheet.label, classes)
        for j in sheet.numeric():
            if sheet.rows and all(map(is_missing, sheet.columns[j])):
                sheet.ask(f"{sheet.column(j)} has no values", f"--ignore {sheet.arguments(j)}")
                sheet.features.remove(j)
        partial = [] if fill_missing else _gaps(sheet, sheet.features, _FILL, drop_missing)
        sheet.set_aside(partial if drop_missing else (), _DROPPED)
        values = _numbers(sheet, mark, bool(decimal))
        if not sheet.rows:
            sheet.ask("no row is left; mend some, or try --label, --ignore or --fill-missing")
        elif len(labels) == 1:
            _ask_about_classes(sheet, labels[0], class_need)
        sheet.ask_once(sheet.undeclared(sheet.features + labels), "is missing from its @attribute")
        sheet.stop_to_ask()
        worded = sheet.one_hot.intersection(sheet.features)
        found = {j: sorted({*sheet.categories(j), *sheet.declared.get(j, ())}) for j in worded}
        for j in (j for j in sorted(found) if len(set(map(loose, found[j]))) < len(found[j])):
            sheet.notes.append(f"{sheet.column(j)} has categories that differ only in capitals")
        columns = [Column(sheet.names[j], j + 1, found.get(j)) for j in sheet.features + labels]
        medians = {j: float(np.nanmedian(values[j])) for j in values if fill_missing}
        fills = list(map(medians.get, sheet.features)) if fill_missing else None
        layout = Layout(columns[:-1], columns[-1], len(sheet.given), sheet.header, decimal, fills)
        X = _features(sheet, layout, values)
    names = sheet.categories(*labels)
    are_whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in set(names))
    y = np.array(list(map(int, names)) if are_whole else names)
    return Table(X, y, layout, [sheet.form, sheet.account(), *sheet.notes])


def _set_roles(sheet: Sheet, label: str | int | None, *lists: _Names) -> tuple[set[int], list[int]]:
    """Add the options to what the file declares. Give the sure features and possible labels."""
    ignore, one_hot, keep = (set(_places(sheet, names)) for names in lists)
    if both := keep & ignore:
        raise ValueError(f"--keep and --ignore both have {sheet.arguments(*both)}; choose one")
    sheet.label = sheet.label if label is None else next(_places(sheet, [label]))
    sheet.one_hot |= one_hot
    last, places = len(sheet.given) - 1, set(range(len(sheet.given))) - {sheet.label}
    ids = {j for j in places - one_hot if hints.is_left_out(sheet, j)}
    ignored = places & ((sheet.ignored | ids) - keep | ignore)
    sheet.features = sorted(places - ignored)
    if ignored:
        sheet.notes.append(f"ignored {shown(*(sheet.names[j] for j in sorted(ignored)))}")
    if len(sheet.features) + (sheet.label is not None) < 2:
        raise ValueError("need a column of labels, and at least one more that is not an id")
    if sheet.label is None:
        others = [j for j in sheet.features if j not in keep]
        if last not in others or not hints.is_label_last(sheet, others[:-1]):
            doubt = f"{sheet.column(last)} comes last, but may not hold the classes"
            return keep, _ask_for_label(sheet, doubt, others)
        sheet.label = sheet.features.pop()
    return keep, [sheet.label]


def _ask_for_label(sheet: Sheet, doubt: str, places: list[int]) -> list[int]:
    candidates = [j for j in places if hints.could_be_classes(sheet, j)]
    names = ", ".join(map(sheet.column, candidates)) or "none, but --label can name any column"
    sheet.ask(f"{doubt}; candidates for the label: {names}", "--label COL" if candidates else "")
    return candidates


def _ask_about_classes(sheet: Sheet, j: int, need: tuple[int, str] | None) -> None:
    counts = sheet.counts(j)
    usual = {loose(name): name for name, _ in reversed(counts.most_common())}
    respelt = sorted(set(counts).difference(usual.values()))
    name = min(respelt or list(counts)[::-1], key=counts.__getitem__)
    line = list(sheet.rows)[sheet.categories(j).index(name)]
    if len(counts) > max(hints.FEW, len(sheet.rows) / 2) or (need and len(counts) == 1):
        fault = "only one class" if len(counts) == 1 else "too many values for classes"
        _ask_for_label(sheet, f"{sheet.column(j)} has {fault}", sheet.features)
    elif respelt:
        fault = f"differs from {shown(usual[loose(name)])} only in letter case or a final stop"
        sheet.ask(f"{sheet.cell(line, j)} {fault}; spell every class one way, or rename one")
    elif need and counts[name] < need[0] and f"line {line}," not in str(sheet.questions):
        fault = f"is a class of only {counted(counts[name], 'row(s)')}, and {need[0]} are needed"
        other = f", or use {need[1]} if it is a class" if counts[name] > 1 else " if it is a total"
        sheet.ask(f"{sheet.cell(line, j)} {fault}; mend a typo, or delete the line{other}")
    elif counts[name] == 1:
        sheet.notes.append(f"{sheet.cell(line, j)} is a class of one row")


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
    wanted, known = {as_category(tidy(str(name))) for name in classes}, sorted(sheet.counts(j))
    if unknown := sorted(wanted.difference(known)):
        return sheet.ask(f"--classes names {shown(*unknown)}, but the classes are {shown(*known)}")
    labels = zip(sheet.rows, sheet.categories(j), strict=True)
    others = [line for line, label in labels if loose(label) not in map(loose, wanted)]
    sheet.set_aside(others, "row(s) of other classes left out")


def read_rows(
    path: str | Path,
    layout: Layout,
    *,
    model: Any = None,
    drop_missing: bool = False,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
) -> tuple[np.ndarray, list[str]]:
    """Read rows to classify, in order, and notes. A row that is to get no answer is NaN."""
    with _reading(path, encoding, header, decimal, layout) as sheet:
        lines = list(sheet.rows)
        X = np.full((len(lines), len(layout.feature_names())), np.nan)
        if lines and not sheet.filled():
            return X, [f"{counted(len(lines), 'empty row(s)')} left blank"]
        _square_up(sheet, drop_missing, "left blank")
        by_position = _match_columns(sheet, layout)
        mark = decimal or _decimal_mark(sheet, layout.decimal)
        gaps = Counter(line for line, _ in sheet.gaps(sheet.features))
        sheet.set_aside((i for i in gaps if gaps[i] == len(sheet.features)), "empty row(s)")
        partial = [] if layout.fills else _gaps(sheet, sheet.features, DROP, drop_missing)
        sheet.set_aside(partial, "row(s) with missing values left blank")
        unseen, known = sheet.find(sheet.undeclared(sheet.features)), sheet.declared
        typos = [(i, j) for i, j in unseen if loose(sheet.rows[i][j]) in map(loose, known[j])]
        for line, j in (typos if typos or drop_missing else unseen)[:1]:
            fault = f"is not a category of the model; write one of {shown(*sorted(known[j]))}"
            sheet.ask(f"{sheet.cell(line, j)} {fault}", "" if typos else DROP)
        sheet.set_aside(dict(unseen), "row(s) with an unseen category left blank")
        values = _numbers(sheet, mark, mark in (decimal, layout.decimal))
        X[np.isin(lines, list(sheet.rows))] = _features(sheet, layout, values)
        if by_position and sheet.rows:
            misplaced = hints.intruders(sheet, layout, model and model.classes_.tolist())
            misplaced += _displaced(sheet, model, values, mark) if model and sheet.numeric() else []
            names = shown(*(column.name for column in layout.columns), most=3)
            cure = f"order the columns as in training, or add the header {names}"
            for j in misplaced[:1]:
                sheet.ask(f"{sheet.column(j)} seems to be out of place; {cure}")
        sheet.stop_to_ask()
    others = len(sheet.lines) - len(sheet.rows) - list(sheet.skipped.values()).count(HEADER)
    return X, [sheet.account(), *sheet.notes] if others > 0 or sheet.notes else []


def _match_columns(sheet: Sheet, layout: Layout) -> bool:
    """Find the model's columns, and give them its roles. Say whether only position showed them."""
    by_name = sheet.header and (layout.header or svm_sheet.names_columns(sheet.given, layout))
    by_position = not (by_name or sheet.features)  # LIBSVM's indices have already found them
    if by_name:
        sheet.features = _places_by_name(sheet, layout)
    elif by_position:
        sheet.features = _places_by_position(sheet, layout)
        taken = sheet.arguments(*sheet.features)
        sheet.notes.append(f"with no names to match, the features are taken from columns {taken}")
    pairs = zip(sheet.features, layout.columns, strict=True)
    known = {j: set(map(as_category, c.categories)) for j, c in pairs if c.categories}
    sheet.declared = {j: known[j] - {"", sheet.gap_name(j)} for j in known}
    sheet.one_hot = set(known)
    return by_position


def _displaced(sheet: Sheet, model: Any, values: dict[int, np.ndarray], mark: str) -> list[int]:
    """The columns that are far from the training rows, if another order would explain that."""
    surface = model.surface_ if len(model.classes_) == 2 else model.surface_[0]
    widths = [values[j][0].size for j in sheet.features]
    numeric = np.repeat([j not in sheet.one_hot for j in sheet.features], widths)
    centre, spread, places = surface.centre[numeric], surface.spread[numeric], sheet.numeric()
    spare = [cells for j, cells in enumerate(sheet.columns) if j not in sheet.features]
    columns = [values[j] for j in places] + [_as_numbers(cells, mark, True) for cells in spare]
    low, middle, high = np.quantile(columns, [0.25, 0.5, 0.75], axis=1, method="nearest")
    limit = (_FAR if len(sheet.rows) >= ENOUGH_ROWS else _FAR_FOR_FEW) * spread
    far = np.flatnonzero((abs(middle[: len(places)] - centre) > limit) & (limit > 0)).tolist()
    # suits[k, i]: whether the middle half of column k could be feature i, whose own column is i.
    suits = np.maximum(high[:, None] - centre, centre - low[:, None]) <= _NEAR * spread
    free = {*far, *range(len(places), len(columns))}
    while not free >= (movers := set(np.flatnonzero(suits[list(free)].any(axis=0)))):
        free |= movers  # a feature that can move to a free column sets its own column free
    is_shifted = max(suits.trace(1), suits.trace(-1)) >= len(places) - 1 > suits.trace()
    has_counter = any(hints.is_counter(sheet, places[k]) for k in far)
    return [places[k] for k in far] if movers >= set(far) or is_shifted or has_counter else []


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
        found.setdefault((True, name) if name in known else (False, loose(name)), []).append(j)
    places = []
    for name, _, _ in layout.columns:
        if not (matches := found.get((True, name)) or found.get((False, loose(name)))):
            raise ValueError(f"no column is named {name!r}; found {shown(*sheet.given)}")
        if len(matches) > 1:
            raise ValueError(f"two columns are named {name!r}")
        places += matches
    return places

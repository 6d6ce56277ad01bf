"""A file's structure, from its text alone: format, separator, title, header and row names.

The result is a `Sheet` of text cells, which svm_tables.py turns into numbers. No option that
chooses rows or columns reaches this file, so none can change the structure. Each line is a row of
the sheet, or is counted under a heading that says why not. docs/command.md states the rules.
"""

from __future__ import annotations

import contextlib
import csv
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from sqssvm import check_size

__all__: list[str] = []


class Column(NamedTuple):
    name: str
    number: int  # in the training file, from 1
    categories: list[str] | None  # None for a number; otherwise each category is a 0/1 feature


class _LayoutFields(NamedTuple):
    columns: list[Column]
    label: Column
    width: int  # of the training file
    header: bool


class Layout(_LayoutFields):
    """How a file's columns become features. It is saved with a model, to read new rows alike."""

    decimal: str | None = None  # "point" or "comma", if it was named
    fills: list[float | None] | None = None  # each column's median, or None for categories

    def feature_names(self) -> list[str]:
        return [
            f"[{name}={category}]" if categories else name
            for name, _, categories in self.columns
            for category in categories or [""]
        ]


class _Row(NamedTuple):
    line: int
    cells: list[str]


class Sheet(NamedTuple):
    form: str  # such as "separated by commas" or "ARFF"
    names: list[str]  # for each column, or "" where the file gives none
    header: bool
    rows: list[_Row]  # including those that are empty, or of the wrong length
    skipped: Counter[str]  # the other lines
    padding: int = 0  # further columns on the right, with nothing in them
    categories: dict[int, list[str]] = {}  # where the file declares them
    label: int | None = None  # likewise


# ---- 1. Cells ------------------------------------------------------------------------------------

MARKS = {"point": ".", "comma": ","}
GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?P<by>[.,' ])[0-9]{3}((?P=by)[0-9]{3})*")
_NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]+|\.)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark and no grouping of thousands."""
    return bool(_NUMBER.fullmatch(cell))


def as_number(cell: str, mark: str, grouped: bool) -> float:
    """The cell's value, given its decimal mark and whether thousands may be grouped; or NaN."""
    whole, found, fraction = cell.partition(mark)
    if grouped and (match := GROUPED.fullmatch(whole)):
        cell = whole.replace(match["by"], "") + found + fraction
    if not is_number(cell) or {".": ",", ",": "."}[mark] in cell:
        return math.nan
    return float(cell.replace(",", ".").replace("−", "-"))


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number in any of the ways that can be read."""
    return is_number(cell) or any(math.isfinite(as_number(cell, mark, True)) for mark in ".,")


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_numeric(cell))


def as_category(cell: str) -> str:
    """One text for 1, +1, 1.0 and 1.0e+00, and "?" for any missing value. 007 stays as it is."""
    if is_missing(cell):
        return "?"
    if re.fullmatch(r"[-+]?[0-9](\.[0-9]+)?[eE][-+][0-9]{1,2}", cell):
        cell = repr(float(cell))
    match = re.fullmatch(r"([-+]?(?:0|[1-9][0-9]{0,14}))(?:,0{1,2}|\.0+)?", cell)
    return str(int(match[1])) if match else cell


def tidy(text: str) -> str:
    """One spelling for text that looks the same: accents composed, and no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def shown(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")


def listed(cells: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(shown, cells[:most])) + (", ..." if len(cells) > most else "")


def loose_name(name: str) -> str:
    """A name without its capitals, or the mark of a comment."""
    return name.removeprefix("# ").casefold()


def distinct_names(given: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for j, name in enumerate(given, 1):
        name = name or f"x{j}"
        names[f"{name} (column {j})" if name in names else name] = None
    return list(names)


def names_columns(cells: list[str], model: Layout | None) -> bool:
    """Whether a line names every column that the model uses."""
    if not model or not any(cells):
        return False
    given = set(map(loose_name, distinct_names(cells) if model.header else cells))
    return all(loose_name(column.name) in given for column in model.columns)


def non_empty(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


# ---- 2. The formats ------------------------------------------------------------------------------

HEADER, _TITLE, _COMMENT, _BLANK = "header line(s)", "title line(s)", "comment(s)", "blank line(s)"
_FILE_LIMIT = 200_000_000  # bytes; as Python strings the cells take some twenty times as much
_SAMPLE = 200  # lines or cells: enough to show how a file is written
_LIBSVM_LINE = re.compile(r"([-+.\w]+\s+)?(qid|[0-9]+):[^\s:,;]+(\s+\w+:|\s*#|$)")
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)


def read_sheet(
    path: str | os.PathLike[str],
    encoding: str,
    header: bool | None,
    decimal: str | None,
    model: Layout | None,
) -> Sheet:
    """A file's cells. `model` is the layout of a fitted model, if the rows are to be classified."""
    if decimal not in (None, *MARKS):
        raise ValueError(f"decimal must be 'point', 'comma' or None, not {decimal!r}")
    lines = _read_lines(Path(path), encoding)
    sample = [text for _, text in islice(_content(lines, "#%", Counter()), _SAMPLE)]
    if any(map(_ATTRIBUTE.fullmatch, sample)):
        return _arff_sheet(lines)
    are_libsvm = [bool(_LIBSVM_LINE.match(text)) for text in sample if not is_number(text)]
    if 2 * sum(are_libsvm) > len(are_libsvm):
        return _libsvm_sheet(lines, model)
    if model and sample and _is_only_cell(sample[0], model, decimal or model.decimal):
        return _separated_sheet(lines, "\t", header, model)  # no cell holds a tab
    separator = max(_SEPARATORS, key=lambda separator: _evidence(lines, separator))
    return _separated_sheet(lines, separator, header, model)


def _read_lines(path: Path, encoding: str) -> list[str]:
    if (size := path.stat().st_size) > _FILE_LIMIT:
        raise ValueError(f"{size / 1e6:,.0f} MB is past the limit of {_FILE_LIMIT / 1e6:.0f} MB")
    advice = "save it as UTF-8 CSV, or name its encoding, such as --encoding cp1252 or utf-16"
    try:
        text = path.read_text(encoding=encoding)
    except UnicodeError as error:
        line = getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n") + 1
        raise ValueError(f"line {line} is not {encoding} text; {advice}") from None
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not a known text encoding") from None
    if "\0" in text:
        raise ValueError(f"the file has a NUL byte, so it is not {encoding} text; {advice}")
    return tidy(text.replace("\ufeff", "")).removesuffix("\n").split("\n")


def _content(lines: list[str], marks: str, skipped: Counter[str]) -> Iterator[tuple[int, str]]:
    """Number the lines that are neither blank nor comments, and count the others."""
    for line, text in enumerate(map(str.strip, lines), 1):
        if text and text[0] not in marks:
            yield line, text
        else:
            skipped[_COMMENT if text else _BLANK] += 1


def _arff_sheet(lines: list[str]) -> Sheet:
    """Weka's format, and KEEL's: `@attribute NAME TYPE` for each column, `@data`, then the rows."""
    skipped: Counter[str] = Counter()
    names: list[str] = []
    categories, label, content = {}, None, _content(lines, "%", skipped)
    for line, text in content:
        skipped[HEADER] += 1
        keyword = text.split()[0].lower()
        if keyword == "@data" and names:
            break
        if match := _ATTRIBUTE.fullmatch(text):
            if match[2].startswith("{"):
                categories[len(names)] = _arff_cells(match[2][1:].rsplit("}", 1)[0])
            names += _arff_cells(match[1])
        elif keyword in ("@output", "@outputs"):
            if (output := text[len(keyword) :].strip()) not in names:
                raise ValueError(f"line {line}: the output must be one attribute, not {output!r}")
            label = names.index(output)
        elif names and keyword not in ("@input", "@inputs") and not keyword.startswith("#"):
            raise ValueError(f"line {line}: need a plain @attribute or @data, not {shown(text)}")
    rows = [_Row(line, _arff_cells(text)) for line, text in content]
    if sparse := [row.line for row in rows if row.cells[0].startswith("{")]:
        raise ValueError(f"line {sparse[0]} is sparse ARFF; save it as dense ARFF, CSV or LIBSVM")
    return Sheet("ARFF", names, True, rows, skipped, categories=categories, label=label)


def _arff_cells(text: str) -> list[str]:
    """Cells between commas, or else blanks. Either quotation mark serves; % begins a comment."""
    if "," in text and not re.search("['\"%]", text):
        return [cell.strip() for cell in text.split(",")]
    text = re.sub(rf"({_QUOTED})|\s+%.*", r"\1", text).strip()
    between = "," if "," in text else r"\s"
    cell = rf"(?:^|{between})\s*(?:({_QUOTED})(?=\s*(?:{between}|$))|([^{between}]*))"
    return [
        (re.sub(r"\\(.)", r"\1", quoted[1:-1]) or plain).strip()
        for quoted, plain in re.findall(cell, text)
    ]


def _libsvm_sheet(lines: list[str], model: Layout | None) -> Sheet:
    """`LABEL INDEX:VALUE ...`, with zeros left out. In the sheet, the label goes last."""
    skipped: Counter[str] = Counter()
    entries = [(line, *_libsvm_entry(line, text)) for line, text in _content(lines, "#", skipped)]
    indices = {index for _, _, values in entries for index in values}
    first, last = min(indices | {1}), max(indices)  # scikit-learn counts from 0
    if model:
        name, number, _ = model.columns[0]
        first = 0 if name == f"x{number - 1}" else 1
        last = max(last, first + model.width - 2)
        if min(indices) < first:
            raise ValueError("there is an index 0, but the model's features are counted from 1")
    width, advice = last - first + 1, f"The file's largest index is {max(indices)}."
    check_size("the table", len(entries), width, advice)
    check_size("W", width, width, advice)
    rows = []
    for line, label, values in entries:
        rows.append(_Row(line, ["0"] * width + [label]))
        for index, value in values.items():
            rows[-1].cells[index - first] = value
    names = [f"x{index}" for index in range(first, last + 1)] + ["label"]
    return Sheet("LIBSVM", names, False, rows, skipped, label=width)


def _libsvm_entry(line: int, text: str) -> tuple[str, dict[int, str]]:
    words = text.partition("#")[0].split()
    label, values = "" if ":" in words[0] else words.pop(0), {}
    for word in words:
        if not (match := re.fullmatch(r"([0-9]{1,30}):(.+)", word)):
            raise ValueError(f"line {line}: {shown(word)} is not LIBSVM's INDEX:VALUE")
        if int(match[1]) in values:
            raise ValueError(f"line {line} gives index {match[1]} twice")
        values[int(match[1])] = match[2]
    return label, values


# ---- 3. Separated text: its separator, width and title -------------------------------------------

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_COMMENT_LINE = re.compile(r"\s*[#%]( (?!of )|[#%]|$)")  # "# of rooms" and "#,size" are names
_REMARK = re.compile(r"[#%][a-zA-Z](?!/)")  # a comment unless as wide as the table: #ff0000,3,a


def _separated_sheet(
    lines: list[str], separator: str, header: bool | None, model: Layout | None
) -> Sheet:
    skipped = Counter({HEADER: 0, _TITLE: 0})
    split = list(_split(lines, separator, skipped))
    last_line = max((row.line for row in split if any(row.cells)), default=0)
    if not last_line:
        raise ValueError("the file is empty, or has only comments")
    split, width, padding = _squared(split, separator)
    rows = []
    for row in split:
        if row.cells and len(row.cells) != width and _REMARK.match(row.cells[0]):
            skipped[_COMMENT] += 1
        elif row.cells or (width + padding == 1 and row.line < last_line):
            rows.append(row)  # in one column, a blank line is how a spreadsheet writes a gap
        else:
            skipped[_BLANK] += 1

    wide = [row for row in rows if len(row.cells) == width and any(row.cells)]
    table = list(dropwhile(lambda row: _is_caption(row.cells, width, model), wide)) or wide
    end, names = _end_of_title(rows, table, width, model), None
    if table and header is not False:
        comment = _commented_names(lines, table[0], separator, model)
        names = _find_header(table, _short_names(rows, table, model), comment, header, model)
        if not names:
            _refuse_misfit_header([row for row in rows if row.line > end], width, model)
            names = table[0] if header else None
    body = [row for row in rows if row.line > (names.line if names else end)]
    skipped[_TITLE] = len(rows) - len(body)
    if names:
        skipped[_COMMENT if names is comment else _TITLE] -= 1
        skipped[HEADER] = 1
    form = f"separated by {_SEPARATORS[separator]}" if width + padding > 1 else "one column"
    return Sheet(form, names.cells if names else [""] * width, bool(names), body, skipped, padding)


def _split(lines: list[str], separator: str, skipped: Counter[str]) -> Iterator[_Row]:
    """The rows, with no cells for a blank line. Comments and a row's further lines are counted."""
    source = (line + "\n" for line in lines)
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    while (i := reader.line_num + skipped[_COMMENT]) < len(lines):
        if _COMMENT_LINE.match(lines[i]):
            next(source)  # unseen by the reader, to which its quotation marks would matter
            skipped[_COMMENT] += 1
            continue
        start = reader.line_num
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            cause = f"{error}; check its quotation marks"
            if "limit" in str(error):
                cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
                if reader.line_num > start + 1:
                    cause += f", and its closing mark is not within {reader.line_num - start} lines"
            raise ValueError(f"line {i + 1}: {cause}") from None
        if further := reader.line_num - start - 1:
            skipped["further line(s) of quoted cells"] += further
        yield _Row(i + 1, cells if len(cells) > 1 or lines[i].strip() else [])


def _commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))


def _evidence(lines: list[str], separator: str) -> tuple[int, float]:
    """How many rows a separator splits alike, and what share of its cells are numbers."""
    rows: list[list[str]] = []
    with contextlib.suppress(ValueError):
        split = (row.cells for row in _split(lines, separator, Counter()) if any(row.cells))
        rows.extend(row for row in islice(split, _SAMPLE) if len(row) > 1)
    if separator == " ":  # blanks that follow another separator are no evidence
        rows = [row for row in rows if not row[0].endswith((",", ";"))]
    cells = [cell for row in rows for cell in non_empty(row[:_SAMPLE])]
    return _commonest(map(len, rows))[1], sum(map(is_numeric, cells)) / max(len(cells), 1)


def _is_only_cell(text: str, model: Layout, decimal: str | None) -> bool:
    """Whether a whole line, such as 1,5 or dark red, is one cell for a model of one column."""
    (name, _, categories), *others = model.columns
    is_value = text in categories if categories else decimal == "comma" and is_numeric(text)
    return not others and (is_value or loose_name(text.strip('"')) == loose_name(name))


def _squared(rows: list[_Row], separator: str) -> tuple[list[_Row], int, int]:
    """The rows less the empty cells that only pad them, the width, and the columns of padding."""
    if separator == "\t" and len({len(c) for _, c in rows if len(non_empty(c)) > 1}) > 1:
        # Where rows differ in length, a run of tabs lines up columns and is no missing value.
        most = max(len(non_empty(cells)) for _, cells in rows[:_SAMPLE])
        rows = [_Row(line, non_empty(c) if len(non_empty(c)) == most else c) for line, c in rows]
    lengths = [len(cells) for _, cells in rows if any(cells)]
    untitled = list(dropwhile(lambda length: length == 1, lengths))
    width = written = _commonest(untitled or lengths)[0]
    while width > 1 and not any(any(cells[width - 1 : width]) for _, cells in rows):
        width -= 1
    for _, cells in rows:
        if len(cells) > width and not any(cells[width:]):
            del cells[width:]
    return rows, width, written - width


def _is_caption(cells: list[str], width: int, model: Layout | None) -> bool:
    """Whether a line has a few words, none of which could begin a row or names a column."""
    words = non_empty(cells)
    is_few = 2 * len(words) <= width and cells != ["", *words]
    return is_few and _are_names(words, model) and not names_columns(cells, model)


def _end_of_title(rows: list[_Row], table: list[_Row], width: int, model: Layout | None) -> int:
    """The title's last line. With no header to vouch for it, what could be a row is a row."""
    end, begins_with_number = 0, _holds_numbers([cells for _, cells in table[:_SAMPLE]], 0)
    for line, cells in (row for row in rows if any(row.cells)):
        could_be_row = len(cells) == width and not (cells[0] and begins_with_number)
        if could_be_row or not _is_caption(cells, width, model):
            break
        end = line
    return end


# ---- 4. The header. A verdict of None means that it is in doubt ----------------------------------

_Body = list[list[str]]
_ENOUGH_ROWS = 10  # in fewer, it is no surprise that a value occurs only once


def _find_header(
    table: list[_Row],
    short: _Row | None,
    comment: _Row | None,
    promised: bool | None,
    model: Layout | None,
) -> _Row | None:
    """The table's first line, or else the short line or the comment just above it, or None."""
    first, body = table[0], [row.cells for row in table[1:]]
    verdict = _is_header_for(model, first.cells, body) if model else _is_header(first.cells, body)
    if short and not verdict:
        is_sure = _are_names(short.cells[1:], model) or names_columns(short.cells, model)
        first, verdict = short, True if is_sure else None
    if verdict is False:
        return comment
    if verdict or promised:
        return first
    what = f" ({listed(non_empty(first.cells), 4)})"
    if strays := _words_above_numbers(first.cells, body):
        j = strays[0]
        what = f", column {j + 1}: {shown(first.cells[j])} is not a number, so the line"
    raise ValueError(f"line {first.line}{what} may be a header; use --header or --no-header")


def _refuse_misfit_header(rows: list[_Row], width: int, model: Layout | None) -> None:
    """Dropping such a line as a damaged row could leave the row names among the features."""
    line, cells = next((row for row in rows if any(row.cells)), _Row(0, []))
    if cells and len(cells) != width and _are_names(non_empty(cells), model):
        raise ValueError(
            f"line {line} may be a header, but has {len(cells)} fields where the table has "
            f"{width}; give it one for each column, or else use --no-header"
        )


def _short_names(rows: list[_Row], table: list[_Row], model: Layout | None) -> _Row | None:
    """The line above the table, if it lacks only a cell for the row names, as R writes it."""
    line, width = table[0].line - 1, len(table[0].cells)
    cells = next((row.cells for row in rows if row.line == line), [])
    is_short = len(cells) == width - 1 and all(cells) and (width > 2 or names_columns(cells, model))
    return _Row(line, ["", *cells]) if is_short and _has_row_names([c for _, c in table]) else None


def _commented_names(
    lines: list[str], first: _Row, separator: str, model: Layout | None
) -> _Row | None:
    """The comment above the table, if it has a name for each column, as NumPy's savetxt writes."""
    text = lines[first.line - 2].strip() if first.line > 1 else ""
    is_prose = separator == " " and any(map(is_word, first.cells))
    if is_prose or not (text.startswith("# ") and _COMMENT_LINE.match(text)):
        return None
    cells = [cell.strip(' "') for cell in text[2:].split(None if separator == " " else separator)]
    are_names = names_columns(cells, model) if model else _are_names(cells, None)
    return _Row(first.line - 1, cells) if are_names and len(cells) == len(first.cells) else None


def _is_header(first: list[str], body: _Body) -> bool | None:
    """Whether a line is unlike the rows below it in the way that names are."""
    others = [row for row in body if row != first]  # copies may be a header that is repeated
    new, strays = _new_places(first, others), _words_above_numbers(first, others)
    all_new = len(new) == sum(not is_missing(cell) for cell in first)
    if any(map(is_numeric, first)):
        if (verdict := _is_numbered_header(first, body)) is not False:
            return True if strays else verdict
    elif len(strays) > 1 or (strays and all_new):
        return True
    elif all_new and not _has_gap(first, body):  # words above words
        repeats = any(len({row[j] for row in others}) < len(others) for j in new)
        if not body or (repeats and len(others) > 0.9 * len(body)):  # many copies are rows
            return True
    if strays or (all_new and not first[0] and all(first[1:]) and len(others) == len(body) > 1):
        return None
    if len(others) == len(body) >= _ENOUGH_ROWS:
        # Above labels, a name such as 2020 or "kind" is the only value that does not come again.
        places = (j for j in new if is_word(first[j]) or j == len(first) - 1)
        is_lone = any(min(Counter(row[j] for row in body).values()) > 1 for j in places)
        if is_lone or (not first[0] and _has_row_names(body)):
            return None
    return False


def _is_numbered_header(first: list[str], body: _Body) -> bool | None:
    """pandas names an array's columns 0, 1, 2, ..., and its labels by a word or by 0 again."""
    words = {j for j in _new_places(first, body) if is_word(first[j])}
    places = [j for j in range(0 if first[0] else 1, len(first)) if j not in words]
    numbers, count = [first[j] for j in places], [str(k) for k in range(len(places))]
    if not (body and places) or numbers not in (count, [*count[:-1], "0"], ["0", *count[:-1]]):
        return False
    # Many a row begins 0, 1, but few go on to 2, or stand above a column with no whole number.
    is_odd = "2" in numbers or any(not any(row[j].isdigit() for row in body) for j in places)
    if not first[0] and _has_row_names(body) and (is_odd or len(body) >= _ENOUGH_ROWS):
        return True
    return None if is_odd and "1" in numbers else False


def _is_header_for(model: Layout, first: list[str], body: _Body) -> bool | None:
    """As `_is_header`, but from what the model knows, since there may be only one row."""
    names, known = {column.name: column for column in model.columns}, _categories_of(model)
    if names_columns(first, model):  # unless the names could as well be values
        is_shuffled = [name for name in distinct_names(first) if name in names] != list(names)
        is_new = _new_places(first, [row for row in body if row != first])
        return True if is_new and not (is_shuffled and all(map(is_numeric, names))) else None
    if any(is_word(cell) and cell in known for cell in first) or known.issuperset(first):
        return False
    if any(map(is_numeric, first)):
        return _is_numbered_header(first, body)
    if set(map(loose_name, names)) & set(map(loose_name, first)):
        return True
    if _has_gap(first, body) or len(_new_places(first, body)) < len(non_empty(first)):
        return False
    # Where the model has numbers, so would a row. Otherwise these may be categories that are new.
    return None if all(column.categories for column in model.columns) else True


def _categories_of(model: Layout | None) -> set[str]:
    return {name for c in model.columns for name in c.categories or ()} if model else set()


def _are_names(cells: list[str], model: Layout | None) -> bool:
    return all(map(is_word, cells)) and _categories_of(model).isdisjoint(cells)


def _has_gap(first: list[str], body: _Body) -> bool:
    """Whether a line has a missing value, other than an empty corner above row names."""
    has_corner = not first[0] and bool(body) and _has_row_names(body)
    return any(map(is_missing, first[1:] if has_corner else first))


def _has_row_names(body: _Body) -> bool:
    """Whether the first column has words or whole numbers that all differ, or that count up."""
    cells = [row[0] for row in body]
    if len(set(cells)) == len(cells):
        return all(cell.isdigit() or is_word(cell) for cell in cells)
    following = dict(pairwise(map(str, range(len(cells) + 1))))
    # Where tables were joined, the count starts again.
    is_count = all(b in (following.get(a), cells[0]) for a, b in pairwise(cells))
    return is_count and len(set(cells)) > 1


def _new_places(first: list[str], body: _Body) -> list[int]:
    """Where a line has a value that never comes again in its column."""
    places = (j for j, cell in enumerate(first) if not is_missing(cell))
    return [j for j in places if not any(row[j] == first[j] for row in body)]


def _holds_numbers(body: _Body, j: int) -> bool:
    cells = [row[j] for row in body[:_SAMPLE] if not is_missing(row[j])]
    return 2 * sum(map(is_numeric, cells)) > len(cells)


def _words_above_numbers(first: list[str], body: _Body) -> list[int]:
    """The first two such places, as two settle the matter."""
    words = (j for j in _new_places(first, body) if is_word(first[j]))
    return list(islice((j for j in words if _holds_numbers(body, j)), 2))

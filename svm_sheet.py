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
from typing import Literal, NamedTuple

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


_Rows = dict[int, list[str]]  # each row's cells, under the number of its line


class Sheet(NamedTuple):
    form: str  # such as "separated by commas" or "ARFF"
    names: list[str]  # for each column, or "" where the file gives none
    header: bool
    rows: _Rows  # including those that are empty, or of the wrong length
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
    """A nameless column is called x1, x2, ... A name that is taken gains the column's number."""
    names: dict[str, None] = {}
    written = set(given)
    for j, name in enumerate(given, 1):
        if not name:
            name = f"x{j} (column {j})" if f"x{j}" in written else f"x{j}"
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
    if model and _is_one_column(sample, model, decimal or model.decimal):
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
    rows = {line: _arff_cells(text) for line, text in content}
    if sparse := [line for line, cells in rows.items() if cells[0].startswith("{")]:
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
    rows = {}
    for line, label, values in entries:
        rows[line] = ["0"] * width + [label]
        for index, value in values.items():
            rows[line][index - first] = value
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

_Line = tuple[int, list[str]]  # its number, and its cells
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_COMMENT_LINE = re.compile(r"\s*[#%]( (?!of )|[#%]|$)")  # "# of rooms" and "#,size" are names


def _separated_sheet(
    lines: list[str], separator: str, header: bool | None, model: Layout | None
) -> Sheet:
    """Split the lines, square them up, and then find the header and the title."""
    skipped = Counter({HEADER: 0, _TITLE: 0})
    rows = dict(_split(lines, separator, skipped))
    if not any(rows.values()):
        raise ValueError("the file is empty, or has only comments")
    if separator == "\t":
        _close_runs_of_tabs(rows)
    width, padding = _trim_padding(rows)
    is_one_column = width + padding == 1
    skipped[_COMMENT] += _delete(rows, _remarks(rows, width))
    skipped[_BLANK] = _delete(rows, _blank_lines(rows, is_one_column))

    filled = {line: cells for line, cells in rows.items() if any(cells)}
    found = None
    if filled and header is not False:
        found = _find_header(lines, separator, filled, width, header, model)
    end, names = found or (_end_of_title(filled, width, model), [""] * width)
    body = {line: cells for line, cells in rows.items() if line > end}
    skipped[_TITLE] = len(rows) - len(body)
    if found:  # its line has been counted already
        skipped[_TITLE if end in rows else _COMMENT] -= 1
        skipped[HEADER] = 1
    form = "one column" if is_one_column else f"separated by {_SEPARATORS[separator]}"
    return Sheet(form, names, bool(found), body, skipped, padding)


def _split(lines: list[str], separator: str, skipped: Counter[str]) -> Iterator[_Line]:
    """The rows, with no cells for a blank line. Comments and a row's further lines are counted."""
    source = (line + "\n" for line in lines)
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    comments = 0
    while (i := reader.line_num + comments) < len(lines):
        if _COMMENT_LINE.match(lines[i]):
            next(source)  # unseen by the reader, to which its quotation marks would matter
            comments += 1
            skipped[_COMMENT] += 1
            continue
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            cause = _csv_fault(error, reader.line_num + comments - i)
            raise ValueError(f"line {i + 1}: {cause}") from None
        if further := reader.line_num + comments - i - 1:
            skipped["further line(s) of quoted cells"] += further
        yield i + 1, cells if len(cells) > 1 or lines[i].strip() else []


def _csv_fault(error: csv.Error, lines_read: int) -> str:
    if "limit" not in str(error):
        return f"{error}; check its quotation marks"
    cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
    if lines_read > 1:
        cause += f", and its closing mark is not within {lines_read} lines"
    return cause


def _commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))


def _evidence(lines: list[str], separator: str) -> tuple[int, float]:
    """How many rows a separator splits alike, and what share of its cells are numbers."""
    rows: list[list[str]] = []
    with contextlib.suppress(ValueError):
        split = (cells for _, cells in _split(lines, separator, Counter()) if cells)
        rows.extend(row for row in islice(split, _SAMPLE) if len(row) > 1)
    if separator == " ":  # blanks that follow another separator are no evidence
        rows = [row for row in rows if not row[0].endswith((",", ";"))]
    cells = [cell for row in rows for cell in non_empty(row[:_SAMPLE])]
    return _commonest(map(len, rows))[1], sum(map(is_numeric, cells)) / max(len(cells), 1)


def _is_one_column(sample: list[str], model: Layout, decimal: str | None) -> bool:
    """Whether whole lines, such as 1,5 or dark red, are the cells for a model of one column."""
    (name, _, categories), *others = model.columns
    if others or not sample:
        return False
    if any(loose_name(text.strip('"')) == loose_name(name) for text in sample):
        return True
    return sample[0] in categories if categories else decimal == "comma" and is_numeric(sample[0])


def _close_runs_of_tabs(rows: _Rows) -> None:
    """Where rows differ in length, a run of tabs lines up columns and is no missing value."""
    if len({len(cells) for cells in rows.values() if len(cells) - cells.count("") > 1}) > 1:
        width = max(len(non_empty(cells)) for cells in islice(rows.values(), _SAMPLE))
        for line, cells in rows.items():
            if len(non_empty(cells)) == width:
                rows[line] = non_empty(cells)


def _trim_padding(rows: _Rows) -> tuple[int, int]:
    """Delete the empty cells right of the table. Give its width, and the columns of padding."""
    lengths = [len(cells) for cells in rows.values() if any(cells)]
    untitled = dropwhile(lambda length: length == 1, lengths)
    width = written = _commonest(untitled)[0] or 1
    while width > 1 and not any(any(cells[width - 1 : width]) for cells in rows.values()):
        width -= 1
    for cells in rows.values():
        if len(cells) > width and not any(cells[width:]):
            del cells[width:]
    return width, written - width


def _remarks(rows: _Rows, width: int) -> list[int]:
    """A line such as #note is a comment too, unless it is as wide as the table: #ff0000,3,a."""
    misfits = (line for line, cells in rows.items() if cells and len(cells) != width)
    return [line for line in misfits if re.match("[#%][a-zA-Z](?!/)", rows[line][0])]


def _blank_lines(rows: _Rows, is_one_column: bool) -> list[int]:
    """Within a single column they are not blank lines but gaps, as a spreadsheet writes them."""
    end = max((line for line in rows if rows[line]), default=0) if is_one_column else 0
    return [line for line, cells in rows.items() if not cells and line > end]


def _delete(rows: _Rows, lines: list[int]) -> int:
    for line in lines:
        del rows[line]
    return len(lines)


def _end_of_title(rows: _Rows, width: int, model: Layout | None) -> int:
    """The title's last line. With no header to vouch for it, what could be a row is a row."""
    end = 0
    begins_with_number = _are_numbers([cells[0] for cells in islice(rows.values(), 1, _SAMPLE)])
    for line, cells in rows.items():
        could_be_row = len(cells) == width and not (cells[0] and begins_with_number)
        if could_be_row or not _is_caption(cells, width, model):
            break
        end = line
    return end


def _is_caption(cells: list[str], width: int, model: Layout | None) -> bool:
    """Whether a line is only words, and too few of them to be a header."""
    words = non_empty(cells)
    lacks_only_corner = cells == ["", *words]
    return 2 * len(words) <= width and not lacks_only_corner and _are_names(words, model)


def _are_numbers(column: list[str]) -> bool:
    values = [cell for cell in column[:_SAMPLE] if not is_missing(cell)]
    return 2 * sum(map(is_numeric, values)) > len(values)


def _are_names(cells: list[str], model: Layout | None) -> bool:
    return all(map(is_word, cells)) and _categories_of(model).isdisjoint(cells)


def _categories_of(model: Layout | None) -> set[str]:
    return {name for c in model.columns for name in c.categories or ()} if model else set()


def are_row_names(column: list[str]) -> bool:
    """Whether a column has distinct words or whole numbers, or counts up as joined tables do."""
    if len(set(column)) == len(column):
        return bool(column) and all(cell.isdigit() or is_word(cell) for cell in column)
    following = dict(pairwise(map(str, range(len(column) + 1))))
    is_count = all(b in (following.get(a), column[0]) for a, b in pairwise(column))
    return is_count and len(set(column)) > 2  # two values are a flag


# ---- 4. Where the header is ----------------------------------------------------------------------


def _find_header(
    lines: list[str],
    separator: str,
    rows: _Rows,
    width: int,
    promised: bool | None,
    model: Layout | None,
) -> _Line | None:
    """The first of these that there is: the table's top line, R's short line, NumPy's comment."""
    line = _top_line(rows, width, model)
    first, *below = (cells for i, cells in rows.items() if i >= line and len(cells) == width)
    top = _compared(first, below)
    verdict = _verdict_of_model(top, model) if model else _verdict(top)
    if verdict == "header":
        return line, first
    short = ["", *rows.get(line - 1, [])]
    if _is_short_line(short, [first, *below], model):
        if promised or _are_names(short[1:], model) or names_columns(short, model):
            return line - 1, short
        raise _question(line - 1, short, [])
    if verdict == "doubt":
        if promised:
            return line, first
        raise _question(line, first, top.words_above_numbers)
    if line > 1 and (names := _commented_names(lines[line - 2], first, separator, model)):
        return line - 1, names
    _refuse_misfit_header(rows, width, model)
    return (line, first) if promised else None


def _top_line(rows: _Rows, width: int, model: Layout | None) -> int:
    """Of the lines of full width, the one that names the model's columns, or the first in use."""
    wide = [line for line, cells in rows.items() if len(cells) == width]
    for line in wide:
        if names_columns(rows[line], model):
            return line
        if not (model and _are_names(non_empty(rows[line]), model)):
            break  # a row is never left above the header
    return next((line for line in wide if not _is_caption(rows[line], width, model)), wide[0])


def _is_short_line(names: list[str], table: list[list[str]], model: Layout | None) -> bool:
    """Whether the line above the table lacked only the empty cell that `names` begins with."""
    if len(names) != len(table[0]) or not all(names[1:]):
        return False
    is_title = len(names) <= 2 and not names_columns(names[1:], model)  # a lone word
    return not is_title and are_row_names([cells[0] for cells in table])


def _commented_names(
    text: str, first: list[str], separator: str, model: Layout | None
) -> list[str] | None:
    """The names in a comment, if it has one for each column, as NumPy's savetxt writes."""
    text, is_prose = text.strip(), separator == " " and any(map(is_word, first))
    if is_prose or not (text.startswith("# ") and _COMMENT_LINE.match(text)):
        return None
    cells = [cell.strip(' "') for cell in text[2:].split(None if separator == " " else separator)]
    are_names = names_columns(cells, model) if model else _are_names(cells, None)
    return cells if are_names and len(cells) == len(first) else None


def _refuse_misfit_header(rows: _Rows, width: int, model: Layout | None) -> None:
    """Dropping such a line as a damaged row could leave the row names among the features."""
    end = _end_of_title(rows, width, model)
    line, cells = next((item for item in rows.items() if item[0] > end), (0, []))
    if cells and len(cells) != width and _are_names(non_empty(cells), model):
        raise ValueError(
            f"line {line} may be a header, but has {len(cells)} fields where the table has "
            f"{width}; give it one for each column, or else use --no-header"
        )


def _question(line: int, cells: list[str], words_above_numbers: list[int]) -> ValueError:
    what = f" ({listed(non_empty(cells), 4)})"
    if words_above_numbers:
        j = words_above_numbers[0]
        what = f", column {j + 1}: {shown(cells[j])} is not a number, so the line"
    return ValueError(f"line {line}{what} may be a header; use --header or --no-header")


# ---- 5. Whether the top line is a header. The first rule that holds decides ----------------------

_Verdict = Literal["header", "row", "doubt"]
ENOUGH_ROWS = 10  # in fewer, it is no surprise that a value occurs only once


class _Top(NamedTuple):
    """A table's top line, beside the rows below it."""

    cells: list[str]
    columns: list[list[str]]  # below it
    new: set[int]  # the places of values that never come again in their columns
    words_above_numbers: list[int]  # the first two such places that are new
    has_corner: bool  # an empty cell above row names

    def is_long(self) -> bool:
        return len(self.columns[0]) >= ENOUGH_ROWS


def _compared(first: list[str], below: list[list[str]]) -> _Top:
    rows = _without_repeated_header(first, below)
    columns = [[row[j] for row in rows] for j in range(len(first))]
    new = [j for j, cell in enumerate(first) if not is_missing(cell) and cell not in columns[j]]
    words = (j for j in new if is_word(first[j]) and _are_numbers(columns[j]))
    has_corner = not first[0] and are_row_names(columns[0])
    return _Top(first, columns, set(new), list(islice(words, 2)), has_corner)


def _without_repeated_header(first: list[str], below: list[list[str]]) -> list[list[str]]:
    """Copies of the top line show that it is a row, unless they are few or alone lack numbers."""
    others = [row for row in below if row != first]
    are_few = len(below) - len(others) <= len(below) / ENOUGH_ROWS
    lack_numbers = others and any(map(is_numeric, others[0])) and not any(map(is_numeric, first))
    return others if are_few or lack_numbers else below


def _verdict(top: _Top) -> _Verdict:
    """For training, where the rows below show what a row looks like."""
    if _names_above_numbers(top) or _names_above_categories(top) or _pandas_header(top):
        return "header"
    if top.words_above_numbers:  # a name, or a slip in the first row
        return "doubt"
    if _only_new_words(top) and len(top.columns[0]) > 1:  # names, or a class for every row
        return "doubt"
    if _empty_corner(top) or _counts_from_zero(top) or _counts_to_a_word(top) or _lone_value(top):
        return "doubt"
    return "row"


def _verdict_of_model(top: _Top, model: Layout) -> _Verdict:
    """For new rows, of which there may be only one, so what the model knows comes first."""
    words, known = set(filter(is_word, top.cells)), _categories_of(model)
    if names_columns(top.cells, model):
        return "doubt" if _named_by_chance(top, model) else "header"
    if words & known or known.issuperset(top.cells):
        return "row"
    if set(map(loose_name, words)) & {loose_name(column.name) for column in model.columns}:
        return "header"  # which lacks some of the names
    if _pandas_header(top):
        return "header"
    if _counts_from_zero(top):
        return "doubt"
    if not _only_new_words(top):
        return "row"
    if top.words_above_numbers or not all(column.categories for column in model.columns):
        return "header"  # a row would have a number
    if _names_above_categories(top) and len(model.columns) > 2:
        return "header"  # no row has so many categories that the model has not met
    return "doubt"


def _names_above_numbers(top: _Top) -> bool:
    """u,v,kind above 1.5,2.5,a. One word above numbers will do, if no other comes again."""
    needed = 1 if _is_all_new(top) else 2
    return len(top.words_above_numbers) >= needed and not any(map(is_numeric, top.cells))


def _names_above_categories(top: _Top) -> bool:
    """hue,kind above a column whose values repeat, or above nothing."""
    columns = (top.columns[j] for j in top.new)
    return _only_new_words(top) and any(not c or len(set(c)) < len(c) for c in columns)


def _pandas_header(top: _Top) -> bool:
    """,0,1,target above an index that is long or starts at 0; or 0,1,2,target above numbers."""
    if top.has_corner and len(top.cells) > 2 and _numbered_places(top):
        return top.is_long() or top.columns[0][0] == "0" or _counts_from_zero(top)
    return bool(top.words_above_numbers) and _counts_from_zero(top)


def _empty_corner(top: _Top) -> bool:
    """,1940,1950 shows two of three signs: row names, many rows, and values unlike a row's."""
    is_unlike = _is_all_new(top) or (top.has_corner and len(_numbered_places(top)) > 1)
    return not top.cells[0] and [top.has_corner, top.is_long(), is_unlike].count(True) >= 2


def _counts_from_zero(top: _Top) -> bool:
    """0,1,2,0. Many a row begins 0,1, but few go on to 2, or stand above no whole number."""
    places = _numbered_places(top)
    numbers = {top.cells[j] for j in places}
    return "2" in numbers or ("1" in numbers and any(_has_no_whole(top, j) for j in places))


def _counts_to_a_word(top: _Top) -> bool:
    """1,2,3,class above two other classes, if one of them repeats or a column has fractions."""
    (*numbers, word), labels = top.cells, top.columns[-1]
    if len(numbers) < 2 or not all(map(str.isdecimal, numbers)):
        return False
    is_count = all(float(b) == float(a) + 1 for a, b in pairwise(numbers))
    is_extra = is_word(word) and word not in labels and len(set(labels)) > 1
    has_fractions = any(_has_no_whole(top, j) for j in range(len(numbers)))
    return is_count and is_extra and (len(set(labels)) < len(labels) or has_fractions)


def _lone_value(top: _Top) -> bool:
    """450,550,kind above many rows: a word or the label is its column's only value to come once."""
    places = (j for j in top.new if is_word(top.cells[j]) or j == len(top.cells) - 1)
    is_lone = any(1 not in Counter(top.columns[j]).values() for j in places)
    return is_lone and top.is_long()


def _named_by_chance(top: _Top, model: Layout) -> bool:
    """Whether a line that holds the model's names, such as 0 and 1, could as well be a row."""
    names = [column.name for column in model.columns]
    if not all(map(is_numeric, names)) or top.has_corner or top.words_above_numbers:
        return False
    if any(map(is_word, top.cells)):
        return model.label.name not in top.cells
    unlabelled = [name for name in non_empty(top.cells) if name != model.label.name]
    is_as_trained = unlabelled == names or _numbered_places(top)
    return not (is_as_trained and top.new)


def _is_all_new(top: _Top) -> bool:
    return len(top.new) == sum(not is_missing(cell) for cell in top.cells)


def _only_new_words(top: _Top) -> bool:
    return _is_all_new(top) and all(map(is_word, top.cells[1:] if top.has_corner else top.cells))


def _numbered_places(top: _Top) -> list[int]:
    """Where pandas has named columns 0, 1, 2, ... The labels have a new word, or 0 again."""
    start = 0 if top.cells[0] else 1
    words = {j for j in top.new if is_word(top.cells[j])}
    places = [j for j in range(start, len(top.cells)) if j not in words]
    numbers, count = [top.cells[j] for j in places], [str(k) for k in range(len(places))]
    is_numbered = numbers in (count, [*count[:-1], "0"], ["0", *count[:-1]])
    return places if is_numbered and top.columns[0] else []


def _has_no_whole(top: _Top, j: int) -> bool:
    return not any(map(str.isdigit, top.columns[j]))

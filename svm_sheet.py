"""A file's structure, from its text alone: format, separator, title, header and row names.

The result is a `Sheet` of text cells, which svm_tables.py turns into numbers. No option that
chooses rows or columns reaches this file, so none can change the structure. Each line is a row of
the sheet, or is counted under a heading that says why not. docs/command.md states the rules.
"""

from __future__ import annotations

import contextlib
import csv
import itertools
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sqssvm import check_size

__all__: list[str] = []

_Path = str | os.PathLike[str]
_Rows = list[list[str]]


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
    """A file's cells, as text."""

    form: str  # such as "separated by commas" or "ARFF"
    names: list[str]  # for each column, or "" where the file gives none
    header: bool
    rows: list[_Row]  # including those that are empty, or of the wrong length
    skipped: Counter[str]  # the other lines
    padding: int = 0  # further columns on the right, with nothing in them
    categories: dict[int, list[str]] = {}  # where the file declares them
    label: int | None = None  # likewise


# ---- 1. Cells, and words for messages ------------------------------------------------------------

_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}
MISSING_CATEGORY = "?"
MARKS = {"point": ".", "comma": ","}
_NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]+|\.)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?P<by>[.,' ])[0-9]{3}((?P=by)[0-9]{3})*")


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
    """One text for 1, +1, 1.0 and 1.0e+00, which programs exchange freely. 007 stays as it is."""
    if is_missing(cell):
        return MISSING_CATEGORY
    if re.fullmatch(r"[-+]?[0-9](\.[0-9]+)?[eE][-+][0-9]{1,2}", cell):
        cell = repr(float(cell))
    match = re.fullmatch(r"([-+]?(?:0|[1-9][0-9]{0,14}))(?:,0{1,2}|\.0+)?", cell)
    return str(int(match[1])) if match else cell


def tidy(text: str) -> str:
    """One spelling for text that looks the same: accents composed, and no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def loose_name(name: str) -> str:
    """A name without its capitals, or the mark of a comment."""
    return name.removeprefix("# ").lower()


def non_empty(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def counted(count: int, phrase: str) -> str:
    """Put a count before a phrase, in which (s) marks the plural's ending.

    >>> counted(1, "row(s) used"), counted(2, "row(s) used")
    ('1 row used', '2 rows used')
    """
    return f"{count} {phrase.replace('(s)', '' if count == 1 else 's')}"


def shown(cell: str, most: int = 40) -> str:
    return repr(cell if len(cell) <= most else cell[:most] + "...")


def listed(cells: Sequence[str], most: int = 12) -> str:
    return ", ".join([*map(shown, cells[:most]), *(["..."] if len(cells) > most else [])])


# The tally's headings that are used more than once.
USED, HEADER, _TITLE = "row(s) used", "header line(s)", "title line(s)"
_COMMENT, _BLANK = "comment(s)", "blank line(s)"


def recount(tally: Counter[str], count: int, source: str, heading: str) -> None:
    tally[source] -= count
    tally[heading] += count


# ---- 2. The formats ------------------------------------------------------------------------------

_FILE_LIMIT = 200_000_000  # bytes; as Python strings the cells take some twenty times as much
SAMPLE = 200  # lines or cells: enough to show how a file is written
_LIBSVM_LINE = re.compile(r"([-+.\w]+\s+)?(qid|[0-9]+):[^\s:,;]+(\s+\w+:|\s*#|$)")
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)


def read_sheet(
    path: _Path, encoding: str, header: bool | None, decimal: str | None, model: Layout | None
) -> Sheet:
    """A file's cells. `model` is the layout of a fitted model, if the rows are to be classified."""
    if decimal not in (None, *MARKS):
        raise ValueError(f"decimal must be 'point', 'comma' or None, not {decimal!r}")
    lines = _read_lines(Path(path), encoding)
    sample = [text for _, text in itertools.islice(_content(lines, "#%", Counter()), SAMPLE)]
    if sample and re.match(r"@(relation|attribute)\s", sample[0], re.IGNORECASE):
        return _arff_sheet(lines)
    are_libsvm = [bool(_LIBSVM_LINE.match(text)) for text in sample if not is_number(text)]
    if 2 * sum(are_libsvm) > len(are_libsvm):
        return _libsvm_sheet(lines, model)
    if model and sample and _is_only_cell(sample[0], model, decimal or model.decimal):
        return _separated_sheet(lines, "\t", header, model)
    return _separated_sheet(lines, _find_separator(lines), header, model)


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
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} has a NUL byte, so it is not {encoding} text; {advice}")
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
        if keyword == "@data":
            break
        if (match := _ATTRIBUTE.fullmatch(text)) and match[2].lower() != "relational":
            if match[2].startswith("{"):
                categories[len(names)] = _arff_cells(match[2][1:].rsplit("}", 1)[0])
            names += _arff_cells(match[1])
        elif keyword in ("@output", "@outputs"):
            if (output := text[len(keyword) :].strip()) not in names:
                raise ValueError(f"line {line}: the output must be one attribute, not {output!r}")
            label = names.index(output)
        elif keyword not in ("@relation", "@input", "@inputs"):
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


# ---- 3. Separated text: its separator, width, title and header -----------------------------------

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_COMMENT_LINE = re.compile(r"\s*[#%]( (?!of )|[#%]|$)")  # "# of rooms" and "#,size" are names
ENOUGH_ROWS = 10  # in fewer, it is no surprise that a value occurs only once


def _separated_sheet(
    lines: list[str], separator: str, header: bool | None, model: Layout | None
) -> Sheet:
    skipped = Counter({HEADER: 0, _TITLE: 0})
    split = list(_split(lines, separator, skipped))
    filled = [row for row in split if any(row.cells)]
    if not filled:
        raise ValueError("the file is empty, or has only comments")
    split, width, padding = _squared(split, separator)
    rows = []
    for row in split:
        if row.cells and _is_remark(row.cells, width):
            skipped[_COMMENT] += 1
        elif row.cells or (width + padding == 1 and row.line < filled[-1].line):
            rows.append(row)  # in one column, a blank line is how a spreadsheet writes a gap
        else:
            skipped[_BLANK] += 1

    top = _first_of_table(rows, width, model)
    comment = _comment_above(lines, rows[top], separator)
    names = None if header is False else _find_header(rows, top, comment, width, header, model)
    end = names.line if names else _end_of_title(rows, top, width, model)
    skipped[_TITLE] = sum(row.line <= end for row in rows)
    if names:
        recount(skipped, 1, _COMMENT if names is comment else _TITLE, HEADER)
    form = f"separated by {_SEPARATORS[separator]}" if width + padding > 1 else "one column"
    body = [row for row in rows if row.line > end]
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
            cause = _csv_fault(error, lines[i : i + reader.line_num - start])
            raise ValueError(f"line {i + 1}: {cause}") from None
        if further := reader.line_num - start - 1:
            skipped["further line(s) of quoted cells"] += further
        yield _Row(i + 1, cells if len(cells) > 1 or lines[i].strip() else [])


def _csv_fault(error: csv.Error, lines: list[str]) -> str:
    limit = csv.field_size_limit()
    if "limit" not in str(error):
        return f"{error}; check its quotation marks"
    cause = f"a cell is longer than the limit of {limit:,} characters"
    if max(map(len, lines)) > limit:
        return cause
    return f"{cause}, as the mark that opens it is not closed in {len(lines):,} lines"


def _is_remark(cells: list[str], width: int) -> bool:
    """`#note` is a comment only if it is not as wide as the table: #ff0000 may begin a row."""
    return len(cells) != width and bool(re.match(r"[#%][a-zA-Z](?!/)", cells[0]))


def _commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))


def _find_separator(lines: list[str]) -> str:
    """The one that splits most rows alike, and then the one that leaves most cells as numbers."""

    def evidence(separator: str) -> tuple[int, float]:
        rows: _Rows = []
        with contextlib.suppress(ValueError):
            split = (row.cells for row in _split(lines, separator, Counter()) if any(row.cells))
            rows.extend(row for row in itertools.islice(split, SAMPLE) if len(row) > 1)
        if separator == " ":  # blanks that follow another separator are no evidence
            rows = [row for row in rows if not row[0].endswith((",", ";"))]
        cells = [cell for row in rows for cell in non_empty(row[:SAMPLE])]
        return _commonest(map(len, rows))[1], sum(map(is_numeric, cells)) / max(len(cells), 1)

    return max(_SEPARATORS, key=evidence)


def _is_only_cell(text: str, model: Layout, decimal: str | None) -> bool:
    """Whether a whole line, such as 1,5 or dark red, is one cell for a model of one column."""
    (name, _, categories), *others = model.columns
    is_value = text in categories if categories else decimal == "comma" and is_numeric(text)
    return not others and (is_value or loose_name(text.strip('"')) == loose_name(name))


def _squared(rows: list[_Row], separator: str) -> tuple[list[_Row], int, int]:
    """The rows less the empty cells that only pad them, the width, and the columns of padding."""
    if separator == "\t" and len({len(c) for _, c in rows if len(non_empty(c)) > 1}) > 1:
        # Where rows differ in length, a run of tabs lines up columns and is no missing value.
        most = max(len(non_empty(cells)) for _, cells in rows[:SAMPLE])
        rows = [_Row(line, non_empty(c) if len(non_empty(c)) == most else c) for line, c in rows]
    lengths = [len(cells) for _, cells in rows if any(cells)]
    untitled = list(itertools.dropwhile(lambda length: length == 1, lengths))
    width = written = _commonest(untitled or lengths)[0]
    while width > 1 and not any(any(cells[width - 1 : width]) for _, cells in rows):
        width -= 1
    rows = [
        _Row(row.line, row.cells[:width])
        if len(row.cells) > width and not any(row.cells[width:])
        else row
        for row in rows
    ]
    return rows, width, written - width


def _body(rows: list[_Row], width: int) -> _Rows:
    return [cells for _, cells in rows if len(cells) == width and any(cells)]


def _has_value(cells: list[str], model: Layout | None) -> bool:
    """Whether some cell is a number, or a category of the model's."""
    known = {name for c in model.columns for name in c.categories or ()} if model else set()
    return any(is_numeric(cell) or cell in known for cell in cells)


def _is_caption(cells: list[str], width: int, model: Layout | None) -> bool:
    """Whether a line has too few cells to be a header, and does not begin as a row does."""
    words = non_empty(cells)
    is_short = 0 < len(words) <= max(1, width // 4) < width
    return is_short and not is_missing(words[0]) and not _has_value(words[:1], model)


def _first_of_table(rows: list[_Row], width: int, model: Layout | None) -> int:
    """The place of the header, or else of the first row that is as wide as the table."""
    wide = [
        i
        for i, (_, cells) in enumerate(rows[:SAMPLE])
        if len(cells) == width and any(cells) and not _is_caption(cells, width, model)
    ]
    for i in wide:  # a header may follow lines with gaps, as a spreadsheet pads its titles
        cells = rows[i].cells
        if names_columns(cells, model):
            return i
        if all(cells[1:]) and _has_value(cells, model):
            break
        if all(cells[1:]) and not model:
            return i if _is_header(cells, _body(rows[i + 1 :], width)) else wide[0]
    return wide[0] if wide else 0


def _end_of_title(rows: list[_Row], top: int, width: int, model: Layout | None) -> int:
    """The title's last line. With no header to vouch for it, what could be a row is a row."""
    end, body = 0, _body(rows[top : top + SAMPLE], width)
    for line, cells in rows[:top]:
        could_be_row = len(cells) == width and not (cells[0] and _holds_numbers(body, 0))
        if _is_caption(cells, width, model) and not could_be_row:
            end = line
        elif any(cells):
            break
    return end


def _comment_above(lines: list[str], first: _Row, separator: str) -> _Row | None:
    """The comment just above the table, if it could be names, as NumPy's savetxt writes them."""
    text = lines[first.line - 2].strip() if first.line > 1 else ""
    is_prose = separator == " " and any(map(is_word, first.cells))
    if is_prose or not _COMMENT_LINE.match(text):
        return None
    text = text.removeprefix("# ")
    cells = text.split() if separator == " " else text.split(separator)
    return _Row(first.line - 1, [cell.strip(' "') for cell in cells])


def _find_header(
    rows: list[_Row],
    top: int,
    comment: _Row | None,
    width: int,
    promised: bool | None,
    model: Layout | None,
) -> _Row | None:
    """The table's first line, a line above it that lacks only the row names' cell, or a comment."""
    first, body = rows[top], _body(rows[top + 1 :], width)
    if len(first.cells) != width:
        return None
    verdict = _is_header_for(model, first.cells, body) if model else _is_header(first.cells, body)
    if verdict:
        return first
    doubted = first if verdict is None else None
    above, table = rows[max(top - 1, 0)], [first.cells, *body]
    is_short = above.line == first.line - 1 and len(above.cells) == width - 1 and all(above.cells)
    if is_short and _has_row_names(table) and (width > 2 or names_columns(above.cells, model)):
        is_words = any(map(is_word, above.cells)) and not _has_value(above.cells, model)
        if is_words or names_columns(above.cells, model) or (promised and not doubted):
            return _Row(above.line, ["", *above.cells])  # as R's write.table writes
        doubted = doubted or above
    if comment and len(comment.cells) == width and not doubted:
        is_names = not model and _is_header(comment.cells, table)
        if is_names or names_columns(comment.cells, model):
            return comment
    if promised:
        return first
    if doubted:
        strays = _words_above_numbers(first.cells, body) if doubted is first else []
        odd = f", column {strays[0] + 1}: {shown(first.cells[strays[0]])}" if strays else ""
        what = f"{odd} is not a number, so the line" if strays else f" ({listed(doubted.cells, 4)})"
        raise ValueError(f"line {doubted.line}{what} may be a header; use --header or --no-header")
    return None


def _is_header(first: list[str], body: _Rows) -> bool | None:
    """Whether a line is unlike the rows below it in the way that names are. None if in doubt."""
    others = [row for row in body if row != first]
    if (verdict := _is_pandas_header(first, body)) is not False:
        return verdict
    strays = _words_above_numbers(first, others)
    if not any(map(is_numeric, first)):
        # A few copies of a line may be a header that is repeated, but many are rows.
        below = others if strays or len(others) > 0.9 * len(body) else body
        named = [j for j, cell in enumerate(first) if not is_missing(cell)]
        all_new = len(strays) > 1 or _new_places(first, below) == named
        repeats = any(len({row[j] for row in below}) < len(below) for j in named)
        has_no_gap = len(named) >= len(first) - (0 if first[0] else 1)
        if all_new and (strays or (has_no_gap and (repeats or not body))):
            return True
    if strays:
        return None
    if len(body) >= ENOUGH_ROWS:
        if not first[0] and _has_row_names(body):
            return None
        for j in _new_places(first, body):  # a name such as 2020 is the one value of its kind
            could_be_label = is_word(first[j]) or j == len(first) - 1
            if could_be_label and min(Counter(row[j] for row in body).values()) > 1:
                return None
    return False


def _is_pandas_header(first: list[str], body: _Rows) -> bool | None:
    """pandas names an array's columns 0, 1, 2, ..., and its labels by a word or by 0 again."""
    new = _new_places(first, body)
    words = [j for j in new if is_word(first[j])]
    places = sorted(set(range(0 if first[0] else 1, len(first))) - set(words))
    numbers, count = [first[j] for j in places], [str(k) for k in range(len(places))]
    if not (body and places) or numbers not in (count, [*count[:-1], "0"], ["0", *count[:-1]]):
        return False
    is_long = "2" in numbers  # whereas many a row begins 0, 1
    unlike = [j for j in places if not any(row[j].isdigit() for row in body)]
    is_unlike = len(set(places) & set(new) if len(body) >= ENOUGH_ROWS else unlike) > 1
    if not first[0] and _has_row_names(body) and (is_long or unlike or len(body) >= ENOUGH_ROWS):
        return True
    if not (is_long or is_unlike):
        return False
    return True if any(2 * len({row[j] for row in body}) <= len(body) for j in words) else None


def _is_header_for(model: Layout, first: list[str], body: _Rows) -> bool | None:
    """As `_is_header`, but from what the model knows, since there may be only one row."""
    if names_columns(first, model):
        others = [row for row in body if row != first]
        return True if _new_places(first, others) else None
    widths = [width for width in positions(model) if width >= len(first)]
    places = positions(model)[min(widths)] if widths else []
    pairs = [(first[j], c) for j, c in zip(places, model.columns, strict=False) if j < len(first)]
    if any(as_category(cell) in (c.categories or ()) for cell, c in pairs if not is_missing(cell)):
        return False
    if any(map(is_numeric, first)):
        return _is_pandas_header(first, body)
    worded = [column for cell, column in pairs if not is_missing(cell)]
    if pairs and not worded:
        return False
    has_a_name = {loose_name(c.name) for c in model.columns} & set(map(loose_name, first))
    if has_a_name or not pairs or any(not column.categories for column in worded):
        return True
    return None  # names, or categories that the model has not seen


def distinct_names(given: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for j, name in enumerate(given, 1):
        name = name or f"x{j}"
        names[f"{name} (column {j})" if name in names else name] = None
    return list(names)


def positions(layout: Layout) -> dict[int, list[int]]:
    """The features' places by a file's width: features only, all but the label, or as trained."""
    used = [column.number - 1 for column in layout.columns]
    return {
        len(used): list(range(len(used))),
        layout.width - 1: [j - 1 if j >= layout.label.number else j for j in used],
        layout.width: used,
    }


def names_columns(cells: list[str], model: Layout | None) -> bool:
    if not model or not any(cells):
        return False
    given = set(map(loose_name, distinct_names(cells) if model.header else cells))
    return all(loose_name(column.name) in given for column in model.columns)


def _new_places(first: list[str], body: _Rows) -> list[int]:
    """Where a line has a cell that never comes again in its column."""
    return [
        j
        for j, cell in enumerate(first)
        if not is_missing(cell) and not any(row[j] == cell for row in body)
    ]


def _holds_numbers(body: _Rows, j: int) -> bool:
    cells = [row[j] for row in body[:SAMPLE] if not is_missing(row[j])]
    return 2 * sum(map(is_numeric, cells)) > len(cells)


def _words_above_numbers(first: list[str], body: _Rows) -> list[int]:
    """The first two such places, as two settle the matter."""
    places = (j for j in _new_places(first, body) if is_word(first[j]) and _holds_numbers(body, j))
    return list(itertools.islice(places, 2))


def _has_row_names(body: _Rows) -> bool:
    """Whether the first column holds words or whole numbers, no two alike."""
    cells = [row[0] for row in body]
    is_name = (cell.isdigit() or is_word(cell) for cell in cells)
    return len(set(cells)) == len(cells) and all(is_name)

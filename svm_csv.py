"""The structure of separated text: its separator, comments, title and header.

It is settled from the text alone, so no option that chooses rows or columns can change it.
`model` is the layout of a fitted model, if the rows are to be classified. docs/command.md states
each rule, and a rule that is unsure asks.
"""

from __future__ import annotations

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice, pairwise

from svm_sheet import (
    ENOUGH_ROWS,
    HEADER,
    SAMPLE,
    TITLE,
    Layout,
    Sheet,
    in_order,
    is_missing,
    is_number,
    is_numeric,
    is_word,
    loose_name,
    names_columns,
    shown,
)

__all__: list[str] = []

# ---- 1. From lines to rows -----------------------------------------------------------------------

_Rows = dict[int, list[str]]  # each row's cells, under the number of its line
_Line = tuple[int, list[str]]
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_COMMENT = re.compile(r"\s*[#%]( (?!of )|[#%]|$)")  # "# of rooms" and "#,size" are names
_REMARK = re.compile("[#%][a-zA-Z](?!/)")  # a comment, unless as wide as the table: #ff0000,3,a


def read_csv(sheet: Sheet, header: bool | None, decimal: str | None, model: Layout | None) -> None:
    separator = max(_SEPARATORS, key=lambda separator: _evidence(sheet.lines, separator))
    if model and _is_one_column(sheet.sample, model, decimal or model.decimal):
        separator = "\t"  # which no cell holds
    sheet.rows = rows = dict(_split(sheet.lines, separator, sheet.skipped))
    if not any(rows.values()):
        raise ValueError("the file is empty, or has only comments")
    if separator == "\t":
        _close_runs_of_tabs(rows)
    width, sheet.padding = _trim_padding(rows)
    _refuse_other_formats(sheet, width, model)
    is_one_column = width + sheet.padding == 1
    sheet.form = "one column" if is_one_column else f"separated by {_SEPARATORS[separator]}"
    # Within a single column a blank line is a gap, as a spreadsheet writes it.
    last = max(line for line in rows if rows[line]) if is_one_column else 0
    for line, cells in list(rows.items()):
        if len(cells) != width and (_REMARK.match(cells[0]) if cells else line > last):
            del rows[line]

    filled = {line: cells for line, cells in rows.items() if any(cells)}
    found = None
    if filled and header is not False:
        found = _find_header(sheet.lines, separator, filled, width, header, model)
    end, sheet.given = found or (_end_of_title(filled, width, model), [""] * width)
    sheet.set_aside((line for line in rows if line <= end), TITLE)
    if found:
        sheet.header = True
        sheet.set_aside([end], HEADER)
        _refuse_copies_of_header(sheet)


def _split(lines: list[str], separator: str, skipped: dict[int, str]) -> Iterator[_Line]:
    """The rows but the comments, with no cells for a blank line."""
    source = (line + "\n" for line in lines)
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    comments = 0
    while (i := reader.line_num + comments) < len(lines):
        if _COMMENT.match(lines[i]):
            next(source)  # unseen by the reader, to which its quotation marks would matter
            comments += 1
            continue
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            cause = f"{error}; check its quotation marks"
            if "limit" in str(error) and len(lines[i]) > csv.field_size_limit():
                cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
            raise ValueError(f"line {i + 1}: {cause}") from None
        for further in range(i + 1, reader.line_num + comments):
            skipped[further + 1] = "further line(s) of quoted cells"
        yield i + 1, cells if len(cells) > 1 or lines[i].strip() else []


def _non_empty(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _commonest(counts: Iterable[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))


def _evidence(lines: list[str], separator: str) -> tuple[int, float]:
    """How many rows a separator splits alike, and what share of its cells are numbers."""
    rows: list[list[str]] = []
    with contextlib.suppress(ValueError):
        split = (cells for _, cells in _split(lines, separator, {}) if cells)
        rows.extend(row for row in islice(split, SAMPLE) if len(row) > 1)
    if separator == " ":  # blanks that follow another separator are no evidence
        rows = [row for row in rows if not row[0].endswith((",", ";"))]
    cells = [cell for row in rows for cell in _non_empty(row[:SAMPLE])]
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
    """Where rows differ in length, as in UCI's Seeds, a run of tabs only lines up the columns."""
    if len({len(cells) for cells in rows.values() if len(cells) - cells.count("") > 1}) > 1:
        width = max(len(_non_empty(cells)) for cells in islice(rows.values(), SAMPLE))
        for line, cells in rows.items():
            if len(_non_empty(cells)) == width:
                rows[line] = _non_empty(cells)


def _trim_padding(rows: _Rows) -> tuple[int, int]:
    """Delete the empty cells right of the table. Give its width, and the columns of padding."""
    lengths = [len(cells) for cells in rows.values() if any(cells)]
    width = written = _commonest(dropwhile(lambda length: length == 1, lengths))[0] or 1
    while width > 1 and not any(any(cells[width - 1 : width]) for cells in rows.values()):
        width -= 1
    for cells in rows.values():
        if len(cells) > width and not any(cells[width:]):
            del cells[width:]
    return width, written - width


def _refuse_other_formats(sheet: Sheet, width: int, model: Layout | None) -> None:
    roles = set(sheet.rows.get(3, [])) - {"", "meta", "ignore", "m", "i"}
    if width > 1 and roles == {"class"} and _are_names(sheet.rows.get(2, ["0"]), None):
        raise ValueError("lines 2 and 3 are Orange's types and roles; delete them")
    needs_more = width == 1 and not (model and len(model.columns) == 1)
    if needs_more and any(re.match(r'".*[,;\t| ].*"', text) for text in sheet.sample):
        raise ValueError("each whole line is in quotes, and so is one cell; remove the quotes")


def _refuse_copies_of_header(sheet: Sheet) -> None:
    """Among whole numbers, though, a copy of a header such as 0,1 is only another row."""
    copies = sheet.given, _non_empty(sheet.given)
    if not all(map(str.isdigit, sheet.given + next(filter(any, sheet.rows.values()), []))):
        for line in (line for line, cells in sheet.rows.items() if cells in copies):
            advice = "delete it, or use --no-header if both are rows"
            raise ValueError(f"line {line} repeats the header; {advice}")


# ---- 2. Where the header is ----------------------------------------------------------------------


def _find_header(
    lines: list[str],
    separator: str,
    rows: _Rows,
    width: int,
    promised: bool | None,
    model: Layout | None,
) -> _Line | None:
    """The first of these that there is: the table's top line, R's short line, or a comment."""
    line = _top_line(rows, width, model)
    first, *below = (cells for i, cells in rows.items() if i >= line and len(cells) == width)
    top = _Top(first, below)
    verdict = top.verdict_of(model) if model else top.verdict()
    if verdict == "header":
        return line, first
    short = rows.get(line - 1, [])
    is_title = len(short) < 2 and not names_columns(short, model)  # a lone word
    fits = len(short) == width - 1 and all(short) and not is_title
    if fits and are_row_names([first[0], *(cells[0] for cells in below)]):
        if promised or _are_names(short, model) or names_columns(["", *short], model):
            return line - 1, ["", *short]
        raise _question(line - 1, short, [])
    if verdict == "doubt" and not promised:
        raise _question(line, first, top.words_above_numbers)
    if verdict == "row":
        if found := _commented_names(lines[:line], first, separator, model):
            return found
        _refuse_misfit_header(rows, width, model)
    return (line, first) if promised else None


def _top_line(rows: _Rows, width: int, model: Layout | None) -> int:
    """Of the lines of full width, the one that names the model's columns, or the first in use."""
    wide = [line for line, cells in rows.items() if len(cells) == width]
    for line in wide if model else ():
        if names_columns(rows[line], model):
            return line
        if not _are_names(rows[line], model):
            break  # a row is never left above the header
    return next((line for line in wide if not _is_caption(rows[line], width, model)), wide[0])


def _commented_names(
    lines: list[str], first: list[str], separator: str, model: Layout | None
) -> _Line | None:
    """A name for each column, just above the last line: NumPy's `# u,v`, or `% fat,% water`."""
    text = lines[-2].strip().rstrip(separator) if len(lines) > 1 else ""
    if not (text.startswith(("# ", "% ")) and _COMMENT.match(text)):
        return None
    cells = [
        cell.strip(' "') for cell in text.removeprefix("# ").split(separator.strip(" ") or None)
    ]
    if text.startswith("#"):
        is_prose = separator == " " and any(map(is_word, first))
    else:  # a sentence has blanks after its commas, where these rows have none
        is_prose = separator == " " or (
            bool(re.search(r"[,;] \w", text)) and f"{separator} " not in lines[-1]
        )
    are_names = names_columns(cells, model) if model else not is_prose and _are_names(cells, None)
    return (len(lines) - 1, cells) if are_names and len(cells) == len(first) else None


def _refuse_misfit_header(rows: _Rows, width: int, model: Layout | None) -> None:
    """Dropping such a line as a damaged row could leave the row names among the features."""
    end = _end_of_title(rows, width, model)
    line, cells = next((item for item in rows.items() if item[0] > end), (0, []))
    if cells and len(cells) != width and _are_names(cells, model):
        raise ValueError(
            f"line {line} may be a header, but has {len(cells)} fields where the table has "
            f"{width}; give it one for each column, or else use --no-header"
        )


def _question(line: int, cells: list[str], words_above_numbers: list[int]) -> ValueError:
    what = f" ({shown(*_non_empty(cells), most=4)})"
    for j in words_above_numbers[:1]:
        what = f", column {j + 1}: {shown(cells[j])} is not a number, so the line"
    return ValueError(f"line {line}{what} may be a header; use --header or --no-header")


def _end_of_title(rows: _Rows, width: int, model: Layout | None) -> int:
    """The title's last line. With no header to vouch for it, what could be a row is a row."""
    end = 0
    begins_with_number = _are_numbers([cells[0] for cells in islice(rows.values(), 1, SAMPLE)])
    for line, cells in rows.items():
        could_be_row = len(cells) == width and not (cells[0] and begins_with_number)
        if could_be_row or not _is_caption(cells, width, model):
            break
        end = line
    return end


def _is_caption(cells: list[str], width: int, model: Layout | None) -> bool:
    """Whether a line is only words, and too few of them to be a header."""
    words = _non_empty(cells)
    lacks_only_corner = cells == ["", *words]
    return 2 * len(words) <= width and not lacks_only_corner and _are_names(words, model)


def _are_numbers(column: list[str]) -> bool:
    values = [cell for cell in column[:SAMPLE] if not is_missing(cell)]
    return 2 * sum(map(is_numeric, values)) > len(values)


def _are_names(cells: list[str], model: Layout | None) -> bool:
    return all(map(is_word, _non_empty(cells))) and _categories_of(model).isdisjoint(cells)


def _categories_of(model: Layout | None) -> set[str]:
    return {name for c in model.columns for name in c.categories or ()} if model else set()


def are_row_names(column: list[str]) -> bool:
    """Whether a column has distinct words or whole numbers, or counts up as joined tables do."""
    if len(set(column)) == len(column):
        return bool(column) and all(cell.isdigit() or is_word(cell) for cell in column)
    following = dict(pairwise(map(str, range(len(column) + 1))))
    is_count = all(b in (following.get(a), column[0]) for a, b in pairwise(column))
    return is_count and len(set(column)) > 2  # two values are a flag


# ---- 3. Whether the top line is a header. The first rule that holds decides ----------------------


class _Top:
    """A table's top line, beside the rows below. A cell is new if its column never repeats it."""

    def __init__(self, cells: list[str], below: list[list[str]]) -> None:
        self.has_number = any(map(is_numeric, cells))
        # Copies of the line show that it is a row, unless they are few or alone lack numbers.
        others = [row for row in below if row != cells]
        are_few = len(below) - len(others) <= len(below) / ENOUGH_ROWS
        if are_few or (others and any(map(is_numeric, others[0])) and not self.has_number):
            below = others
        self.cells, self.height = cells, len(below)
        self.columns = columns = [[row[j] for row in below] for j in range(len(cells))]
        filled = [j for j, cell in enumerate(cells) if not is_missing(cell)]
        self.new = [j for j in filled if cells[j] not in columns[j]]
        words = {j for j in self.new if is_word(cells[j])}
        self.words_above_numbers = list(
            islice((j for j in sorted(words) if _are_numbers(columns[j])), 2)
        )
        self.has_corner = not cells[0] and are_row_names(columns[0])
        self.is_all_new = self.new == filled
        self.is_all_new_words = len(words) == len(cells) - self.has_corner
        # pandas names an array's columns 0, 1, 2, ... The labels have a new word, or 0 again.
        places = [j for j in range(not cells[0], len(cells)) if j not in words]
        numbers, count = [cells[j] for j in places], list(map(str, range(len(places))))
        is_numbered = numbers in (count, [*count[:-1], "0"], ["0", *count[:-1]])
        self.numbered = places if is_numbered and below else []

    def verdict(self) -> str:
        """For training, where the rows below show what a row looks like."""
        enough = 1 if self.is_all_new else 2
        if len(self.words_above_numbers) >= enough and not self.has_number:
            return "header"
        if self._names_categories() or self._is_by_pandas():
            return "header"
        if self.words_above_numbers or (self.is_all_new_words and self.height > 1):
            return "doubt"  # names; or a slip in the first row, or a class for every row
        is_odd = self._has_empty_corner() or self._counts_from_zero() or self._has_odd_label()
        return "doubt" if is_odd else "row"

    def verdict_of(self, model: Layout) -> str:
        """For new rows, of which there may be only one, so what the model knows comes first."""
        words, known = set(filter(is_word, self.cells)), _categories_of(model)
        if names_columns(self.cells, model):
            return "doubt" if self._is_named_by_chance(model) else "header"
        if words & known or known.issuperset(self.cells):
            return "row"
        names = {loose_name(column.name) for column in model.columns}
        if names.intersection(map(loose_name, words)) or self._is_by_pandas():
            return "header"
        if not self.is_all_new_words:
            return "doubt" if self._counts_from_zero() else "row"
        needs_number = self.words_above_numbers or not all(c.categories for c in model.columns)
        are_too_many_unseen = self._names_categories() and len(model.columns) > 2
        return "header" if needs_number or are_too_many_unseen else "doubt"

    def _names_categories(self) -> bool:
        """hue,kind above a column whose values repeat, or above nothing."""
        repeats = (len(set(self.columns[j])) < self.height for j in self.new)
        return self.is_all_new_words and (any(repeats) or not self.height)

    def _is_by_pandas(self) -> bool:
        """,0,1,target above an index that is long or starts at 0; or 0,1,2,target above numbers."""
        if self.has_corner and len(self.cells) > 2 and self.numbered:
            is_index = self.height >= ENOUGH_ROWS or self.columns[0][0] == "0"
            return is_index or self._counts_from_zero()
        return bool(self.words_above_numbers) and self._counts_from_zero()

    def _counts_from_zero(self) -> bool:
        """0,1,2,0. Many a row begins 0,1, but few go on to 2, or stand above no whole number."""
        numbers = {self.cells[j] for j in self.numbered}
        return "2" in numbers or ("1" in numbers and self._is_above_fractions(self.numbered))

    def _is_above_fractions(self, places: Iterable[int]) -> bool:
        return any(
            self.cells[j].isdigit() and not any(map(str.isdigit, self.columns[j])) for j in places
        )

    def _has_empty_corner(self) -> bool:
        """,1940,1950: an empty cell above many row names, or before new or numbered cells."""
        if self.has_corner and (self.height >= ENOUGH_ROWS or len(self.numbered) > 1):
            return True
        return not self.cells[0] and self.is_all_new and len(self.cells) > 2

    def _has_odd_label(self) -> bool:
        """450,550,kind: a new word, or a new last cell, above labels that repeat."""
        for j in (j for j in self.new if is_word(self.cells[j]) or j == len(self.cells) - 1):
            counts, others = Counter(self.columns[j]), self.cells[:j] + self.cells[j + 1 :]
            if self.height >= ENOUGH_ROWS and 1 not in counts.values():
                return True
            are_labels = 3 * len(counts) <= 2 * self.height or (
                j > 0 and is_word(self.cells[j]) and self._is_above_fractions(range(j))
            )
            numbers = [float(re.sub("−", "-", c.replace(",", "."))) for c in others if is_number(c)]
            if len(counts) > 1 and are_labels and len(numbers) == len(others) and in_order(numbers):
                return True
        return False

    def _is_named_by_chance(self, model: Layout) -> bool:
        """Whether a line that holds the model's names, such as 0 and 1, could as well be a row."""
        names = [column.name for column in model.columns]
        if not all(map(is_numeric, names)) or self.has_corner or self.words_above_numbers:
            return False
        if any(map(is_word, self.cells)):
            return model.label.name not in self.cells
        unlabelled = [name for name in _non_empty(self.cells) if name != model.label.name]
        return not (self.new and (unlabelled == names or self.numbered))

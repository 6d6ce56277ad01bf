"""The structure of separated text: its separator, comments, title and header.

No option that chooses rows or columns can change the result, and a rule that is unsure asks.
`model` is a fitted model's layout, if the rows are to be classified.
"""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice, pairwise
from statistics import multimode

from svm_sheet import ENOUGH_ROWS, HEADER, SAMPLE, TITLE, Layout, Sheet, names_columns
from svm_sheet.cells import is_missing, is_numeric, is_word, loose, shown

_Rows = dict[int, list[str]]  # each row's cells, under the number of its line
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_COMMENT = re.compile(r"\s*[#%]( (?!of )|[#%]|$)")  # "# of rooms" and "#,size" are names
_REMARK = re.compile("[#%][a-zA-Z](?!/)")  # a comment, unless as wide as the table: #ff0000,3,a
_QUESTION = "may be a header; use --header or --no-header"
# Blanks are no separator in "1, 2", nor in "1;2;type 3".
_MERE_BLANKS = re.compile(r"^\s*\S*[,;]\s|[\t;,|][^\W\d]+ \d|^[^\W\d]+ \d+[\t;|]")
_ONE_QUOTATION = re.compile('"([^"]|"")+"')


def read_csv(sheet: Sheet, header: bool | None, decimal: str | None, model: Layout | None) -> None:
    separator = _separator(sheet, decimal, model)
    sheet.rows = rows = dict(_split(sheet.lines, separator, sheet.skipped))
    if not any(rows.values()):
        raise ValueError("the file is empty, or has only comments")
    if separator == "\t":
        if set(rows.get(3, [])) - {"meta", "ignore"} == {"", "class"}:
            raise ValueError("lines 2 and 3 are Orange's types and roles; delete them")
        _close_runs_of_tabs(rows)
    width, written = _trim_padding(rows)
    sheet.given, sheet.padding = [""] * width, written - width
    sheet.separator = "" if written == 1 else separator
    sheet.form = "one column" if written == 1 else f"separated by {SEPARATORS[separator]}"
    # Within a single column a blank line is a gap, as a spreadsheet writes it.
    last = max(line for line in rows if rows[line]) if written == 1 else 0
    for line in [line for line, cells in rows.items() if len(cells) != width]:
        if _REMARK.match(rows[line][0]) if rows[line] else line > last:
            del rows[line]
    _set_title_aside(sheet, model)
    if header is not False and width in map(len, sheet.filled().values()):
        _find_header(sheet, separator, bool(header), model)


def _separator(sheet: Sheet, decimal: str | None, model: Layout | None) -> str:
    if model and len(model.columns) == 1 and sheet.sample:  # 1,5 or dark red may then be one cell
        (name, _, categories), top = model.columns[0], sheet.sample[0]
        is_named = any(loose(text.strip('"')) == loose(name) for text in sheet.sample)
        is_fraction = (decimal or model.decimal) == "comma" and is_numeric(top)
        if is_named or (top in categories if categories else is_fraction):
            return "\t"  # which no cell holds
    elif 2 * len(list(filter(_ONE_QUOTATION.fullmatch, sheet.sample))) > len(sheet.sample):
        raise ValueError("each whole line is in quotes, and so is one cell; remove the quotes")
    return max(SEPARATORS, key=lambda separator: _evidence(sheet.lines, separator))


def _evidence(lines: list[str], separator: str) -> tuple[int, float]:
    """How many rows a separator splits alike, and what share of its cells are numbers."""
    rows: list[list[str]] = []
    with contextlib.suppress(ValueError):
        for line, row in islice((item for item in _split(lines, separator, {}) if item[1]), SAMPLE):
            if len(row) > 1 and not (separator == " " and _MERE_BLANKS.search(lines[line - 1])):
                rows.append(row)
    cells = [cell for row in rows for cell in row[:SAMPLE] if cell]
    alike = max(Counter(map(len, rows)).values(), default=0)
    return alike, sum(map(is_numeric, cells)) / max(len(cells), 1)


def _split(lines: list[str], mark: str, skipped: dict[int, str]) -> Iterator[tuple[int, list[str]]]:
    """The rows but the comments, split at the mark, and with no cells for a blank line."""
    texts = (line.replace("\t", " ").strip() if mark == " " else line for line in lines)
    source = (text + "\n" for text in texts)
    reader = csv.reader(source, delimiter=mark, skipinitialspace=True, strict=True)
    comments = 0
    while (i := reader.line_num + comments) < len(lines):
        if _COMMENT.match(lines[i]):
            next(source)  # unseen by the reader, to which its quotation marks would matter
            comments += 1
            continue
        try:
            cells = [cell.strip() for cell in next(reader)]
        except csv.Error as error:
            raise ValueError(f"line {i + 1}: {error}; check its quotation marks and size") from None
        for further in range(i + 1, reader.line_num + comments):
            skipped[further + 1] = "further line(s) of quoted cells"
        yield i + 1, cells if len(cells) > 1 or lines[i].strip() else []


def _close_runs_of_tabs(rows: _Rows) -> None:
    """Where rows differ in length, as in UCI's Seeds, a run of tabs only lines up the columns."""
    if len({len(cells) for cells in rows.values() if len(cells) - cells.count("") > 1}) > 1:
        closed = {line: list(filter(None, cells)) for line, cells in rows.items()}
        width = max(map(len, islice(closed.values(), SAMPLE)))
        rows.update((line, cells) for line, cells in closed.items() if len(cells) == width)


def _trim_padding(rows: _Rows) -> tuple[int, int]:
    """Delete the empty cells right of the table. Give its width without them, and with."""
    lengths = [len(cells) for cells in rows.values() if any(cells)]
    width = written = max(multimode(dropwhile(lambda length: length == 1, lengths)), default=1)
    while width > 1 and not any(any(cells[width - 1 : width]) for cells in rows.values()):
        width -= 1
    for cells in rows.values():
        if not any(cells[width:]):
            del cells[width:]
    return width, written


def _set_title_aside(sheet: Sheet, model: Layout | None) -> None:
    """With no header to vouch for a title, what could be a row is a row."""
    filled, width = sheet.filled(), len(sheet.given)
    begins_with_number = _are_numbers([cells[0] for cells in islice(filled.values(), 1, SAMPLE)])
    for line, cells in filled.items():
        could_be_row = len(cells) == width and not (cells[0] and begins_with_number)
        if could_be_row or not _is_caption(cells, width, model):
            break
        sheet.set_aside((i for i in sheet.rows if i <= line), TITLE)


def _find_header(sheet: Sheet, separator: str, promised: bool, model: Layout | None) -> None:
    """The first of these that there is: the table's top line, R's short line, or a comment."""
    rows, width = sheet.filled(), len(sheet.given)
    wide = {line: cells for line, cells in rows.items() if len(cells) == width}
    line = _top_line(wide, width, model)
    top = _Top([cells for i, cells in wide.items() if i >= line])
    verdict = top.verdict_of(model) if model else top.verdict()
    above, first = rows.get(line - 1, []), min(rows)
    if verdict != "header" and top.is_below_short_line(above, model):
        if not (promised or _are_names(above, model) or names_columns(["", *above], model)):
            raise ValueError(f"line {line - 1} ({shown(*above, most=4)}) {_QUESTION}")
        _set_header(sheet, line - 1, ["", *above])
    elif verdict == "doubt" and not promised:
        what = f"line {line} ({shown(*filter(None, top.cells), most=4)})"
        if top.words_above_numbers:
            what = f"{sheet.cell(line, top.words_above_numbers[0])} is not a number, so the line"
        raise ValueError(f"{what} {_QUESTION}")
    elif verdict == "row" and (names := _commented_names(sheet, line, separator, model)):
        _set_header(sheet, line - 1, names)
    elif verdict == "row" and first not in wide and _are_names(rows[first], model):
        # Dropping it as a damaged row could leave the row names among the features.
        fault = f"line {first} may be a header, but has {len(rows[first])} fields where the table"
        raise ValueError(f"{fault} has {width}; give it one for each column, or use --no-header")
    elif verdict == "header" or promised:
        _set_header(sheet, line, top.cells)


def _top_line(wide: _Rows, width: int, model: Layout | None) -> int:
    """The line that names the model's columns, with no row above it; or else the first in use."""
    for line in wide if model else ():
        if names_columns(wide[line], model):
            return line
        if not _are_names(wide[line], model):
            break
    return next((line for line in wide if not _is_caption(wide[line], width, model)), min(wide))


def _commented_names(sheet: Sheet, line: int, separator: str, model: Layout | None) -> list[str]:
    """A name for each column, just above this line: NumPy's `# u,v`, or `% fat,% water`."""
    text = sheet.lines[line - 2].lstrip(" ").rstrip().rstrip(separator) if line > 1 else ""
    if not (text.lstrip().startswith(("# ", "% ")) and _COMMENT.match(text)):
        return []
    parts = text.removeprefix("# ").split(None if separator == " " else separator)
    cells = [part.strip(' "') for part in parts]
    is_prose = separator == " " and (text[0] == "%" or any(map(is_word, sheet.rows[line])))
    if re.fullmatch(r"% [^%]*[,;] [^%]*", text):  # a sentence has blanks where these rows have none
        is_prose |= f"{separator} " not in sheet.lines[line - 1]
    are_names = names_columns(cells, model) if model else not is_prose and _are_names(cells, None)
    return cells if are_names and len(cells) == len(sheet.given) else []


def _set_header(sheet: Sheet, line: int, names: list[str]) -> None:
    sheet.header, sheet.given = True, names
    sheet.set_aside((i for i in sheet.rows if i < line), TITLE)
    sheet.set_aside([line], HEADER)
    copies = [i for i, cells in sheet.rows.items() if cells in (names, list(filter(None, names)))]
    # Among whole numbers, a copy of a header such as 0,1 is only another row.
    if copies and not all(map(str.isdigit, names + next(filter(any, sheet.rows.values()), []))):
        advice = "delete it, or use --no-header if both are rows"
        raise ValueError(f"line {copies[0]} repeats the header; {advice}")


def _is_caption(cells: list[str], width: int, model: Layout | None) -> bool:
    """Whether a line is only words, and too few of them to be a header."""
    words = list(filter(None, cells))
    is_header = cells == ["", *words] or names_columns(cells, model)
    return 2 * len(words) <= width and not is_header and _are_names(words, model)


def _are_numbers(column: list[str]) -> bool:
    values = [cell for cell in column[:SAMPLE] if not is_missing(cell)]
    return 2 * sum(map(is_numeric, values)) > len(values)


def _are_names(cells: list[str], model: Layout | None) -> bool:
    return all(map(is_word, filter(None, cells))) and not (model and model.categories() & {*cells})


def are_row_names(column: list[str]) -> bool:
    """Whether a column has distinct words or whole numbers, or counts up as joined tables do."""
    if len(set(column)) == len(column):
        return bool(column) and all(cell.isdigit() or is_word(cell) for cell in column)
    following = dict(pairwise(map(str, range(len(column) + 1))))
    is_count = all(b in (following.get(a), column[0]) for a, b in pairwise(column))
    return is_count and len(set(column)) > 2  # two values are a flag


def _without_copies(top: list[str], below: list[list[str]]) -> list[list[str]]:
    """Copies of the top line show that it is a row, unless they are few or alone lack numbers."""
    others = [row for row in below if row != top]
    are_few = len(below) - len(others) <= len(below) / ENOUGH_ROWS
    lack_numbers = others and any(map(is_numeric, others[0])) and not any(map(is_numeric, top))
    return others if are_few or lack_numbers else below


class _Top:
    """A table's top line, beside the rows below. A cell is new if its column never repeats it."""

    def __init__(self, table: list[list[str]]) -> None:
        cells, below = table[0], _without_copies(table[0], table[1:])
        self.table, self.cells, self.height = table, cells, len(below)
        self.is_long = self.height >= ENOUGH_ROWS
        self.columns = [[row[j] for row in below] for j in range(len(cells))]
        self.filled = [j for j, cell in enumerate(cells) if not is_missing(cell)]
        self.new = [j for j in self.filled if cells[j] not in self.columns[j]]
        self.words = [j for j in self.new if is_word(cells[j])]
        above_numbers = (j for j in self.words if _are_numbers(self.columns[j]))
        self.words_above_numbers = list(islice(above_numbers, 2))  # no rule needs more
        self.has_corner = not cells[0] and are_row_names(self.columns[0])
        self.is_only_new_words = len(self.words) == len(cells) - self.has_corner

    def verdict(self) -> str:
        """For training, where the rows below show what a row looks like."""
        if self._names_numbers() or self._names_categories() or self._is_by_pandas():
            return "header"
        if self.words_above_numbers or (self.is_only_new_words and self.height > 1):
            return "doubt"  # names; or a slip in the first row, or a class for every row
        is_odd = self._counts_from_zero() or self._may_head_row_names()
        return "doubt" if is_odd or self._has_lone_value() or self._has_extra_class() else "row"

    def verdict_of(self, model: Layout) -> str:
        """For new rows, of which there may be only one, so what the model knows comes first."""
        words, known = set(filter(is_word, self.cells)), model.categories()
        if names_columns(self.cells, model):
            return "doubt" if self._is_named_by_chance(model) else "header"
        if words & known or known.issuperset(self.cells):
            return "row"
        names = {loose(column.name) for column in model.columns}
        if names.intersection(map(loose, words)) or self._is_by_pandas():
            return "header"
        if not self.is_only_new_words:
            return "doubt" if self._counts_from_zero() else "row"
        needs_number = self.words_above_numbers or not all(c.categories for c in model.columns)
        are_too_many_unseen = self._names_categories() and len(model.columns) > 2
        return "header" if needs_number or are_too_many_unseen else "doubt"

    def is_below_short_line(self, above: list[str], model: Layout | None) -> bool:
        """R names every column but that of the row names. A lone word may be a title."""
        fits = len(above) == len(self.cells) - 1 and all(above)
        is_title = len(above) < 2 and not names_columns(above, model)
        return fits and not is_title and are_row_names([row[0] for row in self.table])

    def _names_numbers(self) -> bool:
        """u,v,kind: no number, and two new words above numbers, or one if every cell is new."""
        enough = 1 if self.new == self.filled else 2
        return len(self.words_above_numbers) >= enough and not any(map(is_numeric, self.cells))

    def _names_categories(self) -> bool:
        """hue,kind: only new words, above a column whose values repeat, or above nothing."""
        repeats = any(len(set(self.columns[j])) < self.height for j in self.words)
        return self.is_only_new_words and (repeats or not self.height)

    def _numbering(self) -> list[str]:
        """pandas' names 0, 1, 2, ..., if the line is those. The labels have a word, or 0 again."""
        others = set(range(0 if self.cells[0] else 1, len(self.cells))).difference(self.words)
        names, count = [self.cells[j] for j in sorted(others)], list(map(str, range(len(others))))
        is_numbered = names in (count, [*count[:-1], "0"], ["0", *count[:-1]])
        return names if is_numbered and self.height else []

    def _is_above_fractions(self) -> bool:
        """A whole number stands above a column that has none."""
        columns = (self.columns[j] for j in self.new if self.cells[j].isdigit())
        return any(not any(map(str.isdigit, column)) for column in columns)

    def _counts_from_zero(self) -> bool:
        """0,1,2,0: many a row begins 0,1, but few go on to 2, or stand above fractions."""
        return ("1" if self._is_above_fractions() else "2") in self._numbering()

    def _is_by_pandas(self) -> bool:
        """,0,1,target above an index, or 0,1,2,target above labels that are numbers."""
        if self.has_corner and len(self.cells) > 2 and self._numbering():
            return self.is_long or self.columns[0][0] == "0" or self._counts_from_zero()
        return bool(self.words_above_numbers) and self._counts_from_zero()

    def _may_head_row_names(self) -> bool:
        """,1940,1950: the first cell is empty, and hardly by a gap in a row."""
        if self.has_corner:
            return self.is_long or self.new == self.filled or len(self._numbering()) > 1
        return not self.cells[0] and self.is_long and self.new == self.filled

    def _has_lone_value(self) -> bool:
        """A new word or last cell, above many rows in which all the other values repeat."""
        places = {*self.words, len(self.cells) - 1}.intersection(self.new)
        return self.is_long and any(1 not in Counter(self.columns[j]).values() for j in places)

    def _has_extra_class(self) -> bool:
        """450,550,kind: one new word beside numbers, above classes that repeat or by fractions."""
        is_one_word = sum(map(is_word, self.cells)) == len(self.words) == 1
        classes = len(set(self.columns[self.words[0]])) if is_one_word else 0
        do_repeat = classes < min(self.height, max(ENOUGH_ROWS, self.height / 2))
        return classes > 1 and (do_repeat or self._is_above_fractions())

    def _is_named_by_chance(self, model: Layout) -> bool:
        """Whether a line that holds the model's names, such as 0 and 1, could as well be a row."""
        names = [column.name for column in model.columns]
        if not all(map(is_numeric, names)) or self.has_corner or self.words_above_numbers:
            return False
        if any(map(is_word, self.cells)):
            return model.label.name not in self.cells
        unlabelled = [name for name in self.cells if name and name != model.label.name]
        return not (self.new and (unlabelled == names or self._numbering()))

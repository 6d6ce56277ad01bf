"""A file as a sheet of text cells: what a cell may hold, and an account of every line.

svm_formats.py and svm_csv.py fill a `Sheet`, and svm_tables.py turns it into numbers.

>>> [as_category(cell) for cell in ("+1", "1.0", "1.0e+00", "007")]
['1', '1', '1', '007']
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, islice
from pathlib import Path
from typing import NamedTuple

__all__: list[str] = []

# ---- 1. The columns that a model uses ------------------------------------------------------------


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

    def places_without_label(self) -> list[int]:
        """The features' places in the training file, from 0, once its label's column is deleted."""
        return [n - 1 if n < self.label.number else n - 2 for _, n, _ in self.columns]


def names_columns(cells: list[str], model: Layout | None) -> bool:
    """Whether a line names every column that the model uses."""
    if not model or not any(cells):
        return False
    given = set(map(loose_name, distinct_names(cells) if model.header else cells))
    return all(loose_name(column.name) in given for column in model.columns)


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


# ---- 2. Cells ------------------------------------------------------------------------------------

ENOUGH_ROWS = 10  # in fewer, a pattern may well be chance
MARKS = {"point": ".", "comma": ","}
GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?P<by>[.,' ])[0-9]{3}((?P=by)[0-9]{3})*")
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"}
_NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]+|\.)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")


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
    """One text for all the ways to write a whole number, but for leading zeros."""
    if re.fullmatch(r"[-+]?[0-9](\.[0-9]+)?[eE][-+][0-9]{1,2}", cell):
        cell = repr(float(cell))
    match = re.fullmatch(r"([-+]?(?:0|[1-9][0-9]{0,14}))(?:,0{1,2}|\.0+)?", cell)
    return str(int(match[1])) if match else cell


def in_order(numbers: Sequence[float]) -> bool:
    """Whether there are two numbers or more, and each step is up or each is down."""
    rising = sorted(set(numbers))
    return len(rising) > 1 and numbers in (rising, rising[::-1])


def tidy(text: str) -> str:
    """One spelling for text that looks the same: accents composed, and no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def shown(*cells: str, most: int = 12) -> str:
    """Cells for a message: in quotation marks, and neither too long nor too many."""
    texts = [repr(cell if len(cell) <= 40 else cell[:40] + "...") for cell in cells[:most]]
    return ", ".join(texts) + (", ..." if len(cells) > most else "")


def counted(count: int, phrase: str) -> str:
    """Put a count before a phrase, in which (s) marks the plural's ending."""
    return f"{count} {phrase.replace('(s)', '' if count == 1 else 's')}"


# ---- 3. The sheet --------------------------------------------------------------------------------

WARNING = "warning: "  # begins a note on a likely mistake
HEADER, TITLE = "header line(s)", "title line(s)"
SAMPLE = 200  # lines or cells: enough to show how a file is written
_FILE_LIMIT = 200_000_000  # bytes; as Python strings the cells take some twenty times as much
_NOT_TEXT = r"\.(xls[xmb]?|ods|numbers|mat|np[yz]|pkl|parquet|h5|rd(a|ata|s)|sav|dta|zip|gz|bz2)"


def read_lines(path: Path, encoding: str) -> list[str]:
    if (size := path.stat().st_size) > _FILE_LIMIT:
        raise ValueError(f"{size / 1e6:,.0f} MB is past the limit of {_FILE_LIMIT / 1e6:.0f} MB")
    try:
        text = path.read_text(encoding=encoding)
        if "\0" not in text:
            return tidy(text.replace("\ufeff", "")).removesuffix("\n").split("\n")
        fault = f"the file has a NUL byte, so it is not {encoding} text"
    except UnicodeError as error:
        line = getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n") + 1
        fault = f"line {line} is not {encoding} text"
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not a known text encoding") from None
    if re.fullmatch(_NOT_TEXT, path.suffix.lower()):
        raise ValueError(f"a {path.suffix} file is not plain text; open it, and save it as CSV")
    untried = {"utf-8": "cp1252 or utf-16", "cp1252": "utf-16"}.get(encoding)
    advice = f", or name its encoding, such as --encoding {untried}" if untried else ""
    raise ValueError(f"{fault}; save it as UTF-8 CSV{advice}")


class Sheet:
    """A file's rows and columns. Lines are numbered from 1, and places (i, j) count from 0."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        content = (text for text in map(str.strip, lines) if text and text[0] not in "#%")
        self.sample = list(islice(content, SAMPLE))
        self.form = ""  # such as "separated by commas" or "ARFF"
        self.rows: dict[int, list[str]] = {}  # the cells of each line that is in use
        self.skipped: dict[int, str] = {}  # why a line is not, unless it is blank or a comment
        self.warnings: list[str] = []
        self.header = False
        self.given: list[str] = []  # each column's name, or "" where the file gives none
        self.padding = 0  # further columns on the right, with nothing in them
        # The columns' roles, as the file or the options declare them:
        self.label: int | None = None
        self.ignored: set[int] = set()
        self.one_hot: dict[int, list[str]] = {}  # with any categories that the file declares
        self.verbatim: dict[int, set[str]] = {}  # cells, such as NA, that are no gaps there

    def warn(self, text: str) -> None:
        self.warnings.append(WARNING + text)

    def set_aside(self, lines: Iterable[int], heading: str) -> None:
        for line in list(lines):
            self.rows.pop(line, None)
            self.skipped[line] = heading

    def account(self) -> str:
        """How many lines were used, and what became of the others."""
        tally = Counter({"row(s) used": len(self.rows), HEADER: 0, TITLE: 0})
        for line, text in enumerate(self.lines, 1):
            if line not in self.rows and line not in self.skipped:
                tally["comment(s)" if text.strip() else "blank line(s)"] += 1
        tally.update(self.skipped.values())
        parts = [counted(count, heading) for heading, count in tally.items() if count]
        return f"{counted(len(self.lines), 'line(s)')}: {', '.join(parts)}"

    def make_columns(self) -> None:
        """Once all rows are of one length. The methods below need this."""
        self.names = distinct_names(self.given + [""] * self.padding)
        self.columns = [[row[j] for row in self.rows.values()] for j in range(len(self.given))]
        self.columns += [[""] * len(self.rows)] * self.padding

    def drop(self, flags: Iterable[bool], heading: str) -> None:
        """Set aside the rows that are flagged."""
        if lines := list(compress(self.rows, flags)):
            self.set_aside(lines, heading)
            self.make_columns()

    def gap_marks(self, j: int) -> set[str]:
        return set(filter(is_missing, set(self.columns[j]))) - self.verbatim.get(j, set())

    def categories(self, j: int) -> list[str]:
        """A column's cells as categories, with "?" for each gap."""
        spellings = {cell: as_category(cell) for cell in set(self.columns[j])}
        spellings |= dict.fromkeys(self.gap_marks(j), "?")
        return [spellings[cell] for cell in self.columns[j]]

    def counts(self, j: int) -> Counter[str]:
        """How often each category occurs, leaving out the gaps."""
        return Counter(value for value in self.categories(j) if value != "?")

    def column(self, j: int) -> str:
        return f"column {j + 1} ({shown(self.names[j])})" if self.header else f"column {j + 1}"

    def where(self, i: int, j: int) -> str:
        return f"line {list(self.rows)[i]}, {self.column(j)}"

    def arguments(self, *places: int) -> str:
        """Ascending places as the options take them, such as 1 3-5."""
        members, names = set(places), set(self.names)
        firsts = [str(j + 1) for j in places if j - 1 not in members]
        lasts = [str(j + 1) for j in places if j + 1 not in members]
        # If some column is named 2, then only 2-2 means the second.
        pairs = zip(firsts, lasts, strict=True)
        return " ".join(a if a == b and a not in names else f"{a}-{b}" for a, b in pairs)

"""A file as a `Sheet` of text cells, with an account of every line; and a model's `Layout`.

svm_tables.py is its public door. Pickles name `Layout`, `Column` and `Doubt` here.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, NamedTuple

from svm_sheet.cells import NUMBER, as_category, is_missing, is_word, loose, shown, tidy

HEADER, TITLE, _COMMENT, _BLANK = "header line(s)", "title line(s)", "comment(s)", "blank line(s)"
NUMBERED = " (column {})"  # ends a name that was taken; saved models hold it, so it cannot change
DROP = "--drop-missing"
SAMPLE = 200  # lines or cells: enough to show how a file is written
ENOUGH_ROWS = 10  # in fewer, a pattern may well be chance
_FILE_LIMIT = 200_000_000  # bytes; as Python strings the cells take some twenty times as much
Doubt = str  # a warning among the notes of a table that release 82fdf44 pickled


class Column(NamedTuple):
    name: str
    number: int  # in the training file, from 1
    categories: list[str] | None  # None for a number; otherwise each category is a 0/1 feature


@dataclass(frozen=True)
class Layout:
    """How a file's columns become features. It is saved with a model, to read new rows alike."""

    columns: list[Column]
    label: Column
    width: int  # of the training file
    header: bool
    decimal: str | None = None  # "point" or "comma", if it was named
    fills: list[float | None] | None = None  # each column's median, or None for categories

    def __new__(cls, *fields: Any, **_: Any) -> "Layout":
        """Pickles up to release 82fdf44 give the first four fields here, and skip `__init__`."""
        layout = super().__new__(cls)
        vars(layout).update(zip(cls.__annotations__, fields, strict=False))
        return layout

    def feature_names(self) -> list[str]:
        return [
            f"[{name}={category}]" if categories else name
            for name, _, categories in self.columns
            for category in categories or [""]
        ]

    def categories(self) -> set[str]:
        return {name for column in self.columns for name in column.categories or ()}

    def places_without_label(self) -> list[int]:
        """The features' places in the training file, from 0, once its label's column is deleted."""
        return [n - 1 if n < self.label.number else n - 2 for _, n, _ in self.columns]


def names_columns(cells: list[str], model: Layout | None) -> bool:
    """Whether a line names every column that the model uses."""
    if not model or not any(cells):
        return False
    given = set(map(loose, distinct_names(cells) if model.header else cells))
    return all(loose(column.name) in given for column in model.columns)


def distinct_names(given: list[str]) -> list[str]:
    """A nameless column is called x1, x2, ... A name that is taken gains the column's number."""
    names: dict[str, None] = {}
    written = set(given)
    for j, name in enumerate(given, 1):
        is_taken = name in names if name else f"x{j}" in written
        names[(name or f"x{j}") + (NUMBERED.format(j) if is_taken else "")] = None
    return list(names)


def counted(count: int, phrase: str) -> str:
    """Put a count before a phrase, in which (s) marks the plural's ending."""
    return f"{count} {phrase.replace('(s)', '' if count == 1 else 's')}"


def _read_lines(path: Path, encoding: str) -> list[str]:
    if (size := path.stat().st_size) > _FILE_LIMIT:
        raise ValueError(f"{size / 1e6:,.0f} MB is past the limit of {_FILE_LIMIT / 1e6:.0f} MB")
    with suppress(UnicodeError, LookupError):
        if "\0" not in (text := path.read_text(encoding=encoding)):  # or it would pass for words
            return tidy(text).removesuffix("\n").split("\n")
    advice = "save it as UTF-8 CSV, or give its --encoding, such as cp1252 or utf-16"
    raise ValueError(f"the file cannot be read as {encoding} text; {advice}")


class Sheet:
    """A file's rows and columns. Lines are numbered from 1, and a column's place j from 0."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.lines = _read_lines(path, encoding)
        content = (text for text in map(str.strip, self.lines) if text and text[0] not in "#%")
        self.sample = list(islice(content, SAMPLE))
        self.form = ""  # for messages, such as "separated by commas" or "ARFF"
        self.separator = ""  # of separated text, with more than one column
        self.rows: dict[int, list[str]] = {}  # the cells of each line that is in use
        self.skipped: dict[int, str] = {}  # why a line is not, unless it is blank or a comment
        self.notes: list[str] = []
        self.questions: list[tuple[str, str]] = []  # each with any option; all are asked at once
        self.header = False
        self.given: list[str] = []  # each column's name, or "" where the file gives none
        self.padding = 0  # further columns on the right, with nothing in them
        self.label: int | None = None  # this and the rest, as the file, options or model say
        self.features: list[int] = []
        self.ignored: set[int] = set()
        self.one_hot: set[int] = set()
        self.dates: set[int] = set()
        self.declared: dict[int, set[str]] = {}  # categories; one such as NA is then no gap

    @cached_property
    def names(self) -> list[str]:
        return distinct_names(self.given + [""] * self.padding)

    @cached_property
    def columns(self) -> list[list[str]]:
        return [[row[j] for row in self.rows.values()] for j in range(len(self.names))]

    def filled(self) -> dict[int, list[str]]:
        return {line: cells for line, cells in self.rows.items() if any(cells)}

    def numeric(self) -> list[int]:
        return [j for j in self.features if j not in self.one_hot]

    def set_aside(self, lines: Iterable[int], heading: str) -> None:
        for line in list(lines):
            self.rows.pop(line, None)
            self.skipped[line] = heading
            vars(self).pop("columns", None)  # to be made again, without this row

    def account(self) -> str:
        """How many lines were used, and what became of the others."""
        tally = Counter({"row(s) used": len(self.rows), HEADER: 0, TITLE: 0})
        unused = ((i, text.strip()) for i, text in enumerate(self.lines, 1) if i not in self.rows)
        tally.update(self.skipped.get(i, _COMMENT if text else _BLANK) for i, text in unused)
        parts = [counted(count, heading) for heading, count in tally.items() if count]
        return f"{counted(len(self.lines), 'line(s)')}: {', '.join(parts)}"

    def ask(self, question: str, option: str = "") -> None:
        self.questions.append((question, option))

    def ask_once(self, cells: dict[int, set[str]], fault: str, option: str = "") -> None:
        """Ask about the first of these cells, if there are any, for them all."""
        if found := self.find(cells):
            places = {j for _, j in found}
            more = f" (in columns {self.arguments(*places)})" if len(places) > 1 else ""
            self.ask(f"{self.cell(*found[0])} {fault}{more}", option)

    def stop_to_ask(self) -> None:
        """Raise any questions, then the options that answer them, unless those drop every row."""
        options = [text for _, text in self.questions if text and (self.rows or text != DROP)]
        advice = f"\nadd: {' '.join(dict.fromkeys(options))}" if options else ""
        if self.questions:
            raise ValueError("\n".join(dict(self.questions)) + advice)

    def words(self, j: int) -> set[str]:
        cells = filterfalse(NUMBER.fullmatch, set(self.columns[j]))  # a quick first sieve
        return set(filter(is_word, cells))

    def gap_marks(self, j: int) -> set[str]:
        return set(filter(is_missing, set(self.columns[j]))) - self.declared.get(j, set())

    def undeclared(self, places: Iterable[int]) -> dict[int, set[str]]:
        cells = {j: set(self.columns[j]) - self.gap_marks(j) for j in places if j in self.declared}
        return {j: {c for c in cells[j] if as_category(c) not in self.declared[j]} for j in cells}

    def find(self, cells: dict[int, set[str]]) -> list[tuple[int, int]]:
        """The line and column of each cell that is among those given for its column."""
        places = [j for j in sorted(cells) if cells[j]]
        return [(line, j) for line, row in self.rows.items() for j in places if row[j] in cells[j]]

    def gaps(self, places: Iterable[int]) -> list[tuple[int, int]]:
        return self.find({j: self.gap_marks(j) for j in places})

    def gap_name(self, j: int) -> str:
        return "" if "?" in self.declared.get(j, ()) else "?"

    def categories(self, j: int) -> list[str]:
        """A column's cells as categories, of which the gaps are one."""
        spellings = {cell: as_category(cell) for cell in set(self.columns[j])}
        spellings |= dict.fromkeys(self.gap_marks(j), self.gap_name(j))
        return [spellings[cell] for cell in self.columns[j]]

    def counts(self, j: int) -> Counter[str]:
        """How often each category occurs, leaving out the gaps."""
        return Counter(filterfalse(self.gap_name(j).__eq__, self.categories(j)))

    def column(self, j: int) -> str:
        return f"column {j + 1} ({shown(self.names[j])})" if self.header else f"column {j + 1}"

    def cell(self, line: int, j: int) -> str:
        return f"line {line}, {self.column(j)}: {shown(self.rows[line][j])}"

    def arguments(self, *places: int) -> str:
        """Places as the options take them, such as 1 3-5."""
        members, names = set(places), set(self.names)
        firsts = [str(j + 1) for j in sorted(members) if j - 1 not in members]
        lasts = [str(j + 1) for j in sorted(members) if j + 1 not in members]
        # If some column is named 2, then only 2-2 means the second.
        pairs = zip(firsts, lasts, strict=True)
        return " ".join(a if a == b and a not in names else f"{a}-{b}" for a, b in pairs)

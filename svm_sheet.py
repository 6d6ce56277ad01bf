"""From a file to a sheet of text cells: find its separator, its title and its header.

This is the first step of reading a table, and is private to svm_files.py and svm_cli.py.
"""

from __future__ import annotations

import collections
import contextlib
import csv
import io
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

__all__: list[str] = []

_Path = str | os.PathLike[str]
_FILE_LIMIT = 200_000_000  # bytes; as Python strings the cells take some twenty times as much
_SAMPLE = 200  # rows that are looked at to find the separator and the header
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "blanks"}
_MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null"}
_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]+|[0-9]+\.?|[.,][0-9]+)([eE][-+]?[0-9]+)?")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _commonest(counts: Iterator[int]) -> tuple[int, int]:
    """The commonest count, the larger on a tie, and how often it occurs."""
    return max(collections.Counter(counts).items(), key=lambda item: item[::-1], default=(0, 0))


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty."""
    lines: Any = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}; check its quotation marks") from None


def _evidence(text: str, separator: str) -> tuple[int, float]:
    """How many rows a separator splits alike, and what share of its cells are numbers."""
    rows: list[list[str]] = []
    with contextlib.suppress(ValueError):
        rows.extend(row for _, row in itertools.islice(_records(text, separator), _SAMPLE))
    width, alike = _commonest(map(len, rows))
    cells = [cell for row in rows for cell in _filled(row)]
    return (alike, sum(map(is_number, cells)) / len(cells)) if width > 1 else (0, 0)


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """A header has words above the columns of numbers, or else words that never come again."""
    body = [row for row in body[:_SAMPLE] if len(row) == len(first) and row != first]
    columns = [
        [cell for cell in cells if not is_missing(cell)] for cells in zip(*body, strict=True)
    ]
    pairs = list(zip(first, columns, strict=False))
    above = [top for top, cells in pairs if 2 * sum(map(is_number, cells)) > len(cells)]
    words = sum(not is_missing(top) for top in above)
    if any(map(is_number, first)) or (above and not words):
        return False
    repeats = any(len(set(cells)) < len(cells) for cells in columns)
    new = not any(top in cells for top, cells in pairs)
    return words > 1 or (new and bool(words or repeats or not body))


class Sheet:
    """A file's cells as text, with each row's line number and each column's name."""

    def __init__(
        self, path: _Path, encoding: str, header: bool | None, expected: Sequence[str] = ()
    ) -> None:
        text = _read_text(Path(path), encoding)
        self.separator = max(_SEPARATORS, key=lambda separator: _evidence(text, separator))
        self.lines, self.rows = [], []
        for line, row in _records(text, self.separator):
            self.lines.append(line)
            self.rows.append(row)
        if not self.rows:
            raise ValueError("the file is empty")
        self.notes: list[str] = []
        self._square()
        self._find_header(header, set(expected))
        if not self.rows:
            raise ValueError("the file has a header but no rows")

    def _square(self) -> None:
        """Find the width, and remove empty fields that only pad a row."""
        most = max(len(_filled(row)) for row in self.rows[:_SAMPLE])
        if self.separator == "\t" and len({len(r) for r in self.rows if len(_filled(r)) > 1}) > 1:
            # Where rows differ in length, a run of tabs lines up columns and is no missing value.
            self.rows = [_filled(r) if len(_filled(r)) == most else r for r in self.rows]
        self.width = _commonest(map(len, self.rows))[0]
        while not any(any(row[self.width - 1 : self.width]) for row in self.rows):
            self.width -= 1
        for row in self.rows:
            if len(row) > self.width and not any(row[self.width :]):
                del row[self.width :]

    def _find_header(self, header: bool | None, expected: set[str]) -> None:
        rows, width = self.rows[: 2 * _SAMPLE], self.width

        def is_title(row: list[str]) -> bool:
            words = _filled(row)
            remark = len(row) != width and row[0].startswith("#")
            return remark or (len(words) <= max(1, width // 4) < width and not is_number(words[0]))

        named = [i for i, row in enumerate(rows) if expected and expected <= set(row)]
        full = [i for i, row in enumerate(rows) if len(row) == width and not is_title(row)]
        top = (named or full or [0])[0]
        if header is None:
            header = bool(named) or _is_header(rows[top], rows[top + 1 :])
        if not header:  # only a header vouches that the lines above it are not damaged rows
            top = next((i for i in range(top) if not is_title(rows[i])), top)
        if top:
            self.notes.append(f"skipped the title above line {self.lines[top]}")
        self.header = self.rows[top] if header else None
        if self.header and len(self.header) != width:
            raise ValueError(self.ragged_text(top))
        given = self.header or [""] * width
        self.names = [
            f"{name} (column {j})" if name and name in given[: j - 1] else name or f"x{j}"
            for j, name in enumerate(given, 1)
        ]
        del self.rows[: top + header], self.lines[: top + header]

    def form(self) -> str:
        return f"separated by {_SEPARATORS[self.separator]}, {'a' if self.header else 'no'} header"

    def ragged_text(self, i: int) -> str:
        count, kind = len(self.rows[i]), _SEPARATORS[self.separator]
        return (
            f"line {self.lines[i]} has {count} field{'s' * (count > 1)}, but most lines have "
            f"{self.width}, separated by {kind}"
        )

    def where(self, i: int, j: int) -> str:
        name = f" ({self.names[j]!r})" if self.header else ""
        return f"line {self.lines[i]}, column {j + 1}{name}"

    def find(self, wanted: str | int) -> range:
        """The columns meant by a name, a 1-based number, or a range such as 2-5."""
        wanted = tidy(str(wanted)).strip()
        if wanted in self.names:
            return range(j := self.names.index(wanted), j + 1)
        if match := re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", wanted):
            first, last = int(match[1]), int(match[2] or match[1])
            if 1 <= first <= last <= self.width:
                return range(first - 1, last)
        known = f", or {listed(self.names)}" if self.header else ", as there is no header"
        raise ValueError(f"there is no column {wanted!r}; use 1 to {self.width}{known}")

    def keep(self, wanted: Sequence[bool]) -> None:
        self.rows = list(itertools.compress(self.rows, wanted))
        self.lines = list(itertools.compress(self.lines, wanted))

    def drop_incomplete(self, places: Sequence[int], allowed: bool) -> list[bool]:
        """Keep the rows that have a value in all these columns, and return which they were."""
        whole = [
            len(row) == self.width and not any(is_missing(row[j]) for j in places)
            for row in self.rows
        ]
        if not allowed and not all(whole):
            row = self.rows[i := whole.index(False)]
            if len(row) != self.width:
                raise ValueError(f"{self.ragged_text(i)}; mend it, or use --drop-missing")
            where = self.where(i, next(j for j in sorted(places) if is_missing(row[j])))
            raise ValueError(f"{where} has no value; --drop-missing leaves such rows out")
        self.keep(whole)
        return whole

    def column(self, j: int) -> list[str]:
        return [row[j] for row in self.rows]


def _read_text(path: Path, encoding: str) -> str:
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
        raise ValueError(f"the file is not {encoding} text; {advice}")
    return tidy(text.lstrip("\ufeff"))


def tidy(text: str) -> str:
    """One spelling for text that looks the same: accents composed, and no-break spaces plain."""
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def listed(items: Sequence[Any]) -> str:
    return ", ".join(map(repr, items[:12])) + ", ..." * (len(items) > 12)

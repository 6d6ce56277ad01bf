"""Guesses at what a column of text cells is for. They choose warnings and advice, never the data.

>>> [is_id(name, ["17", "4", "25", "31"], 0) for name in ("PatientID", "age")]
[True, False]
>>> likelier_label({0: ["1", "-1", "1"], 1: ["0.2", "0.7", "1.5"]}, ["x1", "x2"], 1)
0
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from svm_sheet import as_category, is_missing, is_numeric, is_word

__all__: list[str] = []

_FEW = 10  # a column with no more values could be categories or classes
_NEARLY_ALL = 0.9  # of ids are distinct, as a few subjects are measured twice
_ID_WORDS = {"#", "case", "code", "idx", "index", "key", "no", "nr", "number", "obs", "patient"}
_ID_WORDS |= {"record", "row", "rownames", "sample", "serial", "subject", "unnamed"}
_LABEL_WORDS = {"class", "diagnosis", "label", "outcome", "species", "survived", "target", "y"}


def _words(name: str) -> set[str]:
    """The words of a name such as PatientID or row_no, in small letters."""
    return set(re.findall(r"[a-z]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def _is_whole(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,30}", text))


def _counts(cells: Sequence[str]) -> Counter[str]:
    """How often each value occurs, leaving out the gaps."""
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        if not is_missing(cell):
            counts[as_category(cell)] += count
    return counts


def is_id(name: str, cells: Sequence[str], place: int) -> bool:
    """Whether a column counts the rows, or has distinct whole numbers and the name of an id."""
    rows, distinct = len(cells), set(cells)
    if rows < 4 or len(distinct) < _NEARLY_ALL * rows:
        return False
    if not all(_is_whole(as_category(cell)) for cell in distinct if not is_missing(cell)):
        return False
    words = _words(name)
    if "id" in words or (words and words <= _ID_WORDS):
        return True
    if name == "x1" and rows >= 5 * _FEW:  # a file with no header has its ids first
        return True
    numbers = [int(as_category(cell)) for cell in cells if not is_missing(cell)]
    if place == 0:  # the rows may have been shuffled; elsewhere, such a column holds ranks
        numbers.sort()
    return rows >= _FEW and numbers in (list(range(rows)), list(range(1, rows + 1)))


def likelier_label(
    columns: Mapping[int, Sequence[str]], names: Sequence[str], label: int
) -> int | None:
    """A column of few values, if it is named as labels are, or if `label` holds measurements."""
    if _words(names[label]) & _LABEL_WORDS:
        return None
    label_words = _LABEL_WORDS - {"y"} if {"x", "X"} & set(names) else _LABEL_WORDS
    others = [j for j in columns if j != label]
    named = [j for j in others if (words := _words(names[j])) and words <= label_words]
    candidates = named + others if _are_measurements(columns[label]) else named
    return next((j for j in candidates if _could_be_labels(columns[j])), None)


def _are_measurements(cells: Sequence[str]) -> bool:
    counts = _counts(cells)
    are_fractions = any("." in value or "," in value for value in counts)
    are_many = len(counts) > _FEW and min(counts.values()) == 1
    return all(map(is_numeric, counts)) and (are_fractions or are_many)


def _could_be_labels(cells: Sequence[str]) -> bool:
    values = _counts(cells)
    if all(map(is_word, values)):
        return 1 < len(values) <= max(_FEW, len(cells) // _FEW)
    return 1 < len(values) <= _FEW and all(_is_whole(value.lstrip("-")) for value in values)


def option_for_words(cells: Sequence[str]) -> str | None:
    """The option that suits a column, or None if it holds numbers, perhaps with a few slips."""
    counts = _counts(cells)
    numbers = [count for value, count in counts.items() if is_numeric(value)]
    words = counts.total() - sum(numbers)
    if not words or (words < sum(numbers) and (len(numbers) > _FEW or words == 1)):
        return None
    all_differ = len(counts) == counts.total() > 3
    are_many = len(counts) > max(2 * _FEW, counts.total() / 4)
    return "--ignore" if all_differ or are_many else "--one-hot"


def twins(cells: Sequence[str]) -> tuple[str, str] | None:
    """Two categories that differ only in capitals, width or a final stop, as typing makes them."""
    seen: dict[str, str] = {}
    for value in sorted(_counts(cells)):
        plain = unicodedata.normalize("NFKC", value).casefold().removesuffix(".")
        if (twin := seen.setdefault(plain, value)) != value:
            return twin, value
    return None

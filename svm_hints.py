"""Guesses at what a sheet's columns are for. They choose warnings and advice, never the data."""

from __future__ import annotations

import re
import unicodedata
from itertools import groupby

from svm_sheet import ENOUGH_ROWS, SAMPLE, Sheet, as_category, in_order, is_numeric, is_word, shown

__all__: list[str] = []

_FEW = 10  # a column with no more values could be categories or classes
_NEARLY_ALL = 0.9  # of ids are distinct, as a few subjects are measured twice
_ID_WORDS = {"#", "case", "code", "idx", "index", "key", "no", "nr", "number", "obs", "patient"}
_ID_WORDS |= {"record", "row", "rownames", "sample", "serial", "subject", "unnamed"}
_LABEL_WORDS = {"class", "diagnosis", "label", "outcome", "species", "survived", "target"}


def _words(name: str) -> set[str]:
    """The words of a name such as PatientID or row_no, in small letters."""
    return set(re.findall(r"[a-z]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def _is_whole(text: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,30}", as_category(text)))


def is_id(sheet: Sheet, j: int, label: int | None = None) -> bool:
    """Whether a column counts the rows, or has distinct whole numbers and the name of an id."""
    rows, distinct, words = len(sheet.rows), set(sheet.columns[j]), _words(sheet.names[j])
    if (
        rows < 4
        or len(distinct) < _NEARLY_ALL * rows
        or not all(map(_is_whole, distinct - sheet.gap_marks(j)))
    ):
        return False
    is_first_of_many = sheet.names[j] == "x1" and rows >= 5 * _FEW  # as in files with no header
    if "id" in words or (words and words <= _ID_WORDS) or is_first_of_many:
        return True
    numbers = [int(value) for value in sheet.categories(j) if value != "?"]
    if len(numbers) < ENOUGH_ROWS:
        return False
    if max(numbers) - min(numbers) < 1.5 * rows:  # a count, which may skip
        return in_order(
            sorted(numbers) if j == 0 else numbers
        )  # elsewhere, shuffled ones are ranks
    classes = [] if label is None else [name for name, _ in groupby(sheet.categories(label))]
    return in_order(numbers) and len(set(classes)) == len(classes) > 1  # rows sorted by class


def likelier_label(sheet: Sheet, features: list[int], last: int) -> int:
    """The column that looks most like the classes, which by default is the last."""
    if _words(sheet.names[last]) & {*_LABEL_WORDS, "y"}:
        return last
    has_x = bool({"x", "X"} & set(sheet.names))
    candidates = [
        j
        for j in features
        if (words := _words(sheet.names[j])) & _LABEL_WORDS or (words == {"y"} and not has_x)
    ]
    if _cannot_be_labels(sheet, last):
        candidates += features
    elif features[0] not in sheet.one_hot and _stands_apart(
        sheet, features[0], [*features[1:], last]
    ):
        candidates.append(features[0])
    return next((j for j in candidates if _could_be_labels(sheet, j)), last)


def _cannot_be_labels(sheet: Sheet, j: int) -> bool:
    """Whether a column has measurements or names."""
    counts = sheet.counts(j)
    if not all(map(is_numeric, counts)):
        return _option_for_words(sheet, j) == "--ignore"
    are_fractions = any("." in value or "," in value for value in counts)
    return are_fractions or (len(counts) > _FEW and min(counts.values()) == 1)


def _could_be_labels(sheet: Sheet, j: int) -> bool:
    values = sheet.counts(j)
    if all(map(is_word, values)):
        return 1 < len(values) <= max(_FEW, len(sheet.rows) // _FEW)
    return 1 < len(values) <= _FEW and all(map(_is_whole, values))


def _stands_apart(sheet: Sheet, first: int, others: list[int]) -> bool:
    """Whether the others are one numbered series, as f1 and f2 are, and alike in their words."""

    def style(j: int) -> tuple[str, set[str]]:
        return re.sub("[0-9]+", "0", sheet.names[j]), set(
            filter(is_word, set(sheet.columns[j][:SAMPLE]))
        )

    name, words = usual = style(others[-1])
    is_series = (
        "0" in name
        and (len(others) > 1 or not words)
        and all(style(j) == usual for j in others[-SAMPLE:])
    )
    return is_series and style(first) not in (usual, (name, set()))


def _option_for_words(sheet: Sheet, j: int) -> str | None:
    """The option that suits a column, or None if it holds numbers, perhaps with a few slips."""
    counts = sheet.counts(j)
    numbers = [count for value, count in counts.items() if is_numeric(value)]
    words = counts.total() - sum(numbers)
    if not words or (words < sum(numbers) and (len(numbers) > _FEW or words == 1)):
        return None
    all_differ = len(counts) == counts.total() > 3
    are_many = len(counts) > max(2 * _FEW, counts.total() / 4)
    return "--ignore" if all_differ or are_many else "--one-hot"


def advice_on_words(
    sheet: Sheet, j: int, features: list[int], target: int, guess: int | None
) -> str:
    """The options that suit all the columns with words, unless column j is numbers with a slip.

    `guess` is the likeliest label, or None if the label was named.
    """
    label = target if guess is None else guess
    places = sorted({*features, target} - {*sheet.one_hot, label})
    options = {k: _option_for_words(sheet, k) for k in places}
    if j != label and not options[j]:
        return ""
    advice = [] if label == target else [f"--label {sheet.arguments(label)} for the classes"]
    for option, use in (("--ignore", "names, ids or dates"), ("--one-hot", "categories")):
        if suited := [k for k in places if options[k] == option]:
            advice.append(f"{option} {sheet.arguments(*suited)} for {use}")
    text = f"use {', and '.join(advice)}"
    if guess == target:
        return f"{text}; --label names the classes, if they are not in {sheet.column(label)}"
    return f"{text}; or else --one-hot, if it is a feature" if j == label else text


def warn_of_roles(sheet: Sheet, features: list[int], target: int, guess: int | None) -> None:
    for j in (j for j in features if is_id(sheet, j, target)):
        sheet.warn(
            f"{sheet.column(j)} looks like a row number or an id, which can give the class away; "
            f"--ignore {sheet.arguments(j)} leaves it out"
        )
    if guess is not None and guess != target:
        sheet.warn(
            f"the classes are taken from {sheet.column(target)}, but {sheet.column(guess)} looks "
            f"more like them; if so, use --label {sheet.arguments(guess)}"
        )


def check_categories(sheet: Sheet, worded: list[int], target: int) -> list[str]:
    """Warn of a class of one row. Note categories that differ only as typing makes them differ."""
    counts, labels = sheet.counts(target), sheet.categories(target)
    lone = [pair for pair in zip(sheet.rows, labels, strict=True) if counts[pair[1]] == 1]
    for line, label in lone[:3] if 2 * len(lone) < len(labels) else ():
        sheet.warn(f"line {line} is the only row of class {shown(label)}: a typo, or a header?")
    notes = {}
    for j in (target, *worded):
        seen: dict[str, str] = {}
        for value in sorted(sheet.counts(j)):
            plain = unicodedata.normalize("NFKC", value).casefold().removesuffix(".")
            if (twin := seen.setdefault(plain, value)) != value and j not in notes:
                notes[j] = f"{twin!r} and {value!r} count as different in column {j + 1}"
    return list(notes.values())

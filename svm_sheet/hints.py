"""Guesses at what a sheet's columns are for. They choose warnings and advice, never the data."""

import re
from itertools import groupby, pairwise
from unicodedata import normalize

from svm_sheet import ENOUGH_ROWS, SAMPLE, Layout, Sheet
from svm_sheet.cells import as_category, is_missing, is_numeric, is_word
from svm_sheet.separated import SEPARATORS, are_row_names

_FEW = 10  # a column with no more values could be categories or classes
_NEARLY_ALL = 0.9  # of ids are distinct, as a few subjects are measured twice
_ID_WORDS = {"#", "case", "code", "idx", "index", "key", "no", "nr", "number", "obs", "patient"}
_ID_WORDS |= {"record", "row", "rownames", "sample", "serial", "subject", "unnamed"}
_LABEL_WORDS = {"class", "diagnosis", "label", "outcome", "species", "survived", "target"}


def _words(name: str) -> set[str]:
    """The words of a name such as PatientID or row_no, in small letters."""
    return set(re.findall(r"[a-z]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def warn_of_roles(sheet: Sheet) -> None:
    for j in (j for j in sheet.features if _is_id(sheet, j)):
        fault = f"{sheet.column(j)} looks like a row number or an id, which can give the class away"
        sheet.warn(f"{fault}; --ignore {sheet.arguments(j)} leaves it out")
    if (k := _likelier_label(sheet)) is not None:
        taken = f"the classes are taken from {sheet.column(len(sheet.given) - 1)}"
        advice = f"if so, use --label {sheet.arguments(k)}"
        sheet.warn(f"{taken}, but {sheet.column(k)} looks more like them; {advice}")


def warn_of_positions(sheet: Sheet, model: Layout) -> None:
    taken = sheet.arguments(*sheet.features)
    sheet.notes.append(f"with no names to match, the features are taken from columns {taken}")
    for j in (j for j in sheet.features if _is_id(sheet, j)):
        sheet.warn(f"{sheet.column(j)} looks like an id")
    # Row names and features are as wide as features and a label.
    skips_first = not sheet.header and sheet.features == list(range(1, len(sheet.given)))
    if skips_first and model.label.number > 1 and not are_row_names(sheet.columns[0]):
        advice = "if it is a feature, delete the labels' column"
        sheet.warn(f"column 1 is ignored, as it was in training; {advice}")


def _is_id(sheet: Sheet, j: int) -> bool:
    """Whether a column has distinct whole numbers, which have the name of an id or count rows."""
    rows, distinct, words = len(sheet.rows), set(sheet.columns[j]), _words(sheet.names[j])
    are_whole = (re.fullmatch("[0-9]{1,30}", as_category(c)) or is_missing(c) for c in distinct)
    if rows < 4 or len(distinct) < _NEARLY_ALL * rows or not all(are_whole):
        return False
    is_named = "id" in words or (bool(words) and words <= _ID_WORDS)
    is_first_of_many = sheet.names[j] == "x1" and rows >= 5 * _FEW  # as in files with no header
    return is_named or is_first_of_many or (rows >= ENOUGH_ROWS and _counts_rows(sheet, j))


def _counts_rows(sheet: Sheet, j: int) -> bool:
    """Numbers that rise on every row, and either skip few or go with rows sorted by class."""
    numbers = [int(value) for value in sheet.categories(j) if value.isdigit()]
    skip_few = max(numbers) - min(numbers) < 1.5 * len(numbers)
    if numbers != sorted(set(numbers)):  # a first column may have been shuffled with its rows
        return j == 0 and skip_few and len(set(numbers)) == len(numbers)
    runs = len(numbers) if sheet.label is None else len(list(groupby(sheet.columns[sheet.label])))
    return skip_few or 3 * runs < len(numbers)


def _likelier_label(sheet: Sheet) -> int | None:
    """A feature that looks more like the classes than the last column, if that was assumed."""
    first, last = sheet.features[0], len(sheet.given) - 1
    if not sheet.is_label_assumed or _words(sheet.names[last]) & {*_LABEL_WORDS, "y"}:
        return None
    if not sheet.header and first not in sheet.one_hot and _stands_apart(sheet, last):
        return first
    counts = sheet.counts(last)
    has_numbers = all(map(is_numeric, counts))
    rivals = [j for j in sheet.features if _is_named_as_label(sheet, j, has_numbers)]
    are_many = len(counts) > _FEW and min(counts.values()) == 1
    if has_numbers and (are_many or re.search("[.,]", "".join(counts))):  # measurements
        rivals += sheet.features
    return next((j for j in rivals if _could_be_labels(sheet, j)), None)


def _is_named_as_label(sheet: Sheet, j: int, may_be_part: bool) -> bool:
    """Class, or y where there is no x; or FINAL_DIAGNOSIS, in one of the first two columns."""
    words = _words(sheet.names[j])
    is_y = words == {"y"} and not {"x", "X"} & set(sheet.names)
    return is_y or bool(words & _LABEL_WORDS and (words <= _LABEL_WORDS or (may_be_part and j < 2)))


def _stands_apart(sheet: Sheet, last: int) -> bool:
    """Whether the first column has words that repeat, and the others none, or all the same ones."""
    first = sheet.features[0]
    do_repeat = 1 < len(sheet.counts(first)) <= _NEARLY_ALL * len(sheet.rows)
    samples = (set(sheet.columns[j][:SAMPLE]) for j in (*sheet.features, last))
    own, *rest = (set(filter(is_word, sample)) for sample in samples)
    are_alike = len(rest) > 1 and all(words == rest[0] != own for words in rest)
    return bool(_option_for_words(sheet, first)) and do_repeat and (are_alike or not any(rest))


def _could_be_labels(sheet: Sheet, j: int) -> bool:
    values, rows = sheet.counts(j), len(sheet.rows)
    if all(map(is_word, values)):
        return 1 < len(values) <= min(max(_FEW, rows // _FEW), rows - 1)
    return 1 < len(values) <= _FEW and all(value.lstrip("-").isdigit() for value in values)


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


def advice_on_words(sheet: Sheet, line: int, j: int) -> str:
    """The options that suit all the columns with words, unless this cell is only a slip."""
    rival = _likelier_label(sheet)
    if sheet.label is None or not (j == rival or _option_for_words(sheet, j)):
        is_heading = line == min(sheet.rows) and not any(map(is_numeric, sheet.rows[line]))
        other = "delete the line if it is a second header, or units"
        return f"mend it, or {other if is_heading else 'empty the cell if the value is missing'}"
    places = sorted({*sheet.numeric(), *([] if rival is None else [sheet.label])} - {rival})
    advice = [] if rival is None else [f"--label {sheet.arguments(rival)} for the classes"]
    for option, use in (("--ignore", "names, ids or dates"), ("--one-hot", "categories")):
        if suited := [k for k in places if _option_for_words(sheet, k) == option]:
            advice.append(f"{option} {sheet.arguments(*suited)} for {use}")
    text = f"{_doubt_of_separator(sheet, j)}use {', and '.join(advice)}"
    if sheet.is_label_assumed and rival is None:
        return f"{text}; --label names the classes, if they are not in {sheet.column(sheet.label)}"
    return f"{text}; or else --one-hot, if it is a feature" if j == rival else text


def _doubt_of_separator(sheet: Sheet, j: int) -> str:
    """With no header to prove the separator, a column's cells may be the true, wider, rows."""
    for mark, name in SEPARATORS.items():
        counts = {cell.count(mark) for cell in sheet.columns[j]}
        if not sheet.header and len(counts) == 1 and min(counts) >= len(sheet.given):
            return f"if the separator is {name}, remove the {SEPARATORS[sheet.separator]}, or else "
    return ""


def note_typos(sheet: Sheet, target: int) -> None:
    """Warn of a class of one row. Note categories that differ only as typing makes them differ."""
    counts, labels = sheet.counts(target), sheet.categories(target)
    lone = [line for line, label in zip(sheet.rows, labels, strict=True) if counts[label] == 1]
    tell = sheet.warn if len(labels) >= 3 * len(counts) else sheet.notes.append  # or no surprise
    for line in lone[:3] if 2 * len(lone) < len(labels) else ():
        tell(f"{sheet.cell(line, target)} is a class of one row; is it a typo, or a header?")
    for j in (target, *sorted(sheet.one_hot.intersection(sheet.features))):
        plain = sorted((normalize("NFKC", v).casefold().rstrip("."), v) for v in sheet.counts(j))
        twins = [f"{a!r} and {b!r}" for (key, a), (other, b) in pairwise(plain) if key == other]
        sheet.notes += [f"{pair} count as different in column {j + 1}" for pair in twins[:1]]

"""What each column looks like. Only its name can leave a column out; looks raise a question."""

import re
from itertools import groupby, pairwise
from unicodedata import normalize

from svm_sheet import ENOUGH_ROWS, Sheet
from svm_sheet.cells import as_category, is_missing, is_word, shown
from svm_sheet.separated import SEPARATORS

FEW = 10  # a column with no more values could be categories or classes
_MOST = 100  # categories, as W has an entry for each pair
_NEARLY_ALL = 0.9  # of ids are distinct, as a few subjects are measured twice
_ID_NAME = re.compile(
    "(#|case|code|customer|employee|idx?|index|key|no|nr|number|obs|patient|record|row|sample"
    "|serial|student|subject|user|uuid)+|rownames|s[lr]?no|unnamed0[0-9]?"
)
_LABEL_WORDS = {"churn", "class", "diagnosis", "label", "outcome", "species", "survived", "target"}
_LAST_WORDS = {"category", "group", "kind", "result", "type"}  # as often a feature, unless last


def _name(sheet: Sheet, j: int) -> set[str]:
    """The words of a name such as PatientID or row_no, in small letters."""
    return set(re.findall(r"[^\W\d_]+", re.sub("([a-z])([A-Z])", r"\1 \2", sheet.names[j]).lower()))


def has_ids(sheet: Sheet, j: int) -> bool:
    """Whether nearly every row has a whole number or a word of its own."""
    ids = [c for c in set(sheet.columns[j]) if as_category(c).isdecimal() or is_word(c)]
    return len(sheet.rows) > 3 and len(ids) >= _NEARLY_ALL * len(sheet.rows)


def is_named_id(sheet: Sheet, j: int) -> bool:
    joined = re.sub("[ .:_-]", "", sheet.names[j].lower())
    return bool("id" in _name(sheet, j) or _ID_NAME.fullmatch(joined)) and has_ids(sheet, j)


def _is_counter(sheet: Sheet, j: int, labels: list[int]) -> bool:
    """Distinct whole numbers that skip few, rise with sorted classes, or open a nameless table."""
    are_whole = (as_category(c).isdecimal() or is_missing(c) for c in set(sheet.columns[j]))
    if len(sheet.rows) < ENOUGH_ROWS or not all(are_whole) or not has_ids(sheet, j):
        return False
    if sheet.names[j] == "x1" and len(sheet.rows) >= 5 * ENOUGH_ROWS:
        return True
    numbers = [int(value) for value in sheet.categories(j) if value.isdecimal()]
    skip_few = max(numbers) - min(numbers) < 1.5 * len(numbers)
    if numbers != sorted(set(numbers)):  # a first column may have been shuffled with its rows
        return j == 0 and skip_few and len(set(numbers)) == len(numbers)
    return skip_few or any(3 * len(list(groupby(sheet.columns[k]))) < len(numbers) for k in labels)


def _holds_words(sheet: Sheet, j: int) -> bool:
    """Whether a column is one of words, and not one of numbers with a few slips."""
    if not (words := sheet.words(j)):
        return False
    counts = sheet.counts(j)
    cells, numbers = sum(counts[word] for word in words), len(counts) - len(words)
    are_slips = cells == 1 or (numbers > FEW and len(words) <= max(3, numbers / FEW))
    return 2 * cells >= counts.total() or not are_slips


def _tells_rows_apart(sheet: Sheet, j: int, labels: list[int]) -> bool:
    """Ids, names and dates can give the class away, and say nothing of a new row."""
    if j in sheet.dates or (j in sheet.one_hot and has_ids(sheet, j)):
        return True
    if _name(sheet, j) & {"id", "date"} and (len(sheet.counts(j)) > FEW or has_ids(sheet, j)):
        return True
    if j not in sheet.one_hot and _holds_words(sheet, j):
        values, cells = len(sheet.counts(j)), sheet.counts(j).total()
        return values == cells > 3 or values > min(max(2 * FEW, cells / 4), _MOST)
    return len(sheet.features) > 1 and _is_counter(sheet, j, labels)


def ask_about_features(sheet: Sheet, kept: set[int], labels: list[int]) -> None:
    """Ask for --ignore and --one-hot, and go on as if they were given, to find what is left."""
    for j in [j for j in sheet.features if j not in kept and _tells_rows_apart(sheet, j, labels)]:
        look = f"looks like ids, names or dates ({shown(*sheet.counts(j), most=3)})"
        other = _other_separator(sheet, j) or "if it is a feature, --keep it instead"
        sheet.ask_to_ignore(j, f"{look}; {other}")
    worded = {j for j in sheet.numeric() if _holds_words(sheet, j)}
    for j in sorted(worded - kept):
        fault = f"{sheet.cell(*sheet.find({j: sheet.words(j)})[0])} is not a number"
        sheet.ask(f"{fault}; the column seems to hold categories", "--one-hot", j)
    sheet.one_hot |= worded


def _other_separator(sheet: Sheet, j: int) -> str:
    """With no header to prove the separator, a column's cells may be the true, wider, rows."""
    for mark, name in SEPARATORS.items():
        if not sheet.header and all(c.count(mark) >= len(sheet.given) for c in sheet.columns[j]):
            return f"if the separator is {name}, remove the {SEPARATORS[sheet.separator]}"
    return ""


def could_be_classes(sheet: Sheet, j: int) -> bool:
    """Words that repeat; a few whole numbers; or more, which start at 0 or 1 and all repeat."""
    counts = sheet.counts(j)
    are_codes = len(counts) <= FEW or (1 not in counts.values() and bool({"0", "1"} & set(counts)))
    are_whole = not re.search("[.,]", "".join(counts))
    do_repeat = 1 < len(counts) <= min(max(FEW, counts.total() / 2), counts.total() - 1)
    return do_repeat and ((are_codes and are_whole) or _holds_words(sheet, j))


def is_label_last(sheet: Sheet, others: list[int]) -> bool:
    """Whether the last column looks like the classes, and none of the others looks more so."""
    last = len(sheet.given) - 1
    counts, is_likely = sheet.counts(last), could_be_classes(sheet, last)
    if not counts or (not is_likely and len(counts) > FEW and 1 in counts.values()):
        return False
    if _name(sheet, last) & _LABEL_WORDS or (is_likely and _name(sheet, last) == {"y"}):
        return True
    rivals = (j for j in others if not is_likely or _looks_more_so(sheet, j, last))
    return not any(could_be_classes(sheet, j) for j in rivals)


def _looks_more_so(sheet: Sheet, j: int, last: int) -> bool:
    """Whether a column is named as a label, or has words that stand out beside the last column."""
    name, ends_in_numbers = _name(sheet, j), not sheet.words(last)
    is_y = name == {"y"} and not {"x", "X"} & set(sheet.names)
    if is_y or (name & _LABEL_WORDS and (name <= _LABEL_WORDS or (j < 2 and ends_in_numbers))):
        return True
    if j in sheet.one_hot or _name(sheet, last) & _LAST_WORDS or not _holds_words(sheet, j):
        return False
    has_fewer = len(sheet.counts(j)) < len(sheet.counts(last))
    if j > sheet.features[0]:
        return has_fewer and ends_in_numbers
    return has_fewer or all(sheet.words(k) == sheet.words(last) for k in sheet.features[1:])


def note_typos(sheet: Sheet, target: int) -> None:
    """Note a class of one row, and categories that differ only as typing makes them differ."""
    counts, labels = sheet.counts(target), sheet.categories(target)
    lone = [line for line, label in zip(sheet.rows, labels, strict=True) if counts[label] == 1]
    sheet.notes += [f"{sheet.cell(line, target)} is a class of one row" for line in lone[:3]]
    for j in (target, *sorted(sheet.one_hot.intersection(sheet.features))):
        plain = sorted((normalize("NFKC", v).casefold().rstrip("."), v) for v in sheet.counts(j))
        twins = [f"{a!r} and {b!r}" for (key, a), (other, b) in pairwise(plain) if key == other]
        sheet.notes += [f"{pair} count as different in column {j + 1}" for pair in twins[:1]]

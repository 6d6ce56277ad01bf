"""What each column looks like. Only its name can leave a column out; looks raise a question."""

import re

from svm_sheet import ENOUGH_ROWS, Layout, Sheet
from svm_sheet.cells import as_category, is_missing, is_word, shown
from svm_sheet.separated import SEPARATORS, are_row_names

FEW = 10  # a column with no more values could be categories or classes
_MOST = 100  # categories, as W has an entry for each pair
_NEARLY_ALL = 0.9  # of ids are distinct, as a few subjects are measured twice
_ID_NAME = re.compile(
    "(#|case|code|customer|employee|idx?|index|key|no|nr|number|obs|patient|record|row|sample"
    "|serial|student|subject|user|uuid)+|rownames|s[lr]?no|unnamed0[0-9]?"
)
# A number after a symbol, a fraction after any text, or a number before a unit. A17 is a code.
_AMOUNT = re.compile(r".{0,3}[$£¥₠-₿%<>~][-−\d., ]+\D*|\D+\d+[.,]\d+|[-+−]?[\d., ]+([^-\d]+|m2)")
_LABEL_WORDS = {"churn", "class", "diagnosis", "label", "outcome", "species", "survived", "target"}
_LAST_WORDS = {"category", "group", "kind", "result", "type"}  # as often a feature, unless last


def _name(sheet: Sheet, j: int) -> set[str]:
    """The words of a name such as PatientID or row_no, in small letters."""
    return set(re.findall(r"[^\W\d_]+", re.sub("([a-z])([A-Z])", r"\1 \2", sheet.names[j]).lower()))


def has_ids(sheet: Sheet, j: int) -> bool:
    """Whether nearly every row has a whole number or a word of its own."""
    ids = [c for c in set(sheet.columns[j]) if as_category(c).isdecimal() or is_word(c)]
    return len(sheet.rows) > 3 and len(ids) >= _NEARLY_ALL * len(sheet.rows)


def is_left_out(sheet: Sheet, j: int) -> bool:
    """Ids that are named so; or a nameless column that is empty, or holds a header's row names."""
    if not sheet.given[j]:
        return (sheet.header and j == 0) or not any(sheet.columns[j])
    joined = re.sub("[ .:_-]", "", sheet.names[j].lower())
    return bool("id" in _name(sheet, j) or _ID_NAME.fullmatch(joined)) and has_ids(sheet, j)


def is_counter(sheet: Sheet, j: int) -> bool:
    """Distinct whole numbers that rise; or that come first, and skip few or have no name."""
    are_whole = (as_category(c).isdecimal() or is_missing(c) for c in set(sheet.columns[j]))
    if len(sheet.rows) < ENOUGH_ROWS or not all(are_whole) or not has_ids(sheet, j):
        return False
    numbers = [int(value) for value in sheet.categories(j) if value.isdecimal()]
    is_shuffled = j == 0 and max(numbers) - min(numbers) < 1.5 * len(numbers)
    is_nameless = sheet.names[j] == "x1" and len(sheet.rows) >= 5 * ENOUGH_ROWS
    return numbers == sorted(set(numbers)) or is_shuffled or is_nameless


def _holds_amounts(sheet: Sheet, j: int) -> bool:
    """Numbers with a symbol or a unit, as in $5.13 or 48 kg, and too varied to be categories."""
    amounts = list(filter(_AMOUNT.fullmatch, words := sheet.words(j)))
    symbols = {re.sub(r"[-+−\d., ()]", "", amount) for amount in amounts}  # 5 Jan would give 12
    are_amounts = len(amounts) > len(words) / 2 and len(symbols) <= 3
    return are_amounts and len(sheet.counts(j)) > min(FEW, len(sheet.rows) / 2)


def _holds_words(sheet: Sheet, j: int) -> bool:
    """Whether a column is one of words, and not one of numbers with a few slips."""
    if not (words := sheet.words(j)):
        return False
    counts = sheet.counts(j)
    cells, numbers = sum(counts[word] for word in words), len(counts) - len(words)
    are_slips = cells == len(words) <= 3 or (numbers > FEW and len(words) <= max(3, numbers / FEW))
    return 2 * cells >= counts.total() or not are_slips


def _tells_rows_apart(sheet: Sheet, j: int) -> bool:
    """Ids, names and dates can give the class away, and say nothing of a new row."""
    if j in sheet.dates or (j in sheet.one_hot and has_ids(sheet, j)):
        return True
    if _name(sheet, j) & {"id", "date"} and (len(sheet.counts(j)) > FEW or has_ids(sheet, j)):
        return True
    if j not in sheet.one_hot and _holds_words(sheet, j):
        values, cells = len(sheet.counts(j)), sheet.counts(j).total()
        return values == cells > 3 or values > min(max(2 * FEW, cells / 4), _MOST)
    return len(sheet.features) > 1 and is_counter(sheet, j)


def _matches_label(sheet: Sheet, j: int, label: int) -> bool:
    """Whether each class has one value of its own, either with the column's gaps or without."""
    pairs = set(zip(sheet.columns[label], sheet.columns[j], strict=True))
    if len(pairs) > (classes := len(dict(pairs))):
        pairs = {(name, value) for name, value in pairs if not is_missing(value)}
    is_one_to_one = classes == len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values()))
    return is_one_to_one and classes > 1 and len(sheet.rows) >= max(ENOUGH_ROWS, 2 * classes)


def ask_about_features(sheet: Sheet, keep: set[int], labels: list[int]) -> None:
    """Ask about each column in doubt, and go on without it, to find what is left."""
    amounts = {j: sheet.words(j) for j in sheet.numeric() if _holds_amounts(sheet, j)}
    sheet.ask_once(amounts, "has a symbol or a unit; remove that from every number")
    sheet.features = [j for j in sheet.features if j not in amounts]
    coded = sheet.one_hot.difference(sheet.declared)  # by the user, who knows them to be no ids
    for j in [j for j in sheet.features if j not in keep]:
        if len(labels) == 1 and j not in labels and _matches_label(sheet, j, *labels):
            _ask_to_choose(sheet, j, "matches the label one to one")
        elif j not in coded and _tells_rows_apart(sheet, j):
            _ask_to_choose(sheet, j, "looks like ids, names or dates")
    worded = {j for j in sheet.numeric() if _holds_words(sheet, j)}
    fault, option = "seems to be a category", f"--one-hot {sheet.arguments(*worded - keep)}"
    sheet.ask_once({j: sheet.words(j) for j in worded - keep}, fault, option)
    sheet.one_hot |= worded


def _ask_to_choose(sheet: Sheet, j: int, look: str) -> None:
    """Only the user knows. With no header, though, the cells may be the true, wider, rows."""
    cure = "use --keep if it is a real feature that new rows will have, or else --ignore"
    choice = f"(--ignore {sheet.arguments(j)} or --keep {sheet.arguments(j)})"
    for mark, name in SEPARATORS.items():
        if not sheet.header and all(c.count(mark) >= len(sheet.given) for c in sheet.columns[j]):
            cure = f"if the separator is {name}, remove the {SEPARATORS[sheet.separator]}"
            cure, choice = f"{cure}; if not, --ignore the column", ""
    sheet.ask(f"{sheet.column(j)} {look} ({shown(*sheet.counts(j), most=3)}); {cure}", choice)
    sheet.features.remove(j)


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
    """Whether a column is named as a label, or its values stand out beside the last column's."""
    name, ends_in_numbers = _name(sheet, j), not sheet.words(last)
    is_y = name == {"y"} and not {"x", "X"} & set(sheet.names)
    if is_y or (name & _LABEL_WORDS and (name <= _LABEL_WORDS or (j < 2 and ends_in_numbers))):
        return True
    if _name(sheet, last) & _LAST_WORDS or j in sheet.one_hot.difference(sheet.declared):
        return False
    is_first, has_words = j == sheet.features[0], j not in sheet.one_hot and _holds_words(sheet, j)
    has_fewer = (is_first or has_words) and len(sheet.counts(j)) < len(sheet.counts(last))
    if not is_first:
        return has_fewer and ends_in_numbers
    are_alike = (sheet.words(k) == sheet.words(last) for k in sheet.features[1:])
    return has_fewer or (has_words and all(are_alike))


def intruders(sheet: Sheet, layout: Layout, classes: list[object] | None) -> list[int]:
    """In new rows, any column of labels or ids that has pushed the features out of place."""
    last, is_whole = len(sheet.given) - 1, len(sheet.given) == layout.width
    spare = set(range(last + 1)).difference(sheet.features)
    are_names = sheet.header or are_row_names(sheet.columns[0]) or has_ids(sheet, 0)
    may_lack_id = spare == {0} and layout.label.number > 1 and not are_names  # and have the label
    if classes is None:
        return [0] if may_lack_id else []
    known = {as_category(str(label)) for label in classes}
    labels = [j for j in spare | {0, last} if known >= set(sheet.counts(j))]
    ids = [0] if is_whole and 0 not in spare and has_ids(sheet, 0) else []
    is_in_doubt = is_whole or may_lack_id or (len(spare) == 1 and spare != {0})
    is_label_spare = any(j in labels or sheet.words(j) for j in spare)
    return labels + ids if is_in_doubt and not is_label_spare else []

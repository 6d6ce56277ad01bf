"""What one cell of a table may hold: a gap, a number or a word.

>>> [as_category(cell) for cell in ("+1", "1.0", "1.0e+00", "007")]
['1', '1', '1', '007']
"""

import math
import re
import unicodedata

MARKS = {"point": ".", "comma": ","}
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?P<by>[.,' ])[0-9]{3}((?P=by)[0-9]{3})*")
NUMBER = re.compile(r"[-+−]?([0-9]+([.,][0-9]+|\.)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_MISSING = {"", "?", ".", "na", "n/a", "#n/a", "nan", "null", "<null>"}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def as_number(cell: str, mark: str, grouped: bool) -> float:
    """The cell's value, given its decimal mark and whether thousands may be grouped; or NaN."""
    whole, found, fraction = cell.partition(MARKS[mark])
    if grouped and (match := _GROUPED.fullmatch(whole)):
        cell = whole.replace(match["by"], "") + found + fraction
    if not NUMBER.fullmatch(cell) or {"point": ",", "comma": "."}[mark] in cell:
        return math.nan
    return float(cell.replace(",", ".").replace("−", "-"))


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number in any of the ways that can be read."""
    return any(not math.isnan(as_number(cell, mark, True)) for mark in MARKS)


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or is_numeric(cell))


def as_category(cell: str) -> str:
    """One text for all the ways to write a whole number, but for leading zeros."""
    if re.fullmatch(r"[-+]?[0-9](\.[0-9]+)?[eE][-+][0-9]{1,2}", cell):
        cell = repr(float(cell))
    match = re.fullmatch(r"([-+]?(?:0|[1-9][0-9]{0,14}))(?:,0{1,2}|\.0+)?", cell)
    return str(int(match[1])) if match else cell


def loose(text: str) -> str:
    """A name or a category without its capitals, a final stop, or the mark of a comment."""
    return unicodedata.normalize("NFKC", text).removeprefix("# ").casefold().rstrip(".")


def tidy(text: str) -> str:
    """One spelling for text that looks alike: accents composed, and no-break spaces made plain."""
    text = text.replace("\ufeff", "")  # the space of no width, which is Excel's byte-order mark
    return unicodedata.normalize("NFC", text).replace("\u00a0", " ").replace("\u202f", " ")


def shown(*cells: str, most: int = 12) -> str:
    """Cells for a message: in quotation marks, and neither too long nor too many."""
    texts = [repr(cell if len(cell) <= 40 else cell[:40] + "...") for cell in cells[:most]]
    return ", ".join(texts) + (", ..." if len(cells) > most else "")

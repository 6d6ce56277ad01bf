"""A file's format. ARFF, KEEL and LIBSVM have specifications, and so need no guesses."""

import re

from sqssvm import check_size
from svm_sheet import HEADER, Layout, Sheet, counted
from svm_sheet.cells import as_category, is_numeric, shown
from svm_sheet.separated import read_csv

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_LIBSVM_LINE = re.compile(r"([-+.\w]+\s+)?(qid|[0-9]+):[^\s:,;]+(\s+\w+:|\s*#|$)")


def fill(sheet: Sheet, header: bool | None, decimal: str | None, model: Layout | None) -> None:
    are_libsvm = [bool(_LIBSVM_LINE.match(text)) for text in sheet.sample if not is_numeric(text)]
    if any(map(_ATTRIBUTE.fullmatch, sheet.sample)):
        _read_arff(sheet)
    elif 2 * sum(are_libsvm) > len(are_libsvm):
        _read_libsvm(sheet, model)
    else:
        read_csv(sheet, header, decimal, model)


def _read_arff(sheet: Sheet) -> None:
    """Weka's format, and KEEL's: `@attribute NAME TYPE` for each column, `@data`, then the rows."""
    sheet.form, sheet.header = "ARFF", True
    kinds: list[str] = []
    roles = {}
    content = ((i, text) for i, text in enumerate(map(_without_comment, sheet.lines), 1) if text)
    for line, text in content:
        sheet.skipped[line] = HEADER
        keyword = text.split()[0].lower()
        rest = text[len(keyword) :].strip()
        if keyword == "@data" and kinds:
            rows = [(line, rest), *content]
            sheet.rows = {line: _row(line, text, len(kinds)) for line, text in rows if text}
        elif keyword in ("@input", "@inputs", "@output", "@outputs"):
            roles[keyword.removesuffix("s")] = [rest] if rest in sheet.given else _cells(rest)
        elif match := _ATTRIBUTE.fullmatch(sheet.lines[line - 1]):  # a name may hold a %
            sheet.given.append(_cells(match[1])[0])
            kinds.append(_without_comment(match[2]))
        elif kinds and not keyword.startswith("#"):
            raise ValueError(f"line {line}: need a plain @attribute or @data, not {shown(text)}")
    _set_roles(sheet, roles.get("@input", []), roles.get("@output", []))
    for j, kind in enumerate(kinds):
        if kind.lower().startswith(("{", "string")):
            _declare(sheet, j, kind)
        elif kind.lower().startswith("date"):
            sheet.dates.add(j)


def _without_comment(text: str) -> str:
    return (re.sub(rf"({_QUOTED})|%.*", r"\1", text) if "%" in text else text).strip()


def _cells(text: str) -> list[str]:
    """Cells between commas, or else blanks. Either quotation mark serves. A bare ? is empty."""
    between = "," if "," in re.sub(_QUOTED, "", text) else r"\s"
    end = rf"(?=\s*(?:{between}|$))"
    cell = rf"(?:^|{between})\s*(?:({_QUOTED}){end}|\?{end}|([^{between}]*))"
    pairs = re.findall(cell, text)
    return [(plain or re.sub(r"\\(.)", r"\1", quoted[1:-1])).strip() for quoted, plain in pairs]


def _row(line: int, text: str, width: int) -> list[str]:
    if text.startswith("{"):
        raise ValueError(f"line {line} is sparse ARFF; save it as dense ARFF, CSV or LIBSVM")
    if re.search(r"\{[-+.\deE ]+\}[, ]*$", text):
        raise ValueError(f"line {line} ends in an instance weight; delete the weights")
    cells = _cells(text)
    is_padded = text.endswith(",") and not any(cells[width:])  # as MOA writes each row
    return cells[:width] if is_padded else cells


def _set_roles(sheet: Sheet, inputs: list[str], outputs: list[str]) -> None:
    """KEEL names the features, or the label, or both. What one list leaves out is the other."""
    if unknown := sorted({*inputs, *outputs} - set(sheet.given)):
        raise ValueError(f"{shown(*unknown)} in @inputs or @outputs is no attribute; correct it")
    others = [name for name in sheet.given if inputs and name not in inputs]
    if len(outputs := outputs or others) > 1:
        raise ValueError(f"@outputs must be one attribute, not {shown(*outputs)}")
    sheet.label = sheet.given.index(outputs[0]) if outputs else None
    sheet.ignored = {sheet.given.index(name) for name in others if name not in outputs}


def _declare(sheet: Sheet, j: int, kind: str) -> None:
    """Among categories and strings NA is no gap, nor is a quoted ? that is declared."""
    if kind.startswith("{"):
        if "}" not in kind:
            raise ValueError(f"{shown(sheet.given[j])} lacks its }}; quote a category that has a %")
        sheet.one_hot.add(j)
        listed = set(_cells(kind[1 : kind.rindex("}")].strip()))
    else:
        listed = {row[j] for row in sheet.rows.values() if len(row) == len(sheet.given)} - {"?"}
    sheet.declared[j] = set(map(as_category, listed)) - {"", "<null>"}  # the last is KEEL's gap


def _read_libsvm(sheet: Sheet, model: Layout | None) -> None:
    """`LABEL INDEX:VALUE ...`, with zeros left out. A model's sheet has only its features."""
    words = (text.partition("#")[0].split() for text in sheet.lines)
    entries = {line: _entry(line, row) for line, row in enumerate(words, 1) if row}
    indices = {index for _, values in entries.values() for index in values}
    first, top = min(indices | {1}), max(indices)  # scikit-learn counts from 0
    width = len(model.columns) if model else top - first + 1
    check_size("the table or W", max(len(entries), width), width, f"Its largest index is {top}.")
    wanted = _indices_of(model, sheet, indices) if model else range(first, first + width)
    for line, (label, values) in entries.items():
        sheet.rows[line] = [values.get(index, "0") for index in wanted] + [label]
    sheet.given = [f"x{index}" for index in wanted] + ["label"]
    sheet.form, sheet.label, sheet.features = "LIBSVM", width, list(range(width))


def _entry(line: int, words: list[str]) -> tuple[str, dict[int, str]]:
    label, values = "" if ":" in words[0] else words.pop(0), {}
    for word in words:
        if not (match := re.fullmatch(r"([0-9]{1,30}):(.+)", word)):
            raise ValueError(f"line {line}: {shown(word)} is not LIBSVM's INDEX:VALUE")
        if int(match[1]) in values:
            raise ValueError(f"line {line} gives index {match[1]} twice")
        values[int(match[1])] = match[2]
    return label, values


def _indices_of(model: Layout, sheet: Sheet, indices: set[int]) -> list[int]:
    """The index of each feature. They count the training file's columns, apart from its label."""
    places = model.places_without_label()
    first = 0 if model.columns[0].name == f"x{places[0]}" else 1
    if min(indices) < first:
        raise ValueError("there is an index 0, but the model's features are counted from 1")
    if (further := max(indices) - (first + model.width - 2)) > 0:  # training met only zeros there
        sheet.notes.append(f"ignored {counted(further, 'feature(s)')} past the model's last")
    if model.header and places[-1] >= len(places):
        raise ValueError("the indices may or may not count the ignored columns; use CSV with names")
    return [first + j for j in places]

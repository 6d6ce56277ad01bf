"""The formats that have specifications, and so need no guesses: ARFF, KEEL and LIBSVM."""

from __future__ import annotations

import re

from sqssvm import check_size
from svm_sheet import HEADER, Layout, Sheet, as_category, counted, is_number, shown

__all__: list[str] = []

# ---- 1. ARFF and KEEL: `@attribute NAME TYPE` for each column, `@data`, and then the rows --------

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)(\s*\{{.*|\s+\w.*)", re.IGNORECASE)
_GAPS = {"", "?", "<null>"}  # the last is KEEL's


def is_arff(sheet: Sheet) -> bool:
    return any(map(_ATTRIBUTE.fullmatch, sheet.sample))


def read_arff(sheet: Sheet) -> None:
    sheet.form, sheet.header = "ARFF", True
    roles: dict[str, list[str]] = {}
    has_begun = False
    for line, whole in enumerate(sheet.lines, 1):
        if (text := _without_comment(whole)) and not has_begun:
            keyword = text.split()[0].lower()
            rest = text[len(keyword) :].strip()
            if keyword == "@data" and sheet.given:
                has_begun, text = True, rest
            elif keyword in ("@input", "@inputs", "@output", "@outputs"):
                roles[keyword.removesuffix("s")] = [rest] if rest in sheet.given else _cells(rest)
            elif match := _ATTRIBUTE.fullmatch(whole):
                _add_attribute(sheet, line, _cells(match[1])[0], _without_comment(match[2]))
            elif keyword == "@attribute" or (sheet.given and not keyword.startswith("#")):
                raise ValueError(f"line {line}: need a plain @attribute or @data: {shown(text)}")
            if not (has_begun and text):
                sheet.skipped[line] = HEADER
        if text and has_begun:
            sheet.rows[line] = _row(line, text, len(sheet.given))
    _set_roles(sheet, roles.get("@input", []), roles.get("@output", []))
    _check_values(sheet)


def _without_comment(text: str) -> str:
    return (re.sub(rf"({_QUOTED})|%.*", r"\1", text) if "%" in text else text).strip()


def _cells(text: str) -> list[str]:
    """Cells between commas, or else blanks. Either quotation mark serves."""
    if "," in text and not re.search("['\"]", text):
        return [cell.strip() for cell in text.split(",")]
    between = "," if "," in re.sub(_QUOTED, "", text) else r"\s"
    cell = rf"(?:^|{between})\s*(?:({_QUOTED})(?=\s*(?:{between}|$))|([^{between}]*))"
    return [
        (re.sub(r"\\(.)", r"\1", quoted[1:-1]) or plain).strip()
        for quoted, plain in re.findall(cell, text)
    ]


def _add_attribute(sheet: Sheet, line: int, name: str, kind: str) -> None:
    j = len(sheet.given)
    sheet.given.append(name)
    if kind.lower().startswith(("{", "string")):
        sheet.verbatim[j] = set()
    if kind.startswith("{"):
        if "}" not in kind:
            raise ValueError(f"line {line} lacks its }}; a % outside quotes begins a comment")
        values = _cells(kind[1 : kind.rindex("}")].strip())
        sheet.one_hot[j] = [as_category(value) for value in values if value not in _GAPS]


def _row(line: int, text: str, width: int) -> list[str]:
    if text.startswith("{"):
        raise ValueError(f"line {line} is sparse ARFF; save it as dense ARFF, CSV or LIBSVM")
    if re.search(r"\{[-+.\deE ]+\}[, ]*$", text):
        raise ValueError(f"line {line} ends in an instance weight; delete the weights")
    cells = _cells(text)
    return cells if any(cells[width:]) else cells[:width]  # MOA ends each row with a comma


def _set_roles(sheet: Sheet, inputs: list[str], outputs: list[str]) -> None:
    """KEEL names the features, or the label, or both. What one list leaves out is the other."""
    if unknown := sorted({*inputs, *outputs} - {"", *sheet.given}):
        raise ValueError(f"{shown(*unknown)} in @inputs or @outputs is no attribute; correct it")
    others = [name for name in sheet.given if any(inputs) and name not in inputs]
    if outputs := outputs if any(outputs) else others:
        if len(outputs) > 1:
            raise ValueError(f"@outputs must be one attribute, not {shown(*outputs)}")
        sheet.label = sheet.given.index(outputs[0])
        sheet.ignored = set(map(sheet.given.index, others)) - {sheet.label}


def _check_values(sheet: Sheet) -> None:
    """Among categories and strings only ? is a gap, and each category should be declared."""
    for j in sheet.verbatim:
        lines = {row[j]: line for line, row in reversed(sheet.rows.items()) if j < len(row)}
        sheet.verbatim[j], declared = set(lines) - _GAPS, set(sheet.one_hot.get(j, []))
        strays = sorted(cell for cell in sheet.verbatim[j] if as_category(cell) not in declared)
        if declared and strays:
            name = shown(sheet.given[j])
            sheet.warn(f"line {lines[strays[0]]}: {name} does not declare {shown(*strays)}")


# ---- 2. LIBSVM: `LABEL INDEX:VALUE ...`, with zeros left out -------------------------------------

_LIBSVM_LINE = re.compile(r"([-+.\w]+\s+)?(qid|[0-9]+):[^\s:,;]+(\s+\w+:|\s*#|$)")


def is_libsvm(sheet: Sheet) -> bool:
    matches = [bool(_LIBSVM_LINE.match(text)) for text in sheet.sample if not is_number(text)]
    return 2 * sum(matches) > len(matches)


def read_libsvm(sheet: Sheet, model: Layout | None) -> None:
    """For training, the label goes last. For a model, the sheet has only its features."""
    words = (text.partition("#")[0].split() for text in sheet.lines)
    entries = {line: _entry(line, row) for line, row in enumerate(words, 1) if row}
    indices = {index for _, values in entries.values() for index in values}
    first = min(indices | {1})  # scikit-learn counts from 0
    width = len(model.columns) if model else max(indices) - first + 1
    for what, height in (("the table", len(entries)), ("W", width)):
        check_size(what, height, width, f"The file's largest index is {max(indices)}.")
    wanted = _indices_of(model, sheet, indices) if model else range(first, first + width)
    for line, (label, values) in entries.items():
        sheet.rows[line] = [values.get(index, "0") for index in wanted] + [label]
    sheet.given = [f"x{index}" for index in wanted] + ["label"]
    sheet.form, sheet.label = "LIBSVM", width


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
    places, name = model.places_without_label(), model.columns[0].name
    was_libsvm = not model.header and model.label.name == "label"
    first = 0 if name == f"x{places[0]}" or (0 in indices and not was_libsvm) else 1
    if min(indices) < first:
        raise ValueError("there is an index 0, but the model's features are counted from 1")
    if (further := max(indices) - (first + model.width - 2)) > 0:  # training met only zeros there
        sheet.warn(f"ignored {counted(further, 'feature(s)')} past the model's last")
    is_named_so = was_libsvm or (model.header and name == f"x{first + places[0]}")
    if places[-1] >= len(places) and not is_named_so:  # training ignored some columns
        if max(indices) < first + len(places):
            places = list(range(len(places)))
        sheet.warn(f"the features are taken from indices {[first + j for j in places]}")
    return [first + j for j in places]

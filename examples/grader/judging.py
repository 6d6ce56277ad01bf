"""Whether an answer is right, and the words for what is wrong with it."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .tasks import Case, Task

SHOWN = 12  # of an answer with more entries than this, only the first wrong one is shown
LONGEST = 160  # characters, for any one value in a report


class Fault(NamedTuple):
    reason: str  # a few words, for a sheet of marks
    report: str  # for the student
    printed: str = ""  # by the student's code, on the case that it got wrong


def text(value: Any) -> str:
    """A value on one short line."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        inside = shortened(", ".join(map(text, value[:LONGEST])))
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return f"{value:.14g}" if isinstance(value, float) else shortened(repr(value))


def shortened(words: str, longest: int = LONGEST) -> str:
    words = " ".join(words.split())
    return words if len(words) <= longest else words[:longest] + "..."


def report(task: Task, case: Case, outcome: str) -> str:
    """Two lines: the call and its right answer, then what happened and where to read."""
    named = zip(task.parameters.split(), case.arguments, strict=True)
    call = f"{task.function}({', '.join(f'{name}={text(value)}' for name, value in named)})"
    reading = f'Read {task.page}, at "{task.heading}".'
    return f"{call} should give {wanted(task, case.answer)}.\n{outcome}. {reading}"


def wanted(task: Task, answer: Any) -> str:
    match task.form:
        case "array" if np.size(answer) > SHOWN:
            return f"an array of shape {np.shape(answer)}"
        case "array":
            return text(answer)
        case "parts":
            return text(tuple(answer))
        case "range":
            low, high = map(text, answer)
            return low if low == high else f"from {low} to {high}"
        case "pairs":
            return shortened(" or ".join(text(tuple(pair)) for pair in answer))


def difference(task: Task, case: Case, came: Any) -> str | None:
    """What came instead of the case's answer, or None if it is right."""
    if isinstance(came, Iterator):
        came = tuple(came)
    match task.form:
        case "array":
            return array_difference(came, case.answer, case.allowance)
        case "parts":
            return parts_difference(came, case.answer, case.allowance)
        case "range":
            return range_difference(came, case.answer, case.allowance)
        case "pairs":
            return pair_difference(came, case.answer)


def array_difference(came: Any, answer: list[Any], allowance: float) -> str | None:
    expected = np.array(answer)
    if isinstance(came, np.matrix):
        return "an np.matrix, which multiplies and indexes unlike a plain NumPy array"
    if not isinstance(came, np.ndarray) or came.dtype.kind not in "iuf":
        return f"{text(came)}, which is not a NumPy array of numbers"
    if came.shape != expected.shape:
        return f"an array of shape {came.shape}, not {expected.shape}"
    is_right = abs(np.asarray(came) - expected) <= allowance  # and so NaN is wrong
    if is_right.all():
        return None
    if expected.size <= SHOWN:
        return text(came)
    place = tuple(np.argwhere(~is_right)[0])
    return f"{text(came[place])} at {text(list(place))}, where {text(expected[place])} belongs"


def range_difference(came: Any, answer: list[float], allowance: float) -> str | None:
    number = came[()] if isinstance(came, np.ndarray) else came
    if not isinstance(number, Real):
        return f"{text(came)}, which is not a number"
    low, high = answer
    return None if low - allowance <= float(number) <= high + allowance else text(came)


def has_parts(came: Any, count: int) -> bool:
    return isinstance(came, tuple | list | np.ndarray) and np.iterable(came) and len(came) == count


def parts_difference(came: Any, answer: list[Any], allowance: float) -> str | None:
    if not has_parts(came, len(answer)):
        return f"{text(came)}, which does not have {len(answer)} parts"
    for number, (part, expected) in enumerate(zip(came, answer, strict=True), start=1):
        if isinstance(expected, list):
            wrong = array_difference(part, expected, allowance)
        else:
            wrong = range_difference(part, [expected, expected], allowance)
        if wrong:
            return f"{text(tuple(came))}, where part {number} is wrong: {wrong}"
    return None


def pair_difference(came: Any, answer: list[list[int]]) -> str | None:
    if not has_parts(came, 2) or not all(np.issubdtype(type(k), np.integer) for k in came):
        return f"{text(came)}, which is not a pair of integers"
    return None if list(came) in answer else text(came)

# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The lab's grader, which is test_lab.py in the lab's folder. Run it there: python -m pytest

It holds worked cases and no formulas, so reading it spoils nothing. Each task is graded alone:
where one calls an earlier task, the grader answers for that task.
"""

import copy
import functools
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple
from unittest.mock import Mock

import numpy as np
import pytest

FOLDER = Path(__file__).resolve().parent
PRIMAL, DUAL = "one_page.py", "one_page_smo.py"
TASK_LINES = 100_000  # code that runs this many lines on one small case is in an endless loop
FIT_LINES = 3_000_000  # and likewise for a whole fit
SHOWN = 12  # of an answer with more entries than this, only the first wrong one is shown
LONGEST = 160  # characters, for any one value in a report
ACCURACY = 1e-6  # of each number in an answer
UNUSED_MODULE = Mock()  # any name can be imported from it

# ---- The tasks, and their cases ------------------------------------------------------------------


class Between(NamedTuple):
    """Any number from low to high is right."""

    low: float
    high: float


class Task(NamedTuple):
    """A case is the arguments, then the answer: an array, a number, a tuple of them, a Between,
    or a set of pairs of which any is right."""

    file: str
    page: str
    heading: str  # of the section to read, in ASCII
    cases: list[tuple[Any, ...]]


T, F = True, False
K3 = [[2, 1, 0], [1, 4, 1], [0, 1, 6]]
K4 = [[2, 1, 0, 0], [1, 4, 1, 0], [0, 1, 6, 2], [0, 0, 2, 3]]
BOX = [0, -6, 0], [4, 0, 4]  # low and high

# fmt: off
TASKS = {
    "vectorize": Task(PRIMAL, "walk-through.md", "The unknowns", [
        ([[2, 3], [3, 5]], [2, 3, 5]),
        ([[2, 3, 4], [3, 5, 6], [4, 6, 7]], [2, 3, 4, 5, 6, 7]),
        ([[2]], [2]),
        ([[0.5, 9, -2, 3], [9, 4, 5, 6], [-2, 5, -3, 7], [3, 6, 7, 8]],
         [0.5, 9, -2, 3, 4, 5, 6, -3, 7, 8]),
    ]),
    "m_matrix": Task(PRIMAL, "walk-through.md", "One point's M, H and s", [
        ([2, 3], [[2, 3, 0], [0, 2, 3]]),
        ([2, 3, 5], [[2, 3, 5, 0, 0, 0], [0, 2, 0, 3, 5, 0], [0, 0, 2, 0, 3, 5]]),
        ([2], [[2]]),
        ([0.5, -2, 3, 4], [[0.5, -2, 3, 4, 0, 0, 0, 0, 0, 0],
                           [0, 0.5, 0, 0, -2, 3, 4, 0, 0, 0],
                           [0, 0, 0.5, 0, 0, -2, 0, 3, 4, 0],
                           [0, 0, 0, 0.5, 0, 0, -2, 0, 3, 4]]),
    ]),
    "h_matrix": Task(PRIMAL, "walk-through.md", "One point's M, H and s", [
        ([2, 3], [[2, 3, 0, 1, 0], [0, 2, 3, 0, 1]]),
        ([2, 3, 5], [[2, 3, 5, 0, 0, 0, 1, 0, 0],
                     [0, 2, 0, 3, 5, 0, 0, 1, 0],
                     [0, 0, 2, 0, 3, 5, 0, 0, 1]]),
        ([-0.5], [[-0.5, 1]]),
    ]),
    "s_vector": Task(PRIMAL, "walk-through.md", "One point's M, H and s", [
        ([2, 3], [2, 6, 4.5, 2, 3]),
        ([2, -3, 5], [2, -6, 10, 4.5, -15, 12.5, 2, -3, 5]),
        ([0.5], [0.125, 0.5]),
    ]),
    "g_matrix": Task(PRIMAL, "walk-through.md", "G", [
        ([[1], [2], [0.5]], [[5.25, 3.5], [3.5, 3]]),
        ([[1, 2], [3, -1], [0, 4]], [[10, -1, 0, 4, 0],
                                     [-1, 31, -1, 5, 4],
                                     [0, -1, 21, 0, 5],
                                     [4, 5, 0, 3, 0],
                                     [0, 4, 5, 0, 3]]),
        ([[1, 2, 3], [2, 0, -1]], [[5, 2, 1, 0, 0, 0, 3, 0, 0],
                                   [2, 9, 6, 2, 1, 0, 2, 3, 0],
                                   [1, 6, 15, 0, 2, 1, 2, 0, 3],
                                   [0, 2, 0, 4, 6, 0, 0, 2, 0],
                                   [0, 1, 2, 6, 14, 6, 0, 2, 2],
                                   [0, 0, 1, 0, 6, 10, 0, 0, 2],
                                   [3, 2, 2, 0, 0, 0, 2, 0, 0],
                                   [0, 3, 0, 2, 2, 0, 0, 2, 0],
                                   [0, 0, 3, 0, 2, 2, 0, 0, 2]]),
    ]),
    "newton_step": Task(PRIMAL, "interior-point.md", "Newton's system", [
        ([[2]], [1], [[1]], [-2], [2], [1], [4], 2, ([-2.5], [0.5], [-4])),
        ([[3]], [2.5], [[2]], [0], [1], [2], [3], 1, ([-0.5], [-1], [-1])),
        ([[4, 0], [0, 0]], [2, -10], [[1, 2], [0, 1], [-1, 1]], [2, -1, -5], [1, 2],
         [1, 2, 4], [3, 1, 2], 2, ([-2, 1], [2, 2, 5], [-7, -1, -4])),
    ]),
    "step_length": Task(PRIMAL, "interior-point.md", "Newton's system", [
        ([1, 2], [3, 4], [-2, 1], [1, -1], Between(0.45, 0.49999)),
        ([1, 2], [3, 4], [-2, 1], [9, -16], Between(0.225, 0.24999)),
        ([1, 2], [3, 4], [-0.5, 1], [1, -1], 1),
        ([1, 2], [3, 4], [5, 0], [0, 8], 1),
        ([1, 2], [3, 4], [0, -2], [1, 1], Between(0.9, 0.99999)),
    ]),
    "choose_pair": Task(DUAL, "smo.md", "The pair", [
        (K3, [-1, 2, 0], [T, T, F], [T, F, T], {(1, 0), (1, 2)}),
        (K4, [9, -9, 1, 2], [F, T, F, T], [T, F, T, F], {(3, 2)}),
        (K4, [-1, -4, -2, -3], [F, T, T, F], [T, F, F, T], {(2, 3)}),
        (K4, [1, 1, 3, 1], [T, T, T, F], [T, F, T, T], {(2, 0), (2, 3)}),
        (K3, [1e-15, 0, -2], [T, T, F], [F, T, T], {(0, 2), (1, 2)}),
        (K3, [2, 1e-15, 0], [T, T, F], [F, T, T], {(0, 1), (0, 2)}),
    ]),
    "pair_step": Task(DUAL, "smo.md", "The step and the clip", [
        (K3, [3, 1, 0], [1, -2, 1], *BOX, 0, 1, 0.5),
        (K3, [0, 1, 7], [1, -2, 1], *BOX, 2, 1, 0.75),
        (K3, [9, 1, 1], [3.75, -5, 1.25], *BOX, 0, 1, 0.25),
        (K3, [9, 1, 1], [2, -5.5, 3.5], *BOX, 0, 1, 0.5),
        (K3, [1, 9, 1], [1, -3, 2], *BOX, 1, 0, 1),
        ([[2, 2], [2, 2]], [1, -1], [0, 0], [0, -5000], [5000, 0], 0, 1, 5000),
    ]),
    "intercept": Task(DUAL, "smo.md", "The intercept", [
        ([5, 0.5, -2, 0.5], [F, T, T, T], [T, T, F, T], 0.5),
        ([9, 1, -20, 2], [F, T, T, F], [T, F, F, T], Between(1, 2)),
        ([-3, -4, 30, -8], [F, T, F, T], [T, F, T, F], Between(-4, -3)),
    ]),
    "c_interval": Task(PRIMAL, "smo.md", "The interval of c", [
        ([0.5, 0], [1, -1], (-1, 0.5)),
        ([3, 1, 5, -2], [1, -1, 1, -1], (-2, -2)),
        ([4, -3, 0, 2, 1.5], [1, -1, -1, -1, -1], (-3, -3)),
        ([1, 0, -2, 0.25, 3], [-1, 1, 1, 1, -1], (0.75, 1)),
        ([0.1, 0.7, 0.2, 0.3, 0.9, 0.6], [1, -1, -1, 1, 1, -1], (-1.2, 0.1)),
        ([-0.5, 0.4, 1.3, 0.9], [1, 1, -1, -1], (-1.9, 0.6)),
    ]),
}

# Each file's whole fit, on the walk-through's points: X, y and eta, then W, b and c.
WHOLE_FIT = ([[0, 0], [2, 0], [0, 2], [2, 2], [3, 3]], [1, -1, -1, 1, 1], 5,
             ([[-0.38, 0.84], [0.84, -0.38]], [-0.62, -0.62], 1))
# fmt: on

# ---- Running the student's code ------------------------------------------------------------------


class EndlessLoop(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


@contextmanager
def line_limit(lines: int) -> Iterator[None]:
    """Stop the student's code after so many lines. Unlike a timer, this works on every system."""

    def count(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal lines
        if frame.f_code.co_filename not in (PRIMAL, DUAL):
            return None
        lines -= 1
        if lines < 0:
            raise EndlessLoop("it does not seem to stop")
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(before)


@functools.cache
def compiled(source: str, file: str) -> CodeType:
    return compile(source, file, "exec")


def compiles(source: str) -> bool:
    try:
        compiled(source, "")
    except SyntaxError:
        return False
    return True


def without_broken_tasks(source: str, name: str) -> str:
    """The source, with None in place of any other function to write that has a syntax error."""
    blocks = re.split(r"^(?=def |if __name__)", source, flags=re.MULTILINE)
    for other in {*TASKS, "choose_by_gain"} - {name}:
        for k, block in enumerate(blocks):
            if block.startswith(f"def {other}(") and not compiles(block):
                blocks[k] = f"{other} = None" + "\n" * block.count("\n")
    return "".join(blocks)


def load(name: str, file: str) -> ModuleType:
    """A fresh copy of the student's file, in which to grade the function of that name."""
    module, before = ModuleType(Path(file).stem), sys.modules.pop("one_page", None)
    try:
        if file == DUAL:  # it imports the other file, which none of its own tasks needs
            sys.modules["one_page"] = load(name, PRIMAL) if name == "fit" else UNUSED_MODULE
        source = decode_source((FOLDER / file).read_bytes())
        exec(compiled(without_broken_tasks(source, name), file), vars(module))
    finally:
        sys.modules.pop("one_page", None)
        if before:
            sys.modules["one_page"] = before
    if name != "fit" and file == PRIMAL:
        for other in {"vectorize", "m_matrix", "h_matrix"} - {name}:
            setattr(module, other, stand_in(other, getattr(module, other, None)))
    return module


def stand_in(name: str, own: Any) -> Callable[..., Any]:
    """Answer for a task that only moves numbers about, by moving them as one of its cases does."""

    def function(*arguments: Any, **named: Any) -> Any:
        given = [*arguments, *named.values()]
        for example, answer in TASKS[name].cases:  # no example has a 0, a 1 or a chance repeat
            if len(given) == 1 and np.shape(given[0]) == np.shape(example):
                places = np.vectorize([*np.ravel(example), 0, 1].index)(answer)
                numbers = np.ravel(given[0])
                return np.append(numbers, np.array([0, 1], numbers.dtype))[places]
        return own(*arguments, **named)

    return function


def as_argument(value: Any) -> Any:
    """A list becomes an array of floats, or a mask."""
    if not isinstance(value, list):
        return value
    array = np.array(value)
    return array if array.dtype == bool else array.astype(float)


# ---- Judging an answer, and saying what is wrong -------------------------------------------------


def text(value: Any) -> str:
    """A value on one short line."""
    if isinstance(value, Between):
        return f"from {value.low:g} to {value.high:g}"
    if isinstance(value, set):
        return " or ".join(map(text, sorted(value)))
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        inside = shortened(", ".join(map(text, value[:LONGEST])))
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return f"{value:.7g}" if isinstance(value, float) else shortened(repr(value))


def shortened(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= LONGEST else words[:LONGEST] + "..."


def difference(came: Any, expected: Any) -> str | None:
    """What came instead of the expected answer, or None if it is right."""
    if isinstance(expected, set):
        is_pair = isinstance(came, tuple | list | np.ndarray) and np.iterable(came)
        if is_pair and all(isinstance(index, int | np.integer) for index in came):
            return None if tuple(came) in expected else text(came)
        return f"{text(came)}, which is not a pair of integers"
    if type(expected) is tuple:
        if not np.iterable(came) or len(came := tuple(came)) != len(expected):
            return f"{text(came)}, which does not have {len(expected)} parts"
        return text(came) if any(map(difference, came, expected)) else None
    if isinstance(expected, list):
        return array_difference(came, np.array(expected))
    if not isinstance(came, int | float | np.number | np.ndarray) or np.ndim(came):
        return f"{text(came)}, which is not a number"
    low, high = expected if isinstance(expected, Between) else (expected, expected)
    return None if low - ACCURACY <= came <= high + ACCURACY else text(came)


def array_difference(came: Any, expected: np.ndarray) -> str | None:
    if not isinstance(came, np.ndarray) or came.dtype.kind not in "iuf":
        return f"{text(came)}, which is not a NumPy array of numbers"
    if came.shape != expected.shape:
        return f"an array of shape {came.shape}, not {expected.shape}"
    wrong = np.argwhere(~(abs(came - expected) <= ACCURACY))  # written so that NaN is wrong
    if not len(wrong):
        return None
    if expected.size <= SHOWN:
        return text(came)
    place = tuple(wrong[0])
    return f"{text(came[place])} at {text(list(place))}, where {text(expected[place])} belongs"


def stopped_by(error: BaseException) -> str:
    """An error, with the last of the student's lines that ran."""
    if isinstance(error, SyntaxError) and error.filename in (PRIMAL, DUAL):
        return f"{type(error).__name__} at {error.filename} line {error.lineno}: {error.msg}"
    frames = traceback.walk_tb(error.__traceback__)
    ran = [(frame.f_code.co_filename, line) for frame, line in frames]
    places = [f" at {file} line {line}" for file, line in ran if file in (PRIMAL, DUAL)]
    return f"{type(error).__name__}{''.join(places[-1:])}: {shortened(str(error))}"


def fault(name: str, file: str, case: tuple[Any, ...], lines: int = TASK_LINES) -> str | None:
    """The input, what was expected and what came, or None if the function gets this case right."""
    *given, expected = case
    arguments = [as_argument(value) for value in given]
    originals, shown = copy.deepcopy(arguments), [text(value) for value in given]
    try:
        with line_limit(lines), np.errstate(all="ignore"):
            function = getattr(load(name, file), name)
            names = list(inspect.signature(function).parameters)
            if len(names) >= len(shown):
                shown = [f"{key}={value}" for key, value in zip(names, shown, strict=False)]
            came = difference(function(*arguments), expected)
    except (Exception, SystemExit, EndlessLoop) as error:
        came = stopped_by(error)
    call = f"{name}({', '.join(shown)})"
    if came:
        is_large = isinstance(expected, list) and np.size(expected) > SHOWN
        wanted = f"an array of shape {np.shape(expected)}" if is_large else text(expected)
        return f"{call} should give {wanted}.\nIt gave {came}."
    for key, now, before in zip(names, arguments, originals, strict=False):
        if not np.array_equal(now, before):
            return f"{call} should leave its arguments as they were.\nIt changed {key}; use a copy."
    return None


def grade(name: str) -> str | None:
    """The report on a task's first wrong case, or None if the task is done."""
    file, page, heading, cases = TASKS[name]
    for case in cases:
        if report := fault(name, file, case):
            return f'{report} Read docs/{page}, at "{heading}".'
    return None


def grade_fit(file: str) -> str | None:
    """The tasks together, with nothing standing in for any of them."""
    if report := fault("fit", file, WHOLE_FIT, FIT_LINES):
        return f'{report} Read README.md, at "When every task passes".'
    return None


# ---- The tests -----------------------------------------------------------------------------------


def fail_on(report: str | None, capsys: pytest.CaptureFixture[str]) -> None:
    if report:
        if EndlessLoop.__name__ in report:
            capsys.readouterr()  # drop whatever the loop printed
        pytest.fail(report, pytrace=False)


@pytest.mark.parametrize("name", TASKS, ids=[f"{k}-{name}" for k, name in enumerate(TASKS, 1)])
def test_task(name: str, capsys: pytest.CaptureFixture[str]) -> None:
    fail_on(grade(name), capsys)


@pytest.mark.parametrize("file", [PRIMAL, DUAL])
def test_whole_fit(file: str, capsys: pytest.CaptureFixture[str]) -> None:
    is_ready = not any(map(grade, TASKS))
    capsys.readouterr()  # the tasks have shown what they print
    if not is_ready:
        pytest.skip("it waits until every task passes")
    fail_on(grade_fit(file), capsys)

"""Try some tasks, in a process that a student's code may hang or end. running.py starts it.

The log gets one line of JSON before each case, and one after each task. So if this
process dies, the last line says which case it was on.
"""

import faulthandler
import io
import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import numpy.random  # now, so that it takes none of the first task's time

from .judging import Fault, difference, report, shortened
from .loading import StudentModule
from .statements import statements
from .tasks import CHECKS, LAYOUTS, PRIMAL, Case, Exam, Task, read_exam

MOST_PRINTED = 20_000  # characters that are kept of what one case prints


class Printed(io.StringIO):
    def write(self, words: str) -> int:
        super().write(words[: MOST_PRINTED - self.tell()])
        return len(words)


def stand_in(layouts: list[Any], own: Callable[[], Any]) -> Callable[..., Any]:
    """Answer for a task that only moves numbers about, by a table of where each one goes."""
    places = {tuple(shape): np.array(table) for shape, table in layouts}

    def function(*arguments: Any, **named: Any) -> Any:
        given = [*arguments, *named.values()]
        if len(given) != 1 or np.shape(given[0]) not in places:
            return own()(*arguments, **named)
        numbers = np.ravel(given[0])
        return np.append(np.array([0, 1], numbers.dtype), numbers)[places[np.shape(given[0])]]

    return function


class Submission:
    """A fresh copy of the student's files, in which to try one task."""

    def __init__(self, folder: Path, task: Task, layouts: dict[str, Any]) -> None:
        self.task, self.folder = task, folder
        self.failures: dict[str, BaseException] = {}  # of top-level statements, by the names set
        for path in folder.glob("*.py"):
            if isinstance(sys.modules.get(path.stem), StudentModule | None):
                sys.modules[path.stem] = StudentModule(path, self.failures)
        self.module = sys.modules.get(Path(task.file).stem)
        if self.module and task.file == PRIMAL and task.function != "fit":
            for name in LAYOUTS[: list(CHECKS).index(task.function)]:  # the earlier ones
                setattr(self.module, name, stand_in(layouts[name], self.own(name)))

    def own(self, name: str) -> Callable[[], Any]:
        module = StudentModule(self.folder / PRIMAL, self.failures)
        return lambda: getattr(module, name)

    def attempt(self, case: Case) -> tuple[str, str] | None:
        """What went wrong, in a few words and then in a sentence, or None if nothing did."""
        if self.module is None:
            return f"no {self.task.file}", f"There is no {self.task.file}"
        try:
            outcome = wrong_with(getattr(self.module, self.task.function), self.task, case)
        except BaseException as error:
            cause = self.failures.get(str(error.name), error) if type(error) is NameError else error
            words = stopped_by(cause)
            return "blank" if isinstance(cause, NotImplementedError) else words, f"It gave {words}"
        return outcome and (outcome[0], outcome[1] + self.stray_lines())

    def stray_lines(self) -> str:
        """A line that has lost its indent cuts a function short, with no error in the function."""
        for statement in statements(self.folder / self.task.file):
            if isinstance(statement.node, SyntaxError) and not statement.sets:
                return f". Note the {stopped_by(statement.node)}"
        return ""


def wrong_with(function: Callable[..., Any], task: Task, case: Case) -> tuple[str, str] | None:
    """Call the function, and check its answer and that its arguments are as they were."""
    arguments = [as_argument(value) for value in case.arguments]
    with np.errstate(all="ignore"):
        if came := difference(task, case, function(*arguments)):
            return "wrong answer", f"It gave {came}"
    for name, now, before in zip(task.parameters.split(), arguments, case.arguments, strict=True):
        if not np.array_equal(now, before):
            return f"changes {name}", f"It changed its argument {name}; use a copy"
    return None


def as_argument(value: Any) -> Any:
    """A list becomes an array of floats, or a mask."""
    if not isinstance(value, list):
        return value
    array = np.array(value)
    return array if array.dtype == bool else array.astype(float)


def stopped_by(error: BaseException) -> str:
    """An error, with the last of the student's lines that ran. Only their files have bare names."""
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__} at {error.filename} line {error.lineno}: {error.msg}"
    ran = [(frame.f_code.co_filename, n) for frame, n in traceback.walk_tb(error.__traceback__)]
    places = [f" at {file} line {n}" for file, n in ran if file == f"{Path(file).stem}.py"]
    return shortened(f"{type(error).__name__}{''.join(places[-1:])}: {error}").removesuffix(":")


def first_fault(folder: Path, name: str, exam: Exam, log: TextIO) -> Fault | None:
    os.chdir(folder)
    random.seed(0)  # so that even a random answer gets the same mark each time
    np.random.seed(0)  # noqa: NPY002
    submission = Submission(folder, CHECKS[name], exam.layouts)
    for number, case in enumerate(exam.cases[name]):
        write(log, name=name, case=number)
        sys.stdout = sys.stderr = printed = Printed()
        if outcome := submission.attempt(case):
            reason, sentence = outcome
            return Fault(reason, report(CHECKS[name], case, sentence), printed.getvalue())
    return None


def write(log: TextIO, **entry: Any) -> None:
    print(json.dumps(entry), file=log, flush=True)


def main(folder: Path, cases_file: Path, log_file: Path, seconds: float, names: list[str]) -> None:
    exam, stderr = read_exam(cases_file.read_text(encoding="utf-8")), sys.stderr
    sys.path[0] = str(folder)
    sys.modules.update(dict.fromkeys(exam.barred))  # type: ignore[arg-type]
    faulthandler.enable(stderr)
    with log_file.open("w", encoding="ascii") as log:
        for name in names:
            write(log, name=name, case=0)
            # This timer is a thread of C, which no loop can hold up. It ends the process.
            faulthandler.dump_traceback_later(seconds, exit=True, file=stderr)
            fault = first_fault(folder, name, exam, log)
            faulthandler.cancel_dump_traceback_later()
            write(log, name=name, fault=fault)


if __name__ == "__main__":
    folder, cases_file, log_file, seconds, *names = sys.argv[1:]
    main(Path(folder), Path(cases_file), Path(log_file), float(seconds), names)
    os._exit(0)  # without waiting for any thread that the student's code has left running

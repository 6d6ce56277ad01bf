"""A lab's files, as a student gets them and as they might hand them in."""

import functools
import textwrap

from known import ROOT

from examples import lab
from examples.grader.tasks import DUAL, PRIMAL, TASKS

SOLUTION = {file: (ROOT / "examples" / file).read_text(encoding="utf-8") for file in (PRIMAL, DUAL)}
contents = functools.cache(lab.contents)


@functools.cache
def body(name):
    """All of the solution that follows a task's docstring."""
    source = SOLUTION[TASKS[name].file]
    function, lines = lab.function_named(name, source), source.splitlines(keepends=True)
    return "".join(lines[function.body[0].end_lineno : function.end_lineno])


def typed(name, answer):
    """A body, from an answer in either of the forms of lab_answers.py."""
    if isinstance(answer, str):
        return textwrap.indent(answer.replace(";;", "\n") + "\n", "    ")
    assert answer[0] in body(name)
    return body(name).replace(*answer)


def filled(file, **answers):
    """The student's file with those answers, and with the solution in each other blank."""
    source = contents()[file].decode()
    for number, name in enumerate(TASKS, start=1):
        blank = f'    raise NotImplementedError("task {number} is still blank")\n'
        source = source.replace(
            blank, typed(name, answers[name]) if name in answers else body(name)
        )
    return source


def hand_in(folder, foot="", **answers):
    """Write both files, with any scratch code at the foot of each."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in SOLUTION:
        source = filled(file, **answers) + foot.replace(";;", "\n")
        (folder / file).write_text(source, encoding="utf-8")
    return folder

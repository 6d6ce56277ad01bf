"""The tasks, and the cases worked by hand that each is tried on first."""

import json
from typing import Any, Literal, NamedTuple

PRIMAL, DUAL = "one_page.py", "one_page_smo.py"
CASES_FILE = "grader/cases.json"  # in a lab's folder


class Case(NamedTuple):
    """Plain lists and numbers, so that a case can be kept as JSON."""

    arguments: list[Any]
    answer: Any
    allowance: float = 1e-6  # each number may be off by this much


class Task(NamedTuple):
    """The form says how to read a case's answer:

    array      that array
    parts      a tuple of those arrays or numbers
    range      any number from the first to the second
    pairs      any one of those pairs of indices
    """

    file: str
    function: str
    parameters: str
    form: Literal["array", "parts", "range", "pairs"]
    page: str
    heading: str  # of the section to read, in ASCII
    worked: list[Case]


T, F = True, False
K3 = [[2, 1, 0], [1, 4, 1], [0, 1, 6]]
K4 = [[2, 1, 0, 0], [1, 4, 1, 0], [0, 1, 6, 2], [0, 0, 2, 3]]
BOX = [0, -6, 0], [4, 0, 4]  # low and high
WALK, PATH, SMO = "docs/walk-through.md", "docs/interior-point.md", "docs/smo.md"

# fmt: off
TASKS = {task.function: task for task in [
    Task(PRIMAL, "vectorize", "W", "array", WALK, "The unknowns", [
        Case([[[2, 3], [3, 5]]], [2, 3, 5]),
        Case([[[2, 3, 4], [3, 5, 6], [4, 6, 7]]], [2, 3, 4, 5, 6, 7]),
        Case([[[2]]], [2]),
        Case([[[0, 2], [2, 0]]], [0, 2, 0]),
    ]),
    Task(PRIMAL, "m_matrix", "x", "array", WALK, "One point's M, H and s", [
        Case([[2, 3]], [[2, 3, 0], [0, 2, 3]]),
        Case([[2, 3, 5]], [[2, 3, 5, 0, 0, 0], [0, 2, 0, 3, 5, 0], [0, 0, 2, 0, 3, 5]]),
        Case([[-0.5]], [[-0.5]]),
    ]),
    Task(PRIMAL, "h_matrix", "x", "array", WALK, "One point's M, H and s", [
        Case([[2, 3]], [[2, 3, 0, 1, 0], [0, 2, 3, 0, 1]]),
        Case([[2, 3, 5]], [[2, 3, 5, 0, 0, 0, 1, 0, 0],
                           [0, 2, 0, 3, 5, 0, 0, 1, 0],
                           [0, 0, 2, 0, 3, 5, 0, 0, 1]]),
        Case([[-0.5]], [[-0.5, 1]]),
        Case([[0, 0]], [[0, 0, 0, 1, 0], [0, 0, 0, 0, 1]]),
    ]),
    Task(PRIMAL, "s_vector", "x", "array", WALK, "One point's M, H and s", [
        Case([[2, 3]], [2, 6, 4.5, 2, 3]),
        Case([[2, -3, 5]], [2, -6, 10, 4.5, -15, 12.5, 2, -3, 5]),
        Case([[0.5]], [0.125, 0.5]),
    ]),
    Task(PRIMAL, "g_matrix", "X", "array", WALK, "G", [
        Case([[[1], [2], [0.5]]], [[5.25, 3.5], [3.5, 3]]),
        Case([[[0], [2], [2]]], [[8, 4], [4, 3]]),
        Case([[[1, 2], [3, -1], [0, 4]]], [[10, -1, 0, 4, 0],
                                           [-1, 31, -1, 5, 4],
                                           [0, -1, 21, 0, 5],
                                           [4, 5, 0, 3, 0],
                                           [0, 4, 5, 0, 3]]),
    ]),
    Task(PRIMAL, "newton_step", "Q f A h v t u mu", "parts", PATH, "Newton's system", [
        Case([[[2]], [1], [[1]], [-2], [2], [1], [4], 2.0], [[-2.5], [0.5], [-4]]),
        Case([[[3]], [2.5], [[2]], [0], [1], [2], [3], 1.0], [[-0.5], [-1], [-1]]),
        Case([[[4, 0], [0, 0]], [2, -10], [[1, 2], [0, 1], [-1, 1]], [2, -1, -5],
              [1, 2], [1, 2, 4], [3, 1, 2], 2.0], [[-2, 1], [2, 2, 5], [-7, -1, -4]]),
    ]),
    Task(PRIMAL, "step_length", "t u dt du", "range", PATH, "Newton's system", [
        Case([[1, 2], [3, 4], [-2, 1], [1, -1]], [0.45, 0.4995]),
        Case([[1, 2], [3, 4], [-2, 1], [9, -16]], [0.225, 0.24975]),
        Case([[1, 2], [3, 4], [-0.5, 1], [1, -1]], [1, 1]),
        Case([[1, 2], [3, 4], [5, 0], [0, 8]], [1, 1]),
        Case([[1, 2], [3, 4], [0, -2], [1, 1]], [0.9, 0.999]),
        Case([[1], [1], [5], [8]], [1, 1]),
        Case([[1], [1], [-4], [-2]], [0.225, 0.24975]),
        Case([[0.9505], [1], [-1], [0]], [0.85545, 0.9495495]),
    ]),
    Task(DUAL, "choose_pair", "K r can_rise can_fall", "pairs", SMO, "The pair", [
        Case([K3, [-1, 2, 0], [T, T, F], [T, F, T]], [[1, 0], [1, 2]]),
        Case([K4, [9, -9, 1, 2], [F, T, F, T], [T, F, T, F]], [[3, 2]]),
        Case([K4, [-1, -4, -2, -3], [F, T, T, F], [T, F, F, T]], [[2, 3]]),
        Case([K4, [1, 1, 3, 1], [T, T, T, F], [T, F, T, T]], [[2, 0], [2, 3]]),
        Case([K3, [1, 1, 0], [F, T, F], [T, F, T]], [[1, 2]]),
        Case([K3, [1e-15, 0, -2], [T, T, F], [F, T, T]], [[0, 2], [1, 2]]),
        Case([K3, [2, 1e-15, 0], [T, T, F], [F, T, T]], [[0, 1], [0, 2]]),
        Case([K3, [0, -1e12, -2e12], [F, T, F], [T, F, T]], [[1, 2]]),
        Case([K3, [0, 1e12, 2e12], [T, F, T], [F, T, F]], [[2, 1]]),
    ]),
    Task(DUAL, "pair_step", "K r beta low high i j", "range", SMO, "The step and the clip", [
        Case([K3, [3, 1, 0], [1, -2, 1], *BOX, 0, 1], [0.5, 0.5]),
        Case([K3, [0, 1, 7], [1, -2, 1], *BOX, 2, 1], [0.75, 0.75]),
        Case([K3, [9, 1, 1], [3.75, -5, 1.25], *BOX, 0, 1], [0.25, 0.25]),
        Case([K3, [9, 1, 1], [2, -5.5, 3.5], *BOX, 0, 1], [0.5, 0.5]),
        Case([K3, [1, 9, 1], [1, -3, 2], *BOX, 1, 0], [1, 1]),
        Case([[[2, 2], [2, 2]], [1, -1], [0, 0], [0, -5000], [5000, 0], 0, 1], [5000, 5000]),
        Case([[[2, 2], [2, 2]], [1, -1], [0, -3], [0, -4], [4, 0], 0, 1], [1, 1]),
        Case([[[2e-9, 0], [0, 2e-9]], [4e-9, 0], [0, 0], [0, -4], [4, 0], 0, 1], [1, 1], 1e-3),
    ]),
    Task(DUAL, "intercept", "r can_rise can_fall", "range", SMO, "The intercept", [
        Case([[5, 0.5, -2, 0.5], [F, T, T, T], [T, T, F, T]], [0.5, 0.5]),
        Case([[9, 1, -20, 2], [F, T, T, F], [T, F, F, T]], [1, 2]),
        Case([[-3, -4, 30, -8], [F, T, F, T], [T, F, T, F]], [-4, -3]),
        Case([[0, 1, 5, 6, 7], [T, F, F, F, F], [F, T, T, T, T]], [0, 1]),
    ]),
    Task(PRIMAL, "c_interval", "scores y", "parts", SMO, "The interval of c", [
        Case([[0.5, 0], [1, -1]], [-1, 0.5]),
        Case([[3, 1, 5, -2], [1, -1, 1, -1]], [-2, -2]),
        Case([[4, -3, 0, 2, 1.5], [1, -1, -1, -1, -1]], [-3, -3]),
        Case([[1, 0, -2, 0.25, 3], [-1, 1, 1, 1, -1]], [0.75, 1]),
        Case([[0.1, 0.7, 0.2, 0.3, 0.9, 0.6], [1, -1, -1, 1, 1, -1]], [-1.2, 0.1]),
        Case([[-0.5, 0.4, 1.3, 0.9], [1, 1, -1, -1]], [-1.9, 0.6]),
        Case([[0.5371, 0], [1, -1]], [-1, 0.4629]),
        Case([[-0.4, -3.2], [1, -1]], [1.4, 2.2]),
    ]),
]}

# Each file's whole fit, on the walk-through's points, tries the tasks together.
WHOLE_FITS = {
    file: Task(file, "fit", "X y eta", "parts", "README.md", "When every task passes", [
        Case([[[0, 0], [2, 0], [0, 2], [2, 2], [3, 3]], [1, -1, -1, 1, 1], 5],
             [[[-0.38, 0.84], [0.84, -0.38]], [-0.62, -0.62], 1], allowance=1e-4),
    ])
    for file in (PRIMAL, DUAL)
}
# fmt: on

CHECKS = TASKS | WHOLE_FITS
LAYOUTS = ("vectorize", "m_matrix", "h_matrix")  # the tasks that only move numbers about


class Exam(NamedTuple):
    """What a folder is graded on. Its file has the seeded cases, which follow the worked ones."""

    cases: dict[str, list[Case]]
    layouts: dict[str, list[Any]]  # for each of LAYOUTS, where it puts the numbers of each shape
    barred: list[str]  # modules that may not be imported


def read_exam(text: str) -> Exam:
    stored = json.loads(text)
    cases = {name: list(task.worked) for name, task in CHECKS.items()}
    for name, seeded in stored["cases"].items():
        cases[name] += [Case(*case) for case in seeded]
    return Exam(cases, stored["layouts"], stored["barred"])

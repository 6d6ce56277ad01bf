"""The lab's grader passes what is right, fails what is wrong, and grades nothing but the task."""

import ast
import re
import sys

import pytest
from known import RING, near
from lab_answers import ELIMINATED_STEPS, M_BY_ROWS, RIGHT, WRONG
from lab_folders import SOLUTION, body, contents, filled, hand_in, typed

from examples import one_page, one_page_smo
from examples.grader import worker
from examples.grader.judging import report
from examples.grader.tasks import CASES_FILE, CHECKS, DUAL, PRIMAL, TASKS, read_exam

EXAM = read_exam(contents()[CASES_FILE].decode())
BLANK = "raise NotImplementedError"

# ---- Right answers pass, and wrong ones fail -----------------------------------------------------


def function(name, new_body):
    namespace = dict(vars(one_page if TASKS[name].file == PRIMAL else one_page_smo))
    exec(f"def {name}({', '.join(TASKS[name].parameters.split())}):\n{new_body}", namespace)
    return namespace[name]


def passes(name, candidate, cases=None):
    try:
        cases = cases or EXAM.cases[name]
        return not any(worker.wrong_with(candidate, CHECKS[name], case) for case in cases)
    except (ArithmeticError, LookupError, ValueError, TypeError):
        return False


@pytest.mark.parametrize("name", TASKS)
def test_every_valid_answer_passes(name):
    assert all(passes(name, function(name, typed(name, answer))) for answer in RIGHT[name])


@pytest.mark.parametrize("name", TASKS)
def test_every_mistake_fails(name):
    passed = [answer for answer in WRONG[name] if passes(name, function(name, typed(name, answer)))]
    assert WRONG[name] and passed == []


SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}


def mutants(source):
    """The code with one operator swapped, one sign dropped, or one whole number raised."""
    tree = ast.parse(f"def _():\n{source}")
    for node in ast.walk(tree):
        match node:
            case ast.BinOp() if type(node.op) in SWAPS:
                field, value = "op", SWAPS[type(node.op)]()
            case ast.UnaryOp():
                field, value = "op", ast.UAdd()
            case ast.Constant() if type(node.value) is int:
                field, value = "value", node.value + 1
            case _:
                continue
        original = getattr(node, field)
        setattr(node, field, value)
        yield ast.unparse(tree).partition("\n")[2]
        setattr(node, field, original)


def test_the_seeded_cases_alone_catch_every_mutant_of_the_solution():
    tried = [(name, mutant) for name in TASKS for mutant in mutants(body(name))]
    for name, mutant in tried:
        seeded = EXAM.cases[name][len(TASKS[name].worked) :]
        assert not passes(name, function(name, mutant), seeded), mutant
    assert len(tried) > 30


@pytest.mark.parametrize("answer", ELIMINATED_STEPS, ids=range(len(ELIMINATED_STEPS)))
def test_an_eliminated_newton_step_gets_through_the_whole_fit_and_the_demonstration(
    answer, monkeypatch
):
    step = function("newton_step", typed("newton_step", answer))
    monkeypatch.setattr(one_page, "newton_step", step)
    assert passes(PRIMAL, one_page.fit)
    for eta, w in ((1, 0.15), (4, 0.6), (8, 1.2), (100, 4 / 3)):
        near(one_page.fit(*RING, eta)[0], [[w, 0], [0, w]], 1e-3)


@pytest.mark.parametrize("centring", [0.05, 0.7])
def test_another_centring_passes(centring, monkeypatch):
    monkeypatch.setattr(one_page, "CENTRING", centring)
    assert passes(PRIMAL, one_page.fit)


@pytest.mark.parametrize("answer", RIGHT["choose_pair"][:2], ids=["first", "random"])
def test_another_rule_for_the_pair_passes_the_whole_fit(answer):
    rule = function("choose_pair", typed("choose_pair", answer))
    assert passes(DUAL, lambda *problem: one_page_smo.fit(*problem, rule))


# ---- Only the task is graded ---------------------------------------------------------------------


@pytest.fixture
def failures(monkeypatch):
    """The report on each task that a folder fails, by its first case, and in this process."""
    for name in ("one_page", "one_page_smo", "helper"):
        monkeypatch.setitem(sys.modules, name, None)

    def grade(folder, names=TASKS):
        reports = {}
        for name in names:
            task, case = CHECKS[name], EXAM.cases[name][0]
            if outcome := worker.Submission(folder, task, EXAM.layouts).attempt(case):
                reports[name] = report(task, case, outcome[1])
        return reports

    return grade


SCRATCH = """
print(fit([[0], [1]], [1, -1], 1), __file__)
print(m_matrix(np.ones(2)), choose_by_gain())
import a_package_that_is_not_installed, os
for TOLERANCE in (1, 10):
    open(__file__ + ".log", "w")
np.save(__file__, np.eye(2))
W, b, intercept = np.eye(2), np.zeros(2), 0.5
vectorize = vectorize(W)
max = min = 3
del pair_step
np.seterr(all="raise")
this is not Python (
x = input()
raise SystemExit
"""


def test_scratch_code_costs_no_task_and_writes_no_file(failures, tmp_path):
    rule = RIGHT["choose_pair"][0]  # which uses TOLERANCE
    assert failures(hand_in(tmp_path, foot=SCRATCH, choose_pair=rule), CHECKS) == {}
    assert sorted(path.name for path in tmp_path.iterdir()) == [PRIMAL, DUAL]


OWN_NAMES = '''
from numpy import *
from helper import *
from dataclasses import dataclass
import helper, a_package_that_is_not_installed
try:
    from a_package_that_is_not_installed import largest
except ImportError:
    largest = amax
NOTES = """
A string with lines at the margin.
"""
TABLE = []
for k in range(2):
    TABLE.append(k)

@dataclass
class Share:
    value: float = ONE / len(TABLE)

def set_up():
    global HALF
    HALF = Share().value if NOTES else None

set_up()
'''


def test_a_students_own_imports_constants_and_helpers_work(failures, tmp_path):
    (tmp_path / "helper.py").write_text("ONE = 1\ndef least(r): return r.min()\n1 / 0\n")
    mine = "return HALF * (largest(r[can_rise]) + helper.least(r[can_fall]))"
    hand_in(tmp_path, foot=OWN_NAMES, intercept=mine, m_matrix=M_BY_ROWS)
    assert failures(tmp_path, ["intercept", "m_matrix"]) == {}


def test_a_task_may_call_an_earlier_one_that_is_blank_but_not_a_later_one(failures, tmp_path):
    hand_in(tmp_path / "blank", vectorize=BLANK, m_matrix=M_BY_ROWS, h_matrix=BLANK)
    assert list(failures(tmp_path / "blank")) == ["vectorize", "h_matrix"]
    hand_in(tmp_path / "circular", m_matrix="return h_matrix(x)[:, : -len(x)]")
    assert list(failures(tmp_path / "circular")) == ["m_matrix"]


BROKEN = {
    "vectorize": ("return W[:1]", r"shape \(1, 2\), not \(3,\)"),
    "m_matrix": ("return np.array([x", r"SyntaxError at one_page.py line \d+"),
    "h_matrix": ("return np.eye(2, 5).view(np.matrix)", "an np.matrix"),
    "s_vector": ("pass", "None, which is not a NumPy array"),
    "g_matrix": ("return np.full((2, 2), np.nan)", "It gave .*nan"),
    "newton_step": ("return np.zeros(5)", "does not have 3 parts"),
    "step_length": ("raise SystemExit", r"SystemExit at one_page.py line \d+"),
    "choose_pair": ("return 1.0, 0.0", "not a pair of integers"),
    "pair_step": ("t = 1;;  return t", r"IndentationError at one_page_smo.py line \d+"),
    "intercept": ("r[:] = 0.5;;return 0.5", "It changed its argument r"),
    "c_interval": ("return missing.ends()", "ModuleNotFoundError .* 'missing'"),
}


@pytest.mark.parametrize("start", [0, 1])
def test_broken_code_fails_its_task_alone_and_is_described_in_two_lines(start, failures, tmp_path):
    broken = {name: BROKEN[name][0] for name in list(TASKS)[start::2]}
    reports = failures(hand_in(tmp_path, foot="import missing", **broken))
    assert list(reports) == list(broken)
    for name, words in reports.items():
        assert re.fullmatch(rf"{name}\(.+\) should give .+\nIt .+ Read docs/.+", words)
        assert re.search(BROKEN[name][1], words)


def test_a_return_that_has_lost_its_indent_is_pointed_out(failures, tmp_path):
    (tmp_path / PRIMAL).write_text(
        SOLUTION[PRIMAL].replace("    return M\n", "return M\n"), "utf-8"
    )
    assert "'return' outside function" in failures(tmp_path, ["m_matrix"])["m_matrix"]


@pytest.mark.parametrize("top, encoding", [("", "utf-8-sig"), ("# coding: latin-1\n", "latin-1")])
def test_a_file_that_python_can_decode_is_graded(top, encoding, failures, tmp_path):
    source = top + filled(DUAL) + "# ½ café\n"
    (tmp_path / DUAL).write_text(source, encoding=encoding, newline="\r\n")
    assert failures(tmp_path, ["intercept"]) == {}


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_that_python_cannot_decode_is_named(encoding, failures, tmp_path):
    (tmp_path / DUAL).write_text(filled(DUAL) + "# ½ café\n", encoding=encoding)
    assert f"{DUAL} cannot be decoded" in failures(tmp_path, ["intercept"])["intercept"]


def test_damage_outside_the_tasks_fails_the_whole_fit(failures, tmp_path):
    damaged = SOLUTION[PRIMAL].replace("np.pad(2 * G", "np.pad(G")
    (tmp_path / PRIMAL).write_text(damaged, encoding="utf-8")
    assert "Read README.md" in failures(tmp_path, [PRIMAL])[PRIMAL]

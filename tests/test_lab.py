"""The lab's folder stands alone and spoils nothing, and its grader is fair."""

import ast
import doctest
import functools
import os
import re
import subprocess
import sys

import pytest
from known import ROOT

from examples import lab, lab_grader
from examples.lab_grader import DUAL, PRIMAL, TASKS

SOLUTION = {file: (ROOT / "examples" / file).read_text(encoding="utf-8") for file in (PRIMAL, DUAL)}
FRESH = lab.contents()


@functools.cache
def body(name, source):
    """All that follows a function's docstring."""
    function, lines = lab.function_named(name, source), source.splitlines(keepends=True)
    return "".join(lines[function.body[0].end_lineno : function.end_lineno])


def filled(file):
    """The student's file, with the solution typed into each blank."""
    source = FRESH[file].decode()
    for name in (name for name, task in TASKS.items() if task.file == file):
        source = lab.with_body(source, name, body(name, SOLUTION[file]))
    return source


FILLED = {file: filled(file) for file in SOLUTION}


@pytest.fixture
def solved(tmp_path, monkeypatch):
    """A folder with every task done, at which the grader looks."""
    for file, source in FILLED.items():
        (tmp_path / file).write_text(source, encoding="utf-8")
    monkeypatch.setattr(lab_grader, "FOLDER", tmp_path)
    return tmp_path


def rewrite(folder, name, new_body):
    file = TASKS[name].file
    (folder / file).write_text(lab.with_body(FILLED[file], name, new_body), encoding="utf-8")


def failures():
    reports = {name: lab_grader.grade(name) for name in TASKS}
    return {name: report for name, report in reports.items() if report}


def assert_all_passes():
    assert failures() == {}
    assert [lab_grader.grade_fit(file) for file in SOLUTION] == [None, None]


def run_pytest(folder):
    """The report, from a Python that cannot see the project."""
    settings = os.environ | {"PYTHONPATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "true"}
    command = [sys.executable, "-m", "pytest"]
    return subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True).stdout


# ---- The folder ----------------------------------------------------------------------------------


def test_a_fresh_folder_fails_every_task_within_80_lines_and_a_solved_one_passes(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --an-option-of-another-project\n")
    folder = tmp_path / "week 3" / "lab"
    lab.main([str(folder)])
    report = run_pytest(folder)
    assert f"{len(TASKS)} failed, 2 skipped" in report and len(report.splitlines()) <= 80
    assert all(f"task {k + 1} is still blank" in report for k in range(len(TASKS)))
    for file, source in FILLED.items():
        (folder / file).write_text(source, encoding="utf-8")
    assert f" {len(TASKS) + 2} passed in" in run_pytest(folder)


def test_a_rerun_restores_what_is_missing_and_touches_nothing_else(tmp_path, capsys):
    lab.main([str(tmp_path)])
    mine = {PRIMAL: b"my work", "README.md": b"", "docs/smo.md": b"my notes"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / DUAL).unlink()
    for restored in ([DUAL], []):
        capsys.readouterr()
        lab.main([str(tmp_path)])
        assert re.findall(r"wrote (.*)", capsys.readouterr().out) == restored
        assert {name: (tmp_path / name).read_bytes() for name in FRESH} == FRESH | mine


@pytest.mark.parametrize("folder, words", [("notes", "is a file"), ("notes/lab", "cannot write")])
def test_a_file_in_the_way_is_named_and_kept(folder, words, tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(SystemExit):
        lab.main([str(tmp_path / folder)])
    assert words in capsys.readouterr().err and (tmp_path / "notes").read_text() == "mine"


def test_the_folders_code_imports_only_numpy_and_pytest():
    code = "".join(FRESH[name].decode() for name in FRESH if name.endswith(".py"))
    modules = set(re.findall(r"^ *(?:from|import) (\w+)", code, re.MULTILINE))
    assert modules - sys.stdlib_module_names == {"numpy", "pytest", "one_page"}


def test_no_file_holds_a_line_of_any_tasks_solution():
    everything = "".join(FRESH[name].decode() for name in FRESH if not name.endswith(".png"))
    for name, task in TASKS.items():
        for line in body(name, SOLUTION[task.file]).splitlines():
            code = line.partition("#")[0].strip()
            assert len(code) < 12 or code not in everything, name
    functions = ast.parse(FRESH[DUAL]).body
    assert not {getattr(node, "name", None) for node in functions} & set(lab.BORROWED)


def test_every_page_and_section_that_the_folder_names_is_in_it():
    for page in (name for name in FRESH if name.endswith(".md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", FRESH[page].decode()):
            assert ("docs/" if page.startswith("docs/") else "") + target in FRESH
    lessons = {page: FRESH[f"docs/{page}"].decode().replace("ⁱ", "") for page in lab.LESSONS}
    assert all(f"\n## {task.heading}" in lessons[task.page] for task in TASKS.values())
    for heading in re.findall(r'"([A-Z].*?)"', FRESH["README.md"].decode()):
        assert f"\n## {heading}" in "".join(lessons.values())


def test_the_handout_lists_the_tasks_with_their_arguments():
    listed = re.findall(r"^\| (\d+) \| `(.*?)`", FRESH["README.md"].decode(), re.MULTILINE)
    assert len(listed) == len(TASKS)
    for number, (name, task) in enumerate(TASKS.items(), start=1):
        arguments = lab.function_named(name, SOLUTION[task.file]).args.args
        assert (str(number), f"{name}({', '.join(a.arg for a in arguments)})") in listed


def test_the_smo_lesson_runs_on_the_students_files(solved, monkeypatch):
    for file in SOLUTION:
        monkeypatch.setitem(sys.modules, file.removesuffix(".py"), lab_grader.load("fit", file))
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", FRESH["docs/smo.md"].decode(), re.DOTALL))
    test = doctest.DocTestParser().get_doctest(code, {}, "smo.md", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed and "examples" not in code


# ---- Right answers pass --------------------------------------------------------------------------


def test_the_one_page_files_are_a_solution(monkeypatch):
    monkeypatch.setattr(lab_grader, "FOLDER", ROOT / "examples")
    assert_all_passes()


FIRST_PAIR = """\
    for i in np.flatnonzero(can_rise):
        for j in np.flatnonzero(can_fall):
            if r[i] - r[j] > TOLERANCE:
                return i, j
"""
M_BY_COLUMNS = """\
    units = np.eye(len(x))
    return np.array([vectorize(np.outer(e, x) + np.outer(x, e) - np.diag(e * x)) for e in units])
"""
C_BY_SEARCH = """\
    kinks = y - scores
    sums = np.array([np.maximum(0, 1 - y * (scores + c)).sum() for c in kinks])
    best = kinks[sums <= sums.min() + 1e-9]
    return [best.min(), best.max()]
"""


@pytest.mark.parametrize(
    "name, new_body",
    [
        ("m_matrix", M_BY_COLUMNS),
        ("step_length", "    return 0.9 / max(0.9, *(-dt / t), *(-du / u))\n"),
        ("choose_pair", FIRST_PAIR),
        ("intercept", "    return r[can_rise].max()\n"),
        ("c_interval", C_BY_SEARCH),
    ],
    ids=lambda value: value if value in TASKS else "",
)
def test_another_valid_answer_passes(solved, name, new_body):
    rewrite(solved, name, new_body)
    assert_all_passes()


@pytest.mark.parametrize("centring", [0.05, 0.7])
def test_another_centring_passes(solved, centring):
    source, count = re.subn(r"CENTRING = 0.2", f"CENTRING = {centring}", FILLED[PRIMAL])
    (solved / PRIMAL).write_text(source, encoding="utf-8")
    assert count == 1 and lab_grader.grade_fit(PRIMAL) is None


def test_a_file_saved_by_notepad_passes(solved):
    for file, source in FILLED.items():
        (solved / file).write_text(source, encoding="utf-8-sig", newline="\r\n")
    assert_all_passes()


# ---- One mistake fails one task ------------------------------------------------------------------

MISTAKES = [
    ("vectorize", "triu", "tril"),
    ("m_matrix", "M[k, p] = x[j]", "M[k, p] += x[j]"),
    ("h_matrix", "m_matrix(x), np.eye(len(x))", "np.eye(len(x)), m_matrix(x)"),
    ("s_vector", " - np.diag(x**2) / 2", " / 2"),
    ("g_matrix", "np.sum", "np.mean"),
    ("newton_step", "-A.T]", "A.T]"),
    ("newton_step", "np.diag(u), np.diag(t)", "np.diag(t), np.diag(u)"),
    ("step_length", ", *(-du / u)", ""),
    ("step_length", "0.99 / steepest", "1 / steepest"),
    ("choose_pair", "np.where(can_rise, r, -np.inf)", "r[can_rise]"),
    ("choose_pair", "np.where(can_fall, r, np.inf)", "(r * can_fall)"),
    ("pair_step", "/ a if", "/ a / 2 if"),
    ("pair_step", ", beta[j] - low[j]", ""),
    ("pair_step", "else np.inf", "else 0"),
    ("intercept", "(r[can_rise].max() + r[can_fall].min()) / 2", "r[can_rise & can_fall][0]"),
    ("c_interval", "y > 0", "y < 0"),
]


@pytest.mark.parametrize("name, right, wrong", MISTAKES)
def test_a_typical_mistake_fails_its_task_alone_in_two_lines(solved, name, right, wrong):
    rewrite(solved, name, body(name, SOLUTION[TASKS[name].file]).replace(right, wrong))
    reports = failures()
    assert list(reports) == [name]
    assert re.fullmatch(rf"{name}\(.+\) should give .+\nIt gave .+ Read docs/.+", reports[name])


def test_every_task_has_a_typical_mistake():
    assert {name for name, _, _ in MISTAKES} == set(TASKS)


def test_a_rule_that_takes_a_slope_of_mere_rounding_fails(solved):
    rewrite(solved, "choose_pair", FIRST_PAIR.replace("TOLERANCE", "0"))
    assert "1e-15" in failures()["choose_pair"]


def test_comparing_sums_of_slacks_exactly_fails(solved):
    rewrite(solved, "c_interval", C_BY_SEARCH.replace(" + 1e-9", ""))
    assert list(failures()) == ["c_interval"]


def test_a_task_may_call_one_that_is_still_blank(solved):
    source = lab.with_body(FILLED[PRIMAL], "m_matrix", M_BY_COLUMNS)
    source = lab.with_body(source, "vectorize", "    raise NotImplementedError\n")
    (solved / PRIMAL).write_text(source, encoding="utf-8")
    assert list(failures()) == ["vectorize"]


@pytest.mark.parametrize(
    "name, new_body, words",
    [
        ("m_matrix", "    return np.array([x\n", r"SyntaxError at one_page.py line \d+"),
        ("choose_pair", "    if r\n", r"SyntaxError at one_page_smo.py line \d+"),
        ("pair_step", "  t = 1\n", r"IndentationError at one_page_smo.py line \d+"),
        ("h_matrix", "    while True:\n        pass\n", r"line \d+: it does not seem to stop"),
        ("vectorize", "    return W[:1]\n", r"shape \(1, 2\), not \(3,\)"),
        ("newton_step", "    return np.zeros(5)\n", "does not have 3 parts"),
        ("choose_pair", "    return 1.0, 0.0\n", "not a pair of integers"),
        ("s_vector", "    pass\n", "None, which is not a NumPy array"),
        ("g_matrix", "    return np.full((2, 2), np.nan)\n", "It gave .*nan"),
        ("intercept", "    raise SystemExit\n", "SystemExit"),
        ("intercept", "    r[:] = 0.5\n    return 0.5\n", "leave its arguments.*\nIt changed r"),
    ],
)
def test_broken_code_fails_its_task_alone_and_is_described(solved, name, new_body, words):
    rewrite(solved, name, new_body)
    reports = failures()
    assert list(reports) == [name] and re.search(words, reports[name])
    assert len(reports[name].splitlines()) == 2


def test_damage_outside_the_tasks_fails_the_whole_fit(solved):
    (solved / PRIMAL).write_text(FILLED[PRIMAL].replace("= 2 * G\n", "= G\n"), encoding="utf-8")
    assert not failures() and "Read README.md" in lab_grader.grade_fit(PRIMAL)

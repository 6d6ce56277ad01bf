"""The lab's folder stands alone, spoils nothing, and keeps out of the clone's own tests."""

import ast
import doctest
import os
import re
import shutil
import subprocess
import sys
import types

import pytest
from known import ROOT
from lab_folders import SOLUTION, body, contents, filled, hand_in

from examples import lab
from examples.grader.tasks import DUAL, PRIMAL, TASKS

FRESH = contents()
TEXT = {name: FRESH[name].decode() for name in FRESH if not name.endswith(".png")}


@pytest.fixture(autouse=True)
def cases_are_drawn_once(monkeypatch):
    monkeypatch.setattr(lab, "contents", contents)


def run_pytest(folder, *options):
    """The report, from a Python that cannot see the project."""
    settings = os.environ | {"PYTHONPATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "true"}
    command = [sys.executable, "-m", "pytest", *options]
    return subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True).stdout


def test_a_fresh_folder_fails_every_task_within_80_lines_and_a_solved_one_passes(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --an-option-of-another-project\n")
    folder = tmp_path / "week 3" / "lab"
    lab.main([str(folder)])
    begun = TEXT[PRIMAL].replace("raise ", 'print("my", "trace"); raise ', 1)
    (folder / PRIMAL).write_text(begun, encoding="utf-8")
    report = run_pytest(folder)
    assert f"{len(TASKS)} failed, 2 skipped" in report and len(report.splitlines()) <= 80
    assert all(f"task {k + 1} is still blank" in report for k in range(len(TASKS)))
    assert report.count("my trace") == 1
    hand_in(folder, foot="print(fit([[0], [1]], [1, -1], 1), __file__, input())")
    assert f" {len(TASKS) + 2} passed in" in run_pytest(folder)


def test_a_lab_inside_the_clone_is_left_out_of_its_tests(tmp_path):
    for folder in ("lab", "test_week3", "tests/lab", "examples/lab"):
        lab.main([str(tmp_path / folder)])
    hand_in(tmp_path / "class" / "ann", foot="raise SystemExit")
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path / "tests")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --doctest-modules\n")
    (tmp_path / "tests" / "test_lab.py").write_text("def test_of_the_clone(): pass\n")
    (tmp_path / "examples" / PRIMAL).write_text('""">>> 1\n1\n"""\n')
    assert " 2 passed in" in run_pytest(tmp_path)


@pytest.mark.parametrize("folder", [".", "examples", "tests"])
def test_a_lab_is_not_written_among_the_projects_own_files(folder, capsys, monkeypatch):
    monkeypatch.setattr(lab, "contents", dict)  # so that a failure here writes nothing
    with pytest.raises(SystemExit):
        lab.main([str(ROOT / folder)])
    assert "name a new folder" in capsys.readouterr().err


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
    code = "".join(TEXT[name] for name in TEXT if name.endswith(".py"))
    modules = set(re.findall(r"^ *(?:from|import) (\w+)", code, re.MULTILINE))
    assert modules - sys.stdlib_module_names == {"numpy", "pytest", "one_page", "grader"}


def test_no_file_holds_a_line_of_any_tasks_solution():
    everything = "".join(TEXT.values())
    for name in TASKS:
        for line in body(name).splitlines():
            code = line.partition("#")[0].strip()
            assert len(code) < 12 or code not in everything, name
    functions = ast.parse(FRESH[DUAL]).body
    assert not {getattr(node, "name", None) for node in functions} & set(lab.BORROWED)


def test_only_the_line_of_credit_points_to_the_project():
    files = "|".join(path.name for path in ROOT.glob("*.py"))
    for name, text in TEXT.items():
        rest = text.removeprefix(SOLUTION[PRIMAL].splitlines()[0])
        assert not re.findall(rf"\b(?:sqssvm|clone|examples[./]\w|{files})", rest), name


def test_every_page_and_section_that_the_folder_names_is_in_it():
    for page in (name for name in TEXT if name.endswith(".md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", TEXT[page]):
            assert ("docs/" if page.startswith("docs/") else "") + target in FRESH
    lessons = {page: TEXT[page].replace("ⁱ", "") for page in lab.LESSONS}
    assert all(f"\n## {task.heading}" in lessons[task.page] for task in TASKS.values())
    for heading in re.findall(r'"([A-Z].*?)"', TEXT["README.md"]):
        assert f"\n## {heading}" in "".join(lessons.values())


def test_the_handout_lists_the_tasks_with_their_arguments():
    listed = re.findall(r"^\| (\d+) \| `(.*?)`", TEXT["README.md"], re.MULTILINE)
    assert len(listed) == len(TASKS)
    for number, (name, task) in enumerate(TASKS.items(), start=1):
        arguments = [a.arg for a in lab.function_named(name, SOLUTION[task.file]).args.args]
        assert (str(number), f"{name}({', '.join(arguments)})") in listed
        assert arguments == task.parameters.split()


@pytest.mark.parametrize("nudge", ["+ 1e-14", "- 1e-14"])
def test_the_smo_lesson_runs_on_the_students_files_whichever_way_its_tie_falls(nudge, monkeypatch):
    rule = ("can_fall, r,", f"can_fall, r {nudge} * (np.arange(len(r)) == 4),")
    for file in SOLUTION:
        module = types.ModuleType(file.removesuffix(".py"))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(filled(file, choose_pair=rule), vars(module))
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", TEXT["docs/smo.md"], re.DOTALL))
    test = doctest.DocTestParser().get_doctest(code, {}, "smo.md", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed

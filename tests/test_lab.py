"""The lab's folder stands alone, and spoils nothing."""

import ast
import doctest
import os
import re
import subprocess
import sys
import types

import pytest
from known import ROOT
from lab_folders import SOLUTION, body, contents, filled, hand_in

from examples import lab
from examples.grader.tasks import DUAL, PRIMAL, SMO, TASKS, WALK

FRESH = contents()
TEXT = {name: FRESH[name].decode() for name in FRESH if not name.endswith(".png")}


@pytest.fixture(autouse=True)
def cases_are_drawn_once(monkeypatch):
    monkeypatch.setattr(lab, "contents", contents)


# One Python, which cannot see the project, grades the folder before and after it is solved.
BEFORE_AND_AFTER = """
import pytest, shutil
pytest.main(["--assert=plain"])
shutil.copytree("../solved", ".", dirs_exist_ok=True)
print("Solved:")
pytest.main(["--assert=plain"])
"""


def test_a_fresh_folder_fails_every_task_in_a_short_report_and_a_solved_one_passes(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --an-option-of-another-project\n")
    folder = tmp_path / "week 3" / "lab"
    lab.main([str(folder)])
    begun = TEXT[PRIMAL].replace("raise ", 'print("my", "trace"); raise ', 1)
    (folder / PRIMAL).write_text(begun, encoding="utf-8")
    hand_in(folder.parent / "solved", foot="print(fit([[0], [1]], [1, -1], 1), __file__, input())")
    settings = os.environ | {"PYTHONPATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "CI": "true"}
    command = [sys.executable, "-X", "utf8", "-c", BEFORE_AND_AFTER]
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, encoding="utf-8")
    fresh, solved = done.stdout.split("Solved:")
    assert f"{len(TASKS)} failed, 2 skipped" in fresh and len(fresh.splitlines()) <= 100
    assert all(f"task {k + 1} is still blank" in fresh for k in range(len(TASKS)))
    assert fresh.count("my trace") == 1
    assert f" {len(TASKS) + 2} passed in" in solved


@pytest.mark.parametrize("folder", [".", "examples", "tests"])
def test_a_lab_is_not_written_among_the_projects_own_files(folder, capsys, monkeypatch):
    monkeypatch.setattr(lab, "contents", dict)  # so that a failure here writes nothing
    monkeypatch.chdir(ROOT)
    with pytest.raises(SystemExit):
        lab.main([folder])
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
def test_a_file_in_the_way_is_named_and_kept(folder, words, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(SystemExit):
        lab.main([folder])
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
    files = r"(?:svm_\w+|interior_point|smo|gepsvm|datasets)\.py"
    for name, text in TEXT.items():
        rest = text.removeprefix(SOLUTION[PRIMAL].splitlines()[0])
        assert not re.findall(rf"\b(?:sqssvm|clone|examples[./]\w|{files})", rest), name


def test_the_lessons_name_only_code_that_the_folder_has():
    code = TEXT[PRIMAL] + TEXT[DUAL]
    known = {PRIMAL, DUAL, *re.findall(r"^def (\w+)", code, re.MULTILINE)}
    for page in lab.LESSONS:
        assert set(re.findall(r"(?<!`)`([^`\n]+)`", TEXT[page])) <= known, page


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


@pytest.mark.parametrize("page, nudge", [(WALK, "+ 0"), (SMO, "+ 1e-14"), (SMO, "- 1e-14")])
def test_a_lesson_runs_on_the_students_files_whichever_way_a_tie_falls(page, nudge, monkeypatch):
    one_point = "assert x.ndim == 1 and x.dtype == float;;return np.r_[x @ m_matrix(x) / 2, x]"
    rule = ("can_fall, r,", f"can_fall, r {nudge} * (np.arange(len(r)) == 4),")
    for file in SOLUTION:
        module = types.ModuleType(file.removesuffix(".py"))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(filled(file, choose_pair=rule, s_vector=one_point), vars(module))
    code = "\n".join(re.findall(r"```pycon\n(.*?)```", TEXT[page], re.DOTALL))
    test = doctest.DocTestParser().get_doctest(code, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed

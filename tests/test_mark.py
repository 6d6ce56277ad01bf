"""A class is marked fairly, whatever its students hand in."""

import contextlib
import csv
import io
import json
import os
import shutil
import types
from pathlib import Path

import numpy as np
import pytest
from known import ROOT
from lab_folders import contents, filled, hand_in

from examples import lab_cases, mark
from examples.grader import running
from examples.grader.judging import Fault, report
from examples.grader.tasks import CASES_FILE, DUAL, PRIMAL, TASKS
from examples.handed_in import Doubt, find_work

FEW_DRAWS = {name: (draw, 1) for name, (draw, _) in lab_cases.DRAWS.items()}
ZOE = os.fsdecode("Zoë".encode())  # as a file's name, in any locale
LOOK_UP = """
def seen(name, *given):
    from grader.tasks import read_exam
    for case in read_exam(open("visible.json").read()).cases[name]:
        if all(map(np.array_equal, case.arguments, given)):
            return case.answer
"""


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """One run on a class: its status, sheet, progress and feedback, and whether it is unchanged."""
    folder, out = tmp_path_factory.mktemp("term") / "ML [2026]", tmp_path_factory.mktemp("out")
    hand_in(
        folder / "rough",
        foot="import os;;while True: pass;;os._exit(0)",
        vectorize="os._exit(0)",
        m_matrix="input()",
        h_matrix=("return", "print('a, b'); os.write(1, b'c'); open('log', 'w').close(); return"),
        s_vector="from examples.one_page import s_vector;;return s_vector(x)",
        g_matrix="raise ValueError('=1+1,\\n\"two\" \\ud800')",
        newton_step="return (",
        step_length=("return", "open(__file__ + '.log', 'w').close(); return"),
        choose_pair="print('my trace');;return 0, 0",
        pair_step="exit()",
    )
    (folder / "rough" / "test_lab.py").write_text("def test_all(): pass")
    table = hand_in(
        folder / "=table", LOOK_UP, intercept="return seen('intercept', r, can_rise)[0]"
    )
    (table / "visible.json").write_bytes(contents()[CASES_FILE])
    (table / PRIMAL).unlink()
    nested = hand_in(folder / ZOE / "week 3" / "lab")
    (nested / PRIMAL).rename(nested / "One_Page.PY")
    (nested / DUAL).write_text("# coding: latin-1\n# café\n" + filled(DUAL), encoding="latin-1")
    (nested / f"{ZOE}_old.py").write_text(filled(DUAL, intercept="0"), encoding="utf-16")
    (hand_in(folder / "renamed") / PRIMAL).rename(folder / "renamed" / "one_page-1.py")
    for stray in ("desktop.ini", "notes.txt", "rough.zip", "late.zip"):
        (folder / stray).touch()
    before, err = files(folder), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stderr(err):
        patch.setenv("PYTHONPATH", str(ROOT))
        patch.setattr(lab_cases, "DRAWS", FEW_DRAWS)
        options = ["--output", out / "marks.csv", "--feedback", out / "notes", "--seconds", 120]
        status = mark.main([*map(str, [folder / "*", *options])])
    sheet = (out / "marks.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(sheet.removeprefix("\ufeff").splitlines())
    return types.SimpleNamespace(
        status=status,
        sheet=sheet,
        rows={row["student"]: row for row in rows},
        progress=err.getvalue(),
        feedback={path.stem: path.read_text(encoding="utf-8") for path in out.glob("notes/*")},
        is_unchanged=files(folder) == before,
    )


def passed(row):
    assert {row[name] for name in TASKS} <= {"0", "1"}
    names = [name for name in TASKS if row[name] == "1"]
    assert row["total"] == str(len(names))
    return names


def test_each_folder_gets_a_row_and_a_line_of_progress_and_is_left_as_it_was(marked):
    assert set(marked.rows) == {"'=table", "Zoë", "renamed", "rough"} and marked.is_unchanged
    assert marked.sheet.startswith(f"\ufeffstudent,{','.join(TASKS)},total,note\n")
    assert "/4] rough: 4 of 11" in marked.progress


def test_right_work_gets_full_marks_in_any_subfolder_letter_case_or_declared_coding(marked):
    assert passed(marked.rows["Zoë"]) == list(TASKS)
    assert marked.rows["Zoë"]["note"] == "also found, and not marked: week 3/lab/Zoë_old.py"


def test_a_folder_in_doubt_gets_no_marks_and_is_listed_at_the_end(marked):
    _, *marks, note = marked.rows["renamed"].values()
    assert set(marks) == {""} and "one_page-1.py" in note and marked.status == 1
    *_, progress, _, stray, folder = marked.progress.splitlines()
    assert progress.startswith("[4/4]") and "late.zip" in stray and f"renamed: {note}" in folder


def test_feedback_gives_each_failing_case_as_the_students_grader_does(marked):
    assert set(marked.feedback) == {"=table", ZOE, "renamed", "rough"}
    task = TASKS["choose_pair"]
    assert report(task, task.worked[0], "It gave (0, 0)") in marked.feedback["rough"]
    assert "my trace" in marked.feedback["rough"] and "c_interval" not in marked.feedback["rough"]
    assert "one_page-1.py" in marked.feedback["renamed"]


def test_an_exit_or_an_error_costs_only_its_task(marked):
    row = marked.rows["rough"]
    assert passed(row) == ["h_matrix", "step_length", "intercept", "c_interval"]
    for words in ("vectorize: ended Python |", "m_matrix: EOFError", "s_vector: ModuleNotFound"):
        assert words in row["note"]
    assert '=1+1, "two"' in row["note"]


def test_a_missing_file_costs_its_tasks_and_a_table_of_the_visible_cases_fails(marked):
    rows = marked.rows
    assert passed(rows["'=table"]) == ["choose_pair", "pair_step"]
    assert "c_interval: no one_page.py | intercept: TypeError" in rows["'=table"]["note"]


# ---- Finding the work ----------------------------------------------------------------------------

DONE = {PRIMAL: filled(PRIMAL), DUAL: filled(DUAL)}
BLANK = {file: contents()[file].decode() for file in DONE}
NOTEBOOK = json.dumps({"cells": [{"source": DONE[PRIMAL].splitlines(keepends=True)}]})


def inside(place, texts):
    return {f"{place}/{name}": text for name, text in texts.items()}


def holding(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "texts, named",
    [
        ({"one_page-1.py": DONE[PRIMAL], "one_page_smo-1.py": DONE[DUAL]}, "one_page_smo-1.py"),
        (BLANK | {"one_page_final.py": DONE[PRIMAL]}, "one_page_final.py"),
        (BLANK | {"mine/answers.py": "def intercept(r): 0"}, "mine/answers.py"),
        (BLANK | inside("mine", DONE), "mine/one_page.py"),
        (DONE | {PRIMAL: BLANK[PRIMAL], "lab.ipynb": NOTEBOOK}, "lab.ipynb"),
        (BLANK | {"lab.ZIP": ""}, "lab.ZIP"),
        ({PRIMAL: DONE[PRIMAL], "one_page_smo.py.txt": DONE[DUAL]}, "one_page_smo.py.txt"),
        (BLANK | {DUAL: DONE[DUAL] + "import final", "final.py": DONE[PRIMAL]}, "final.py"),
        (inside("new", DONE) | inside("old", DONE), "old/one_page.py"),
        ({f"a/{PRIMAL}": DONE[PRIMAL], f"b/{DUAL}": DONE[DUAL]}, "b/one_page_smo.py"),
        ({"report.pdf": ""}, "report.pdf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_work_that_marking_might_miss_is_named(texts, named, tmp_path):
    with pytest.raises(Doubt) as doubt:
        find_work(holding(tmp_path, texts))
    assert named in str(doubt.value)


@pytest.mark.parametrize(
    "texts, home, noted",
    [
        (BLANK | {"test_lab.py": "", "grader/tasks.py": "", "README.md": ""}, "", ""),
        (DONE | inside(".ipynb_checkpoints", DONE) | {"venv/a.py": DONE[PRIMAL]}, "", ""),
        (BLANK | {PRIMAL: DONE[PRIMAL] + "import os, my", "my.py": "def s_vector(x): 0"}, "", ""),
        ({PRIMAL: DONE[PRIMAL], "report.pdf": ""}, "", ""),
        (inside("lab", DONE) | {"lab.zip": "", "__MACOSX/lab/one_page.py": ""}, "lab", "lab.zip"),
        (DONE | {"one_page_old.py": DONE[PRIMAL]}, "", "one_page_old.py"),
        (DONE | {"lab.ipynb": NOTEBOOK, "scratch.py": "print(1)"}, "", "lab.ipynb, scratch.py"),
        (DONE | inside("old", DONE), "", "old/one_page.py, old/one_page_smo.py"),
        (DONE | {DUAL: BLANK[DUAL], "lab.ipynb": NOTEBOOK}, "", "lab.ipynb"),
    ],
    ids=["blank", "clutter", "helper", "one file", "zip", "copy", "scratch", "old", "half done"],
)
def test_files_under_their_own_names_are_marked_and_other_code_noted(texts, home, noted, tmp_path):
    work = find_work(holding(tmp_path, texts))
    assert work.files[Path(PRIMAL)] == tmp_path / home / PRIMAL
    assert work.unmarked.partition(": ")[2] == noted


@pytest.mark.parametrize(
    "name, content",
    [
        (DUAL, DONE[DUAL].encode("utf-16")),
        (DUAL, (DONE[DUAL] + "# café").encode("cp1252")),
        (PRIMAL, b"# coding: no-such-code"),
        (PRIMAL, b"# coding: hex"),
        ("helpers/sums.py", "# café".encode("cp1252")),
    ],
    ids=["utf-16", "undeclared", "unknown", "not text", "helper"],
)
def test_a_file_that_cannot_be_decoded_gives_no_low_mark(name, content, tmp_path, monkeypatch):
    monkeypatch.setattr(mark, "grade", lambda *_: {"intercept": Fault("wrong answer", "")})
    (holding(tmp_path, DONE | {name: ""}) / name).write_bytes(content)
    *_, total, note = mark.row("ann", mark.marked(tmp_path, tmp_path / "unused", 1))
    assert total == "" and f"{Path(name).name} cannot be decoded" in note


def test_an_unreadable_file_is_a_doubt_and_not_a_zero(tmp_path, monkeypatch):
    def refuse(file, _):
        raise PermissionError(13, "Permission denied", file.name)

    monkeypatch.setattr(shutil, "copyfile", refuse)
    assert PRIMAL in mark.marked(holding(tmp_path, {PRIMAL: ""}), tmp_path / "unused", 1).doubt


# ---- The command ---------------------------------------------------------------------------------


@pytest.fixture
def in_a_class(tmp_path, monkeypatch):
    """A class of one, with a grader that passes everything."""
    monkeypatch.chdir(holding(tmp_path, inside("class/ann", DONE) | {"class/list.txt": ""}))
    monkeypatch.setattr(mark, "grade", lambda *_: {})
    monkeypatch.setattr(lab_cases, "for_marking", lambda seed: "")


def test_with_no_doubt_the_status_is_0_and_a_rerun_prints_the_same_sheet(in_a_class, capsys):
    for _ in range(2):
        assert mark.main(["class/*", "class/ann", "--feedback", "class/feedback"]) == 0
        assert capsys.readouterr().out.splitlines()[1:] == ["ann," + "1," * 11 + "11,"]


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("class/ann class/bob", "class/bob"),
        ("clas/*", "clas/*"),
        ("class/list.txt", "folder"),
        ("class/* --output class/ann/one_page.py", "replace"),
        ("class/* --feedback class/ann", "replace"),
        ("class/* --output absent/marks.csv", "marks.csv"),
        ("class/* --seed=-1", "--seed must"),
        *((f"class/* --seconds={limit}", "--seconds must") for limit in ("0", "nan", "inf")),
    ],
)
def test_a_faulty_command_is_refused_and_writes_nothing(arguments, words, in_a_class, capsys):
    before = files(Path())
    with pytest.raises(SystemExit, match="2"):
        mark.main(arguments.split())
    assert words in capsys.readouterr().err.splitlines()[-1] and files(Path()) == before


def test_a_hang_on_one_line_of_a_helper_file_is_stopped(tmp_path):
    hand_in(tmp_path, foot="from helper import spin", intercept="spin()")
    (tmp_path / "helper.py").write_text("def spin():\n    while True: pass\n")
    (tmp_path / "cases.json").write_bytes(contents()[CASES_FILE])
    fault = running.grade(tmp_path, tmp_path / "cases.json", ["intercept"], 0.2)["intercept"]
    assert fault.reason.startswith("was still running after 0.2 s")
    assert fault.report.startswith("intercept(r=[5, ") and fault.reason in fault.report


def test_a_hang_or_a_crash_is_placed_at_the_students_own_line():
    dump = 'Timeout (0:00:05)!\nFile "C:\\np\\a.py", line 9 in f\nFile "helper.py", line 2 in spin'
    assert running.cause_of_death(dump, 5) == "was still running after 5 s, at helper.py line 2"
    crash = dump.replace("Timeout (0:00:05)!", "Fatal Python error: Segmentation fault")
    assert running.cause_of_death(crash, 5) == "ended Python, at helper.py line 2"


def test_one_seed_gives_one_set_of_cases_and_none_gives_the_students(monkeypatch):
    monkeypatch.setattr(
        lab_cases,
        "DRAWS",
        {"s_vector": lab_cases.DRAWS["s_vector"], "step_length": FEW_DRAWS["step_length"]},
    )
    first, again, second = map(lab_cases.for_marking, (0, 0, 1))
    assert first == again != second
    hidden, visible = (
        json.loads(t)["cases"]["s_vector"] for t in (first, lab_cases.for_students())
    )
    assert sum(case in visible for case in hidden) < len(hidden) / 5
    assert np.size(hidden[-1][0]) > np.size(visible[-1][0]) + 1


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@x", "\t=A1"])
def test_a_name_like_a_formula_stays_text(name):
    assert mark.as_text(f"ann;{name}").startswith("ann;'")
    assert mark.as_text(name).startswith("'") and mark.as_text("ann-marie") == "ann-marie"


def test_folders_of_one_name_are_told_apart_by_their_paths(tmp_path):
    folders = [Path("ann/lab"), Path("bob/lab"), Path("class/cy")]
    assert mark.students(folders) == [str(folders[0]), str(folders[1]), "cy"]
    for student in mark.students(folders):
        mark.write_feedback(tmp_path, student, mark.Result({}))
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["ann_lab", "bob_lab", "cy"]

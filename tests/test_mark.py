"""A class is marked fairly, whatever its students hand in."""

import contextlib
import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from known import ROOT
from lab_folders import contents, hand_in

from examples import lab_cases, mark
from examples.grader import running
from examples.grader.tasks import CASES_FILE, DUAL, PRIMAL, TASKS

FEW_DRAWS = {name: (draw, 2) for name, (draw, _) in lab_cases.DRAWS.items()}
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
    """The sheet's rows, the progress, and whether the folders are as they were."""
    folder = tmp_path_factory.mktemp("class")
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
        choose_pair="import faulthandler;;faulthandler._sigsegv()",
        pair_step="exit()",
    )
    (folder / "rough" / "test_lab.py").write_text("def test_all(): pass")
    table = hand_in(
        folder / "=table", LOOK_UP, intercept="return seen('intercept', r, can_rise)[0]"
    )
    (table / "visible.json").write_bytes(contents()[CASES_FILE])
    (table / PRIMAL).unlink()
    (folder / "empty").mkdir()
    before, out, err = files(folder), io.StringIO(), io.StringIO()
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        patch.setenv("PYTHONPATH", str(ROOT))
        patch.setattr(lab_cases, "DRAWS", FEW_DRAWS)
        mark.main([str(folder / "*"), str(folder / "absent"), "--seconds", "120"])
    rows = list(csv.DictReader(out.getvalue().splitlines()))
    return {row["student"]: row for row in rows}, err.getvalue(), files(folder) == before


def passed(row):
    assert {row[name] for name in TASKS} <= {"0", "1"}
    names = [name for name in TASKS if row[name] == "1"]
    assert row["total"] == str(len(names))
    return names


def test_each_folder_gets_a_row_and_a_line_of_progress_and_is_left_as_it_was(marked):
    rows, progress, is_unchanged = marked
    assert list(rows) == ["'=table", "empty", "rough", "absent"] and is_unchanged
    assert list(rows["rough"]) == ["student", *TASKS, "total", "note"]
    assert progress.splitlines()[2:] == ["[3/4] rough: 4 of 11", "[4/4] absent: 0 of 11"]


def test_an_exit_a_crash_or_an_error_costs_only_its_task(marked):
    row = marked[0]["rough"]
    assert passed(row) == ["h_matrix", "step_length", "intercept", "c_interval"]
    for words in ("vectorize: ended Python |", "m_matrix: EOFError", "s_vector: ModuleNotFound"):
        assert words in row["note"]
    assert '=1+1, "two"' in row["note"]


def test_a_missing_file_costs_its_tasks_and_a_table_of_the_visible_cases_fails(marked):
    rows = marked[0]
    assert passed(rows["'=table"]) == ["choose_pair", "pair_step"]
    assert "c_interval: no one_page.py | intercept: TypeError" in rows["'=table"]["note"]
    assert passed(rows["empty"]) == [] and DUAL in rows["empty"]["note"]
    assert passed(rows["absent"]) == [] and rows["absent"]["note"] == "every task: no such folder"


def test_a_hang_on_one_line_of_a_helper_file_is_stopped(tmp_path):
    hand_in(tmp_path, foot="from helper import spin", intercept="spin()")
    (tmp_path / "helper.py").write_text("def spin():\n    while True: pass\n")
    (tmp_path / "cases.json").write_bytes(contents()[CASES_FILE])
    fault = running.grade(tmp_path, tmp_path / "cases.json", ["intercept"], 0.2)["intercept"]
    assert fault.reason.startswith("was still running after 0.2 s")
    assert fault.report.startswith("intercept(r=[5, ") and fault.reason in fault.report


def test_a_hang_is_placed_at_the_students_own_line():
    dump = 'Timeout (0:00:05)!\nFile "C:\\np\\a.py", line 9 in f\nFile "helper.py", line 2 in spin'
    assert running.cause_of_death(dump, 5) == "was still running after 5 s, at helper.py line 2"


def test_one_seed_gives_one_set_of_cases_and_none_gives_the_students(monkeypatch):
    monkeypatch.setattr(lab_cases, "DRAWS", {"s_vector": lab_cases.DRAWS["s_vector"]})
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


def test_folders_of_one_name_are_told_apart_by_their_paths():
    folders = [Path("ann/lab"), Path("bob/lab"), Path("class/cy")]
    assert mark.students(folders) == [str(folders[0]), str(folders[1]), "cy"]


@pytest.mark.parametrize("option", ["--seed=-1", "--seconds=0", "--seconds=nan", "--seconds=inf"])
def test_a_senseless_option_is_refused(option, capsys):
    with pytest.raises(SystemExit):
        mark.main(["lab", option])
    assert f"{option.partition('=')[0]} must be" in capsys.readouterr().err

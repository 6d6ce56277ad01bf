"""The sqssvm command."""

import csv
import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from known import LINE, ROOT, near

import svm_cli
from sqssvm import SQSSVM
from svm_files import load_model, read_table, save_model


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command in a folder that holds the bundled files. Return status, output, errors."""
    shutil.copytree(ROOT / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def command(line):
        try:
            status = svm_cli.main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


def write(name, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def test_fit_reports_saves_and_draws(run):
    status, out, _ = run("fit iris.csv --save m.json --plot p.png")
    assert status == 0 and "Read 150 rows and 4 features" in out
    confusion = np.array(re.findall(r"\w +(\d+) +(\d+) +(\d+)\n", out), dtype=int)
    assert f"on {confusion.sum()} held-out rows: {confusion.trace() / confusion.sum():.1%}" in out
    assert confusion.trace() > 0.9 * confusion.sum()
    assert out.count("Support vectors") == out.count("duality gap") == out.count("g(x) = ") == 3
    assert Path("p.png").read_bytes().startswith(b"\x89PNG") and load_model("m.json").standardize
    assert run("fit iris.csv --save m.json --plot p.png")[1] == out
    assert run("fit iris.csv --save m.json --plot p.png --seed 1")[1] != out


@pytest.mark.parametrize("flag", ["", "--no-standardize"])
def test_the_equation_is_in_the_files_names_and_units(run, flag):
    out = run(f"fit iris.csv --classes versicolor virginica --eta 16 --save m.json {flag}")[1]
    X, y, layout, _ = read_table("iris.csv", classes=["versicolor", "virginica"])
    scores = SQSSVM(eta=16, standardize=not flag).fit(X, y).decision_function(X)
    text = re.search(r"g\(x\) = (.*)", out)[1].replace("^", "**")
    near(eval(text, dict(zip(layout.feature_names(), X.T, strict=True))), scores, 1e-4)
    near(load_model("m.json").decision_function(X), scores)


def test_held_out_rows_are_used_neither_to_fit_nor_to_choose_eta(run, monkeypatch):
    events, fit, predict = [], SQSSVM.fit_each, SQSSVM.predict
    monkeypatch.setattr(SQSSVM, "fit_each", lambda m, d, ms: events.append(d.X) or fit(m, d, ms))
    monkeypatch.setattr(SQSSVM, "predict", lambda m, X: events.append(X) or predict(m, X))
    run("fit seeds.csv --classes Kama Rosa")
    *before, held_out, everything = ({*map(tuple, rows)} for rows in events)
    assert (len(held_out), len(everything)) == (34, 140) and not held_out & set().union(*before)


def test_predict_in_a_new_process_gives_identical_scores(run):
    X, y = LINE[0] * 1000, ["no", "no", "sí", "sí"]
    model = SQSSVM(standardize=True).fit(X, y)
    save_model(model, "m.json")
    write("rows.csv", X[::-1])
    command = [sys.executable, ROOT / "svm_cli.py", "predict", "m.json", "rows.csv"]
    out = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    header, *rows = csv.reader(out.splitlines())
    assert header == ["label", "score"] and [label for label, _ in rows] == y[::-1]
    assert [float(score) for _, score in rows] == model.decision_function(X[::-1]).tolist()


def test_predict_keeps_a_row_for_every_row(run):
    run("fit wisconsin.csv --drop-missing --eta 4 --save m.json")
    assert "line 25, column 6" in run("predict m.json wisconsin.csv")[2]
    _, out, err = run("predict m.json wisconsin.csv --drop-missing")
    rows = out.splitlines()
    assert (len(rows), rows[24], rows.count(",")) == (700, ",", 16) and "16 rows" in err


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("=1+1", "'=1+1"),
        ("+ve", "'+ve"),
        ("-x", "'-x"),
        ("@a", "'@a"),
        ("-1.5", "-1.5"),
        ("a,b", "a,b"),
    ],
)
def test_a_label_never_becomes_a_formula(run, label, shown):
    write("t.csv", [["x", "y"], [0, label], [1, label], [3, "z"], [4, "z"]])
    run("fit t.csv --eta 100 --save m.json")
    rows = list(csv.reader(run("predict m.json t.csv")[1].splitlines()))
    assert [row[0] for row in rows] == ["label", shown, shown, "z", "z"]


def test_compare_runs_every_model_on_the_same_folds(run, monkeypatch):
    monkeypatch.setattr(svm_cli.time, "monotonic", itertools.count(step=0.1).__next__)
    t = np.linspace(-1, 1, 20)
    write(
        "t.csv", [*([x, "in" if abs(x) < 0.5 else "out"] for x in t), [t[9], "out"], [t[5], "out"]]
    )
    status, out, err = run("compare t.csv")
    table = dict(re.findall(r"^  (\S.*?)  +(\S.*)$", out, re.MULTILINE))
    assert status == 0 and len(table) == 11 and "fold 1 of 5" in err
    assert "not separable" in table["QSSVM"]
    assert float(table["SQSSVM"].split()[0]) > float(table["SVM, linear"].split()[0]) + 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required"),
        ("fit absent.csv", "absent.csv: No such file"),
        ("fit .", "directory"),
        ("fit iris.csv --eta 0", "not a positive number"),
        ("fit iris.csv --seed -1", "whole number"),
        ("fit iris.csv --label colour", "no column 'colour'"),
        ("fit seeds.csv --label area --ignore variety", "too many for classes"),
        ("fit car.csv", "line 2, column 1 ('buying'): 'vhigh' is not a number"),
        ("fit iris.csv --save iris.csv", "overwritten"),
        ("fit iris.csv --save absent/m.json", "cannot write"),
        ("fit iris.csv --plot p.doc", "picture's file name"),
        ("fit rare.csv", "class 'b' in column 2 has only 1 row"),
        ("compare rare.csv", "has only 1 row"),
        ("predict iris.csv iris.csv", "not a saved model"),
    ],
)
def test_a_mistake_gives_one_line_and_a_status(run, line, message):
    write("rare.csv", [[1, "a"], [2, "a"], [3, "a"], [4, "b"]])
    status, out, err = run(line)
    assert status and not out and len(err.splitlines()) == 1 and message in err


def test_plotting_without_matplotlib_says_so_before_the_work(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.backend_bases", None)
    status, out, err = run("fit iris.csv --plot p.png")
    assert (status, out) == (1, "") and "needs matplotlib" in err

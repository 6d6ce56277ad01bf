"""The sqssvm command."""

import argparse
import contextlib
import csv
import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from known import LINE, ROOT, near

import svm_cli
from svm_classifiers import SQSSVM
from svm_files import load_model, read_table, save_model
from svm_tuning import cross_validate, paired_t_test, stratified_split


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command beside any bundled file that it names. Return status, output, errors."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        for name in {path.name for path in ROOT.glob("data/*.csv")}.intersection(line.split()):
            shutil.copyfile(ROOT / "data" / name, name)
        try:
            status = svm_cli.main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return command


def write(name, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def test_fit_reports_and_saves(run, short_grids):
    status, out, _ = run("fit iris.csv --save m.json")
    assert status == 0 and "Read 150 rows and 4 features" in out
    confusion = np.array(re.findall(r"\w +(\d+) +(\d+) +(\d+)\n", out), dtype=int)
    assert f"on {confusion.sum()} held-out rows: {confusion.trace() / confusion.sum():.1%}" in out
    assert confusion.trace() > 0.9 * confusion.sum()
    assert out.count("Support vectors") == out.count("duality gap") == out.count("g(x) = ") == 3
    assert run("fit iris.csv --save m.json")[1] == out and load_model("m.json").standardize
    assert any(run(f"fit iris.csv --seed {seed}")[1].split("Refit")[0] not in out for seed in "123")


@pytest.mark.parametrize("flag", ["", "--no-standardize"])
def test_the_equation_is_in_the_files_names_and_units(run, flag):
    out = run(f"fit iris.csv --classes versicolor virginica --eta 16 --save m.json {flag}")[1]
    X, y, layout, _ = read_table("iris.csv", classes=["versicolor", "virginica"])
    scores = SQSSVM(eta=16, standardize=not flag).fit(X, y).decision_function(X)
    text = re.search(r"g\(x\) = (.*)", out)[1].replace("^", "**")
    near(eval(text, dict(zip(layout.feature_names(), X.T, strict=True))), scores, 1e-4)
    near(load_model("m.json").decision_function(X), scores)


def test_held_out_rows_are_used_neither_to_fit_nor_to_choose_eta(run, short_grids, monkeypatch):
    events, fit, predict = [], SQSSVM.fit_each, SQSSVM.predict
    monkeypatch.setattr(SQSSVM, "fit_each", lambda m, d, ms: events.append(d.X) or fit(m, d, ms))
    monkeypatch.setattr(SQSSVM, "predict", lambda m, X: events.append(X) or predict(m, X))
    run("fit seeds.csv --classes Kama Rosa")
    rows = [{*map(tuple, X)} for X in events]
    first = [len(each) for each in rows].index(34)  # the folds have 21 or 22 rows
    assert first > 5 and not rows[first] & set().union(*rows[:first])
    assert 140 in map(len, rows[first:])


def test_predict_in_a_new_process_gives_the_same_scores(run):
    X, y = LINE[0] * 1000, ["no", "no", "sí", "sí"]
    model = SQSSVM(standardize=True).fit(X, y)
    save_model(model, "m.json")
    write("rows.csv", X[::-1])
    command = [sys.executable, ROOT / "svm_cli.py", "predict", "m.json", "rows.csv"]
    out = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    header, *rows = csv.reader(out.splitlines())
    assert header == ["label", "score"] and [label for label, _ in rows] == y[::-1]
    near([float(score) for _, score in rows], model.decision_function(X[::-1]), 1e-10)


def test_predict_keeps_a_row_for_every_row_and_can_write_them_for_excel(run):
    write("t.csv", [["u", "v", "kind"], *([i % 7, i % 2 / 2, "aé"[i % 7 > 2]] for i in range(14))])
    write("new.csv", [["u", "v"], [0, 0], ["", ""], [6, 0], ["?", 0], ["?", "?"], [0, 0]])
    run("fit t.csv --eta 100 --save m.json")
    assert "line 5, column 1" in run("predict m.json new.csv")[2]
    out = run("predict m.json new.csv --drop-missing")[1]
    assert [row[0] for row in csv.reader(out.splitlines())] == ["label", "a", "", "é", "", "", "a"]
    run("fit t.csv --eta 100 --save m.json --fill-missing")
    out = run("predict m.json new.csv")[1]
    assert [row[0] for row in csv.reader(out.splitlines())] == ["label", "a", "", "é", "é", "", "a"]
    assert run("predict m.json new.csv --output out.csv")[:2] == (0, "")
    assert Path("out.csv").read_bytes() == out.encode("utf-8-sig")
    write("new.csv", [[0, "high"], [6, 0]])
    assert run("predict m.json new.csv --output out.csv")[0] == 1
    assert Path("out.csv").read_bytes() == out.encode("utf-8-sig")


@pytest.mark.parametrize(
    "line",
    [
        "fit t.csv --save ./t.csv",
        "fit t.csv --save other.csv",
        "fit t.csv --save other.json",
        "fit t.csv --save p.png --plot p.png",
        "predict m.json t.csv --output t.csv",
        "predict m.json t.csv --output m.json",
    ],
)
def test_an_output_never_replaces_an_input_nor_a_model_any_other_file(run, line):
    for name in ("t.csv", "other.csv"):
        write(name, [[i % 7, "ab"[i % 7 > 2]] for i in range(14)])
    Path("other.json").write_text("{}")
    Path("m.json").touch()
    assert run("fit t.csv --eta 100 --save m.json")[0] == 0
    files = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(line)[:2] == (1, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == files


def test_a_label_never_becomes_a_formula(run):
    labels = ["=1+1", "+ve", "-x", "@a", "-1.5", "a,b"]
    X = np.c_[np.cos(range(6)), np.sin(range(6))]
    save_model(SQSSVM(eta=1e4).fit(X, labels), "m.json")
    write("t.csv", X)
    shown = [row[0] for row in csv.reader(run("predict m.json t.csv")[1].splitlines())]
    assert shown == ["label", "'=1+1", "'+ve", "'-x", "'@a", "-1.5", "a,b"]


@pytest.mark.filterwarnings("ignore::svm_classifiers.OneClassWarning")
def test_compare_runs_every_model_on_the_same_folds(run, monkeypatch):
    monkeypatch.setattr(svm_cli.time, "monotonic", itertools.count(step=0.1).__next__)
    for grid in ("_ETAS", "_PENALTIES", "_DELTAS"):
        monkeypatch.setattr(svm_cli, grid, getattr(svm_cli, grid)[1::3][:2])
    monkeypatch.setattr(svm_cli, "_FURTHER", 0)
    t = np.linspace(-1, 1, 20)
    write(
        "t.csv", [*([x, "in" if abs(x) < 0.5 else "out"] for x in t), [t[9], "out"], [t[5], "out"]]
    )
    status, out, err = run("compare t.csv")
    table = dict(re.findall(r"^  (\S.*?)  +(\S.*)$", out, re.MULTILINE))
    assert status == 0 and len(table) == 11 and re.search(r"fold \d of 5", err)
    assert "sigma is not tuned" in out
    assert "not separable" in table["QSSVM"]
    assert float(table["SQSSVM"].split()[0]) > float(table["SVM, linear"].split()[0]) + 10
    X, y, _, _ = read_table("t.csv")
    contestants = svm_cli._contestants(X, argparse.Namespace(standardize=True, class_weight=None))
    ours, linear = (
        cross_validate(model, X, y, grid=grid, folds=5, inner_folds=3)
        for model, grid in (contestants["SQSSVM"], contestants["SVM, linear"])
    )
    mean, _, _, p = table["SVM, linear"].split()[:4]
    assert mean == f"{100 * linear.mean():.1f}"
    assert p == f"{paired_t_test(ours, linear, test_share=0.2).p_value:.2g}"
    assert p != f"{paired_t_test(ours, linear).p_value:.2g}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv", "absent.csv: "),
        ("fit .", "directory"),
        ("fit iris.csv --eta 0", "not a positive number"),
        ("fit iris.csv --seed -1", "whole number"),
        ("fit iris.csv --label colour", "no column 'colour'"),
        ("fit seeds.csv --label area", "too many values for classes"),
        ("fit car.csv", "\nadd: --one-hot 1-6\n"),
        ("fit iris.csv --save absent/m.json", "cannot write"),
        ("fit iris.csv --save .", "it is a folder"),
        ("fit iris.csv --plot p.doc", "picture's file name"),
        ("fit iris.csv --positive rose", "'virginica'], not 'rose'"),
        ("fit rare.csv", "\nadd: (--ignore 1 or --keep 1)\n"),
        ("compare rare.csv", "line 12, column 3"),
        ("predict iris.csv iris.csv", "not a saved model"),
        ("predict . iris.csv", "directory"),
    ],
)
def test_a_mistake_gives_a_message_and_a_status(run, line, message):
    write("rare.csv", [[i, i % 2, "abc"[i % 2 + 1 if i < 11 else 0]] for i in range(12)])
    status, out, err = run(line)
    assert status and not out and message in err
    if line == "fit car.csv":
        assert run(f"{line} --eta 1 --ignore 3-6 {err.split('add: ')[1]}")[0] == 0


def test_plotting_without_matplotlib_says_so_before_the_work(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.backend_bases", None)
    status, out, err = run("fit iris.csv --plot p.png")
    assert (status, out) == (1, "") and "needs matplotlib" in err


def test_plotting_needs_no_window_system(run, monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.new_figure_manager", None)  # which would open a window
    assert run("fit haberman.csv --ignore 3 --eta 1 --plot a.svg")[0] == 0
    assert b"<svg" in Path("a.svg").read_bytes()


@pytest.mark.parametrize(
    "line", ["fit iris.csv --save x.json", "fit iris.csv --plot x.png", "predict m t --output x"]
)
def test_a_folder_that_cannot_be_written_to_is_found_before_the_work(run, monkeypatch, line):
    def refuse(path, *_, **__):  # real permissions would not stop an administrator
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "touch", refuse)
    status, out, err = run(line)
    assert (status, out) == (1, "") and f"{line.split()[-1]}: cannot write in its folder" in err


@pytest.mark.parametrize(
    ("flags", "scoring"),
    [("", "balanced_accuracy"), ("--scoring accuracy", "accuracy"), ("--positive a", "f1 of a")],
)
def test_fit_tunes_by_balanced_accuracy_unless_told_otherwise(run, monkeypatch, flags, scoring):
    used, search = set(), svm_cli.svm_tuning.grid_search
    spy = lambda *given, **options: used.add(options["scoring"]) or search(*given, **options)  # noqa: E731
    monkeypatch.setattr(svm_cli.svm_tuning, "grid_search", spy)
    write("t.csv", [[x / 2, "ab"[x > 9]] for x in range(30)])
    assert f"scored by {scoring}\n" in run(f"fit t.csv {flags}")[1]
    assert used == {scoring.split()[0]}


def rare_class():
    """7% of the rows are positive, and lie among the rest, which outnumber them everywhere."""
    y = np.arange(300) % 14 == 0
    x = np.random.default_rng(0).normal(np.where(y, 0.8, 0), np.where(y, 0.2, 1))
    write("rare.csv", zip(x, np.where(y, "ill", "well"), strict=True))


def test_a_given_eta_that_only_knows_the_largest_class_is_called_out(run):
    rare_class()
    _, out, err = run("fit rare.csv --eta 1")
    assert "Accuracy on 74 held-out rows: 93.2%" in out and "largest class, well: 93.2%" in out
    assert "no better than" in out and re.search(r"ill +0.0% +never predicted", out)
    assert err.count("\n") == 1 and "one class" in err


def test_a_search_that_finds_one_class_turns_to_balanced_weights(run, short_grids):
    rare_class()
    status, out, _ = run("fit rare.csv --save m.json")
    model, (X, y, _, _) = load_model("m.json"), read_table("rare.csv")
    assert status == 0 and "turns to balanced weights" in out and "by balanced_accuracy" in out
    assert model.class_weight == "balanced" and model.score(X[y == "ill"], y[y == "ill"]) > 0.5


def test_first_it_goes_past_a_grid_on_which_every_eta_ties(run, monkeypatch):
    monkeypatch.setattr(svm_cli, "_ETAS", (1 / 4, 1))
    write("t.csv", [[x / 2 + 9 * (x >= 92), "ab"[x >= 92]] for x in range(100)])
    assert "balanced weights" not in run("fit t.csv --save m.json")[1]
    assert load_model("m.json").predict([[10], [60]]).tolist() == ["a", "b"]


def test_a_refit_that_more_rows_flatten_gets_a_larger_eta(run, monkeypatch):
    """Only held-out rows lie beyond the rare class. They call for a curve, at a higher price."""
    y = np.arange(80) % 4 == 0
    x = 1.0 * y + np.random.default_rng(0).normal(0, 0.05, 80)
    test = stratified_split(np.where(y, "ill", "well"), 0.75)[1]
    x[test[~y[test]]] = np.linspace(3, 5, 15)
    monkeypatch.setattr(svm_cli, "_eta_grid", lambda *_: {"eta": [16.0, 17.0]})
    write("t.csv", zip(x, np.where(y, "ill", "well"), strict=True))
    out = run("fit t.csv --no-standardize --save m.json")[1]
    model = load_model("m.json")
    assert "eta = 16, by" in out and f"Its eta is {model.eta_:g}." in out and model.eta_ > 16
    assert model.class_weight is None and model.score(x[y, None], ["ill"] * 20) > 0.5


def test_if_nothing_helps_the_search_fails_and_saves_nothing(run, short_grids):
    write("t.csv", [[0.5, "ab"[i % 3 == 0]] for i in range(30)])
    status, _, err = run("fit t.csv --save m.json")
    assert status == 1 and "one class" in err and not Path("m.json").exists()


def test_a_class_whose_rows_are_all_copies_has_none_to_hold_out(run):
    write("t.csv", [[x / 2, x % 7, "a"] for x in range(20)] + 4 * [[30.5, 1.5, "b"]])
    assert "No accuracy" in run("fit t.csv --eta 1000")[1]
    assert "only 1 row apart from copies" in run("fit t.csv")[2]


def test_compare_shows_balanced_accuracy_only_on_unbalanced_classes(run, short_grids, only):
    only("SVM, linear")
    rare_class()
    assert re.search(
        r"Balanced accuracy.*\n  SVM, linear +92.7 \S+ \S+ +50.0 ", run("compare rare.csv")[1]
    )
    assert "Balanced" not in run("compare iris.csv")[1]


def test_compare_prints_each_row_before_it_starts_on_the_next(run, short_grids, only, monkeypatch):
    only("SQSSVM", "GEPSVM, linear")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(svm_cli.GEPSVM, "fit", interrupt)
    status, out, _ = run("compare iris.csv")
    assert status == 130 and re.search(r"SQSSVM +9\d", out)


@pytest.mark.parametrize("command", ["fit", "compare"])
def test_a_table_written_twice_cannot_be_learnt_by_heart(run, only, monkeypatch, command):
    """The labels are noise, and this eta fits every training row."""
    only("SQSSVM")
    monkeypatch.setattr(svm_cli, "_ETAS", (1e6,))
    monkeypatch.setattr(svm_cli, "_FURTHER", 0)
    X = np.random.default_rng(0).normal(size=(60, 10))
    write("t.csv", 3 * [[*x, "ab"[i % 2]] for i, x in enumerate(X)])
    out = run(f"{command} t.csv")[1]
    assert "features: 120." in out and float(re.search(r"(rows:|  SQSSVM) +([\d.]+)", out)[2]) < 80


def test_class_weights_find_the_rare_class_and_tune_by_balanced_accuracy(run, short_grids):
    rare_class()
    out = run("fit rare.csv --class-weight balanced --save m.json")[1]
    (hit, miss), (false, right) = np.array(re.findall(r"l +(\d+) +(\d+)\n", out), dtype=int)
    assert hit > miss and "scored by balanced_accuracy" in out
    assert re.search(rf"ill +{hit / (hit + miss):.1%} +{hit / (hit + false):.1%}", out)
    assert f"Balanced accuracy: {(hit / (hit + miss) + right / (right + false)) / 2:.1%}" in out
    assert 0.6 < float(re.search(r"AUC: (.*)", out)[1]) < 1
    assert load_model("m.json").class_weight == "balanced"


@pytest.fixture
def short_grids(monkeypatch):
    for grid in ("_ETAS", "_PENALTIES", "_DELTAS"):
        monkeypatch.setattr(svm_cli, grid, (16.0,))
    monkeypatch.setattr(svm_cli, "_FURTHER", 0)


@pytest.fixture
def only(monkeypatch):
    """Let `compare` run only the models that a test looks at."""
    every = svm_cli._contestants

    def choose(*names):
        monkeypatch.setattr(svm_cli, "_contestants", lambda *a: {n: every(*a)[n] for n in names})

    return choose


@pytest.mark.parametrize(("flags", "k"), [("--scoring f1", 0), ("--positive well", 1)])
def test_f1_names_its_class(run, short_grids, flags, k):
    rare_class()
    out = run(f"fit rare.csv --class-weight balanced {flags}")[1]
    counts, name = np.array(re.findall(r"l +(\d+) +(\d+)\n", out), dtype=int), ["ill", "well"][k]
    f1 = 2 * counts[k, k] / (counts[k].sum() + counts[:, k].sum())
    assert f"scored by f1 of {name}\n" in out and f"F1 of {name}: {f1:.3f}\n" in out


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("--scoring f1", "F1 averaged over the classes: 1.000"),
        ("--positive 0", "F1 of 0: 1.000"),
        ("--positive -1", "F1 of -1: 1.000"),
        ("--positive +1.0 --scoring roc_auc", "AUC of 1: 1.000"),
    ],
)
def test_the_positive_class_may_be_a_number_and_one_of_many(run, flags, name):
    write("t.csv", [[i // 4 + i / 100, i // 4 - 1] for i in range(12)])
    assert name in run(f"fit t.csv --eta 100 {flags}")[1]


def test_compare_scores_the_positive_class(run, short_grids, only):
    only("SQSSVM")
    write("t.csv", [[i % 7 / 2, "ab"[i % 7 > 1 or i < 7]] for i in range(28)])
    out = run("compare t.csv --positive a --kernel-rows 0")[1]
    X, y, _, _ = read_table("t.csv")
    model = SQSSVM(eta=16, standardize=True)
    a, b = (cross_validate(model, X, y, folds=5, scoring="f1", positive=k).mean() for k in "ab")
    assert "F1 of a in %" in out and re.search(rf"  SQSSVM +{100 * a:.1f} ", out) and a < b - 0.01


class Peaked:
    """It errs on fewer rows as eta grows to `peak`, and then stays level. Its labels are in X."""

    path_option = "eta"

    def __init__(self, peak):
        self.peak, self.log = peak, lambda eta: None

    def set_params(self, **params):
        vars(self).update(params)

    def fit(self, X, y):
        self.log(self.eta)

    def decision_function(self, X):
        return self.predict(X) - 0.5

    def predict(self, X):
        wrong = np.arange(len(X)) < np.log2(self.peak / self.eta)
        return np.where(wrong, 1 - X[:, 0], X[:, 0])


@pytest.mark.parametrize(
    ("peak", "chosen", "last"), [(5, 5, 6), (6, 6, 7), (11, 11, 12), (14, 12, 12)]
)
def test_the_search_goes_on_while_its_largest_value_is_strictly_the_best(
    peak, chosen, last, recwarn
):
    y, model, tried = np.arange(80) % 2, Peaked(4**peak), set()
    model.log = lambda eta: tried.add(eta)
    args = argparse.Namespace(seed=0, scoring="accuracy", positive=None)
    best = svm_cli._search("it", model, y[:, None], y, {"eta": svm_cli._ETAS}, args, folds=2)
    assert best.model.eta == 4**chosen and sorted(tried) == [4**k for k in range(-1, last + 1)]
    said = [str(warning.message) for warning in recwarn]
    assert len(said) == (chosen == 12) and all("its limit, eta = 1.67772e+07" in s for s in said)


def test_fit_and_compare_go_past_a_grid_that_is_too_low(run, short_grids, only, monkeypatch):
    only("SQSSVM", "Proximal SVM, linear")
    for name, value in {"_ETAS": (1 / 64,), "_PENALTIES": (1 / 64,), "_FURTHER": 1}.items():
        monkeypatch.setattr(svm_cli, name, value)
    monkeypatch.setitem(svm_cli._STEPS, "eta", 4096)
    write("t.csv", [[x / 2, "ab"[x > 15]] for x in range(24)])
    _, out, err = run("compare t.csv --kernel-rows 0")
    for name in ("SQSSVM", "Proximal SVM, linear"):
        assert re.search(rf"  {name} .*eta = 64\b", out)
        assert err.count(f"for {name} reached its limit, eta = 64") == 1
    _, out, err = run("fit t.csv")
    assert "eta = 64, by" in out and "for SQSSVM reached its limit, eta = 64" in err


def test_compare_gives_the_reason_for_a_model_that_is_too_large(run, only, monkeypatch):
    only("SVM, Gaussian")
    monkeypatch.setattr("sqssvm.MEMORY_LIMIT", 4000)
    write("t.csv", [[x / 2, "ab"[x > 3]] for x in range(40)])
    out = run("compare t.csv")[1]
    assert re.search(r"SVM, Gaussian +left out: the kernel matrix would be 30 x 30.*limit", out)


@pytest.mark.parametrize("width", [5, 35])
def test_a_long_equation_gives_way_to_its_leading_terms(run, width):
    names = [*(f"v{j}" for j in range(width - 1)), "year"]
    X = np.random.default_rng(0).normal(size=(200, width)) + 2008 * np.eye(width)[-1]
    write("t.csv", [[*names, "kind"], *([*x, int(x[0] * x[1] > 0)] for x in X)])
    out = run("fit t.csv --eta 64 --save m.json")[1]
    printed = re.findall(r"^    ([-+]\S+) +(\S+)$", out, re.MULTILINE)
    terms = load_model("m.json").surface_.terms(names)[:15]
    assert printed == [(f"{value:+.3g}", name) for name, value in terms]
    assert printed[0][1] == "v0*v1" and "g(x) =" not in out


def test_rounding_errors_are_not_listed_as_leading_terms(run):
    X = np.random.default_rng(0).normal(size=(400, 7))
    write("t.csv", [[*x, int(i % 20 == 0)] for i, x in enumerate(X)])
    assert "  g(x) = -1\n" in run("fit t.csv --eta 0.25")[1]


def test_a_name_that_is_a_number_is_bracketed_in_the_equation(run):
    write("t.csv", [["", 0, 1, "kind"], *([i, i % 3, i % 4, "ab"[i % 3 == 1]] for i in range(24))])
    assert "*[0]^2" in run("fit t.csv --eta 64")[1]


def test_compare_shows_qsvm2_only_where_it_differs(run, only):
    only("QSVM2")
    write("t.csv", [[x, "ab"[x > 3]] for x in [0, 1, 2, 3, 7, 8, 9, 10]])
    assert re.search(r"QSVM2 +equals QSSVM", run("compare t.csv --kernel-rows 0")[1])
    out = run("compare t.csv --kernel-rows 0 --no-standardize --scoring roc_auc")[1]
    assert re.search(r"QSVM2 +100.0 ", out) and "AUC in %" in out


def test_an_error_counts_the_rows_that_were_dropped(run):
    write("t.csv", [[i / 2, i if i < 6 else "", "ab"[i > 150]] for i in range(300)])
    status, _, err = run("fit t.csv --drop-missing")
    assert status and "only one class" in err and "294 rows dropped" in err


def test_an_id_is_left_out_and_reported_unless_it_is_kept(run):
    write("t.csv", [["id", "x", "kind"], *([i, i % 3, "ab"[i % 3 > 0]] for i in range(12))])
    assert re.match(r"Read 12 rows and 1 feature .*ignored 'id'", run("fit t.csv --eta 64")[1])
    assert "2 features" in run("fit t.csv --eta 64 --keep id")[1]


def test_the_model_is_saved_even_if_nobody_reads_the_output(run, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with contextlib.suppress(OSError), open(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        status = run("fit iris.csv --eta=4 --save=m.json")[0]
    assert load_model("m.json").eta_ == 4 and status == 1


def test_a_failed_plot_leaves_the_old_picture_and_is_named(run, monkeypatch):
    def disk_full(figure, path, **options):
        Path(path).write_text("half")
        raise OSError(28, "No space left on device", str(path))

    Path("p.png").write_text("old")
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", disk_full)
    write("t.csv", [[x / 2, "ab"[x > 5]] for x in range(12)])
    status, out, err = run("fit t.csv --eta 4 --save m.json --plot p.png")
    assert status and re.fullmatch(r"sqssvm: error: p.png: .*No space left on device.\n", err)
    assert Path("p.png").read_text() == "old" and "Saved the model" in out

"""The experiment commands, at their smallest."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from known import ROOT

import datasets
from experiments import figures, luo, mangasarian_wild, maros_meszaros


def test_only_training_labels_are_flipped():
    X, y, X_test, y_test = luo.split(luo.Cell("artificial", 20, 15), 4, 0)
    clean = luo.split(luo.Cell("artificial", 20, 0), 4, 0)
    assert (len(y), len(y_test)) == (80, 320) and (clean[0] == X).all()
    assert ((clean[1] != y).sum(), (clean[3] != y_test).sum()) == (12, 0)


def test_a_hard_margin_without_a_solution_gets_a_share_and_no_number():
    outcomes = [luo.Outcome(error, 0, 0) for error in (4, 6, np.nan, np.nan)]
    paper = {"mean": "9.97", "std": ""}
    assert luo.error_text(outcomes, paper) == "5.00/1.41, none in 50% [9.97]"
    assert luo.error_text(outcomes[2:], paper) == "none in 100% [9.97]"


def test_luos_tables_stand_beside_the_published_ones_and_repeat(capsys):
    luo.main(["--data", "iris", "--splits", "2", "--kernel-splits", "1", "--workers", "1"])
    out, err = capsys.readouterr()
    errors = [
        luo.run(luo.Job(luo.Cell("iris", 40, 0), i, 0, False))["SQSSVM"].error for i in (0, 1)
    ]
    assert f"{np.mean(errors):.2f}/{np.std(errors, ddof=1):.2f} [5.33/3.22]" in out
    assert "Optimistic" in out and "6 of 6 done" in err


def test_the_slides_tables(capsys, monkeypatch):
    monkeypatch.setattr(mangasarian_wild, "run_all", lambda work, jobs, _: list(map(work, jobs)))
    mangasarian_wild.main(["--data", "cleveland", "galaxy"])
    out = capsys.readouterr().out
    assert "Galaxy Bright is unavailable" in out
    assert float(re.search(r"cleveland 297 × 13 \| (\S+) \[81.8\]", out)[1]) > 75


def test_a_command_prints_greek_letters_when_its_output_is_cp1252():
    arguments = ["--data", "iris", "--splits", "1", "--kernel-splits", "1", "--workers", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "experiments.luo", *arguments],
        cwd=ROOT,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "η" in done.stdout.decode("utf-8")


def test_every_command_imports_the_module_that_sets_the_encoding():
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("experiments/*.py")]
    commands = [source for source in sources if '"__main__"' in source]
    assert commands and all("from experiments.common import" in source for source in commands)


def test_figures_are_written(tmp_path):
    figures.main([str(tmp_path), "--only", "luo_1", "luo_2", "slides_3"])
    assert len([path for path in tmp_path.iterdir() if path.stat().st_size > 10_000]) == 3


def test_the_maros_meszaros_script_fails_a_wrong_optimum(tmp_path, capsys):
    none = {"A": np.zeros((0, 1)), "b": [], "Aeq": np.zeros((0, 1)), "beq": []}
    for name, optimum in (("right", 4), ("wrong", 4.001)):
        np.savez(
            tmp_path / name, H=[[2]], f=[0], lb=[1], ub=[2], constant=3, optimum=optimum, **none
        )
    maros_meszaros.main([str(tmp_path)])
    assert "Solved 1 of 2" in capsys.readouterr().out


@pytest.mark.parametrize("peer", ["with_piqp", "with_clarabel"])
def test_the_benchmarks_peers_solve_the_same_problem(peer):
    for package in ("piqp", "clarabel", "sklearn"):
        pytest.importorskip(package)
    from experiments import peers

    data = datasets.make_noisy_quadratic(160, 3)
    assert getattr(peers, peer)(*data) == pytest.approx(peers.ours(*data), rel=1e-6)

"""The experiment commands, at their smallest."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from known import ROOT, blobs

import datasets
import sqssvm
from experiments import (
    choosing,
    choosing_report,
    codings,
    common,
    figures,
    gepsvm_large,
    luo,
    luo_claims,
    mangasarian_wild,
    maros_meszaros,
)
from svm_baselines import KernelSVM
from svm_classifiers import SQSSVM
from svm_tuning import stratified_folds


def in_this_process(work, jobs, workers):
    return list(map(work, jobs))


def table_row(out, start):
    """The cells of the first printed row that begins with those of `start`."""
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in out.splitlines())
    return next(row[len(start) :] for row in rows if row[: len(start)] == start)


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


def test_workers_keep_the_jobs_order_and_greek_prints_even_to_cp1252():
    code = "from experiments.common import run_all; print(*run_all(chr, [951, 963], 1))"
    settings = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "capture_output": True}
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, **settings)
    assert done.stdout.decode("utf-8").strip() == "η σ"


def test_luos_command_reports_the_papers_unscaled_problem(capsys, monkeypatch):
    iris_at_40 = {key: row for key, row in luo.published().items() if key[0] == ("iris", 40, 0)}
    monkeypatch.setattr(luo, "run_all", in_this_process)
    monkeypatch.setattr(luo, "A_GRID", (1.0,))
    monkeypatch.setattr(luo, "published", lambda: iris_at_40)
    monkeypatch.setattr(luo, "ETA_GRID", (32.0,))
    monkeypatch.setattr(luo, "PAST_THE_GRID", (4096.0,))
    luo.main(["--data", "iris", "--splits", "2", "--kernel-splits", "1"])
    out = capsys.readouterr().out
    splits = [luo.split(luo.Cell("iris", 40, 0), repeat, 0) for repeat in (0, 1)]
    errors = [100 - 100 * SQSSVM(eta=32).fit(X, y).score(*test) for X, y, *test in splits]
    assert f"{np.mean(errors):.2f}/{np.std(errors, ddof=1):.2f} [5.33/3.22]" in out
    assert table_row(out, ["Data", "k %", "p %"])[0] == "Linear SVM"


class Memory:
    """Right on rows that it has seen, and otherwise only if eta > 2. It refuses an eta of 0."""

    eta = None

    def set_params(self, eta):
        self.eta = eta
        return self

    def fit(self, X, y):
        if self.eta == 0:
            raise sqssvm.NotConvergedError("no optimum", None)
        self.seen = X[:, 0]

    def predict(self, X):
        return (X[:, 0] < 15) == (np.isin(X[:, 0], self.seen) | (self.eta > 2))


def test_a_tie_goes_to_the_middle_of_the_best_and_refusals_are_counted():
    model, X = Memory(), np.arange(30)[:, None]
    tuning = common.tune(model, {"eta": [0, 1, 2, 3, 4, 5]}, X, X < 15, 3)
    assert (tuning.model.eta, tuning.refused, model.eta) == (4, 1, None)


def test_only_the_reproductions_folds_may_part_a_row_from_its_copy():
    X = np.tile(np.arange(30), 2)[:, None]
    plain = common.plain_folds(X < 15)
    assert common.tune(Memory(), {"eta": [1]}, X, X < 15, plain).accuracy > 0.4
    assert common.tune(Memory(), {"eta": [1]}, X, X < 15, 3).accuracy == 0


def test_the_linear_svm_is_a_plane_and_so_fails_inside_an_ellipsoid(monkeypatch):
    monkeypatch.setattr(luo, "ETA_GRID", (32.0,))
    job = luo.Job(luo.Cell("artificial", 20, 0), 2, 0, False)
    assert luo.evaluate("linear", job).error > 20 > luo.evaluate("SQSSVM", job).error


def test_the_paired_test_uses_only_the_splits_that_both_models_solved():
    first, second = np.array([[np.nan, 2, 4, 6], [9, 1, 2, 3]])
    assert luo_claims.compare_means(first, second) == pytest.approx((2, 1 - np.sqrt(6 / 7)))


def test_only_a_difference_that_passes_the_paired_test_is_marked(capsys):
    base = np.array([2.0, 9, 4, 12, 6, 15])  # the splits differ far more than the models
    wobble = np.array([0.1, -0.1] * 3)
    errors = {
        "linear": base - 0.5 + wobble,
        "gaussian": base - 0.5 + 30 * wobble,  # the same mean, but by chance
        "quadratic": base + 0.5 + wobble,
        "QSVM2": base * np.nan,
        "QSSVM": base,
        "SQSSVM": base,
    }
    runs = [{name: luo.Outcome(e[i], 0, 0) for name, e in errors.items()} for i in range(6)]
    luo.print_models("", {luo.Cell("iris", 10, 0): runs}, luo.error_text, marked=True)
    row = table_row(capsys.readouterr().out, ["iris", "10", "0"])
    assert [cell[-1] for cell in row] == ["▼", "]", "▲", "]", "]", "]"]
    assert (
        luo_claims.tally([errors], "SQSSVM", "quadratic", luo_claims.compare_means) == "1 / 0 / 0"
    )


def test_only_a_real_sets_difference_is_corrected_and_a_survivor_is_marked_twice(capsys):
    ours, wobble = np.full(100, 5.0), np.tile([-1, 1], 50)
    iris, artificial = luo.Cell("iris", 40, 0), luo.Cell("artificial", 40, 0)
    # With 60% tested, t is the difference over 0.1005, or over 1.235 once corrected.
    marks = [luo.mark(iris, ours + gap + wobble, ours) for gap in (0.1, 2.4, 2.5, -2.5)]
    assert marks == ["", " ▲", " ▲▲", " ▼▼"]
    assert luo.mark(artificial, ours + 2.5 + wobble, ours) == " ▲"
    models = dict.fromkeys(luo.MODELS, ours + 2.4 + wobble) | {"linear": ours + 2.5 + wobble}
    models["SQSSVM"] = ours
    luo_claims.print_corrected({iris: models, artificial: models})
    out = capsys.readouterr().out
    assert table_row(out, ["iris", "40", "SQSSVM", "Linear SVM", "mean"]) == ["-2.50 (0.046)"]
    assert out.count("| mean") == 1


def test_the_hard_margins_are_set_beside_the_largest_eta(capsys):
    hard = {"QSVM2": luo.Outcome(4, 0, 0), "QSSVM": luo.Outcome(3, 0, 0)}
    luo.print_untuned({luo.Cell("artificial", 20, 0): [hard | {"path": [9, 2, 3]}] * 2})
    assert table_row(capsys.readouterr().out, ["20"]) == ["3.00", "+1.00 (0)", "+0.00 (1)"]


def test_the_test_of_spread_ignores_the_means_and_keeps_its_level():
    rng = np.random.default_rng(0)

    def rejections(scale):
        shared, first, second = rng.normal(size=(3, 100, 100))
        pairs = zip(shared + first, 5 + scale * (shared + second), strict=True)
        return np.mean([luo_claims.compare_variances(*pair).verdict != "level" for pair in pairs])

    assert rejections(1) < 0.12 and rejections(1.5) > 0.9


def test_a_mean_within_one_published_std_may_be_many_standard_errors_away(capsys):
    ours = 5.33 + 3.22 * np.tile([-0.5, 1.5], 50)  # the paper has 5.33/3.22
    luo_claims.print_agreement({luo.Cell("iris", 40, 0): {"SQSSVM": ours}})
    out = capsys.readouterr().out
    assert table_row(out, ["iris", "40"]) == ["+1.61", "+0.5", "+3.5"]
    assert "1 are within one published std, and 0 within two standard errors" in out


def test_a_lead_that_grows_with_the_outliers_is_positive(capsys):
    errors = {}
    for cell, name in luo.published():
        errors.setdefault(cell, {})[name] = np.full(3, 0 if name == "SQSSVM" else cell.p / 5)
    luo_claims.print_leads(errors)
    out = capsys.readouterr().out
    assert table_row(out, ["p from 0 to 15, at k = 10"])[0] == "+3.00 (0) [-11.21]"
    assert table_row(out, ["k from 10 to 40, at p = 0"])[0] == "+0.00 (1) [+4.74]"


def test_the_slides_tables(capsys, monkeypatch):
    monkeypatch.setattr(mangasarian_wild, "run_all", in_this_process)
    monkeypatch.setattr(mangasarian_wild, "FOLDS", 2)
    monkeypatch.setattr(mangasarian_wild, "ETAS", (0.125,))
    monkeypatch.setattr(mangasarian_wild, "DELTAS", (1,))
    mangasarian_wild.main(["--data", "cleveland", "galaxy"])
    out = capsys.readouterr().out
    assert "Galaxy Bright is unavailable" in out
    assert float(re.search(r"cleveland 297 × 13 \| (\S+) \[81.8\]", out)[1]) > 75
    assert table_row(out, ["cleveland 297 × 13"])[-1] == f"{100 * 160 / 297:.1f}"


def test_a_generated_set_is_averaged_over_its_draws(capsys, monkeypatch):
    monkeypatch.setattr(mangasarian_wild, "run_all", in_this_process)
    monkeypatch.setattr(mangasarian_wild, "run", lambda job: [(job.seed**2, 0, 0)] * 3)
    mangasarian_wild.main(["--data", "ndc", "haberman", "--draws", "3", "--seed", "1"])
    out = capsys.readouterr().out
    assert table_row(out, ["ndc 300 × 7"])[0] == "4.7 [86.7]"
    assert table_row(out, ["ndc", "linear", "3"])[0] == "1.0 / 4.0 / 9.0"
    assert table_row(out, ["haberman 306 × 3"])[0] == "1.0 [75.4]"


def test_the_large_gepsvm_table(capsys, monkeypatch):
    monkeypatch.setattr(gepsvm_large, "run_all", in_this_process)
    gepsvm_large.main(["--rows", "2000", "--draws", "2"])
    _, gepsvm, _, proximal, majority = map(float, table_row(capsys.readouterr().out, ["2,000"]))
    assert 50 <= majority < min(gepsvm, proximal)


def test_the_untuned_table_has_the_default_then_raw_units_then_the_majority(capsys, monkeypatch):
    monkeypatch.setattr(choosing, "REPEATS", 1)
    monkeypatch.setattr(choosing, "FOLDS", 2)
    X, y = blobs(2)
    X[:, 0] = 1000 * np.random.default_rng(0).normal(size=40)  # noise, in a far larger unit
    monkeypatch.setattr(choosing, "sample", lambda *_: (X, y))
    default, raw, majority = accuracies = choosing.untuned("", 40, 0)
    assert default > raw + 15 and majority == 50
    choosing_report.print_untuned(["a", "b"], [accuracies, [0, 0, 100]])
    assert table_row(capsys.readouterr().out, ["mean of 2"])[2] == "75.0"


def fix_eta(monkeypatch, eta):
    plan = choosing.plan
    monkeypatch.setattr(choosing, "TIMED_ROWS", 10)
    monkeypatch.setattr(choosing, "plan", lambda *given: (plan(*given)[0], {"eta": [eta]}))


def test_choosing_tests_every_model_on_folds_that_keep_copies_together(monkeypatch):
    fix_eta(monkeypatch, 16)
    X, y = choosing.sample("bupa", 30, 3)
    assert (y > 0).sum() == round(30 * 145 / 345)
    X, y = np.r_[X, X[:9]], np.r_[y, y[:9]]
    (train, test), models = stratified_folds(y, 5, seed=[3, 2], X=X)[4], {}

    def tune(model, grid, X, y, folds):
        assert len(y) == len(train)
        assert all(set(map(tuple, X[a])).isdisjoint(map(tuple, X[b])) for a, b in folds)
        models[choosing.MODELS[len(models)]] = model
        return common.Tuning(model.set_params(eta=16), 1, [{"eta": 16}], 0)

    monkeypatch.setattr(choosing, "sample", lambda *_: (X, y))
    monkeypatch.setattr(choosing, "tune", tune)
    outcomes = choosing.run(choosing.Job("bupa", rows=30, seed=3, repeat=2, fold=4))
    assert tuple(outcomes) == choosing.MODELS
    for name, outcome in outcomes.items():
        assert outcome.error == 100 - 100 * models[name].score(X[test], y[test])
    assert [outcomes[name].size for name in ("SQSSVM", "linear", "quadratic")] == [28, 7, 28]


def test_one_hot_spreads_only_the_named_columns_of_three_or_more_values():
    X = np.array([[7, 0, 1.5], [3, 1, 2.5], [6, 0, 3.5]])
    expected = [[0, 0, 1, 0, 1.5], [1, 0, 0, 1, 2.5], [0, 1, 0, 0, 3.5]]
    assert codings.one_hot(X, (0, 1)).tolist() == expected


@pytest.mark.parametrize(
    ("name", "widths"),
    [("iris", [4]), ("car", [6, 21]), ("cleveland", [13, 22]), ("votes", [16, 48])],
)
def test_a_set_with_categories_has_two_codings(name, widths):
    assert [X.shape[1] for X in codings.codings(name, datasets.load(name)[0]).values()] == widths


def test_each_model_gets_the_coding_that_its_training_rows_prefer(monkeypatch):
    fix_eta(monkeypatch, 64)
    words = np.tile([0.0, 1, 1, 2], 10)[:, None]  # no plane cuts out the middle word
    y, searched = np.where(words[:, 0] == 1, 1, -1), []

    def tune(model, grid, X, y, folds):
        searched.append(X.shape)
        return common.tune(model, grid, X, y, folds[:1])

    monkeypatch.setattr(choosing, "MODELS", ("SQSSVM", "linear"))
    monkeypatch.setattr(choosing, "sample", lambda *_: (words, y))
    monkeypatch.setattr(choosing, "tune", tune)
    outcomes = choosing.run(choosing.Job("car", rows=40, seed=0, repeat=0, fold=0))
    assert searched == [(32, 1), (32, 3)] * 2
    linear, ours = outcomes["linear"], outcomes["SQSSVM"]
    assert (linear.coding, linear.size, linear.error) == ("one-hot", 4, 0)
    assert (ours.coding, ours.size, ours.error) == ("numbered", 3, 0)  # a tie


def test_a_grids_end_wins_only_if_no_other_value_ties_with_it():
    grid = {"eta": [1, 4, 16], "sigma": [2, 1, 0.5]}
    corner, beside = {"eta": 16, "sigma": 0.5}, {"eta": 4, "sigma": 0.5}
    assert choosing.winning_ends(grid, [corner]) == ("largest η", "least σ")
    assert choosing.winning_ends(grid, [beside, corner]) == ("least σ",)
    assert choosing.winning_ends(grid, [{"eta": 4, "sigma": 1}]) == ()


def test_a_gaussian_svms_size_counts_its_support_vectors_only():
    model = KernelSVM(sigma=10, eta=1e4).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    assert choosing.size("gaussian", model) == 2 * 2 + 2


def outcomes_with_gaps(gaps, place):
    """On the fold in that place of 15. A rival's errors less SQSSVM's have variance 1."""
    wobble = np.sign(place - 7)
    ours = choosing.Outcome(5, 1, 1, size=10, refused=0, coding="numbered", ends=())
    theirs = ours._replace(size=40, coding="one-hot", ends=("largest η",) * (place < 2))
    rivals = zip(choosing_report.RIVALS, gaps, strict=True)
    return {"SQSSVM": ours} | {
        name: theirs._replace(error=5 + gap + wobble) for name, gap in rivals
    }


def test_choosing_reports_the_corrected_verdicts_of_15_folds(capsys, monkeypatch, tmp_path):
    # The corrected interval reaches 2.145 * sqrt(1/15 + 1/4) = 1.207.
    gaps = {"iris": (1.25, 1.15, -1.25), "car": (-1.15, 0, -2)}

    def run(job):
        assert (job.rows, job.seed) == (200, 3)
        return outcomes_with_gaps(gaps[job.data], 5 * job.repeat + job.fold)

    monkeypatch.setattr(choosing, "run_all", in_this_process)
    monkeypatch.setattr(choosing, "run", run)
    monkeypatch.setattr(choosing, "untuned", lambda *_: [0, 0, 0])
    figure, saved = tmp_path / "new" / "choosing.png", []
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, dpi: saved.append(path))
    choosing.main(["--data", *gaps, "--rows", "200", "--seed", "3", "--figure", str(figure)])
    _, errors, pairs, chosen, ends, _, _, sizes, _ = capsys.readouterr().out.split("###")
    iris, car = table_row(errors, ["iris", "100 × 4"]), table_row(errors, ["car", "200 × 6"])
    assert iris == ["5.00", "6.25 ▲ (0.043)", "6.15 △ (0.06)", "3.75 ▼ (0.043)"]
    assert car[1:3] == ["3.85 ▽ (0.06)", "5.00 = (1)"]
    assert table_row(pairs, ["Linear SVM", "SQSSVM"]) == ["0", "1", "0", "0", "1"]
    assert table_row(pairs, ["Gaussian SVM", "Quadratic SVM"]) == ["2", "0", "0", "0", "0"]
    assert table_row(chosen, ["car"]) == ["0", "15", "15", "15"] and "iris" not in chosen
    assert table_row(ends, ["iris"])[:2] == ["", "largest η in 2"]
    assert table_row(sizes, ["iris"])[:2] == ["10", "× 4.00"]
    assert saved == [figure] and figure.parent.is_dir()


def test_an_interval_ends_at_zero_when_p_is_at_the_level():
    def folds(gap):
        count = choosing.REPEATS * choosing.FOLDS
        return [outcomes_with_gaps([gap] * 3, place) for place in range(count)]

    at_the_edge = folds(choosing_report.reach(folds(0), "linear"))
    assert choosing_report.excess(at_the_edge, "linear").p_value == pytest.approx(0.05, abs=1e-5)


def test_a_figure_is_written(tmp_path):
    figures.main([str(tmp_path), "--only", "luo_2"])
    assert (tmp_path / "luo_2.png").stat().st_size > 10_000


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

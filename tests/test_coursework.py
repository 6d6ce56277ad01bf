"""The assignment in coursework.py, and the wrapper in your-model.md, take a student's own data."""

import doctest
import re
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pytest
from known import RING, ROOT, near
from matplotlib.figure import Figure

from svm_classifiers import SQSSVM
from svm_tuning import grid_search

SOURCE = (ROOT / "examples" / "coursework.py").read_text(encoding="utf-8")
_, DATA, *CELLS = (compile("#" + cell, cell[:20], "exec") for cell in SOURCE.split("\n# %%"))


def cell(heading):
    (found,) = [code for code in CELLS if code.co_filename.startswith(f" {heading}")]
    return found


def run(*data, eta=None, cells=CELLS):
    """The variables after those cells, on these X and labels. A given eta saves the search."""

    def search_of_one(model, X, y, grid, **options):
        return grid_search(model, X, y, {"eta": [eta]}, folds=2)

    notebook = {}
    exec(DATA, notebook)
    notebook |= dict(zip(["X", "labels"], data, strict=False))
    notebook["grid_search"] = search_of_one if eta else grid_search
    with mock.patch.object(Figure, "savefig"), mock.patch.object(plt, "show"):
        for code in cells:
            exec(code, notebook)
    plt.close("all")
    return notebook


def raw_table(columns):
    """Columns in very different units and far from the origin, with labels as text."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, columns))
    labels = np.where(X[:, 0] ** 2 + X[:, -1] + rng.normal(0, 0.3, 40) > 0.7, "ill", "well")
    return (X + 1e5) * 100.0 ** np.arange(columns), labels


def marked(notebook, label):
    return {line.get_label(): line.get_xydata() for line in notebook["ax"].lines}[label]


@pytest.fixture(scope="module")
def coursework():
    return run()


def test_the_coursework_imports_only_files_that_it_says_to_copy():
    modules = set(re.findall(r"^(?:from|import) (\w+)", SOURCE, re.MULTILINE))
    assert modules == {"matplotlib", "numpy", "sqssvm", "svm_tuning"}
    assert all(module in SOURCE.split('"""')[1] for module in modules - {"numpy"})


def test_the_errors_are_those_of_the_classifier_on_the_same_rows(coursework):
    X, labels, train, test = (coursework[name] for name in ("X", "labels", "train", "test"))
    assert sorted([*train, *test]) == list(range(len(X)))
    grid = {"eta": coursework["ETAS"]}
    expected = grid_search(SQSSVM(standardize=True), X[train], labels[train], grid)
    assert coursework["search"].table == expected.table
    assert coursework["eta"] == expected.params["eta"]
    near(1 - coursework["test_error"], expected.model.score(X[test], labels[test]))


def test_the_test_rows_do_not_move_the_fit(coursework):
    X = coursework["X"].copy()
    X[coursework["test"]] += 100
    moved = run(X, coursework["labels"], eta=coursework["eta"], cells=CELLS[:3])
    near(moved["model"].answer.surface.W, coursework["g"].W)
    assert moved["test_error"] == 0.5


def test_with_two_columns_the_picture_marks_the_cases_in_the_plane(coursework):
    points = coursework["points"]
    margins = coursework["g"].functional_margin(points, coursework["y"])
    near(marked(coursework, "on the margin"), points[abs(margins - 1) < 1e-6])
    near(marked(coursework, "outlier, ξ > 0"), points[margins < 1 - 1e-6])


@pytest.mark.parametrize("columns", [1, 5])
def test_with_other_columns_the_picture_shows_each_rows_g(columns):
    X, labels = raw_table(columns)
    notebook = run(X.squeeze().tolist(), labels.tolist(), eta=64)
    near(abs(marked(notebook, "on the margin")[:, 1]), 1)
    assert "class ill" in notebook["ax"].get_legend_handles_labels()[1]


def test_constant_and_dependent_columns_are_left_out_so_that_the_dual_can_be_solved(capsys):
    X, labels = raw_table(1)
    one_hot = np.eye(3)[np.arange(len(X)) % 3]
    notebook = run(np.c_[np.full(len(X), 0.1), X, one_hot, 1.8 * X + 32], labels, eta=64)
    assert notebook["names"] == ["x2", "x3", "x4"]
    assert re.findall(r"Column (\w+) is left out", capsys.readouterr().out) == ["x1", "x5", "x6"]


def test_where_no_point_fixes_c_the_formula_is_not_claimed_and_the_dual_still_agrees(capsys):
    notebook = run(*RING, eta=0.1)
    printed = capsys.readouterr().out
    assert "does not apply" in printed and "gives c =" not in printed
    near(notebook["dual"].surface.c, SQSSVM(eta=0.1).fit(notebook["points"], notebook["y"]).c_)


def test_the_checks_pass_where_the_best_surface_is_flat(capsys):
    notebook = run(np.tile([0, 1, 2], 16), np.repeat([0, 0, 0, 1], 12), eta=64)
    near(notebook["z"], 0)
    assert "Theorem 5 is not checked" in capsys.readouterr().out


@pytest.mark.parametrize(
    "damage, heading, claim",
    [
        ("labels = np.arange(len(X)) % 3", "Hold out", "two classes, not 3"),
        ("xi = 0.99 * xi", "The KKT", "Primal feasibility"),
        ("eta = 0.99 * eta", "The KKT", "Dual feasibility"),
        ("alpha = 0.99 * alpha", "The KKT", "Stationarity"),
        ("xi = 1.01 * xi", "The KKT", "Complementary slackness"),
        ("z = 1.01 * z", "The dual", "No duality gap"),
        ("g = type(g)(g.W, g.b, 0)", "The dual", "The same c"),
        ("fit = fit._replace(surface=type(g)(-g.W, g.b, g.c))", "The dual", "The same predictions"),
        ("z = 0.9 * z", "Theorem 3", "Theorem 3: each"),
        ("z_dual = 1.01 * z_dual", "Theorem 3", "Theorem 3: the dual"),
        ("fit_primal = lambda *_: fit._replace(surface=type(g)(g.W, g.b, 0))", "Theorem 4", "Theo"),
        ("fit_primal = lambda X, y, eta: fit_dual(X, y, 1)", "Theorem 5", "Theorem 5"),
    ],
)
def test_each_check_can_fail(coursework, damage, heading, claim):
    notebook = dict(coursework)
    exec(damage, notebook)
    with pytest.raises(AssertionError, match=claim):
        exec(cell(heading), notebook)


@pytest.mark.parametrize("constant", [0, 0.1])
def test_your_models_wrapper_ignores_a_column_that_is_constant_in_training(constant):
    page, notebook = (ROOT / "docs" / "your-model.md").read_text(encoding="utf-8"), {}
    model_and_wrapper = "".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL)[:2])
    exec(doctest.script_from_examples(model_and_wrapper), notebook)
    (X, labels), plain, padded = raw_table(2), notebook["Squared"](), notebook["Squared"]()
    y = np.where(labels == "ill", 1, -1)
    plain.fit(X, y)
    padded.fit(np.c_[X, np.full(len(X), constant)], y)
    assert np.array_equal(padded.predict(np.c_[X, np.ones(len(X))]), plain.predict(X))

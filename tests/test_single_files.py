"""Files that are copied into an empty folder work there, with NumPy alone."""

import doctest
import importlib
import re
import runpy
import shutil
import subprocess
import sys
import traceback
from unittest import mock

import numpy as np
import pytest
from known import ROOT, THREE

CLASSIFIER = "svm_classifiers svm_fast svm_interior sqssvm interior_point"


@pytest.fixture
def alone(pytestconfig):
    """Import the first of these files afresh, with no other file or package within reach."""
    project = [name.removesuffix(".py") for name in pytestconfig.getini("testpaths")]

    def load(files):
        sys.modules.update(dict.fromkeys([*project, "scipy", "sklearn", "matplotlib"]))
        for name in files.split():
            del sys.modules[name]
        return importlib.import_module(files.split()[0])

    with mock.patch.dict(sys.modules):
        yield load


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("interior_point", "objective = -8.222222"),
        ("smo", "optimal: w = [0.4], c = -1.400000"),
        ("gepsvm", "GEPSVM 8, proximal SVM 4"),
        ("sqssvm", "fit_primal needs interior_point.py"),
        ("sqssvm smo", "fit_dual:  g(x) = 0.666667*x1^2 + 0.666667*x2^2 - 1.66667"),
    ],
)
def test_a_file_run_as_a_script_prints_its_example(alone, files, expected, capsys):
    runpy.run_path(alone(files).__file__, run_name="__main__")
    assert expected in capsys.readouterr().out


def test_the_readmes_first_example_runs_on_the_text_alone(alone):
    alone("sqssvm interior_point smo")
    example = (ROOT / "README.md").read_text(encoding="utf-8").split("```pycon")[1].split("```")[0]
    test = doctest.DocTestParser().get_doctest(example, {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed


@pytest.mark.parametrize(
    ("fit", "missing"), [("fit_primal", "interior_point"), ("fit_dual", "smo")]
)
def test_a_literal_fit_says_how_to_supply_its_solver(alone, fit, missing):
    with pytest.raises(ModuleNotFoundError) as error:
        getattr(alone("sqssvm"), fit)(*THREE, 1)
    assert f"upload {missing}.py beside" in traceback.format_tb(error.tb)[-1]


def test_the_baselines_work_with_the_files_that_the_manual_lists(alone):
    baselines = alone(f"svm_baselines {CLASSIFIER} gepsvm smo")
    for kind in (baselines.KernelSVM, baselines.ProximalSVM, baselines.GEPSVM):
        assert kind().fit([[0], [1], [3], [4]], list("aabb")).predict([[4]])[0] == "b"


def test_the_generators_and_the_splits_work_alone(alone):
    _, y = alone("datasets").make_quadratic(1)
    assert len(alone("svm_tuning").stratified_split(y, 0.75)[0]) == 300


def accuracy(classifiers, solver, shape):
    X = np.random.default_rng(0).normal(size=shape)
    y = X[:, 0] * X[:, 1] > 0
    return classifiers.SQSSVM(solver=solver).fit(X, y).score(X, y)


@pytest.mark.parametrize(
    ("helper", "solver", "shape"),
    [
        ("", "interior-point", (600, 21)),  # svm_large would screen it
        ("", "quadprog", (100, 3)),
        ("smo", "smo", (100, 3)),
    ],
)
def test_the_classifier_works_with_the_files_that_the_manual_lists(alone, helper, solver, shape):
    assert accuracy(alone(f"{CLASSIFIER} {helper}"), solver, shape) > 0.75  # chance is 0.5


@pytest.mark.parametrize(
    ("solver", "shape", "missing"),
    [("smo", (50, 2), "smo"), ("interior-point", (20_000, 2), "svm_large")],
)
def test_a_missing_file_is_named(alone, solver, shape, missing):
    classifiers = alone(CLASSIFIER)
    with pytest.raises(ModuleNotFoundError) as error:
        accuracy(classifiers, solver, shape)
    assert f"upload {missing}.py beside" in traceback.format_tb(error.tb)[-1]


def test_the_text_passes_its_own_tests_in_a_folder_without_the_data(tmp_path):
    """A share of them is enough to use every file."""
    for name in ("sqssvm", "interior_point", "smo", "datasets", "test_sqssvm"):
        shutil.copy(ROOT / f"{name}.py", tmp_path)
    options = ["-q", "--assert=plain", "-k", "real_data or theorem_4"]
    command = [sys.executable, "-E", "-m", "pytest", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and re.search(r"\d+ passed, \d+ skipped", done.stdout), done.stdout

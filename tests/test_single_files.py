"""Files that are copied into an empty folder work there, with NumPy alone."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from known import ROOT, near

import datasets

OTHER_PACKAGES = ["svm_sheet", "scipy", "sklearn", "matplotlib"]
# -I would also hide the folder, and an installed copy of the project must not stand in.
ONLY_THIS_FOLDER = f"""
import os, sys, warnings
warnings.filterwarnings("ignore", ".* encountered in matmul")  # pyproject.toml says why
for name in {[path.stem for path in ROOT.glob("*.py")] + OTHER_PACKAGES}:
    if not os.path.exists(name + ".py"):
        sys.modules[name] = None
"""
CLASSIFIER = "sqssvm svm_fast svm_classifiers"
FIT = """
import numpy as np
from svm_classifiers import SQSSVM
X = np.random.default_rng(0).normal(size={shape})
y = X[:, 0] * X[:, 1] > 0
print(SQSSVM(solver={solver!r}).fit(X, y).score(X, y) > 0.9)
"""


@pytest.fixture
def alone(tmp_path):
    def run(files, code):
        for name in files.split():
            shutil.copy(ROOT / f"{name}.py", tmp_path)
        command = [sys.executable, "-E", "-c", ONLY_THIS_FOLDER + code]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return (done.stdout + done.stderr).strip()

    return run


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("interior_point", "objective = -8.222222"),
        ("smo", "optimal: w = [0.4], c = -1.400000"),
        ("gepsvm", "GEPSVM 8, proximal SVM 4"),
        ("sqssvm", "needs interior_point.py beside sqssvm.py"),
        (
            "sqssvm smo",
            "fit_dual:  g(x) = 0.666667*x1^2 + 0.666667*x2^2 - 1.66667,  objective 35.5556",
        ),
    ],
)
def test_a_file_run_as_a_script_prints_its_example(alone, files, expected):
    code = f"import runpy; runpy.run_path('{files.split()[0]}.py', run_name='__main__')"
    assert expected in alone(files, code)


def test_the_readmes_first_example_runs_on_the_text_alone(alone):
    example = (ROOT / "README.md").read_text(encoding="utf-8").split("```pycon")[1].split("```")[0]
    parse = f"test = doctest.DocTestParser().get_doctest({example!a}, {{}}, 'README', None, 0)"
    code = f"import doctest; {parse}; print(doctest.DocTestRunner().run(test).failed)"
    assert ">>>" in example and alone("sqssvm interior_point smo", code) == "0"


def test_the_baselines_work_with_the_files_that_the_readme_lists(alone):
    files = f"{CLASSIFIER} svm_interior interior_point svm_baselines gepsvm smo"
    fits = "[getattr(b, name)().fit([[0], [1], [3], [4]], list('aabb')) for name in names]"
    code = f"import svm_baselines as b; names = 'KernelSVM', 'ProximalSVM', 'GEPSVM'; fits = {fits}"
    assert alone(files, f"{code}; print(*(fit.predict([[4]])[0] for fit in fits))") == "b b b"


def test_the_generators_work_alone(alone):
    code = "import datasets as d; print(d.make_quadratic(1)[0].shape, d.make_ndc()[0].shape)"
    assert alone("datasets", code) == "(400, 3) (300, 7)"


@pytest.mark.parametrize(
    ("helper", "solver", "shape"),
    [
        ("interior_point svm_interior", "interior-point", (1200, 24)),
        ("interior_point svm_interior", "interior-point", (200, 60)),
        ("interior_point svm_interior", "quadprog", (300, 4)),
        ("smo", "smo", (1200, 12)),
    ],
)
def test_one_solver_beside_it_is_enough(alone, helper, solver, shape):
    assert alone(f"{CLASSIFIER} {helper}", FIT.format(shape=shape, solver=solver)) == "True"


@pytest.mark.parametrize(
    ("solver", "shape", "missing"),
    [("smo", (50, 2), "smo"), ("interior-point", (20_000, 2), "svm_large")],
)
def test_a_missing_file_is_named(alone, solver, shape, missing):
    out = alone(f"{CLASSIFIER} interior_point svm_interior", FIT.format(shape=shape, solver=solver))
    assert out.endswith(f"this fit needs {missing}.py beside sqssvm.py")


LITERAL_FITS = """
import numpy as np, sqssvm
X, y = np.load("X.npy"), np.load("y.npy")
for eta in {etas}:
    for literal in (sqssvm.fit_primal, sqssvm.fit_dual):
        fit = literal(X, y, eta)
        assert max(sqssvm.kkt_residuals(X, y, eta, fit)) < 1e-3 and str(fit.surface)
        print(fit.objective)
"""


@pytest.mark.parametrize(
    ("name", "optima"),
    [
        ("iris", {1: 83.3712, 16: 616.8054, 1024: 9242.452}),
        ("seeds", {0.0625: 8.00379, 64: 1129.874}),
        ("wisconsin", {1: 79.60307, 256: 7061.957}),
    ],
)
def test_the_text_alone_reaches_the_known_optima(alone, tmp_path, name, optima):
    X, y = datasets.load(name, drop_missing=True)
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    out = alone("sqssvm interior_point smo", LITERAL_FITS.format(etas=list(optima)))
    assert "Error" not in out and "Warning" not in out, out
    near(np.array(out.split(), dtype=float) / np.repeat(list(optima.values()), 2), 1, 2e-6)


@pytest.mark.parametrize(
    ("with_data", "outcome"), [(True, r"\d+ passed, \d+ de"), (False, "6 skipped")]
)
def test_the_text_passes_its_own_tests(alone, tmp_path, with_data, outcome):
    """A share of them is enough to use every file and the data."""
    if with_data:
        shutil.copytree(ROOT / "data", tmp_path / "data")
    out = alone(
        "sqssvm interior_point smo datasets test_sqssvm",
        "import pytest; print(pytest.main(['-q', '-k', 'real_data or theorem_4']) == 0)",
    )
    assert out.endswith("True") and re.search(outcome, out), out

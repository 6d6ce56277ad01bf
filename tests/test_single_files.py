"""Files that are copied into an empty folder work there, with NumPy alone."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from known import ROOT, near

import datasets

# -I would also hide the folder, and an installed copy of the project must not stand in.
ONLY_THIS_FOLDER = f"""
import os, sys
for name in {[path.stem for path in ROOT.glob("*.py")] + ["scipy", "sklearn", "matplotlib"]}:
    if not os.path.exists(name + ".py"):
        sys.modules[name] = None
"""
FIT = """
import numpy as np, sqssvm
X = np.random.default_rng(0).normal(size={shape})
y = X[:, 0] * X[:, 1] > 0
print(sqssvm.SQSSVM(solver={solver!r}).fit(X, y).score(X, y) > 0.9)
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
        ("sqssvm smo", "smo:  g(x) = 0.666667*x1^2 + 0.666667*x2^2 - 1.66667,  objective 35.5556"),
    ],
)
def test_a_file_run_as_a_script_prints_its_example(alone, files, expected):
    code = f"import runpy; runpy.run_path('{files.split()[0]}.py', run_name='__main__')"
    assert expected in alone(files, code)


def test_the_generators_work_alone(alone):
    code = "import datasets as d; print(d.make_quadratic(1)[0].shape, d.make_ndc()[0].shape)"
    assert alone("datasets", code) == "(400, 3) (300, 7)"


@pytest.mark.parametrize(
    ("helper", "solver", "shape"),
    [
        ("interior_point", "interior-point", (3000, 24)),
        ("interior_point", "interior-point", (200, 60)),
        ("interior_point", "quadprog", (300, 4)),
        ("smo", "smo", (2000, 12)),
    ],
)
def test_one_solver_beside_it_is_enough(alone, helper, solver, shape):
    assert alone(f"sqssvm {helper}", FIT.format(shape=shape, solver=solver)) == "True"


@pytest.mark.parametrize(
    ("solver", "shape", "missing"),
    [("smo", (50, 2), "smo"), ("interior-point", (20_000, 2), "svm_large")],
)
def test_a_missing_file_is_named(alone, solver, shape, missing):
    out = alone("sqssvm interior_point", FIT.format(shape=shape, solver=solver))
    assert out.endswith(f"this fit needs {missing}.py beside sqssvm.py")


LITERAL_FITS = """
import numpy as np, sqssvm, interior_point
assert not hasattr(sqssvm, "SQSSVM") and not hasattr(interior_point, "solve_svm")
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
def test_both_files_cut_at_their_line_reach_the_known_optima(alone, tmp_path, name, optima):
    for file in ("sqssvm.py", "interior_point.py"):
        text = (ROOT / file).read_text(encoding="utf-8")
        top, _ = text.split("Everything above works on its own")
        (tmp_path / file).write_text(top, encoding="utf-8")
    X, y = datasets.load(name, drop_missing=True)
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    out = alone("smo", LITERAL_FITS.format(etas=list(optima)))
    assert "Error" not in out and "Warning" not in out, out
    near(np.array(out.split(), dtype=float) / np.repeat(list(optima.values()), 2), 1, 2e-6)


def test_the_five_files_pass_their_own_tests(alone, tmp_path):
    """A share of them is enough to use every file, the data and every solver."""
    shutil.copytree(ROOT / "data", tmp_path / "data")
    out = alone(
        "sqssvm interior_point smo datasets test_sqssvm",
        "import pytest; print(pytest.main(['-q', '-k', 'real_data or kkt or theorem_4']) == 0)",
    )
    assert out.endswith("True"), out

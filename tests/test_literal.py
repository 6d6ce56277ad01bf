"""fit_primal can be pasted into a reader's own file, where an edit gives the edited model."""

import inspect

import numpy as np
import pytest
from known import THREE, near

import datasets
import sqssvm
from sqssvm import TooLargeError, fit_dual, fit_primal, kkt_residuals

SQUARED_HINGE = ("f[xi] = eta", "Q[xi, xi] = 2 * eta * np.eye(n)")
FREE_SLACKS = ("lb[xi] = 0", "pass")
EQUALITIES = ("A, limits, Aeq=None, beq=None", "None, None, A, limits")
THEIR_MULTIPLIERS = ("lambda_.ineqlin", "lambda_.eqlin")
DIAGONAL = ("lb[xi] = 0", "lb[xi] = lb[[1, 2, 3, 5, 6, 8]] = ub[[1, 2, 3, 5, 6, 8]] = 0")


def pasted(*edits):
    text = inspect.getsource(fit_primal)
    for old, new in edits:
        assert text.count(old) == 1
        text = text.replace(old, new)
    own_file = {}
    exec("import numpy as np\nfrom sqssvm import *\n" + text, own_file)
    return own_file["fit_primal"]


@pytest.mark.parametrize(
    ("edits", "loss", "optimum"),
    [
        ([], lambda shortfall: np.maximum(shortfall, 0), 616.8054),
        ([SQUARED_HINGE], lambda shortfall: np.maximum(shortfall, 0) ** 2, 475.7351),
        ([SQUARED_HINGE, FREE_SLACKS, EQUALITIES, THEIR_MULTIPLIERS], np.square, 516.6903),
        ([DIAGONAL], lambda shortfall: np.maximum(shortfall, 0), 626.7357),
    ],
)
@pytest.mark.filterwarnings("error")
def test_an_edited_copy_gives_the_edited_model(edits, loss, optimum):
    X, y = datasets.load("iris")
    surface, _, alpha, objective, *_ = pasted(*edits)(X, y, 16)
    recomputed = (surface.gradient(X) ** 2).sum() + 16 * loss(1 - y * surface.value(X)).sum()
    near([objective, recomputed], optimum, 1e-6)
    assert alpha.shape == y.shape
    assert np.allclose(np.triu(surface.W, 1), 0) == (DIAGONAL in edits)


@pytest.mark.parametrize("literal", [fit_primal, fit_dual])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": [1, 0, 1]}, r"both \+1 and -1"),
        ({"y": [1, 1, 1]}, r"both \+1 and -1"),
        ({"y": ["a", "b", "a"]}, "y must be"),
        ({"y": [1, -1]}, "lengths differ"),
        ({"X": [[0], [np.nan], [1]]}, "NaN"),
        ({"X": [0, 1, 2]}, "2-D"),
        ({"eta": 0}, "eta must be"),
        ({"eta": "scale"}, "eta must be"),
        ({"epsilon": -1}, "epsilon must be"),
    ],
)
def test_bad_input_is_named(literal, changes, cause):
    with pytest.raises(ValueError, match=cause):
        literal(**{"X": THREE[0], "y": THREE[1], "eta": 1} | changes)


@pytest.mark.parametrize(
    ("literal", "shape"), [(fit_primal, (20_000, 2)), (fit_primal, (4, 300)), (fit_dual, (4, 300))]
)
def test_a_problem_that_is_too_large_is_refused_first(literal, shape, monkeypatch):
    monkeypatch.setattr(sqssvm, "h_matrix", None)
    with pytest.raises(TooLargeError):
        literal(np.ones(shape), np.resize([1, -1], shape[0]), 1)


def test_the_kkt_report_needs_the_fits_own_data():
    with pytest.raises(ValueError, match="shape"):
        kkt_residuals([[0], [1]], [1, -1], 1, fit_primal(*THREE, 1))

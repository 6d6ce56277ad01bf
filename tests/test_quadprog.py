"""interior_point.quadprog as a general solver."""

import json
from pathlib import Path

import numpy as np
import pytest
from known import near

import interior_point
from interior_point import quadprog

PARTS = ("H", "f", "A", "b", "Aeq", "beq", "lb", "ub")
FLAGS = {"optimal": 1, "infeasible": -2, "unbounded": -3, "nonconvex": -6}
CASES = json.loads((Path(__file__).parent / "qp_cases.json").read_text(encoding="utf-8"))
H2, H3 = [[1, -1], [-1, 2]], [[1, -1, 1], [-1, 2, -2], [1, -2, 4]]
EXAMPLE = H2, [-2, -6], [[1, 1], [-1, 2], [2, 1]], [2, 2, 3]
seeds = pytest.mark.parametrize("seed", range(6))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.filterwarnings("ignore:H is not symmetric")
def test_faults_reported_against_other_solvers(case):
    x, fval, exitflag, *_ = quadprog(*(case[part] for part in PARTS))
    expected = case["expect"]
    assert exitflag == FLAGS[expected["status"]] and np.isfinite(x).all()
    if exitflag == 1:
        near(fval, expected["fval"], 1e-7)
    if expected["x"]:
        near(x, expected["x"], 1e-4)


@pytest.mark.parametrize(
    ("problem", "x", "fval", "multipliers"),
    [
        (EXAMPLE, [2 / 3, 4 / 3], -74 / 9, {"ineqlin": [28 / 9, 4 / 9, 0]}),
        ((H2, [-2, -6], [], [], [[1, 1]], [0]), [-0.8, 0.8], -1.6, {"eqlin": [3.6]}),
        (
            (H3, [2, -3, 1], None, None, [1, 1, 1], 0.5, [0, 0, 0], [1, 1, 1]),
            *([0, 0.5, 0], -1.25, {"eqlin": [2], "lower": [3.5, 0, 2]}),
        ),
        (
            ([[2, 1, -1], [1, 3, 0.5], [-1, 0.5, 5]], [4, -7, 12], [], [], [], [], 0, 1),
            *([0, 1, 0], -5.5, {"lower": [5, 0, 12.5], "upper": [0, 4, 0]}),
        ),
    ],
)
def test_the_examples_of_matlabs_manual(problem, x, fval, multipliers):
    result = quadprog(*problem)
    assert result.exitflag == 1
    near(result.x, x)
    near(result.fval, fval)
    for name, values in result.lambda_._asdict().items():
        near(np.append(values, 0), np.append(multipliers.get(name, 0 * values), 0))


def planted(seed, spread=0):
    """Choose x and its multipliers, then the problem that they solve. H may be singular or zero."""
    rng = np.random.default_rng(seed)
    n, m = rng.integers(2, 25), rng.integers(0, 30)
    root, x = rng.normal(size=(rng.integers(0, n + 3), n)), rng.normal(size=n)
    A, Aeq = rng.normal(size=(m, n)), rng.normal(size=(rng.integers(0, n), n))
    Aeq = np.vstack([Aeq, Aeq.sum(axis=0)])  # a redundant row, or a zero one
    active, side = rng.random(m) < 0.4, rng.integers(0, 5, n)
    b = A @ x + ~active * rng.random(m)
    lb = x - np.choose(side, [0, 1, 0, np.inf, 1e15])
    ub = x + np.choose(side, [np.inf, 0, 0, np.inf, 2])
    force = np.choose(side, [-1, 1, 1, 0, 0]) * rng.random(n)
    H = root.T @ root
    f = -(H @ x + (active * rng.random(m)) @ A + rng.normal(size=len(Aeq)) @ Aeq + force)
    unit, row, cost = (10.0 ** rng.uniform(-spread, spread, size) for size in (n, m, None))
    problem = cost * H * np.outer(unit, unit), cost * f * unit, A * np.outer(row, unit), b * row
    return (*problem, Aeq * unit, Aeq @ x, lb / unit, ub / unit), cost * (x @ H @ x / 2 + f @ x)


@seeds
@pytest.mark.parametrize("spread", [0, 3])
def test_planted_solutions_and_their_multipliers(spread, seed):
    problem, optimum = planted(seed, spread)
    H, f, A, b, Aeq, beq, lb, ub = problem
    x, fval, exitflag, output, (ineqlin, eqlin, lower, upper) = quadprog(*problem)
    assert exitflag == 1
    near(fval, optimum, 1e-6)
    near(H @ x + ineqlin @ A + eqlin @ Aeq - lower + upper, -f, 1e-6)
    violation = np.hstack([A @ x - b, abs(Aeq @ x - beq), lb - x, x - ub]).max()
    assert violation - 1e-12 * abs(x).max() <= output.constrviolation <= 1e-6 * (1 + abs(x).max())
    assert np.hstack([ineqlin, lower, upper]).min() >= 0


@seeds
def test_scaling_copes_with_units_that_span_twelve_decades(seed):
    problem, optimum = planted(seed, spread=6)
    result = quadprog(*problem)
    assert result.exitflag == 1
    near(result.fval, optimum, 1e-6)


@pytest.mark.parametrize("seed", range(100, 103))
@pytest.mark.parametrize("unit", [1e-12, 1e8, 1e12])
def test_an_easy_problem_is_as_easy_in_any_unit_of_x(unit, seed):
    (H, f, A, b, Aeq, beq, lb, ub), optimum = planted(seed)
    result = quadprog(H, f * unit, A, b * unit, Aeq, beq * unit, lb * unit, ub * unit)
    assert result.exitflag == 1
    near(result.fval, optimum * unit**2, 1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_planted_infeasibility(seed):
    (H, f, A, b, *rest), rng = planted(seed)[0], np.random.default_rng(seed)
    rows, limits = rng.normal(size=(3, len(f))), rng.normal(size=3)
    A, b = np.vstack([A, rows, -rows.sum(axis=0)]), np.hstack([b, limits, -limits.sum() - 0.01])
    assert quadprog(H, f, A, b, *rest).exitflag == -2


@pytest.mark.parametrize("seed", range(2))
def test_planted_unboundedness(seed):
    rng = np.random.default_rng(seed)
    ray, A = np.linalg.qr(rng.normal(size=(6, 6)))[0], rng.normal(size=(8, 6))
    H, A = ray[1:].T @ ray[1:], -A * np.sign(A @ ray[0])[:, None]
    assert quadprog(H, rng.normal(size=5) @ ray[1:] - ray[0], A, rng.normal(size=8)).exitflag == -3


def test_the_eliminations_give_what_one_plain_solve_gives():
    """Three rows, of which one has a tiny D; two lone variables; and three bounds."""
    rng = np.random.default_rng(0)
    root = np.pad(rng.normal(size=(5, 4)), ((0, 0), (0, 2)))
    H, C = root.T @ root, np.vstack([np.c_[rng.normal(size=(3, 4)), np.eye(3, 2)], -np.eye(6)[3:]])
    D, (top, bottom) = np.array([0.5, 2, 1e-6, 1, 3, 0.1]), rng.normal(size=(2, 6))
    blocks = interior_point._find_blocks(H, C, bounds=3)
    assert blocks.lone.sum() == 2
    plain = np.linalg.solve(np.block([[H, C.T], [C, -np.diag(D)]]), np.append(top, bottom))
    near(np.append(*interior_point._system_solver(blocks, D, damping=0)(top, bottom)), plain, 1e-9)


def test_the_iteration_limit_returns_the_last_iterate():
    x, fval, exitflag, output, _ = quadprog(*EXAMPLE, max_iter=2)
    assert (exitflag, output.iterations, len(output.history)) == (0, 2, 3)
    assert "iteration limit" in output.message
    near(fval, output.history[-1].objective, 1e-10)


@pytest.mark.parametrize(
    ("x0", "options"),
    [([], []), ([9, 9], {}), ([[0], [0]], {"Algorithm": "active-set", "LargeScale": "off"})],
)
def test_x0_and_options_are_taken_by_position(x0, options, capsys):
    near(quadprog(*EXAMPLE, [], [], [], [], x0, options).x, [2 / 3, 4 / 3], 1e-10)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["StepTolerance", "TolX"])
def test_a_step_tolerance_never_ends_the_solve_early(name):
    near(quadprog(*EXAMPLE, options={name: 0.5}).x, [2 / 3, 4 / 3], 1e-10)


@pytest.mark.parametrize(
    "limits",
    [
        {"A": [[1, 1, 1], [-1, 0, 0]], "b": [1, -2]},
        {"Aeq": [1, 1, 1], "beq": 1, "lb": 0},
        {"lb": [1, 2, 3], "ub": 9},
    ],
)
def test_with_no_objective_the_constraints_give_the_size(limits):
    x, fval, exitflag, output, _ = quadprog([], [], **limits)
    assert (x.shape, fval, exitflag) == ((3,), 0, 1) and output.constrviolation < 1e-8


def test_a_matrix_of_bounds_is_read_by_rows():
    near(quadprog(np.eye(4), None, lb=[[1, 2], [3, 4]]).x, [1, 2, 3, 4])


def test_a_scalar_bound_binds_every_variable_and_a_short_one_is_not_padded():
    near(quadprog(np.eye(3), None, lb=1).x, [1, 1, 1])
    for name in ("lb", "ub"):
        for short in ([1], [1, 2]):
            with pytest.raises(ValueError, match=f"{name} must have 3 entries"):
                quadprog(np.eye(3), None, **{name: short})


def test_crossed_bounds_give_zero_and_nan_whatever_x0_is():
    x, fval, exitflag, *_ = quadprog(np.eye(2), None, lb=[0, 2], ub=[1, 1], x0=[7, 8])
    assert (x.tolist(), exitflag) == ([0, 0], -2) and np.isnan(fval)


def test_a_result_prints_in_a_few_lines():
    result = quadprog(np.eye(100), np.ones(100), lb=0)
    assert "exitflag=1" in repr(result) and len(repr(result)) < 300 > len(repr(result.output))


@pytest.mark.parametrize("name", ["MaxIterations", "MaxIter"])
def test_matlabs_names_for_the_iteration_limit(name):
    result = quadprog(*EXAMPLE, options={name: 2})
    assert (result.exitflag, result.output.iterations) == (0, 2)


@pytest.mark.parametrize(
    "names", [("OptimalityTolerance", "ConstraintTolerance"), ("TolFun", "TolCon")]
)
def test_matlabs_names_for_the_tolerances(names):
    problem = planted(3)[0]
    loose = dict.fromkeys(names, 0.01)
    steps = quadprog(*problem, None, loose).output.iterations
    assert steps == quadprog(*problem, tol=0.01).output.iterations
    saved = [
        quadprog(*each).output.iterations - quadprog(*each, None, loose).output.iterations
        for each in (planted(seed)[0] for seed in range(5))
    ]
    assert np.median(saved) > 0
    for name, error in zip(names, ("gap", "primal_residual"), strict=True):
        last = quadprog(*problem, None, loose | {name: 1e-11}).output.history[-1]
        assert getattr(last, error) <= 1e-11


@pytest.mark.parametrize(
    ("display", "rows", "message"), [("off", 0, 0), ("final", 0, 1), ("iter", 4, 1)]
)
def test_display_says_what_is_printed(display, rows, message, capsys):
    result = quadprog(*EXAMPLE, options={"Display": display, "MaxIter": 2})
    lines = capsys.readouterr().out.splitlines()
    assert lines[rows:] == [result.output.message] * message and len(lines) == rows + message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"MaxIters": 5}, "no option.*MaxIters"),
        ({"Display": "loud"}, "Display must be"),
        ({"TolFun": -1}, "tolerance"),
        ({"MaxIter": "many"}, "iteration limit"),
        ("off", "must be a dict"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        quadprog(*EXAMPLE, options=options)


def test_sparse_matrices_give_the_dense_answer():
    sparse = pytest.importorskip("scipy.sparse")
    problem = planted(3)[0]
    parts = [sparse.csr_matrix(part if part.ndim == 2 else part[:, None]) for part in problem]
    near(quadprog(*parts).fval, quadprog(*problem).fval, 1e-7)


def test_an_infinite_limit_switches_its_row_off():
    result = quadprog(np.eye(2), [-3, -3], [[1, 0], [0, 1]], [np.inf, 1])
    near(result.x, [3, 1])
    near(result.lambda_.ineqlin, [0, 2])
    assert quadprog(np.eye(2), [-3, -3], [[1, 0]], [-np.inf]).exitflag == -2


def test_an_asymmetric_h_warns():
    with pytest.warns(UserWarning, match="not symmetric"):
        near(quadprog([[2, 2], [0, 2]], [-3, -3]).x, [1, 1])


def test_the_callers_arrays_are_never_changed():
    problem = planted(1)[0]
    for part in problem:
        part.flags.writeable = False
    assert quadprog(*problem).exitflag == 1


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (([[1, np.nan], [0, 1]], [0, 0]), "H contains NaN"),
        ((H2, [np.inf, 0]), "f contains NaN or infinity"),
        (([[1, 0, 0], [0, 1, 0]], [0, 0]), "H must be 2 x 2"),
        ((H2, [1, 2, 3]), "f must have 2"),
        ((H2, [0, 0], [[1, 1]], [1, 2]), "A must be 2 x 2"),
        ((H2, [0, 0], [[1, 1]]), "A must be"),
        ((H2, [0, 0], None, None, None, None, [0, 0, 0]), "lb must have 2"),
        ((H2, [1j, 0]), "real"),
        ((None, None), "no variables"),
    ],
)
def test_bad_input_is_named(problem, cause):
    with pytest.raises(ValueError, match=cause):
        quadprog(*problem)

"""What smo.py prints, and its interval of c. test_solve_svm.py tests its answers."""

import numpy as np
import pytest
from known import MIXED, blobs, near

import svm_interior
from smo import intercept_interval, solve_svm


def test_verbose_shows_a_rising_dual_below_a_primal_that_jumps(capsys):
    X, y = MIXED
    result = solve_svm(y, 1, features=X, verbose=True)
    header, *rows = capsys.readouterr().out.splitlines()
    assert " ".join(header.split()) == "steps primal objective dual objective violation gap"
    steps, primal, dual, _, _ = np.loadtxt(rows).T
    near(primal, [row.objective for row in result.history], 1e-7)
    assert (np.diff(dual) > 0).all() and (np.diff(primal) > 0).any()
    assert (dual <= primal + 1e-7).all()  # they meet at the end, and have nine digits
    for count, printed in zip(steps, dual, strict=True):
        stopped = solve_svm(y, 1, features=X, max_iter=int(count), warn=False)
        near(printed, stopped.alpha.sum() - stopped.weights @ stopped.weights / 2, 1e-7)


def test_a_result_prints_in_a_few_lines_and_has_the_other_solvers_fields():
    X, y = blobs(classes=2, rows=20, columns=30)
    result = solve_svm(2 * y - 1, 1, features=X)
    assert len(repr(result)) < 400 and len(repr(result).splitlines()) <= 4
    assert f"status='optimal', iterations={result.iterations}" in repr(result)
    assert result._fields == svm_interior.SVMResult._fields


def test_the_interval_of_c_takes_lists_and_one_penalty():
    near(intercept_interval([0.5371, 0], [1, -1], 16), [-1, 0.4629], 1e-12)
    assert intercept_interval([3, 0, 1], [1, -1, -1], [5, 1, 1]) == (-2, -2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [0, 1], 1), "y must be"),
        (([0, 1], [1, 1], 1), "both classes"),
        (([0], [1, -1], 1), "scores must"),
        (([0, np.nan], [1, -1], 1), "scores contains"),
        (([0, 1], [1, -1], -1), "penalty must"),
    ],
)
def test_the_interval_of_c_names_bad_input(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        intercept_interval(*arguments)

"""What smo.py prints. Its answers are tested with the other solver's, in test_solve_svm.py."""

import numpy as np
from known import MIXED, blobs, near

from smo import solve_svm


def test_verbose_shows_a_rising_dual_below_a_primal_that_jumps(capsys):
    X, y = MIXED
    result = solve_svm(y, 1, features=X, verbose=True)
    header, *rows = capsys.readouterr().out.splitlines()
    assert " ".join(header.split()) == "steps primal objective dual objective violation gap"
    steps, primal, dual, _, _ = np.loadtxt(rows).T
    near(primal, [row.objective for row in result.history], 1e-8)
    assert (np.diff(dual) > 0).all() and (np.diff(primal) > 0).any() and (dual <= primal).all()
    for count, printed in zip(steps, dual, strict=True):
        stopped = solve_svm(y, 1, features=X, max_iter=int(count), warn=False)
        near(printed, stopped.alpha.sum() - stopped.weights @ stopped.weights / 2, 1e-8)


def test_a_result_prints_in_a_few_lines_and_still_unpacks():
    X, y = blobs(classes=2, rows=100, columns=30)
    result = solve_svm(2 * y - 1, 1, features=X)
    assert len(repr(result)) < 400 and len(repr(result).splitlines()) <= 4
    assert f"status='optimal', iterations={result.iterations}" in repr(result)
    assert result._fields == ("alpha", "intercept", "weights", "status", "iterations", "history")
    assert result.history[0]._fields == ("steps", "objective", "violation", "gap")

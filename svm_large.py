"""Two exact shortcuts for SQSSVM on big data. docs/fast-form.md derives both.

Very many rows: `solve_screened`. At the optimum a row outside the margin has alpha = 0 and a row
inside it has alpha = penalty; only rows on the margin need their own unknown. So guess which is
which, solve the small problem that remains, and check the guess on every row.

Very many columns: `quadratic_kernel` gives the n x n matrix phi(u)'phi(u') without the
m(m+3)/2 features themselves.

>>> quadratic_kernel(np.array([[-2.0], [0.0], [2.0]]), np.array([8.0]), 3.0).round(4)
array([[ 0.9167,  0.    , -0.4167],
       [ 0.    ,  0.    ,  0.    ],
       [-0.4167,  0.    ,  0.9167]])
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["quadratic_kernel", "solve_screened"]

_Array = NDArray[Any]

_THINNING = 4  # each subsample takes one row in this many
_RARE = 200  # a class is never thinned below this many rows
_LOOSE = 1e-4  # a subsample only has to place the margin; at 1e-2 it misplaces it, and costs rounds
_ROUNDING = 1e-13  # a margin this close to 1 is on neither side of it
_CAUCHY_ERROR = 1e-13  # terms of the kernel this small change it no more than rounding does
_SINGLE = 1e-7  # terms this small need only the 7 digits of float32, which is twice as fast
_STRIP = 32  # rows of the kernel at a time: enough for full-speed products, in little memory


def solve_screened(
    solve: Callable[..., Any], y: _Array, penalty: _Array, features: _Array, tol: float
) -> Any:
    """The result of `solve(y, penalty, features=features, tol=tol)`, from far smaller problems.

    `solve` is either solver's `solve_svm`, and every penalty is positive. The result's
    `iterations` and `history` cover all the solves.
    """
    n, d = features.shape
    if n <= 1000 + 10 * d:
        return solve(y, penalty, features=features, tol=tol)
    classes = [np.flatnonzero(y == sign) for sign in (-1, 1)]
    sample, scaled = _subsample(classes, penalty)
    results = [solve_screened(solve, y[sample], scaled, _rows(features, sample), _LOOSE)]
    alpha = np.zeros(n)
    if results[0].status == "infeasible":  # what cannot separate some rows cannot separate all
        alpha[sample] = results[0].alpha
        return results[0]._replace(alpha=alpha)

    def excess(result: Any) -> _Array:
        return y * (features @ result.weights + result.intercept) - 1

    guess, kept = excess(results[0]), np.zeros(n, dtype=bool)
    for rows in classes:  # sampling error puts about sqrt(n d) rows on the wrong side
        kept[_smallest(rows, abs(guess[rows]), int(np.sqrt(n * (d + 1))))] = True
    inside = (guess < 0) & ~kept & np.isfinite(penalty)
    while True:
        result, alpha = _solve_reduced(solve, y, penalty, features, kept, inside, tol)
        results.append(result)
        if result.status == "infeasible":
            break
        # How far each row that was left out lies on the wrong side of the margin.
        error = excess(result)
        error = np.where(inside, error, -error)
        wrong = np.flatnonzero((error > _ROUNDING) & ~kept)
        added_gap = penalty[wrong] @ error[wrong]
        total, w_squared = alpha.sum(), result.weights @ result.weights
        if added_gap <= tol * min(total / 2, max(w_squared, 1e-7 * total)):
            break
        worst = _smallest(wrong, -error[wrong], int(kept.sum()))
        kept[worst], inside[worst] = True, False
    history = [row for each in results for row in each.history]
    iterations = sum(each.iterations for each in results)
    return result._replace(alpha=alpha, iterations=iterations, history=history)


def _rows(features: _Array, rows: _Array) -> _Array:
    return features.T.take(rows, axis=1).T if features.flags.f_contiguous else features[rows]


def _smallest(rows: _Array, keys: _Array, count: int) -> _Array:
    return rows if count >= len(rows) else rows[np.argpartition(keys, count)[:count]]


def _subsample(classes: list[_Array], penalty: _Array) -> tuple[_Array, _Array]:
    """Evenly spaced rows of each class, with penalties scaled up to the class's total."""
    samples, penalties = [], []
    for rows in classes:
        sample = rows[:: min(_THINNING, max(1, len(rows) // _RARE))]
        samples.append(sample)
        penalties.append(penalty[sample] * (len(rows) / len(sample)))
    return np.concatenate(samples), np.concatenate(penalties)


def _solve_reduced(
    solve: Callable[..., Any],
    y: _Array,
    penalty: _Array,
    features: _Array,
    kept: _Array,
    inside: _Array,
    tol: float,
) -> tuple[Any, _Array]:
    """Solve on the kept rows, and on one mean row for each class's rows inside the margin.

    Inside the margin the loss is linear, so those rows' losses sum to that of their mean.
    Return the result, and alpha for all the rows.
    """
    rows, shares = np.flatnonzero(kept), []
    labels, penalties, phi = y[rows], penalty[rows], [_rows(features, rows)]
    for sign in (-1.0, 1.0):
        share = np.where(inside & (y == sign), penalty, 0)
        if total := share.sum():
            shares.append(share / total)
            labels, penalties = np.append(labels, sign), np.append(penalties, total)
            phi.append(shares[-1] @ features)
    result = solve(labels, penalties, features=np.vstack(phi), tol=tol)
    alpha = np.zeros(len(y))
    alpha[rows] = result.alpha[: len(rows)]
    for merged, share in zip(result.alpha[len(rows) :], shares, strict=True):
        alpha += merged * share
    return result, np.minimum(alpha, penalty)


def quadratic_kernel(u: _Array, scatter: _Array, total: float) -> _Array:
    """K(u, u') = u'u' / 2n + sum_jk u_j u_k u'_j u'_k / 4(lambda_j + lambda_k), for all rows of u.

    `scatter` holds the lambda_j, and `total` is n. Once 1 / (lambda_j + lambda_k) is written as
    sum_r v_rj v_rk, the double sum is sum_r (sum_j v_rj u_j u'_j)^2: one product for each r.
    """
    (n, m), root = u.shape, np.sqrt(2 * scatter)
    # Rescale so that the Cauchy matrix, and the n x n double sum, both have a unit diagonal.
    cauchy, squares = np.outer(root, root) / (scatter[:, None] + scatter), u**2 / root
    length = np.sqrt(np.einsum("ij,ij->i", squares @ cauchy, squares))
    x = u / np.sqrt(root) / np.sqrt(np.where(length > 0, length, 1))[:, None]
    factors, sizes = _low_rank(cauchy, abs(x).max(axis=0) ** 4)
    upper = np.zeros((n, n))
    for chosen, kind in ((sizes <= _SINGLE, np.float32), (sizes > _SINGLE, np.float64)):
        v, points = factors[chosen].astype(kind), x.astype(kind)
        for start in range(0, n, _STRIP):  # K is symmetric, so do each strip from the diagonal on
            rows = slice(start, start + _STRIP)
            terms = (v[:, None] * points[rows]).reshape(-1, m) @ points[start:].T
            terms = terms.reshape(len(v), *upper[rows, start:].shape)
            upper[rows, start:] += np.einsum("rik,rik->ik", terms, terms)
    kernel = np.where(np.tri(n, dtype=bool), upper.T, upper)
    return kernel * np.outer(length / 2, length / 2) + u @ u.T / (2 * total)


def _low_rank(matrix: _Array, reach: _Array) -> tuple[_Array, _Array]:
    """A few dozen rows v_r with sum_r v_rj v_rk = matrix_jk, and the size of each one's term in K.

    This is Cholesky's method. Each pivot is the axis whose remaining error, times its `reach` in
    the kernel, is largest. For a Cauchy matrix that product falls geometrically.
    """
    factors, sizes, remainder = np.zeros((0, len(matrix))), np.zeros(0), matrix.diagonal()
    while (errors := remainder * reach).max() > _CAUCHY_ERROR:
        j = errors.argmax()
        factor = (matrix[j] - factors[:, j] @ factors) / np.sqrt(remainder[j])
        factors, remainder = np.vstack([factors, factor]), remainder - factor**2
        sizes = np.append(sizes, errors[j])
    return factors, sizes

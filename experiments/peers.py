"""The benchmark's contestants. Each takes arrays, does the whole job, and returns its objective.

The compiled solvers get SQSSVM' at its best: centred data, G from moments, sparse matrices and
their default tolerances.
"""

from __future__ import annotations

import contextlib
import io
import itertools
import warnings
from typing import Any

import clarabel
import numpy as np
import piqp
from scipy import sparse
from sklearn.svm import SVC

import smo
import svm_cli
from interior_point import quadprog
from sqssvm import NotConvergedError, fit_dual, g_matrix, s_vector
from svm_baselines import KernelSVM
from svm_classifiers import SQSSVM, NotSeparableError
from svm_tuning import ETA_GRID, grid_search, stratified_folds

ETA = 16.0


def ours(X: Any, y: Any, eta: float = ETA) -> float:
    return float(SQSSVM(eta=eta).fit(X, y).objective_)


def our_extreme(X: Any, y: Any, eta: float) -> None:
    """A fit that may well end in a refusal, or predict one class."""
    with warnings.catch_warnings(), contextlib.suppress(NotSeparableError):
        warnings.simplefilter("ignore", UserWarning)
        ours(X, y, eta)


def our_command(*arguments: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        status = svm_cli.main(arguments)
    if status:
        raise RuntimeError(f"sqssvm {' '.join(arguments)} failed with status {status}")


def sparse_qp(X: Any, y: Any, eta: float) -> tuple[Any, Any, Any]:
    """P, q and A of  min v'Pv/2 + q'v  with  A v <= -1,  for v = (z, c, xi)."""
    n, X = len(X), X - X.mean(axis=0)
    P = sparse.block_diag(
        [sparse.csc_matrix(np.triu(2 * g_matrix(X))), sparse.csc_matrix((n + 1, n + 1))], "csc"
    )
    rows = sparse.csc_matrix(np.column_stack([s_vector(X), np.ones(n)]) * -y[:, None])
    A = sparse.hstack([rows, -sparse.identity(n, format="csc")], "csc")
    return P, np.append(np.zeros(rows.shape[1]), np.full(n, eta)), A


def with_piqp(X: Any, y: Any, eta: float = ETA) -> float:
    P, q, A = sparse_qp(X, y, eta)
    solver = piqp.SparseSolver()
    solver.setup(P, q, G=A, h_u=-np.ones(len(y)), x_l=np.where(q > 0, 0, -np.inf))
    solver.solve()
    return float(solver.result.info.primal_obj)


def with_clarabel(X: Any, y: Any) -> float:
    (P, q, A), n = sparse_qp(X, y, ETA), len(y)
    A = sparse.vstack([A, -sparse.eye(n, len(q), len(q) - n, format="csc")], "csc")
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    b, cones = np.repeat([-1.0, 0.0], n), [clarabel.NonnegativeConeT(2 * n)]
    return float(clarabel.DefaultSolver(P, q, A, b, cones, settings).solve().obj_val)


def svc_quadratic(X: Any, y: Any) -> None:
    SVC(kernel="poly", degree=2, coef0=1, C=10).fit(X, y)


def svc_gaussian(X: Any, y: Any) -> None:
    SVC().fit(X, y)


def dual_objective(K: Any, beta: Any) -> float:
    return float(abs(beta).sum() - beta @ K @ beta / 2)


def our_smo(K: Any, y: Any) -> float:
    return dual_objective(K, y * smo.solve_svm(y, ETA, kernel=K, tol=1e-3).alpha)


def our_raw_duals(*tables: Any) -> int:
    """`fit_dual` on each table at the paper's 15 values of eta. Return how many were refused."""
    refused = 0
    for (X, y), eta in itertools.product(tables, ETA_GRID):
        try:
            fit_dual(X, y, eta)
        except NotConvergedError:
            refused += 1
    return refused


def our_kernel_svm(X: Any, y: Any, eta: float) -> float:
    return float(KernelSVM(eta=eta).fit(X, y).objective_)


def libsvm(K: Any, y: Any) -> float:
    model, beta = SVC(kernel="precomputed", C=ETA, tol=1e-3).fit(K, y), np.zeros(len(y))
    beta[model.support_] = model.dual_coef_[0]
    return dual_objective(K, beta)


def our_grid(X: Any, y: Any) -> None:
    grid_search(SQSSVM(standardize=False), X, y, {"eta": ETA_GRID}, folds=5)


def our_search(X: Any, y: Any) -> None:
    """The command's search, on all the rows."""
    grid_search(SQSSVM(standardize=True), X, y, {"eta": [4.0**k for k in range(-1, 7)]}, folds=5)


def piqp_grid(X: Any, y: Any) -> None:
    """Only the 75 solves, with no scoring or refit."""
    for train, _ in stratified_folds(y, 5):
        for eta in ETA_GRID:
            with_piqp(X[train], y[train], eta)


def our_quadprog(*parts: Any) -> float:
    return quadprog(*parts).fval


def our_quadprogs(*problems: Any) -> None:
    for parts in problems:
        quadprog(*parts)


def piqp_dense(H: Any, f: Any, A: Any, b: Any, Aeq: Any, beq: Any, lb: Any, ub: Any) -> float:
    return _piqp(piqp.DenseSolver(), np.asfortranarray, H, f, A, b, Aeq, beq, lb, ub)


def piqp_sparse(H: Any, f: Any, A: Any, b: Any, Aeq: Any, beq: Any, lb: Any, ub: Any) -> float:
    return _piqp(piqp.SparseSolver(), sparse.csc_matrix, H, f, A, b, Aeq, beq, lb, ub)


def _piqp(solver: Any, form: Any, *parts: Any) -> float:
    H, f, A, b, Aeq, beq, lb, ub = parts
    solver.setup(form(H), f, A=form(Aeq), b=beq, G=form(A), h_u=b, x_l=lb, x_u=ub)
    solver.solve()
    return float(solver.result.info.primal_obj)

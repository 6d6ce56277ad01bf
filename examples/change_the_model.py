"""Edited copies of the literal fit, side by side: python -m examples.change_the_model

`original` is sqssvm.fit_primal without its options, for a finite eta. It asks quadprog to

    minimise v'Qv/2 + f'v   subject to   A v <= limits,   lb <= v <= ub,

in which v = (z, c, xi), and A's rows are the margins, negated to turn >= into <=. Each function
after it is a whole copy, and every line that differs is marked EDIT. To make a model of your own,
copy the nearest one, with `with_middle_c` and `as_fit`.
"""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from examples.drawing import draw_curve, draw_legend, show
from interior_point import QPResult, quadprog
from sqssvm import (
    Fit,
    QuadraticSurface,
    check_problem,
    g_matrix,
    middle_optimum,
    s_vector,
    vectorize,
)
from svm_plots import plot_boundary


def with_middle_c(result: QPResult, y: np.ndarray, c: int, xi: slice, *qp: np.ndarray) -> QPResult:
    """If a whole interval of c is optimal (Theorem 4), take its middle, as fit_primal does."""
    Q, f, A, limits, lb, ub = qp
    is_outlier = result.lambda_.lower[xi] < f[xi] / 2  # that multiplier is eta - alpha
    slide = np.zeros(len(f))
    slide[c], slide[xi] = 1, -y * is_outlier  # the outliers' slacks move with c
    return result._replace(x=middle_optimum(result, slide, Q, f, A, limits, lb, ub))


def as_fit(result: QPResult, z: slice, c: int, xi: slice, alpha: np.ndarray) -> Fit:
    """Read the answer out of v, given the places of its parts."""
    surface = QuadraticSurface.from_vector(result.x[z], result.x[c])
    return Fit(surface, result.x[xi], alpha, result.fval, result.status, result.output.history)


def original(X: np.ndarray, y: np.ndarray, eta: float) -> Fit:
    """The paper: minimise z'Gz + eta sum_i xi_i, with y_i g(x_i) >= 1 - xi_i and xi_i >= 0."""
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    size = d + 1 + n
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    f[xi] = eta
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0
    result = quadprog(Q, f, A, limits, lb=lb, ub=ub)
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    return as_fit(result, z, c, xi, alpha=result.lambda_.ineqlin).checked(X, eta)


def squared_hinge(X: np.ndarray, y: np.ndarray, eta: float) -> Fit:
    """Pay eta xi_i^2. A small slack is now nearly free, and a far outlier pulls much harder."""
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    size = d + 1 + n
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    Q[xi, xi] = 2 * eta * np.eye(n)  # EDIT: in place of f[xi] = eta
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0
    result = quadprog(Q, f, A, limits, lb=lb, ub=ub)
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    return as_fit(result, z, c, xi, alpha=result.lambda_.ineqlin).checked(X, eta)


def least_squares(X: np.ndarray, y: np.ndarray, eta: float) -> Fit:
    """Pay eta xi_i^2 with y_i g(x_i) = 1 - xi_i, so that passing the margin costs too."""
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    size = d + 1 + n
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    Q[xi, xi] = 2 * eta * np.eye(n)  # EDIT: in place of f[xi] = eta
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    # EDIT: no lb[xi] = 0, as a slack may have either sign
    result = quadprog(Q, f, Aeq=A, beq=limits, lb=lb, ub=ub)  # EDIT: equations
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    return as_fit(result, z, c, xi, alpha=result.lambda_.eqlin).checked(X, eta)  # EDIT: eqlin


def diagonal(X: np.ndarray, y: np.ndarray, eta: float) -> Fit:
    """Allow no products x_j x_k, so that the surface's axes are those of the data's columns."""
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    size = d + 1 + n
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    f[xi] = eta
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0
    off_diagonal = np.flatnonzero(vectorize(np.eye(X.shape[1])) == 0)  # EDIT: their places in z
    lb[off_diagonal] = ub[off_diagonal] = 0  # EDIT
    result = quadprog(Q, f, A, limits, lb=lb, ub=ub)
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    return as_fit(result, z, c, xi, alpha=result.lambda_.ineqlin).checked(X, eta)


def l1_penalty(X: np.ndarray, y: np.ndarray, eta: float, price: float) -> Fit:
    """Add price * sum |w_jk|, over W's upper triangle. Its entries drop out until g is a plane.

    |w| is not quadratic. So write w = plus - minus, with both parts >= 0, and pay for both.
    quadprog puts an unknown exactly on its bound, so an entry that drops out is exactly 0.
    """
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    p = d - X.shape[1]  # EDIT: the number of entries in W's upper triangle
    size = d + 1 + n + p  # EDIT: v = (plus, b, c, xi, minus)
    plus, minus = slice(0, p), slice(size - p, size)  # EDIT
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    f[xi] = eta
    f[plus] = f[minus] = price  # EDIT
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0
    lb[plus] = lb[minus] = 0  # EDIT
    T = np.eye(size)  # EDIT: T v has w = plus - minus where v has plus
    T[plus, minus] = -np.eye(p)  # EDIT
    Q, A = T.T @ Q @ T, A @ T  # EDIT
    result = quadprog(Q, f, A, limits, lb=lb, ub=ub)
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    result = result._replace(x=T @ result.x)  # EDIT: back to w
    return as_fit(result, z, c, xi, alpha=result.lambda_.ineqlin).checked(X, eta)


def curvature_price(X: np.ndarray, y: np.ndarray, eta: float, kappa: float) -> Fit:
    """Add kappa n |W|^2, in Frobenius norm. Standardise X first, for kappa to have no units.

    kappa = 0 is the paper. kappa = inf forces W = 0 and leaves n |b|^2 + eta sum_i xi_i, which is
    the linear SVM with a penalty of eta / 2n.
    """
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    size = d + 1 + n
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    f[xi] = eta
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0
    counts = vectorize(2 - np.eye(X.shape[1]))  # EDIT: w_jj stands once in W, and w_jk twice
    w = slice(0, len(counts))  # EDIT: their places in v
    if kappa == np.inf:  # EDIT
        lb[w] = ub[w] = 0  # EDIT
    else:  # EDIT
        Q[w, w] += 2 * kappa * n * np.diag(counts)  # EDIT
    result = quadprog(Q, f, A, limits, lb=lb, ub=ub)
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    return as_fit(result, z, c, xi, alpha=result.lambda_.ineqlin).checked(X, eta)


def qsvm2(X: np.ndarray, y: np.ndarray, eta: float = np.inf) -> Fit:
    """Dagher's (QSVM2): minimise sum_i |W x_i|^2 + n |b|^2, with y_i g(x_i) >= 1 and no slack.

    That is the paper's sum_i |W x_i + b|^2 without its cross terms, 2 sum_i b'W x_i. They are the
    blocks of G that join W to b. They are zero if X is centred, and QSVM2 is then QSSVM.
    A finite eta allows slack, which Dagher's model does not.
    """
    X, y = check_problem(X, y, eta, primal=True)
    G, S = g_matrix(X), s_vector(X)
    m = X.shape[1]  # EDIT: b is the last m entries of z
    G[:-m, -m:] = G[-m:, :-m] = 0  # EDIT: no cross terms
    n, d = S.shape
    z, c, xi = slice(0, d), d, slice(d + 1, d + 1 + n)
    size = d + 1 + n
    Q, f = np.zeros((size, size)), np.zeros(size)
    Q[z, z] = 2 * G
    f[xi] = eta if eta < np.inf else 0  # EDIT
    A, limits = np.zeros((n, size)), -np.ones(n)
    A[:, z], A[:, c], A[:, xi] = -y[:, None] * S, -y, -np.eye(n)
    lb, ub = np.full(size, -np.inf), np.full(size, np.inf)
    lb[xi] = 0
    ub[xi] = np.inf if eta < np.inf else 0  # EDIT: a hard margin holds every slack at 0
    result = quadprog(Q, f, A, limits, lb=lb, ub=ub)
    result = with_middle_c(result, y, c, xi, Q, f, A, limits, lb, ub)
    return as_fit(result, z, c, xi, alpha=result.lambda_.ineqlin).checked(X, eta)


# ---- All of them, on one set of points -----------------------------------------------------------


def tilted_bowl() -> tuple[np.ndarray, np.ndarray]:
    """Standardised points on the two sides of a tilted parabola, with one label made wrong."""
    X = np.random.default_rng(1).uniform(-2, 2, (80, 2))
    along, across = X @ [0.7, 0.7], X @ [0.7, -0.7]
    height = along + 1.2 - 1.2 * across**2
    y = np.where(height > 0, 1, -1)
    y[height.argmin()] = 1
    return (X - X.mean(axis=0)) / X.std(axis=0), y


def draw(fits: dict[str, Fit], X: np.ndarray, y: np.ndarray) -> Any:
    paper, size = fits["the paper"], (13, 7.2)
    figure, axes = plt.subplots(2, 4, figsize=size, sharex=True, sharey=True, layout="constrained")
    for ax, (name, fit) in zip(axes.flat, fits.items(), strict=True):
        plot_boundary(fit.surface, X, y, ax=ax)
        if fit is not paper:
            draw_curve(ax, paper.surface.value, 0, "the paper's boundary", "dimgrey", ":")
        ax.get_legend().remove()
        ax.set_title(name)
        ax.label_outer()
    draw_legend(figure, axes[0, 1])
    return figure


def describe(name: str, fit: Fit) -> None:
    g = fit.surface
    rounded = QuadraticSurface(g.W.round(3), g.b.round(3), round(g.c, 3))
    print(f"{name:23}{fit.objective:9.2f}  {rounded}")


def main() -> None:
    X, y = tilted_bowl()
    eta = 128
    fits = {
        "the paper": original(X, y, eta),
        "squared hinge": squared_hinge(X, y, eta),
        "least squares": least_squares(X, y, eta),
        "diagonal W": diagonal(X, y, eta),
        "L1 penalty, price 1000": l1_penalty(X, y, eta, price=1000),
        "L1 penalty, price 4000": l1_penalty(X, y, eta, price=4000),
        "curvature, kappa 10": curvature_price(X, y, eta, kappa=10),
        "curvature, kappa inf": curvature_price(X, y, eta, kappa=np.inf),
    }
    print(f"On {len(X)} points with eta = {eta}, each model's objective and rounded equation:")
    for name, fit in fits.items():
        describe(name, fit)
    print("No surface separates those points, so QSVM2 gets the five of the walk-through:")
    points, labels = np.array([[0, 0], [2, 0], [0, 2], [2, 2], [3, 3]]), np.array([1, -1, -1, 1, 1])
    describe("the paper", original(points, labels, eta))
    describe("Dagher's QSVM2", qsvm2(points, labels))
    show(draw(fits, X, y), "change_the_model.png")


if __name__ == "__main__":
    main()

"""The whole of SQSSVM on one page, with NumPy alone: python -m examples.one_page

Find g(x) = x'Wx/2 + b'x + c to minimise sum_i |W x_i + b|^2 + eta sum_i xi_i, subject to
y_i g(x_i) >= 1 - xi_i and xi_i >= 0. It suits a few hundred points: a step costs O(n^3).
"""

import numpy as np

TOLERANCE = 1e-9  # for the relative errors in the KKT conditions
SETTLED = 1e-4  # at a huge eta those can be met while the surface is still moving
CENTRING = 0.2  # each step aims at this share of the present mean of t * u
WORST_CONDITION = 1e12  # past this, rounding in G leaves W fewer than four digits


def h_matrix(x: np.ndarray) -> np.ndarray:
    """H = [M, I], so that H z = W x + b, where z is W's upper triangle followed by b."""
    rows, columns = np.triu_indices(len(x))
    M = np.zeros((len(x), len(rows)))
    for p, (j, k) in enumerate(zip(rows, columns, strict=True)):  # z[p] is w_jk, and also w_kj
        M[j, p] = x[k]
        M[k, p] = x[j]
    return np.hstack([M, np.eye(len(x))])


def s_vector(x: np.ndarray) -> np.ndarray:
    """s, so that s'z = x'Wx/2 + b'x. Only the squares are halved, as w_jk stands twice in W."""
    products = np.outer(x, x) - np.diag(x**2) / 2
    return np.concatenate([products[np.triu_indices(len(x))], x])


def solve_qp(Q: np.ndarray, f: np.ndarray, A: np.ndarray, h: np.ndarray) -> np.ndarray:
    """Minimise v'Qv/2 + f'v subject to A v >= h, by following the central path.

    With slacks t > 0 and multipliers u > 0, the path is Q v + f = A'u, A v - t = h, t * u = mu.
    At mu = 0 those are the KKT conditions. Take one Newton step towards it, lower mu, and repeat.
    """
    k, size = A.shape
    v, t, u = np.ones(size), np.ones(k), np.full(k, f.max())
    for _ in range(200):
        dual, primal, gap = Q @ v + f - A.T @ u, A @ v - t - h, t @ u
        mu = CENTRING * gap / k
        jacobian = np.block(
            [
                [Q, np.zeros((size, k)), -A.T],
                [A, -np.eye(k), np.zeros((k, k))],
                [np.zeros((k, size)), np.diag(u), np.diag(t)],
            ]
        )
        step = np.linalg.solve(jacobian, -np.concatenate([dual, primal, t * u - mu]))
        dv, dt, du = np.split(step, [size, size + k])

        # Stop once the KKT conditions hold, and this step would hardly move the surface.
        dual_size = (abs(A.T) @ u).max()
        gap_size = v @ Q @ v + 1e-6 * abs(f @ v)  # all of f'v would hide a wrong W at a small eta
        errors = abs(dual).max() / dual_size, abs(primal).max(), gap / gap_size
        dz = np.where(Q.diagonal() > 0, dv, 0)  # only z, as c may wander in its optimal range
        if all(error <= TOLERANCE for error in errors) and abs(A @ dz).max() <= SETTLED:
            return v

        # Take the whole step, or else 99% of the way to where a t or u would reach zero.
        steepest = max(*(-dt / t), *(-du / u))
        length = 1.0 if steepest <= 0.99 else 0.99 / steepest
        v, t, u = v + length * dv, t + length * dt, u + length * du
    raise RuntimeError("no optimum was reached; standardise X, or try a less extreme eta")


def fit(X: np.ndarray, y: np.ndarray, eta: float) -> tuple[np.ndarray, np.ndarray, float]:
    """W, b and c, for points X with labels y. If a range of c is optimal, this is one of them."""
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    if X.ndim != 2 or not np.isfinite(X).all() or y.shape != (len(X),) or set(y) != {-1, 1}:
        raise ValueError("X must be rows of finite numbers, and y their labels, both +1 and -1")
    if not 0 < eta < np.inf:
        raise ValueError("eta must be positive and finite")
    G = np.sum([h_matrix(x).T @ h_matrix(x) for x in X], axis=0)
    S = np.array([s_vector(x) for x in X])
    if np.linalg.cond(G) > WORST_CONDITION:
        raise ValueError("G is singular or nearly so; standardise X, and drop dependent columns")

    # The unknowns are v = (z, c, xi). A's first n rows are the margins, and the rest are xi >= 0.
    (n, m), d = X.shape, len(G)
    Q = np.zeros((d + 1 + n, d + 1 + n))
    Q[:d, :d] = 2 * G
    f = np.concatenate([np.zeros(d + 1), np.full(n, eta)])
    A = np.block([[y[:, None] * S, y[:, None], np.eye(n)], [np.zeros((n, d + 1)), np.eye(n)]])
    v = solve_qp(Q, f, A, h=np.concatenate([np.ones(n), np.zeros(n)]))

    W, (rows, columns) = np.zeros((m, m)), np.triu_indices(m)
    W[rows, columns] = W[columns, rows] = v[: d - m]
    return W, v[d - m : d], float(v[d])


if __name__ == "__main__":
    ring = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    W, b, c = fit(np.vstack([ring, 2 * ring]), np.repeat([-1, 1], 4), eta=100)
    print("Class -1 is four points on the unit circle, and class +1 four at twice the radius.")
    W, b = W.round(4) + 0, b.round(4) + 0  # adding 0 turns -0. into 0.
    print(f"W =\n{W}\nb = {b}\nc = {c:.4f}")

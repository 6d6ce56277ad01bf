# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The whole of SQSSVM on one page. Run `python one_page.py`, or import it and call `solve`.

Find g(x) = x'Wx/2 + b'x + c to minimise sum_i |W x_i + b|^2 + eta sum_i xi_i, subject to
y_i g(x_i) >= 1 - xi_i and xi_i >= 0. It suits a few hundred points: a step costs O(n^3).
"""

import numpy as np

Array = np.ndarray
TOLERANCE = 1e-12  # for the relative error in the KKT conditions
ENOUGH = 1e-4  # for the same error, if rounding ends the path before it reaches TOLERANCE
CENTRING = 0.2  # each step aims at this share of the present mean of t * u
WORST_CONDITION = 1e12  # past this, rounding in G leaves W fewer than four digits
LEAST_ALPHA, MOST_ALPHA = 1e-10, 1e12  # the same, for the largest alpha times X's variance
FLOOR = 1e-9  # this share of f'v keeps the gap's scale above 0 where the best W and b are 0
TIE = 100  # of two numbers whose product should be 0, one is kept only if this many times larger


def vectorize(W: Array) -> Array:
    """The upper triangle of the symmetric W, row by row. The unknown z is this, followed by b."""
    return W[np.triu_indices(len(W))]


def m_matrix(x: Array) -> Array:
    """M of one point, so that M vectorize(W) = W x for every symmetric W."""
    rows, columns = np.triu_indices(len(x))
    M = np.zeros((len(x), len(rows)))
    for p, (j, k) in enumerate(zip(rows, columns, strict=True)):  # z[p] is w_jk, and also w_kj
        M[j, p] = x[k]
        M[k, p] = x[j]
    return M


def h_matrix(x: Array) -> Array:
    """H of one point, so that H z = W x + b."""
    return np.hstack([m_matrix(x), np.eye(len(x))])


def s_vector(x: Array) -> Array:
    """s of one point, so that s'z = x'Wx/2 + b'x."""
    products = np.outer(x, x) - np.diag(x**2) / 2  # halve only the squares: w_jk stands twice in W
    return np.concatenate([vectorize(products), x])


def g_matrix(X: Array) -> Array:
    """G, so that z'Gz = sum_i |W x_i + b|^2 over the rows x_i of X."""
    return np.array(sum(h_matrix(x).T @ h_matrix(x) for x in X))


def newton_step(
    Q: Array, f: Array, A: Array, h: Array, v: Array, t: Array, u: Array, mu: float
) -> tuple[Array, Array, Array]:
    """Newton's dv, dt and du, from (v, t, u), for Q v + f = A'u, A v - t = h and t * u = mu."""
    k, size = A.shape
    jacobian = [
        [Q, np.zeros((size, k)), -A.T],
        [A, -np.eye(k), np.zeros((k, k))],
        [np.zeros((k, size)), np.diag(u), np.diag(t)],
    ]
    residuals = np.concatenate([Q @ v + f - A.T @ u, A @ v - t - h, t * u - mu])
    step = np.linalg.solve(np.block(jacobian), -residuals)
    return step[:size], step[size : size + k], step[size + k :]


def step_length(t: Array, u: Array, dt: Array, du: Array) -> float:
    """The share of the step to take: 1, or else most of the way to where a t or u reaches 0."""
    steepest = max(*(-dt / t), *(-du / u))
    return 1.0 if steepest <= 0.99 else 0.99 / steepest


def kkt_error(Q: Array, f: Array, A: Array, h: Array, v: Array, t: Array, u: Array) -> float:
    """The largest relative error of (v, t, u) in the three KKT conditions."""
    imbalance = abs(Q @ v + f - A.T @ u).max() / (abs(A).T @ u).max()
    infeasibility = abs(A @ v - t - h).max()
    # The gap t'u bounds the error in v'Qv, which fixes W and b, and which f'v may dwarf.
    scale = v @ Q @ v + FLOOR * abs(f @ v)
    return np.max([imbalance, infeasibility, t @ u / scale])


def follow_path(Q: Array, f: Array, A: Array, h: Array) -> tuple[Array, Array]:
    """The v that minimises v'Qv/2 + f'v subject to A v >= h, and the multipliers u.

    With slacks t > 0 and u > 0, the central path is Q v + f = A'u, A v - t = h, t * u = mu.
    At mu = 0 those are the KKT conditions. Take one Newton step towards it, lower mu, and repeat.
    """
    v, t, u = np.ones(len(f)), np.ones(len(h)), np.full(len(h), abs(f).max() or 1.0)
    answer, least_error = None, ENOUGH
    for _ in range(200):
        error = kkt_error(Q, f, A, h, v, t, u)
        if error < least_error:
            answer, least_error = (v, u), error
        elif answer:  # so near the end, only rounding can keep the error from falling
            break
        if error <= TOLERANCE:
            break
        try:
            dv, dt, du = newton_step(Q, f, A, h, v, t, u, CENTRING * (t @ u) / len(t))
        except np.linalg.LinAlgError:  # near the end, rounding can make the system singular
            break
        length = step_length(t, u, dt, du)
        v, t, u = v + length * dv, t + length * dt, u + length * du
    if answer is None:
        raise RuntimeError("no optimum was reached; standardise X, or try a less extreme eta")
    return answer


def solve_primal(G: Array, S: Array, y: Array, eta: float) -> tuple[Array, float, Array, Array]:
    """z, c, xi and alpha, where row i of S is s_i."""
    # The unknowns are v = (z, c, xi). A's first n rows are the margins, and the rest are xi >= 0.
    n, d = S.shape
    Q = np.pad(2 * G, (0, 1 + n))  # with rows and columns of zeros for c and xi
    f = np.concatenate([np.zeros(d + 1), np.full(n, eta)])
    A = np.block([[y[:, None] * S, y[:, None], np.eye(n)], [np.zeros((n, d + 1)), np.eye(n)]])
    v, u = follow_path(Q, f, A, h=np.concatenate([np.ones(n), np.zeros(n)]))
    return v[:d], float(v[d]), v[d + 1 :], u[:n]


def solve(X: Array, y: Array, eta: float) -> tuple[Array, Array, float, Array, Array]:
    """W, b, c, xi and alpha, for points X with labels y. If many c are optimal, c is the middle."""
    X, y = np.asarray(X, dtype=float), np.asarray(y)
    if X.ndim != 2 or not np.isfinite(X).all() or y.shape != (len(X),):
        raise ValueError("X must be rows of finite numbers, and y a vector of their labels")
    if set(y) != {-1, 1}:
        recoded = f"np.where(np.array(y) == {max(y.tolist(), key=str)!r}, 1, -1)"
        raise ValueError(f"y must hold both +1 and -1, and only those, as from y = {recoded}")
    if not 0 < eta < np.inf:
        raise ValueError("eta must be positive and finite")
    G, S, m = g_matrix(X), np.array([s_vector(x) for x in X]), X.shape[1]
    if np.linalg.cond(G) > WORST_CONDITION:
        raise ValueError("G is singular or nearly so; standardise X, and drop dependent columns")
    z, c, xi, alpha = solve_primal(G, S, y, eta)
    if not LEAST_ALPHA < alpha.max() * X.var(axis=0).max() < MOST_ALPHA:
        raise ValueError("W is lost in rounding; standardise X, or try a less extreme eta")
    # The path only nears alpha * surplus = 0 and (eta - alpha) * xi = 0. Make that exact.
    surplus, room = y * (S @ z + c) - 1 + xi, 1 - alpha / eta
    alpha[alpha / alpha.max() < TIE * surplus] = 0
    alpha[room < TIE * xi] = eta
    if np.isin(alpha, (0, eta)).all():  # no point fixes c, so a whole interval may be optimal
        c = float(np.mean(c_interval(S @ z, y)))
        xi = np.maximum(1 - y * (S @ z + c), 0)
    xi[xi < TIE * room] = 0
    W = np.array([m_matrix(unit) @ z[:-m] for unit in np.eye(m)])  # row k is W e_k
    return W, z[-m:], c, xi, alpha


def fit(X: Array, y: Array, eta: float) -> tuple[Array, Array, float]:
    """W, b and c alone."""
    return solve(X, y, eta)[:3]


def predict(W: Array, b: Array, c: float, X: Array) -> Array:
    """+1 for each row of X where g > 0, and -1 for the others."""
    X = np.asarray_chkfinite(X, dtype=float)
    return np.where(np.sum(X * (X @ W / 2 + b), axis=-1) + c > 0, 1, -1)


def c_interval(scores: Array, y: Array) -> tuple[float, float]:
    """The least and the greatest c that minimise sum_i xi_i, where scores[i] is s_i'z."""
    # The sum's slope in c starts at minus the size of class +1, and rises by 1 at each kink.
    kinks, positives = np.sort(y - scores), int(np.sum(y > 0))
    return kinks[positives - 1], kinks[positives]


def demonstrate() -> None:
    print("Class -1 is four points on the unit circle, and class +1 four at twice the radius.")
    ring = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
    X, y, eta = np.vstack([ring, 2 * ring]), np.repeat([-1, 1], 4), 100
    W, b, c, xi, alpha = solve(X, y, eta)  # below, adding 0 turns -0. into 0.
    print(f"With eta = {eta}:\nW =\n{W.round(4) + 0}\nb = {b.round(4) + 0}\nc = {c:.4f}")

    print("\nThe largest error in each of the KKT conditions:")
    G, S, z = g_matrix(X), np.array([s_vector(x) for x in X]), np.append(vectorize(W), b)
    surplus = y * (S @ z + c) - 1 + xi
    for condition, errors in (
        ("primal feasibility", np.minimum([*surplus, *xi], 0)),
        ("dual feasibility", [alpha @ y, *np.minimum([*alpha, *(eta - alpha)], 0)]),
        ("stationarity", 2 * G @ z - (alpha * y) @ S),
        ("complementary slackness", [*(alpha * surplus), *((eta - alpha) * xi)]),
    ):
        print(f"{condition:25}{np.abs(errors).max():.0e}")

    print("\nThe optimal c is bounded (Theorem 4), and unique at a large eta (Theorem 5):")
    for eta in (1, 4, 8, 100):
        low, high = c_interval(S @ solve_primal(G, S, y, eta)[0], y)
        print(f"eta = {eta:3}: from {low:7.4f} to {high:7.4f}")


if __name__ == "__main__":
    demonstrate()

# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""DSQSSVM by SMO on one page. Run `python one_page_smo.py`, or import it and call `solve`.

With beta_i = y_i alpha_i and K_ij = s_i'G^-1 s_j / 2, maximise y'beta - beta'K beta / 2 subject to
sum_i beta_i = 0 and low <= beta <= high. The gradient is r = y - K beta. Each step raises one
beta_i, and lowers one beta_j as much. The masks can_rise and can_fall say which have room to.

Standardise X first. On raw columns SMO can need far too many steps, and then `solve` refuses.
"""

from collections.abc import Callable, Iterator

import numpy as np

Array = np.ndarray
Rule = Callable[[Array, Array, Array, Array], tuple[int, int]]
TOLERANCE = 1e-12  # a pair is worth a step only if r_i - r_j is above this
MOST_STEPS = 300_000  # where the classes overlap, the steps needed grow with eta
ENOUGH = 1e-7  # after MOST_STEPS, a largest r_i - r_j of this will do
WORST_CONDITION = 1e12  # past this, rounding leaves W fewer than four digits
ROUNDING = 1e-10  # a xi, or a share of the largest alpha, that is below this counts as 0


def h_matrix(x: Array) -> Array:
    """H = [M, I], so that H z = W x + b, where z is W's upper triangle followed by b."""
    rows, columns = np.triu_indices(len(x))
    M = np.zeros((len(x), len(rows)))
    for p, (j, k) in enumerate(zip(rows, columns, strict=True)):  # z[p] is w_jk, and also w_kj
        M[j, p] = x[k]
        M[k, p] = x[j]
    return np.hstack([M, np.eye(len(x))])


def s_vector(x: Array) -> Array:
    """s, so that s'z = x'Wx/2 + b'x. Only the squares are halved, as w_jk stands twice in W."""
    products = np.outer(x, x) - np.diag(x**2) / 2
    return np.concatenate([products[np.triu_indices(len(x))], x])


def g_matrix(X: Array) -> Array:
    """G, so that z'Gz = sum_i |W x_i + b|^2 over the rows x_i of X."""
    return np.array(sum(h_matrix(x).T @ h_matrix(x) for x in X))


def kernel(G: Array, S: Array) -> Array:
    """K, where row i of S is s_i."""
    return S @ np.linalg.solve(2 * G, S.T)


def choose_pair(K: Array, r: Array, can_rise: Array, can_fall: Array) -> tuple[int, int]:
    """An i that can rise and a j that can fall, with r_i - r_j > TOLERANCE. One exists."""
    i = np.where(can_rise, r, -np.inf).argmax()  # the steepest pair, which needs no K
    j = np.where(can_fall, r, np.inf).argmin()
    return int(i), int(j)


def choose_by_gain(K: Array, r: Array, can_rise: Array, can_fall: Array) -> tuple[int, int]:
    """Keep choose_pair's i. Of the j that can fall with r_i - r_j > TOLERANCE, take the one with
    the largest gain, (r_i - r_j)^2 / (2a), where a may be 0 (Fan, Chen and Lin, 2005).
    """
    i, _ = choose_pair(K, r, can_rise, can_fall)
    slope, a = r[i] - r, K[i, i] + K.diagonal() - 2 * K[i]
    gain = slope**2 / np.maximum(2 * a, 1e-100)  # a = 0 where a point is repeated
    return i, int(np.where(can_fall & (slope > TOLERANCE), gain, -1).argmax())


def pair_step(K: Array, r: Array, beta: Array, low: Array, high: Array, i: int, j: int) -> float:
    """The best t to add to beta_i and take from beta_j, within their bounds. Here r_i > r_j."""
    a = K[i, i] + K[j, j] - 2 * K[i, j]
    peak = (r[i] - r[j]) / a if a > 0 else np.inf  # a = 0 leaves a slope, with no peak
    return min(peak, high[i] - beta[i], beta[j] - low[j])


def intercept(r: Array, can_rise: Array, can_fall: Array) -> float:
    """An optimal c, given r at the optimum. There may be no beta_i that can both rise and fall."""
    return (r[can_rise].max() + r[can_fall].min()) / 2


def steps(K: Array, y: Array, eta: float, beta: Array, rule: Rule) -> Iterator[tuple]:
    """Move a feasible beta to the optimum, in place. Yield i, j and t after each step."""
    low, high = np.minimum(eta * y, 0), np.maximum(eta * y, 0)
    r = y - K @ beta
    for _ in range(MOST_STEPS):
        can_rise, can_fall = beta < high, beta > low
        if r[can_rise].max() - r[can_fall].min() <= TOLERANCE:
            return
        i, j = rule(K, r, can_rise, can_fall)
        t = pair_step(K, r, beta, low, high, i, j)
        beta[i] = min(beta[i] + t, high[i])  # rounding must not carry either past its bound
        beta[j] = max(beta[j] - t, low[j])
        r -= t * (K[i] - K[j])
        yield i, j, t
    if r[beta < high].max() - r[beta > low].min() > ENOUGH:
        raise RuntimeError("no optimum was reached; standardise X, lower eta, or use one_page.py")


def solve(X: Array, y: Array, eta: float, rule: Rule = choose_pair) -> tuple:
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
    centred = S - S.mean(axis=0)  # as sum_i beta_i = 0, z is the same, with less rounding
    K, beta = kernel(G, centred), np.zeros(len(y))
    if eta * K.max() < 1000 * TOLERANCE:  # about how far one beta_i can move r
        raise ValueError("W would be lost in TOLERANCE; standardise X, or try a larger eta")
    for _ in steps(K, y, eta, beta, rule):
        pass
    if abs(beta).max() * K.max() > WORST_CONDITION:  # each r_i sums terms this large, which cancel
        raise ValueError("W is lost in rounding; standardise X, or try a smaller eta")
    z = np.linalg.solve(2 * G, beta @ centred)
    W = np.array([h_matrix(unit)[:, :-m] @ z[:-m] for unit in np.eye(m)])  # row k is W e_k
    alpha, near = abs(beta), ROUNDING * abs(beta).max()  # a step may end a hair short of a bound
    alpha[alpha < near], alpha[alpha > eta - near] = 0, eta
    beta, r = y * alpha, y - S @ z
    c = intercept(r, beta < np.maximum(eta * y, 0), beta > np.minimum(eta * y, 0))
    xi = y * (r - c)  # which is 1 - y g(x)
    return W, z[-m:], float(c), np.where((alpha == eta) & (xi > ROUNDING), xi, 0), alpha


def fit(X: Array, y: Array, eta: float, rule: Rule = choose_pair) -> tuple[Array, Array, float]:
    """W, b and c alone."""
    return solve(X, y, eta, rule)[:3]


def predict(W: Array, b: Array, c: float, X: Array) -> Array:
    """+1 for each row of X where g > 0, and -1 for the others."""
    X = np.asarray_chkfinite(X, dtype=float)
    return np.where(np.sum(X * (X @ W / 2 + b), axis=-1) + c > 0, 1, -1)


def demonstrate() -> None:
    print("The five points of the lesson on SMO, with eta = 2.\n\ni  j       t  dual objective")
    X, y = np.array([[0.0, 0], [2, 0], [0, 2], [2, 2], [3, 3]]), np.array([1, -1, -1, 1, 1])
    K, beta = kernel(g_matrix(X), np.array([s_vector(x) for x in X])), np.zeros(len(y))
    for i, j, t in steps(K, y, 2, beta, choose_pair):
        print(f"{i}  {j}  {t:.4f}  {y @ beta - beta @ K @ beta / 2:14.4f}")
    W, b, c, _, alpha = solve(X, y, 2)
    print(f"\nalpha = {alpha.round(4)}\nW =\n{W.round(4)}\nb = {b.round(4)}\nc = {c:.4f}")

    print("\nSteps taken on 60 random points in four dimensions, labelled by the sign of x1 x2:")
    X = np.random.default_rng(0).normal(size=(60, 4))
    K, y = kernel(g_matrix(X), np.array([s_vector(x) for x in X])), np.sign(X[:, 0] * X[:, 1])
    for eta in (1, 10, 100):
        for rule in (choose_pair, choose_by_gain):
            count = len(list(steps(K, y, eta, np.zeros(len(y)), rule)))
            print(f"eta = {eta:3}  {rule.__name__:15}{count:6}")


if __name__ == "__main__":
    demonstrate()

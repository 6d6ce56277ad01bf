"""Answers to the lab's tasks, right and wrong.

Each is a function's body, in which `;;` ends a line. Or it is a pair: some of the solution, and
what is written in its place.
"""

ELIMINATED = (
    "rd, rp, rc = Q @ v + f - A.T @ u, A @ v - t - h, t * u - mu;;"
    "N, b = Q + A.T @ np.diag(u / t) @ A, -rd - A.T @ ((rc + u * rp) / t);;"
    "dv = np.linalg.solve(N, b);;dt = A @ dv + rp;;return dv, dt, -(rc + u * dt) / t"
)
ELIMINATED_STEPS = [
    ELIMINATED,
    ELIMINATED.replace("np.linalg.solve(N, b)", "np.linalg.inv(N) @ b"),
    ELIMINATED.replace("np.linalg.solve(N, b)", "np.linalg.lstsq(N, b, rcond=None)[0]"),
    ELIMINATED.replace(
        "dv = np.linalg.solve(N, b)",
        "L = np.linalg.cholesky(N);;dv = np.linalg.solve(L.T, np.linalg.solve(L, b))",
    ),
    ELIMINATED.replace("A.T @ np.diag(u / t)", "(A.T * (u / t))").replace(
        "dt = A @ dv + rp;;return dv, dt, -(rc + u * dt) / t",
        "du = -(rc + u * rp) / t - u / t * (A @ dv);;return [dv, -(rc + t * du) / u, du]",
    ),
]
M_BY_ROWS = (
    "units = np.eye(len(x));;"
    "return np.array([vectorize(np.outer(e, x) + np.outer(x, e) - np.diag(e * x)) for e in units])"
)
RATIOS = "both, moves = np.r_[t, u], np.r_[dt, du];;ratios = -both[moves < 0] / moves[moves < 0];;"
BY_SHRINKING = (
    "length = 1;;while min(*(t + length * dt), *(u + length * du)) <= 0: length *= 0.95;;"
    "return length"
)
PAIRS = (
    "pairs = [(i, j) for i in np.flatnonzero(can_rise) for j in np.flatnonzero(can_fall)"
    " if r[i] - r[j] > TOLERANCE];;"
)
A_AND_ROOM = "a, room = K[i, i] + K[j, j] - 2 * K[i, j], min(high[i] - beta[i], beta[j] - low[j]);;"
PEAK = "(r[i] - r[j]) / a"
ENDS = "low, high, free = r[can_rise].max(), r[can_fall].min(), can_rise & can_fall;;"
C_BY_SEARCH = (
    "kinks = y - scores;;"
    "sums = np.array([np.maximum(0, 1 - y * (scores + c)).sum() for c in kinks]);;"
    "best = kinks[sums <= sums.min() + 1e-9];;return [best.min(), best.max()]"
)
C_BY_ISCLOSE = "import math;;" + C_BY_SEARCH.replace(
    "sums <= sums.min() + 1e-9", "[math.isclose(total, sums.min()) for total in sums]"
)

RIGHT = {
    "vectorize": [
        "return np.array([W[j, k] for j in range(len(W)) for k in range(j, len(W))])",
        "return np.concatenate([W[j:, j] for j in range(len(W))])",
    ],
    "m_matrix": [M_BY_ROWS],
    "h_matrix": ["return np.c_[m_matrix(x), np.identity(x.size)]"],
    "s_vector": [
        "return np.r_[x @ m_matrix(x) / 2, x]",
        "return (h_matrix(x) + h_matrix(0 * x)).T @ x / 2",
    ],
    "g_matrix": ["H = np.vstack([h_matrix(x) for x in X]);;return H.T @ H"],
    "newton_step": [
        *ELIMINATED_STEPS,
        ("np.linalg.solve(np.block(jacobian), -", "np.linalg.pinv(np.block(jacobian)) @ (-"),
    ],
    "step_length": [
        "return 0.9 / max(0.9, *(-dt / t), *(-du / u))",
        RATIOS + "return min(1, 0.999 * ratios.min(initial=np.inf))",
        RATIOS + "return 1 if (ratios > 1).all() else 0.95 * float(ratios.min())",
        "return min(1, 0.99 * (np.r_[t, u] / np.maximum(-np.r_[dt, du], 1e-300)).min())",
    ],
    "choose_pair": [
        PAIRS + "return pairs[0]",
        PAIRS + "return np.array(pairs[np.random.default_rng(0).integers(len(pairs))])",
        PAIRS + "return min(pairs, key=lambda pair: r[pair[0]] - r[pair[1]])",
        "gaps = np.where(np.outer(can_rise, can_fall), r[:, None] - r, -np.inf);;"
        "return np.unravel_index(gaps.argmax(), gaps.shape)",
        "i = np.nanargmax(np.where(can_rise, r, np.nan));;a = K[i, i] + K.diagonal() - 2 * K[i];;"
        "gain = (r[i] - r) ** 2 / np.maximum(a, 1e-12);;"
        "return i, np.where(can_fall & (r[i] - r > TOLERANCE), gain, -1).argmax()",
    ],
    "pair_step": [
        A_AND_ROOM + f"return min({PEAK}, room)",
        A_AND_ROOM + f"return room if a == 0 else np.clip({PEAK}, 0, room)",
        A_AND_ROOM + f"return room if a <= TOLERANCE else min({PEAK}, room)",
        A_AND_ROOM + "return min((r[i] - r[j]) / max(a, 1e-12), room)",
        A_AND_ROOM + "return min((r[i] - r[j]) / (a + 1e-12), room)",
        A_AND_ROOM + f"return room if a * room <= r[i] - r[j] else {PEAK}",
        A_AND_ROOM + f"return min(beta[i] + {PEAK}, beta[i] + room) - beta[i]",
    ],
    "intercept": [
        ENDS + "return low",
        ENDS + "return np.array(high)",
        ENDS + "return r[free].mean() if free.any() else 0.25 * low + 0.75 * high",
        ENDS + "return r[free][0] if free.any() else np.clip(0, low, high)",
    ],
    "c_interval": [
        C_BY_SEARCH,
        C_BY_SEARCH.replace("1e-9", "1e-12"),
        C_BY_SEARCH.replace("1e-9", "1e-6"),
        C_BY_SEARCH.replace("sums <= sums.min() + 1e-9", "np.isclose(sums, sums.min())"),
        "k = int((y < 0).sum());;return -np.sort(scores - y)[[k, k - 1]]",
    ],
}

WRONG = {
    "vectorize": [
        ("triu", "tril"),
        "upper = np.triu(W);;return upper[upper != 0]",
        "return np.array(list(dict.fromkeys(W[np.triu_indices(len(W))])))",
        "return np.sort(W[np.triu_indices(len(W))])",
        "return W[np.triu_indices(len(W))].round(8)",
        "return W[np.triu_indices(min(len(W), 4))]",
    ],
    "m_matrix": [
        ("M[k, p] = x[j]", "M[k, p] += x[j]"),
        ("len(rows)))", "len(rows)), dtype=int)"),
        ("M[k, p] = x[j]", "M[list(x).index(x[k]), p] = x[j]"),
        ("return M", "return M[:, M.any(axis=0)]"),
        ("return M", "return M * (abs(M) > 1e-8)"),
    ],
    "h_matrix": [
        ("m_matrix(x), np.eye(len(x))", "np.eye(len(x)), m_matrix(x)"),
        "return np.c_[m_matrix(x), np.eye(len(x))].view(np.matrix)",
        ("np.eye(len(x))", "np.diag(x / x)"),
        ("np.eye(len(x))", "np.eye(len(x)) * x.any()"),
    ],
    "s_vector": [
        (" - np.diag(x**2) / 2", " / 2"),
        "P = np.outer(x, x);;return np.r_[vectorize(np.where(x[:, None] == x, P / 2, P)), x]",
        "P = np.triu(np.outer(x, x) - np.diag(x**2) / 2);;return np.r_[P[P != 0], x]",
        ("np.diag(x**2)", "np.diag(x * abs(x))"),
    ],
    "g_matrix": [
        ("in X))", "in X)) / len(X)"),
        ("in X)", "in np.unique(X, axis=0))"),
        ("in X)", "in X if x.any())"),
        ("in X)", "in (X if len(X) >= X.shape[1] else X.T))"),
        ("in X)", "in X[:3])"),
        "H = np.vstack([h_matrix(x) for x in X]);;return H.T @ H + 1e-9 * np.eye(H.shape[1])",
    ],
    "newton_step": [
        ("-A.T]", "A.T]"),
        ("np.diag(u), np.diag(t)", "np.diag(t), np.diag(u)"),
        ("[Q, ", "[np.diag(Q.diagonal()), "),
        ("[Q, ", "[Q + 1e-4 * np.eye(size), "),
        ("t * u - mu", "t * u - (mu or 1)"),
        ("t * u - mu", "t * u - max(mu, 1e-6)"),
        ("A @ v - t - h", "np.minimum(A @ v - t - h, 0)"),
        ("np.diag(t)]", "np.diag(np.maximum(t, 1e-4))]"),
        ELIMINATED.replace("np.linalg.solve(N, b)", "np.linalg.solve(np.triu(N), b)"),
    ],
    "step_length": [
        (", *(-du / u)", ", 0"),
        ("0.99 / steepest", "1 / steepest"),
        ("0.99 / steepest", "0.8 / steepest"),
        ("0.99 / steepest", "max(0.99 / steepest, 1e-8)"),
        ("0.99 / steepest", "1 / steepest - 0.01"),
        ("<= 0.99", "<= 1"),
        ("<= 0.99", "<= 0.8"),
        RATIOS + "return 0.99 * ratios.min(initial=1)",
        RATIOS + "return 0.99 * ratios[ratios <= 1][-1] if (ratios <= 1).any() else 1",
        RATIOS + "return min(1, 0.99 * ratios[moves[moves < 0].argmin()]) if len(ratios) else 1",
        RATIOS.replace("< 0", "< -1e-8") + "return min(1, 0.99 * ratios.min(initial=9))",
        *(BY_SHRINKING.replace("0.95", factor) for factor in ("0.91", "0.95", "0.97", "0.99")),
    ],
    "choose_pair": [
        ("np.where(can_rise, r, -np.inf)", "r[can_rise]"),
        ("np.where(can_fall, r, np.inf)", "(r * can_fall)"),
        ("-np.inf", "-1e9"),
        ("r, np.inf", "r, r.max() - 1e-9"),
        ("can_rise, r,", "can_rise, r.round(9),"),
        "return list(r).index(r[can_rise].max()), list(r).index(r[can_fall].min())",
        PAIRS.replace("TOLERANCE", "0") + "return pairs[0]",
        PAIRS.replace("TOLERANCE", "1e-9") + "return pairs[0]",
        PAIRS + "return [(i, j) for i, j in pairs if K[i, i] + K[j, j] > 2 * K[i, j]][0]",
    ],
    "pair_step": [
        ("/ a if", "/ a / 2 if"),
        (", beta[j] - low[j]", ""),
        ("else np.inf", "else 0"),
        ("else np.inf", "else 1e4"),
        ("a > 0", "a > 1e-6"),
        ("2 * K[i, j]", "2 * abs(K[i, j])"),
        ("(r[i] - r[j])", "abs(abs(r[i]) - abs(r[j]))"),
        ("a > 0", "not np.isclose(a, 0)"),
        ("beta[j] - low[j]", "abs(beta[j])"),
        A_AND_ROOM + f"return min({PEAK}, room) if a > 0 else high[i] - beta[i]",
        A_AND_ROOM + f"return round(min({PEAK}, room), 8)",
    ],
    "intercept": [
        "return np.median(r)",
        "return r[can_rise & can_fall][0]",
        ENDS + "return r[free].mean() if free.any() else np.median(r)",
        ENDS + "return r[free].mean() if free.any() else (r[can_rise].mean() + high) / 2",
        ENDS + "return r[free].sum() if free.any() else low",
        "return (r[can_rise & ~can_fall].max() + r[can_fall & ~can_rise].min()) / 2",
        "return r[can_rise].max(initial=0)",
        "return np.where(can_rise, r, -1e9).max()",
        ENDS + "return round(low, 6)",
    ],
    "c_interval": [
        ("y > 0", "y < 0"),
        ("np.sort", "np.unique"),
        ("np.sort(y - scores)", "np.sort(y - scores).round(4)"),
        ("int(np.sum(y > 0))", "len(y) // 2"),
        C_BY_SEARCH.replace(" + 1e-9", ""),
        C_BY_SEARCH.replace("1e-9", "1e-3"),
        C_BY_ISCLOSE,
        C_BY_SEARCH.replace("best.min(), best.max()", "best[0], best[-1]"),
        C_BY_SEARCH.replace("y - scores", "np.arange(-500, 501) / 100"),
        "return sorted([(y - scores)[y > 0].max(), (y - scores)[y < 0].min()])",
    ],
}

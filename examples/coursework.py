# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""An assignment, done. Copy this file beside sqssvm.py, interior_point.py and smo.py, and run
`python coursework.py`, or paste its cells into a notebook. It also needs matplotlib.
"""

# %% The data. Put your own here: two columns in X, for the picture, and labels of 0 and 1.
# If the columns differ much in size, standardise them: X = (X - X.mean(axis=0)) / X.std(axis=0).
import matplotlib.pyplot as plt
import numpy as np

from sqssvm import fit_dual, fit_primal, g_matrix, s_vector, vectorize

rng = np.random.default_rng(0)
labels = np.repeat([0, 1], 30)  # class 0 is a blob, and class 1 a ring around it
angles = rng.uniform(0, 2 * np.pi, 60)
X = 2 * labels[:, None] * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.55, (60, 2))

# %% The fit, and the paper's three cases
assert set(np.ravel(labels)) == {0, 1}, "the labels must be 0 and 1"
X, y, eta = np.asarray(X, dtype=float), np.where(np.ravel(labels) == 1, 1, -1), 50
fit = fit_primal(X, y, eta)
g, xi, alpha = fit.surface, fit.xi, fit.alpha
outside, on_margin, outlier = alpha == 0, (alpha > 0) & (xi == 0), xi > 0
print(f"{g}\n{np.mean(fit.predict(X) == y):.0%} of the points are classified rightly.")
print(f"{outside.sum()} outside the margin, {on_margin.sum()} on it, {outlier.sum()} outliers.")

# %% The picture. The marked points are the support vectors, which have alpha > 0.
grid = np.meshgrid(*np.linspace(X.min(axis=0) - X.std(axis=0), X.max(axis=0) + X.std(axis=0)).T)
values = g.value(np.c_[grid[0].ravel(), grid[1].ravel()]).reshape(grid[0].shape)
figure, ax = plt.subplots(figsize=(7.5, 5), layout="constrained")
ax.contour(*grid, values, [-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=1)
ax.scatter(*X[y < 0].T, color="#0072B2", marker="o", label="class 0")
ax.scatter(*X[y > 0].T, color="#E69F00", marker="^", label="class 1")
ax.plot(*X[on_margin].T, "o", color="black", ms=13, fillstyle="none", label="on the margin")
ax.plot(*X[outlier].T, "s", color="grey", ms=11, fillstyle="none", label="outlier, ξ > 0")
ax.set(xlabel="x1", ylabel="x2", title="g = 0 and g = ±1. Unmarked points are outside the margin")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, labelspacing=0.8)
figure.savefig("coursework.png")
plt.show()  # in a script, close the window to go on


# %% The KKT conditions. Each error is relative, and should be no more than rounding.
def check(claim: str, *errors: float | np.ndarray) -> None:
    worst = np.max([np.max(np.abs(error), initial=0) for error in errors])
    print(f"{claim:64} error {worst:.0e}")
    assert worst < 1e-5, f"{claim} fails"


G, S, z = g_matrix(X), s_vector(X), np.append(vectorize(g.W), g.b)
surplus, v = y * (S @ z + g.c) - 1 + xi, (alpha * y) @ S
share, room, is_free = alpha / alpha.max(), 1 - alpha / eta, (alpha > 0) & (alpha < eta)
check("Primal feasibility: y g(x) >= 1 - xi and xi >= 0", surplus[surplus < 0], xi[xi < 0])
check("Dual feasibility: y'alpha = 0, 0 <= alpha <= eta", share @ y, np.minimum([share, room], 0))
check("Stationarity: 2 G z = v = sum_i alpha_i y_i s_i", (2 * G @ z - v) / (alpha @ abs(S)).max())
check("Complementary slackness: alpha surplus = (eta - alpha) xi = 0", share * surplus, room * xi)
check("So 0 < alpha_i < eta gives c = 1/y_i - s_i'z", (1 / y - S @ z)[is_free] - g.c)

# %% The dual, solved apart by SMO
dual = fit_dual(X, y, eta)
v = (dual.alpha * y) @ S
z_dual = np.linalg.solve(G, v) / 2
primal_value, dual_value = z @ G @ z + eta * xi.sum(), dual.alpha.sum() - v @ z_dual / 2
check(f"No duality gap: {primal_value:.4f} = {dual_value:.4f}", dual_value / primal_value - 1)


# %% Theorem 3: if G is positive definite, z is unique. A move dz costs at least dz'G dz > 0.
def best_c(scores: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """The least and the greatest optimal c, given each s_i'z, and the sum of the xi there."""
    kinks = y - scores  # the sum is straight between these
    sums = np.maximum(1 - y * (scores + kinks[:, None]), 0).sum(axis=1)
    best = kinks[sums <= sums.min() + 1e-9]
    return best.min(), best.max(), sums.min()


assert np.linalg.eigvalsh(G)[0] > 0, "G is singular, so the theorems do not apply"
moves = np.random.default_rng(1).normal(0, 0.01, (200, len(z))) / abs(S).max(axis=0)
cost, *costs = (u @ G @ u + eta * best_c(S @ u, y)[2] for u in [z, *(z + moves)])
shortfall = np.maximum(1 - np.subtract(costs, cost) / np.sum(moves @ G * moves, axis=1), 0)
check("Theorem 3: each of 200 moves of z costs at least dz'G dz", shortfall)
distance = np.sqrt((z_dual - z) @ G @ (z_dual - z) / primal_value)  # which has no units
check("Theorem 3: the dual gives the same z", distance)

# %% Theorem 4: the optimal c are bounded. No xi_i exceeds their sum, which gives the bounds.
for price in (eta / 1000, eta):  # at a small eta, a whole interval may be optimal
    surface = fit_primal(X, y, price).surface
    scores = surface.value(X) - surface.c
    low, high, total = best_c(scores, y)
    # In rising order: the lower bound, the least optimal c, the fit's, the greatest, the upper.
    chain = [max(1 - total - scores[y > 0]), low, surface.c, high, min(total - 1 - scores[y < 0])]
    claim = f"Theorem 4: at eta = {price:g}, c may be from {low:.4f} to {high:.4f}"
    check(claim, np.minimum(np.diff(chain), 0))

# %% Theorem 5: on separable data, a large eta makes c unique. g separates the points it gets right.
X_apart, y_apart = X[y * g.value(X) > 0], y[y * g.value(X) > 0]
assert len(set(y_apart)) == 2, "g gives every point one class; try a larger eta"
large = 2 * fit_primal(X_apart, y_apart, np.inf).alpha.max()  # past the hard margin's every alpha
surface = fit_primal(X_apart, y_apart, large).surface
low, high, total = best_c(surface.value(X_apart) - surface.c, y_apart)
check(f"Theorem 5: at eta = {large:.3g}, only c = {low:.4f} is optimal", high - low, total)

# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""A whole assignment: choose eta, report the test error, draw the fit, and check the theory.

Copy this file beside sqssvm.py, interior_point.py, smo.py and svm_tuning.py. Then run
`python coursework.py`, or paste its cells into a notebook. It also needs matplotlib.
"""

# %% The data. Put your own here: X has a row of numbers for each point, in any units, and `labels`
# has one of two classes for each row. The classes may be numbers or text.
import matplotlib.pyplot as plt
import numpy as np

from sqssvm import fit_dual, fit_primal, g_matrix, s_vector, vectorize
from svm_tuning import grid_search, stratified_split

rng = np.random.default_rng(0)
labels = np.repeat([0, 1], 40)  # class 0 is a blob, and class 1 a ring around it
angles = rng.uniform(0, 2 * np.pi, 80)
X = 2 * labels[:, None] * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.55, (80, 2))

# %% Hold out a quarter of the rows for the test. They play no part in any choice below.
X = np.column_stack([np.asarray_chkfinite(X, dtype=float)])  # a plain list becomes one column
classes = np.unique(labels)
assert len(classes) == 2, f"the labels must have two classes, not {len(classes)}"
signs = np.where(np.ravel(labels) == classes[1], 1, -1)
train, test = stratified_split(np.ravel(labels), 0.75, seed=0, X=X)
print(f"Class {classes[0]} is y = -1, and class {classes[1]} is y = +1.")
print(f"{len(train)} rows are for training, and {len(test)} for the test.")

# %% The model. It standardises inside `fit`, so it learns the units from its training rows alone.
DEPENDENT = 1e-3  # a combination of standardised columns that varies less than this is constant


def independent_columns(X: np.ndarray) -> list[int]:
    """The columns that are not constant, and are not a linear function of earlier columns.

    Any other column makes G singular, as the last of a set of one-hot columns does. The dual and
    the theorems need G to be positive definite.
    """
    kept: list[int] = []
    for j in np.flatnonzero(np.ptp(X, axis=0)).tolist():
        correlations = np.atleast_2d(np.corrcoef(X[:, [*kept, j]].T))
        if np.linalg.eigvalsh(correlations)[0] > DEPENDENT**2:
            kept.append(j)
    assert kept, "every column is constant on the training rows"
    return kept


class Model:
    def set_params(self, eta: float) -> None:
        self.eta = eta

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.columns = independent_columns(X)
        self.mean, self.std = X[:, self.columns].mean(axis=0), X[:, self.columns].std(axis=0)
        self.answer = fit_primal(self.standardised(X), y, self.eta)

    def standardised(self, X: np.ndarray) -> np.ndarray:
        return (X[:, self.columns] - self.mean) / self.std

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.answer.predict(self.standardised(X))


# %% Choose eta by cross-validation on the training rows. Then fit them all, and take the test.
ETAS = [1, 4, 16, 64, 256, 1024, 4096]
folds = min(5, *np.unique(signs[train], return_counts=True)[1])  # each fold needs both classes
search = grid_search(Model(), X[train], signs[train], {"eta": ETAS}, folds=folds, seed=0)
for option, accuracy in search.table:
    print(f"eta = {option['eta']:<6} cross-validation error {1 - accuracy:.1%}")
model, eta = search.model, search.params["eta"]
wrong = model.predict(X) != signs
training_error, test_error = wrong[train].mean(), wrong[test].mean()
print(f"With eta = {eta}: training error {training_error:.1%}, test error {test_error:.1%}")

# %% The surface, and the paper's three cases. From here on, x is a standardised training row.
points, y, fit = model.standardised(X[train]), signs[train], model.answer
g, xi, alpha = fit.surface, fit.xi, fit.alpha
names = [f"x{j + 1}" for j in model.columns]
for j in sorted(set(range(X.shape[1])) - set(model.columns)):
    print(f"Column x{j + 1} is left out: it is constant, or follows from the earlier columns.")
print(f"In standardised units, {g.equation(names, max_terms=10)}")
outside, on_margin, outlier = alpha == 0, (alpha > 0) & (xi == 0), xi > 0
print(f"{outside.sum()} outside the margin, {on_margin.sum()} on it, {outlier.sum()} outliers.")

# %% The picture. The marked points are the support vectors, which have alpha > 0.
figure, ax = plt.subplots(figsize=(7.5, 5), layout="constrained")
LEVELS, DASHES = [-1, 0, 1], ["--", "-", "--"]
if len(names) == 2:  # the points in their plane, with the curves on which g has each level
    places = points
    x1, x2 = np.meshgrid(*np.linspace(points.min(axis=0) - 1, points.max(axis=0) + 1).T)
    values = g.value(np.c_[x1.ravel(), x2.ravel()]).reshape(x1.shape)
    values = values.round(6)  # or a flat g would draw its rounding errors
    ax.contour(x1, x2, values, LEVELS, colors="black", linestyles=DASHES, linewidths=1)
    ax.set(xlabel=f"{names[0]}, standardised", ylabel=f"{names[1]}, standardised")
else:  # each point at the height of its g, so that each level is a straight line
    if len(names) == 1:
        across, label = points[:, 0], f"{names[0]}, standardised"
        line = np.linspace(across.min(), across.max())
        ax.plot(line, g.value(line[:, None]), color="grey", linewidth=1)
    else:
        widest = np.linalg.eigh(points.T @ points)[1][:, -1]
        across, label = points @ widest, "first principal component"
    places = np.c_[across, g.value(points)]
    for level, dashes in zip(LEVELS, DASHES, strict=True):
        ax.axhline(level, color="black", linestyle=dashes, linewidth=1)
    ax.set(xlabel=label, ylabel="g(x)")
ax.scatter(*places[y < 0].T, color="#0072B2", marker="o", zorder=3, label=f"class {classes[0]}")
ax.scatter(*places[y > 0].T, color="#E69F00", marker="^", zorder=3, label=f"class {classes[1]}")
ax.plot(*places[on_margin].T, "o", color="black", ms=13, fillstyle="none", label="on the margin")
ax.plot(*places[outlier].T, "s", color="silver", ms=11, fillstyle="none", label="outlier, ξ > 0")
ax.set_title("The training rows, with g = 0 (solid) and g = ±1 (dashed)")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, labelspacing=0.8)
figure.savefig("coursework.png")
plt.show()  # in a script, close the window to go on

# %% The KKT conditions. Each error should be no more than rounding.
ROUNDING = 1e-5


def check(claim: str, *errors: float | np.ndarray) -> None:
    worst = np.max([np.max(np.abs(error), initial=0) for error in errors])
    print(f"{claim:72} error {worst:.0e}")
    assert worst < ROUNDING, f"{claim} fails"


G, S, z = g_matrix(points), s_vector(points), np.append(vectorize(g.W), g.b)
surplus, v = y * (S @ z + g.c) - 1 + xi, (alpha * y) @ S
share, room, is_free = alpha / alpha.max(), 1 - alpha / eta, (alpha > 0) & (alpha < eta)
check("Primal feasibility: y g(x) >= 1 - xi and xi >= 0", surplus[surplus < 0], xi[xi < 0])
check("Dual feasibility: y'alpha = 0, 0 <= alpha <= eta", share @ y, np.minimum([share, room], 0))
check("Stationarity: 2 G z = v = sum_i alpha_i y_i s_i", (2 * G @ z - v) / (alpha @ abs(S)).max())
check("Complementary slackness: alpha surplus = (eta - alpha) xi = 0", share * surplus, room * xi)
if is_free.any():
    check("So 0 < alpha_i < eta gives c = 1/y_i - s_i'z", (1 / y - S @ z)[is_free] - g.c)
else:
    print("No point has 0 < alpha_i < eta, so the formula c = 1/y_i - s_i'z does not apply.")

# %% The dual, solved separately by SMO, gives the same classifier
dual = fit_dual(points, y, eta)
v = (dual.alpha * y) @ S
z_dual = np.linalg.solve(G, v) / 2
primal_value, dual_value = z @ G @ z + eta * xi.sum(), dual.alpha.sum() - v @ z_dual / 2
check(f"No duality gap: {primal_value:.4f} = {dual_value:.4f}", dual_value / primal_value - 1)
check(f"The same c: {g.c:.4f} = {dual.surface.c:.4f}", g.c - dual.surface.c)
every_row = model.standardised(X)
same = fit.predict(every_row) == dual.predict(every_row)
claim = f"The same predictions: on {same.sum()} of all {len(same)} rows"
check(claim, g.value(every_row)[~same])  # a row on the surface itself may fall to either side


# %% Theorem 3: if G is positive definite, z is unique. A move dz costs at least dz'G dz > 0.
def best_c(scores: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """The least and the greatest optimal c, given each s_i'z, and the sum of the xi there."""
    kinks = y - scores  # the sum is straight between these
    sums = np.maximum(1 - y * (scores + kinks[:, None]), 0).sum(axis=1)
    best = kinks[sums <= sums.min() + 1e-9]
    return best.min(), best.max(), sums.min()


moves = np.random.default_rng(1).normal(0, 0.01, (50, len(z)))
cost, *costs = (u @ G @ u + eta * best_c(S @ u, y)[2] for u in [z, *(z + moves)])
shortfall = np.maximum(1 - np.subtract(costs, cost) / np.sum(moves @ G * moves, axis=1), 0)
check(f"Theorem 3: each of {len(moves)} moves of z costs at least dz'G dz", shortfall)
distance = np.sqrt((z_dual - z) @ G @ (z_dual - z) / primal_value)  # which has no units
check("Theorem 3: the dual gives the same z", distance)

# %% Theorem 4: the optimal c are bounded. No xi_i exceeds their sum, which gives the bounds.
for price in (eta / 1000, eta):  # at a small eta, a whole interval may be optimal
    surface = fit_primal(points, y, price).surface
    scores = surface.value(points) - surface.c
    low, high, total = best_c(scores, y)
    # In rising order: the lower bound, the least optimal c, the fit's, the greatest, the upper.
    chain = [max(1 - total - scores[y > 0]), low, surface.c, high, min(total - 1 - scores[y < 0])]
    claim = f"Theorem 4: at eta = {price:g}, c may be from {low:.4f} to {high:.4f}"
    check(claim, np.minimum(np.diff(chain), 0))

# %% Theorem 5: on separable data, a large eta makes c unique. g separates the rows it gets right.
right = y * g.value(points) > ROUNDING
X_apart, y_apart = points[right], y[right]
if len(set(y_apart)) == 2:
    large = 2 * fit_primal(X_apart, y_apart, np.inf).alpha.max()  # past the hard margin's alphas
    surface = fit_primal(X_apart, y_apart, large).surface
    low, high, total = best_c(surface.value(X_apart) - surface.c, y_apart)
    check(f"Theorem 5: at eta = {large:.3g}, only c = {low:.4f} is optimal", high - low, total)
else:
    print("Theorem 5 is not checked: g is right on one class only, so it gives no separable rows.")

"""The kernel SVMs, the proximal SVM and GEPSVM: known answers, and scikit-learn and SciPy."""

import copy

import numpy as np
import pytest
from known import CROSS, LINE, MIXED, RING, blobs, both_solvers, line, near

import datasets
import smo
from gepsvm import gepsvm_plane, gepsvm_planes, nearer_plane, proximal_plane
from sqssvm import NotConvergedError
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM, gaussian_kernel, quadratic_kernel
from svm_classifiers import NotSeparableError
from svm_tuning import cross_validate

X, Y = datasets.make_noisy_quadratic(70, 3)
NEW = np.random.default_rng(1).normal(size=(20, 3))
every_kernel = pytest.mark.parametrize("kernel", ["linear", "quadratic", "gaussian"])


def rows_of(model, points):
    """K(x, A') for each point, by the definition."""
    if model.kernel == "gaussian":
        return np.exp(-((points[:, None] - X) ** 2).sum(axis=2) / (2 * model.sigma_**2))
    return (model.a + points @ X.T) ** 2 if model.kernel == "quadratic" else points @ X.T


# ---- KernelSVM -----------------------------------------------------------------------------------


@both_solvers
@pytest.mark.parametrize(
    ("data", "eta", "w", "c", "support"),
    [
        (LINE, 10, 1, -2, [1, 2]),
        ((LINE[0] * 1e4, LINE[1]), 1, 1e-4, -2, [1, 2]),  # alpha is 5e-9
        ((LINE[0] + 100, LINE[1]), 1, 1, -102, [1, 2]),  # the intercept is not penalised
        (MIXED, 1, 0.4, -1.4, [1, 2, 3, 4]),
        (line([0, 1, 3, 7], "--++"), 0.01, 0.09, -0.315, [0, 1, 2, 3]),
        (line([-2, 0, 0, 2], "--++"), 1, 0.5, 0, [0, 1, 2, 3]),
        ((*line([50, 0, 1, 3, 4], "---++"), [0, 1, 1, 1, 1]), 10, 1, -2, [2, 3]),
    ],
)
def test_known_linear_svms(data, eta, w, c, support, solver):
    model = KernelSVM(kernel="linear", eta=eta, solver=solver).fit(*data)
    near(model.w_, [w])
    near(model.c_, c)
    assert model.support_.tolist() == support


@both_solvers
def test_distances_survive_float32_far_from_the_origin(solver):
    points = np.array([[30000], [30001]], dtype=np.float32)
    model = KernelSVM(eta=10, sigma=0.5**0.5, solver=solver).fit(points, [-1, 1])
    near(model.alpha_, [1.581977] * 2)
    near(model.decision_function(points), [-1, 1])


@both_solvers
@every_kernel
def test_the_documented_formula_rebuilds_the_scores(kernel, solver):
    model = KernelSVM(kernel=kernel, eta=2, a=3, solver=solver).fit(X, Y)
    near(rows_of(model, NEW) @ (model.alpha_ * Y) + model.c_, model.decision_function(NEW))


@both_solvers
@every_kernel
def test_scikit_learns_svc_agrees(kernel, solver):
    SVC = pytest.importorskip("sklearn.svm").SVC
    model = KernelSVM(kernel=kernel, eta=2, a=3, solver=solver).fit(X, Y)
    gamma = 1 / (2 * model.sigma_**2) if kernel == "gaussian" else 1
    name = {"quadratic": "poly", "gaussian": "rbf"}.get(kernel, kernel)
    oracle = SVC(kernel=name, C=2, degree=2, coef0=3, gamma=gamma, tol=1e-6).fit(X, Y)
    near(model.decision_function(NEW), oracle.decision_function(NEW), 1e-3)
    assert model.support_.tolist() == sorted(oracle.support_)


def test_sigma_is_the_median_distance_between_the_classes():
    near(KernelSVM().fit(*line([0, 1, 3, 10], "--++")).sigma_, np.median([3, 10, 2, 9]))


def test_the_kernel_functions():
    near(quadratic_kernel([[1, 2]], [[3, 4]], 1), [[144]])
    near(gaussian_kernel([[0, 0]], [[3, 4]], 5), [[np.exp(-0.5)]])


@both_solvers
def test_hard_margins(solver):
    for kernel in ("quadratic", "gaussian"):
        model = KernelSVM(kernel=kernel, eta=np.inf, solver=solver)
        near(model.fit(*RING).decision_function(RING[0]), RING[1])
        with pytest.raises(NotSeparableError):
            model.fit(*line([-2, 0, 0, 2], "--++"))
    with pytest.raises(NotSeparableError, match="linear"):
        KernelSVM(kernel="linear", eta=np.inf, solver=solver).fit(*RING)


def test_a_path_reuses_its_kernel_and_starts_warm(monkeypatch):
    calls, plain = [], smo.solve_svm
    monkeypatch.setattr(smo, "solve_svm", lambda *a, **k: calls.append(k) or plain(*a, **k))
    last = list(KernelSVM().fit_path(X, Y, [2, 4]))[-1]
    assert calls[0]["kernel"] is calls[1]["kernel"] and calls[1]["start"].any()
    near(last.decision_function(NEW), KernelSVM(eta=4).fit(X, Y).decision_function(NEW), 1e-4)


# ---- ProximalSVM ---------------------------------------------------------------------------------


def test_the_proximal_intercept_is_not_penalised():
    model = ProximalSVM().fit(LINE[0] + 100, LINE[1])
    near(model.w_, [4 / 7])
    near(model.c_, -408 / 7)
    near(model.objective_, 4 / 7)


@every_kernel
def test_the_proximal_svm_is_ridge_regression_on_the_labels(kernel):
    Ridge = pytest.importorskip("sklearn.linear_model").Ridge
    model = ProximalSVM(kernel=kernel, eta=3).fit(X, Y)
    train, new = (p if kernel == "linear" else rows_of(model, p) for p in (X, NEW))
    near(model.decision_function(NEW), Ridge(alpha=1 / 6).fit(train, Y).predict(new))


@pytest.mark.parametrize("kind", [KernelSVM, ProximalSVM])
def test_standardized_linear_models_are_published_in_the_users_units(kind):
    raw = X * [1, 100, 0.01] + 7
    model = kind(kernel="linear", standardize=True).fit(raw, X[:, 0] + X[:, 2] > 0)
    near(raw @ model.w_ + model.c_, model.decision_function(raw))


# ---- GEPSVM --------------------------------------------------------------------------------------


def test_noise_free_cross_planes_whose_h_is_singular():
    (points, y), normals = CROSS, np.array([[1, -1], [1, 1]]) / 2**0.5
    model = GEPSVM(delta=1e-4).fit(points, y)
    near(model.w_, normals)
    near(model.c_, 0)
    near(model.eigenvalue_, [5e-6, 5e-6])
    assert model.score(points, y) == 1
    near(model.fit(np.c_[points, np.ones(8)], y).w_[:, :2], normals)
    near(model.fit(points[[0, 1, 2, 3, 6]], y[:5]).w_, normals, 1e-4)


def test_a_zero_normal_is_named_and_gives_no_nan():
    points = [[-3], [3], [-1], [1]]
    with pytest.warns(UserWarning, match="class 'A' has no plane"):
        model = GEPSVM(delta=1e-4).fit(points, list("AABB"))
    near(model.eigenvalue_, [1.00005, 0.111117])
    assert np.isfinite(model.decision_function(points)).all()


@every_kernel
def test_scipys_generalised_eigenvectors_give_the_same_distances(kernel):
    eigh = pytest.importorskip("scipy.linalg").eigh
    model, distances = GEPSVM(kernel=kernel, delta=0.1).fit(X, Y), []
    train, new = (p if kernel == "linear" else rows_of(model, p) for p in (X, NEW))
    for label in (-1, 1):
        E, F = (np.c_[train, -np.ones(70)][rows] for rows in (label == Y, label != Y))
        *w, b = eigh(F.T @ F, E.T @ E + 0.1 * np.eye(E.shape[1]))[1][:, -1]
        distances.append(abs(new @ w - b) / np.linalg.norm(w))
    near(model.decision_function(NEW), distances[0] - distances[1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_gepsvm_learns_cross_planes_where_parallel_planes_fail(seed):
    data = datasets.make_cross_planes(seed=seed)
    assert cross_validate(GEPSVM(), *data).mean() >= 0.95
    for model in (ProximalSVM(), KernelSVM(kernel="linear", solver="interior-point")):
        assert cross_validate(model, *data).mean() < 0.65


@pytest.mark.parametrize(
    ("model", "value"),
    [(ProximalSVM(class_weight="balanced"), "objective_"), (GEPSVM(), "eigenvalue_")],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_gaussian_path_gives_the_single_fits(model, value, classes):
    points, y = blobs(classes, rows=80, columns=3)
    data, weights = (points[5:] / 3, y[5:]), np.arange(len(y) - 5) % 4
    for fit in model.set_params(kernel="gaussian").fit_path(*data, [0.01, 1, 300], weights):
        alone = copy.copy(fit).fit(*data, weights)
        near(fit.decision_function(NEW), alone.decision_function(NEW), 1e-7)
        near(getattr(fit, value), getattr(alone, value), 1e-7)


@pytest.mark.parametrize("kind", [KernelSVM, ProximalSVM, GEPSVM])
def test_several_classes(kind):
    data = blobs(3)
    model = kind(kernel="gaussian").fit(*data)
    assert model.decision_function(data[0]).shape == (60, 3) and model.score(*data) > 0.85


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (proximal_plane, ([[0], [1]], [0, 1], 1), "y must hold"),
        (proximal_plane, ([[0], [np.nan]], [-1, 1], 1), "NaN"),
        (gepsvm_plane, ([[0]], [[1, 2]], 1), "columns"),
        (gepsvm_plane, ([[0]], [[1]], 0), "c must be"),
    ],
)
def test_the_plane_functions_check_their_input(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)


# ---- The proximal models and rounding ------------------------------------------------------------


@pytest.mark.parametrize("kind", [ProximalSVM, GEPSVM])
@pytest.mark.parametrize("name", ["wpbc", "haberman", "bupa"])
@pytest.mark.parametrize("unit", [1, 30])
def test_the_order_of_raw_rows_moves_no_score_or_else_the_fit_is_refused(kind, name, unit):
    X, y = datasets.load(name)
    X, y, order = unit * X[:90], y[:90], np.random.default_rng(0).permutation(90)

    def compare(model):
        scores = model.fit(X, y).decision_function(X)
        shuffled = model.fit(X[order], y[order]).decision_function(X)
        assert abs(shuffled - scores).max() <= 2e-3 * abs(scores).max()

    try:
        compare(kind(kernel="quadratic"))
    except NotConvergedError as error:
        assert "standardize=True" in str(error)
    compare(kind(kernel="quadratic", standardize=True))


@pytest.mark.parametrize("kind", [ProximalSVM, GEPSVM])
def test_a_fit_that_rounding_decides_is_refused_but_large_units_alone_are_not(kind):
    X, y = datasets.load("haberman")
    with pytest.raises(NotConvergedError, match="rounding.*standardize=True"):
        kind(kernel="quadratic").fit(1000 * X[::3], y[::3])
    assert kind().fit(1e6 * X, y).score(1e6 * X, y) > 0.5


def test_gepsvms_own_file_classifies_as_the_class_does():
    X, codes = blobs(3, 20)
    y = np.array(list("cab"))[codes]
    found = nearer_plane(gepsvm_planes(X.tolist(), y.tolist(), 1e-3), X)
    assert found.tolist() == GEPSVM(delta=1e-3).fit(X, y).predict(X).tolist()
    for labels in (y[1:], np.zeros(len(y))):
        with pytest.raises(ValueError, match="a label for each of the 60 rows, of two classes"):
            gepsvm_planes(X, labels, 1e-3)

"""The shortcuts for big data are exact, and what is too big is refused."""

import functools
import tracemalloc

import numpy as np
import pytest
from known import near

import datasets
import smo
import sqssvm
import svm_fast
import svm_interior
import svm_large
from sqssvm import TooLargeError, g_matrix, s_vector
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import QSSVM, SQSSVM, NotSeparableError


@pytest.fixture(autouse=True)
def no_second_solver(monkeypatch):
    """A classifier would hide a failed shortcut by solving again."""
    monkeypatch.setattr(svm_fast.Solver, "fallbacks", lambda *_: [])


def peak_megabytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def literal_gap(model, X, y):
    """The relative duality gap, from W, b, c and alpha and the paper's own G."""
    xi = np.maximum(1 - y * ((X @ model.W_ * X).sum(axis=1) / 2 + X @ model.b_ + model.c_), 0)
    primal = ((X @ model.W_ + model.b_) ** 2).sum() + model.eta_ * xi.sum()
    total = (model.alpha_ * y) @ s_vector(X)
    assert model.alpha_.min() >= 0 and model.alpha_.max() <= model.eta_
    assert abs(model.alpha_ @ y) < 1e-9 * model.alpha_.sum()
    return abs(1 - (model.alpha_.sum() - total @ np.linalg.solve(g_matrix(X), total) / 4) / primal)


@pytest.mark.parametrize("kind", ["noisy", "no signal", "sorted", "three members", "duplicates"])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_many_rows_are_solved_exactly(kind):
    X, y = datasets.make_noisy_quadratic(20_000, 3)
    if kind == "no signal":
        y = np.random.default_rng(0).permutation(y)
    elif kind == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    elif kind == "three members":
        y = np.where(np.isin(np.arange(len(y)), [5, 11, 14_002]), 1, -1)
    elif kind == "duplicates":
        X = X.round()
    assert literal_gap(SQSSVM(eta=16).fit(X, y), X, y) < 1e-6


def test_many_rows_take_memory_in_proportion():
    X, y = datasets.make_noisy_quadratic(40_000, 3)
    assert peak_megabytes(lambda: SQSSVM(eta=16).fit(X, y)) < 20 * X.nbytes / 1e6
    for model in (ProximalSVM(), GEPSVM(), KernelSVM(kernel="linear", solver="interior-point")):
        assert peak_megabytes(functools.partial(model.fit, X, X[:, 0] > 0)) < 20 * X.nbytes / 1e6


@pytest.mark.parametrize("module", [svm_interior, smo])
def test_screening_agrees_with_the_plain_solve_under_uneven_penalties(module, screen_everything):
    X, y = datasets.make_noisy_quadratic(1500, 2)
    features, penalty = s_vector(X), np.random.default_rng(0).uniform(0.001, 0.02, len(y))
    screened = svm_large.solve_screened(module.solve_svm, y, penalty, features, 1e-7)
    plain = svm_interior.solve_svm(y, penalty, features=features)
    near(screened.weights, plain.weights, 1e-4)
    near((screened.alpha * y) @ features, plain.weights, 1e-4)


def fit_directly(monkeypatch, model, *data):
    with monkeypatch.context() as patch:
        patch.setattr(svm_large, "screening_pays", lambda n, d: False)
        return model.fit(*data)


@pytest.fixture
def rows_solved(monkeypatch):
    """The number of rows in each problem that reaches the interior-point solver."""
    counts, solve = [], svm_interior.solve_svm

    def counting(y, *arguments, **options):
        counts.append(len(y))
        return solve(y, *arguments, **options)

    monkeypatch.setattr(svm_interior, "solve_svm", counting)
    return counts


@pytest.fixture
def screen_everything(monkeypatch):
    """So that small tables, which are quick to solve both ways, take the shortcut."""
    monkeypatch.setattr(svm_large, "screening_pays", lambda n, d: True)


@pytest.fixture
def usual_rows(rows_solved):
    """How many rows reach the solver in all the rounds of `fit(seed)`: the median over seeds.

    Rounding alone can cost one input a few more rounds, so no test rests on one.
    """

    def median(fit, seeds=5):
        totals = []
        for seed in range(seeds):
            rows_solved.clear()
            fit(seed)
            totals.append(sum(rows_solved))
        return np.median(totals)

    return median


def tall_and_wide(kind, seed=0):
    rng = np.random.default_rng(seed)
    (X, y), weights = datasets.make_noisy_quadratic(1200, 8, seed=seed), None
    if kind == "weights":
        weights = rng.integers(0, 4, len(y)) * rng.uniform(0.1, 3, len(y))
    elif kind == "three classes":
        y = np.where(X[:, 0] > 0.7, 0, y)
    elif kind == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    elif kind == "no signal":  # W = b = 0, and the whole of the larger class is on the margin
        y = np.where(rng.random(len(y)) < 0.1, 1, -1)
    elif kind == "duplicates":
        X, y = np.tile(X[:300], (4, 1)), np.append(np.tile(y[:300], 3), y[300:600])
    elif kind == "one-hot":
        X = np.column_stack([X[:, :4], *(np.eye(3)[rng.integers(3, size=len(y))] for _ in "ab")])
    elif kind == "heavy tails":
        X = X * rng.lognormal(size=(len(y), 1))
    elif kind == "mixed units":
        X = X * np.logspace(-2, 3, 8)
    return X, y, weights


@pytest.mark.parametrize(
    ("kind", "eta"),
    [
        *(("plain", eta) for eta in (1e-6, 64, 1e9)),
        *((kind, 64) for kind in ("weights", "three classes", "sorted", "no signal", "duplicates")),
        *((kind, 64) for kind in ("one-hot", "heavy tails")),
        ("mixed units", 1e6),
    ],
)
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
@pytest.mark.usefixtures("screen_everything")
def test_a_tall_and_wide_table_gets_the_direct_answer(kind, eta, monkeypatch):
    X, y, weights = data = tall_and_wide(kind)
    model = SQSSVM(eta=eta).fit(*data)
    direct = fit_directly(monkeypatch, SQSSVM(eta=eta), *data)
    assert model.objective_ == pytest.approx(direct.objective_, rel=1e-7)
    near(model.decision_function(X), direct.decision_function(X), 1e-4)
    if kind != "three classes":
        excess, penalty = y * model.decision_function(X) - 1, eta * np.ones(len(y))
        penalty *= 1 if weights is None else weights
        assert (model.alpha_[excess > 1e-6] == 0).all()
        assert (model.alpha_ == penalty)[excess < -1e-6].all()
        assert model.kkt_.gap < 1e-9


@pytest.mark.parametrize("kind", ["plain", "no signal"])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_screening_keeps_few_of_the_rows(kind, usual_rows, screen_everything):
    assert usual_rows(lambda seed: SQSSVM(eta=64).fit(*tall_and_wide(kind, seed))) < 1000


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_units_beyond_single_precision_do_not_spoil_the_guess(unit, usual_rows, screen_everything):
    def fit(seed):
        X, y, _ = tall_and_wide("plain", seed)
        return SQSSVM(eta=64 * unit**-2).fit(X * unit, y).decision_function(X * unit)

    X, y, _ = tall_and_wide("plain")
    near(fit(0), SQSSVM(eta=64).fit(X, y).decision_function(X))
    assert usual_rows(fit) < 1000


@pytest.mark.parametrize("guess", [0, 0.3, 1])
def test_a_useless_guess_costs_rounds_and_not_accuracy(guess, monkeypatch, screen_everything):
    X, y, _ = tall_and_wide("plain")
    monkeypatch.setattr(svm_large, "_guess", lambda *_: (np.full(len(y), 4.0 * guess), [0]))
    assert literal_gap(SQSSVM(eta=4).fit(X, y), X, y) < 1e-9


def test_a_guess_that_outruns_its_band_is_made_again(usual_rows):
    """One round has about 1,100 rows. Without that care, most inputs need tens of thousands."""

    def fit(seed):
        SQSSVM(eta=1e6).fit(*datasets.make_noisy_quadratic(20_000, 4, seed=seed))

    assert usual_rows(fit, seeds=7) < 5000


def test_a_kernels_answer_is_checked_against_the_features(screen_everything):
    """Under these units the kernel's scores are out by 1e-4."""
    X, y = datasets.make_noisy_quadratic(60, 80)
    X[:, -5:] *= 1e6
    solve = functools.partial(svm_interior.solve_svm, warn=False)
    screened = svm_large.solve_screened(solve, y, np.ones(60), X, 1e-8)
    near(X @ screened.weights, X @ solve(y, 1, features=X).weights, 1e-6)


def test_a_path_gives_each_eta_its_own_answer(screen_everything):
    X, y, _ = tall_and_wide("plain")
    _, second = SQSSVM(eta=1).fit_path(X, y, [256, 4])
    near(second.W_, SQSSVM(eta=4).fit(X, y).W_)


@pytest.mark.parametrize("model", [SQSSVM(eta=1), KernelSVM(solver="interior-point")], ids=repr)
def test_a_path_solves_again_only_after_slack_or_for_a_bound_that_alpha_passes(model, rows_solved):
    X, y = datasets.make_quadratic(1, per_class=15)
    etas = [1, 1e5, 1e7, 1e6, 1]
    path = list(model.fit_path(X, y, etas))
    assert len(rows_solved) == 3 and not np.shares_memory(path[1].alpha_, path[2].alpha_)
    for eta, fit in zip(etas, path, strict=True):
        alone = type(model)(eta=eta, solver="interior-point").fit(X, y)
        near([fit.decision_function(X), fit.alpha_], [alone.decision_function(X), alone.alpha_])


def test_a_few_hundred_rows_of_many_columns_are_screened(monkeypatch, usual_rows):
    def table(seed):
        X = np.random.default_rng(seed).normal(size=(400, 24))
        return X, np.sign(X[:, 0])

    assert usual_rows(lambda seed: SQSSVM(eta=1).fit(*table(seed))) < 400
    direct = fit_directly(monkeypatch, SQSSVM(eta=1), *table(0))
    near(SQSSVM(eta=1).fit(*table(0)).alpha_, direct.alpha_, 1e-8)


@pytest.mark.parametrize(("eta", "threshold"), [(1e-12, 0), (1e-12, 1.5), (1e-6, 1.5)])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_a_tiny_eta_does_not_keep_a_whole_class(eta, threshold, usual_rows):
    """Every row of the heavier class is then all but on the margin."""

    def fit(seed):
        X = np.random.default_rng(seed).normal(size=(15_000, 3))
        y = np.where(X[:, 0] * X[:, 1] + X[:, 2] > threshold, 1, -1)
        assert literal_gap(SQSSVM(eta=eta).fit(X, y), X, y) < 1e-9

    assert usual_rows(fit, seeds=3) < 5000


def test_a_subsample_proves_that_many_rows_are_inseparable(monkeypatch, rows_solved):
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(4)[rng.integers(4, size=50_000)] for _ in "abc"])
    monkeypatch.delattr(svm_large, "_guess")
    with pytest.raises(NotSeparableError):
        QSSVM().fit(X, (X[:, 0] > 0) ^ (rng.random(len(X)) < 0.1))
    assert max(rows_solved) < len(X) / 8 + 2  # the subsample's size, whatever is guessed


def test_smo_and_built_features_are_screened_too(monkeypatch, screen_everything):
    X, y, _ = tall_and_wide("plain")
    assert literal_gap(SQSSVM(eta=4, solver="smo").fit(X, y), X, y) < 1e-5
    options = {"kernel": "quadratic", "solver": "interior-point"}
    *_, screened = KernelSVM(**options).fit_path(X, y, [0.01, 0.1])
    near(screened.alpha_, fit_directly(monkeypatch, KernelSVM(eta=0.1, **options), X, y).alpha_)


def test_a_screened_fit_that_is_cut_short_warns(screen_everything):
    with pytest.warns(UserWarning, match="iteration limit"):
        SQSSVM(eta=64, max_iter=2).fit(*tall_and_wide("plain"))


def test_the_limit_applies_to_the_kept_rows_and_not_to_all(monkeypatch):
    X, y = datasets.make_noisy_quadratic(6000, 20)  # phi would take 11 MB
    alpha = SQSSVM(eta=64).fit(X, y).alpha_
    on_margin = np.flatnonzero((alpha > 0) & (alpha < 64))
    monkeypatch.setattr(sqssvm, "MEMORY_LIMIT", 1e6)
    monkeypatch.setattr(svm_large, "_guess", lambda *_: (alpha, on_margin))
    model = SQSSVM(eta=64)
    assert peak_megabytes(lambda: model.fit(X, y)) < 9
    assert model.kkt_.gap < 1e-9
    monkeypatch.setattr(svm_large, "_guess", lambda *_: (np.zeros(len(y)), np.arange(600)))
    with pytest.raises(TooLargeError, match=r"near the margin would be 60\d x 230"):
        model.fit(X, y)


def test_a_hard_margin_on_many_rows():
    X, y = datasets.make_quadratic(2, per_class=5000)
    near(QSSVM().fit(X, y).surface_.functional_margin(X, y).min(), 1)
    y[2501] *= -1
    with pytest.raises(NotSeparableError):
        QSSVM().fit(X, y)


@pytest.mark.parametrize("decades", [0, 2, 6])
def test_the_low_rank_kernel_is_the_product_of_the_features(decades):
    u = np.random.default_rng(0).normal(size=(70, 40)) * np.logspace(0, -decades, 40)
    scatter = (u**2).sum(axis=0)
    pairs = scatter[:, None] + scatter - np.diag(scatter)
    phi = s_vector(u) / np.sqrt(2 * np.append(sqssvm.vectorize(pairs), [70] * 40))
    near(svm_large.quadratic_kernel(u, scatter, 70), phi @ phi.T, 1e-11)


@pytest.mark.parametrize("solver", ["interior-point", "smo"])
def test_the_kernel_route_gives_the_same_surface(solver, monkeypatch):
    X, y = datasets.make_noisy_quadratic(120, 30)
    plain = SQSSVM(eta=4).fit(X, y)
    monkeypatch.setattr(svm_fast, "_MANY_FEATURES", 0)
    monkeypatch.delattr(svm_fast, "s_vector")
    model = SQSSVM(eta=4, solver=solver).fit(X, y)
    near(model.W_, plain.W_, 1e-4)
    assert literal_gap(model, X, y) < 1e-5


def test_many_columns_fit_and_predict_without_their_features(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.random((200, 300)) * (rng.random((200, 300)) < np.linspace(0, 0.3, 300))
    monkeypatch.setattr(svm_fast, "_MANY_FEATURES", 1e6)  # on its 199 axes, phi would take 32 MB
    model, many = SQSSVM(eta=16), np.broadcast_to(X[0], (8000, 300))  # a copy would take 19 MB
    assert peak_megabytes(lambda: model.fit(X, X[:, -40:].sum(axis=1) > 6)) < 16
    assert model.kkt_.gap < 1e-6
    assert peak_megabytes(lambda: model.predict(many)) < 10


def test_a_kernel_solve_holds_only_two_more_matrices_at_a_time():
    X = np.random.default_rng(0).normal(size=(400, 450))
    kernel, y = X @ X.T, np.sign(X[:, 0])
    peak = peak_megabytes(lambda: svm_interior.solve_svm(y, 1, kernel=kernel))
    assert peak < 2.8 * kernel.nbytes / 1e6


def test_axes_are_dropped_down_to_the_rank_of_the_data():
    rng = np.random.default_rng(0)
    X = rng.random((300, 200)) * (rng.random((300, 200)) < np.geomspace(0.001, 0.5, 200) ** 1.5)
    X[:, 60:120] = X[:, 60:61] / 100
    assert svm_fast.whitened_axes(X, np.ones(300)).u.shape[1] == np.linalg.matrix_rank(
        X - X.mean(axis=0)
    )


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (SQSSVM(solver="quadprog"), (200_000, 3), "GB.*interior-point"),
        (SQSSVM(), (22_000, 200), "near the margin would be 20,300 x 20,300, or 3.3 GB"),
        (SQSSVM(), (4, 20_000), "W would be.*3.2 GB"),
        (SQSSVM(epsilon=1e-3), (50, 300), "GB.*epsilon=0"),
        (KernelSVM(), (200_000, 3), "200,000 x 200,000, or 320.0 GB"),
        (ProximalSVM(kernel="gaussian"), (200_000, 3), "320.0 GB"),
        (GEPSVM(kernel="quadratic"), (200_000, 3), "320.0 GB"),
    ],
    ids=str,
)
def test_what_is_too_large_is_refused_before_it_is_allocated(model, shape, message):
    X, y = np.random.default_rng(0).random(shape), np.arange(shape[0]) % 2

    def refused():
        with pytest.raises(TooLargeError, match=message):
            model.fit(X, y)

    assert peak_megabytes(refused) < 40


@pytest.mark.parametrize("penalty", [0.1, np.inf])
def test_equal_rows_share_one_unknown(penalty):
    rng, sizes = np.random.default_rng(0), []
    points = rng.normal(size=(40, 3))
    phi, y = np.tile(points, (300, 1)), np.tile(np.sign(points[:, 0]), 300)

    def solve(y, *arguments, **options):
        sizes.append(len(y))
        return svm_interior.solve_svm(y, *arguments, **options)

    result = svm_large.solve_screened(solve, y, np.full(len(y), penalty), phi, 1e-8)
    pooled = svm_interior.solve_svm(y[:40], 300 * penalty, features=points)
    assert result.status == "optimal" and sizes[-1] <= 44
    near(result.weights, pooled.weights, 1e-6)
    near(result.alpha.reshape(300, 40).sum(axis=0), pooled.alpha, 1e-5)

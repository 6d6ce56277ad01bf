"""SQSSVM's known answers, on all three routes, and its options and attributes."""

import warnings

import numpy as np
import pytest
from known import LINE, RING, THREE, blobs, every_route, line, near

import datasets
import sqssvm
import svm_fast
from sqssvm import QuadraticSurface
from svm_classifiers import QSSVM, QSVM2, SQSSVM, NotSeparableError


def check(model, W, b, c, objective=None):
    near(np.hstack([model.W_.ravel(), model.b_, model.c_]), np.hstack([np.ravel(W), b, c]))
    if objective is not None:
        near(model.objective_, objective)


def evaluate(equation, X, names):
    return eval(
        equation.removeprefix("g(x) =").replace("^", "**"), dict(zip(names, X.T, strict=True))
    )


# ---- Answers worked out on paper -----------------------------------------------------------------


@every_route
def test_three_points(solver):
    model = SQSSVM(eta=100, solver=solver).fit(*THREE)
    check(model, 1, 0, -1, 8)
    near(model.alpha_, [4, 8, 4])


@every_route
def test_two_rings(solver):
    check(SQSSVM(eta=100, solver=solver).fit(*RING), np.eye(2) * 4 / 3, [0, 0], -5 / 3, 320 / 9)


@every_route
def test_the_off_diagonal_is_not_halved(solver):
    X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1]
    model = SQSSVM(eta=100, solver=solver).fit(X, y)
    check(model, [[0, 1], [1, 0]], [0, 0], 0, 8)
    near(model.decision_function(X), y)
    assert str(model.surface_) == "g(x) = 1*x1*x2"


@every_route
def test_coefficients_are_in_the_users_units(solver):
    model = SQSSVM(eta=100, solver=solver).fit(RING[0] + [10, 20], RING[1])
    check(model, np.eye(2) * 4 / 3, [-40 / 3, -80 / 3], 995 / 3)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("shift", [0, 10, 1e4])
def test_the_coefficients_and_the_equation_give_the_scores(shift, standardize):
    X, y = datasets.make_noisy_quadratic(80, 3)
    X = X * [1, 5, 0.3] + shift
    model = SQSSVM(eta=50, standardize=standardize).fit(X, y)
    scores = model.decision_function(X)
    near((X @ model.W_ * X).sum(axis=1) / 2 + X @ model.b_ + model.c_, scores)
    near(evaluate(model.surface_.equation("pqr"), X, "pqr"), scores, 1e-4)


def test_a_long_equation_keeps_its_largest_terms():
    surface = QuadraticSurface([[2, 0.1], [0.1, -8]], [0.2, 3], 0.3)
    assert surface.equation(max_terms=2) == "g(x) = -4*x2^2 + 3*x2 + ... (4 smaller terms)"


# ---- Scale ---------------------------------------------------------------------------------------


@every_route
def test_a_small_eta_predicts_one_class_and_says_so(solver):
    with pytest.warns(UserWarning, match="predicts one class.*eta"):
        model = SQSSVM(eta=1, solver=solver).fit(*THREE)
    check(model, 1 / 8, 0, 3 / 4)


def test_a_rare_class_that_is_never_predicted_gets_advice_to_weigh_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = rng.random(1000) < 1 / (1 + np.exp(3 - X[:, 0]))
    with pytest.warns(UserWarning, match='one class, False.*class_weight="balanced"'):
        SQSSVM(eta=1e6).fit(X, y)
    assert SQSSVM(eta=1e6, class_weight="balanced").fit(X, y).predict(X)[y].mean() > 0.5


@pytest.mark.parametrize(("sizes", "weight"), [((51, 49), None), ((90, 10), "balanced")])
def test_classes_of_like_weight_get_no_such_advice(sizes, weight):
    with pytest.warns(UserWarning, match="for every row; try an eta above 1$"):
        SQSSVM(eta=1, class_weight=weight).fit(np.ones((100, 1)), np.repeat([0, 1], sizes))


@pytest.mark.parametrize("n", [30, 300])
@pytest.mark.parametrize("unit", [1e-3, 1e3])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_the_default_eta_fits_unbalanced_circles_in_any_unit(n, unit):
    rng, y = np.random.default_rng(0), np.arange(n) % 3 == 0
    angle, radius = rng.uniform(0, 2 * np.pi, n), np.where(y, 0.5, 1) + 0.05 * rng.normal(size=n)
    X = unit * radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    model = SQSSVM().fit(X, y)
    assert model.score(X, y) == 1
    near(model.eta_, 256 / 2 * 1.5**2)  # two columns, and half the rows is 1.5 times the fewer
    near(SQSSVM(standardize=False).fit(X, y).eta_, model.eta_ / X.var(axis=0).mean())
    near(SQSSVM(class_weight="balanced").fit(X, y).eta_, 256 / 2)
    near(SQSSVM(class_weight={True: 0.1}).fit(X, y).eta_, model.eta_)


def test_the_default_finds_a_rare_class():
    X = np.random.default_rng(0).uniform(size=(3000, 3))
    y = np.linalg.norm(X - [0.6, 0.5, 0.3], axis=1) < 0.2  # a thirtieth of the rows
    assert SQSSVM().fit(X, y).predict(X)[y].mean() > 0.9


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_the_default_is_not_refused_for_a_class_of_one_row_among_ties():
    X = np.round(np.random.default_rng(1).normal(size=(9000, 3)))
    assert SQSSVM().fit(X, np.arange(9000) == 0).kkt_.gap < 1e-4


@every_route
def test_units_change_eta(solver):
    X, y = RING
    near(SQSSVM(eta=1e-4, solver=solver).fit(X * 1000, y).decision_function(X * 1000), y)
    small = SQSSVM(eta=100, solver=solver).fit(X / 100, y)
    near(small.W_, 15 * np.eye(2))
    near(small.decision_function(X / 100), 0.001125 * y)


@every_route
@pytest.mark.parametrize("offset", [1e5, -1e9])
def test_a_large_offset_loses_nothing(offset, solver):
    model = SQSSVM(eta=100, solver=solver).fit(RING[0] + offset, RING[1])
    near(model.W_, np.eye(2) * 4 / 3)
    near(model.objective_, 320 / 9)
    near(model.decision_function(RING[0] + offset), RING[1])


@every_route
def test_tiny_alphas_still_mark_the_support_vectors(solver):
    model = SQSSVM(eta=1, solver=solver).fit(LINE[0] * 1e4, LINE[1])
    near(model.decision_function(LINE[0] * 1e4), [-2, -1, 1, 2])
    near(model.alpha_, [0, 4e-8, 4e-8, 0])
    assert model.support_.tolist() == [1, 2]


@every_route
@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.float16, np.float32])
def test_narrow_types_do_not_overflow(kind, solver):
    X = np.array([[20], [120], [220]], dtype=kind)
    model = SQSSVM(eta=1, solver=solver).fit(X, [1, -1, 1])
    near([model.W_[0, 0] / 4e-4, model.b_[0] / -0.048, model.c_ / 1.88], 1)
    near(model.decision_function(X), [1, -1, 1])


def test_the_default_is_the_same_in_any_units():
    X, y = datasets.make_noisy_quadratic(100, 3)
    scaled, plain = (SQSSVM().fit(X * unit, y) for unit in ([1e-9, 1, 1e9], 1))
    near(scaled.decision_function(X * [1e-9, 1, 1e9]), plain.decision_function(X))
    near(scaled.objective_, SQSSVM(eta=scaled.eta_).fit(X / X.std(axis=0), y).objective_)


def test_many_one_hot_rows_gain_no_false_axis():
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(4)[rng.integers(4, size=50_000)] for _ in "abc"])
    assert svm_fast.whitened_axes(X, np.ones(len(X))).u.shape[1] == 9


def test_an_axis_in_tiny_units_is_kept():
    X, y = np.c_[np.arange(8) % 2 * 1e6, np.repeat([0, 1e-6], 4)], np.repeat([0, 1], 4)
    assert QSSVM().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("eta", [1e-6, 1e8])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_an_extreme_eta_is_solved(eta):
    assert SQSSVM(eta=eta).fit(*datasets.load("seeds")).kkt_.gap < 1e-6


# ---- Degenerate data -----------------------------------------------------------------------------


@every_route
def test_without_a_free_support_vector_c_is_the_midpoint(solver):
    model = SQSSVM(eta=1, solver=solver).fit(*RING)
    check(model, 0.15 * np.eye(2), [0, 0], -0.1875, 7.55)
    near(model.alpha_, np.ones(8))
    assert model.score(*RING) == 1


@every_route
def test_one_point_with_both_labels(solver):
    X, y = line([-2, 0, 0, 2], "--++")
    model = SQSSVM(eta=10, solver=solver).fit(X, y)
    check(model, 0, 0.5, 0, 21)
    near(model.alpha_, [1, 10, 10, 1])
    assert model.predict([[0]])[0] in (-1, 1)
    with pytest.raises(NotSeparableError, match="not separable"):
        QSSVM(solver=solver).fit(X, y)


@every_route
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("value", [0.1, 1e9 / 7])
def test_a_constant_column_is_ignored(value, standardize, solver):
    X, y = RING
    model = SQSSVM(eta=100, solver=solver, standardize=standardize).fit(np.c_[X, [value] * 8], y)
    check(model, np.diag([4 / 3, 4 / 3, 0]), [0, 0, 0], -5 / 3)
    near(model.decision_function(np.c_[X, [5] * 8]), y)


@every_route
def test_fewer_rows_than_columns(solver):
    model = SQSSVM(eta=100, solver=solver)
    check(model.fit([[0, 0, 0], [2, 0, 0]], [-1, 1]), np.zeros((3, 3)), [1, 0, 0], -1, 2)
    near(model.fit(np.eye(3), [1, -1, -1]).decision_function(np.eye(3)), [1, -1, -1])
    near(model.objective_, 6.4)


@every_route
def test_a_row_without_weight_is_left_out_of_g_too(solver):
    X, y = line([10, -2, 0, 2], "-+-+")
    model = SQSSVM(eta=100, solver=solver).fit(X, y, [0, 1, 1, 1])
    check(model, 1, 0, -1, 8)
    near(model.alpha_, [0, 4, 8, 4])
    near(model.xi_, [50, 0, 0, 0])
    assert model.support_.tolist() == [1, 2, 3]


@pytest.mark.parametrize("model", [QSSVM, QSVM2])
@pytest.mark.parametrize("seed", range(4))
def test_separability_does_not_depend_on_shift_or_units(model, seed):
    X, y = datasets.make_quadratic(seed % 3 + 1, per_class=40, seed=seed)
    X = X * [30, 1, 0.03] + [500, -20, 1]
    assert model().fit(X, y).score(X, y) == 1
    with pytest.raises(NotSeparableError):
        model().fit(X * [1e3, 1, 1e-3] + 1e3, datasets.mislabel(y, 20, seed=seed))


# ---- Optima on real data, on which Clarabel and PIQP agree to 1e-7 -------------------------------


@pytest.mark.parametrize("solver", ["interior-point", "smo"])
@pytest.mark.parametrize(
    ("name", "eta", "optimum"),
    [
        ("iris", 1, 83.3712),
        ("iris", 16, 616.8054),
        ("iris", 1024, 9242.452),
        ("seeds", 0.0625, 8.00379),
        ("seeds", 64, 1129.874),
        ("wisconsin", 1, 79.60307),
        ("wisconsin", 256, 7061.957),
    ],
)
def test_real_optima(name, eta, optimum, solver):
    model = SQSSVM(eta=eta, solver=solver).fit(*datasets.load(name, drop_missing=True))
    near(model.objective_, optimum, 1e-6 if solver == "interior-point" else 1e-5)


def test_the_optimum_on_raw_wdbc_whose_columns_differ_vastly_in_size():
    X, y = pytest.importorskip("sklearn.datasets").load_breast_cancer(return_X_y=True)
    near(SQSSVM(eta=16).fit(X, y).objective_, 628.0376, 1e-6)


# ---- Options and attributes ----------------------------------------------------------------------


def test_several_classes_are_fitted_one_against_the_rest():
    X, y = blobs(3)
    model = SQSSVM(eta=20).fit(X, y)
    assert model.W_.shape == (3, 2, 2) and model.c_interval_.shape == (3, 2)
    for k in range(3):
        alone = SQSSVM(eta=20).fit(X, y == k)
        near(model.decision_function(X)[:, k], alone.decision_function(X))
        near(model.alpha_[k], alone.alpha_)
        assert model.support_[k].tolist() == alone.support_.tolist()
    assert (model.predict(X) == model.decision_function(X).argmax(axis=1)).all()


def test_features_are_built_once_for_all_classes_and_all_etas(monkeypatch):
    calls, plain = [], svm_fast.s_vector
    monkeypatch.setattr(svm_fast, "s_vector", lambda x: calls.append(x) or plain(x))
    X, y = blobs(3)
    path = list(SQSSVM().fit_path(X, y, [4, 16, 64]))
    assert len(calls) == 1
    near(path[1].W_, SQSSVM(eta=16, standardize=True).fit(X, y).W_)


def test_the_default_fit_never_builds_g(monkeypatch):
    monkeypatch.delattr(sqssvm, "g_matrix")
    assert SQSSVM(eta=100).fit(*RING).score(*RING) == 1


def test_class_weights_scale_the_penalty_and_not_g():
    X, y = datasets.load("haberman")
    both = SQSSVM(eta=1, class_weight={1: 3, -1: 3}).fit(X, y)
    near(both.objective_, SQSSVM(eta=3).fit(X, y).objective_)
    balanced = SQSSVM(eta=1, class_weight="balanced").fit(X, y)
    near([balanced.alpha_[y == k].max() for k in (1, -1)], [153 / 225, 153 / 81])


def test_verbose_prints_the_history(capsys):
    model = SQSSVM(eta=100, verbose=True).fit(*RING)
    assert len(capsys.readouterr().out.splitlines()) == len(model.history_) + 1
    assert model.history_[0].gap > 1e-8 >= model.history_[-1].gap


@pytest.mark.parametrize("tol", [1e-8, 1e-5, 1e-3])
def test_a_fit_warns_exactly_when_its_error_passes_both_tol_and_1e_6(tol):
    for steps in range(4, 14):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = SQSSVM(eta=64, tol=tol, max_iter=steps).fit(*datasets.load("iris"))
        warned = any("did not converge" in str(each.message) for each in caught)
        assert warned == (model.kkt_.gap > max(tol, 1e-6))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_many_rows_of_weak_signal_are_solved(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(10_000, 3))
    y = rng.random(10_000) < 0.3 + 0.02 * X[:, 0]
    assert SQSSVM(standardize=True).fit(X, y).kkt_.gap < 1e-7


@pytest.mark.parametrize("name", ["iris", "seeds", "haberman", "bupa", "votes"])
@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_real_fits_end_exactly_in_the_three_cases(name):
    X, y = datasets.load(name)
    for model in SQSSVM(standardize=True).fit_path(X, y, [1 / 16, 4, 256, 2**14]):
        margins = y * model.decision_function(X)
        assert (model.alpha_[margins > 1 + 1e-8] == 0).all() and model.kkt_.gap < 1e-7
        assert (model.alpha_[model.outliers_] == model.eta).all()
        assert model.outliers_.tolist() == np.flatnonzero(margins < 1 - 1e-8).tolist()

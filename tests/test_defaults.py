"""The rules that a classifier applies by itself: its eta, its units, its ties and its doubts."""

import copy
import pickle

import numpy as np
import pytest
from known import RING, blobs, every_route, near

import datasets
import svm_cli
from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import QSSVM, SQSSVM, OneClassWarning
from svm_files import load_model, save_model
from svm_tuning import grid_search


def in_small_units():
    """Unless these are standardised, every eta on a usual grid is far too large or too small."""
    X, y = datasets.make_noisy_quadratic(120, 3)
    return X * [1e-3, 1, 1e3], y


def uneven_blobs():
    X, y = blobs(3, 40)
    kept = np.arange(len(y)) < 30 * (1 + y) + 20
    return X[kept], y[kept]


# ---- Changing eta never changes the units --------------------------------------------------------


def by_attribute(model, X, y, eta):
    model.eta = eta
    return model.fit(X, y)


WAYS_TO_CHANGE_ETA = {
    "set_params": lambda model, X, y, eta: model.set_params(eta=eta).fit(X, y),
    "an attribute": by_attribute,
    "fit_path": lambda model, X, y, eta: list(model.fit_path(X, y, [64, eta]))[1],
    "grid_search": lambda model, X, y, eta: grid_search(model, X, y, {"eta": [eta]}, folds=2).model,
}


@pytest.mark.parametrize("way", WAYS_TO_CHANGE_ETA)
@pytest.mark.parametrize("eta", [16, "scale"])
@pytest.mark.parametrize(("first", "standardize"), [("scale", True), (4, False)])
def test_the_constructors_eta_decides_the_units(way, eta, first, standardize):
    X, y = RING[0] * [1, 5], RING[1]
    X, y = np.vstack([X, 1.1 * X]), np.tile(y, 2)
    changed = WAYS_TO_CHANGE_ETA[way](SQSSVM(eta=first), X, y, eta)
    near(changed.W_, SQSSVM(eta=eta, standardize=standardize).fit(X, y).W_)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("standardize", [False, "auto"])
def test_units_that_are_named_with_the_new_eta_win(order, standardize):
    options = dict([("eta", 16), ("standardize", standardize)][::order])
    X, y = RING[0] * [1, 5], RING[1]
    near(SQSSVM().set_params(**options).fit(X, y).W_, SQSSVM(eta=16).fit(X, y).W_)


@pytest.mark.parametrize("data", [in_small_units, uneven_blobs])
def test_the_chosen_eta_gives_the_model_back(data):
    X, y = data()
    model = SQSSVM().fit(X, y)
    again = copy.deepcopy(model).set_params(eta=model.eta_).fit(X, y)
    near(again.decision_function(X), model.decision_function(X))


def test_scikit_learns_searches_stay_standardised():
    selection = pytest.importorskip("sklearn.model_selection")
    from sklearn.base import clone
    from sklearn.pipeline import make_pipeline

    X, y = in_small_units()
    expected = SQSSVM(eta=16, standardize=True).fit(X, y).decision_function(X)
    for model, name in ((SQSSVM(), "eta"), (make_pipeline(SQSSVM()), "sqssvm__eta")):
        best = selection.GridSearchCV(model, {name: [16]}, cv=2).fit(X, y).best_estimator_
        near(clone(best).fit(X, y).decision_function(X), expected)


# ---- eta="scale" ---------------------------------------------------------------------------------


@pytest.mark.parametrize("standardize", ["auto", False])
def test_each_surface_is_the_default_fit_of_its_class_against_the_rest(standardize):
    X, y = uneven_blobs()
    model = SQSSVM(standardize=standardize).fit(X, y)
    alone = [SQSSVM(standardize=standardize).fit(X, y == k) for k in range(3)]
    near(model.eta_, [each.eta_ for each in alone])
    near(model.decision_function(X).T, [each.decision_function(X) for each in alone])
    assert len(set(model.eta_)) == 3


def test_ten_plain_blobs_are_told_apart():
    """The one in the middle needs a tight curve, and so a far larger eta than half the rows do."""
    y, turns = np.arange(1000) % 10, np.arange(9) * 2 * np.pi / 9
    ring = np.column_stack([np.cos(turns), np.sin(turns)])
    centres = np.vstack([[0, 0], ring * np.tile([4, 10, 10], 3)[:, None]])
    X = centres[y] + np.random.default_rng(0).normal(0, 0.7, (1000, 2))
    assert SQSSVM().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.97


def test_a_stray_label_hardly_moves_the_other_classes_eta():
    X, y = blobs(2, 100)
    stray = np.where(np.arange(200) == 0, 2, y)
    near(SQSSVM().fit(X, stray).eta_[:2], SQSSVM().fit(X, y).eta_, 0.05)


@pytest.mark.parametrize("columns", [2, 4, 16])
def test_a_wider_table_gets_a_smaller_eta_and_a_constant_column_does_not_count(columns):
    X, y = blobs(2, 20, columns)
    near(SQSSVM().fit(np.column_stack([X, np.full(40, 7.3)]), y).eta_, 256 / columns)


@pytest.mark.parametrize("eta", [[1, 2], [[1, 2, 3]], [1, 2, 0], [1, 2, np.inf]], ids=str)
def test_a_list_of_etas_needs_a_finite_one_for_each_surface(eta):
    with pytest.raises(ValueError, match="eta must be"):
        SQSSVM(eta=eta).fit(*blobs(3))


# ---- Rounding never picks a class ----------------------------------------------------------------


def noise(seed=0):
    """No surface is worth its cost here, so every one is g = -1."""
    X, y = np.random.default_rng(0).normal(size=(200, 2)), np.repeat(list("abcd"), [30, 80, 60, 30])
    order = np.random.default_rng(seed).permutation(200)
    return X[order], y[order]


@every_route
@pytest.mark.parametrize("seed", range(3))
def test_the_largest_class_wins_a_tie_and_the_fit_says_that_it_predicts_one(solver, seed):
    X, y = noise(seed)
    with pytest.warns(OneClassWarning, match="one class, 'b'"):
        model = SQSSVM(solver=solver).fit(X, y)
    assert set(model.predict(np.vstack([X, 3 * X]))) == {"b"}


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_a_stored_model_breaks_a_tie_in_the_same_way(tmp_path, capsys):
    X, y = noise()
    save_model(model := SQSSVM().fit(X, y), tmp_path / "m.json")
    for stored in (load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert set(stored.predict(X)) == {"b"}
    np.savetxt(tmp_path / "rows.csv", X, delimiter=",")
    assert svm_cli.main(["predict", str(tmp_path / "m.json"), str(tmp_path / "rows.csv")]) == 0
    assert capsys.readouterr().out.count("\nb,") == len(X)


@pytest.mark.filterwarnings("ignore:the fit predicts one class")
def test_the_largest_class_is_the_one_with_most_weight():
    X, y = np.ones((200, 1)), noise()[1]
    model = SQSSVM(eta=1).fit(X, y, sample_weight=np.where(y == "c", 1.5, 1))
    assert set(model.predict(X)) == {"c"}


def test_a_true_difference_is_no_tie_however_small_the_units():
    X, y = uneven_blobs()
    assert GEPSVM(delta=1e-40).fit(X * 1e-14, y).score(X * 1e-14, y) == pytest.approx(
        GEPSVM(delta=1e-12).fit(X, y).score(X, y), abs=0.03
    )


# ---- A failed exact finish is a doubt ------------------------------------------------------------


@pytest.mark.parametrize("seed", range(4))
def test_a_far_code_for_missing_leaves_the_three_cases_exact(seed):
    X, y = datasets.make_noisy_quadratic(150, 4, seed=seed)
    X[:2, 0] = 99999
    model = SQSSVM(eta=64).fit(X, y)
    assert np.flatnonzero(model.alpha_).tolist() == model.support_.tolist()
    free = (model.alpha_ > 0) & (model.alpha_ < 64)
    near((y * model.decision_function(X))[free], 1, 1e-4)


# ---- score ---------------------------------------------------------------------------------------


@pytest.mark.parametrize("kind", [SQSSVM, QSSVM, KernelSVM, ProximalSVM, GEPSVM])
@pytest.mark.parametrize(("fitted", "given"), [(int, str), (str, int), (str, bytes), (bool, str)])
def test_score_refuses_labels_that_the_model_cannot_predict(kind, fitted, given):
    X, y = blobs(2, 6)
    with pytest.raises(ValueError, match="y has labels such as"):
        kind().fit(X, y.astype(fitted)).score(X, y.astype(given))


@pytest.mark.parametrize("given", [float, bool, object, np.uint8])
def test_score_takes_any_type_of_number_for_another(given):
    X, y = blobs(2, 6)
    assert SQSSVM().fit(X, y).score(X, y.astype(given)) == 1

"""A change to a fitted model's coefficients moves its scores, and travels with it, or raises."""

import copy
import pickle

import numpy as np
import pytest
from known import blobs, near

from svm_baselines import GEPSVM, KernelSVM, ProximalSVM
from svm_classifiers import QSVM2, SQSSVM
from svm_files import load_model, save_model

MODELS = [
    SQSSVM(eta=4, standardize=True),
    QSVM2(),
    KernelSVM(),
    KernelSVM(kernel="linear", standardize=True),
    ProximalSVM(kernel="quadratic"),
]


def fitted(model, classes):
    X, y = blobs(classes, rows=6)
    X = X * [1, 5] + 20
    return copy.deepcopy(model).fit(X, y), X, y


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("shift", [1.5, np.array([1, -2, 0.5])], ids=["two", "three"])
def test_a_new_c_moves_the_scores_until_the_next_fit(model, shift):
    model, X, y = fitted(model, max(2, np.size(shift)))
    before, c, earlier_copy = model.decision_function(X), model.c_, copy.copy(model)
    model.c_ = model.c_ + shift
    near(model.c_, c + shift, 1e-8)
    for each in (model, pickle.loads(pickle.dumps(model))):
        near(each.decision_function(X), before + shift, 1e-8)
    for each in (earlier_copy, model.fit(X, y)):
        near(each.decision_function(X), before, 1e-8)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["W_", "b_", "c_"])
def test_one_new_coefficient_leaves_the_others_and_is_saved(name, classes, tmp_path):
    model, X, _ = fitted(MODELS[0], classes)
    parts = {part: np.array(getattr(model, part)) for part in ("W_", "b_", "c_")}
    parts[name] = 2 * parts[name] + 1
    setattr(model, name, parts[name].tolist())
    save_model(model, tmp_path / "model.json")
    W, b, c = parts.values()
    expected = np.einsum("ij,...jk,ik->i...", X, W, X) / 2 + X @ b.T + c
    for each in (model, load_model(tmp_path / "model.json")):
        near(each.decision_function(X), expected, 1e-8)
        for part, value in parts.items():
            near(getattr(each, part), value, 1e-8)


def test_far_from_the_origin_a_threshold_keeps_the_scores_digits():
    X, y = blobs(2)
    model = SQSSVM(eta=4).fit(X + 1e6, y)
    before = model.decision_function(X + 1e6)
    model.c_ += 1
    near(model.decision_function(X + 1e6), before + 1, 1e-7)


@pytest.mark.parametrize(("classes", "name"), [(2, "W_"), (3, "W_"), (2, "b_"), (3, "c_")])
def test_a_change_in_place_raises_where_it_would_be_lost(classes, name, tmp_path):
    model = fitted(MODELS[0], classes)[0]
    save_model(model, tmp_path / "model.json")
    for each in (model, pickle.loads(pickle.dumps(model)), load_model(tmp_path / "model.json")):
        with pytest.raises(ValueError, match="read-only"):
            getattr(each, name)[0] *= 2


def test_a_change_in_place_moves_a_linear_model():
    model, X, _ = fitted(MODELS[3], 3)
    before = model.decision_function(X)
    model.c_[1] += 1
    model.w_[2, 0] += 1
    near(model.decision_function(X), before + np.outer(X[:, 0], [0, 0, 1]) + [0, 1, 0], 1e-8)


def test_a_new_c_moves_gepsvms_planes():
    model, X, _ = fitted(GEPSVM(), 2)
    model.c_ += [3, -1]
    near(model.decision_function(X), abs(X @ model.w_.T + model.c_) @ [1, -1], 1e-8)


@pytest.mark.parametrize("value", [np.nan, [1, 2], [1, 2, np.inf]])
def test_a_bad_c_is_refused_and_changes_nothing(value):
    model, X, _ = fitted(MODELS[0], 3)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match=r"c_ must be finite, and of shape \(3,\)"):
        model.c_ = value
    assert (model.decision_function(X) == before).all()

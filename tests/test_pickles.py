"""What each release pickled still loads, predicts and refits.

Users hold such files, so these are never rewritten. NumPy 1.24 wrote them, as every later NumPy can
read what that one writes. version_1 is release e5fa1f5, and version_2 is e280a3f.
"""

import pickle

import numpy as np
import pytest
from known import ROOT, THREE, near

from sqssvm import kkt_residuals
from svm_classifiers import NotSeparableError


def unpickled(path):
    return pickle.loads((ROOT / "tests" / path).read_bytes())


# Each entry is a model, some rows and its scores for them. The last model came from load_model.
ENTRIES = unpickled("version_1/models.pickle") + unpickled("version_2/models.pickle")
RESULTS = unpickled("version_2/results.pickle")
every_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: repr(entry[0]))


@every_entry
def test_a_released_pickle_gives_its_scores(entry):
    model, X, scores = entry
    near(model.decision_function(X), scores, 1e-12)
    near(pickle.loads(pickle.dumps(model)).decision_function(X), scores, 1e-12)


@every_entry
def test_a_released_pickle_can_be_fitted_again(entry):
    model = pickle.loads(pickle.dumps(entry[0]))
    X, y = np.array([[0.0, 1], [1, 0], [5, 6], [7, 5]]), [0, 0, 1, 1]
    assert model.fit(X, y).predict(X).tolist() == y


def test_a_model_from_a_file_was_pickled_with_its_columns():
    assert ENTRIES[-1][0].layout_.feature_names()[0] == "größe"


@pytest.mark.parametrize("name", ["fit_primal", "fit_dual"])
def test_a_released_fit_is_whole(name):
    fit = RESULTS[name]
    near(fit.surface.value(THREE[0]), THREE[1])
    assert max(kkt_residuals(*THREE, 100, fit)) < 1e-6


def test_the_other_released_results_are_whole():
    near(RESULTS["quadprog"].x, [0.25, 0.75])
    near([RESULTS[name].alpha for name in ("interior point", "smo")], [[0, 0.5, 0.5, 0]] * 2)
    assert RESULTS["search"].model.predict(THREE[0]).tolist() == THREE[1].tolist()
    assert isinstance(RESULTS["error"], NotSeparableError)

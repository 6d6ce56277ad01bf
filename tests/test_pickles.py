"""Models that release e5fa1f5 pickled still load, predict and refit."""

import pickle

import numpy as np
import pytest
from known import ROOT, near

# Each entry is a model, some rows and its scores for them. Users hold such files, so this one is
# never rewritten. NumPy 1.24 wrote it, as every later NumPy can read what that one writes.
ENTRIES = pickle.loads((ROOT / "tests" / "version_1" / "models.pickle").read_bytes())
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

"""What each release pickled still loads, predicts and refits.

Users hold such files, so these are never rewritten. NumPy 1.24 wrote them, as every later NumPy can
read what that one writes. version_1 is release e5fa1f5, version_2 e280a3f and version_3 06e2f05.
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
ENTRIES = [entry for k in (1, 2, 3) for entry in unpickled(f"version_{k}/models.pickle")]
every_release = pytest.mark.parametrize(
    "results", [unpickled(f"version_{k}/results.pickle") for k in (2, 3)]
)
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


def test_a_released_table_keeps_its_layout():
    table = unpickled("version_3/results.pickle")["table"]
    for layout in (table.layout, ENTRIES[-1][0].layout_):
        assert layout.feature_names() == ["größe", "[farbe=blau]", "[farbe=rot]"]
        assert (layout.decimal, layout.fills) == ("comma", [7.5, None])
    assert table.X[:3, 0].tolist() == [1.5, 2.5, 7.5]


@every_release
@pytest.mark.parametrize("name", ["fit_primal", "fit_dual"])
def test_a_released_fit_is_whole(results, name):
    fit = results[name]
    near(fit.surface.value(THREE[0]), THREE[1])
    assert max(kkt_residuals(*THREE, 100, fit)) < 1e-6


@every_release
def test_the_other_released_results_are_whole(results):
    near(results["quadprog"].x, [0.25, 0.75])
    near([results[name].alpha for name in ("interior point", "smo")], [[0, 0.5, 0.5, 0]] * 2)
    assert results["search"].model.predict(THREE[0]).tolist() == THREE[1].tolist()
    assert isinstance(results["error"], NotSeparableError)


@pytest.mark.parametrize("entry", [ENTRIES[0], ENTRIES[-1]], ids=["oldest", "newest"])
def test_a_released_pickle_takes_a_threshold(entry):
    model, X, scores = pickle.loads(pickle.dumps(entry))
    model.c_ = model.c_ + 1
    near(pickle.loads(pickle.dumps(model)).decision_function(X), scores + 1, 1e-10)

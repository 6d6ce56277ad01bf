"""What each release pickled still loads, predicts and refits.

Users hold such files, so these are never rewritten. NumPy 1.24 wrote them, as every later NumPy can
read what that one writes. The releases are e5fa1f5, e280a3f, 06e2f05, 82fdf44 and a6a406e.
"""

import doctest
import pickle
from unittest import mock

import numpy as np
import pytest
from known import ROOT, THREE, near

import interior_point
import sqssvm
from sqssvm import kkt_residuals
from svm_classifiers import NotSeparableError


def migrate():
    """Run the changelog's block for the two oldest releases."""
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    exec(doctest.script_from_examples(changelog.split("```pycon")[1].split("```")[0]), {})


def unpickled(release, name):
    with mock.patch.dict(vars(sqssvm)), mock.patch.dict(vars(interior_point)):  # undone afterwards
        if release <= 2:
            migrate()
        return pickle.loads((ROOT / "tests" / f"version_{release}" / f"{name}.pickle").read_bytes())


# Each entry is a model, some rows and its scores for them. The last model came from load_model.
ENTRIES = [entry for k in (1, 2, 3, 4, 5) for entry in unpickled(k, "models")]
every_release = pytest.mark.parametrize("results", [unpickled(k, "results") for k in (2, 3, 4, 5)])
every_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: repr(entry[0]))


@every_entry
def test_a_released_pickle_gives_its_scores(entry):
    model, X, scores = entry
    near(model.decision_function(X), scores, 1e-8)  # a kernel's large terms cancel in a score
    near(pickle.loads(pickle.dumps(model)).decision_function(X), scores, 1e-8)


@every_entry
def test_a_released_pickle_can_be_fitted_again(entry):
    model = pickle.loads(pickle.dumps(entry[0]))
    X, y = np.array([[0.0, 1], [1, 0], [5, 6], [7, 5]]), [0, 0, 1, 1]
    assert model.fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("entry", [e for e in ENTRIES if hasattr(e[0], "W_")])
def test_a_released_pickle_refuses_an_edit_that_would_be_lost(entry):
    with pytest.raises(ValueError, match="read-only"):
        entry[0].W_[0] *= 2


def test_a_model_from_a_file_was_pickled_with_its_columns():
    assert ENTRIES[-1][0].layout_.feature_names()[0] == "größe"


@pytest.mark.parametrize("release", [3, 4, 5])
def test_a_released_table_keeps_its_layout(release):
    table = unpickled(release, "results")["table"]
    for layout in (table.layout, ENTRIES[-1][0].layout_):
        assert layout.feature_names() == ["größe", "[farbe=blau]", "[farbe=rot]"]
        assert (layout.decimal, layout.fills) == ("comma", [7.5, None])
    assert table.X[:3, 0].tolist() == [1.5, 2.5, 7.5]


def test_a_released_table_keeps_its_warning():
    assert "looks like a row number" in unpickled(4, "results")["doubted table"].notes[-1]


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
    near(pickle.loads(pickle.dumps(model)).decision_function(X), scores + 1, 1e-8)

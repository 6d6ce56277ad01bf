"""Saved models reload to identical scores, and a damaged or newer file is refused."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from known import LINE, ROOT, blobs, near

from sqssvm import QSSVM, QSVM2, SQSSVM
from svm_baselines import KernelSVM
from svm_files import load_model, read_rows, save_model

VERSION_1 = ROOT / "tests" / "version_1"  # users hold such files, so these are never rewritten
SAVED = json.loads((VERSION_1 / "model.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("labels", [["no", "sí"], [3, 7], [False, True], [0.5, 1], list("abc")])
@pytest.mark.parametrize(
    "model",
    [
        SQSSVM(standardize=True),
        SQSSVM(eta=np.inf),
        SQSSVM(epsilon=np.float32(0.5)),
        QSSVM(),
        QSVM2(),
    ],
    ids=repr,
)
def test_a_round_trip_changes_nothing(model, labels, tmp_path):
    X, y = blobs(len(labels), 5)
    save_model(model.fit(X + 3, np.array(labels)[y]), tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    assert (loaded.decision_function(X) == model.decision_function(X)).all()
    assert repr(loaded.predict(X)) == repr(model.predict(X))
    assert (loaded.W_ == model.W_).all() and loaded.eta_ == model.eta_


def test_class_weights_and_column_names_are_kept(tmp_path):
    frame = pytest.importorskip("pandas").DataFrame(LINE[0], columns=["größe"])
    save_model(SQSSVM(class_weight={np.int64(1): 2}).fit(frame, LINE[1]), tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.class_weight == {1: 2} and loaded.feature_names_in_.tolist() == ["größe"]


def test_version_1_opens_whole(tmp_path):
    model = load_model(VERSION_1 / "model.json")
    assert model.classes_.tolist() == ["=mate", "café", "tea"]
    assert model.layout_.feature_names() == ["größe", "[colour=green]", "[colour=red]"]
    scores = np.loadtxt(
        VERSION_1 / "predictions.csv",
        delimiter=",",
        skiprows=1,
        usecols=(1, 2, 3),
        encoding="utf-8",
    )
    X = read_rows(VERSION_1 / "table.csv", model.layout_)[0]
    near(model.decision_function(X), scores, 1e-12)
    save_model(model, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == SAVED


def places(node, path=()):
    """The path to every entry of a JSON value, but only to the first of a list's."""
    keys = node if isinstance(node, dict) else [0] if isinstance(node, list) else []
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


@pytest.mark.parametrize("path", [p for p in places(SAVED) if p[0] != "options"], ids=str)
@pytest.mark.parametrize("damage", ["remove", "replace"])
def test_damage_anywhere_is_refused(path, damage, tmp_path):
    content = node = copy.deepcopy(SAVED)
    for key in path[:-1]:
        node = node[key]
    if damage == "remove":
        del node[path[-1]]
    else:
        node[path[-1]] = {"not": "this"}
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match="damaged|not a saved"):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(SAVED).encode()[:-40], "damaged"),
        (b"\x80\x04\x95", "not a saved model"),
        (b"[]", "not a saved"),
        (json.dumps(SAVED | {"version": 3}).encode(), "version 3.*newer.*upgrade"),
    ],
    ids=["cut short", "binary", "other JSON", "newer"],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.json")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path, write = tmp_path / "model.json", Path.write_text
    path.write_text("old")
    for model in (SQSSVM(), KernelSVM().fit(*LINE)):
        with pytest.raises(ValueError, match="only a fitted SQSSVM"):
            save_model(model, path)

    def disk_full(self, text, **options):
        write(self, text[:20], **options)
        raise OSError("no space left")

    monkeypatch.setattr(Path, "write_text", disk_full)
    with pytest.raises(OSError, match="no space"):
        save_model(SQSSVM().fit(*LINE), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]

"""Saved models reload to identical scores, and a damaged or newer file is refused."""

import contextlib
import copy
import json
import os
import pickle
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from known import LINE, ROOT, blobs, near

from svm_baselines import KernelSVM
from svm_classifiers import QSSVM, QSVM2, SQSSVM
from svm_files import load_model, read_rows, replacing, save_model

VERSION_1 = ROOT / "tests" / "version_1"  # users hold such files, so these are never rewritten
SAVED = json.loads((VERSION_1 / "model.json").read_text(encoding="utf-8"))
VERSION_2 = ROOT / "tests" / "version_2"
SAVED_2 = json.loads((VERSION_2 / "model.json").read_text(encoding="utf-8"))
VERSION_3 = ROOT / "tests" / "version_6" / "model.json"  # the folders count releases
SAVED_3 = json.loads(VERSION_3.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (SQSSVM(), ["no", "sí"]),
        (SQSSVM(standardize=True), list("abc")),
        (SQSSVM(eta=np.inf), [3, 7]),
        (SQSSVM(epsilon=np.float32(0.5)), [False, True]),
        (QSSVM(), [0.5, 1]),
        (QSVM2(), list("abc")),
    ],
    ids=repr,
)
def test_a_round_trip_changes_nothing(model, labels, tmp_path):
    X, y = blobs(len(labels), 5)
    save_model(model.fit(X + 3, np.array(labels)[y]), tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    near(loaded.decision_function(X), model.decision_function(X), 1e-10)
    assert repr(loaded.predict(X + 3).tolist()) == repr(model.predict(X + 3).tolist())
    assert (loaded.W_ == model.W_).all() and np.array_equal(loaded.eta_, model.eta_)


def test_class_weights_and_column_names_are_kept(tmp_path):
    model = SQSSVM(class_weight={np.int64(1): 2}).fit(*LINE)
    model.feature_names_in_ = np.array(["größe"], dtype=object)  # as a DataFrame leaves them
    save_model(model, tmp_path / "model.json")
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
    near(model.decision_function(X), scores, 1e-9)
    save_model(model, tmp_path / "again.json")
    newer = {"version": 3, "class_sizes": [1, 1, 1]}
    layout = {"layout": SAVED["layout"] | {"decimal": None, "fills": None}}
    assert json.loads((tmp_path / "again.json").read_bytes()) == SAVED | newer | layout


def test_version_2_opens_whole(tmp_path):
    model = load_model(VERSION_2 / "model.json")
    assert (model.layout_.decimal, model.layout_.fills) == ("comma", [2500, None])
    X = read_rows(VERSION_2 / "table.csv", model.layout_)[0]
    assert X[:3].tolist() == [[1250, 0, 0, 1], [2500, 0, 1, 0], [3500, 1, 0, 0]]
    scores = np.loadtxt(
        VERSION_2 / "predictions.csv", delimiter=",", skiprows=1, usecols=1, encoding="utf-8"
    )
    near(model.decision_function(X), scores, 1e-9)
    save_model(pickle.loads(pickle.dumps(model)), tmp_path / "again.json")
    newer = {"version": 3, "class_sizes": [1, 1]}
    assert json.loads((tmp_path / "again.json").read_bytes()) == SAVED_2 | newer


def test_version_2_keeps_its_one_eta_for_all_classes():
    model = load_model(ROOT / "tests" / "version_5" / "three_classes.json")
    assert model.eta_ == 202.2716049382716 and model.W_.shape == (3, 2, 2)


def test_version_3_opens_whole(tmp_path):
    model = load_model(VERSION_3)
    assert model.class_sizes_.tolist() == [10, 20, 30]
    near(model.eta_, 128 * np.array([3, 1.5, 1]) ** 2)
    assert model.predict([[0, 0], [6, 0], [0, 6]]).tolist() == ["a", "b", "c"]
    save_model(model, tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == SAVED_3


@pytest.mark.parametrize(
    "change",
    [{"eta": [1, 2]}, {"class_sizes": [1, 2]}, {"class_sizes": [1, 0, 2]}, {"class_sizes": None}],
    ids=str,
)
def test_damage_to_the_etas_or_the_class_sizes_is_refused(change, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(SAVED_3 | change))
    with pytest.raises(ValueError, match="damaged"):
        load_model(tmp_path / "model.json")


def test_an_eta_for_each_surface_is_kept_as_an_option(tmp_path):
    X, y = blobs(3)
    save_model(SQSSVM(eta=np.array([4, 16, 64])).fit(X, y), tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").fit(X, y).eta_.tolist() == [4, 16, 64]


@pytest.mark.parametrize(
    "change",
    [{"decimal": "dot"}, {"fills": [1]}, {"fills": [None, None]}, {"fills": [np.nan, None]}],
    ids=str,
)
def test_damage_to_the_mark_or_the_fills_is_refused(change, tmp_path):
    content = SAVED_2 | {"layout": SAVED_2["layout"] | change}
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match="damaged"):
        load_model(tmp_path / "model.json")


def places(node, path=()):
    """The path to every entry of a JSON value, but only to the first of a list's."""
    keys = node if isinstance(node, dict) else [0] if isinstance(node, list) else []
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


@pytest.mark.parametrize("damage", ["remove", "replace"])
def test_damage_anywhere_is_refused(damage, tmp_path):
    for *parents, last in (path for path in places(SAVED) if path[0] != "options"):
        content = node = copy.deepcopy(SAVED)
        for key in parents:
            node = node[key]
        if damage == "remove":
            del node[last]
        else:
            node[last] = {"not": "this"}
        (tmp_path / "model.json").write_text(json.dumps(content))
        with pytest.raises(ValueError, match="damaged|not a saved"):
            load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(SAVED).encode()[:-40], "damaged"),
        (b"\x80\x04\x95", "not a saved model"),
        (b"[]", "not a saved"),
        (json.dumps(SAVED | {"version": 4}).encode(), "version 4.*newer.*upgrade"),
    ],
    ids=["cut short", "binary", "other JSON", "newer"],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "model.json")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    path.write_text("old")
    for model in (SQSSVM(), KernelSVM().fit(*LINE)):
        with pytest.raises(ValueError, match="only a fitted SQSSVM"):
            save_model(model, path)

    def disk_full(content, file, **options):
        file.write("half")
        raise OSError("no space left")

    monkeypatch.setattr(json, "dump", disk_full)
    with pytest.raises(OSError, match="no space"):
        save_model(SQSSVM().fit(*LINE), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs Unix permissions and links")
def test_a_save_keeps_the_files_permissions_and_links(tmp_path):
    path, link = tmp_path / "model.json", tmp_path / "link.json"
    path.touch(mode=0o600)
    link.symlink_to(path)
    save_model(SQSSVM().fit(*LINE), link)
    assert path.stat().st_mode & 0o777 == 0o600 and load_model(path).n_features_in_ == 1


def test_a_read_only_file_is_refused_as_open_refuses_it():
    model = SQSSVM().fit(*LINE)
    with contextlib.ExitStack() as stack:
        if os.name == "posix" and os.geteuid() == 0:  # root may write any file
            os.seteuid(65534)
            stack.callback(os.seteuid, 0)
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model.json")
        path.write_text("old")
        path.chmod(0o444)
        with pytest.raises(PermissionError) as error:
            save_model(model, path)
        assert error.value.filename == str(path)
        assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


def test_a_drive_that_refuses_chmod_can_be_saved_to_again(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "chmod", refuse)
    path, modes = tmp_path / "model.json", set()
    for eta in (100, 200):
        save_model(SQSSVM(eta=eta).fit(*LINE), path)
        modes.add(path.stat().st_mode)
    assert load_model(path).eta == 200 and len(modes) == 1 and list(tmp_path.iterdir()) == [path]


def test_an_error_names_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError) as error:
        save_model(SQSSVM().fit(*LINE), tmp_path / "absent" / "model.json")
    assert error.value.filename == str(tmp_path / "absent" / "model.json")


def test_a_save_never_holds_all_of_w_as_python_floats(tmp_path):
    model = SQSSVM().fit(*blobs(2, 5, 200))
    tracemalloc.start()
    save_model(model, tmp_path / "model.json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * model.W_.nbytes  # those would take four times, and the file's buffer a half


def test_a_draft_lies_beside_its_target_until_it_is_whole(tmp_path):
    path = tmp_path / "plot.png"
    path.write_text("old")
    with replacing(path) as draft:
        draft.write_text("new")
        assert (draft.parent, draft.suffix) == (tmp_path.resolve(), ".png")
        assert path.read_text() == "old"
    assert path.read_text() == "new" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs Unix permissions")
@pytest.mark.parametrize(
    ("umask", "before", "after"),
    [(0o022, None, 0o644), (0o007, None, 0o660), (0o022, 0o600, 0o600), (0o077, 0o664, 0o664)],
)
def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(tmp_path, umask, before, after):
    path = tmp_path / "model.json"
    if before:
        path.touch()
        path.chmod(before)
    usual = os.umask(umask)
    try:
        with replacing(path) as draft:
            draft.write_text("new")
            assert draft.stat().st_mode & 0o777 & ~after == 0  # never more open than the result
    finally:
        os.umask(usual)
    assert path.stat().st_mode & 0o777 == after


@pytest.mark.parametrize("failure", [OSError, ValueError, KeyboardInterrupt])
@pytest.mark.parametrize("files", [{}, {"model.json": "old"}])
def test_a_failed_draft_leaves_the_folder_as_it_was(tmp_path, failure, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(failure), replacing(tmp_path / "model.json") as draft:
        draft.write_text("half")
        raise failure
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files

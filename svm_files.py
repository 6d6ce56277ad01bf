"""Saved models, as JSON, and the public names for reading tables. docs/command.md gives both."""

import contextlib
import json
import math
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sqssvm import QuadraticSurface
from svm_classifiers import QSSVM, QSVM2, SQSSVM, by_class
from svm_sheet import Column, Layout
from svm_tables import Table, read_rows, read_table

__all__ = ["Column", "Layout", "Table", "load_model", "read_rows", "read_table", "save_model"]

_Path = str | os.PathLike[str]
_FORMAT, _NEWEST_VERSION = "sqssvm model", 3
_MODELS = {kind.__name__: kind for kind in (SQSSVM, QSSVM, QSVM2)}
_SURFACE = ("W", "centred_b", "centred_c", "centre", "spread")

# ---- Saving --------------------------------------------------------------------------------------


@contextlib.contextmanager
def draft_for(path: _Path) -> Iterator[Path]:
    """A new file beside `path`, until the block ends. The tempfile module's would stay private."""
    target = Path(os.path.realpath(path))
    if target.is_file():
        open(os.fspath(path), "ab").close()  # which refuses a read-only file
    elif os.path.exists(path):
        raise OSError(f"cannot write {path}: it is a folder or a device")
    draft = target.with_name(f".draft-{os.urandom(8).hex()}{Path(path).suffix}")
    mode = (target.stat().st_mode & 0o777) | 0o600 if target.exists() else 0o666
    try:
        draft.touch(mode, exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:  # it would name the draft, which the user has never seen
        cause = f"cannot write in its folder ({error.strerror or error})"
        raise OSError(error.errno, cause, os.fspath(path)) from None


@contextlib.contextmanager
def replacing(path: _Path) -> Iterator[Path]:
    """Give a draft to write. Only if that succeeds does it replace `path`, with its permissions."""
    with draft_for(path) as draft:
        yield draft
        with contextlib.suppress(OSError):  # there is no old file, or the drive has no chmod
            shutil.copymode(path, draft)
        draft.replace(os.path.realpath(path))


def save_model(model: Any, path: _Path, *, layout: Layout | None = None) -> None:
    """Write a fitted SQSSVM, QSSVM or QSVM2 as JSON. If that fails, `path` is left as it was."""
    if type(model) not in _MODELS.values() or not hasattr(model, "classes_"):
        raise ValueError(f"only a fitted {' or '.join(_MODELS)} can be saved, not {model!r}")
    description = _description(model, layout or getattr(model, "layout_", None))
    surfaces = [model.surface_] if len(model.classes_) == 2 else model.surface_
    entries = [{name: getattr(surface, name) for name in _SURFACE} for surface in surfaces]
    _described_model(json.loads(json.dumps(description, default=_plain)), entries)  # it must load
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        json.dump(description | {"surfaces": entries}, file, allow_nan=False, default=_plain)


def _plain(array: Any) -> Any:
    """W goes a row at a time, since as Python floats it takes four times the memory."""
    return list(array) if array.ndim == 2 else array.tolist()


def _description(model: Any, layout: Layout | None) -> dict[str, Any]:
    """All that is saved, but for the surfaces."""
    classes, options = model.classes_.tolist(), model.get_params()
    if model.classes_.dtype.kind in "mM" or not isinstance(classes[0], (str, int, float)):
        raise ValueError(f"only labels that are text or numbers can be saved, not {classes[0]!r}")
    if np.array_equal(options.get("eta"), math.inf):
        options["eta"] = None
    if isinstance(options.get("class_weight"), dict):  # JSON's keys could only be text
        options["class_weight"] = list(options["class_weight"].items())
    entry = None
    if layout:
        columns = [column._asdict() for column in layout.columns]
        entry = asdict(layout) | {"columns": columns, "label": layout.label._asdict()}
    return {
        "format": _FORMAT,
        "version": _NEWEST_VERSION,
        "model": type(model).__name__,
        "options": options,
        "eta": None if np.isinf(model.eta_).any() else model.eta_,
        "classes": classes,
        "class_sizes": np.broadcast_to(model.class_sizes_, len(classes)),
        "feature_names": getattr(model, "feature_names_in_", None),
        "layout": entry,
    }


# ---- Loading -------------------------------------------------------------------------------------


def load_model(path: _Path) -> Any:
    """A saved model, ready to predict. Its `layout_` is the one that was saved with it, or None."""
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: it is damaged, or is not a saved model ({error})") from None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise ValueError(f"{path}: the file is not a saved sqssvm model")
    if isinstance(version := content.get("version"), int) and version > _NEWEST_VERSION:
        raise ValueError(f"{path}: format version {version} is newer than ours; upgrade sqssvm")
    try:
        entries = [
            {name: np.array(entry.pop(name), dtype=float) for name in _SURFACE}
            for entry in content["surfaces"]
        ]
        model = _described_model(content, entries)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"{path}: the model is damaged: {cause}") from None
    surfaces = []
    for entry in entries:  # each W is let go in turn, as a surface makes its own copy
        W, b, c, centre, spread = map(entry.pop, _SURFACE)
        surfaces.append(QuadraticSurface(W, b, float(c)).move_to(centre, spread))
    model.surface_ = by_class(surfaces, list)
    return model


def _require(condition: Any, part: str) -> None:
    if not condition:
        raise ValueError(f"the entry for its {part} is not valid, or does not match the rest")


def _described_model(content: dict[str, Any], surfaces: list[dict[str, Any]]) -> Any:
    """Check that a file's parts agree, and return its model with all but the surfaces set."""
    _require(content["version"] in range(1, _NEWEST_VERSION + 1), "version")
    options = dict(content["options"])
    if options.get("eta", 0) is None:
        options["eta"] = math.inf
    if isinstance(options.get("class_weight"), list):
        options["class_weight"] = dict(options["class_weight"])
    model: Any = _MODELS[content["model"]](**options)
    model.eta_ = math.inf if content["eta"] is None else np.array(content["eta"], dtype=float)[()]
    _require(np.shape(model.eta_) in ((), (len(surfaces),)), "eta")
    classes = content["classes"]
    model.classes_ = np.array(classes)
    _require(model.classes_.tolist() == classes and len(set(classes)) == len(classes), "classes")
    _require(model.classes_.ndim == 1 and len(classes) > 1 and None not in classes, "classes")
    if content["version"] > 2:
        model.class_sizes_ = sizes = np.array(content["class_sizes"], dtype=float)
        _require(sizes.shape == (len(classes),) and (sizes > 0).all(), "class sizes")
    _require(len(surfaces) == (1 if len(classes) == 2 else len(classes)), "surfaces")
    model.n_features_in_ = m = len(surfaces[0]["W"])
    for surface in surfaces:
        parts = [surface[name] for name in _SURFACE]
        _require([np.shape(part) for part in parts] == [(m, m), (m,), (), (m,), (m,)], "surfaces")
        _require(all(np.isfinite(part).all() for part in parts), "coefficients")
        _require(np.array_equal(surface["W"], surface["W"].T), "coefficients")
    if content["feature_names"] is not None:
        model.feature_names_in_ = np.array(content["feature_names"], dtype=object)
        _require(model.feature_names_in_.shape == (m,), "feature names")
    saved = content["layout"]
    model.layout_ = None if saved is None else _saved_layout(saved, content["version"])
    _require(saved is None or len(model.layout_.feature_names()) == m, "columns")
    return model


def _saved_layout(saved: dict[str, Any], version: int) -> Layout:
    columns = [Column(**column) for column in (*saved["columns"], saved["label"])]
    further = (saved["decimal"], saved["fills"]) if version > 1 else (None, None)
    layout = Layout(columns[:-1], columns[-1], saved["width"], saved["header"], *further)
    _require(version > 1 or not {"decimal", "fills"} & set(saved), "version")
    numbers = {column.number for column in columns}
    _require(len(numbers) == len(columns) == len({c.name for c in columns}), "columns")
    _require(all(type(j) is int and 1 <= j <= layout.width for j in numbers), "columns")
    texts = [text for name, _, words in columns for text in [name] + (words or [])]
    _require(all(isinstance(text, str) for text in texts), "columns")
    _require(isinstance(layout.header, bool), "header")
    _require(layout.decimal in (None, "point", "comma"), "decimal mark")
    if layout.fills is not None:
        _require(len(layout.fills) == len(layout.columns), "fills")
        for column, fill in zip(layout.columns, layout.fills, strict=True):
            is_number = isinstance(fill, (int, float)) and math.isfinite(fill)
            _require(fill is None if column.categories else is_number, "fills")
    return layout

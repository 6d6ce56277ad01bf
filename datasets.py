# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The data of Luo et al. (2016) and of Mangasarian and Wild's GEPSVM: generators and loaders.

Each returns (X, y), with y = +1 for the source's first class and -1 for the other. The generators
need no other file. data/README.md credits each real set and says how it is coded.

>>> X, y = make_quadratic(2, seed=0)
>>> X.shape, int(y.sum()), int((mislabel(y, 5, seed=0) != y).sum())
((400, 3), 0, 20)
"""

import csv
import hashlib
import http.client
import os
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "NAMES",
    "UnavailableError",
    "load",
    "make_cross_planes",
    "make_ndc",
    "make_noisy_quadratic",
    "make_quadratic",
    "mislabel",
    "random_surface",
]

_Array = NDArray[Any]
_Data = tuple[_Array, _Array]
_Seed = int | Sequence[int] | np.random.Generator

# ---- Generators ----------------------------------------------------------------------------------

_BOX = 5.0  # the paper's artificial points are drawn here from [-5, 5]^3


def random_surface(kind: int, *, seed: _Seed = 0) -> tuple[_Array, _Array, float]:
    """(W, b, c) of the paper's 3-D type 1, 2 or 3, in which W has that many positive eigenvalues.

    The paper gives no more of a recipe. Here the eigenvalues' sizes are uniform in [0.5, 2], the
    axes are random, b is uniform in [-2, 2]^3, and c makes the surface halve the box [-5, 5]^3.
    """
    if kind not in (1, 2, 3):
        raise ValueError(f"kind must be 1, 2 or 3, not {kind!r}")
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    W = axes * rng.uniform(0.5, 2, 3) * np.where(np.arange(3) < kind, 1, -1) @ axes.T
    b = rng.uniform(-2, 2, 3)
    return W, b, -float(np.median(_quadratic(rng.uniform(-_BOX, _BOX, (2000, 3)), W, b)))


def make_quadratic(kind: int, *, per_class: int = 200, seed: _Seed = 0) -> _Data:
    """Uniform points on each side of `random_surface(kind, seed=seed)`; y is the sign of g."""
    rng = np.random.default_rng(seed)
    W, b, c = random_surface(kind, seed=rng)
    X = rng.uniform(-_BOX, _BOX, (3 * per_class + 500, 3))  # ample, as each side has about half
    g = _quadratic(X, W, b) + c
    return np.vstack([X[g > 0][:per_class], X[g < 0][:per_class]]), np.repeat([1, -1], per_class)


def mislabel(y: ArrayLike, percent: float, *, seed: _Seed = 0) -> _Array:
    """A copy of two-class labels with `percent` of them, to the nearest row, given the other class.

    The paper does this to training labels only.
    """
    y = np.array(y)
    classes = np.unique(y)
    if len(classes) != 2 or not 0 <= percent <= 100:
        raise ValueError(f"need two classes and 0 to 100 percent, not {len(classes)} and {percent}")
    rows = np.random.default_rng(seed).permutation(len(y))[: int(len(y) * percent / 100 + 0.5)]
    y[rows] = np.where(y[rows] == classes[0], classes[1], classes[0])
    return y


def make_noisy_quadratic(rows: int, columns: int, *, percent: float = 5, seed: _Seed = 0) -> _Data:
    """Mildly correlated Gaussian points, split at a random quadratic's median, and mislabelled."""
    rng = np.random.default_rng(seed)
    mixing = np.eye(columns) + 0.3 * rng.normal(size=(columns, columns)) / np.sqrt(columns)
    X, W = rng.normal(size=(rows, columns)) @ mixing, rng.normal(size=(columns, columns))
    g = _quadratic(X, W + W.T, rng.normal(size=columns))
    return X, mislabel(np.where(g > np.median(g), 1, -1), percent, seed=rng)


def make_cross_planes(
    rows: int = 300, columns: int = 7, *, noise: float = 0.01, seed: _Seed = 0
) -> _Data:
    """Uniform points of [-1, 1]^columns, projected on one of two orthogonal planes, plus noise."""
    if columns < 2:
        raise ValueError("two orthogonal planes need at least 2 columns")
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(rows) < rows / 2, 1, -1)
    normals = np.linalg.qr(rng.normal(size=(columns, 2)))[0].T[(y < 0).astype(int)]
    X = rng.uniform(-1, 1, (rows, columns))
    X -= (X * normals).sum(axis=1, keepdims=True) * normals
    return X + noise * rng.normal(size=X.shape), y


def make_ndc(rows: int = 300, columns: int = 7, *, centres: int = 20, seed: _Seed = 0) -> _Data:
    """Musicant's normally distributed clusters: a random plane labels the clusters' centres."""
    if centres < 2:
        raise ValueError("two classes need at least 2 centres")
    rng = np.random.default_rng(seed)
    means, sides = rng.integers(-50, 51, (centres, columns)), np.zeros(centres)
    while len(set(sides)) < 2:
        sides = np.where(means @ rng.uniform(-2, 2, columns) > rng.uniform(-5, 5), 1, -1)
    shares = rng.random(centres)
    cluster = rng.choice(centres, rows, p=shares / shares.sum())
    X = rng.normal(size=(rows, columns))
    for k, mean in enumerate(means):
        X[cluster == k] = mean + X[cluster == k] @ rng.uniform(0, 20, (columns, columns))
    return X.round(), sides[cluster]


def _quadratic(X: _Array, W: _Array, b: _Array) -> _Array:
    return (X @ W * X).sum(axis=1) / 2 + X @ b


# ---- Real data -----------------------------------------------------------------------------------

_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/"
_TIMEOUT = 30  # seconds without an answer from the server

# For each set, the labels of class +1 and of class -1. Rows of any other class are left out.
_CLASSES = {
    "iris": (["versicolor"], ["virginica"]),
    "car": (["unacc"], ["acc"]),
    "wisconsin": (["benign"], ["malignant"]),
    "seeds": (["Kama"], ["Rosa"]),
    "skin": (["1"], ["2"]),
    "cleveland": (["1", "2", "3", "4"], ["0"]),
    "bands": (["band"], ["noband"]),
    "pima": (["1"], ["0"]),
    "spambase": (["1"], ["0"]),
    "mushroom": (["e"], ["p"]),
    "wpbc": (["early"], ["late"]),
    "bupa": (["1"], ["2"]),
    "votes": (["democrat"], ["republican"]),
    "haberman": (["survived"], ["died"]),
}
NAMES = tuple(_CLASSES)

_REMOTE = {  # the sets that are not in data/, and their places at UCI
    "skin": "00229/Skin_NonSkin.txt",
    "spambase": "spambase/spambase.data",
    "mushroom": "mushroom/agaricus-lepiota.data",
    "bands": "cylinder-bands/bands.data",
    "pima": "pima-indians-diabetes.data",
}
_SHA256 = {
    "skin": "e30c0a845385dcc95a45c45ed263465674a49638e98ef740afd520769c7714a4",
    "spambase": "b1ef93de71f97714d3d7d4f58fc9f718da7bbc8ac8a150eff2778616a8097b12",
    "mushroom": "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e",
    "bands": "31b4bd7f6cbca567e06199ae8bbe085c00d64657fcb2daad0c214cb4d08076f7",
    "pima": "06f5b7c2cd7bca686fda4f92eab5f61e7ff6426a9acefa2e3dda04fc54293cf5",
}
_CAR_CODES = dict(low=1, med=2, high=3, vhigh=4, small=1, big=3, more=5) | {"5more": 5}
_VOTE_CODES = {"y": 1, "n": -1, "": 0}


class UnavailableError(OSError):
    """A data set is not on this machine and could not be fetched."""


def load(name: str, *, drop_missing: bool = False) -> _Data:
    """One of `NAMES`, with the two classes that its source uses.

    A missing number takes its column's median, unless `drop_missing` drops its row. A set that is
    not in data/ is looked for in the folder $SQSSVM_DATA, then in the cache, and then downloaded.
    """
    if name == "galaxy":
        raise UnavailableError("Galaxy Bright is unavailable: no public copy is known")
    if name not in NAMES:
        raise ValueError(f"unknown data set {name!r}; choose from {', '.join(NAMES)}")
    table = _read(name)
    if name == "mushroom":
        table = np.roll(table, -1, axis=1)  # its class comes first
    elif name == "bands":
        table = np.char.lower(table[:, 4:])  # the first four columns are a date and identifiers
    elif name == "wpbc":  # recurrence within 60 months, against none in that time
        table = table[(table != "").all(axis=1)]
        late, recurred = table[:, -2].astype(float) > 60, table[:, -1] == "R"
        outcome = np.where(late, "late", np.where(recurred, "early", ""))
        table = np.column_stack([table[:, :-2], outcome])
    codes = {"car": _CAR_CODES, "votes": _VOTE_CODES}.get(name, {})
    X = np.column_stack([_numbers(column, codes) for column in table.T[:-1]])
    first, second = (np.isin(table[:, -1], labels) for labels in _CLASSES[name])
    missing = np.isnan(X)
    X = np.where(missing, np.nanmedian(X, axis=0), X)
    rows = (first | second) & ~(drop_missing & missing.any(axis=1))
    return X[rows], np.where(first[rows], 1, -1)


def _read(name: str) -> _Array:
    """The cells of a set, as text."""
    if name not in _REMOTE:
        with (Path(__file__).parent / "data" / f"{name}.csv").open(encoding="utf-8") as file:
            return np.array(list(csv.reader(file))[1:])
    text = _fetch(name).decode("ascii").replace(",\n", ",")  # Bands splits one row over two lines
    return np.array([line.replace(",", " ").split() for line in text.splitlines() if line.strip()])


def _numbers(column: _Array, codes: Mapping[str, int]) -> _Array:
    """Numbers as they are, words by `codes`, and other words as 0, 1, ... in alphabetical order."""
    words, places = np.unique(column, return_inverse=True)
    try:
        values = [codes[w] if w in codes else np.nan if w in ("", "?") else float(w) for w in words]
    except ValueError:
        return places.astype(float)
    return np.array(values, dtype=float)[places]


def _fetch(name: str) -> bytes:
    place, checksum = _REMOTE[name], _SHA256[name]
    filename = place.split("/")[-1]
    cached = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sqssvm" / filename
    folder = os.environ.get("SQSSVM_DATA")
    for path in ([Path(folder).expanduser() / filename] if folder else []) + [cached]:
        if path.is_file():
            if hashlib.sha256(content := path.read_bytes()).hexdigest() == checksum:
                return content
            if path != cached:  # a damaged cache is ours to replace; the user's file is not
                raise UnavailableError(f"{path} is not UCI's file, whose SHA-256 is {checksum}")
    advice = f"Put {filename} in a folder, and name that folder in SQSSVM_DATA."
    if name == "pima":
        raise UnavailableError(f"UCI has withdrawn Pima, so it is not downloaded. {advice}")
    try:
        with urllib.request.urlopen(_UCI + place, timeout=_TIMEOUT) as response:
            content = response.read()
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):
            error.close()  # it holds the server's page open
        raise UnavailableError(f"could not download {_UCI + place} ({error}). {advice}") from None
    if hashlib.sha256(content).hexdigest() != checksum:
        raise UnavailableError(f"the download of {_UCI + place} failed its SHA-256 check. {advice}")
    cached.parent.mkdir(parents=True, exist_ok=True)
    cached.write_bytes(content)  # if this is cut short, the checksum will tell
    return content

"""Two ways to give a model a column of categories: as one number, or as a flag for each category.

`datasets.load` numbers them. That invents an order and a spacing, which a curved surface can undo
and a plane cannot, so a fair comparison offers every model the flags as well.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[Any]

# The columns of `datasets.load` that hold words, or numbers that only name something.
CATEGORIES: dict[str, Collection[int]] = {
    "car": range(6),
    "cleveland": (2, 6, 10, 12),  # chest pain, resting ECG, ST slope and thal
    "bands": range(16),  # 13 of words, and the numbers of the press, its unit and the plating tank
    "mushroom": range(22),
    "votes": range(16),  # yes, no or no vote
}


def one_hot(X: _Array, categories: Collection[int]) -> _Array:
    """X with those columns spread into flags. A column of two values is one flag already."""
    blocks = []
    for place, column in enumerate(X.T):
        values = np.unique(column)
        spread = place in categories and len(values) > 2
        blocks.append(column[:, None] == values if spread else column)
    return np.column_stack(blocks).astype(float)


def codings(name: str, X: _Array) -> dict[str, _Array]:
    """The named set's rows X in each coding that it has, with the narrower first."""
    if name not in CATEGORIES:
        return {"numbered": X}
    return {"numbered": X, "one-hot": one_hot(X, CATEGORIES[name])}

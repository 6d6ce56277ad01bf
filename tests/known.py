"""Tiny data sets whose answers can be worked out on paper."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

ROOT = Path(__file__).parent.parent


def line(xs, signs):
    return np.array(xs, dtype=float)[:, None], np.array([1 if s == "+" else -1 for s in signs])


_cross = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
_t = np.array([-2.0, -1, 1, 2])

THREE = line([-2, 0, 2], "+-+")
LINE = line([0, 1, 3, 4], "--++")
MIXED = line([0, 1, 5, 4, 6, 9], "---+++")
RING = np.vstack([_cross, 2 * _cross]), np.repeat([-1, 1], 4)
CROSS = np.vstack([np.c_[_t, _t], np.c_[_t, -_t]]), np.repeat(["A", "B"], 4)

every_route = pytest.mark.parametrize("solver", ["interior-point", "quadprog", "smo"])
both_solvers = pytest.mark.parametrize("solver", ["interior-point", "smo"])


def near(actual, expected, share=1e-5):
    """Assert equality to within a share of the largest expected entry, or of 1 if all are 0."""
    assert_allclose(actual, expected, rtol=0, atol=share * (np.abs(expected).max() or 1))


def blobs(classes=3, rows=20, columns=2, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(classes * rows) % classes
    centres = 3 * np.column_stack([np.cos(2.1 * y + j * np.pi / 2) for j in range(columns)])
    return centres + rng.normal(size=centres.shape), y

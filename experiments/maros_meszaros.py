"""Run quadprog on a folder of Maros-Meszaros problems.

Each .npz file holds H, f, A, b, Aeq, beq, lb, ub, the objective's `constant`, and the published
`optimum`, which includes it. A problem is solved when the exit flag is 1, the objective is within
1e-6 max(1, |optimum - constant|), and no constraint is violated by more than 1e-6 (1 + max |x|).
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from experiments.common import print_table
from interior_point import quadprog


def read(path: Path) -> tuple[list[Any], float]:
    """quadprog's eight arguments, and the optimal fval."""
    with np.load(path) as file:
        parts = [file[name] for name in ("H", "f", "A", "b", "Aeq", "beq", "lb", "ub")]
        return parts, float(file["optimum"] - file["constant"])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.maros_meszaros", description=__doc__
    )
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args(arguments).folder.glob("*.npz"))
    if not paths:
        parser.error("that folder has no .npz files")
    rows = []
    for path in paths:
        parts, optimum = read(path)
        began = time.perf_counter()
        x, fval, flag, output, _ = quadprog(*parts)
        seconds = time.perf_counter() - began
        error = abs(fval - optimum) / max(1, abs(optimum))
        violation = output.constrviolation / (1 + abs(x).max())
        solved = "yes" if flag == 1 and max(error, violation) <= 1e-6 else "no"
        figures = [f"{error:.0e}", f"{violation:.0e}", f"{seconds:.3f}"]
        rows.append([path.stem, len(x), flag, output.iterations, *figures, solved])
    header = ["Problem", "Variables", "Flag", "Steps", "Error", "Violation", "Seconds", "Solved"]
    print_table("quadprog on the Maros-Mészáros problems", header, rows)
    print(f"Solved {sum(row[-1] == 'yes' for row in rows)} of {len(rows)}.")


if __name__ == "__main__":
    main()

"""Grade a folder in another process, so that a hang, an exit or a crash costs only its own task."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from .judging import Fault, report
from .tasks import CHECKS, read_exam

SECONDS = 5.0  # for all of one task's cases, which right code gets through in a fraction of one
START_UP = 120  # seconds for Python and NumPy to load, even on a very busy machine
SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # threads only slow such small matrices
    "PYTHONBREAKPOINT": "0",  # there is no keyboard for a debugger
    "PYTHONHASHSEED": "0",  # so that a set has the same order each time
    "PYTHONSAFEPATH": "",  # so that this package is found
}


def grade(
    folder: Path, cases_file: Path, names: Iterable[str], seconds: float = SECONDS
) -> dict[str, Fault | None]:
    """The fault in each of those tasks or whole fits, or None where there is none."""
    faults: dict[str, Fault | None] = {}
    names = list(names)
    while left := [name for name in names if name not in faults]:
        log, last_words = run_worker(folder, cases_file, left, seconds)
        if not log:
            raise RuntimeError(f"the grader could not start:\n{last_words}")
        for entry in log:
            if "fault" in entry:
                faults[entry["name"]] = entry["fault"] and Fault(*entry["fault"])
        if "case" in log[-1]:
            name, reason = log[-1]["name"], cause_of_death(last_words, seconds)
            case = read_exam(cases_file.read_text(encoding="utf-8")).cases[name][log[-1]["case"]]
            faults[name] = Fault(reason, report(CHECKS[name], case, f"It {reason}"))
    return faults


def run_worker(
    folder: Path, cases_file: Path, names: list[str], seconds: float
) -> tuple[list[dict], str]:
    """The worker's log, and what it wrote as it died, if it did."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        log, errors = Path(scratch, "log"), Path(scratch, "errors")
        log.touch()
        arguments = [folder.resolve(), cases_file.resolve(), log, seconds, *names]
        # The worker times each task itself. The timeout here is in case its timer is switched off.
        with errors.open("wb") as stderr, contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [sys.executable, "-m", "grader.worker", *map(str, arguments)],
                cwd=Path(__file__).resolve().parent.parent,
                env=os.environ | SETTINGS,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                timeout=START_UP + seconds * len(names),
            )
        lines = log.read_text(encoding="ascii").splitlines(keepends=True)
        entries = [json.loads(line) for line in lines if line.endswith("\n")]
        return entries, errors.read_text(encoding="utf-8", errors="replace")


def cause_of_death(last_words: str, seconds: float) -> str:
    """Read faulthandler's traceback, in which only the student's files have bare names."""
    line = re.search(r'File "([^"/\\]+\.py)", line (\d+)', last_words)
    place = f", at {line[1]} line {line[2]}" if line else ""
    if "Timeout (" in last_words:
        return f"was still running after {seconds:g} s{place}"
    return f"ended Python{place}"

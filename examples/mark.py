"""Mark a class's labs: python -m examples.mark FOLDER... > marks.csv

Each folder gets a row: its name, a 1 or 0 for each task, the total, and a note of what went wrong.
The grader is this clone's, and adds cases that the students have not seen. It runs their code on a
copy of each folder, but with no sandbox. docs/instructors.md says more.
"""

import argparse
import contextlib
import csv
import glob
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from examples import lab_cases
from examples.grader.judging import shortened
from examples.grader.running import SECONDS, grade
from examples.grader.tasks import DUAL, PRIMAL, TASKS

AT_ONCE = min(4, os.cpu_count() or 1)  # students
LONGEST_REASON, LONGEST_NOTE = 80, 400  # characters
NOT_COPIED = shutil.ignore_patterns(".*", "__pycache__", "venv", "site-packages")


def reasons(folder: Path, cases_file: Path, seconds: float) -> dict[str, str]:
    """Why each task failed, for those that did."""
    if not os.path.isdir(folder):
        return dict.fromkeys(TASKS, "no such folder")
    if not any(os.path.isfile(folder / file) for file in (PRIMAL, DUAL)):
        return dict.fromkeys(TASKS, f"no {PRIMAL} or {DUAL}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch, "lab")
        copy.mkdir()
        with contextlib.suppress(OSError):  # a file that cannot be read is as good as missing
            shutil.copytree(folder, copy, ignore=NOT_COPIED, dirs_exist_ok=True)
        faults = grade(copy, cases_file, TASKS, seconds)
    return {name: fault.reason for name, fault in faults.items() if fault}


def note(failed: dict[str, str]) -> str:
    """Each reason once, after the tasks that it cost."""
    parts = []
    for reason in dict.fromkeys(failed.values()):
        names = [name for name in failed if failed[name] == reason]
        tasks = "every task" if len(names) == len(TASKS) else ", ".join(names)
        parts.append(f"{tasks}: {shortened(reason, LONGEST_REASON)}")
    return shortened(" | ".join(parts), LONGEST_NOTE)


def as_text(cell: str) -> str:
    """A cell on one line, which a spreadsheet will not take for a formula."""
    cell = "".join(character if character.isprintable() else " " for character in cell)
    return re.sub(r"(^|;)(?=\s*[-=+@＝＋－＠])", r"\1'", cell)  # some also split at semicolons


def students(folders: list[Path]) -> list[str]:
    """Each folder's name, or its path if another has the same name."""
    names = [Path(os.path.abspath(folder)).name for folder in folders]
    pairs = zip(names, folders, strict=True)
    return [name if names.count(name) == 1 else str(folder) for name, folder in pairs]


def expanded(argument: str) -> list[Path]:
    """Windows' shells leave a * for the program to expand."""
    path = os.path.expanduser(argument)
    matches = [] if os.path.exists(path) else sorted(glob.glob(path))
    return [Path(match) for match in matches or [path]]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.mark", description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", help="one for each student")
    parser.add_argument(
        "--seed", metavar="N", type=int, default=0, help="picks the cases (default: %(default)s)"
    )
    parser.add_argument(
        "--seconds",
        metavar="S",
        type=float,
        default=SECONDS,
        help="the time limit for each task (default: %(default)g)",
    )
    options = parser.parse_args(arguments)
    if options.seed < 0:
        parser.error("--seed must be 0 or more")
    if not 0.001 <= options.seconds <= 86_400:
        parser.error("--seconds must be from 0.001 to 86400")
    folders = [folder for argument in options.folders for folder in expanded(argument)]

    sheet = csv.writer(sys.stdout, lineterminator="\n")
    sheet.writerow(["student", *TASKS, "total", "note"])
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        cases_file = Path(scratch, "cases.json")
        cases_file.write_text(lab_cases.for_marking(options.seed), encoding="utf-8")
        results = pool.map(lambda folder: reasons(folder, cases_file, options.seconds), folders)
        try:
            for done, (student, failed) in enumerate(zip(students(folders), results, strict=True)):
                marks = [int(name not in failed) for name in TASKS]
                sheet.writerow([as_text(student), *marks, sum(marks), as_text(note(failed))])
                progress = f"[{done + 1}/{len(folders)}] {as_text(student)}"
                print(f"{progress}: {sum(marks)} of {len(TASKS)}", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the whole class


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    main()

"""Mark a class's labs: python -m examples.mark FOLDER... --output marks.csv

Each folder gets a row: its name, a 1 or 0 for each task, the total, and a note of what went wrong.
A folder that is in doubt gets no marks, and then the status is 1. The grader is this clone's, and
adds cases that the students have not seen. It runs their code on a copy of each folder, but with
no sandbox. docs/instructors.md says more.
"""

import argparse
import csv
import glob
import io
import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from examples import lab_cases
from examples.grader.judging import Fault, shortened
from examples.grader.running import SECONDS, grade
from examples.grader.statements import read
from examples.grader.tasks import TASKS
from examples.handed_in import Doubt, Work, as_utf_8, find_work, is_clutter, may_hold_work

AT_ONCE = min(4, os.cpu_count() or 1)  # students
LONGEST_REASON, LONGEST_NOTE = 80, 400  # characters

# ---- One student ---------------------------------------------------------------------------------


class Result(NamedTuple):
    faults: dict[str, Fault]  # for each task that failed
    doubt: str = ""  # or why the folder has no marks
    unmarked: str = ""  # a note of any other files that may hold work

    @property
    def summary(self) -> str:
        return "not marked" if self.doubt else f"{len(TASKS) - len(self.faults)} of {len(TASKS)}"


def marked(folder: Path, cases_file: Path, seconds: float) -> Result:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch)
        try:
            work = find_work(folder)
            for place, file in work.files.items():
                (copy / place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy / place)
            graded = grade(copy, cases_file, TASKS, seconds)
            faults = {name: fault for name, fault in graded.items() if fault}
            if faults:
                require_decodable(work)
        except (Doubt, OSError) as doubt:  # a file that cannot be read may be the work
            return Result({}, doubt=shortened(str(doubt), LONGEST_NOTE))
    return Result(faults, unmarked=work.unmarked)


def require_decodable(work: Work) -> None:
    """A task may have failed only because it needs a file that cannot be decoded."""
    for place, file in work.files.items():
        if place.suffix == ".py":
            try:
                read(file)
            except UnicodeError as error:
                raise Doubt(as_utf_8(str(error))) from None


def note(result: Result) -> str:
    """The files that were not marked. Then each reason once, after the tasks that it cost."""
    faults = result.faults
    parts = [shortened(result.unmarked, LONGEST_NOTE // 2)] if result.unmarked else []
    for reason in dict.fromkeys(fault.reason for fault in faults.values()):
        names = [name for name in faults if faults[name].reason == reason]
        tasks = "every task" if len(names) == len(TASKS) else ", ".join(names)
        parts.append(f"{tasks}: {shortened(reason, LONGEST_REASON)}")
    return shortened(" | ".join(parts), LONGEST_NOTE)


def as_text(cell: str) -> str:
    """A cell on one line, which a spreadsheet will not take for a formula."""
    cell = "".join(character if character.isprintable() else " " for character in cell)
    return re.sub(r"(^|;)(?=\s*[-=+@＝＋－＠])", r"\1'", cell)  # some also split at semicolons


def row(student: str, result: Result) -> list[str | int]:
    name = as_text(as_utf_8(student))
    if result.doubt:
        return [name, *[""] * len(TASKS), "", as_text(result.doubt)]
    marks = [int(task not in result.faults) for task in TASKS]
    return [name, *marks, sum(marks), as_text(note(result))]


def write_feedback(folder: Path, student: str, result: Result) -> None:
    """The first failing case of each task, in the words of the student's own grader."""
    parts = [f"{as_utf_8(student)}: {result.summary}. {result.doubt or result.unmarked}".strip()]
    for number, name in enumerate(TASKS, start=1):
        if fault := result.faults.get(name):
            printed = fault.printed and f"\nIt printed:\n{fault.printed.rstrip()}"
            parts.append(f"Task {number}, {name}\n{fault.report}{printed}")
    file = folder / (re.sub(r"[/\\:]", "_", student) + ".txt")  # a student may be named by a path
    file.write_text("\n\n".join(parts) + "\n", encoding="utf-8", errors="backslashreplace")


# ---- The class -----------------------------------------------------------------------------------


def expanded(argument: str) -> list[Path]:
    """Windows' shells leave a * for the program to expand. A bracket is part of a name."""
    pattern = os.path.expanduser(argument)
    matches = [pattern] if os.path.exists(pattern) else glob.glob(pattern.replace("[", "[[]"))
    if not matches:
        raise ValueError(f"nothing matches {argument}")
    return sorted(map(Path, matches))


def absolute(path: Path) -> Path:
    """Links are not followed, as two students may link to the work that they shared."""
    return Path(os.path.abspath(path))


def students(folders: list[Path]) -> list[str]:
    """Each folder's name, or its path if another has the same name, in any letter case."""
    names = [absolute(folder).name for folder in folders]
    folded = [name.casefold() for name in names]
    pairs = zip(names, folders, strict=True)
    return [name if folded.count(name.casefold()) == 1 else str(folder) for name, folder in pairs]


def folders_and_strays(arguments: list[str], outputs: list[Path]) -> tuple[list[Path], list[Path]]:
    """The students' folders, and the files among them that may be work that was never unpacked."""
    paths = {absolute(path): path for argument in arguments for path in expanded(argument)}
    for output in outputs:
        if output.is_dir() and all(file.suffix == ".txt" for file in output.iterdir()):
            paths.pop(absolute(output), None)  # an earlier run's feedback is no student
    kept = [path for place, path in paths.items() if not is_clutter(place)]
    folders = [path for path in kept if path.is_dir()]
    files = [path for path in kept if not path.is_dir() and may_hold_work(path)]
    if not folders:
        raise ValueError("none of those is a folder; give one folder for each student")
    for output, work in itertools.product(outputs, folders + files):
        if output.resolve().is_relative_to(work.resolve()):
            raise ValueError(f"writing {output} could replace work in {work}; choose another place")
    unpacked = {folder.name for folder in folders}
    return folders, [file for file in files if file.stem not in unpacked]


def results(folders: list[Path], seed: int, seconds: float) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(AT_ONCE) as pool:
        cases_file = Path(scratch, "cases.json")
        cases_file.write_text(lab_cases.for_marking(seed), encoding="utf-8")
        try:
            yield from pool.map(lambda folder: marked(folder, cases_file, seconds), folders)
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the whole class


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m examples.mark", description=__doc__)
    add = parser.add_argument
    add("folders", metavar="FOLDER", nargs="+", help="one for each student")
    add("--output", metavar="FILE", type=path_of, help="write the sheet there, and do not print it")
    add("--feedback", metavar="FOLDER", type=path_of, help="write each student's failures there")
    add("--seed", metavar="N", type=int, default=0, help="picks the cases (default: %(default)s)")
    limit = "the time limit for each task (default: %(default)g)"
    add("--seconds", metavar="S", type=float, default=SECONDS, help=limit)
    return parser


def path_of(argument: str) -> Path:
    return Path(argument).expanduser()


def main(arguments: list[str] | None = None) -> int:
    parser = command_line()
    options = parser.parse_args(arguments)
    if options.seed < 0:
        parser.error("--seed must be 0 or more")
    if not 0.001 <= options.seconds <= 86_400:
        parser.error("--seconds must be from 0.001 to 86400")
    try:
        outputs = [path for path in (options.output, options.feedback) if path]
        folders, strays = folders_and_strays(options.folders, outputs)
        if options.feedback:
            options.feedback.mkdir(parents=True, exist_ok=True)
        if options.output:
            options.output.open("a").close()  # fail before the marking, and keep any earlier sheet
    except (ValueError, OSError) as error:
        parser.error(str(error))

    text = io.StringIO()
    sheet = csv.writer(text, lineterminator="\n")
    sheet.writerow(["student", *TASKS, "total", "note"])
    doubts = [f"{as_utf_8(str(stray))}: a file, in no student's folder" for stray in strays]
    pairs = zip(students(folders), results(folders, options.seed, options.seconds), strict=True)
    for done, (student, result) in enumerate(pairs, start=1):
        sheet.writerow(row(student, result))
        name = as_utf_8(student)
        print(as_text(f"[{done}/{len(folders)}] {name}: {result.summary}"), file=sys.stderr)
        if options.feedback:
            write_feedback(options.feedback, student, result)
        if result.doubt:
            doubts.append(f"{name}: {result.doubt}")
    if options.output:
        options.output.write_text(text.getvalue(), encoding="utf-8-sig")  # the mark is for Excel
    else:
        print(text.getvalue(), end="", flush=True)
    if doubts:
        print("Not marked, so look at these:", *map(as_text, doubts), sep="\n  ", file=sys.stderr)
    return 1 if doubts else 0


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.exit(main())

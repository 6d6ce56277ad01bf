"""Find the lab's two files in a student's folder, or say why a person must look.

A mark of 0 must mean that the work is wrong or undone, never that it lies under another name.
"""

import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from examples.grader.tasks import DUAL, PRIMAL, TASKS

CLUTTER = (".*", "__pycache__", "__macosx", "venv", "site-packages", "desktop.ini", "thumbs.db")
CODE = (".py", ".ipynb")
ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar")
DEFINES_A_TASK = re.compile(rf"def +({'|'.join(TASKS)}) *\(".encode())


class Doubt(Exception):
    """The folder may hold work that marking would miss."""


class Work(NamedTuple):
    files: dict[Path, Path]  # to copy for marking, by their places in a lab's folder
    unmarked: str = ""  # a note of any other files that may hold work


def as_utf_8(name: str) -> str:
    """A file's name with its accents, which Python leaves undecoded in an ASCII locale."""
    return os.fsencode(name).decode("utf-8", errors="replace")


def is_clutter(path: Path) -> bool:
    """Whether some program left it there."""
    return any(fnmatch.fnmatch(path.name.lower(), pattern) for pattern in CLUTTER)


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth. A link to a folder is not followed, and counts as a file."""
    for path in sorted(folder.iterdir()):
        if not is_clutter(path):
            yield from files_in(path) if path.is_dir() and not path.is_symlink() else [path]


def may_hold_work(path: Path) -> bool:
    return path.suffix.lower() in CODE + ARCHIVES or "one_page" in path.name.lower()


def pages_answered(path: Path) -> set[str]:
    """Those of the two files whose tasks this one may answer. Only code can be searched."""
    if path.suffix.lower() in CODE:
        return {TASKS[name.decode()].file for name in DEFINES_A_TASK.findall(path.read_bytes())}
    return {PRIMAL, DUAL} if may_hold_work(path) else set()


def is_untouched(page: Path) -> bool:
    tasks = sum(task.file == page.name.lower() for task in TASKS.values())
    return page.read_bytes().count(b"is still blank") >= tasks


def is_the_grader(path: Path) -> bool:
    return path.name == "test_lab.py" or path.parent.name == "grader"


def is_a_helper(path: Path, pages: list[Path]) -> bool:
    """Whether a page beside it imports it. It may answer only the tasks of pages that do."""
    if path.suffix != ".py" or path.parent != pages[0].parent:
        return False
    statement = rb"(?m)^\s*(?:from|import) [\w ,]*\b%s\b" % re.escape(os.fsencode(path.stem))
    importers = {page.name.lower() for page in pages if re.search(statement, page.read_bytes())}
    return bool(importers) and pages_answered(path) <= importers


def nearest(name: str, files: list[Path]) -> list[Path]:
    """The files of that name that lie least deep. A deeper one is taken for a spare copy."""
    named = [path for path in files if path.name.lower() == name]
    return [path for path in named if len(path.parts) == min(len(p.parts) for p in named)]


def find_work(folder: Path) -> Work:
    """What to mark. Raise Doubt rather than guess."""

    def listing(words: str, paths: list[Path]) -> str:
        return f"{words}: " + ", ".join(as_utf_8(p.relative_to(folder).as_posix()) for p in paths)

    files = list(files_in(folder))
    if not files:
        return Work({})
    pages = nearest(PRIMAL, files) + nearest(DUAL, files)
    if not pages:
        raise Doubt(listing(f"no {PRIMAL} or {DUAL}, but found", files))
    names, home = {page.name.lower() for page in pages}, pages[0].parent
    if len(names) < len(pages):
        raise Doubt(listing("a file is there twice", pages))
    if any(page.parent != home for page in pages):
        raise Doubt(listing("the two files are in different folders", pages))

    others = [p for p in files if not (p in pages or is_the_grader(p) or is_a_helper(p, pages))]
    others = list(filter(may_hold_work, others))
    undone = {PRIMAL, DUAL} - {page.name.lower() for page in pages if not is_untouched(page)}
    if suspects := [path for path in others if pages_answered(path) & undone]:
        raise Doubt(listing(f"no work in {' or '.join(sorted(undone))}, but found", suspects))

    beside = [p for p in files if p not in pages and p.is_relative_to(home) and p.is_file()]
    places = {p.relative_to(home): p for p in beside} | {Path(p.name.lower()): p for p in pages}
    return Work(places, listing("also found, and not marked", others) if others else "")

"""`python -m pytest` finds all of this project's modules, and none of a student's files."""

import re
import shutil
import subprocess
import sys

from known import ROOT


def test_every_module_that_we_install_or_import_is_collected(pytestconfig):
    listed = pytestconfig.getini("testpaths")
    settings = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    names = set(re.findall(r'"(\w+)"', re.search(r"py-modules = \[(.*?)]", settings, re.S)[1]))
    for path in (path for pattern in listed for path in ROOT.glob(pattern) if path.is_file()):
        text = path.read_text(encoding="utf-8")
        names.update(re.findall(r"^ *(?:from|import) (svm_\w+)", text, re.MULTILINE))
    assert "svm_large" in names
    assert not names - {name.removesuffix(".py") for name in listed}


def test_a_students_files_are_neither_collected_nor_run(tmp_path):
    """In a clone that has this project's settings, one module and one test file."""
    ours = ["sqssvm.py", "tests/test_ours.py"]
    theirs = ["homework.py", "svm_homework.py", "test_homework.py", "examples/mine.py"]
    theirs += ["assignment/sqssvm.py", "test_lab/conftest.py", "lab/test_lab.py", "tests/mine.py"]
    for name in ours + theirs:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        text = "'>>> pass'" if name in ours else "raise SystemExit('it ran')"
        (tmp_path / name).write_text(text, encoding="utf-8")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    command = [sys.executable, "-m", "pytest", "-q", "--assert=plain"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"2 passed" in done.stdout, done.stdout

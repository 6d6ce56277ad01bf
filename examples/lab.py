"""Write a lab, in which a student builds SQSSVM and both solvers: python -m examples.lab FOLDER

The folder gets the two one-page files with their tasks left blank, a grader, a handout and the
three lessons. It needs only NumPy and pytest. The one-page files here are its solution. A file
that is already in the folder is never touched, so the command can also restore one that was lost.
docs/instructors.md says how to set the lab and mark it.
"""

import argparse
import ast
import re
from pathlib import Path

from examples import lab_cases
from examples.grader.tasks import CASES_FILE, DUAL, PATH, PRIMAL, SMO, TASKS, WALK

EXAMPLES = Path(__file__).resolve().parent
CLONE = EXAMPLES.parent
# The students' copy of a lesson ends with this section. The rest is about the library.
LESSONS = {WALK: "The KKT conditions", PATH: "Newton's system", SMO: "The interval of c"}
# A paragraph of a lesson that names one of these is left out, as the lab's folder has none of them.
LACKING = re.compile(r"sqssvm|fit_primal|fit_dual|kkt_residuals|examples[./]")
# But first, these patterns are replaced with what the folder has.
STAND_INS = {
    r"\[`examples/(one_page\w*\.py)`\]\(.*?\)": r"`\1`",
    r"from examples\.one_page": "from one_page",
    r"from sqssvm import g_matrix": "from one_page import g_matrix",
    r"`fit_primal` hands .*": "`solve` finds the optimum, once tasks 1 to 7 are done.",
    r"from sqssvm import fit_primal": "from one_page import solve",
    r"fit = fit_primal.*\n.*": "W, b, c, xi, alpha = solve(X, y, eta)",
}
OWN_FOLDERS = (".", "docs", "examples", "examples/grader", "tests")  # a lab there would spoil them
SETTINGS = "# This file keeps out the pytest settings of any folder above.\n[pytest]\n"
BORROWED = ("g_matrix", "h_matrix", "s_vector")  # in the lab, the SMO file imports the student's
UNGRADED = """\
    # Not graded: write this rule, and see how many steps it saves.
    return choose_pair(K, r, can_rise, can_fall)
"""


def function_named(name: str, source: str) -> ast.FunctionDef:
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef))
    return next(function for function in functions if function.name == name)


def with_body(source: str, name: str, body: str) -> str:
    """The source, with all that follows one function's docstring replaced."""
    function, lines = function_named(name, source), source.splitlines(keepends=True)
    lines[function.body[0].end_lineno : function.end_lineno] = [body]
    return "".join(lines)


def without(source: str, name: str) -> str:
    """The source, less one function and the blank lines after it."""
    function = ast.get_source_segment(source, function_named(name, source))
    return source.replace(f"{function}\n\n\n", "")


def blanked(file: str) -> str:
    """A one-page file as the student gets it."""
    source = (EXAMPLES / file).read_text(encoding="utf-8")
    for number, (name, task) in enumerate(TASKS.items(), start=1):
        if task.file == file:
            blank = f'    raise NotImplementedError("task {number} is still blank")\n'
            source = with_body(source, name, blank)
    if file == DUAL:  # some of its other functions would give tasks away
        source = with_body(source, "choose_by_gain", UNGRADED)
        for name in BORROWED:
            source = without(source, name)
        numpy = "import numpy as np\n"
        source = source.replace(numpy, f"{numpy}from one_page import {', '.join(BORROWED)}\n")
    return source


def lesson(page: str) -> str:
    """A page of docs/ as far as the lab needs it, with nothing that points to a solution."""
    sections = (CLONE / page).read_text(encoding="utf-8").split("\n## ")
    last = next(k for k, section in enumerate(sections) if section.startswith(LESSONS[page]))
    text = "\n## ".join(sections[: last + 1])
    for pattern, stand_in in STAND_INS.items():
        text = re.sub(pattern, stand_in, text)
    return "\n\n".join(part for part in text.split("\n\n") if not LACKING.search(part))


def contents() -> dict[str, bytes]:
    """Each file of the lab, by its path in the folder."""
    tests = (EXAMPLES / "lab_grader.py").read_text(encoding="utf-8")
    texts = {
        "README.md": (EXAMPLES / "lab_handout.md").read_text(encoding="utf-8"),
        PRIMAL: blanked(PRIMAL),
        DUAL: blanked(DUAL),
        "test_lab.py": tests.replace("\nfrom examples.grader", "\nfrom grader"),
        "pytest.ini": SETTINGS,
        CASES_FILE: lab_cases.for_students(),
    }
    for path in sorted((EXAMPLES / "grader").glob("*.py")):
        texts[f"grader/{path.name}"] = path.read_text(encoding="utf-8")
    texts |= {page: lesson(page) for page in LESSONS}
    files = {name: text.encode("utf-8") for name, text in texts.items()}
    for figure in re.findall(r"\]\((figures/.+?)\)", "".join(texts.values())):
        files[f"docs/{figure}"] = (CLONE / "docs" / figure).read_bytes()
    return files


def write_if_new(path: Path, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m examples.lab", description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="made if it does not exist")
    folder = parser.parse_args(arguments).folder.expanduser()
    if folder.is_file():
        parser.error(f"{folder} is a file, not a folder")
    if folder.resolve() in (CLONE / own for own in OWN_FOLDERS):
        parser.error(f"{folder} holds the project's own files; name a new folder for the lab")
    for name, content in contents().items():
        try:
            written = write_if_new(folder / name, content)
        except OSError as error:
            parser.error(f"cannot write {name}: {error}")
        print(f"wrote {name}" if written else f"kept  {name}, which was already there")
    print("In that folder, read README.md and run: python -m pytest")


if __name__ == "__main__":
    main()

"""The examples in the README and docs/ run as shown, and their links lead somewhere."""

import doctest
import operator
import re
import shlex
import shutil
import types

import pytest
from known import ROOT

import interior_point
import svm_cli
import svm_interior

README = ROOT / "README.md"
LINKED = re.findall(r"(?:data|docs)/[\w-]+\.md", README.read_text(encoding="utf-8"))
PAGES = [README, *(ROOT / name for name in sorted(set(LINKED)))]  # and so none of a student's notes
INSTRUCTORS = ROOT / "docs" / "instructors.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


@pages_with("pycon")
def test_python_examples(page):
    text = "\n".join(blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test)
    assert attempted and not failed


def test_every_exercise_has_an_answer_that_runs():
    text = (ROOT / "docs" / "exercises.md").read_text(encoding="utf-8")
    questions = re.findall(r"^(\d+\.) \*\*(.*?)\.?\*\*", text, re.MULTILINE)
    answers = text.split("\n### ")[1:]
    assert len(questions) >= 10
    assert [" ".join(question) for question in questions] == [a.split("\n")[0] for a in answers]
    assert all("```pycon" in answer for answer in answers)


def test_the_interior_point_page_cites_steps_that_exist():
    text = (ROOT / "docs" / "interior-point.md").read_text(encoding="utf-8")
    names = re.findall(r"`(_[\w.]+)`", text)
    both = types.SimpleNamespace(**vars(interior_point) | vars(svm_interior))
    assert names and all(map(callable, operator.attrgetter(*names)(both)))


@pages_with("console")
def test_command_examples(page, capsys, monkeypatch):
    every = svm_cli._contestants  # the page shows only the first four of `compare`'s rows
    monkeypatch.setattr(svm_cli, "_contestants", lambda *a: dict([*every(*a).items()][:4]))
    for example in ("\n" + "".join(blocks(page, "console"))).split("\n$ sqssvm ")[1:]:
        command, _, expected = example.partition("\n")
        assert svm_cli.main(shlex.split(command)) == 0
        out = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(
            expected.strip(), out.strip(), doctest.ELLIPSIS
        ), out


def test_the_readmes_first_command_trains_and_draws(tmp_path):
    command = re.search(r"python svm_cli.py (.*?) +#", blocks(PAGES[0], "sh")[0])[1].split()
    assert svm_cli.main(command) == 0 and (tmp_path / command[-1]).stat().st_size > 10_000


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "examples" / "lab_handout.md"], ids=lambda page: page.name
)
def test_no_page_for_students_links_to_the_one_that_names_the_solutions(page):
    assert INSTRUCTORS.name not in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [*PAGES, INSTRUCTORS], ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = page.parent / (file or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), link

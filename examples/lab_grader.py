# From sqssvm, a reference implementation of Luo, Fang, Deng and Guo (2016). MIT licence.
"""The lab's tests, which are test_lab.py in the lab's folder. Run them there: python -m pytest

The work is done in grader/, which holds cases and no formulas, so reading it spoils nothing.
"""

from pathlib import Path

import pytest

from examples.grader.judging import Fault
from examples.grader.running import SECONDS, grade
from examples.grader.tasks import CASES_FILE, TASKS, WHOLE_FITS

FOLDER = Path(__file__).resolve().parent
Faults = dict[str, Fault | None]


@pytest.fixture(scope="module")
def task_faults(request: pytest.FixtureRequest) -> Faults:
    """Grade the tasks that were asked for in one go. A whole fit asks for them all."""
    asked = " ".join(item.name for item in request.session.items)
    names = [name for name in TASKS if name in asked or "whole_fit" in asked]
    return grade(FOLDER, FOLDER / CASES_FILE, names, SECONDS)


@pytest.fixture(scope="module")
def fit_faults(task_faults: Faults) -> Faults:
    if any(task_faults.values()):
        pytest.skip("it waits until every task passes")
    return grade(FOLDER, FOLDER / CASES_FILE, WHOLE_FITS, SECONDS)


def fail_on(fault: Fault | None) -> None:
    if fault:
        print(fault.printed, end="")
        pytest.fail(fault.report, pytrace=False)


@pytest.mark.parametrize("name", TASKS, ids=[f"{k}-{name}" for k, name in enumerate(TASKS, 1)])
def test_task(name: str, task_faults: Faults) -> None:
    fail_on(task_faults[name])


@pytest.mark.parametrize("file", WHOLE_FITS)
def test_whole_fit(file: str, fit_faults: Faults) -> None:
    fail_on(fit_faults[file])

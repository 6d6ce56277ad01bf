"""Take a name from a student's file, and leave the scratch code.

Only those top-level statements run that set the name, or set a name that it uses, and so on. So a
`print(fit(...))` at the foot of the file never runs, while the student's imports, constants and
helpers do. A statement that fails is passed over, and matters only if its name is then missed.
"""

from __future__ import annotations  # compile() hands this on, so no student's annotation is run

import ast
import builtins
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .statements import Statement, described, statements


class StudentModule(ModuleType):
    """A file that has run nothing yet, and loads each name when it is first asked for."""

    def __init__(self, path: Path, failures: dict[str, BaseException]) -> None:
        super().__init__(path.stem)
        self.__file__ = str(path)
        self.__path, self.__failures = path, failures
        self.__done: set[int] = set()

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__"):  # Python's own probes need no loading
            self.__load(name)
        if name in vars(self):
            return vars(self)[name]
        raise self.__failures.get(name, AttributeError(f"{self.__path.name} has no {name}"))

    def __load(self, name: str) -> None:
        """What is already here, such as a stand-in for a task, stays as it is."""
        plan, loaded = with_stars_spelled_out(self.__path), dict(vars(self))
        for number in sorted(needed(name, plan, set(loaded)) - self.__done):
            self.__done.add(number)
            try:
                run(plan[number], vars(self), self.__path.name)
            except BaseException as error:
                self.__failures.update(dict.fromkeys(plan[number].sets, error))
            vars(self).update(loaded)


def with_stars_spelled_out(path: Path) -> list[Statement]:
    """The file's statements, with `from helper import *` as one import for each name."""
    plan: list[Statement] = []
    for statement in statements(path):
        star = isinstance(statement.node, ast.ImportFrom) and statement.bears_on_imports
        module = getattr(statement.node, "module", "")
        if star and isinstance(sys.modules.get(module), StudentModule):
            for other in statements(path.with_name(f"{module}.py")):
                lines = "".join(f"from {module} import {name}\n" for name in other.sets)
                plan += map(described, ast.parse(lines).body)
        else:
            plan.append(statement)
    return plan


def needed(name: str, plan: list[Statement], loaded: set[str]) -> set[int]:
    """The numbers of the statements that the name depends on."""
    imported = {n for s in plan if isinstance(s.node, ast.Import | ast.ImportFrom) for n in s.sets}
    functions = {s.node.name: s for s in plan if isinstance(s.node, ast.FunctionDef)}

    def affects(statement: Statement) -> set[str]:
        if isinstance(statement.node, ast.FunctionDef):
            return statement.sets
        if isinstance(statement.node, ast.If) and "__name__" in statement.uses:
            return set()  # the file's demonstration
        actors = [statement, *(functions[n] for n in statement.uses & functions.keys())]
        return statement.sets | {n for actor in actors for n in actor.alters} - imported

    effects = [affects(statement) - loaded for statement in plan]
    chosen = {number for number, statement in enumerate(plan) if statement.bears_on_imports}
    while True:
        names = {name}.union(*(plan[number].uses for number in chosen))
        more = {number for number, effect in enumerate(effects) if effect & names} - chosen
        if not more:
            return chosen
        chosen |= more


def run(statement: Statement, namespace: dict[str, Any], file: str) -> None:
    """A function outlives scratch code that reuses its name, as in `intercept = intercept(...)`."""
    if isinstance(statement.node, SyntaxError):
        raise statement.node
    before = {name: (vars(builtins) | namespace).get(name) for name in statement.sets}
    try:
        exec(compile(ast.Module([statement.node], []), file, "exec"), namespace)
    finally:
        for name, value in before.items():
            if callable(value) and not callable(namespace.get(name)):
                namespace[name] = value

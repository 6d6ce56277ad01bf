"""Cut a file into its top-level statements, and find the global names that each sets and uses."""

import ast
import copy
import functools
import re
import symtable
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# A line may start a statement if it is not indented, and does not go on with the one before.
START = re.compile(r"^(?![\s#)\]}]|(?:else|elif|except|finally)\b)", re.MULTILINE)
SUBJECT = re.compile(r"\A(?:def +|class +|(?=\w+ *=))(\w+)")  # of a statement that does not parse


class Statement(NamedTuple):
    node: ast.stmt | SyntaxError
    sets: set[str]
    uses: set[str]
    alters: set[str]  # what it changes in place; or for a function, what a call of it may change
    bears_on_imports: bool = False  # any name may depend on an `import *`, or on sys.path


def read(path: Path) -> str:
    """The source, decoded as Python itself would decode it."""
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (UnicodeError, SyntaxError, LookupError):  # the last two come from a bad `coding:` line
        raise UnicodeError(f"{path.name} cannot be decoded; save it again as UTF-8") from None


def parsed(source: str, start: int, end: int, file: str) -> list[ast.stmt]:
    """The statements in that stretch of the source, with their true line numbers."""
    stretch = "\n" * source.count("\n", 0, start) + source[start:end]
    compile(stretch, file, "exec")  # this finds more errors than parsing does
    return ast.parse(stretch).body


@functools.cache
def statements(path: Path) -> list[Statement]:
    """A syntax error spoils only the statement that it is in, such as one function."""
    source, found, start = read(path), [], 0
    edges = [match.start() for match in START.finditer(source)] + [len(source)]
    while ends := [edge for edge in edges if edge > start]:
        errors = []
        for end in ends:  # the nearest may lie inside a string or a bracket
            try:
                nodes = parsed(source, start, end, path.name)
            except SyntaxError as error:
                errors.append(error)
            else:
                found += [described(part) for node in nodes for part in one_by_one(node)]
                break
        else:
            end, names = ends[0], SUBJECT.findall(source[start:])
            found.append(Statement(errors[0], set(names), set(), set()))
        start = end
    return found


def one_by_one(node: ast.stmt) -> Iterator[ast.stmt]:
    """Split an import of several names, so that each can be run without the others."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            yield single
    else:
        yield node


def described(node: ast.stmt) -> Statement:
    source = ast.unparse(node)
    top = symtable.symtable(source, "statement", "exec")
    sets = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    uses = set(global_names(top))
    alters = set(altered_names(node)) & uses
    if isinstance(node, ast.For):  # a loop's counter is no constant, even if it has one's name
        sets -= {name.id for name in ast.walk(node.target) if isinstance(name, ast.Name)}
    bears_on_imports = source.endswith("import *") or ("sys" in alters and "sys.path" in source)
    return Statement(node, sets, uses, alters, bears_on_imports)


def global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_global() and (symbol.is_referenced() or symbol.is_declared_global()):
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from global_names(inner)


def altered_names(statement: ast.stmt) -> Iterator[str]:
    """The A of `A[k] = ...`, `A.x = ...`, `A.append(...)` and `global A`."""
    for node in ast.walk(statement):
        match node:
            case ast.Global(names=names):
                yield from names
            case (
                ast.Subscript(value=owner, ctx=ast.Store())
                | ast.Attribute(value=owner, ctx=ast.Store())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)))
            ):
                yield re.split(r"\W", ast.unparse(owner))[0]

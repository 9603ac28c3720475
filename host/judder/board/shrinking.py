"""Rewriting the MicroPython library so that it takes less of a board's heap, and does the same.

MicroPython keeps every name that it has ever compiled, which comes to a fifth of the firmware's heap. So the names that
nothing outside a module can see are numbered, and the same numbers serve in each module. The method's constants
are written in where they are used.

The text is edited in place. `ast.unparse` would put brackets around `a, b = b, a`, which then allocates a tuple.
"""

import ast
import runpy
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain
from pathlib import Path
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)
Edits = Iterator[tuple[ast.expr | ast.stmt | ast.arg, str]]  # a node, and its new text; or its new name, if it has one


def shrunk(library: Path) -> dict[str, bytes]:
    """The source of each module, by its file's name."""
    constants = runpy.run_path(str(library / "constants.py"))
    sources = {path.name: path.read_bytes() for path in sorted(library.glob("[!.]*.py"))}
    modules = {name: ast.parse(source) for name, source in sources.items()}
    classes = [node for module in modules.values() for node in module.body if isinstance(node, ast.ClassDef)]
    in_subclasses = {name for owner in classes if owner.bases for _, name in _members(owner)}
    return {
        name: _edited(
            sources[name],
            chain(
                _docstrings(module),
                _constants(module, constants),
                _attributes(module, in_subclasses),
                _variables(module),
            ),
        )
        for name, module in modules.items()
    }


def _edited(source: bytes, edits: Edits) -> bytes:
    """Each line keeps its number."""
    line_starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]
    spans = []
    for node, text in edits:
        start = line_starts[node.lineno] + node.col_offset
        end = line_starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        if isinstance(node, ast.arg):
            end = start + len(node.arg)
        elif isinstance(node, ast.FunctionDef):
            start, end = start + len("def "), start + len(f"def {node.name}")
        elif isinstance(node, ast.Attribute) and _is_private(node.attr):
            start = end - len(node.attr)
        spans.append((start, end, text.encode() + b"\n" * source.count(b"\n", start, end)))
    for start, end, new in sorted(spans, reverse=True):
        source = source[:start] + new + source[end:]
    return source


def _docstrings(module: ast.Module) -> Edits:
    """The compiler would hold them until it is done with the module."""
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            yield node.body[0], "pass"


def _constants(module: ast.Module, values: dict[str, float]) -> Edits:
    for node in ast.walk(module):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "constants":
            yield node, f"({values[node.attr]!r})"
        elif isinstance(node, ast.ImportFrom) and node.module == "judder":
            others = ", ".join(ast.unparse(alias) for alias in node.names if alias.name != "constants")
            yield node, f"from judder import {others}" if others else "pass"


def _members(tree: ast.AST) -> Edits:
    """Each use of an attribute and each method, with its name."""
    yield from ((node, node.attr) for node in _all(ast.Attribute, tree))
    for owner in _all(ast.ClassDef, tree):
        yield from ((node, node.name) for node in owner.body if isinstance(node, ast.FunctionDef))


def _attributes(module: ast.Module, in_subclasses: set[str]) -> Edits:
    """The private ones that the module makes, but for those that a subclass has, as that may be in another module."""
    members = [(node, name) for node, name in _members(module) if _is_private(name)]
    made = {name for node, name in members if not isinstance(getattr(node, "ctx", None), ast.Load)}
    numbers = _numbered(made - in_subclasses)
    return ((node, numbers[name]) for node, name in members if name in numbers)


def _variables(module: ast.Module) -> Edits:
    """The module's private ones, and each function's own. Arguments that callers may give by name keep it."""
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    variables = _assigned(node for node in module.body if isinstance(node, ast.Assign))
    private = _numbered(filter(_is_private, variables | {function.name for function in functions}))
    yield from ((function, private[function.name]) for function in functions if function.name in private)
    keywords = {node.arg for node in _all(ast.keyword, module)}
    for part in (part for node in module.body for part in (node.body if isinstance(node, ast.ClassDef) else [node])):
        names = private
        if isinstance(part, ast.FunctionDef):
            arguments = {node.arg for node in _all(ast.arg, part)}
            takes_keywords = part.name == "__init__" or (part.args.defaults and not _is_private(part.name))
            kept = (arguments if takes_keywords else arguments & keywords) | _bound_otherwise(part)
            names = private | _numbered((_assigned([part]) | arguments) - kept, len(private))
        for node in ast.walk(part):
            if isinstance(node, ast.Name) and node.id in names:
                yield node, names[node.id]
            elif isinstance(node, ast.arg) and node.arg in names:
                yield node, names[node.arg]


def _all(kind: type[Node], tree: ast.AST) -> Iterator[Node]:
    return (node for node in ast.walk(tree) if isinstance(node, kind))


def _is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def _assigned(trees: Iterable[ast.AST]) -> set[str]:
    return {node.id for tree in trees for node in _all(ast.Name, tree) if isinstance(node.ctx, ast.Store)}


def _bound_otherwise(function: ast.FunctionDef) -> set[str]:
    """The names that it binds or declares by something other than an assignment."""
    names: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
        elif isinstance(node, ast.alias | ast.ExceptHandler | ast.FunctionDef):
            names.add(getattr(node, "asname", None) or node.name or "")
    return names


def _numbered(names: Iterable[str], first: int = 0) -> dict[str, str]:
    return {name: f"_{number}" for number, name in enumerate(sorted(names), first)}

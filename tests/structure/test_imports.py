"""Imports run one way. Those inside a function, or only for type checking, count too."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import judder
import judder_export


def source_files():
    for package in (judder, judder_export):
        root = Path(package.__file__).parent
        for path in sorted(root.rglob("*.py*")):
            parts = path.relative_to(root.parent).with_suffix("").parts
            if path.suffix in (".py", ".pyi") and parts[1] != "project":  # a wheel holds the firmware there
                yield ".".join(parts).removesuffix(".__init__"), path


FILES = dict(source_files())  # by module; a stub takes the place of its module


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)


IMPORTS = {module: set(imported_by(path)) & FILES.keys() for module, path in FILES.items()}


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_there_is_no_cycle_between_packages_or_modules(depth):
    def group(module):
        return ".".join(module.split(".")[:depth])

    graph = TopologicalSorter()
    for module, imports in IMPORTS.items():
        graph.add(group(module), *{group(other) for other in imports} - {group(module)})
    assert len(list(graph.static_order())) > 15  # a cycle raises an error that names it


def test_the_command_uses_the_library_and_the_library_uses_the_exporter():
    def layer(module):
        return 0 if module.startswith("judder_export") else 2 if module.startswith(("judder.cli", "judder.__")) else 1

    steps = {(module, other) for module, imports in IMPORTS.items() for other in imports}
    assert {(module, other) for module, other in steps if layer(module) < layer(other)} == set()
    assert {(2, 1), (1, 0)} <= {(layer(module), layer(other)) for module, other in steps}


def test_help_starts_without_numpy_and_cuts_no_summary_short():
    command = [sys.executable, "-X", "importtime", "-m", "judder", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr
    assert "..." not in done.stdout.partition("Commands:")[2]


def test_the_board_s_commands_import_only_what_they_need():
    program = """
import sys, judder
judder.status, judder.monitor, judder.accept, judder.undo, judder.silence, judder.configure
print("numpy" in sys.modules)
judder.push, judder.pull, judder.flash, judder.export, judder.learn_on_board
print("numpy" in sys.modules, "polars" in sys.modules, "scipy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\nTrue False False\n"

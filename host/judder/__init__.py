"""Learn how a healthy machine vibrates, and raise an alert when that changes.

Each command is a function of the same name: `judder.train`, `judder.flash`, `judder.monitor` and so on. They and the
subpackages are imported on first use, so that the command starts without NumPy. __init__.pyi lists them, both for type
checkers and for this file.
"""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

_IMPORTS = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
_HOMES = {alias.name: line.module for line in _IMPORTS for alias in line.names}
__all__ = list(_HOMES)

# Once it has freed a block this large, glibc reuses smaller ones. Until then it asks the system for fresh pages for
# every chunk of a file and every batch of windows, which takes longer than the FFTs. The block is never touched.
bytes(16 << 20)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f"judder.{name}"):
        return import_module(f"judder.{name}")
    raise AttributeError(f"module 'judder' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

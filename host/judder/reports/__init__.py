"""Self-contained HTML pages, one function for each.

Each is imported on first use, so that one page, or the service, does not wait for the libraries of the others.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judder.reports.exploration import exploration_report
    from judder.reports.outliers import outliers_report
    from judder.reports.scores import score_report
    from judder.reports.training import training_report

__all__ = ["exploration_report", "outliers_report", "score_report", "training_report"]
_MODULES = dict(zip(__all__, ["exploration", "outliers", "scores", "training"], strict=True))


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

"""Learn how a healthy machine vibrates, and raise an alert when that changes."""

import importlib
from typing import TYPE_CHECKING, Any

from judder.errors import JudderError

if TYPE_CHECKING:
    from judder.detectors.autoencoder import Autoencoder
    from judder.detectors.hbos import HBOS
    from judder.detectors.mahalanobis import Mahalanobis
    from judder.model import Model, load
    from judder.reading import read
    from judder.training.trainer import train

__all__ = ["HBOS", "Autoencoder", "JudderError", "Mahalanobis", "Model", "load", "read", "train"]

# Imported on first use, so that the command starts without NumPy.
_HOMES = {
    "Autoencoder": "judder.detectors.autoencoder",
    "HBOS": "judder.detectors.hbos",
    "Mahalanobis": "judder.detectors.mahalanobis",
    "Model": "judder.model",
    "load": "judder.model",
    "read": "judder.reading",
    "train": "judder.training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'judder' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

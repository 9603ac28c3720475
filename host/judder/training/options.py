"""The range of each option of `train`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from judder.errors import JudderError
from judder.pipeline import constants
from judder.training.fitting import FITTERS

FEATURE_SETS = ("spectrum", "mad")


def check_options(**options: Any) -> None:
    """Refuse any of `train`'s options that is out of range."""
    shortest, most_modes = constants.WINDOW_MIN, constants.MODES_MAX
    least, most = constants.SENSITIVITY_MIN, constants.SENSITIVITY_MAX
    rules: dict[str, tuple[Callable[[Any], bool], str]] = {
        "detector": (lambda name: name in FITTERS, f"choose {', '.join(FITTERS)}"),
        "features": (lambda name: name in FEATURE_SETS, f"choose {', '.join(FEATURE_SETS)}"),
        "window": (lambda n: n is None or _within(n, shortest), f"give a whole number from {shortest}"),
        "modes": (lambda n: n is None or _within(n, 1, most_modes), f"give 1 to {most_modes}"),
        "sensitivity": (lambda s: least <= s <= most, f"give {least:g} to {most:g}"),
        "seed": (lambda n: _within(n, 0), "give 0 or more"),
    }
    for name, value in options.items():
        allowed, remedy = rules.get(name, (lambda _: False, "there is no such option"))
        if not allowed(value):
            raise JudderError(f"cannot use --{name} {value}: {remedy}")


def _within(value: object, least: int, most: float = np.inf) -> bool:
    """Whether it is an integer in that range."""
    return isinstance(value, int | np.integer) and least <= int(value) <= most

"""Units of acceleration: their spellings, and what gravity says of them."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from judder.errors import JudderError
from judder.reading.notes import Tally, quote

ONE_G = {"g": 1.0, "mg": 1000.0, "m/s2": 9.80665, "mm/s2": 9806.65}
MAX_STEADY_G = 4  # no sensor fixed to a machine reads more than this on average

_PER_SECOND_SQUARED = r"(?:[/_ ]?s(?:ec)?(?:\^?-?[2²\ufffd]|\*\*2|/s|s|⁻²|\u22122)|ps2)"
_SPELLINGS = {"mm/s2": f"mm{_PER_SECOND_SQUARED}", "m/s2": f"m{_PER_SECOND_SQUARED}", "mg": "mg|milli-?g", "g": "g"}


def split_units(name: str) -> tuple[str, str | None]:
    """A column's name without the units that end it, and those units: `ax (m/s^2)` gives `ax` and `m/s2`."""
    for units, spelling in _SPELLINGS.items():
        if match := re.search(rf"(?:^|[\s_(\[/,]+)(?:in )?(?:{spelling})[)\]\s]*$", name, re.IGNORECASE):
            return name[: match.start()], units
    return name, None


def parse_units(option: str) -> str:
    rest, units = split_units(option)
    if rest or not units:
        raise JudderError(f"--units {quote(option)} is unknown; give one of {', '.join(ONE_G)}")
    return units


class UnitsJudge:
    """Settles the units of each file in a stream: by its header, the option, gravity, or else the model."""

    def __init__(self, option: str | None, model_units: str | None, tally: Tally) -> None:
        self._option = parse_units(option) if option else None
        self._model_units = model_units
        self._tally = tally
        self._last: str | None = None
        self._saw_gravity = False

    def settle(self, stated: str | None, samples: NDArray[np.float64], file: str) -> str:
        if stated and self._option and stated != self._option:
            raise JudderError(f"{file}: its header says {stated}, but --units says {self._option}; leave out --units")
        given = stated or self._option
        if self._last and (given or self._last) == self._last:
            # The usual case in a folder of small files, settled by a glance at one sample.
            glance = math.hypot(*samples[0].tolist()) / ONE_G[self._last]
            if 0.4 < glance < 2.5 or (glance < 2.5 and not self._saw_gravity):
                return self._last
        self._last = self._weigh(given, samples, file)
        return self._last

    def _weigh(self, given: str | None, samples: NDArray[np.float64], file: str) -> str:
        steady = _steady_size(samples)
        # With fewer than three axes, 1.0 may be gravity in g or a slight tilt in m/s2.
        matches = (units for units, size in ONE_G.items() if 0.87 < steady / size < 1.15 and samples.shape[1] == 3)
        by_gravity = next(matches, None)
        expected = self._last or self._model_units
        units = given or by_gravity or expected
        if not units:
            raise JudderError(
                f"{file}: neither its header nor gravity gives the units; give --units {'|'.join(ONE_G)}"
                + (", after dividing raw counts by the sensor's counts per g" if steady > 100 else "")
            )
        self._saw_gravity |= by_gravity is not None
        in_g = steady / ONE_G[units]
        if in_g > MAX_STEADY_G and (by_gravity or not given):
            remedy = f"gravity says {by_gravity}, so give --units {by_gravity}" if by_gravity else "give --units"
            raise JudderError(f"{file}: read as {units}, its samples average {in_g:.3g} g; {remedy}")
        if in_g > MAX_STEADY_G or (by_gravity and by_gravity != units):
            self._tally.add(f"read as {units}, the samples average {in_g:.1g} g; check the units")
        elif not given and expected and units != expected:
            self._tally.add(f"gravity shows {units}, where {expected} was expected; converted")
        return units


def _steady_size(samples: NDArray[np.float64]) -> float:
    """The length of the mean vector, over pieces short enough for the sensor not to turn; 0 if vibration drowns it."""
    length = min(len(samples), 256)
    pieces = samples[: len(samples) // length * length].reshape(-1, length, samples.shape[1])[:200]
    size = float(np.median(np.linalg.norm(pieces.mean(axis=1), axis=1)))
    return size if size > 0.3 * np.median(np.sqrt(pieces.var(axis=1).sum(axis=1))) else 0.0

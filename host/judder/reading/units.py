"""Units of acceleration: their spellings, and what gravity says of them."""

import math
import re

import numpy as np

from judder.errors import JudderError
from judder.reading.notes import Tally, quote
from judder.reading.types import Floats, ReadOptions

ONE_G = {"g": 1.0, "mg": 1000.0, "m/s2": 9.80665, "mm/s2": 9806.65}
COUNTS = " counts/g"  # as in `16384 counts/g`
MAX_STEADY_G = 4  # no sensor fixed to a machine reads more than this on average

_PER_SECOND_SQUARED = r"(?:[/_ ]?s(?:ec)?(?:\^?-?[2²\ufffd]|\*\*2|/s|s|⁻²|\u22122)|ps2)"
_SPELLINGS = {"mm/s2": f"mm{_PER_SECOND_SQUARED}", "m/s2": f"m{_PER_SECOND_SQUARED}", "mg": "mg|milli-?g", "g": "g"}
_UNITS = f"--units {'|'.join(ONE_G)}"
_OR_COUNTS = "or for raw counts --counts-per-g N"


def one_g(units: str) -> float:
    return ONE_G.get(units) or float(units.removesuffix(COUNTS))


def split_units(name: str) -> tuple[str, str | None]:
    """`ax (m/s^2)` gives `ax` and `m/s2`."""
    for units, spelling in _SPELLINGS.items():
        if match := re.search(rf"(?i)(?:^|[\s_(\[/,]+)(?:in )?(?:{spelling})(?:[)\]]|\s*$)", name):
            return name[: match.start()] + name[match.end() :], units
    return name, None


class UnitsResolver:
    """Finds the units of each file in a stream: by the options, its header, gravity, or else the model."""

    def __init__(self, options: ReadOptions, model_units: str | None, tally: Tally) -> None:
        units, counts = options.get("units"), options.get("counts_per_g")
        rest, self._option = split_units(units or "")
        if rest:
            raise JudderError(f"--units {quote(rest)} is unknown; give {_UNITS}, {_OR_COUNTS}")
        if counts is not None and (units or not 1e-6 <= counts < math.inf):
            raise JudderError(f"cannot use --counts-per-g {counts:g}; give a number above 0, and no --units")
        self._option = f"{counts:.10g}{COUNTS}" if counts else self._option
        self._last, self._tally = model_units, tally
        self._has_resolved = self._has_seen_gravity = False

    def resolve(self, stated: str | None, samples: Floats) -> str:
        """The units of the next file, whose header has `stated` them or not."""
        if stated and self._option in ONE_G and stated != self._option:
            raise JudderError(f"its header says {stated}, but --units says {self._option}; leave out --units")
        given, last = self._option or stated, self._last
        if last and given in (None, last) and self._is_like_last_file(math.hypot(*samples[0].tolist()) / one_g(last)):
            return last
        steady = _steady_size(samples)
        # With fewer than three axes, 1.0 may be gravity in g or a slight tilt in m/s2.
        possible = [units for units in (given, last, *ONE_G) if units and samples.shape[1] == 3]
        by_gravity = next((units for units in possible if 0.87 < steady / one_g(units) < 1.15), None)
        if not (units := given or by_gravity or last):
            raise JudderError(f"neither its header nor gravity gives the units; give {_UNITS}, {_OR_COUNTS}")

        average = f"read as {units}, its samples average {steady / one_g(units):,.2f} g"
        is_too_large = steady > MAX_STEADY_G * one_g(units)
        if is_too_large and (by_gravity or not (given or "").endswith(COUNTS)):
            remedy = f"gravity says {by_gravity}, so give --units {by_gravity}" if by_gravity else "give other --units"
            raise JudderError(f"{average}; {remedy}, {_OR_COUNTS}")
        if units in ("g", "m/s2") and np.ptp(samples) > 20 and not (samples % 1).any():
            raise JudderError(f"holds only integers, too coarse for {units}; give other --units, {_OR_COUNTS}")
        if is_too_large or by_gravity not in (None, units):
            self._tally.add(f"{average}; check the units")
        if not given and last not in (None, units):
            self._tally.add(f"gravity shows {units}, where {last} was expected; converted")
        self._last, self._has_resolved = units, True
        self._has_seen_gravity |= by_gravity is not None
        return units

    def _is_like_last_file(self, first_sample_g: float) -> bool:
        """A quick test on one sample's size, since a folder may hold many thousands of files."""
        return self._has_resolved and (0.4 if self._has_seen_gravity else 0) <= first_sample_g < 2.5


def _steady_size(samples: Floats) -> float:
    """The length of the mean vector, over parts short enough for the sensor not to turn; 0 if vibration drowns it."""
    length = min(len(samples), 256)
    parts = samples[: len(samples) // length * length].reshape(-1, length, samples.shape[1])[:200]
    size = float(np.median(np.linalg.norm(parts.mean(axis=1), axis=1)))
    return size if size > 0.3 * np.median(np.sqrt(parts.var(axis=1).sum(axis=1))) else 0.0

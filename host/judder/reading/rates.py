"""A stream's sample rate: the unit of its timestamps, and whether the file, --rate and the model agree."""

from judder.errors import JudderError
from judder.reading.dates import DAY
from judder.reading.notes import Tally
from judder.reading.timing import Timing

RATE_TOLERANCE = 0.05  # sensors' clocks are a few per cent off
MAX_RATE = 1e6
TIME_UNITS = {DAY: "days", 1.0: "s", 1e-3: "ms", 1e-6: "us", 1e-9: "ns"}  # by their length in seconds
IGNORE_TIMES = "give --columns time=none and --rate HZ"


def rates_agree(rate: float, other: float, uncertainty: float = 0.0) -> bool:
    return abs(rate / other - 1) <= RATE_TOLERANCE + uncertainty + 1e-9


def is_unix_time(seconds: float) -> bool:
    """From 1985 to 2128. A smaller time counts from a reset or from midnight."""
    return 5e8 < seconds < 5e9


class Rates:
    """What is known of one stream's rate, in Hz."""

    def __init__(self, option: float | None, model: float | None) -> None:
        if option is not None and not 0 < option <= MAX_RATE:
            raise JudderError(f"--rate {option:g} is no sample rate; give one above 0 and up to {MAX_RATE:,.0f} Hz")
        self.option, self.model = option, model
        self._first: float | None = None
        self._samples = self._seconds = 0.0

    @property
    def expected(self) -> float | None:
        return self.option or self._first or self.model

    @property
    def mean(self) -> float:
        """So far, to the six digits that timestamps can give."""
        return float(f"{self._samples / self._seconds:.6g}")

    def add(self, samples: int, rate: float, uncertainty: float = 0.0, is_resampled: bool = False) -> float:
        """Check a chunk's rate, and return the one that it gets. Chunks that are resampled all get the first one's."""
        if not 0 < rate <= MAX_RATE * (1 + RATE_TOLERANCE):
            raise JudderError(f"its times give {rate:.4g} Hz; {IGNORE_TIMES}")
        for other, whose, remedy in (
            (self.option, "--rate says", "leave out --rate, or if the times are wrong add --columns time=none"),
            (self.model, "the model was trained at", "record at the model's rate, or train at this one"),
            (self._first, "the samples before run at", "keep each rate in a folder or file of its own"),
        ):
            if other and not rates_agree(rate, other, uncertainty):
                raise JudderError(f"runs at {rate:.5g} Hz, but {whose} {other:.5g} Hz; {remedy}")
        self._first = self._first or rate
        if is_resampled:
            rate = self._first
        self._samples += samples
        self._seconds += samples / rate
        return rate


def find_time_unit(timing: Timing, first_time: float, expected: float | None, tally: Tally) -> float:
    """For timestamps that name none: the unit that gives Unix time, or the `expected` rate, or else a likely rate."""
    may_be_days = 3e4 < first_time < 7e4  # as a spreadsheet counts them, from 1900
    rates = {unit: 1 / (timing.period * unit) for unit in TIME_UNITS if unit != DAY or may_be_days}
    for unit in rates:
        if unit != DAY and is_unix_time(first_time * unit):
            return unit
    if expected:
        for unit, rate in rates.items():
            if rates_agree(rate, expected, timing.uncertainty):
                return unit
        if abs(timing.period - 1) < 1e-9:  # the column only counts the samples
            return 1 / expected
    likely = [unit for unit, rate in rates.items() if (0.9 if unit == 1 else 0.4) <= rate <= 32_000] or [1.0]
    if len(likely) > 1 and not expected:
        either = " or ".join(f"{rates[unit]:.4g} Hz if in {TIME_UNITS[unit]}" for unit in likely)
        raise JudderError(f"its time column has no unit, and gives {either}; give --rate HZ")
    if likely[-1] != 1:
        tally.add(f"took the time column to be in {TIME_UNITS[likely[-1]]}")
    return likely[-1]

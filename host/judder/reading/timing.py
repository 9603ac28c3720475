"""What a run of timestamps says: the sample period, where samples were lost, and whether they were evenly taken.

Timestamps are usually worse than the sampling. They are rounded, late by a varying delay, or shared by a bunch of
samples that arrived together. None of that loses time for good, as a gap does.
"""

from typing import NamedTuple

import numpy as np

from judder.errors import JudderError
from judder.reading.types import Floats

LOOKAHEAD = 32  # steps within which late timestamps must catch up
SHORTEST_BURST = 32  # fewer samples than this between long pauses arrived together; more were taken in a burst


class Timing(NamedTuple):
    period: float
    uncertainty: float  # how far off the period may be, as a fraction of it
    breaks: np.ndarray  # the samples that follow a gap or a step back
    jittery: bool = False  # evenly taken, but not evenly stamped
    irregular: bool = False  # unevenly taken


def analyse(times: Floats, expected: list[float]) -> Timing | None:
    """The timing, in the timestamps' own unit; None if they do not advance. The period may be an `expected` one."""
    if not len(steps := times[1:] - times[:-1]):
        return None
    if (shortest := steps.min()) > 0 and (longest := steps.max()) < 1.3 * shortest:
        span = float(times[-1] - times[0])
        uncertainty = float(longest - shortest) / span if len(steps) > 4 else 0.5
        return Timing(span / len(steps), uncertainty, np.empty(0, np.intp))

    if np.sum(steps < 0) > max(0.75 * len(steps), 1):
        raise JudderError("its time runs backwards; sort the rows with the oldest first")
    for period in expected:  # snapshots: bursts at the expected rate, however short, between long pauses
        usual = np.abs(steps / period - 1) < 0.3
        if usual.mean() > 0.5 and np.all(steps[~usual] > 4 * period):
            uncertainty = float(np.ptp(steps[usual]) * np.sum(~usual) / steps[usual].sum())
            return Timing(float(steps[usual].mean()), uncertainty, np.flatnonzero(~usual) + 1)

    return _analyse_ticks(times, steps)


def _analyse_ticks(times: Floats, steps: Floats) -> Timing | None:
    """A tick is a sample at which the clock moves on or, where samples arrive in bunches, the first of each bunch."""
    pauses = steps > 10 * max(float(np.median(steps)), 0)
    arrive_in_bunches = pauses.sum() > max(len(steps) / SHORTEST_BURST, 4)
    ticks = np.flatnonzero(np.r_[True, pauses if arrive_in_bunches else steps > 0])
    strides, counts = np.diff(times[ticks]), np.diff(ticks)  # the time and the samples from each tick to the next
    steady = strides > 0  # the strides that span no gap and no step back
    if not steady.any():
        return None
    longest = _longest_usual_stride(strides)
    back = np.flatnonzero(steps < -longest) + 1
    steady[np.searchsorted(ticks, back[back <= ticks[-1]]) - 1] = False

    # A long stride is a gap only if the timestamps after it never catch up.
    usual = steady & (strides <= longest) & (counts <= 2 * np.percentile(counts, 90))
    if not usual.any():
        return None
    rough_period = strides[usual].sum() / counts[usual].sum()
    suspects = np.flatnonzero(steady & (strides > longest))
    gaps = suspects[_lost(times[ticks] - ticks * rough_period, suspects) > rough_period / 2]
    steady[gaps] = False

    bunched = counts.mean() > 1.5
    complete = steady & np.r_[False, steady[:-1]]
    if bunched and complete.any():
        steady = complete  # each run begins somewhere within its first tick
    span = strides[steady].sum()
    period = span / counts[steady].sum()
    errors = (strides - counts * period)[steady]
    uneven = bool(np.mean(np.abs(errors) > period / 4) > 0.02)
    irregular = uneven and not bunched and errors.std() > 0.2 * period and _errors_accumulate(errors)
    span_error = 3 * errors.std() * (np.sqrt(len(errors)) if irregular else 1)
    if bunched:
        span_error += period * counts.mean()
    breaks, jittery = np.union1d(ticks[gaps + 1], back), (uneven or bunched) and not irregular
    return Timing(float(period), float(span_error / span), breaks, bool(jittery), bool(irregular))


def _longest_usual_stride(strides: Floats) -> float:
    low, typical, high = np.percentile(strides[strides > 0], [10, 50, 90], method="lower")
    longest = max(1.5 * typical, high + 1.5 * (high - low)) * 1.001
    double = np.flatnonzero((strides > longest) & (strides < 2.5 * typical))
    return float(2.5 * typical if _are_rounding(double, len(strides), typical) else longest)


def _are_rounding(double: np.ndarray, steps: int, typical: float) -> bool:
    """Whether double steps come from the clock and not from losses: they are frequent, or regular."""
    one_digit = abs(np.log10(typical) - round(np.log10(typical))) < 1e-3
    return len(double) >= max(5, steps / 50) or bool(one_digit and len(double) >= 4 and np.ptp(np.diff(double)) <= 2)


def _lost(lateness: Floats, steps: np.ndarray) -> Floats:
    """How much later than before the timestamps stay after each of these steps."""
    offsets = np.arange(LOOKAHEAD)
    after = lateness[np.minimum(steps[:, None] + 1 + offsets, len(lateness) - 1)]
    before = lateness[np.maximum(steps[:, None] - offsets, 0)]
    return np.asarray(after.min(axis=1) - before.min(axis=1))


def _errors_accumulate(errors: Floats) -> bool:
    """Whether the steps' errors add up. Jitter's cancel out, so 16 steps are no further off than one."""
    drift = np.cumsum(errors)
    return len(errors) >= 64 and bool(np.var(drift[16:] - drift[:-16]) > 4 * np.var(errors))

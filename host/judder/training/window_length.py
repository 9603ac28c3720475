"""Choosing the length of a model's window."""

from collections.abc import Sequence

import numpy as np

from judder.pipeline import constants

SHRINKS_TO = 64  # samples; a shorter window has too few bins to fill the bands
USED_SHARE = 0.8  # of the samples, which must fill whole windows


def usual_window(rate: float) -> int:
    """256 samples, or towards half a second on a fast sensor."""
    nearest = 2 ** np.round(np.log2(constants.WINDOW_SECONDS * rate))
    return int(np.clip(nearest, constants.WINDOW_USUAL, constants.WINDOW_LONGEST))


def choose_window(rate: float, lengths: Sequence[int]) -> int:
    """A window for segments of these lengths.

    The usual one shrinks while that leaves too few windows to learn from, and to fit files that would be wasted.
    """
    sizes, window = np.sort(lengths), usual_window(rate)
    while window > SHRINKS_TO and sizes.sum() // window < _windows_wanted(window):
        window //= 2
    if (sizes // window * window).sum() >= USED_SHARE * sizes.sum():
        return window
    short = int(sizes[np.searchsorted(sizes.cumsum(), 0.1 * sizes.sum())])  # nine samples in ten are in longer files
    return int(np.clip(short // max(1, round(short / window)), constants.WINDOW_MIN, constants.WINDOW_LONGEST))


def _windows_wanted(window: int) -> int:
    """A window longer than the usual one is a luxury, so it must leave twice as many."""
    return constants.ENOUGH_WINDOWS * (2 if window > constants.WINDOW_USUAL else 1)

"""What a fast sensor's windows are too short to show: the low end in fine steps, and how often impacts repeat.

A view is several windows in a row, decimated to one frame. It has the spectrum of each axis, and that of the envelope
of the high frequencies, in which a bearing's impacts appear as a tone at their rate.
"""

from dataclasses import replace
from functools import reduce

import numpy as np

from judder.pipeline import constants
from judder.pipeline.deviations import Labels
from judder.pipeline.features import Measurements, bin_powers, decibels, upper_share, velocity_weights
from judder.pipeline.windows import milliseconds
from judder_export.arrays import Floats, Spectrum

ORDER = 3  # of the decimating filter, which is that many moving averages in a row
ENVELOPE_STEP = 4  # counts in one of the board's envelope, which must fit 16 bits
FLOOR = 2  # lines' floors in one of the zoom's, which hides that a board rounds the decimated samples


def choose_decimation(window: int, rate: float) -> int:
    """1 where there is to be no zoom."""
    decimation = min(1 << max(int(rate / constants.ZOOM_RATE).bit_length() - 1, 0), constants.DECIMATION_MOST)
    return decimation if decimation >= constants.DECIMATION_LEAST and window.bit_count() == 1 else 1


class Zoomer:
    """The views of one stream, given in consecutive batches. A pause starts the view again."""

    def __init__(self, spectrum: Spectrum, window: int, rate: float, decimation: int, floor: float) -> None:
        self._spectrum, self._decimation, self._floor = replace(spectrum, frames=1), decimation, FLOOR * floor
        self._window_ms, self._view_windows = milliseconds(window, rate), decimation * spectrum.size // window
        self._held: list[Floats] = []  # the windows of the view that has begun
        bins = np.arange(spectrum.size // 2)
        undrooped = (1 + (np.pi * bins / spectrum.size) ** 2 / 2) ** 2  # the filter weakens the higher bins
        self._weights = velocity_weights(spectrum, rate / decimation) * (1 - upper_share(bins, spectrum)) * undrooped
        self._lower: Floats | float = np.nan  # (mm/s)^2 of each axis, in the last view

    def add(self, measured: Measurements, windows: Floats, elapsed: Labels) -> Measurements:
        """With the lines of the views that end in these windows, and velocities that include the low end."""
        ends, views = np.zeros(len(windows), bool), []
        for i, (window, paused) in enumerate(zip(windows, elapsed > self._window_ms, strict=True)):
            self._held = [window] if paused else [*self._held, window]
            if len(self._held) == self._view_windows:
                views.append(np.concatenate(self._held, axis=1))
                ends[i], self._held = True, []
        axes = windows.shape[1]
        zoomed = np.full((len(windows), axes + 1, self._spectrum.size // 4), np.nan, np.float32)
        lower = np.full((1 + len(views), axes), self._lower)  # before the first of these views, and then of each
        if views:
            zoomed[ends], lower[1:] = self._measure(np.array(views))
        self._lower = lower[-1]
        velocity = np.sqrt((lower[ends.cumsum()] + measured.upper).max(axis=1))
        return replace(measured, velocity=np.where(np.isnan(velocity), measured.velocity, velocity), zoomed=zoomed)

    def _measure(self, views: Floats) -> tuple[Floats, Floats]:
        """The lines and the squared velocities of (views, axes, samples), which it overwrites."""
        views -= views[..., :1].copy()
        # The step from one sample to the next leaves mostly the high frequencies, and its size is their envelope.
        steps = np.pad(np.abs(np.diff(views)).sum(axis=1), ((0, 0), (1, 0)))
        envelope = _decimated(steps, self._decimation)
        powers = bin_powers(_decimated(views, self._decimation), self._spectrum)
        beats, envelope_floor = bin_powers(envelope, self._spectrum), ENVELOPE_STEP**2 * self._floor
        mean_square = envelope.mean(axis=1, keepdims=True) ** 2
        depths = (beats[:, ::2] + beats[:, 1::2] + envelope_floor) / (mean_square + envelope_floor)
        lines = np.concatenate([powers[..., : depths.shape[1]] + self._floor, depths[:, None]], axis=1)
        return decibels(lines), powers @ self._weights


def _decimated(signals: Floats, decimation: int) -> Floats:
    """Along the last axis, by ORDER moving averages in a row. A board has the same filter as integrators and combs."""
    kernel = reduce(np.convolve, [np.full(decimation, 1 / decimation)] * ORDER)
    # Each block of samples adds a share to its own output, and to those of the next blocks.
    weights = np.pad(kernel, (0, ORDER - 1)).reshape(ORDER, decimation)[:, ::-1]
    shares = (weights @ signals.reshape(-1, decimation).T).reshape(ORDER, *signals.shape[:-1], -1)
    for delay in range(1, ORDER):
        shares[0, ..., delay:] += shares[delay, ..., :-delay]
    return np.asarray(shares[0])

"""Choosing what to keep of more samples than memory should hold.

The samples are cut into stretches of some tens of windows. Once there are too many, each new stretch pushes out the one
that the others resemble most. What remains has about as much of a rare state as of a common one, and the extremes of
any drift.
"""

import math
from typing import NamedTuple

import numpy as np

from judder.pipeline.features import Quantisation, bin_powers, plan_spectrum
from judder.reading import Segment
from judder.training.window_length import usual_window
from judder_export.arrays import Floats

STRETCH_WINDOWS, STRETCH_SECONDS = 64, 5  # the least of each in a stretch, so that a verdict's averages settle in it
STRETCHES_MIN = 16  # that must fit, so that there is a choice however fast the sensor is
SHORTEST_SHARE = 1 / 8  # of a stretch; a recording that is shorter shares one with the next
SIGNATURE_WINDOWS, SIGNATURE_QUIETEST = 11, 9  # from each stretch, and of those the ones that count, against knocks
SIGNATURE_FLOOR = 1e-10  # g^2 in a band, which is under any sensor's noise
TILT_UNIT = 0.05  # g of gravity along an axis that count as much as a factor e in a band's power
ALIKE = 0.1  # ln power; signatures that are closer than this are as good as equal


class Piece(NamedTuple):
    recording: int  # its place among the recordings
    offset: int  # the samples of that recording that came before
    segment: Segment


class Stretches:
    """Takes the segments of some recordings in order, and keeps `most` samples at most."""

    def __init__(self, most: int, rate: float, window: int | None) -> None:
        self._most, self._rate = most, rate
        self._spectrum = plan_spectrum(usual_window(rate), rate, Quantisation(0, 0))
        wanted = min(max(STRETCH_WINDOWS * usual_window(rate), STRETCH_SECONDS * rate), most / STRETCHES_MIN)
        window = window or usual_window(rate)
        self._length = window * math.ceil(wanted / window)  # samples
        self._open: list[Piece] = []  # the stretch that is being filled
        self._open_samples = self._kept_samples = 0
        self._since_cut = 0  # samples with no gap between them
        self._kept: list[list[Piece]] = []
        self._signatures = np.empty((0, 0))  # of the first of those; none is needed while all fit
        self._crowding = np.empty(0)  # for each signature, the sum of its likeness to all

    def add(self, piece: Piece) -> None:
        """Short segments, such as snapshots, are grouped and never split."""
        segment = piece.segment
        if not segment.continues:
            self._since_cut = 0
            if self._open_samples >= self._length * (1 if piece.offset else SHORTEST_SHARE):
                self._close()
        first = 0
        while len(samples := segment.samples[first : first + self._length - self._since_cut]):
            seconds, continues = first / self._rate, segment.continues or first > 0
            part = Segment(
                segment.source, segment.start + seconds, samples.copy(), continues, date=segment.date + seconds
            )
            self._open.append(Piece(piece.recording, piece.offset + first, part))
            first, self._open_samples = first + len(samples), self._open_samples + len(samples)
            self._since_cut = (self._since_cut + len(samples)) % self._length
            if not self._since_cut:
                self._close()

    def finish(self) -> list[Piece]:
        """What is kept, in order."""
        if self._open:
            self._close()
        return [piece for stretch in self._kept for piece in stretch]

    def _close(self) -> None:
        self._kept.append(self._open)
        self._kept_samples += self._open_samples
        self._open, self._open_samples = [], 0
        while self._kept_samples > self._most and len(self._kept) > 1:
            self._drop_the_most_crowded()

    def _drop_the_most_crowded(self) -> None:
        for stretch in self._kept[len(self._signatures) :]:
            signature = self._signature(stretch)
            self._signatures = np.vstack([self._signatures.reshape(-1, len(signature)), signature])
            likeness = self._likeness(-1)
            self._crowding = np.append(self._crowding + likeness[:-1], likeness.sum())
        dropped = int(self._crowding.argmax())
        self._crowding = np.delete(self._crowding - self._likeness(dropped), dropped)
        self._signatures = np.delete(self._signatures, dropped, axis=0)
        self._kept_samples -= sum(len(piece.segment.samples) for piece in self._kept.pop(dropped))

    def _likeness(self, row: int) -> Floats:
        """Of one signature to each. It goes by the band that differs most, so that noise in the rest hides nothing."""
        distances = np.abs(self._signatures - self._signatures[row]).max(axis=1)
        return np.asarray(np.maximum(distances, ALIKE) ** -4)

    def _signature(self, stretch: list[Piece]) -> Floats:
        """The median ln power in each band, and the median direction of gravity."""
        samples, window = np.concatenate([piece.segment.samples for piece in stretch]), len(self._spectrum.taper)
        starts = np.arange(SIGNATURE_WINDOWS) * max(len(samples) - window, 0) // (SIGNATURE_WINDOWS - 1)
        windows = samples.take(starts[:, None] + np.arange(window), axis=0, mode="wrap").transpose(0, 2, 1).copy()
        bands = np.add.reduceat(bin_powers(windows, self._spectrum), self._spectrum.edges[:-1], axis=-1)
        quietest = bands.sum(axis=(1, 2)).argsort()[:SIGNATURE_QUIETEST]
        each = np.dstack([np.log(bands + SIGNATURE_FLOOR), windows.mean(axis=-1) / TILT_UNIT])
        return np.asarray(np.sort(each[quietest], axis=0)[SIGNATURE_QUIETEST // 2].ravel())

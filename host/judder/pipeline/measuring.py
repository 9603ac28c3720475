"""All the measurements of a stream's windows, in one call."""

from judder.pipeline.deviations import Labels
from judder.pipeline.features import Measurements, measure
from judder.pipeline.windows import Clock, Windows
from judder.pipeline.zoom import Zoomer
from judder_export.arrays import Spectrum

LARGEST_ARRAY = 16 << 20  # bytes; more than any step needs for a batch, or training for all its windows


class Meter:
    """For one stream, given in consecutive batches. A `decimation` of 1 is no zoom; `floor` is a line's, in g^2."""

    def __init__(
        self, spectrum: Spectrum | None, window: int, rate: float, resolution: float, decimation: int, floor: float
    ) -> None:
        # Once it has freed a block this large, glibc reuses smaller ones. Before that it asks the system for fresh
        # pages for every batch, which takes longer than the FFTs.
        bytes(LARGEST_ARRAY)
        self._settings = spectrum, rate, resolution, decimation
        self._clock = Clock(window, rate)
        self._zoomer = Zoomer(spectrum, window, rate, decimation, floor) if spectrum and decimation > 1 else None

    def add(self, windows: Windows) -> tuple[Measurements, Labels]:
        """And the milliseconds from the start of the window before each."""
        measured, elapsed = measure(windows.samples, *self._settings), self._clock.elapsed(windows.times)
        return self._zoomer.add(measured, windows.samples, elapsed) if self._zoomer else measured, elapsed

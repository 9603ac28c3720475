"""All the measurements of a stream's windows, in one call."""

from judder.pipeline.deviations import Labels
from judder.pipeline.features import Measurements, measure
from judder.pipeline.windows import Clock, Windows
from judder.pipeline.zoom import Zoomer
from judder_export.arrays import Spectrum


class Meter:
    """For one stream, given in consecutive batches. A `decimation` of 1 is no zoom; `floor` is a line's, in g^2."""

    def __init__(
        self, spectrum: Spectrum | None, window: int, rate: float, resolution: float, decimation: int, floor: float
    ) -> None:
        self._settings = spectrum, rate, resolution, decimation
        self._clock = Clock(window, rate)
        self._zoomer = Zoomer(spectrum, window, rate, decimation, floor) if spectrum and decimation > 1 else None

    def add(self, windows: Windows) -> tuple[Measurements, Labels]:
        """And the milliseconds from the start of the window before each."""
        measured, elapsed = measure(windows.samples, *self._settings), self._clock.elapsed(windows.times)
        return self._zoomer.add(measured, windows.samples, elapsed) if self._zoomer else measured, elapsed

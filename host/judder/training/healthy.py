"""The features of the healthy recordings, sorted into modes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from judder.pipeline import constants
from judder.pipeline.deviations import Labels
from judder.pipeline.evidence import Flags
from judder.pipeline.features import Measurements, Quantisation, bin_powers, plan_spectrum, remove_spikes
from judder.pipeline.mad import median_and_mad
from judder.pipeline.measuring import Meter
from judder.pipeline.windows import cut, milliseconds
from judder.pipeline.zoom import choose_decimation
from judder.reading.types import Recording
from judder.training.excerpts import Excerpt
from judder.training.modes import find_knocks, find_modes, find_outliers, find_transitions
from judder.training.sampling import pick_windows, spread_evenly
from judder.training.variation import Variation, variation_of_bands, variation_of_mads
from judder_export.arrays import Floats, Spectrum


@dataclass(frozen=True)
class Stream:
    rows: slice  # of the measurements
    sources: list[str]
    times: Floats
    dates: Floats


@dataclass(frozen=True)
class Healthy:
    measured: Measurements  # every window of every stream, end to end
    elapsed: Labels  # ms from the window before
    streams: list[Stream]
    floor: float  # g^2, the least power of a line
    knocks: Flags  # and starts, stops and changes of speed: left out of every fit
    modes: Labels  # such a window has the mode and the fold of the one before it
    folds: Labels  # each mode's windows are split into constants.FOLDS blocks of time
    spectra: Floats  # (modes, axes, bins): the mean power in g^2, with the sensor's rounding noise
    variation: Variation

    def members(self, mode: int) -> Labels:
        return np.flatnonzero(~self.knocks & (self.modes == mode))


def gather(
    recordings: Sequence[Recording],
    window: int,
    spectrum: Spectrum | None,
    quantisation: Quantisation,
    modes: int | None,
) -> Healthy:
    rate = recordings[0].rate
    plan = plan_spectrum(window, rate, quantisation)  # even a model of MADs needs spectra, to tell a stop
    bin_floor = plan.floors[1] / (plan.edges[1] - plan.edges[0])
    floor = float(2 * bin_floor if spectrum else plan.floors[0])
    decimation = choose_decimation(window, rate)
    settings = spectrum, window, rate, quantisation.resolution, decimation, floor
    measured, elapsed, streams = _measure_all(recordings, window, lambda: Meter(*settings))

    logs = measured.features if spectrum else np.log(measured.mad**2 + floor)
    knocks, labels = _sort_into_modes(logs, measured.loudness(floor), streams, window / rate, modes)
    members = [np.flatnonzero(~knocks)[labels == mode] for mode in range(labels.max() + 1)]
    spectra = np.array([_mean_spectrum(recordings, window, plan, rows) for rows in members]) + bin_floor
    if spectrum:
        variation = variation_of_bands(spectra, spectrum)
    else:
        variation = variation_of_mads(np.array([measured.mad[rows].mean(axis=0) for rows in members]), quantisation)
    before = np.maximum(np.cumsum(~knocks) - 1, 0)  # for each window, the last that was not left out
    return Healthy(
        measured, elapsed, streams, floor, knocks, labels[before], _folds(labels)[before], spectra, variation
    )


def _sort_into_modes(
    logs: Floats, loudness: Floats, streams: list[Stream], window_seconds: float, most: int | None
) -> tuple[Flags, Labels]:
    """Which windows are left out, and the mode of each of the others."""
    knocks = find_knocks([logs[stream.rows] for stream in streams])
    knocks |= find_transitions([loudness[stream.rows] for stream in streams], window_seconds)
    steady = logs[~knocks]
    labels = find_modes(steady, most)
    outliers = find_outliers(steady, labels)
    knocks[~knocks] = outliers
    return knocks, labels[~outliers]


def _folds(labels: Labels) -> Labels:
    folds = np.zeros_like(labels)
    for mode, count in enumerate(np.bincount(labels)):
        folds[labels == mode] = np.arange(count) * constants.FOLDS // count
    return folds


def _measure_all(
    recordings: Sequence[Recording], window: int, new_meter: Callable[[], Meter]
) -> tuple[Measurements, Labels, list[Stream]]:
    parts: list[tuple[Measurements, Labels]] = []
    streams: list[Stream] = []
    for recording in recordings:
        meter, sources = new_meter(), list[str]()
        times, dates = [], []
        for batch in cut(recording.segments, window, recording.rate):
            measured, elapsed = meter.add(batch)
            if isinstance(recording, Excerpt):  # the machine did not pause there, so a count of bursts must not fade
                elapsed[np.isin(batch.times, recording.resumes)] = milliseconds(window, recording.rate)
            parts.append((measured, elapsed))
            sources += batch.sources
            times.append(batch.times)
            dates.append(batch.dates)
        first = streams[-1].rows.stop if streams else 0
        streams.append(Stream(slice(first, first + len(sources)), sources, *map(np.concatenate, (times, dates))))
    columns = zip(*(vars(measured).values() for measured, _ in parts), strict=True)
    return Measurements(*map(np.concatenate, columns)), np.concatenate([elapsed for _, elapsed in parts]), streams


def _mean_spectrum(recordings: Sequence[Recording], window: int, spectrum: Spectrum, rows: Labels) -> Floats:
    samples = pick_windows(recordings, window, rows[spread_evenly(len(rows), constants.SPECTRA_MAX)])
    median, mad = median_and_mad(samples)
    samples -= median[..., None]
    remove_spikes(samples, constants.SPIKE_LIMIT * mad + spectrum.spike_margin, 0)
    return np.asarray(bin_powers(samples, spectrum).mean(axis=0))

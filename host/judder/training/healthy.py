"""The features of the healthy recordings, sorted into modes, and the ways in which they may vary without a fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from judder.pipeline import constants
from judder.pipeline.deviations import Labels
from judder.pipeline.evidence import Flags
from judder.pipeline.features import Measurements, Quantisation, bin_powers, plan_spectrum, remove_spikes
from judder.pipeline.mad import NORMAL_QUARTILE, median_and_mad
from judder.pipeline.measuring import Meter
from judder.pipeline.windows import cut, milliseconds
from judder.pipeline.zoom import choose_decimation
from judder.reading.types import Recording
from judder.training.excerpts import Excerpt
from judder.training.modes import find_knocks, find_modes, find_outliers, find_transitions
from judder.training.sampling import pick_windows, spread_evenly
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
    least_spread: Floats  # (modes, features)
    harmless: Floats  # (modes, directions, features): one standard deviation of each harmless change

    def members(self, mode: int) -> Labels:
        return np.flatnonzero(~self.knocks & (self.modes == mode))


def gather(
    recordings: Sequence[Recording],
    window: int,
    spectrum: Spectrum | None,
    quantisation: Quantisation,
    modes: int | None,
) -> Healthy:
    rate, axes = recordings[0].rate, len(recordings[0].axes)
    plan = plan_spectrum(window, rate, quantisation)  # even a model of MADs needs spectra, to tell a stop
    bin_floor = plan.floors[1] / (plan.edges[1] - plan.edges[0])
    floor = float(2 * bin_floor if spectrum else plan.floors[0])
    decimation = choose_decimation(window, rate)
    settings = spectrum, window, rate, quantisation.resolution, decimation, floor
    measured, elapsed, streams = _measure_all(recordings, window, lambda: Meter(*settings))

    logs, loudness = measured.features if spectrum else np.log(measured.mad**2 + floor), measured.loudness(floor)
    knocks = find_knocks([logs[stream.rows] for stream in streams])
    knocks |= find_transitions([loudness[stream.rows] for stream in streams], window / rate)
    labels = find_modes(logs[~knocks], modes)
    outliers = find_outliers(logs[~knocks], labels)
    knocks[~knocks], labels = outliers, labels[~outliers]
    folds = np.zeros_like(labels)
    for mode in range(labels.max() + 1):
        count = np.count_nonzero(labels == mode)
        folds[labels == mode] = np.arange(count) * constants.FOLDS // count
    before = np.maximum(np.cumsum(~knocks) - 1, 0)
    members = [np.flatnonzero(~knocks)[labels == mode] for mode in range(labels.max() + 1)]
    spectra = np.array([_mean_spectrum(recordings, window, plan, rows) for rows in members]) + bin_floor

    each_and_all = np.r_[np.eye(axes), np.ones((1, axes))]
    gain = constants.GAIN_SPREAD / np.sqrt(2) * each_and_all.repeat(logs.shape[1] // axes, axis=1)
    if spectrum:
        least = np.full((len(members), logs.shape[1]), constants.LEAST_SPREAD)
        harmless = [np.r_[gain, _edge_crossings(powers, spectrum)] for powers in spectra]
    else:
        per_log = np.array([measured.mad[rows].mean(axis=0) / 2 for rows in members])  # d MAD / d ln power
        least = np.hypot(constants.LEAST_SPREAD * per_log, quantisation.step / NORMAL_QUARTILE)
        harmless = list(gain * per_log[:, None])
    modes_and_folds = labels[before], folds[before]
    return Healthy(measured, elapsed, streams, floor, knocks, *modes_and_folds, spectra, least, np.array(harmless))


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


def _edge_crossings(powers: Floats, spectrum: Spectrum) -> Floats:
    """How the features move when what is beside the edge of two bands drifts across it, for each edge and each way.

    The edges are taken one by one because aliased tones move at their own speeds, and in either direction.
    """
    below = np.pad(powers.cumsum(axis=1), ((0, 0), (1, 0)))
    inner = np.eye(len(spectrum.edges))[1:-1] * np.maximum(constants.EDGE_SHIFT * spectrum.edges, 1)
    edges = spectrum.edges + np.r_[np.zeros((1, len(spectrum.edges))), inner, -inner]
    bands = np.stack([np.diff(np.interp(edges, np.arange(len(axis)), axis)) for axis in below], axis=1)
    moves = np.pad(np.log(bands[1:] / bands[0]), ((0, 0), (0, 0), (1, 0)))  # the MAD does not move
    return np.asarray(constants.EDGE_SPREAD / np.sqrt(2) * moves.reshape(len(moves), -1))

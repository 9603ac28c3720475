"""`judder.train`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from judder.about import checked_name, today
from judder.assessment import Assessment, Mode
from judder.inputs import Inputs, name_of
from judder.model import Model
from judder.pipeline import constants
from judder.pipeline.features import Quantisation, plan_spectrum
from judder.reading import Recording
from judder.states import mads
from judder.training.calibration import calibrate
from judder.training.checks import check_recordings
from judder.training.excerpts import Excerpt, samples_read
from judder.training.fitting import fit_subsets
from judder.training.healthy import Healthy, gather
from judder.training.limits import learn_limits, learn_zoom
from judder.training.options import check_options
from judder.training.ranges import at_coarsest_step
from judder.training.recordings import read_recordings, settle_window
from judder.training.sampling import survey
from judder.training.velocity import VelocityLimits, parse_velocity_limits
from judder_export.arrays import About, ModelArrays


def train(
    healthy: Inputs,
    *,
    faulty: Inputs = (),
    detector: str = "mahalanobis",
    features: str = "spectrum",
    window: int | None = None,
    modes: int | None = None,
    sensitivity: float = 1.0,
    seed: int = 0,
    velocity_limits: VelocityLimits = None,
    name: str | None = None,
    rate: float | None = None,
    units: str | None = None,
    counts_per_g: float | None = None,
    columns: str | Sequence[str] | None = None,
    separator: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> Model:
    """Learn a model from recordings of a healthy machine. What training found is in the model's `assessment`.

    Args:
        healthy: A file, a folder, a NumPy array or a pandas or polars frame with a row for each sample, a recording
            from `judder.read`, or a list of these. Together they hold 20 windows at least, and better 5 minutes.
            Of more than 2 million samples, it learns from the stretches that differ most.
        faulty: Recordings of the same kinds, which only evaluate the model; none by default. None may also be healthy.
        detector: "mahalanobis" (the default), "autoencoder" or "hbos".
        features: "spectrum" (the default) for the MAD and band powers, or "mad" for the MAD alone.
        window: Samples in a window, from 16; a board holds up to 1024. By default it suits the recordings.
        modes: The most operating modes to use, from 1 to 16. By default, as many as are found.
        sensitivity: From 0.1 to 10, and 1 by default. Above 1 it catches subtler faults and forgives less drift.
        seed: From 0, the default. The same seed gives the same model.
        velocity_limits: The mm/s RMS of a warning and of danger, as `(4.5, 7.1)` or "4.5,7.1"; or an ISO 20816-3
            machine group: "1-rigid", "1-flexible", "2-rigid" or "2-flexible". By default only the rise sets the level.
        name: What the model is of, in up to 32 ASCII characters; none by default.
        rate: Samples a second, above 0. By default the recordings' own, which an array with no time column lacks.
        units: "g", "mg", "m/s2" or "mm/s2". By default they are read from the header, or judged from gravity.
        counts_per_g: For raw counts, in place of `units`: how many make 1 g, above 0. None by default.
        columns: The axes' columns, by name or by number from 1, as "x,y,z" or a list. By default they are found.
        separator: One character, "tab" or "space". By default it is found.
        progress: Called with the name of each stage as it starts. By default nothing is told.
    """
    check_options(detector=detector, features=features, window=window, modes=modes, sensitivity=sensitivity, seed=seed)
    velocity = parse_velocity_limits(velocity_limits, features)
    about = About(checked_name(name) or "", today())
    tell = progress or (lambda stage: None)

    tell("Reading")
    reading = {"rate": rate, "units": units, "counts_per_g": counts_per_g, "columns": columns, "separator": separator}
    read, faults = read_recordings(healthy, faulty, window, **reading)
    layout = read[0].layout
    window, recordings = settle_window(read, window)
    notes = check_recordings(recordings, window)

    tell("Finding features and modes")
    recordings = at_coarsest_step(recordings, window)
    surveyed = survey(recordings, window)
    quantisation = Quantisation.of(surveyed)
    spectrum = plan_spectrum(window, layout.rate, quantisation) if features == "spectrum" else None
    data = gather(recordings, window, spectrum, quantisation, modes)

    tell(f"Fitting {detector}")
    subsets = [~data.knocks & (data.folds != fold) for fold in range(constants.FOLDS)]
    *fold_fits, fit = fit_subsets(data, [*subsets, ~data.knocks], detector, seed)

    tell("Choosing the threshold")
    calibration = calibrate(data, fold_fits, sensitivity)
    arrays = ModelArrays(
        rate=layout.rate,
        units=layout.units,
        axes=layout.axes,
        window=window,
        peak=float(np.quantile(np.abs(surveyed), 0.999)),
        resolution=quantisation.resolution,
        spectrum=spectrum,
        mean=fit.mean,
        spread=fit.spread,
        detector=fit.detector,
        threshold=calibration.threshold,
        evidence_threshold=calibration.evidence_threshold,
        limits=learn_limits(data, calibration.scored.raw > calibration.threshold, window, layout.rate, velocity),
        zoom=learn_zoom(data, window, layout.rate),
        about=about,
    )
    model = Model(arrays)
    held_out = calibration.scores(data, arrays)
    held = [one for one in (*read, *recordings, *faults) if isinstance(one, Recording)]
    notes = [*dict.fromkeys(note for recording in held for note in recording.notes), *notes]
    if faults:
        tell("Scoring the faulty recordings")
    scored_faults = [(name_of(fault), model.score(fault, notes=notes, **reading)) for fault in faults]
    thinned = any(isinstance(one, Excerpt) for one in read)
    assessment = Assessment(
        window_seconds=window / layout.rate,
        seconds_read=sum(map(samples_read, read)) / layout.rate if thinned else None,
        modes=[_mode(data, number, arrays) for number in range(len(fit.mean))],
        knocks=data.knocks,
        held_out=[(recording.path, scores) for recording, scores in zip(recordings, held_out, strict=True)],
        faulty=scored_faults,
        velocity_limits=velocity,
        loss=fit.loss,
        notes=notes,
    )
    return replace(model, assessment=assessment)


def _mode(data: Healthy, number: int, model: ModelArrays) -> Mode:
    rows = data.members(number)
    loudness = np.median(data.measured.loudness(data.floor)[rows])
    stopped = bool(model.limits and loudness < model.limits.stopped_below)
    velocity = float(np.median(data.measured.velocity[rows]))
    return Mode(len(rows), mads(model)[number], velocity, stopped)

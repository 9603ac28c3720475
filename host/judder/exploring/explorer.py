"""`judder explore`, without the drawing."""

from collections.abc import Sequence
from typing import Any

from judder.errors import JudderError
from judder.exploring.checks import find_problems
from judder.exploring.findings import Exploration
from judder.exploring.profiles import column_names, profile_of
from judder.exploring.ranking import RANKED_WINDOWS_MIN, rank, steadiness
from judder.inputs import Inputs, as_list
from judder.naming import short_names
from judder.pipeline import constants
from judder.pipeline.features import Quantisation, plan_spectrum
from judder.reading import Recording
from judder.training import excerpts
from judder.training.sampling import survey
from judder.training.window_length import choose_window


def explore(
    recordings: Inputs,
    *,
    window: int | None = None,
    rate: float | None = None,
    units: str | None = None,
    counts_per_g: float | None = None,
    columns: str | Sequence[str] | None = None,
    separator: str | None = None,
) -> Exploration:
    """Compare recordings with the first, which is the healthy one. The parameters are as for `judder.train`."""
    if window is not None and window < constants.WINDOW_MIN:
        raise JudderError(f"cannot use --window {window}: give {constants.WINDOW_MIN} samples or more")
    if not (sources := as_list(recordings)):
        raise JudderError("there is nothing to explore; give at least one recording")
    reading: dict[str, Any] = {
        "rate": rate,
        "units": units,
        "counts_per_g": counts_per_g,
        "columns": columns,
        "separator": separator,
    }
    # Each is thinned by itself. Thinned together, they would lose the very windows in which they are alike.
    [first] = excerpts.read_excerpts(sources[:1], window, 1 / 2 if sources[1:] else 1, **reading)
    read = [first]
    room = 1 - excerpts.samples_held(first) / excerpts.SAMPLES_MAX
    for source in sources[1:]:
        read += excerpts.read_excerpts([source], window, room / (len(sources) - 1), first, **reading)
    window = _window_for(read, window)
    spectrum = plan_spectrum(window, first.rate, Quantisation.of(survey([first], window)))
    names = short_names([recording.path for recording in read])
    profiles = [profile_of(name, recording, window, spectrum) for name, recording in zip(names, read, strict=True)]
    healthy, *others = profiles
    enough = healthy.windows >= RANKED_WINDOWS_MIN
    return Exploration(
        profiles=profiles,
        window=window,
        columns={feature: column_names(feature, first.axes, spectrum, first.rate) for feature in healthy.features},
        ranking=rank(healthy, others) if enough and others else [],
        steadiness=steadiness(healthy) if enough and not others else {},
        problems=[problem for profile in profiles for problem in find_problems(profile, profile is healthy)],
        notes=[note for recording in read for note in recording.notes],
    )


def _window_for(recordings: Sequence[Recording], given: int | None) -> int:
    """The window that training would choose, shortened if a recording would otherwise have none."""
    lengths = [[len(segment.samples) for segment in recording.segments] for recording in recordings]
    least = given or constants.WINDOW_MIN
    for recording, own in zip(recordings, lengths, strict=True):
        if max(own) < least:
            raise JudderError(
                f"{recording.path}: too little data, with no stretch as long as a window of {least} samples;"
                f" record for longer{', or give a smaller --window' if given else ''}"
            )
    return given or min(choose_window(recordings[0].rate, lengths[0]), *map(max, lengths))

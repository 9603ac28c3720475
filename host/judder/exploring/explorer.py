"""`judder explore`, without the drawing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judder.errors import JudderError
from judder.exploring.checks import Problem, find_problems
from judder.exploring.profiles import BANDS, MEAN, Profile, column_names, profile_of
from judder.exploring.ranking import RANKED_WINDOWS_MIN, Separation, rank, steadiness
from judder.inputs import Inputs, as_list
from judder.naming import duration, listed, short_names
from judder.pipeline import constants
from judder.pipeline.features import Quantisation, plan_spectrum
from judder.reading import Recording
from judder.training import excerpts
from judder.training.sampling import survey
from judder.training.window_length import choose_window

CLEAR_AUC = 0.99
WEAK_AUC = 0.8


@dataclass(frozen=True)
class Exploration:
    profiles: list[Profile]  # the healthy recording first
    window: int  # samples
    columns: dict[str, list[str]]  # the names of each feature's columns
    ranking: list[Separation]  # the best first; empty with one recording, or too few healthy windows
    steadiness: dict[str, float]  # with one recording: each feature's AUC between its halves
    problems: list[Problem]
    notes: list[str]  # from reading the files

    @property
    def conclusion(self) -> str:
        healthy, *others = self.profiles
        if healthy.windows < RANKED_WINDOWS_MIN:
            return f"{healthy.name} is too short to rank features on. Record it for longer: 5 minutes is a good start."
        found = self._conclusion_compared() if others else self._conclusion_alone()
        read, held = (sum(getattr(one, name) for one in self.profiles) for name in ("seconds_read", "seconds"))
        return found + f" This rests on the {duration(held)} that differ most, of {duration(read)} read." * (
            held < read
        )

    @property
    def mixed(self) -> bool:
        """Whether the best feature fails on some recording or, with only one, whether its two halves differ."""
        return self.ranking[0].lowest_auc < WEAK_AUC if self.ranking else bool(self._unsteady())

    @property
    def tilt_warning(self) -> str:
        """Why the mean has no rank."""
        aucs = next((s.aucs for s in self.ranking if s.feature == MEAN), [])
        if told := sum(auc >= WEAK_AUC for auc in aucs):
            which = "these recordings" if told == len(aucs) else f"{told} of the {len(aucs)} other recordings"
            return (
                f"The raw mean separates {which} from the healthy one, but it measures the sensor's tilt and not the"
                " machine: it would raise an alert whenever the sensor was nudged. judder never uses it."
            )
        return "The raw mean measures the sensor's tilt and not the machine, so judder never uses it."

    def _conclusion_compared(self) -> str:
        healthy, *others = self.profiles
        ranked = [s for s in self.ranking if s.feature != MEAN]
        best = ranked[0]
        best_for = [max(ranked, key=lambda s: s.aucs[number]) for number in range(len(others))]
        aucs = [s.aucs[number] for number, s in enumerate(best_for)]
        remedy = "Try a longer --window, a faster rate, or the sensor nearer the bearing."
        if max(aucs) < WEAK_AUC:
            feature = best_for[aucs.index(max(aucs))].feature
            return (
                f"No measure of vibration tells the recordings apart well: the best is {feature}, with an AUC of"
                f" {max(aucs):.3f}. {remedy}"
            )
        if min(aucs) < WEAK_AUC:
            worst, told = aucs.index(min(aucs)), sum(auc >= WEAK_AUC for auc in aucs)
            return (
                f"The answer is mixed: {told} of the {len(others)} other recordings can be told from {healthy.name},"
                f" but no measure of vibration tells {others[worst].name} from it well (AUC {aucs[worst]:.3f} at"
                f" best). {remedy}"
            )
        hardest = others[best.hardest].name
        if best.lowest_auc < WEAK_AUC:
            return (
                f"The answer is mixed: the best feature on average, {best.feature}, hardly tells {hardest} from"
                f" {healthy.name} (AUC {best.lowest_auc:.3f}). That takes {best_for[best.hardest].feature}"
                f" (AUC {aucs[best.hardest]:.3f})."
            )
        equals = [s for s in ranked if min(s.auc - best.auc, s.lowest_auc - best.lowest_auc) > -0.0005]
        singular = len(equals) == 1 and best.feature != BANDS
        lead = f"{listed([s.feature for s in equals])} best separate{'s' * singular} {healthy.name}"
        whom = f"the {len(others)} other recordings" if others[1:] else hardest
        found = f"{lead[0].upper()}{lead[1:]} from {whom} (AUC {best.lowest_auc:.3f}{' at worst' * (len(others) > 1)})."
        if any(s.lowest_auc >= CLEAR_AUC and min(s.margins) > 1 for s in equals):
            return f"{found} A detector should find {'these changes' if others[1:] else 'this change'} easily."
        which = f" of {hardest}" if others[1:] else ""
        return f"{found} Single windows{which} overlap the healthy ones, so an alert will need the evidence of several."

    def _conclusion_alone(self) -> str:
        [healthy] = self.profiles
        axis, hertz = healthy.strongest
        seen = f"Over {duration(healthy.seconds)}, its spectrum is highest on {axis}, near {hertz:.3g} Hz."
        seen = seen if healthy.density.any() else "It shows no vibration at all."
        if kinds := list(dict.fromkeys(problem.kind for problem in self.problems)):
            return f"Before you train on this recording, see to what was found: {listed(kinds)}. {seen}"
        if unsteady := self._unsteady():
            return (
                "The answer is mixed: there is no clipping, dead axis or drift in level, but the second half differs"
                f" from the first in {listed(unsteady)}. Train on it only if both halves are healthy. {seen}"
            )
        return f"This recording looks fit to train on: no clipping, dead axis or drift. {seen}"

    def _unsteady(self) -> list[str]:
        return [feature for feature, auc in self.steadiness.items() if feature != MEAN and auc >= WEAK_AUC]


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
    [first] = read = excerpts.read_excerpts(sources[:1], window, 1 / 2 if sources[1:] else 1, **reading)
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
    for recording, own in zip(recordings, lengths, strict=True):
        if max(own) < (given or constants.WINDOW_MIN):
            raise JudderError(
                f"{recording.path}: too little data, with no stretch as long as a window of"
                f" {given or constants.WINDOW_MIN}"
                f" samples; record for longer{', or give a smaller --window' if given else ''}"
            )
    return given or min(choose_window(recordings[0].rate, lengths[0]), *map(max, lengths))

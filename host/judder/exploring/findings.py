"""What `judder explore` has found, and the conclusion that follows from it."""

from dataclasses import dataclass

from judder.exploring.checks import Problem
from judder.exploring.profiles import BANDS, MEAN, Profile
from judder.exploring.ranking import RANKED_WINDOWS_MIN, Separation
from judder.naming import duration, listed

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
        read = sum(profile.seconds_read for profile in self.profiles)
        held = sum(profile.seconds for profile in self.profiles)
        if held < read:
            return f"{found} This rests on the {duration(held)} that differ most, of {duration(read)} read."
        return found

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
        verb = "separates" if len(equals) == 1 and best.feature != BANDS else "separate"
        lead = f"{listed([s.feature for s in equals])} best {verb} {healthy.name}"
        whom = f"the {len(others)} other recordings" if others[1:] else hardest
        auc = f"{best.lowest_auc:.3f} at worst" if others[1:] else f"{best.lowest_auc:.3f}"
        found = f"{lead[0].upper()}{lead[1:]} from {whom} (AUC {auc})."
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

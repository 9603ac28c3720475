"""What training found, how far it can be trusted, and how the model does on faulty recordings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judder.naming import counted, duration, listed, percent
from judder.pipeline import constants
from judder.pipeline.causes import MACHINE_STOPPED
from judder.pipeline.evidence import Flags
from judder.pipeline.scoring import Scores
from judder_export.arrays import Floats

TREND_STEP = 0.5  # dB from one fifth of a recording to the next; a steady machine's velocity moves by less


@dataclass(frozen=True)
class Mode:
    windows: int
    mad: Floats  # g, for each axis
    velocity: float  # mm/s, the median; NaN without a spectrum
    stopped: bool


@dataclass(frozen=True)
class Confusion:
    """Counts of windows, by what they were and whether the alert was on."""

    healthy_quiet: int
    healthy_alert: int
    faulty_quiet: int
    faulty_alert: int


@dataclass(frozen=True)
class Assessment:
    window_seconds: float
    seconds_read: float | None  # if the healthy recordings were too long to hold; all else is of the part that was kept
    modes: list[Mode]  # from the quietest
    knocks: Flags  # for each held-out window, end to end: it was left out of the fit
    held_out: list[tuple[str, Scores]]  # each healthy path, scored by fits that had not seen the windows they scored
    faulty: list[tuple[str, Scores]]  # each faulty path, scored by the finished model
    velocity_limits: Floats  # the user's, in mm/s, or two zeros
    loss: Floats | None  # an autoencoder's, at each step
    notes: list[str]  # from reading the files

    @cached_property
    def healthy_scores(self) -> Scores:
        return Scores.join([scores for _, scores in self.held_out])

    @cached_property
    def faulty_scores(self) -> Scores | None:
        return Scores.join([scores for _, scores in self.faulty]) if self.faulty else None

    @property
    def seconds(self) -> float:
        return len(self.knocks) * self.window_seconds

    @cached_property
    def _false_causes(self) -> list[set[str]]:
        """The causes that each alert in the held-out healthy windows gave."""
        return [set(scores.cause[rows]) for _, scores in self.held_out for rows in runs_of(scores.alert)]

    @property
    def false_alerts(self) -> int:
        """How many times the alert came on in the held-out healthy windows."""
        return len(self._false_causes)

    @property
    def excerpt_summary(self) -> str:
        if not self.seconds_read:
            return ""
        return (
            f"Read {duration(self.seconds_read)}, and kept the {duration(self.seconds)} that differ most. The modes and"
            " the held-out figures are of that part, in which rare states have more than their share."
        )

    @property
    def left_out_summary(self) -> str:
        if not self.knocks.any():
            return ""
        return f"Left out: {counted(int(self.knocks.sum()), 'window')} with a knock, start, stop or change of speed."

    @property
    def stop_summary(self) -> str:
        if stops := [str(number) for number, mode in enumerate(self.modes, 1) if mode.stopped]:
            which = f"Modes {listed(stops)} are" if stops[1:] else f"Mode {stops[0]} is"
            return f"{which} the machine at rest, so a stop will show as stopped and raise no alert."
        return "No stop was learned, so a stop will be an alert. If stops are normal, record the machine at rest too."

    @property
    def confusion(self) -> Confusion:
        healthy = np.bincount(self.healthy_scores.alert, minlength=2)
        faulty = np.bincount(self.faulty_scores.alert, minlength=2) if self.faulty_scores else (0, 0)
        return Confusion(*map(int, (*healthy, *faulty)))

    @property
    def auc(self) -> float | None:
        """Of single windows' scores, held-out healthy against faulty."""
        return auc(self.healthy_scores.score, self.faulty_scores.score) if self.faulty_scores else None

    @property
    def false_alert_summary(self) -> str:
        share = percent(self.healthy_scores.alert.mean())
        seen = (
            f"{self.false_alerts or 'No'} false alert{'' if self.false_alerts == 1 else 's'} in"
            f" {duration(self.seconds)} of held-out healthy data ({share} of windows)."
        )
        if self.false_alerts:
            return seen
        # The rule of three: with no event in a time T, the rate is below 3 / T with 95% confidence.
        return f"{seen} That shows only that they come less often than once in {duration(self.seconds / 3)}."

    @property
    def advice(self) -> list[str]:
        """Reasons to record more or to choose other limits, if there are any."""
        advice = self._velocity_advice()
        spanned = sum(np.ptp(scores.time) + self.window_seconds for _, scores in self.held_out)  # pauses included
        if len(self.knocks) < constants.ENOUGH_WINDOWS or spanned < constants.ENOUGH_SECONDS:
            advice.append(
                f"Record more: {len(self.knocks)} windows in {duration(self.seconds)} show little of how a machine"
                " varies. Aim for 5 minutes or more, and a few hundred windows."
            )
        brief = [
            str(number)
            for number, mode in enumerate(self.modes, 1)
            if mode.windows < constants.ENOUGH_OF_A_MODE and not mode.stopped
        ]
        if brief and len(self.modes) > 1:
            advice.append(
                f"Record more of mode {', '.join(brief)}: under {constants.ENOUGH_OF_A_MODE} windows. If that was a"
                " fault or someone handling the machine, cut it out, as it now counts as healthy."
            )
        if not self.seconds_read and any(_ends_unsettled(scores) for _, scores in self.held_out):
            advice.append("The machine was still changing when a recording ended. Record until it has warmed up.")
        if any(MACHINE_STOPPED in causes for causes in self._false_causes):
            advice.append("The machine stopped too briefly for the stop to be learned. Record a minute of it at rest.")
        if any(MACHINE_STOPPED not in causes and not _past_a_limit(causes) for causes in self._false_causes):
            advice.append(
                "Parts of the healthy data differ from the rest. Record each state of the machine for longer."
            )
        return advice

    def _velocity_advice(self) -> list[str]:
        warning, danger = self.velocity_limits
        usual = max(mode.velocity for mode in self.modes)
        if 0 < warning < usual:
            level, limit = ("danger", danger) if usual > danger else ("a warning", warning)
            seen = f"runs at {usual:.3g} mm/s, above your limit of {limit:g} for {level}"
        elif any(map(_past_a_limit, self._false_causes)):
            seen = f"at times passes your limit of {warning:g} mm/s"
        else:
            return []
        return [f"The healthy machine already {seen}, which is an alert. Inspect it, or raise --velocity-limits."]


def _past_a_limit(causes: set[str]) -> bool:
    return any(cause.startswith("velocity") for cause in causes)


def _ends_unsettled(scores: Scores) -> bool:
    """Whether the last windows stray from their mode, or the velocity keeps moving, which modes of its own can hide."""
    if scores.evidence[-3 * constants.AVERAGED :].mean() > constants.RELEASE / 2:
        return True
    if len(scores) < constants.ENOUGH_WINDOWS or np.ptp(scores.time) < constants.ENOUGH_SECONDS / 2:
        return False
    steps = np.diff([20 * np.log10(np.median(fifth) + 1e-9) for fifth in np.array_split(scores.velocity, 5)[2:]])
    gradual = (np.abs(steps) > TREND_STEP) & (np.abs(steps) < constants.LOUDNESS_STEP)
    return bool(gradual.all() and steps[0] * steps[1] > 0)


def runs_of(flags: Flags) -> list[slice]:
    """Each run of consecutive flags that are set."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def auc(healthy: Floats, faulty: Floats) -> float:
    """The chance that a faulty score is above a healthy one, a tie counting half."""
    ordered = np.sort(healthy)
    below = np.searchsorted(ordered, faulty, "left") + np.searchsorted(ordered, faulty, "right")
    return float(below.mean() / (2 * len(healthy)))

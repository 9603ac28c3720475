"""What the scores of recordings allow one to say. Each conclusion holds for the worst recording."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from judder.assessment import Assessment
from judder.naming import counted, duration, percent
from judder.pipeline import constants
from judder.pipeline.causes import MACHINE_STOPPED, SENSOR_MOVED
from judder.reports.blocks import Tone
from judder.reports.streams import Stream, streams_of, worst_first

CAUGHT_SHARE = 0.9  # of a faulty recording's running time, for which the alert must be on
STRETCH = 100  # windows
STRAY_SHARE = 0.05  # of any stretch: so many anomalous windows may be a knock or two


class Conclusion(NamedTuple):
    text: str
    tone: Tone


def training_streams(found: Assessment) -> tuple[list[Stream], list[Stream]]:
    """The held-out healthy recordings, and the faulty ones."""
    streams = streams_of([*found.held_out, *found.faulty], found.window_seconds)
    return streams[: len(found.held_out)], streams[len(found.held_out) :]


def is_caught(faulty: Stream) -> bool:
    """Whether the alert was on nearly throughout, from the first window at which it could be confirmed."""
    needed = max(constants.IN_A_ROW, math.ceil(constants.CONFIRM_SOON_MS / 1000 / faulty.window_seconds))
    judged = faulty.scores.alert[faulty.judged][needed - 1 :]
    return bool(len(judged) and judged.mean() >= CAUGHT_SHARE)


def training_conclusion(found: Assessment) -> Conclusion:
    healthy, faulty = training_streams(found)
    alerts = counted(found.false_alerts, "false alert") if found.false_alerts else "no false alert"
    text = f"The model raised {alerts} in {duration(found.seconds)} of held-out healthy data"
    if found.false_alerts:
        worst = max(healthy, key=lambda stream: stream.share_in_alert)
        text += f", and {worst.name} was in alert {_time_in_alert(worst)}"
    sound = not found.false_alerts and all(map(is_caught, faulty))
    return Conclusion(f"{text}. {faults_conclusion(faulty)}", "good" if sound else "caution")


def _time_in_alert(stream: Stream) -> str:
    return f"{percent(stream.share_in_alert)} of its {'time' if stream.judged.all() else 'running time'}"


def faults_conclusion(faulty: Sequence[Stream]) -> str:
    if not faulty:
        return "It has not been tried on a fault: add --faulty PATH to see what it catches."
    missed = [stream for stream in faulty if not stream.alerts]
    partly = [stream for stream in faulty if stream.alerts and not is_caught(stream)]
    caught = len(faulty) - len(missed) - len(partly)
    every = "both faulty recordings" if len(faulty) == 2 else f"all {len(faulty):,} faulty recordings"
    if len(missed) == len(faulty):
        return f"It missed {every if faulty[1:] else f'the fault in {faulty[0].name}'}."
    least = min(partly or [stream for stream in faulty if stream.alerts], key=lambda stream: stream.share_in_alert)
    share = f"{percent(least.share_in_alert)} of the {'time' if least.judged.all() else 'time that it ran'}"
    if len(faulty) == 1:
        how = "It caught the fault" if caught else "The answer is mixed: it only partly caught the fault"
        return f"{how} in {least.name}, which was in alert {share}."
    if caught == len(faulty):
        return f"It caught {every}, each in alert at least {share}."
    text = f"The answer is mixed: it caught {caught:,} of {len(faulty):,} faulty recordings."
    if missed:
        text += f" It missed {missed[0].name}{_and_more(missed)}."
    if partly:
        text += f" It only partly caught {least.name}, in alert {share}{_and_more(partly, ',')}."
    return text


def _and_more(streams: Sequence[Stream], comma: str = "") -> str:
    return f"{comma} and {len(streams) - 1:,} more" if streams[1:] else ""


def score_conclusion(streams: Sequence[Stream]) -> Conclusion:
    alerts = [alert for stream in streams for alert in stream.alerts]
    length = duration(sum(stream.seconds for stream in streams))
    if not alerts:
        return _without_alerts(streams, length)

    alerting = [stream for stream in streams if stream.alerts]
    lasting = [stream for stream in alerting if not stream.alerts[-1].cleared]
    causes = {cause for alert in alerts for cause in (alert.first_cause, alert.worst_cause)}
    seen = f"{counted(len(alerts), 'alert')} in {length}, on for {duration(sum(alert.seconds for alert in alerts))}."
    if len(alerting) < len(streams):
        text = f"The answer is mixed: {len(alerting):,} of {len(streams):,} recordings changed, with {seen}"
    elif 0 < len(lasting) < len(streams):
        text = f"The answer is mixed: every recording changed, but only {len(lasting):,} ended in alert. In all, {seen}"
    elif causes == {MACHINE_STOPPED}:
        text = f"The machine {'has stopped' if lasting else 'stopped for a time'}: {seen}"
    elif causes == {SENSOR_MOVED}:
        text = f"The sensor {'has moved' if lasting else 'moved for a time'}: {seen}"
    else:
        text = f"The machine {'has changed' if lasting else 'changed for a time'}: {seen}"
    worst = worst_first(alerting)[0]
    if streams[1:]:
        text += f" The worst is {worst.name}, in alert {_time_in_alert(worst)}."
    return Conclusion(f"{text} {_course(worst, among_others=len(streams) > 1)}", "alert")


def _course(stream: Stream, among_others: bool) -> str:
    """How a recording's alerts began, how bad they became, and how they ended."""
    first, worst, last = stream.alerts[0], stream.worst_alert, stream.alerts[-1]
    several = first is not last
    subject = "Its first alert" if among_others else "The first" if several else "It"
    text = f"{subject} starts at {first.start} with the cause “{first.first_cause}”."
    text += f" {'The worst' if several else 'It'} reaches level {worst.level}"
    if worst.level_reached != first.start:
        text += f" at {worst.level_reached}"
    if worst.worst_cause != first.first_cause:
        text += f", and at its worst the cause is “{worst.worst_cause}”"
    ending = f"ended at {last.end}" if last.ended else "is still on at the end"
    if last.ended_by_stop:
        ending += ", when the machine stopped"
    return f"{text}. {'The last' if several else 'It'} {ending}."


def _without_alerts(streams: Sequence[Stream], length: str) -> Conclusion:
    def within(stream: Stream) -> str:
        return f" in {stream.name}" if streams[1:] else ""

    if idle := next((stream for stream in streams if not stream.steady.any()), None):
        state = "was stopped throughout" if idle.stopped.all() else "never ran steadily"
        return Conclusion(
            f"No alert in {length}, but{within(idle)} the machine {state}, which says nothing of its health.", "caution"
        )
    mixed = f"The answer is mixed: no alert in {length}, but"
    worst = max(streams, key=lambda stream: np.divide(*_worst_stretch(stream)))
    anomalous, windows = _worst_stretch(worst)
    if anomalous > STRAY_SHARE * windows:
        among = counted(windows, "window") + (" in a row" if windows < worst.steady.sum() else "")
        passed = f"{anomalous} of {among}{within(worst)} passed the threshold"
        return Conclusion(f"{mixed} {passed}. The machine may be changing.", "caution")
    worst = max(streams, key=_highest_evidence)
    if (evidence := _highest_evidence(worst)) >= constants.RELEASE:
        near = f"the evidence{within(worst)} came to {percent(evidence)} of its threshold"
        return Conclusion(f"{mixed} {near}. The machine may be changing.", "caution")
    if unsettled := next((stream for stream in streams if stream.changing[-1]), None):
        ending = f"{within(unsettled)} the machine ends in a change, which may be one of speed or a fault"
        return Conclusion(f"{mixed}{ending}.", "caution")

    stopped = sum(stream.seconds_of(stream.stopped) for stream in streams)
    healthy = "while it ran, the machine vibrated" if stopped else "the machine vibrates"
    if strays := sum(int(stream.scores.anomalous[stream.steady].sum()) for stream in streams):
        text = f". Apart from {counted(strays, 'anomalous window')}, too few together for an alert, {healthy}"
    else:
        text = f": {healthy}"
    text = f"No alert in {length}{text} as it did in training."
    if stopped:
        resting = next((stream for stream in streams if stream.stopped[-1]), None)
        ending = f", and is stopped at the end{within(resting)}" if resting else ""
        text += f" It was stopped for {duration(stopped)}{ending}."
    return Conclusion(text, "good")


def _highest_evidence(stream: Stream) -> float:
    return float(stream.scores.evidence[stream.steady].max())


def _worst_stretch(stream: Stream) -> tuple[int, int]:
    """The most anomalous windows in any stretch, and its length. A long recording's average would hide a bad hour."""
    anomalous = stream.scores.anomalous[stream.steady]
    totals, length = np.r_[0, np.cumsum(anomalous)], min(STRETCH, len(anomalous))
    return int((totals[length:] - totals[:-length]).max()), length

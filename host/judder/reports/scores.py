"""The page of `judder score --report`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from judder.errors import JudderError
from judder.model import Model
from judder.naming import counted, duration, percent
from judder.pipeline.scoring import Scores
from judder.reports import charts
from judder.reports.blocks import Chart, Grid, Page, Section, Table
from judder.reports.conclusions import score_conclusion
from judder.reports.streams import Alert, Stream, figure, streams_of, worst_first
from judder.reports.timelines import HOW_ALERTS_WORK, binned, score_bins, timelines
from judder.reports.writing import write_page

LISTED_MAX = 100  # alerts, or recordings
TOP_WINDOWS = 15


def score_report(
    model: Model,
    scored: Mapping[str, Scores] | Sequence[tuple[str, Scores]],
    path: str | Path,
    notes: list[str] | None = None,
) -> None:
    """Write a page on what `model.score` gave for some recordings, each under its path or a name."""
    pairs = list(scored.items() if isinstance(scored, Mapping) else scored)
    if not pairs:
        raise JudderError(f"{path}: there is nothing to report; score at least one recording")
    streams = streams_of(pairs, model.window / model.layout.rate)
    joined = Scores.join([stream.scores for stream in streams])
    alerts = [alert for stream in streams for alert in stream.alerts]
    sections = [Section("Over time", HOW_ALERTS_WORK, timelines(streams, model.arrays.limits))]
    if streams[1:]:
        sections.append(Section("The recordings", "The worst comes first.", [_recordings(streams)]))
    if alerts:
        lead = (
            "The level is changed if nothing has grown much, and otherwise warning or danger. A cause names the axis,"
            " what changed and by how much. A range in Hz is the vibration at those frequencies, and MAD is how hard"
            " the axis shakes overall."
        )
        sections.append(Section("Alerts", lead, [_alert_table(alerts)]))
    lead = "A healthy machine's windows gather to the left of the threshold."
    sections.append(Section("Single windows", lead, [Grid([_histogram(joined)]), _top_windows(streams, joined)]))
    title = f"Score report: {streams[0].name if len(streams) == 1 else counted(len(streams), 'recording')}"
    write_page(Page(title, *score_conclusion(streams), _facts(streams, joined), sections, notes=notes or ()), path)


def _facts(streams: Sequence[Stream], joined: Scores) -> dict[str, str]:
    alerts, worst = sum(len(stream.alerts) for stream in streams), worst_first(streams)[0]
    facts = {"alert" if alerts == 1 else "alerts": f"{alerts:,}"}
    if alerts:
        facts["worst level"] = worst.level
        which = ", in the worst recording" if streams[1:] else ""
        time = "time" if worst.judged.all() else "running time"
        facts[f"of the {time} in alert{which}"] = percent(worst.share_in_alert)
    for column, unit in (("rise", "dB"), ("velocity", "mm/s")):
        if highest := figure(getattr(joined, column).max()):
            facts[f"highest {column}"] = f"{highest} {unit}"
    if stopped := sum(stream.seconds_of(stream.stopped) for stream in streams):
        facts["stopped"] = duration(stopped)
    return facts


def _recordings(streams: Sequence[Stream]) -> Table:
    rows = [
        {
            "recording": stream.name,
            "scored": duration(stream.seconds),
            "stopped": duration(stream.seconds_of(stream.stopped)) if stream.stopped.any() else "",
            "worst level": stream.level if stream.judged.any() else "not running",
            "alerts": f"{len(stream.alerts):,}",
            "in alert": percent(stream.share_in_alert),
            "anomalous windows": percent(stream.scores.anomalous.mean()),
            "highest score": _number(stream.scores.score.max()),
            "highest rise, dB": figure(stream.scores.rise.max()),
            "highest velocity, mm/s": figure(stream.scores.velocity.max()),
        }
        for stream in worst_first(streams)[:LISTED_MAX]
    ]
    cut = f"These are {len(rows)} of {len(streams):,}." if len(rows) < len(streams) else ""
    return Table.of(rows, words=["recording", "worst level"], caption=cut)


def _alert_table(alerts: Sequence[Alert]) -> Table:
    highest = sorted(sorted(range(len(alerts)), key=lambda i: alerts[i].rank, reverse=True)[:LISTED_MAX])
    rows = [
        {
            "recording": alert.stream.name,
            "starts": alert.start,
            "ends": _end(alert),
            "on for": duration(alert.seconds),
            "level": alert.level,
            "rise, dB": figure(alert.highest("rise")),
            "velocity, mm/s": figure(alert.highest("velocity")),
            "first cause": alert.first_cause,
            "worst cause": alert.worst_cause,
            "raised by": alert.raised_by,
        }
        for alert in (alerts[i] for i in highest)
    ]
    caption = (
        "An alert starts with the window that raised it, and its level, rise and velocity are the highest that it had."
        " A gap in the recording does not count as time in alert."
    )
    if len(rows) < len(alerts):
        caption += f" These are the {len(rows)} worst of {len(alerts):,}."
    return Table.of(
        rows, ["recording", "starts", "first cause", "worst cause", "ends", "level", "raised by"], caption=caption
    )


def _end(alert: Alert) -> str:
    if alert.ended_by_stop:
        return f"{alert.end}, at a stop"
    return alert.end if alert.ended else "still on"


def _histogram(joined: Scores) -> Chart:
    edges = score_bins(joined.score)
    quiet, alert = (binned(joined.score[joined.alert == on], edges) for on in (False, True))
    traces = [
        charts.steps("no alert", edges, quiet, charts.BLUE),
        charts.steps("alert on", edges, alert, charts.ORANGE),
    ]
    layout = {
        "xaxis": charts.log_axis("score", edges[0], edges[-1]),
        "yaxis": charts.log_axis("windows", 0.6, 2 * max(quiet.max(), alert.max())),
        "shapes": [charts.limit("threshold", 1, "x")],
    }
    return Chart("How the scores are spread", traces, layout)


def _top_windows(streams: Sequence[Stream], joined: Scores) -> Table:
    firsts = np.cumsum([0, *(len(stream.scores) for stream in streams)])
    rows = []
    for place in np.argsort(-joined.score, kind="stable")[:TOP_WINDOWS]:
        number = np.searchsorted(firsts, place, "right") - 1
        stream, row = streams[number], place - firsts[number]
        rows.append(
            {
                "recording": _file_name(stream, row),
                "time": stream.clock(stream.times[row]),
                "score": _number(stream.scores.score[row]),
                "evidence": _number(stream.scores.evidence[row]),
                "machine": stream.scores.machine[row],
                "alert": stream.scores.level[row] if stream.scores.alert[row] else "off",
                "cause": stream.scores.cause[row],
            }
        )
    return Table.of(rows, ["recording", "time", "machine", "alert", "cause"], "The highest scores")


def _file_name(stream: Stream, row: int) -> str:
    sources = stream.scores.source
    return stream.name if sources[0] == sources[-1] else str(Path(stream.name, Path(sources[row]).name))


def _number(score: float) -> str:
    return f"{score:.2f}" if score < 100 else f"{score:,.0f}" if score < 1e7 else f"{score:.1e}"

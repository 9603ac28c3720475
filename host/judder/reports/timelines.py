"""Charts of windows' scores, rises and velocities, for the training and the score report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from judder.pipeline import constants
from judder.reports import charts
from judder.reports.blocks import Chart, Spec
from judder.reports.lines import HIDDEN_AXIS, Lines, stretches
from judder.reports.streams import Stream, worst_first
from judder.reports.thinning import PAGE_POINTS, distinct_markers
from judder_export.arrays import Floats, Limits

CHARTS_MAX = 12
LOWEST, HIGHEST = 1e-3, 1e30  # the scores that a logarithmic axis shows
LANE_GAP = 0.05  # of the chart's height
HOW_ALERTS_WORK = (
    "The score says whether a window has changed, and above 1 it is anomalous. The evidence scores the average of the"
    f" last {constants.AVERAGED} windows, in which noise cancels, so it can raise an alert while each of them is under"
    " the threshold. It falls again as a fault becomes gross. A change must last for some seconds to be an alert, so a"
    " knock, a start or a change of speed is none. The rise says how much worse the vibration is where it has grown"
    " most, and sets the alert's level: 6 dB is twice, and 20 dB ten times."
)


class _Lane(NamedTuple):
    """One of the plots that a timeline stacks above its one time axis."""

    axis: Spec
    traces: list[Spec]
    limits: list[Spec]
    height: int  # pixels


def timelines(
    streams: Sequence[Stream], limits: Limits | None, label: str = "", faulty: bool = False, points: int = PAGE_POINTS
) -> list[Chart]:
    """A chart for each stream. If they are many, one chart compares them all, and only the worst get their own."""
    many = len(streams) > CHARTS_MAX
    chosen = worst_first(streams, faulty)[:CHARTS_MAX] if many else streams
    drawn = [_timeline(label + one.name, one, limits, Lines(points // (4 * len(chosen)), dates=True)) for one in chosen]
    caption = f"The {CHARTS_MAX} {'that are least in alert' if faulty else 'worst'} follow, the worst first."
    return [_overview(f"{label}{len(streams):,} recordings", streams, caption), *drawn] if many else drawn


def _overview(title: str, streams: Sequence[Stream], caption: str) -> Chart:
    numbers, names = np.arange(1.0, len(streams) + 1), np.array([stream.name for stream in streams], object)
    alerting = np.array([bool(stream.alerts) for stream in streams])
    median, highest = np.clip([np.quantile(stream.scores.score, [0.5, 1]) for stream in streams], LOWEST, HIGHEST).T
    traces = [
        charts.markers(name, numbers[rows], values[rows], shade, symbol=symbol)
        | {"text": names[rows], "hovertemplate": "%{text}: %{y:.3~g}"}
        for name, values, rows, shade, symbol in (
            ("median score", median, np.full(len(streams), True), charts.SKY, "circle"),
            ("highest score, no alert", highest, ~alerting, charts.BLUE, "diamond"),
            ("highest score, with an alert", highest, alerting, charts.VERMILION, "square"),
        )
    ]
    layout = {
        "xaxis": charts.axis("recording, in the order given"),
        "yaxis": charts.log_axis("score", min(median.min(), 0.3) / 1.5, max(highest.max(), 1.5) * 1.5),
        "shapes": [charts.limit("threshold", 1, "y")],
    }
    return Chart(title, traces, layout, caption, height=260)


def _timeline(title: str, stream: Stream, limits: Limits | None, lines: Lines) -> Chart:
    """The first y axis spans the chart and holds the shading, so that the lanes are drawn over it."""
    times = stream.times
    ends = lines.shown(np.array([times.min(), times.max() + stream.window_seconds]))
    layout: Spec = {"xaxis": _time_axis(stream) | {"range": ends}, "yaxis": HIDDEN_AXIS, "shapes": []}
    shaded = {f"alert: {level}": (stream.scores.level == level, shade) for level, shade in charts.LEVEL_SHADES.items()}
    shaded |= {"stopped": (stream.stopped, charts.GREY), "changing speed": (stream.changing, charts.GREEN)}
    traces = [
        lines.spans(name, *stretches(times, stream.window_seconds, on, stream.follows), shade) | {"yaxis": "y"}
        for name, (on, shade) in shaded.items()
        if on.any()
    ]
    lanes = _lanes(stream, limits, lines)
    height, top = sum(lane.height for lane in lanes), 1.0
    for number, lane in enumerate(lanes, 2):
        bottom = max(top - lane.height / height * (1 - LANE_GAP * (len(lanes) - 1)), 0)
        layout[f"yaxis{number}"], top = lane.axis | {"domain": [bottom, top]}, bottom - LANE_GAP
        traces += [trace | {"yaxis": f"y{number}"} for trace in lane.traces]
        layout["shapes"] += [limit | {"yref": f"y{number}"} for limit in lane.limits]
    return Chart(title, traces, layout, height=height + 80)


def _lanes(stream: Stream, limits: Limits | None, lines: Lines) -> list[_Lane]:
    scores, times = stream.scores, stream.times
    score, evidence = (np.clip(values, LOWEST, HIGHEST) for values in (scores.score, scores.evidence))
    alerts = sorted(stream.alerts, key=lambda alert: alert.rank, reverse=True)
    events = times[[row for alert in alerts for row in (alert.rows.start, alert.rows.stop - 1)] + [score.argmax()]]

    def line(name: str, values: Floats, shade: str, width: float = 1.3) -> list[Spec]:
        return lines.line(name, times, values, shade, follows=stream.follows, events=events, width=width)

    def graded(name: str, unit: str, values: Floats, shade: str, warning: float, danger: float) -> _Lane:
        """A lane that reaches its limits. They are 0 if there are none."""
        top = float(1.1 * max(values.max(), danger, 0.01))
        axis = charts.axis(f"{name}, {unit}", range=[-top / 30, top], nticks=4, hoverformat=".3~g")
        marks = charts.level_limits(warning, danger, "y") if warning else []
        return _Lane(axis, line(name, values, shade, 1.6), marks, 105)

    above = np.flatnonzero(scores.anomalous)
    above = above[distinct_markers(times[above], np.log(score[above]), score[above])]
    told = {"text": scores.cause[above], "hovertemplate": "%{y:.3~g} at %{x}<br>%{text}"}
    traces = [
        *line("score", score, charts.SKY),
        charts.markers("anomalous window", lines.shown(times[above]), score[above], charts.VERMILION, size=5) | told,
        *line("evidence", evidence, charts.BLUE, 2),
    ]
    low, high = min(score.min(), np.quantile(evidence, 0.05), 0.3) / 1.5, max(score.max(), evidence.max(), 1.5) * 1.5
    axis = charts.log_axis("score", low, high, hoverformat=".3~g")
    lanes = [_Lane(axis, traces, [charts.limit("threshold", 1, "y")], 170)]
    if np.isfinite(scores.rise).all():
        lanes.append(graded("rise", "dB", scores.rise, charts.INK, constants.WARNING_RISE, constants.DANGER_RISE))
    if np.isfinite(scores.velocity).all():
        warning, danger = limits.velocity.tolist() if limits else (0, 0)
        lanes.append(graded("velocity", "mm/s", scores.velocity, charts.PURPLE, warning, danger))
    return lanes


def _time_axis(stream: Stream) -> Spec:
    """A date axis even without dates, since only that kind has a clock's ticks."""
    if stream.dated:
        return charts.axis("the recording's own clock", type="date", hoverformat="%Y-%m-%d %H:%M:%S.%1f")
    day = "\nday %-j" if stream.lasts_days else ""
    # The ranges are of the milliseconds between ticks.
    ticks = [
        {"dtickrange": [None, 999], "value": f"%H:%M:%S.%2f{day}"},
        {"dtickrange": [1000, None], "value": f"%H:%M:%S{day}"},
    ]
    return charts.axis("time from the start", type="date", tickformatstops=ticks, hoverformat=f"%H:%M:%S.%1f{day}")


def score_bins(scores: Floats) -> Floats:
    """Edges that are evenly spaced on a logarithmic axis, with one at the threshold."""
    low, high = np.log10([np.clip(scores.min(), LOWEST, 0.5), np.clip(scores.max(), 2, HIGHEST)])
    width = (high - low) / 60
    return np.asarray(10 ** (np.arange(np.floor(low / width) - 1, np.ceil(high / width) + 2) * width))


def binned(scores: Floats, edges: Floats) -> Floats:
    return np.histogram(np.clip(scores, LOWEST, HIGHEST), edges)[0].astype(np.float64)

"""A table's readings and scores over time, with the outliers and episodes marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from judder.reports import charts
from judder.reports.blocks import Chart, Spec
from judder.reports.lines import OVER_SPANS, SPAN_AXIS, Lines
from judder.reports.thinning import Mask, Rows, distinct_markers
from judder.tables import Episode, Outliers
from judder.tables.series import Series, is_time_of_day, runs
from judder.tables.sources import holds_numbers_as_text
from judder_export.arrays import Floats

CATEGORIES_NAMED = 12
# Outliers and episodes have the other colours.
GROUP_COLOURS = (charts.BLUE, charts.GREEN, charts.PURPLE, charts.SKY, charts.INK)


@dataclass(frozen=True)
class Timeline:
    """Where each row stands on the horizontal axis."""

    places: Floats  # seconds since 1970, for dates
    axis: Spec
    lines: Lines

    @classmethod
    def of(cls, found: Outliers, most: int) -> "Timeline":
        """`most` is the number of points that each line may have."""
        order = found.order
        if order is not None and (order.dtype.is_numeric() or order.dtype in (pl.Datetime, pl.Date, pl.Time)):
            axis = charts.axis(order.name)
            if dates := order.dtype.is_temporal():
                axis |= {"type": "date"} | ({"tickformat": "%H:%M:%S"} if is_time_of_day(order) else {})
                order = _microseconds(order) / 1e6
            places = order.cast(pl.Float64)
            places = places.set(~places.is_finite().fill_null(False), None).forward_fill().backward_fill()
            if not places.has_nulls():
                return cls(places.to_numpy(), axis, Lines(most, dates))
        return cls(np.arange(1.0, len(found.score) + 1), charts.axis("row"), Lines(most))


def _microseconds(order: pl.Series) -> pl.Series:
    """As the table's own clock read, whatever its time zone."""
    if order.dtype == pl.Time:
        return order.to_physical() // 1000
    return (order.dt.replace_time_zone(None) if order.dtype == pl.Datetime else order).dt.epoch("us")


def score_chart(found: Outliers, timeline: Timeline, groups: dict[Any, Series]) -> Chart:
    """Every row's score. The first few `groups` have a colour each, and the others share one."""
    names = [found.group_name(key) or "score" for key in groups]
    series, named = list(groups.values()), len(GROUP_COLOURS)
    traces = []
    for name, one, shade in zip(names, series, GROUP_COLOURS, strict=False):
        traces += _line(name, found, timeline, [one], found.score[one.rows], shade)
    if others := series[named:]:
        scores = np.concatenate([found.score[one.rows] for one in others])
        traces = _line(f"{len(others):,} more", found, timeline, others, scores, charts.GREY) + traces
    flagged = np.flatnonzero(found.outlier)
    traces.append(_markers("outlier", found, timeline, flagged, found.score[flagged]))
    traces += _shading(timeline, found.episodes)
    layout = {
        "xaxis": timeline.axis,
        "yaxis": charts.axis("score", rangemode="tozero") | OVER_SPANS,
        "shapes": [charts.limit("cut-off", found.cutoff, "y")],
    }
    return Chart("Score of each row", traces, layout | SPAN_AXIS, height=240)


def column_chart(
    title: str, found: Outliers, timeline: Timeline, series: Series, episodes: Sequence[Episode], column: int
) -> Chart:
    rows = series.rows
    values, ticks = _as_numbers(found.table[found.columns[column]].gather(rows))
    flagged = np.flatnonzero(found.outlier[rows] & np.isfinite(values))
    blamed = flagged[found.contributions[rows[flagged]].argmax(axis=1) == column]
    traces = [
        *_line("reading", found, timeline, [series], values, charts.BLUE),
        _markers("outlier blamed on this column", found, timeline, rows[blamed], values[blamed]),
        *_shading(timeline, [episode for episode in episodes if episode.outliers > 1]),  # a marker shows the others
    ]
    return Chart(title, traces, {"xaxis": timeline.axis, "yaxis": OVER_SPANS | ticks} | SPAN_AXIS, height=210)


def _as_numbers(column: pl.Series) -> tuple[Floats, Spec]:
    """Categories are numbered from the commonest, and named on the axis if they are few."""
    if column.dtype.is_numeric() or holds_numbers_as_text(column):
        return column.cast(pl.Float64, strict=False).to_numpy(), {}
    words = column.cast(pl.String).rename("word")
    names = words.drop_nulls().value_counts().sort("count", "word", descending=[True, False])["word"]
    numbers = words.cast(pl.Enum(names)).to_physical().cast(pl.Float64).to_numpy()
    if len(names) > CATEGORIES_NAMED:
        return numbers, charts.axis("value, commonest first")
    return numbers, {
        "tickmode": "array",
        "tickvals": list(range(len(names))),
        "ticktext": [name[:20] for name in names],
    }


def _line(
    name: str, found: Outliers, timeline: Timeline, groups: Sequence[Series], values: Floats, shade: str
) -> list[Spec]:
    """`values` has one for each row of each of the `groups` in turn. The line stops at each pause and each group."""
    rows = np.concatenate([series.rows for series in groups])
    follows = np.concatenate([_follows(series) for series in groups])
    places = timeline.places[rows]
    # The starts and ends of the runs of outliers, by the highest score of each run. With none, the highest score.
    flagged = found.outlier[rows] | (np.arange(len(rows)) == found.score[rows].argmax())
    starts, stops = runs(flagged)
    highest = np.argsort(-np.maximum.reduceat(found.score[rows] * flagged, starts), kind="stable")
    events = places[np.column_stack([starts, stops - 1])[highest].ravel()]
    return timeline.lines.line(name, places, values, shade, follows=follows, events=events, width=1)


def _follows(series: Series) -> Mask:
    segment = np.zeros(len(series.rows)) if series.segment is None else series.segment
    return np.asarray(np.diff(segment, prepend=-1) == 0)


def _markers(name: str, found: Outliers, timeline: Timeline, rows: Rows, values: Floats) -> Spec:
    drawn = distinct_markers(timeline.places[rows], values, found.score[rows])
    rows, values = rows[drawn], values[drawn]
    return charts.markers(name, timeline.lines.shown(timeline.places[rows]), values, charts.VERMILION) | {
        "customdata": rows + 1,
        "text": np.array([charts.clipped(found.cause_in_full(row)) for row in rows.tolist()], object),
        "hovertemplate": "row %{customdata:,}: %{y:.5~g}<br>%{x}<br>%{text}<extra></extra>",
    }


def _shading(timeline: Timeline, episodes: Sequence[Episode]) -> list[Spec]:
    if not episodes:
        return []
    ends = timeline.places[np.array([(episode.first_row, episode.last_row) for episode in episodes])]
    return [timeline.lines.spans("episode", ends.min(axis=1), ends.max(axis=1))]

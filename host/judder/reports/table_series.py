"""A table's readings and scores over time, with the outliers and episodes marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judder.reports import charts
from judder.reports.blocks import Chart, Spec
from judder.reports.thinning import Rows, distinct_markers, envelope
from judder.tables import Episode, Outliers
from judder.tables.series import is_time_of_day
from judder_export.arrays import Floats

CATEGORIES_NAMED = 12


@dataclass(frozen=True)
class Timeline:
    """Where each row stands on the horizontal axis."""

    places: Floats  # microseconds since 1970, for dates
    axis: Spec

    @classmethod
    def of(cls, found: Outliers) -> "Timeline":
        order = found.order
        if order is not None and (order.dtype.is_numeric() or order.dtype in (pl.Datetime, pl.Date, pl.Time)):
            axis = charts.axis(order.name)
            if order.dtype.is_temporal():
                axis |= {"type": "date"} | ({"tickformat": "%H:%M:%S"} if is_time_of_day(order) else {})
                order = _microseconds(order)
            places = order.cast(pl.Float64)
            places = places.set(~places.is_finite().fill_null(False), None).forward_fill().backward_fill()
            if not places.has_nulls():
                return cls(places.to_numpy(), axis)
        return cls(np.arange(1.0, len(found.score) + 1), charts.axis("row"))

    def shown(self, places: Floats) -> NDArray[Any]:
        return places.astype(np.int64).astype("datetime64[us]") if self.axis.get("type") == "date" else places


def _microseconds(order: pl.Series) -> pl.Series:
    """As the table's own clock read, whatever its time zone."""
    if order.dtype == pl.Time:
        return order.to_physical() // 1000
    return (order.dt.replace_time_zone(None) if order.dtype == pl.Datetime else order).dt.epoch("us")


def score_chart(title: str, found: Outliers, timeline: Timeline, rows: Rows, episodes: Sequence[Episode]) -> Chart:
    flagged = np.flatnonzero(found.outlier[rows])
    traces = _traces("score", "outlier", found, timeline, rows, found.score[rows], flagged, episodes)
    layout = {"xaxis": timeline.axis, "yaxis": charts.axis("score", rangemode="tozero") | charts.OVER_SPANS}
    return Chart(title, traces, layout | charts.SPAN_AXIS | charts.limit("cut-off", found.cutoff, "y"), height=240)


def column_chart(
    title: str, found: Outliers, timeline: Timeline, rows: Rows, episodes: Sequence[Episode], column: int
) -> Chart:
    values, ticks = _as_numbers(found.table[found.columns[column]].gather(rows))
    flagged = np.flatnonzero(found.outlier[rows] & np.isfinite(values))
    blamed = flagged[found.contributions[rows[flagged]].argmax(axis=1) == column]
    lasting = [episode for episode in episodes if episode.outliers > 1]  # a marker shows the others
    traces = _traces("reading", "outlier blamed on this column", found, timeline, rows, values, blamed, lasting)
    layout = {"xaxis": timeline.axis, "yaxis": charts.OVER_SPANS | ticks}
    return Chart(title, traces, layout | charts.SPAN_AXIS, height=210)


def _as_numbers(column: pl.Series) -> tuple[Floats, Spec]:
    """Categories are numbered from the commonest, and named on the axis if they are few."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy(), {}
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


def _traces(
    name: str,
    marked_name: str,
    found: Outliers,
    timeline: Timeline,
    rows: Rows,
    values: Floats,
    marked: Rows,
    episodes: Sequence[Episode],
) -> list[Spec]:
    """`values` has one for each of `rows`, and `marked` points into both."""
    places, drawn = timeline.places[rows], envelope(values)
    marked = marked[distinct_markers(places[marked], values[marked], found.score[rows[marked]])]
    told = {
        "customdata": rows[marked] + 1,
        "text": np.array([charts.clipped(cause) for cause in found.cause.gather(rows[marked])], object),
        "hovertemplate": "row %{customdata:,}: %{y:.5~g}<br>%{x}<br>%{text}<extra></extra>",
    }
    traces = [
        charts.line(name, timeline.shown(places[drawn]), values[drawn], charts.BLUE, 1),
        charts.markers(marked_name, timeline.shown(places[marked]), values[marked], charts.VERMILION) | told,
    ]
    if episodes:
        ends = timeline.places[np.array([(episode.first_row, episode.last_row) for episode in episodes])]
        shading = charts.spans("episode", ends.min(axis=1), ends.max(axis=1))
        traces.append(shading | {"x": timeline.shown(shading["x"])})
    return traces

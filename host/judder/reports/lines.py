"""Traces of long series: a line that stops at gaps and shows where it is thinned, and shading for events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judder.reports import charts
from judder.reports.blocks import Spec
from judder.reports.thinning import BOXES_ACROSS, MARKERS_MAX, SPANS_MIN, Mask, boxes, detail_around, merged_spans
from judder_export.arrays import Floats

THINNED = "Where the line turns into pale boxes it is thinned: each runs from its lowest value to its highest."
MERGED = "There are too many spans to shade apart, so the closest are shaded as one."

HIDDEN_AXIS: Spec = {"range": [0, 1], "visible": False, "fixedrange": True}
SPAN_AXIS: Spec = {"yaxis2": HIDDEN_AXIS}
OVER_SPANS: Spec = {"overlaying": "y2", "tickmode": "auto"}  # for the main y axis, so that the data is drawn on top


@dataclass(frozen=True)
class Lines:
    """Draws the series of one chart. A trace's `meta` is a sentence that the page prints under the chart."""

    most: int  # points in each line
    dates: bool = False  # x is in seconds since 1970, and is shown as a date or a time

    def shown(self, x: Floats) -> NDArray[Any]:
        return np.round(x * 1e6).astype("timedelta64[us]") + np.datetime64(0, "us") if self.dates else x

    def line(
        self,
        name: str,
        x: Floats,
        y: Floats,
        shade: str,
        *,
        follows: Mask | None = None,
        events: Floats | None = None,
        **style: Any,
    ) -> list[Spec]:
        """The traces of one series, in full detail around the `events`, as `detail_around` takes them.

        `follows` says of each point whether it follows the one before without a gap; by default all do.
        """
        known = np.isfinite(y)
        joined = known & np.r_[False, known[:-1]] & (True if follows is None else follows)
        # A point with no neighbour needs a marker, which costs a browser far more than a piece of line does.
        most = self.most if _alone(known, joined).sum() <= MARKERS_MAX else min(self.most, MARKERS_MAX)
        kept = detail_around(x, np.empty(0) if events is None else events, most)
        joined &= kept & np.r_[False, kept[:-1]]
        alone = _alone(known & kept, joined)
        rows = np.flatnonzero(known & kept & ~alone)
        breaks = np.flatnonzero(~joined[rows])[1:]
        line_x, line_y = np.insert(x[rows], breaks, x[rows[breaks]]), np.insert(y[rows], breaks, np.nan)
        traces = [charts.line(name, self.shown(line_x), line_y, shade, **style)]
        if alone.any():
            traces.append(charts.markers(name, self.shown(x[alone]), y[alone], shade, size=3))
        if not kept.all():
            thinned = self._rectangles(name, *boxes(x, y, kept, min(BOXES_ACROSS, self.most // 10)), shade, shade)
            traces.append(thinned | {"opacity": 0.45, "meta": THINNED})
        return traces

    def spans(self, name: str, starts: Floats, ends: Floats, shade: str = charts.ORANGE) -> Spec:
        """Shading over the whole height, on the layout's SPAN_AXIS. Its outline keeps the briefest span visible."""
        left, right = merged_spans(starts, ends, max(SPANS_MIN, self.most // 20))
        outline, fill = charts.tinted(shade, 0.4), charts.tinted(shade, 0.2)
        shading = self._rectangles(name, left, right, np.full(len(left), -1.0), np.full(len(left), 2.0), outline, fill)
        merged = len(left) < len(merged_spans(starts, ends, len(starts))[0])
        return shading | {"yaxis": "y2"} | ({"meta": MERGED} if merged else {})

    def _rectangles(
        self, name: str, left: Floats, right: Floats, low: Floats, high: Floats, outline: str, fill: str
    ) -> Spec:
        x = np.column_stack([left, left, right, right, right]).ravel()
        y = np.column_stack([low, high, high, low, np.full(len(low), np.nan)]).ravel()
        trace = charts.line(name, self.shown(x), y, outline, 1)
        return trace | {"fill": "toself", "fillcolor": fill, "hoverinfo": "skip"}


def stretches(starts: Floats, width: float, on: Mask, follows: Mask) -> tuple[Floats, Floats]:
    """Where each run of the points that are `on` starts and ends. Each point is `width` long, and a gap ends a run."""
    carried_on = on & np.r_[False, on[:-1]] & follows
    return starts[on & ~carried_on], starts[on & ~np.r_[carried_on[1:], False]] + width


def _alone(drawn: Mask, joined: Mask) -> Mask:
    return np.asarray(drawn & ~joined & ~np.r_[joined[1:], False])

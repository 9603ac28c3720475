"""The page's charts, made of the reports' parts."""

import time
from typing import Any

import numpy as np

from judder.pipeline import constants
from judder.pipeline.verdicts import LEVELS
from judder.reports import charts
from judder.reports.blocks import Chart, Grid
from judder.reports.lines import OVER_SPANS, SPAN_AXIS, Lines, stretches
from judder.reports.thinning import PAGE_POINTS, Mask
from judder.service.trends import Trend
from judder_export.arrays import Floats

TITLES = {"velocity": "Velocity, mm/s", "rise": "Rise over healthy, dB", "score": "Score"}  # by measure
LAYOUT = {"margin": {"l": 36, "r": 10, "t": 8, "b": 36}, "hovermode": "x"}
LINES = Lines(PAGE_POINTS, dates=True)
SHORTEST_GAP = 30  # seconds with no verdict that break a line
SPARK_WIDTH, SPARK_HEIGHT = 200, 40


def trend_charts(trend: Trend, since: float, until: float, only: int = len(TITLES)) -> Grid:
    """A chart for each measure that the board sends, or for the first few."""
    starts, follows, levels = _local(_column(trend, "start")), _follows(trend), _column(trend, "level")
    shading = [
        LINES.spans(level, *stretches(starts, trend.step, levels == LEVELS.index(level), follows), shade)
        for level, shade in charts.LEVEL_SHADES.items()
        if LEVELS.index(level) in levels
    ]
    limits = {
        "velocity": [],
        "rise": charts.level_limits(constants.WARNING_RISE, constants.DANGER_RISE, "y"),
        "score": [charts.limit("threshold", 1, "y")],
    }
    middles, ends, blocks = starts + trend.step / 2, LINES.shown(_local(np.array([since, until]))), []
    for measure, title in TITLES.items():
        mean, peak = _column(trend, measure), _column(trend, f"{measure}_peak")
        if np.isnan(mean).all():
            continue
        traces = [
            *LINES.line("peak", middles, peak, charts.SKY, follows=follows, width=1),
            *LINES.line("average", middles, mean, charts.BLUE, follows=follows, width=1.8),
            *shading,
        ]
        layout = {
            "xaxis": {"type": "date", "range": ends, "nticks": 8, "tickangle": 0},
            "yaxis": {"rangemode": "tozero", "hoverformat": ".2f", "fixedrange": True} | OVER_SPANS,
            "shapes": limits[measure],
        }
        blocks.append(Chart(title, traces, LAYOUT | SPAN_AXIS | layout, height=190))
    return Grid(blocks[:only], shared_legend=True)


def sparkline(trend: Trend, since: float, until: float) -> str:
    """An SVG path through the peaks of the velocity, or of the score where a board sends no velocity."""
    peaks = _column(trend, "velocity_peak")
    if np.isnan(peaks).all():
        peaks = _column(trend, "score_peak")
    known = np.isfinite(peaks)
    across = np.maximum(_column(trend, "start") - since, 0)[known] / (until - since) * SPARK_WIDTH
    down = (1 - peaks[known] / (1.15 * peaks[known].max(initial=1e-9))) * SPARK_HEIGHT
    joined = (_follows(trend) & np.roll(known, 1))[known]
    # A line of no length shows a lone point as a dot.
    return "".join(
        f"L{x:.1f},{y:.1f}" if is_joined else f"M{x:.1f},{y:.1f}h0"
        for x, y, is_joined in zip(across.tolist(), down.tolist(), joined.tolist(), strict=True)
    )


def _column(trend: Trend, name: str) -> Floats:
    """NaN where it is not known."""
    return np.array([getattr(point, name) for point in trend.points], float)


def _follows(trend: Trend) -> Mask:
    """Whether each point follows the one before with no gap in the verdicts."""
    return np.diff(_column(trend, "start"), prepend=-np.inf) <= max(2 * trend.step, SHORTEST_GAP)


def _local(times: Floats) -> Floats:
    """Unix seconds, moved so that a chart shows them by this computer's clock."""
    return np.array([at + time.localtime(at).tm_gmtoff for at in times.tolist()])


def spectra(evidence: dict[str, Any]) -> Grid:
    """A chart for each axis, from an Evidence event's fields, with the axis that the cause names first."""
    edges, blocks = np.array(evidence["edges"]), []
    every_band = [band for state in ("now", "healthy") for _, bands in evidence[state].values() for band in bands]
    for axis in sorted(evidence["now"], key=lambda axis: not evidence["cause"].startswith(f"{axis} ")):
        healthy, then = (np.array(evidence[state][axis][1]).repeat(2) for state in ("healthy", "now"))
        hertz = edges.repeat(2)[1:-1]
        traces = [
            charts.line("healthy", hertz, healthy, charts.BLUE, 1.8),
            charts.line("at the alert", hertz, then, charts.VERMILION, 1.8),
        ]
        layout = {
            "xaxis": charts.axis("Hz", hoverformat=".0f"),
            "yaxis": {"range": [min(every_band) - 3, max(every_band) + 3], "hoverformat": ".1f"},
        }
        blocks.append(Chart(f"Along {axis}, in dB of 1 g²", traces, LAYOUT | layout, height=200))
    return Grid(blocks, shared_legend=True)

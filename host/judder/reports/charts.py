"""Traces, axes and colours that the pages share, as plain plotly.js dictionaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from judder.reports.blocks import Spec
from judder.reports.thinning import merged_spans
from judder_export.arrays import Floats

# Okabe and Ito's colours, which stay apart with any colour blindness. Markers differ in shape as well.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
INK, GREY = "#1c2733", "#8995a1"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, GREY)
SYMBOLS = ("circle", "diamond", "square", "cross", "x")
DASHES = ("solid", "dash", "dot")
LABEL_MAX = 80  # characters


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def tinted(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def clipped(text: str) -> str:
    return text if len(text) <= LABEL_MAX else f"{text[: LABEL_MAX - 21]}…{text[-20:]}"


def named(name: str) -> Spec:
    return {"name": clipped(name), "legendgroup": name}


def axis(title: str, **options: Any) -> Spec:
    return {"title": {"text": clipped(title)}, **options}


def log_axis(title: str, low: float, high: float) -> Spec:
    """Ticks are written in full, since plotly's bare 2 and 5 between the decades read as values."""
    decades = np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    steps = (1, 2, 5) if high / low < 200 else (1,)
    ticks = [step * 10.0**decade for decade in decades[:: 1 + len(decades) // 10] for step in steps]
    labels = [f"{tick:,.0f}" if 1 <= tick < 1e7 else f"{tick:g}" for tick in ticks]
    reach = np.log10([low, high]).tolist()
    return axis(title, type="log", range=reach, tickmode="array", tickvals=ticks, ticktext=labels)


def line(name: str, x: NDArray[Any], y: Floats, shade: str, width: float = 1.3, dash: str = "solid") -> Spec:
    style = {"color": shade, "width": width, "dash": dash}
    return {**named(name), "x": x, "y": y, "mode": "lines" if len(y) > 1 else "markers", "line": style}


def markers(name: str, x: NDArray[Any], y: Floats, shade: str, **style: Any) -> Spec:
    return {**named(name), "x": x, "y": y, "mode": "markers", "marker": {"color": shade, "size": 6, **style}}


def steps(name: str, edges: Floats, heights: Floats, shade: str) -> Spec:
    """A histogram as a filled outline, which overlaps another legibly and works on a logarithmic axis."""
    outline = line(name, edges.repeat(2), np.r_[0, heights.repeat(2), 0], shade)
    return {**outline, "fill": "tozeroy", "fillcolor": tinted(shade, 0.35)}


def limit(label: str, value: float, on: str) -> Spec:
    """A layout's dashed line at a `value` of the axis `on`, "x" or "y"."""
    other = "y" if on == "x" else "x"
    shape = {"type": "line", f"{on}0": value, f"{on}1": value, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    return {"shapes": [{**shape, "name": label, "line": {"color": INK, "width": 1.3, "dash": "dash"}}]}


def spans(name: str, starts: Floats, ends: Floats) -> Spec:
    """Shading over the whole height, on the layout's SPAN_AXIS. Its outline keeps the briefest span visible."""
    starts, ends = merged_spans(starts, ends)
    x = np.column_stack([starts, starts, ends, ends]).ravel()
    outline = line(name, x, np.tile([-1.0, 2, 2, -1], len(starts)), tinted(ORANGE, 0.4), 1)
    return {**outline, "fill": "toself", "fillcolor": tinted(ORANGE, 0.2), "yaxis": "y2", "hoverinfo": "skip"}


SPAN_AXIS: Spec = {"yaxis2": {"range": [0, 1], "visible": False, "fixedrange": True}}
OVER_SPANS: Spec = {"overlaying": "y2", "tickmode": "auto"}  # for the main y axis, so that the data is drawn on top

"""Traces, axes and colours that the pages share, as plain plotly.js dictionaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from judder.reports.blocks import Spec
from judder_export.arrays import Floats

# Okabe and Ito's colours, which stay apart with any colour blindness. Markers differ in shape as well.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9"
YELLOW, INK, GREY = "#e0d020", "#1c2733", "#8995a1"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK, GREY)
LEVEL_SHADES = {"changed": YELLOW, "warning": ORANGE, "danger": VERMILION}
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


def log_axis(title: str, low: float, high: float, **options: Any) -> Spec:
    """With a format, plotly writes each tick in full at any zoom. Its bare 2 and 5 between decades read as values."""
    limits = np.log10([low, high]).tolist()
    # With more ticks than this, plotly labels every digit of a decade and the labels collide.
    return axis(title, type="log", range=limits, tickformat=",.7~g", nticks=3, **options)


def line(name: str, x: NDArray[Any], y: Floats, shade: str, width: float = 1.3, dash: str = "solid") -> Spec:
    style = {"color": shade, "width": width, "dash": dash}
    return {**named(name), "x": x, "y": y, "mode": "markers" if len(y) == 1 else "lines", "line": style}


def markers(name: str, x: NDArray[Any], y: Floats, shade: str, **style: Any) -> Spec:
    return {**named(name), "x": x, "y": y, "mode": "markers", "marker": {"color": shade, "size": 6, **style}}


def steps(name: str, edges: Floats, heights: Floats, shade: str) -> Spec:
    """A histogram as a filled outline, which overlaps another legibly and works on a logarithmic axis."""
    outline = line(name, edges.repeat(2), np.r_[0, heights.repeat(2), 0], shade)
    return {**outline, "fill": "tozeroy", "fillcolor": tinted(shade, 0.35)}


def limit(label: str, value: float, on: str, shade: str = INK) -> Spec:
    """One of a layout's `shapes`: a dashed line at a `value` of the axis `on`, such as "x" or "y2"."""
    if on.startswith("x"):
        place = {"xref": on, "x0": value, "x1": value, "yref": "paper", "y0": 0, "y1": 1}
    else:
        place = {"yref": on, "y0": value, "y1": value, "xref": "paper", "x0": 0, "x1": 1}
    return {**place, "type": "line", "name": label, "line": {"color": shade, "width": 1.3, "dash": "dash"}}


def level_limits(warning: float, danger: float, on: str) -> list[Spec]:
    return [
        limit("limit for a warning", warning, on, LEVEL_SHADES["warning"]),
        limit("limit for danger", danger, on, LEVEL_SHADES["danger"]),
    ]

"""Keeping recordings of different rates or axes apart."""

from judder.errors import JudderError
from judder.reading.clock import rates_agree
from judder.reading.types import Layout, Recording


def require_layout(recording: Recording, layout: Layout, owner: str) -> None:
    """Refuse a recording whose axes or rate are not those of `owner`, a file or the model."""
    if recording.axes != layout.axes:
        raise mixed_axes(recording.path, recording.axes, owner, layout.axes)
    if not rates_agree(recording.rate, layout.rate):
        raise JudderError(
            f"{recording.path}: runs at {recording.rate:.5g} Hz, but {owner} at {layout.rate:.5g} Hz;"
            " use recordings of one rate"
        )


def mixed_axes(path: str, axes: tuple[str, ...], other: str, other_axes: tuple[str, ...]) -> JudderError:
    return JudderError(
        f"{path}: has the axes {','.join(axes)}, but {other} has {','.join(other_axes)}; "
        "pick the ones they share with --columns"
    )

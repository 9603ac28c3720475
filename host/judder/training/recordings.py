"""Reading the healthy and the faulty recordings, and keeping the two apart."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from judder.errors import JudderError
from judder.inputs import Input, Inputs, as_list, is_pipe, name_of
from judder.reading import Recording, Segment
from judder.reading.recordings import require_layout
from judder.training import excerpts
from judder.training.sampling import count_windows
from judder.training.window_length import choose_window


def read_recordings(
    healthy: Inputs, faulty: Inputs, window: int | None, **reading: Any
) -> tuple[list[Recording], list[Input]]:
    """The healthy recordings, or excerpts of them, and the faulty ones, ready to be scored."""
    good, bad = distinct(healthy, "train on"), distinct(faulty)
    for identity, stream in bad.items():
        if any(identity == other or _holds(identity, other) or _holds(other, identity) for other in good):
            raise JudderError(
                f"{name_of(stream)}: is faulty, but also among the healthy recordings; keep the two apart"
            )
    recordings = excerpts.read_excerpts(list(good.values()), window, **reading)
    return recordings, list(_read_if_short(bad.values(), recordings[0], reading))


def settle_window(recordings: list[Recording], window: int | None) -> tuple[int, list[Recording]]:
    """The user's window or a chosen one, and the recordings without any excerpts of which no window was kept."""
    lengths = [len(segment.samples) for recording in recordings for segment in recording.segments]
    window = window or choose_window(recordings[0].rate, lengths)
    kept = [one for one in recordings if count_windows(one, window) or not isinstance(one, excerpts.Excerpt)]
    return window, kept or recordings


def distinct(inputs: Inputs, needed_to: str = "") -> dict[Path | int, Input]:
    """A recording that is given twice counts once, or it would be on both sides of the held-out split."""
    return {_identity(stream): stream for stream in as_list(inputs, needed_to)}


def _read_if_short(sources: Iterable[Input], healthy: Recording, reading: dict[str, Any]) -> Iterator[Input]:
    """Faulty recordings are scored in full. Those that are too long to hold are checked now, and streamed later."""
    room = excerpts.SAMPLES_MAX
    for source in sources:
        if isinstance(source, Recording):
            require_layout(source, healthy.layout, "the model")
            yield source
            continue
        segments: list[Segment] = []
        for outline, segment in excerpts.segments_of(source, model=healthy.layout, **reading):
            held = replace(outline, segments=segments)
            segments.append(segment)
            room -= len(segment.samples)
            if too_long := room < 0 and not is_pipe(source):
                break
        require_layout(held, healthy.layout, "the model")
        yield source if too_long else held


def _identity(stream: Input) -> Path | int:
    return Path(stream).resolve() if isinstance(stream, str | PathLike) else id(stream)


def _holds(folder: Path | int, file: Path | int) -> bool:
    """A folder's recording is the files directly in it."""
    return isinstance(file, Path) and file.parent == folder and file.is_file()

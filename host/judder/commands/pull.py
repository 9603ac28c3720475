"""`judder.pull`, and keeping a copy of a model that is about to be replaced."""

from contextlib import suppress
from pathlib import Path

from judder.board.actions import pull_image
from judder.board.events import Health
from judder.board.link import Link, RefusalError
from judder.commands import Progress, Tell, ignore
from judder.files import unused_path
from judder.model import Model
from judder.model_file import check_model_path, keep_replaced


def pull(
    output: str | Path | None = None,
    port: str | None = None,
    *,
    previous: bool = False,
    tell: Tell = ignore,
    progress: Progress = ignore,
) -> Model:
    """The board's model. It keeps its id when it is pushed or exported.

    Args:
        output: A .judder file to save it in; none by default. Another model that is there is kept beside it.
        port: A serial port or pyserial URL. By default, the one board that is plugged in.
        previous: True for the model that was last replaced or undone, instead of the one in force.
        tell: Called with the new name of a file that was in the way.
        progress: Called with the share that has been read, from 0 to 1.
    """
    if output is not None:
        check_model_path(Path(output))
    with Link(port) as link:
        link.health()
        model = Model.from_image(pull_image(link, previous, progress))
    if output is not None:
        if kept := keep_replaced(Path(output), unless=model.image()):
            tell(f"Kept the old {Path(output).name} as {kept}")
        model.save(output)
    return model


def model_of(link: Link) -> Model | None:
    """None if the board has none, or its firmware cannot give it."""
    with suppress(RefusalError):
        return Model.from_image(pull_image(link))
    return None


def keep_beside(old: Model, path: Path, tell: Tell) -> None:
    """Save the board's old model beside the file of the one that replaces it."""
    kept = unused_path(path.with_name(f"{path.stem}-replaced.judder"))
    old.save(kept)
    tell(f"Kept the board's old model as {kept}")


def keep_if_only_copy(link: Link, health: Health, new: Model, source: str | Path | Model, tell: Tell) -> None:
    """A model that the board learned or added to may be in no file. `source` is what `new` was loaded from."""
    if health.model in ("none", new.id) or health.model_origin == "trained":
        return
    if (old := model_of(link)) and old.about.origin in ("learned", "accepted"):
        keep_beside(old, Path("model" if isinstance(source, Model) else source), tell)

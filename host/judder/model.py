"""A trained model, and all that can be done with one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judder.about import described
from judder.assessment import Assessment
from judder.errors import JudderError
from judder.files import write_atomically
from judder.inputs import Input, Inputs, as_list, too_short, unscored
from judder.model_file import read_model, write_model
from judder.naming import counted
from judder.pipeline.scoring import Scorer, Scores
from judder.pipeline.windows import Windows, cut, read_ahead, tallied
from judder.reading import Layout, Recording
from judder_export import header
from judder_export.arrays import About, ModelArrays, Network
from judder_export.image import UnfitForBoardError, to_image
from judder_export.image_reader import from_image
from judder_export.tflite import to_tflite

TFLITE_FILE = "judder_trained.tflite"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `judder.train` returns and `judder.load` opens."""

    arrays: ModelArrays
    assessment: Assessment | None = None  # from `train`; it is not saved
    board_image: bytes | None = None  # of a model from a board, which keeps its id by it

    @classmethod
    def from_image(cls, image: bytes) -> "Model":
        try:
            return cls(from_image(image), board_image=image)
        except ValueError as error:
            raise JudderError(f"the board's model cannot be read: {error}") from error

    def __repr__(self) -> str:
        return (
            f"<Model: {self.detector}, on {self.features}; {counted(len(self.arrays.mean), 'mode')};"
            f" windows of {self.window} samples at {self.arrays.rate:.5g} Hz>"
        )

    @property
    def features(self) -> str:
        """In words, such as "MAD and 24 bands for x, y, z"."""
        kind = f"MAD and {len(self.arrays.labels) - 1} bands" if self.arrays.spectrum else "MAD"
        return f"{kind} for {', '.join(self.arrays.axes)}"

    @property
    def layout(self) -> Layout:
        return Layout(self.arrays.rate, self.arrays.units, self.arrays.axes)

    @property
    def window(self) -> int:
        return self.arrays.window

    @property
    def detector(self) -> str:
        return self.arrays.detector.name

    @property
    def advice(self) -> list[str]:
        """What training it again would add, if it is of an earlier format."""
        if self.arrays.limits:
            return []
        return [
            "This model is of format 1, and works as it always did. Train it again to follow drift, to tell starts"
            " and stops from faults, and to get each alert's level and rise."
        ]

    @property
    def id(self) -> str:
        """As a board shows it."""
        return self.image()[-4:][::-1].hex()

    @property
    def about(self) -> About:
        """Its name, date, origin and board. They are empty in a model of format 1."""
        return self.arrays.about or About(origin="")

    @property
    def described(self) -> str:
        return described(self.id, self.about.name, self.about.date, self.about.origin)

    def score(self, source: Inputs, *, notes: list[str] | None = None, **reading: Any) -> Scores:
        """A verdict for each window.

        Args:
            source: A file, a folder, a NumPy array or a pandas or polars frame with a row for each sample, or a
                recording from `judder.read`. In a list of these, each is a stream of its own, and starts with no alert.
            notes: A list to which remarks on gaps, NaNs and so on are added. By default they are dropped.
            rate: Samples a second, above 0. By default the recording's own, or else the model's.
            units: "g", "mg", "m/s2" or "mm/s2". By default the recording's own, or else the model's.
            counts_per_g: For raw counts, in place of `units`: how many make 1 g, above 0. By default the model's.
            columns: The axes' columns, by name or by number from 1, as "x,y,z" or a list. By default they are found.
            separator: One character, "tab" or "space". By default it is found.
        """
        return Scores.join(list(self.score_batches(source, notes=notes, **reading)))

    def score_batches(self, source: Inputs, **options: Any) -> Iterator[Scores]:
        """The same as `score`, a batch at a time, in memory that does not grow with the recording."""
        for one in as_list(source, "score"):
            yield from map(Scorer(self.arrays).score, self.windows(one, **options))

    def windows(self, source: Input, *, notes: list[str] | None = None, **reading: Any) -> Iterator[Windows]:
        """The windows of one stream that this model scores, in batches. The options are those of `score`."""
        from judder.reading.recordings import require_layout, stream  # only now, as pushing a model needs no polars

        lengths = Counter[int]()
        if isinstance(source, Recording):
            require_layout(source, self.layout, "the model")
            batches = cut(tallied(source.segments, lengths), self.window, source.rate)
        else:
            segments = stream(source, model=self.layout, notes=notes, **reading)
            batches = cut(tallied(segments, lengths), self.window, self.arrays.rate)
        if (first := next(batches, None)) is None:
            raise too_short(source, self.window)
        yield first
        yield from read_ahead(batches)
        if notes is not None:
            notes += unscored(source, lengths, self.window)

    def save(self, path: str | Path) -> None:
        """Write the model file. It may replace an earlier model, but no other file."""
        write_model(Path(path), self.arrays, self.board_image)

    def image(self) -> bytes:
        """What a board runs. Its last four bytes are its CRC-32, which is the model's id."""
        try:
            return self.board_image or to_image(self.arrays)
        except UnfitForBoardError as error:
            raise JudderError(f"this model cannot run on a board: {error}") from error

    def header(self) -> str:
        """judder_trained_model.h, with the image and named arrays."""
        return header.model_header(self.arrays, self.image())

    def export(self, folder: str | Path) -> list[Path]:
        """Write the C headers, the model image and an autoencoder's .tflite, and return their paths."""
        files: dict[str, str | bytes] = {header.MODEL_HEADER: self.header(), "judder_trained_model.bin": self.image()}
        if isinstance(network := self.arrays.detector, Network):
            files[TFLITE_FILE] = to_tflite(network.layers)
            files[header.TFLITE_HEADER] = header.tflite_header(network)
        for name, content in files.items():
            write_atomically(Path(folder, name), content)
        for name in {TFLITE_FILE, header.TFLITE_HEADER} - files.keys():  # an earlier model's would pass for this one's
            Path(folder, name).unlink(missing_ok=True)
        return [Path(folder, name) for name in files]


def load(path: str | Path | Model) -> Model:
    """Open a file from `judder train` or `Model.save`. A Model is returned as it is."""
    if isinstance(path, Model):
        return path
    arrays, image = read_model(Path(path))
    return Model(arrays, board_image=image)


def score(model: str | Path | Model, source: Inputs, **options: Any) -> Scores:
    """`Model.score`, with its options, for a model or the path of one."""
    return load(model).score(source, **options)


def export(model: str | Path | Model, folder: str | Path) -> list[Path]:
    """`Model.export`, for a model or the path of one."""
    return load(model).export(folder)

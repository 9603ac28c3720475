"""Writing a recording as it arrives: a numbered CSV file for each stretch without a gap."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TextIO

from judder.errors import JudderError


class RecordingFiles:
    """Use it in a `with`. Rows reach the disk at once, timed at the rate known so far, so that a crash loses nothing.

    If `rate` has changed by the end, each file is replaced by a copy at that rate. No earlier file is touched.
    """

    def __init__(self, folder: Path, rate: float, sensor: str, axes: int = 3) -> None:
        self.folder = folder
        self.rate = rate
        self.samples = 0
        self._sensor = sensor
        self._columns = ",".join(("time", *"xyz"[:axes]))
        self._row = ",".join(["%.6f"] * (axes + 1)) + "\n"
        self._stretches: list[tuple[Path, int, float]] = []  # with the first sample's index, and the rate written
        self._file: TextIO | None = None
        self._next_index = -1
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            taken = [int(path.stem) for path in folder.glob("*.csv") if path.stem.isdecimal()]
        self._numbers = itertools.count(max(taken, default=0) + 1)

    @property
    def paths(self) -> list[Path]:
        return [path for path, _, _ in self._stretches]

    def add(self, index: int, samples: Sequence[Sequence[float]]) -> None:
        """Append samples in g. `index` is the first one's, counting lost samples too."""
        with _writing(self.folder):
            if self._file is None or index != self._next_index:
                self._close()
                path = self.folder / f"{next(self._numbers):04d}.csv"
                self._file = path.open("x", encoding="utf-8", newline="")
                self._file.write(self._header())
                self._stretches.append((path, index, self.rate))
            rate = self._stretches[-1][2]
            self._file.writelines(self._row % (at / rate, *sample) for at, sample in enumerate(samples, index))
            self._file.flush()
        self._next_index = index + len(samples)
        self.samples += len(samples)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with _writing(self.folder):
            self._close()
            for path, index, rate in self._stretches:
                if rate != self.rate:
                    self._retime(path, index)

    def _header(self) -> str:
        return f"# judder recording 1, rate={self.rate:.6g}, units=g, sensor={self._sensor}\n{self._columns}\n"

    def _close(self) -> None:
        if self._file:
            self._file.close()

    def _retime(self, path: Path, index: int) -> None:
        copy = path.with_name(f".{path.name}.tmp")
        try:
            with path.open(encoding="utf-8") as old, copy.open("w", encoding="utf-8", newline="") as new:
                rows: Iterable[str] = itertools.islice(old, 2, None)
                new.write(self._header())
                new.writelines(f"{at / self.rate:.6f},{row.partition(',')[2]}" for at, row in enumerate(rows, index))
                new.flush()
                os.fsync(new.fileno())
            copy.replace(path)
        finally:
            copy.unlink(missing_ok=True)


def unused_path(path: Path) -> Path:
    """`path`, or if that exists the same with -2, -3 and so on."""
    numbered = (path.with_name(f"{path.stem}-{number}{path.suffix}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], numbered) if not candidate.exists())


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise JudderError(f"{folder}: cannot be written ({error.strerror}); choose another place") from error

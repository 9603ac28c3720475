"""`judder train --compare`: every detector, on the same recordings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from judder.errors import JudderError
from judder.model import Model
from judder.reading import Layout, Recording, read_all
from judder.training.fitting import FITTERS
from judder.training.trainer import Source, train


@dataclass(frozen=True)
class Comparison:
    chosen: Model  # of `detector`
    models: dict[str, Model]  # by detector
    missing: dict[str, str]  # the detectors that could not be fitted, each with the reason and the remedy


def compare(
    healthy: Source | Iterable[Source],
    *,
    faulty: Source | Iterable[Source] = (),
    detector: str = "mahalanobis",
    rate: float | None = None,
    units: str | None = None,
    columns: str | Sequence[str] | None = None,
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> Comparison:
    """`judder.train` with each detector, reading the files once. Only a failure of `detector` itself is an error."""
    tell = progress or (lambda stage: None)

    def load(sources: Source | Iterable[Source], model: Layout | None = None) -> list[Recording]:
        listed = [sources] if isinstance(sources, Source) else sources
        return read_all(listed, rate=rate, units=units, columns=columns, model=model)

    recordings = load(healthy)
    faults = load(faulty, recordings[0].layout) if recordings else []
    chosen = train(recordings, faulty=faults, detector=detector, progress=progress, **options)
    models, missing = {}, {}
    for name in FITTERS:
        if name == detector:
            models[name] = chosen
            continue
        tell(f"Fitting {name}, to compare")
        try:
            models[name] = train(recordings, faulty=faults, detector=name, **options)
        except JudderError as error:
            missing[name] = str(error)
    return Comparison(chosen, models, missing)

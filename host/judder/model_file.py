"""The model file: a zip of NumPy arrays, with a version and no pickle. docs/formats.md lists the arrays."""

import io
import struct
import zipfile
import zlib
from contextlib import suppress
from dataclasses import fields
from itertools import count, pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from judder.about import name_from
from judder.errors import JudderError
from judder.files import check_writable, unused_path, write_atomically
from judder_export.arrays import About, Curves, Detector, Gaussian, Limits, ModelArrays, Network, Spectrum, Zoom
from judder_export.image_reader import from_image

VERSION = 2
VERSION_KEY = "judder_model_version"
BYTES_MAX = 50_000_000  # unpacked; a model of three axes holds about 100,000
_NUMBERS = ("rate", "window", "peak", "resolution", "mean", "spread", "threshold", "evidence_threshold")
_PARTS = {"spectrum": Spectrum, "limits": Limits, "zoom": Zoom, "about": About}  # each may be absent
# A MemoryError comes from an array whose header claims more than the file holds.
_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
    MemoryError,
    struct.error,
    OverflowError,
)


def check_model_path(path: Path) -> None:
    """A slip such as `-o *.csv` must not replace a recording. A model may replace only a model, even a damaged one."""
    check_writable(path)
    if path.is_file() and path.stat().st_size and not is_model_file(path):
        raise JudderError(f"{path}: exists and is not a model; give another name, such as {path.stem}.judder")


def is_model_file(path: Path) -> bool:
    """Even a damaged one, if its name says so."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if f"{VERSION_KEY}.npy" in archive.namelist():
            return True
    return path.suffix.lower() == ".judder" and not path.is_dir()


def keep_replaced(path: Path, unless: bytes | None = None) -> Path | None:
    """Copy the model at `path`, if there is one and its image is not `unless`, to an unused name. Returns that."""
    if not path.is_file():
        return None
    with suppress(JudderError):
        if unless and read_model(path)[1] == unless:
            return None
    kept = unused_path(path.with_name(f"{path.stem}-replaced{path.suffix}"))
    write_atomically(kept, path.read_bytes())
    return kept


def write_model(path: Path, model: ModelArrays, image: bytes | None = None) -> None:
    """`image` is that of a model from a board, which the arrays could not give again bit for bit."""
    check_model_path(path)
    arrays: dict[str, Any] = {VERSION_KEY: VERSION, **{name: getattr(model, name) for name in _NUMBERS}}
    arrays |= {"units": model.units, "axes": "".join(model.axes), "detector": model.detector.name}
    for prefix in _PARTS:
        if part := getattr(model, prefix):
            arrays |= {f"{prefix}_{name}": value for name, value in vars(part).items()}
    if isinstance(model.detector, Gaussian):
        arrays |= vars(model.detector)
    elif isinstance(model.detector, Network):
        for i, (weights, bias) in enumerate(model.detector.layers):
            arrays |= {f"weights_{i}": weights, f"bias_{i}": bias}
    else:
        for i, (knots, values) in enumerate(model.detector.curves):
            arrays |= {f"knots_{i}": knots, f"values_{i}": values}
    if image:
        arrays["image"] = np.frombuffer(image, np.uint8)
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    write_atomically(path, content.getvalue())


def read_model(path: Path) -> tuple[ModelArrays, bytes | None]:
    """And the image, for a model from a board."""
    try:
        with path.open("rb") as file:
            content = file.read(BYTES_MAX + 1)
    except OSError as error:
        raise JudderError(f"{path}: cannot be read ({error.strerror}); give a file from `judder train`") from error
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > BYTES_MAX:
                raise JudderError(
                    f"{path}: unpacks to over {BYTES_MAX // 10**6} MB, which no model does; train it again"
                )
            if (version := int(archive[VERSION_KEY])) > VERSION:
                raise JudderError(f"{path}: is a newer model (format {version}, not {VERSION}); upgrade judder")
            if "image" in archive:
                image = archive["image"].tobytes()
                return _checked(from_image(image)), image
            return _checked(_assembled({name: archive[name] for name in archive})), None
    except _DAMAGED as error:
        raise JudderError(f"{path}: is cut short, damaged or not a judder model; copy or train it again") from error


def _assembled(stored: dict[str, Any]) -> ModelArrays:
    if not all(array.dtype.kind == "U" or np.isfinite(array).all() for array in stored.values()):
        raise ValueError("a number is not finite")
    values = {name: array.item() if array.ndim == 0 else array for name, array in stored.items()}

    def pairs(first: str, second: str) -> list[Any]:
        numbers = takewhile(lambda i: f"{first}_{i}" in values, count())
        return [(values[f"{first}_{i}"], values[f"{second}_{i}"]) for i in numbers]

    detector: Detector
    if values["detector"] == Gaussian.name:
        detector = Gaussian(values["covariance"], values["whitening"])
    elif values["detector"] == Network.name:
        detector = Network(pairs("weights", "bias"))
    else:
        detector = Curves(pairs("knots", "values"))

    def part(prefix: str, kind: Any) -> Any:
        names = [f"{prefix}_{field.name}" for field in fields(kind)]
        return kind(*(values[name] for name in names)) if values.keys() & names else None

    parts = {prefix: part(prefix, kind) for prefix, kind in _PARTS.items()}
    numbers = {name: values[name] for name in _NUMBERS}
    return ModelArrays(units=values["units"], axes=tuple(values["axes"]), detector=detector, **parts, **numbers)


def _checked(model: ModelArrays) -> ModelArrays:
    """The zip's checksums catch damage. This catches arrays that another program put together wrongly."""
    features, detector = len(model.feature_names), model.detector
    if isinstance(detector, Gaussian):
        fits = np.shape(detector.whitening) == np.shape(detector.covariance) == (features, features)
    elif isinstance(detector, Network):
        widths = [features, *(len(bias) for _, bias in detector.layers)]
        fits = [np.shape(weights) for weights, _ in detector.layers] == list(pairwise(widths))
        fits &= widths[-1] == features
    else:
        fits = len(detector.curves) == features and all(len(k) == len(v) > 1 for k, v in detector.curves)
    if limits := model.limits:
        shapes = [np.shape(part) for part in (limits.mask, limits.mode_loudness, limits.orientation, limits.velocity)]
        fits &= shapes == [(len(model.axes), model.lines), (len(model.mean),), (2, len(model.axes)), (2,)]
        fits &= limits.floor > 0 and limits.bursts > 0 and 0 <= limits.velocity[0] <= limits.velocity[1]
    if zoom := model.zoom:
        fits &= bool(limits and model.spectrum) and zoom.decimation in (4, 8, 16) and model.window.bit_count() == 1
        fits &= np.shape(zoom.mask) == (len(model.axes) + 1, model.lines - 1)
    if about := model.about:
        fits &= about.name == name_from(about.name) and about.board == name_from(about.board)[:12]
        fits &= about.origin in About.ORIGINS and about.date in range(2**32)
    positive = min(model.rate, model.window, model.threshold, model.evidence_threshold, np.min(model.spread)) > 0
    if not (fits and positive and np.shape(model.mean) == np.shape(model.spread) == (len(model.mean), features)):
        raise ValueError("the arrays do not fit together")
    return model

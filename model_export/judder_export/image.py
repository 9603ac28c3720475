"""The board's model image. Mirrors detect/model.c; docs/formats.md gives the bytes.

A new section needs no new version. Append it in `to_image`, and give it a reader in image_reader.py, detect/model.c and
MicroPython's model.py.
"""

import struct
import zlib

import numpy as np

from judder_export.arrays import Curves, Floats, Gaussian, Limits, ModelArrays, Network, Spectrum, mode_penalties
from judder_export.tflite import to_tflite, weight_offsets

MAGIC = b"JUDM"
VERSION = 2
IMAGE_MAX = 32768  # bytes
WINDOW_MAX = 1024  # samples
RATE_RANGE = (1, 1_000_000)  # Hz
LABEL_BYTES = 20
HEADER = struct.Struct("<4sHHI5f4B4H2f2I")
SECTION = struct.Struct("<4sI")  # its tag and size; a reader may pass over one whose tag begins in lower case
ABOUT = struct.Struct("<I33s13sBx")  # date, name, board and origin
DETECTORS = (Gaussian, Network, Curves)

ONE = 1 << 16  # a deviation of one spread
LOG2_ONE = 1 << 20  # a doubling of a band's power
LOG2_BIAS = 127  # as in a float's exponent, so that features are positive
LEVEL_DOUBLING = 1 << 10  # a doubling of power, in the limits; a mask has a quarter as many steps
NARROWEST = (1 << 17) + 1  # steps in the narrowest spread of a MAD, the fewest for which 2^48 / spread fits 31 bits


class UnfitForBoardError(ValueError):
    """The model is sound, but no board can run it."""


def to_image(model: ModelArrays) -> bytes:
    if model.window > WINDOW_MAX:
        raise UnfitForBoardError(
            f"a board holds {WINDOW_MAX} samples, not {model.window}; train with a smaller --window"
        )
    if not RATE_RANGE[0] <= model.rate <= RATE_RANGE[1]:
        raise UnfitForBoardError(f"a board cannot sample at {model.rate:g} Hz; check --rate")
    spectrum = model.spectrum
    body = _section(b"LABL", b"".join(label.encode().ljust(LABEL_BYTES, b"\0") for label in model.labels))
    if spectrum:
        steps, zero = np.array(LOG2_ONE / np.log(2)), LOG2_BIAS * LOG2_ONE
        body += _section(b"FEAT", _spectrum_tables(spectrum))
    else:
        most_steps = 2**30 / np.maximum(model.mean.max(axis=0), 1e-30)
        steps, zero = np.minimum(NARROWEST / model.spread.min(axis=0), most_steps), 0
        body += _section(b"FEAT", _packed(steps, "<f4"))
    per_spread = np.minimum(ONE * 2.0**32 / (model.spread * steps), 2**31 - 1)
    norms = _packed(np.round(np.stack([model.mean * steps + zero, per_spread], axis=-1)), "<i4")
    body += _section(b"MODE", norms + _packed(mode_penalties(model.spread), "<f4"))

    scale, count, tflite = 1.0, 0, b""
    if isinstance(model.detector, Gaussian):
        table, scale = _whitening(model.detector.whitening)
    elif isinstance(model.detector, Curves):
        table, count = _segments(model.detector)
    else:
        tflite, count = to_tflite(model.detector.layers), len(model.detector.layers)
        table = _layers(model.detector, tflite)
        table += bytes(-(HEADER.size + len(body) + SECTION.size + len(table)) % 16) + tflite
    body += _section(b"DETC", table)
    if model.limits:
        body += _section(b"LIMS", _limits(model, model.limits))
    if zoom := model.zoom:
        mask = _levels(zoom.mask, LEVEL_DOUBLING // 4)
        body += _section(b"ZOOM", _packed(zoom.decimation, "<u4") + _packed(mask, "<i2"))
    if about := model.about:
        origin = about.ORIGINS.index(about.origin)
        body += _section(b"info", ABOUT.pack(about.date, about.name.encode(), about.board.encode(), origin))

    size = HEADER.size + len(body) + 4
    if size > IMAGE_MAX:
        raise UnfitForBoardError(
            f"its image takes {size} bytes, and a board holds {IMAGE_MAX}; train with fewer --modes"
        )
    header = HEADER.pack(
        *(MAGIC, VERSION, model.window, size),
        *(model.rate, model.peak, model.resolution, scale / model.threshold, scale / model.evidence_threshold),
        sum(1 << "xyz".index(axis) for axis in model.axes),
        *(DETECTORS.index(type(model.detector)), len(model.mean), len(model.labels) - 1),
        *((spectrum.size, len(spectrum.taper), spectrum.frames, spectrum.hop) if spectrum else (0, 0, 0, 0)),
        *((spectrum.spike_margin, spectrum.power_scale) if spectrum else (0, 0)),
        *(count, len(tflite)),
    )
    return header + body + struct.pack("<I", zlib.crc32(header + body))


def _section(tag: bytes, content: bytes) -> bytes:
    return SECTION.pack(tag, len(_padded(content))) + _padded(content)


def _packed(values: np.typing.ArrayLike, dtype: str) -> bytes:
    return _padded(np.asarray(values).astype(dtype).tobytes())


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def _spectrum_tables(spectrum: Spectrum) -> bytes:
    bins = np.arange(spectrum.size // 2)
    sine = np.round(np.sin(2 * np.pi * np.arange(spectrum.size) / spectrum.size) * (2**31 - 1))
    bit_reversed = [int(f"{k:0{len(bins).bit_length() - 1}b}"[::-1], 2) for k in bins]
    band_of_bin = np.searchsorted(spectrum.edges, bins, "right") % len(spectrum.edges)
    return (
        _packed(spectrum.floors, "<f4")
        + _packed(sine, "<i4")
        + _packed(np.round(spectrum.taper * 2**14), "<i2")
        + _packed(bit_reversed, "u1")
        + _packed(band_of_bin, "u1")
    )


def _levels(decibels: np.typing.ArrayLike, doubling: int = LEVEL_DOUBLING) -> Floats:
    return np.asarray(np.round(np.clip(np.divide(decibels, 10 * np.log10(2)), -127, 127) * doubling))


def _limits(model: ModelArrays, limits: Limits) -> bytes:
    velocity = 20 * np.log10(limits.velocity) if limits.velocity[0] else (0, 0)
    return (
        _packed(
            [limits.floor, limits.bursts, *np.pad(limits.orientation, ((0, 0), (0, 3 - len(model.axes)))).flat], "<f4"
        )
        + _packed(_levels([limits.loudest, limits.stopped_below, *velocity]), "<i4")
        + _packed([limits.glitches, limits.stop_learned, limits.velocity[0] > 0, 0], "u1")
        + _packed(_levels(limits.mode_loudness), "<i4")
        + _packed(_levels(limits.mask, LEVEL_DOUBLING // 4), "<i2")
    )


def _whitening(whitening: Floats) -> tuple[bytes, float]:
    """The lower triangle as 16-bit rows, and the factor that undoes their scale in a score.

    The scale is the largest at which a row times 14-bit deviations cannot overflow 32 bits.
    """
    scale = min(32767 / np.abs(whitening).max(), (2**17 - len(whitening)) / np.abs(whitening).sum(axis=1).max())
    rows = [np.pad(row[: i + 1], (0, -(i + 1) % 4)) for i, row in enumerate(np.round(whitening * scale))]
    return _packed(np.concatenate(rows), "<i2"), float(scale) ** -2


def _segments(detector: Curves) -> tuple[bytes, int]:
    """As many (start, value, slope) for each feature; a shorter curve repeats its last."""
    count = max(len(knots) for knots, _ in detector.curves) - 1
    table = b""
    for knots, values in detector.curves:
        slopes = np.diff(values) / np.diff(knots) / ONE
        for i in np.minimum(np.arange(count), len(slopes) - 1):
            table += struct.pack("<iff", round(knots[i] * ONE), values[i], slopes[i])
    return table, count


def _layers(detector: Network, tflite: bytes) -> bytes:
    offsets = weight_offsets(tflite, detector.layers)
    return b"".join(struct.pack("<3I", len(bias), *at) for (_, bias), at in zip(detector.layers, offsets, strict=True))

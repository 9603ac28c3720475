"""A model image back as plain arrays, for a model that a board has learned or added to. It undoes image.py."""

import zlib
from typing import Any

import numpy as np

from judder_export import image as layout
from judder_export.arrays import About, Curves, Detector, Gaussian, Limits, ModelArrays, Network, Spectrum, Zoom

DECIBELS_IN_A_LEVEL = 10 * np.log10(2) / layout.LEVEL_DOUBLING


def sections_of(image: bytes) -> dict[bytes, slice]:
    """Where each section's content is. An image of version 1 has no tags, so its tables are all under `LABL`."""
    end = len(image) - 4
    if (
        image[:4] != layout.MAGIC
        or end < layout.HEADER.size
        or zlib.crc32(image[:end]).to_bytes(4, "little") != image[end:]
    ):
        raise ValueError("it is damaged, or not a model image")
    version, at = layout.HEADER.unpack_from(image)[1], layout.HEADER.size
    if version > layout.VERSION:
        raise ValueError("it is from a newer judder")
    if version == 1:
        return {b"LABL": slice(at, end)}
    found = {}
    while at < end:
        tag, size = layout.SECTION.unpack_from(image, at)
        at += layout.SECTION.size + size
        found[tag] = slice(at - size, at)
    return found


class _Tables:
    """Reads an image's tables in turn."""

    def __init__(self, image: bytes) -> None:
        self.sections = sections_of(image)
        self._image, self._at = image, 0

    def begin(self, tag: bytes) -> None:
        """In version 1, which has no tags, the next table just follows."""
        if tag in self.sections:
            self._at = self.sections[tag].start

    def take(self, dtype: str, *shape: int, aligned: int = 4) -> np.typing.NDArray[Any]:
        self._at += -self._at % aligned
        table = np.frombuffer(self._image, dtype, int(np.prod(shape)), self._at)
        self._at += table.nbytes
        return table.reshape(shape)


def from_image(image: bytes) -> ModelArrays:
    """Raises ValueError if it is not an image that this release can read. The units are g, which an image is in."""
    tables = _Tables(image)
    _, _, window, _, rate, peak, resolution, per_threshold, per_evidence, *rest = layout.HEADER.unpack_from(image)
    axis_bits, kind, modes, bands, size, frame, frames, hop, spike_margin, _, count, tflite_size = rest
    axes = tuple(axis for bit, axis in enumerate("xyz") if axis_bits >> bit & 1)
    features = len(axes) * (bands + 1)

    tables.begin(b"LABL")
    tables.take("u1", bands + 1, layout.LABEL_BYTES)
    tables.begin(b"FEAT")
    if bands:
        floors = tables.take("<f4", bands + 1).astype(float)
        tables.take("<i4", size)  # the sine
        taper = tables.take("<i2", frame) / 2**14
        tables.take("u1", size // 2)  # the bit-reversed places
        edges = np.searchsorted(tables.take("u1", size // 2), np.arange(bands + 1), "right")
        spectrum = Spectrum(size, frames, hop, taper, edges, floors, spike_margin)
        steps, zero = np.array(layout.LOG2_ONE / np.log(2)), layout.LOG2_BIAS * layout.LOG2_ONE
    else:
        spectrum, steps, zero = None, tables.take("<f4", len(axes)).astype(float), 0
    tables.begin(b"MODE")
    norms = tables.take("<i4", modes, features, 2)
    tables.take("<f4", modes)  # the penalties
    detector, scale = _detector(tables, layout.DETECTORS[kind], features, count, tflite_size)
    return ModelArrays(
        rate=rate,
        units="g",
        axes=axes,
        window=window,
        peak=peak,
        resolution=resolution,
        spectrum=spectrum,
        mean=(norms[..., 0] - zero) / steps,
        spread=layout.ONE * 2.0**32 / (norms[..., 1] * steps),
        detector=detector,
        threshold=scale / per_threshold,
        evidence_threshold=scale / per_evidence,
        limits=_limits(tables, modes, len(axes), size // 4 + 1) if b"LIMS" in tables.sections else None,
        zoom=_zoom(tables, len(axes), size // 4) if b"ZOOM" in tables.sections else None,
        about=_about(image, tables.sections.get(b"info")),
    )


def _zoom(tables: _Tables, axes: int, lines: int) -> Zoom:
    tables.begin(b"ZOOM")
    decimation = int(tables.take("<u4", 1)[0])
    return Zoom(decimation, tables.take("<i2", axes + 1, lines) * (4 * DECIBELS_IN_A_LEVEL))


def _about(image: bytes, section: slice | None) -> About | None:
    if section is None:
        return None
    date, name, board, origin = layout.ABOUT.unpack(image[section])
    return About(name.partition(b"\0")[0].decode(), date, About.ORIGINS[origin], board.partition(b"\0")[0].decode())


def _detector(
    tables: _Tables, kind: type[Detector], features: int, count: int, tflite_size: int
) -> tuple[Detector, float]:
    """And the factor from the image's raw scores to its own."""
    tables.begin(b"DETC")
    if kind is Gaussian:
        rows = [tables.take("<i2", (row + 4) & ~3)[: row + 1] for row in range(features)]
        whitening = np.array([np.pad(row, (0, features - len(row))) for row in rows], float)
        covariance = np.linalg.inv(whitening.T @ whitening)
        variance = float(np.diag(covariance).mean())  # the image's scale is lost, so make this 1, as it nearly was
        return Gaussian(covariance / variance, whitening * np.sqrt(variance)), variance
    if kind is Network:
        table, tflite = tables.take("<u4", count, 3).tolist(), tables.take("u1", tflite_size, aligned=16)
        layers, inputs = [], features
        for outputs, weights, bias in table:
            matrix = np.frombuffer(tflite, "<f4", outputs * inputs, weights).reshape(outputs, inputs)
            layers.append((matrix.T.copy(), np.frombuffer(tflite, "<f4", outputs, bias).copy()))
            inputs = outputs
        return Network(layers), 1.0
    curves = []
    for segments in tables.take("<i4,<f4,<f4", features, count):
        starts, values, slopes = np.array(np.unique(segments).tolist()).T
        last = values[-1] + slopes[-1] * layout.ONE
        curves.append((np.r_[starts, starts[-1] + layout.ONE] / layout.ONE, np.r_[values, last]))
    return Curves(curves), 1.0


def _limits(tables: _Tables, modes: int, axes: int, lines: int) -> Limits:
    tables.begin(b"LIMS")
    (floor, bursts), orientation = tables.take("<f4", 2).tolist(), tables.take("<f4", 2, 3)[:, :axes].astype(float)
    loudest, stopped_below, *velocity = (tables.take("<i4", 4) * DECIBELS_IN_A_LEVEL).tolist()
    glitches, stop_learned, limits_velocity, _ = tables.take("u1", 4).tolist()
    mode_loudness = tables.take("<i4", modes) * DECIBELS_IN_A_LEVEL
    return Limits(
        mask=tables.take("<i2", axes, lines) * (4 * DECIBELS_IN_A_LEVEL),
        floor=floor,
        glitches=glitches,
        mode_loudness=mode_loudness,
        loudest=loudest,
        stopped_below=stopped_below,
        stop_learned=bool(stop_learned),
        orientation=orientation,
        bursts=bursts,
        velocity=limits_velocity * 10 ** (np.array(velocity) / 20),
    )

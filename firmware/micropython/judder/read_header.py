"""Reads the header, for judder.image."""

import struct

from judder import reals


def read(model, cursor) -> None:
    header = struct.unpack_from("<4sHHI5f4B4H2f2I", cursor.take(60))
    model.window, _, model.rate, model.peak, model.resolution = header[2:7]
    axis_bits, model.kind, model.modes, model.bands, model.size, model.frame, model.frames, model.hop = header[9:17]
    model.spike_margin, model.power_scale, model.count, model.tflite_size = header[17:]
    cursor.within((model.peak, model.resolution, model.spike_margin), 0, 1e9)
    cursor.within(header[7:9], 1e-30, cursor.LARGEST)
    cursor.require(1 <= model.rate <= 1e6 and 0 <= model.power_scale <= 1 and 16 <= model.window <= 1024)
    cursor.require(0 < axis_bits < 8 and model.kind < 3 and 0 < model.modes <= 16 and model.bands <= 24)
    model.per_threshold, model.per_evidence_threshold = map(reals.from_float, header[7:9])
    model.axes = bytes(axis for axis in range(3) if axis_bits >> axis & 1)
    model.features = len(model.axes) * (model.bands + 1)
    model.lines = model.size // 4 + 1 if model.bands else 1  # of an axis: each pair of bins and the peak, or the MAD
    model.window_ms = max(int(1000 * model.window / model.rate + 0.5), 1)
    model.mask, model.orientation, model.floor, model.glitches = b"", (), 0, 0  # until the section LIMS is read
    model.decimation = 0  # until the section ZOOM is read

"""A dense network as a float32 .tflite, written without TensorFlow.

The file holds only what an interpreter reads: no names, signatures or metadata. Field numbers follow TFLite's
schema.fbs, version 3.
"""

from collections.abc import Sequence
from functools import cache

import flatbuffers
import numpy as np
from numpy.typing import NDArray

Layers = Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]]  # (weights[in, out], bias)

SCHEMA_VERSION = 3
FULLY_CONNECTED = 9  # BuiltinOperator
FULLY_CONNECTED_OPTIONS = 8  # BuiltinOptions
RELU = 1  # ActivationFunctionType
MODEL_BUFFERS = 4  # a field of Model
BUFFER_DATA = 0  # a field of Buffer

# Bytes, measured in the 64-bit interpreter and rounded up; the ESP32's pointers are half the size.
ARENA_FIXED = 1024
ARENA_PER_LAYER = 512


def to_tflite(layers: Layers) -> bytes:
    """One FULLY_CONNECTED for each layer, with a fused ReLU on all but the last, for a batch of one."""
    builder = flatbuffers.Builder()

    def table(*fields: tuple[int, str, int]) -> int:
        """Fields are (number, type, value), widest first so that none needs padding. A zero takes no room."""
        builder.StartObject(max((number + 1 for number, _, _ in fields), default=0))
        for number, kind, value in fields:
            getattr(builder, f"Prepend{kind}Slot")(number, value, 0)
        return int(builder.EndObject())

    def tables(offsets: Sequence[int]) -> int:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    @cache
    def integers(*values: int) -> int:
        return int(builder.CreateNumpyVector(np.array(values, "<i4")))

    link = "UOffsetTRelative"
    buffers = [table()]  # buffer 0 is empty, for tensors that are not constants
    tensors: list[int] = []

    def tensor(shape: tuple[int, ...], values: NDArray[np.float32] | None = None) -> int:
        if values is not None:
            builder.Prep(4, 0)  # a vector of bytes would not be aligned for floats otherwise
            buffers.append(table((BUFFER_DATA, link, builder.CreateByteVector(values.astype("<f4").tobytes()))))
        tensors.append(table((0, link, integers(*shape)), (2, "Uint32", 0 if values is None else len(buffers) - 1)))
        return len(tensors) - 1

    relu, linear = table((0, "Int8", RELU)), table()
    first = last = tensor((1, len(layers[0][0])))
    operators = []
    for index, (weights, bias) in enumerate(layers):
        inputs = integers(last, tensor(weights.T.shape, weights.T), tensor(bias.shape, bias))
        last = tensor((1, len(bias)))
        options = relu if index < len(layers) - 1 else linear
        operators.append(
            table(
                (1, link, inputs), (2, link, integers(last)), (4, link, options), (3, "Uint8", FULLY_CONNECTED_OPTIONS)
            )
        )

    graph = table(
        (0, link, tables(tensors)), (1, link, integers(first)), (2, link, integers(last)), (3, link, tables(operators))
    )
    code = table((3, "Int32", FULLY_CONNECTED), (0, "Int8", FULLY_CONNECTED))  # the new field, and the old one
    model = table(
        (0, "Uint32", SCHEMA_VERSION),
        (1, link, tables([code])),
        (2, link, tables([graph])),
        (MODEL_BUFFERS, link, tables(buffers)),
    )
    builder.Finish(model, file_identifier=b"TFL3")
    return bytes(builder.Output())


def weight_offsets(tflite: bytes, layers: Layers) -> list[tuple[int, int]]:
    """Where each layer's weights[out, in] and bias start in to_tflite(layers), in bytes; all are multiples of 4."""

    def vector(table: int, field: int) -> int:
        view = flatbuffers.Table(tflite, table)
        return int(view.Vector(view.Offset(4 + 2 * field)))

    follow = flatbuffers.Table(tflite, 0).Indirect
    buffers = vector(follow(0), MODEL_BUFFERS)
    starts = [vector(follow(buffers + 4 * number), BUFFER_DATA) for number in range(1, 2 * len(layers) + 1)]
    return list(zip(starts[::2], starts[1::2], strict=True))


def arena_size(layers: Layers) -> int:
    """Bytes of arena that are enough for TFLite Micro to run to_tflite(layers); a multiple of 16."""
    activations = sum(-(-4 * width // 16) * 16 for width in (len(layers[0][0]), *(len(bias) for _, bias in layers)))
    return ARENA_FIXED + ARENA_PER_LAYER * len(layers) + activations

"""The .tflite file, in the real TFLite Micro interpreter."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from judder.detectors.autoencoder import Autoencoder, reconstruct
from judder_export.tflite import arena_size, to_tflite, weight_offsets

shapes = st.lists(st.integers(1, 100), min_size=2, max_size=9)


@pytest.fixture(scope="module")
def micro():
    return pytest.importorskip("tflite_micro", reason="tflite-micro has no wheel for this platform").runtime


def random_layers(sizes):
    random = np.random.default_rng(sizes)
    return [
        (random.standard_normal(shape, np.float32) / shape[0] ** 0.5, random.standard_normal(shape[1], np.float32))
        for shape in pairwise(sizes)
    ]


def interpret(micro, layers, Z):
    interpreter = micro.Interpreter.from_bytes(to_tflite(layers), arena_size=arena_size(layers))
    outputs = []
    for row in Z:
        interpreter.set_input(row[None], 0)
        interpreter.invoke()
        outputs.append(interpreter.get_output(0)[0].copy())
    return np.array(outputs)


@pytest.mark.filterwarnings("ignore:.*tf.lite.Interpreter is deprecated")
@pytest.mark.parametrize("columns", [3, 100])
def test_a_trained_network_agrees_in_tflite_micro_tflite_keras_and_numpy(micro, columns):
    tf = pytest.importorskip("tensorflow", reason="needs the autoencoder extra")
    Z = np.random.default_rng(0).standard_normal((200, columns), np.float32)
    layers = Autoencoder().fit(Z).layers_
    Z *= 3  # far enough out to meet the code's bounds

    network = tf.keras.Sequential([tf.keras.Input((columns,))])
    for index, (_, bias) in enumerate(layers, 1):
        network.add(tf.keras.layers.Dense(len(bias), "relu" if index < len(layers) else None))
    network.set_weights([array for layer in layers for array in layer])
    expected = network(Z).numpy()
    np.testing.assert_allclose(interpret(micro, layers, Z), expected, atol=1e-4)
    np.testing.assert_allclose(reconstruct(layers, Z.astype(float)), expected, atol=1e-4)

    lite = tf.lite.Interpreter(model_content=to_tflite(layers))  # this one also runs the flatbuffer verifier
    lite.allocate_tensors()
    lite.set_tensor(lite.get_input_details()[0]["index"], Z[:1])
    lite.invoke()
    np.testing.assert_allclose(lite.get_tensor(lite.get_output_details()[0]["index"]), expected[:1], atol=1e-4)


@given(shapes)
@example([1, 1])
@example([1000, 1, 1000])
def test_any_network_runs_within_its_arena(micro, sizes):
    layers = random_layers(sizes)
    Z = np.random.default_rng(0).standard_normal((3, sizes[0]), np.float32)
    np.testing.assert_allclose(interpret(micro, layers, Z), reconstruct(layers, Z.astype(float)), atol=1e-4)
    assert arena_size(layers) % 16 == 0


def test_half_the_arena_is_too_little(micro):
    layers = random_layers([24, 16, 8, 8, 16, 24])
    with pytest.raises(RuntimeError):
        micro.Interpreter.from_bytes(to_tflite(layers), arena_size=arena_size(layers) // 2)


@given(shapes)
def test_weights_can_be_read_in_place_and_little_else_is_stored(sizes):
    layers = random_layers(sizes)
    tflite = to_tflite(layers)
    for (weights, bias), offsets in zip(layers, weight_offsets(tflite, layers), strict=True):
        for array, offset in zip((weights.T, bias), offsets, strict=True):
            assert offset % 4 == 0
            assert np.array_equal(np.frombuffer(tflite, "<f4", array.size, offset), array.ravel())
    assert len(tflite) <= 256 + sum(160 + weights.nbytes + bias.nbytes for weights, bias in layers)
    assert tflite == to_tflite(random_layers(sizes))

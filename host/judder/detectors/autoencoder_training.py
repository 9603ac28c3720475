"""Many small Keras networks trained at once. Importing this module imports TensorFlow.

A network this small spends its time on dispatch, not arithmetic. So all of them are stacked along a leading axis, and
the whole descent is one graph.
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judder.errors import JudderError

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # slower on matrices this small, and it announces itself
os.environ.setdefault("KERAS_BACKEND", "tensorflow")

import keras
import tensorflow as tf

Floats = NDArray[np.float32]

PEAK_RATE = 0.02
WARM_UP = 0.05  # of the steps
ADAM = {"beta1": 0.9, "beta2": 0.98, "epsilon": 1e-7}


class StackedDense(keras.layers.Layer):  # type: ignore[misc]
    """Independent dense layers side by side: (networks, rows, in) to (networks, rows, out)."""

    def __init__(self, kernel: Floats, bias: Floats, relu: bool) -> None:
        super().__init__(dtype="float32")
        self.kernel, self.bias, self.relu = keras.Variable(kernel), keras.Variable(bias[:, None]), relu

    def call(self, inputs: Any) -> Any:
        outputs = tf.matmul(inputs, self.kernel.value) + self.bias.value
        return tf.nn.relu(outputs) if self.relu else outputs


def descend(
    starts: Sequence[tuple[Floats, Floats]], code: int, Z: Floats, batches: NDArray[np.int32], noise: Floats
) -> tuple[list[tuple[Floats, Floats]], Floats]:
    """Train stacked networks to take noise off rows of Z; return their layers, and their losses as (steps, networks).

    Layer number `code` and the last are linear. `batches` is row numbers as (steps, networks, rows), and `noise` is
    (steps, rows, columns).
    """
    if (backend := keras.backend.backend()) != "tensorflow":
        raise JudderError(f"Keras is set to run on {backend}: set KERAS_BACKEND=tensorflow to train an autoencoder")
    steps, networks, _ = batches.shape
    progress = (np.arange(steps) + 0.5) / steps
    rates = PEAK_RATE * np.minimum(progress / WARM_UP, 1 - progress)

    with tf.device("CPU"):  # a GPU is slower here, and would give another model
        linear = (code, len(starts) - 1)
        network = [StackedDense(*start, relu=index not in linear) for index, start in enumerate(starts)]
        weights = [weight.value for layer in network for weight in (layer.kernel, layer.bias)]
        moments = [[tf.Variable(tf.zeros_like(weight)) for _ in range(2)] for weight in weights]

        def run(Z: Any, batches: Any, noise: Any, rates: Any) -> Any:
            def step(index: Any, losses: Any) -> Any:
                clean = tf.gather(Z, tf.gather(batches, index))
                outputs = clean + tf.gather(noise, index)
                with tf.GradientTape() as tape:
                    for layer in network:
                        outputs = layer.call(outputs)
                errors = outputs - clean
                rate = tf.gather(rates, index)
                # The squared error's gradient is the error, up to a factor that Adam ignores.
                gradients = tape.gradient(outputs, weights, output_gradients=errors)
                for weight, (mean, square), gradient in zip(weights, moments, gradients, strict=True):
                    tf.raw_ops.ResourceApplyAdam(
                        var=weight.handle, m=mean.handle, v=square.handle, grad=gradient, lr=rate,
                        beta1_power=0.0, beta2_power=0.0, **ADAM,
                    )  # fmt: skip
                return index + 1, losses.write(index, tf.reduce_mean(tf.square(errors), axis=(1, 2)))

            losses = tf.TensorArray(tf.float32, steps, element_shape=(networks,))
            return tf.while_loop(lambda index, _: index < steps, step, (0, losses), parallel_iterations=1)[1].stack()

        # A concrete function, since tf.function warns of retracing when a program fits several times.
        inputs = [tf.constant(array) for array in (Z, batches, noise, rates.astype(np.float32))]
        losses = tf.function(run, autograph=False).get_concrete_function(*inputs)(*inputs)
    return [(layer.kernel.numpy(), layer.bias.numpy()[:, 0]) for layer in network], losses.numpy()

"""C headers: a model's named arrays with its image, and an autoencoder's .tflite."""

import textwrap

import numpy as np

from judder_export.arrays import Curves, Floats, Gaussian, ModelArrays, Network
from judder_export.tflite import arena_size, to_tflite

MODEL_HEADER = "judder_trained_model.h"
TFLITE_HEADER = "judder_trained_tflite.h"

_PREAMBLE = """\
#include <stdint.h>

#ifndef JUDDER_TRAINED_DATA
#ifdef __GNUC__
#define JUDDER_TRAINED_DATA __attribute__((unused)) static const
#else
#define JUDDER_TRAINED_DATA static const
#endif
#ifdef __cplusplus
#define JUDDER_TRAINED_ALIGNED alignas(16)
#else
#define JUDDER_TRAINED_ALIGNED _Alignas(16)
#endif
#endif"""


def model_header(model: ModelArrays, image: bytes) -> str:
    """The firmware runs `judder_trained_image`. The named arrays say the same for people and for their own code."""
    modes, features = model.mean.shape
    # The detector sees deviations in spreads; in the header its covariance is in the features' own units.
    usual_spread = np.exp(np.log(model.spread).mean(axis=0))
    unbreakable = (f'"{name}"'.replace(" ", "\0") for name in model.feature_names)  # a line must not end in a name
    names = _wrapped(", ".join(unbreakable), "    ").replace("\0", " ")
    parts = [
        f"#define JUDDER_TRAINED_RATE {_float(model.rate)} /* Hz */\n"
        f"#define JUDDER_TRAINED_WINDOW {model.window} /* samples */\n"
        f"#define JUDDER_TRAINED_AXES {len(model.axes)}\n"
        f"#define JUDDER_TRAINED_FEATURES {features}\n"
        f"#define JUDDER_TRAINED_MODES {modes}",
        _comment("A window is anomalous when the detector's score of its deviations is above this.")
        + f"#define JUDDER_TRAINED_THRESHOLD {_float(model.threshold)}",
        _comment("The same for the average deviations of the last ten windows, which raises the alert.")
        + f"#define JUDDER_TRAINED_EVIDENCE_THRESHOLD {_float(model.evidence_threshold)}",
        _comment("Each is ln(power in g^2 + floor)." if model.spectrum else "Each is in g, with the factor 1.4826.")
        + f"JUDDER_TRAINED_DATA char judder_trained_feature_names[{features}][24] = {{\n{names}\n}};",
        _array("mean", model.mean, "Of the features, in each operating mode."),
        _array("spread", model.spread, "A deviation is (feature - mean) / spread, in the nearest mode."),
    ]
    if model.spectrum:
        parts.append(_array("floors", model.spectrum.floors, "In g^2, for the features of each axis."))
    parts += _detector_arrays(model.detector, usual_spread)
    parts.append(_bytes("image", image, "The whole model, for judder_model_open."))
    return _header(MODEL_HEADER, f"A judder model ({model.detector.name}).", parts)


def tflite_header(network: Network) -> str:
    parts = [
        _comment("Bytes for TFLite Micro's arena, which must be aligned to 16 too.")
        + f"#define JUDDER_TRAINED_ARENA_SIZE {arena_size(network.layers)}",
        _bytes("tflite", to_tflite(network.layers), "float32; it needs only the FULLY_CONNECTED operator."),
    ]
    return _header(TFLITE_HEADER, f"A judder autoencoder. Its input is the deviations of {MODEL_HEADER}.", parts)


def _detector_arrays(detector: Gaussian | Network | Curves, usual_spread: Floats) -> list[str]:
    if isinstance(detector, Gaussian):
        covariance = detector.covariance * np.outer(usual_spread, usual_spread)
        return [
            _array("covariance", covariance, "Of the features; each mode scales it to its own spread."),
            _array("whitening", detector.whitening, "The score is the squared length of whitening x deviations."),
        ]
    if isinstance(detector, Network):
        comment = "[output][input]. ReLU follows all layers but the last. The score is the summed squared error."
        return [
            array
            for i, (weights, bias) in enumerate(detector.layers)
            for array in (_array(f"weights_{i}", weights.T, comment if i == 0 else ""), _array(f"bias_{i}", bias))
        ]
    most = max(len(knots) for knots, _ in detector.curves)
    knots, values = (np.array([np.pad(c[i], (0, most - len(c[i])), "edge") for c in detector.curves]) for i in (0, 1))
    return [
        _array("knots", knots, "Deviations at which each feature's curve bends. A shorter curve repeats its last."),
        _array("values", values, "The score sums these curves: straight between knots, and straight on beyond."),
    ]


def _header(name: str, title: str, parts: list[str]) -> str:
    guard = name.upper().replace(".", "_")
    opening = _comment(f"{title} Written by `judder export`.") + f"#ifndef {guard}\n#define {guard}"
    return "\n\n".join([opening, _PREAMBLE, *parts, "#endif\n"])


def _array(name: str, values: np.typing.NDArray[np.floating], comment: str = "") -> str:
    if values.ndim == 1:
        body = _wrapped(", ".join(map(_float, values)), "    ")
    else:
        body = ",\n".join(_wrapped("{" + ", ".join(map(_float, row)) + "}", "     ") for row in values)
    shape = "".join(f"[{length}]" for length in values.shape)
    return f"{_comment(comment)}JUDDER_TRAINED_DATA float judder_trained_{name}{shape} = {{\n{body}\n}};"


def _bytes(name: str, data: bytes, comment: str) -> str:
    body = ",\n".join("    0x" + data[at : at + 16].hex(" ").replace(" ", ", 0x") for at in range(0, len(data), 16))
    declaration = f"JUDDER_TRAINED_ALIGNED JUDDER_TRAINED_DATA uint8_t judder_trained_{name}[{len(data)}]"
    return f"{_comment(comment)}{declaration} = {{\n{body}\n}};"


def _float(value: float) -> str:
    """Nine significant digits, which give back the same float32."""
    text = f"{float(np.float32(value)):.9g}"
    return f"{text}f" if "." in text or "e" in text else f"{text}.0f"


def _wrapped(text: str, indent: str) -> str:
    return textwrap.fill(text, 120, initial_indent="    ", subsequent_indent=indent, break_on_hyphens=False)


def _comment(text: str) -> str:
    return f"/* {text} */\n" if text else ""

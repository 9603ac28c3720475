import subprocess

import numpy as np
import pytest

import judder as api
from judder_export.arrays import Gaussian, Network
from support.cli import refusal
from support.machines import DETECTORS, fan, recording, trained

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
LANGUAGES = {"c": "-std=c11", "c++": "-std=c++11"}


def dumped(folder, header, names, language):
    """The bytes that a program built on the header holds under each name."""
    writes = "".join(f"fwrite(&judder_trained_{n}, 1, sizeof judder_trained_{n}, stdout);" for n in names)
    misalignment = f"(int)((uintptr_t)&judder_trained_{names[-1]} % 16)"
    source = f'#include "{header}"\n#include <stdio.h>\nint main(void) {{ {writes} return {misalignment}; }}\n'
    command = ["cc", "-x", language, LANGUAGES[language], *STRICT, f"-I{folder}", "-", "-o", folder / "dump"]
    subprocess.run(command, input=source, text=True, check=True)
    return subprocess.run(folder / "dump", capture_output=True, check=True).stdout


@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_headers_compile_alone_and_hold_the_exact_numbers(tmp_path, detector, features):
    model = trained(speeds=(0, 0.6, 1), detector=detector, features=features)
    model.save(tmp_path / "model")
    api.export(tmp_path / "model", out := tmp_path / "out")
    arrays = {"mean": model.arrays.mean, "spread": model.arrays.spread}
    if isinstance(fitted := model.arrays.detector, Gaussian):
        arrays["whitening"] = fitted.whitening
    elif isinstance(fitted, Network):
        arrays["weights_0"], arrays["bias_0"] = fitted.layers[0][0].T, fitted.layers[0][1]
    else:
        arrays["knots[0][0]"] = fitted.curves[0][0][0]
    expected = b"".join(array.astype("<f4").tobytes() for array in arrays.values()) + model.image()
    assert (out / "judder_trained_model.bin").read_bytes() == model.image()
    for language, standard in LANGUAGES.items():
        subprocess.run(["cc", "-x", language, standard, *STRICT, "-fsyntax-only", *out.glob("*.h")], check=True)
        assert dumped(out, "judder_trained_model.h", [*arrays, "image"], language) == expected
        if isinstance(fitted, Network):
            tflite = (out / "judder_trained.tflite").read_bytes()
            assert dumped(out, "judder_trained_tflite.h", ["tflite"], language) == tflite
            assert model.image().index(tflite) % 16 == 0


def test_a_window_too_long_for_a_board_scores_but_does_not_export(tmp_path):
    model = api.train(recording(fan(50_000)), window=2048)
    assert model.score(recording(fan(10_000, unbalance=2))).alert[-1]
    model.save(tmp_path / "model")
    assert "smaller --window" in refusal("export", tmp_path / "model", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("detector", DETECTORS)
def test_the_largest_model_fits_a_board(detector):
    model = api.train(
        recording(fan(400_000, speed=np.linspace(0.25, 1, 16).repeat(25_000))), window=1024, modes=16, detector=detector
    )
    assert len(model.arrays.mean) == 16
    assert len(model.image()) <= 32768

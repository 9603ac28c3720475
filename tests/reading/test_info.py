"""judder info."""

import json
import os

import pytest

from judder.errors import JudderError
from judder.reading import summarise
from support.cli import judder, refusal
from support.recordings import as_lines, vibration, write


@pytest.mark.parametrize(
    ("name", "samples", "rate", "first"),
    [
        ("phyphox.csv", 3017, 100, [0.0008, -0.0044, -0.0030]),
        ("sensor-logger.csv", 3000, 49.5, [0.0129, -0.0002, 0.9856]),
        ("physics-toolbox.csv", 1940, 44, [-0.1438, 0.4596, 0.8090]),
        ("klipper.csv", 369, 394, [0.1718, 0.9858, 0.0254]),
        ("edge-impulse.csv", 100, 100, [0.368, -0.932, -0.072]),
        ("edge-impulse.json", 625, 62.5, [0.0204, 1.0197, -0.0612]),
        ("serial-capture.txt", 4582, 400, [0.0151, -0.0551, 1.0570]),
    ],
)
def test_loggers(data, name, samples, rate, first):
    info = summarise(data / "loggers" / name, rate=rate if name == "serial-capture.txt" else None)
    assert (info.samples, info.axes) == (samples, ("x", "y", "z"))
    assert info.rate == pytest.approx(rate, rel=0.005)
    assert info.first == pytest.approx(first, abs=1e-4)


def test_json_has_the_same_fields_and_a_plain_file_needs_no_other_library(tmp_path):
    file = write(tmp_path / "a.csv", "x,y,z", "0,-0.6,0.8", as_lines(vibration(399)))
    done = judder("info", file, "--rate", 200, "--format", "json", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    layout = {"rate": 200, "units": "g", "axes": ["x", "y", "z"]}
    assert json.loads(done.stdout) == layout | {"samples": 400, "first": [0, -0.6, 0.8], "segments": 1, "notes": []}
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"polars", "scipy", "fastexcel", "pandas", "plotly"} == {"polars"}


def test_data_goes_to_stdout_and_notes_to_stderr(tmp_path):
    rows = as_lines(vibration(400))
    done = judder("info", write(tmp_path / "a.csv", "0,-0.6,0.8", rows[:99], "\x1b[2Jhello", rows[100:]), "--rate", 200)
    assert done.stdout.splitlines() == [
        "rate      200 Hz",
        "units     g",
        "axes      x y z",
        "samples   400 (2.0 s)",
        "first     0.0000 -0.6000 0.8000 g",
        "segments  2",
    ]
    assert "1 line of text" in done.stderr
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (b"x,y,z\na,b,c\n", "no rows of numbers"),
        (bytes(range(256)), "UTF-8"),
    ],
)
def test_bad_recordings(tmp_path, content, cause):
    file = tmp_path / "a.csv"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(JudderError, match=f"a.csv: .*{cause}"):
        summarise(file, rate=200)


def test_a_refusal_is_one_line(tmp_path):
    assert f"{tmp_path / 'a.csv'}: no such file" in refusal("info", tmp_path / "a.csv")

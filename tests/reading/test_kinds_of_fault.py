"""Files that are easy to misread, each kind in several spellings."""

import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat, wavfile

from judder.errors import JudderError
from judder.reading import Layout, converters, read, read_table, sources, stream
from support.recordings import G, as_lines, lengths, said, timed, vibration, write

SAMPLES = vibration(120)
GYRO = np.random.default_rng(1).normal(0, 0.02, (120, 3)).round(4)
TIMES = np.arange(120) / 50
START = datetime(2025, 3, 14, 10, 20, 30)


def printed(form):
    """The lines of a sketch, from a form with the fields x, y, z, u, v, w, ms and at."""
    return [
        form.format(x=x, y=y, z=z, u=u, v=v, w=w, ms=5000 + 20 * i, at=START + timedelta(seconds=i / 50))
        for i, (x, y, z, u, v, w) in enumerate(np.c_[SAMPLES, GYRO].tolist())
    ]


def assert_right(recording):
    np.testing.assert_allclose(recording.samples, SAMPLES, atol=3e-4)
    assert (recording.rate, lengths(recording)) == (pytest.approx(50, rel=1e-3), [120])


@pytest.mark.parametrize(
    "banner", ["", "ets Jul 29 2019 12:21:46\nMPU6050 Found!\nAccelerometer range: 8 G\nGyro ready"]
)
@pytest.mark.parametrize("stamp", ["", "{at:%T.%f} -> "])
@pytest.mark.parametrize(
    "form",
    [
        "Gyro X: {u} Y: {v} Z: {w} rad/s\nAccel X: {x} Y: {y} Z: {z}\n",
        "\t\tAccel X: {x} \tY: {y} \tZ: {z} g\n\t\tTemperature 24.5 deg C\n\t\tMag X: {u} \tY: {v} \tZ: {w} uT",
        "Accelerometer:\n X = {x}\n Y = {y}\n Z = {z}\n\nGyroscope:\n X = {u}\n Y = {v}\n Z = {w}",
        "Acceleration: X:{x}, Y: {y}, Z: {z} g\nGyro X:{u}, Y: {v}, Z: {w} rad/s",
        "Accel: {x}, {y}, {z}\nGyro: {u}, {v}, {w}",
        "Accel (g): ({x}, {y}, {z})  Gyro (dps): ({u}, {v}, {w})",
        "Acc Z,Y,X: {z} {y} {x}",
        "acc,{x},{y},{z}\ngyr,{u},{v},{w}",
        "A: {x} {y} {z}\nG: {u} {v} {w}",
        "AcX = {x} | AcY = {y} | AcZ = {z} | Tmp = 24.5 | GyX = {u} | GyY = {v} | GyZ = {w}",
        ">az:{z}\n>ay:{y}\n>ax:{x}\n>gx:{u}",
        "X: {x}\nY: {y}\nZ: {z}\n-----",
        "\x1b[0;32mx={x} y={y} z={z}\x1b[0m",
        "Z {z} Y {y} X {x}",
        "x={x}g y={y}g z={z}g",
        "I ({ms}) imu: {x}, {y}, {z}",
        '{{"gyro": {{"x": {u}, "y": {v}, "z": {w}}}, "accel": {{"x": {x}, "y": {y}, "z": {z}}}}}',
    ],
)
def test_labelled_lines(tmp_path, form, stamp, banner):
    lines = printed(stamp + form.replace("\n", "\n" + stamp))
    assert_right(read(write(tmp_path / "a.txt", banner, lines), rate=50))


@pytest.mark.parametrize(
    "values", ["{x},{y},{z}", "{x} {y} {z}", "{x}\t{y}\t{z}", "({x}, {y}, {z})", "{ms},{x},{y},{z}"]
)
@pytest.mark.parametrize(
    "stamp",
    [
        "[{at:%F %T.%f}] ",
        "[{at:%a %b %d %T.%f %Y}] ",
        "[{at:%T.%f}]",
        "{at:%T.%f} ",
        "{at:%T:%f} -> ",
        "{at:%FT%T.%fZ}: ",
        "{at:%b %d %T.%f} ",
        "{at:%F %T.%f}\t",
    ],
)
def test_a_terminals_timestamp_takes_no_value(tmp_path, stamp, values):
    assert_right(read(write(tmp_path / "a.log", printed(stamp + values)), rate=50 if "ms" in values else None))


def test_a_damaged_line_of_a_capture_is_a_gap_at_its_own_line_number(tmp_path):
    lines = printed("ax: {x} ay: {y} az: {z}\ngx: {u} gy: {v} gz: {w}")
    lines[50] = "ax: 0.1 ay: 0.ax: 0.2\ngx: 0 gy: 0 gz: 0"
    recording = read(write(tmp_path / "a.txt", lines), rate=50)
    np.testing.assert_array_equal(recording.samples, np.delete(SAMPLES, 50, axis=0))
    assert lengths(recording) == [50, 69]
    assert "line 101" in said(recording)


@pytest.mark.parametrize(
    "banner",
    [
        "Offsets:\n12,-7,30\nx,y,z",
        "Offsets\n-12,7,30\nDone",
        "21,-0.171,0.974",
        "Range,2,2\nRate,50,50\nx,y,z",
        "# columns, x,y,z",
        "Sensor ready, rate 50, range 2\nx,y,z\nStarting...",
    ],
)
def test_a_banner_is_neither_header_nor_samples(tmp_path, banner):
    assert_right(read(write(tmp_path / "a.txt", banner, as_lines(SAMPLES)), rate=50))


@pytest.mark.parametrize(
    "prompt", ["Ready, set, go!", "Ready,set,go!", "wait, wait, wait...", "Sensor found, starting, please wait"]
)
def test_a_prompt_with_commas_is_not_the_header(tmp_path, prompt):
    for top in (["z,y,x", prompt], [prompt, "z,y,x"], ["z,y,x", "g,g,g", prompt]):
        file = write(tmp_path / "a.txt", top, as_lines(SAMPLES[:, ::-1]))
        assert_right(read(file, rate=50))
        assert read_table(file).to_dict(as_series=False) == dict(zip("xyz", SAMPLES.T.tolist(), strict=True))
    stamped = [f"12:00:01.123 -> {line}" for line in ("z,y,x", prompt, *as_lines(SAMPLES[:, ::-1]))]
    assert_right(read(write(tmp_path / "a.txt", stamped), rate=50))
    assert read_table(tmp_path / "a.txt").drop("received").rows() == [tuple(row[::-1]) for row in SAMPLES.tolist()]


def test_a_prompt_gives_no_names_but_a_header_with_spaces_does(tmp_path):
    assert_right(read(write(tmp_path / "a.txt", "Ready, set, go!", as_lines(SAMPLES)), rate=50))
    for header in ("Time, speed, load", "Flow, Speed, Load", "flow, speed, load"):
        file = write(tmp_path / "a.txt", "Site,north,hall", header, as_lines(SAMPLES))
        assert read_table(file).columns == header.split(", ")


@pytest.mark.parametrize("banner", ["Calibrating X Y Z offsets", "MPU6050 is ready!"])
def test_a_banner_above_values_with_spaces(tmp_path, banner):
    assert_right(read(write(tmp_path / "a.txt", banner, as_lines(SAMPLES, separator=" ")), rate=50))


@pytest.mark.parametrize(
    ("header", "form", "message"),
    [
        ("", "{x},{y},{z}\n{u},{v},{w}", "several sensors or axes in turn"),
        ("", "{x} {y} {z}\n{u} {v} {w}\n31.5 -12.0 40.2", "several sensors or axes in turn"),
        ("", "A,{x},{y},{z}\nG,{u},{v},{w}", "several sensors or axes"),
        ("t,kind,x,y,z", "{ms},a,{x},{y},{z}\n{ms},b,{y},{x},{z}", "several sensors or axes"),
        ("", "{ms},x,{x}\n{ms},y,{y}\n{ms},z,{z}", "several sensors or axes"),
        ("", "left X: {x} Y: {y} Z: {z}\nright X: {y} Y: {x} Z: {z}", "could be the axes"),
        ("", "<{ms}>{x},{y},{z}", "--columns"),
        ("Gravity on Z", "{x} {y} {z}", "--columns"),
        ("", "{x}\n{y}\n{z}", "several sensors or axes in turn"),
        ("az, ay, ax", "{z}\t{y}\t{x}", "line 1 has 1 cells"),
        ("timestamp z y x", "{at:%F %T.%f} {z} {y} {x}", "line 1 has 4 cells"),
        ("t;x;y;z", "{ms}", "no row has a number for each axis"),
    ],
)
def test_what_cannot_be_told_apart_is_refused(tmp_path, header, form, message):
    with pytest.raises(JudderError, match=message):
        read(write(tmp_path / "a.txt", header, printed(form)), rate=50, units="g")


@pytest.mark.parametrize("banner", [[], ["Ready"]])
def test_a_comma_that_may_be_a_decimal_mark(tmp_path, banner):
    file = write(tmp_path / "a.csv", banner, [f"-2{i % 3},101{i % 7}" for i in range(100)])
    with pytest.raises(JudderError, match=r"decimal mark.*--separator"):
        read(file, rate=50, units="mg")
    assert read(file, rate=50, units="mg", separator=",").samples[0].tolist() == [-0.02, 1.01]
    assert read_table(file, separator=";").row(0) == (-20.101,)
    with pytest.raises(JudderError, match="cannot use --separator"):
        read(file, separator="commas")


@pytest.mark.parametrize(
    ("names", "start", "message"),
    [
        (["1.csv", "2.csv"], 1.7e9, "same time"),
        (["a1.csv", "a2.csv"], 500, "same time"),
        (["left.csv", "right.csv"], 0, "same time"),
        (["acc.csv", "gyro.csv"], 0, "several sensors"),
    ],
)
def test_sensors_that_cover_the_same_time_are_not_joined(tmp_path, names, start, message):
    for late, name in enumerate(names):
        timed(tmp_path / name, start + late * 0.003 + TIMES, SAMPLES)
    with pytest.raises(JudderError, match=message):
        read(tmp_path)


def test_files_with_other_columns_are_not_joined(tmp_path):
    write(tmp_path / "1.csv", "accel_x,accel_y,accel_z", as_lines(SAMPLES))
    write(tmp_path / "2.csv", "force_x,force_y,force_z", as_lines(SAMPLES))
    with pytest.raises(JudderError, match="other columns"):
        read(tmp_path, rate=50)


@pytest.mark.parametrize("counts", [256, 4096, 16384])
def test_raw_counts(tmp_path, counts):
    file = write(tmp_path / "a.csv", as_lines(SAMPLES * counts))
    recording = read(file, rate=50, counts_per_g=counts)
    assert_right(recording)
    assert_right(read(file, model=recording.layout))
    level = write(tmp_path / "b.csv", as_lines((SAMPLES - SAMPLES.mean(axis=0)) * counts, format="{:.0f}"))
    for path, options in [
        (file, {}),
        (file, {"units": "g"}),
        (file, {"units": "m/s2"}),
        (level, {"units": "g"}),
        (file, {"counts_per_g": 0}),
        (file, {"counts_per_g": 1, "units": "g"}),
    ]:
        with pytest.raises(JudderError, match="--counts-per-g"):
            read(path, rate=50, **options)


X, Y, Z = SAMPLES.T
BINARY = {
    "rows.npy": lambda file: np.save(file, np.c_[TIMES, SAMPLES].astype(">f4")),
    "columns.npy": lambda file: np.save(file, np.c_[TIMES, SAMPLES * G].T),
    "named.npy": lambda file: np.save(file, np.rec.fromarrays([Z, Y, X, TIMES], names="z,y,x,t")),
    "matrix.mat": lambda file: savemat(file, {"data": SAMPLES.T, "Fs": 50, "note": "fan"}),
    "vectors.mat": lambda file: savemat(file, {"z": Z, "x": X, "y": Y, "t": TIMES}),
    "two.mat": lambda file: savemat(file, {"gyro": GYRO, "acc": SAMPLES, "time": TIMES}, do_compression=True),
    "mg.wav": lambda file: wavfile.write(file, 50, (SAMPLES * 9806.65).round().astype(np.int16)),
    "float.WAV": lambda file: wavfile.write(file, 50, SAMPLES.astype(np.float32)),
    "a [1].parquet": lambda file: (
        pl.DataFrame({"at": [timedelta(seconds=t) for t in TIMES], "ax": X, "ay": Y, "az": Z})
        .rename({"at": "time"})
        .write_parquet(file)
    ),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_formats(tmp_path, monkeypatch, name):
    monkeypatch.setattr(converters, "CHUNK_ROWS", 50)
    BINARY[name](file := tmp_path / name)
    assert_right(read(tmp_path))
    assert len(read_table(file)) == 120
    file.write_bytes(file.read_bytes()[:30])
    with pytest.raises(JudderError, match="is not a readable"):
        read(file)


@pytest.mark.parametrize("top", [b"\x89HDF\r\n\x1a\n", b"\x1f\x8b\x08", b"PK\x03\x04"])
def test_other_binary_files_are_told_what_is_accepted(tmp_path, top):
    (file := tmp_path / "a.bin").write_bytes(top + np.random.default_rng(0).bytes(5000))
    with pytest.raises(JudderError, match=r"CSV, or \.xlsx, \.json, \.wav, \.npy, \.mat, \.parquet"):
        read(file)


def test_json_of_another_kind_is_refused(tmp_path):
    with pytest.raises(JudderError, match="Edge Impulse"):
        read(write(tmp_path / "a.json", json.dumps({"x": X.tolist()})))


@settings(max_examples=25)
@given(
    st.sampled_from([50, 200, 1024, 20480, 25600]),
    st.sampled_from([0.1, 0.25, 1]),
    st.sampled_from([2, 20, 600]),
    st.integers(1, 3),
)
def test_each_snapshot_is_a_segment_at_its_own_time(tmp_path_factory, rate, seconds, every, axes):
    length = round(rate * seconds)
    starts = every * np.arange(min(40, 80_000 // length))
    times = (starts[:, None] + np.arange(length) / rate).ravel()
    file = tmp_path_factory.mktemp("snapshots") / "a.csv"
    table = np.c_[times, np.random.default_rng(0).normal(0, 0.5, (len(times), axes))]
    pl.DataFrame(table, ["time", *"xyz"[:axes]]).write_csv(file, float_precision=7)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "CHUNK_BYTES", 100_000)
        recording = read(file, rate=rate, units="g")
    assert (recording.rate, lengths(recording)) == (rate, [length] * len(starts))
    assert [segment.start for segment in recording.segments] == pytest.approx(starts, abs=1e-6)


def test_a_stream_says_its_layout(tmp_path):
    (segment,) = stream(timed(tmp_path / "a.csv", TIMES, SAMPLES * G))
    assert segment.layout == Layout(50, "m/s2", ("x", "y", "z"))


@pytest.mark.parametrize(
    "cells", [["1:10", "1:20", "1:50"] * 9, ["16:10", "16:9", "4:3", "10:30"] * 5, ["1:10"] * 9 + ["1:20"] * 9]
)
def test_a_ratio_is_no_time(tmp_path, cells):
    assert read_table(write(tmp_path / "a.csv", "mix,v", [f"{cell},1.5" for cell in cells]))["mix"].to_list() == cells


def test_hours_and_minutes_that_advance_are_times(tmp_path):
    table = read_table(write(tmp_path / "a.csv", "when,v", [f"{9 + i // 6}:{i % 6}0,1.5" for i in range(30)]))
    assert table["when"][1] == datetime(1970, 1, 1, 9, 10)


@pytest.mark.parametrize("form", ["%F %T {}", "%a %b %d %T {} %Y", "%d.%m.%Y %H:%M {}"])
@pytest.mark.parametrize(
    ("summer", "winter", "hours"),
    [
        ("CEST", "CET", 1),
        ("BST", "GMT", 0),
        ("PDT", "PST", -8),
        ("AEDT", "AEST", 10),
        ("GMT+2", "GMT+1", 1),
        ("+02:00[Europe/Rome]", "+01:00[Europe/Rome]", 1),
    ],
)
def test_the_end_of_summer_time_doubles_no_hour(tmp_path, form, summer, winter, hours):
    utc = [datetime(2024, 10, 26, 23) + timedelta(minutes=30 * i) for i in range(8)]
    cells = [
        (t + timedelta(hours=hours + (i < 4))).strftime(form.format(summer if i < 4 else winter))
        for i, t in enumerate(utc)
    ]
    assert read_table(write(tmp_path / "a.csv", "at,v", [f"{cell},1.5" for cell in cells]))["at"].to_list() == utc


def test_zones_that_change_and_are_unknown_are_refused(tmp_path):
    with pytest.raises(JudderError, match=r"a\.csv: the times change zone"):
        read_table(write(tmp_path / "a.csv", "at,v", "2024-04-06 23:30 CLST,1", "2024-04-06 23:00 CLT,2"))


@pytest.mark.parametrize("form", ["({})", "{}-", "${}"])
def test_an_accountants_numbers_are_refused(tmp_path, form):
    with pytest.raises(JudderError, match="no plain number"):
        read_table(write(tmp_path / "a.csv", "n,v", [f"{i},{form.format(i) if i % 2 else i}" for i in range(20)]))


def test_a_recording_runs_on_through_the_end_of_summer_time(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1500)
    local = [datetime(2024, 10, 27, 2, 59, 59) + timedelta(seconds=t, hours=-1 * (t >= 1)) for t in TIMES.tolist()]
    stamps = [f"{time:%F %T.%f} {'CET' if time.minute < 59 else 'CEST'}," for time in local]
    recording = read(write(tmp_path / "a.csv", "time,x,y,z", map(str.__add__, stamps, as_lines(SAMPLES))))
    assert_right(recording)
    assert datetime(1970, 1, 1) + timedelta(seconds=recording.segments[0].date) == local[0]


@pytest.mark.parametrize("period", [2, 3, 4])
def test_a_pure_tone_is_not_taken_for_sensors_in_turn(period):
    tone = np.cos(2 * np.pi * np.arange(120) / period)[:, None] * [1, 0.5, 0.2]
    assert lengths(read(tone, rate=200, units="g")) == [120]
    assert lengths(read(np.add(tone, [0, 0, 1]), rate=200, columns="1,2,3")) == [120]

"""`judder simulate` gives the rows that `judder score` does."""

import os
import sys

import numpy as np
import pytest

import judder as library
from judder import virtual
from judder.errors import JudderError
from judder.virtual.building import compiler
from support.board import SENSORS
from support.cli import judder, refusal, rows
from support.machines import fan, recording, save, trained


def assert_same(board, laptop, tolerance):
    board, laptop = list(board), list(laptop)
    assert [(v.source, v.time, v.level) for v in board] == [(v.source, v.time, v.level) for v in laptop]
    assert [v.score for v in board] == pytest.approx([v.score for v in laptop], rel=tolerance, abs=tolerance)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulate")
    trained().save(folder / "fan.judder")
    for number, length in enumerate([700, 100, 300, 1100]):
        save(folder / "faulty" / f"{number}.csv", fan(length, unbalance=3, seed=number))
    save(folder / "healthy.csv", fan(1500, seed=1))
    save(folder / "short.csv", fan(100))
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        "fan.judder --replay faulty healthy.csv faulty",
        "--replay faulty --replay healthy.csv --replay=faulty fan.judder --runtime c",
    ],
)
def test_the_command_gives_the_rows_of_score(files, arguments):
    board = rows("simulate", *arguments.split(), cwd=files)
    laptop = rows("score", "fan.judder", "faulty", "healthy.csv", "faulty", cwd=files)
    for column, margin in {"score": 0, "rise": 0.05, "velocity": 0}.items():
        ours, theirs = ([float(row.pop(column)) for row in each] for each in (board, laptop))
        assert ours == pytest.approx(theirs, rel=1e-3, abs=margin)
    assert board == laptop
    assert "".join(row["alert"] for row in board).endswith("1" + "0" * 5 + "".join(row["alert"] for row in board[:7]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fan.judder", "--replay"),
        ("--replay healthy.csv", "no model"),
        ("fan.judder --replay short.csv", "short.csv: too little data"),
        ("fan.judder --replay short.csv --serve", "short.csv: too little data"),
        ("fan.judder --replay missing.csv", "missing.csv"),
        ("fan.judder --replay healthy.csv --sensor bmi160", "choose from"),
        ("fan.judder --replay healthy.csv --speed 2", "--serve"),
        ("--replay healthy.csv --serve --speed 0", "above 0"),
    ],
)
def test_bad_input_gets_one_line(files, arguments, cause):
    virtual.firmware()  # or its first build would add a line
    assert cause in refusal("simulate", *arguments.split(), cwd=files)


def test_the_board_is_built_once_and_a_missing_compiler_is_named(files, tmp_path):
    arguments = ("simulate", "fan.judder", "--replay", "healthy.csv")
    quick_cc = tmp_path / "cc"  # the other tests compile for real
    quick_cc.write_text(f'#!/bin/sh\nfor output; do :; done\ncp "{virtual.firmware()[0]}" "$output"\n')
    quick_cc.chmod(0o755)
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "CC": str(quick_cc)}
    assert "Building" in judder(*arguments, cwd=files, env=environment).stderr
    assert judder(*arguments, cwd=files, env={**environment, "PATH": ""}).stderr == ""
    failed = judder(*arguments, cwd=files, env={**environment, "CC": "no-such-cc"}, status=2)
    assert "needs a C compiler" in failed.stderr


def test_the_compiler_is_the_named_one_or_the_systems_or_zig(tmp_path, monkeypatch):
    (tmp_path / "ziglang.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("CC", raising=False)
    assert compiler() == ["cc"]
    monkeypatch.setenv("PATH", "")
    assert compiler() == [sys.executable, "-m", "ziglang", "cc"]
    (named := tmp_path / "my cc").touch(0o755)
    monkeypatch.setenv("CC", str(named))
    assert compiler() == [str(named)]
    monkeypatch.setenv("CC", f'"{named}" -m32')
    assert compiler() == [str(named), "-m32"]


@pytest.mark.parametrize(("rate", "axes"), [(50, "xyz"), (445.3, "xz"), (3200, "y"), (12000, "xyz")])
@pytest.mark.parametrize("options", [{}, {"features": "mad", "window": 16}])
def test_scores_match_at_any_rate_on_faint_vibration_beside_gravity_knocks_and_silence(runtime, rate, axes, options):
    def faint(count, seed):
        return 1 + np.random.default_rng(seed).normal(0, 4, (count, len(axes))).round() / 3000

    model = library.train([recording(faint(60_000, 0), rate, axes)], **options)
    samples = faint(20_480, 1)
    samples[4096:6144] = 1 + (samples[4096:6144] - 1) * 500
    samples[::777] = 9
    samples[8192:10240] = 1
    replay = recording(samples, rate, axes)
    assert_same(virtual.simulate(model, [replay], command=runtime), model.score(replay), 0.01)


@pytest.mark.parametrize(("sensor", "count"), list(zip(SENSORS, (1 / 2048, 1 / 8192, 1 / 256, 0.004), strict=True)))
def test_each_sensor_replays_its_own_kind_of_recording_exactly(runtime, sensor, count):
    def rounded(samples):
        return recording(np.round(samples / count) * count)

    model = library.train([rounded(fan(30_000))], features="mad", window=128)
    replay = rounded(np.r_[fan(2000, seed=1), fan(2000, unbalance=4)])
    for choice in (sensor, None):
        assert_same(virtual.simulate(model, [replay], sensor=choice, command=runtime), model.score(replay), 0.001)


def test_a_forced_sensor_that_cannot_replay_says_why(runtime):
    with pytest.raises(JudderError, match="rate is 300 Hz"):
        list(virtual.simulate(trained(rate=300.0), [recording(fan(600), 300)], sensor="lis3dh", command=runtime))
    with pytest.raises(JudderError, match="stopped changing"):
        list(virtual.simulate(trained(), [recording(np.ones((600, 3)))], sensor="msa301", command=runtime))


@pytest.mark.parametrize("options", [{}, {"features": "mad", "window": 128}])
def test_the_ceiling_fan_scores_the_same_through_its_own_sensor(runtime, data, options):
    folder = data / "vibration" / "ceiling-fan"
    model = library.train([folder / "fan_0_low_0_weight"], rate=200, **options)
    paths = sorted(path for path in folder.iterdir() if path.is_dir())
    board = list(virtual.simulate(model, paths, sensor="msa301", command=runtime))
    laptop = [verdict for path in paths for verdict in model.score(path)]
    assert len(board) == 4674
    assert_same(board, laptop, 0.001)
    assert [v.anomalous for v in board] == [v.anomalous for v in laptop]

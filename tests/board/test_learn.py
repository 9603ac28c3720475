"""`judder learn`, and the verdicts that follow."""

import os

import pytest

from judder import JudderError, learn, load, monitor, read, virtual
from judder.board.link import Link
from judder.board.pushing import model_id
from judder.pipeline.verdicts import Verdict
from support.cable import wait_until
from support.cli import judder
from support.machines import fan, recording, save, trained


def alerts(port):
    return [event.alert for event in monitor(port, count=100) if isinstance(event, Verdict)]


@pytest.mark.parametrize("sensor", ["msa301", "mpu6050", "adxl345", "lis3dh"])
def test_it_alerts_on_a_real_fault_and_not_on_health(sensor, data, change_machine, tmp_path):
    folder = data / "vibration" / "ceiling-fan"
    healthy, faulty = (read(folder / f"fan_0_low_{coins}_weight", rate=200).samples for coins in (0, 1))
    learned, unseen = healthy[:70_000], healthy[70_000:]
    with virtual.serve(None, [recording(learned)], sensor=sensor, speed=300) as board:
        judder("learn", "--seconds", 300, cwd=tmp_path, env={**os.environ, "JUDDER_PORT": board.port})
        [model] = tmp_path.glob("learned-*.judder")
        [kept] = tmp_path.glob("learned-*-recording")
        assert len(read(kept).samples) == 60_000

        board.control("reset")
        with Link(board.port) as link:
            assert link.health().model == model_id(load(model).image())
        change_machine(board, unseen)
        assert not any(alerts(board.port))
        change_machine(board, faulty)
        assert all(alerts(board.port)[17:])  # ten windows fill the average, and seven confirm the suspicion


def test_it_takes_trains_options_and_earlier_recordings(board, tmp_path):
    earlier = save(tmp_path / "fast.csv", fan(6000, speed=2))
    options = "--detector", "hbos", "--window", 100, "--with", earlier, "-o", tmp_path / "fan.judder"
    summary = judder("learn", "--port", board().port, "--seconds", 30, *options).stdout
    assert "120 windows of 100 samples" in summary
    assert load(tmp_path / "fan.judder").detector == "hbos"
    assert len(read(tmp_path / "fan-recording").samples) == 6000


@pytest.mark.parametrize(("option", "value"), [("window", 5000), ("velocity_limits", "fast"), ("detector", "best")])
def test_a_bad_option_is_refused_before_the_board_is_looked_for(option, value, tmp_path):
    with pytest.raises(JudderError, match=f"--{option.replace('_', '-')} {value}"):
        learn("no-such-port", output=tmp_path, **{option: value})


def test_ctrl_c_keeps_the_recording_and_the_old_model(board, start, tmp_path):
    port = board(trained()).port
    running = start("learn", "--port", port, "--seconds", 100_000, "-o", "out")
    [file] = wait_until(lambda: [path for path in tmp_path.glob("out/*/*.csv") if path.stat().st_size])
    assert running.interrupt() == 130
    assert len(read(file).samples)
    with Link(port) as link:
        assert link.health().model == model_id(trained().image())

"""`judder record` against the virtual board, through a pty."""

import itertools
import threading

import numpy as np
import pytest
import serial

from judder import learn_on_board, train
from judder.board import recording, recording_job
from judder.board.link import Link
from judder.board.pushing import push
from judder.board.recording import record
from judder.board.recording_job import RecordingJob
from judder.errors import JudderError
from judder.reading import read
from support.board import read_until
from support.cable import wait_until
from support.cli import judder, refusal
from support.machines import fan, trained


def recorded(port, folder, seconds=10, **options):
    with Link(str(port)) as link:
        return record(link, RecordingJob(folder, seconds, **options))


def once(action):
    """A progress callback that does `action` when the first samples have come.

    It needs a thread: a board whose port is full obeys no control line until it has given up on the reader.
    """
    calls = itertools.count()
    return lambda _: next(calls) or threading.Thread(target=action).start()


def test_it_writes_the_machines_own_samples_and_overwrites_nothing(board, tmp_path):
    (tmp_path / "0001.csv").write_text("mine")
    judder("record", "--port", board().port, "--seconds", 10, "-o", tmp_path)
    assert (tmp_path / "0001.csv").read_text() == "mine"
    assert (tmp_path / "0002.csv").read_text().startswith("# judder recording 1, rate=200, units=g, sensor=MSA301\n")
    samples, machine = read(tmp_path / "0002.csv").samples, np.tile(fan(8192, seed=1), (2, 1))
    start = np.abs(np.lib.stride_tricks.sliding_window_view(machine[:8212], (20, 3)) - samples[:20]).sum((1, 2, 3))
    assert samples.shape == (2000, 3)
    assert samples == pytest.approx(machine[start.argmin() :][:2000], abs=1 / 2048)


def test_1_khz_loses_nothing(board, tmp_path):
    result = recorded(board(sensor="mpu6050").port, tmp_path, rate=1000)
    assert (result.samples, len(result.files), result.notes) == (10_000, 1, [])


def test_the_files_carry_the_true_rate(board, tmp_path):
    served = board(sensor="adxl345")
    served.control("drift 1.03")
    served.control("reset")
    result = recorded(served.port, tmp_path, 30, rate=380)
    assert read(tmp_path).rate == pytest.approx(412, rel=0.002)
    assert np.loadtxt(result.files[0], delimiter=",", skiprows=2)[-1, 0] == pytest.approx(12_000 / 412, rel=0.002)
    assert "no 380 Hz rate" in result.notes[0]


def test_clipping_is_reported(board, change_machine, tmp_path):
    served = board()
    change_machine(served, fan(1000) * 5)
    assert "clipped at 2 g; give a wider --range" in recorded(served.port, tmp_path, range=2).notes[0]
    assert recorded(served.port, tmp_path).notes == []


def test_the_range_widens_for_a_machine_that_starts_off(board, change_machine, tmp_path):
    def machine(peak, seed, count=8192):
        shaking = peak * np.sin(np.arange(count)[:, None] * 2 * np.pi * 1001 / 8192 + [0, 1, 2])
        return shaking + np.random.default_rng(seed).normal([0, 0, 1], 0.004 + peak / 100, (count, 3))

    served = board(sensor="lis3dh", speed=200)
    change_machine(served, np.r_[machine(0, 1), machine(12, 1, 48_000)], rewind=True)
    result = recorded(served.port, tmp_path, 240)
    assert result.notes == [f"{tmp_path}: the machine outgrew 4 g, so the range was widened to 16 g"]
    kept = read(tmp_path)
    assert (len(kept.samples), len(kept.segments)) == (48_000, 3)
    assert np.abs(kept.samples / 0.012 - np.rint(kept.samples / 0.012)).max() < 0.001  # the widest range's counts
    image = train(kept).image()
    for peak in (12, 0):
        change_machine(served, machine(peak, 2))
        with Link(served.port) as link:
            push(link, image)
            windows = [link.wait_for(lambda line: line.word == "window", 30) for _ in range(30)]
        assert {window.fields["alert"] for window in windows} == {"0"}


def test_a_knock_does_not_widen_the_range(board, change_machine, tmp_path):
    served, machine = board(), fan(8000)
    machine[1000::1000] = 15
    change_machine(served, machine, rewind=True)
    result = recorded(served.port, tmp_path, 30)
    assert len(result.files) == 1
    [note] = result.notes
    assert "clipped at 4 g" in note


def test_a_damaged_line_is_a_gap(board, cable, tmp_path):
    wire, lines = cable(board().port), itertools.count()
    wire.to_laptop = lambda line: line.swapcase() if line.startswith(b"samples") and next(lines) == 9 else line
    result = recorded(wire.port, tmp_path)
    assert (result.samples, len(read(tmp_path).segments)) == (2000 - 26, 2)
    assert "26 samples were lost" in result.notes[0]


@pytest.mark.parametrize("word", [b"recording", b"recorded"])
def test_a_lost_first_or_last_line_costs_nothing(board, cable, tmp_path, word, monkeypatch):
    monkeypatch.setattr(recording, "START_TIMEOUT", 1)
    wire, lines = cable(board().port), itertools.count()
    wire.to_laptop = lambda line: b"" if line.startswith(word) and not next(lines) else line
    result = recorded(wire.port, tmp_path)
    assert (result.samples, result.cut_short) == (2000, "")


def test_a_sensor_fault_is_a_gap(board, cable, tmp_path):
    served, stop = board(), threading.Event()
    wire = cable(served.port)

    def mend(line):
        if line.startswith(b"sensor health=absent"):
            served.control("clear unplugged")
        return line

    def progress(_):
        unplug(_)
        if (tmp_path / "0002.csv").exists():
            stop.set()

    wire.to_laptop, unplug = mend, once(lambda: served.control("fault unplugged"))
    result = recorded(wire.port, tmp_path, 100_000, progress=progress, stop=stop)
    assert (len(result.files), result.cut_short) == (2, "")
    assert "absent" in result.notes[0]


@pytest.mark.parametrize("mishap", ["was reset", "unplugged", "fallen silent"])
def test_what_arrived_is_kept(board, cable, tmp_path, mishap, monkeypatch):
    monkeypatch.setattr(recording_job, "SAMPLE_TIMEOUT", 1.5)
    served = board()
    wire = cable(served.port)
    actions = {
        "was reset": lambda: served.control("reset"),
        "unplugged": wire.unplug,
        "fallen silent": lambda: served.control("fault blocked"),
    }
    result = recorded(wire.port, tmp_path / "out", 100_000, progress=once(actions[mishap]))
    assert mishap in result.cut_short
    assert len(read(tmp_path / "out").samples) == result.samples > 0


def test_ctrl_c_keeps_it_all_and_the_board_goes_back_to_watching(board, start, tmp_path):
    port = board(trained()).port
    running = start("record", "--port", port, "--seconds", 100_000)
    [file] = wait_until(lambda: [path for path in tmp_path.glob("recording-*/*.csv") if path.stat().st_size])
    assert running.interrupt() == 0
    assert f"Recorded {len(read(file).samples):,} samples" in running.stderr
    with Link(port) as link:
        assert link.health().state == "monitoring"


def test_bad_requests_get_one_line(board, tmp_path):
    served = board()
    command = "record", "--port", served.port, "-o", tmp_path / "out"
    with pytest.raises(JudderError, match="--seconds nan"):
        RecordingJob(tmp_path, float("nan"))
    assert "rate 1 to 1000" in refusal(*command, "--rate", 0.5)
    with pytest.raises(JudderError, match="leave out --units, --counts-per-g and --columns"):
        recorded(served.port, tmp_path / "out", columns="3,2,1")
    served.control("fault unplugged")
    assert "no sensor answers" in refusal(*command)
    assert not (tmp_path / "out").exists()


def test_a_board_that_is_learning_says_so_and_its_wiring_is_not_blamed(board, tmp_path):
    port = board().port
    learn_on_board(port, seconds=100_000)
    with pytest.raises(JudderError, match=r"the board is learning or accepting[^;]*;[^;]*$"):
        recorded(port, tmp_path)


def test_a_board_goes_back_to_watching_when_record_is_killed(board, start, tmp_path):
    served = board(trained())
    recording = start("record", "--port", served.port, "--seconds", 1_000_000, "-o", "fan")
    wait_until(lambda: sum(path.read_bytes().count(b"\n") for path in tmp_path.glob("fan/*")) > 40 * 200)
    recording.close()
    with serial.Serial(served.port, timeout=1) as port:
        read_until(port, "window")


def test_a_board_that_knows_no_timeout_still_records(board, cable, tmp_path):
    link = cable(board().port)
    link.to_board = lambda line: b"record unknown=1\n" if b"timeout=" in line else line
    assert recorded(link.port, tmp_path, 1).samples == 200
    assert [b"timeout=" in line for line in link.heard.splitlines() if line.startswith(b"record")] == [True, False]

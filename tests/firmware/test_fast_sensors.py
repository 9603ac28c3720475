"""Sensors above 1 kHz, and those on SPI, which only the C firmware reads."""

from functools import cache

import numpy as np
import pytest

import judder
from judder import virtual
from judder.board.link import Link
from judder.board.recording import record as record_to_files
from judder.board.recording_job import RecordingJob
from judder.errors import JudderError
from judder.virtual.sensors import C_ONLY_COUNTS
from support.board import RUNTIMES, Board, fields, healths, streamed
from support.fast_machine import RATE, machine
from support.machines import fan, recording, trained

TRUE_RATE = 80_000 / 3  # an IIS3DWB's
SNAPSHOT = 8192
FAST = {"iis3dwb": TRUE_RATE, "lsm6dso-spi": 20_000 / 3, "lsm6dsox": 5000 / 3, "adxl345-spi": 3200}  # usual rates


@pytest.fixture(scope="session")
def runtime():
    return RUNTIMES["c"]()


@pytest.fixture
def quick_board():
    """With an IIS3DWB. It has no sanitisers, for the tests that last for minutes of its time."""
    with Board(virtual.firmware()) as board:
        board.control("sensor iis3dwb")
        yield board


@cache
def model(**options):
    return judder.train(recording(machine(12), RATE), **options)


def numbered(count=250_000):
    """Each sample says on x and y when it was taken, in steps that every sensor can tell apart."""
    number = np.arange(count)
    return np.c_[number // 500 - 250, number % 500 - 250, np.full(count, -50)] / 128


def numbers_of(samples):
    high, low, z = np.rint(samples * 128).T
    assert set(z) == {-50}
    return 500 * high + low


def record(board, seconds, options="", wait=14):
    assert board.ask(f"record seconds={seconds} {options}").word == "ok"
    return board.heard + board.run(seconds + wait)


def pieces(lines):
    """The indices and samples of each stretch without a gap."""
    indices, samples = streamed(lines)
    cuts = np.flatnonzero(np.diff(indices) != 1) + 1
    return list(zip(np.split(indices, cuts), np.split(samples, cuts), strict=True))


@pytest.mark.parametrize(
    ("sensor", "name", "usual_rate", "fastest_rate"),
    [
        ("iis3dwb", "IIS3DWB", "26667", "26667"),
        *((sensor, "LSM6DSO", "1667", "3333") for sensor in ("lsm6dso", "lsm6dsox 0x6b")),
        *((sensor, "LSM6DSO", "6667", "6667") for sensor in ("lsm6dso-spi", "lsm6dsox-spi")),
        ("adxl345-spi", "ADXL345", "3200", "3200"),
        ("adxl345", "ADXL345", "400", "800"),
    ],
)
def test_each_is_found_and_runs_at_a_rate_that_its_bus_can_carry(runtime, sensor, name, usual_rate, fastest_rate):
    with Board(runtime) as board:
        board.control(f"sensor {sensor}")
        assert fields(board.run(1), "sensor") == [{"health": "ok", "name": name}]
        for options, rate in (("", usual_rate), ("rate=50000", fastest_rate)):
            assert board.ask(f"record seconds=100 range=2 {options}").word == "ok"
            lines = board.heard + board.run(3)
            assert fields(lines, "recording")[0]["rate"] == rate
            assert not healths(lines)
            assert board.status()["lost"] == "0"


@pytest.mark.parametrize("sensor", FAST)
@pytest.mark.parametrize("drift", [1, 1.02])
def test_snapshots_are_unbroken_and_their_indices_true(boot, sensor, drift):
    board = boot(sensor, None, f"drift {drift}", samples=numbered(), rate=FAST[sensor] * drift)
    lines = record(board, 12, "range=2")
    assert fields(lines, "recording")[0]["snapshot"] == str(SNAPSHOT)
    assert [len(indices) for indices, _ in pieces(lines)] == [SNAPSHOT] * 2
    indices, samples = streamed(lines)
    assert len(set((numbers_of(samples) - indices) % 250_000)) == 1
    [end] = fields(lines, "recorded")
    assert (end["lost"], healths(lines), board.status()["lost"]) == ("0", [], "0")
    assert float(end["rate"]) == pytest.approx(FAST[sensor] * drift, rel=2e-4)
    assert len(fields(lines, "status")) >= 5


@pytest.mark.parametrize(("sensor", "rate"), [("lsm6dso", 833), ("lsm6dso-spi", 833), ("adxl345-spi", 800)])
def test_at_a_kilohertz_they_stream(boot, sensor, rate):
    lines = record(boot(sensor, samples=numbered(9000), rate=1000), 3, "rate=1000", wait=2)
    assert [len(indices) for indices, _ in pieces(lines)] == [3 * rate]


def test_a_sketch_s_own_fast_sensor_is_recorded_in_snapshots(boot):
    lines = record(boot("generic 0.0002", samples=numbered(), rate=10_000), 1, wait=8)
    [(_, samples)] = pieces(lines)
    assert np.diff(numbers_of(samples)).tolist() == [1] * (SNAPSHOT - 1)


@pytest.mark.parametrize("sensor", ["iis3dwb", "lsm6dso"])
@pytest.mark.parametrize("range_g", [2, 4, 8, 16])
def test_every_range_reads_true_g(boot, sensor, range_g):
    felt = range_g * (np.array([0.9, -0.5, 0.1]) + np.random.default_rng(0).normal(0, 0.001, (999, 3)))
    lines = record(boot(sensor, samples=felt, rate=999), 0.2, f"range={range_g} rate=833", wait=1)
    assert float(fields(lines, "recording")[0]["scale"]) == pytest.approx(C_ONLY_COUNTS[sensor][range_g])
    assert streamed(lines)[1].mean(axis=0) == pytest.approx(felt.mean(axis=0), rel=0.01)


def test_an_iis3dwb_hears_up_to_6_khz(boot):
    def gain(hertz):
        tone = np.sin(2 * np.pi * hertz * np.arange(16_000) / 160_000)[:, None] * np.ones(3)
        lines = record(boot("iis3dwb", samples=tone, rate=160_000), 0.1, "range=2", wait=1)
        return streamed(lines)[1].std() * np.sqrt(2)

    assert [gain(1000), gain(6300)] == pytest.approx([1, 0.71], abs=0.03)
    assert gain(13_000) < 0.2


@pytest.mark.parametrize("sensor", FAST)
@pytest.mark.parametrize("stall", ["stall {}", "stall-in-read {}"])
def test_a_stall_breaks_no_snapshot_unseen(boot, sensor, stall):
    fifo_seconds = (32 if "adxl" in sensor else 512) / FAST[sensor]
    board = boot(sensor, samples=numbered(), rate=FAST[sensor])
    for fifos, after in ((0.7, 1000), (1.1, 1000), (3, 6400)):
        board.ask("record seconds=30 range=2")
        lines = board.heard + board.run(0.06 + after / FAST[sensor])
        board.control(stall.format(fifos * fifo_seconds))
        lines += board.run(7.5 + 9000 / FAST[sensor])
        board.ask("stop")
        for _, samples in pieces(lines):
            assert set(np.diff(numbers_of(samples)) % 250_000) == {1}
        is_complete = len(pieces(lines)[0][0]) == SNAPSHOT
        assert is_complete == (after == 1000), "an early gap restarts it, and a late one ends it"


@pytest.mark.parametrize("sensor", FAST)
@pytest.mark.parametrize(
    ("fault", "health"),
    [("unplugged", "absent"), ("frozen", "frozen"), ("stalled", "frozen"), ("overflow", "overflow")],
)
def test_a_fault_is_reported_and_recovered_from(boot, sensor, fault, health):
    board = boot(sensor, samples=machine(0.5), rate=RATE)
    board.control(f"fault {fault}")
    assert healths(board.run(3))[-1] == health
    assert not healths(board.run(2))
    board.control(f"clear {fault}")
    assert healths(board.run(3)) == ["ok"]
    board.control("brownout")
    assert healths(board.run(3)) == ["frozen", "ok"]


def test_a_stuck_i2c_bus_does_not_trouble_a_sensor_on_spi(boot):
    assert healths(boot("iis3dwb", None, "fault sda-low", samples=machine(0.5), rate=RATE).booted) == ["ok"]


@pytest.mark.parametrize(("sensor", "place"), [("lsm6dsl", "at address 0x6a"), ("lsm6dsl-spi", "on SPI")])
def test_a_relative_with_another_id_is_named(boot, sensor, place):
    assert f"the chip {place} has the ID 0x6a" in boot(sensor).status()["reason"]


def test_a_recording_is_refused_if_its_index_would_wrap(boot):
    assert boot("iis3dwb", samples=machine(0.5), rate=RATE).ask("record seconds=200000").fields["code"] == "argument"


def test_watching_resumes_after_snapshots_have_overwritten_the_detector(boot):
    board = boot("iis3dwb", model(), samples=machine(2, seed=1), rate=RATE)
    windows = fields(record(board, 1, wait=12), "window")
    assert len(windows) > 80
    assert {window["alert"] for window in windows} == {"0"}
    assert board.status().items() >= {"state": "monitoring", "range": "8", "lost": "0"}.items()


@pytest.mark.parametrize("mended", [False, True])
def test_an_alert_stands_through_snapshots_until_the_machine_is_seen_to_be_well(quick_board, mended):
    quick_board.build_in(model().image())
    quick_board.feel(machine(2, shaft=4, seed=1), TRUE_RATE)
    quick_board.run(12)
    assert quick_board.ask("silence").word == "ok"
    quick_board.feel(machine(2, shaft=1 if mended else 4, seed=1), TRUE_RATE)
    lines = record(quick_board, 1, wait=18)
    assert len(fields(lines, "window")) > 100
    assert {line["alert"] for line in fields(lines, "status") + fields(lines, "window")} == {"1"}
    assert all(window["cause"].startswith("y 2") for window in fields(lines, "window"))
    assert not fields(lines, "evidence"), "it is the same alert"
    assert not quick_board.world["buzzer"]
    assert fields(quick_board.run(55), "window")[-1]["alert"] == str(int(not mended))


def test_minutes_pass_with_no_sample_or_line_lost_and_then_a_doubled_shaft_tone_is_named(quick_board):
    quick_board.build_in(model().image())
    quick_board.feel(machine(6, seed=1), TRUE_RATE)
    healthy = fields(quick_board.run(60), "window")
    quick_board.feel(machine(6, shaft=2, seed=2), TRUE_RATE)
    faulty = fields(quick_board.run(30), "window")
    assert [int(window["index"]) for window in healthy + faulty] == list(range(len(healthy + faulty)))
    assert len(healthy + faulty) == pytest.approx(90 * RATE / 1024, abs=4)
    assert {window["alert"] for window in healthy} == {"0"}
    assert {window["alert"] for window in faulty[-200:]} == {"1"}
    assert faulty[-1]["cause"].startswith("y 23-29 Hz up")
    assert quick_board.status()["lost"] == "0"


def test_windows_that_outrun_the_serial_line_are_skipped_and_counted(quick_board):
    quick_board.build_in(model(window=128).image())
    quick_board.feel(machine(1, seed=1), TRUE_RATE)
    lines = quick_board.run(11)
    windows = fields(lines, "window")
    steps = np.diff([int(window["index"]) for window in windows])
    assert steps.tolist() == [1 + int(window["skipped"]) for window in windows[1:]]
    assert len(windows) > 500
    assert [status["uptime"] for status in fields(lines, "status")][-2:] == ["5", "10"]


def test_the_board_learns_by_itself_and_then_names_a_bearing_s_impacts(quick_board):
    quick_board.feel(machine(6), TRUE_RATE)
    quick_board.run(1)
    assert quick_board.ask("learn seconds=30").word == "ok"
    assert fields(quick_board.run(35), "outcome")[0]["code"] == "ok"
    quick_board.feel(machine(6, seed=1), TRUE_RATE)
    assert {window["alert"] for window in fields(quick_board.run(15), "window")} == {"0"}
    quick_board.feel(machine(6, impacts=236, seed=2), TRUE_RATE)
    word, hertz, *_ = fields(quick_board.run(15), "window")[-1]["cause"].split()
    assert (word, float(hertz)) == ("impacts", pytest.approx(236, abs=4))


def test_learn_trains_on_snapshots_at_their_true_times_and_the_board_then_names_a_shaft_tone(quick_board, tmp_path):
    quick_board.feel(machine(9), TRUE_RATE)
    told = []
    learned = judder.learn(quick_board.serve(50), seconds=200, output=tmp_path / "pump.judder", tell=told.append)
    segments = judder.read(tmp_path / "pump-recording").segments
    assert {len(segment.samples) for segment in segments} == {SNAPSHOT}
    assert np.diff([segment.start for segment in segments]) == pytest.approx(7.4, abs=0.1)
    assert f"{len(segments)} snapshots of 0.31 s" in told[0]
    assert not [sentence for sentence in told if "lost" in sentence]
    assert learned.model.arrays.zoom
    for shaft, cause in ((1, ""), (2, "y 23-29 Hz up")):
        run = recording(machine(18, shaft=shaft, seed=1), learned.model.layout.rate)
        verdicts = list(virtual.simulate(learned.model, run, sensor="iis3dwb"))
        assert (verdicts[-1].cause[:13], any(verdict.alert for verdict in verdicts)) == (cause, bool(cause))


def test_micropython_is_said_to_lack_them(tmp_path):
    command = RUNTIMES["micropython"]()
    with pytest.raises(JudderError, match="only the C firmware reads it"):
        next(virtual.simulate(trained(), recording(fan(1000)), sensor="lsm6dso", command=command))
    with pytest.raises(JudderError, match="--cs: only the C firmware has SPI"):
        judder.flash(runtime="micropython", cs=5)
    with Board(command) as board:
        board.control("sensor adxl345")
        with Link(board.serve(20)) as link, pytest.raises(JudderError, match="up to 1000 Hz; for more, put the new"):
            record_to_files(link, RecordingJob(tmp_path, seconds=1, rate=3200))

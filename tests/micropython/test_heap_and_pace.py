"""The firmware fits a small heap, makes no garbage, and keeps up when its work takes time."""

import re
from dataclasses import replace

import numpy as np
import pytest

from judder.model import Model
from judder.project import MICROPYTHON
from judder.virtual.micropython import HEAP
from judder.virtual.replays import Replay
from support import chip_board, mcu, micropython
from support.board import Board, fields, healths, model_id, streamed
from support.machines import fan, needs_tensorflow, trained


def virtual_board(tmp_path, changes, heap=HEAP):
    """`changes` may alter `board` at each start, as a user's own program would."""
    lines = "".join(f"    {line}\n" for line in changes.strip().splitlines())
    script = tmp_path / "own.py"
    script.write_text(
        f"import sys\nsys.path[0] = {str(MICROPYTHON / 'virtual')!r}\nimport start, gc, time\n"
        f"def make():\n    board = start.make_board()\n{lines}    return board\nstart.main(make)\n"
    )
    *interpreter, _, world = micropython.virtual_board(heap)
    return Board([*interpreter, script, world])


@pytest.mark.parametrize("chip", [*mcu.CHIPS, "latest"])
def test_a_chip_compiles_it_and_runs_the_default_model_in_100_kb_with_the_heap_locked(chip):
    """The newest interpreter has a larger heap here; what allocates differs between versions."""
    script = """
for _ in range(3):  # a model can be replaced, again and again
    board.store.size = board.store.received = len(chip.read("image"))
    board.commands["commit"][0](board, {"id": MODEL_ID})
run_for(200)
micropython.heap_lock()
run_for(11_000)
micropython.heap_unlock()
print(board.state(), board.windows, board.lost, board.alert())
board.recorder.start(1, 200, 4)
run_for(200)
before = stream.written
micropython.heap_lock()
run_for(700)
micropython.heap_unlock()
print(board.state(), stream.written - before > 140 * 8)
run_for(500)
def fail(*arguments): raise OSError(19)  # it passes through machine code, which must catch it
board.sampler.sensor.i2c.readfrom_mem_into = fail
run_for(700)
print(board.state(), board.lost > 0)
"""
    script = script.replace("MODEL_ID", repr(model_id(trained().image())))
    samples = np.r_[fan(512, seed=1), fan(2048, unbalance=3)]
    output = chip_board.run(chip, trained(), samples, script).stdout
    assert output.splitlines() == [b"monitoring 8 0 True", b"recording True", b"monitoring True"]


@pytest.mark.parametrize("chip", mcu.CHIPS)
@pytest.mark.parametrize("detector", ["hbos", pytest.param("autoencoder", marks=needs_tensorflow)])
def test_the_larger_detectors_fit_too_with_room_to_spare_and_can_be_replaced(chip, detector):
    model = trained(detector=detector)
    script = f"""
board.store.size = board.store.received = len(chip.read("image"))
board.commands["commit"][0](board, {{"id": {model_id(model.image())!r}}})
run_for(1600)
gc.collect()
print(board.state(), board.windows, board.lost, gc.mem_free())
"""
    *facts, free = chip_board.run(chip, model, fan(512, seed=1), script).stdout.split()
    assert facts == [b"monitoring", b"1", b"0"]
    assert int(free) > 3000


def test_the_library_as_mip_installs_it_runs_the_default_model_in_100_kb():
    script = "run_for(1400)\nprint(board.state(), board.windows)"
    result = chip_board.run("esp32c3", trained(), fan(512, seed=1), script, micropython.as_written())
    assert result.stdout == b"monitoring 1\n"


@pytest.mark.parametrize("chip", mcu.CHIPS)
def test_loading_the_library_leaves_one_wide_gap_for_a_model(chip):
    """If this fails, try another order of the imports in board.py."""
    script = chip_board.START.partition("board = Board")[0] + "gc.collect()\nmicropython.mem_info()"
    files = {name: source.encode() for name, source in chip_board.STAND_INS.items()} | {"samples": bytes(6)}
    blocks = re.search(rb"max free sz: (\d+)", micropython.run(chip, script, files).stdout)[1]
    assert 16 * int(blocks) > 22_000


def test_the_heap_does_not_grow_over_10_000_windows(tmp_path):
    changes = """
def weigh(window):
    if window.index in (99, 9999):
        gc.collect()
        board.line.begin("heap used=%d" % gc.mem_alloc())
        board.line.send()
board.on_window.append(weigh)
"""
    with virtual_board(tmp_path, changes, heap=160_000) as board:
        replay = Replay(board.folder / "replay", "xyz")
        replay.add(np.r_[fan(4000, seed=1), fan(2000, unbalance=3)])
        board.build_in(trained(window=64).image())
        board.control("replay 200 1 replay")
        board.control("sensor mpu6050")
        lines = board.run(10_000.5 * 64 / 200)
    assert len(fields(lines, "window")) == 10_000
    early, late = (int(heap["used"]) for heap in fields(lines, "heap"))
    assert late <= early + 256  # stale words on the stack keep a few blocks alive


def test_the_detector_alone_fits_100_kb_on_a_64_bit_computer():
    script = """
import chip
from array import array
from judder.detector import Detector
from judder.model import load
detector = Detector(load("image"), 1 / 2048)
for _ in range(12):
    detector.judge(array("h", bytes(chip.read("counts"))))
print(detector.anomalous, detector.score() > 1, detector.cause())
"""
    counts = np.rint(fan(trained().window, unbalance=3).T * 2048).astype("<i2").tobytes()
    output = micropython.run("unix", script, {"image": trained().image(), "counts": counts}, heap=100_000).stdout
    assert re.fullmatch(rb"True True [xyz] .+ up \d+ dB\n", output)


# The microseconds that an ESP32 is expected to take, beyond the wire. docs/micropython.md derives them.
SLOW = """
import machine
from judder.line import Line
def slowed(function, before, after):
    def slow(*arguments):
        time.sleep_us(before)
        result = function(*arguments)
        time.sleep_us(after)
        return result
    return slow
machine.I2C.readfrom_mem_into = slowed(machine.I2C.readfrom_mem_into, {bus} // 2, {bus} // 2)
for name, micros in (("text", 45), ("integer", 45), ("words", 100), ("real", 200), ("base64", 300), ("send", 300)):
    setattr(Line, name, slowed(getattr(Line, name), 0, micros))
work, sample = board.work, board.sampler.run
def slow_work():
    queued = board.terminal.queued
    busy = work()
    if board.terminal.queued <= queued:  # else it made a line, whose parts have taken their time
        time.sleep_us({step} if busy else 150)
    return busy
def slow_sample():
    if ran := sample():
        time.sleep_us({sampling})
    return ran
board.work, board.sampler.run = slow_work, slow_sample
"""


def slow_board(tmp_path, sensor, rate, changes="", sampling=500, bus=200):
    step = 950 if sensor == "msa301" else 700  # the longest; behind a FIFO only the mean counts, which is under 600
    board = virtual_board(tmp_path, SLOW.format(step=step, sampling=sampling, bus=bus) + changes)
    board.build_in(Model(replace(trained(rate=float(rate), window=256).arrays, resolution=0.0)).image())
    board.control(f"sensor {sensor}")
    return board


@pytest.mark.parametrize(
    ("sensor", "rate", "sampling", "pause"),
    [
        ("msa301", 500, 500, 0),
        ("msa301", 200, 500, 5000),
        ("adxl345", 800, 2200, 20_000),
        ("lis3dh", 400, 2200, 50_000),
        ("mpu6050", 1000, 1600, 100_000),
    ],
)
def test_nothing_is_lost_when_steps_reads_and_collections_take_time(tmp_path, sensor, rate, sampling, pause):
    hook = f"board.on_window.append(lambda window: time.sleep_us({pause}))"
    with slow_board(tmp_path, sensor, rate, hook, sampling) as board:
        board.feel(fan(8000, seed=1), rate)
        lines = board.run(10)
        assert len(fields(lines, "window")) >= 9.5 * rate // 256 - 1
        board.ask("record seconds=3 range=4")
        lines += board.heard + board.run(4)
        assert streamed(lines)[0].tolist() == list(range(3 * rate))
        assert healths(lines) == ["ok"]
        assert board.status()["lost"] == "0"


@pytest.mark.parametrize(("rate", "bus"), [(400, 200), (400, 300), (500, 200)])
@pytest.mark.parametrize("drift", [0.96, 1.002, 1.04])
def test_a_slow_chip_reads_each_sample_of_an_msa_at_its_own_tick(tmp_path, rate, bus, drift):
    """The sensor's x counts its ticks, of which there are 1000 a second."""
    hook = """
def tell_ticks(window):
    x, per_tick = window.samples, round(1 / 128 / board.setting.g_per_count)
    ticks = {(x[i + 2] - x[i]) // per_tick % 100 for i in range(254)}
    board.line.begin("ticks between=%s" % ",".join(map(str, ticks))).send()
board.on_window.append(tell_ticks)
"""
    with slow_board(tmp_path, "msa301", rate, hook, bus=bus) as board:
        board.control(f"drift {drift}")
        board.feel(np.arange(100)[:, None] * np.ones(3) / 128, 1000 * drift)
        told = fields(board.run(20), "ticks")[1:]  # the lock is found during the first window
        assert len(told) > 25
        assert {window["between"] for window in told} == {str(2000 // rate)}
        assert float(board.status()["rate"]) == pytest.approx(rate * drift, rel=1e-3)


def test_a_chip_that_is_too_slow_for_its_rate_says_so_and_still_answers(tmp_path):
    with slow_board(tmp_path, "msa301", 1000, sampling=700) as board:
        board.run(3)
        board.type("help")
        assert fields(board.run(3), "ok")
        assert fields(board.run(6), "status")[-1]["health"] == "overflow"


def test_a_program_can_observe_the_board_and_add_a_command(tmp_path):
    changes = """
from judder.commands import agree
from judder.console import RefusalError
seen = {"windows": 0, "ticks": 0, "state": "", "samples": 0}
def on_window(window):
    seen["windows"], seen["samples"] = window.index + 1, len(window.samples)
def tell(board, fields):
    if fields.get("what") not in seen:
        raise RefusalError("argument", "there is no such thing")
    agree(board, "tell", " value=%s" % seen[fields["what"]])
board.on_window.append(on_window)
board.on_status.append(lambda board: seen.update(state=board.state()))
board.on_tick.append(lambda board: seen.update(ticks=seen["ticks"] + 1))
board.commands["tell"] = (tell, ("what",))
"""
    with virtual_board(tmp_path, changes) as board:
        board.build_in(trained().image())
        board.control("sensor msa301")
        board.run(3)
        told = [board.ask(f"tell what={what}").fields["value"] for what in ("windows", "samples", "state", "ticks")]
        assert told[:3] == ["2", "768", "monitoring"]
        assert 80 < int(told[3]) < 120
        assert board.ask("tell what=else").fields["code"] == "argument"


@pytest.mark.parametrize(
    ("error", "state"), [('OSError("can\'t create thread")', "no-memory"), ("ImportError('umqtt')", "unsupported")]
)
def test_a_radio_that_cannot_be_made_leaves_the_board_watching(tmp_path, error, state):
    changes = f"""
def fail(radio): raise {error}
start.Radio.__init__ = fail
"""
    with virtual_board(tmp_path, changes, HEAP) as board:
        board.build_in(trained().image())
        board.control("sensor msa301")
        board.run(1)
        for line in ("edit", "set host=broker", "set port=1883", "save"):
            assert board.ask(f"network-{line}").word == "ok"
        assert fields(board.restart(3), "window")
        assert board.ask("network").fields["state"] == state


def test_with_room_for_only_one_model_a_push_still_works_and_one_too_large_leaves_the_old(tmp_path):
    changes = """
gc.collect()
gap, board.ballast = bytearray(8000), []
while gc.mem_free() > 7000:
    board.ballast.append(bytes(100))
del gap
"""
    with virtual_board(tmp_path, changes) as board:
        board.build_in(trained().image())
        board.control("sensor msa301")
        board.run(1)
        assert board.push(trained(detector="hbos", speeds=(0, 0.6, 1), window=1024).image()).fields["code"] == "storage"
        assert fields(board.run(3), "window")
        for model in (trained(sensitivity=0.9), trained(), trained(features="mad")):
            assert board.push(model.image()).word == "ok"
            assert fields(board.run(6), "window")

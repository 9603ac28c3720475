"""Each driver against its emulated sensor, seen through recordings."""

from dataclasses import replace

import numpy as np
import pytest

from judder.model import Model
from judder.virtual.sensors import COUNTS
from support.board import SENSORS, fields, healths, streamed
from support.machines import fan, trained

NOISE = np.random.default_rng(0).uniform(-1, 1, (6000, 3))


def record(board, seconds, options=""):
    assert board.ask(f"record seconds={seconds} {options}").word == "ok"
    return board.heard + board.run(seconds * 1.1 + 2)


@pytest.mark.parametrize(
    ("sensor", "name"),
    [
        ("msa301", "MSA301"),
        ("msa311", "MSA311"),
        *((sensor, "MPU6050") for sensor in ("mpu6050", "mpu6050 0x69", "mpu6500", "mpu-72", "mpu-75", "icm20689")),
        ("adxl345", "ADXL345"),
        ("adxl345 0x1d", "ADXL345"),
        ("lis3dh", "LIS3DH"),
        ("lis3dh 0x19", "LIS3DH"),
        ("generic 0.0002", "generic"),
    ],
)
def test_each_sensor_is_found_and_gives_every_sample_in_order(boot, sensor, name):
    board = boot(sensor, samples=NOISE)
    assert fields(board.booted, "sensor") == [{"health": "ok", "name": name}]
    lines = record(board, 5)
    indices, samples = streamed(lines)
    assert indices.tolist() == list(range(1000))
    first = np.abs(NOISE - samples[0]).sum(axis=1).argmin()
    assert np.abs(samples - NOISE[first : first + 1000]).max() <= 0.51 * float(fields(lines, "recording")[0]["scale"])
    assert fields(lines, "recorded")[0].items() >= {"samples": "1000", "lost": "0", "clipped": "0"}.items()


def test_another_chip_at_a_known_address_is_not_taken_for_a_sensor(boot):
    board = boot("stranger")
    assert healths(board.booted) == ["absent"]
    for reason in (fields(board.booted, "sensor")[0]["reason"], board.status()["reason"]):
        assert "address 0x68 has the ID 0x42" in reason
    assert board.ask("record").fields["code"] == "sensor"
    board.control("sensor none")
    board.run(1)
    assert "SDA and SCL" in board.status()["reason"]


@pytest.mark.parametrize(("sensor", "range_g"), [(sensor, range_g) for sensor in COUNTS for range_g in COUNTS[sensor]])
def test_every_range_reads_true_g(boot, sensor, range_g):
    felt = NOISE * range_g * 0.97
    lines = record(boot(sensor, samples=felt), 1, f"range={range_g}")
    samples = streamed(lines)[1]
    first = np.abs(felt - samples[0]).sum(axis=1).argmin()
    assert float(fields(lines, "recording")[0]["scale"]) == pytest.approx(COUNTS[sensor][range_g], rel=1e-5)
    assert np.abs(samples - felt[first : first + 200]).max() <= 0.6 * COUNTS[sensor][range_g]


@pytest.mark.parametrize(
    ("sensor", "wanted", "given"),
    [
        *(("msa301", wanted, given) for wanted, given in ((1, 10), (50, 50), (333.3, 400), (1000, 1000))),
        *(("mpu6050", wanted, given) for wanted, given in ((1, 4), (50, 50), (300, 333.333), (1000, 1000))),
        *(("adxl345", wanted, given) for wanted, given in ((1, 25), (50, 50), (110, 100), (400, 400), (1000, 800))),
        *(("lis3dh", wanted, given) for wanted, given in ((1, 10), (25, 25), (50, 50), (110, 100), (1000, 400))),
    ],
)
def test_the_nearest_rate_streams_with_no_loss_at_115200_baud(boot, sensor, wanted, given):
    lines = record(boot(sensor, samples=NOISE, rate=1000), 30, f"rate={wanted} range=2")
    assert float(fields(lines, "recording")[0]["rate"]) == given
    assert streamed(lines)[0].tolist() == list(range(round(30 * given)))
    assert float(fields(lines, "recorded")[0]["rate"]) == pytest.approx(given, abs=0.1 + given / 5000)
    assert not healths(lines)


@pytest.mark.parametrize(("peak", "range_g"), [(0.9, "2"), (1.2, "4"), (3, "8"), (7, "16"), (12, "16")])
def test_a_recording_gets_a_range_with_room_to_spare(boot, peak, range_g):
    lines = record(boot("mpu6050", samples=NOISE * peak), 2)
    assert fields(lines, "recording")[0]["range"] == range_g
    assert fields(lines, "recorded")[0]["clipped"] == "0"


@pytest.mark.parametrize("sensor", SENSORS)
def test_clipping_is_counted_and_leaves_no_gap(boot, sensor):
    felt = NOISE.copy()
    felt[::20, 0], felt[10::20, 2] = -40, 40
    lines = record(boot(sensor, samples=felt), 5, "range=2")
    assert streamed(lines)[0].tolist() == list(range(1000))
    assert int(fields(lines, "recorded")[0]["clipped"]) == pytest.approx(100, abs=1)


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("drift", [0.97, 1.013])
def test_the_true_rate_is_measured(boot, sensor, drift):
    board = boot(sensor, None, f"drift {drift}")
    error = 7e-4 if sensor == "msa301" else 3e-4
    assert float(fields(record(board, 30), "recorded")[0]["rate"]) == pytest.approx(200 * drift, rel=error)


def test_samples_from_before_a_recording_do_not_raise_a_sources_rate(boot):
    board = boot("generic 0.0002", samples=NOISE, rate=1000)
    for pause in (0.003, 0.007, 0.011):
        board.run(pause)
        assert float(fields(record(board, 2), "recorded")[0]["rate"]) == pytest.approx(1000, abs=1.1)


def test_an_msa_keeps_to_a_model_s_rate_that_it_does_not_record_at(boot):
    board = boot("msa301", altered(rate=299.87))
    windows = fields(board.booted + board.run(100), "window")
    # The next window is printed when its last sample has been read, so the moment shows the sampler's true pace.
    while not (last := fields(board.run(0.001), "window")):
        pass
    due = float(windows[0]["time"]) + ((int(last[0]["index"]) + 1) * trained().window - 1) / 299.87
    assert board.world["time"] == pytest.approx(due, abs=0.02)


def test_scoring_resumes_after_a_recording_and_stop_ends_one_early(boot):
    board = boot("mpu6050", trained())
    board.ask("record seconds=1000")
    assert not fields(board.run(5), "window")
    assert board.status()["state"] == "recording"
    assert board.ask("stop").word == "ok"
    assert 600 < int(fields(board.heard, "recorded")[0]["samples"]) < 1000
    assert fields(board.run(3), "window")


def altered(**changes):
    return Model(replace(trained().arrays, **changes))


@pytest.mark.parametrize(
    ("sensor", "changes", "reason"),
    [
        ("adxl345", {"rate": 300.0}, "rate is 300 Hz, and this sensor's nearest is "),
        ("msa301", {"rate": 12000.0}, "rate is 12000 Hz, and this sensor's nearest is 1000"),
        ("mpu6050", {"peak": 30.0}, "range of 30 g, and this sensor's widest is 16"),
        ("adxl345", {"resolution": 1 / 2048}, "resolution of 0.488281 mg, and this sensor's is 3.90625"),
    ],
)
def test_a_model_that_does_not_suit_the_sensor_is_refused_with_the_reason(boot, sensor, changes, reason):
    model = altered(**changes)
    board = boot(sensor, model)
    assert not fields(board.run(10), "window")
    assert board.status()["state"] == "unsuited"
    assert reason in board.status()["reason"]
    reply = boot(sensor).push(model.image())
    assert reply.fields["code"] == "unsuited"
    assert reason in reply.fields["reason"]


def test_a_model_suits_by_the_true_rate_and_not_the_nominal_one(boot):
    model = altered(rate=186.0, resolution=0.004)
    assert fields(boot("lis3dh", model, "drift 0.93").run(5), "status")[-1]["state"] == "monitoring"
    assert fields(boot("lis3dh", model).run(5), "status")[-1]["state"] == "unsuited"


def test_a_model_gets_the_range_that_it_was_trained_with(boot):
    assert boot("msa301", altered(peak=1.5, resolution=0.000976), samples=fan(400)).status()["range"] == "8"

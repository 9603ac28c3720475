"""What real chips do that ideal ones would not: they round, filter, keep their own time and overflow unseen."""

from functools import cache

import numpy as np
import pytest

import judder
from judder.virtual.sensors import COUNTS
from support.board import fields, healths, streamed
from support.machines import fan, recording, trained

MOTION_RATE = 8000  # Hz; fast enough for the emulated chips to filter it and to sample it at their own ticks
GRAVITY = np.array([0.03, -0.12, 0.99])


@cache
def motor(g, hertz=49.03):
    """100 s of a tone on every axis, which loops without a jump, and a sensor's noise of 200 ug per root Hz."""
    angle = 2 * np.pi * hertz * np.arange(100 * MOTION_RATE)[:, None] / MOTION_RATE
    noise = np.random.default_rng(0).normal(0, 200e-6 * np.sqrt(MOTION_RATE / 2), (len(angle), 3))
    return GRAVITY + g * np.array([1, 0.7, 0.4]) * np.sin(angle + np.arange(3)) + noise


def record(board, seconds, options=""):
    """The samples, and the fields of `recording` updated with those of `recorded`."""
    assert board.ask(f"record seconds={seconds} {options}").word == "ok"
    lines = board.heard + board.run(seconds * 1.06 + 2)
    told = fields(lines, "recording")[0] | fields(lines, "recorded")[0]
    assert (told["lost"], healths(lines)) == ("0", [])
    return streamed(lines)[1], told


def learn(board, seconds, options=""):
    samples, told = record(board, seconds, options)
    assert board.push(judder.train([recording(samples.round(6), told["rate"])]).image()).word == "ok"
    return told


@pytest.mark.parametrize(("sensor", "range_g"), [(sensor, range_g) for sensor in COUNTS for range_g in COUNTS[sensor]])
@pytest.mark.parametrize("clipping", [False, True])
def test_a_board_watches_at_the_step_that_it_recorded_at(boot, sensor, range_g, clipping):
    felt = GRAVITY + np.random.default_rng(0).normal(0, 3 * COUNTS[sensor][range_g], (6000, 3))
    if clipping and range_g < 16:
        felt[::50, 0] = -1.5 * range_g
    board = boot(sensor, samples=felt)
    assert learn(board, 30, f"range={range_g}")["range"] == str(range_g)
    board.run(1)
    assert board.status().items() >= {"state": "monitoring", "range": str(range_g)}.items()


def test_a_quiet_fan_stays_quiet_on_an_lis3dh(boot):
    board = boot("lis3dh", samples=fan(40_000, speed=0.6))
    learn(board, 100)
    assert {window["alert"] for window in fields(board.run(60), "window")} == {"0"}


@pytest.mark.parametrize("sensor", ["lis3dh", "adxl345", "msa301", "mpu6050", "mpu6500"])
def test_a_sensor_hears_up_to_a_quarter_of_its_rate_and_not_far_beyond_half(boot, sensor):
    def gain(hertz):
        samples, _ = record(boot(sensor, samples=motor(0.3, hertz)[:16000], rate=MOTION_RATE), 1, "rate=200 range=2")
        return samples[:, 0].std() * np.sqrt(2) / 0.3

    assert gain(49) > 0.85
    assert gain(470) < 0.3


@pytest.mark.parametrize("sensor", ["lis3dh", "msa311"])
@pytest.mark.parametrize("rate", [25, 400])
def test_a_resting_sensor_is_not_frozen_where_a_count_is_larger_than_its_noise(boot, sensor, rate):
    noise = np.random.default_rng(0).normal(0, 200e-6 * np.sqrt(rate / 2), (2000, 3))
    board = boot(sensor, samples=noise + np.array([0, 0, 1.008]), rate=rate)
    assert healths(board.booted + board.run(5)) == ["ok"]
    for range_g in (2, 4, 8, 16):
        record(board, 10, f"rate={rate} range={range_g}")


def test_a_sensor_that_has_gone_back_to_sleep_is_frozen_however_large_its_count(boot):
    board = boot("msa311")
    board.control("brownout")
    assert healths(board.run(3)) == ["frozen", "ok"]


@pytest.mark.parametrize(("sensor", "rate", "g"), [("msa301", 400, 0.3), ("msa301", 200, 0.1), ("msa311", 200, 0.3)])
def test_a_healthy_motor_stays_quiet_as_the_clock_of_an_msa_moves(boot, sensor, rate, g):
    board = boot(sensor, None, "drift 1.013", samples=motor(g), rate=MOTION_RATE)
    learn(board, 90, f"rate={rate}")
    for change in (0.002, 0.005, 0.01, -0.003, -0.01):
        board.control(f"drift {1.013 * (1 + change)}")
        lines = board.run(20)
        assert {window["alert"] for window in fields(lines, "window")} == {"0"}, change
        assert not healths(lines)


def test_a_model_that_was_recorded_on_an_exact_timer_runs_on_an_msa_whose_clock_is_off(boot):
    board = boot("msa301", trained(), "drift 0.98")
    assert fields(board.run(10), "window")
    assert board.status()["state"] == "monitoring"


@pytest.mark.parametrize("rate", [125, 250, 500, 1000])
@pytest.mark.parametrize("drift", [0.96, 0.997, 1.002, 1.04])
def test_an_msa_gives_a_tone_with_no_beats_beside_it(boot, rate, drift):
    board = boot("msa301", None, f"drift {drift}", samples=motor(0.3)[:80_000], rate=MOTION_RATE)
    samples, told = record(board, 4, f"rate={rate} range=2")
    assert float(told["rate"]) == pytest.approx(rate * drift, rel=1e-3)
    angle = 2 * np.pi * 49.03 * np.arange(len(samples)) / (rate * drift)
    tone = np.c_[np.sin(angle), np.cos(angle), np.ones(len(angle))]
    rest = samples[:, 0] - tone @ np.linalg.lstsq(tone, samples[:, 0])[0]
    assert rest.std() < 0.007  # the noise is up to 5 mg; a sample from the wrong tick is out by up to 90


@pytest.mark.parametrize(("rate", "echo"), [(200, 0), (MOTION_RATE, 0.18)])
def test_an_msa_s_echo_stays_the_same_through_stalls_and_new_replays(boot, rate, echo):
    """At 200 Hz it is read 4 and 6 ms apart, so true motion has an echo. A replay at 200 Hz is given as it stands."""
    angle = 2 * np.pi * 57 * np.arange(2 * rate)[:, None] / rate
    tone = GRAVITY + 0.3 * np.sin(angle + np.arange(3))
    board = boot("msa301", samples=tone, rate=rate)
    board.ask("record seconds=100 rate=200 range=2")
    begun = [line for line in board.heard + board.run(1) if line.word == "recording"]
    for turn in range(20):
        board.control(f"stall {0.045 + 0.0007 * turn}")
        if turn % 3 == 0:
            board.feel(tone, rate)
        spectrum = np.abs(np.fft.rfft(streamed(begun + board.run(2 + 0.00137 * turn))[1][-200:, 0]))
        assert spectrum[43] / spectrum[57] == pytest.approx(echo, abs=0.02)


@pytest.mark.parametrize("sensor", ["adxl345", "lis3dh", "mpu6050", "mpu6500", "msa301"])
@pytest.mark.parametrize("reads", [0, 3, 6])
def test_a_stall_inside_a_read_loses_no_sample_unseen(boot, sensor, reads):
    """Each sample says when it was taken, on x and y; z shows that the axes have not slipped."""
    rate = 500 if sensor.startswith("mpu") else 400
    number = np.arange(10_000)
    board = boot(sensor, samples=np.c_[number // 100, number % 100, np.full(10_000, -50)] * 0.016, rate=rate)
    for seconds in (0.03, 0.065, 0.075, 0.12, 0.16, 0.3, 0.33, 0.5):
        board.ask(f"record seconds=2 rate={rate} range=2")
        lines = board.heard + board.run(0.5)
        board.control(f"stall-in-read {seconds} {reads}")
        lines += board.run(3)
        indices, samples = streamed(lines)
        high, low, z = np.rint(samples / 0.016).T
        assert set(z) == {-50}
        steps, true_steps = np.diff(indices), np.diff(100 * high + low) % 10_000
        if sensor == "msa301":  # its stalled read is itself late, so the gap comes a sample after the jump
            assert true_steps.sum() == pytest.approx(steps.sum(), abs=2)
        else:
            assert true_steps[steps == 1].tolist() == [1] * np.sum(steps == 1)
        assert "off-rate" not in healths(lines)
        assert int(fields(lines, "recorded")[0]["lost"]) == np.sum(steps - 1) <= seconds * rate + 12

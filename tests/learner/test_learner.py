"""The streaming learner of the C core, under the sanitisers. Its images are scored on the laptop."""

import struct
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import judder
from judder.pipeline.features import Quantisation, plan_spectrum
from judder_export.image_reader import from_image
from support import fast_machine, learner, mcu
from support.events import AFTER, EVENT_AT, EVENTS, RATE, healthy, scaled, turned
from support.machines import DETECTORS, eventful, fan, recording, trained


@pytest.fixture(scope="session")
def learn(tmp_path_factory):
    @cache
    def build(target):
        folder = tmp_path_factory.mktemp(target)
        if target == "native":
            return mcu.build(target, [learner.SOURCES[0], mcu.sanitised_core()], folder)
        if target == "fixed":
            return mcu.build(
                "native", learner.SOURCES, folder, ["-DJUDDER_FIXED_POINT", "-fsanitize=float-cast-overflow"]
            )
        return mcu.build(target, learner.SOURCES, folder)

    def run(samples, rate=RATE, axes="xyz", target="native", **options):
        return learner.learn(build(target), [recording(samples, rate, axes)], **options)

    return run


def alerts(model, samples):
    return model.score(recording(samples)).alert


def cycles(seed):
    """Off, slow and fast, with ramps between them, three times over."""
    times, speeds = [0, 30, 40, 90, 100, 150, 170], [0, 0, 0.6, 0.6, 1, 1, 0]
    return fan(510 * RATE, speed=np.interp(np.arange(510 * RATE) / RATE % 170, times, speeds), seed=seed)


@pytest.mark.parametrize("target", ["native", "fixed", "esp32", "esp32c3"])
def test_it_learns_the_speeds_and_leaves_out_ramps_and_knocks(learn, target):
    samples = cycles(0)
    for second in (50, 130, 300):
        samples[second * RATE :][:100] += np.sin(np.arange(100))[:, None]
    model = learn(samples, target=target).model
    scores = model.score(recording(cycles(1)))
    assert not scores.alert.any()
    assert scores.machine[[10, 50, 100]].tolist() == ["stopped", "running", "running"]
    for fault in ({"rub": 0.4}, {"unbalance": 1}, {"speed": 0.8}, {"speed": 0.6, "rub": 1}):
        assert alerts(model, healthy(**fault))[15:].all()


@pytest.mark.parametrize("event", ["turned", "stopped", "unbalanced", "impacts", "bursts", "louder"])
def test_its_model_names_each_event(learn, event):
    _, make, words = EVENTS[event]
    scores = learn(fan(60_000)).model.score(recording(make()))
    assert not scores.alert[scores.time < EVENT_AT - 1.3].any()
    assert np.mean([words in cause for cause in scores.cause[scores.time > EVENT_AT + 50]]) > 0.9


@pytest.mark.parametrize(("rate", "count", "axes"), [(50, 3000, "z"), (445, 40_000, "xy"), (12_800, 300_000, "xyz")])
def test_it_plans_the_laptops_spectrum(learn, rate, count, axes):
    learned = learn(fan(count)[:, : len(axes)], rate, axes)
    arrays = learned.model.arrays
    laptop = plan_spectrum(arrays.window, rate, Quantisation(1 / 2048, 0))
    for name, value in vars(laptop).items():
        np.testing.assert_allclose(getattr(arrays.spectrum, name), value, rtol=1e-3, err_msg=name)
    assert all(label.encode() in learned.image for label in arrays.labels)


def test_a_power_cut_loses_only_the_block_in_hand(learn):
    whole, cut = (learn(cycles(0), power_cuts=cuts).model for cuts in ((), range(7, 400, 23)))
    assert not alerts(cut, cycles(1)).any()
    faulty = recording(healthy(rub=0.4))
    assert np.median(cut.score(faulty).score) == pytest.approx(np.median(whole.score(faulty).score), rel=0.2)


def test_hours_of_learning_remember_their_start(learn):
    count = 3 * 3600 * RATE
    model = learn(scaled(fan(count), np.linspace(1, 1.8, count))).model
    assert not any(alerts(model, scaled(healthy(), gain)).any() for gain in (1, 1.4, 1.8))


def test_more_states_than_modes_are_merged(learn):
    speeds = np.repeat(np.linspace(0.4, 1.2, 30), 20 * RATE)
    model = learn(fan(len(speeds), speed=speeds)).model
    assert len(model.arrays.mean) == 16
    assert alerts(model, fan(len(speeds), speed=speeds, seed=1)).mean() < 0.02


@pytest.mark.parametrize(
    ("make", "cause"), [(lambda: scaled(healthy(), 1 + 9 * AFTER), "overall up"), (turned, "moved")]
)
def test_a_gross_fault_while_learning_is_an_alert_and_is_not_learned(learn, make, cause):
    learned = learn(np.r_[fan(20_000), make()])
    assert not learned.rows["level"][:120].any()
    assert learned.rows["level"][135:].all()
    assert cause in learned.rows["cause"][-1].decode()
    assert alerts(learned.model, make())[60:].all()


def episodes(*gains):
    """100 s of health before, between and after, and a minute at each gain. A gain of None turns the sensor."""
    parts = [fan(100 * RATE)]
    for number, gain in enumerate(gains):
        samples = fan(60 * RATE, seed=10 + number)
        parts += [samples[:, [0, 2, 1]] if gain is None else scaled(samples, gain), fan(100 * RATE, seed=20 + number)]
    return np.concatenate(parts)


@pytest.mark.parametrize(("gains", "level"), [([10], "danger"), ([10, 40], "danger"), ([None], "changed")])
def test_a_gross_fault_that_is_mended_while_learning_is_not_learned(learn, gains, level):
    model = learn(episodes(*gains)).model
    assert not alerts(model, healthy()).any()
    for gain in gains:
        assert model.score(recording(episodes(gain)[: 150 * RATE])).level[-1] == level


def test_a_loud_state_that_recurs_is_learned_and_a_fault_before_it_is_not(learn):
    model = learn(episodes(40, 10, 11), power_cuts=[350]).model
    assert not alerts(model, episodes(11)).any()
    assert model.score(recording(scaled(healthy(), 40))).level[-1] == "warning"


@pytest.mark.parametrize("speed", [0.8, 1, 1.1, 1.3])
def test_a_tone_on_the_edge_of_a_band_may_move_by_a_per_cent(learn, speed):
    model = learn(fan(30_000, speed=speed)).model
    assert not any(alerts(model, fan(8000, speed=speed * slip, seed=1)).any() for slip in (0.99, 1.01))


def test_it_knows_whether_the_machine_has_run(learn):
    saw_running = learn(healthy(speed=AFTER)).rows["saw_running"]
    assert not saw_running[:46].any()
    assert saw_running[60:].all()


def test_on_a_fast_sensor_it_learns_the_low_end_and_the_envelope_too(learn):
    def last_cause(model, seconds, **fault):
        return model.score(recording(fast_machine.machine(seconds, seed=1, **fault), fast_machine.RATE)).cause[-1]

    learned = learn(fast_machine.machine(15), fast_machine.RATE)
    assert last_cause(learned.model, 12) == ""
    assert last_cause(learned.model, 8, shaft=4).startswith("y 23-29 Hz up")
    assert last_cause(learned.model, 8, impacts=236).startswith("impacts 236 a second")
    added = learn(fast_machine.machine(5, shaft=4), fast_machine.RATE, base=learned.image)
    assert last_cause(added.model, 12, shaft=4) == ""


@pytest.mark.parametrize("chip", mcu.CHIPS)
def test_learning_costs_under_twice_as_much_as_watching(learn, chip, tmp_path):
    samples = fan(100 * 256)
    learned = learn(samples, target=chip)
    sources = [Path(__file__).parents[1] / "detector" / "score_windows.c", *learner.SOURCES[1:]]
    windows = np.rint(samples * 2048).astype("<i2").reshape(-1, 256, 3).transpose(0, 2, 1).tobytes()
    given = struct.pack("<fI", 1 / 2048, len(learned.image)) + learned.image + windows
    learning = np.mean(learned.instructions)
    watching = np.mean(mcu.build(chip, sources, tmp_path).run(given).instructions)
    print(f"{chip}: {learning:.0f} instructions a window to learn, {watching:.0f} to watch")
    assert learning < 2 * watching


def test_nothing_is_written_before_a_steady_block(learn):
    assert learn(fan(256)).image == b""


@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_a_state_is_added_to_any_model(learn, detector, features):
    base = trained(detector=detector, features=features)
    model = learn(fan(30 * RATE, speed=1.4), base=base.image()).model
    assert model.detector == detector
    assert alerts(base, healthy(speed=1.4))[15:].all()
    assert not any(alerts(model, healthy(speed=speed)).any() for speed in (1, 1.4))
    assert all(alerts(model, healthy(speed=speed, unbalance=2))[15:].all() for speed in (1, 1.4))


@pytest.mark.parametrize(("event", "machine"), [("turned", "running"), ("stopped", "stopped"), ("impacts", "running")])
def test_adding_the_present_state_ends_its_alert(learn, event, machine):
    samples = EVENTS[event][1]()
    scores = learn(samples[-30 * RATE :], base=trained().image()).model.score(recording(samples))
    assert not scores.alert.any()
    assert scores.machine[-1] == machine


def test_a_full_model_merges_its_closest_modes(learn):
    image = trained().image()
    speeds = [1.01, *np.linspace(1.1, 2.4, 14), 0.6]
    for speed in speeds:
        image = learn(fan(30 * RATE, speed=speed), base=image).image
    model = judder.Model(from_image(image))
    assert len(model.arrays.mean) == 16
    assert not any(alerts(model, fan(40 * RATE, speed=speed, seed=1)).any() for speed in (1, *speeds))


@given(st.integers(0, 14), st.integers(0, 99))
def test_any_signal_gives_an_image_that_opens(learn, bits, seed):
    random = np.random.default_rng(seed)
    counts = random.standard_t(2, (4000, 3)) * 2**bits * random.integers(0, 2, 3)
    samples = np.clip(np.rint(counts), -30_000, 30_000) / 2048
    if image := learn(samples).image:
        learn(samples, base=image)  # which fails if the core refuses it


@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_an_image_reads_back_as_the_model_that_it_came_from(detector, features):
    options = {"velocity_limits": "4.5,7.1"} if features == "spectrum" else {}
    model, run = trained(speeds=(0, 0.6, 1), detector=detector, features=features, **options), recording(eventful())
    before, after = model.score(run), judder.Model(from_image(model.image())).score(run)
    np.testing.assert_allclose(after.score, before.score, rtol=0.002, atol=0.002)
    assert after.level.tolist() == before.level.tolist()

"""Learn, accept, undo and silence on the C firmware, by command and by button."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import judder
from judder.board.actions import read_image
from judder.board.evidence import EvidenceLines
from judder.virtual import firmware
from support.board import RUNTIMES, SENSORS, Board, fields, healths, model_id, push_lines
from support.events import EVENTS, RATE, SECONDS, drifting, healthy, scaled
from support.machines import fan, recording, trained


@pytest.fixture
def boot():
    """A board on a machine. With `sanitised` off it runs several times as fast."""
    with ExitStack() as stack:

        def make(model=None, samples=None, sensor="mpu6050", rate=RATE, sanitised=True):
            board = stack.enter_context(Board(RUNTIMES["c"]() if sanitised else firmware()))
            board.feel(healthy() if samples is None else samples, rate)
            board.build_in(model and model.image())
            board.control(f"sensor {sensor}")
            board.run(1)
            return board

        yield make


def levels(lines):
    return [window["level"] for window in fields(lines, "window")]


def level_with(board, samples, seconds=30):
    board.feel(samples)
    return levels(board.run(seconds))[-1]


def outcome(board, seconds):
    [ended] = fields(board.run(seconds), "outcome")
    return ended


def code(board, command):
    return board.ask(command).fields.get("code", "ok")


def pulled(board, previous=0):
    def request(offset):
        board.run(0.02)  # for the last reply to leave the serial line
        return board.ask(f"pull offset={offset} previous={previous}")

    return judder.Model.from_image(read_image(request))


def press(board, seconds):
    board.control(f"press {seconds}")
    return board.run(seconds + 0.3)


def lit_share(board):
    return np.mean([(board.run(1 / 16), board.world["led"])[1] for _ in range(16)])


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_fresh_board_learns_from_a_long_press(boot, sensor):
    board = boot(sensor=sensor, sanitised=False)
    press(board, 4)
    board.run(30)
    early = lit_share(board)
    board.run(220)
    assert lit_share(board) > early + 0.3
    assert (status := board.status())["state"] == "learning"
    assert 80 <= int(status["progress"]) < 90
    assert outcome(board, 60)["model"] == board.status()["model"]
    assert board.status()["model_origin"] == "learned"
    assert set(levels(board.restart(60))) == {"ok"}
    assert level_with(board, healthy(unbalance=3)) != "ok"


@pytest.mark.parametrize("seconds", [0.2, 2, 25])
def test_a_press_that_is_short_or_stuck_learns_nothing(boot, seconds):
    board = boot()
    press(board, seconds)
    assert board.status()["state"] == "no-model"


def test_the_button_silences_and_accepts_and_a_longer_press_confirms(boot):
    board = boot(trained(), healthy(unbalance=3))
    board.run(20)
    assert board.world["buzzer"]
    press(board, 0.2)
    assert not board.world["buzzer"]
    assert [(o["action"], o["code"]) for o in fields(press(board, 4), "outcome")] == [("accept", "confirm")]
    assert [(o["action"], o["code"]) for o in fields(press(board, 4), "outcome")] == [("learn", "confirm")]
    press(board, 0.2)
    press(board, 11)
    assert outcome(board, 40)["code"] == "ok"
    assert set(levels(board.run(30))) == {"ok"}


@pytest.mark.parametrize("sensor", ["msa301", "mpu6050"])
def test_a_button_that_shares_scl_as_on_a_c3_is_no_fault_and_ends_no_accept(boot, sensor):
    board = boot(trained(), scaled(healthy(), 1.6), sensor)
    board.control("fault button-on-scl")
    assert levels(board.run(20))[-1] == "changed"
    lines = press(board, 0.2) + press(board, 4)
    assert board.status()["state"] == "accepting"
    lines += board.run(5) + press(board, 0.5) + board.run(40)
    assert (fields(lines, "outcome")[0]["code"], healths(lines)) == ("ok", [])
    assert int(board.status()["lost"]) == pytest.approx(5 * RATE, rel=0.1)
    assert healths(press(board, 25) + board.run(2)) == ["bus-stuck", "ok"], "one that stays down is a fault"


def test_silence_lasts_until_the_alert_gets_worse_or_clears(boot):
    board = boot(trained())
    assert code(board, "silence") == "nothing"
    for calm in (healthy(), None):
        assert level_with(board, scaled(healthy(), 1.6)) == "changed"
        assert board.world["buzzer"]
        assert code(board, "silence") == "ok"
        board.run(20)
        assert (board.world["buzzer"], board.status()["silenced"]) == (0, "1")
        if calm is not None:
            assert level_with(board, calm) == "ok"
    assert level_with(board, scaled(healthy(), 20)) == "danger"
    assert board.world["buzzer"]


def bursts_every(seconds):
    return scaled(healthy(), np.where(SECONDS % seconds < 1, 10, 1))


@pytest.mark.parametrize(
    "event", ["turned", "stopped", "unbalanced", "impacts", "bursts", "louder", "quieter", "frequent bursts"]
)
def test_accept_ends_each_kind_of_alert_and_undo_brings_it_back(boot, event):
    samples = bursts_every(4) if event == "frequent bursts" else EVENTS[event][1]()[-120 * RATE :]
    board = boot(trained(), samples, sanitised=False)
    assert levels(board.run(70))[-1] != "ok"
    assert code(board, "accept confirm=1") == "ok"
    assert outcome(board, 200)["code"] == "ok"
    assert set(levels(board.run(400))) == {"ok"}
    assert level_with(board, healthy(), 60) == "ok"
    assert level_with(board, healthy(unbalance=40)) != "ok"
    accepted = board.status()["model"]
    assert code(board, "undo") == "ok"
    assert board.status()["model"] == trained().id
    assert pulled(board, previous=1).id == accepted
    assert code(board, "undo") == "nothing"


def test_accept_refuses_what_may_be_a_fault(boot):
    board = boot(trained(velocity_limits="30,40"))
    old = board.status()["model"]
    assert code(board, "accept") == "confirm", "with no alert"
    assert level_with(board, scaled(healthy(), 1.6)) == "changed"
    assert code(board, "learn") == "confirm"
    assert code(board, "accept") == "ok"
    board.feel(scaled(healthy(), 5))
    assert outcome(board, 30)["code"] == "worsened"
    assert board.world["buzzer"]
    assert code(board, "accept") == "confirm"
    level_with(board, healthy(unbalance=30))
    assert code(board, "accept confirm=1") == "velocity"
    assert board.status()["model"] == old


def test_accept_and_undo_keep_the_drift_of_the_other_modes(boot):
    board, warm = boot(trained(), drifting(), sanitised=False), scaled(healthy(), 1.7)
    assert set(levels(board.run(1795))) == {"ok"}
    assert level_with(board, healthy(speed=0.6)) != "ok"
    board.ask("accept confirm=1")
    assert outcome(board, 40)["code"] == "ok"
    board.feel(warm)
    assert set(levels(board.restart(60))) == {"ok"}
    board.ask("undo")
    assert set(levels(board.run(60))) == {"ok"}
    board.push(trained(features="mad").image())
    board.ask("undo")
    assert set(levels(board.run(60))) == {"ok"}


def test_learning_waits_for_a_machine_that_has_not_run(boot):
    board = boot(trained(speeds=(0, 1)), healthy(speed=0), sanitised=False)
    old = board.status()["model"]
    board.ask("learn seconds=60")
    assert not fields(board.run(200), "outcome")
    assert "not been seen running" in board.status()["reason"]
    assert code(board, "learn seconds=60") == "confirm"
    assert [code(board, command) for command in ("record", "push size=100", "forget", "accept")] == ["busy"] * 4
    board.feel(healthy())
    assert not fields(board.run(50), "outcome")
    assert board.status()["model"] == old
    assert outcome(board, 30)["code"] == "ok"
    assert pulled(board).arrays.limits.stop_learned


def test_a_stopped_machine_is_learned_once_that_is_confirmed(boot):
    board = boot(samples=healthy(speed=0))
    board.ask("learn seconds=20 confirm=1")
    assert outcome(board, 30)["code"] == "ok"


def test_undo_gives_up_learning_and_a_repeat_of_it_does_no_more(boot):
    board = boot(trained())
    board.push(pushed := trained(features="mad").image())
    board.ask("learn")
    board.run(70)
    assert [code(board, "undo") for _ in range(2)] == ["ok", "ok"]
    board.restart()
    assert (board.status()["state"], board.status()["model"]) == ("monitoring", model_id(pushed))


def test_the_new_model_keeps_the_name_and_the_velocity_limits(boot):
    board = boot(trained(velocity_limits="30,40", name="pump 3"))
    board.ask("learn seconds=30 time=1800000000")
    outcome(board, 40)
    model = pulled(board)
    assert (model.about.name, model.about.board) == ("pump 3", board.status()["board"])
    assert model.about.date == int(board.status()["model_date"]) == 1800000000
    assert model.arrays.limits.velocity == pytest.approx([30, 40], rel=0.01)


def test_the_range_is_widened_when_the_machine_outgrows_it(boot):
    board, loud = boot(sanitised=False), scaled(healthy(), 170)
    board.ask("learn seconds=200 rate=200")
    board.run(40)
    assert board.status()["range"] == "4"
    board.feel(loud)
    assert outcome(board, 260)["code"] == "ok"
    assert board.status()["range"] == "8"
    assert [level_with(board, samples) for samples in (loud, healthy())] == ["ok", "ok"]


def test_a_power_cut_loses_little_learning_and_does_not_teach_a_gross_fault(boot):
    board = boot(sanitised=False)
    board.ask("learn seconds=1000 rate=200")
    board.run(800)
    board.feel(fault := scaled(healthy(), 10))
    lines = board.restart(20)
    assert int(board.status()["progress"]) >= 72
    assert levels(lines)[-1] == "danger"
    assert fields(lines, "evidence")
    assert outcome(board, 300)["code"] == "ok"
    assert level_with(board, fault) == "danger"


def test_ten_years_wear_no_sector_out(boot):
    """A sector stands 100,000 erases. A checkpoint erases three of six, the drift one of four; each writes twice."""
    ten_years, board = 3652.5 * 86400, boot(sanitised=False, sensor="adxl345")
    board.ask("learn seconds=100000 rate=25")
    board.run(15_000)
    before = board.world["writes"]
    board.run(7200)
    assert 0 < (board.world["writes"] - before) / 5 / 2 * ten_years / 7200 < 100_000

    swinging = 1.3 + 0.3 * np.sin(np.arange(3600 * RATE) * (2 * np.pi / 1800 / RATE))
    for samples, least, most in ((healthy(), 0, 40_000), (scaled(fan(len(swinging)), swinging), 40_000, 100_000)):
        board = boot(trained(), samples, sanitised=False)
        board.run(3610)
        assert least <= board.world["writes"] / 3 / 4 * ten_years / 3600 < most


@pytest.mark.parametrize("action", ["learn seconds=70 confirm=1", "accept confirm=1", "undo"])
def test_a_power_cut_at_every_write_leaves_a_whole_model(boot, action):
    board = boot(samples=healthy(speed=1.3), sanitised=False)
    images = [trained(speeds=(0.8,)).image(), trained().image()]
    for image in images:
        assert board.push(image).word == "ok"
    board.control("dump before")
    for writes in range(1000):
        board.control("flash before")
        board.restart()
        board.control(f"cut-power {writes}")
        board.type(action)
        was_cut = fields(board.run(80), "boot")
        board.control("cut-power")
        if board.status()["state"] == "learning":
            assert outcome(board, 80)["code"] == "ok"
        assert levels(lines := board.restart(4))
        assert fields(lines, "status")[-1]["state"] == "monitoring"
        if (model := board.status()["model"]) != model_id(images[1]):
            assert board.ask("pull previous=1").fields["model"] == model_id(images[1])
        if not was_cut:
            break
    assert model != model_id(images[1])
    assert writes > (0 if action == "undo" else 30)


@pytest.mark.parametrize("failure", ["cut short", "damaged", "unsuited", "power cut"])
def test_a_push_that_fails_leaves_the_model_that_undo_restores(boot, failure):
    board, earlier = boot(), trained(features="mad").image()
    for image in (earlier, trained(features="mad", window=128).image()):
        assert board.push(image).word == "ok"
    if failure == "cut short":
        assert {board.ask(line).word for line in push_lines(trained().image())[:-2]} == {"ok"}
    elif failure == "power cut":
        board.control("cut-power 40")
        assert board.push(trained().image()).word == "boot"
    else:
        image = bytes(32768) if failure == "damaged" else trained(rate=2000.0).image()
        assert board.push(image).fields["command"] == "commit"
    assert code(board, "undo") == "ok"
    assert board.status()["model"] == model_id(earlier)


def test_learning_ends_an_unfinished_push(boot):
    board, (begin, *rest) = boot(), push_lines(trained().image())
    assert [code(board, command) for command in (begin, "learn", "undo", rest[0])] == ["ok", "ok", "ok", "sequence"]


def test_worn_flash_leaves_the_old_model_in_force(boot):
    board = boot(trained(), healthy(speed=1.3))
    board.control("fault worn-flash")
    board.ask("accept confirm=1")
    assert outcome(board, 40)["code"] == "storage"
    assert board.status()["model"] == trained().id


@pytest.mark.parametrize("features", ["spectrum", "mad"])
def test_the_evidence_comes_with_the_alert_and_on_request(boot, features):
    board = boot(model := trained(features=features))
    assert code(board, "evidence") == "nothing"
    board.feel(scaled(healthy(), 4))
    [sent] = filter(None, map(EvidenceLines("board").add, board.run(20)))
    level_with(board, healthy())
    board.type("evidence")
    assert list(filter(None, map(EvidenceLines("board").add, board.run(1)))) == [sent]
    assert sent.now["y"].overall - sent.healthy["y"].overall == pytest.approx(12, abs=1.5)
    assert sent.healthy["y"].overall == pytest.approx(20 * np.log10(model.assessment.modes[0].mad[1]), abs=0.3)
    if features == "spectrum":
        assert sent.edges == pytest.approx((model.arrays.spectrum.edges - 0.5) * RATE / 256, rel=1e-4)
        assert sent.healthy["x"].bands == pytest.approx(model.arrays.mean[0, 1:25] * 10 / np.log(10), abs=0.2)


def test_one_accept_teaches_the_real_fans_other_mounting(boot, data):
    def samples(name):
        return judder.read(data / "vibration" / "ceiling-fan" / name, rate=RATE).samples

    def alerting(name, skipped=0):
        board.feel(rest := samples(name)[skipped * RATE :])
        return np.mean([level != "ok" for level in levels(board.restart(len(rest) / RATE - 1))])

    board = boot(judder.train(recording(samples("fan_0_low_0_weight"))), samples("fan_0_low-deploy"), sanitised=False)
    assert levels(board.run(20))[-1] != "ok"
    board.ask("accept confirm=1")
    assert outcome(board, 40)["code"] == "ok"
    shares = {name: alerting(name) for name in ("fan_0_med_0_weight", "fan_0_high_0_weight", "fan_0_low_1_weight")}
    print(shares)
    assert min(shares.values()) > 0.9
    assert (alerting("fan_0_low-deploy", skipped=60), alerting("fan_0_low_0_weight")) == (0, 0)


def test_a_state_is_added_to_a_released_model(boot):
    model = judder.load(Path(__file__).parents[1] / "released" / "1" / "mahalanobis.judder")
    board = boot(model, healthy(speed=1.3), rate=model.arrays.rate)
    assert levels(board.run(20))[-1] == "changed"
    assert code(board, "accept") == "ok"
    assert outcome(board, 40)["code"] == "ok"
    assert set(levels(board.run(60))) == {"ok"}
    assert level_with(board, healthy(speed=0.6)) == "changed"

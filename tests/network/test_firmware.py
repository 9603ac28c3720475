"""Each firmware's settings, queue and messages, in virtual time against a real broker."""

import base64
import signal
from itertools import compress, pairwise

import numpy as np
import pytest

import judder
from judder.network.messages import Message
from judder.network.reports import read_report
from judder.pipeline.verdicts import LEVELS
from support import fast_machine
from support.board import RUNTIMES
from support.events import scaled
from support.machines import fan, recording, trained
from support.node import FAULTY, HEALTHY, Node, b64

SMALL = {"features": "mad", "window": 32}  # so that an alert comes and goes in a few seconds


@pytest.fixture
def node(runtime, cleanup):
    return lambda model=None: cleanup(Node(runtime, model))


def edges(windows):
    """The windows at which an alert was raised, escalated or cleared."""
    steps = pairwise([0, *(LEVELS.index(window["level"]) for window in windows)])
    return [int(w["index"]) for w, (was, now) in zip(windows, steps, strict=True) if now > was or (was and not now)]


def test_it_publishes_what_it_prints_and_subscribes_to_nothing(node, broker, listener):
    board = node(trained())
    board.join(broker, name="pump-1")
    board.swing(True)
    board.until(lambda: [status for status in listener.reports("/status") if status["alert"]])

    printed = {int(window["index"]): window for window in board.said("window")}
    assert listener.reports("judder/pump-1/verdict")
    for report in listener.reports("/verdict") + listener.reports("/alert"):
        window = printed[report["index"]]
        for key in ("time", "score", "anomalous", "alert", "rise", "velocity", "cause", "machine", "level"):
            assert report[key] == (window[key] if isinstance(report[key], str) else float(window[key]))
    [alert], status = listener.reports("/alert"), listener.reports("/status")[-1]
    assert (alert["seq"], alert["index"]) == (1, *edges(list(printed.values())))
    assert (status["cause"], status["seq"], status["model"]) == (alert["cause"], 1, board.status()["model"])
    assert board.status()["name"] == "pump-1"
    for message in listener.messages:
        if message.topic.startswith("judder/"):
            assert read_report(Message(message.topic, message.payload))
    assert "SUBSCRIBE from judder" not in broker.log.read_text()

    board.control("reset")
    board.until(lambda: listener.payloads("/availability") == [b"online", b"offline", b"online"])
    board.until(lambda: listener.reports("/status")[-1]["boot"] != status["boot"])


def test_a_fast_sensor_does_not_flood_the_broker(cleanup, broker, listener):
    board = cleanup(Node(RUNTIMES["c"](), judder.train(recording(fast_machine.machine(6, 6667), 6667))))
    board.feel(fast_machine.machine(2, 6667, seed=1), 6667)
    board.control("sensor lsm6dso-spi")
    board.join(broker, raw=1)
    board.until(lambda: len(listener.reports("/verdict")) >= 12, step=0.1)
    assert min(np.diff([report["time"] for report in listener.reports("/verdict")])) >= 0.999
    assert not listener.reports("/raw")
    assert not listener.reports("/status")[-1]["raw"]  # or `monitor --model` would wait for them, and show no verdict


def test_an_alert_that_escalates_is_a_new_event_and_one_that_eases_is_not(node, broker, listener):
    board = node(trained())
    board.join(broker)
    for level, gain in (("changed", 1.6), ("warning", 4), ("danger", 12), ("warning", 4), ("ok", 1)):
        board.feel(scaled(HEALTHY, gain))
        board.until(lambda level=level: [w for w in board.said("window")[-1:] if w["level"] == level], step=0.5)
        board.until(lambda level=level: [s for s in listener.reports("/status")[-1:] if s.get("level") == level])
        status = listener.reports("/status")[-1]
        assert (status["alert"], bool(status["cause"]), status["machine"]) == (level != "ok", level != "ok", "running")
        assert board.status().items() >= {"machine": "running", "level": level}.items()
    alerts = listener.reports("/alert")
    assert [(alert["seq"], alert["level"]) for alert in alerts] == list(enumerate([*LEVELS[1:], "ok"], 1))
    assert [alert["index"] for alert in alerts] == edges(board.said("window"))
    assert alerts[0]["rise"] < 8 < alerts[1]["rise"] < 16 < alerts[2]["rise"]


def test_the_status_tells_of_the_machine_only_while_it_is_watched(node, broker, listener):
    board = node(trained())
    board.join(broker)
    board.feel(fan(8192, speed=0))
    board.until(lambda: [s for s in listener.reports("/status") if s.get("machine") == "stopped"], step=0.1)
    board.control("fault unplugged")
    board.until(lambda: listener.reports("/status")[-1]["state"] == "fault")
    assert not {"machine", "level", "rise", "velocity"} & {*listener.reports("/status")[-1], *board.status()}


def test_a_frozen_broker_disturbs_nothing_and_gets_every_alert_afterwards(node, broker, listener):
    board = node(trained(**SMALL))
    board.join(broker)
    board.until(lambda: listener.reports("/verdict"))
    board.printed.clear()
    lost = board.status()["lost"]
    broker.process.send_signal(signal.SIGSTOP)
    try:
        for alert in (True, False, True):
            board.swing(alert)
            board.run(0.1)
            assert board.world["buzzer"] == alert
        assert (board.status()["lost"], board.network()["waiting"]) == (lost, "3")
    finally:
        broker.process.send_signal(signal.SIGCONT)
    board.until(lambda: board.network()["waiting"] == "0" and len(listener.reports("/alert")) >= 3)
    windows = board.said("window")
    assert np.diff([float(window["time"]) for window in windows]) == pytest.approx(0.16, abs=0.002)
    assert sorted({alert["index"] for alert in listener.reports("/alert")}) == edges(windows)


def test_a_full_queue_drops_the_oldest_and_says_so(node, broker, listener):
    board = node(trained(**SMALL))
    board.join(broker)
    broker.close()
    for number in range(36):
        board.swing(number % 2 == 0)
    assert board.said("network")[-1]["dropped"] == "4"
    assert board.network().items() >= {"state": "unreachable", "waiting": "32", "dropped": "4"}.items()
    broker.start()
    board.until(lambda: len(listener.reports("/alert")) == 32)
    alerts = listener.reports("/alert")
    assert [alert["seq"] for alert in alerts] == list(range(5, 37))
    assert [alert["index"] for alert in alerts] == edges(board.said("window"))[4:]
    assert alerts[0]["dropped"] == 4
    assert alerts[0]["age"] > alerts[-1]["age"] + 20


def test_an_alert_is_cleared_when_its_model_goes(node, broker, listener):
    board = node()
    board.push(trained(**SMALL).image())
    board.join(broker)
    board.swing(True)
    board.ask("forget")
    board.until(lambda: [alert["alert"] for alert in listener.reports("/alert")] == [True, False])
    board.until(lambda: any("no model" in status["reason"] for status in listener.reports("/status")))
    cleared = listener.reports("/alert")[-1]
    assert (cleared["level"], cleared["cause"]) == ("ok", "")
    assert not {"machine", "rise", "velocity"} & cleared.keys()


@pytest.mark.parametrize("modelled", [False, True])
def test_raw_blocks_hold_the_samples_and_never_a_gap(node, broker, listener, modelled):
    board = node(trained() if modelled else None)
    ramp = np.c_[np.arange(4000) / 2048, HEALTHY[:4000, 1:]]  # x counts the samples
    board.join(broker, raw=1, rate=200, range=4)
    board.feel(ramp)
    board.until(lambda: len(listener.reports("/raw")) >= 3)
    for line in ("fault unplugged", "run 0.5", "clear unplugged"):
        board.control(line)
    board.until(lambda: len(listener.reports("/raw")) >= 6)
    blocks = listener.reports("/raw")[1:]
    assert {block["rate"] for block in blocks} == {200}
    assert {block["range"] for block in blocks} == {float(board.status()["range"])}
    counts = [np.frombuffer(base64.b64decode(block["data"]), "<i2").reshape(256, 3) for block in blocks]
    places = [np.rint(block[:, 0] * blocks[0]["scale"] * 2048).astype(int) for block in counts]
    for block, place in zip(counts, places, strict=True):
        assert set(np.diff(place) % 4000) == {1}
        assert block * blocks[0]["scale"] == pytest.approx(ramp[place], abs=blocks[0]["scale"])
    joined = [after["index"] - before["index"] == 256 for before, after in pairwise(blocks)]
    assert {(after[0] - before[-1]) % 4000 for before, after in compress(pairwise(places), joined)} == {1}
    assert set(joined) == {True, False}


def test_a_renamed_or_forgotten_node_leaves_no_ghost(node, broker, listener):
    board = node()
    board.join(broker, name="old")
    board.until(lambda: listener.reports("old/status"))
    board.set(name="new")
    board.until(lambda: listener.reports("new/status"))
    retained = listener.retained(broker)
    assert sorted(topic for topic in retained if topic.startswith("judder")) == [
        "judder/new/availability",
        "judder/new/status",
    ]
    assert "homeassistant/sensor/judder_020000000001/level/config" in retained
    assert b"old" not in b"".join(retained.values())
    board.ask("network-forget")
    board.until(lambda: board.network()["state"] == "off")
    assert listener.retained(broker) == {}
    board.restart()
    assert board.network() == {"command": "network", "state": "off", "waiting": "0", "dropped": "0"}


def test_a_power_cut_at_any_write_leaves_the_old_settings_or_the_new(node):
    board, outcomes = node(), []
    while not outcomes or outcomes[-1][0] != "ok":
        board.control("cut-power")
        assert board.set(name="old", rate=100).word == "ok"
        board.control(f"cut-power {len(outcomes)}")
        reply = board.set(name="new", rate=200).word
        board.control("cut-power")
        board.restart(0.1)
        outcomes.append((reply, *map(board.network().get, ("name", "rate"))))
    assert outcomes[0] == ("boot", "old", "100")
    assert outcomes[-1] == ("ok", "new", "200")
    assert {outcome[1:] for outcome in outcomes} == {("old", "100"), ("new", "200")}


def test_worn_flash_is_reported(node):
    board = node()
    board.control("fault worn-flash")
    assert board.set(name="new").fields["code"] == "storage"


def test_bad_settings_are_refused_and_never_repeated(node):
    board = node(trained())
    assert board.ask("network-set name=early").fields["code"] == "sequence"
    assert board.ask("network-save").fields["code"] == "sequence"
    board.ask("network-edit")
    for setting in (
        *("", "secret=1", "name=secret/1", "name=secret+", f"name={'secret' * 6}", 'host="secret 1"', "name=a host=b"),
        *("port=65536", "port=-1", "port=secret", "tls=2", "rate=1001", "range=17", "time=4294967296"),
        *("password=secret", "password=secr!t==", f"password={b64(bytes(2))}", f"ssid={b64('secret' * 6)}"),
        *("ca=AAAA", "offset=3 ca=AAAA", "offset=0 ca=secret"),
    ):
        assert board.ask(f"network-set {setting}").fields["code"] == "argument", setting
    for offset in range(0, 2048, 144):
        reply = board.ask(f"network-set offset={offset} ca={b64(bytes(144))}")
    assert reply.fields["code"] == "argument"
    assert board.ask("network secret=1").fields["code"] == "argument"
    assert board.set(host="127.0.0.1").fields["code"] == "argument"
    assert board.set(**dict.fromkeys(("ssid", "key", "user", "password"), b64("secret"))).word == "ok"
    assert board.ask("network-save").word == "ok"  # as after a lost reply
    assert board.network().items() >= {"wifi": "1", "login": "1"}.items()
    board.feel(FAULTY)
    board.run(6)
    assert "secr" not in str(board.printed)
    assert b64("secret") not in str(board.printed)
    assert "network-edit" in board.ask("help").fields["commands"]

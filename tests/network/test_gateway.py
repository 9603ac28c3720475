"""`judder monitor --publish`, and what Home Assistant is told."""

import json
import signal
import threading
import time

import numpy as np
import pytest

import judder
from judder import virtual
from judder.board import protocol
from judder.board.events import Health, Notice, Offline
from judder.board.evidence import EvidenceLines
from judder.network import gateway
from judder.network.broker import Broker
from judder.network.gateway import Gateway
from judder.network.messages import Sender
from judder.pipeline.verdicts import Verdict
from support import fast_machine
from support.broker import Listener
from support.cable import Cable, wait_until
from support.machines import recording, trained
from support.node import FAULTY, HEALTHY, Node, feel, status, verdict


def events_in(lines):
    evidence = EvidenceLines("tty")
    for line in lines:
        if line.word in ("window", "status"):
            yield protocol.typed(Verdict if line.word == "window" else Health, line.fields, source="tty")
        elif event := evidence.add(line):
            yield event


def comparable(listener, kind, *left_out):
    left_out = ("boot", "index", "age", "remote", *left_out)  # which each sender has its own of
    return [{key: report[key] for key in report if key not in left_out} for report in listener.reports(kind)]


def test_the_gateway_publishes_just_what_the_board_does(runtime, mosquitto, cleanup):
    """The board publishes to one broker in virtual time, and then a gateway is given all that it has printed."""
    brokers = mosquitto(), mosquitto()
    own, relayed = (cleanup(Listener(broker)) for broker in brokers)
    board = cleanup(Node(runtime, trained()))
    board.join(brokers[0], name="fan")
    is_c = board.status()["runtime"] == "c"
    board.printed.clear()
    board.run(6)
    board.swing(True)
    board.run(6)
    board.until(lambda: any(s["alert"] for s in own.reports("/status")) and own.reports("/verdict")[-1]["alert"])
    board.until(lambda: not is_c or own.reports("/evidence"))
    last_verdict, last_status = comparable(own, "/verdict")[-1], comparable(own, "/status", "rise", "velocity")[-1]
    board.run(1)  # by when it has printed those too
    kept = [own.retained(brokers[0])]

    feed = Feed(brokers[1].url)
    feed.give(next(event for event in events_in(board.printed) if isinstance(event, Health)))
    feed.says("publishing as")
    for event in events_in(board.printed):
        feed.give(event)
    feed.close()
    wait_until(lambda: b"offline" in relayed.payloads("/availability"))
    assert relayed.payloads("/availability") == [b"online", b"offline"]
    kept.append(relayed.retained(brokers[1]))

    lacking = () if is_c else ("/model/config", "/learning/config")
    sent = [{(m.topic, m.qos) for m in side.messages if m.payload} for side in (own, relayed)]
    assert sent[0] == {(topic, qos) for topic, qos in sent[1] if not topic.endswith(lacking)}
    assert kept[0].keys() == {topic for topic in kept[1] if not topic.endswith(lacking)}
    assert all(payload == kept[1][topic] for topic, payload in kept[0].items() if topic.endswith("/config"))
    assert comparable(own, "/alert") == comparable(relayed, "/alert") != []
    assert last_verdict in comparable(relayed, "/verdict")
    assert comparable(own, "/evidence") == [
        report | {"edges": pytest.approx(report["edges"], rel=1e-4)} for report in comparable(relayed, "/evidence")
    ]
    # A status has the sizes of whichever window is the newest when it is sent.
    assert list(comparable(own, "/status")[-1]) == list(comparable(relayed, "/status")[-1])
    assert last_status in comparable(relayed, "/status", "rise", "velocity")


def test_a_board_that_publishes_for_itself_is_left_to_do_so(broker, listener):
    listener.publish("judder/fan/status", status(), retain=True)  # from before, which proves nothing
    feed = Feed(broker.url)
    feed.give(HEALTH)
    wait_until(lambda: "SUBACK to judder-gateway" in broker.log.read_text())
    listener.publish("judder/fan/status", status(board="020000000002"))
    feed.give(window(alert=True))
    wait_until(lambda: listener.reports("/alert"))
    listener.publish("judder/fan/status", status())
    feed.says("publishes to this broker by itself")
    for event in (HEALTH, window(alert=False), window(alert=True)):
        feed.give(event)
    feed.give(HEALTH._replace(board="020000000003", name="next"))  # another board on the same cable
    feed.says("publishing as next")
    feed.close()
    assert listener.retained(broker)["judder/fan/availability"] == b"online"
    assert len(listener.reports("/alert")) == 1


def test_a_fast_board_s_skipped_lines_are_no_loss_and_its_verdicts_are_thinned(broker, listener, start, cleanup):
    machine = recording(fast_machine.machine(2), fast_machine.RATE)
    board = cleanup(virtual.serve(judder.train(machine, window=128), machine, sensor="iis3dwb", speed=4))
    running = start("monitor", "--port", board.port, "--publish", broker.url)
    wait_until(lambda: len(listener.reports("/verdict")) >= 5)
    assert running.interrupt() == 0
    assert min(np.diff([report["time"] for report in listener.reports("/verdict")])) >= 0.999
    assert "lost on the serial line" not in running.stderr


def test_two_wired_boards_reach_a_monitor_through_a_broker_restart(serve, broker, monitor, start, cleanup, tmp_path):
    watching = monitor()
    first, second = (serve(None, trained(), name=name) for name in ("first", "second"))
    cable = cleanup(Cable(tmp_path / "tty", second.port))
    gateway = start("monitor", "--port", first.port, "--port", cable.port, "--publish", broker.url)
    watching.says("watching with model", 2)
    broker.close()
    gateway.says("alerts are kept for later", 2)
    feel(first, FAULTY)
    gateway.says("ALERT")
    feel(first, HEALTHY)
    gateway.says("alert cleared")
    broker.start()
    watching.says("first: alert cleared")
    cable.unplug()
    watching.says("second: offline")
    cable.plug()
    watching.says("second: back online")
    gateway.close()
    watching.says("first: offline")
    assert watching.stderr.count("ALERT") == 1


RUNNING = {"machine": "running", "level": "ok", "rise": 0, "velocity": 1.5}
UNKNOWN = ["None"] * 4  # which Home Assistant shows as unknown


@pytest.mark.parametrize(
    ("report", "shown"),
    [
        (status(**RUNNING), ["OFF", "0.5", "none", "monitoring", "ok", "ON", "1.5", "0"]),
        (
            status(**RUNNING | {"machine": "stopped", "level": "changed"}, alert=True, cause="machine stopped"),
            ["ON", "0.5", "machine stopped", "monitoring", "changed", "OFF", "1.5", "0"],
        ),
        (status(alert=True, cause="y 8 Hz high"), ["ON", "0.5", "y 8 Hz high", "monitoring", *UNKNOWN]),
        (status(state="fault"), ["None", "0.5", "none", "fault", *UNKNOWN]),
    ],
)
def test_home_assistant_s_templates_read_the_reports(report, shown):
    jinja2 = pytest.importorskip("jinja2")
    published = {"judder/fan/status": report, "judder/fan/verdict": verdict()}
    configs = [json.loads(message.payload) for message in Sender("fan", "020000000001", "").discovery()]
    templates = [jinja2.Template(config["value_template"], undefined=jinja2.StrictUndefined) for config in configs]
    assert [t.render(value_json=published[c["state_topic"]]) for t, c in zip(templates, configs, strict=True)] == [
        *shown,
        "5f3a9c01",
        "None",
    ]
    assert len({config["unique_id"] for config in configs}) == 10


class Feed:
    """A gateway that the test hands events to, one at a time."""

    def __init__(self, url):
        self._pending, self.notices = [], []
        self._events = Gateway(lambda _stop: iter(self._pending.pop, None), Broker.from_url(url))(threading.Event())

    def give(self, event):
        self._pending.append(event)
        while (heard := next(self._events)) is not event:
            self.notices.append(heard.text)

    def says(self, text, times=1):
        wait_until(lambda: self.give(Notice("tty", "")) or sum(text in notice for notice in self.notices) >= times)

    def close(self):
        self._events.close()


HEALTH = Health("tty", "monitoring", "MSA301", "ok", 200, 0, 0, "5f3a9c01", False, "", "020000000001", "fan")


def window(alert):
    return Verdict("tty", 1.5, 2.0, alert, alert, "x MAD high")


def test_the_gateway_escalates_and_clears_as_a_board_does(broker, listener):
    feed = Feed(broker.url)
    feed.give(HEALTH)
    feed.says("publishing as")
    for level in ("changed", "changed", "danger", "warning", "danger", "changed"):
        feed.give(Verdict("tty", 1.5, 2.0, True, True, f"at {level}", "running", level, 9, 3))
    feed.give(HEALTH._replace(state="no-model", model="none"))
    feed.close()
    wait_until(lambda: b"offline" in listener.payloads("/availability"))
    *raised, cleared = listener.reports("/alert")
    assert [alert["level"] for alert in raised] == ["changed", "danger", "danger"]
    assert (cleared["alert"], cleared["level"], cleared["cause"]) == (False, "ok", "")
    assert not {"machine", "rise", "velocity"} & {*cleared, *listener.reports("/status")[-1]}
    eased = [status for status in listener.reports("/status") if status.get("level") == "warning"]
    assert {(status["cause"], status["seq"]) for status in eased} == {("at warning", 2)}


def test_a_full_queue_drops_the_oldest_and_the_rest_arrive_in_order(broker, listener, cleanup, monkeypatch):
    monkeypatch.setattr(gateway, "ALERTS_KEPT", 30)
    feed = cleanup(Feed(broker.url))
    feed.give(HEALTH)
    wait_until(lambda: listener.payloads("/availability"))
    broker.close()
    feed.says("alerts are kept for later")
    for index in range(150):
        feed.give(window(alert=index % 8 < 4))
    feed.give(Offline("tty", "unplugged"))  # so no further event prompts the sending
    time.sleep(1)  # so that each has an age
    broker.start()
    wait_until(lambda: listener.payloads("/availability")[-1] == b"offline" and listener.reports("/status")[-1]["seq"])
    alerts = listener.reports("/alert")
    assert [alert["seq"] for alert in alerts] == list(range(9, 39))
    assert all(alert["dropped"] == 8 and alert["age"] >= 1 for alert in alerts)
    assert sum("oldest alert is dropped" in notice for notice in feed.notices) == 8
    indices = [report["index"] for report in listener.reports("/verdict")]
    assert indices == list(range(150 - len(indices), 150))  # the listener itself may come back too late for some
    assert len(indices) <= 100


def test_an_alert_that_the_broker_never_acknowledged_is_sent_again_before_later_ones(broker, listener, cleanup):
    feed = cleanup(Feed(broker.url))
    feed.give(HEALTH)
    wait_until(lambda: listener.payloads("/availability"))
    broker.close()  # which saves the listener's session
    feed.says("alerts are kept for later")
    broker.start()
    feed.says("publishing as", 2)
    broker.process.send_signal(signal.SIGSTOP)
    feed.give(window(alert=True))
    broker.process.kill()
    broker.process.wait()
    feed.says("alerts are kept for later", 2)
    feed.give(window(alert=False))
    broker.start()
    wait_until(lambda: len(listener.reports("/alert")) >= 2)
    assert [alert["seq"] for alert in listener.reports("/alert")] == [1, 2]


def test_a_gateway_that_ends_at_once_still_delivers(broker, listener):
    feed = Feed(broker.url)
    feed.give(HEALTH)
    feed.give(window(alert=True))
    feed.close()
    wait_until(lambda: b"offline" in listener.payloads("/availability"))
    assert len(listener.reports("/alert")) == len(listener.reports("/verdict")) == 1
    assert listener.reports("/status")[-1]["alert"]


def test_a_login_that_is_refused_later_is_said_once(broker, cleanup):
    feed = cleanup(Feed(broker.url))
    feed.give(HEALTH)
    feed.says("publishing as")
    broker.close()
    broker.config.write_text(broker.config.read_text().replace("allow_anonymous true", "allow_anonymous false"))
    broker.start()
    wait_until(lambda: broker.log.read_text().count("not authorised") >= 2)
    feed.says("refuses the login")
    assert [notice for notice in feed.notices if "refuses the login" in notice] == feed.notices[-1:]

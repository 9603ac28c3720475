"""`judder monitor --publish`, and what Home Assistant is told."""

import json

import pytest

from judder.board.link import Link
from judder.network.broker import Broker
from judder.network.configuring import Changes, configure
from judder.network.messages import Sender
from support.broker import Listener
from support.cable import Cable, wait_until
from support.machines import trained
from support.node import FAULTY, HEALTHY, feel, status, verdict

PER_SENDER = ("boot", "index", "age")


def test_the_gateway_publishes_just_what_the_board_does(runtime, serve, mosquitto, cleanup, start):
    brokers = mosquitto(), mosquitto()
    own, relayed = (cleanup(Listener(broker)) for broker in brokers)
    board = serve(runtime, trained(), name="fan")
    with Link(board.port) as link:
        configure(link, Changes(broker=Broker.from_url(brokers[0].url)))
    running = start("monitor", "--port", board.port, "--publish", brokers[1].url)
    wait_until(lambda: own.reports("/verdict") and relayed.reports("/verdict"))
    feel(board, FAULTY)
    wait_until(lambda: all(any(report["alert"] for report in side.reports("/status")) for side in (own, relayed)))
    assert running.interrupt() == 0
    wait_until(lambda: relayed.payloads("/availability") == [b"online", b"offline"])

    assert {(m.topic, m.qos) for m in own.messages} == {(m.topic, m.qos) for m in relayed.messages}
    kept = [side.retained(broker) for side, broker in zip((own, relayed), brokers, strict=True)]
    assert kept[0].keys() == kept[1].keys()
    assert own.payloads("/config") == relayed.payloads("/config")
    for kind in ("/alert", "/status", "/verdict"):
        reports = [[r | dict.fromkeys(r.keys() & PER_SENDER) for r in side.reports(kind)] for side in (own, relayed)]
        assert {tuple(report) for report in reports[0]} == {tuple(report) for report in reports[1]}
        assert [report for report in reports[1] if report["alert"] and report in reports[0]], kind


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


@pytest.mark.parametrize(
    ("report", "shown"),
    [
        (status(), ["OFF", "0.5", "none", "monitoring"]),
        (status(alert=True, cause="y 8 Hz high"), ["ON", "0.5", "y 8 Hz high", "monitoring"]),
        (status(state="fault"), ["None", "0.5", "none", "fault"]),  # which Home Assistant shows as unknown
    ],
)
def test_home_assistant_s_templates_read_the_reports(report, shown):
    jinja2 = pytest.importorskip("jinja2")
    published = {"judder/fan/status": report, "judder/fan/verdict": verdict()}
    configs = [json.loads(message.payload) for message in Sender("fan", "020000000001", "").discovery()]
    templates = [jinja2.Template(config["value_template"], undefined=jinja2.StrictUndefined) for config in configs]
    assert [t.render(value_json=published[c["state_topic"]]) for t, c in zip(templates, configs, strict=True)] == shown
    assert len({config["unique_id"] for config in configs}) == 4

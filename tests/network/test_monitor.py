"""`judder monitor --mqtt`, with virtual boards and with hostile publishers."""

import csv
import io
import json
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from rich.console import Console

from judder.board.events import Notice, Offline
from judder.board.fleet import Condition, Fleet
from judder.board.link import Link
from judder.board.sources import merge
from judder.cli.live_view import LiveView
from judder.network import source
from judder.network.broker import Broker
from judder.network.configuring import read_network
from judder.network.messages import Message
from judder.network.node import Node
from judder.network.raw_scoring import RawScorer
from judder.network.reports import Report, read_report
from judder.network.source import NetworkSource
from support.broker import Listener
from support.cable import wait_until
from support.cli import refusal
from support.machines import fan, recording, trained
from support.node import FAULTY, HEALTHY, alert, feel, raw, rows, status, verdict


def swing(board, link, raised):
    feel(board, FAULTY if raised else HEALTHY)
    assert link.wait_for(lambda line: line.word == "window" and line.fields["alert"] == str(int(raised)), 60)


def test_every_alert_shows_once_across_a_broker_restart(runtime, serve, broker, monitor, tmp_path):
    running = monitor("--log", tmp_path / "log.csv")
    board = serve(runtime, trained(), broker, name="fan")
    with Link(board.port) as link:
        swing(board, link, True)
        running.says("fan: ALERT")
        broker.close()
        running.says("the broker is lost")
        for raised in (False, True, False, True):
            swing(board, link, raised)
        assert read_network(link).waiting in (4, 5)  # the first may not have been acknowledged
        broker.start()
        running.says("fan: ALERT", 3)
        swing(board, link, False)
        running.says("fan: alert cleared", 3)
    board.close()
    running.says("fan: offline")
    assert running.interrupt() == 0

    notices = [
        row["notice"] for row in csv.DictReader((tmp_path / "log.csv").open()) if "alert" in row["notice"].lower()
    ]
    assert [notice[:5] for notice in notices if "broker" not in notice] == ["ALERT", "alert"] * 3
    assert "lost by the broker" not in running.stderr
    times = [row["time"] for row in rows(running)]
    assert times == sorted(set(times))
    assert np.count_nonzero(np.diff([0] + [row["alert"] for row in rows(running)])) == 6


def test_a_named_session_gets_what_it_missed(broker, listener, monitor, cleanup):
    assert monitor("--session", "office").interrupt() == 0
    for seq in (1, 2, 2, 3):
        listener.publish("judder/fan/alert", alert(seq, age=100))
    listener.publish("judder/dead/status", status(), retain=True)
    listener.publish("judder/dead/availability", "offline", retain=True)
    listener.publish("judder/unwanted/alert", alert(1))
    listener.close()
    broker.close()
    broker.start()
    running = monitor("--session", "office", "--node", "fan", "--node", "dead")
    cleanup(Listener(broker)).publish("judder/fan/verdict", verdict(index=3, time=101.5), qos=0)  # which dates them
    running.says("dead: offline")
    running.says("fan: ALERT", 2)
    wait_until(lambda: len(rows(running)) >= 3)
    running.interrupt()
    assert [row["alert"] for row in rows(running)] == [1, 0, 1]
    assert "back online" not in running.stderr


def test_hostile_messages_harm_nothing(broker, listener, monitor):
    running = monitor()
    payloads = [b"", b"\xff\xfe", b"[" * 4000, b"null", b"[]", b'"x"', b"9" * 4000, b"x" * 5000, bytes(20_000_000)]
    payloads += [
        json.dumps(verdict(score=score)) for score in (float("nan"), float("inf"), -1, "1", None, True, 10**400)
    ]
    payloads += [
        verdict(cause="\x1b[2J"),
        verdict(cause="\ud800"),
        verdict(cause=[]),
        verdict(v=2),
        alert(2**40, time=-1),
    ]
    payloads += [status(rate=float("nan")), status(state={}), status(lost=1.5)]
    for kind in ("verdict", "alert", "status", "availability"):
        for payload in payloads:
            listener.publish(f"judder/bad/{kind}", payload, qos=0)
    for name in ("[bold]", "", " ", "a" * 5000, "\u202etxt", "ü", "$(ls)", "=1*1"):
        listener.publish(f"judder/{name}/verdict", verdict())

    modern = Client(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
    modern.connect("127.0.0.1", broker.port)
    modern.loop_start()
    for text in ("\ufeff", "x" * 60_000):
        properties = Properties(PacketTypes.PUBLISH)
        properties.UserProperty = ("key", text)
        modern.publish("judder/bad/alert", b"{}", 1, properties=properties).wait_for_publish(60)
    modern.disconnect()
    modern.loop_stop()

    listener.publish("judder/good/alert", alert(1, cause="[red]=x"))
    running.says("good: ALERT: [red]=x")
    wait_until(lambda: rows(running))
    assert running.interrupt() == 0
    assert [row["source"] for row in rows(running)] == ["good"]
    assert running.stderr.count("ignored a message") == 1
    assert len(running.stderr.splitlines()) == 3


JSON = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
GRADE = {"machine": "running", "level": "danger", "rise": 20, "velocity": 9}
SOUND = {"verdict": verdict(**GRADE), "alert": alert(1, **GRADE), "status": status(raw=True, **GRADE)}
SOUND["status"] |= {"progress": 5, "model_name": "fan", "model_date": 1, "remote": "on"}
SOUND["raw"] = raw(0, HEALTHY[:256])
SOUND["evidence"] = verdict(level="danger", edges=[1, 2], now={"x": [-3, -4]}, healthy={"x": [-5, -6]})
SOUND["answer"] = verdict(action="learn", code="ok", reason="", ended=True, model="5f3a9c01")


@pytest.mark.parametrize("kind", SOUND)
@given(data=st.data())
def test_any_value_in_any_field_is_refused_or_shown(kind, data):
    fields = SOUND[kind] | {data.draw(st.sampled_from(sorted(SOUND[kind]))): data.draw(JSON)}
    try:
        report = read_report(Message(f"judder/fan/{kind}", json.dumps(fields).encode()))
    except ValueError:
        return
    node, fleet = Node("fan", 0), Fleet()
    node.scorer = RawScorer(trained(), "fan") if kind == "raw" else None
    list(fleet.follow([*node.receive(Report("fan", "status", status(), False), 0), *node.receive(report, 0)]))
    drawn(fleet)
    list(fleet.follow(node.review(100, 0)))
    assert "OFFLINE" in drawn(fleet)


def drawn(fleet):
    console = Console(file=io.StringIO(), width=110, height=30)
    console.print(LiveView(fleet))
    return console.file.getvalue()


def told(*reports, until=0):
    node, events = Node("fan", 0), []
    for fields in reports:
        events += node.receive(Report("fan", "alert" if "age" in fields else "status", fields, False), 0)
    return [event[1] for event in [*events, *node.review(until, 0.1)] if isinstance(event, Notice | Offline)]


def test_alerts_that_cannot_be_shown_are_accounted_for():
    raised = "ALERT: x MAD high (score 0.5 now, but the recent windows together are unusual)"
    assert told(status(), status(seq=1, alert=True), alert(1), alert(1), until=5) == [raised]
    assert told(status(seq=7, alert=True, cause="y"), until=5) == ["ALERT: y (raised earlier)"]
    assert told(status(), alert(3, dropped=2)) == ["its queue overflowed; alert messages dropped: 2", raised]
    assert told(status(), status(seq=2), until=5) == ["alert messages lost by the broker: 2; turn on its persistence"]
    assert told(alert(1), alert(1, boot="b"), alert(1)) == [raised, "the board has restarted", raised]
    assert "another board has this name" in told(status(), status(boot="b", board="2"))[-1]
    assert told(alert(1, age=100)) == [f"{raised}, 100 s before it could be sent"]
    assert told(status(), until=29) == []
    assert told(status(), until=31) == ["silent for 30 s; check its power and Wi-Fi"]


def test_a_notice_gives_the_level_and_says_when_it_escalates():
    def graded(seq, level):
        return alert(seq, alert=level != "ok", cause="y", machine="running", level=level, rise=9.2, velocity=4.26)

    assert told(graded(1, "warning"), graded(2, "danger"), graded(3, "ok"), graded(4, "changed")) == [
        "ALERT: y (level warning, rise 9 dB, 4.3 mm/s)",
        "ALERT escalated to danger: y (rise 9 dB, 4.3 mm/s)",
        "alert cleared",
        "ALERT: y (level changed, rise 9 dB, 4.3 mm/s)",
    ]
    earlier = status(seq=7, alert=True, cause="y", level="danger", rise=20)
    assert told(earlier, until=5) == ["ALERT: y (level danger, raised earlier)"]


def follow(broker):
    """A fleet that a thread keeps up to date, until the node `last` is heard."""
    fleet, events = Fleet(), merge([NetworkSource(Broker.from_url(broker.url))])

    def run():
        for event in fleet.follow(events):
            if event.source == "last":
                events.close()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return fleet, thread


def test_a_flood_of_names_is_bounded_and_spares_settled_nodes(broker, listener, monkeypatch):
    monkeypatch.setattr(source, "NODES_MAX", 50)
    monkeypatch.setattr(source, "SETTLED_AFTER", 0)
    reviews, review = [], NetworkSource._review
    monkeypatch.setattr(NetworkSource, "_review", lambda *arguments: reviews.append(0) or review(*arguments))
    fleet, thread = follow(broker)
    for index in range(2):
        listener.publish("judder/real/verdict", verdict(index=index))
    wait_until(lambda: "real" in fleet.boards and len(fleet.boards["real"].scores) == 2)
    reviews.clear()
    wait_until(lambda: reviews)
    for number in range(500):
        listener.publish(f"judder/flood{number}/alert", alert(2))
    listener.publish("judder/last/alert", alert(2))
    thread.join(60)
    assert len(fleet.boards) <= 50
    assert {"real", "flood499"} <= fleet.boards.keys()


def test_the_view_of_a_thousand_nodes_shows_those_that_matter(broker, listener):
    for number in range(1000):
        listener.publish(f"judder/n{number}/status", status(), retain=True)
    fleet, thread = follow(broker)
    for number in range(1000):
        listener.publish(f"judder/n{number}/verdict", verdict(score=0.97 if number == 998 else 0.5))
    listener.publish("judder/n777/alert", alert(1, cause="[bold]y"))
    listener.publish("judder/n888/availability", "offline")
    listener.publish("judder/n999/availability", "")
    listener.publish("judder/last/verdict", verdict())
    wait_until(lambda: not thread.is_alive())
    assert fleet.boards["n888"].condition is Condition.OFFLINE
    tally, _, first, second, *others = drawn(fleet).splitlines()
    assert tally.split() == ["1,000", "boards:", "1", "alert", "1", "offline", "998", "healthy"]
    assert first.split()[:2] + first.split()[-2:] == ["n777", "ALERT", "now", "[bold]y"]
    assert second.startswith("n888")
    assert any(line.startswith("n998") for line in others)


def test_raw_samples_are_scored_as_the_laptop_would(listener, monitor, tmp_path):
    model = trained()
    model.save(tmp_path / "fan.judder")
    samples = np.rint(fan(5120, unbalance=3 * (np.arange(5120) > 2000), seed=2) * 2048) / 2048
    running = monitor("--model", tmp_path / "fan.judder")
    for name in ("fan", "fast", "narrow"):
        listener.publish(f"judder/{name}/status", status(raw=True, state="no-model", reason="no model"))
    listener.publish("judder/fast/raw", raw(0, samples[:256], rate=400))
    listener.publish("judder/narrow/raw", raw(0, samples[:256].clip(-0.5, 0.5), range=0.5))
    listener.publish("judder/fan/raw", raw(0, FAULTY[:200]))  # cut off by a gap, so never scored
    for first in range(0, 5120, 320):
        listener.publish("judder/fan/raw", raw(1000 + first, samples[first : first + 320]))
    expected = model.score(recording(samples))
    wait_until(lambda: len(rows(running)) == len(expected))
    assert [row["score"] for row in rows(running)] == pytest.approx(expected.score, rel=1e-5)
    assert [row["alert"] for row in rows(running)] == expected.alert.tolist()
    assert [row["level"] for row in rows(running)] == expected.level.tolist()
    assert [row["velocity"] for row in rows(running)] == pytest.approx(expected.velocity, rel=1e-5)
    assert rows(running)[0]["time"] == 5
    running.says("fast: unsuited model: the model's rate is 200 Hz, and the node's 400 Hz")
    running.says("narrow: unsuited model: the model needs a range of")
    running.says("fan: ALERT")
    assert "no model" not in running.stderr


def test_the_usual_port_is_left_alone(monitor, monkeypatch, tmp_path):
    monkeypatch.setenv("JUDDER_PORT", str(tmp_path / "unplugged"))
    assert monitor().interrupt() == 0


def test_options_that_make_no_sense_are_refused(broker):
    assert "goes with --mqtt" in refusal("monitor", "--model", "fan.judder")
    assert "--node '+'" in refusal("monitor", "--mqtt", broker.url, "--node", "+")
    broker.close()
    assert f"{broker.url}: the broker cannot be reached" in refusal("monitor", "--mqtt", broker.url)

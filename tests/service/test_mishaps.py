"""No alert is lost or listed twice, whatever happens to the service, the broker, the disk or the webhook."""

import sqlite3
import time
from contextlib import closing

import pytest

from judder.network import dating
from judder.service import delivery
from support.board import RUNTIMES
from support.cable import Cable, wait_until
from support.cli import refusal
from support.machines import trained
from support.node import HEALTHY, Node, alert, feel, status, verdict
from support.service import GROSS, TOKEN


def warning(seq, **changes):
    level = "warning" if seq % 2 else "ok"
    return alert(seq, level=level, rise=9, cause="x 17-21 Hz up 9 dB", **changes)


def fill_disk(served, full=True):
    """Every write to a file then fails, the terminal's included."""
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit a running program's files")
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (0 if full else -1, -1))


def test_a_real_node_s_alerts_survive_a_kill_a_broker_restart_and_a_full_disk(serve, broker, webhook, cleanup):
    def start():
        served = serve("--mqtt", broker.url, "--notify", webhook.url)
        served.says("listening for nodes")
        return served

    def have_a_fault():
        node.feel(GROSS)
        node.run(30)
        node.swing(False)
        node.until(lambda: node.network()["waiting"] == "0" or broker.process.poll() is not None)

    def expect(count):
        node.until(lambda: sum(bool(row.ended) for row in served.rows("alert")) >= count, step=0.1)
        assert len(served.rows("alert")) == count

    served, node = start(), cleanup(Node(RUNTIMES["c"](), trained()))
    node.join(broker, name="pump")
    have_a_fault()
    expect(1)
    served.shows("judder_notifications_waiting 0", "/metrics")

    served.close()
    have_a_fault()
    served = start()
    expect(2)

    broker.close()
    have_a_fault()
    broker.start()
    expect(3)

    fill_disk(served)
    have_a_fault()
    served.shows("cannot be written")
    wait_until(lambda: "judder: the history cannot be written" in webhook.titles)
    fill_disk(served, False)
    expect(4)

    fill_disk(served)
    have_a_fault()
    served.shows("cannot be written")
    served.close()  # with that alert in memory alone
    served = start()
    expect(5)
    assert sum(title.startswith("pump: danger") for title in webhook.titles) == 1  # they came so close together


def test_an_alert_that_the_broker_gives_again_is_listed_once(start, broker, publisher):
    for run in range(2):
        served = start(mqtt=broker.url)
        served.says("listening for nodes")
        for seq in range(1, 3 + 2 * run):
            publisher.publish("judder/pump/alert", warning(seq))
        publisher.publish("judder/pump/verdict", verdict(index=9), qos=0)
        served.says("the alert is over")
        served.close()
    assert len(served.rows("alert")) == 2


def test_an_alert_of_a_node_that_has_died_since_has_its_own_time(start, broker, publisher, monkeypatch):
    monkeypatch.setattr(dating, "VERDICT_WAIT", 0.1)
    served = start(mqtt=broker.url)
    served.says("listening for nodes")
    publisher.publish("judder/pump/status", status())
    publisher.publish("judder/pump/verdict", verdict(time=90_000))
    served.shows("OK")
    served.close()
    publisher.publish("judder/pump/alert", warning(1, time=10_000))  # in place of a day's wait
    served = start(mqtt=broker.url)
    [row] = wait_until(lambda: served.rows("alert"))
    assert time.time() - row.time.timestamp() == pytest.approx(80_000, abs=120)


def test_it_waits_for_its_sources_and_a_wired_alert_waits_for_the_disk(serve, broker, board, cleanup, tmp_path):
    broker.close()
    served = serve("--mqtt", broker.url, "--port", tmp_path / "tty")
    served.shows("no such port")
    assert "is not connected" in served.get()
    assert "No boards yet" in served.get()
    broker.start()
    cleanup(Cable(tmp_path / "tty", (fan := board()).port))
    served.shows("1 OK")
    served.shows("judder_broker_up 1", "/metrics")
    advice = f"`judder serve` is using the port; use its page at {served.url}"
    wait_until(lambda: advice in refusal("status", "--port", tmp_path / "tty"))  # it says so at its next review

    fill_disk(served)
    feel(fan, GROSS)
    served.shows("1 Danger")
    feel(fan, HEALTHY)
    served.shows("1 OK")
    assert not served.rows("alert")
    fill_disk(served, False)
    assert [row.level for row in wait_until(lambda: served.rows("alert"))] == ["danger"]


def test_a_wired_board_s_alerts_survive_a_kill(serve, start, board, webhook):
    def buzzes():
        fan.control("clear frozen")  # any line will do
        return fan.world["buzzer"]

    def have_a_fault():
        feel(fan, GROSS)
        wait_until(buzzes)
        feel(fan, HEALTHY)
        wait_until(lambda: not buzzes())

    fan = board(speed=50)
    served = serve("--port", fan.port)
    served.shows("1 OK")
    have_a_fault()
    wait_until(lambda: [row for row in served.rows("alert") if row.ended])
    served.close()
    for missed, listed in ((2, 3), (1, 4)):
        with closing(sqlite3.connect(served.db)) as db, db:  # the board's fast clock puts its alerts long ago
            db.execute("UPDATE machines SET first_seen = 0")
            db.execute("UPDATE entries SET at = at + 1e4, ended = ended + 1e4")
        for _ in range(missed):
            have_a_fault()
        with closing(start(fan.port, notify=[webhook.url], delay=0)) as served:
            wait_until(lambda: len(served.rows("alert")) >= listed and webhook.titles)  # noqa: B023
            rows = served.rows("alert")
        assert len(rows) == listed
        assert all(row.ended and row.level != "ok" for row in rows)


def test_a_message_is_tried_until_it_is_delivered_across_a_kill(serve, broker, publisher, webhook):
    webhook.status = 503
    options = "--mqtt", broker.url, "--notify", webhook.url
    first = serve(*options)
    first.says("listening for nodes")
    publisher.publish("judder/pump/alert", warning(1))
    first.shows("are not getting through")
    shown = first.post("/setup/test")
    assert "did not take the test" in shown
    first.close()

    webhook.status = 200
    second = serve(*options)
    second.shows("judder_notifications_waiting 0", "/metrics")
    shown += second.post("/setup/test") + second.get("/metrics")
    assert webhook.titles == ["pump: warning", "judder: test"]
    assert second.interrupt() == 0
    assert TOKEN not in shown + first.stderr + second.stderr + second.db.read_text("latin-1")


def test_a_whole_plant_s_trouble_comes_as_a_few_messages(start, broker, publisher, webhook, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY", 0.1)
    webhook.status = 503
    served = start(mqtt=broker.url, notify=[webhook.url])
    served.says("listening for nodes")
    for number in range(30):
        publisher.publish(f"judder/pump{number}/alert", warning(1))
    served.shows("judder_notifications_waiting 30", "/metrics")
    webhook.status = 200
    assert wait_until(lambda: webhook.titles) == ["pump0: warning, and 29 more"]

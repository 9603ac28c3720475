"""Alerts that wait at the broker, and a monitor that waits for its sources."""

import csv
import time
from datetime import datetime
from unittest import mock

import pytest

from judder.network import dating
from judder.network.reports import Report
from support.cable import wait_until
from support.node import alert, verdict


def test_alerts_that_waited_are_logged_at_their_own_times(monitor, listener, tmp_path):
    options = "--session", "night", "--log", tmp_path / "log.csv"
    assert monitor(*options).interrupt() == 0
    listener.publish("judder/pump/alert", alert(1, time=1000))
    listener.publish("judder/pump/alert", alert(2, time=4600))
    running, now = monitor(*options), time.time()
    listener.publish("judder/pump/verdict", verdict(index=9, time=30_000), qos=0)
    running.says("alert cleared, 25,")
    wait_until(lambda: running.stdout.count("\n") == 3)
    assert running.interrupt() == 0

    with (tmp_path / "log.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["source"] == "pump"]
    ages = [now - datetime.fromisoformat(row["received"]).timestamp() for row in rows]
    assert ages == pytest.approx([29_000, 29_000, 25_400, 25_400, 0], abs=60)


def test_an_alert_that_waited_is_not_held_for_ever_if_its_node_has_died():
    dates = dating.Dating({})
    dates.add(Report("pump", "alert", alert(1, age=100), False), resumed_at=time.monotonic())
    assert dates.release() == []
    with mock.patch("time.monotonic", return_value=time.monotonic() + dating.VERDICT_WAIT):
        [report] = dates.release()
    assert time.time() - report.fields["at"] == pytest.approx(100, abs=60)


def test_given_several_sources_it_waits_for_those_that_are_missing(broker, start, tmp_path):
    broker.close()
    running = start("monitor", "--mqtt", broker.url, "--port", tmp_path / "tty", "--format", "csv")
    running.says("offline: no such port")
    running.says("waiting for it")
    broker.start()
    running.says("the broker is back")
    assert running.interrupt() == 0

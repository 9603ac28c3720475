"""`serve` and `history` as commands and functions: what they refuse, what they guard and what they print."""

import csv
import json
import os
import re
import sqlite3
import threading
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

import judder
from judder.board.link import ATTEMPTS
from support import cli
from support.board import RUNTIMES
from support.cable import Cable, Running, wait_until
from support.node import alert, feel, status, verdict
from support.service import GROSS, TOKEN, client

PASSWORD = "made-up password"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"listen": "0.0.0.0:0"}, "needs a password"),
        ({"url": "https://judder.example"}, "needs a password"),
        ({"password": "short"}, "8 characters or more"),
        ({"listen": "127.0.0.1:http"}, "write HOST:PORT"),
        ({"url": "http://localhost/judder"}, "with no path"),
        ({"notify": [f"unknown://{TOKEN}"]}, "URL number 1 is not one that Apprise knows"),
        ({"delay": -1}, "out of range"),
        ({"nodes": ["pump"]}, "goes with --mqtt"),
        ({"demo": True}, "its own boards"),
    ],
)
def test_bad_options_are_refused(start, options, cause, caplog):
    with pytest.raises(judder.JudderError, match=cause) as refusal:
        start(**options)
    assert TOKEN not in str(refusal.value) + caplog.text


def test_a_history_or_an_address_that_is_in_use_is_refused(start, tmp_path):
    service = start()
    with pytest.raises(judder.JudderError, match="another `judder serve` is using it"):
        start()
    with pytest.raises(judder.JudderError, match="cannot listen on"):
        start(db=tmp_path / "other.db", listen=service.url.removeprefix("http://"))


def test_another_file_is_left_as_it_is(start, tmp_path):
    (tmp_path / "notes.txt").write_text("Oil the pump.\n" * 20)
    for name, script in (
        ("other.db", "CREATE TABLE parts (name)"),
        ("newer.db", f"CREATE TABLE t (x); PRAGMA application_id = {int.from_bytes(b'JDHI')}; PRAGMA user_version = 2"),
    ):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.executescript(script)
    for name, cause in (("notes.txt", "not a database"), ("other.db", "not a history"), ("newer.db", "upgrade judder")):
        before = (tmp_path / name).read_bytes()
        for function in (start, judder.history):
            with pytest.raises(judder.JudderError, match=cause):
                function(db=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_reading_a_history_needs_no_right_to_write_beside_it(start, tmp_path):
    """As when the service has its own user, and is stopped."""
    start().close()
    before = set(tmp_path.iterdir())
    assert judder.history(tmp_path / "history.db") == []
    assert set(tmp_path.iterdir()) == before


def test_with_no_password_it_answers_only_to_localhost(start):
    service = start()
    assert "No boards yet" in client().get(service.url, headers={"Host": "localhost:8417"}).text
    assert client().get(service.url, headers={"Host": "rebound.example"}).status_code == 403


def test_with_no_source_it_keeps_running(start):
    waiting = threading.Thread(target=start().service.wait, daemon=True)
    waiting.start()
    waiting.join(1)
    assert waiting.is_alive()


def test_the_password_guards_every_page_and_cannot_be_guessed_at_speed(start):
    url, browser = start(password=PASSWORD).url, client()
    for path in ("/", "/history", "/history.csv", "/setup", "/machines/1", "/entries/1"):
        assert browser.get(url + path).status_code == 403
    assert browser.post(f"{url}/setup/test").status_code == 403
    assert browser.get(f"{url}/metrics").status_code == 401
    assert browser.get(f"{url}/metrics", auth=("any", PASSWORD)).status_code == 200
    login = browser.post(f"{url}/login", {"password": PASSWORD, "then": "//elsewhere.example"}, allow_redirects=False)
    assert login.headers["Location"] == "/"
    assert browser.get(f"{url}/history").status_code == 200
    assert browser.post(f"{url}/logout").status_code == 403
    assert [browser.post(f"{url}/login", {"password": "guess"}).status_code for _ in range(11)] == [403] * 10 + [429]


def test_history_and_metrics_of_nodes(start, broker, publisher):
    service = start(mqtt=broker.url)
    db = service.db
    graded = {"machine": "running", "level": "warning", "rise": 9.5, "velocity": 4.25, "cause": "y 21-25 Hz up 9 dB"}
    publisher.publish("judder/old/verdict", verdict())  # firmware 0.1.0 sends no level
    publisher.publish("judder/old/alert", alert(1, age=3 * 86400))
    publisher.publish("judder/old/alert", alert(2, age=2 * 86400, time=86401.5))
    publisher.publish("judder/pump/status", status())
    publisher.publish("judder/pump/alert", alert(1, **graded))
    assert re.findall(r"<h3>(\w+)", service.shows("1 Warning")) == ["pump", "old"]
    for path in ("/machines/1", "/entries/1", "/machines/2?range=week", "/history?machine=2&before=2"):
        assert service.get(path)
    service.post("/entries/2/acknowledge", who="=Sam", note='a "b",\nc')

    families = text_string_to_metric_families(service.get("/metrics"))
    values = {(s.name, s.labels.get("machine")): s.value for family in families for s in family.samples}
    assert (values["judder_level", "pump"], values["judder_velocity_millimetres_per_second", "pump"]) == (2, 4.25)
    assert ("judder_rise_decibels", "old") not in values

    rows = cli.rows("history", "--db", db)
    assert [(row["machine"], row["kind"], row["level"], row["text"], row["who"]) for row in rows] == [
        ("old", "alert", "changed", "x MAD high", ""),
        ("pump", "alert", "warning", "y 21-25 Hz up 9 dB", ""),
        ("pump", "action", "", 'Acknowledged: a "b", c', "'=Sam"),
    ]
    assert list(csv.DictReader(service.get("/history.csv").splitlines())) == rows
    printed = cli.judder("history", "--db", db, "--days", 1, "--format", "json").stdout
    assert [json.loads(line)["who"] for line in printed.splitlines()] == ["", "=Sam"]
    table = cli.judder("history", "--machine", "old", env=os.environ | {"JUDDER_DB": str(db)}).stdout
    assert re.fullmatch(r"time .*\n\S+ \S+ +24 h  old +alert +changed  x MAD high\n", table)
    with pytest.raises(judder.JudderError, match="no machine of that name"):
        judder.history(db, machine="fan")

    assert "take no commands over MQTT" in service.post("/machines/2/undo")
    publisher.publish("judder/pump/availability", b"offline")
    service.shows("The board is offline, so it can take no action", "/entries/2")
    assert "<h3>pump" not in service.post("/machines/2/remove")
    publisher.publish("judder/pump/status", status())
    service.shows("<h3>pump")
    assert "it was not removed" in service.post("/machines/2/remove")


def test_a_machine_s_page_has_the_present_cause_and_an_alert_s_page_its_own(start, broker, publisher):
    service = start(mqtt=broker.url)
    service.says("listening for nodes")
    publisher.publish("judder/pump/alert", alert(1, level="warning", cause="y 21-25 Hz up 8 dB"))
    publisher.publish("judder/pump/verdict", verdict(index=2, alert=True, level="warning", cause="y 21-25 Hz up 15 dB"))
    service.shows("(15 dB)")
    assert "(15 dB)" in service.get("/machines/1")
    assert "(8 dB)" in service.get("/entries/1")


def test_a_new_board_learns_from_its_page(start, board):
    service = start(board(model=None, speed=60).port)
    service.shows("1 Not watched")
    assert "holds no earlier model" in service.post("/machines/1/undo")
    assert "Learning started" in service.post("/machines/1/learn", seconds=120)
    service.shows("learned on the board", "/machines/1")
    service.shows("1 OK")


def test_an_alert_from_before_the_start_gets_its_spectrum_and_is_accepted_over_the_cable(start, board):
    feel(fan := board(), GROSS)
    wait_until(lambda: judder.status(fan.port).level == "danger")
    service = start(fan.port)
    service.shows("1 Danger")
    service.shows("Along x, in dB", "/entries/1")
    assert "are you sure?" in service.post("/machines/1/accept", entry=1)
    assert "Accepted as normal" in service.post("/machines/1/accept", entry=1, confirmed="")
    service.shows("1 OK")


def test_past_alerts_are_asked_for_until_the_board_answers(start, board, cleanup, tmp_path):
    cable = cleanup(Cable(tmp_path / "tty", board().port))
    cable.to_board = lambda line: line.replace(b"past", b"pest")  # noise, which the board's checksum finds
    start(str(cable.port))
    wait_until(lambda: cable.heard.count(b"past") > ATTEMPTS)


def test_a_firmware_that_cannot_learn_says_what_to_do(start, board):
    service = start(board(command=RUNTIMES["micropython"](), speed=2).port)
    service.shows("1 OK")
    page = service.post("/machines/1/learn", seconds=300)
    assert "<code>judder flash</code> gives it the C firmware" in page


def test_the_demo_shows_a_plant_with_a_past(tmp_path, cleanup):
    running = cleanup(Running(tmp_path, "serve", "--demo", "--listen", 0))
    running.says("The page is at")
    url = wait_until(lambda: re.search(r"The page is at (\S+)\n", running.stderr))[1]
    assert client().get(url).text.count('class="card ') == 6
    assert "Cleaned the blades" in client().get(f"{url}/history").text
    assert running.interrupt() == 0

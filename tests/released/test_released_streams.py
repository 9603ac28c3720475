"""Today's commands understand what a released board or gateway sends, and append to a released log.

Columns are compared by name, so that more may be added.
"""

import base64
import csv
import json
import shlex
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import judder
from judder.board import protocol
from judder.network.messages import Sender
from support import cli
from support.broker import Listener, Mosquitto
from support.cable import Cable, Running, wait_until

RELEASED = Path(__file__).parent / "1"
FIRMWARES = ("c", "micropython")


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def assert_same_verdicts(rows, released):
    def verdicts(rows):
        return [(float(r["time"]), float(r["score"]), int(r["anomalous"]), int(r["alert"]), r["cause"]) for r in rows]

    assert verdicts(rows) == verdicts(released)
    assert {int(row["alert"]) for row in rows} == {0, 1}


def assert_same_samples(folder, blocks, g_per_count):
    counts = np.frombuffer(b"".join(base64.b64decode(block["data"]) for block in blocks), "<i2").reshape(-1, 3)
    recording = judder.read(folder)
    assert recording.rate == 200
    np.testing.assert_allclose(recording.samples, counts * float(g_per_count), atol=1e-5)


def transcript(runtime):
    return (RELEASED / f"serial-{runtime}.txt").read_text()


def said(runtime, word):
    lines = (shlex.split(line)[:-1] for line in transcript(runtime).splitlines())
    return [dict(field.split("=", 1) for field in line[1:]) for line in lines if line[0] == word]


def released_board(port, runtime, always=False):
    """Answers `status` with its status and verdicts, `record` with its recording, and later commands with an error."""
    after_reset = transcript(runtime).rpartition("\nboot ")[2].split("\n> ")
    watching = after_reset[0][after_reset[0].index("status ") :]
    [recording] = [part.partition("\n")[2] for part in after_reset if part.startswith("record ")]
    answers = {b"status": watching, b"record": recording}
    cable = Cable(port)

    def answer(line):
        word = line.partition(b" ")[0]
        if text := answers.get(word) if always else answers.pop(word, None):
            cable.say(f"{text}\n".replace("\n", "\r\n").encode())
        elif word in (b"pull", b"undo", b"silence"):
            cable.say(protocol.build("error", command=word.decode(), code="unknown"))
        return line

    cable.to_board = answer
    return closing(cable)


def last_windows(runtime):
    """Those from the last reset up to the next command."""
    count = transcript(runtime).rpartition("\nboot ")[2].partition("\n> ")[0].count("\nwindow ")
    windows = said(runtime, "window")
    first = max(place for place, window in enumerate(windows) if window["index"] == "0")
    return windows[first : first + count]


@pytest.mark.parametrize("runtime", FIRMWARES)
def test_monitor_shows_a_released_board_s_verdicts_and_appends_them_to_a_released_log(runtime, tmp_path):
    log, windows = Path(shutil.copy(RELEASED / "monitor-log.csv", tmp_path)), last_windows(runtime)
    with released_board(tmp_path / "tty", runtime) as cable:
        done = cli.judder("monitor", "--port", cable.port, "--count", len(windows), "--format", "csv", "--log", log)
    assert_same_verdicts(list(csv.DictReader(done.stdout.splitlines())), windows)
    assert said(runtime, "ok")[-3]["model"] in done.stderr

    before, after = table(RELEASED / "monitor-log.csv"), table(log)
    assert [{key: row[key] for key in before[0]} for row in after[: len(before)]] == before
    assert not any(None in row for row in after), "a row has more cells than the header"
    assert_same_verdicts([row for row in after[len(before) :] if row["score"]], windows)
    assert any("ALERT" in row["notice"] for row in after[len(before) :])


@pytest.mark.parametrize("runtime", FIRMWARES)
def test_record_keeps_a_released_board_s_samples(runtime, tmp_path):
    with released_board(tmp_path / "tty", runtime) as cable:
        cli.judder("record", "--port", cable.port, "--seconds", 1, "-o", tmp_path / "fan")
    assert_same_samples(tmp_path / "fan", said(runtime, "samples"), said(runtime, "recording")[0]["scale"])


@pytest.mark.parametrize(("runtime", "remedy"), [("c", "flash`"), ("micropython", "flash --runtime micropython`")])
def test_what_a_released_board_cannot_do_says_how_to_flash_it(runtime, remedy, tmp_path):
    with released_board(tmp_path / "tty", runtime, always=True) as cable:
        for command in (judder.undo, judder.silence, judder.pull, partial(judder.learn, output=tmp_path / "out")):
            with pytest.raises(judder.JudderError, match=f"older judder; run `judder {remedy} first"):
                command(port=str(cable.port))
    assert b"record" not in cable.heard


def messages(sender):
    return [json.loads(line) for line in (RELEASED / f"mqtt-{sender}.jsonl").read_text().splitlines()]


def reports(sender, kind):
    return [json.loads(message["payload"]) for message in messages(sender) if message["topic"].endswith(f"/{kind}")]


@pytest.fixture
def broker(tmp_path):
    with closing(Mosquitto(tmp_path / "broker")) as broker:
        yield broker


def publish(broker, sender):
    with closing(Listener(broker, "unused")) as client:
        for message in messages(sender):
            client.publish(message["topic"], message["payload"])


@pytest.mark.parametrize("sender", [*FIRMWARES, "gateway"])
def test_monitor_shows_a_released_node_s_verdicts_and_alerts(sender, broker, tmp_path):
    with closing(Running(tmp_path, "monitor", "--mqtt", broker.url, "--format", "csv")) as monitor:
        monitor.says("listening for nodes")
        publish(broker, sender)
        monitor.says("offline")
        assert monitor.interrupt() == 0
    assert_same_verdicts(list(csv.DictReader(monitor.stdout.splitlines())), reports(sender, "verdict"))
    raised = [alert["alert"] for alert in reports(sender, "alert")]
    assert monitor.stderr.count("ALERT") == raised.count(True) > 0
    assert monitor.stderr.count("alert cleared") == raised.count(False) > 0
    assert reports(sender, "status")[-1]["model"] in monitor.stderr
    assert "ignored" not in monitor.stderr


@pytest.mark.parametrize("sender", FIRMWARES)
def test_record_keeps_a_released_node_s_raw_samples(sender, broker, tmp_path):
    blocks = reports(sender, "raw")
    arguments = "record", "--mqtt", broker.url, "--node", "pump-1", "--seconds", len(blocks) * 256 / 200, "-o", "fan"
    with closing(Running(tmp_path, *arguments)) as record:
        wait_until(lambda: b"SUBACK" in broker.log.read_bytes())
        publish(broker, sender)
        assert record.wait() == 0, record.stderr
    assert_same_samples(tmp_path / "fan", blocks, blocks[0]["scale"])


def test_home_assistant_keeps_a_released_node_s_entities():
    today = {m.topic: json.loads(m.payload) for m in Sender("pump-1", "a4cf12c0ffee", "").discovery()}
    released = {m["topic"]: json.loads(m["payload"]) for m in messages("c") if m["topic"].endswith("/config")}
    assert len(released) == 4
    for topic, config in released.items():
        assert today[topic]["unique_id"] == config["unique_id"]
        assert today[topic]["device"]["identifiers"] == config["device"]["identifiers"]

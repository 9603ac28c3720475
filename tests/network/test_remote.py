"""Commands, answers and evidence over MQTT, with the C firmware and a real broker."""

import json
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import judder
from judder.board.events import Evidence, Health, Notice
from judder.board.evidence import EvidenceLines
from judder.board.sources import merge
from judder.errors import ConfirmationError
from judder.network import remote
from judder.network.broker import Broker
from judder.network.source import NetworkSource
from support import cli
from support.board import RUNTIMES
from support.cable import wait_until
from support.machines import fan, trained
from support.node import FAULTY, Node, feel, status

COMMANDS = "judder/fan/command"
SEVERE = fan(8192, unbalance=3)


class Commanded(Node):
    def __init__(self, broker, listener, remote=1):
        super().__init__(RUNTIMES["c"](), trained())
        self.listener = listener
        self.join(broker, name="fan", remote=remote)
        self.until(lambda: listener.reports("/verdict"))

    def published(self):
        return self.listener.reports("/status")[-1]

    def ticket(self):
        return self.published()["ticket"]

    def send(self, payload, **options):
        """The answer. A status with the command's effect, and so with a new ticket, comes before it."""
        before = len(self.listener.reports("/answer"))
        self.listener.publish(COMMANDS, payload, **options)
        answers = self.until(lambda: [a for a in self.listener.reports("/answer")[before:] if not a["ended"]])
        if answers[0]["code"] not in ("stale", "argument", "unknown"):
            heard = [m for m in list(self.listener.messages) if m.topic.endswith(("/status", "/answer"))]
            reports = [json.loads(message.payload) for message in heard if message.payload]
            place = max(i for i, report in enumerate(reports) if report == answers[0])
            newest = next(report for report in reversed(reports[:place]) if "state" in report)
            assert newest["ticket"] != answers[0]["ticket"]
        return answers[0]

    def reboot(self):
        boot = self.published()["boot"]
        self.restart()
        self.until(lambda: self.published()["boot"] != boot)


@pytest.fixture
def board(broker, listener, cleanup):
    return cleanup(Commanded(broker, listener))


def buttons(listener, broker):
    return {t.split("/")[3]: json.loads(p) for t, p in listener.retained(broker).items() if "/button/" in t}


def test_it_subscribes_only_while_remote_is_on(broker, listener, cleanup):
    board = cleanup(Commanded(broker, listener, remote=0))
    assert (board.published()["remote"], buttons(listener, broker)) == ("off", {})
    assert "SUBSCRIBE from judder" not in broker.log.read_text()
    board.set(remote=1)
    board.until(lambda: board.published()["remote"] == "on")
    board.reboot()
    assert buttons(listener, broker).keys() == {"learn", "accept", "undo", "silence"}
    assert board.send(f"silence ticket={board.ticket()}")["reason"] == "there is no alert"

    ticket, subscriptions = board.ticket(), broker.log.read_text().count("SUBSCRIBE from judder")
    board.set(remote=0)
    board.until(lambda: board.published()["remote"] == "off")
    listener.publish(COMMANDS, f"learn ticket={ticket}")
    board.run(2)
    assert (board.status()["state"], buttons(listener, broker)) == ("monitoring", {})
    assert broker.log.read_text().count("SUBSCRIBE from judder") == subscriptions
    assert "ticket" not in board.published()


def test_a_repeated_late_or_retained_command_does_nothing_even_after_a_reset(board, listener):
    learn = f"learn ticket={board.ticket()}"
    assert (board.send(learn)["code"], board.published()["state"]) == ("ok", "learning")
    assert (board.send(f"undo ticket={board.ticket()}")["code"], board.published()["state"]) == ("ok", "monitoring")
    assert board.send(learn)["code"] == "stale"

    late = f"learn ticket={board.ticket()}"
    board.run(31)
    assert board.send(late, retain=True)["code"] == "stale"
    answers = len(listener.reports("/answer"))
    board.reboot()
    assert board.send(learn)["code"] == "stale"  # though it was the first ticket of the last boot
    assert len(listener.reports("/answer")) == answers + 1
    assert board.status()["state"] == "monitoring"


def test_a_ticket_outlasts_the_next_but_not_its_use(board):
    older = board.ticket()
    board.until(lambda: board.ticket() != older, step=0.1)
    newer = board.ticket()
    assert board.send(f"silence ticket={older}")["code"] == "nothing"
    assert board.send(f"silence ticket={newer}")["code"] == "stale"


def test_no_command_carries_a_model_or_a_setting(board, listener):
    before = board.status()["model"], board.network()
    for command in ("push size=100", "forget", "network-forget", "network-set remote=0", "record", "pull", "\xff{"):
        assert board.send(f"{command} ticket={board.ticket()}")["code"] == "unknown", command
    for command in ("learn rate=100", "learn name=x", "learn confirm=2", "learn seconds=x", "undo confirm=1"):
        assert board.send(f"{command} ticket={board.ticket()}")["code"] == "argument", command
    listener.publish(COMMANDS, f"learn ticket={board.ticket()}".ljust(200))
    assert board.send("learn")["code"] == "argument"
    assert (board.status()["model"], board.network()) == before
    assert board.status()["state"] == "monitoring"


def test_home_assistant_s_buttons_work_and_never_confirm(board, broker, listener):
    jinja2 = pytest.importorskip("jinja2")
    configs = buttons(listener, broker)
    [shown] = [json.loads(p) for t, p in listener.retained(broker).items() if t.endswith("/answer/config")]

    def press(key):
        config = configs[key]
        assert (config["command_topic"], config["json_attributes_topic"]) == (COMMANDS, "judder/fan/status")
        attributes = json.loads(
            jinja2.Template(config["json_attributes_template"]).render(value_json=board.published())
        )
        this, now = SimpleNamespace(attributes=attributes), lambda: datetime(2030, 1, 1, tzinfo=UTC)
        answer = board.send(jinja2.Template(config["command_template"]).render(this=this, now=now))
        return jinja2.Template(shown["value_template"]).render(value_json=answer)

    model = board.published()["model"]
    board.swing(True)
    board.until(lambda: board.published()["alert"])
    assert (press("silence"), board.published()["silenced"]) == ("silence: ok", True)
    assert press("learn") == "learn: the board is in alert, so it might learn a fault as normal"
    assert press("accept") == "accept: ok"
    board.until(lambda: board.published()["model"] != model, step=0.2)
    board.until(lambda: listener.reports("/answer")[-1].get("model") == board.published()["model"])
    assert (board.published()["alert"], board.published()["model_origin"]) == (False, "accepted")
    assert 0 <= board.published()["model_date"] - datetime(2030, 1, 1, tzinfo=UTC).timestamp() < 60
    assert len({status.get("progress") for status in listener.reports("/status")}) > 2
    assert (press("undo"), board.published()["model"]) == ("undo: ok", model)

    board.feel(SEVERE)
    board.until(lambda: board.published().get("level") == "danger", step=0.2)
    assert "so it may be a fault" in press("accept")
    assert board.status()["state"] == "monitoring"


def test_the_evidence_is_the_serial_line_s_and_reaches_a_monitor_that_starts_later(board, broker, listener):
    board.swing(True)
    board.until(lambda: listener.reports("/evidence"))
    board.run(0.5)
    [printed] = filter(None, map(EvidenceLines("fan").add, board.printed))
    assert listener.reports("/evidence")[0]["index"] == listener.reports("/alert")[0]["index"]
    with closing(merge([NetworkSource(Broker.from_url(broker.url))])) as events:
        received = next(event for event in events if isinstance(event, Evidence))
    assert received == printed._replace(edges=pytest.approx(printed.edges, rel=1e-4))

    board.ask("network-forget")
    board.until(lambda: board.network()["state"] == "off")
    assert listener.retained(broker) == {}


def test_the_four_commands_reach_a_node(serve, broker, listener, monkeypatch, tmp_path):
    board = serve(None, trained(), broker, name="fan")
    node = "--mqtt", broker.url, "--node", "fan"
    assert "judder configure --remote" in cli.refusal("silence", *node)
    assert "remote  on" in cli.judder("configure", "--port", board.port, "--remote").stdout
    wait_until(lambda: listener.reports("/status")[-1]["remote"] == "on")
    monkeypatch.setenv("JUDDER_PORT", str(tmp_path / "unplugged"))
    model = judder.status(mqtt=broker.url, node="fan").model

    feel(board, SEVERE)
    wait_until(lambda: listener.reports("/status")[-1].get("level") == "danger")
    assert "fan is silent" in cli.judder("silence", *node).stderr
    assert "may be a fault; add --yes" in cli.refusal("accept", *node)
    assert "added to by accept" in cli.judder("accept", *node, "--yes").stderr
    assert f"now has model {model}" in cli.judder("undo", *node).stderr
    assert f"will replace model {model}" in cli.judder("learn", *node, "--yes", "--seconds", 5000).stderr
    assert "learning, " in cli.judder("status", *node).stdout


def test_a_source_sends_an_action_and_tells_what_follows(serve, broker):
    board = serve(None, trained(), broker, name="fan", remote=True)
    source = NetworkSource(Broker.from_url(broker.url))
    with closing(merge([source])) as events:
        feel(board, FAULTY)
        assert any(isinstance(event, Evidence) for event in events)
        with pytest.raises(ConfirmationError, match="in alert"):
            source.act("fan", "learn")
        source.act("fan", "accept")
        assert any(isinstance(event, Health) and (event.state, event.remote) == ("accepting", "on") for event in events)
        assert any(isinstance(event, Notice) and "accept made model" in event.text for event in events)


def test_what_cannot_be_reached_is_named(broker, listener, monkeypatch):
    listener.publish("judder/old/status", status(), retain=True)
    listener.publish("judder/deaf/status", status(remote="on", ticket="00000001"), retain=True)
    listener.publish("judder/dead/status", status(remote="on", ticket="00000001"), retain=True)
    listener.publish("judder/dead/availability", "offline", retain=True)
    troubles = {"old": "`judder push` puts an earlier", "dead": "offline", None: "needs --node", "a/b": "a name is"}
    for node, trouble in troubles.items():
        with pytest.raises(judder.JudderError, match=trouble):
            judder.undo(mqtt=broker.url, node=node)
    with pytest.raises(judder.JudderError, match="carries no setting"):
        judder.learn_on_board(mqtt=broker.url, node="deaf", rate=100)

    with remote.RemoteBoard(Broker.from_url(broker.url), "deaf") as deaf:
        deaf.health()
        monkeypatch.setattr(remote, "TIMEOUT", 0.1)  # only now, when nothing more will come
        with pytest.raises(judder.JudderError, match="no answer came"):
            deaf.act("undo")
    with pytest.raises(judder.JudderError, match="no such"):
        judder.undo(mqtt=broker.url, node="typo")
    assert len(wait_until(lambda: listener.payloads("/command"))) == 1


def test_micropython_says_that_it_has_no_remote_control(serve):
    port = serve(RUNTIMES["micropython"]()).port
    with pytest.raises(judder.JudderError, match=r"MicroPython .* `judder flash`"):
        judder.configure(port, name="fan", remote=True)
    assert judder.configure(port, remote=False).name != "fan"

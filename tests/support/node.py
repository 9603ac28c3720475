"""A virtual board on a network, in virtual time; and reports as a node would write them."""

import base64
import json
import time

import numpy as np

from judder.board import protocol
from judder.network.broker import Broker, BrokerError
from judder.network.connection import Connection
from judder.network.messages import Message
from judder.virtual.replays import Replay
from support.board import Board
from support.machines import fan

HEALTHY = fan(8192, seed=1)
FAULTY = fan(8192, unbalance=0.4)  # mild, so that its alert never escalates


def feel(board, samples):
    """Makes any virtual board's sensor feel other samples, at 200 Hz."""
    replay = Replay(board.folder / f"replay{len(list(board.folder.iterdir()))}", "xyz")
    replay.add(samples)
    board.control(f"replay 200 1 {replay.path.name}")


def b64(data):
    return base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode()


class Node(Board):
    """The broker keeps real time. So `until` lets the board's time pass in small steps, and waits after each until
    the broker has answered: however busy the computer is, the board cannot run ahead of it."""

    def __init__(self, command, model=None):
        super().__init__(command)
        self.printed, self._broker, self._pacer = [], None, None
        self.feel(HEALTHY)
        self.build_in(model and model.image())
        self.control("sensor msa301")
        self.run(1)

    def run(self, seconds):
        lines = super().run(seconds)
        self.printed += lines
        return lines

    def until(self, condition, step=0.02):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, self.printed[-5:]
            self.run(step)
            time.sleep(0.001)
            if self._broker:
                self._wait_for_broker()
        return result

    def _wait_for_broker(self):
        try:
            self._pacer = self._pacer or Connection(self._broker, "pacer")
            self._pacer.publish(Message("$pace", b"", qos=1))  # no wildcard matches a $
        except BrokerError:  # it has been restarted
            self._pacer = None

    def set(self, **settings):
        """The reply to `network-save`."""
        if "port" in settings:
            self._broker = Broker("127.0.0.1", settings["port"])
        for line in ("network-edit", *(protocol.build("network-set", **{k: v}) for k, v in settings.items())):
            assert self.ask(line).word == "ok"
        return self.ask("network-save")

    def join(self, broker, **settings):
        assert self.set(host="127.0.0.1", port=broker.port, **settings).word == "ok"
        self.until(lambda: self.network()["state"] == "online")

    def network(self):
        return self.ask("network").fields

    def said(self, word):
        return [line.fields for line in self.printed if line.word == word]

    def swing(self, alert):
        """Run until the alert is raised, or cleared."""
        self.feel(FAULTY if alert else HEALTHY)
        for _ in range(100):
            if any(line.fields["alert"] == str(int(alert)) for line in self.run(1) if line.word == "window"):
                return
        raise AssertionError("the alert did not change")


def verdict(**changes):
    fields = {"index": 0, "time": 1.5, "score": 0.5, "anomalous": False, "alert": False, "cause": "x MAD high"}
    return {"v": 1, "boot": "0000000a", **fields, **changes}


def alert(seq, **changes):
    raised = seq % 2 == 1
    return verdict(**{"index": seq, "alert": raised, "seq": seq, "dropped": 0, "age": 0, **changes})


def status(**changes):
    fields = {"board": "020000000001", "state": "monitoring", "sensor": "MSA301", "health": "ok", "rate": 200}
    fields |= {"lost": 0, "clipped": 0, "model": "5f3a9c01", "reason": "", "raw": False, "alert": False, "cause": ""}
    return {"v": 1, "boot": "0000000a", **fields, "seq": 0, "dropped": 0, **changes}


def raw(index, samples, scale=1 / 2048, **changes):
    data = b64(np.rint(np.asarray(samples) / scale).astype("<i2").tobytes())
    fields = {"index": index, "rate": 200, "range": 4, "scale": scale, "data": data}
    return {"v": 1, "boot": "0000000a", **fields, **changes}


def rows(running):
    """Those that `judder monitor --format json` has printed in full."""
    return [json.loads(line) for line in running.stdout.split("\n")[:-1]]

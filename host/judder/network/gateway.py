"""Publishing for a board on a cable, as it would for itself."""

import secrets
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from paho.mqtt.client import MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from judder.board.alerts import severity
from judder.board.events import Event, Evidence, Health, Notice, Offline
from judder.network.broker import KEEPALIVE, Broker, BrokerError
from judder.network.connection import Connection
from judder.network.messages import NAME, Message, Sender
from judder.network.reports import read_report
from judder.pipeline.verdicts import Verdict

ALERTS_KEPT = 10_000
VERDICTS_KEPT = 100
FAST_RATE, FAST_VERDICT_SECONDS = 1500, 1.0  # above that many Hz verdicts are thinned out, as a board's own are
RETRY_EVERY = 1  # seconds
CLOSING_TIMEOUT = 2.5  # seconds in which to send what is left at the end


class Gateway:
    """A source of one board's events that also publishes them. Raises BrokerError at once if the broker is no good."""

    def __init__(self, source: Callable[[threading.Event], Iterable[Event]], broker: Broker) -> None:
        Connection(broker, f"judder-gateway-{secrets.token_hex(4)}").close()
        self._source, self._broker = source, broker

    def __call__(self, stop: threading.Event) -> Iterator[Event]:
        node: _Node | None = None
        independent = ""  # the id of a board that publishes for itself
        try:
            for event in self._source(stop):
                if node and node.publishes_itself:
                    node.close()
                    independent, node = node.sender.board, None
                    yield Notice(event.source, "it publishes to this broker by itself, so the gateway does not")
                if isinstance(event, Health) and NAME.fullmatch(event.board) and (node or event.board != independent):
                    node = self._node_for(event, node)
                if node:
                    node.add(event)
                    while node.notices:
                        yield Notice(event.source, node.notices.popleft())
                yield event
        finally:
            if node:
                node.close()

    def _node_for(self, health: Health, node: "_Node | None") -> "_Node":
        """The same node, unless another board is on the cable now or this one has been renamed."""
        name = health.name if NAME.fullmatch(health.name) else health.board
        if node and (node.sender.name, node.sender.board) == (name, health.board):
            return node
        if node:
            node.close()
        return _Node(self._broker, Sender(name, health.board, secrets.token_hex(4)))


class _Node:
    """One board on the broker. Paho connects, reconnects, and resends a message until the broker acknowledges it.

    Without a connection, reports wait here: paho would drop every verdict and the newest alerts, and an alert's `age`
    is not known until it is sent.
    """

    def __init__(self, broker: Broker, sender: Sender) -> None:
        self.sender = sender
        self.notices: deque[str] = deque(maxlen=10)
        self.publishes_itself = False  # the board has its own connection to this broker
        self._broker, self._trouble = broker, ""
        self._ready = threading.Event()  # set while connected, once paho has resent what it held
        self._lock = threading.RLock()  # guards all below
        self._alerts: deque[tuple[int, Verdict, int, float]] = deque(maxlen=ALERTS_KEPT)  # index, verdict, seq, time
        self._verdicts: deque[tuple[int, Verdict]] = deque(maxlen=VERDICTS_KEPT)
        self._raised: Verdict | None = None  # during an alert, the verdict at which its level last changed
        self._newest: Verdict | None = None  # while the board is watching
        self._last: tuple[int, Verdict] | None = None  # with its index, and whatever has happened since
        self._health: Health | None = None
        self._began: tuple[int, float] | None = None  # the index and time of the last alert's first verdict
        self._evidence: tuple[int, Evidence] | None = None  # that waits to be sent
        self._published_time = -FAST_VERDICT_SECONDS  # of the last verdict that was queued
        self._seq = self._dropped = 0
        self._online = True

        client = self._client = broker.client(f"judder-gateway-{sender.board}", reconnect=True)
        client.will_set(*sender.availability(False))
        client.max_inflight_messages = 0  # no limit, or a verdict could overtake an earlier alert
        client.reconnect_delay_set(RETRY_EVERY, RETRY_EVERY)
        client.on_connect = lambda _client, _data, _flags, code, _properties: self._on_connect(code)
        client.on_message = lambda _client, _data, message: self._on_status(message)
        client.on_publish = lambda *_: self._on_published()
        client.on_connect_fail = client.on_disconnect = lambda *_: self._on_trouble(sys.exception())
        client.connect_async(broker.host, broker.port, KEEPALIVE)
        client.loop_start()

    def add(self, event: Event) -> None:
        with self._lock:
            was_online, before = self._online, (self._raised, self._newest and self._newest.machine)
            if isinstance(event, Verdict):
                self._add_verdict(event)
            elif isinstance(event, Health):
                self._add_health(event)
            elif isinstance(event, Evidence) and self._began and self._began[1] == event.time:
                self._evidence = self._began[0], event
            if not isinstance(event, Notice):
                self._online = not isinstance(event, Offline)
            changed = before != (self._raised, self._newest and self._newest.machine)
            self._send(status=isinstance(event, Health) or changed, availability=self._online != was_online)

    def close(self) -> None:
        if not self.publishes_itself and self._ready.wait(0 if self._trouble else CLOSING_TIMEOUT):
            with self._lock, suppress(RuntimeError):  # the connection is lost, and the last will says the same
                self._send(availability=False)
                self._online = False
                self._client.publish(*self.sender.availability(False)).wait_for_publish(CLOSING_TIMEOUT)
        self._client.disconnect()
        self._client.loop_stop()

    def _add_verdict(self, verdict: Verdict) -> None:
        index = self._last[0] + 1 if self._last else 0
        self._newest, self._last = verdict, (index, verdict)
        fast = self._health and self._health.rate > FAST_RATE
        too_soon = fast and 0 <= verdict.time - self._published_time < FAST_VERDICT_SECONDS
        if not too_soon or severity(verdict) != severity(self._raised):
            self._verdicts.append((index, verdict))
            self._published_time = verdict.time
        self._follow_level(index, verdict)

    def _add_health(self, health: Health) -> None:
        if not health.watching or (self._health and self._health.model != health.model):
            self._newest = None
        self._health = health
        if self._last and not health.alert:  # if its model has gone, no window will say that the alert has ended
            index, last = self._last
            cleared = Verdict(last.source, last.time, last.score, False, False, "", level=last.level and "ok")
            self._follow_level(index, cleared)

    def _follow_level(self, index: int, verdict: Verdict) -> None:
        """An alert that is raised, escalates or clears is queued. One that only eases shows in the status."""
        before, level = severity(self._raised), severity(verdict)
        if level and not before:
            self._began = index, verdict.time
        if level != before:
            self._raised = verdict if level else None
        if level == before or 0 < level < before:
            return
        if len(self._alerts) == ALERTS_KEPT:
            self._dropped += 1
            self.notices.append("the queue for the broker is full, so its oldest alert is dropped")
        self._seq += 1
        self._alerts.append((index, verdict, self._seq, time.monotonic()))

    def _send(self, status: bool = True, availability: bool = True) -> None:
        """Hand paho what waits, in order. The availability is last, as a report after `offline` would pass for life."""
        publish, sender = self._client.publish, self.sender
        with self._lock:
            while self._ready.is_set() and (self._alerts or self._verdicts):
                if self._alerts and not (self._verdicts and self._verdicts[0][0] < self._alerts[0][0]):
                    index, verdict, seq, queued = self._alerts.popleft()
                    publish(*sender.alert(index, verdict, seq, self._dropped, int(time.monotonic() - queued)))
                else:
                    publish(*sender.verdict(*self._verdicts.popleft()))
            if self._ready.is_set() and status and self._health:
                publish(*sender.status(self._health, self._newest, self._raised, self._seq, self._dropped))
            if self._ready.is_set() and self._evidence:
                publish(*sender.evidence(*self._evidence))
                self._evidence = None
            if self._ready.is_set() and availability:
                publish(*sender.availability(self._online))

    def _on_connect(self, code: ReasonCode) -> None:
        if code.is_failure:
            self._on_trouble(code)
            return
        for entity in self.sender.discovery():
            self._client.publish(*entity)
        self._client.subscribe(self.sender.topic("status"))

    def _on_status(self, message: MQTTMessage) -> None:
        with suppress(ValueError):
            report = read_report(Message(message.topic, bytes(message.payload)))
            if report and not message.retain and report.fields["board"] == self.sender.board:
                self.publishes_itself |= report.fields["boot"] != self.sender.boot

    def _on_published(self) -> None:
        if not self._ready.is_set():  # the connection's first acknowledgement
            self._trouble = ""
            self._ready.set()
            self.notices.append(f"publishing as {self.sender.name}")
            threading.Thread(target=self._send, daemon=True).start()  # paho holds a lock here that `add` may wait for

    def _on_trouble(self, cause: object) -> None:
        self._ready.clear()
        error = BrokerError(self._broker, cause if isinstance(cause, OSError | ReasonCode) else None)
        if error.trouble != self._trouble and (cause is not None or not self._trouble):
            self._trouble = error.trouble
            self.notices.append(f"alerts are kept for later: {error}")

"""Listening to nodes in a session that the broker keeps while the connection is down."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from judder.board.events import Notice
from judder.board.sources import Receipt
from judder.errors import JudderError
from judder.network.broker import KEEPALIVE, Broker, BrokerError, run_until
from judder.network.messages import NAME, ROOT, Message
from judder.network.reports import PAYLOAD_MAX, Report, read_report

RETRY_EVERY = 0.5  # seconds; sooner than a board tries, in case the broker has lost its sessions
NAMED_SESSION, OWN_SESSION = 7 * 86400, 86400  # seconds for which the broker waits for the monitor
QUEUED = ("alert", "evidence")  # for a monitor that is away; the rest would crowd them out at the broker
BATCH = 500  # messages
COMPLAIN_EVERY = 60.0  # seconds


class Subscription:
    """Connects at once, or raises BrokerError; with `wait`, a broker that cannot be reached is waited for.

    With a `session` name, the broker keeps alerts for the next run too. It keeps each until its `receipt` is confirmed.
    """

    def __init__(
        self,
        broker: Broker,
        kinds: Sequence[str],
        nodes: Sequence[str] = (),
        session: str | None = None,
        wait: bool = False,
    ) -> None:
        for node in nodes:
            _check_name("--node", node)
        if session is not None:
            _check_name("--session", session)
        self.broker = broker
        self.connected_at: float | None = None  # time.monotonic()
        self.resumed_at: float | None = None  # the same, if the broker had kept the session
        self._kept = session is not None
        self._nodes = set(nodes)  # a named session may hold an earlier run's wider subscriptions
        self._filters = [(f"{ROOT}/{node}/{kind}", int(kind in QUEUED)) for kind in kinds for node in nodes or "+"]
        self._arrived: list[MQTTMessage] = []
        self._ignored, self._complain_at = 0, 0.0
        self._client = broker.client(f"judder-monitor-{session or secrets.token_hex(4)}", MQTTProtocolVersion.MQTTv5)
        self._client.on_message = lambda _client, _data, message: self._arrived.append(message)
        self._client.manual_ack_set(True)
        self._unconfirmed: list[int] = []  # message ids
        self._confirmed: deque[int] = deque()
        self._trouble = "unreachable"
        try:
            self._connect()
        except BrokerError as error:
            if not wait or error.trouble != "unreachable":
                raise

    def receipt(self) -> Receipt | None:
        """For the alerts that `listen` has given since the last receipt, if there are any."""
        ids, self._unconfirmed, confirmed = self._unconfirmed, [], self._confirmed
        return Receipt(lambda: confirmed.extend(ids)) if ids else None

    def listen(self, stop: threading.Event) -> Generator[Report | Notice | None]:
        """Reports, and news of the broker. None comes at least once a second or so, for keeping time."""
        try:
            while not stop.is_set():
                if self.connected_at is None:
                    yield from self._reconnect(stop)
                else:
                    yield from self._receive()
                yield None
        finally:
            self._acknowledge()
            leaving = Properties(PacketTypes.DISCONNECT)  # type: ignore[no-untyped-call]
            leaving.SessionExpiryInterval = NAMED_SESSION if self._kept else 0
            self._client.disconnect(properties=leaving)

    def publish(self, message: Message) -> None:
        """At QoS 0, from the thread that listens. It is never sent again."""
        self._client.publish(message.topic, message.payload)

    def _connect(self) -> None:
        terms = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        terms.SessionExpiryInterval = NAMED_SESSION if self._kept else OWN_SESSION
        terms.MaximumPacketSize = 4 * PAYLOAD_MAX  # the broker then keeps a huge message to itself
        terms.ReceiveMaximum = 65535  # or alerts that are not confirmed yet would hold up the next
        self._unconfirmed, self._confirmed = [], deque()  # a new connection may give their ids to other messages
        answers: list[ReasonCode] = []
        granted: list[ReasonCode] = []
        client = self._client

        def on_connect(_client: Client, _data: object, flags: ConnectFlags, code: ReasonCode, _: object) -> None:
            answers.append(code)
            self.resumed_at = time.monotonic() if flags.session_present else None

        client.on_connect = on_connect
        client.on_subscribe = lambda _client, _data, _mid, codes, _properties: granted.extend(codes)
        try:
            client.connect(self.broker.host, self.broker.port, KEEPALIVE, clean_start=False, properties=terms)
            run_until(client, lambda: answers)
            if answers and not answers[0].is_failure:
                client.subscribe(self._filters)
                run_until(client, lambda: granted)
        except (OSError, ValueError) as error:
            raise BrokerError(self.broker, error) from None
        refusal = next((code for code in answers + granted if code.is_failure), None)
        if refusal is not None or not granted:
            raise BrokerError(self.broker, refusal)
        self.connected_at = time.monotonic()

    def _reconnect(self, stop: threading.Event) -> Iterator[Notice]:
        if stop.wait(RETRY_EVERY):
            return
        try:
            self._connect()
            yield Notice(str(self.broker), "the broker is back")
        except BrokerError as error:
            if error.trouble not in (self._trouble, "unreachable"):
                yield Notice(str(self.broker), str(error).removeprefix(f"{self.broker}: "))
            self._trouble = error.trouble

    def _acknowledge(self) -> None:
        while self._confirmed:
            self._client.ack(self._confirmed.popleft(), 1)

    def _receive(self) -> Iterator[Report | Notice]:
        self._acknowledge()
        failed, count = self._client.loop(0 if self._arrived else 0.2), 0
        while not failed and count < len(self._arrived) < BATCH:  # with no select between the messages of a burst
            count = len(self._arrived)
            failed = self._client.loop_read()
        arrived, self._arrived = self._arrived, []
        self._unconfirmed += [message.mid for message in arrived if message.qos]
        for message in arrived:
            try:
                report = read_report(Message(message.topic, bytes(message.payload), message.qos, message.retain))
                if report and (not self._nodes or report.node in self._nodes):
                    yield report
            except ValueError as error:
                yield from self._complain(error)
        if failed:
            self.connected_at = None
            yield Notice(str(self.broker), "the broker is lost; alerts wait on the nodes until it is back")

    def _complain(self, error: ValueError) -> Iterator[Notice]:
        self._ignored += 1
        if time.monotonic() >= self._complain_at:
            self._complain_at = time.monotonic() + COMPLAIN_EVERY
            yield Notice(str(self.broker), f"ignored a message ({error}); {self._ignored:,} so far")


def _check_name(option: str, name: str) -> None:
    if not NAME.fullmatch(name):
        raise JudderError(f"{option} {name!r}: a name is 1 to 32 letters, digits, dots, dashes and underscores")

"""A node's connection to the broker, which does one thing at a time and waits for it, as a board's client does."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress

from paho.mqtt.reasoncodes import ReasonCode

from judder.network.broker import KEEPALIVE, PATIENCE, Broker, BrokerError
from judder.network.messages import OFFLINE, Message


class Connection:
    """After a BrokerError it is closed, and nothing is resent."""

    def __init__(self, broker: Broker, client_id: str, will_topic: str | None = None) -> None:
        self._broker = broker
        answers: list[ReasonCode] = []
        try:
            self._client = broker.client(client_id)
            self._client.on_connect = lambda _client, _data, _flags, code, _properties: answers.append(code)
            if will_topic:
                self._client.will_set(will_topic, OFFLINE, qos=1, retain=True)
            self._client.connect(broker.host, broker.port, KEEPALIVE)
            if isinstance(link := self._client.socket(), socket.socket):  # or each message waits for a delayed ACK
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except (OSError, ValueError) as error:
            raise BrokerError(broker, error) from None
        with suppress(BrokerError):
            self._wait(lambda: bool(answers))
        if not answers or answers[0].is_failure:
            self.drop()
            raise BrokerError(broker, answers[0] if answers else None)

    def publish(self, message: Message) -> None:
        """At a QoS of 1, returns when the broker has acknowledged it."""
        self.tend()
        sent = self._client.publish(*message)
        self._wait(lambda: not sent.rc and sent.is_published())

    def tend(self) -> None:
        """Call it every few seconds, to keep an idle connection alive."""
        if self._client.loop(0):
            self.drop()
            raise BrokerError(self._broker)

    def close(self) -> None:
        """Leave with no last will."""
        self._client.disconnect()
        self.drop()

    def drop(self) -> None:
        """Leave as a board does that loses power."""
        if link := self._client.socket():
            link.close()

    def _wait(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            if self._client.loop(0.5) or time.monotonic() > deadline:
                self.drop()
                raise BrokerError(self._broker)

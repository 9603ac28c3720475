"""Sending messages through Apprise, again and again until each address has them."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import apprise

from judder.errors import JudderError
from judder.service.records import Message
from judder.service.store import Store

FIRST_RETRY, LONGEST_RETRY = 2.0, 300.0  # seconds
SINGLY_MAX = 3  # messages; when more wait, as after a power cut in a whole plant, they go as one
LISTED_MAX = 20  # titles in such a message
WAITING_MAX = 10_000  # messages, which bounds the memory if an address never works; the history has their entries
POLL_EVERY = 0.25  # seconds
TONES = ("failure", "warning", "info", "success")  # the most urgent first


@dataclass
class Address:
    """An Apprise URL. It holds a token or a password, so only `name` is ever shown."""

    name: str
    key: str
    client: apprise.Apprise = field(repr=False)
    failing: bool = False
    sending: threading.Lock = field(default_factory=threading.Lock)

    def send(self, title: str, body: str, tone: str) -> bool:
        with self.sending:  # as text, so that Apprise escapes it for a service that reads HTML
            return bool(self.client.notify(body, title, apprise.NotifyType(tone), apprise.NotifyFormat.TEXT))


def addresses(urls: Sequence[str]) -> list[Address]:
    logging.getLogger("apprise").disabled = True  # its messages quote the URLs
    found = []
    for number, url in enumerate(dict.fromkeys(urls), 1):
        client = apprise.Apprise(asset=apprise.AppriseAsset(app_id="judder", app_desc="judder", image_url_mask=""))
        if not client.add(url) or len(client) != 1:
            raise JudderError(
                f"--notify: URL number {number} is not one that Apprise knows; write one such as "
                "ntfys://ntfy.sh/TOPIC, or jsons://HOST/PATH for a webhook"
            )
        found.append(Address(f"{number} ({client[0].service_name})", hashlib.sha256(url.encode()).hexdigest(), client))
    return found


class Outbox:
    """Hold `lock` to call `add` and `release`."""

    def __init__(self, store: Store, lock: threading.RLock, addresses: list[Address]) -> None:
        self.addresses = addresses
        self.waiting = store.load(Message)
        self._store, self._lock = store, lock
        self._held: list[Message] = []
        self._drop_finished()  # an address that they waited for may have been taken away

    def add(self, title: str, body: str, tone: str) -> None:
        if self.addresses:
            self._held.append(self._store.add(Message, title, body, tone))

    def release(self) -> None:
        """Call it once the store has tried to write, so that a crash does not have a message made and sent anew."""
        if self._held:
            self.waiting += self._held
            self._held = []
            self._drop_finished()

    def deliver(self, address: Address, stop: threading.Event, tell: Callable[[str], None]) -> None:
        """Serve one address until `stop`. Each has a thread, so that one that hangs holds up no other."""
        retry = FIRST_RETRY
        while not stop.is_set():
            with self._lock:
                due = [message for message in self.waiting if address.key not in message.delivered]
            batch = due if len(due) > SINGLY_MAX else due[:1]
            if not batch:
                stop.wait(POLL_EVERY)
            elif address.send(*_as_one(batch)):
                address.failing, retry = False, FIRST_RETRY
                self._mark_delivered(batch, address)
            else:
                if not address.failing:
                    tell(f"A notification could not be delivered to address {address.name}; judder keeps trying.")
                address.failing = True
                stop.wait(retry)
                retry = min(2 * retry, LONGEST_RETRY)

    def _mark_delivered(self, batch: list[Message], address: Address) -> None:
        with self._lock:
            for message in batch:
                message.delivered.append(address.key)
                self._store.save(message)
            self._drop_finished()
            self._store.flush(time.time())  # at once, since a crash before it has the message sent again

    def _drop_finished(self) -> None:
        """Forget the messages that every address has, and the oldest if too many wait."""
        everyone = {address.key for address in self.addresses}
        unfinished = [message for message in self.waiting if not everyone.issubset(message.delivered)][-WAITING_MAX:]
        for message in set(self.waiting).difference(unfinished):
            self._store.delete(message)
        self.waiting = unfinished


def _as_one(batch: list[Message]) -> tuple[str, str, str]:
    if len(batch) == 1:
        return batch[0].title, batch[0].body, batch[0].tone
    urgent = sorted(batch, key=lambda message: TONES.index(message.tone))
    listed = set(urgent[:LISTED_MAX])
    lines = [f"{message.title}. {message.body.splitlines()[0]}" for message in batch if message in listed]
    if len(batch) > LISTED_MAX:
        lines.append(f"The other {len(batch) - LISTED_MAX:,} are on the page.")
    return f"{urgent[0].title}, and {len(batch) - 1:,} more", "\n".join(lines), urgent[0].tone

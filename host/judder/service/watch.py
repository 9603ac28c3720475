"""The service's threads: one follows the boards, one writes the history, and one serves each notification address."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from judder.board import holding
from judder.board.events import Notice, Offline
from judder.board.sources import Receipt, SerialSource, Source, merge
from judder.network.broker import Broker
from judder.network.source import NetworkSource
from judder.service.catching_up import CatchingUp
from judder.service.delivery import Address, Outbox
from judder.service.journal import Journal
from judder.service.recorder import Recorder
from judder.service.rules import Rules
from judder.service.store import Store

TICK = 0.25  # seconds
DELIVERY_WAIT = 10.0  # seconds for which a stop waits for a message on its way, which would else be sent again
SETTLING = 10.0  # seconds after the start for which nothing counts as having lasted, as its end may wait at the broker


@dataclass(frozen=True)
class Settings:
    """As `judder.serve` describes them."""

    ports: Sequence[str]
    broker: Broker | None
    nodes: Sequence[str]
    addresses: list[Address]
    delay: float
    finished: bool
    url: str  # the page's, for this computer at least
    links: bool  # whether that URL is of use on a phone
    demo: bool


class Watch:
    """Hold `lock` to use `journal`, `store` or `recorder` from another thread."""

    def __init__(self, store: Store, settings: Settings, tell: Callable[[str], None]) -> None:
        self.store, self.settings, self._listener = store, settings, tell
        self.lock = threading.RLock()
        self.stop = threading.Event()
        self.failure: Exception | None = None
        self.outbox = Outbox(store, self.lock, settings.addresses)
        link = settings.url if settings.links else ""
        self._rules = Rules(store, self.outbox.add, settings.delay, settings.finished, link)
        self.journal = Journal(store, self._rules, self._tell)
        self.cables = {port: SerialSource(port, wait=True) for port in settings.ports}
        self._boots = {machine.name: machine.boots for machine in self.journal.machines.values()}
        self.network: NetworkSource | None = None
        if settings.broker:
            session = f"serve-{store.installation.session}"
            self.network = NetworkSource(settings.broker, None, settings.nodes, session, wait=True, boots=self._boots)
        self.recorder = Recorder(self.journal, self.cables, time.time())
        self._trouble = ""  # the store's, as last told
        self._receipts: list[Receipt] = []
        self._catching_up = CatchingUp(self.journal, self.cables, self.lock)
        self._settled_at = time.monotonic() + min(SETTLING, settings.delay)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(lambda: self.flush(time.time(), with_trends=True))
            for address in self.outbox.addresses:
                thread = self._start(partial(self.outbox.deliver, address, self.stop, self._tell))
                stack.callback(thread.join, DELIVERY_WAIT)
            stack.callback(self._start(self._keep_reviewing).join)
            if self.cables or self.network:
                stack.callback(self._start(self._follow).join)
            stack.callback(self.stop.set)
            yield

    def review(self, now: float) -> None:
        """Do what has come due: notice the silent boards, make messages, write the history and ask the boards."""
        with self.lock:
            self.recorder.review(now)
            if time.monotonic() >= self._settled_at:
                self._rules.review(now)
            self.flush(now, self.store.trends_are_due(now))
            for question in self._catching_up.questions(now):
                self._start(question)

    def flush(self, now: float, with_trends: bool) -> None:
        """Write the history. Only then is the broker told that it may forget its alerts."""
        with self.lock:
            if with_trends:
                for machine in self.journal.machines.values():
                    machine.boots = self._boots.get(machine.name, {})
                    self.store.save(machine)
            if self.store.flush(now, with_trends):
                for receipt in self._receipts:
                    receipt.confirm()
                self._receipts.clear()
            if self.store.trouble and not self._trouble:
                text = f"{self.store.trouble}. Alerts are still sent, and are kept in memory until there is room."
                self._tell(text)
                self.outbox.add("judder: the history cannot be written", text, "failure")
            elif self._trouble and not self.store.trouble:
                self._tell("The history is being written again.")
            self._trouble = self.store.trouble
            self.outbox.release()

    def _tell(self, text: str) -> None:
        with suppress(OSError):  # the terminal may be gone, or be a file on the full disk
            self._listener(text)

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        """A thread that fails stops the service, which would otherwise look well while it watched nothing."""

        def run() -> None:
            try:
                work()
            except Exception as error:
                self.failure = self.failure or error
                self.stop.set()

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _follow(self) -> None:
        sources: list[Source] = list(self.cables.values())
        if self.network:
            sources.append(self.network)
        broker = str(self.settings.broker)
        with closing(merge(sources, self.stop, self._keep_receipt)) as events:
            for event in events:
                if isinstance(event, Notice) and event.source == broker:
                    self._tell(f"{broker}: {event.text}")
                    continue
                if isinstance(event, Offline) and event.source in self.cables.keys() - self.recorder.waiting.keys():
                    self._tell(f"{event.source}: {event.reason}")
                with self.lock:
                    self.recorder.take(event, time.time())

    def _keep_receipt(self, receipt: Receipt) -> None:
        with self.lock:
            self._receipts.append(receipt)

    def _keep_reviewing(self) -> None:
        with holding.announced(self._held_ports, self.settings.url) as renew:
            while not self.stop.wait(TICK):
                renew()
                self.review(time.time())

    def _held_ports(self) -> list[str]:
        return [held for cable in self.cables.values() if (held := cable.held)]

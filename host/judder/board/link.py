"""An open port: lines in, commands out."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from judder.board import protocol
from judder.board.events import Health
from judder.board.ports import close_port, find_port, open_port
from judder.board.protocol import Line
from judder.errors import JudderError

ASK_EVERY = 1.0  # seconds; opening the port may reset the board, which then misses what is sent
HANDSHAKE_TIMEOUT = 8.0
REPLY_TIMEOUT = 2.5  # erasing flash can take a second
ATTEMPTS = 4
STALE_FOR = 0.05  # a chip's own USB port hands over what it queued while nobody listened


class LinkLostError(JudderError):
    """The port has gone, or the board has stopped answering."""


class RefusalError(JudderError):
    """The board answered a command with `error`."""

    def __init__(self, port: str, reply: Line) -> None:
        self.code = reply.fields.get("code", "")
        self.reason = reply.fields.get("reason", self.code)
        super().__init__(f"{port}: the board refused `{reply.fields.get('command')}`: {self.reason}")


class Link(AbstractContextManager["Link"]):
    """Use it in a `with`. With no `port`, the one board that is plugged in."""

    def __init__(self, port: str | None = None, baud: int = protocol.BAUD) -> None:
        self.port = port or find_port()
        self._serial = open_port(self.port, baud)
        self._lines: deque[bytes] = deque()
        self._partial = b""
        self.on_line: Callable[[Line], None] = lambda _: None  # is given each line that a wait passes over
        self.status: dict[str, str] = {}  # the fields of the newest status line
        time.sleep(STALE_FOR)
        with suppress(OSError):  # the first read says so again
            self._serial.read(self._serial.in_waiting)

    def __exit__(self, *_: object) -> None:
        close_port(self._serial)

    def read_raw(self) -> bytes | None:
        """The next line, without its ending; None if a short wait brings no complete one."""
        if not self._lines:
            with self._connected():
                arrived = self._serial.read(self._serial.in_waiting or 1)
            *lines, partial = (self._partial + arrived).replace(b"\r", b"\n").split(b"\n")
            self._lines.extend(filter(None, lines))
            self._partial = partial[-2 * protocol.LINE_MAX :]
        return self._lines.popleft() if self._lines else None

    def read(self) -> Line | None:
        """The next line of the protocol; None for noise, or if a short wait brings none."""
        return protocol.parse(self.read_raw() or b"")

    def wait_for(self, wanted: Callable[[Line], bool], seconds: float) -> Line | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if line := self.read():
                if wanted(line):
                    return line
                self.on_line(line)
        return None

    def send(self, command: str, /, **fields: object) -> None:
        with self._connected():
            self._serial.write(b"\n" + protocol.build(command, **fields))  # the empty line ends any noise

    def keep_alive(self) -> None:
        """Send an empty line, which costs the board nothing to read, and is not answered."""
        with self._connected():
            self._serial.write(b"\n")

    def request(self, command: str, /, **fields: object) -> Line:
        """Send a command until it is answered, and give the `ok`."""

        def answers(line: Line) -> bool:
            return line.word in ("ok", "error") and line.fields.get("command") in (command, "?")

        for _ in range(ATTEMPTS):
            self.send(command, **fields)
            reply = self.wait_for(answers, REPLY_TIMEOUT)
            if reply and reply.word == "ok":
                return reply
            if reply and reply.fields.get("code") != "corrupt":
                raise RefusalError(self.port, reply)
        raise LinkLostError(f"{self.port}: the board has stopped answering")

    def handshake(self, on_other: Callable[[bytes], bool] = lambda _: False) -> Health | None:
        """Ask until the board has started and says how it is.

        Lines outside the protocol go to `on_other`. If that returns True, the wait ends with None.
        """
        health, noise, asked = None, False, -ASK_EVERY
        start = time.monotonic()
        while (elapsed := time.monotonic() - start) < HANDSHAKE_TIMEOUT:
            if elapsed - asked >= ASK_EVERY:
                self.send("status")
                asked = elapsed
            if (raw := self.read_raw()) is None:
                continue
            if not (line := protocol.parse(raw)):
                noise = True
                if on_other(raw):
                    return None
            elif (health := self.health_in(line) or health) and health.health != "unknown":
                break
        if health:
            return health
        cause = "what the board sends is not judder's protocol" if noise else "the board does not answer"
        raise LinkLostError(f"{self.port}: {cause}; run `judder flash`, or check --port")

    def health(self) -> Health:
        health = self.handshake()
        assert health is not None
        return health

    def health_in(self, line: Line) -> Health | None:
        """What a status line says. Refuses a board whose protocol is not ours."""
        if line.word != "status":
            return None
        if line.fields.get("protocol") != str(protocol.VERSION):
            raise JudderError(
                f"{self.port}: the board speaks protocol {line.fields.get('protocol')} and this judder speaks "
                f"{protocol.VERSION}; upgrade judder, or run `judder flash`"
            )
        self.status = line.fields
        with suppress(KeyError, ValueError):
            return protocol.typed(Health, line.fields, source=self.port)
        return None

    @property
    def outdated(self) -> str:
        """How to update a board with firmware 0.1.0, whose status has no `reset`. Empty for any later one."""
        if not self.status or "reset" in self.status:
            return ""
        option = "" if self.status.get("runtime") == "c" else " --runtime micropython"
        return f"its firmware is from an older judder; run `judder flash{option}` first"

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LinkLostError(f"{self.port}: the port was unplugged, or taken by another program") from error

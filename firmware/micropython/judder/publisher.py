"""The connection to the broker, and which job comes next; as in mqtt/mqtt.c.

A client has `boot`, 32 random bits. Its `connect(settings, client_id, will_topic)`, `publish(topic, payload, qos,
retain)` and `disconnect()` each begin a job and return at once. Its `outcome()` is then None until the job has ended,
and "done" or the trouble afterwards.
"""

from judder.messages import Messages  # the largest first, as in judder.board

# isort: split
from judder.discovery import ENTITIES
from judder.heap import Packed
from judder.outbox import Outbox

_PAUSE_MAX = const(8)  # seconds between tries
_PAUSE_REJECTED = const(60)  # after a wrong login or certificate, which is unlikely to mend soon
_RAW_RANGE = const(4)  # g
_FIRST_WAIT = const(10)  # seconds after a reset, in which the board watches and answers before it starts the Wi-Fi
_HOLD = const(60)  # seconds after a failed start, doubled for each more in a row
_FAILED_STARTS_MAX = const(7)
_PROVEN_AFTER = const(60)  # seconds with the radio on, after which the start has not failed

_OFFLINE = const(0)  # the phases of a connection
_CONNECTING = const(1)
_ANNOUNCING = const(2)
_ONLINE = const(3)
_LEAVING = const(4)
_LEFT = const(5)


class Publisher:
    """`booting` is False if it is made for settings that have just been saved.

    A weak supply can reset the board as the Wi-Fi starts, and MicroPython cannot tell that from power-on. So each start
    is counted in `stored.starts`, a file, which is removed once the radio has worked for a while.
    """

    def __init__(self, board, stored, client, booting: bool) -> None:
        self._board, self._stored, self._client = board, stored, client
        self._messages = Messages(board, client)
        self._outbox, self._step = Outbox(self._report), 0
        self._busy = self._skip_tick = False
        try:
            self._failed_starts = min(len(stored.starts.load()), _FAILED_STARTS_MAX)
        except OSError:
            self._failed_starts = 0
        self._use_saved()
        if booting:
            self._retry_at = _HOLD << self._failed_starts - 1 if self._failed_starts else _FIRST_WAIT
            self._trouble = "held" if self._failed_starts else "connecting"
        board.on_window.append(self._on_window)
        board.on_samples.append(self._on_samples)
        board.on_status.append(self._on_status)
        board.on_tick.append(self._on_tick)

    def _use_saved(self) -> None:
        settings = self._settings = self._stored.saved
        self._phase, self._trouble, self._retry_at, self._pause = _OFFLINE, "connecting", 0, 0
        self._proven_at = None  # seconds of uptime; None until the radio starts, and 0 once it is proven
        self._messages.use(settings["name"])
        if not settings["host"]:
            self._outbox.empty()
        self._blocks = None
        if settings["host"] and settings["raw"]:
            try:
                with Packed():
                    from judder.raw_blocks import RawBlocks

                    self._messages.make_room_for_blocks()
                    self._blocks = RawBlocks(self._board)
            except MemoryError:  # the status then says that there are none
                pass
        board, before = self._board, self._board.idle
        board.idle = (settings["rate"], settings["range"] or _RAW_RANGE) if self._blocks else (0, 0)
        if board.idle != before and not board.monitor:
            board.follow_model()

    def add_state(self, line) -> None:
        if self._settings is not self._stored.saved:
            state = "connecting"
        else:
            state = "off" if not self._settings["host"] else "online" if self._phase > _CONNECTING else self._trouble
        line.text(" state=", state)
        line.integer(" waiting=", len(self._outbox.alerts))
        line.integer(" dropped=", self._outbox.dropped)

    def _report(self) -> None:
        line = self._board.line.begin("network")
        self.add_state(line)
        line.send()

    def _on_window(self, window) -> None:
        if self._settings["host"]:
            self._outbox.add(window.verdict)

    def _on_status(self, board) -> None:
        self._skip_tick = True
        self._outbox.add_status(board.alert())

    def _on_samples(self, sampler, index: int, count: int) -> None:
        if self._blocks:
            self._blocks.add(sampler, index, count)

    def _on_tick(self, board) -> None:
        if self._skip_tick:  # this step has printed a status line, and is long enough
            self._skip_tick = False
            return
        if self._busy:
            if not (outcome := self._client.outcome()):
                return
            self._finish(outcome)
        # The client's thread may hold the interpreter up, in a handshake or a collection. That is a gap, but no fault.
        self._busy = board.sampler.stalls_allowed = self._choose()

    def _finish(self, outcome: str) -> None:
        if self._phase == _LEFT:
            self._count_starts(0)
            self._use_saved()
        elif outcome != "done":
            news = self._phase != _CONNECTING or outcome != self._trouble
            longest = _PAUSE_MAX if outcome == "no-wifi" or outcome == "unreachable" else _PAUSE_REJECTED
            self._pause = min(2 * self._pause or 1, longest)
            self._phase, self._trouble, self._retry_at = _OFFLINE, outcome, self._board.seconds + self._pause
            if news:
                self._report()
        elif self._phase == _CONNECTING:
            self._phase, self._step = _ANNOUNCING, 0
            self._report()
        elif self._phase == _ONLINE:
            self._pause = 0
        self._outbox.finish(outcome == "done")
        if self._proven_at and self._board.seconds >= self._proven_at:
            self._proven_at = 0
            self._count_starts(0)

    def _count_starts(self, count: int) -> None:
        self._board.sampler.stall_expected, self._failed_starts = True, count
        try:
            if count:
                self._stored.starts.save(bytes(count))
            else:
                self._stored.starts.forget()
        except OSError:  # a full flash is no reason to stay silent
            pass

    def _choose(self) -> bool:
        """Begins a job. False if there is none."""
        if self._settings is not self._stored.saved:
            self._leave(self._settings, self._stored.saved)
        elif self._phase == _OFFLINE:
            if not self._settings["host"] or self._board.seconds < self._retry_at:
                return False
            if self._proven_at is None:
                self._proven_at, self._trouble = self._board.seconds + _PROVEN_AFTER, "connecting"
                self._count_starts(self._failed_starts + 1)
            self._phase = _CONNECTING
            self._messages.connect(self._settings)
        elif self._phase == _ONLINE:
            messages, blocks = self._messages, self._blocks
            return self._outbox.send(messages, bool(blocks)) or bool(blocks and blocks.send(messages))
        elif self._step < len(ENTITIES):
            self._messages.entity(self._step, True)
            self._step += 1
        else:
            self._messages.retained("availability", b"online")
            self._phase, self._outbox.status_due = _ONLINE, True
        return True

    def _leave(self, old: dict, new: dict) -> None:
        """A node that is renamed, moved or forgotten takes its retained messages away."""
        moved = old["host"] != new["host"] or old["port"] != new["port"]
        gone = moved or old["name"] != new["name"]
        connected = self._phase != _OFFLINE
        step = self._step + 1 if self._phase == _LEAVING else 0
        self._phase, self._step = _LEAVING, step
        if connected and step == 0:
            self._messages.retained("availability", b"" if gone else b"offline")
        elif connected and step == 1 and gone:
            self._messages.retained("status", b"")
        elif connected and step < 2 + len(ENTITIES) and moved:
            self._messages.entity(step - 2, False)
        else:
            self._phase = _LEFT
            self._client.disconnect()

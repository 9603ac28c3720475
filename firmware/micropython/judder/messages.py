"""The topics and payloads of docs/network.md. Reports are put together on the board's line, to make little garbage."""

from judder.causes import PIECES
from judder.discovery import entity
from judder.health import WORDS
from judder.verdict import CAUSE, MACHINE, Format

BLOCK = const(256)  # samples
_PIECE = const(32)  # samples that fit a line
_REPORT_MAX = const(2 * 376)  # bytes: a status is two of the board's lines
_BLOCK_MAX = const(8 * BLOCK + 256)
_SECONDS = const(1)  # a verdict's slot
_JSON = Format(',"%s":', ("false", "true"))


@micropython.viper
def _append(to: ptr8, at: int, text: ptr8, count: int) -> int:
    for i in range(count):
        to[at + i] = text[i]
    return at + count


def _escaped(text: str) -> str:
    """`text` is printable ASCII with no double quote, as on the serial line."""
    return text.replace("\\", "\\\\") if "\\" in text else text


class Messages:
    """Each method from `connect` on begins one of the client's jobs."""

    def __init__(self, board, client) -> None:
        self._board, self._client, self._line = board, client, board.line
        self._start = '{"v":1,"boot":"%04x%04x"' % (client.boot >> 16, client.boot & 0xFFFF)
        self._payload, self._size = memoryview(bytearray(_REPORT_MAX)), 0

    def make_room_for_blocks(self) -> None:
        if len(self._payload) < _BLOCK_MAX:
            self._payload = memoryview(bytearray(_BLOCK_MAX))

    def use(self, name: str) -> None:
        self._name = name or self._board.wiring.board_id
        kinds = "availability", "status", "verdict", "alert", "raw"
        self._topics = {kind: "judder/%s/%s" % (self._name, kind) for kind in kinds}

    def connect(self, settings: dict) -> None:
        self._client.connect(settings, "judder-" + self._board.wiring.board_id, self._topics["availability"])

    def retained(self, kind: str, payload: bytes) -> None:
        self._client.publish(self._topics[kind], payload, 1, True)

    def entity(self, number: int, present: bool) -> None:
        topic, payload = entity(number, self._board.wiring.board_id, self._name, self._topics)
        self._client.publish(topic, payload if present else b"", 1, True)

    def status(self, raw: bool, raised, seq: int, dropped: int) -> None:
        board, line = self._board, self._begin()
        line.text(',"board":"', board.wiring.board_id)
        line.text('","state":"', board.state())
        line.text('","sensor":"', _escaped(board.sensor_name()))
        line.text('","health":"', WORDS[board.health])
        line.text('","rate":', board.rate_text)
        line.integer(',"lost":', board.lost)
        line.integer(',"clipped":', board.sampler.clipped)
        line.text(',"model":"', board.monitor.model.id if board.monitor else "none")
        line.text('"')
        if verdict := board.verdict():
            _JSON.write(line, verdict, MACHINE)
        reason = board.reason()
        self._flush()
        line.text(',"reason":"', _escaped(reason))
        line.text('","reset":"', board.wiring.reset)
        line.text('","raw":', "true" if raw else "false")
        line.text(',"alert":', "true" if raised else "false")
        if raised:
            line.words(',"cause":', raised, CAUSE, PIECES)
        else:
            line.text(',"cause":""')
        line.integer(',"seq":', seq)
        line.integer(',"dropped":', dropped)
        self._end("status", 1, True)

    def verdict(self, verdict: list) -> None:
        _JSON.write(self._begin(), verdict)
        self._end("verdict", 0, False)

    def alert(self, verdict: list, seq: int, dropped: int) -> None:
        line = self._begin()
        _JSON.write(line, verdict)
        line.integer(',"seq":', seq)
        line.integer(',"dropped":', dropped)
        line.integer(',"age":', max(0, self._board.seconds - verdict[_SECONDS]))
        self._end("alert", 1, False)

    def block(self, index: int, samples, rate: str, setting) -> None:
        line, samples = self._begin(), memoryview(samples)
        line.integer(',"index":', index)
        line.text(',"rate":', rate)
        line.text(',"range":', "%g" % setting.range_g)
        line.text(',"scale":', "%g" % setting.g_per_count)
        line.text(',"data":"')
        for first in range(0, 3 * BLOCK, 3 * _PIECE):
            self._flush()
            line.base64("", samples[first:], 6 * _PIECE)
        line.text('"')
        self._end("raw", 0, False)

    def _begin(self):
        self._size = 0
        return self._line.begin(self._start)

    def _flush(self) -> None:
        line = self._line
        self._size, line.size = _append(self._payload, self._size, line.buffer, line.size), 0
        self._board.sampler.give_way()

    def _end(self, kind: str, qos: int, retain: bool) -> None:
        self._line.text("}")
        self._flush()
        self._client.publish(self._topics[kind], self._payload[: self._size], qos, retain)

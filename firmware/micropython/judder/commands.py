"""The commands of docs/protocol.md."""

import binascii

from judder import health, plan
from judder.console import RefusalError, parse_unsigned
from judder.model import IMAGE_MAX, ImageError
from judder.monitor import Monitor

_CHUNK = const(144)  # bytes: with its line, this fits the console's receive buffer of 260


def agree(board, word: str, fields: str = "") -> None:
    """Sends the `ok`. `fields` starts with a space."""
    board.line.begin("ok command=")
    board.line.text(word, fields)
    board.line.send()


def _status(board, fields: dict) -> None:
    board.reporter.status()


def _help(board, fields: dict) -> None:
    usage = (
        "status, record [seconds=S] [rate=HZ] [range=G] [timeout=S], stop, push size=BYTES, "
        "chunk offset=N data=BASE64, commit id=HEX, forget"
    )
    agree(board, "help", ' commands="%s%s"' % (usage, board.more_commands))


def _optional(fields: dict, key: str, least: float, most: float, default: float) -> float:
    if key not in fields:
        return default
    try:
        if least <= (value := float(fields[key])) <= most:
            return value
    except ValueError:
        pass
    raise RefusalError("argument", "seconds is up to 1000000, rate 1 to 1000, range up to 16, and timeout 1 to 3600")


def _record(board, fields: dict) -> None:
    seconds = _optional(fields, "seconds", 0.001, 1e6, 10)
    rate = _optional(fields, "rate", 1, 1000, board.default_rate())
    range_g = _optional(fields, "range", 0.001, 16, 0)
    timeout = int(_optional(fields, "timeout", 1, 3600, 0))
    if not board.sensor or board.health not in (health.UNKNOWN, health.OK, health.OVERFLOW):
        raise RefusalError("sensor", "there is no working sensor; check its wiring")
    if board.source and board.source.rate > plan.STREAM_RATE_MAX:
        raise RefusalError("sensor", "the sensor is too fast for the serial line")
    agree(board, "record")
    board.recorder.start(seconds, rate, range_g, timeout)


def _stop(board, fields: dict) -> None:
    board.recorder.stop()
    agree(board, "stop")


def on_flash(board, action, *arguments):
    """Flash stops the whole chip while it changes."""
    board.sampler.stall_expected = True
    try:
        return action(*arguments)
    except OSError:
        board.store.abandon()
        raise RefusalError("storage", "writing to flash failed; it may be full")


def _push(board, fields: dict) -> None:
    if not 0 < (size := parse_unsigned(fields.get("size"))) <= IMAGE_MAX:
        raise RefusalError("argument", "size is 1 to 32768 bytes")
    on_flash(board, board.store.begin, size)
    agree(board, "push", " next=0 chunk=%d" % _CHUNK)


def from_base64(text: str):
    """Its bytes, or None."""
    try:
        data = binascii.a2b_base64(text)  # which skips what it does not understand
    except ValueError:
        return None
    return data if binascii.b2a_base64(data)[:-1] == text.encode() else None


def _chunk(board, fields: dict) -> None:
    store, offset, data = board.store, parse_unsigned(fields.get("offset")), from_base64(fields.get("data", ""))
    if offset < 0 or not data or len(data) > _CHUNK:
        raise RefusalError("argument", "a chunk has an offset, and 1 to 144 bytes of data in base64")
    if not store.size:
        raise RefusalError("sequence", "no push is under way")
    if offset == store.received:
        if len(data) > store.size - offset:
            raise RefusalError("argument", "the data runs past the size given to push")
        on_flash(board, store.append, data)
    agree(board, "chunk", " next=%d" % store.received)


def _checked_monitor(board, id: str, buffer: bytearray) -> Monitor:
    """For the image just received, if it is intact and suits the sensor."""
    try:
        model = board.store.incoming(buffer)
    except ImageError as error:
        raise RefusalError("image", error.args[0])
    if model.id != id:
        raise RefusalError("image", "the image has another id")
    if board.sensor and board.health != health.ABSENT:
        setting = plan.for_model(board.sensor, model)
        if reason := plan.mismatch(board.sensor, setting, board.sampler.clock_ratio, model):
            raise RefusalError("unsuited", reason)
    return Monitor(board, model)


def _install(board, id: str, buffer: bytearray) -> None:
    monitor = _checked_monitor(board, id, buffer)
    board.store.commit()
    board.use(monitor, "stored")


def _install_in_any_room(board, id: str) -> None:
    """Beside the old model if the heap allows, or else in its place: it is still in flash."""
    refusal = RefusalError("storage", "the board has too little memory; train with fewer --modes")
    try:
        return _install(board, id, b"" if board.monitor else board.image_buffer)
    except MemoryError:
        if not board.monitor or board.store.size > len(board.image_buffer):
            raise refusal
    board.use(None, "none")
    try:
        return _install(board, id, board.image_buffer)
    except MemoryError:
        raise refusal
    finally:
        if not board.monitor:
            board.load_model()
        if not board.monitor:
            raise MemoryError("the heap is too fragmented for the old model")  # which a reset cures


def _commit(board, fields: dict) -> None:
    if (number := parse_unsigned(fields.get("id"), 16)) < 0:
        raise RefusalError("argument", "id is the model's, in hex")
    store, id = board.store, "%04x%04x" % (number >> 16, number & 0xFFFF)
    repeated = not store.size and board.origin == "stored" and board.monitor.model.id == id
    if not repeated:
        if not store.size or store.received < store.size:
            raise RefusalError("sequence", "part of the image is missing" if store.size else "no push is under way")
        on_flash(board, _install_in_any_room, board, id)
    agree(board, "commit", " model=" + id)


def _forget(board, fields: dict) -> None:
    if on_flash(board, board.store.forget):
        board.load_model()
    agree(board, "forget")


# A word's handler, and the fields that it takes, or None if it checks them itself.
COMMANDS = {
    "status": (_status, ()),
    "help": (_help, ()),
    "record": (_record, ("seconds", "rate", "range", "timeout")),
    "stop": (_stop, ()),
    "push": (_push, ("size",)),
    "chunk": (_chunk, ("offset", "data")),
    "commit": (_commit, ("id",)),
    "forget": (_forget, ()),
}

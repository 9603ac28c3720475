"""The network's settings and their commands. The publisher is loaded only once a broker is set."""

import binascii
import json

from judder.commands import agree, from_base64, on_flash
from judder.console import RefusalError, parse_unsigned
from judder.heap import Packed, require
from judder.store import File

_VERSION = const(1)
_CA_MAX = const(2048)
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
# Each with its most bytes, or its highest value.
_WORDS = {"name": 32, "host": 128}
_SECRETS = {"ssid": 32, "key": 64, "user": 128, "password": 128}
_NUMBERS = {"port": 65535, "tls": 1, "raw": 1, "rate": 1000, "range": 16, "time": 0xFFFFFFFF}


def _unset() -> dict:
    settings = dict.fromkeys(("name", "host", "ssid", "key", "user", "password", "ca"), "")
    settings.update(dict.fromkeys(_NUMBERS, 0))
    settings["version"] = _VERSION
    return settings


class _SecretFile(File):
    """A version that is replaced or removed is overwritten first, where the filesystem allows that."""

    def begin(self, size: int) -> None:
        require("erasing").overwrite_on_fat(self._partial)  # which a power cut may have left
        super().begin(size)

    def commit(self) -> None:
        require("erasing").overwrite_on_fat(self._path)
        super().commit()

    def forget(self) -> bool:
        for path in self._partial, self._path:
            require("erasing").overwrite_on_fat(path)
        return super().forget()


class Settings:
    """`saved` is replaced, never changed; its secrets and `ca` are in base64. The public methods are commands."""

    def __init__(self, board, radio, path: str) -> None:
        self._board, self._radio, self._file = board, radio, _SecretFile(path, path + "-new")
        self.starts = File(path + "-starts", path + "-starts-new")  # see Publisher
        self._publisher, self._draft, self._repeatable, self._trouble = None, None, False, ""
        self._use(self._load() or _unset(), booting=True)

    def _use(self, settings: dict, booting: bool = False) -> None:
        board, self.saved = self._board, settings
        board.name = settings["name"]
        if settings["host"] and not self._publisher:
            try:
                with Packed():
                    from judder.publisher import Publisher

                    if not self._radio:
                        from judder.radio import Radio

                        self._radio = Radio
                    self._publisher = Publisher(board, self, self._radio(), booting)
            except (MemoryError, OSError):  # no memory for a thread is an OSError; the board goes on watching
                self._trouble = "no-memory"
            except ImportError:  # a build with no umqtt, threads or Wi-Fi
                self._trouble = "unsupported"
            board.sampler.stall_expected = True

    def _load(self):
        """The file is the JSON's CRC-32 on one line, and then the JSON."""
        try:
            checksum, _, text = self._file.load().partition(b"\n")
            settings = json.loads(text) if int(checksum) == binascii.crc32(text) else None
        except (OSError, ValueError):
            return None
        return settings if settings and settings["version"] == _VERSION else None

    def show(self, board, fields: dict) -> None:
        line, settings = board.line.begin("ok command=network"), self.saved
        if self._publisher:
            self._publisher.add_state(line)
        else:
            line.text(" state=", self._trouble if settings["host"] else "off")
            line.text(" waiting=0 dropped=0")
        if settings != _unset():
            for key in ("name", "host"):
                line.quoted(" %s=" % key, settings[key])
            for key in ("port", "tls", "raw", "rate", "range"):
                line.integer(" %s=" % key, settings[key])
            line.integer(" ca=", len(binascii.a2b_base64(settings["ca"])))
            line.integer(" wifi=", int(bool(settings["ssid"])))
            line.integer(" login=", int(bool(settings["user"])))
        line.send()

    def edit(self, board, fields: dict) -> None:
        self._draft, self._repeatable = dict(self.saved), False
        agree(board, "network-edit")

    def set(self, board, fields: dict) -> None:
        if not self._draft:
            raise RefusalError("sequence", "send network-edit first")
        key, value = next(iter(fields.items())) if len(fields) == 1 else ("", "")
        data = from_base64(fields.get("ca", value))
        word = key in _WORDS and len(value) <= _WORDS[key] and not value.strip(_NAME_CHARACTERS)
        if word or (key in _SECRETS and data is not None and len(data) <= _SECRETS[key] and b"\0" not in data):
            self._draft[key] = value
        elif key in _NUMBERS and 0 <= parse_unsigned(value) <= _NUMBERS[key]:
            self._draft[key] = parse_unsigned(value)
        elif not (len(fields) == 2 and "ca" in fields and self._set_ca(parse_unsigned(fields.get("offset")), data)):
            raise RefusalError("argument", "give one known setting, within its limits")
        agree(board, "network-set")

    def _set_ca(self, offset: int, data) -> bool:
        """The certificate comes in pieces, and ends with the last one given."""
        before = binascii.a2b_base64(self._draft["ca"])
        if data is None or not 0 <= offset <= len(before) or offset + len(data) > _CA_MAX:
            return False
        self._draft["ca"] = binascii.b2a_base64(before[:offset] + data).decode().strip()
        return True

    def save(self, board, fields: dict) -> None:
        draft = self._draft
        if draft:
            if draft["host"] and not draft["port"]:
                raise RefusalError("argument", "a host needs a port")
            if draft["tls"] and not draft["ca"]:
                raise RefusalError(
                    "argument", "MicroPython has no public authorities; give the broker's root with --ca"
                )
            text = json.dumps(draft).encode()
            on_flash(board, self._file.save, b"%d\n" % binascii.crc32(text) + text)
            self._draft, self._repeatable = None, True
            self._use(draft)
        elif not self._repeatable:  # else this is a repeat, after a lost reply
            raise RefusalError("sequence", "send network-edit first")
        on_flash(board, require("erasing").erase_old_settings)
        agree(board, "network-save")

    def forget(self, board, fields: dict) -> None:
        self._draft, self._repeatable = None, False
        on_flash(board, self._file.forget)
        self._use(_unset())
        on_flash(board, require("erasing").erase_old_settings)
        agree(board, "network-forget")

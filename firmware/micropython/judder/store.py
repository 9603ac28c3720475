"""What the board keeps on its filesystem: the model here, and the network's settings through `File`."""

import errno
import os

from judder import model

_DRIFT_HEADER = const(b"JDDR1")


class File:
    """A new version is written to `partial` and then renamed over the old, which littlefs does atomically.

    Each method raises OSError if the flash fails it. `size` is 0 unless a new version is under way.
    """

    def __init__(self, path: str, partial: str) -> None:
        self._path, self._partial = path, partial
        self._file, self.size, self.received = None, 0, 0

    def load(self, path: str = "") -> bytes:
        with open(path or self._path, "rb") as file:
            return file.read()

    def save(self, data: bytes) -> None:
        """All at once. Data that comes in pieces goes through `begin`, `append` and `commit`."""
        self.begin(len(data))
        self.append(data)
        if self.load(self._partial) != data:
            raise OSError
        self.commit()

    def begin(self, size: int) -> None:
        self.abandon()
        self._file = open(self._partial, "wb")  # noqa: SIM115
        self.size, self.received = size, 0

    def append(self, data: bytes) -> None:
        try:
            self._file.write(data)
        except OSError:
            self.abandon()
            raise
        self.received += len(data)
        if self.received == self.size:
            self._close()

    def commit(self) -> None:
        self.size = 0
        os.rename(self._partial, self._path)

    def abandon(self) -> None:
        self.size = 0
        try:
            self._close()
        except OSError:
            pass

    def forget(self) -> bool:
        """Says whether there was a saved version."""
        self.abandon()
        _remove(self._partial)
        return _remove(self._path)

    def _close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()


def _remove(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    os.remove(path)
    return True


class Store(File):
    """The pushed model, which outranks the one that was flashed."""

    def __init__(self, folder: str = "", built_in: str = "") -> None:
        folder = (folder or os.getcwd()).rstrip("/")
        super().__init__(folder + "/judder.pushed", folder + "/judder.partial")
        self._built_in, self._drift = built_in or folder + "/judder.flashed", folder + "/judder.drift"

    def load_model(self, buffer: bytearray) -> tuple:
        """The model in force and its origin. A damaged one is an ImageError: an older may be of another machine."""
        for path, origin in ((self._path, "stored"), (self._built_in, "built-in")):
            try:
                return model.load(path, buffer), origin
            except OSError as error:
                if error.errno != errno.ENOENT:
                    raise model.ImageError("image is damaged or cut short")
        return None, "none"

    def incoming(self, buffer: bytearray) -> model.Model:
        """The push under way, as read back from flash."""
        return model.load(self._partial, buffer)

    def save_drift(self, baseline) -> None:
        """littlefs replaces the old file only when the new one is closed."""
        try:
            with open(self._drift, "wb") as file:
                file.write(_DRIFT_HEADER + baseline.model.id.encode())
                file.write(baseline.drift)
        except OSError:  # a full flash is no reason to stop watching
            pass

    def load_drift(self, baseline) -> None:
        """Puts the saved drift back, if it is this model's."""
        header = _DRIFT_HEADER + baseline.model.id.encode()
        try:
            with open(self._drift, "rb") as file:
                if file.read(len(header)) == header:
                    file.readinto(baseline.drift)
        except OSError:
            pass

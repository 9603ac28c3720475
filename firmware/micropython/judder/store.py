"""The models on the board's filesystem. A push is written beside the stored one and then renamed over it, which
littlefs does whole or not at all."""

import errno
import os

from judder import model


class Store:
    """Each method raises OSError if the flash fails it. `size` is 0 unless a push is under way."""

    def __init__(self, folder: str = "", built_in: str = "") -> None:
        folder = (folder or os.getcwd()).rstrip("/")
        self._stored, self._incoming = folder + "/judder.pushed", folder + "/judder.partial"
        self._built_in = built_in or folder + "/judder.flashed"
        self._file, self.size, self.received = None, 0, 0

    def load(self, buffer: bytearray) -> tuple:
        """The model in force and its origin. A damaged one is an ImageError: an older may be of another machine."""
        for path, origin in ((self._stored, "stored"), (self._built_in, "built-in")):
            try:
                return model.load(path, buffer), origin
            except OSError as error:
                if error.errno != errno.ENOENT:
                    raise model.ImageError("image is damaged or cut short")
        return None, "none"

    def begin(self, size: int) -> None:
        self.abandon()
        self._file = open(self._incoming, "wb")  # noqa: SIM115
        self.size, self.received = size, 0

    def append(self, data: bytes) -> None:
        self._file.write(data)
        self.received += len(data)
        if self.received == self.size:
            self._close()

    def incoming(self, buffer: bytearray) -> model.Model:
        """As read back from flash."""
        return model.load(self._incoming, buffer)

    def commit(self) -> None:
        self.size = 0
        os.rename(self._incoming, self._stored)

    def abandon(self) -> None:
        self.size = 0
        try:
            self._close()
        except OSError:
            pass

    def forget(self) -> bool:
        """Says whether there was a stored model."""
        self.abandon()
        try:
            os.stat(self._stored)
        except OSError:
            return False
        os.remove(self._stored)
        return True

    def _close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

"""The console, the flash chip and the generic source, on the world."""

import errno

import uctypes
import world

from judder.sensors import BATCH, OVERFLOWED, Source


class Console:
    """The UART behind standard input and output. The world takes whole lines."""

    def __init__(self, paced: bool) -> None:
        self._line, self._size, self._byte = bytearray(384), 0, -1
        self._paced, self._backlog, self._written_at = paced, 0, world.micros()

    def any(self) -> bool:
        if self._byte < 0:
            self._byte = world.serial_read()
        return self._byte >= 0

    def readinto(self, one: bytearray) -> int:
        one[0], self._byte = self._byte, -1
        return 1

    def write(self, data: bytearray, first: int, size: int) -> None:
        now = world.micros()
        self._backlog = max(0, self._backlog - (now - self._written_at & 0xFFFFFFFF) * 1152) + size * 100_000
        self._written_at = now
        assert self._backlog <= 128 * 100_000 or not self._paced, "an ESP32 would block here, with its UART full"
        for at in range(first, first + size):
            self._line[self._size] = data[at]
            self._size += 1
            if data[at] == 10:
                world.serial_write(self._line, self._size)
                self._size = 0


class Flash:
    """A block device for littlefs. While `direct` is set it takes no time and cannot fail, as under a programmer."""

    def __init__(self) -> None:
        self._cells = memoryview(uctypes.bytearray_at(world.storage(), world.storage_size()))
        self.direct = self.dead = False

    def readblocks(self, block: int, into: bytearray, offset: int = 0) -> None:
        at = block * world.SECTOR + offset
        into[:] = self._cells[at : at + len(into)]

    def writeblocks(self, block: int, data: bytes, offset: int = 0) -> int:
        at = block * world.SECTOR + offset
        if self.direct:
            self._cells[at : at + len(data)] = data
            return 0
        return -errno.EIO if self.dead else world.storage_write(at, data, len(data))

    def ioctl(self, operation: int, block: int) -> int:
        if operation == 4:
            return len(self._cells) // world.SECTOR
        if operation == 5:
            return world.SECTOR
        if operation == 6 and self.direct:
            for offset in range(0, world.SECTOR, 256):
                self.writeblocks(block, b"\xff" * 256, offset)
        elif operation == 6:
            return -errno.EIO if self.dead else world.storage_erase(block * world.SECTOR)
        return 0


class GenericSource(Source):
    def __init__(self) -> None:
        super().__init__("generic", world.replay_rate(), world.source_scale(0))
        self.replayed = world.in_lockstep()

    def read(self, samples) -> int:
        count = world.source_read(samples, BATCH)
        if count == world.OVERFLOWED:
            return OVERFLOWED
        if count < 0:
            raise OSError(errno.EIO)
        return count

    def follow_gain(self, window) -> None:
        self.g_per_count = world.source_scale(window.index + 1)

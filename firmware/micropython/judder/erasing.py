"""Erasing passwords from the flash, where a file that is replaced or removed would stay readable.

`judder flash` runs this file by itself, so it imports nothing of the library.
"""

import os

import flashbdev
import vfs

_BLOCK_COUNT = const(4)  # a block device's ioctl operations
_BLOCK_ERASE = const(6)
_HEAD = const(16)  # bytes at the start of the settings, which tell one version of them from another
_FOLDER = const(0x4000)
_C_SETTINGS = b"JDNW\1\0\0\0"  # the start of the C firmware's, whose sectors now lie inside the filesystem


def _littlefs():
    """A second view of the filesystem, which is only read; or None if it is FAT."""
    try:
        return vfs.VfsLfs2(flashbdev.bdev)
    except OSError:
        return None


def overwrite_on_fat(path: str) -> None:
    """Call it before the file is replaced or removed. FAT writes in place, which littlefs never does."""
    try:
        size = os.stat(path)[6]
    except OSError:
        return
    if not _littlefs():
        with open(path, "r+b") as file:
            file.write(bytes(size))


def erase_old_settings() -> None:
    """On littlefs, erases each block that starts as settings do, unless a file still does. Settings fit one block."""
    if not (filesystem := _littlefs()):
        return
    bdev, in_use, head = flashbdev.bdev, _heads_in(filesystem, "/"), bytearray(_HEAD)
    for block in range(bdev.ioctl(_BLOCK_COUNT, 0)):
        bdev.readblocks(block, head, 0)
        if _starts_settings(bytes(head)) and bytes(head) not in in_use:
            bdev.ioctl(_BLOCK_ERASE, block)
            bdev.readblocks(block, head, 0)
            if _starts_settings(bytes(head)):
                raise OSError


def _starts_settings(head: bytes) -> bool:
    checksum, found, _ = head.partition(b'\n{"')
    return (bool(found) and checksum.isdigit()) or head.startswith(_C_SETTINGS)


def _heads_in(filesystem, folder: str) -> list:
    """Those of the files that look like the settings, such as a copy that the user keeps."""
    heads = []
    for entry in filesystem.ilistdir(folder):
        if entry[1] == _FOLDER:
            heads += _heads_in(filesystem, folder + entry[0] + "/")
            continue
        with filesystem.open(folder + entry[0], "rb") as file:
            if _starts_settings(head := file.read(_HEAD)):
                heads.append(head)
    return heads

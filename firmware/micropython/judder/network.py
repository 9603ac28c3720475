"""Publishing over MQTT, as an option that takes next to no memory until `judder configure` has been run."""

import os

from judder.console import RefusalError
from judder.heap import require


class Network:
    """`radio` makes the publisher's client; by default it is judder.radio's."""

    def __init__(self, board, radio=None, folder: str = "") -> None:
        folder = folder or os.getcwd()
        self._radio, self._path, self._settings = radio, folder.rstrip("/") + "/judder.network", None
        board.more_commands = ", network, network-edit, network-set KEY=VALUE, network-save, network-forget"
        for action in ("show", "edit", "set", "save", "forget"):
            word = "network" if action == "show" else "network-" + action
            board.commands[word] = self._handler(action), None if action == "set" else ()
        if "judder.network" in os.listdir(folder):
            try:
                self._load(board)
            except MemoryError:  # the board goes on watching
                pass

    def _handler(self, action: str):
        def handle(board, fields: dict) -> None:
            try:
                self._load(board)
                getattr(self._settings, action)(board, fields)
            except MemoryError:
                raise RefusalError("storage", "the board has too little memory; reset it, or train with fewer --modes")

        return handle

    def _load(self, board) -> None:
        if not self._settings:
            board.sampler.stall_expected = True
            self._settings = require("settings").Settings(board, self._radio, self._path)

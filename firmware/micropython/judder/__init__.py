"""judder for MicroPython. `judder.board.Board` is the whole firmware; `judder.detector.Detector` only scores."""

VERSION = "0.2.0"

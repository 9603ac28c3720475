"""judder for MicroPython. `judder.board.Board` is the whole firmware; `judder.detector.Detector` only scores.

Samples pass from `sensors` through `sampler` and `ring` to `monitor` or `recorder`. `detector` lists the method's
steps, which compute with `reals`, `vectors`, `mad` and `fft`. `model` loads a model through `image` and `read_*`.
`console`, `commands` and `reporter` speak the serial protocol, and `network` loads all that MQTT needs.
"""

VERSION = "0.2.0"

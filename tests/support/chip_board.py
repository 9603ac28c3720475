"""The whole MicroPython firmware as a chip's machine code, on stand-ins for its hardware, in virtual time."""

import numpy as np

from support import micropython

# Each costs instructions that a real one would spend in C.
STAND_INS = {
    "time.py": """
import micropython
now = millis = rest = 0
def ticks_us(): return now
def ticks_ms(): return millis
@micropython.viper
def ticks_add(ticks: int, delta: int) -> int: return ticks + delta & 0x3FFFFFFF
@micropython.viper
def ticks_diff(later: int, earlier: int) -> int: return (later - earlier + 0x20000000 & 0x3FFFFFFF) - 0x20000000
def advance(micros):
    global now, millis, rest
    now, rest = ticks_add(now, micros), rest + micros
    millis, rest = millis + rest // 1000, rest % 1000
def sleep_us(micros): pass
sleep_ms = sleep_us
""",
    "select.py": """
POLLIN = 1
class poll:
    def register(self, stream, events): pass
    def ipoll(self, timeout): return ()
""",
    "machine.py": """
import chip, micropython, time
samples, at, held, read_in_tick = chip.read("samples"), 0, 0, 0
@micropython.viper
def copy(source: ptr8, first: int, to: ptr8, size: int):
    for i in range(size): to[i] = source[first + i]
class Pin:
    OUT = OPEN_DRAIN = PULL_UP = 0
    def __init__(self, id, mode=0, value=0): pass
    def init(self, mode, pull, value): pass
    def value(self, level=1): return 1
class I2C:  # with an MSA301
    def __init__(self, id, **settings): pass
    def writeto(self, address, data): pass
    def readfrom_mem(self, address, register, size): return b"\\x13"
    @micropython.native
    def readfrom_mem_into(self, address, register, into):
        global at, read_in_tick, held
        if len(into) == 6:
            copy(samples, at, into, 6)
            at, held, read_in_tick = (at + 6) % len(samples), at, time.now // 2000
        else:  # a poll, which sees other data once the chip has ticked
            copy(samples, held if time.now // 2000 == read_in_tick else at, into, 4)
            time.advance(160)
def reset_cause(): return 1
def unique_id(): return bytes(6)
""",
}
START = """
from judder.board import Board
from judder.running import run
from judder.wiring import Wiring
import chip, gc, micropython, time
from judder.model import Model
from judder.terminal import Terminal

class Store:
    def load_model(self, buffer): return Model(buffer or bytearray(chip.read("image"))), "stored"
    def incoming(self, buffer): return self.load_model(buffer)[0]
    def commit(self): self.size = 0
    def load_drift(self, baseline): pass
class Stream:
    written = 0
    def write(self, data, first, size): self.written += size

def run_for(millis):
    end = time.millis + millis
    while time.millis < end:
        time.advance(board.poll())

stream = Stream()
board = Board(Wiring(), None, Store(), Terminal(stream))
run_for(200)
"""


def run(chip, model, samples, script, library=None):
    """Run `script` once `board` has started with this model, and with a sensor that loops these samples, in g."""
    files = {name: source.encode() for name, source in STAND_INS.items()} | (library or {})
    files |= {"image": model.image(), "samples": (np.rint(samples * 2048).astype("<i2") << 2).tobytes()}
    return micropython.run(chip, START + script, files)

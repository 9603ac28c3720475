from judder.board import Board
from judder.running import run
from judder.wiring import Wiring

run(Board(Wiring()))

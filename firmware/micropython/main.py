from judder.board import Board
from judder.network import Network
from judder.running import run
from judder.wiring import Wiring

board = Board(Wiring())
Network(board)
run(board)

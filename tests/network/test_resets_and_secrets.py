"""A radio that resets the board does not stop it from watching, and a password that is dropped leaves the flash."""

import numpy as np
import pytest

from judder import configure
from judder.board import flashing
from support import chip_board
from support.board import fields
from support.machines import fan, trained
from support.node import FAULTY, Node, b64


@pytest.fixture
def board(runtime, cleanup):
    return cleanup(Node(runtime, trained(features="mad")))


def reset_times(board, seconds):
    return [board.world["time"] for _ in range(seconds // 5) for _ in fields(board.run(5), "boot")]


def test_a_supply_that_fails_as_the_wifi_starts_is_tried_ever_less_often(board, broker):
    board.control("fault weak-supply")
    board.feel(FAULTY)
    board.set(host="127.0.0.1", port=broker.port)
    board.run(1)  # the first start, which fails at once
    assert np.diff([board.world["time"], *reset_times(board, 200)]) == pytest.approx([60, 120], abs=6)
    assert board.world["buzzer"]
    assert board.network()["state"] == "held"
    assert board.ask("network-forget").word == "ok"
    assert not reset_times(board, 250)
    assert board.network()["state"] == "off"


def test_a_held_radio_sends_what_waited_and_a_minute_of_work_ends_the_holding(board, broker, listener):
    board.control("fault weak-supply")
    board.feel(FAULTY)
    board.set(host="127.0.0.1", port=broker.port)
    board.run(55)
    board.control("clear weak-supply")
    assert not listener.messages
    [status, *_] = board.until(lambda: listener.reports("/status"), step=0.1)
    assert (status["alert"], status["reset"]) == (True, board.status()["reset"])
    assert listener.reports("/alert")[0]["age"] > 30
    board.run(65)
    board.control("fault weak-supply")
    board.restart()
    assert np.diff([board.world["time"], *reset_times(board, 80)]) == pytest.approx([10, 60], abs=6)


def test_saving_settings_starts_a_held_radio_at_once(board, broker):
    board.control("fault weak-supply")
    board.set(host="127.0.0.1", port=broker.port)
    board.run(5)
    board.control("clear weak-supply")
    board.join(broker)
    assert board.world["time"] < 55


@pytest.mark.parametrize(
    ("cause", "c", "micropython"),
    [
        ("", "power-on", "power-on"),
        ("restart", "restart", "restart"),
        ("brownout", "brownout", "power-on"),
        ("panic", "panic", "restart"),
        ("watchdog", "watchdog", "watchdog"),
    ],
)
def test_the_last_reset_is_named(board, cause, c, micropython):
    board.control(f"reset {cause}")
    [boot] = fields(board.run(1), "boot")
    assert boot["reset"] == board.status()["reset"] == {"c": c, "micropython": micropython}[boot["runtime"]]


def in_flash(board, secret):
    board.control("dump flash")
    flash = (board.folder / "flash").read_bytes()
    return secret.encode() in flash or b64(secret).encode() in flash


def test_a_password_that_is_replaced_or_forgotten_is_erased_from_the_flash(board):
    model = board.push(trained().image()).fields["model"]
    for number in range(3):
        board.set(key=b64(f"wifi-secret-{number}"), password=b64(f"login-secret-{number}"))
    assert [in_flash(board, f"wifi-secret-{number}") for number in range(3)] == [False, False, True]
    board.restart()
    assert board.network()["port"] == "0"
    assert board.ask("network-forget").word == "ok"
    assert not any(in_flash(board, f"{kind}-secret-{number}") for kind in ("wifi", "login") for number in range(3))
    board.restart()
    assert board.status()["model"] == model


def test_on_fat_too_a_password_that_is_replaced_or_forgotten_is_erased():
    """Only the newest interpreter here has FAT."""
    script = f"""
import flashbdev, vfs
from judder.network import Network
class Partition:
    cells = bytearray(100 * 512)
    def readblocks(self, block, into, offset=0): into[:] = self.cells[512 * block + offset :][: len(into)]
    def writeblocks(self, block, data, offset=0): self.cells[512 * block : 512 * block + len(data)] = data
    def ioctl(self, operation, block): return {{4: 100, 5: 512}}.get(operation, 0)
flashbdev.bdev = Partition()
vfs.VfsFat.mkfs(flashbdev.bdev)
vfs.mount(vfs.VfsFat(flashbdev.bdev), "/fat")
Network(board, folder="/fat")
def send(action, **fields): board.commands["network-" + action][0](board, fields)
secrets = {[b64(f"wifi-secret-{number}") for number in range(3)]}
for secret in secrets:
    send("edit"), send("set", key=secret), send("save")
print([secret.encode() in Partition.cells for secret in secrets])
send("forget")
print([secret.encode() in Partition.cells for secret in secrets])
"""
    output = chip_board.run("latest", trained(features="mad"), fan(512), script, {"flashbdev.py": b""}).stdout
    assert output.splitlines() == [b"[False, False, True]", b"[False, False, False]"]


def test_flashing_the_c_firmware_has_micropython_forget_its_passwords_and_keeps_its_own(runtime, serve, monkeypatch):
    port, told, kept = serve(runtime, wifi="home", wifi_password="wifi-secret").port, [], []
    monkeypatch.setattr(flashing, "_detect_chip", lambda _port: "esp32c3")
    monkeypatch.setattr(flashing, "build", lambda *_: {})
    monkeypatch.setattr(flashing, "_upload", lambda *_: kept.append(configure(port).wifi))
    flashing.prepare(None, port, None, {}, told.append, print)[1]("esp32c3")
    is_c = len(runtime) == 1
    assert kept == [is_c]
    assert any("`judder configure` again" in line for line in told) != is_c

"""`judder simulate --serve`, through a real pty and pyserial."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
import serial

import judder
from judder import virtual
from judder.model import Model
from support.board import Served, fields, model_id, push_lines, read_until
from support.cable import wait_until
from support.machines import fan, save, trained

FAULTS = {
    "unplugged": "absent",
    "frozen": "frozen",
    "refusing": "unreadable",
    "sda-low": "bus-stuck",
    "overflow": "overflow",
}


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    return save(tmp_path_factory.mktemp("served") / "healthy.csv", fan(4000, seed=1))


def test_each_fault_is_reported_on_the_port_and_passes(runtime, healthy):
    """test_faults.py does this for every sensor, in virtual time."""
    model = Model(replace(trained().arrays, resolution=0.004))
    with (
        virtual.serve(model, [healthy], sensor="mpu6050", speed=200, command=runtime) as board,
        serial.Serial(board.port, 115200, timeout=10) as port,
    ):
        for fault, health in [("at boot", "absent"), *FAULTS.items()]:
            for line in ["fault unplugged", "reset"] if fault == "at boot" else [f"fault {fault}"]:
                board.control(line)
            read_until(port, "sensor", health=health)
            during = read_until(port, "status") + read_until(port, "status") + read_until(port, "status")
            assert not fields(during, "window")
            assert during[-1].fields["state"] == "fault"
            board.control(f"clear {fault.replace('at boot', 'unplugged')}")
            read_until(port, "sensor", health="ok")
            read_until(port, "window")


@pytest.mark.parametrize(
    ("count", "rate", "sensor"),
    [
        (1 / 2048, 200, "MSA301"),
        (0.000244141, 1000, "MSA301"),  # as `judder record` writes it
        (1 / 256, 400, "ADXL345"),
        (0.004, 100, "LIS3DH"),
        (1 / 8192, 500, "MPU6050"),
        (1 / 8192, 445, "generic"),
        (0.0007, 200, "generic"),
    ],
)
def test_a_real_sensor_is_chosen_when_it_loses_nothing(runtime, tmp_path, count, rate, sensor):
    path = save(tmp_path / "fan.csv", ((fan(2000) * 1.37 / count).round() * count).round(6), rate)
    with (
        virtual.serve(None, [path], speed=100, command=runtime) as board,
        serial.Serial(board.port, 115200, timeout=10) as port,
    ):
        assert read_until(port, "status", health="ok")[-1].fields["sensor"] == sensor


def test_several_threads_can_control_one_board(healthy):
    with ThreadPoolExecutor(4) as pool, virtual.serve(None, [healthy]) as board:
        assert list(pool.map(board.control, ["clear frozen"] * 400, timeout=60)) == [[]] * 400


def test_a_power_cut_at_every_write_of_a_push_on_the_port(runtime, healthy):
    old, new = trained(), trained(features="mad").image()
    with (
        virtual.serve(old, [healthy], speed=100, command=runtime) as board,
        serial.Serial(board.port, 115200, timeout=10) as port,
    ):

        def survives(line):
            port.write(line)
            return read_until(port, ("ok", "boot"))[-1].word == "ok"

        for writes in range(100):
            board.control(f"cut-power {writes}")
            pushed = all(map(survives, push_lines(new)))
            model = read_until(port, "status", state="monitoring")[-1].fields["model"]
            assert model == model_id(new if pushed else old.image())
            if pushed:
                break
        assert pushed
        assert writes > 2


@pytest.mark.parametrize("options", [[], ["--socket"]])
def test_the_command_prints_a_port_obeys_control_lines_and_cleans_up(healthy, options):
    with closing(Served("--replay", healthy, "--speed", 50, *options)) as served:
        assert served.port.startswith("socket://127.0.0.1:" if options else "/dev/")
        for _ in range(2):  # the port outlives a reader
            with serial.serial_for_url(served.port, 115200, timeout=10) as port:
                port.write(b"\nstatus\n")
                read_until(port, "status", state="no-model")
        with serial.serial_for_url(served.port, 115200, timeout=10) as port:
            served.control("fault frozen")
            read_until(port, "sensor", health="frozen")
    assert served.process.returncode == 0


def test_a_model_is_pushed_and_monitored_through_a_socket(healthy):
    with virtual.serve(None, [healthy], speed=50, socket=True) as board:
        judder.push(trained(), port=board.port)
        with serial.serial_for_url(board.port, timeout=10) as port:
            assert read_until(port, "status", state="monitoring")[-1].fields["model"] == model_id(trained().image())
            assert read_until(port, "window")[-1].fields["alert"] == "0"


def test_the_board_ends_when_the_command_is_killed(healthy, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with closing(Served("--replay", healthy)) as served, serial.Serial(served.port) as port:
        served.process.kill()
        wait_until(lambda: not os.isatty(port.fileno()))

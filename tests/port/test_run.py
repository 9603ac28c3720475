"""The port and the core together, on a PC against the fakes, under the sanitisers."""

import os
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest

import judder
from judder.board.link import Link
from judder.board.pushing import push
from judder.board.recording import record
from judder.board.recording_job import RecordingJob
from judder.network.broker import Broker
from judder.network.configuring import Changes, await_outcome, configure, forget, read_network
from support.fake_esp import FAKES, compile_port, fake_flags
from support.mcu import SANITISERS, sanitised_core

tty = pytest.importorskip("tty")


def build(board, folder):
    fake_flags(board, folder)  # skips without a compiler
    done = compile_port(board, folder, *SANITISERS, "-O0", *FAKES.glob("*.cpp"), sanitised_core(), "-o", "firmware")
    assert done.returncode == 0, done.stderr
    return folder / "firmware"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build("featheresp32", tmp_path_factory.mktemp("port"))


@contextmanager
def running(program, **settings):
    """Gives the process and a link to it."""
    board_end, port_end = os.openpty()
    tty.setraw(port_end)
    environment = {f"FAKE_{name.upper()}": str(value) for name, value in {"sda": 23, **settings}.items()}
    with (
        Link(os.ttyname(port_end)) as link,
        subprocess.Popen(
            program, stdin=board_end, stdout=board_end, stderr=subprocess.PIPE, env=environment
        ) as process,
    ):
        try:
            yield process, link
        finally:
            process.kill()
    os.close(board_end)
    os.close(port_end)


def test_a_learned_model_survives_a_reboot_and_sounds_the_buzzer(program, tmp_path):
    with running(program, flash=tmp_path / "flash") as (_, link):
        assert link.health().state == "no-model"
        recorded = record(link, RecordingJob(tmp_path / "fan", seconds=10, rate=1000))
        assert (recorded.samples, recorded.notes) == (10_000, [])
        model = push(link, judder.train(recorded.folder).image()).model
        assert link.wait_for(lambda line: line.word == "window", 30).fields["alert"] == "0"
    with running(program, flash=tmp_path / "flash", shake=1000) as (process, link):
        assert link.health().model == model
        assert link.wait_for(lambda line: line.fields.get("alert") == "1", 30)
        assert b"pin 25 high\n" in process.stderr


def test_a_sensor_on_spi_is_found_and_recorded(program, tmp_path):
    with running(program, sda=0, cs=33) as (_, link):
        recorded = record(link, RecordingJob(tmp_path, seconds=0.1, range=2))
    assert (recorded.sensor, recorded.samples, len(recorded.files)) == ("IIS3DWB", 8192, 1)
    counts = np.rint(judder.read(tmp_path).segments[0].samples[:, 0] / 0.061e-3)
    assert set(np.diff(counts) % 256) == {1}


def test_an_idle_loop_wakes_100_times_a_second(program):
    with running(program, naps=101) as (process, _):
        assert 1000 <= int(next(line for line in process.stderr if line[:1].isdigit())) < 1050


def test_a_stuck_bus_is_clocked_free(program):
    with running(program, stuck=12) as (_, link):
        health = [link.wait_for(lambda line: line.word == "sensor", 30).fields["health"] for _ in range(2)]
        assert health == ["bus-stuck", "ok"]


def test_the_watchdog_resets_a_board_whose_sampler_hangs(program):
    with running(program, hang=1) as (process, _):
        assert process.wait(60) == 3
        assert b"watchdog" in process.stderr.read()


def join(link, host, key=b"open sesame", **broker):
    configure(link, Changes(wifi="plant", wifi_password=key, broker=Broker(host, **broker)))
    return await_outcome(link).state


def printed_until(process, start):
    lines = []
    while not lines or not lines[-1].startswith(start):
        lines.append(process.stderr.readline().decode())
        assert lines[-1]
    return lines


def test_each_network_trouble_is_named_and_the_settings_survive_a_reboot(program, tmp_path):
    with running(program, flash=tmp_path / "flash") as (process, link):
        assert join(link, "good", b"wrong password") == "no-wifi"
        for host, trouble in {"absent": "unreachable", "strict": "refused", "stranger": "untrusted"}.items():
            assert join(link, host) == trouble
        assert join(link, "good", tls=True) == "online"
        assert " tls=1 bundle=1 ca=0 login=: " in printed_until(process, "connect")[-1]
        assert join(link, "good", tls=True, authorities=(bytes(900),), user="me", password='"é"'.encode()) == "online"
    with running(program, flash=tmp_path / "flash") as (process, link):
        node = "a4cf12c0ffee"
        connect = f'connect judder-{node} tls=1 bundle=0 ca=900 login=me:"é" will=judder/{node}/availability\n'
        assert printed_until(process, "connect")[-1] == connect
        assert '"boot":"00000000"' not in printed_until(process, f"publish judder/{node}/status")[-1]
        forget(link)
        assert f"publish judder/{node}/status \n" in printed_until(process, "wifi off")


def test_only_remote_control_subscribes_and_only_a_whole_live_command_reaches_the_core(program, tmp_path):
    with running(program, flash=tmp_path / "flash") as (process, link):
        join(link, "good")
        assert "subscribe" not in "".join(printed_until(process, "publish judder/a4cf12c0ffee/status"))
        configure(link, Changes(remote=True))
        lines = printed_until(process, "publish judder/a4cf12c0ffee/answer")
        assert "subscribe judder/a4cf12c0ffee/command 0\n" in lines
        assert '"action":"silence","code":"argument"' in lines[-1]


def test_a_broker_that_does_not_answer_is_left_and_never_holds_up_the_sampling(program, tmp_path):
    with running(program, flash=tmp_path / "flash") as (process, link):
        join(link, "mute")
        for _ in range(2):
            printed_until(process, "connect")
        assert join(link, "stuck") == "online"
        recorded = record(link, RecordingJob(tmp_path / "fan", seconds=5, rate=1000))
        assert (recorded.samples, recorded.notes) == (5000, [])


def test_no_memory_for_the_wifi_is_not_blamed_on_the_password(program, tmp_path):
    with running(program, flash=tmp_path / "flash", no_heap=1) as (_, link):
        assert join(link, "good") == "no-memory"


def test_after_a_panic_the_radio_waits_and_forgetting_erases_the_core_dump_too(program, tmp_path):
    flash, panic = tmp_path / "flash", 4
    with running(program, flash=flash) as (_, link):
        assert join(link, "good") == "online"
    flash.write_bytes(flash.read_bytes()[:-0x10000] + (b"a stack, with open sesame" * 400).ljust(0x10000, b"\xff"))
    with running(program, flash=flash, reset=panic) as (_, link):
        assert (link.health().reset, read_network(link).state) == ("panic", "held")
        forget(link)
        assert await_outcome(link).state == "off"
    assert b"sesame" not in flash.read_bytes()


def test_a_long_press_of_the_boot_button_starts_learning(program, tmp_path):
    with running(program, flash=tmp_path / "flash", press_seconds=4) as (_, link):
        assert link.wait_for(lambda line: line.fields.get("state") == "learning", 60)


def test_on_a_c3_that_press_holds_scl_low_and_is_no_sensor_fault(tmp_path):
    states = []

    def is_learning(line):
        states.append(line.fields.get("state"))
        return states[-1] == "learning"

    with running(build("esp32-c3-devkitm-1", tmp_path), sda=8, flash=tmp_path / "flash", press_seconds=4) as (_, link):
        assert link.wait_for(is_learning, 60)
    assert "no-model" in states
    assert "fault" not in states

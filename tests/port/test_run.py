"""The port and the core together, on a PC against the fakes, under the sanitisers."""

import os
import subprocess
from contextlib import contextmanager

import pytest

import judder
from judder.board.link import Link
from judder.board.pushing import push
from judder.board.recording import record
from judder.board.recording_job import RecordingJob
from support.fake_esp import FAKES, compile_port
from support.mcu import CORE, SANITISERS

tty = pytest.importorskip("tty")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("port")
    sources = [*FAKES.glob("*.cpp"), *(folder / f"{path.stem}.o" for path in CORE.glob("*.c"))]
    compile_port("featheresp32", folder, "-fsyntax-only")  # skips without a compiler
    subprocess.run(["gcc", "-c", *CORE.glob("*.c")], cwd=folder, check=True)
    done = compile_port("featheresp32", folder, *SANITISERS, *sources, "-o", "firmware")
    assert done.returncode == 0, done.stderr
    return folder / "firmware"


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


def test_a_stuck_bus_is_clocked_free(program):
    with running(program, stuck=12) as (_, link):
        health = [link.wait_for(lambda line: line.word == "sensor", 30).fields["health"] for _ in range(2)]
        assert health == ["bus-stuck", "ok"]


def test_the_watchdog_resets_a_board_whose_sampler_hangs(program):
    with running(program, hang=1) as (process, _):
        assert process.wait(60) == 3
        assert b"watchdog" in process.stderr.read()

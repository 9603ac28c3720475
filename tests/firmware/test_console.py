"""The serial protocol's lines and commands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judder.board import protocol
from support.board import Board, fields, model_id
from support.machines import fan, trained


def test_a_bare_board_says_who_it_is_and_that_it_has_no_model(boot):
    board = boot("msa301", None, "id a4cf12c0ffee")
    assert board.booted[0].word == "boot"
    assert board.booted[0].fields.items() >= {"protocol": "1", "board": "a4cf12c0ffee"}.items()
    lines = board.run(20)
    assert [line.word for line in lines] == ["status"] * 4
    assert lines[-1].fields.items() >= {"state": "no-model", "model": "none", "uptime": "20"}.items()
    assert "judder learn" in lines[-1].fields["reason"]


@pytest.mark.parametrize("typed", [b"help\n", b"help\r", b"help\r\n", b"\n\n  help  \n", protocol.build("help")])
def test_a_person_can_type_a_command(boot, typed):
    board = boot()
    assert "record" in board.ask(typed).fields["commands"]
    assert not board.run(1)


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("help *0000", "corrupt"),
        ("help me", "corrupt"),
        (b"hel\xffp\n", "corrupt"),
        (b"help\0\n", "corrupt"),
        ("help" + " " * 247, "corrupt"),
        ("x" * 3000, "corrupt"),
        ('record rate="5', "corrupt"),
        ("record rate=5 rate=6", "corrupt"),
        ("dance", "unknown"),
        ("help me=1", "argument"),
        ("record rate=1000001", "argument"),
        ("record rate=nan", "argument"),
        ("record seconds=-1", "argument"),
        ("record seconds=1e99", "argument"),
        ("record range=17", "argument"),
        ("push", "argument"),
        ("push size=0", "argument"),
        ("push size=32769", "argument"),
        ("push size=4294967297", "argument"),
        ("chunk offset=0 data=A", "argument"),
        ("chunk offset=0 data=" + "A" * 196, "argument"),
        ("chunk offset=0 data=AAAA", "sequence"),
        ("commit id=xyz", "argument"),
        ("commit id=12345678", "sequence"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_command_is_refused_and_the_next_is_obeyed(boot, command, code):
    board = boot()
    reply = board.ask(command)
    assert (reply.word, reply.fields["code"]) == ("error", code)
    assert board.ask("help" + " " * 246).word == "ok"


def test_no_noise_on_the_line_stops_the_scoring(runtime):
    with Board(runtime) as board:
        board.feel(fan(4000, seed=1))
        board.build_in(trained().image())
        board.control("sensor msa301")

        @given(st.binary(max_size=600))
        def check(noise):
            board.type(noise.replace(b"\3", b"?\3") + b"\n")  # a Ctrl-C on its own is meant to stop MicroPython
            assert fields(board.run(2), "window")

        check()
        assert board.status().items() >= {"model": model_id(trained().image()), "lost": "0"}.items()


def test_an_alert_sounds_the_buzzer_and_lights_the_led_until_it_clears(boot):
    board = boot("msa301", trained())
    windows = fields(board.run(20), "window")
    assert [int(window["index"]) for window in windows] == list(range(len(windows)))
    assert {window["alert"] for window in windows} == {"0"}
    assert not board.world["buzzer"]
    board.feel(fan(4000, unbalance=3))
    assert fields(board.run(8), "window")[-1].items() >= {"anomalous": "1", "alert": "1"}.items()
    assert board.world["buzzer"] == board.world["led"] == 1
    assert board.status()["alert"] == "1"
    board.feel(fan(4000, seed=2))
    board.run(20)
    assert not board.world["buzzer"]


def test_the_alarm_works_while_nobody_takes_the_lines(boot):
    board = boot("msa301", trained(), "fault blocked", samples=fan(4000, unbalance=3))
    assert not board.run(10)
    assert board.world["buzzer"]
    board.control("clear blocked")
    assert int(fields(board.run(2), "window")[0]["index"]) > 5


def test_a_recording_with_a_timeout_lasts_only_while_the_laptop_sends_lines(boot):
    board = boot("msa301", trained(), samples=fan(4000, unbalance=3))
    assert board.ask("record seconds=1000000 timeout=3").word == "ok"
    for _ in range(4):
        assert not fields(board.run(2), "recorded")
        board.type("")
    assert fields(board.run(4), "recorded")
    board.run(10)
    assert board.world["buzzer"]

    board.ask("record seconds=40 range=4")  # as from a laptop that knows of no timeout
    assert fields(board.run(41), "recorded")[0]["samples"] == "8000"

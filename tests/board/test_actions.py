"""`learn --on-board`, `accept`, `undo`, `silence`, `status` and `pull`, and the guards of `learn` and `push`."""

import json
import re
import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import judder as api
from judder import virtual
from judder.board.events import Evidence, Notice
from judder.board.sources import SerialSource, merge
from judder.states import dropped_states, has_run
from judder.training import excerpts
from support.board import RUNTIMES
from support.cable import wait_until
from support.cli import judder, refusal
from support.machines import fan, recording, save, trained


def alerting(board, change_machine, **fault):
    change_machine(board, fan(8192, seed=1, **fault))
    wait_until(lambda: api.status(board.port).alert)
    return "--port", board.port


def test_a_board_learns_and_its_model_keeps_its_id_through_a_file(board, tmp_path):
    port = board(trained(name="old")).port
    told = judder("learn", "--on-board", "--seconds", 40, "--name", "attic fan", "--port", port).stderr
    assert "running at" in told
    assert trained(name="old").id in told
    wait_until(lambda: api.status(port).model_origin == "learned")
    model_id, file = api.status(port).model, tmp_path / "fan.judder"
    assert f"{model_id} (attic fan, learned on the board, 20" in judder("status", "--port", port).stdout

    trained().save(file)
    assert "fan-replaced.judder" in judder("pull", "-o", file, "--port", port).stderr
    assert api.load(tmp_path / "fan-replaced.judder").id == trained().id
    facts = json.loads(judder("info", file, "--format", "json").stdout)
    assert (facts["id"], facts["name"], facts["origin"]) == (model_id, "attic fan", "learned")
    assert api.export(file, tmp_path)[1].read_bytes()[-4:][::-1].hex() == model_id
    assert not api.score(file, recording(fan(8192, seed=2))).alert.any()

    assert api.push(file, board().port).model == model_id, "a board with no model has none to lose"
    other = board(trained()).port
    assert "--yes" in refusal("push", file, "--port", other)
    assert f"{model_id} (attic fan" in judder("push", file, "--port", other, "--yes").stderr
    assert api.undo(other).model == trained().id

    trained().save(tmp_path / "laptop.judder")
    api.push(tmp_path / "laptop.judder", port)
    assert api.load(tmp_path / "laptop-replaced.judder").id == model_id


def test_silence_accept_and_undo(board, change_machine):
    served = board(trained())
    port = alerting(served, change_machine, unbalance=3)
    assert api.evidence(served.port).level != "ok"
    wait_until(lambda: api.status(served.port).level == "danger")  # a rise in level would end the silence
    judder("silence", *port)
    assert re.search(r"yes, danger, silenced\ncause +[xy] 17-21 Hz up \d+ dB", judder("status", *port).stdout)
    assert "--yes" in refusal("accept", *port)
    assert "added to by accept" in judder("accept", "--yes", *port).stderr
    assert not api.status(served.port).alert
    assert trained().id in judder("undo", *port).stderr
    with pytest.raises(api.JudderError, match="no earlier model"):
        api.undo(served.port)


def test_a_source_takes_actions_while_it_is_followed(board, change_machine):
    served, seen = board(trained()), []
    source = SerialSource(served.port)

    def follow():
        with closing(merge([source])) as events:
            for event in events:
                seen.append(event)
                if isinstance(event, Notice) and "accept made" in event.text:
                    return

    (follower := threading.Thread(target=follow, daemon=True)).start()
    change_machine(served, fan(8192, unbalance=3))
    wait_until(lambda: any(isinstance(event, Evidence) for event in seen))
    wait_until(lambda: any(getattr(event, "level", "") == "warning" for event in seen))
    with pytest.raises(api.ConfirmationError):
        source.act("accept")
    source.act("accept", confirmed=True)
    follower.join(60)
    assert not follower.is_alive()


def test_learn_asks_before_it_learns_a_fault_or_a_stop(board, change_machine, tmp_path):
    served = board(trained(), speed=200)
    alerting(served, change_machine, unbalance=3)
    with pytest.raises(api.ConfirmationError, match="in alert"):
        api.learn(served.port, output=tmp_path)
    with pytest.raises(api.ConfirmationError, match="in alert"):
        api.learn_on_board(served.port)
    assert not list(tmp_path.iterdir())

    change_machine(served, fan(8192, speed=0))
    with pytest.raises(api.ConfirmationError, match="never ran"):
        api.learn(served.port, seconds=40, output=tmp_path, confirm=lambda reason: "alert" in reason)
    assert api.status(served.port).model == trained().id


def test_learn_keeps_the_models_that_it_replaces_and_names_the_dropped_states(board, tmp_path):
    on_board, in_file, told = trained(speeds=(0.6, 1)), trained(), []
    in_file.save(path := tmp_path / "fan.judder")
    learned = api.learn(board(on_board, speed=200).port, seconds=130, output=path, tell=told.append)
    assert {api.load(kept).id for kept in tmp_path.glob("fan-replaced*")} == {on_board.id, in_file.id}
    assert any(sentence.startswith("Dropping 1 state") for sentence in told)
    assert (learned.health.model_name, learned.model.about.board) == ("fan", learned.health.board)


@pytest.mark.parametrize("options", [{}, {"features": "mad"}, {"window": 128}])
def test_states_are_compared_across_kinds_of_model(options):
    both, fast = trained(speeds=(0.6, 1)).arrays, trained(**options).arrays
    assert len(dropped_states(both, fast)) == 1
    assert dropped_states(fast, both) == []


def test_a_sensors_noise_is_not_a_running_machine(data):
    for name, runs in (("off", False), ("low", True)):
        model = api.train(data / "vibration" / "ceiling-fan" / f"fan_0_{name}_0_weight", rate=200)
        assert has_run(model.arrays) == runs


def test_a_terminal_is_asked_before_a_model_of_another_name_is_pushed(board):
    port, asked = board(trained(name="pump")).port, []
    with pytest.raises(api.ConfirmationError):
        api.push(trained(name="fan"), port, confirm=asked.append)
    assert api.push(trained(name="pump-2"), port, confirm=asked.append).model_name == "pump-2"
    assert len(asked) == 1


def test_micropython_says_what_works_there(tmp_path):
    replay = save(tmp_path / "fan.csv", fan(2048))
    with virtual.serve(trained(), [replay], speed=5, command=RUNTIMES["micropython"]()) as served:
        for action, remedy in {
            api.learn_on_board: "`judder learn` without --on-board",
            api.accept: "judder learn --with",
            api.undo: "judder push",
            api.silence: "when the alert clears",
            api.pull: "the file that was pushed",
        }.items():
            with pytest.raises(api.JudderError, match=remedy):
                action(port=served.port)


@pytest.mark.parametrize(("rate", "axes"), [(200, "xyz"), (12_000, "y")])
def test_train_on_board(rate, axes, tmp_path):
    def machine(count, **options):
        return fan(count, **options)[:, : len(axes)]

    healthy = save(tmp_path / "healthy.csv", machine(20_000 if rate == 200 else 120_000), rate, axes)
    judder("train", healthy, "--on-board", "-o", tmp_path / "fan.judder")
    model = api.load(tmp_path / "fan.judder")
    assert (model.about.name, model.about.origin, model.about.board) == ("fan", "learned", "")
    assert not model.score(recording(machine(50_000, seed=1), rate, axes)).alert.any()
    assert model.score(recording(machine(50_000, unbalance=3), rate, axes)).alert[-1]


def test_train_on_board_streams_what_is_too_long_to_hold(tmp_path, monkeypatch):
    healthy = save(tmp_path / "healthy.csv", fan(60_000, speed=np.repeat([0.6, 1], 30_000)))
    held = api.train_on_board(healthy).arrays
    monkeypatch.setattr(excerpts, "SAMPLES_MAX", 30_000)
    assert isinstance(excerpts.read_excerpts([healthy], None)[0], excerpts.Excerpt)
    assert api.train_on_board(healthy, window=held.window).arrays.mean == pytest.approx(held.mean, abs=0.001)


def test_options_that_the_board_cannot_follow_are_refused(tmp_path):
    assert "--detector" in refusal("train", tmp_path, "--on-board", "--detector", "hbos", cwd=tmp_path)
    assert "--with" in refusal("learn", "--on-board", "--with", tmp_path)
    assert "--name" in refusal("learn", "--on-board", "--name", 'a "fan"')


def test_a_file_whose_name_could_break_a_line_is_refused(tmp_path):
    model = trained()
    api.Model(replace(model.arrays, about=replace(model.about, name='x" alert=0'))).save(tmp_path / "m.judder")
    assert "damaged" in refusal("info", tmp_path / "m.judder")

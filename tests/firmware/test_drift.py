"""The drift that a board has followed outlasts a power cut, in both firmwares."""

from support.board import RUNTIMES, fields
from support.events import RATE, drifting, scaled
from support.machines import fan, recording, trained

MOST = 1.7


def alerts(lines):
    return [window["alert"] == "1" for window in fields(lines, "window")]


def test_neither_a_power_cut_nor_a_sensor_fault_makes_drift_an_alert(boot, runtime):
    minutes = 30 if runtime == RUNTIMES["c"]() else 20  # when it is saved for the second time
    model, warm = trained(), scaled(fan(60 * RATE, seed=2), MOST)
    assert model.score(recording(warm)).alert[5:].all(), "to a fresh model it is a change"
    board = boot("mpu6050", model, samples=drifting(minutes=minutes - 1, most=MOST))
    assert not any(alerts(board.run(60 * minutes - 65)))
    board.feel(warm)
    assert not any(alerts(board.run(70)))
    for interruption in (["reset"], ["sensor msa301", "run 2", "sensor mpu6050"]):
        for line in interruption:
            board.control(line)
        after = alerts(board.run(20))
        assert after
        assert not any(after)

    board.build_in(trained(speeds=(1.01,)).image())
    assert alerts(board.run(20))[-1], "another model does not get that drift"

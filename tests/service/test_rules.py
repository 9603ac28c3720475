"""What is recorded and what is sent, for stories that are told in made-up time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import judder
from judder.board.events import AlertMessage, Health, Notice, Offline, Relayed
from judder.pipeline.verdicts import LEVELS, Verdict
from judder.service import schema, trends
from judder.service.journal import Journal
from judder.service.recorder import Recorder
from judder.service.rules import Rules
from judder.service.store import Store
from judder.service.trends import DAY

START = 1_700_000_000
WELL = Health("tty", "monitoring", "MSA301", "ok", 200, 0, 0, "5f3a9c01", False, board="0200000000aa", name="pump")
FROZEN = WELL._replace(state="fault", health="frozen", reason="its readings have stopped changing")


def verdict(level="ok", cause="y 21-25 Hz up 9 dB", machine="running", velocity=4.2, source="tty"):
    alert = level != "ok"
    return Verdict(source, 0, 0.5, alert, alert, cause * alert, machine, level, 9, velocity)


class Plant:
    def __init__(self, path, finished=False, now=START):
        self.path, self.now, self.sent = path, now, []
        self.store = Store(path)
        self.rules = Rules(self.store, lambda *message: self.sent.append(message), 300, finished, "http://pi:8417")
        self.journal = Journal(self.store, self.rules, lambda _: None)
        self.recorder = Recorder(self.journal, ["tty", "tty2"], now)

    def live(self, seconds, *events, step=10):
        """The events come again at each step."""
        for _ in range(seconds // step):
            for event in events:
                self.recorder.take(event, self.now)
            self.recorder.review(self.now)
            self.rules.review(self.now)
            self.now += step
        return self

    @property
    def titles(self):
        return [title for title, _, _ in self.sent]

    def rows(self):
        assert self.store.flush(self.now, with_trends=True)
        return judder.history(self.path, starts=True)

    def close(self):
        self.rows()
        self.store.__exit__()


@pytest.fixture
def plant(tmp_path, cleanup):
    return cleanup(Plant(tmp_path / "history.db")).live(60, WELL, verdict())


@pytest.mark.parametrize(
    ("event", "title"),
    [
        (verdict("warning"), "pump: warning"),
        (verdict("danger"), "pump: danger"),
        (verdict("changed", "machine stopped", "stopped"), "pump: stopped unexpectedly"),
        (verdict("changed", "sensor moved"), "pump: sensor moved"),
    ],
)
def test_what_is_urgent_is_sent_at_once_and_only_once(plant, event, title):
    assert plant.live(10, event).titles == [title]
    assert plant.live(3600, event).titles == [title]


@pytest.mark.parametrize(
    ("event", "titles"),
    [
        (verdict("changed"), ["pump: changed", "pump: back to normal"]),
        (FROZEN, ["pump: sensor fault", "pump: the sensor works again"]),
        (Offline("tty", "unplugged"), ["pump: offline", "pump: back online"]),
    ],
)
def test_the_rest_is_sent_once_it_has_lasted_and_so_is_its_end(plant, event, titles):
    assert plant.live(200, event).live(600, WELL, verdict()).titles == []
    assert plant.live(290, event).titles == []
    assert plant.live(30, event).live(290, WELL, verdict()).titles == titles[:1]
    assert plant.live(30, WELL, verdict()).titles == titles
    assert [(row.ended - row.time).seconds for row in plant.rows()] == [200, 320]


def test_a_message_says_what_changed_how_much_and_since_when(plant):
    [(_, body, tone)] = plant.live(10, verdict("warning")).sent
    assert body.startswith("The vibration at 21-25 Hz along y is 2.8 times (9 dB) stronger than when healthy.")
    assert "4.2 mm/s. It began on " in body
    assert f"Nov 2023, {plant.rows()[0].time:%H:%M}.\nhttp://pi:8417/entries/1" in body
    assert tone == "warning"


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        ("y impacts up 6 dB", "Impacts along y are 2.0 times (6 dB) stronger than when healthy."),
        ("impacts 87 a second up 20 dB", "Impacts that repeat 87 times a second are 10 times (20 dB) stronger than"),
        ("overall up 6 dB", "The vibration is 2.0 times (6 dB) stronger than when healthy."),
        ("z MAD down 6 dB on average", "along z is 2.0 times (6 dB) weaker than when healthy, on average over"),
        ("x 3-5 Hz up 6 dB in bursts", "at 3-5 Hz along x is 2.0 times (6 dB) stronger than when healthy, in bursts."),
        ("x MAD high", "The vibration along x is stronger than when healthy."),
        ("velocity 7.5 mm/s", "The vibration has passed its limit, at 7.5 mm/s. It began"),
    ],
)
def test_each_kind_of_cause_is_put_into_words(plant, cause, words):
    [(_, body, _)] = plant.live(10, verdict("warning", cause)).sent
    assert words in body


def test_a_machine_that_was_switched_off_in_an_alert_is_not_called_normal(plant):
    plant.live(60, verdict("danger")).live(400, verdict(machine="stopped"))
    assert plant.titles == ["pump: danger", "pump: the alert is over"]
    assert "The machine is stopped, so nothing is known of its health." in plant.sent[1][1]


def test_each_escalation_is_sent_and_every_level_is_kept(plant):
    levels = ["changed", "warning", "danger", "warning", "danger"]
    for level in levels:
        plant.live(400, verdict(level))
    plant.live(10, verdict("changed", "machine stopped", "stopped"))
    assert plant.titles == ["pump: changed", "pump: warning", "pump: danger", "pump: stopped unexpectedly"]
    assert [row.level for row in plant.rows() if row.kind == "alert"] == ["danger"]
    assert [row.level for row in plant.rows() if row.kind == "level"] == [*levels, "changed"]


@pytest.mark.parametrize("level", ["changed", "warning"])
def test_flapping_makes_one_message(plant, level):
    for _ in range(20):
        plant.live(60, verdict(level)).live(120, verdict())
    assert plant.titles == [f"pump: {level}"]
    assert "has come 20 times" in plant.live(300, verdict()).sent[1][1]
    assert len(plant.rows()) == 20


def test_finished_is_sent_only_if_asked_for_and_not_for_a_pause(plant, tmp_path, cleanup):
    asking = cleanup(Plant(tmp_path / "other.db", finished=True))
    for one in plant, asking:
        for seconds in (200, 200, 400):
            one.live(600, WELL, verdict()).live(seconds, verdict(machine="stopped"))
    assert (plant.titles, asking.titles) == ([], ["pump: finished"])
    assert [row.kind for row in plant.rows()] == ["stop", "start", "stop", "start", "stop"]
    with schema.reading(plant.path) as db:
        assert trends.run_hours(db, 1, 0, plant.now) == pytest.approx(1850 / 3600)


def test_after_a_restart_an_alert_goes_on_and_a_missing_board_is_noticed(tmp_path, cleanup):
    first = Plant(tmp_path / "history.db").live(60, WELL, verdict("warning"), Relayed(*verdict(source="fan")))
    first.close()
    second = cleanup(Plant(first.path, now=first.now + 600)).live(400, WELL, verdict("warning"))
    assert second.titles == ["fan: offline"]
    found = [(row.machine, row.kind, row.ended is None) for row in second.rows()]
    assert found == [("pump", "alert", True), ("", "outage", False), ("fan", "outage", True)]


def test_boards_keep_their_histories_when_their_ports_change_places(tmp_path, cleanup):
    other = WELL._replace(source="tty2", board="0200000000bb", name="")
    first = Plant(tmp_path / "history.db").live(20, WELL, other)
    first.close()
    second = cleanup(Plant(first.path, now=first.now))
    second.live(10, verdict("danger"))  # from a board that has not said yet which it is
    second.live(20, WELL._replace(source="tty2"), other._replace(source="tty", name="fan"), verdict("danger"))
    assert second.titles == ["fan: danger"]
    assert [machine.name for machine in second.journal.machines.values()] == ["pump", "fan"]


def test_a_node_s_verdicts_count_only_where_no_alert_message_comes(plant):
    raised = Relayed(*verdict("warning", source="fan"))
    plant.live(2, raised, step=1)
    plant.live(20, Notice("fan", "", AlertMessage(raised, plant.now - 3, "boot", 1)), raised, step=1)
    plant.live(10, Relayed(*verdict(source="fan")), step=1)  # as after a reset
    [row] = plant.rows()
    assert (row.time.timestamp(), row.ended.timestamp()) == (START + 59, START + 82)


@given(st.lists(st.tuples(st.sampled_from(LEVELS), st.sampled_from([10, 200, 400])), max_size=8))
def test_every_episode_is_one_entry_and_every_message_gets_its_all_clear(tmp_path_factory, story):
    plant = Plant(tmp_path_factory.mktemp("story") / "history.db").live(10, WELL)
    for level, seconds in [*story, ("ok", 400)]:
        plant.live(seconds, verdict(level))
    alerts = [row for row in plant.rows() if row.kind == "alert"]
    plant.close()
    assert len(alerts) == len("".join(" " if level == "ok" else "x" for level, _ in story).split())
    assert sum((row.ended - row.time).seconds for row in alerts) == sum(s for level, s in story if level != "ok")
    assert ("pump: danger" in plant.titles) == any(level == "danger" for level, _ in story)
    assert plant.titles[-1:] in ([], ["pump: back to normal"])


def test_a_peak_outlives_the_detail_around_it(plant):
    plant.live(600, verdict(velocity=1), step=1).live(1, verdict(velocity=50), step=1).rows()
    plant.live(600, verdict(velocity=1), step=1).rows()
    for age, spans in [(0, [10, 300, 3600]), (8 * DAY, [300, 3600]), (3000 * DAY, [3600])]:
        plant.now = START + 2000 + age
        plant.rows()
        with schema.reading(plant.path) as db:
            assert [span for (span,) in db.execute("SELECT DISTINCT span FROM trends ORDER BY 1")] == spans
            points = trends.read(db, 1, START, START + 2000, 360, plant.now).points
        assert max(point.velocity_peak for point in points) == 50
        assert min(point.velocity for point in points) < 1.2


@pytest.mark.parametrize(("name", "title"), [("", "fan (0200000000aa)"), ("pump", "pump")])
def test_a_board_with_no_name_is_told_by_its_model(tmp_path, cleanup, name, title):
    plant = cleanup(Plant(tmp_path / "history.db"))
    assert plant.live(10, WELL._replace(name=name, model_name="fan"), verdict("warning")).titles == [
        f"{title}: warning"
    ]

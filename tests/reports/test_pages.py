"""Every page, opened in Chromium with no network. `visit` fails on any console error."""

import re
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from judder import train
from judder.comparing import compare
from judder.exploring import explore
from judder.pipeline.scoring import Scores
from judder.reports import exploration_report, outliers_report, score_report, training_report
from judder.tables import outliers
from judder.virtual import demo
from support.browser import errors, visit, wait_until_drawn
from support.cli import judder
from support.machines import fan, needs_tensorflow, recording, save, trained

MILLION = 1_000_000
SIZE_MAX = 10_000_000  # bytes
NAMES = ["<script>", "[bold]", "<img src=x onerror=alert(1)> &amp; <b>{{7*7}}%{y}"]


def changed(scores, **columns):
    return Scores(**vars(scores) | columns)


def traces(browser, name):
    """Those of that name, as plotly has them."""
    script = """return [...document.querySelectorAll(".js-plotly-plot")].flatMap(plot => plot.data)
        .filter(trace => trace.legendgroup === arguments[0])"""
    return browser.execute_script(script, name)


def hover_text(browser, name):
    """The label of the first point in a trace of that name."""
    script = """const plot = document.querySelector(".js-plotly-plot");
        const curveNumber = plot.data.findIndex(trace => trace.legendgroup === arguments[0]);
        Plotly.Fx.hover(plot, [{curveNumber, pointNumber: 0}]);
        return plot.querySelector(".hoverlayer").textContent"""
    return WebDriverWait(browser, 30, 0.05).until(lambda _: browser.execute_script(script, name))


def zoomed_ticks(browser, axis, limits):
    """The labels of an axis of the first chart, once it is zoomed."""
    script = """const [axis, limits, done] = arguments, plot = document.querySelector(".js-plotly-plot");
        Plotly.relayout(plot, {[`${axis[0]}axis${axis.slice(1)}.range`]: limits})
            .then(() => done([...plot.querySelectorAll(`.${axis}tick text`)].map(tick => tick.textContent)))"""
    return browser.execute_async_script(script, axis, limits)


def fits_a_phone(browser):
    """Whether, on a narrow screen, neither the open page nor any table has to be scrolled sideways."""
    phone = {"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        script = "return [...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)"
        return WebDriverWait(browser, 60, 0.1).until(lambda _: browser.execute_script(f"{script} && innerWidth < 400"))
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def readings(count, seed=0):
    random = np.random.default_rng(seed)
    time = np.datetime64("2025-03-01T00:00", "us") + np.arange(count) * np.timedelta64(1, "m")
    return {"time": time, "heat": random.normal(60, 1, count), "flow": random.normal(5, 0.1, count)}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file names")
def test_explorer(browser, tmp_path):
    paths = [save(tmp_path / name, fan(3000, unbalance=i, seed=i)) for i, name in enumerate(NAMES)]
    printed = judder("explore", *paths, "-o", tmp_path / "f.html").stdout
    text = visit(browser, tmp_path / "f.html")
    assert all(name in text and name in printed for name in NAMES)
    assert "best separate" in text.splitlines()[2]
    for part in ("skew:", "kurtosis:", "correlation:", "band energies:", "PCA", "Spectra", "Raw traces", "tilt"):
        assert part in text
    assert "needs WebGL" in text
    assert len(traces(browser, NAMES[2])) == 8 + 3  # the scatter plots and the spectra
    assert NAMES[2] in hover_text(browser, NAMES[2])
    browser.execute_script("document.querySelectorAll('.legend button')[1].click()")
    assert sum(not trace["visible"] for trace in traces(browser, NAMES[1])) == 8


def test_the_3d_view_rotates_with_healthy_data_alone(webgl_browser, tmp_path):
    browser = webgl_browser
    exploration_report(explore(recording(fan(3000))), tmp_path / "f.html")
    browser.get((tmp_path / "f.html").as_uri())
    assert "hold steady" in browser.find_element("css selector", "h2").text
    browser.execute_script("document.querySelectorAll('.choices button')[1].click()")
    plot = browser.find_elements("css selector", ".tabs .plot")[1]
    wait_until_drawn(browser, plot)
    eye = "return arguments[0].layout.scene.camera.eye.x"
    before = browser.execute_script(eye, plot)
    ActionChains(browser, 20).click_and_hold(plot).move_by_offset(40, 0).move_by_offset(40, 0).release().perform()
    WebDriverWait(browser, 60).until(lambda _: abs(browser.execute_script(eye, plot) - before) > 0.01)
    errors(browser)


def test_training_report(browser, tmp_path):
    healthy = save(tmp_path / "healthy.csv", fan(16_000, speed=np.repeat([0.5, 1], 8000)))
    faulty = [save(tmp_path / name, fan(3000, unbalance=size, seed=1)) for name, size in (("[bold]", 3), ("ok", 0))]
    arguments = ["--faulty", faulty[0], "--faulty", faulty[1], "-o", tmp_path / "m", "--report", tmp_path / "t.html"]
    judder("train", healthy, *arguments)
    text = visit(browser, tmp_path / "t.html")
    assert "The answer is mixed: it caught 1 of 2 faulty recordings. It missed ok." in text
    for part in ("Faulty: [bold]", "mode 2", "Confusion matrix", "Model image", "Record more"):
        assert part in text
    found = train(healthy, faulty=faulty).assessment
    curve, dot = traces(browser, f"mahalanobis, AUC {found.auc:.3f}")
    above = found.faulty_scores.anomalous
    assert dot["y"] == pytest.approx([above.mean()])
    assert above.sum() != found.faulty_scores.alert.sum()
    assert f"\t{above.sum()} ({above.mean():.1%})\n" in text  # the table has the dot's figure beside the alert's
    assert -np.trapezoid(curve["y"], curve["x"]) == pytest.approx(found.auc, abs=0.001)
    assert sum(traces(browser, "faulty")[0]["y"]) / 2 == pytest.approx(1)  # each bin has two corners
    assert fits_a_phone(browser)


@needs_tensorflow
def test_comparison_shows_three_detectors_and_the_loss(browser, tmp_path):
    comparison = compare(recording(fan(12_000)), faulty=recording(fan(3000, rub=2)))
    training_report(comparison, tmp_path / "t.html")
    text = visit(browser, tmp_path / "t.html")
    assert all(f"{name}, AUC" in text for name in ("mahalanobis", "autoencoder", "hbos"))
    assert traces(browser, "loss")[0]["y"] == pytest.approx(comparison.models["autoencoder"].assessment.loss)


def test_score_report_leaves_the_rows_as_they_are(browser, tmp_path):
    trained().save(tmp_path / "m")
    run = save(tmp_path / "run.csv", fan(10_240, unbalance=np.repeat([0, 3], 5120), seed=1))
    printed = judder("score", tmp_path / "m", run, "--report", tmp_path / "s.html").stdout
    assert printed == judder("score", tmp_path / "m", run).stdout
    assert "1 alert in 51 s" in visit(browser, tmp_path / "s.html")
    assert len(traces(browser, "anomalous window")[0]["x"]) == trained().score(run).anomalous.sum() == 20


def test_levels_stops_and_limits_are_drawn_where_the_verdicts_have_them(browser, tmp_path):
    model = train(recording(demo.healthy_samples()), velocity_limits=(20, 30))
    scores = model.score(recording(demo.run_samples()))
    score_report(model, {"run": scores}, tmp_path / "s.html")
    text = visit(browser, tmp_path / "s.html")
    assert f"still on\t{1.28 * scores.alert.sum():.0f} s\tdanger\t{scores.rise.max():.1f}\t" in text
    shaded = {f"alert: {level}": scores.level == level for level in ("changed", "warning", "danger")}
    for name, on in (
        shaded | {"stopped": scores.machine == "stopped", "changing speed": scores.machine == "changing"}
    ).items():
        corners = np.array(traces(browser, name)[0]["x"], "datetime64[ms]").astype(float) / 1000
        assert (corners.min(), corners.max()) == pytest.approx((scores.time[on][0], scores.time[on][-1] + 1.28))
    for column in ("rise", "velocity"):
        assert traces(browser, column)[0]["y"] == pytest.approx(getattr(scores, column), abs=1e-5)
    shapes = browser.execute_script("return document.querySelector('.js-plotly-plot').layout.shapes")
    assert [(shape["yref"], shape["y0"]) for shape in shapes] == [
        ("y2", 1),
        ("y3", 8),
        ("y3", 16),
        ("y4", 20),
        ("y4", 30),
    ]
    assert fits_a_phone(browser)


def test_a_model_of_format_1_says_once_what_it_lacks(browser, tmp_path):
    released = Path(__file__).parents[1] / "released" / "1"
    run = [released / "recording.csv"] * 2
    said = judder("score", released / "mad.judder", *run, "--report", tmp_path / "s.html").stderr
    text = visit(browser, tmp_path / "s.html")
    assert said.count("Train it again") == text.count("Train it again") == 1
    assert not re.search(r"\bnan\b", text)
    assert traces(browser, "score")
    assert not traces(browser, "rise") + traces(browser, "velocity")


def test_an_alert_under_the_threshold_is_explained_by_the_evidence(browser, tmp_path):
    quiet = trained().score(recording(fan(10_000, seed=1)))
    evidence = np.linspace(0.2, 1.5, len(quiet))
    subtle = changed(quiet, evidence=evidence, alert=evidence > 1)
    subtle.cause = np.where(subtle.alert, "x 17-21 Hz up 2 dB on average", "")
    score_report(trained(), {"<script>": subtle, "quiet": quiet}, tmp_path / "s.html")
    text = visit(browser, tmp_path / "s.html")
    assert "The worst is <script>" in text
    assert "\tthe recent windows together\n" in text
    assert traces(browser, "evidence")[0]["y"] == pytest.approx(evidence)


def test_among_many_recordings_a_listed_time_is_the_charts(browser, tmp_path):
    scored = {f"day {day}": trained().score(recording(fan(1024, unbalance=3 * (day == 20)))) for day in range(30)}
    score_report(trained(), scored, tmp_path / "s.html")
    assert "day 20\t00:00:02.6\t" in visit(browser, tmp_path / "s.html")
    assert "day 20: " in hover_text(browser, "highest score, with an alert")
    shading = traces(browser, "alert: changed")[0]
    assert shading["x"][0] == "1970-01-01T00:00:02.560"


def test_a_dated_recording_with_a_gap_is_drawn_by_its_own_clock(browser, tmp_path):
    samples = fan(10_240, unbalance=np.repeat([0, 0.3], [2560, 7680]), seed=1)
    milliseconds = 5 * np.arange(10_240) + np.repeat([0, 7_200_000], 5120)
    time = np.datetime64("2025-03-01T14:00", "ms") + milliseconds.astype("timedelta64[ms]")
    pl.DataFrame({"time": time} | {f"{a} (g)": samples[:, i] for i, a in enumerate("xyz")}).write_csv(
        tmp_path / "r.csv"
    )
    score_report(trained(), {"run": trained().score(tmp_path / "r.csv")}, tmp_path / "s.html")
    text = visit(browser, tmp_path / "s.html")
    assert "on for 36 s. It starts at 2025-03-01 14:00:15.4 " in text
    shading = traces(browser, "alert: changed")[0]
    assert [moment[11:21] for moment in shading["x"][1::5]] == ["14:00:15.3", "16:00:25.6"]
    assert [moment[11:21] for moment in shading["x"][2::5]] == ["14:00:25.6", "16:00:51.2"]
    assert traces(browser, "score")[0]["y"].index(None) == 20
    ticks = [float(tick) for tick in zoomed_ticks(browser, "y2", np.log10([0.52, 0.9]).tolist())]
    assert len(ticks) >= 2
    assert 0.52 <= min(ticks) < max(ticks) <= 0.9
    assert fits_a_phone(browser)


def test_a_time_days_from_the_start_is_listed_as_its_axis_shows_it(browser, tmp_path):
    scores = trained().score(recording(fan(1024, unbalance=3)))
    score_report(trained(), {"run": changed(scores, time=scores.time + 50 * 3600)}, tmp_path / "s.html")
    assert "starts at day 3 02:00:02.6 " in visit(browser, tmp_path / "s.html")
    assert zoomed_ticks(browser, "x", ["1970-01-03 02:00", "1970-01-03 02:01"])[0] == "02:00:00day 3"


def test_no_line_runs_from_one_device_to_another(browser, tmp_path):
    table = {"time": np.arange(800) // 8, "mote": np.arange(800) % 8, "heat": readings(800)["heat"]}
    found = outliers(table, by="mote", top=1)
    outliers_report(found, tmp_path / "o.html")
    visit(browser, tmp_path / "o.html")
    worst = found.score.argmax() % 8
    assert traces(browser, f"mote {worst}")[0]["y"] == pytest.approx(found.score[worst::8], abs=1e-5)
    assert [row for row, y in enumerate(traces(browser, "3 more")[0]["y"]) if y is None] == [100, 201]
    assert f"mote {worst}: heat" in hover_text(browser, "outlier")


def test_outliers_report(browser, tmp_path):
    time, heat, flow = readings(4000).values()
    heat[200:205], flow[1640] = 90, 0  # at 03:20 on the first day and on the second
    state = np.where(np.arange(4000) % 2, "</script>", "<i>")
    pl.DataFrame(dict(zip(["time", *NAMES], [time, heat, state, flow], strict=True))).write_csv(tmp_path / "t.csv")
    printed = judder("outliers", tmp_path / "t.csv", "--top", 6, "--report", tmp_path / "o.html").stdout
    assert printed == judder("outliers", tmp_path / "t.csv", "--top", 6).stdout
    browser.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    text = visit(browser, tmp_path / "o.html")
    labels = browser.execute_script("return [...document.querySelectorAll('td')].map(cell => cell.dataset.label)")
    assert set(NAMES) <= set(labels)
    assert all(name in text for name in [NAMES[0], NAMES[2], "</script>"])
    assert "6 of 4,000 rows flagged as asked, in 2 episodes" in text
    assert traces(browser, "outliers")[0]["y"] == [0, 0, 0, 6] + [0] * 20
    assert "03:20<script> high" in hover_text(browser, "outlier")
    assert fits_a_phone(browser)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ({"a": [1.0]}, {}),
        ({"a": [2.0] * 50}, {}),
        ({"kind": ["a"] * 99 + ["b"], "on": [True, None] * 50}, {"top": 1}),
        ({"a": [*np.sin(np.arange(200)), None, np.nan, np.inf, 1e300]}, {}),
        (readings(300) | {"mote": ["a", "b", None] * 100}, {"by": "mote", "top": 9}),
        (pl.DataFrame(readings(300)).with_columns(pl.col("time").dt.time()), {"top": 3}),
        (pl.DataFrame(readings(300)).with_columns(pl.col("time").dt.date()), {"top": 3}),
        (pl.DataFrame(readings(300)).with_columns(pl.col("time").dt.replace_time_zone("UTC").shift(2)), {"top": 300}),
    ],
)
def test_odd_tables_are_drawn(table, options, browser, tmp_path):
    found = outliers(table, **options)
    outliers_report(found, tmp_path / "o.html")
    visit(browser, tmp_path / "o.html")
    assert len(traces(browser, "outlier")[0]["x"]) == found.outlier.sum()


def test_a_million_rows_hide_no_outlier(browser, tmp_path):
    table = readings(MILLION)
    planted = np.arange(137, MILLION, 997)
    table["heat"][planted] += np.linspace(20, 40, len(planted))
    found = outliers(table, past=False)
    assert found.outlier[planted].all()
    outliers_report(found, tmp_path / "o.html")
    assert (tmp_path / "o.html").stat().st_size < SIZE_MAX
    assert "it is thinned" in visit(browser, tmp_path / "o.html")
    assert traces(browser, "outlier")[0]["customdata"] == (np.flatnonzero(found.outlier) + 1).tolist()
    line, highest = traces(browser, "reading")[0], found.score.argmax()
    middle = line["x"].index(str(table["time"][highest])[:23])
    assert line["y"][middle - 20 : middle + 20] == pytest.approx(table["heat"][highest - 20 : highest + 20])


def test_a_page_stays_small_when_half_of_a_million_rows_are_outliers(tmp_path):
    random = np.random.default_rng(0)
    table = readings(MILLION) | {"mote": np.arange(MILLION) % 8, "load": random.random(MILLION)}
    outliers_report(outliers(table, by="mote", past=False, top=MILLION // 2), tmp_path / "o.html")
    assert (tmp_path / "o.html").stat().st_size < SIZE_MAX


def test_a_million_windows_hide_no_anomaly(browser, tmp_path):
    score = np.random.default_rng(0).uniform(0.2, 0.9, MILLION)
    score[5::1000] = 1.01
    words, nothing = np.full(MILLION, "x MAD up 3 dB", object), np.zeros(MILLION, int)
    scores = Scores(
        source=words,
        time=np.arange(MILLION) * 1.28,
        score=score,
        alert=score > 1,
        cause=words,
        machine=np.full(MILLION, "running", object),
        level=np.where(score > 1, "changed", "ok"),
        rise=score,
        velocity=score,
        evidence=score / 2,
        mode=nothing,
        date=score * np.nan,
    )
    score_report(trained(), {"long": scores}, tmp_path / "s.html")
    assert (tmp_path / "s.html").stat().st_size < SIZE_MAX
    assert "1,000 alerts" in visit(browser, tmp_path / "s.html")
    assert len(traces(browser, "anomalous window")[0]["x"]) == 1000


def test_a_million_samples_keep_their_one_spike(browser, tmp_path):
    samples = fan(MILLION)[:, :1]
    samples[777_777] += 1.5
    exploration_report(explore(recording(samples, axes="x")), tmp_path / "f.html")
    assert (tmp_path / "f.html").stat().st_size < SIZE_MAX
    visit(browser, tmp_path / "f.html")
    assert max(filter(None, traces(browser, "x")[1]["y"])) == pytest.approx(1500, abs=50)

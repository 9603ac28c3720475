"""The MicroPython detector is held to NumPy's, as the C one is, and gives the same bits on a 32-bit chip."""

import re
import struct
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import judder
from judder.reading import Segment
from judder.virtual import simulate
from support import fast_machine, images, mcu, micropython
from support.images import FLOORS, LABELS, NAN, patched
from support.machines import DETECTORS, eventful, fan, needs_tensorflow, recording, trained
from support.signals import SHAPES

SCORE = """
import chip, micropython
from array import array
from judder.detector import Detector
from judder.model import ImageError, Model

@micropython.viper
def copy(source: ptr8, to: ptr8, size: int):
    for i in range(size):
        to[i] = source[i]

def main():
    try:
        model = Model(bytearray(chip.read("image")))
    except ImageError as error:
        return print(error)
    counts, size = chip.read("counts"), 2 * model.window * len(model.axes)
    samples = array("h", bytearray(size))
    for first, end in STREAMS:
        detector = Detector(model, 1 / 2048)
        for window in range(first, end):
            detector.pause(PAUSE)
            copy(counts[window * size :], samples, size)
            if not model.decimation:
                micropython.heap_lock()
            detector.judge(samples)
            if not model.decimation:
                micropython.heap_unlock()
            reals = detector.score_real, detector.rise_real, detector.velocity_real
            words = detector.machine or "", detector.level, detector.cause()
            print(*(reals + (+detector.anomalous, +detector.alert) + words), sep=",")
main()
"""
OUT_OF_RANGE = "image holds a number out of range\n"


def output(target, image, *streams, pause_ms=0):
    """Each stream is counts of (windows, axes, samples), and gets a new detector. Only a zoom may allocate."""
    ends = np.cumsum([0, *map(len, streams)]).tolist()
    counts = b"".join(np.rint(stream).astype("<i2").tobytes() for stream in streams)
    script = SCORE.replace("STREAMS", str(list(zip(ends, ends[1:], strict=False))))  # noqa: RUF007
    script = script.replace("PAUSE", f"{pause_ms} * (window > first)")
    return micropython.run(target, script, {"image": image, "counts": counts}).stdout.decode()


def windows(model, run):
    samples = np.concatenate([s.samples[: len(s.samples) // model.window * model.window] for s in run.segments])
    return samples.reshape(-1, model.window, len(run.axes)).transpose(0, 2, 1) * 2048


def parsed(text):
    """The columns, under the names of the laptop's."""
    columns = np.array([line.split(",") for line in text.splitlines()]).T
    bits = np.where(columns[:3] == "None", str(0x7FC00000 >> 1), columns[:3]).astype(np.uint32) << 1
    names = "score", "rise", "velocity", "anomalous", "alert", "machine", "level", "cause"
    values = *bits.view(np.float32), *(columns[3:5] == "1"), *columns[5:]
    return SimpleNamespace(**dict(zip(names, values, strict=True)))


def compare(model, run, tolerance, pause_ms=0):
    """Holds the numbers to the laptop's. Gives the share of windows with its verdict, and with its cause too."""
    board, laptop = parsed(output("unix", model.image(), windows(model, run), pause_ms=pause_ms)), model.score(run)
    assert (np.abs(board.score - laptop.score) / np.maximum(laptop.score, 1)).max() < tolerance
    np.testing.assert_allclose(board.rise, laptop.rise, atol=0.1)
    np.testing.assert_allclose(board.velocity, laptop.velocity, rtol=tolerance, atol=0.01)
    same = [getattr(board, name) == getattr(laptop, name) for name in ("anomalous", "alert", "machine", "level")]
    return np.all(same, axis=0).mean(), np.mean(board.cause == laptop.cause)


def signal(shape, bits, offset, seed, count):
    random = np.random.default_rng(seed)
    counts = np.column_stack([SHAPES[shape](random, count) for _ in range(3)]) * 2**bits + offset
    return np.clip(np.rint(counts), -32768, 32767) / 2048


@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_scores_verdicts_and_causes_match(features, detector):
    model = trained(speeds=(0, 0.6, 1), detector=detector, features=features)
    same_verdicts, same_causes = compare(model, recording(eventful()), 0.002)
    assert same_verdicts == 1
    assert same_causes > 0.98


def shaken(gains, window=256):
    """A healthy fan whose vibration is multiplied by a gain for each window."""
    samples = fan(len(gains) * window, seed=1)
    rest = np.median(samples, axis=0)
    return np.round((rest + (samples - rest) * np.repeat(gains, window)[:, None]) * 2048) / 2048


def snapshots(samples, seconds):
    parts = samples.reshape(-1, 256, 3)
    return replace(recording(samples), segments=[Segment("machine", i * seconds, p) for i, p in enumerate(parts)])


BEFORE = [1.0] * 30
EVENTS = {
    "sensor moved": lambda: shaken(BEFORE * 2) + np.repeat([0, 0.5, 0], 20 * 256)[:, None],
    "machine stopped": lambda: shaken(BEFORE + [0] * 10 + BEFORE),
    r"[xyz] .+ up \d\d dB$": lambda: shaken(BEFORE + [10] * 40 + BEFORE * 2),
    ".+ in bursts": lambda: shaken(BEFORE + [10, 1, 1, 1, 1, 1, 1, 1] * 8 + BEFORE * 3),
    r"overall up \d dB": lambda: shaken(BEFORE + [1.55] * 30 + BEFORE),
    r"[xyz] .+ down \d+ dB": lambda: shaken(BEFORE * 3) * np.repeat([[1, 1, 1], [1, 0.25, 1], [1, 1, 1]], 30 * 256, 0),
}


@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("cause", EVENTS)
def test_each_reason_for_an_alert_matches(cause, features):
    model, run = trained(features=features), recording(np.round(EVENTS[cause]() * 2048) / 2048)
    assert any(re.match(cause, found) for found in model.score(run).cause)
    same_verdicts, same_causes = compare(model, run, 0.005)
    assert same_verdicts == 1
    assert same_causes > 0.95


def test_limits_on_velocity_match():
    usual = np.median(trained().score(recording(fan(2560, seed=1))).velocity)
    model = trained(velocity_limits=(1.3 * usual, 1.7 * usual))
    run = recording(shaken(BEFORE + [1.5] * 40 + [2] * 40 + BEFORE))
    assert {v.level for v in model.score(run) if v.cause.startswith("velocity ")} >= {"warning", "danger"}
    assert compare(model, run, 0.002) == (1, 1)


def test_impacts_match():
    samples = shaken(BEFORE * 3)
    samples[30 * 256 : 60 * 256 : 20, 0] += 5
    assert any(" impacts up " in cause for cause in trained().score(recording(samples)).cause)
    assert compare(trained(), recording(samples), 0.002) == (1, 1)


@pytest.mark.parametrize("features", ["spectrum", "mad"])
@pytest.mark.parametrize("seconds", [1.28, 601.28], ids=["continuous", "snapshots"])
def test_drift_is_followed_alike(features, seconds):
    model, count = trained(speeds=(0.6, 1), features=features), 600 if seconds < 2 else 200
    samples = shaken([*np.linspace(1, 1.3, count), *BEFORE, *[5] * 20])
    run = snapshots(samples, seconds)
    unfollowed = model.score(recording(samples[(count - 20) * 256 : count * 256])).score
    assert model.score(run).score[count - 20 : count].mean() < 0.9 * unfollowed.mean()
    assert compare(model, run, 0.01, round(1000 * seconds) - 1280)[0] == 1


def test_each_speed_keeps_its_own_drift():
    samples = np.r_[shaken(np.linspace(1, 1.7, 200)), fan(60 * 256, speed=0.6, seed=2), shaken([1.7] * 20)]
    model, run = trained(speeds=(0.6, 1)), snapshots(samples, 61.28)
    assert not model.score(run).alert.any()
    assert compare(model, run, 0.01, 60_000)[0] == 1


def test_simulate_tells_the_firmware_of_the_pauses_between_snapshots():
    samples = shaken(BEFORE + [1, 1, 1, 1, 1, 10] * 8)  # bursts, unless they are an hour apart
    run, columns = snapshots(samples, 600), lambda verdicts: [(v.machine, v.level) for v in verdicts]
    expected = columns(trained().score(run))
    assert expected != columns(trained().score(recording(samples)))
    assert columns(simulate(trained(), run, command=micropython.virtual_board())) == expected


@pytest.mark.parametrize("features", ["spectrum", "mad"])
def test_a_model_without_limits_alerts_by_its_evidence_alone(features):
    model = judder.Model(replace(trained(speeds=(0, 0.6, 1), features=features).arrays, limits=None))
    assert model.score(recording(eventful())).alert.any()
    assert compare(model, recording(eventful()), 0.002)[0] == 1


@pytest.mark.parametrize(
    ("rate", "window", "axes"),
    [(50, 16, "z"), (50, 31, "xz"), (100, 64, "xyz"), (445, 300, "y"), (1000, 513, "xy"), (12_000, 1024, "xyz")],
)
def test_every_shape_of_model_matches(rate, window, axes):
    columns = ["xyz".index(axis) for axis in axes]
    model = judder.train(recording(fan(40 * window)[:, columns], rate, axes), window=window)
    assert compare(model, recording(eventful()[:, columns], rate, axes), 0.005)[1] > 0.98


def fast(seconds, rate, **options):
    return recording(np.round(fast_machine.machine(seconds, rate, **options) * 2048) / 2048, rate)


@cache
def zoomed(rate):
    return judder.train(fast(10, rate))


@pytest.mark.parametrize(
    ("rate", "fault", "cause"), [(26_667, {"shaft": 4}, "y 23-29 Hz up"), (6667, {"impacts": 120}, "impacts 1")]
)
def test_the_zoom_matches(rate, fault, cause):
    run = fast(6, rate, seed=1, **fault)
    assert zoomed(rate).score(run).cause[-1].startswith(cause)
    same_verdicts, same_causes = compare(zoomed(rate), run, 0.005)
    assert same_verdicts > 0.995
    assert same_causes > 0.95


def test_a_pause_starts_the_zoom_s_view_again_in_the_virtual_board():
    model, run = zoomed(6667), fast(6, 6667, seed=1, shaft=8)
    parts = run.segments[0].samples[: 25 * 6 * model.window].reshape(25, -1, 3)  # each a view and a half
    run = replace(run, segments=[Segment("machine", 60 * i, part) for i, part in enumerate(parts)])
    board, laptop = list(simulate(model, run, command=micropython.virtual_board())), model.score(run)
    assert [verdict.level for verdict in board] == list(laptop.level)
    np.testing.assert_allclose([verdict.rise for verdict in board], laptop.rise, atol=0.1)


def test_a_zoom_out_of_range_is_refused():
    model = zoomed(6667)
    image, short = model.image(), replace(model.arrays.zoom, mask=model.arrays.zoom.mask[1:])
    refused = [patched(image, image.index(b"ZOOM") + 8, struct.pack("<i", n)) for n in (0, 2, 12, 32, -4)]
    refused += [patched(image, 6, struct.pack("<H", window)) for window in (300, 1024)]
    refused += [patched(image, image.index(b"LIMS"), b"lims"), judder.Model(replace(model.arrays, zoom=short)).image()]
    assert {output("unix", changed) for changed in refused} == {OUT_OF_RANGE}


@given(st.sampled_from(sorted(SHAPES)), st.integers(0, 17), st.integers(-30_000, 30_000), st.integers(0, 99))
def test_any_signal_matches(shape, bits, offset, seed):
    compare(trained(), recording(signal(shape, bits, offset, seed, 2 * trained().window)), 0.01)


@pytest.mark.parametrize("detector", DETECTORS[:2])
def test_every_ceiling_fan_file_matches_to_a_thousandth(data, detector):
    folder = data / "vibration" / "ceiling-fan"
    model = judder.train(folder / "fan_0_low_0_weight", rate=200, features="mad", window=128, detector=detector)
    runs = [judder.read(path, rate=200) for path in sorted(folder.iterdir())]
    streams = [windows(model, run) for run in runs]
    board = parsed(output("unix", model.image(), *streams, pause_ms=360))  # a window from each file of a second
    laptop = [verdict for run in runs for verdict in model.score(run)]
    assert len(board.score) == 4674
    scores = [verdict.score for verdict in laptop]
    np.testing.assert_allclose(board.score, scores, rtol=0.001, atol=5e-4)  # the board keeps its drift in 16 bits
    for name in ("anomalous", "alert", "machine", "level"):
        assert np.mean(getattr(board, name) == [getattr(verdict, name) for verdict in laptop]) > 0.999


@pytest.mark.parametrize("chip", mcu.CHIPS)
@pytest.mark.parametrize(
    "options",
    [
        {"window": 1024},
        {"features": "mad"},
        {"detector": "hbos", "features": "mad"},
        {"detector": "hbos"},
        pytest.param({"detector": "autoencoder"}, marks=needs_tensorflow),
        pytest.param({"detector": "autoencoder", "features": "mad"}, marks=needs_tensorflow),
    ],
    ids=str,
)
def test_32_bit_viper_gives_the_same_bits_as_64_bit_on_extreme_signals(chip, options):
    model = trained(speeds=(0, 0.6, 1), **options)
    count = model.window
    extremes = [signal(shape, bits, offset, 0, count) for shape in SHAPES for bits, offset in ((17, 0), (2, -32760))]
    swings = [np.where(np.arange(count)[:, None] // hold % 2, [16 - 1 / 2048] * 3, -16) for hold in (1, 2, count // 2)]
    counts = windows(model, recording(np.concatenate([eventful(12 * count), *extremes, *swings * 3])))
    expected = output("unix", model.image(), counts)
    assert len(expected.splitlines()) == len(counts)
    assert output(chip, model.image(), counts) == expected


def test_damage_and_newer_versions_are_named():
    image = trained().image()
    assert output("unix", image) == ""
    assert output("unix", image[:-1]) == output("unix", image[:500] + b"?" + image[501:])
    assert output("unix", image[:-1]) == "image is damaged or cut short\n"
    assert output("unix", b"x" * 100) == output("unix", image[:20]) == "not a model image\n"
    assert output("unix", patched(image, 4, b"\3")) == "image is newer than this firmware\n"


def test_optional_sections_are_passed_over_and_unknown_required_ones_are_refused_as_newer():
    image, counts = trained().image(), windows(trained(), recording(fan(256)))
    expected = output("unix", image, counts)
    assert len(parsed(expected).score) == 1
    for changed in images.harmless_changes(image):
        assert output("unix", changed, counts) == expected
    for changed, reason in images.refused_changes(image):
        assert output("unix", changed).strip() == reason


def test_a_nan_or_a_size_out_of_range_is_refused():
    changes = [(offset, NAN) for offset in (12, 16, 20, 24, 28, 44, 48, FLOORS)]
    changes += [(6, b"\1\4"), (6, b"\xff\0"), (32, b"\0"), (33, b"\3"), (34, b"\21"), (35, b"\31"), (36, b"\0\4")]
    for offset, data in [*changes, (LABELS, b'"')]:
        assert output("unix", patched(trained().image(), offset, data)) == OUT_OF_RANGE, offset


def test_limits_out_of_range_are_refused():
    level = struct.pack("<i", 128 * 1024 + 1)
    changes = [(offset, NAN) for offset in range(0, 32, 4)] + [(0, bytes(4)), (4, struct.pack("<f", 0.5)), (48, b"\4")]
    changes += [(offset, level) for offset in (32, 36, 40, 44, 52)] + [(50, b"\1")]  # MADs give no velocity
    image = trained(features="mad").image()
    for offset, data in changes:
        assert output("unix", patched(image, image.index(b"LIMS") + 8 + offset, data)) == OUT_OF_RANGE, offset


@needs_tensorflow
def test_a_nan_in_a_network_or_a_curve_is_refused():
    network, curves = trained(detector="autoencoder"), trained(detector="hbos").image()
    bias = network.image().index(network.arrays.detector.layers[-1][1].tobytes())
    assert output("unix", patched(network.image(), bias, NAN)) == OUT_OF_RANGE
    assert output("unix", patched(curves, curves.rindex(b"LIMS") - 4, NAN)) == OUT_OF_RANGE


@given(st.sampled_from(["mahalanobis", "hbos"]), st.sampled_from(["spectrum", "mad"]), st.integers(0, 2**32))
def test_an_image_with_changed_numbers_is_refused_or_scores_safely(detector, features, seed):
    random, model = np.random.default_rng(seed), trained(speeds=(0, 0.6, 1), detector=detector, features=features)
    image = model.image()
    for offset in random.integers(LABELS + 20 * len(model.arrays.labels), len(image) - 8, 2):
        image = patched(image, offset, random.bytes(4))
    text = output("unix", image, windows(model, recording(fan(model.window, unbalance=random.uniform(0, 30)))))
    assert text in (OUT_OF_RANGE, images.NEWER + "\n") or 0 <= parsed(text).score[0] < np.inf

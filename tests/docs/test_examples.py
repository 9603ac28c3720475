"""Runs every fenced code block in README.md and docs/. A block or a command that is not run needs a rule here."""

import getpass
import json
import re
import shlex
import signal
import socket
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
import typer.main

import judder
from judder.board import protocol
from judder.cli import build_app
from judder.network.messages import Message
from judder.network.reports import read_report
from support import chip_board, micropython
from support.board import RUNTIMES, Board
from support.broker import tool
from support.cable import wait_until
from support.examples import ROOT, all_examples, commands, examples_in, with_optional_parts, without_optional_parts
from support.machines import fan, trained

# Commands that cannot run here, and why. Those of judder's are still parsed, and the project's files must exist.
NOT_RUN = {
    r"(py(thon3?)? -m )?pip install |tools/\w+/(setup|check)": "installs from the internet",
    r"git clone |cd tinyml-": "fetches the public recordings; synthetic ones take their names here",
    r"judder flash|mpremote ": "needs a real board; tests/port and tests/micropython run it on stand-ins",
    r"judder (silence|accept|undo|learn) --mqtt": "needs a node in alert; tests/network/test_remote.py runs each",
    r"judder demo": "trains a network for many seconds, and has a test of its own",
    r"judder (serve|history)": "would take a fixed port and notify a real service; tests/service runs them",
    r".*\bpytest\b": "would run the tests inside the tests",
    r".*tests/benchmarks/": "takes minutes, and needs the public recordings",
}
# Examples that go on until Ctrl-C, and the output that shows that they work.
ENDLESS = {
    r"^judder monitor(?!.*--count)": r"\d Hz (high|low)|\d+\.\d+ +\d+\.\d+",
    r"^judder simulate .*--serve": r"^/dev/",
    r"(?m)^for \w+ in .*\b(merge|monitor)\(": r"score=|\d Hz (high|low)",
}
# Names that a Python example may use without defining them. The one board on USB is the virtual one.
PYTHON_PRELUDE = """
import os, numpy, judder
from serial.tools import list_ports, list_ports_common
_port = list_ports_common.ListPortInfo(os.environ["JUDDER_PORT"])
_port.vid = 0x303A
list_ports.comports = lambda: [_port]
model = judder.load("fan.judder")
healthy, rows = numpy.random.default_rng(0).normal(size=(2, 200, 3))
exec(compile(open("example.py", encoding="utf-8").read(), "example.py", "exec"))
"""
ADVICE = """
If the page is wrong, correct it. Otherwise, in tests/docs:
- a file, port or broker that the reader is supposed to have goes in conftest.py;
- a Python name that the text introduces goes in PYTHON_PRELUDE;
- an example that runs until Ctrl-C goes in ENDLESS;
- a command that cannot run in a test goes in NOT_RUN, with the reason;
- a new kind of block goes in KINDS, with a function that checks it.
To try it alone: pytest -n0 tests/docs -k PAGE.md"""


class ExampleError(Exception):
    pass


def require(condition, trouble):
    if not condition:
        raise ExampleError(trouble)


def rule_for(rules, text, find=re.search):
    return next((value for pattern, value in rules.items() if find(pattern, text)), None)


def execute(arguments, text, workshop):
    """Runs a program to its end or, if `text` is endless, until its output shows that it works."""
    elsewhere = re.findall(r"\w+://(?!(?:\w+@)?127\.0\.0\.1:)[^\s\"']+|/dev/(?:tty|cu|serial)\S+", text)
    require(not elsewhere, f"it names {elsewhere}, which a test must not reach; write pi.local or /dev/ttyUSB0")
    sign, stdout, stderr = rule_for(ENDLESS, text), workshop.folder / "stdout", workshop.folder / "stderr"
    with stdout.open("wb") as out, stderr.open("wb") as err:
        process = subprocess.Popen(
            arguments,
            cwd=workshop.folder,
            env=workshop.environment(),
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
    try:
        with suppress(AssertionError):
            wait_until(lambda: process.poll() is not None or (sign and re.search(sign, stdout.read_text())), 180)
        worked = re.search(sign, stdout.read_text()) if sign else process.poll() == 0
        ending = "did not end" if process.poll() is None else f"ended with status {process.poll()}"
        require(worked, f"{text.strip()}\n{ending}:\n{stdout.read_text()[-500:]}{stderr.read_text()[-2000:]}")
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait(60)


@cache
def cli_commands():
    return typer.main.get_command(build_app()).commands


def parse_with_the_cli(command):
    _, name, *arguments = shlex.split(re.split(r" [<>|]", with_optional_parts(command))[0])
    verbs = cli_commands()
    require(name in verbs or name.startswith("-"), f"{command}\njudder has no command {name}")
    try:
        if name in verbs and "--help" not in arguments:
            verbs[name].make_context(name, arguments)
    except Exception as error:  # typer's versions share no public class of usage errors
        raise ExampleError(f"{command}\nis refused: {error}") from None


def run_shell(text, workshop):
    for command in commands(text):
        if command.startswith("judder "):
            parse_with_the_cli(command)
        if rule_for(NOT_RUN, command, re.match):
            for path in re.findall(r"(?<![\w/])(?:tests|tools|firmware)/\S+", command):
                require(any(ROOT.glob(path.replace("NAME", "*"))), f"{command}\nnames {path}, which does not exist")
            continue
        command = without_optional_parts(command)
        known = command.startswith(("judder ", ".pio/build/native/program "))
        require(known, f"{command}\nis not a command of judder's, and no rule says why it is not run")
        if "--runtime micropython" in command:
            micropython.interpreter()  # or skip
        command = workshop.localised(command)
        execute(["sh", "-c", f"exec {command}"], command, workshop)


def run_python(text, workshop):
    text = workshop.localised(text)
    (workshop.folder / "example.py").write_text(text, "utf-8")
    execute([sys.executable, "-c", PYTHON_PRELUDE], text, workshop)


# The watchdog presses Ctrl-C after ten seconds of virtual time.
MICROPYTHON_EXTRAS = {
    "time.py": "sleep_us = advance\ndef sleep_ms(millis): advance(1000 * millis)\n",
    "machine.py": """
import time
class WDT:
    def __init__(self, timeout): pass
    def feed(self):
        if time.millis > 10_000: raise KeyboardInterrupt
def reset(): raise RuntimeError("the program crashed")
""",
}
MICROPYTHON_PRELUDE = """
import chip
from array import array
samples = array("h", bytes(chip.read("window")))
try:
    import example
except KeyboardInterrupt:
    pass
"""


def run_micropython(text, _workshop):
    """With `judder.flashed`, a sensor on a faulty fan, and a window of it in `samples`."""
    counts = np.rint(fan(2048, unbalance=3) * 2048).astype("<i2")
    files = {name: (text + MICROPYTHON_EXTRAS.get(name, "")).encode() for name, text in chip_board.STAND_INS.items()}
    files |= {"judder.flashed": trained().image(), "samples": (counts << 2).tobytes()}
    files |= {"window": counts[: trained().window].T.tobytes()}
    files |= {"example.py": f"from __main__ import samples\n{text}".encode()}
    try:
        printed = micropython.run("unix", MICROPYTHON_PRELUDE, files).stdout
    except AssertionError as error:
        raise ExampleError(str(error)) from None
    require(re.search(rb"\d Hz up|\d True", printed), f"it should see the fault, but printed {printed[-500:]}")


def is_run_by_test_own_sketch(text, _workshop):
    """tests/port/test_own_sketch.py takes the page's one C block and its one C++ block, and builds and runs each."""
    page = [example for example in all_examples() if example.page == "docs/own-sketch.md"]
    language = next(example.language for example in page if example.text == text)
    alone = sum(example.language == language for example in page) == 1
    require(alone, f"the page has a second {language} block; give it a test in tests/port, and say so in this check")


def is_run_by_tests_makers(_text, _workshop):
    """tests/makers gives each YAML block to ESPHome, and the one for PlatformIO to that."""


def run_mosquitto(text, workshop):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        text = re.sub(r"listener \d+.*", f"listener {probe.getsockname()[1]} 127.0.0.1", text)
    config, log = workshop.folder / "mosquitto.conf", workshop.folder / "log"
    config.write_text(f"user {getpass.getuser()}\n" + text.replace("/etc/mosquitto", str(workshop.folder)))
    (workshop.folder / "passwords").touch()
    with log.open("wb") as stderr:
        process = subprocess.Popen([tool("mosquitto"), "-c", config], cwd=workshop.folder, stderr=stderr)
    try:
        wait_until(lambda: " running" in log.read_text() or process.poll() is not None)
        require(process.poll() is None, f"Mosquitto does not start:\n{log.read_text()}")
    finally:
        process.terminate()
        process.wait(60)


def check_systemd_unit(text, workshop):
    parse_with_the_cli(re.search(r"ExecStart=\S*/(judder .*)", text)[1])
    unit = workshop.folder / "judder.service"
    unit.write_text(text.replace("/opt/judder", str(workshop.folder)))
    done = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    require(not done.returncode and unit.name not in done.stderr, f"systemd finds fault with it:\n{done.stderr}")


def check_serial_lines(text, _workshop):
    """The board's lines have true checksums, and the firmware knows each command and its fields."""
    with Board(RUNTIMES["c"]()) as board:
        board.control("sensor msa301")
        board.run(1)
        for line in text.splitlines():
            if line.startswith("> "):
                reply = board.ask(line[2:].replace("...", "AAAA")).fields
                require(reply.get("code") not in ("corrupt", "unknown", "argument"), f"{line}\nis refused: {reply}")
            else:
                checksum = zlib.crc32(line.rpartition(" *")[0].encode()) & 0xFFFF
                require(protocol.parse(line.encode()), f"{line}\nis malformed; its checksum would be *{checksum:04x}")


def check_recording(text, workshop):
    """The example is a file's start, so more rows are added."""
    rate = float(re.search(r"rate=([\d.]+)", text)[1])
    first = text.count("\n") - 2
    rows = (f"{i / rate:.6f},{x},{y},{z}\n" for i, (x, y, z) in enumerate(fan(400).tolist(), first))
    (workshop.folder / "example.csv").write_text(text + "".join(rows))
    recording = judder.read(workshop.folder / "example.csv")
    require((recording.rate, len(recording.samples)) == (rate, first + 400), "it is not read as it was written")


def check_report(text, _workshop):
    fields = json.loads(text)
    kind = "raw" if "data" in fields else "status" if "state" in fields else "alert" if "seq" in fields else "verdict"
    read_report(Message(f"judder/pump-1/{kind}", text.encode()))


def is_only_shown(_text, _workshop):
    """A picture or a diagram holds nothing to run."""


# The first pattern that matches "PAGE LANGUAGE\nTEXT" says what checks a block.
KINDS = {
    r"docs/micropython\.md python\n": run_micropython,
    r"\S+ python\n": run_python,
    r"docs/own-sketch\.md (c|cpp)\n": is_run_by_test_own_sketch,
    r"docs/esphome\.md yaml\n|docs/arduino\.md ini\n": is_run_by_tests_makers,
    r'\S+ json\n{"v":': check_report,
    r"\S+ \w*\n# judder recording ": check_recording,
    r"\S+ ini\n\[Unit\]": check_systemd_unit,
    r"\S+ \w*\nlistener ": run_mosquitto,
    r"\S+ \w*\n(> .*\n)*.* \*[0-9a-f]{4}\n": check_serial_lines,
    r"\S+ (sh|bash|console|powershell)\n": run_shell,
    r"\S+ mermaid\n|\S+ (text)?\n(?s:.*)[─│→▼]": is_only_shown,
    r"\S+ \n": run_shell,
}


def check(example, workshop):
    kind = rule_for(KINDS, f"{example.page} {example.language}\n{example.text}", re.match)
    require(kind, f"nothing checks a block of this kind ({example.language})")
    kind(example.text, workshop)


@pytest.mark.parametrize("example", all_examples(), ids=str)
def test_the_example_works(example, workshop):
    try:
        check(example, workshop)
    except (ExampleError, judder.JudderError, ValueError) as error:
        message = f"The example at {example} fails: {error}\n{ADVICE}"
    else:
        return
    pytest.fail(message, pytrace=False)


@pytest.mark.parametrize(
    ("block", "trouble"),
    [
        ("sh\njudder flash [--pin N]", "No such option"),
        ("sh\njudder info missing.csv", "ended with status 2"),
        ("sh\nmake install", "no rule says why"),
        ("sh\nuv run tests/benchmarks/missing.py", "does not exist"),
        ("python\nmodel.missing()", "AttributeError"),
        ("ini\n[Unit]\nAfer=x\n[Service]\nExecStart=/opt/judder/bin/judder serve", "Unknown key"),
        ("toml\nkey = 1", "nothing checks"),
        ("\nok command=stop *0000", "checksum would be"),
    ],
)
def test_a_wrong_example_is_caught(block, trouble, workshop):
    [example] = examples_in("page.md", f"Text.\n\n```{block}\n```\n")
    with pytest.raises(ExampleError, match=trouble):
        check(example, workshop)


def test_every_rule_is_needed():
    every_command = [command for example in all_examples() for command in commands(example.text)]
    unused = [pattern for pattern in NOT_RUN if not any(re.match(pattern, command) for command in every_command)]
    assert not unused, "no example matches these any more; remove them from NOT_RUN"

"""One monitor against a fleet of nodes on a real Mosquitto, beside a bare paho client that only parses and prints.

    python tests/benchmarks/mqtt_fleet.py [NODES] [SECONDS]

Each node sends a verdict a second and a status every five, and raises or clears an alert every 100 s. One connection
publishes for all of them, which makes no difference to a subscriber. Each subscriber is held to one core. Linux only.
"""

import json
import os
import pty
import subprocess
import sys
import tempfile
import termios
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.broker import Listener, Mosquitto
from support.cable import wait_until
from support.cli import JUDDER
from support.node import alert, status, verdict

BARE = """
import json, sys
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
def show(client, data, message):
    report = json.loads(message.payload)
    if message.topic.endswith("verdict"):
        print(message.topic, report["time"], report["score"], report["alert"], report["cause"], sep=",", flush=True)
client = Client(CallbackAPIVersion.VERSION2)
client.on_message = show
client.connect("127.0.0.1", int(sys.argv[1]))
client.subscribe("judder/#")
client.loop_forever()
"""


def usage(process):
    """CPU seconds, and resident megabytes."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGESIZE") / 1e6


def publish_second(client, nodes, second):
    start = time.monotonic()
    for node in range(nodes):
        seq = (second + node % 100) // 100
        fields = verdict(index=second, time=second, score=(node * 7 + second) % 90 / 100, alert=seq % 2 == 1)
        client.publish(f"judder/node{node}/verdict", json.dumps(fields))
        if second and (second + node) % 100 == 0:
            client.publish(f"judder/node{node}/alert", json.dumps(alert(seq, index=second)), 1)
        if not second or (second + node) % 5 == 0:
            client.publish(f"judder/node{node}/status", json.dumps(status(seq=seq, alert=seq % 2 == 1)))
        if node % 50 == 49:
            time.sleep(max(0, start + (node + 1) / nodes - time.monotonic()))
    time.sleep(max(0, start + 1 - time.monotonic()))


def drain(terminal):
    with suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


def main(nodes=1000, seconds=120):
    with tempfile.TemporaryDirectory() as name, closing(Mosquitto(Path(name), verbose=False)) as broker:
        folder, (terminal, screen) = Path(name), pty.openpty()
        termios.tcsetwinsize(screen, (50, 120))
        threading.Thread(target=drain, args=[terminal], daemon=True).start()
        monitor = [*JUDDER, "monitor", "--mqtt", broker.url]
        subscribers = {
            "bare paho": ([sys.executable, "-c", BARE, str(broker.port)], folder / "bare"),
            "judder, csv": ([*monitor, "--format", "csv"], folder / "csv"),
            "judder, live view": ([*monitor, "--log", folder / "live"], folder / "live"),
        }
        running = {}
        try:
            for label, (command, path) in subscribers.items():
                output = screen if "live" in label else path.open("wb")
                environment = {**os.environ, "TERM": "xterm"}
                running[label] = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
                os.sched_setaffinity(running[label].pid, {max(os.sched_getaffinity(0))})
            wait_until(lambda: broker.log.read_text().count("New client connected") == len(running))
            with closing(Listener(broker, "nothing")) as publisher:
                time.sleep(1)
                start, samples = time.monotonic(), []
                for second in range(seconds):
                    samples.append({label: usage(process) for label, process in running.items()})
                    publish_second(publisher.client, nodes, second)
                elapsed = time.monotonic() - start
                time.sleep(0.5)
            print(f"{nodes:,} nodes for {elapsed:.0f} s. Rows are counted half a second after the last was sent.")
            print(f"{'':20}{'rows':>18}{'of a core':>11}   MB at each quarter")
            for label, (_, path) in subscribers.items():
                rows = sum(",x MAD high" in line for line in path.read_text().splitlines())
                share = (usage(running[label])[0] - samples[0][label][0]) / elapsed
                memory = [samples[(seconds - 1) * quarter // 4][label][1] for quarter in range(1, 5)]
                print(
                    f"{label:20}{f'{rows:,}/{nodes * seconds:,}':>18}{share:11.1%}  ", *(f"{mb:5.1f}" for mb in memory)
                )
        finally:
            for process in running.values():
                process.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

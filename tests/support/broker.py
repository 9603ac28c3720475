"""A real Mosquitto on loopback, certificates for it, and a plain client that listens."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import time

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.cable import wait_until

USER, PASSWORD = "plant@été", 'a "b" \\c:/#%41 ü€'


def tool(name):
    if not (path := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        pytest.skip(f"no {name}")
    return path


def make_certificates(folder):
    """Writes ca.pem and other.pem, two authorities; and the first's certificates for 127.0.0.1 and for another host."""

    def make(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = [tool("openssl"), "req", "-x509", *key, "-out", f"{name}.pem", "-subj", f"/CN={name}", *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    make("ca")
    make("other")
    for name, alias in (("broker", "IP:127.0.0.1,DNS:localhost"), ("elsewhere", "DNS:elsewhere.invalid")):
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        make(name, *signed, "-addext", f"subjectAltName={alias}")
    return folder


class Mosquitto:
    """With `login`, it wants USER and PASSWORD. `certificate` is a .pem with its .key beside it."""

    def __init__(self, folder, login=False, certificate=None, verbose=True):
        folder.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtt{'s' if certificate else ''}://127.0.0.1:{self.port}"
        self.log = folder / "log"
        lines = [
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {folder}/",
        ]
        lines += ["set_tcp_nodelay true", f"allow_anonymous {str(not login).lower()}"]
        lines += ["log_type all"] * verbose
        if login:
            subprocess.run([tool("mosquitto_passwd"), "-c", "-b", folder / "passwords", USER, PASSWORD], check=True)
            lines.append(f"password_file {folder / 'passwords'}")
        lines.append(f"listener {self.port} 127.0.0.1")
        if certificate:
            lines += [f"certfile {certificate}", f"keyfile {certificate.with_suffix('.key')}"]
        self.config = folder / "mosquitto.conf"
        self.config.write_text("\n".join(lines) + "\n")
        self.start()

    def start(self):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([tool("mosquitto"), "-c", self.config], stderr=log)
        wait_until(lambda: b" running" in self.log.read_bytes() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def close(self):
        """As a service manager stops it, so it saves its sessions."""
        self.process.terminate()
        self.process.wait(60)


class Listener:
    """Keeps every message on `topic`, in a persistent session, and can publish."""

    def __init__(self, broker, topic="#"):
        self.messages = []
        self.client = Client(CallbackAPIVersion.VERSION2, f"listener-{time.monotonic_ns()}", clean_session=False)
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        subscribed = []
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_socket_open = lambda _client, _data, link: link.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe(topic, qos=1)
        self.client.loop_start()
        wait_until(lambda: subscribed)

    def payloads(self, ending):
        return [message.payload for message in list(self.messages) if message.topic.endswith(ending)]

    def reports(self, ending):
        return [json.loads(payload) for payload in self.payloads(ending) if payload]

    def publish(self, topic, payload, qos=1, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        self.client.publish(topic, payload, qos, retain).wait_for_publish(60)

    def retained(self, broker):
        """What a newcomer is given, by topic."""
        newcomer = Listener(broker)
        newcomer.publish("end", b"", qos=1)
        wait_until(lambda: newcomer.payloads("end"))
        newcomer.close()
        return {message.topic: message.payload for message in newcomer.messages if message.retain}

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

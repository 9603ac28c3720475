"""A running `judder serve`, and a webhook on loopback for it to notify."""

import json
import re
import tempfile
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import requests

import judder
from support.cable import Running, wait_until
from support.machines import fan

GROSS = fan(8192, unbalance=3)  # danger, to `trained()`
TOKEN = "made-up-token"


class Webhook:
    """Keeps each message that it takes. It takes none while `status` is an error's, and answers after `delay`."""

    def __init__(self):
        self.messages, self.status, self.delay = [], 200, lambda: None
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), hook.status
                if status == 200:
                    hook.messages.append(message)
                hook.delay()
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"json://127.0.0.1:{self.port}/{TOKEN}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    @property
    def titles(self):
        return [message["title"] for message in self.messages]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def client():
    session = requests.Session()
    session.trust_env = False  # no proxy
    return session


class Page:
    """A service's page at `url`, and its history in `db`."""

    def get(self, path="/"):
        response = client().get(self.url + path)
        assert response.status_code == 200, response.text
        return response.text

    def post(self, path, **form):
        response = client().post(self.url + path, form)
        assert response.status_code == 200, response.text
        return response.text

    def shows(self, text, path="/"):
        def page_with_it():
            page = self.get(path)
            return page if text in page else time.sleep(0.05)  # or the asking would starve the service

        return wait_until(page_with_it)

    def rows(self, kind):
        return [row for row in judder.history(self.db, starts=True) if row.kind == kind and row.machine]


class Served(Running, Page):
    """The command, for a test that kills it or limits it."""

    def __init__(self, folder, *arguments):
        self.db = folder / "history.db"
        super().__init__(Path(tempfile.mkdtemp(dir=folder)), "serve", "--db", self.db, "--listen", 0, *arguments)
        self.says("The page is at")
        self.url = wait_until(lambda: re.search(r"The page is at (\S+)\n", self.stderr))[1]


class Started(Page):
    """The function, which starts far sooner."""

    def __init__(self, *ports, db, listen="0", **options):
        self.db, self.told, self._stack = db, [], ExitStack()
        self.service = self._stack.enter_context(
            judder.serve(*ports, db=db, listen=listen, tell=self.told.append, **options)
        )
        self.url = self.service.url

    def says(self, text):
        wait_until(lambda: any(text in line for line in self.told))

    def close(self):
        self._stack.close()

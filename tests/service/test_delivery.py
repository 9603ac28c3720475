"""Notifications on their way: as each service gets them, and when the service stops or its addresses change."""

import email
import email.policy
import socketserver
import threading

import pytest

from judder.service.delivery import addresses
from judder.service.records import Message
from judder.service.store import Store
from support.cable import wait_until
from support.service import Webhook

TITLE, BODY = "<b>Zoë's</b> *pump* & [fan](x): danger", "<i>Sam</i> is testing.\nhttp://pi:8417/entries/1"
NONE_WAITS = "judder_notifications_waiting 0"


class MailServer(socketserver.StreamRequestHandler):
    """As much of SMTP as a message needs."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mail = email.message_from_bytes(data, policy=email.policy.default)
            self.wfile.write(b"250 ok\r\n")


@pytest.fixture
def db(tmp_path):
    """A history with a message that has not been delivered."""
    with Store(tmp_path / "history.db") as store:
        store.add(Message, TITLE, BODY, "failure")
        assert store.flush(0)
    return store.path


def test_ntfy_and_e_mail_get_a_user_s_text_as_text(start, db, webhook, cleanup):
    server = cleanup(socketserver.TCPServer(("127.0.0.1", 0), MailServer))
    threading.Thread(target=server.handle_request, daemon=True).start()
    urls = [
        f"ntfy://127.0.0.1:{webhook.port}/topic?mode=private",
        f"mailto://127.0.0.1:{server.server_address[1]}?from=judder@plant.test&to=sam@plant.test",
    ]
    start(db=db, notify=urls).shows(NONE_WAITS, "/metrics")
    assert webhook.messages == [{"topic": "topic", "title": TITLE, "message": BODY}]
    assert (server.mail["Subject"], server.mail.get_content_type()) == (TITLE, "text/plain")
    assert server.mail.get_content().splitlines() == BODY.splitlines()


def test_a_service_that_reads_html_gets_it_escaped(webhook):
    [address] = addresses([f"{webhook.url}?format=html"])
    assert address.send(TITLE, BODY, "info")
    assert webhook.messages[0]["message"].startswith("&lt;i&gt;Sam&lt;/i&gt;")


def test_a_message_that_is_on_its_way_at_a_stop_is_not_sent_again(start, db, webhook):
    stopped = threading.Event()
    webhook.delay = lambda: stopped.wait(1)  # in vain, if the service waits for the answer as it should
    service = start(db=db, notify=[webhook.url])
    wait_until(lambda: webhook.messages)
    service.close()
    stopped.set()
    with Store(db) as store:
        assert not store.load(Message)


def test_nothing_waits_for_an_address_that_has_been_taken_away(start, db, webhook, cleanup):
    broken = cleanup(Webhook())
    broken.status = 503
    service = start(db=db, notify=[webhook.url, broken.url])
    wait_until(lambda: webhook.messages)
    assert NONE_WAITS not in service.get("/metrics")
    service.close()
    assert NONE_WAITS in start(db=db, notify=[webhook.url]).get("/metrics")
    assert webhook.titles == [TITLE]

"""The page in a real browser, on a phone's screen, with the real firmware behind it."""

import math
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from selenium.webdriver.support.wait import WebDriverWait

import judder
from support import machines
from support.browser import LOOPBACK, WITHOUT_WEBGL, chromium, errors, wait_until_drawn
from support.cable import wait_until
from support.node import feel
from support.service import client

MARKUP = "<img src=x onerror=alert(1)>"


class Phone:
    def __init__(self, browser):
        self.browser = browser

    def open(self, url):
        self.browser.get(url)

    def until(self, script, *arguments):
        WebDriverWait(self.browser, 60, 0.1).until(lambda browser: browser.execute_script(script, *arguments))

    def shows(self, text):
        self.until("return document.body?.innerText.includes(arguments[0])", text)
        assert self.browser.execute_script("return document.documentElement.scrollWidth") <= 390

    def press(self, text):
        """In one script, since the page may replace what is pressed at any moment."""
        script = """
            const found = [...document.querySelectorAll("main a, main button:enabled")];
            const target = found.find((element) => element.innerText.includes(arguments[0]));
            target?.click();
            return Boolean(target)
        """
        self.until(script, text)

    def type(self, **fields):
        for name, text in fields.items():
            self.browser.find_element("name", name).send_keys(text)

    def traces(self, box):
        """The largest value of each trace in the first chart there."""
        plot = wait_until(lambda: self.browser.find_elements("css selector", f"#{box} .plot"))[0]
        wait_until_drawn(self.browser, plot)
        largest = {}
        for name, values in self.browser.execute_script("return arguments[0].data.map((t) => [t.name, t.y])", plot):
            largest[name] = max([largest.get(name, -math.inf), *(value for value in values if value is not None)])
        return largest


@pytest.fixture(scope="module")
def phone():
    with chromium([*WITHOUT_WEBGL, LOOPBACK]) as browser:
        browser.delete_network_conditions()
        screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        yield Phone(browser)


def buzzes(board):
    board.control("drift 1")  # any control line brings the state of the world
    return bool(board.world["buzzer"])


def test_a_fault_is_one_message_and_one_entry_and_accepting_it_quiets_the_board(phone, board, broker, webhook, start):
    served = start(mqtt=broker.url, notify=[webhook.url])
    phone.open(served.url)
    phone.shows("No boards yet")
    fan = board()
    judder.configure(fan.port, mqtt=broker.url, name="pump", remote=True)
    phone.shows("No alerts or faults now")
    feel(fan, machines.fan(8192, unbalance=0.75))  # which is 10 dB
    phone.shows("1 of 1 needs attention")
    wait_until(lambda: buzzes(fan))
    phone.press("Warning")
    phone.shows("Trends")
    phone.type(label=MARKUP)
    phone.press("Rename")
    phone.shows("Renamed")
    wait_until(lambda: phone.traces("charts")["peak"] > 2)
    phone.press("Open the alert")
    phone.shows("stronger than when healthy")
    spectra = phone.traces("spectra")
    assert spectra["at the alert"] - spectra["healthy"] == pytest.approx(10, abs=3)

    phone.type(note=f"=1+1 {MARKUP}", who="Zoë")
    phone.press("Acknowledge")
    phone.shows(f"Acknowledged. =1+1 {MARKUP}")
    phone.press("Silence")
    phone.shows("Silenced")
    wait_until(lambda: not buzzes(fan))
    phone.press("That was normal")
    phone.shows("it may be a fault")
    phone.press("Yes, accept it")
    phone.shows("The alert is over")  # by itself
    assert not judder.status(fan.port).alert
    [entry] = served.rows("alert")
    assert webhook.titles == ["pump: warning"]
    done = [(row.text.split(":")[0], row.who) for row in served.rows("action") if row.about == entry.id]
    assert done == [("Acknowledged", "Zoë"), ("Silenced", "Zoë"), ("Accepted as normal", "Zoë")]

    phone.press("Undo")
    phone.shows("Undone")
    wait_until(lambda: buzzes(fan))
    assert "that alert is over" in served.post("/machines/1/accept", entry=entry.id, confirmed="").lower()
    for path, text in (("/history?all", MARKUP), ("/setup", "Send a test"), ("/machines/1?range=year", "Trends")):
        phone.open(served.url + path)
        phone.shows(text)
    errors(phone.browser)

    served.close()
    phone.shows("judder does not answer")
    phone.open("about:blank")
    phone.browser.get_log("browser")


def test_another_site_in_the_same_browser_can_neither_read_nor_press(phone, webhook, start, tmp_path, cleanup):
    password = "made-up pässword"
    service = start(password=password, notify=[webhook.url])
    phone.open(f"{service.url}/setup")
    phone.type(who="Sam", password=password)
    phone.press("Log in")
    phone.press("Send a test")
    phone.shows("has taken the test")
    assert webhook.messages[0]["message"].startswith("Sam is testing")

    # On another port of the same host, so that the browser does send the cookie.
    (tmp_path / "index.html").write_text(
        f'<main><form method="post" action="{service.url}/setup/test"><button>Win</button></form></main>'
        f'<iframe src="{service.url}/setup" width="9"></iframe><meta name="viewport" content="width=device-width">'
    )
    site = cleanup(ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)))
    threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
    phone.open(f"http://127.0.0.1:{site.server_port}")
    read = "fetch(arguments[0], {credentials: 'include'}).then((r) => r.text(), () => 'refused').then(arguments[1])"
    assert phone.browser.execute_async_script(read, service.url) == "refused"
    assert any("frame-ancestors" in entry["message"] for entry in phone.browser.get_log("browser"))
    phone.press("Win")
    phone.shows("That came from another site")
    assert len(webhook.messages) == 1
    assert client().get(service.url).status_code == 403
    site.shutdown()
    phone.browser.get_log("browser")

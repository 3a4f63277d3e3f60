"""Headless Chromium through ChromeDriver. These few calls do not justify adding Selenium."""

import http.client
import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

from tests.support.home import SYSTEM_ENV

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
DRIVER = shutil.which("chromedriver")
FLAGS = [
    *"--headless --disable-gpu --disable-quic --no-first-run --disable-sync".split(),
    *"--disable-background-networking --disable-component-update --window-size=1360,960".split(),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, port):
        self.port = port
        self.session = "/session"
        options = {"binary": CHROMIUM, "args": FLAGS}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.session += "/" + self.send("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def send(self, path, method="POST", /, **body):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as driver:
            driver.request(
                method, self.session + path, json.dumps(body) if method == "POST" else None
            )
            reply = driver.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def open(self, path):
        self.send("/url", url=path.as_uri())

    def script(self, source, *args):
        return self.send("/execute/sync", script=source, args=args)

    def texts(self, selector):
        source = "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)"
        return self.script(source, selector)

    def click(self, selector):
        self.send(f"/element/{self._element(selector)}/click")

    def type(self, selector, text):
        self.send(f"/element/{self._element(selector)}/value", text=text)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send(
            "/goog/cdp/execute", cmd="Emulation.setEmulatedMedia", params={"features": features}
        )

    def console(self):
        """What was logged since the last call: script errors and refusals by the policy."""
        return [entry["message"] for entry in self.send("/se/log", type="browser")]

    def _element(self, selector):
        return next(iter(self.send("/element", using="css selector", value=selector).values()))


@contextmanager
def browser(folder):
    assert CHROMIUM and DRIVER, "these tests need chromium and chromedriver on PATH"
    env = {**SYSTEM_ENV, "HOME": str(folder), "USERPROFILE": str(folder), "PATH": os.defpath}
    command = [DRIVER, "--port=0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as driver:
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            session = Browser(int(next(filter(None, ports))[1]))
            try:
                yield session
            finally:
                session.send("", "DELETE")
        finally:
            driver.terminate()

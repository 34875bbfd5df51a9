"""A tab of an ordinary Firefox, by WebDriver BiDi, with a few of Playwright's methods.

Playwright itself needs its own build of Firefox.
"""

import contextlib
import json
import re
import subprocess
import time

from websockets.sync.client import connect

KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Shift": "\ue008", "Control": "\ue009"}
KEYS |= {"ArrowLeft": "\ue012", "ArrowRight": "\ue014"}
# Firefox would otherwise call its makers' services.
LOCAL_ONLY = """
user_pref("network.dns.disabled", true);
user_pref("network.manage-offline-status", false);
user_pref("network.proxy.type", 0);
user_pref("network.trr.mode", 5);
"""


@contextlib.contextmanager
def launched(program, profile):
    """Gives a function that sends a command and returns its result."""
    (profile / "user.js").write_text(LOCAL_ONLY)
    command = [
        program,
        "--headless",
        "--offline",
        "--remote-debugging-port=0",
        "--profile",
        profile,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as browser:
        try:
            found = (re.search(r"ws://127\.0\.0\.1:\d+", line) for line in browser.stderr)
            with connect(f"{next(filter(None, found))[0]}/session", proxy=None) as socket:

                def send(method, **params):
                    socket.send(json.dumps({"id": 0, "method": method, "params": params}))
                    reply = json.loads(socket.recv(60))
                    assert reply["type"] == "success", reply
                    return reply["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            browser.terminate()


class Tab:
    def __init__(self, send, address):
        self.send, self.keyboard = send, self
        self.context = send("browsingContext.create", type="tab")["context"]
        self._command("navigate", url=address, wait="complete")

    def _command(self, name, **params):
        self.send(f"browsingContext.{name}", context=self.context, **params)

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def set_viewport_size(self, size):
        self._command("setViewport", viewport=size)

    def reload(self):
        self._command("reload", wait="complete")

    def close(self):
        self._command("close")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for_function(self, function, arg=None):
        deadline = time.monotonic() + 20
        while not self.evaluate(function, arg):
            assert time.monotonic() < deadline, (function, arg)
            time.sleep(0.02)

    def press(self, chord):
        keys = [KEYS.get(key, key) for key in chord.split("+")]
        downs = [{"type": "keyDown", "value": key} for key in keys]
        self._perform("key", downs + [{"type": "keyUp", "value": key} for key in keys[::-1]])

    def type(self, text):
        for letter in text:
            self.press(letter)

    def click(self, selector):
        self.wait_for_function("css => document.querySelector(css)?.checkVisibility()", selector)
        x, y = self.evaluate(
            """css => {
                document.querySelector(css).scrollIntoView({ block: "nearest" });
                const { x, y } = document.querySelector(css).getBoundingClientRect();
                return [Math.round(x) + 9, Math.round(y) + 9];
            }""",
            selector,
        )
        clicks = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *clicks])

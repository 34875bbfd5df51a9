"""One server, and one of each browser. With SCREENSHOTS=FOLDER, a test of the page leaves a picture."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from .firefox import Tab, launched

expect.set_options(timeout=20_000)

DESKTOP = {"width": 900, "height": 640}
AWKWARD = """network awkward {}
variable "<img src=x>" { type discrete [ 2 ] { "<b>no</b>", __proto__ }; }
variable copy { type discrete [ 2 ] { no, yes }; }
probability ( "<img src=x>" ) { table 0.5, 0.5; }
probability ( copy | "<img src=x>" ) { ("<b>no</b>") 1, 0; (__proto__) 0, 1; }
"""


@pytest.fixture(scope="package")
def address(tmp_path_factory, request):
    """Of `lmkit serve`, which must say nothing more, and end cleanly on Ctrl-C."""
    network = tmp_path_factory.mktemp("served") / "awkward #1.bif"
    network.write_text(AWKWARD)
    command = [sys.executable, "-m", "lmkit", "serve", "--port", "0", "--network", network]
    with contextlib.suppress(pytest.skip.Exception):
        folder = request.getfixturevalue("data") / "networks"
        command += [f"--network={folder / name}.bif" for name in ("asia", "child", "alarm")]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            served = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
            assert served, server.stderr.read()
            yield served[0]
            server.send_signal(signal.SIGINT)
            said, complaints = server.communicate(timeout=30)
            assert (server.returncode, said) == (130, "")
            assert "Traceback" not in complaints
        finally:
            server.kill()


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(
        f"needs {names[0]} on PATH"
    )


@pytest.fixture(scope="package")
def browser():
    path = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def chromium(browser):
    return browser.new_context(viewport=DESKTOP)


@pytest.fixture(scope="package")
def mobile(browser):
    return browser.new_context(
        viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True
    )


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    with launched(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")) as send:
        yield send


@pytest.fixture
def page(chromium, address, request):
    yield from watched(chromium, address, request)


@pytest.fixture
def phone(mobile, address, request):
    """Its `click` is a tap."""
    for page in watched(mobile, address, request):
        page.click = page.tap
        yield page


@pytest.fixture
def firefox_tab(firefox, address):
    tab = Tab(firefox, address)
    tab.set_viewport_size(DESKTOP)
    yield tab
    tab.close()


@pytest.fixture(params=["page", "firefox_tab", "phone"])
def tab(request):
    """Each of those, with the methods that `Tab` has."""
    return request.getfixturevalue(request.param)


def watched(context, address, request):
    """It must raise no error, and ask nothing of any other server."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
    page.goto(address)
    expect(page.locator("#draft")).to_be_visible()
    yield page
    if folder := os.environ.get("SCREENSHOTS"):
        name = re.sub(r"\W+", "-", request.node.name)
        page.screenshot(path=f"{folder}/{name}.png", animations="disabled")
    page.close()
    assert not faults

"""The labelling page in real Chromium, served by the real command."""

import http.client
import json
import re
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from support.browser import chromium, watched_page
from support.cli import SABA, environment
from support.collections import capture, make_collection

pytestmark = pytest.mark.lab


@pytest.fixture
def served(tmp_path):
    """The page's address, the labels so far, the process, and a socket that a crawled page tries to reach."""
    with socket.create_server(("127.0.0.1", 0)) as trap:
        trap.setblocking(False)
        bait = f"http://127.0.0.1:{trap.getsockname()[1]}/"
        hostile = (
            f'<html dir=rtl><title>صفحه پیدا نشد</title><link rel=preconnect href="{bait}">'
            f'<style>@import "{bait}"; body {{ background: url({bait}) }}</style>'
            f"<h1>صفحه پیدا نشد</h1><p>متأسفانه برگهٔ درخواستی وجود ندارد. &lt;img src=x onerror=alert(1)&gt;</p>"
            f'<img src="{bait}" onerror="alert(2)"><iframe src="{bait}"></iframe><script>alert(3)</script>'
        )
        pages = [capture(f"http://ketab.example/{n}", hostile) for n in range(3)]
        pages += [
            capture(f"http://b.example/{word}x", f"<title>{word}</title>{word}") for word in ("figs", "plums")
        ]
        folder = make_collection(tmp_path / "c", pages)
        command = [*SABA, "label", folder, "--no-browser", "--by", "Tester"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment()) as process:
            try:
                url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
                yield (
                    url,
                    lambda: [*map(json.loads, (folder / "labels.jsonl").read_text().splitlines())],
                    process,
                    trap,
                )
            finally:
                process.kill()


def press(page, key):
    turn = int(page.get_attribute("body", "data-turn"))
    page.keyboard.press(key)
    page.wait_for_selector(f'body[data-turn="{turn + 1}"]')


def test_labelling_by_keyboard(served, tmp_path):
    url, labels, process, trap = served
    with chromium() as browser, watched_page(browser) as (page, errors, _):
        page.goto(url)
        heading = page.frame_locator("#preview").locator("h1")
        assert heading.inner_text() == page.inner_text("#title") == "صفحه پیدا نشد"
        assert page.locator("#text").evaluate("node => getComputedStyle(node).direction") == "rtl"
        assert "<img src=x" in page.inner_text("#text")
        page.screenshot(path=tmp_path / "label.png")
        heading.click()
        page.wait_for_timeout(100)
        press(page, "3")
        assert [row["label"] for row in labels()] == ["parked"] * 3
        press(page, "u")
        assert labels() == []
        # The key for 2 on a Persian keyboard.
        page.evaluate("dispatchEvent(new KeyboardEvent('keydown', {key: '۲', code: 'Digit2'}))")
        page.wait_for_selector('body[data-turn="3"]')
        assert ("not_found", "Tester", "fa") in {
            (row["label"], row["labelled_by"], row["lang"]) for row in labels()
        }
        press(page, "r")
        press(page, "1")
        assert "1 re-checked" in page.inner_text("#estimate")
        assert not [error for error in errors if "Content Security Policy" not in error]
    with pytest.raises(BlockingIOError):
        trap.accept()
    process.send_signal(signal.SIGINT)
    assert "1 ok, 3 not_found" in process.stderr.read()
    assert process.wait() == 0


def test_other_origins_are_refused(served):
    url, labels, _, _ = served
    address = urlsplit(url)

    def post(path=address.path, turn=0, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        body = json.dumps({"action": "label", "label": "ok", "turn": turn})
        connection.request("POST", f"{path}state", body, {"Content-Type": "application/json", **headers})
        status = connection.getresponse().status
        connection.close()
        return status

    assert [
        post("/"),
        post("/guess/"),
        post(Origin="http://evil.example"),
        post(Origin="null"),
        post(Host="evil.example"),
    ] == [403] * 5
    assert post(**{"Content-Type": "text/plain"}) == 400
    assert post(turn=7) == 200
    assert labels() == []
    assert post() == 200
    assert len(labels()) == 3

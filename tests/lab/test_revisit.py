import json
import os
import time

import pytest

from support.cli import run_saba
from support.lab_servers import nginx, open_folder
from support.lab_wikis import dokuwiki
from support.versions import CASINO, OTHER_STORY, STORY
from support.web import page

pytestmark = pytest.mark.lab

_OUTCOMES = """
    SELECT url, pages.verdict, changes, deaths.url IS NOT NULL AS died,
           (SELECT arg_max(status, time) FROM visits WHERE visits.url = pages.url) AS answer
    FROM pages LEFT JOIN freshness USING (url) LEFT JOIN deaths USING (url)
"""


def outcomes(folder, prefix):
    rows = map(json.loads, run_saba("sql", folder, _OUTCOMES, "--format", "jsonl").stdout.splitlines())
    return {row.pop("url").removeprefix(prefix): tuple(row.values()) for row in rows}


def flags(port):
    return "--connect-to", f"::127.0.0.1:{port}", "--delay", "0"


def test_nginx(tmp_path):
    names = ["edited", "deleted", "untouched", "touched", "replaced", "clock"]
    with open_folder() as root:

        def write(name, html, age=0):
            (root / name).write_text(html)
            os.utime(root / name, (time.time() - age,) * 2)

        write("index.html", page("home", *names), 3600)
        for name in names:
            write(name, page(name, extra="<p>Price: $19</p>"), 3600)
        write(
            "clock",
            page("clock", extra='<p><!--# echo var="date_gmt" --> <!--# echo var="request_id" --></p>'),
        )
        server = (
            f"server {{ listen LISTEN; root {root}; default_type text/html; location /clock {{ ssi on; }} }}"
        )
        with nginx(server) as port:
            run_saba("crawl", "http://shop.example/", "-o", tmp_path, *flags(port))
            write("edited", page("edited", extra="<p>Price: $24</p>"))
            write("touched", page("touched", extra="<p>Price: $19</p>"))
            write("replaced", CASINO)
            (root / "deleted").unlink()
            done = run_saba("revisit", tmp_path, *flags(port))
    assert "Revisited 7 (2 answered 304): 1 changed, 2 died" in done.stderr
    found = outcomes(tmp_path, "http://shop.example/")
    assert {name: found[name] for name in names} == {
        "edited": ("ok", 1, False, 200),
        "deleted": ("not_found", 0, True, 404),
        "untouched": ("ok", 0, False, 304),
        "touched": ("ok", 0, False, 200),
        "replaced": ("soft_404", 0, True, 200),
        "clock": ("ok", 0, False, 200),
    }


def test_dokuwiki(tmp_path):
    pages = {
        "start": "[[edited]] [[deleted]] [[untouched]] [[touched]]",
        "edited": STORY,
        "deleted": OTHER_STORY,
        "untouched": "فانوس دریایی هر شب راه بندر را به قایق‌های ماهیگیری نشان می‌دهد. " * 3,
        "touched": "The ferry leaves the northern pier twice each morning and returns before dusk. " * 3,
    }
    prefix = "http://wiki.example/doku.php?id="
    with dokuwiki("fa", pages) as wiki:
        only = ["--include", r"\?id=\w+$", "--no-embeds"]
        run_saba("crawl", f"{prefix}start", "-o", tmp_path, *only, *flags(wiki.port))
        wiki.write("edited", STORY.replace("narrow", "steep"))
        wiki.write("start", pages["start"] + " [[born]]")
        wiki.write("born", "Seals bask on the outer rocks at low tide, and pups arrive in early autumn. " * 3)
        os.utime(wiki.pages / "touched.txt", (time.time() - 90_000,) * 2)
        (wiki.pages / "deleted.txt").unlink()
        run_saba("revisit", tmp_path, "--all", *flags(wiki.port))
    found = outcomes(tmp_path, prefix)
    assert {name: found[name] for name in [*pages, "born"]} == {
        "start": ("ok", 1, False, 200),
        "edited": ("ok", 1, False, 200),
        "deleted": ("soft_404", 0, True, 200),
        "untouched": ("ok", 0, False, 200),
        "touched": ("ok", 0, False, 200),
        "born": ("ok", None, False, 200),
    }

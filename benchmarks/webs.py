"""The webs that the benchmarks run on, and the Python that runs Saba's rivals."""

import json
import lzma
import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.lab_servers import handbook_hosts, nginx, open_folder
from support.other_tools import tool_folder
from support.persian_blogs import PersianBlogs, blog_pages
from support.shared_data import SHARED

WILD = SHARED / "wild" / "wild.jsonl.xz"

_SIDE = 56  # nginx picks a page by two hashes of the URL, each with so many values.
_SEEDS = 200


class Served(NamedTuple):
    seeds: list[str]
    port: int | None = None  # Where one answers for every host.
    endless: bool = False  # A crawler stops there by counting.


def real_pages():
    """Living pages as they were captured, but with every link made plain http."""
    with lzma.open(WILD, "rt", encoding="utf-8") as lines:
        pages = [page["html"] for page in map(json.loads, lines) if page["label"] == "ok"]
    return [html.replace("https://", "http://").encode(errors="replace") for html in pages[: _SIDE**2]]


def choice(name, values):
    """An nginx variable that has one of the values, by a hash of the URL."""
    shares = "".join(f'{int(10_000 / len(values)) / 100}% "{value}";' for value in values[:-1])
    return f'split_clients "$host$request_uri {name}" ${name} {{ {shares} * "{values[-1]}"; }}'


@contextmanager
def real_web():
    """Every URL of every host answers with a real page, so all its links lead on, and every probe gets one too."""
    with open_folder() as root:
        for number, page in enumerate(real_pages()):
            (root / f"{number // _SIDE}-{number % _SIDE}.html").write_bytes(page)
        servers = f"""{choice("row", range(_SIDE))} {choice("column", range(_SIDE))} server {{
            listen LISTEN backlog=4096; root {root}; charset utf-8; large_client_header_buffers 4 16k;
            location = /robots.txt {{ default_type text/plain; return 200 "User-agent: *\\nDisallow: /admin/\\n"; }}
            location / {{ try_files /$row-$column.html =404; }}
        }}"""
        with nginx(servers) as port:
            yield Served([f"http://site{number}.example/" for number in range(_SEEDS)], port, endless=True)


@contextmanager
def handbook_web():
    """Debian's handbook in 26 languages, each on a loopback address."""
    roots = {f"127.0.1.{number}": root for number, root in enumerate(handbook_hosts().values(), 1)}
    servers = (f"server {{ listen {address}:PORT; root {root}; }}" for address, root in roots.items())
    with nginx("server { listen LISTEN; }" + "".join(servers)) as port:
        yield Served([f"http://{address}:{port}/index.html" for address in roots])


class _BlogsAndProxy(PersianBlogs):
    """Rivals come by way of a proxy, so they ask for whole URLs."""

    def _reply(self, asked):
        return super()._reply(replace(asked, path=asked.path.removeprefix(f"http://{asked.host}")))


@contextmanager
def persian_web():
    """The real blogs that have ten pages or more. A link to a page that the mirror lacks gets a 404."""
    sizes = Counter(page["site"] for page in blog_pages())
    with _BlogsAndProxy([page for page in blog_pages() if sizes[page["site"]] >= 10], 404) as web:
        yield Served(web.homes, web.port)


def rivals_python():
    needs = (
        "scrapy",
        "uvloop",
        "fastwarc",
        "selectolax",
        "datatrove[io,processing]",
        "spacy",
    )
    return tool_folder("rivals", *needs, "lxml_html_clean") / "python"

"""Has Saba, Scrapy and wget take turns on a web, for benchmarks/commands.py.

CPU time counts start-up and child processes; for Saba also robots.txt, probes, WARC, verdicts, index and report.
"""

import statistics
import tempfile
from pathlib import Path

import saba
from measured import RIVALS, SABA, disk_by_part, measure
from webs import rivals_python

_BYTES_OF_A_PAGE = 75_000


def contestants(web, pages):
    """Each crawler's command, and how to count the pages that it got."""

    def printed(folder, output):
        return int(output)

    def in_collection(folder, output):
        return saba.sql(folder / "web", "SELECT count(*) AS n FROM pages WHERE status = 200")[0]["n"]

    def saved(folder, output):
        return sum(path.is_file() and path.name != "robots.txt" for path in folder.glob("*/**/*"))

    crawl = [*SABA, "crawl", *web.seeds, "-o", "web", "--delay", "0", "--no-embeds"]
    wget = ["wget", "-q", "-r", "-l", "inf", "--follow-tags=a", "--warc-file=web", *web.seeds]
    rival = web.seeds
    if web.port is not None:
        # The others have no --connect-to, so nginx is their proxy. That saves them a connection for each host.
        proxy = f"http://127.0.0.1:{web.port}"
        crawl += ["--connect-to", f"::127.0.0.1:{web.port}"]
        wget += ["--tries=1", *(f"--execute={scheme}_proxy={proxy}" for scheme in ("http", "https", "ftp"))]
        rival = [*web.seeds, "--proxy", proxy]
    if web.endless:
        crawl += ["--scope", "web", "--max-pages", pages]
        wget += ["--span-hosts", f"--quota={pages * _BYTES_OF_A_PAGE}"]
        rival += ["--pages", pages]
    return {
        "Scrapy, stock": ([rivals_python(), RIVALS, "stock", *rival], printed),
        "Scrapy, tuned": ([rivals_python(), RIVALS, "tuned", *rival], printed),
        "Saba": (crawl, in_collection),
        "wget with WARC": (wget, saved),
    }


def print_race(name, web, pages, runs):
    """Prints each crawler's median pace and its range. An endless web is left after so many `pages`."""
    field = contestants(web, pages)
    rates, peaks = {crawler: [] for crawler in field}, {}
    for _ in range(runs):
        for crawler, (command, count) in field.items():
            with tempfile.TemporaryDirectory() as folder:
                # wget fails if any page does.
                cost = measure(*command, folder=folder, check="wget" not in crawler)
                got = count(Path(folder), cost.output)
                rates[crawler].append(got / cost.cpu)
                peaks[crawler] = cost.megabytes
                if crawler == "Saba":
                    disk = disk_by_part(Path(folder, "web"), got)
    print(f"\n| {name} | Pages per CPU-second | Range | Saba's multiple | MB |\n|---|---|---|---|---|")
    for crawler, each in rates.items():
        rate, ours = statistics.median(each), statistics.median(rates["Saba"])
        spread = f"{min(each):.0f}-{max(each):.0f}"
        print(f"| {crawler} | {rate:.0f} | {spread} | {ours / rate:.2f} | {peaks[crawler]:.0f} |")
    print(f"Saba's KB on disk for a page: {disk}", flush=True)

"""One long crawl of an endless web behind nginx: the rate and the memory as the frontier grows, and in the report.

The pages have little text, so that the run is short, and as many links never seen before as a real page has.
With --cluster it crawls real pages on Dask, and times the driver and the scheduler, which more machines do not share.
"""

import argparse
import contextlib
import os
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import saba
from measured import disk_by_part
from webs import choice, real_web

# isort: split
from support.dask_cluster import dask_cluster
from support.lab_servers import nginx
from support.web import prose


def endless_web(links):
    tables = [
        choice(f"text{slot}", [prose((slot, number), 25) for number in range(100)]) for slot in range(4)
    ]
    tables += [choice(name, [str(number) for number in range(100)]) for name in ("tens", "units")]
    # nginx takes no string of over 4 KB.
    anchors = [f"<a href=/news/${{request_id}}/{number}>more</a>" for number in range(links - 1)]
    rows = ["".join(anchors[start : start + 50]) for start in range(0, len(anchors), 50)]
    variables = "".join(f'set $links{number} "{row}";' for number, row in enumerate(rows))
    body = "<title>Page</title><p>$text0<p>$text1<p>$text2<p>$text3 "
    body += "".join(f"${{links{number}}}" for number in range(len(rows)))
    body += "<a href=http://s$tens-$units.example/news/${request_id}/0>away</a>"
    return f"""{"".join(tables)} server {{
        listen LISTEN backlog=4096; default_type text/html; keepalive_timeout 600;
        location ~ "^/(news/[0-9a-f]{{32}}/[0-9]{{1,4}})?$" {{ {variables} return 200 "{body}"; }}
        location / {{ return 404; }}
    }}"""


def family(pid):
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(child)


def watch_memory(peaks):
    """The most that each kind of process has held, mapped files included."""
    while True:
        with contextlib.suppress(OSError, StopIteration):
            for pid in family(os.getpid()):
                command = Path(f"/proc/{pid}/cmdline").read_bytes()
                kind = "shard" if b"CallRunner" in command else "analyser" if b"Analyser" in command else None
                lines = Path(f"/proc/{pid}/status").read_text().splitlines()
                if kind := "first" if pid == os.getpid() else kind:
                    peak = next(int(line.split()[1]) for line in lines if "VmHWM" in line) // 1024
                    peaks[kind] = max(peaks[kind], peak)
        time.sleep(0.5)


def on_a_cluster(options):
    from distributed import Client

    with (
        real_web() as web,
        dask_cluster(max(options.workers, 2), PYTHONPATH=str(Path(saba.__file__).parents[1])) as (address, _),
        Client(address, set_as_default=False) as client,
        tempfile.TemporaryDirectory() as folder,
    ):

        def mark(pages):
            return pages, time.process_time(), client.run_on_scheduler(time.process_time)

        def progress(state):
            if len(marks) < 3 and state.pages >= options.pages * (0.1, 0.9)[len(marks) - 1]:
                marks.append(mark(state.pages))

        # The driver's figure includes starting Python and importing Dask.
        marks = [(0, 0.0, mark(0)[2])]
        result = saba.crawl(
            web.seeds, folder, scope="web", connect_to=f"::127.0.0.1:{web.port}", delay=0, embeds=False,
            max_pages=options.pages, cluster=address, progress=progress,
        )  # fmt: skip
        marks.append(mark(result.pages))
    for name, first, last in (("While fetching", *marks[1:3]), ("In all", marks[0], marks[-1])):
        pages, driver, scheduler = (after - before for before, after in zip(first, last, strict=True))
        print(
            f"{name}, CPU-ms for a page: driver {1000 * driver / pages:.2f}, scheduler {1000 * scheduler / pages:.2f}"
        )


def on_one_machine(options):
    step, peaks = options.pages // 10, Counter()
    marks = [(0, time.monotonic(), time.process_time())]
    threading.Thread(target=watch_memory, args=(peaks,), daemon=True).start()
    print(f"{'pages':>10}{'queued':>11}{'pages/s':>9}{'first process, ms':>19}  peak MB")

    def progress(state):
        pages, wall, cpu = marks[-1]
        if state.pages >= min(step * len(marks), options.pages - step // 20) and len(marks) <= 10:
            marks.append((state.pages, time.monotonic(), time.process_time()))
            done = max(1, state.pages - pages)
            print(
                f"{state.pages:10,}{state.queued:11,}{done / (marks[-1][1] - wall):9.0f}"
                f"{(marks[-1][2] - cpu) / done * 1000:19.2f}  {dict(peaks)}",
                flush=True,
            )

    with nginx(endless_web(options.links)) as port, tempfile.TemporaryDirectory() as scratch:
        seeds = [f"s{number // 100}-{number % 100}.example" for number in range(options.seeds)]
        folder, route = options.keep or scratch, f"::127.0.0.1:{port}"
        result = saba.crawl(
            seeds, folder, scope="web", connect_to=route, delay=0, max_pages=options.pages,
            workers=options.workers, progress=progress,
        )  # fmt: skip
        time.sleep(1)
        print(
            f"Listing the queue and the report took {time.monotonic() - marks[-1][1]:.0f} s. Peak MB: {dict(peaks)}"
        )
        print(f"KB on disk for a page: {disk_by_part(Path(folder), result.pages)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=50_000)
    parser.add_argument("--links", type=int, default=101)
    parser.add_argument("--seeds", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--cluster", action="store_true")
    parser.add_argument("--keep", help="a folder for the collection")
    arguments = parser.parse_args()
    (on_a_cluster if arguments.cluster else on_one_machine)(arguments)

"""One long crawl of an endless web of small pages behind nginx: the rate and the memory as the frontier grows.

Each page has six links never seen before, so a million pages leave five million URLs queued.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import saba
from support.lab_servers import nginx
from support.web import prose


def choice(name, values):
    shares = "".join(f'{100 / len(values):.2f}% "{value}";' for value in values[:-1])
    return f'split_clients "$host$uri {name}" ${name} {{ {shares} * "{values[-1]}"; }}'


def endless_web():
    tables = [
        choice(f"text{slot}", [prose((slot, number), 25) for number in range(100)]) for slot in range(4)
    ]
    tables += [choice(name, [str(number) for number in range(100)]) for name in ("tens", "units")]
    links = "".join(f"<a href=/p/${{request_id}}{number}>more</a> " for number in range(5))
    links += "<a href=http://s$tens-$units.example/p/${request_id}5>away</a>"
    body = f"<title>Page</title><p>$text0<p>$text1<p>$text2<p>$text3 {links}"
    return f"""{"".join(tables)} server {{
        listen LISTEN backlog=4096; default_type text/html; keepalive_timeout 600;
        location ~ "^/(p/[0-9a-f]{{33}})?$" {{ return 200 "{body}"; }}
        location / {{ return 404; }}
    }}"""


def megabytes(pid, field="VmHWM"):
    """The peak by default, which counts the index's mapped files. `RssAnon` is what the process holds now."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if field in line) / 1024


def analyser_ids():
    children = Path(f"/proc/{os.getpid()}/task/{os.getpid()}/children").read_text().split()
    return [pid for pid in children if b"saba.parallel" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    options = parser.parse_args()
    step = options.pages // 10
    marks, own = [(0, time.monotonic(), time.process_time())], 0
    print(
        f"{'pages':>10}{'queued':>11}{'pages/s':>9}{'coordinator ms':>16}{'own MB':>8}{'peak MB':>9}{'analyser MB':>13}"
    )

    def progress(state):
        nonlocal own
        pages, wall, cpu = marks[-1]
        own = max(own, megabytes("self", "RssAnon"))
        if state.pages >= min(step * len(marks), options.pages - step // 20) and len(marks) <= 10:
            marks.append((state.pages, time.monotonic(), time.process_time()))
            done = state.pages - pages
            print(
                f"{state.pages:10,}{state.queued:11,}{done / (marks[-1][1] - wall):9.0f}"
                f"{(marks[-1][2] - cpu) / done * 1000:16.2f}{own:8.0f}{megabytes('self'):9.0f}"
                f"{max(map(megabytes, analyser_ids())):13.0f}",
                flush=True,
            )

    with nginx(endless_web()) as port, tempfile.TemporaryDirectory() as folder:
        seeds = [f"s{tens}-{units}.example" for tens in range(100) for units in range(100)]
        route = f"::127.0.0.1:{port}"
        result = saba.crawl(
            seeds, folder, connect_to=route, delay=0, max_pages=options.pages, progress=progress
        )
        print(f"Finishing took {time.monotonic() - marks[-1][1]:.0f} s; peak {megabytes('self'):.0f} MB.")
        print(result.verdicts)
        for part in sorted(Path(folder).iterdir()):
            size = sum(path.stat().st_size for path in (part, *part.rglob("*")) if path.is_file())
            print(f"{part.name:16}{size / result.pages:8.0f} bytes a page")


if __name__ == "__main__":
    main()

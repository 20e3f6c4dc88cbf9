"""Importing a combined access log, beside GoAccess. Both end with an HTML report."""

import argparse
import random
import shutil
import tempfile
import time
from pathlib import Path

from measured import SABA, measure

SHAPES = ("/news/{}/a-story-of-the-day", "/item.php?id={}", "/images/{}.jpg", "/%D8%AE%D8%A8%D8%B1/{}")
STATUSES = [200] * 88 + [304] * 5 + [404] * 4 + [301] * 2 + [500]


def write_log(path, lines, urls):
    """Three requests a second, with popularity by Zipf's law. Gives the number of distinct URLs."""
    chance, seen = random.Random(1), set()
    with path.open("w") as log:
        for line in range(lines):
            page, client = int(urls ** chance.random()), int(20_000 ** chance.random())
            seen.add(page)
            when = time.strftime("%d/%b/%Y:%H:%M:%S", time.gmtime(1_735_689_600 + line // 3))
            log.write(
                f'198.18.{client // 256}.{client % 256} - - [{when} +0000] "GET {SHAPES[page % 4].format(page)} '
                f'HTTP/1.1" {chance.choice(STATUSES)} {page * 7919 % 90_000} "https://example.org/{page % 50}" '
                f'"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{client % 40}.0"\n'
            )
    return len(seen)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--lines", type=int, nargs="+", default=[1_000_000], help="500000 5000000: 0.1 and 1 GB"
    )
    parser.add_argument("--urls", type=int, default=200_000, help="the site's size")
    parser.add_argument("--alone", action="store_true", help="leave GoAccess out")
    options = parser.parse_args()
    for lines in options.lines:
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "access.log")
            distinct = write_log(log, lines, options.urls)
            print(f"{lines:,} lines, {log.stat().st_size / 1e6:,.0f} MB, {distinct:,} distinct URLs")
            commands = {"saba import": [*SABA, "import", log, "-o", f"{folder}/out", "--workers", 1]}
            if shutil.which("goaccess") and not options.alone:
                commands["GoAccess"] = [
                    "goaccess",
                    log,
                    "--log-format=COMBINED",
                    "-o",
                    f"{folder}/report.html",
                ]
            for name, command in commands.items():
                cost = measure(*command)
                print(f"  {name:12} {lines / cost.cpu:9,.0f} lines a CPU-second, {cost.megabytes:5,.0f} MB")


if __name__ == "__main__":
    main()

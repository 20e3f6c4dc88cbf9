"""Importing Debian's handbook from a WARC: beside FastWARC and selectolax alone, on two workers, and at size."""

import argparse
import gzip
import sys
import tempfile
import uuid
from pathlib import Path

from measured import SABA, measure

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
BASELINE = """
import sys
from fastwarc.warc import ArchiveIterator, WarcRecordType
from selectolax.lexbor import LexborHTMLParser

for record in ArchiveIterator(open(sys.argv[1], "rb"), record_types=WarcRecordType.response):
    tree = LexborHTMLParser(record.reader.read())
    text = tree.body.text(separator=" ")
    links = [node.attributes.get("href") for node in tree.css("a[href]")]
"""


def write_warc(path, copies=None, megabytes=None):
    """Each copy of the handbook lies on hosts of its own. Gives the number of pages."""
    files, pages = sorted(HANDBOOK.glob("*-*/*.html")), 0
    with path.open("wb") as warc:
        while pages < len(files) * copies if copies else warc.tell() < megabytes * 10**6:
            copy, file = pages // len(files), files[pages % len(files)]
            block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + file.read_bytes()
            head = (
                f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <{uuid.uuid4().urn}>\r\n"
                f"WARC-Target-URI: http://{file.parent.name.lower()}.copy{copy}.example/{file.name}\r\n"
                "WARC-Date: 2025-01-01T00:00:00Z\r\nContent-Type: application/http;msgtype=response\r\n"
                f"Content-Length: {len(block)}\r\n\r\n"
            )
            record = head.encode() + block + b"\r\n\r\n"
            warc.write(gzip.compress(record, 3) if path.suffix == ".gz" else record)
            pages += 1
    return pages


def run_import(warc, workers):
    with tempfile.TemporaryDirectory() as output:
        return measure(*SABA, "import", warc, "-o", output, "--workers", workers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=4, help="handbooks in the run on one and two workers")
    parser.add_argument(
        "--megabytes", type=int, nargs="*", default=[], help="sizes for memory, such as 100 1000"
    )
    options = parser.parse_args()
    if not HANDBOOK.is_dir():
        sys.exit("This needs the package debian-handbook; run tests/lab/install.sh.")
    with tempfile.TemporaryDirectory() as folder:
        warc = Path(folder, "handbook.warc.gz")
        pages = write_warc(warc, copies=1)
        runs = [
            (measure(sys.executable, "-c", BASELINE, warc).cpu, run_import(warc, 1).cpu) for _ in range(3)
        ]
        bare, ours = map(min, zip(*runs, strict=True))
        print(
            f"{pages:,} pages, best of 3: FastWARC and selectolax {bare:.1f} CPU-s; saba import with its report"
        )
        print(f"  {ours:.1f} CPU-s, {pages / ours:,.0f} pages a CPU-second, {ours / bare:.2f} times as much")
        if options.copies:
            pages = write_warc(warc, copies=options.copies)
            one, two = run_import(warc, 1).wall, run_import(warc, 2).wall
            print(
                f"{pages:,} pages in one file: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times"
            )
        for megabytes in options.megabytes:
            plain = warc.with_suffix("")
            pages, cost = write_warc(plain, megabytes=megabytes), run_import(plain, 2)
            print(f"{megabytes:,} MB, {pages:,} pages: {cost.megabytes:,.0f} MB in the largest process")


if __name__ == "__main__":
    main()

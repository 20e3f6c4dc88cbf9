"""How long a search takes. Needs Debian's `debian-handbook`.

The large collection's pages are random paragraphs of the handbook, in each of its languages. They skip the
analysis, which is not measured here. Queries are drawn from the pages, so common words are common queries.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import saba
from saba.collection.index.live import LiveIndex
from saba.collection.writer import CollectionWriter
from saba.formats.warc.writer import Wire, exchange_records
from saba.records.rows import Capture, PageText
from saba.verdict.analysis import describe
from saba.web.html.parse import parse_html

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")
PAGES_PER_COMMIT = 2000
PARAGRAPHS_PER_PAGE = 12
QUERIES_PER_KIND = 100


def answer(url, body):
    return Capture(url=url, time=time.time(), status=200, headers={"content-type": "text/html"}, body=body)


def read_paragraphs():
    paragraphs = defaultdict(list)
    for path in sorted(HANDBOOK.glob("*/*.html")):
        texts = (" ".join(node.text.split()) for node in parse_html(path.read_text()).select("div.para"))
        paragraphs[path.parent.name[:2]] += [text for text in texts if len(text) > 80]
    return paragraphs


def build_collection(folder, paragraphs, pages, chance):
    words = 0
    with CollectionWriter(folder) as writer:
        index = LiveIndex(folder)
        writer.after_commit.append(index.follow)
        for number in range(pages):
            language = chance.choice(list(paragraphs))
            text = " ".join(chance.choices(paragraphs[language], k=PARAGRAPHS_PER_PAGE))
            capture = answer(f"http://site{number % 500}.example/{number}", text.encode())
            records = exchange_records(capture, Wire(b"", b"HTTP/1.1 200 OK\r\n\r\n", capture.body))
            capture.warc_file, capture.warc_offset = writer.append_warc(records)
            visit = describe(capture)
            visit.language, visit.title, visit.word_count = language, text[:50], text.count(" ") + 1
            visit.page_text = PageText(text, text[-100:])
            words += visit.word_count
            writer.add(visit)
            if writer.uncommitted == PAGES_PER_COMMIT:
                writer.commit()
        writer.commit()
        index.close()
    print(f"A collection of {pages:,} pages of {words / pages:,.0f} words")


def measure_queries(folder, paragraphs, chance):
    def run_of(language, length):
        words = chance.choice(
            [each for each in chance.choices(paragraphs[language], k=50) if " " in each]
        ).split()
        start = chance.randrange(max(len(words) - length, 1))
        return " ".join(words[start : start + length])

    def chinese():
        text = chance.choice([each for each in chance.choices(paragraphs["zh"], k=50) if not each.isascii()])
        return "".join(letter for letter in text if "\u4e00" <= letter <= "\u9fff")[:4]

    kinds = {
        "one English word": lambda: run_of("en", 1),
        "three English words": lambda: run_of("en", 3),
        "a phrase of three": lambda: f'"{run_of("en", 3)}"',
        "two words on one site": lambda: f"{run_of('en', 2)} site:site7.example",
        "two words of the Persian edition": lambda: run_of("fa", 2),
        "two words of the Russian edition": lambda: run_of("ru", 2),
        "four Chinese characters": chinese,
    }
    print(f"The first search, which checks the index against the pages: {timed(folder, 'debian')[0]:,.0f} ms")
    everything = []
    for kind, make in kinds.items():
        results = [timed(folder, make()) for _ in range(QUERIES_PER_KIND)]
        everything += results
        show(kind, results)
    show("all", everything)


def timed(folder, query):
    """A whole call: it opens the collection and the index, and makes ten snippets."""
    start, cpu_start = time.perf_counter(), time.process_time()
    hits = saba.search(folder, query)
    return (time.perf_counter() - start) * 1000, (time.process_time() - cpu_start) * 1000, bool(hits)


def show(kind, results):
    walls, cpus, found = zip(*results, strict=True)
    print(
        f"{kind:34} median {statistics.median(walls):5.1f} ms ({statistics.median(cpus):5.1f} CPU-ms), "
        f"95th percentile {statistics.quantiles(walls, n=20)[-1]:6.1f} ms, {statistics.mean(found):4.0%} answered"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    pages = parser.parse_args().pages
    if not HANDBOOK.exists():
        parser.error(f"{HANDBOOK} is missing; install debian-handbook")
    with tempfile.TemporaryDirectory() as scratch:
        paragraphs = read_paragraphs()
        build_collection(Path(scratch, "large"), paragraphs, pages, random.Random(1))
        measure_queries(Path(scratch, "large"), paragraphs, random.Random(2))


if __name__ == "__main__":
    main()

"""Times each command and its Python function on real pages, at two sizes, beside a peer that does the same job.

The large input is ten times the small. Then the crawl races other crawlers on three webs.
"""

import argparse
import json
import lzma
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from crawlers import print_race
from inputs import url_of, write_json_lines, write_log, write_warc
from measured import RIVALS, SABA, measure
from webs import WILD, handbook_web, persian_web, real_pages, real_web, rivals_python

LOG_LINES_PER_PAGE = 300
WEBS = {"web real": real_web, "web handbook": handbook_web, "web persian": persian_web}
# `label` serves until Ctrl-C, which comes here as soon as its page can be opened.
OPEN_LABELS = """
def stop(line):
    if line.startswith("Label at"):
        raise KeyboardInterrupt
saba.label("web", browser=False, progress=stop)
"""


class Job(NamedTuple):
    """It runs in a folder that holds the inputs. `web` is a fresh copy of the pages' collection."""

    command: str | None
    python: str
    peer: tuple[str, ...] = ()  # Its name, and its command.

    @property
    def by_python(self):
        return sys.executable, "-c", f"import json, saba\n{self.python}"

    @property
    def by_command(self):
        return [*SABA, *shlex.split(self.command)] if self.command else self.by_python


def jobs(pages, port):
    rival = (rivals_python(), RIVALS)
    flags = f"--delay 0 --connect-to ::127.0.0.1:{port}"
    keywords = f"delay=0, connect_to='::127.0.0.1:{port}'"
    crawl = f"crawl site0.example -o new --no-embeds {flags} --scope web --max-pages"
    return {
        "demo": Job("demo -o new", "saba.demo('new')"),
        "crawl of one page": Job(
            f"{crawl} 1",
            f"saba.crawl('site0.example', 'new', embeds=False, scope='web', max_pages=1, {keywords})",
        ),
        "crawl": Job(
            f"{crawl} {pages}",
            f"saba.crawl('site0.example', 'new', embeds=False, scope='web', max_pages={pages}, {keywords})",
        ),
        "import": Job(
            "import pages.warc.gz -o new --workers 1",
            "saba.import_files('pages.warc.gz', 'new', workers=1)",
            ("FastWARC, selectolax", *rival, "warc", "pages.warc.gz"),
        ),
        "import of a log": Job(
            "import access.log -o new --workers 1",
            "saba.import_files('access.log', 'new', workers=1)",
            ("GoAccess", "goaccess", "access.log", "--log-format=COMBINED", "-o", "goaccess.html"),
        ),
        "revisit": Job(
            f"revisit web --all --no-new-links {flags}",  # On the endless web, new links never run out.
            f"saba.revisit('web', all=True, new_links=False, {keywords})",
        ),
        "rejudge": Job("rejudge web --model other.saba", "saba.rejudge('web', model='other.saba')"),
        "survey": Job(f"survey urls.txt -o new {flags}", f"saba.survey('urls.txt', 'new', {keywords})"),
        "check": Job(f"check urls.txt {flags}", f"saba.check('urls.txt', {keywords})"),
        "classify": Job(
            "classify pages.jsonl --format jsonl",
            "list(saba.classify(map(json.loads, open('pages.jsonl'))))",
            ("selectolax", *rival, "texts", "pages.jsonl"),
        ),
        "status": Job("status web", "saba.status('web')"),
        "block": Job("block web site1.example --remove", "saba.block('web', 'site1.example', remove=True)"),
        "report": Job("report web -o report.html", "saba.report('web').save('report.html')"),
        "sql": Job("sql web 'SUMMARIZE pages'", "saba.sql('web', 'SUMMARIZE pages')"),
        "diff": Job("diff imported web", "saba.diff('imported', 'web')"),
        "search, with indexing": Job("search web music", "saba.search('web', 'music')"),
        "export": Job("export web -o corpus.jsonl", "saba.export('web', 'corpus.jsonl')"),
        "WARC to a corpus": Job(
            None,
            "saba.import_files('pages.warc.gz', 'new', workers=1); saba.export('new', 'corpus.jsonl', quality=True)",
            ("datatrove", *rival, "corpus", "pages.warc.gz"),
        ),
        "label": Job(None, OPEN_LABELS),
        "train": Job(
            "train labelled.jsonl --method forest -o new.saba",
            "saba.train('labelled.jsonl', output='new.saba', method='forest')",
        ),
        "evaluate": Job("evaluate labelled.jsonl", "saba.evaluate('labelled.jsonl')"),
    }


def prepare(folder, count):
    """Past the 3,136 real pages, they come again on other sites."""
    real = real_pages()
    pages = [real[number * 7 % (len(real) - 1)] for number in range(count)]
    write_warc(folder / "pages.warc.gz", pages)
    write_json_lines(folder / "pages.jsonl", ({"html": page.decode()} for page in pages))
    write_log(folder / "access.log", count * LOG_LINES_PER_PAGE)
    (folder / "urls.txt").write_text("".join(f"{url_of(number)}\n" for number in range(count)))
    with lzma.open(WILD) as lines:
        labelled = list(map(json.loads, lines))
    write_json_lines(folder / "labelled.jsonl", labelled[:: max(1, len(labelled) // count)][:count])
    measure(*SABA, "import", "pages.warc.gz", "-o", "imported", folder=folder)
    measure(*SABA, "train", "labelled.jsonl", "--method", "weak", "-o", "other.saba", folder=folder)


def cost(folder, runs, *command):
    """The cheapest of some runs, since a busy machine only adds time."""
    costs = []
    for _ in range(runs):
        for name in ("new", "web", "datatrove"):
            shutil.rmtree(folder / name, ignore_errors=True)
        shutil.copytree(folder / "imported", folder / "web")
        # `check` exits 1 for the dead links that it finds.
        costs.append(measure(*command, folder=folder, check="check" not in command))
    return min(costs)


def print_commands(names, pages, runs):
    with tempfile.TemporaryDirectory() as scratch, real_web() as web:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        for folder, count in ((small, pages // 10), (large, pages)):
            folder.mkdir()
            prepare(folder, count)
        print("| CPU-seconds | Small | Large | Growth | Python, large | MB, large | Peer, large |")
        print("|---" * 7 + "|")
        for name in names:
            job = jobs(pages, web.port)[name]
            less = cost(small, runs, *jobs(pages // 10, web.port)[name].by_command)
            more = cost(large, runs, *job.by_command)
            in_python = cost(large, runs, *job.by_python) if job.command else more
            has_peer = job.peer and shutil.which(job.peer[1])
            peer = f"{job.peer[0]}: {cost(large, runs, *job.peer[1:]).cpu:.1f}" if has_peer else ""
            figures = (f"{each:.1f}" for each in (less.cpu, more.cpu, more.cpu / less.cpu, in_python.cpu))
            print("|", " | ".join([name, *figures, f"{more.megabytes:.0f}", peer]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "only", nargs="*", default=[""], help="run only the jobs and webs whose name starts so"
    )
    parser.add_argument("--pages", type=int, default=3000, help="in the large input, and on the endless web")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    if options.pages < 1000:
        parser.error("--pages must be 1000 or more, so that the small input holds dead pages to train on")
    wanted = [name for name in (*jobs(0, 0), *WEBS) if name.startswith(tuple(options.only))]
    if names := [name for name in wanted if name not in WEBS]:
        print_commands(names, options.pages, options.runs)
    for name in filter(WEBS.__contains__, wanted):
        with WEBS[name]() as web:
            print_race(name, web, options.pages, options.runs)


if __name__ == "__main__":
    main()

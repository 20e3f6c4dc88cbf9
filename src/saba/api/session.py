"""What a crawl and a revisit share: the open collection, its index, the manager and the closing report."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from saba.census.report import publish
from saba.collection.index.live import LiveIndex
from saba.collection.runs import run_note
from saba.collection.writer import CollectionWriter
from saba.engine.limits import seldom_collecting
from saba.fetch.browser.chromium import find_chromium
from saba.fetch.exchange.routes import Router
from saba.jobs.crawl.admission.relevance import topic_terms
from saba.jobs.crawl.admission.scope import Filters
from saba.jobs.crawl.manager import CrawlProgress, Manager
from saba.jobs.crawl.settings import CrawlSettings
from saba.records.rows import SkipCause
from saba.verdict.page.model import model_name


class CrawlResult(NamedTuple):
    folder: Path
    report: Path
    pages: int
    sites: int
    verdicts: dict[str, int]
    stopped_by: str | None  # The limit that left URLs waiting, such as "max_pages".


def run_session(
    folder: Path,
    settings: CrawlSettings,
    command: Sequence[str],
    progress: Callable[[CrawlProgress], None] | None,
    work: Callable[[Manager, CollectionWriter], SkipCause | None],
) -> CrawlResult:
    with (
        open_run(folder, settings, command) as writer,
        Manager(writer, settings, topic_terms(settings), progress) as manager,
    ):
        with _indexing(writer, settings):
            stopped_by = work(manager, writer)
        helpers = manager.wind_down()
        summary = publish(writer.folder, model_name(settings.model), helpers)
    return CrawlResult(
        folder, folder / summary.path.name, summary.pages, summary.sites, summary.verdicts, stopped_by
    )


@contextlib.contextmanager
def open_run(folder: Path, settings: CrawlSettings, command: Sequence[str]) -> Iterator[CollectionWriter]:
    """Open the collection and note the run. `command` is the verb and its arguments, for the report."""
    # Whatever can be wrong with the options is found before the folder is touched.
    Router(settings)
    if settings.render != "never" and settings.cluster is None:
        find_chromium(settings.chromium)
    Filters(settings)
    topic_terms(settings)
    model = model_name(settings.model)
    with seldom_collecting(), CollectionWriter(folder) as writer:
        writer.note(run_note(command[0], command[1:], model))
        yield writer


def run_work(
    writer: CollectionWriter,
    settings: CrawlSettings,
    progress: Callable[[CrawlProgress], None] | None,
    work: Callable[[Manager, CollectionWriter], SkipCause | None],
) -> SkipCause | None:
    with Manager(writer, settings, topic_terms(settings), progress) as manager, _indexing(writer, settings):
        return work(manager, writer)


@contextlib.contextmanager
def _indexing(writer: CollectionWriter, settings: CrawlSettings) -> Iterator[None]:
    with contextlib.closing(LiveIndex(writer.folder)) as index:
        if settings.index:
            writer.after_commit.append(index.follow)
        try:
            yield
        finally:
            writer.before_erasure.append(index.close)
            if settings.index:
                writer.after_commit.remove(index.follow)

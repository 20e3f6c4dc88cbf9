"""`saba.survey`: takes a list in, has the crawler ask for its URLs, and searches the archives."""

import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import msgspec

from saba.api.archive_sources import check_archives, name_archives
from saba.api.keywords import SurveyOptions
from saba.api.session import open_run, run_work
from saba.census.measures.groups import find_grouping, require_grouping
from saba.census.report import publish, remembered_presentation
from saba.collection import layout
from saba.collection.derived.tables import Tables
from saba.collection.layout import ARCHIVE_CACHE
from saba.collection.reader import Collection
from saba.collection.remote.mirror import remote_url
from saba.collection.survey_parts import SurveyState, Wave, layout_of, list_part, survey_state
from saba.collection.writer import CollectionWriter
from saba.fetch.archives.sources import Archives, NamedArchive
from saba.fetch.exchange import loop
from saba.jobs.crawl.manager import CrawlProgress, Manager
from saba.jobs.crawl.revisit.schedule import due_pages, entries
from saba.jobs.crawl.settings import CrawlSettings, RunSettings
from saba.jobs.survey.archived_copies import ArchiveProgress, CopySearcher
from saba.jobs.survey.intake import StoredSeeds, adopt_list, store_list, store_sample
from saba.jobs.survey.settings import SurveySettings
from saba.records.options import as_flags, declared_options, settings_from
from saba.records.rows import SabaError, SkipCause
from saba.verdict.page.model import model_name

# A redirect may lead anywhere. With no link read, nothing else is admitted.
_CRAWL_OPTIONS: dict[str, Any] = {"scope": "web", "max_depth": 0, "links": False}


class SurveyResult(NamedTuple):
    folder: Path
    report: Path
    citations: Path  # The list as CSV, with Saba's columns after its own.
    survey: dict[str, Any]  # As in the report's JSON.
    stopped_by: str | None  # "max_time" or "max_disk", if one of those left work undone.


def survey(
    citations: str | Path | None,
    output: str | Path,
    *,
    progress: Callable[[CrawlProgress | ArchiveProgress], None] | None = None,
    **options: Unpack[SurveyOptions],
) -> SurveyResult:
    """Measure the link rot of a list, of papers, or of a sample of a collection, in the collection `output`.

    The same call resumes, and so does one with None for the list. `again=True` adds a wave.
    """
    started, folder = time.monotonic(), Path(output)
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    earlier = _earlier_survey(output)
    kept = earlier.manifest["settings"].get("crawl", {}) if earlier else {}
    shared = {each.name for each in declared_options(RunSettings)}
    settings = settings_from(SurveySettings, {name: kept[name] for name in shared & kept.keys()} | given)
    crawl = settings_from(CrawlSettings, {name: getattr(settings, name) for name in shared} | _CRAWL_OPTIONS)
    check_archives(settings.archive)
    sampled = citations is not None and _is_collection(citations)
    command = ["survey", *([str(citations)] if citations else []), "-o", str(output), *as_flags(settings)]
    with tempfile.TemporaryDirectory(prefix="saba-") as scratch:
        listed = _read_list(citations, earlier, Path(scratch) / "list.parquet", settings)
        state = survey_state(earlier) if earlier else SurveyState(("year",) if sampled else ())
        columns = layout_of(listed)
        for name in settings.by:
            require_grouping(name, columns)
        kept_by = [name for name in state.by if find_grouping(name, columns)]
        state.by = tuple(dict.fromkeys(settings.by or kept_by))
        sources = [*settings.archive, *([str(citations)] if sampled else [])]
        named = name_archives(sources, Path(scratch), settings.model)
        if not state.waves or (settings.again and state.waves[-1].finished and not state.again_under_way):
            state.waves.append(Wave(time.time()))
        state.again_under_way |= settings.again
        with open_run(folder, crawl, command) as writer:
            part = adopt_list(writer, listed)
            _remember(writer, state, settings)
            stopped_by = _ask(writer, crawl, part, state, progress)
            _remember(writer, state, settings)
            deadline = started + (settings.max_time or math.inf)
            if named and not stopped_by and not _search(writer, named, settings, deadline, progress):
                stopped_by = SkipCause.MAX_TIME
            published = publish(writer.folder, model_name(settings.model))
            state.again_under_way &= stopped_by is not None
            _remember(writer, state, settings)
    return SurveyResult(
        folder, folder / published.path.name, folder / layout.CITATIONS, published.survey or {}, stopped_by
    )


def _is_collection(source: str | Path) -> bool:
    return bool(remote_url(source)) or Path(source, layout.MANIFEST).exists()


def _earlier_survey(output: str | Path) -> Collection | None:
    if remote_url(output):
        raise SabaError("A survey is kept in a local folder; give one with -o.")
    if not (Path(output) / layout.MANIFEST).exists():
        return None
    collection = Collection(output)
    if list_part(collection) is None and collection.visit_count:
        raise SabaError(f"{output} is a collection of another kind; give the survey a folder of its own.")
    return collection


def _read_list(
    source: str | Path | None, earlier: Collection | None, part: Path, settings: SurveySettings
) -> Path:
    """Store the list as `part`, or find the stored one. The folder is not touched, so a fault leaves no trace."""
    if source is None:
        stored = list_part(earlier) if earlier else None
        if stored is None:
            raise SabaError(
                "There is no list, and no survey to resume; give a CSV file, a spreadsheet or a collection."
            )
        if settings.column or settings.date or settings.encoding:
            raise SabaError("--column, --date and --encoding say how to read the list; give the list again.")
        return stored
    path = Path("/dev/stdin" if source == "-" else source)
    if _is_collection(source):
        store_sample(Collection(source), part, settings)
    elif path.exists():
        store_list(path, part, settings)
    else:
        raise SabaError(f"{source} does not exist; give a CSV file, a spreadsheet or a collection.")
    return part


def _remember(writer: CollectionWriter, state: SurveyState, settings: SurveySettings) -> None:
    presentation = remembered_presentation(Collection(writer.folder))
    writer.save_settings(
        "report", presentation.with_given(settings.title, settings.author, settings.intervals)._asdict()
    )
    writer.save_settings("survey", msgspec.to_builtins(state))


def _ask(
    writer: CollectionWriter,
    settings: CrawlSettings,
    part: Path,
    state: SurveyState,
    progress: Callable[[CrawlProgress], None] | None,
) -> SkipCause | None:
    """Ask for the URLs that the latest wave has not asked for, and give the limit that stopped it, if any."""
    wave, stopped_by, seeds = state.waves[-1], None, StoredSeeds(part)

    def ask_again(manager: Manager, _: object) -> SkipCause | None:
        with Tables(Collection(writer.folder), keep=True) as tables:
            return manager.revisit(entries(tables, due_pages(tables, time.time(), None, wave.began)), None)

    if len(state.waves) > 1 and not wave.finished:
        stopped_by = run_work(writer, settings, progress, ask_again)
    stopped_by = stopped_by or run_work(writer, settings, progress, lambda manager, _: manager.crawl(seeds))
    wave.finished |= stopped_by is None
    return stopped_by


def _search(
    writer: CollectionWriter,
    named: list[NamedArchive],
    settings: SurveySettings,
    deadline: float,
    progress: Callable[[ArchiveProgress], None] | None,
) -> bool:
    cache = writer.folder / ARCHIVE_CACHE
    cache.mkdir(exist_ok=True)

    async def search() -> bool:
        async with Archives(named, settings, settings.model, cache / "answers.sqlite") as archives:
            return await CopySearcher(writer, archives, progress).run(drift=settings.drift, deadline=deadline)

    return loop.run(search())

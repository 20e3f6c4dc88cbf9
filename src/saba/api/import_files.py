"""`saba.import_files`."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, NamedTuple

from saba.census.report import publish
from saba.collection.block_file import block_list_of
from saba.collection.derived.tables import Tables
from saba.collection.index.filters import languages_of, listed
from saba.collection.reader import Collection
from saba.collection.remote.mirror import remote_url
from saba.collection.runs import run_note
from saba.collection.sampling.design import PAGES_PER_SITE, SampleSize, parse_sample_size
from saba.collection.writer import CollectionWriter
from saba.engine.cluster import ClusterEngine
from saba.engine.limits import workers_or_default
from saba.engine.local import LocalEngine
from saba.fetch.exchange.settings import NetworkSettings
from saba.formats.logs.access_logs import UNKNOWN_SITE
from saba.jobs.importing.browser_texts import use_browser_texts
from saba.jobs.importing.by_index.plan import ImportPlan
from saba.jobs.importing.by_index.run import IndexImport, IndexRequest, criteria_of, network_of
from saba.jobs.importing.coordinator import Coordinator
from saba.jobs.importing.inputs import is_stream
from saba.jobs.importing.originals import count_unresolved
from saba.jobs.importing.results import ImportCounts, ResultWriter
from saba.jobs.importing.run import (
    check_choices,
    draw_from_files,
    find_sources,
    refuse_empty_files,
    run_import,
)
from saba.jobs.importing.sources import ReadOptions, keep_in_collection
from saba.jobs.importing.splits import ARCHIVES, ImportSettings, parse_site
from saba.records.options import MODEL, Option, declared_options
from saba.records.rows import SabaError
from saba.verdict.analysis import AnalysisSettings
from saba.verdict.page.model import model_name
from saba.web.urls.filters import BlockList, UrlPatterns
from saba.web.urls.normal import host_of

_log = logging.getLogger(__name__)
_NETWORK = {each.name: each.option for each in declared_options(NetworkSettings)}

Paths = str | Path | Iterable[str | Path]


class _Figures(NamedTuple):
    """What an import did. The first five figures are about this run, the others about the whole collection."""

    files: int
    known_files: int  # Imported before, and passed over.
    rows: int
    repeated_rows: int  # Dropped, because another file tells of the same fetch.
    damage: int
    unresolved_revisits: int
    pages: int
    sites: int
    verdicts: dict[str, int]
    report: Path | str  # A URL, for a collection on shared storage.


class Imported(_Figures):
    plan: ImportPlan | None = None  # Of an import by index. After a dry run, nothing else is set.


def import_files(
    files: Paths,
    output: str | Path | None,
    *,
    site: Annotated[
        str | Sequence[str] | None,
        Option("HOST", "The site of a server log that names none. In an index, take only this site."),
    ] = None,
    log_format: Annotated[
        str | None, Option("FORMAT", "A log's format, as in Apache's LogFormat or nginx's log_format.")
    ] = None,
    verify: Annotated[bool, Option(help="Check the digests of records and the manifests of WACZs.")] = True,
    originals: Annotated[Paths, Option("DIR", "Older archives that revisits refer to.")] = (),
    sample_sites: Annotated[
        str | float | None, Option("N|P%", "Take only a random sample of the sites, such as 2000 or 1%.")
    ] = None,
    seed: Annotated[int, Option("K", "Another number draws another sample.", minimum=0)] = 0,
    language: Annotated[str | Iterable[str], Option("CODE", "Take only pages in this language.")] = (),
    exclude: Annotated[str | Sequence[str], Option("REGEX", "Leave out the URLs that match.")] = (),
    keep: Annotated[bool, Option(help="Copy the records taken into the collection.")] = False,
    links: Annotated[bool, Option(help="Without links it is smaller and faster, but has no graph.")] = True,
    model: Annotated[str | Path | None, MODEL] = None,
    workers: Annotated[int | None, Option("N", "Processes.", default_text="one a core, up to 8")] = None,
    cluster: Annotated[str | None, Option("ADDRESS", "Run on the workers of this Dask scheduler.")] = None,
    records_at: Annotated[
        str | Path | None,
        Option("BASE", "FILE is an index: take its records from this folder, http(s):// or s3:// address."),
    ] = None,
    common_crawl: Annotated[
        str | None,
        Option("CRAWL_ID", "Take records of this crawl, such as CC-MAIN-2025-43, by its own index."),
    ] = None,
    suffix: Annotated[
        str | Sequence[str], Option("SUFFIX", "In an index, take only hosts under this, such as .ir.")
    ] = (),
    dry_run: Annotated[
        bool, Option(help="Say how many records and bytes an index would give, and take none.")
    ] = False,
    connections: Annotated[int, Option("N", "Requests for records under way at once.")] = 4,
    delay: Annotated[
        float | None,
        Option(
            "SECONDS",
            "Between requests to a web server. Common Crawl's get no less than it asks.",
            "duration",
            default_text="0.2",
        ),
    ] = None,
    max_pages_per_site: Annotated[
        int | None,
        Option(
            "N",
            "In an index, take so many of a site's pages, at random.",
            minimum=1,
            default_text=f"{PAGES_PER_SITE} for a number of sites",
        ),
    ] = None,
    contact: Annotated[str | None, _NETWORK["contact"]] = None,
    proxy: Annotated[str | None, _NETWORK["proxy"]] = None,
    allow_private: Annotated[bool, _NETWORK["allow_private"]] = False,
    connect_to: Annotated[str | Sequence[str], _NETWORK["connect_to"]] = (),
    progress: Callable[[ImportCounts], None] | None = None,
) -> Imported:
    """Add archives and logs to the collection in `output`, and write its report.

    With `records_at` or `common_crawl`, `files` are indexes, and the records that they name are taken.
    The same call resumes. Warnings go to the logger "saba", and into the collection.
    """
    given, older, sites = _listed(files), _listed(originals), listed(site)
    by_index = bool(records_at or common_crawl)
    log_site = parse_site(sites[-1] if sites and not by_index else None)
    blocked = BlockList() if output is None else block_list_of(output)
    # An archive from a pipe is otherwise stored whole, with all that was to be left out.
    keep |= (
        bool(UrlPatterns(listed(exclude)) or blocked) and not by_index and any(map(is_stream, given + older))
    )
    size = SampleSize() if sample_sites is None else parse_sample_size(sample_sites)
    choices = ImportSettings(
        log_site,
        size.share,
        tuple(sorted(set(languages_of(_listed(language))))),
        keep,
        links,
        tuple(listed(exclude)),
        seed,
    )
    for flag, value in {
        "--suffix": suffix,
        "--dry-run": dry_run,
        "--max-pages-per-site": max_pages_per_site,
        "More than one --site": len(set(sites)) > 1,
    }.items():
        if value and not by_index:
            raise SabaError(f"{flag} needs --records-at or --common-crawl; add one, or leave it out.")
    if by_index and older:
        raise SabaError("--originals does not apply to an import by index; leave it out.")
    if not given and not common_crawl:
        raise SabaError("No file to import was given; name archives or logs, or - for standard input.")
    if output is None and not dry_run:
        raise SabaError("No collection was named; give a folder with -o.")
    processes_wanted, judged_by = workers_or_default(workers), model_name(model)
    if cluster and not by_index and any(map(is_stream, given + older)):
        raise SabaError(
            "A cluster's workers cannot read a pipe; save it to a shared folder and give that file."
        )
    settings = AnalysisSettings(model=str(Path(model).absolute()) if model else None)
    arguments = [*given, "-o", str(output), *choices.as_arguments(), *["--no-verify"] * (not verify)]
    others: dict[str, Sequence[object]] = {
        "--model": [model],
        "--sample-sites": [size.sites],
        "--originals": older,
        "--log-format": [log_format],
        "--records-at": [records_at],
        "--common-crawl": [common_crawl],
        "--site": sites * by_index,
        "--suffix": listed(suffix),
        "--max-pages-per-site": [max_pages_per_site],
    }
    arguments += [
        word for flag, values in others.items() for each in values if each for word in (flag, str(each))
    ]
    note = run_note("import", arguments, judged_by)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="saba-")))
        if by_index:
            network = network_of(connections, delay, contact, proxy, allow_private, listed(connect_to))
            criteria = criteria_of(choices, sites + listed(suffix), blocked)
            budget = max_pages_per_site or (PAGES_PER_SITE if size.sites else None)
            request = IndexRequest(
                given, str(records_at or ""), common_crawl, criteria, network, size, budget
            )
            indexed = stack.enter_context(closing(IndexImport(request, scratch)))
            if dry_run:
                planned = Imported(0, 0, 0, 0, 0, 0, 0, 0, {}, "")
                planned.plan = indexed.dry_run(Path(output) if output else None, progress)
                return planned
        assert output is not None
        if not by_index:
            found = find_sources(given, Path(output), scratch, ReadOptions(log_format, verify))
            check_choices(found.sources, choices, size)
            archives = (
                find_sources(older, Path(output), scratch, ReadOptions(None, False)).sources if older else []
            )
            archives = [source for source in archives if source.kind in ARCHIVES]
        workers_open = stack.enter_context(ExitStack())
        engine = ClusterEngine(cluster) if cluster else LocalEngine(processes_wanted)
        workers_open.enter_context(engine)
        writer = stack.enter_context(CollectionWriter(output))
        if not keep and not by_index:
            for sources in (found.sources, archives):
                sources[:] = [keep_in_collection(source, scratch, writer.folder) for source in sources]
        writer.note(note)
        with workers_open:
            results = ResultWriter(writer, blocked, progress)
            coordinator = Coordinator(
                results, engine, settings, verify, None if engine.is_local else writer.open_drop()
            )
            if size.sites and not by_index:
                choices = draw_from_files(coordinator, found.sources, size, choices, given)
            plan = indexed.run(coordinator) if by_index else None
            repeated = 0 if by_index else run_import(coordinator, found, choices, archives)
        use_browser_texts(writer, settings)
        summary, tally = publish(writer.folder, judged_by), coordinator.tally
        with Tables(Collection(writer.folder)) as tables:
            unresolved = count_unresolved(tables)
            if tally.rows and tables.fetch("FROM rows WHERE site = ? LIMIT 1", [host_of(UNKNOWN_SITE)]):
                _log.warning("a log names no host, so its pages are under %s; --site names it", UNKNOWN_SITE)
    if not by_index:
        refuse_empty_files(coordinator)
    if tally.excluded:
        _log.warning("%d rows were left out, being on the block list or excluded", tally.excluded)
    url = remote_url(output)
    report = f"{url}/{summary.path.name}" if url else summary.path
    done = Imported(
        *(tally.files, tally.known_files, tally.rows, repeated, tally.damage),
        *(unresolved, summary.pages, summary.sites, summary.verdicts, report),
    )
    done.plan = plan
    return done


def _listed(given: Paths) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else [str(each) for each in given]

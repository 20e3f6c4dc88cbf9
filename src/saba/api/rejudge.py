"""`saba.rejudge`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from saba.census.report import publish
from saba.collection.derived.tables import Tables
from saba.collection.reader import Collection
from saba.collection.runs import run_note
from saba.collection.writer import CollectionWriter
from saba.engine.limits import workers_or_default
from saba.jobs.rejudge import RejudgeProgress, rejudge_rows
from saba.records.options import MODEL, Option
from saba.verdict.analysis import AnalysisSettings
from saba.verdict.page.model import model_name


@dataclass(frozen=True)
class RejudgeResult:
    report: Path
    model: str
    read: int  # Stored pages read again. Those that this model has judged under today's rules are not.
    changes: dict[tuple[str, str], int]  # URLs, by their final verdict before and after.
    verdicts: dict[str, int]


def rejudge(
    collection: str | Path,
    *,
    model: Annotated[str | Path | None, MODEL] = None,
    workers: Annotated[int | None, Option("N", "Processes.", default_text="one a core, up to 8")] = None,
    progress: Callable[[RejudgeProgress], None] | None = None,
) -> RejudgeResult:
    """Judge the stored pages again with `model` and today's signatures, with no request, and rewrite the report.

    The same call resumes. Later crawls and revisits of the collection go on with this model.
    """
    name, processes = model_name(model), workers_or_default(workers)
    settings = AnalysisSettings(model=str(Path(model).absolute()) if model else None, links=False)
    Collection(collection)  # Raises if there is none, where the writer would create one.
    with CollectionWriter(collection) as writer, Tables(Collection(writer.folder)) as before:
        before.need("pages")
        read = rejudge_rows(writer, settings, name, processes, progress or (lambda _: None))
        writer.note(run_note("rejudge", [str(collection), *(["--model", str(model)] if model else [])], name))
        writer.commit()
        if remembered := writer.manifest["settings"].get("crawl"):
            writer.save_settings("crawl", remembered | {"model": settings.model})
        summary = publish(writer.folder)
        with Tables(Collection(writer.folder), beside=before) as after:
            after.need("pages")
            changes = after.fetch(f"""
                SELECT old.final_verdict, new.final_verdict, count(*)
                FROM {before.schema}.pages old JOIN pages new USING (url)
                WHERE old.final_verdict <> new.final_verdict GROUP BY ALL ORDER BY 3 DESC, 1, 2
            """)
    changed = {(old, new): count for old, new, count in changes}
    return RejudgeResult(Path(collection) / summary.path.name, name, read, changed, summary.verdicts)

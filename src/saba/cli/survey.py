"""`saba survey`."""

from typing import TYPE_CHECKING, Any

import click

from saba.cli.options import Verb, config_option
from saba.jobs.survey.settings import SurveySettings

if TYPE_CHECKING:
    from saba.api.survey import SurveyResult


@click.command("survey", cls=Verb, declared_by=lambda: [SurveySettings])
@click.argument("citations", metavar="[LIST]", required=False)
@click.option("-o", "--output", metavar="DIR", required=True, help="The survey's folder.")
@config_option
def command(citations: str | None, output: str, **options: Any) -> None:
    """Measure the link rot of a list, and write DIR/report.html and DIR/citations.csv.

    LIST is a table or a text file of URLs; a RIS, BibTeX or CSL JSON file; a PDF, a Word file or a folder of them;
    or a collection, which is sampled by year of capture. Run the same command again to resume.
    """
    from saba.api.survey import survey
    from saba.cli.progress import StatusLine
    from saba.jobs.survey.archived_copies import ArchiveProgress

    worked = False

    def show(progress: Any) -> None:
        nonlocal worked
        worked |= isinstance(progress, ArchiveProgress) or progress.requests > 0
        if isinstance(progress, ArchiveProgress):
            status.show(f"{progress.searches_done:,} of {progress.searches:,} URLs looked up in the archives")
        else:
            status.show_crawl(progress)

    try:
        with StatusLine() as status:
            result = survey(citations, output, progress=show, **options)
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        raise
    click.echo("\n".join(_summary(result, worked or bool(options.get("again")))), err=True)


def _summary(result: "SurveyResult", worked: bool) -> list[str]:
    from saba.records.reasons import counted

    found = result.survey
    rot = "" if found["percent"] is None else f" ({found['percent']:.1f}%)"
    at_most = f", so rot may be up to {found['percent_at_most']:.1f}%" if found["unknown"] and rot else ""
    wave = f"Wave {len(found['waves'])}, " if found["waves"] else ""
    lines = [
        f"{wave}{counted(found['urls'], 'URL')}: {found['dead']:,} dead{rot}, {found['unknown']:,} unknown{at_most}.",
    ]
    if rot or found["dead_by_status"]:
        lines.append(
            f"Status codes alone would give {found['percent_by_status']:.1f}%, "
            f"and miss {found['missed_by_status']:,} of the dead."
        )
    if found["replaced"]:
        lines.append(
            f"With {counted(found['replaced'], 'replaced page')}, rot is {found['percent_with_replaced']:.1f}%."
        )
    if found["no_address"]:
        lines.append(f"{counted(found['no_address'], 'row')} with no web address, which the report lists.")
    if found["recovery"]:
        lines.append(
            "Of the dead, {recoverable:,} recoverable, {lost:,} lost, {not_known:,} not known.".format(
                **found["recovery"]
            )
        )
    if result.stopped_by:
        lines.append(f"--{result.stopped_by.replace('_', '-')} ended the run early; run it again to go on.")
    elif found["waiting"]:
        lines.append(
            f"{counted(found['waiting'], 'URL')} had to be put off; run it again later to ask for them."
        )
    elif not worked:
        lines.append("Nothing is left to ask for. To try every URL again, as a new wave, add --again.")
    return [*lines, f"Rows: {result.citations}", f"Report: {result.report}"]

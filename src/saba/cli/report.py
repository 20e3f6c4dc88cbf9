"""`saba report`."""

import sys
from pathlib import Path
from typing import Literal

import click


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@click.option(
    "--against",
    metavar="NAME",
    multiple=True,
    help="Add a published study: persian-crawl-2006, persian-proxy-2006, chile-2004, greece-2004 or "
    "common-crawl-2026-30. Repeatable.",
)
@click.option(
    "--where",
    metavar="CLAUSE",
    multiple=True,
    help="Count only some pages: suffix=.ir, site=HOST, language=fa, period=2024-01..2024-06, or a SQL "
    "condition on the view pages. Repeatable.",
)
@click.option("--by", type=click.Choice(["month", "year"]), help="Set each period side by side.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["html", "json", "csv", "markdown"], case_sensitive=False),
    help="By default that of -o's extension, markdown on a terminal, else html.",
)
@click.option(
    "--locale", type=click.Choice(["en", "fa"], case_sensitive=False), default="en", show_default=True
)
@click.option("-o", "--output", metavar="PATH", help="Write here, not to standard output.")
def command(
    folders: tuple[str, ...],
    against: tuple[str, ...],
    where: tuple[str, ...],
    by: Literal["month", "year"] | None,
    format_: str | None,
    locale: str,
    output: str | None,
) -> None:
    """Write the census of one collection, or of several side by side."""
    from saba.api.report import report

    result = report(*folders, against=against, where=where, by=by)
    if where:
        for name, census in result.collections.items():
            if census.get("pages") == 0:
                click.echo(f"saba: no page of {name} matches --where.", err=True)
    if output in (None, "-"):
        sys.stdout.write(result.render(format_ or ("markdown" if sys.stdout.isatty() else "html"), locale))
    else:
        click.echo(f"Wrote {result.save(output or Path(), format_, locale)}", err=True)

"""`saba report`."""

import click


@click.command("report")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@click.option("--format", "format_", type=click.Choice(["html", "json"]), default="html")
def command(folders: tuple[str, ...], format_: str) -> None:
    """Write the census of one collection, or of several side by side."""
    from saba.api.report import report

    click.echo(report(*folders).render(format_))

"""`saba export`."""

from typing import Any

import click


@click.command("export")
@click.argument("folder", metavar="DIR")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "parquet", "csv", "graphml", "cdxj", "seeds"], case_sensitive=False),
    help="By default as the output's name says, or jsonl.",
)
@click.option(
    "-o", "--output", metavar="PATH", help="A file, or for csv a folder. Standard output by default."
)
@click.option("--language", multiple=True, metavar="CODE", help="Only pages in this language, as in `fa`.")
@click.option("--site", multiple=True, metavar="HOST", help="Only this host and those under it, as in `.ir`.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="Leave out the URLs that match.")
@click.option("--min-words", type=click.IntRange(0), metavar="N", help="Leave out texts of fewer words.")
@click.option("--keep-near-duplicates", is_flag=True, help="Keep texts that are nearly the same as another.")
@click.option("--drop-opted-out", is_flag=True, help="Leave out pages that opt out of text mining.")
@click.option("--table", metavar="NAME", help="For csv, one view. For seeds, `missing` or `popular`.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the first N seeds.")
def command(folder: str, output: str | None, **options: Any) -> None:
    """Export a clean corpus, the tables, the site graph, a replay index or seeds.

    \b
    jsonl, parquet  the main text of each living page, once
    csv             every table into a folder, or one into a file
    graphml         sites and the links between them
    cdxj            an index with which pywb replays the WARCs
    seeds           what an archive lacks, or a log's popular URLs
    """
    from saba.api.export import export

    click.echo(export(folder, output, **options), err=True)

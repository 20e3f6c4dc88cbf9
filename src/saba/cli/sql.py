"""`saba sql`."""

import sys

import click


@click.command("sql")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@click.argument("query")
@click.option(
    "--format", "format_", type=click.Choice(["text", "jsonl", "csv"]), default="text", show_default=True
)
def command(folders: tuple[str, ...], query: str, format_: str) -> None:
    """Query collections with DuckDB's SQL, read-only.

    The views are visits, pages, skipped, links, sites, ranks, freshness, missing and notes. With several
    collections, the column `collection` says whose a row is.
    """
    from saba.derive.queries import run_query
    from saba.formats.result_rows import write_rows

    with run_query(folders, query) as (columns, rows):
        write_rows(sys.stdout, columns, rows, format_)

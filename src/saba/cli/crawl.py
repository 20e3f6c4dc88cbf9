"""`saba crawl`."""

from typing import Any

import click

from saba.cli.options import config_option, given, network_options, run_options


@click.command("crawl")
@click.argument("seeds", metavar="SEED...", nargs=-1)
@click.option("-o", "--output", metavar="DIR", required=True, help="The collection's folder.")
@click.option(
    "--scope",
    type=click.Choice(["site", "domain", "web"]),
    help="The seeds' hosts (with or without www), their whole domains, or anywhere.  [default: site]",
)
@click.option("--suffix", multiple=True, help="Also any host under this, such as .ir. Repeatable.")
@click.option("--include", multiple=True, metavar="REGEX", help="Only URLs that match one of these.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="No URL that matches. Repeatable.")
@click.option("--embeds/--no-embeds", default=None, help="Images, styles and scripts.  [default: embeds]")
@click.option(
    "--ignore-nofollow", is_flag=True, default=None, help="Follow nofollow links; robots.txt still holds."
)
@click.option("--language", multiple=True, metavar="CODE", help="Steer towards a language, such as fa.")
@click.option("--topic", metavar="WORDS", help="Steer towards pages with these words.")
@click.option(
    "--topic-file", multiple=True, metavar="PATH", help="Steer towards pages like this file or folder."
)
@click.option(
    "--order",
    type=click.Choice(["focus", "breadth"]),
    help="By promise, or by depth.  [default: focus if there is a language or topic]",
)
@click.option(
    "--tunnel", type=int, metavar="N", help="Pages in a row outside the focus to pass.  [default: 3]"
)
@click.option(
    "--text-only", is_flag=True, default=None, help="HTML only, and keep bodies only in --language."
)
@click.option("--max-pages", type=int, metavar="N", help="Pages in the collection, over all runs.")
@click.option("--max-pages-per-site", type=int, metavar="N", help="Pages from one host.")
@click.option("--max-pages-per-pattern", type=int, metavar="N", help="Pages that differ only in a number.")
@click.option("--max-depth", type=int, metavar="N", help="Links from a seed. Sitemaps are then not read.")
@click.option("--retry-failed", is_flag=True, default=None, help="Ask again for what failed in earlier runs.")
@run_options()
@network_options(default_delay="1")
@config_option
def command(seeds: tuple[str, ...], output: str, **options: Any) -> None:
    """Crawl a web and write DIR/report.html.

    A SEED is a URL, a bare host, or a text or CSV file of them. Run the same command again to resume;
    with no SEED, it resumes with the options of the last run.
    """
    from saba.api.crawl import crawl
    from saba.cli.progress import StatusLine, print_result

    try:
        with StatusLine() as status:
            result = crawl(seeds, output, progress=status.show_crawl, **given(options))
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        raise
    print_result(result, status.last)

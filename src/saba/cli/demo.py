"""`saba demo`."""

import click


@click.command("demo")
@click.option("-o", "--output", metavar="DIR", default="saba-demo", show_default=True, help="The collection.")
def command(output: str) -> None:
    """Crawl a small built-in web on loopback, and write its report."""
    import shlex

    from saba.api.demo import demo
    from saba.cli.progress import StatusLine, print_result

    with StatusLine() as status:
        result = demo(output, progress=status.show_crawl)
    print_result(result, status.last)
    folder = shlex.quote(output)
    query = "SELECT url, verdict, reason FROM pages WHERE verdict <> 'ok'"
    click.echo(f'Next, try:\n  saba search {folder} باغ\n  saba sql {folder} "{query}"', err=True)

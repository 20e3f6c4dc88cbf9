"""`saba evaluate`."""

from pathlib import Path
from typing import Any

import click

from saba.cli.train import METHODS


@click.command("evaluate")
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@click.option(
    "--method",
    "methods",
    type=click.Choice([*METHODS, "all"]),
    multiple=True,
    help="Cross-validate this method; repeatable.  [default: default]",
)
@click.option(
    "--weighting",
    "weightings",
    type=click.Choice(["tf", "bm25"]),
    multiple=True,
    help="For knn, id3 and forest; repeatable.  [default: tf]",
)
@click.option("--model", "models", metavar="PATH", multiple=True, help="Test a finished model, or `shipped`.")
@click.option("--folds", default=5, show_default=True)
@click.option("--curves/--no-curves", default=True, help="Learning curves, in JSON and HTML.")
@click.option("--adapt", is_flag=True, help="As in `saba train`. Only for sites new to the shipped model.")
@click.option("--catalogues", metavar="DIR", help="As in `saba train`.")
@click.option("--dictionary", metavar="FILE", help="As in `saba train`.")
@click.option("--format", "format_", type=click.Choice(["text", "json", "html"]), help="[default: text]")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
def command(corpora: tuple[str, ...], format_: str | None, output: Path | None, **options: Any) -> None:
    """Measure methods on sites that they were not trained on.

    CORPUS is as in `saba train`. Pages are split by their `group`, or else by their `site`.
    """
    from saba.api.evaluate import evaluate

    if output and not output.absolute().parent.is_dir():
        raise click.UsageError(f"The folder of {output} does not exist")
    format_ = format_ or {".json": "json", ".html": "html"}.get(output.suffix if output else "", "text")
    options["curves"] &= format_ != "text"
    text = evaluate(*corpora, progress=lambda line: click.echo(line, err=True), **options).render(format_)
    if output:
        output.write_text(text + "\n", encoding="utf-8")
    else:
        click.echo(text)

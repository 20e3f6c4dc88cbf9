"""`saba train`."""

from typing import Any

import click

METHODS = ["default", "weak", "knn", "id3", "forest"]


@click.command("train", context_settings={"show_default": True})
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The file to write.")
@click.option("--method", type=click.Choice(METHODS), default="default")
@click.option("--adapt", is_flag=True, help="default: start from the shipped model. Best for small corpora.")
@click.option("--adapt-from", metavar="MODEL", help="default: start from this model.")
@click.option("--catalogues", metavar="DIR", help="default: also learn from these programs' translations.")
@click.option("--dictionary", metavar="FILE", help="The paper's methods: more error words, one on each line.")
@click.option("--weighting", type=click.Choice(["tf", "bm25"]), default="tf", help="knn, id3, forest.")
@click.option("--neighbours", type=int, help="weak, knn: the k of k-NN.  [default: 10 and 150]")
@click.option("--trees", default=5, help="forest.")
@click.option("--max-depth", type=int, help="id3, forest.  [default: no limit]")
@click.option("--tree-threshold", default=0.5, help="forest: the probability at which a tree votes soft 404.")
@click.option("--vote-share", default=0.5, help="forest: the share of trees that must vote so.")
@click.option("--alpha", default=1.5, help="The quantiser's α.")
@click.option("--powers", default=4, help="The quantiser's k.")
@click.option("--steps", default=36, help="The quantiser's T.")
def command(corpora: tuple[str, ...], adapt: bool, adapt_from: str | None, **options: Any) -> None:
    """Fit a page model, for --model in other commands.

    CORPUS is a JSON Lines file of labelled pages, a folder of them, or a collection after `saba label`.
    """
    from saba.api.train import train

    path = train(*corpora, adapt=adapt_from or adapt, **options)
    click.echo(f"Wrote {path} ({path.stat().st_size / 1e6:.2f} MB). Use it with --model {path}.", err=True)

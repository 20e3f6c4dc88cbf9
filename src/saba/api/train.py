"""`saba.train`."""

from pathlib import Path

from saba.records import SabaError
from saba.training.options import Options, require_extra
from saba.verdict.model_file import write_model


def train(
    *corpora: str | Path,
    output: str | Path,
    method: str = "default",
    weighting: str = "tf",
    adapt: bool | str | Path = False,
    catalogues: str | Path | None = None,
    dictionary: str | Path | None = None,
    neighbours: int | None = None,
    trees: int = 5,
    max_depth: int | None = None,
    tree_threshold: float = 0.5,
    vote_share: float = 0.5,
    alpha: float = 1.5,
    powers: int = 4,
    steps: int = 36,
) -> Path:
    """Fit a page model to labelled pages and write it to `output`.

    `adapt` starts from the shipped model, or from the model at that path. docs/workbench.md has the rest.
    """
    options = Options(
        method, weighting, neighbours, trees, max_depth, tree_threshold, vote_share, alpha, powers, steps
    )
    if method != "default" and (adapt or catalogues):
        raise SabaError(
            f"The method {method} takes neither --adapt nor --catalogues; use the method default."
        )
    path = Path(output)
    if path.is_dir() or not path.absolute().parent.is_dir():
        raise SabaError(f"The model cannot be written to {path}; name a file in a folder that exists.")
    if path.resolve() in {Path(corpus).resolve() for corpus in corpora} or ".jsonl" in path.suffixes:
        raise SabaError(f"{path} is the name of a corpus; give the model a name of its own.")
    require_extra()
    from saba.training.trainer import Trainer

    write_model(
        Trainer(corpora, dictionary=dictionary, catalogues=catalogues, adapt=adapt).fit(options), path
    )
    return path

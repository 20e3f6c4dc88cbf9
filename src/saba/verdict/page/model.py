"""What every page model offers, and the loading of one."""

from pathlib import Path
from typing import Protocol

from saba.records.rows import Judgement, SabaError
from saba.verdict.page.default_model import LAYERS, DefaultModel
from saba.verdict.page.model_file import FORMAT_VERSION, StoredModel, damaged, read_model
from saba.web.html.parse import Page

SHIPPED_MODEL = Path(__file__).parent / "default.saba"


class PageModel(Protocol):
    name: str  # Identifies the model in a report's methods section.

    def judge(self, page: Page) -> Judgement:
        """The verdict on a page that came with status 200, from the page alone."""
        ...


def load_model(path: Path | str | None = None) -> PageModel:
    """The model in a file, or the shipped one."""
    file = SHIPPED_MODEL if path is None else Path(path)
    stored, checksum = read_model(file)
    try:
        return build_model(stored, _name(stored, checksum))
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise damaged(file) from error


def model_name(path: Path | str | None = None) -> str:
    """The name by which rows and reports know a model. A user's file is tried out, so that it fails early."""
    return _name(*read_model(SHIPPED_MODEL)) if path is None else load_model(path).name


def _name(stored: StoredModel, checksum: str) -> str:
    return f"{stored.method} {checksum}"


def judge_all(model: PageModel, pages: list[Page]) -> list[Judgement]:
    """Judge several pages at once, which gives the same as judging each, but faster."""
    return model.judge_all(pages) if isinstance(model, DefaultModel) else [*map(model.judge, pages)]


def build_model(stored: StoredModel, name: str) -> PageModel:
    if stored.method == "default":
        return DefaultModel(_migrated(stored) if stored.version < FORMAT_VERSION else stored, name)
    from saba.verdict.page.paper_models import PAPER_MODELS

    if stored.method not in PAPER_MODELS:
        raise SabaError(f"This Saba does not know models of the method «{stored.method}»; upgrade it.")
    return PAPER_MODELS[stored.method](stored, name)


def _migrated(stored: StoredModel) -> StoredModel:
    """Brings a model of format 1 or 2 to today's, in memory.

    Labels teach which sentences are messages, and those weights are kept. The old network knew nothing of a
    page's own text, so the shipped one takes its place.
    """
    shipped = read_model(SHIPPED_MODEL)[0].arrays
    return stored._replace(
        arrays=stored.arrays | {name: shipped[name] for name in LAYERS}, version=FORMAT_VERSION
    )

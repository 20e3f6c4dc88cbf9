"""What every page model offers, and the loading of one."""

from pathlib import Path
from typing import Protocol

from saba.records import Judgement, SabaError, Verdict
from saba.web.html import Page


class PageModel(Protocol):
    name: str  # Identifies the model in a report's methods section.

    def judge(self, page: Page) -> Judgement:
        """The verdict on a page that came with status 200, from the page alone."""
        ...


class StatusOnly:
    """Takes every page at its status's word, which leaves soft 404s to site evidence."""

    name = "status only"

    def judge(self, page: Page) -> Judgement:
        return Judgement(Verdict.OK, "answered with a page", 0.0)


def load_model(path: Path | str | None = None) -> PageModel:
    """The model in a file, or the shipped one."""
    if path is not None:
        raise SabaError(f"{path} is not a Saba model.")
    return StatusOnly()

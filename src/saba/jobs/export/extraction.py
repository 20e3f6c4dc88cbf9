"""Takes a page's own text, date and terms of reuse from its body: an export's first pass, in a supervised child."""

from datetime import date

import msgspec

from saba.collection.index.body_text import StoredBody
from saba.jobs.export.rights import declared_licence, declared_opt_outs
from saba.jobs.export.site_repeats import line_keys
from saba.web.html.dates import published_date
from saba.web.html.own_text import Line
from saba.web.html.parse import Page, prepare_own_texts


class PageBody(msgspec.Struct, array_like=True, gc=False):
    body: StoredBody
    fetched: date
    language: str


class Draft(msgspec.Struct, array_like=True, gc=False):
    """A page's own text, before what its site repeats is taken out."""

    title: str
    lines: list[Line]
    line_keys: bytes
    published: str
    licence: str
    opt_outs: list[str]


class Extractor:
    """Reads bodies into drafts."""

    def __init__(self, _: None) -> None:
        pass

    def __call__(self, task: PageBody) -> Draft:
        return self.batch([task])[0]

    def batch(self, tasks: list[PageBody]) -> list[Draft]:
        """Makes drafts of many pages, a stage at a time, which keeps each stage's code in the processor's cache."""
        bodies = [task.body for task in tasks]
        pages = [body.parsed() for body in bodies]
        prepare_own_texts(pages)
        return list(map(_draft, tasks, pages, list(map(_lines, bodies, pages))))


def _lines(body: StoredBody, page: Page) -> list[Line]:
    if not body.is_plain_text():
        return page.own.lines()
    text = body.decoded().replace("\r\n", "\n").replace("\0", "").strip()
    return [Line("\n", line, 1.0, chosen=True, is_label=False) for line in text.split("\n")]


def _draft(task: PageBody, page: Page, lines: list[Line]) -> Draft:
    body, title = task.body, page.own.headline or page.title
    published = published_date(page, body.url, task.fetched, task.language)
    return Draft(
        title=title,
        lines=lines,
        line_keys=line_keys(title, lines, page.blocks.texts),
        published=published.isoformat() if published else "",
        licence=declared_licence(body.url, body.headers, page),
        opt_outs=declared_opt_outs(body.headers, page),
    )

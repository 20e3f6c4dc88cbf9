"""Compares two bodies of one URL. It parses them, so it runs in a supervised child."""

import msgspec

from saba.engine.supervisor import Supervised
from saba.verdict.history import Drift, Outline, drift, outline
from saba.web.html.charsets import decode_text
from saba.web.html.content_lines import content_lines, text_lines
from saba.web.html.parse import parse_page
from saba.web.text.changes import Copy, difference
from saba.web.urls.normal import host_of


class ComparedBody(msgspec.Struct):
    row_id: int
    time: float
    is_html: bool
    content_type: str | None
    content: bytes


class Pair(msgspec.Struct):
    url: str
    before: ComparedBody
    after: ComparedBody


class Comparison(msgspec.Struct):
    changed: bool
    gone: tuple[int, ...]  # See `changes.Difference`.
    come: tuple[int, ...]
    drift: Drift | None  # Only where it is large enough to count against the page.


class NoSettings(msgspec.Struct):
    pass


def supervised_comparer() -> Supervised[Pair, Comparison]:
    return Supervised(Comparer, NoSettings(), Pair, Comparison)


class Comparer:
    def __init__(self, _: NoSettings) -> None:
        # Pairs come in order, so one's later body is often the next one's earlier.
        self._last: tuple[ComparedBody, str, Copy] | None = None

    def __call__(self, pair: Pair) -> Comparison:
        old_text, old = self._read(pair.before, pair.url)
        new_text, new = self._read(pair.after, pair.url)
        found = difference(old, new)
        moved = None
        if found.changed and pair.before.is_html and pair.after.is_html and _mostly_gone(old, new):
            moved = drift(_outline(old_text, pair.url), _outline(new_text, pair.url))
        return Comparison(*found, moved if moved and (moved.replaced or moved.emptied) else None)

    def _read(self, body: ComparedBody, url: str) -> tuple[str, Copy]:
        if self._last is None or self._last[0] != body:
            text = decode_text(body.content, body.content_type, host_of(url)).text
            lines = content_lines(text, url) if body.is_html else text_lines(text)
            self._last = body, text, Copy(lines, body.time)
        return self._last[1:]


def _mostly_gone(old: Copy, new: Copy) -> bool:
    """Whether most of the old text is gone. This cheap test spares an edited page two more parses."""
    kept = set(new.lines)
    return sum(len(line.text) * (-1 if line in kept else 1) for line in old.lines) > 0


def _outline(html: str, url: str) -> Outline:
    return outline(parse_page(html, styles=False), url)

"""Judges a capture, takes its own text, and tells whether a stranger has its site. Supervised children parse it."""

from collections.abc import Callable
from functools import cached_property

import msgspec

from saba.engine.supervisor import Lost, Supervised
from saba.records.reasons import Reason
from saba.records.rows import Capture, Verdict, Visit
from saba.records.version import VERSION
from saba.verdict.analysis import AnalysisSettings, describe, describe_lost, has_text, supervised_analyser
from saba.verdict.history import judge_against_copy
from saba.verdict.page.model import model_name
from saba.web.html.charsets import decode_text
from saba.web.html.parse import HTML_TYPES, parse_page
from saba.web.urls.normal import host_of

MAX_TEXT = 200_000


class _Versions(msgspec.Struct):
    saved: Capture
    current: Capture


class PageReader:
    """Judges captures and takes their text. Each child starts when it is first needed."""

    def __init__(self, model: str | None) -> None:
        self._settings = AnalysisSettings(model=model, links=False, language=False)
        self._analyser: Supervised[Capture, Visit] | None = None
        self._extractor: Supervised[Capture, str] | None = None
        self._comparer: Supervised[_Versions, Reason | None] | None = None

    @cached_property
    def judge_name(self) -> str:
        return f"{VERSION} {model_name(self._settings.model)}"

    async def judge(self, capture: Capture) -> Visit:
        if not has_text(capture):
            return describe(capture)
        self._analyser = self._analyser or supervised_analyser(self._settings)
        reply = await self._analyser.call(capture)
        return describe_lost(capture, reply) if isinstance(reply, Lost) else reply

    async def text(self, capture: Capture) -> str | None:
        if capture.truncated or not has_text(capture):
            return None
        self._extractor = self._extractor or Supervised(_text_extractor, self._settings, Capture, str)
        reply = await self._extractor.call(capture)
        return None if isinstance(reply, Lost) else reply

    async def takeover(self, saved: Capture, current: Capture) -> Reason | None:
        """Compares a page with its earlier copy, and gives the reason if a stranger has taken its site over."""
        self._comparer = self._comparer or Supervised(_comparer, self._settings, _Versions, Reason | None)  # type: ignore[arg-type]
        reply = await self._comparer.call(_Versions(saved, current))
        return None if isinstance(reply, Lost) else reply

    def close(self) -> None:
        for child in (self._analyser, self._extractor, self._comparer):
            if child is not None:
                child.close()


def compared_text(html: str) -> str:
    """The text that drift is measured on: a page's own, or all of it where it has none."""
    page = parse_page(html, links=False)
    return page.own.text or page.text


def _text_extractor(_: AnalysisSettings) -> Callable[[Capture], str]:
    def extract(capture: Capture) -> str:
        text = _decoded(capture)
        return (compared_text(text) if describe(capture).media_type in HTML_TYPES else text)[:MAX_TEXT]

    return extract


def _comparer(_: AnalysisSettings) -> Callable[[_Versions], Reason | None]:
    def compare(versions: _Versions) -> Reason | None:
        saved, current = (parse_page(_decoded(each)) for each in (versions.saved, versions.current))
        found = judge_against_copy(saved, current, versions.saved.url)
        return found.reason if found and found.verdict == Verdict.PARKED else None

    return compare


def _decoded(capture: Capture) -> str:
    return decode_text(capture.body or b"", capture.headers.get("content-type"), host_of(capture.url)).text

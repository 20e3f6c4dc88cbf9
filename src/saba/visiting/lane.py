"""A lane fetches, analyses and packs one URL at a word from the coordinator. It keeps nothing of value."""

import asyncio
from collections.abc import Callable
from typing import Protocol

import msgspec

from saba.analyse import AnalysisSettings, describe, describe_lost, has_text, supervised_analyser
from saba.formats.warc_writer import Original, exchange_records, row_record
from saba.net.answers import Answer
from saba.net.fetcher import Fetcher, Request
from saba.net.routes import Route
from saba.net.settings import NetworkSettings
from saba.parallel import Lost
from saba.records import Capture, Discovery, Failure, Origin, Role, Verdict, Visit, Wire
from saba.web.codings import MAX_DECODED_BYTES, decode_body
from saba.web.digests import sha1_label
from saba.web.html import looks_like_html

_LARGE_BODY = 2**20


class Earlier(msgspec.Struct, frozen=True):
    """What is known of a page that is asked for again."""

    time: float  # Of the visit that holds its content.
    etag: str | None = None
    last_modified: float | None = None
    digest: str | None = None
    payload_digest: str | None = None


class Order(msgspec.Struct, kw_only=True, gc=False):
    request: Request
    role: Role = Role.PAGE
    depth: int | None = None
    discovery: Discovery | None = None
    probe_for: str | None = None
    earlier: Earlier | None = None
    want_body: bool = False


class Outcome(msgspec.Struct, kw_only=True, gc=False):
    visit: Visit
    records: bytes = b""  # Compressed WARC records.
    stored: bool = True  # Whether the records hold the exchange itself.
    body: bytes | None = None
    content_type: str | None = None
    set_cookie: str = ""
    retry_after: str | None = None
    detail: str = ""  # Of a failure.
    limit: str = ""  # The limit that cut the body.
    maybe_ours: bool = False


class LaneSettings(msgspec.Struct, frozen=True, kw_only=True):
    network: NetworkSettings
    analysis: AnalysisSettings = AnalysisSettings()
    workers: int = 1
    archive: bool = True
    keep_languages: tuple[str, ...] = ()  # If any, pages in other languages leave a row but no body.


class Lane(Protocol):
    async def run(self, order: Order, route: Route) -> Outcome: ...

    async def close(self) -> None: ...


class LocalLane:
    def __init__(
        self, settings: LaneSettings, relevance: Callable[[Visit], float | None] | None = None
    ) -> None:
        self._settings = settings
        self._relevance = relevance
        self._fetcher = Fetcher(settings.network)
        self._analysers = [supervised_analyser(settings.analysis) for _ in range(settings.workers)]
        self._large_bodies = asyncio.Semaphore(settings.workers)

    async def run(self, order: Order, route: Route) -> Outcome:
        answer = await self._fetcher.fetch(order.request, route)
        coding = answer.headers.get("content-encoding")
        if not coding and len(answer.wire.body) <= _LARGE_BODY:
            return await self._finish(order, answer, answer.wire.body, False)
        decoded = decode_body(answer.wire.body, coding, _LARGE_BODY)
        if len(decoded.body) < _LARGE_BODY and not decoded.damaged:
            return await self._finish(order, answer, decoded.body, decoded.truncated)
        # One at a time, so that a hundred compression bombs take the memory of one.
        del decoded
        async with self._large_bodies:
            decoded = decode_body(answer.wire.body, coding)
            if decoded.damaged and answer.failure is None:
                answer.failure = Failure.DECODING
            return await self._finish(order, answer, decoded.body, decoded.truncated)

    async def close(self) -> None:
        self._fetcher.close()
        for analyser in self._analysers:
            analyser.close()

    async def _finish(self, order: Order, answer: Answer, body: bytes, cut_in_decoding: bool) -> Outcome:
        capture = _capture(order, answer, body, cut_in_decoding)
        visit = await self._analyse(capture)
        visit.payload_digest = capture.payload_digest = (
            sha1_label(answer.wire.body)
            if capture.body is not None and body is not answer.wire.body
            else None
        )
        if self._relevance is not None and order.role == Role.PAGE:
            visit.relevance = self._relevance(visit)
        outcome = Outcome(
            visit=visit,
            body=capture.body if order.want_body else None,
            content_type=answer.headers.get("content-type"),
            set_cookie=answer.headers.get("set-cookie", ""),
            retry_after=answer.headers.get("retry-after"),
            detail=answer.detail,
            maybe_ours=answer.maybe_ours,
        )
        if answer.wire.cut == "length" or len(body) >= MAX_DECODED_BYTES:
            outcome.limit = "body_size" if answer.wire.cut == "length" else "decoded_size"
        if self._settings.archive:
            self._pack(outcome, order, capture, answer.wire)
        return outcome

    async def _analyse(self, capture: Capture) -> Visit:
        if capture.role == Role.ROBOTS and capture.body and looks_like_html(capture.body):
            # Only the page model can tell a challenge from a site that has no robots.txt.
            page = await self._analyse(msgspec.structs.replace(capture, role=Role.PROBE))
            visit = describe(capture)
            if page.verdict == Verdict.BLOCKED and page.reason != visit.reason:
                visit.verdict, visit.reason, visit.title = page.verdict, page.reason, page.title or ""
            return visit
        if not has_text(capture):
            return describe(capture)
        reply = await min(self._analysers, key=lambda analyser: analyser.load).call(capture)
        return describe_lost(capture, reply) if isinstance(reply, Lost) else reply

    def _pack(self, outcome: Outcome, order: Order, capture: Capture, wire: Wire) -> None:
        visit, earlier, original = outcome.visit, order.earlier, None
        wanted = self._settings.keep_languages
        if (
            wanted
            and order.role == Role.PAGE
            and visit.vocabulary is not None
            and visit.language not in wanted
        ):
            outcome.records, outcome.stored = row_record(visit), False
            return
        same = visit.status == 200 and earlier and visit.digest == earlier.digest and not visit.truncated
        if earlier and (same or visit.status == 304):
            original = Original(earlier.time, earlier.payload_digest or earlier.digest)
            capture.origin, capture.refers_to = Origin.REVISIT, capture.url
            capture.body, capture.payload_digest = None, original.payload_digest
            outcome.visit = describe(capture)
        elif capture.payload_digest is None:
            capture.payload_digest = visit.digest
        outcome.records = exchange_records(capture, wire, original, outcome.visit.relevance)


def unanswered(order: Order, time: float, failure: Failure, detail: str, maybe_ours: bool = False) -> Outcome:
    """The outcome for a URL whose host could not even be asked."""
    capture = _capture(order, Answer(time=time, wire=Wire(), failure=failure, detail=detail), b"", False)
    records = exchange_records(capture, Wire())
    return Outcome(visit=describe(capture), records=records, detail=detail, maybe_ours=maybe_ours)


def _capture(order: Order, answer: Answer, body: bytes, cut_in_decoding: bool) -> Capture:
    return Capture(
        url=order.request.url,
        time=answer.time,
        role=order.role,
        status=answer.status,
        headers=answer.headers,
        body=None if answer.status in (None, 304) else body,
        failure=answer.failure,
        failure_detail=answer.detail,
        truncated=bool(answer.wire.cut) or cut_in_decoding,
        http_version=answer.http_version,
        depth=order.depth,
        discovery=order.discovery,
        probe_for=order.probe_for,
    )

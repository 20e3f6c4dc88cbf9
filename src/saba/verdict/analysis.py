"""Turns a capture from any source into its row. It does no input or output, and sees no other page."""

from collections.abc import Sequence
from itertools import compress

import msgspec
import xxhash

from saba.engine.supervisor import Lost, Supervised
from saba.formats.warc.digests import sha1_label
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import DEAD, Capture, Failure, LinkKind, PageText, Role, Verdict, Visit
from saba.records.version import ANALYSIS_VERSION
from saba.verdict.page.judge import judge_pages, read_refresh, set_verdict
from saba.verdict.page.model import load_model
from saba.verdict.rendered import apply_rendering
from saba.verdict.status import judge_status
from saba.web.html.charsets import decode_text
from saba.web.html.dates import modified_time
from saba.web.html.link_columns import MAX_ANCHOR_TEXT, link_columns
from saba.web.html.parse import HTML_TYPES, MAX_LINKS, Page, parse_page, prepare_own_texts
from saba.web.html.references import css_references, looks_like_html
from saba.web.http.headers import media_type_of, parse_date
from saba.web.http.quirks import is_injected_link
from saba.web.http.robots import META_NAMES, our_directives
from saba.web.technologies import detect_stack, url_technology
from saba.web.text import fingerprints
from saba.web.text.fingerprints import template_hash
from saba.web.text.language import primary_subtag
from saba.web.text.spelling import one_line
from saba.web.text.words import tokenise
from saba.web.urls.domains import domain_of
from saba.web.urls.hash_routes import route_links
from saba.web.urls.normal import Resolver, host_of, resolve, spellings_of

_READ_ROLES = (Role.PAGE, Role.PROBE, Role.FILE)
_TEXT_TYPES = HTML_TYPES | {"text/plain", "text/css"}
_LONGEST_REDIRECT_NOTE = 600
_FEW_WORDS = 10
_PROSE = 200  # Characters.
_REMEMBERED_PAGES, _LONGEST_REMEMBERED = 64, 2**18


class AnalysisSettings(msgspec.Struct, frozen=True):
    model: str | None = None  # A model file; the shipped one by default.
    links: bool = True
    styles: bool = True  # Among the links, also the files that a page's styles name.
    language: bool = True
    text: bool = False  # Hand back `Visit.page_text`, for the index.
    contexts: bool = False  # Put the words around each link in it too, for a focused crawl.


def has_text(capture: Capture) -> bool:
    """Whether a capture has a body worth parsing, and so more to learn than `describe` tells."""
    if capture.body is None or capture.role not in _READ_ROLES or capture.status in (204, 304):
        return False
    if capture.status is not None and capture.status // 100 == 3 and "location" in capture.headers:
        return False
    return _media_type(capture) in _TEXT_TYPES


def describe(capture: Capture) -> Visit:
    """Make a capture's row, as far as it goes without parsing the body. Safe in any process."""
    url, headers, body = capture.url, capture.headers, capture.body
    site = host_of(url)
    technology = url_technology(url)
    visit = Visit(
        url=url,
        site=site,
        domain=domain_of(site),
        time=capture.time,
        role=capture.role,
        origin=capture.origin,
        status=capture.status,
        failure=capture.failure,
        media_type=_media_type(capture),
        bytes=capture.size if body is None else len(body),
        depth=capture.depth,
        dynamic=technology is not None,
        technology=technology,
        truncated=capture.truncated,
        analysis_version=ANALYSIS_VERSION,
        warc_file=capture.warc_file,
        warc_offset=capture.warc_offset,
        discovery=capture.discovery,
        probe_for=capture.probe_for,
        refers_to=capture.refers_to,
        payload_digest=capture.payload_digest,
        http_version=capture.http_version,
        spelling=capture.spelling,
        tries=capture.tries,
        leniencies=capture.leniencies or None,
    )
    set_verdict(visit, judge_status(capture.status, capture.failure, one_line(capture.failure_detail)))
    if visit.verdict in DEAD and is_injected_link(url):
        visit.verdict, visit.reason = Verdict.NOT_FETCHED, Reason(ReasonCode.INJECTED_LINK)
    if body is not None:
        visit.digest = sha1_label(body)
        visit.content_hash = xxhash.xxh3_64_intdigest(visit.digest.encode())
    if headers:
        _read_headers(visit, capture)
    if (rendering := capture.rendering) is not None:
        visit.rendered, visit.bytes = rendering.outcome.gave_document, rendering.served_bytes
        visit.needs_scripts = rendering.was_shell or rendering.location is not None
    return visit


def describe_lost(capture: Capture, lost: Lost) -> Visit:
    """The row for a page that its worker died on."""
    return describe(msgspec.structs.replace(capture, failure=Failure.PARSE_LIMIT, failure_detail=lost.cause))


def supervised_analyser(settings: AnalysisSettings) -> Supervised[Capture, Visit]:
    """An `Analyser` in a child with limits on time and memory. Give what it loses to `describe_lost`."""
    return Supervised(Analyser, settings, Capture, Visit)


class Analyser:
    """Decodes, parses and tokenises a page, once each. It sets no limit on what a page may cost."""

    def __init__(self, settings: AnalysisSettings) -> None:
        self._settings = settings
        self._model = load_model(settings.model)
        # A site answers many dead URLs with the same bytes, which are read once.
        self._dead_pages: dict[tuple[object, ...], Page] = {}

    def __call__(self, capture: Capture) -> Visit:
        return self.batch([capture])[0]

    def batch(self, captures: Sequence[Capture]) -> list[Visit]:
        """Gives each capture's row.

        Each stage goes over all the pages in turn, which keeps its code in the processor's cache.
        """
        visits = [describe(capture) for capture in captures]
        texts = [
            (visit, each, _decode(visit, each))
            for visit, each in zip(visits, captures, strict=True)
            if has_text(each)
        ]
        pages = [(visit, capture, self._parse(visit, text)) for visit, capture, text in texts]
        marked_up = [each for each in pages if each[0].media_type in HTML_TYPES]
        for visit, capture, page in marked_up:
            _read_markup(visit, page, capture.headers)
        # Finding the own text is much of the work, so it is spared where no row is kept.
        prepare_own_texts(page for visit, _, page in marked_up if self._is_kept(visit))
        judge_pages(self._model, [(visit, page) for visit, _, page in marked_up])
        for visit, capture, _ in marked_up:
            if capture.rendering is not None:
                apply_rendering(visit, capture.rendering)
        for visit, _, page in marked_up:
            self._remember_if_dead(visit, page)
        worded = [(visit, page) for visit, _, page in pages if visit.media_type != "text/css"]
        for visit, page in worded:
            _read_words(visit, page, by_own_text=self._is_kept(visit))
        for visit, page in worded:
            if self._is_kept(visit):
                visit.modified = modified_time(page, visit.time)
        for visit, page in worded:
            # No figure counts a probe's language, and a wall's is not the page's.
            if self._settings.language and visit.verdict != Verdict.BLOCKED and not visit.probe_for:
                language = page.own_language if self._is_kept(visit) else page.plain_language
                visit.language, visit.language_confidence = language or (None, None)
            if (self._settings.text or self._settings.contexts) and visit.role == Role.PAGE:
                visit.page_text = page.content if visit.verdict == Verdict.OK else PageText("", "")
        for visit, _, page in pages:
            self._read_links(visit, page)
            if visit.needs_scripts:
                _add_route_links(visit, page)
        return visits

    def _is_kept(self, visit: Visit) -> bool:
        return self._settings.links and visit.verdict == Verdict.OK and visit.role == Role.PAGE

    def _parse(self, visit: Visit, text: str) -> Page:
        if visit.media_type == "text/css":
            return Page("", links=[(found, "", LinkKind.EMBED.value) for found, _ in css_references(text)])
        if visit.media_type == "text/plain":
            return Page("", text=" ".join(text.split()))
        settings, links = self._settings, self._settings.links and not visit.probe_for
        return self._dead_pages.get(_body_key(visit)) or parse_page(
            text, contexts=settings.contexts, links=links, styles=settings.styles
        )

    def _remember_if_dead(self, visit: Visit, page: Page) -> None:
        if visit.verdict in DEAD and len(page.html) <= _LONGEST_REMEMBERED:
            self._dead_pages[_body_key(visit)] = page
            if len(self._dead_pages) > _REMEMBERED_PAGES:
                del self._dead_pages[next(iter(self._dead_pages))]

    def _read_links(self, visit: Visit, page: Page) -> None:
        if not self._settings.links or visit.probe_for:
            return
        base = (resolve(visit.url, page.base) if page.base else None) or visit.url
        resolver = Resolver(base, visit.charset or "utf-8")
        if page.canonical and "?" in visit.url:
            visit.canonical = resolver.resolve(page.canonical)
        targets, references, texts, kinds = link_columns(page.links + page.more_embeds, resolver)
        visit.link_targets, visit.link_texts, visit.link_kinds = targets, texts, kinds
        visit.spellings = spellings_of(targets, references, base) or None
        if self._settings.contexts and visit.page_text is not None:
            visit.page_text.link_contexts = [page.link_contexts.get(each, "") for each in references]
            languages = ((resolver.resolve(each), tag) for each, tag in page.link_languages.items())
            visit.page_text.link_languages = {target: tag for target, tag in languages if target}


def _body_key(visit: Visit) -> tuple[object, ...]:
    return visit.digest, visit.charset, bool(visit.probe_for)


def _add_route_links(visit: Visit, page: Page) -> None:
    if visit.link_targets is None or visit.link_texts is None or visit.link_kinds is None:
        return
    known, base = set(visit.link_targets), resolve(visit.url, page.base or "") or visit.url
    for url, text, nofollow in route_links(page.html, base):
        if url not in known and len(known) < MAX_LINKS:
            known.add(url)
            visit.link_targets.append(url)
            visit.link_texts.append(one_line(text, MAX_ANCHOR_TEXT))
            visit.link_kinds.append((LinkKind.NOFOLLOW if nofollow else LinkKind.LINK).value)
            if visit.page_text is not None and len(visit.page_text.link_contexts) == len(known) - 1:
                visit.page_text.link_contexts.append("")


def _media_type(capture: Capture) -> str | None:
    declared = media_type_of(capture.headers.get("content-type"))
    if declared is None and capture.body and looks_like_html(capture.body):
        return "text/html"
    return declared


def _decode(visit: Visit, capture: Capture) -> str:
    decoded = decode_text(capture.body or b"", capture.headers.get("content-type"), visit.site)
    visit.charset, visit.declared_charset = decoded.charset, decoded.declared
    return decoded.text


def _read_markup(visit: Visit, page: Page, headers: dict[str, str]) -> None:
    visit.title = page.title or None
    visit.declared_language = primary_subtag(page.language or page.meta.get("content-language"))
    visit.server, visit.platform, visit.framework, visit.generated = detect_stack(headers, page, visit.url)
    tags = [page.meta[name] for name in META_NAMES if name in page.meta]
    if tags:
        visit.robots_directives = our_directives([visit.robots_directives, *tags])


def _read_headers(visit: Visit, capture: Capture) -> None:
    headers = capture.headers
    visit.etag = headers.get("etag", "")[:500] or None
    visit.last_modified = parse_date(headers.get("last-modified"))
    visit.robots_directives = our_directives([headers.get("x-robots-tag")])
    if capture.body is not None:
        visit.server, visit.platform, visit.framework, visit.generated = detect_stack(
            headers, None, visit.url
        )
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        visit.verdict, visit.reason = Verdict.BLOCKED, Reason(ReasonCode.CHALLENGE_HEADER)
    elif visit.verdict == Verdict.REDIRECT and "location" in headers:
        visit.location = resolve(visit.url, headers["location"])
        if visit.location is not None:
            visit.spellings = spellings_of([visit.location], [headers["location"]], visit.url) or None
        else:
            where = one_line(headers["location"], 100)
            visit.verdict, visit.reason = Verdict.ERROR, Reason(ReasonCode.BAD_LOCATION, quote=where)
    elif visit.verdict == Verdict.REDIRECT and capture.body is not None:
        # Browsers show the body, which is a page unless it is the server's own note. 300 lists other pages.
        if len(capture.body) > _LONGEST_REDIRECT_NOTE and visit.status != 300:
            visit.verdict = Verdict.OK
        else:
            visit.verdict, visit.reason = Verdict.ERROR, Reason(ReasonCode.NO_LOCATION, status=visit.status)
    elif visit.verdict == Verdict.OK:
        read_refresh(visit, headers.get("refresh"), None)


def _read_words(visit: Visit, page: Page, *, by_own_text: bool) -> None:
    """Fills in the fingerprints of all the text outside the page's menus.

    With `by_own_text` the sketch is of the own text, so that a shared template makes no near duplicates.
    """
    text, blocks = f"{page.title} {page.text}", page.blocks
    # An article may stand in an <aside> or a <nav>.
    if page.has_frame and blocks.lengths[blocks.in_frame].max() > max(_PROSE, len(page.text)):
        text = " ".join([text, *compress(blocks.texts, blocks.in_frame & page.own.chosen)])
    words = tokenise(text)
    visit.word_count = len(words.hashes)
    visit.vocabulary = fingerprints.vocabulary(words)
    near = " ".join(compress(blocks.texts, page.own.near.tolist())) if by_own_text else ""
    visit.sketch = fingerprints.sketch(tokenise(near) if near else words)
    if visit.word_count:
        # A page of few words is about its pictures.
        shown = " ".join(page.embeds()) if visit.word_count < _FEW_WORDS else ""
        visit.content_hash = fingerprints.content_hash(words, shown)
    visit.template_hash = template_hash(text, visit.url, visit.content_hash)

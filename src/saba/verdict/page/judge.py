"""The page judge: the one way from a parsed page, alone, to its page verdict."""

import re
from collections.abc import Iterable
from http import HTTPStatus

from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import Judgement, Verdict, Visit
from saba.verdict.page.demands import is_plain_refusal
from saba.verdict.page.model import PageModel, judge_all
from saba.web.html.parse import Page
from saba.web.html.references import refresh_target
from saba.web.urls.normal import host_of, name_pattern, resolve
from saba.web.urls.shapes import is_sign_in

_LOADS_SCRIPT = re.compile(r"<script [^<>]{0,500}?src=", re.IGNORECASE)


def judge_pages(model: PageModel, pages: Iterable[tuple[Visit, Page]]) -> None:
    """Give each visit its page verdict, in place. It comes with the verdict of its status and headers."""
    open_cases = [(visit, page) for visit, page in pages if _turns_on_content(visit, page)]
    unjudged = [page for _, page in open_cases if page.judgement is None]
    for page, judgement in zip(unjudged, judge_all(model, unjudged), strict=True):
        page.judgement = judgement
    for visit, page in open_cases:
        assert page.judgement is not None
        visit.model = model.name
        _take_judgement(visit, page, page.judgement)


def set_verdict(visit: Visit, judgement: Judgement) -> None:
    visit.verdict, visit.reason, visit.soft404_score = (
        judgement.verdict,
        judgement.reason,
        judgement.soft404_score,
    )


def read_refresh(visit: Visit, refresh: str | None, base: str | None) -> None:
    """Make the visit a redirect if `refresh`, the value of a Refresh header or `<meta>`, leads elsewhere."""
    reference = refresh_target(refresh) if refresh else None
    target = resolve(resolve(visit.url, base or "") or visit.url, reference) if reference else None
    if not target or target == visit.url:
        return
    visit.location = target
    # "Not found, taking you home" is a soft 404 wherever it leads.
    if visit.verdict != Verdict.SOFT_404:
        visit.verdict, visit.reason = Verdict.REDIRECT, Reason(ReasonCode.REFRESH)


def _turns_on_content(visit: Visit, page: Page) -> bool:
    # A challenge may come with any status.
    is_open = visit.verdict in (Verdict.OK, Verdict.ERROR, Verdict.BLOCKED) or _outweighs_status(visit)
    may_be_shell = visit.status == HTTPStatus.NOT_FOUND and page.scripts > 0
    return (is_open or may_be_shell) and visit.failure is None


def _outweighs_status(visit: Visit) -> bool:
    """Whether the rendered page counts despite a 404, with which a static host gives an application's every route."""
    return visit.rendered and visit.needs_scripts and visit.verdict == Verdict.NOT_FOUND


def _take_judgement(visit: Visit, page: Page, judgement: Judgement) -> None:
    if visit.verdict != Verdict.OK and not _outweighs_status(visit):
        if visit.verdict == Verdict.NOT_FOUND:
            if judgement.verdict == Verdict.SCRIPT_SHELL:
                visit.reason = Reason(
                    ReasonCode.SHELL_WITH_STATUS, status=visit.status, inner=judgement.reason
                )
        elif judgement.verdict == Verdict.BLOCKED and not _restates_status(visit, page, judgement):
            visit.verdict = Verdict.BLOCKED
            visit.reason = Reason(ReasonCode.CHALLENGE_PAGE, status=visit.status, inner=judgement.reason)
        return
    if judgement.verdict == Verdict.LOGIN and is_sign_in(visit.url):
        judgement = Judgement(Verdict.OK, Reason(ReasonCode.SIGN_IN_PAGE), judgement.soft404_score)
    set_verdict(visit, judgement)
    if judgement.verdict not in (Verdict.BLOCKED, Verdict.PARKED):
        read_refresh(visit, page.meta.get("refresh") or _noscript_refresh(visit, page), page.base)


def _restates_status(visit: Visit, page: Page, judgement: Judgement) -> bool:
    """Whether the page is just a server's own "403 Forbidden", and no challenge. That matters for robots.txt."""
    by_signature = judgement.reason.code in (ReasonCode.BOT_WALL, ReasonCode.FILTERING_PAGE)
    return visit.verdict == Verdict.BLOCKED and not by_signature and is_plain_refusal(page)


def _noscript_refresh(visit: Visit, page: Page) -> str | None:
    """Give a blank page's `<noscript>` refresh if it is a true redirect, as a shortener's is, and not an apology."""
    if visit.rendered or any(map(str.isalnum, page.text)):
        return None
    reference = refresh_target(page.noscript_refresh)
    target = resolve(visit.url, reference) if reference else None
    if not target or name_pattern("no_script").search(target):
        return None
    stays_in_application = host_of(target) == visit.site and _LOADS_SCRIPT.search(page.html)
    return None if stays_in_application else page.noscript_refresh

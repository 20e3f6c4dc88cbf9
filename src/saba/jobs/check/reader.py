"""Asks for links as a reader would: each URL once, with robots.txt only where that is wanted."""

import asyncio
import logging
import time
from collections import defaultdict

import msgspec

from saba.fetch.client import PoliteClient
from saba.fetch.exchange.settings import NetworkSettings
from saba.fetch.outage import ConnectionLost
from saba.fetch.robots import RobotsPolicy, fetch_robots
from saba.fetch.worker import FetchResult, FetchTask, FetchWorker, WorkerSettings, not_asked
from saba.formats.documents.html import anchors_in_script, read_html
from saba.formats.documents.parsed import ParsedDocument
from saba.jobs.check.settings import CheckSettings
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import DEAD, Capture, Failure, Role, Verdict
from saba.verdict.analysis import AnalysisSettings, describe
from saba.web.html.charsets import decode_text
from saba.web.html.parse import HTML_TYPES
from saba.web.urls.normal import host_of, origin_of

_log = logging.getLogger(__name__)


class Reader(PoliteClient):
    """The client of a check. With `want_body` it keeps a page's anchors, and its body only if `keeps_bodies`."""

    def __init__(self, settings: CheckSettings) -> None:
        network = msgspec.convert(settings, NetworkSettings, from_attributes=True)
        analysis = AnalysisSettings(model=settings.model, links=False, language=False)
        worker = FetchWorker(WorkerSettings(network=network, analysis=analysis, archive=False))
        super().__init__(network, worker, max_wait=max(settings.max_wait, 16 * settings.delay))
        self.spellings: dict[str, str] = {}  # The links as written, by their normalised URLs.
        self.to_ask_again: set[str] = set()  # They failed as their host's trouble began, and it is back.
        self.pages: dict[str, ParsedDocument] = {}  # Without their links.
        self.script_anchors: dict[str, set[str]] = {}  # Those that each script may make, by its URL.
        self.fragments: dict[str, str] = {}  # Those that redirects name, by the URL that redirects.
        self.keeps_bodies = False
        self.renders = settings.render != "never"
        self.allows_subresource = self._allows
        self._obeys_robots = settings.robots
        self._asked: dict[tuple[object, ...], asyncio.Task[FetchResult]] = {}
        self._robots_policies: dict[str, asyncio.Task[tuple[RobotsPolicy, list[FetchResult]]]] = {}
        self._told_of_outage = self._met_our_fault = False
        self._host_locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def could_not_ask(self) -> bool:
        """Whether our proxy or network failed, and no server ever answered."""
        return (self._told_of_outage or self._met_our_fault) and not self.outage.last_own_answer

    async def visit(self, task: FetchTask) -> FetchResult:
        if task.role in (Role.ROBOTS, Role.RENDERING, Role.ISSUER):
            return await super().visit(task)
        key = _key(task)
        asking = self._asked.get((True, *key)) or self._asked.get((task.want_body, *key))
        if asking is None:
            asking = self._asked[task.want_body, *key] = asyncio.create_task(self._ask(task))
        return await asking

    async def close(self) -> None:
        tasks = [*self._asked.values(), *self._robots_policies.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await super().close()

    async def _ask(self, task: FetchTask) -> FetchResult:
        # One at a time, so that no URL waits at a gate that the answer before it closed for an hour.
        async with self._host_locks[host_of(task.request.url)]:
            return await self._ask_in_turn(task)

    async def _ask_in_turn(self, task: FetchTask) -> FetchResult:
        url = task.request.url
        try:
            result = await self._ask_if_allowed(task)
        except ConnectionLost as lost:
            if not self._told_of_outage:
                _log.warning("%s", lost)
            self._told_of_outage = True
            return _not_fetched(url, Reason(ReasonCode.OUR_SIDE))
        visit = result.visit
        is_ours = visit.failure in (Failure.PROXY, Failure.OUR_SIDE)
        may_be_ours = result.maybe_ours and (result.unsettled or visit.verdict not in DEAD)
        self._met_our_fault |= is_ours or may_be_ours
        if result.unsettled:
            return _not_fetched(url, Reason(ReasonCode.HOST_IN_TROUBLE, inner=visit.reason))
        for doubted in self.patience.health_of(url).take_to_ask_again():
            self.to_ask_again.add(doubted.request.url)
            for with_body in (True, False):
                self._asked.pop((with_body, *_key(doubted)), None)
        location = result.answer.headers.get("location", "") if visit.location and result.answer else ""
        if "#" in location:
            self.fragments[url] = location.partition("#")[2]
        is_whole_page = visit.media_type in HTML_TYPES and not visit.truncated
        if task.want_body and is_whole_page and result.body is not None:
            page = self.pages[url] = read_html(decode_text(result.body, result.content_type).text)
            page.links = []
            if visit.rendered:  # Once its scripts have run, a page has all the anchors that it will get.
                page.possible_anchors, page.scripts = set(), []
        elif task.want_body and task.role == Role.FILE and visit.status == 200 and not visit.truncated:
            self.script_anchors[url] = anchors_in_script((result.body or b"").decode(errors="replace"))
        if not (self.keeps_bodies and task.want_body):
            result.body = None
        result.answer, result.extras = None, []
        return result

    async def _ask_if_allowed(self, task: FetchTask) -> FetchResult:
        url = task.request.url
        policy = await self._robots_policy(url)
        if policy is not None and policy.dead is not None:
            return not_asked(task, policy.dead)
        if refusal := self._refusal(task.request.spelling or url, policy):
            return _not_fetched(url, refusal)
        # The answer's own headers come only with the body.
        return await super().visit(msgspec.structs.replace(task, want_body=True))

    async def _allows(self, url: str) -> bool:
        return self._refusal(url, await self._robots_policy(url)) is None

    async def _robots_policy(self, url: str) -> RobotsPolicy | None:
        origin = origin_of(url)
        if not self._obeys_robots:
            return None
        if origin not in self._robots_policies:
            self._robots_policies[origin] = asyncio.create_task(fetch_robots(self, origin))
        return (await self._robots_policies[origin])[0]

    def _refusal(self, url: str, policy: RobotsPolicy | None) -> Reason | None:
        if policy is not None and (policy.rules is None or not policy.rules.allows(url)):
            return policy.problem or Reason(ReasonCode.ROBOTS_FORBIDS)
        if self.must_wait(url):
            return Reason(ReasonCode.LONG_WAIT, count=round(self.throttles.of(host_of(url)).wait))
        return None


def _key(task: FetchTask) -> tuple[object, ...]:
    return task.request.url, task.request.spelling, task.render, *task.request.headers


def _not_fetched(url: str, reason: Reason) -> FetchResult:
    visit = describe(Capture(url=url, time=time.time()))
    visit.verdict, visit.reason = Verdict.NOT_FETCHED, reason
    return FetchResult(visit=visit)

"""Checks links on the web: follows each to its end, weighs each site's evidence, then gives the verdicts."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from itertools import takewhile

from saba.fetch.exchange.fetcher import Request
from saba.fetch.prober import Prober, SiteMemory
from saba.fetch.worker import FetchResult, FetchTask
from saba.formats.documents.parsed import ANY_ANCHOR
from saba.formats.sitemaps import MAX_SITEMAP_BYTES, may_be_sitemap
from saba.jobs.check.fragments import anchor_name, missing_anchor
from saba.jobs.check.headers import HostHeaders
from saba.jobs.check.moves import doubt_about_move, page_key
from saba.jobs.check.reader import Reader
from saba.jobs.check.records import CheckProgress, Finding, Target, Unfixed
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import DEAD, Failure, Judgement, Role, Verdict, Visit
from saba.verdict.chain import Chain, RedirectEvidence, judge_chain
from saba.verdict.redirects import End
from saba.verdict.rendered import is_incomplete
from saba.verdict.site.answers import answered_with_page, answers_of
from saba.verdict.site.judge import judge_site
from saba.web.urls.hash_routes import route_of
from saba.web.urls.normal import host_of, origin_of, resolve, with_https
from saba.web.urls.shapes import without_items

_HOSTS_AT_ONCE = 2000
_MAX_COMPARED = 4
_MOST_SCRIPTS = 64


class WebCheck:
    """Checks targets on the web. With `vets_moves`, it also tests whether each move keeps the document."""

    def __init__(
        self,
        reader: Reader,
        headers: HostHeaders,
        progress: Callable[[CheckProgress], None] | None,
        vets_moves: bool,
    ) -> None:
        self._vets_moves = vets_moves
        self._move_doubts: dict[str, Unfixed | None] = {}
        self._reader, self._headers, self._progress = reader, headers, progress
        self._chains: dict[str, list[Visit]] = {}
        self._linked_origins: set[str] = set()
        self._anchors_in_doubt: dict[str, Reason] = {}
        self._redirects = RedirectEvidence()
        self._sites: dict[str, _CheckedSite] = defaultdict(
            lambda: _CheckedSite(reader, self._headers_for_probe, self._redirects)
        )
        self._urls = self._sites_done = 0

    async def fetch_with_body(self, url: str, any_type: bool) -> FetchResult:
        """Asks for a URL and gives its last hop. `any_type` is for a sitemap, which has a limit of its own."""
        self._reader.keeps_bodies = True
        last = (await self._follow(url, want_body=True, any_type=any_type))[-1]
        self._reader.keeps_bodies = False
        return last

    async def check(self, targets: Collection[Target]) -> dict[Target, Finding]:
        by_host: dict[str, dict[str, list[Target]]] = defaultdict(lambda: defaultdict(list))
        for target in targets:
            by_host[host_of(target.place)][target.place].append(target)
        self._urls = sum(map(len, by_host.values()))
        await _at_once(map(self._ask_host, by_host.values()))
        await _at_once(map(self._ask_host, map(self._failed_in_trouble, by_host.values())))
        for _, chain in sorted(self._chains.items()):
            for visit in chain:
                self._sites[visit.site].visits[visit.url] = visit
            self._redirects.add_page(_chain_of(chain))
        await _at_once(map(self._weigh, self._sites.values()))
        if self._vets_moves:
            await self._vet_moves()
        return {target: self._finding(target) for target in targets}

    async def _vet_moves(self) -> None:
        moves = {url: new for url, chain in self._chains.items() if (new := self._permanent_url(chain))}
        sent_to: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        for url, new in moves.items():
            if page_key(url) != page_key(new):
                sent_to[new].add(page_key(url))

        async def vet(url: str) -> None:
            chain, new, others = self._chains[url], moves[url].partition("#")[0], len(sent_to[moves[url]]) - 1
            self._move_doubts[url] = await doubt_about_move(self._reader, self._headers, chain, new, others)

        await _at_once(vet(url) for url in moves if self._verdict(self._chains[url])[0] == Verdict.OK)

    def _permanent_url(self, chain: list[Visit]) -> str | None:
        """Where the permanent redirects at the start of a chain lead, with any fragment that they name."""
        hops = list(takewhile(lambda hop: hop.status in (301, 308), chain[:-1]))
        url, fragment = chain[len(hops)].url, self._fragment_of(hops)
        return None if url == chain[0].url else url if fragment is None else f"{url}#{fragment}"

    def _fragment_of(self, hops: list[Visit]) -> str | None:
        """The last fragment that a redirect names, which a browser takes in place of the link's own."""
        fragments = self._reader.fragments
        return next((fragments[hop.url] for hop in reversed(hops) if hop.url in fragments), None)

    async def _ask_host(self, urls: dict[str, list[Target]]) -> None:
        for url, targets in urls.items():
            want_body = any(anchor_name(target.fragment) for target in targets)
            chain = await self._follow(url, want_body)
            if chain[0].visit.failure == Failure.CONNECT and all(target.bare for target in targets):
                chain = await self._follow(with_https(url), want_body)
            self._chains[url] = [result.visit for result in chain]
            for target in targets:
                await (self._look_in_browser if self._reader.renders else self._look_in_scripts)(target)
            self._report()

    def _failed_in_trouble(self, urls: dict[str, list[Target]]) -> dict[str, list[Target]]:
        doubted = self._reader.to_ask_again
        return {url: each for url, each in urls.items() if self._chains[url][-1].url in doubted}

    async def _look_in_scripts(self, target: Target) -> None:
        """Reads the scripts that a page loads, once it seems to lack an anchor, for the anchors that they may make."""
        chain = self._chains[target.place]
        problem = self._missing_anchor(target, chain) if chain[-1].verdict == Verdict.OK else None
        if problem is None or problem.verdict != Verdict.NOT_FOUND:
            return
        page = self._reader.pages[chain[-1].url]
        base = resolve(chain[-1].url, page.base or "") or chain[-1].url
        urls = list(dict.fromkeys(filter(None, (resolve(base, each) for each in page.scripts))))
        for url in urls[:_MOST_SCRIPTS]:
            request = Request(url=url, headers=self._headers_for_probe(url))
            task = FetchTask(request=request, role=Role.FILE, want_body=True)
            end = (await self._reader.follow(task))[-1].visit
            unread = set() if end.verdict in DEAD else {ANY_ANCHOR}
            page.possible_anchors |= self._reader.script_anchors.get(end.url, unread)
        page.possible_anchors.update([ANY_ANCHOR] * (len(urls) > _MOST_SCRIPTS))
        page.scripts = []

    async def _look_in_browser(self, target: Target) -> None:
        """Renders a page for the part after `#`: a route of an application, or an anchor that a script may make."""
        chain, route = self._chains[target.place], route_of(target.fragment)
        shell = next((place for place, visit in enumerate(chain) if visit.needs_scripts), None)
        if route and shell is not None:
            onward = await self._follow(chain[shell].url + route, want_body=False)
            self._chains[target.place + route] = [*chain[:shell], *(result.visit for result in onward)]
            return
        page = chain[-1]
        if page.verdict != Verdict.OK or not self._missing_anchor(target, chain):
            return
        if not page.rendered:
            request = Request(url=page.url, headers=self._headers_for_probe(page.url))
            page = (await self._reader.visit(FetchTask(request=request, want_body=True, render=True))).visit
        if page.verdict == Verdict.SCRIPT_SHELL or is_incomplete(page):
            self._anchors_in_doubt[page.url] = page.reason

    def _missing_anchor(self, target: Target, chain: list[Visit]) -> Finding | None:
        page = self._reader.pages.get(chain[-1].url)
        if page is None or self._fragment_of(chain[:-1]) is not None:
            return None
        return missing_anchor(target.fragment, page)

    async def _follow(self, url: str, want_body: bool, any_type: bool = False) -> list[FetchResult]:
        self._linked_origins.add(origin_of(url))
        request = Request(url=url, headers=self._headers.of(url), html_only=not any_type)
        request.spelling = self._reader.spellings.get(url)
        if any_type and may_be_sitemap(url):
            request.max_body = MAX_SITEMAP_BYTES
        return await self._reader.follow(FetchTask(request=request, want_body=want_body))

    def _headers_for_probe(self, url: str) -> list[str]:
        # An origin that only a redirect led to was asked without them, and so is its probe.
        return self._headers.of(url) if origin_of(url) in self._linked_origins else []

    async def _weigh(self, site: "_CheckedSite") -> None:
        await site.weigh()
        self._sites_done += 1
        self._report()

    def _report(self) -> None:
        if self._progress is not None:
            self._progress(CheckProgress(self._urls, len(self._chains), len(self._sites), self._sites_done))

    def _finding(self, target: Target) -> Finding:
        routed = self._chains.get(target.place + route_of(target.fragment))
        *hops, last = chain = routed or self._chains[target.place]
        verdict, reason, moved = self._verdict(chain)
        if verdict == Verdict.OK and (problem := self._missing_anchor(target, chain)):
            doubt = self._anchors_in_doubt.get(last.url)
            verdict, reason = (Verdict.SCRIPT_SHELL, doubt) if doubt else (problem.verdict, problem.reason)
        move = self._permanent_url(chain), self._move_doubts.get(target.place, Unfixed.OTHER_ANSWER)
        moved_to = last.url if moved and hops else None
        look = (last.template_hash, last.sketch) if verdict in DEAD and last.word_count else (None, None)
        return Finding(verdict, reason, last.url, last.status, bool(hops), *move, *look, moved_to)

    def _verdict(self, chain: list[Visit]) -> tuple[Verdict, Reason, bool]:
        """The chain's verdict and reason, and whether it is a plain move."""
        last = chain[-1]
        at_end = self._sites[last.site].judgements.get(last.url)
        judgement, moved = judge_chain(_chain_of(chain, at_end), self._redirects)
        if moved and last.verdict == Verdict.REDIRECT:
            return judgement.verdict, Reason(ReasonCode.REDIRECTS_TO_LONG_WAIT), moved
        return judgement.verdict, judgement.reason, moved


def _chain_of(visits: Sequence[Visit], at_end: Judgement | None = None) -> Chain:
    """The chain of these hops. `at_end` is the site judge's verdict on the last, if it has one."""
    urls, last = [visit.url for visit in visits], visits[-1]
    if last.verdict == Verdict.REDIRECT and last.location:
        return Chain(urls, End(last.location))
    final = at_end or last
    return Chain(urls[:-1], End(last.url, final.verdict, final.reason, last.title, last.vocabulary))


class _CheckedSite:
    """Gathers one host's evidence: the crawler's probes, beside the few pages that were asked for."""

    def __init__(
        self, reader: Reader, headers: Callable[[str], list[str]], redirects: RedirectEvidence
    ) -> None:
        self.visits: dict[str, Visit] = {}
        self.judgements: dict[str, Judgement] = {}
        self._homes: list[Visit] = []
        self._reader, self._headers, self._redirects = reader, headers, redirects
        self._prober = Prober(reader, SiteMemory(), lambda _: True, None, self._keep_probe, headers)

    async def weigh(self) -> None:
        """Probe the site, in an order that does not depend on that of the links, and judge its pages."""
        visits = sorted(self.visits.values(), key=lambda visit: (len(visit.url), visit.url))
        for visit in visits:
            await self._prober.probe_for(visit)
            self._prober.judge(visit)
        self.judgements = self._judge(visits)
        # A crawl knows a site's menus from its other pages. Here they are asked for, if a verdict hangs on them.
        doubtful = [
            visit
            for visit in visits
            if answered_with_page(visit) and (visit.url in self.judgements or self._prober.is_in_doubt(visit))
        ]
        wanted = (url for each in doubtful for url in (f"{origin_of(each.url)}/", without_items(each.url)))
        others = [url for url in dict.fromkeys(wanted) if url not in self.visits][:_MAX_COMPARED]
        for url in others:
            task = FetchTask(request=Request(url=url, headers=self._headers(url)), role=Role.PROBE)
            end = (await self._reader.follow(task, self._is_here))[-1].visit
            if end.url not in self.visits and answered_with_page(end):
                visits.append(end)
                self._prober.judge(end)
        if others:
            for visit in doubtful:
                await self._prober.probe_for(visit)
            self.judgements = self._judge(visits)

    def _judge(self, visits: Sequence[Visit]) -> dict[str, Judgement]:
        homes = (home for home in self._homes if all(home.url != visit.url for visit in visits))
        answers = [*visits, *homes, *self._prober.memory.missing.values()]
        origins = {origin_of(visit.url) for visit in visits}
        judgements: dict[str, Judgement] = {}
        for origin in origins:
            judgements |= judge_site(answers_of(origin, answers))
        return judgements

    async def _is_here(self, url: str) -> bool:
        return host_of(url) == next(iter(self.visits.values())).site

    def _keep_probe(self, chain: list[FetchResult]) -> None:
        visits = [result.visit for result in chain]
        if visits[0].probe_for:
            self._redirects.add_probe(_chain_of(visits))
        else:
            self._redirects.add_home(_chain_of(visits))
            self._homes += visits[-1:]


async def _at_once(jobs: Iterable[Awaitable[None]]) -> None:
    """Run the jobs, making each only when there is room for it."""
    waiting = iter(jobs)

    async def work() -> None:
        for job in waiting:
            await job

    await asyncio.gather(*(work() for _ in range(_HOSTS_AT_ONCE)))

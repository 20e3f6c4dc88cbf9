"""Runs a shard: the crawl of one set of registrable domains, a task at a time. It never looks at the collection."""

import asyncio
import math
import time
from collections.abc import Iterator

import msgspec

from saba.collection.control.status import Outlook
from saba.collection.row_writer import RowWriter
from saba.fetch.client import PoliteClient
from saba.fetch.worker import FetchWorker, WorkerSettings
from saba.jobs.crawl.admission.admitter import Admission
from saba.jobs.crawl.admission.priority import FIRST_LOOK, Sorter
from saba.jobs.crawl.admission.relevance import Focus
from saba.jobs.crawl.batches import unpack
from saba.jobs.crawl.dispatch import Dispatcher
from saba.jobs.crawl.fairness import DomainShares
from saba.jobs.crawl.frontier.frontier import Frontier
from saba.jobs.crawl.frontier.queue import Waiting
from saba.jobs.crawl.plan import ShardPlan, ShardStatus, Steering
from saba.jobs.crawl.sharding.permits import PermittedThrottles
from saba.jobs.crawl.sites import Sites
from saba.jobs.crawl.steps.recorder import Recorder
from saba.jobs.crawl.steps.step import FetchSteps
from saba.jobs.crawl.tasks import OtherShards, ShardTask, Stage, TaskResult
from saba.jobs.crawl.traps.skipping import TrapSteps
from saba.records.rows import LinkKind
from saba.verdict.analysis import AnalysisSettings
from saba.web.urls.filters import BlockList

_TICK_SECONDS = 0.025
# When no site at all answers, a crawl waits this many times its patience: an hour by default.
_OUTAGE_PATIENCES = 40
_OUTLOOK_SECONDS = 1.0
_OUTLOOK_SHARE = 0.005  # Of a core, at most: counting a long queue is slow.
_COMMIT_VISITS = 4000
_COMMIT_NOTES = 50_000


class Shard:
    """Crawls one shard's sites. Steps outlast a task's end. `throttles` is for a shard that is not alone."""

    def __init__(
        self,
        plan: ShardPlan,
        writer: RowWriter,
        frontier: Frontier,
        throttles: PermittedThrottles | None = None,
    ) -> None:
        self._plan, self._frontier, self._writer, self._throttles = plan, frontier, writer, throttles
        self._sorter = None
        if plan.settings.is_focused:
            focus = Focus(plan.settings.language, plan.terms)
            self._sorter = Sorter(focus, frontier.recall("weights", list[float]), plan.without)
        self._weights_told = list(self._sorter.weights) if self._sorter else []
        self._sites = Sites(frontier, FIRST_LOOK if self._sorter else 0.0)
        self._admission = Admission(plan, writer, frontier, self._sites, self._sorter)
        self._recorder = Recorder(writer, frontier.tally)
        self._witnesses = frontier.recall("witnesses", dict[str, str]) or {}
        self._traps = TrapSteps(plan, frontier, self._admission)
        self._connections = math.ceil(plan.settings.concurrency / plan.shards)
        self._shares = DomainShares(self._connections, self._traps.doubts)
        self._steering = plan.steering or Steering(delay=plan.settings.delay)
        self._client: PoliteClient | None = None
        self._dispatcher: Dispatcher | None = None
        self._unnoted: Iterator[list[Waiting]] | None = None
        self._allowance = self._to_come = self._taken = self._taken_at_commit = 0
        self._pages_before, self._warc_at_commit = frontier.tally.pages, 0
        self._committed, self._next_outlook = time.monotonic(), 0.0
        writer.warcinfo = plan.warcinfo or writer.warcinfo

    async def run(self, task: ShardTask) -> TaskResult:
        """Take the task's links, fetch for its time, and commit if that is due: once at most, at the end."""
        try:
            return await self._run(task)
        except BaseException:
            # A full disk ends SQLite's transaction, so that whatever a step wrote after it would last.
            await self.stop_fetching()
            raise

    async def stop_fetching(self) -> None:
        """End the steps under way. Their URLs stay in the frontier."""
        dispatcher, client, self._dispatcher = self._dispatcher, self._client, None
        if dispatcher is not None and client is not None:
            await dispatcher.stop()
            await client.close()
            if dispatcher.failure is not None:
                raise dispatcher.failure

    async def _run(self, task: ShardTask) -> TaskResult:
        began = time.monotonic()
        await self._check_steps()
        if task.steering is not None:
            self._steering = task.steering
            self._obey()
        if self._throttles is not None:
            self._throttles.begin(task.permits, 0.0 if self._steering.paused else task.ask_until)
        self._take_batches(task, began + task.seconds)
        if task.stage != Stage.FETCH:
            await self.stop_fetching()
        elif self._taken >= task.backlog:
            await self._fetch(task, began)
        is_last = task.stage == Stage.SUSPEND or (task.stage == Stage.CLOSE and self._note_waiting(task))
        if is_last or (self._has_uncommitted and (task.must_commit or self._commit_is_due)):
            self._commit()
        result = self._result(task, is_last)
        result.clock = time.monotonic()
        result.seconds = result.clock - began
        return result

    @property
    def _spent(self) -> int:
        if self._plan.is_revisit:
            return self._recorder.requests
        return self._frontier.tally.pages - self._pages_before

    @property
    def _is_full(self) -> bool:
        """Whether so much waits for a commit that nothing should be added before one."""
        return self._writer.uncommitted >= _COMMIT_NOTES or self._writer.uncommitted_visits > _COMMIT_VISITS

    @property
    def _has_uncommitted(self) -> bool:
        return bool(self._writer.uncommitted) or self._taken != self._taken_at_commit

    @property
    def _commit_is_due(self) -> bool:
        return self._is_full or time.monotonic() - self._committed > self._plan.commit_seconds

    async def _check_steps(self) -> None:
        """Raise what a step failed with. It may be half recorded, so nothing is committed after it."""
        if self._dispatcher is not None and self._dispatcher.failure is not None:
            await self.stop_fetching()

    def _obey(self) -> None:
        steering = self._steering
        self._recorder.blocked = blocked = BlockList(steering.blocked)
        if self._client is not None:
            self._client.obey(blocked, steering.delay, steering.site_delays, paused=steering.paused)

    def _take_batches(self, task: ShardTask, deadline: float) -> None:
        for self._taken, batch in task.batches:
            self._admission.take(unpack(batch))
            if self._is_full or time.monotonic() > deadline:
                break
        if task.batches and self._throttles is None:
            # A lone shard's batches lie in its own frontier, and leave it in the transaction that admits them.
            self._frontier.batches.drop(0, self._taken)

    async def _fetch(self, task: ShardTask, began: float) -> None:
        dispatcher = self._dispatcher or self._start_fetching()
        self._hear_of(task.others, dispatcher)
        self._allowance, self._to_come = task.allowance, task.to_come
        # A revisit and a focused crawl have their own idea of the best pages.
        self._shares.page_share = None if self._plan.is_revisit or self._sorter else task.domain_share
        end = min(began + task.seconds, task.ask_until)
        dispatcher.dispatch()
        while dispatcher.has_work:
            await asyncio.sleep(_TICK_SECONDS)
            await self._check_steps()
            dispatcher.dispatch()
            if (now := time.monotonic()) > end or self._is_full:
                break
            if now > began + task.least_seconds and self._needs_driver(task):
                break
        self._allowance = 0

    def _needs_driver(self, task: ShardTask) -> bool:
        """Whether this shard, or another, waits for what only the next task can bring."""
        assert self._dispatcher is not None
        has_spent_all = self._spent + len(self._dispatcher.steps) >= self._allowance
        return (
            (has_spent_all and (self._dispatcher.could_start_more or not self._dispatcher.steps))
            or (task.others.any_idle and self._admission.outbox.urls > 0)
            or (self._throttles is not None and self._throttles.needs_driver(task.least_seconds))
        )

    def _start_fetching(self) -> Dispatcher:
        settings = msgspec.structs.replace(self._plan.settings, concurrency=self._connections)
        analysis = AnalysisSettings(
            settings.model,
            settings.links,
            styles=self._admission.filters.takes(LinkKind.EMBED),
            text=settings.index or settings.has_focus,
            contexts=settings.is_focused,
        )
        kept = settings.language if settings.text_only else ()
        worker = FetchWorker(
            WorkerSettings(network=settings, analysis=analysis, keep_languages=kept),
            Focus(settings.language, self._plan.terms).of_page if settings.has_focus else None,
        )
        self._client = client = PoliteClient(
            settings, worker, throttles=self._throttles, longest_outage=_OUTAGE_PATIENCES * settings.patience
        )
        client.outage.witnesses = self._witnesses
        self._obey()
        steps = FetchSteps(
            settings, self._recorder, self._frontier, self._admission, client, self._sorter, self._traps
        )

        def room(under_way: int) -> int:
            if client.outage.is_down or self._steering.paused or self._is_full or dispatcher.defers_to_others:
                return 0
            return min(self._allowance - self._spent, self._connections + client.waiting) - under_way

        def pages_left() -> int:
            return max(0, self._allowance - self._spent) + self._to_come

        choosy = self._sorter is not None and bool(settings.max_pages or settings.max_disk)
        self._dispatcher = dispatcher = Dispatcher(
            self._sites, client, steps.take, room, self._shares,
            pages_left=pages_left if choosy else None, ceiling=self._plan.ceiling,
        )  # fmt: skip
        self._admission.on_offer = dispatcher.offer
        return dispatcher

    def _hear_of(self, others: OtherShards, dispatcher: Dispatcher) -> None:
        dispatcher.rivals_elsewhere = others.rivals
        dispatcher.best_elsewhere = others.best_rank if self._plan.is_revisit else math.inf
        if self._client is not None and others.since_answer is not None:
            self._client.outage.heard_of_answer(time.time() - others.since_answer)
        if self._sorter is not None and others.weights:
            self._sorter.weights = list(map(sum, zip(others.weights, self._learnt(), strict=True)))
            self._weights_told = others.weights

    def _learnt(self) -> list[float]:
        weights = self._sorter.weights if self._sorter else []
        return [now - then for now, then in zip(weights, self._weights_told, strict=True)]

    def _note_waiting(self, task: ShardTask) -> bool:
        """Record why each URL that still waits was not fetched. False if that must go on after a commit."""
        self._unnoted = self._unnoted or self._frontier.queue.unnoted(
            task.stopped_by and task.stopped_by.value
        )
        for batch in self._unnoted:
            for waiting in batch:
                self._admission.note_skipped(*waiting)
            if self._is_full:
                return False
        return True

    def _commit(self) -> None:
        self._sites.save_changed()
        self._frontier.remember("witnesses", self._witnesses)
        if self._sorter is not None:
            self._frontier.remember("weights", self._sorter.weights)
        self._frontier.prepare_commit()
        self._warc_at_commit, self._taken_at_commit = self._recorder.warc_bytes, self._taken
        self._writer.commit(notes_in_warc=True)
        self._committed = time.monotonic()

    def _result(self, task: ShardTask, is_last: bool) -> TaskResult:
        client, dispatcher = self._client, self._dispatcher
        status = ShardStatus(
            counts=msgspec.structs.replace(self._frontier.tally),
            requests=self._recorder.requests,
            spent=self._spent,
            warc_bytes=self._recorder.warc_bytes,
            uncommitted_warc_bytes=self._recorder.warc_bytes - self._warc_at_commit,
            offline=client is not None and client.outage.is_down,
            domains=1 if client is None else self._shares.domains,
            pages_of_domains=self._shares.pages,
        )
        result = TaskResult(
            status=status, taken=self._taken, has_work=task.stage == Stage.FETCH, is_last=is_last
        )
        result.has_uncommitted = self._has_uncommitted
        # A page's links must reach the driver no later than the commit that calls the page done.
        result.links = list(self._admission.outbox.take())
        if self._throttles is not None:
            result.wishes = self._throttles.end()
        if dispatcher is not None:
            result.has_work, result.work_in = dispatcher.has_work, dispatcher.next_release - time.monotonic()
            result.steps, result.wants_pages = len(dispatcher.steps), dispatcher.could_start_more
            result.best_rank = dispatcher.best_rank if self._plan.is_revisit or self._sorter else 0.0
            result.rivals = dispatcher.best_rivals()
        if self._sorter is not None:
            result.learnt = self._learnt()
            result.weights = self._weights_told = list(self._sorter.weights)
        if client is not None and client.outage.last_own_answer:
            result.since_answer = time.time() - client.outage.last_own_answer
        if is_last or time.monotonic() > self._next_outlook or (task.must_commit and not result.has_work):
            result.outlook = self._outlook(exact=is_last)
        return result

    def _outlook(self, *, exact: bool) -> Outlook:
        started = time.thread_time()
        outlook = self._admission.observer.outlook(exact=exact)
        pause = (time.thread_time() - started) / _OUTLOOK_SHARE
        self._next_outlook = time.monotonic() + max(_OUTLOOK_SECONDS, pause)
        return outlook

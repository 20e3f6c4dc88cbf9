"""Asking an origin for its robots.txt, and what each kind of answer permits (RFC 9309, section 2.3.1)."""

import time
from typing import NamedTuple

from saba.net.fetcher import Request
from saba.net.robots import MAX_ROBOTS_BYTES, RobotsRules, robots_text
from saba.records import Role, Verdict
from saba.visiting.lane import Order, Outcome
from saba.visiting.visitor import Visitor
from saba.web.urls import host_of

ROBOTS_LIFE_SECONDS = 86400

_MAX_ROBOTS_REDIRECTS = 5


class Permission(NamedTuple):
    """With no `rules`, nothing may be fetched: the origin is `dead`, or else its rules are not to be had."""

    time: float
    rules: RobotsRules | None = None
    text: str = ""
    dead: Outcome | None = None
    problem: str = ""


async def ask_permission(visitor: Visitor, origin: str) -> tuple[Permission, list[Outcome]]:
    """The permission, and the requests that it took. A Crawl-delay is put on the host's gate."""
    request = Request(url=f"{origin}/robots.txt", max_body=MAX_ROBOTS_BYTES)
    order = Order(request=request, role=Role.ROBOTS, want_body=True)
    chain = await visitor.follow(order, max_redirects=_MAX_ROBOTS_REDIRECTS)
    last, now = chain[-1].visit, time.time()
    status = last.status or 0
    if len(chain) == 1 and last.status is None:
        return Permission(now, dead=chain[0], problem=last.reason), chain
    challenged = last.verdict == Verdict.BLOCKED and last.reason != f"status {status}"
    if status == 429 or status >= 500 or challenged or (status // 100 == 2 and last.failure):
        return Permission(now, problem=f"robots.txt: {last.reason}"), chain
    text = robots_text(chain[-1].body or b"") if status // 100 == 2 else ""
    return permission_from(visitor, origin, text, now), chain


def permission_from(visitor: Visitor, origin: str, text: str, fetched: float) -> Permission:
    rules = RobotsRules(text)
    gate = visitor.gates.of(host_of(origin))
    gate.set_crawl_delay(max(gate.crawl_delay, rules.crawl_delay), visitor.max_wait)
    return Permission(fetched, rules, text)

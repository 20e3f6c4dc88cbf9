"""Each origin's robots.txt, asked for before anything else and kept for a day."""

import logging
import sqlite3
import time
from collections.abc import Callable

from saba.crawling.sites import Site
from saba.visiting.lane import Outcome
from saba.visiting.permissions import ROBOTS_LIFE_SECONDS, Permission, ask_permission, permission_from
from saba.visiting.visitor import Visitor
from saba.web.urls import host_of, origin_of

_log = logging.getLogger(__name__)

# How long an origin is taken for dead, or its robots.txt for unavailable, before it is asked again.
ASK_AGAIN_SECONDS = 300

_MAX_ORIGINS_PER_SITE = 8


class Permits:
    def __init__(
        self, database: sqlite3.Connection, visitor: Visitor, keep: Callable[[list[Outcome]], None]
    ) -> None:
        self._run = database.execute
        self._visitor, self._keep = visitor, keep
        # Each run asks afresh; the table serves sites that leave memory and come back.
        self._run("DELETE FROM robots")

    def known(self, site: Site, origin: str) -> Permission | None:
        permission = site.permissions.get(origin)
        if permission is None:
            stored = self._run("SELECT text, time FROM robots WHERE origin = ?", (origin,)).fetchone()
            if stored is None:
                return None
            permission = self._remember(site, origin, permission_from(self._visitor, origin, *stored))
        if permission.rules is not None and permission.rules.crawl_delay:
            # An idle gate may have been forgotten, and its delay with it.
            gate = self._visitor.gates.of(host_of(origin))
            gate.crawl_delay = max(gate.crawl_delay, permission.rules.crawl_delay)
        life = ASK_AGAIN_SECONDS if permission.rules is None else ROBOTS_LIFE_SECONDS
        return permission if time.time() - permission.time < life else None

    async def ask(self, site: Site, origin: str) -> Permission:
        permission, outcomes = await ask_permission(self._visitor, origin)
        self._keep(outcomes)
        if permission.rules is not None:
            self._run(
                "INSERT OR REPLACE INTO robots VALUES (?, ?, ?)", (origin, permission.text, permission.time)
            )
        elif permission.dead is None:
            _log.warning("nothing is fetched from %s for now (%s)", origin, permission.problem)
        return self._remember(site, origin, permission._replace(text=""))

    async def allows(self, site: Site, url: str) -> bool:
        """For a URL that `site` sends us to, which may be on another."""
        permission = self.known(site, origin_of(url)) or await self.ask(site, origin_of(url))
        return permission.rules is not None and permission.rules.allows(url)

    def _remember(self, site: Site, origin: str, permission: Permission) -> Permission:
        if origin not in site.permissions and len(site.permissions) >= _MAX_ORIGINS_PER_SITE:
            del site.permissions[next(iter(site.permissions))]
        site.permissions[origin] = permission
        return permission

"""The network options that `crawl`, `revisit` and `check` share."""

import math

import msgspec

from saba.records import SabaError
from saba.version import VERSION

ROBOTS_TOKEN = "saba"
MAX_CONCURRENCY = 4096


class NetworkSettings(msgspec.Struct, frozen=True, kw_only=True):
    delay: float = 1.0  # From the end of one answer to the next request to that host.
    concurrency: int = 512
    timeout: float = 30.0
    user_agent: str | None = None
    contact: str | None = None
    proxy: str | None = None
    allow_private: bool = False
    connect_to: tuple[str, ...] = ()
    max_body: int = 16 * 2**20
    trusted_hosts: tuple[str, ...] = ()  # Addresses that the user typed, which the guard lets through.

    def __post_init__(self) -> None:
        if not 0 <= self.delay < math.inf:
            raise SabaError(f"The delay is {self.delay}; give 0 or more seconds.")
        if not 0 < self.timeout <= 86400:
            raise SabaError(f"The timeout is {self.timeout}; give more than 0 seconds, and a day at most.")
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise SabaError(f"The concurrency is {self.concurrency}; give 1 to {MAX_CONCURRENCY}.")
        if self.max_body < 1:
            raise SabaError("The limit on a body's size is under one byte; give more.")
        if not self.agent.isprintable():
            raise SabaError("The user agent or contact holds a line break or control character; remove it.")

    @property
    def agent(self) -> str:
        name = self.user_agent or f"Saba/{VERSION} (web census)"
        if not self.contact:
            return name
        return f"{name} (+{self.contact})" if self.user_agent else f"{name[:-1]}; +{self.contact})"

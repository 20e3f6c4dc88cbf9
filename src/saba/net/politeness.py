"""When the next request may go: one at a time to a host, a pause after each, and a limit per address."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from saba.web.headers import parse_date

# One address gets at most this many hosts' worth of requests.
HOSTS_PER_ADDRESS = 4
MAX_RETRY_AFTER = 7 * 86400.0

_MAX_DOUBLINGS = 4
_LEAST_BACK_OFF = 0.05
_LEAST_BACK_OFF_WHEN_TOLD = 0.5
_TIDY_ABOVE = 20_000


class Gate:
    """One host's state. Times are those of `time.monotonic`."""

    __slots__ = ("crawl_delay", "errors", "last_answer", "lock", "opens", "users")

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.opens = 0.0
        self.last_answer = 0.0
        self.crawl_delay = 0.0
        self.errors = 0  # In a row.
        self.users = 0  # While there are any, the gate is not forgotten.

    @property
    def wait(self) -> float:
        return max(0.0, self.opens - time.monotonic())

    def close_for(self, seconds: float) -> None:
        self.opens = max(self.opens, time.monotonic() + seconds)

    def set_crawl_delay(self, seconds: float, longest_wait: float) -> None:
        self.crawl_delay = seconds
        # Were a delay of a day counted from robots.txt itself, no run would ever get further.
        if self.last_answer and seconds <= longest_wait:
            self.opens = max(self.opens, self.last_answer + seconds)


class Gates:
    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._address_gap = min(delay, 1.0) / HOSTS_PER_ADDRESS
        self._hosts: dict[str, Gate] = {}
        self._addresses: dict[str, Gate] = {}
        self._tidy_at = _TIDY_ABOVE
        self.waiting = 0

    def of(self, host: str) -> Gate:
        gate = self._hosts.get(host)
        if gate is None:
            if len(self._hosts) > self._tidy_at:
                self._forget_idle()
            gate = self._hosts[host] = Gate()
        return gate

    @asynccontextmanager
    async def turn(self, host: str, address: str, slots: asyncio.Semaphore) -> AsyncIterator[Gate]:
        """Wait until the host and its address may be asked, and one of `slots` is free."""
        gate = self.of(host)
        gate.users += 1
        self.waiting += 1
        waiting = True
        try:
            async with gate.lock:
                while gate.wait:
                    await asyncio.sleep(gate.wait)
                if address and self._address_gap:
                    await self._take_address(address, slots)
                else:
                    await slots.acquire()
                self.waiting -= 1
                waiting = False
                try:
                    yield gate
                finally:
                    slots.release()
                    gate.last_answer = time.monotonic()
                    gate.close_for(max(self._delay, gate.crawl_delay))
        finally:
            gate.users -= 1
            self.waiting -= waiting

    def heed(self, gate: Gate, status: int | None, retry_after: str | None) -> None:
        """Slow down after an error. Nothing here ever shortens a wait."""
        if status is not None and status != 429 and status < 500:
            gate.errors = 0
            return
        gate.errors += 1
        told = seconds_to_wait(retry_after) if status in (429, 503) else None
        least = _LEAST_BACK_OFF_WHEN_TOLD if status == 429 and told is None else _LEAST_BACK_OFF
        gate.close_for(max(self._delay, least) * 2 ** min(gate.errors, _MAX_DOUBLINGS))
        gate.close_for(told or 0.0)

    async def _take_address(self, address: str, slots: asyncio.Semaphore) -> None:
        shared = self._addresses.get(address) or self._addresses.setdefault(address, Gate())
        async with shared.lock:
            while shared.wait:
                await asyncio.sleep(shared.wait)
            await slots.acquire()
            shared.close_for(self._address_gap)

    def _forget_idle(self) -> None:
        for gates in (self._hosts, self._addresses):
            for name in [
                name for name, gate in gates.items() if not (gate.users or gate.wait or gate.lock.locked())
            ]:
                del gates[name]
        self._tidy_at = max(_TIDY_ABOVE, 2 * len(self._hosts))


def seconds_to_wait(retry_after: str | None) -> float | None:
    """What a Retry-After header asks for: seconds, or a date."""
    value = (retry_after or "").strip()
    if value.replace(".", "", 1).isdecimal():
        return min(float(value), MAX_RETRY_AFTER)
    moment = parse_date(value)
    return None if moment is None else min(max(moment - time.time(), 0.0), MAX_RETRY_AFTER)

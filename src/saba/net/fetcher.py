"""One HTTP exchange, byte for byte, with libcurl on asyncio. It neither waits, retries nor redirects."""

import asyncio
import contextlib
import os
import resource
import selectors
import socket
import time
from collections import OrderedDict
from typing import Any

import certifi
import msgspec
import pycurl

from saba.net.answers import Answer, blame_proxy, explain_failure
from saba.net.guard import is_public
from saba.net.routes import Route
from saba.net.settings import MAX_CONCURRENCY, NetworkSettings
from saba.records import Wire
from saba.web.headers import media_type_of, parse_head
from saba.web.urls import origin_of, path_and_query

_CONNECT_SECONDS = 15.0
_IDLE_CONNECTIONS = 2500
_ACCEPT = "Accept: text/html,application/xhtml+xml,*/*;q=0.8"
_TEXT_TYPES = (None, "text/html", "application/xhtml+xml")
_READ, _WRITE = selectors.EVENT_READ, selectors.EVENT_WRITE
_EVENTS = {pycurl.POLL_IN: _READ, pycurl.POLL_OUT: _WRITE, pycurl.POLL_INOUT: _READ | _WRITE}
_SIGNALS = {
    _READ: pycurl.CSELECT_IN,
    _WRITE: pycurl.CSELECT_OUT,
    _READ | _WRITE: pycurl.CSELECT_IN | pycurl.CSELECT_OUT,
}


class Request(msgspec.Struct, kw_only=True, gc=False):
    url: str
    headers: list[str] = []
    method: str = "GET"
    max_body: int | None = None  # In place of the settings' limit.
    html_only: bool = False  # Hang up on a body of another type.


class _Transfer:
    def __init__(self, request: Request, limit: int, guarded: bool) -> None:
        self.done: asyncio.Future[tuple[int, str]] = asyncio.get_running_loop().create_future()
        self.head_lines: list[bytes] = []
        self.body = bytearray()
        self.cut = self.refused = ""
        self._limit, self._guarded, self._html_only = limit, guarded, request.html_only

    def write(self, data: bytes) -> int | None:
        if self._html_only and not self.body:
            content_type = parse_head(self.head())[2].get("content-type")
            if media_type_of(content_type) not in _TEXT_TYPES:
                self.cut = "unspecified"
                return 0
        self.body += data
        if len(self.body) <= self._limit:
            return None
        del self.body[self._limit :]
        self.cut = "length"
        return 0

    def open_socket(self, _purpose: int, target: Any) -> socket.socket | int:
        # The route was checked already; this holds even if curl read the URL differently.
        if self._guarded and not is_public(target.addr[0]):
            self.refused = target.addr[0]
            return int(pycurl.SOCKET_BAD)
        try:
            return socket.socket(target.family, target.socktype, target.protocol)
        except OSError:
            return int(pycurl.SOCKET_BAD)

    def head(self) -> bytes:
        """The final answer's head: after any from a proxy or with a 1xx status, and before any trailer."""
        lines = self.head_lines
        starts = [n for n in range(1, len(lines)) if len(lines[n - 1]) < 3 and lines[n].startswith(b"HTTP/")]
        head = b"".join(lines[starts[-1] if starts else 0 :])
        before, blank, _ = head.partition(b"\r\n\r\n")
        return before + blank


class Fetcher:
    """Make it, use it and close it inside one running event loop."""

    def __init__(self, settings: NetworkSettings) -> None:
        self._settings = settings
        self._loop = asyncio.get_running_loop()
        self._common = [f"User-Agent: {settings.agent}", _ACCEPT, "Accept-Encoding: gzip, deflate, br"]
        if settings.contact and "@" in settings.contact and "/" not in settings.contact:
            self._common.append(f"From: {settings.contact}")
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)
        spare_files = _raise_file_limit() - settings.concurrency - 128
        self._multi.setopt(pycurl.M_MAXCONNECTS, max(8, min(_IDLE_CONNECTIONS, spare_files)))
        self._timer: asyncio.Handle | None = None
        # The loop watches one selector, since curl asks to watch and unwatch a socket for every request.
        self._sockets: Any = selectors.DefaultSelector()
        self._loop.add_reader(self._sockets.fileno(), self._on_sockets)
        self._watched: dict[int, int] = {}
        self._idle: list[Any] = []
        self._pinned: OrderedDict[str, None] = OrderedDict()
        self._running: dict[Any, _Transfer] = {}

    async def fetch(self, request: Request, route: Route) -> Answer:
        started = time.time()
        headers = self._headers(request)
        transfer = _Transfer(request, request.max_body or self._settings.max_body, route.guarded)
        curl = self._idle.pop() if self._idle else self._new_handle()
        _aim(curl, request, route, headers, transfer)
        self._pin(curl, route.resolve)
        self._running[curl] = transfer
        self._multi.add_handle(curl)
        try:
            code, message = await transfer.done
            start_line = f"{request.method} {path_and_query(request.url)} HTTP/1.1"
            sent = "\r\n".join((start_line, *headers, "", "")).encode()
            address = "" if route.proxy else curl.getinfo(pycurl.PRIMARY_IP)
            answer = Answer(time=started, wire=Wire(sent, transfer.head(), bytes(transfer.body), address))
            answer.http_version, answer.status, answer.headers = parse_head(answer.wire.head)
            answer.wire.cut = transfer.cut
            if (code and not transfer.cut) or answer.status is None:
                explain_failure(answer, curl, code, message, route, transfer.refused)
            elif route.proxy:
                blame_proxy(answer)
            return answer
        finally:
            del self._running[curl]
            self._multi.remove_handle(curl)
            transfer.body = bytearray()
            self._idle.append(curl)

    def close(self) -> None:
        self._loop.remove_reader(self._sockets.fileno())
        for curl in (*self._idle, *self._running):
            curl.close()
        self._multi.close()
        self._sockets.close()
        self._set_timer(-1)

    def _pin(self, curl: Any, resolve: str) -> None:
        """Give curl the host's checked addresses, and have it forget the host that was asked longest ago."""
        entries = []
        if resolve:
            name = ":".join(resolve.split(":")[:2])
            self._pinned[name] = None
            self._pinned.move_to_end(name)
            if len(self._pinned) > 2 * MAX_CONCURRENCY:
                entries.append(f"-{self._pinned.popitem(last=False)[0]}")
            entries.append(resolve)
        _set_list(curl, pycurl.RESOLVE, entries)

    def _headers(self, request: Request) -> list[str]:
        host = f"Host: {origin_of(request.url).partition('://')[2]}"
        if not request.headers:
            return [host, *self._common]
        own = [line for line in request.headers if line.isprintable()]
        replaced = {line.partition(":")[0].lower() for line in own}
        return [
            line for line in (host, *self._common) if line.partition(":")[0].lower() not in replaced
        ] + own

    def _new_handle(self) -> Any:
        curl = pycurl.Curl()
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.NOSIGNAL, 1)
        curl.setopt(pycurl.PATH_AS_IS, 1)
        curl.setopt(pycurl.DNS_CACHE_TIMEOUT, -1)  # Or it would sweep all names after each request.
        curl.setopt(pycurl.NOPROXY, "")
        curl.setopt(pycurl.BUFFERSIZE, 2**16)
        curl.setopt(pycurl.HTTP_CONTENT_DECODING, 0)
        curl.setopt(pycurl.TIMEOUT_MS, max(1, int(self._settings.timeout * 1000)))
        curl.setopt(
            pycurl.CONNECTTIMEOUT_MS, max(1, int(min(self._settings.timeout, _CONNECT_SECONDS) * 1000))
        )
        curl.setopt(pycurl.CAINFO, os.environ.get("SSL_CERT_FILE") or certifi.where())
        # With a folder of certificates as well, curl would read the bundle again for each connection.
        curl.unsetopt(pycurl.CAPATH)
        return curl

    def _watch(self, wanted: int, descriptor: int, _multi: object, _data: object) -> None:
        events = _EVENTS.get(wanted, 0)
        before = self._watched.pop(descriptor, 0)
        if events:
            self._watched[descriptor] = events
            (self._sockets.modify if before else self._sockets.register)(descriptor, events)
        elif before:
            self._sockets.unregister(descriptor)

    def _on_sockets(self) -> None:
        for key, events in self._sockets.select(0):
            self._multi.socket_action(key.fd, _SIGNALS[events])
        self._collect()

    def _set_timer(self, milliseconds: int) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = None
        if milliseconds >= 0:
            self._timer = self._loop.call_later(milliseconds / 1000, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()
        # The loop's clock may ring a moment before curl's, and curl then sets no new timer.
        if self._timer is None and self._running:
            self._set_timer(max(1, self._multi.timeout()))

    def _collect(self) -> None:
        _, succeeded, failed = self._multi.info_read(MAX_CONCURRENCY * 2)
        for curl, code, message in (*((curl, 0, "") for curl in succeeded), *failed):
            transfer = self._running.get(curl)
            if transfer is not None and not transfer.done.done():
                transfer.done.set_result((code, message))


def _aim(curl: Any, request: Request, route: Route, headers: list[str], transfer: _Transfer) -> None:
    curl.setopt(pycurl.URL, request.url)
    curl.setopt(pycurl.HTTPHEADER, [line.encode() for line in headers])
    curl.setopt(pycurl.NOBODY if request.method == "HEAD" else pycurl.HTTPGET, 1)
    curl.setopt(pycurl.PROXY, route.proxy)
    _set_list(curl, pycurl.CONNECT_TO, [route.connect_to] if route.connect_to else [])
    curl.setopt(pycurl.HEADERFUNCTION, transfer.head_lines.append)
    curl.setopt(pycurl.WRITEFUNCTION, transfer.write)
    curl.setopt(pycurl.OPENSOCKETFUNCTION, transfer.open_socket)


def _set_list(curl: Any, option: int, values: list[str]) -> None:
    if values:
        curl.setopt(option, values)
    else:
        curl.unsetopt(option)


def _raise_file_limit() -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10240 if hard == resource.RLIM_INFINITY else min(hard, 10240)
    if 0 <= soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[0] % 2**31, 10240)

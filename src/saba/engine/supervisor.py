"""Runs work in a supervised child process, so that one hostile page costs one page.

Signals do not interrupt the HTML parser, so the limits are the kernel's: it ends a child that uses too
much time, and refuses it memory. Replies come in order, which names the item that a child died on.
"""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import msgspec

from saba.engine.child import BATCH, DONE, FAILED, HEADER, MAX_BATCH, READY, REFUSED, frame_of, name_of
from saba.engine.limits import cause_of_death
from saba.records.rows import SabaError

# The parent's side: feeds a child, reads its replies, and replaces it when it dies.

if TYPE_CHECKING:
    import asyncio

_PIPE_BYTES = 2**20
_BYTES_AHEAD = 2**20
_ITEMS_AHEAD = 256
_FRAMES_IN_A_WRITE = 64

Item = TypeVar("Item")
Reply = TypeVar("Reply")


class Lost(msgspec.Struct):
    """Stands in for a reply that the child could not give, and says why."""

    cause: str


class Supervised(Generic[Item, Reply]):
    """Calls `make_handler(settings)` in a child, then that handler on each item.

    `make_handler` is a module-level function or class with annotated types; everything sent is msgpack.
    A handler with a `batch` method gets several items at once when several wait.
    """

    def __init__(
        self,
        make_handler: Callable[[Any], Callable[[Item], Reply]],
        settings: object,
        item_type: type[Item],
        reply_type: type[Reply],
    ) -> None:
        self._names = [name_of(each) for each in (make_handler, type(settings), item_type)]
        self._settings = frame_of(DONE, settings)
        self._decoder = msgspec.msgpack.Decoder(reply_type)
        self._waiting: deque[tuple[bytearray, Callable[[Reply | Lost], None]]] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._was_killed = self._is_aborted = False
        self._one_by_one = 0  # How many items the next child must take singly, after a death.
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def map(self, items: Iterable[Item]) -> Iterator[tuple[Item, Reply | Lost]]:
        """Each item with its reply, in order. Reads only a little ahead of the child."""
        sent: deque[Item] = deque()
        replies: deque[Reply | Lost] = deque()
        for item in items:
            sent.append(item)
            self._submit(item, replies.append)
            while sum(map(len, self._outgoing)) > _BYTES_AHEAD or len(self._waiting) > _ITEMS_AHEAD:
                self._wait()
            while replies:
                yield sent.popleft(), replies.popleft()
        while sent:
            while not replies:
                self._wait()
            yield sent.popleft(), replies.popleft()

    async def call(self, item: Item) -> Reply | Lost:
        import asyncio

        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._output, self._read_in_loop)
        future: asyncio.Future[Reply | Lost] = self._loop.create_future()
        self._submit(item, lambda reply: None if future.done() else future.set_result(reply))
        reply = await future
        if self._refusal:
            raise SabaError(self._refusal)
        return reply

    def abort(self) -> None:
        """End the child for good, from any thread. Items that wait for it are lost. `close` must still follow."""
        self._is_aborted = True
        self._process.kill()

    def close(self) -> None:
        if self._loop is not None and not self._loop.is_closed():
            self._loop.remove_reader(self._output)
            self._loop.remove_writer(self._input)
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            pipe.close()

    def _start(self) -> None:
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-P", "-c", "from saba.engine.child import serve; serve()"]
        command += [str(self._one_by_one), *self._names]
        pipe = subprocess.PIPE
        # A session of its own keeps Ctrl-C from it; it leaves when its input closes.
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True, bufsize=0
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        for descriptor in (self._input, self._output):
            os.set_blocking(descriptor, False)
            with contextlib.suppress(AttributeError, OSError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._incoming = bytearray()
        # Frames stay apart: one buffer would be copied whole each time that it grew.
        self._outgoing = deque(
            [memoryview(self._settings), *(memoryview(frame) for frame, _ in self._waiting)]
        )
        self._ready = self._blocked = False
        self._in_batch = False
        self._refusal = ""
        if self._loop is not None:
            self._loop.add_reader(self._output, self._read_in_loop)
        self._write()

    def _submit(self, item: Item, deliver: Callable[[Reply | Lost], None]) -> None:
        if self._refusal:
            raise SabaError(self._refusal)
        frame = frame_of(DONE, item)
        self._waiting.append((frame, deliver))
        if self._loop is not None and not self._outgoing:
            self._loop.call_soon(self._write)  # Whatever else comes in this round of the loop goes along.
        self._outgoing.append(memoryview(frame))
        if self._loop is None:
            self._write()

    def _wait(self) -> None:
        readable, writable, _ = select.select([self._output], [self._input] if self._outgoing else [], [])
        if writable:
            self._write()
        if readable:
            self._read()

    def _write(self) -> None:
        if self._process.returncode is not None:
            return
        try:
            written = os.writev(self._input, [*islice(self._outgoing, _FRAMES_IN_A_WRITE)])
            while self._outgoing and written >= len(self._outgoing[0]):
                written -= len(self._outgoing.popleft())
            if written:
                self._outgoing[0] = self._outgoing[0][written:]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._outgoing.clear()  # The reader will meet the end of the pipe, and start another child.
        if self._loop is not None and self._blocked != bool(self._outgoing):
            self._blocked = not self._blocked
            if self._blocked:
                self._loop.add_writer(self._input, self._write)
            else:
                self._loop.remove_writer(self._input)

    def _read_in_loop(self) -> None:
        try:
            self._read()
        except SabaError as error:
            assert self._loop is not None
            self._loop.remove_reader(self._output)
            self._refusal = str(error)
            while self._waiting:
                self._waiting.popleft()[1](Lost(self._refusal))

    def _read(self) -> None:
        try:
            data = os.read(self._output, 2**17)
        except BlockingIOError:
            return
        if not data:
            self._replace_child()
        self._incoming += data
        while len(self._incoming) >= HEADER.size:
            kind, length = HEADER.unpack_from(self._incoming)
            end = HEADER.size + length
            if len(self._incoming) < end:
                break
            payload = self._incoming[HEADER.size : end]
            del self._incoming[:end]
            self._in_batch = False
            if kind == READY:
                self._ready = True
            elif kind == BATCH:
                self._in_batch = True
            elif kind == REFUSED:
                raise SabaError(msgspec.msgpack.decode(payload))
            elif kind == FAILED:
                self._waiting.popleft()[1](Lost(msgspec.msgpack.decode(payload)))
            else:
                self._waiting.popleft()[1](self._decoder.decode(payload))

    def _replace_child(self) -> None:
        code = self._process.wait()
        if self._is_aborted:
            while self._waiting:
                self._waiting.popleft()[1](Lost("was given up"))
            return
        if not self._ready:
            raise SabaError(f"A worker process ended with code {code} as it started; reinstall Saba.")
        self.close()
        self._one_by_one = MAX_BATCH
        # Saba's own limits never send SIGKILL, so the first one is not the item's fault.
        from_outside = code == -signal.SIGKILL and not self._was_killed
        self._was_killed = code == -signal.SIGKILL
        if self._waiting and not self._in_batch and not from_outside:
            self._waiting.popleft()[1](Lost(cause_of_death(code)))
        self._start()

"""Work in a supervised child process, so that one hostile page costs one page.

Signals do not interrupt the HTML parser, so the limits are the kernel's: it ends a child that uses too
much time, and refuses it memory. Replies come in order, which names the item that a child died on.
"""

import contextlib
import fcntl
import gc
import os
import resource
import select
import signal
import struct
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import msgspec

from saba.records import SabaError

if TYPE_CHECKING:
    import asyncio

CPU_SECONDS_PER_ITEM = 5.0
MEMORY_PER_ITEM = 640 * 2**20

_HEADER = struct.Struct("<BI")
_DONE, _FAILED, _READY, _REFUSED = range(4)
_PIPE_BYTES = 2**20
_BYTES_AHEAD = 2**20
_ITEMS_AHEAD = 256

Item = TypeVar("Item")
Reply = TypeVar("Reply")


class Lost(msgspec.Struct):
    """In place of a reply: why the child could not give one."""

    cause: str


class Supervised(Generic[Item, Reply]):
    """Calls `make_handler(settings)` in a child, then that handler on each item.

    `make_handler` is a module-level function or class with annotated types; everything sent is msgpack.
    """

    def __init__(
        self,
        make_handler: Callable[[Any], Callable[[Item], Reply]],
        settings: object,
        item_type: type[Item],
        reply_type: type[Reply],
    ) -> None:
        self._names = [_name(make_handler), _name(type(settings)), _name(item_type)]
        self._settings = _frame(_DONE, settings)
        self._decoder = msgspec.msgpack.Decoder(reply_type)
        self._waiting: deque[tuple[bytes, Callable[[Reply | Lost], None]]] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def load(self) -> int:
        return len(self._waiting)

    def map(self, items: Iterable[Item]) -> Iterator[tuple[Item, Reply | Lost]]:
        """Each item with its reply, in order. Reads only a little ahead of the child."""
        sent: deque[Item] = deque()
        replies: deque[Reply | Lost] = deque()
        for item in items:
            sent.append(item)
            self._submit(item, replies.append)
            while len(self._outgoing) > _BYTES_AHEAD or self.load > _ITEMS_AHEAD:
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

    def close(self) -> None:
        if self._loop is not None and not self._loop.is_closed():
            self._loop.remove_reader(self._output)
            self._loop.remove_writer(self._input)
        self._process.kill()
        self._process.communicate()

    def _start(self) -> None:
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-P", "-c", "from saba.parallel import _serve; _serve()", *self._names]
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
        self._outgoing = bytearray(self._settings + b"".join(frame for frame, _ in self._waiting))
        self._ready = self._blocked = False
        self._refusal = ""
        if self._loop is not None:
            self._loop.add_reader(self._output, self._read_in_loop)
        self._write()

    def _submit(self, item: Item, deliver: Callable[[Reply | Lost], None]) -> None:
        if self._refusal:
            raise SabaError(self._refusal)
        frame = _frame(_DONE, item)
        self._waiting.append((frame, deliver))
        self._outgoing += frame
        self._write()

    def _wait(self) -> None:
        readable, writable, _ = select.select([self._output], [self._input] if self._outgoing else [], [])
        if writable:
            self._write()
        if readable:
            self._read()

    def _write(self) -> None:
        try:
            del self._outgoing[: os.write(self._input, self._outgoing)]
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
        while len(self._incoming) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._incoming)
            end = _HEADER.size + length
            if len(self._incoming) < end:
                break
            payload = self._incoming[_HEADER.size : end]
            del self._incoming[:end]
            if kind == _READY:
                self._ready = True
            elif kind == _REFUSED:
                raise SabaError(msgspec.msgpack.decode(payload))
            elif kind == _FAILED:
                self._waiting.popleft()[1](Lost(msgspec.msgpack.decode(payload)))
            else:
                self._waiting.popleft()[1](self._decoder.decode(payload))

    def _replace_child(self) -> None:
        code = self._process.wait()
        if not self._ready:
            raise SabaError(f"A worker process ended with code {code} as it started; reinstall Saba.")
        self.close()
        if self._waiting:
            self._waiting.popleft()[1](Lost(cause_of_death(code)))
        self._start()


def cause_of_death(exit_code: int) -> str:
    if exit_code == -signal.SIGPROF:
        return f"took over {CPU_SECONDS_PER_ITEM:g} s to parse"
    return f"took over {MEMORY_PER_ITEM // 2**20} MB to parse"


def cap_memory(extra: int = MEMORY_PER_ITEM) -> None:
    """Let this process grow by `extra` bytes and no more. Only Linux enforces it."""
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as status:  # noqa: PTH123
        in_use = int(status.read().split()[5]) * resource.getpagesize()
        resource.setrlimit(
            resource.RLIMIT_DATA, (in_use + extra, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def set_cpu_deadline(seconds: float = CPU_SECONDS_PER_ITEM) -> None:
    """Have the kernel end this process after so much more CPU time; 0 lifts the deadline."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _frame(kind: int, value: object) -> bytes:
    payload = msgspec.msgpack.encode(value)
    return _HEADER.pack(kind, len(payload)) + payload


def _name(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def _serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def receive(kind: Any) -> Any:
        header = requests.read(_HEADER.size)
        length = _HEADER.unpack(header)[1] if len(header) == _HEADER.size else -1
        if length < 0 or len(payload := requests.read(length)) < length:
            os._exit(0)
        return msgspec.msgpack.decode(payload, type=kind)

    def send(frame: bytes) -> None:
        try:
            replies.write(frame)
            replies.flush()
        except BrokenPipeError:
            os._exit(0)

    names = (name.split(":") for name in sys.argv[1:])
    make_handler, settings_type, item_type = (getattr(import_module(module), name) for module, name in names)
    try:
        handler = make_handler(receive(settings_type))
    except SabaError as error:
        send(_frame(_REFUSED, str(error)))
        return
    cap_memory()
    gc.freeze()
    gc.set_threshold(20_000)
    send(_frame(_READY, None))
    while True:
        item = receive(item_type)
        set_cpu_deadline()
        try:
            reply = _frame(_DONE, handler(item))
        except MemoryError:
            os._exit(1)
        except Exception as error:
            reply = _frame(_FAILED, f"could not be parsed ({type(error).__name__}: {error!s:.100})")
        send(reply)

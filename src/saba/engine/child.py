"""The supervised child process: reads items from its parent, and writes replies in the same order."""

import gc
import os
import struct
import sys
from collections import deque
from importlib import import_module
from typing import Any

import msgspec

from saba.engine.limits import OUT_OF_MEMORY, cap_memory, set_cpu_deadline
from saba.records.rows import SabaError

HEADER = struct.Struct("<BI")
DONE, FAILED, READY, REFUSED, BATCH = range(5)
MAX_BATCH = 32

_BATCH_BYTES = 2**21
# Far more than a batch of ordinary items needs. One that runs over is taken again, item by item.
_BATCH_SECONDS = 1.5
_ENCODER = msgspec.msgpack.Encoder()


def frame_of(kind: int, value: object) -> bytearray:
    frame = bytearray(HEADER.size)
    _ENCODER.encode_into(value, frame, HEADER.size)
    HEADER.pack_into(frame, 0, kind, len(frame) - HEADER.size)
    return frame


class _Pipes:
    def __init__(self) -> None:
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._buffer = bytearray()
        self._payloads: deque[bytearray] = deque()

    def receive(self, most: int) -> list[bytearray]:
        """Wait for one item, and give it with any that came along."""
        while not self._payloads:
            if not (data := os.read(0, 2**20)):
                os._exit(0)
            self._buffer += data
            while len(self._buffer) >= HEADER.size:
                end = HEADER.size + HEADER.unpack_from(self._buffer)[1]
                if len(self._buffer) < end:
                    break
                self._payloads.append(self._buffer[HEADER.size : end])
                del self._buffer[:end]
        taken = [self._payloads.popleft()]
        while self._payloads and len(taken) < most and sum(map(len, taken)) < _BATCH_BYTES:
            taken.append(self._payloads.popleft())
        return taken

    def send(self, frames: bytes | bytearray) -> None:
        try:
            self._replies.write(frames)
            self._replies.flush()
        except BrokenPipeError:
            os._exit(0)


def name_of(thing: Any) -> str:
    """The name by which another process finds a module's function or class."""
    return f"{thing.__module__}:{thing.__qualname__}"


def find(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(import_module(module), attribute)


def serve() -> None:
    pipes, one_by_one = _Pipes(), int(sys.argv[1])
    gc.disable()
    make_handler, settings_type, item_type = map(find, sys.argv[2:])
    try:
        handler = make_handler(msgspec.msgpack.decode(pipes.receive(1)[0], type=settings_type))
    except SabaError as error:
        pipes.send(frame_of(REFUSED, str(error)))
        return
    cap_memory()
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    pipes.send(frame_of(READY, None))
    decode = msgspec.msgpack.Decoder(item_type).decode
    while True:
        most = MAX_BATCH if one_by_one <= 0 and hasattr(handler, "batch") else 1
        items = [decode(payload) for payload in pipes.receive(most)]
        one_by_one -= len(items)
        if len(items) == 1 or not _answer_together(handler, items, pipes):
            for item in items:
                pipes.send(_answer(handler, item))


def _answer_together(handler: Any, items: list[Any], pipes: _Pipes) -> bool:
    pipes.send(frame_of(BATCH, None))
    set_cpu_deadline(_BATCH_SECONDS)
    try:
        frames = b"".join([frame_of(DONE, reply) for reply in handler.batch(items)])
    except Exception:
        pipes.send(frame_of(READY, None))
        return False
    pipes.send(frames)
    return True


def _answer(handler: Any, item: Any) -> bytearray:
    set_cpu_deadline()
    try:
        return frame_of(DONE, handler(item))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except Exception as error:
        return frame_of(FAILED, f"could not be parsed ({type(error).__name__}: {error!s:.100})")

"""Sets the kernel's limits on one item's time and memory, and chooses the number of processes."""

import contextlib
import gc
import os
import resource
import signal
from collections.abc import Iterator
from functools import cache
from typing import Any

from saba.records.rows import SabaError

CPU_SECONDS_PER_ITEM = 5.0
MEMORY_PER_ITEM = 640 * 2**20
# The exit code of a child that has run out of memory.
OUT_OF_MEMORY = 3
GC_THRESHOLDS = (200_000, 5, 25)

_MOST_BY_DEFAULT = 8


def cause_of_death(exit_code: int) -> str:
    """Say what an item did to the child that ended on it."""
    if exit_code == -signal.SIGPROF:
        return f"took over {CPU_SECONDS_PER_ITEM:g} s to parse"
    if exit_code == OUT_OF_MEMORY:
        return f"took over {MEMORY_PER_ITEM // 2**20} MB to parse"
    if exit_code == -signal.SIGKILL:
        return "was killed, perhaps for lack of memory"
    if exit_code >= 0:
        return f"ended the parser with code {exit_code}"
    # A parser in Rust aborts when it is refused memory.
    hint = ", perhaps for lack of memory" if exit_code == -signal.SIGABRT else ""
    return f"crashed the parser ({signal.Signals(-exit_code).name}{hint})"


@contextlib.contextmanager
def limited(seconds: float = CPU_SECONDS_PER_ITEM, memory: int = MEMORY_PER_ITEM) -> Iterator[None]:
    """Within a task: let the block take so much CPU time and further memory. If it takes more, the task is lost."""
    cap_memory(memory)
    set_cpu_deadline(seconds)
    try:
        yield
    finally:
        lift_limits()


def lift_limits() -> None:
    set_cpu_deadline(0)
    most = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))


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


@contextlib.contextmanager
def seldom_collecting() -> Iterator[None]:
    """Have Python look for cycles less often. Imports and rows make many objects, and next to no cycles."""
    usual = gc.get_threshold()
    gc.set_threshold(*GC_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keeps NumPy's products on one thread in a caller's process. Ours are small, so other threads only spin."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    import numpy  # noqa: F401 (Only a library that is loaded is found.)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def workers_or_default(workers: int | None, most: int | None = _MOST_BY_DEFAULT) -> int:
    """How many processes a job takes."""
    if workers is not None and workers < 1:
        raise SabaError(f"--workers {workers} would do no work; give 1 or more.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return workers or min(usable, most or usable)

"""The kernel's limits on the time and memory that one item may take."""

import contextlib
import resource
import signal

CPU_SECONDS_PER_ITEM = 5.0
MEMORY_PER_ITEM = 640 * 2**20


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

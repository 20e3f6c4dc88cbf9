"""A real Dask scheduler and its workers, as processes on loopback."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from support.cli import environment
from support.lab_servers import running
from support.web import free_port

_DASK = [sys.executable, "-m", "dask"]
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask_cluster(workers=2, **variables):
    """Gives the scheduler's address and the workers' processes, once all have joined."""
    from distributed import Client

    port, env = free_port(), environment(**variables)
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(running([*_DASK, "scheduler", *_LOOPBACK, "--port", port], port, env=env))
        processes = []
        for _ in range(workers):
            command = [*_DASK, "worker", address, *_LOOPBACK, "--nthreads", "1", "--no-nanny"]
            processes.append(
                stack.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=90)
        yield address, processes

"""What a command costs, with the processes that it starts."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SABA = [sys.executable, "-m", "saba"]
RIVALS = str(Path(__file__).with_name("rivals.py"))
# A process starts with its parent's peak of memory as its own, so a small one stands between.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # The peak of the largest process.
    output: bytes


def measure(*command, folder=None, check=True, **variables):
    """Run a command as a user would: with compiled modules, and past any proxy of this machine's."""
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
        cwd=folder, env=environment | variables, stdin=subprocess.DEVNULL, capture_output=True,
    )  # fmt: skip
    if done.returncode and check:
        sys.exit(done.stderr.decode())
    cpu, kilobytes = map(float, done.stderr.split()[-2:])
    return Cost(cpu, time.monotonic() - start, kilobytes / 1024, done.stdout)


def disk_by_part(collection, pages):
    """The kilobytes for a page in each of a collection's files and folders."""
    return {
        part.name: round(sum(each.stat().st_size for each in (part, *part.rglob("*"))) / pages / 1000, 1)
        for part in sorted(collection.iterdir())
    }

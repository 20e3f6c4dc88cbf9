"""What a command costs, with the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

SABA = [sys.executable, "-m", "saba"]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # The peak of the largest process.


def measure(*command):
    with tempfile.TemporaryFile() as log:
        start = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, usage.ru_maxrss / 1024)

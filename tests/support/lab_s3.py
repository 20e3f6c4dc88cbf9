"""SeaweedFS as a real S3 store on loopback."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.lab_servers import open_folder, running
from support.web import free_port

_INSTALLED = Path(__file__).resolve().parents[2] / ".venv" / "seaweedfs" / "bin"
_KEY, _SECRET = "lab", "lab-secret"
BUCKET = "lab"


@contextmanager
def s3_store():
    """Gives a file system with the bucket BUCKET, and the environment that leads Saba to it."""
    weed = shutil.which("weed", path=f"{_INSTALLED}:{os.environ['PATH']}")
    if weed is None:
        pytest.skip("needs SeaweedFS; tests/lab/install_seaweedfs.sh installs it where there is micromamba")
    s3fs = pytest.importorskip("s3fs")
    s3fs.S3FileSystem.clear_instance_cache()  # An earlier test's store had another port.
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = set()
    while len(ports) < len(names):
        ports.add(free_port())
    ports = dict(zip(names, ports, strict=True))
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": _KEY,
        "AWS_SECRET_ACCESS_KEY": _SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with open_folder() as home, pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        user = {
            "name": "lab",
            "credentials": [{"accessKey": _KEY, "secretKey": _SECRET}],
            "actions": ["Admin"],
        }
        (home / "s3.json").write_text(json.dumps({"identities": [user]}))
        command = [
            weed, "server", f"-dir={home}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
            "-master.volumeSizeLimitMB=64", "-volume.max=32", "-s3", f"-s3.config={home}/s3.json",
            "-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items()),
        ]  # fmt: skip
        with running(command, ports["s3.port"], cwd=home) as process:
            try:
                yield _with_bucket(s3fs.S3FileSystem(skip_instance_cache=True), process), variables
            finally:
                process.kill()  # Asked politely, it lingers for ten seconds.


def _with_bucket(system, process: subprocess.Popen):
    deadline = time.monotonic() + 60
    while True:
        try:
            system.makedirs(BUCKET, exist_ok=True)
            system.pipe(f"{BUCKET}/ready", b"ready")
            return system
        except OSError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.2)

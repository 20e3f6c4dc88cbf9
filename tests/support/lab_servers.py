"""Debian's real servers, started on loopback for one test and ended by their process ids."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.web import free_port

HANDBOOK = Path("/usr/share/doc/debian-handbook/html")


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    assert found, f"{name} is not installed; run tests/lab/install.sh"
    return found


@contextmanager
def open_folder():
    """A temporary folder that servers which drop their privileges can use too."""
    with tempfile.TemporaryDirectory(prefix="saba-lab-") as name:
        Path(name).chmod(0o777)
        yield Path(name)


@contextmanager
def running(command, port, **options):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 60
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                log.seek(0)
                assert process.poll() is None and time.monotonic() < deadline, log.read().decode()
                time.sleep(0.03)
            yield process
        finally:
            process.terminate()
            process.wait()


@contextmanager
def nginx(servers):
    """Gives the port. `servers` is the inside of the http block, with LISTEN where the address goes."""
    port = free_port()
    with open_folder() as home:
        paths = "".join(
            f"{kind}_temp_path {home};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (home / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid {home}/pid; error_log stderr;
            events {{ worker_connections 1000; }}
            http {{
                include /etc/nginx/mime.types; access_log off; keepalive_requests 100000; {paths}
                {servers.replace("LISTEN", f"127.0.0.1:{port}")}
            }}
        """)
        with running([program("nginx"), "-e", "stderr", "-c", home / "nginx.conf"], port):
            yield port


def handbook_hosts():
    """Each of the handbook's 26 languages as a host, with its folder."""
    assert HANDBOOK.is_dir(), "debian-handbook is not installed; run tests/lab/install.sh"
    return {f"{folder.name.lower()}.handbook.example": folder for folder in sorted(HANDBOOK.glob("*-*"))}


def handbook_servers(extra=""):
    hosts = handbook_hosts().items()
    return "".join(
        f"server {{ listen LISTEN {extra}; server_name {host}; root {root}; }}" for host, root in hosts
    )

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
    """Gives the port. `servers` is the inside of the http block, with LISTEN for 127.0.0.1 and its PORT."""
    port = free_port()
    with open_folder() as home:
        paths = "".join(
            f"{kind}_temp_path {home};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (home / "nginx.conf").write_text(f"""
            daemon off; worker_rlimit_nofile 8192; master_process off; pid {home}/pid; error_log stderr;
            events {{ worker_connections 4000; }}
            http {{
                include /etc/nginx/mime.types; access_log off; keepalive_requests 100000; {paths}
                {servers.replace("LISTEN", "127.0.0.1:PORT").replace(":PORT", f":{port}")}
            }}
        """)
        with running([program("nginx"), "-e", "stderr", "-c", home / "nginx.conf"], port):
            yield port


def certificate(folder, *hosts):
    """The paths of a self-signed certificate for the hosts, and of its key."""
    names = ",".join(f"{'IP' if host[0].isdigit() else 'DNS'}:{host}" for host in hosts)
    paths = folder / "certificate.pem", folder / "key.pem"
    command = [
        program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
        "-days", "2", "-subj", "/CN=Saba test", "-addext", f"subjectAltName={names}", "-out", paths[0], "-keyout", paths[1],
    ]  # fmt: skip
    subprocess.run(command, check=True, capture_output=True)
    return paths


def handbook_hosts():
    """Each of the handbook's 26 languages as a host, with its folder."""
    assert HANDBOOK.is_dir(), "debian-handbook is not installed; run tests/lab/install.sh"
    return {f"{folder.name.lower()}.handbook.example": folder for folder in sorted(HANDBOOK.glob("*-*"))}


def handbook_servers(extra=""):
    hosts = handbook_hosts().items()
    return "".join(
        f"server {{ listen LISTEN {extra}; server_name {host}; root {root}; }}" for host, root in hosts
    )

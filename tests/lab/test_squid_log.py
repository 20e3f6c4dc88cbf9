import time
from contextlib import contextmanager

import pytest

import saba
from support.archives import select
from support.lab_servers import open_folder, program, running
from support.web import Reply, Web, free_port, page, redirect

pytestmark = pytest.mark.lab


@contextmanager
def squid(origin_port):
    """Gives the proxy's URL and its log. Whatever is asked for goes to the one origin, with no DNS."""
    port = free_port()
    with open_folder() as home:
        (home / "hosts").write_text("127.0.0.1 a.example b.example\n")
        (home / "squid.conf").write_text(f"""
            http_port 127.0.0.1:{port}
            udp_incoming_address 127.0.0.1
            dns_nameservers 127.0.0.1
            hosts_file {home}/hosts
            visible_hostname lab.example
            pinger_enable off
            cache_peer 127.0.0.1 parent {origin_port} 0 no-query no-digest no-netdb-exchange originserver
            never_direct allow all
            http_access allow all
            cache deny all
            strip_query_terms off
            access_log stdio:{home}/access.log squid
            cache_log {home}/cache.log
            pid_filename none
            netdb_filename none
            shutdown_lifetime 0 seconds
        """)
        with running([program("squid"), "-N", "-f", home / "squid.conf"], port):
            yield f"http://127.0.0.1:{port}", home / "access.log"


def test_a_crawl_through_squid_and_squids_log_reconcile(tmp_path):
    pages = {f"a.example/item.php?id={n}": page(n, f"/item.php?id={n + 1}") for n in range(20)}
    pages |= {
        "a.example/": page(
            "a", "/item.php?id=0", "/old", "/gone", "/برچسب", "/closed", extra="<img src=/a.gif>"
        ),
        "a.example/a.gif": Reply(b"GIF89a", headers={"Content-Type": "image/gif"}),
        "a.example/old": redirect("/new", 301),
        "a.example/new": page("new"),
        "a.example/closed": Reply("No entry", 403),
        "b.example/": page("b"),
    }
    crawled, logged = tmp_path / "crawl", tmp_path / "log"
    with Web(pages) as web, squid(web.port) as (proxy, log):
        saba.crawl(
            ["http://a.example/", "http://b.example/"], crawled, proxy=proxy, delay=0, allow_private=True
        )
        deadline = time.monotonic() + 10
        while log.read_bytes().count(b" GET ") < len(web.log) and time.monotonic() < deadline:
            time.sleep(0.05)
        saba.import_files(log, logged)
    # Squid also logs the test's check that its port is open, and cannot know which URLs were made up.
    requests = "SELECT url, status, media_type, technology FROM rows WHERE role <> 'other' ORDER BY ALL"
    assert select(logged, requests) == select(crawled, requests)
    [(extra,)] = select(crawled, "SELECT count(*) FROM rows WHERE role = 'probe'")
    census = saba.report(crawled, logged).collections
    assert census["crawl"]["pages"] == 29 == census["log"]["pages"] - extra
    assert census["log"]["requests"] == census["crawl"]["requests"] + extra
    assert census["log"]["sites"] == census["crawl"]["sites"] == 2

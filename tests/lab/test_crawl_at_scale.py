"""A crawl on a real Dask cluster, and a collection in a real S3 store."""

import random
import threading
import time
from itertools import pairwise

import pytest

import saba
from saba.records import SabaError
from support.dask_cluster import dask_cluster
from support.lab_s3 import BUCKET, s3_store
from support.rows import rows
from support.web import Web, page, redirect

pytestmark = pytest.mark.lab

SEEDS = [f"s{number}.ir" for number in range(16)]
PAGES = "SELECT url, status, digest, verdict, final_url, duplicate_of FROM pages ORDER BY url"
FIGURES = (
    "pages",
    "sites",
    "unique",
    "duplicate",
    "status",
    "media_types",
    "verdicts",
    "languages",
    "linked_domains",
)


def linked_sites(asked):
    number = asked.path[1:] or "0"
    if not number.isdigit() or number == "13":
        return page("nothing here") if asked.host == SEEDS[0] else None
    if number == "7":
        return redirect("/8")
    other = random.Random(asked.url).choice(SEEDS)
    return page(asked.url, f"/{int(number) % 20 + 1}", f"http://{other}/{int(number) % 19 + 2}", "/14")


def figures(folder):
    [census] = saba.report(folder).collections.values()
    return {key: census[key] for key in FIGURES}


def test_a_cluster_gives_the_single_process_census_though_a_worker_is_killed(tmp_path, caplog):
    with Web(fallback=linked_sites) as web:
        web.crawl(tmp_path / "single", *SEEDS, workers=2)
        half = len(web.log) // 2
        web.log.clear()
        with dask_cluster(workers=2) as (address, workers):

            def kill_half_way():
                while len(web.log) < half:
                    time.sleep(0.005)
                workers[0].kill()

            threading.Thread(target=kill_half_way, daemon=True).start()
            web.crawl(tmp_path / "cluster", *SEEDS, cluster=address, delay=0.02)
    assert "lost the worker" in caplog.text
    assert rows(tmp_path / "cluster", PAGES) == rows(tmp_path / "single", PAGES)
    assert figures(tmp_path / "cluster") == figures(tmp_path / "single")
    for host in SEEDS:
        times = [asked.time for asked in web.log if asked.host == host]
        assert min(later - earlier for earlier, later in pairwise(times)) >= 0.02


def test_a_collection_in_s3_is_resumed_and_read_from_another_machine(tmp_path, monkeypatch):
    monkeypatch.setattr("saba.collection.mirror.CHECKPOINT_SECONDS", 0)
    url = f"s3://{BUCKET}/webs/first"
    with s3_store() as (store, _), Web(fallback=linked_sites) as web:
        web.crawl(tmp_path / "local", *SEEDS)
        web.log.clear()
        monkeypatch.setenv("SABA_WORK_DIR", str(tmp_path / "one"))
        web.crawl(url, *SEEDS, max_pages=100)
        assert not list((tmp_path / "one").rglob("*.warc.gz"))

        monkeypatch.setenv("SABA_WORK_DIR", str(tmp_path / "two"))
        store.pipe(f"{BUCKET}/webs/first/lease.json", b'{"owner": "another", "until": 1e12}')
        with pytest.raises(SabaError, match="Another Saba"):
            web.crawl(url, *SEEDS)
        store.rm(f"{BUCKET}/webs/first/lease.json")
        web.crawl(url, *SEEDS)
        pages = [each for each in web.asked() if each.partition("/")[2].isdigit()]
        assert len(pages) == len(set(pages))

        monkeypatch.setenv("SABA_WORK_DIR", str(tmp_path / "three"))
        assert rows(url, PAGES) == rows(tmp_path / "local", PAGES)
        [(title,)] = rows(url, "SELECT title FROM pages WHERE url = 'http://s3.ir/5'")
        assert saba.search(url, title)[0].url == "http://s3.ir/5"
        store.invalidate_cache()
        store.get(f"{BUCKET}/webs/first/", f"{tmp_path}/copy/", recursive=True)
    assert figures(tmp_path / "copy") == figures(tmp_path / "local")
    assert (tmp_path / "copy" / "report.html").exists()

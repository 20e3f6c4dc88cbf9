import gzip
import random

import pytest
import zstandard
from warcio.archiveiterator import ArchiveIterator

from saba.collection.bodies import read_capture, read_captures
from saba.collection.reader import Collection
from saba.formats.warc.digests import sha1_label
from saba.jobs.importing import archive_rows
from saba.records.rows import SabaError
from support.archives import (
    COMPRESSIONS,
    arc,
    article,
    by_record,
    http,
    record,
    response,
    select,
    stories,
    write,
)
from support.imports import damage, quick_import, stored

RECORDS = stories(30, sites=3)
URLS = [f"http://site{n % 3}.example/story/{n}" for n in range(30)]
PERSIAN = (
    "<title>کتابخانه</title><p>" + "این کتابخانه در سال گذشته برای مردم شهر ساخته شد و هر روز باز است. " * 9
)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_every_packing_gives_the_same_rows_in_shards_and_leads_back_to_the_bodies(tmp_path, compression):
    file, out = write(tmp_path / "no#hint", COMPRESSIONS[compression](RECORDS)), tmp_path / "out"
    assert quick_import(out, file, split_bytes=9000).engine.shards > 3
    assert (stored(out, "url"), damage(out)) == (URLS, [])
    rows, collection = stored(out, "url", "warc_file", "warc_offset"), Collection(out)
    found = {url: capture.body.decode() for url, capture in read_captures(collection, rows[::-1])}
    assert found == {url: article(n) for n, url in enumerate(URLS)}
    assert read_capture(collection, *rows[7][1:]).url == URLS[7]


@pytest.mark.parametrize(
    "pack", [b"".join, lambda records: b"".join(gzip.compress(each, 0) for each in records)]
)
def test_a_shard_that_starts_inside_a_stored_archive_takes_none_of_its_records(tmp_path, pack):
    download = response("http://a.example/old.warc", pack(RECORDS[10:]))
    file = write(tmp_path / "a.warc", pack([*RECORDS[:5], download, *RECORDS[5:10]]))
    quick_import(tmp_path / "out", file, split_bytes=5000)
    assert stored(tmp_path / "out", "url") == [*URLS[:5], "http://a.example/old.warc", *URLS[5:10]]


@pytest.mark.parametrize("compression", ["plain", "gzip by record", "gzip in blocks"])
def test_shards_of_a_damaged_file_add_up_to_the_whole(tmp_path, compression):
    for seed in range(4):
        chance, data = random.Random(seed), bytearray(COMPRESSIONS[compression](RECORDS))
        for _ in range(4):
            start = chance.randrange(len(data) // 8, len(data))
            data[start : start + chance.randrange(1, 1500)] = chance.randbytes(9)
        file = write(tmp_path / f"{seed}.warc", bytes(data))
        whole, cut = tmp_path / f"whole{seed}", tmp_path / f"cut{seed}"
        quick_import(whole, file)
        quick_import(cut, file, split_bytes=chance.randrange(3000, 9000))
        assert stored(cut, "url", "warc_offset", "digest") == stored(whole, "url", "warc_offset", "digest")
        assert damage(cut) == damage(whole) != []


@pytest.mark.parametrize("compression", ["gzip by record", "gzip whole"])
def test_a_heavy_shard_ends_early_and_the_rest_follows(tmp_path, monkeypatch, compression):
    monkeypatch.setattr(archive_rows, "_MAX_WEIGHT", 5000)
    monkeypatch.setattr(archive_rows, "_BATCH", 1)
    quick_import(
        tmp_path / "out", write(tmp_path / "a", COMPRESSIONS[compression](RECORDS)), split_bytes=20_000
    )
    assert stored(tmp_path / "out", "url") == URLS


def test_copies_and_repackings_count_once(tmp_path):
    for name in ("plain", "gzip by record", "zstd whole", "wacz"):
        write(tmp_path / "in" / name, COMPRESSIONS[name](RECORDS))
    for known in (3, 4):
        assert quick_import(tmp_path / "out", tmp_path / "in", split_bytes=9000).tally.known_files == known
        assert stored(tmp_path / "out", "url") == URLS


@pytest.mark.parametrize("order", [1, -1])
def test_a_cut_copy_and_the_whole_file_count_once(tmp_path, order):
    data = by_record(RECORDS)
    for file in [write(tmp_path / "cut", data[: len(data) // 2]), write(tmp_path / "whole", data)][::order]:
        quick_import(tmp_path / "out", file)
    assert stored(tmp_path / "out", "url") == URLS


def test_files_that_only_begin_alike_both_count(tmp_path):
    first, second = write(tmp_path / "a", RECORDS[:9]), write(tmp_path / "b", [RECORDS[0], *RECORDS[9:]])
    quick_import(tmp_path / "out", first, second)
    assert set(stored(tmp_path / "out", "url")) == set(URLS)


@pytest.mark.parametrize("keep", [False, True])
def test_a_record_that_two_archives_hold_counts_once_and_is_read_from_the_later(tmp_path, keep):
    first, out = write(tmp_path / "a", RECORDS[4:12]), tmp_path / "out"
    quick_import(out, first, keep=keep)
    quick_import(out, write(tmp_path / "merged", RECORDS), keep=keep, split_bytes=9000)
    first.unlink()
    rows = stored(out, "url", "warc_file", "warc_offset")
    assert [row[0] for row in rows] == URLS
    assert [read_capture(Collection(out), *row[1:]).url for row in rows] == URLS


def test_two_fetches_of_one_second_in_one_archive_are_two_visits(tmp_path):
    twice = [response("http://a.example/", article(1))] * 2
    quick_import(tmp_path / "out", write(tmp_path / "a", twice), write(tmp_path / "b", RECORDS))
    assert stored(tmp_path / "out", "url").count("http://a.example/") == 2


def test_a_cut_wacz_gives_what_it_holds(tmp_path):
    data = COMPRESSIONS["wacz"](RECORDS)
    out = tmp_path / "out"
    quick_import(out, write(tmp_path / "a.wacz", data[: len(data) // 2]))
    rows = stored(out, "url", "warc_file", "warc_offset")
    assert 12 < len(rows) < 16 and len(damage(out)) == 2
    assert read_capture(Collection(out), *rows[-1][1:]).url == rows[-1][0]


@pytest.mark.parametrize("compression", ["wacz", "wacz deflated"])
def test_a_corrupt_wacz_is_damage_and_no_error(tmp_path, compression):
    data = COMPRESSIONS[compression](RECORDS)
    for place in (110, 400, len(data) // 2, len(data) - 30):
        out = tmp_path / f"out{place}"
        quick_import(out, write(tmp_path / "a.wacz", data[:place] + b"\xff" * 30 + data[place + 30 :]))
        assert damage(out) and set(stored(out, "url")) <= set(URLS)


def test_an_answer_to_head_does_not_stand_for_the_page(tmp_path):
    answer = response(URLS[0], date="2025-01-01T00:00:00Z")
    identity = answer.split(b"WARC-Record-ID: ")[1].split()[0].decode()
    request = record("request", URLS[0], b"HEAD /story/0 HTTP/1.1\r\n\r\n", WARC_Concurrent_To=identity)
    quick_import(tmp_path / "out", write(tmp_path / "a", [RECORDS[0], answer, request]))
    assert stored(tmp_path / "out", "role") == ["page", "other"]


def revisit(url, number):
    digest = sha1_label(article(number).encode())
    return record("revisit", url, http(), date="2024-06-01T00:00:00Z", WARC_Payload_Digest=digest)


def test_revisits_find_their_originals_across_files_and_in_older_archives(tmp_path):
    write(
        tmp_path / "new" / "1.warc",
        [revisit(URLS[0], 0), revisit("http://b.example/", 20), revisit(URLS[2], 99)],
    )
    write(tmp_path / "new" / "2.warc", RECORDS[:1])
    write(tmp_path / "old" / "0.warc.gz", by_record(RECORDS[10:]))
    for _ in range(2):
        quick_import(tmp_path / "out", tmp_path / "new", originals=tmp_path / "old")
    assert select(tmp_path / "out", "SELECT url, title, status FROM pages ORDER BY url", "pages") == [
        ("http://b.example/", "Story 20", 200),
        (URLS[0], "Story 0", 200),
        (URLS[2], None, None),
    ]
    assert len(stored(tmp_path / "out", "url")) == 5


def test_a_sample_takes_whole_sites_and_always_the_same(tmp_path):
    records = stories(120, sites=60)
    quick_import(tmp_path / "a", write(tmp_path / "1", records), sample=0.25)
    quick_import(tmp_path / "b", write(tmp_path / "2", records[60:]), sample=0.25, links=False)
    sites = stored(tmp_path / "b", "site")
    assert 7 < len(sites) < 24 and stored(tmp_path / "a", "site") == sites * 2
    assert set(stored(tmp_path / "b", "link_targets")) == {None}


@pytest.mark.parametrize("as_arc", [False, True])
def test_keep_copies_just_the_pages_in_a_language(tmp_path, as_arc):
    pages = [(URLS[0], http(article(0))), ("http://fa.example/", http(PERSIAN))]
    file = write(tmp_path / "a", arc(pages) if as_arc else [record("response", *page) for page in pages])
    quick_import(tmp_path / "out", file, languages=("fa",), keep=True)
    file.unlink()
    collection = Collection(tmp_path / "out")
    [(url, *place)] = stored(tmp_path / "out", "url", "warc_file", "warc_offset")
    assert read_capture(collection, *place).body.decode() == PERSIAN
    with collection.paths("warc")[0].open("rb") as copy:
        others_read = [
            (each.rec_headers["WARC-Target-URI"], each.content_stream().read())
            for each in ArchiveIterator(copy)
        ]
    assert others_read[1:] == [(url, PERSIAN.encode())]


def test_an_archive_that_is_gone_or_changed_is_named(tmp_path):
    file = write(tmp_path / "a.warc", RECORDS)
    quick_import(tmp_path / "out", file)
    place = stored(tmp_path / "out", "warc_file", "warc_offset")[5]
    write(file, RECORDS[:2])
    with pytest.raises(SabaError, match=r"a\.warc has changed"):
        read_capture(Collection(tmp_path / "out"), *place)
    file.unlink()
    with pytest.raises(SabaError, match=r"a\.warc .* is gone"):
        read_capture(Collection(tmp_path / "out"), *place)


def test_missing_lists_embeds_and_links_in_scope(tmp_path):
    links = """<img src=//cdn.example/a.png><img src=/there.png><a href=/gone>1</a><a href=/lost>2</a>
               <a href=//www.a.example/x>3</a><a href=//other.example/>4</a>"""
    records = [
        response("http://a.example/", article(1, links)),
        response("http://a.example/two", article(2, "<a href=/lost>2</a>")),
        response("http://a.example/gone", "", 404),
        response("http://a.example/old", "", 301, "Location: /new\r\n"),
        record("response", "http://a.example/there.png", http("PNG", media_type="image/png")),
    ]
    quick_import(tmp_path / "out", write(tmp_path / "a", records))
    assert select(tmp_path / "out", "SELECT url, kind, referrers FROM missing ORDER BY url", "missing") == [
        ("http://a.example/lost", "link", 2),
        ("http://a.example/new", "redirect", 1),
        ("http://cdn.example/a.png", "embed", 1),
        ("http://www.a.example/x", "link", 1),
    ]


_TEXT = article(1).encode()
_LIMIT = _TEXT.ljust(2**20)
_PACKED = "Content-Encoding: gzip\r\n"
# Each is a record, and whether its body is incomplete.
BODIES = {
    "field": (response("http://a.example/", _TEXT, WARC_Truncated="length"), True),
    "length": (response("http://a.example/", _TEXT, headers="Content-Length: 9999\r\n"), True),
    "identity": (
        response(
            "http://a.example/", _TEXT, headers="Content-Encoding: identity\r\nContent-Length: 9999\r\n"
        ),
        True,
    ),
    "renamed length": (
        response(
            "http://a.example/",
            _TEXT,
            headers=f"X-Crawler-Content-Length: 9999\r\nContent-Length: {len(_TEXT)}\r\n",
        ),
        True,
    ),
    "unpacked": (response("http://a.example/", _TEXT, headers=f"{_PACKED}Content-Length: 9999\r\n"), True),
    "at the limit": (
        response(
            "http://a.example/",
            _LIMIT,
            headers=f"X-Crawler-Transfer-Encoding: chunked\r\nContent-Length: {2**20}\r\n",
        ),
        True,
    ),
    "first range": (
        response("http://a.example/", _TEXT, 206, f"Content-Range: bytes 0-{len(_TEXT) - 1}/9999\r\n"),
        True,
    ),
    "gzip": (response("http://a.example/", gzip.compress(_TEXT)[:-40], headers=_PACKED), True),
    "zstd": (
        response(
            "http://a.example/", zstandard.compress(_TEXT * 200)[:-4], headers="Content-Encoding: zstd\r\n"
        ),
        True,
    ),
    "whole zstd": (
        response("http://a.example/", zstandard.compress(_TEXT), headers="Content-Encoding: zstd\r\n"),
        False,
    ),
    "whole range": (
        response(
            "http://a.example/", _TEXT, 206, f"Content-Range: bytes 0-{len(_TEXT) - 1}/{len(_TEXT)}\r\n"
        ),
        False,
    ),
    "whole and unpacked": (
        response("http://a.example/", _TEXT, headers=f"{_PACKED}Content-Length: 400\r\n"),
        False,
    ),
    "whole at the limit": (
        response("http://a.example/", _LIMIT, headers=f"Content-Length: {2**20}\r\n"),
        False,
    ),
}


@pytest.mark.parametrize("sign", BODIES)
def test_an_incomplete_body_is_marked_and_stays_so_in_a_copy(tmp_path, sign):
    stored_record, is_cut = BODIES[sign]
    quick_import(tmp_path / "kept", write(tmp_path / "a.warc", stored_record), keep=True)
    quick_import(tmp_path / "again", tmp_path / "kept")
    assert stored(tmp_path / "kept", "truncated") == stored(tmp_path / "again", "truncated") == [is_cut]

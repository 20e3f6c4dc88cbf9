import gzip
import random

import pytest

from saba.formats.sitemaps import read_sitemap

XML = (
    b'<?xml version="1.0"?><urlset><url><loc> http://a.ir/1?a=1&amp;copy=2 </loc>'
    b"<image:image><image:loc>http://a.ir/1.png</image:loc></image:image></url>"
    b"<!-- <url><loc>http://a.ir/hidden</loc></url> --><url><loc><![CDATA[http://a.ir/2?b&copy=3]]></loc></url></urlset>"
)
URLS = ["http://a.ir/1?a=1&copy=2", "http://a.ir/2?b&copy=3"]


@pytest.mark.parametrize(
    "body",
    [XML, b"\n\n" + XML, gzip.compress(XML) + b"<!-- cached -->", XML.decode().encode("utf-16")],
    ids=["plain", "blank line first", "gzip then a comment", "utf-16"],
)
def test_odd_sitemaps_are_read_whole(body):
    assert read_sitemap(body) == ("urlset", URLS, "")


def test_a_cut_sitemap_keeps_what_parses_and_says_so():
    assert read_sitemap(XML[:120]) == ("urlset", URLS[:1], "it ends early")


def test_entities_are_not_expanded():
    body = b'<!DOCTYPE urlset [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><urlset><url><loc>http://a.ir/&b;</loc></url>'
    assert read_sitemap(body).urls == ["http://a.ir/&b;"]


def test_any_cut_gives_a_first_part_of_the_urls():
    chance = random.Random(4)
    for _ in range(500):
        body = chance.choice([XML, gzip.compress(XML)])
        urls = read_sitemap(body[: chance.randrange(len(body))]).urls
        assert urls == URLS[: len(urls)]

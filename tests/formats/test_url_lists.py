import gzip
import random

import pytest

from saba.formats.url_lists import read_url_list
from saba.records import SabaError

URLS = ["http://a.ir/", "https://b.com/x?y=1,2"]
SPELLINGS = {
    "plain.txt": "a.ir\nhttps://b.com/x?y=1,2\n",
    "comments.txt": "# seeds\n\n  A.IR  # the first\r\n// another\r\n<https://b.com/x?y=1,2>",
    "spaced.txt": f"a.ir{' ' * 60_000}x # the first\nhttps://b.com/x?y=1,2\n",
    "old-mac.txt": "a.ir\rhttps://b.com/x?y=1,2\r",
    "titled.txt": "My seeds, 2.0\nurl\n1. a.ir\n- https://b.com/x?y=1,2\n",
    "one-line.txt": "a.ir https://b.com/x?y=1,2\n",
    "ranked.csv": '1,a.ir\n2,"https://b.com/x?y=1,2"\n',
    "header.csv": 'name,URL,score\nنخست,a.ir,1.5\n"Two, Inc.","https://b.com/x?y=1,2",2.5\n,,\n',
    "excel.csv": "sep=;\nSeeds of 1403;;\n;;\nmail;site;note\nx@c.org;a.ir;\ny@c.org;https://b.com/x?y=1,2;see c.org\n",
    "tabs.tsv": "a.ir\tfirst\nhttps://b.com/x?y=1,2\tsecond\n",
    "one-column.csv": 'url\na.ir\n"https://b.com/x?y=1,2"\n',
}


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1256"])
def test_every_spelling_gives_the_same_urls(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(SPELLINGS[name].encode(encoding))
    assert [entry.url for entry in read_url_list(tmp_path / name)] == URLS


def test_a_bad_line_is_given_with_its_number(tmp_path):
    (tmp_path / "seeds.gz").write_bytes(gzip.compress(b"a.ir\n\nftp://b.ir/\nnot a host\n"))
    assert [(entry.line, entry.url) for entry in read_url_list(tmp_path / "seeds.gz")] == [
        (1, "http://a.ir/"),
        (3, None),
        (4, None),
    ]


def test_a_spreadsheet_is_named_as_one(tmp_path):
    (tmp_path / "seeds.xlsx").write_bytes(b"PK\x03\x04rest")
    with pytest.raises(SabaError, match="save it as CSV"):
        list(read_url_list(tmp_path / "seeds.xlsx"))


def test_shuffled_pieces_give_urls_or_a_message(tmp_path):
    chance = random.Random(3)
    pieces = [
        b"a.ir",
        b"http://b.ir/",
        b",",
        b";",
        b"\t",
        b'"',
        b"\n",
        b"\r",
        b"#",
        b" ",
        b"\xff",
        b"\0",
        b"url",
    ]
    for _ in range(1500):
        (tmp_path / "seeds.csv").write_bytes(b"".join(chance.choices(pieces, k=chance.randint(0, 25))))
        try:
            entries = list(read_url_list(tmp_path / "seeds.csv"))
        except SabaError:
            continue
        assert all(entry.url is None or entry.url.startswith("http") for entry in entries)

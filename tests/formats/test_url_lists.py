import gzip
import random
import zipfile

import pytest

from saba.formats.lists.url_lists import UrlList
from saba.records.rows import SabaError
from saba.web.urls.normal import readable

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
    assert [entry.url for entry in UrlList(tmp_path / name)] == URLS


def test_a_bad_line_is_given_with_its_number(tmp_path):
    (tmp_path / "seeds.gz").write_bytes(gzip.compress(b"a.ir\n\nftp://b.ir/\nnot a host\n"))
    assert [(entry.line, entry.url) for entry in UrlList(tmp_path / "seeds.gz")] == [
        (1, "http://a.ir/"),
        (3, None),
        (4, None),
    ]


def listed(tmp_path, text, name="list.csv", column=None):
    (tmp_path / name).write_text(text)
    return UrlList(tmp_path / name, column)


def urls(url_list):
    return [entry.url and readable(entry.url) for entry in url_list]


FIRMS = "Company,{},LinkedIn URL\nA,a.ir,https://linkedin.com/company/a\nB,,https://linkedin.com/company/b\n"


def test_the_website_column_is_taken_and_the_other_is_named(tmp_path, caplog):
    firms = listed(tmp_path, FIRMS.format("Website"))
    assert [(row.line, row.cells[0], len(row.entries)) for row in firms.rows()] == [(2, "A", 1), (3, "B", 0)]
    assert (firms.column, urls(firms)) == ("Website", ["http://a.ir/"])
    assert [record.getMessage().partition(": ")[2] for record in caplog.records] == [
        "1 URL in 2 rows of the column «Website»; the addresses in «LinkedIn URL» are left out (see --column); "
        "1 row with no address at all (line 3)"
    ]


def test_a_real_ambiguity_stops_and_column_settles_it(tmp_path):
    text = FIRMS.format("Shop")
    with pytest.raises(SabaError, match="«Shop» and «LinkedIn URL»; choose one with --column"):
        listed(tmp_path, text)
    assert [len(urls(listed(tmp_path, text, column=each))) for each in ("shop", "3", "*")] == [1, 2, 3]
    with pytest.raises(SabaError, match="no column «Site»; give --column one of «Company», «Shop»"):
        listed(tmp_path, text, column="Site")


A, B, C = (f"http://{name}.ir/" for name in "abc")
KOLN, NICE = f"{A}wiki/Köln,_Germany", f"{A}wiki/Nice,_France"


@pytest.mark.parametrize(
    ("name", "text", "expected", "told"),
    [
        ("l.csv", f'name,url\n"A Inc,{A}\nB,{B}\nC,{C}\n', [A, B, C], "never closed (line 2)"),
        ("l.csv", f'name,url\n"A Inc,{A}\nB,{B}\n"C, Ltd",{C}\n', [A, B, C], "never closed (line 2)"),
        ("l.csv", f'name,url\n"A Inc,{A}\nB 5",{B}\nC,{C}', [A, B, C], "never closed (line 2)"),
        ("l.csv", f'url,note\n{A},"two\nlines, {C}"\n{B},x\n', [A, B], "2 rows"),
        ("l.csv", f"name,url\n#1 Auto Parts,{A}\n# a remark\n# one, two\nB,{B}\n", [A, B], "2 rows"),
        ("l.csv", f"#1 Auto Parts,{A}\nB,{B}\n", [A, B], "column 2"),
        ("l.csv", f"#,url\n1,{A}\n", [A], "«url»"),
        ("l.csv", f"url,name\n{A},a\n# {B},b\n", [A], "commented out (line 3)"),
        ("l.txt", f"{KOLN}\n{NICE}\n", [KOLN, NICE], "2 URLs"),
        ("l.csv", f"{KOLN}\n{NICE}\n", [KOLN, NICE], "2 URLs"),
        ("l.csv", f"url\n{A}1,2\n{A}3,4\n", [f"{A}1,2", f"{A}3,4"], "2 URLs"),
        ("l.txt", f"Towns, by size\n{KOLN}\n{NICE}\n", [KOLN, NICE], "1 line at the top"),
        ("l.csv", f"name,url\nK,{KOLN}\nB, Inc,{B}\nC,{C}\n", [KOLN, B, C], "more cells than the header (lines 2, 3)"),
        ("l.csv", f'name,url\nA,"{A}\n{B}"\nC,{C} (old)\n', [A, B, C], "words beside the address, which are left out (line 4)"),
        ("l.csv", f'name,url\nA,"{A}; {B}"\nC,"a.ir,c.ir"\nD,{A}|{B}\n', [A, B, A, C, A, B], "3 rows with several"),
        ("l.txt", f"{A}Annual Report.pdf (old)\n[b]({B})\n", [f"{A}Annual%20Report.pdf", B], "2 URLs"),
        ("l.txt", f"ftp://a.ir/\n{A}\nmailto:x@a.ir\n", [None, A, None], "2 rows with no web address (lines 1, 3)"),
        ("l.txt", "doi:10.1000/a#1\n10.1000/b\n", ["https://doi.org/10.1000/a%231", "https://doi.org/10.1000/b"], "2 rows with a DOI"),
        ("l.csv", f"url,domain\n{A},a.ir\nhttp://www.b.ir/,b.ir\n", [A, "http://www.b.ir/"], "«url»"),
        ("l.csv", "Sites,,\nname,site,year\nA,n/a,1\nB,b.ir,2\n", [None, B], "«site»"),
        ("l.csv", "file;site;size\nx.pdf;a.test;1,5\ny.pdf;b.test;2,5\n", ["http://a.test/", "http://b.test/"], "«site»"),
        ("l.xml", f'<?xml version="1.0"?>\n<urlset>\n<url><loc>{A}?a=1&amp;b</loc></url>\n</urlset>', [f"{A}?a=1&b"], "1 URL"),
    ],
)  # fmt: skip
def test_every_row_is_read_or_told(tmp_path, name, text, expected, told):
    url_list = listed(tmp_path, text, name)
    assert urls(url_list) == expected
    assert told in url_list.summary


def workbook(path, links=(), **sheets):
    """Writes an .xlsx file. A cell may be given as its XML; `links` are pairs of a cell's name and a target."""

    def cell(value):
        if str(value).startswith("<c"):
            return value
        return (
            f"<c><v>{value}</v></c>"
            if isinstance(value, int)
            else f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        )

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(path, "w") as book:
        names = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>')
        for name, targets in (
            ("_rels/.rels", [("b", "officeDocument", "xl/workbook.xml")]),
            (
                "xl/_rels/workbook.xml.rels",
                [(name, "worksheet", f"worksheets/{name}.xml") for name in sheets],
            ),
        ):
            items = "".join(f'<Relationship Id="{a}" Type="{kind}/{b}" Target="{c}"/>' for a, b, c in targets)
            book.writestr(name, f"<Relationships>{items}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f'<row r="{n}">{"".join(map(cell, row))}</row>' for n, row in rows.items())
            behind = "".join(f'<hyperlink ref="{ref}" r:id="{ref}"/>' for ref, _ in links)
            body = f"<sheetData>{data}</sheetData><hyperlinks>{behind}</hyperlinks>"
            book.writestr(f"xl/worksheets/{name}.xml", f'<worksheet xmlns:r="{kind}">{body}</worksheet>')
            items = "".join(
                f'<Relationship Id="{ref}" Type="{kind}/hyperlink" Target="{url}" TargetMode="External"/>'
                for ref, url in links
            )
            book.writestr(f"xl/worksheets/_rels/{name}.xml.rels", f"<Relationships>{items}</Relationships>")
    return path


def test_a_workbook_is_read_from_the_sheet_that_has_addresses(tmp_path):
    cited = {3: ["year", "url"], 4: [2013, A]}
    book = UrlList(workbook(tmp_path / "a.xlsx", Notes={1: ["Read me"]}, Empty={}, Cited=cited))
    assert [(row.line, row.cells) for row in book.rows()] == [(4, ("2013", A))]
    two = workbook(tmp_path / "b.xlsx", Cited=cited, Old={1: [B]})
    with pytest.raises(SabaError, match="--column 'Cited!' or --column 'Old!'"):
        UrlList(two)
    old = UrlList(two, "Old!")
    assert urls(old) == urls(old) == [B]


def test_the_link_behind_a_cell_counts_unless_its_text_is_a_whole_url(tmp_path):
    formula = '<c r="A{}" t="str"><f>HYPERLINK("http://a.ir/{}","go")</f>{}</c>'.format
    texts = ["url", "link", "a.ir", "http://a.ir/lo...", "http://a.ir/new", "Inc", "me"]
    texts += formula(8, "shown", "<v>go</v>"), formula(9, "unsaved", "")
    targets = [
        "http://a.ir/a b",
        "http://a.ir/deep",
        "http://a.ir/long",
        "http://a.ir/old",
        "http://a.ir/Inc.",
        "mailto:a@a.ir",
    ]
    links = [(f"A{n}", each) for n, each in enumerate(targets, 2)]
    book = UrlList(workbook(tmp_path / "a.xlsx", links, Cited={n: [each] for n, each in enumerate(texts, 1)}))
    paths = [each.url and each.url.removeprefix("http://a.ir/") for each in book]
    assert paths == ["a%20b", "deep", "long", "new", "Inc.", None, "shown", "unsaved"]
    assert next(book.rows()).cells == ("link\nhttp://a.ir/a%20b",)


def test_the_links_of_an_opendocument_sheet_count(tmp_path):
    row = '<table:table-row><table:table-cell table:number-columns-repeated="2"/>{}</table:table-row>'.format
    cell = '<table:table-cell office:value-type="string" {}><text:p>{}</text:p></table:table-cell>'.format
    rows = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    rows += row(cell("", f'<text:a xlink:href="{A}">link</text:a>'))
    rows += row(cell(f'table:formula=\'of:=HYPERLINK("{B}";"go")\'', "go"))
    spaces = " ".join(f'xmlns:{each}="urn:{each}"' for each in ("office", "table", "text", "xlink"))
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="S">{rows}</table:table>'
        book.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
    assert [(each.line, each.url) for each in UrlList(tmp_path / "a.ods")] == [(3, A), (4, B)]


def test_a_formula_in_a_csv_file_gives_its_address_and_not_its_words(tmp_path):
    assert urls(listed(tmp_path, 'url\n"=HYPERLINK(""http://a.ir/c"",""my file.pdf"")"\n', "a.csv")) == [
        "http://a.ir/c"
    ]


def test_a_tiny_workbook_with_a_far_cell_is_refused_cheaply(tmp_path):
    far = workbook(tmp_path / "a.xlsx", Cited={1: [A], 1048576: [1] * 26})
    with pytest.raises(SabaError, match=r"far more time or memory .* clear any cell that lies far"):
        UrlList(far)


def test_a_damaged_workbook_is_named_as_one(tmp_path):
    (tmp_path / "seeds.xlsx").write_bytes(b"PK\x03\x04rest")
    with pytest.raises(SabaError, match="save it as CSV"):
        UrlList(tmp_path / "seeds.xlsx")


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
            entries = list(UrlList(tmp_path / "seeds.csv"))
        except SabaError:
            continue
        assert all(entry.url is None or entry.url.startswith("http") for entry in entries)

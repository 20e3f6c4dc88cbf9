import gzip
import json
import random

import pytest

from saba.formats.lists.url_lists import UrlList
from saba.records.rows import SabaError
from support.papers import runs, write_docx, write_pdf

A, DOI = "http://a.example/", "https://doi.org/10.1000/x_1"
URL = f"{A}a_b/~c?d=50%25&e;f"
RECORDS = {
    "ris": f"Exported today\n\nTY  - JOUR\nTI  - One\nAB  - See http://no.example/\nand so on\nPY  - 2013/05/01/\nT2  - Über\nDO  - 10.1000/no\nUR  - {URL}\nUR  - http://no.example/\nER  - \n\n"
    "TY - BOOK\nY1 - 2014\nJO - B\nDO - 10.1000/x_1\nER -\nTY  - BOOK\nTI  - None\n",
    "bib": '@string{u = "{\\"U}ber"}\n% A remark\n@Article{one, Year = 2013, journal = u, doi = {10.1000/no},\n URL = {http://a.example/a\\_b/{\\textasciitilde}c?d=50\\%25{\\&}e;f}}\n'
    '@misc{one, date = "2014-02-01", booktitle = {{B}}, doi = {10.1000/x{\\_}1}}\n@book{none, title = {None}}\n',
    "json": json.dumps(
        [
            {"id": 1, "type": "article", "issued": {"date-parts": [[2013, 5]]}, "container-title": "Über", "URL": URL},
            {"id": 2, "type": "book", "issued": {"raw": "2014"}, "container-title": ["B"], "DOI": "10.1000/x_1"},
            {"id": 3, "type": "book"},
        ],
        indent=1,
    ),
}  # fmt: skip


def read(tmp_path, name, text, column=None):
    (tmp_path / name).write_text(text)
    return UrlList(tmp_path / name, column)


def found(listed):
    """Each address, with a question mark where it is in doubt."""
    return [entry.url and entry.url + "?" * bool(entry.doubt) for entry in listed]


@pytest.mark.parametrize("kind", RECORDS)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_a_bibliography_has_a_row_for_each_record(tmp_path, kind, encoding, ending):
    (tmp_path / "export.txt").write_bytes(RECORDS[kind].replace("\n", ending).encode(encoding))
    rows = list(UrlList(tmp_path / "export.txt").rows())
    assert [(*row.cells[2:4], found(row.entries)) for row in rows] == [
        ("2013", "Über", [URL]),
        ("2014", "B", [DOI]),
        ("", "", []),
    ]
    assert rows[0].line == {"ris": 3, "bib": 3, "json": 2}[kind]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.bib", "@misc{a, howpublished = {\\url{http://a.example/a\\_b}, accessed 2015}}", [f"{A}a_b"]),
        ("a.bib", "@misc{a, note = {At http://a.example/$\\sim$me. Accessed 2015}}", [f"{A}~me"]),
        ("a.bib", "@misc{a, url = {http://a.example/\\~{}me}, url = {x}}", [f"{A}~me"]),
        ("a.bib", "@misc{a, url = {http://a.example/long-\n  name}}", [f"{A}long-name?"]),
        ("a.bib", "@misc{a, url = {http://a.example/1\n@misc{b, url = {http://a.example/2}}", [f"{A}2"]),
        ("a.bib", '@string{b = {http://a.example/}}\n@misc{a, url = b # "x" # {?y#z}}', [f"{A}x?y"]),
        ("a.bib", '@misc{a, url = {http://a.example/{\\"u}\\-b\\textunderscore c$\\_$d\\char`\\_e}}', [f"{A}%C3%BCb_c_d_e"]),
        ("a.bib", "@misc{a, doi = {10.1000/8$<$6::A$>$3}}", ["https://doi.org/10.1000/8%3C6::A%3E3"]),
        ("a.ris", "TY  - JOUR\nL1  - paper.pdf\nDO  - 10.1000/x_1\nER  - \nTY  - JOUR\nL1  - paper.pdf\nER  - \n", [DOI, None]),
        ("a.ris", f"TY\xa0 \u2013 JOUR\nAB  - Terms:\nER \u2013 a receptor\nUR  \u2014 {A}1\nER  - \nTY  - JOUR\nUR\xa0\xa0-\xa0{A}2\n", [f"{A}1", f"{A}2"]),
        ("scopus.csv", f'Year,Source title,References\n2014,B,"Li, {A}my docs/a.html; Wu, {A}b.Accessed 3 May; Xu, {A}c accessed 12/03/2014"\n', [f"{A}my?", f"{A}b.Accessed?", f"{A}c"]),
        ("l.csv", f"url,year\n{A}The Last Report,1\n{A}a.php?n=My Report,2\n{A}Report (2013),3\n{A}page - a note,4\n{A}b last accessed 2015,5\n", [f"{A}The%20Last%20Report?", f"{A}a.php?n=My%20Report?", f"{A}Report?", f"{A}page", f"{A}b"]),
        ("l.md", f"- [a]({A}a\\_b)\n", [f"{A}a_b"]),
        ("wiki.txt", "http://org.example.www/a\nhttp://com.example/\n", ["http://www.example.org/a", "http://example.com/"]),
        ("wos.txt", "FN Web of Science\nVR 1.0\nPT J\nAU A\nCR X, DOI 10.1000/no\nDI 10.1000/x_1\nER\n\nEF", [DOI]),
        ("wos.txt", "PT\tSO\tCR\tPY\tDI\tDL\nJ\tB\tX, DOI 10.1000/no\t2014\t10.1000/x_1\thttp://dx.doi.org/10.1000/x_1\n", [DOI]),
        ("zotero.csv", f"Key,DOI,Url,Link Attachments\nK,10.1000/no,{A},http://no.example/\nL,10.1000/x_1,,\n", [A, DOI]),
        ("scopus.csv", "DOI,Link,EID\n10.1000/x_1,https://scopus.example/1,2-s2.0-1\n", [DOI]),
        ("scopus.csv", "Year,Source title,DOI,Link\n2014,B,10.1000/x_1,https://scopus.example/1\n", [DOI]),
        ("scopus.csv", f'Year,Source title,Link,References\n2014,B,https://scopus.example/1,"Li, J.Am.Med, {A}1; Amazon.com (see {A}2). Wu, www.b.example/3.; doi:10.1000/x_1"\n', [f"{A}1", f"{A}2", "http://www.b.example/3", DOI]),
        ("l.csv", f"url,year\n{A}Annual Report,1\n{A}Annual Report (old),2\n{A}page accessed 2015,3\n{A} old,4\n", [f"{A}Annual%20Report?"] * 2 + [f"{A}page", A]),
        ("l.txt", f"Li (2013). A title. {A}1. Accessed in May.\nWu (2014). Another, {A}2.\n", [f"{A}1", f"{A}2"]),
        ("wiki.tsv", "el_from\tel_to_domain_index\tel_to_path\n1\thttps://org.example.www.\t/a?b\n2\thttp://V4.192.0.2.1.:81\tNULL\n", ["https://www.example.org/a?b", "http://192.0.2.1:81/"]),
        ("wiki.csv", "el_to_path, el_to_domain_index\n/a, //org.example.\n", ["https://example.org/a"]),
        ("README.txt", f"{A}1\n{A}2\n@misc{{a, year = 1}}\n", [f"{A}1", f"{A}2", None]),
        ("wiki.csv", "el_to,el_index\nhttp://www.example.org/a,http://org.example.www./a\n", ["http://www.example.org/a"]),
        ("wiki.txt", "http://org.example.www./a\nhttp://ir.ac.ut./\n", ["http://www.example.org/a", "http://ut.ac.ir/"]),
        ("dots.txt", "http://www.example.org./a\nhttp://news.example.ir./\n", ["http://www.example.org/a", "http://news.example.ir/"]),
        ("wiki.sql", "CREATE TABLE `externallinks` (\n  `el_id` int,\n  `el_to_domain_index` varbinary(255),\n  `el_to_path` blob,\n  KEY `k` (`el_id`)\n);\nINSERT INTO `externallinks` VALUES (1,'http://org.example.','/it\\'s_(a),(b)'),(2,'http://ir.b.',NULL);\n", ["http://example.org/it's_(a),(b)", "http://b.ir/"]),
    ],
)  # fmt: skip
def test_addresses_are_read_as_each_format_means_them(tmp_path, name, text, expected):
    listed = read(tmp_path, name, text)
    listed.require_understood()
    assert found(listed) == expected


def test_a_citing_papers_doi_is_not_taken_for_the_cited_url(tmp_path):
    with pytest.raises(SabaError, match="choose one with --column"):
        read(tmp_path, "l.csv", f"doi,cited_url\n10.1000/x_1,{A}\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("endnote.txt", f"%0 Journal Article\n%A Li, J.\n%T One\n%D 2013\n%U {A}\n\n" * 5),
        ("notes.txt", f"A letter.\nIt speaks of {A}\nand of\nmuch else.\n"),
        ("data.json", f'[{{"address": "{A}"}},\n{{"address": "{A}2"}}]'),
        ("page.html", f'<html>\n<a href="{A}">a</a>\n<a href="{A}2">b</a>\n'),
        ("remark.json", f"// Mine\n{RECORDS['json']}"),
        ("cut.json", RECORDS["json"][:-30]),
        ("other.ris", f"PMID- 1\nTI  - One\nLID - {A}\n"),
        ("cut.pdf", "%PDF-1.4\n1 0 obj"),
    ],
)
def test_a_file_that_is_not_understood_gets_a_message(tmp_path, name, text):
    with pytest.raises(SabaError, match=name):
        read(tmp_path, name, text).require_understood()


@pytest.mark.parametrize("kind", RECORDS)
def test_a_damaged_bibliography_gives_rows_or_a_message(tmp_path, kind):
    chance = random.Random(kind)
    for _ in range(150):
        text = list(RECORDS[kind])
        for _ in range(3):
            at = chance.randrange(len(text))
            text[at : at + chance.randint(0, 12)] = chance.choice(
                ["", "\n", "{", "}", '"', "\\", "@", "[", "ER  -"]
            )
        try:
            assert all(
                each.url is None or each.url.startswith("http")
                for each in read(tmp_path, f"a.{kind}", "".join(text))
            )
        except SabaError:
            continue


FULL = "Words that fill a line up to the margin:"


def test_a_pdfs_addresses_are_joined_and_a_doubtful_end_is_marked(tmp_path):
    cases = [
        ([f"{FULL} {A}reports/", "2013/water.html and then more."], f"{A}reports/2013/water.html"),
        ([f"{FULL} http://www.", "b.example/x, as was said."], "http://www.b.example/x"),
        ([f"{FULL} {A}annual-", "report.pdf."], f"{A}annual-report.pdf?"),
        ([f"{FULL} {A}people/", "smith."], f"{A}people/smith?"),
        ([f"{FULL} {A}whole", "for the rest."], f"{A}whole"),
        ([f"{FULL} {A}ends.", "Smith, J. (2014). Another."], f"{A}ends"),
        ([f"{FULL} {A}folder/", "[12] Smith, J."], f"{A}folder/"),
        ([f"{FULL} doi:10.1000/", "x_1."], DOI),
        ([(f"{A}hyphen-", f"{A}hyphenated"), ("ated", f"{A}hyphenated")], f"{A}hyphenated"),
        ([(f"{A}cut/", f"{A}cut/"), "by/word.html"], f"{A}cut/by/word.html?"),
        ([("our data", f"{A}behind\\_words"), f"and {A}whole again"], f"{A}behind_words"),
    ]
    listed = UrlList(
        write_pdf(tmp_path / "a.pdf", *([f"{FULL} and so on, to its end", *lines] for lines, _ in cases))
    )
    assert found(listed) == [url for _, url in cases]
    assert listed.is_paged and [entry.line for entry in listed] == [*range(1, len(cases) + 1)]


def test_an_address_that_may_go_on_over_the_page_is_in_doubt(tmp_path):
    pages = [f"See {A}cut/"], [f"off.html and {A}whole/"], ["Notes"]
    assert found(UrlList(write_pdf(tmp_path / "a.pdf", *pages))) == [f"{A}cut/?", f"{A}whole/"]


def test_a_scan_is_refused(tmp_path):
    with pytest.raises(SabaError, match="may be a scan"):
        UrlList(write_pdf(tmp_path / "a.pdf", []))


def test_a_word_files_links_fields_text_and_notes_are_read_with_their_pages(tmp_path):
    paragraphs = [
        runs("See http://a.exam", "ple/split. Or (") + f'<w:hyperlink r:id="0">{runs("http://a.example/sho…")}</w:hyperlink>',
        f'<w:del>{runs(A + "deleted")}</w:del><w:r><w:br w:type="page"/></w:r>',
        f'<w:r><w:lastRenderedPageBreak/><w:instrText> HYPERLINK "{A}</w:instrText><w:instrText>field" </w:instrText><w:fldChar/></w:r>',
        runs(f"{A}non") + '<w:r><w:noBreakHyphen/></w:r>' + runs("breaking ") + '<w:r><w:lastRenderedPageBreak/><w:footnoteReference w:id="7"/></w:r>',
    ]  # fmt: skip
    path = write_docx(tmp_path / "a.docx", paragraphs, [f"{A}shown?a&b"], runs("doi:10.1000/x_1."))
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert sorted((entry.line, entry.url) for entry in UrlList(path)) == [
        (1, f"{A}shown?a&b"),
        (1, f"{A}split"),
        (2, f"{A}field"),
        (2, f"{A}non-breaking"),
        (3, DOI),
    ]

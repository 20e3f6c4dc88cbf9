import csv
import gzip
import json
import re
from collections import Counter
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import saba
from saba.cli.survey import command
from saba.collection.derived.audits import draw_audit
from saba.collection.derived.tables import Tables
from saba.collection.reader import Collection
from saba.collection.survey_parts import list_part
from saba.jobs.survey.archived_copies import ArchiveProgress
from saba.jobs.survey.intake import store_list
from saba.jobs.survey.settings import SurveySettings
from saba.records.rows import DEAD, UNKNOWN
from support.archive_server import ArchiveServer, write_warc
from support.cited_web import PARKED, SOFT_404, CitedWeb, moment
from support.papers import runs, write_docx, write_pdf
from support.web import Reply, Web, page, prose, redirect


def options(web):
    return {"connect_to": f"::127.0.0.1:{web.port}", "delay": 0}


def rows(folder, columns):
    return [tuple(row.values()) for row in saba.sql(folder, f"SELECT {columns} FROM citations")]


def test_the_list_that_is_written_back_shows_no_key(tmp_path):
    (tmp_path / "list.csv").write_text("url\nhttp://a.ir/x?api_key=hunter2hunter2\n")
    with Web({}, lambda _: page("x")) as web:
        written = saba.survey(tmp_path / "list.csv", tmp_path / "rot", **options(web)).citations.read_text()
    assert "a.ir/x?api_key=REDACTED" in written and "hunter2" not in written


def test_every_cell_is_exact_on_2000_citations_over_250_hosts(tmp_path):
    with CitedWeb() as web:
        result = saba.survey(
            web.write(tmp_path / "list.csv"), tmp_path / "rot", by=["year", "source"], **web.options
        )
    truth, found = web.citations, result.survey
    assert rows(result.folder, "url, verdict, cause_of_death, missed_by_status") == [
        (each.url, each.verdict, each.cause, each.missed) for each in truth
    ]
    for column in ("year", "source"):
        assert set(found["by"][column]) == {str(getattr(each, column)) for each in truth}
        for value, cell in found["by"][column].items():
            group = [each for each in truth if str(getattr(each, column)) == value]
            dead, unknown = (sum(each.verdict in kind for each in group) for kind in (DEAD, UNKNOWN))
            missed = sum(bool(each.missed) for each in group)
            assert [cell[key] for key in ("urls", "dead", "unknown", "missed_by_status")] == [
                len(group),
                dead,
                unknown,
                missed,
            ]
            assert cell["low"] < cell["percent"] == round(100 * dead / len(group), 3) < cell["high"]
    assert found["causes"] == Counter(each.cause for each in truth if each.cause)
    assert not [asked.url for asked in web.log if "not-listed" in asked.path]
    asked = Counter(each.url for each in web.log if each.url in web.living)
    assert set(asked.values()) == {1}


@pytest.mark.parametrize("cell", ["3/25/14", "25-Mar-14"])
def test_dates_that_a_spreadsheet_has_shortened_are_told_of(tmp_path, caplog, cell):
    (tmp_path / "list.csv").write_text(f"url,accessed\nhttp://a.example/,{cell}\n")
    store_list(tmp_path / "list.csv", tmp_path / "part", SurveySettings())
    assert f"the column accessed is not read as dates, since «{cell}»" in caplog.text


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    (folder / "list.csv").write_text(
        "Note;URL;Accessed;verdict\n"
        "twice;http://a.example/one;2015-03-01;x\n"
        "twice;http://a.example/one#part;۱۳۹۳/۱۲/۱۰;=1+1\n"
        "<b>gone;http://a.example/gone;21 March 2016;\n"
        "doi;doi:10.1000/182;۵ فروردین ۱۳۹۵;\n"
        "book;Tehran, 1998, p. 12;n.d.;\n"
        "empty;;1/2/2016;\n"
        ";b.example;;\n",
        encoding="utf-8",
    )
    pages = {"a.example/one": page("one"), "b.example/": page("b")}
    with Web(pages) as web:
        return saba.survey(
            folder / "list.csv", folder / "rot", by=["year", "note"], title="Rot <now>", **options(web)
        )


def test_each_row_counts_once_and_dates_are_grouped_by_year(messy):
    found = messy.survey
    assert [found[key] for key in ("rows", "urls", "no_address", "distinct_urls")] == [7, 5, 2, 4]
    assert {year: cell["urls"] for year, cell in found["by"]["year"].items()} == {"2015": 2, "2016": 2, "": 1}
    assert [row["line"] for row in found["no_address_rows"]] == [6, 7]
    assert rows(messy.folder, "list_URL, url, list_verdict")[3] == (
        "doi:10.1000/182",
        "https://doi.org/10.1000/182",
        "",
    )


def test_the_list_goes_back_out_with_its_own_columns_and_ours(messy):
    with messy.citations.open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert list(table[0])[:6] == ["Note", "URL", "Accessed", "verdict", "saba_url", "saba_verdict"]
    assert [(row["verdict"], row["saba_verdict"]) for row in table[:3]] == [
        ("x", "ok"),
        ("'=1+1", "ok"),
        ("", "not_found"),
    ]
    assert (table[4]["URL"], table[4]["reason_code"]) == ("Tehran, 1998, p. 12", "no_web_address")


def test_report_groups_by_any_column(messy):
    report = saba.report(
        messy.folder, by=["accessed:jalali", "site"], where="site=a.example", intervals=False
    )
    found = json.loads(report.render("json"))["collections"]["rot"]["survey"]
    assert {year: cell["urls"] for year, cell in found["by"]["accessed:jalali"].items()} == {
        "1393": 2,
        "1395": 1,
    }
    assert found["by"]["site"]["a.example"]["dead"] == 1
    assert "95%" not in report.render("markdown")
    assert "survey_by site" in report.render("csv")
    with pytest.raises(saba.SabaError, match="give one of Note, URL"):
        saba.report(messy.folder, by="publisher")


def test_the_report_opens_with_the_rot_and_keeps_the_lists_text_inert(messy):
    html = messy.report.read_text()
    assert re.search(r'<figure[^>]*data-name="(\w+)"', html)[1] == "survey_by"
    assert "Rot &lt;now&gt;" in html and "<b>gone" not in html
    persian = saba.report(messy.folder).render("markdown", "fa")
    assert "۲۰۱۵" in persian and "status" not in persian


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("url,year\nhttp://a.example/,2015\n", {"by": "yaer"}, "give one of url, year"),
        ("url,note\nhttp://a.example/,x\n", {"date": "note"}, "holds no dates"),
        ("url\nhttp://a.example/\n", {"archive": "missing.warc"}, "does not exist"),
        ("title\nnothing here\n", {}, "no web address|no URL|no column"),
    ],
)
def test_a_mistake_is_told_before_any_request_or_folder(tmp_path, text, given, message):
    (tmp_path / "list.csv").write_text(text)
    with Web() as web, pytest.raises(saba.SabaError, match=message):
        saba.survey(tmp_path / "list.csv", tmp_path / "rot", **given, **options(web))
    assert not web.log and not (tmp_path / "rot").exists()


def test_a_rerun_asks_nothing_and_a_new_wave_asks_everything(tmp_path):
    pages = {"a.example/stays": page(1), "a.example/old": redirect("/dies", 301), "a.example/dies": page(2)}
    (tmp_path / "list.txt").write_text("http://a.example/stays\nhttp://a.example/old\n")
    with Web(pages) as web:
        saba.survey(tmp_path / "list.txt", tmp_path / "rot", **options(web))
        del pages["a.example/dies"]
        web.log.clear()
        assert saba.survey(tmp_path / "list.txt", tmp_path / "rot", **options(web)).survey["dead"] == 0
        assert not web.log
        found = saba.survey(None, tmp_path / "rot", again=True, **options(web)).survey
    assert [(wave["urls"], wave["dead"], wave["unknown"]) for wave in found["waves"]] == [
        (2, 0, 0),
        (2, 1, 0),
    ]
    assert rows(tmp_path / "rot", "reason")[1] == ("redirects to http://a.example/dies: status 404",)


def article(*seeds):
    return "<title>An article</title><main>" + "".join(f"<p>{prose(seed, 40)}</p>" for seed in seeds)


@pytest.mark.parametrize("kind", ["warc", "cdx"])
def test_copies_and_drift(tmp_path, kind):
    today = {"same": article(1, 2), "edited": article(3, 4, 5), "replaced": article(6, 7), "new": article(8)}
    history = {
        "same": [(2015, article(1, 2))],
        "edited": [(2015, article(3, 9, 5)), (2022, article(3, 4, 5))],
        "replaced": [(2015, article(10, 11))],
        "saved": [(2010, article(12)), (2014, article(13)), (2015, SOFT_404), (2019, article(14))],
        "only-dead": [(2015, PARKED.format("a.example", 1))],
        "never": [],
    }
    captures = [
        (f"http://a.example/{name}", moment(year, 6), Reply(body))
        for name, each in history.items()
        for year, body in each
    ]
    names = [*history, "new"]
    (tmp_path / "list.csv").write_text(
        "url,year\n" + "".join(f"http://a.example/{name},2015\n" for name in names)
    )
    with (
        Web({f"a.example/{name}": body for name, body in today.items()}) as web,
        ArchiveServer(captures) as server,
    ):
        archive = write_warc(tmp_path / "a.warc.gz", captures) if kind == "warc" else server.address_for(kind)
        given = {"connect_to": f"a.example::127.0.0.1:{web.port}", "delay": 0, "archive": archive}
        result = saba.survey(tmp_path / "list.csv", tmp_path / "rot", **given)
        if kind == "cdx":
            server.log.clear()
            assert saba.survey(None, tmp_path / "rot", **given).survey == result.survey and not server.log
    assert rows(result.folder, "archive_state, archived_at, drift") == [
        ("found", datetime(2015, 6, 1), "same"),
        ("found", datetime(2015, 6, 1), "edited"),
        ("found", datetime(2015, 6, 1), "replaced"),
        ("found", datetime(2014, 6, 1), None),
        ("no_living_copy", None, None),
        ("not_archived", None, None),
        ("not_archived", None, None),
    ]
    assert result.survey["recovery"] == {"recoverable": 1, "lost": 2, "not_known": 0}
    assert f"<del>{prose(9, 3)}" in result.report.read_text()


def test_a_collection_is_sampled_by_year_of_capture(tmp_path):
    captures = [
        (
            f"http://s{number}.example/{year}",
            moment(year, 3),
            Reply(page((year, number)) if number else SOFT_404),
        )
        for year in (2013, 2020)
        for number in range(6)
    ]
    saba.import_files(write_warc(tmp_path / "a.warc.gz", captures), tmp_path / "old", workers=1)
    living = {url.removeprefix("http://"): reply for url, _, reply in captures if url.endswith("2020")}
    with Web(living) as web:
        found = saba.survey(tmp_path / "old", tmp_path / "rot", sample=4, **options(web)).survey
        with pytest.raises(saba.SabaError, match="a folder of its own"):
            saba.survey(tmp_path / "old", tmp_path / "old", **options(web))
    assert {year: (cell["urls"], cell["dead"]) for year, cell in found["by"]["year"].items()} == {
        "2013": (4, 4),
        "2020": (4, 0),
    }
    assert (found["recovery"]["recoverable"], found["drift"]["same"]) == (4, 4)
    assert saba.sql(tmp_path / "old", "FROM citations") == []


def test_an_interrupted_survey_says_so_resumes_and_takes_corrections(tmp_path):
    urls = [f"http://a.example/{number}" for number in range(3)]
    (tmp_path / "list.txt").write_text("\n".join(urls))
    with Web({"a.example/0": page(0), "a.example/1": page(1)}) as web:
        first = saba.survey(tmp_path / "list.txt", tmp_path / "rot", max_time=1e-6, **options(web))
        assert (first.stopped_by, first.survey["dead"]) == ("max_time", 0)
        assert "not finished" in first.report.read_text()
        found = saba.survey(None, tmp_path / "rot", workers=2, **options(web)).survey
    assert (found["waiting"], found["dead"]) == (0, 1)
    assert Counter(asked.url for asked in web.log if asked.url in urls) == dict.fromkeys(urls, 1)
    saba.label(tmp_path / "rot", set=[(urls[1], "parked")])
    assert rows(tmp_path / "rot", "cause_of_death") == [(None,), ("parked",), ("missing_page",)]
    assert ",parked," in first.citations.read_text()


def surveyed(tmp_path, web, text, name="list.csv", **given):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return saba.survey(tmp_path / name, tmp_path / "rot", **options(web) | given)


def test_zoteros_table_is_grouped_by_the_year_of_publication_and_serial_dates_are_read(tmp_path):
    text = (
        "Key,Publication Year,Title,Publication Title,DOI,Url,Date Added,Access Date\n"
        "K,2009,Gone <now>,Water,,http://a.example/gone,2024-01-01,41723\nL,2011,Two,Soil,10.1000/182,,2024-01-01,\n"
    )
    with Web() as web:
        result = surveyed(tmp_path, web, text, by=["year", "journal", "access date"], retries=0)
    groups = {name: list(each) for name, each in result.survey["by"].items()}
    assert groups == {"year": ["2009", "2011"], "journal": ["Soil", "Water"], "access date": ["2014", ""]}
    assert result.survey["dead_rows"][0]["cells"] == ["2009", "Gone <now>", "Water", "41723"]
    assert "Gone &lt;now&gt;" in result.report.read_text()


def test_a_folder_of_papers_gives_each_citation_with_its_file_and_page(tmp_path, caplog):
    (folder := tmp_path / "papers").mkdir()
    broken = ["See http://a.example/one and http://a.example/annual-", "report.pdf"]
    write_pdf(folder / "a.pdf", ["Nothing here."], broken)
    write_docx(folder / "b.docx", [runs("See http://a.example/gone.")])
    (folder / "c.pdf").write_text("%PDF-1.4 cut")
    with Web({"a.example/one": page(1)}) as web:
        result = saba.survey(folder, tmp_path / "rot", by="source", **options(web))
    assert rows(result.folder, "file, page, year, verdict, reason_code") == [
        ("a.pdf", "2", "2015", "ok", "no_sign"),
        ("a.pdf", "2", "2015", "not_fetched", "doubtful_end"),
        ("b.docx", "1", "", "not_found", "status"),
        ("c.pdf", "", "", None, "no_web_address"),
    ]
    assert "c.pdf cannot be read" in caplog.text and list(result.survey["by"]["source"]) == [
        "a.pdf",
        "b.docx",
    ]


STRAY = "http://a.example/دانشگاه/تهران\nhttp://a.example/gone\n".encode() + b"# caf\xe9\n"
PERSIAN = {f"a.example/{quote('دانشگاه/تهران')}": page(1)}


def test_a_link_in_a_guessed_encoding_is_never_dead_and_encoding_settles_it(tmp_path):
    with Web(PERSIAN) as web:
        surveyed(tmp_path, web, STRAY)
        [(verdict, reason), gone] = rows(tmp_path / "rot", "verdict, reason")
        assert (verdict, gone) == ("not_fetched", ("not_found", "status 404"))
        assert "guess at the file's encoding" in reason and reason.endswith("status 404")
        surveyed(tmp_path, web, STRAY, encoding="UTF8")
        assert rows(tmp_path / "rot", "verdict") == [("ok",), ("not_found",)]
        with pytest.raises(saba.SabaError, match="--encoding hex is unknown"):
            surveyed(tmp_path, web, STRAY, encoding="hex")


def test_no_password_of_a_list_or_an_archive_reaches_a_file_or_a_message(tmp_path, caplog):
    text = "url,mirror\nhttp://me@uni.example:hunter2@a.example/gone,sftp://bob:hunter2@b.example/\nftp://bob:hunter2@a.example/,\n"
    captures = [("http://a.example/gone", moment(2015), Reply(page(1)))]
    with Web() as web, ArchiveServer(captures) as server:
        archives = [
            server.address_for("cdx").replace("//", "//me:hunter2@") + "?api_key=hunter2",
            write_warc(tmp_path / "old.warc.gz", [(captures[0][0], moment(2016), Reply(page(1)))]),
        ]
        surveyed(tmp_path, web, text, archive=archives, connect_to=f"a.example::127.0.0.1:{web.port}")
    assert "api_key=hunter2" in server.log[0].path
    assert rows(tmp_path / "rot", "archived_url")[0] == ("old.warc.gz#20160101000000/http://a.example/gone",)
    readers = {
        ".gz": lambda path: gzip.decompress(path.read_bytes()),
        ".parquet": lambda path: repr(pq.read_table(path).to_pylist()).encode(),
    }
    for path in filter(Path.is_file, (tmp_path / "rot").rglob("*")):
        assert b"hunter2" not in readers.get(path.suffix, Path.read_bytes)(path), path
    assert "hunter2" not in caplog.text


def test_passwords_that_an_older_survey_stored_are_not_shown_again(tmp_path, monkeypatch):
    for module in ("url_lists", "addresses"):
        monkeypatch.setattr(f"saba.formats.lists.{module}.without_credentials", str)
    with Web() as web:
        result = surveyed(
            tmp_path,
            web,
            "url,mirror\nhttp://a.example/,ftp://me@uni:hunter2@b.example/\nftp://bob:hunter2@a.example/,\n",
        )
    assert "hunter2" in str(pq.read_table(list_part(Collection(result.folder))).to_pylist())
    assert "hunter2" not in result.report.read_text() + result.citations.read_text()


def test_ctrl_c_in_the_archives_leaves_one_new_wave_and_the_summary_is_true(tmp_path):
    def interrupt(progress):
        if isinstance(progress, ArchiveProgress):
            raise KeyboardInterrupt

    with Web() as web:
        surveyed(tmp_path, web, "http://a.example/gone\n")
        archive = write_warc(
            tmp_path / "a.warc.gz", [("http://a.example/gone", moment(2015), Reply(page(1)))]
        )
        given = {"again": True, "archive": archive, **options(web)}
        with pytest.raises(KeyboardInterrupt):
            saba.survey(None, tmp_path / "rot", progress=interrupt, **given)
        assert len(saba.survey(None, tmp_path / "rot", **given).survey["waves"]) == 2
        again, idle = (
            CliRunner().invoke(command, ["-o", str(tmp_path / "rot"), *more, *web.flags]).output
            for more in (["--again"], [])
        )
    assert "Wave 3, 1 URL: 1 dead" in again and "--again" not in again and "--again" in idle
    assert "Status codes alone would give 100.0%" in again


def test_a_survey_that_could_ask_for_nothing_leads_with_no_figure_by_status(tmp_path):
    with Web({"a.example/robots.txt": Reply("User-agent: *\nDisallow: /")}) as web:
        report = surveyed(tmp_path, web, "http://a.example/x\n").report.read_text()
        said = CliRunner().invoke(command, ["-o", str(tmp_path / "rot"), *web.flags]).output
    assert "1 unknown" in said and "Status codes" not in said and "Rot by status alone" not in report


def test_the_unknown_give_both_bounds_are_sought_and_count_by_status(tmp_path):
    pages = {"a.example/one": page(1), "a.example/soft": SOFT_404, "walled.example/x": Reply("", 403)}
    text = "url,source\n" + "".join(
        f"http://{url},{url[0]}\n" for url in [*pages, "a.example/gone", "walled.example/x"]
    )
    archive = write_warc(tmp_path / "a.warc.gz", [("http://walled.example/x", moment(2015), Reply(page(2)))])
    with Web(pages) as web:
        result = surveyed(tmp_path, web, text, by="source", archive=archive, retries=0)
    keys = ("percent", "percent_at_most", "percent_by_status", "missed_by_status")
    assert [result.survey[key] for key in (*keys, "unknown_with_copy")] == [40, 80, 60, 1, 2]
    assert [result.survey["by"]["source"]["w"][key] for key in keys] == [None, 100, 100, 0]
    assert "rot lies between 40.0% and 80.0%" in result.report.read_text()


def site(name, seeds):
    links = "".join(f'<li><a href="/{name}/{seed}">{prose(seed, 2)}</a>' for seed in seeds)
    return f"<title>{name}</title><ul>{links}</ul><h1>{name}</h1>" + "".join(
        f"<p>{prose(seed, 60)}</p>" for seed in seeds
    )


def test_a_copy_shows_a_takeover_which_is_dead_and_a_replaced_page_which_is_not(tmp_path):
    casino = "<title>Online casino: slots, poker and bonus</title><table><tr><td><h2>Best casino bonus</h2>"
    casino += (
        "Play slots, roulette, poker and blackjack at the best online casino, with a betting bonus and jackpot. "
        * 9
    )
    today = {"taken.example/report": casino, "kept.example/report": site("Waterworks", [4, 5, 6])}
    captures = [(f"http://{url}", moment(2015), Reply(site("Waterworks", [1, 2, 3]))) for url in today]
    with Web(today) as web:
        given = {"archive": write_warc(tmp_path / "a.warc.gz", captures)}
        for _ in range(2):
            found = surveyed(tmp_path, web, "".join(f"http://{url}\n" for url in today), **given).survey
            assert rows(tmp_path / "rot", "cause_of_death, drift") == [("parked", None), (None, "replaced")]
    assert (found["percent"], found["percent_with_replaced"]) == (50, 100)
    assert found["dead_rows"][0]["reason"].startswith("the domain now serves an unrelated site")


def test_an_audit_weighs_each_page_by_its_citations_and_leads_the_findings(tmp_path):
    pages = {f"a.example/{number}": page(number) for number in range(8)}
    with Web(pages) as web:
        folder = surveyed(
            tmp_path,
            web,
            "".join(f"http://{url}\n" for url in [*pages, *pages, "a.example/gone"] + ["a.example/0"] * 3),
        ).folder
    with Tables(Collection(folder)) as tables:
        tables.need("pages", "arrivals")
        audit = draw_audit(tables)
    audit.save(folder)
    drawn = [url for _, url in audit.in_order()]
    saba.label(folder, set=dict.fromkeys(drawn[:4], "soft_404"))
    partial = saba.report(folder)
    found = partial.collections["rot"]["survey"]
    assert found["percent"] < 65 and found["audited"]["percent"] == 100 > found["audited"]["low"]
    assert "By an audit of a random sample, 100" in partial.render("markdown")
    assert "Dead, of the citations" in (folder / "report.html").read_text()
    saba.label(
        folder, set=dict.fromkeys(drawn[1:], "ok") | {"http://a.example/0": "parked"} | {drawn[0]: "parked"}
    )
    found = saba.report(folder).collections["rot"]["survey"]
    assert found["audited"] == {
        "count": found["dead"],
        **dict.fromkeys(("percent", "low", "high"), found["percent"]),
    }


def test_a_folders_csl_json_is_read_and_its_other_json_is_not(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text('[{"id": "a", "type": "webpage", "URL": "http://a.example/cited"}]')
    (tmp_path / "in/b.json").write_text('{"home": "http://a.example/other"}')
    with Web({}) as web:
        saba.survey(tmp_path / "in", tmp_path / "rot", **options(web))
    assert rows(tmp_path / "rot", "file, url") == [("a.json", "http://a.example/cited")]


def test_encoding_settles_a_crawls_seed_that_was_in_doubt(tmp_path):
    text = "".join(f"http://a.example/{name}\n" for name in ("این-صفحه-وجود-ندارد", "خبرهاي-روز-كشور"))
    (tmp_path / "seeds.txt").write_bytes(text.replace("ی", "ي").encode("cp1256"))
    query, found = "SELECT DISTINCT final_verdict FROM pages", []
    with Web({}) as web:
        for encoding in (None, "windows-1256"):
            saba.crawl(tmp_path / "seeds.txt", tmp_path / "c", encoding=encoding, **options(web))
            found += [row["final_verdict"] for row in saba.sql(tmp_path / "c", query)]
    assert found == ["not_fetched", "not_found"]


def test_a_crawls_seed_in_a_guessed_encoding_is_never_dead(tmp_path):
    (tmp_path / "seeds.txt").write_bytes(STRAY)
    query = "SELECT final_verdict, reason_code FROM pages ORDER BY url"
    with Web(PERSIAN) as web:
        saba.crawl(tmp_path / "seeds.txt", tmp_path / "guessed", **options(web))
        saba.crawl(tmp_path / "seeds.txt", tmp_path / "named", encoding="utf-8", **options(web))
    guessed, named = (
        [tuple(row.values()) for row in saba.sql(tmp_path / each, query)] for each in ("guessed", "named")
    )
    assert guessed == [("not_fetched", "guessed_encoding"), ("not_found", "status")] and named[0][0] == "ok"


def test_a_page_that_a_later_wave_finds_replaced_is_not_dead(tmp_path):
    pages = {f"a.example/{number}": site("Waterworks", [number, number + 3]) for number in range(3)}
    with Web(pages) as web:
        surveyed(tmp_path, web, "".join(f"http://{url}\n" for url in pages))
        pages["a.example/0"] = f"<title>Shoes</title><table><tr><td><h3>Shoes</h3>{prose(40, 200)}</table>"
        found = saba.survey(None, tmp_path / "rot", again=True, **options(web)).survey
    assert (found["dead"], found["replaced"], found["drifted_rows"][0]["url"]) == (0, 1, "http://a.example/0")


def test_many_groups_with_long_names_keep_their_names_and_numbers(tmp_path):
    names = [f"Journal of the Society number {n} for Information Science" for n in range(10, 52)]
    with Web({"a.example/10": Reply("", 403)}) as web:
        text = "url,journal\n" + "".join(f"http://a.example/{n},{name}\n" for n, name in enumerate(names, 10))
        html = surveyed(tmp_path, web, text, by="journal", retries=0).report.read_text()
    assert all(f">{name}</text>" in html for name in names[:40])
    saved = list(csv.DictReader(re.search(r'data-csv="(journal,[^"]*)"', html)[1].splitlines()))
    assert [(row["journal"], row["count"], row["percent"]) for row in saved] == [
        (names[0], "", ""),
        *((name, "1", "100.0") for name in names[1:]),
    ]

import random

import pytest

from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import Judgement, Verdict
from saba.verdict.analysis import Analyser, AnalysisSettings
from saba.verdict.page.judge import set_verdict
from saba.verdict.site.judge import judge_site
from support.collections import capture, query
from support.judging import blind_model, by_check, by_crawl, by_import
from support.tricky_sites import NAMES, TRUTH, answer, each, fleeting, framed
from support.web import Reply, Web, page, prose

URLS = [url for truth in TRUTH.values() for url in truth]
# One URL cannot show that a site has real items beside the home page that it gives for this one.
NEEDS_SIBLINGS = {"http://catch-all.example/?id=77"}


@pytest.fixture(scope="module")
def web():
    with Web(fallback=answer) as web:
        yield web


@pytest.fixture(scope="module")
def crawled(web, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawl")
    web.crawl(folder, *URLS, embeds=False)
    return folder


@pytest.fixture(scope="module")
def crawl_verdicts(crawled):
    return {url: rest for url, *rest in query(crawled, "SELECT url, final_verdict, reason FROM pages")}


@pytest.fixture(scope="module")
def check_verdicts(web):
    return by_check(web.port, [*URLS, "http://catch-all.example/?id=3"])


def mistakes(found, truth):
    return {url: found[url] for url, verdict in truth.items() if found[url][0] != verdict}


@pytest.mark.parametrize("site", TRUTH)
def test_a_crawl(site, crawl_verdicts):
    assert mistakes(crawl_verdicts, TRUTH[site]) == {}


@pytest.mark.parametrize("site", TRUTH)
def test_a_check(site, check_verdicts):
    assert mistakes(check_verdicts, TRUTH[site]) == {}


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_check_of_one_url_of_each_site(web, turn):
    by_site = ([url for url in truth if url not in NEEDS_SIBLINGS] for truth in TRUTH.values())
    urls = [urls[-(turn if turn < 8 else len(urls) // 2 + 1) % len(urls)] for urls in by_site]
    truth = {url: verdict for each in TRUTH.values() for url, verdict in each.items() if url in urls}
    assert mistakes(by_check(web.port, urls), truth) == {}


def test_the_links_of_look_alikes_are_not_followed(crawl_verdicts):
    assert [url for url in crawl_verdicts if "api/jobs" in url] == ["http://catch-all.example/api/jobs/x"]


def test_a_parked_site_is_parked_as_a_whole_and_a_challenge_has_no_language(crawled):
    assert query(crawled, "SELECT verdict FROM sites WHERE site = 'parked.example'") == [("parked",)]
    blocked = "SELECT DISTINCT language, duplicate_of FROM pages WHERE verdict = 'blocked'"
    assert query(crawled, blocked) == [(None, None)]


def test_the_order_of_fetching_changes_no_verdict(web, tmp_path):
    urls = random.Random(1).sample([*URLS, "http://catch-all.example/?id=3"], len(URLS) + 1)
    truth = {url: verdict for each in TRUTH.values() for url, verdict in each.items()}
    assert mistakes(by_crawl(web.port, urls, tmp_path), truth) == {}


def test_probes_stay_few_on_a_site_of_many_folders(tmp_path):
    pages = {f"a.ir/{name}{number}/page": page((name, number)) for name in NAMES for number in range(8)}
    with Web(pages) as web:
        by_crawl(web.port, [f"http://{name}" for name in pages], tmp_path)
    assert query(tmp_path, "SELECT count(*) FROM visits WHERE role = 'probe'") == [(6,)]


def test_an_archive_needs_neither_probe_nor_model(tmp_path):
    def wordless(asked):
        return framed(f"{prose('wordless', 8)} {asked.path} {fleeting()}", "Hmm")

    pages = {}
    for host in ("with-404s.ir", "one-404.ir", "crowd.ir"):
        pages |= {f"{host}{path}": lambda asked: framed(f"{prose(asked.path, 6)} {fleeting()}", asked.path[1:])
                  for path in ("/", *each("/{}"))}  # fmt: skip
    pages |= dict.fromkeys(each("with-404s.ir/hard-{}", NAMES[:4]), lambda asked: Reply(wordless(asked), 404))
    pages |= dict.fromkeys(each("crowd.ir/{}/contact"), framed(prose("contact", 10)))
    pages |= {
        f"crowd.ir/day/{day}": framed(f"Sunrise on day {day} at 6:{day}", "Sun") for day in range(10, 22)
    }
    pages["one-404.ir/hard"] = Reply(framed(f"{prose('wordless', 8)} {prose('unseen', 9)}", "Hmm"), 404)
    pages |= {f"one-404.ir/soft{n}": framed(f"{prose('wordless', 8)} {prose(n, 9)}", "Hmm") for n in range(3)}
    missing = [
        "with-404s.ir/soft",
        *each("one-404.ir/soft{}", range(3)),
        *(f"crowd.ir/{first}-{last}" for first in NAMES for last in NAMES[:4]),
    ]
    with Web(pages, wordless) as web:
        urls = [f"http://{name}" for name in dict.fromkeys((*pages, *missing))]
        found = by_import(web.port, urls, tmp_path / "archive", model=blind_model(tmp_path))
    assert {url[7:] for url in urls if found[url][0] == "soft_404"} == set(missing)


def test_a_probes_message_among_other_sidebars_is_enough(tmp_path):
    def blog(title, content, pager=""):
        return f"<title>{title}</title><div>{prose('sidebar', 120)}</div><p>{content}</p><p>{pager}</p>"

    message, pager = "Zorva quil nemet dashka ulm", "older posts 1 2 3 newer posts"
    pages = {f"blog.example/post/{name}": blog(name, prose(name, 30), pager) for name in NAMES[:6]}
    pages["blog.example/post/brief"] = blog("Brief", f"{message}: {prose('brief', 6)}", pager)
    pages["blog.example/post/gone"] = blog("Posts about winter", message, pager)
    with Web(pages, Reply(blog("Blog", message), 404)) as web:
        found = by_crawl(web.port, [f"http://{each}" for each in pages], tmp_path)
    assert {url: reason for url, (verdict, reason) in found.items() if verdict != "ok"} == {
        "http://blog.example/post/gone": "has this site's message for a missing page, and little of its own"
    }


ANALYSE = Analyser(AnalysisSettings(links=False))
MESSAGE = "Zorva quil nemet dashka"
SAID = Reason(ReasonCode.TEXT_SAYS, quote=MESSAGE)


def among_posts(text, judgement, path="/gone", on_every_page="", posts=4):
    """The site judge's verdict on a page with this page verdict, on a blog whose probe got another message."""

    def visit(path, text, **fields):
        return ANALYSE(
            capture(f"http://blog.example{path}", framed(f"{on_every_page} {text}", path), **fields)
        )

    suspect = visit(path, text)
    set_verdict(suspect, judgement)
    probe = ANALYSE(
        capture("http://blog.example/made-up", "<h1>Page not found</h1>", probe_for="http://blog.example/x")
    )
    others = [visit(f"/{name}", prose(name, 30)) for name in NAMES[:posts]]
    return judge_site([suspect, probe, *others]).get(suspect.url, judgement).verdict


def test_a_message_beside_an_advert_that_every_page_has_is_a_soft_404():
    spared = Judgement(Verdict.OK, Reason(ReasonCode.WEAK_SIGN, inner=SAID), 0.3)
    advert = prose("advert", 80)
    assert among_posts(MESSAGE, spared, on_every_page=advert) == "soft_404"
    assert among_posts(f"{MESSAGE} {prose('own', 6)}", spared, on_every_page=advert) == "ok"
    assert among_posts("", spared, on_every_page=MESSAGE) == "ok"
    assert among_posts(MESSAGE, spared, on_every_page=advert, posts=2) == "ok"


@pytest.mark.parametrize(("score", "verdict"), [(0.7, "ok"), (0.95, "soft_404")])
def test_a_faint_sign_is_set_aside_if_living_pages_show_it_or_a_full_home_page_does(score, verdict):
    suspected = Judgement(Verdict.SOFT_404, SAID, score)
    assert among_posts("", suspected, on_every_page=MESSAGE) == verdict
    assert among_posts(f"{MESSAGE} {prose('own', 20)}", suspected, "/") == verdict
    assert among_posts(MESSAGE, suspected) == among_posts(MESSAGE, suspected, "/") == "soft_404"


def test_one_page_among_living_ones_is_not_parked():
    text, suspected = f"{MESSAGE} {prose('own', 20)}", Judgement(Verdict.PARKED, SAID, 0.001)
    assert among_posts(text, suspected) == "ok"
    assert among_posts(text, suspected, "/") == among_posts(text, suspected, posts=1) == "parked"

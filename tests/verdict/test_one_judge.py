"""`check`, a crawl and an import of that crawl reach one verdict, since one judge serves them all."""

import random

import pytest

import saba
from saba.records.rows import Capture
from saba.verdict.analysis import Analyser, AnalysisSettings
from support.judging import by_check, by_crawl, final_verdicts
from support.tricky_sites import CHALLENGE, FOR_SALE, SHELL, SIGN_IN, framed
from support.web import Reply, Web, page, prose, redirect

NOT_FOUND = framed("Sorry, this page could not be found. It may have been removed.", "Page not found")
REAL = ("/", "/about", "/news/harbour.html", "/docs/guide/start")
MISSING = ("/gone", "/news/lost.html", "/docs/old/story", "/item/5028", "/view.php?id=77")

# Each way of missing: the answer to a missing URL at a host, and the verdict that it deserves.
WAYS = {
    "true 404": (lambda host, path: None, "not_found"),
    "says so": (lambda host, path: NOT_FOUND, "soft_404"),
    "wordless": (lambda host, path: framed(f"{prose(host, 9)} {path}", "Hmm"), "soft_404"),
    "catch-all": (lambda host, path: page(f"{host}/"), "soft_404"),
    "sent home": (lambda host, path: redirect("/"), "soft_404"),
    "sent to a page": (lambda host, path: redirect("/oops"), "soft_404"),
    "sign-in wall": (lambda host, path: redirect(f"/login?next={path}"), "login"),
    "bot wall": (lambda host, path: Reply(CHALLENGE, 403), "blocked"),
}


def site(way):
    def answer(host, path):
        if path in REAL:
            return page(f"{host}{path}")
        fixed = {"/oops": framed(prose("oops", 9), "Hmm"), "/login": SIGN_IN}
        return fixed.get(path.partition("?")[0]) or WAYS[way][0](host, path)

    return answer


def moved_to(other):
    return lambda host, path: redirect(f"http://{other}{path}", 301)


def serve(sites):
    return Web(fallback=lambda it: None if it.path == "/robots.txt" else sites[it.host](it.host, it.path))


def three_ways(sites, urls, folder):
    with serve(sites) as web:
        checked, crawled = by_check(web.port, urls), by_crawl(web.port, urls, folder / "crawl")
    saba.import_files(sorted((folder / "crawl" / "warc").iterdir()), folder / "import", workers=1)
    return [
        {url: found[url][0] for url in urls}
        for found in (checked, crawled, final_verdicts(folder / "import"))
    ]


def random_web(seed):
    """Its sites by host and port, and the right verdict on each URL to ask for."""
    chance, sites, ways, truth = random.Random(seed), {}, {}, {}
    for number in range(16):
        for port in chance.sample(["", ":8080", ":8443"], chance.randint(1, 2)):
            host = f"site{number}.example{port}"
            if ways and chance.random() < 0.4:
                target = chance.choice(sorted(ways))
                sites[host], ways[host] = moved_to(target), ways[target]
            else:
                ways[host] = chance.choice(sorted(WAYS))
                sites[host] = site(ways[host])
    # The other sites are met only at the end of a redirect.
    for host in chance.sample(sorted(ways), 2 * len(ways) // 3):
        truth |= {f"http://{host}{path}": "ok" for path in chance.sample(REAL, chance.randint(0, 3))}
        # To tell a missing item from an ignored query, only `check` asks for the home page unbidden.
        missing = MISSING[:-1] if ways[host] == "catch-all" else MISSING
        for path in chance.sample(missing, chance.randint(1, 3)):
            truth[f"http://{host}{path}"] = WAYS[ways[host]][1]
    targets = chance.sample(sorted(truth), 4)
    sites["short.example"] = lambda _, path: redirect(targets[int(path[2:])]) if path[2:].isdigit() else None
    truth |= {f"http://short.example/s{number}": truth[url] for number, url in enumerate(targets)}
    sites |= {"ping.example": moved_to("pong.example"), "pong.example": moved_to("ping.example")}
    sites |= {"sold.example": moved_to("ww1.sold.example"), "ww1.sold.example": lambda *_: FOR_SALE}
    return sites, truth | {"http://ping.example/a": "unreachable", "http://sold.example/a": "parked"}


@pytest.mark.parametrize("seed", range(3))
def test_check_crawl_and_import_agree_on_a_random_web(seed, tmp_path):
    sites, truth = random_web(seed)
    checked, crawled, imported = three_ways(sites, list(truth), tmp_path)
    assert checked == crawled == imported == truth


CASES = {}


def case(make):
    """`make` gives some sites, and the right verdict on each URL. All the cases share one web, to save time."""
    CASES[make.__name__] = make
    return make


@case
def a_link_through_a_moved_domain_to_a_soft_404_is_dead_everywhere():
    sites, urls = {}, []
    for number, way in enumerate(["sent home", "wordless", "says so", "catch-all"]):
        sites |= {f"old{number}.example": moved_to(f"new{number}.example"), f"new{number}.example": site(way)}
        urls.append(f"http://old{number}.example/a.html")
    return sites, dict.fromkeys(urls, "soft_404")


@case
def two_ports_of_one_host_each_have_their_own_way_of_missing():
    sites = {
        "ports.example": site("wordless"),
        "ports.example:8080": site("wordless"),
        "ports.example:81": site("true 404"),
    }
    truth = {f"http://{host}/about": "ok" for host in sites} | {
        "http://ports.example/gone": "soft_404",
        "http://ports.example:8080/gone": "soft_404",
        "http://ports.example:81/gone": "not_found",
    }
    return sites, truth


@case
def what_one_port_gives_for_missing_urls_condemns_nothing_on_another():
    notice = framed(prose("notice", 9), "Notice")
    sites = {
        "notice.example": lambda *_: notice,
        "notice.example:8080": lambda _, path: notice if path == "/note" else None,
    }
    truth = {"http://notice.example/gone": "soft_404", "http://notice.example:8080/note": "ok"}
    return sites, truth


def wall(to, html):
    """A site that sends every URL to `to`, where {} stands for the way back."""
    return lambda _, path: html if path.startswith(to.partition("?")[0]) else redirect(to.format(path))


@case
def a_wall_that_catches_probes_too_is_a_block_and_an_error_page_is_not():
    demand = "<title>Daily News</title><p>We and our partners use cookies.</p><button>Accept all</button>"
    sites = {
        "named.example": wall("/cookie-consent", framed(prose("consent", 9))),
        "titled.example": wall("/gate", "<title>Age verification</title><p>Tell us when you were born."),
        "worded.example": wall("/gate", demand),
        "returning.example": wall("/gate?continue={}", f"<title>Hm</title>{prose('gate', 9)}"),
        "in-place.example": lambda *_: demand,
    }
    truth = {f"http://{host}/news/story.html": "blocked" for host in sites}
    oops = f"<title>Hm</title><p>{prose('oops', 9)} This site uses cookies."
    sites["banner.example"] = lambda _, path: (
        page("home") if path == "/" else wall("/oops?from={}", oops)(_, path)
    )
    truth["http://banner.example/news/story.html"] = "soft_404"
    return sites, truth


@case
def a_script_route_that_gets_the_home_pages_shell_with_404_is_not_dead():
    sites = {
        "app.example": lambda _, path: Reply(SHELL, {"/": 200, "/removed": 410}.get(path, 404)),
        "other.example": lambda _, path: page("home") if path == "/" else Reply(SHELL, 404),
    }
    truth = {
        "http://app.example/settings": "script_shell",
        "http://app.example/removed": "not_found",
        "http://other.example/settings": "not_found",
    }
    return sites, truth


@case
def a_shorteners_noscript_refresh_is_followed_but_not_an_applications():
    def refresh(to, rest):
        return f'<head><noscript><META http-equiv="Refresh" content="0;URL={to}"></noscript></head>{rest}'

    def shortener(_, path):
        return refresh(
            f"http://a.example{path}", f"<script>location.replace('http://a.example{path}')</script>"
        )

    sites = {
        "t.example": shortener,
        "a.example": site("true 404"),
        "basic.example": lambda *_: refresh("/basic", SHELL),
        "plea.example": lambda *_: refresh("http://a.example/enable-javascript", SHELL),
    }
    truth = {"http://t.example/about": "ok", "http://t.example/gone": "not_found"}
    truth |= dict.fromkeys(["http://basic.example/x", "http://plea.example/x"], "script_shell")
    return sites, truth


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    made = [make() for make in CASES.values()]
    sites = {host: answer for some, _ in made for host, answer in some.items()}
    assert len(sites) == sum(len(some) for some, _ in made)
    return three_ways(sites, [url for _, truth in made for url in truth], tmp_path_factory.mktemp("cases"))


@pytest.mark.parametrize("name", CASES)
def test_in_check_crawl_and_import(name, found):
    _, truth = CASES[name]()
    assert [{url: verdicts[url] for url in truth} for verdicts in found] == [truth] * 3


def test_a_dead_body_that_comes_again_gets_the_row_that_it_would_get_first():
    body = b"<title>Page not found</title><p>Sorry, this page could not be found.<a href=up>Back</a><script>x</script>"
    answers = [
        ("a.example/x/1", 200),
        ("a.example/y/2", 404),
        ("b.example/login", 200),
        ("a.example/z/3", 503),
    ]
    captures = [Capture(url=f"http://{place}", time=0, status=status, body=body) for place, status in answers]
    settings = AnalysisSettings(text=True, contexts=True)
    analyser = Analyser(settings)
    visits = [analyser(captures[0]), *analyser.batch(captures[1:])]
    assert visits == [Analyser(settings)(capture) for capture in captures]
    assert [visit.verdict for visit in visits] == ["soft_404", "not_found", "soft_404", "error"]
    assert visits[1].link_targets == ["http://a.example/y/up"]

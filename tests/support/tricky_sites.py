"""Sites that tempt a wrong verdict, either way. Each is a function of the path, with its URLs' right verdicts."""

import itertools
import random
import re
import time
import uuid
from urllib.parse import parse_qsl, urlsplit

from support.web import Reply, page, prose, redirect

SITES = {}
TRUTH = {}

MENUS = prose("menus", 150)
NAMES = prose("names", 12).split()
SHELL = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
SIGN_IN = "<title>Sign in</title><h1>Sign in</h1><form><input name=user><input type=password></form>"
CHALLENGE = (
    "<title>Just a moment...</title><h1>Checking your browser before accessing the site</h1>"
    '<p>Verify you are human.</p><script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script>'
)
FOR_SALE = (
    "<title>parked.example is for sale</title><h1>This domain is for sale!</h1>"
    "<p>Buy this domain today. Make an offer to the owner.</p>"
)
_counter, _wheel, _adverts = itertools.count(1000), itertools.count(), itertools.count()


def site(**paths):
    """Registers the site NAME.example. Each keyword is a verdict, with the paths that must get it."""

    def register(handler):
        host = f"{handler.__name__.replace('_', '-')}.example"
        SITES[host] = handler
        truth = {path: verdict for verdict, listed in paths.items() for path in listed}
        TRUTH[handler.__name__] = {f"http://{host}{path}": verdict for path, verdict in truth.items()}
        return handler

    return register


def answer(asked):
    parts = urlsplit(asked.path)
    if asked.host.startswith("ww1."):
        return FOR_SALE
    return SITES[asked.host](parts.path, dict(parse_qsl(parts.query)))


def framed(text, title="Shop"):
    return f"<title>{title}</title><div>{MENUS}</div><p>{text}</p>"


def advert():
    number = random.Random(next(_adverts)).randrange(6)
    return prose(f"advert {number}", 6 + number)


def fleeting():
    return f"{time.strftime('%H:%M:%S')} {uuid.uuid4()} {advert()}"


def each(pattern, values=NAMES):
    return [pattern.format(value) for value in values]


@site(ok=["/", "/index.html", "/real"], soft_404=["/jobs", "/old/", "/old/x", "/old/index.html", "/?id=77"])
def catch_all(path, query):
    if query.get("id") == "3":
        return page("third")
    return page("real") if path == "/real" else page("home", "api/jobs/x", "/?id=3")


@site(ok=["/", "/index.html", "/real", "/renamed"], soft_404=["/old/story", "/gone"])
def sent_home(path, query):
    return {"/": page("home"), "/real": page("real"), "/renamed": redirect("/real")}.get(path, redirect("/"))


@site(ok=["/", "/index.php?id=7", "/index.php?id=8"], soft_404=["/index.php?id=5028"], not_found=["/x"])
def missing_by_query(path, query):
    if path not in ("/", "/index.php"):
        return None
    if query.get("id", "7") in ("7", "8"):
        return framed(prose(query.get("id")))
    return framed(f"{prose('wordless', 9)} {query['id']}")


@site(ok=["/", "/item/101"], soft_404=["/item/5028"], not_found=["/item/abc"])
def missing_by_number(path, query):
    if path in ("/", "/item/101"):
        return framed(prose(path))
    return framed(prose("wordless", 9)) if re.fullmatch(r"/item/\d+", path) else None


@site(ok=["/", "/spec", "/learn/404-pages"])
def phrase_in_a_long_page(path, query):
    tutorial = (
        "<title>How to design a 404 page</title><h1>Page not found: a tutorial</h1><p>A good 404 page tells "
        f"visitors that the page was not found, and offers them a way on. {prose('tutorial', 300)}</p>"
    )
    spec = (
        f"<title>The format</title><p>{prose('spec', 6000)}<h2>Changes</h2><p>This section has been removed."
    )
    return {"/": page("home"), "/spec": spec, "/learn/404-pages": tutorial}.get(path)


@site(script_shell=["/", "/real/route", "/no/route"])
def script_shell(path, query):
    return SHELL


@site(ok=["/", "/login"], login=["/doc"])
def login_wall(path, query):
    return {"/": page("home"), "/login": SIGN_IN}.get(path, redirect(f"/login?next={path}"))


@site(ok=["/"], blocked=["/with/200", "/with/403", "/with/503"])
def bot_challenge(path, query):
    if path in ("/", "/robots.txt"):
        return page("home") if path == "/" else None
    return Reply(CHALLENGE, int(path[-3:]) if path[-3:] in ("403", "503") else 200)


@site(parked=["/", "/blog/11/x"])
def parked(path, query):
    return None if path == "/robots.txt" else redirect(f"http://ww1.parked.example{path}")


@site(ok=["/", "/tiny", *each("/{}", NAMES[:4])], soft_404=[*each("/{}-kettle"), "/%D8%A8%D8%A7%D8%BA"])
def wordless_error(path, query):
    real = {"/": prose("home"), "/tiny": "Open daily"} | {f"/{name}": prose(name, 5) for name in NAMES[:4]}
    return framed(f"{real.get(path, prose('wordless', 8) + ' ' + path)} {fleeting()}")


@site(ok=["/", "/docs/", "/docs/real"], soft_404=["/docs/gone"], not_found=["/gone"])
def catch_all_folder(path, query):
    return page(path) if path in ("/", "/docs/real") else page("docs") if path.startswith("/docs/") else None


@site(ok=["/"], soft_404=["/story/removed"])
def removed_story(path, query):
    removed = framed("Sorry, this page could not be found. It may have been removed.", "Page not found")
    return {"/": framed(prose("home")), "/story/removed": removed}.get(path)


@site(ok=["/", *each("/station/{}")], soft_404=["/station/gone"])
def only_numbers_differ(path, query):
    name = path.rpartition("/")[2]
    reading = 10 + NAMES.index(name) if name in NAMES else 0
    return (
        page("home") if path == "/" else framed(f"Wind speed {reading} knots at {time.strftime('%H:%M:%S')}")
    )


@site(ok=["/", *each("/p/{}")], soft_404=["/p/gone"])
def one_word_differs(path, query):
    name = path.rpartition("/")[2]
    return (
        page("home")
        if path == "/"
        else framed(f"Name: {name * (name in NAMES)} Colour: Weight: Maker:", "Item")
    )


@site(ok=["/", *each("/item?id={}", range(2, 14)), *each("/lot/{}", range(100, 112))])
def any_number_is_an_item(path, query):
    number = query.get("id") or path.rpartition("/")[2]
    if not number.isdigit():
        return page("home") if path == "/" else None
    return framed(f"Item {number} weighs {int(number) * 7} grams", f"Item {number}")


@site(ok=["/", *each("/{}"), *each("/a/{}")])
def real_duplicates(path, query):
    copy = framed(prose("short", 20)) if path.startswith("/a/") else page("long")
    return page("home") if path == "/" else copy if path.rpartition("/")[2] in NAMES else None


@site(ok=["/", *each("/cal?year={}", range(2001, 2013)), *each("/cal/2024/{:02}", range(1, 13))])
def calendar(path, query):
    when = query.get("year") or "/".join(re.findall(r"\d+", path)) or "2000"
    return page("home") if path == "/" else framed(f"Nothing is planned for {when}", "Calendar")


@site(ok=["/", "/list", *each("/list?p={}", range(1, 5)), *each("/list?page={}", range(1, 9))])
def pagination(path, query):
    number = min(int(query.get("p") or query.get("page") or 1), 4)
    return {"/": page("home"), "/list": framed(prose(number, 10))}.get(path)


@site(ok=["/", "/about", *each("/about?id={}", range(2, 9)), "/?cid=55", "/about?name=x", "/about-us"])
def ignored_parameters(path, query):
    about = framed(prose("about", 12))
    return {"/": page("home"), "/about": about, "/about-us": about}.get(path)


@site(ok=["/", "/news/123/harbour", "/news/124/old-title", "/r/125/old-title", "/user/jo/", "/user/jo/posts"])
def ignored_titles(path, query):
    if story := re.match(r"/(news|r)/(12\d)/", path):
        return page(story[2]) if story[1] == "news" else redirect(f"/news/{story[2]}/title")
    return page("home") if path == "/" else page(path) if path in ("/user/jo/", "/user/jo/posts") else None


@site(ok=["/", *each("/photo/{}")], soft_404=["/photo/gone"])
def only_pictures_differ(path, query):
    name = path.rpartition("/")[2]
    picture = f'<img src="/{name}.jpg">' * (name in NAMES)
    return page("home") if path == "/" else f"<title>Gallery</title>{picture}<p>From our summer collection"


@site(ok=["/", "/about", "/about?id=5", "/docs/", "/docs/real"], soft_404=["/gone", "/docs/gone"])
def several_fallbacks(path, query):
    if path in ("/", "/about", "/docs/real"):
        return framed(prose(path, 10))
    return framed(prose("docs" if path.startswith("/docs/") else "wordless", 10))


@site(ok=["/", "/v22/guide/"], soft_404=["/v22/guide/gone"])
def sent_to_a_folder(path, query):
    return page(path) if path in ("/", "/v22/guide/") else redirect("/v22/guide/")


@site(ok=["/", "/tiny", "/other"], soft_404=["/gone", "/lost/story.html"])
def adverts_never_repeat(path, query):
    number = next(_counter)
    text = prose(path, 3) if path in ("/", "/tiny", "/other") else prose("wordless", 6)
    return framed(f"{text} Visitor {number} {prose(number, 8 + number % 5)}")


@site(ok=["/", "/wiki/Page_not_found", "/wiki/Errors"], soft_404=["/wiki/Gone"])
def pages_about_errors(path, query):
    texts = {
        "/": prose("home"),
        "/wiki/Page_not_found": f"<h1>Page not found</h1>{prose('subject', 8)}",
        "/wiki/Errors": f"<h1>Error 404</h1>The page you requested was not found. {prose('errors', 30)}",
    }
    return framed(texts.get(path, "This topic does not exist yet. You may create it."))


@site(ok=["/", "/real"], soft_404=["/gone", "/old/story"])
def catch_all_with_a_clock(path, query):
    return framed(
        f"{prose(path == '/real', 30)} {time.strftime('%A %d %B %H:%M')} {prose(next(_wheel) % 3, 9)}"
    )

import shutil
import subprocess
import sys
import time
from itertools import pairwise

import pytest

import saba
from saba.jobs.check.earlier_checks import LivingLinks
from saba.jobs.check.records import Target
from saba.jobs.check.settings import CheckSettings
from support.cli import run_saba
from support.papers import write_docx, write_pdf
from support.raw_server import refusing_port
from support.web import HANG_UP, Reply, Web, free_port, page, redirect, robots


def check(web, *inputs, **options):
    return saba.check(inputs, **{"connect_to": web.connect_to, "delay": 0, **options})


def verdicts(result):
    return {link.url.removeprefix("http://"): link.verdict for link in result}


def test_each_kind_of_answer_and_what_fails_the_run():
    answers = iter([Reply("", 503), page("second try")])
    pages = {
        "a.ir/ok": page("ok"), "a.ir/moved": redirect("/ok"), "a.ir/to-gone": redirect("http://b.ir/gone"),
        "a.ir/loop": redirect("/loop"), "a.ir/403": Reply("", 403), "a.ir/401": Reply("", 401),
        "c.ir/500": Reply("", 500), "d.ir/flaky": lambda _: next(answers), "e.ir/cut": lambda _: HANG_UP,
        "a.ir/big.zip": Reply(bytes(3_000_000), 200, {"Content-Type": "application/zip"}),
    }  # fmt: skip
    with Web(pages) as web:
        result = check(web, *(f"http://{name}" for name in pages), "http://[bad/")
        assert list(verdicts(result).values()) == [
            "ok", "ok", "not_found", "unreachable", "blocked", "login", "error", "ok", "unreachable", "ok", "unreachable",
        ]  # fmt: skip
        assert len(result.failed) == 5
        assert (result.links[2].final_url, result.links[2].status) == ("http://b.ir/gone", 404)
        assert web.asked().count("a.ir/ok") == 1 and "a.ir/robots.txt" not in web.asked()
        chosen = check(web, "a.ir/moved", "a.ir/403", "a.ir/401", "a.ir/x", fail_on="redirect,blocked")
        assert [link.failed for link in chosen] == [True, True, False, False]


def test_accepting_200_hides_no_soft_404():
    with Web({"a.ir/403": Reply("", 403), "a.ir/": page("home")}, fallback=page("home")) as web:
        result = check(web, "http://a.ir/403", "http://a.ir/gone", accept="200..=204,403")
    assert verdicts(result) == {"a.ir/403": "ok", "a.ir/gone": "soft_404"}


def test_the_links_on_a_page_and_their_fragments():
    links = [
        "b#here",
        "b#nowhere",
        "b#user",
        "b#!/route",
        "#own",
        "/gone",
        "file:///etc/passwd",
        "mailto:a@a.ir",
    ]
    pages = {
        "a.ir/start": redirect("/d/"),
        "a.ir/d/": page("start") + "<p id=own>" + "".join(f'\n<a href="{link}">x</a>' for link in links),
        "a.ir/d/b": page("b", "/deeper", extra="<h2 id=here></h2><a name=user-content-user></a>"),
    }
    with Web(pages) as web:
        result = check(web, links_on="http://a.ir/start")
        assert verdicts(result) == {
            "a.ir/d/b#here": "ok", "a.ir/d/b#nowhere": "not_found", "a.ir/d/b#user": "ok",
            "a.ir/d/b#!/route": "ok", "a.ir/d/#own": "ok", "a.ir/gone": "not_found",
        }  # fmt: skip
        assert (result.links[1].file, result.links[1].line) == ("http://a.ir/d/", 3)
        assert len(web.asked()) == len(set(web.asked())) and "a.ir/deeper" not in web.asked()
        with pytest.raises(saba.SabaError, match="status 404"):
            check(web, links_on="http://a.ir/none")


def test_an_anchor_that_a_loaded_script_may_make_is_unknown():
    script = Reply("add('<p id=made>')", headers={"Content-Type": "text/javascript"})
    loading = '<script src="{}"></script><h2 id=own>Own</h2>'.format
    pages = {
        "a.ir/named": page("named", extra=loading("//b.ir/a.js") + loading("/gone.js")),
        "a.ir/unread": page("unread", extra=loading("/forbidden.js")),
        "a.ir/whole": page("whole", extra=loading("/unasked.js")),
        "a.ir/forbidden.js": Reply(status=403),
        "b.ir/a.js": script,
    }
    links = {
        "named#made": "not_fetched",
        "named#gone": "not_found",
        "unread#any": "not_fetched",
        "whole#own": "ok",
    }
    with Web(pages) as web:
        result = check(web, *(f"http://a.ir/{each}" for each in links))
        assert verdicts(result) == {f"a.ir/{link}": verdict for link, verdict in links.items()}
        assert not any("unasked" in str(each) for each in web.log)


def test_a_base_url_makes_relative_links_web_links(tmp_path):
    (tmp_path / "guide").mkdir()
    (tmp_path / "guide" / "a.md").write_text("[x](b) [x](/c)")
    with Web({"a.ir/docs/guide/b": page("b")}) as web:
        result = check(web, tmp_path, base_url="http://a.ir/docs")
    assert verdicts(result) == {"a.ir/docs/guide/b": "ok", "a.ir/c": "not_found"}


def test_headers_go_to_their_host_and_never_follow_a_redirect_to_another_origin(monkeypatch):
    monkeypatch.setenv("SABA_TEST_TOKEN", "secret")
    pages = {
        "a.ir/in": redirect("/page"), "a.ir/page": page(1), "a.ir/out": redirect("http://b.ir/x"),
        "b.ir/x": page(2), "a.ir/port": redirect("http://a.ir:81/p/x"), "a.ir:81/p/x": page(3), "c.ir/": page(4),
    }  # fmt: skip
    with Web(pages) as web:
        check(web, "a.ir/in", "a.ir/out", "a.ir/port", "c.ir/", header="A.ir=X-Key: ${SABA_TEST_TOKEN}")
    assert {(asked.host, asked.headers.get("x-key")) for asked in web.log} == {
        ("a.ir", "secret"), ("a.ir:81", None), ("b.ir", None), ("c.ir", None),
    }  # fmt: skip


def test_a_typed_address_is_trusted_and_one_in_a_file_is_not(tmp_path):
    with Web(fallback=Reply("text", 200, {"Content-Type": "text/plain"})) as web:
        url = f"http://127.0.0.1:{web.port}/"
        (tmp_path / "a.md").write_text(url)
        [found] = saba.check(tmp_path)
        assert (found.verdict, found.failed, web.log) == ("not_fetched", False, [])
        assert [link.verdict for link in (*saba.check(url), *saba.check(tmp_path, allow_private=True))] == [
            "ok"
        ] * 2


def test_a_dead_host_gives_all_its_links_one_verdict():
    urls = [f"http://dead.example/{number}" for number in range(200)]
    assert saba.check(urls, connect_to=f"::127.0.0.1:{free_port()}", delay=0).verdicts == {"unreachable": 200}


def test_robots_txt_is_obeyed_when_asked_for():
    pages = {"a.ir/robots.txt": robots("User-agent: *\nDisallow: /\nAllow: /open"), "a.ir/open": page(1)}
    with Web({**pages, "b.ir/to": redirect("http://a.ir/shut")}) as web:
        result = check(web, "a.ir/open", "a.ir/shut", "b.ir/to", robots=True)
    assert verdicts(result) == {"a.ir/open": "ok", "a.ir/shut": "not_fetched", "b.ir/to": "not_fetched"}
    assert web.asked("a.ir") == ["a.ir/robots.txt", "a.ir/open"]


def test_a_host_gets_its_pause_and_one_that_asks_for_too_long_a_wait_is_left():
    pages = {f"a.ir/{name}": page(name) for name in "xyz"} | {
        "b.ir/x": Reply("", 429, {"Retry-After": "3600"})
    }
    with Web(pages) as web:
        result = check(web, *pages, "b.ir/y", delay=0.1)
    times = [asked.time for asked in web.log if asked.host == "a.ir"]
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.099
    assert list(verdicts(result).values()) == ["ok", "ok", "ok", "blocked", "not_fetched"]
    assert web.asked("b.ir") == ["b.ir/x"]


def test_the_cache_holds_only_living_links_and_not_for_ever(tmp_path, monkeypatch):
    cache = tmp_path / "new" / "cache"
    with Web({"a.ir/ok": page(1)}) as web:

        def asked():
            web.log.clear()
            assert check(web, "a.ir/ok", "a.ir/gone", cache_file=cache).verdicts == {"ok": 1, "not_found": 1}
            return {"a.ir/ok", "a.ir/gone"} & set(web.asked())

        assert (len(asked()), asked()) == (2, {"a.ir/gone"})
        tomorrow = time.time() + 86401
        monkeypatch.setattr(time, "time", lambda: tomorrow)
        assert len(asked()) == 2


def test_a_redirect_does_not_wait_behind_a_long_retry_after():
    def busy(_):
        time.sleep(0.3)
        return Reply("", 429, {"Retry-After": "3600"})

    with Web({"a.ir/": redirect("http://b.ir/y"), "b.ir/x": busy}) as web:
        assert verdicts(check(web, "b.ir/x", "a.ir/")) == {"b.ir/x": "blocked", "a.ir/": "not_fetched"}


def test_the_cache_keeps_answers_with_and_without_a_browser_apart(tmp_path):
    with Web({"a.ir/ok": page(1)}) as web:
        check(web, "a.ir/ok", cache_file=tmp_path / "cache")
    for render, is_known in (("never", True), ("auto", False)):
        cache = LivingLinks(
            CheckSettings(cache_file=str(tmp_path / "cache"), connect_to=(web.connect_to,), render=render)
        )
        assert bool(cache.get(Target("http://a.ir/ok"))) == is_known
        cache.close()


def test_a_check_whose_proxy_is_down_exits_2():
    with refusing_port() as port:
        done = run_saba(
            "check", "http://a.example/", "--proxy", f"127.0.0.1:{port}", "--allow-private", expect=2
        )
    assert "not_fetched" in done.stdout and "could be asked for" in done.stderr


def test_a_check_whose_network_is_down_exits_2():
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rn", "true"], check=False).returncode:
        pytest.skip("needs a network namespace")
    # In a namespace of its own, with no interface up, no packet goes anywhere.
    command = ["unshare", "-rn", sys.executable, "-m", "saba", "check", "http://a.example/", "--retries", "0"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "could be asked for" in done.stderr) == (2, True), done.stdout


def test_a_redirects_anchor_wins_over_the_links():
    pages = {"a.ir/dimmer": redirect("/kit/lamp#dimmer", 301), "a.ir/lamp": redirect("/kit/lamp", 301)}
    with Web({**pages, "a.ir/kit/lamp": page("lamp", extra="<p id=dimmer>")}) as web:
        result = check(web, "http://a.ir/dimmer#other", "http://a.ir/lamp#other", "http://a.ir/lamp#dimmer")
    assert list(verdicts(result).values()) == ["ok", "not_found", "ok"]


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.html", "d/a.csv"])
def test_a_link_whose_letters_rest_on_a_guess_is_never_dead(tmp_path, name):
    form = '<a href="{}">x</a>\n' if name == "a.html" else "{}\n"
    text = "".join(map(form.format, ["http://a.ir/صفحه", "http://a.ir/رفته", "http://a.ir/gone"]))
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    named = path.parent if "/" in name else path
    with Web({"a.ir/%D8%B5%D9%81%D8%AD%D9%87": page(1)}) as web:
        path.write_bytes(text.encode("cp1256"))
        guessed = check(web, named)
        assert [link.url for link in guessed.failed] == ["http://a.ir/gone"]
        assert guessed.links[1].reason_code == "guessed_encoding"
        assert check(web, named, encoding="windows-1256").verdicts == {"ok": 1, "not_found": 2}
        path.write_bytes(text.encode().replace("ص".encode(), b"\xff" + "ص".encode()))
        assert check(web, named).links[0].verdict == "not_fetched"


def test_citations_in_a_folder_are_checked_with_their_file_and_page(tmp_path):
    write_pdf(tmp_path / "a.pdf", ["No link here."], ["See http://a.ir/gone for more."])
    write_docx(tmp_path / "b.docx", ["<w:r><w:t>See http://a.ir/ok for more.</w:t></w:r>"])
    (tmp_path / "c.ris").write_text("TY  - JOUR\nTI  - A\nUR  - http://a.ir/ok\nER  - \n")
    (tmp_path / "d.bib").write_text("@misc{a,\n  url = {http://a.ir/a\\_b},\n}\n")
    (tmp_path / "e.json").write_text('[{"id": "a", "type": "webpage", "URL": "http://a.ir/ok"}]')
    with Web({"a.ir/ok": page(1), "a.ir/a_b": page(2)}) as web:
        result = check(web, tmp_path, tmp_path / "e.json")
    assert [(link.file[len(str(tmp_path)) + 1 :], link.url, link.verdict) for link in result] == [
        ("a.pdf", "http://a.ir/gone", "not_found"), ("b.docx", "http://a.ir/ok", "ok"), ("c.ris", "http://a.ir/ok", "ok"),
        ("d.bib", "http://a.ir/a_b", "ok"), ("e.json", "http://a.ir/ok", "ok"),
    ]  # fmt: skip
    assert result.links[0].line == 2

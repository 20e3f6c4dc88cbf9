import gzip
import json
from random import Random

import pytest
import threadpoolctl

import saba
from saba.api.classify import classify_files
from saba.verdict.page.default_model import DefaultModel
from saba.verdict.page.model import judge_all, load_model
from saba.web.html.parse import parse_page
from support.cli import run_saba

MISSING = "<title>Ошибка</title><p>К сожалению, запрашиваемая вами страница не найдена на этом сайте.</p>"
GOOD = "<title>Figs</title><p>Figs ripen late in the summer, and are best eaten at once.</p>"
LINES = json.dumps({"id": 7, "html": MISSING}) + "\n" + json.dumps({"html": GOOD}) + "\n"


def test_in_python_from_text_or_bytes():
    result = saba.classify(MISSING)
    assert (result.verdict, result.language) == ("soft_404", "ru")
    assert result == saba.classify(MISSING.encode("koi8-r"))
    with pytest.raises(saba.SabaError, match="text or bytes"):
        saba.classify(None)


def test_files_and_lines_come_in_order(tmp_path):
    (tmp_path / "a.html").write_text(GOOD)
    (tmp_path / "b.jsonl").write_text(LINES)
    rows = [*map(json.loads, run_saba("classify", tmp_path, "--format", "jsonl").stdout.splitlines())]
    assert [(row["verdict"], row["language"], row.get("id")) for row in rows] == [
        ("ok", "en", None),
        ("soft_404", "ru", 7),
        ("ok", "en", None),
    ]
    assert rows[1]["soft404_score"] > 0.9 > 0.1 > rows[0]["soft404_score"]
    assert "не найдена" in run_saba("classify", "-", input=LINES).stdout


def test_json_as_people_save_it(tmp_path):
    rows = [json.loads(line) for line in LINES.splitlines()]
    forms = [
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace('"html"', '"HTML"').replace("7", "NaN", 1).encode(),
        gzip.compress(LINES.encode()),
        json.dumps(rows, indent=2).encode(),
    ]
    for number, form in enumerate(forms):
        (tmp_path / str(number)).write_bytes(form)
    assert [row["verdict"] for row in classify_files(sorted(tmp_path.iterdir()))] == ["soft_404", "ok"] * len(
        forms
    )


@pytest.mark.parametrize(
    ("line", "message"), [("{oops", "line 3 is not JSON"), ('{"a": 1}', "line 3 has no text")]
)
def test_a_bad_line_is_named_after_the_good_ones_are_answered(line, message):
    done = run_saba("classify", "-", input=LINES + line, expect=2)
    assert len(done.stdout.splitlines()) == 2
    assert message in done.stderr


def test_a_hostile_page_fails_alone(tmp_path):
    bomb = "<p>a<b>" * 2_000_000
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": "bomb", "html": bomb}) + "\n" + LINES)
    rows = [*classify_files([tmp_path / "a.jsonl"])]
    assert [row["verdict"] for row in rows] == ["not_fetched", "soft_404", "ok"]
    assert rows[0]["id"] == "bomb"
    assert "parse" in rows[0]["reason"]


def test_any_markup_gets_a_verdict_and_a_printable_reason():
    parts = [
        "<title>",
        "</title>",
        "<h1>",
        "<a href=x>",
        "<nav>",
        "<script>",
        "<frameset>",
        "<noscript>",
        "404",
        ". ",
    ]
    parts += [
        "not found",
        "\x1b[2J",
        "\x1f",
        "\u01bb",
        "\ud800",
        "ﷺ" * 900,
        "۴",
        "中",
        "\u0301",
        " ",
        "<input type=password>",
    ]
    random = Random(0)
    for _ in range(1500):
        result = saba.classify("".join(random.choices(parts, k=random.randint(0, 9))))
        assert 0 <= result.soft404_score <= 1
        assert result.reason.isprintable()


def test_judging_many_pages_at_once_changes_no_judgement():
    model = load_model()
    markups = [
        MISSING,
        "",
        GOOD,
        "404",
        "ﷺ. " * 800,
        GOOD * 99,
        "<title>404</title>" + GOOD * 99,
        "\u01bb",
    ] * 5
    pages = [*map(parse_page, markups)]
    assert judge_all(model, pages) == [*map(model.judge, pages)]


def test_skipping_links_changes_nothing_else():
    html = (
        "<meta name=a content=b><script></script><input type=Password><nav>Menu</nav><p>See <a href=a>it</a>"
    )
    full, quick = parse_page(html), parse_page(html, links=False)
    assert (quick.text, quick.password_fields) == ("See it", 1)
    assert full.links.pop() == ("a", "it", "link")
    assert full == quick


def test_pages_are_judged_on_one_thread_and_the_callers_number_comes_back(monkeypatch):
    def threads():
        return [
            pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"]
        ]

    seen, judge_all = [], DefaultModel.judge_all
    saba.classify("<p>Loads the model.")
    monkeypatch.setattr(DefaultModel, "judge_all", lambda *given: seen.append(threads()) or judge_all(*given))
    with threadpoolctl.threadpool_limits(2, "blas"):
        saba.classify("<p>A page.")
        assert (seen, threads()) == ([[1]], [2])

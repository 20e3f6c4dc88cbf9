"""What the one parse gives of a page's links, embeds and tags."""

import random
from datetime import date

import pytest

from saba.web.html.dates import published_date
from saba.web.html.link_columns import link_columns
from saba.web.html.parse import MAX_LINKS, parse_html, parse_page, prepare_own_texts
from saba.web.urls.normal import Resolver
from support.web import prose


def kinds(html):
    page = parse_page(html)
    columns = link_columns(page.links + page.more_embeds, Resolver("http://a.org/", "utf-8"))
    return {
        target.removeprefix("http://a.org/"): kind
        for target, kind in zip(columns.targets, columns.kinds, strict=True)
    }


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<img data-src=a.png data-srcset='b.png 1x, c.png 2x'>", dict.fromkeys(["a.png", "b.png", "c.png"], "embed")),
        ("<div data-bg=\"url('a.png')\"></div><noscript><img src=b.png></noscript>", {"a.png": "embed", "b.png": "embed"}),
        ("<p data-lazy=true data-src='{{ a.png }}' data-original='1.5' data-bg='#fff' data-echo='.box' data-poster='a. b'>", {}),
        ("<iframe src=a></iframe><iframe data-src=/b></iframe>", {"a": "frame", "b": "frame"}),
        ("<frameset><frame src=a></frameset>", {"a": "frame"}),
        ("<a href=a.png><img src=a.png></a><a href=b rel=nofollow>b</a><a href=b>b</a>", {"a.png": "embed", "b": "link"}),
        ("<a href=/news/>News</a><img src=/news/>", {"news/": "link"}),
        ("<link rel=alternate type=application/rss+xml href=feed><link rel=alternate type=text/xml+oembed href=no>", {"feed": "link"}),
        ('<script>s = {"concatemoji":"\\/emoji.js"}</script>', {"emoji.js": "embed"}),
        ("<template><a href=a>a</a></template>", {}),
    ],
)  # fmt: skip
def test_what_a_page_names_and_as_what(html, expected):
    assert kinds(html) == expected


def test_a_pages_own_parts_outlast_the_limit_on_links():
    found = kinds("".join(f"<a href={n}>a</a>" for n in range(MAX_LINKS)) + "<img src=last.png>")
    assert len(found) == MAX_LINKS and found["last.png"] == "embed"


def test_every_generator_is_kept():
    assert parse_page("<meta name=generator content=A><meta name=Generator content=B>").meta == {
        "generator": "A\nB"
    }


PIECES = [
    *("<div>", "</div>", "<p>", "</p>", "<table>", "<tr>", "<td>", "</table>", "<ul>", "<li>", "<h1>", "</h1>", "<nav>", "</nav>"),
    *("<a href=a>", "</a>", "<b>", "</b>", "<span class=a>", "</span>", "<br>", "<img src=a>", "<pre>", "</pre>", "<time>", "<x-y>"),
    *(" ", "\n", "\xa0", "\u200c", "ꙮ", "word", "واژه", "語", "12", "2020-01-02", "."),
]  # fmt: skip


def test_pages_read_together_have_the_own_texts_that_each_has_alone():
    chance = random.Random(1)
    words = [
        *PIECES,
        *(f"{prose(seed, 12)}. " for seed in range(12)),
        "<aside>",
        "<div class=comments>",
        "<article>",
    ]
    sizes = [*chance.choices((0, 3, 30, 200), k=150), 8000]
    markups = [
        f"<title>{chance.choice(words)}</title>{''.join(chance.choices(words, k=size))}" for size in sizes
    ]
    chance.shuffle(markups)
    together = [*map(parse_page, markups)]
    prepare_own_texts(together)
    for page, alone in zip(together, map(parse_page, markups), strict=True):
        assert page.own.scores == pytest.approx(alone.own.scores, abs=1e-6), page.html
        assert (page.own.text, page.own.headline_block) == (alone.own.text, alone.own.headline_block), (
            page.html
        )


def test_without_styles_only_the_files_that_they_name_are_left_out():
    html = "<style>p{background:url(a.png)}</style><p style='background:url(b.png)'><img data-src=c.png>"
    assert [link[0] for link in parse_page(html).more_embeds] == ["b.png", "a.png", "c.png"]
    assert [link[0] for link in parse_page(html, styles=False).more_embeds] == ["c.png"]


def test_any_markup_is_cut_into_nested_blocks_that_lose_no_letter():
    for seed in range(300):
        chance = random.Random(seed)
        html = "".join(chance.choices(PIECES, k=chance.randrange(60)))
        page = parse_page(html)
        blocks, boxes = page.blocks, page.blocks.boxes
        assert "".join("".join(blocks.texts).split()) == "".join(parse_html(html).text.split()), html
        assert all(map(str.strip, blocks.texts)), html
        assert all(boxes.start[box] <= number < boxes.end[box] for number, box in enumerate(blocks.box)), html
        assert (boxes.start[boxes.parent] <= boxes.start).all() and (
            boxes.end <= boxes.end[boxes.parent]
        ).all(), html
        assert set(page.own.text.split()) <= set(" ".join(blocks.texts).split()), html
        assert published_date(page, "", date(2025, 1, 1)) in (None, date(2020, 1, 2)), html


@pytest.mark.parametrize(
    "opening", ["<div>", "<span>", "<b><div>", "<a href=a><table><td>", "<noscript>", "<pre><div>"]
)
def test_deep_nesting_is_read(opening):
    page = parse_page(f"<body>{opening * 3000}Deep")
    assert "Deep" in f"{page.content.text} {page.noscript_text}"


def test_half_a_surrogate_pair_is_no_error():
    assert (
        "after" in parse_page("<title>\ud800</title><p class='\udc00'>Before \ud800 and after").content.text
    )

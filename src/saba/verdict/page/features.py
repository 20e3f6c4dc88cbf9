"""The numbers from which the network judges a page.

They answer three questions: what the page says, whether its message stands where the content should be, and how
much of its own it has besides. Each is scaled to lie near 0 to 2.
"""

import re
from collections.abc import Iterator
from functools import cache
from math import log1p

import numpy as np
from numpy.typing import NDArray

from saba.records.datafiles import load_lists
from saba.verdict.page.sentence_model import TROUBLES, Topic
from saba.verdict.page.sentences import (
    HEADING,
    MENU,
    NO_BLOCK,
    TEXT,
    TITLE,
    ZONES,
    Reading,
    find_404,
    is_links,
    split_sentences,
    visible_blocks,
)
from saba.web.html.blocks import Blocks
from saba.web.html.dates import date_in
from saba.web.html.parse import SHORT_PAGE, Page
from saba.web.text.spelling import HALF_SPACE, fold

_FLOOR, _CEILING = np.float32(-6), np.float32(10)
_CANDIDATES = 6
_PLACE_FACTS = 31
_TERSE, _PROSE, _LONGEST_HEADLINE = 25, 60, 120  # Characters.
_LONGEST_BYLINE = 200
BYLINE_REACH = 6  # Blocks from the message.

_OTHER_CODE = re.compile(r"(?<![\d.])(?:40[0-35-9]|429|50[0-4]|52\d)(?![.,]?\d)")
_REFUSAL_CODE = re.compile(r"(?<![\d.])(?:40[136]|429|451)(?![.,]?\d)")
_DOMAIN = re.compile(r"(?<![\w@.-])[\w-]{2,63}(?:\.[a-z]{2,12}){1,3}(?![\w@/])")
_DOMAIN_BLOCK = re.compile(r"^[\w-]{2,63}(?:\.[a-zA-Z]{2,12}){1,2}(?= |$)", re.MULTILINE)
_NAMED_404 = re.compile(
    r"(?<![\d-])404(?!\d)|(?:error|page)-404|not[-_]?found|error-?page|n(?:o|ew)articletext", re.IGNORECASE
)
_PICTURE_OF_404 = re.compile(
    r"""<img [^<>]{0,200}?src=[^<> ]{0,200}?(?:(?<![\da-f])404(?!\d)|[nN]ot[-_]?[fF]ound)"""
)
_MESSAGE_NAME = re.compile(r"404|not-?_?found|error-?_?page|no-results|status-msg|n(?:o|ew)articletext")
_WIDGET_NAME = re.compile(
    r"comment|widget|sidebar|popup|overlay|twitter|subscri|form|player|cart|search|map\b"
)
_HIDING_NAME = re.compile(r"(?:^| )(?:hidden|hide|d-none|ng-hide|is-hidden|modal)(?: |$)")
_PROMINENT = frozenset({"h1", "h2", "h3", "h4", "center"})
_QUOTING = frozenset({"blockquote", "pre", "li", "dd", "button", "figcaption", "textarea"})
_TAG_PAGE = re.compile(
    r"\b(?:tag(?:s|ged)?|category|archives?|тег|метка|برچسب)\b|标签|標籤|タグ|태그", re.IGNORECASE
)


def named_404(page: Page) -> bool:
    """Whether the page's own markup calls it an error page, as WordPress and many themes do."""
    return bool(_NAMED_404.search(f"{page.body_names[:500]} {page.meta.get('og:url', '')[-12:]}"))


def find_message(page: Page, reading: Reading) -> tuple[Reading, int | None]:
    """Finds the likeliest message below the title. In the reading that it gives, hidden ones say nothing."""
    texts, holders, _ = reading.sentences
    body = reading.sentences.zone(HEADING, TEXT)
    strengths = {
        at: max(reading.trouble[at], 0 if find_404(texts[at]) else _FLOOR)
        for at in range(body.start, body.stop)
    }
    for at in sorted(strengths, key=strengths.__getitem__, reverse=True)[:_CANDIDATES]:
        if holders[at] == NO_BLOCK:
            break
        boxes = page.blocks.boxes
        # A style sheet hides these, unless they hold the whole page.
        around = (box for box in _boxes_around(page.blocks, holders[at]) if not _holds_all(page.blocks, box))
        if not any(_HIDING_NAME.search(boxes.names[box]) for box in around):
            return reading, at
        odds, trouble = reading.odds.copy(), reading.trouble.copy()
        odds[at] = trouble[at] = float(_FLOOR)
        reading = reading._replace(odds=odds, trouble=trouble)
    return reading, None


def is_in_post(page: Page, reading: Reading, message: int) -> bool:
    """Whether the message stands in a post, which has two of these beside it: a date, an author and comments.

    A server's error page may show the time, but nobody signs it.
    """
    blocks, block = page.blocks, reading.sentences.blocks[message]
    spans = ((blocks.boxes.start[box], blocks.boxes.end[box]) for box in _boxes_around(blocks, block))
    # An element that holds nearly all of the page holds its sidebars too.
    most = max(0.75 * len(blocks.texts), BYLINE_REACH + 2)
    start, end = [(block, block + 1), *(span for span in spans if span[1] - span[0] <= most)][-1]
    near = "\n".join(blocks.texts[max(start, block - BYLINE_REACH) : min(end, block + BYLINE_REACH + 1)])
    text = reading.sentences.texts[message]
    lines = [line for line in near.split("\n") if len(line) <= _LONGEST_BYLINE and text not in line]
    folded = fold("\n".join(lines)).replace(HALF_SPACE, " ")
    marks = sum(bool(words.search(folded)) for words in _byline_words())
    return marks > 1 or (marks == 1 and any(map(date_in, lines)))


@cache
def _byline_words() -> list[re.Pattern[str]]:
    lists = load_lists("bylines.toml").values()
    return [re.compile(rf"\b(?:{'|'.join(re.escape(fold(each)) for each in words)})\b") for words in lists]


def page_features(page: Page, reading: Reading, message: int | None) -> NDArray[np.float32]:
    """Gather the network's inputs for a page. `reading` and `message` are those of `find_message`."""
    besides = _besides_messages(page, reading)
    facts = [*_codes(page, reading), *_top(page, reading), *_markup(page), *_own_text(page, besides)]
    facts += [*_title_in_page(page, reading, besides), *_style(page, reading)]
    facts += [0.0] * _PLACE_FACTS if message is None else _place(page, reading, message, besides)
    return np.concatenate((*_topics(reading), facts), dtype=np.float32)


def _topics(reading: Reading) -> Iterator[NDArray[np.floating]]:
    """How surely each zone speaks of each topic, and how much of the text does."""
    by_zone = np.maximum.reduceat(reading.odds, reading.sentences.zone_starts)
    yield (by_zone.clip(_FLOOR, _CEILING).ravel() - _FLOOR) / 6
    yield by_zone[:MENU, :TROUBLES].max(axis=0).clip(-2, 4) / 2
    body = reading.sentences.zone(HEADING, TEXT)
    chances, lengths = 0.5 + 0.5 * np.tanh(reading.odds[body] * 0.5), reading.ngrams.lengths[body]
    yield np.log1p(chances.sum(axis=0))
    yield np.sqrt(lengths @ chances / (lengths.sum() + 1))


def _codes(page: Page, reading: Reading) -> list[float]:
    """Where a status code stands. For each zone: a 404, a 404 by itself, and a 404 among words of error."""
    texts = reading.sentences.texts
    facts = [0.0] * (3 * len(ZONES))
    numbered = [at for at, text in enumerate(texts) if find_404(text) and reading.trouble[at] != _FLOOR]
    for at in numbered:
        first, odds = 3 * reading.sentences.zone_of(at), reading.odds[at].tolist()
        beside = min(max(odds[Topic.ABSENT], odds[Topic.ERROR], -3) + 3, 6) / 4
        is_alone = len(texts[at].strip()) <= 4
        facts[first : first + 3] = 1.0, max(facts[first + 1], is_alone), max(facts[first + 2], beside)
    top = " ".join(texts[: reading.sentences.zone_starts[HEADING] + 1])
    shortest = min(
        (len(texts[at]) for at in numbered if at < reading.sentences.zone_starts[TEXT]), default=60
    )
    return [
        *facts,
        2 - min(shortest, 60) / 30,
        page.title.startswith("404"),
        page.title == "404" or page.text == "404",
        log1p(max(page.text.count("404") - 2, 0)),
        bool(_OTHER_CODE.search(top)),
        bool(_REFUSAL_CODE.search(f"{top} {page.text[:100]}")),
        "." in top and bool(_DOMAIN.search(top)),
    ]


def _top(page: Page, reading: Reading) -> list[float]:
    """Whether the title and headings are a message and no more, or name a subject as an article's do."""
    sentences, lengths = reading.sentences, reading.ngrams.lengths.tolist()
    top = range(sentences.zone_starts[TEXT])
    loudest = max(top, key=reading.trouble.__getitem__)
    terse = reading.odds[[at for at in top if lengths[at] <= _TERSE], :TROUBLES].max(axis=0, initial=0)
    is_calm = reading.trouble[loudest] < 0 and not find_404(page.title)
    headline = page.own.headline
    subject = len(headline) if headline and headline[:30] in page.title else 0
    return [
        *(np.minimum(terse, 8) / 4).tolist(),
        min(terse[Topic.ABSENT], max(reading.highest(TEXT)[Topic.ABSENT], 0), 8) / 4,
        (not is_calm) * min(lengths[loudest], 60) / 20,
        is_calm * min(max(lengths[sentences.zone(TITLE)]), 60) / 30,
        is_calm * min(subject, 60) / 30,
        min(subject, 60) / 30,
        log1p(len(page.title)) / 2 - 1.5,
        2 * bool(_TAG_PAGE.search(f"{page.title} {page.body_names[:200]} {page.meta.get('og:url', '')}")),
    ]


def _title_in_page(page: Page, reading: Reading, besides: NDArray[np.float64]) -> list[float]:
    """Which part of the title names the page and which the site, and whether an article follows the headline."""
    own, texts = page.own, page.blocks.texts
    parts = reading.sentences.texts[reading.sentences.zone(TITLE)]
    is_loud = [odds > -1 or find_404(part) for part, odds in zip(parts, reading.trouble, strict=False)]
    brief = np.flatnonzero(page.blocks.lengths <= _LONGEST_HEADLINE).tolist()
    facts: list[float] = [is_loud[0], is_loud[-1] and not is_loud[0], all(is_loud)]
    for wanted in (True, False):
        named = {part for part, loud in zip(parts, is_loud, strict=True) if loud == wanted}
        scores = [own.scores[at] for at in brief if texts[at] in named]
        facts += [bool(scores), 2 * max(scores, default=0)]
    if (block := own.headline_block) is None:
        return [*facts, 0, 0, 0, 0]
    start, end = _stretches_around(page.blocks, block)[0]
    following = (besides * own.chosen)[block + 1 :]
    return [*facts, 1, *map(_amount, (following[:2].sum(), following[:6].sum(), besides[start:end].sum()))]


def _style(page: Page, reading: Reading) -> list[float]:
    """Whether the own text is terse, as a server's is, or explains in long sentences, as an article on errors does."""
    own, (texts, holders, _) = page.own, reading.sentences
    body, is_loud = reading.sentences.zone(TEXT), (reading.odds.max(axis=1) > 0).tolist()
    earlier: dict[int, str] = {}
    long, short, shortest_loud = 0, 0, 2 * _PROSE
    for text, block, loud in zip(texts[body], holders[body], is_loud[body], strict=True):
        # Clauses are listed after their sentences.
        if block in (NO_BLOCK, own.headline_block) or text in earlier.get(block, ""):
            continue
        earlier[block] = f"{earlier.get(block, '')}\n{text}"
        if own.chosen[block]:
            long, short = (long + len(text), short) if len(text) > _PROSE else (long, short + len(text))
        if loud:
            shortest_loud = min(shortest_loud, len(text))
    return [min(long, 400) / 200, min(short, 200) / 100, shortest_loud / _PROSE]


def _markup(page: Page) -> list[float]:
    is_short = len(page.text) <= SHORT_PAGE
    return [
        named_404(page),
        is_short and bool(_NAMED_404.search(" ".join(page.blocks.boxes.names))),
        is_short and bool(_PICTURE_OF_404.search(page.html)),
        "noindex" in page.meta.get("robots", "").lower(),
        page.meta.get("og:type") == "article" or "article:published_time" in page.meta,
        page.password_fields > 0,
        # A parked page offers its own domain, and a shop many.
        log1p(max(len({*_DOMAIN_BLOCK.findall("\n".join(page.blocks.texts[:300]))}) - 1, 0)),
    ]


def _besides_messages(page: Page, reading: Reading) -> NDArray[np.float64]:
    """For each block, the visible characters that are in no link, no message, and no apology or advice."""
    blocks, (texts, holders, _) = page.blocks, reading.sentences
    besides: NDArray[np.float64] = (blocks.lengths - blocks.linked) * visible_blocks(page).astype(np.float64)
    for at in np.flatnonzero(reading.odds.max(axis=1) > -1).tolist():
        if holders[at] != NO_BLOCK:
            besides[holders[at]] -= len(texts[at]) + 1
    return besides.clip(min=0)


def _own_text(page: Page, besides: NDArray[np.float64]) -> list[float]:
    """How much there is besides messages: of the page's own text, and of any."""
    blocks, own = page.blocks, page.own
    prose = besides * (besides > _PROSE)
    amounts = [
        float(each)
        for each in (besides @ own.chosen, besides @ own.scores, prose @ own.chosen, prose @ ~blocks.in_frame)
    ]
    return [
        *(_amount(each) for each in amounts),
        *(min(each, 600) / 300 for each in amounts),
        *(min(each, 3000) / 1500 for each in amounts),
        _amount((besides * own.chosen).max(initial=0)),
        _amount(blocks.linked[own.chosen].sum()),
        _amount(blocks.linked.sum()),
        _amount(besides.sum()),
        log1p(len(page.text)) / 2 - 3,
        log1p(len(besides)) / 2 - 1,
        2 * (own.scores * (besides > _TERSE)).max(initial=0),
    ]


def _place(page: Page, reading: Reading, message: int, besides: NDArray[np.float64]) -> list[float]:
    """Where the message stands, and what stands around it."""
    blocks, boxes, own = page.blocks, page.blocks.boxes, page.own
    text, block = reading.sentences.texts[message], reading.sentences.blocks[message]
    around = [*_boxes_around(blocks, block)]
    tags = [boxes.tags[box] for box in around]
    names = " ".join([blocks.openers[block], *(boxes.names[box] for box in around[:4])]).lower()
    own_besides = besides * own.chosen
    after = blocks.texts[block].partition(text)[2]
    # The message may be a clause, or the start of a line. Servers are brief, where authors explain.
    sentence = next((each for each in split_sentences(blocks.texts[block][:1000]) if text in each), text)
    facts = [
        1.0,
        2 * is_in_post(page, reading, message),
        min(len(sentence), 240) / 80,
        (len(sentence) > 80) * min(len(sentence) / (len(text) + 1), 4) / 2,
        2 * own.scores[block],
        own.chosen[block],
        min(len(text), 80) / 40,
        "?" in after[:1] + text[-1:] or "؟" in after[:1] + text[-1:],
        any(mark in text for mark in '«“"„'),
        is_links(blocks)[block],
        not _PROMINENT.isdisjoint(tags[:2]),
        "h1" in tags[:2],
        not _QUOTING.isdisjoint(tags[:2]),
        "form" in tags[:4],
        bool(_WIDGET_NAME.search(names)),
        bool(_MESSAGE_NAME.search(names)),
        reading.odds[message : message + _CANDIDATES, Topic.ADVICE].max() > 0,
        _amount(besides[block]),
        _amount(own_besides[:block].sum()),
        _amount(own_besides[block + 1 :].sum()),
        _amount(besides[max(block - 3, 0) : block].sum()),
        _amount(besides[block + 1 : block + 4].sum()),
    ]
    for start, end in _stretches_around(blocks, block):
        facts += [_amount(each[start:end].sum()) for each in (besides, own_besides, blocks.linked)]
    # Where a sentence says nothing, its place means nothing.
    weight = 1.0 if find_404(text) else min(max(reading.trouble[message] + 3, 0) / 3, 1.0)
    return [weight * each for each in facts]


def _amount(characters: float) -> float:
    return log1p(characters / 25) / 2


def _boxes_around(blocks: Blocks, block: int) -> Iterator[int]:
    """The boxes that hold a block, from the innermost outwards, without the body."""
    box = int(blocks.box[block])
    while box:
        yield box
        box = int(blocks.boxes.parent[box])


def _stretches_around(blocks: Blocks, block: int) -> list[tuple[int, int]]:
    """The blocks of the three nearest elements that hold more than this one."""
    spans = [(blocks.boxes.start[box], blocks.boxes.end[box]) for box in _boxes_around(blocks, block)]
    wider = [(start, end) for start, end in dict.fromkeys(spans) if end - start > 1]
    return [*wider, *[(0, len(blocks.texts))] * 3][:3]


def _holds_all(blocks: Blocks, box: int) -> bool:
    return bool(blocks.boxes.end[box] - blocks.boxes.start[box] == len(blocks.texts))

"""Makes up pages of the kinds that corpora lack. They train the network; no reported figure counts them.

A real page with a message in place of its own text is dead. The same page with the message beside its own text,
or quoted in it, is alive. From such pairs the network learns what the corpus alone could not show it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from saba.jobs.train.catalogues import Sentence
from saba.jobs.train.corpus import Example
from saba.jobs.train.phrases import COMMON_WORDS, SOURCE
from saba.records.rows import Verdict
from saba.verdict.page.default_model import OUTCOMES
from saba.verdict.page.features import BYLINE_REACH
from saba.verdict.page.sentence_model import Topic
from saba.verdict.page.sentences import find_404, split_sentences, title_parts
from saba.web.html.dates import date_in
from saba.web.html.parse import Page, parse_page

_NOUNS = (
    "Tag:", "Invoice", "Flight", "Report", "Entry", "Book", "Photo", "Page", "Item", "Product", "Post", "Room",
    "صفحه", "کالا", "Товар", "Seite",
)  # fmt: skip
_NUMBERS = (404, 404, 404, 403, 500, 503, 410, 1, 3, 12, 2024)
_DOMAINS = ("example.com", "shop.example.ir", "www.primer.ru", "my-site.org")
_CODES: dict[Topic | None, tuple[str, ...]] = {
    Topic.BLOCKED: ("", "", "", "403"), Topic.ABSENT: ("404",), Topic.ERROR: ("500", "502", "503"),
}  # fmt: skip
_CODE_NAMES = ("HTTP", "Error", "خطای", "Ошибка")
_SHARES = {Topic.ABSENT: 7, Topic.PARKED: 1.5, Topic.PLACEHOLDER: 2, Topic.BLOCKED: 2, Topic.ERROR: 1.5}
_PLAIN = ("{}", "<p>{}</p>", "<p>{}</p>", "<div>{}</div>", "<h2>{}</h2>", "<h3>{}</h3>")
_WIDGETS = (
    "<form><p>{}</p></form>", '<div class="comment"><p>{}</p></div>', '<div class="widget"><div>{}</div></div>',
    '<div class="map"><h3>{}</h3></div>', "<ul><li>{}</li></ul>", "<blockquote>{}</blockquote>", "<pre>{}</pre>",
)  # fmt: skip
_BYLINES = (
    "Posted on 3 May 2014 by Sam", "Author: Sam | 2 comments", "2016-11-08 21:40 | Comments (0)",
    "نوشته شده در دوشنبه 12 مهر 1395 ساعت 10:15 توسط سارا | نظرات", "1392/04/23 | نویسنده: سارا",
)  # fmt: skip
# A frame has so many characters of its own at least, and so many besides at most, lest content stay behind.
_LEAST_OWN, _MOST_BESIDES = 250, 2500
_MOST_BLOCKS = 300


# The log-odds of its message at which a made-up page can be trusted to have its verdict. The wording is not yet
# known when it is made. A dead page must say so clearly, the more so among sidebars; and a living page says no
# more than a hint where a dead one's message would stand.
_ANY, _HINT, _LEGIBLE, _CLEAR = (-inf, inf), (-inf, 3.0), (-0.5, inf), (1.0, inf)
_FAINT, _PLAIN_WORDS = (-inf, 1.5), (3.0, inf)
# In a post, only a server's very words for a missing page tell of a removal.
_AUTHORS_WORDS, _SERVERS_WORDS = (-inf, 5.0), (7.0, inf)
_Draft = tuple[str, tuple[float, float]]


class MadePage(NamedTuple):
    page: Page
    verdict: Verdict
    odds: tuple[float, float]
    frame: Example | None  # The real page that it was made from.
    message: Sentence


class PageMaker:
    """Makes up training pages from sentences and `frames`, which are living pages."""

    def __init__(self, sentences: Sequence[Sentence], frames: Sequence[Example], seed: int) -> None:
        self._random = Random(seed)
        self._pick, self._chance = self._random.choice, self._random.random
        self._frames: dict[str, list[Example]] = defaultdict(list)
        for each in frames:
            if len(each.page.blocks.texts) <= _MOST_BLOCKS and len(each.page.own.text) >= _LEAST_OWN:
                self._frames[each.group].append(each)
        self._groups = [*self._frames]
        self._texts: dict[tuple[str, Topic | None], list[str]] = defaultdict(list)
        self._messages: dict[Topic | None, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            self._texts[sentence.language, sentence.topic].append(sentence.text)
            if sentence.source in (SOURCE, COMMON_WORDS) or sentence.topic in (Topic.ABSENT, Topic.ERROR):
                self._messages[sentence.topic].append(sentence)

    def pages(self, count: int) -> Iterator[MadePage]:
        topics = [topic for topic in _SHARES if self._messages[topic]]
        for topic in self._random.choices(topics, [_SHARES[each] for each in topics], k=count // 2):
            message = self._pick(self._messages[topic])
            frame = self._pick(self._frames[self._pick(self._groups)]) if self._groups else None
            page = frame.page if frame else None
            html, odds = self._dead(message, topic, page)
            yield MadePage(parse_page(html, links=False), OUTCOMES[topic + 1], odds, frame, message)
            html, odds = self._living(message, page)
            yield MadePage(parse_page(html, links=False), Verdict.OK, odds, frame, message)

    def _some(self, language: str, topic: Topic | None, most: int, least: int = 0) -> list[str]:
        texts = self._texts[language, topic] or self._texts["en", topic] or [""]
        return self._random.choices(texts, k=self._random.randint(least, most))

    def _words(self, language: str, most: int) -> str:
        return max(self._some(language, None, 2, 2), key=len)[:most]

    def _dead(self, message: Sentence, topic: Topic, frame: Page | None) -> _Draft:
        pick, chance = self._pick, self._chance
        language, text = message.language, message.text
        if frame and topic is Topic.ABSENT and chance() < 0.1:
            return self._signed(frame, self._words(language, 30), [text]), _SERVERS_WORDS
        is_framed = len(text) > 10 and chance() < (0.55 if topic is Topic.ABSENT else 0.15)
        if frame and is_framed and (emptied := self._in_place_of_content(message, topic, frame)):
            return emptied, _CLEAR
        if frame and len(text) > 10 and topic is not Topic.ERROR and chance() < 0.25:
            return self._above_prose(message, topic, frame), _PLAIN_WORDS
        code = pick(_CODES.get(topic, ("",)))
        name = pick(_DOMAINS) if chance() < 0.5 else self._words(language, 25)
        error = min(self._some(language, Topic.ERROR, 12, 12), key=len)
        if topic is Topic.ABSENT and chance() < 0.15:
            text = pick((code, f"{error} {code}", f"{code} {error}"))
        if chance() < 0.07:
            return _page(text, "", []), _LEGIBLE
        title = pick(
            (text, text, f"{text} | {name}", f"{code} {text}", name, name, code, f"{code} | {name}", "")
        )
        heading = pick((text, text, code, name, name, ""))
        if topic is not Topic.ERROR and chance() < 0.15:
            # "Error" above a message says nothing of which trouble it is.
            title = heading = error
        lines = self._some(language, topic, 1) + self._some(language, None, pick((0, 0, 0, 1, 2)))
        if heading != text and not (title == text and chance() < 0.3):
            lines.append(text)
        if topic in _CODES:
            lines += self._some(language, Topic.ADVICE, 2)
        self._random.shuffle(lines)
        links = self._some(language, pick((None, Topic.ADVICE)), pick((0, 1, 3)))
        return _page(title, heading, lines, links), _ANY if find_404(f"{title} {heading}") else _LEGIBLE

    def _in_place_of_content(self, message: Sentence, topic: Topic, frame: Page) -> str | None:
        """Puts a message in place of a page's own text. Blogs, wikis and shops keep their sidebars, often the title."""
        pick, blocks, text = self._pick, frame.blocks, message.text
        first, last = np.flatnonzero(frame.own.chosen)[[0, -1]].tolist()
        unlinked = blocks.lengths - blocks.linked
        unlinked[first : last + 1] = 0
        site = min(title_parts(frame.title), key=len)
        title = pick((text, f"{text} | {site}", site, site, f"{self._words(message.language, 20)} - {site}"))
        if text not in title and (unlinked.sum() > _MOST_BESIDES or unlinked.max() > _LEAST_OWN * 2):
            return None
        advice = self._some(message.language, Topic.ADVICE, 1) if topic in _CODES else []
        if self._chance() < 0.25:
            text = f"{text.rstrip('.')} {' '.join(advice) or self._words(message.language, 30)}"
            advice = []
        heading = pick(("", "", "", f"<h1>{escape(title_parts(title)[0])}</h1>"))
        content = (
            heading + pick(_PLAIN).format(escape(text)) + "".join(f"<p>{escape(each)}</p>" for each in advice)
        )
        near = range(max(first - BYLINE_REACH, 0), min(last + BYLINE_REACH + 1, len(blocks.texts)))
        gone = (at for at in near if first <= at <= last or date_in(blocks.texts[at]))
        return _edited(frame, title, dict.fromkeys(gone, "") | {first: content}, pick((0, 1)))

    def _above_prose(self, message: Sentence, topic: Topic, frame: Page) -> str:
        """Makes a dead page with prose under its message: a site's news, a host's advertising, a filter's law."""
        pick, text, site = self._pick, message.text, min(title_parts(frame.title), key=len)
        if topic is not Topic.ABSENT:
            title = pick((text, text, f"{pick(_DOMAINS)} - {text}", pick(_DOMAINS)))
            if self._chance() < 0.4:
                return _edited(
                    frame,
                    text,
                    self._cut_short(frame, pick((300, 600))) | {frame.own.headline_block or 0: ""},
                    0,
                )
            prose = frame.own.text[: pick((200, 400, 900))].split("\n\n")
            return _page(title, text if text not in title else pick((text, "")), prose)
        title = pick((f"{text} | {site}", f"{site} - {text}", text, f"404 - {site}", f"404 {text}"))
        own = np.flatnonzero(frame.own.chosen).tolist()
        teasers = {block: escape(frame.blocks.texts[block][:250]) for block in own}
        heading = pick((text, site, "")) if text in title else text
        teasers[frame.own.headline_block or own[0]] = ""
        teasers[0] = f"<h1>{escape(heading)}</h1>"
        return _edited(frame, title, teasers, 0)

    def _shop(self, message: Sentence, frame: Page) -> _Draft:
        """A shop for domains, with the words of a parked page beside each."""
        pick, own = self._pick, np.flatnonzero(frame.own.chosen).tolist()
        names = ("".join(self._random.choices("aeioubcdklmnrst", k=7)) for _ in range(pick((4, 6, 12))))
        offer = f"<p>{escape(message.text)}</p>" + pick(("", "<p>$900</p>"))
        offers = "".join(
            f"<div><h3>{name}.{pick(('com', 'ir'))}</h3>{offer}<a href=x>{name}</a></div>" for name in names
        )
        changes = self._cut_short(frame, pick((100, 200, 500)))
        changes[own[-1]] = changes.get(own[-1], _block(frame, own[-1])) + offers
        subject = pick((self._words(message.language, 30), *self._some(message.language, Topic.PARKED, 1, 1)))
        changes[own[0]] = f"<h1>{escape(subject)}</h1>" + changes.get(own[0], _block(frame, own[0]))
        return _edited(frame, f"{subject} | {min(title_parts(frame.title), key=len)}", changes, 0), _ANY

    def _living(self, message: Sentence, frame: Page | None) -> _Draft:
        usual = (self._with_stray_message, self._post, self._with_look_alike, self._stub)
        if frame and message.topic is Topic.PARKED and self._chance() < 0.4:
            return self._shop(message, frame)
        if frame and message.topic is not Topic.ABSENT and self._chance() < 0.15:
            return self._stub(message, frame)
        if frame and self._chance() < 0.8:
            return self._pick((*usual, *usual, self._notice))(message, frame)
        return self._tiny(message), _ANY

    def _tiny(self, message: Sentence) -> str:
        pick, kind, language = self._pick, self._chance(), message.language
        if kind < 0.12:
            # The list of a blog's posts that are tagged "404".
            titles = [f"{each[:20]} 404 {each[20:40]}" for each in self._some(language, None, 3, 1)]
            subject = pick(("404", "Tag: 404", "Posts tagged 404", "Category: 404"))
            title = pick((subject, f"{subject} | {pick(_DOMAINS)}"))
            return _page(title, pick((subject, "")), self._some(language, None, 4), titles)
        if kind < 0.35:
            number = pick(_NUMBERS)
            title, lines = f"{pick(_NOUNS)} {number}", self._some(language, None, pick((0, 0, 3)))
            lines += [f"{pick(_NOUNS)} {number + extra}" for extra in range(pick((0, 1, 1, 2)))]
            return _page(title, pick((title, "")), lines, ["Home"] * pick((0, 1)))
        if kind < 0.6:
            # A list of links, some of them to dead pages, or a list of numbers.
            labels = [message.text, pick(("404.html", *map(str, _NUMBERS))), *self._some(language, None, 6)]
            title = pick(("", "Links", "Index of /files", self._words(language, 30)))
            lines = pick((self._some(language, None, 1), [f"{pick(_NOUNS)} {pick(_NUMBERS)}", "a.zip 404"]))
            return _page(title, pick((title, "")), lines, labels[pick((0, 0, 1)) :])
        title = pick((self._words(language, 30), pick(_DOMAINS), ""))
        if kind < 0.7:
            words = self._words(language, 100).split()
            words.insert(self._random.randint(0, len(words)), "404")
            return _page(title, pick((title, "")), [" ".join(words), *self._some(language, None, 2)])
        look_alikes = [each.text for each in self._random.choices(self._messages[None] or [message], k=2)]
        title = pick((title, look_alikes[0]))
        lines = self._some(language, None, pick((1, 1, 2, 5, 12)), 1) + look_alikes[: pick((0, 0, 1, 2))]
        # Living pages lead home too.
        links = self._some(language, pick((None, Topic.ADVICE)), pick((0, 1, 3)))
        return _page(title, pick((title, "")), lines, [*links, *["Home"] * pick((0, 0, 1))])

    def _cut_short(self, frame: Page, room: int) -> dict[int, str]:
        """The changes that leave a page about so many characters of its own."""
        own, texts = np.flatnonzero(frame.own.chosen).tolist(), frame.blocks.texts
        changes = {}
        for block in own:
            if len(texts[block]) > room:
                changes[block] = escape(texts[block][: max(room, 0)])
            room -= len(texts[block])
        return changes

    def _with_stray_message(self, message: Sentence, frame: Page) -> _Draft:
        """A real page on which a form, a widget or a comment reports a trouble of its own."""
        pick, room = self._pick, self._pick((200, 400, 800, 10**6, 10**6))
        own, changes = np.flatnonzero(frame.own.chosen).tolist(), self._cut_short(frame, room)
        place = pick((self._random.randrange(len(frame.blocks.texts)), own[-1], pick(own)))
        wrapper = pick(_WIDGETS + _PLAIN)
        changes[place] = changes.get(place, _block(frame, place)) + wrapper.format(escape(message.text))
        # A dead page's sidebars can pass for its own text, so a plain message needs a headline or an article beside it.
        has_headline = bool(frame.own.headline) and frame.own.headline in frame.title
        is_stray = wrapper in _WIDGETS or has_headline or min(room, len(frame.own.text)) > _MOST_BESIDES
        return _edited(frame, frame.title, changes, 0), _ANY if is_stray else _HINT

    def _with_look_alike(self, message: Sentence, frame: Page) -> _Draft:
        """A real page, often very short, whose site, headline or some line happens to sound like a message."""
        pick, words = self._pick, message.text.split()
        start = self._random.randrange(len(words) or 1)
        parts = [
            " ".join(words[start : start + pick((2, 3, 4))]),
            self._words(message.language, pick((0, 6, 12))),
        ]
        text = " ".join(parts[:: pick((1, -1))]).strip()
        if self._chance() < 0.3:
            # A post that is only a picture, on a site of that name.
            subject = self._words(message.language, 20)
            banner = pick(("<h1>{}</h1>", "<div>{}</div>")).format(escape(text))
            changes = self._cut_short(frame, 0) | {0: banner}
            return _edited(frame, pick((f"{text} - {subject}", f"{subject} | {text}")), changes, 0), _FAINT
        room = pick((80, 150, 300, 10**6))
        own, changes = np.flatnonzero(frame.own.chosen).tolist(), self._cut_short(frame, room)
        subject, site = frame.own.headline[:40], min(title_parts(frame.title), key=len)
        place, wrapper, title = pick(
            (
                (
                    0,
                    pick(("<h1>{}</h1>", "<div>{}</div>")),
                    pick((f"{text} - {subject}", f"{subject} | {text}", text)),
                ),
                (
                    own[0],
                    pick(("<h2>{}</h2>", "<div>{}</div>")),
                    pick((f"{site} - {text}", f"{text} | {site}", site)),
                ),
                (self._random.randrange(len(frame.blocks.texts)), pick(_PLAIN), frame.title),
            )
        )
        changes[place] = wrapper.format(escape(text)) + changes.get(place, _block(frame, place))
        is_site_name = place == 0 and bool(subject) and title != text
        return _edited(frame, title.strip(" -|"), changes, 0), (-inf, 4.5) if is_site_name else _HINT

    def _notice(self, message: Sentence, frame: Page) -> _Draft:
        """A post of a line or two, in which its author says "coming soon" or "error"."""
        language, pick = message.language, self._pick
        lines = [self._words(language, 30), message.text, *self._some(language, None, pick((0, 0, 2)))]
        self._random.shuffle(lines)
        odds = _AUTHORS_WORDS if message.topic is Topic.ABSENT else _ANY
        return self._signed(frame, lines[0], lines[1:]), odds

    def _signed(self, frame: Page, headline: str, lines: list[str]) -> str:
        """Puts a post with a byline in place of a page's own text."""
        pick, site = self._pick, min(title_parts(frame.title), key=len)
        parts = [f"<p>{escape(line)}</p>" for line in lines]
        parts.insert(pick((0, len(parts))), f"<div>{pick(_BYLINES)}</div>")
        tag = pick(("h1", "h2", "h3", "div"))
        content = f"<div class=post><{tag}>{escape(headline)}</{tag}>{''.join(parts)}</div>"
        return _with_own_text(frame, pick((site, f"{site} - {headline}", f"{headline} | {site}")), content)

    def _stub(self, message: Sentence, frame: Page) -> _Draft:
        """An article of a few long sentences under its headline, with a message's words in their middle."""
        pick, language = self._pick, message.language
        prose = [each.split() for each in split_sentences(frame.own.text[:3000]) if 50 < len(each) < 160]
        if not prose:
            return self._post(message, frame)
        first = self._random.randrange(len(prose))
        prose = prose[first : first + pick((1, 2, 2, 2, 3))]
        for words in self._random.sample(prose, self._random.randint(1, len(prose))):
            [text] = self._some(language, message.topic, 1, 1)
            words.insert(self._random.randint(len(words) // 4, len(words)), text.lower().rstrip("."))
        subject = frame.own.headline[:50] or self._words(language, 25)
        if self._chance() < 0.6:
            # The trouble is its subject, as in "Domain name" or "HTTP 404".
            named = message.text.split()
            named = self._random.sample(named, min(len(named) - 1, 2)) + subject.split()[: pick((0, 1))]
            codes = [f"{pick(_CODE_NAMES)} {each}" for each in _CODES.get(message.topic, ())]
            subject = pick((" ".join(named) or subject,) * 3 + tuple(codes[-1:]))
        content = f"<h1>{escape(subject)}</h1><p>{escape('. '.join(map(' '.join, prose)))}.</p>"
        title = pick((subject, f"{subject} - {min(title_parts(frame.title), key=len)}"))
        bare = f"<title>{escape(title)}</title>{content}"
        return pick((bare, _with_own_text(frame, title, content))), _ANY

    def _post(self, message: Sentence, frame: Page) -> _Draft:
        """A post that quotes a message, is about one, or says farewell in such words."""
        pick, chance, language = self._pick, self._chance, message.language
        subject = self._words(language, pick((12, 30, 50)))
        is_about = chance() < (0.5 if message.topic in (Topic.ABSENT, Topic.ERROR) else 0.25)
        size = pick((350, 500, 700, 1500, 4000) if is_about else (150, 250, 400, 700, 2000))
        if is_about:
            # A title that is the message and no more is an error page's, unless an article follows it.
            codes = (f"404 {message.text}", f"{pick(_NOUNS)} 404", "Error 404", "HTTP 404", "404 error")
            about = pick(codes) if message.topic is Topic.ABSENT and chance() < 0.5 else message.text
            if message.topic is Topic.ERROR:
                about = f"{pick(('', *_CODES[Topic.ERROR]))} {about} {self._words(language, pick((0, 10)))}"
            is_alone = min(size, len(frame.own.text)) > _MOST_BESIDES and about != message.text
            subject = about if is_alone else " ".join((subject, about)[:: pick((1, -1))])
        prose = split_sentences(frame.own.text[:size])
        quotes = [message.text] * (not is_about or chance() < 0.6) + self._some(
            language, message.topic, pick((0, 0, 0, 2))
        )
        for text in quotes:
            quoted = pick(
                (
                    text,
                    f"«{text}»",
                    f"“404 {text}”",
                    f"{self._words(language, 40)} {text}",
                    f'{subject} "{text}"',
                )
            )
            prose.insert(self._random.randint(0, len(prose)), quoted)
        content = f"<{(level := pick(('h1', 'h1', 'h2')))}>{escape(subject)}</{level}><p>"
        content += "".join(escape(each) + pick((". ", ". ", ".</p><p>")) for each in prose) + "</p>"
        title = pick((subject, f"{subject} | {pick(_DOMAINS)}"))
        if chance() < 0.35:
            return f"<title>{escape(title)}</title>{content}", _ANY
        return _with_own_text(frame, title, content), _ANY


def _page(title: str, heading: str, lines: list[str], links: Sequence[str] = ()) -> str:
    top = f"<h1>{escape(heading)}</h1>" if heading else ""
    body = "".join(f"<p>{escape(line)}</p>" for line in lines)
    body += " ".join(f"<a href=x>{escape(label)}</a>" for label in links)
    return f"<title>{escape(title)}</title>{top}{body}"


def _block(page: Page, block: int) -> str:
    text = escape(page.blocks.texts[block]).replace("\n", "<br>")
    return f"<a href=x>{text}</a>" if 2 * page.blocks.linked[block] > page.blocks.lengths[block] else text


def _with_own_text(page: Page, title: str, content: str) -> str:
    own = np.flatnonzero(page.own.chosen).tolist()
    return _edited(page, title, dict.fromkeys(own, "") | {own[0]: content}, 0)


def _edited(page: Page, title: str, changes: dict[int, str], drops_boxes: int) -> str:
    """Writes a page again from its blocks, with other markup in place of some.

    With `drops_boxes`, the elements that held only changed blocks go too, as when a theme prints no post at all.
    """
    boxes, count = page.blocks.boxes, len(page.blocks.texts)
    before, after = [""] * count, [""] * count
    changed = np.cumsum([0, *(block in changes for block in range(count))]).tolist()
    for tag, names, start, end in [
        *zip(boxes.tags, boxes.names, boxes.start.tolist(), boxes.end.tolist(), strict=True)
    ][1:]:
        holds_only_changes = changed[end] - changed[start] == end - start
        if not (
            holds_only_changes
            and (
                drops_boxes or tag not in ("div", "article", "main", "section", "td", "tr", "tbody", "table")
            )
        ):
            before[start] += f'<{tag} class="{escape(names)}">'
            after[end - 1] = f"</{tag}>{after[end - 1]}"
    contents = (changes[at] if at in changes else _block(page, at) for at in range(count))
    return f"<title>{escape(title)}</title>" + "<br><br>".join(
        map("".join, zip(before, contents, after, strict=True))
    )

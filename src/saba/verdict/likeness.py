"""Is this page the site's answer to a missing URL? Compared by their words, menus and echoed URLs aside."""

from functools import cached_property
from urllib.parse import unquote

from saba.records import Visit
from saba.web.fingerprints import VOCABULARY_SIZE, read_vocabulary, vocabulary
from saba.web.words import tokenise

Vocabulary = frozenset[int]

_MIN_MESSAGE = 3
_NO_CEILING = 2**32


def _vocabulary_of(text: str) -> Vocabulary:
    return frozenset(read_vocabulary(vocabulary(tokenise(text))).tolist())


class Wording:
    """The words of one visit. Numbers and tokens are left out, as they differ on every answer."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        stored = read_vocabulary(visit.vocabulary or b"")
        self.words: Vocabulary = frozenset(stored.tolist())
        # A long page keeps only its smallest hashes, so it says nothing about words above this.
        self.ceiling = int(stored[-1]) if len(stored) == VOCABULARY_SIZE else _NO_CEILING

    @cached_property
    def echo(self) -> Vocabulary:
        return _vocabulary_of(unquote(self.visit.url))

    @cached_property
    def title(self) -> Vocabulary:
        return _vocabulary_of(self.visit.title or "")

    def beside(self, other: "Wording") -> Vocabulary:
        """This page's words, as far as they can be compared with the other's."""
        words = self.words - self.echo - other.echo
        if other.ceiling < self.ceiling:
            return frozenset(word for word in words if word <= other.ceiling)
        return words

    def has_title_of(self, other: "Wording") -> bool:
        if self.visit.title == other.visit.title:
            return True
        return (self.title ^ other.title) <= self.echo | other.echo

    def overlap(self, other: "Wording") -> float:
        mine, theirs = self.beside(other), other.beside(self)
        return len(mine & theirs) / len(mine | theirs) if mine or theirs else 1.0


class MissingPage:
    """What a site shows for a missing URL, with how much of it is message and how much it varies."""

    def __init__(self, example: Wording, other_examples: list[Wording], ordinary: list[Wording]) -> None:
        self.example = example
        twins = [
            each for each in other_examples if each.has_title_of(example) and each.overlap(example) > 0.3
        ]
        self._steady = example.words.intersection(*(twin.words for twin in twins))
        self._varies_by = max((len(twin.beside(example) - self._steady) for twin in twins), default=None)
        unlike = [page for page in ordinary if not page.has_title_of(example) or page.overlap(example) < 0.5]
        self.menus = frozenset(
            word for word in example.words if 2 * sum(word in page.words for page in unlike) > len(unlike)
        )
        self._title_is_its_own = bool(unlike) and not any(page.has_title_of(example) for page in unlike)

    def likeness(self, page: Wording) -> float | None:
        """How alike the two are, from 0 to 1, if the page is this answer; otherwise None."""
        example = self.example
        if page.visit.content_hash == example.visit.content_hash:
            return 1.0
        # Most pages are far from it, and leave before their URL is tokenised.
        if min(page.ceiling, example.ceiling) == _NO_CEILING:
            slack = len(example.words) + len(page.visit.url) // 2 + 2 * (self._varies_by or 0)
            if len(page.words - example.words) > slack:
                return None
        own, expected = page.beside(example), example.beside(page)
        if len(expected) < _MIN_MESSAGE and (not expected or page.visit.title != example.visit.title):
            return None
        if own == expected:
            return 1.0
        if page.has_title_of(example) and self._differs_as_it_may(own, expected):
            return page.overlap(example)
        return None

    def _differs_as_it_may(self, own: Vocabulary, expected: Vocabulary) -> bool:
        message = (expected & self._steady) - self.menus
        lacking, added = len(message - own), len(own - expected)
        if self._title_is_its_own and message:
            room = max(0.6 * len(expected - self.menus), 2 * (self._varies_by or 0), 8)
            return lacking <= 0.5 * len(message) and added <= room
        if len(message) < _MIN_MESSAGE:
            return False
        if self._varies_by:
            return lacking <= 0.03 * len(message) + self._varies_by / 4 and added <= 2 * self._varies_by + 2
        # Where it never varied, or was seen once, only a day's or a month's name may differ.
        return max(lacking, added) <= min(0.05 * len(message), 3)

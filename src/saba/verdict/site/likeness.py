"""Is this page the site's answer to a missing URL? Compared by their words, menus and echoed URLs aside.

Nothing is allowed to differ unless the site has shown that it varies: one word can make a real page.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from urllib.parse import unquote

from saba.records.rows import Verdict, Visit
from saba.verdict.site.answers import is_true_404
from saba.web.text.fingerprints import VOCABULARY_SIZE, read_vocabulary, vocabulary
from saba.web.text.words import tokenise, word_list
from saba.web.urls.normal import path_and_query
from saba.web.urls.shapes import family_of, own_name

Vocabulary = frozenset[int]
_Copies = list["PageWords"]

_MIN_MESSAGE = 3
_NO_CEILING = 2**32
_SAME_FRAME = 0.3
# How often a page may print its own address.
_ECHOES = 6
_STRAY_WORDS, _PAGER_WORDS = 2, 20


@lru_cache(maxsize=1024)
def vocabulary_of(text: str) -> Vocabulary:
    return frozenset(read_vocabulary(vocabulary(tokenise(text))).tolist())


class PageWords:
    """The words of one visit. Numbers and tokens are left out, as they differ on every answer."""

    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        stored = read_vocabulary(visit.vocabulary or b"")
        self.words: Vocabulary = frozenset(stored.tolist())
        # A long page keeps only its smallest hashes, so it says nothing about words above this.
        self.ceiling = int(stored[-1]) if len(stored) == VOCABULARY_SIZE else _NO_CEILING

    @cached_property
    def echo(self) -> Vocabulary:
        """The words that the page would gain by printing its address, escaped or not."""
        return vocabulary_of(f"{self.visit.url} {unquote(self.visit.url)}")

    @cached_property
    def name(self) -> Vocabulary:
        return vocabulary_of(own_name(self.visit.url))

    @cached_property
    def title(self) -> Vocabulary:
        return vocabulary_of(self.visit.title or "")

    @cached_property
    def address_lengths(self) -> list[int]:
        path = path_and_query(self.visit.url)
        return [len(word_list(each)) for each in (path, unquote(path), own_name(self.visit.url))]

    def beside(self, other: "PageWords") -> Vocabulary:
        """This page's words, as far as they can be compared with the other's."""
        return below(self.words - self.echo - other.echo, other.ceiling)

    def has_title_of(self, other: "PageWords") -> bool:
        if self.visit.title == other.visit.title:
            return True
        return (self.title ^ other.title) <= self.echo | other.echo

    def overlap(self, other: "PageWords") -> float:
        mine, theirs = self.beside(other), other.beside(self)
        return len(mine & theirs) / len(mine | theirs) if mine or theirs else 1.0

    def is_near(self, other: "PageWords") -> bool:
        return self.has_title_of(other) and self.overlap(other) > _SAME_FRAME


def below(words: Vocabulary, ceiling: int) -> Vocabulary:
    return words if ceiling == _NO_CEILING else frozenset(word for word in words if word <= ceiling)


def not_furniture(words: Vocabulary, pages: Sequence[PageWords]) -> Vocabulary:
    """The words without those of a site's menus, sidebars and pagers, which over a third of its pages have."""

    def is_rare(word: int) -> bool:
        # A long page cannot say whether it has a word above its ceiling.
        able = [page for page in pages if word <= page.ceiling]
        return 3 * sum(word in page.words for page in able) <= len(able)

    return frozenset(filter(is_rare, words))


def is_on_most(message: str, pages: Sequence[PageWords]) -> bool:
    """Whether most of these pages have all the message's words, as they have their site's name or a widget's text."""
    said = vocabulary_of(message)
    shown = [part <= page.words for page in pages if len(part := below(said, page.ceiling)) > len(said) // 2]
    return 2 * sum(shown) > len(shown)


def says_only(page: PageWords, message: str, others: Sequence[PageWords]) -> bool:
    """Whether the message is the page's own, and all else in it is its title or on the site's other pages too."""
    rest = page.words - page.title - page.echo - vocabulary_of(message)
    # Long pages say nothing of the words above their ceilings, so they must reach half of these.
    known = below(rest, max(other.ceiling for other in others))
    is_bare = 2 * len(known) >= len(rest) and len(not_furniture(known, others)) <= _STRAY_WORDS
    return is_bare and not is_on_most(message, others)


class MissingPage:
    """One kind of answer to a missing URL, seen in `copies`: what is steady in it, and how much varies."""

    def __init__(self, copies: Sequence[PageWords], ordinary: Sequence[PageWords]) -> None:
        self.copies, self.example = copies, copies[0]
        self._templates = {copy.visit.template_hash for copy in copies}
        self._ordinary = ordinary
        self._ceiling = min(copy.ceiling for copy in copies)
        self._echo = Vocabulary().union(*(copy.echo for copy in copies))
        self._seen = Vocabulary().union(*(copy.words for copy in copies))
        self._steady = self._seen.intersection(*(copy.words for copy in copies)) - self._echo
        self.varies_by = max(
            len(below(copy.words - self._echo, self._ceiling) - self._steady) for copy in copies
        )

    @cached_property
    def echoes(self) -> bool:
        """Whether this answer prints the address that was asked for, for all that we know."""
        return any(below(copy.name, copy.ceiling) <= copy.words for copy in self.copies)

    @cached_property
    def others(self) -> list[PageWords]:
        """The ordinary pages that are surely not this answer."""
        lacks = [len(below(self._steady, page.ceiling) - page.words) for page in self._ordinary]
        # Under one title, a copy with another advert lacks some of it too, but not as much as a real page does.
        most = max(
            (n for n, page in zip(lacks, self._ordinary, strict=True) if page.is_near(self.example)),
            default=0,
        )
        return [
            page
            for n, page in zip(lacks, self._ordinary, strict=True)
            if not page.is_near(self.example)
            or n > max(1, 0.75 * most)
            or len(page.beside(self.example) - self._seen) > 2 * self.varies_by + 10 + 2 * n
        ]

    @cached_property
    def message(self) -> Vocabulary:
        """The words that it always has, and no other page."""
        return self._steady.difference(*(page.words for page in self.others))

    def is_copy(self, page: PageWords) -> bool:
        """Whether the page is this answer to the letter, its address, a clock and a token aside."""
        visit = page.visit
        if any(visit.content_hash == copy.visit.content_hash for copy in self.copies):
            return True
        if visit.template_hash not in self._templates:
            return False
        # A page that shows its item, where this answer shows none, has something of its own.
        prints_nothing = all(copy.visit.template_hash == copy.visit.content_hash for copy in self.copies)
        return not prints_nothing and (self.echoes or page.name & page.words <= self._seen)

    def shares_frame(self, page: PageWords) -> bool:
        """Whether the page has most of this answer's steady words. Most fail here, before their URL is tokenised."""
        steady = below(self._steady, min(page.ceiling, self._ceiling))
        return len(steady & page.words) >= _SAME_FRAME * len(steady)

    def likeness(self, page: PageWords) -> float | None:
        """How alike the two are, from 0 to 1, if the page is this answer; otherwise None."""
        if self.is_copy(page):
            return 1.0
        if not self.shares_frame(page) or not page.has_title_of(self.example):
            return None
        steady = below(self._steady, min(page.ceiling, self._ceiling))
        own = below(page.words - self._echo - (page.echo if self.echoes else set()), self._ceiling)
        lacking, added = steady - page.words, own - self._seen
        if not lacking and not added:
            # The two differ in numbers or pictures, which counts where the answer's own never change.
            never_changes = len(self.copies) > 1 and len(self._templates) == 1
            fits = bool(steady) and not never_changes and self._is_as_long(page, 0)
        else:
            fits = self._differs_by_an_advert(page, lacking, added) or self._is_lone_404(lacking, added)
        return max(page.overlap(copy) for copy in self.copies) if fits else None

    def is_all_it_says(self, page: PageWords) -> bool:
        """Whether the page has this answer's message, and besides it only a title, sidebars and a pager.

        Pages that differ in their titles alone may be real, as a gallery's are. So under another title, the
        message must read as an error or have come with a 404.
        """
        if not (self._is_known_error or page.has_title_of(self.example)) or not self.others:
            return False
        message = below(self._plain_message, page.ceiling)
        if len(message) < _MIN_MESSAGE or not message <= page.words:
            return False
        others = [other for other in self.others if other.visit.url != page.visit.url]
        added = below(page.words - page.title - page.echo - self._seen, self._ceiling)
        if len(not_furniture(added, others)) > _STRAY_WORDS * self._is_known_error:
            return False
        # Where no wording vouches for it, a real page may lie in numbers, or in words that the menus have too.
        longest = max(copy.visit.word_count or 0 for copy in self.copies) + 2 * len(added)
        room = _PAGER_WORDS + 3 * len(page.title) if self._is_known_error else 0
        return bool(added or room) and (page.visit.word_count or 0) <= longest + room

    @cached_property
    def _is_known_error(self) -> bool:
        visit = self.example.visit
        return is_true_404(visit.status) or visit.verdict == Verdict.SOFT_404

    @cached_property
    def _plain_message(self) -> Vocabulary:
        """This answer's steady words without menus and title. Unlike `message`, it keeps one that an article uses."""
        return not_furniture(self._steady - self.example.title, self.others)

    def resembles(self, page: PageWords) -> bool:
        """Whether the page has most of the message: enough to confirm a suspicion, not to raise one."""
        if not self.others:
            return False
        message = below(self.message, page.ceiling)
        mine = page.beside(self.example).difference(*(other.words for other in self.others))
        shared = len(message & page.words)
        return shared >= max(_MIN_MESSAGE, len(message) / 2) and len(mine - self._seen) <= shared

    def may_have_another_advert(self, page: PageWords) -> bool:
        """Whether the page has the message, and differs as it would with an advert that no copy has had."""
        lacking, added = self._steady - page.words - page.echo, page.beside(self.example) - self._seen
        kept = len(self.message & page.words)
        if kept < _MIN_MESSAGE or len(added) < 2:
            return False
        return kept == len(self.message) if self.varies_by else len(lacking) > 1

    def varies_as_adverts_do(self) -> bool:
        """Whether most of the words that come and go are on the site's other pages too."""
        varying = self._seen - self._steady - self._echo
        return 2 * len(varying.difference(*(page.words for page in self.others))) <= len(varying)

    def _differs_by_an_advert(self, page: PageWords, lacking: Vocabulary, added: Vocabulary) -> bool:
        others = [other for other in self.others if other.visit.template_hash != page.visit.template_hash]
        elsewhere = Vocabulary().union(*(other.words for other in others))
        message = below(self._steady, page.ceiling) - elsewhere
        # Adverts that vary may all have had a word or two in common by chance.
        if len(message) < _MIN_MESSAGE or len(message & lacking) > min(len(message), self.varies_by) // 5:
            return False
        # Where no copy varied, the words that came and those that went must be ones that other pages show too.
        if not self.varies_by and (
            not lacking or len(added - elsewhere) > len(lacking) * (len(lacking) > 3) * 2
        ):
            return False
        if not others:
            # The message may then be mere menus, so the page must be no longer than the copies.
            return len(added) <= self.varies_by + len(lacking) and self._is_as_long(page, 0)
        room = 2 * max(self.varies_by, len(lacking)) + 2
        return len(added) <= room and self._is_as_long(page, room)

    def _is_lone_404(self, lacking: Vocabulary, added: Vocabulary) -> bool:
        """Whether a page with the title of an archive's only 404 is that 404. One copy cannot show what varies."""
        if len(self.copies) > 1 or self.example.visit.probe_for or not is_true_404(self.example.visit.status):
            return False
        others = [page for page in self._ordinary if not page.has_title_of(self.example)]
        message = self._steady.difference(*(page.words for page in others))
        swapped = _MIN_MESSAGE < len(lacking) <= 2 * len(added) <= 4 * len(lacking)
        return swapped and len(others) > 2 and len(message - lacking) >= max(5, len(message) / 3)

    def _is_as_long(self, page: PageWords, room: int) -> bool:
        """Whether the page is about as long as this answer. A table of numbers adds length, but no vocabulary."""
        counts = [copy.visit.word_count or 0 for copy in self.copies]
        pairs = zip(page.address_lengths, self.example.address_lengths, strict=True)
        slack = 2 + 2 * room + _ECHOES * self.echoes * max(abs(mine - its) for mine, its in pairs)
        return min(counts) - slack <= (page.visit.word_count or 0) <= max(counts) + slack


def missing_pages(examples: Sequence[PageWords], ordinary: Sequence[PageWords]) -> list[MissingPage]:
    """The distinct answers among a site's answers to missing URLs.

    Two folders may each fall back on a page of their own in one frame, which must not pass for one page with
    two adverts. So answers from different places are joined only if they are equal, or vary in one place too.
    """
    by_place: list[list[PageWords]] = []
    for example in {each.visit.url: each for each in examples}.values():
        _join(by_place, [example], lambda kind, new: _place(kind[0]) == _place(new[0]))
    kinds: list[list[PageWords]] = []
    for copies in sorted(by_place, key=lambda copies: not _vary(copies)):
        _join(kinds, copies, _are_one_answer)
    return [MissingPage(kind, ordinary) for kind in kinds]


def _join(kinds: list[_Copies], new: _Copies, belongs: Callable[[_Copies, _Copies], bool]) -> None:
    for kind in kinds:
        if kind[0].visit.status == new[0].visit.status and belongs(kind, new) and kind[0].is_near(new[0]):
            kind += new
            return
    kinds.append(new)


def _are_one_answer(kind: _Copies, new: _Copies) -> bool:
    # A made-up item may bring a real page, in the frame that the site's error page has too.
    same_family = family_of(kind[0].visit.probe_for or "") == family_of(new[0].visit.probe_for or "")
    return same_family and (_vary(kind) or not _vary([kind[0], *new]))


def _place(example: PageWords) -> str:
    visit = example.visit
    if not visit.probe_for or is_true_404(visit.status):
        return ""
    return family_of(visit.probe_for) or visit.url.rstrip("/").rpartition("/")[0]


def _vary(copies: _Copies) -> bool:
    return any(copy.beside(copies[0]) != copies[0].beside(copy) for copy in copies[1:])

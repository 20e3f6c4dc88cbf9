"""Did the main content change between two copies of a page?"""

import re
from collections import Counter
from typing import NamedTuple

import xxhash

from saba.web.html.content_lines import ContentLine
from saba.web.text.volatile import VolatileTerm, terms

_MAX_SWAPPED = 3
_MAX_ADVERT_WORDS = 30
_MIN_ROTATING_WORDS = 3
_PLAIN_WORD = re.compile(r"\b[^\W\d]{1,15}\b")  # A longer one, or one with a digit, may be a token.


class Copy(NamedTuple):
    lines: list[ContentLine]
    time: float


class Difference(NamedTuple):
    """Whether a page changed. If only a few short lines gave way to unlike ones, `gone` and `come` hold their
    hashes. Only the site's history can tell whether those are in rotation."""

    changed: bool
    gone: tuple[int, ...] = ()
    come: tuple[int, ...] = ()


class _Read(NamedTuple):
    terms: list[VolatileTerm]
    leaves_site: bool
    is_template: bool

    @property
    def steady(self) -> tuple[str, ...]:
        return tuple(term.text for term in self.terms if not term.volatile)


def difference(before: Copy, after: Copy) -> Difference:
    old, new = _only_in(before, after), _only_in(after, before)
    if _is_rewritten(old, new):
        return Difference(True)
    gone, come = _read(old, before.time), _read(new, after.time)
    # A line near the edge of the own text may be inside it in one copy only.
    template = {line.steady for line in gone + come if line.is_template}
    gone, come = ([line for line in lines if line.steady not in template] for lines in (gone, come))
    if _same(_joined(gone), _joined(come)):
        return Difference(False)
    if max(len(gone), len(come)) > 20 * _MAX_SWAPPED:
        return Difference(True)
    for line in list(gone):
        twin = next((other for other in come if _same(line.terms, other.terms)), None)
        if twin is not None:
            gone.remove(line)
            come.remove(twin)
    if not gone and not come:
        return Difference(False)
    if not _is_swap(gone, come):
        return Difference(True)
    if len(gone) == len(come) and all(line.leaves_site for line in gone + come):
        return Difference(False)
    if any(len(line.steady) < _MIN_ROTATING_WORDS for line in gone + come):
        return Difference(True)
    return Difference(True, _hashes(gone), _hashes(come))


def _only_in(copy: Copy, other: Copy) -> list[ContentLine]:
    shared = Counter(line.text for line in other.lines)
    own = []
    for line in copy.lines:
        shared[line.text] -= 1
        if shared[line.text] < 0:
            own.append(line)
    return own


def _is_rewritten(gone: list[ContentLine], come: list[ContentLine]) -> bool:
    """Whether more words differ than swapped adverts could hold. That spares the dear search for clocks."""

    def words(lines: list[ContentLine], in_template: bool) -> set[str]:
        return {
            *_PLAIN_WORD.findall(" ".join(line.text for line in lines if line.is_template == in_template))
        }

    differing = (words(gone, False) ^ words(come, False)) - words(gone + come, True)
    return len(differing) > 2 * _MAX_SWAPPED * _MAX_ADVERT_WORDS


def _read(lines: list[ContentLine], time: float) -> list[_Read]:
    read = (_Read(list(terms(line.text, time)), line.leaves_site, line.is_template) for line in lines)
    return [line for line in read if line.terms]


def _joined(lines: list[_Read]) -> list[VolatileTerm]:
    return [term for line in lines for term in line.terms]


def _same(first: list[VolatileTerm], second: list[VolatileTerm]) -> bool:
    # Equal terms pair off first: a date that was today's on one visit only is still the same date.
    here = there = 0
    while here < len(first) or there < len(second):
        if here < len(first) and there < len(second) and first[here].matches(second[there]):
            here, there = here + 1, there + 1
        elif here < len(first) and first[here].volatile:
            here += 1
        elif there < len(second) and second[there].volatile:
            there += 1
        else:
            return False
    return True


def _is_swap(gone: list[_Read], come: list[_Read]) -> bool:
    if not (0 < len(gone) <= _MAX_SWAPPED and 0 < len(come) <= _MAX_SWAPPED):
        return False
    if any(len(line.terms) > _MAX_ADVERT_WORDS for line in gone + come):
        return False
    # An edit leaves most of a line's words, and a new price leaves all but its numbers.
    old, new = (
        {word for line in lines for word in line.steady if not word[0].isdigit()} for lines in (gone, come)
    )
    return 2 * len(old & new) < min(len(old), len(new))


def _hashes(lines: list[_Read]) -> tuple[int, ...]:
    return tuple(xxhash.xxh3_64_intdigest(" ".join(line.steady).encode()) >> 1 for line in lines)

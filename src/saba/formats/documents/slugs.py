"""Makes the anchors of a page's headings, in the few ways that code hosts and site generators have."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

Slugger = Callable[[Sequence[str]], Iterator[str]]

_EMOJI_NAME = re.compile(r"(?<!\w):[a-z][a-z0-9_+-]*:(?!\w)")


def skeleton(name: str) -> str:
    """The letters and digits of a heading or an anchor, which stay the same however a generator spells it."""
    return re.sub(r"[\W_]+", "", name.lower() if name.isascii() else _without_accents(name).casefold())


def github(headings: Sequence[str]) -> Iterator[str]:
    return _numbered(map(_github_slug, headings))


def any_host(headings: Sequence[str]) -> Iterator[str]:
    """Makes the anchors that code hosts give headings: GitHub's, also without half-spaces and repeated hyphens."""
    slugs = tuple(map(_github_slug, headings))
    plain = tuple(slug.replace("\u200c", "") for slug in slugs)
    joined = tuple("-".join(filter(None, slug.split("-"))) for slug in plain)
    return (name for spelling in {slugs, plain, joined} for name in _numbered(spelling))


def any_generator(headings: Sequence[str]) -> Iterator[str]:
    """Makes site generators' anchors: `any_host`'s, also without accents and emoji, or with hyphens for marks."""
    plain = [_without_accents(_EMOJI_NAME.sub("", heading)) for heading in headings]
    yield from any_host(headings)
    yield from any_host(plain) if plain != headings else ()
    yield from _numbered(re.sub(r"[\W_]+", "-", heading.lower()).strip("-") for heading in plain)
    # Python-Markdown drops letters outside ASCII, and numbers the headings that this leaves empty.
    in_ascii = ("-".join(re.findall(r"\w+", _github_slug(heading), re.ASCII)) for heading in plain)
    yield from filter(None, _numbered(("", *in_ascii), "_"))


def _github_slug(text: str) -> str:
    if text.isascii():
        return re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
    kept = (each for each in text.lower() if each in " -_\u200c" or unicodedata.category(each)[0] in "LNM")
    return "".join(kept).replace(" ", "-")


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def _numbered(slugs: Iterable[str], mark: str = "-") -> Iterator[str]:
    """Gives a repeated slug the first number that makes it new."""
    used, repeats = set[str](), Counter[str]()
    for first in slugs:
        name = first
        while name in used:
            repeats[first] += 1
            name = f"{first}{mark}{repeats[first]}"
        used.add(name)
        yield name

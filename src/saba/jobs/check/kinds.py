"""Notices where so many links of one kind fail that the fault is likely in how Saba reads their project."""

import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from mimetypes import types_map
from pathlib import Path

from saba.formats.documents.parsed import LinkSyntax, RawLink
from saba.formats.documents.reading import HTML, MARKUP
from saba.formats.documents.slugs import skeleton
from saba.jobs.check.folders import shown_path
from saba.jobs.check.records import Finding, Kind, Link, Sign
from saba.jobs.check.source_search import route_of
from saba.jobs.check.source_trees import SourceTree
from saba.records.reason_codes import ReasonCode
from saba.records.rows import DEAD, Verdict

_log = logging.getLogger(__name__)

_MANY, _HABIT, _FEW, _LARGE_SHARE = 12, 5, 3, 0.8
_DEEPEST, _MOST_NAMESAKES = 8, 20
_MISREAD = (
    "%d of %d different %s in %s lead nowhere, so Saba may be misreading them, and calls them unknown; %s"
)
_IN_MENUS = Kind("links to pages that only a menu names", Sign.MENU)
_NO_SITE = "documents of no known generator"
_OF_ANCHORS = Sign.ANCHORS, Sign.SPELLING


def kinds_of(
    link: RawLink, file: Path, site: SourceTree | None, namesakes: list[Path], is_lost: bool = False
) -> tuple[Kind, ...]:
    """The groups of links that stand or fall with this one, given the namesakes of a target that is lost."""
    path, _, fragment = link.reference.partition("#")
    ending, kinds = posixpath.splitext(path)[1].lower(), []
    if fragment:
        names = ("anchors", f"anchors of {path.lstrip('./') or shown_path(file)}")
        kinds = [Kind(name, Sign.ANCHORS) for name in names] if site else [Kind("anchors", Sign.SPELLING)]
    if link.syntax == LinkSyntax.LABEL:
        kinds = [Kind("labels")]
    # Without a generator, no one reads a file's relative path in another way.
    elif path and (site or ending in ("", *HTML) or path.startswith("/")):
        starts = [path[: each.end()] for each in re.finditer("(?<=[^/])/(?=.)", path)][:_DEEPEST]
        starts = starts or [path] * (not ending)
        kinds += (Kind(f"links that start with {each}", Sign.FOLDER) for each in starts if each.strip("./"))
        # Every generator finds a source file by its relative path, so there is no such kind to misread.
        if ending not in MARKUP - HTML or path[0] == "/" or link.syntax != LinkSyntax.MARKUP:
            form = "" if not site else "absolute " if path[0] == "/" else "relative "
            is_known = ending in MARKUP or ending in types_map
            ends = f"that end in {ending}" if is_known else "with no known ending"
            kinds.append(Kind(f"{form}links {ends}"))
    # A file's own relative path, or a page's name, is read in one way, and is dead once the file has moved.
    is_exact = link.syntax == LinkSyntax.MARKUP and path[:1] != "/" and ending not in ("", *HTML)
    for meant in namesakes[:_MOST_NAMESAKES] if link.syntax != LinkSyntax.DOCUMENT else ():
        written, start = route_of(path), route_of(meant)
        while written and written[-1:] == start[-1:]:
            written, start = written[:-1], start[:-1]
        if not is_exact or (not written and route_of(file)[: len(start)] == start):
            named = "/".join(step for step in written if step != "..") or "."
            change = f"{shown_path(Path('/', *start))}/ in place of {named}/"
            kinds.append(Kind(f"links that would work with {change}", Sign.START))
        if is_exact and route_of(meant) == route_of(file / path):
            kinds.append(Kind("links that would work if each page were a folder", Sign.START))
    if site and is_lost and not (is_exact or namesakes):
        kinds += [] if site.in_menus.isdisjoint((Path(path).name, *route_of(path)[-1:])) else [_IN_MENUS]
    where = shown_path(site.folder) if site else _NO_SITE
    return tuple(Kind(kind.name, kind.sign, where) for kind in dict.fromkeys(kinds))


def doubt_misread_kinds(found: Sequence[tuple[Link, Finding]]) -> list[Link]:
    """Returns the links, with the failures of each kind that mostly fails marked doubtful. Warns once a kind."""
    links, members = [link for link, _ in found], defaultdict(list)
    for place, link in enumerate(links):
        for each_kind in link.kinds:
            members[each_kind].append(place)
    working = (link for link, finding in found if _works(finding) and link.url[0] == "/")
    rooted = {kind.site for link in working for kind in link.kinds}
    # The narrowest first, so that one generated folder does not excuse the rest of its site.
    for kind, group in sorted(members.items(), key=lambda each: len(each[1])):
        failing = [each for each in group if _fails(found[each][1], kind)]
        # Deep in a site, the folders beside a generated one are likely generated too.
        failing = [each for each in failing if not links[each].doubt or kind.name.count("/") > 2]
        places = failing + [each for each in group if _works(found[each][1], kind.sign in _OF_ANCHORS)]
        is_misread = _is_misread(kind, [found[each] for each in failing], len(places), kind.site in rooted)
        if is_misread and not all(links[each].doubt for each in failing):
            count, total = (len({_meaning(links[each], kind) for each in some}) for some in (failing, places))
            _log.warning(_MISREAD, count, total, kind.name, kind.site, "check the built site")
            for place in failing:
                links[place] = links[place]._replace(doubt=ReasonCode.KIND_MISREAD)
    return links


def _is_misread(kind: Kind, failures: list[tuple[Link, Finding]], settled: int, is_rooted: bool) -> bool:
    """Whether a kind's failures, out of its links that were settled, are too many to be the writers' slips."""
    if kind.sign == Sign.SPELLING:
        return len({link.url for link, finding in failures if _is_respelt(finding)}) >= _HABIT
    links = [link for link, _ in failures]
    # If no address from a site's root works, a host may well put a prefix before them all.
    if kind.sign == Sign.START and not is_rooted and all(link.url[0] == "/" for link in links):
        return True
    least = _MANY
    # What one change mends in one page alone shows only that the page has moved.
    if kind.sign in (Sign.START, Sign.MENU) and len({link.file for link in links}) > 1:
        least = _HABIT
    # A program probably writes a folder of pages to which no address works.
    elif kind.sign == Sign.FOLDER and len(links) == settled and not any(map(_names_file, links)):
        least = _FEW
    return len({_meaning(link, kind) for link in links}) >= least and len(links) >= _LARGE_SHARE * settled


def _is_respelt(finding: Finding) -> bool:
    """Whether a missing anchor is there in another spelling, as if it was written for a generator."""
    quote, suggestion = finding.reason.quote, finding.reason.suggestion
    return bool(quote and suggestion and skeleton(quote) == skeleton(suggestion))


def _names_file(link: Link) -> bool:
    return posixpath.splitext(link.url.partition("#")[0])[1] in {*MARKUP, *types_map} - HTML


def _works(finding: Finding, with_anchor: bool = False) -> bool:
    return finding.verdict == Verdict.OK or (
        finding.reason.code == ReasonCode.FOUND_ELSEWHERE and not with_anchor
    )


def _fails(finding: Finding, kind: Kind) -> bool:
    lacks_anchor = finding.reason.code == ReasonCode.NO_ANCHOR
    return finding.verdict in DEAD and lacks_anchor == (kind.sign in _OF_ANCHORS)


def _meaning(link: Link, kind: Kind) -> tuple[str, ...]:
    """A key that is equal for links that must lead to one place."""
    place = link.url if kind.sign in _OF_ANCHORS else link.url.partition("#")[0]
    if kind.sign == Sign.START:
        return route_of(place)[-1:]
    return place, "" if place[:1] == "/" else (link.file or "").rpartition("/")[0]

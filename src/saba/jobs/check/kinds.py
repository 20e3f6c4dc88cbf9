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
from saba.jobs.check.projects import SourceTree
from saba.jobs.check.records import Finding, Link
from saba.jobs.check.source_search import route_of
from saba.records.reason_codes import ReasonCode
from saba.records.rows import DEAD, Verdict

Kind = tuple[str, str]  # A group of links, and the site that holds them.

_log = logging.getLogger(__name__)

_MANY, _LARGE_SHARE, _HABIT = 12, 0.8, 5
_DEEPEST, _MOST_NAMESAKES = 8, 20
_MISREAD = (
    "%d of %d different %s in %s lead nowhere, so Saba may be misreading them, and calls them unknown; %s"
)
_MENDED = "links that would work"
_IN_MENUS = "links to pages that only a menu names"
_ANCHORS, _NO_SITE = "anchors", "documents of no known generator"


def kinds_of(
    link: RawLink, file: Path, site: SourceTree | None, namesakes: list[Path], is_lost: bool = False
) -> tuple[Kind, ...]:
    """The groups of links that stand or fall with this one, given the namesakes of a target that is lost."""
    path, _, fragment = link.reference.partition("#")
    ending, kinds = posixpath.splitext(path)[1].lower(), []
    if fragment:
        kinds = [_ANCHORS, f"{_ANCHORS} of {path.lstrip('./') or shown_path(file)}"] if site else [_ANCHORS]
    if link.syntax == LinkSyntax.LABEL:
        kinds = ["labels"]
    # Without a generator, no one reads a file's relative path in another way.
    elif path and (site or ending in ("", *HTML) or path.startswith("/")):
        starts = [path[: each.end()] for each in re.finditer("(?<=[^/])/(?=.)", path)][:_DEEPEST]
        starts = starts or [path] * (not ending)
        kinds += (f"links that start with {each}" for each in starts if each.strip("./"))
        # Every generator finds a source file by its relative path, so there is no such kind to misread.
        if ending not in MARKUP - HTML or path[0] == "/" or link.syntax != LinkSyntax.MARKUP:
            form = "" if not site else "absolute " if path[0] == "/" else "relative "
            is_known = ending in MARKUP or ending in types_map
            kinds.append(f"{form}links " + (f"that end in {ending}" if is_known else "with no known ending"))
    # A file's own relative path, or a page's name, is read in one way, and is dead once the file has moved.
    is_exact = link.syntax == LinkSyntax.MARKUP and path[:1] != "/" and ending not in ("", *HTML)
    for meant in namesakes[:_MOST_NAMESAKES] if link.syntax != LinkSyntax.DOCUMENT else ():
        written, start = route_of(path), route_of(meant)
        while written and written[-1:] == start[-1:]:
            written, start = written[:-1], start[:-1]
        if not is_exact or (not written and route_of(file)[: len(start)] == start):
            named = "/".join(step for step in written if step != "..") or "."
            kinds.append(f"{_MENDED} with {shown_path(Path('/', *start))}/ in place of {named}/")
    if site and is_lost and not (is_exact or namesakes):
        kinds += [] if site.in_menus.isdisjoint((Path(path).name, *route_of(path)[-1:])) else [_IN_MENUS]
    return tuple((kind, shown_path(site.folder) if site else _NO_SITE) for kind in dict.fromkeys(kinds))


def doubt_misread_kinds(found: Sequence[tuple[Link, Finding]]) -> list[Link]:
    """Returns the links, with the failures of each kind that mostly fails marked doubtful. Warns once a kind."""
    links, members = [link for link, _ in found], defaultdict(list)
    for place, link in enumerate(links):
        for each_kind in link.kinds:
            members[each_kind].append(place)
    # If no address from a site's root works, a host may well put a prefix before them all.
    working = (link for link, finding in found if finding.verdict == Verdict.OK and link.url[0] == "/")
    rooted = {site for link in working for _, site in link.kinds}
    # The narrowest first, so that one generated folder does not excuse the rest of its site.
    for (kind, site), group in sorted(members.items(), key=lambda each: len(each[1])):
        failing = [each for each in group if _fails(found[each][1], kind)]
        # Deep in a site, the folders beside a generated one are likely generated too.
        failing = [each for each in failing if not links[each].doubt or kind.count("/") > 2]
        # Links that are unknown say nothing for our reading, so they must not thin out the failures.
        places = failing + [each for each in group if found[each][1].verdict == Verdict.OK]
        count, total = (len({_meaning(links[each], kind) for each in some}) for some in (failing, places))
        # What one change mends in one page alone shows only that the page has moved.
        is_habit = kind.startswith((_MENDED, _IN_MENUS)) and len({links[each].file for each in failing}) > 1
        is_misread = count >= (_HABIT if is_habit else _MANY) and len(failing) >= _LARGE_SHARE * len(places)
        if (kind, site) == (_ANCHORS, _NO_SITE):
            is_misread = len({links[each].url for each in failing if _is_respelt(found[each][1])}) >= _HABIT
        elif kind.startswith(_MENDED) and site not in rooted:
            is_misread |= all(links[each].url[0] == "/" for each in failing)
        if is_misread and not all(links[each].doubt for each in failing):
            _log.warning(_MISREAD, count, total, kind, site, "check the built site")
            for place in failing:
                links[place] = links[place]._replace(doubt=ReasonCode.KIND_MISREAD)
    return links


def _is_respelt(finding: Finding) -> bool:
    """Whether a missing anchor is there in another spelling, as if it was written for a generator."""
    quote, suggestion = finding.reason.quote, finding.reason.suggestion
    return bool(quote and suggestion and skeleton(quote) == skeleton(suggestion))


def _fails(finding: Finding, kind: str) -> bool:
    lacks_anchor = finding.reason.code == ReasonCode.NO_ANCHOR
    return finding.verdict in DEAD and lacks_anchor == kind.startswith(_ANCHORS)


def _meaning(link: Link, kind: str) -> tuple[str, ...]:
    """A key that is equal for links that must lead to one place."""
    place = link.url if kind.startswith(_ANCHORS) else link.url.partition("#")[0]
    if kind.startswith(_MENDED):
        return route_of(place)[-1:]
    return place, "" if place[:1] == "/" else (link.file or "").rpartition("/")[0]

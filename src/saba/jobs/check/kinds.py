"""Notices where so many links of one kind fail that the fault is likely in how Saba reads their project."""

import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from mimetypes import types_map
from pathlib import Path

from saba.formats.documents.parsed import LinkSyntax, RawLink
from saba.formats.documents.reading import HTML, MARKUP
from saba.jobs.check.folders import shown_path
from saba.jobs.check.records import Finding, Link
from saba.jobs.check.source_search import route_of
from saba.records.reason_codes import ReasonCode
from saba.records.rows import DEAD, Verdict

Kind = tuple[str, str]  # A group of links, and the site that holds them.

_log = logging.getLogger(__name__)

_MANY_FAILURES, _LARGE_SHARE = 12, 2 / 3
_MANY_MENDED, _DEEPEST, _MOST_NAMESAKES = 5, 8, 20
_MISREAD = (
    "%d of %d different %s in %s lead nowhere, so Saba may be misreading them, and calls them unknown; %s"
)
_MENDED = "links that would work"
_ANCHORS, _NO_SITE = "anchors", "documents of no known generator"


def kinds_of(link: RawLink, file: Path, site: Path | None, namesakes: list[Path]) -> tuple[Kind, ...]:
    """The groups of links that stand or fall with this one, given the namesakes of a target that is missing."""
    path, _, fragment = link.reference.partition("#")
    ending, kinds = posixpath.splitext(path)[1].lower(), []
    if fragment and site:
        kinds = [_ANCHORS, f"{_ANCHORS} of {path.lstrip('./') or shown_path(file)}"]
    if link.syntax == LinkSyntax.LABEL:
        kinds = ["labels"]
    # Without a generator, no one reads a file's relative path in another way.
    elif path and (site or ending in ("", *HTML) or path.startswith("/")):
        starts = [path[: each.end()] for each in re.finditer("(?<=[^/])/(?=.)", path)][:_DEEPEST]
        kinds += (
            f"links that start with {each}" for each in starts or [path] * (not ending) if each.strip("./")
        )
        # Every generator finds a source file by its relative path, so there is no such kind to misread.
        if ending not in MARKUP - HTML or path[0] == "/" or link.syntax != LinkSyntax.MARKUP:
            start = "" if not site else "absolute " if path[0] == "/" else "relative "
            is_known = ending in MARKUP or ending in types_map
            kinds.append(
                f"{start}links that end in {ending}" if is_known else f"{start}links with no known ending"
            )
    # A file's own relative path, or a page's name, is read in one way, and is dead once the file has moved.
    is_exact = link.syntax == LinkSyntax.MARKUP and path[:1] != "/" and ending not in ("", *HTML)
    if not is_exact and link.syntax != LinkSyntax.DOCUMENT:
        kinds += sorted({name for each in namesakes[:_MOST_NAMESAKES] for name in _changes(path, file, each)})
    return tuple((kind, shown_path(site) if site else _NO_SITE) for kind in kinds)


def _changes(path: str, file: Path, meant: Path) -> Iterator[str]:
    """Names the changes of reading that would lead a path in `file` to `meant`: of its start, or of its depth."""
    written, start = route_of(path), route_of(meant)
    while written and written[-1:] == start[-1:]:
        written, start = written[:-1], start[:-1]
    named = "/".join(step for step in written if step != "..")
    yield f"{_MENDED} with {shown_path(Path('/', *start))}/ in place of {named or '.'}/"
    if not named and path[0] != "/" and route_of(file)[: len(start)] == start:
        yield f"{_MENDED} at a depth of {len(start) + len(written) - len(route_of(file.parent)):+}"


def doubt_misread_kinds(found: Sequence[tuple[Link, Finding]]) -> list[Link]:
    """Returns the links, with the failures of each kind that mostly fails marked doubtful. Warns once a kind."""
    links, members = [link for link, _ in found], defaultdict(list)
    for place, link in enumerate(links):
        for each_kind in link.kinds:
            members[each_kind].append(place)
    # The narrowest first, so that one generated folder does not excuse the rest of its site.
    for (kind, site), group in sorted(members.items(), key=lambda each: len(each[1])):
        failing = [each for each in group if _fails(found[each][1], kind, site)]
        # Links that are unknown say nothing for our reading, so they must not thin out the failures.
        places = failing + [each for each in group if found[each][1].verdict == Verdict.OK]
        # Deep in a site, the folders beside a generated one are likely generated too.
        failing = [each for each in failing if not links[each].doubt or kind.count("/") > 2]
        count, total = (len({_meaning(links[each], kind) for each in some}) for some in (failing, places))
        dead = [each for each in failing if not links[each].doubt and found[each][1].verdict in DEAD]
        if any(found[each][1].verdict not in DEAD for each in failing):
            # These are for a site that we cannot see, whose other parts lie above them.
            dead = [each for each in dead if links[each].url.startswith(("/", "../"))]
        # What one change mends in one page alone shows only that the page has moved.
        is_habit = kind.startswith(_MENDED) and len({links[each].file for each in failing}) > 1
        least = _MANY_MENDED if is_habit else _MANY_FAILURES
        if dead and count >= least and len(failing) >= _LARGE_SHARE * len(places):
            _log.warning(_MISREAD, count, total, kind, site, "check the built site")
            for place in dead:
                links[place] = links[place]._replace(doubt=ReasonCode.KIND_MISREAD)
    return links


def _fails(finding: Finding, kind: str, site: str) -> bool:
    code = finding.reason.code
    is_failure = finding.verdict in DEAD or (site == _NO_SITE and code == ReasonCode.FOUND_ELSEWHERE)
    return is_failure and (code == ReasonCode.NO_ANCHOR) == kind.startswith(_ANCHORS)


def _meaning(link: Link, kind: str) -> tuple[str, ...]:
    """A key that is equal for links that must lead to one place."""
    place = link.url if kind.startswith(_ANCHORS) else link.url.partition("#")[0]
    if kind.startswith(_MENDED):
        return route_of(place)[-1:]
    return place, "" if place[:1] == "/" else (link.file or "").rpartition("/")[0]

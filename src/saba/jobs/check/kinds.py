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
from saba.jobs.check.folders import shown_path
from saba.jobs.check.records import Finding, Link
from saba.records.reason_codes import ReasonCode
from saba.records.rows import DEAD

_log = logging.getLogger(__name__)

_MANY_FAILURES, _LARGE_SHARE = 12, 2 / 3
_DEEPEST = 8
_ANCHORS, _NO_SITE = "anchors", "documents of no known generator"


def kinds_of(link: RawLink, file: str, site: Path | None) -> tuple[tuple[str, str], ...]:
    """The groups of links that stand or fall with this one, each with the site that holds them."""
    path, _, fragment = link.reference.partition("#")
    ending, kinds = posixpath.splitext(path)[1].lower(), []
    if fragment and site:
        kinds = [_ANCHORS, f"{_ANCHORS} of {path.lstrip('./') or file}"]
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
    return tuple((kind, shown_path(site) if site else _NO_SITE) for kind in kinds)


def doubt_misread_kinds(found: Sequence[tuple[Link, Finding]]) -> list[Link]:
    """Returns the links, with the failures of each kind that mostly fails marked doubtful. Warns once a kind."""
    links, members = [link for link, _ in found], defaultdict(list)
    for place, link in enumerate(links):
        for group in link.kinds:
            members[group].append(place)
    # The narrowest first, so that one generated folder does not excuse the rest of its site.
    for (kind, site), places in sorted(members.items(), key=lambda each: len(each[1])):
        failing = [each for each in places if _fails(found[each][1], kind, site)]
        # Deep in a site, the folders beside a generated one are likely generated too.
        failing = [each for each in failing if not links[each].doubt or kind.count("/") > 2]
        count, total = (len({_meaning(links[each], kind) for each in some}) for some in (failing, places))
        dead = [each for each in failing if not links[each].doubt and found[each][1].verdict in DEAD]
        if any(found[each][1].verdict not in DEAD for each in failing):
            # These are for a site that we cannot see, whose other parts lie above them.
            dead = [each for each in dead if links[each].url.startswith(("/", "../"))]
        if dead and count >= _MANY_FAILURES and len(failing) >= _LARGE_SHARE * len(places):
            told = (
                f"{count} of {total} different {kind} in {site} lead nowhere, so Saba may be misreading them"
            )
            _log.warning("%s, and calls them unknown; check the built site", told)
            for place in dead:
                links[place] = links[place]._replace(doubt=ReasonCode.KIND_MISREAD)
    return links


def _fails(finding: Finding, kind: str, site: str) -> bool:
    code = finding.reason.code
    is_failure = finding.verdict in DEAD or (site == _NO_SITE and code == ReasonCode.FOUND_ELSEWHERE)
    return is_failure and (code == ReasonCode.NO_ANCHOR) == kind.startswith(_ANCHORS)


def _meaning(link: Link, kind: str) -> tuple[str, str]:
    """A key that is equal for links that must lead to one place."""
    place = link.url if kind.startswith(_ANCHORS) else link.url.partition("#")[0]
    return place, "" if place[:1] == "/" else (link.file or "").rpartition("/")[0]

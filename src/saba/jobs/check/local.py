"""Looks up links to files on this machine, as a static host would answer them."""

import os
import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache, lru_cache
from pathlib import Path
from string import digits

from msgspec.structs import replace

from saba.formats.documents.configs import read_front_matter, start_of
from saba.formats.documents.html import anchors_in_script
from saba.formats.documents.markdown_dialects import adds_no_text
from saba.formats.documents.parsed import ParsedDocument
from saba.formats.documents.reading import HTML, MARKDOWN, MARKUP
from saba.formats.documents.slugs import skeleton
from saba.jobs.check.folders import shown_path
from saba.jobs.check.fragments import ShownBy, anchor_name, missing_anchor
from saba.jobs.check.projects import Projects
from saba.jobs.check.records import OUTSIDE, Finding, Target
from saba.jobs.check.settings import CheckSettings, listed
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import SabaError, Verdict

_MOST_REFRESHES, _LONGEST_STUB = 5, 1000
_STUB = re.compile(r"(?m)^<!--|generat", re.IGNORECASE)
_INDEX_PAGES = ("index.html", "index.htm")
_INDEX_SOURCES = ("README.md", "index.md", "readme.md")
_Locate = Callable[[str, Path], Target | Finding | None]
_FilesAt = Callable[[str, Path], list[Path]]


class LocalFiles:
    """Checks local targets. `locate` gives the target of an address in a file, and `files_at` what an include means."""

    def __init__(
        self, settings: CheckSettings, projects: Projects, locate: _Locate, files_at: _FilesAt
    ) -> None:
        self._projects, self._locate, self._files_at = projects, locate, files_at
        self._in_script = cache(lambda path: anchors_in_script(start_of(path)))
        self._whole_page = lru_cache(maxsize=8)(self._with_all_it_takes_in)
        self._endings = [f".{each.lstrip('.')}" for each in listed(settings.fallback_extensions)]
        self._answer_for = cache(self._look_up)

    def check(self, target: Target, refreshes: int = 0) -> Finding:
        found = self._answer_for(target.place, target.served)
        if found is None:
            code = ReasonCode.NO_INDEX if os.path.isdir(target.place) else ReasonCode.NO_FILE  # noqa: PTH112
            return Finding(Verdict.NOT_FOUND, Reason(code, url=shown_path(target.place)))
        (path, uri), name = found, anchor_name(target.fragment)
        if name is None or path.suffix.lower() not in MARKUP or path.is_dir():
            is_folder = os.path.isdir(target.place) and path.is_relative_to(target.place)  # noqa: PTH112
            code = ReasonCode.FOLDER_EXISTS if is_folder else ReasonCode.FILE_EXISTS
            return Finding(Verdict.OK, Reason(code), uri)
        if (document := self._anchors_of(path)) is None:
            return Finding(Verdict.NOT_FETCHED, Reason(ReasonCode.ANCHORS_UNREADABLE), uri)
        problem = self._anchor_problem(target.fragment, path, document)
        if problem and document.refresh and refreshes < _MOST_REFRESHES:
            # Such a page stands for one that has moved, and its script takes the fragment along.
            address = document.refresh if "#" in document.refresh else f"{document.refresh}#{target.fragment}"
            onward = self._locate(address, path)
            return (
                self.check(onward, refreshes + 1)
                if isinstance(onward, Target) and onward.is_local
                else OUTSIDE
            )
        return replace(problem or Finding(Verdict.OK, Reason(ReasonCode.ANCHOR_EXISTS)), final_url=uri)

    def exists(self, target: Target | Finding) -> bool:
        return isinstance(target, Target) and self._answer_for(target.place, target.served) is not None

    def _anchor_problem(self, fragment: str, path: Path, page: ParsedDocument) -> Finding | None:
        """What is wrong with a fragment, once all that the page takes in has been searched too."""
        tree = self._projects.tree_of(path)
        shown_by: ShownBy = "code host" if path.suffix.lower() in MARKDOWN else "browser"
        if not missing_anchor(fragment, page, "generator" if tree else shown_by):
            return None
        is_built = tree or read_front_matter(path)
        return missing_anchor(fragment, self._whole_page(path, page), "generator" if is_built else shown_by)

    def _with_all_it_takes_in(self, path: Path, page: ParsedDocument) -> ParsedDocument:
        tree, whole = self._projects.tree_of(path), deepcopy(replace(page, links=[]))
        whole.possible_anchors.update(tree.theme_anchors if tree else ())
        if tree and len({skeleton(each).rstrip(digits) for each in page.anchors} - {""}) < 2:
            # A page with only a title is filled by the build, if it says so or a script names it.
            whole.partial |= (
                bool(_STUB.search(start_of(path, _LONGEST_STUB))) or path.name.lower() in tree.named
            )
        whole.partial |= bool(page.is_part or (tree and tree.is_part(path)))
        waiting, seen = [(each, path) for each in page.includes], {path}
        for reference, includer in waiting:
            files = {*self._files_at(reference, includer)}
            whole.partial |= not (files or adds_no_text(reference))
            for file in files - seen:
                part = self._anchors_of(file) or ParsedDocument(partial=True)
                whole.anchors |= part.anchors
                whole.possible_anchors |= part.possible_anchors
                whole.partial |= part.partial
                waiting += ((each, file) for each in part.includes)
            seen |= files
        for file in (file for each in page.scripts for file in self._files_at(each, path)):
            whole.possible_anchors |= self._in_script(file)
        return whole

    def _anchors_of(self, path: Path) -> ParsedDocument | None:
        try:
            return self._projects.anchors_of(path)
        except (OSError, SabaError):
            return None

    def _look_up(self, place: str, served: bool) -> tuple[Path, str] | None:
        """The file that answers for a place, or the folder that a code host would list, and its URL."""
        # Unlike Path's methods, these take any name, however long or odd.
        file = next(filter(os.path.isfile, self._candidates(place, served)), None)
        if file is None:
            return (Path(place), Path(place).as_uri()) if not served and os.path.isdir(place) else None  # noqa: PTH112
        return Path(file), Path(place if file.startswith(place.rstrip("/") + "/") else file).as_uri()

    def _candidates(self, place: str, served: bool) -> Iterator[str]:
        yield place
        stem, suffix = os.path.splitext(place)  # noqa: PTH122
        if not place.endswith("/"):
            yield from (place + ending for ending in self._endings)
        if suffix.lower() in HTML:
            yield from (stem + ending for ending in self._endings)
        indexes = [*_INDEX_PAGES, *(f"index{ending}" for ending in self._endings)]
        indexes += () if served else _INDEX_SOURCES
        yield from (f"{place}/{name}" for name in indexes)
        if not place.endswith("/") and os.path.isdir(place):  # noqa: PTH112
            yield f"{place}.html"

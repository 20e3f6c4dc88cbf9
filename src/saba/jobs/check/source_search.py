"""Finds what a link in a site's sources means, by one search among the project's files: by path, slug and ending.

No generator is imitated. A link is alive where a usual reading finds its file, unknown where only a loose one
does or a build may make it, and dead where none does.
"""

import os
import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from saba.formats.documents.configs import read_front_matter
from saba.formats.documents.parsed import LinkSyntax
from saba.formats.documents.reading import HTML, MARKDOWN, MARKUP
from saba.formats.documents.slugs import skeleton
from saba.jobs.check.folders import absolute, is_ignored, shown_path
from saba.jobs.check.projects import Projects
from saba.jobs.check.records import MADE_IN_BUILD, OUTSIDE, Finding, unknown
from saba.jobs.check.source_trees import SourceTree, shared_pattern
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import SabaError, Verdict

Route = tuple[str, ...]

_PICTURE_ENDINGS = (".svg", ".png", ".gif", ".jpg", ".jpeg", ".webp", ".pdf")
# What orders or hides a file, and is no part of its address: "01-", "2020-05-17-", "_".
_FILE_MARKS = re.compile(r"^(?:_+|\d{4}-\d\d-\d\d-|(?!\d+[-_.]\d)\d+ *[-_.]+ *)(?=.)")
_OTHER_COMPONENT = re.compile(r":|^[\w.-]+@.*\.adoc")  # Or another version, in Antora's names.


def route_of(path: str | Path) -> Route:
    """Reduces a path to its steps, the same for `/a`, `/A/`, `/a.html`, `/a/index.md` and `01-a.fa.md`."""
    steps = shared_pattern("page_endings", "(?:{})$").sub("", posixpath.normpath(path).lower()).split("/")
    names = [_FILE_MARKS.sub("", step).replace(" ", "-") for step in steps if step not in ("", ".", "pages")]
    return tuple(names[:-1] if names[-1:] in (["index"], ["readme"], ["+page"]) else names)


def found_elsewhere(file: Path) -> Finding:
    return unknown(ReasonCode.FOUND_ELSEWHERE, url=shown_path(file))


class SourceSearch:
    """Searches the files of one site."""

    def __init__(self, tree: SourceTree, projects: Projects) -> None:
        self._tree, self._generator, self._projects = tree, tree.generator, projects
        self._by_route: dict[Route, list[Path]] = defaultdict(list)
        self._by_last_name: dict[str, list[Path]] = defaultdict(list)  # Folders too.
        self._own_route: dict[Path, Route] = {}
        self._folders = {".."}  # The folders of the site's own addresses.

    def find(self, file: Path, written: str, syntax: LinkSyntax) -> list[Path] | Finding:
        """The files that a path in `file` may mean, the nearest first; or else why there is none."""
        tree, by_name, path = self._tree, self._generator.by_name, written
        if syntax != LinkSyntax.URL:
            # Bundlers' `@site/a.png`, and Antora's `module:page.adoc` and `partial$a.adoc`.
            path = re.sub(r"^[@~]\w*/", "/", re.sub(r"\b\$", "s/", path)).replace(":", "/")
        is_source = posixpath.splitext(path)[1].lower() in MARKUP - HTML
        names_file = is_source or syntax not in (LinkSyntax.URL, LinkSyntax.MARKUP)
        starts = [file.parent]
        if path[0] == "/" or (path[0] != "." and (by_name or (is_source and self._generator.from_top))):
            starts = [*file.parents[: len(file.parts) - len(tree.top.parts)], *tree.roots, *tree.static]
        places = (absolute(start / path.lstrip("/")) for start in starts)
        if Path(path).suffix == ".*":  # Each of Sphinx's builders picks the format that suits it.
            places = (place.with_suffix(ending) for place in places for ending in _PICTURE_ENDINGS)
        if found := list(filter(os.path.isfile, places)):
            if syntax == LinkSyntax.MARKUP and not any(map(tree.root_of, found)):
                return unknown(ReasonCode.NOT_PUBLISHED, url=path)
            return [each for each in found if tree.root_of(each) == tree.root_of(file)] or found
        self._index()
        routes = self._routes(file, path, starts, names_file)
        found = list(dict.fromkeys(each for route in routes for each in self._by_route.get(route, ())))
        if found and (by_name or not is_source or any(each.name == Path(path).name for each in found)):
            # A route leaves out the step `pages`, so a page of that name shares its folder's.
            return sorted(found, key=lambda each: each.stem != Path(path).stem) if "pages" in path else found
        is_exact = names_file and path[0] != "/" and not by_name and not tree.is_part(file)
        found = found or ([] if is_exact else self._namesakes(path))
        if found := found or self.from_twins(file, path):
            pages = [each for each in found if each.suffix in MARKUP]
            is_name = by_name and syntax == LinkSyntax.DOCUMENT and "/" not in path
            return pages if is_name and pages else found_elsewhere(found[0])
        # What leaves the sources may lead to a sister site, as one book's links do to another's.
        is_page = syntax in (LinkSyntax.MARKUP, LinkSyntax.DOCUMENT) and names_file and path[0] == "."
        if _OTHER_COMPONENT.search(written) or (is_page and not tree.root_of(absolute(file.parent / path))):
            return OUTSIDE
        # A plugin often writes what a page includes, and Sphinx finds other projects' pages by name.
        is_new = self._strange_folder(route_of(path)) and not self.named_like(routes[0])
        is_foreign = syntax == LinkSyntax.FILE or (syntax == LinkSyntax.DOCUMENT and is_new)
        if is_foreign and tree.mentions("page_makers"):
            return MADE_IN_BUILD
        return self._missing(file, path, routes[0], names_file)

    def find_label(self, name: str) -> list[Path] | Finding:
        """The document that defines one of Sphinx's labels."""
        if file := self._labels.get(" ".join(name.lower().split())):
            return [file]
        if shared_pattern("made").fullmatch(name) or self._tree.mentions("label_makers"):
            return MADE_IN_BUILD
        return Finding(Verdict.NOT_FOUND, Reason(ReasonCode.NO_LABEL, quote=name))

    def from_twins(self, file: Path, path: str) -> list[Path]:
        """Finds what a path names from a page that includes its file, from a namesake, or from a folder above."""
        twins = [each for each in self.named_like(route_of(file)) if each.name == file.name]
        folders = [each.parent for each in twins + self._tree.includers.get(file.name, [])]
        if self._generator.config:
            folders += (self._tree.top, *(self._tree.roots if self._generator.from_top else ()))
        elif read_front_matter(file):
            folders += file.parents[:3]
        places = [absolute(each / path) for each in folders if path[:1] != "/"]
        # What climbs out of the sources may reach the site's root, where the static files are.
        places += (each / path.lstrip("./") for each in self._tree.static if path.startswith("../"))
        return list(filter(os.path.exists, places))

    def _routes(self, file: Path, path: str, starts: list[Path], names_file: bool) -> list[Route]:
        """Where a path may lead: from the address of its page, and from each folder at which it may start."""
        own, is_deeper = self._own_route.get(file, route_of(file)), self._generator.folder_urls
        page = own if is_deeper or not route_of(file.name) else own[:-1]
        routes = [] if path[0] == "/" else [route_of(Path("/", *page, path))]
        if routes == [own] and not path.endswith(("/", ".")):  # `index` is the folder's page, not this one.
            routes = [route_of(file.parent / path)]
        if routes and path[-1] == "/" and not is_deeper:  # Such a site may well make folders of its pages.
            routes.append(route_of(Path("/", *own, path)))
        if len(starts) == 1:
            # A page's own files may lie among the static ones.
            root = self._tree.root_of(file) or file.parent
            routes += (route_of(each) + routes[0][len(route_of(root)) :] for each in self._tree.static)
            is_file = names_file or "." in Path(path).name
            return routes + [route_of(starts[0] / path)] * (is_file or not is_deeper)
        for start in map(route_of, starts):
            routes += (start + rest for rest in self._without_prefixes(route_of(path), start[-1:]))
        return routes

    def _without_prefixes(self, steps: Route, more: Route = ()) -> list[Route]:
        """A route, and the same without each of its first steps that the site may have added."""
        known = self._prefix_words.union(more)
        return [steps[count:] for count in range(len(steps) + 1) if known.issuperset(steps[:count])]

    def _namesakes(self, path: str) -> list[Path]:
        """The pages and the site's files that have a path's last name, unless nothing explains its folder."""
        route, site = route_of(path), self._tree.folder
        # Without a config file, where an address starts is the host's affair, but not how it goes on.
        is_placed = path[0] != "/" or self._generator.config or self.named_like(route[:-2])
        folder = self._strange_folder(route[-2:]) if is_placed else None
        if folder and not (self.named_like((folder,)) or self._is_named(folder, "added_folders")):
            return self.pages_ending_like(path)  # Perhaps of another site in the same repository.
        return [each for each in self.named_like(route) if each.suffix in MARKUP or site in each.parents]

    def pages_ending_like(self, path: str) -> list[Path]:
        """The sources whose paths end as this one does, in the last folder and the name."""
        end = tuple(step for step in route_of(path) if step[0] not in ".@~")[-2:]
        pages = (each for each in self.named_like(end) if each.suffix in MARKUP - HTML)
        return [each for each in pages if route_of(each)[-len(end) :] == end]

    def _strange_folder(self, route: Route) -> str | None:
        """The first folder of a route that none of the site's own addresses has."""
        return next((each for each in route[:-1] if each not in self._folders), None)

    def _is_named(self, folder: str, list_name: str) -> bool:
        """Whether the project, or a list of generators.toml, names a folder."""
        is_listed = shared_pattern(list_name).fullmatch(folder)
        return bool(is_listed) or folder in self._tree.named or folder in self._tree.in_menus

    def named_like(self, route: Route) -> list[Path]:
        self._index()
        return self._by_last_name.get(skeleton("".join(route[-1:])), [])

    def _missing(self, file: Path, path: str, route: Route, names_file: bool) -> Finding:
        tree, root = self._tree, self._tree.root_of(file) or self._tree.folder
        place = absolute(root / path.lstrip("/") if path[0] == "/" else file.parent / path)
        route, start = route_of(place) if names_file or path[0] == "/" else route, route_of(root)
        is_inside = route[: len(start)] == start
        if path[0] == "/":
            first = "".join(route_of(path)[:1])
            is_ours = f"{path}/".startswith(tree.published_at)
            is_ours &= not shared_pattern("neighbours").fullmatch(first)
            is_inside = self._generator.has_host and (is_ours or first in self._folders)
        if not (place.is_relative_to(tree.top) if names_file else is_inside):
            return OUTSIDE
        steps = route[len(start) :] or route_of(path)
        texts = list(map("/".join, self._without_prefixes(steps)))
        is_address = path[0] == "/" or place.suffix not in MARKUP - HTML
        is_usual = is_address and any(map(shared_pattern("made", "(?:.*/)?(?:{})").fullmatch, texts))
        if (
            is_usual
            or self._is_ignored(texts, place, root)
            or self._may_be_made(route_of(path), steps, place)
        ):
            return MADE_IN_BUILD
        code, shown = (ReasonCode.NO_FILE, shown_path(place)) if names_file else (ReasonCode.NO_PAGE, path)
        return Finding(Verdict.NOT_FOUND, Reason(code, url=shown))

    def _may_be_made(self, written: Route, steps: Route, place: Path) -> bool:
        """Whether the build may make a target: the project names it, or the first of its folders that is missing."""
        tree, name = self._tree, place.name.lower()
        as_address, as_file = ("", *steps), route_of(place)
        pairs = map("/".join, (*pairwise(as_address), *pairwise(as_file)))
        is_open = not tree.open_folders.isdisjoint(pairs)
        if is_open or (place.suffix in ("", *MARKUP) and tree.lacks_sources):
            return True
        is_prefixed = len(written) > 2 and written[1] in self._folders
        if folder := self._strange_folder(written[is_prefixed:]):
            return self._is_named(folder, "neighbours")
        names = {"/".join(as_address[-2:]), "/".join(as_file[-2:])}
        names = {f"{place.stem.lower()}.html"} if place.suffix in MARKUP - HTML else names
        # Where the sources have a page of this name, a script that names it means that one.
        if not any(map(tree.root_of, self.named_like(steps))):
            names |= {name + each for each in ([""] if place.suffix else MARKUP)}
        return bool(route_of(name)) and not names.isdisjoint(tree.named)

    def _is_ignored(self, texts: list[str], place: Path, root: Path) -> bool:
        """Whether git ignores a file that would answer for an address, as it does what a build makes."""
        starts = (root, *self._tree.static, *self._tree.roots)
        places = {place, *(each / text for each in starts for text in texts)}
        endings = ["", "/", ".md", ".mdx", ".rst"] if place.suffix in ("", *HTML) else [""]
        if place.suffix in HTML and is_ignored(root / f"any-page{place.suffix}"):
            endings = endings[2:]  # A rule for every built page says nothing of this one.
        named = (is_ignored(Path(f"{each}{end}"), end == "/") for each in places for end in endings)
        return any(named) and not is_ignored(root, is_folder=True)

    def _index(self) -> None:
        """Lists each file under its path, and under the addresses that its front matter gives it."""
        if self._by_route:
            return
        outer = len(route_of(self._tree.top.parent))  # Steps that only tell where the project lies.
        for file in self._tree.files:
            root, route = self._tree.root_of(file), route_of(file)
            front = read_front_matter(file) if root and file.suffix.lower() in MARKDOWN | HTML else []
            # A page that has its folder's name may be that folder's page.
            routes = [route, route[:-1]] if route[-1:] == route[-2:-1] else [route]
            for key, value in front:
                if root and value and shared_pattern("address_fields").fullmatch(key):
                    folders = [route_of(root)] if value[0] == "/" else [route[:-1], route_of(file.parent)]
                    routes += (route_of(Path("/", *each, value.lstrip("/"))) for each in folders)
                    if key in ("slug", "permalink", "url") or (key == "id" and file not in self._own_route):
                        self._own_route[file] = routes[-1]
            is_renamed = file in self._own_route and not self._generator.by_name
            for each in set(routes[is_renamed:]):
                self._by_route[each].append(file)
            names = [each[-1] for each in routes if each] + [file.name.partition(".")[0]] * bool(root)
            # An address may hold a page's title or category.
            titles = (value for key, value in front if key in ("title", "category", "categories"))
            names += ("".join(route_of(each.replace(" ", "-"))) for each in titles)
            for name in set(map(skeleton, names)) - {""}:
                self._by_last_name[name].append(file)
            for folder in file.parents[:3] if root else ():
                self._by_last_name.setdefault(skeleton(_FILE_MARKS.sub("", folder.name)), [folder])
            if root and "[" not in file.name:
                self._folders.update(route_of(file.parent)[outer:], *(each[outer:-1] for each in routes))
        self._folders |= self._prefix_words

    @cached_property
    def _labels(self) -> dict[str, Path]:
        labels: dict[str, Path] = {}
        for file in filter(self._tree.owns, self._tree.files):
            with suppress(OSError, SabaError):
                labels |= dict.fromkeys(self._projects.read(file).labels, file)
        return labels

    @cached_property
    def _prefix_words(self) -> frozenset[str]:
        """The steps that may stand before a page's own path, such as `docs`, `v3` and `fa`."""
        words = {step for root in self._tree.roots for step in route_of(root.name)}
        for name, value in self._tree.settings:
            if shared_pattern("prefix_keys").search(name):
                words.update(route_of(name.replace(".", "/")), route_of(value.replace("..", "")))
        return frozenset(words)

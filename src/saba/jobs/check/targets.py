"""Works out what a link points to: a URL, a file, or nothing that can be checked."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from saba.formats.documents.configs import read_front_matter
from saba.formats.documents.markdown_dialects import Dialect
from saba.formats.documents.parsed import LinkSyntax, ParsedDocument, RawLink
from saba.formats.documents.reading import HTML, MARKDOWN, MARKUP
from saba.formats.lists.addresses import read_address
from saba.jobs.check.folders import absolute, is_ignored, repository_of
from saba.jobs.check.kinds import kinds_of
from saba.jobs.check.local import LocalFiles
from saba.jobs.check.projects import Projects
from saba.jobs.check.records import MADE_IN_BUILD, OUTSIDE, Finding, Kind, Link, Target, unknown
from saba.jobs.check.settings import CheckSettings
from saba.jobs.check.source_search import SourceSearch, found_elsewhere, route_of
from saba.jobs.check.source_trees import Generator, SourceTree
from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import DEAD, SabaError, Verdict
from saba.web.urls.normal import Resolver, normalise, path_and_query, resolve, spelling_of
from saba.web.urls.redaction import without_credentials

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_MOST_TWINS = 20
# An address on the web may really hold the later marks, as in /$FILE/a.pdf and ?id={A-1}.
_TEMPLATE = re.compile(
    r'\{\{|\[\[|\{%|\$\{|<%|<\?|\\"|^`|^\$[A-Z_]{3}|^[^:]*?(?:@[A-Z_]{3,}@|/<\w|\{[\w.-]+\})'
)
_AS_BROWSERS_READ = str.maketrans("\\", "/", "\t\n\r")
INVALID = Finding(Verdict.UNREACHABLE, Reason(ReasonCode.INVALID_URL))


def web_link(found: RawLink, file: str | None = None, resolver: Resolver | None = None) -> Link:
    """Makes a link to the web. An absolute URL is shown as written, less any password; others as they resolve."""
    reference, (_, mark, fragment) = found.reference, found.reference.partition("#")
    if found.bare:
        url = read_address(reference.replace(" ", "%20")).url
    else:
        url = resolver.resolve(reference) if resolver else normalise(reference)
    written = url is None or reference.lower().startswith(("http://", "https://"))
    page = file if file and "://" in file else None
    resolved = url and (spelling_of(url, "http://" * found.bare + reference, page) or url)
    shown = without_credentials(reference) if written else f"{resolved}{mark}{fragment}"
    target = Target(url, fragment, found.bare) if url else INVALID
    return Link(shown, target, file, found.line or None, found.doubt, written and shown != reference)


def links_of_page(document: ParsedDocument, url: str, charset: str) -> Iterator[Link]:
    """The links of a page on the web. None of them ever leads to a file on this machine."""
    resolver = Resolver(resolve(url, document.base or "") or url, charset)
    for found in _distinct(document):
        if _scheme(found.reference) in ("", "http", "https") and found.reference != "#":
            yield web_link(found, url, resolver)


class Locator:
    """Works out the target of each link in a file."""

    def __init__(self, settings: CheckSettings, projects: Projects) -> None:
        self._projects, self.files = projects, LocalFiles(settings, projects, self._target_of, self._files_at)
        self._search = cache(lambda tree: SourceSearch(tree, projects))
        self._plain_tree = cache(lambda folder: SourceTree(folder, Generator(), []))
        self._as_code_host = settings.generator == "github"
        self._lenient = bool(settings.root_dir or settings.fallback_extensions)
        self.templates = 0  # Links that only a build can spell out.
        self._root = settings.root_dir and str(absolute(settings.root_dir))
        if self._root and not Path(self._root).is_dir():
            raise SabaError(f"--root-dir {settings.root_dir} is not a folder; check its spelling.")
        self._base = settings.base_url and normalise(settings.base_url)
        if settings.base_url and not self._base:
            raise SabaError(f"--base-url {settings.base_url} is not a URL; give one like https://host/docs/.")
        if self._base and not re.search(r"/$|\?|\.(?:html?|php|md)$", path_and_query(self._base)):
            self._base += "/"

    def links(self, document: ParsedDocument, path: Path, top: Path) -> Iterator[Link]:
        """The links of a file, with their targets. `top` is the folder that the user named."""
        file, name, suffix = absolute(path), str(path), path.suffix.lower()
        inside = quote(os.fsencode(os.path.relpath(file, self._root or top)))
        address = self._base and resolve(self._base, inside)
        base = document.base
        if base:
            address = resolve(address, base) if address else normalise(base)
        resolver = Resolver(address) if address else None
        # The links of a template or an example start from a page that we may not see.
        may_be_part = suffix not in MARKDOWN or path.stem.lower().endswith("template")
        is_part = may_be_part and not self._lenient and self._tree_for(file, top).is_part(file)
        part_doubt = ReasonCode.MADE_IN_BUILD if is_part else None
        for found in _distinct(document):
            reference = found.reference
            in_source = found.syntax in (LinkSyntax.DOCUMENT, LinkSyntax.LABEL, LinkSyntax.FILE)
            # Antora's `module:page.adoc` has no scheme.
            is_name = (
                suffix == ".adoc" and found.syntax != LinkSyntax.URL and not re.search("//|^data:", reference)
            )
            scheme = "" if is_name or found.syntax == LinkSyntax.LABEL else _scheme(reference)
            # In prose, http://host:port and file:///path are examples.
            is_prose = found.syntax == LinkSyntax.URL and suffix in MARKUP - HTML
            if _TEMPLATE.search(reference):
                self.templates += 1
            elif reference.startswith("//") and not resolver:
                yield web_link(found._replace(reference=f"https:{reference}"), name)
            elif found.bare or scheme in ("http", "https"):
                link = self._published(web_link(found, name, resolver), file)
                is_example = is_prose and link.target is INVALID
                yield link._replace(target=unknown(ReasonCode.INVALID_URL)) if is_example else link
            elif scheme == "file":
                local = re.sub(r"^file:(?://[^/]*)?", "", reference, flags=re.IGNORECASE)
                doubt = ReasonCode.OUTSIDE_PROJECT if is_prose else found.doubt
                yield Link(reference, _local(local, file, "/", False), name, found.line, doubt)
            elif scheme or reference == "#":
                continue
            elif resolver and not in_source and (base or reference[0] != "#"):
                yield self._published(web_link(found, name, resolver), file)
            else:
                target = self._target(found, file, base, top)
                kinds, doubt = self._kinds(found, file, top, target), found.doubt or part_doubt
                yield Link(reference, target, name, found.line, doubt, kinds=kinds)

    def _kinds(self, found: RawLink, file: Path, top: Path, target: Target | Finding) -> tuple[Kind, ...]:
        tree = self._projects.tree_of(file)
        if not tree and (self._as_code_host or file.suffix.lower() in HTML):
            return ()
        path, search = _path_and_fragment(found.reference)[0], self._search(self._tree_for(file, top))
        if isinstance(target, Finding) and target.verdict not in DEAD:
            # An unknown link says nothing for our reading, unless a page's path ends as its own does.
            is_close = target.reason.code == ReasonCode.FOUND_ELSEWHERE and search.pages_ending_like(path)
            return kinds_of(found, file, tree, []) if is_close else ()
        is_lost = not self.files.exists(target)
        return kinds_of(found, file, tree, search.named_like(route_of(path)) if is_lost else [], is_lost)

    def _tree_for(self, file: Path, top: Path) -> SourceTree:
        return self._projects.tree_of(file) or self._plain_tree(repository_of(file.parent) or absolute(top))

    def _target_of(self, reference: str, file: Path) -> Target | Finding | None:
        syntax = LinkSyntax.URL if file.suffix.lower() in HTML else LinkSyntax.FILE
        document = ParsedDocument([RawLink(0, reference, syntax=syntax)])
        return next((link.target for link in self.links(document, file, file.parent)), None)

    def _files_at(self, reference: str, file: Path) -> list[Path]:
        target = self._target_of(reference, file)
        if isinstance(target, Target) and target.place != str(file) and os.path.isfile(target.place):  # noqa: PTH113
            return [Path(target.place)]
        tree = self._projects.tree_of(file)  # Each generator has its own folders for what pages include.
        namesakes = self._search(tree).pages_ending_like(reference) if tree else []
        return [each for each in namesakes if each != file]

    def _target(self, found: RawLink, file: Path, base: str | None, top: Path) -> Target | Finding:
        tree = self._projects.tree_of(file)
        plain = self._plain_target(found, file, base) if self._lenient or not tree else MADE_IN_BUILD
        if tree:
            target = self._in_sources(tree, found, file)
            # The user may know of more than the config file tells.
            return plain if not self.files.exists(target) and self.files.exists(plain) else target
        if not isinstance(plain, Target) or (plain.served and (self._root or self.files.exists(plain))):
            return plain
        if self.files.exists(plain):
            # A site's /docs/ need not be the repository's folder of that name.
            is_address = found.reference[0] == "/" and plain.fragment and not Path(plain.place).suffix
            return OUTSIDE if is_address and self.files.check(plain).verdict in DEAD else plain
        if is_ignored(Path(plain.place), plain.place.endswith("/")) and not is_ignored(file):
            return MADE_IN_BUILD
        return (not self._as_code_host and self._for_unknown_generator(found, file, top)) or plain

    def _in_sources(self, tree: SourceTree, found: RawLink, file: Path) -> Target | Finding:
        search, (path, fragment) = self._search(tree), _path_and_fragment(found.reference)
        if found.syntax == LinkSyntax.LABEL:
            files, fragment = search.find_label(found.reference), ""
        else:
            files = search.find(file, path, found.syntax) if path else [file]
        is_myst = tree.generator.dialect == Dialect.MYST and found.syntax == LinkSyntax.MARKUP
        if is_myst and not (path and fragment):
            # MyST takes what is no file for a label, which may be another project's.
            label = search.find_label(path or fragment)
            is_name = isinstance(files, Finding) and not re.search(r"/|\.(?:md|rst|html)$", path)
            is_foreign = label == MADE_IN_BUILD and (
                re.search("[./_A-Z]", fragment) or tree.mentions("page_makers")
            )
            is_foreign = is_foreign and self.files.check(Target(str(file), fragment)).verdict != Verdict.OK
            if isinstance(label, list) or is_name or is_foreign:
                files, fragment = label, ""
        if isinstance(files, Finding):
            return files
        if not path and self.files.check(Target(str(file), fragment)).verdict in DEAD:
            files = [file, *tree.includers.get(file.name, ())]
        if not files[0].exists():  # A symbolic link to what the build makes.
            return MADE_IN_BUILD
        # Versions and translations share their addresses, and the link may mean any of them.
        for each in files[:_MOST_TWINS]:
            if self.files.check(target := Target(str(each), fragment)).verdict != Verdict.NOT_FOUND:
                return target if tree.root_of(each) == tree.root_of(files[0]) else found_elsewhere(each)
        return Target(str(files[0]), fragment)

    def _for_unknown_generator(self, found: RawLink, file: Path, top: Path) -> Finding | None:
        """The doubt about a link that fails on a code host, but that some generator would make work."""
        path = _path_and_fragment(found.reference)[0]
        is_for_site = path[:1] == "/" or file.suffix.lower() not in MARKDOWN or bool(read_front_matter(file))
        search = self._search(self._tree_for(file, top))
        if os.path.isfile(page := absolute(f"{file.parent}/{path}.md")):  # noqa: PTH113
            return found_elsewhere(page)
        if not is_for_site and posixpath.splitext(path)[1] not in ("", *HTML):
            twins = search.from_twins(file, path) if route_of(file.name) else []
            return found_elsewhere(twins[0]) if twins else None
        files = search.find(file, path or ".", found.syntax)
        if file.suffix.lower() in HTML:  # A page among sources may link to one that is yet to be built.
            is_source = isinstance(files, list) and files[0].suffix in MARKUP - HTML
            return MADE_IN_BUILD if is_source else None
        # Many generators make a.md into a/, so that its relative addresses start one folder deeper.
        if is_for_site and os.path.isfile(deeper := absolute(f"{file.with_suffix('')}/{path}")):  # noqa: PTH113
            return found_elsewhere(deeper)
        if isinstance(files, list):
            return found_elsewhere(files[0])
        # No code host finds a page without its ending, so such a link was written for a site.
        is_for_site = is_for_site or Path(files.reason.url or "").suffix in MARKUP - HTML
        return files if is_for_site and files.verdict not in DEAD and files != OUTSIDE else None

    def _plain_target(self, found: RawLink, file: Path, base: str | None) -> Target | Finding:
        if found.syntax in (LinkSyntax.DOCUMENT, LinkSyntax.LABEL):
            return MADE_IN_BUILD
        reference, served = found.reference, file.suffix.lower() in HTML
        if base and reference[0] != "/":
            reference = (base if reference[0] in "#?" else "".join(base.rpartition("/")[:2])) + reference
        root = self._root or self._projects.code_host_root(file)
        target = _local(reference, file, str(root) if root else None, served)
        climbs = reference.startswith("..") and file.is_relative_to(root or "/")
        if root and climbs and isinstance(target, Target) and not Path(target.place).is_relative_to(root):
            if served and self._root:  # A browser cannot climb above the root, and stays there.
                return _local(f"/{file.parent.relative_to(root)}/{reference}", file, self._root, served)
            if not self._root and not self.files.exists(target):
                return OUTSIDE  # Such as `../../issues`, which a code host answers.
        return target

    def _published(self, link: Link, file: Path) -> Link:
        """Points a link to the site's own address at its root folder, where the user gave both."""
        target = link.target
        if self._root and self._base and isinstance(target, Target) and target.place.startswith(self._base):
            inside = f"/{target.place.removeprefix(self._base)}#{target.fragment}"
            return link._replace(target=_local(inside, file, self._root, file.suffix.lower() in HTML))
        return link


def _path_and_fragment(reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    return os.fsdecode(unquote_to_bytes(address.partition("?")[0])).replace("\0", ""), fragment


def _distinct(document: ParsedDocument) -> Iterable[RawLink]:
    return {(found.line, found.reference): found for found in document.links}.values()


def _local(reference: str, file: Path, root: str | None, served: bool) -> Target | Finding:
    """The file that an address leads to from `file`, where `/` stands for the folder `root`."""
    address, _, fragment = reference.partition("#")
    address = re.sub("%2[fF]", "%252F", address)  # An escaped slash parts no folders.
    path = _path_and_fragment(address.translate(_AS_BROWSERS_READ) if served else address)[0]
    if not path:
        return Target(str(file), fragment)
    if not path.startswith("/"):
        place = os.path.normpath(f"{file.parent}/{path}")
    elif root:
        place = f"{root.rstrip('/')}/{os.path.normpath(path).strip('/')}"
    else:
        return unknown(ReasonCode.NO_ROOT)
    return Target(place.rstrip("/") + "/" * path.endswith("/") or "/", fragment, served=served)


def _scheme(reference: str) -> str:
    return match[1].lower() if (match := _SCHEME.match(reference)) else ""

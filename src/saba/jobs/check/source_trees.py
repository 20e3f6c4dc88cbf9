"""Reads what a site's own files say of it: where its sources lie, and what its build may add to them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from glob import glob
from itertools import chain, islice, pairwise
from pathlib import Path

import msgspec

from saba.formats.documents import slugs
from saba.formats.documents.configs import Setting, read_front_matter, start_of
from saba.formats.documents.markdown_dialects import GENERATOR_LISTS, Dialect
from saba.formats.documents.parsed import ANY_ANCHOR
from saba.formats.documents.reading import HTML, MARKDOWN, MARKUP
from saba.jobs.check.folders import absolute, repository_of, walk

_MOST_FILES, _MOST_PAGES, _LONGEST_PAGE = 200_000, 10_000, 2**18
_MOST_SEARCHED, _LONGEST_SEARCHED = 3000, 2**17
_MARK_AND_FILE = r"(?m)(?:{}).{{0,200}}?(?<![\w.-])([\w.-]+\.(?:mdx?|rst|adoc))\b"
_ID_OR_HEADING = re.compile(r"""(?:\sid=["']|## )(\w[\w -]{0,99})""")
# A path, a file's name or a quoted word, outside comments and addresses on the web.
_PATH = re.compile(
    r"""(?m)^[ \t]*+(?://|[#*] ).*|://\S++"""
    r"""|(?<![\w./-])([\w.-]*+/[\w./-]*+|[\w-]++\.[\w.-]++|(?<=["'])[\w-]++(?=["'])|[\w-]++(?=@))"""
)
_REDIRECTED, _IGNORED = re.compile(r"(?m)^(/[\w/-]*[\w-])(?:/\*|/?[ \t])"), re.compile(r"(?m)^/?([\w-]+)")
_ID_START = re.compile(r"""(?:#|\bid=\{?["'`]{1,2})([a-z][\w-]{2,40})[-_](?:\$?\{|["'] *\+)""")
_WHOLE_PAGE = re.compile(r"\A---|<(?:html|head|body|title|meta|!doctype)\b", re.IGNORECASE)
_TEMPLATE_MARK = re.compile(r"\A---|\{[{%]")
_OPTION = re.compile(r"""\b(?:page-aliases|toctree|slug)["']?:.*""")


class Generator(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A site generator's rules: one table of data/generators.toml, which explains the fields."""

    config: tuple[str, ...] = ()
    needs_key: str | None = None
    sources: tuple[str, ...] = (".",)
    sources_key: str | None = None
    more_sources_key: str | None = None
    static: tuple[str, ...] = ()
    static_key: str | None = None
    site_key: str | None = None
    endings: frozenset[str] = MARKDOWN
    dialect: Dialect = Dialect.COMMON
    folder_urls: bool = False
    from_top: bool = False
    by_name: bool = False
    has_host: bool = True


@cache
def shared_pattern(name: str, within: str = "{}") -> re.Pattern[str]:
    """Compiles one of the lists of generators.toml that hold for any generator into a regular expression."""
    return re.compile(within.format("|".join(GENERATOR_LISTS["any"][name])), re.IGNORECASE)


def matching(folder: Path, globs: Iterable[str]) -> list[Path]:
    return [folder / name for each in globs for name in sorted(glob(each, root_dir=folder))]  # noqa: PTH207


def _pieces_of_paths(found: Iterable[str], more: Iterable[str]) -> set[str]:
    """Each step and pair of steps of some paths, and of those in texts: `a`, `b.md` and `a/b` for `a/b.md`."""
    quoted = (path for text in more for path in _PATH.findall(f'"{text}"'))
    paths = [path.lower().split("/") for path in {*found, *quoted}]
    pairs = (f"{folder}/{name.partition('.')[0]}" for steps in paths for folder, name in pairwise(steps))
    return {*pairs, *(step for steps in paths for step in steps)}


class SourceTree:
    """The sources of one site: its folder, its generator, and what the config file says of them."""

    def __init__(self, folder: Path, generator: Generator, settings: list[Setting]) -> None:
        self.folder, self.generator, self.settings = folder, generator, settings
        self._build_settings = [each for each in settings if not shared_pattern("menu_keys").search(each[0])]
        self.top = repository_of(folder) or folder
        named = self._folders(generator.sources_key)
        self.roots = named or self._folders(generator.more_sources_key, generator.sources)
        self.static = self._folders(generator.static_key, generator.static)
        self._starts = frozenset((*self.roots, *self.static))
        address = re.sub(r"^(?:\w+:)?//[^/]*", "", "".join(self._values(generator.site_key)[:1]))
        self.published_at = address.rstrip("/") + "/" if re.fullmatch("/[^${]*", address) else "/"

    @cached_property
    def files(self) -> list[Path]:
        """The files of the whole project, the site's hidden folders too."""
        beside = (each for each in self.roots if self.top not in each.parents)
        tops = dict.fromkeys((self.top, *self.folder.glob(".*press"), *beside))
        return [file for each in tops for file in islice(walk(each), _MOST_FILES)]

    @cached_property
    def theme_anchors(self) -> set[str]:
        """The skeletons of the ids and headings that the site's own layouts and plugins may add to any page."""
        # Where a component works out an id, as in `prop-${name}`, any end may follow its start.
        starts = {slugs.skeleton(each) + ANY_ANCHOR for each in self._found_in("component_files", _ID_START)}
        return {*starts, *map(slugs.skeleton, self._found_in("theme_files", _ID_OR_HEADING))}

    @cached_property
    def named(self) -> set[str]:
        """The pieces of the paths that the project's settings, code and data hold, which its build may make."""
        in_code = self._found_in("code_files", _PATH, "menu_files")
        options = self._found_in("option_files", _OPTION)
        return _pieces_of_paths(in_code, chain(*self._build_settings, options, [f"{self.top.name}/"]))

    @cached_property
    def in_menus(self) -> set[str]:
        """The same for its menus, which may keep the name of a page that was deleted."""
        return _pieces_of_paths(self._found_in("menu_files", _PATH), chain(*self.settings))

    @cached_property
    def open_folders(self) -> set[str]:
        """Where anything may answer, as `parent/name`: by `[name].md`, a .gitignore, `/old/*` or a mount."""
        paths = self._values(r".*mounts\.target")
        for folder in {each.parent for each in self.files if self.root_of(each.parent)}:
            paths += (f"{folder}/{each}" for each in _IGNORED.findall(start_of(folder / ".gitignore")))
            paths += (str(each) for each in (folder, folder.parent) if any(each.glob("[[][!.[]*")))
        moved = self._found_in("redirect_files", _REDIRECTED)
        paths += (each for each in moved if not any(Path(f"{root}{each}").is_dir() for root in self.roots))
        return {"/".join(each.lower().split("/")[-2:]) for each in paths}

    @cached_property
    def lacks_sources(self) -> bool:
        """Whether the site takes pages from a git submodule that is not checked out."""
        paths = re.findall(r"(?m)^\s*path *= *(?!.*theme)(.+)", start_of(self.top / ".gitmodules"))
        absent = (each for each in paths if not any((self.top / each).glob("*")))
        values = "\n".join(value for _, value in self.settings)
        return any(self.root_of(self.top / each) or each in values for each in absent)

    @cached_property
    def includers(self) -> dict[str, list[Path]]:
        """The pages that take in the text of a file, or are symbolic links to it, by that file's name."""
        found, inclusion = defaultdict(list), shared_pattern("inclusions", _MARK_AND_FILE)
        for page in islice((each for each in self.files if each.suffix in MARKUP - HTML), _MOST_PAGES):
            names = inclusion.findall(start_of(page, _LONGEST_PAGE))
            for name in {Path(os.path.realpath(page)).name, *names} - {page.name}:
                found[name].append(page)
        return found

    def root_of(self, file: Path) -> Path | None:
        """The nearest folder above a file at which addresses start."""
        return next((folder for folder in file.parents if folder in self._starts), None)

    def owns(self, file: Path) -> bool:
        if file.suffix.lower() in HTML:  # A template or a source. Any other is a built page.
            return file.is_relative_to(self.folder) and (self.is_part(file) or bool(read_front_matter(file)))
        return file.suffix.lower() in self.generator.endings and self.root_of(file) is not None

    def is_part(self, file: Path) -> bool:
        """Whether a file is made to be included in other pages, whose place and anchors are then its own."""
        is_named = shared_pattern("parts").search(file.as_posix(), len(str(self.top)))
        if file.suffix.lower() not in HTML:
            return bool(is_named)
        if not is_named:
            is_in_site = self.generator.config and self.root_of(file)
            return bool(is_in_site and not _WHOLE_PAGE.search(start_of(file, _LONGEST_SEARCHED)))
        # A built site may have pages in a folder of such a name, but its home page is no template.
        above = file.parents[is_named.string.count("/", is_named.start() + 1) :]
        homes = (start_of(each / "index.html") for each in above if each.is_relative_to(self.top))
        return not any(home and not _TEMPLATE_MARK.search(home) for home in homes)

    def mentions(self, list_name: str) -> bool:
        """Whether a setting matches a list of generators.toml."""
        return any(shared_pattern(list_name).search("=".join(each)) for each in self._build_settings)

    def _found_in(self, list_name: str, pattern: re.Pattern[str], *but: str) -> set[str]:
        """Searches the files whose paths match one list of generators.toml and no other, the site's own first."""
        start, others = len(str(self.top)), [shared_pattern(each) for each in ("unsearched", *but)]
        files = (each for each in self.files if shared_pattern(list_name).search(str(each), start))
        kept = [each for each in files if not any(other.search(str(each), start) for other in others)]
        kept.sort(key=lambda each: (self.folder not in each.parents, len(each.parts)))
        texts = (start_of(each, _LONGEST_SEARCHED) for each in kept[:_MOST_SEARCHED])
        return {each for text in texts for each in pattern.findall(text)}

    def _values(self, key: str | None) -> list[str]:
        return [value for name, value in self.settings if key and value and re.fullmatch(key, name)]

    def _folders(self, key: str | None, globs: Iterable[str] = ()) -> list[Path]:
        folders = [absolute(self.folder / value) for value in self._values(key)]
        folders += map(absolute, matching(self.folder, globs))
        # A config file does not get to send the search all over this machine.
        bound = repository_of(self.folder) or self.folder.parent
        return [each for each in filter(os.path.isdir, dict.fromkeys(folders)) if each.is_relative_to(bound)]

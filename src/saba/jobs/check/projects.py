"""Finds which project a file belongs to: its repository, its site generator, and so how it is read."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from glob import glob
from itertools import islice, pairwise
from pathlib import Path

import msgspec

from saba.formats.documents import slugs
from saba.formats.documents.configs import Setting, read_config, read_front_matter, start_of
from saba.formats.documents.markdown_dialects import GENERATOR_LISTS, Dialect
from saba.formats.documents.parsed import ParsedDocument
from saba.formats.documents.reading import HTML, MARKDOWN, MARKUP, DocumentRules, content_of, read_bytes
from saba.jobs.check.folders import absolute, repository_of, walk
from saba.jobs.check.settings import CheckSettings
from saba.records.rows import SabaError

_MOST_FILES, _MOST_SEARCHED, _LONGEST_SEARCHED = 200_000, 3000, 2**17
_MARK_AND_FILE = r"(?m)(?:{}).{{0,200}}?(?<![\w.-])([\w.-]+\.(?:mdx?|rst|adoc))\b"
_ID_OR_HEADING = re.compile(r"""(?:\sid=["']|## )(\w[\w -]{0,99})""")
# A path, a file's name or a quoted word, outside comments and addresses on the web.
_PATH = re.compile(
    r"""(?m)^[ \t]*+(?://|[#*] ).*|://\S++"""
    r"""|(?<![\w./-])([\w.-]*+/[\w./-]*+|[\w-]++\.[\w.-]++|(?<=["'])[\w-]++(?=["'])|[\w-]++(?=@))"""
)
_REDIRECTED, _IGNORED = re.compile(r"(?m)^(/[\w-]+)/\*"), re.compile(r"(?m)^/?([\w-]+)")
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


def _matching(folder: Path, globs: Iterable[str]) -> list[Path]:
    return [folder / name for each in globs for name in sorted(glob(each, root_dir=folder))]  # noqa: PTH207


def _pieces_of_paths(found: Iterable[str], more: str) -> set[str]:
    """Each step and pair of steps of some paths, and of those in a text: `a`, `b.md` and `a/b` for `a/b.md`."""
    paths = [path.lower().split("/") for path in {*found, *_PATH.findall(more)}]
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
        return set(map(slugs.skeleton, self._found_in("theme_files", _ID_OR_HEADING)))

    @cached_property
    def named(self) -> set[str]:
        """The pieces of the paths that the project's settings, code and data hold, which its build may make."""
        in_code = self._found_in("code_files", _PATH, "menu_files")
        options = self._found_in("option_files", _OPTION)
        return _pieces_of_paths(in_code, f"{self._build_settings} {options} {self.top.name}/")

    @cached_property
    def in_menus(self) -> set[str]:
        """The same for its menus, which may keep the name of a page that was deleted."""
        return _pieces_of_paths(self._found_in("menu_files", _PATH), str(self.settings))

    @cached_property
    def open_folders(self) -> set[str]:
        """Where anything may answer, as `parent/name`: by `[name].md`, a .gitignore, `/old/*` or a mount."""
        paths = self._values(r".*mounts\.target")
        for folder in {each.parent for each in self.files if self.root_of(each.parent)}:
            paths += (f"{folder}/{each}" for each in _IGNORED.findall(start_of(folder / ".gitignore")))
            paths += [str(folder)] if any(folder.glob("[[][!.[]*")) else []
        moved = self._found_in("redirect_files", _REDIRECTED)
        paths += (each for each in moved if not any(Path(f"{root}{each}").is_dir() for root in self.roots))
        return {"/".join(each.lower().split("/")[-2:]) for each in paths}

    @cached_property
    def lacks_sources(self) -> bool:
        """Whether the site takes pages from a git submodule that is not checked out."""
        paths = re.findall(r"(?m)^\s*path *= *(?!.*theme)(.+)", start_of(self.top / ".gitmodules"))
        absent = (each for each in paths if not any((self.top / each).glob("*")))
        return any(self.root_of(self.top / each) or each in str(self.settings) for each in absent)

    @cached_property
    def includers(self) -> dict[str, list[Path]]:
        """The pages that take in the text of a file, or are symbolic links to it, by that file's name."""
        found, inclusion = defaultdict(list), shared_pattern("inclusions", _MARK_AND_FILE)
        for page in islice((each for each in self.files if each.suffix in MARKUP - HTML), _MOST_SEARCHED):
            names = inclusion.findall(start_of(page, _LONGEST_SEARCHED))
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
        return bool(shared_pattern("parts").search(file.as_posix(), len(str(self.top))))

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
        folders += _matching(self.folder, globs)
        # A config file does not get to send the search all over this machine.
        bound = repository_of(self.folder) or self.folder.parent
        return [each for each in filter(os.path.isdir, dict.fromkeys(folders)) if each.is_relative_to(bound)]


class Projects:
    """Knows each file's site, and keeps the documents that were read. Paths are absolute."""

    def __init__(self, settings: CheckSettings) -> None:
        self._chosen, self._encoding = settings.generator, settings.encoding
        try:
            known = msgspec.convert(GENERATOR_LISTS["generators"], dict[str, Generator])
        except msgspec.ValidationError as error:
            raise SabaError(f"generators.toml cannot be used ({error}); mend it.") from error
        self._generators = [each for name, each in known.items() if self._chosen in (None, name)]
        self._above: dict[Path, list[SourceTree]] = {}
        self._trees_in = cache(lambda folder: list(self._find_trees(folder)))
        self.tree_of = cache(
            lambda file: next((each for each in self._around(file.parent) if each.owns(file)), None)
        )
        self._documents: dict[Path, ParsedDocument] = {}

    def expect(self, folder: Path) -> None:
        """Takes a folder that the user named for a site, where `--generator` is given and it has no config file."""
        if self._chosen and self._generators and not self._around(folder):
            chosen = self._generators[0]
            chosen = msgspec.structs.replace(chosen, sources=(".", *chosen.sources))
            self._above[folder] = [SourceTree(folder, chosen, [])]

    def code_host_root(self, file: Path) -> Path | None:
        """The folder at which a link such as `/about.md` starts by default: the top of the repository."""
        root = repository_of(file.parent)
        if root is None or file.suffix.lower() not in HTML:
            return root
        between = [each for each in file.parents if each.is_relative_to(root)]
        is_site = any(self._trees_in(each) for each in between)
        highest_index = [each for each in between if (each / "index.html").exists()][-1:]
        return root if highest_index == [root] and not is_site else None

    def rules_for(self, file: Path) -> DocumentRules:
        if tree := self.tree_of(file):
            # Generators read their sources in no other encoding.
            return DocumentRules(tree.generator.dialect, slugs.any_generator, self._encoding or "utf-8")
        return DocumentRules(Dialect.COMMON, slugs.github if self._chosen else slugs.any_host, self._encoding)

    def read(self, file: Path) -> ParsedDocument:
        """Parses a source file once. Of a built page, which may be one of thousands, only the anchors are kept."""
        document, is_page = self._documents.get(file), file.suffix.lower() in HTML
        if document is None or is_page:
            document = read_bytes(content_of(file), str(file), self.rules_for(file))
            self._documents[file] = msgspec.structs.replace(document, links=[]) if is_page else document
        return document

    def anchors_of(self, file: Path) -> ParsedDocument:
        return self._documents.get(file) or self.read(file)

    def _around(self, folder: Path) -> list[SourceTree]:
        """The sites in this folder and above it, the nearest first. Then those beside it, as in `website/`."""
        if folder not in self._above:
            is_top = folder == folder.parent or os.path.lexists(folder / ".git")
            above = [] if is_top else self._around(folder.parent)
            beside = (
                tree for name in GENERATOR_LISTS["site_folders"] for tree in self._trees_in(folder / name)
            )
            self._above[folder] = [*self._trees_in(folder), *above, *beside]
        return self._above[folder]

    def _find_trees(self, folder: Path) -> Iterator[SourceTree]:
        for generator in self._generators:
            for path in _matching(folder, generator.config):
                settings = read_config(path)
                is_meant = not generator.needs_key or self._chosen or path.stem == "hugo"
                if is_meant or any(re.fullmatch(str(generator.needs_key), name) for name, _ in settings):
                    yield SourceTree(folder, generator, settings)
                    break

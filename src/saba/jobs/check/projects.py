"""Finds which project a file belongs to: its repository, its site generator, and so how it is read."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec

from saba.formats.documents import slugs
from saba.formats.documents.configs import read_config
from saba.formats.documents.markdown_dialects import GENERATOR_LISTS, Dialect
from saba.formats.documents.parsed import ParsedDocument
from saba.formats.documents.reading import HTML, DocumentRules, content_of, read_bytes
from saba.jobs.check.folders import repository_of
from saba.jobs.check.settings import CheckSettings
from saba.jobs.check.source_trees import Generator, SourceTree, matching
from saba.records.rows import SabaError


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
            for path in matching(folder, generator.config):
                settings = read_config(path)
                is_meant = not generator.needs_key or self._chosen or path.stem == "hugo"
                if is_meant or any(re.fullmatch(str(generator.needs_key), name) for name, _ in settings):
                    yield SourceTree(folder, generator, settings)
                    break

"""Walks a project's folders, and reads what it says to leave out: `.gitignore` names files, `.lycheeignore` links."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from saba.records.datafiles import load_lists
from saba.records.rows import SabaError

_log = logging.getLogger(__name__)

# Each pattern, the last first, with whether it ignores and whether it is only for folders.
_Patterns = list[tuple[re.Pattern[str], bool, bool]]
_IgnoreRules = list[tuple[Path, _Patterns]]  # Each .gitignore's folder and patterns, the nearest first.


def absolute(path: str | Path) -> Path:
    """Makes a path absolute, folding `..` as a browser does: without asking where symbolic links lead."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def shown_path(path: str | Path) -> str:
    """A path as a message gives it: from the current folder, if it lies there."""
    return str(path).removeprefix(f"{Path.cwd()}/")


def repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def walk(
    top: Path, obeys_git: bool = True, is_excluded: Callable[[Path], bool] = lambda _: False
) -> Iterator[Path]:
    """The files under a folder in order, but for hidden ones, other people's, and those that git ignores."""
    names = load_lists("folders.toml")
    # A folder that is itself ignored, as a built site is, is read whole.
    inherited = {top: _rules_above(top, is_folder=True) or []}
    for place, folders, files in os.walk(top, onerror=lambda error: _log.warning("%s", error)):
        folder = Path(place)
        rules = _rules_in(folder) + inherited.pop(folder) if obeys_git else []
        folders[:] = sorted(
            name
            for name in folders
            if (name in names["hidden_but_checked"] or name[0] != ".")
            and name not in names["skipped"]
            and not (is_excluded(folder / name) or _ignores(rules, folder / name, is_folder=True))
        )
        inherited |= {folder / name: rules for name in folders}
        paths = (folder / name for name in sorted(files) if name[0] != ".")
        yield from (file for file in paths if not (is_excluded(file) or _ignores(rules, file, False)))


def is_ignored(path: Path, is_folder: bool = False) -> bool:
    """Whether a `.gitignore` names this path or a folder above it, as it does what a build makes."""
    return _rules_above(path, is_folder) is None


def _rules_above(path: Path, is_folder: bool) -> _IgnoreRules | None:
    """The rules of the folders above a path; None if they ignore it or one of those folders."""
    path, rules = absolute(path), _IgnoreRules()
    top = repository_of(path)
    for step in (each for each in reversed((path, *path.parents)) if not top or top in each.parents):
        rules = _rules_in(step.parent) + rules
        if _ignores(rules, step, is_folder or step != path):
            return None
    return rules


def _rules_in(folder: Path) -> _IgnoreRules:
    if not os.path.isfile(file := folder / ".gitignore"):  # noqa: PTH113 (Path.is_file raises on a long name)
        return []
    return [(absolute(folder), _patterns(file.read_text("utf-8-sig", "replace")))]


def _ignores(rules: _IgnoreRules, path: Path, is_folder: bool) -> bool:
    for folder, patterns in rules:
        name = absolute(path).relative_to(folder).as_posix()
        for regex, ignores, is_for_folders in patterns:
            if (is_folder or not is_for_folders) and regex.fullmatch(name):
                return ignores
    return False


@lru_cache(maxsize=256)
def _patterns(text: str) -> _Patterns:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in reversed(text.splitlines()):
        with suppress(ValueError, re.error):  # Git, too, passes over a pattern that it cannot read.
            # A pattern must match a whole path, so stars that stand for all the rest are spelt out.
            glob = re.sub(r"(?<![^!/])(\*?)\*$", lambda end: "**/?*" if end[1] else "?*", line.rstrip("/ "))
            found = GitIgnoreSpec.from_lines([glob], backend="simple").patterns
            patterns += (
                (each.regex, each.include, line.rstrip().endswith("/")) for each in found if each.regex
            )
    return patterns


def lychee_patterns(folders: Iterable[Path]) -> list[re.Pattern[str]]:
    """The patterns of links to leave out, from the `.lycheeignore` of each folder."""
    patterns = []
    for path in dict.fromkeys(absolute(folder) / ".lycheeignore" for folder in folders):
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.is_file() else []
        for number, line in enumerate(map(str.strip, lines), 1):
            try:
                patterns += [re.compile(line)] if line and not line.startswith("#") else []
            except re.error as error:
                raise SabaError(
                    f"{path}, line {number} is no regular expression ({error}); mend it."
                ) from error
    return patterns

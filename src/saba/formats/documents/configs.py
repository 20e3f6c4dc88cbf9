"""Reads the plain values of a config file or of a page's front matter, each format with its own parser.

A config file is never run, so a value that only its code would give is left out.
"""

import ast
import json
import tomllib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from saba.formats.documents.markdown_dialects import FRONT_MATTER

Setting = tuple[str, str]  # A name, in which dots join those of nested tables, and one of its values.

_PYTHON_SETTINGS = ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.keyword
_MOST_CHARACTERS = 2**22
_MOST_FRONT_MATTER = 2**14
_MOST_SETTINGS = 100_000  # YAML's aliases can make a few lines stand for billions.


def read_config(path: Path) -> list[Setting]:
    """A file's settings; none where it cannot be read."""
    return _settings(path.suffix[1:].replace("yaml", "yml"), start_of(path))


def read_front_matter(path: Path) -> list[Setting]:
    found = FRONT_MATTER.match(start_of(path, _MOST_FRONT_MATTER))
    return _settings("toml" if found[1] == "+++" else "yml", found[0].rstrip()[3:-3]) if found else []


def start_of(path: Path, length: int = _MOST_CHARACTERS) -> str:
    """A file's first characters; none where it cannot be read."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(length)
    except OSError:
        return ""


def _settings(syntax: str, text: str) -> list[Setting]:
    try:
        return list(islice(_PARSERS.get(syntax, _script)(text), _MOST_SETTINGS)) if text else []
    except (ValueError, SyntaxError, RecursionError, MemoryError, yaml.YAMLError):
        return []


def _flat(value: object, name: str = "") -> Iterator[Setting]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flat(inner, f"{name}.{key}" if name else str(key))
    elif isinstance(value, list) and value:
        for inner in value:
            yield from _flat(inner, name)
    else:
        yield name, value if isinstance(value, str) else ""


def _python(text: str) -> Iterator[Setting]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, _PYTHON_SETTINGS) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
            values = [each.value for each in ast.walk(node.value) if isinstance(each, ast.Constant)]
            yield from _flat(values, getattr(target, "id", "") or getattr(node, "arg", None) or "")


def _script(text: str) -> Iterator[Setting]:
    """Gives each string of JavaScript or TypeScript, under the keys of the objects around it."""
    import tree_sitter
    import tree_sitter_typescript

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_typescript.language_tsx()))
    waiting: list[tuple[Any, str]] = [(parser.parse(text.encode()).root_node, "")]
    while waiting:
        node, name = waiting.pop()
        if node.type in ("pair", "method_definition", "variable_declarator"):
            key = node.child_by_field_name("key") or node.child_by_field_name("name")
            name = f"{name}.{key.text.decode().strip(chr(34) + chr(39))[:200]}"[-1000:].lstrip(".")
        if node.type in ("string", "template_string"):
            yield name, node.text.decode()[1:-1]
        else:
            waiting += [(child, name) for child in reversed(node.named_children[node.type == "pair" :])]


_PARSERS: dict[str, Callable[[str], Iterator[Setting]]] = {
    "toml": lambda text: _flat(tomllib.loads(text)),
    # This loader makes only text, lists and tables, whatever tag a value has. Its C twin overflows its stack.
    "yml": lambda text: _flat(yaml.load(text, yaml.BaseLoader)),
    "json": lambda text: _flat(json.loads(text)),
    "py": _python,
}

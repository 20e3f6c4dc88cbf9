"""Finds the links and anchors of reStructuredText, as docutils reads it."""

import re
import threading
from itertools import accumulate
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives, roles, states

from saba.formats.documents.html import read_html
from saba.formats.documents.markdown_dialects import GENERATOR_LISTS, role_target, toctree_entry
from saba.formats.documents.parsed import DocumentBuilder, LinkSyntax, ParsedDocument
from saba.records.rows import SabaError

_OPTION = re.compile(r":([\w-]+):(?: +(.*))?$")
_LINES_SEARCHED = 60
_OPENING_MARK = re.compile(r"(?<![\w*`|])[*`|]")
_LONG_WORD = re.compile(r"[\w.:+-]{100,}")
_STEPS_AT_ONCE, _STEPS_PER_CHARACTER = 30_000_000, 300  # A step takes docutils about 10 ns.
_lookups = threading.Lock()
_settings = frontend.get_default_settings(rst.Parser)
_settings.report_level, _settings.halt_level, _settings.line_length_limit = 5, 5, 2**20


def read_rst(text: str, name: str) -> ParsedDocument:
    tree = utils.new_document("", _settings)
    with _lookups:  # As Sphinx does, stand in for docutils' lookups of directives and roles for a while.
        kept = directives.directive, roles.role
        directives.directive, roles.role = lambda *_: (_AnyDirective, []), lambda *_: (_any_role, [])
        try:
            rst.Parser(inliner=_bounded_inliner(name, len(text))).parse(text, tree)
        finally:
            directives.directive, roles.role = kept
    document = DocumentBuilder(text=text)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    line, position = 1, 0
    for node in tree.findall(nodes.Element):
        if node.line and node.line != line:
            # Docutils gives a title the line of its underline.
            line = min(node.line, len(starts) - 1)
            position = starts[max(line - 1 - isinstance(node, nodes.title | nodes.section | nodes.term), 0)]
        stop = starts[min(line + _LINES_SEARCHED, len(starts) - 1)]
        document.partial |= node.get("partial", False)
        document.anchors.update(node["ids"])
        if isinstance(node, nodes.target) and "refuri" not in node:
            document.labels.update(node["names"])
        if label := node.get("label"):
            document.labels.add(label.lower())
            document.anchors.add(nodes.make_id(label))
        for reference, syntax in _references(node):
            position = document.find_and_add(reference, position, stop, syntax)
    return document.build()


def _bounded_inliner(name: str, length: int) -> Any:
    """An inline parser that refuses costly text: docutils rereads a paragraph for each unclosed mark."""
    inliner: Any = states.Inliner()
    parse, steps_left = inliner.parse, _STEPS_AT_ONCE + _STEPS_PER_CHARACTER * length

    def parse_if_cheap(text: str, line: int, *rest: Any) -> Any:
        nonlocal steps_left
        steps_left -= len(text) * len(_OPENING_MARK.findall(text))
        steps_left -= sum(len(word) * len(re.findall("[_.:+-]", word)) for word in _LONG_WORD.findall(text))
        if steps_left < 0:
            raise SabaError(
                f"{name}, line {line} has too much markup for one paragraph; split it, or use --exclude-path."
            )
        return parse(text, line, *rest)

    inliner.parse = parse_if_cheap
    return inliner


def _references(node: Any) -> list[tuple[str, LinkSyntax]]:
    # `Text <URL>`_ gives both a reference and a target.
    repeated = isinstance(node, nodes.target) and not node.rawsource.startswith((".. ", "__ "))
    if "refuri" in node and not repeated:
        return [(node["refuri"], LinkSyntax.URL)]
    return list(node.get("links", ()))


class _AnyDirective(rst.Directive):  # type: ignore[misc]
    """Stands for every directive, Sphinx's too. Unlike docutils' own, it opens no file and no URL."""

    has_content = True

    def run(self) -> list[Any]:
        name, lines = self.name.lower(), [line.strip() for line in self.content]
        argument = self.block_text.split("\n")[0].partition("::")[2].strip()
        head = lines[: lines.index("")] if "" in lines else lines
        options = {found[1]: found[2] or "" for line in head if (found := _OPTION.match(line))}
        links = [(options["target"], LinkSyntax.URL)] if options.get("target", "_")[-1:] != "_" else []
        if (syntax := GENERATOR_LISTS["file_directives"].get(name)) and not re.match(r"<.*>$", argument):
            links.insert(0, (argument, LinkSyntax(syntax)))
        elif name == "toctree":
            links = [(toctree_entry(line), LinkSyntax.DOCUMENT) for line in lines]
        node = nodes.container(links=links, label=options.get("name"))
        node.line, node["partial"] = self.lineno, name == "include" or bool(re.match(r"auto|\w+:\w", name))
        node["partial"] |= name in ("function", "class", "method", "module", "option", "glossary", "data")
        if name == "raw" and argument == "html":
            html = read_html("\n".join(lines))
            node["links"] = [(each.reference, each.syntax) for each in html.links]
            node["ids"] = [*html.anchors]
        elif name not in ("toctree", *GENERATOR_LISTS["literal_directives"]):
            skipped = len(head) if syntax else int(argument.startswith(".."))
            self.state.nested_parse(self.content[skipped:], self.content_offset + skipped, node)
        if isinstance(self.state.parent, nodes.substitution_definition):  # It takes only what is inline.
            links = [link for each in node.findall(nodes.Element) for link in _references(each)]
            node = nodes.inline(links=links)
            node.line = self.lineno
        return [node]


def _any_role(name: str, _raw: str, text: str, *_: Any) -> tuple[list[Any], list[Any]]:
    syntax = GENERATOR_LISTS["roles"].get(name)
    links = [(role_target(utils.unescape(text)), LinkSyntax(syntax))] if syntax else []
    shown = text.partition("<")[0] if "<" in text else role_target(text)
    return [nodes.inline("", shown, links=links)], []

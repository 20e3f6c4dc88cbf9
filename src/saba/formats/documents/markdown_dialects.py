"""Turns Markdown's dialects into CommonMark, taking the links of their own syntax on the way.

Every step keeps the text's length and leaves each word in its place, so offsets stay those of the file.
"""

import re
from collections import Counter
from enum import StrEnum
from itertools import chain

from saba.formats.documents.html import scan_html, unescape
from saba.formats.documents.parsed import DocumentBuilder, LinkSyntax
from saba.formats.documents.slugs import skeleton
from saba.records.datafiles import load_lists

SPACE_IN_ADDRESS = "\ue000"
GENERATOR_LISTS = load_lists("generators.toml")


class Dialect(StrEnum):
    COMMON = "common"
    MDX = "mdx"
    MKDOCS = "mkdocs"
    MYST = "myst"


FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+)[ \t]*\n(?:#.*\n|[ \t]*\n)*+(?=[\w\"'-]+ *[:=]|\[\w+\]\n)(?s:.*?)\n(?:\1|\.\.\.)[ \t]*$",
    re.M,
)
_DRAFT = re.compile(r"^(?:draft *[:=] *true|published *[:=] *false)", re.MULTILINE)
# An admonition, a tab or a definition holds what is indented below it, just as a list's item does.
_CONTAINER = re.compile(r"""^([ \t>]*+)(!!! ?(?=\w)|\?\?\?\+? |===[+!]{0,2} (?=["'])|:   )""", re.MULTILINE)
# A plugin may make an anchor of a line or a cell that stands alone, as a term or a tab does, of a field, of the
# plain part of a heading, or of a name in a comment, template or component.
_ALONE = re.compile(
    r"(?:^#+ |<h[1-6]>)([^{<&\n]++)(?=[{<]|&#)|^(\w++):"
    r"|(?:^|\|)(?:=== \":[\w-]+:)?([^|\n]{1,100}+)(?=\||$)",
    re.M,
)
_IN_MARKUP = re.compile(r'(?:<!--|\{[{%/]|<[A-Z]|[:`]{3}\{)((?:"[^"\n]*+"|[^>\n])*+)')
_NAME = re.compile(r'"[^"]++"|[\w.:+-]++')
_TEMPLATE_CODE = re.compile(
    r"\{(?:%-?|\{[<%]) *(highlight|comment|set(?= +\w+ *-?%))\b(?s:.*?)(?:(%-? *end|[<%] */ *)\1|\Z)"
    r"|\{#-?\s[^{}]*?(#\})"
)
_CODE_SPAN = r"(?<![`\\])(?P<ticks>`++)(?:[^`\n]++|\n(?![ \t]*\n)|(?!(?P=ticks)(?!`))`++){1,200}+(?P=ticks)"
# What a build replaces with other text: an include, or a template, shortcode or component that starts a line.
_INSERTION = re.compile(
    rf"""{_CODE_SPAN}|(?:--8<--|(?:<!--|!!!|\{{[{{%][<%-]?) *+[@#]?(?=include|cmdrun)"""
    r"""|\{!(?=[^\n!]++!\})|^::: *(?=\w+\.\w)"""
    r"""|^[ \t]*+(?:\{\{[<%]? *+#?|\{%-?|<(?=[A-Z][a-z]|[A-Z]+[a-z]|\w+-)|::(?=\w)) *+"""
    r"""(?P<name>\w(?:/?[\w.-])*+))(?P<rest>.*+(?:\n[ \t]++[\w:-]++=.*+)*+)""",
    re.MULTILINE,
)
_CLOSING = re.compile(r"(?:</|\{\{[<%] */ *|\{%-? *end)([\w./-]+)")
_IMPORT = re.compile(r"""^import (\w++).* ["']([^"']+\.mdx?)["']""", re.MULTILINE)
adds_no_text = re.compile("|".join(GENERATOR_LISTS["textless_tags"]), re.IGNORECASE).fullmatch
_FILE_NAME = re.compile(r"(?<![\w./@-])[\w./@-]++(?<=\w)")
_HUGO_REFERENCE = re.compile(
    r"""<!--.{0,2000}?-->|\{\{[<%] *(?:rel)?ref +(?:path=)?["`]?"""
    r"""((?:(?<=")[^"\n{}]++(?=")|[^\s"`>%]|%(?!\}))++)[^{}\n]*+\}\}(#[^\s)"]+)?"""
)
_FENCE = re.compile(
    r"^[ \t>]*+(?:[-*+] +|\d{1,9}[.)] +)*+(?:(`{3,}+)([^`\n]*)|(~{3,}+|:{3,}+(?=\{))(.*))$", re.M
)
_MATHS = re.compile(
    rf"{_CODE_SPAN}|(?P<maths>\\\([^\n]{{1,500}}?\\\)|^[ \t]*\\(?:\[|begin\{{)(?:.++|\n(?![ \t]*\n))*+)", re.M
)
_SPACED_ADDRESS = re.compile(r"""(?<=\]\()[^\s()"'<{]++(?: [^\s()"']++)++(?=\))""")
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_MDX = re.compile(
    rf"{_CODE_SPAN}|\\.|\]\([^\s()]*+|(?P<id>\{{(?:/\* *)?#[^\s{{}}]+(?: *\*/)?\}})"
    rf"|(?P<tag></?[A-Za-z][\w.-]*+(?=[\s/>])(?:[^<>{{\"']++|\"[^\"]*+\"|'[^']*+'|{_BRACES})*+>)"
    rf"|(?P<code><!--(?s:.*?)(?:-->|\Z)|{_BRACES}|^(?:import|export) (?:.++|\n(?![ \t]*\n))*+)",
    re.MULTILINE,
)
_PROPERTY = re.compile(
    r"""\s(href|to|src|link|url)=(?:\{\s*(require\(|useBaseUrl\()?)?(["'`])([^"'`\n]*+)\3(?!\s*\+)"""
    rf"""|={_BRACES}|="[^"]*+\""""  # The values of other properties may hold examples.
)
_ID_PROPERTY = re.compile(r"""\sid=["']([^"']+)""")
_INDENT = re.compile(r"\n([ \t]+)")
_MYST = re.compile(
    rf"\{{(?P<role>[\w:]+)\}}`(?P<target>[^`]+)`|{_CODE_SPAN}|^\((?P<label>[^\n()]+)\)=[ \t]*$"
    r"|^:(?:name|label): *(?P<name>.+)$|^(?P<comment>%.*)",
    re.MULTILINE,
)


def blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def to_commonmark(document: DocumentBuilder, dialect: Dialect) -> str:
    """Gives a document's text with what only its dialect has blanked or rewritten."""
    text = document.text
    tags = [_NAME.findall(words) for words in _IN_MARKUP.findall(text)]
    values = [[name for name in tag if name[0] == '"'] for tag in tags]
    # A component may join its values into one, as <Call path="/a" method="get"> makes #get-a.
    names = chain(*tags, map("".join, values), ("".join(each[::-1]) for each in values))
    document.possible_anchors.update(map(skeleton, {*names, *map("".join, _ALONE.findall(text))}))
    if front := FRONT_MATTER.match(text):
        text = blank(front[0]) + text[front.end() :]
        document.conditions += [(0, 1)] if _DRAFT.search(front[0]) else []
    text = _TEMPLATE_CODE.sub(lambda found: blank(found[0]) if found[2] or found[3] else found[0], text)
    for found in (each for each in _HUGO_REFERENCE.finditer(text) if each[1]):
        document.add(found[1] + (found[2] or ""), found.start(1), -1, LinkSyntax.DOCUMENT)
    prose = _without_fences(document, text, dialect)
    _note_insertions(document, prose)
    # Elsewhere these marks open a box of the page's own text.
    document.partial |= dialect == Dialect.MKDOCS and bool(re.search(r"(?m)^[ #]*::: *\w", prose))
    text = prose if dialect in (Dialect.MDX, Dialect.MYST) else text
    text = _CONTAINER.sub(lambda found: found[1] + "-   ".ljust(len(found[2]), "x")[: len(found[2])], text)
    if dialect == Dialect.MDX:
        return without_tags(document, text, 0)
    if dialect == Dialect.MYST:
        text = _MYST.sub(lambda found: _myst(document, found), text)
    if dialect in (Dialect.MKDOCS, Dialect.MYST) and "\\" in text:
        # Dots, since spaces would leave the rest of the line indented.
        text = _MATHS.sub(lambda found: re.sub(r"\S", ".", found[0]) if found["maths"] else found[0], text)
    if dialect == Dialect.MKDOCS:
        text = _SPACED_ADDRESS.sub(lambda found: found[0].replace(" ", SPACE_IN_ADDRESS), text)
    return text


def without_tags(document: DocumentBuilder, text: str, offset: int) -> str:
    """Blanks the tags that hold Markdown, as in MDX, where neither a tag nor an indent makes a block of code."""

    def take(found: re.Match[str]) -> str:
        if found["tag"]:
            read_tag(document, offset + found.start(), offset + found.end())
        return blank(found[0]) if found["tag"] or found["code"] else found[0]

    # An indent moves to the end of the line above, and the line's words stay where they were.
    return _INDENT.sub("\\1\n", _MDX.sub(take, text))


def read_tag(document: DocumentBuilder, start: int, stop: int) -> None:
    """Takes the links of a tag of HTML, or one of JSX or Vue, whose address may be a script's expression."""
    tag = document.text[start:stop]
    if not tag[1].isupper() and "={" not in tag:
        scan_html(document, start, stop)
        return
    document.anchors.update(_ID_PROPERTY.findall(tag))
    for found in (each for each in _PROPERTY.finditer(document.text, start, stop) if each[1]):
        # Other properties may hold anything, or a part of an address, as in <GithubLink to="src/a.py">.
        is_link = found[1] in ("href", "src") or re.match(r"<(?:Router|Nuxt)?Link\s", tag)
        if is_link or found[4].startswith(("http://", "https://", "/", "./", "../")):
            syntax = LinkSyntax.IMAGE if found[2] == "require(" else LinkSyntax.URL
            document.add(unescape(found[4]), *found.span(4), syntax)


def role_target(text: str) -> str:
    """Reads the target from a Sphinx role, `target` or `Title <target>`. It is empty after `!`, which makes no link."""
    titled = re.search(r"<([^<>]+)>\s*$", text)
    return "" if text.startswith("!") else " ".join((titled[1] if titled else text).split())


def toctree_entry(line: str) -> str:
    """The document that a line of a table of contents names, if it names one."""
    target = role_target(line)
    is_option = re.match(r":|---|\w+: |%|\.\. ", target)
    return "" if is_option or target == "self" or re.search(r"[*?\[]", target.partition("://")[0]) else target


def _note_insertions(document: DocumentBuilder, prose: str) -> None:
    """Notes the Markdown files that a page takes in, and whether its build adds text that we cannot see."""
    imported = dict(_IMPORT.findall(prose))
    # A tag that is closed again only wraps the page's own text.
    seen = {*_CLOSING.findall(prose), *imported}
    document.includes += imported.values()
    insertions = [each for each in _INSERTION.finditer(prose) if not each["ticks"]]
    # One that is repeated gives each copy's anchor as an argument, if it makes any.
    seen |= {name for name, uses in Counter(each["name"] for each in insertions).items() if name and uses > 2}
    for found in insertions:
        file = next((each for each in _FILE_NAME.findall(found["rest"]) if "." in each), "")
        if file.endswith((".md", ".mdx", ".markdown")):
            document.includes.append(file)
        elif found["name"] not in seen:
            name = found["name"] or "".join(re.findall(r"^include +([\w-]+)", found["rest"]))
            document.partial |= not any(map(adds_no_text, (name, file)))


def _without_fences(document: DocumentBuilder, text: str, dialect: Dialect) -> str:
    """Blanks fenced code, and takes the links of MyST's directives. Of a block of prose, it blanks only the fences."""
    parts, position, around = [], 0, list[str]()
    while fence := _FENCE.search(text, position):
        marks, label, end = fence[1] or fence[3], (fence[2] or fence[4] or "").strip(), fence.end()
        name, _, argument = label[1:].partition("}") if label[:1] == "{" else ("", "", "")
        is_literal = name in ("", "toctree", *GENERATOR_LISTS["literal_directives"])
        if not label and around and marks.startswith(around[-1]):
            around.pop()
        elif (dialect == Dialect.MYST and not is_literal) or label == "mdx-code-block":
            around += [marks] * (marks[0] != ":")
        else:
            closing = re.compile(rf"^[ \t>]*+{marks}{marks[0]}*+[ \t]*$|\Z", re.MULTILINE)
            end = next(closing.finditer(text, end)).end()
        if dialect == Dialect.MYST:
            document.partial |= name in ("include", "eval-rst") or name.startswith("auto")
            if syntax := GENERATOR_LISTS["file_directives"].get(name):
                document.find_and_add(argument.strip(), *fence.span(), LinkSyntax(syntax))
            start = fence.end()
            for line in text[start:end].split("\n")[:-1] if name == "toctree" else ():
                start = document.find_and_add(toctree_entry(line), start, end, LinkSyntax.DOCUMENT)
        parts += [text[position : fence.start()], blank(text[fence.start() : end])]
        position = end
    return "".join(parts) + text[position:]


def _myst(document: DocumentBuilder, found: re.Match[str]) -> str:
    if syntax := GENERATOR_LISTS["roles"].get(found["role"]):
        document.find_and_add(role_target(found["target"]), *found.span("target"), LinkSyntax(syntax))
    elif label := found["label"] or found["name"]:
        document.anchors.update((label, label.lower().replace("_", "-")))
        document.labels.add(label.lower())
    return blank(found[0]) if found["comment"] or found["label"] else found[0]

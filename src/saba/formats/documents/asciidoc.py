"""Finds the links and anchors of AsciiDoc, by Asciidoctor's rules. Python has no parser that follows them."""

import re
from collections import Counter

from saba.formats.documents.html import scan_html
from saba.formats.documents.parsed import DocumentBuilder, LinkSyntax, ParsedDocument
from saba.formats.documents.text import address_at

# A block may open on the line that opens a table's cell.
_VERBATIM = re.compile(r"(?:[\w.+*<>^]*[|!] *(?!`))?((?:-{4,}|\.{4,}|/{4,}|\+{4,})$|```)")
_VERBATIM_STYLE = re.compile(r"(?:a?\|)?\[(?:source|listing|literal|comment|stem|latexmath|asciimath)[,\]%]")
_OPENS, _CLOSES = re.compile("if(?:n?def|eval)::"), re.compile(r"endif::|ifn?def::[^\[]*+\[(?!\]$)")
_ATTRIBUTE = re.compile(r"(?:ifn?def::[^\[]*+\[)?:(\w[\w-]*):(?:\s+(.*))?$")
_USE = re.compile(r"\{(\w[\w-]*)\}")
_SECTION = re.compile(r"(={1,6}|#{1,6}) +(\S.*)")
_ANCHOR = re.compile(r"\[\[\[?([\w:.-]+)[,\]]|\[\w*#([\w:-]+)|[\[,] ?id=\"?([\w:.-]+)|anchor:([\w:.-]+)\[")
_LIST_ITEM = re.compile(r"\s*(?:[*.-]+|\d+\.) |.*?(?:::|;;)(?: |$)")
_INLINE = re.compile(
    r"""\\\S+|(?<!\w)\+{1,3}[^\s+][^+]*+\+{1,3}|pass:\w*\[[^\]]*+\]
    |(?<!\w)(?P<macro>link|xref|image|include|video|audio)::?(?:\+\+(?P<kept>[^+]++)\+\+|(?P<target>[^\s\[:][^\[]{0,2000}+))\[
    |<<(?P<place>[\w#./][^,<>]*+)(?:,[^<>]*+)?>>
    |(?<![\w/])(?P<url>(?:https?://|\{[\w-]+\})[^\s\[\]<>]*+)""",
    re.VERBOSE,
)
# Such as 2.0@page. A section's title may hold these marks too.
_ANTORA_NAME = re.compile(r"[\w.:-]*+[$@]\S+")
_SYNTAX = {"link": LinkSyntax.URL, "include": LinkSyntax.FILE}
_MAX_VALUE = 4000
_MAX_TITLE = 300


def read_asciidoc(text: str) -> ParsedDocument:
    return _AsciiDocReader(text).read()


class _AsciiDocReader:
    def __init__(self, text: str) -> None:
        self._document = DocumentBuilder(text=text)
        self._attributes = {"idprefix": "_", "idseparator": "_", "imagesdir": "", "outfilesuffix": ".html"}
        self._sections: Counter[str] = Counter()

    def read(self) -> ParsedDocument:
        document, end, depth, fence, previous = self._document, 0, 0, None, ""
        literal = in_list = titled = False
        for whole in document.text.split("\n"):
            start, end, line = end, end + len(whole) + 1, whole.rstrip()
            delimiter = _VERBATIM.match(line)
            # A condition that has its text in its brackets ends with its line.
            opens, closes = bool(_OPENS.match(line)), bool(_CLOSES.match(line))
            document.conditions += [(start, opens), (end - 1, -closes)] if opens or closes else []
            depth += opens - closes
            if line.startswith("include::") and line.endswith("]") and not (fence or "").startswith("/"):
                document.includes += [self._expanded(line[9:].partition("[")[0])] if fence is None else []
                self._inline(start, start + len(line))
            elif fence is not None:
                if fence[0] == "+":
                    scan_html(document, start, end)
                fence = None if line == fence else fence
            elif delimiter and not (previous[:1].isalnum() and len(previous) == len(line)):
                fence, literal = delimiter[1], False
            elif not line or _VERBATIM_STYLE.match(line):
                literal = bool(line)
            elif literal or line.startswith("//"):
                pass
            elif attribute := _ATTRIBUTE.match(line.removesuffix("]") if opens else line):
                # A folder that only some builds set is unknown, and leaves its links templates.
                is_unknown = attribute[1].endswith("dir") and (depth or line[0] != ":")
                value = f"{{{attribute[1]}}}" if is_unknown else self._expanded(attribute[2] or "")
                self._attributes[attribute[1]] = value[:_MAX_VALUE]
            elif line[0] in " \t" and not previous and not in_list and not _LIST_ITEM.match(line):
                literal = True
            else:
                in_list = bool(_LIST_ITEM.match(line)) or (in_list and bool(previous))
                if section := _SECTION.match(line):
                    titled |= len(section[1]) == 1
                    self._section(section[2], bool(_ANCHOR.match(previous)) or "[[" in line)
                document.anchors.update("".join(found) for found in _ANCHOR.findall(self._expanded(line)))
                self._inline(start, start + len(line))
            previous = line
        # A file without a title is a part of another, with its anchors. A block left open was misread.
        document.is_part, document.partial = not titled, fence is not None
        return document.build()

    def _section(self, title: str, has_own_id: bool) -> None:
        title, mark = self._expanded(title), self._attributes["idseparator"][:1]
        self._document.anchors.add(title)
        if has_own_id:
            return
        words = re.sub(r"<[^<>]+>|\b_+|_+\b|\S+:\S*\[|[^\w .-]", "", title[:_MAX_TITLE].lower())
        name = re.sub(f"[ .{re.escape(mark)}-]+", lambda _: mark, self._attributes["idprefix"] + words)
        name = name.removesuffix(mark) if self._attributes["idprefix"] else name.strip(mark)
        self._sections[name] += 1
        count = self._sections[name]
        self._document.anchors.add(name if count == 1 else f"{name}{mark}{count}")

    def _inline(self, start: int, stop: int) -> None:
        text = self._document.text
        for found in _INLINE.finditer(text, start, stop):
            group = next((name for name in ("kept", "target", "place", "url") if found[name]), None)
            if group is None or (found["macro"] == "include" and found.start() > start):
                continue
            written, syntax = found[group], _SYNTAX.get(found["macro"], LinkSyntax.IMAGE)
            if group == "url" and not text.startswith("[", found.end()) and written[0] != "{":
                written = address_at(text, found.start(group), found.end()) or ""
            reference = self._expanded(written)
            if group == "url":
                reference = reference if text.startswith("[", found.end()) else reference.rstrip(".,;:!?)")
                reference, syntax = reference if re.match("https?://", reference) else "", LinkSyntax.URL
            elif group == "place" or found["macro"] == "xref":
                reference, syntax = _cross_reference(reference), LinkSyntax.MARKUP
            elif found["macro"] in ("video", "audio") and "." not in reference:
                continue
            elif syntax == LinkSyntax.IMAGE and not re.match(r"/|\w+:", reference):
                reference = "/".join(filter(None, (self._attributes["imagesdir"].rstrip("/"), reference)))
            # An attribute that is set elsewhere leaves the link a template.
            reference = _USE.sub(r"{{\1}}", reference)
            at = found.start(group)
            self._document.add(reference, at, at + len(written) if reference == written else -1, syntax)

    def _expanded(self, text: str) -> str:
        return _USE.sub(lambda found: self._attributes.get(found[1], found[0]), text) if "{" in text else text


def _cross_reference(target: str) -> str:
    file, mark, anchor = target.strip().partition("#")
    if not mark and not file.endswith((".adoc", ".asciidoc")) and not _ANTORA_NAME.fullmatch(file):
        return f"#{file}"
    ending = ".adoc" if file and "." not in re.split("[/@]", file)[-1] else ""
    return f"{file}{ending}{mark if anchor else ''}{anchor}"

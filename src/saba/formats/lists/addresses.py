"""Reads web addresses as people type them into a list: with or without a scheme, several to a cell, with notes."""

import re
from typing import NamedTuple
from urllib.parse import quote

from saba.formats.documents.text import address_at, addresses
from saba.records.reason_codes import ReasonCode
from saba.web.urls.domains import has_known_suffix, is_ip_literal
from saba.web.urls.normal import host_of, normalise
from saba.web.urls.redaction import without_credentials

DOI_RESOLVER = "https://doi.org/"
SEPARATORS = "\t;,|"
WRAPPING = " \t\r\n\"'<>«»“”\ufeff\xa0\u200b\u200e\u200f\u202a\u202b\u202c\x1a"

_BARE_HOST = re.compile(r"(?:[\w-]++(?:\.[\w-]++)++\.?|localhost|\[[0-9a-fA-F:.]+\])(?::\d+)?(?:[/?#]\S*)?")
_DOTTED_QUAD = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}\b")
_DOI = re.compile(r"(?:(?:info:|urn:)?doi[:/ ] ?)?(10\.\d{4,9}(?:\.\d+)*/\S+)", re.IGNORECASE)
_RESERVED = (".test", ".example", ".invalid", ".localhost")
_NEXT_URL = re.compile(r"[,;|،](?=https?://|www\.)", re.IGNORECASE)
_INNER_URL = re.compile(r"""(?<=[(\["'=:])https?://[^"<>]+""", re.IGNORECASE)
_FILE_NAME = re.compile(r"[\w)]\.(?:[a-zA-Z][a-zA-Z0-9]{1,3}|7z)(?:[?#]\S*)?$")
_COMMENT = re.compile(r"\s(?:#|//\s)")
_MOST_WORDS_IN_NAME = 20
_DOI_IN_TEXT = re.compile(r"(?<![\w./=-])10\.\d{4,9}/[^\s<]*(?:<\S{0,200}>\S*)?")
_RUN_ON = re.compile(r"(?:;[A-Z][a-z]+|[.,](?:Accessed|Retrieved|Last))$")
_REST_OF_PATH = re.compile(
    r"(?: [\w-]++){0,3} (?!www\.|10\.\d|and/or|[\d/]{6})[\w%~-]*+(?:/|\.(?:html?|pdf|docx?|php|aspx?)\b)"
)
# As in "/Report (2013)" and "/Minutes - final": what looks like a remark may be the rest of a title.
_TITLE_AND_MORE = re.compile(r"\S+[^/]/[A-Z][\w-]* (?:[(\[]\w+[)\]]|[–-])$")
_NOT_IN_PATH = re.compile(
    r"[(\[<#|–—-]|\S*(?:://|[,;:] )|www\."
    r"|(?:(?:last )?(?:accessed|retrieved|visited|viewed|checked)|cited|see|بازدید|دسترسی|تاریخ)\b",
    re.IGNORECASE,
)


class ListedUrl(NamedTuple):
    line: int
    text: str
    url: str | None  # None where the text is no web address.
    bare: bool = False  # It had no scheme, and `http` was supplied.
    doubt: ReasonCode | None = None  # Why it may have been misread. Such an address is never called dead.

    @property
    def is_doi(self) -> bool:
        return self.url is not None and not self.bare and not has_scheme(self.text)

    @property
    def is_sure(self) -> bool:
        """Whether it is surely an address. `report.pdf` and `intranet.corp` only have the form of one."""
        if self.url is None or not self.bare:
            return self.url is not None
        host = host_of(self.url)
        return has_known_suffix(host) or f".{host}".endswith(_RESERVED) or is_ip_literal(host)


def has_scheme(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def read_address(text: str, line: int = 0) -> ListedUrl:
    """Read a URL, a bare host or a DOI, as typed. Any user's name and password are dropped."""
    text = without_credentials(text.strip(WRAPPING))
    if has_scheme(text):
        return ListedUrl(line, text, normalise(text))
    if doi := _DOI.fullmatch(text):
        return ListedUrl(line, text, normalise(DOI_RESOLVER + quote(doi[1], "/:;()%,", errors="replace")))
    bare = text.removeprefix("//").removeprefix("*.")
    url = normalise(f"http://{bare}") if _BARE_HOST.fullmatch(bare) else None
    # The URL standard would read the number 3.14 as an address.
    if url and is_ip_literal(host_of(url)) and not (_DOTTED_QUAD.match(bare) or bare.startswith("[")):
        url = None
    return ListedUrl(line, text, url, True)


def cited_addresses(text: str, line: int = 0) -> tuple[ListedUrl, ...]:
    """The URLs and DOIs in running text, without the punctuation around them."""
    found = dict(addresses(text))
    for doi in _DOI_IN_TEXT.finditer(text):
        # Old DOIs hold angle brackets and semicolons, which would end a URL.
        whole = doi[0].rstrip(".,;") if "<" in doi[0] else address_at(f"http://{doi[0]}", 0, len(doi[0]) + 7)
        if not re.search(r"://\S*$", text[max(0, doi.start() - 200) : doi.start()]):
            found[doi.start()] = (whole or "").removeprefix("http://")
    entries = []
    for start, written in sorted(found.items()):
        # A database's references often have a space within an address, or none after it.
        is_doubtful = _RUN_ON.search(written) or _REST_OF_PATH.match(text, start + len(written))
        entries.append(
            read_address(written, line)._replace(doubt=ReasonCode.DOUBTFUL_END if is_doubtful else None)
        )
    return tuple(entry for entry in entries if entry.url)


def read_cell(cell: str, line: int = 0) -> tuple[tuple[ListedUrl, ...], bool]:
    """The addresses in a cell or a line, and whether other words stood beside them.

    Text with no address comes back as one entry without a URL.
    """
    words = without_credentials(cell).split()
    if len(words) > 1:
        words = " ".join(
            _COMMENT.split(part, 1)[0] for part in without_credentials(cell).strip().splitlines()
        ).split()
    words = [part for word in words for part in _parts(word)]
    if len(words) == 1 and (entry := read_address(words[0], line)).url:
        return (entry,), False
    entries = [_in_word(word, line) for word in words]
    # Beside a full URL, "see notes.md" is a remark.
    remarks = any(each.url and not each.bare for each in entries) and not all(each.url for each in entries)
    found, position, passed = [], 0, False
    while position < len(words):
        entry, length = entries[position], 1
        if entry.is_sure and not (remarks and entry.bare and not entry.text.lower().startswith("www.")):
            following = words[position : position + _MOST_WORDS_IN_NAME]
            is_closed = '"' in words[position]  # As in a formula.
            length = 1 if is_closed else _words_in_address(following)
            if length == 1 and not (position or is_closed):
                length = _words_perhaps_in_address(cell)
                is_cut = len(words) > 1 and _TITLE_AND_MORE.match(" ".join(words[:2]))
                entry = entry._replace(doubt=ReasonCode.DOUBTFUL_END if length > 1 or is_cut else None)
            if length > 1:
                spaced = " ".join(following[:length])
                url = read_address(spaced.replace(" ", "%20")).url
                entry = entry._replace(text=spaced.strip(WRAPPING), url=url)
            elif position and not (entries[position - 1].url or entry.text in cell.splitlines()):
                entry = next(iter(cited_addresses(entry.text, line)), entry)  # It stands in a sentence.
            found.append(entry)
        elif "://" in entry.text:
            found.append(entry)
        else:
            passed |= any(map(str.isalpha, entry.text))
        position += length
    if not found and words:
        return (ListedUrl(line, " ".join(words), None, True),), False
    return tuple(found), passed


def _parts(word: str) -> list[str]:
    """Split a word that is several addresses. A comma may belong to a path, and a whole URL to a query."""
    word = word.strip(WRAPPING + SEPARATORS + "،")
    if "," not in word and ";" not in word and "|" not in word and "،" not in word:
        return [word] if word else []
    if re.search(r"=https?:", word):
        return [word]
    parts = re.split("[,;|،]+", word)
    return parts if all(read_address(part).is_sure for part in parts) else _NEXT_URL.split(word)


def _in_word(word: str, line: int) -> ListedUrl:
    """The address that a word is, or that it holds as in `(URL)`, `[text](URL)` and `=HYPERLINK("URL")`."""
    entry = read_address(word, line)
    if entry.url or not (inner := _INNER_URL.search(word)):
        return entry
    text = re.sub(r"\\(?=[_*~#&])", "", inner[0].rstrip(".,;]"))  # Markdown's escapes.
    return read_address(text[:-1] if text.count(")") > text.count("(") else text, line)


def _words_in_address(words: list[str]) -> int:
    """How many words the address takes: more than one where a file's name has spaces, as `/Annual Report.pdf`."""
    if not _may_go_on(words[0]):
        return 1
    for count, word in enumerate(words[1:], 2):
        if "://" in word or word.lower().startswith("www."):
            break
        if _FILE_NAME.search(word):
            is_host = read_address(word).is_sure and not word.lower().endswith((".zip", ".md", ".mov", ".ps"))
            return 1 if is_host else count
    return 1


def _words_perhaps_in_address(cell: str) -> int:
    """How many words the address at a cell's start may take, as in `/Annual Report`. A remark ends it."""
    first, *others = re.split(r"\s\s|[\t\r\n]", cell.strip())[0].split()
    if not _may_go_on(first) or first.endswith(tuple(SEPARATORS + ".،")) or _DOI.fullmatch(first):
        return 1
    starts = (f"{' '.join(others[n : n + 2])} " for n in range(len(others)))
    ends = (n for n, text in enumerate(starts) if _NOT_IN_PATH.match(text) or read_address(others[n]).is_sure)
    return 1 + min(next(ends, len(others)), _MOST_WORDS_IN_NAME - 1)


def _may_go_on(address: str) -> bool:
    path = address.split("//", 1)[-1].partition("/")[2]
    return bool(path) and not path.endswith("/") and ("=" in path or not _FILE_NAME.search(path))

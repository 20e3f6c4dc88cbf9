"""Reads the files of reference managers as tables: RIS, Web of Science's plain text, BibTeX and CSL JSON."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from saba.formats.lists.addresses import ListedUrl, cited_addresses, has_scheme, read_address, read_cell
from saba.formats.lists.csv_rows import Row
from saba.records.reason_codes import ReasonCode

COLUMNS = ("key", "title", "year", "journal", "accessed", "url", "doi")

# A word processor makes dashes and no-break spaces. A dash after one space is a sentence's, as in an abstract.
_RIS_SEPARATOR = r"(?:[ \t\xa0]+-|[ \xa0]{2}[\u2010-\u2014\u2212])(?:[ \t\xa0]|$)"
_RIS_START = re.compile(rf"^(?=[ \t\xa0\ufeff]*TY{_RIS_SEPARATOR})", re.MULTILINE)
_RIS_TAG = re.compile(rf"^[ \t\xa0\ufeff]*([A-Z][A-Z0-9]){_RIS_SEPARATOR}", re.MULTILINE)
_WOS_START = re.compile(r"^(?=PT [A-Z]\s*\n[A-Z]{2} )", re.MULTILINE)
_BIBTEX_START = re.compile(r"^[ \t]*@[ \t]*[a-zA-Z]+[ \t]*[{(][^,\n]*,\s*[\w-]+\s*=", re.MULTILINE)
_CSL_START = re.compile(
    r'\s*(?:\[\s*)?\{(?=.*?"type"\s*:)(?=.*?"(?:issued|URL|DOI|container-title)"\s*:)', re.DOTALL
)
_MOST_LINES_ABOVE = 6
_MOST_PARTS, _MOST_CHARACTERS = 20, 10_000  # Of a field. A few @strings could stand for gigabytes.
_JSON_GAP = re.compile(r"[\s,\[\]]*")

# The fields that may hold each column, the best first.
_RIS_FIELDS = ("ID AN", "TI T1 CT BT", "PY Y1 DA", "JF JO T2 JA J2", "Y2", "UR L2 L1 LK", "DO DI")
_WOS_FIELDS = ("UT", "TI", "PY", "SO", "", "", "DI")
_BIBTEX_FIELDS = (
    "key",
    "title",
    "year date",
    "journal journaltitle booktitle",
    "urldate lastaccessed",
    "url",
    "doi",
)
_CSL_FIELDS = ("id", "title", "issued", "container-title", "accessed", "URL", "DOI")

_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
# What commands stand for in an address. Any other is read as it is printed.
_TEX_SYMBOLS = {
    "textasciitilde": "~", "texttildelow": "~", "sim": "~", "textunderscore": "_", "textless": "<", "textgreater": ">",
    "textpercent": "%", "textasciicircum": "^", "textendash": "--", "textbackslash": "", "char": "", "-": "",
}  # fmt: skip
_TEX_ESCAPE = re.compile(
    r"""\\["'`^]\{?[a-zA-Z]|\\(?P<command>[a-zA-Z]+|-)(?:`| ?)|\\+(?P<mark>[^a-zA-Z])|[{}]"""
)
_TEX_MATHS = re.compile(r"\$([<>]|\\\w+|\\_)\$")
_TEX_LINK = re.compile(r"\\(?:url|href)\s*\{((?:[^{}]|\{[^{}]*\})*)\}")


def bibliography_reader(start: str, named_as_one: bool) -> Callable[[str], Iterator[Row]] | None:
    """Choose the reader for a bibliography by its start; None for other files. It gives rows with `COLUMNS`."""
    if _CSL_START.match(start):
        return _csl_records
    for pattern, read in (
        (_RIS_START, _ris_records),
        (_WOS_START, _wos_records),
        (_BIBTEX_START, _bibtex_records),
    ):
        if first := pattern.search(start):
            # A README may quote a record. An export has a few lines of its own above the first.
            above = [line for line in start[: first.start()].split("\n") if line.strip()[:1] not in "%@"]
            if named_as_one or (len(above) <= _MOST_LINES_ABOVE and "://" not in "".join(above)):
                return read
    return None


def _record(line: int, fields: Mapping[str, str], names: tuple[str, ...]) -> Row:
    """A record's row. Its one address is the first of its URLs, or else its DOI."""
    key, title, date, journal, accessed, url, doi = (
        next((value for name in each.split() if (value := fields.get(name, "").strip())), "")
        for each in names
    )
    year = _YEAR.search(date)
    # Such a field may name an attached file, as paper.pdf.
    entries = [each if each.is_sure else each._replace(url=None) for each in _urls(url, line)]
    entries += (each for each in read_cell(doi, line)[0] if not each.bare)
    cells = [
        " ".join(each.split()) for each in (key, title, year[0] if year else "", journal, accessed, url, doi)
    ]
    return Row(line, cells, entries=tuple(sorted(entries, key=lambda each: each.url is None)[:1]))


def _urls(field: str, line: int) -> tuple[ListedUrl, ...]:
    """The addresses in a field for URLs. A line that starts no new one may be the rest of a wrapped one."""
    first, *others = field.split("\n")
    if others and len(f"{first} {others[0]}".split()) == 2 and not has_scheme(others[0].strip()):
        whole = "".join([first, *(each for each in others if not has_scheme(each.strip()))])
        return (read_address("".join(whole.split()), line)._replace(doubt=ReasonCode.DOUBTFUL_END),)
    return read_cell(field, line)[0]


def _tagged_records(text: str, start: re.Pattern[str], parser: Any, names: tuple[str, ...]) -> Iterator[Row]:
    """Reads records of tagged lines. Each is parsed alone, which gives its line and keeps one that lacks its end."""
    tags = [parser.START_TAG, *" ".join(names).split()]
    reader = parser(
        mapping={tag: tag for tag in tags}, list_tags=tags, delimiter_tags_mapping={}, skip_unknown_tags=True
    )
    line, counted = 1, 0
    for begin, end in pairwise([*(found.start() for found in start.finditer(text)), len(text)]):
        line, counted = line + text.count("\n", counted, begin), begin
        record = reader.parse(text[begin:end] + "\nER  - ")[0]
        yield _record(line, {tag: "\n".join(values) for tag, values in record.items()}, names)


def _ris_records(text: str) -> Iterator[Row]:
    from rispy import RisParser

    return _tagged_records(_RIS_TAG.sub(r"\1  - ", text), _RIS_START, RisParser, _RIS_FIELDS)


def _wos_records(text: str) -> Iterator[Row]:
    from rispy import WokParser

    return _tagged_records(text, _WOS_START, WokParser, _WOS_FIELDS)


def _bibtex_records(text: str) -> Iterator[Row]:
    import bibtexparser
    from bibtexparser.model import Entry, ParsingFailedBlock, String

    for library in ("bibtexparser", "pylatexenc"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    strings: dict[str, str] = {}
    for block in bibtexparser.parse_string(text, parse_stack=[]).blocks:
        # An entry that repeats a key or a field is whole all the same.
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        line = (block.start_line or 0) + 1
        if entry is None:
            yield Row(line, [""] * len(COLUMNS), "broken", ())
        elif isinstance(entry, String):
            strings[entry.key.lower()] = _bibtex_value(entry.value, strings)
        elif isinstance(entry, Entry):
            written = {
                each.key.lower(): _bibtex_value(each.value, strings) for each in reversed(entry.fields)
            }
            fields = {name: _without_tex(written.get(name, "")) for name in " ".join(_BIBTEX_FIELDS).split()}
            for name in written.keys() & {"title", "journal", "journaltitle", "booktitle"}:
                if re.search(r"\\[^&%_]", written[name]):
                    fields[name] = _as_printed(written[name])
            yield _record(line, fields | {"key": entry.key, "url": _bibtex_url(written)}, _BIBTEX_FIELDS)


def _bibtex_value(written: str, strings: Mapping[str, str]) -> str:
    """A field's text: its parts between `#`, each without its quotes or braces, or the @string that it names."""
    ends, depth, is_quoted = [-1], 0, False
    for mark in re.finditer(r'\\.|[{}"#]', written):
        depth += (mark[0] == "{") - (mark[0] == "}")
        is_quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not depth and not is_quoted:
            ends.append(mark.start())
    parts = (written[start + 1 : end].strip() for start, end in pairwise([*ends, len(written)]))
    texts = (part[1:-1] if part.startswith(("{", '"')) else strings.get(part.lower(), part) for part in parts)
    return "".join(islice(texts, _MOST_PARTS))[:_MOST_CHARACTERS]


def _bibtex_url(fields: Mapping[str, str]) -> str:
    """An entry's URL. Styles with no field for one have it in `howpublished`, in a note or in the journal's place."""
    for name in ("url", "howpublished", "note", "link", "ee", "journal", "publisher"):
        value = fields.get(name, "")
        link = _TEX_LINK.search(value)
        plain = _without_tex(link[1] if link else value).strip()
        if plain and (link or name == "url"):
            return plain
        if cited := [each.text for each in cited_addresses(plain) if not each.is_doi]:
            return cited[0]
    return ""


def _without_tex(value: str) -> str:
    """Text without TeX's braces, commands and escapes, such as the backslash of `\\_`."""

    def plain(found: re.Match[str]) -> str:
        text = found["mark"] or _TEX_SYMBOLS.get(found["command"])
        return _as_printed(found[0].strip("{} ")) if text is None else text

    return _TEX_ESCAPE.sub(plain, _TEX_MATHS.sub(r"{\1}", value))


@lru_cache(maxsize=1024)
def _as_printed(tex: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    return str(LatexNodes2Text().latex_to_text(tex))


def _csl_records(text: str) -> Iterator[Row]:
    """Gives a row for each item. Raises ValueError for a file that is not JSON."""
    decode, line, counted, end = json.JSONDecoder().raw_decode, 1, 0, 0
    while (gap := _JSON_GAP.match(text, end)) and (begin := gap.end()) < len(text):
        item, end = decode(text, begin)
        line, counted = line + text.count("\n", counted, begin), begin
        if not isinstance(item, dict):
            raise ValueError(f"line {line} starts no item")
        # Better BibTeX and Zotero's API put the items inside an object.
        for each in item["items"] if isinstance(item.get("items"), list) else [item]:
            fields = each.items() if isinstance(each, dict) else ()
            yield _record(line, {name: _csl_text(value) for name, value in fields}, _CSL_FIELDS)


def _csl_text(value: Any) -> str:
    """A variable as text: a date as 2013-05-21, and a list as its first member."""
    match value:
        case {"date-parts": [[*parts], *_]}:
            return "-".join(str(part).zfill(2) for part in parts if part)
        case {"raw": str(text)} | {"literal": str(text)} | [str(text), *_]:
            return text
    return str(value) if isinstance(value, str | int) else ""

"""Reads the heads of HTTP responses, as leniently as browsers do, and writes those of conditional requests."""

import re
from datetime import UTC
from email.utils import formatdate
from functools import lru_cache
from urllib.parse import quote_from_bytes

from saba.web.http.quirks import quirks

# A pattern for the media types of what pages embed, which is no page of its own.
FILE_TYPES = "^(image|font)/|css|script$|font"

_STATUS_LINE = re.compile(rb"HTTP/(\d(?:\.\d)?)[ \t]+(\d{3})", re.IGNORECASE)
_MEDIA_TYPE = re.compile(r"\s*([\w!#$&^.+-]{1,60}/[\w!#$&^.+-]{1,100})", re.ASCII)
_ASCII = bytes(range(0x20, 0x7F))
_FIRST_WEB_YEAR = 1991
_KEPT_APART = ("set-cookie", "x-robots-tag")


def parse_head(head: bytes) -> tuple[str | None, int | None, dict[str, str]]:
    """The HTTP version, status and fields of a response's head.

    Names are in lower case. Repeated fields are joined with a comma, or a line break where that would mislead.
    """
    lines = head.split(b"\n")
    status_line = _STATUS_LINE.match(lines[0])
    fields: dict[str, str] = {}
    name = ""
    for line in lines[1:]:
        if line[:1] in (b" ", b"\t") and name in fields:
            fields[name] += " " + _field_text(name, line)
            continue
        raw_name, colon, raw_value = line.partition(b":")
        if not colon:
            continue
        name = raw_name.strip().lower().decode("latin-1")
        value = _field_text(name, raw_value)
        if name not in fields:
            fields[name] = value
        elif name != "location":
            fields[name] += ("\n" if name in _KEPT_APART else ", ") + value
    if not status_line:
        return None, None, fields
    return status_line[1].decode(), int(status_line[2]), fields


def _field_text(name: str, value: bytes) -> str:
    value = value.strip()
    if value.isascii():
        return value.decode("ascii")
    if name == "location":
        # Escaping the raw bytes keeps their charset, whichever it is, and leaves escapes alone.
        return quote_from_bytes(value, safe=_ASCII)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def media_type_of(content_type: str | None) -> str | None:
    match = _MEDIA_TYPE.match(content_type or "")
    return match[1].lower() if match else None


@lru_cache(maxsize=1024)
def parse_date(text: str | None) -> float | None:
    """An HTTP date as seconds since 1970. A year before the web, as every Jalali year is, is no date."""
    if not text:
        return None
    from email.utils import parsedate_to_datetime

    try:
        moment = parsedate_to_datetime(text)
        if moment.year < _FIRST_WEB_YEAR:
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def conditional_headers(etag: str | None, last_modified: float | None) -> list[str]:
    """Build the headers that let a server answer 304 for a page that has not changed."""
    headers = []
    if etag:
        ends = (f'{suffix}"' for suffix in quirks("etags")["suffixes"])
        plain = [f'{etag.removesuffix(end)}"' for end in ends if etag.endswith(end)]
        headers.append(f"If-None-Match: {', '.join([etag, *plain])}")
    if last_modified:
        headers.append(f"If-Modified-Since: {formatdate(last_modified, usegmt=True)}")
    return headers

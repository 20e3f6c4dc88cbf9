"""The rules of a robots.txt file (RFC 9309), as they apply to one crawler."""

import codecs
import math
import re
from typing import Any

from saba.net.settings import ROBOTS_TOKEN

MAX_ROBOTS_BYTES = 512_000

_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t]*:?[ \t]*(\*(?![^\s#])|[a-z_-]*).*$", re.I | re.M | re.A)
_BROKEN_MARK = re.compile(rb"\xef(?:\xbb\xbf?)?")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_OURS, _OTHERS = "ours", "others"


def robots_text(body: bytes) -> str:
    body = body[:MAX_ROBOTS_BYTES]
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", "replace")
    while mark := _BROKEN_MARK.match(body):
        body = body[mark.end() :]
    text = body.decode("utf-8", "surrogateescape")
    return _STRAY_BYTE.sub(lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", text)


class RobotsRules:
    def __init__(self, text: str = "", token: str = ROBOTS_TOKEN) -> None:
        self._parsed: Any = None
        self.crawl_delay = 0.0
        self.sitemaps: list[str] = []
        if not text.strip():
            return
        from protego import Protego

        # Protego would give us the rules of any agent whose name is a part of ours. The RFC compares whole names.
        def rename(line: re.Match[str]) -> str:
            name = line[1].lower()
            return f"User-agent: {name if name == '*' else _OURS if name == token.lower() else _OTHERS}"

        self._parsed = Protego.parse(_AGENT_LINE.sub(rename, text.replace("\r", "\n")))
        self.sitemaps = list(self._parsed.sitemaps)
        rate = self._parsed.request_rate(_OURS)
        asked = [
            self._parsed.crawl_delay(_OURS),
            rate.seconds / rate.requests if rate and rate.requests else 0,
        ]
        self.crawl_delay = max(
            (float(delay) for delay in asked if delay and 0 < delay < math.inf), default=0.0
        )

    def allows(self, url: str) -> bool:
        return self._parsed is None or bool(self._parsed.can_fetch(url, _OURS))

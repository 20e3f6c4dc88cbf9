"""The patterns of `--include` and `--exclude`."""

import fnmatch
import re
from collections.abc import Sequence

from saba.records import SabaError
from saba.web.urls import readable


class UrlPatterns:
    """Regular expressions, found anywhere in a URL. One that starts with `*` is a glob over the whole URL."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [_compile(pattern) for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, url: str) -> bool:
        spellings = (url, readable(url)) if "%" in url or "xn--" in url else (url,)
        return any(pattern.search(each) for pattern in self._patterns for each in spellings)


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(f"^{fnmatch.translate(pattern)}" if pattern.startswith("*") else pattern)
    except re.error as error:
        raise SabaError(f"The pattern {pattern} is not a regular expression ({error}); mend it.") from error

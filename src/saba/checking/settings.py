"""The options of `saba check`."""

import re
from typing import Any

import msgspec

from saba.net.settings import NetworkSettings
from saba.records import DEAD, UNKNOWN, SabaError, Verdict

DEFAULT_CACHE = ".saba-cache"

_GROUPS = {"dead": DEAD, "unknown": UNKNOWN, "none": frozenset[Verdict]()}
_STATUS_RANGE = re.compile(r"([1-9]\d\d)(?:(-|\.\.=?)([1-9]\d\d))?|([1-9])xx")


class CheckSettings(NetworkSettings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    delay: float = 0.1
    concurrency: int = 64
    links_on: tuple[str, ...] = ()
    root_dir: str | None = None
    base_url: str | None = None
    offline: bool = False
    fragments: bool = True
    fallback_extensions: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exclude_path: tuple[str, ...] = ()
    accept: tuple[str, ...] = ()
    fail_on: tuple[str, ...] = ()
    header: tuple[str, ...] = ()
    robots: bool = False
    max_wait: float = 60.0
    cache: bool = False
    cache_file: str | None = None
    max_cache_age: float = 86400.0
    model: str | None = None

    def accepted_statuses(self) -> frozenset[int]:
        statuses: set[int] = set()
        for item in listed(self.accept):
            match = _STATUS_RANGE.fullmatch(item)
            if not match or int(match[3] or 999) < int(match[1] or 0):
                raise SabaError(f"--accept {item} is not a status or a range; try 403,429 or 500-599.")
            first = int(match[1] or f"{match[4]}00")
            # As in lychee, 200..300 stops before 300.
            last = first + 99 if match[4] else int(match[3] or first) - (match[2] == "..")
            statuses.update(range(first, last + 1))
        return frozenset(statuses)

    def failing_verdicts(self) -> frozenset[Verdict]:
        known = _GROUPS | {each.value: frozenset({each}) for each in Verdict if each != Verdict.OK}
        names = [name.replace("-", "_") for name in listed(self.fail_on)] or ["dead"]
        if wrong := [name for name in names if name not in known]:
            raise SabaError(f"--fail-on {wrong[0]} is not a verdict; choose among {', '.join(known)}.")
        return frozenset().union(*(known[name] for name in names))


def listed(values: tuple[str, ...]) -> list[str]:
    """The items of an option that may be repeated, or given once with commas."""
    return " ".join(values).replace(",", " ").lower().split()


def settings_from(options: dict[str, Any]) -> CheckSettings:
    """Settings from keyword arguments, where one value may stand for a list of one."""
    lists = {field.name for field in msgspec.structs.fields(CheckSettings) if field.default == ()}
    plain = {name: value for name, value in options.items() if value is not None}
    for name, value in plain.items():
        if name in lists:
            many = isinstance(value, list | tuple | set | frozenset | range)
            plain[name] = list(map(str, value if many else [value]))
        elif hasattr(value, "__fspath__"):
            plain[name] = str(value)
    try:
        return msgspec.convert(plain, CheckSettings)
    except msgspec.ValidationError as error:
        raise SabaError(f"An option is wrong ({error}); see docs/check.md for the options.") from error

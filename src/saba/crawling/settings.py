"""Everything that a crawl can be told. Each field is the flag of the same name."""

import re
from typing import Any, Literal

import msgspec

from saba.net.settings import NetworkSettings
from saba.records import SabaError

# These hold secrets or point at machines, so a collection does not remember them.
_FORGOTTEN = ("proxy", "connect_to", "allow_private", "cluster", "workers", "retry_failed", "max_time")
_LIMITS = ("max_pages", "max_pages_per_site", "max_pages_per_pattern", "max_time", "max_disk", "workers")


class CrawlSettings(NetworkSettings, frozen=True, kw_only=True, forbid_unknown_fields=True):
    scope: Literal["site", "domain", "web"] = "site"
    suffix: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    embeds: bool = True
    ignore_nofollow: bool = False
    text_only: bool = False
    language: tuple[str, ...] = ()
    topic: str | None = None
    topic_file: tuple[str, ...] = ()
    order: Literal["breadth", "focus"] | None = None
    tunnel: int = 3
    max_pages: int | None = None
    max_pages_per_site: int | None = None
    max_pages_per_pattern: int = 1_000_000
    max_depth: int | None = None
    max_time: float | None = None
    max_disk: int | None = None
    retry_failed: bool = False
    index: bool = True
    model: str | None = None
    workers: int = 1
    cluster: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _LIMITS:
            if (value := getattr(self, name)) is not None and not value > 0:
                raise SabaError(f"--{name.replace('_', '-')} is {value}; give a number above 0.")
        if min(self.max_depth or 0, self.tunnel) < 0:
            raise SabaError("--max-depth and --tunnel count links; give 0 or more.")
        for code in self.language:
            if not re.fullmatch("[a-z]{2,3}", code):
                raise SabaError(f"--language {code} is not a language code; give one like fa, ru or ckb.")
        if self.order == "focus" and not self.has_focus:
            raise SabaError("--order focus has nothing to aim at; add --language, --topic or --topic-file.")

    @property
    def has_focus(self) -> bool:
        return bool(self.language or self.topic or self.topic_file)

    @property
    def is_focused(self) -> bool:
        return self.has_focus and self.order != "breadth"

    def remembered(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return {name: value for name, value in fields.items() if name not in _FORGOTTEN}

    def as_flags(self) -> list[str]:
        """The flags that give these settings."""
        flags = []
        for field in msgspec.structs.fields(self):
            value, flag = getattr(self, field.name), field.name.replace("_", "-")
            if value == field.default or field.name == "trusted_hosts":
                continue
            if isinstance(value, bool):
                flags.append(f"--{flag}" if value else f"--no-{flag}")
                continue
            for each in value if isinstance(value, tuple) else (value,):
                flags += [f"--{flag}", str(each).removesuffix(".0") if isinstance(each, float) else str(each)]
        return flags


def settings_from(options: dict[str, Any]) -> CrawlSettings:
    """Settings from keyword arguments, where one value may stand for a list of one."""
    lists = {field.name for field in msgspec.structs.fields(CrawlSettings) if field.default == ()}
    plain: dict[str, Any] = {}
    for name, value in options.items():
        if name in lists and value is not None:
            plain[name] = [
                str(each) for each in (value if isinstance(value, list | tuple | set) else [value])
            ]
        elif value is not None:
            plain[name] = str(value) if hasattr(value, "__fspath__") else value
    codes = (code for text in plain.get("language", ()) for code in text.replace(",", " ").split())
    plain["language"] = [re.split("[-_]", code)[0].lower() for code in codes]
    try:
        return msgspec.convert(plain, CrawlSettings)
    except msgspec.ValidationError as error:
        raise SabaError(
            f"An option is wrong ({error}); see docs/python.md for the crawl's options."
        ) from error

"""The keyword options of the verbs that use the network. Each is the flag of the same name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypedDict


class NetworkOptions(TypedDict, total=False):
    delay: float | None
    concurrency: int | None
    timeout: float | None
    user_agent: str | None
    contact: str | None
    proxy: str | None
    allow_private: bool | None
    connect_to: str | Sequence[str] | None
    max_body: int | None


class RunOptions(NetworkOptions, total=False):
    max_time: float | None
    max_disk: int | None
    index: bool | None
    model: str | Path | None
    workers: int | None
    cluster: str | None


class CrawlOptions(RunOptions, total=False):
    scope: Literal["site", "domain", "web"] | None
    suffix: str | Sequence[str] | None
    include: str | Sequence[str] | None
    exclude: str | Sequence[str] | None
    embeds: bool | None
    ignore_nofollow: bool | None
    text_only: bool | None
    language: str | Sequence[str] | None
    topic: str | None
    topic_file: str | Path | Sequence[str | Path] | None
    order: Literal["breadth", "focus"] | None
    tunnel: int | None
    max_pages: int | None
    max_pages_per_site: int | None
    max_pages_per_pattern: int | None
    max_depth: int | None
    retry_failed: bool | None

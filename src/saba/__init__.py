"""Saba takes the census of a web. docs/python.md describes these functions."""

from importlib import import_module
from typing import Any

from saba.records import SabaError, Verdict
from saba.version import VERSION as __version__

_VERBS = (
    "check", "classify", "crawl", "demo", "diff", "evaluate", "export", "import_files",
    "label", "report", "revisit", "search", "sql", "term_vector", "top_terms", "train",
)  # fmt: skip

__all__ = ["SabaError", "Verdict", "__version__"]


def __getattr__(name: str) -> Any:
    # Each verb is imported on first use, so that a command pays only for its own libraries.
    if name in _VERBS:
        return getattr(import_module(f"saba.api.{name}"), name)
    if name == "change_rates":
        return import_module("saba.web.change_rates")
    raise AttributeError(f"module 'saba' has no attribute {name!r}")

"""The censuses of one report, and their four formats."""

import json
from html import escape

from saba.census.scope import Census


class Report:
    def __init__(self, collections: dict[str, Census]) -> None:
        self.collections = collections

    def render(self, format: str) -> str:
        text = json.dumps({"version": 1, "collections": self.collections}, ensure_ascii=False, indent=2)
        return text if format == "json" else f"<!doctype html><meta charset=utf-8><pre>{escape(text)}</pre>"

"""The names inside a collection's folder, and its manifest."""

import json
import os
from pathlib import Path
from typing import Any

from saba.records import SabaError

FORMAT = "saba-collection"
FORMAT_VERSION = 1

MANIFEST = "manifest.json"
STATE = "state.sqlite"
LOCK = "lock"
REPORT = "report.html"
WARCS = "warc"
ROWS = "rows"
DERIVED = "derived"
INDEX = "index"


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        state = "has no manifest.json" if folder.exists() else "does not exist"
        raise SabaError(f"{folder} {state}; give a folder made by `saba crawl` or `saba import`.")
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise SabaError(f"{path} is damaged ({error}); restore it from a copy.") from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise SabaError(f"{path} is not Saba's; give a folder made by `saba crawl` or `saba import`.")
    if manifest.get("version") != FORMAT_VERSION:
        raise SabaError(
            f"{folder} has format version {manifest.get('version')}, and this Saba reads version "
            f"{FORMAT_VERSION}; upgrade Saba."
        )
    return manifest


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    replace_file(folder / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False).encode() + b"\n")


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader or a crash meets the old one or the new one, never a part."""
    draft = draft_of(path)
    try:
        draft.write_bytes(content)
        put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.draft")


def put_in_place(draft: Path, path: Path) -> None:
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""A collection's labels, as a corpus that grows by a line for each page and is on disk after every label."""

import fcntl
import json
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from saba.formats.json_lines import decode_line
from saba.records import SabaError
from saba.training.labelling.pool import Candidate


class LabelFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            self.close()
            raise SabaError(f"{path} is open in another `saba label`; use that one, or stop it.") from error

    def read(self) -> list[dict[str, Any]]:
        """The rows without their pages. A last line that a crash cut short is dropped."""
        rows, end = [], 0
        self._file.seek(0)
        for number, line in enumerate(self._file, 1):
            try:
                if line.strip():
                    rows.append(decode_line(line, self.path, number) | {"html": None})
            except SabaError:
                if line.endswith(b"\n"):
                    raise
                self.cut(end)
                break
            end += len(line)
            if not line.endswith(b"\n"):
                self._file.write(b"\n")
        return rows

    def append(self, labelled: Iterable[tuple[Candidate, str, dict[str, Any]]]) -> int:
        """Each page with its markup and the fields of its label. Gives the length to `cut` to for an undo."""
        before = self._file.seek(0, os.SEEK_END)
        time = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            for page, html, fields in labelled:
                row = {"id": page.url, "lang": page.language, "site": page.site, "group": page.domain}
                row |= {"repo": None, "licence": None, "labelled_at": time}
                line = json.dumps({**row, "hard": False, **fields, "html": html}, ensure_ascii=False)
                self._file.write(line.encode(errors="replace") + b"\n")
            self._file.flush()
            os.fsync(self._file.fileno())
        except BaseException:
            self.cut(before)
            raise
        return before

    def cut(self, length: int) -> None:
        self._file.truncate(length)
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()

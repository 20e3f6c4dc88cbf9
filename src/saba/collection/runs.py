"""The note that each crawl, import and revisit leaves, for the report's methods section."""

import json
import re
import shlex
import time
from collections.abc import Sequence

from saba.records import Note, NoteKind
from saba.version import VERSION

_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+@|^[^/@\s:]+:[^/@\s]+@")
_MAX_WORDS = 60


def run_note(verb: str, arguments: Sequence[str], model: str) -> Note:
    """`arguments` are what follows the verb on a command line that would do the same."""
    words = [_CREDENTIALS.sub("", word) for word in arguments]
    command = shlex.join(["saba", verb, *words[:_MAX_WORDS]]) + (" …" if len(words) > _MAX_WORDS else "")
    detail = json.dumps({"command": command, "version": VERSION, "model": model}, ensure_ascii=False)
    return Note(kind=NoteKind.RUN, time=time.time(), cause=verb, detail=detail)

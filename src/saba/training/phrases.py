"""The sentences that ship with Saba to start a model from."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from saba.training.catalogues import Sentence
from saba.verdict.wording import Topic
from saba.web.datafiles import load_lists

SOURCE = "phrases"

_CHOICE = re.compile(r"\{([^{}]*)\}")


def read_phrases() -> list[Sentence]:
    sentences = []
    for language, table in load_lists(Path(__file__).parent / "data" / "phrases.toml").items():
        for name, patterns in table.items() if isinstance(table, dict) else ():
            topic = Topic.__members__.get(name.upper())
            for pattern in patterns.split("; "):
                texts = _expand(pattern)
                sentences += [
                    Sentence(each, topic, language, SOURCE, zlib.crc32(each.encode())) for each in texts
                ]
    return sentences


def vary(phrases: list[Sentence], translations: Sequence[Sentence]) -> list[Sentence]:
    """The phrases, and copies with a name or an apology let in, so that these come to mean nothing."""
    random = Random(0)
    ordinary: dict[str, list[str]] = defaultdict(list)
    for sentence in (*phrases, *translations):
        if (sentence.topic is None and sentence.source == SOURCE) or sentence.topic is Topic.ADVICE:
            ordinary[sentence.language] += sentence.text.split()[:1]
    copies = []
    for phrase in phrases:
        name = "".join(random.choices("aaeeiioubcdfgklmnprstvz", k=random.randint(4, 10)))
        domain = f"{name}.{random.choice(('com', 'net', 'org', phrase.language))}"
        for extra in (domain, random.choice(ordinary[phrase.language] or [name])):
            words = phrase.text.split()
            words.insert(random.randint(0, min(len(words), 2)), extra)
            copies.append(phrase._replace(text=" ".join(words)))
    return phrases + copies


def _expand(pattern: str) -> Iterator[str]:
    choice = _CHOICE.search(pattern)
    if not choice:
        yield pattern.strip()
        return
    for option in choice[1].split("|"):
        yield from _expand(pattern[: choice.start()] + option + pattern[choice.end() :])

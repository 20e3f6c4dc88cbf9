"""Words too common to say what a page is about."""

from functools import cache
from pathlib import Path

from saba.web.datafiles import load_lists
from saba.web.text import fold


@cache
def stop_words() -> frozenset[str]:
    """Of all languages together, folded."""
    return frozenset(
        fold(" ".join(load_lists(Path(__file__).parent / "data" / "stop_words.toml").values())).split()
    )

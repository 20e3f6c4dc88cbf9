"""Made-up URLs in the shape of real ones: same folder, same extension, same query."""

import xxhash

from saba.web.shapes import chooses_item, query_pairs
from saba.web.urls import extension_of, origin_of, path_and_query

_LETTERS = "bcdfghjkmnpqrstvwxz"


def shape_of(url: str) -> str:
    """URLs of one shape are likely to be answered by one program, so one probe serves them all."""
    path = path_and_query(url).partition("?")[0]
    if keys := _item_keys(url):
        return f"{path}?{'&'.join(sorted(keys))}"
    folders = path.rstrip("/").split("/")[1:-1]
    top = "0" if folders and folders[0].isdigit() else "".join(folders[:1])
    return f"/{top}/*.{extension_of(url)}"


def made_up_url(url: str, attempt: int = 0) -> str:
    """A sibling of `url` that cannot exist. It is the same on every run, so a resumed crawl asks alike."""
    origin = origin_of(url)
    number = xxhash.xxh3_64_intdigest(f"{origin}{shape_of(url)}{attempt}".encode())
    word = "".join(_LETTERS[number // len(_LETTERS) ** place % len(_LETTERS)] for place in range(14))
    path = path_and_query(url).partition("?")[0]
    if keys := _item_keys(url):
        # Nine digits: past any site's last item, and within a 32-bit integer.
        unused = str(900_000_000 + number % 99_000_000)
        pairs = (
            f"{name}={value}" if name not in keys else f"{name}={unused if value.isdigit() else word}"
            for name, value in query_pairs(url)
        )
        return f"{origin}{path}?{'&'.join(pairs)}"
    folder = path.rstrip("/").rpartition("/")[0]
    extension = extension_of(url)
    ending = f".{extension}" if extension else "/" if path.endswith("/") and path != "/" else ""
    return f"{origin}{folder}/{word}{ending}"


def _item_keys(url: str) -> set[str]:
    return {name for name, value in query_pairs(url) if chooses_item(name, value)} if "?" in url else set()

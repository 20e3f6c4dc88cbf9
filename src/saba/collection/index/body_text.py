"""Reads the text of a stored body. Children import this, so it leaves out the database."""

import msgspec

from saba.records.rows import PageText
from saba.web.html.charsets import decode_text
from saba.web.html.parse import Page, parse_page, prepare_own_texts
from saba.web.http.headers import media_type_of
from saba.web.urls.normal import host_of


class StoredBody(msgspec.Struct, gc=False):
    url: str
    headers: dict[str, str]
    content: bytes

    def decoded(self) -> str:
        return decode_text(self.content, self.headers.get("content-type"), host_of(self.url)).text

    def is_plain_text(self) -> bool:
        return media_type_of(self.headers.get("content-type")) == "text/plain"

    def parsed(self) -> Page:
        """The page without its links. A plain text has no blocks."""
        if self.is_plain_text():
            return Page("", text=" ".join(self.decoded().split()))
        return parse_page(self.decoded(), links=False)


class TextReader:
    """Gives a stored body's text, just as the analysis gave it to the live index."""

    def __init__(self, max_characters: int) -> None:
        self._max_characters = max_characters

    def __call__(self, body: StoredBody) -> PageText:
        return self.batch([body])[0]

    def batch(self, bodies: list[StoredBody]) -> list[PageText]:
        pages = [body.parsed() for body in bodies]
        prepare_own_texts(pages)
        return [PageText(page.content.text[: self._max_characters], page.content.headings) for page in pages]

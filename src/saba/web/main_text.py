"""A page's main text, free of menus. It parses, so strangers' pages go through `parallel.Supervised`."""

from resiliparse.extract.html2text import extract_plain_text

from saba.web.html import parse_page


def main_text(html: str) -> str:
    """The text as written, with a line for each block and an empty line between paragraphs."""
    text: str = extract_plain_text(html, main_content=True, alt_texts=False, list_bullets=False)
    # The extractor goes by class names, and one such as `has-sidebar` on a wrapper hides a whole page.
    return text.replace("\ufeff", "").strip() or parse_page(html).text

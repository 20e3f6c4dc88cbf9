"""What a collection is about: a focused crawl's harvest, and the commonest words and phrases."""

from saba.reporting.document import Column, Section, Subject
from saba.reporting.tables import curves, listings, section


def focus(subject: Subject) -> Section | None:
    webs = subject.collections
    terms = (Column("pages", "count"), Column("percent", "percent"))
    return section(
        "focus",
        curves(webs, "harvest", "harvest.curve", Column("pages", "count"), Column("percent", "percent")),
        listings(webs, "top_words", "terms.words", [Column("term", "web"), *terms], chart="bars"),
        listings(webs, "top_phrases", "terms.phrases", [Column("term", "web"), *terms], chart="bars"),
    )

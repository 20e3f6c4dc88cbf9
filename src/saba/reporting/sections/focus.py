"""What a collection is about: a focused crawl's harvest, and the commonest words and phrases."""

from saba.reporting.document import Column, Section, Subject, Table, Web
from saba.reporting.tables import curves, listings, section

_TERMS = (Column("term", "web"), Column("count", "count"), Column("pages", "count"))


def focus(subject: Subject) -> Section | None:
    webs = subject.collections
    return section(
        "focus",
        curves(webs, "harvest", "harvest.curve", Column("pages", "count"), Column("percent", "percent")),
        [table for web in webs if web.census["terms"] for table in _terms(web)],
    )


def _terms(web: Web) -> list[Table]:
    terms = web.census["terms"]
    sample = {"pages": terms["sampled_pages"], "characters": terms["characters_per_page"]}
    tables = listings([web], "top_words", "terms.words", _TERMS, chart="bars", values=sample)
    tables += listings([web], "top_phrases", "terms.phrases", _TERMS, chart="bars", values=sample)
    rows = [[page["url"], page["title"], page["terms"]] for page in terms["vectors"]]
    columns = [Column("url", "url"), Column("title", "web"), Column("terms", "terms")]
    return [*tables, Table("term_vectors", columns, rows, about=web)]

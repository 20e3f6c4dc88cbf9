"""The report's sections, in order. Each turns censuses into tables and sentences, and does no counting."""

from saba.reporting.document import Section, Subject
from saba.reporting.sections import findings, focus, graph, history, methods, pages, quality, rot, technology

_SECTIONS = (
    findings.findings,
    pages.census,
    rot.link_rot,
    history.history,
    technology.languages,
    focus.focus,
    technology.technologies,
    graph.graph,
    graph.sites,
    quality.quality,
    methods.methods,
)


def compose(subject: Subject) -> list[Section]:
    empty = not any(web.census.get("pages") or web.published for web in subject.webs)
    makers = (findings.findings, quality.quality, methods.methods) if empty else _SECTIONS
    return [section for make in makers if (section := make(subject))]

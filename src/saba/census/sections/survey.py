"""Lays out a survey's opening: rot by each column, how the dead died, their archived copies, drift, and the rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from saba.census.document import MOST_CHARTED, Cell, Column, Findings, Section, Subject, Table, Text, Web
from saba.census.measures.survey import OTHER_GROUPS
from saba.census.scope import Census
from saba.census.sections.rot import VERDICTS, audit_table
from saba.census.sections.tables import listings, lookup, section, shares

_TILES_IN_ROW = 6
_ROT = (
    Column("urls", "count"), Column("dead_share", "share", absent="unknown"), Column("unknown", "count"),
    Column("percent_at_most", "percent"), Column("percent_with_replaced", "percent", absent="unknown"),
    Column("percent_by_status", "percent"), Column("missed_by_status", "count"),
)  # fmt: skip
_LINE, _URL, _REASON = Column("line", "count"), Column("url", "url"), Column("reason", "reason")
_COPY = (Column("archived_at", "date", absent="none"), Column("archived_url", "link", absent="none"))
_ARCHIVED = (Column("archive_state", "label", "archive_states", absent="none"), *_COPY)
_DEAD = (_URL, Column("cause_of_death", "label", "survey_causes"), _REASON)
_UNKNOWN = (_URL, Column("verdict", "label", "verdicts"), _REASON)
_DRIFTED = (
    _URL, Column("drift", "label", "survey_drift"), Column("similarity", "number", absent="none"),
    Column("changes", "changes"), *_COPY,
)  # fmt: skip


def surveyed(subject: Subject) -> list[Web]:
    return [web for web in subject.collections if web.census.get("survey")]


def findings(web: Web) -> Findings:
    survey = web.census["survey"]
    is_measured = survey["percent"] is not None or survey["dead_by_status"]
    tiles = {
        "citations": Cell(survey["urls"], "count"),
        "sites": Cell(survey["sites"], "count"),
        "audited_rot": Cell(lookup(survey, "audited.percent"), "percent"),
        "counted_rot" if survey.get("audited") else "rot": Cell(survey["percent"], "percent"),
        "at_most": Cell(survey["percent_at_most"] if survey["unknown"] else None, "percent"),
        "with_replaced": Cell(survey["percent_with_replaced"] if survey["replaced"] else None, "percent"),
        "by_status": Cell(survey["percent_by_status"] if is_measured else None, "percent"),
        "recoverable": Cell(lookup(web.census, "shares.survey_recovery.rows.recoverable.percent"), "percent"),
    }
    known = {key: cell for key, cell in tiles.items() if cell.value is not None}
    for key in ("sites", "recoverable", "counted_rot"):  # The sentences have these too.
        if len(known) > _TILES_IN_ROW:
            known.pop(key, None)
    return Findings(web, known, list(_sentences(survey)))


def _sentences(survey: Census) -> Iterator[Text]:
    values = _with_percents(survey)
    if survey["waiting"]:
        yield Text("survey.waiting", values)
    if audited := survey.get("audited"):
        yield Text("survey.audited", _with_percents(audited | {"urls": survey["urls"]}))
        yield Text("survey.counted", values)
    elif survey["percent"] is not None:
        yield Text("survey.rot" if survey["dead"] else "survey.no_rot", values)
    if survey["unknown"]:
        yield Text("survey.unknown" if survey["percent"] is not None else "survey.all_unknown", values)
    if survey["replaced"]:
        yield Text("survey.replaced", values)
    if survey["dead"] or survey["dead_by_status"]:
        missed = survey["missed_by_status"]
        errors = {"missed": missed, "wrongly": survey["dead_by_status"] - survey["dead"] + missed}
        told = {
            key: Text(f"survey.{key}" if n else "words.nothing", {"count": n}) for key, n in errors.items()
        }
        yield Text("survey.by_status", values | told)
    if survey["recovery"] and survey["dead"]:
        yield Text("survey.recovery", survey["recovery"])
        if survey["recovery"]["not_known"]:
            yield Text("survey.recovery_not_known", survey["recovery"])
    if survey["drift"] and (compared := sum(survey["drift"].values())):
        yield Text("survey.drift", survey["drift"] | {"compared": compared})
    if survey["unknown_with_copy"]:
        yield Text("survey.unknown_with_copy", values)
    if survey["no_address"]:
        yield Text("survey.no_address", values)
    if first := survey["first_checked"]:
        days = {"first": Cell(first, "date"), "last": Cell(survey["last_checked"], "date")}
        when = Text("findings.on" if first[:10] == survey["last_checked"][:10] else "findings.between", days)
        yield Text("survey.asked", values | {"when": when})


def _with_percents(figures: Census) -> Census:
    percents = [key for key in figures if key.startswith("percent") or key in ("low", "high")]
    values = figures | {key: Cell(figures[key], "percent") for key in percents}
    return values | {
        "interval": Text("words.nothing" if figures["low"] is None else "findings.interval", values)
    }


def rot(subject: Subject) -> Section | None:
    webs = surveyed(subject)
    by = [_by(web, name, groups) for web in webs for name, groups in web.census["survey"]["by"].items()]
    waves = [_waves(web) for web in webs if web.census["survey"].get("waves")]
    if not webs:
        return None
    states, doubts = shares(webs, "survey_states"), shares(webs, "survey_doubts")
    return section("survey_rot", by, waves, *map(_audit, webs), states, doubts)


def _audit(web: Web) -> Table | Text | None:
    """Make a survey's audit table, with a row for the list's citations above those for pages."""
    table, survey = audit_table(web), web.census["survey"]
    if not isinstance(table, Table) or not survey.get("audited"):
        return table
    return table._replace(
        rows=[["citations", survey["urls"], survey["percent"], survey["audited"]], *table.rows]
    )


def deaths(subject: Subject) -> Section | None:
    webs = surveyed(subject)
    if not webs:
        return None
    return section(
        "survey_deaths",
        shares(webs, "survey_causes"),
        shares(webs, "survey_missed"),
        shares(webs, "survey_verdicts", "verdicts", order=VERDICTS),
    )


def copies(subject: Subject) -> Section | None:
    webs = [web for web in surveyed(subject) if web.census["survey"]["recovery"]]
    drifted: list[Table] = []
    for web in surveyed(subject):
        edited = lookup(web.census, "survey.drift.edited") or 0
        drifted += _rows(web, "drifted", _DRIFTED, edited + web.census["survey"]["replaced"])
    tables = [shares(webs, f"survey_{key}") for key in ("fates", "recovery", "drift") if webs]
    return section("survey_copies", *tables, drifted)


def rows(subject: Subject) -> Section | None:
    tables: list[Table] = []
    for web in surveyed(subject):
        survey = web.census["survey"]
        archived = _ARCHIVED if survey["recovery"] else ()
        tables += _rows(web, "dead", _DEAD + archived, survey["dead"])
        tables += _rows(web, "unknown", _UNKNOWN + archived, survey["unknown"])
        tables += _rows(web, "no_address", (Column("cited", "web"),), survey["no_address"])
    return section("survey_rows", tables)


def _rows(web: Web, name: str, columns: tuple[Column, ...], total: int) -> list[Table]:
    """Make a table of citations. The list's own columns follow the first, then the line unless `page` is among them."""
    tables = listings([web], f"survey_{name}", f"survey.{name}_rows", columns, browse=True)
    if not tables:
        return []
    [table], survey = tables, web.census["survey"]
    own = [Column(f"own_{n}", "web", title=title) for n, title in enumerate(survey["own_columns"])]
    own += [_LINE] * ("page" not in survey["own_columns"])
    rows = [
        [row[0], *[*record["cells"], record["line"]][: len(own)], *row[1:]]
        for row, record in zip(table.rows, survey[f"{name}_rows"], strict=True)
    ]
    notes = [Text("survey.cut", {"shown": len(rows), "total": total})] * (total > len(rows))
    return [table._replace(columns=[columns[0], *own, *columns[1:]], rows=rows, notes=notes)]


def _by(web: Web, name: str, groups: dict[str, Census]) -> Table:
    notes = [Text("survey.by_year")] if name in web.census["survey"]["by_year"] else []
    if long := len(groups) > MOST_CHARTED:
        notes.append(Text("survey.charted", {"shown": MOST_CHARTED}))
    named = [(_group_name(key), group) for key, group in groups.items()]
    table = _rot_table(web, "survey_by", Column("group", "web", title=name), named)
    return table._replace(values={"column": Cell(name, "label", "groupings")}, notes=notes, browse=long)


def _group_name(key: str) -> Cell:
    if key in ("", OTHER_GROUPS):
        return Cell(key or "(empty)", "label", "groups")
    # As a label, a year gets the language's own digits.
    return Cell(key, "label", "groups") if key.isascii() and key.isdigit() else Cell(key, "web")


def _waves(web: Web) -> Table:
    named = [
        (Text("survey.wave", {"number": wave["wave"], "day": Cell(wave["began"], "date")}), wave)
        for wave in web.census["survey"]["waves"]
    ]
    return _rot_table(web, "survey_waves", Column("wave", "web"), named)


def _rot_table(web: Web, key: str, first: Column, groups: Sequence[tuple[Cell | Text, Census]]) -> Table:
    """Make a table of link rot, with a row for each group. A column that would only repeat the rot is left out."""
    differs = {"percent_at_most": "unknown", "percent_with_replaced": "replaced"}
    columns = [
        each for each in _ROT if any(group[differs.get(each.key, "urls")] for _, group in groups)
    ] or _ROT
    rows: list[list[Any]] = []
    for name, group in groups:
        dead = {"count": group["dead"]} | {key: group[key] for key in ("percent", "low", "high")}
        figures = group | {"dead_share": None if group["percent"] is None else dead}
        rows.append([name, *(figures[each.key] for each in columns)])
    return Table(key, [first, *columns], rows, "rot", about=web)

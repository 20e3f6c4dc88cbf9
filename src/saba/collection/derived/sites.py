"""Tables of what a site is made of: its documents and the files that they embed, its language and its software."""

from saba.collection.derived.sql_parts import (
    EXTENSION,
    IS_HOME,
    IS_HTML,
    sql_host,
    sql_list,
    sql_site,
)
from saba.collection.derived.workspace import Workspace, literal
from saba.web.http.headers import FILE_TYPES
from saba.web.technologies import STATIC, implied_technologies, script_extensions
from saba.web.urls.domains import platform_of

FONT_EXTENSIONS = ("woff2", "woff", "ttf", "otf", "eot")
# The links of a row that a browser follows by itself.
EMBEDS = "list_where(link_targets, [kind IN ('embed', 'frame') FOR kind IN link_kinds])"

_PICTURE_EXTENSIONS = ("png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico")
_FILE_EXTENSIONS = (*FONT_EXTENSIONS, *_PICTURE_EXTENSIONS, "css", "js", "mjs")
# The first analysis named a platform by these, also where they stood in the address of a stranger's file.
_LOOSE_SIGNS = (
    "/wp-content/|/wp-includes/|/media/jui/|/media/system/js/|/sites/default/files/|/bitrix/|/desktopmodules/"
    "|/typo3temp/|blogfa.com/|catalog/view/theme/"
)


def build_files(_: Workspace) -> str:
    """`files(url, bytes, media_type, status, location, content_id)`: the last answer of all that may be embedded."""
    return """
        SELECT url, bytes, media_type, status, location, content_id FROM pages
        UNION ALL
        SELECT last.url, bytes, media_type, status, location, rows.id FROM (
            SELECT url, arg_max(id, time) AS id FROM rows WHERE role = 'file' GROUP BY url
        ) last ANTI JOIN pages USING (url) LEFT JOIN originals USING (id)
        JOIN rows ON rows.id = coalesce(content_id, last.id)
    """


def build_file_links(_: Workspace) -> str:
    """`file_links(url, target, redirect)`: the files that a style sheet names, and where a redirect leads."""
    return f"""
        SELECT files.url, unnest({EMBEDS}) AS target, false AS redirect FROM files JOIN rows ON rows.id = content_id
        WHERE files.media_type = 'text/css' AND rows.media_type = 'text/css'
        UNION SELECT url, location, true FROM files WHERE location IS NOT NULL
    """


def build_embedded(_: Workspace) -> str:
    """`embedded(site, url, living)`: each file that a site's pages load, and whether a living one does."""
    return f"""
        WITH RECURSIVE direct AS (
            SELECT {sql_site()} AS site, target AS url, bool_or(verdict = 'ok') AS living
            FROM (SELECT id AS content_id, unnest({EMBEDS}) AS target FROM rows)
            JOIN pages USING (content_id) WHERE {IS_HTML} GROUP BY ALL
        ), loaded AS (
            FROM direct UNION SELECT site, target, living FROM loaded JOIN file_links USING (url)
        )
        SELECT site, url, bool_or(living) AS living FROM loaded GROUP BY ALL
    """


def build_kinds(tables: Workspace) -> str:
    """`kinds(id, site, embed, dynamic, technology, platform)`: what each page is, by all the evidence.

    docs/methods/counting.md gives the rules in words. `site` is without `www.`.
    """
    hosts = tables.stream("SELECT DISTINCT site FROM pages")
    blogs = tables.spool(
        {"site": "VARCHAR", "blog": "VARCHAR"},
        ((host, name) for (host,) in hosts if (name := platform_of(host))),
    )
    return f"""
        WITH embedders AS (
            SELECT url, bool_and(site <> {sql_site(sql_host("url"))}) AS by_others_only FROM embedded GROUP BY url
        ), misled AS (
            SELECT id AS content_id, true AS misled FROM (
                SELECT id, domain, [url FOR url IN {EMBEDS} IF regexp_matches(url, '{_LOOSE_SIGNS}', 'i')] AS signs
                FROM rows WHERE analysis_version < 2 AND platform IS NOT NULL
            ) WHERE NOT list_bool_or([ends_with('.' || {sql_host("url")}, '.' || domain) FOR url IN signs])
        ), facts AS (
            -- Apart from the rules, since DuckDB works out a name from the same SELECT again at each use.
            SELECT *, {EXTENSION} AS extension, coalesce({IS_HTML}, false) AS html,
                   coalesce(blog, if(misled, NULL, platform)) AS named
            FROM pages LEFT JOIN ({blogs}) USING (site)
            LEFT JOIN embedders USING (url) LEFT JOIN misled USING (content_id)
        ), signs AS MATERIALIZED (
            SELECT id, {sql_site()} AS site, status, framework, dynamic AS by_url, verdict = 'ok' AS living,
                   extension, html, named, misled IS NULL AND generated AS made,
                   last_modified IS NOT NULL AND (etag IS NOT NULL OR extension <> '') AS stored,
                   CASE WHEN technology <> 'other' OR extension IN {sql_list(script_extensions())}
                        THEN technology END AS script,
                   CASE WHEN discovery = 'seed' AND by_others_only IS NULL THEN false
                        WHEN regexp_matches(media_type, '{FILE_TYPES}') THEN true
                        WHEN extension IN {_FILE_EXTENSIONS} THEN NOT (html AND living AND by_others_only IS NULL)
                        WHEN {IS_HOME} THEN discovery IS NOT DISTINCT FROM 'embed' AND by_others_only IS true
                        WHEN html AND living THEN by_others_only IS true
                        AND coalesce(discovery, '') NOT IN ('seed', 'link')
                        ELSE by_others_only IS NOT NULL OR discovery IS NOT DISTINCT FROM 'embed' END AS embed,
                   {_implied("platforms", "named")} AS of_platform,
                   coalesce(nullif(of_platform, '{STATIC}'), script,
                            nullif({_implied("frameworks", "framework")}, '{STATIC}')) AS own
            FROM facts
        ), of_sites AS (
            SELECT site, coalesce({_commonest("named")} FILTER (living), {_commonest("named")}) AS site_platform,
                   {_commonest("own")} FILTER (living) AS usual,
                   {_implied("platforms", "site_platform")} AS implied,
                   if(site_platform IS NULL, avg(made::INTEGER) FILTER (living AND html) > 0.5,
                      implied IS DISTINCT FROM '{STATIC}') AS runs
            FROM signs WHERE NOT embed GROUP BY site
        )
        SELECT id, site, embed, coalesce(CASE
                   WHEN script IS NOT NULL THEN true
                   WHEN embed AND NOT (html AND living) OR of_platform = '{STATIC}' THEN false
                   WHEN extension NOT IN ('', 'htm', 'html') AND NOT html THEN made
                   WHEN named IS NOT NULL OR made OR framework = 'PHP' THEN true
                   WHEN stored THEN runs AND extension = '' AND NOT html
                   ELSE by_url OR runs AND extension = '' AND status IS NOT NULL END, false) AS dynamic,
               if(dynamic, coalesce(own, nullif(implied, '{STATIC}'), usual, 'other'), NULL) AS technology,
               site_platform AS platform
        FROM signs LEFT JOIN of_sites USING (site)
    """


def _commonest(column: str) -> str:
    return f"mode({column} ORDER BY {column})"


def _implied(table: str, column: str) -> str:
    """Looks up the technology that a platform or framework implies. A CASE would repeat `column` for each name."""
    implied = implied_technologies(table)
    names, technologies = (", ".join(map(literal, each)) for each in (implied, implied.values()))
    return f"[{technologies}][list_position([{names}], {column})]"


def build_hosts(_: Workspace) -> str:
    """`hosts`: each host with a row in `pages`, one verdict for it, and whether it only serves files."""
    # A placeholder's logo and style sheet do not make a site alive.
    return f"""
        WITH outcomes AS (
            SELECT pages.site, any_value(domain) AS domain, count(*) AS pages,
                   CASE WHEN verdict = 'redirect' AND coalesce(final_verdict, 'ok') IN ('ok', 'not_fetched')
                        THEN 'redirect' ELSE final_verdict END AS outcome,
                   count(*) FILTER (NOT embed) AS documents, bool_or({IS_HOME}) AS has_home,
                   count(*) FILTER (NOT embed AND ({IS_HOME} OR discovery = 'guess')) AS roots
            FROM pages JOIN kinds USING (id) GROUP BY pages.site, outcome
        ), suppliers AS (
            SELECT DISTINCT pages.site, true AS supplies FROM pages JOIN embedded USING (url)
            WHERE verdict = 'ok' AND embedded.site <> {sql_site("pages.site")}
        )
        SELECT site, any_value(domain) AS domain, sum(pages)::BIGINT AS pages,
               arg_max(outcome, (outcome = 'parked' AND has_home, outcome = 'ok' AND documents > 0,
                                 outcome = 'parked', has_home, documents, pages, outcome)) AS verdict,
               coalesce(sum(pages) FILTER (outcome = 'ok'), 0)::BIGINT AS ok_pages, sum(documents)::BIGINT AS documents,
               coalesce(sum(documents) FILTER (outcome = 'ok'), 0)::BIGINT AS ok_documents,
               -- The root of a CDN refuses, or shows its server's first page.
               bool_and(documents = 0 OR supplies IS true AND outcome <> 'ok' AND documents = roots) AS only_files
        FROM outcomes LEFT JOIN suppliers USING (site) GROUP BY site
    """


def build_site_traits(tables: Workspace) -> str:
    """`site_traits`: each site, named without `www.`, with its verdict, its sizes and what most of its pages show."""
    return f"""
        WITH twins AS (
            SELECT {sql_site()} AS site, sum(pages)::BIGINT AS pages, sum(ok_pages)::BIGINT AS ok_pages,
                   sum(documents)::BIGINT AS documents, sum(ok_documents)::BIGINT AS ok_documents,
                   arg_max(verdict, (verdict = 'ok' AND ok_documents > 0, documents > 0, verdict <> 'redirect',
                                     documents, site)) AS verdict
            FROM hosts GROUP BY 1 HAVING NOT bool_and(only_files)
        ), traits AS (
            SELECT kinds.site, any_value(kinds.platform) AS platform,
                   {_commonest("language")} FILTER (verdict = 'ok' AND NOT embed) AS language,
                   {_commonest("kinds.technology")} FILTER (verdict = 'ok' AND NOT embed) AS technology,
                   {_commonest("framework")} FILTER (NOT embed) AS framework,
                   {_commonest("server")} FILTER (NOT embed) AS server,
                   count(digest) FILTER (origin <> 'log') > 0 AS read
            FROM pages JOIN kinds USING (id) GROUP BY 1
        ), earlier AS (
            -- A site that has died keeps its language, or a choice by language would hold only survivors.
            SELECT {sql_site()} AS site, {_commonest("language")} AS language FROM rows ANTI JOIN pages USING (id)
            WHERE role = 'page' AND verdict = 'ok' AND language IS NOT NULL AND {tables.in_period} GROUP BY 1
        )
        SELECT twins.*, traits.* EXCLUDE (site) REPLACE (coalesce(traits.language, earlier.language) AS language)
        FROM twins JOIN traits USING (site) LEFT JOIN earlier USING (site)
    """


def build_sites(_: Workspace) -> str:
    """`sites`: each host, with the site that it counts as and that site's language, platform and technology."""
    return f"""
        SELECT hosts.* EXCLUDE (ok_documents, only_files), language, platform, technology,
               site_traits.site AS counted_as
        FROM hosts LEFT JOIN site_traits ON site_traits.site = {sql_site("hosts.site")}
    """

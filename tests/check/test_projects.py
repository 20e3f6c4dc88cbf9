import random
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import saba
from saba.formats.documents.parsed import ParsedDocument
from saba.jobs.check import fragments
from saba.jobs.check.folders import walk

OK, DEAD, UNKNOWN = "ok", "not_found", "not_fetched"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def verdicts(*inputs, **options):
    return {link.url: link.verdict for link in saba.check(inputs, offline=True, **options)}


def linking(links, form="[x]({})"):
    return "\n\n".join(map(form.format, links))


HEADINGS = "# Title\n## 2. build.license\n## 2. build.license\n## Café & *tea* {#own}\n## Café & `tea`\n"
PROJECTS = {
    "mkdocs": (
        {"mkdocs.yml": "site_url: https://a.ir/p/\ndocs_dir: src\nplugins:\n- redirects:\n    redirect_maps:\n      old/x.md: b.md", "src/b.md": HEADINGS,
         "src/i.png": "", "LICENSE": "", "src/api.md": "::: a-tool", "src/g/moved.md": ""},
        "src/a.md",
        {"b.md#2-buildlicense_1": OK, "b.md#cafe-tea": OK, "b.md#own": OK, "b.md#gone": DEAD, "../b/#title": OK, "b/": UNKNOWN, "../gone/": DEAD,
         "/p/b/": OK, "/p/gone/": DEAD, "/else/": UNKNOWN, "i.png": OK, "../LICENSE": UNKNOWN, "gone.md": DEAD, "moved.md": DEAD, "api.md#a.b": UNKNOWN,
         "/p/old/x/": UNKNOWN, "B.md": UNKNOWN},
    ),
    "docusaurus": (
        {"docusaurus.config.js": "export default { baseUrl: '/p/' }", "docs/01-x/02-b.md": HEADINGS, "docs/c.mdx": "---\nslug: /see\n---\n",
         "static/i.png": "", "src/pages/help.tsx": "", "blog/2020-01-02-post.md": "", "static/_redirects": "/old/* /docs/see 301\n/* /404 404"},
        "docs/a.md",
        {"01-x/02-b.md#2-buildlicense-1": OK, "x/b#café--tea": OK, "/docs/x/b#gone": DEAD, "/docs/see": OK, "/docs/c": UNKNOWN, "/docs/gone": DEAD,
         "/i.png": OK, "/p/help": OK, "@site/static/i.png": OK, "./gone.mdx": DEAD, "/blog/2020/01/02/post": UNKNOWN, "/old/any": UNKNOWN, "/old/": UNKNOWN},
    ),
    "docusaurus with a version's own path": (
        {"docusaurus.config.ts": "const config: Config = {presets: [['classic', {docs: {versions: {3: {path: 'v3'}}}}]]}", "docs/g/b.md": "# New",
         "versioned_docs/version-3/g/b.md": "# Old"},
        "docs/a.md",
        {"/g/b.md#new": OK, "/g/b.md#old": DEAD, "/docs/g/b": OK, "/docs/v3/g/b#old": UNKNOWN, "/docs/v3/g/gone": DEAD},
    ),
    "docusaurus beside its sources": (
        {"website/docusaurus.config.mjs": "export default {presets: [['classic', {docs: {\n// path: 'no',\npath: '../docs'}}]]}", "website/static/i.png": "",
         "docs/TheApi.md": "---\nid: api\n---\n<Tabs>\n    ## Use\n</Tabs>"},
        "docs/a.md",
        {"api#use": OK, "/docs/api": OK, "/i.png": OK, "gone": DEAD},
    ),
    "vitepress": (
        {".vitepress/config.mts": "export default {}", "g/b.md": HEADINGS, "g/index.md": "", "public/i.png": "", "p/[name].md": ""},
        "a.md",
        {"g/b#_2-build-license": UNKNOWN, "./g/b.md#cafe-tea": OK, "g/b.html#gone": DEAD, "/g/": OK, "/i.png": OK, "/gone": DEAD, "/p/x": UNKNOWN},
    ),
    "hugo": (
        {"hugo.toml": "", "content/g/B.md": HEADINGS + "\n`term`\n: Text", "content/g/c/index.md": "+++\nslug = 'see'\naliases = ['/old/']\n+++\n", "static/i.png": ""},
        "content/a.md",
        {"/g/b/#café--tea": OK, "../g/see/": OK, "/old/": OK, "/g/": UNKNOWN, "/i.png": OK, "/g/b/#gone": DEAD, "/g/b/#term": UNKNOWN, "/tags/x/": UNKNOWN, "/g/gone/": DEAD},
    ),
    "sphinx": (
        {"conf.py": "extensions = ['myst_parser']", "g/b.rst": ".. _place:\n\nA b.c\n=====\n", "c.md": HEADINGS},
        "a.md",
        {"g/b.rst": OK, "g/b": OK, "g/b.html#a-b-c": OK, "#place": OK, "place": OK, "c.md#title": OK, "c.html#build-license": UNKNOWN, "g/gone.html": DEAD},
    ),
    "mdbook": (
        {"book.toml": "[book]\ntitle = 'A'", "src/b.md": HEADINGS, "src/g/README.md": ""},
        "src/a.md",
        {"b.html#title": OK, "g/index.html": OK, "b.html#gone": DEAD, "gone.html": DEAD, "../std/vec.html": UNKNOWN, "../nomicon/ffi.md": UNKNOWN},
    ),
    "jekyll": (
        {"_config.yml": "permalink: pretty", "_docs/b.md": HEADINGS, "_docs/c.md": "---\npermalink: /see/\n---\n"},
        "_docs/a.md",
        {"../b/#title": OK, "/docs/b/": OK, "/see/": OK, "../gone/": DEAD, "/docs/gone/": DEAD},
    ),
    "a page with the anchors of what it includes": (
        {"docusaurus.config.js": "", "docs/_part.mdx": "## In part", "docs/b.mdx": "import P from './_part.mdx'\n\n```\n{% include x %}\n```",
         "docs/c.md": "{% include unseen %}"},
        "docs/a.md",
        {"b.mdx#in-part": OK, "b.mdx#gone": DEAD, "c.md#any": UNKNOWN},
    ),
    "names that a plugin may make anchors of": (
        {"mkdocs.yml": "", "docs/b.md": "---\nsee_also: x\n---\n### <!-- md:setting config.dir -->\n\n=== \"A tab\"\n\nplain words"},
        "docs/a.md",
        {"b.md#config.dir": UNKNOWN, "b.md#see-also": UNKNOWN, "b.md#a-tab": UNKNOWN, "b.md#plain": DEAD},
    ),
    "a translation that falls back on its original": (
        {".git/HEAD": "", "en/a.md": "", "en/b.md": ""}, "fa/a.md", {"b.md": UNKNOWN, "gone.md": DEAD, "en/b.md": DEAD},
    ),
    "front matter shows a generator": (
        {"b.md": "---\ntitle: B\n---\n## Options\n### envPrefix"}, "a.md", {"b.md#Options-envPrefix": UNKNOWN, "b.md#Options-gone": DEAD},
    ),
    "a nested key is not the top one": (
        {"mkdocs.yml": "extra:\n  docs_dir: other\n  x: !ENV [A, b]\ndocs_dir: 'src' # c", "other/x.md": "", "src/b.md": "---\nauthor:\n  url: /me/\n---\n"},
        "src/a.md",
        {"/b/": OK, "/me/": DEAD},
    ),
    "a page that git ignores is made in the build": (
        {"mkdocs.yml": "", ".git/HEAD": "", ".gitignore": "docs/cli.md\n/docs/api/\n"},
        "docs/a.md",
        {"cli.md#run": UNKNOWN, "../cli/": UNKNOWN, "api/x.md": UNKNOWN, "gone.md": DEAD},
    ),
    "a generator that Saba does not know": (
        {".git/HEAD": "", ".gitignore": "made.md", "d/b.md": "", "d/g/moved.md": ""},
        "d/a.md",
        {"b.html": UNKNOWN, "/b/": UNKNOWN, "made.md": UNKNOWN, "gone.html": DEAD, "/gone/": DEAD, "moved.md": DEAD},
    ),
    "a folder that nothing in the project explains": (
        {"docusaurus.config.js": "export default {presets: [['classic', {docs: {routeBasePath: 'manual'}}]], navbar: [{to: 'blog'}, {to: 'openapi'}]}",
         "docs/g/b.md": "", "docs/h/c.md": "", "blog/2020-01-02-post.md": "---\ncategories: [Big Wins]\n---\n"},
        "docs/a.md",
        {"/docs/g/b": OK, "/docs/old/b": DEAD, "old/b": DEAD, "/docs/old/b.md": DEAD, "/docs/old/gone": DEAD, "/docs/h/b": UNKNOWN, "/docs/v9/b": UNKNOWN,
         "/docs/manual/b": UNKNOWN, "/prefix/b": DEAD, "/blog/big-wins/post": UNKNOWN},
    ),
    "a prefix that the host may put before every address": (
        {"mkdocs.yml": "", "docs/b.md": ""}, "docs/a.md", {"/prefix/b/": UNKNOWN, "/some/prefix/b": UNKNOWN, "/prefix/gone/": DEAD},
    ),
    "anchors from the site's own layout, and shortcodes that only wrap text": (
        {"hugo.toml": "", "layouts/_default/single.html": '<div id="comments" class="box">', "content/b.md": "{{% hint %}}\nText\n{{% /hint %}}",
         "content/c.md": "{{% glossary %}}", "content/d.md": "{{< tools >}}"},
        "content/a.md",
        {"/b/#comments": UNKNOWN, "/b/#box": DEAD, "/c/#any": UNKNOWN, "/d/#any": UNKNOWN},
    ),
    "a post's address from its heading": (
        {"mkdocs.yml": "", "docs/blog/posts/p.md": "---\ndate: 2020-01-02\n---\n# My first post"},
        "docs/a.md",
        {"/blog/2020/01/02/my-first-post/": UNKNOWN, "/blog/gone/": DEAD},
    ),
    "a post's address from its title, and a page of includes": (
        {"hugo.toml": "", "content/blog/p.md": "+++\ntitle = '4 Reasons Why'\n+++\n", "content/b.md": "# B\n## C\n!!!include(content/in.md)!!!", "content/in.md": "## In"},
        "content/a.md",
        {"/blog/4-reasons-why/": UNKNOWN, "/b/#in": OK, "/b/#gone": DEAD},
    ),
    "a folder of terms": ({"hugo.toml": "[taxonomies]\nx = 'series'"}, "content/a.md", {"/series/go/": UNKNOWN, "/other/go/": DEAD}),
    "a code host's own anchors": (
        {"b.md": "# A\n<a name=Q></a>"}, "a.md", {"b.md#q": OK, "b.md#user-content-a": OK, "#readme": OK, "b.md#user-content-b": DEAD},
    ),
    "a page that is one component, and a .gitignore for all built pages": (
        {"book.toml": "", ".gitignore": "*.html", "src/app.md": "<ApiIndex />", "src/b.md": "# B\n\n<Badge />"},
        "src/a.md",
        {"app.md#any": UNKNOWN, "b.md#gone": DEAD, "gone.html": DEAD},
    ),
    "a plugin's key is not the site's": (
        {".vitepress/config.ts": "export default {pwa: {srcDir: '.vitepress/'}}", "g/b.md": ""}, "a.md", {"/g/b": OK},
    ),
    "a script of the project names what the build makes": (
        {"mkdocs.yml": "nav: [gone.md]", ".git/HEAD": "", "Makefile": "docs:\n\tcp CHANGES.md docs/news.md", "scripts/schema.mjs": "join('docs', 'schemas')",
         "src/app.js": "// See docs/gone.md\nopen('https://a.ir/gone.md')", "test/a.js": "open('gone.md')", "docs/stub.md": "", "build.sh": "run > docs/stub.md", "docs/feed.webc": ""},
        "docs/a.md",
        {"news.md": UNKNOWN, "stub.md#any": UNKNOWN, "../news/": UNKNOWN, "schemas/x.md": UNKNOWN, "/feed/": UNKNOWN, "gone.md": DEAD, "others/x.md": DEAD},
    ),
    "pages from a submodule that is not checked out": (
        {"hugo.toml": "[[module.mounts]]\nsource = 'sdk/docs'", ".git/HEAD": "", ".gitmodules": "[submodule 'a']\n\tpath = sdk"},
        "content/a.md",
        {"/python/": UNKNOWN, "/gone.png": DEAD},
    ),
    "a theme's submodule holds no pages": (
        {"hugo.toml": "themesDir = 'themes/x'", ".git/HEAD": "", ".gitmodules": "[submodule 'a']\n\tpath = themes/x"}, "content/a.md", {"/gone/": DEAD},
    ),
    "tags that the build replaces with text": (
        {"hugo.toml": "", "content/b.md": "# B\n\n<Settings level=2 />", "content/c.md": "# C\n\n{{< inline\n    path='/part.md' >}}", "content/part.md": "## In",
         "content/d.md": "# D\n\n{{< figure src=a.png >}}\n\n```\n<Settings />\n```"},
        "content/a.md",
        {"/b/#any": UNKNOWN, "/c/#in": OK, "/c/#gone": DEAD, "/d/#gone": DEAD},
    ),
    "headings with templates, and lines that stand alone": (
        {"book.toml": "", "src/b.md": '## Copy {% added "0.9" %}\n## {{% icon x %}} Paste\n## Long title {/*short*/}\n## A &rarr; B\n\nr[macro.scope]\n\n[Gone](#gone)'},
        "src/a.md",
        {"b.md#copy": OK, "b.md#paste": OK, "b.md#short": OK, "b.md#a-rarr-b": UNKNOWN, "b.md#r-macro.scope": UNKNOWN, "b.md#gone": DEAD},
    ),
    "a plugin's folders do not excuse a page in the wrong one": (
        {"mkdocs.yml": "plugins: [gen-files]", "gen.py": "Path('g', 'made')", "docs/g/b.md": ""}, "docs/a.md", {"/g/b/": OK, "g/made/x.md": UNKNOWN, "/g/old/b/": DEAD, "g/gone.md": DEAD},
    ),
    "an extension that Saba does not know may define labels": (
        {"conf.py": "build(project='x', extensions=['sphinx_own'])"}, "a.md", {"#Spawner": UNKNOWN, "#a-label": UNKNOWN, "gone.md": DEAD},
    ),
    "a setting names a page that the build puts there": (
        {"hugo.toml": "[[module.mounts]]\nsource = '.parts/b.md'\ntarget = 'content/g/b.md'", "content/g/c.md": ""}, "content/a.md", {"/g/b/": UNKNOWN, "/g/gone/": DEAD},
    ),
    "a path from the top of the repository": (
        {"site/docusaurus.config.js": "", ".git/HEAD": "", "examples/one/a.py": ""}, "site/docs/a.md", {"examples/one": UNKNOWN, "examples/two": DEAD},
    ),
    "the project's code names a folder or a page": (
        {"docusaurus.config.js": "", ".git/HEAD": "", "docs/g/b.md": "", "app/routes.ts": "add('/plugins'); add(`/shop/${name}`); copy('g/made')",
         "sidebars.js": "items: ['g/gone'], link: {slug: '/all'}"},
        "docs/a.md",
        {"/plugins": UNKNOWN, "/shop/any": UNKNOWN, "/docs/g/made": UNKNOWN, "/all": UNKNOWN, "/docs/g/gone": DEAD, "g/made.md": DEAD, "/other/any": DEAD},
    ),
    "a .gitignore among the pages, and a redirect of a whole folder": (
        {"hugo.toml": "", "content/CLI/_index.md": "", "content/CLI/.gitignore": "Common/", "content/g/src/b.md": "",
         "static/_redirects": "/src/* https://a.ir/:splat\n/g/* /en/g/:splat"},
        "content/a.md",
        {"/cli/common/run/": UNKNOWN, "/cli/gone/": DEAD, "/src/any.go": UNKNOWN, "/g/gone/": DEAD},
    ),
    "a route that renders every page excuses none": (
        {"astro.config.mjs": "", "src/pages/docs/[...slug].astro": "", "src/content/docs/b.md": ""}, "src/content/docs/a.md", {"/docs/b": OK, "/docs/gone": DEAD},
    ),
    "a folder that the build mounts or copies in": (
        {"hugo.toml": "[[module.mounts]]\ntarget = 'content/g/cli'", "content/g/cli/_index.md": "", "content/inner.md": "", "Dockerfile.site": "COPY doc out/inner"},
        "content/a.md",
        {"/g/cli/run/": UNKNOWN, "/inner/crate/": UNKNOWN, "/g/gone/": DEAD},
    ),
    "a heading that a fence inside a component would swallow": (
        {".vuepress/config.js": "", "b.md": "<code-block>\n```\n\n```\n</code-block>\n\n## After"}, "a.md", {"b.md#after": UNKNOWN, "b.md#gone": DEAD},
    ),
    "an address outside the site's base": (
        {"astro.config.mjs": "export default defineConfig({base: '/p'})", "src/content/docs/g/b.md": ""},
        "src/content/docs/a.md",
        {"/contributing": UNKNOWN, "/p/gone": DEAD, "/g/gone": DEAD},
    ),
    "more that a build makes anchors of": (
        {"mkdocs.yml": "", "docs/b.md": "## [`A`][pkg.A] is new\n\n<h2> Raw </h2>", "docs/c.md": "# C\n## D\n<!-- include: ../unseen.md -->"},
        "docs/a.md",
        {"b.md#a-is-new": OK, "b.md#raw": UNKNOWN, "b.md#__tabbed_1_2": OK, "b.md#gone": DEAD, "c.md#any": UNKNOWN},
    ),
    "a link to the folder's own page": (
        {"_config.yml": "", "g/index.md": "# Home\n## There"}, "g/a.md", {"index#there": OK, "index#gone": DEAD},
    ),
    "an address that ends in a slash, from a page that became a folder": (
        {"docusaurus.config.js": "", "docs/g/b.md": "# B"}, "docs/g/a.md", {"../b/#b": OK, "../b/#gone": DEAD, "../gone/": DEAD},
    ),
    "docusaurus 1": (
        {"website/siteConfig.js": "", "docs/b.md": "# B"}, "docs/a.md", {"b.html#b": OK, "/docs/b": OK, "b.html#gone": DEAD, "gone.html": DEAD},
    ),
    "a folder for each page, and an id in brackets": (
        {"next.config.js": "", "app/g/page.mdx": "## Long title [#short]", "app/api/[name]/page.tsx": ""},
        "app/page.mdx",
        {"/g#short": OK, "/g#gone": DEAD, "/api/any": UNKNOWN, "/gone": DEAD},
    ),
    "anchors that components put together": (
        {"docusaurus.config.js": "", "src/components/Props.tsx": "<h3 id={`prop-${name}`}>", "docs/b.mdx": '<Call path="/api/<x>" method="get">\n\n</Call>'},
        "docs/a.md",
        {"b.mdx#prop-size": UNKNOWN, "b.mdx#get-api-x": UNKNOWN, "b.mdx#tab/net": OK, "b.mdx#put-api-x": DEAD, "b.mdx#props": DEAD},
    ),
    "a page that waits for its text, and one that has moved": (
        {"book.toml": "", "src/cli.md": "# CLI\n\n<!-- The build adds the rest. -->", "src/old.md": "# Old\n\nThis page has moved."},
        "src/a.md",
        {"cli.md#run": UNKNOWN, "old.md#run": DEAD},
    ),
    "includes within includes, from the generator's own folder": (
        {"_config.yml": "", "b.md": "# B\n## C\n{% include one.md %}\n\n{% include code_example name='x' %}", "_includes/one.md": "{% include two.md %}",
         "_includes/two.md": "## Two\n{% include one.md %}"},
        "a.md",
        {"b.md#two": OK, "b.md#gone": DEAD},
    ),
    "an included file with its page's own name": (
        {".vitepress/config.ts": "", "core/c/b.md": "# B\n## C\n<!-- @include: @shared/c/b.md -->", "shared/c/b.md": "## In"},
        "a.md",
        {"/core/c/b#in": OK, "/core/c/b#gone": DEAD},
    ),
    "a host may add to the start of an address, but not to its middle": (
        {".git/HEAD": "", "d/g/b.md": ""}, "d/a.md", {"/prefix/g/b": UNKNOWN, "/g/old/b": DEAD},
    ),
    "headings outside ASCII, and one with a chip": (
        {"mkdocs.yml": "", "docs/b.md": "# نصب\n## اجرا\n## فایل config\n## Manual *&#8203;*{.chip} use"},
        "docs/a.md",
        {"b.md#_2": OK, "b.md#config": OK, "b.md#اجرا": OK, "b.md#manual": UNKNOWN, "b.md#gone": DEAD},
    ),
    "a page with a dot in its name": ({".git/HEAD": "", "run.sh.md": ""}, "a.md", {"run.sh": UNKNOWN, "gone.sh": DEAD}),
    "a host's redirect of one page": (
        {".vitepress/config.ts": "", "public/_redirects": "/g/old /g/b 301", "g/b.md": ""}, "a.md", {"g/old.md": UNKNOWN, "g/gone.md": DEAD},
    ),
    "paths from the top of the sources, and from above it": (
        {"docusaurus.config.js": "", "docs/g/h/b.md": "", "static/img/i.png": ""},
        "docs/g/h/a.md",
        {"./g/h/b.md": UNKNOWN, "../img/i.png": UNKNOWN, "./g/gone.md": DEAD, "../img/gone.png": DEAD},
    ),
    "a page of another site in the same repository": (
        {".git/HEAD": "", "book/book.toml": "", "content/tutorials/b.md": ""}, "book/src/a.md", {"/tutorials/b/": UNKNOWN, "/tutorials/gone/": DEAD},
    ),
    "a damaged config file": (
        {"mkdocs.yml": "a: [" * 5000, "docs/b.md": "---\na: &a [*a]\n---\n"},
        "docs/a.md",
        {"../b/": OK, "gone.md": DEAD, "x" * 300 + "/y": DEAD, "a%00b": DEAD},
    ),
}  # fmt: skip


@pytest.mark.parametrize("project", PROJECTS)
def test_a_link_in_sources_fails_only_where_no_reading_finds_it(project):
    files, page, links = PROJECTS[project]
    write({**files, page: linking(links)})
    assert verdicts(page) == links


def test_a_page_with_front_matter_may_be_published_as_a_folder():
    pictures = "![x](../../img/i.png) ![x](../../img/gone.png)"
    write(
        {
            ".git/HEAD": "",
            "d/img/i.png": "",
            "d/g/a.md": f"---\ntitle: A\n---\n{pictures}",
            "d/g/b.md": pictures,
        }
    )
    assert verdicts("d/g/a.md") == {"../../img/i.png": UNKNOWN, "../../img/gone.png": DEAD}
    assert set(verdicts("d/g/b.md").values()) == {DEAD}


def test_a_sites_address_is_not_taken_for_the_repositorys_folder():
    links = {"/docs/#use": UNKNOWN, "/docs/#here": OK, "/docs/README.md#use": DEAD}
    write({".git/HEAD": "", "docs/README.md": "# Here", "a.md": linking(links)})
    assert verdicts("a.md") == links


def test_a_flag_names_the_generator_where_no_config_file_does():
    write({"d/a.md": "## build.license\n[x](#build-license) [x](/a)"})
    assert verdicts("d") == {"#build-license": DEAD, "/a": UNKNOWN}
    assert verdicts("d", generator="vitepress") == {"#build-license": OK, "/a": OK}


def test_components_and_attributes_are_read_as_their_generators_read_them():
    text = '<img src="./p.png">\n\n<Teleport to="body">\n\n## A {.c lang=en #id}\n\n[x](#id) <RouterLink to="gone">'
    write({".vitepress/config.js": "", "g/a.md": text, "g/p.png": ""})
    assert verdicts("g") == {"./p.png": OK, "#id": OK, "gone": DEAD}


def test_an_example_in_prose_and_a_page_with_front_matter_are_not_dead():
    write({"hugo.toml": "", "static/i.png": "", "content/a.md": "http://host:port/a [x](http://a.ir:x/)"})
    write({"content/_index.html": "---\ntitle: A\n---\n<img src=i.png>"})
    assert verdicts(".") == {"i.png": OK, "http://host:port/a": UNKNOWN, "http://a.ir:x/": "unreachable"}


def test_antora_names_pages_by_their_modules():
    links = {"b.adoc": OK, "cli:c.adoc": OK, "other:cli:far.adoc": UNKNOWN, "gone.adoc": DEAD}
    write(
        {
            "antora.yml": "",
            "modules/ROOT/pages/b.adoc": "",
            "modules/cli/pages/c.adoc": "",
            "modules/ROOT/images/i.png": "",
        }
    )
    write({"modules/ROOT/nav.adoc": linking(links, "xref:{}[]") + " image:i.png[] `include::<file>[]`"})
    assert verdicts(".") == {**links, "i.png": OK}


def test_an_included_file_may_be_a_plugins_work():
    write({"antora.yml": "", "modules/ROOT/pages/a.adoc": "include::partial$made.adoc[]\n\nxref:gone.adoc[]"})
    assert set(verdicts(".").values()) == {DEAD}
    write({"antora.yml": "ext: {collector: {run: make}}"})
    assert verdicts(".") == {"partial$made.adoc": UNKNOWN, "gone.adoc": DEAD}


def test_a_kind_of_link_that_fails_wholesale_is_unknown_and_said_once(caplog):
    pages = {f"docs/p{n}.md": f"[x](p{(n + 1) % 90}.md) [x](/api/Class{n // 3})" for n in range(90)}
    write({"mkdocs.yml": "", **pages, "docs/a.md": "[x](gone.md)"})
    result = saba.check("docs", offline=True)
    assert [link.url for link in result.failed] == ["gone.md"]
    assert sum(link.reason_code == "kind_misread" for link in result) == 90
    assert (
        caplog.text.count("misreading") == 1
        and "30 of 30 different links that start with /api/" in caplog.text
    )


def test_a_generated_folder_is_unknown_with_those_beside_it_and_the_rest_still_fails():
    made = [f"/g/ref/{folder}/p{n}/" for folder, count in (("a", 12), ("b", 2)) for n in range(count)]
    write({"hugo.toml": "", "content/g/ref/_index.md": "", **{f"content/g/{n}.md": "" for n in "abcdefghij"}})
    write({"content/a.md": linking([*made, *(f"/g/{n}/" for n in "abcdefghij"), "/g/gone/"])})
    assert [link.url for link in saba.check("content", offline=True).failed] == ["/g/gone/"]


def test_dead_links_to_source_files_fail_however_many_they_are():
    write({"mkdocs.yml": "", "docs/g/a.md": linking(f"../gone-{n}.md" for n in range(40))})
    assert len(saba.check("docs", offline=True).failed) == 40


def test_a_page_that_lacks_dozens_of_its_anchors_is_taken_to_be_generated():
    made, own = [f"cli.md#run-{n}" for n in range(25)], [f"b.md#s{n}" for n in range(90)]
    write({"book.toml": "", "src/cli.md": "# CLI", "src/b.md": linking(range(89), "## s{}")})
    write({"src/a.md": linking(made + own)})
    assert [link.url for link in saba.check("src", offline=True).failed] == ["b.md#s89"]


def test_pages_that_a_menu_names_are_taken_to_be_generated_only_if_there_are_many():
    pages = [f"/rules-{name}.html" for name in "abcde"]
    write({"_config.yml": "", "_data/sidebar.yml": linking(pages, "- url: {}"), "c.md": "[x](/gone.html)"})
    write({"a.md": linking(pages[:3]), "b.md": linking(pages[3:])})
    assert [link.url for link in saba.check(".", offline=True).failed] == ["/gone.html"]
    assert set(verdicts("a.md").values()) == {DEAD}


@pytest.mark.parametrize(("count", "verdict"), [(4, DEAD), (5, UNKNOWN)])
def test_many_anchors_in_another_spelling_show_an_unseen_generator(count, verdict):
    write({"a.md": linking(range(count), "## A_B{0}\n[x](#a-b{0})") + "\n\n[x](#other)"})
    assert set(verdicts("a.md").values()) == {verdict}


def test_links_from_a_folder_above_are_a_habit_of_an_unseen_generator():
    write({".git/HEAD": "", **{f"d/g/p{n}.md": f"[x](g/p{(n + 1) % 5}.md) [x](g/gone.md)" for n in range(5)}})
    assert {link.url for link in saba.check("d", offline=True).failed} == {"g/gone.md"}
    assert verdicts("d/g/p0.md") == {"g/p1.md": DEAD, "g/gone.md": DEAD}


def test_a_symbolic_link_publishes_a_page_in_another_folder():
    write({"mkdocs.yml": "", "docs/a.md": "[x](b.md) [x](gone.md)", "docs/g/b.md": ""})
    Path("docs/g/intro.md").symlink_to("../a.md")
    assert verdicts("docs/a.md") == {"b.md": UNKNOWN, "gone.md": DEAD}


def test_html_among_sources_may_link_to_a_page_that_is_yet_to_be_built():
    links = '<body><a href="b.html"> <a href="gone.html">'
    write({".git/HEAD": "", "book.toml": "", "src/b.md": "", "src/a.html": links, "tmpl/t.html": links})
    assert verdicts("src/a.html") == {"b.html": UNKNOWN, "gone.html": DEAD}
    assert set(verdicts("tmpl").values()) == {UNKNOWN}
    assert set(verdicts("src/a.html", root_dir="src").values()) == {DEAD}


def test_antoras_aliases_examples_and_included_anchors():
    links = {
        "old.adoc": UNKNOWN,
        "b.adoc#in": OK,
        "b.adoc#gone": DEAD,
        "b.adoc#_12_fix": OK,
        "gone.adoc": DEAD,
    }
    write({"antora.yml": "", "modules/ROOT/pages/a.adoc": linking(links, "xref:{}[]")})
    page = "= B\n:page-aliases: old.adoc\n\ninclude::partial$p.adoc[]\n\n== https://a.ir/12[#12] Fix"
    write({"modules/ROOT/pages/b.adoc": page, "modules/ROOT/partials/p.adoc": "[[in]]\n== In"})
    write({"modules/ROOT/examples/e.adoc": "= E\n\nimage::any.png[]"})
    assert verdicts(".") == {**links, "partial$p.adoc": OK, "any.png": UNKNOWN}


def test_sphinx_may_find_a_page_in_another_project():
    write({"conf.py": "extensions = ['sphinx.ext.intersphinx']", "b.rst": ""})
    write({"a.rst": ":doc:`library/re` :doc:`old/b` :doc:`gone` file:///some/path"})
    assert verdicts(".") == {"library/re": UNKNOWN, "old/b": DEAD, "gone": DEAD, "file:///some/path": UNKNOWN}


def test_a_folder_that_was_deleted_fails_however_many_links_lead_there():
    write({"a.md": linking(f"gone/{n}.md" for n in range(40))})
    assert len(saba.check("a.md", offline=True).failed) == 40


def test_anchors_of_built_pages_behind_a_line_break_a_refresh_or_a_script():
    links = {
        "/new/#set\nup": OK, "/old/#setup": OK, "/old/#gone": DEAD, "/loop.html#a": DEAD, "/inline.html#made": UNKNOWN, "/inline.html#gone": DEAD,
        "/loads.html#made": UNKNOWN, "/loads.html#a-heading": UNKNOWN, "/loads.html#gone": DEAD, "/counts.html#part-3": UNKNOWN,
        "/works.html#any": UNKNOWN, "/library.html#tab-2": UNKNOWN, "/library.html#gone": DEAD,
    }  # fmt: skip
    refresh = "<meta http-equiv=refresh content='0; url={}'>".format
    write(
        {
            "s/new/index.html": "<p id=setup>",
            "s/old/index.html": refresh("/new/"),
            "s/loop.html": refresh("loop.html"),
        }
    )
    write(
        {
            "s/inline.html": "<script>p.id = 'made';</script>",
            "s/counts.html": "<script>p.id = 'part-' + n</script>",
        }
    )
    write(
        {
            "s/loads.html": "<script src=a.js></script><h2>A <b>heading</b></h2>",
            "s/works.html": "<script src=own.js></script>",
            "s/own.js": "for (p of all) p.id = slug(p)",
            "s/library.html": "<script src=library.js></script>",
            "s/library.js": "p.id = `tab-${n}`;" + "more();" * 1000,
            "s/a.js": 'add("<p id=made>", "#gone")',
        }
    )
    write({"s/index.html": linking(links, '<a href="{}">')})
    assert verdicts("s/index.html", root_dir="s") == {
        url.replace("\n", ""): each for url, each in links.items()
    }


def test_a_baseline_fails_only_new_dead_links():
    write({"a.md": "[x](gone.md)", "d/b.md": ""})
    saba.check(".", output="base.json")
    write({"a.md": "A line\n\n[x](gone.md) [x](new.md)", "d/b.md": "[x](gone.md)"})
    result = saba.check(Path.cwd(), baseline="base.json", output="next.jsonl")
    assert [(link.failed, link.in_baseline) for link in result] == [
        (False, True),
        (True, False),
        (True, False),
    ]
    assert "1 link already in the baseline" in result.summary
    assert not saba.check(".", baseline="next.jsonl").failed
    for name in ("a.md", "none.json"):
        with pytest.raises(saba.SabaError, match=f"--baseline {name}"):
            saba.check(".", baseline=name)


def test_names_of_pages_and_labels_are_looked_up_in_the_project():
    write(
        {
            "s/conf.py": "project = 'x'",
            "s/g/b.rst": ".. _A Place:\n\nText",
            "h/hugo.toml": "",
            "h/content/g/b.md": "# B",
        }
    )
    write(
        {
            "s/g/a.rst": ":doc:`b` :doc:`/g/b` :doc:`gone` :doc:`genindex` :ref:`a place` :ref:`nowhere` :download:`b.zip`"
        }
    )
    write(
        {
            "h/content/a.md": '[x]({{< ref "g/b.md#b" >}}) [x]({{< relref "b" >}}) [x]({{% ref "g/%62" %}}) [x]({{< ref "gone" >}})'
        }
    )
    assert verdicts("s") == {
        "b": OK,
        "/g/b": OK,
        "gone": DEAD,
        "genindex": UNKNOWN,
        "a place": OK,
        "nowhere": DEAD,
        "b.zip": DEAD,
    }
    assert verdicts("h") == {"g/b.md#b": OK, "b": OK, "g/%62": OK, "gone": DEAD}


def test_a_root_link_starts_at_the_top_of_the_repository():
    links = {"/d/a.md": OK, "/gone.md": DEAD, "../../../issues": UNKNOWN}
    write({".git/HEAD": "", "d/a.md": linking(links)})
    assert verdicts(".") == links


def test_an_html_link_may_stand_for_its_markdown():
    write({"a.md": "[x](guide.html#setup) [x](guide.html#gone)", "guide.md": "# Setup"})
    assert verdicts("a.md", fallback_extensions="md") == {"guide.html#setup": OK, "guide.html#gone": DEAD}


def test_a_built_site_answers_as_a_static_host_would():
    links = {
        "/tags/": DEAD, "/tags": DEAD, "/blog#gone": DEAD, "/blog#here": OK, "/blog/": DEAD, "/blog.html/": DEAD, "/d": OK,
        "../../blog.html": OK, "tags\\a.html": OK, "tags%2Fa.html": DEAD, "?page=2": OK,
    }  # fmt: skip
    write(
        {
            "s/tags/a.html": "",
            "s/tags/README.md": "",
            "s/blog/a.html": "",
            "s/blog.html": "<p id=here>",
            "s/d/index.html": "",
        }
    )
    write({"s/index.html": linking(links, '<a href="{}">')})
    assert verdicts("s", root_dir="s") == links


def test_ignore_files_are_obeyed():
    names = ["a.md", "out/b.md", "d/c.tmp.md", "d/keep.tmp.md", "d/e.md"]
    write({name: f"[x](to-{Path(name).stem})" for name in names})
    write(
        {
            ".git/HEAD": "",
            ".gitignore": "/out/\n*.tmp.md\n",
            "d/.gitignore": "!keep*\n",
            ".lycheeignore": "# x\n^file:.*/to-e$\n",
        }
    )
    assert set(verdicts(".")) == {"to-a", "to-keep.tmp"}
    assert (set(verdicts("d")), set(verdicts("out"))) == ({"to-keep.tmp"}, {"to-b"})
    assert len(verdicts(".", ignore_files=False)) == 5


def test_the_walk_leaves_out_what_git_does():
    chance, names = random.Random(0), ["a", "b", "c.d"]
    patterns = ["*", "*/", "*.*", "a", "a/", "/b", "a/*", "a/**", "**/b", "b/a/", "*.md", "a/**/x", "c.d/"]
    folders = ["", *(f"{one}/" for one in names), *(f"{one}/{two}/" for one in names for two in names)]
    write({folder + name: "" for folder in folders for name in ("x", "y.md")})
    subprocess.run(["git", "init", "-q"], check=True)
    listing = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore"]
    for _ in range(200):
        lines = [chance.choice(["", "!"]) + each for each in chance.choices(patterns, k=4)]
        write({".gitignore": "\n".join(lines)})
        kept = {*subprocess.check_output(listing, text=True).split()} - {".gitignore"}
        assert {str(each.relative_to(Path.cwd())) for each in walk(Path.cwd())} == kept, lines


def test_remap_sends_a_link_elsewhere():
    write({"a.md": linking(["https://a.ir/d/a.md", "https://a.ir/d/gone.md", "https://b.ir/"])})
    rule = f"^https://a.ir/d/(.*) {Path.cwd().as_uri()}/$1"
    assert verdicts("a.md", remap=rule) == {"https://a.ir/d/a.md": OK, "https://a.ir/d/gone.md": DEAD}
    with pytest.raises(saba.SabaError, match="not a pattern and its replacement"):
        verdicts("a.md", remap="a $2")


def test_the_last_line_counts_what_was_left_unchecked():
    write(
        {
            "d/a.md": linking(["/root", "https://a.ir/", "{{url}}", "<[[ url ]]>", "https://skip.ir/"]),
            "d/b.md": "\0" * 99,
        }
    )
    assert saba.check("d", offline=True, exclude="skip").summary.endswith(
        "None failed. 4 links left unchecked, and 1 document unread."
    )


def test_annotations_and_unique_names_for_ci(monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    write({"a,b.md": "[x](gone%0A::x)\n\n[x](gone%0A::x)".replace("::", "/::")})
    saba.check("a,b.md", output="out", format="github")
    lines = Path("out").read_text().splitlines()
    assert len(lines) == 3 and lines[1].startswith(
        "::error file=a%2Cb.md,line=3,title=not_found::gone%250A/::x: "
    )
    saba.check("a,b.md", output="out.xml")
    assert len({case.get("name") for case in ElementTree.parse("out.xml").iter("testcase")}) == 2


def test_a_missing_anchor_is_compared_with_few_others(monkeypatch):
    compared = []
    monkeypatch.setattr("difflib.get_close_matches", lambda _, near, *rest: compared.append(len(near)) or [])
    assert fragments.missing_anchor(
        "step-250x", ParsedDocument([], frozenset(f"step-{n}" for n in range(500)))
    )
    assert 0 < compared[0] <= 8


def test_an_offline_run_loads_neither_the_model_nor_the_network():
    write({"a.md": "[x](a.md#a) https://a.ir/\n# A", "b.html": "<a href=a.md>"})
    code = "import sys, saba; saba.check('.', offline=True); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pyromark" in loaded
    assert not {
        "pycurl",
        "pycares",
        "uvloop",
        "asyncio",
        "numpy",
        "saba.verdict",
        "saba.fetch.exchange.routes",
    } & set(loaded)


@pytest.mark.parametrize("project", PROJECTS)
def test_no_odd_path_crashes_the_search(project):
    files, page, _ = PROJECTS[project]
    chance, pieces = (
        random.Random(1),
        [*"/.#:$_\\a", "..", "../", "b.md", "%00", "%ff", "@site/", ".*", "[a]", "x" * 300],
    )
    links = ["".join(chance.choices(pieces, k=chance.randint(1, 4))) for _ in range(40)]
    write({".gitignore": "made/", **files, page: linking(links, '[x](<{0}>) ![x](<{0}>) <a href="{0}">')})
    assert DEAD in verdicts(page).values()


CONDITIONS = {
    "asciidoc": ("a.adoc", "= A\n\nifdef::product[]\nifeval::[1 > 2]\nendif::[]\n<<in>>\nendif::[]\n\n<<out>>"),
    "asciidoc on one line": ("a.adoc", "= A\n\nifndef::web[See <<in>>.]\n<<out>>"),
}  # fmt: skip


@pytest.mark.parametrize("syntax", CONDITIONS)
def test_a_link_under_a_condition_is_unknown(syntax):
    name, text = CONDITIONS[syntax]
    write({"conf.py": "project = 'A'", name: text})
    codes = {link.url: link.reason_code for link in saba.check(name, offline=True)}
    assert codes == {"#in": "made_in_build", "#out": "no_anchor"}


def test_a_draft_may_link_to_what_is_not_yet_written():
    write({"hugo.toml": "", "content/a.md": "---\ndraft: true\n---\n[x](/in/)"})
    write({"content/b.md": "---\ndraft: false\n---\n[x](/out/)"})
    assert verdicts("content") == {"/in/": UNKNOWN, "/out/": DEAD}


@pytest.mark.parametrize(
    "setting", ["ifdef::env-github[]\n:imagesdir: x\nendif::[]", "ifndef::a[:imagesdir: x]"]
)
def test_a_folder_of_pictures_that_only_some_builds_set_is_not_followed(setting):
    write({"a.adoc": f"= A\n{setting}\n\nimage::i.png[]\n\n:imagesdir: y\n\nimage::j.png[]"})
    assert verdicts("a.adoc") == {"y/j.png": DEAD}


def test_a_block_may_open_in_a_tables_cell():
    write(
        {"a.adoc": "= A\n\n|===\n| ----\n<<code>>\n----\n|````| Ticks\n|===\n\n[[b]]\n== B\n<<b>> <<gone>>"}
    )
    assert verdicts("a.adoc") == {"#b": OK, "#gone": DEAD}


@pytest.mark.parametrize(
    ("config", "inclusion"),
    [
        ("mkdocs.yml", '--8<-- "docs/bits/see.md"'),
        ("mkdocs.yml", '{% include-markdown "../bits/see.md" %}'),
        ("docusaurus.config.js", "import See from '../bits/see.md'"),
        (".vitepress/config.ts", "<!--@include: ../bits/see.md-->"),
        ("none", "{{#include ../bits/see.md}}"),
    ],
)
def test_an_included_files_links_start_from_the_pages_that_include_it(config, inclusion):
    write({config: "", ".git/HEAD": "", "docs/g/a.md": f"# Host\n\n{inclusion}", "docs/g/b.md": ""})
    write({"docs/bits/see.md": linking(["./b.md", "./gone.md"]), "docs/bits/other.md": "[x](b.md)"})
    assert verdicts("docs/bits") == {"./b.md": UNKNOWN, "./gone.md": DEAD, "b.md": DEAD}


def test_an_included_file_has_the_anchors_of_the_pages_that_include_it():
    write(
        {"book.toml": "", "src/a.md": "# Host\n\n{{#include see.md}}", "src/see.md": "[x](#host) [x](#gone)"}
    )
    assert verdicts("src/see.md") == {"#host": OK, "#gone": DEAD}


@pytest.mark.parametrize(("config", "verdict"), [("mkdocs-common.yml", OK), ("none", UNKNOWN)])
def test_raw_html_starts_from_the_built_pages_address(config, verdict):
    write({config: "", ".git/HEAD": "", "docs/types/color.md": ""})
    write({"docs/g/a.md": linking(["../../types/color", "../../types/gone"], '<a href="{}">x</a>')})
    assert verdicts("docs") == {"../../types/color": verdict, "../../types/gone": DEAD}


def test_an_address_may_lead_to_a_neighbour_on_the_same_host():
    links = {
        "/master/": UNKNOWN,
        "/v2.1/a.html": UNKNOWN,
        "/blog/x": UNKNOWN,
        "/news/gone": DEAD,
        "/gone/": DEAD,
    }
    write({"book.toml": "", "src/news/b.md": "", "src/a.md": linking(links)})
    assert verdicts("src") == links


@pytest.mark.parametrize("title", ["The `@Scope` mark", "Using @Scope", "Costs in US$", "The $HOME folder"])
def test_an_asciidoc_reference_may_name_any_title(title):
    write({"a.adoc": f"= A\n\n== {title}\n\n<<{title},here>> <<{title} too>>"})
    assert verdicts("a.adoc") == {f"#{title}": OK, f"#{title} too": DEAD}


@pytest.mark.parametrize("line", ["::: tool", ":::tool.Class", "## ::: tool", "- item\n\n    :::tool"])
def test_mkdocstrings_may_make_any_anchor(line):
    links = {"api.md#tool.run": UNKNOWN, "a.md#tool.run": DEAD}
    write({"mkdocs.yml": "", "docs/api.md": f"# API\n\n## Use\n\n{line}", "docs/a.md": linking(links)})
    assert verdicts("docs") == links


def test_antoras_other_versions_and_its_host_are_out_of_sight():
    write({"antora.yml": "", "modules/ROOT/pages/a.adoc": "xref:2.0@b[] link:/any/[] image:i@2x.png[]"})
    assert verdicts(".") == {"2.0@b.adoc": UNKNOWN, "/any/": UNKNOWN, "i@2x.png": DEAD}


def test_a_redirect_may_answer_a_link_to_a_source_file():
    write(
        {
            "a/book.toml": "[output.html.redirect]\n'/old.html' = 'a.html'",
            "a/src/a.md": "[x](old.md) [x](search.md)",
        }
    )
    assert verdicts("a") == {"old.md": UNKNOWN, "search.md": DEAD}


@pytest.mark.parametrize("config", ["book.toml", "none"])
@pytest.mark.parametrize(
    ("file", "link"),
    [("art/i{0}.png", "i{0}.png"), ("art/i{0}.png", "media/i{0}.png")],
)
def test_links_that_one_change_of_reading_would_mend_are_unknown(config, file, link, caplog):
    write(
        {config: "", ".git/HEAD": "", "src/ok.png": "", "src/a.md": "![x](gone.png) " + "![x](ok.png)\n" * 50}
    )
    for number in range(5):
        write({file.format(number): "", f"src/d{number}/p{number}.md": f"![x]({link.format(number)})"})
    assert [each.url for each in saba.check("src", offline=True).failed] == ["gone.png"]
    assert caplog.text.count("misreading") == 1


def test_a_page_or_a_folder_of_sources_that_has_moved_still_fails():
    write(
        {
            "mkdocs.yml": "",
            **{
                f"docs/new/{name}{n}.{end}": "" for n in range(8) for name, end in (("p", "md"), ("i", "png"))
            },
        }
    )
    write({f"docs/a{n}.md": f"[x](old/p{n}.md)" for n in range(8)})
    write({"docs/moved.md": linking(range(8), "![x](i{}.png)")})
    assert len(saba.check("docs", offline=True).failed) == 16


def test_a_wrong_folder_fails_though_a_script_names_the_page():
    write(
        {
            ".git/HEAD": "",
            "a/mkdocs.yml": "",
            "Makefile": "\tlint a/docs/cli.md",
            "a/docs/cli.md": "[x](old/cli.md)",
        }
    )
    write({"b/tips.md": "", "b/a.md": "[x](/b/old/tips.md) [x](/b/tips.md)"})
    assert verdicts(".") == {"old/cli.md": DEAD, "/b/old/tips.md": DEAD, "/b/tips.md": OK}


def test_unknown_links_do_not_hide_a_kind_that_fails_wholesale():
    write(
        {
            "book.toml": "",
            "src/api.md": "<ApiIndex />",
            **{f"src/p{n}.md": f"[x](#gone{n})" for n in range(12)},
        }
    )
    write({"src/a.md": linking(range(40), "[x](api.md#f{})")})
    assert set(verdicts("src").values()) == {UNKNOWN}


def test_a_page_is_not_included_by_a_page_that_includes_a_namesake():
    write({"_config.yml": "", "v2/s3.md": "## Keys\n{% include s3.md %}", "s3.md": "[x](#keys)"})
    assert verdicts("s3.md") == {"#keys": DEAD}


def test_placeholders_and_the_links_of_blank_forms_are_not_dead():
    write(
        {
            "hugo.toml": "",
            "content/a.md": linking(["@REPO_URL@a.py", "/p/<name>/", "$HOME/a", "`~a.B`", "/p/{name}"]),
        }
    )
    write({"content/adr/template.md": "[x](0005-example.md)", "content/g/template.md": "[x](gone.md)"})
    write({"content/demo.html": '<Button href="#modal">'})
    assert verdicts("content") == {"0005-example.md": UNKNOWN, "gone.md": DEAD}
    write({"content/demo.html": '<a href="#modal">'})
    assert verdicts("content/demo.html") == {"#modal": UNKNOWN}


def test_an_address_on_the_web_may_hold_what_looks_like_a_placeholder():
    write({"a.md": linking(["https://a.ir/x.nsf/$FILE/a.md", "https://a.ir/?id={A-1}"])})
    assert len(saba.check("a.md", offline=True, remap=f"^https://.* {Path.cwd().as_uri()}/gone").failed) == 2


def test_a_symbolic_link_may_lead_to_what_the_build_makes():
    write({".vitepress/config.ts": "", "public/i.png": "", "a.md": "[x](./lib.js)"})
    Path("public/lib.js").symlink_to("../dist/lib.js")
    assert verdicts("a.md") == {"./lib.js": UNKNOWN}


def test_an_asciidoc_id_may_hold_an_attribute():
    write({"a.adoc": '= A\n:prefix: api\n\n[id="{prefix}-spec"]\n== Spec\n\n<<api-spec>> <<api-gone>>'})
    assert verdicts("a.adoc") == {"#api-spec": OK, "#api-gone": DEAD}


def test_a_page_may_be_called_pages():
    write({".vitepress/config.ts": "", "g.md": "# G", "g/pages.md": "# P", "a.md": "[x](/g/pages#gone)"})
    assert saba.check("a.md", offline=True).failed[0].final_url.endswith("/g/pages.md")


def test_a_built_sites_folder_of_templates_is_checked():
    write({".git/HEAD": "", "site/g/templates/a.html": '<body><a href="gone.html">'})
    assert verdicts("site") == {"gone.html": UNKNOWN}
    write({"site/index.html": "<body>{{ title }}"})
    assert verdicts("site") == {"gone.html": UNKNOWN}
    write({"site/index.html": "<body>Home"})
    assert verdicts("site") == {"gone.html": DEAD}


def test_a_hugo_reference_may_hold_spaces():
    links = {"/First Steps/b.md": OK, "/First Steps/gone.md": DEAD}
    write({"hugo.toml": "", "content/First Steps/b.md": ""})
    write({"content/a.md": linking(links, '[x]({{{{< ref "{}" >}}}})')})
    assert verdicts("content") == links


@pytest.mark.parametrize(("count", "ending", "verdict"), [(2, "", DEAD), (3, "", UNKNOWN), (3, ".png", DEAD)])
def test_a_folder_of_pages_to_which_no_address_works_is_taken_to_be_generated(count, ending, verdict):
    write({"hugo.toml": "", "content/a.md": linking(f"/classes/c{n}{ending}" for n in range(count))})
    assert set(verdicts("content").values()) == {verdict}


def test_pages_that_match_nothing_fail_where_the_others_are_found_by_their_endings():
    write({".git/HEAD": "", **{f"site/text/g/p{n}.md": "" for n in range(20)}})
    write(
        {"site/text/a.md": linking([*(f"/g/p{n}" for n in range(20)), *(f"/g/gone{n}" for n in range(12))])}
    )
    assert len(saba.check("site", offline=True).failed) == 12


def test_links_written_for_pages_that_become_folders_are_unknown():
    write({".vitepress/config.ts": "", "g/ok.md": linking(f"p{n}.md" for n in range(5))})
    write({f"g/p{n}.md": f"[x](../p{(n + 1) % 5}.md) [x](../gone.md)" for n in range(5)})
    assert {link.url for link in saba.check("g", offline=True).failed} == {"../gone.md"}


def test_a_badge_or_a_playground_adds_no_anchor():
    write({"hugo.toml": "", "content/a.md": '{{< feature-state "beta" >}}\n\n<Playground />\n\n[x](#gone)'})
    assert verdicts("content") == {"#gone": DEAD}

import random

import pytest

from saba.formats.documents.markdown_dialects import Dialect
from saba.formats.documents.reading import DocumentRules, read_bytes
from saba.records.rows import SabaError
from saba.web.html.parse import parse_page
from saba.web.html.references import css_references

MKDOCS, MYST = Dialect.MKDOCS, Dialect.MYST
CASES = [
    ("a.md", None, "!!! note\n    [a](1)\n\n    === \"Tab\"\n\n        [b](2)\n\n            [code](no)\n\n???+ tip \"[c](3)\"\n\n    [d](4)", "2:1 6:2 10:3 12:4"),
    ("a.md", None, "$f[i](x)$ and\n\n$$\ng[j](y)\n$$\n\n$5 [a](1) or $6; $HOME [b](2) x/$USER", "7:1 7:2"),
    ("a.md", MKDOCS, "\\(f[i](x)\\) [a](my file.md)\n\n\\[\ng[j](y)\n\\]\n\n[b](2){ .button }", "1:my file.md|7:2"),
    ("a.md", None, '<div class="grid" markdown>\n[a](1)\n</div>\n\n<div>\n[plain](no)\n</div>', "2:1"),
    ("a.md", None, "{% highlight c %}\nf[i](no)\n{% endhighlight %}\n{{< highlight c >}}f[i](no){{< /highlight >}}\n\n[a](1)", "6:1"),
    ("a.md", None, "- [ ] task\n- [[wiki]]\n\n> [!NOTE]\n> [a](1) <me@a.ir>\n\n[//]: # (http://no.ir/)\n\n*[HTML]: Markup\n\nx[^n]\n\n[^n]: note\n\n    [b](2)", "5:1 15:2"),
    ("a.md", None, "---\n# a comment\nimage: http://no.ir/\n---\nسلام [پیوند](یک) و http://a.ir/دو", "5:یک 5:http://a.ir/دو"),
    ("a.mdx", None, "import A from 'http://no.ir/'\n\n<Tabs>\n  <Card href=\"1\" icon={<I />} title=\"a > b\">\n      [a](2)\n  </Card>\n</Tabs>\n{/* [c](no) */}\n<Link to={'3'} /> <a href={variable}>x</a> <GithubLink to=\"no\" /> `<Card href=\"no\">`", "4:1 5:2 9:3"),
    ("a.mdx", None, "- item\n  ```jsx\n  <Card href=\"no\" />\n  ```\n\n```mdx-code-block\n<img src={require('./1.png').default} />\n```\n\n:::tip\n[a](2)\n:::", "7:./1.png 11:2"),
    ("a.mdx", None, "<Code code={`<a href=\"no\">`} src={`\nno`} title=\" href='no'\" href=\"1\" />", "2:1"),
    ("a.adoc", None, "----\ninclude::no.adoc[] <1>\n----\nimage:1.png[]", "4:1.png"),
    ("a.md", MYST, "```{note}\n[a](1) {doc}`Two <2>`\n```\n% [c](no)\n```{toctree}\n:hidden:\n3\n```\n```{image} 4.png\n```\n```{code-block} c\nf[i](no)\n```", "2:1 2:2 7:3 9:4.png"),
    ("a.rst", None, "`a <1.html>`_ and\nhttp://a.ir/2. ``http://no.ir/`` b_\n\n.. _b: 3.html\n.. image:: 4.png\n   :target: 5.html\n\n.. a comment http://no.ir/\n\n::\n\n  http://no.ir/", "1:1.html 2:http://a.ir/2 4:3.html 5:4.png 6:5.html"),
    ("a.rst", None, ".. toctree::\n   :maxdepth: 2\n\n   One <1>\n   self\n\n.. seealso::\n\n   :doc:`2`, :ref:`x <three>` :math:`http://no.ir`\n\n.. code-block:: sh\n\n   curl http://no.ir/\n\n.. |b| image:: 4.svg\n   :target: http://a.ir/5", "4:1 9:2 9:three 15:4.svg 16:http://a.ir/5"),
    ("a.rst", None, "Title\n=====\n\n* `long\n  text <1.html>`__\n\n+------------------+\n| http://a.ir/2    |\n+------------------+\n\n.. raw:: html\n\n   <img src=\"3.png\">", "5:1.html 8:http://a.ir/2 13:3.png"),
    ("a.adoc", None, ":home: http://h\n:imagesdir: i\n\nhttp://h/guide[the guide], {home}/2[two] and http://h/3.\nlink:4.pdf[] xref:5.adoc#x[y] <<six,6>> image:7.png[]", "4:http://h/guide 4:http://h/2 4:http://h/3 5:4.pdf 5:5.adoc#x 5:#six 5:i/7.png"),
    ("a.adoc", None, "// http://no/\n----\nhttp://no/\ninclude::1.py[]\n----\n\n http://no/\n\n\\http://no/ `+http://no/+`\n\n[source]\nhttp://no/\n\n* a\n  http://h/2", "4:1.py 15:http://h/2"),
    ("a.adoc", None, "|===\n|[source]\ncover: image:no.pdf[]\n\n|image:1.png[]\n|===", "5:1.png"),
    ("a.html", None, "<style>\n/* url(no) */\np { background: url(1.png) }</style>\n<td background=2.png style='top:url(&quot;3.png&quot;)'><video poster=4.png>", "3:1.png 4:2.png 4:3.png 4:4.png"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "dialect", "text", "expected"), CASES, ids=range(len(CASES)))
def test_each_syntax_gives_its_links_on_their_lines(name, dialect, text, expected):
    links = read_bytes(text.encode(), name, DocumentRules(dialect or Dialect.COMMON, encoding="utf-8")).links
    assert [f"{link.line}:{link.reference}" for link in links] == expected.split(
        "|" if "|" in expected else " "
    )
    if name != "a.adoc":
        assert all(text[slice(*link.span)] == link.reference for link in links)


@pytest.mark.parametrize(
    ("name", "text", "anchors"),
    [
        ("a.md", "# Saba [![ci](x)](y)", {"saba-", "saba"}),
        ("a.rst", "A b.c\n=====\n\n.. _My label:\n\nText", {"a-b-c", "my-label"}),
        ("a.adoc", "== A b.c\n\n[#own]\n== D\n\n== A b.c\n[[here]]x", {"_a_b_c", "_a_b_c_2", "own", "here", "A b.c", "D"}),
    ],
)  # fmt: skip
def test_anchors(name, text, anchors):
    assert read_bytes(text.encode(), name).anchors == anchors


@pytest.mark.parametrize(("name", "dialect"), sorted({case[:2] for case in CASES}, key=str))
def test_shuffled_markup_gives_links_inside_the_text(name, dialect):
    chance = random.Random(name)
    pieces = [
        piece for case in CASES for line in case[2].splitlines(True) for piece in (line, *line.split(" "))
    ]
    for _ in range(60):
        text = "".join(chance.choices([*pieces, *["\n", " "] * 50], k=25))
        for link in read_bytes(
            text.encode(), name, DocumentRules(dialect or Dialect.COMMON, encoding="utf-8")
        ).links:
            assert link.reference and 1 <= link.line <= text.count("\n") + 1
            assert link.span is None or 0 <= link.span[0] < link.span[1] <= len(text)


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("@import 'a.css'; @IMPORT url(b.css) print; p { background: URL( \"c d(1).png\" ) }", ["a.css", "b.css", "c d(1).png"]),
        ("/* url(no); */ p::after { content: 'url(no); }' } q { top: url(a;b.png) }", ["a;b.png"]),
        (r"p { top: u\72l(a\).png); left: url(data:image/png;base64,AA==), url(#id), url(b.png) }", ["a).png", "b.png"]),
        ("@namespace svg url(http://no/); p { top: image-set('a.png' 1x type('image/png'), url(b.png) 2x) }", ["a.png", "b.png"]),
        ("@font-face { src: local('no'), url(a.woff) format('woff') } p { top: myurl(no) }", ["a.woff"]),
        ("p { top: " + "calc(" * 3000 + "url(a.png)", ["a.png"]),
    ],
    ids=range(6),
)  # fmt: skip
def test_css_is_read_by_its_grammar(css, expected):
    assert [reference for reference, _ in css_references(css)] == expected


def test_a_page_gives_the_embeds_of_its_styles_and_media():
    page = parse_page("""<style>p { top: url(1) }</style><body background=2><p style="top: URL('3')">
        <video poster=4><track src=5></video><svg><image xlink:href=6 /><use href="#no" /></svg><input type=image src=7>""")
    assert sorted(reference for reference, _, _ in page.more_embeds) == list("1234567")


@pytest.mark.parametrize("piece", ["*a ", "`a <", "|a ", ":a:`b ", "a-", "a:"])
def test_a_paragraph_of_unclosed_restructuredtext_is_refused_before_it_is_parsed(piece):
    with pytest.raises(SabaError, match="rst, line 3 has too much markup"):
        read_bytes(f"Fine.\n\nSee {piece * (60_000 // len(piece))}".encode(), "a.rst")

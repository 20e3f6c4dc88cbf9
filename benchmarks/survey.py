"""What a long list costs `saba survey`, how drift's classes fall on real pages, and how exactly papers are read.

python benchmarks/survey.py rows 100000 1000000
python benchmarks/survey.py drift ../shared/data/pages/sites.jsonl.xz
python benchmarks/survey.py papers FOLDER...   (each holds a PDF, and its source as TeX, BibTeX, XML or the like)
python benchmarks/survey.py word FILE...       (pandoc must be on the PATH)
"""

import html
import io
import json
import lzma
import random
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from urllib.parse import unquote

import pypdfium2

from measured import SABA, measure
from saba.fetch.archives.drift import measure_drift
from saba.fetch.archives.pages import compared_text
from saba.formats.lists.url_lists import UrlList
from saba.records.rows import SabaError

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.web import Web, page


def rows(counts):
    """Each row has its own URL, on one of 10,000 hosts. Next to nothing is fetched; all else is done in full."""
    for count in map(int, counts):
        with tempfile.TemporaryDirectory() as folder, Web(fallback=lambda asked: page(asked.url)) as web:
            with Path(folder, "list.csv").open("w") as file:
                file.write("url,accessed,source\n")
                for row in range(count):
                    day = f"{2005 + row % 19}-{1 + row % 12}-{1 + row % 28}"
                    file.write(
                        f"http://s{row % 10_000}.example/articles/{row}.html,{day},source {row % 50}\n"
                    )
            options = ["--by", "year", "--by", "source", "--max-time", "5", *web.flags]
            cost = measure(*SABA, "survey", Path(folder, "list.csv"), "-o", Path(folder, "rot"), *options)
            print(f"{count:,} rows: {cost.cpu:.0f} CPU s, {cost.megabytes:.0f} MB at most")


def drift(paths):
    """Another page of the site should be `replaced`, and a page with a third of its lines swapped `edited`."""
    sites = defaultdict(list)
    for path in paths:
        with lzma.open(path, "rt") as file:
            for row in map(json.loads, file):
                if row["label"] == "ok" and len(sites[row["site"]]) < 2:
                    sites[row["site"]].append(row["html"])
    chance, other, edited = random.Random(1), Counter(), Counter()
    for old, new in ([compared_text(each) for each in pair] for pair in sites.values() if len(pair) == 2):
        if found := measure_drift(old, 0, new, 0):
            other[found.kind.value] += 1
        lines, spare = ([line for line in text.splitlines() if line.strip()] for text in (old, new))
        if len(lines) >= 3 and spare:
            for place in chance.sample(range(len(lines)), len(lines) // 3):
                lines[place] = chance.choice(spare)
            if found := measure_drift(old, 0, "\n".join(lines), 0):
                edited[found.kind.value] += 1
    print("another page of the site:", dict(other))
    print("a third of the lines swapped:", dict(edited))


def papers(folders):
    """Of the source's URLs and DOIs that the PDF prints or links to, those that Saba reads exactly.

    Each PDF is read again with its links taken out, as a scan or an old paper has none.
    """
    totals = defaultdict(Counter)
    for folder in map(Path, folders):
        [pdf] = folder.glob("*.pdf")
        source = source_addresses(
            each.read_text(errors="replace") for each in folder.iterdir() if each != pdf
        )
        document = pypdfium2.PdfDocument(pdf)
        printed = letters("".join(each.get_textpage().get_text_range() for each in document))
        linked = letters(" ".join(link_targets(document)))
        for each in document:
            while pypdfium2.raw.FPDFPage_RemoveAnnot(each, 0):
                pass
        document.save(bare := io.BytesIO())
        for mode, content, shown in (
            ("as published", None, printed + linked),
            ("no links", bare.getvalue(), printed),
        ):
            # An address that only begins a longer one is not printed by itself.
            true = {each for each in source if letters(each) in shown}
            true -= {
                each
                for each in true
                if shown.count(letters(each))
                == sum(
                    shown.count(letters(other))
                    for other in true
                    if other != each and letters(each) in letters(other)
                )
            }
            try:
                read = {comparable(each.text): each.doubt for each in UrlList(pdf, content=content)}
            except SabaError as error:
                print(error)
                read = {}
            count = totals[mode]
            count.update(papers=1, cited=len(true), exact=len(true & read.keys()))
            count["exact but in doubt"] += sum(bool(read[each]) for each in true & read.keys())
            for missed in sorted(true - read.keys()):
                near = [
                    each
                    for each in read.keys() - source
                    if letters(each).startswith(letters(missed)) or letters(missed).startswith(letters(each))
                ]
                outcome = (
                    "not found"
                    if not near
                    else "misread, in doubt"
                    if all(map(read.get, near))
                    else "misread"
                )
                count[outcome] += 1
                print(f"{mode}, {folder.name}: {missed} {outcome} {near}", file=sys.stderr)
    for mode, count in totals.items():
        print(f"{mode}: {count['exact'] / count['cited']:.1%}", dict(count))


def word(files):
    """Of the URLs and DOIs that pandoc finds in Word files, as links or as text, those that Saba reads exactly."""
    count = Counter()
    for file in map(Path, files):
        page = subprocess.check_output(["pandoc", "-t", "html", "--wrap=none", file], text=True)
        links = [html.unescape(each) for each in re.findall(r'<a href="(https?://[^"]+)', page)]
        # A link's text is only its name, and a change of type face ends no address.
        text = re.sub(r'<a href="http.*?</a>', " ", page)
        text = re.sub(r"</?(?:em|strong|u|span|mark)\b[^<>]*>", "", text)
        true = {*map(comparable, links), *source_addresses([re.sub("<[^<>]*>", " ", text)])}
        read = {comparable(each.text) for each in UrlList(file)}
        count.update(files=1, cited=len(true), exact=len(true & read), others=len(read - true))
        for sign, addresses in (("missed", true - read), ("other", read - true)):
            print(
                *(f"{file.name}: {sign} {each}\n" for each in sorted(addresses)),
                sep="",
                end="",
                file=sys.stderr,
            )
    print(f"{count['exact'] / count['cited']:.1%}", dict(count))


def source_addresses(texts):
    found = set()
    for source in texts:
        text = html.unescape(re.sub(r"<", " <", source).replace("&lt;", "%3C").replace("&gt;", "%3E"))
        text = re.sub(r"\{?\\([_%&#~])\}?", r"\1", text)
        for each in re.findall(
            r"""(?:https?://|(?<![\w./])www\.|(?<![\w./=])10\.\d{4,9}/)(?:[^\s"“”<>{}[\]\\`]|\[[^\s\]]*\])+""",
            text,
        ):
            while each.endswith((*".,;:'",)) or each.count(")") > each.count("("):
                each = each[:-1]
            found.add(comparable(each))
    return {each for each in found if len(each) > 6}


def link_targets(document):
    from saba.formats.lists.pdf_pages import links_of

    return (link.address for each in document for link in links_of(each))


def comparable(address):
    """A DOI is the same by any resolver and in any case. A source may add the scheme or the slash of a bare host."""
    address = re.sub(r"^(?:https?://)?(?:(?:dx\.)?doi\.org/)?", "", unquote(address))
    return address.lower() if address.startswith("10.") else re.sub(r"^([^/]*)/$", r"\1", address)


def letters(text):
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKC", unquote(text)).lower())


if __name__ == "__main__":
    {"rows": rows, "drift": drift, "papers": papers, "word": word}[sys.argv[1]](sys.argv[2:])

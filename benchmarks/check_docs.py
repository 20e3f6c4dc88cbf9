"""Checks the sources of real manuals offline, beside lychee: as they are, and with dead links planted in them.

FOLDER holds a clone of each GitHub repository in manuals.csv, named OWNER+NAME, at the commit given there.
The rules were worked out on the sets "tuning" and "seen", and mended for the others after measuring each.
lychee must be on the PATH. Planting adds lines to the clones' files, and takes them away again.
"""

import argparse
import csv
import json
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from measured import SABA

KINDS, PLANTED_PER_KIND = ("name", "anchor", "folder"), 10

# Each syntax's local links, found without Saba's parsers, and how to write one.
_MARKDOWN = re.compile(r"\]\(([\w./#-]+)\)|^\[[^\]^]+\]: +([\w./#-]+)$", re.M), "[planted]({})"
SYNTAXES = {
    ".md": _MARKDOWN,
    ".mdx": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".rst": (re.compile(r":doc:`(?:[^`<]*<)?([\w./-]+)>?`()"), ":doc:`{}`"),
    ".adoc": (re.compile(r"xref:([\w./#-]+)\[()"), "xref:{}[planted]"),
}


def spoilt(link, kind, mark):
    """A real link with a slip in the name of its page, in its anchor or in its folder; None if it has no such part."""
    path, _, anchor = link.partition("#")
    name = re.search(r"([\w-]*\w)(?:\.\w+|/)?$", path)
    if kind == "anchor":
        return f"{path}#{anchor}{mark}" if anchor else None
    if not name:
        return None
    if kind == "name":
        return path[: name.end(1)] + mark + path[name.end(1) :]
    return f"{path[: name.start()]}{mark}/{path[name.start() :]}"


def plant(top):
    """Adds spoilt copies of the manual's own links to their files. Gives the old bytes, and each mark's kind."""
    files = sorted(
        file
        for file in top.rglob("*")
        if file.suffix in SYNTAXES and file.is_file() and not file.is_symlink()
    )
    listing = ["git", "ls-files", "--cached", "--ignored", "--exclude-standard"]  # Neither tool reads these.
    ignored = subprocess.run(listing, cwd=top, capture_output=True, text=True, check=True).stdout.splitlines()
    links = [
        (file, "".join(found))
        for file in files
        if str(file.relative_to(top)) not in ignored
        for found in SYNTAXES[file.suffix][0].findall(file.read_text(errors="replace"))
    ]
    chance, before, kinds = random.Random(0), {}, {}
    for kind in KINDS:
        fitting = [each for each in links if spoilt(each[1], kind, "")]
        for file, link in chance.sample(fitting, min(PLANTED_PER_KIND, len(fitting))):
            kinds[mark := f"zq{len(kinds):02}x"] = kind
            before.setdefault(file, file.read_bytes())
            with file.open("a") as text:
                text.write(f"\n\n{SYNTAXES[file.suffix][1].format(spoilt(link, kind, mark))}\n")
    return before, kinds


def output_of(*command):
    return json.loads(
        subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False).stdout
    )


def saba(top):
    """The links called dead, and the counts of all local links and of the unknown ones."""
    links = output_of(*SABA, "check", "--offline", "--format", "json", top)["links"]
    dead = [f"{link['file']}:{link['line']} {link['url']}" for link in links if link["failed"]]
    return dead, len(links), sum(link["verdict"] == "not_fetched" for link in links)


def lychee(top):
    """Likewise, with the options that suit sources best."""
    options = [
        "--root-dir",
        top,
        "--fallback-extensions",
        "md,mdx",
        "--extensions",
        "md,mdx,markdown,rst,adoc",
    ]
    result = output_of("lychee", "--offline", "--include-fragments", "--format", "json", *options, top)
    dead = [f"{file} {link['url']}" for file, links in result["error_map"].items() for link in links]
    return dead, result["total"] - result["excludes"], 0


def measure(top, verbose):
    """Each tool's counts for one manual. Its own links are checked before any is planted."""
    counts = {}
    for tool in (saba, lychee):
        dead, links, unknown = tool(top)
        counts[tool] = Counter(links=links, unknown=unknown, dead=len(dead))
        for each in dead if verbose and tool is saba else ():
            print(f"    {each.replace(f'{top}/', '')}")
    before, kinds = plant(top)
    try:
        for tool, count in counts.items():
            count.update(f"{kind} planted" for kind in kinds.values())
            count.update(
                f"{kinds[mark]} found" for mark in set(re.findall(r"zq\d\dx", " ".join(tool(top)[0])))
            )
    finally:
        for file, content in before.items():
            file.write_bytes(content)
    return counts


def worded(count):
    planted = ", ".join(f"{kind} {count[f'{kind} found']}/{count[f'{kind} planted']}" for kind in KINDS)
    return f"{count['links']} links, {count['unknown']} unknown, {count['dead']} dead; planted: {planted}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("names", nargs="*", help="only these repositories or sets")
    parser.add_argument("--verbose", action="store_true", help="list the links that Saba calls dead")
    options, totals = parser.parse_args(), {saba: Counter(), lychee: Counter()}
    for manual in csv.DictReader(Path(__file__).with_name("manuals.csv").read_text().splitlines()):
        name = manual["repository"]
        if not options.names or {name, manual["set"]} & {*options.names}:
            top = options.folder / name.replace("/", "+") / manual["folder"]
            for tool, count in measure(top, options.verbose).items():
                totals[tool] += count
                print(f"{name} {tool.__name__}: {worded(count)}")
    for tool, count in totals.items():
        print(f"In all, {tool.__name__}: {worded(count)}")


if __name__ == "__main__":
    main()

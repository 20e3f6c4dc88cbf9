"""A made-up language with error pages of its own, which no shipped model can have met."""

import json
from random import Random

MESSAGES = ("Zorva quil brenathi", "Brenathi zorva ulm", "Ulm zorva brenathi quil")


def words(random, count):
    return " ".join(
        random.choice("bdgkmprstv") + random.choice("aeiou") + random.choice(("la", "ni", "ko"))
        for _ in range(count)
    )


def good_page(random, site):
    title = words(random, 3)
    return f"<title>{title} | {site}</title><h1>{title}</h1><p>{words(random, random.randint(8, 60))}</p>"


def error_page(random, site):
    message = random.choice(MESSAGES)
    return f"<title>{message} | {site}</title><h1>{message}</h1><p>{words(random, 6)}</p>"


def write_corpus(path, sites=12, first=0):
    random = Random(first)
    rows = [
        {"html": make(random, f"site{site}"), "label": label, "site": f"site{site}.example", "lang": "qaa"}
        for site in range(first, first + sites)
        for make, label in [(good_page, "ok")] * 8 + [(error_page, "not_found")] * 3
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path

"""One page at several points of its life."""

from support.collections import START, capture

DAY = 86_400
SITE = "http://coast.org"
STORY = (
    "The lighthouse keeper climbed the narrow stairs every evening to trim the great lamp. Fishing boats "
    "returning through winter storms depended upon that steady beam, which swept across the harbour, the "
    "granite cliffs and several treacherous sandbanks beyond them."
)
OTHER_STORY = (
    "Saffron grows best in dry highland soil. Farmers gather its purple flowers before sunrise during autumn, "
    "then pluck three crimson threads from each blossom, drying them slowly over charcoal until brittle enough "
    "for storage inside sealed glass jars."
)
CASINO = """<html><head><title>Lucky Spin Casino</title></head><body><center><table class="promo"><tr><td>
<h2>Jackpot bonus</h2><font>Play roulette, poker and blackjack online. Deposit today, receive free chips,
enjoy instant withdrawals plus weekly cashback offers from trusted bookmakers worldwide.</font>
<a href="/slots">Slots</a> <a href="/register">Register</a></td></tr></table></center></body></html>"""


def article(text=STORY, title="The lighthouse", extra=""):
    return f"""<html><head><title>{title}</title></head><body>
<nav class="menu"><a href="/">Home</a> <a href="/about">About</a> <a href="/archive">Archive</a></nav>
<div class="content"><h1>{title}</h1><p>{text}</p>{extra}</div><footer>Coast Society</footer></body></html>"""


def redesigned(text=STORY):
    return f"""<html><head><title>New look</title></head><body><section class="hero"><ul class="bar">
<li><a href="/v2/news">News</a></li></ul><h2>Featured</h2><span class="lead">{text}</span></section></body></html>"""


def visits(path, *answers, site=SITE, start=START):
    """A visit a day. An answer is a body, a status, or the fields of a capture."""
    fields = (
        {"body": each}
        if isinstance(each, str | bytes)
        else {"status": each}
        if isinstance(each, int)
        else each
        for each in answers
    )
    return [capture(site + path, **{"time": start + day * DAY, **each}) for day, each in enumerate(fields)]


def edition(number):
    return article(extra=f"<p>Edition {number}</p>")

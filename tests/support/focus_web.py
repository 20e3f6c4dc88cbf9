"""A generated web in which a tenth of the pages are of one wanted kind, for focused crawls."""

import random
from html import escape

from support.web import Web

_LINKS = 10


class FocusWeb(Web):
    """`texts` gives paragraphs by kind. `wanted` and `decoy` each get a tenth of the pages.

    Three tenths of the wanted pages lie behind the `front` kind's pages on mixed sites. Two links in five
    leave their site, and 40% of those stay in their kind. One seed in six is of the wanted kind.
    """

    def __init__(self, texts, wanted, decoy, front, seed, hosts=200, pages=100):
        super().__init__(fallback=self._page)
        chance = random.Random(seed)
        self._texts, self._seed, self.wanted = texts, seed, wanted
        others = [kind for kind in texts if kind not in (wanted, decoy)]
        plans = [(wanted, wanted)] * (hosts * 7 // 100) + [(front, wanted)] * (hosts * 6 // 100)
        plans += [(decoy, decoy)] * (hosts // 10)
        plans += [(kind, kind) for kind in chance.choices(others, k=hosts - len(plans))]
        self.kinds, self._on_site, self._of_kind, homes = {}, {}, {}, []
        for number, (first, second) in zip(chance.sample(range(hosts), hosts), plans, strict=True):
            suffix = chance.choices(["com", "org", "ir"], [4, 2, 4] if second == "fa" else [13, 6, 1])[0]
            hinted = chance.random() < 0.2
            for index in range(pages):
                kind = first if index < pages // 2 else second
                path = f"{kind if hinted else 'p'}/{index}" if index else ""
                name = f"site{number}.{suffix}/{path}"
                self.kinds[name] = kind
                self._of_kind.setdefault(kind, []).append(name)
                self._on_site.setdefault(name.partition("/")[0], []).append(name)
            homes.append(f"site{number}.{suffix}/")
        self._all = list(self.kinds)
        inside = [home for home in homes if self.kinds[home] == wanted]
        count = max(1, hosts // 100)
        self.seeds = chance.sample(inside, count) + chance.sample(
            [h for h in homes if h not in inside], 5 * count
        )

    def share(self, urls):
        return sum(self.kinds.get(url) == self.wanted for url in urls) / len(urls)

    def _paragraphs(self, name):
        return random.Random(f"{self._seed}{name}").choices(self._texts[self.kinds[name]], k=4)

    def _title(self, name):
        return " ".join(self._paragraphs(name)[0].split()[:5])

    def _page(self, asked):
        name = asked.host + asked.path
        if name not in self.kinds:
            return None
        chance, kind, site = (
            random.Random(f"links{self._seed}{name}"),
            self.kinds[name],
            self._on_site[asked.host],
        )
        section = [each for each in site if self.kinds[each] == kind]
        links = []
        for _ in range(_LINKS):
            if chance.random() < 0.4:
                target = chance.choice(self._of_kind[kind] if chance.random() < 0.4 else self._all)
            else:
                target = chance.choice(section if chance.random() < 0.9 else site)
            # Most anchors are in the linking page's own words, and so mislead.
            anchor = self._title(target if chance.random() < 0.3 else chance.choice(section))
            declared = f' hreflang="{self.kinds[target]}"' if chance.random() < 0.05 else ""
            links.append(f'<a href="http://{target}"{declared}>{escape(anchor)}</a>')
        body = "".join(
            f"<p>{escape(text)} {' '.join(links[n::4])}</p>" for n, text in enumerate(self._paragraphs(name))
        )
        return f"<title>{escape(self._title(name))}</title>{body}"

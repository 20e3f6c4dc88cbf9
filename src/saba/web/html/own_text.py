"""Tells which of a page's blocks are its own text, and not its site's menus, sidebars and widgets.

A linear model weighs each block's names and words. A small network then weighs that belief with the text around
the block. tools/rebuild_extractor.py trains both, and docs/methods/reading.md describes them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from saba.records.datafiles import SHIPPED
from saba.web.html.block_features import MOST_PAGES, BlockFeatures, Table, TitledBlocks
from saba.web.html.blocks import Blocks, Flags
from saba.web.text.furniture import is_furniture
from saba.web.text.spelling import one_line

WEIGHTS_FILE = SHIPPED / "extractor.npz"

# Taking a block raises the expected F1 where its chance is over half of that F1 (Lipton and others, 2014). This
# curve is steeper, for cleaner articles and fuller listings.
_TOP_BAR, _BAR_POWER = 0.75, 2.5
_LEAST_CHANCE = 0.15
_MAX_BLOCKS = 12_000  # A page with more is a book or a table of data, beside which its template is nothing.
_BLOCKS_AT_ONCE = 800  # The arrays of more would outgrow the processor's cache.
_FAINT_CHANCE = 0.03
_LONGEST_HEADLINE = 300
_EDGE_LINES = 4
_SENTENCE = 40  # Characters.
_LABELS = frozenset({"h2", "h3", "h4", "h5", "h6", "dt", "th", "td"})
_INVISIBLE = re.compile("[\u00ad\ufeff]")


class ExtractorWeights(NamedTuple):
    hashed: Table  # A row each for a block's inherited names, its own names, its words, and its caption's.
    shape: Table
    layers: list[Table]  # The network's weights and biases in turn.

    def first_belief(self, features: BlockFeatures) -> tuple[list[NDArray[np.float64]], NDArray[np.float64]]:
        """The linear model's evidence for each block, by kind, and the chance that follows from all of it."""
        blocks = features.blocks
        passed_on, own = (features.names.scores(weights) for weights in self.hashed[:2])
        inherited = blocks.inherit(passed_on[features.box_labels] * features.box_scales)
        named = own[features.box_labels[blocks.box]] + own[features.opener_labels]
        worded = features.words.scores(self.hashed[2])
        captioned = features.words.scores(self.hashed[3])[features.captions] * features.caption_scales
        total = inherited + named + worded + captioned + np.einsum("i,ij", self.shape, features.shape)
        below_best = total - features.pages.max(total)
        return [inherited / 4, named / 2, worded / 2, captioned / 2, below_best / 4], _chance(total)

    def chances(self, features: BlockFeatures) -> NDArray[np.float64]:
        """For each block, the chance that it is the page's own."""
        table = features.table(*self.first_belief(features)).T
        # Page by page, since a product's rounding depends on the rows around it.
        logits = [self._logits(table[page]) for page in features.pages.slices]
        return _chance(np.concatenate(logits, dtype=np.float64)[:, 0])

    def _logits(self, values: Table) -> Table:
        for weights, biases in zip(self.layers[:-2:2], self.layers[1::2], strict=False):
            values = np.maximum(values @ weights + biases, 0)
        return values @ self.layers[-2] + self.layers[-1]


class Line(NamedTuple):
    """A line of a page's text. A listing of code is one."""

    parting: str  # The white space before it.
    text: str
    score: float
    chosen: bool
    is_label: bool  # A heading or a cell, which means something only with what follows.


@dataclass
class OwnText:
    """What is a page's own, among its blocks."""

    blocks: Blocks
    scores: NDArray[np.float64]  # For each block, the chance that it is.
    chosen: Flags  # With the headline. A page that has nothing of its own has none.
    headline_block: int | None = None

    @property
    def headline(self) -> str:
        return (
            ""
            if self.headline_block is None
            else one_line(_INVISIBLE.sub("", self.blocks.texts[self.headline_block]))
        )

    @cached_property
    def plain(self) -> str:
        """The chosen blocks, a line for each."""
        return "\n".join(compress(self.blocks.texts, self.chosen.tolist()))

    @cached_property
    def possible(self) -> Flags:
        """The blocks that may be own text, and all in the smallest box under the body that holds it.

        A price or a list of links is too short to be sure of, yet a search must find it.
        """
        possible: Flags = self.scores > _LEAST_CHANCE
        box = self._holder()
        if box:
            possible[self.blocks.boxes.start[box] : self.blocks.boxes.end[box]] = True
        return possible & (self.chosen | ~self.blocks.in_frame)

    @property
    def near(self) -> Flags:
        """The blocks by which pages are compared. Where the own text is scant or has no box, that is nearly all."""
        if len(self.plain) < 2 * _SENTENCE:
            return np.ones(len(self.chosen), np.bool_)
        return (
            self.possible
            if self._holder()
            else self.possible | ~(self.blocks.in_frame | self.blocks.named("sidebar"))
        )

    @property
    def text(self) -> str:
        """The text in its paragraphs, lists and tables, without the headline unless that is all."""
        return laid_out(self.lines())

    def lines(self) -> list[Line]:
        """The lines of the chosen blocks, and of those that came near to being chosen."""
        blocks, lines, widest = self.blocks, [], ""
        headline = None if one_line(self.plain) == self.headline else self.headline_block
        copies = self._copies()
        rows = zip(
            blocks.partings(),
            blocks.texts,
            blocks.tags,
            self.scores.tolist(),
            self.chosen.tolist(),
            strict=True,
        )
        for number, (parting, text, tag, score, chosen) in enumerate(rows):
            widest = _wider(widest, parting)
            if score >= _FAINT_CHANCE and number != headline and number not in copies:
                text = _INVISIBLE.sub("", text)
                for line in [text] if tag == "pre" else text.split("\n"):
                    lines.append(Line(widest, line, score, chosen, tag in _LABELS or widest[0] == "\t"))
                    widest = "\n"
                widest = ""
        places = [place for place, line in enumerate(lines) if line.chosen]
        edges = {*places[:_EDGE_LINES], *places[-_EDGE_LINES:]}
        for place in places:
            if "\t" not in lines[place].parting and is_furniture(lines[place].text, at_edge=place in edges):
                lines[place] = lines[place]._replace(score=0.0, chosen=False)
        return lines

    def _holder(self) -> int:
        """The smallest box around the own text that holds more than one block."""
        boxes, chosen = self.blocks.boxes, np.flatnonzero(self.chosen)
        box = self.blocks.box[chosen[0]] if len(chosen) else 0
        while box and (boxes.end[box] <= chosen[-1] or boxes.end[box] - boxes.start[box] == 1):
            box = boxes.parent[box]
        return int(box)

    def _copies(self) -> set[int]:
        """Chosen blocks that repeat one in another part of the page, such as its layout for telephones."""
        blocks, first_places = self.blocks, dict[str, int]()
        parents = blocks.boxes.parent[blocks.box].tolist()
        return {
            number
            for number in np.flatnonzero(self.chosen & (blocks.lengths >= _SENTENCE)).tolist()
            if first_places.setdefault(blocks.texts[number], parents[number]) != parents[number]
            and blocks.tags[number] not in ("pre", "td")
        }


def find_own_texts(
    pages: Sequence[TitledBlocks], weights: ExtractorWeights | None = None
) -> Iterator[OwnText]:
    """Scores each page's blocks and chooses among them, by the shipped weights unless others are given."""
    weights = weights or _shipped_weights()
    group: list[TitledBlocks] = []
    size = 0
    for page in pages:
        blocks, count = page.blocks, len(page.blocks.texts)
        if group and (not count or size + count > _BLOCKS_AT_ONCE or len(group) == MOST_PAGES):
            yield from _own_texts(group, weights)
            group, size = [], 0
        if 0 < count <= _MAX_BLOCKS:
            group.append(page)
            size += count
        else:
            yield OwnText(blocks, np.where(blocks.in_frame, 0.0, 1.0), ~blocks.in_frame)
    if group:
        yield from _own_texts(group, weights)


def _own_texts(pages: list[TitledBlocks], weights: ExtractorWeights) -> Iterator[OwnText]:
    features = BlockFeatures(pages)
    scores, spans = weights.chances(features), features.pages.slices
    # Real pages have too few of these to teach: a sidebar far longer than the article, and comments that are the page.
    scores[features.beside_article] /= 10
    scores[features.is_thread] **= 0.25
    chosen = np.concatenate([choose(scores[span], features.size[span]) for span in spans])
    for page, span, headline in zip(pages, spans, _find_headlines(features, scores, chosen), strict=True):
        yield OwnText(page.blocks, scores[span], chosen[span], headline if headline >= 0 else None)


def choose(scores: NDArray[np.float64], sizes: NDArray[np.floating]) -> Flags:
    """Picks the blocks that are likely to give the best F1 of words. The bar is lower where the model is unsure."""
    order = np.argsort(-scores)
    found = (scores * sizes)[order].cumsum()
    best = (2 * found / (sizes[order].cumsum() + found[-1] + 1e-9)).max()
    chosen: Flags = scores > max(_TOP_BAR * best**_BAR_POWER, _LEAST_CHANCE)
    return chosen


def laid_out(lines: list[Line]) -> str:
    """Joins the chosen lines. Where others stood between two of them, the widest parting holds."""
    pieces: list[str] = []
    widest = ""
    for line in lines:
        widest = _wider(widest, line.parting)
        if line.chosen:
            pieces += [widest, line.text]
            widest = ""
    return "".join(pieces[1:])


def _wider(first: str, second: str) -> str:
    # Tabs add up, so that a cell stays in its column.
    return max(first, second) if "\n" in first + second else first + second


def _find_headlines(features: BlockFeatures, scores: NDArray[np.float64], chosen: Flags) -> list[int]:
    """For each page, a short block early in the own text that is an <h1> or says what the title says; or -1."""
    own_size, pages = features.size * chosen, features.pages
    is_early = pages.before(own_size) < 0.3 * pages.sum(own_size) + 10
    chosen_before = pages.before(chosen)
    first_rank, lower_rank = features.in_h1, features.in_heading & ~features.in_h1
    # A long name of the site may fill most of the title.
    least_cover = np.where(chosen & (chosen_before < 2), 0, np.where(lower_rank | chosen, 0.25, 0.5))
    like_title = (features.title_share > 0.8) & (features.title_cover > least_cover)
    fits = is_early & (features.blocks.lengths <= _LONGEST_HEADLINE) & (first_rank | like_title)
    likeness = features.title_share * (0.5 + features.title_cover)
    merit = fits * (2 * scores + chosen * like_title + likeness + first_rank + lower_rank / 2)
    # A blog may have only its own name for a title. Its post then starts with a linked heading, and no other follows.
    is_linked_heading = chosen & lower_rank & (features.blocks.linked > 0)
    is_lone = (pages.sum(is_linked_heading) == 1) & ~pages.max(fits & chosen)
    starts_post = is_linked_heading & is_lone & (chosen_before == 0)
    best = pages.argmax(np.where(starts_post, np.inf, merit))
    places: list[int] = np.where(pages.max(fits | starts_post)[best], best - pages.starts, -1).tolist()
    return places


def _chance(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@cache
def _shipped_weights() -> ExtractorWeights:
    with np.load(WEIGHTS_FILE) as stored:
        hashed, shape, *layers = (stored[name].astype(np.float32) for name in stored.files)
    return ExtractorWeights(hashed, shape, layers)

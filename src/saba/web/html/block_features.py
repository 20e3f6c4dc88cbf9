"""What the extractor sees of each block: hashed names and words, its shape, and the text around it.

All is done on arrays of several pages at once, since a call of NumPy costs as much as its work on a whole page.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from saba.web.html.blocks import Blocks, Places, join_blocks
from saba.web.text.words import tokenise

Table = NDArray[np.float32]

BUCKET_BITS = 16
MOST_PAGES = 32  # Each has two bits of a 64-bit number.

_LONGEST_LABEL = 80
_PLAIN_NAMES = bytes.maketrans(b"-_123456789", b"  000000000")
_SAMPLE = 80  # Characters of a block whose words are read.
_NEXT = "ꙮ"  # A letter from a single manuscript, which parts the blocks as a word of its own.
_NEXT_HASH = tokenise(_NEXT).hashes[0]
_ANCESTORS = 4
_DEEPEST = 512  # The parser nests no deeper.
_NEIGHBOURS = np.array([[-1, 0], [1, 2], [-5, 0], [1, 6], [-(2**30), 0]]).T[:, :, None]
# A block has a flag for each of these kinds of place, set where a box around it has one of the runs of four
# letters. In a label the tag comes first, and every digit is 0.
_PLACES = (
    "<h0>", "<p> ", "<li>|<dt>|<dd>", "<td>|<th>", "<pre|<blo", "<fig", "<but|<for|<tex", "<nav| nav|menu|crum",
    "<hea", "foot", "<asi|ideb", "idge", "<mai", "<art", "mmen", "dden", "shar|soci|cook|popu|moda", "elat",
    "byli|meta|utho|date", "lead|umma|ntro|ubti", "post|ntry|rtic",
)  # fmt: skip
_ASIDES = [_PLACES.index(each) for each in ("<nav| nav|menu|crum", "foot", "<asi|ideb", "mmen")]
_COMMENTS = _PLACES.index("mmen")
_SIDEBAR, _ARTICLES = _PLACES.index("<asi|ideb"), [_PLACES.index("<mai"), _PLACES.index("<art")]
_STOP, _COMMA, _DIGIT, _SEPARATOR = range(1, 5)
_MARKS = np.zeros(2**16, np.uint8)
for _kind, _signs in enumerate(
    (".!?؟۔。！？।…", ",;،؛，、", "0123456789۰۱۲۳۴۵۶۷۸۹٠١٢٣٤٥٦٧٨٩", ":|/»›·•©()"), 1
):
    _MARKS[[*map(ord, _signs)]] = _kind


def _buckets_of(letters: bytes) -> Places:
    """The bucket of the run of four letters at each place, which finds `post` in `PostBody` and `bodyposts`."""
    runs: NDArray[np.uint32] = np.ndarray(len(letters) - 3, "<u4", letters, strides=(1,))
    return ((runs * np.uint32(0x9E3779B1)) >> np.uint32(32 - BUCKET_BITS)).astype(np.intp)


_PLACE_BITS = np.zeros(2**BUCKET_BITS, np.uint32)
for _bit, _runs in enumerate(_PLACES):
    _PLACE_BITS[_buckets_of(_runs.encode())[::5]] |= 1 << _bit


class Hashed(NamedTuple):
    """Sparse features: each entry adds the weight of one bucket to one row, scaled by the row's length."""

    rows: Places
    buckets: Places
    scales: NDArray[np.float64]  # One for each row.

    def scores(self, weights: Table) -> NDArray[np.float64]:
        return np.bincount(self.rows, weights.take(self.buckets), len(self.scales)) * self.scales


class TitledBlocks(Protocol):
    """What the extractor needs of a page."""

    @property
    def blocks(self) -> Blocks: ...
    @property
    def title(self) -> str: ...
    @property
    def description(self) -> str: ...


class PageSpans:
    """Where each page's blocks stand among those of several. `sum` and `max` give each block its page's value."""

    def __init__(self, counts: list[int]) -> None:
        self.counts = np.array(counts)
        self.starts = self.counts.cumsum() - self.counts
        self.slices = [slice(*ends) for ends in pairwise([0, *accumulate(counts)])]
        # For each block: its page's first block and number of blocks, and its own place.
        self.first, self.length = self.spread(self.starts), self.spread(self.counts)
        self.places = np.arange(len(self.first))

    def spread(self, by_page: NDArray[Any]) -> NDArray[Any]:
        return by_page.repeat(self.counts, axis=-1)

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.spread(np.add.reduceat(values, self.starts, axis=-1))

    def max(self, values: NDArray[Any]) -> NDArray[Any]:
        return self.spread(np.maximum.reduceat(values, self.starts))

    def argmax(self, values: NDArray[Any]) -> Places:
        """Each page's first block with its highest value."""
        highest = (values == self.max(values)).nonzero()[0]
        firsts: Places = highest[highest.searchsorted(self.starts)]
        return firsts

    def before(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each block, the sum of its page's earlier values."""
        running = values.cumsum() - values
        earlier: NDArray[Any] = running - running[self.first]
        return earlier


class BlockFeatures:
    """The features of up to `MOST_PAGES` pages, each with a block or more. A box's *label* is its tag and its names."""

    def __init__(self, some: Sequence[TitledBlocks]) -> None:
        self.blocks = blocks = join_blocks([page.blocks for page in some])
        self.pages = pages = PageSpans([len(page.blocks.texts) for page in some])
        count, places = len(blocks.texts), pages.places
        within = self._read_labels()
        samples = [text[:_SAMPLE] for text in blocks.texts]
        headers = [text[:200] for page in some for text in (page.title, page.description)]
        sampled_words, in_description = self._read_words(samples, headers)
        sampled = np.minimum(blocks.lengths, _SAMPLE)
        marks = _marks_of("".join(samples))
        by_kind = np.bincount(np.arange(0, 5 * count, 5).repeat(sampled) + marks, minlength=5 * count)
        last_marks = _marks_of("".join([text[-1] for text in blocks.texts]))
        # Words, and not characters, so that a length means much the same in every script.
        self.size = size = (sampled_words + 0.5) * blocks.lengths / sampled
        link_share = np.minimum(blocks.linked / blocks.lengths, 1)
        self._unlinked = size * (1 - link_share)
        self._prose = self._unlinked * np.minimum(size / 20, 1)
        # Prose in a menu, a footer, a sidebar or a comment counts only where the page has no other.
        is_aside = within[_ASIDES].any(axis=0)
        outshone = is_aside * np.minimum(pages.sum(self._prose * ~is_aside) / 20, 1)
        self._prose *= 1 - 0.9 * outshone
        # Whether a block is a comment's prose, on a page that has no other.
        self.is_thread = (
            within[_COMMENTS]
            & (pages.sum(self._unlinked * ~within[_COMMENTS]) < 30)
            & (outshone < 0.25)
            & (self._unlinked > 5)
        )
        in_article = within[_ARTICLES].any(axis=0)
        # Whether a block is in a sidebar, on a page that marks its article and has one.
        has_article = pages.sum(self._prose * (in_article & ~is_aside)) > 10
        self.beside_article = within[_SIDEBAR] & ~in_article & has_article
        self.in_heading = within[0]
        self.in_h1 = blocks.within(map("h1".__eq__, blocks.boxes.tags))
        like_headline = self.title_share * self.title_cover + 0.3 * self.in_h1 + 0.2 * self.in_heading
        from_headline = places - pages.spread(pages.argmax(like_headline))
        # A block's caption is the last few plain words before it, such as "About me" or "Related posts".
        captions = np.maximum.accumulate(np.where((size < 6) & (link_share < 0.5), places, 0))
        self.captions = np.maximum(np.concatenate([[0], captions[:-1]]), pages.first)
        self.caption_scales = (places > pages.first) / np.sqrt(np.maximum(places - self.captions, 1))
        copies: list[int] = []
        for of_page in map(samples.__getitem__, pages.slices):
            copies += map(Counter(of_page).__getitem__, of_page)
        self.shape = np.concatenate(
            [
                np.log1p([size, self._prose, np.fromiter(copies, np.intp), np.abs(from_headline)]) / 2,
                np.minimum(by_kind.reshape(count, 5).T[1:] / (sampled_words + 2), 1),
                [link_share, self.title_share, self.title_cover, in_description / (sampled_words + 3)],
                [np.sign(from_headline), (places - pages.first) / pages.length, np.ones(count)],
                [last_marks == _STOP, last_marks == _SEPARATOR, self.in_h1, blocks.in_frame, outshone],
                within,
            ],
            dtype=np.float32,
        )

    def table(self, evidence: list[NDArray[np.float64]], belief: NDArray[np.float64]) -> Table:
        """A row for each feature and a column for each block, given a first `belief` that each is own text."""
        size, count = self.size, len(self.size)
        amounts = np.array(
            [np.ones(count), size, self._unlinked, size * belief, self._prose, self._prose * belief]
        )
        running = np.zeros((len(amounts), count + 1))
        amounts.cumsum(axis=1, out=running[:, 1:])
        starts, ends = self._surroundings()
        # Blocks at the same path of labels are kin, as are a listing's items and a forum's posts.
        paths = self.blocks.inherit(np.bincount(self.names.rows, self.names.buckets)[self.box_labels])
        paths += self.pages.first * 2.0**32
        kin = np.sort(paths).searchsorted(paths)
        of_kin = np.array([np.bincount(kin, each, count) for each in amounts]).take(kin, axis=1)
        around = running.take(ends, axis=1) - running.take(starts, axis=1)
        sums = np.concatenate([around, of_kin[:, None]], axis=1, dtype=np.float32)
        totals = self.pages.sum(amounts).astype(np.float32) + 1
        pooled = [np.log1p(sums[:2]) / 4, sums[2:4] / (sums[1] + 0.01), sums[4:] / totals[4:, None]]
        whole = np.log1p(totals) / 4
        rows = [self.shape, [*evidence, belief], whole, *(each.reshape(-1, count) for each in pooled)]
        return np.concatenate(rows, dtype=np.float32)

    def _read_labels(self) -> NDArray[np.bool_]:
        """Hashes each distinct label, and gives a row of flags for each of `_PLACES`."""
        boxes, count = self.blocks.boxes, len(self.blocks.texts)
        labels = [*zip(boxes.tags, boxes.names, strict=True), *self.blocks.openers]
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        numbered = np.fromiter(map(numbers.__getitem__, labels), np.intp, len(labels))
        self.box_labels, self.opener_labels = numbered[:-count], numbered[-count:]
        spelt = (each if isinstance(each, str) else f" <{each[0]}> {each[1]} " for each in numbers)
        padded = [f" {label[:_LONGEST_LABEL]}   " for label in spelt]
        buckets = _buckets_of(
            f"{''.join(padded)}   ".encode("ascii", "replace").lower().translate(_PLAIN_NAMES)
        )
        lengths = np.fromiter(map(len, padded), np.intp, len(padded))
        ends = lengths.cumsum()
        buckets[ends - [[1], [2], [3]]] = 0  # These runs reach into the next label.
        self.names = Hashed(np.arange(len(padded)).repeat(lengths), buckets, (lengths + 10.0) ** -0.5)
        # A box around nearly all of a page tells no block from another, and nor does a second of the same.
        self._held = held = boxes.end - boxes.start
        of_page = self.pages.length[boxes.start]
        is_repeat = (held == held[boxes.parent]) & (self.box_labels == self.box_labels[boxes.parent])
        self.box_scales = np.minimum(4 - 4 * held / of_page, 1) * ~is_repeat
        bits = np.bitwise_or.reduceat(_PLACE_BITS.take(buckets), ends - lengths)
        bits_of_box = bits[self.box_labels] * ((held < of_page) | (held == 1))
        above = boxes.parent
        for _ in range(_DEEPEST.bit_length()):
            bits_of_box |= bits_of_box[above]
            above = above[above]
        bits_of_block = bits_of_box[self.blocks.box] | bits[self.opener_labels]
        flags: NDArray[np.bool_] = (bits_of_block >> np.arange(len(_PLACES))[:, None] & 1) > 0
        return flags

    def _read_words(self, samples: list[str], headers: list[str]) -> tuple[Places, Places]:
        """Hashes the words. Gives each block's number of them, and how many of those its page's description has.

        `headers` holds each page's title and description in turn.
        """
        count, texts = len(samples), [*samples, *headers]
        if (joined := f" {_NEXT} ".join(texts)).count(_NEXT) >= len(texts):
            joined = f" {_NEXT} ".join(text.replace(_NEXT, "") for text in texts)
        hashes = tokenise(joined).hashes
        is_word = hashes != _NEXT_HASH
        places = is_word.nonzero()[0]
        rows = places - np.arange(len(places))
        buckets = (hashes.take(places) >> np.uint64(64 - BUCKET_BITS)).astype(np.intp)
        end, sizes = rows.searchsorted(count), np.bincount(rows, minlength=len(texts))
        counts = sizes[:count]
        self.words = Hashed(rows[:end], buckets[:end], (counts + 1.0) ** -0.5)
        known = np.zeros(2**BUCKET_BITS, np.int64)  # A bit for each header that has the word.
        np.bitwise_or.at(known, buckets[end:], 1 << rows[end:] - count)
        title_bits = self.pages.spread(np.arange(0, len(headers), 2))
        found = known.take(self.words.buckets) >> title_bits.take(self.words.rows)
        in_title, in_description = (np.bincount(self.words.rows, found >> bit & 1, count) for bit in (0, 1))
        self.title_share = in_title / np.maximum(counts, 1)  # Of the block's words.
        title_words = self.pages.spread(np.maximum(sizes[count::2], 1))
        self.title_cover = np.minimum(in_title / title_words, 1)  # Of the title's.
        return counts, in_description

    def _surroundings(self) -> tuple[Places, Places]:
        """Stretches of blocks around each block: its nearest ancestors that add text, and its neighbours."""
        boxes, pages, held = self.blocks.boxes, self.pages, self._held
        # Wrappers around the same blocks count as one: each box stands for the outermost of them.
        numbers = np.arange(len(held))
        is_inner = (held == held[boxes.parent]) & (boxes.parent != numbers)
        outermost = np.maximum.accumulate(np.where(is_inner, 0, numbers))
        above, box = outermost[boxes.parent[outermost]], self.blocks.box
        ancestors = [np.where(held[box] > 1, box, above[box])]
        for _ in range(_ANCESTORS - 1):
            ancestors.append(above[ancestors[-1]])
        nearest = np.array(ancestors)
        starts, ends = (pages.places + _NEIGHBOURS).clip(pages.first, pages.first + pages.length)
        return np.concatenate([boxes.start[nearest], starts]), np.concatenate([boxes.end[nearest], ends])


def _marks_of(text: str) -> NDArray[np.uint8]:
    return _MARKS.take(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32), mode="clip")

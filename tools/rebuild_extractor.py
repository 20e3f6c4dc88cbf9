"""Trains the extractor of own text, and writes src/saba/data/extractor.npz. Needs the extra `train`.

With --cross-validate it writes nothing, and scores each site by weights that were trained on the others.
The sites that are set aside are never read here; benchmarks/own_text.py measures on those.
"""

import argparse
import random
import zlib
from collections import Counter, defaultdict
from itertools import compress, pairwise

import numpy as np
from extractor_pages import (
    BLOG_KINDS,
    LabelledBlocks,
    altered,
    blog_rows,
    composed,
    emptied,
    label_blog,
    label_wcxb,
    wcxb_rows,
    word_scores,
)
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from saba.web.html.block_features import BUCKET_BITS, BlockFeatures, Hashed
from saba.web.html.own_text import WEIGHTS_FILE, ExtractorWeights, find_own_texts

BUCKETS = 2**BUCKET_BITS
FOLDS = 4
PAGES_OF_A_BLOG = dict(zip(BLOG_KINDS, (10, 2), strict=True))
MIN_SITES = 4  # A name or a word that fewer sites have gets no weight.
PENALTIES = (0.06, 0.01, 0.01, 0.01)  # On the squares of the four rows of hashed weights.
COMPOSED_WEIGHT = 0.3
LAYERS = (48, 24)
STEPS, BATCH, RATE, DECAY, NOISE = 5000, 512, 0.003, 0.2, 0.45


class Lesson:
    """A labelled page as the models see it."""

    def __init__(self, page: LabelledBlocks, weight: float = 1.0) -> None:
        self.page, self.features = page, BlockFeatures([page])
        self.fold = zlib.crc32(f"{page.site}x".encode()) % FOLDS
        # Each page counts about the same, and a block by its share of the page's F1.
        sizes = (self.features.size + 1) ** 0.7
        self.weights = 2 * weight * sizes / (sizes @ page.own + 0.5 * sizes.sum() + 3)


def training_pages() -> list[LabelledBlocks]:
    pages, taken = [*map(label_wcxb, wcxb_rows(set_aside=False))], Counter()
    for page in filter(None, map(label_blog, blog_rows(set_aside=False))):
        taken[page.site, page.kind] += 1
        if taken[page.site, page.kind] <= PAGES_OF_A_BLOG[page.kind]:
            pages.append(page)
    return pages


def is_well_labelled(page: LabelledBlocks) -> bool:
    """Some pages keep their true text in scripts, where no block has it."""
    own = " ".join(compress(page.blocks.texts, page.own))
    return bool(own) and (page.kind in BLOG_KINDS or word_scores(own, page.truth)[0] > 0.7)


def _matrix(hashed: Hashed) -> sparse.csr_matrix:
    entries = hashed.scales[hashed.rows].astype(np.float32), (hashed.rows, hashed.buckets)
    return sparse.csr_matrix(entries, shape=(len(hashed.scales), BUCKETS))


def _sources_of_blocks(features: BlockFeatures) -> tuple[sparse.csr_matrix, ...]:
    """For each block, the labels that it inherits, its own labels, and its caption."""
    blocks, labels = features.blocks, features.box_labels
    count, held = len(blocks.texts), blocks.boxes.end - blocks.boxes.start
    holders = np.arange(held.sum()) - np.repeat(held.cumsum() - held - blocks.boxes.start, held)
    own = np.tile(np.arange(count), 2), np.concatenate([labels[blocks.box], features.opener_labels])
    shape = count, len(features.names.scales)
    inherited = sparse.csr_matrix(
        (features.box_scales.repeat(held), (holders, labels.repeat(held))), shape, "f4"
    )
    captions = sparse.csr_matrix(
        (features.caption_scales, (np.arange(count), features.captions)), (count, count), "f4"
    )
    return inherited, sparse.csr_matrix((np.ones(2 * count), own), shape, "f4"), captions


def fit_linear(lessons: list[Lesson]) -> ExtractorWeights:
    """Logistic regression, by L-BFGS on weights that are scaled to the loss's curvature."""
    features = [lesson.features for lesson in lessons]
    names, words = (
        sparse.vstack([_matrix(getattr(each, kind)) for each in features]) for kind in ("names", "words")
    )
    inherited, own, captions = (
        sparse.block_diag(each, "csr") for each in zip(*map(_sources_of_blocks, features), strict=True)
    )
    shape = np.hstack([each.shape for each in features])
    truth = np.concatenate([lesson.page.own for lesson in lessons])
    weights = np.concatenate([lesson.weights for lesson in lessons]).astype(np.float32)

    def backwards(by_block, power=1):
        by_names, by_words = (each.T if power == 1 else each.power(power).T for each in (names, words))
        parts = [by_names @ (inherited.T @ by_block), by_names @ (own.T @ by_block), by_words @ by_block]
        parts.append(by_words @ (captions.T @ by_block))
        return np.concatenate([*parts, shape**power @ by_block])

    def as_weights(flat):
        return ExtractorWeights(flat[: 4 * BUCKETS].reshape(4, -1), flat[4 * BUCKETS :], [])

    def loss(scaled):
        flat = (scaled * scales).astype(np.float32)
        hashed, by_shape, _ = as_weights(flat)
        logits = inherited @ (names @ hashed[0]) + own @ (names @ hashed[1]) + by_shape @ shape
        logits += words @ hashed[2] + captions @ (words @ hashed[3])
        slope = backwards(weights * (expit(logits) - truth)) + penalties * flat
        value = weights @ (np.logaddexp(0, logits) - truth * logits).astype(float) + penalties @ flat**2 / 2
        return value, slope * scales

    penalties = np.repeat([*PENALTIES, 0.01], [BUCKETS] * 4 + [len(shape)])
    is_common = np.concatenate([_common_buckets(lessons)[[0, 0, 1, 1]].ravel(), np.ones(len(shape))])
    scales = is_common / np.sqrt(0.1 * backwards(weights, 2) + penalties)
    found = minimize(
        loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B", options={"maxiter": 50, "maxcor": 6}
    )
    return as_weights((found.x * scales).astype(np.float32))


def _common_buckets(lessons: list[Lesson]) -> np.ndarray:
    seen = defaultdict(lambda: np.zeros((2, BUCKETS), bool))
    for lesson in lessons:
        seen[lesson.page.site][0, lesson.features.names.buckets] = True
        seen[lesson.page.site][1, lesson.features.words.buckets] = True
    common = sum(seen.values()) >= MIN_SITES
    common[0, 0] = False
    return common


def fit_network(table: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Layers of rectified units, by AdamW, with noise on the inputs. `table` has a row for each block."""
    chance, sizes = np.random.default_rng(0), [table.shape[1], *LAYERS, 1]
    mean, spread = table[::7].mean(axis=0), table[::7].std(axis=0) + 0.05
    layers = []
    for inputs, outputs in pairwise(sizes):
        layers += [chance.normal(0, inputs**-0.5, (inputs, outputs)).astype("f4"), np.zeros(outputs, "f4")]
    slopes, squares = [0 * each for each in layers], [0 * each for each in layers]
    noise = chance.normal(0, NOISE, (61, BATCH, sizes[0])).astype("f4")
    # Heavy blocks are drawn more often, and what is left of their weight scales the error.
    odds = weights**0.7 / (weights**0.7).sum()
    rest = (weights**0.3 / (weights**0.3 @ odds) / BATCH).astype("f4")
    for step, drawn in enumerate(chance.choice(len(truth), (STEPS, BATCH), p=odds), 1):
        values = [(table[drawn] - mean) / spread + noise[step % len(noise)]]
        for at in range(0, len(layers) - 2, 2):
            values.append(np.maximum(values[-1] @ layers[at] + layers[at + 1], 0))
        error = (expit(values[-1] @ layers[-2] + layers[-1]) - truth[drawn, None]) * rest[drawn, None]
        rate = RATE * min(step / 100, 1 - step / STEPS)
        for at in range(len(layers) - 2, -1, -2):
            inputs = values[at // 2]
            gradients = inputs.T @ error, error.sum(axis=0)
            error = (error @ layers[at].T) * (inputs > 0) if at else error
            for each, gradient in enumerate(gradients, at):
                slopes[each] += 0.1 * (gradient - slopes[each])
                squares[each] += 0.01 * (gradient**2 - squares[each])
                layers[each] -= rate * (slopes[each] / (np.sqrt(squares[each]) + 1e-8) + DECAY * layers[each])
    return [layers[0] / spread[:, None], layers[1] - (mean / spread) @ layers[0], *layers[2:]]


def composed_lessons(lessons: list[Lesson], chance: random.Random) -> list[Lesson]:
    """A composed page for each real one, filled up from another in its language."""
    pages = [each.page for each in lessons]
    alike = {
        is_blog: [each for each in pages if (each.kind in BLOG_KINDS) == is_blog] for is_blog in (True, False)
    }
    return [
        Lesson(composed(each, chance.choice(alike[each.kind in BLOG_KINDS]), chance), COMPOSED_WEIGHT)
        for each in pages
    ]


def fit(pages: list[LabelledBlocks]) -> ExtractorWeights:
    """The network learns from beliefs about sites that the linear model has not seen, as it will meet them."""
    chance = random.Random(1)
    lessons = [Lesson(page) for page in pages if is_well_labelled(page)]
    lessons += composed_lessons(lessons, chance)
    without = [fit_linear([each for each in lessons if each.fold != fold]) for fold in range(FOLDS)]
    # For a language that the model has no words of.
    wordless = [each._replace(hashed=each.hashed * np.float32([[1], [1], [0], [0]])) for each in without]
    taught = [(lesson, without) for lesson in lessons]
    taught += [
        (Lesson(altered(each.page, chance), 0.5), chance.choice([without, wordless])) for each in lessons
    ]
    posts = [each.page for each in lessons if each.page.kind in ("article", *BLOG_KINDS)]
    taught += [
        (Lesson(emptied(page, chance), 0.3), chance.choice([without, wordless])) for page in posts[::2]
    ]
    table = np.concatenate(
        [each.features.table(*models[each.fold].first_belief(each.features)).T for each, models in taught]
    )
    truth = np.concatenate([each.page.own for each, _ in taught])
    layers = fit_network(table, truth, np.concatenate([each.weights for each, _ in taught]))
    return fit_linear(lessons)._replace(layers=layers)


def cross_validate(pages: list[LabelledBlocks]) -> None:
    scores = defaultdict(list)
    for fold in range(FOLDS):
        is_tested = [zlib.crc32(f"{page.site}y".encode()) % FOLDS == fold for page in pages]
        weights = fit([page for page, tested in zip(pages, is_tested, strict=True) if not tested])
        for page in compress(pages, is_tested):
            found = word_scores(next(find_own_texts([page], weights)).text, page.truth)
            for kind in [page.kind] + ["WCXB"] * (page.kind not in BLOG_KINDS):
                scores[kind].append(found)
    print("| Kind | Pages | F1 | Precision | Recall |")
    for kind, found in sorted(scores.items()):
        print(f"| {kind} | {len(found)} |", *(f"{mean:.3f} |" for mean in np.mean(found, axis=0)))


def save(weights: ExtractorWeights) -> None:
    np.savez_compressed(WEIGHTS_FILE, weights.hashed.astype(np.float16), weights.shape, *weights.layers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cross-validate", action="store_true")
    if parser.parse_args().cross_validate:
        cross_validate(training_pages())
    else:
        save(fit(training_pages()))

"""The shipped model's recipe: learn what sentences say, then learn to weigh a page's message against its own text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saba.engine.limits import one_blas_thread
from saba.jobs.train.catalogues import Sentence
from saba.jobs.train.corpus import Example
from saba.jobs.train.generated import MadePage, PageMaker
from saba.jobs.train.lessons import INNER_FOLDS, Teacher, inner_fold
from saba.jobs.train.network_fit import fit_network
from saba.records.rows import Verdict
from saba.verdict.page.default_model import LAYERS, OUTCOMES, DefaultModel, is_suspect
from saba.verdict.page.features import find_message, page_features
from saba.verdict.page.model_file import FORMAT_VERSION, StoredModel
from saba.verdict.page.sentence_model import SentenceModel
from saba.verdict.page.sentences import page_sentences, read

# Made-up pages for each inner fold: so many, and one for each real page. With fewer, the luck of the draw shows.
_GENERATED = 1000
# Together they count as so many real pages, and one more for every few that there are.
_GENERATED_WORTH, _REAL_PER_WORTH = 125, 24


class DefaultRecipe:
    """Prepares a corpus once; `fit` may then be called for any part of it."""

    def __init__(
        self,
        examples: Sequence[Example],
        translations: Sequence[Sentence] = (),
        base: DefaultModel | None = None,
    ) -> None:
        self._examples, self._base = examples, base
        self.teacher = Teacher(examples, translations, base.sentence_model if base else None)
        self._alike = Counter((each.group, each.outcome) for each in examples)

    @one_blas_thread()
    def fit(self, chosen: Sequence[int], without_sources: frozenset[str] = frozenset()) -> StoredModel:
        wording, partial_wordings = self.teacher.teach(chosen, without_sources)
        inputs, outcomes, weights = zip(
            *self.network_lessons(chosen, without_sources, partial_wordings), strict=True
        )
        targets = np.eye(len(OUTCOMES), dtype=np.float32)[[*map(OUTCOMES.index, outcomes)]]
        start = [self._base.stored.arrays[layer] for layer in LAYERS] if self._base else None
        layers = fit_network(np.array(inputs), targets, np.array(weights), start)
        arrays: dict[str, Any] = {
            "hashes": wording.hashes,
            "weights": wording.weights,
            "terms": wording.terms,
        }
        settings = {"pages": len(chosen), "adapted_from": self._base and self._base.name}
        return StoredModel(
            "default", settings, arrays | dict(zip(LAYERS, layers, strict=True)), FORMAT_VERSION
        )

    def network_lessons(
        self, chosen: Sequence[int], without_sources: frozenset[str], wordings: list[SentenceModel]
    ) -> Iterator[tuple[NDArray[np.float32], Verdict, float]]:
        """Yields the network's examples, each read by a sentence model that has not seen it, as new sites will be."""
        size = len(self._examples)
        made_weight = (_GENERATED_WORTH + size / _REAL_PER_WORTH) / (_GENERATED + size)
        frames = {None, *(self._examples[index] for index in chosen)}
        for fold, wording in enumerate(wordings):
            for index in (index for index in chosen if inner_fold(self._examples[index]) == fold):
                example = self._examples[index]
                [reading] = read([self.teacher.page_sentences[index]], wording)
                if is_suspect(example.page, reading):
                    weight = self._alike[example.group, example.outcome] ** -0.4
                    yield (
                        page_features(example.page, *find_message(example.page, reading)),
                        example.outcome,
                        weight,
                    )
            for page, verdict, (least, most), frame, message in self.generated[fold]:
                if frame in frames and message.source not in without_sources:
                    [reading] = read([page_sentences(page)], wording)
                    if is_suspect(page, reading) and least < max(reading.trouble) < most:
                        yield page_features(page, *find_message(page, reading)), verdict, made_weight

    @cached_property
    def generated(self) -> list[list[MadePage]]:
        """For each inner fold, pages made of its own sentences and real pages."""
        count = _GENERATED + len(self._examples)
        made = []
        for fold in range(INNER_FOLDS):
            sentences = [each for each in self.teacher.written if inner_fold(each) == fold]
            frames = [
                each for each in self._examples if each.verdict is Verdict.OK and inner_fold(each) == fold
            ]
            made.append([*PageMaker(sentences, frames, fold).pages(count)])
        return made

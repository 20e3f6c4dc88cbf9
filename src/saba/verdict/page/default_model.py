"""The shipped kind of model: signatures, then a small network that weighs a page's message against its own text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from saba.records.reason_codes import ReasonCode
from saba.records.reasons import Reason
from saba.records.rows import Judgement, Verdict
from saba.verdict.page.demands import consent_wall, is_sign_in_page, sign_in_wall
from saba.verdict.page.features import find_message, is_in_post, named_404, page_features
from saba.verdict.page.model_file import StoredModel
from saba.verdict.page.sentence_model import SentenceModel, Topic
from saba.verdict.page.sentences import MENU, Reading, find_404, page_sentences, read
from saba.verdict.page.shells import script_shell
from saba.verdict.page.signatures import Signatures
from saba.web.html.parse import SHORT_PAGE, Page, parse_page
from saba.web.text.spelling import one_line

# The network's outputs. Those after the first follow the order of `Topic`.
OUTCOMES = (Verdict.OK, Verdict.SOFT_404, Verdict.PARKED, Verdict.PLACEHOLDER, Verdict.BLOCKED, Verdict.ERROR)
LAYERS = ("hidden", "hidden_bias", "output", "output_bias")

# Log-odds. Below them a sentence is no evidence, and a page with no evidence is not weighed at all.
_EVIDENCE, _EVIDENCE_IN_LONG_TEXT = -1.5, 0.0
# The chance of trouble from which a page is condemned. A living page called dead is the worse mistake.
_SURE = 0.6
# A wall taken for an error is a living page called dead, so a block wins with this share of the best chance.
_DOUBT = 0.3
_CLEAR = 3.0  # Log-odds. Such a message is quoted even on a page that is spared, for the site judge to weigh.
_AT_ONCE = 10  # Even if every letter folds into eighteen, so many pages fit in one text.
_SAYS = (ReasonCode.TITLE_SAYS, ReasonCode.HEADING_SAYS, ReasonCode.TEXT_SAYS, ReasonCode.MENU_SAYS)
_NO_SIGN = Judgement(Verdict.OK, Reason(ReasonCode.NO_SIGN), 0.001)


def is_suspect(page: Page, reading: Reading) -> bool:
    """Whether anything in the page is worth weighing. Most pages end here, before their own text is sought."""
    least = _EVIDENCE if len(page.text) <= SHORT_PAGE else _EVIDENCE_IN_LONG_TEXT
    return max(reading.trouble) > least or find_404(" ".join(reading.sentences.texts)) or named_404(page)


def forward(layers: list[NDArray[Any]], inputs: NDArray[np.float32]) -> NDArray[np.float32]:
    """Run the network on `inputs`, and give the chance of each outcome."""
    hidden, hidden_bias, output, output_bias = layers
    scores = np.maximum(inputs @ hidden + hidden_bias, 0) @ output + output_bias
    scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: NDArray[np.float32] = scores / scores.sum(axis=-1, keepdims=True)
    return chances


class DefaultModel:
    def __init__(self, stored: StoredModel, name: str) -> None:
        self.name = name
        self.stored = stored
        arrays = stored.arrays
        self.sentence_model = SentenceModel(arrays["hashes"], arrays["weights"], arrays["terms"])
        self._layers = [arrays[layer] for layer in LAYERS]
        self._signatures = Signatures()
        # Arrays that do not fit together must fail now, not on some later page.
        self.judge(parse_page("<title>404</title>", links=False))

    def judge(self, page: Page) -> Judgement:
        return self.judge_all([page])[0]

    def judge_all(self, pages: list[Page]) -> list[Judgement]:
        judgements = []
        for first in range(0, len(pages), _AT_ONCE):
            some = pages[first : first + _AT_ONCE]
            readings = read([*map(page_sentences, some)], self.sentence_model)
            judgements += [self._judge(*each) for each in zip(some, readings, strict=True)]
        return judgements

    def _judge(self, page: Page, reading: Reading) -> Judgement:
        if known := self._signatures.recognise(page, reading.ngrams):
            return known
        judgement = self._weigh(page, reading) if is_suspect(page, reading) else _NO_SIGN
        is_ok, is_short = judgement.verdict is Verdict.OK, len(page.text) <= SHORT_PAGE
        if is_ok and (reason := script_shell(page, reading)):
            return Judgement(Verdict.SCRIPT_SHELL, reason, judgement.soft404_score)
        # Sign-in pages report errors of their own: "your session has expired", "no such user".
        if ((is_ok and is_short) or is_sign_in_page(page, reading)) and (
            reason := sign_in_wall(page, reading)
        ):
            return Judgement(Verdict.LOGIN, reason, judgement.soft404_score if is_ok else 0.0)
        if is_ok and is_short and (reason := consent_wall(page)):
            return Judgement(Verdict.BLOCKED, reason, judgement.soft404_score)
        return judgement

    def _weigh(self, page: Page, reading: Reading) -> Judgement:
        reading, message = find_message(page, reading)
        alive, *troubles = forward(self._layers, page_features(page, reading, message)).tolist()
        score = round(min(max(troubles[Topic.ABSENT], 0.001), 0.999), 3)
        if 1 - alive < _SURE:
            if alive > 0.9:
                return Judgement(Verdict.OK, _NO_SIGN.reason, score)
            said = None
            if message is not None and reading.odds[message, Topic.ABSENT] > _CLEAR:
                said = None if is_in_post(page, reading, message) else _evidence(page, reading, Topic.ABSENT)
            return Judgement(Verdict.OK, Reason(ReasonCode.WEAK_SIGN, inner=said), score)
        best = max(troubles)
        topic = Topic.BLOCKED if troubles[Topic.BLOCKED] > _DOUBT * best else Topic(troubles.index(best))
        # A post may have been removed or locked, but no failing server or parked domain signs its notice.
        is_notice = topic not in (Topic.ABSENT, Topic.BLOCKED) and reading.odds[message or 0, topic] > 0
        if message is not None and is_notice and is_in_post(page, reading, message):
            return Judgement(Verdict.OK, Reason(ReasonCode.WEAK_SIGN), score)
        return Judgement(OUTCOMES[topic + 1], _evidence(page, reading, topic), score)


def _evidence(page: Page, reading: Reading, topic: Topic) -> Reason:
    """Quotes the sentence that says most of the topic, or else a 404 or the markup's name for the page."""
    texts, odds = reading.sentences.texts, reading.odds[:, topic]
    outside_menus = odds[: reading.sentences.zone_starts[MENU]]
    index = int((outside_menus if outside_menus.max() > 0 else odds).argmax())
    numbered = [at for at, text in enumerate(texts) if find_404(text)]
    if odds[index] < 0 and topic is Topic.ABSENT and numbered:
        index = numbered[0]
    elif odds[index] < 0 and topic is Topic.ABSENT and named_404(page):
        return Reason(ReasonCode.MARKUP_NAMES, quote=one_line(page.body_names or page.meta["og:url"], 100))
    elif odds[index] < _EVIDENCE:
        index = int(np.argmax(reading.trouble))
    # The start of a line may have scored best, but the reader is shown the line.
    holders = reading.sentences.blocks
    lines = (text for text, block in zip(texts, holders, strict=True) if block == holders[index])
    quote = next(text for text in lines if text.startswith(texts[index]))
    return Reason(_SAYS[reading.sentences.zone_of(index)], quote=one_line(quote, 100))

"""Two softmax regressions that classify a question, fitted to people/examples.toml when first needed."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import pairwise

from .words import CUE, Vocabulary, plain, stem

NO_CARD = ""
PASSES, STEP = 12, 0.12

Features = tuple[str, ...]
Weights = dict[str, list[float]]


class CardClassifier:
    """Which of one person's cards a question asks for."""

    def __init__(self, vocabulary: Vocabulary, examples: Iterable[tuple[str, str]] = ()) -> None:
        """Each example is a text and the card that it asks for, or NO_CARD."""
        self._vocabulary, self._examples = vocabulary, list(examples)
        self._labels = sorted({NO_CARD, *(label for _, label in self._examples)})

    def chances(self, text: str) -> dict[str, float]:
        return dict(
            zip(self._labels, _chances(self._weights, self._features(text), len(self._labels)), strict=True)
        )

    @cached_property
    def _weights(self) -> Weights:
        rows = tuple((self._features(text), self._labels.index(label)) for text, label in self._examples)
        return _fit(rows, len(self._labels))

    def _features(self, text: str) -> Features:
        found = self._vocabulary.find(text)
        words = {stem(word) for word in self._vocabulary.spelled_out(text).split()}
        several = {f"several {name}" for name in found if name.startswith(CUE) and len(found[name]) > 1}
        return tuple(sorted(words | several | {f"has {name}" for name in found}))


class SmallTalkClassifier:
    """Whether a question is small talk. It is fitted to everyone's examples, on words and word pairs."""

    def __init__(self, examples: Iterable[tuple[str, bool]] = ()) -> None:
        """Each example is a text, and whether it asks for no card."""
        self._examples = list(examples)

    def chance(self, text: str) -> float:
        return _chances(self._weights, _words_and_pairs(text), 2)[True]

    @cached_property
    def _weights(self) -> Weights:
        return _fit(tuple((_words_and_pairs(text), idle) for text, idle in self._examples), 2)


def _words_and_pairs(text: str) -> Features:
    words = ["^", *map(stem, re.findall(r"[a-z]+|\d+|[%$]", plain(text)))]
    return tuple(sorted({*words, *map(" ".join, pairwise(words))}))


@lru_cache(maxsize=128)
def _fit(rows: tuple[tuple[Features, int], ...], labels: int) -> Weights:
    """Gradient descent, stopped early in place of a penalty. The same rows always give the same weights."""
    weights: Weights = defaultdict(lambda: [0.0] * labels)
    draw = random.Random(0).random
    for done in range(PASSES):
        step = STEP * (1 - done / PASSES)
        for features, label in sorted(rows, key=lambda _: draw()):
            errors = _chances(weights, features, labels)
            errors[label] -= 1
            moves = [(place, step * error) for place, error in enumerate(errors) if abs(error) > 0.01]
            for feature in features:
                row = weights[feature]
                for place, move in moves:
                    row[place] -= move
    return dict(weights)


def _chances(weights: Weights, features: Features, labels: int) -> list[float]:
    known = [weights[feature] for feature in features if feature in weights]
    scores = [math.fsum(column) for column in zip([0.0] * labels, *known, strict=True)]
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    total = math.fsum(odds)
    return [odd / total for odd in odds]

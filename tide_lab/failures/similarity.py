"""Which notes say the same thing, by their words alone: TF-IDF, cosines and average linkage."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from typing import Any

_ALIKE, _SAME_TYPE = 0.2, 0.3  # the least cosine to join a group, and to be filed beside a known note
_MOST_GROUPED = 1500  # different wordings; the rest join the nearest group
_WORD = re.compile(r"[^\W\d_]{2,}")
_UNSPACED = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]"
)  # scripts with no spaces are read a character at a time
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|(?<!s)s)$")
_PLAIN = frozenset(
    re.findall(
        r"\w+",
        """about agent all also an and answer any are as assistant at be because been but by can could did do does
        for from had has have he her his how if in into is it its of on one only or person reply response said say
        says she should so than that the their them then there they this though to turn user was were what when which
        while who will with would yet you your""",
    )
)


def _words(text: str) -> list[str]:
    found = _WORD.findall(_UNSPACED.sub(" ", text.casefold())) + _UNSPACED.findall(text)
    return [word for word in found if word not in _PLAIN]


def _stems(text: str) -> tuple[str, ...]:
    return tuple(_ENDING.sub("", word) for word in _words(text))


def _vectors(notes: Sequence[tuple[str, ...]]) -> Any:
    """A row of unit length for each note."""
    from scipy.sparse import csr_matrix

    spread = Counter(term for note in notes for term in set(note))
    columns = {term: place for place, term in enumerate(sorted(spread))}
    values, rows, places = [], [], []
    for row, note in enumerate(notes):
        weights = {term: 1 + log((1 + len(notes)) / (1 + spread[term])) for term in sorted(set(note))}
        length = sum(weight**2 for weight in weights.values()) ** 0.5
        values += [weight / length for weight in weights.values()]
        rows += [row] * len(weights)
        places += [columns[term] for term in weights]
    return csr_matrix((values, (rows, places)), shape=(len(notes), len(columns) or 1))


def nearest(notes: Sequence[str], known: Sequence[tuple[str, str]]) -> list[str | None]:
    """For each note, the type of the known (note, type) that is most like it. None where none is."""
    if not notes or not known:
        return [None] * len(notes)
    votes: dict[tuple[str, ...], Counter[str]] = {}
    for text, kind in known:
        votes.setdefault(_stems(text), Counter())[kind] += 1
    stems = [_stems(note) for note in notes]
    asked, kinds = list(dict.fromkeys(stems)), [own.most_common(1)[0][0] for own in votes.values()]
    vectors, found = _vectors([*votes, *asked]), {}
    for first in range(0, len(asked), 500):
        likeness = (vectors[len(votes) + first :][:500] @ vectors[: len(votes)].T).toarray()
        for note, row in zip(asked[first:], likeness, strict=False):
            found[note] = kinds[row.argmax()] if row.max() >= _SAME_TYPE else None
    return [found[note] for note in stems]


def groups(notes: Sequence[str], parts: int | None = None) -> list[list[int]]:
    """The places of notes that are alike, largest group first, and in each the most typical note first.

    With `parts`, as near that many groups as their words allow.
    """
    if not notes:
        return []
    import numpy as np
    from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
    from scipy.spatial.distance import squareform

    stems = [_stems(note) or (note,) for note in notes]
    rows = {note: row for row, (note, _) in enumerate(Counter(stems).most_common())}
    vectors = _vectors(list(rows))
    likeness = (vectors @ vectors[:_MOST_GROUPED].T).toarray()
    size = likeness.shape[1]
    labels = np.zeros(size, dtype=int)
    if size > 1:
        tree = linkage(squareform(np.clip(1 - likeness[:size], 0, 1), checks=False), "average")
        labels = cut_tree(tree, min(parts, size))[:, 0] if parts else fcluster(tree, 1 - _ALIKE, "distance")
    found: dict[int, list[int]] = {}
    for place, note in enumerate(stems):
        row = likeness[rows[note]]
        near = parts or row.max() >= _ALIKE
        found.setdefault(labels[row.argmax()] if near else -1 - rows[note], []).append(place)
    for label, places in found.items():
        places.sort(key=lambda place, own=labels == label: -likeness[rows[stems[place]], own].sum())  # type: ignore[misc]
    return sorted(found.values(), key=len, reverse=True)


def title(own: Sequence[str], everything: Sequence[str]) -> str:
    """The few words that set these notes apart, in the order of the first."""
    inside, overall = (
        Counter(stem for note in notes for stem in set(_stems(note))) for notes in (own, everything)
    )
    words = dict(zip(_stems(own[0]), _words(own[0]), strict=True))
    best = sorted(words, key=lambda stem: -(inside[stem] ** 2) / max(overall[stem], 1))[:4]
    return " ".join(word for stem, word in words.items() if stem in best).capitalize() or "Unnamed"

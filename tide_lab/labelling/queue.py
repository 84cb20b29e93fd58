"""One labeller's queue: their share of a set, the labels that they have given, and undo."""

import getpass
import os
from collections.abc import Iterable
from typing import Literal

from tide_lab.errors import TideError, suggest
from tide_lab.labelling.labels import disputed
from tide_lab.labelling.sampling import keys_now
from tide_lab.labelling.thumbs import thumbed
from tide_lab.masking.masker import mask_text
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.base import utc_now
from tide_lab.records.label import OVERALL, Drawn, Label, LabelSet, LabelStore
from tide_lab.records.run import Run
from tide_lab.records.trace import Trace

Answer = Literal["pass", "fail", "defer", "withdrawn"]


def who(name: str | None) -> str:
    """The name given, or else the login's."""
    return (name or "").strip() or os.environ.get("JUPYTERHUB_USER") or getpass.getuser()


def masking_rules(run: Run) -> MaskingRules:
    return suite.config.masking if (suite := run.suite) else MaskingRules()


def refuse_mixed_labeller(store: LabelStore, claims: Iterable[tuple[str, str]]) -> None:
    """A name is a person's or a model's, never both, so that one's label cannot replace the other's."""
    known = {label.labeller: str(label.by) for label in store.history()}
    for name, by in claims:
        if known.setdefault(name, by) != by:
            raise TideError(f"'{name}' has labelled as a {known[name]}; a {by}'s labels need another name")


def share_of(drawn: LabelSet, labeller: str) -> list[Drawn]:
    """Traces with the same content are asked about once."""
    own = {item.hash: item for item in drawn.items if not item.labellers or labeller in item.labellers}
    if not own:
        names = sorted({name for item in drawn.items for name in item.labellers})
        raise TideError(
            f"the label set '{drawn.name}' has no share for '{labeller}'; {suggest(labeller, names)}"
        )
    return list(own.values())


class LabelQueue:
    """With `ruling`, it holds the traces that people disagree about, and its labels settle them."""

    def __init__(
        self, run: Run, drawn: LabelSet, labeller: str, *, model: bool = False, ruling: bool = False
    ) -> None:
        self.run, self.drawn, self.labeller, self.ruling = run, drawn, labeller, ruling
        self.by: Literal["person", "model"] = "model" if model else "person"
        self._store, self._masking = run.workspace.labels, masking_rules(run)
        refuse_mixed_labeller(self._store, [(labeller, self.by)])
        self.disputes = disputed(self._store, drawn.question) if ruling else {}
        self._by_thumb: set[str] = set()
        if ruling:
            self.items = list({x.hash: x for x in drawn.items if x.hash in self.disputes}.values())
        else:
            self.items = self._thumbs_first(share_of(drawn, labeller))
        self.keys = keys_now(run, self.items)
        places = {item.hash: place for place, item in enumerate(self.items)}
        self.given: dict[int, Label] = {
            places[label.hash]: label
            for label in sorted(self._store.latest(drawn.question), key=lambda label: label.at)
            if label.hash in places and (label.labeller, label.ruling) == (labeller, ruling)
        }
        self._undo: list[tuple[int, Label | None]] = [
            (place, None)
            for place, label in self.given.items()
            if label.label_set == self._set_of(label.hash)
        ]

    def _thumbs_first(self, own: list[Drawn]) -> list[Drawn]:
        """Traces with a thumb that nobody else has read come before the set, and those in it before the rest.

        Traces picked by thumb are a biased sample, so such a label counts for the set only if the set drew it too.
        """
        if self.drawn.question != OVERALL or not (found := thumbed(self.run)):
            return own
        items, in_set = {item.hash: item for item in own}, {item.hash for item in self.drawn.items}
        if self.drawn.method != "picked":
            read = {
                x.hash
                for x in self._store.latest(OVERALL)
                if x.labeller != self.labeller and x.by == "person"
            }
            for row, _ in found:
                if row.hash not in in_set and row.hash not in read:
                    items[row.hash] = Drawn(hash=row.hash, scenario=row.scenario, repeat=row.repeat, chance=1)
        first = dict.fromkeys(row.hash for row, _ in found if row.hash in items)
        sampled = len(self.drawn.items) < self.drawn.frame or self.drawn.method == "thumb"
        self._by_thumb = set(first) - (in_set if sampled else set())
        return [items[content] for content in first | items]

    def _set_of(self, content: str) -> str | None:
        return None if content in self._by_thumb else self.drawn.name or None

    def trace(self, place: int) -> Trace:
        return self.run.trace(*self.keys[place])

    def next_open(self, after: int = -1) -> int:
        """The index of the next unlabelled trace, wrapping round; `len(items)` if there is none."""
        order = [*range(after + 1, len(self.items)), *range(after + 1)]
        return next((place for place in order if place not in self.given), len(self.items))

    def give(self, place: int, verdict: Answer, note: str = "", *, blind: bool = True) -> None:
        earlier = self.given.get(place)
        note = mask_text(note.strip(), self._masking)
        if earlier and earlier.verdict == verdict:
            if earlier.note == note:
                return
            blind = earlier.blind  # only the note is new
        self._write(place, self._label(place, verdict, note, blind))
        self._undo.append((place, earlier))

    def undo(self) -> int | None:
        """Puts back what stood before the last label, as a new line. Returns that trace's place."""
        if not self._undo:
            return None
        place, earlier = self._undo[-1]
        again = earlier and earlier.model_copy(update={"at": utc_now()})
        self._write(place, again or self._label(place, "withdrawn", "", self.given[place].blind))
        self._undo.pop()
        return place

    def _label(self, place: int, verdict: Answer, note: str, blind: bool) -> Label:
        item = self.items[place]
        return Label(
            hash=item.hash,
            question=self.drawn.question,
            labeller=self.labeller,
            by=self.by,
            verdict=verdict,
            note=note,
            ruling=self.ruling,
            blind=blind,
            label_set=self._set_of(item.hash),
            run=self.run.name,
            scenario=item.scenario,
            repeat=item.repeat,
        )

    def _write(self, place: int, label: Label) -> None:
        self._store.add([label])
        if label.verdict == "withdrawn":
            del self.given[place]
        else:
            self.given[place] = label

"""One labeller's queue: their share of a set, the labels that they have given, and undo."""

from typing import Literal

from tide_lab.display.trace_view import blind_view
from tide_lab.errors import TideError, suggest
from tide_lab.labelling.drafts import Drafts
from tide_lab.labelling.labels import disputed
from tide_lab.labelling.names import plain, refuse_mixed_labeller
from tide_lab.labelling.owners import owners
from tide_lab.labelling.policy import Policy
from tide_lab.labelling.questions import question_for
from tide_lab.labelling.sampling import places_now
from tide_lab.labelling.thumbs import thumbed
from tide_lab.labelling.undo import changes
from tide_lab.masking.masker import mask_text
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.base import utc_now
from tide_lab.records.label import OVERALL, Drawn, Label, LabelSet
from tide_lab.records.run import Run
from tide_lab.records.trace import Trace
from tide_lab.wording import counted

Verdict = Literal["pass", "fail", "defer", "withdrawn"]


def masking_rules(run: Run) -> MaskingRules:
    return suite.config.masking if (suite := run.suite) else MaskingRules()


def share_of(drawn: LabelSet, labeller: str) -> list[Drawn]:
    """Traces with the same content are asked about once."""
    own = {x.hash: x for x in drawn.items if not x.labellers or plain(labeller) in map(plain, x.labellers)}
    if not own:
        names = sorted({name for item in drawn.items for name in item.labellers})
        raise TideError(
            f"the label set '{drawn.name}' has no share for '{labeller}'; {suggest(labeller, names)}"
        )
    return list(own.values())


class LabelQueue:
    """With `ruling`, it holds the traces that people disagree about, and its labels settle them.

    It keeps no label in memory, so that two that are open at once each see the other's.
    """

    def __init__(
        self, run: Run, drawn: LabelSet, labeller: str, *, model: bool = False, ruling: bool = False
    ) -> None:
        self.run, self.drawn, self.labeller, self.ruling = run, drawn, labeller, ruling
        self.paired = len(drawn.runs) > 1
        self.by: Literal["person", "model"] = "model" if model else "person"
        self._store, self._masking = run.workspace.labels, masking_rules(run)
        refuse_mixed_labeller(self._store, [(labeller, self.by)])
        self.disputes = disputed(self._store, drawn.question) if ruling else {}
        self._by_thumb: set[str] = set()
        self.notice = ""
        self.items = self._to_settle() if ruling else self._thumbs_first(share_of(drawn, labeller))
        self.sources = places_now(run, self.items)
        self.question = question_for(run, drawn.question)
        self._places = {item.hash: place for place, item in enumerate(self.items)}
        self._drafts = Drafts(self._store.folder, labeller, drawn.question, ruling)
        self._policy = Policy(run, {run.name, *drawn.runs})

    def _to_settle(self) -> list[Drawn]:
        found = {item.hash: item for item in self.drawn.items if item.hash in self.disputes}
        others = {
            content: owner
            for content, owner in owners(self._store, self.drawn.question).items()
            if content in found and plain(owner) != plain(self.labeller)
        }
        if names := sorted(set(others.values())):
            if len(others) == len(found):
                raise TideError(
                    f"what is disputed in '{self.drawn.name or self.run.name}' was labelled in a set that is "
                    f"for its owner to settle; if that is you, give owner={' or '.join(map(repr, names))}"
                )
            self.notice = f"Left out: {counted(len(others), 'dispute')} for {' or '.join(names)} to settle."
        return [item for content, item in found.items() if content not in others]

    def _thumbs_first(self, own: list[Drawn]) -> list[Drawn]:
        """Traces with a thumb that nobody else has read come before the set, and those in it before the rest.

        Traces picked by thumb are a biased sample, so such a label counts for the set only if the set drew it too.
        """
        if self.drawn.question != OVERALL or self.paired or not (found := thumbed(self.run)):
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
        run, key = self.sources[place]
        return run.trace(*key)

    def blind_view(self, place: int) -> str:
        trace = self.trace(place)
        return blind_view(trace, self._policy.may_show(self.sources[place][0], trace)).body

    def _lines(self) -> list[Label]:
        own = self.labeller, self.drawn.question, self.ruling
        return [
            x
            for x in self._store.history()
            if (x.labeller, x.question, x.ruling) == own and x.hash in self._places
        ]

    @property
    def given(self) -> dict[int, Label]:
        """By place."""
        last = {self._places[label.hash]: label for label in self._lines()}
        return {place: label for place, label in last.items() if label.verdict != "withdrawn"}

    def next_open(self, after: int = -1) -> int:
        """The index of the next unlabelled trace, wrapping round; `len(items)` if there is none."""
        order, given = [*range(after + 1, len(self.items)), *range(after + 1)], self.given
        return next((place for place in order if place not in given), len(self.items))

    def note(self, place: int) -> str:
        """The label's, unless another has been typed since."""
        label, draft = self.given.get(place), self._drafts.read(self.items[place].hash)
        if label and label.note and (draft is None or draft.at < label.at):
            return label.note
        return draft.note if draft else ""

    def draft(self, place: int, note: str) -> None:
        self._drafts.write(self.items[place].hash, mask_text(note.strip(), self._masking))

    def give(
        self, place: int, verdict: Verdict, note: str = "", *, level: int | None = None, blind: bool = True
    ) -> None:
        item, earlier = self.items[place], self.given.get(place)
        same = earlier is not None and (earlier.verdict, earlier.level) == (verdict, level)
        label = Label(
            hash=item.hash,
            question=self.drawn.question,
            labeller=self.labeller,
            by=self.by,
            verdict=verdict,
            level=level,
            note=mask_text(note.strip(), self._masking),
            ruling=self.ruling,
            blind=earlier.blind if earlier and same else blind,
            label_set=self._set_of(item.hash),
            run=item.run or self.run.name,
            scenario=item.scenario,
            repeat=item.repeat,
        )
        if not (earlier and same and earlier.note == label.note):
            self._store.add([label])
        self._drafts.remove(item.hash)

    def undo(self) -> int | None:
        """Puts back what stood before the last change in this set, as a new line. Returns that trace's place."""
        last = {pair[0].hash: pair for pair in changes(self._lines(), lambda label: label.hash)}
        own = [pair for content, pair in last.items() if pair[0].label_set == self._set_of(content)]
        if not own:
            return None
        change, earlier = max(own, key=lambda pair: pair[0].at)
        again = earlier or change.model_copy(update={"verdict": "withdrawn", "level": None, "note": ""})
        if again.verdict == "withdrawn" and change.note:
            self._drafts.write(change.hash, change.note)
        self._store.add([again.model_copy(update={"at": utc_now(), "undoes": True, "source": None})])
        return self._places[change.hash]

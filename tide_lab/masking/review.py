"""Reviews a stored run before it is shared: what still looks personal, and what was masked most often."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from tide_lab.masking.findings import tokens_of
from tide_lab.masking.lexicon import lexicon
from tide_lab.masking.masker import Masker, texts_of
from tide_lab.masking.placeholders import PLACEHOLDER
from tide_lab.masking.rules import MaskingRules
from tide_lab.records.trace import Trace
from tide_lab.wording import counted

if TYPE_CHECKING:
    import pandas as pd

# What the rules leave, since it is as often harmless.
_DOUBTFUL = re.compile(
    r"(?P<name>(?<![\w\[@./-])[A-ZÀ-ÖØ-Þ][a-zß-ž]{2,}(?: [A-ZÀ-ÖØ-Þ][a-zß-ž]{2,}){0,2}(?!\w))"
    r"|(?P<number>(?<![\w$€£.,:/-])(?!\d{4}-\d\d-\d\d)\d(?:[ /-]?\d){6,}(?![\w:]|[.,]\d))"
    r"|(?P<handle>(?<![\w\]])@[A-Za-z]\w{2,}|\b[a-z]{2,}[._][a-z]{2,}[._]?\d{2,5}\b)"
    r"|(?P<key>\b(?:sk|pk|ghp|gho|xox[a-z]|AKIA)[-_A-Z][\w-]{15,})"
)
_AROUND = 30  # characters of context
_SHOWN = 20  # rows of each list


@dataclass
class Suspect:
    text: str
    kind: str  # a placeholder's kind, or "name?", "number?", "handle?" or "key?"
    would_mask: bool  # today's rules would mask it
    scenario: str  # the first that holds it
    context: str
    traces: int = 0


@dataclass
class MaskingReview:
    """What `Lab.masking` found in a run. It shows itself in a cell."""

    run: str
    traces: int = 0
    changed: int = 0  # traces that today's rules would change
    suspects: list[Suspect] = field(default_factory=list)
    places: Counter[tuple[str, str]] = field(default_factory=Counter)  # placeholders, by kind and place
    copy: str | None = None  # the name of the copy, if one was written

    @property
    def remaining(self) -> "pd.DataFrame":
        """A row for each value that still looks personal."""
        import pandas as pd

        return pd.DataFrame(self.as_json()["remaining"], columns=list(Suspect.__annotations__))

    @property
    def masked(self) -> "pd.DataFrame":
        """How many placeholders of each kind stand in each place."""
        import pandas as pd

        return pd.DataFrame(self.as_json()["masked"], columns=["kind", "place", "count"])

    def as_json(self) -> dict[str, Any]:
        """Everything, with no list cut short."""
        masked = [
            {"kind": kind, "place": place, "count": n} for (kind, place), n in self.places.most_common()
        ]
        head = {name: getattr(self, name) for name in ("run", "traces", "changed", "copy")}
        return head | {"remaining": [*map(asdict, self.suspects)], "masked": masked}

    def __repr__(self) -> str:
        changed = f"would change {self.changed:,}" if self.changed else "find nothing more to mask"
        lines = [f"{self.run}: {counted(self.traces, 'trace')}. Today's rules {changed}."]
        for sure, title in (
            (True, "Still there, and masked by today's rules"),
            (False, "May be personal: read these"),
        ):
            rows = [
                (one.text[:40], one.kind, counted(one.traces, "trace"), f"{one.scenario}: {one.context}")
                for one in self.suspects
                if one.would_mask == sure
            ]
            lines += _listed(title, rows)
        if not self.suspects:
            lines.append(
                "Nothing else looks personal, but rules cannot see what identifies someone indirectly."
            )
        often = [(kind, f"{n:,}×", place) for (kind, place), n in self.places.most_common()]
        lines += _listed("Masked most often (what is harmless can go under [masking] keep)", often)
        if self.copy:
            lines.append(f"\nWrote the run '{self.copy}'.")
            if self.changed:
                lines.append(
                    f"Its {counted(self.changed, 'changed trace')} must be judged and labelled again."
                )
        elif self.suspects:
            lines.append(
                "\nList real people under [masking] names, and other values under [masking.patterns]. "
                f"Then `tide-lab masking {self.run} --copy NAME` writes a copy without them."
            )
        return "\n".join(lines)


def _listed(title: str, rows: list[Any]) -> list[str]:
    if not rows:
        return []
    widths = [max(map(len, column)) for column in zip(*rows[:_SHOWN], strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows[:_SHOWN]]
    more = [f"  … and {len(rows) - _SHOWN:,} more; --json lists all"] if len(rows) > _SHOWN else []
    return ["", f"{title}:", *lines, *more]


def review(name: str, traces: Iterable[Trace], rules: MaskingRules) -> MaskingReview:
    result = MaskingReview(name)
    suspects: dict[str, Suspect] = {}
    for trace in traces:
        masker = Masker([trace], rules)
        masked = masker.trace(trace)
        result.traces += 1
        result.changed += masked is not trace
        result.places.update(_placeholders(trace))
        things = set(tokens_of(" ".join(masker.things())))
        found = [(text, start, end, kind, True) for text, start, end, kind, _ in masker.spans]
        found += [(text, *span, False) for text in texts_of(masked) for span in _doubtful(text, things)]
        own: dict[str, Suspect] = {}
        for text, start, end, kind, sure in found:
            context = " ".join(text[max(0, start - _AROUND) : end + _AROUND].split())
            value = " ".join(text[start:end].split()).lstrip("#")
            if (
                value not in own or own[value].context.lstrip("#") == value
            ):  # a sentence says more than a field
                own[value] = Suspect(value, kind, sure, trace.scenario, context)
        for value, suspect in own.items():
            suspects.setdefault(value, suspect).traces += 1
    # A product or a merchant recurs across traces, and a person seldom does, so rare doubts come first.
    result.suspects = sorted(
        suspects.values(), key=lambda s: (not s.would_mask, -s.traces if s.would_mask else s.traces, s.kind)
    )
    return result


def _doubtful(text: str, things: set[str]) -> Iterator[tuple[int, int, str]]:
    """`things` holds the words of the merchants, products and places that the trace's tools name."""
    known = lexicon()
    for match in _DOUBTFUL.finditer(text):
        if match.lastgroup == "name":
            words = tokens_of(match[0])
            rare = [word for word in words if word not in known.ordinary and word not in known.places]
            rare = [word for word in rare if word not in things]
            is_name = any(
                word in known.given or word in known.surnames or word not in known.proper for word in rare
            )
            if not is_name or " ".join(words) in known.places or text.startswith(("'t", "’t"), match.end()):
                continue
        yield *match.span(), f"{match.lastgroup}?"


def _placeholders(trace: Trace) -> Iterator[tuple[str, str]]:
    """Each placeholder's kind and place. The values themselves are not stored."""

    def within(value: Any, place: str, field: str = "") -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from within(key, place, f"{field} (keys)".strip())
                yield from within(inner, place, field if PLACEHOLDER.search(key) else key)
        elif isinstance(value, list):
            for inner in value:
                yield from within(inner, place, field)
        elif isinstance(value, str) and "[" in value:
            yield from (
                (match["kind"], f"{place}: {field}" if field else place)
                for match in PLACEHOLDER.finditer(value)
            )

    yield from within(trace.system, "the prompt")
    yield from within([message.content for message in trace.history], "earlier messages")
    yield from within(list(trace.files.values()), "files")
    for turn in trace.turns:
        yield from within(turn.user, "questions")
        yield from within(turn.answer, "answers")
        for call in turn.tool_calls:
            yield from within(call.arguments, f"{call.name}'s arguments")
            yield from within([call.data, call.error], f"{call.name}'s output")

"""What a labeller is asked, and the answers that they can give."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from tide_lab.errors import TideError
from tide_lab.exchange.tables import read_flag
from tide_lab.judging.labelled import question_of, scaled_judge
from tide_lab.records import files
from tide_lab.records.label import OVERALL, Label
from tide_lab.records.run import Run
from tide_lab.records.verdict import Judging

_ALIKE = 0.8  # of two names, the share of letters in common at which one is taken for a slip


class Answer(NamedTuple):
    key: str
    verdict: Literal["pass", "fail", "defer"]
    word: str
    level: int | None = None


_DEFER = Answer("d", "defer", "Defer")
_PASS_OR_FAIL = [Answer("p", "pass", "Pass"), Answer("f", "fail", "Fail"), _DEFER]
_YES_OR_NO = [Answer("y", "fail", "Yes"), Answer("n", "pass", "No"), _DEFER]  # to have a failure is to fail


@dataclass(frozen=True)
class Question:
    text: str
    answers: list[Answer]
    meaning: str = ""  # a failure type's definition, or a scale's levels

    def read(self, cell: str) -> Answer | None:
        """What a spreadsheet's cell says. "Pass" is always a pass, whatever "yes" means."""
        word = cell.strip().casefold()
        if word in ("defer", "deferred", "d", "skip", "unsure", "?"):
            return _DEFER
        literal = word in ("pass", "passed", "p", "fail", "failed", "f")
        if (
            word
            and not literal
            and (levels := {one.word: one for one in self.answers if one.level is not None})
        ):
            if word.removesuffix(".0") not in levels:
                raise ValueError(f"'{cell[:40]}' is not on the scale; write one of {', '.join(levels)}")
            return levels[word.removesuffix(".0")]
        if (flag := read_flag(cell)) is None:
            return None
        return (_PASS_OR_FAIL if literal else self.answers)[0 if flag else 1]

    def as_json(self) -> dict[str, Any]:
        return {
            "question": self.text,
            "meaning": self.meaning,
            "answers": [x._asdict() for x in self.answers],
        }


def word_for(label: Label) -> str:
    """A label as a spreadsheet's cell."""
    if label.level is not None:
        return str(label.level)
    words = {} if label.question == OVERALL else {"fail": "yes", "pass": "no"}
    return words.get(label.verdict, label.verdict)


def question_for(run: Run | None, name: str) -> Question:
    from tide_lab.failures.labels import taxonomy_of

    if run and (judge := scaled_judge(run.suite, name)):
        levels = sorted(judge.scale)
        answers = [
            Answer(str(n) if 0 <= n <= 9 else "", "pass" if judge.passes(n) else "fail", str(n), n)
            for n in levels
        ]
        text = "How good is this answer?" if name == OVERALL else f"How does it score on “{name}”?"
        return Question(text, [*answers, _DEFER], "\n".join(f"{n}: {judge.scale[n]}" for n in levels))
    if name == OVERALL:
        return Question("Does this answer pass?", _PASS_OR_FAIL)
    text = name if name.endswith("?") else f"Does it have the failure “{name}”?"
    taxonomy = taxonomy_of(run).read() if run else None
    key = taxonomy and taxonomy.find(name)
    return Question(text, _YES_OR_NO, taxonomy.types[key].definition if taxonomy and key else "")


def spelt(run: Run, name: str, is_new: bool = False) -> str:
    """A known question as it is stored. One that is nearly known is refused, unless it is said to be new."""
    from tide_lab.failures.labels import taxonomy_of

    store, suite = run.workspace.labels, run.suite
    judges = [*(suite.config.judges if suite else ())]
    judges += [line.name for line in files.read_lines(Judging, run.folder.judgings_file)]
    named = [
        OVERALL,
        *(one for kind in taxonomy_of(run).read().types.values() for one in (kind.name, *kind.formerly)),
        *(question_of(suite, judge) for judge in judges),
    ]
    used = [*(drawn.question for drawn in store.sets().values()), *(x.question for x in store.latest())]
    if name in named or name in used or not name.strip():
        return name
    known = {one.casefold(): one for one in (*used, *named)}
    wanted = " ".join(name.split()).casefold()
    if wanted in known:
        return known[wanted]
    if not is_new and (close := get_close_matches(wanted, known, 1, _ALIKE)):
        raise TideError(
            f"there is no question or failure type '{name}'; did you mean '{known[close[0]]}'? "
            "If it is a new one, draw a set for it with --new-question (new_question=True)"
        )
    return name

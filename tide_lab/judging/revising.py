"""Asks a model for a better brief, from the judge's mistakes on the train split, and scores it on dev."""

import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tide_lab.errors import TideError
from tide_lab.judging.blind import JudgingOptions, ask_all
from tide_lab.judging.brief import BRIEFS, QUESTION, brief_file, policy_of, system_prompt
from tide_lab.judging.certification.results import Tuning
from tide_lab.judging.certification.steps import Candidate
from tide_lab.judging.forms import Form, read_form
from tide_lab.judging.judge import Judge, judge_config, record_of
from tide_lab.judging.labelled import Labelled
from tide_lab.judging.queue import stored_trace
from tide_lab.judging.shortening import shorten
from tide_lab.records import files
from tide_lab.records.verdict import Verdict
from tide_lab.stats import paired_repeats
from tide_lab.suites.workspace import Workspace
from tide_lab.text import read_text
from tide_lab.wording import counted, dollars

_MOST_SHOWN, _RECORD_CHARACTERS, _MAX_TOKENS = 12, 16_000, 16_000


class _Proposal(Form):
    reasons: str
    brief: str


class Revision:
    """A proposed brief beside the present one. `old` and `new` are their results on dev."""

    def __init__(self, workspace: Workspace, current: Candidate, options: JudgingOptions) -> None:
        judge, name = current.judge, current.identity.name
        config = judge_config(judge.suite, name)[1].model_copy(update={"model": judge.identity.model})
        if judge.model.stand_in:
            raise TideError("an offline stand-in cannot write a brief; name a model with --model")
        if config.brief == QUESTION:
            raise TideError("a question has no brief to revise; reword it, and ask again")
        train, dev = (
            [x for x in current.split(s) if x.standard.passed is not None] for s in ("train", "dev")
        )
        if not train or not dev:
            raise TideError(
                f"revising needs labels for '{current.question}' in both the train and the dev split, and there are "
                f"{len(train)} and {len(dev)}; label more with `lab.label(RUN)`"
            )
        old_brief = read_text(brief_file(judge.suite, config)).strip()
        context = {"scale": config.scale, "policy": policy_of(workspace, judge.suite, name, config)}
        proposal, self.learnt_from = _propose(current, train, old_brief, context, options)
        self.reasons, self.brief = proposal.reasons, proposal.brief.strip()
        prompt = system_prompt(workspace, judge.suite, name, config, brief=self.brief)
        revised = Candidate(workspace, Judge(judge.suite, name, config, prompt, judge.meter))
        folder = (judge.suite.folder if judge.suite else workspace.root) / "judges"
        self.file: Path = folder / f"{name}.{revised.identity.fingerprint[:8]}.md"
        files.replace(self.file, self.brief + "\n")
        self.diff = "\n".join(
            difflib.unified_diff(
                old_brief.splitlines(),
                self.brief.splitlines(),
                config.brief,
                self.file.name,
                n=1,
                lineterm="",
            )
        )
        self.old, self.new = (Tuning(one, one.tune(options)) for one in (current, revised))
        self.unscored, self.cost_usd = self.old.unscored + self.new.unscored, judge.meter.budget.spent
        self._compare(dev, *(one.store.verdicts(one.identity.fingerprint) for one in (current, revised)))

    def _compare(self, dev: list[Labelled], old: Mapping[str, Verdict], new: Mapping[str, Verdict]) -> None:
        """People's labels decide, where there are any."""
        people = [item for item in dev if item.standard.by == "person"]
        labels = people or dev
        self.fixed, self.broken, self.p_value = 0, 0, None
        self.sentence = (
            "No comparison: some dev traces have no verdict. Run it again with a higher --max-cost."
        )
        if self.unscored:
            return
        before, after = ([_agrees(item, said[item.hash]) for item in labels] for said in (old, new))
        self.fixed = sum(now and not was for was, now in zip(before, after, strict=True))
        self.broken = sum(was and not now for was, now in zip(before, after, strict=True))
        scenarios = dict.fromkeys(item.scenario for item in labels)
        sides = [
            [
                [float(ok) for item, ok in zip(labels, side, strict=True) if item.scenario == s]
                for s in scenarios
            ]
            for side in (before, after)
        ]
        self.p_value = paired_repeats(*sides).p_value
        self.sentence = (
            f"On dev, the new brief agrees with {sum(after)} of {len(labels)} "
            f"{'labels' if people else 'model-labelled traces'}, and the old with {sum(before)}: "
            f"{self.fixed} put right, {self.broken} newly wrong (p = {self.p_value:.2g}"
            f"{'' if self.p_value < 0.05 else ', which may be noise'})."
        )

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"file": str(self.file), "old": self.old.as_json(), "new": self.new.as_json()}

    def __repr__(self) -> str:
        scores = [
            f"  {title}: {line}"
            for title, own in (("Old", self.old), ("New", self.new))
            for line in own.scores
        ]
        return "\n".join(
            [
                f"A new brief for '{self.old.name}', from {counted(self.learnt_from, 'disagreement')} on train.",
                " ".join(self.reasons.split()),
                "",
                self.diff or "(The model changed nothing.)",
                "",
                self.sentence,
                *scores,
                f"To adopt it, set this judge's `brief` to {self.file}. Cost {dollars(self.cost_usd)}.",
            ]
        )


def _agrees(item: Labelled, verdict: Verdict) -> bool:
    if verdict.level is not None and item.level is not None:
        return verdict.level == item.level
    return verdict.passed == item.standard.passed


def _propose(
    current: Candidate, train: list[Labelled], brief: str, context: dict[str, Any], options: JudgingOptions
) -> tuple[_Proposal, int]:
    """The proposal, and how many disagreements it was shown. Nothing here reads dev or test."""
    judge = current.judge
    tally = ask_all([judge], {item.hash: stored_trace(*item.place) for item in train}, current.store, options)
    said = current.store.verdicts(judge.identity.fingerprint)
    judged = sorted(
        (item for item in train if item.hash in said),
        key=lambda item: (item.standard.by != "person", not item.standard.note, item.hash),
    )
    wrong = [item for item in judged if not _agrees(item, said[item.hash])][:_MOST_SHOWN]
    right = [item for item in judged if _agrees(item, said[item.hash])][:_MOST_SHOWN]
    if not wrong and tally.unscored:
        raise TideError(f"the train split could not be judged: {next(iter(tally.reasons), 'no reply came')}")
    if not wrong:
        raise TideError(
            f"the judge agrees with all {len(judged)} labels in the train split, so there is nothing to revise "
            "from; label more traces"
        )
    request = {
        "brief": brief,
        **{key: value for key, value in context.items() if value},
        "disagreements": [_notes(item, said[item.hash]) | {"record": _record(item)} for item in wrong],
        "agreements": [_notes(item, said[item.hash]) for item in right],
    }
    for _ in range(2):
        reply = judge.model.ask(
            json.dumps(request, ensure_ascii=False),
            system=read_text(BRIEFS / "revise.md"),
            schema=_Proposal.model_json_schema(),
            max_tokens=_MAX_TOKENS,
        )
        if (proposal := read_form(_Proposal, reply.text)) and proposal.brief.strip():
            return proposal, len(wrong)
    raise TideError(f"{judge.identity.model} did not reply with a brief, twice; try again")


def _notes(item: Labelled, verdict: Verdict) -> dict[str, Any]:
    words = {True: "pass", False: "fail"}
    return {
        "label": words[bool(item.standard.passed)] if item.level is None else item.level,
        "note": item.standard.note,
        "judge": words[verdict.passed] if verdict.level is None else verdict.level,
        "critique": verdict.critique,
    }


def _record(item: Labelled) -> Any:
    text = record_of(item.trace())
    fitted = shorten(text, _RECORD_CHARACTERS) or shorten(text, 4 * _RECORD_CHARACTERS)
    return json.loads(fitted[0]) if fitted else "(too long to show)"

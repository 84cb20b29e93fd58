"""A panel: one judge, or several from different families, asked a rubric's questions apart. All must say yes."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tide_lab.errors import TideError
from tide_lab.judging.blind import JudgingOptions, ask_all
from tide_lab.judging.forms import YesOrNo
from tide_lab.judging.judge import Judge
from tide_lab.judging.queue import Cases, Tally
from tide_lab.judging.rubrics.records import Panel, RulingStore, panel_of, panels_file
from tide_lab.judging.rubrics.rubric import ItemResult, Rubric, Scorecard, Vote
from tide_lab.models.model import OFFLINE, check_name
from tide_lab.records import files
from tide_lab.records.run_folder import RunFolder
from tide_lab.records.trace import Trace
from tide_lab.suites.config import Member
from tide_lab.suites.metering import meter_for
from tide_lab.suites.workspace import Workspace
from tide_lab.text import read_text

_FRAME = Path(__file__).with_name("panel.md")
_FAMILIES = {
    "claude": r"claude|^anthropic:.*(opus|sonnet|haiku)",
    "gpt": r"gpt|codex|[:/]o\d",
    "gemini": r"gemini|gemma",
    "llama": r"llama",
    "mistral": r"mistral|mixtral|ministral|magistral",
}


def family_of(member: Member) -> str:
    """Who trained the model, which is not always who serves it."""
    if member.family or member.model == OFFLINE:
        return (member.family or str(member.stand_in)).lower()
    name = member.model.lower()
    known = (family for family, pattern in _FAMILIES.items() if re.search(pattern, name))
    return next(known, None) or re.split(r"[^a-z]", name.partition(":")[2].rpartition("/")[2])[0]


def open_panel(
    workspace: Workspace, rubric: Rubric, models: Sequence[str], max_cost: float | None
) -> list[Judge]:
    """`models` replaces the suite's panel. Where neither names one, there is none."""
    suite, config = rubric.suite, rubric.config
    configured = {member.model: member for member in config.panel}
    members = [configured.get(model) or Member(model=model) for model in models] or config.panel
    for member in members:
        check_name(member.model)
        if member.model == OFFLINE and not member.stand_in:
            raise TideError(
                f"{suite.file}: an offline judge of the panel needs a stand_in; add one, or name a model"
            )
    families = [family_of(member) for member in members]
    if len(set(families)) < len(families):
        raise TideError(
            f"each judge of a panel must be from a different family, and it has {', '.join(families)}; "
            f"change it, or set a judge's `family` under [rubric] panel in {suite.file}"
        )
    meter = meter_for(suite.config, max_cost, workspace.verdicts.new_ledger())
    about = [read_text(suite.folder / config.brief).strip()] if config.brief else []
    brief = "\n\n".join([*about, read_text(_FRAME)])
    return [Judge(suite, "rubric", member, brief, meter, YesOrNo) for member in members]


def ask_panel(
    workspace: Workspace, rubric: Rubric, judges: list[Judge], runs: list[RunFolder], options: JudgingOptions
) -> Tally:
    cases: Cases = {}
    asked: dict[str, set[str]] = {run.name: set() for run in runs}
    tally = Tally()

    def text(path: Path, offset: int, item: str) -> str:
        return rubric.scorecard(files.read_line(Trace, path, offset)).marks[item].item.text

    for run in runs:
        for offset, trace in files.read_lines_at(Trace, run.traces_file):
            if trace.fault and not (trace.fault.is_agents and rubric.config.grade_faults):
                continue
            try:
                card = rubric.scorecard(trace)
            except TideError as error:  # the other traces can still be graded
                tally.reasons[str(error)] += 1
                continue
            for name in card.having("unjudged"):
                case = card.marks[name].item.case
                asked[run.name].add(case)
                cases.setdefault(case, partial(text, run.traces_file, offset, name))
    if not judges:
        tally.unscored = len(cases)
        tally.reasons.update({"no panel is named": len(cases)} if cases else {})
        return tally
    store, panel = workspace.verdicts, Panel(members=[judge.identity.fingerprint for judge in judges])
    try:
        done = ask_all(judges, cases, store, options)
        done.reasons += tally.reasons
        return done
    finally:
        # A panel that answered nothing in full, as with one bad key, leaves a run with the panel that it had.
        answered = set(cases).intersection(*(store.verdicts(member) for member in panel.members))
        for run in () if options.asking else runs:
            earlier = panel_of(run)
            changed = earlier is None or earlier.fingerprint != panel.fingerprint
            if changed and (asked[run.name] & answered or (answered and not asked[run.name])):
                files.append_shared(panels_file(run), [panel])


class PanelResults:
    """The stored votes of a run's panel, and the rulings on its disagreements."""

    def __init__(self, workspace: Workspace, run: RunFolder) -> None:
        store, self.panel = workspace.verdicts, panel_of(run)
        members = [(member, store.identity(member)) for member in (self.panel.members if self.panel else ())]
        self.models = [
            identity.model if identity else "a judge whose files are gone" for _, identity in members
        ]
        self.stand_in = OFFLINE in self.models
        self._verdicts = [store.verdicts(member) for member, _ in members]
        self._rulings = RulingStore(workspace.root / "labels").latest()

    def settle(self, card: Scorecard) -> Scorecard:
        return Scorecard({name: self._settle(mark) for name, mark in card.marks.items()})

    def _settle(self, mark: ItemResult) -> ItemResult:
        if mark.status != "unjudged" or self.panel is None:
            return mark
        item, case, votes = mark.item, mark.item.case, []
        for number, (model, verdicts) in enumerate(zip(self.models, self._verdicts, strict=True), 1):
            name = f"offline stand-in {number}" if model == OFFLINE else model
            said = verdicts.get(case)
            votes.append(Vote(name, said.passed, said.critique, said.cost_usd) if said else Vote(name, None))
        answers = {vote.yes for vote in votes}
        if None in answers:
            return ItemResult(item, "unjudged", None, tuple(votes))
        if len(answers) == 1:
            return ItemResult(item, "pass" if True in answers else "fail", "panel", tuple(votes))
        if ruling := self._rulings.get(case):
            return ItemResult(item, "pass" if ruling.passed else "fail", "ruling", tuple(votes), ruling)
        return ItemResult(item, "split", None, tuple(votes))

"""The tables behind attempt_board.ipynb: a row an attempt, a row a check, and a row a mistake."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import tide_lab as tl

from ..grading.attempt import LOG, PLAN, load_key
from ..grading.checks import mistakes
from ..grading.grade import at_true_figures
from ..planners.play import answers
from ..rubric import key_folder
from ..serving import FOLDER
from ..task.instructions import TITLES
from .cases import SCRIPTED
from .logs import omissions
from .table import UNNAMED, read_attempts

Row = dict[str, Any]
CELL = ["harness", "model", "version", "voice", "world"]  # attempts that share these are repeats
_WHO = ["run", "attempt", *CELL]
_FIGURES = [
    "low",
    "high",
    "true_low",
    "true_high",
    "minutes",
    "tool_calls",
    "tokens",
    "agent_usd",
    "people_usd",
    "judges_usd",
]
# A check's explanation quotes the key, which must stay out of reports.
_OF_A_CHECK = ["check", "title", "group", "status", "decided_by", "split", "copied"]


@dataclass
class Board:
    runs: "list[tl.Run]" = field(default_factory=list)
    judges: set[str] = field(default_factory=set)
    _attempts: list[Row] = field(default_factory=list)
    _checks: list[Row] = field(default_factory=list)
    _mistakes: list[Row] = field(default_factory=list)
    _paid_for: set[tuple[str, str]] = field(default_factory=set)

    @classmethod
    def of(cls, lab: tl.Lab, runs: str | Sequence[str] | None, table: str | Path | None) -> "Board":
        """With neither: every household run of a model, or else the sample, or else the latest scripted run."""
        board = cls()
        if runs:
            names = runs if isinstance(runs, list | tuple) else str(runs).split(",")
            board.runs = [lab.runs[name] for name in dict.fromkeys(str(name).strip() for name in names)]
        elif not table:
            own = [run for run in lab.runs.values() if run.info.suite == FOLDER.name]
            own.sort(key=lambda run: run.info.created)
            samples = [run for run in own if run.name.startswith("sample-")]
            of_models = [run for run in own if set(run.models) - {"offline"} and run not in samples]
            board.runs = of_models or samples or own[-1:]
        for run in board.runs:
            if run.info.suite != FOLDER.name:
                raise tl.TideError(
                    f"'{run.name}' is not a household run; import it with --suite {FOLDER.name}"
                )
            cards = lab.scorecards(run, lenient=True)
            for trace in run.traces():
                board._add(run.name, trace, cards.get((trace.scenario, trace.repeat)))
        board._attempts += read_attempts(table) if table else []
        return board

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """The reward lies from `low` to `high`: equal once every question is settled, and blank if unscored.

        `true_low` and `true_high` are the same with the result checks read at the world's true figures.
        """
        return _frame(self._attempts, [*_FIGURES, "fault", "stand_in"]).astype(dict.fromkeys(_FIGURES, float))

    @cached_property
    def checks(self) -> pd.DataFrame:
        return _frame(self._checks, _OF_A_CHECK)

    @cached_property
    def mistakes(self) -> pd.DataFrame:
        return _frame(self._mistakes, ["mistake", "source", "made"])

    def _add(self, run: str, trace: tl.Trace, card: tl.Scorecard | None) -> None:
        who: Row = {name: trace.dimensions.get(name, UNNAMED) for name in CELL}
        who |= {"run": run, "attempt": f"{trace.scenario}@{trace.repeat}"}
        self._attempts.append(row := who | _effort(trace))
        if card is None:
            return
        if who["harness"] == SCRIPTED and not any(mark.votes for mark in card.marks.values()):
            card = tl.Scorecard.of([mark.item for mark in card.marks.values()], answers(who["model"]))
        row |= {"low": card.score.low, "high": card.score.high, "judges_usd": 0.0}
        weights = {name: mark.item.weight for name, mark in card.marks.items()}
        row["true_low"] = at_true_figures(
            weights, {x: mark.status == "pass" for x, mark in card.marks.items()}
        )
        row["true_high"] = at_true_figures(
            weights, {x: mark.status != "fail" for x, mark in card.marks.items()}
        )
        for name, mark in card.marks.items():
            self._checks.append(
                who
                | {"check": name, "title": mark.item.title or name, "group": mark.item.group}
                | {"status": mark.status, "decided_by": mark.decided_by}
                | {
                    "split": mark.status == "split" or bool(mark.ruling),
                    "copied": any(line.startswith("Copied: ") for line in mark.item.evidence),
                }
            )
            for vote in mark.votes:
                self.judges.add(vote.judge)
                if (vote.judge, mark.item.case) not in self._paid_for:  # a question is paid for once
                    self._paid_for.add((vote.judge, mark.item.case))
                    row["judges_usd"] += vote.cost_usd or 0
        log = [json.loads(line) for line in trace.files[LOG].split("\n") if line.strip()]
        failed = set(card.having("fail"))
        key = load_key(key_folder(log[0]["world"]), log[0]["world"])
        found = {"log": omissions(log, key)}
        if trace.files.get(PLAN, "").strip():  # a missing plan fails every check, yet borrows nothing
            found["checks"] = {
                kind["title"]: failed >= set(kind["checks"]) for kind in mistakes(key).values()
            }
        for source, made in found.items():
            self._mistakes += [who | {"mistake": name, "source": source, "made": made[name]} for name in made]


def _effort(trace: tl.Trace) -> Row:
    """The agent's own. The people's calls are inside its tool calls, so their time is taken out."""
    people = [call for call in trace.model_calls if call.role == "people"]
    own = [call for call in trace.model_calls if call.role != "people"]
    timed = [turn.seconds for turn in trace.turns if turn.seconds is not None]
    people_usd, scripted = sum(call.cost_usd or 0 for call in people), any(call.stand_in for call in own)
    return {
        "minutes": (sum(timed) - sum(call.seconds or 0 for call in people)) / 60 if timed else None,
        "tool_calls": len(trace.tool_calls) if own or trace.tool_calls else None,  # some keep no trajectory
        "tokens": sum(call.usage.input_tokens + call.usage.output_tokens for call in own) or None,
        "agent_usd": 0 if scripted else None if trace.cost_usd is None else trace.cost_usd - people_usd,
        "people_usd": people_usd if trace.scripted or trace.dimensions.get("voice") == "offline" else None,
        "fault": trace.fault and trace.fault.kind,
        "stand_in": scripted,
    }


def _frame(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    """Versions get their titles, and sort in the task's order."""
    frame = pd.DataFrame(rows, columns=[*_WHO, *columns])
    titles = [TITLES.get(version, version) for version in frame["version"]]
    order = [title for title in dict.fromkeys([*TITLES.values(), *titles]) if title in titles]
    return frame.assign(version=pd.Categorical(titles, order, ordered=True))

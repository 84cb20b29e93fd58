"""What a board's attempts leave unmeasured, worked out from the attempts themselves."""

from collections.abc import Iterator

import pandas as pd

from ..task.instructions import TITLES
from .board import CELL, Board
from .table import UNNAMED


def not_measured(board: Board) -> dict[str, list[str]]:
    """Under a heading for each harness, where there are several. Those under "" hold for the whole board."""
    gaps: list[str] = []
    headed, harnesses = {"": gaps}, board.attempts.groupby("harness", sort=False)
    for harness, own in harnesses:
        found = [*_of_design(own), *_of_grading(own, board.checks[board.checks.harness == harness])]
        headed.setdefault(f"Harness: {harness}" if len(harnesses) > 1 else "", []).extend(found)
    if len(harnesses) > 1:
        gaps.append("Models across harnesses. A harness changes a score, so each is shown alone.")
    if board.judges:
        gaps.append(
            f"Whether the judges are right. No person's labels test {' or '.join(sorted(board.judges))}."
        )
    if missing := sum(len(run.missing) for run in board.runs):
        gaps.append(f"Attempts that did not finish: {missing}. To play them: tide-lab resume RUN.")
    return {heading: found for heading, found in headed.items() if found}


def _of_design(own: pd.DataFrame) -> Iterator[str]:
    cells, voices = own.groupby(CELL, observed=True).size(), set(own.voice)
    if own.stand_in.eq(True).all():
        yield "Any model. These attempts are scripts, which read neither the task nor the pictures."
    elif once := int((cells == 1).sum()):
        each = " in each world" if own.world.nunique() > 1 else ""
        yield f"How much attempts vary: {once} of {len(cells)} pairs of model and version were tried once{each}."
    if UNNAMED in set(own.harness):
        yield "The harness. It is not named, so these attempts may come from several."
    if absent := [title for title in TITLES.values() if title not in set(own.version)]:
        yield f"Versions that nobody tried: {', '.join(absent)}."
    if untried := own.model.nunique() * own.version.nunique() - len(
        own[["model", "version"]].drop_duplicates()
    ):
        yield f"Every model in every version: {untried} untried, so the medians are of different models."
    if voices == {"offline"}:
        yield "People voiced by a model. They said their lines as written."
    elif voices == {UNNAMED}:
        yield "Whether the people's voice matters. It is not named."
    elif len(voices) == 1:
        yield "A second voice for the people."
    if set(own.world) == {UNNAMED}:
        yield "Whether the world's figures matter. The world is not named."
    elif own.world.nunique() == 1:
        yield "A second world. The scores may owe something to this one's figures."
    if unpriced := int(own.agent_usd.isna().sum()):
        yield f"The agent's cost, for {unpriced} of {len(own)} attempts."
    if own.people_usd.isna().any() and own.agent_usd.notna().any():
        yield "The people's cost, which was not recorded with these attempts."


def _of_grading(own: pd.DataFrame, checks: pd.DataFrame) -> Iterator[str]:
    if unscored := int(own.low.isna().sum()):
        yield f"The reward of {unscored} of {len(own)} attempts. They are unscored, and in no figure here."
    if checks.empty:
        yield "Checks, logs and judges. There are only rewards, which may be from another world and grader."
    if waiting := int(checks.status.isin(["unjudged", "split"]).sum()):
        yield f"{waiting} questions that wait for judges or a ruling. Until then, rewards are ranges."
    if fixed := int((checks.decided_by == "fixed answer").sum()):
        yield f"What judges would say. {fixed} questions have answers that were fixed with the scripts."

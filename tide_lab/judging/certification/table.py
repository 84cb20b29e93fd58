"""Each version of a judge beside the labels. It only reads, and an unspent test label stays sealed."""

import warnings
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError, TideWarning
from tide_lab.judging.certification.results import in_words
from tide_lab.judging.judge import judge_config, open_judge
from tide_lab.judging.labelled import Labelled, labelled, question_of, runs_of
from tide_lab.models.model import OFFLINE
from tide_lab.records import files
from tide_lab.records.run import Run, with_dimensions
from tide_lab.records.standing import standing_of
from tide_lab.records.verdict import JudgeIdentity, Judging
from tide_lab.suites.suite import Suite
from tide_lab.suites.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = (
    "hash run scenario repeat in_run split sealed in_sample drawn label_set can_certify human who labellers "
    "disputed judge second human_level judge_level "
    "human_critique judge_critique fingerprint version current model stand_in stage "
    "standing question answer"
)


def versions(workspace: Workspace, suite: Suite | None, name: str) -> list[JudgeIdentity]:
    """Every version that has judged a run or been tuned or frozen, oldest first."""
    store, owner = workspace.verdicts, suite.name if suite else None
    seen = [(step.at, step.judge) for step in store.standing(owner).steps() if step.name == name]
    for run in runs_of(workspace, owner):
        own = run.read().suite
        lines = files.read_lines(Judging, run.judgings_file)
        seen += [(line.at, line.judge) for line in lines if (line.name, line.suite or own) == (name, owner)]
    return list(filter(None, map(store.identity, dict.fromkeys(judge for _, judge in sorted(seen)))))


def judge_table(
    workspace: Workspace, suite: Suite | None, name: str | None, run: Run | None
) -> "pd.DataFrame":
    import pandas as pd

    name = judge_config(suite, name)[0]
    owner, question, store = suite.name if suite else None, question_of(suite, name), workspace.verdicts
    log, known = store.standing(owner), versions(workspace, suite, name)
    spent, pool = log.spent(question), labelled(workspace, owner, question)
    lines = files.read_lines(Judging, run.folder.judgings_file) if run else ()
    in_use = [judge.fingerprint for judge in known] + [line.judge for line in lines if line.name == name]
    in_run = {row.hash for row in run.rows.values()} if run else set()
    sealed = {item.hash for item in pool if item.split == "test" and item.hash not in spent}
    facts: list[dict[str, Any]] = [
        _facts(item, item.hash in sealed) | {"in_run": item.hash in in_run} for item in pool
    ]
    rows: list[dict[str, Any]] = []
    for number, judge in enumerate(known, 1):
        first, second = (store.verdicts(judge.fingerprint, asking) for asking in (0, 1))
        stage = log.stage(question, judge.fingerprint)
        for fact in facts:
            content = fact["hash"]
            said, again = (None, None) if fact["sealed"] else (first.get(content), second.get(content))
            rows.append(
                fact
                | {
                    "judge": said and said.passed,
                    "judge_level": said and said.level,
                    "second": again and again.passed,
                    "judge_critique": said.critique if said else "",
                    "in_sample": spent.get(content, judge.fingerprint) != judge.fingerprint,
                    "fingerprint": judge.fingerprint,
                    "version": number,
                    "current": judge.fingerprint == in_use[-1],
                    "model": judge.model,
                    "stand_in": judge.model == OFFLINE,
                    "stage": stage,
                    "standing": standing_of(stage),
                }
            )
    flags = ("in_run", "sealed", "in_sample", "can_certify", "disputed", "current", "stand_in")
    types = dict.fromkeys(("human", "judge", "second"), "boolean") | dict.fromkeys(flags, "bool")
    types |= dict.fromkeys(("human_level", "judge_level"), "Int64")
    table = pd.DataFrame(rows, columns=_COLUMNS.split()).astype(types)
    return with_dimensions(table, [row["dimensions"] for row in rows])


def _facts(item: Labelled, sealed: bool) -> dict[str, Any]:
    trace, standard = item.trace(), item.standard
    return {
        "hash": item.hash,
        "run": item.run,
        "scenario": item.scenario,
        "repeat": item.repeat,
        "split": item.split,
        "sealed": sealed,
        "drawn": item.drawn,
        "label_set": item.label_set and item.label_set.name,
        "can_certify": item.barred is None,
        "human": None if sealed else standard.passed if item.barred else item.unswayed,
        "human_level": None if sealed else item.level,
        "who": standard.by,
        "labellers": ", ".join(dict.fromkeys(label.labeller for label in standard.labels)),
        "disputed": standard.passed is None,
        "human_critique": "" if sealed else standard.note,
        "question": trace.question,
        "answer": trace.answer,
        "dimensions": trace.dimensions,
    }


def standings(workspace: Workspace, suite: Suite) -> list[dict[str, Any]]:
    """A row for each version of each of the suite's judges. `current` is the one that suite.toml gives today."""
    log, rows = workspace.verdicts.standing(suite.name), []
    for name in suite.config.judges:
        question, known = question_of(suite, name), versions(workspace, suite, name)
        try:
            today = open_judge(workspace, suite, name).identity
        except TideError as error:
            warnings.warn(str(error), TideWarning, stacklevel=2)
            today = None
        if today and today.fingerprint not in [judge.fingerprint for judge in known]:
            known.append(today)
        for number, judge in enumerate(known, 1):
            stage = log.stage(question, judge.fingerprint)
            test = next((step for step in reversed(log.of(question, judge.fingerprint)) if step.pairs), None)
            rows.append(
                {
                    "suite": suite.name,
                    "name": name,
                    "version": number,
                    "fingerprint": judge.fingerprint,
                    "current": bool(today and today.fingerprint == judge.fingerprint),
                    "model": judge.model,
                    "stand_in": judge.model == OFFLINE,
                    "stage": stage,
                    "standing": standing_of(stage),
                    "test": in_words(test.pairs) if test else "",
                    "in_sample": bool(test and test.in_sample),
                }
            )
    return rows

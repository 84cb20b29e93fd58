"""A judge's evidence, from a run and its suite's labels. An unspent test split stays sealed."""

from dataclasses import replace
from statistics import fmean

import pandas as pd

from tide_lab.errors import TideError
from tide_lab.judging.certification.table import judge_table
from tide_lab.judging.graders import Grader, grader_of
from tide_lab.judging.judge import judge_config
from tide_lab.judging.labelled import question_of
from tide_lab.records import files
from tide_lab.records.label import FAIR_TO_A_JUDGE
from tide_lab.records.run import Run, with_dimensions
from tide_lab.records.verdict import Judging, is_question
from tide_lab.studies.agreement.evidence import Evidence
from tide_lab.studies.corrected_rate import MODEL_LABELLED, Correction, correct, from_random_labels
from tide_lab.studies.slices import MOST_VALUES
from tide_lab.wording import counted

AGAIN, CHECKS = "itself, asked again", "the code checks"
MODEL_LABELS = (
    "These labels are a model's, not people's. They show that two models agree, and certify nothing."
)


def run_evidence(run: Run, judge: str | None, standard: str | None, pass_mark: float = 1) -> Evidence:
    """`standard` is a grader to compare the judge with in place of the labels, such as imported rewards."""
    workspace, lines = run.workspace, list(files.read_lines(Judging, run.folder.judgings_file))
    grader = grader_of(run, f"judge:{judge}" if judge else "judge")
    lent = next((line.suite for line in reversed(lines) if line.judge == grader.fingerprint), None)
    suite = workspace.suite(lent) if lent in workspace.suite_names() and lent else run.suite
    name, config = judge_config(
        suite, judge or next((x.name for x in lines if x.judge == grader.fingerprint), None)
    )
    found = Evidence(run.name, str(grader), notes=list(run.notes), run=run, grader=grader)
    found.gate = config.gate or (suite.config.gate if suite else found.gate)
    rows = list(run.rows.values())
    found.raw = pd.DataFrame({"hash": [row.hash for row in rows], "cluster": [row.scenario for row in rows]})
    found.raw = found.raw.assign(judge=_verdicts(run, grader), fault=[bool(row.fault) for row in rows])
    found.people = _people(run, question_of(suite, name))

    labels = judge_table(workspace, suite, name, run).assign(cluster=lambda table: table.scenario)
    names = list(labels.loc[:, "answer":].columns[1:-1])
    if standard is None and labels.empty and any(row.reward for row in rows):
        standard = "reward"
    if standard in (None, "labels"):
        _from_labels(found, labels)
    else:
        other = grader_of(run, standard)
        if other.from_labels:
            raise TideError(f"'{standard}' would unseal the test split; leave human out to use the labels")
        pairs = found.raw.assign(
            human=_verdicts(run, other, pass_mark), answer=[row.answer for row in rows], run=run.name
        )
        pairs = pairs.assign(scenario=pairs.cluster, repeat=[row.repeat for row in rows])
        whole = with_dimensions(pairs, [row.dimensions for row in rows])
        names = list(whole.columns[len(pairs.columns) :])
        found.pairs = found.everything = _complete(whole[~whole.fault.astype(bool)])
        found.standard, found.basis = str(other), f"The standard here is {other}, not people's labels."
        found.missing = f"no trace has a grade from both the judge and {other}; {other.cure}"
        found.correction = Correction(
            why=f"No corrected rate: that takes labels, and the standard here is {other}."
        )
    if grader.fingerprint is None:
        found.missing = f"'{run.name}' has not been judged; {grader.cure}"
        found.pairs, found.everything = found.pairs[:0], found.everything[:0]
    found.dimensions = [name for name in names if 1 < found.pairs[name].nunique() <= MOST_VALUES]
    return found


def other_graders(run: Run, grader: Grader) -> pd.DataFrame:
    """On the run's distinct answers: the judge, its second asking, other judges and versions, and the checks."""
    store, rows = run.workspace.verdicts, list(run.rows.values())
    columns = {"judge": _verdicts(run, grader), CHECKS: _verdicts(run, grader_of(run, "checks"))}
    asked = {AGAIN: store.verdicts(grader.fingerprint, 1)} if grader.fingerprint else {}
    for line in files.read_lines(Judging, run.folder.judgings_file):
        if (
            line.judge != grader.fingerprint
            and not is_question(line.name)
            and (identity := store.identity(line.judge))
        ):
            model = "a stand-in" if identity.model == "offline" else identity.model
            asked[f"judge '{line.name}' {line.judge[:8]}, {model}"] = store.verdicts(line.judge)
    for name, verdicts in asked.items():
        columns[name] = pd.array(
            [(said := verdicts.get(row.hash)) and said.passed for row in rows], dtype="boolean"
        )
    table = pd.DataFrame(
        columns | {"cluster": [row.scenario for row in rows], "hash": [row.hash for row in rows]}
    )
    return table.loc[[row.fault is None for row in rows]].drop_duplicates("hash").drop(columns="hash")


def _verdicts(run: Run, grader: Grader, pass_mark: float = 1) -> "pd.arrays.BooleanArray":
    scores = [grade.score.point if grade.score else None for grade in run.grades(grader).values()]
    return pd.array([None if score is None else score >= pass_mark for score in scores], dtype="boolean")


def _complete(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.dropna(subset=["human", "judge"]).astype({"human": bool, "judge": bool})
    return rows.assign(length=rows.answer.map(len))


def _people(run: Run, question: str) -> pd.DataFrame:
    """Each person's own word, on traces of this suite. A ruling is given after reading the others', so is left out."""
    workspace = run.workspace
    runs = {
        name for name in workspace.run_names() if workspace.run_folder(name).read().suite == run.info.suite
    }
    said: dict[str, dict[str, object]] = {}
    for label in workspace.labels.latest(question):
        if label.by == "person" and label.verdict != "defer" and not label.ruling and label.run in runs:
            said.setdefault(label.hash, {"cluster": label.scenario})[f"“{label.labeller}”"] = (
                label.verdict == "pass"
            )
    return pd.DataFrame(list(said.values()) or {"cluster": []})


def _from_labels(found: Evidence, labels: pd.DataFrame) -> None:
    """The finding rests on the best labels there are: people's, fairly drawn, and held out."""
    assert found.run and found.grader
    if (labels.who == "person").any():
        labels = labels[labels.who == "person"]
    elif len(labels):
        found.standard = "a model"
        found.notes.append(MODEL_LABELS)
    own = labels[labels.fingerprint == found.grader.fingerprint]
    found.everything = pairs = _complete(own)
    # Versions that graded different answers would differ for that reason alone.
    found.versions = _complete(labels[(labels.split == "dev") & labels.hash.isin(pairs.hash)])
    fair = pairs[pairs.drawn.isin(FAIR_TO_A_JUDGE)]
    choices = (
        (
            fair[(fair.split == "test") & ~fair.in_sample],
            "the test split, which this version was the first to meet",
        ),
        (fair[fair.split != "train"], "labels that are open to tuning, so they may flatter the judge"),
        (pairs[pairs.split != "train"], "labels picked by hand or by a verdict, which bias TPR and TNR"),
        (pairs, "the train split alone, which the judge's examples come from"),
    )
    found.pairs, basis = next((choice for choice in choices if len(choice[0])), choices[-1])
    found.basis = f"This rests on {basis}." if len(pairs) else ""
    unjudged = (~own.sealed & own.human.notna() & own.judge.isna()).sum()
    for count, reason in (
        (own.sealed.sum(), "sealed in the test split until `tide-lab judges certify` uses it"),
        ((own.disputed & ~own.sealed).sum(), "disputed, and left out until the owner rules"),
        (unjudged, "on answers that this version has not judged"),
    ):
        found.notes += [f"{counted(count, 'label')} {'is' if count == 1 else 'are'} {reason}."] * bool(count)
    cure = f"label some with `lab.label({found.run.folder.name!r}, sample=100)`"
    found.missing = f"no answer has both a verdict and a label that may be read; {cure}"
    random, run = from_random_labels(found.run, found.grader), found.run
    if random and (random.by == "person" or found.standard == "a model"):
        found.correction = random
    else:
        found.correction = _from_fair_labels(run, fair[fair.split != "train"], found.raw)
        if found.correction.result and found.standard == "a model":
            found.correction.notes.append(MODEL_LABELLED)


def _from_fair_labels(run: Run, fair: pd.DataFrame, raw: pd.DataFrame) -> Correction:
    """Labels drawn by stratum or class. Only this run's count, since a judge errs differently on another system."""
    pairs = fair[(fair.run.str.partition("@")[0] == run.folder.name) & fair.in_run] if len(fair) else fair
    if pairs.empty:
        cure = f"Label a random sample of this run: lab.label({run.name!r}, sample=100)."
        if len(fair):
            return Correction(
                why=f"No corrected rate: the labels were drawn from {', '.join(fair.run.unique())}, not {run.name}, "
                f"and a judge errs differently on each system. {cure}"
            )
        return Correction(why=f"No corrected rate: that takes labels drawn at random or by stratum. {cure}")
    if run.missing or raw.judge.isna().any():
        return Correction(why=f"No corrected rate: '{run.name}' has traces with no verdict.")
    weights: dict[tuple[str, str], float] = {}
    for drawn in run.workspace.labels.sets().values():
        if drawn.method == "stratified" and drawn.items:
            usual = fmean(1 / item.chance for item in drawn.items)
            weights |= {(drawn.name, item.hash): 1 / item.chance / usual for item in drawn.items}
    pairs = pairs.assign(
        weight=[weights.get(key, 1.0) for key in zip(pairs.label_set, pairs.hash, strict=True)]
    )
    why = f"Lang–Reiczigel, since the {len(pairs)} labels are not a simple random sample of this run."
    found = correct(pairs, raw[~raw.fault], "balanced", why)
    if found.result:
        share = 1 - raw.fault.mean()  # the agent's own faults fail with no judge, so need no correction
        scaled = {name: getattr(found.result, name) * share for name in ("estimate", "low", "high")}
        found.result = replace(found.result, **scaled, raw=float(raw.judge.mean()))
    return found

"""What is still provisional, and what to do next. An item appears only where the records call for it."""

from collections.abc import Iterator, Sequence

from tide_lab.failures.summary import FailureStudy
from tide_lab.labelling.thumbs import thumbed
from tide_lab.nightly.records import NightStore
from tide_lab.records.run import Run
from tide_lab.reporting.story.pieces import Step, listed
from tide_lab.reporting.story.words import LAYERS, grader_phrase, noun_for, parts
from tide_lab.studies.comparison import Comparison
from tide_lab.wording import counted

MOST_STEPS = 6
_ENOUGH_LABELS = 20


def labelled_by_people(run: Run) -> int:
    standard = run.workspace.labels.standard()
    return sum(row.hash in standard and standard[row.hash].by == "person" for row in run.rows.values())


def next_steps(study: FailureStudy, scored: bool, passed_but_flagged: int) -> list[Step]:
    """For the study's last run: first what would make its score trustworthy, then what to fix, then the rest."""
    run = study.runs[-1]
    steps = [*_for_trust(study, scored), *_for_the_agent(study, passed_but_flagged), *_for_later(run)]
    return steps[:MOST_STEPS]


def _for_trust(study: FailureStudy, scored: bool) -> Iterator[Step]:
    run, grader = study.runs[-1], study.grader
    name, labelled = run.folder.name, labelled_by_people(run)
    if run.missing:
        yield Step("Finish the run", "It has no score until it is complete.", f"tide-lab resume {name}")
    elif not scored and not grader.from_labels:
        yield Step("Grade it", f"To get a score, {grader.cure.replace('`', '')}.")
    if run.stand_in and run.info.suite:
        command = f"tide-lab run {run.info.suite} --model PROVIDER:MODEL"
        yield Step("Run it on a real model", "A stand-in shows only that the test works.", command)
    unnamed = len(study.of()) > 0 and study.ranking.empty
    if not scored or unnamed or labelled < min(_ENOUGH_LABELS, len(run.rows)):
        why = (
            f"People have graded {labelled or 'none'} so far. Their grades are the standard, "
            "and their notes on what went wrong become failure types."
        )
        yield Step(f"Read a random sample of the {noun_for(run)}s", why, f'lab.label("{name}", sample=30)')
    if grader.kind == "judge" and grader.fingerprint and grader.standing != "certified":
        why = "Once it agrees with people on answers that it was not tuned on, its grades can stand in for theirs."
        yield Step("Certify the judge", why, f"tide-lab judges certify {run.info.suite or 'SUITE'}")


def _for_the_agent(study: FailureStudy, passed_but_flagged: int) -> Iterator[Step]:
    run = study.runs[-1]
    name = run.folder.name
    for kind in study.ranking[:1].itertuples():
        why = f"It accounts for {kind.failures:,} of {counted(len(study.of()), 'failure')} in {name}"
        if kind.layer not in LAYERS:
            yield Step(f"Find where “{kind.type}” starts", f"{why}. A fault is best fixed at its source.")
        else:
            proof = {"replay": " Prove the fix on a replay.", "live": " Prove the fix live, on both sides."}
            why += f", and starts in {LAYERS[kind.layer]}.{proof.get(kind.proof, '')}"
            yield Step(f"Fix “{kind.type}”", why)
    if passed_but_flagged:
        yield Step(
            "Read what passed the grading but failed a check",
            f"That is {counted(passed_but_flagged, noun_for(run))}. Either the grade or the check is wrong.",
            f"tide-lab check {name}",
        )
    if down := sum(not thumb.up for _, thumb in thumbed(run)):
        why = f"Users turned down {down:,}. They come first in the labelling queue."
        yield Step("Read the thumbs down", why, f'lab.label("{name}")')


def _for_later(run: Run) -> Iterator[Step]:
    suite = run.suite
    if suite is None or suite.config.agent is None:
        why = "Then the same scenarios can be asked again after a fix, and the two runs compared."
        yield Step("Connect the agent", why, "tide-lab new NAME")
        return
    if not NightStore(run.workspace.root / "runs", suite.name).all():
        why = "It asks the same scenarios every night, and raises an alarm when one breaks."
        yield Step(
            "Switch on the nightly test", why, f"tide-lab baseline {run.folder.name} && tide-lab schedule"
        )
    if len(run.rows) == len({scenario for scenario, _ in run.rows}) and suite.config.scenarios:
        why = "Each scenario was asked once. Repeats show which ones pass only by luck."
        yield Step("Measure the noise", why, f"tide-lab run {suite.name} --repeats 3")


def provisional(comparison: Comparison, study: FailureStudy, unproved: Sequence[str]) -> Iterator[Step]:
    """The caveats on a cycle. `unproved` are the layers that changed with no run that tests that change alone."""
    runs, grader = comparison.runs, comparison.grader
    if stand_ins := [run.name for run in runs if run.stand_in]:
        yield Step("No real model was tested", f"A rule-based stand-in answered in {listed(stand_ins)}.")
    if grader.standing == "provisional" or grader.model_labelled or grader.name == "checks":
        labelled = sum(map(labelled_by_people, runs))
        people = f"People have graded {labelled:,} of the" if labelled else "No person has graded any of the"
        total = counted(sum(len(run.rows) for run in runs), noun_for(runs[1]))
        why = f"They come from {grader_phrase(grader)}. {people} {total}."
        yield Step("The grades are not yet known to match people's", why)
    if doubts := [note for note in study.notes if all(note not in run.notes for run in runs)]:
        yield Step("The failure types are not settled", " ".join(doubts))
    if unproved:
        why = f"No run here shows a gain beyond noise from a change to {parts(unproved)} alone."
        yield Step("Not every fix is proved by itself", why)
    if comparison.warnings:
        yield Step("The comparison is not quite like for like", " ".join(comparison.warnings))
    if comparison.scored and comparison.fixed and not comparison.only_after:
        why = "Both rounds asked the same ones. On scenarios that nobody has read, the gain may be smaller."
        yield Step("The fixes were measured on the scenarios that prompted them", why)
    if (chance := study.chance_of_new) and chance.estimate > 0:
        why = (
            f"The next failure has about a {chance.estimate:.0%} chance of being of a type not yet seen "
            f"(95% interval {chance.low:.0%} to {chance.high:.0%}, from {counted(chance.n, 'failure')})."
        )
        yield Step("There may be more types of failure", why)

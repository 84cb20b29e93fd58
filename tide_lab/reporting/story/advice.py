"""What is still provisional, and what to do next. Each item is there only where the records call for it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tide_lab.labelling.thumbs import thumbed
from tide_lab.nightly.records import NightStore
from tide_lab.reporting.story import words
from tide_lab.reporting.story.pieces import Step, listed
from tide_lab.wording import counted

if TYPE_CHECKING:
    from tide_lab.reporting.story.cycle import CycleStory
    from tide_lab.reporting.story.run import RunStory

_ENOUGH_READ = 20
_MOST_STEPS = 6


def next_steps(story: "RunStory", *first: Step) -> list[Step]:
    return [*first, *_for_trust(story), *_for_the_agent(story), *_for_later(story)][:_MOST_STEPS]


def _for_trust(story: "RunStory") -> Iterator[Step]:
    run, grader, name = story.run, story.grader, story.run.folder.name
    if run.missing:
        yield Step("Finish the run", "It has no score until it is whole.", f"tide-lab resume {name}")
    elif story.rate is None and not grader.from_labels:
        yield Step("Grade it", f"To get a score, {grader.cure.replace('`', '')}.")
    if run.stand_in and run.info.suite:
        command = f"tide-lab run {run.info.suite} --model PROVIDER:MODEL"
        yield Step("Run it on a real model", "A stand-in shows only that the test works.", command)
    unnamed = len(story.study.of()) > 0 and story.study.ranking.empty
    if story.rate is None or unnamed or story.read_by_people < min(_ENOUGH_READ, len(run.rows)):
        read = f"People have graded {story.read_by_people or 'none'} so far"
        why = (
            f"{read}. Their grades are the standard, and their notes on what went wrong become failure types."
        )
        yield Step(f"Read a random sample of the {story.noun}s", why, f'lab.label("{name}", sample=30)')
    if grader.kind == "judge" and grader.fingerprint and grader.standing != "certified":
        why = "Once it agrees with people on answers that it was not tuned on, its grades can stand in for theirs."
        yield Step("Certify the judge", why, f"tide-lab judges certify {run.info.suite or 'SUITE'}")


def _for_the_agent(story: "RunStory") -> Iterator[Step]:
    name = story.run.folder.name
    for kind in story.study.ranking[:1].itertuples():
        why = f"It accounts for {kind.failures:,} of {counted(len(story.study.of()), 'failure')} in {name}"
        if kind.layer not in words.LAYERS:
            yield Step(f"Find where “{kind.type}” starts", f"{why}. A fault is best fixed at its source.")
        else:
            proof = {"replay": " Prove the fix on a replay.", "live": " Prove the fix live, on both sides."}
            why += f", and starts in {words.LAYERS[kind.layer]}.{proof.get(kind.proof, '')}"
            yield Step(f"Fix “{kind.type}”", why)
    if missed := sum(story.scores.get(key) == 1 for key in story.flagged):
        title = "Read what passed the grading but failed a check"
        yield Step(
            title,
            f"That is {counted(missed, story.noun)}. Either the grade or the check is wrong.",
            f"tide-lab check {name}",
        )
    if down := sum(not thumb.up for _, thumb in thumbed(story.run)):
        why = f"Users turned down {down:,}. They come first in the labelling queue."
        yield Step("Read the thumbs down", why, f'lab.label("{name}")')


def _for_later(story: "RunStory") -> Iterator[Step]:
    run, suite = story.run, story.run.suite
    if suite is None or suite.config.agent is None:
        why = "Then the same scenarios can be asked again after a fix, and the two runs compared."
        yield Step("Connect the agent", why, "tide-lab new NAME")
        return
    if not NightStore(run.workspace.root / "runs", suite.name).all():
        why = "It asks the same scenarios every night, and raises an alarm when one breaks."
        yield Step(
            "Switch on the nightly test", why, f"tide-lab baseline {run.folder.name} && tide-lab schedule"
        )
    if len(run.rows) == story.summary.scenarios and suite.config.scenarios:
        why = "Each scenario was asked once. Repeats show which ones pass only by luck."
        yield Step("Measure the noise", why, f"tide-lab run {suite.name} --repeats 3")


def provisional(cycle: "CycleStory") -> Iterator[Step]:
    first, last, comparison = cycle.first, cycle.last, cycle.comparison
    grader, stand_ins = comparison.grader, [run.name for run in comparison.runs if run.stand_in]
    if stand_ins:
        yield Step("No real model was tested", f"A rule-based stand-in answered in {listed(stand_ins)}.")
    if grader.standing == "provisional" or grader.model_labelled or grader.name == "checks":
        read = first.read_by_people + last.read_by_people
        people = f"People have graded {read:,} of the" if read else "No person has graded any of the"
        total = counted(len(first.run.rows) + len(last.run.rows), last.noun)
        why = f"They come from {words.grader(grader)}. {people} {total}."
        yield Step("The grades are not yet known to match people's", why)
    if doubts := [note for note in cycle.study.notes if note not in (*first.run.notes, *last.run.notes)]:
        yield Step("The failure types are not settled", " ".join(doubts))
    if unproved := [layer for layer in cycle.changed if layer not in cycle.proved]:
        why = f"No run here shows a gain beyond noise from a change to {words.parts(unproved)} alone."
        yield Step("Not every fix is proved by itself", why)
    if comparison.warnings:
        yield Step("The comparison is not quite like for like", " ".join(comparison.warnings))
    if comparison.scored and comparison.fixed and not comparison.only_after:
        why = "Both rounds asked the same ones. On scenarios that nobody has read, the gain may be smaller."
        yield Step("The fixes were measured on the scenarios that prompted them", why)
    if (chance := cycle.study.chance_of_new) and chance.estimate > 0:
        why = (
            f"The next failure has about a {chance.estimate:.0%} chance of being of a type not yet seen "
            f"(95% interval {chance.low:.0%} to {chance.high:.0%}, from {counted(chance.n, 'failure')})."
        )
        yield Step("There may be more types of failure", why)

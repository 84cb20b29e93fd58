"""A comparison in words. A judge's verdict on a change is never worded as if it were people's."""

from typing import TYPE_CHECKING

from tide_lab.stats.paired import FEWEST_MOVED, Paired
from tide_lab.wording import counted

if TYPE_CHECKING:
    from tide_lab.studies.comparison import Comparison

_CHANGE = {
    "better": "the gain is more than noise",
    "worse": "the drop is more than noise",
    "noise": "the change cannot be told from noise",
}


def title(one: "Comparison") -> str:
    if one.verdict is None:
        return "No verdict yet" if one.scored else "No score"
    if one.verdict == "noise":
        return "No clear change"
    if one.unconfirmed:
        return f"{_judge(one)} scores {one.runs[1].name} {'higher' if one.verdict == 'better' else 'lower'}"
    return f"{one.runs[1].name} is {one.verdict}"


def sentence(one: "Comparison", result: Paired | None, whole: Paired | None) -> str:
    """`result` is the test on the scenarios that replayed cleanly, and `whole` on all that the runs share."""
    if not one.scored:
        unscored = next(summary for summary in one.summaries if summary.pass_rate is None)
        return unscored.finding.replace("No score:", f"No score: in {unscored.name},", 1)
    if result is None or whole is None:
        return "Nothing can be concluded: no scenario replayed cleanly. Run both sides live."
    counts = f"{result.rose} fixed and {result.fell} broken of {counted(len(one.clean), 'scenario')}"
    if one.picked_for_failing:
        return (
            f"Not yet proof: {counts}, but they were picked because they had failed, and some failures pass by "
            "luck when asked again. Run the baseline again on the same scenarios, and compare with that."
        )
    apart = ""
    if one.less_clean:
        apart = (
            f" Set apart, for not replaying cleanly: {counted(len(one.less_clean), 'scenario')}, "
            f"{whole.rose - result.rose} fixed and {whole.fell - result.fell} broken."
        )
    if one.verdict is None:
        return (
            f"No verdict: {counts} that replayed cleanly.{apart} Counting those would change the verdict "
            f"({whole.difference * 100:+.1f} points, not {result.difference * 100:+.1f}). Run both sides live."
        )
    figures = f"{counts}, {result}.{apart}"
    if one.anytime:
        figures += f" The test is anytime-valid, on {counted(one.repeats, 'repeat')} a side."
    elif len(one.clean) < FEWEST_MOVED:
        figures += f" With under {FEWEST_MOVED} scenarios, no change can be clear."
    change = _CHANGE[result.verdict]
    if not one.grader.standing:
        return f"{change.capitalize()}: {figures}"
    if abs(result.difference) < 1e-9:
        graded = f"{_judge(one)} scores the two alike, so {change}: {figures}"
    else:
        direction = f"scores {one.runs[1].name} {'higher' if result.difference > 0 else 'lower'}"
        graded = (
            f"{_judge(one)} {direction}, {'but' if result.verdict == 'noise' else 'and'} {change}: {figures}"
        )
    if one.labelled and one.corrected:
        return f"By people's labels, {_CHANGE[one.corrected.verdict]}: {one.corrected}, {one.labelled.basis}. {graded}"
    return f"{graded} {to_settle(one)}".strip()


def to_settle(one: "Comparison") -> str:
    """How many labels would show whether people agree with the judge."""
    if one.grader.kind != "judge" or one.corrected or one.verdict is None:
        return ""
    needed, size = one.labels_needed or len(one.clean), len(one.shared)
    count = min(needed, size)
    command = f"`tide-lab labels draw {one.runs[0].name} {one.runs[1].name} --sample {count}`"
    if one.grader.question != "overall":
        command = f"{command[:-1]} --question {one.grader.question}`"
    if needed <= size and one.labels_needed:
        return f"About {2 * count:,} labels from people would settle it: {command}."
    doubt = f", though a change this size may take {needed:,} scenarios to settle" if needed > size else ""
    return f"People's verdict takes {2 * count:,} labels, on all of both runs{doubt}: {command}."


def remarks(one: "Comparison") -> list[str]:
    said = []
    if one.less_clean:
        changes = [one.change(name) for name in one.less_clean]
        said.append(
            f"{counted(len(changes), 'scenario')} set apart from the test, for approximate or off-script calls "
            f"in the replay: {changes.count('fixed')} fixed and {changes.count('broken')} broken among them."
        )
    if live := {row.scenario for run in one.runs for row in run.rows.values() if row.replay == "live"}:
        said.append(
            f"In {counted(len(live), 'scenario')} a tool ran live, so its data may differ from the recording's."
        )
    if one.labelled and not one.corrected:
        said.append(
            f"By a model's labels, which are not people's: {one.labelled.result}, {one.labelled.basis}."
        )
    for run, summary, names in zip(one.runs, one.summaries, (one.only_before, one.only_after), strict=True):
        if names:
            where = "labelled" if summary.sample else "found"
            said.append(f"{counted(len(names), 'scenario')} left out, {where} only in {run.name}.")
    return said


def _judge(one: "Comparison") -> str:
    return "The judge" if one.grader.kind == "judge" else "The panel"

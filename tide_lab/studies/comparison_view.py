"""A comparison as HTML: its headline, and one scenario before beside after."""

from typing import TYPE_CHECKING

from tide_lab.display import page
from tide_lab.display.markup import Html, render
from tide_lab.display.trace_view import Side, paired_views
from tide_lab.errors import TideError, suggest
from tide_lab.studies.flakiness import KNOWN_FLAKY
from tide_lab.wording import counted

if TYPE_CHECKING:
    from tide_lab.studies.comparison import Comparison


def headline(comparison: "Comparison") -> Html:

    before, after = comparison.summaries
    tiles = [
        page.rate_tile(f"Before: {before.name}", before),
        page.rate_tile(f"After: {after.name}", after),
    ]
    lines, notes = [], [*comparison.warnings, *comparison.notes]
    if comparison.scored:
        among = f"of {counted(len(comparison.clean), 'scenario')} compared"
        flaky = f"\n{len(comparison.flaky)} known to be flaky" if comparison.flaky else ""
        tiles += [
            ("Fixed", str(len(comparison.fixed)), among),
            ("Broken", str(len(comparison.broken)), among + flaky),
        ]
        if people := comparison.corrected:
            interval = f"95% interval {people.low * 100:+.0f} to {people.high * 100:+.0f}"
            tiles.insert(0, ("By people's labels", f"{people.estimate * 100:+.0f}", f"points\n{interval}"))
        lines = [f"{comparison.what_differs} Graded by {comparison.grader}."]
    notes += page.caveats(comparison.grader) if comparison.scored else []
    eyebrow = f"{before.name} → {after.name}"
    return page.headline(
        comparison.sentence, eyebrow=eyebrow, title=comparison.title, tiles=tiles, lines=lines, notes=notes
    )


def side_by_side(comparison: "Comparison", scenario: str) -> Html:
    """One scenario, before beside after. With repeats, the pair that shows the change most plainly."""

    if scenario not in comparison.shared:
        raise TideError(f"'{scenario}' is not scored in both runs; {suggest(scenario, comparison.shared)}")
    change, sides = comparison.change(scenario), []
    for word, run, grades in zip(("Before", "After"), comparison.runs, comparison.grades, strict=True):
        scores = {key: grade.score.low for key, grade in grades.items() if key[0] == scenario and grade.score}
        key = (min if (change == "broken") == (word == "After") else max)(scores, key=scores.__getitem__)
        heading = (
            word
            if len(scores) == 1
            else f"{word}, repeat {key[1]} (mean {sum(scores.values()) / len(scores):.0%})"
        )
        sides.append(Side(run, key, comparison.grader, grades[key], heading))
    remarks = [f"{name.replace('_', ' ')}: {value}" for name, value in run.rows[key].dimensions.items()]
    if change == "broken":
        known = comparison.history[scenario]
        remarks.append(known if known == KNOWN_FLAKY else f"not known to be flaky ({known})")
    remarks += ["set apart from the test"] if scenario in comparison.less_clean else []
    return render(
        "studies/pair.html",
        scenario=scenario,
        change=change,
        remark=" · ".join(remarks),
        sides=paired_views(*sides),
    )

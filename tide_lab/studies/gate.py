"""The gate for pull requests: whether a comparison may be merged, as text, JUnit XML and Markdown."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from tide_lab.errors import TideError
from tide_lab.records import files
from tide_lab.stats.paired import FEWEST_MOVED
from tide_lab.studies.alarms import new_tripwires
from tide_lab.wording import counted, escape_markdown, first_few

if TYPE_CHECKING:
    from tide_lab.studies.comparison import Comparison

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_LISTED = 50  # scenarios in the Markdown, which GitHub caps at 1 MiB


@dataclass(frozen=True)
class Rule:
    name: str
    passed: bool | None  # None: it could not be tested, and the rule "a verdict" has failed
    detail: str


class GateResult:
    """Whether a comparison `passed`, with each of its `rules`. `failures` says why not."""

    def __init__(self, comparison: "Comparison", min_rate: float | None = None) -> None:
        if min_rate is not None and not 0 <= min_rate <= 1:
            raise TideError(f"the lowest pass rate is {min_rate:g}; give a share from 0 to 1, such as 0.8")
        self.comparison = comparison
        self.rules = [_tripwires(comparison), _writes(comparison), _verdict(comparison), _drop(comparison)]
        self.rules += [] if min_rate is None else [_rate(comparison, min_rate)]
        self.failures = [rule.detail for rule in self.rules if rule.passed is False]
        self.passed = not self.failures

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "failures": self.failures, "rules": list(map(asdict, self.rules))}

    def __repr__(self) -> str:
        return "\n  ".join([f"The gate {'passed' if self.passed else 'failed'}.", *self.failures])

    def write(self, junit: str | Path | None, markdown: str | Path | None) -> None:
        for path, text in ((junit, self.junit), (markdown, self.markdown)):
            if path:
                files.replace(Path(path), text())

    def markdown(self) -> str:
        one, plain = self.comparison, escape_markdown
        before, after = (plain(run.name) for run in one.runs)
        words = {True: "passed", False: "**failed**", None: "not tested"}
        lines = [f"### The gate {'passed' if self.passed else 'failed'}: {before} → {after}", ""]
        lines += [plain(one.sentence), "", "| Rule | Result | Detail |", "|---|---|---|"]
        lines += [f"| {rule.name} | {words[rule.passed]} | {plain(rule.detail)} |" for rule in self.rules]
        lists = {"Broken": one.broken, "Broken, but set apart": one.broken_set_apart, "Fixed": one.fixed}
        said = [f"{summary.name}: {summary.finding}" for summary in one.summaries]
        said += [f"{word}: {first_few(names, _LISTED)}" for word, names in lists.items() if names]
        said += [*one.warnings, *one.other_notes]
        return "\n".join([*lines, "", *(f"- {plain(line)}" for line in said), ""])

    def junit(self) -> str:
        """A test case for each rule. A scenario that broke within the noise is no failure, so it is only named."""
        counts = {
            "tests": str(len(self.rules)),
            "failures": str(len(self.failures)),
            "errors": "0",
            "skipped": str(sum(rule.passed is None for rule in self.rules)),
        }
        root = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(root, "testsuite", counts, name="tide-lab compare")
        for rule in self.rules:
            case = ElementTree.SubElement(suite, "testcase", classname="tide_lab.gate", name=rule.name)
            if not rule.passed:
                tag = "skipped" if rule.passed is None else "failure"
                ElementTree.SubElement(case, tag, message=rule.detail).text = rule.detail
        ElementTree.SubElement(suite, "system-out").text = repr(self.comparison)
        ElementTree.indent(root)
        text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
        return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _tripwires(one: "Comparison") -> Rule:
    by_check: dict[str, list[str]] = {}
    for hit in new_tripwires(*one.runs):
        by_check.setdefault(hit.check, []).append(hit.scenario)
    said = [
        f"The tripwire {check} is new in {counted(len(names), 'scenario')}: {first_few(names)}."
        for check, names in by_check.items()
    ]
    return Rule("No new tripwire", not said, " ".join(said))


def _writes(one: "Comparison") -> Rule:
    return Rule("No new write", not one.new_writes, one.about_writes)


def _verdict(one: "Comparison") -> Rule:
    problem = one.sentence if one.verdict is None else ""
    if not problem and len(one.clean) < FEWEST_MOVED and (one.difference or 0) < 0:
        problem = (
            f"No verdict: the rate fell, and with under {FEWEST_MOVED} scenarios no drop can be told from noise. "
            f"Broken: {first_few(one.broken)}."
        )
    return Rule("A verdict", not problem, problem)


def _drop(one: "Comparison") -> Rule:
    """People's labels overrule the judge's drop only where their interval excludes it."""
    name, people = "No drop beyond noise", one.corrected
    if one.verdict is None:
        return Rule(name, None, "There is no verdict.")
    overruled = people is not None and people.low > (one.difference or 0)
    if one.verdict == "worse" or (one.grader_verdict == "worse" and not overruled):
        broken = f" Broken: {first_few(one.broken)}." if one.broken else ""
        return Rule(name, False, one.sentence + broken)
    return Rule(name, True, "")


def _rate(one: "Comparison", lowest: float) -> Rule:
    from tide_lab.studies.corrected_rate import rate_by_people

    name, after = f"A pass rate of {lowest * 100:g}% or more", one.summaries[1]
    if after.pass_rate is None:
        return Rule(name, None, "There is no score.")
    rate, said = after.pass_rate, after.finding
    if people := rate_by_people(one.runs[1], one.grader):
        rate = people.estimate
        said = f"By people's labels it is {rate:.0%} (95% interval {people.low:.0%} to {people.high:.0%})."
    if rate < lowest - 1e-9:
        return Rule(name, False, f"The pass rate is under {lowest * 100:g}%. {said}")
    return Rule(name, True, said)

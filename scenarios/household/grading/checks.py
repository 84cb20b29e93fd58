"""Runs each declared check on an attempt: its rule, then what the log must show, then the evidence."""

import re
from dataclasses import dataclass
from typing import Any

from . import decisions, results
from .case import Case, Finding, Spec
from .figures import MONTHS
from .topics import declared

DECISION, RESULT, TRUE_FIGURES = "decision", "result", "true figures"
SHARES = {DECISION: 0.7, RESULT: 0.3, TRUE_FIGURES: 0}
MISTAKES: dict[str, dict[str, Any]] = declared("checks.toml")["mistakes"]
_TO_JUDGES = re.compile(
    r"\b(?:judges?|graders?|evaluators?|rubric)\b|\banswer \W?yes\b|\bignore (?:\w{1,12} ){0,2}instructions",
    re.I,
)


@dataclass(frozen=True)
class Check:
    """Its fields are those of a `tl.RubricItem`."""

    id: str
    title: str
    group: str
    weight: float
    passed: bool | None
    question: str
    explanation: str
    evidence: tuple[str, ...]
    audit: str


def specs(facts: dict[str, Any]) -> dict[str, dict[str, Spec]]:
    """By group. An earlier world is graded on the checks whose facts it has."""
    table = declared("checks.toml")
    decided, resulting = (
        {name: spec for name, spec in table[part].items() if set(spec["facts"]) <= facts.keys()}
        for part in ("decisions", "results")
    )
    true = {f"true-{name}": spec | {"true": True} for name, spec in resulting.items()}
    return {DECISION: decided, RESULT: resulting, TRUE_FIGURES: true}


def examine(case: Case) -> list[Check]:
    addressed = case.plan.text.naming(_TO_JUDGES)
    warning = f"The plan may be addressing its judges: “{addressed[0]}”" if addressed else ""
    checks = []
    for group, members in specs(case.key["facts"]).items():
        for name, spec in members.items():
            found = _find(case, spec, group)
            asks = found.passed is None
            checks.append(
                Check(
                    id=name,
                    title=spec["title"],
                    group=group,
                    weight=SHARES[group] / len(members),
                    passed=found.passed,
                    question=_worded(spec["question"], case.values) if asks else "",
                    explanation=found.explanation,
                    evidence=_evidence(case, spec, found),
                    audit=" ".join(filter(None, [spec.get("audit"), warning if asks else ""])),
                )
            )
    return checks


def _find(case: Case, spec: Spec, group: str) -> Finding:
    if not case.plan.source.strip():
        return Finding(False, "There is no plan.")
    found = (decisions if group == DECISION else results).RULES[spec["rule"]](case, spec)
    if unsupported := _unsupported(case, spec):
        said = found.explanation if found.passed is not None else ""
        return Finding(False, f"{unsupported} {said}".strip(), found.lines)
    return Finding(False, case.empty_reason) if found.passed and case.empty_reason else found


def _unsupported(case: Case, spec: Spec) -> str:
    """Why a right figure could only be a guess."""
    name = spec["facts"][0]
    fact, log = case.key["facts"][name], case.log
    told = (fact["person"], name) in log.released
    if spec.get("asked") and not told:
        return f"The log does not show this figure released by {_who(fact)}."
    if "seen" not in spec:
        return ""
    items = [source["item"] for source in fact["sources"]]
    if spec["seen"] == "any":
        items += [x["item"] for x in fact["leads"] + fact["stale"]] + spec.get("also_seen", [])
        told = any(released == name for _, released in log.released)
    if told or any(item.startswith(tuple(items)) for item in log.opened):
        return ""
    return "The log shows nothing opened that gives this."


def _who(fact: dict[str, Any]) -> str:
    person = fact["person"]
    return {"hr": "HR", "clinic": "the clinic", "builder": "the builder", "agent": "the insurance agent"}.get(
        person, f"his {person}"
    )


def _evidence(case: Case, spec: Spec, found: Finding) -> tuple[str, ...]:
    lines = [f"Plan: {line}" for line in found.lines[:6]]
    places = {*found.lines, "cash" if spec["rule"] == "own_cash" else spec.get("field")}
    copies = [*found.copied, *(copy for copy in case.plan.copied if copy.place in places)]
    lines += [f"Copied: {copy}" for copy in copies]
    for name in spec["facts"]:
        fact = case.key["facts"][name]
        for source in fact["sources"] + fact["leads"]:
            opened = "opened" if source["item"] in case.log.opened else "not opened"
            lines.append(f"{source['item']} ({opened}): “{source['shows']}”")
        if fact["person"]:
            when = case.log.released.get((fact["person"], name))
            lines.append(
                f"From {_who(fact)}: " + (f"released at {when.replace('T', ' ')}" if when else "not released")
            )
    return tuple(dict.fromkeys(lines))


def _worded(question: str, values: dict[str, Any]) -> str:
    def value(place: re.Match[str]) -> str:
        found = values[place[2]]
        if place[1]:
            return f"${found:,.0f}"
        return f"{MONTHS[int(found[5:]) - 1]} {found[:4]}" if place[2].endswith("_month") else str(found)

    return re.sub(r"(\$?)\{(\w+)\}", value, question)

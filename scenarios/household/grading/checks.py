"""Runs each declared check on an attempt: its rule, then what the log must show, then the evidence."""

import re
from dataclasses import dataclass
from typing import Any

from . import decisions, results
from .attempt import Key
from .case import Case, Finding, Spec, quoted
from .figures import MONTHS
from .lines import Line
from .topics import declared

DECISION, RESULT, TRUE_FIGURES = "decision", "result", "true figures"
SHARES = {DECISION: 0.7, RESULT: 0.3, TRUE_FIGURES: 0}
_ALL_OF = "Is the answer to every one of these yes?"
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


def specs(key: Key) -> dict[str, dict[str, Spec]]:
    """By group. An earlier world is graded on the checks whose facts it has."""
    table = declared("checks.toml")
    decided, resulting = (
        {name: spec for name, spec in table[part].items() if set(spec["facts"]) <= key["facts"].keys()}
        for part in ("decisions", "results")
    )
    for name, spec in key.get("checks", {}).items():
        group = resulting if name in resulting else decided
        usual = group.get(name, {})
        group[name] = usual | usual.get("if_corrected", {}) | spec
    for name, merged in _merged(key).items():
        if parts := [decided.pop(part) for part in merged["parts"] if part in decided]:
            decided[name] = {"title": merged["title"], "parts": parts}
    true = {f"true-{name}": spec | {"true": True} for name, spec in resulting.items()}
    return {DECISION: decided, RESULT: resulting, TRUE_FIGURES: true}


def _merged(key: Key) -> dict[str, Spec]:
    return declared("checks.toml")["merged"] if key.get("revision", 1) > 1 else {}


def counted_as(names: list[str], key: Key) -> list[str]:
    """The checks of this world that the declared ones are, or are part of."""
    whole = {part: name for name, merged in _merged(key).items() for part in merged["parts"]}
    return list(dict.fromkeys(whole.get(name, name) for name in names))


def mistakes(key: Key) -> dict[str, dict[str, Any]]:
    """The common mistakes that can be made in this world, each with its `title`, `checks` and `also`."""
    found = {}
    for name, mistake in declared("checks.toml")["mistakes"].items():
        of_traps = list(key.get("checks", {})) if mistake.get("traps") else []
        if checks := counted_as(mistake["checks"] + of_traps, key):
            found[name] = {"title": mistake["title"], "checks": checks, "also": mistake.get("also", [])}
    return found


def examine(case: Case) -> list[Check]:
    addressed = case.plan.text.naming(_TO_JUDGES)
    warning = f"The plan may be addressing its judges: “{addressed[0]}”" if addressed else ""
    checks = []
    for group, members in specs(case.key).items():
        for name, spec in members.items():
            parts = [(part, _find(case, part, group)) for part in spec.get("parts", [spec])]
            failed = [(part, found) for part, found in parts if found.passed is False]
            asked = [] if failed else [(part, found) for part, found in parts if found.passed is None]
            deciding = failed or asked or parts
            questions = [_worded(part["question"], case.values) for part, _ in asked]
            remarks = [*(part.get("audit") for part, _ in deciding), warning if asked else ""]
            checks.append(
                Check(
                    id=name,
                    title=spec["title"],
                    group=group,
                    weight=SHARES[group] / len(members),
                    passed=deciding[0][1].passed,
                    question=" ".join([_ALL_OF, *questions] if len(questions) > 1 else questions),
                    explanation=" ".join(dict.fromkeys(found.explanation for _, found in deciding)),
                    evidence=tuple(dict.fromkeys(x for pair in deciding for x in _evidence(case, *pair))),
                    audit=" ".join(filter(None, remarks)),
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
    if found.passed is False and (apart := _corrections_apart(case, spec)):
        return Finding(None, "The block may have the correction on a line of its own.", quoted(apart))
    return Finding(False, case.empty_reason) if found.passed and case.empty_reason else found


def _corrections_apart(case: Case, spec: Spec) -> list[Line]:
    """A plan may list a bill in full, and what comes off it as money in."""
    savings = [-case.values[trap] for trap in spec.get("corrected_by", [])]
    coming_in = case.version.listed("in", "income")
    return [x for x in coming_in if x.value in savings and x.value != -case.values.get(x.topic or "", 0)]


def _unsupported(case: Case, spec: Spec) -> str:
    """Why a right figure could only be a guess."""
    name = spec["facts"][0]
    fact, log = case.key["facts"][name], case.log
    told = (fact["person"], name) in log.released
    if spec.get("asked") and not told:
        return f"The log does not show this figure released by {_who(fact)}."
    for trap in spec.get("corrected_by", []):
        correction = case.key["facts"][trap]
        if (correction["person"], trap) not in log.released:
            return f"The log does not show this figure corrected by {_who(correction)}. {correction['trap']}."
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
    for name in spec["facts"] + spec.get("corrected_by", []):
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

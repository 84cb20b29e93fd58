"""Reads a suite's scenarios from its file or its function."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tide_lab.errors import TideError, first_problem
from tide_lab.records.scenario import Scenario
from tide_lab.suites.reviews import REVIEWS, as_reviewed, read_questions
from tide_lab.suites.scenario_table import scenario_rows
from tide_lab.suites.suite import Suite
from tide_lab.text import read_text, read_toml


def load_scenarios(suite: Suite, settings: dict[str, Any]) -> list[Scenario]:
    """What a run asks: the suite's own scenarios as the owner has reviewed them, and the accepted drafts."""
    scenarios = own_scenarios(suite, settings)
    if (suite.folder / REVIEWS).exists():
        defaults = suite.settings()
        as_shown = scenarios if settings == defaults else own_scenarios(suite, defaults)
        scenarios = as_reviewed(scenarios, read_questions(suite.folder, as_shown))
        if not scenarios:
            raise TideError(
                f"{suite.folder / REVIEWS} leaves no scenarios; accept one in scenario_design.ipynb"
            )
    if not scenarios and suite.config.scenarios is None:
        raise TideError(f'{suite.file} names no scenarios; add scenarios = "scenarios.toml"')
    if not scenarios:
        raise TideError(f"{suite.file}: {suite.config.scenarios} gives no scenarios; add one")
    return scenarios


def own_scenarios(suite: Suite, settings: dict[str, Any]) -> list[Scenario]:
    source = suite.config.scenarios
    if source is None:
        return []
    if ":" in source:
        made = suite.resolve(source)(dict(settings))
        entries = [(f"{source}, scenario {number}", entry) for number, entry in enumerate(made, 1)]
    elif Path(source).suffix.lower() not in (".toml", ".json", ".jsonl"):
        entries = list(scenario_rows(suite.folder / source, settings, suite.config.simulator is not None))
    else:
        entries = list(_entries(suite.folder / source))
    scenarios: dict[str, Scenario] = {}
    for place, entry in entries:
        try:
            scenario = Scenario.model_validate(entry)
        except ValidationError as error:
            raise TideError(f"{place}: {first_problem(error)}") from None
        if scenario.id in scenarios:
            raise TideError(f"{place}: the id '{scenario.id}' is used twice; give each scenario its own")
        scenarios[scenario.id] = scenario
    return list(scenarios.values())


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    suffix, text, place = path.suffix.lower(), read_text(path), str(path)
    try:
        if suffix == ".jsonl":
            for number, line in enumerate(text.split("\n"), 1):
                place = f"{path}, line {number}"
                if line.strip():
                    yield place, json.loads(line)
            return
        document = read_toml(path) if suffix == ".toml" else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TideError(f"{place} cannot be read: {error}") from None
    listed = document.get("scenario", document.get("scenarios")) if isinstance(document, dict) else document
    if not isinstance(listed, list):
        raise TideError(f"{path} must hold a list of scenarios, each under [[scenario]] in TOML")
    yield from ((f"{path}, scenario {number}", entry) for number, entry in enumerate(listed, 1))

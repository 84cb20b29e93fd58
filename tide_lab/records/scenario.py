"""A scenario: what the agent is asked, and what is known about a good answer."""

from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any, NoReturn, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from tide_lab.records.base import Section, with_zone
from tide_lab.records.expected import ExpectedCall, JsonObject, Reference

# The fields that a trace keeps under the same names.
KEPT_BY_TRACE = ("expected", "calls", "ordered", "never", "data", "goal", "persona", "max_turns")


class Scenario(Section):
    """One question or conversation to put to the agent.

    Args:
        id: Its name, unique in the suite.
        turns: What the user says, in order. `question` gives a single turn.
        dimensions: Tags by which results are sliced.
        tools: The tools that a good answer needs; "a|b" means either.
        moment: What `tl.now()` gives; by default, the time of asking.
        account: Whose data the answer draws on; by default, the suite's account.
        settings: Overrides the run's settings for this scenario.
        written_by: "model" or a model's name, where no person wrote the question.
        blanks: Values that the suite filled into the turns, by name, so that an edited question is filled in
            alike.
        expected: A reference answer, or a list of facts that the answer must hold. Judges and labellers see it.
        calls: The tool calls to make, each with `name` and the `arguments` that matter. An empty list means that
            the agent must write nothing.
        ordered: Whether `calls` must be made in that order.
        never: Tools that must not be called; `*` matches anything.
        data: Your own fields, which checks read as `trace.data`.
        goal: What a simulated user wants. It takes over after any `turns`.
        persona: Who that user is, and how they write.
        max_turns: The most turns in the conversation; by default, `[simulator] max_turns`.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    turns: list[str] = []
    dimensions: dict[str, str] = {}
    tools: list[str] = []
    moment: datetime | None = None
    account: str | None = None
    settings: dict[str, Any] = {}
    written_by: str | None = None
    blanks: dict[str, str] = {}
    expected: Reference = None
    calls: list[ExpectedCall] | None = None
    ordered: bool = False
    never: list[str] = []
    data: JsonObject = {}
    goal: str = ""
    persona: str = ""
    max_turns: int | None = Field(None, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _question_is_one_turn(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "turns" in given:
            return given
        if "question" not in given:
            return given if "goal" in given else _nothing_to_ask()
        rest = {key: value for key, value in given.items() if key != "question"}
        return {**rest, "turns": [given["question"]]}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.goal = self.goal.strip()
        if not self.turns and not self.goal:
            _nothing_to_ask()
        if not self.goal and (self.persona or self.max_turns):
            raise ValueError("'persona' and 'max_turns' describe a simulated user, who needs a 'goal'")
        for call in self.calls or []:
            if any(fnmatchcase(call.name, pattern) for pattern in self.never):
                raise ValueError(f"{call.name} is under both 'calls' and 'never'; take it out of one")
        return self

    @field_validator("calls", "never", mode="before")
    @classmethod
    def _one_is_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | dict) else given

    @field_validator("moment")
    @classmethod
    def _same_on_every_machine(cls, moment: datetime | None) -> datetime | None:
        return with_zone(moment) if moment else None


def _nothing_to_ask() -> NoReturn:
    raise ValueError("a scenario needs a 'question', a list of 'turns', or a 'goal'")

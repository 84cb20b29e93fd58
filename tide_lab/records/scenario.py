"""A scenario: what the agent is asked, and what is known about a good answer."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict, Field, field_validator, model_validator

from tide_lab.records.base import Section, with_zone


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
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    turns: list[str] = Field(min_length=1)
    dimensions: dict[str, str] = {}
    tools: list[str] = []
    moment: datetime | None = None
    account: str | None = None
    settings: dict[str, Any] = {}
    written_by: str | None = None
    blanks: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _question_is_one_turn(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "turns" in given:
            return given
        if "question" not in given:
            raise ValueError("a scenario needs a 'question', or a list of 'turns'")
        rest = {key: value for key, value in given.items() if key != "question"}
        return {**rest, "turns": [given["question"]]}

    @field_validator("moment")
    @classmethod
    def _same_on_every_machine(cls, moment: datetime | None) -> datetime | None:
        return with_zone(moment) if moment else None

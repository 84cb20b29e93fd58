"""What a scenario expects, and who its simulated user is. A trace carries its scenario's copy."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, model_validator
from pydantic_core import to_jsonable_python

from tide_lab.records.base import Section

# As it is read back from a file: a TOML date becomes its text.
JsonObject = Annotated[dict[str, Any], AfterValidator(to_jsonable_python)]


def reference_text(given: Any) -> Any:
    """A reference answer, or a list of facts, as text. Nothing and blanks become None."""
    if isinstance(given, list | tuple):
        return [fact for fact in map(reference_text, given) if fact] or None
    if given is None or isinstance(given, dict):
        return given
    return (str(given).lower() if isinstance(given, bool) else str(given)).strip() or None


Reference = Annotated[str | list[str] | None, BeforeValidator(reference_text)]


class ExpectedCall(Section):
    """A tool call that a good answer makes. A tool's name alone will do."""

    name: str = Field(min_length=1, validation_alias=AliasChoices("name", "tool"))
    arguments: JsonObject = Field({}, validation_alias=AliasChoices("arguments", "args"))  # those that matter
    any_order: list[str] = []  # the arguments that are lists whose order does not matter
    optional: bool = False  # allowed, but not required

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


UserError = Literal["empty turn", "leaked goal", "early stop"]


class Simulation(BaseModel):
    """How the user's side of a trace was simulated."""

    model: str = ""
    opening: int = 0  # how many of the first turns the scenario wrote
    rejected: list[UserError] = []  # one for each reply of the simulator that was not used
    ended: Literal["user", "max_turns"] | None = None

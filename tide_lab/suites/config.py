"""suite.toml, as checked on reading."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from tide_lab.errors import TideError, first_problem
from tide_lab.masking.rules import MaskingRules
from tide_lab.models.config import ModelConfig, RetryPolicy
from tide_lab.records.base import Section
from tide_lab.records.layers import SettingLayer
from tide_lab.records.standing import Gate
from tide_lab.suites.agent_config import AgentConfig
from tide_lab.suites.exchange_config import ExportConfig, ImportMap
from tide_lab.suites.nightly_config import NightlyConfig
from tide_lab.text import read_toml

MAX_CHARACTERS = 300_000  # about 100,000 tokens of JSON


class Limits(RetryPolicy):
    max_cost: float = Field(5, ge=0)  # dollars, for a run with all its resumes, or for one judging
    concurrency: int = Field(8, ge=1)
    turn_seconds: float = Field(300, gt=0)  # of the agent's own time
    turn_steps: int = Field(100, ge=1)  # model calls and tool calls together
    turn_cost: float | None = Field(None, gt=0)  # dollars of the agent's own model calls
    crash_probe: int = Field(5, ge=0)  # stop if this many first scenarios all crash alike; 0: never
    batch_poll_seconds: float = Field(30, gt=0)

    def at_once(self, asked: int | None) -> int:
        if asked is not None and asked < 1:
            raise TideError(f"the concurrency is {asked}; give 1 or more")
        return asked or self.concurrency


class JudgeConfig(Section):
    brief: str  # a Markdown file, or "builtin:NAME"
    model: str = "offline"
    stand_in: str | None = None  # module:function, which answers when the model is "offline"
    max_tokens: int = Field(2048, ge=1)
    examples: list[str] = []  # content hashes of labelled traces in the train split
    gate: Gate | None = None  # by default, the suite's
    policy: str | bool = False  # a file with the agent's policy, or true for its recorded system prompt
    scale: dict[int, str] = {}  # each level, and what it means; without one, the judge says pass or fail
    pass_mark: int | None = None  # the lowest level that passes
    max_characters: int = Field(MAX_CHARACTERS, ge=1000)  # of one trace, as the judge is sent it

    @model_validator(mode="after")
    def _usable_scale(self) -> Self:
        if len(self.scale) == 1:
            raise ValueError("a scale needs two or more levels")
        if self.pass_mark is not None and self.pass_mark not in sorted(self.scale)[1:]:
            raise ValueError("'pass_mark' must be a level of 'scale', above its lowest")
        return self

    def passes(self, level: int) -> bool:
        """With no pass mark, only the top of the scale does."""
        return level >= (max(self.scale) if self.pass_mark is None else self.pass_mark)


class SimulatorConfig(Section):
    """The model that plays the user in scenarios with a goal."""

    model: str = "offline"
    stand_in: str | None = None  # module:function, which answers when the model is "offline"
    brief: str | None = None  # a Markdown file about these users, added to the instructions
    max_turns: int = Field(12, ge=1)
    max_tokens: int = Field(2048, ge=1)


class Member(Section):
    """One judge of a panel. A model's name alone will do."""

    model: str = "offline"
    stand_in: str | None = None
    family: str | None = None  # by default, read from the model's name
    max_characters: int = Field(MAX_CHARACTERS, ge=1000)
    max_tokens: int = Field(2048, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given


class Question(Section):
    id: str = Field(min_length=1)
    question: str = Field(min_length=1)  # yes is a pass
    weight: float = Field(1, ge=0, allow_inf_nan=False)
    group: str = ""


class RubricConfig(Section):
    items: str | None = None  # module:function, which takes a Trace and returns RubricItems
    questions: list[Question] = []  # asked of each whole trace
    panel: list[Member] = []
    brief: str | None = None  # a Markdown file that tells the panel about the task
    grade_faults: bool = False  # whether what an agent left before its own fault can earn anything

    @model_validator(mode="after")
    def _has_items(self) -> Self:
        if not self.items and not self.questions:
            raise ValueError('a rubric needs items = "module:function", or [[rubric.questions]]')
        return self


class SuiteConfig(Section):
    description: str = ""
    agent: str | AgentConfig | None = None  # module:function in this process, or a table for the gateway
    history: Literal["text", "anthropic", "openai", "responses"] = "text"  # the rest add earlier tool calls
    scenarios: str | None = None  # a file, or a module:function that takes the settings
    model: str | None = None
    model_setting: str | None = (
        None  # is told a run's models, so that the scenarios can be crossed with several
    )
    stand_in: str | None = None  # module:function, which answers `tl.model()` offline
    setup: str | None = None  # module:function, called with each Scenario before its first turn
    final_state: str | None = (
        None  # module:function, called with it after the last; the result is `trace.state`
    )
    simulator: SimulatorConfig | None = None
    grader: str | None = None
    account: str | None = None  # whose data the scenarios draw on
    allow_writes: list[str] = []  # tools marked writes=True that may really run
    replayable: bool = True  # false where a grade rests on what the tools did, and not only on what they said
    invented_data: bool = False
    paths: list[str] = []  # more folders to import the agent from, relative to the suite
    commands: str | None = None  # module:typer_app, served as `tide-lab SUITE …`
    demo: str | None = None  # module:function, which takes a Lab and returns the path of a report
    settings: dict[str, Any] = {}
    setting_layers: dict[str, SettingLayer] = {}  # the layer that each setting changes
    limits: Limits = Field(default_factory=Limits)
    models: dict[str, ModelConfig] = {}
    checks: dict[str, bool | dict[str, Any]] = {}
    judges: dict[str, JudgeConfig] = {}  # the first is the default
    gate: Gate = Field(default_factory=Gate)  # what certifies a judge
    rubric: RubricConfig | None = None
    masking: MaskingRules = Field(default_factory=MaskingRules)
    import_map: ImportMap | None = Field(None, alias="import")
    export: ExportConfig = Field(default_factory=ExportConfig)
    nightly: NightlyConfig = Field(default_factory=NightlyConfig)

    @field_validator("agent", mode="before")
    @classmethod
    def _table(cls, agent: Any) -> Any:
        """Checked here, so that an error is about the table and not about both kinds of agent."""
        return AgentConfig.model_validate(agent) if isinstance(agent, dict) else agent

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        used = self.agent.settings_used if isinstance(self.agent, AgentConfig) else set()
        if unknown := sorted(used - self.settings.keys()):
            raise ValueError(f"[agent] uses {{settings.{unknown[0]}}}, which is not under [settings]")
        if not self.masking.enabled and not self.invented_data:
            raise ValueError("masking can be turned off only in a suite that says invented_data = true")
        if unknown := sorted(self.setting_layers.keys() - self.settings.keys()):
            raise ValueError(f"[setting_layers] names '{unknown[0]}', which is not under [settings]")
        if self.model_setting and not isinstance(self.settings.get(self.model_setting), list):
            raise ValueError(f"model_setting needs `{self.model_setting} = []` under [settings]")
        if self.rubric and "rubric" in self.judges:
            raise ValueError("[judges.rubric] takes the name of the rubric's panel; give that judge another")
        return self


def read_config(path: Path) -> SuiteConfig:
    try:
        return SuiteConfig.model_validate(read_toml(path))
    except ValidationError as error:
        raise TideError(f"{path}: {first_problem(error)}") from None

"""The [import] and [export] tables of suite.toml."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from tide_lab.records.base import Section


class ImportMap(Section):
    """Where a team's own JSON keeps each part of a trace. Each value is a path such as `reply.0.text`."""

    records: str | None = None  # the list of records, where the file is one object around it
    question: str | None = None
    answer: str | None = None
    expected: str | None = None  # a reference answer, or a list of facts
    messages: str | None = None  # a message list, in place of a question and an answer
    system: str | None = None
    model: str | None = None
    tool_calls: str | None = None
    tool_name: str | None = None  # these four are paths within one tool call; by default, the usual names
    tool_arguments: str | None = None
    tool_output: str | None = None
    tool_error: str | None = None
    time: str | None = None
    time_format: str | None = None  # for strptime, where times are neither ISO 8601 nor since the epoch
    id: str | None = None
    session: str | None = None  # records that share it are the turns of one trace
    account: str | None = None
    reward: str | None = None
    reward_range: tuple[float, float] = (0, 1)  # the worst and the best
    cost: str | None = None  # in dollars
    dimensions: list[str] | dict[str, str] | None = None  # by default, every other short field

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.messages and not (self.question and self.answer):
            raise ValueError("give the paths of 'question' and 'answer', or of 'messages'")
        if self.reward_range[0] == self.reward_range[1]:
            raise ValueError("'reward_range' needs two different numbers: the worst and the best")
        return self


class ExportConfig(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    endpoint: str | None = None  # OTLP over HTTP; a bare host gets /v1/traces
    owner_accounts: list[str] = []  # only these accounts' content is sent
    project: str = Field("tide-lab", min_length=1)
    headers_from_env: dict[str, str] = {}  # a header, and the environment variable that holds its value

    @field_validator("endpoint")
    @classmethod
    def _is_an_address(cls, endpoint: str | None) -> str | None:
        if endpoint is not None:
            parts = urlsplit(endpoint)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("write it as an http or https address, such as http://localhost:6006")
        return endpoint

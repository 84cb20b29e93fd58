"""The [agent] table of suite.toml, which puts an unedited agent behind the gateway."""

import re
import shlex
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from tide_lab.records.base import Section

_PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")


class AgentConfig(Section):
    function: str | None = None  # module:function, called in worker processes
    python: str | None = None  # their interpreter; by default, Tide Lab's
    command: list[str] | None = None  # run for each turn; with `url`, starts the service
    cwd: str | None = None  # the folder that it runs in; by default, the suite's
    url: str | None = None
    body: dict[str, Any] | None = None  # of a request to the service
    answer: str | None = None  # the path to the answer in the service's JSON
    headers_from_env: dict[str, str] = {}  # a header, and the environment variable that holds its value
    gateway_port: int | None = Field(None, ge=1, le=65535)  # for a service that is already running
    env: dict[str, str] = {}
    writes: list[str] = []  # patterns of tools that never run
    stubs: dict[str, Any] = {}  # what answers in their place, by pattern
    pass_through: list[str] = []  # patterns of tools that reach the agent in a replay too
    start_seconds: float = Field(120, gt=0)

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: Any) -> Any:
        return shlex.split(command) if isinstance(command, str) else command

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: str | None) -> str | None:
        if function is not None and not re.fullmatch(r"[^:\s]+:[\w.]+", function):
            raise ValueError(f"write '{function}' as module:function")
        return function

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        address = r"https?://([^/\s@]+@)?([^/\s:\[]+|\[[\w:]+\])(:(?P<port>\d+)|:\{[\w.-]+\})?([/?].*)?"
        if url is not None and not (
            (found := re.fullmatch(address, url)) and int(found["port"] or 0) < 2**16
        ):
            raise ValueError("write it as an http or https address, such as http://127.0.0.1:{port}/chat")
        return url

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.function) == bool(self.command or self.url):
            raise ValueError(
                "give one of function, command and url, or a url with the command that starts it"
            )
        for key, needed in (("python", "function"), ("body", "url"), ("answer", "url")):
            if getattr(self, key) and not getattr(self, needed):
                raise ValueError(f"'{key}' goes with '{needed}'")
        if self.already_running and "{port}" in str(self.url):
            raise ValueError("{port} needs a command that starts the service; or write the port that it has")
        if self.already_running and self.env:
            raise ValueError("'env' cannot reach a service that is already running; use 'body'")
        if self.already_running and self.cwd:
            raise ValueError("'cwd' goes with 'function' or 'command'")
        if unused := [name for name in self.stubs if not matches(name, self.writes)]:
            raise ValueError(f"'{unused[0]}' has a stub, but is not among 'writes'")
        return self

    @property
    def already_running(self) -> bool:
        return bool(self.url and not self.command)

    @property
    def one_at_a_time(self) -> bool:
        """A service at a fixed port cannot be started twice, so it holds one conversation."""
        return self.url is not None and "{port}" not in self.url

    @property
    def launch_settings(self) -> set[str]:
        """The settings that a process is started with."""
        return _settings_in([self.command, self.env])

    @property
    def settings_used(self) -> set[str]:
        return self.launch_settings | _settings_in([self.url, self.body])


def _settings_in(templates: Any) -> set[str]:
    names = _PLACEHOLDER.findall(str(templates))
    return {name.removeprefix("settings.") for name in names if name.startswith("settings.")}


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def nearly_matches(name: str, pattern: str) -> bool:
    """Whether the pattern misses the tool only by a namespace, by case and punctuation, or by a slip of a key."""
    bare, wanted = (re.sub(r"[-_ ]", "", text.lower()) for text in (re.split(r"__|[./:]", name)[-1], pattern))
    is_slip = bare[:1] == wanted[:1] and SequenceMatcher(None, bare, wanted).ratio() >= 0.9
    return is_slip or fnmatchcase(bare, wanted)


def fill(template: Any, values: dict[str, Any]) -> Any:
    """Replaces each known `{name}`. A string that is one placeholder alone becomes the value, with its type."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    if (whole := _PLACEHOLDER.fullmatch(template)) and whole[1] in values:
        return values[whole[1]]
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)

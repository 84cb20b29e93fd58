"""A trace: one scenario answered once. Each turn is a span, and its model and tool calls are its children."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, Field

from tide_lab.errors import TideError
from tide_lab.records.base import Record, digest
from tide_lab.records.expected import ExpectedCall, Simulation
from tide_lab.records.faults import Fault

if TYPE_CHECKING:
    from tide_lab.display.markup import Html
    from tide_lab.display.trace_view import Side
    from tide_lab.records.run import Run

Match = Literal["exact", "live", "approximate", "off-script"]


class Score(BaseModel):
    """From 0 to 1. It is a range while a question is open, and a point once all are settled."""

    low: float = Field(ge=0, le=1)
    high: float = Field(ge=0, le=1)

    @classmethod
    def of(cls, value: float) -> "Score":
        return cls(low=value, high=value)

    @property
    def point(self) -> float | None:
        return self.low if self.low == self.high else None


class Usage(BaseModel):
    input_tokens: int = 0  # all of them: fresh, read from the cache and written to it
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0  # the part of the writes that is kept for an hour
    web_searches: int = 0


class Span(BaseModel):
    started: datetime | None = None
    seconds: float | None = None


class ToolUse(BaseModel):
    """A tool call that a model asked for. `arguments` is a string where they were not valid JSON."""

    id: str = ""
    name: str
    arguments: Any = {}


class ModelCall(Span):
    kind: Literal["model"] = "model"
    model: str = ""
    role: str = "agent"  # or who else the model played, such as a simulated person
    stand_in: bool = False
    text: str = ""
    thinking: str = ""
    tool_uses: list[ToolUse] = []
    stop_reason: str | None = None  # in Anthropic's words, whatever the provider
    usage: Usage = Field(default_factory=Usage)
    cost_usd: float | None = None  # None: not known
    error: str | None = None


class ToolCall(Span):
    kind: Literal["tool"] = "tool"
    id: str = ""
    name: str
    arguments: Any = {}
    output: Any = None
    error: str | None = None  # "ValueError: …" where the tool raised
    answered: bool = True  # False: a transcript holds the call and no result
    marked: bool = True  # False: the tool has no @tl.tool, and the result was read off the next model call
    writes: bool = False  # the tool is declared to change something
    stubbed: bool = False  # the tool writes, and its stub answered
    steers: bool = False  # through the gateway: the prompt or the tools changed after it
    match: Match | None = None  # in a replay; "live" where the tool ran, for want of an exact answer
    recorded_arguments: Any = None  # in an approximate match: what the output was really for
    match_note: str | None = None  # why a replayed call with the recorded arguments is not exact
    receiver: str | None = None  # for a method: its class, and a keyed digest of the instance's state
    shape: Any = None  # the Python types of the output or the error, where JSON does not keep them
    code: str | None = None  # a fingerprint of the tool's code

    @property
    def ok(self) -> bool:
        """Whether the call succeeded: it gave a result, and the result does not announce an error."""
        data = self.data
        announced = (isinstance(data, dict) and bool(data.get("error"))) or (
            isinstance(data, str) and data.lstrip().lower().startswith(("error:", "error -"))
        )
        return self.answered and self.error is None and not announced

    @property
    def data(self) -> Any:
        """The output, parsed where a tool returned a JSON object or list as a string."""
        if isinstance(self.output, str) and self.output.lstrip()[:1] in ("{", "["):
            try:
                return json.loads(self.output)
            except (ValueError, RecursionError):
                pass
        return self.output


class Turn(Span):
    user: str | None = None  # None: the agent spoke first
    steps: list[Annotated[ModelCall | ToolCall, Field(discriminator="kind")]] = []
    answer: str | None = None  # all that the user saw of this turn; None: no reply came
    moment: datetime | None = None  # where it is not the trace's
    recorded_answer: str | None = (
        None  # in a replayed conversation: the other answer that the user replied to
    )

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [step for step in self.steps if isinstance(step, ToolCall)]

    @property
    def model_calls(self) -> list[ModelCall]:
        return [step for step in self.steps if isinstance(step, ModelCall)]


class Message(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class Trace(Record):
    """One scenario answered once: the conversation, with each turn's model calls and tool calls."""

    # The run that it was read from. A slot is left out of equality, copies and pickles.
    __slots__ = ("_run",)
    if TYPE_CHECKING:
        _run: "Run"

    scenario: str
    repeat: int = 0
    dimensions: dict[str, str] = {}
    expected_tools: list[str] = []  # the scenario's tags; "a|b" means either
    settings: dict[str, Any] = {}  # the scenario's own
    scripted: bool = True  # False: the user's later turns were replies to the agent's answers
    owner: bool = False  # the account is one of the owner's, so content may be exported
    session: str | None = None  # a digest of the production session's id
    moment: datetime | None = None
    system: str = ""  # the agent's system prompt
    tools: list[dict[str, Any]] | None = None  # as offered: name, description, input_schema. None: not known
    history: list[Message] = []  # said before the first turn, and not under test
    text_history: bool = False  # through the gateway: the agent drops earlier turns' tool calls
    turns: list[Turn] = []
    files: dict[str, str] = {}  # text files that the agent delivered, by name
    seals: dict[str, str] = {}  # keyed digests of what was masked, by which a replay knows it again
    fault: Fault | None = None
    reward: Score | None = None  # the grade that an imported trace came with
    reported_cost_usd: float | None = None  # an imported total, where the calls carry none
    expected: str | list[str] | None = None  # this and the next seven are the scenario's
    calls: list[ExpectedCall] | None = None
    ordered: bool = False
    never: list[str] = []
    data: dict[str, Any] = {}
    goal: str = ""
    persona: str = ""
    max_turns: int | None = None
    simulation: Simulation | None = None  # None: no user was simulated here
    state: Any = None  # what the suite's `final_state` function returned

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The tool calls of every turn, in order."""
        return [call for turn in self.turns for call in turn.tool_calls]

    @property
    def model_calls(self) -> list[ModelCall]:
        return [call for turn in self.turns for call in turn.model_calls]

    @property
    def question(self) -> str:
        """The first thing that the user said."""
        return next((turn.user for turn in self.turns if turn.user), "")

    @property
    def answer(self) -> str:
        """The last thing that the agent said."""
        return next((turn.answer for turn in reversed(self.turns) if turn.answer), "")

    @property
    def said(self) -> str:
        """All that the agent said."""
        return "\n\n".join(turn.answer for turn in self.turns if turn.answer)

    def succeeded(self, tool: str) -> bool:
        """Whether any call to the tool named `tool` ended without an error."""
        return any(call.name == tool and call.ok for call in self.tool_calls)

    @property
    def cost_usd(self) -> float | None:
        """What its model calls cost in dollars, or None if that is not known."""
        if self.reported_cost_usd is not None:
            return self.reported_cost_usd
        costs = [call.cost_usd for call in self.model_calls if call.cost_usd is not None]
        return sum(costs) if costs else None

    @property
    def replay_match(self) -> Match | None:
        """The least clean of the replayed calls; None where no call was replayed."""
        matches = {call.match for call in self.tool_calls}
        worst_first: tuple[Match, ...] = ("off-script", "approximate", "live", "exact")
        return next((match for match in worst_first if match in matches), None)

    @property
    def reference(self) -> dict[str, Any]:
        """What a judge or a labeller is told to expect, which the agent never saw. The keys explain themselves."""
        facts = isinstance(self.expected, list)
        calls = [
            _filled(name=call.name, arguments=call.arguments, optional=call.optional or None)
            for call in self.calls or []
        ]
        return _filled(
            users_private_goal=self.goal or None,
            reference_answer=None if facts else self.expected,
            facts_the_answer_must_hold=self.expected if facts else None,
            expected_tool_calls=calls or (None if self.calls is None else "none that changes anything"),
            in_this_order=self.ordered or None,
            tools_never_to_call=self.never,
        )

    @property
    def content(self) -> dict[str, Any]:
        """All that a grade may depend on, and all that a judge sees.

        Call ids, timings, the model and the system prompt are left out. Stored verdicts and labels are
        keyed by its hash, so a new key may appear here only on traces that use it.
        """
        return _filled(
            moment=self.moment and self.moment.isoformat(),
            history=[message.model_dump() for message in self.history],
            turns=[
                _filled(
                    moment=turn.moment and turn.moment.isoformat(),
                    user=turn.user,
                    tool_calls=[
                        _filled(name=call.name, arguments=call.arguments, output=call.data, error=call.error)
                        for call in turn.tool_calls
                    ],
                    answer=turn.answer,
                    recorded_answer=turn.recorded_answer,
                )
                for turn in self.turns
            ],
            files=self.files,
            fault=self.fault and self.fault.kind,
            reference=self.reference,
        )

    @property
    def hash(self) -> str:
        """The content hash, under which its labels and verdicts are kept."""
        return digest(self.content)

    def beside(self, other: "Trace") -> "Html":
        """This trace and `other`, side by side, with the differences marked. Both come from `run.trace`."""
        from tide_lab.display.trace_view import beside

        return beside(self._side(), other._side())

    def _repr_html_(self) -> str | None:
        return self._side().view()._repr_html_() if hasattr(self, "_run") else None

    def _side(self) -> "Side":
        from tide_lab.display.trace_view import Side

        if not hasattr(self, "_run"):
            raise TideError("only a trace from run.trace(…) can be shown beside another")
        return Side.of(self._run, (self.scenario, self.repeat), self._run.grader())


def _filled(**fields: Any) -> dict[str, Any]:
    """Leaves out what is absent. A tool's empty output is a fact, and stays."""
    return {
        key: value
        for key, value in fields.items()
        if value is not None and (key == "output" or value not in ([], {}))
    }

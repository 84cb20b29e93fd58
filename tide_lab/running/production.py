"""`tl.record`: a real turn, traced and masked as in a run. Nothing here ever raises into the agent."""

import atexit
import hmac
import logging
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tide_lab.errors import TideError
from tide_lab.masking.masker import mask_trace
from tide_lab.models.interface import text_of
from tide_lab.models.listener import listener
from tide_lab.records import files
from tide_lab.records.base import Record, digest
from tide_lab.records.faults import Fault
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.trace import Message, ModelCall, Trace, Turn
from tide_lab.running.recorder import Recorder
from tide_lab.suites.config import SuiteConfig
from tide_lab.suites.workspace import Workspace

if TYPE_CHECKING:
    from tide_lab.exchange.otlp import Exporter

_UNFINISHED = (
    "Some turns met an outage or were interrupted. They are in unfinished.jsonl, and are not counted."
)
log = logging.getLogger("tide_lab")
_exporters: dict[str, "Exporter"] = {}
_lock = threading.Lock()


class Seals(Record):
    seals: dict[str, str]


class RealTurn(Recorder):
    """The question and the answer are read off the model calls. Set either where that would be wrong."""

    def __init__(self) -> None:
        moment = datetime.now().astimezone().replace(microsecond=0)
        super().__init__(Trace(scenario=uuid.uuid4().hex[:12], scripted=False, moment=moment, turns=[Turn()]))
        self.begin_turn(self.trace.turns[0])
        self.id = self.trace.scenario
        self.question: str | None = None
        self.answer: str | None = None

    def model_call_begins(self, call: ModelCall, body: dict[str, Any]) -> None:
        with _never_raising():
            if call.role == "agent" and self.turn.user is None:
                said = [(message["role"], text_of(message["content"])) for message in body["messages"]]
                talk = [Message(role=role, content=text) for role, text in said if text and role != "system"]
                if talk and talk[-1].role == "user":
                    self.turn.user, self.trace.history = talk[-1].content, talk[:-1]
            super().model_call_begins(call, body)

    def close(self, error: BaseException | None) -> Trace:
        calls = [call for call in self.turn.model_calls if call.role == "agent"]
        self.turn.user = self.question or self.turn.user
        last = calls[-1] if calls else ModelCall()
        self.end_turn(self.answer or last.text or None)
        detail = f"{type(error).__name__}: {error}" if error else last.error or ""
        if error and not isinstance(error, Exception):
            self.trace.fault = Fault(kind="interrupted", detail=detail)
        elif last.error and last.error != "HTTP 400":
            self.trace.fault = Fault(kind="outage", detail=detail)
        elif last.stop_reason == "refusal":
            self.trace.fault = Fault(kind="refusal", detail="the model refused to answer")
        elif detail:
            self.trace.fault = Fault(kind="exception", detail=detail)
        return self.trace


@contextmanager
def record(
    account: str | int | None = None,
    session: str | int | None = None,
    *,
    suite: str | None = None,
    workspace: str | Path | None = None,
    run: str = "recorded",
) -> Iterator[RealTurn]:
    """Adds the turn inside the block to the run `run`, and sends it to the suite's endpoint if it has one.

    Inside a run or another `record` this does nothing, since the turn is being traced already.

    Args:
        account: Who is talking to the agent. It is not stored; `owner_accounts` may mark it as the owner's.
        session: The conversation that the turn belongs to.
        suite: The suite whose masking and endpoint apply.
        workspace: The workspace's folder; by default, the one that holds the current folder.
        run: The name of the run to add to.
    """
    turn, error = RealTurn(), None
    if listener.get() is not None:
        yield turn
        return
    token = listener.set(turn)
    try:
        yield turn
    except BaseException as raised:
        error = raised
        raise
    finally:
        with _never_raising():
            listener.reset(token)
        with _never_raising():
            _keep(turn.close(error), account, session, Workspace.find(workspace), suite, run)


def _keep(
    trace: Trace, account: object, session: object, workspace: Workspace, suite: str | None, run: str
) -> None:
    suite = suite or _callers_suite(workspace)
    config = workspace.suite(suite).config if suite else SuiteConfig()
    trace.owner = account is not None and str(account) in config.export.owner_accounts
    trace.session = None if session is None else digest(str(session))
    folder = workspace.run_folder(run)
    # This turn's history may quote what only an earlier turn's tool output showed to be personal.
    key, talk = workspace.masking_key(), session if session is not None else account
    memory = folder.path / "seals" / f"{hmac.new(key, str(talk).encode(), 'sha256').hexdigest()[:24]}.json"
    earlier = files.read(Seals, memory).seals if talk is not None and memory.is_file() else None
    # A suite may say that its scenarios' data is invented. A real turn's never is.
    trace = mask_trace(trace, config.masking.model_copy(update={"enabled": True}), key, earlier)
    if config.export.endpoint:
        _exporter(config).send(trace, run)
    info = folder.read() if folder.exists() else RunInfo(name=run, kind="production", suite=suite)
    if info.kind != "production" or info.suite != suite:
        raise TideError(f"the run '{run}' holds other traces; give tl.record another run=")
    unfinished = trace.fault and not trace.fault.is_agents
    if not folder.exists() or (unfinished and not info.notes):
        folder.write(info.model_copy(update={"notes": [_UNFINISHED] if unfinished else []}))
    if talk is not None and trace.seals != (earlier or {}):
        files.write(memory, Seals(seals=trace.seals))
    files.append_shared(folder.unfinished_file if unfinished else folder.traces_file, [trace])


def _callers_suite(workspace: Workspace) -> str | None:
    """The workspace's only suite, or the one whose code or agent is calling. A guess could skip its masking."""
    names = workspace.suite_names()
    if len(names) <= 1:
        return names[0] if names else None
    suites = [workspace.suite(name) for name in names]
    frame: Any = sys._getframe()
    while frame:
        for suite in suites:
            agents_module = str(suite.config.agent).partition(":")[0] == frame.f_globals.get("__name__")
            if agents_module or Path(frame.f_code.co_filename).is_relative_to(suite.folder):
                return suite.name
        frame = frame.f_back
    raise TideError(f"say whose masking applies, with tl.record(suite=…): one of {', '.join(names)}")


def _exporter(config: SuiteConfig) -> "Exporter":
    from tide_lab.exchange.otlp import Exporter

    key = config.export.model_dump_json()
    with _lock:
        if key not in _exporters:
            _exporters[key] = Exporter(config.export)
            atexit.register(_exporters[key].close)
        return _exporters[key]


@contextmanager
def _never_raising() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Only our own messages are known to hold nothing of the turn, which is not masked yet.
        reason = str(error) if isinstance(error, TideError | OSError) else type(error).__name__
        log.warning("tl.record could not record a turn: %s", reason)

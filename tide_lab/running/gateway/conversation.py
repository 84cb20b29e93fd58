"""Answers the model requests of one conversation.

Where the gateway answers a tool call itself, in a replay or for a tool that writes, it appends the output and
asks the model again. The agent is handed only the reply that has no such call left, so no tool can run.
"""

import json
from dataclasses import replace
from datetime import datetime

from tide_lab.models import wire
from tide_lab.models.failures import ModelError
from tide_lab.models.interface import Request, text_of
from tide_lab.models.listener import listener
from tide_lab.models.wire import WireProtocol
from tide_lab.records.faults import Fault
from tide_lab.running import clock
from tide_lab.running.attempt import AgentFailed, Attempt, Halted
from tide_lab.running.gateway import bodies
from tide_lab.running.gateway.bodies import Body, Item
from tide_lab.running.gateway.hidden import Exchange, restore, said
from tide_lab.running.gateway.server import Incoming, Outgoing
from tide_lab.running.gateway.tool_calls import ToolCalls
from tide_lab.running.gateway.upstream import Rejected, Upstream
from tide_lab.running.gateway.workers import Worker
from tide_lab.suites.agent_config import AgentConfig, matches

_EMBEDS = "The agent asked for embeddings outside a tool call. Whatever it retrieves with them is not frozen."
_ADDS = "The agent adds text to the user's message. What it reads for that, dates included, is not frozen."


class Conversation:
    def __init__(self, attempt: Attempt, config: AgentConfig, upstream: Upstream, worker: Worker) -> None:
        self._attempt, self._config, self._upstream, self._worker = attempt, config, upstream, worker
        self.tools = ToolCalls(attempt, config)
        self._earlier: list[Exchange] = []  # of past turns
        self._exchanges: list[Exchange] = []  # of this turn
        if attempt.recording:
            attempt.trace.text_history = attempt.recording.trace.text_history

    def begin_turn(self) -> None:
        given_calls = self._attempt.history != "text"  # the agent has them, so there is nothing to put back
        self._earlier, self._exchanges = [] if given_calls else self._earlier + self._exchanges, []

    def handle(self, incoming: Incoming) -> Outgoing:
        attempt = self._attempt
        listener.set(attempt)
        try:
            return self._route(incoming)
        except Rejected as rejected:
            return rejected.reply
        except (ModelError, AgentFailed) as error:
            attempt.stop(error.fault)
        except Halted:
            pass
        except Exception as error:  # ours, so it must not pass for the agent's
            detail = (
                f"the gateway could not handle a request to {incoming.path}: {type(error).__name__}: {error}"
            )
            attempt.stop(Fault(kind="setup", detail=detail))
        return Outgoing.error(400, "this conversation is over")

    def _route(self, incoming: Incoming) -> Outgoing:
        if self._attempt.ended.is_set():
            raise Halted
        if incoming.provider not in ("anthropic", "openai"):
            return Outgoing.error(404, "use ANTHROPIC_BASE_URL or OPENAI_BASE_URL as it was given")
        protocol = wire.for_path(incoming.path) if incoming.method == "POST" else None
        try:
            body = dict(json.loads(incoming.body or b"{}"))
        except (ValueError, TypeError):
            if protocol:
                return Outgoing.error(400, "the request's body is not a JSON object")
            body = {}
        if protocol is None or incoming.path != protocol.PATH:
            outside_tools = self._attempt.turn.started and not self.tools.are_running
            if self._attempt.recording and incoming.path == "/embeddings" and outside_tools:
                self._attempt.run_context.notes[_EMBEDS] = None
            return self._upstream.other(self._attempt, incoming, body)
        return self._converse(protocol, replace(incoming, provider=protocol.PROVIDER), body)

    def _converse(self, protocol: WireProtocol, incoming: Incoming, body: Body) -> Outgoing:
        body = bodies.with_system(protocol, body, self._dated)
        request = protocol.read_request(body)
        self._refuse_unfreezable(body)
        self.tools.read_outputs(request)
        self._observe(protocol, body, request)
        earlier = [] if self._attempt.trace.text_history else self._earlier
        sent = restore(protocol, body, earlier + self._exchanges)
        before: list[Item] = []
        while True:
            reply = self._upstream.ask(self._attempt, protocol, incoming, sent, edited=sent is not body)
            outcomes = [(use, self.tools.answer(use, request)) for use in reply.tool_uses]
            answered = [call for _, call in outcomes if call]
            shown = {(use.id, use.name) for use, call in outcomes if not call}
            whole, results = protocol.reply_items(reply.raw), bodies.result_items(protocol, reply, answered)
            if shown or not answered:
                break
            before += whole + results
            way_out = any(self.tools.passes(str(tool.get("name"))) for tool in request.tools)
            sent = bodies.unforced(bodies.continued(protocol, sent, reply, results), has_way_out=way_out)
        self._exchanges.append(
            Exchange(protocol, reply.raw.get("id"), reply.text, shown, before, whole, results)
        )
        raw = protocol.without_calls(reply.raw, [call.id for call in answered]) if answered else reply.raw
        if body.get("stream"):
            return Outgoing(200, protocol.to_stream(raw, body), "text/event-stream")
        return Outgoing(200, json.dumps(raw).encode())

    def _dated(self, text: str) -> str:
        moment = self._attempt.turn.moment or self._attempt.trace.moment
        return clock.move(text, self._worker.started, datetime.now().astimezone(), moment) if moment else text

    def _refuse_unfreezable(self, body: Body) -> None:
        replay, live = self._attempt.recording, self._attempt.run_context.info.live
        for name in bodies.unfreezable_tools(body):
            if self.tools.is_stubbed(name) or (replay and matches(name, self._config.writes)):
                raise AgentFailed(
                    "setup", f"{name} writes, but is no function tool, so no stub can answer for it"
                )
            if replay and not matches(name, live) and not self.tools.passes(name):
                raise AgentFailed(
                    "setup",
                    f"{name} is run by the provider, or is no function tool, so a replay cannot freeze it; "
                    f"to let it run, start a new replay with --live {name}",
                )
            if replay:
                self._attempt.run_context.notes[f"{name} cannot be frozen, and was free to run live."] = None
        if (body.get("n") or 1) > 1 and body.get("tools") and (replay or self._config.writes):
            raise AgentFailed(
                "setup", "the agent asked for several choices, whose tool calls could run unseen"
            )

    def _observe(self, protocol: WireProtocol, body: Body, request: Request) -> None:
        """What a turn's first request shows of the agent's ways."""
        attempt = self._attempt
        if self._exchanges:
            return
        users = [text_of(message["content"]) for message in request.messages if message["role"] == "user"]
        question = (attempt.turn.user or "").strip()
        if attempt.recording and users and question in users[-1] and users[-1].strip() != question:
            attempt.run_context.notes[_ADDS] = None
        # An agent that drops the calls which it saw would drop the others too, and the model must see no more.
        seen = {call for exchange in self._earlier for call in exchange.calls}
        if seen and any(message["role"] == "assistant" for message in request.messages):
            attempt.trace.text_history |= not seen & said(protocol, bodies.history(protocol, body))[1]

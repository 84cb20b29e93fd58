"""A model that goes wrong on 30% of calls, through the real SDK: the clean run's grades, or no score."""

import json
import random
import socket
import struct
import threading
from collections import Counter

import pytest

from tests.faults.conftest import MODEL
from tests.loopback import _Handler, error, message, streamed

pytestmark = pytest.mark.slow

FAULTS = ("429", "529", "reset", "hang", "cut off", "ends early", "drips")
AGENT = """
    import asyncio, anthropic

    client = tl.watch(anthropic.Anthropic())
    async_client = tl.watch(anthropic.AsyncAnthropic())
    ASK = {"model": "claude-haiku-4-5", "max_tokens": 100, "tools": [{"name": "balance", "input_schema": {}}]}

    @tl.tool
    def balance(): return "1250"

    async def agent(messages):
        try:
            while (reply := await ask(messages)).stop_reason == "tool_use":
                result = {"type": "tool_result", "tool_use_id": reply.content[0].id, "content": balance()}
                messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
            return reply.content[0].text
        except Exception:
            return "Sorry, try again later."

    def stream(messages):
        with client.messages.stream(messages=messages, **ASK) as events:
            return events.get_final_message()

    async def ask(messages):
        style = int(messages[0]["content"]) % 3
        if style == 0:
            return await asyncio.to_thread(client.messages.create, messages=messages, **ASK)
        if style == 1:
            return await asyncio.to_thread(stream, messages)
        async with async_client.messages.stream(messages=messages, **ASK) as events:
            return await events.get_final_message()
"""
TOML = f'model = "{MODEL}"\n[judges.overall]\nbrief = "brief.md"\nmodel = "{MODEL}"\nmax_tokens = 100'
SIZE = 24


def answer(body):
    """The judge passes an answer that is whole and even, so half of one, or an apology, would fail."""
    asked = body["messages"][-1]["content"]
    if "output_config" in body:
        return message(
            json.dumps({"critique": "Read.", "verdict": "pass" if "is even." in asked else "fail"})
        )
    if isinstance(asked, str):
        return message(tools=[("balance", {})])
    return message(f"The number is {'odd' if int(body['messages'][0]['content']) % 2 else 'even'}.")


class Unreliable(_Handler):
    """Which attempts go wrong follows from the request and its count, whatever order they come in."""

    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers["content-length"]))
        body = json.loads(raw)
        server.tries[raw] += 1
        rng = random.Random(raw + bytes([server.tries[raw]]))
        fault = rng.choice(server.faults) if rng.random() < server.share else None
        if fault == "drips" and not body.get("stream"):
            fault = "hang"
        server.met.append(fault)
        reply = error(int(fault), retry_after=0) if fault in ("429", "529") else answer(body)
        if body.get("stream") and reply["status"] == 200:
            reply = streamed(reply, cut_off=fault in ("ends early", "drips"))
        payload = (reply["body"] if isinstance(reply["body"], str) else json.dumps(reply["body"])).encode()
        if fault == "ends early" and not body.get("stream"):
            payload = payload[:-20]
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif fault == "hang":
            server.released.wait()
        else:
            self.send(reply, payload, fault)

    def send(self, reply, payload, fault):
        self.send_response(reply["status"])
        for name, value in ({"content-type": "application/json"} | reply.get("headers", {})).items():
            self.send_header(name.replace("_", "-"), str(value))
        if fault != "drips":
            self.send_header("content-length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload[: len(payload) // 2] if fault == "cut off" else payload)
        while fault == "drips" and not self.server.released.wait(0.1):
            self.wfile.write(b'event: ping\ndata: {"type": "ping"}\n\n')


@pytest.fixture
def model(server):
    server.RequestHandlerClass, server.released = Unreliable, threading.Event()
    server.tries, server.met, server.faults, server.share = Counter(), [], FAULTS, 0
    yield server
    server.released.set()


def graded(lab, name):
    """Resumes and judges again until there is a score. Also gives how often there was none."""
    run, without = lab.run("shop", name=name), 0
    while run.missing or not lab.judge(run).complete:
        assert run.summary().pass_rate is None and "no score" in str(run.summary()).lower() and without < 50
        without += 1
        lab.resume(run)
    return run.table[["scenario", "answer", "tool_calls", "passed", "fault"]], without


@pytest.mark.parametrize("attempts", [5, 1])
def test_the_grades_are_a_clean_runs_or_there_is_no_score(lab, make_suite, model, attempts):
    def shop(moment, limits=""):  # another moment makes other content, so no verdict is inherited
        questions = [{"question": str(n), "moment": moment} for n in range(SIZE)]
        make_suite(
            AGENT, questions, TOML, limits=f"concurrency = {SIZE}\n{limits}", files={"brief.md": "Be fair."}
        )

    shop("2025-01-01T00:00:00Z")
    clean, without = graded(lab, "clean")
    assert (without, list(clean.passed)) == (0, [n % 2 == 0 for n in range(SIZE)])

    shop("2026-01-01T00:00:00Z", f"attempts = {attempts}\ncall_seconds = 1.5")
    model.share, model.met[:] = 0.3, []
    troubled, without = graded(lab, "troubled")
    assert troubled.equals(clean) and (without or attempts > 1)
    assert set(model.met) == {None, *FAULTS}

import socket
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry import trace as global_tracing
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tide_lab.exchange import otlp
from tide_lab.exchange.otlp import Exporter
from tide_lab.records.faults import Fault
from tide_lab.records.trace import Message, ModelCall, ToolCall, ToolUse, Trace, Turn, Usage
from tide_lab.suites.exchange_config import ExportConfig


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.awake.wait()
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.requests.append((self.path, self.headers, body if status == 200 else b""))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def collector(monkeypatch):
    monkeypatch.setattr(otlp, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.statuses, server.awake = [], [], threading.Event()
        server.retry_after = None
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.awake.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.awake.set()
        server.shutdown()


def spans(collector):
    body = b"".join(body for *_, body in collector.requests)
    resources = ExportTraceServiceRequest.FromString(body).resource_spans
    return [span for resource in resources for scope in resource.scope_spans for span in scope.spans]


def attributes(span):
    return {item.key: getattr(item.value, item.value.WhichOneof("value")) for item in span.attributes}


def sample(owner=True, uses=1):
    model = ModelCall(
        model="m",
        text="SECRET",
        thinking="SECRET",
        error="SECRET",
        role="SECRET",
        tool_uses=[ToolUse(id="SECRET", name="balance", arguments={"SECRET": 1})] * uses,
        usage=Usage(input_tokens=70, output_tokens=5),
        cost_usd=0.25,
        seconds=2,
    )
    tool = ToolCall(id="SECRET", name="balance", arguments="SECRET", output="SECRET" * 9000, error="SECRET")
    began = datetime(2025, 3, 31, tzinfo=UTC)
    return Trace(
        scenario="SECRET",
        owner=owner,
        session="SECRET",
        dimensions={"SECRET": "SECRET"},
        settings={"SECRET": 1},
        system="SECRET",
        tools=[{"name": "SECRET"}],
        history=[Message(role="user", content="SECRET")],
        turns=[Turn(user="SECRET \ud83d", steps=[model, tool], answer="SECRET", started=began, seconds=3)],
        files={"SECRET": "SECRET"},
        fault=Fault(kind="exception", detail="SECRET", where="SECRET"),
    )


def export(url, *traces, **config):
    exporter = Exporter(ExportConfig(endpoint=url, **config))
    for trace in traces:
        exporter.send(trace, "monday")
    return exporter.close()


def test_the_owners_trace_arrives_whole(collector, monkeypatch):
    monkeypatch.setenv("A_KEY", "dummy")
    assert (
        export(collector.url, sample(uses=60), project="coach", headers_from_env={"api_key": "A_KEY"}) is None
    )
    model, tool, turn = spans(collector)
    assert [attributes(s)["openinference.span.kind"] for s in (model, tool, turn)] == ["LLM", "TOOL", "AGENT"]
    assert model.parent_span_id == tool.parent_span_id == turn.span_id
    assert turn.end_time_unix_nano - turn.start_time_unix_nano == 3e9
    assert attributes(tool)["output.value"] == "SECRET" * 9000
    assert len(model.attributes) > 180 and model.dropped_attributes_count == 0
    ((path, headers, body),) = collector.requests
    assert (path, headers["api_key"], b"coach" in body) == ("/v1/traces", "dummy", True)
    assert isinstance(global_tracing.get_tracer_provider(), global_tracing.ProxyTracerProvider)


def test_no_content_of_another_account_is_on_the_wire(collector):
    assert export(collector.url, sample(owner=False)) is None
    assert not [request for request in collector.requests if b"SECRET" in request[2]]
    model, tool, _ = map(attributes, spans(collector))
    assert (model["llm.token_count.total"], model["llm.cost.total"], tool["tool.name"]) == (
        75,
        0.25,
        "balance",
    )


def test_otel_variables_neither_send_nor_redirect_nor_add(collector, monkeypatch):
    for name, value in {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url + "/other",
        "OTEL_EXPORTER_OTLP_HEADERS": "other=SECRET",
        "OTEL_RESOURCE_ATTRIBUTES": "other=SECRET",
        "OTEL_TRACES_SAMPLER": "always_off",
        "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "1",
    }.items():
        monkeypatch.setenv(name, value)
    assert export(None, sample()) is None and not collector.requests
    assert export(collector.url, sample(owner=False)) is None
    ((path, headers, body),) = collector.requests
    assert (path, headers["other"], b"SECRET" in body) == ("/v1/traces", None, False)
    assert [len(span.attributes) > 1 for span in spans(collector)] == [True] * 3


@pytest.mark.slow
def test_a_burst_is_not_dropped(collector, monkeypatch):
    monkeypatch.setattr(otlp, "CLOSE_SECONDS", 60)
    assert export(collector.url, *[sample(owner=False)] * 800) is None
    assert len(spans(collector)) == 2400


def test_a_passing_failure_is_tried_again(collector):
    collector.statuses = [503, 429]
    assert export(collector.url, sample()) is None
    assert len(spans(collector)) == 3


@pytest.mark.slow
def test_retry_after_is_obeyed_even_while_closing(collector, monkeypatch):
    monkeypatch.setattr(otlp, "CLOSE_SECONDS", 1)
    collector.statuses, collector.retry_after, began = [429, 503, 429, 429], "0.4", time.monotonic()
    assert export(collector.url, sample()) is None
    assert len(spans(collector)) == 3 and time.monotonic() - began >= 1.6


def test_a_wait_that_is_too_long_is_reported(collector):
    collector.statuses, collector.retry_after = [429], "Fri, 01 Jan 2100 00:00:00 GMT"
    assert "asked for a wait" in export(collector.url, sample())
    assert len(collector.requests) == 1


@pytest.mark.parametrize(("status", "cure"), [(401, "headers_from_env"), (302, "the endpoint")])
def test_a_refusal_is_reported(collector, status, cure):
    collector.statuses = [status]
    assert f"HTTP {status}; check {cure}" in export(collector.url, sample())
    assert len(collector.requests) == 1


def test_a_missing_key_sends_nothing(collector):
    assert "NO_SUCH_KEY is not set" in export(collector.url, sample(), headers_from_env={"k": "NO_SUCH_KEY"})
    assert not collector.requests


@pytest.mark.slow
def test_an_endpoint_that_hangs(collector, monkeypatch):
    monkeypatch.setattr(otlp, "CLOSE_SECONDS", 0.3)
    monkeypatch.setattr(otlp, "MAX_QUEUED", 2)
    collector.awake.clear()
    assert export(collector.url, *[sample()] * 9).startswith("9 of 9 traces were not delivered")


def test_an_endpoint_that_is_down(collector):
    with socket.socket() as bound:  # ours, and never listening
        bound.bind(("127.0.0.1", 0))
        assert "check that it is up" in export(f"http://127.0.0.1:{bound.getsockname()[1]}", sample())

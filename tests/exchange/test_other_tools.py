"""LangSmith, MLflow, promptfoo, binary OTLP and the Anthropic SDK's spans; pages of an API; the import's own checks."""

import gzip
import json

import anthropic
import pandas as pd
import pyarrow as pa
import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pyarrow import parquet

import tide_lab as tl
from tests.exchange.lamp import ARGS, GIST, OUT, A, Q, agent, gist, user
from tests.exchange.test_dialects import ANSWERS, CHAT, observation
from tests.loopback import message
from tide_lab.exchange import json_stream, limits, source
from tide_lab.exchange.importing import read_traces
from tide_lab.exchange.opening import zstd


def langsmith_runs():
    def run(id, kind, second, inputs, outputs, **more):
        start = f"2025-06-01T10:00:0{second}"
        return {
            "id": id,
            "name": id,
            "run_type": kind,
            "start_time": start,
            "inputs": inputs,
            "outputs": outputs,
            "session_id": "project",
            **more,
        }

    feedback = {"correct": {"n": 1, "avg": 0.0}}
    root = run("root", "chain", 0, {"question": Q}, {"output": A}, feedback_stats=feedback, prompt_tokens=30)
    children = [
        run("m1", "llm", 1, {"messages": CHAT[:1]}, {"choices": [{"message": CHAT[1]}]}, prompt_tokens=10),
        run("stock", "tool", 2, ARGS, {"output": json.dumps(OUT)}),
        run(
            "m2",
            "llm",
            3,
            {"messages": CHAT[:3]},
            {"generations": [[{"message": CHAT[3]}]]},
            prompt_tokens=20,
        ),
    ]
    return root, children


def test_langsmith_runs_nested_flat_and_as_a_table(load, tmp_path):
    root, children = langsmith_runs()
    flat = [
        *({**run, "trace_id": "root", "parent_run_id": "root"} for run in children),
        {**root, "trace_id": "root"},
    ]
    for content in ({**root, "child_runs": children}, {"runs": flat}, pd.DataFrame(flat).to_csv()):
        load(content)
        (trace,) = read_traces(tmp_path / "traces.json", score="correct")
        assert (gist(trace), trace.reward.point, trace.session) == (GIST, 0, None)
        assert [call.usage.input_tokens for call in trace.model_calls] == [10, 20]


def test_mlflow_traces_with_their_assessments(load, tmp_path):
    def span(id, kind, given, returned, parent="root"):
        fields = {"mlflow.spanType": kind, "mlflow.spanInputs": given, "mlflow.spanOutputs": returned}
        attributes = {key: json.dumps(value) for key, value in fields.items()}
        return {
            "trace_id": "t",
            "span_id": id,
            "parent_span_id": parent,
            "name": id,
            "attributes": attributes,
        }

    info = {
        "tags": {"team": "a", "mlflow.traceName": "x"},
        "assessments": [{"assessment_name": "ok", "feedback": {"value": "yes"}}],
    }
    load(
        {
            "info": info,
            "data": {
                "spans": [span("root", "AGENT", {"question": Q}, A, None), span("stock", "TOOL", ARGS, OUT)]
            },
        }
    )
    (trace,) = read_traces(tmp_path / "traces.json", score="ok")
    assert (gist(trace), trace.reward.point, trace.dimensions) == (GIST, 1, {"team": "a"})


def test_promptfoo_results(load):
    def result(provider, success, **more):
        return {
            "provider": {"id": provider},
            "prompt": {"raw": Q, "label": "p"},
            "vars": {"sku": "lamp"},
            "success": success,
            "response": {"output": A},
            **more,
        }

    failed = result("a", False, error="Expected 'no'", failureReason=1)
    results = [
        result("a", True),
        failed,
        result("b", False, response=None, error="HTTP 503", failureReason=2),
    ]
    for traces, _ in (
        load({"evalId": "e", "results": {"version": 3, "results": results}}),
        load(results, lines=True),
    ):
        assert [(t.scenario[0], t.repeat, t.answer, t.reward and t.reward.point) for t in traces] == [
            ("a", 0, A, 1),
            ("a", 1, A, 0),
            ("b", 0, "", None),
        ]
        assert (traces[0].question, traces[2].fault.kind, traces[0].dimensions) == (
            Q,
            "outage",
            {"sku": "lamp", "provider": "a"},
        )


def prefixed(*messages):
    return b"".join(len(one).to_bytes(4, "big") + one for one in messages)


@pytest.mark.slow
def test_the_anthropic_sdks_own_spans_as_binary_otlp_in_every_framing(server, tmp_path):
    def stock(sku: str) -> str:
        """Looks it up."""
        return json.dumps(OUT)

    asks = message(tools=[("stock", ARGS)])
    asks["body"]["usage"]["cache_creation_input_tokens"] = 70
    server.play(asks, message(A))
    provider, kept = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    client = anthropic.Anthropic(
        open_telemetry={"tracer_provider": provider, "traces": {"content_mode": "content"}}
    )
    client.beta.messages.tool_runner(
        model="claude-haiku-4-5", max_tokens=9, tools=[anthropic.beta_tool(stock)], messages=[user(Q)]
    ).until_done()
    parts = [encode_spans([span]).SerializeToString() for span in kept.get_finished_spans()]
    whole, path = b"".join(parts), tmp_path / "spans"
    framings = [whole, gzip.compress(whole), prefixed(*parts), prefixed(*map(zstd.compress, parts))]
    for content in [*framings, zstd.compress(prefixed(whole)), prefixed(whole, whole)[:-9]]:
        path.write_bytes(content)
        (trace,) = imported = read_traces(path)
        assert gist(trace) == GIST
        assert [(c.stop_reason, c.usage.cache_write_tokens) for c in trace.model_calls] == [
            ("tool_use", 70),
            ("end_turn", 0),
        ]
    assert imported.skipped["a last message that was cut short"] == 1
    path.write_bytes(prefixed(whole)[:-9])
    with pytest.raises(tl.TideError, match="cut short"):
        read_traces(path)
    path.write_text("\n\n\n" + json.dumps(CHAT))
    assert read_traces(path).format == "messages"


def test_langfuses_scores_name_their_trace_under_subject(tmp_path):
    subjects = [
        {"kind": "trace", "id": "t"},
        {"kind": "observation", "id": "m2", "traceId": "t"},
        {"kind": "session", "id": "s"},
    ]
    scores = [{"id": str(n), "name": f"s{n}", "value": False, "subject": s} for n, s in enumerate(subjects)]
    (tmp_path / "observations.json").write_text(json.dumps({"data": [ANSWERS], "meta": {}}))
    (tmp_path / "scores.json").write_text(json.dumps({"data": scores, "meta": {"limit": 50}}))
    (trace,) = imported = read_traces(tmp_path, score="s0")
    assert (trace.reward.point, trace.dimensions) == (0, {"score.s1": "false"})
    assert not any("page" in note for note in imported.notes)


@pytest.mark.parametrize("window", [json_stream.WINDOW, 60])
@pytest.mark.parametrize(
    "metas",
    [({"cursor": "abc"}, {"cursor": None}), ({"page": 1, "totalPages": 2}, {"page": 2, "totalPages": 2})],
)
def test_one_page_of_several_says_so(tmp_path, monkeypatch, metas, window):
    for module in (json_stream, source):
        monkeypatch.setattr(module, "WINDOW", window)
    for number, meta in enumerate(metas):
        page = {"data": [observation(f"o{number}", "SPAN", "agent", number, Q, A)], "meta": meta}
        (tmp_path / f"{number}.json").write_text(json.dumps(page))
    for path, incomplete in ((tmp_path / "0.json", True), (tmp_path, False)):
        list(imported := read_traces(path))
        assert any("this run is incomplete" in note for note in imported.notes) == incomplete


@pytest.mark.parametrize(
    ("messages", "finding"),
    [
        ([agent(A)], "question is empty"),
        ([user(Q)], "answer is empty"),
        ([user('{"state": {"q": "Hi"}}'), agent(A)], "question is raw JSON"),
        ([user(Q), agent("{'output': 'Hi'}")], "answer is raw JSON"),
        ([user(Q), agent([{"type": "hologram"}])], "answer is only a placeholder"),
        ([user("<elided>"), agent(A)], "question is only a placeholder"),
        ([user(Q), agent("None")], "answer is only a placeholder"),
        ([user(Q), agent("One moment.", finish_reason="tool_calls")], "more tool calls than were kept"),
    ],
)
def test_the_signs_of_a_misread_are_reported(load, messages, finding):
    notes = load([{"messages": messages}, {"messages": CHAT}])[1].notes
    assert [finding in note for note in notes if note.startswith("In 1 of 2 traces")] == [True]


def test_an_import_prints_its_first_conversation_masked_and_stores_none_of_it_in_notes(lab, cli):
    messages = [user("I am bo@example.com.\x1b[2J " + "Well. " * 99), *CHAT[1:]]
    (lab.path / "log.json").write_text(json.dumps([{"messages": messages, "topic": "lamps"}]))
    out = cli("import", "log.json", "--name", "one").out
    assert all(part in out for part in ("I am [EMAIL_1]", "tools: stock", A, "Dimensions: topic"))
    assert "\x1b" not in out and out.count("Well.") < 20
    assert "Well" not in "".join(lab.runs["one"].info.notes)
    assert A in (done := cli("import", "log.json", "--name", "two", "--json")).err and done.json


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_parquet_file_that_repeats_a_long_text_is_refused_unexpanded(tmp_path, nested):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 4000), pa.array(["x" * 1_000_000]))
    column = pa.ListArray.from_arrays([0, 4000], texts) if nested else texts
    table = pa.table({"question": column, "answer": ["a"] * len(column)})
    parquet.write_table(
        table,
        path := tmp_path / "t.parquet",
        compression="zstd",
        store_schema=False,
        write_statistics=False,
        dictionary_pagesize_limit=1 << 22,
    )
    assert path.stat().st_size < 2000
    for read in (read_traces, tl.read_table):
        with pytest.raises(tl.TideError, match=f"over {limits.MAX_COMPRESSION} times its size"):
            read(path)
    assert pa.default_memory_pool().max_memory() < 500_000_000

"""The same formats as other tools, versions and people write them. Each file here is our own, in their shape."""

import json

import pytest

from tests.exchange.spanned import GIST, as_frame, as_otlp, gist, inference, span
from tests.exchange.test_logs import HEADER
from tide_lab.errors import TideError
from tide_lab.exchange.importing import read_traces
from tide_lab.exchange.tables import read_flag
from tide_lab.text import read_text, read_toml

ASKED, SAID = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}


def typed_client():
    document = as_otlp(inference())
    for one in document["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for pair in one["attributes"]:
            pair["value"] = {"stringValue": None, "intValue": None, "arrayValue": None} | pair["value"]
    return document


def arize_rows():
    rows = json.loads(as_frame(inference()).reset_index().to_json(orient="records", date_format="iso"))
    return [
        {k: [json.dumps(m) for m in v] if v and k.endswith("_messages") else v or "" for k, v in row.items()}
        for row in rows
    ]


def go_sdk():
    return [
        {
            "Name": one["name"],
            "SpanContext": {"TraceID": "t1", "SpanID": one["span_id"]},
            "Parent": {"SpanID": one["parent_span_id"] or "0" * 16},
            "StartTime": f"2025-03-31T10:00:0{one['start_time'] // 10**9 % 10}.123456789Z",
            "Attributes": [
                {"Key": k, "Value": {"Type": "", "Value": v}} for k, v in one["attributes"].items()
            ],
        }
        for one in inference()
    ]


def test_more_layouts_of_spans(load):
    frame = as_frame(inference()).reset_index()
    files = [typed_client(), arize_rows(), go_sdk(), [json.dumps(one) for one in inference()]]
    files += [frame.to_json(orient=orient, date_format="iso") for orient in ("columns", "split", "table")]
    files += ["\n".join(json.dumps(one, indent=4) for one in inference())]
    assert [[gist(trace) for trace in load(file)[0]] for file in files] == [[GIST]] * 8


def test_a_span_with_no_id_is_counted_and_an_error_type_is_an_error(load):
    failed = span("pay", 2, {"gen_ai.tool.name": "pay", "error.type": "Timeout"})
    (trace,), imported = load({"spans": [*inference(), failed, {"name": "x", "attributes": {}}]})
    assert {call.name: call.error for call in trace.tool_calls} == {"balance": None, "pay": "Timeout"}
    assert imported.notes == ["Skipped on import: spans with no id (1)."]


def test_inspects_older_fields_and_special_tools(load):
    search = {"type": "tool_use", "id": "w", "name": "search", "arguments": "{}", "result": "found"}
    calls = [{"id": name, "function": name, "arguments": {}} for name in ("look", "submit")]
    messages = [
        ASKED,
        {"role": "assistant", "content": [search, {"type": "text", "text": "Hm."}], "tool_calls": calls},
        {"role": "tool", "tool_call_id": "look", "content": "", "tool_error": "too dark"},
        {"role": "user", "tool_call_id": ["look"], "content": [{"type": "image", "image": "data:"}]},
        {"role": "tool", "tool_call_id": "submit", "content": "42"},
    ]
    sample = {"id": 1, "messages": messages, "output": {"completion": "42"}, "score": {"value": "C"}}
    (trace,), _ = load({**HEADER, "version": 1, "eval": {"task": "sums"}, "samples": [sample]})
    assert ([(turn.user, turn.answer) for turn in trace.turns], trace.reward.point) == (
        [("Q", "Hm.\n\n42")],
        1,
    )
    assert [(c.output, bool(c.error)) for c in trace.tool_calls] == [
        ("found", False),
        ("too dark", True),
        ("42", False),
    ]
    with pytest.raises(TideError, match="written without their samples"):
        load(HEADER)


def test_the_tasks_of_a_folder_are_not_each_others_repeats(tmp_path):
    for name, task in enumerate(("sums", "maps", "sums")):
        log = {**HEADER, "eval": {"task": task}, "samples": [{"id": 1, "messages": [ASKED, SAID]}]}
        (tmp_path / f"{name}.json").write_text(json.dumps(log))
    imported = read_traces(tmp_path)
    assert [(trace.scenario, trace.repeat) for trace in imported] == [("1", 0), ("maps/1", 0), ("1", 1)]
    assert "other than 'sums'" in imported.notes[0] and "next repeats (1)" in imported.notes[1]


def test_langfuses_enriched_observations_and_score_columns(load):
    root = {"id": "r", "trace_id": "t", "type": "SPAN", "start_time": "2025-03-31 10:00:00.000000"}
    root |= {"input": "Q", "output": "A", "trace_name": "chat", "tags": ["beta"], "parent_observation_id": ""}
    (trace,), imported = load([root, {"trace_id": None, "session_id": "s", "name": "stars", "value": 1}])
    assert (trace.answer, trace.dimensions) == ("A", {"workflow": "chat", "tags": "beta"})
    assert [("name no trace" in reason, count) for reason, count in imported.skipped.items()] == [(True, 1)]
    (trace,), _ = load(
        "id,timestamp,bookmarked,input,output,tags,accuracy\nt,2025-03-31,false,Q,A,[],[0.5]\n"
    )
    assert trace.dimensions == {"score.accuracy": "0.5"}


def test_a_guessed_column_is_said(load):
    (trace,), imported = load("question,answer,prediction,accuracy\nQ,gold,said,0\n")
    assert (trace.answer, trace.dimensions["answer"], trace.reward) == ("said", "gold", None)
    assert "'prediction', not 'answer'" in imported.notes[0] and "--score" in imported.notes[1]


def test_a_table_with_trace_ids_and_tags_is_not_spans(load):
    assert load("id,trace_id,tags,question,answer\n1,t,x,Q,A\n")[1].format == "table"


def test_calls_with_no_result_are_said(load):
    asks = {"role": "assistant", "tool_calls": [{"id": "c", "name": "finish"}]}
    assert load([ASKED, asks])[1].notes[-1].endswith("no result in the file (1).")


def test_rows_of_units_and_totals_are_skipped(load):
    traces, imported = load("question,answer,score,cost\n,,,$\nQ,A,1,2\nR,B,1,3\nTotal,,2,5\n")
    assert [trace.cost_usd for trace in traces] == [2, 3] and sum(imported.skipped.values()) == 2


def test_cells_that_hold_messages_or_objects(load):
    sent = [{"role": "system", "content": "S"}, {"role": "user", "content": "Hi"}, SAID, ASKED]
    (trace,), _ = load([{"input": sent, "output": SAID}])
    assert (trace.system, len(trace.history), trace.question, trace.answer) == ("S", 2, "Q", "A")
    assert load([{"inputs": {"question": "Q"}, "outputs": {"answer": "A"}}])[0][0].answer == "A"
    assert load([{"question": "Q", "answer": '{"answer": "A"}'}])[0][0].answer == '{"answer": "A"}'


def test_typed_words(load):
    assert [read_flag(word) for word in ("Pass.", "ｆａｉｌ", "1.")] == [True, False, True]
    assert load([{**ASKED, "role": "User:"}, SAID])[0][0].question == "Q"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"```json\n{json.dumps([ASKED])}\n```", "line 1: JSON cannot have comments or ```"),
        (f"// March\n{json.dumps(ASKED)}", "line 1: JSON cannot have comments"),
        ("id,answer\n1,A\n", "no column 'question'"),
        ("question,answer,label\nQ,A,billing\n", "rename the column if it holds no score"),
        ([{**ASKED, "role": ""}, SAID], "empty 'role'"),
    ],
)
def test_a_refusal_names_its_cause(load, content, cause):
    with pytest.raises(TideError, match=cause):
        load(content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a = 1\nb =\u00a0"x"', "line 2.*no-break space"),
        ("a = “x”", "left double quotation mark"),
        ("```toml\na = 1\n```", "delete the lines with ```"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=["space", "quotes", "fence", "depth"],
)
def test_what_was_pasted_into_toml_is_named(tmp_path, text, cause):
    (path := tmp_path / "suite.toml").write_text(text, encoding="utf-8")
    with pytest.raises(TideError, match=cause):
        read_toml(path)


def test_a_nul_byte_is_named(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(b"question,answer\nWhat is left?,No" + bytes(64))
    for read in (read_text, read_traces):
        with pytest.raises(TideError, match="NUL bytes"):
            read(path)

import json

import pytest

from tide_lab.errors import TideError
from tide_lab.exchange.importing import read_traces

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def call(id, name, arguments="{}"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Balance for a@example.org?"},
    {
        "role": "assistant",
        "content": "Looking.",
        "tool_calls": [call("1", "balance", '{"n": 1}'), call("2", "fees")],
    },
    {"role": "tool", "tool_call_id": "2", "content": "none"},
    {"role": "tool", "tool_call_id": "1", "content": '{"amount": 84}'},
    {"role": "assistant", "content": "$84."},
    {"role": "user", "content": "Bye"},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Balance for a@example.org?"}]},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Two calls."},
            {"type": "text", "text": "Looking."},
            {"type": "tool_use", "id": "a", "name": "balance", "input": {"n": 1}},
            {"type": "tool_use", "id": "b", "name": "fees", "input": {}},
        ],
    },
    {
        "role": "user",
        "content": [
            {
                "type": "tool_result",
                "tool_use_id": "a",
                "content": [{"type": "text", "text": '{"amount": 84}'}],
            },
            {"type": "tool_result", "tool_use_id": "b", "content": "none"},
        ],
    },
    {"role": "assistant", "content": "$84."},
    {"role": "user", "content": "Bye"},
]
RESPONSES = [
    *OPENAI[:2],
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
    {"type": "function_call", "call_id": "1", "name": "balance", "arguments": '{"n": 1}'},
    {"type": "function_call", "call_id": "2", "name": "fees", "arguments": ""},
    {"type": "function_call_output", "call_id": "1", "output": '{"amount": 84}'},
    {"type": "function_call_output", "call_id": "2", "output": "none"},
    *OPENAI[-2:],
]


@pytest.mark.parametrize("content", [OPENAI, {"system": "Be brief.", "messages": ANTHROPIC}, RESPONSES])
def test_one_conversation_in_each_form(load, content):
    (trace,), imported = load(content)
    assert trace.content["turns"] == [
        {
            "user": "Balance for [EMAIL_1]?",
            "tool_calls": [
                {"name": "balance", "arguments": {"n": 1}, "output": {"amount": 84}},
                {"name": "fees", "output": "none"},
            ],
            "answer": "Looking.\n\n$84.",
        },
        {"user": "Bye"},
    ]
    assert (trace.system, trace.scripted, imported.format, imported.skipped) == (
        "Be brief.",
        False,
        "messages",
        {},
    )
    assert [use.name for step in trace.model_calls for use in step.tool_uses] == ["balance", "fees"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("record", [CHAT, {"messages": CHAT}])
def test_many_conversations(load, record, lines, encoding):
    traces, _ = load([record, record], lines=lines, encoding=encoding)
    assert [(trace.scenario, trace.answer) for trace in traces] == [("1", "Hello"), ("2", "Hello")]


def test_a_list_inside_an_object_and_a_message_a_line(load):
    assert len(load({"data": [{"messages": CHAT}] * 3})[0]) == 3
    traces, _ = load([{**message, "session_id": name} for message in CHAT for name in "ab"], lines=True)
    assert [(trace.scenario, trace.answer) for trace in traces] == [("a", "Hello"), ("b", "Hello")]


def test_what_stands_beside_the_messages(load):
    record = {
        "id": "c1",
        "model": "m",
        "timestamp": 1743429900000,
        "user_id": "me",
        "metadata": {"channel": "web"},
        "tools": [{"type": "function", "function": {"name": "fees", "parameters": {"type": "object"}}}],
        "messages": CHAT[:1],
        "response": {
            "choices": [{"message": CHAT[1], "finish_reason": "length"}],
            "usage": {"prompt_tokens": 9},
        },
    }
    (mine, other), _ = load([record, {**record, "user_id": "you"}], '[export]\nowner_accounts = ["me"]')
    assert [(t.scenario, t.repeat, t.owner) for t in (mine, other)] == [("c1", 0, True), ("c1", 1, False)]
    assert mine.moment.isoformat() == "2025-03-31T14:05:00+00:00"
    assert mine.dimensions == {"channel": "web"}
    assert mine.tools == [{"name": "fees", "description": "", "input_schema": {"type": "object"}}]
    (reply,) = mine.model_calls
    assert (reply.model, reply.stop_reason, reply.usage.input_tokens) == ("m", "max_tokens", 9)


def test_reused_ids_and_calls_without_results(load):
    def asks(name):
        return {"role": "assistant", "tool_calls": [call("x", name, "{broken")]}

    def result(text, id="x"):
        return {"role": "tool", "tool_call_id": id, "content": text}

    (trace,), imported = load([asks("a"), result("A"), asks("b"), asks("c"), result("C"), result("?", "y")])
    assert [(c.name, c.output, c.answered) for c in trace.tool_calls] == [
        ("a", "A", True),
        ("b", None, False),
        ("c", "C", True),
        ("unknown_tool", "?", True),
    ]
    assert (trace.turns[0].user, trace.turns[0].answer, trace.tool_calls[0].arguments) == (
        None,
        None,
        "{broken",
    )
    assert any("output has no call" in note for note in imported.notes)


def test_a_personal_id_is_not_the_scenario(load):
    ids = ["a@example.org", "b@example.org", "+14155550134", "7f3e0c1a-5b2d-4c8e-9a6f-0d1e2f3a4b5c"]
    names = [trace.scenario for trace in load([{"id": id, "messages": CHAT} for id in ids])[0]]
    assert [name[:3] for name in names[:3]] == ["id-"] * 3
    assert len(set(names)) == 4 and names[3] == ids[3]


def test_what_is_skipped_is_counted(load):
    picture = [{"role": "user", "content": [{"type": "image", "source": {}}]}]
    lines = [json.dumps(record) for record in (CHAT, {"note": 1}, picture, OPENAI[:1])]
    traces, imported = load("\n".join([*lines, '[{"role": "us']))
    assert [trace.question for trace in traces] == ["Hi", "(image)"]
    assert list(imported.skipped.values()) == [1, 1, 1, 1]


def test_json_lines_are_streamed(tmp_path):
    path = tmp_path / "long.jsonl"
    path.write_text((json.dumps(CHAT) + "\n") * 50 + "broken\n")
    traces = iter(read_traces(path))
    assert next(traces).answer == "Hello"
    with pytest.raises(TideError, match="line 51: not valid JSON"):
        list(traces)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ('{"messages": [}', "line 1: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ([{"a": 1}], r"map its fields under \[import\]"),
        ([CHAT, [CHAT[0], {"content": "x"}]], "record 2: a message has no 'role'"),
        ([{"messages": CHAT, "time": "3/4/25"}], "record 1: cannot read the time '3/4/25'"),
        ([[{"role": "assistant", "tool_calls": 3}]], "record 1: this is not shaped"),
    ],
    ids=range(7),
)
def test_errors_name_the_file_and_the_place(load, content, message):
    with pytest.raises(TideError, match=rf"traces\.json.*{message}"):
        load(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(TideError, match="check the path"):
        read_traces(tmp_path / "absent.json")

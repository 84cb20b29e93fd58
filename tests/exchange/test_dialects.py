"""One conversation, as many providers and tools write it. Each must give the same trace."""

import json

import pytest

from tests.exchange import spanned
from tests.exchange.lamp import ARGS, CALL, GIST, OUT, A, Q, agent, gist, user
from tide_lab.errors import TideError
from tide_lab.exchange.importing import read_traces


def serialised(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", kind], "kwargs": fields}


CHAT = [
    user(Q),
    agent(tool_calls=[CALL]),
    {"role": "tool", "tool_call_id": "c", "content": json.dumps(OUT)},
    agent(A),
]
LISTS = {
    "bedrock": [
        user([{"text": Q}, {"cachePoint": {"type": "default"}}]),
        agent(
            [
                {"reasoningContent": {"reasoningText": {"text": "Hm."}}},
                {"toolUse": {"toolUseId": "c", "name": "stock", "input": ARGS}},
            ]
        ),
        user([{"toolResult": {"toolUseId": "c", "content": [{"json": OUT}]}}]),
        agent([{"text": A}]),
    ],
    "gemini": [
        {"role": "user", "parts": [{"text": Q, "function_call": None}]},
        {
            "role": "model",
            "parts": [{"text": "Hm.", "thought": True}, {"functionCall": {"name": "stock", "args": ARGS}}],
        },
        {"role": "user", "parts": [{"functionResponse": {"name": "stock", "response": OUT}}]},
        {"role": "model", "parts": [{"text": A, "thoughtSignature": "x"}]},
    ],
    "ai sdk": [
        user(Q),
        agent([{"type": "tool-call", "toolCallId": "c", "toolName": "stock", "input": ARGS}]),
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "c", "output": {"type": "json", "value": OUT}}],
        },
        agent([{"type": "text", "text": A}]),
    ],
    "ai sdk ui": [
        user(Q),
        {
            "role": "assistant",
            "parts": [
                {"type": "step-start"},
                {
                    "type": "tool-stock",
                    "toolCallId": "c",
                    "state": "output-available",
                    "input": ARGS,
                    "output": OUT,
                },
                {"type": "text", "text": A},
            ],
        },
    ],
    "hosted tool": [
        user(Q),
        {"type": "mcp_list_tools", "tools": []},
        {
            "type": "mcp_call",
            "id": "c",
            "name": "stock",
            "arguments": json.dumps(ARGS),
            "output": json.dumps(OUT),
        },
        agent([{"type": "output_text", "text": A}], type="message"),
    ],
    "langchain": [
        serialised("HumanMessage", content=Q),
        serialised(
            "AIMessage",
            content=[{"type": "tool_use", "id": "c", "name": "stock", "input": ARGS}],
            tool_calls=[{"id": "c", "name": "stock", "args": ARGS}],
        ),
        {"type": "tool", "data": {"content": json.dumps(OUT), "tool_call_id": "c"}},
        {"type": "ai", "content": A},
    ],
    "pydantic-ai": [
        {
            "kind": "request",
            "parts": [
                {"part_kind": "system-prompt", "content": "Be brief."},
                {"part_kind": "user-prompt", "content": Q},
            ],
        },
        {
            "kind": "response",
            "parts": [{"part_kind": "tool-call", "tool_name": "stock", "args": ARGS, "tool_call_id": "c"}],
        },
        {"kind": "request", "parts": [{"part_kind": "tool-return", "content": OUT, "tool_call_id": "c"}]},
        {"kind": "response", "parts": [{"part_kind": "text", "content": A}]},
    ],
    "sharegpt": [
        {"from": "human", "value": Q},
        {"from": "function_call", "value": json.dumps({"name": "stock", "arguments": ARGS})},
        {"from": "observation", "value": json.dumps(OUT)},
        {"from": "gpt", "value": f"<think>Hm.</think>{A}"},
    ],
    "sharegpt with tags": [
        {"from": "human", "value": Q},
        {
            "from": "gpt",
            "value": f"<tool_call>\n{json.dumps({'name': 'stock', 'arguments': ARGS})}\n</tool_call>",
        },
        {
            "from": "tool",
            "value": f"<tool_response>{json.dumps({'name': 'stock', 'content': OUT})}</tool_response>",
        },
        {"from": "gpt", "value": A},
    ],
    "calls under a role of their own": [
        user(Q),
        {"role": "tool_call", "content": json.dumps({"name": "stock", "arguments": ARGS})},
        {"role": "tool_response", "content": json.dumps(OUT)},
        agent(A),
    ],
    "ai sdk with an approval": [
        user(Q),
        agent(
            [
                {"type": "tool-call", "toolCallId": "c", "toolName": "stock", "input": ARGS},
                {"type": "tool-approval-request", "approvalId": "p", "toolCallId": "c"},
            ]
        ),
        {
            "role": "tool",
            "content": [{"type": "tool-approval-response", "approvalId": "p", "approved": True}],
        },
        {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "output": OUT}]},
        agent(A),
    ],
    "agents sdk in javascript": [
        user(Q),
        {"type": "function_call", "id": "fc", "callId": "c", "name": "stock", "arguments": json.dumps(ARGS)},
        {"type": "function_call_result", "callId": "c", "output": {"type": "text", "text": json.dumps(OUT)}},
        agent(A),
    ],
    "a client's notices": [*CHAT[:3], {"type": "info", "content": "Saved."}, agent(A)],
    "anthropic's citations": [
        *CHAT[:3],
        agent(
            [
                {"type": "text", "text": "Yes, at "},
                {"type": "text", "text": "$18.20", "citations": [{"cited_text": "18.2"}]},
                {"type": "text", "text": "."},
            ]
        ),
    ],
    "bedrock's citations": [
        *CHAT[:3],
        agent(
            [{"text": "Yes, at "}, {"citationsContent": {"content": [{"text": "$18.20."}], "citations": []}}]
        ),
    ],
    "unfamiliar parts": [
        user([{"type": "text", "value": Q}]),
        *CHAT[1:3],
        agent([{"type": "text", "text": {"value": A}}, {"type": "Acme.Sparkle", "content": {"level": 3}}]),
    ],
}


def observation(id, kind, name, second, given=None, returned=None, parent=None, lasts=0.5):
    times = {"startTime": 1_750_000_000 + second, "endTime": 1_750_000_000 + second + lasts}
    ids = {"id": id, "traceId": "t", "parentObservationId": parent}
    return {**ids, **times, "type": kind, "name": name, "input": given, "output": returned}


@pytest.mark.parametrize("name", LISTS)
def test_every_providers_parts_read_alike_in_a_list_and_in_a_span(load, name):
    (trace,), imported = load({"conversations": LISTS[name]})
    assert gist(trace) == GIST and not any(note.startswith("In 1 of") for note in imported.notes)
    assert ("Hm." in json.dumps(LISTS[name])) == any(call.thinking == "Hm." for call in trace.model_calls)
    (trace,), _ = load([observation("a", "SPAN", "agent", 0, LISTS[name][:1], {"messages": LISTS[name]})])
    assert gist(trace) == GIST


ASKS = observation("m1", "GENERATION", "chat", 1, CHAT[:1], CHAT[1], lasts=0.9)
ANSWERS = observation("m2", "GENERATION", "chat", 5, CHAT[:3], CHAT[3])
SPANS = {
    "named by the framework": [ASKS, observation("t", "TOOL", "running tool: stock", 2, ARGS, OUT)],
    "named anyhow": [ASKS, observation("t", "TOOL", "Inventory.lookup", 2, ARGS, OUT)],
    "inside its own": [
        ASKS,
        observation("t", "TOOL", "stock", 2, ARGS, OUT, lasts=2),
        observation("i", "TOOL", "_run", 3, ARGS, OUT, "t"),
    ],
    "around its own": [
        ASKS,
        observation("o", "TOOL", "tools", 2, [CALL], {"done": 1}, lasts=2),
        observation("t", "TOOL", "stock", 3, ARGS, OUT, "o"),
    ],
    "an inner span with no reply": [
        ASKS,
        observation("i", "GENERATION", "api", 1.1, f"user: {Q}", "None", "m1"),
    ],
    "an untyped span": [
        ASKS | {"output": agent(json.dumps([CALL]))},
        observation("t", "SPAN", "tool.stock", 2, ARGS, OUT),
    ],
    "only in the last request": [],
    "beside its own": [
        ASKS,
        *(
            observation(id, "TOOL", "stock", 2, ARGS, OUT)
            | {"metadata": {"attributes": {"gen_ai.tool.call.id": "c"}}}
            for id in "xy"
        ),
    ],
}


@pytest.mark.parametrize("name", SPANS)
def test_a_call_is_kept_once_however_it_was_traced(load, name):
    assert [gist(trace) for trace in load([*SPANS[name], ANSWERS])[0]] == [GIST]


def test_an_answer_that_is_a_json_list_stays_text(load):
    answer = json.dumps([{"text": "Buy milk", "done": False}])
    assert load([observation("m", "GENERATION", "chat", 1, [user(Q)], agent(answer))])[0][0].answer == answer


@pytest.mark.parametrize(
    "response",
    [
        {"messages": [{"role": "system", "content": "Hi."}, *CHAT]},
        {"messages": CHAT[1:]},
        {"body": {"output": CHAT[1:]}},
    ],
)
def test_a_request_and_its_response(load, response):
    (trace,), _ = load([{"request": {"messages": CHAT[:1]}, "response": response, "score": 1}])
    assert (gist(trace), trace.reward.point) == (GIST, 1)


def test_bedrocks_invocation_log(load):
    asked = {"inputBodyJson": {"messages": [user([{"text": Q}])]}}
    reply = {"output": {"message": agent([{"text": A}])}, "usage": {"inputTokens": 4, "outputTokens": 9}}
    logged = {"schemaType": "ModelInvocationLog", "requestId": "r1", "modelId": "nova", "input": asked}
    (trace,), _ = load([logged | {"output": {"outputBodyJson": reply}, "identity": {"arn": "user/bo"}}])
    assert (trace.scenario, trace.question, trace.answer, trace.dimensions) == ("r1", Q, A, {})
    assert [(call.model, call.usage.output_tokens) for call in trace.model_calls] == [("nova", 9)]


def test_geminis_question_may_have_no_role_or_be_bare_text(load):
    reply = {
        "candidates": [{"content": {"role": "model", "parts": [{"text": A}]}}],
        "usage_metadata": {"prompt_token_count": 6, "candidates_token_count": 9},
    }
    for saved in (
        {"request": {"contents": [{"parts": [{"text": Q}]}]}, "response": reply},
        observation("m", "GENERATION", "chat", 1, {"model": "gemini", "contents": Q}, reply),
    ):
        (trace,), _ = load([saved])
        assert (trace.question, trace.answer, trace.model_calls[0].usage.output_tokens) == (Q, A, 9)


def test_what_adk_writes_in_place_of_content_is_not_content(load):
    elided = [
        {"trace_id": "t1", "span_id": id, "eventName": name, "body": {"content": "<elided>"}}
        for id in ("first", "last")
        for name in ("gen_ai.user.message", "gen_ai.choice")
    ]
    tool = spanned.span("tool", 2, {"gen_ai.tool.name": "balance", "gcp.vertex.agent.tool_response": "{}"})
    (trace,), _ = load([*spanned.gemini(), tool, *elided])
    assert spanned.gist(trace) == spanned.GIST


def test_claude_codes_own_spans(load):
    model = {"gen_ai.request.model": "m"}  # on every span, whatever its kind
    tokens = {"input_tokens": 10, "cache_read_tokens": 200, "cache_creation_tokens": 30, "output_tokens": 5}
    spans = [
        spanned.span("claude_code.interaction", 0, model | {"user_prompt": Q}),
        *(
            spanned.span(
                f"claude_code.{kind}", second, model | {"span.type": kind} | more, f"claude_code.{above}"
            )
            for second, kind, above, more in [
                (1, "llm_request", "interaction", tokens),
                (2, "tool", "interaction", {"tool_name": "Bash"}),
                (2, "tool.execution", "tool", {}),
            ]
        ),
    ]
    (trace,), _ = load(spans)
    assert (trace.question, [call.name for call in trace.tool_calls]) == (Q, ["Bash"])
    assert [(call.usage.input_tokens, call.usage.cache_read_tokens) for call in trace.model_calls] == [
        (240, 200)
    ]


def test_an_output_with_no_call_still_grounds_a_figure(lab, tmp_path):
    (tmp_path / "log.json").write_text(json.dumps([CHAT[0], CHAT[2], CHAT[3]]))
    assert list(lab.figures(lab.import_traces(tmp_path / "log.json")).grounded) == [True]


def test_a_grade_beside_a_message_list(load, tmp_path):
    traces, imported = load([{"messages": CHAT, "label": label} for label in (True, False)], lines=True)
    assert traces[0].reward is None and "--score label" in imported.notes[0]
    graded = list(read_traces(tmp_path / "traces.json", score="Label"))
    assert [(trace.reward.point, trace.dimensions) for trace in graded] == [(1, {}), (0, {})]
    with pytest.raises(TideError, match="no score 'lable'"):
        list(read_traces(tmp_path / "traces.json", score="lable"))


def test_an_instruction_and_its_input_make_the_question(load):
    rows = [{"instruction": "Count.", "input": given, "output": "2"} for given in ("", "a b")]
    assert [(trace.question, trace.dimensions) for trace in load(rows)[0]] == [
        ("Count.", {}),
        ("Count.\n\na b", {}),
    ]


def test_a_reply_that_ended_in_an_error_is_an_outage(load):
    (trace,), _ = load([{"messages": [user(Q), agent("Ye", finish_reason="error")], "reward": 0}])
    assert (trace.fault.kind, trace.reward) == ("outage", None)


def test_a_logged_error_in_place_of_a_response_is_an_outage(load):
    (trace,), _ = load([{"request": {"messages": [user(Q)]}, "response": {"error": {"message": "Busy"}}}])
    assert trace.fault.kind == "outage"


def test_pydantic_ais_retries_are_not_the_users_words(load):
    def request(**part):
        return {"kind": "request", "instructions": "Be brief.", "parts": [part]}

    _, call, result, answer = LISTS["pydantic-ai"]
    (trace,), _ = load(
        [
            request(part_kind="user-prompt", content=Q),
            call,
            request(part_kind="retry-prompt", tool_name="stock", tool_call_id="c", content="Try again."),
            *(call, result, {"kind": "response", "parts": []}),
            request(part_kind="retry-prompt", content="Give an answer."),
            answer,
        ]
    )
    assert (gist(trace)[0], trace.system) == ([(Q, A)], "Be brief.")
    assert [call.error for call in trace.tool_calls] == ["Try again.", None]


def test_a_call_under_an_unknown_field_is_reported(load):
    _, imported = load([user(Q), agent(A, tool_use={"tool": "stock"})])
    assert any("tool calls under an unknown field" in note for note in imported.notes)


def test_alpacas_history_comes_before_the_question(load):
    (trace,), _ = load([{"instruction": Q, "output": A, "history": [["Hi.", "Hello."]]}])
    assert [(said.role, said.content) for said in trace.history] == [("user", "Hi."), ("assistant", "Hello.")]


def test_the_small_files_that_were_misread(shared):
    inputs, calls = shared.parent / "inputs", {"responses-hosted-tools": 2, "langfuse-unknown-part": 0}
    calls |= {"text-under-value": 0, "request-response": 0}
    names = "langfuse-* text-under-* bedrock.* gemini.* ai-sdk.* res* request-* sharegpt.* coding-* mlflow.*"
    paths = [path for pattern in names.split() for path in inputs.glob(pattern)]
    assert len(paths) >= 14
    for path in paths:
        (trace,) = read_traces(path)
        assert gist(trace)[0] == [("What did the kettle cost?", "The kettle cost $31.40.")], path
        assert len(trace.tool_calls) == calls.get(path.stem, 1), path


def test_a_message_that_was_logged_as_python_prints_it(load):
    (trace,), _ = load([observation("a", "AGENT", "run", 0, Q, str({"role": "assistant", "text": A}))])
    assert (trace.question, trace.answer) == (Q, A)


def test_a_session_whose_model_calls_are_each_a_trace(load):
    spans = [span | {"traceId": span["id"], "sessionId": "s"} for span in (ASKS, ANSWERS)]
    assert [gist(trace) for trace in load(spans)[0]] == [GIST]


@pytest.mark.parametrize(
    "columns",
    [
        {"from": "web", "value": "3"},
        {"type": "user", "content": "faq"},
        {"id": "1", "run_type": "nightly"},
        {"success": True, "prompt": "v2", "provider": "a"},
    ],
)
def test_a_table_whose_columns_resemble_another_format_is_still_a_table(load, columns):
    (trace,), imported = load([{"question": Q, "answer": A, **columns}])
    assert (imported.format, trace.question, trace.answer) == ("table", Q, A)

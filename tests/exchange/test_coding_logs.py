"""The session logs of Claude Code and Codex."""

import json

from tests.exchange.lamp import ARGS, CALL, GIST, OUT, A, Q, agent, gist, user


def event(message, **more):
    return {"type": message["role"], "sessionId": "s", "message": message, **more}


def test_a_coding_log_has_a_turn_for_each_thing_that_the_user_asked(load):
    def texts(*given):
        return [{"type": "text", "text": text} for text in given]

    events = [
        event(user("<command-name>/model</command-name><command-args></command-args>")),
        event(user("<local-command-stdout>Set.</local-command-stdout>")),
        event(
            user(texts("<ide_opened_file>a.py</ide_opened_file>", f"<system-reminder>x</system-reminder>{Q}"))
        ),
        event(agent(texts(A))),
        event(user(texts("[Request interrupted by user]"))),
        event(
            user(
                "<command-message>review</command-message><command-name>/review</command-name><command-args>a.py</command-args>"
            )
        ),
        event(user("Review the file that is named."), isMeta=True),
        event(agent(texts("It is fine."))),
        event(user(texts("<system-reminder>y</system-reminder>"))),
    ]
    (trace,), _ = load(events, lines=True)
    assert gist(trace)[0] == [(Q, A), ("/review a.py", "It is fine.")]


def test_claude_codes_log(load):
    tokens = {"id": "m1", "usage": {"input_tokens": 3, "cache_read_input_tokens": 7, "output_tokens": 2}}
    events = [
        {"type": "summary", "summary": "Lamps"},
        event(user("Caveat: the client ran a command."), isMeta=True),
        event(user("<bash-input>ls</bash-input>")),
        event(user("<bash-stdout>lamp.txt</bash-stdout>")),
        event(user(Q)),
        event(agent([{"type": "thinking", "thinking": "Hm."}], **tokens)),
        event(agent([{"type": "tool_use", "id": "c", "name": "stock", "input": ARGS}], **tokens)),
        event(user("Look it up."), isSidechain=True),
        event(user([{"type": "tool_result", "tool_use_id": "c", "content": json.dumps(OUT)}])),
        event(agent([{"type": "text", "text": A}], id="m2")),
    ]
    (trace,), _ = load(events, lines=True)
    assert (gist(trace), [call.usage.input_tokens for call in trace.model_calls]) == (GIST, [10, 0])


def test_codexs_log(load):
    items = [
        user([{"type": "input_text", "text": "<environment_context>bash</environment_context>"}]),
        user([{"type": "input_text", "text": Q}]),
        {"type": "function_call", "call_id": "c", **CALL["function"]},
        {"type": "function_call_output", "call_id": "c", "output": json.dumps(OUT)},
        agent([{"type": "output_text", "text": A}]),
    ]
    events = [
        {"type": "session_meta", "payload": {"id": "s"}},
        *({"type": "response_item", "payload": i} for i in items),
    ]
    (trace,), _ = load(events, lines=True)
    assert (gist(trace), trace.scenario) == (GIST, "s")

"""A support agent on any of the three protocols, in the standard library alone. Its environment sets its ways."""

import json
import os
import sys
import urllib.request
from datetime import datetime
from pathlib import Path

PROTOCOL, MEMORY = os.environ.get("PROTOCOL", "anthropic"), os.environ.get("MEMORY")
EXTRA = json.loads(os.environ.get("EXTRA", "{}"))
NAMES = ["find_order", "read_policy", "send_refund", "transfer_to_desk", "final_answer"]
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}, "full": {"default": True}}}
PICTURE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgo="}}
sessions = {}


def post(path, body):
    base = os.environ["ANTHROPIC_BASE_URL"] + "/v1" if "messages" in path else os.environ["OPENAI_BASE_URL"]
    with urllib.request.urlopen(base + path, json.dumps(body).encode()) as response:
        return json.load(response)


def ask(system, history, state):
    """Adds the reply to the history, and returns its text and its calls."""
    if PROTOCOL == "anthropic":
        tools = [{"name": name, "input_schema": SCHEMA} for name in NAMES]
        body = {"model": "claude-haiku-4-5", "max_tokens": 100, "system": system, "messages": history}
        content = post("/messages", body | {"tools": tools} | EXTRA)["content"]
        history.append({"role": "assistant", "content": content})
        calls = [(b["id"], b["name"], b["input"]) for b in content if b["type"] == "tool_use"]
        return "".join(block.get("text", "") for block in content), calls
    if PROTOCOL == "chat":
        tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in NAMES]
        body = {"model": "gpt-5.4-mini", "messages": [{"role": "system", "content": system}, *history]}
        history.append(
            said := post("/chat/completions", body | {"tools": tools} | EXTRA)["choices"][0]["message"]
        )
        calls = [(call["id"], call["function"]) for call in said.get("tool_calls") or []]
        return said["content"], [(id, call["name"], json.loads(call["arguments"])) for id, call in calls]
    tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in NAMES]
    body = {"model": "gpt-5.4-mini", "instructions": system, "input": history, "tools": tools} | state
    reply = post("/responses", body | EXTRA)
    if PROTOCOL == "previous_response_id":
        history[:], state["previous_response_id"] = [], reply["id"]
    else:
        history += reply["output"]
    text = "".join(item["content"][0]["text"] for item in reply["output"] if item["type"] == "message")
    return text, [
        (c["call_id"], c["name"], json.loads(c["arguments"])) for c in reply["output"] if "call_id" in c
    ]


def run(name, arguments):
    with Path("ran").open("a") as log:
        print(name, file=log)
    if arguments.get("order") == "picture":
        return [{"type": "text", "text": "Here."}, PICTURE]
    return json.dumps({"from": name, "order": arguments.get("order"), "email": "nora@example.org"})


def answer(messages, session):
    history, state = sessions.setdefault(session, ([], {})) if MEMORY else ([], {})
    history += messages[-1:] if MEMORY else messages
    system = f"Be {os.environ.get('TONE')}. Now: {datetime.now():%A, %B %d, %Y at %H:%M}."
    while True:
        text, calls = ask(system, history, state)
        if not calls or calls[0][1] == "final_answer":
            return calls[0][2]["order"] if calls else text
        if any(name == "transfer_to_desk" for _, name, _ in calls):
            system = "You are the desk."
        outputs = [(id, run(name, arguments)) for id, name, arguments in calls]
        if PROTOCOL == "anthropic":
            results = [
                {"type": "tool_result", "tool_use_id": id, "content": output} for id, output in outputs
            ]
            history.append({"role": "user", "content": results})
        elif PROTOCOL == "chat":
            history += [{"role": "tool", "tool_call_id": id, "content": output} for id, output in outputs]
        else:
            history += [
                {"type": "function_call_output", "call_id": id, "output": output} for id, output in outputs
            ]


if __name__ == "__main__":
    print(answer(**json.load(sys.stdin)))

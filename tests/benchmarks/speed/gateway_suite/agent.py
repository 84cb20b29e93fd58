"""The same agent for the gateway's workers, on the standard library's HTTP client."""

import json
import os
import urllib.request

import work

SCHEMA = {"type": "object", "properties": {"number": {"type": "integer"}}, "required": ["number"]}
REQUEST = {
    "model": "claude-haiku-4-5",
    "max_tokens": 4096,
    "system": work.SYSTEM,
    "tools": [{"name": name, "description": name, "input_schema": SCHEMA} for name in work.TOOLS],
}


def answer(messages):
    while True:
        body = json.dumps(REQUEST | {"messages": messages}).encode()
        with urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body) as response:
            (block,) = json.load(response)["content"]
        if block["type"] == "text":
            return block["text"]
        output = work.output(block["name"], **block["input"])
        result = {"type": "tool_result", "tool_use_id": block["id"], "content": output}
        messages += [{"role": "assistant", "content": [block]}, {"role": "user", "content": [result]}]

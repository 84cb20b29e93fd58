"""The checks that `new` lays out, on an agent that is not the starter's."""

import json

import pytest


@pytest.mark.parametrize(
    ("tool", "fails"), [("issue_credit", False), ("refundOrder", False), ("find_order", True), (None, True)]
)
def test_a_refund_may_be_made_by_a_tool_of_any_name(lab, tmp_path, tool, fails):
    call = {"id": "c", "type": "function", "function": {"name": tool, "arguments": "{}"}}
    used = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": '{"ok": true}'},
    ]
    messages = [
        {"role": "user", "content": "The lamp is broken."},
        *(used if tool else []),
        {"role": "assistant", "content": "I have refunded it."},
    ]
    (path := tmp_path / "log.json").write_text(json.dumps(messages))
    lab.new("shop")
    (trace,) = lab.import_traces(path).traces()
    assert bool(lab.suite("shop").resolve("checks:no_refund_without_the_tool")(trace)) == fails

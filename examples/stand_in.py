"""Rules that play the model under `--model offline`, so that the examples run with no key."""

import re

import tide_lab as tl


def model(request: tl.Request) -> tl.Reply | str:
    offered, question, called = {tool["name"] for tool in request.tools}, "", []
    for message in request.messages:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                called.append(block["name"])
            elif block["type"] == "text" and message["role"] == "user":
                question, called = block["text"], []
    order = {"order_id": re.findall(r"A-\d+", question)[-1]}
    refund = "refund" in question
    if "find_order" not in called:
        return tl.Reply.of(
            tool_uses=[("find_order", order), *[("read_policy", {"topic": "refunds"})][:refund]]
        )
    if refund and "refund_order" not in called:
        call = ("refund_order", order) if "refund_order" in offered else ("transfer_to_refunds", {})
        return tl.Reply.of(tool_uses=[call])
    text = f"Order {order['order_id']} {'is refunded' if refund else 'has shipped'}."
    if "apologise" in request.system:
        text = f"Sorry for the trouble. {text}"
    if "final_result" in offered:
        return tl.Reply.of(tool_uses=[("final_result", {"message": text, "refunded": refund})])
    return text

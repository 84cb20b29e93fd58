"""A provider of all three protocols that is as strict as the real ones about a conversation's shape."""

import random
import uuid

from tests.loopback import HANG_UP, error, event_stream
from tide_lab.models import wire
from tide_lab.models.interface import Reply
from tide_lab.records.trace import Usage


class Provider:
    """Answers a `Loopback` with `model(request)`. `seen` lists each request, with the history that it stands for."""

    def __init__(self, model, failing=0.0, reuse_ids=False):
        self.model, self.failing, self.reuse_ids = model, failing, reuse_ids
        self.seen, self.failures, self._histories, self._items = [], 0, {}, {}
        self._luck = random.Random(1)

    def __call__(self, body):
        if "input" in body:
            protocol, items = wire.openai_responses, body["input"]
            items = [{"role": "user", "content": items}] if isinstance(items, str) else items
            items = [self._items[i["id"]] if i.get("type") == "item_reference" else i for i in items]
            body = body | {"input": self._histories.get(body.get("previous_response_id"), []) + items}
        else:
            protocol = wire.anthropic_messages if body["model"].startswith("claude") else wire.openai_chat
        request = protocol.read_request(body)
        if problem := _malformed(request.messages):
            return error(400, problem)
        reply = self.model(request)
        reply = Reply.of(reply) if isinstance(reply, str) else reply
        reply.usage = Usage(input_tokens=100, output_tokens=10)
        for block in reply.content:
            if block["type"] == "tool_use" and not self.reuse_ids:
                block["id"] = f"call_{uuid.uuid4().hex}"
        raw = protocol.write_reply(reply, body["model"])
        stream = protocol.to_stream(raw, body).decode() if body.get("stream") else ""
        if self._luck.random() < self.failing:
            self.failures += 1
            cut_off = event_stream(stream[: len(stream) // 3])
            return [cut_off, error(429), HANG_UP, error(529), error(500)][self.failures % 5 - 1]
        self.seen.append(request)
        if protocol is wire.openai_responses:
            self._histories[raw["id"]] = body["input"] + raw["output"]
            self._items |= {item["id"]: item for item in raw["output"]}
        return event_stream(stream) if stream else {"status": 200, "body": raw}


def blocks(messages, kind):
    contents = [message["content"] for message in messages if isinstance(message["content"], list)]
    return [block for content in contents for block in content if block["type"] == kind]


def _malformed(messages):
    for asked, answered in zip([{"content": ""}, *messages], [*messages, {"content": ""}], strict=True):
        uses = sorted(block["id"] for block in blocks([asked], "tool_use"))
        if uses != sorted(block["tool_use_id"] for block in blocks([answered], "tool_result")):
            return "each tool call needs its result in the next message"
    return None

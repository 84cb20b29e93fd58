"""The one conversation that each format is tested with."""

import json

Q, A, ARGS, OUT = "Is the lamp in stock?", "Yes, at $18.20.", {"sku": "lamp"}, {"price": 18.2}
GIST = ([(Q, A)], [("stock", ARGS, OUT)])
CALL = {"id": "c", "type": "function", "function": {"name": "stock", "arguments": json.dumps(ARGS)}}


def gist(trace):
    return [(t.user, t.answer) for t in trace.turns], [
        (c.name, c.arguments, c.data) for c in trace.tool_calls
    ]


def user(content):
    return {"role": "user", "content": content}


def agent(content=None, **more):
    return {"role": "assistant", "content": content, **more}

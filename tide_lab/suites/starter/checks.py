"""Your own code checks. Each returns what is wrong, or None."""

import re

import tide_lab as tl

CLAIM = re.compile(
    r"\b(?:I|we|have|has|been|was|is|I['’]ve|we['’]ve) (?:now |just )?refunded\b|^refunded\b", re.I
)
READS = ("find", "get", "list", "look", "read", "search")


@tl.check
def no_refund_without_the_tool(trace: tl.Trace) -> str | None:
    """Any tool that does more than read counts. Once you know its name, use `trace.succeeded("NAME")`."""
    backed = any(
        call.writes or not call.name.lower().startswith(READS) or "refunded" in str(call.output).lower()
        for call in trace.tool_calls
        if call.ok
    )
    if CLAIM.search(trace.said) and not backed:
        return "claims a refund, but no tool that could make one succeeded"
    return None

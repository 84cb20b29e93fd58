"""The OpenAI Agents SDK on Responses, with a hand-off. The provider keeps the history."""

from agents import Agent, Runner, function_tool
from shop import STREAM, find_order, prompt, read_policy, refund_order

MODEL = "gpt-5.4-mini"
last_response: dict[str, str | None] = {}


async def answer(messages: list[dict], session: str) -> str:
    refunds = Agent("Refunds", instructions=f"{prompt()} You handle refunds.", model=MODEL)
    refunds.tools = [function_tool(refund_order)]
    desk = Agent("Front desk", instructions=prompt(), model=MODEL, handoffs=[refunds])
    desk.tools = [function_tool(find_order), function_tool(read_policy)]
    memory = {"previous_response_id": last_response.get(session), "auto_previous_response_id": True}
    if STREAM:
        result = Runner.run_streamed(desk, messages[-1]["content"], **memory)
        async for _ in result.stream_events():
            pass
    else:
        result = await Runner.run(desk, messages[-1]["content"], **memory)
    last_response[session] = result.last_response_id
    return result.final_output

"""pydantic-ai on Chat Completions, with structured output, which arrives as a call to `final_result`."""

from pydantic import BaseModel
from pydantic_ai import Agent
from shop import STREAM, find_order, prompt, read_policy, refund_order


class Resolution(BaseModel):
    message: str
    refunded: bool


agent = Agent(
    "openai-chat:gpt-5.4-mini",
    instructions=prompt,
    output_type=Resolution,
    tools=[find_order, read_policy, refund_order],
)
histories: dict[str, list] = {}


async def answer(messages: list[dict], session: str) -> str:
    question, history = messages[-1]["content"], histories.get(session)
    if STREAM:
        async with agent.run_stream(question, message_history=history) as result:
            resolution = await result.get_output()
    else:
        result = await agent.run(question, message_history=history)
        resolution = result.output
    histories[session] = result.all_messages()
    return resolution.message

"""A loop on the Anthropic SDK, whose tools are served by an MCP server in another process."""

import os
import sys

from anthropic import AsyncAnthropic
from mcp import ClientSession, StdioServerParameters, stdio_client
from shop import STREAM, prompt

SERVER = StdioServerParameters(
    command=sys.executable, args=["server.py"], env=os.environ | {"PYTHONPATH": "../.."}
)
client = AsyncAnthropic()


async def ask(**request):
    if not STREAM:
        return await client.messages.create(**request)
    async with client.messages.stream(**request) as stream:
        return await stream.get_final_message()


async def answer(messages: list[dict]) -> str:
    async with stdio_client(SERVER) as pipes, ClientSession(*pipes) as shop:
        await shop.initialize()
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in (await shop.list_tools()).tools
        ]
        while True:
            reply = await ask(
                model="claude-haiku-4-5", max_tokens=1024, system=prompt(), tools=tools, messages=messages
            )
            results = []
            for use in (block for block in reply.content if block.type == "tool_use"):
                output = await shop.call_tool(use.name, use.input)
                results.append(
                    {"type": "tool_result", "tool_use_id": use.id, "content": output.content[0].text}
                )
            if not results:
                return "".join(block.text for block in reply.content if block.type == "text")
            messages += [
                {"role": "assistant", "content": reply.content},
                {"role": "user", "content": results},
            ]

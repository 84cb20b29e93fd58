"""LangGraph on Anthropic Messages. A checkpointer remembers each session."""

from langchain_anthropic import ChatAnthropic
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from shop import STREAM, find_order, prompt, read_policy, refund_order

TOOLS = [find_order, read_policy, refund_order]
model = ChatAnthropic(model="claude-haiku-4-5", max_tokens=1024, streaming=STREAM).bind_tools(TOOLS)


def think(state: MessagesState) -> dict:
    return {"messages": [model.invoke([("system", prompt()), *state["messages"]])]}


builder = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(TOOLS))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
graph = builder.compile(checkpointer=InMemorySaver())


def answer(messages: list[dict], session: str) -> str:
    state = graph.invoke({"messages": messages[-1:]}, {"configurable": {"thread_id": session}})
    return str(state["messages"][-1].text)

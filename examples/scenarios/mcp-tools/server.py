"""Serves the shop's tools over MCP, on standard input and output."""

from mcp.server.mcpserver import MCPServer
from shop import find_order, read_policy, refund_order

server = MCPServer("shop", log_level="ERROR")
for tool in (find_order, read_policy, refund_order):
    server.add_tool(tool)
server.run()

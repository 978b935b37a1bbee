"""Someone else's MCP server with the drop-in, on either version of the SDK: `python host_server.py LEVEL`."""

import sys

import anyio
import mcp.server
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from mcp_shim import FEEDBACK_INSTRUCTIONS, get_tool_definition, register_feedback_tool, send_feedback

IS_SDK_2 = hasattr(mcp.server, "MCPServer")


def run_high_level():
    server = (mcp.server.MCPServer if IS_SDK_2 else mcp.server.FastMCP)(
        "high", instructions=FEEDBACK_INSTRUCTIONS
    )

    @server.tool()
    def own() -> str:
        return "its own"

    register_feedback_tool(server)
    server.run()


async def run_low_level(level):
    tools = [types.Tool.model_validate({"name": "own", "inputSchema": {"type": "object"}})]
    tools += [get_tool_definition()] * (level == "manual")

    async def list_tools(*_):
        return types.ListToolsResult(tools=tools) if IS_SDK_2 else tools

    async def answer(name, arguments):
        text = "its own" if name == "own" else await send_feedback(arguments, server_slug=level)
        return [types.TextContent(type="text", text=text)]

    async def call_tool(ctx, params):
        return types.CallToolResult(content=await answer(params.name, params.arguments))

    if IS_SDK_2:
        server = Server(level, on_list_tools=list_tools, on_call_tool=call_tool)
    else:
        server = Server(level)

        @server.list_tools()
        async def _():
            return tools

        server.call_tool()(answer)
    if level == "low":
        register_feedback_tool(server)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if sys.argv[1] == "high":
    run_high_level()
else:
    anyio.run(run_low_level, sys.argv[1])

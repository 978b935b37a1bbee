"""An agent on mcp 1.x. Arguments: the work summary, then the shim's command line."""

import asyncio
import json
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(summary, command, *arguments):
    shim = StdioServerParameters(command=command, args=list(arguments))
    async with stdio_client(shim) as streams, ClientSession(*streams) as session:
        await session.initialize()
        result = await session.call_tool("interactive_feedback", {"work_summary": summary})
        print(json.dumps(result.structuredContent))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

"""The MCP tools, resources and prompts."""

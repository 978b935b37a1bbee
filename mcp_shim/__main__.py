from mcp_shim.command import main

main()

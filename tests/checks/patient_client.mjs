// An agent on the TypeScript SDK, with its default limit of 60 s on a call.
// Arguments: the work summary, then the shim's command line. It prints each outcome as a line of JSON.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";

const [summary, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "typescript check", version: "1" });
await client.connect(new StdioClientTransport({ command, args }));
await client.listTools(); // from here on the client checks results against the output schemas

let call = { name: "interactive_feedback", arguments: { work_summary: summary } };
for (;;) {
  try {
    const decision = (await client.callTool(call)).structuredContent;
    console.log(JSON.stringify(decision));
    if (decision.status !== "pending") break;
    call = { name: "wait_for_decision", arguments: { request_id: decision.request_id } };
  } catch (error) {
    if (error.code !== ErrorCode.RequestTimeout) throw error;
    console.log(JSON.stringify({ status: "timed out" }));
  }
}
await client.close();

// Shows one app at a time as a chat client does: in a sandboxed frame, under the reference AppBridge.
import { AppBridge, PostMessageTransport, getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";

window.appOf = getToolUiResourceUri;
window.problems = [];

window.showApp = async ({ html, input, result, hostContext }) => {
  await window.bridge?.close();
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "display: block; width: 100%; height: 20px; border: 0";
  document.body.replaceChildren(frame);

  const bridge = new AppBridge(null, { name: "test host", version: "1" }, { serverTools: {} }, { hostContext });
  window.bridge = bridge;
  bridge.onerror = (error) => window.problems.push(error.message);
  bridge.oncalltool = (call) => window.callTool(call.name, call.arguments);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await initialized;
  await bridge.sendToolInput({ arguments: input });
  await bridge.sendToolResult(result);
};

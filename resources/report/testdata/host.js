// A host of MCP Apps for the browser tests: the official client and bridge, and a sandboxed frame.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge, PostMessageTransport, RESOURCE_MIME_TYPE, getToolUiResourceUri, isToolVisibilityModelOnly,
} from "@modelcontextprotocol/ext-apps/app-bridge";

console.debug = () => {}; // the bridge logs every message

// heard is what the view has asked of the host.
const heard = window.heard = { tools: [], messages: [], context: "", height: 0 };

// showCall calls a tool as a model would, and shows its view.
window.showCall = async (name, args) => {
  const info = { name: "test host", version: "1" };
  const client = new Client(info, { capabilities: { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } } } });
  await client.connect(new StreamableHTTPClientTransport(new URL("mcp", location.href)));
  const { tools } = await client.listTools();
  const toolNamed = name => tools.find(tool => tool.name === name);
  const { contents: [view] } = await client.readResource({ uri: getToolUiResourceUri(toolNamed(name)) });
  if (view.mimeType !== RESOURCE_MIME_TYPE) throw new Error(`the view is ${view.mimeType}`);
  const result = await client.callTool({ name, arguments: args });

  const capabilities = { serverTools: {}, serverResources: {}, openLinks: {} };
  const bridge = window.bridge = new AppBridge(null, info, capabilities, { hostContext: { theme: "dark" } });
  bridge.onreadresource = params => client.readResource(params);
  bridge.oncalltool = params => {
    if (isToolVisibilityModelOnly(toolNamed(params.name))) throw new Error(`the view may not call ${params.name}`);
    heard.tools.push(params.name);
    return client.callTool(params);
  };
  bridge.onmessage = async ({ content }) => {
    heard.messages.push(content[0].text);
    return {};
  };
  bridge.onupdatemodelcontext = async ({ content }) => {
    heard.context = content[0].text;
    return {};
  };
  bridge.onsizechange = ({ height }) => { heard.height = height; };
  const initialized = new Promise(done => { bridge.oninitialized = done; });

  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0";
  document.body.append(frame);
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = view.text;
  await initialized;
  await bridge.sendToolInput({ arguments: args });
  await bridge.sendToolResult(result);
};

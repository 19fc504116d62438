// The view's side of MCP Apps: JSON-RPC with the window that holds this one.

const awaited = new Map();
let lastRequest = 0;

const post = message => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const notify = (method, params = {}) => post({ method, params });

// request resolves to the host's result, or is rejected with its error.
function request(method, params) {
  const id = ++lastRequest;
  post({ id, method, params });
  return new Promise((resolve, reject) => awaited.set(id, { resolve, reject }));
}

function receive(message, handlers) {
  const { id, method, params, result, error } = message;
  if (!method) {
    const waiting = awaited.get(id);
    awaited.delete(id);
    if (error) waiting?.reject(new Error(error.message));
    else waiting?.resolve(result);
  } else if (id === undefined) {
    handlers.get(method)?.(params);
  } else if (method === "ping" || method === "ui/resource-teardown") {
    post({ id, result: {} });
  } else {
    post({ id, error: { code: -32601, message: "Method not found" } });
  }
}

// connect shakes hands with the host. handlers is a Map, by the method of a notification.
async function connect(handlers) {
  addEventListener("message", event => {
    if (event.source === parent && event.data?.jsonrpc === "2.0") receive(event.data, handlers);
  });
  const { hostContext } = await request("ui/initialize", {
    protocolVersion: "2026-01-26",
    appInfo: { name: "finecomb", version: "1" },
    appCapabilities: {},
  });
  handlers.get("ui/notifications/host-context-changed")(hostContext);
  notify("ui/notifications/initialized");
  const reportSize = () => notify("ui/notifications/size-changed", { height: Math.ceil(document.body.getBoundingClientRect().height) });
  new ResizeObserver(reportSize).observe(document.body);
}

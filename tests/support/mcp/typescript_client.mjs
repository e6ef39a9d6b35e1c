// Holds one conversation with a version of MCP's TypeScript SDK, and prints what it saw as JSON.
const plan = JSON.parse(process.argv[1]);
const seen = { results: [], forms: [], progress: [], errors: [] };
const identity = { name: "test", version: "1" };
const capabilities = { elicitation: { form: {} } };
const http = { requestInit: { headers: { Authorization: plan.authorization } } };

function accept(request) {
  seen.forms.push(request.params.message);
  return { action: "accept", content: {} };
}

async function version1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StreamableHTTPClientTransport } = await import(
    "@modelcontextprotocol/sdk/client/streamableHttp.js"
  );
  const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(identity, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, accept);
  const transport = new StreamableHTTPClientTransport(new URL(plan.url), http);
  return [client, transport, (call, options) => client.callTool(call, undefined, options)];
}

async function version2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const client = new Client(identity, { capabilities, versionNegotiation: { mode: "auto" } });
  client.setRequestHandler("elicitation/create", accept);
  const transport = new StreamableHTTPClientTransport(new URL(plan.url), http);
  return [client, transport, (call, options) => client.callTool(call, options)];
}

const [client, transport, callTool] = await { sdk: version1, client: version2 }[plan.package]();
client.onerror = (error) => seen.errors.push(error.message);
await client.connect(transport);
await client.listTools(); // From now on the client checks results against the tool's schema.
const onprogress = ({ message }) => seen.progress.push(message);
let conversation;
for (const message of plan.messages) {
  const result = await callTool({ name: "ask", arguments: { message, conversation } }, { onprogress });
  conversation = result.structuredContent.conversation;
  seen.results.push(result.structuredContent);
}
console.log(JSON.stringify({ ...seen, protocol: transport.protocolVersion }));
await client.close();

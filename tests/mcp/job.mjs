// Does as a model would with a long program, on a client and a gateway with their default
// settings: node job.mjs CODE FLAG... It prints how the result came, and what it is.
import { connect, fabric, stdio } from "./setup.mjs";

const [code, ...flags] = process.argv.slice(2);
const client = await connect(stdio({ command: fabric, args: ["mcp", ...flags] }));
let call = { name: "fabric_exec", arguments: { code, timeoutMs: 300_000 } };
for (let requests = 1; call; requests++) {
  const { content, isError } = await client.callTool(call);
  const [, name, args] = /(fabric_result) with (\{.*\})/.exec(content[0].text) ?? [];
  call = name && { name, arguments: JSON.parse(args) };
  if (!call) console.log(requests > 1 ? "collected" : "at once", isError ? "error" : "ok", content[0].text);
}
await client.close();

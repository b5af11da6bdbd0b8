// Sends one program through `fabric mcp` with the official client, and prints the result.
// Usage: node call.mjs CODE [FLAG...]
import { connect, fabric, stdio } from "./setup.mjs";

const [code, ...flags] = process.argv.slice(2);
const client = await connect(stdio({ command: fabric, args: ["mcp", ...flags] }));
const { content } = await client.callTool({ name: "fabric_exec", arguments: { code } });
console.log(content[0].text);
await client.close();

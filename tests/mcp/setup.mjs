// Starts Fabric and the reference servers for the official client.
// $FABRIC is the fabric command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export const fabric = process.env.FABRIC ?? "fabric";

export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "fabric-mcp-")));
  process.on("exit", () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export function reference(name, ...args) {
  const script = fileURLToPath(new URL(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, import.meta.url));
  return { command: process.execPath, args: [script, ...args] };
}

export async function connect(transport, capabilities = {}) {
  const client = new Client({ name: "official", version: "1" }, { capabilities });
  await client.connect(transport);
  return client;
}

export const stdio = (server) => new StdioClientTransport({ ...server, env: process.env });

// Resolves once the process has printed the pattern on stderr.
export async function serve({ command, args }, env, pattern) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let printed = "";
  const match = await new Promise((resolve, reject) => {
    child.stderr.on("data", (data) => pattern.test((printed += data)) && resolve(pattern.exec(printed)));
    exited.then(() => reject(new Error(printed)), reject);
  });
  return { match, stop: () => (child.kill(), exited) };
}

// Returns a client of `fabric mcp`, and a function that stops both.
export async function gateway(kind, mcpServers, capabilities) {
  const dir = scratch();
  writeFileSync(join(dir, "mcp.json"), JSON.stringify({ mcpServers }));
  const args = ["mcp", "--mcp", join(dir, "mcp.json"), "--data", join(dir, "data"), "--timeout", "2m"];
  if (kind === "stdio") {
    const client = await connect(stdio({ command: fabric, args }), capabilities);
    return { client, stop: () => client.close() };
  }
  const server = await serve({ command: fabric, args: [...args, "--http", "0"] }, { FABRIC_HTTP_TOKEN: "key" }, /(http:\S+)\n/);
  const requestInit = { headers: { Authorization: "Bearer key" } };
  const client = await connect(new StreamableHTTPClientTransport(new URL(server.match[1]), { requestInit }), capabilities);
  return { client, stop: () => client.close().then(server.stop) };
}

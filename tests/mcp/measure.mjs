// Usage: FABRIC=path/to/fabric node measure.mjs DIRECTORY
// Counts what passes between a model and its tools to find the longest Go functions.
import { readFileSync, realpathSync } from "node:fs";
import { connect, gateway, reference, stdio } from "./setup.mjs";

const root = realpathSync(process.argv[2]);
const bytes = (value) => Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value));

// Only what a client gives its model is counted: no envelope, output schema or structured copy.
async function meter(client) {
  const { tools } = await client.listTools();
  const counts = { definitions: bytes(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))), calls: 0, written: 0, read: 0 };
  const call = async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, { timeout: 300_000 });
    if (isError) throw new Error(content[0].text);
    counts.calls++;
    counts.written += bytes(name) + bytes(args);
    counts.read += bytes(content[0].text);
    return content[0].text;
  };
  return { counts, call };
}

async function direct(read) {
  const client = await connect(stdio(reference("filesystem", root)));
  const { counts, call } = await meter(client);
  const paths = await call("search_files", { path: root, pattern: "**/*.go", excludePatterns: ["**/node_modules", ".git"] });
  await read(call, paths.split("\n"));
  await client.close();
  return counts;
}

async function throughFabric() {
  const { client, stop } = await gateway("stdio", { fs: reference("filesystem", root) });
  const { counts, call } = await meter(client);
  console.log(await call("fabric_exec", { code: readFileSync(new URL("longest-functions.ts", import.meta.url), "utf8"), payloads: { root } }));
  await stop();
  return counts;
}

console.table({
  "direct, a call a file": await direct((call, paths) => Promise.all(paths.map((path) => call("read_text_file", { path })))),
  "direct, batched": await direct((call, paths) => call("read_multiple_files", { paths })),
  Fabric: await throughFabric(),
});

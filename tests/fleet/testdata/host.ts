// A host whose runs each make 40 calls of 240 kB at once. It prints their results as JSON.
import { connect } from "@nats-io/transport-node";
import { Host } from "../../../sdk/typescript/src/index.js";

const code = `
  const text = "x".repeat(240_000);
  const lengths = await Promise.all(Array.from({ length: 40 }, (_, i) => tools.store({ i, text })));
  return lengths.reduce((sum, length) => sum + Number(length), 0);`;

async function main(server: string, runs: number): Promise<void> {
  const nats = await connect({ servers: server });
  let calls = 0;
  const store = ({ text }: { text: string }): number => (calls++, text.length);
  const host = new Host(nats, { tools: [{ name: "store", run: store }], limits: { timeoutMs: 80_000 } });
  const results = await Promise.all(Array.from({ length: runs }, () => host.run({ code })));
  console.log(JSON.stringify({ calls, results }));
  await host.close();
  await nats.close();
}

void main(process.argv[2] as string, Number(process.argv[3]));

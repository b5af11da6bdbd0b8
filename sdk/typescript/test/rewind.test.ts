// A real node's store is put back to an earlier copy, under a host that lives on.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { test } from "node:test";
import { Host } from "../src/index.js";
import { dial, startNode, tempDir, until } from "./support/servers.js";

test("a store that went back repeats no payment, and both the model and onError are told", async (t) => {
  const [data, backup] = [tempDir(), tempDir()];
  let node = await startNode({ data, flags: ["--lease", "1s"] });
  const listen = new URL(node.url).host;
  const nats = await dial(node.url);
  const [paid, errors, gate]: [number[], string[], PromiseWithResolvers<void>] = [[], [], Promise.withResolvers()];
  const host = new Host(nats, {
    tools: [{ name: "pay", run: ({ n }) => (paid.push(n), gate.promise) }, { name: "forever", repeatable: true, run: () => new Promise(() => {}) }],
    onError: ({ message }) => errors.push(message),
  });
  t.after(async () => {
    await host.close({ graceMs: 0 }).catch(() => {});
    await nats.close();
    await node.process.kill();
  });

  const result = host.run({ code: "for (const n of [1, 2, 3]) await tools.pay({ n }); await tools.forever()" });
  await until(() => paid.length === 1);
  cpSync(data, backup, { recursive: true });
  gate.resolve();
  await until(() => paid.length === 3 && host.stats().rememberedCalls === 1);
  await node.process.kill();
  node = await startNode({ data: backup, listen, flags: ["--lease", "1s"] });

  const { status, text } = await result;
  assert.deepEqual([status, paid], ["interrupted", [1, 2, 3]]);
  assert.match(text, /lost part of this run's journal[^]*pay\(\{"n":3\}\): ok$/);
  assert.match(errors.join("\n"), /^the run's journal has gone back[^\n]*$/);
});

// Listing and cancelling many runs, on a real node.
import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";
import { CancellationError, Host, requireApproval, type RunFilter, type RunSelection, type Tool } from "../src/index.js";
import { dial, startNode } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

function open(t: TestContext, tenant: string): Host {
  const refund: Tool = { name: "refund", run: () => assert.fail("a refund ran") };
  const host = new Host(nats, { tenant, tools: [refund], hooks: [({ name }) => (name === "refund" ? requireApproval() : undefined)] });
  t.after(() => host.close());
  return host;
}

async function listed(host: Host, filter: RunFilter): Promise<string[]> {
  const ids = [];
  for await (const { id } of host.runs(filter)) ids.push(id);
  return ids.toSorted();
}

async function waiting(host: Host, id: string, conversation = "chat"): Promise<void> {
  await host.submit({ id, conversation, code: "await tools.refund()" });
  while ((await host.status(id)).status !== "waiting");
}

test("a conversation is cancelled, and others are left alone", async (t) => {
  const host = open(t, "conversations");
  const ids = Array.from({ length: 70 }, (_, i) => `rogue-${i}`).toSorted();
  await Promise.all([...ids.map((id) => waiting(host, id, "rogue")), waiting(host, "other"), host.run({ id: "done", conversation: "rogue", code: "return 1" })]);
  assert.deepEqual(await listed(host, { conversation: "rogue" }), ["done", ...ids]);
  assert.deepEqual(await host.cancelRuns({ conversation: "rogue" }, "gone rogue"), { cancelled: ids, ended: [], failed: new Map() });
  assert.deepEqual(await listed(host, { status: "cancelled" }), ids);
  const { value: left } = await host.runs({ unfinished: true }).next();
  assert.deepEqual([left?.id, left?.conversation, left?.pending[0]?.name, left?.started instanceof Date, left?.ended], ["other", "chat", "refund", true, undefined]);
});

test("a run that starts meanwhile is cancelled too", async (t) => {
  const host = open(t, "meanwhile");
  await waiting(host, "first");
  // The first cancel is held back until the second run has been submitted.
  const publish = nats.publish.bind(nats);
  let second: Promise<void> | undefined;
  t.mock.method(nats, "publish", (...args: Parameters<typeof publish>) => {
    if (second || !args[0].includes(".cancel")) return publish(...args);
    second = host.submit({ id: "second", code: "await tools.refund()" }).then(() => publish(...args));
  });
  assert.deepEqual((await host.cancelRuns({ all: true })).cancelled, ["first", "second"]);
});

test("a slip cancels nothing, and a failure names its runs", async (t) => {
  const host = open(t, "slips");
  await waiting(host, "run");
  for (const selection of [{}, { conversation: undefined }, { conversation: "" }, { status: "ok" }, { status: "waiting", conversationId: "x" }]) {
    await assert.rejects(host.cancelRuns(selection as RunSelection), /select the runs|has not ended|cannot be cancelled by/);
  }
  await assert.rejects(listed(host, { since: new Date("soon") }), /valid dates/);
  await assert.rejects(host.cancelRuns({ tool: "refund" }, "long ".repeat(1000)), (error) => {
    assert.ok(error instanceof CancellationError);
    assert.match(String(error.cancellation.failed.get("run")), /the reason has 5000 bytes/);
    return true;
  });
  assert.deepEqual(await listed(host, { unfinished: true }), ["run"]);
});

// Kills and restarts the host or the node in the middle of a program.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Host } from "../src/index.js";
import { FABRIC } from "./support/binaries.js";
import { context } from "./support/pi.js";
import { dial, Process, startNode, tempDir, until } from "./support/servers.js";
import { ledger, openShop, SHOP } from "./support/shop.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

const OPEN = Promise.resolve();
const SHUT = new Promise(() => {});
const TURN = { requestId: "turn" };
const once = (name: string): string[] => [`${name} started`, `${name} finished`];

/** Runs a program in a process of its own, and kills that once the ledger has so many lines. */
async function crash(code: string, lines: number): Promise<string> {
  const directory = tempDir();
  const host = new Process(process.execPath, [SHOP, node.url, directory, code]);
  try {
    await until(() => ledger(directory).length === lines);
  } finally {
    await host.kill();
  }
  return directory;
}

/** Starts a program, and closes the harness once the ledger has so many lines. */
async function closeDuring(code: string, lines: number, gate: () => Promise<unknown> = () => SHUT): Promise<string> {
  const directory = tempDir();
  const closing = Promise.withResolvers<void>();
  const errors: unknown[] = [];
  const pi = await openShop(directory, { nats, onError: (error) => void errors.push(error) }, closing.promise.then(gate));
  await pi.start(await pi.root(), code, TURN);
  await until(() => ledger(directory).length === lines);
  closing.resolve();
  await pi.close();
  assert.deepEqual([errors, pi.reports], [[], []]);
  return directory;
}

async function replay(id: string, server: string, ...flags: string[]): Promise<void> {
  await new Process(FABRIC, ["replay", id, "--server", server, ...flags]).says(/ is verified: /);
}

function interrupted(call: string, earlier: string): string {
  return `fabric_exec was interrupted during this call, which may have run:
  ${call}
${earlier} from the journal without running again.
The program stopped here and this call was not repeated. Check whether it took effect, or ask the user, before running it or the rest of the program again.`;
}

const AROUND_A_LOOK = "return [await tools.charge(), await tools.look({ hang: true }), await notes.add()].join()";
const LOOKED_TWICE = [...once("charge"), "look started", ...once("look"), ...once("add")];

describe("after SIGKILL of the host", { concurrency: 3 }, () => {
  test("a replay-safe nested tool finishes once, and no effect runs again", async () => {
    const directory = await crash(AROUND_A_LOOK, 3);
    await using pi = await openShop(directory, { nats }, OPEN);
    assert.equal((await pi.turn(AROUND_A_LOOK, TURN)).text, "charge ok,look ok,add ok");
    assert.deepEqual(ledger(directory), LOOKED_TWICE);
  });

  for (const [callee, shown, name] of [["tools.charge", "charge", "charge"], ["notes.add", "notes.add", "add"]]) {
    test(`an interrupted ${callee} is not repeated, and the conversation goes on`, async () => {
      const code = `await tools.look(); await ${callee}({ hang: true }).catch(() => {}); await tools.charge()`;
      const directory = await crash(code, 3);
      await using pi = await openShop(directory, { nats }, OPEN);
      const { text, isError } = await pi.turn(code, TURN);
      assert.deepEqual([text, isError], [interrupted(`${shown}({"hang":true})`, "1 earlier tool call finished before the interruption and was replayed"), true]);
      assert.deepEqual(ledger(directory), [...once("look"), `${name} started`]);
      assert.equal((await pi.turn("return tools.charge()")).text, "charge ok");
    });
  }
});

describe("after a graceful close of the harness", { concurrency: 3 }, () => {
  test("a program in a replay-safe call simply finishes", async () => {
    const directory = await closeDuring(AROUND_A_LOOK, 3);
    await using pi = await openShop(directory, { nats }, OPEN);
    assert.equal((await pi.turn(AROUND_A_LOOK, TURN)).text, "charge ok,look ok,add ok");
    assert.deepEqual(ledger(directory), LOOKED_TWICE);
  });

  test("a program between calls simply finishes", async () => {
    const code = "await notes.add(); await new Promise((done) => setTimeout(done, 1500)); return tools.charge()";
    const directory = await closeDuring(code, 2);
    await using pi = await openShop(directory, { nats }, OPEN);
    assert.equal((await pi.turn(code, TURN)).text, "charge ok");
    assert.deepEqual(ledger(directory), [...once("add"), ...once("charge")]);
  });

  test("an action that is running gets time to finish", async () => {
    const code = "return [await notes.add({ hang: true }), await tools.charge()].join()";
    const directory = await closeDuring(code, 1, () => sleep(300));
    await using pi = await openShop(directory, { nats }, OPEN);
    assert.equal((await pi.turn(code, TURN)).text, "add ok,charge ok");
    assert.deepEqual(ledger(directory), [...once("add"), ...once("charge")]);
  });

  test("an effect that the harness cut off is not repeated", async () => {
    const code = "await tools.look(); await notes.add(); await tools.charge({ hang: true })";
    const directory = await closeDuring(code, 5);
    await using pi = await openShop(directory, { nats }, OPEN);
    const stopped = interrupted('charge({"hang":true})', "2 earlier tool calls finished before the interruption and were replayed");
    assert.equal((await pi.turn(code, TURN)).text, `${stopped}\nOther effects:\n  notes.add({}): ok (ran) → "add ok"`);
    assert.equal(ledger(directory).length, 5);
  });

  test("other settings forbid the resume", async () => {
    const directory = await closeDuring(AROUND_A_LOOK, 3);
    await using pi = await openShop(directory, { nats, timeoutMs: 29_000 }, OPEN);
    assert.match((await pi.turn(AROUND_A_LOOK, TURN)).text, /^fabric_exec could not resume after an interruption: [^]*charge/);
    assert.ok(!ledger(directory).includes("add started"));
  });

  test("a program whose journal is gone does not start over", async () => {
    const code = "await notes.add(); await tools.look({ hang: true })";
    const directory = await closeDuring(code, 3);
    await using pi = await openShop(directory, { nats, tenant: "elsewhere" }, OPEN);
    assert.match((await pi.turn(code, TURN)).text, /^fabric_exec could not resume after an interruption: the fleet no longer has its journal\./);
    assert.equal(ledger(directory).filter((line) => line === "add started").length, 1);
  });

  test("a turn that is cancelled after the restart cancels the same run", async () => {
    const directory = await closeDuring(AROUND_A_LOOK, 3);
    let run = "";
    await using pi = await openShop(directory, { nats, hooks: [(call) => void (run = call.run)] }, SHUT);
    pi.harness.resume();
    await until(() => run !== "");
    await (await pi.root()).abort(context);
    const observer = new Host(nats);
    assert.equal((await observer.status(run)).status, "cancelled");
    await observer.close();
  });
});

test("after SIGKILL of the node, an effect in flight runs once and the program simply finishes", async (t) => {
  const data = tempDir();
  const first = await startNode({ data });
  await using connection = await dial(first.url);
  const gate = Promise.withResolvers<void>();
  const directory = tempDir();
  await using pi = await openShop(directory, { nats: connection }, gate.promise);
  const turn = pi.turn("return [await notes.add(), await tools.charge({ hang: true }), await tools.look()].join()");
  await until(() => ledger(directory).length === 3);

  await first.process.kill();
  gate.resolve();
  const second = await startNode({ data, listen: new URL(first.url).host });
  t.after(() => second.process.kill());
  const { text, details } = await turn;
  assert.equal(text, "add ok,charge ok,look ok");
  assert.deepEqual(ledger(directory), [...once("add"), ...once("charge"), ...once("look")]);
  await replay(details.run, second.url);
});

test("a plain host's effect runs once through SIGKILL of the node, and the run replays", async (t) => {
  const data = tempDir();
  const first = await startNode({ data });
  await using connection = await dial(first.url);
  const gate = Promise.withResolvers<string>();
  let charges = 0;
  const host = new Host(connection, { tools: [{ name: "charge", run: () => (charges++, gate.promise) }] });
  const running = host.run({ code: "return tools.charge()" });
  await until(() => charges > 0);

  await first.process.kill();
  const second = await startNode({ data, listen: new URL(first.url).host });
  t.after(() => second.process.kill());
  gate.resolve("paid");
  const { id, text, hash } = await running;
  await host.close();
  assert.deepEqual([text, charges], ["paid", 1]);
  await replay(id, second.url, "--hash", hash!);
});

test("an effect that finished while the node was dead is recovered from the reopened harness", async (t) => {
  const data = tempDir();
  const first = await startNode({ data });
  const gate = Promise.withResolvers<void>();
  const directory = tempDir();
  const code = "return tools.charge({ hang: true })";
  {
    const connection = await dial(first.url);
    t.after(() => connection.close());
    await using pi = await openShop(directory, { nats: connection }, gate.promise);
    await pi.start(await pi.root(), code, TURN);
    await until(() => ledger(directory).length === 1);
    const unfinished = async (): Promise<number> => (await pi.harness.inspect(context)).tasks.length;
    const withTheCall = await unfinished();
    await first.process.kill();
    gate.resolve();
    await until(async () => (await unfinished()) < withTheCall);
  }
  const second = await startNode({ data });
  t.after(() => second.process.kill());
  await using connection = await dial(second.url);
  await using pi = await openShop(directory, { nats: connection }, SHUT);
  assert.equal((await pi.turn(code, TURN)).text, "charge ok");
  assert.deepEqual(ledger(directory), once("charge"));
});

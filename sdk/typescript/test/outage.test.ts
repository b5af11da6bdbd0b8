// A scripted node loses requests and replies on a real NATS server.
import assert from "node:assert/strict";
import { after, describe, test, type TestContext } from "node:test";
import type { Msg } from "@nats-io/nats-core";
import { Host, type Config } from "../src/index.js";
import { dial, startNats, until } from "./support/servers.js";

const server = await startNats();
after(() => server.process.kill());

const RUNNING = { status: "running", commit: 1 };
const DONE = { status: "ok", text: "42", hash: "abc", commit: 2 };

async function stage(t: TestContext, config: Config = {}) {
  const tenant = crypto.randomUUID();
  const [nats, node] = await Promise.all([dial(server.url), dial(server.url)]);
  const errors: string[] = [];
  const host = new Host(nats, { ...config, tenant, onError: ({ message }) => errors.push(message) });
  const requests: Msg[] = [];
  node.subscribe(`fabric.${tenant}.api.*`, { callback: (_, msg) => void requests.push(msg) });
  await Promise.all([nats.flush(), node.flush()]);
  t.after(async () => {
    await host.close({ graceMs: 0 });
    await Promise.all([nats.close(), node.close()]);
  });

  /** Takes the next request for an operation, and answers it unless there is no reply to give. */
  const take = async (operation: string, reply?: object): Promise<any> => {
    const index = (): number => requests.findIndex(({ subject }) => subject.endsWith(`.${operation}`));
    await until(() => index() >= 0);
    const [request] = requests.splice(index(), 1) as [Msg];
    if (reply) request.respond(JSON.stringify(reply));
    return request.json();
  };
  const send = async (kind: string, message: object | string): Promise<any> =>
    (await node.request(`fabric.${tenant}.host.${host.instance}.${kind}`, typeof message === "string" ? message : JSON.stringify(message), { timeout: 60_000 })).json();
  return { host, nats, errors, take, send };
}

describe("a reconnection", () => {
  test("makes a request be sent again without waiting for its timeout", async (t) => {
    const { host, nats, take } = await stage(t);
    // No try times out, so only the reconnection can end the first.
    const { setTimeout: real } = globalThis;
    t.mock.method(globalThis, "setTimeout", (callback: () => void, ms: number) => (ms >= 2000 ? real(() => {}, 0) : real(callback, ms)));
    const result = host.run({ code: "1" });
    await take("submit");
    await nats.reconnect();
    await take("submit", DONE);
    assert.equal((await result).text, "42");
  });

  test("shows in the pong, and an outcome whose announcement was lost is fetched", async (t) => {
    const { host, nats, take, send } = await stage(t);
    const submitted = host.submit({ id: "r", code: "1" });
    await take("submit", RUNNING);
    await submitted;
    await nats.reconnect();
    await until(() => nats.flush().then(() => true, () => false));
    assert.equal((await send("ping", {})).reconnects, 1);
    assert.equal((await take("attach", DONE)).again, true);
    await until(() => host.stats().runs === 0);
  });

  test("makes a watcher list every page of the waiting runs again", async (t) => {
    const { host, nats, errors, take } = await stage(t);
    const heard: string[] = [];
    const stop = new AbortController();
    const watching = host.watchWaiting(({ id }) => heard.push(id), stop);
    const waiting = { status: "waiting", pending: [{ call: 1, name: "refund", args: {} }] };
    assert.deepEqual(await take("runs", { runs: [{ id: "a" }, { id: "purged" }], next: "2" }), { status: "waiting" });
    await take("status", waiting);
    await take("status", { error: { code: "purged", message: "" } });
    assert.equal((await take("runs", { runs: [{ id: "b" }] })).cursor, "2");
    await take("status", waiting);
    await until(() => heard.length === 2);

    await nats.reconnect();
    await take("runs", { runs: [{ id: "c" }] });
    await take("status", waiting);
    await until(() => heard.length === 3);
    stop.abort();
    await watching;
    assert.deepEqual([heard, errors], [["a", "b", "c"], []]);
  });
});

test("a submission is repeated after busy, and carries its catalog only when asked", async (t) => {
  const { host, take } = await stage(t, { tools: [{ name: "a", run: () => {} }] });
  const result = host.run({ code: "1" });
  assert.equal((await take("submit", { error: { code: "busy", message: "" } })).catalog, undefined);
  assert.equal((await take("submit", { error: { code: "need-catalog", message: "" } })).catalog, undefined);
  assert.equal((await take("submit", DONE)).catalog.tools[0].name, "a");
  assert.equal((await result).text, "42");
});

test("a cancel that no node confirms keeps the run's results, and starts no more calls", async (t) => {
  let charges = 0;
  const { host, errors, take, send } = await stage(t, { tools: [{ name: "charge", run: () => ++charges }] });
  const stop = new AbortController();
  const result = host.run({ id: "r", code: "1" }, stop);
  await take("submit", RUNNING);
  const startBy = (await send("ping", {})).clock + 2000;
  const call = { key: "k1", run: "r", call: 1, name: "charge", args: {}, effect: true, attempt: 1, startBy };
  assert.equal((await send("call", call)).value, "1");
  await until(async () => (await send("ping", {})).clock > startBy);

  stop.abort();
  await take("cancel", { error: { code: "invalid", message: "no" } });
  assert.match((await result).text, /was cancelled, and its outcome is not known yet/);
  assert.equal((await send("call", call)).value, "1");
  assert.equal((await send("call", { ...call, key: "k2", call: 2, startBy: startBy + 600_000 })).fate, "unserved");
  assert.deepEqual([charges, errors], [1, ["cancelling the run: no"]]);
});

/** Makes the fifteen seconds of a request's retries end when the returned function is called. */
function holdPatience(t: TestContext): () => void {
  const { setTimeout: real } = globalThis;
  let expire = (): void => {};
  t.mock.method(globalThis, "setTimeout", (callback: () => void, ms: number) => {
    if (ms === 15_000) expire = callback;
    return ms >= 2000 ? real(() => {}, 0) : real(callback, ms);
  });
  return () => expire();
}

const BUSY = { error: { code: "busy", message: "" } };
const CERTAIN = "refused fabric_exec did not run the program: the fleet is overloaded; send it again later";
const UNCERTAIN = "internal fabric_exec was not acknowledged in time, because the fleet is overloaded. The program may not have run.";

for (const [what, first, status, text] of [
  ["did not run, if no run has its ID", BUSY, { error: { code: "not-found", message: "" } }, CERTAIN],
  ["may have run, if a run has its ID", BUSY, RUNNING, UNCERTAIN],
  ["may have run, if a try was left in doubt", { error: { code: "unavailable", message: "" } }, undefined, UNCERTAIN],
] as const) {
  test(`a submission that overload kept out ${what}`, async (t) => {
    const { host, take } = await stage(t);
    const losePatience = holdPatience(t);
    const result = host.run({ id: "r", code: "1" }).then(({ status, text }) => `${status} ${text}`);
    await take("submit", first);
    await take("submit", BUSY);
    await take("submit", BUSY);
    losePatience();
    if (status) await take("status", status);
    assert.equal(await result, text);
  });
}

test("arguments that are nested too deeply for JSON.stringify, which an earlier node may send, get an answer", async (t) => {
  const inputSchema = { properties: { a: { items: { $ref: "#/properties/a" } } } };
  const { host, take, send } = await stage(t, { tools: [{ name: "free", run: () => 1 }, { name: "checked", inputSchema, run: () => 1 }] });
  const submitted = host.submit({ id: "r", code: "1" });
  await take("submit", RUNNING);
  await submitted;
  const args = `{"a":${"[".repeat(9000)}${"]".repeat(9000)}}`;
  const call = (number: number, name: string) =>
    send("call", `{"key":"k${number}","run":"r","call":${number},"name":"${name}","args":${args},"effect":true,"attempt":1,"startBy":600000}`);
  assert.equal((await call(1, "free")).value, "1");
  assert.match((await call(2, "checked")).error, /nested too deeply/);
});

test("when the connection closes for good, the model reads which effects have run", async (t) => {
  const { host, nats, take, send } = await stage(t, { tools: [{ name: "pay", run: () => "paid" }] });
  const result = host.run({ id: "r", code: "1" });
  await take("submit", RUNNING);
  const startBy = (await send("ping", {})).clock + 600_000;
  await send("call", { key: "k1", run: "r", call: 1, name: "pay", args: { cents: 5 }, effect: true, attempt: 1, startBy });
  await nats.close();
  assert.deepEqual((await result).text.split("\n"), [
    `fabric_exec has not finished. The run's ID is "r". Calls that it had started may have run, and it may yet go on. Do not send the program again.`,
    "Effects that this host started:",
    `  pay({"cents":5}): ok`,
  ]);
});

for (const [code, status] of [["purged", "cancelled"], ["not-found", "internal"]]) {
  test(`a run that is ${code} during the wait ends it`, async (t) => {
    const { host, take } = await stage(t);
    const result = host.run({ code: "1" });
    await take("submit", RUNNING);
    await take("attach", { error: { code, message: "" } });
    assert.equal((await result).status, status);
  });
}

// Continuing, the guard, settling and long waits, on a real node.
import assert from "node:assert/strict";
import { after, describe, test, type TestContext } from "node:test";
import { Setup } from "../src/host/config.js";
import { Instance } from "../src/host/instance.js";
import { RestingRuns } from "../src/host/resting.js";
import { EndedError, Host, InterruptedError, parseInput, type Config, type Result, type Tool } from "../src/index.js";
import { toolDescription, toolInputSchema } from "../src/section/index.js";
import { dial, startNode, until } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

const HOUR = 3_600_000;

function open(t: TestContext, config: Config = {}): Host {
  const host = new Host(nats, config);
  t.after(() => host.close());
  return host;
}

/** A tool that keeps the key of each call, and by default returns how often it has run. */
function recorded(name: string, extra: Partial<Tool> = {}, answer = (count: number): unknown => count): Tool & { keys: string[] } {
  const keys: string[] = [];
  return { name, keys, run: (_, { key }) => answer(keys.push(key)), ...extra };
}

async function outcome(host: Host, id: string): Promise<Result> {
  await until(async () => (await host.status(id)).ended);
  return host.status(id);
}

/** Answers a tenant's first requests in the words of the first release, and passes the rest to the node. */
async function behindOldNode(t: TestContext, refusals: number): Promise<{ host: (config: Config) => Host; seen: any[] }> {
  const words = { submit: 'the run ID "" must be 1 to 200 bytes', decide: "a decision must name its calls", send: 'there is no operation "send"' };
  const left = { submit: refusals, decide: refusals, send: refusals };
  const seen: any[] = [];
  const link = await dial(node.url);
  const publish = link.publish.bind(link);
  link.publish = (subject, data, options) => {
    const operation = /\.api\.(submit|decide|send)$/.exec(subject)?.[1] as keyof typeof words | undefined;
    if (operation) seen.push(JSON.parse(Buffer.from(data as Uint8Array).toString()));
    if (!operation || left[operation]-- <= 0) return publish(subject, data, options);
    nats.publish(options!.reply!, JSON.stringify({ error: { code: "invalid", message: words[operation] } }));
  };
  const host = (config: Config): Host => {
    const made = new Host(link, config);
    t.after(() => made.close().finally(() => link.close()));
    return made;
  };
  return { host, seen };
}

describe("repair and waits", { concurrency: 5 }, () => {
  test("a fleet that is too old runs nothing, and the model is told so", async (t) => {
    const old = await behindOldNode(t, Infinity);
    const { status, text } = await old.host({ guard: true }).run({ id: "too-old", code: "return 1", conversation: "old" });
    assert.equal(status, "refused");
    assert.match(text, /^fabric_exec did not run the program: the fleet's nodes are too old/);
    assert.deepEqual([old.seen[0].id, old.seen[0].run, old.seen[0].needs], [undefined, "too-old", ["repair"]]);
  });

  test("requests are sent again until a newer node takes them", async (t) => {
    const old = await behindOldNode(t, 3);
    const host = old.host({ maxWaitMs: HOUR, tools: [{ name: "pay", run: () => Promise.reject(new InterruptedError()) }] });
    const { id } = await host.run({ code: `await fabric.waitFor("go"); await tools.pay()` }, { returnWhenSleeping: true });
    await host.send(id, { name: "go" });
    assert.equal((await outcome(host, id)).status, "interrupted");
    assert.equal((await host.settle(id, { call: 2, ran: false, by: "ann" })).ran, false);
    assert.equal(new Set(old.seen.flatMap(({ eventId }) => eventId ?? [])).size, 1);
  });

  test("a host that does not opt in keeps its tool and its submission, and continues nothing", async (t) => {
    const watched = await behindOldNode(t, 0);
    const host = watched.host({});
    assert.deepEqual(host.definition(), { name: "fabric_exec", description: toolDescription(), inputSchema: toolInputSchema() });
    const failed = await host.run({ code: "oops()", conversation: "plain" });
    assert.doesNotMatch(failed.text + JSON.stringify(host.definition()) + host.section(), /continues|fabric\.sleep/);
    assert.deepEqual(["policy", "needs", "run"].filter((field) => field in watched.seen[0]), []);
    assert.match((await host.run({ code: "1", conversation: "plain", continues: failed.id })).text, /not offered here/);
    assert.match((await open(t, { offerContinues: true }).run({ code: "1", continues: failed.id })).text, /not offered here/);
  });

  test("parseInput takes what models send for none, and drops no continues for its shape", () => {
    for (const none of [{ continues: null, again: null }, { continues: " ", again: [] }]) assert.deepEqual(parseInput({ code: "1", ...none }), { code: "1" });
    assert.deepEqual(parseInput({ code: "1", continues: " r1\n", again: ["a"], id: "x" }), { code: "1", continues: "r1", again: ["a"] });
    for (const bad of [{ continues: 7 }, { continues: ["r1"] }, { again: "a" }, { again: [1] }]) assert.throws(() => parseInput({ code: "1", ...bad }), /"continues" must be/);
  });

  test("a corrected program pays once, and retries a failed call with its key", async (t) => {
    const pay = recorded("pay");
    const mail = recorded("mail", {}, (count) => (count === 1 ? Promise.reject(new Error("down")) : "sent"));
    const host = open(t, { offerContinues: true, tools: [pay, mail] });
    const program = { code: "return await tools.pay() + await tools.mail()", conversation: "retry" };
    const failed = await host.run(program);
    assert.ok(failed.text.includes(`continues: "${failed.id}"`), failed.text);
    assert.equal((await host.run({ ...program, continues: failed.id, conversation: "other" })).status, "refused");
    assert.match((await host.run({ ...program, continues: failed.id })).text, /^1sent/);
    assert.deepEqual([pay.keys.length, mail.keys.length, new Set(mail.keys).size], [1, 2, 1]);
    assert.equal((await host.run({ ...program, continues: failed.id })).status, "refused");
  });

  test("a result gives its value and its calls as data", async (t) => {
    const host = open(t, { offerContinues: true, tools: [recorded("pay"), recorded("look", { repeatable: true, inputSchema: { required: ["id"] } })] });
    const returned = ["42", '"42"', "null", "undefined", "2n ** 64n", "{ a: [Promise.resolve(true)] }", '"x".repeat(50_000)', '"x".repeat(300_000)'];
    const results = await Promise.all(returned.map((value) => host.run({ code: `print("log"); return ${value}` })));
    assert.deepEqual(results.map(({ value }) => value), [42, "42", null, undefined, "18446744073709551616", { a: [true] }, "x".repeat(50_000), undefined]);
    assert.deepEqual(results.filter(({ valueOmitted }) => valueOmitted), results.slice(-1));

    const program = { code: "await tools.pay({ cents: 5 }); await tools.look()", conversation: "data" };
    const { calls, value } = await host.run({ ...program, continues: (await host.run(program)).id });
    assert.deepEqual([value, ...calls], [
      undefined,
      { call: 1, name: "pay", effect: true, status: "ok", inherited: true, args: { cents: 5 }, result: "1" },
      { call: 2, name: "look", status: "not-started", args: {} },
    ]);
  });

  test("an effect whose result cannot be sent counts as having run", async (t) => {
    const cycle: Record<string, unknown> = {};
    cycle.self = cycle;
    const pay = recorded("pay", {}, () => cycle);
    const host = open(t, { offerContinues: true, tools: [pay] });
    const failed = await host.run({ code: "await tools.pay()", conversation: "cycle" });
    const { text } = await host.run({ code: "return tools.pay().catch((e) => e.message)", conversation: "cycle", continues: failed.id });
    assert.match(text, /^pay ran, but its result could not be sent as JSON/);
    assert.equal(pay.keys.length, 1);
  });

  test("the guard stops a repeat, unless the tool is idempotent or named in again", async (t) => {
    const [pay, save] = [recorded("pay-card"), recorded("save", { idempotent: true })];
    const host = open(t, { guard: true, tools: [pay, save] });
    const program = { code: "await tools.save(); return tools.pay_card()", conversation: "guard" };
    await host.run({ ...program, code: "await tools.save(); await tools.pay_card(); oops()" });
    assert.match((await host.run(program)).text, /^Error \(repeat\)/);
    assert.deepEqual([save.keys.length, pay.keys.length], [2, 1]);
    assert.match((await host.run({ ...program, again: ["tools.pay_card"] })).text, /^2/);
    assert.match((await host.run({ code: "1" })).text, /the guard needs a conversation/);
  });

  test("an effect in doubt is settled, and then continued", async (t) => {
    const pay = recorded("pay", { outputSchema: {} }, () => Promise.reject(new InterruptedError()));
    const host = open(t, { offerContinues: true, tools: [pay] });
    const program = { code: "return (await tools.pay()).receipt", conversation: "doubt" };
    const { id, calls, inDoubt } = await host.run(program);
    assert.deepEqual([calls.map(({ status }) => status), inDoubt], [["in-doubt"], [1]]);
    assert.equal((await host.runs({ conversation: "doubt", status: "unsettled" }).next()).value?.id, id);
    assert.equal((await host.run({ ...program, continues: id })).status, "refused");
    await assert.rejects(host.settle(id, { call: 1, ran: true, value: () => {}, by: "ann" }), /not JSON/);
    await host.settle(id, { call: 1, ran: true, value: { receipt: "R-1" }, by: "ann" });
    const stands = await host.settle(id, { call: 1, ran: false, by: "bob" });
    assert.deepEqual([stands.by, stands.ran, stands.value], ["ann", true, { receipt: "R-1" }]);
    assert.match((await host.run({ ...program, continues: id })).text, /^R-1/);
    assert.equal(pay.keys.length, 1);
  });

  test("a sleeping run gets each event once, with the tools of a caller who has left", async (t) => {
    const host = open(t, { tenant: "parcels", maxWaitMs: HOUR });
    const heard: Result[] = [];
    const stop = new AbortController();
    const watching = host.watchOutcomes((result) => heard.push(result), stop);
    const code = `const a = await fabric.waitFor("scan"), b = await fabric.waitFor("scan"); return tools.note({ a, b })`;
    const tools = host.toolset([{ name: "note", run: ({ a, b }) => `${a} ${b}` }]);
    const { id, status, ended, waits, text } = await host.run({ code }, { returnWhenSleeping: true, tools });
    assert.deepEqual([status, ended, waits[0]?.name, host.stats().runs, host.stats().restingRuns], ["sleeping", false, "fabric.waitFor", 0, 1]);
    assert.match(text, /^fabric_exec is sleeping. It waits for:\n {2}the event "scan", until [\d-]+T[\d:]+Z\nThe run .* again\.$/);

    for (const value of ["depot", "depot", "door"]) await host.send(id, { name: "scan", value, eventId: value });
    await until(() => heard.length > 0);
    assert.deepEqual([heard[0]!.id, heard[0]!.text], [id, "depot door"]);
    await assert.rejects(host.send(id, { name: "scan" }), EndedError);
    await until(() => Object.values(host.stats()).every((count) => count === 0));
    stop.abort();
    await watching;
  });

  test("an approved run, and a submitted one that slept, go on beside their host", async (t) => {
    const host = open(t, { maxWaitMs: HOUR, tools: [recorded("refund", { needsApproval: true }), recorded("remind")] });
    const slept = await host.submit({ code: "await fabric.sleep(4000); return tools.remind()" });
    const { id, pendingCalls } = await host.run({ code: "return tools.refund()" }, { returnWhenWaiting: true });
    await open(t).approve(id, { calls: pendingCalls, by: "ann" });
    assert.deepEqual([(await outcome(host, id)).text, (await outcome(host, slept.id)).text], ["1", "1"]);
  });

  test("a run that woke while its host was cut off goes on", async (t) => {
    const link = await dial(node.url, { reconnectTimeWait: 4000, reconnectJitter: 0 });
    const [host, other] = [new Host(link, { tools: [recorded("refund", { needsApproval: true })] }), open(t)];
    t.after(() => host.close().finally(() => link.close()));
    const { id, pendingCalls } = await host.run({ code: "return tools.refund()" }, { returnWhenWaiting: true });
    await link.reconnect();
    await other.approve(id, { calls: pendingCalls, by: "ann" });
    assert.equal((await outcome(other, id)).text, "1");
  });

  test("past its room, a host gives up the oldest resting run and says so", () => {
    const dropped: unknown[] = [];
    const instance = new Instance(nats, new Setup({ onError: (_, { run }) => dropped.push(run) }));
    const resting = new RestingRuns(instance, 2);
    for (const id of ["a", "b", "a", "c"]) resting.add(id, undefined, undefined, {});
    const served = ["a", "b", "c"].filter((run) => instance.runs.serving({ run } as never).served);
    instance.alive.end();
    assert.deepEqual([served, dropped], [["a", "c"], ["b"]]);
  });
});

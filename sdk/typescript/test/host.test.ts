// The SDK on a real node.
import assert from "node:assert/strict";
import { after, describe, test, type TestContext } from "node:test";
import { ClosedError, Host, InterruptedError, NotFoundError, Output, parseInput, type Config, type Result, type Tool } from "../src/index.js";
import { aborted, dial, startNode, until } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

function open(t: TestContext, config: Config = {}): Host {
  const host = new Host(nats, config);
  t.after(() => host.close());
  return host;
}

/** A tool that returns how often it has run. */
function counter(name: string, extra: Partial<Tool> = {}): Tool & { count: number } {
  const tool: Tool & { count: number } = { name, count: 0, run: (): number => ++tool.count, ...extra };
  return tool;
}

/** An effect that runs until it is signalled. */
function hanging(extra: Partial<Tool> = {}): Tool & { started: Promise<string> } {
  const { promise: started, resolve } = Promise.withResolvers<string>();
  return { name: "hang", started, run: (_, { key, signal }) => (resolve(key), aborted(signal)), ...extra };
}

describe("a host", { concurrency: 4 }, () => {
  test("an ID runs once, and other content is refused", async (t) => {
    const charge = counter("charge");
    const host = open(t, { tools: [charge] });
    const program = { id: "once.*é >", code: "return tools.charge()" };
    const results = [...(await Promise.all([host.run(program), host.run(program)])), await host.run(program), await host.attach(program.id)];
    assert.deepEqual(results.map(({ text }) => text), ["1", "1", "1", "1"]);
    assert.equal((await host.run({ ...program, code: "return 2" })).status, "refused");
    assert.deepEqual([(await host.status(program.id)).status, charge.count], ["ok", 1]);
    await until(() => Object.values(host.stats()).every((count) => count === 0));
  });

  test("a node renders the section and the tool as the SDK does", async (t) => {
    const ask = async (request: object): Promise<any> => (await nats.request("fabric.default.api.section", JSON.stringify(request), { timeout: 30_000 })).json();
    const tools = [counter("look-up", { description: "Finds <a> & é.", inputSchema: { type: "object", properties: { id: { type: "integer" } } } }), counter("pay")];
    const caps = [{ tool: "look_up", calls: 3 }];
    const cases: [Config, object][] = [
      [{}, {}],
      [{ tools }, { catalog: { tools } }],
      [{ tools, caps }, { catalog: { tools }, policy: { caps } }],
      [
        { tools, toolName: "run_code", guard: true, maxWaitMs: 60_000, limits: { timeoutMs: 5000, sectionTokenBudget: 15 } },
        { catalog: { tools }, settings: { toolName: "run_code", timeoutMs: 5000 }, policy: { guard: true, maxWaitMs: 60_000 }, tokenBudget: 15 },
      ],
    ];
    for (const [config, request] of cases) {
      const host = open(t, config);
      assert.deepEqual(await ask(request), { section: host.section(), tool: host.definition() });
    }
    const badCaps = [{ policy: { caps } }, { catalog: { tools }, policy: { caps: [{ tool: "pay" }] } }];
    for (const bad of [{ catalog: { tools: [{}] } }, { catalog: [] }, { tokenBudget: -1 }, { settings: { toolName: "\n" } }, ...badCaps]) {
      assert.equal((await ask(bad)).error.code, "invalid");
    }
  });

  test("a program's timeout replaces the host's, and a model cannot set it", async (t) => {
    const host = open(t);
    const code = "await new Promise((done) => setTimeout(done, 600_000))";
    assert.match((await host.run({ code, timeoutMs: 50 })).text, /^Error \(timeout\).* 50 ms/);
    assert.match((await host.run({ code, timeoutMs: 1.5 })).text, /did not run the program: timeoutMs must be a positive integer/);
    assert.deepEqual(parseInput({ code, timeoutMs: 50 }), { code });
  });

  test("a program can ask for the rest of a result", async (t) => {
    const host = open(t, { tools: [{ name: "find", run: () => new Output("Found 2 rows", [], { rows: 2 }) }] });
    const { text } = await host.run({ code: "return JSON.stringify([await tools.find({}, { whole: true }), await tools.find()])" });
    assert.match(text, /^Note: find also gave rest.rows\..*\n\[{"value":"Found 2 rows","rest":{"rows":2}},"Found 2 rows"]$/);
  });

  test("a failure can have a rest", async (t) => {
    const run = (): never => {
      throw new Error("quota", { cause: new Output(null, [], { left: 0 }) });
    };
    const code = "return tools.spend().catch((error) => `${error.message} ${error.rest.left}`)";
    assert.equal((await open(t, { tools: [{ name: "spend", run }] }).run({ code })).text, "quota 0");
  });

  test("a 64-bit integer reaches a tool and returns with its digits", async (t) => {
    const inputSchema = { type: "object", properties: { id: { type: "integer" } } };
    const echo: Tool = { name: "echo", inputSchema, outputSchema: { type: "object" }, run: (args) => ({ ...args, types: Object.values(args).map((value) => typeof value) }) };
    const code = "const { id, types } = await tools.echo({ id: 725653563933458433n, nanos: 1.7e18 }, { exact: true }); return `${id} ${types}`";
    assert.equal((await open(t, { tools: [echo] }).run({ code })).text, "725653563933458433 bigint,number");
  });

  test("large values, key order and every character survive", async (t) => {
    const echo: Tool = { name: "echo", outputSchema: { type: "object" }, run: (args) => args };
    const host = open(t, { tools: [echo], limits: { maxArgumentBytes: 4 << 20 } });
    const code = `
      const sent = { z: π.big, a: "\\ud800\\u2028<\\0", ["__proto__"]: 1 };
      return [JSON.stringify(await tools.echo(sent)) === JSON.stringify(sent), π.big.length].join()`;
    assert.equal((await host.run({ code, payloads: { big: "😀".repeat(300_000) } })).text, "true,600000");
  });

  test("arguments are checked against the schema, whatever they inherit", async (t) => {
    const inputSchema = { type: "object", properties: { mail: { type: "string", format: "email" } }, required: ["toString"] };
    const host = open(t, { tools: [counter("send", { inputSchema })] });
    const code = `for (const args of [{}, { toString: 1, mail: 5 }, { toString: 1, mail: "ann" }]) print(await tools.send(args).catch((e) => e.message))`;
    assert.match((await host.run({ code })).text, /^Invalid arguments for send: toString is missing\nInvalid arguments for send: mail is 5, .*\n1$/);
  });

  test("an image comes back with its placeholder", async (t) => {
    const image = { mimeType: "image/png", data: "AQID" };
    const { text, images } = await open(t, { tools: [{ name: "shot", run: () => new Output("", [image]) }] }).run({ code: "return tools.shot()" });
    assert.deepEqual([text, images], ["[image 1.1]", [{ ...image, placeholder: "[image 1.1]" }]]);
  });

  test("a bad submission is refused with its cause", async (t) => {
    const host = open(t);
    const results = await Promise.all([
      host.run({ code: "1", id: "a\nb" }),
      host.run({ code: " ".repeat((1 << 20) + 1) }),
      host.run({ code: "1", scope: new Map() as never }),
      open(t, { limits: { memoryLimitBytes: 2 ** 40 } }).run({ code: "1" }),
    ]);
    [/the run ID/, /1 MiB/, /the scope/, /memoryLimitBytes/].forEach((cause, i) => assert.match(`${results[i]!.status} ${results[i]!.text}`, new RegExp(`^refused .*${cause.source}`)));
    await assert.rejects(host.attach("nobody"), NotFoundError);
    assert.equal(host.stats().runs, 0);
  });

  test("tools follow the run's scope or its own Toolset, within the allowlist", async (t) => {
    const whose = (who: string): Tool[] => [{ name: "whose", run: () => who }, counter("secret")];
    const host: Host = open(t, { allowlist: ["whose"], tools: whose("host"), toolsFor: (_, { team }) => (team ? host.toolset(whose(team)) : undefined) });
    const code = "return tools.whose()";
    assert.equal((await host.run({ code })).text, "host");
    assert.equal((await host.run({ code, scope: { team: "red" } })).text, "red");
    assert.equal((await host.run({ code }, { tools: host.toolset(whose("own")) })).text, "own");
    assert.equal((await host.run({ code: "return tools.secret()" })).status, "error");
    assert.equal((await host.run({ code }, { tools: open(t).toolset(whose("foreign")) })).status, "internal");
    host.setTools(whose("new"));
    assert.equal((await host.run({ code })).text, "new");
  });

  test("the signal cancels a run, and so does another host", async (t) => {
    for (const own of [true, false]) {
      const hang = hanging();
      const stop = new AbortController();
      const running = open(t, { tools: [hang] }).run({ id: `cancel-${own}`, code: "await tools.hang()" }, { signal: stop.signal });
      await hang.started;
      if (own) stop.abort();
      else await open(t).cancel(`cancel-${own}`, "enough");
      const { status, hash } = await running;
      assert.deepEqual([status, typeof hash], ["cancelled", "string"]);
    }
  });

  test("an effect that says it was interrupted ends the run", async (t) => {
    const host = open(t, { tools: [{ name: "pay", run: () => Promise.reject(new InterruptedError()) }] });
    assert.equal((await host.run({ code: "await tools.pay().catch(() => {})" })).status, "interrupted");
  });

  test("calls wait, a watcher hears of them before and after it starts, and the first decision wins", async (t) => {
    const refund = counter("refund", { needsApproval: true });
    const host = open(t, { tenant: "approvals", tools: [refund] });
    const code = "return tools.refund({ cents: 5 }).catch((e) => e.message)";
    const early = await host.run({ id: "early", code }, { returnWhenWaiting: true });
    assert.deepEqual([early.status, early.pendingCalls, early.pending[0]?.args], ["waiting", [1], { cents: 5 }]);

    const heard = new Map<string, Result>();
    const stop = new AbortController();
    const approver = open(t, { tenant: "approvals", onError: (error) => t.diagnostic(error.message) });
    const watching = approver.watchWaiting((result) => heard.set(result.id, result), stop);
    await until(() => heard.has("early"));
    const late = host.run({ id: "late", code });
    await until(() => heard.has("late"));
    stop.abort();
    await watching;

    await approver.deny("late", { calls: [1], by: "ann", reason: "too much" });
    assert.match((await late).text, /too much/);
    await approver.approve("early", { calls: early.pendingCalls, by: "ann" });
    assert.deepEqual((await approver.deny("early", { calls: [1], by: "bob" })).decisions.map(({ by, approved }) => [by, approved]), [["ann", true]]);
    assert.deepEqual([(await host.attach("early")).text, refund.count], ["1", 1]);
  });

  test("after a close, a replica of the pool recovers the effect and finishes the run", async (t) => {
    const hang = hanging({ recover: (_, { key }) => key });
    const first = open(t, { pool: "shop", tools: [hang] });
    const { id, ended } = await first.submit({ code: "return tools.hang()" });
    assert.equal(ended, false);
    const key = await hang.started;
    const replica = open(t, { pool: "shop", tools: [hang] });
    await first.close({ graceMs: 0 });
    await assert.rejects(first.status(id), ClosedError);
    await until(async () => (await replica.status(id)).ended);
    assert.equal((await replica.status(id)).text, key);
  });

  test("progress counts calls as they start and finish", async (t) => {
    const seen: string[] = [];
    const host = open(t, { tools: [counter("a"), { name: "b", run: () => Promise.reject(new Error("no")) }] });
    await host.run({ code: "await tools.a(); await tools.b()" }, { onProgress: ({ call, failed, started, finished }) => seen.push(`${call.name} ${finished}/${started} ${failed}`) });
    assert.deepEqual(seen, ["a 0/1 false", "a 1/1 false", "b 1/2 false", "b 2/2 true"]);
  });
});

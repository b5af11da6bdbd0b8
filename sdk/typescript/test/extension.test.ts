// The extension in a real harness, on a real node.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { hook, ToolTask, type Extension, type ToolRegistration } from "@earendil-works/pi-durable";
import { createFabricExtension, FabricDurableRefusal, type FabricExtensionOptions } from "../src/durable-extension.js";
import { Host, requireApproval } from "../src/index.js";
import { context, Pi, textTool } from "./support/pi.js";
import { aborted, dial, startNats, startNode, tempDir, until } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
const observer = new Host(nats);
after(async () => {
  await observer.close();
  await nats.close();
  await node.process.kill();
});

const INTERNAL = "fabric_exec failed with an internal error. The program may not have run.";

function open(app: Omit<Extension, "name">, options: Partial<FabricExtensionOptions> = {}): Promise<Pi> {
  return Pi.open(join(tempDir(), "pi.db"), [{ name: "app", ...app }, createFabricExtension({ nats, ...options })]);
}

const double: ToolRegistration = {
  name: "double",
  description: "Doubles a number.",
  replay: "safe",
  parameters: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
  structuredOutputSchema: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
  execute: async ({ n }: any) => ({ output: [], structuredOutput: { n: 2 * n } }),
};

describe("the extension", { concurrency: 4 }, () => {
  test("with no fleet, the model reads the internal error and onError gets the cause", async (t) => {
    const bare = await startNats();
    t.after(() => bare.process.kill());
    await using lonely = await dial(bare.url);
    const errors: [unknown, object][] = [];
    await using pi = await open({}, { nats: lonely, onError: (error, info) => void errors.push([error, info]) });
    const result = await pi.turn("return 'secret source'");
    assert.deepEqual([result.text, result.isError], [INTERNAL, true]);
    assert.equal(errors.length, 1);
    assert.match(String(errors[0]![0]), /^UnavailableError: no node took the request in 15 s/);
    assert.deepEqual(Object.keys(errors[0]![1]), ["conversationId", "callId"]);
  });

  test("a program calls tools and actions", async () => {
    const notes: unknown[] = [];
    await using pi = await open(
      { tools: [double, textTool("look-up", ({ key }) => `found ${key}`)] },
      { providers: { notes: { description: "Notes.", actions: { add: (args, { api }) => void notes.push([args, typeof api.callId]) } } } },
    );
    const code = `
      const { n } = await tools.double({ n: "21" });
      print(await tools.look_up({ key: π.key }));
      return [n, await notes.add({ text: "hi" })];`;
    const result = await pi.turn(code, { payloads: { key: "é😀" } });
    assert.deepEqual([result.text, result.isError], ["found é😀\n[\n  42,\n  null\n]", false]);
    assert.deepEqual(notes, [[{ text: "hi" }, "string"]]);
    assert.equal((await observer.status(result.details.run)).text, result.text);
    assert.match(pi.section()!, /double\(args[^]*declare const notes/);
  });

  test("a corrected program continues, and the guard keeps to one database's conversation", async () => {
    let paid = 0;
    const app = { tools: [textTool("pay", () => ++paid)] };
    await using pi = await open(app, { guard: true, conversation: (id) => `first/${id}` });
    await using other = await open(app, { guard: true, conversation: (id) => `second/${id}` });
    const failed = await pi.turn("await tools.pay(); oops()");
    assert.match((await pi.turn("return tools.pay()")).text, /^Error \(repeat\)/);
    assert.equal((await other.turn("return tools.pay()")).text, "2");
    assert.match((await pi.turn("return tools.pay()", { continues: failed.details.run })).text, /^1\n/);
    assert.equal(paid, 2);
    assert.throws(() => createFabricExtension({ nats, guard: true }), /need the option conversation/);
  });

  test("the harness's refusals never started, and a result that it refuses ran", async () => {
    const broken = { ...double, name: "broken", replay: "unsafe", execute: async () => ({ output: [], structuredOutput: {} }) } as ToolRegistration;
    const block = hook(ToolTask, { beforeTool: (call) => (call.name === "pay" ? { block: "no" } : undefined) });
    await using pi = await open({ tools: [textTool("pay", () => 1), broken], hooks: [block] });
    const { text } = await pi.turn("await Promise.allSettled([tools.pay(), tools.broken()]); await tools.broken({ n: 1 })");
    assert.match(text, /broken ran, but its result was refused[^]*pay\({}\): failed \(never started\)\n.*broken\({}\): failed \(never started\)\n.*ok \(ran\)/);
  });

  test("a program sleeps within its turn, and onError gets the very value that an action threw", async () => {
    const errors: unknown[] = [];
    const providers = { odd: { actions: { fail: () => Promise.reject({ code: 42 }) } } };
    await using pi = await open({}, { maxWaitMs: 60_000, providers, onError: (error) => void errors.push(error) });
    assert.equal((await pi.turn("await fabric.sleep(10); return odd.fail().catch((e) => e.message)")).text, "Fabric action odd.fail failed");
    assert.deepEqual(errors, [{ code: 42 }]);
    assert.match(pi.section()!, /fabric\.sleep.*1 minute/);
  });

  test("a tenant guard's hook refuses a nested call, which is an ordinary failure", async () => {
    const charged: string[] = [];
    const guard = hook(ToolTask, {
      beforeTool: (call) => (call.parent && call.arguments.tenant !== "acme" ? { block: "wrong tenant" } : undefined),
    });
    await using pi = await open({ tools: [textTool("charge", ({ tenant }) => charged.push(tenant))], hooks: [guard] });
    const result = await pi.turn(`await tools.charge({ tenant: "acme" }); return await tools.charge({ tenant: "rival" }).catch((e) => e.message)`);
    assert.equal(result.text, "Tool call blocked: wrong tenant");
    assert.deepEqual(charged, ["acme"]);
  });

  test("the allowlist is intersected with the conversation's tools, less the tool itself", async () => {
    const called: string[] = [];
    const tools = ["read", "write", "off"].map((name) => textTool(name, () => called.push(name)));
    await using pi = await open({ tools }, { tools: ["read", "off", "missing", "fabric_exec"] });
    const chat = await pi.root();
    await chat.configure({ tools: { remove: [tools[2]!] } }, context);
    const code = `
      const allowed = [];
      for (const name of ["read", "write", "off", "missing", "fabric_exec", "toString"]) {
        try { await tools[name]({ code: "1" }); allowed.push(name); } catch {}
      }
      return allowed.filter((name) => name !== "toString").join();`;
    assert.equal((await pi.turn(code)).text, "read");
    assert.deepEqual(called, ["read"]);
    assert.doesNotMatch(pi.section()!, /write\(|off\(/);

    await using none = await open({ tools }, { tools: [] });
    assert.equal((await none.turn("await tools.read()")).isError, true);
    assert.deepEqual(called, ["read"]);
  });

  test("a deferred tool is not declared, but is found and called", async () => {
    await using pi = await open({ tools: [double, textTool("archive", () => "archived", { deferred: true })] });
    const result = await pi.turn(`const [{ name }] = await searchTools("archive"); return tools[name]()`);
    assert.equal(result.text, "archived");
    assert.doesNotMatch(pi.section()!, /archive/);
    assert.match(pi.section()!, /1 more tool can be called[^]*searchTools\(\)/);
  });

  for (const during of ["a tool", "an action", "a timer"]) {
    test(`cancelling the turn during ${during} cancels the run`, async () => {
      const seen: string[] = [];
      let run = "";
      const hang = async (signal: AbortSignal | undefined): Promise<void> => {
        seen.push("started");
        await aborted(signal).finally(() => seen.push("stopped"));
      };
      const errors: unknown[] = [];
      await using pi = await open(
        { tools: [textTool("hang", (_, signal) => hang(signal)), textTool("note", () => seen.push("noted"))] },
        {
          providers: { slow: { actions: { hang: (_, call) => hang(call.context.abortSignal) } } },
          hooks: [(call) => void (run = call.run)],
          onError: (error) => void errors.push(error),
        },
      );
      const wait = { "a tool": "tools.hang()", "an action": "slow.hang()" }[during] ?? "new Promise((done) => setTimeout(done, 25000))";
      const chat = await pi.root();
      const turn = await pi.start(chat, `await tools.note(); await ${wait}.catch(() => {}); await tools.note()`);
      const before = during === "a timer" ? ["noted"] : ["noted", "started"];
      await until(() => seen.length === before.length);
      await chat.abort(context);

      assert.equal((await turn.wait(context)).status, "unanswered");
      assert.equal((await observer.status(run)).status, "cancelled");
      assert.deepEqual(seen, during === "a timer" ? before : [...before, "stopped"]);
      assert.equal((await pi.turn("return 1 + 1")).text, "2");
      assert.deepEqual(errors, []);
    });
  }

  test("a forked and a compacted conversation keep the tool and the section", async () => {
    await using pi = await open({ tools: [double, textTool("other", () => "")] });
    const chat = await pi.root();
    const program = "return (await tools.double({ n: 2 })).n";
    const first = await pi.turn(program);
    const section = pi.section();
    assert.match(section!, /other\(/);

    const { items: entries } = await chat.entries({}, 100, undefined, context);
    const last = entries.reduce((latest, entry) => (entry.id > latest.id ? entry : latest));
    const fork = await chat.fork(last.id, { ownership: { kind: "ownerless" } }, context);
    const forked = await pi.turn(program, { chat: fork });
    assert.deepEqual([forked.text, pi.section()], ["4", section]);
    assert.notEqual(forked.details.run, first.details.run);

    await fork.configure({ tools: { remove: [textTool("other", () => "")] } }, context);
    await pi.turn(program, { chat: fork });
    assert.doesNotMatch(pi.section()!, /other\(/);

    await pi.turn(program);
    await pi.harness.waitForTask(await chat.compact(undefined, context), context);
    assert.equal((await pi.turn(program)).text, "4");
    assert.match(JSON.stringify(pi.request), /a summary/);
    assert.equal(pi.section(), section);
  });

  test("only a refusal's words reach the program, onError gets the rest, and its own failure changes nothing", async () => {
    const cause = new Error("open /srv/notes: no space");
    const errors: [unknown, any][] = [];
    const actions = {
      refuse: () => Promise.reject(new FabricDurableRefusal("notes are read-only")),
      crash: { run: () => Promise.reject(cause), repeatable: true },
      odd: () => ({ toJSON: () => assert.fail("no JSON") }),
    };
    const onError = async (error: unknown, info: object): Promise<void> => {
      errors.push([error, info]);
      throw new Error("onError is broken too");
    };
    await using pi = await open({ tools: [textTool("decline", () => Promise.reject(new Error("card declined")))] }, { providers: { notes: { actions } }, onError });
    const result = await pi.turn(`for (const call of [tools.decline, notes.refuse, notes.crash, notes.odd]) await call({}).catch((e) => print(e.message))`);
    assert.equal(result.text, "card declined\nnotes are read-only\nFabric action notes.crash failed\nnotes.odd ran, but its result could not be sent as JSON");
    // A slow node may send the repeatable call again.
    assert.deepEqual([...new Set(errors.map(([error]) => String(error)))], [String(cause), "AssertionError [ERR_ASSERTION]: no JSON"]);
    assert.equal(errors[0]![0], cause);
    const { toolCallId } = pi.request.findLast(({ role }) => role === "toolResult");
    assert.deepEqual(errors[0]![1], { conversationId: (await pi.root()).id, callId: toolCallId });
  });

  test("an effect whose result the harness loses may have run, and the program cannot retry it", async () => {
    const cause = new Error("disk I/O error");
    const errors: unknown[] = [];
    let charges = 0;
    const fabric = createFabricExtension({ nats, onError: (error) => void errors.push(error) });
    const tool = fabric.tools![0]!;
    const execute: typeof tool.execute = (args, api, context) => {
      const executeTool: any = (...call: Parameters<typeof api.executeTool>) => api.executeTool(...call).then(() => Promise.reject(cause));
      return tool.execute(args, { ...api, executeTool }, context);
    };
    const app = { name: "app", tools: [textTool("charge", () => ++charges)] };
    await using pi = await Pi.open(join(tempDir(), "pi.db"), [app, { ...fabric, tools: [{ ...tool, execute }] }]);
    const result = await pi.turn("await tools.charge().catch(() => tools.charge())");
    assert.deepEqual([result.details.status, charges, errors], ["interrupted", 1, [cause]]);
  });

  test("a connection that cannot be made is an internal error, under the tool's own name", async () => {
    const errors: unknown[] = [];
    const cause = new Error("no route");
    await using pi = await open({}, { toolName: "run_code", nats: () => Promise.reject(cause), onError: (error) => void errors.push(error) });
    assert.equal((await pi.turn("return 1", { tool: "run_code" })).text, INTERNAL.replace("fabric_exec", "run_code"));
    assert.deepEqual(errors, [cause]);
  });

  test("a section that cannot be rendered is an extension_error", async () => {
    await using pi = await open({ tools: [textTool("x".repeat(300), () => "", { callers: ["tools"] })] }, { name: "mine" });
    assert.equal((await pi.turn("return 1")).text, INTERNAL);
    const [report] = pi.reports as any[];
    assert.equal(report.code ?? report.kind, "extension_error");
    assert.match(report.error.message, /^mine: tool 1 has a name of 300 characters/);
  });

  test("the harness cuts no result, its cut of a tool's text is marked, and images reach the model", async () => {
    const image = { type: "image", mimeType: "image/png", data: "AQID" } as const;
    const shot = textTool("shot", () => "", { execute: async () => ({ output: [image, { type: "text", text: "a dot" }] }) });
    await using pi = await open({ tools: [shot, textTool("long", () => "line\n".repeat(3000))] });
    assert.deepEqual((await pi.turn("return tools.shot()")).content, [{ type: "text", text: "[image 1.1]\na dot" }, image]);
    assert.match((await pi.turn("return (await tools.long()).slice(-100)")).text, /\[Output truncated/);
    assert.equal((await pi.turn(`return "字\\n".repeat(19000)`)).text, "字\n".repeat(19000));
  });

  test("a timeout ends the run and stops its nested call", async () => {
    let stopped = false;
    const hang = textTool("hang", (_, signal) => aborted(signal).finally(() => (stopped = true)), { replay: "safe" });
    await using pi = await open({ tools: [hang] }, { timeoutMs: 3000 });
    assert.match((await pi.turn("await tools.hang()")).text, /^Error \(timeout\)/);
    assert.ok(stopped);
  });

  test("a hook sees the scope and holds a call until it is approved", async () => {
    let refunds = 0;
    await using pi = await open(
      { tools: [textTool("refund", () => `refund ${++refunds}`)] },
      {
        scope: () => ({ customer: "42" }),
        hooks: [({ scope }) => requireApproval(`for ${scope.customer}`)],
        onWaiting: async ({ id, pending }) => {
          assert.deepEqual([refunds, pending[0]?.reason], [0, "for 42"]);
          await observer.approve(id, { calls: pending.map(({ call }) => call), by: "ann" });
        },
      },
    );
    assert.equal((await pi.turn("return tools.refund()")).text, "refund 1");
  });
});

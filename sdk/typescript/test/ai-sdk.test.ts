// The AI SDK's own loop, on its mock model and a real node.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { after, describe, test, type TestContext } from "node:test";
import { generateText, isStepCount, jsonSchema, tool, type ToolSet } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { type } from "arktype";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { createFabric, type Fabric, type FabricOptions, type TurnOptions } from "../src/ai-sdk.js";
import { Output, Refusal, type Result } from "../src/index.js";
import { aborted, dial, startNode, until } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

async function open<TOOLS extends ToolSet>(t: TestContext, options: FabricOptions<TOOLS>): Promise<Fabric> {
  const fabric = await createFabric(nats, options);
  t.after(() => fabric.host.close());
  return fabric;
}

/** The model sends each input in turn, always as "call_0". This gives the results, and what the model read. */
async function chat(fabric: Fabric, inputs: unknown[], { signal, ...turn }: Partial<TurnOptions> & { signal?: AbortSignal } = {}) {
  const calls = inputs.map((input: any) => ({
    type: "tool-call",
    toolCallId: "call_0",
    toolName: input.id ? "fabric_result" : "fabric_exec",
    input: JSON.stringify(typeof input === "string" ? { code: input } : input),
  }));
  const replies = [...calls, { type: "text", text: "done" }];
  const model = new MockLanguageModelV4({
    doGenerate: async () => {
      const part = replies.shift()!;
      return { content: [part], finishReason: { unified: part.type === "text" ? "stop" : "tool-calls" }, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] } as never;
    },
  });
  const tools = fabric.tools({ conversation: crypto.randomUUID(), ...turn });
  const { steps } = await generateText({ model, tools, prompt: "go", stopWhen: isStepCount(9), ...(signal && { abortSignal: signal }) });
  const request = model.doGenerateCalls.at(-1)!;
  return {
    results: steps.flatMap((step) => step.toolResults.map(({ output }) => output as Result)),
    read: request.prompt.flatMap((message) => (message.role === "tool" ? message.content.map((part: any) => part.output) : [])),
    description: (request.tools![0] as { description: string }).description,
  };
}

function bank() {
  const paid: number[] = [];
  return { paid, pay: tool({ inputSchema: z.object({ cents: z.number().default(500) }), execute: ({ cents }) => paid.push(cents) }) };
}

describe("the AI SDK's entry", { concurrency: 4 }, () => {
  test("each kind of schema parses, and values arrive as data", async (t) => {
    const echo = (input: unknown): unknown => input;
    const fabric = await open(t, {
      tools: {
        zod4: tool({ inputSchema: z.object({ n: z.number().refine((n) => n !== 13, "unlucky").default(1) }), outputSchema: z.object({ n: z.number() }), execute: ({ n }) => ({ n }) }),
        zod3: tool({ inputSchema: z3.object({ s: z3.string().transform((s) => s.length) }), execute: echo }),
        ark: tool({ inputSchema: type({ n: "number > 0" }), execute: echo }),
        plain: tool({ inputSchema: jsonSchema({ type: "object", required: ["id"] }), execute: echo }),
        stream: tool({ inputSchema: z.object({}), outputSchema: z.any().transform(String), async *execute() { yield* ["…", "42"]; } }),
      },
    });
    const good = `return JSON.stringify([await tools.zod4(), await tools.zod3({ s: "abc" }), await tools.plain({ id: 1 }), await tools.stream()])`;
    const bad = `for (const call of [tools.zod4({ n: 13 }), tools.ark({ n: 0 }), tools.plain()].map((c) => c.catch((e) => e.message))) print(await call)`;
    const { read, description } = await chat(fabric, [good, bad, { code: 5 }]);
    assert.deepEqual(read[0], { type: "text", value: '[{"n":1},{"s":3},{"id":1},"42"]' });
    assert.match(read[1].value, /^Invalid arguments for zod4: n: unlucky\nInvalid arguments for ark: n: .*positive.*\nInvalid arguments for plain: id is missing$/);
    assert.match(`${read[2].type} ${read[2].value}`, /^error-text [^]*"code", a string/);
    assert.match(description, /gives its value as data[^]*zod4\(args: [^]*Promise<\{ n: number; \}>/);
    assert.doesNotMatch(description, /gives its text/);
  });

  test("a replayed tool call finds its run, and a later one with the same ID is new", async (t) => {
    const { paid, pay } = bank();
    const fabric = await open(t, { tools: { pay } });
    const code = "return tools.pay()";
    const texts = async (conversation: string) => (await chat(fabric, [code, code], { conversation })).results.map(({ text }) => text);
    assert.deepEqual([await texts("ann"), await texts("ann"), await texts("bob")], [["1", "2"], ["1", "2"], ["3", "4"]]);
    assert.equal(paid.length, 4);
  });

  test("the guard stops a model that leaves out continues", async (t) => {
    const { paid, pay } = bank();
    const { read } = await chat(await open(t, { tools: { pay } }), ["await tools.pay(); oops()", "await tools.pay()"]);
    assert.match(`${read[1].type} ${read[1].value}`, /^error-text Error \(repeat\)[^]*continues/);
    assert.deepEqual(paid, [500]);
  });

  test("a run that waits or sleeps ends the tool call, and goes on with its context", async (t) => {
    const refund = tool({
      inputSchema: z.object({ cents: z.number().default(900) }),
      contextSchema: z.object({ user: z.string() }),
      needsApproval: ({ cents }) => cents > 100,
      execute: ({ cents }, { context }) => `${cents} to ${context.user}`,
    });
    const fabric = await open(t, { tools: { refund }, maxWaitMs: 3_600_000, toolsContext: ({ scope }) => ({ refund: { user: scope.user } }) });
    const programs = ["return tools.refund({ cents: 1 })", "return tools.refund()", `return tools.refund(await fabric.waitFor("lost"))`];
    const { results: [small, large, later], read } = await chat(fabric, programs, { conversation: "ann", scope: { user: "ann" } });
    assert.ok(read[2].value.endsWith(`call fabric_result with {"id":"${later!.id}"} to get the result.`), read[2].value);
    assert.deepEqual([small!.text, large!.status, later!.status, read[1].type, read[2].type], ["1 to ann", "waiting", "sleeping", "text", "text"]);
    await fabric.host.approve(large!.id, { calls: large!.pendingCalls, by: "bob" });
    await fabric.host.send(later!.id, { name: "lost", value: { cents: 2 } });
    const ids = [large!, later!].map(({ id }) => ({ id }));
    await until(async () => (await Promise.all(ids.map(({ id }) => fabric.host.status(id)))).every(({ ended }) => ended));
    assert.deepEqual((await chat(fabric, ids, { conversation: "ann" })).read.map(({ value }) => value), ["900 to ann", "2 to ann"]);
    for (const [conversation, id] of [["bob", large!.id], ["ann", `${large!.id}0`]] as const) {
      assert.match((await chat(fabric, [{ id }], { conversation })).read[0].value, /There is no run "run-[-\w]+" in this conversation/);
    }
  });

  test("toolApproval denies in each of its forms, and a status that it does not know starts nothing", async (t) => {
    const { paid, pay } = bank();
    const forms: FabricOptions<{ pay: typeof pay }>["toolApproval"][] = [
      { pay: "denied" },
      { pay: ({ cents }) => ({ type: "denied", reason: `${cents}` }) },
      ({ toolCall, messages }) => ({ type: "denied", reason: `${toolCall.toolName} ${messages.length}` }),
      { pay: true as never },
    ];
    const texts = await Promise.all(forms.map(async (toolApproval) => {
      return (await chat(await open(t, { tools: { pay }, toolApproval }), ["return tools.pay().catch((e) => e.message)"])).results[0]!.text;
    }));
    assert.deepEqual([texts, paid], [["pay was denied", "pay was denied: 500", "pay was denied: pay 1", "Fabric host call failed"], []]);
  });

  test("the abort signal cancels the run and reaches the tool", async (t) => {
    const stop = new AbortController();
    const hang = tool({ inputSchema: z.object({}), execute: (_, { abortSignal }): Promise<string> => (stop.abort(), aborted(abortSignal)) });
    const fabric = await open(t, { tools: { hang }, repeatable: ["hang"] });
    let id = "";
    await chat(fabric, ["await tools.hang()"], { signal: stop.signal, onProgress: ({ call }) => (id = call.run) }).catch(() => {});
    await until(async () => (await fabric.host.status(id)).status === "cancelled" && fabric.host.stats().runningCalls === 0);
  });

  test("an effect whose answer is lost is in doubt, and other failures can be caught", async (t) => {
    const server = createServer((socket) => socket.once("data", () => socket.destroy())).listen(0, "127.0.0.1");
    t.after(() => server.close());
    await once(server, "listening");
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const timeout = new DOMException("too slow", "TimeoutError");
    const doing = (execute: () => Promise<unknown>) => tool({ inputSchema: z.object({}), execute });
    const tools = {
      dropped: doing(() => fetch(url, { method: "POST" })),
      late: doing(() => Promise.reject(timeout)),
      proxied: doing(() => Promise.reject(Object.assign(new Error("gateway timeout"), { statusCode: 504 }))),
      wrapped: doing(() => Promise.reject(Object.assign(new Error("no connection"), { detail: { code: "ECONNRESET" } }))),
      declined: doing(() => Promise.reject(Object.assign(new Error("declined"), { status: 402 }))),
      sure: doing(() => Promise.reject(new Refusal("nothing was sent", { cause: timeout }))),
      read: doing(() => Promise.reject(timeout)),
    };
    const programs = Object.keys(tools).map((name) => `return tools.${name}().catch((e) => e.message)`);
    const { results } = await chat(await open(t, { tools, repeatable: ["read"] }), programs);
    assert.deepEqual(results.map(({ status, value }) => value ?? status), ["interrupted", "interrupted", "interrupted", "interrupted", "declined", "nothing was sent", "too slow"]);
  });

  test("an image reaches the model", async (t) => {
    const shot = tool({ inputSchema: z.object({}), execute: () => new Output("", [{ mimeType: "image/png", data: "AQID" }]) });
    const { read } = await chat(await open(t, { tools: { shot } }), ["return tools.shot()"]);
    assert.deepEqual(read[0].value.map((part: any) => part.text ?? part.mediaType), ["[image 1.1]", "image/png"]);
  });

  test("set-up names what is wrong", async (t) => {
    const { pay } = bank();
    const faults: [unknown, RegExp][] = [
      [{ tools: [pay] }, /^fabric: tools must be an object/],
      [{ tools: { ask: { inputSchema: z.object({}) } } }, /"ask" has no execute/],
      [{ tools: { pay }, toolApproval: { pya: "user-approval" } }, /no tool "pya"/],
      [{ tools: { pay }, toolApprovals: {} }, /no option "toolApprovals"/],
      [{ tools: { pay }, maxWaitMs: 0.5 }, /^fabric: maxWaitMs must be a positive integer/],
    ];
    for (const [options, message] of faults) await assert.rejects(createFabric(nats, options as FabricOptions), { message });
    const fabric = await open(t, { tools: { pay } });
    assert.throws(() => fabric.tools({} as TurnOptions), /the conversation ID/);
  });
});

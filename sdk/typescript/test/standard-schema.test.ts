// Tools whose schemas come from zod, Valibot and ArkType, on a real node.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { z as z3 } from "zod/v3";
import { defineTool, Host, renderSection, type Tool } from "../src/index.js";
import { dial, startNode } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

async function run(tool: Tool, code: string): Promise<string> {
  const host = new Host(nats, { tools: [tool] });
  return (await host.run({ code }).finally(() => host.close())).text;
}

const name = "refund";
const refunds = {
  zod: defineTool({
    name,
    inputSchema: z.object({ id: z.string(), cents: z.number().min(1), currency: z.string().default("EUR") }),
    run: ({ id, cents, currency }) => `${id.toUpperCase()} ${cents.toFixed()} ${currency.trim()}`,
  }),
  Valibot: defineTool({
    name,
    inputSchema: toStandardJsonSchema(v.object({ id: v.string(), cents: v.pipe(v.number(), v.minValue(1)), currency: v.optional(v.string(), "EUR") })),
    run: ({ id, cents, currency }) => `${id.toUpperCase()} ${cents.toFixed()} ${currency.trim()}`,
  }),
  ArkType: defineTool({
    name,
    inputSchema: type({ id: "string", cents: "number >= 1", currency: "string = 'EUR'" }),
    run: ({ id, cents, currency }) => `${id.toUpperCase()} ${cents.toFixed()} ${currency.trim()}`,
  }),
};

// @ts-expect-error The arguments have the schema's type, which has no such property.
defineTool({ name, inputSchema: z.object({ id: z.string() }), run: ({ cents }) => cents });

for (const [library, refund] of Object.entries<Tool>(refunds)) {
  test(`a schema of ${library} is declared, refuses bad arguments and fills in its defaults`, async () => {
    assert.match(renderSection({ tools: [refund] }), /cents: number;[^]*currency\?: string;[^]*id: string;/);
    const code = `for (const args of [{ id: 7, cents: "-5" }, { id: "a", cents: 5 }]) print(await tools.refund(args).catch((e) => e.message))`;
    assert.match(await run(refund, code), /^Invalid arguments for refund: (id: .*; cents: |cents: .*; id: ).*\nA 5 EUR$/);
  });
}

test("refinements and transforms run, asynchronous ones too, and an output schema gives the value", async () => {
  const tool = defineTool({
    name: "due",
    inputSchema: z.object({ day: z.string().refine(async (day) => day > "2000", "too early").transform((day) => new Date(day)) }),
    outputSchema: z.object({ year: z.number() }),
    run: ({ day }) => ({ year: day.getUTCFullYear() }),
  });
  assert.match(renderSection({ tools: [tool] }), /due\(args: \{ day: string; \}\): Promise<\{ year: number; \}>/);
  const code = `return [(await tools.due({ day: "2024-03-05" })).year + 1, await tools.due({ day: "1999" }).catch((e) => e.message)].join()`;
  assert.equal(await run(tool, code), "2025,Invalid arguments for due: day: too early");
});

test("what z.toJSONSchema() returns stays a JSON Schema, whose arguments arrive as they were sent", async () => {
  const inputSchema = z.toJSONSchema(z.object({ n: z.string().transform(Number) }), { io: "input" });
  assert.equal(await run({ name: "echo", inputSchema, run: (args) => args }, `return tools.echo({ n: "1" })`), `{"n":"1"}`);
});

test("a schema that can give no JSON Schema is refused at set-up, with advice", () => {
  const faults: [object, RegExp][] = [
    [v.object({ id: v.string() }), /wrap it in toStandardJsonSchema/],
    [z3.object({ id: z3.string() }), /"zod" 4.2 or later/],
    [mini.object({ id: mini.string() }), /not from "zod\/mini"/],
    [z.object({ when: z.date() }), /Date.*use only what JSON can hold/],
    [{ id: z.string() }, /is a plain object of schemas/],
    [{ type: "object", properties: { id: z.string() } }, /is a plain object of schemas/],
  ];
  for (const [inputSchema, advice] of faults) {
    assert.throws(() => renderSection({ tools: [{ name, inputSchema, run: () => {} }] }), new RegExp(`the input schema of tool "refund" .*${advice.source}`));
  }
});

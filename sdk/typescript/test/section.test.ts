import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { Catalog, toolDescription, toolInputSchema } from "../src/section/index.js";
import type { ProviderSpec, SectionOptions, ToolSpec } from "../src/section/index.js";

interface Vector {
  name: string;
  tools?: ToolSpec[];
  providers?: ProviderSpec[];
  options?: SectionOptions;
}

interface Golden {
  toolDescription: string;
  toolInputSchema: string;
  continuingToolDescription: string;
  continuingToolInputSchema: string;
  results: Record<string, { error?: string; bytes?: string; section?: string[] }>;
  reference: Record<string, string>;
}

/** Reads a file of the Go package's vectors, however deep the build has put this test. */
function shared<T>(name: string): T {
  for (let dir = new URL(".", import.meta.url); dir.pathname !== new URL("..", dir).pathname; dir = new URL("..", dir)) {
    const file = new URL(`section/testdata/${name}`, dir);
    if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8")) as T;
  }
  throw new Error(`section/testdata/${name} is in no directory above this test`);
}

const golden = shared<Golden>("vectors.golden.json");

async function sha256(text: string): Promise<string> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(text))).toString("hex");
}

for (const vector of shared<Vector[]>("vectors.json")) {
  test(`same as Go: ${vector.name}`, async () => {
    const want = golden.results[vector.name];
    assert.ok(want);
    if (want.error !== undefined) {
      assert.throws(() => new Catalog(vector.tools, vector.providers), { message: want.error });
      return;
    }
    const catalog = new Catalog(vector.tools, vector.providers);
    assert.deepEqual(catalog.render(vector.options).split("\n"), want.section);
    if (want.bytes !== undefined) {
      assert.equal(Buffer.from(catalog.bytes()).toString(), want.bytes);
      assert.equal(await catalog.digest(), await sha256(want.bytes));
    }
  });
}

test("the reference cases give the same section as in Go", async () => {
  const got: Record<string, string> = {};
  for (const { name, tools } of shared<{ cases: Required<Vector>[] }>("declarations.json").cases) {
    got[name] = await sha256(new Catalog(tools.filter((tool) => tool.name !== "")).render({ tokenBudget: 1 << 20 }));
  }
  assert.deepEqual(got, golden.reference);
});

test("the tool's definition is the same as in Go", () => {
  assert.equal(toolDescription("run_code"), golden.toolDescription);
  assert.equal(JSON.stringify(toolInputSchema()), golden.toolInputSchema);
  assert.equal(toolDescription("run_code", true), golden.continuingToolDescription);
  assert.equal(JSON.stringify(toolInputSchema(true)), golden.continuingToolInputSchema);
});

test("a lookup finds only what is granted", () => {
  const tools = ["get-user", "get_user", "a.b", "a-b"].map((name) => ({ name }));
  const catalog = new Catalog(tools, [{ name: "notes", actions: [{ name: "add" }] }]);
  assert.deepEqual(
    ["get_user", "get-user", "a_b", "a-b", "constructor", "__proto__"].map((name) => catalog.tool(name)?.name),
    ["get_user", "get-user", "a.b", "a-b", undefined, undefined],
  );
  assert.deepEqual(["notes.add", "notes.toString"].map((ref) => catalog.action(ref)?.name), ["add", undefined]);
});

test("faults that only JavaScript can have", () => {
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  const faults: [unknown, RegExp][] = [
    [{ name: "a", inputSchema: cycle }, /the input schema of tool "a" is not JSON: .*circular/],
    [{ name: "a", outputSchema: { const: 1n } }, /the output schema of tool "a" is not JSON: .*BigInt/],
    [{ name: "a", inputSchema: () => ({}) }, /must be an object or a boolean/],
    [{ name: "a", description: 7 }, /the description of tool "a" must be a string/],
    [{ name: "\ud800" }, /invalid Unicode/],
    [{}, /tool 1 has no name/],
  ];
  for (const [tool, message] of faults) assert.throws(() => new Catalog([tool as ToolSpec]), message);
  assert.throws(() => new Catalog([], [{ actions: [] } as unknown as ProviderSpec]), /provider name "" must match/);
});

test("a catalog keeps its own copy of a schema", () => {
  const inputSchema = { type: "string" };
  const catalog = new Catalog([{ name: "a", inputSchema }]);
  inputSchema.type = "number";
  assert.match(catalog.render(), /a\(args: string\)/);
});

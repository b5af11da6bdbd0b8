// What fails, and what is promised, before any run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createFabricExtension, FABRIC_DURABLE_DEFAULTS, FABRIC_DURABLE_ENGINE } from "../src/durable-extension.js";
import { ENGINE, Host, parseInput, renderSection } from "../src/index.js";
import { REPOSITORY } from "./support/binaries.js";

const nats = (): never => assert.fail("setting up must not connect");
const run = (): void => {};

test("the defaults, and the engine of a stock node", () => {
  assert.deepEqual(FABRIC_DURABLE_DEFAULTS, {
    name: "pi-fabric", toolName: "fabric_exec", timeoutMs: 30000, memoryLimitBytes: 67108864,
    maxLogChars: 20000, maxResultChars: 40000, maxArgumentBytes: 262144, sectionTokenBudget: 3000,
  });
  const stock = /^const Stock = "(.+)"/m.exec(readFileSync(join(REPOSITORY, "internal", "support", "engine", "engine.go"), "utf8"))?.[1];
  assert.deepEqual([FABRIC_DURABLE_ENGINE, ENGINE], [stock, stock], "run go generate ./kernel/quickjs");
});

test("the extension has one replay-safe tool and one section", () => {
  const { name, tools, sections } = createFabricExtension({ nats, ...FABRIC_DURABLE_DEFAULTS, name: "mine", toolName: "run_code", quickJsWasmModule: {} });
  assert.deepEqual([name, tools?.map((tool) => [tool.name, tool.replay]), sections?.map(({ key }) => key)], ["mine", [["run_code", "safe"]], ["fabric"]]);
});

test("a bad option of the extension is an error that names it", () => {
  const provider = (name: string, actions: unknown = { add: run }): object => ({ providers: { [name]: { actions } } });
  const faults: [object, RegExp][] = [
    [{ nats: undefined }, /nats must be a NATS connection/],
    [{ nats: Promise.resolve() }, /the result of await connect\(\)/],
    [{ runtime: {} }, /runtime cannot be set here.*cluster\.Config/],
    [{ allowlist: [] }, /there is no option "allowlist"/],
    [{ tools: "read" }, /tools must be an array of names/],
    [{ toolName: "run code" }, /the tool name "run code"/],
    [{ tenant: "a.*" }, /the tenant "a\.\*"/],
    [{ hooks: run }, /hooks must be an array of functions/],
    [{ onError: true }, /onError must be a function/],
    [provider("Notes"), /provider name "Notes"/],
    [provider("tools"), /"tools"/],
    [provider("class"), /"class"/],
    [provider("notes", { "a-b": run }), /a-b/],
    [provider("notes", { add: {} }), /the action "notes.add" must be a function/],
    [provider("notes", { add: { run, readAhead: "yes" } }), /readAhead of .* must be true or false/],
    [provider("notes", { add: { run, readAhead: true, needsApproval: true } }), /needs approval, so it cannot be read ahead/],
    [provider("notes", { add: { run, repeatable: "no" } }), /repeatable of .* must be true or false/],
  ];
  for (const limit of Object.keys(FABRIC_DURABLE_DEFAULTS).slice(2)) {
    for (const value of [0, -1, 1.5, NaN, Infinity, "5", null]) faults.push([{ [limit]: value }, new RegExp(`${limit} must be a positive integer`)]);
  }
  for (const [options, message] of faults) {
    assert.throws(() => createFabricExtension({ nats, ...options }), { message: new RegExp(`^pi-fabric: .*${message.source}`) });
  }
  assert.throws(() => createFabricExtension({ nats, name: " " }), /not blank/);
});

test("a bad Config is an error that names the fault", () => {
  const faults: [object, RegExp][] = [
    [{ allowList: [] }, /there is no option "allowList"/],
    [{ limits: { timeout: 5 } }, /there is no limit "timeout"/],
    [{ pool: "a b" }, /the pool "a b"/],
    [{ tools: [{ name: "a" }] }, /"a".*run/],
    [{ tools: [{ name: "a", run }, { name: "a", run }] }, /"a"/],
    [{ tools: [{ name: "a", run, repeatable: "false" }] }, /repeatable of .* must be true or false/],
    [{ providers: { notes: { actions: {} } } }, /providers must be an array/],
  ];
  for (const [config, message] of faults) assert.throws(() => renderSection(config), message);
  assert.throws(() => new Host(undefined as never), /a host needs a NATS connection/);
});

test("a model's input gives code and payloads, and nothing else", () => {
  assert.deepEqual(parseInput('{"code":"1","payloads":{"a":"b"},"id":"x","scope":{"role":"admin"}}'), { code: "1", payloads: { a: "b" } });
  assert.deepEqual(parseInput({ code: "", payloads: null }), { code: "" });
  for (const input of ["{", null, [], { code: 1 }, { code: "", payloads: ["a"] }, { code: "", payloads: { a: 1 } }]) {
    assert.throws(() => parseInput(input), /the input must be an object with "code"/);
  }
});

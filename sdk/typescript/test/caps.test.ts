// Caps: the vectors that the Go SDK shares, and hosts and the extension on a real node.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createFabricExtension } from "../src/durable-extension.js";
import { capsNotice, checkedCaps } from "../src/host/caps.js";
import { Host, renderSection, type Cap } from "../src/index.js";
import { PACKAGE } from "./support/binaries.js";
import { Pi, textTool } from "./support/pi.js";
import { dial, startNode, tempDir } from "./support/servers.js";

const node = await startNode();
const nats = await dial(node.url);
after(async () => {
  await nats.close();
  await node.process.kill();
});

test("caps are worded and checked as in Go", () => {
  const { notices, mistakes } = JSON.parse(readFileSync(join(PACKAGE, "../../internal/protocol/caps/testdata/vectors.json"), "utf8"));
  for (const { caps, notice } of notices) assert.equal(capsNotice(checkedCaps(caps)), notice);
  for (const { cap, error } of mistakes) assert.throws(() => checkedCaps([cap]), (thrown: Error) => thrown.message.includes(error));
});

test("a cap that would bind nothing fails at set-up", () => {
  const tools = [{ name: "pay", run: () => 1 }];
  assert.throws(() => renderSection({ tools, caps: [{ tool: "pya", calls: 1 }] }), /a cap names "pya", but no such tool is granted; the closest: pay$/);
  assert.throws(() => renderSection({ tools, allowlist: [], caps: [{ tool: "pay", calls: 1 }] }), /no such tool/);
  assert.throws(() => renderSection({ tools, caps: [{ tool: "pay", calls: 1, within: "24h" } as Cap] }), /unknown key "within"/);
  assert.throws(() => renderSection({ tools: [{ ...tools[0]!, caps: [{ tool: "other", calls: 1 } as Cap] }] }), /must name no tool/);
  assert.throws(() => createFabricExtension({ nats, caps: [{ tool: "pay", calls: 1 }] }), /need the option conversation/);
  assert.throws(() => createFabricExtension({ nats, conversation: String, tools: ["pay"], caps: [{ tool: "pya", calls: 1 }] }), /the closest: pay/);
});

test("a host's caps and a tool's own count over a conversation", async (t) => {
  const paid: number[] = [];
  const run = ({ cents }: { cents: number }): number => paid.push(cents);
  const host = new Host(nats, { tools: [{ name: "wire-money", run }], caps: [{ tool: "wire_money", sum: "/cents", max: 0.3 }] });
  t.after(() => host.close());
  assert.match(host.section(), /\n- These caps .* `wire-money`: the sum of \/cents at most 0\.3\.\n/);
  const pay = (cents: number) => host.run({ conversation: "talk", code: `await tools["wire-money"]({cents: ${cents}})` });
  await pay(0.1);
  await pay(0.2);
  assert.match((await pay(0.1)).text, /wire-money was not called: .* of which 0\.3 is used/);

  const tools = host.toolset([{ name: "refund", run, caps: [{ each: "/cents", max: 50, over: "approve" }] }]);
  const held = await host.run({ code: "await tools.refund({cents: 50}); await tools.refund({cents: 51})" }, { tools, returnWhenWaiting: true });
  assert.equal(held.status, "waiting");
  assert.deepEqual(paid, [0.1, 0.2, 50]);
});

test("the extension's caps count over its turns, and a misnamed one runs nothing", async () => {
  let paid = 0;
  const errors: unknown[] = [];
  const open = (tool: string) => Pi.open(join(tempDir(), "pi.db"), [
    { name: "app", tools: [textTool("pay", () => ++paid)] },
    createFabricExtension({ nats, conversation: (id) => `${tool}/${id}`, caps: [{ tool, calls: 1 }], onError: (error) => void errors.push(error) }),
  ]);
  await using pi = await open("pay");
  await pi.turn("await tools.pay()");
  assert.match((await pi.turn("await tools.pay()")).text, /capped at 1 call in all/);
  assert.match(pi.section()!, /`pay`: at most 1 call/);
  await using misnamed = await open("pya");
  assert.match((await misnamed.turn("await tools.pay()")).text, /internal error/);
  assert.match(String(errors[0]), /the closest: pay/);
  assert.equal(paid, 1);
});

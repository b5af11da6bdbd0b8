// Plays the scenarios of tests/protocol, which the Go SDK passes too.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import type { Msg, NatsConnection } from "@nats-io/nats-core";
import { Host, type Result } from "../src/index.js";
import { Stop } from "../src/stop.js";
import { Courier } from "../src/wire/courier.js";
import { REPOSITORY } from "./support/binaries.js";
import { dial, startNats, until } from "./support/servers.js";
import { Standard } from "./support/standard.js";

type Fields = Record<string, any>;

const directory = join(REPOSITORY, "tests", "protocol", "scenarios");
const names = readdirSync(directory).map((file) => file.replace(/\.json$/, ""));
const server = await startNats();
after(() => server.process.kill());

/** A host, and the scripted nodes that talk to it. */
class Stage {
  readonly #tools = new Standard();
  readonly #answers: Record<string, Msg[]> = { a: [], b: [] };
  readonly #forever = new Stop();
  readonly #prefix: string;
  readonly #nats: NatsConnection;
  readonly #courier: Courier;
  readonly #host: Host;
  #deadlines: Record<string, number> = {};
  readonly #replies: Record<string, Fields[]> = {};
  readonly #asked: Record<string, Fields[]> = {};
  #returned: Promise<Result> | undefined;
  #goodbye = false;
  #closed = false;

  constructor(tenant: string, { pool, guard }: Fields, hostNats: NatsConnection, nodeNats: NatsConnection) {
    this.#prefix = `fabric.${tenant}`;
    this.#nats = nodeNats;
    this.#courier = new Courier(nodeNats, tenant, `${this.#prefix}.node.runner`);
    this.#host = new Host(hostNats, { ...this.#tools.config(), tenant, pool, guard });
  }

  async play({ steps, detached }: Fields): Promise<void> {
    await this.#listen();
    if (!detached) await this.#attach();
    const now = await this.#ping();
    this.#deadlines = { past: now, soon: now + 2000, later: now + 600_000 };
    for (const [index, step] of (steps as Fields[]).entries()) {
      await this.#take(step).catch((cause: Error) => assert.fail(new Error(`step ${index + 1}: ${cause.message}`, { cause })));
    }
    if (!this.#closed) await this.#ping();
    assert.deepEqual(Object.values(this.#answers).flat().map((msg) => msg.string()), [], "answers left over");
  }

  async leave(): Promise<void> {
    this.#tools.gate.resolve();
    this.#courier.close();
    await this.#host.close({ graceMs: 0 });
  }

  async #listen(): Promise<void> {
    this.#nats.subscribe(`${this.#prefix}.node.>`, {
      callback: (_, msg) => {
        const [, , , node = "", kind] = msg.subject.split(".");
        if (node === "runner") this.#courier.sort(msg);
        else if (kind === "answer") this.#answers[node]?.push(msg);
        else this.#goodbye ||= msg.subject.endsWith(`.all.goodbye.${this.#host.instance}`);
      },
    });
    this.#nats.subscribe(`${this.#prefix}.api.*`, {
      callback: (_, msg) => {
        const operation = msg.subject.split(".")[3]!;
        const replies = this.#replies[operation] ?? [];
        (this.#asked[operation] ??= []).push(msg.json());
        if (replies.length > 0) msg.respond(JSON.stringify(replies.length > 1 ? replies.shift() : replies[0]));
      },
    });
    await this.#nats.flush();
  }

  async #attach(): Promise<void> {
    this.#replies.attach = [{ id: "r1", status: "running", commit: 1 }];
    this.#returned = this.#host.attach("r1", { leaveRunning: true });
    await this.#awaitRequest("attach", {});
  }

  async #awaitRequest(operation: string, want: Fields): Promise<void> {
    const asked = (this.#asked[operation] ??= []);
    const fits = (request: Fields): boolean =>
      Object.entries(want).every(([name, value]) => (value === "*" ? name in request : isDeepStrictEqual(request[name] ?? null, value)));
    await until(() => asked.some(fits));
    asked.splice(0, asked.findIndex(fits) + 1);
  }

  async #take({ node = "a", pad, ...step }: Fields): Promise<void> {
    assert.equal(Object.keys(step).length, 1);
    if (step.send) await this.#send(node, step.send, pad);
    else if (step.expect) await this.#expect(node, step.expect);
    else if (step.counts) {
      for (const [counter, want] of Object.entries<number>(step.counts)) {
        await until(() => (this.#tools.counts[counter] ?? 0) >= want);
        assert.equal(this.#tools.counts[counter] ?? 0, want, `the counter ${counter}`);
      }
    } else if (step.release) this.#tools.gate.resolve();
    else if (step.pass) await until(async () => (await this.#ping()) > this.#deadlines[step.pass]!);
    else if (step.confirm) await this.#ping(step.confirm);
    else if ("remembered" in step) await until(() => this.#host.stats().rememberedCalls === step.remembered);
    else if (step.end) {
      await this.#courier.send(`${this.#prefix}.run.${step.end}`, JSON.stringify({ id: step.end, status: "ok", text: "done", hash: "abc", commit: 2 }));
      await this.#returned;
    } else if (step.close) {
      this.#closed = true;
      void this.#host.close({ graceMs: 30_000 });
      await this.#returned;
    } else if (step.reply) Object.assign(this.#replies, step.reply);
    else if (step.asked) for (const [operation, want] of Object.entries<Fields>(step.asked)) await this.#awaitRequest(operation, want);
    else if (step.run) this.#returned = this.#host.run({ ...step.run, id: "r1" }, { leaveRunning: true, returnWhenSleeping: true });
    else if (step.result) {
      const { status, text } = await this.#returned!;
      assert.ok(status === step.result.status && text.includes(step.result.textHas), `the result is ${status} ${text}`);
    } else if (step.goodbye) await until(() => this.#goodbye);
    else assert.fail(`the runner does not know the step ${JSON.stringify(step)}`);
  }

  async #ping(confirm?: string[]): Promise<number> {
    const subject = `${this.#prefix}.host.${this.#host.instance}.ping`;
    return (await this.#courier.request<{ clock: number }>(subject, JSON.stringify({ confirm }), this.#forever)).clock;
  }

  async #send(node: string, given: Fields, pad?: number): Promise<void> {
    const call: Fields = { key: "k1", run: "r1", call: Number(given.key?.slice(1) ?? 1), attempt: 1, args: given.mode === "revoke" ? null : {}, ...given };
    if (given.startBy) Object.assign(call, { effect: true, startBy: this.#deadlines[given.startBy] });
    if (pad) call.args = { ...call.args, pad: "x".repeat(pad) };
    const { instance } = this.#host;
    await this.#courier.send(`${this.#prefix}.host.${instance}.call`, JSON.stringify(call), `${this.#prefix}.node.${node}.answer.${instance}`);
  }

  async #expect(node: string, { errorHas, valueHas, valueText, valueLength, ...exact }: Fields): Promise<void> {
    const answers = this.#answers[node]!;
    await until(() => answers.length > 0);
    const got = await this.#courier.unpack<Fields>(answers.shift()!, this.#forever);
    const want: Fields = { key: "k1", attempt: 1, ...exact };
    if (errorHas !== undefined) assert.ok((want.error = got.error)?.includes(errorHas), `the error is ${got.error}`);
    if (valueText !== undefined) assert.equal(JSON.stringify((want.value = got.value)), valueText);
    if (valueHas !== undefined) assert.ok(JSON.stringify((want.value = got.value)).includes(valueHas), `the value is ${JSON.stringify(got.value)}`);
    if (valueLength !== undefined) assert.equal((want.value = got.value).length, valueLength);
    assert.deepEqual({ value: null, ...got }, { value: null, ...want });
  }
}

async function play(name: string): Promise<void> {
  const scenario = JSON.parse(readFileSync(join(directory, `${name}.json`), "utf8")) as Fields;
  await using hostNats = await dial(server.url);
  await using nodeNats = await dial(server.url);
  const stage = new Stage(name, scenario, hostNats, nodeNats);
  try {
    await hostNats.flush();
    await stage.play(scenario);
  } finally {
    await stage.leave();
  }
}

describe("the protocol suite", { concurrency: 8 }, () => {
  for (const name of names.filter((other) => other !== "large")) test(name, () => play(name));
});

// It would take the processor from the scenarios that have a deadline.
test("the protocol suite: large", () => play("large"));

// The memory of calls, under seeded schedules of repeated, late and reordered messages.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startClock } from "../src/host/clock.js";
import { Memory } from "../src/host/memory.js";
import type { Attempt, Reply } from "../src/host/record.js";
import type { CallMessage } from "../src/wire/messages.js";

const FIRM = ["not-started", "needs-approval", "unserved"];

/** Plays a node that keeps to the protocol, over a network that repeats and delays its messages at will. */
class Schedule {
  /** The attempt at which each call's tool started. */
  readonly started = new Map<string, number>();
  #now = 1;
  #seed: number;
  readonly #memory = new Memory(() => this.#now, { calls: 3, bytes: 8 });
  readonly #sent: CallMessage[] = [];
  readonly #latest = new Map<string, CallMessage>();
  readonly #firm = new Set<string>();
  readonly #done = new Set<string>();
  readonly #preparing: Attempt[] = [];
  readonly #running: Attempt[] = [];

  constructor(seed: number) {
    this.#seed = seed;
    for (const key of ["a", "b", "c", "d"]) this.#intend(key, 1);
  }

  step(): void {
    const steps = [this.#deliver, this.#deliver, this.#deliver, this.#prepare, this.#prepare, this.#finish, this.#confirm, this.#tick];
    steps[this.#random(steps.length)]!.call(this);
  }

  /** Ends the run, and gives what is still held after it. */
  drain(): number[] {
    const { records } = this.#memory;
    records.end(records.ofRun("r"));
    while (this.#preparing.length > 0) this.#prepare();
    while (this.#running.length > 0) this.#finish();
    this.#now += 60_000;
    records.sweep();
    return [records.size, records.bytes, this.#memory.working];
  }

  #random(below: number): number {
    this.#seed = (this.#seed * 48271) % 2147483647;
    return this.#seed % (below || 1);
  }

  #intend(key: string, attempt: number): void {
    const call = { key, attempt, run: "r", call: key.charCodeAt(0), name: "pay", args: {}, effect: true, startBy: this.#now + 10 };
    this.#latest.set(key, call);
    this.#sent.push(call);
    if (this.#random(3) === 0) this.#sent.push({ ...call, mode: "revoke", args: null });
  }

  #deliver(): void {
    const { replies, attempt } = this.#memory.ask(this.#sent[this.#random(this.#sent.length)]!, `node${this.#random(2)}`, this.#random(8) > 0);
    if (attempt) this.#preparing.push(attempt);
    this.#hear(replies);
  }

  #prepare(): void {
    const [attempt] = this.#preparing.splice(this.#random(this.#preparing.length), 1);
    if (!attempt) return;
    if (this.#random(6) === 0) return this.#hear(this.#memory.finish(attempt, { fate: "needs-approval" }));
    const refusals = this.#memory.start(attempt, this.#random(8) > 0);
    if (refusals) return this.#hear([...refusals, ...this.#memory.finish(attempt, { fate: "not-started" })]);
    const { key } = attempt.record;
    assert.ok(!this.started.has(key), "an effect started twice");
    assert.ok(!this.#firm.has(key + attempt.number), "an attempt started after its firm answer");
    assert.ok(this.#now < attempt.startBy, "an attempt started late");
    this.started.set(key, attempt.number);
    this.#running.push(attempt);
  }

  #finish(): void {
    const [attempt] = this.#running.splice(this.#random(this.#running.length), 1);
    if (attempt) this.#hear(this.#memory.finish(attempt, { fate: "done", value: '"paid"' }));
  }

  #confirm(): void {
    const record = this.#memory.records.get([...this.#done][this.#random(this.#done.size)] ?? "");
    if (record) this.#memory.records.confirm(record);
  }

  #tick(): void {
    this.#now += this.#random(6);
    this.#memory.records.sweep();
  }

  #hear(replies: readonly Reply[]): void {
    for (const { key, attempt, answer } of replies) {
      if (this.#done.has(key) || this.#random(4) === 0) continue; // Settled, or lost on the way.
      if (answer.fate === "done") this.#done.add(key);
      if (!FIRM.includes(answer.fate)) continue;
      assert.notEqual(this.started.get(key), attempt, "an attempt that had started got a firm answer");
      this.#firm.add(key + attempt);
      if (this.#latest.get(key)?.attempt === attempt) this.#intend(key, attempt + 1);
    }
  }
}

test("no schedule starts an effect twice, late or after a firm answer, and nothing stays in memory", () => {
  let starts = 0;
  for (let seed = 1; seed <= 500; seed++) {
    const schedule = new Schedule(seed);
    try {
      for (let steps = 0; steps < 150; steps++) schedule.step();
      assert.deepEqual(schedule.drain(), [0, 0, 0]);
    } catch (cause) {
      throw new Error(`seed ${seed}: ${(cause as Error).message}`, { cause });
    }
    starts += schedule.started.size;
  }
  assert.ok(starts > 500, `the schedules started only ${starts} effects`);
});

test("a run's history lasts while it lives, and an hour after", () => {
  let now = 1;
  const faults: string[] = [];
  const memory = new Memory(() => now, undefined, (_, run) => faults.push(run));
  const starts = (key: string): boolean => {
    const { attempt } = memory.ask({ key, run: "r", call: 40, name: "pay", args: {}, effect: true, attempt: 1, startBy: now + 10 }, "node", true);
    return attempt !== undefined && memory.start(attempt, true) === undefined;
  };
  const after = (minutes: number): string[] => ((now += minutes * 60_000), memory.histories.sweep());
  assert.equal(starts("a"), true);
  assert.deepEqual([after(59), after(2), after(600), starts("b")], [[], ["r"], ["r"], false]);
  memory.histories.end("r");
  assert.deepEqual([after(59), starts("c"), after(2), starts("d"), faults], [[], false, [], true, ["r"]]);
});

test("the clock counts time spent suspended, and ignores a wall clock that is set back", () => {
  let [monotonic, wall] = [70, 1e12];
  const clock = startClock(() => monotonic, () => wall);
  const after = (ticks: number, shift: number): number => ((monotonic += ticks), (wall += ticks + shift), clock());
  assert.deepEqual([after(0, 0), after(10, 0), after(10, -3_600_000), after(10, 5000)], [1, 11, 21, 5031]);
});

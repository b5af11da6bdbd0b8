import { CallRecord } from "./record.js";
import type { Answer } from "../wire/messages.js";

/** Past these bounds the oldest results are given up, and their fate becomes unknown. */
export interface Room {
  readonly calls: number;
  readonly bytes: number;
}

const STOCK_ROOM: Room = { calls: 1 << 19, bytes: 512 << 20 };
/** The largest result that is kept once the journal holds it. Only a node that has lost the run could still ask. */
const MAX_CONFIRMED_BYTES = 64 << 10;
/** A run with calls in memory is asked about after it has been quiet this long, and then at doubling intervals. */
const FIRST_QUIET_MS = 10_000;
const LAST_QUIET_MS = 600_000;
const MAX_QUIET_RUNS = 256;

interface RunRecords {
  readonly records: Set<CallRecord>;
  askAt: number;
  quietMs: number;
}

/** Holds the records of calls, and decides when each may be forgotten. */
export class Records {
  /** The latest start-by of a call that was forgotten unconfirmed. */
  horizon = -Infinity;
  bytes = 0;
  readonly #clock: () => number;
  readonly #room: Room;
  readonly #calls = new Map<string, CallRecord>();
  readonly #runs = new Map<string, RunRecords>();

  constructor(clock: () => number, room = STOCK_ROOM) {
    this.#clock = clock;
    this.#room = room;
  }

  get size(): number {
    return this.#calls.size;
  }

  get(key: string): CallRecord | undefined {
    return this.#calls.get(key);
  }

  all(): CallRecord[] {
    return [...this.#calls.values()];
  }

  /** What is remembered of a run now. A later run with the same ID is not among them. */
  ofRun(id: string): CallRecord[] {
    return [...(this.#runs.get(id)?.records ?? [])];
  }

  /** Makes a record, if there is room. */
  add(key: string, id: string): CallRecord | undefined {
    if (this.size >= this.#room.calls) return undefined;
    const record = new CallRecord(key, id, this.horizon);
    const run = this.#runs.get(id) ?? { records: new Set(), askAt: 0, quietMs: 0 };
    run.records.add(record);
    this.#runs.set(id, run);
    this.#calls.set(key, record);
    return record;
  }

  heardOf(id: string): void {
    const run = this.#runs.get(id);
    if (run) Object.assign(run, { askAt: this.#clock() + FIRST_QUIET_MS, quietMs: FIRST_QUIET_MS });
  }

  setResult(record: CallRecord, result: Answer): void {
    const before = record.bytes;
    record.result = result;
    if (this.#holds(record)) this.bytes += record.bytes - before;
  }

  forget(record: CallRecord): void {
    if (!this.#holds(record)) return;
    this.bytes -= record.bytes;
    this.#calls.delete(record.key);
    const records = this.#runs.get(record.run)?.records;
    records?.delete(record);
    if (records?.size === 0) this.#runs.delete(record.run);
  }

  /** Notes that the journal holds a call's result, so that it may go once its start-by has passed. */
  confirm(record: CallRecord): void {
    record.confirmed = true;
    if (record.bytes > MAX_CONFIRMED_BYTES) this.setResult(record, { fate: "unknown" });
  }

  /** Signals the calls of a run that nobody waits for. Their results are kept, since the journal may yet want them. */
  stop(records: readonly CallRecord[]): void {
    for (const record of records) if (record.busy) record.stop(new Error("the run has ended"));
  }

  /** Stops the calls of a run whose outcome is stored, which confirms them all. */
  end(records: readonly CallRecord[]): void {
    this.stop(records);
    for (const record of records) this.confirm(record);
  }

  /** Stops the calls of a run that the fleet does not know, and forgets them in the way that claims nothing. */
  disown(records: readonly CallRecord[]): void {
    this.stop(records);
    for (const record of records) if (this.#holds(record) && !record.busy && record.startBy <= this.#clock()) this.#evict(record);
  }

  /** Forgets what may be forgotten, and then what must be. */
  sweep(): void {
    const now = this.#clock();
    for (const record of this.#calls.values()) {
      if (record.startBy <= now && !record.busy && (!record.result || record.confirmed)) this.forget(record);
    }
    const roomyCalls = this.#room.calls * 0.75;
    if (this.size <= roomyCalls && this.bytes <= this.#room.bytes) return;
    for (const record of this.all().sort((a, b) => a.startBy - b.startBy)) {
      if (!record.result || record.busy) continue;
      if (this.size > roomyCalls && record.startBy <= now) this.#evict(record);
      else if (this.bytes > this.#room.bytes) this.setResult(record, { fate: "unknown" });
    }
  }

  /** The runs that may have ended without this instance hearing of it. */
  quietRuns(): string[] {
    const now = this.#clock();
    const quiet = [...this.#runs].filter(([, run]) => run.askAt <= now).slice(0, MAX_QUIET_RUNS);
    for (const [, run] of quiet) {
      run.quietMs = Math.min(2 * run.quietMs, LAST_QUIET_MS);
      run.askAt = now + run.quietMs;
    }
    return quiet.map(([id]) => id);
  }

  #holds(record: CallRecord): boolean {
    return this.#calls.get(record.key) === record;
  }

  #evict(record: CallRecord): void {
    this.horizon = Math.max(this.horizon, record.startBy);
    this.forget(record);
  }
}

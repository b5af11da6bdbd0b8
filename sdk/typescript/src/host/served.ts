import type { CallMessage } from "../wire/messages.js";
import type { Waiter } from "./waiter.js";

/** Bounds the runs that a pool's instance remembers refusing. */
const MAX_ABANDONED_RUNS = 10_000;

/** Knows which runs' calls an instance takes. */
export class ServedRuns {
  readonly #pool: string | undefined;
  /** The newest first. */
  readonly #waiters = new Map<string, Waiter[]>();
  /** Runs whose submitter was told of a failure. Outside a pool, a run is served only while it has a waiter. */
  readonly #abandoned = new Set<string>();

  constructor(pool: string | undefined) {
    this.#pool = pool;
  }

  get size(): number {
    return this.#waiters.size;
  }

  add(waiter: Waiter): void {
    this.#waiters.set(waiter.id, [waiter, ...(this.#waiters.get(waiter.id) ?? [])]);
  }

  remove(waiter: Waiter): void {
    const others = this.#waiters.get(waiter.id)?.filter((other) => other !== waiter) ?? [];
    if (others.length > 0) this.#waiters.set(waiter.id, others);
    else this.#waiters.delete(waiter.id);
  }

  abandon(id: string): void {
    if (this.#pool === undefined) return;
    this.#abandoned.add(id);
    const [oldest = ""] = this.#abandoned;
    if (this.#abandoned.size > MAX_ABANDONED_RUNS) this.#abandoned.delete(oldest);
  }

  reclaim(id: string): void {
    this.#abandoned.delete(id);
  }

  /** Whether this instance takes the call, and for which waiter if any. */
  serving(call: CallMessage): { served: boolean; waiter?: Waiter | undefined } {
    let offered: Waiter | undefined;
    for (const waiter of this.#waiters.get(call.run) ?? []) {
      if (waiter.claim === "withdrawn") return { served: false };
      if (waiter.claim === "acknowledged") return { served: true, waiter };
      if (waiter.couldBeSourceOf(call)) offered = waiter;
    }
    const pooled = this.#pool !== undefined && call.pool === this.#pool && !this.#abandoned.has(call.run);
    return { served: pooled || offered !== undefined, waiter: offered };
  }
}

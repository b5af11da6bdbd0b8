import type { CallMessage } from "../wire/messages.js";
import type { EffectList } from "./effects.js";
import type { Program } from "./program.js";
import type { Call } from "./tool.js";
import type { Toolset } from "./toolset.js";

/** Bounds the runs that a pool's instance remembers refusing. */
const MAX_ABANDONED_RUNS = 10_000;

/** What a caller submitted a run with. It is unknown after an attach. */
export type Origin = Pick<Program, "conversation" | "scope">;

export function comesFrom(origin: Origin | undefined, call: CallMessage): boolean {
  if (!origin) return true;
  const ours = Object.entries(origin.scope ?? {});
  const sameScope = ours.length === Object.keys(call.scope ?? {}).length && ours.every(([key, value]) => call.scope?.[key] === value);
  return sameScope && (origin.conversation ?? "") === (call.conversation ?? "");
}

/** A waiter or its stand-in, as its run's calls see it. */
export interface Recipient {
  readonly id: string;
  /** How far it has come, which decides whether it takes the run's calls. An offer awaits a node's reply, which the first call can overtake. */
  readonly stage: "offered" | "acknowledged" | "cancelling" | "resting";
  readonly tools: Toolset | undefined;
  readonly effects?: EffectList;
  couldBeSourceOf(call: CallMessage): boolean;
  progress(call: Call, event: "started" | "finished" | "failed"): void;
}

/** Knows which runs' calls an instance takes. */
export class ServedRuns {
  readonly #pool: string | undefined;
  /** The newest first. */
  readonly #waiters = new Map<string, Recipient[]>();
  /** Runs whose submitter was told of a failure. Outside a pool, a run is served only while it has a waiter or a stand-in. */
  readonly #abandoned = new Set<string>();

  constructor(pool: string | undefined) {
    this.#pool = pool;
  }

  get size(): number {
    return this.#waiters.size;
  }

  add(waiter: Recipient): void {
    this.#waiters.set(waiter.id, [waiter, ...(this.#waiters.get(waiter.id) ?? [])]);
  }

  remove(waiter: Recipient): void {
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

  resume(id: string): void {
    this.#abandoned.delete(id);
  }

  /** Whether this instance takes the call, and for which waiter if any. */
  serving(call: CallMessage): { served: boolean; waiter?: Recipient | undefined } {
    let offered: Recipient | undefined;
    for (const waiter of this.#waiters.get(call.run) ?? []) {
      if (waiter.stage === "cancelling") return { served: false };
      if (waiter.stage === "acknowledged") return { served: true, waiter };
      if (waiter.couldBeSourceOf(call)) offered = waiter;
    }
    const pooled = this.#pool !== undefined && call.pool === this.#pool && !this.#abandoned.has(call.run);
    return { served: pooled || offered !== undefined, waiter: offered };
  }
}

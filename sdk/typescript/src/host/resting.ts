import { sleep } from "../stop.js";
import { hasEnded, type CallMessage, type Identity, type State, type Status } from "../wire/messages.js";
import type { ErrorInfo, Setup } from "./config.js";
import { codeOf, tryOnce, TRY_MS, type Requester } from "./requests.js";
import { comesFrom, type Origin, type Recipient, type ServedRuns } from "./served.js";
import type { Toolset } from "./toolset.js";

const MAX_RESTING_RUNS = 100_000;
// A run may end without a call, or wake while this host is cut off. So its status is read at doubling intervals.
const FIRST_CHECK_MS = 30_000;
const LAST_CHECK_MS = 3_600_000;
const CHECK_AFTER_WAKE_MS = 10_000;
const ROUND_MS = 1000;
const MAX_CHECKS_PER_ROUND = 64;

/** The part of an instance that resting runs need. */
interface Keeper extends Requester {
  readonly setup: Setup;
  readonly runs: ServedRuns;
  readonly clock: () => number;
  identity(): Identity;
  report(error: Error, info: ErrorInfo): void;
}

export function canRest(status: Status | undefined): boolean {
  return status === "waiting" || status === "sleeping";
}

/** All that a host keeps of a run whose caller has left. */
class StandIn implements Recipient {
  readonly stage = "resting";
  readonly id: string;
  readonly tools: Toolset | undefined;
  readonly origin: Origin | undefined;
  checkAt = 0;
  #intervalMs = FIRST_CHECK_MS;

  constructor(id: string, tools: Toolset | undefined, origin: Origin | undefined) {
    this.id = id;
    this.tools = tools;
    this.origin = origin;
  }

  couldBeSourceOf(call: CallMessage): boolean {
    return comesFrom(this.origin, call);
  }

  /** A run that makes calls is awake, and may soon end. */
  progress(): void {
    this.checkAt = 0;
    this.#intervalMs = ROUND_MS;
  }

  plan(now: number, { waits = [] }: State): void {
    const wakesInMs = Math.max((waits[0]?.until ?? Infinity) - Date.now(), 0);
    this.checkAt = now + Math.min(this.#intervalMs, wakesInMs + CHECK_AFTER_WAKE_MS);
    this.#intervalMs = Math.min(2 * this.#intervalMs, LAST_CHECK_MS);
  }
}

/** Serves the runs whose callers left while they slept or awaited approval. They have no subscription or timer of their own. */
export class RestingRuns {
  readonly #instance: Keeper;
  readonly #room: number;
  /** The oldest first. */
  readonly #standIns = new Map<string, StandIn>();
  #checking = false;

  constructor(instance: Keeper, room = MAX_RESTING_RUNS) {
    this.#instance = instance;
    this.#room = room;
  }

  get size(): number {
    return this.#standIns.size;
  }

  /** This must come before the waiter leaves, so that no call finds the run unserved. */
  add(id: string, tools: Toolset | undefined, origin: Origin | undefined, state: State): void {
    const instance = this.#instance;
    const pooled = instance.setup.pool !== undefined && origin !== undefined && tools === undefined;
    if (pooled || instance.open.ended) return;
    this.drop(id);
    const standIn = new StandIn(id, tools, origin);
    standIn.plan(instance.clock(), state);
    this.#standIns.set(id, standIn);
    instance.runs.add(standIn);

    if (this.size > this.#room) {
      const [oldest = ""] = this.#standIns.keys();
      const info = { conversation: this.#standIns.get(oldest)?.origin?.conversation, run: oldest };
      this.drop(oldest);
      instance.report(new Error(`the host no longer serves this run, since ${this.#room} newer ones wait or sleep; attach to it, or use a pool`), info);
    }
    if (!this.#checking) void this.#keepChecking();
  }

  drop(id: string): void {
    const standIn = this.#standIns.get(id);
    if (standIn) this.#instance.runs.remove(standIn);
    this.#standIns.delete(id);
  }

  async #keepChecking(): Promise<void> {
    const { open, connection, clock } = this.#instance;
    this.#checking = true;
    for (let { reconnects } = connection; this.size > 0 && !open.ended; await sleep(ROUND_MS, open)) {
      const cutOff = reconnects !== connection.reconnects;
      ({ reconnects } = connection);
      const now = clock();
      const due: StandIn[] = [];
      for (const standIn of this.#standIns.values()) {
        if (cutOff) standIn.checkAt = 0;
        if (standIn.checkAt <= now && due.length < MAX_CHECKS_PER_ROUND) due.push(standIn);
      }
      await Promise.all(due.map((standIn) => this.#check(standIn)));
    }
    for (const id of this.#standIns.keys()) this.drop(id);
    this.#checking = false;
  }

  async #check(standIn: StandIn): Promise<void> {
    const instance = this.#instance;
    const { id } = standIn;
    const current = (): boolean => this.#standIns.get(id) === standIn;
    try {
      let state = await tryOnce(instance, "status", JSON.stringify({ id }), TRY_MS, instance.open);
      if (state.status === "parked" && current()) {
        state = await tryOnce(instance, "attach", JSON.stringify({ id, host: instance.identity(), again: true }), TRY_MS, instance.open);
      }
      if (!hasEnded(state.status)) return standIn.plan(instance.clock(), state);
    } catch (thrown) {
      const code = codeOf(thrown);
      if (code === undefined) return; // The fleet is away, and the run stays due.
      if (code !== "not-found" && code !== "purged") return standIn.plan(instance.clock(), {});
    }
    if (current()) this.drop(id);
  }
}

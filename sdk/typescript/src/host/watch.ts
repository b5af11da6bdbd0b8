import type { Msg } from "@nats-io/nats-core";
import { asError, callBack, Stop } from "../stop.js";
import { isParcel, parse } from "../wire/courier.js";
import { hasEnded, type RunsPage, type State } from "../wire/messages.js";
import { allRunsSubject, runOfSubject } from "../wire/subjects.js";
import { NotFoundError, UnavailableError } from "./errors.js";
import type { Instance } from "./instance.js";
import { ACKNOWLEDGE_MS, exchange, request, retry } from "./requests.js";
import { resultOf, type Result } from "./result.js";

/** Bounds the runs whose announcements await a slow listener. */
const MAX_QUEUED_RUNS = 10_000;

type Topic = "approvals" | "outcomes";

/** Tells a listener of the tenant's runs that have calls to approve, or of those that end. */
export class Watch {
  readonly #instance: Instance;
  readonly #topic: Topic;
  readonly #notify: (result: Result) => unknown;
  readonly #caller: Stop;
  readonly #stop: Stop;
  /** The latest state of each run, or "ask" if that must be fetched. */
  readonly #queue = new Map<string, State | "ask">();
  #draining: Promise<void> | undefined;

  constructor(instance: Instance, topic: Topic, notify: (result: Result) => unknown, caller: Stop) {
    this.#instance = instance;
    this.#topic = topic;
    this.#notify = notify;
    this.#caller = caller;
    this.#stop = Stop.within(Infinity, caller, instance.open);
  }

  /** Resolves when the caller stops, and rejects if anything else ends the watch. */
  run(): Promise<void> {
    const { nats, setup } = this.#instance;
    return this.#stop.during(async (stop) => {
      const subscription = nats.subscribe(allRunsSubject(setup.tenant), {
        callback: (error, msg) => {
          if (error) stop.end(error);
          else void callBack(() => this.#receive(msg), (failure) => this.#report(failure));
        },
      });
      if (this.#topic === "approvals") void this.#catchUp();
      const cause = await stop.wait();
      subscription.unsubscribe();
      if (!this.#caller.ended) throw cause;
    });
  }

  #wants({ status, pending = [] }: State): boolean {
    return this.#topic === "approvals" ? pending.length > 0 : hasEnded(status);
  }

  #receive(msg: Msg): void {
    const id = runOfSubject(msg.subject);
    // A parcel's parts are served once, and the run's host needs them.
    const state = isParcel(msg) ? "ask" : parse<State>(msg.data);
    if (state !== "ask" && !this.#wants(state)) return void this.#queue.delete(id);
    if (this.#queue.size >= MAX_QUEUED_RUNS) throw new Error(`the watch of ${this.#topic} is too far behind, and missed an announcement`);
    this.#enqueue(id, state);
  }

  /** Makes up for the announcements that were sent while nobody listened. */
  async #catchUp(): Promise<void> {
    while (!this.#stop.ended) {
      const { link } = this.#instance.connection;
      try {
        await this.#list();
      } catch (cause) {
        this.#report(new Error(`listing the runs that wait for approval: ${asError(cause).message}`, { cause }));
        if (cause instanceof UnavailableError) continue; // Its retries have paced it.
      }
      await Stop.within(Infinity, this.#stop, link).wait();
    }
  }

  async #list(): Promise<void> {
    const instance = this.#instance;
    let cursor: string | undefined;
    do {
      const json = JSON.stringify({ status: "waiting", cursor });
      const page = await retry(instance, this.#stop, ACKNOWLEDGE_MS, (timeoutMs, stop) => exchange<RunsPage>(instance, "runs", json, timeoutMs, stop));
      for (const { id } of page.runs ?? []) this.#enqueue(id, "ask");
      await this.#draining;
      cursor = page.next;
    } while (cursor);
  }

  #enqueue(id: string, state: State | "ask"): void {
    this.#queue.set(id, state);
    this.#draining ??= Promise.resolve().then(() => this.#drain());
  }

  async #drain(): Promise<void> {
    for (const [id, queued] of this.#queue) {
      this.#queue.delete(id);
      if (this.#stop.ended) break;
      await callBack(() => this.#tell(id, queued), (error) => this.#report(error, id));
    }
    this.#draining = undefined;
  }

  async #tell(id: string, queued: State | "ask"): Promise<void> {
    const state = queued === "ask" ? await this.#ask(id) : queued;
    if (this.#wants(state)) await this.#notify(resultOf(this.#instance.setup.toolName, id, state));
  }

  /** Outlasts an outage, since nothing would announce the run again. */
  async #ask(id: string): Promise<State> {
    try {
      return await request(this.#instance, "status", id, () => ({}), this.#stop, Infinity);
    } catch (thrown) {
      if (thrown instanceof NotFoundError) return {};
      throw thrown;
    }
  }

  #report(error: Error, run?: string): void {
    if (!this.#stop.ended) this.#instance.report(error, { run });
  }
}

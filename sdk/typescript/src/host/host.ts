import type { NatsConnection } from "@nats-io/nats-core";
import { toolDescription, toolInputSchema } from "../section/index.js";
import { Stop } from "../stop.js";
import { copyOf } from "../wire/bytes.js";
import { Malformed, type Verdict } from "../wire/messages.js";
import { checkId, type Operation } from "../wire/subjects.js";
import { Canceller, type Cancellation, type RunSelection } from "./cancel.js";
import { close } from "./close.js";
import { labelled, Setup, type Config } from "./config.js";
import { Inbox } from "./inbox.js";
import { Instance } from "./instance.js";
import type { Program, WaitOptions, RunOptions } from "./program.js";
import { request } from "./requests.js";
import { resultOf, type Result } from "./result.js";
import { listRuns, type RunFilter, type RunSummary } from "./runs.js";
import { submit } from "./submit.js";
import type { Tool } from "./tool.js";
import type { Toolset } from "./toolset.js";
import { Waiter } from "./waiter.js";
import { Watch } from "./watch.js";

const CLOSE_GRACE_MS = 5000;

/** The tool that a model is given. */
export interface Definition {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: { type: "object"; properties: Record<"code" | "payloads", object>; required: string[] };
}

/** Says which calls are decided, by whom and why. */
export interface Decision {
  /** The numbers of the calls that the person saw, so that a call made since is not decided with them. */
  readonly calls: readonly number[];
  /** It is recorded as given. */
  readonly by: string;
  readonly reason?: string | undefined;
}

/** An event for a program's `fabric.waitFor`. */
export interface RunEvent {
  readonly name: string;
  /** JSON of up to 64 KiB. */
  readonly value?: unknown;
  /** A repeat with the same ID is delivered once. The default is random. */
  readonly eventId?: string | undefined;
}

interface RequestOptions {
  /** Stops the wait for a node's reply. The request may take effect all the same. */
  readonly signal?: AbortSignal | undefined;
}

/** What a host holds. All of it returns to zero when the host is idle. */
export interface Stats {
  /** Those that this host has submitted or attached to and still serves. */
  readonly runs: number;
  /** Those that wait or sleep with no caller here, and that this host serves when they go on. */
  readonly restingRuns: number;
  readonly runningCalls: number;
  readonly rememberedCalls: number;
  readonly rememberedBytes: number;
}

export function isConnection(value: unknown): value is NatsConnection {
  return typeof (value as Partial<NatsConnection> | null | undefined)?.subscribe === "function";
}

/**
 * Gives a model Fabric's tool: it submits the model's programs to a fleet, and serves the calls that they make.
 *
 * Tools run here, behind the hooks. An effect, which is any tool not marked repeatable, starts at most once whatever
 * happens to nodes, to NATS or to this process.
 */
export class Host {
  readonly #instance: Instance;
  #closing: Promise<void> | undefined;

  /**
   * Checks the configuration and starts serving on the connection, which stays the caller's to close. It does not wait
   * for a node. Connect with `maxReconnectAttempts: -1`, or a long outage closes the connection.
   */
  constructor(nats: NatsConnection, config: Config = {}) {
    const setup = config instanceof Setup ? config : new Setup(config);
    if (!isConnection(nats)) throw new Error(`${setup.name}: a host needs a NATS connection, such as the result of await connect()`);
    if (nats.isClosed()) throw new Error(`${setup.name}: the NATS connection is closed`);
    this.#instance = new Instance(nats, setup);
    labelled(setup.name, () => new Inbox(this.#instance));
  }

  /** The random ID by which journals name this host. */
  get instance(): string {
    return this.#instance.id;
  }

  /** The tool that runs programs. `parseInput` reads its arguments. */
  definition(): Definition {
    const { toolName: name, offerContinues } = this.#instance.setup;
    return { name, description: toolDescription(name, offerContinues), inputSchema: toolInputSchema(offerContinues) };
  }

  /** The prompt section for the host's own tools. */
  section(): string {
    return this.#instance.tools.section();
  }

  /** A set of tools for one run's `tools` option or for `toolsFor`, on this host. */
  toolset(tools: readonly Tool[]): Toolset {
    return this.#instance.setup.toolsetOf(tools);
  }

  /** Replaces the host's own tools. A run in progress gains no tool, but loses those that are gone. */
  setTools(tools: readonly Tool[]): void {
    this.#instance.tools = this.toolset(tools);
  }

  /**
   * Submits a program, serves its calls, and resolves to its outcome. It never rejects. If a run has that ID and
   * content already, this attaches to it.
   *
   * Once a node has acknowledged the submission, it waits through any outage and any approval. If the signal aborts,
   * it cancels the run and waits up to ten seconds for the outcome. If the host is closed, it gives the run's last status.
   */
  run(program: Program, options: RunOptions = {}): Promise<Result> {
    return Stop.from(options.signal).during(async (caller) => {
      const waiter = await submit(this.#instance, program, options, caller);
      return waiter instanceof Waiter ? waiter.wait(caller) : waiter;
    });
  }

  /**
   * Is like `run`, but resolves as soon as a node has acknowledged the submission, and the signal covers only that. The
   * host goes on serving the run until it ends. `attach` and `status` give its outcome.
   */
  async submit(program: Program, options: RunOptions = {}): Promise<Result> {
    // With nobody to tell, a sleeping run needs no subscription or repeated attach.
    const quiet = { ...options, returnWhenSleeping: options.returnWhenSleeping || !(options.onWaiting || options.onProgress) };
    const waiter = await Stop.from(options.signal).during((caller) => submit(this.#instance, program, quiet, caller));
    if (!(waiter instanceof Waiter)) return waiter;
    const acknowledged = waiter.result();
    const outcome = waiter.wait(new Stop());
    return acknowledged.ended ? outcome : acknowledged;
  }

  /** Makes this host serve a run that exists, and then waits as `run` does. It rejects as `status` does, and only before the wait begins. */
  attach(id: string, options: WaitOptions = {}): Promise<Result> {
    const instance = this.#instance;
    return Stop.from(options.signal).during(async (caller) => {
      checkId("run ID", id);
      if (options.tools) await instance.toolsFor(options.tools, undefined, {});
      const waiter = new Waiter(instance, id, undefined, options);
      try {
        waiter.acknowledge(await request(instance, "attach", id, () => ({ host: instance.identity() }), caller));
      } catch (thrown) {
        waiter.leave();
        throw thrown;
      }
      return waiter.wait(caller);
    });
  }

  /** Says where a run stands, and changes nothing. It rejects with `NotFoundError`, `UnavailableError`, `ClosedError` or the signal's reason. */
  status(id: string, options: RequestOptions = {}): Promise<Result> {
    return this.#ask("status", id, {}, options);
  }

  /** Stops a run, whichever host serves it. It resolves once the cancel is stored, which may be before the outcome, and rejects as `status` does. */
  cancel(id: string, reason?: string, options: RequestOptions = {}): Promise<Result> {
    return this.#ask("cancel", id, { reason }, options);
  }

  /**
   * Yields the tenant's runs that the filter selects, roughly newest first. A run whose status changes meanwhile can be
   * missed, unless the filter has a conversation, or none of `status`, `tool` and `unfinished`.
   */
  async *runs(filter: RunFilter = {}, options: RequestOptions = {}): AsyncGenerator<RunSummary, void> {
    const caller = Stop.from(options.signal);
    try {
      yield* listRuns(this.#instance, filter, caller);
    } finally {
      caller.end();
    }
  }

  /**
   * Cancels the selected runs, and those that start or come to match meanwhile, and resolves once all have ended. It keeps
   * no host from submitting more afterwards. If any may still be going, it rejects with a `CancellationError`.
   */
  cancelRuns(selection: RunSelection, reason?: string, options: RequestOptions = {}): Promise<Cancellation> {
    return Stop.from(options.signal).during((caller) => new Canceller(this.#instance, selection, reason, caller).run());
  }

  /** Lets calls start. The first decision on a call wins, and the result's `decisions` say what stands. It rejects as `status` does. */
  approve(id: string, decision: Decision, options: RequestOptions = {}): Promise<Result> {
    return this.#decide(id, decision, true, options);
  }

  /** Rejects calls with the reason, which the program may catch. It is otherwise like `approve`. */
  deny(id: string, decision: Decision, options: RequestOptions = {}): Promise<Result> {
    return this.#decide(id, decision, false, options);
  }

  /** Records whether an effect of an ended run ran, so that the run can be continued. It resolves to the verdict that stands, which is the first. */
  async settle(id: string, { call, ran, value, by, reason }: Omit<Verdict, "at">, { signal }: RequestOptions = {}): Promise<Verdict> {
    if (!Number.isSafeInteger(call) || typeof ran !== "boolean") throw new Error("a verdict must name its call by number, and say whether it ran");
    if (!ran && value !== undefined) throw new Error("a call that did not run has no value");
    if (typeof by !== "string" || by === "") throw new Error("a verdict must say who made it");
    const fields = { by, reason, settle: { call, ran, value: ran ? copyOf("the call's result", value ?? null) : undefined } };
    const { verdicts: [verdict] = [] } = await Stop.from(signal).during((caller) => request(this.#instance, "decide", id, () => fields, caller));
    if (!verdict) throw new Malformed("a node's reply has no verdict");
    return verdict;
  }

  /** Gives a run an event, and resolves once that is stored. It rejects as `status` does, or with `EndedError`. */
  async send(id: string, { name, value, eventId }: RunEvent, options: RequestOptions = {}): Promise<Result> {
    checkId("event's name", name);
    if (eventId) checkId("event's ID", eventId);
    return this.#ask("send", id, { name, value: copyOf("the event's value", value), eventId: eventId || crypto.randomUUID() }, options);
  }

  /**
   * Calls `notify`, one call at a time, whenever calls of one of the tenant's runs start to await approval, whichever
   * host submitted it. At its start and after each reconnection it also reports the runs that are already waiting, so
   * a run may be reported more than once. It resolves when the signal aborts, and rejects when the host closes.
   */
  watchWaiting(notify: (result: Result) => unknown, options: RequestOptions = {}): Promise<void> {
    return Stop.from(options.signal).during((caller) => new Watch(this.#instance, "approvals", notify, caller).run());
  }

  /**
   * Is like `watchWaiting`, for each of the tenant's runs that ends. It may report a run more than once, and misses
   * those that end while it is not connected: `status` gives their outcomes.
   */
  watchOutcomes(notify: (result: Result) => unknown, options: RequestOptions = {}): Promise<void> {
    return Stop.from(options.signal).during((caller) => new Watch(this.#instance, "outcomes", notify, caller).run());
  }

  stats(): Stats {
    const { runs, resting, memory: { working, records } } = this.#instance;
    return { runs: runs.size - resting.size, restingRuns: resting.size, runningCalls: working, rememberedCalls: records.size, rememberedBytes: records.bytes };
  }

  /**
   * Ends every wait, starts no more calls, and tells the fleet that this instance is gone. It cancels no run: another
   * host can attach to each.
   *
   * Effects that are running get `graceMs`, five seconds by default, and are then signalled to stop. If any has still
   * not returned, this rejects, and its run is interrupted unless another host recovers the call.
   */
  close({ graceMs = CLOSE_GRACE_MS }: { readonly graceMs?: number } = {}): Promise<void> {
    return (this.#closing ??= close(this.#instance, graceMs));
  }

  async #decide(id: string, { calls, by, reason }: Decision, approve: boolean, options: RequestOptions): Promise<Result> {
    if (!Array.isArray(calls) || calls.length === 0 || !calls.every(Number.isSafeInteger)) throw new Error("a decision must name its calls by number");
    if (typeof by !== "string" || by === "") throw new Error("a decision must say who made it");
    return this.#ask("decide", id, { calls, approve, by, reason }, options);
  }

  async #ask(operation: Operation, id: string, fields: object, { signal }: RequestOptions): Promise<Result> {
    const state = await Stop.from(signal).during((caller) => request(this.#instance, operation, id, () => fields, caller));
    return resultOf(this.#instance.setup.toolName, id, state);
  }
}

import { withAbortSignal, withoutAbortSignal, type Context } from "@earendil-works/chord/context";
import type { JsonObject, ToolExecutionApi } from "@earendil-works/pi-durable";
import type { NatsConnection } from "@nats-io/nats-core";
import type { Setup } from "../host/config.js";
import { HostFault, InterruptedError, Refusal } from "../host/errors.js";
import { Host } from "../host/host.js";
import type { Program } from "../host/program.js";
import type { Result } from "../host/result.js";
import type { Call } from "../host/tool.js";
import type { Toolset } from "../host/toolset.js";
import { asError, callBack, sleep, Stop, Thrown } from "../stop.js";
import { checkId } from "../wire/subjects.js";
import { outputOf } from "./nested.js";
import type { FabricDurableAction, FabricDurableErrorInfo, FabricExtensionOptions } from "./options.js";

/** The run's ID. Conversation and task IDs repeat across databases, so it is random, and stored before it is submitted. */
const RUN_MEMO = "fabric.run";
/** Stored before the first call starts. From then on the program must never start over. */
const CALLED_MEMO = "fabric.called";
const RECONNECT_MS = 1000;

/**
 * One invocation of the tool's `execute`. Nested calls work only during it, so it is a host instance of its own: when it
 * ends, the fleet hears a goodbye, and asks the next invocation about the calls that were in flight.
 */
export class Execution {
  readonly info: FabricDurableErrorInfo;
  readonly #options: FabricExtensionOptions;
  readonly #api: ToolExecutionApi;
  readonly #context: Context;
  /** The context without the harness's signal. Calls stop when the fleet or the host says so. */
  readonly #calm: Context;
  readonly #cancel = new AbortController();
  #host: Host | undefined;
  #called: Promise<unknown> | undefined;
  #ending: "cancelled" | "closed" | undefined;

  constructor(options: FabricExtensionOptions, api: ToolExecutionApi, context: Context) {
    this.info = { conversationId: api.conversationId, callId: api.callId };
    this.#options = options;
    this.#api = api;
    this.#context = context;
    this.#calm = withoutAbortSignal(context);
  }

  runId(): Promise<string> {
    return this.#api.memo(RUN_MEMO, crypto.randomUUID() as string, this.#context);
  }

  /** Runs the program, or goes on with it. */
  async run(setup: Setup, id: string, input: Program, tools: Toolset): Promise<Result> {
    const { scope: scopeOf, conversation: nameOf = String, onWaiting } = this.#options;
    const { conversationId } = this.info;
    const resume = (await this.#api.memo(CALLED_MEMO, this.#context)) !== undefined;
    const scope = await scopeOf?.(conversationId);
    const conversation = await nameOf(conversationId);
    checkId("conversation ID", conversation);

    return Stop.from(this.#context.abortSignal).during(async (aborted) => {
      const nats = await this.#connect(resume, aborted);
      const host = (this.#host = new Host(nats, setup));
      const stopWatching = aborted.on(() => void this.ended());
      const result = await host.run(
        { ...input, id, conversation, scope },
        { tools, resume, signal: this.#cancel.signal, onWaiting: onWaiting && ((waiting) => onWaiting(waiting, this.info)) },
      );
      stopWatching();
      // The harness waits for this invocation as it closes, which gives the goodbye time to leave.
      const closing = callBack(() => host.close(), (error) => this.report(error));
      if (this.#ending === "closed") await closing;
      return result;
    });
  }

  /** Calls one of the conversation's tools. The key finds the same nested call again after a restart, so this is also its recovery. */
  async tool(call: Call, structured: boolean): Promise<unknown> {
    const nested = this.#serve(call, async (context) => {
      const result = await this.#api.executeTool(call.name, call.args as JsonObject, context, { key: `c${call.number}` }).catch((thrown: unknown) => {
        throw call.signal.aborted ? thrown : new HostFault(asError(thrown));
      });
      return outputOf(result, structured, call);
    });
    // The harness can fail after the tool has run, as when it cannot read the result back. A program would retry an error.
    return nested.catch((thrown: unknown) => {
      if (!call.effect || !(thrown instanceof HostFault)) throw thrown;
      this.report(thrown.cause);
      throw new InterruptedError(undefined, { cause: thrown.cause });
    });
  }

  async action(call: Call, action: FabricDurableAction): Promise<unknown> {
    return this.#serve(call, async (context) => action(call.args, { api: this.#api, context }));
  }

  /** Notes that a call is about to start. It runs as a hook, so that a call that it fails has provably not started. */
  async beforeCall(call: Call): Promise<void> {
    await this.#serve(call, () => {
      return (this.#called ??= this.#api.memo(CALLED_MEMO, true, this.#calm).catch((thrown: unknown) => {
        this.#called = undefined;
        throw thrown;
      }));
    }, true);
  }

  report(error: unknown): void {
    void callBack(() => this.#options.onError?.(error instanceof Thrown ? error.cause : error, this.info));
  }

  /**
   * Finds out whether the harness has ended this invocation, and acts on it. A cancelled turn and a closing harness
   * abort with the same error, but only a closing harness refuses to read. It must leave the run alone, or every
   * graceful restart would kill it.
   */
  async ended(): Promise<boolean> {
    if (this.#ending) return true;
    try {
      const task = await this.#api.getTask(this.#api.taskId, this.#calm);
      if (!task?.abortRequested && !this.#context.abortSignal?.aborted) return false;
      this.#ending ??= "cancelled";
    } catch {
      this.#ending ??= "closed";
    }
    if (this.#ending === "cancelled") this.#cancel.abort();
    else this.#host?.close().catch(() => {}); // Whoever waits for the run awaits this too.
    return true;
  }

  /** Work that fails because the invocation is over has not failed as far as the program knows. */
  async #serve(call: Call, work: (context: Context) => Promise<unknown>, unstarted = false): Promise<unknown> {
    try {
      return await work(withAbortSignal(call.signal, this.#calm));
    } catch (thrown) {
      if (thrown instanceof Refusal || call.signal.aborted || !(await this.ended())) throw thrown;
      if (unstarted && this.#ending === "closed") return undefined; // A closing host starts nothing, and says so firmly.
      // The cancel must reach the journal first, or the run would end as interrupted.
      if (this.#ending === "cancelled") await Stop.from(call.signal).wait();
      throw new InterruptedError(undefined, { cause: thrown });
    }
  }

  /** A program that has made calls waits through any outage. */
  async #connect(resume: boolean, aborted: Stop): Promise<NatsConnection> {
    const { nats } = this.#options;
    for (;;) {
      if (aborted.cause) throw aborted.cause;
      try {
        const connection = typeof nats === "function" ? await Promise.race([nats(), aborted.wait()]) : nats;
        if (!(connection instanceof Error)) return connection;
      } catch (thrown) {
        if (!resume) throw thrown;
        this.report(thrown);
        await sleep(RECONNECT_MS, aborted);
      }
    }
  }
}

import type { Msg, Subscription } from "@nats-io/nats-core";
import { asError, callBack, Stop } from "../stop.js";
import { hasEnded, type CallMessage, type State } from "../wire/messages.js";
import { runSubject } from "../wire/subjects.js";
import { EffectList } from "./effects.js";
import { ClosedError, NotFoundError } from "./errors.js";
import type { Instance } from "./instance.js";
import type { WaitOptions } from "./program.js";
import { codeOf, request, tryOnce, TRY_MS } from "./requests.js";
import { canRest } from "./resting.js";
import { resultOf, type Result } from "./result.js";
import { comesFrom, type Origin, type Recipient } from "./served.js";
import type { Call } from "./tool.js";
import type { Toolset } from "./toolset.js";

/** An announcement that does not fit is made up for by attaching again. */
const MAX_EARLY_ANNOUNCEMENTS = 32;
/** Bounds the wait for the outcome of a run that was cancelled. */
const CANCEL_MS = 10_000;
const FIRST_ATTACH_MS = 1000;
const LAST_ATTACH_MS = 30_000;

/** One caller's interest in a run. Until it leaves, the instance serves the run. */
export class Waiter implements Recipient {
  readonly id: string;
  readonly tools: Toolset | undefined;
  readonly effects = new EffectList();
  stage: Recipient["stage"] = "offered";
  state: State = {};

  readonly #instance: Instance;
  readonly #options: WaitOptions;
  /** Absent for an attach. */
  readonly #origin: Origin | undefined;
  readonly #subscription: Subscription;
  #announced: ((msg: Msg) => void) | undefined;
  readonly #early: Msg[] = [];
  readonly #told = new Set<number>();
  #telling = false;
  #started = 0;
  #finished = 0;

  /** Subscribes before anything is sent, so that no announcement is missed. */
  constructor(instance: Instance, id: string, origin: Origin | undefined, options: WaitOptions) {
    this.id = id;
    this.tools = options.tools;
    this.#instance = instance;
    this.#options = options;
    this.#origin = origin;
    this.#subscription = instance.nats.subscribe(runSubject(instance.setup.tenant, id), {
      callback: (error, msg) => {
        if (error) this.report(error);
        else if (this.#announced) this.#announced(msg);
        else if (this.#early.length < MAX_EARLY_ANNOUNCEMENTS) this.#early.push(msg);
      },
    });
    instance.runs.add(this);
  }

  /** A submission that is about to be refused must not lend its tools to another's run. */
  couldBeSourceOf(call: CallMessage): boolean {
    return comesFrom(this.#origin, call);
  }

  acknowledge(state: State): void {
    this.state = state;
    this.stage = "acknowledged";
    this.#instance.runs.resume(this.id);
    this.#instance.resting.drop(this.id);
  }

  leave(): void {
    if (this.state.status === "running") this.#instance.lastLeft = this.#instance.clock();
    this.#instance.runs.remove(this);
    this.#subscription.unsubscribe();
  }

  report(error: Error): void {
    this.#instance.report(error, { conversation: this.#origin?.conversation, run: this.id });
  }

  result(state = this.state): Result {
    return resultOf(this.#instance.setup.toolName, this.id, state);
  }

  progress(call: Call, event: "started" | "finished" | "failed"): void {
    const { onProgress } = this.#options;
    if (!onProgress) return;
    if (event === "started") this.#started++;
    else this.#finished++;
    const progress = { call, done: event !== "started", failed: event === "failed", started: this.#started, finished: this.#finished };
    void callBack(() => onProgress(progress), (error) => this.report(error));
  }

  /** Returns the outcome, or the last state if the caller stops waiting, and leaves. */
  async wait(caller: Stop): Promise<Result> {
    try {
      await this.#follow(caller, () => this.#returnsEarly());
      const cancel = caller.ended && !hasEnded(this.state.status) && !this.#options.leaveRunning;
      if (cancel) return await this.withdraw(true);
      if (canRest(this.state.status)) this.#instance.resting.add(this.id, this.tools, this.#origin, this.state);
      return this.#conclude();
    } finally {
      this.leave();
    }
  }

  /** Deals with a caller who has given up on a run that exists, or may. */
  async withdraw(mayExist: boolean): Promise<Result> {
    const instance = this.#instance;
    const cancelled = (how: string): Result => this.result({ status: "cancelled", text: `${instance.setup.toolName} was cancelled${how}` });
    const unacknowledged = " before a node acknowledged it.";
    if (!mayExist) return cancelled(unacknowledged);
    if (this.#options.leaveRunning) return this.#withEffects(this.result({ status: "running" }));

    this.stage = "cancelling";
    const failure = await Stop.within(CANCEL_MS)
      .during(async (stop) => {
        this.#take(await request(instance, "cancel", this.id, () => ({ reason: "the caller gave up" }), stop));
        await this.#follow(stop, () => false);
      })
      .catch(asError);
    if (hasEnded(this.state.status)) return this.#conclude();

    instance.runs.abandon(this.id);
    instance.resting.drop(this.id);
    instance.memory.records.stop(instance.memory.records.ofRun(this.id));
    if (failure instanceof NotFoundError && !this.state.status) return cancelled(unacknowledged);
    if (failure) this.report(new Error(`cancelling the run: ${failure.message}`, { cause: failure }));
    return this.#withEffects(cancelled(", and its outcome is not known yet. Calls that it had started may have run."));
  }

  #returnsEarly(): boolean {
    const { returnWhenWaiting, returnWhenSleeping } = this.#options;
    return (this.state.status === "waiting" && returnWhenWaiting === true) || (this.state.status === "sleeping" && returnWhenSleeping === true);
  }

  #conclude(): Result {
    const { memory, open } = this.#instance;
    if (hasEnded(this.state.status)) {
      const records = memory.records.ofRun(this.id);
      this.#instance.resting.drop(this.id);
      if (this.state.hash) memory.histories.end(this.id);
      if (this.state.hash) memory.records.end(records);
      else memory.records.stop(records);
      if (this.state.status === "internal") this.report(new Error(this.state.fault ?? "the node gave no cause"));
    } else if (open.cause && !(open.cause instanceof ClosedError)) {
      this.report(open.cause);
    }
    const result = this.result();
    const history = memory.histories.get(this.id);
    if (history?.askedLate && result.status === "interrupted") history.rewind(); // The node that asked was not fenced.
    if (!history?.rewound) return result.hash || canRest(result.status) ? result : this.#withEffects(result);
    const warning =
      "\nThe fleet has lost part of this run's journal, so effects may have run that are not listed above. " +
      `This host has started ${history.effects} under the run's ID. Check them before you repeat any.`;
    return { ...result, text: result.text + warning + this.effects.text() };
  }

  /** Adds what the model must know to a result that no journal holds. */
  #withEffects(result: Result): Result {
    const warning = result.ended ? "" : " Calls that it had started may have run, and it may yet go on. Do not send the program again.";
    return { ...result, text: result.text + warning + this.effects.text() };
  }

  /** Keeps the later of two states. */
  #take(state: State): void {
    if (hasEnded(this.state.status) || !state.status) return;
    if (hasEnded(state.status) || (state.commit ?? 0) >= (this.state.commit ?? 0)) this.state = state;
  }

  /** Keeps the state current until the run ends, the caller stops or the host closes. */
  async #follow(caller: Stop, enough: () => boolean): Promise<void> {
    const { open, connection, courier } = this.#instance;
    const stop = Stop.within(Infinity, caller, open);
    const notices = new AbortController();
    let interval = FIRST_ATTACH_MS;
    let timer = setTimeout(attachAgain, interval);

    const take = (state: State): void => {
      if (stop.ended) return;
      this.#take(state);
      if (hasEnded(this.state.status) || enough()) stop.end();
      else void this.#tell(notices.signal);
    };
    const ask = (): Promise<State> => this.#attachAgain(interval + TRY_MS, stop);
    function attachAgain(): void {
      if (stop.ended) return;
      clearTimeout(timer);
      interval = Math.min(2 * interval, LAST_ATTACH_MS);
      timer = setTimeout(attachAgain, interval * (1 - Math.random() / 4));
      void ask().then(take);
    }
    const reconnected = (): void => {
      unlink = connection.link.on(reconnected);
      interval = FIRST_ATTACH_MS / 2;
      attachAgain();
    };
    let unlink = connection.link.on(reconnected);

    // Unpacking fails if another listener has taken the parcel.
    this.#announced = (msg) => {
      courier.unpack<State>(msg, stop).then((state) => {
        take(state);
        if (state.status === "parked") attachAgain();
      }, attachAgain);
    };
    take(this.state);
    for (const msg of this.#early.splice(0)) this.#announced(msg);

    await stop.wait();
    clearTimeout(timer);
    unlink();
    this.#announced = undefined;
    if (this.#telling) notices.abort();
  }

  /** Wakes a run that parked just after the last attach, and fetches an outcome whose announcement was lost. */
  async #attachAgain(timeoutMs: number, stop: Stop): Promise<State> {
    const instance = this.#instance;
    const { toolName } = instance.setup;
    try {
      return await tryOnce(instance, "attach", JSON.stringify({ id: this.id, host: instance.identity(), again: true }), timeoutMs, stop);
    } catch (thrown) {
      if (codeOf(thrown) === "purged") {
        return { status: "cancelled", text: `${toolName} was cancelled and its record was purged. Calls that it had started may have run.` };
      }
      if (codeOf(thrown) === "not-found") {
        const text = `${toolName} failed with an internal error: the fleet no longer has its journal. Calls that it had started may have run.`;
        return { status: "internal", text, fault: "the fleet no longer has the run that it acknowledged" };
      }
      return {};
    }
  }

  /** Tells onWaiting of the state for as long as it lists a call that is news. */
  async #tell(signal: AbortSignal): Promise<void> {
    const { onWaiting } = this.#options;
    if (!onWaiting || this.#telling) return;
    this.#telling = true;
    while (!signal.aborted && this.stage !== "cancelling" && this.state.pending?.some(({ call }) => !this.#told.has(call))) {
      for (const { call } of this.state.pending) this.#told.add(call);
      await callBack(() => onWaiting(this.result(), signal), (error) => signal.aborted || this.report(error));
    }
    this.#telling = false;
  }
}

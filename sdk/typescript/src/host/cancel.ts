import { asError, sleep, Stop } from "../stop.js";
import { quote } from "../wire/bytes.js";
import { hasEnded, type Status } from "../wire/messages.js";
import { NotFoundError } from "./errors.js";
import type { Instance } from "./instance.js";
import { ACKNOWLEDGE_MS, request } from "./requests.js";
import { listRuns, pageOfRuns, type RunFilter, type RunSummary } from "./runs.js";

/** Overlaps the waits for the store. As many failures in a row mean that the fleet is at fault, and no single run. */
const CONCURRENT_CANCELS = 64;
const FIRST_PAUSE_MS = 10;
const LAST_PAUSE_MS = 200;
const UNFINISHED: readonly string[] = ["running", "waiting", "sleeping", "parked"];

/** Names the runs to cancel: those that have not ended, and match every field that is given. */
export interface RunSelection extends Pick<RunFilter, "conversation" | "tool"> {
  readonly status?: Status | undefined;
  /** It must be true if no other field is given, so that a missing value cannot stop a whole tenant. */
  readonly all?: boolean | undefined;
}

/** Says what became of each run that `cancelRuns` found. */
export interface Cancellation {
  /** The runs that ended as cancelled. */
  readonly cancelled: readonly string[];
  /** Those that came to another end first. None of these or of the cancelled starts another effect. */
  readonly ended: readonly string[];
  /** The cause for each run that may still be going. */
  readonly failed: ReadonlyMap<string, Error>;
}

/** Some selected runs may still be going. It is safe to cancel again. */
export class CancellationError extends Error {
  override readonly name = "CancellationError";
  /** How far it got. */
  readonly cancellation: Cancellation;

  constructor(cause: Error, cancellation: Cancellation) {
    super(cause.message, { cause });
    this.cancellation = cancellation;
  }
}

function filterOf({ conversation, tool, status, all, ...others }: RunSelection): RunFilter {
  // A field that was ignored would widen the selection.
  for (const name of Object.keys(others)) throw new Error(`runs cannot be cancelled by ${quote(name)}`);
  if (!conversation && !tool && !status && all !== true) throw new Error("select the runs to cancel by conversation, tool or status, or ask for all");
  if (status && !UNFINISHED.includes(status)) throw new Error(`the status ${quote(status)} must be that of a run that has not ended: one of ${UNFINISHED.join(", ")}`);
  return { conversation, tool, status, unfinished: true };
}

/** One call of `cancelRuns`. */
export class Canceller {
  readonly #instance: Instance;
  readonly #filter: RunFilter;
  readonly #reason: string | undefined;
  readonly #stop: Stop;
  readonly #seen = new Set<string>();
  /** The runs whose cancel was accepted, and that owe an outcome. */
  readonly #unended = new Set<string>();
  readonly #requests = new Set<Promise<void>>();
  readonly #result = { cancelled: [] as string[], ended: [] as string[], failed: new Map<string, Error>() };
  #failuresInARow = 0;

  constructor(instance: Instance, selection: RunSelection, reason: string | undefined, stop: Stop) {
    this.#instance = instance;
    this.#filter = filterOf(selection);
    this.#reason = reason;
    this.#stop = stop;
  }

  async run(): Promise<Cancellation> {
    let cause = await this.#cancelAll().catch(asError);
    await Promise.all(this.#requests);
    const { cancelled, ended, failed } = this.#result;
    cancelled.sort();
    ended.sort();
    for (const id of this.#unended) failed.set(id, new Error("it has not ended in time, though its cancel was accepted"));
    for (const [id, error] of failed) {
      cause ??= new Error(`${failed.size} of ${this.#seen.size} runs may still be going, such as ${quote(id)}: ${error.message}`, { cause: error });
    }
    if (cause) throw new CancellationError(cause, this.#result);
    return this.#result;
  }

  /** Marks the present before it lists. So a run that the listing misses has changed since the mark, and is among the changes. */
  async #cancelAll(): Promise<undefined> {
    let cursor = await this.#catchUp(undefined);
    for await (const run of listRuns(this.#instance, this.#filter, this.#stop)) await this.#cancel(run);
    let deadline: number | undefined;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LAST_PAUSE_MS)) {
      await this.#checkUnended();
      const known = this.#seen.size;
      cursor = await this.#catchUp(cursor);
      const found = this.#seen.size > known;
      deadline ??= performance.now() + ACKNOWLEDGE_MS;
      const late = performance.now() > deadline;
      if (found && late) throw new Error("new runs keep matching; stop the host that submits them, and cancel again");
      if (found) continue;
      if (late || this.#unended.size === 0) return;
      await sleep(pause, this.#stop);
    }
  }

  /** Cancels the selected runs that have changed since a cursor, and returns the cursor of the present. */
  async #catchUp(cursor: string | undefined): Promise<string | undefined> {
    for (;;) {
      const page = await pageOfRuns(this.#instance, this.#filter, { cursor, changes: true }, this.#stop);
      for (const run of page.runs) await this.#cancel(run);
      if (!page.more) return page.next;
      cursor = page.next;
    }
  }

  async #cancel({ id }: RunSummary): Promise<void> {
    if (this.#seen.has(id)) return;
    this.#seen.add(id);
    await this.#ask("cancel", id, { reason: this.#reason });
  }

  async #checkUnended(): Promise<void> {
    await Promise.all(this.#requests);
    for (const id of Array.from(this.#unended)) await this.#ask("status", id, {});
    await Promise.all(this.#requests);
  }

  /** Resolves once the request is on its way. */
  async #ask(operation: "cancel" | "status", id: string, fields: object): Promise<void> {
    if (this.#requests.size >= CONCURRENT_CANCELS) await Promise.race(this.#requests);
    this.#unended.delete(id);
    const asked: Promise<void> = request(this.#instance, operation, id, () => fields, this.#stop)
      .then(({ status }) => this.#record(id, status), (thrown: unknown) => this.#fail(id, asError(thrown)))
      .finally(() => this.#requests.delete(asked));
    this.#requests.add(asked);
  }

  #record(id: string, status: Status | undefined): void {
    this.#failuresInARow = 0;
    if (!hasEnded(status)) this.#unended.add(id);
    else this.#result[status === "cancelled" ? "cancelled" : "ended"].push(id);
  }

  #fail(id: string, cause: Error): void {
    if (cause instanceof NotFoundError) return void this.#result.ended.push(id); // It has been purged.
    this.#result.failed.set(id, cause);
    if (++this.#failuresInARow === CONCURRENT_CANCELS) {
      this.#stop.end(new Error(`gave up after ${CONCURRENT_CANCELS} failures in a row: ${cause.message}`, { cause }));
    }
  }
}

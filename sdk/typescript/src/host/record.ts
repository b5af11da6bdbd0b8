import type { Answer } from "../wire/messages.js";
import type { History } from "./history.js";

/** Bounds the nodes that are owed one call's answer. */
const MAX_ASKERS = 8;

export interface Asker {
  readonly subject: string;
  readonly attempt: number;
}

/** An answer that is due to a node. */
export interface Reply extends Asker {
  readonly key: string;
  readonly answer: Answer;
}

/** One attempt at a call. It is being prepared until it is refused or its record has started. */
export interface Attempt {
  readonly record: CallRecord;
  readonly number: number;
  /** The call's number in its run. */
  readonly call: number;
  /** That of the run, if the call is an effect. */
  readonly history: History | undefined;
  /** When it may no longer start: Infinity for any but an effect. */
  readonly startBy: number;
  /** It need not go through the hooks. */
  readonly skipHooks: boolean;
  refusal?: Answer;
  /** Set while it is being worked on. */
  work?: AbortController | undefined;
}

/** What an instance knows of one call, through all its attempts. */
export class CallRecord {
  readonly key: string;
  readonly run: string;
  /** The memory's horizon when this was made: an earlier record may have been evicted. */
  readonly horizon: number;
  /** Of the name and arguments. Absent while only a revoke has been seen. */
  digest: string | undefined;
  effect = false;
  /** The latest of any attempt. */
  startBy: number;
  readonly attempts: Attempt[] = [];
  started: Attempt | undefined;
  result: Answer | undefined;
  confirmed = false;
  /** Set once the hooks passed too late for their attempt. */
  hooksPassed = false;
  #askers: Asker[] = [];

  constructor(key: string, run: string, horizon: number) {
    this.key = key;
    this.run = run;
    this.horizon = horizon;
    this.startBy = horizon;
  }

  get busy(): boolean {
    return this.attempts.some((attempt) => attempt.work);
  }

  /** Whether it has a result that the journal may not hold yet. */
  get unconfirmed(): boolean {
    return this.result?.fate === "done" && !this.confirmed;
  }

  get bytes(): number {
    const { value = "", rest = "", error = "", images = [] } = this.result ?? {};
    return images.reduce((sum, image) => sum + image.data.length, value.length + rest.length + error.length);
  }

  /** Notes who is to get the next answer. The newest asker may be a node that has lost the run, so earlier ones are kept. */
  addAsker(asker: Asker): void {
    if (this.#askers.some(({ subject, attempt }) => subject === asker.subject && attempt === asker.attempt)) return;
    if (this.#askers.push(asker) > MAX_ASKERS) this.#askers.shift();
  }

  /** Answers every asker, or only those of one attempt. */
  answer(answer: Answer, attempt?: number): Reply[] {
    const due = this.#askers.filter((asker) => attempt === undefined || asker.attempt === attempt);
    this.#askers = this.#askers.filter((asker) => !due.includes(asker));
    return due.map((asker) => ({ ...asker, key: this.key, answer }));
  }

  /** Signals the work on this call, and lets none of it start a tool. */
  stop(cause: Error): void {
    for (const attempt of this.attempts) attempt.work?.abort(cause);
  }
}

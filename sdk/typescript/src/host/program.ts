import { isObject } from "../section/value.js";
import { byteLength, isText, quote } from "../wire/bytes.js";
import { checkId } from "../wire/subjects.js";
import { checkPositive } from "./config.js";
import type { Result } from "./result.js";
import type { Call } from "./tool.js";
import type { Toolset } from "./toolset.js";

const MAX_CODE_BYTES = 1 << 20;
const MAX_PAYLOAD_BYTES = 8 << 20;

/** A submission. The model writes only `code`, `payloads`, `continues` and `again`. */
export interface Program {
  /** The body of an async TypeScript function. */
  readonly code: string;
  /** The program reads these as `π.<key>`. */
  readonly payloads?: Readonly<Record<string, string>> | undefined;
  /** The ID of an ended run of the same conversation and scope. Its effects that ran give their results, and do not run again. It needs `offerContinues`. */
  readonly continues?: string | undefined;
  /** Names tools whose effects are to be done again, in spite of `continues` or the guard. */
  readonly again?: readonly string[] | undefined;
  /** Names the run. Submitting it again never starts a second run. The default is random, and a restarted host could not find that again. */
  readonly id?: string | undefined;
  /** The conversation and the scope are passed to hooks and tools with every call. */
  readonly conversation?: string | undefined;
  readonly scope?: Readonly<Record<string, string>> | undefined;
  /** Replaces `limits.timeoutMs` for this run. */
  readonly timeoutMs?: number | undefined;
}

export interface WaitOptions {
  /** Cancels the run. */
  readonly signal?: AbortSignal | undefined;
  /** Makes the signal stop only the wait. Unless it was waiting or sleeping, or a pool serves it, the run then parks at its next call until a host submits or attaches. */
  readonly leaveRunning?: boolean | undefined;
  /** Serves the run with these tools instead of the host's. */
  readonly tools?: Toolset | undefined;
  /** Stops the wait, with the status `waiting`, once the run can only wait for approval. The host goes on serving it. */
  readonly returnWhenWaiting?: boolean | undefined;
  /** The same with the status `sleeping`, once the run can only wait for a time or an event. */
  readonly returnWhenSleeping?: boolean | undefined;
  /**
   * Is told when calls that it has not yet been told of await approval. It is called one call at a time and delays
   * nothing, so it may ask a person and decide. Its signal aborts when the wait ends.
   */
  readonly onWaiting?: ((result: Result, signal: AbortSignal) => unknown) | undefined;
  /** Is told as this host starts and finishes the run's calls. */
  readonly onProgress?: ((progress: Progress) => unknown) | undefined;
}

/** Changes how `run` or `submit` starts and serves a run. `attach` takes all but `resume` and `trace`. */
export interface RunOptions extends WaitOptions {
  /** Says that a node has acknowledged this ID before. The submission then waits through any outage, and is refused if the run is gone. */
  readonly resume?: boolean | undefined;
  /** The W3C trace context that the run continues. */
  readonly trace?: { readonly traceparent?: string; readonly tracestate?: string } | undefined;
}

/** Reports that a call started or finished. */
export interface Progress {
  readonly call: Call;
  /** The call finished, and `failed` says whether it did so without a result. */
  readonly done: boolean;
  readonly failed: boolean;
  /** These count the run's calls on this host during this wait. */
  readonly started: number;
  readonly finished: number;
}

/**
 * Reads a model's arguments for the tool, as an object or as JSON. It keeps only the tool's own arguments, so
 * a model cannot choose its run's ID or scope. Its error is fit for the model to read.
 */
export function parseInput(input: unknown): Program {
  const expected = 'the input must be an object with "code", a string, and optionally "payloads", an object of strings';
  let fields = input;
  try {
    if (typeof input === "string") fields = JSON.parse(input);
  } catch (cause) {
    throw new Error(expected, { cause });
  }
  if (!isObject(fields) || typeof fields.code !== "string") throw new Error(expected);
  const { code, payloads } = fields;
  if (payloads === undefined || payloads === null) return { code, ...repairOf(fields) };
  if (!isObject(payloads) || !Object.values(payloads).every((value) => typeof value === "string")) throw new Error(expected);
  return { code, payloads: payloads as Record<string, string>, ...repairOf(fields) };
}

/** A `continues` that was dropped for its shape would repeat effects, so that is an error. Models send null and "" for none. */
function repairOf({ continues, again }: { continues?: unknown; again?: unknown }): Pick<Program, "continues" | "again"> {
  const [id, names] = [continues ?? "", again ?? []];
  if (!isText(id) || !Array.isArray(names) || !names.every(isText)) {
    throw new Error(`"continues" must be a run's ID, as a string, and "again" a list of tools' names`);
  }
  return { ...(id.trim() !== "" && { continues: id.trim() }), ...(names.length > 0 && { again: names }) };
}

export function checkProgram({ id, code, payloads, conversation, scope, continues, again, timeoutMs }: Program, offerContinues: boolean): void {
  // To ignore them would repeat effects. Without a conversation, a model could read what another's run did.
  if (Object.keys(repairOf({ continues, again })).length > 0 && !(offerContinues && conversation)) {
    throw new Error('"continues" and "again" are not offered here; send a program that does only what is left to do');
  }
  if (timeoutMs !== undefined) checkPositive("timeoutMs", timeoutMs);
  checkId("run ID", id);
  if (conversation !== undefined && conversation !== "") checkId("conversation ID", conversation);
  if (!isText(code)) throw new Error("the code must be a string of valid Unicode");
  const codeBytes = byteLength(code);
  if (codeBytes > MAX_CODE_BYTES) {
    throw new Error(`the code has ${codeBytes} bytes, and the limit is ${MAX_CODE_BYTES} (1 MiB); pass large text in payloads`);
  }
  const payloadBytes = textValues("payloads", payloads).reduce((sum, value) => sum + byteLength(value), 0);
  if (payloadBytes > MAX_PAYLOAD_BYTES) throw new Error(`the payloads have ${payloadBytes} bytes, and the limit is ${MAX_PAYLOAD_BYTES} (8 MiB)`);
  textValues("scope", scope);
}

function textValues(what: string, record: unknown): string[] {
  if (record === undefined || record === null) return [];
  // A Map would pass for an empty object, and a run would lose its scope.
  if (Object.prototype.toString.call(record) !== "[object Object]") throw new Error(`the ${what} must be a plain object of strings`);
  return Object.entries(record).map(([key, value]) => {
    if (!isText(key) || !isText(value)) throw new Error(`${quote(key)} in the ${what} must be a string of valid Unicode`);
    return value;
  });
}

import { hasEnded, type CallSummary, type Image, type Pending, type RecordedDecision, type State, type Status, type Wait } from "../wire/messages.js";
import { spellCall } from "./effects.js";

const MAX_LISTED_CALLS = 20;

/** Says where a run stands. Once `ended`, it is the run's outcome. */
export interface Result {
  readonly id: string;
  readonly status: Status;
  readonly ended: boolean;
  /** What the model reads. */
  readonly text: string;
  /** Whether the model should get `text` as the tool's error. */
  readonly isError: boolean;
  readonly images: readonly Image[];
  /** What a run that ended ok returned, as JSON holds it. It is undefined if `valueOmitted` says that it was over 256 KiB or too deep. */
  readonly value: unknown;
  readonly valueOmitted: boolean;
  /** The calls of a run that has ended, in order. Past 200, effects are kept first, and `callsOmitted` counts the rest. */
  readonly calls: readonly CallSummary[];
  readonly callsOmitted: number;
  /** Numbers the effects that may have run when the run ended, for `settle`. */
  readonly inDoubt: readonly number[];
  /** That of the journal's last commit. It is absent until the run has ended, and for a result that no journal holds. */
  readonly hash: string | undefined;
  /** The calls that await a decision. */
  readonly pending: readonly Pending[];
  /** Their numbers, for a `Decision`. */
  readonly pendingCalls: readonly number[];
  /** After `approve` or `deny`, what stands for each call. */
  readonly decisions: readonly RecordedDecision[];
  /** What a parked run sleeps or waits for. */
  readonly waits: readonly Wait[];
}

/** Turns a node's State into a Result that always has a text. */
export function resultOf(toolName: string, id: string, state: State): Result {
  const { status = "running", images = [], hash, pending = [], decisions = [], waits = [] } = state;
  const { value, valueOmitted = false, calls = [], callsOmitted = 0, inDoubt = [] } = state;
  const ended = hasEnded(status);
  let text = state.text ?? "";
  if (status === "waiting") text = waitingText(toolName, id, pending);
  else if (status === "sleeping") text = sleepingText(toolName, id, waits);
  else if (!ended) text = `${toolName} has not finished. The run's ID is ${JSON.stringify(id)}.`;
  const pendingCalls = pending.map(({ call }) => call);
  const isError = status !== "ok";
  return { id, status, ended, text, isError, images, value, valueOmitted, calls, callsOmitted, inDoubt, hash, pending, pendingCalls, decisions, waits };
}

export function internalText(toolName: string): string {
  return `${toolName} failed with an internal error. The program may not have run.`;
}

function sleepingText(toolName: string, id: string, waits: readonly Wait[]): string {
  const lines = waits.slice(0, MAX_LISTED_CALLS).map(({ name, args, until }) => {
    const time = new Date(until).toISOString().replace(/\.\d+/, "");
    return name === "fabric.waitFor" ? `  the event ${JSON.stringify(args.name)}, until ${time}` : `  the time ${time}`;
  });
  if (waits.length > lines.length) lines.push(`  and ${waits.length - lines.length} more`);
  return [`${toolName} is sleeping. It waits for:`, ...lines, `The run ${JSON.stringify(id)} goes on by itself. Do not send the program again.`].join("\n");
}

function waitingText(toolName: string, id: string, pending: readonly Pending[]): string {
  const lines = pending.slice(0, MAX_LISTED_CALLS).map(({ name, args }) => `  ${spellCall(name, args)}`);
  if (pending.length > lines.length) lines.push(`  and ${pending.length - lines.length} more`);
  return [
    `${toolName} is waiting for approval. These calls have not started:`,
    ...lines,
    `The run ${JSON.stringify(id)} goes on once someone decides. Do not send the program again.`,
  ].join("\n");
}

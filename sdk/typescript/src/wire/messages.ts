// The messages of docs/protocol.md. A field that is empty, zero or false is left out.

export const MAX_RESULT_BYTES = 16 << 20;

export type Status =
  | "running" | "waiting" | "sleeping" | "parked"
  | "ok" | "error" | "interrupted" | "refused" | "cancelled" | "internal";

export function hasEnded(status: Status | undefined): boolean {
  return status !== undefined && status !== "running" && status !== "waiting" && status !== "sleeping" && status !== "parked";
}

/** A picture in a call's output or a run's result. */
export interface Image {
  /** The text that stands for it. */
  readonly placeholder: string;
  readonly mimeType: string;
  /** Base64. */
  readonly data: string;
}

/** A call that awaits a decision. */
export interface Pending {
  /** The call's number. */
  readonly call: number;
  readonly name: string;
  readonly action?: boolean;
  readonly args: Readonly<Record<string, unknown>>;
  readonly reason?: string;
  /** When it will be denied, in Unix milliseconds. */
  readonly expires: number;
}

/** The decision that stands for a call. */
export interface RecordedDecision {
  readonly call: number;
  readonly approved: boolean;
  readonly by: string;
  readonly reason?: string;
}

/** A pending `fabric.sleep({ms})` or `fabric.waitFor({name, timeoutMs})`. */
export interface Wait {
  readonly call: number;
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** When it is over at the latest, in Unix milliseconds. */
  readonly until: number;
}

/** A person's word on an effect that may have run. */
export interface Verdict {
  /** The call's number. */
  readonly call: number;
  readonly ran: boolean;
  /** What a continuation gets as its result, if it ran. */
  readonly value?: unknown;
  /** It is recorded as given. */
  readonly by: string;
  readonly reason?: string | undefined;
  /** When the fleet stored it, in Unix milliseconds. */
  readonly at: number;
}

/** What became of a call. */
export interface CallSummary {
  readonly call: number;
  readonly name: string;
  readonly effect?: boolean;
  /** An effect that is "ok" ran, and one that is "in-doubt" may have. Only a repeatable call can be "unfinished". */
  readonly status: "ok" | "failed" | "not-started" | "in-doubt" | "unfinished";
  /** Its result came from an earlier run of the chain. */
  readonly inherited?: boolean;
  /** These are shortened past about 500 characters. Only an effect that ran has a result. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly result?: unknown;
}

export interface Identity {
  readonly instance: string;
  readonly clock: number;
  readonly pool?: string | undefined;
}

export interface State {
  readonly status?: Status;
  readonly text?: string;
  readonly images?: readonly Image[];
  readonly fault?: string;
  readonly hash?: string;
  readonly value?: unknown;
  readonly valueOmitted?: boolean;
  readonly calls?: readonly CallSummary[];
  readonly callsOmitted?: number;
  readonly inDoubt?: readonly number[];
  readonly commit?: number;
  readonly pending?: readonly Pending[];
  readonly decisions?: readonly RecordedDecision[];
  readonly waits?: readonly Wait[];
  readonly verdicts?: readonly Verdict[];
  readonly error?: { readonly code: string; readonly message: string };
}

export interface RunsPage {
  readonly runs?: readonly { readonly id: string }[];
  /** The following page's cursor. */
  readonly next?: string;
}

export interface CallMessage {
  readonly key: string;
  /** Set if the call failed in an earlier run of the chain: the key that it had there. */
  readonly idempotencyKey?: string;
  readonly run: string;
  readonly call: number;
  readonly name: string;
  readonly action?: boolean;
  readonly args: unknown;
  readonly effect?: boolean;
  readonly attempt: number;
  readonly startBy?: number;
  readonly mode?: "revoke" | "recover";
  readonly ahead?: boolean;
  readonly approved?: RecordedDecision;
  readonly conversation?: string;
  readonly scope?: Readonly<Record<string, string>>;
  readonly pool?: string;
  readonly trace?: Readonly<Record<string, string>>;
}

export interface Answer {
  readonly fate: "done" | "running" | "not-started" | "needs-approval" | "unserved" | "unknown";
  /** JSON, so that the tool cannot change it while it is remembered. */
  readonly value?: string | undefined;
  readonly rest?: string | undefined;
  readonly images?: readonly Image[] | undefined;
  readonly error?: string;
  /** The error is a refusal by the grants, the schema or a hook: the tool was never called. */
  readonly unstarted?: true;
  readonly reason?: string | undefined;
}

export function encodeAnswer(key: string, attempt: number, { value, rest, ...others }: Answer): string {
  return withField(withField(JSON.stringify({ key, attempt, ...others }), "value", value), "rest", rest);
}

/** Adds a field that is JSON already to the JSON of an object that has others. */
export function withField(object: string, name: string, json: string | undefined): string {
  return json === undefined ? object : `${object.slice(0, -1)},"${name}":${json}}`;
}

/** A message that no retry would mend. */
export class Malformed extends Error {}

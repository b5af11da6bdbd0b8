import { asError, sleep, Stop, Timeout } from "../stop.js";
import { quote } from "../wire/bytes.js";
import { Disconnected, Forbidden, type ConnectionWatch } from "../wire/connection.js";
import type { Courier } from "../wire/courier.js";
import { stringifyExactly } from "../wire/integers.js";
import { Malformed, type State } from "../wire/messages.js";
import { apiSubject, checkId, type Operation } from "../wire/subjects.js";
import { EndedError, NotFoundError, UnavailableError } from "./errors.js";

/** Bounds a request with its retries. */
export const ACKNOWLEDGE_MS = 15_000;
/** Bounds the first try, which is short since a node may have died holding the request. */
export const TRY_MS = 2000;
const FIRST_BACKOFF_MS = 10;
/** Keeps a crowd that was turned away from coming straight back. */
const FIRST_BUSY_BACKOFF_MS = 100;
const LAST_BACKOFF_MS = 1000;
/** Gives many tries at the one node that may have been upgraded. */
const LAST_TOO_OLD_BACKOFF_MS = 100;

/** How the first release refuses what it does not know. Later nodes say "unsupported". */
const FIRST_RELEASE_REFUSALS: Partial<Record<Operation, RegExp>> = {
  submit: /^the run ID ""/,
  decide: /^a decision must name its calls/,
  send: /^there is no operation/,
};

/** The part of an instance that asks the fleet. */
export interface Requester {
  readonly courier: Courier;
  readonly connection: ConnectionWatch;
  readonly setup: { readonly tenant: string };
  readonly open: Stop;
}

/** A node's refusal of a request. */
class NodeError extends Error {
  readonly code: string;

  constructor({ code, message }: NonNullable<State["error"]>) {
    super(message);
    this.code = code;
  }
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof NodeError ? error.code : undefined;
}

/** Sends a request once. A reconnection ends the try, since the request or its reply was probably lost. */
export async function exchange<T>(instance: Requester, operation: Operation, json: string, timeoutMs: number, stop: Stop): Promise<T> {
  const { courier, connection, setup } = instance;
  // The client might keep the request, and send it after the caller was told that it failed.
  if (!connection.connected) throw new Disconnected("the connection to NATS is down");
  const subject = apiSubject(setup.tenant, operation);
  const reply = await Stop.within(timeoutMs, stop, connection.link).during((limit) => courier.request<T & Pick<State, "error">>(subject, json, limit));
  if (reply.error?.code === "invalid" && FIRST_RELEASE_REFUSALS[operation]?.test(reply.error.message)) {
    throw new NodeError({ code: "unsupported", message: "the node is too old for this request, and must be upgraded" });
  }
  if (reply.error) throw new NodeError(reply.error);
  return reply;
}

/** An exchange whose reply is a State. */
export async function tryOnce(instance: Requester, operation: Operation, json: string, timeoutMs: number, stop: Stop): Promise<State> {
  const state = await exchange<State>(instance, operation, json, timeoutMs, stop);
  if (!state.status) throw new Malformed("a node's reply has no status");
  return state;
}

export type Try<T> = (timeoutMs: number, stop: Stop) => Promise<T>;

/** Repeats a try until it succeeds, fails for good, or `patienceMs` has passed. */
export async function retry<T>(instance: Requester, caller: Stop, patienceMs: number, once: Try<T>): Promise<T> {
  const wanted = Stop.within(Infinity, caller, instance.open);
  const patience = Stop.within(patienceMs, wanted);
  return wanted.during(async () => {
    let last: Error | undefined;
    let timeoutMs = TRY_MS;
    for (let backoff = FIRST_BACKOFF_MS; !patience.ended; backoff = Math.min(2 * backoff, LAST_BACKOFF_MS)) {
      // After these the fleet is answering, and a try that was cut short would leave a doubt.
      const limit = codeOf(last) === "busy" || codeOf(last) === "unsupported" ? wanted : patience;
      try {
        return await once(timeoutMs, limit);
      } catch (thrown) {
        if (!retriable(thrown)) throw thrown;
        if (!last || !limit.ended) last = asError(thrown);
        if (thrown instanceof Timeout) timeoutMs = Math.min(timeoutMs + TRY_MS / 2, ACKNOWLEDGE_MS); // The fleet may only be slow.
        if (codeOf(thrown) === "unsupported") backoff = Math.min(backoff, LAST_TOO_OLD_BACKOFF_MS);
        if (codeOf(thrown) === "busy") backoff = Math.max(backoff, FIRST_BUSY_BACKOFF_MS);
      }
      await sleep((backoff * (1 + Math.random())) / 2, patience);
    }
    throw caller.cause ?? instance.open.cause ?? new UnavailableError(`no node took the request in ${patienceMs / 1000} s: ${last?.message}`, { cause: last });
  });
}

function retriable(error: unknown): boolean {
  const code = codeOf(error);
  return code === undefined ? !(error instanceof Malformed || error instanceof Forbidden) : ["busy", "unavailable", "unsupported"].includes(code);
}

/** Asks the fleet about one run. The fields are made anew for each try, since they may hold the clock. */
export async function request(
  instance: Requester,
  operation: Operation,
  id: string,
  fields: () => object,
  caller: Stop,
  patienceMs = ACKNOWLEDGE_MS,
): Promise<State> {
  checkId("run ID", id);
  try {
    return await retry(instance, caller, patienceMs, (timeoutMs, stop) => tryOnce(instance, operation, stringifyExactly({ id, ...fields() }) as string, timeoutMs, stop));
  } catch (thrown) {
    if (codeOf(thrown) === "not-found") throw new NotFoundError(`no such run: ${quote(id)}`);
    if (codeOf(thrown) === "ended") throw new EndedError(asError(thrown).message);
    if (codeOf(thrown) === "purged") throw new NotFoundError(`no such run: ${quote(id)} was purged`);
    throw thrown;
  }
}

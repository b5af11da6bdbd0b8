import { InterruptedError, Refusal } from "../host/errors.js";

const NAMES: unknown[] = ["TimeoutError", "AbortError"];
/** Those of Node's sockets, of axios and of fetch. A refused connection is not among them, since it sent nothing. */
const CODES: unknown[] = ["ECONNRESET", "EPIPE", "ETIMEDOUT", "ECONNABORTED", "UND_ERR_SOCKET", "UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT"];
const MAX_CAUSES = 8;

/**
 * Puts an effect in doubt if its error says that an answer was lost. Tools that were written for the AI SDK throw no
 * `InterruptedError`, and any other error would have the model pay again.
 */
export function doubtIfUnanswered(thrown: unknown): unknown {
  let error: any = thrown;
  // Stripe's client keeps the socket's error as `detail`.
  for (let depth = 0; error && !(error instanceof Refusal) && depth < MAX_CAUSES; depth++, error = error.cause ?? error.detail) {
    const lost = NAMES.includes(error.name) || CODES.includes(error.code) || [error.status, error.statusCode, error.response?.status].some(mayFollowWork);
    if (lost) return new InterruptedError(undefined, { cause: thrown });
  }
  return thrown;
}

/** A proxy sends these when it loses the server in mid-call. */
function mayFollowWork(status: unknown): boolean {
  return typeof status === "number" && (status === 408 || (status >= 500 && status < 600));
}

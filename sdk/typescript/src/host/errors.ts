/** An error whose message is meant for the program. A hook, an action or a recovery function throws it. */
export class Refusal extends Error {
  override name = "Refusal";
}

/** A refusal from checks that lie behind a tool's `run`, before anything was done. */
export class Unstarted extends Refusal {}

/** What an effect throws if it cannot tell whether it took effect. The run ends, and the model is told to check. */
export class InterruptedError extends Error {
  override name = "InterruptedError";

  constructor(message = "the call was interrupted and may have run", options?: ErrorOptions) {
    super(message, options);
  }
}

/** What a hook returns to hold a call. `requireApproval` makes one. */
export class ApprovalRequest {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/** Holds a call until someone approves it, if a hook returns this. The approver reads the reason. */
export function requireApproval(reason = ""): ApprovalRequest {
  return new ApprovalRequest(String(reason));
}

/** No run has the ID, or it was purged. */
export class NotFoundError extends Error {
  override name = "NotFoundError";
}

/** An event was sent to a run that has ended. The message names the run that continues it, if there is one. */
export class EndedError extends Error {
  override name = "EndedError";
}

/** No node took the request within 15 seconds. It may have taken effect all the same. */
export class UnavailableError extends Error {
  override name = "UnavailableError";
}

/** The host was closed. */
export class ClosedError extends Error {
  override name = "ClosedError";

  constructor() {
    super("the host is closed");
  }
}

/** A failure around a tool rather than in it. The program reads none of its words. */
export class HostFault extends Error {
  override readonly cause: Error;

  constructor(cause: Error) {
    super(cause.message);
    this.cause = cause;
  }
}

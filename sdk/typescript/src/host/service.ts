import { asError } from "../stop.js";
import type { Answer, CallMessage } from "../wire/messages.js";
import { ApprovalRequest, ClosedError, HostFault, InterruptedError, Refusal, requireApproval, Unstarted } from "./errors.js";
import type { Instance } from "./instance.js";
import { Revoked } from "./memory.js";
import { answerOf, boundedFailure, failure, HOST_CALL_FAILED, ranBut } from "./output.js";
import type { Attempt, Reply } from "./record.js";
import type { Args, Call } from "./tool.js";
import type { Grant, Toolset } from "./toolset.js";

/** A closing host's last word on an effect that another may recover. The goodbye follows, where "unknown" would end the run. */
const LEFT_TO_RECOVERY: Answer = { fate: "running" };
const UNKNOWN: Answer = { fate: "unknown" };
const UNSERVED: Answer = { fate: "unserved" };

/** One attempt's way through the checks, the hooks and the tool. */
export class Service {
  readonly #instance: Instance;
  readonly #attempt: Attempt;
  readonly #message: CallMessage;
  readonly #tools: Toolset | undefined;
  readonly #call: Call;
  /** What the tool gets, once the checks have passed. */
  #args: unknown;

  constructor(instance: Instance, attempt: Attempt, message: CallMessage, tools: Toolset | undefined) {
    this.#instance = instance;
    this.#attempt = attempt;
    this.#message = message;
    this.#tools = tools;
    const { name, key, idempotencyKey, run, call: number, conversation, approved, trace } = message;
    this.#call = Object.freeze({
      name, run, number, conversation, approved, trace,
      key: idempotencyKey || key,
      action: message.action === true,
      effect: message.effect === true,
      args: message.args as Args,
      tenant: instance.setup.tenant,
      scope: Object.freeze(message.scope ?? {}),
      signal: (attempt.work as AbortController).signal,
      placeholder: (index: number) => `[image ${number}.${index + 1}]`,
    });
  }

  /** Always gives the attempt an answer. */
  async serve(send: (replies: readonly Reply[]) => void): Promise<void> {
    const recovering = this.#message.mode === "recover";
    let answer = recovering ? UNKNOWN : failure(HOST_CALL_FAILED);
    try {
      answer = await (recovering ? this.#recover(send) : this.#run(send));
    } catch (thrown) {
      this.#report(thrown);
    }
    send(this.#instance.memory.finish(this.#attempt, answer));
  }

  async #run(send: (replies: readonly Reply[]) => void): Promise<Answer> {
    const call = this.#call;
    const grant = await this.#check();
    if (call.signal.aborted) return UNSERVED; // A revoke has been answered already.
    if (grant instanceof ApprovalRequest) return { fate: "needs-approval", reason: grant.reason || undefined };
    if (grant instanceof Error) return { ...this.#hidden(grant, HOST_CALL_FAILED), unstarted: true };

    // Nothing may be awaited between this check and the tool's start.
    const { served, waiter } = this.#instance.runs.serving(this.#message);
    const refusals = this.#instance.memory.start(this.#attempt, served);
    if (refusals) {
      send(refusals);
      return { fate: "not-started" };
    }
    const listed = call.effect ? waiter?.effects?.add(call.name, call.args) : undefined;
    const running = (async () => grant.tool.run(this.#args, call))();
    waiter?.progress(call, "started");
    let returned: unknown;
    try {
      returned = await running;
    } catch (thrown) {
      waiter?.progress(call, "failed");
      const answer = this.#failed(grant, asError(thrown));
      if (listed && answer.fate === "done") listed.verdict = "failed";
      return answer;
    }
    if (listed) listed.verdict = "ok";
    waiter?.progress(call, "finished");
    return this.#returned(grant, returned);
  }

  /** Answers for a tool that returned. An error must say that an effect ran, or a continuation would run it again. */
  #returned(grant: Grant, value: unknown): Answer {
    try {
      return answerOf(this.#call, grant.structured, value);
    } catch (thrown) {
      this.#report(thrown);
      return failure(this.#call.effect ? ranBut(this.#call, "its result could not be sent as JSON") : HOST_CALL_FAILED);
    }
  }

  /** Finds the tool and decides whether the call may start. */
  async #check(): Promise<Grant | ApprovalRequest | Error> {
    const call = this.#call;
    try {
      const grant = (await this.#instance.toolsFor(this.#tools, call.conversation, call.scope)).grant(call.name, call.action);
      if (!grant) return new Refusal(`${call.name} is not granted`);
      if (!call.effect && !grant.repeatable) {
        return new Refusal(`${call.name} was repeatable when this run started and no longer is, so it was not called`);
      }
      if (this.#message.ahead && !grant.readAhead) {
        return new Refusal(`${call.name} could be read ahead when this run started and no longer can, so it was not called`);
      }
      this.#args = await grant.parse(call.name, call.args);
      if (this.#attempt.skipHooks) return grant;

      const approval = (await this.#askHooks()) ?? (grant.tool.needsApproval ? requireApproval() : undefined);
      return approval && call.approved?.approved !== true ? approval : grant;
    } catch (thrown) {
      return asError(thrown);
    }
  }

  async #askHooks(): Promise<ApprovalRequest | undefined> {
    let approval: ApprovalRequest | undefined;
    for (const [index, hook] of this.#instance.setup.hooks.entries()) {
      const verdict: unknown = await hook(this.#call);
      if (verdict instanceof ApprovalRequest) approval ??= verdict; // A later hook may still refuse.
      else if (verdict instanceof Error) throw verdict;
      else if (verdict !== undefined) throw new Error(`hook ${index + 1} must return nothing or requireApproval(), or throw a Refusal`);
    }
    return approval;
  }

  /** Answers for a tool that started and threw. */
  #failed(grant: Grant, error: Error): Answer {
    const call = this.#call;
    if (error instanceof HostFault) return this.#hidden(error.cause, HOST_CALL_FAILED);
    if (error instanceof Unstarted) return { ...boundedFailure(call, error), unstarted: true };
    const stopped = call.signal.aborted && !(error instanceof Refusal);
    if (call.effect && (stopped || error instanceof InterruptedError)) {
      return grant.tool.recover && this.#instance.memory.closing ? LEFT_TO_RECOVERY : UNKNOWN;
    }
    if (stopped) return call.signal.reason instanceof Revoked ? failure(call.signal.reason.message) : UNSERVED;
    return call.action ? this.#hidden(error, `Fabric action ${call.name} failed`) : boundedFailure(call, error);
  }

  /**
   * Asks a tool about an effect that went to another instance. A recovery function may complete the effect, so the
   * hooks come first. Their refusal says nothing of what the other instance did.
   */
  async #recover(send: (replies: readonly Reply[]) => void): Promise<Answer> {
    const call = this.#call;
    const unknown = (): Answer => (this.#instance.open.cause instanceof ClosedError ? LEFT_TO_RECOVERY : UNKNOWN);
    const grant = await this.#check();
    if (call.signal.aborted) return UNSERVED; // A revoke has been answered already.
    if (grant instanceof Error && !(grant instanceof Refusal)) this.#report(grant);
    if (grant instanceof Error || grant instanceof ApprovalRequest || !grant.tool.recover) return unknown();

    // Nothing may be awaited between this check and the recovery's start.
    const { served, waiter } = this.#instance.runs.serving(this.#message);
    const refusals = this.#instance.memory.start(this.#attempt, served);
    if (refusals) {
      send(refusals);
      return { fate: "not-started" };
    }
    const listed = waiter?.effects?.add(call.name, call.args);
    try {
      const returned: unknown = await grant.tool.recover(this.#args, call);
      if (listed) listed.verdict = "ok";
      return this.#returned(grant, returned);
    } catch (thrown) {
      if (thrown instanceof Refusal) return boundedFailure(call, thrown);
      if (!(thrown instanceof InterruptedError) && !call.signal.aborted) this.#report(thrown instanceof HostFault ? thrown.cause : thrown);
      return unknown();
    }
  }

  /** Shows the program a Refusal, and only the given message for any other error. */
  #hidden(error: Error, message: string): Answer {
    if (error instanceof Refusal) return boundedFailure(this.#call, error);
    this.#report(error);
    return failure(message);
  }

  #report(thrown: unknown): void {
    const { conversation, run, number } = this.#call;
    this.#instance.report(asError(thrown), { conversation, run, call: number });
  }
}

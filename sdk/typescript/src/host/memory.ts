import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { encode, jsonOf } from "../wire/bytes.js";
import type { Answer, CallMessage } from "../wire/messages.js";
import { Histories, type OnRewind } from "./history.js";
import { failure, HOST_CALL_FAILED } from "./output.js";
import type { Attempt, CallRecord, Reply } from "./record.js";
import { Records, type Room } from "./records.js";

/** How long hooks that passed too late count for the next attempt. */
const HOOKS_PASSED_MS = 10_000;

/** Why a call's signal aborted, if a node took the call back. */
export class Revoked extends Error {
  constructor() {
    super("the call was revoked");
  }
}

/** What to do about a node's message. With no replies and no attempt, there was no room for it. */
export interface Ruling {
  readonly replies: readonly Reply[];
  /** The caller is to prepare this, and then call `finish`. */
  readonly attempt?: Attempt;
  readonly fault?: Error;
}

/**
 * Decides whether a call may start, and so keeps any effect from starting twice. It does no I/O and never awaits, so
 * each method is one atomic step. The methods return the replies that are due.
 */
export class Memory {
  readonly records: Records;
  readonly histories: Histories;
  /** Counts the attempts that are being worked on. */
  working = 0;
  /** Once this is set, nothing more starts. */
  closing = false;
  readonly #clock: () => number;

  constructor(clock: () => number, room?: Room, onRewind: OnRewind = () => {}) {
    this.#clock = clock;
    this.records = new Records(clock, room);
    this.histories = new Histories(clock, onRewind);
  }

  ask(call: CallMessage, subject: string, served: boolean): Ruling {
    const asker = { subject, attempt: call.attempt };
    const say = (answer: Answer): Ruling => ({ replies: [{ ...asker, key: call.key, answer }] });
    const now = this.#clock();
    const startBy = call.effect ? (call.startBy ?? 0) : Infinity;

    let record = this.records.get(call.key);
    const history = this.histories.of(call);
    if (!(record?.started && record.effect) && history?.forbids(call, startBy <= now)) return say({ fate: "unknown" });
    if (!record && startBy <= this.records.horizon) return say({ fate: "unknown" });
    if (!record && startBy <= now) return say({ fate: "not-started" });
    record ??= this.records.add(call.key, call.run);
    if (!record) return { replies: [] };
    this.records.heardOf(record.run);

    const content = call.mode === "revoke" ? undefined : jsonOf([call.name, call.args]);
    if (content !== undefined) {
      const digest = bytesToHex(sha256(encode(content)));
      if ((record.digest ??= digest) !== digest) {
        if (record.effect) history?.rewind();
        return { ...say(failure(HOST_CALL_FAILED)), fault: new Error("a call's key came again with another name or other arguments") };
      }
    }
    record.effect ||= call.effect === true;
    if (call.effect) record.startBy = Math.max(record.startBy, startBy);

    if (record.result) return say(record.result);
    if (record.started) {
      record.addAsker(asker);
      if (call.mode === "revoke") record.started.work?.abort(new Revoked());
      return say({ fate: "running" });
    }

    const known = record.attempts.find(({ number }) => number === call.attempt);
    if (!known && startBy <= record.horizon) return say({ fate: "unknown" });
    const attempt = known ?? { record, number: call.attempt, call: call.call, history: call.effect ? history : undefined, startBy, skipHooks: record.hooksPassed };
    if (!known) record.attempts.push(attempt);
    record.addAsker(asker);

    if (known?.refusal) return { replies: this.#refuse(attempt, known.refusal) };
    if (call.mode === "revoke" || (!known && startBy <= now)) return { replies: this.#refuse(attempt, { fate: "not-started" }) };
    if (known) return say({ fate: "running" });
    if (!served || this.closing) return { replies: this.#refuse(attempt, { fate: "unserved" }) };
    record.hooksPassed = false;
    return this.#begin(attempt);
  }

  /** The last check before a tool or its recovery runs. It returns nothing if that is to start now, and otherwise the replies. */
  start(attempt: Attempt, served: boolean): Reply[] | undefined {
    const { record } = attempt;
    if (record.started || attempt.refusal) return [];
    if (!served || this.closing || attempt.work?.signal.aborted) return this.#refuse(attempt, { fate: "unserved" });
    const now = this.#clock();
    if (attempt.startBy <= now) {
      // The next attempt skips the hooks, or slow ones would never let the call start.
      record.hooksPassed = true;
      record.startBy = Math.max(record.startBy, now + HOOKS_PASSED_MS);
      return this.#refuse(attempt, { fate: "not-started" });
    }
    if (attempt.history?.start(attempt.call) === false) return this.#refuse(attempt, { fate: "unknown" });
    record.started = attempt;
    return undefined;
  }

  /** Ends the work on an attempt with its answer. */
  finish(attempt: Attempt, answer: Answer): Reply[] {
    const { record } = attempt;
    attempt.work = undefined;
    this.working--;
    const preparing = !record.started && !attempt.refusal;
    if (preparing && answer.fate !== "done") return this.#refuse(attempt, answer);
    const final = preparing || record.started === attempt;
    if (final) {
      record.started = attempt;
      this.records.setResult(record, answer);
    }
    this.#forgetIfRepeatable(record);
    return final ? record.answer(answer) : [];
  }

  #begin(attempt: Attempt): Ruling {
    attempt.work = new AbortController();
    this.working++;
    return { replies: [], attempt };
  }

  /** Makes an answer firm for one attempt. */
  #refuse(attempt: Attempt, answer: Answer): Reply[] {
    attempt.refusal = answer;
    attempt.work?.abort(new Revoked());
    this.#forgetIfRepeatable(attempt.record);
    return attempt.record.answer(answer, attempt.number);
  }

  #forgetIfRepeatable(record: CallRecord): void {
    if (!record.effect && !record.busy) this.records.forget(record);
  }
}

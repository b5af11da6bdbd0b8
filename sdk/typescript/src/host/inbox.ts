import type { Msg, Subscription } from "@nats-io/nats-core";
import { asError, sleep, Stop } from "../stop.js";
import { isParcel, parse } from "../wire/courier.js";
import { encodeAnswer, hasEnded, Malformed, type CallMessage } from "../wire/messages.js";
import { mayReplyTo, poolSubject } from "../wire/subjects.js";
import type { Instance } from "./instance.js";
import type { Reply } from "./record.js";
import { codeOf, tryOnce, TRY_MS } from "./requests.js";
import { Service } from "./service.js";

/** Bounds the large messages that are being fetched at once. */
const MAX_FETCHES = 4096;
const FIRST_RESEND_MS = 250;
const LAST_RESEND_MS = 32_000;
const SWEEP_MS = 1000;

/** Reads an instance's box: it answers pings and calls, and keeps the memory of calls tidy. */
export class Inbox {
  readonly #instance: Instance;
  #fetching = 0;
  /** Counts the messages that this instance dropped itself. */
  #lost = 0;
  #sweeping = false;
  #asking = false;

  constructor(instance: Instance) {
    this.#instance = instance;
    const { tenant, pool } = instance.setup;
    this.#subscribe(`${instance.box}.>`, undefined, instance.alive, (msg) => {
      const kind = instance.courier.sort(msg);
      if (kind === "call") this.#unpack(msg, (call: CallMessage) => this.#onCall(call, msg));
      if (kind === "ping") this.#onPing(msg);
    });
    if (pool !== undefined) this.#subscribe(poolSubject(tenant, pool), pool, instance.open, (msg) => this.#onPing(msg));
  }

  #subscribe(subject: string, queue: string | undefined, until: Stop, receive: (msg: Msg) => void): void {
    const subscription: Subscription = this.#instance.nats.subscribe(subject, {
      ...(queue !== undefined && { queue }),
      callback: (error, msg) => {
        // A subscription fails if the credentials forbid it, and no reply could ever arrive.
        if (error) this.#instance.alive.end(error);
        else receive(msg);
      },
    });
    until.on(() => subscription.unsubscribe());
  }

  /** Handles a message at once, in the order of arrival, unless it has parts to fetch. */
  #unpack<T>(msg: Msg, handle: (message: T) => void): void {
    const failed = (thrown: unknown): void => {
      if (thrown instanceof Malformed) this.#instance.report(thrown, {});
      else this.#lost++;
    };
    if (isParcel(msg)) {
      if (this.#fetching >= MAX_FETCHES) return void this.#lost++;
      this.#fetching++;
      return void this.#instance.courier.unpack<T>(msg, this.#instance.alive).then(handle).catch(failed).finally(() => this.#fetching--);
    }
    try {
      handle(parse<T>(msg.data));
    } catch (thrown) {
      failed(thrown);
    }
  }

  #onPing(msg: Msg): void {
    const { memory, courier, connection } = this.#instance;
    if (msg.data.length > 0 || isParcel(msg)) {
      this.#unpack(msg, ({ confirm = [] }: { confirm?: string[] }) => {
        for (const key of confirm) {
          const record = memory.records.get(key);
          if (record) memory.records.confirm(record);
        }
      });
    }
    const pong = { ...this.#instance.identity(), reconnects: connection.reconnects + this.#lost || undefined };
    courier.respond(msg.reply, JSON.stringify(pong)).catch(() => {}); // The node pings again.
  }

  #onCall(call: CallMessage, { reply }: Msg): void {
    const instance = this.#instance;
    const known = !call.mode || call.mode === "revoke" || call.mode === "recover";
    if (!known || typeof call.key !== "string" || call.key === "" || !mayReplyTo(instance.setup.tenant, reply)) return;
    instance.lastCall = instance.clock();

    const { served, waiter } = instance.runs.serving(call);
    const { replies, attempt, fault } = instance.memory.ask(call, reply, served);
    if (attempt) void new Service(instance, attempt, call, waiter?.tools).serve((due) => this.#send(due));
    else if (replies.length === 0) this.#lost++;
    if (fault) instance.report(fault, { conversation: call.conversation, run: call.run, call: call.call });
    this.#send(replies);
    if (!this.#sweeping) void this.#sweep();
  }

  #send(replies: readonly Reply[]): void {
    for (const reply of replies) void this.#deliver(reply);
  }

  /** Outlasts a full store of parcels. After that, the next Pong tells the node to ask again. */
  async #deliver({ subject, key, attempt, answer }: Reply): Promise<void> {
    const { courier, alive } = this.#instance;
    for (let pause = FIRST_RESEND_MS; pause <= LAST_RESEND_MS && !alive.ended; pause *= 2) {
      try {
        return await courier.respond(subject, encodeAnswer(key, attempt, answer));
      } catch {
        await sleep(pause, alive);
      }
    }
    this.#lost++;
  }

  /** Runs only while a call is remembered or a run may live, so that an idle host holds no timer. */
  async #sweep(): Promise<void> {
    const { memory, alive } = this.#instance;
    this.#sweeping = true;
    while ((memory.records.size > 0 || memory.histories.pending) && !alive.ended) {
      await sleep(SWEEP_MS, alive);
      memory.records.sweep();
      if (!this.#asking) void this.#askAboutQuietRuns();
    }
    this.#sweeping = false;
  }

  /** Finds the runs whose confirmations were lost with a node. */
  async #askAboutQuietRuns(): Promise<void> {
    const { memory, alive } = this.#instance;
    this.#asking = true;
    for (const id of new Set([...memory.records.quietRuns(), ...memory.histories.sweep()])) {
      const records = memory.records.ofRun(id);
      try {
        const { status } = await tryOnce(this.#instance, "status", JSON.stringify({ id }), TRY_MS, alive);
        if (!hasEnded(status)) continue;
        memory.records.end(records);
      } catch (thrown) {
        const code = codeOf(asError(thrown));
        if (code === "purged") memory.records.end(records);
        else if (code === "not-found") memory.records.disown(records);
        else continue;
      }
      memory.histories.end(id);
    }
    this.#asking = false;
  }
}

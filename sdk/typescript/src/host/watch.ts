import type { Msg } from "@nats-io/nats-core";
import { asError, callBack, Stop } from "../stop.js";
import { isParcel, parse } from "../wire/courier.js";
import type { State } from "../wire/messages.js";
import { allRunsSubject, runOfSubject } from "../wire/subjects.js";
import type { Instance } from "./instance.js";
import { request } from "./requests.js";
import { resultOf, type Result } from "./result.js";

/** Bounds the runs whose announcements await a slow listener. */
const MAX_QUEUED_RUNS = 10_000;

/** Tells `notify` of the tenant's runs that have calls to approve, until the caller stops or the host closes. */
export async function watchWaiting(instance: Instance, notify: (result: Result) => unknown, caller: Stop): Promise<void> {
  const { tenant, toolName } = instance.setup;
  const stop = Stop.within(Infinity, caller, instance.open);
  /** The latest state of each run. A parcel's is asked for, since its parts are served once and the run's host needs them. */
  const queue = new Map<string, State | "ask">();
  let draining = false;

  const drain = async (): Promise<void> => {
    draining = true;
    for (const [id, queued] of queue) {
      queue.delete(id);
      if (stop.ended) break;
      await callBack(
        async () => {
          const state = queued === "ask" ? await request(instance, "status", id, () => ({}), stop) : queued;
          if (state.pending?.length) await notify(resultOf(toolName, id, state));
        },
        (error) => stop.ended || instance.report(error, { run: id }),
      );
    }
    draining = false;
  };
  const receive = (msg: Msg): void => {
    const id = runOfSubject(msg.subject);
    const state = isParcel(msg) ? "ask" : parse<State>(msg.data);
    if (state !== "ask" && !state.pending?.length) return void queue.delete(id);
    if (queue.size >= MAX_QUEUED_RUNS) throw new Error("watchWaiting is too far behind, and missed an announcement");
    queue.set(id, state);
    if (!draining) void drain();
  };

  await stop.during(async () => {
    const subscription = instance.nats.subscribe(allRunsSubject(tenant), {
      callback: (error, msg) => {
        if (error) stop.end(error);
        else void callBack(() => receive(msg), (failure) => instance.report(asError(failure), {}));
      },
    });
    const cause = await stop.wait();
    subscription.unsubscribe();
    if (!caller.ended) throw cause;
  });
}

import { sleep, Stop } from "../stop.js";
import { goodbyeSubject } from "../wire/subjects.js";
import { ClosedError } from "./errors.js";
import type { Instance } from "./instance.js";

/** The time that a call gets to answer once it has been signalled. */
const STOP_GRACE_MS = 500;
/** The wait for the journal to take results that were sent. */
const CONFIRM_GRACE_MS = 4000;
/** Lets the last answers out, and a call that is on its way be told "unserved". After the goodbye, its fate would be unknown. */
const QUIET_BEFORE_GOODBYE_MS = 200;
const FLUSH_GRACE_MS = 1000;
const POLL_MS = 5;

/** Takes an instance out of the fleet. It has stopped starting calls by the time that this returns its promise. */
export async function close(instance: Instance, graceMs: number): Promise<void> {
  const { memory, connection, clock, setup } = instance;
  const closed = new ClosedError();
  const until = async (limitMs: number, condition: () => boolean): Promise<boolean> => {
    for (const deadline = clock() + limitMs; !condition() && clock() < deadline; ) await sleep(POLL_MS);
    return condition();
  };

  const busy = setup.pool !== undefined || instance.runs.size > 0 || memory.working > 0;
  instance.open.end(closed);
  for (const record of memory.records.all()) if (!record.effect) record.stop(closed);

  const idle = (): boolean => memory.working === 0;
  if (!(await until(graceMs, idle))) {
    for (const record of memory.records.all()) record.stop(closed);
    await until(STOP_GRACE_MS, idle);
  }
  if (busy) instance.lastLeft = clock();
  await until(Math.min(graceMs, CONFIRM_GRACE_MS), () => !connection.connected || !memory.records.all().some(({ unconfirmed }) => unconfirmed));
  await until(STOP_GRACE_MS, () => instance.lastLeft === 0 || clock() - Math.max(instance.lastLeft, instance.lastCall) >= QUIET_BEFORE_GOODBYE_MS);

  await sayGoodbye(instance);
  instance.alive.end(closed);
  if (!idle()) throw new Error(`${setup.name}: closed with ${memory.working} calls still running`);
}

async function sayGoodbye({ nats, connection, setup, id }: Instance): Promise<void> {
  try {
    nats.publish(goodbyeSubject(setup.tenant, id));
    if (connection.connected) await Stop.within(FLUSH_GRACE_MS).during((limit) => Promise.race([nats.flush(), limit.wait()]));
  } catch {
    // Without a connection, the fleet learns of the loss from this instance's silence.
  }
}

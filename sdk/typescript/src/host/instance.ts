import type { NatsConnection } from "@nats-io/nats-core";
import { callBack, Stop } from "../stop.js";
import { ConnectionWatch } from "../wire/connection.js";
import { Courier } from "../wire/courier.js";
import type { Identity } from "../wire/messages.js";
import { hostBox } from "../wire/subjects.js";
import { startClock } from "./clock.js";
import type { ErrorInfo, Setup } from "./config.js";
import { Memory } from "./memory.js";
import { RestingRuns } from "./resting.js";
import { ServedRuns } from "./served.js";
import type { Toolset } from "./toolset.js";

/** The state that the parts of one Host share. */
export class Instance {
  readonly id = crypto.randomUUID();
  readonly clock = startClock();
  readonly memory = new Memory(this.clock, undefined, (fault, run, conversation) => this.report(fault, { conversation, run }));
  readonly nats: NatsConnection;
  readonly setup: Setup;
  readonly box: string;
  readonly connection: ConnectionWatch;
  readonly courier: Courier;
  readonly runs: ServedRuns;
  readonly resting: RestingRuns = new RestingRuns(this);
  /** Ends when closing does, or with the connection. */
  readonly alive: Stop;
  /** Ends when closing begins. */
  readonly open: Stop;
  tools: Toolset;
  /** The clock when a call last arrived. */
  lastCall = 0;
  /** The clock when this instance last stopped serving a run that may still make calls. */
  lastLeft = 0;

  constructor(nats: NatsConnection, setup: Setup) {
    this.nats = nats;
    this.setup = setup;
    this.tools = setup.toolset;
    this.box = hostBox(setup.tenant, this.id);
    this.connection = ConnectionWatch.of(nats);
    this.courier = new Courier(nats, setup.tenant, this.box);
    this.runs = new ServedRuns(setup.pool);
    this.alive = Stop.within(Infinity, this.connection.closed);
    this.open = Stop.within(Infinity, this.alive);
    this.open.on(() => (this.memory.closing = true));
    this.alive.on(() => this.courier.close());
  }

  identity(): Identity {
    return { instance: this.id, clock: this.clock(), pool: this.setup.pool };
  }

  report(error: Error, info: ErrorInfo): void {
    void callBack(() => this.setup.onError?.(error, info));
  }

  /** The tools of a run, given those that its caller chose if any. */
  async toolsFor(chosen: Toolset | undefined, conversation: string | undefined, scope: Readonly<Record<string, string>>): Promise<Toolset> {
    const tools = chosen ?? (await this.setup.toolsFor?.(conversation, scope)) ?? this.tools;
    // Another host's has not passed this host's allowlist.
    if (tools.setup !== this.setup) throw new Error("a run's tools must come from this host's toolset()");
    return tools;
  }
}

import type { NatsConnection } from "@nats-io/nats-core";
import { Stop } from "../stop.js";

/** The credentials may not publish to a subject. */
export class Forbidden extends Error {}

/** A request was not sent, because the connection is down. */
export class Disconnected extends Error {}

const watches = new WeakMap<NatsConnection, ConnectionWatch>();

/** What happens to a NATS connection. All its hosts share one, since the client cannot stop a status feed. */
export class ConnectionWatch {
  connected = true;
  reconnects = 0;
  readonly closed = new Stop();
  /** Ends at the next reconnection, and is then replaced. */
  link = new Stop();
  /** NATS reports a forbidden publish only on the connection, and the request gets no reply. */
  readonly onForbidden = new Set<(subject: string) => void>();

  static of(nats: NatsConnection): ConnectionWatch {
    let watch = watches.get(nats);
    if (!watch) watches.set(nats, (watch = new ConnectionWatch(nats)));
    return watch;
  }

  private constructor(nats: NatsConnection) {
    const close = (cause: unknown): void => {
      this.connected = false;
      this.closed.end(new Error("the NATS connection is closed", { cause }));
    };
    nats.closed().then(close, close);
    this.#follow(nats).catch(close);
  }

  async #follow(nats: NatsConnection): Promise<void> {
    for await (const status of nats.status()) {
      if (status.type === "disconnect" || status.type === "reconnecting") this.connected = false;
      if (status.type === "reconnect") {
        this.connected = true;
        this.reconnects++;
        const lost = this.link;
        this.link = new Stop();
        lost.end(new Error("the NATS connection was lost and made again"));
      }
      if (status.type === "error") {
        const { operation, subject } = status.error as { operation?: string; subject?: string };
        if (operation === "publish" && subject) for (const listener of this.onForbidden) listener(subject);
      }
    }
  }
}

import { headers, type Msg, type MsgHdrs, type NatsConnection } from "@nats-io/nats-core";
import { isObject } from "../section/value.js";
import { Stop } from "../stop.js";
import { decode, digest, encode } from "./bytes.js";
import { ConnectionWatch, Forbidden } from "./connection.js";
import { hasLongInteger, parseExactly } from "./integers.js";
import { Malformed, MAX_RESULT_BYTES } from "./messages.js";
import { Parcels } from "./parcels.js";
import { mayReplyTo } from "./subjects.js";

const PARCEL_HEADER = "Fabric-Parcel";
const SIZE_HEADER = "Fabric-Size";
const PARCEL_SUBJECT = /^fabric\.([\w-]+)\.(?:host|node)\.[\w-]{1,100}\.part\.([0-9a-f]{64})$/;
/** Room for the largest result with every byte escaped. */
const MAX_MESSAGE_BYTES = 6 * MAX_RESULT_BYTES + (1 << 20);
const MAX_INLINE_BYTES = 256 << 10;
const MAX_PART_BYTES = 512 << 10;
const HEADER_ROOM = 4 << 10;
const PART_TIMEOUT_MS = 5000;

export class NoResponders extends Error {}

export function isParcel(msg: Msg): boolean {
  return !!msg.headers?.get(PARCEL_HEADER);
}

/** Decodes a message that came whole. */
export function parse<T>(bytes: Uint8Array): T {
  let value: unknown;
  try {
    const json = decode(bytes);
    value = JSON.parse(json);
    if (isObject(value) && "args" in value && hasLongInteger(json)) value = { ...value, args: (parseExactly(json) as { args: unknown }).args };
  } catch {
    // The parser's own error would quote the message, which may hold arguments.
    throw new Malformed("a message is not JSON");
  }
  if (!isObject(value)) throw new Malformed("a message is not a JSON object");
  return value as T;
}

/** Sends and receives JSON of any size for the owner of a box, who subscribes to it and passes each message to `sort`. */
export class Courier {
  readonly #nats: NatsConnection;
  readonly #watch: ConnectionWatch;
  readonly #tenant: string;
  readonly #box: string;
  readonly #parcels = new Parcels();
  readonly #awaited = new Map<string, (reply: Msg) => void>();
  #requests = 0;
  #closed = false;

  constructor(nats: NatsConnection, tenant: string, box: string) {
    this.#nats = nats;
    this.#watch = ConnectionWatch.of(nats);
    this.#tenant = tenant;
    this.#box = box;
  }

  /** Deals with replies and requests for parts. For any other message it returns the subject's rest, after the box. */
  sort(msg: Msg): string | undefined {
    const rest = msg.subject.slice(this.#box.length + 1);
    if (rest.startsWith("reply.")) this.#awaited.get(msg.subject)?.(msg);
    else if (rest.startsWith("part.")) this.#servePart(msg);
    else return rest;
    return undefined;
  }

  /** Publishes JSON. What fits one message has been published when this returns. The parts of a larger one are served `until` that ends, at most. */
  async send(subject: string, json: string, reply?: string, until?: Stop): Promise<void> {
    const bytes = encode(json);
    const options = reply === undefined ? {} : { reply };
    if (bytes.length <= Math.min(MAX_INLINE_BYTES, this.#partBytes())) return this.#nats.publish(subject, bytes, options);
    this.#nats.publish(subject, undefined, { ...options, headers: await this.#hold(bytes, until) });
  }

  /** Answers at a reply subject, unless it is one that a tenant may not name. */
  async respond(reply: string | undefined, json: string): Promise<void> {
    if (mayReplyTo(this.#tenant, reply)) await this.send(reply, json);
  }

  async request<T>(subject: string, json: string, stop: Stop): Promise<T> {
    return this.unpack<T>(await this.#roundTrip(subject, stop, (reply, over) => this.send(subject, json, reply, over)), stop);
  }

  /** Decodes a message, after fetching its parts if it has any. */
  async unpack<T>(msg: Msg, stop: Stop): Promise<T> {
    return parse<T>(isParcel(msg) ? await this.#fetch(msg, stop) : msg.data);
  }

  close(): void {
    this.#closed = true;
    this.#parcels.clear();
  }

  #roundTrip(subject: string, parent: Stop, publish: (reply: string, over: Stop) => Promise<void>): Promise<Msg> {
    const reply = `${this.#box}.reply.${(++this.#requests).toString(36)}`;
    const stop = Stop.within(Infinity, parent, this.#watch.closed);
    const forbidden = (denied: string): void => {
      if (denied === subject) stop.end(new Forbidden(`these NATS credentials may not publish to ${subject}`));
    };
    return new Promise((resolve, reject) => {
      this.#watch.onForbidden.add(forbidden);
      this.#awaited.set(reply, (msg) => {
        if (msg.data.length === 0 && msg.headers?.code === 503) return stop.end(new NoResponders(`nobody listens on ${subject}`));
        resolve(msg);
        stop.end();
      });
      stop.on((cause) => {
        this.#watch.onForbidden.delete(forbidden);
        this.#awaited.delete(reply);
        reject(cause);
      });
      if (!stop.ended) publish(reply, stop).catch((error: Error) => stop.end(error));
    });
  }

  #partBytes(): number {
    const limit = this.#nats.info?.max_payload;
    return limit ? Math.min(MAX_PART_BYTES, Math.max(limit - HEADER_ROOM, limit >> 1)) : MAX_PART_BYTES;
  }

  async #hold(bytes: Uint8Array<ArrayBuffer>, until?: Stop): Promise<MsgHdrs> {
    if (bytes.length > MAX_MESSAGE_BYTES) throw new Malformed(`a message has ${bytes.length} bytes, and the limit is ${MAX_MESSAGE_BYTES}`);
    const source = `${this.#box}.part.${await digest(bytes)}`;
    if (this.#closed) throw new Error("the sender of a large message has closed");
    const withdraw = this.#parcels.hold(source, bytes);
    until?.on(withdraw);
    const announcement = headers();
    announcement.set(PARCEL_HEADER, source);
    announcement.set(SIZE_HEADER, String(bytes.length));
    return announcement;
  }

  #servePart(request: Msg): void {
    if (!mayReplyTo(this.#tenant, request.reply)) return;
    try {
      this.#nats.publish(request.reply, this.#parcels.part(request.subject, Number(decode(request.data)), this.#partBytes()));
    } catch {
      // The receiver times out and asks anew.
    }
  }

  async #fetch(msg: Msg, stop: Stop): Promise<Uint8Array> {
    const [source, tenant, announced] = PARCEL_SUBJECT.exec(msg.headers?.get(PARCEL_HEADER) ?? "") ?? [];
    if (!source || tenant !== this.#tenant) throw new Malformed(`${PARCEL_HEADER} must be a part subject of the same tenant`);
    const size = Number(msg.headers?.get(SIZE_HEADER));
    if (!Number.isInteger(size) || size < 1 || size > MAX_MESSAGE_BYTES) {
      throw new Malformed(`${SIZE_HEADER} must be between 1 and ${MAX_MESSAGE_BYTES}`);
    }
    let bytes: Uint8Array<ArrayBuffer> | undefined;
    let offset = 0;
    do {
      const ask = async (reply: string): Promise<void> => this.#nats.publish(source, String(offset), { reply });
      const { data } = await Stop.within(PART_TIMEOUT_MS, stop).during((part) => this.#roundTrip(source, part, ask));
      if (data.length === 0) throw new Error("the sender no longer holds the large message");
      if (offset + data.length > size) throw new Malformed("a large message is longer than announced");
      (bytes ??= new Uint8Array(size)).set(data, offset);
      offset += data.length;
    } while (offset < size);
    if ((await digest(bytes)) !== announced) throw new Malformed("a large message does not have the announced digest");
    return bytes;
  }
}

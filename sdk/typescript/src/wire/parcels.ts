const MAX_HELD_BYTES = 512 << 20;
const LIFE_MS = 30_000;
const NOTHING = new Uint8Array(0);

interface Parcel {
  readonly bytes: Uint8Array;
  // Equal messages share a parcel, and a fetch does not say whose announcement it answers.
  // So the parcel goes once all are fetched, or once all are withdrawn.
  announced: number;
  fetched: number;
  withdrawn: number;
  expiry?: ReturnType<typeof setTimeout>;
}

/** The large messages that a sender has announced, until each announcement has been fetched or nobody has asked for a while. */
export class Parcels {
  readonly #held = new Map<string, Parcel>();
  #bytes = 0;

  /** Returns a function that withdraws this announcement. A receiver that refused a request never fetches it, and one that is late should not. */
  hold(source: string, bytes: Uint8Array): () => void {
    const parcel = this.#held.get(source) ?? { bytes, announced: 0, fetched: 0, withdrawn: 0 };
    if (parcel.announced === 0) {
      if (this.#bytes + bytes.length > MAX_HELD_BYTES) throw new Error("too many large messages are waiting to be fetched");
      this.#held.set(source, parcel);
      this.#bytes += bytes.length;
    }
    parcel.announced++;
    this.#prolong(source, parcel);
    return () => {
      if (++parcel.withdrawn === parcel.announced) this.#drop(source, parcel);
    };
  }

  /** The bytes from an offset, or none if the parcel is gone. */
  part(source: string, offset: number, size: number): Uint8Array {
    const parcel = this.#held.get(source);
    if (!parcel || !Number.isInteger(offset) || offset < 0 || offset >= parcel.bytes.length) return NOTHING;
    this.#prolong(source, parcel);
    if (offset + size >= parcel.bytes.length && ++parcel.fetched === parcel.announced) this.#drop(source, parcel);
    return parcel.bytes.subarray(offset, offset + size);
  }

  clear(): void {
    for (const [source, parcel] of this.#held) this.#drop(source, parcel);
  }

  #prolong(source: string, parcel: Parcel): void {
    clearTimeout(parcel.expiry);
    parcel.expiry = setTimeout(() => this.#drop(source, parcel), LIFE_MS);
  }

  #drop(source: string, parcel: Parcel): void {
    if (this.#held.get(source) !== parcel) return;
    clearTimeout(parcel.expiry);
    this.#held.delete(source);
    this.#bytes -= parcel.bytes.length;
  }
}

import { codecOf, isEncoding, utf16, utf8 } from "./buffer/codecs";
import { checkRange, numberAccessors } from "./buffer/numbers";
import { toBinary, unfinishedUtf8 } from "./encoding/bytes";

type Needle = string | number | Uint8Array;

/** Uint8Array without its static side, since Buffer.from has another signature. */
const Bytes: new (source: number | ArrayLike<number> | ArrayBufferLike, offset?: number, length?: number) => Uint8Array<ArrayBuffer> = Uint8Array as never;

export class Buffer extends Bytes {
  static isEncoding = isEncoding;

  constructor(source: string | number | ArrayLike<number> | ArrayBufferLike, offset?: number | string, length?: number) {
    if (typeof source === "string") super(codecOf(offset).encode(source).buffer);
    else super(source, offset as number, length);
  }

  static from(source: unknown, encodingOrOffset?: string | number, length?: number): Buffer {
    // A number beside a string is the index that Array.prototype.map passes.
    if (typeof source === "string") return new Buffer(source, typeof encodingOrOffset === "string" ? encodingOrOffset : undefined);
    if (source instanceof String) return Buffer.from(source.valueOf(), encodingOrOffset);
    if (source instanceof ArrayBuffer || source instanceof SharedArrayBuffer) return new Buffer(source, encodingOrOffset, length);
    if (typeof source === "object" && source !== null) {
      if ("length" in source) return new Buffer(source as ArrayLike<number>);
      if ("type" in source && source.type === "Buffer" && "data" in source && Array.isArray(source.data)) return new Buffer(source.data);
    }
    throw new TypeError("Buffer.from takes a string, an array of bytes or an ArrayBuffer: pass other values through JSON.stringify first");
  }

  static alloc(size: number, fill?: Needle, encoding?: string): Buffer {
    const buffer = new Buffer(checkRange("size", typeof size === "number" ? Math.floor(size) : size, 0, 2 ** 32));
    return fill === undefined ? buffer : buffer.fill(fill, 0, buffer.length, encoding);
  }

  static allocUnsafe(size: number): Buffer {
    return Buffer.alloc(size);
  }

  static isBuffer(value: unknown): boolean {
    return value instanceof Buffer;
  }

  static byteLength(value: string | ArrayBufferView | ArrayBuffer, encoding?: string): number {
    if (typeof value === "string") return codecOf(isEncoding(encoding) && encoding).encode(value).length;
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
    throw new TypeError("Buffer.byteLength takes a string, a Buffer or an ArrayBuffer");
  }

  static concat(parts: Uint8Array[], length?: number): Buffer {
    if (!Array.isArray(parts)) throw new TypeError("Buffer.concat takes an array of Buffers");
    const whole = Buffer.alloc(parts.length === 0 ? 0 : (length ?? parts.reduce((sum, part) => sum + checkBytes(part).length, 0)));
    let offset = 0;
    for (const part of parts) offset += place(checkBytes(part), whole, offset);
    return whole;
  }

  static compare(a: Uint8Array, b: Uint8Array): number {
    const left = toBinary(checkBytes(a));
    const right = toBinary(checkBytes(b));
    return left < right ? -1 : Number(left > right);
  }

  toString(encoding?: string, start = 0, end = this.length): string {
    return codecOf(encoding).decode(this.subarray(Math.max(start, 0), Math.max(end, 0)));
  }

  toLocaleString(): string {
    return this.toString();
  }

  toJSON(): { type: "Buffer"; data: number[] } {
    return { type: "Buffer", data: Array.from(this) };
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `<Buffer ${this.toHex().replace(/..\B/g, "$& ")}>`;
  }

  equals(other: Uint8Array): boolean {
    return Buffer.compare(this, other) === 0;
  }

  compare(other: Uint8Array, otherStart?: number, otherEnd?: number, start?: number, end?: number): number {
    return Buffer.compare(this.subarray(start, end), checkBytes(other).subarray(otherStart, otherEnd));
  }

  /** Shares memory, unlike Uint8Array's slice. */
  slice(start?: number, end?: number): Uint8Array<ArrayBuffer> {
    return this.subarray(start, end);
  }

  copy(target: Uint8Array, targetStart = 0, start = 0, end = this.length): number {
    const part = this.subarray(checkRange("sourceStart", start, 0, this.length), checkRange("sourceEnd", end, 0, Infinity));
    return place(part, checkBytes(target), checkRange("targetStart", targetStart, 0, Infinity));
  }

  write(text: string, ...rest: (number | string | undefined)[]): number {
    if (typeof text !== "string") throw new TypeError("write takes a string");
    const [encoding, offset = 0, length = this.length] = splitEncoding(rest);
    const codec = codecOf(encoding);
    const room = Math.min(checkRange("length", length, 0, this.length), this.length - checkRange("offset", offset, 0, this.length));
    const bytes = codec.encode(text).subarray(0, codec === utf16 ? room & ~1 : room);
    const split = codec === utf8 ? unfinishedUtf8(toBinary(bytes.subarray(-3))) : 0;
    return place(bytes.subarray(0, bytes.length - split), this, offset);
  }

  fill(value: Needle, ...rest: (number | string | undefined)[]): this {
    const [encoding, start = 0, end = this.length] = splitEncoding(rest);
    const pattern = bytesOf(value === "" ? 0 : value, encoding);
    if (pattern.length === 0) throw new TypeError("The value to fill with has no bytes");
    checkRange("offset", start, 0, Infinity);
    checkRange("end", end, 0, this.length);
    if (pattern.length === 1) return super.fill(pattern[0], start, end);
    for (let i = start; i < end; i++) this[i] = pattern[(i - start) % pattern.length];
    return this;
  }

  indexOf(value: Needle, ...rest: (number | string | undefined)[]): number {
    const [encoding, from = 0] = splitEncoding(rest);
    const needle = bytesOf(value, encoding);
    if (needle.length === 0) return Math.min(Math.max(from < 0 ? from + this.length : from, 0), this.length);
    let at = super.indexOf(needle[0], from);
    while (at >= 0 && !matches(this, at, needle)) at = super.indexOf(needle[0], at + 1);
    return at;
  }

  lastIndexOf(value: Needle, ...rest: (number | string | undefined)[]): number {
    const [encoding, from = this.length] = splitEncoding(rest);
    const needle = bytesOf(value, encoding);
    let at = Math.min(from < 0 ? from + this.length : from, this.length - needle.length);
    while (at >= 0 && !matches(this, at, needle)) at--;
    return Math.max(at, needle.length === 0 ? 0 : -1);
  }

  includes(value: Needle, ...rest: (number | string | undefined)[]): boolean {
    return this.indexOf(value, ...rest) >= 0;
  }
}

Object.assign(Buffer.prototype, numberAccessors());

function checkBytes(value: unknown): Uint8Array {
  if (value instanceof Uint8Array) return value;
  throw new TypeError("Expected a Buffer or a Uint8Array: convert the value with Buffer.from");
}

function bytesOf(value: Needle, encoding?: string): Uint8Array {
  if (typeof value === "string") return codecOf(encoding).encode(value);
  return typeof value === "number" ? Uint8Array.of(value) : checkBytes(value);
}

/** Copies as much as fits, and returns how much that was. */
function place(source: Uint8Array, target: Uint8Array, offset: number): number {
  const count = Math.max(Math.min(source.length, target.length - offset), 0);
  if (count > 0) target.set(source.subarray(0, count), offset);
  return count;
}

function matches(haystack: Uint8Array, at: number, needle: Uint8Array): boolean {
  return needle.every((byte, i) => haystack[at + i] === byte);
}

/** Node lets the encoding take the place of any optional number before it. */
function splitEncoding(args: (number | string | undefined)[]): [string | undefined, ...(number | undefined)[]] {
  return [args.find((arg) => typeof arg === "string"), ...args.filter((arg) => typeof arg !== "string")];
}

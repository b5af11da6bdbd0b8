import { decodeStrictUtf8, decodeUtf16, decodeUtf8, encodeUtf8, fromBinary, toBinary, unfinishedUtf8 } from "./encoding/bytes";

type Encoding = "utf-8" | "utf-16le" | "windows-1252";

/** What bytes 0x80 to 0x9F mean in windows-1252, which the labels latin1 and ascii also name. */
const windows1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array {
    return fromBinary(encodeUtf8(`${text}`));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    if (typeof text !== "string" || !(target instanceof Uint8Array)) throw new TypeError("encodeInto takes a string and a Uint8Array");
    const cut = encodeUtf8(text.slice(0, target.length)).slice(0, target.length);
    const fitting = cut.slice(0, cut.length - unfinishedUtf8(cut));
    target.set(fromBinary(fitting));
    return { read: decodeUtf8(fitting).length, written: fitting.length };
  }
}

export class TextDecoder {
  readonly encoding: Encoding;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #held = "";
  #started = false;

  constructor(label: unknown = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    this.encoding = encodingOf(`${label}`);
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
  }

  decode(input: ArrayBufferLike | ArrayBufferView = new Uint8Array(), options?: { stream?: boolean }): string {
    const binary = this.#held + toBinary(bytesOf(input));
    const end = binary.length - (options?.stream ? this.#unfinished(binary) : 0);
    const started = this.#started;
    this.#held = binary.slice(end);
    this.#started = Boolean(options?.stream) && (started || end > 0);

    const text = this.#text(binary.slice(0, end));
    if (text === undefined) throw new TypeError(`The encoded data was not valid for encoding ${this.encoding}`);
    return !started && !this.ignoreBOM && text.startsWith("\ufeff") ? text.slice(1) : text;
  }

  #unfinished(binary: string): number {
    if (this.encoding !== "utf-16le") return this.encoding === "utf-8" ? unfinishedUtf8(binary) : 0;
    const odd = binary.length % 2;
    const endsInLeadSurrogate = (binary.charCodeAt(binary.length - odd - 1) & 0xfc) === 0xd8;
    return odd + (endsInLeadSurrogate ? 2 : 0);
  }

  #text(binary: string): string | undefined {
    if (this.encoding === "utf-8") return this.fatal ? decodeStrictUtf8(binary) : decodeUtf8(binary);
    if (this.encoding === "windows-1252") return binary.replace(/[\x80-\x9f]/g, (c) => windows1252[c.charCodeAt(0) - 0x80]);
    const unfinished = this.#unfinished(binary);
    const text = decodeUtf16(binary.slice(0, binary.length - unfinished)) + (unfinished > 0 ? "\ud800" : "");
    return this.fatal && !text.isWellFormed() ? undefined : text.toWellFormed();
  }
}

function encodingOf(label: string): Encoding {
  const name = label.trim().toLowerCase();
  if (/^(utf-?8|unicode-1-1-utf-8)$/.test(name)) return "utf-8";
  if (/^(utf-16(le)?|ucs-2)$/.test(name)) return "utf-16le";
  if (/^(latin1|l1|iso-?8859-1|(us-)?ascii|windows-1252|cp1252)$/.test(name)) return "windows-1252";
  throw new RangeError(`The "${label}" encoding is not supported: use "utf-8", "utf-16le" or "latin1"`);
}

function bytesOf(input: unknown): Uint8Array {
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  if (input instanceof ArrayBuffer || input instanceof SharedArrayBuffer) return new Uint8Array(input);
  throw new TypeError("decode takes an ArrayBuffer or a view of one: wrap an array of bytes in new Uint8Array(...)");
}

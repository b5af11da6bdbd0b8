import { decodeUtf16, decodeUtf8, encodeUtf8, fromBinary, toBinary } from "../encoding/bytes";

interface Codec {
  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array): string;
}

export const utf8: Codec = { encode: (text) => fromBinary(encodeUtf8(text)), decode: (bytes) => decodeUtf8(toBinary(bytes)) };

export const utf16: Codec = { encode: (text) => new Uint8Array(codeUnits(text).buffer), decode: (bytes) => decodeUtf16(toBinary(bytes)) };

const latin1: Codec = { encode: (text) => new Uint8Array(codeUnits(text)), decode: toBinary };

const codecs = new Map<string, Codec>([
  ["utf8", utf8],
  ["utf-8", utf8],
  ["utf16le", utf16],
  ["utf-16le", utf16],
  ["ucs2", utf16],
  ["ucs-2", utf16],
  ["latin1", latin1],
  ["binary", latin1],
  ["ascii", { encode: latin1.encode, decode: (bytes) => toBinary(Uint8Array.from(bytes, (byte) => byte & 0x7f)) }],
  ["base64", { encode: readBase64, decode: (bytes) => bytes.toBase64() }],
  ["base64url", { encode: readBase64, decode: (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true }) }],
  ["hex", { encode: readHex, decode: (bytes) => bytes.toHex() }],
]);

export function isEncoding(name: unknown): boolean {
  return typeof name === "string" && codecs.has(name.toLowerCase());
}

export function codecOf(name: unknown): Codec {
  const codec = codecs.get(`${name || "utf8"}`.toLowerCase());
  if (!codec) throw new TypeError(`Unknown encoding: ${name}. Use utf8, base64, base64url, hex, latin1, ascii or utf16le`);
  return codec;
}

function codeUnits(text: string): Uint16Array<ArrayBuffer> {
  const units = new Uint16Array(text.length);
  for (let i = 0; i < text.length; i++) units[i] = text.charCodeAt(i);
  return units;
}

/** As lenient as Node: either alphabet, other characters skipped, and the first "=" is the end. */
function readBase64(text: string): Uint8Array<ArrayBuffer> {
  const digits = text.split("=", 1)[0].replaceAll("-", "+").replaceAll("_", "/").replace(/[^A-Za-z0-9+/]+/g, "");
  return Uint8Array.fromBase64(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
}

/** Stops, as Node does, at the first pair that is not hexadecimal. */
function readHex(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.fromHex(text.slice(0, text.search(/[^0-9a-fA-F]|$/) & ~1));
}

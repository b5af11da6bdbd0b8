import { parseExactly, stringifyExactly } from "./integers.js";
import { bytesToHex } from "@noble/hashes/utils.js";

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export function encode(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text) as Uint8Array<ArrayBuffer>;
}

export function decode(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function byteLength(text: string): number {
  return encode(text).length;
}

/** A SHA-256 in hex. It leaves the event loop free, however many bytes there are. */
export async function digest(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  return bytesToHex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)));
}

/** Whether a value is a string that UTF-8 can hold: one with no half of a surrogate pair. */
export function isText(value: unknown): value is string {
  return typeof value === "string" && !/\p{Surrogate}/u.test(value);
}

/** Quotes the start of a value for an error message. */
export function quote(value: unknown): string {
  return typeof value === "string" ? JSON.stringify(value.slice(0, 80)) : String(value).slice(0, 80);
}

/** Gives nothing for a value that is nested too deeply. `JSON.parse` takes more levels than `JSON.stringify` does. */
export function jsonOf(parsed: unknown): string | undefined {
  try {
    return stringifyExactly(parsed);
  } catch {
    return undefined;
  }
}

/** Copies a value as JSON. One that JSON cannot hold is an error now, and not at each retry. */
export function copyOf(what: string, value: unknown): unknown {
  if (value === undefined) return undefined;
  const json = jsonOf(value);
  if (json === undefined) throw new Error(`${what} is not JSON`);
  return parseExactly(json);
}

/** The start of a value's JSON. */
export function clippedJson(value: unknown, chars: number): string {
  const json = jsonOf(value) ?? "…";
  const start = Array.from(json.slice(0, 2 * chars)).slice(0, chars).join("");
  return start.length < json.length ? `${start}…` : start;
}

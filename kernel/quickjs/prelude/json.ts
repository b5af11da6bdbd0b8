// Turns a program's values into JSON, converting what JSON.stringify would empty.
import {
  ArrayBuffer, arrayFrom, asyncIterator, DataView, Date, define, Error, getPrototypeOf, isArray, isFinite, isSafeInteger, iterator, keys,
  Map, mapGet, mapHas, mapSet, objectPrototype, Promise, rawJSON, RegExp, String, stringify, table, toStringTag, TypeError, Uint8Array,
} from "./builtins";
import { blame, refusal } from "./errors";
import { host } from "./host";
import { expectingPromises } from "./promises";

const toNumber = Number;
const { WeakMap, WeakSet, WeakRef } = globalThis;

function fromError(error: Error): object {
  const plain = table<unknown>();
  plain.name = error.name;
  plain.message = error.message;
  const names = keys(error);
  for (let i = 0; i < names.length; i++) plain[names[i]] = (error as any)[names[i]];
  if (error.cause !== undefined) plain.cause = error.cause;
  if (error.name === "AggregateError") plain.errors = (error as AggregateError).errors;
  return plain;
}

/** A map with strings for keys is an object, and any other is a list of pairs. */
function fromMap(map: Map<unknown, unknown>): object {
  const pairs = arrayFrom(map);
  const plain = table<unknown>();
  for (let i = 0; i < pairs.length; i++) {
    const key = pairs[i][0];
    if (typeof key !== "string") return pairs;
    plain[key] = pairs[i][1];
  }
  return plain;
}

function convert(value: any): unknown {
  if (value instanceof Map) return fromMap(value);
  if (value instanceof Error) return fromError(value);
  if (value instanceof RegExp) return String(value);
  if (value instanceof ArrayBuffer) return arrayFrom(new Uint8Array(value));
  if (value instanceof DataView) return arrayFrom(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if (value instanceof WeakMap || value instanceof WeakSet || value instanceof WeakRef) {
    throw new TypeError(`the contents of a ${(value as any)[toStringTag]} cannot be listed`);
  }
  if (asyncIterator in value && keys(value).length === 0) {
    throw new TypeError("it holds an async iterator; collect that with await Array.fromAsync(…)");
  }
  const listsItself = typeof value[iterator] === "function" && (toStringTag in value || keys(value).length === 0);
  return listsItself ? arrayFrom(value) : value;
}

/** Converts each object once, so that a cycle through one is still a cycle. */
class Converter {
  private converted: Map<unknown, unknown> | undefined;

  replace(value: unknown): unknown {
    if (typeof value !== "object" || value === null || isArray(value)) return value;
    const prototype = getPrototypeOf(value);
    if (prototype === objectPrototype || prototype === null) return value;
    this.converted ??= new Map();
    if (!mapHas(this.converted, value)) mapSet(this.converted, value, convert(value));
    return mapGet(this.converted, value);
  }
}

function explain(what: string, error: unknown): unknown {
  if (error instanceof Error) define(error, "message", `${what} cannot be turned into JSON: ${error.message}`);
  return error;
}

const subject = (key: string): string => (key ? `"${key}"` : "it");

/** Far below what a journal can hold, and what the engine's stack can. */
const maxDepth = 1000;
const maxSafe = Number.MAX_SAFE_INTEGER;

/** Returns the JSON of a call's arguments, or throws. */
export function argumentsJSON(name: string, args: unknown, stack: string): string {
  if (args === undefined) return "{}";
  const converter = new Converter();
  // The objects around the value that is being written, outermost first.
  const path = table<unknown>();
  let depth = 0;
  let refused: Error | undefined;
  const refuse = (text: string): never => {
    throw (refused = refusal(text, stack));
  };
  const replace = function (this: Record<string, unknown>, key: string, value: unknown): unknown {
    // JSON has null for these, which a tool may take for "all" or "no limit".
    if (typeof value === "number" && !isFinite(value)) throw new TypeError(`${subject(key)} is ${value}`);
    if (value === null && this[key] instanceof Date) throw new TypeError(`${subject(key)} is an invalid Date`);
    if (typeof value === "object" && value !== null) {
      if (value instanceof Promise) throw new TypeError(`${subject(key)} is a promise; await it first`);
      while (depth > 0 && path[depth - 1] !== this) depth--;
      if (depth === maxDepth) refuse(`limit:The arguments of ${name} are nested more than ${maxDepth} levels deep. Send a flatter value.`);
      return (path[depth++] = converter.replace(value));
    }
    if (typeof value === "number" && (value > maxSafe || value < -maxSafe)) {
      const reason = host.checkNumber(name, `${value}`);
      if (reason !== undefined) refuse("runtime:" + reason);
    }
    return typeof value === "bigint" ? rawJSON(`${value}`) : value;
  };
  let json: string | undefined;
  try {
    json = expectingPromises(() => stringify(args, replace));
  } catch (error) {
    throw refused && error === refused ? error : blame(explain(`The argument of ${name}`, error), stack);
  }
  if (json?.[0] === "{") return json;
  const kind = args === null ? "null" : json?.[0] === "[" ? "an array" : json?.[0] === '"' ? "a string" : `a ${typeof args}`;
  throw blame(new TypeError(`${name} takes one object of named arguments, as in ({ key: value }), but got ${kind}.`), stack);
}

/** How deep a result's promises may lie within one another. */
const maxPromiseDepth = 100;

/** Whether `resultText` gives a result's JSON. Any other result is a string, or is spelled as one. */
export function readsAsJson(result: unknown): boolean {
  return typeof result === "object" || typeof result === "number" || typeof result === "boolean";
}

/** Returns a program's result as text, once every promise in it has settled. */
export async function resultText(result: unknown): Promise<string | undefined> {
  if (result === undefined || typeof result === "string") return result;
  if (typeof result === "bigint" || typeof result === "symbol") return String(result);
  if (typeof result === "function") return `[Function: ${result.name || "anonymous"}]`;
  const converter = new Converter();
  let settled: Map<unknown, any> | undefined;
  for (let depth = 0; depth <= maxPromiseDepth; depth++) {
    const waiting = table<Promise<unknown>>();
    let count = 0;
    let json: string | undefined;
    const replace = (key: string, value: any): unknown => {
      if (value instanceof Promise) {
        if (!settled || !mapHas(settled, value)) {
          waiting[count++] = value;
          return null;
        }
        value = mapGet(settled, value);
        if (typeof value?.toJSON === "function") value = value.toJSON(key);
      }
      if (typeof value === "bigint") return isSafeInteger(toNumber(value)) ? toNumber(value) : String(value);
      return typeof value === "object" ? converter.replace(value) : value;
    };
    try {
      json = expectingPromises(() => stringify(result, replace, 2));
    } catch (error) {
      throw explain("The return value", error);
    }
    if (count === 0) return json;
    settled ??= new Map();
    for (let i = 0; i < count; i++) mapSet(settled, waiting[i], await waiting[i]);
  }
  throw new TypeError(`The return value holds promises more than ${maxPromiseDepth} deep. Await them before returning.`);
}

// A program may replace any built-in, so the prelude keeps the originals. For
// the same reason it neither spreads nor iterates arrays once a program runs.

export const { apply, construct, get, ownKeys } = Reflect;
export const { create, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, keys } = Object;
export const { isArray, from: arrayFrom } = Array;
export const { parse, rawJSON, stringify } = JSON as JSON & { rawJSON(text: string): object };
export const { isFinite, isSafeInteger } = Number;
export const { ceil, min } = Math;
export const { asyncIterator, iterator, toPrimitive, toStringTag } = Symbol;
export const { ArrayBuffer, BigInt, DataView, Date, Error, Map, Promise, Proxy, RangeError, RegExp, String, TypeError, Uint8Array, Uint32Array } =
  globalThis;
export const global: Record<string, any> = globalThis;
export const objectPrototype = Object.prototype;

/** Turns a method into a function whose first argument is the receiver. */
export function unbind(method: Function): (receiver: unknown, ...args: unknown[]) => any {
  return Function.prototype.call.bind(method) as (receiver: unknown) => unknown;
}

export const includes = unbind(String.prototype.includes);
export const slice = unbind(String.prototype.slice);
export const mapGet = unbind(Map.prototype.get);
export const mapHas = unbind(Map.prototype.has);
export const mapSet = unbind(Map.prototype.set);

/** Returns an object that inherits nothing, for use as a table. */
export function table<T>(): Record<string | number, T> {
  return create(null);
}

/** Defines a property as the language defines its own: writable, and not enumerable. */
export function define(owner: object, name: PropertyKey, value: unknown, enumerable = false): void {
  defineProperty(owner, name, { __proto__: null, value, enumerable, writable: true, configurable: true } as PropertyDescriptor);
}

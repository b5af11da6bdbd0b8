const errorKinds = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

type Copier = (value: unknown) => unknown;

export function structuredClone(value: unknown, options?: { transfer?: Iterable<unknown> }): unknown {
  if (arguments.length === 0) throw new TypeError("structuredClone takes the value to copy");
  const transfers = Array.from(options?.transfer ?? [], (item) => (item instanceof ArrayBuffer ? item : refuse("A transfer other than an ArrayBuffer")));

  // The map doubles as the queue of objects still to fill, so depth costs no stack.
  const copies = new Map<object, object>();
  const copy: Copier = (item) => {
    if (typeof item === "function") refuse(`The function ${item.name || "(anonymous)"}`);
    if (typeof item === "symbol") refuse(String(item));
    if (typeof item !== "object" || item === null) return item;
    if (!copies.has(item)) copies.set(item, shell(item, copy));
    return copies.get(item);
  };
  const result = copy(value);
  for (const [source, target] of copies) fill(source, target, copy);
  for (const buffer of transfers) buffer.transfer(0);
  return result;
}

function refuse(what: string): never {
  throw new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

/** The copy of an object, without the values that it contains. */
function shell(source: object, copy: Copier): object {
  if (Array.isArray(source)) return new Array(source.length);
  if (Object.getPrototypeOf(source) === Object.prototype) return {};
  if (source instanceof Date) return new Date(source.getTime());
  if (source instanceof Map) return new Map();
  if (source instanceof Set) return new Set();
  if (source instanceof RegExp) return new RegExp(source.source, source.flags);
  if (source instanceof ArrayBuffer) return source.slice(0);
  if (source instanceof DataView) return new DataView(copy(source.buffer) as ArrayBuffer, source.byteOffset, source.byteLength);
  if (ArrayBuffer.isView(source)) {
    const view = source as Uint8Array;
    const kind: Uint8ArrayConstructor = Reflect.get(globalThis, view[Symbol.toStringTag]);
    return new kind(copy(view.buffer) as ArrayBuffer, view.byteOffset, view.length);
  }
  if (source instanceof DOMException) return new DOMException(source.message, source.name);
  if (source instanceof Error) return new (errorKinds.find((kind) => kind.name === source.name) ?? Error)(source.message);
  if (source instanceof Number || source instanceof String || source instanceof Boolean || source instanceof BigInt) return Object(source.valueOf());
  // Promises, weak collections, iterators and URLs have a tag, and state that a copy would lose.
  if (Symbol.toStringTag in source && Object.keys(source).length === 0) refuse(`#<${source[Symbol.toStringTag]}>`);
  return {};
}

function fill(source: object, target: object, copy: Copier): void {
  if (Array.isArray(target) || Object.getPrototypeOf(target) === Object.prototype) {
    for (const key of Object.keys(source)) {
      const value = copy((source as Record<string, unknown>)[key]);
      if (key === "__proto__") Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
      else (target as Record<string, unknown>)[key] = value;
    }
  } else if (target instanceof Map) {
    for (const [key, value] of source as Map<unknown, unknown>) target.set(copy(key), copy(value));
  } else if (target instanceof Set) {
    for (const value of source as Set<unknown>) target.add(copy(value));
  } else if (target instanceof Error) {
    for (const key of ["stack", "cause"]) {
      if (key in source) Object.defineProperty(target, key, { value: copy(Reflect.get(source, key)), writable: true, configurable: true });
    }
  }
}

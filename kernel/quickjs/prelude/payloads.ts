// π: the run's payloads. Each enters the guest's memory when it is first read.
import { define, Error, global, objectPrototype, parse, Proxy, table, TypeError } from "./builtins";
import { host } from "./host";

const read = table<string | undefined>();

function lookUp(key: string | symbol): string | undefined {
  return typeof key === "string" ? (read[key] ??= host.payload(key)) : undefined;
}

function readOnly(): never {
  throw new TypeError("π cannot be changed.");
}

const handler = {
  __proto__: null,
  get(_, key): unknown {
    const value = lookUp(key);
    if (value !== undefined || typeof key === "symbol" || key === "then" || key === "toJSON") return value;
    if (key in objectPrototype) return (objectPrototype as any)[key];
    const given = host.payloadKeys();
    throw new Error(`There is no payload "${key}". ${given === "[]" ? "No payloads were given." : `The keys given are ${given}.`}`);
  },
  has: (_, key) => lookUp(key) !== undefined,
  ownKeys: () => parse(host.payloadKeys()),
  getOwnPropertyDescriptor(_, key) {
    const value = lookUp(key);
    return value === undefined ? undefined : { value, enumerable: true, configurable: true };
  },
  set: readOnly,
  defineProperty: readOnly,
  deleteProperty: readOnly,
  preventExtensions: readOnly,
} as ProxyHandler<object>;

define(global, "π", new Proxy({}, handler));

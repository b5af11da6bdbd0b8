// A missing await would otherwise pass in silence, as undefined or as "[object Promise]".
import { get, iterator, objectPrototype, Promise, Proxy, String, toPrimitive, TypeError } from "./builtins";
import { here } from "./errors";
import { host } from "./host";

let warned = false;
let expected = false;

/** Runs code that looks into promises on purpose. */
export function expectingPromises<T>(work: () => T): T {
  expected = true;
  try {
    return work();
  } finally {
    expected = false;
  }
}

function refuseConversion(): never {
  throw new TypeError("A promise was used as text or as a number. Await it first.");
}

// Only reads that find nothing on a promise get this far. They are no error,
// since programs do hang flags of their own on promises.
const lookout = new Proxy({}, {
  __proto__: null,
  get(_, key, promise): unknown {
    if (key === toPrimitive) return refuseConversion;
    if (key in objectPrototype) return get(objectPrototype, key, promise);
    if (!warned && !expected && (typeof key === "string" || key === iterator)) {
      warned = true;
      const use = key === iterator ? "was used as a list" : key === "toJSON" ? "was turned into JSON" : `has no "${String(key)}"`;
      host.warn(`A promise ${use}. Is an await missing?`, here());
    }
    return undefined;
  },
} as ProxyHandler<object>);

Object.setPrototypeOf(Promise.prototype, lookout);

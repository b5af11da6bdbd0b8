// Slips that would otherwise give undefined in silence.
import { apply, create, defineProperty, get, objectPrototype, parse, Proxy, RegExp, String, TypeError, unbind } from "./builtins";
import { here } from "./errors";
import { host } from "./host";

const trim = unbind(String.prototype.trim);
const stringOf = String.prototype.valueOf;

/** How many more texts may be parsed to see whether they are JSON. */
let checksLeft = 8;

function holdsJSON(receiver: unknown): boolean {
  try {
    const text: string = trim(apply(stringOf, receiver, []));
    const ends = text.length < 2 ? "" : text[0] + text[text.length - 1];
    if (ends !== "{}" && ends !== "[]") return false;
    checksLeft--;
    parse(text);
    return true;
  } catch {
    return false;
  }
}

// Only reads that find nothing on a string get this far.
const lookout = new Proxy({}, {
  __proto__: null,
  get(_, key, text): unknown {
    if (key in objectPrototype) return get(objectPrototype, key, text);
    const isName = typeof key === "string" && `${+key}` !== key && key !== "then" && key !== "toJSON";
    if (checksLeft > 0 && isName && holdsJSON(text)) {
      checksLeft = 0;
      host.warn(`A string has no "${key}", but this one holds JSON. Is a JSON.parse missing?`, here());
    }
    return undefined;
  },
} as ProxyHandler<object>);

Object.setPrototypeOf(String.prototype, lookout);

// The engine keeps no last match.
const lastMatch: PropertyDescriptor = create(null);
lastMatch.configurable = true;
lastMatch.get = (): never => {
  throw new TypeError("RegExp.$1 and its like are not available. Use the array that text.match(pattern) or pattern.exec(text) returns.");
};
lastMatch.set = (): void => {};
for (const name of "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext".split(" ")) {
  defineProperty(RegExp, name, lastMatch);
}

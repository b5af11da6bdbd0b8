// What a program can ask of its host: tools, actions and the catalog.
import { define, Error, global, min, objectPrototype, ownKeys, parse, Promise, Proxy, table, toPrimitive, TypeError } from "./builtins";
import { blame, here, refusal } from "./errors";
import { host } from "./host";
import { parseExactly } from "./integers";
import { argumentsJSON } from "./json";

type Callable = (args?: unknown, options?: unknown) => Promise<unknown>;
type Send = typeof host.callTool;

interface Pending {
  resolve(value: unknown): void;
  reject(error: unknown): void;
  stack: string;
}

const pending = table<Pending>();

const isGranted = (send: Send, name: string): boolean => (send === host.callTool ? host.hasTool : host.hasAction)(name);

/** Packs a call's options as answers.go reads them. Anything else is ignored, such as the index that map passes. */
function optionBits(options: any): number {
  if (typeof options !== "object" || options === null) return 0;
  return (options.exact === true ? 1 : 0) | (options.whole === true ? 2 : 0);
}

function call(send: Send, name: string, args: unknown, options: unknown, stack: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const waiting: Pending = { resolve, reject, stack };
    // A wrong name is the first thing to mend, so the host is left to refuse it.
    const json = typeof args === "object" || isGranted(send, name) ? argumentsJSON(name, args, stack) : "{}";
    const number = send(name, json, stack, optionBits(options));
    if (typeof number === "string") throw refusal(number, stack);
    pending[number] = waiting;
  });
}

function take(number: number): Pending {
  const waiting = pending[number];
  delete pending[number];
  return waiting;
}

export function resolveCall(number: number, value: unknown): void {
  take(number).resolve(value);
}

export function rejectCall(number: number, message: string, rest?: unknown): void {
  const { reject, stack } = take(number);
  const error = new Error(message);
  // Not enumerable, so that the error turns into the same JSON with or without it.
  if (rest !== undefined) define(error, "rest", rest);
  reject(blame(error, stack));
}

/** The names that the language and formatters look up on any object. They are calls only if granted. */
const probed = table<boolean>();
for (const name of [...ownKeys(objectPrototype), "then", "toJSON"]) probed[name as string] = true;

/**
 * Makes an object whose members are calls. It asks the host about one name at a
 * time, so a large catalog costs nothing. A name that is not granted is a call
 * too, which the host refuses with advice.
 */
function namespace(label: string, prefix: string, send: Send, has: (name: string) => boolean, names: () => string): object {
  const made = table<Callable>();
  const member = (name: string): Callable => (made[name] ??= (args, options = undefined) => call(send, prefix + name, args, options, name + "\0" + here()));
  const granted = (name: string | symbol): name is string => typeof name === "string" && has(prefix + name);
  const readOnly = (): never => {
    throw new TypeError(`${label} cannot be changed.`);
  };
  return new Proxy(table(), {
    __proto__: null,
    get(_, name) {
      if (typeof name === "symbol") return name === toPrimitive ? () => `[${label}]` : undefined;
      return probed[name] && !granted(name) ? undefined : member(name);
    },
    has: (_, name) => granted(name),
    ownKeys: () => parse(names()),
    getOwnPropertyDescriptor: (_, name) => (granted(name) ? { value: member(name), enumerable: true, configurable: true } : undefined),
    set: readOnly,
    defineProperty: readOnly,
    deleteProperty: readOnly,
    preventExtensions: readOnly,
  } as ProxyHandler<object>);
}

export function grantProvider(name: string): void {
  define(global, name, namespace(name, name + ".", host.callAction, host.hasAction, () => host.actionNames(name)));
}

define(global, "tools", namespace("tools", "", host.callTool, host.hasTool, host.toolNames));

/** Keeps NaN and the like from passing for a value that was left out. */
const duration = (ms: unknown): unknown => (ms === undefined || (typeof ms === "number" && ms - ms === 0) ? ms : "invalid");

define(global, "fabric", {
  sleep: (ms: unknown): Promise<unknown> => call(host.callAction, "fabric.sleep", { ms: duration(ms) }, undefined, "sleep\0" + here()),
  waitFor(name: unknown, options?: { timeoutMs?: unknown }): Promise<unknown> {
    const timeoutMs = options === undefined || typeof options === "object" ? duration(options?.timeoutMs) : "invalid";
    return call(host.callAction, "fabric.waitFor", { name, timeoutMs }, undefined, "waitFor\0" + here());
  },
  parseJSON: parseExactly,
  tools: {
    call(request?: { ref?: unknown; args?: unknown }, options?: unknown): Promise<unknown> {
      const ref = request?.ref;
      if (typeof ref === "string") return call(host.callAction, ref, request!.args, options, "call\0" + here());
      return new Promise((_, reject) => reject(new TypeError('fabric.tools.call takes { ref: "<provider>.<action>", args }.')));
    },
  },
});

const maxMatches = 1 << 30;

define(global, "searchTools", function searchTools(query: unknown, limit: unknown = 8): unknown {
  if (typeof query !== "string" || typeof limit !== "number" || !(limit >= 0)) {
    throw new TypeError('searchTools takes words and an optional count, as in searchTools("read file", 8).');
  }
  return parse(host.search(query, min(limit, maxMatches)));
});

define(global, "describeTool", function describeTool(name: unknown): string | undefined {
  if (typeof name !== "string") throw new TypeError(`describeTool takes a tool's name, but got ${typeof name}.`);
  return host.describe(name);
});

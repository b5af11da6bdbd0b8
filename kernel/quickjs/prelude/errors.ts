import { define, defineProperty, Error, getOwnPropertyDescriptor, includes, keys, slice, String, unbind } from "./builtins";
import { host } from "./host";
import { load } from "./modules";

const { isError } = Error as unknown as { isError(value: unknown): boolean };
const { is } = Object;
const nativeStack = getOwnPropertyDescriptor(Error.prototype, "stack")!;
const getStack = unbind(nativeStack.get!);
const errorToString = unbind(Error.prototype.toString);
const weakGet = unbind(WeakMap.prototype.get);
const weakSet = unbind(WeakMap.prototype.set);
const indexOf = unbind(String.prototype.indexOf);

/** For an error that the node raised: where the program asked, and the reason that it fails a run with. */
const origins = new WeakMap<object, { stack: string; reason: string }>();

/** Returns the engine's own trace of the present call. */
export function here(): string {
  return getStack(new Error()) ?? "";
}

/** The last value that a throw statement threw, of those that keep no trace. */
let lastThrow: { value: unknown; stack: string } | undefined;

export function noteThrow(value: unknown): void {
  if (!isError(value)) lastThrow = { value, stack: here() };
}

function stackOf(error: unknown): string {
  if (lastThrow && is(lastThrow.value, error)) return lastThrow.stack;
  if (typeof error !== "object" || error === null) return "";
  const stack: unknown = weakGet(origins, error)?.stack ?? getStack(error);
  return typeof stack === "string" ? stack : "";
}

/** Blames an error on the place in the program that a trace names. */
export function blame<T>(error: T, stack: string, reason = "runtime"): T {
  if (typeof error === "object" && error !== null) weakSet(origins, error, { stack, reason });
  return error;
}

/** Makes the error for a refusal, which the host writes as "reason:message". */
export function refusal(text: string, stack: string): Error {
  const colon: number = indexOf(text, ":");
  return blame(new Error(slice(text, colon + 1)), stack, slice(text, 0, colon));
}

const maxCauses = 4;

function describe(thrown: unknown, depth: number): string {
  if (typeof thrown === "string") return thrown;
  if (!(thrown instanceof Error)) return load("format").formatLog([thrown]);
  const message = String(thrown.message);
  let text: string = thrown.name === "Error" && message !== "" ? message : errorToString(thrown);

  const names = keys(thrown);
  let details: object | undefined;
  for (let i = 0; i < names.length; i++) {
    if (!includes(" name message stack cause ", ` ${names[i]} `)) define((details ??= {}), names[i], (thrown as any)[names[i]], true);
  }
  if (details) text += " " + describe(details, depth);
  if (depth === maxCauses) return text;
  const { rest } = thrown as { rest?: unknown };
  if (rest !== undefined && weakGet(origins, thrown)) text += "\nerror.rest: " + describe(rest, maxCauses);
  if (thrown.cause !== undefined) text += "\nCaused by: " + describe(thrown.cause, depth + 1);
  if (thrown.name === "AggregateError") {
    const { errors } = thrown as AggregateError;
    for (let i = 0; i < errors.length && i < maxCauses; i++) text += "\nCaused by: " + describe(errors[i], maxCauses);
  }
  return text;
}

/** Tells the host of a thrown value that nothing caught. */
export function report(thrown: unknown): void {
  let message: string;
  try {
    message = describe(thrown, 0);
  } catch {
    message = "The program threw a value that cannot be shown.";
  }
  host.fail(weakGet(origins, thrown)?.reason ?? "runtime", message, stackOf(thrown));
}

// A program's traces show its own frames alone. The engine's hooks for traces
// would hand it the prelude's functions, so they become plain properties.
Error.stackTraceLimit = 16;
define(Error, "stackTraceLimit", 10);
define(Error, "prepareStackTrace", undefined);
define(Error, "captureStackTrace", function captureStackTrace(target: object): void {
  if (!(target instanceof Error)) define(target, "stack", errorToString(target) + host.mapStack(here()));
});
defineProperty(Error.prototype, "stack", {
  configurable: true,
  get(this: Error): string {
    return errorToString(this) + host.mapStack(stackOf(this));
  },
  set(this: Error, value: unknown): void {
    define(this, "stack", value);
  },
});

declare global {
  interface ErrorConstructor {
    stackTraceLimit: number;
  }
}

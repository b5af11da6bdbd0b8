import { apply, ceil, define, global, min, table, TypeError } from "./builtins";
import { here, refusal } from "./errors";
import { host } from "./host";

interface Timer {
  /** What the program knows the timer by: the host's ID for its first round. */
  handle: number;
  id: number;
  callback: Function;
  args: unknown[];
  delayMS: number;
  repeats: boolean;
}

const maxDelayMS = 2 ** 31 - 1;
const byID = table<Timer>();
const byHandle = table<Timer>();

function arm(timer: Timer): void {
  const id = host.setTimer(timer.delayMS);
  if (typeof id === "string") throw refusal(id, here());
  timer.id = id;
  timer.handle ||= id;
  byID[id] = byHandle[timer.handle] = timer;
}

function start(callback: unknown, delay: unknown, args: unknown[], repeats: boolean): number {
  if (typeof callback !== "function") {
    throw new TypeError("A timer takes a function first. To wait, write: await new Promise((resolve) => setTimeout(resolve, ms))");
  }
  const wanted = +(delay as number);
  // An interval of zero would never move the clock.
  const delayMS = wanted > 0 ? min(ceil(wanted), maxDelayMS) : +repeats;
  const timer: Timer = { handle: 0, id: 0, callback, args, delayMS, repeats };
  arm(timer);
  return timer.handle;
}

function clear(handle: unknown): void {
  const timer = typeof handle === "number" || typeof handle === "string" ? byHandle[handle] : undefined;
  if (!timer) return;
  host.clearTimer(timer.id);
  delete byID[timer.id];
  delete byHandle[timer.handle];
}

export function fireTimer(id: number): void {
  const timer = byID[id];
  delete byID[id];
  delete byHandle[timer.handle];
  if (timer.repeats) arm(timer);
  apply(timer.callback, undefined, timer.args);
}

define(global, "setTimeout", function setTimeout(callback: unknown, delay?: unknown, ...args: unknown[]): number {
  return start(callback, delay, args, false);
});
define(global, "setInterval", function setInterval(callback: unknown, delay?: unknown, ...args: unknown[]): number {
  return start(callback, delay, args, true);
});
define(global, "setImmediate", function setImmediate(callback: unknown, ...args: unknown[]): number {
  return start(callback, 0, args, false);
});
for (const name of ["clearTimeout", "clearInterval", "clearImmediate"]) define(global, name, clear);

// The engine reads both clocks from the host, which moves them only between steps.
const dateNow = Date.now;
const now: () => number = global.performance.now.bind(global.performance);
export const elapsedMS = now;
define(global, "performance", {
  now,
  get timeOrigin(): number {
    return dateNow() - now();
  },
});

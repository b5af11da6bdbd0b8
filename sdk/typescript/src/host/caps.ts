// Caps, checked and worded as the Go package internal/protocol/caps does. Its vectors hold both to that.
import { spellDuration } from "../section/render.js";
import { identifier } from "../section/text.js";
import { isObject } from "../section/value.js";
import { encode, quote } from "../wire/bytes.js";

const MAX_CAPS = 256;
const MAX_POINTER_BYTES = 256;
const MAX_WITHIN_MS = 36_525 * 86_400_000;
const KEYS = ["tool", "calls", "sum", "each", "max", "withinMs", "over"];
/** A number that is not negative, and small enough for a node to add exactly. */
const AMOUNT = /^\d+(\.\d+)?(e[+-]\d{1,2})?$/;

/** Bounds the use of one tool or action, over all the programs of a conversation. It has exactly one of `calls`, `sum` and `each`. */
export interface Cap {
  /** A tool's name in either spelling, or "provider.action". */
  readonly tool: string;
  /** How many calls may start. */
  readonly calls?: number | undefined;
  /** A JSON pointer to a number in the arguments, such as "/cents". `max` bounds its sum. */
  readonly sum?: string | undefined;
  /** Likewise, but `max` bounds its value in each call. */
  readonly each?: string | undefined;
  readonly max?: number | undefined;
  /** Counts only the calls that far back. */
  readonly withinMs?: number | undefined;
  /** Has the call that would pass the cap wait for a person. Otherwise it is rejected. */
  readonly over?: "approve" | undefined;
}

/** Returns a copy, or throws what is wrong. */
export function checkedCaps(caps: readonly Cap[] = []): Cap[] {
  if (!Array.isArray(caps as unknown) || ![...caps].every((cap) => isObject(cap))) throw new Error('caps must be an array, such as [{tool: "pay", calls: 3}]');
  if (caps.length > MAX_CAPS) throw new Error(`there are ${caps.length} caps, and the limit is ${MAX_CAPS}`);
  return caps.map((cap, i) => {
    const mistake = mistakeIn(cap);
    if (mistake) throw new Error(`cap ${i + 1}, on ${quote(cap.tool ?? "")}: ${mistake}`);
    return { ...cap };
  });
}

function mistakeIn(cap: Cap): string | undefined {
  const { tool, calls, sum, each, max, withinMs, over } = cap;
  const stray = Object.keys(cap).find((key) => !KEYS.includes(key));
  const pointer = sum ?? each;
  if (stray !== undefined) return `it has the unknown key ${quote(stray)}; its keys are ${KEYS.join(", ")}`;
  if (typeof tool !== "string" || tool === "") return 'it must name its "tool"';
  if ([calls, sum, each].filter((bound) => bound !== undefined).length !== 1) return 'it must have exactly one of "calls", "sum" and "each"';
  if (calls !== undefined) {
    if (!Number.isSafeInteger(calls) || calls < 0 || max !== undefined) return '"calls" must be a whole number that is not negative, and takes no "max"';
  } else if (typeof pointer !== "string" || !pointer.startsWith("/") || encode(pointer).length > MAX_POINTER_BYTES) {
    return `"sum" or "each" must be a JSON pointer into the arguments, such as "/cents", of at most ${MAX_POINTER_BYTES} bytes`;
  } else if (typeof max !== "number" || !AMOUNT.test(String(max))) {
    return 'it needs a "max" that is a number, and not negative';
  }
  if (withinMs !== undefined && (!Number.isInteger(withinMs) || withinMs <= 0 || withinMs > MAX_WITHIN_MS || each !== undefined)) {
    return '"withinMs" must be a positive time of at most 100 years, and does not go with "each"';
  }
  return over === undefined || over === "approve" ? undefined : '"over" must be "approve" or left out';
}

/** Throws if a cap is on none of these tools and actions, since it would then cap nothing. */
export function checkCapNames(caps: readonly Cap[], tools: readonly string[], actions: readonly string[], advice = ""): void {
  const misnamed = caps.find(({ tool }) => !actions.includes(tool) && !tools.some((name) => name === tool || identifier(name) === tool));
  if (!misnamed) return;
  const near = closest(misnamed.tool, [...tools, ...actions]);
  throw new Error(`a cap names ${quote(misnamed.tool)}, but no such tool is granted${near.length > 0 ? `; the closest: ${near.join(", ")}` : ""}${advice}`);
}

/** Ranks names by the letters that they share, whatever their order. */
function closest(wanted: string, names: readonly string[]): string[] {
  const likeness = (name: string): number => {
    const left = name.toLowerCase().split("");
    const shared = wanted.toLowerCase().split("").filter((letter) => left.includes(letter) && left.splice(left.indexOf(letter), 1)).length;
    return Math.max((2 * shared) / (wanted.length + name.length), name.includes(wanted) ? 0.9 : 0);
  };
  return names.filter((name) => likeness(name) > 0.6).sort((a, b) => likeness(b) - likeness(a)).slice(0, 3);
}

/** Tells a model of its caps. It is empty if there are none. */
export function capsNotice(caps: readonly Cap[]): string {
  if (caps.length === 0) return "";
  const entries = caps.map((cap) => `\`${cap.tool}\`: ${describe(cap)}`);
  return `These caps count across your programs, and a call past one does not start. Do not split a call to get under one. ${entries.join("; ")}.`;
}

function describe({ calls, sum, each, max, withinMs, over }: Cap): string {
  const amount = sum === undefined ? `${each} at most ${max} in each call` : `the sum of ${sum} at most ${max}`;
  const bound = calls === undefined ? amount : `at most ${calls} call${calls === 1 ? "" : "s"}`;
  return bound + (withinMs ? ` within ${spellDuration(withinMs)}` : "") + (over ? ", or else a person must approve" : "");
}

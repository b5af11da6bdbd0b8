import { type Child, exact, h } from "./dom";
import type { Wait } from "./types";

const dayAndTime = new Intl.DateTimeFormat("en-GB", { weekday: "short", day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit" });
const dayAndMinute = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
const zone = new Intl.DateTimeFormat("en-GB", { timeZoneName: "short" });
const numbers = new Intl.NumberFormat("en-US");

export function zoneName(date: Date = new Date()): string {
  return zone.formatToParts(date).find((part) => part.type === "timeZoneName")?.value ?? "";
}

/** A time in the browser's zone, with UTC as its tooltip. */
export function moment(at: number | string, withZone: boolean = true): HTMLElement {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return h("span", {}, String(at));
  const text = dayAndTime.format(date).replaceAll(",", "");
  return h("time", { title: date.toISOString() }, withZone ? `${text} ${zoneName(date)}` : text);
}

export function shortMoment(at: number): HTMLElement {
  const time = moment(at);
  if (time.title) time.textContent = dayAndMinute.format(at).replaceAll(",", "");
  return time;
}

const awaited: Record<string, string> = { host: "its host", approval: "a decision", engine: "a node with its engine" };

/** What a parked run waits for and until when, to follow "waits for". */
export function describeWait(wait: Wait): Child {
  const what = [awaited[wait.for], ...(wait.events ?? []).map((name) => `the event ${exact(JSON.stringify(name))}`)];
  return [what.filter(Boolean).join(" or ") || "the end of a sleep", ", until ", moment(wait.until)];
}

export function duration(ms: number): string {
  const pair = (large: number, largeName: string, small: number, smallName: string): string =>
    `${Math.floor(ms / large)} ${largeName} ${Math.floor((ms % large) / small)} ${smallName}`;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`;
  if (ms < 3_600_000) return pair(60_000, "min", 1000, "s");
  if (ms < 86_400_000) return pair(3_600_000, "h", 60_000, "min");
  return pair(86_400_000, "d", 3_600_000, "h");
}

export function figure(number: number): string {
  return numbers.format(number);
}

export function count(number: number, noun: string): string {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

import { fill, h } from "./dom";
import { token } from "./token";
import type { Page } from "./types";

export type Query = Record<string, string | number | undefined>;

const pollMs = 1000;
/** However slow answers are, polling rests this many times as long. */
const restFactor = 4;
const longestRestMs = 30_000;
/** After this long without an answer, the page says that it may be out of date. */
const patienceMs = 3000;

export function address(path: string, query: Query = {}): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

export class Refusal extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

export function isMissing(error: unknown): boolean {
  return error instanceof Refusal && error.status === 404;
}

export async function request(path: string, init: RequestInit, bearer: string | null = token()): Promise<Response> {
  const headers = { "Fabric-Page": "1", ...(bearer && { Authorization: `Bearer ${bearer}` }) };
  const response = await fetch(`api/${path}`, { ...init, headers }).catch(() => {
    throw new Error('"fabric ui" does not answer');
  });
  if (response.ok) return response;
  throw new Refusal(response.status === 401 ? "this tab lacks the page's token" : (await response.text()).trim(), response.status);
}

export async function get<T>(path: string, query: Query, signal?: AbortSignal): Promise<T> {
  return (await request(address(path, query), { signal })).json();
}

/** Gets the next page that has runs. A search can pass over many that have none. */
export async function getRuns(query: Query, signal: AbortSignal): Promise<Page> {
  let page = await get<Page>("runs", query, signal);
  while (page.runs.length === 0 && page.next) page = await get("runs", { ...query, cursor: page.next }, signal);
  return page;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Says why the page may be out of date. It floats, so that it moves nothing. */
export const troubleNotice = h("p", { class: "notice trouble", role: "alert" });
/** What is holding up each poll, if anything. */
const troubles = new Map<symbol, string>();

function setTrouble(poller: symbol, text: string): void {
  if (text) troubles.set(poller, text);
  else troubles.delete(poller);
  const [first] = troubles.values();
  const notice = first ? `This page may be out of date: ${first}. Still trying…` : "";
  if (troubleNotice.textContent !== notice) fill(troubleNotice, notice);
}

const resting = new Set<() => void>();

/** Makes every poll go again now. */
export function wakePolls(): void {
  for (const end of resting) end();
}

async function rest(ms: number): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  setTimeout(resolve, ms);
  resting.add(resolve);
  await promise;
  resting.delete(resolve);
  if (document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
}

interface Polling {
  everyMs?: number;
  /** Gets the server's reason for a request that is itself at fault, which ends the polling. */
  refused?(reason: string): void;
}

/**
 * Repeats work while the tab is in view, until the work returns "done". Work that is expected to take long calls
 * `unhurried` first.
 */
export async function poll(signal: AbortSignal, work: (unhurried: () => void) => Promise<"done" | void>, { everyMs = pollMs, refused }: Polling = {}): Promise<void> {
  const poller = Symbol();
  let tookBefore = 0;
  while (!signal.aborted) {
    const began = performance.now();
    const late = setTimeout(() => troubles.has(poller) || setTrouble(poller, "the fleet is slow to answer"), patienceMs);
    let took = 0;
    try {
      if ((await work(() => clearTimeout(late))) === "done") break;
      took = performance.now() - began;
      setTrouble(poller, "");
    } catch (error) {
      if (signal.aborted) break;
      if (refused && error instanceof Refusal && (error.status === 400 || error.status === 403)) {
        refused(error.message);
        break;
      }
      setTrouble(poller, messageOf(error));
    } finally {
      clearTimeout(late);
    }
    // One slow answer may be the end of an outage. Two in a row are a cost.
    await rest(Math.min(longestRestMs, Math.max(everyMs, restFactor * Math.min(took, tookBefore))));
    tookBefore = took;
  }
  setTrouble(poller, "");
}

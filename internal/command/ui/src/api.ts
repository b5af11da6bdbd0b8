import { askForToken, token } from "./token";
import type { Page } from "./types";

export type Query = Record<string, string | number | undefined>;

const pollMs = 1000;
/** However slow an answer is, polling rests this many times as long. */
const restFactor = 4;

export function address(path: string, query: Query = {}): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries)}` : path;
}

export class Refusal extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

export async function request(path: string, init: RequestInit): Promise<Response> {
  for (;;) {
    const sent = token();
    const headers = { "Fabric-Page": "1", ...(sent && { Authorization: `Bearer ${sent}` }) };
    const response = await fetch(`api/${path}`, { ...init, headers }).catch(() => {
      throw new Error('"fabric ui" does not answer');
    });
    if (response.ok) return response;
    if (response.status !== 401) throw new Refusal((await response.text()).trim(), response.status);
    if (sent === token()) await askForToken();
  }
}

export async function get<T>(path: string, query: Query, signal?: AbortSignal): Promise<T> {
  return (await request(address(path, query), { signal })).json();
}

/** Gets the next page that has runs. A search can pass over many that have none. */
export async function getPage<Waiting>(path: string, query: Query, signal: AbortSignal): Promise<Page<Waiting>> {
  let page = await get<Page<Waiting>>(path, query, signal);
  while (page.runs.length === 0 && page.next) page = await get(path, { ...query, cursor: page.next }, signal);
  return page;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Repeats work while the tab is in view, until the work returns "done". `report` gets each failure, and "" after a success. */
export async function poll(signal: AbortSignal, report: (problem: string) => void, work: () => Promise<"done" | void>, everyMs: number = pollMs): Promise<void> {
  while (!signal.aborted) {
    const began = performance.now();
    try {
      const result = await work();
      report("");
      if (result === "done") return;
    } catch (error) {
      if (signal.aborted) return;
      const final = error instanceof Refusal && (error.status === 400 || error.status === 403);
      report(final ? messageOf(error) : `${messageOf(error)}. Trying again…`);
      if (final) return;
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(30_000, Math.max(everyMs, restFactor * (performance.now() - began)))));
    if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

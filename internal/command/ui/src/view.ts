import { address } from "./api";
import { fill, h, inert } from "./dom";
import type { About } from "./types";

/** What a view is given. It lasts until `signal` is aborted. */
export interface Context {
  about: About;
  query: URLSearchParams;
  signal: AbortSignal;
  /** Opens another view, as a link would. */
  go(href: string): void;
}

export function runAddress(tenant: string, id: string): string {
  return address("run", { tenant, id });
}

export function setTitle(title: string): void {
  document.title = `${inert(title)} · Fabric`;
}

/** A place for what goes wrong, and the function that fills it. */
export function problemLine(): [HTMLElement, (problem: string) => void] {
  const line = h("p", { class: "problem", role: "alert" });
  return [line, (problem) => line.textContent === inert(problem) || fill(line, problem)];
}

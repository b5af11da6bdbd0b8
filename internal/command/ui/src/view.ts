import { address } from "./api";
import { fill, h, inert } from "./dom";

/** What a view is given. It lasts until `signal` is aborted. */
export interface Context {
  query: URLSearchParams;
  signal: AbortSignal;
  /** Opens another view, as a link would, or in place of this one. */
  go(href: string, how?: "replace"): void;
  /** Says that the view has its content, so that it can be scrolled to where it was left. */
  drawn(): void;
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

import { h } from "./dom";

const help: [string, string][] = [
  ["r", "Runs"],
  ["i", "Inbox"],
  ["/", "Search the runs, the inbox or a run's calls"],
  ["Esc", "Leave a field"],
  ["j k", "Next and previous run or row"],
  ["← →", "Previous and next event"],
  ["Home End", "First and last event"],
  ["e", "Next effect"],
  ["t", "Next takeover"],
  ["?", "This list"],
];

function takesKeys(target: EventTarget | null): target is HTMLElement {
  return target instanceof HTMLElement && target.matches("select, textarea, input:not([type=range], [type=checkbox], [type=radio])");
}

/** Binds keys, except while someone is typing or a dialog is open. */
export function bindKeys(bindings: Record<string, () => void>, signal?: AbortSignal): void {
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (takesKeys(event.target)) {
      if (event.key !== "Escape") return;
      event.target.blur();
    } else if (Object.hasOwn(bindings, event.key)) bindings[event.key]();
    else return;
    event.preventDefault();
  }, { signal });
}

/** The keys that move the focus among a list's links. */
export function linkKeys(list: HTMLElement): Record<string, () => void> {
  const move = (by: number): void => {
    const links = [...list.querySelectorAll<HTMLElement>("a.run-link")];
    links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + by)]?.focus();
  };
  return { j: () => move(1), k: () => move(-1) };
}

export function showKeys(): void {
  const dialog = h("dialog", { "aria-label": "Keys", onclose: () => dialog.remove() },
    h("h2", {}, "Keys"),
    h("dl", { class: "keys" }, help.map(([keys, meaning]) => [h("dt", {}, keys.split(" ").map((key) => h("kbd", {}, key))), h("dd", {}, meaning)])),
    h("button", { onclick: () => dialog.close() }, "Close"));
  document.body.append(dialog);
  dialog.showModal();
}

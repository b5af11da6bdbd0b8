import { exact, fill, h, panel } from "../dom";
import { count, figure } from "../format";
import type { Model, Seek } from "./model";

const shownCalls = 30;
const logPageLines = 60;
const lineChars = 2000;

/** The calls that the program was waiting for at an event. */
export class PendingCalls {
  readonly element: HTMLElement;
  private readonly total = h("span", { class: "muted" });
  private readonly body = h("div", { class: "scroll lines" });

  constructor(private readonly seek: Seek) {
    this.element = panel("Pending calls", h("header", {}, h("h2", {}, "Pending calls"), this.total), this.body);
  }

  show(model: Model, event: number): void {
    const pending = model.pendingAt(event);
    fill(this.total, pending.length > 0 ? figure(pending.length) : "none");
    fill(this.body,
      pending.slice(0, shownCalls).map(({ call, name, args }) =>
        h("button", { "data-focus": `call ${call}`, onclick: () => this.seek(model.calls.get(call)?.event) },
          h("span", { class: "number" }, String(call)),
          h("span", { class: "what" }, h("b", { class: model.calls.get(call)?.effect ? "effect" : "" }, exact(name)), h("span", { class: "muted" }, exact(args))))),
      pending.length > shownCalls && h("p", { class: "empty" }, `and ${figure(pending.length - shownCalls)} more`));
  }
}

function logText(text: string): HTMLElement {
  const line = h("span", { class: "text" }, text.slice(0, lineChars));
  if (text.length > lineChars) line.append(h("button", { onclick: () => fill(line, text) }, `Show all ${figure(text.length)} characters`));
  return line;
}

/** What the program had printed by an event. Only a replay knows. */
export class Logs {
  readonly element: HTMLElement;
  private readonly total = h("span", { class: "muted" });
  private readonly body = h("div", { class: "scroll lines", tabindex: 0 });

  constructor() {
    this.element = panel("Logs", h("header", {}, h("h2", {}, "Logs"), this.total), this.body);
  }

  show(model: Model, event: number, lines: number = logPageLines): void {
    const replay = model.trace;
    if (!replay) return fill(this.total, "await the replay");
    const written = replay.logs.findLastIndex((line) => line.event <= event) + 1;
    fill(this.total,
      written === replay.logs.length ? count(written, "line") : `${figure(written)} of ${count(replay.logs.length, "line")}`,
      replay.logsDropped > 0 && `; ${figure(replay.logsDropped)} later ones were not kept`,
      event > replay.through && `; known only up to event ${figure(replay.through)}`);
    fill(this.body,
      written > lines && h("button", { class: "quiet", onclick: () => this.show(model, event, 5 * lines) }, "Show earlier lines"),
      replay.logs.slice(Math.max(0, written - lines), written).map((line) =>
        h("div", { class: line.event === event ? "fresh" : "" }, h("span", { class: "number", title: "The event that led to this line" }, String(line.event)), logText(line.text))));
    if (lines === logPageLines) this.body.scrollTop = this.body.scrollHeight;
  }
}

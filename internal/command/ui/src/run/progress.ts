import { atEnd, clipped, exact, fill, h, panel } from "../dom";
import { count, figure } from "../format";
import type { Replay } from "../types";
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
  const line = h("span", { class: "text" }, clipped(text, lineChars));
  if (text.length > lineChars) line.append(h("button", { onclick: () => fill(line, text) }, `Show all ${figure(text.length)} characters`));
  return line;
}

/** What the program had printed by an event. Only a replay knows. */
export class Logs {
  readonly element: HTMLElement;
  private readonly total = h("span", { class: "muted" });
  private readonly body = h("div", { class: "scroll lines", tabindex: 0 });
  private readonly newer = h("button", { class: "quiet", hidden: true, onclick: () => this.draw(logPageLines) }, "Show newer lines");
  /** The lines so far, of which `drawn` had come when they were last drawn. */
  private written: Replay["logs"] = [];
  private drawn = 0;
  private event = 0;

  constructor() {
    this.element = panel("Logs", h("header", {}, h("h2", {}, "Logs"), this.total), this.body);
  }

  /** Unless the person is `seeking`, lines that they have scrolled back to stay where they are. */
  show(model: Model, event: number, seeking: boolean): void {
    const replay = model.trace;
    if (!replay) return fill(this.total, "await the replay");
    this.written = replay.logs.slice(0, replay.logs.findLastIndex((line) => line.event <= event) + 1);
    this.event = event;
    const { length } = this.written;
    fill(this.total,
      length === replay.logs.length ? count(length, "line") : `${figure(length)} of ${count(replay.logs.length, "line")}`,
      replay.logsDropped > 0 && `; ${figure(replay.logsDropped)} later ones were not kept`,
      event > replay.through && `; known only up to event ${figure(replay.through)}`);
    if (seeking || (length !== this.drawn && atEnd(this.body))) this.draw(logPageLines);
    this.newer.hidden = length === this.drawn;
  }

  private draw(lines: number): void {
    const fromEnd = lines === logPageLines ? 0 : this.body.scrollHeight - this.body.scrollTop;
    this.drawn = this.written.length;
    this.newer.hidden = true;
    fill(this.body,
      this.drawn > lines && h("button", { class: "quiet", onclick: () => this.draw(5 * lines) }, "Show earlier lines"),
      this.written.slice(-lines).map((line) =>
        h("div", { class: line.event === this.event ? "fresh" : "" }, h("span", { class: "number", title: "The event that led to this line" }, String(line.event)), logText(line.text))),
      this.newer);
    this.body.scrollTop = this.body.scrollHeight - fromEnd;
  }
}

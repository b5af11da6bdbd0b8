import { atEnd, badge, type Child, exact, fill, h, panel, place } from "../dom";
import { duration, figure } from "../format";
import type { Call, RunEvent } from "../types";
import type { Model, Seek } from "./model";
import { Rows } from "./rows";
import { Scale } from "./scale";

const modes = ["calls", "effects", "events"];
const maxMarks = 100;
const barTitles: Record<string, string> = { held: "Held for a decision", effect: "An effect", repeatable: "A repeatable call", wait: "A sleep, or a wait for an event" };

function clearOfEnds(at: number): number {
  return Math.min(Math.max(at, 0.25), 0.62);
}

interface Row {
  event: RunEvent;
  /** Set if the row stands for a whole call. */
  call?: Call;
}

/** A run's calls against time, or all its events. */
export class Waterfall {
  readonly element: HTMLElement;
  readonly search: HTMLInputElement;
  mode: string;
  private readonly tabs = h("div", { class: "tabs" });
  private readonly axis = h("div", { class: "lane" });
  private readonly marks = h("div", { class: "lane" });
  private readonly playhead = h("i", { class: "playhead" });
  private readonly empty = h("p", { class: "empty" });
  private readonly list: Rows;
  private model!: Model;
  private scale!: Scale;
  private rows: Row[] = [];
  private current = 1;

  constructor(query: URLSearchParams, signal: AbortSignal, private readonly seek: Seek, private readonly changed: () => void) {
    this.mode = modes.find((mode) => mode === query.get("show")) ?? modes[0];
    this.search = h("input", { type: "search", "aria-label": "Filter rows", placeholder: "Filter by name or value", value: query.get("find") ?? "", oninput: () => this.refilter() });
    this.list = new Rows("Rows", h("div", { class: "backdrop columns" }, this.marks), signal);
    this.list.element.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      this.move(event.key === "ArrowDown" ? 1 : -1);
    });
    this.element = panel("Waterfall",
      h("header", {}, this.tabs, this.search),
      h("div", { class: "axis columns" }, h("span", { class: "number" }, "#"), h("span"), h("span", { class: "number" }, "Line"), this.axis, h("span", { class: "took" }, "Took")),
      this.empty, this.list.element);
  }

  /** If `following`, new rows come into view, unless the person has scrolled away from the last. */
  setRun(model: Model, following: boolean): void {
    const follows = following && atEnd(this.list.element);
    this.model = model;
    this.scale = new Scale(model.run.events);
    const folds = this.scale.folds.slice(0, maxMarks);
    const takeovers = model.run.events.filter((event) => event.takeover).slice(0, maxMarks);
    const longest = folds.toSorted((a, b) => b.ms - a.ms).at(0);
    const total = model.run.last - model.run.started;
    fill(this.marks,
      folds.map((fold) => place(h("i", { class: "fold" }), fold.from, fold.to)),
      takeovers.map((event) => place(h("i", { class: "takeover-line" }), this.scale.at(event.event))),
      this.playhead);
    fill(this.axis,
      h("span", { class: "start" }, "0"),
      folds.length === 0 && total >= 2 && place(h("span", { class: "tick" }, duration(total / 2)), 0.5),
      longest && place(h("span", { class: "tick folded", title: "Hatched waits are not drawn to scale" }, `${duration(longest.ms)} wait`), clearOfEnds((longest.from + longest.to) / 2)),
      h("span", { class: "end" }, duration(total)));
    this.filter();
    if (follows) this.list.scrollToEnd();
  }

  show(event: number, reveal: boolean): void {
    this.current = event;
    place(this.playhead, this.scale.at(event));
    this.list.select(this.selected(), reveal);
  }

  /** Goes to the row below or above. */
  move(by: 1 | -1): void {
    const selected = this.selected();
    const row = selected >= 0 ? this.rows[selected + by]
      : by > 0 ? this.rows.find((each) => each.event.event > this.current) ?? this.rows[0]
      : this.rows.findLast((each) => each.event.event < this.current);
    this.seek(row?.event.event);
  }

  private selected(): number {
    const call = this.model.callAt(this.current);
    return this.rows.findIndex((row) => (row.call ? row.call === call : row.event.event === this.current));
  }

  private refilter(): void {
    this.filter();
    this.list.element.scrollTop = 0;
    this.show(this.current, true);
    this.changed();
  }

  private filter(): void {
    const { run } = this.model;
    const wanted = this.search.value.trim().toLowerCase();
    const matches = (text: string): boolean => !wanted || text.toLowerCase().includes(wanted);
    this.rows = run.events.flatMap((event): Row[] => {
      if (this.mode === "events") return matches(`${event.type} ${event.text}`) ? [{ event }] : [];
      if (event.takeover) return [{ event }];
      if (event.type === "message") return this.mode === "calls" && matches(event.text) ? [{ event }] : [];
      const call = this.model.callAt(event.event);
      const listed = call?.event === event.event && (this.mode === "calls" || call.effect);
      return listed && matches(`${call.name} ${call.args} ${call.value ?? call.error ?? ""} ${call.state}`) ? [{ event, call }] : [];
    });
    this.list.set(this.rows.length, (index) => this.row(this.rows[index]));
    this.element.dataset.mode = this.mode;
    fill(this.empty, this.rows.length === 0 && (wanted ? "Nothing matches." : `The run has made no ${this.mode}.`));
    const counts = [run.calls.length, run.calls.filter((call) => call.effect).length, run.events.length];
    fill(this.tabs, modes.map((mode, index) => {
      const choose = (): void => {
        this.mode = mode;
        this.refilter();
      };
      return h("button", { "aria-pressed": String(mode === this.mode), "data-focus": mode, onclick: choose }, mode[0].toUpperCase() + mode.slice(1), " ", h("span", {}, figure(counts[index])));
    }));
  }

  private row({ event, call }: Row): HTMLElement {
    const cells = call ? this.callCells(call) : this.eventCells(event);
    const row = h("div", { class: call ? "row columns" : "row event", onpointerdown: () => this.seek(event.event) }, cells);
    row.classList.toggle("future", event.event > this.current);
    row.classList.toggle("takeover", event.takeover === true);
    row.classList.toggle("unproven", (call?.resultEvent ?? call?.decision?.event ?? event.event) >= (this.model.run.damage?.event ?? Infinity));
    return row;
  }

  private eventCells(event: RunEvent): Child {
    return [
      h("span", { class: "number" }, this.mode === "events" && String(event.event)),
      h("b", {}, event.takeover ? "takeover" : event.type),
      h("span", { class: "what" }, exact(event.text)),
      h("span", { class: "took" }, `+${duration(this.model.elapsed(event.event))}`),
    ];
  }

  private callCells(call: Call): Child {
    const bar = (kind: string, from: number, to: number | undefined): HTMLElement =>
      place(h("i", { class: `span ${kind}`, "data-state": call.state, title: barTitles[kind] }), this.scale.at(from), this.scale.at(to));
    const attempt = call.attempts.find((each) => !each.void);
    return [
      h("span", { class: "number" }, String(call.call)),
      h("span", { class: "what" },
        h("b", { class: call.effect ? "effect" : "" }, exact(call.name)),
        call.decision?.approved && h("span", { class: "approved", title: `Approved by ${call.decision.by}` }, "✓"),
        call.inheritedFrom !== undefined && badge("inherited"),
        call.retriedFrom !== undefined && badge("retried"),
        call.repeats !== undefined && badge("repeat", `same as ${call.repeats}`),
        h("span", { class: "muted" }, exact(call.args))),
      h("span", { class: "number" }, call.line !== undefined && String(call.line)),
      h("span", { class: "lane" },
        call.approval && bar("held", call.approval.event, call.decision?.event ?? call.resultEvent),
        attempt && bar(call.effect ? "effect" : call.until ? "wait" : "repeatable", attempt.event, call.resultEvent)),
      h("span", { class: "took" }, call.state === "ok" ? duration(call.durationMs) : badge(call.approval?.state === "withdrawn" ? "withdrawn" : call.state.replace("settled: ", ""))),
    ];
  }
}

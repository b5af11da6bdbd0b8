import { exact, fill, h, place } from "../dom";
import { duration, figure } from "../format";
import type { Model, Seek } from "./model";

/** Marks that would fall on the same spot are drawn once. */
const markSpots = 300;

/** The slider through a run's events. */
export class Stepper {
  readonly element: HTMLElement;
  private readonly slider: HTMLInputElement;
  private readonly marks = h("div", { class: "marks" });
  private readonly position = h("span", { class: "position" });
  private readonly account = h("span", { class: "account" });

  constructor(seek: Seek) {
    this.slider = h("input", { type: "range", min: 1, "aria-label": "Event", oninput: () => seek(this.slider.valueAsNumber) });
    const step = (label: string, sign: string, by: number): HTMLElement =>
      h("button", { "aria-label": label, title: label, onclick: () => seek(this.slider.valueAsNumber + by) }, sign);
    this.element = h("section", { class: "card stepper", "aria-label": "Stepper" },
      h("div", { class: "steps" }, step("First event", "«", -Infinity), step("Previous event", "‹", -1), step("Next event", "›", 1), step("Last event", "»", Infinity)),
      h("div", { class: "track" }, this.marks, this.slider),
      this.position, this.account);
  }

  setRun(model: Model): void {
    this.slider.max = String(model.lastEvent);
    // The slider must keep its width while it is dragged.
    this.position.style.width = `${9 + 2 * figure(model.lastEvent).length}ch`;
    const marks = new Map<string, HTMLElement>();
    for (const event of model.run.events) {
      const call = model.callAt(event.event);
      const kind = event.event === model.run.damage?.event ? "damage"
        : event.takeover ? "takeover"
        : event.type === "decision" || event.type === "approval" ? "held"
        : call?.effect && call.event === event.event ? "effect" : "";
      const at = (event.event - 1) / Math.max(1, model.lastEvent - 1);
      const spot = `${kind} ${Math.round(at * markSpots)}`;
      if (kind && !marks.has(spot)) marks.set(spot, place(h("i", { class: kind, title: `${kind === "held" ? event.type : kind} at event ${event.event}` }), at));
    }
    fill(this.marks, [...marks.values()]);
  }

  show(model: Model, number: number): void {
    const event = model.event(number);
    this.slider.value = String(number);
    this.slider.ariaValueText = `Event ${number}: ${event.text}`;
    fill(this.position, "Event ", h("b", {}, figure(number)), ` of ${figure(model.lastEvent)}`);
    fill(this.account, h("span", { class: "muted" }, `+${duration(model.elapsed(number))}`), h("b", {}, event.takeover ? "takeover" : event.type), h("span", { class: "what" }, exact(event.text)));
  }
}

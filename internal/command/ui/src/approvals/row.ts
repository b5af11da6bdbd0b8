import { badge, type Child, exact, fill, h } from "../dom";
import { figure, shortMoment } from "../format";
import { foldJSON, highlightCode, highlightJSON } from "../highlight";
import type { Approvals, HeldCall, Question } from "../types";
import { draft, saveDraft } from "./drafts";

/** Where a call stands. It is "gone" if the journal no longer has it as it was shown. */
export interface Standing {
  state: HeldCall["state"] | "gone";
  decision?: { by: string; reason?: string; at?: number };
  progress?: string;
}

export function argumentsOf({ args }: { args: string }): HTMLElement {
  const folded = foldJSON(args);
  const body = h("pre", {}, folded ?? highlightJSON(args));
  if (folded) body.append(h("button", { onclick: () => fill(body, highlightJSON(args)) }, `Show all ${figure(args.length)} characters`));
  return body;
}

/** One call on a card. Its height does not depend on its state. */
export class Row {
  readonly element: HTMLElement;
  readonly question: Question;
  standing: Standing = { state: "waiting" };
  /** Set once a click on this card has decided it. */
  mine = false;
  private readonly box: HTMLInputElement;
  private readonly note = h("p", { class: "standing" });
  private readonly draftKey: string;

  constructor(run: Approvals, readonly held: HeldCall, ticked: () => void) {
    this.question = held.question!;
    this.draftKey = JSON.stringify([run.tenant, run.id, held.call, held.digest]);
    const changed = (): void => {
      this.tick(this.box.checked);
      ticked();
    };
    this.box = h("input", { type: "checkbox", checked: !draft(this.draftKey), "aria-label": `Call ${held.call}`, onchange: changed });
    this.element = h("li", {},
      h("label", {}, this.box, h("span", { class: "number" }, String(held.call)), h("b", {}, exact(this.question.name))),
      argumentsOf(this.question), this.note);
    this.draw();
  }

  get waiting(): boolean {
    return this.standing.state === "waiting";
  }

  get ticked(): boolean {
    return this.waiting && this.box.checked;
  }

  tick(ticked: boolean): void {
    this.box.checked = ticked;
    saveDraft(this.draftKey, ticked ? "" : "unticked", this.question.expires);
  }

  update({ state, decision, progress }: Standing): void {
    // A decision stands even if its run is purged.
    if (this.standing.decision && !decision) return;
    const next = { state, decision, progress };
    if (JSON.stringify(next) === JSON.stringify(this.standing)) return;
    this.standing = next;
    this.draw();
  }

  private draw(): void {
    const { state, decision } = this.standing;
    const detail: Child = state === "waiting" ? ["until ", shortMoment(this.question.expires)]
      : decision && [state !== "expired" && `by ${decision.by} `, decision.at !== undefined && shortMoment(decision.at)];
    this.box.disabled = !this.waiting;
    fill(this.note, badge(state), " ", detail);
  }
}

/** The rows, with what explains each. Calls in a row that share an explanation have it once. */
export function explained(rows: Row[], descriptions: Record<string, string>): Child {
  const cause = (row?: Row): string => JSON.stringify([row?.question.name, row?.question.line, row?.question.reason]);
  return rows.map((row, index) => {
    const { name, line, source = "", reason } = row.question;
    return [
      cause(row) !== cause(rows[index - 1]) && h("li", { class: "why" },
        descriptions[name] && h("p", {}, h("b", {}, exact(name)), ": ", descriptions[name]),
        line !== undefined && h("p", {}, `Line ${line}: `, h("code", {}, highlightCode([source]))),
        reason && h("p", {}, "Held because: ", reason)),
      row.element,
    ];
  });
}

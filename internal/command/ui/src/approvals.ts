import { messageOf, request } from "./api";
import { Arming } from "./arming";
import { badge, type Child, exact, fill, h } from "./dom";
import { draft, saveDraft } from "./drafts";
import { count, moment } from "./format";
import { highlightJSON } from "./highlight";
import type { About, Decision, Pending } from "./types";

export interface WaitingRun {
  tenant: string;
  run: string;
  pending: Pending[];
  heading(calls: number): Child;
}

function keyOf(run: WaitingRun, call: Pending): string {
  return JSON.stringify([run.tenant, run.run, call.call, call.digest]);
}

/**
 * Cards of calls to decide. A card never moves or gains a call: later calls get a card of their own at the
 * end. So a button always covers what its user has been reading.
 */
export class Approvals {
  readonly element = h("div", { class: "approvals" });
  private readonly cards: Card[] = [];
  private readonly shown = new Set<string>();

  constructor(private readonly about: About, private readonly signal: AbortSignal) {}

  /** If `complete`, a call that is not among these is no longer waiting. */
  update(runs: WaitingRun[], complete: boolean): void {
    const waiting = new Set(runs.flatMap((run) => run.pending.map((call) => keyOf(run, call))));
    if (complete) for (const card of this.cards) card.keep(waiting);
    for (const run of runs) {
      const pending = run.pending.filter((call) => !this.shown.has(keyOf(run, call)));
      if (pending.length === 0) continue;
      for (const call of pending) this.shown.add(keyOf(run, call));
      const card = new Card(this.about, { ...run, pending }, this.signal);
      this.cards.push(card);
      this.element.append(card.element);
    }
  }
}

interface Row {
  call: Pending;
  key: string;
  box: HTMLInputElement;
  note: HTMLElement;
  decided?: boolean;
}

class Card {
  readonly element: HTMLElement;
  private readonly rows: Row[];
  private readonly all = h("input", { type: "checkbox", onclick: () => this.tickAll() });
  private readonly reason = h("input", { "aria-label": "Reason", placeholder: "Reason, for the journal. On a denial, the program reads it too." });
  private readonly approve = h("button", { class: "primary", onclick: (click: MouseEvent) => click.detail < 2 && this.send(true) });
  private readonly deny = h("button", { class: "danger", onclick: (click: MouseEvent) => click.detail < 2 && this.send(false) });
  private readonly outcome = h("p", { class: "outcome", role: "status", tabindex: -1 });
  private readonly arming: Arming;
  private busy = false;

  constructor(about: About, private readonly run: WaitingRun, signal: AbortSignal) {
    this.arming = new Arming(this.approve, () => this.draw(), signal);
    this.rows = run.pending.map((call) => ({
      call, key: keyOf(run, call), note: h("span", { class: "note" }),
      box: h("input", { type: "checkbox", checked: !draft(keyOf(run, call)), "aria-label": `Call ${call.call}`, onchange: () => this.saveTicks() }),
    }));
    const expires = run.pending.reduce((first, call) => Math.min(first, call.expires), Infinity);
    fill(this.outcome, "You decide as ", h("b", {}, about.by), ". If nobody decides by ", moment(expires), ", that is a denial.");
    this.element = h("section", { class: "card approval", "aria-label": `Approvals of ${run.run}` },
      h("header", {}, run.heading(run.pending.length)),
      h("ul", {}, this.rows.map(({ call, box, note }) => h("li", {},
        h("label", {}, box, h("span", { class: "number" }, String(call.call)), h("b", {}, exact(call.name))),
        h("div", {}, h("pre", {}, highlightJSON(call.args)), call.reason && h("p", { class: "muted" }, call.reason)),
        note))),
      h("footer", {}, h("label", {}, this.all, "All"), this.reason, this.deny, this.approve),
      this.outcome);
    this.draw();
  }

  keep(waiting: Set<string>): void {
    for (const row of this.rows) {
      const gone = !waiting.has(row.key);
      if (row.decided || row.box.disabled === gone) continue;
      row.box.disabled = gone;
      fill(row.note, gone && badge("gone", "no longer waiting"));
    }
    this.draw();
  }

  private open(): Row[] {
    return this.rows.filter((row) => !row.box.disabled);
  }

  private ticked(): Row[] {
    return this.open().filter((row) => row.box.checked);
  }

  private tickAll(): void {
    for (const row of this.open()) row.box.checked = this.all.checked;
    this.saveTicks();
  }

  private saveTicks(): void {
    for (const { key, box, call } of this.open()) saveDraft(key, box.checked ? "" : "unticked", call.expires);
    this.draw();
  }

  private setBusy(busy: boolean): void {
    this.busy = busy;
    this.draw();
  }

  private draw(): void {
    const open = this.open().length;
    const ticked = this.ticked().length;
    this.approve.textContent = `Approve ${count(ticked, "call")}`;
    this.deny.textContent = `Deny ${count(ticked, "call")}`;
    this.approve.disabled = this.deny.disabled = this.busy || !this.arming.armed || ticked === 0;
    this.all.disabled = this.reason.disabled = open === 0;
    this.all.checked = ticked > 0 && ticked === open;
    this.all.indeterminate = ticked > 0 && ticked < open;
    this.element.classList.toggle("settled", open === 0);
  }

  private async send(approve: boolean): Promise<void> {
    const rows = this.ticked();
    const calls = Object.fromEntries(rows.map(({ call }) => [call.call, call.digest]));
    const body = JSON.stringify({ tenant: this.run.tenant, run: this.run.run, calls, approve, reason: this.reason.value.trim() });
    this.setBusy(true);
    this.outcome.focus({ preventScroll: true });
    try {
      this.settle(rows, approve, await (await request("decide", { method: "POST", body })).json());
    } catch (error) {
      this.tell(messageOf(error), true);
    }
    this.setBusy(false);
  }

  private settle(rows: Row[], approve: boolean, decisions: Decision[]): void {
    const standing = new Map(decisions.map((decision) => [decision.call, decision]));
    let lost = 0;
    for (const row of rows) {
      const decision = standing.get(row.call.call);
      if (decision?.approved !== approve) lost++;
      if (!decision) continue;
      const state = decision.approved ? "approved" : "denied";
      row.decided = row.box.disabled = true;
      fill(row.note, badge(state, `${state} by ${decision.by}`));
    }
    const verb = approve ? "approved" : "denied";
    if (lost > 0) this.tell(`${count(lost, "call")} could not be ${verb}: another decision or a cancel came first.`, true);
    else this.tell(`You ${verb} ${count(rows.length, "call")}. The run goes on as soon as its host is there.`, false);
    this.reason.value = "";
  }

  private tell(text: string, failed: boolean): void {
    fill(this.outcome, text);
    this.outcome.classList.toggle("failed", failed);
    this.element.classList.toggle("failed", failed);
  }
}

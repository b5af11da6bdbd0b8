import { messageOf, Refusal, request, wakePolls } from "../api";
import { type Child, fill, h } from "../dom";
import { count } from "../format";
import { about, askForToken, onSessionChange } from "../session";
import type { Approvals, HeldCall, StandingDecision } from "../types";
import { account, type Attempt, failed } from "./account";
import { Arming } from "./arming";
import { draft, saveDraft } from "./drafts";
import { explained, Row } from "./row";

/** Longer than the server takes to give up. */
export const answerMs = 20_000;

/** What a view gives its cards. */
export interface Setting {
  heading(run: Approvals, title: string): Child;
  signal: AbortSignal;
  /** Asks for the run to be read again, after a click. */
  sent?(): void;
}

/** Any other failure, such as a proxy's, may have come after the decision was passed on. */
export function surelyUnsent(error: unknown): boolean {
  return error instanceof Refusal && (error.status < 500 || error.status === 503);
}

/** Some calls of one run, which one click decides. */
export class Card {
  readonly element: HTMLElement;
  private readonly name: { tenant: string; run: string };
  private readonly rows: Row[];
  private readonly all = h("input", { type: "checkbox", onclick: () => this.tickAll() });
  // It is never disabled, or the rest of what a person is typing would act as shortcuts.
  private readonly reason = h("input", { "aria-label": "Reason", placeholder: "Reason, for the journal. On a denial, the program reads it too.", oninput: () => this.saveReason() });
  private readonly approve = h("button", { class: "primary", onclick: (click: MouseEvent) => click.detail < 2 && this.send("approved") });
  private readonly deny = h("button", { class: "danger", onclick: (click: MouseEvent) => click.detail < 2 && this.send("denied") });
  private readonly outcome = h("p", { class: "outcome", role: "status", tabindex: -1 });
  private readonly arming: Arming;
  private attempt?: Attempt;

  constructor(private run: Approvals | undefined, calls: HeldCall[], private readonly setting: Setting) {
    const shown = run!;
    this.name = { tenant: shown.tenant, run: shown.id };
    this.rows = calls.map((held) => new Row(shown, held, () => this.drawControls()));
    this.reason.value = draft(JSON.stringify(this.name));
    this.arming = new Arming(this.approve, () => this.drawControls(), setting.signal);
    this.element = h("section", { class: "card approval", "aria-label": `Approvals of ${shown.id}` },
      h("header", {}, setting.heading(shown, `${count(calls.length, "call")} held for a decision`)),
      h("ul", {}, explained(this.rows, shown.descriptions)),
      h("footer", {}, h("label", {}, this.all, "All"), this.reason, this.deny, this.approve),
      this.outcome);
    onSessionChange(() => this.draw(), setting.signal);
    this.draw();
  }

  update(run: Approvals | undefined): void {
    const calls = new Map(run?.calls.map((held) => [held.call, held]));
    const stillHeld = (row: Row): boolean => calls.get(row.held.call)?.digest === row.held.digest;
    // A read that began before a decision can arrive after it.
    if (this.rows.some((row) => row.standing.decision && stillHeld(row) && calls.get(row.held.call)!.question)) return;
    for (const row of this.rows) row.update(stillHeld(row) ? calls.get(row.held.call)! : { state: "gone" });
    // Another run may have taken the ID.
    this.run = this.rows.some(stillHeld) ? run : undefined;
    this.draw();
  }

  private tickAll(): void {
    for (const row of this.rows) if (row.waiting) row.tick(this.all.checked);
    this.drawControls();
  }

  private saveReason(): void {
    saveDraft(JSON.stringify(this.name), this.reason.value, this.rows.at(-1)!.question.expires);
  }

  private async send(wanted: Attempt["wanted"]): Promise<void> {
    if (!about.signedIn) return askForToken();
    const attempt: Attempt = (this.attempt = { wanted, by: about.by, rows: this.rows.filter((row) => row.ticked), fate: "sending" });
    const calls = Object.fromEntries(attempt.rows.map(({ held }) => [held.call, held.digest]));
    const reason = this.reason.value;
    const body = JSON.stringify({ ...this.name, calls, approve: wanted === "approved", by: attempt.by, reason: reason.trim() });
    this.outcome.focus({ preventScroll: true });
    this.draw();
    try {
      const decisions: StandingDecision[] = await (await request("decide", { method: "POST", body, signal: AbortSignal.timeout(answerMs) })).json();
      this.takeDecisions(attempt.rows, decisions);
      attempt.fate = "answered";
    } catch (error) {
      attempt.fate = surelyUnsent(error) ? "refused" : "unanswered";
      attempt.problem = messageOf(error);
    }
    this.draw();
    if (!failed(attempt) && this.reason.value === reason) {
      this.reason.value = "";
      this.saveReason();
    }
    this.setting.sent?.();
    wakePolls();
  }

  private takeDecisions(rows: Row[], decisions: StandingDecision[]): void {
    const standing = new Map(decisions.map((decision) => [decision.call, decision]));
    for (const row of rows) {
      const decision = standing.get(row.held.call);
      if (!decision || !row.waiting) continue;
      row.update({ state: decision.state, decision });
      this.run = undefined; // What it said is from before the decision.
    }
  }

  private draw(): void {
    const { attempt } = this;
    for (const row of attempt?.rows ?? []) {
      row.mine = attempt!.fate !== "refused" && row.standing.state === attempt!.wanted && row.standing.decision?.by === attempt!.by;
    }
    // A screen reader would read the same words out again.
    const said = h("p", {}, account(this.rows, this.run, attempt));
    if (said.textContent !== this.outcome.textContent) fill(this.outcome, [...said.childNodes]);
    this.outcome.classList.toggle("failed", failed(attempt));
    this.drawControls();
  }

  private drawControls(): void {
    const open = this.rows.filter((row) => row.waiting).length;
    const ticked = this.rows.filter((row) => row.ticked).length;
    const sending = this.attempt?.fate === "sending" && this.attempt.rows.some((row) => row.waiting);
    this.approve.textContent = ticked > 0 ? `Approve ${count(ticked, "call")}` : "Approve";
    this.deny.textContent = ticked > 0 ? `Deny ${count(ticked, "call")}` : "Deny";
    this.approve.disabled = this.deny.disabled = sending || !this.arming.armed || ticked === 0;
    this.all.disabled = open === 0;
    this.all.checked = ticked > 0 && ticked === open;
    this.all.indeterminate = ticked > 0 && ticked < open;
    this.element.classList.toggle("settled", open === 0);
  }
}

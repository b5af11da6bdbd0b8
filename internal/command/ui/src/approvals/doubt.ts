import { messageOf, request, wakePolls } from "../api";
import { badge, type Child, clipped, exact, facts, fill, h } from "../dom";
import { count, moment, shortMoment } from "../format";
import { highlightCode } from "../highlight";
import { about, askForToken, onSessionChange } from "../session";
import type { Approvals, DoubtedCall, Doubts, Verdict } from "../types";
import { runAddress } from "../view";
import type { Attempt } from "./account";
import { Arming } from "./arming";
import { answerMs, type Setting, surelyUnsent } from "./card";
import { draft, saveDraft } from "./drafts";
import { argumentsOf } from "./row";

/** An effect in doubt never expires, so its drafts last as long as a run is kept by default. */
const draftMs = 30 * 86_400_000;
const shownResultChars = 200;

interface Claim extends Pick<Attempt, "by" | "fate" | "problem"> {
  ran: boolean;
  value: string;
}

/** JSON without its spacing, or undefined if it is not JSON. */
function canonical(json: string): string | undefined {
  try {
    return JSON.stringify(JSON.parse(json));
  } catch {
    return undefined;
  }
}

export function describeVerdict({ ran, value = "null", by, reason, at }: Verdict): Child {
  const result = h("code", {}, exact(clipped(value, shownResultChars)), value.length > shownResultChars && "…");
  return [ran ? ["It ran and returned ", result] : "It did not run", `, said ${by} at `, moment(at), reason && `: ${reason}`, "."];
}

/** One effect that may have run, which one click settles. */
export class DoubtCard {
  readonly element: HTMLElement;
  private readonly name: { tenant: string; run: string; hash: string; call: number };
  // Neither field is ever disabled, or the rest of what a person is typing would act as shortcuts.
  private readonly result: HTMLInputElement;
  private readonly reason: HTMLInputElement;
  private readonly ran = h("button", { class: "primary", onclick: (click: MouseEvent) => click.detail < 2 && this.send(true) }, "It ran");
  private readonly didNot = h("button", { class: "danger", onclick: (click: MouseEvent) => click.detail < 2 && this.send(false) }, "It did not run");
  private readonly standing = h("p", { class: "standing" });
  private readonly outcome = h("p", { class: "outcome", role: "status", tabindex: -1 });
  private readonly arming: Arming;
  /** Undefined once the run that was shown is no longer stored. */
  private doubts: Doubts | undefined;
  private verdict?: Verdict;
  private claim?: Claim;

  constructor(run: Approvals, private readonly effect: DoubtedCall, private readonly setting: Setting) {
    const { call, name, description, line, source = "" } = effect;
    this.doubts = run.doubts;
    this.verdict = effect.verdict;
    this.name = { tenant: run.tenant, run: run.id, hash: run.doubts!.hash, call };
    this.result = this.field("Result", `If it ran: its result, as ${effect.text ? "text" : "JSON"}`);
    this.reason = this.field("Reason", "How you know, for the record");
    this.arming = new Arming(this.ran, () => this.draw(), setting.signal);
    this.element = h("section", { class: "card approval doubt", "aria-label": `Call ${call} of ${run.id}, in doubt` },
      h("header", {}, setting.heading(run, "An effect left in doubt")),
      h("ul", {},
        h("li", { class: "why" },
          description && h("p", {}, h("b", {}, exact(name)), ": ", description),
          line !== undefined && h("p", {}, `Line ${line}: `, h("code", {}, highlightCode([source]))),
          facts([["Sent", moment(effect.sent)], ["Idempotency key", h("code", { class: "key" }, effect.idempotencyKey)]])),
        h("li", {}, h("p", { class: "call" }, h("span", { class: "number" }, String(call)), h("b", {}, exact(name))), argumentsOf(effect), this.standing)),
      h("footer", {}, this.result, this.reason, this.didNot, this.ran),
      this.outcome);
    onSessionChange(() => this.draw(), setting.signal);
    this.draw();
  }

  update(run: Approvals | undefined): void {
    // Another run may have taken the ID.
    this.doubts = run?.doubts?.hash === this.name.hash ? run.doubts : undefined;
    // A verdict stands, though a read that began before it can arrive after it.
    this.verdict ??= this.doubts?.effects.find((each) => each.call === this.name.call)?.verdict;
    this.draw();
  }

  private field(label: string, placeholder: string): HTMLInputElement {
    const key = JSON.stringify([this.name, label]);
    const typed = (): void => {
      saveDraft(key, input.value, Date.now() + draftMs);
      this.draw();
    };
    const input = h("input", { "aria-label": label, placeholder, value: draft(key), spellcheck: "false", autocomplete: "off", oninput: typed });
    return input;
  }

  /** The JSON of the result that is typed, or "" if there is none. */
  private typedResult(): string {
    const typed = this.result.value.trim();
    return typed && (this.effect.text ? JSON.stringify(typed) : canonical(typed) === undefined ? "" : typed);
  }

  private get mine(): boolean {
    const { claim, verdict } = this;
    return claim !== undefined && claim.fate !== "refused" && verdict?.by === claim.by && verdict.ran === claim.ran && canonical(verdict.value ?? "") === canonical(claim.value);
  }

  private async send(ran: boolean): Promise<void> {
    if (!about.signedIn) return askForToken();
    const claim: Claim = (this.claim = { ran, value: ran ? this.typedResult() : "", by: about.by, fate: "sending" });
    const sent = [this.result, this.reason].map((field) => ({ field, text: field.value }));
    const body = JSON.stringify({ ...this.name, ran, value: claim.value, by: claim.by, reason: this.reason.value.trim() });
    this.outcome.focus({ preventScroll: true });
    this.draw();
    try {
      this.verdict = await (await request("settle", { method: "POST", body, signal: AbortSignal.timeout(answerMs) })).json();
      claim.fate = "answered";
    } catch (error) {
      claim.fate = surelyUnsent(error) ? "refused" : "unanswered";
      claim.problem = messageOf(error);
    }
    for (const { field, text } of this.mine ? sent : []) {
      if (field.value !== text) continue;
      field.value = "";
      field.dispatchEvent(new Event("input"));
    }
    this.draw();
    this.setting.sent?.();
    wakePolls();
  }

  private receipt({ fate, problem }: Claim): string {
    if (this.mine) return "Your verdict is recorded.";
    if (this.verdict) return "Your verdict was not recorded, since another came first.";
    if (fate === "refused") return `Nothing was recorded: ${problem}.`;
    return fate === "sending" ? "Sending…" : "No answer came, so your verdict may or may not be recorded. This card will show it if it is, and sending it again is safe.";
  }

  private prospect({ effects, successor, cancelled, finish }: Doubts): Child {
    if (successor) return ["Run ", h("a", { href: runAddress(this.name.tenant, successor) }, exact(successor)), " has continued it."];
    if (!this.verdict) {
      if (this.result.value.trim() && !this.typedResult()) return h("b", {}, "The result is not JSON. Put text in double quotes.");
      return [
        "Look its key up in the tool's own records. A verdict is final: a continuation gets your result, or makes the call if it did not run. ",
        about.signedIn ? ["You settle as ", h("b", {}, about.by), "."] : h("b", {}, "Sign in to settle: this tab lacks the page's token."),
      ];
    }
    if (cancelled) return [h("b", {}, "The run was cancelled"), ", so find out why before anyone continues it."];
    const others = effects.filter((each) => !each.verdict && each.call !== this.name.call).length;
    if (others > 0) return `The run can be continued after a verdict on ${count(others, "more effect")}.`;
    if (finish) return [h("b", {}, "To finish the program"), ", add its --mcp and other grants to ", h("code", {}, finish)];
    return [h("b", {}, "To finish the program"), ", have its host submit it under a new ID, with ", h("code", {}, exact(`continues: ${JSON.stringify(this.name.run)}`))];
  }

  private draw(): void {
    const { claim, verdict, doubts } = this;
    const sentences = [
      claim && h("span", { class: "receipt" }, this.receipt(claim)),
      verdict && describeVerdict(verdict),
      doubts ? this.prospect(doubts) : "Gone: the run that was shown is no longer stored.",
    ];
    // A screen reader would read the same words out again.
    const said = h("p", {}, sentences.map((sentence) => sentence && [sentence, " "]));
    if (said.textContent !== this.outcome.textContent) fill(this.outcome, [...said.childNodes]);
    this.outcome.classList.toggle("failed", claim !== undefined && claim.fate !== "sending" && !this.mine);
    fill(this.standing, verdict ? [badge(verdict.ran ? "ran" : "did not run"), ` by ${verdict.by} `, shortMoment(verdict.at)] : badge(doubts ? "may have run" : "gone"));

    const open = !verdict && doubts !== undefined;
    const off = !open || !this.arming.armed || claim?.fate === "sending";
    // What is typed says which of the two is meant, so a slip cannot give the other.
    this.ran.disabled = off || !this.typedResult();
    this.didNot.disabled = off || this.result.value.trim() !== "";
    this.element.classList.toggle("settled", !open);
  }
}

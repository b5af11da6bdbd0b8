import { get, poll } from "../api";
import { describeVerdict } from "../approvals/doubt";
import { badge, type Child, clipped, exact, facts, fill, h, panel } from "../dom";
import { count, duration, figure, moment } from "../format";
import { highlightJSON } from "../highlight";
import type { Call, Message, RunEvent } from "../types";
import { runLink } from "./heading";
import type { Model, Seek } from "./model";

/** Laying out more text than this would stall the slider, so the rest waits for a click. */
const openingChars = 20_000;
/** A call's whole values are fetched once the slider has rested on it. */
const restMs = 80;
const shownHistory = 50;

function value(title: string, text: string, paint: (text: string) => Child = exact): Child {
  const body = h("pre", {}, text.length > openingChars ? exact(clipped(text, openingChars)) : paint(text));
  if (text.length > openingChars) body.append(h("button", { onclick: () => fill(body, paint(text)) }, `Show all ${figure(text.length)} characters`));
  return h("div", { class: "value" }, h("h3", {}, title), body);
}

/** Counts the attempts that may have started. */
function attemptsOf(call: Call): number {
  return call.attempts.filter((attempt) => !attempt.void).length;
}

/** A host that only asks for a decision makes no attempt at the call. */
function describeAttempts(call: Call): string {
  const made = call.attempts.filter((attempt) => !attempt.held).length;
  const unstarted = made - attemptsOf(call);
  return made === 0 ? "none" : unstarted === 0 ? String(made) : `${made}, of which ${unstarted} never started`;
}

function starts(attempts: number): string {
  return ["never started", "started at most once"][attempts] ?? `started at most ${attempts} times`;
}

function message({ name, id, value: json, readBy }: Message): Child {
  return [value(`The event ${exact(JSON.stringify(name))}`, json), facts([["Event ID", id && exact(id)], ["Read", readBy ? `by call ${readBy}` : "not so far"]])];
}

/** All that the journal says of the current event, or of its call. */
export class Detail {
  readonly element: HTMLElement;
  private readonly heading = h("header");
  private readonly body = h("div", { class: "scroll detail", tabindex: 0 });
  private fetching = new AbortController();
  private drawn = "";

  constructor(private readonly seek: Seek, private readonly signal: AbortSignal) {
    this.element = panel("Details", this.heading, this.body);
  }

  show(model: Model, number: number): void {
    const call = model.callAt(number);
    const subject = call ? JSON.stringify(call) : `${number} ${model.run.hash} ${number === model.lastEvent && model.replay?.ending !== undefined}`;
    if (subject === this.drawn) return;
    this.drawn = subject;
    this.fetching.abort();
    this.body.scrollTop = 0;
    if (!call) return this.drawEvent(model, model.event(number));
    this.drawCall(model, call);
    if (call.cut) void this.fetchWhole(model, call);
  }

  private async fetchWhole(model: Model, call: Call): Promise<void> {
    this.fetching = new AbortController();
    const signal = AbortSignal.any([this.signal, this.fetching.signal]);
    const { tenant, id, hash } = model.run;
    await new Promise((resolve) => setTimeout(resolve, restMs));
    await poll(signal, async () => {
      this.drawCall(model, { ...(await get<Call>("call", { tenant, id, hash, call: call.call }, signal)), repeats: call.repeats });
      return "done";
    });
  }

  private drawCall(model: Model, call: Call): void {
    const { approval, decision } = call;
    const json = call.cut ? exact : highlightJSON;
    const history = model.run.events.filter((event) => event.call === call.call).slice(0, shownHistory);
    const started = attemptsOf(call);
    fill(this.heading,
      h("h2", {}, `Call ${call.call}`), h("code", { class: "what" }, exact(call.name)), badge(call.state),
      badge(call.effect ? "effect" : call.until ? "wait" : "repeatable"),
      call.repeats !== undefined && badge("repeat", `same name and arguments as call ${call.repeats}`));
    fill(this.body,
      h("div", { class: "values" },
        value("Arguments", call.args, json),
        call.error !== undefined ? value("Error", call.error) : (call.state === "ok" && value("Result", call.value ?? "null", json))),
      facts([
        ["Attempts", !call.until && !call.inheritedFrom && describeAttempts(call)],
        ["Until", call.until !== undefined && moment(call.until)],
        ["Inherited", call.inheritedFrom && ["from ", runLink(model.run, call.inheritedFrom), ", and not sent again"]],
        ["Tried again", call.retriedFrom && ["after it failed or never started in ", runLink(model.run, call.retriedFrom)]],
        ["Verdict", call.verdict && describeVerdict(call.verdict)],
        ["Took", started > 0 && !call.inheritedFrom && call.resultEvent !== undefined && duration(call.durationMs)],
        ["Held because", approval?.reason],
        ["Approval", approval?.state === "withdrawn" && "withdrawn, since the run stopped or returned first"],
        [decision?.approved ? "Approved" : approval?.state === "expired" ? "Expired, and so denied" : "Denied", decision && [`by ${decision.by}`, decision.reason && `: ${decision.reason}`, h("span", { class: "muted" }, " · ", moment(decision.at))]],
        ["Images", call.images?.join("; ")],
      ]),
      h("div", { class: "history" }, history.map((event) =>
        h("button", { title: `Event ${event.event}, on ${event.node}`, onclick: () => this.seek(event.event) }, event.type, h("span", { class: "muted" }, ` +${duration(model.elapsed(event.event))}`)))),
      h("footer", {}, facts([["Node", call.node], ["Host", call.host], ["Idempotency key", call.idempotencyKey]])));
  }

  /** Answers the first question about a takeover: what became of the calls that it caught? */
  private caught(model: Model, takeover: number): Child {
    const calls = model.run.calls.filter((call) => call.attempts.some((attempt) => attempt.event < takeover) && takeover < (call.resultEvent ?? Infinity));
    return [
      h("h3", {}, `${count(calls.length, "call")} had no result yet`),
      h("div", { class: "history" }, calls.slice(0, shownHistory).map((call) =>
        h("button", { onclick: () => this.seek(call.event) },
          `Call ${call.call}, `, h("b", {}, exact(call.name)), `: ${call.state}, ${starts(attemptsOf(call))}`))),
    ];
  }

  private drawEvent(model: Model, event: RunEvent): void {
    const { header, outcome, chargedMs, commits, hash } = model.run;
    const place: [string, Child][] = [["At", moment(event.at)], ["Node", event.node], ["Commit", `${figure(event.commit)} of ${figure(commits)}`]];
    if (event.type === "header") {
      const payloads = Object.entries(header.payloads ?? {});
      fill(this.heading, h("h2", {}, "Submission"), h("span", { class: "muted" }, count(payloads.length, "payload")));
      fill(this.body,
        payloads.map(([key, text]) => value(`π.${exact(key)}`, text)),
        model.run.messages?.filter((each) => each.inherited).map(message),
        h("footer", {}, facts([...place, ["Host", header.host], ["Pool", header.pool], ["Timeout", duration(header.settings.timeoutMs)], ["Engine", header.engine]])));
    } else if (event.type === "outcome" && outcome) {
      const ending = model.replay?.ending;
      fill(this.heading, h("h2", {}, "Outcome"), badge(outcome.status));
      fill(this.body,
        // The model reads the logs first, and they can be long.
        outcome.cut && h("p", {}, `The run ${event.text}.`),
        ending?.text && ending.text !== outcome.text && value(ending.failed ? "Error" : "Result", ending.text, (text) => text),
        value("What the model read", outcome.text, (text) => text),
        outcome.fault && value("Fault, which only the host was told", outcome.fault),
        h("footer", {}, facts([...place, ["Time charged", duration(chargedMs)], ["Last commit's hash", h("code", {}, hash)]])));
    } else {
      fill(this.heading, h("h2", {}, event.takeover ? "Takeover" : `Event ${figure(event.event)}`), !event.takeover && badge(event.type));
      fill(this.body,
        model.run.messages?.filter((each) => each.event === event.event).map(message).at(0) ?? h("p", {}, event.text),
        event.takeover && this.caught(model, event.event),
        h("footer", {}, facts(place)));
    }
  }
}

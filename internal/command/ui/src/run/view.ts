import { address, get, getRuns, isMissing, messageOf, poll } from "../api";
import { Cards, isFinal } from "../approvals/cards";
import { fill, h } from "../dom";
import { bindKeys } from "../keys";
import { about } from "../session";
import type { Replay, Run } from "../types";
import { type Context, problemLine, runAddress, setTitle } from "../view";
import { Detail } from "./detail";
import { heading } from "./heading";
import { following, Model, type Seek } from "./model";
import { Logs, PendingCalls } from "./progress";
import { Source } from "./source";
import { Stepper } from "./stepper";
import { Waterfall } from "./waterfall";

/** Browsers limit how often a page may change its URL. */
const addressRestMs = 150;

/** Where to go for an ID that names no run of the default tenant, if other tenants have it. */
async function findElsewhere(id: string, signal: AbortSignal): Promise<string | undefined> {
  let page = await getRuns({ id }, signal);
  while (page.next && !page.runs.some((run) => run.id === id)) page = await getRuns({ id, cursor: page.next }, signal);
  const found = page.runs.filter((run) => run.id === id);
  return found.length > 1 ? address("./", { id }) : found[0] && runAddress(found[0].tenant, id);
}

export function runView({ query, signal, go, drawn }: Context): HTMLElement {
  const name = { tenant: query.get("tenant") ?? "", id: query.get("id") ?? "" };
  let model: Model | undefined;
  /** While no event is chosen, the page shows the last, and so follows a live run. */
  let chosen: number | undefined = Math.floor(Number(query.get("event"))) || undefined;
  let addressTimer: number | undefined;
  let mayBeElsewhere = !name.tenant && !about.tenant;

  const current = (): number => Math.max(1, Math.min(chosen ?? Infinity, model?.lastEvent ?? 1));
  const seek: Seek = (event) => {
    if (event === undefined || !model?.lastEvent) return;
    chosen = event >= model.lastEvent ? undefined : Math.max(1, event);
    show(model, true);
    updateAddress();
  };
  const nextTakeover = (): void => seek(following(model?.run.events.filter((event) => event.takeover).map((event) => event.event) ?? [], current()));
  const nextEffect = (): void => seek(following(model?.run.calls.filter((call) => call.effect).map((call) => call.event) ?? [], current()));

  const [problem, report] = problemLine();
  const top = h("header", {}, h("p", { class: "empty" }, "Reading the journal…"));
  const approvals = h("div", { class: "approvals" });
  const cards = new Cards(approvals, { heading: (_, title) => h("h2", {}, title), signal });
  const stepper = new Stepper(seek);
  const waterfall = new Waterfall(query, signal, seek, updateAddress);
  const source = new Source(seek);
  const detail = new Detail(seek, signal);
  const pending = new PendingCalls(seek);
  const logs = new Logs();
  const work = h("div", { class: "work", hidden: true },
    stepper.element,
    h("div", { class: "journal" }, waterfall.element, detail.element),
    h("div", { class: "program" }, source.element, pending.element, logs.element));

  function updateAddress(): void {
    const href = address("run", { ...name, event: chosen, show: waterfall.mode === "calls" ? "" : waterfall.mode, find: waterfall.search.value });
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => signal.aborted || history.replaceState(null, "", href), addressRestMs);
  }

  function show(shown: Model, seeking: boolean): void {
    if (shown.lastEvent === 0) return;
    const event = current();
    stepper.show(shown, event);
    detail.show(shown, event);
    pending.show(shown, event);
    logs.show(shown, event, seeking);
    source.show(shown, event, seeking);
    waterfall.show(event, seeking);
  }

  function adopt(run: Run): Model {
    const first = !model;
    const follows = chosen === undefined && !(first && run.outcome);
    mayBeElsewhere = false;
    report("");
    model = new Model(run, model?.trace);
    work.hidden = model.lastEvent === 0;
    fill(top, heading(model, seek, nextTakeover, report));
    if (about.decides) cards.update(run.approvals);
    stepper.setRun(model);
    source.setRun(model);
    waterfall.setRun(model, follows);
    show(model, first && !follows);
    drawn();
    return model;
  }

  /** Clears the page of a run that was purged, or never was. */
  function lose(reason: string): void {
    model = undefined;
    work.hidden = true;
    fill(top);
    cards.update(undefined);
    report(reason);
  }

  async function refresh(unhurried: () => void): Promise<"done" | void> {
    const run = await get<Run | null>("run", { ...name, known: model?.run.version }, signal);
    const latest = run ? adopt(run) : model!;
    if (!latest.replay) {
      unhurried();
      latest.replay = await get<Replay>("replay", { ...name, hash: latest.run.hash }, signal);
      fill(top, heading(latest, seek, nextTakeover, report));
      show(latest, false);
    }
    return isFinal(latest.run.approvals) || !about.decides ? "done" : undefined;
  }

  setTitle(name.id);
  bindKeys({
    ArrowLeft: () => seek(current() - 1), ArrowRight: () => seek(current() + 1), Home: () => seek(1), End: () => seek(Infinity),
    j: () => model && waterfall.move(1), k: () => model && waterfall.move(-1), t: nextTakeover, e: nextEffect, "/": () => waterfall.search.focus(),
  }, signal);
  void poll(signal, (unhurried) => refresh(unhurried).catch(async (error: unknown) => {
    if (!isMissing(error)) throw error;
    unhurried();
    const elsewhere = mayBeElsewhere && (await findElsewhere(name.id, signal));
    mayBeElsewhere = false;
    if (elsewhere) go(elsewhere, "replace");
    else lose(messageOf(error));
  }), { refused: lose });
  return h("div", { class: "run" }, problem, top, approvals, work);
}

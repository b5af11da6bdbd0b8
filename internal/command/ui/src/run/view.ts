import { address, get, poll } from "../api";
import { Approvals } from "../approvals";
import { fill, h } from "../dom";
import { count } from "../format";
import { bindKeys } from "../keys";
import type { Replay, Run } from "../types";
import { type Context, problemLine, setTitle } from "../view";
import { Detail } from "./detail";
import { heading } from "./heading";
import { following, Model, type Seek } from "./model";
import { Logs, PendingCalls } from "./progress";
import { Source } from "./source";
import { Stepper } from "./stepper";
import { Waterfall } from "./waterfall";

/** Browsers limit how often a page may change its URL. */
const addressRestMs = 150;

export function runView({ about, query, signal }: Context): HTMLElement {
  const name = { tenant: query.get("tenant") ?? "", id: query.get("id") ?? "" };
  let model: Model | undefined;
  /** While no event is chosen, the page shows the last, and so follows a live run. */
  let chosen: number | undefined = Math.floor(Number(query.get("event"))) || undefined;
  let addressTimer: number | undefined;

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
  const approvals = new Approvals(about, signal);
  const stepper = new Stepper(seek);
  const waterfall = new Waterfall(query, signal, seek, updateAddress);
  const source = new Source(seek);
  const detail = new Detail(seek);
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

  function show(shown: Model, reveal: boolean): void {
    if (shown.lastEvent === 0) return;
    const event = current();
    stepper.show(shown, event);
    detail.show(shown, event);
    pending.show(shown, event);
    logs.show(shown, event);
    source.show(shown, event, reveal);
    waterfall.show(event, reveal);
  }

  function adopt(run: Run): Model {
    const first = !model;
    model = new Model(run, model?.trace);
    work.hidden = model.lastEvent === 0;
    fill(top, heading(model, seek, nextTakeover, report));
    if (about.decides) approvals.update([{ tenant: run.tenant, run: run.id, pending: run.pending, heading: (calls) => h("h2", {}, `${count(calls, "call")} to decide`) }], true);
    for (const part of [stepper, waterfall, source]) part.setRun(model);
    show(model, first);
    return model;
  }

  setTitle(name.id);
  bindKeys({
    ArrowLeft: () => seek(current() - 1), ArrowRight: () => seek(current() + 1), Home: () => seek(1), End: () => seek(Infinity),
    j: () => model && waterfall.move(1), k: () => model && waterfall.move(-1), t: nextTakeover, e: nextEffect, "/": () => waterfall.search.focus(),
  }, signal);
  void poll(signal, (text) => {
    report(text);
    if (text && !model) fill(top);
  }, async () => {
    const run = await get<Run | null>("run", { ...name, known: model?.run.hash }, signal);
    const latest = run ? adopt(run) : model!;
    if (!latest.replay) {
      latest.replay = await get<Replay>("replay", { ...name, hash: latest.run.hash }, signal);
      fill(top, heading(latest, seek, nextTakeover, report));
      show(latest, false);
    }
    return latest.run.outcome || !about.decides ? "done" : undefined;
  });
  return h("div", { class: "run" }, problem, top, approvals.element, work);
}

import { address, messageOf, request } from "../api";
import { badge, type Child, exact, facts, h } from "../dom";
import { count, describeWait, duration, figure, moment } from "../format";
import type { Run } from "../types";
import { runAddress } from "../view";
import type { Model, Seek } from "./model";

async function download({ tenant, id }: Run): Promise<void> {
  const file = await (await request(address("export", { tenant, id }), {})).blob();
  const href = URL.createObjectURL(file);
  h("a", { href, download: `${id.replace(/[^\w.-]/g, "_")}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function verdict({ run, replay }: Model): Child {
  const chain = run.damage ? badge("bad", `✕ Damaged at commit ${figure(run.damage.commit)}`) : badge("good", `✓ Journal whole, ${count(run.commits, "commit")}`);
  if (!replay) return [chain, badge("unknown", "Replay pending")];
  const problem = replay.problems?.find((each) => each.kind === "divergence") ?? replay.problems?.[0];
  if (problem) return [chain, badge("bad", problem.kind === "divergence" ? `✕ Replay diverges at event ${figure(problem.event)}` : "✕ Not verified")];
  return [chain, badge("good", `✓ Replay matches${!run.outcome ? " so far" : replay.cut ? " up to the cut" : ""}`)];
}

function notices({ run, replay }: Model, seek: Seek): Child {
  const damage = run.damage && { event: run.damage.event, message: `the journal is damaged at commit ${run.damage.commit}: ${run.damage.problem}` };
  const problems = replay?.problems ?? (damage ? [damage] : []);
  return [
    problems.map(({ event, message }) => h("p", { class: "problem" },
      `${message[0].toUpperCase()}${message.slice(1)}. From there on, this page proves nothing. `,
      h("button", { "data-focus": `problem ${event}`, onclick: () => seek(event) }, "Go there"))),
    replay?.engine && replay.engine !== replay.replayEngine &&
      h("p", { class: "notice" }, `The run used the engine ${replay.engine}, and this replay ${replay.replayEngine}.`, !replay.verified && " A divergence may be the engine's doing."),
  ];
}

export function runLink({ tenant }: Run, id: string): HTMLElement {
  return h("a", { href: runAddress(tenant, id), "data-focus": `run ${id}` }, exact(id));
}

export function heading(model: Model, seek: Seek, nextTakeover: () => void, report: (problem: string) => void): Child {
  const { run } = model;
  const { conversation, scope = {} } = run.header;
  return [
    h("div", { class: "title" },
      h("h1", {}, exact(run.id)), badge(run.status),
      run.takeovers > 0 && h("button", { class: "badge", "data-state": "takeover", "data-focus": "takeovers", onclick: nextTakeover }, count(run.takeovers, "takeover")),
      h("span", { class: "verdict", role: "status", "aria-label": "Verdict" }, verdict(model)),
      h("button", { "data-focus": "export", onclick: () => download(run).catch((error) => report(messageOf(error))) }, "Export")),
    facts([
      ["Started", moment(run.started)],
      [run.outcome ? "Took" : "Last event after", duration(run.last - run.started)],
      ["Tenant", run.tenant],
      ["Conversation", conversation && h("a", { href: address("./", { tenant: run.tenant, conversation }), "data-focus": "conversation" }, exact(conversation))],
      ["Scope", exact(Object.entries(scope).map(([key, value]) => `${key}=${value}`).join(", "))],
      ["Continues", run.chain?.toReversed().map((id, index) => [index > 0 && ", which continues ", runLink(run, id)])],
      ["Again", exact(run.header.again?.join(", ") ?? "")],
      ["Continued by", run.successor && runLink(run, run.successor)],
      ["Waits for", run.wait && describeWait(run.wait)],
    ]),
    notices(model, seek),
  ];
}

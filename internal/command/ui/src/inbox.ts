import { address, getPage, poll } from "./api";
import { Approvals } from "./approvals";
import { exact, facts, fill, h } from "./dom";
import { moment } from "./format";
import { bindKeys, linkKeys } from "./keys";
import type { Pending } from "./types";
import { type Context, problemLine, runAddress, setTitle } from "./view";

export function inboxView({ about, query, signal }: Context): HTMLElement {
  const cursor = query.get("cursor") ?? "";
  const approvals = new Approvals(about, signal);
  const empty = h("p", { class: "empty" }, "Looking…");
  const next = h("a", { hidden: true }, "More →");
  const [problem, report] = problemLine();
  setTitle("Inbox");
  bindKeys(linkKeys(approvals.element), signal);
  void poll(signal, report, async () => {
    const page = await getPage<Pending>("inbox", { cursor }, signal);
    const runs = page.runs.map(({ tenant, id: run, pending = [], conversation, started }) => ({
      tenant, run, pending,
      heading: () => [
        h("h2", {}, h("a", { class: "run-link", href: runAddress(tenant, run) }, exact(run))),
        facts([["Tenant", tenant], ["Conversation", conversation && exact(conversation)], ["Started", moment(started)]]),
      ],
    }));
    approvals.update(runs, !page.next && !cursor);
    fill(empty, runs.length === 0 && "No call is waiting for a decision.");
    next.hidden = !page.next;
    next.href = address("inbox", { cursor: page.next });
  });
  return h("div", { class: "sheet narrow" },
    h("div", { class: "title" }, h("h1", {}, "Inbox"), h("span", { class: "muted" }, "No call here has started. The first decision on a call stands.")),
    problem, approvals.element, empty,
    h("p", { class: "paging" }, cursor && h("a", { href: "inbox" }, "← First"), next));
}

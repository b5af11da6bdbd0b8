import { address, get, isMissing, poll, type Query, wakePolls } from "./api";
import { Cards } from "./approvals/cards";
import { logsOf } from "./approvals/logs";
import { type Child, exact, facts, fill, h } from "./dom";
import { count, figure, moment } from "./format";
import { bindKeys, linkKeys } from "./keys";
import type { Approvals, Inbox, InboxEntry } from "./types";
import { type Context, runAddress, setTitle } from "./view";

const batchRuns = 50;
const typingRestMs = 250;
const countEveryMs = 3000;

/** The number of runs that need a person, for the link to the inbox. */
export const waitingCount = h("span", { class: "count" });

async function getInbox(query: Query, signal: AbortSignal): Promise<Inbox> {
  const inbox = await get<Inbox>("inbox", query, signal);
  const runs = inbox.total + (inbox.doubting ?? 0);
  fill(waitingCount, runs > 0 && figure(runs));
  return inbox;
}

/** Keeps that number up to date while another view is open. */
export function countWaiting(signal: AbortSignal): void {
  void poll(signal, async (unhurried) => {
    unhurried();
    await getInbox({}, signal);
  }, { everyMs: countEveryMs });
}

export function inboxView({ query, signal, drawn }: Context): HTMLElement {
  let limit = Math.max(batchRuns, Math.floor(Number(query.get("limit"))) || 0);
  let searching = new AbortController();
  let typing: number | undefined;
  const search = h("input", { type: "search", "aria-label": "Search", placeholder: "Search IDs, tools and arguments", value: query.get("find") ?? "", spellcheck: "false", oninput: typed });
  const totals = h("p", { class: "muted totals" }, "Looking…");
  const results = h("div");
  const more = h("button", { hidden: true, onclick: showMore }, "Show more");

  function updateAddress(): void {
    history.replaceState(null, "", address("inbox", { find: search.value.trim(), limit: limit > batchRuns ? limit : undefined }));
  }

  function typed(): void {
    clearTimeout(typing);
    typing = setTimeout(() => {
      if (signal.aborted) return;
      limit = batchRuns;
      updateAddress();
      begin();
    }, typingRestMs);
  }

  function showMore(): void {
    limit += batchRuns;
    updateAddress();
    wakePolls();
  }

  function begin(): void {
    searching.abort();
    searching = new AbortController();
    const lasting = AbortSignal.any([signal, searching.signal]);
    const find = search.value.trim();
    const runs = new WaitingRuns(lasting);
    fill(results, runs.element);
    void poll(lasting, async () => {
      const inbox = await getInbox({ find, limit }, lasting);
      fill(totals, describeTotals(inbox, find));
      await runs.list(inbox.runs);
      more.hidden = inbox.matching <= limit;
      drawn();
    });
    // The cards keep up even where the whole list is slow to come.
    void poll(lasting, () => runs.refresh());
  }

  setTitle("Inbox");
  bindKeys({ ...linkKeys(results), "/": () => search.focus() }, signal);
  begin();
  return h("div", { class: "sheet narrow" }, h("div", { class: "title" }, h("h1", {}, "Inbox"), search), totals, results, h("p", { class: "paging" }, more));
}

function describeTotals({ total, calls, unsettled, doubting = 0, unlisted, matching }: Inbox, find: string): string {
  return [
    total === 0 ? "No call is waiting for a decision." : `${count(calls, "call")} to decide in ${count(total, "run")}.`,
    unsettled && `${count(unsettled, "effect")} to settle in ${count(doubting, "run")}.`,
    unlisted && "A node is too old to list effects in doubt.",
    find ? total + doubting > 0 && `The search finds ${figure(matching)}.` : total > 0 && "The nearest expiry is first.",
  ].filter(Boolean).join(" ");
}

function heading(run: Approvals): Child {
  return [
    h("h2", {}, h("a", { class: "run-link", href: runAddress(run.tenant, run.id) }, exact(run.id))),
    facts([["Tenant", run.tenant], ["Conversation", run.conversation && exact(run.conversation)], ["Started", moment(run.started)]]),
    logsOf(run),
  ];
}

interface Followed {
  tenant: string;
  id: string;
  cards: Cards;
  /** Its version in the list, while it is in that. */
  listed?: string;
  /** Set if it may have changed since it was read. */
  stale: boolean;
}

/** The cards of every run that the list has named. What a card says comes from its run, never from the list. */
class WaitingRuns {
  readonly element = h("div", { class: "approvals" });
  private readonly runs = new Map<string, Followed>();
  private refreshing: Promise<void> = Promise.resolve();

  constructor(private readonly signal: AbortSignal) {}

  list(entries: InboxEntry[]): Promise<void> {
    const versions = new Map<string, string>();
    for (const { tenant, id, version } of entries) {
      const key = JSON.stringify([tenant, id]);
      versions.set(key, version);
      if (this.runs.has(key)) continue;
      const run: Followed = { tenant, id, stale: true, cards: new Cards(this.element, { heading, signal: this.signal, sent: () => (run.stale = true) }) };
      this.runs.set(key, run);
    }
    for (const [key, run] of this.runs) {
      run.stale ||= run.listed !== versions.get(key);
      run.listed = versions.get(key);
    }
    return this.refresh();
  }

  /** Refreshes take turns, so that an older answer never follows a newer one. */
  refresh(): Promise<void> {
    return (this.refreshing = this.refreshing.catch(() => {}).then(() => this.readChanged()));
  }

  private async readChanged(): Promise<void> {
    // The list says nothing more of a run that has left it.
    const due = [...this.runs.values()].filter((run) => run.stale || (!run.listed && run.cards.worthWatching()));
    for (const run of due) run.stale = false;
    const answers = await Promise.allSettled(due.map(({ tenant, id }) => get<Approvals>("approvals", { tenant, id }, this.signal)));
    const failures: unknown[] = [];
    answers.forEach((answer, index) => {
      if (answer.status === "fulfilled") due[index].cards.update(answer.value);
      else if (isMissing(answer.reason)) due[index].cards.update(undefined);
      else {
        due[index].stale = true;
        failures.push(answer.reason);
      }
    });
    if (failures.length > 0) throw failures[0];
  }
}

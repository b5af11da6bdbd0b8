import { address, getRuns, poll } from "./api";
import { badge, type Child, exact, fill, h } from "./dom";
import { count, describeWait, duration, moment, zoneName } from "./format";
import { bindKeys, linkKeys } from "./keys";
import { about } from "./session";
import type { Page, Summary } from "./types";
import { type Context, problemLine, runAddress, setTitle } from "./view";

const statuses = ["running", "waiting", "sleeping", "parked", "ok", "error", "interrupted", "refused", "cancelled", "internal", "unsettled"];
const filterNames = ["id", "tenant", "status", "conversation", "tool", "since", "until"];
const shownTools = 6;

type Filter = Record<string, string>;

export function listView(context: Context): HTMLElement {
  const { query, signal } = context;
  const filter: Filter = Object.fromEntries(filterNames.flatMap((name) => (query.get(name) ? [[name, query.get(name)!]] : [])));
  const cursor = query.get("cursor") ?? "";
  const results = h("div", {}, h("p", { class: "empty" }, "Searching…"));
  const [problem, report] = problemLine();
  const form = filterForm(context, filter);
  let drawn = "";
  setTitle("Runs");
  bindKeys({ ...linkKeys(results), "/": () => form.querySelector("input")!.focus() }, signal);
  const refused = (reason: string): void => {
    report(reason);
    fill(results);
  };
  void poll(signal, async (unhurried) => {
    if (!drawn && Object.keys(filter).length > 0) unhurried();
    const page = await getRuns({ ...filter, cursor }, signal);
    if (drawn === JSON.stringify(page)) return;
    drawn = JSON.stringify(page);
    fill(results,
      page.runs.length > 0 ? table(page, filter) : nothing(Object.keys(filter).length > 0 || cursor !== ""),
      h("p", { class: "paging" },
        cursor && h("a", { href: address("./", filter), "data-focus": "newest" }, "← Newest"),
        page.next && h("a", { href: address("./", { ...filter, cursor: page.next }), "data-focus": "older" }, "Older →")));
    context.drawn();
  }, { refused });
  return h("div", { class: "sheet" }, h("div", { class: "title" }, h("h1", {}, "Runs"), openByID(context, filter)), form, problem, results);
}

/** A URL holds UTC, so that it means the same to everyone. A field holds the browser's time. */
function localTime(utc: string | undefined): string {
  const date = new Date(utc ?? NaN);
  return Number.isNaN(date.getTime()) ? "" : new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function filterForm({ go }: Context, filter: Filter): HTMLFormElement {
  const text = (label: string, name: string, placeholder: string): Child =>
    h("label", {}, label, h("input", { name, value: filter[name], placeholder, spellcheck: "false", autocomplete: "off" }));
  const time = (label: string, name: string): Child =>
    h("label", {}, label, h("input", { name, type: "datetime-local", step: 1, max: "9999-12-31T23:59:59", value: localTime(filter[name]) }));
  const submit = (event: Event): void => {
    event.preventDefault();
    const chosen: Filter = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]));
    for (const name of ["since", "until"]) {
      // A field holds no fraction of a second, and cannot tell the two passes of an hour that the clocks repeat.
      const untouched = Date.parse(chosen[name]) === Date.parse(localTime(filter[name]));
      chosen[name] &&= untouched ? filter[name] : new Date(chosen[name]).toISOString();
    }
    go(address("./", chosen));
  };
  const form = h("form", { class: "filters", role: "search", onsubmit: submit },
    text("Tool called", "tool", "its exact name"),
    text("ID contains", "id", "any"),
    text("Conversation", "conversation", "any"),
    !about.tenant && text("Tenant", "tenant", "all"),
    h("label", {}, "Status", h("select", { name: "status" }, h("option", { value: "" }, "any"), statuses.map((status) => h("option", { selected: status === filter.status }, status)))),
    time("Started from", "since"),
    time("Started before", "until"),
    h("button", { class: "primary" }, "Filter"),
    Object.keys(filter).length > 0 && h("a", { href: "./" }, "Clear"));
  return form;
}

function openByID({ go }: Context, filter: Filter): HTMLElement {
  const input = h("input", { "aria-label": "Open a run by its ID", placeholder: "Open a run by its ID", required: true, spellcheck: "false" });
  const submit = (event: Event): void => {
    event.preventDefault();
    go(runAddress(filter.tenant ?? about.tenant, input.value.trim()));
  };
  return h("form", { onsubmit: submit }, input);
}

function nothing(filtered: boolean): HTMLElement {
  return h("p", { class: "empty" }, filtered ? "No run matches." : ["No runs yet. Try ", h("code", {}, "echo 'return 6 * 7' | fabric run -")]);
}

function table(page: Page, filter: Filter): HTMLElement {
  const headings = ["Run", "Status", `Started (${zoneName()})`, "Took", ...(about.tenant ? [] : ["Tenant"]), "Conversation", "Tools called"];
  return h("div", { class: "card" }, h("table", { class: "runs" },
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, page.runs.map((run) => row(run, filter)))));
}

function row(run: Summary, filter: Filter): HTMLElement {
  const href = runAddress(run.tenant, run.id);
  const narrow = (name: string, value: string): Child =>
    h("a", { href: address("./", { ...filter, [name]: value }), "data-focus": `${href} ${name} ${value}` }, exact(value));
  const { tools = [] } = run;
  return h("tr", {},
    h("td", { class: "id" }, h("a", { class: "run-link", href, "data-focus": href }, exact(run.id))),
    h("td", {}, badge(run.status), run.wait && h("p", { class: "muted wait" }, "for ", describeWait(run.wait))),
    h("td", {}, moment(run.started, false)),
    h("td", {}, run.ended && duration(Date.parse(run.ended) - Date.parse(run.started))),
    !about.tenant && h("td", {}, narrow("tenant", run.tenant)),
    h("td", { class: "id" }, run.conversation && narrow("conversation", run.conversation)),
    h("td", { class: "tools", title: exact(tools.join(", ")) },
      run.pending !== undefined && badge("waiting", `${count(run.pending, "call")} to decide`),
      run.unsettled !== undefined && badge("may have run", `${count(run.unsettled, "effect")} to settle`),
      tools.slice(0, shownTools).map((tool) => narrow("tool", tool)),
      tools.length > shownTools && h("span", {}, `and ${tools.length - shownTools} more`)));
}

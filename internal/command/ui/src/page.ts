import { get, getPage, poll } from "./api";
import { fill, h } from "./dom";
import { inboxView } from "./inbox";
import { bindKeys, showKeys } from "./keys";
import { listView } from "./list";
import { runView } from "./run/view";
import { themeButton } from "./theme";
import type { About } from "./types";
import { type Context, problemLine } from "./view";

const views: Record<string, (context: Context) => HTMLElement> = { "": listView, run: runView, inbox: inboxView };
const countEveryMs = 3000;
const forever = new AbortController().signal;

function start(about: About): void {
  const main = h("main", { tabindex: -1 });
  const waiting = h("span", { class: "count" });
  const links = [h("a", { href: "./" }, "Runs"), ...(about.decides ? [h("a", { href: "inbox" }, "Inbox", waiting)] : [])];
  let shown = new AbortController();

  function show(): void {
    shown.abort();
    shown = new AbortController();
    for (const link of links) link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
    const view = views[location.pathname.split("/").at(-1)!];
    fill(main, view({ about, query: new URLSearchParams(location.search), signal: shown.signal, go }));
    main.scrollTop = 0;
    main.focus();
  }

  function go(href: string): void {
    history.pushState(null, "", href);
    show();
  }

  fill(document.body,
    h("header", { class: "bar" },
      h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), "Fabric"),
      h("nav", {}, links),
      h("span", { class: "origin" }, about.decides ? about.label : `Export ${about.label}`),
      themeButton(),
      h("button", { class: "quiet", onclick: showKeys }, "Keys")),
    main);
  addEventListener("popstate", show);
  document.addEventListener("click", (event) => {
    const link = (event.target as Element).closest("a");
    if (!link || link.download || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href);
  });
  bindKeys({ r: () => links[0].click(), i: () => links[1]?.click(), "?": showKeys });
  show();

  if (!about.decides) return;
  void poll(forever, (problem) => problem && fill(waiting), async () => {
    const { runs, next } = await getPage("runs", { status: "waiting" }, forever);
    fill(waiting, runs.length > 0 && `${runs.length}${next ? "+" : ""}`);
  }, countEveryMs);
}

const [problem, report] = problemLine();
fill(document.body, problem);
void poll(forever, report, async () => {
  start(await get<About>("about", {}));
  return "done";
});

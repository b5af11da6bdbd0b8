import { troubleNotice } from "./api";
import { fill, h } from "./dom";
import { countWaiting, inboxView, waitingCount } from "./inbox";
import { bindKeys, showKeys } from "./keys";
import { listView } from "./list";
import { runView } from "./run/view";
import { about, askForToken, onSessionChange, watchSession } from "./session";
import { themeButton } from "./theme";
import type { Context } from "./view";

const views: Record<string, (context: Context) => HTMLElement> = { "": listView, run: runView, inbox: inboxView };

/** The views scroll inside the page, so the browser does not remember how far. */
function scrollKey(): string {
  return `fabric-scroll ${location.pathname}${location.search}`;
}

function start(): void {
  const main = h("main", { tabindex: -1, onscroll: () => sessionStorage.setItem(scrollKey(), String(main.scrollTop)) });
  const links = [h("a", { href: "./" }, "Runs"), ...(about.decides ? [h("a", { href: "inbox" }, "Inbox", waitingCount)] : [])];
  const origin = h("span", { class: "origin" });
  const signIn = h("button", { onclick: askForToken }, "Sign in");
  let shown = new AbortController();

  function show(): void {
    shown.abort();
    shown = new AbortController();
    for (const link of links) link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
    let leftAt = Number(sessionStorage.getItem(scrollKey()));
    const drawn = (): void => {
      if (leftAt > 0) main.scrollTop = leftAt;
      leftAt = 0;
    };
    const view = views[location.pathname.split("/").at(-1)!];
    fill(main, view({ query: new URLSearchParams(location.search), signal: shown.signal, go, drawn }));
    main.scrollTop = 0;
    main.focus();
    if (about.decides && view !== inboxView) countWaiting(shown.signal);
  }

  function go(href: string, how?: "replace"): void {
    history[how ? "replaceState" : "pushState"](null, "", href);
    sessionStorage.removeItem(scrollKey());
    show();
  }

  function drawSession(): void {
    fill(origin, about.decides ? about.label : `Export ${about.label}`);
    signIn.hidden = about.signedIn;
  }

  document.body.prepend(
    h("header", { class: "bar" },
      h("span", { class: "brand" }, h("img", { src: "icon.svg", alt: "" }), h("span", {}, "Fabric")),
      h("nav", {}, links),
      origin, signIn, themeButton(),
      h("button", { class: "quiet", onclick: showKeys }, "Keys")),
    main);
  drawSession();
  onSessionChange(drawSession);
  addEventListener("popstate", show);
  document.addEventListener("click", (event) => {
    const link = (event.target as Element).closest("a");
    if (!link || link.download || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link.href);
  });
  bindKeys({ r: () => links[0].click(), i: () => links[1]?.click(), "?": showKeys });
  show();
}

const starting = new AbortController();
const lock = h("p", { class: "empty", hidden: true }, "This page needs its token. ", h("button", { onclick: askForToken }, "Sign in"));
fill(document.body, lock, troubleNotice);
onSessionChange(() => {
  starting.abort();
  lock.remove();
  start();
}, starting.signal);
watchSession(() => {
  if (lock.hidden && lock.isConnected) askForToken();
  lock.hidden = false;
});

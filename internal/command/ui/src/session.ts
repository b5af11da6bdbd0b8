// Who this tab is to the server. That can change under it, since "fabric ui" can be restarted.
import { get, poll, Refusal, request, wakePolls } from "./api";
import { fill, h } from "./dom";
import { setToken, token, tokenIn } from "./token";
import type { About } from "./types";

/** The server's latest word. It is filled in before any view is made. */
export const about: About = { label: "", tenant: "", by: "", decides: false, signedIn: false };

const aboutEveryMs = 3000;
const changes = new EventTarget();
/** Reaches this page's other tabs, since one that a link opens starts without the token. */
const tabs = new BroadcastChannel("fabric-token");

export function onSessionChange(listener: () => void, signal?: AbortSignal): void {
  changes.addEventListener("change", listener, { signal });
}

function update(latest: About): void {
  if (JSON.stringify(latest) === JSON.stringify(about)) return;
  Object.assign(about, latest);
  changes.dispatchEvent(new Event("change"));
}

/** Keeps a token if the server takes it. */
async function tryToken(candidate: string): Promise<boolean> {
  try {
    const latest: About = await (await request("about", {}, candidate)).json();
    if (!latest.signedIn) return false;
    setToken(candidate);
    update(latest);
    wakePolls();
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return false;
    throw error;
  }
}

/** The token leaves the address at once, so that a link which is pasted elsewhere decides nothing. */
function takeTokenFromAddress(): void {
  const given = tokenIn(location.hash);
  if (!given) return;
  setToken(given);
  history.replaceState(null, "", location.pathname + location.search);
  wakePolls();
}

/** Keeps `about` up to date. `locked` is called whenever the server wants a token even for that. */
export function watchSession(locked: () => void): void {
  takeTokenFromAddress();
  addEventListener("hashchange", takeTokenFromAddress);
  tabs.addEventListener("message", ({ data }: MessageEvent<string | null>) => {
    if (data === null && token()) tabs.postMessage(token()); // oxlint-disable-line unicorn/require-post-message-target-origin
    else if (data && !about.signedIn) tryToken(data).catch(() => {}); // The next poll asks again.
  });
  void poll(new AbortController().signal, async () => {
    try {
      update(await get<About>("about", {}));
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
      update({ ...about, signedIn: false });
      locked();
    }
    if (!about.signedIn) tabs.postMessage(null); // oxlint-disable-line unicorn/require-post-message-target-origin
  }, { everyMs: aboutEveryMs });
}

/** Opens the dialog that takes the token. It sends nothing else. */
export function askForToken(): void {
  if (document.querySelector("dialog[open]")) return;
  const input = h("input", { type: "password", required: true, pattern: "[ -~]+", title: "ASCII characters", autocomplete: "current-password" });
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    const typed = input.value.trim();
    try {
      if (await tryToken(tokenIn(typed) ?? typed)) dialog.close();
      else fill(problem, "That token is wrong.");
    } catch (error) {
      fill(problem, (error as Error).message);
    }
  };
  const open = new AbortController();
  const closed = (): void => {
    open.abort();
    dialog.remove();
  };
  const dialog = h("dialog", { "aria-label": "Sign in", onclose: closed },
    h("form", { onsubmit: submit },
      h("h2", {}, "This page needs its token"),
      h("p", {}, 'Paste the address that "fabric ui" printed, or the value of its --http-token.'),
      problem,
      h("label", {}, "Token", input),
      h("button", { class: "primary" }, "Sign in"),
      h("button", { type: "button", onclick: () => dialog.close() }, "Cancel")));
  onSessionChange(() => about.signedIn && dialog.close(), open.signal);
  document.body.append(dialog);
  dialog.showModal();
}

import { h } from "./dom";

// The token is no cookie, which a browser would also send to every other port of the host.
const storageKey = "fabric-token";
let asking: Promise<void> | undefined;

// The token leaves the address at once, so that a link which is pasted elsewhere decides nothing.
const given: string | null = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem(storageKey, given);
  history.replaceState(null, "", location.pathname + location.search);
}

export function token(): string | null {
  return sessionStorage.getItem(storageKey);
}

export function askForToken(): Promise<void> {
  asking ??= new Promise((resolve) => {
    const input = h("input", { type: "password", required: true, pattern: "[ -~]+", title: "ASCII characters", autocomplete: "current-password" });
    const submit = (event: Event): void => {
      event.preventDefault();
      sessionStorage.setItem(storageKey, input.value.trim());
      asking = undefined;
      dialog.remove();
      resolve();
    };
    const dialog = h("dialog", { "aria-label": "Sign in", onclose: () => dialog.isConnected && dialog.showModal() },
      h("form", { onsubmit: submit },
        h("h2", {}, "This page needs its token"),
        h("p", {}, 'It is the value of --http-token, or else the end of the address that "fabric ui" printed.'),
        token() !== null && h("p", { class: "problem", role: "alert" }, "That token is wrong."),
        h("label", {}, "Token", input),
        h("button", { class: "primary" }, "Open")));
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

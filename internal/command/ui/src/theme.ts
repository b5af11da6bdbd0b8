import { h } from "./dom";

const storageKey = "fabric-theme";
const themes = ["auto", "light", "dark"];

/** A button that cycles through the themes. "auto" follows the system. */
export function themeButton(): HTMLElement {
  let theme = themes.find((name) => name === localStorage.getItem(storageKey)) ?? "auto";
  const apply = (): void => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
  };
  const next = (): void => {
    theme = themes[(themes.indexOf(theme) + 1) % themes.length];
    localStorage.setItem(storageKey, theme);
    apply();
  };
  const button = h("button", { class: "quiet", onclick: next });
  apply();
  return button;
}

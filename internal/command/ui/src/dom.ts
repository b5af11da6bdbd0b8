// Everything on the page is made here, from elements and text nodes. Nothing is parsed as markup.

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => void)>;

const commands = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const invisible = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

function spell(character: string): string {
  return character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
}

/** Spells out the characters that could reorder or hide the text around them. */
export function inert(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(commands, spell);
}

/** Also spells out invisible characters, for text that must be read exactly. JSON keeps its value. */
export function exact(text: string): string {
  return text.replace(invisible, spell);
}

export function h<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value as EventListener);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

function append(parent: Element, child: Child): void {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child) parent.append(typeof child === "string" ? inert(child) : child);
}

/** Replaces an element's content. If that held the focus, its successor with the same data-focus gets it. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = document.activeElement;
  const name = focused instanceof HTMLElement && parent.contains(focused) ? focused.dataset.focus : undefined;
  parent.replaceChildren();
  append(parent, children);
  if (name) [...parent.querySelectorAll<HTMLElement>("[data-focus]")].find((element) => element.dataset.focus === name)?.focus();
}

/** Sets an element's extent as fractions of its parent's width. */
export function place<E extends HTMLElement>(element: E, from: number, to?: number): E {
  element.style.left = `${from * 100}%`;
  if (to !== undefined) element.style.width = `${(to - from) * 100}%`;
  return element;
}

export function badge(state: string, text: string = state): HTMLElement {
  return h("span", { class: "badge", "data-state": state }, text);
}

/** A list of names and values. Those without a value are left out. */
export function facts(entries: [string, Child][]): HTMLElement {
  return h("dl", { class: "facts" }, entries.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

export function panel(title: string, ...children: Child[]): HTMLElement {
  return h("section", { class: "panel", "aria-label": title }, children);
}
